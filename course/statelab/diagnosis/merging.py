"""Mistakes in how a key is merged: the reducer is missing, misplaced or the wrong one."""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, finds
from statelab.diagnosis.scene import Merge, Scene, Words, brief, finding, join_names, node_label
from statelab.recording.model import START, Snapshot, Task
from statelab.recording.snapshots import tag_of

_CONVERSATION_WORDS = ("history", "conversation")
_SINGLE_TEXT_WORDS = ("answer", "reply", "response", "summary", "status", "title", "verdict")


@finds("parallel-write", "09_parallel_writes")
def parallel_write(scene: Scene) -> Iterator[Finding]:
    for step, _, failure in scene.failures():
        if failure.type != "InvalidUpdateError" or failure.during != "merge":
            continue
        before = scene.recording.final_state()
        for key in scene.shape.keys:
            writes = [(t, w) for t, w in step.writes_to(key.name) if w.overwrite or not key.reducer]
            if len(writes) < 2:
                continue
            variant = "parallel-write.overwrite" if key.reducer else "parallel-write"
            unchanged = [
                task.node
                for task, write in writes
                if key.name in before and write.whole(before) == before[key.name]
            ]
            if unchanged and not key.reducer:
                variant = "parallel-write.unchanged"
            tasks = [task for task, _ in writes]
            if tools := _tools_behind(scene, key.name, tasks):
                kind = "-overwrite" if key.reducer else "-unchanged" if unchanged else ""
                variant = f"parallel-write.tools{kind}"
            elif variant == "parallel-write" and _are_workers(tasks):
                variant = "parallel-write.sent"
            values = ", ".join(
                f"`{node_label(task.node)}` → `{brief(write.whole(before))}`"
                for task, write in writes
            )
            nodes = [task.node for task, _ in writes]
            yield finding(
                variant,
                step,
                key.name,
                nodes,
                values=values,
                idle=join_names(dict.fromkeys(unchanged)),
                tools=join_names(tools),
                written=", ".join(f"`{brief(write.whole(before))}`" for _, write in writes),
            )


def _tools_behind(scene: Scene, key: str, writers: list[Task]) -> list[str]:
    """The tools that wrote the key, if one `ToolNode` made every write. `writers` has a task for
    each write. Where the tools aren't known, or a wrapper of theirs wrote, it is the node."""
    node = scene.shape.node(writers[0].node)
    if not (node and node.tools) or any(task.node != node.name for task in writers):
        return []
    tasks = {id(task): task for task in writers}.values()
    names = [use.name for task in tasks for use in task.tools if key in use.updates]
    return sorted(set(names)) if len(names) == len(writers) else [node.name]


def _are_workers(tasks: list[Task]) -> bool:
    """Whether each is another run of one node, started by a `Send`."""
    is_one_node = len({task.node for task in tasks}) == 1
    return is_one_node and all(task.sent for task in tasks) and len(set(map(id, tasks))) > 1


@finds("ignored-reducer", "04_reducer_patterns")
def ignored_reducer(scene: Scene) -> Iterator[Finding]:
    for key in scene.shape.keys:
        if key.ignored_reducer:
            steps = scene.recording.steps
            writes = [(step, task) for step in steps for task, _ in step.writes_to(key.name)]
            # The second write is the first that the reducer would have merged with something.
            step, task = writes[:2][-1] if writes else (steps[0], None)
            nodes = [task.node] if task else []
            yield finding("ignored-reducer", step, key.name, nodes, reducer=key.ignored_reducer)


@finds("ignored-default", "06_state_schemas")
def ignored_default(scene: Scene) -> Iterator[Finding]:
    recording = scene.recording
    if recording.continued or not recording.steps:
        return
    for key in scene.shape.keys:
        if not key.default or recording.steps[0].writes_to(key.name):
            continue
        default = key.default[0]
        words: Words = {"default": brief(default), "start": brief(recording.initial.get(key.name))}
        if key.name in recording.initial:
            if default is not None and default != recording.initial[key.name]:
                yield finding("ignored-default", recording.steps[0], key.name, **words)
        elif default and (written := scene.last_writer(key.name)):
            yield finding("ignored-default.unset", written[0], key.name, **words)


@finds("lost-history", "05_messages_state")
def lost_history(scene: Scene) -> Iterator[Finding]:
    for merge in scene.merges():
        key, old, new = merge.key, merge.old, merge.new
        if key.reducer or key.ignored_reducer or merge.write.extends_old:
            continue
        if not (old and new and isinstance(old, list) and isinstance(new, list)):
            continue
        name = key.name.casefold()
        chat = _looks_like_message(old[0])
        named = name == "messages" or (chat and any(word in name for word in _CONVERSATION_WORDS))
        if (chat or named) and not any(item in old for item in new):
            variant = "lost-history.input" if merge.task.node == START else "lost-history"
            yield merge.finding(variant, certain=named, old=brief(old))


def _looks_like_message(item: Snapshot) -> bool:
    if tag_of(item) == "tuple":
        return item["items"][:1] in (["user"], ["human"], ["ai"], ["assistant"], ["system"])
    return isinstance(item, dict) and "role" in item and "content" in item


@finds("string-add", "04_reducer_patterns")
def string_add(scene: Scene) -> Iterator[Finding]:
    earlier: dict[str, Merge] = {}
    for merge in scene.merges():
        key, old, value = merge.key.name, merge.old, merge.write.value
        if not (merge.key.reducer and isinstance(value, str) and value):
            continue
        if old and isinstance(old, str) and merge.new == old + value and not _extends(value, old):
            certain = _is_second_try(merge, earlier.get(key))
            yield merge.finding("string-add", certain=certain, joined=brief(merge.new))
        earlier[key] = merge


def _extends(value: str, old: str) -> bool:
    return len(value) > len(old) and value.startswith(old)


def _is_second_try(merge: Merge, earlier: Merge | None) -> bool:
    """Text that is built up on purpose comes in pieces with separators, or in single letters."""
    old, value = merge.old, merge.write.value
    if len(value) < 2 or not value[0].isalnum() or not (old[-1].isalnum() or old[-1] in ".!?"):
        return False
    if earlier is None or earlier.task.node == START:
        return False
    alike = len(value) >= 4 and earlier.write.value.startswith(value[:4])
    sentences = " " in old.strip() and " " in value.strip()
    single = any(word in merge.key.name.casefold() for word in _SINGLE_TEXT_WORDS)
    return earlier.task.node == merge.task.node or alike or sentences or single


@finds("started-empty", "04_reducer_patterns")
def failed_on_empty(scene: Scene) -> Iterator[Finding]:
    """The user's own reducer raised, and all that the key held was its type's empty value."""
    state = scene.recording.final_state()
    for step, _, failure in scene.failures():
        key = scene.shape.key(failure.keys[0]) if failure.during == "merge" else None
        if key and failure.location and key.name in state and not state[key.name]:
            words: Words = {"old": brief(state[key.name]), "reducer": key.reducer}
            yield finding("started-empty.raised", step, key.name, certain=False, **words)
