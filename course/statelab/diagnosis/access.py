"""Mistakes in how a node reads the state and returns its update."""

from collections.abc import Iterator
from dataclasses import replace

from statelab.diagnosis.finding import Finding, advises, finds
from statelab.diagnosis.readers import has_expired
from statelab.diagnosis.scene import Scene, Words, brief, closest_name, finding, join_names
from statelab.locale import say
from statelab.recording.model import ROOT_KEY, START, Access, Failure, Mutation, Step, Task

# Older versions of LangChain's own middleware do so, and no user can mend that.
_EDITS_IN_PLACE = "HumanInTheLoopMiddleware.after_model"


@finds("unknown-key", "02_partial_updates")
def unknown_key(scene: Scene) -> Iterator[Finding]:
    for step, task in scene.tasks():
        for write in task.dropped:
            key = write.key
            if task.node == START and scene.parent and scene.parent.key(key):
                continue  # a subgraph is handed its parent's whole state, and takes what it knows
            if _is_managed_inside(task, key):
                continue
            if any(child.shape.key(key) for child in task.children):
                yield finding("unknown-key.private", step, key, [task.node], certain=False)
            elif scene.shape.key(key):
                yield finding("unknown-key.not-an-input", step, key, [task.node])
            else:
                entry = "unknown-key.input" if task.node == START else "unknown-key.node"
                yield _undeclared_key(entry, scene, step, key, task.node)


def _is_managed_inside(task: Task, key: str) -> bool:
    """A value that LangGraph supplies to a subgraph, such as `remaining_steps`, is no key."""
    shapes = [child.shape for child in task.children if not child.shape.key(key)]
    return any(key in node.sees for shape in shapes for node in shape.nodes)


@finds("unset-key", "02_partial_updates")
def unset_key(scene: Scene) -> Iterator[Finding]:
    for step, task, failure in scene.failures():
        if task and failure.keys and failure.during in ("node", "router"):
            yield from _failed_read(scene, step, task, failure)
    for step, task in scene.tasks():  # with `.get`, a hidden key fails without an error
        node = scene.shape.node(task.node)
        if node is None or task.sent or scene.shape.key(ROOT_KEY):
            continue
        for key in node.access.reads:
            if key in (*node.sees, *node.access.probes, *node.access.takes):
                continue
            if scene.shape.key(key):
                yield finding("unset-key.hidden", step, key, [task.node])
            else:  # though the same function may serve another graph, which has that key
                found = _undeclared_key("unset-key.undeclared", scene, step, key, task.node)
                yield replace(found, _certain=False)


def _undeclared_key(entry: str, scene: Scene, step: Step, key: str, node: str) -> Finding:
    """It suggests a declared key with a similar name, if there is one."""
    names = [declared.name for declared in scene.shape.keys]
    close = closest_name(key, names)
    words: Words = {"nearest": close, "keys": join_names(names) or say("checks.none")}
    return finding(f"{entry}-near" if close else entry, step, key, [node], **words)


def _failed_read(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    key, node = failure.keys[0], scene.shape.node(task.node)
    reader, access = task.node, scene.access(task)
    if failure.during == "router":
        if key in task.next:
            return  # the router's choice was missing from its path map
        router = next((r for r in scene.shape.routers if r.source == task.node), None)
        reader, access = (router.name, router.access) if router else (reader, Access())
    declared = scene.shape.key(key)
    if key not in access.reads and (access.reads_known or not declared):
        return  # some other dict lacked it
    if node and node.tools and declared and key not in scene.final:
        yield finding("unset-key.tool", step, key, [reader])
    elif task.sent and failure.during == "node":
        yield finding("unset-key.sent", step, key, [reader], sent=brief(task.sent[0]))
    elif not declared:
        yield _undeclared_key("unset-key.undeclared", scene, step, key, reader)
    elif node and key not in node.sees:
        yield finding("unset-key.hidden", step, key, [reader])
    elif key not in scene.recording.final_state() and failure.type == "KeyError":
        writers = [n.name for n in scene.shape.nodes if key in n.access.writes and n is not node]
        variant = "unset-key.later" if writers else "unset-key"
        if _has_expired(scene, key):
            variant = f"unset-key.kept-for-a-{declared.lifetime}"
        if inside := [t.node for _, t in scene.tasks() if _was_kept_inside(t, key)]:
            variant, writers = "unset-key.in-subgraph", inside[:1]
        yield finding(variant, step, key, [reader, *writers], writers=join_names(writers))


def _has_expired(scene: Scene, key: str) -> bool:
    declared = scene.shape.key(key)
    return declared is not None and has_expired(scene, declared, len(scene.recording.steps) - 1)


def _was_kept_inside(task: Task, key: str) -> bool:
    return any(key in child.final_state() for child in task.children)


@finds("mutation", "02_partial_updates", "04_reducer_patterns")
def mutation(scene: Scene) -> Iterator[Finding]:
    for step in scene.recording.steps:
        for change in step.mutations:
            yield _mutation(change, step, [task.node for task, _ in step.writes_to(change.key)])
        for task in step.tasks:
            for change in task.mutations:
                if change.tool or _is_a_read(scene, task, change) or task.node == _EDITS_IN_PLACE:
                    continue
                if not any(_mutated_inside(other, change.key) for other in step.tasks):
                    yield _mutation(change, step, _suspects(scene, step, task, change))


@advises("mutation")
def mutation_by_tool(scene: Scene) -> Iterator[Finding]:
    for step, task in scene.tasks():
        for change in task.mutations:
            if change.tool and not _mutated_inside(task, change.key):
                yield finding("mutation.tool", step, change.key, [task.node], tool=change.tool)


def _is_a_read(scene: Scene, task: Task, change: Mutation) -> bool:
    """`value = state.pop(key)` only tidies the function's own copy, unless that is returned."""
    routers = [r.access for r in scene.shape.routers if r.name == change.name]
    access = routers[0] if change.by == "router" and routers else scene.access(task)
    return change.assigned and change.key in access.takes and not access.returns_state


def _mutation(change: Mutation, step: Step, nodes: list[str]) -> Finding:
    variant = f"{change.by}-assigned" if change.assigned else change.by
    if change.removed and change.by == "node":
        variant = "removed"
    if change.by == "reducer":
        nodes = [change.name]
    elif change.by == "router":
        nodes = [change.name, *nodes[:1]]
    elif len(nodes) > 1:
        variant = "shared"
    return finding(f"mutation.{variant}", step, change.key, nodes)


def _suspects(scene: Scene, step: Step, task: Task, change: Mutation) -> list[str]:
    """Of nodes that ran side by side, only those that touch the key can have changed it."""
    if not change.shared or change.by != "node":
        return [task.node]
    nodes = [node for name in dict.fromkeys(step.nodes) if (node := scene.shape.node(name))]
    touching = [n.name for n in nodes if change.key in n.access.reads or not n.access.reads_known]
    return touching or [node.name for node in nodes]


def _mutated_inside(task: Task, key: str) -> bool:
    """A subgraph shares its parent's objects, so both see the change. The subgraph knows who."""
    return any(
        any(change.key == key for change in inner.mutations) or _mutated_inside(inner, key)
        for child in task.children
        for step in child.steps
        for inner in step.tasks
    )
