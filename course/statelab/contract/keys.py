"""Who writes and reads each key, by the source and by the runs."""

from dataclasses import dataclass

from statelab.contract.graphs import Actor
from statelab.contract.use import ANY_KEY
from statelab.diagnosis.scene import node_label
from statelab.recording.model import START, Key, Recording


@dataclass(frozen=True)
class KeyContract:
    name: str
    type: str
    reducer: str | None
    readers: tuple[str, ...]
    writers: tuple[str, ...]  # `START` among them means the input of a run that was given
    # Functions whose source doesn't tell, so that they may read or write the key too.
    unknown_readers: tuple[str, ...]
    unknown_writers: tuple[str, ...]
    sent_to: tuple[str, ...] = ()  # the nodes that a `Send` gives it to
    in_thread: bool = False  # a run's thread held it before the run began


def key_contract(key: Key, actors: list[Actor], recordings: list[Recording]) -> KeyContract:
    name = key.name
    nodes = [actor for actor in actors if actor.source is None]
    written = {task.node for r in recordings for s in r.steps for task, _ in s.writes_to(name)}
    written |= {node.name for node in nodes if name in node.use.writes}
    writers = [node_label(n) for n in (START, *(node.name for node in nodes)) if n in written]
    seeing = [actor for actor in actors if name in actor.sees]
    readers = dict.fromkeys(actor.name for actor in seeing if name in actor.use.reads)
    unsure = dict.fromkeys(actor.name for actor in seeing if not actor.use.reads_known)
    return KeyContract(
        name,
        key.type,
        key.reducer,
        tuple(readers),
        tuple(writers),
        tuple(actor for actor in unsure if actor not in readers),
        tuple(n.name for n in nodes if not n.use.writes_known and n.name not in written),
        tuple(node.name for node in nodes if _is_sent(name, node.name, actors, recordings)),
        any(_was_held(key, recording) for recording in recordings),
    )


def may_be_sent(key: str, node: str, actors: list[Actor]) -> bool:
    """Whether a `Send` whose keys or target aren't spelled out could give `node` the key."""
    payloads = [actor.use.sends.get(node, set()) for actor in actors]
    payloads += [a.use.sends.get(ANY_KEY, set()) for a in actors if node in a.ends or not a.ends]
    return any(keys & {key, ANY_KEY} for keys in payloads)


def mark_unexpected_writers(actors: list[Actor], recordings: list[Recording]) -> None:
    """A node that wrote a key which its source didn't show may write others too."""
    nodes = {actor.name: actor.use for actor in actors if actor.source is None}
    for task in (task for r in recordings for step in r.steps for task in step.tasks):
        if task.node in nodes and {write.key for write in task.writes} - nodes[task.node].writes:
            nodes[task.node].writes_known = False


def _is_sent(key: str, node: str, actors: list[Actor], recordings: list[Recording]) -> bool:
    if any(key in actor.use.sends.get(node, ()) for actor in actors):
        return True
    return any(
        isinstance(given, dict) and key in given and key not in before
        for recording in recordings
        for step, before, _ in recording.replay()
        for task in step.tasks
        if task.node == node
        for given in task.sent
    )


def _was_held(key: Key, recording: Recording) -> bool:
    if not (recording.continued or recording.resumed) or key.name not in recording.initial:
        return False
    # A key with a reducer starts as an empty value, which nobody gave.
    return key.reducer is None or bool(recording.initial[key.name])
