"""A chat model that follows a script, so that the lessons need no key and no network."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage
from langchain_core.messages.tool import ToolCall, tool_call, tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import SecretStr

from statelab.locale import user_error
from statelab.run import running_check

__all__ = ["ScriptedChatModel", "chat_model"]

_Reply = str | AIMessage | Mapping[str, Any] | Sequence[Mapping[str, Any]]
_Script = Sequence[_Reply] | Callable[[list[BaseMessage]], _Reply]


class ScriptedChatModel(BaseChatModel):
    """A chat model whose reply depends only on the messages that it is given.

    The script is a function from the messages to a reply, or a list of replies: the first for a
    conversation with no AI message yet, the second for one with one, and the last from then on.
    Without a script, the model repeats the latest human message.

    A reply is a string, a tool call `{"name": ..., "args": {...}}`, a list of tool calls, or an
    `AIMessage`.
    """

    script: Any = None

    def __init__(self, script: _Script | None = None, **settings: Any) -> None:
        replies = [script] if isinstance(script, str) else script
        is_list = isinstance(replies, list | tuple) and len(replies) > 0
        if not (replies is None or is_list or callable(replies)):
            raise user_error("chat.bad-script", script=repr(script))
        super().__init__(**{"script": replies, **settings})

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: str | None = None, **settings: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Let the script call tools. It alone decides when, whatever `tool_choice` says."""
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], **settings)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **settings: Any,
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, settings))])

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **settings: Any,
    ) -> Iterator[ChatGenerationChunk]:
        return (ChatGenerationChunk(message=c) for c in _chunks(self._reply(messages, settings)))

    def _reply(self, messages: list[BaseMessage], settings: Mapping[str, Any]) -> AIMessage:
        message = _as_message(self._script_reply(messages), messages)
        if message.tool_calls and not settings.get("tools"):
            raise user_error("chat.unbound", name=message.tool_calls[0]["name"])
        return message

    def _script_reply(self, messages: list[BaseMessage]) -> object:
        if self.script is None:
            said = [message.text for message in messages if isinstance(message, HumanMessage)]
            # Checks compare this text, so it is the same in every language.
            return f"You said: {said[-1] if said else ''}"
        if callable(self.script):
            return self.script(list(messages))
        turn = sum(isinstance(message, AIMessage) for message in messages)
        return self.script[min(turn, len(self.script) - 1)]


def _as_message(reply: object, messages: list[BaseMessage]) -> AIMessage:
    """The reply with no id, so that LangChain gives it a new one.

    With an id that it had used before, `add_messages` would put it in place of the earlier reply.
    """
    if isinstance(reply, str):
        return AIMessage(str(reply))
    if isinstance(reply, AIMessage):
        return reply.model_copy(update={"id": None}, deep=True)
    calls: Sequence[Any] = reply if isinstance(reply, list | tuple) else [reply]
    if not calls or not all(map(_is_tool_call, calls)):
        raise user_error("chat.bad-reply", reply=repr(reply))
    return AIMessage("", tool_calls=_with_ids(calls, messages)).model_copy(deep=True)


def _is_tool_call(call: object) -> bool:
    return (
        isinstance(call, Mapping)
        and call.keys() <= {"name", "args", "id", "type"}
        and isinstance(call.get("name"), str)
        and isinstance(call.get("args", {}), dict)
    )


def _with_ids(calls: Sequence[Mapping[str, Any]], messages: list[BaseMessage]) -> list[ToolCall]:
    used = {call["id"] for m in messages if isinstance(m, AIMessage) for call in m.tool_calls}
    used |= {call.get("id") for call in calls}
    free = (f"call_{number}" for number in count(1) if f"call_{number}" not in used)
    return [
        tool_call(name=call["name"], args=call.get("args", {}), id=call.get("id") or next(free))
        for call in calls
    ]


def _chunks(message: AIMessage) -> Iterator[AIMessageChunk]:
    """A word at a time, and then all else that the message has."""
    content = message.content
    if isinstance(content, str):
        yield from (AIMessageChunk(content=word) for word in re.findall(r"\S+\s*|\s+", content))
        content = ""
    yield AIMessageChunk(
        content=content,
        tool_call_chunks=[
            tool_call_chunk(
                name=call["name"], args=json.dumps(call["args"]), id=call["id"], index=i
            )
            for i, call in enumerate(message.tool_calls)
        ],
        additional_kwargs=message.additional_kwargs,
        response_metadata=message.response_metadata,
        usage_metadata=message.usage_metadata,
        chunk_position="last",
    )


def chat_model(script: _Script | None = None) -> BaseChatModel:
    """The real model that STATELAB_MODEL names, or else `ScriptedChatModel(script)`.

    It is always the scripted one inside a check, and while a notebook is graded or validated.
    """
    scripted = ScriptedChatModel(script)
    name = os.environ.get("STATELAB_MODEL", "").strip()
    is_graded = os.environ.get("NBGRADER_EXECUTION") or running_check.get()
    return _real_model(name) if name and not is_graded else scripted


@cache  # a local model takes seconds to load
def _real_model(name: str) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    settings: dict[str, Any] = {}
    if name.startswith("huggingface:"):
        # Otherwise each reply starts with the whole prompt.
        settings["pipeline_kwargs"] = {"return_full_text": False}
    try:
        model: BaseChatModel = init_chat_model(name, **settings)
    except Exception as error:  # each provider has errors of its own
        cause = " ".join(str(error).split())
        raise user_error(_error_entry(error), model=name, cause=cause) from None
    if variable := _missing_key(model):
        raise user_error("chat.no-named-key", model=name, variable=variable)
    return model


def _error_entry(error: Exception) -> str:
    if isinstance(error, ImportError):
        return "chat.no-package"
    if "infer model provider" in str(error) or "Unsupported provider" in str(error):
        return "chat.no-provider"
    return "chat.no-key" if re.search(r"api.?key", str(error), re.IGNORECASE) else "chat.failed"


def _missing_key(model: BaseChatModel) -> str | None:
    """Some providers start with an empty key, and fail only at the first call."""
    for field, variable in model.lc_secrets.items():
        if field.endswith("api_key") and getattr(model, field, None) == SecretStr(""):
            return variable
    return None
