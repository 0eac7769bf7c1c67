"""Writes plain data and calls as Python, the way that a person would."""

import json
from collections.abc import Sequence
from typing import Any

from statelab.problems.design import Call

MAX_WIDTH = 96  # inside a check, that makes 100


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


def call_source(function: str, arguments: Sequence[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= MAX_WIDTH:
        return line
    return "\n".join([f"{function}(", *(f"    {each}," for each in arguments), ")"])


def script_source(graph: str, calls: Sequence[Call], has_checkpointer: bool) -> str:
    """Lines that make the calls, and bind the last one's run to `run`."""
    if not has_checkpointer:
        (call,) = calls
        return call_source("run = trace", [graph, literal(call.value)])
    threads = list(dict.fromkeys(call.thread for call in calls))
    configs = {name: "config" if len(threads) == 1 else f"config_{name}" for name in threads}
    lines = [f"graph = {graph}.compile(checkpointer=InMemorySaver())"]
    for name, config in configs.items():
        lines.append(f"{config} = {literal({'configurable': {'thread_id': name}})}")
    for number, call in enumerate(calls, 1):
        value, config = literal(call.value), configs[call.thread]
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
