"""Who read a key, and when. It goes by the source of the nodes and routers that ran."""

from collections.abc import Iterator
from dataclasses import dataclass

from statelab.diagnosis.scene import Scene
from statelab.recording.model import Access, Key, Step, Task


@dataclass(frozen=True)
class Read:
    step: Step
    task: Task
    name: str  # of the node, or of its router
    access: Access
    is_router: bool
    is_sure: bool  # False: its source doesn't show all that it reads

    def follows(self, step: Step) -> bool:
        """Whether it sees that step's writes. A router sees those of its own node."""
        if self.is_router:
            return self.step.number >= step.number
        return self.step.number > step.number


def reads_of(scene: Scene, key: str) -> Iterator[Read]:
    shape = scene.shape
    nodes = {n.name: n for n in shape.nodes if key in n.sees and _may_read(n.access, key)}
    routers = [
        router
        for router in shape.routers
        if (router.sees is None or key in router.sees) and _may_read(router.access, key)
    ]
    for step, task in scene.tasks() if nodes or routers else ():
        if not task.attempts:
            continue
        # What a `Send` starts gets its argument, but a library's node may fetch the state itself.
        if (node := nodes.get(task.node)) and not (task.sent and node.access.reads_listed):
            is_sure = _needs(node.access, key) and not task.sent
            yield Read(step, task, task.node, node.access, False, is_sure)
        if not task.interrupts and (task.error is None or task.error.during == "router"):
            for router in routers:
                if router.source == task.node:
                    is_sure = _needs(router.access, key)
                    yield Read(step, task, router.name, router.access, True, is_sure)


def _needs(access: Access, key: str) -> bool:
    return key in access.reads and key not in access.probes


def _may_read(access: Access, key: str) -> bool:
    return key in access.reads or not (access.reads_known or access.reads_listed)


def first_write(scene: Scene, key: str) -> Step | None:
    return next((step for step in scene.recording.steps if step.writes_to(key)), None)


def reads_before_any_write(scene: Scene, key: str) -> list[Read]:
    """The sure reads of what the key held when the run began."""
    first = first_write(scene, key)
    return [r for r in reads_of(scene, key) if r.is_sure and not (first and r.follows(first))]


def has_expired(scene: Scene, key: Key, number: int) -> bool:
    """Whether LangGraph had let go of the key's value by the step with this number."""
    earlier = scene.recording.steps[:number]
    if key.lifetime == "step":
        fates = [c.kind for step in earlier for c in step.changes if c.key == key.name]
        return fates[-1:] == ["unset"]
    is_written = any(step.writes_to(key.name) for step in earlier)
    return key.lifetime == "run" and scene.recording.resumed and not is_written
