"""A node or a router raised. Did it get from the graph what its code takes for granted?"""

import re
from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import as_list, is_message
from statelab.diagnosis.readers import reads_of
from statelab.diagnosis.scene import (
    Scene,
    Words,
    brief,
    finding,
    join_names,
    missing_key,
    names_type_of,
)
from statelab.recording.model import Failure, Step, Task, ToolUse

_INJECTED = "(state|runtime|tool_call_id|store)"
_NOT_INJECTED = re.compile(
    rf"(?<![.\w]){_INJECTED}: Field required|missing \d required .*argument.* '{_INJECTED}'"
)


@advises("unset-key")
@advises("wrong-shape")
@advises("wrong-type")
def wrong_assumption(scene: Scene) -> Iterator[Finding]:
    for step, task, failure in scene.failures():
        if task and failure.during in ("node", "router"):
            for rule in (_state_form, _hook_read, _items, _conversation, _tool_input, _settings):
                yield from rule(scene, step, task, failure)


def _line(failure: Failure) -> str:
    return failure.location.source if failure.location else ""


def _failed_function(task: Task, failure: Failure) -> list[str]:
    is_router = failure.during == "router"
    return [failure.location.function if is_router and failure.location else task.node]


def _state_form(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    as_dict = "does not support item assignment|has no attribute '(get|items|keys|update)'"
    if re.match(f"'{re.escape(scene.shape.schema)}' object ({as_dict})", failure.message):
        yield finding("wrong-shape.as-dict", step, None, _failed_function(task, failure))
    for sent in task.sent if failure.during == "node" and scene.access(task).reads else ():
        if isinstance(sent, str | int | float | list) and names_type_of(failure, sent):
            yield finding("wrong-shape.sent", step, None, [task.node], sent=brief(sent))


def _hook_read(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    """A middleware's hook or a prompt function read the state, inside a library's node."""
    name = missing_key(failure) or ""
    is_read = name and re.search(rf"\bstate\[.{re.escape(name)}.\]", _line(failure))
    is_seen = task.tools or task.sent or name in scene.access(task).reads or name in scene.final
    if is_read and not is_seen and failure.location and failure.during == "node":
        keys = join_names(key.name for key in scene.shape.keys)
        entry = "unset-key" if scene.shape.key(name) else "unset-key.undeclared"
        yield finding(entry, step, name, [failure.location.function], keys=keys)


def _items(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    """It took an item from a list in the state, and the list had none or another kind."""
    for key, value in scene.final.items():
        reads = [r for r in reads_of(scene, key) if r.task is task and r.is_sure]
        if failure.during == "router":
            value = [*value, *_added(task, key)] if isinstance(value, list) else value
        if not (reads and isinstance(value, list)) or task.sent:
            continue
        where = step, key, _failed_function(task, failure)
        if not value and failure.type == "IndexError" and key in _line(failure):
            yield finding("unset-key.empty", *where)
        for item in (
            item for item in value[::-1] if is_message(item) and names_type_of(failure, item)
        ):
            words: Words = {"value": brief(item)}
            if failure.keys == ("tool_calls",):
                yield finding("wrong-type.not-from-the-model", *where, **words)
            elif "subscriptable" in failure.message or failure.keys == ("get",):
                yield finding("wrong-type.message-as-dict", *where, **words)
            break


def _added(task: Task, key: str) -> list[object]:
    values = [write.value for write in task.writes if write.key == key]
    return [item for value in values for item in as_list(value)]


def _conversation(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    """`ToolNode` and `tools_condition` look for a model's message under one key."""
    if failure.message.startswith(("No message found in input", "No messages found in input")):
        reader = "tools_condition" if failure.during == "router" else "ToolNode"
        yield finding("unset-key.no-messages", step, None, [task.node], reader=reader)
    elif failure.message.startswith("No AIMessage found in input"):
        yield finding("unset-key.no-call", step, None, [task.node])


def _tool_input(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    node, line = scene.shape.node(task.node), _line(failure)
    lacking = _NOT_INJECTED.search(failure.message)
    if node and node.tools:
        name = missing_key(failure)
        # Outside the tool's own code, it failed in filling an `InjectedState` argument.
        is_outside = not failure.location or failure.location.function not in node.tools
        is_read = any(name in use.reads for use in task.tools) or (is_outside and "[" not in line)
        if name and is_read and not scene.shape.key(name):
            tools = [use.name for use in task.tools][-1:] or [task.node]
            yield finding("unset-key.tool-undeclared", step, name, tools)
        elif lacking:
            tools = [use.name for use in task.tools][-1:] or [task.node]
            yield finding("unset-key.not-marked", step, None, tools, name=lacking[1] or lacking[2])
    elif lacking and "invoke" in line and not task.children:
        yield finding(
            "unset-key.not-injected", step, None, [task.node], name=lacking[1] or lacking[2]
        )


def _settings(scene: Scene, step: Step, task: Task, failure: Failure) -> Iterator[Finding]:
    line, is_none = _line(failure), "'NoneType' object" in failure.message
    lacks_context = ".context" in line and is_none
    lacks_config = "configurable" in line and failure.type == "KeyError"
    if scene.recording.resumed and (lacks_context or lacks_config):
        yield finding("unset-key.context", step, None, [task.node])
    elif lacks_config and failure.keys and failure.keys[0] != "configurable":
        yield finding("unset-key.no-config", step, None, [task.node], name=failure.keys[0])
    elif lacks_context:
        yield finding("unset-key.no-context", step, None, [task.node])
    elif is_none and "store." in line and failure.keys in (("put",), ("get",), ("search",)):
        yield finding("unset-key.no-store", step, None, [task.node])


@advises("unset-key")
@advises("ignored-default")
def tool_error_as_text(scene: Scene) -> Iterator[Finding]:
    """`ToolNode` gives some errors to the model as the tool's result, and the run goes on."""
    for step, task in scene.tasks():
        for use in task.tools:
            if use.error and (lacking := _NOT_INJECTED.search(use.error.message)):
                name = lacking[1] or lacking[2]
                # A model may also forget an argument that is the name of a shop or a region.
                certain = name not in ("state", "store") or bool(use.reads)
                yield finding(
                    "unset-key.not-marked", step, None, [use.name], certain=certain, name=name
                )
            for name in _keys_lacked(use):
                key, where = scene.shape.key(name), (step, name, [use.name])
                if key is None:
                    yield finding("unset-key.tool-undeclared", *where)
                elif key.dict_default:
                    yield finding(
                        "ignored-default.dict", *where, default=brief(key.dict_default[0])
                    )
                else:
                    yield finding("unset-key.tool-failed", *where)


def _keys_lacked(use: ToolUse) -> list[str]:
    if use.error is None:
        return []
    if use.error.type == "KeyError":
        return [name for name in use.error.keys if name in use.reads]
    required = re.findall(r"(\w+)\.(\w+): Field required", use.error.message)
    return [name for argument, name in required if argument == "state"]
