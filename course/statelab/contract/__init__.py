"""`audit`: for each key, who reads it, who writes it and how it is merged."""

from typing import Any

from statelab.contract import libraries
from statelab.contract.concerns import Evidence, concerns_of
from statelab.contract.graphs import actors_of
from statelab.contract.keys import key_contract, mark_unexpected_writers
from statelab.contract.report import Audit
from statelab.locale import user_error
from statelab.recording.shapes import require_graph, shape_of
from statelab.run import Run, require_run


def audit(graph: Any, *runs: Run) -> Audit:
    """The state's contract, from the graph, its source and the runs given. Nothing is run."""
    shape = shape_of(require_graph(graph))
    recordings = [require_run(run, "audit")._recording for run in runs]
    names = {node.name for node in shape.nodes}
    if any({node.name for node in r.shape.nodes} != names for r in recordings):
        raise user_error("audit.other-graph")
    actors = actors_of(graph)
    mark_unexpected_writers(actors, recordings)
    keys = {key.name: key_contract(key, actors, recordings) for key in shape.keys}
    declared = libraries.declared_keys(graph.builder.nodes[name].runnable for name in names)
    evidence = Evidence(shape, actors, recordings, keys, declared)
    folded = [
        key.name
        for key in shape.keys
        if evidence.is_managed(key.name) and not (key.in_output and keys[key.name].writers)
    ]
    parts = {actor.name: actor.use.parts for actor in actors if actor.use.parts}
    return Audit(keys, tuple(concerns_of(evidence)), parts, tuple(folded))
