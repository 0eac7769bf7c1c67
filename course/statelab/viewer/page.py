"""The timeline outside a live notebook: a page of its own, a part of a page, or a still."""

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from statelab.locale import catalogue, current_language, say
from statelab.recording.model import Failure, Recording, Step, Task
from statelab.rendering import render
from statelab.viewer import bundle
from statelab.viewer.payload import payload
from statelab.viewer.still import every_step, one_step
from statelab.viewer.story import Story, chapter_of, count_steps, diagnosed_chapter, first_problem


class Page(Markup):
    """The text of an HTML file, which doesn't fill the screen as a cell's value."""

    def __repr__(self) -> str:
        is_whole = self.endswith("</html>")  # a slice is a `Page` too
        return say("timeline.page_value", size=len(self) // 1000) if is_whole else repr(str(self))


def page(*recordings: Recording) -> str:
    """One HTML file that needs nothing else."""
    html = render(
        "page.html",
        language=current_language(),
        title=say("timeline.page_title", graph=recordings[0].shape.name),
        assets=assets(),
        timeline=_embed(recordings, None),
    )
    return Page(html)


def embed(recording: Recording, step: int | None = None) -> Markup:
    """A table of the run, which turns into a timeline on a page that has `assets()`.

    It quotes no source code, since the line that raised may belong to a hidden check.
    """
    return _embed([_without_source(recording)], step)


def assets() -> Markup:
    """The script, style and wording for every `embed` of a page. It may stand anywhere in it."""
    return _render(
        "assets.html",
        style=Markup(bundle.style()),
        script=Markup(bundle.script("embeds.js")),
        words=catalogue.section("timeline"),
    )


def still(recording: Recording, step: int | None) -> Markup:
    """A small table with no script and only inline styles, of the path and one step."""
    story = (chapter_of(recording),)
    return one_step(story, _position(story, step))


def _embed(recordings: Sequence[Recording], step: int | None) -> Markup:
    story = tuple(map(diagnosed_chapter, recordings))
    position = _position(story, step)
    data, _ = payload([story], position)
    return _render(
        "embed.html",
        position=position,
        data=Markup(data.replace("<", "\\u003c")),  # so that no value can end the element
        still=every_step(story, position),
    )


def _position(story: Story, step: int | None) -> int:
    if step is None:
        return first_problem(story) or 0
    return max(0, min(step, count_steps(story) - 1))


def _without_source(recording: Recording) -> Recording:
    def failure(error: Failure | None) -> Failure | None:
        return error and replace(error, location=None)

    def task(old: Task) -> Task:
        children = tuple(map(_without_source, old.children))
        return replace(old, error=failure(old.error), children=children)

    def step(old: Step) -> Step:
        return replace(old, error=failure(old.error), tasks=tuple(map(task, old.tasks)))

    steps = tuple(map(step, recording.steps))
    return replace(recording, error=failure(recording.error), steps=steps)


def _render(template: str, **values: object) -> Markup:
    return Markup(render(template, **values))
