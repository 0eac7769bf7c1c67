"""All of one thread's checkpoints, fetched once, and sorted by the graph that made them."""

import asyncio
import copy
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from statelab.locale import user_error
from statelab.recording import internals

MAX_CHECKPOINTS = 20_000


class ThreadReader:
    def __init__(self, graph: internals.Graph, config: Any) -> None:
        settings = config.get("configurable") if isinstance(config, dict) else None
        if not isinstance(settings, dict) or settings.get("thread_id") is None:
            raise user_error("runs.thread.no-id")
        if not isinstance(graph.checkpointer, BaseCheckpointSaver):
            raise user_error("runs.thread.no-checkpointer")
        self.thread, self._last = str(settings["thread_id"]), settings.get("checkpoint_id")
        self.saver = copy.copy(graph.checkpointer)
        self.saver.serde = _with_message_cache(self.saver.serde)
        self._query: Any = {"configurable": {"thread_id": self.thread}}
        self.outermost: list[CheckpointTuple] = []
        # By the checkpoint of the parent's step, then by the subgraph's namespace.
        self._inner: dict[str, dict[str, list[CheckpointTuple]]] = {}

    def fetch(self) -> None:
        try:
            self._sort(list(self.saver.list(self._query, limit=MAX_CHECKPOINTS + 1)))
        except (NotImplementedError, asyncio.InvalidStateError):
            raise user_error("runs.thread.async", type=type(self.saver).__name__) from None

    async def afetch(self) -> None:
        try:
            self._sort(
                [one async for one in self.saver.alist(self._query, limit=MAX_CHECKPOINTS + 1)]
            )
        except NotImplementedError:
            await asyncio.to_thread(self.fetch)

    def _sort(self, found: list[CheckpointTuple]) -> None:
        if len(found) > MAX_CHECKPOINTS:
            raise user_error("runs.thread.too-long", thread=self.thread, limit=MAX_CHECKPOINTS)
        for saved in sorted(found, key=lambda one: one.checkpoint["id"]):  # ids go by time
            if not (space := saved.config["configurable"].get("checkpoint_ns")):
                self.outermost.append(saved)
            elif around := [
                id for ns, id in saved.metadata.get("parents", {}).items() if ns != space
            ]:
                self._inner.setdefault(max(around), {}).setdefault(space, []).append(saved)
        if not self.outermost:
            raise user_error(
                "runs.thread.unknown", thread=self.thread, type=type(self.saver).__name__
            )
        if self._last is not None:
            self.outermost = list(self._lineage())[::-1]

    def _lineage(self) -> Iterator[CheckpointTuple]:
        by_id = {saved.checkpoint["id"]: saved for saved in self.outermost}
        if self._last not in by_id:
            raise user_error("runs.thread.no-checkpoint", thread=self.thread, id=self._last)
        saved: CheckpointTuple | None = by_id[self._last]
        while saved:
            yield saved
            saved = by_id.get(parent_id(saved) or "")

    def inside(self, checkpoint_id: str, node: str, task_id: str) -> list[list[CheckpointTuple]]:
        """The checkpoints of each graph that ran in the task, in the order of their starts."""
        return [
            saved
            for space, saved in self._inner.get(checkpoint_id, {}).items()
            if _task_in_namespace(space) in (node, f"{node}:{task_id}")
        ]


def parent_id(saved: CheckpointTuple) -> str | None:
    return saved.parent_config["configurable"].get("checkpoint_id") if saved.parent_config else None


def _task_in_namespace(space: str) -> str:
    """A namespace ends in a node, with or without its task's id, and then perhaps a count."""
    *_, before, last = ["", *space.split("|")]
    return before if last.isdigit() else last


def _with_message_cache(serde: Any) -> Any:
    """Each checkpoint holds every earlier message again. This copy builds each only once."""
    serde = copy.copy(serde)
    if hook := getattr(serde, "_unpack_ext_hook", None):
        serde._unpack_ext_hook = cache(hook)
    elif inner := getattr(serde, "serde", None):  # it encrypts what another serializer gives
        serde.serde = _with_message_cache(inner)
    return serde


def unknown_names(graph: internals.Graph, checkpoints: Iterable[CheckpointTuple]) -> list[str]:
    """The nodes and keys that the checkpoints have, and the graph doesn't."""
    nodes: set[str] = set()
    channels: set[str] = set()
    for saved in checkpoints:
        nodes.update(name for name, seen in saved.checkpoint["versions_seen"].items() if seen)
        channels.update(saved.checkpoint["channel_versions"])
    names = (nodes - set(graph.nodes)) | {
        c.rpartition(":")[2] for c in channels - set(graph.channels)
    }
    return sorted(name for name in names if not name.startswith("__"))
