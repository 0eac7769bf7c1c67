"""The one module that knows how LangGraph's and LangChain's agents are put together.

Things are recognised by name, so that `audit` imports none of them. What isn't recognised is
read like any other code. `tests/contract/test_libraries.py` names what this relies on.
"""

import functools
import inspect
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from statelab.contract.definitions import closure_values, full_name, module_of
from statelab.recording.syntax import is_library

_FACTORY = "langchain.agents.factory"
_MIDDLEWARE = "langchain.agents.middleware.types"
_TOOLS = "langgraph.prebuilt.tool_node"

COMMAND, SEND = "langgraph.types.Command", "langgraph.types.Send"
TOOLS_CONDITION = f"{_TOOLS}.tools_condition"
TOOL_REQUEST, TOOL_RUNTIME = f"{_TOOLS}.ToolCallRequest", f"{_TOOLS}.ToolRuntime"
MODEL_REQUEST, MODEL_RESPONSE = f"{_MIDDLEWARE}.ModelRequest", f"{_MIDDLEWARE}.ModelResponse"
EXTENDED_RESPONSE = f"{_MIDDLEWARE}.ExtendedModelResponse"
# The types whose fields are followed, each with those that can be given by position.
RECORDS = {
    COMMAND: (),
    SEND: ("node", "arg"),
    TOOL_REQUEST: ("tool_call", "tool", "state", "runtime"),
    TOOL_RUNTIME: ("state",),
    MODEL_REQUEST: (),
    MODEL_RESPONSE: ("result", "structured_response"),
    EXTENDED_RESPONSE: ("model_response", "command"),
}
MESSAGES, STRUCTURED_RESPONSE = "messages", "structured_response"
INJECTED = ("config", "runtime", "store", "writer")  # what LangGraph passes a node by name

# A config holds functions that read and write keys, whatever a node is given and returns.
CHANNEL_READER, CHANNEL_WRITER = "__pregel_read", "__pregel_send"
CHANNEL_PACKAGE = "deepagents"  # the package that keeps its files that way


@dataclass(frozen=True)
class Tool:
    name: str
    functions: tuple[Any, ...]  # none: how it runs isn't known
    state: dict[str, str | None]  # the arguments that are given a key, or None for the state
    runtime: str | None
    injected: frozenset[str]


@dataclass(frozen=True)
class Tools:
    """A `ToolNode`."""

    messages_key: str
    tools: tuple[Tool, ...]
    hooks: tuple[Any, ...]
    is_subclass: bool


@dataclass(frozen=True)
class Model:
    """The node in which `create_agent` calls the model."""

    is_structured: bool
    hooks: tuple[Any, ...]


def builds_agents(package: str) -> bool:
    return package == "langchain" or package.startswith("langgraph")


def is_message(kind: type) -> bool:
    return module_of(kind).startswith("langchain_core.messages")


def tools_of(runnable: Any) -> Tools | None:
    bases = [full_name(base) for base in type(runnable).__mro__]
    if f"{_TOOLS}.ToolNode" not in bases:
        return None
    try:
        given = runnable._injected_args
        tools = [_tool(tool, given[name]) for name, tool in runnable.tools_by_name.items()]
        hooks = _hooks([runnable._wrap_tool_call, runnable._awrap_tool_call])
        is_subclass = bases[0] != f"{_TOOLS}.ToolNode"
        return Tools(runnable._messages_key, tuple(tools), tuple(hooks), is_subclass)
    except (AttributeError, KeyError):  # another version's
        return None


def model_of(runnable: Any) -> Model | None:
    functions = functions_of(runnable)
    names = [f"{_FACTORY}.create_agent.<locals>.{name}" for name in ("model_node", "amodel_node")]
    if [full_name(function) for function in functions] != names:
        return None
    held = closure_values(functions[0]) | closure_values(functions[1])
    try:
        hooks = _hooks([held["wrap_model_call_handler"], held["awrap_model_call_handler"]])
        return Model(held["initial_response_format"] is not None, tuple(hooks))
    except KeyError:  # another version's
        return None


def functions_of(runnable: Any) -> list[Any]:
    """The function inside a node or a router, and its async twin if it has one."""
    if type(runnable).__name__ not in ("RunnableCallable", "RunnableLambda"):
        return []
    function, twin = getattr(runnable, "func", None), getattr(runnable, "afunc", None)
    if isinstance(twin, functools.partial) and full_name(twin.func).endswith(".run_in_executor"):
        twin = None
    return [each for each in (function, twin) if each is not None]


def wrapped_by(runnable: Any) -> list[Any]:
    """What `with_config`, `with_retry` and `with_fallbacks` were put around."""
    match type(runnable).__name__:
        case "RunnableBinding" | "RunnableRetry" if not runnable.kwargs:
            return [runnable.bound]
        case "RunnableWithFallbacks":
            return [runnable.runnable, *runnable.fallbacks]
    return []


def hook_name(hook: Any) -> str:
    """A middleware's class, since its `name` is a property that would have to run."""
    if inspect.ismethod(hook):
        return type(hook.__self__).__name__
    return str(getattr(hook, "__name__", type(hook).__name__))


def declared_keys(runnables: Iterable[Any]) -> set[str]:
    """The keys that `create_agent`, and the libraries' middleware in these nodes, declare.

    The agent's schema is a merged copy, so they are looked up beside the hooks and tools.
    """
    functions, is_agent = [], False
    for runnable in runnables:
        functions += functions_of(runnable)
        if tools := tools_of(runnable):
            functions += [*tools.hooks, *(f for tool in tools.tools for f in tool.functions)]
        elif model := model_of(runnable):
            functions += model.hooks
            is_agent = True
    if not is_agent:
        return set()
    modules = {module_of(getattr(function, "__func__", function)) for function in functions}
    schemas = [s for module in modules | {_MIDDLEWARE} for s in _library_classes(module)]
    return {key for keys in map(_keys_of, schemas) if "jump_to" in keys for key in keys}


def _keys_of(schema: type) -> set[str]:
    """Those of a TypedDict. Since Python 3.14, `vars` no longer has its annotations."""
    own = vars(schema)
    return {*own.get("__required_keys__", ()), *own.get("__optional_keys__", ())}


def _library_classes(name: str) -> list[type]:
    module = sys.modules.get(name)
    if module is None or not is_library(vars(module).get("__file__") or ""):
        return []
    return [value for value in vars(module).values() if isinstance(value, type)]


def _tool(tool: Any, given: Any) -> Tool:
    kind = type(tool)
    if full_name(kind).startswith("langchain_core.tools."):
        functions = [getattr(tool, "func", None), getattr(tool, "coroutine", None)]
    elif all(_is_inherited(kind, name) for name in ("invoke", "ainvoke", "run", "arun")):
        functions = [getattr(tool, n) for n in ("_run", "_arun") if not _is_inherited(kind, n)]
    else:
        functions = []
    found = tuple(function for function in functions if function is not None)
    return Tool(tool.name, found, given.state, given.runtime, frozenset(given.all_injected_keys))


def _is_inherited(kind: type, method: str) -> bool:
    return module_of(getattr(kind, method)).startswith("langchain_core.")


def _hooks(chain: Iterable[Any]) -> Iterator[Any]:
    """The `wrap_…` methods that `create_agent` has traced and composed into one function."""
    for link in chain:
        module = module_of(link) if isinstance(link, FunctionType) else ""
        if module == _FACTORY:
            held = closure_values(link)
            yield from _hooks(held[name] for name in held if name != "_to_composed_result")
        elif module.startswith("langsmith.") and hasattr(link, "__wrapped__"):
            yield link.__wrapped__
        elif link is not None:
            yield link
