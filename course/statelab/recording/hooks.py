"""Sees what happens inside a node: each call of a tool, each call of a chat model, and edits.

A callback handler would see those too, but it would be run for every part of every node, and show
in the user's config. So a few methods are wrapped while a trace is under way.
`tests/recording/test_internals.py` names what this relies on.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, Protocol

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langgraph.pregel import Pregel

Results = AbstractContextManager[list[Any]]  # where to put what the tool returned or raised


class NodeObserver(Protocol):
    def prompted(self, messages: list[BaseMessage]) -> None: ...
    def replied(self, reply: BaseMessage) -> None: ...
    def using_tool(self, name: str, function: Any, state: Any) -> Results: ...
    def editing(self, thread: Any, updates: list[Any]) -> None: ...


current_task: ContextVar[NodeObserver | None] = ContextVar("current_task", default=None)

Method = Callable[..., Any]


def _convert_input(original: Method) -> Method:
    def convert(*arguments: Any, **options: Any) -> Any:
        prompt = original(*arguments, **options)
        if task := current_task.get():
            task.prompted(prompt.to_messages())
        return prompt

    return convert


def _invoke(original: Method) -> Method:
    def invoke(model: BaseChatModel, *arguments: Any, **options: Any) -> Any:
        return _note_reply(original(model, *arguments, **options))

    return invoke


def _ainvoke(original: Method) -> Method:
    async def invoke(model: BaseChatModel, *arguments: Any, **options: Any) -> Any:
        return _note_reply(await original(model, *arguments, **options))

    return invoke


def _note_reply(reply: BaseMessage) -> BaseMessage:
    if task := current_task.get():
        task.replied(reply)
    return reply


_tool_results: ContextVar[list[Any] | None] = ContextVar("tool_results", default=None)


@contextmanager
def _tool_call(node: Any, call: Any, *arguments: Any) -> Iterator[list[Any]]:
    task = current_task.get()
    runtime = next((item for item in arguments if hasattr(item, "state")), None)
    if task is None or runtime is None:
        yield []
        return
    tool = node.tools_by_name.get(call["name"])
    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    with task.using_tool(call["name"], function, runtime.state) as results:
        token = _tool_results.set(results)
        try:
            yield results
        finally:
            _tool_results.reset(token)


def _handle_tool_error(original: Method) -> Method:
    def handle(error: Exception, **options: Any) -> Any:
        if (results := _tool_results.get()) is not None:
            results.append(error)
        return original(error, **options)

    return handle


def _run_one(original: Method) -> Method:
    def run(node: Any, call: Any, *arguments: Any, **options: Any) -> Any:
        with _tool_call(node, call, *arguments) as results:
            results.append(original(node, call, *arguments, **options))
        return results[-1]

    return run


def _arun_one(original: Method) -> Method:
    async def run(node: Any, call: Any, *arguments: Any, **options: Any) -> Any:
        with _tool_call(node, call, *arguments) as results:
            results.append(await original(node, call, *arguments, **options))
        return results[-1]

    return run


def _bulk_update_state(original: Method) -> Method:
    def update(graph: Pregel[Any], config: Any, supersteps: Any) -> Any:
        if task := current_task.get():
            thread = config.get("configurable", {}).get("thread_id")
            task.editing(thread, [update[0] for step in supersteps for update in step])
        return original(graph, config, supersteps)

    return update


WRAPPED: list[tuple[Any, str, Callable[[Method], Method]]] = [
    (BaseChatModel, "_convert_input", _convert_input),
    (BaseChatModel, "invoke", _invoke),
    (BaseChatModel, "ainvoke", _ainvoke),
    (Pregel, "bulk_update_state", _bulk_update_state),
    (Pregel, "abulk_update_state", _bulk_update_state),
]
# An older LangGraph may come with a prebuilt package that it can't import. Then no graph uses that.
with suppress(ImportError):
    from langgraph.prebuilt import ToolNode, tool_node

    WRAPPED += [
        (ToolNode, "_run_one", _run_one),
        (ToolNode, "_arun_one", _arun_one),
        (tool_node, "_handle_tool_error", _handle_tool_error),
    ]
_originals: list[tuple[object, str, Method]] = []


def install() -> None:
    for owner, name, wrap in WRAPPED:
        if original := vars(owner).get(name):
            _originals.append((owner, name, original))
            setattr(owner, name, _wrapped(original, wrap))


@functools.lru_cache(maxsize=32)  # each trace installs them again
def _wrapped(original: Method, wrap: Callable[[Method], Method]) -> Method:
    return functools.wraps(original)(wrap(original))


def remove() -> None:
    while _originals:
        setattr(*_originals.pop())
