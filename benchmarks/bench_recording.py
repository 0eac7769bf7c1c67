"""What recording costs beside a plain `invoke`, on a loop that adds a message each step."""

import gc
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from rich.console import Console
from rich.table import Table

from statelab import trace

ROUNDS = 31


def message_loop(steps: int) -> Any:
    def talk(state: MessagesState) -> dict[str, Any]:
        return {"messages": [AIMessage(f"Reply number {len(state['messages'])}, of usual length.")]}

    def again(state: MessagesState) -> str:
        return "talk" if len(state["messages"]) < steps else END

    builder = StateGraph(MessagesState).add_node(talk).add_edge(START, "talk")
    return builder.add_conditional_edges("talk", again).compile()


def seconds(action: Callable[[], object]) -> float:
    gc.collect()
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def main() -> None:
    columns = ("steps", "invoke", "trace", "ratio", "findings", "saved run")
    table = Table(*columns, title=f"Recording (median of {ROUNDS} alternating rounds)")
    for steps in (200, 1000):
        graph, given = message_loop(steps), {"messages": []}
        run = trace(graph, given)
        actions = partial(graph.invoke, given), partial(trace, graph, given)
        actions += (partial(getattr, run, "findings"),)
        rounds = [[seconds(action) for action in actions] for _ in range(ROUNDS)]
        plain, traced, diagnosed = map(statistics.median, zip(*rounds, strict=True))
        # Each against its own round's `invoke`, since a shared machine's speed drifts.
        ratio = statistics.median(traced / plain for plain, traced, _ in rounds)
        with tempfile.TemporaryDirectory() as folder:
            run.save(path := Path(folder, "run.json"))
            size = path.stat().st_size
        times = (f"{value * 1000:.0f} ms" for value in (plain, traced))
        findings = f"{diagnosed * 1000:.0f} ms"
        table.add_row(str(steps), *times, f"{ratio:.2f}×", findings, f"{size / 1e6:.2f} MB")
    Console().print(table)


if __name__ == "__main__":
    main()
