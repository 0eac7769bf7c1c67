"""Each exercise's state, from the verdicts and a notebook's current cells. Nothing is run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from statelab.editions import checksum_of, nbgrader_metadata, released_checksum
from statelab.fingerprints import code_digest, fingerprint
from statelab.notebook_file import NotebookNode, as_dict
from statelab.outline import CheckEntry
from statelab.tracking.basis import checks_in, last_answer, statement_digests
from statelab.tracking.log import AnswerRequest, Event, Verdict, events_in
from statelab.tracking.model import ExerciseProgress, State, exercises_of

_HEADING = re.compile(r"#+ +(.+)")


def lesson_progress(
    checks: Sequence[CheckEntry],
    cells: Sequence[NotebookNode],
    events: Sequence[Event],
    unsaved: Sequence[str] = (),
) -> list[ExerciseProgress]:
    """`unsaved` is code that a kernel has run, and whose place among the cells is not known."""
    events = sorted([*events, *saved_verdicts(cells)], key=lambda event: event.time)
    verdicts: dict[str, list[Verdict]] = {check.id: [] for check in checks}
    for event in events:
        if isinstance(event, Verdict) and event.check in verdicts:
            verdicts[event.check].append(event)
    code = _Code([cell.source for cell in cells if cell.cell_type == "code"], unsaved)
    states = {check.id: code.state(check, verdicts[check.id]) for check in checks}
    shown = {event.exercise for event in events if isinstance(event, AnswerRequest)}
    exercises = [
        replace(
            exercise,
            was_shown=exercise.id in shown,
            last_tried=max(
                (v.time for c in exercise.checks for v in verdicts[c.entry.id]), default=0
            ),
        )
        for exercise in exercises_of(checks, states)
    ]
    return with_notebook_details(exercises, cells)


def with_notebook_details(
    exercises: Sequence[ExerciseProgress], cells: Sequence[NotebookNode]
) -> list[ExerciseProgress]:
    """Give the exercises the notebook's headings, and add its written ones, which have no check."""
    names = [cell_name(cell) for cell in cells]
    listed = list(exercises)
    for place, cell in enumerate(cells):
        if cell.cell_type == "markdown" and nbgrader_metadata(cell).get("solution"):
            name = names[place].removesuffix("-answer")
            is_blank = not cell.source.strip() or _is_as_released(cell)
            written = ExerciseProgress(name, name, "written", "untried" if is_blank else "written")
            listed.insert(sum(f"{each.id}-answer" in names[:place] for each in listed), written)
    headings = {name: _HEADING.match(cell.source) for name, cell in zip(names, cells, strict=True)}
    return [
        replace(each, title=heading[1]) if (heading := headings.get(f"{each.id}-prompt")) else each
        for each in listed
    ]


def saved_verdicts(cells: Sequence[NotebookNode]) -> Iterator[Event]:
    """A check's card carries its verdict too, for a notebook that leaves its folder."""
    outputs = (output for cell in cells if cell.cell_type == "code" for output in cell.outputs)
    return events_in(as_dict(output.get("metadata")).get("statelab") for output in outputs)


def cell_name(cell: NotebookNode) -> str:
    """Its id in the lesson, which some editors keep only in nbgrader's metadata."""
    return str(nbgrader_metadata(cell).get("grade_id") or cell.get("id") or "")


def _is_as_released(cell: NotebookNode) -> bool:
    return checksum_of(cell.source, cell) == released_checksum(cell)


class _Code:
    def __init__(self, saved: Sequence[str], unsaved: Sequence[str]) -> None:
        self._saved, self._unsaved = saved, unsaved
        self._all = [*saved, *unsaved]
        self._places = {name: n for n, source in enumerate(saved) for name in checks_in(source)}

    @cached_property
    def _statements(self) -> set[str]:
        return statement_digests(self._all)

    def state(self, check: CheckEntry, verdicts: Sequence[Verdict]) -> State:
        # As in a run from the top, the answer is the last one above the check.
        above = self._saved[: self._places.get(check.id)]
        answer = last_answer([*above, *self._unsaved], check.names)
        if current := self._current_verdicts(check, verdicts, answer or ""):
            return ([each for each in current if each.is_sure] or current)[-1].status
        candidates = self._all if answer is None else [answer]
        if any(fingerprint(source) in check.starter.split() for source in candidates):
            return "untried"
        if verdicts:
            return "changed"
        return "untried" if answer is None else "unchecked"

    def _current_verdicts(
        self, check: CheckEntry, verdicts: Sequence[Verdict], answer: str
    ) -> list[Verdict]:
        if not verdicts:
            return []
        copies = {code_digest(source) for source in self._all if check.id in source}
        return [
            verdict
            for verdict in verdicts
            if verdict.basis.answer == code_digest(answer)
            and verdict.basis.check in copies
            and self._statements.issuperset(verdict.basis.needs)
        ]
