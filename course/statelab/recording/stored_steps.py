"""Tells the tries at one step apart, though they all left their marks on one checkpoint.

A step that paused twice and then ended well belongs to three runs. Its checkpoint has the last
question, all the answers, the last error, and the writes of the try that ended well.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from statelab.recording import failures, internals
from statelab.recording.checkpoints import Checkpoint, Outcome
from statelab.recording.model import (
    END,
    ROOT_KEY,
    START,
    Recording,
    Rerun,
    Shape,
    Snapshot,
    Step,
    Task,
)
from statelab.recording.shapes import shape_of
from statelab.recording.snapshots import freeze
from statelab.recording.watching import StateWatch

_LOST_QUESTION = {"$": "opaque", "type": "", "repr": "…"}  # a later question took its place


@dataclass(frozen=True)
class Tries:
    """One task in each of the runs that worked on it."""

    stopped: tuple[Task, ...]
    finished: Task | None
    idle: Task
    answers: tuple[tuple[Snapshot, ...], ...]  # for each try after the first, its answer if any

    @property
    def count(self) -> int:
        return len(self.stopped) + (self.finished is not None)

    def partly_unread(self) -> "Tries":
        stopped = tuple(replace(task, unread=True) for task in self.stopped)
        return replace(
            self, stopped=stopped, finished=self.finished and replace(self.finished, unread=True)
        )

    def at(self, index: int) -> Task:
        if index < len(self.stopped):
            return self.stopped[index]
        if self.finished is None:
            return self.stopped[-1] if self.stopped else self.idle
        if index == len(self.stopped):
            return self.finished
        return replace(
            self.finished, carried=True, attempts=0, children=(), rerun=None, asked=False
        )


def tries_of(
    point: Checkpoint,
    live: Any,
    state: StateWatch,
    inner: Sequence[Sequence[Recording]],
    is_merged: bool,
    last_answer: tuple[Any, ...],
) -> Tries:
    """`inner` has the runs of each graph that ran in the task."""
    outcome = point.outcome(live.id)
    is_over = outcome.answers and (outcome.writes or outcome.errors)
    if is_over and last_answer and freeze(last_answer[0]) != freeze(outcome.answers[-1]):
        # A database keeps the answers as they were at the last pause, one short.
        outcome = replace(outcome, answers=outcome.answers + last_answer)
    base = Task(internals.plain(live.name), sent=tuple(map(freeze, point.sent_to(live))))
    # An edit in the name of a node that waits is stored as if that node had written it.
    is_answered = outcome.questions is None or bool(outcome.answers or inner)
    is_finished = is_merged or bool(outcome.writes and is_answered and not outcome.errors)
    groups = _by_try(inner)
    if outcome.answers or not any(child.ending == "paused" for runs in inner for child in runs):
        # Without a question, the answer was there when the node first ran.
        asks = 0 if outcome.questions is None else len(outcome.answers)
        if outcome.questions is not None and not (asks and (is_finished or outcome.errors)):
            asks += 1
        questions = [(_LOST_QUESTION,)] * (asks - 1) + [tuple(map(freeze, outcome.questions or ()))]
        stopped = [replace(base, interrupts=asked) for asked in questions[:asks]]
        answers: list[tuple[Snapshot, ...]] = [(freeze(answer),) for answer in outcome.answers]
        groups = [()] * (asks + 1 - len(groups)) + groups if asks else groups
    else:
        paused = [group for group in groups if group[-1].ending == "paused"]
        stopped = [replace(base, interrupts=_questions(group[-1])) for group in paused]
        answers = [next((run.resume for run in group if run.resume), ()) for group in groups[1:]]
    for error in outcome.errors:
        failure = failures.from_text(error, base.node)
        stopped.append(replace(base, error=failure))

    def as_try(task: Task, index: int) -> Task:
        is_answered = 0 < index <= len(outcome.answers)
        rerun = Rerun(answered=True) if is_answered else None
        is_answered |= outcome.questions is None and bool(outcome.answers)
        children = groups[index] if index < len(groups) else ()
        return replace(task, children=children, asked=is_answered, rerun=rerun)

    finished = None
    if is_finished:
        finished = as_try(_with_writes(point, base, outcome, state), len(stopped))
        finished = _left_by_command(finished)
    tries = tuple(as_try(task, index) for index, task in enumerate(stopped))
    idle = as_try(replace(base, attempts=1 if groups else 0), 0)
    return Tries(tries, finished, idle, tuple(answers))


def _by_try(inner: Sequence[Sequence[Recording]]) -> list[tuple[Recording, ...]]:
    """A subgraph that pauses or fails ends its parent's try too."""
    groups: list[tuple[Recording, ...]] = []
    for run in (run for runs in inner for run in runs):
        if groups and not run.resumed:
            groups[-1] += (run,)
        else:
            groups.append((run,))
    return groups


def _questions(child: Recording) -> tuple[Snapshot, ...]:
    return tuple(question for task in child.steps[-1].tasks for question in task.interrupts)


def _left_by_command(task: Task) -> Task:
    """A subgraph stores nothing of the step that leaves it with `Command.PARENT`."""
    if not (task.children and (last := task.children[-1]).ending == "stopped" and last.waiting):
        return task
    steps = list(last.steps)
    beside = () if steps[-1].merged else tuple(one for one in steps.pop().tasks if one.attempts)
    steps.append(Step(len(steps), (*beside, *(Task(n, to_parent=True) for n in last.waiting))))
    left = replace(last, steps=tuple(steps), ending="done", waiting=(), to_parent=True)
    return replace(task, children=(*task.children[:-1], left), to_parent=True)


def _with_writes(point: Checkpoint, task: Task, outcome: Outcome, state: StateWatch) -> Task:
    shape = shape_of(point.graph)
    writes = tuple(state.write(key, value) for key, value in outcome.writes if shape.key(key))
    targets = tuple(sorted(internals.triggered_by(outcome.writes, point.graph)))
    task = _with_choices(shape, replace(task, writes=writes, next=targets))
    given = point.saved.checkpoint["channel_values"].get(START) if task.node == START else None
    if not isinstance(given, dict) or shape.key(ROOT_KEY):
        return task
    # The input is the one update that is stored as it came.
    known = {write.key for write in writes} | {
        n for node in shape.nodes for n in node.sees if not shape.key(n)
    }
    known |= {key.name for key in shape.keys if key.in_input}
    dropped = tuple(state.write(str(k), value) for k, value in given.items() if k not in known)
    return replace(task, dropped=dropped)


def _with_choices(shape: Shape, task: Task) -> Task:
    """What no fixed edge explains was chosen by a router or a `Command`."""
    edges = [edge for edge in shape.edges if edge.source == task.node]
    fixed = Counter(edge.target for edge in edges if edge.kind in ("direct", "join"))
    chosen = tuple(Counter(task.next) - fixed)
    if not any(router.source == task.node for router in shape.routers):
        return replace(task, goto=chosen)
    if any(edge.kind == "goto" for edge in edges):
        return task  # either may have
    return replace(task, routed=chosen or (END,))
