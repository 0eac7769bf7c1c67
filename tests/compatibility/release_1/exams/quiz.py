# %% [markdown] id="intro" minutes=15 teaches="Keeping a running total"
# # A private quiz
#
# Three exercises on reducers.

# %% id="marking"
import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

from statelab import atrace


def case(points):
    """The input for one attempt."""
    return {"points": points, "notes": ["start"]}


def mark(state):
    return {"points": 5, "notes": ["marked"]}


def graph_of(schema, node):
    return StateGraph(schema).add_node("mark", node).add_edge(START, "mark").compile()


class Tally(TypedDict):
    points: int
    notes: list[str]


timeline(trace(graph_of(Tally, mark), case(1)))

# %% [markdown] exercise="total" kind="repair" title="Add up"
# `exam_graph` should add to both keys. Mend `Exam`.


# %% starter fails="key:points"
class Exam(TypedDict):
    points: int
    notes: list[str]


exam_graph = graph_of(Exam, mark)


# %% answer
class Exam(TypedDict):
    points: Annotated[int, operator.add]
    notes: Annotated[list[str], operator.add]


# %% check points=2
marked = trace(exam_graph, case(1))
expect(marked, {"points": 6})

# %% hidden
expect(trace(exam_graph, case(40)), {"points": 45})

# %% check="notes" points=1 title="Keep the notes"
expect(marked, {"notes": ["start", "marked"]})

# %% [markdown] hint
# Each key needs a reducer.


# %% wrong fails="key:notes"
class Exam(TypedDict):
    points: Annotated[int, operator.add]
    notes: list[str]


# %% wrong fails="key:points"
class Exam(TypedDict):
    points: Annotated[int, lambda old, new: min(old + new, 6)]
    notes: Annotated[list[str], operator.add]


# %% [markdown] exercise="double" kind="build" title="Double later"
# Finish the asynchronous node `double`, so that it doubles `points`.


# %% starter
async def double(state):
    raise NotImplementedError


double_graph = graph_of(Tally, double)


# %% answer
async def double(state):
    return {"points": state["points"] * 2}


# %% check points=2
doubled = await atrace(double_graph, case(2))
expect(doubled, {"points": 4})

# %% hidden
expect(await atrace(double_graph, case(7)), {"points": 14})

# %% [markdown] hint
# Return a dict with one key.


# %% wrong fails="key:points"
async def double(state):
    return {"points": state["points"] + 2}


# %% wrong fails="unknown-key"
async def double(state):
    return {"point": state["points"] * 2}


# %% [markdown] exercise="explain" kind="written" title="Say why" points=3
# Why does a total need a reducer?

# %% [markdown] answer
# Without one, each write takes the place of the sum so far.

# %% [markdown] rubric
# Says what happens to the old value.

# %% [markdown] id="recap"
# ## Recap
#
# A reducer merges a write with the value before it.
