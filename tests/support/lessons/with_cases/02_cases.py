# %% [markdown] id="intro" minutes=10 teaches="Checks that name their cases"
# # Postage

# %% id="imports"
import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

# %% [markdown] exercise="postage" kind="build" title="Postage"
# Build `post_graph`. It adds `weight` to the list `weights`, and keeps the largest in `heaviest`.
# A parcel of over 10 has a `price` of 5, and any other of 2.

# %% starter
post_graph = None


# %% answer
class Post(TypedDict):
    weight: int
    weights: Annotated[list[int], operator.add]
    heaviest: Annotated[int, lambda old, new: max(old, new)]
    price: int


def weigh(state):
    weight = state["weight"]
    return {"weights": [weight], "heaviest": weight, "price": 5 if weight > 10 else 2}


post_graph = StateGraph(Post).add_node(weigh).add_edge(START, "weigh").compile()

# %% check points=2
case("A weight of 10 costs 2")
expect(trace(post_graph, {"weight": 10}), {"price": 2, "heaviest": 10})

case("A weight over 10 costs 5")
expect(trace(post_graph, {"weight": 11}), {"price": 5, "heaviest": 11})

case("Earlier parcels are kept")
run = trace(post_graph, {"weight": 1, "weights": [7], "heaviest": 7})
expect(run, {"weights": [7, 1], "heaviest": 7})

# %% hidden
case("A weight over 10 costs 5")
expect(trace(post_graph, {"weight": 40}), {"price": 5, "heaviest": 40})

# %% [markdown] hint
# Two of the keys need a reducer.

# %% [markdown] equivalent
# - `swap-reducer Post.heaviest`: the larger of two numbers is the same
#   in either order.


# %% wrong fails="key:price"
def weigh(state):
    return {"weights": [state["weight"]], "heaviest": state["weight"], "price": 2}


# %% wrong fails="key:heaviest"
def weigh(state):
    return {"weights": [state["weight"]], "price": 5 if state["weight"] > 10 else 2}


# %% [markdown] id="recap"
# ## Recap
