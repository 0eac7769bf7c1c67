"""`Scene`, the view of a recording that each rule gets, and functions that word a finding."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from statelab.diagnosis.finding import Finding
from statelab.locale import DEFAULT_LANGUAGE, catalogue, say
from statelab.recording.model import (
    END,
    START,
    Access,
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
from statelab.recording.snapshots import show, type_of

EDITOR = "update_state"  # the writer of an edit
MAX_APPENDS_AT_EACH_END = 40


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

    @property
    def is_alone(self) -> bool:
        """Whether nothing else wrote the key in this step."""
        return len(self.step.writes_to(self.key.name)) == 1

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

    def access(self, task: Task) -> Access:
        node = self.shape.node(task.node)
        return node.access if node else Access()

    @cached_property
    def writes(self) -> list[Merge]:
        """The edits before the run, then its merges, each with only its own key's values.

        Where a long loop only appends, its first and last rounds stand for the rest.
        """
        found = list(self._edits())
        counts: Counter[tuple[str, str]] = Counter()
        late = len(self.recording.steps) - MAX_APPENDS_AT_EACH_END
        for merge in self.merges():
            name, step = merge.key.name, merge.step
            appends = any(c.key == name and c.kind == "append" for c in step.changes)
            if appends:
                counts[merge.task.node, name] += 1
            if (
                not appends
                or counts[merge.task.node, name] <= MAX_APPENDS_AT_EACH_END
                or step.number >= late
            ):
                states = _only(name, merge.before), _only(name, merge.after)
                found.append(Merge(step, merge.task, merge.write, merge.key, *states))
        return found

    def writes_to(self, key: str) -> list[Merge]:
        return self._writes_by_key.get(key, [])

    @cached_property
    def _writes_by_key(self) -> dict[str, list[Merge]]:
        by_key: dict[str, list[Merge]] = {}
        for merge in self.writes:
            by_key.setdefault(merge.key.name, []).append(merge)
        return by_key

    def _edits(self) -> Iterator[Merge]:
        for edit in self.recording.arrival.edits if self.recording.arrival else ():
            # Where the writes weren't stored, what was appended or set must have been written.
            writes = edit.writes or tuple(
                Write(change.key, change.value)
                for change in edit.changes
                if (key := self.shape.key(change.key))
                and change.kind == ("append" if key.reducer else "set")
            )
            step = Step(0, (Task(EDITOR, writes),), edit.changes)
            after = step.applied_to(edit.before)
            for write in writes:
                if key := self.shape.key(write.key):
                    yield Merge(step, step.tasks[0], write, key, edit.before, after)

    @cached_property
    def final(self) -> State:
        return self.recording.final_state()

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

    def value_before(self, step: Step, key: str) -> Snapshot:
        value = self.recording.initial.get(key)
        for earlier in self.recording.steps[: step.number]:
            for change in (change for change in earlier.changes if change.key == key):
                value = change.applied_to(value)
        return value

    def last_writer(self, key: str) -> tuple[Step, Task, Write] | None:
        for step in reversed(self.recording.steps):
            if writes := step.writes_to(key):
                return step, *writes[-1]
        return None


def _only(key: str, state: State) -> State:
    return {key: state[key]} if key in state else {}


def is_handler(node: str) -> bool:
    """Whether LangGraph made this node of an `error_handler`. No edge leads to one."""
    return node.startswith(("__error_handler__", "__default_error_handler__"))


def has_word(name: str, words: str) -> bool:
    """Whether a word of `name`, in snake or camel case, starts with one of `words`."""
    return any(part.startswith(tuple(words.split())) for part in words_of(name))


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).casefold())


def similar_name(name: str, candidates: Sequence[str]) -> str | None:
    """The candidate that names the same thing, as `user_query` and `query` do."""
    alike = (other for other in candidates if words_of(other)[-1:] == words_of(name)[-1:])
    return closest_name(name, candidates, cutoff=0.8) or next(alike, None)


def missing_key(failure: Failure) -> str | None:
    """The key that a `KeyError` names. None for any other error."""
    return failure.keys[0] if failure.type == "KeyError" and failure.keys else None


def names_type_of(failure: Failure, value: Snapshot) -> bool:
    """Whether the error names the value's type, as Python does for an operation that it lacks."""
    name = type_of(value) if value is not None else "NoneType"
    quoted = (f"'{name}'", f'"{name}"', f"{name} found", f"not {name}", f"{name} indices")
    said = failure.message.replace("string indices", "str indices")
    return failure.type in ("TypeError", "AttributeError") and any(text in said for text in quoted)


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
        names = [f"findings.{entry}.{part}", f"findings.{code}.{part}"]
        if nodes[:1] == (EDITOR,):
            names = [choice for name in names for choice in (f"{name}-edit", name)]
        return say(next(n for n in names if n in catalogue.entries(DEFAULT_LANGUAGE)), **values)

    parts = word("what"), word("why"), word("advice")
    return Finding(code, key, nodes, step.number, *parts, _certain=certain, _entry=entry)


def finding_title(code: str) -> str:
    return say(f"findings.{code}.title")


def node_label(node: str) -> str:
    return {START: "START", END: "END"}.get(node, node)


def join_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{node_label(name)}`" for name in names)


def brief(snapshot: Snapshot) -> str:
    return escape_backticks(show(snapshot, 80))


def escape_backticks(text: str) -> str:
    """A backtick in the user's text would end the code span that it is put in."""
    return text.replace("`", "ˋ")


def closest_name(name: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The candidate that `name` is most likely a typo of."""
    by_folded = {node_label(candidate).casefold(): candidate for candidate in candidates}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[close[0]] if close else None
