"""A run as a plain table, for wherever no script runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from markupsafe import Markup

from statelab.diagnosis.scene import is_handler, join_names
from statelab.locale import say
from statelab.recording.model import START, Snapshot, State, Task, Write
from statelab.recording.snapshots import show
from statelab.rendering import render
from statelab.viewer.story import (
    Moment,
    Story,
    chapter_of,
    count_steps,
    gaps_of,
    is_only_edited,
    moments,
    prologue,
    window_around,
)

MAX_STEPS = 20
MAX_STEPS_IN_PATH = 9
MAX_WRITES = 6
VALUE_LENGTH = 100


@dataclass(frozen=True)
class KeyRow:
    """What happened to one key in one step."""

    key: str
    before: str | None
    writes: tuple[tuple[str, str], ...]  # who, and what
    more_writes: int
    reducer: str  # backticks mark code
    after: str | None
    verdict: str | None  # stands in for `after`, when the writes never arrived


@dataclass(frozen=True)
class Frame:
    """One step, worded."""

    position: int
    label: str
    rows: tuple[KeyRow, ...]
    notes: tuple[str, ...]
    no_write: str  # what to say of a key that changed without one


def one_step(story: Story, position: int) -> Markup:
    """The path that the run took, and the step at `position` in full."""
    shown = _moments_around(story, position, MAX_STEPS_IN_PATH)
    return _render(story, position, shown, [m for m in shown if m.position == position])


def every_step(story: Story, position: int | None, title: str = "") -> Markup:
    """All steps in full, or as many around `position` as stay readable."""
    shown = _moments_around(story, position or 0, MAX_STEPS)
    return _render(story, position, [], shown, title)


def path_text(story: Story) -> str:
    names = [_step_label(moment) for moment in islice(moments(story), MAX_STEPS)]
    if count_steps(story) > MAX_STEPS:
        names.append("…")
    return " → ".join(names)


def _moments_around(story: Story, position: int, size: int) -> list[Moment]:
    window = window_around(position, count_steps(story), size)
    return list(islice(moments(story), window.start, window.stop))


def _render(
    story: Story,
    position: int | None,
    path: Sequence[Moment],
    shown: Sequence[Moment],
    title: str = "",
) -> Markup:
    html = render(
        "still.html",
        title=title,
        gaps=gaps_of(story),
        position=position,
        final=count_steps(story) - 1,
        path=[(moment.position, _step_label(moment)) for moment in path],
        frames=[frame_of(story, moment) for moment in shown],
    )
    return Markup(" ".join(line.strip() for line in html.splitlines()))


def frame_of(story: Story, moment: Moment) -> Frame:
    step = moment.step
    number = (
        say("timeline.controls.position_in_story", run=moment.run + 1, step=step.number)
        if len(story) > 1
        else say("timeline.step.number", step=step.number)
    )
    written = [write.key for task in step.tasks for write in task.writes + task.dropped]
    keys = dict.fromkeys(written + [change.key for change in step.changes])
    findings = [f for f in story[moment.run].findings if f.step == step.number]
    return Frame(
        moment.position,
        f"{number} · {_step_label(moment)}",
        tuple(_row(moment, key) for key in keys),
        (*_notes(moment), *(f"⚠ {finding.what} (`{finding.code}`)" for finding in findings)),
        say("timeline.flow.unstored" if step.unstored else "timeline.flow.no_write"),
    )


def _row(moment: Moment, key: str) -> KeyRow:
    step = moment.step
    accepted = step.writes_to(key)
    dropped = [(task, write) for task in step.tasks for write in task.dropped if write.key == key]
    writes = accepted + dropped
    verdict = None
    if dropped and not accepted:
        verdict = say("timeline.flow.dropped")
    elif not step.merged:
        verdict = say("timeline.flow.not_merged")
    return KeyRow(
        key,
        _value(moment.before, key),
        tuple((_name(task), _written(w, moment.before)) for task, w in writes[:MAX_WRITES]),
        max(0, len(writes) - MAX_WRITES),
        _reducer(moment, key, [write for _, write in accepted], bool(dropped)),
        _value(moment.after, key),
        verdict,
    )


def _reducer(moment: Moment, name: str, writes: list[Write], dropped: bool) -> str:
    key = moment.recording.shape.key(name)
    if not writes and dropped:
        return say("timeline.flow.not_input" if key else "timeline.flow.unknown_key")
    if key is None or key.reducer is None:
        return say("timeline.flow.no_reducer")
    if any(write.overwrite for write in writes):
        return say("timeline.still.bypassed", reducer=key.reducer)
    if writes and name not in moment.before:
        return say("timeline.still.skipped", reducer=key.reducer)
    return f"`{key.reducer}`"


def _notes(moment: Moment) -> Iterator[str]:
    recording, step = moment.recording, moment.step
    if step.number == 0:
        yield from prologue(recording)
    if step.number == 0 and recording.resume:
        yield say("timeline.step.resumed_with", answer=_text(recording.resume[0]))
    for task in step.tasks[:MAX_WRITES]:
        for value in task.refused:
            yield say("timeline.task.refused", node=_name(task), value=_text(value))
        for value in task.interrupts:
            yield say("timeline.task.asks", node=_name(task), value=_text(value))
        for child in task.children[:MAX_WRITES]:
            yield say("timeline.still.inside", node=task.node, path=path_text((chapter_of(child),)))
    mutations = [*(m for task in step.tasks for m in task.mutations), *step.mutations]
    for key in dict.fromkeys(mutation.key for mutation in mutations):
        yield say("timeline.still.mutated", key=key)
    for error in moment.errors[:MAX_WRITES]:
        message = error.message.partition("\n")[0][: 3 * VALUE_LENGTH]
        yield f"✕ {error.type}: {message}"
    if moment.is_last and recording.ending == "paused":
        yield f"‖ {say('timeline.ending.paused')}"
    elif moment.is_last and recording.ending == "stopped":
        nodes = join_names(recording.waiting)
        yield say("timeline.ending.cut_off" if nodes else "timeline.ending.stopped", nodes=nodes)


def _value(state: State, key: str) -> str | None:
    return _text(state[key]) if key in state else None


def _written(write: Write, before: State) -> str:
    whole = write.whole(before)
    text = _text(whole) if write.extends_old else show(whole, 2 * VALUE_LENGTH)
    return f"Overwrite({text})" if write.overwrite else text


def _text(value: Snapshot) -> str:
    """A value in short. Of a long list the end is kept, since that is where it grows."""
    text = show(value, VALUE_LENGTH + 1)
    if not isinstance(value, list) or len(value) < 2 or len(text) < VALUE_LENGTH:
        return text
    skipped = say("timeline.value.skipped", count=len(value) - 1)
    return f"[{skipped}, {show(value[-1], VALUE_LENGTH)}]"


def _name(task: Task) -> str:
    return say("timeline.step.input") if task.node == START else task.node


def _step_label(moment: Moment) -> str:
    if moment.step.unstored and not moment.step.tasks:
        return say("timeline.flow.unstored")
    if is_only_edited(moment.recording):
        return "update_state"
    if moment.step.number == 0:
        return say("timeline.step.resume" if moment.recording.resumed else "timeline.step.input")
    nodes = " + ".join(_counted(node for node in moment.step.nodes if not is_handler(node)))
    handlers = ", ".join(_counted(filter(is_handler, moment.step.nodes)))
    if nodes and handlers:
        return say("timeline.still.handled", nodes=nodes, handlers=handlers)
    return nodes or handlers or "–"


def _counted(nodes: Iterable[str]) -> list[str]:
    return [node if n == 1 else f"{node} ×{n}" for node, n in Counter(sorted(nodes)).items()]
