"""What a timeline shows: one or more runs in order, as a single row of steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from statelab.diagnosis import every_finding, mistakes_among
from statelab.diagnosis.finding import Finding
from statelab.diagnosis.gaps import gaps_in
from statelab.diagnosis.scene import brief
from statelab.locale import say, user_error
from statelab.recording.model import Failure, Recording, State, Step
from statelab.recording.secrets import without_secrets
from statelab.viewer.reasons import Place, reasons_in


@dataclass(frozen=True)
class Chapter:
    """One run of a story."""

    recording: Recording
    findings: tuple[Finding, ...] = ()
    is_diagnosed: bool = True  # False: the reader wants to find the mistakes unaided
    with_doubts: list[Finding] | None = None  # `every_finding`, if it has been worked out

    @cached_property
    def reasons(self) -> dict[Place, dict[str, Any]]:
        found = self.with_doubts
        if found is None:
            found = every_finding(self.recording) if self.is_diagnosed else []
        return reasons_in(self.recording, found)


Story = tuple[Chapter, ...]


@dataclass(frozen=True)
class Moment:
    """A step in its story. In a story of one run, `position` is the step's number."""

    position: int
    run: int
    recording: Recording
    step: Step
    before: State
    after: State

    @property
    def is_last(self) -> bool:
        return self.step is self.recording.steps[-1]

    @property
    def errors(self) -> list[Failure]:
        errors = [replace(t.error, node=t.node) for t in self.step.tasks if t.error]
        errors += [self.step.error] if self.step.error else []
        if not errors and self.is_last and self.recording.error:
            return [self.recording.error]
        return errors


def chapter_of(recording: Recording, findings: Iterable[Finding] | None = None) -> Chapter:
    # A run that was refused before its input was taken still needs a step to show the error on.
    steps = recording.steps or (Step(0, merged=False),)
    return Chapter(replace(recording, steps=steps), tuple(findings or ()), findings is not None)


def diagnosed_chapter(recording: Recording) -> Chapter:
    found = every_finding(recording)
    return replace(chapter_of(recording, mistakes_among(found)), with_doubts=found)


def shareable(story: Story) -> Story:
    """Without its secrets, in the findings too."""
    cleaned = without_secrets([(chapter.recording, None) for chapter in story])
    return tuple(
        old
        if new is old.recording
        else (diagnosed_chapter if old.is_diagnosed else chapter_of)(new)
        for old, (new, _) in zip(story, cleaned, strict=True)
    )


def gaps_of(*stories: Story) -> list[str]:
    """What these runs can't show, each said once."""
    return gaps_in(*(chapter.recording for story in stories for chapter in story))


def prologue(recording: Recording) -> list[str]:
    """What happened to the thread just before this run."""
    if not (arrival := recording.arrival):
        return []
    lines = [say("timeline.step.forked")] if arrival.behind else []
    for edit in arrival.edits:
        after = Step(0, changes=edit.changes).applied_to(edit.before)
        for key in (change.key for change in edit.changes if change.key in after):
            lines.append(say("timeline.step.edit", key=key, value=brief(after[key])))
    return lines


def moments(story: Story) -> Iterator[Moment]:
    for run, (start, chapter) in enumerate(with_starts(story)):
        for index, (step, before, after) in enumerate(chapter.recording.replay()):
            yield Moment(start + index, run, chapter.recording, step, before, after)


def with_starts(story: Story) -> Iterator[tuple[int, Chapter]]:
    """Each chapter, with the position of its first step."""
    start = 0
    for chapter in story:
        yield start, chapter
        start += len(chapter.recording.steps)


def count_steps(*stories: Story) -> int:
    return max(sum(len(chapter.recording.steps) for chapter in story) for story in stories)


def first_problem(story: Story) -> int | None:
    """Where to look first: at an error, or else at the earliest finding."""
    for start, chapter in with_starts(story):
        if chapter.recording.ending == "failed":
            return start + len(chapter.recording.steps) - 1
    for start, chapter in with_starts(story):
        last = len(chapter.recording.steps) - 1
        if chapter.findings:
            return start + min(last, *(finding.step for finding in chapter.findings))
        if chapter.recording.error:
            return start + last
    return None


def resolve_step(step: object, count: int) -> int:
    """The position that a user's `step` means. Negative ones count from the end."""
    if isinstance(step, bool) or not isinstance(step, int) or not -count <= step < count:
        raise user_error("timeline.refusal.step", step=repr(step), last=count - 1)
    return step % count


def window_around(position: int, count: int, size: int) -> range:
    """At most `size` of `count` positions, with `position` as near their middle as can be."""
    first = max(0, min(position - size // 2, count - size))
    return range(first, min(count, first + size))


def is_only_edited(recording: Recording) -> bool:
    """A stored thread may end in an edit, which no run has followed yet."""
    return recording.arrival is not None and recording.arrival.given == "edit"
