"""What one call of a tool read of the state, and what its `Command` asked for."""

import ast
from types import FunctionType
from typing import Any

from langgraph.types import Command

from statelab.recording import failures, internals
from statelab.recording.model import ToolUse
from statelab.recording.syntax import definition_of, is_library


def tool_use(name: str, function: Any, results: list[Any]) -> ToolUse:
    commands = [command for result in results for command in commands_in(result)]
    leaving = [command for command in commands if command.graph == Command.PARENT]
    errors = [result for result in results if isinstance(result, Exception)]
    code = getattr(function, "__code__", None)
    return ToolUse(
        name,
        reads=_keys_read(function),
        updates=tuple(str(key) for one in commands for key, _ in internals.update_of(one)),
        to_parent=bool(leaving),
        lists_sends=any(isinstance(command.goto, list) for command in leaving),
        is_own=code is not None and not is_library(code.co_filename),
        # `ToolNode` wraps a refusal of the arguments, and hides the injected ones in its text.
        error=failures.describe(getattr(errors[0], "source", errors[0])) if errors else None,
    )


def commands_in(returned: Any) -> list[Command[Any]]:
    if isinstance(returned, (list, tuple)):
        return [item for item in returned if isinstance(item, Command)]
    return [returned] if isinstance(returned, Command) else []


def _keys_read(tool: Any) -> tuple[str, ...]:
    """A tool gets the state as a parameter named `state`, or as `runtime.state`."""
    tree = definition_of(tool.__code__) if isinstance(tool, FunctionType) else None
    keys = []
    for node in ast.walk(tree) if tree else ():
        match node:
            case (
                ast.Subscript(value=owner, slice=ast.Constant(str(key)), ctx=ast.Load())
                | ast.Call(
                    func=ast.Attribute(value=owner, attr="get"), args=[ast.Constant(str(key)), *_]
                )
            ) if "state" in (getattr(owner, "id", None), getattr(owner, "attr", None)):
                keys.append(key)
    return tuple(dict.fromkeys(keys))
