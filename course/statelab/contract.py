"""`audit`: for each key, who reads it, who writes it and how it is merged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from statelab.diagnosis.concurrency import possible_pairs
from statelab.diagnosis.scene import join_names, node_label
from statelab.locale import say, user_error
from statelab.recording.model import START, Edge, Key, Recording, Shape
from statelab.recording.shapes import require_graph, shape_of
from statelab.rendering import render
from statelab.run import Run, require_run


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


@dataclass(frozen=True)
class Concern:
    code: str
    key: str | None
    nodes: tuple[str, ...]
    message: str


@dataclass(frozen=True, repr=False)
class Audit:
    keys: dict[str, KeyContract]
    concerns: tuple[Concern, ...]

    def _repr_html_(self) -> str:
        return render("audit.html", rows=list(self._rows()), concerns=self.concerns)

    def __repr__(self) -> str:
        lines = [say("audit.line", **row) for row in self._rows()]
        return "\n".join([*lines, *(concern.message for concern in self.concerns)])

    def _rows(self) -> Iterator[dict[str, str]]:
        for key in self.keys.values():
            yield {
                "key": key.name,
                "type": key.type,
                "writers": _format_nodes(key.writers, key.unknown_writers),
                "readers": _format_nodes(key.readers, key.unknown_readers),
                "merge": f"`{key.reducer}`" if key.reducer else say("audit.replaced"),
            }


def _format_nodes(known: tuple[str, ...], unknown: tuple[str, ...]) -> str:
    parts = [join_names(known), unknown and say("audit.unknown", nodes=join_names(unknown))]
    return "; ".join(part for part in parts if part) or say("audit.nobody")


def audit(graph: Any, *runs: Run) -> Audit:
    """The state's contract, from the graph, its source and the runs given. Nothing is run."""
    shape = shape_of(require_graph(graph))
    recordings = [require_run(run, "audit")._recording for run in runs]
    names = {node.name for node in shape.nodes}
    if any({node.name for node in r.shape.nodes} != names for r in recordings):
        raise user_error("audit.other-graph")
    keys = {key.name: _contract(key, shape, recordings) for key in shape.keys}
    concerns = [
        *_collisions(shape, keys, recordings),
        *(c for key in shape.keys for c in _usage_concerns(key, keys[key.name], bool(recordings))),
        *_undeclared(shape),
    ]
    return Audit(keys, tuple(concerns))


def _contract(key: Key, shape: Shape, recordings: list[Recording]) -> KeyContract:
    seen = [t.node for r in recordings for step in r.steps for t, _ in step.writes_to(key.name)]
    spelled = [node.name for node in shape.nodes if key.name in node.access.writes]
    order = [START, *(node.name for node in shape.nodes)]
    writers = tuple(node_label(name) for name in order if name in {*seen, *spelled})
    reading = [(node.name, node.access) for node in shape.nodes if key.name in node.sees]
    reading += [(router.name, router.access) for router in shape.routers]
    readers = tuple(dict.fromkeys(name for name, access in reading if key.name in access.reads))
    return KeyContract(
        key.name,
        key.type,
        key.reducer,
        readers,
        writers,
        tuple(dict.fromkeys(n for n, a in reading if not a.reads_known and n not in readers)),
        tuple(n.name for n in shape.nodes if not n.access.writes_known and n.name not in writers),
    )


def _concern(code: str, key: str | None, nodes: tuple[str, ...] = (), **values: object) -> Concern:
    message = say(f"audit.{code}", key=key, nodes=join_names(nodes), **values)
    return Concern(code.partition(".")[0], key, nodes, message)


def _usage_concerns(key: Key, contract: KeyContract, has_runs: bool) -> Iterator[Concern]:
    unread = not contract.readers and not contract.unknown_readers
    unwritten = not contract.writers and not contract.unknown_writers
    if key.ignored_reducer:
        yield _concern("ignored-reducer", key.name, reducer=key.ignored_reducer)
    if unread and unwritten:
        yield _concern("unused", key.name)
    elif unwritten:
        entry = "impossible" if not key.in_input else "runs" if has_runs else "input"
        yield _concern(f"never-written.{entry}", key.name, contract.readers)
    elif unread:
        is_result = key.in_output and contract.writers != ("START",)
        yield _concern(f"never-read.{'result' if is_result else 'dead'}", key.name)


def _undeclared(shape: Shape) -> Iterator[Concern]:
    for node in shape.nodes:
        for key in node.access.writes:
            if shape.key(key) is None and key not in node.sees:
                yield _concern("unknown-key", key, (node.name,))


def _collisions(
    shape: Shape, keys: dict[str, KeyContract], recordings: list[Recording]
) -> Iterator[Concern]:
    steps = [step for recording in recordings for step in recording.steps]
    tasks = [task for step in steps for task in step.tasks]
    drawn = {(edge.source, edge.target) for edge in shape.edges}
    taken = {(t.node, target) for t in tasks for target in t.next if shape.node(target)}
    edges = (*shape.edges, *(Edge(*ends, "goto") for ends in sorted(taken - drawn)))
    sent = {task.node for task in tasks if task.sent} | set(shape.sent)
    pairs = possible_pairs(replace(shape, edges=edges), sent)
    widest = tuple(replace(r, fans_out=r.fans_out is not False) for r in shape.routers)
    unsure_pairs = possible_pairs(replace(shape, edges=edges, routers=widest), sent)
    pairs |= {frozenset(step.nodes) for step in steps if len(step.nodes) > 1}
    for key in keys.values():
        if key.reducer:
            continue
        sure, unsure = set(key.writers), set(key.unknown_writers)
        colliding = {n for p in pairs if len(p & sure) >= min(2, len(p)) for n in p & sure}
        doubtful = {
            name
            for pair in pairs | unsure_pairs
            if pair & sure and len(pair & (sure | unsure)) > 1
            for name in pair & (sure | unsure)
        }
        if colliding:
            entry = "pair" if len(colliding) > 1 else "sent"
            yield _concern(f"possible-collision.{entry}", key.name, tuple(sorted(colliding)))
        elif doubtful:
            yield _concern("unknown-collision", key.name, tuple(sorted(doubtful)))
    for router in shape.routers:
        if router.targets is None:
            yield _concern("unknown-routes", None, (router.name,))
