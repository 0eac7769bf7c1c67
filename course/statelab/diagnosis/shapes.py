"""Values of the wrong type: as an update, for a reducer, or for the code that reads them."""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, finds
from statelab.diagnosis.scene import Merge, Scene, Words, brief, finding
from statelab.recording.model import END, START, Failure, Step, Task
from statelab.recording.snapshots import tag_of, type_of


@finds("wrong-shape", "03_reducers")
def wrong_shape(scene: Scene) -> Iterator[Finding]:
    for step, task in scene.tasks():
        if not (task.node == START and scene.parent and not task.error):  # the parent's own object
            yield from _no_update(scene, step, task)
    for step, failed, failure in scene.failures():
        if failure.during == "merge" and failure.type != "InvalidUpdateError":
            yield from _refused_by_reducer(scene, step, failure)
        elif failed and failure.during in ("node", "router"):
            yield from _misread_state(scene, step, failed, failure)
    for merge in scene.merges():
        yield from _stored_wrapper(merge)
        yield from _string_for_list(merge)
        yield from _dict_for_model(merge)


def _no_update(scene: Scene, step: Step, task: Task) -> Iterator[Finding]:
    for value in task.refused:
        variant = "message" if tag_of(value) == "message" else "return"
        if isinstance(value, list) and value and all(type_of(item) == "Send" for item in value):
            variant = "sends"
        if isinstance(value, str) and _is_a_route(scene, task, value):
            variant = "route"
        entry = f"wrong-shape.{'input' if task.node == START else variant}"
        yield finding(entry, step, None, [task.node], value=brief(value), type=type_of(value))


def _is_a_route(scene: Scene, task: Task, text: str) -> bool:
    routes_too = any(router.name == task.node for router in scene.shape.routers)
    return routes_too or text == END or scene.shape.node(text) is not None


def _misread_state(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    reader = failure.location.function if failure.location else ""
    nodes = [reader if failure.during == "router" and reader else task.node]
    if failure.message == f"'{scene.shape.schema}' object is not subscriptable":
        yield finding("wrong-shape.subscript", step, None, nodes)
    elif failure.message.startswith("'dict' object has no attribute") and failure.keys:
        key, is_router = failure.keys[0], failure.during == "router"
        routers = [router.access for router in scene.shape.routers if router.source == task.node]
        readers = routers if is_router else [scene.access(task)]
        if any(key in access.reads for access in readers) and scene.shape.key(key):
            is_sent = task.sent and not is_router
            entry = "wrong-shape.attribute-sent" if is_sent else "wrong-shape.attribute"
            yield finding(entry, step, key, nodes)


def _stored_wrapper(merge: Merge) -> Iterator[Finding]:
    key = merge.key
    if (
        merge.write.overwrite
        and type_of(merge.new) in ("Overwrite", "dict")
        and merge.new != merge.value
        and merge.is_alone
    ):
        entry = "wrong-shape.overwrite-unset" if key.reducer else "wrong-shape.overwrite"
        yield merge.finding(entry)


def _string_for_list(merge: Merge) -> Iterator[Finding]:
    key, value = merge.key, merge.write.value
    if not (isinstance(value, str) and key.type.lower().startswith("list")):
        return
    words: Words = {"value": brief(value), "needed": key.type}
    if len(value) > 1 and isinstance(merge.new, list) and merge.new[-len(value) :] == [*value]:
        yield merge.finding("wrong-shape.spread", **words)
    elif merge.new == value:
        yield merge.finding("wrong-shape.replaced", certain=bool(key.reducer), **words)


def _dict_for_model(merge: Merge) -> Iterator[Finding]:
    needed = merge.key.type
    was_model = tag_of(merge.old) == "object" and type_of(merge.old) == needed
    if was_model and type_of(merge.new) == "dict":  # doubtful: a Pydantic schema would convert it
        value = brief(merge.new)
        yield merge.finding("wrong-shape.dict-for-model", certain=False, value=value, needed=needed)


def _refused_by_reducer(scene: Scene, step: Step, failure: Failure) -> Iterator[Finding]:
    key = scene.shape.key(failure.keys[0])
    if key is None or not key.reducer:
        return
    old, writes = scene.recording.final_state().get(key.name), step.writes_to(key.name)
    odd = [(task, write) for task, write in writes if type_of(write.value) != type_of(old)]
    if key.reducer == "add_messages":  # it takes a lone message too, but not just anything in it
        odd = writes if failure.type != "ValueError" or "Message dict" in failure.message else []
    if writes and not odd and failure.type == "TypeError" and failure.location is None:
        words: Words = {"reducer": key.reducer, "type": type_of(old)}
        yield finding("wrong-shape.unsuited", step, key.name, [writes[0][0].node], **words)
    for task, write in odd[:1]:
        yield finding(
            "wrong-shape.reducer",
            step,
            key.name,
            [task.node],
            # The user's own reducer may be meant to take another type, and have a fault of its own.
            certain=failure.location is None or failure.type in ("TypeError", "AttributeError"),
            value=brief(write.value),
            type=type_of(write.value),
            needed=key.type or type_of(old),
            reducer=key.reducer,
        )


@finds("invalid-state", "06_state_schemas")
def invalid_state(scene: Scene) -> Iterator[Finding]:
    for step, _, failure in scene.failures():
        for key in failure.keys if failure.during == "input" else ():
            if named := next((one.name for one in scene.shape.keys if one.alias == key), None):
                yield finding("invalid-state.alias", step, named, alias=key)
            elif written := scene.last_writer(key):
                at, task, write = written
                words: Words = {"value": brief(write.value), "cause": failure.message}
                yield finding("invalid-state.refused", at, key, [task.node], **words)
            elif key not in scene.recording.final_state():
                writers = [node.name for node in scene.shape.nodes if key in node.access.writes]
                variant = "required-later" if writers else "required"
                yield finding(f"invalid-state.{variant}", step, key, writers)
    for step, task in scene.tasks():
        for write in task.writes:
            if write.invalid:
                words = {"value": brief(write.value), "cause": write.invalid}
                yield finding("invalid-state.unchecked", step, write.key, [task.node], **words)
