"""What `audit` points out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from statelab.contract.graphs import Actor
from statelab.contract.keys import KeyContract, may_be_sent
from statelab.contract.use import ANY_KEY
from statelab.diagnosis.concurrency import Pair, possible_pairs
from statelab.diagnosis.scene import join_names
from statelab.locale import say
from statelab.recording.model import Key, Recording, Router, Shape


@dataclass(frozen=True)
class Concern:
    code: str
    key: str | None
    nodes: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Evidence:
    shape: Shape
    actors: list[Actor]
    recordings: list[Recording]
    keys: dict[str, KeyContract]
    library_keys: set[str]  # those that a library declares

    def is_managed(self, key: str) -> bool:
        """Whether a library declares the key, and the user's code never names it."""
        return key in self.library_keys and all(key not in a.use.mentioned for a in self.actors)


def concerns_of(evidence: Evidence) -> Iterator[Concern]:
    yield from _collisions(evidence)
    for actor in evidence.actors:
        if actor.source and not actor.ends and not actor.use.targets_known:
            yield _concern("unknown-routes", None, (actor.name,))
    for key in evidence.shape.keys:
        if key.ignored_reducer:
            yield _concern("ignored-reducer", key.name, reducer=key.ignored_reducer)
        if not evidence.is_managed(key.name):
            yield from _usage(key, evidence)
    for actor in evidence.actors:
        for name in sorted(actor.use.writes - evidence.keys.keys() - actor.sees):
            yield _concern("unknown-key", name, (actor.name,))


def _concern(code: str, key: str | None, nodes: tuple[str, ...] = (), **values: object) -> Concern:
    message = say(f"audit.{code}", key=key, nodes=join_names(nodes), **values)
    return Concern(code.partition(".")[0], key, nodes, message)


def _usage(key: Key, evidence: Evidence) -> Iterator[Concern]:
    contract = evidence.keys[key.name]
    unread = not contract.readers and not contract.unknown_readers
    unwritten = not contract.writers and not contract.unknown_writers
    if unread and unwritten:
        yield _concern("unused", key.name)
    elif unwritten:
        lacking = tuple(
            reader
            for reader in contract.readers
            if reader not in contract.sent_to and not may_be_sent(key.name, reader, evidence.actors)
        )
        if lacking and not contract.in_thread:
            entry = "impossible" if not key.in_input else "runs" if evidence.recordings else "input"
            yield _concern(f"never-written.{entry}", key.name, lacking)
    elif unread:
        is_result = key.in_output and contract.writers != ("START",)
        yield _concern(f"never-read.{'result' if is_result else 'dead'}", key.name)


def _collisions(evidence: Evidence) -> Iterator[Concern]:
    pairs, unsure_pairs = _pairs(evidence)
    tool_nodes = [actor for actor in evidence.actors if actor.use.calls_tools]
    for key in evidence.keys.values():
        if key.reducer:
            continue
        sure, unsure = set(key.writers), set(key.unknown_writers)
        # A `ToolNode` may be sent once for each call, which is better told by its tools' names.
        by_tools = {
            Pair([node.name])
            for node in tool_nodes
            if key.name in evidence.library_keys or _parts_writing(node, key.name)
        }
        meeting = [pair for pair in pairs - by_tools if len(pair & sure) >= min(2, len(pair))]
        colliding = {name for pair in meeting for name in pair & sure}
        doubtful = {
            name
            for pair in pairs | unsure_pairs
            if pair & sure and len(pair & (sure | unsure)) > 1
            for name in pair & (sure | unsure)
        }
        calling = {
            n.name: tools for n in tool_nodes if (tools := _colliding_tools(n, key.name, evidence))
        }
        if colliding:
            entry = "pair" if len(colliding) > 1 else "sent"
            yield _concern(f"possible-collision.{entry}", key.name, tuple(sorted(colliding)))
        elif calling:
            names = join_names(tool for tools in calling.values() for tool in tools)
            yield _concern("possible-collision.tool", key.name, tuple(calling), tools=names)
        elif doubtful:
            yield _concern("unknown-collision", key.name, tuple(sorted(doubtful)))


def _parts_writing(node: Actor, key: str) -> list[str]:
    return [name for name, part in node.use.parts.items() if key in part.writes]


def _colliding_tools(node: Actor, key: str, evidence: Evidence) -> list[str]:
    """A library may guard its own tool against a second call, as the to-do list's does."""
    return [
        name
        for name in _parts_writing(node, key)
        if key not in evidence.library_keys or key in node.use.parts[name].mentioned
    ]


def _pairs(evidence: Evidence) -> tuple[set[Pair], set[Pair]]:
    """The nodes that can share a step, and those that could if a router returned a list."""
    shape, actors = evidence.shape, evidence.actors
    steps = [step for recording in evidence.recordings for step in recording.steps]
    tasks = [task for step in steps for task in step.tasks]
    edges = tuple(edge for edge in shape.edges if edge.kind in ("direct", "join"))
    routers = [_router(actor) for actor in actors]
    drawn = {(edge.source, edge.target) for edge in edges}
    drawn |= {(router.source, target) for router in routers for target in router.targets or ()}
    taken = {(task.node, target) for task in tasks for target in task.next} - drawn
    routers = _with_taken(routers, actors, taken)
    spelled = {target for actor in actors for target in actor.use.sends}
    sent = {task.node for task in tasks if task.sent} - spelled
    sent |= {target for actor in actors for target in actor.use.repeats}
    widest = tuple(replace(router, fans_out=router.fans_out is not False) for router in routers)
    pairs = possible_pairs(replace(shape, edges=edges, routers=tuple(routers)), sent)
    pairs |= {Pair(step.nodes) for step in steps if len(step.nodes) > 1}
    return pairs, possible_pairs(replace(shape, edges=edges, routers=widest), sent)


def _router(actor: Actor) -> Router:
    """A node's `goto` is a choice like a router's."""
    use = actor.use
    # What a router with a path map returns are the map's keys, not nodes.
    named = () if actor.source and actor.ends else use.targets
    targets = tuple({*actor.ends, *named, *use.sends} - {ANY_KEY})
    fans_out = use.fans_out if actor.source or use.calls_tools else bool(use.fans_out)
    return Router(actor.name, actor.source or actor.name, targets=targets, fans_out=fans_out)


def _with_taken(
    routers: list[Router], actors: list[Actor], taken: set[tuple[str, str]]
) -> list[Router]:
    """Give each path that only a run showed to a choice whose targets weren't all known."""
    routers = list(routers)
    for source, target in sorted(taken):
        choices = [i for i, router in enumerate(routers) if router.source == source]
        open_ = [i for i in choices if not actors[i].use.targets_known]
        for i in (open_ or choices)[-1:]:
            routers[i] = replace(routers[i], targets=(*(routers[i].targets or ()), target))
    return routers
