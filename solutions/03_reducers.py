# %% [markdown] id="intro" minutes=55 teaches="Overwrite or accumulate, key by key; Annotated and operator.add"
# # 03 · Reducers
#
# An agent processes three files, and records each one as done. At the end, its list of finished
# files holds only the last. It did the work, but lost the record.
#
# Some keys should hold the **latest** value, like a plan. Others should hold **all** values, like a
# history. LangGraph can't know which kind a key is, so you tell it for each key. By the end of this
# lesson you can:
#
# - decide whether a key should be overwritten or should accumulate;
# - declare that with `Annotated` and a *reducer*;
# - write nodes that work with a reducer, and recognise nodes that don't.

# %% [markdown] id="overwrite"
# ## By default, a write replaces the value
#
# Here is that agent. On each pass it takes the first of the `pending` files, and reports it in
# `processed_files`. (`[1:]` makes a new list without the first item.) The timeline opens at step 2.
# See what happens to `"a.txt"`.

# %% id="forgetful-agent"
from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class Forgetful(TypedDict):
    pending: list[str]
    current_file: str
    processed_files: list[str]


def process_next(state) -> dict:
    name = state["pending"][0]
    return {"pending": state["pending"][1:], "current_file": name, "processed_files": [name]}


def more_files(state) -> str:
    return "process_next" if state["pending"] else END


def file_agent(schema):
    """The same node and the same loop, on whichever schema it is given."""
    builder = StateGraph(schema)
    builder.add_node(process_next)
    builder.add_edge(START, "process_next")
    builder.add_conditional_edges("process_next", more_files, ["process_next", END])
    return builder.compile()


three_files = {"pending": ["a.txt", "b.txt", "c.txt"]}
timeline(trace(file_agent(Forgetful), three_files), step=2)

# %% [markdown] id="by-hand"
# A list is treated like any other value: each write replaces all of it. That is right for `pending`
# and `current_file`, and wrong for `processed_files`.
#
# One fix is for each node to return the old items together with its new one. Try that first, to see
# its disadvantage. As in the last lesson, `in_a_row` connects the nodes.


# %% id="in-a-row"
def in_a_row(schema, nodes):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


# %% [markdown] exercise="by_hand" kind="build" title="Keep a history in the nodes"
# Finish both nodes. At the end, `stops` should hold the stops in the input, then `"depot"`, then
# `"door"`. The input may have no `stops` at all. Don't change the schema.
#
# Build a new list with `+`. Don't use `.append`, which would change the caller's own list. The
# check calls that a `mutation`.


# %% starter
class Route(TypedDict):
    stops: list[str]


def reach_depot(state: Route) -> dict:
    raise NotImplementedError


def reach_door(state: Route) -> dict:
    raise NotImplementedError


route_graph = in_a_row(Route, [reach_depot, reach_door])


# %% answer
def reach_depot(state: Route) -> dict:
    return {"stops": state.get("stops", []) + ["depot"]}


def reach_door(state: Route) -> dict:
    return {"stops": state["stops"] + ["door"]}


# %% check points=1
case('`"depot"` and then `"door"` come after the stops in the input')
run = trace(route_graph, {"stops": ["port"]})
expect(run, {"stops": ["port", "depot", "door"]})

case("No list is changed in place")
expect(run, without=["mutation"])

case("Every stop is kept in order, even one that comes twice")
run = trace(route_graph, {"stops": ["door", "port", "depot", "port"]})
expect(run, {"stops": ["door", "port", "depot", "port", "depot", "door"]})

case("The input may have no stops")
expect(trace(route_graph, {"stops": []}), {"stops": ["depot", "door"]})
expect(trace(route_graph, {}), {"stops": ["depot", "door"]})

case("The schema is left as it is")


def turn_back(state):
    return {"stops": ["yard"]}


graph = in_a_row(route_graph.builder.state_schema, [turn_back])
expect(trace(graph, {"stops": ["port"]}), {"stops": ["yard"]})

# %% hidden
case('`"depot"` and then `"door"` come after the stops in the input')
run = trace(route_graph, {"stops": ["mill", "hub"]})
expect(run, {"stops": ["mill", "hub", "depot", "door"]})

case("No list is changed in place")
expect(run, without=["mutation"])

# %% [markdown] hint
# What a node returns replaces the list. So it must return the old items as well as its own.

# %% [markdown] hint
# `["a"] + ["b"]` is a new list. For the first node the key is optional: read it with `.get`, and
# an empty list as the fallback.


# %% wrong fails="unset-key"
def reach_depot(state: Route) -> dict:
    return {"stops": state["stops"] + ["depot"]}


# %% wrong fails="overwritten"
def reach_door(state: Route) -> dict:
    return {"stops": ["door"]}


# %% wrong fails="mutation"
def reach_door(state: Route) -> dict:
    state["stops"].append("door")
    return {"stops": state["stops"]}


# %% wrong fails="key:stops"
def reach_depot(state: Route) -> dict:
    stops = state.get("stops", [])
    return {"stops": stops if "depot" in stops else stops + ["depot"]}


# %% wrong fails="key:stops"
def reach_door(state: Route) -> dict:
    return {"stops": list(set(state["stops"] + ["door"]))}


# %% wrong fails="key:stops" whole
from typing import Annotated


class Route(TypedDict):
    stops: Annotated[list[str], lambda old, new: old + new]


def reach_depot(state: Route) -> dict:
    return {"stops": ["depot"]}


def reach_door(state: Route) -> dict:
    return {"stops": ["door"]}


route_graph = in_a_row(Route, [reach_depot, reach_door])


# %% right differs="`reach_door` builds its list with `*` unpacking instead of `+`. It also reads `stops` with `.get`, so it would work as the first node too."
def reach_door(state: Route) -> dict:
    return {"stops": [*state.get("stops", []), "door"]}


# %% [markdown] id="reducer"
# ## Put the rule in the schema
#
# That works until one node out of twenty omits the old items. Then the history is lost. The rule
# belongs to the key, so you should write it once, where the key is declared.
#
# A **reducer** is a function that takes two values: the key's old value, and the value just
# written. It returns the value to keep. Python already has one for joining lists: `operator.add` is
# the `+` sign as a function.

# %% id="operator-add"
import operator

operator.add(["a.txt"], ["b.txt"])

# %% [markdown] id="annotated"
# You attach a reducer to a key with `Annotated`, which adds a note to a type. The square brackets
# are not a list, and nothing is called here. Read it as "a list of strings, merged with add":
#
# ```python
# processed_files: Annotated[list[str], operator.add]
# # the key                  its type   its reducer, with no parentheses after it
# ```
#
# Python ignores the note, and LangGraph reads it. Below, **one line** of the schema has changed,
# and the node hasn't changed at all. Here is step 2 again. Look at the *Reducer* column.

# %% id="remembering-agent"
from typing import Annotated


class Remembering(TypedDict):
    pending: list[str]
    current_file: str
    processed_files: Annotated[list[str], operator.add]


timeline(trace(file_agent(Remembering), three_files), step=2)

# %% [markdown] id="merge-figure" figure="overwrite_or_merge"
# In step 2, `processed_files` holds `["a.txt"]` and the node writes `["b.txt"]`. Without a reducer,
# the write replaces the old value, and the result is `["b.txt"]`. With the reducer `operator.add`,
# both values go into the reducer, and the result is `["a.txt", "b.txt"]`.

# %% [markdown] id="key-by-key"
# ## A plan and a history
#
# You choose for each key, and the type doesn't tell you the answer. Ask: **when a new value comes,
# is the old one out of date, or is it still true?** A new plan makes the old plan wrong. After a
# new event, the earlier events are still true.


# %% id="trip"
class Trip(TypedDict):
    plan: list[str]
    history: Annotated[list[str], operator.add]


def plan_trip(state: Trip) -> dict:
    return {"plan": ["ferry", "bus"], "history": ["planned"]}


def hear_of_storm(state: Trip) -> dict:
    return {"plan": ["train"], "history": ["replanned"]}


trip_graph = in_a_row(Trip, [plan_trip, hear_of_storm])

# %% [markdown] exercise="guess_trip" kind="predict" title="Two lists, two rules"
# What is the final state when `trip_graph` runs on `{"plan": ["walk"], "history": ["asked"]}`?

# %% starter
guess_trip = {"plan": ..., "history": ...}

# %% answer
guess_trip = {"plan": ["train"], "history": ["asked", "planned", "replanned"]}

# %% check
predicted(trace(trip_graph, {"plan": ["walk"], "history": ["asked"]}), guess_trip)

# %% [markdown] why
# `plan` has no reducer, so only its last write is left. `history` adds every write, and the input
# counts as the first one.

# %% [markdown] exercise="keep_history" kind="repair" title="Each key has the wrong rule"
# An essay has two rounds of review. At the end, `comments` should hold every comment ever made,
# oldest first, starting with any in the input. `todo` should hold only what the latest round asked
# for.
#
# The nodes are right. Fix the schema, `Essay`.


# %% starter fails="overwritten accumulated"
class Essay(TypedDict):
    comments: list[str]
    todo: Annotated[list[str], operator.add]


def first_round(state: Essay) -> dict:
    return {"comments": ["too long"], "todo": ["cut", "retitle"]}


def second_round(state: Essay) -> dict:
    return {"comments": ["much better"], "todo": ["proofread"]}


essay_graph = in_a_row(Essay, [first_round, second_round])


# %% answer
class Essay(TypedDict):
    comments: Annotated[list[str], operator.add]
    todo: list[str]


# %% check points=1
case("`comments` holds every comment, and `todo` only the latest requests")
run = trace(essay_graph, {})
expect(run, {"comments": ["too long", "much better"], "todo": ["proofread"]})

case("Comments in the input stay at the start, even if one is made again")
run = trace(essay_graph, {"comments": ["vague", "too long"]})
expect(run, {"comments": ["vague", "too long", "too long", "much better"]})

case("The schema applies both rules, whichever node writes")


def last_round(state):
    return {"comments": ["ready"], "todo": []}


graph = in_a_row(essay_graph.builder.state_schema, [last_round])
run = trace(graph, {"comments": ["vague"], "todo": ["cut"]})
expect(run, {"comments": ["vague", "ready"], "todo": []})

# %% hidden
case("Comments in the input stay at the start, even if one is made again")
run = trace(essay_graph, {"comments": ["much better", "dull"], "todo": ["outline"]})
expect(run, {"comments": ["much better", "dull", "too long", "much better"]})

case("`comments` holds every comment, and `todo` only the latest requests")
expect(run, {"todo": ["proofread"]})

# %% [markdown] hint
# For each key, ask whether a new value makes the old one out of date.

# %% [markdown] hint
# Both lines need to change. A key that should be overwritten has a plain type, with no `Annotated`.


# %% wrong fails="accumulated"
class Essay(TypedDict):
    comments: Annotated[list[str], operator.add]
    todo: Annotated[list[str], operator.add]


# %% wrong fails="key:comments"
class Essay(TypedDict):
    comments: list[str]
    todo: list[str]


def second_round(state: Essay) -> dict:
    return {"comments": state["comments"] + ["much better"], "todo": ["proofread"]}


# %% wrong fails="key:comments"
class Essay(TypedDict):
    comments: list[str]
    todo: list[str]


def first_round(state: Essay) -> dict:
    return {"comments": state.get("comments", []) + ["too long"], "todo": ["cut", "retitle"]}


def second_round(state: Essay) -> dict:
    return {"comments": state["comments"] + ["much better"], "todo": ["proofread"]}


# %% wrong fails="key:comments"
class Essay(TypedDict):
    comments: Annotated[list[str], lambda old, new: list(set(old + new))]
    todo: list[str]


# %% right differs="Writes the reducer as a `lambda` that puts the old and the new items in a new list. For lists, `operator.add` does the same and is shorter."
class Essay(TypedDict):
    comments: Annotated[list, lambda old, new: [*old, *new]]
    todo: list


# %% [markdown] id="outside"
# ## The reducer runs outside the node
#
# A node never calls the reducer. It returns its update, and **then** the graph merges it:
#
# `new state[key] = reducer(old state[key], what the node returned for key)`
#
# Your own function can be a reducer too. The one below prints each merge. Look at the order of the
# printed lines.


# %% id="talking-reducer"
def add_aloud(old: list[str], new: list[str]) -> list[str]:
    print(f"  the reducer merges {old} and {new}")
    return old + new


class Laundry(TypedDict):
    done: Annotated[list[str], add_aloud]


def wash(state: Laundry) -> dict:
    print("wash sees", state["done"], "and returns ['wash']")
    return {"done": ["wash"]}


def dry(state: Laundry) -> dict:
    print("dry sees", state["done"], "and returns ['dry']")
    return {"done": ["dry"]}


in_a_row(Laundry, [wash, dry]).invoke({"done": ["sort"]})

# %% [markdown] id="three-things"
# This shows three things:
#
# - This key with a reducer **starts empty**, as `[]`, so it is safe to read before any write.
#   (Lesson 04 shows some types that have no empty value.)
# - The **input** goes through the reducer like any other write.
# - A node **reads the whole list, and returns only what is new**.
#
# Without a reducer, a node had to return the old items too. With this reducer, that is a bug. Can
# you see what it does?


# %% id="old-habit"
class Chores(TypedDict):
    done: Annotated[list[str], operator.add]


def sweep(state: Chores) -> dict:
    return {"done": ["sweep"]}


def mop(state: Chores) -> dict:
    return {"done": state["done"] + ["mop"]}


chores_graph = in_a_row(Chores, [sweep, mop])

# %% [markdown] exercise="guess_chores" kind="predict" title="Returning the old items again"
# What is the final state when `chores_graph` runs on `{"done": ["dust"]}`?

# %% starter
guess_chores = {"done": ...}

# %% answer
guess_chores = {"done": ["dust", "sweep", "dust", "sweep", "mop"]}

# %% check
predicted(trace(chores_graph, {"done": ["dust"]}), guess_chores)

# %% [markdown] why
# `mop` returns `["dust", "sweep", "mop"]`. The reducer can't know that two of those are old, so it
# adds all three to the `["dust", "sweep"]` that it has. In a loop, the list would grow to about
# twice its length on every pass.

# %% [markdown] id="spreading"
# The same bug has another form, which is easy to miss. Inside a list, `*` *unpacks* another list:
# it inserts all its items. Inside a dict, `**` inserts all the entries of another dict. If a key
# comes twice, the later entry is kept. So a node that returns `{**state, ...}` writes **every** key
# again.

# %% id="spreading-shown"
before = {"room": "hall", "done": ["dust"]}

print([*before["done"], "mop"])
print({**before, "room": "stairs"})

# %% [markdown] exercise="only_new" kind="repair" title="The log that repeats its lines"
# `deploy_graph` should add one numbered line to `log` for each of its three steps. The numbers
# continue after any lines in the input. Someone added the reducer, and now lines repeat.
#
# Keep the reducer in `Deploy`. Fix the nodes, so that each returns only its own new line.


# %% starter fails="resent-values"
class Deploy(TypedDict):
    version: str
    log: Annotated[list[str], operator.add]


def build_app(state: Deploy) -> dict:
    return {"log": state["log"] + [f"{len(state['log']) + 1}. built"]}


def test_app(state: Deploy) -> dict:
    return {"log": [f"{len(state['log']) + 1}. tested"]}


def ship_app(state: Deploy) -> dict:
    line = f"{len(state['log']) + 1}. shipped {state['version']}"
    return {**state, "log": [*state["log"], line]}


deploy_graph = in_a_row(Deploy, [build_app, test_app, ship_app])


# %% answer
def build_app(state: Deploy) -> dict:
    return {"log": [f"{len(state['log']) + 1}. built"]}


def ship_app(state: Deploy) -> dict:
    return {"log": [f"{len(state['log']) + 1}. shipped {state['version']}"]}


# %% check points=2
case("`log` keeps its reducer, which adds every line that is written")


def wait(state):
    return {"log": ["waiting"]}


graph = in_a_row(deploy_graph.builder.state_schema, [wait])
expect(trace(graph, {"log": ["waiting"]}), {"log": ["waiting", "waiting"]})

case("`log` gets one numbered line for each step, and the last names the version")
run = trace(deploy_graph, {"version": "v2"})
expect(run, {"log": ["1. built", "2. tested", "3. shipped v2"]})
run = trace(deploy_graph, {"version": "v3"})
expect(run, {"log": ["1. built", "2. tested", "3. shipped v3"]})

case("Lines in the input appear once, and the new lines continue their numbering")
run = trace(deploy_graph, {"version": "v2", "log": ["1. asked", "2. agreed"]})
expect(run, {"log": ["1. asked", "2. agreed", "3. built", "4. tested", "5. shipped v2"]})

case("Each node returns only its own new line")
expect(run, writes={"build_app": ["log"], "test_app": ["log"], "ship_app": ["log"]})

# %% hidden
case("Lines in the input appear once, and the new lines continue their numbering")
run = trace(deploy_graph, {"version": "v7", "log": ["1. approved"]})
expect(run, {"log": ["1. approved", "2. built", "3. tested", "4. shipped v7"]})

# %% [markdown] hint
# Reading `state["log"]` is fine, and the numbers need it. Returning it is the bug. Which of the
# three nodes is right?

# %% [markdown] hint
# Two nodes return the old lines again. In one of them, the bug doesn't show when the log starts
# empty. Try `trace(deploy_graph, {"version": "v1", "log": ["1. approved"]})`.


# %% wrong fails="resent-values"
def build_app(state: Deploy) -> dict:
    return {"log": state["log"] + [f"{len(state['log']) + 1}. built"]}


# %% wrong fails="key:log"
def build_app(state: Deploy) -> dict:
    return {"log": ["1. built"]}


# %% wrong fails="wrong-shape"
def ship_app(state: Deploy) -> dict:
    return {"log": f"{len(state['log']) + 1}. shipped {state['version']}"}


# %% wrong fails="key:log"
class Deploy(TypedDict):
    version: str
    log: list[str]


def build_app(state: Deploy) -> dict:
    log = state.get("log", [])
    return {"log": [*log, f"{len(log) + 1}. built"]}


def test_app(state: Deploy) -> dict:
    return {"log": [*state["log"], f"{len(state['log']) + 1}. tested"]}


def ship_app(state: Deploy) -> dict:
    return {"log": [*state["log"], f"{len(state['log']) + 1}. shipped {state['version']}"]}


# %% wrong fails="key:log"
def ship_app(state: Deploy) -> dict:
    return {"log": [f"{len(state['log']) + 1}. shipped v2"]}


# %% wrong fails="writes"
def build_app(state: Deploy) -> dict:
    return {**state, "log": [f"{len(state['log']) + 1}. built"]}


# %% right differs="Two of the nodes get their update from a helper, `next_line`, so they don't repeat the numbering. `test_app` could use it too."
def next_line(state: Deploy, text: str) -> dict:
    return {"log": [f"{len(state['log']) + 1}. {text}"]}


def build_app(state: Deploy) -> dict:
    return next_line(state, "built")


def ship_app(state: Deploy) -> dict:
    return next_line(state, "shipped " + state["version"])


# %% [markdown] id="shapes"
# ## A write must fit the reducer
#
# `operator.add` does exactly what `+` does. A list plus a string is an error, so **even one new
# item must be in a list**. Below, the node finishes normally. The error comes afterwards, from the
# merge:


# %% id="shapes-shown"
def iron(state: Chores) -> dict:
    return {"done": "iron"}


timeline(trace(in_a_row(Chores, [sweep, iron]), {}))

# %% [markdown] id="numbers"
# On numbers, `+` is a sum. Such a key starts at 0, and a write is **the amount to add**, not the
# new total. Here two nodes each report how much they used. Neither needs to know about the other:


# %% id="numbers-shown"
class Usage(TypedDict):
    tokens: Annotated[int, operator.add]


def search(state: Usage) -> dict:
    return {"tokens": 120}


def summarise(state: Usage) -> dict:
    return {"tokens": 300}


in_a_row(Usage, [search, summarise]).invoke({})

# %% [markdown] exercise="scan_item" kind="build" title="One node, three rules"
# A shop's checkout scans the `prices` one at a time. The schema and the loop are done. Finish
# `scan`, which handles the **first** price in the list:
#
# - it removes that price from `prices`;
# - it adds the price to `total`;
# - if the price is more than 100, it records it in `costly`.
#
# The input may already hold a `total` and some `costly` prices. Read the schema first, because each
# key needs a different kind of write. Don't use `.pop`, which would empty the caller's own list.


# %% starter
class Till(TypedDict):
    prices: list[int]
    total: Annotated[int, operator.add]
    costly: Annotated[list[int], operator.add]


def scan(state: Till) -> dict:
    raise NotImplementedError


def more_prices(state: Till) -> str:
    return "scan" if state["prices"] else END


builder = StateGraph(Till)
builder.add_node(scan)
builder.add_conditional_edges(START, more_prices, ["scan", END])
builder.add_conditional_edges("scan", more_prices, ["scan", END])
till_graph = builder.compile()


# %% answer
def scan(state: Till) -> dict:
    price = state["prices"][0]
    costly = [price] if price > 100 else []
    return {"prices": state["prices"][1:], "total": price, "costly": costly}


# %% check points=2
case("The prices are scanned one at a time, until none is left")
run = trace(till_graph, {"prices": [250, 30, 400, 120]})
expect(run, {"prices": []}, visited=["scan", "scan", "scan", "scan"])

case("`total` is the sum of the prices")
expect(run, {"total": 800})

case("`costly` holds the prices over 100, in order")
expect(run, {"costly": [250, 400, 120]})

case("No list is changed in place")
expect(run, without=["mutation"])

case("A price of 101 is costly, and a price of 100 is not")
expect(trace(till_graph, {"prices": [101, 100, 99]}), {"costly": [101]})

case("Every price counts, even a 0 or one that comes twice")
expect(trace(till_graph, {"prices": [150, 0, 150]}), {"total": 300, "costly": [150, 150]})

case("The scan adds to any `total` and `costly` in the input")
run = trace(till_graph, {"prices": [200], "total": 500, "costly": [500]})
expect(run, {"total": 700, "costly": [500, 200]})

# %% hidden
case("Every price counts, even a 0 or one that comes twice")
run = trace(till_graph, {"prices": [400, 100, 101, 400]})
expect(run, {"prices": [], "total": 1001, "costly": [400, 101, 400]})

case("The scan adds to any `total` and `costly` in the input")
expect(trace(till_graph, {"prices": [8], "total": 50}), {"total": 58, "costly": []})

# %% [markdown] hint
# `prices` has no reducer, so write the whole list that should remain. The other two have one, so
# write only what this pass adds.

# %% [markdown] hint
# `items[0]` is the first item, and `items[1:]` is a new list of the rest. To add nothing to
# `costly`, write `[]`, or leave the key out of the update.


# %% wrong fails="key:total resent-values"
def scan(state: Till) -> dict:
    price = state["prices"][0]
    costly = [price] if price > 100 else []
    return {"prices": state["prices"][1:], "total": state["total"] + price, "costly": costly}


# %% wrong fails="key:costly"
def scan(state: Till) -> dict:
    price = state["prices"][0]
    update = {"prices": state["prices"][1:], "total": price}
    if price > 100:
        update["costly"] = state["costly"] + [price]
    return update


# %% wrong fails="wrong-shape"
def scan(state: Till) -> dict:
    price = state["prices"][0]
    return {"prices": state["prices"][1:], "total": price, "costly": price if price > 100 else []}


# %% wrong fails="mutation"
def scan(state: Till) -> dict:
    price = state["prices"].pop(0)
    return {"prices": state["prices"], "total": price, "costly": [price] if price > 100 else []}


# %% wrong fails="visited"
def scan(state: Till) -> dict:
    costly = [price for price in state["prices"] if price > 100]
    return {"prices": [], "total": sum(state["prices"]), "costly": costly}


# %% wrong fails="key:total"
def scan(state: Till) -> dict:
    price = state["prices"][0]
    rest = [other for other in state["prices"] if other != price]
    return {"prices": rest, "total": price, "costly": [price] if price > 100 else []}


# %% right differs="Splits the list with `price, *rest`, and omits `costly` for a cheap item. With `operator.add`, omitting the key has the same result as writing `[]`."
def scan(state: Till) -> dict:
    price, *rest = state["prices"]
    if price > 100:
        return {"prices": rest, "total": price, "costly": [price]}
    return {"prices": rest, "total": price}


# %% [markdown] exercise="newest_first" kind="build" title="A reducer of your own"
# You saw with `add_aloud` that a reducer is an ordinary function. A news feed needs its `headlines`
# with the **newest first**. A write lists one or more headlines, oldest first. So if the old value
# is `["a"]` and the write is `["b", "c"]`, the result should be `["c", "b", "a"]`.
#
# Finish `newest_first`, and make it the reducer of `headlines`. It must return a new list, and must
# not change `old` or `new`.


# %% starter
def newest_first(old: list[str], new: list[str]) -> list[str]:
    raise NotImplementedError


class Feed(TypedDict):
    headlines: list[str]


def morning(state: Feed) -> dict:
    return {"headlines": ["Fog at dawn"]}


def evening(state: Feed) -> dict:
    return {"headlines": ["Clear night"]}


feed_graph = in_a_row(Feed, [morning, evening])


# %% answer
def newest_first(old: list[str], new: list[str]) -> list[str]:
    return new[::-1] + old


class Feed(TypedDict):
    headlines: Annotated[list[str], newest_first]


# %% check points=2
case("`headlines` holds every headline, newest first")
run = trace(feed_graph, {"headlines": ["Rain due"]})
expect(run, {"headlines": ["Clear night", "Fog at dawn", "Rain due"]})

case("All the headlines of a write are kept, and its last is the newest")
run = trace(feed_graph, {"headlines": ["Hail", "Snow", "Ice"]})
expect(run, {"headlines": ["Clear night", "Fog at dawn", "Ice", "Snow", "Hail"]})

case("A headline that comes twice is kept twice")
run = trace(feed_graph, {"headlines": ["Fog at dawn"]})
expect(run, {"headlines": ["Clear night", "Fog at dawn", "Fog at dawn"]})

case("`old` and `new` are left as they are")
expect(run, without=["mutation"])
old, new = ["a"], ["b", "c"]
newest_first(old, new)
expect_value("old", old, ["a"])
expect_value("new", new, ["b", "c"])

# %% hidden
case("All the headlines of a write are kept, and its last is the newest")
run = trace(feed_graph, {"headlines": ["One", "Two", "Three"]})
expect(run, {"headlines": ["Clear night", "Fog at dawn", "Three", "Two", "One"]})

# %% [markdown] hint
# There are two things to write: the function's body, and the line in `Feed` that names it. Test the
# function alone first, with `newest_first(["a"], ["b", "c"])`.

# %% [markdown] hint
# `old` is already in the right order, because your reducer made it. Only `new` must be reversed,
# and `new[::-1]` is a reversed copy.


# %% wrong fails="key:headlines"
def newest_first(old: list[str], new: list[str]) -> list[str]:
    return new + old


# %% wrong fails="key:headlines"
def newest_first(old: list[str], new: list[str]) -> list[str]:
    return (old + new)[::-1]


# %% wrong fails="overwritten"
class Feed(TypedDict):
    headlines: list[str]


# %% wrong fails="mutation"
def newest_first(old: list[str], new: list[str]) -> list[str]:
    for headline in new:
        old.insert(0, headline)
    return old


# %% wrong fails="value"
def newest_first(old: list[str], new: list[str]) -> list[str]:
    new.reverse()
    return new + old


# %% wrong fails="key:headlines"
def newest_first(old: list[str], new: list[str]) -> list[str]:
    return [headline for headline in new[::-1] if headline not in old] + old


# %% wrong fails="key:headlines"
def newest_first(old: list[str], new: list[str]) -> list[str]:
    return list(set(new + old))


# %% right differs="Copies `old`, then inserts each new headline at the front. The copy matters: without it, `insert` would change `old`."
def newest_first(old: list[str], new: list[str]) -> list[str]:
    merged = list(old)
    for headline in new:
        merged.insert(0, headline)
    return merged


# %% [markdown] id="choosing"
# ## Choosing a rule for each key
#
# To design a key, give it a name, a type **and** a merge rule. Most keys are one of these three:
#
# | The key holds | Declare it as | A node writes |
# |---|---|---|
# | the current value | `str`, `int`, `list[str]`, … | the whole new value |
# | everything that has happened | `Annotated[list[str], operator.add]` | a list of only the new items |
# | a sum so far | `Annotated[int, operator.add]` | the amount to add |
#
# A reducer has a second use. It lets two nodes write one key in parallel, which is otherwise an
# error. Lesson 09 is about that.
#
# The next exercise uses this node, and the function that builds its graph. Look at what the node
# writes.


# %% id="quiz-node"
def mark_round(state) -> dict:
    marks = state["rounds"][0]
    return {
        "rounds": state["rounds"][1:],
        "round_score": sum(marks),
        "round_marks": marks,
        "score": sum(marks),
        "marks": marks,
        "played": 1,
    }


def more_rounds(state) -> str:
    return "mark_round" if state["rounds"] else END


def quiz_on(schema):
    builder = StateGraph(schema)
    builder.add_node(mark_round)
    builder.add_edge(START, "mark_round")
    builder.add_conditional_edges("mark_round", more_rounds, ["mark_round", END])
    return builder.compile()


# %% [markdown] exercise="quiz_schema" kind="design" title="Choose the rules"
# Write the schema for a quiz, with a merge rule for each key. `mark_round` writes the same value to
# some pairs of keys. Only your schema can give them different results.
#
# | Key | It should hold |
# |---|---|
# | `rounds` | the rounds still to be marked, each a list of marks (the points for each question) |
# | `round_marks` | the marks of the round just played |
# | `round_score` | the score of the round just played |
# | `marks` | every mark of the quiz so far, in order |
# | `score` | the score of the whole quiz so far |
# | `played` | how many rounds have been played |


# %% starter
class Quiz(TypedDict):
    rounds: list[list[int]]
    # Add the other keys here.


quiz_graph = quiz_on(Quiz)


# %% answer
class Quiz(TypedDict):
    rounds: list[list[int]]
    round_marks: list[int]
    round_score: int
    marks: Annotated[list[int], operator.add]
    score: Annotated[int, operator.add]
    played: Annotated[int, operator.add]


# %% check points=2
case("The quiz runs until no round is left")
expect(trace(quiz_graph, {"rounds": [[2, 1]]}), {"rounds": []})
run = trace(quiz_graph, {"rounds": [[1, 0], [3, 2], [0, 4, 0]]})
expect(run, {"rounds": []})

case("`round_marks` and `round_score` describe the round just played")
expect(run, {"round_marks": [0, 4, 0], "round_score": 4})

case("`marks` holds every mark, in order")
expect(run, {"marks": [1, 0, 3, 2, 0, 4, 0]})

case("`score` is the score of the whole quiz")
expect(run, {"score": 10})

case("`played` is the number of rounds")
expect(run, {"played": 3})

case("A round with no marks is a round too")
run = trace(quiz_graph, {"rounds": [[4], []]})
expect(run, {"round_marks": [], "round_score": 0, "marks": [4], "score": 4, "played": 2})

# %% hidden
case("`round_marks` and `round_score` describe the round just played")
run = trace(quiz_graph, {"rounds": [[2], [0, 3], [5], [1, 1]]})
expect(run, {"round_marks": [1, 1], "round_score": 2})

case("`marks` holds every mark, in order")
expect(run, {"marks": [2, 0, 3, 5, 1, 1]})

case("`score` is the score of the whole quiz")
expect(run, {"score": 12})

case("`played` is the number of rounds")
expect(run, {"played": 4})

# %% [markdown] hint
# "Just played" means the current value. "So far" means that the earlier values are included.

# %% [markdown] hint
# The node writes `1` to `played` on every pass. Which rule turns that into a count?


# %% wrong fails="key:played overwritten"
class Quiz(TypedDict):
    rounds: list[list[int]]
    round_marks: list[int]
    round_score: int
    marks: Annotated[list[int], operator.add]
    score: Annotated[int, operator.add]
    played: int


# %% wrong fails="key:round_marks accumulated"
class Quiz(TypedDict):
    rounds: list[list[int]]
    round_marks: Annotated[list[int], operator.add]
    round_score: int
    marks: Annotated[list[int], operator.add]
    score: int
    played: int


# %% wrong fails="endless-loop"
class Quiz(TypedDict):
    rounds: Annotated[list[list[int]], operator.add]
    round_marks: list[int]
    round_score: int
    marks: Annotated[list[int], operator.add]
    score: Annotated[int, operator.add]
    played: Annotated[int, operator.add]


# %% right differs="Uses its own reducer, `plus`, instead of `operator.add`. Both only apply `+`, which joins lists and sums numbers."
def plus(old, new):
    return old + new


class Quiz(TypedDict):
    rounds: list
    round_marks: list
    round_score: int
    marks: Annotated[list, plus]
    score: Annotated[int, plus]
    played: Annotated[int, plus]


# %% [markdown] exercise="index_files" kind="build" title="Build a whole file agent"
# Build `index_graph`. Its input has `files` and `pending`. `files` is a dict from each file's name
# to its text, so its type is `dict[str, str]`. `pending` is the list of names to process, which may
# be empty.
#
# The graph handles **one name per step**, in order, even a name that comes twice. It skips a name
# that is not in `files`. Don't change a list in place, as `.pop` and `.append` do.
#
# | Key | At the end it holds |
# |---|---|
# | `pending` | `[]` |
# | `processed_files` | the names that were found, in order |
# | `missing_files` | the names that were skipped, in order |
# | `current_file` | the last name that was found; not set if there was none |
# | `word_count` | the number of words in all the files that were found |
#
# With nothing to report, a list is `[]` and `word_count` is 0. To continue an earlier run, a caller
# passes that run's `processed_files` and `word_count` in the input. Your graph adds to them.

# %% starter
# Write the schema, the node and the router, then build the graph.

index_graph = None


# %% answer
class Index(TypedDict):
    files: dict[str, str]
    pending: list[str]
    current_file: str
    processed_files: Annotated[list[str], operator.add]
    missing_files: Annotated[list[str], operator.add]
    word_count: Annotated[int, operator.add]


def index_next(state: Index) -> dict:
    name, rest = state["pending"][0], state["pending"][1:]
    if name not in state["files"]:
        return {"pending": rest, "missing_files": [name]}
    words = len(state["files"][name].split())
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


def anything_pending(state: Index) -> str:
    return "index_next" if state["pending"] else END


builder = StateGraph(Index)
builder.add_node(index_next)
builder.add_conditional_edges(START, anything_pending, ["index_next", END])
builder.add_conditional_edges("index_next", anything_pending, ["index_next", END])
index_graph = builder.compile()

# %% check points=3
case("The graph runs until nothing is pending")
files = {"a": "one two", "b": "three", "c": "four  five six", "d": "one one", "e": ""}
expect(trace(index_graph, {"files": files, "pending": ["a"]}), {"pending": []})
run = trace(index_graph, {"files": files, "pending": ["b", "d", "a", "c"]})
expect(run, {"pending": []})

case("The files that were found are listed in order")
expect(run, {"processed_files": ["b", "d", "a", "c"]})
run = trace(index_graph, {"files": files, "pending": ["c", "a", "d", "b"]})
expect(run, {"processed_files": ["c", "a", "d", "b"]})

case("`word_count` is the number of words in the files that were found")
expect(run, {"word_count": 8})

case("Names that are not in `files` are skipped, and listed in order")
none_found = trace(index_graph, {"files": files, "pending": ["x", "z", "w", "y"]})
expect(none_found, {"missing_files": ["x", "z", "w", "y"]})
run = trace(index_graph, {"files": files, "pending": ["y", "w", "z", "x"]})
expect(run, {"missing_files": ["y", "w", "z", "x"]})
run = trace(index_graph, {"files": files, "pending": ["c", "x", "a", "y"]})
expect(run, {"missing_files": ["x", "y"], "processed_files": ["c", "a"], "word_count": 5})

case("No list is changed in place")
expect(run, without=["mutation"])

case("`current_file` is the last name that was found, and is not set if there was none")
expect(run, {"current_file": "a"})
expect(none_found, {"current_file": ABSENT})

case("Each name takes a step of its own, even one that comes twice")
run = trace(index_graph, {"files": files, "pending": ["a", "x", "a", "x"]})
expect(run)
expect_value("min(len(run.visited), 4)", min(len(run.visited), 4), 4)  # 4 steps or more

case("The graph adds to the results of an earlier run")
earlier = {"processed_files": ["old"], "word_count": 10}
run = trace(index_graph, {"files": files, "pending": ["a"], **earlier})
expect(run, {"processed_files": ["old", "a"], "word_count": 12})

case("An empty file is found, and has no words")
run = trace(index_graph, {"files": files, "pending": ["e"]})
expect(run, {"processed_files": ["e"], "current_file": "e", "word_count": 0})

case("With nothing pending, there is nothing to report")
run = trace(index_graph, {"files": files, "pending": []})
expect(run, {"processed_files": [], "missing_files": [], "word_count": 0})
expect(run, {"current_file": ABSENT})

# %% hidden
case("The graph adds to the results of an earlier run")
files = {"k.txt": "red green blue", "m.txt": "black", "n.txt": "not asked for"}
earlier = {"processed_files": ["i.txt", "h.txt"], "word_count": 7}
pending = ["q.txt", "m.txt", "k.txt", "p.txt"]
run = trace(index_graph, {"files": files, "pending": pending, **earlier})
expect(run, {"processed_files": ["i.txt", "h.txt", "m.txt", "k.txt"], "word_count": 11})

case("Names that are not in `files` are skipped, and listed in order")
expect(run, {"missing_files": ["q.txt", "p.txt"]})

case("`current_file` is the last name that was found, and is not set if there was none")
expect(run, {"current_file": "k.txt"})

# %% [markdown] hint
# Write the schema first. Of its six keys, three hold a current value, and three accumulate.

# %% [markdown] hint
# One node is enough. It always shortens `pending`. What else it returns depends on whether the file
# is found.

# %% [markdown] hint
# With nothing pending, there is no first name to take. Put your router on `START` as well as after
# the node. The keys with reducers start empty, so they are right even if the node never runs.


# %% wrong fails="key:current_file"
def index_next(state: Index) -> dict:
    name = state["pending"][0]
    update = {"pending": state["pending"][1:], "current_file": name}
    if name not in state["files"]:
        return {**update, "missing_files": [name]}
    return {**update, "processed_files": [name], "word_count": len(state["files"][name].split())}


# %% wrong fails="key:missing_files overwritten"
class Index(TypedDict):
    files: dict[str, str]
    pending: list[str]
    current_file: str
    processed_files: Annotated[list[str], operator.add]
    missing_files: list[str]
    word_count: Annotated[int, operator.add]


# %% wrong fails="endless-loop"
def index_next(state: Index) -> dict:
    name, rest = state["pending"][0], state["pending"][1:]
    if name not in state["files"]:
        return {"missing_files": [name]}
    words = len(state["files"][name].split())
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


# %% wrong fails="value"
def index_next(state: Index) -> dict:
    found = [name for name in state["pending"] if name in state["files"]]
    update = {
        "pending": [],
        "processed_files": found,
        "missing_files": [name for name in state["pending"] if name not in found],
        "word_count": sum(len(state["files"][name].split()) for name in found),
    }
    return {**update, "current_file": found[-1]} if found else update


# %% wrong fails="key:processed_files"
def index_next(state: Index) -> dict:
    name, rest = state["pending"][0], state["pending"][1:]
    if not state["files"].get(name):
        return {"pending": rest, "missing_files": [name]}
    words = len(state["files"][name].split())
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


# %% wrong fails="key:word_count"
def index_next(state: Index) -> dict:
    name, rest = state["pending"][0], state["pending"][1:]
    if name not in state["files"]:
        return {"pending": rest, "missing_files": [name]}
    words = len(set(state["files"][name].split()))
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


# %% wrong fails="key:processed_files"
class Index(TypedDict):
    files: dict[str, str]
    pending: list[str]
    current_file: str
    processed_files: Annotated[list[str], lambda old, new: list(set(old + new))]
    missing_files: Annotated[list[str], operator.add]
    word_count: Annotated[int, operator.add]


# %% wrong fails="key:missing_files"
class Index(TypedDict):
    files: dict[str, str]
    pending: list[str]
    current_file: str
    processed_files: Annotated[list[str], operator.add]
    missing_files: Annotated[list[str], lambda old, new: list(set(old + new))]
    word_count: Annotated[int, operator.add]


# %% wrong fails="mutation"
def index_next(state: Index) -> dict:
    name, rest = state["pending"].pop(0), state["pending"]
    if name not in state["files"]:
        return {"pending": rest, "missing_files": [name]}
    words = len(state["files"][name].split())
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


# %% wrong fails="value"
def index_next(state: Index) -> dict:
    name = state["pending"][0]
    rest = [other for other in state["pending"] if other != name]
    if name not in state["files"]:
        return {"pending": rest, "missing_files": [name]}
    words = len(state["files"][name].split())
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


# %% wrong fails="endless-loop"
class Index(TypedDict):
    files: dict[str, str]
    pending: Annotated[list[str], operator.add]
    current_file: str
    processed_files: Annotated[list[str], operator.add]
    missing_files: Annotated[list[str], operator.add]
    word_count: Annotated[int, operator.add]


# %% right differs="Builds one update in stages, and returns it once. It tests `text is None`, not `not text`, so an empty file still counts as found."
def index_next(state: Index) -> dict:
    name, *rest = state["pending"]
    text = state["files"].get(name)
    update = {"pending": rest}
    if text is None:
        update["missing_files"] = [name]
    else:
        update |= {"current_file": name, "processed_files": [name], "word_count": len(text.split())}
    return update


# %% right differs="Passes, but splits only at spaces, so two words with a line break between them count as one. Plain `split()` is safer for real files."
def index_next(state: Index) -> dict:
    name, rest = state["pending"][0], state["pending"][1:]
    if name not in state["files"]:
        return {"pending": rest, "missing_files": [name]}
    words = len([word for word in state["files"][name].split(" ") if word])
    return {"pending": rest, "current_file": name, "processed_files": [name], "word_count": words}


# %% [markdown] id="recap"
# ## Recap
#
# - Without a reducer, a write **replaces** the value, even a list.
# - `Annotated[type, reducer]` gives one key its own merge rule. `operator.add` joins lists and sums
#   numbers.
# - The graph calls the reducer after the node returns, and on the input too. With a reducer, a list
#   starts as `[]` and a number as 0.
# - So with a reducer, **return only what is new**, in the type that the key holds.
#
# Adding isn't always what you want. How do you merge dicts, skip duplicates, or empty a list that
# only grows? Next: [04 · Reducer patterns](04_reducer_patterns.ipynb).
