"""Mistakes in where control goes: a node runs twice, not at all, or for ever."""

from collections import defaultdict
from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises, finds
from statelab.diagnosis.scene import (
    Scene,
    Words,
    brief,
    closest_name,
    finding,
    is_handler,
    join_names,
)
from statelab.recording.model import END, START, Step, Task


@finds("repeated-join", "09_parallel_writes")
def repeated_join(scene: Scene) -> Iterator[Finding]:
    """A node runs again for a different branch, and not because its own run led back to it."""
    pending: dict[str, dict[str, frozenset[str]]] = defaultdict(dict)  # target, source, its past
    sources_seen: dict[str, list[str]] = {}
    for step in scene.recording.steps:
        arrivals = {node: pending.pop(node, {}) for node in {task.node for task in step.tasks}}
        for task in step.tasks:
            sources = arrivals[task.node]
            past = frozenset().union(*sources.values())
            earlier = sources_seen.get(task.node)
            if earlier and not task.sent and task.node not in past and set(sources) - set(earlier):
                branches = list(dict.fromkeys([*earlier, *sources]))
                nodes = [task.node, *branches]
                yield finding("repeated-join", step, None, nodes, branches=join_names(branches))
            if not task.sent:
                sources_seen[task.node] = list(sources)
            for target in task.next:
                pending[target][task.node] = past | {task.node}


@finds("skipped-join", "09_parallel_writes")
def skipped_join(scene: Scene) -> Iterator[Finding]:
    yield from _skipped_joins(scene, certain=False)


@advises("skipped-join")
def join_left_waiting(scene: Scene) -> Iterator[Finding]:
    """A router chose one way to the join, and the join waits for the others too."""
    if not scene.recording.continued:  # an earlier turn may have fed it
        chosen = {name for _, task in scene.tasks() for name in (*task.routed, *task.goto)}
        ahead = scene.shape.reached_from(chosen)
        yield from (found for found in _skipped_joins(scene, True) if found.nodes[0] in ahead)


def _skipped_joins(scene: Scene, certain: bool) -> Iterator[Finding]:
    recording = scene.recording
    if recording.ending != "done" or recording.resumed:
        return
    ran = {task.node for _, task in scene.tasks()}
    joins = [edge for edge in scene.shape.edges if edge.kind == "join" and edge.target != END]
    for target in dict.fromkeys(edge.target for edge in joins if edge.target not in ran):
        sources = [edge.source for edge in joins if edge.target == target]
        skipped = [source for source in sources if source not in ran]
        if 0 < len(skipped) < len(sources):
            where = recording.steps[-1], None, [target, *skipped]
            yield finding("skipped-join", *where, certain=certain, skipped=join_names(skipped))


@finds("goto-and-edge", "08_subgraphs")
def goto_and_edge(scene: Scene) -> Iterator[Finding]:
    for step, task in scene.tasks():
        edges = {e.target for e in scene.shape.edges if e.source == task.node and e.kind != "goto"}
        others = [node for node in dict.fromkeys(task.next) if node in edges - set(task.goto)]
        if task.goto and others:
            words: Words = {"goto": join_names(task.goto), "others": join_names(others)}
            yield finding("goto-and-edge", step, None, [task.node, *task.goto, *others], **words)


@advises("edge-and-router", "02_partial_updates")
def edge_and_router(scene: Scene) -> Iterator[Finding]:
    """A fixed edge leads to a node that the router beside it is there to choose or to avoid."""
    edges = [edge for edge in scene.shape.edges if edge.kind == "direct" and edge.target != END]
    for step, task in scene.tasks():
        if not task.routed or task.error:
            continue
        routers = [router for router in scene.shape.routers if router.source == task.node]
        choices = {target for router in routers for target in router.targets or ()}
        fixed = [e.target for e in edges if e.source == task.node and e.target not in task.routed]
        for target in fixed:
            words: Words = {"chosen": join_names(task.routed), "target": target}
            where = step, None, [task.node, target]
            yield finding("edge-and-router", *where, certain=target in choices, **words)


@advises("bad-fan-out", "09_parallel_writes")
def bad_fan_out(scene: Scene) -> Iterator[Finding]:
    shape, ran = scene.shape, {task.node for _, task in scene.tasks()}
    for step, task in scene.tasks():
        if task.shares_input:
            # The same input several times is right for sampling, unless it was meant to differ.
            senders = [r for r in shape.routers if task.node in (r.targets or ())]
            certain = any(router.access.refills for router in senders)
            words: Words = {"sent": brief(task.sent[0])}
            yield finding("bad-fan-out.shared", step, None, [task.node], certain=certain, **words)
        for router in (r for r in shape.routers if r.source == task.node):
            if router.name not in task.sent_nothing or scene.recording.ending != "done":
                continue
            workers = set(router.targets or ()) & set(shape.sent)
            after = [e.target for e in shape.edges if e.source in workers and e.kind == "direct"]
            if missed := [node for node in after if node not in ran and node != END]:
                certain = any(node.access.writes for node in shape.nodes if node.name in missed)
                where = step, None, [router.name, *missed]
                yield finding(
                    "bad-fan-out.empty", *where, certain=certain, missed=join_names(missed)
                )


@finds("unknown-route", "02_partial_updates")
def unknown_route(scene: Scene) -> Iterator[Finding]:
    names = [node.name for node in scene.shape.nodes]
    for step, task in scene.tasks():
        refused = task.error is not None and task.error.during == "router"
        for target in task.next:
            if refused and task.error and target in task.error.keys and target in names:
                yield finding("unknown-route.unmapped", step, None, [task.node], name=target)
            elif target not in names:
                close = closest_name(target, [*names, END])
                variant = "near" if close else "far"
                if target.startswith(("{", "Command(")):
                    variant = "update"
                elif refused:
                    variant = "none" if target == "None" else "unmapped"
                elif scene.parent and scene.parent.node(target):
                    variant = "parent"
                elif close == END:
                    variant = "end"
                words: Words = {"name": target, "nearest": close, "names": join_names(names)}
                yield finding(f"unknown-route.{variant}", step, None, [task.node], **words)


@advises("unknown-route")
def no_way_to_a_node(scene: Scene) -> Iterator[Finding]:
    """Only where the source shows every way that a run can take."""
    shape = scene.shape
    is_plain = all(node.access.writes_known and not node.is_subgraph for node in shape.nodes)
    is_plain &= all(router.targets is not None for router in shape.routers)
    if not is_plain or scene.recording.ending != "done" or scene.recording.checkpointed:
        return
    tasks = [task for _, task in scene.tasks()]
    if any(task.children or not all(map(shape.node, task.next)) for task in tasks):
        return
    handlers = [node.name for node in shape.nodes if is_handler(node.name)]
    reached = shape.reached_from({START, *handlers, *(task.node for task in tasks)})
    for node in (node for node in shape.nodes if node.name not in reached and not scene.parent):
        if unset := [key for key in node.access.writes if key not in scene.final]:
            yield finding(
                "unknown-route.unreachable", scene.recording.steps[-1], unset[0], [node.name]
            )
            return


@advises("unknown-route")
def ended_by_a_handler(scene: Scene) -> Iterator[Finding]:
    """A node's error was handled, and its path ended there. That may be all that was wanted."""
    if scene.recording.ending != "done" or scene.recording.resumed:
        return
    ran = {task.node for _, task in scene.tasks()}
    for step, task in scene.tasks():
        if not task.error:
            continue
        handlers = [other for other in step.tasks if is_handler(other.node)]
        if not handlers or not all(_only_updates(scene, handler) for handler in handlers):
            continue
        for edge in scene.shape.edges:
            target = scene.shape.node(edge.target)
            if edge.source == task.node and edge.kind == "direct" and target:
                for key in target.access.writes if target.name not in ran else ():
                    where = step, key, [task.node, target.name]
                    yield finding(
                        "unknown-route.handled", *where, certain=False, target=target.name
                    )


def _only_updates(scene: Scene, handler: Task) -> bool:
    """A `goto` to END leaves no trace in the run, so the source must show that there is none."""
    has_goto = any(edge.source == handler.node for edge in scene.shape.edges)
    went_on = handler.next or handler.error or handler.to_parent
    return scene.access(handler).writes_known and not (has_goto or went_on)


@advises("endless-loop")
def too_long_for_the_limit(scene: Scene) -> Iterator[Finding]:
    steps = scene.recording.steps
    if scene.recording.ending == "limit" and not _last_cycle(steps):
        waiting = scene.recording.waiting
        entry = "endless-loop.no-cycle" if waiting else "endless-loop.finished"
        yield finding(entry, steps[-1], steps=len(steps) - 1, waiting=join_names(waiting))


@finds("endless-loop", "02_partial_updates")
def endless_loop(scene: Scene) -> Iterator[Finding]:
    steps = scene.recording.steps
    if scene.recording.ending != "limit" or not (cycle := _last_cycle(steps)):
        return
    nodes = list(dict.fromkeys(node for step in cycle for node in step.nodes))
    changing = {change.key for step in cycle for change in step.changes}
    routers = [router for router in scene.shape.routers if router.source in nodes]
    still = [key for key in scene.recording.final_state() if key not in changing]
    read = {key for router in routers for key in router.access.reads}
    watched = [key.name for key in scene.shape.keys if key.name in read - changing]
    fixed = {e.source for e in scene.shape.edges if e.kind == "direct" and e.target in nodes}
    variant = "stuck" if watched else "still" if still else "moving"
    if fixed >= set(nodes):
        variant = "no-exit"
    yield finding(
        # With nothing waiting, the way out was chosen in the last step that the limit allows.
        f"endless-loop.{variant if scene.recording.waiting else 'finished'}",
        cycle[0],
        (watched or still)[0] if variant in ("stuck", "still") else None,
        nodes,
        cycle=" → ".join(f"`{node}`" for node in [*nodes, nodes[0]]),
        keys=join_names(watched or still),
        steps=len(steps) - 1,
    )


def _last_cycle(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The steps of the last full round."""
    for length in range(1, len(steps)):
        if steps[-1 - length].nodes == steps[-1].nodes != (START,):
            return steps[-length:]
    return ()
