"""What a rule looks at, and how it words what it finds."""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from statelab.diagnosis.finding import Finding
from statelab.locale import DEFAULT_LANGUAGE, catalogue, say
from statelab.recording.model import (
    END,
    START,
    Failure,
    Key,
    Recording,
    Shape,
    Snapshot,
    State,
    Step,
    Task,
    Write,
)
from statelab.recording.snapshots import show


@dataclass(frozen=True)
class Merge:
    """One write, with its key's value before and after the step. An unset key's is None."""

    step: Step
    task: Task
    write: Write
    key: Key
    before: State
    after: State

    @property
    def old(self) -> Snapshot:
        return self.before.get(self.key.name)

    @property
    def new(self) -> Snapshot:
        return self.after.get(self.key.name)

    @property
    def value(self) -> Snapshot:
        return self.write.whole(self.before)

    def finding(self, entry: str, *, certain: bool = True, **values: object) -> Finding:
        return finding(entry, self.step, self.key.name, [self.task.node], certain=certain, **values)


@dataclass(frozen=True)
class Scene:
    """One graph's recording, and the shape of the graph that it ran inside, if any."""

    recording: Recording
    parent: Shape | None = None

    @property
    def shape(self) -> Shape:
        return self.recording.shape

    def tasks(self) -> Iterator[tuple[Step, Task]]:
        return ((step, task) for step in self.recording.steps for task in step.tasks)

    def merges(self) -> Iterator[Merge]:
        keys = {key.name: key for key in self.shape.keys}
        for step, before, after in self.recording.replay():
            for task in step.tasks if step.merged else ():
                for write in task.writes:
                    if write.key in keys:
                        yield Merge(step, task, write, keys[write.key], before, after)

    def failures(self) -> Iterator[tuple[Step, Task | None, Failure]]:
        """The errors that ended this graph, unless they came up from a subgraph."""
        if self.recording.ending != "failed":
            return
        for step in self.recording.steps[-1:]:
            if step.error:
                yield step, None, step.error
            for task in step.tasks:
                if task.error and not any(child.error for child in task.children):
                    yield step, task, task.error

    def last_writer(self, key: str) -> tuple[Step, Task, Write] | None:
        for step in reversed(self.recording.steps):
            if writes := step.writes_to(key):
                return step, *writes[-1]
        return None


Words = dict[str, Any]


def finding(
    entry: str,
    step: Step,
    key: str | None = None,
    nodes: Iterable[str] = (),
    *,
    certain: bool = True,
    **values: object,
) -> Finding:
    """`entry` is a code, or `code.variant`. A variant words only the parts in which it differs."""
    code = entry.partition(".")[0]
    nodes = tuple(dict.fromkeys(nodes))
    values = {
        "key": key,
        "node": node_label(nodes[0]) if nodes else "",
        "nodes": join_names(nodes),
        **values,
    }

    def word(part: str) -> str:
        own = f"findings.{entry}.{part}"
        worded = own if own in catalogue.entries(DEFAULT_LANGUAGE) else f"findings.{code}.{part}"
        return say(worded, **values)

    parts = word("what"), word("why"), word("advice")
    return Finding(code, key, nodes, step.number, *parts, _certain=certain)


def finding_title(code: str) -> str:
    return say(f"findings.{code}.title")


def node_label(node: str) -> str:
    return {START: "START", END: "END"}.get(node, node)


def join_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{node_label(name)}`" for name in names)


def brief(snapshot: Snapshot) -> str:
    # A backtick in the user's value would end the code span that it is put in.
    return show(snapshot, 80).replace("`", "ˋ")


def closest_name(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that `name` is most likely a slip for."""
    by_folded = {node_label(candidate).casefold(): candidate for candidate in candidates}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.6)
    return by_folded[close[0]] if close else None
