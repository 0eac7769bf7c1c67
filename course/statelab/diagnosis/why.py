"""How one key came to have its value: the answer where no finding can be sure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from statelab.diagnosis import every_finding
from statelab.diagnosis.finding import Finding
from statelab.diagnosis.gaps import gaps_in
from statelab.diagnosis.grouping import group_by_cause
from statelab.diagnosis.items import is_empty, missing_from
from statelab.diagnosis.readers import Read, reads_of
from statelab.diagnosis.scene import (
    EDITOR,
    Scene,
    closest_name,
    escape_backticks,
    join_names,
    node_label,
)
from statelab.locale import say, user_error
from statelab.recording.model import START, Key, Recording, Snapshot, State, Step, Task, Write
from statelab.recording.snapshots import show
from statelab.rendering import render

FIRST_STEPS, LAST_STEPS = 8, 12  # of those that touch the key
MAX_LINES_PER_STEP = 12


@dataclass(frozen=True)
class Event:
    step: int | None  # None: before the run, or between the steps that are shown
    lines: tuple[str, ...]


@dataclass(frozen=True)
class KeyStory:
    """Backticks in its text mark code."""

    headline: str
    events: tuple[Event, ...]
    findings: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Why:
    """Print it, or leave it as a cell's value."""

    _story: KeyStory

    def __repr__(self) -> str:
        story = self._story
        lines = [story.headline]
        for event in story.events:
            if event.step is not None:
                lines.append(f"  {say('why.step', step=event.step)}")
            indent = "  " if event.step is None else "    "
            lines += [indent + line for line in event.lines]
        for title, texts in (("findings", story.findings), ("doubts", story.doubts)):
            lines += [say(f"why.{title}"), *(f"  - {text}" for text in texts)] if texts else []
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return render("why.html", why=self._story)


def why(recordings: Sequence[Recording], key: str) -> Why:
    """The key's story in each of the runs that have it."""
    names = [keys_in(recording) for recording in recordings]
    having = [index for index in range(len(names)) if isinstance(key, str) and key in names[index]]
    if not having:
        known = list(dict.fromkeys(name for some in names for name in some))
        near = closest_name(str(key), known)
        entry = "why.near-key" if near else "why.no-key"
        raise user_error(entry, key=key, nearest=near, keys=join_names(known))
    stories, events = [], []
    for index in having:
        stories.append(story_of(Scene(recordings[index]), key, every_finding(recordings[index])))
        if len(recordings) > 1:
            events.append(Event(None, (f"— {say('timeline.step.run', run=index + 1)} —",)))
        events += stories[-1].events
    if gaps := gaps_in(*(recordings[index] for index in having)):
        events.append(Event(None, tuple(gaps)))
    findings = dict.fromkeys(text for story in stories for text in story.findings)
    doubts = dict.fromkeys(text for story in stories for text in story.doubts)
    return Why(KeyStory(stories[-1].headline, tuple(events), tuple(findings), tuple(doubts)))


def keys_in(recording: Recording) -> list[str]:
    """The graph's keys, then those that it dropped and those of its subgraphs."""
    tasks = [task for step in recording.steps for task in step.tasks]
    names = [key.name for key in recording.shape.keys]
    names += [write.key for task in tasks for write in task.dropped]
    names += [name for task in tasks for child in task.children for name in keys_in(child)]
    return list(dict.fromkeys(names))


def story_of(scene: Scene, key: str, findings: Sequence[Finding]) -> KeyStory:
    """`findings` are all that the rules gave for this graph, doubts included."""
    events = [Event(None, tuple(_beginning(scene, key))), *_steps(scene, key)]
    events.append(Event(None, tuple(_ending(scene, key))))
    touching = {event.step for event in events}
    # What concerns no key, such as a wrong path, bears on each key that its steps touch.
    told = [
        finding
        for finding in group_by_cause(findings)
        if key in (finding.key, *finding._other_keys)
        or (finding.key is None and (finding.step in touching or finding.step == 0))
    ]
    return KeyStory(
        _headline(scene, key),
        tuple(event for event in events if event.lines),
        tuple(finding.message for finding in told if finding._certain),
        tuple(finding.message for finding in told if not finding._certain),
    )


def _headline(scene: Scene, key: str) -> str:
    if not scene.shape.key(key):
        return say("why.headline.undeclared", key=key)
    if scene.recording.stored and any(
        k.name == key and k.lifetime == "run" for k in scene.shape.keys
    ):
        return say("why.headline.untracked", key=key)
    if key not in scene.final:
        return say("why.headline.unset", key=key)
    entry = "value" if scene.recording.ending == "done" else "stopped"
    return say(f"why.headline.{entry}", key=key, value=_short(scene.final[key], 200))


def _beginning(scene: Scene, name: str) -> Iterator[str]:
    recording, key = scene.recording, scene.shape.key(name)
    if key is None:
        return
    yield say("why.reducer", reducer=key.reducer) if key.reducer else say("why.no-reducer")
    edits = [merge for merge in scene.writes_to(name) if merge.task.node == EDITOR]
    start = edits[0].before if edits else recording.initial
    if name in start and recording.continued:
        entry = "from-pause" if recording.resumed else "from-turn"
        yield say(f"why.{entry}", value=_short(start[name]))
    elif name in start:
        yield say("why.starts-empty", value=_short(start[name]))
    for edit in edits:
        yield say("why.edited", value=_short(edit.value), new=_short(edit.new))
    for change in recording.arrival.altered if recording.arrival else ():
        if change.key == name and not change.detail:
            yield say("why.restored", stored=change.stored, restored=change.restored)


def _steps(scene: Scene, key: str) -> list[Event]:
    sure = (read for read in reads_of(scene, key) if read.is_sure)
    reads = {number: list(group) for number, group in groupby(sure, lambda r: r.step.number)}
    numbers = [s.number for s in scene.recording.steps if s.number in reads or _touches(s, key)]
    skipped = numbers[FIRST_STEPS:-LAST_STEPS]
    shown = set(numbers) - set(skipped)
    events = []
    for step, before, after in scene.recording.replay():
        if step.number in shown:
            lines = list(_step_lines(scene, key, step, before, after, reads.get(step.number, [])))
            if (extra := len(lines) - MAX_LINES_PER_STEP) > 1:
                lines[MAX_LINES_PER_STEP - 2 : -2] = [say("why.more-lines", count=extra)]
            events.append(Event(step.number, tuple(lines)))
        elif skipped and step.number == skipped[0]:
            events.append(Event(None, (say("why.more-steps", count=len(skipped)),)))
    return events


def _touches(step: Step, key: str) -> bool:
    touched = [change.key for change in step.changes] + [change.key for change in step.mutations]
    for task in step.tasks:
        touched += [write.key for write in (*task.writes, *task.dropped)]
        touched += [change.key for change in task.mutations]
    return key in touched or any(any(_inner_writes(task, key)) for task in step.tasks)


def _inner_writes(task: Task, key: str) -> Iterator[tuple[Task, Write]]:
    """The writes of the key by the nodes of the task's subgraphs, at any depth."""
    for child in task.children:
        for inner in (t for step in child.steps for t in step.tasks if t.node != START):
            deeper = list(_inner_writes(inner, key))
            yield from deeper or [(inner, write) for write in inner.writes if write.key == key]


def _step_lines(
    scene: Scene, name: str, step: Step, before: State, after: State, reads: list[Read]
) -> Iterator[str]:
    if readers := dict.fromkeys(read.name for read in reads if not read.is_router):
        yield say("why.read" if name in before else "why.read-unset", nodes=join_names(readers))
    for task in step.tasks:
        yield from _task_lines(task, name, before, step.merged)
    for change in step.mutations:
        if change.key == name:
            yield say("why.mutated", node=change.name)
    key = scene.shape.key(name)
    if key and step.writes_to(name):
        yield _outcome(key, step, before, after)
    elif step.unstored and name in after:
        yield say("why.unstored", new=_short(after[name]))
    elif name in before and name not in after:
        yield say("why.expired")
    for router, chosen in dict.fromkeys((r.name, r.task.routed) for r in reads if r.is_router):
        if chosen:
            yield say("why.routed", router=router, chosen=join_names(chosen))


def _task_lines(task: Task, key: str, before: State, merged: bool) -> Iterator[str]:
    node = node_label(task.node)
    writes = [write for write in task.writes if write.key == key]
    dropped = [write for write in task.dropped if write.key == key]
    if task.rerun and (writes or dropped):
        yield say("why.rerun", node=node)
    inner = list(_inner_writes(task, key))
    for writer, write in inner:
        entry = "why.inside-extended" if write.extends_old else "why.inside"
        yield say(entry, node=node, writer=writer.node, value=_short(write.value))
    if inner and merged and not writes and not dropped:
        yield say("why.kept-inside", node=node)
    for change in task.mutations:
        if change.key == key:
            entry = "why.assigned" if change.assigned else "why.mutated"
            yield say(
                f"{entry}{'-shared' if change.shared else ''}", node=change.tool or change.name
            )
    for write in writes:
        value = _short(write.whole(before))
        entry = "carried" if task.carried else "handed-back" if inner else "wrote"
        value = f"Overwrite({value})" if write.overwrite else value
        yield say(f"why.{'input' if task.node == START else entry}", node=node, value=value)
    for write in dropped:
        entry = "why.input-dropped" if task.node == START else "why.dropped"
        yield say(entry, node=node, value=_short(write.whole(before)))


def _outcome(key: Key, step: Step, before: State, after: State) -> str:
    if not step.merged:
        return say("why.outcome.not-merged")
    old, new = before.get(key.name), after.get(key.name)
    writes = [write for _, write in step.writes_to(key.name)]
    words = {"reducer": key.reducer, "old": _short(old), "new": _short(new)}
    if key.name not in before:
        entry = "first" if key.reducer and len(writes) == 1 else "set"
    elif new == old:
        entry = "unchanged"
    elif not key.reducer:
        entry = "set" if is_empty(old) or writes[0].extends_old else "replaced"
    elif any(write.overwrite for write in writes):
        entry = "bypassed"
    else:
        gone = missing_from(new, old)
        entry, words["old"] = ("merged-without", _short(gone)) if gone else ("merged", "")
    return say(f"why.outcome.{entry}", **words)


def _ending(scene: Scene, name: str) -> Iterator[str]:
    key = scene.shape.key(name)
    if key is None:
        return
    steps = scene.recording.steps
    is_unknown = any(s.unstored for s in steps) or (
        scene.recording.stored and key.lifetime == "run"
    )
    if not (is_unknown or any(task.node != START for s in steps for task, _ in s.writes_to(name))):
        ran = {task.node for _, task in scene.tasks()}
        idle = [n.name for n in scene.shape.nodes if name in n.access.writes and n.name not in ran]
        is_news = idle and not scene.recording.resumed  # they may have run before the pause
        yield say("why.never-ran", nodes=join_names(idle)) if is_news else say("why.unwritten")
    if unsure := dict.fromkeys(read.name for read in reads_of(scene, name) if not read.is_sure):
        yield say("why.maybe-read", nodes=join_names(unsure))
    if not key.in_output:
        yield say("why.not-an-output")


def _short(value: Snapshot, limit: int = 120) -> str:
    """Of a long list the end is kept, since that is where it grows."""
    text = show(value, limit + 1)
    if isinstance(value, list) and len(value) > 1 and len(text) >= limit:
        skipped = say("timeline.value.skipped", count=len(value) - 1)
        text = f"[{skipped}, {show(value[-1], limit)}]"
    return escape_backticks(text)
