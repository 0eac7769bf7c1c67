"""Writes plain data and calls as Python, the way that a person would."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from statelab.problems.design import Call

MAX_WIDTH = 96  # inside a check, that makes 100
INDENT = "    "


def literal(value: Any) -> str:
    """`repr`, with double quotes. Anything but plain data is refused."""
    match value:
        case None | bool() | int() | float():
            return repr(value)
        case str():
            return json.dumps(value, ensure_ascii=False)
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
        case dict():
            return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    raise TypeError(f"{value!r} is not plain data")


def wrapped(value: Any, before: str = "", width: int = MAX_WIDTH) -> str:
    """`before` and the literal. If that is too wide, each item gets a line, as with ruff."""
    line = before + literal(value)
    if len(line) <= width or not value or not isinstance(value, list | tuple | dict):
        return line
    comma = "," if len(value) > 1 or isinstance(value, tuple) else ""
    room = width - len(INDENT + comma)
    if isinstance(value, dict):
        items = [wrapped(each, f"{literal(key)}: ", room) for key, each in value.items()]
    else:
        items = [wrapped(each, width=room) for each in value]
    return one_per_line(line[: len(before) + 1], items, line[-1], comma)


def item_source(value: Any, before: str = "") -> str:
    """An item or an argument, with room for the indent and the comma of a line of its own."""
    return wrapped(value, before, MAX_WIDTH - len(f"{INDENT},"))


def one_per_line(opening: str, items: Iterable[str], closing: str, comma: str = ",") -> str:
    lines = (line for item in items for line in (item + comma).split("\n"))
    return "\n".join([opening, *(INDENT + line for line in lines), closing])


def call_source(function: str, arguments: Sequence[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    return line if len(line) <= MAX_WIDTH else one_per_line(f"{function}(", arguments, ")")


def script_source(graph: str, calls: Sequence[Call], has_checkpointer: bool) -> str:
    """Lines that make the calls, and bind the last one's run to `run`."""
    if not has_checkpointer:
        (call,) = calls
        return call_source("run = trace", [graph, item_source(call.value)])
    threads = list(dict.fromkeys(call.thread for call in calls))
    configs = {name: "config" if len(threads) == 1 else f"config_{name}" for name in threads}
    lines = [f"graph = {graph}.compile(checkpointer=InMemorySaver())"]
    for name, config in configs.items():
        lines.append(f"{config} = {literal({'configurable': {'thread_id': name}})}")
    for number, call in enumerate(calls, 1):
        value, config = item_source(call.value), configs[call.thread]
        if call.kind == "update":
            lines.append(call_source("graph.update_state", [config, value]))
            continue
        given = f"Command(resume={value})" if call.kind == "resume" else value
        function = "run = trace" if number == len(calls) else "trace"
        lines.append(call_source(function, ["graph", given, config]))
    return "\n".join(lines)


def imports_for(scripts: Sequence[str]) -> str:
    known = {
        "InMemorySaver(": "from langgraph.checkpoint.memory import InMemorySaver",
        "Command(": "from langgraph.types import Command",
    }
    return "\n".join(line for use, line in known.items() if any(use in each for each in scripts))


def as_traced(imports: str, script: str) -> str:
    """A cell that shows the script's last run."""
    return "\n\n".join(filter(None, [imports, f"{script}\ntimeline(run)"]))
