# %% [markdown] id="intro" minutes=90 teaches="Supersteps, colliding writes and their three fixes; joins and Send"
# # 09 · Parallel writes
#
# Your agent searches the manuals, and then the web. To save time, you run both searches in
# parallel. Neither node has changed, but now the graph crashes. A colleague's graph has the same
# bug, and it passed its tests for months.
#
# When two nodes write one key in the same step, which value should stay? LangGraph doesn't choose
# for you. We call this a **collision**. By the end of this lesson you can:
#
# - say which nodes run together, what they read, and in what order their writes are merged;
# - choose among the three fixes for a collision;
# - join branches again, and start one worker for each item with `Send`;
# - find the input that causes a collision, before a user finds it.

# %% [markdown] id="supersteps"
# ## A graph runs in supersteps
#
# If a node has two outgoing edges, **both** are followed. This is a *fan-out*. The two next nodes
# run in parallel, in one step. LangGraph's full name for a step is **superstep**. It has three
# parts:
#
# 1. Every node of the step is given the **same** state.
# 2. They all run at the same time. Their writes are not applied yet.
# 3. When the last one has finished, all the writes are merged. Then the next step begins.
#
# The first cell defines two helper functions. The second opens its timeline at step 2, where two
# nodes run.

# %% id="wiring"
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph


def with_nodes(schema, nodes):
    """A builder that has these nodes, and no edges yet."""
    builder = StateGraph(schema)
    for node in nodes:
        builder.add_node(node)
    return builder


def by_step(run):
    """The nodes that ran in each step after the input."""
    return [sorted(step.nodes) for step in run.steps[1:]]


# %% id="fan-out-shown"
class Outing(TypedDict):
    town: str
    forecast: str
    train: str


def tidy_town(state: Outing) -> dict:
    return {"town": state["town"].strip().title()}


def get_forecast(state: Outing) -> dict:
    return {"forecast": f"Sunny in {state['town']}"}


def get_train(state: Outing) -> dict:
    return {"train": f"09:14 to {state['town']}"}


builder = with_nodes(Outing, [tidy_town, get_forecast, get_train])
builder.add_edge(START, "tidy_town")
builder.add_edge("tidy_town", "get_forecast")
builder.add_edge("tidy_town", "get_train")

run = trace(builder.compile(), {"town": " whitby "})
print(by_step(run))
timeline(run, step=2)

# %% [markdown] id="superstep-figure" figure="superstep"
# In step 2, `get_forecast` and `get_train` are given the same state, in which `town` is `"Whitby"`.
# They run in parallel, and return `forecast` and `train`. When both have finished, the two writes
# are merged into one new state.

# %% [markdown] id="text-nodes"
# Here are four more nodes. You will add their edges. Note which keys each one reads.


# %% id="text-nodes-given"
class Text(TypedDict):
    text: str
    words: list[str]
    count: int
    longest: str
    is_question: bool


def count_words(state: Text) -> dict:
    return {"count": len(state["words"])}


def split_words(state: Text) -> dict:
    return {"words": state["text"].split()}


def find_longest(state: Text) -> dict:
    return {"longest": max(state["words"], key=len)}


def spot_question(state: Text) -> dict:
    return {"is_question": state["text"].endswith("?")}


# %% [markdown] exercise="fan_out" kind="build" title="Run each node as early as possible"
# Add the edges of `text_graph`. Each of the four nodes must run once, in the **earliest** step that
# it can. `START` can have several outgoing edges too.

# %% starter
builder = with_nodes(Text, [count_words, split_words, find_longest, spot_question])
builder.add_edge(START, "split_words")
# Add the other edges here.
text_graph = builder.compile()

# %% answer
builder = with_nodes(Text, [count_words, split_words, find_longest, spot_question])
builder.add_edge(START, "split_words")
builder.add_edge(START, "spot_question")
builder.add_edge("split_words", "count_words")
builder.add_edge("split_words", "find_longest")
text_graph = builder.compile()

# %% check points=1
case("The run ends with `count`, `longest` and `is_question` computed")
run = trace(text_graph, {"text": "Is breakfast ready?"})
expect(run, {"count": 3, "longest": "breakfast", "is_question": True})

case("Each node runs once")
nodes = ["count_words", "find_longest", "split_words", "spot_question"]
expect_value("sorted(run.visited)", sorted(run.visited), nodes)

case("Each node runs in the earliest step that it can")
expect_value("len(by_step(run))", len(by_step(run)), 2)
expect_value("len(by_step(run)[0])", len(by_step(run)[0]), 2)

# %% hidden
case("The run ends with `count`, `longest` and `is_question` computed")
run = trace(text_graph, {"text": "Not today"})
expect(run, {"count": 2, "longest": "today", "is_question": False})

case("Each node runs in the earliest step that it can")
earliest = [["split_words", "spot_question"], ["count_words", "find_longest"]]
expect_value("by_step(run)", by_step(run), earliest)

# %% [markdown] hint
# Which nodes need only the input? Which need a key that another node writes?

# %% [markdown] hint
# A node that needs only `text` doesn't have to wait. A node that reads `words` needs an edge from
# the node that writes it. Two steps are enough.

# %% wrong fails="value"
builder = with_nodes(Text, [count_words, split_words, find_longest, spot_question])
builder.add_edge(START, "split_words")
builder.add_edge("split_words", "spot_question")
builder.add_edge("split_words", "count_words")
builder.add_edge("split_words", "find_longest")
text_graph = builder.compile()

# %% wrong fails="unset-key"
builder = with_nodes(Text, [count_words, split_words, find_longest, spot_question])
builder.add_edge(START, "split_words")
builder.add_edge(START, "spot_question")
builder.add_edge(START, "count_words")
builder.add_edge("split_words", "find_longest")
text_graph = builder.compile()

# %% wrong fails="value"
builder = with_nodes(Text, [count_words, split_words, find_longest, spot_question])
builder.add_edge(START, "split_words")
builder.add_edge(START, "spot_question")
builder.add_edge("split_words", "spot_question")
builder.add_edge("split_words", "count_words")
builder.add_edge("split_words", "find_longest")
text_graph = builder.compile()


# %% right differs="Passes, but `count_words` follows `spot_question`, whose key it never reads. It works only because `split_words` runs in the same step as that node."
builder = with_nodes(Text, [count_words, split_words, find_longest, spot_question])
builder.add_edge(START, "split_words")
builder.add_edge(START, "spot_question")
builder.add_edge("spot_question", "count_words")
builder.add_edge("split_words", "find_longest")
text_graph = builder.compile()

# %% [markdown] id="same-state"
# ## Parallel nodes don't see each other's writes
#
# We call nodes that run in the same step *siblings*. Here are two ways to connect a list of nodes:
# `in_a_row` runs them in sequence, and `side_by_side` runs them in parallel. There are also two
# nodes that each copy the other's key.


# %% id="swap"
def in_a_row(schema, nodes):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


def side_by_side(schema, nodes):
    """A compiled graph that runs all these nodes in one step."""
    builder = with_nodes(schema, nodes)
    for node in nodes:
        builder.add_edge(START, node.__name__)
    return builder.compile()


class Cups(TypedDict):
    left: str
    right: str


def fill_left(state: Cups) -> dict:
    return {"left": state["right"]}


def fill_right(state: Cups) -> dict:
    return {"right": state["left"]}


in_a_row(Cups, [fill_left, fill_right]).invoke({"left": "tea", "right": "milk"})

# %% [markdown] exercise="guess_cups" kind="predict" title="The same two nodes in parallel"
# What is the final state when the same nodes run in parallel, on the same input?

# %% starter
guess_cups = {"left": ..., "right": ...}

# %% answer
guess_cups = {"left": "milk", "right": "tea"}

# %% check
run = trace(side_by_side(Cups, [fill_left, fill_right]), {"left": "tea", "right": "milk"})
predicted(run, guess_cups)

# %% [markdown] why
# Both nodes read the state as it was when the step began, so the values are swapped. A node never
# sees a sibling's write, even if the sibling finishes first. If a node needs that value, it must
# run in a later step.

# %% [markdown] id="collision"
# ## Two writes to one key
#
# So far, siblings wrote different keys. These two both write `results`, which has no reducer. In
# sequence, the key keeps the last write, as usual. In parallel, neither write is the last.


# %% id="collision-shown"
class Search(TypedDict):
    query: str
    results: list[str]


def search_manuals(state) -> dict:
    return {"results": ["manual, page 12"]}


def search_web(state) -> dict:
    return {"results": ["forum post"]}


searches = [search_manuals, search_web]
print("In sequence:", trace(in_a_row(Search, searches), {"query": "reset"}).state)

run = trace(side_by_side(Search, searches), {"query": "reset"})
print("In parallel:", run.error)
timeline(run)

# %% [markdown] id="collision-myth"
# In parallel, one result does not overwrite the other. The run stops with `InvalidUpdateError`.
# LangGraph counts the writes, and doesn't compare them. So even two **equal** values collide:

# %% id="equal-values"
from langgraph.errors import InvalidUpdateError


def search_mirror(state) -> dict:
    return {"results": ["forum post"]}


run = trace(side_by_side(Search, [search_web, search_mirror]), {"query": "reset"})
isinstance(run.error, InvalidUpdateError)  # is the error of this kind?

# %% [markdown] exercise="whole_state" kind="repair" title="An unexpected collision"
# Two nodes inspect a parcel in parallel. One decides `heavy`, and the other decides `abroad`. These
# are different keys, but `parcel_graph` crashes. Fix it, so that each node returns only the key
# that it decides. Don't change the schema or the edges.
#
# Keep the two rules: a parcel is heavy above 20 kilos, and abroad if its country is not `"UK"`.


# %% starter fails="parallel-write"
class Parcel(TypedDict):
    kilos: int
    country: str
    heavy: bool
    abroad: bool


def weigh(state: Parcel) -> dict:
    return {**state, "heavy": state["kilos"] > 20}


def read_address(state: Parcel) -> dict:
    return state | {"abroad": state["country"] != "UK"}


parcel_graph = side_by_side(Parcel, [weigh, read_address])


# %% answer
def weigh(state: Parcel) -> dict:
    return {"heavy": state["kilos"] > 20}


def read_address(state: Parcel) -> dict:
    return {"abroad": state["country"] != "UK"}


# %% check points=1
case("The run ends with `heavy` and `abroad` decided")
run = trace(parcel_graph, {"kilos": 25, "country": "UK"})
expect(run, {"heavy": True, "abroad": False})
other = trace(parcel_graph, {"kilos": 19, "country": "FR"})
expect(other, {"heavy": False, "abroad": True})

case("Each node returns only the key that it decides")
expect(run, writes={"weigh": ["heavy"], "read_address": ["abroad"]})
expect(other, writes={"weigh": ["heavy"], "read_address": ["abroad"]})

case("The two nodes still run in parallel")
expect_value("by_step(run)", by_step(run), [["read_address", "weigh"]])

case("A parcel is heavy only above 20 kilos")
expect(trace(parcel_graph, {"kilos": 20, "country": "UK"}), {"heavy": False})
expect(trace(parcel_graph, {"kilos": 21, "country": "UK"}), {"heavy": True})

case("`heavy` and `abroad` are decided again if the input has them")
run = trace(parcel_graph, {"kilos": 2, "country": "JP", "heavy": True, "abroad": False})
expect(run, {"heavy": False, "abroad": True})

# %% hidden
case("The run ends with `heavy` and `abroad` decided")
run = trace(parcel_graph, {"kilos": 40, "country": "KR"})
expect(run, {"heavy": True, "abroad": True})
expect(trace(parcel_graph, {"kilos": 7, "country": "UK"}), {"heavy": False, "abroad": False})

case("Each node returns only the key that it decides")
expect(run, writes={"weigh": ["heavy"], "read_address": ["abroad"]})

case("A parcel is heavy only above 20 kilos")
expect(trace(parcel_graph, {"kilos": 20, "country": "DE"}), {"heavy": False})

# %% [markdown] hint
# Which key does the check say was written twice? Does either node need to write it?

# %% [markdown] hint
# Every key in a returned dict is a write, even if its value is unchanged. If you fix only one node,
# the crash seems to be gone. It comes back when the input has the key that the fixed node decides.


# %% wrong fails="writes"
def read_address(state: Parcel) -> dict:
    return state | {"abroad": state["country"] != "UK"}


# %% wrong fails="mutation"
def weigh(state: Parcel) -> dict:
    state["heavy"] = state["kilos"] > 20
    return {}


# %% wrong fails="key:heavy"
def weigh(state: Parcel) -> dict:
    return {"heavy": state["kilos"] >= 20}


# %% wrong fails="value"
class Parcel(TypedDict):
    kilos: int
    country: str
    heavy: bool
    abroad: bool


def weigh(state: Parcel) -> dict:
    return {"heavy": state["kilos"] > 20}


def read_address(state: Parcel) -> dict:
    return {"abroad": state["country"] != "UK"}


parcel_graph = in_a_row(Parcel, [weigh, read_address])


# %% right differs="`weigh` uses an `if` with two returns. The write is the same, but returning the comparison itself is shorter."
def weigh(state: Parcel) -> dict:
    if state["kilos"] <= 20:
        return {"heavy": False}
    return {"heavy": True}


# %% [markdown] id="three-cures"
# ## Three fixes
#
# Sometimes both nodes really need to write the key. Then ask **how the two values are related**:
#
# | The two values are | The fix | Still in parallel? |
# |---|---|---|
# | stages: one must be computed from the other | **sequence**: one node after the other | no |
# | parts of one result, or options from which a rule picks one | a **reducer** | yes |
# | different things that were given the same name | **separate keys** | yes |
#
# The two searches return parts of one result. A reducer merges the writes one at a time, so both
# are kept:


# %% id="cure-shown"
class Pooled(TypedDict):
    query: str
    results: Annotated[list[str], operator.add]


timeline(trace(side_by_side(Pooled, searches), {"query": "reset"}), step=1)

# %% [markdown] id="choose-a-cure"
# Each of the three fixes removes the error, but the wrong fix can give a wrong result. The next
# three graphs all have a collision. Choose the fix for each. You may change the schema, the nodes
# or the edges, if the graph then meets every requirement.

# %% [markdown] exercise="lowest_quote" kind="repair" title="The price of a delivery"
# Two couriers each give a quote for a delivery. Fix `quote_graph`:
#
# - `price` ends as the **lowest** quote. A delivery can be free, so 0 is a quote like any other.
# - The input may have a `price` that the customer found elsewhere. That counts as a quote too.
# - The run takes one step, in which `ask_bike` and `ask_van` each return only `price`.


# %% starter fails="parallel-write"
class Delivery(TypedDict):
    miles: int
    price: int


def ask_bike(state: Delivery) -> dict:
    return {"price": 3 * state["miles"]}


def ask_van(state: Delivery) -> dict:
    return {"price": 20 + state["miles"]}


quote_graph = side_by_side(Delivery, [ask_bike, ask_van])


# %% answer
def lowest(old: int, new: int) -> int:
    return min(old, new)


class Delivery(TypedDict):
    miles: int
    price: Annotated[int | None, lowest]


# %% check points=2
case("`price` ends as the lower of the two couriers' quotes")
run = trace(quote_graph, {"miles": 4})
expect(run, {"price": 12})
expect(trace(quote_graph, {"miles": 30}), {"price": 50})

case("Both couriers still write `price`, in the same step")
expect(run, writes={"ask_bike": ["price"], "ask_van": ["price"]})
expect_value("by_step(run)", by_step(run), [["ask_bike", "ask_van"]])

case("A `price` in the input counts as a quote too")
expect(trace(quote_graph, {"miles": 8, "price": 15}), {"price": 15})
expect(trace(quote_graph, {"miles": 8, "price": 90}), {"price": 24})

case("0 is a quote like any other")
expect(trace(quote_graph, {"miles": 0}), {"price": 0})
expect(trace(quote_graph, {"miles": 0, "price": 5}), {"price": 0})
expect(trace(quote_graph, {"miles": 8, "price": 0}), {"price": 0})

# %% hidden
case("`price` ends as the lower of the two couriers' quotes")
expect(trace(quote_graph, {"miles": 7}), {"price": 21})
expect(trace(quote_graph, {"miles": 15}), {"price": 35})

case("A `price` in the input counts as a quote too")
expect(trace(quote_graph, {"miles": 20, "price": 39}), {"price": 39})
expect(trace(quote_graph, {"miles": 20, "price": 41}), {"price": 40})

case("0 is a quote like any other")
expect(trace(quote_graph, {"miles": 0, "price": 9}), {"price": 0})

# %% [markdown] hint
# Does either courier need the other's quote? Does anything need both quotes at the end? Find the
# row of the table that fits.

# %% [markdown] hint
# A rule picks one of the quotes, so write your own reducer. If the price is always 0, look at
# lesson 04 again. What does an `int` key with a reducer start as? Which type makes it start with no
# value?


# %% wrong fails="key:price"
class Delivery(TypedDict):
    miles: int
    price: Annotated[int, lowest]


# %% wrong fails="key:price"
class Delivery(TypedDict):
    miles: int
    price: Annotated[int, lambda old, new: min(old, new) if old else new]


# %% wrong fails="key:price"
class Delivery(TypedDict):
    miles: int
    price: Annotated[int, lambda old, new: new]


# %% wrong fails="value"
class Delivery(TypedDict):
    miles: int
    price: int


def ask_bike(state: Delivery) -> dict:
    quote = 3 * state["miles"]
    return {"price": min(quote, state.get("price", quote))}


def ask_van(state: Delivery) -> dict:
    return {"price": min(20 + state["miles"], state["price"])}


quote_graph = in_a_row(Delivery, [ask_bike, ask_van])


# %% wrong fails="key:price"
def lowest(old: int, new: int) -> int:
    return min(old, new) if new else old


# %% right differs="Uses a `lambda` that also handles an old value of `None`. It tests `is None`, not `not old`, so a quote of 0 still counts."
class Delivery(TypedDict):
    miles: int
    price: Annotated[int | None, lambda old, new: new if old is None or new < old else old]


# %% [markdown] equivalent
# - `swap-reducer Delivery.price`: the lower of two quotes is the same in either order.
# - `swap-reducer lowest`: the lower of two quotes is the same in either order.

# %% [markdown] exercise="two_scores" kind="repair" title="Moderate a forum post"
# A forum checks the `text` of each post for spam and for shouting. Fix `post_graph`:
#
# - `verdict` is `"block"` if `score_spam` counts 2 or more.
# - Otherwise it is `"warn"` if `score_shouting` counts 3 or more.
# - Otherwise it is `"allow"`.
# - `score_spam` and `score_shouting` run in the same step. `moderate` runs once, and sets
#   `verdict`.


# %% starter fails="parallel-write"
class Post(TypedDict):
    text: str
    score: int
    verdict: str


def score_spam(state: Post) -> dict:
    return {"score": state["text"].count("http")}


def score_shouting(state: Post) -> dict:
    return {"score": state["text"].count("!")}


def moderate(state: Post) -> dict:
    if state["score"] >= 2:
        return {"verdict": "block"}
    return {"verdict": "warn" if state["score"] >= 3 else "allow"}


builder = with_nodes(Post, [score_spam, score_shouting, moderate])
for scorer in ["score_spam", "score_shouting"]:
    builder.add_edge(START, scorer)
    builder.add_edge(scorer, "moderate")
post_graph = builder.compile()


# %% answer
class Post(TypedDict):
    text: str
    spam: int
    shouting: int
    verdict: str


def score_spam(state: Post) -> dict:
    return {"spam": state["text"].count("http")}


def score_shouting(state: Post) -> dict:
    return {"shouting": state["text"].count("!")}


def moderate(state: Post) -> dict:
    if state["spam"] >= 2:
        return {"verdict": "block"}
    return {"verdict": "warn" if state["shouting"] >= 3 else "allow"}


# %% check points=1
case('A spam score of 2 or more gives `"block"`')
run = trace(post_graph, {"text": "Buy at http://a or http://b"})
expect(run, {"verdict": "block"})
expect(trace(post_graph, {"text": "http://a http://b http://c"}), {"verdict": "block"})

case('With little spam, a shouting score of 3 or more gives `"warn"`')
expect(trace(post_graph, {"text": "We won!!!"}), {"verdict": "warn"})
expect(trace(post_graph, {"text": "Wow! See http://a now!!!"}), {"verdict": "warn"})

case('A post that is below both limits gets `"allow"`')
expect(trace(post_graph, {"text": "Good morning"}), {"verdict": "allow"})
expect(trace(post_graph, {"text": "Look! http://a is good!"}), {"verdict": "allow"})

case('A post that reaches both limits gets `"block"`')
expect(trace(post_graph, {"text": "http://a http://b now!!!!"}), {"verdict": "block"})

case("The two scorers share one step, and `moderate` runs once")
shared = [step for step in by_step(run) if "score_spam" in step and "score_shouting" in step]
expect_value("len(shared)", len(shared), 1)
expect_value('run.visited.count("moderate")', run.visited.count("moderate"), 1)

# %% hidden
case('A spam score of 2 or more gives `"block"`')
expect(trace(post_graph, {"text": "Cheap! http://x, http://y"}), {"verdict": "block"})

case('With little spam, a shouting score of 3 or more gives `"warn"`')
expect(trace(post_graph, {"text": "No! No! Not http://x!"}), {"verdict": "warn"})

case('A post that is below both limits gets `"allow"`')
expect(trace(post_graph, {"text": "Thanks!! It is at http://x"}), {"verdict": "allow"})

case('A post that reaches both limits gets `"block"`')
expect(trace(post_graph, {"text": "Go!!! http://x http://y http://z"}), {"verdict": "block"})

# %% [markdown] hint
# Suppose that a reducer merged the two counts into one number. Could `moderate` still choose the
# right verdict?

# %% [markdown] hint
# The two scores are different things that have the same name. The schema, both scorers and
# `moderate` all need a small change.


# %% wrong fails="key:verdict"
class Post(TypedDict):
    text: str
    score: Annotated[int, operator.add]
    verdict: str


def score_spam(state: Post) -> dict:
    return {"score": state["text"].count("http")}


def score_shouting(state: Post) -> dict:
    return {"score": state["text"].count("!")}


def moderate(state: Post) -> dict:
    if state["score"] >= 2:
        return {"verdict": "block"}
    return {"verdict": "warn" if state["score"] >= 3 else "allow"}


builder = with_nodes(Post, [score_spam, score_shouting, moderate])
for scorer in ["score_spam", "score_shouting"]:
    builder.add_edge(START, scorer)
    builder.add_edge(scorer, "moderate")
post_graph = builder.compile()


# %% wrong fails="key:verdict"
def moderate(state: Post) -> dict:
    if state["shouting"] >= 3:
        return {"verdict": "warn"}
    return {"verdict": "block" if state["spam"] >= 2 else "allow"}


# %% wrong fails="unknown-key"
class Post(TypedDict):
    text: str
    score: int
    verdict: str


# %% right differs="Keeps both scores in one dict, merged by `operator.or_`, instead of a key for each. A new scorer then needs no change to the schema."
class Post(TypedDict):
    text: str
    score: Annotated[dict, operator.or_]
    verdict: str


def score_spam(state: Post) -> dict:
    return {"score": {"spam": state["text"].count("http")}}


def score_shouting(state: Post) -> dict:
    return {"score": {"shouting": state["text"].count("!")}}


def moderate(state: Post) -> dict:
    if state["score"]["spam"] >= 2:
        return {"verdict": "block"}
    return {"verdict": "warn" if state["score"]["shouting"] >= 3 else "allow"}


builder = with_nodes(Post, [score_spam, score_shouting, moderate])
for scorer in ["score_spam", "score_shouting"]:
    builder.add_edge(START, scorer)
    builder.add_edge(scorer, "moderate")
post_graph = builder.compile()


# %% [markdown] exercise="two_edits" kind="repair" title="A card number in the log"
# A log must not show card numbers, and its lines must be short. Fix `log_graph`:
#
# - The final `message` has `****` instead of the `card` number. No digit of that number is left.
# - `message` keeps only its first 20 characters, where `****` counts as four.
# - `length` is the length of the **original** message.
# - The run takes no more than two steps.


# %% starter fails="parallel-write"
class Entry(TypedDict):
    message: str
    card: str
    length: int


def cut(state: Entry) -> dict:
    return {"message": state["message"][:20]}


def mask(state: Entry) -> dict:
    return {"message": state["message"].replace(state["card"], "****")}


def measure(state: Entry) -> dict:
    return {"length": len(state["message"])}


builder = with_nodes(Entry, [cut, mask, measure])
builder.add_edge(START, "cut")
builder.add_edge(START, "mask")
builder.add_edge(START, "measure")
log_graph = builder.compile()


# %% answer
class Entry(TypedDict):
    message: str
    card: str
    length: int


def cut(state: Entry) -> dict:
    return {"message": state["message"][:20]}


def mask(state: Entry) -> dict:
    return {"message": state["message"].replace(state["card"], "****")}


def measure(state: Entry) -> dict:
    return {"length": len(state["message"])}


builder = with_nodes(Entry, [cut, mask, measure])
builder.add_edge("mask", "cut")
builder.add_edge(START, "mask")
builder.add_edge(START, "measure")
log_graph = builder.compile()

# %% check points=1
case("The card number is masked")
run = trace(log_graph, {"message": "Paid by 4417", "card": "4417"})
expect(run, {"message": "Paid by ****"})

case("`message` keeps only its first 20 characters")
run = trace(log_graph, {"message": "Card 4417 was declined at the till", "card": "4417"})
expect(run, {"message": "Card **** was declin"})

case("No digit of the card number is left, wherever it is in the message")
run = trace(log_graph, {"message": "4417, yes, 4417", "card": "4417"})
expect(run, {"message": "****, yes, ****"})
run = trace(log_graph, {"message": "Please charge 55006611 today", "card": "55006611"})
expect(run, {"message": "Please charge **** t"})

case("`length` is the length of the original message")
expect(trace(log_graph, {"message": "No card", "card": "4417"}), {"length": 7})
expect(run, {"length": 28})

case("The run takes no more than two steps")
expect_value("by_step(run)[2:]", by_step(run)[2:], [])

# %% hidden
case("No digit of the card number is left, wherever it is in the message")
run = trace(log_graph, {"message": "Refund sent to 909012 on Monday", "card": "909012"})
expect(run, {"message": "Refund sent to **** "})

case("`length` is the length of the original message")
expect(run, {"length": 31})

# %% [markdown] hint
# Suppose that `cut` and `mask` both start from the original text. Is either of their two results
# the text that you need?

# %% [markdown] hint
# One node must work on the other's result, so change one edge. To choose the order, think of a card
# number that starts before the 20th character and ends after it.


# %% wrong fails="key:message"
class Entry(TypedDict):
    message: str
    card: str
    length: int


def cut(state: Entry) -> dict:
    return {"message": state["message"][:20]}


def mask(state: Entry) -> dict:
    return {"message": state["message"].replace(state["card"], "****")}


def measure(state: Entry) -> dict:
    return {"length": len(state["message"])}


builder = with_nodes(Entry, [cut, mask, measure])
builder.add_edge(START, "cut")
builder.add_edge("cut", "mask")
builder.add_edge(START, "measure")
log_graph = builder.compile()


# %% wrong fails="key:message"
class Entry(TypedDict):
    message: Annotated[str, lambda old, new: new]
    card: str
    length: int


def cut(state: Entry) -> dict:
    return {"message": state["message"][:20]}


def mask(state: Entry) -> dict:
    return {"message": state["message"].replace(state["card"], "****")}


def measure(state: Entry) -> dict:
    return {"length": len(state["message"])}


builder = with_nodes(Entry, [cut, mask, measure])
builder.add_edge(START, "cut")
builder.add_edge(START, "mask")
builder.add_edge(START, "measure")
log_graph = builder.compile()


# %% wrong fails="key:length"
class Entry(TypedDict):
    message: str
    card: str
    length: int


def cut(state: Entry) -> dict:
    return {"message": state["message"][:20]}


def mask(state: Entry) -> dict:
    return {"message": state["message"].replace(state["card"], "****")}


def measure(state: Entry) -> dict:
    return {"length": len(state["message"])}


builder = with_nodes(Entry, [cut, mask, measure])
builder.add_edge("mask", "cut")
builder.add_edge(START, "mask")
builder.add_edge("mask", "measure")
log_graph = builder.compile()


# %% right differs="Makes `cut` wait for both `mask` and `measure`. The steps are the same, and the edges now show that `measure` runs before `cut`."
class Entry(TypedDict):
    message: str
    card: str
    length: int


def cut(state: Entry) -> dict:
    return {"message": state["message"][:20]}


def mask(state: Entry) -> dict:
    return {"message": state["message"].replace(state["card"], "****")}


def measure(state: Entry) -> dict:
    return {"length": len(state["message"])}


builder = with_nodes(Entry, [cut, mask, measure])
builder.add_edge(["mask", "measure"], "cut")
builder.add_edge(START, "mask")
builder.add_edge(START, "measure")
log_graph = builder.compile()

# %% [markdown] id="merge-order" new_sitting
# ## In what order are writes merged?
#
# A reducer takes two values, so it merges the siblings' writes one at a time. Which write is first?
# It might be from the node that was added first, from the node that finishes first, or neither.
# Make a guess.


# %% id="merge-order-shown"
def web(state) -> dict:
    return {"results": ["web"]}


def archive(state) -> dict:
    return {"results": ["archive"]}


def manuals(state) -> dict:
    return {"results": ["manuals"]}


three_sources = side_by_side(Pooled, [web, archive, manuals])

# %% [markdown] exercise="guess_order" kind="predict" title="The order of the results"
# What is the final state when `three_sources` runs on `{"results": ["cache"]}`?

# %% starter
guess_order = {"results": ...}

# %% answer
guess_order = {"results": ["cache", "archive", "manuals", "web"]}

# %% check
predicted(trace(three_sources, {"results": ["cache"]}), guess_order)

# %% [markdown] why
# The input was merged in an earlier step. The siblings follow in the order of their **names**.

# %% [markdown] id="renaming"
# The order is the same in every run. But you shouldn't rely on it. The next reducer keeps the
# newest write, which looks like an easy way to remove a collision error. We build the same graph
# twice, and change only the name of one node:


# %% id="renaming-shown"
class Health(TypedDict):
    status: Annotated[str, lambda old, new: new]


for name in ["disk", "storage"]:
    builder = StateGraph(Health)
    builder.add_node(name, lambda state: {"status": "down"})
    builder.add_node("network", lambda state: {"status": "ok"})
    builder.add_edge(START, name)
    builder.add_edge(START, "network")
    print(f"With the failing node named {name}:", builder.compile().invoke({}))

# %% [markdown] id="name-order"
# Siblings' writes are merged in the order of the **nodes' names**, so renaming a node changed the
# result. The names are sorted as Python's `sorted` sorts strings: by the code of each character.
# That is not always alphabetical order. `Z` comes before `a`, and `n10` comes before `n2`:


# %% id="name-order-shown"
def writing(text: str):
    return lambda state: {"results": [text]}


names_builder = StateGraph(Pooled)
for node_name in ["apple", "n2", "n10", "Zebra"]:
    names_builder.add_node(node_name, writing(node_name))
    names_builder.add_edge(START, node_name)
names_builder.compile().invoke({})


# %% [markdown] id="probes"
# So a good reducer for siblings gives the same result in any order.
#
# To test such a reducer, we need nodes that report values that we choose. This function makes them.
# Each node is a *probe*: it reports the status of one service.


# %% id="probe-nodes"
def reporting(probe: str, status: str):
    """A node that writes this status, and the probe's name if the status is not ok."""
    return lambda state: {"status": status, "failing": [] if status == "ok" else [probe]}


# %% [markdown] exercise="any_order" kind="design" title="Reducers that work in any order"
# Each probe of a monitor reports `"ok"`, `"slow"` or `"down"`. If it isn't ok, it also reports its
# own name. Give `Monitor` reducers that give the same result for any order of the writes:
#
# - `status` is the **worst** that was reported. `"down"` is worse than `"slow"`, which is worse
#   than `"ok"`.
# - `failing` has the names of all the probes that aren't ok, in **alphabetical** order.
#
# Remember what each key holds before its first write. Don't change `monitor_graph`: the check calls
# it with the same reports in different orders. Don't change a list in place.


# %% starter
class Monitor(TypedDict):
    status: str
    failing: list[str]


def monitor_graph(reports: list[tuple[str, str]]):
    """One node for each (probe, status). With up to 10, they merge in the order of this list."""
    builder = StateGraph(Monitor)
    for number, (probe, status) in enumerate(reports):
        builder.add_node(f"probe_{number}", reporting(probe, status))
        builder.add_edge(START, f"probe_{number}")
    return builder.compile()


# %% answer
def worst(old: str, new: str) -> str:
    ranking = ["", "ok", "slow", "down"]
    return max(old, new, key=ranking.index)


def add_sorted(old: list[str], new: list[str]) -> list[str]:
    return sorted(old + new)


class Monitor(TypedDict):
    status: Annotated[str, worst]
    failing: Annotated[list[str], add_sorted]


# %% check points=2
case("`status` is the worst that was reported, in either order")
for better, worse in [("ok", "down"), ("slow", "down"), ("ok", "slow")]:
    expect(trace(monitor_graph([("web", better), ("disk", worse)]), {}), {"status": worse})
    expect(trace(monitor_graph([("disk", worse), ("web", better)]), {}), {"status": worse})

case("`failing` has all the probes that aren't ok, in alphabetical order")
reports = [("mail", "down"), ("web", "ok"), ("disk", "slow"), ("vpn", "down"), ("api", "slow")]
reports += [("queue", "down"), ("cache", "slow"), ("login", "down"), ("files", "down")]
failing = ["api", "cache", "disk", "files", "login", "mail", "queue", "vpn"]
run = trace(monitor_graph(reports), {})
expect(run, {"failing": failing})
expect(trace(monitor_graph(reports[::-1]), {}), {"failing": failing})  # in reverse order

case("No list is changed in place")
expect(run, without=["mutation"])

case('If every probe is ok, `status` is `"ok"` and `failing` is empty')
run = trace(monitor_graph([("web", "ok"), ("disk", "ok")]), {})
expect(run, {"status": "ok", "failing": []})

# %% hidden
case("`status` is the worst that was reported, in either order")
expect(trace(monitor_graph([("dns", "slow"), ("ftp", "ok")]), {}), {"status": "slow"})
reports = [("ntp", "slow"), ("dns", "down"), ("ftp", "ok"), ("ssh", "slow"), ("cdn", "slow")]
runs = [trace(monitor_graph(reports), {}), trace(monitor_graph(reports[::-1]), {})]
for run in runs:
    expect(run, {"status": "down"})

case("`failing` has all the probes that aren't ok, in alphabetical order")
for run in runs:
    expect(run, {"failing": ["cdn", "dns", "ntp", "ssh"]})

# %% [markdown] hint
# Each key needs a reducer that you write yourself. Test each by swapping its two arguments: the
# result should be the same.

# %% [markdown] hint
# Put the statuses in a list, from best to worst, and compare their positions. A `str` key with a
# reducer starts as `""`, so your reducer is given that value too. For `failing`, use `sorted`.


# %% wrong fails="key:status"
def worst(old: str, new: str) -> str:
    return old if new == "ok" and old else new


# %% wrong fails="key:failing"
class Monitor(TypedDict):
    status: Annotated[str, worst]
    failing: Annotated[list[str], operator.add]


# %% wrong fails="error:ValueError"
def worst(old: str, new: str) -> str:
    return max(old, new, key=["ok", "slow", "down"].index)


# %% wrong fails="key:failing"
def add_sorted(old: list[str], new: list[str]) -> list[str]:
    return old + new if old < new else new + old


# %% wrong fails="mutation"
def add_sorted(old: list[str], new: list[str]) -> list[str]:
    old.extend(new)
    old.sort()
    return old


# %% right differs="Looks for `'down'`, then `'slow'`, in either value, so the empty start needs no rank. But a misspelt status would count as `'ok'`, with no error."
def worst(old: str, new: str) -> str:
    for status in ["down", "slow"]:
        if status in (old, new):
            return status
    return "ok"


# %% [markdown] equivalent
# - `swap-reducer Monitor.status`: the worse of two statuses is the same in either order.
# - `swap-reducer worst`: the worse of two statuses is the same in either order.
# - `swap-reducer Monitor.failing`: the names are sorted after the lists are joined.
# - `swap-reducer add_sorted`: the names are sorted after the lists are joined.

# %% [markdown] id="joins"
# ## Joining branches
#
# A node where branches meet is a *join*, or *fan-in*. `moderate` was a join. It ran once, because
# both its branches ended in the same step. But a plain edge doesn't wait for other branches. Here
# the soup takes two steps and the bread takes one, so `serve` runs twice:


# %% id="uneven"
class Dinner(TypedDict):
    ready: Annotated[list[str], operator.add]
    served: Annotated[list[str], operator.add]


def slice_bread(state: Dinner) -> dict:
    return {"ready": ["bread"]}


def chop_leeks(state: Dinner) -> dict:
    return {}


def boil_soup(state: Dinner) -> dict:
    return {"ready": ["soup"]}


def serve(state: Dinner) -> dict:
    return {"served": [" and ".join(state["ready"])]}


def kitchen():
    """A builder with both branches, but no `serve` yet."""
    builder = with_nodes(Dinner, [slice_bread, chop_leeks, boil_soup])
    builder.add_edge(START, "slice_bread")
    builder.add_edge(START, "chop_leeks")
    builder.add_edge("chop_leeks", "boil_soup")
    return builder


builder = kitchen()
builder.add_node(serve)
builder.add_edge("slice_bread", "serve")
builder.add_edge("boil_soup", "serve")
timeline(trace(builder.compile(), {}))

# %% [markdown] id="two-waits"
# There are two ways to make a join wait, and they wait for different things:
#
# - **One edge from a list of nodes** waits until every node in the list has run.
# - **`defer=True`** delays a node that an edge has reached, until the other branches have finished.

# %% id="two-waits-shown"
builder = kitchen()
builder.add_node(serve)
builder.add_edge(["slice_bread", "boil_soup"], "serve")
print("A list:  ", builder.compile().invoke({})["served"])

builder = kitchen()
builder.add_node(serve, defer=True)
builder.add_edge("slice_bread", "serve")
builder.add_edge("boil_soup", "serve")
print("Deferred:", builder.compile().invoke({})["served"])

# %% [markdown] id="skipped-join"
# An edge from a list also waits for a node that a router has skipped. Below, the router chooses
# only the bread. `boil_soup` never runs, so `serve` never runs, and there is no error. The timeline
# explains this in a finding, whose code is `skipped-join`. Use an edge from a list only when every
# node in the list always runs. Otherwise, the join must wait only for the branches that do run.

# %% id="skipped-join-shown"
no_soup = with_nodes(Dinner, [slice_bread, chop_leeks, boil_soup, serve])
no_soup.add_conditional_edges(START, lambda state: "slice_bread", ["slice_bread", "chop_leeks"])
no_soup.add_edge("chop_leeks", "boil_soup")
no_soup.add_edge(["slice_bread", "boil_soup"], "serve")
timeline(trace(no_soup.compile(), {}))


# %% [markdown] id="list-routers"
# A router can also start several nodes, by returning a **list** of names. Then the input decides
# which branches run. Here every hotel guest gets a room. Some also get a taxi, which takes two
# steps.


# %% id="booking-nodes"
class Booking(TypedDict):
    wants_taxi: bool
    booked: Annotated[list[str], operator.add]
    emails: Annotated[list[str], operator.add]


def book_room(state: Booking) -> dict:
    return {"booked": ["room"]}


def find_driver(state: Booking) -> dict:
    return {}


def book_taxi(state: Booking) -> dict:
    return {"booked": ["taxi"]}


def confirm(state: Booking) -> dict:
    return {"emails": ["Booked: " + ", ".join(state["booked"])]}


def what_to_book(state: Booking) -> list[str]:
    return ["book_room", "find_driver"] if state["wants_taxi"] else ["book_room"]


# %% [markdown] exercise="join_once" kind="repair" title="One email for every guest"
# Guests who want a taxi get two emails. **Every** guest should get exactly one email, which lists
# everything that was booked. Fix how `booking_graph` is built. Keep `book_room` and `find_driver`
# in the same step.

# %% starter fails="repeated-join"
builder = with_nodes(Booking, [book_room, find_driver, book_taxi])
builder.add_node(confirm)
builder.add_conditional_edges(START, what_to_book, ["book_room", "find_driver"])
builder.add_edge("find_driver", "book_taxi")
builder.add_edge("book_room", "confirm")
builder.add_edge("book_taxi", "confirm")
booking_graph = builder.compile()

# %% answer
builder = with_nodes(Booking, [book_room, find_driver, book_taxi])
builder.add_node(confirm, defer=True)
builder.add_conditional_edges(START, what_to_book, ["book_room", "find_driver"])
builder.add_edge("find_driver", "book_taxi")
builder.add_edge("book_room", "confirm")
builder.add_edge("book_taxi", "confirm")
booking_graph = builder.compile()

# %% check points=2
case("A guest who wants a taxi gets one email, with the room and the taxi")
run = trace(booking_graph, {"wants_taxi": True})
expect(run, {"emails": ["Booked: room, taxi"]})

case("`book_room` and `find_driver` run in the same step")
shared = [step for step in by_step(run) if "book_room" in step and "find_driver" in step]
expect_value("len(shared)", len(shared), 1)

case("A guest who wants no taxi gets one email, with the room")
expect(trace(booking_graph, {"wants_taxi": False}), {"emails": ["Booked: room"]})

case("The email lists all that was booked")
run = trace(booking_graph, {"wants_taxi": True, "booked": ["dinner"]})
expect(run, {"emails": ["Booked: dinner, room, taxi"]})

# %% hidden
case("The email lists all that was booked")
run = trace(booking_graph, {"wants_taxi": False, "booked": ["spa"]})
expect(run, {"emails": ["Booked: spa, room"]})
run = trace(booking_graph, {"wants_taxi": True, "booked": ["tour", "lunch"]})
expect(run, {"emails": ["Booked: tour, lunch, room, taxi"]})

# %% [markdown] hint
# Both ways of waiting work for a guest who wants a taxi. With each of them, trace a guest who wants
# no taxi.

# %% [markdown] hint
# `confirm` must wait for the branches that do run, not for a fixed list of them.

# %% wrong fails="skipped-join"
builder = with_nodes(Booking, [book_room, find_driver, book_taxi])
builder.add_node(confirm)
builder.add_conditional_edges(START, what_to_book, ["book_room", "find_driver"])
builder.add_edge("find_driver", "book_taxi")
builder.add_edge(["book_room", "book_taxi"], "confirm")
booking_graph = builder.compile()

# %% wrong fails="key:emails"
builder = with_nodes(Booking, [book_room, find_driver, book_taxi])
builder.add_node(confirm)
builder.add_conditional_edges(START, what_to_book, ["book_room", "find_driver"])
builder.add_edge("find_driver", "book_taxi")
builder.add_edge("book_taxi", "confirm")
booking_graph = builder.compile()

# %% right differs="Uses a router instead of `defer`: `book_room` leads to `confirm` only when no taxi is wanted. This relies on the taxi branch being the longer one."
builder = with_nodes(Booking, [book_room, find_driver, book_taxi])
builder.add_node(confirm)
builder.add_conditional_edges(START, what_to_book, ["book_room", "find_driver"])
builder.add_edge("find_driver", "book_taxi")
builder.add_conditional_edges("book_room", lambda s: END if s["wants_taxi"] else "confirm")
builder.add_edge("book_taxi", "confirm")
booking_graph = builder.compile()

# %% right differs="An empty node starts the deferred `confirm`, which still waits for all the other work. Passes, but the edges no longer show what `confirm` depends on."
builder = with_nodes(Booking, [book_room, find_driver, book_taxi])
builder.add_node(confirm, defer=True)
builder.add_node("begin_booking", lambda state: {})
builder.add_edge(START, "begin_booking")
builder.add_conditional_edges(START, what_to_book, ["book_room", "find_driver"])
builder.add_edge("find_driver", "book_taxi")
builder.add_edge("begin_booking", "confirm")
booking_graph = builder.compile()

# %% [markdown] id="send"
# ## One worker for each item: `Send`
#
# Edges are fixed when you build the graph. But you may not know until it runs whether there are two
# files or twenty. For that, a router returns a list of `Send(node, argument)`. Each `Send` runs the
# node once, and all of them run in one step. We call each of these runs a *worker*.
#
# - The worker is given **the argument instead of the state**. It can't read the state.
# - It returns an ordinary update. The workers are siblings, so a key that several of them write
#   needs a reducer.
# - Their writes are merged in the order of the list.
# - To continue afterwards, add a plain edge from the worker. The next node runs once, after all the
#   workers. `defer=True` can't replace that edge: it doesn't wait for workers that have not started
#   yet.

# %% id="send-shown"
from langgraph.types import Send


class Shelf(TypedDict):
    titles: list[str]
    labels: Annotated[list[str], operator.add]


def one_per_title(state: Shelf) -> list[Send]:
    return [Send("make_label", {"title": title}) for title in state["titles"]]


def make_label(job: dict) -> dict:
    return {"labels": [job["title"][:3].upper()]}


builder = with_nodes(Shelf, [make_label])
builder.add_conditional_edges(START, one_per_title, ["make_label"])
timeline(trace(builder.compile(), {"titles": ["Walking", "Baking", "Knots"]}), step=1)

# %% [markdown] id="bad-fan-out"
# A `Send` doesn't copy its argument. The next router puts the same dict in every `Send`, and
# changes it in a loop. So every worker gets the last title. The timeline explains this in a
# finding, whose code is `bad-fan-out`. To fix it, build a new dict for each `Send`, as
# `one_per_title` does.


# %% id="bad-fan-out-shown"
def reuse_one_dict(state: Shelf) -> list[Send]:
    job, sends = {}, []
    for title in state["titles"]:
        job["title"] = title
        sends.append(Send("make_label", job))
    return sends


one_dict = with_nodes(Shelf, [make_label])
one_dict.add_conditional_edges(START, reuse_one_dict, ["make_label"])
timeline(trace(one_dict.compile(), {"titles": ["Walking", "Baking", "Knots"]}))


# %% [markdown] id="no-sends"
# The same finding has a second cause: the router returns an **empty** list. Then no worker runs, so
# the node after the workers doesn't run either. If that node must always run, return its name when
# there is nothing to send.

# %% [markdown] exercise="send_each" kind="build" title="Search every page in parallel"
# `pages` is a list of texts. Finish the schema, the router and the worker, so that `scan_page` runs
# once for each page, all in one step. At the end:
#
# - `hits` is the total number of times that `word` occurs. Use `text.count(word)`.
# - `found_on` has the numbers of the pages that have it, in order. The first page is number 1.
#
# If no page has the word, or there are no pages, they are 0 and `[]`. Don't change the state in
# place.


# %% starter
class Book(TypedDict):
    pages: list[str]
    word: str
    hits: int
    found_on: list[int]


def one_per_page(state: Book) -> list[Send]:
    raise NotImplementedError


def scan_page(job: dict) -> dict:
    raise NotImplementedError


builder = with_nodes(Book, [scan_page])
builder.add_conditional_edges(START, one_per_page, ["scan_page"])
book_graph = builder.compile()


# %% answer
class Book(TypedDict):
    pages: list[str]
    word: str
    hits: Annotated[int, operator.add]
    found_on: Annotated[list[int], operator.add]


def one_per_page(state: Book) -> list[Send]:
    return [
        Send("scan_page", {"number": number, "text": text, "word": state["word"]})
        for number, text in enumerate(state["pages"], start=1)
    ]


def scan_page(job: dict) -> dict:
    hits = job["text"].count(job["word"])
    return {"hits": hits, "found_on": [job["number"]] if hits else []}


# %% check points=2
case("`hits` is the total of `text.count(word)` over all the pages")
run = trace(book_graph, {"pages": ["owl, owl", "a fox", "an Owl in a bowl", ""], "word": "owl"})
expect(run, {"hits": 3})

case("`found_on` has the numbers of the pages with the word, from 1 and in order")
expect(run, {"found_on": [1, 3]})
pages = ["a", "bee", "c", "d", "e", "f", "g", "h", "beef", "beet"]
expect(trace(book_graph, {"pages": pages, "word": "bee"}), {"found_on": [2, 9, 10]})

case("`scan_page` runs once for each page, all in one step")
scans_per_step = [step.count("scan_page") for step in by_step(run) if "scan_page" in step]
expect_value("scans_per_step", scans_per_step, [4])

case("The state is not changed in place")
expect(run, without=["mutation"])

case("Pages with the same text each count, under their own numbers")
run = trace(book_graph, {"pages": ["", "a fox", "a fox"], "word": "fox"})
expect(run, {"hits": 2, "found_on": [2, 3]})

case("With no match or no pages, `hits` is 0 and `found_on` is empty")
expect(trace(book_graph, {"pages": ["a fox"], "word": "owl"}), {"hits": 0, "found_on": []})
expect(trace(book_graph, {"pages": [], "word": "owl"}), {"hits": 0, "found_on": []})

# %% hidden
case("`hits` is the total of `text.count(word)` over all the pages")
run = trace(book_graph, {"pages": ["no", "cat, cat, cat", "dog", "two cats", "end"], "word": "cat"})
expect(run, {"hits": 4})

case("`found_on` has the numbers of the pages with the word, from 1 and in order")
expect(run, {"found_on": [2, 4]})

case("`scan_page` runs once for each page, all in one step")
scans_per_step = [step.count("scan_page") for step in by_step(run) if "scan_page" in step]
expect_value("scans_per_step", scans_per_step, [5])

case("With no match or no pages, `hits` is 0 and `found_on` is empty")
expect(trace(book_graph, {"pages": ["up", "down"], "word": "cat"}), {"hits": 0, "found_on": []})

# %% [markdown] hint
# A worker can't read the state. It needs three values, so put all three in its `Send`.

# %% [markdown] hint
# `for number, text in enumerate(pages, start=1)` gives each page with its number. Each worker
# returns the values for its own page only. The schema must add them together, for both keys.


# %% wrong fails="unset-key"
def one_per_page(state: Book) -> list[Send]:
    pages = enumerate(state["pages"], start=1)
    return [Send("scan_page", {"number": number, "text": text}) for number, text in pages]


# %% wrong fails="parallel-write"
class Book(TypedDict):
    pages: list[str]
    word: str
    hits: int
    found_on: Annotated[list[int], operator.add]


# %% wrong fails="key:found_on"
def one_per_page(state: Book) -> list[Send]:
    pages, word = state["pages"], state["word"]
    jobs = [{"number": pages.index(text) + 1, "text": text, "word": word} for text in pages]
    return [Send("scan_page", job) for job in jobs]


# %% wrong fails="key:found_on"
class Book(TypedDict):
    pages: list[str]
    word: str
    hits: Annotated[int, operator.add]
    found_on: Annotated[list[int], lambda old, new: list(set(old + new))]


# %% wrong fails="value"
def one_per_page(state: Book) -> list[Send]:
    return [
        Send("scan_page", {"number": number, "text": text, "word": state["word"]})
        for number, text in enumerate(state["pages"], start=1)
        if text
    ]


# %% wrong fails="mutation"
def one_per_page(state: Book) -> list[Send]:
    sends = []
    while state["pages"]:
        job = {"number": len(sends) + 1, "text": state["pages"].pop(0), "word": state["word"]}
        sends.append(Send("scan_page", job))
    return sends


# %% right differs="Sends each worker the whole state and an index, and writes nothing for a page with no hit. The router is shorter, but every worker is given all the pages."
def one_per_page(state: Book) -> list[Send]:
    return [Send("scan_page", {**state, "index": i}) for i in range(len(state["pages"]))]


def scan_page(job: dict) -> dict:
    text = job["pages"][job["index"]]
    if job["word"] not in text:
        return {}
    return {"hits": text.count(job["word"]), "found_on": [job["index"] + 1]}


# %% [markdown] id="removed-reducer"
# ## When a reducer is removed
#
# Here is the colleague's graph from the start of the lesson. It checks a shop's orders, and adds a
# flag for each problem. Someone was tidying the code, thought that `flags` didn't need its
# `Annotated`, and removed it. The three tests still passed, so the change was released.


# %% id="screening"
class Order(TypedDict):
    amount: int
    country: str
    past_orders: int
    email: str
    notice: str


class BeforeTidying(Order):
    flags: Annotated[list[str], operator.add]


class AfterTidying(Order):
    flags: list[str]


def choose_checks(state) -> list[str]:
    if state["country"] != "UK" and state["past_orders"] < 3:
        return ["check_amount", "check_customer"]
    return ["check_amount"]


def check_amount(state) -> dict:
    return {"flags": ["large"]} if state["amount"] > 500 else {}


def check_customer(state) -> dict:
    return {"flags": ["new customer"]} if state["past_orders"] == 0 else {}


def notify(state) -> dict:
    if state["email"].endswith(".invalid"):
        return {"flags": ["bad email"]}
    return {"notice": "sent"}


def screening(schema):
    builder = with_nodes(schema, [check_amount, check_customer, notify])
    builder.add_conditional_edges(START, choose_checks, ["check_amount", "check_customer"])
    builder.add_edge("check_amount", "notify")
    builder.add_edge("check_customer", "notify")
    return builder.compile()


old_screening, new_screening = screening(BeforeTidying), screening(AfterTidying)

# The three tests: each order gets the same flags from both graphs.
for amount, country, past_orders in [(900, "UK", 0), (40, "FR", 0), (900, "FR", 7)]:
    order = {"amount": amount, "country": country, "past_orders": past_orders, "email": "a@b.test"}
    print(old_screening.invoke(order)["flags"], "==", new_screening.invoke(order)["flags"])

# %% [markdown] exercise="find_the_input" kind="build" title="Write the missing tests"
# In this exercise you fix nothing. Find two orders that show the bug. `old_screening` must handle
# both without an error.
#
# - `crashing_order` makes `new_screening` raise `InvalidUpdateError`.
# - `quiet_order` raises no error, but `new_screening` **loses a flag** that `old_screening` keeps.

# %% starter
crashing_order = {"amount": 40, "country": "UK", "past_orders": 7, "email": "a@b.test"}
quiet_order = {"amount": 40, "country": "UK", "past_orders": 7, "email": "a@b.test"}

# %% answer
crashing_order = {"amount": 900, "country": "FR", "past_orders": 0, "email": "a@b.test"}
quiet_order = {"amount": 900, "country": "UK", "past_orders": 7, "email": "a@b.invalid"}

# %% check points=2
case("`old_screening` handles `crashing_order` without an error")
expect(trace(old_screening, crashing_order))

case("`crashing_order` makes `new_screening` raise `InvalidUpdateError`")
expect(trace(new_screening, crashing_order), error=InvalidUpdateError)

# %% hidden
case("`old_screening` handles `crashing_order` without an error")
expect(trace(screening(BeforeTidying), crashing_order))

case("`crashing_order` makes `new_screening` raise `InvalidUpdateError`")
expect(trace(screening(AfterTidying), crashing_order), error=InvalidUpdateError)

# %% check="quiet" points=1 title="A flag is lost without an error"
case("Both graphs handle `quiet_order` without an error")
old, new = trace(old_screening, quiet_order), trace(new_screening, quiet_order)
expect(old)
expect(new)

case("`new_screening` loses a flag that `old_screening` keeps")
old_flags, new_flags = old.state["flags"], new.state.get("flags", [])
expect_value(f"len({new_flags}) < len({old_flags})", len(new_flags) < len(old_flags), True)

# %% hidden
case("`new_screening` loses a flag that `old_screening` keeps")
old = trace(screening(BeforeTidying), quiet_order)
new = trace(screening(AfterTidying), quiet_order)
expect(old)
expect(new)
old_flags, new_flags = old.state["flags"], new.state.get("flags", [])
expect_value(f"len({new_flags}) < len({old_flags})", len(new_flags) < len(old_flags), True)

# %% [markdown] hint
# For a crash, two nodes must run in the same step, and both must write `flags`. Read the router for
# the first condition, and the nodes for the second.

# %% [markdown] hint
# To lose a flag without an error, `flags` must be written in two **different** steps. Which node
# runs later, and when does it write that key?

# %% wrong fails="no-error"
crashing_order = {"amount": 900, "country": "FR", "past_orders": 1, "email": "a@b.test"}
quiet_order = {"amount": 900, "country": "UK", "past_orders": 7, "email": "a@b.invalid"}

# %% wrong fails="unset-key"
crashing_order = {"amount": 900, "country": "FR", "past_orders": 0}
quiet_order = {"amount": 900, "country": "UK", "past_orders": 7, "email": "a@b.invalid"}

# %% wrong fails="value"
crashing_order = {"amount": 900, "country": "FR", "past_orders": 0, "email": "a@b.test"}
quiet_order = {"amount": 40, "country": "UK", "past_orders": 7, "email": "a@b.invalid"}

# %% right differs="Crashes with 501, the lowest amount that gets the flag `'large'`. The quiet order loses `'new customer'` instead, when `notify` overwrites the flags."
crashing_order = {"amount": 501, "country": "JP", "past_orders": 0, "email": "x.invalid"}
quiet_order = {"amount": 5, "country": "JP", "past_orders": 0, "email": "x.invalid"}

# %% [markdown] equivalent
# - `memorised find_the_input`: the answer is itself the data, so there is no other to try.
# - `memorised find_the_input-quiet`: the answer is itself the data, so there is no other to try.

# %% [markdown] id="audit"
# Removing a reducer does not always cause an error. The error comes only when an input makes two
# nodes write the key in the same step. In sequence, data is lost with no error. So **test every
# fan-out with an input that makes all its branches write**, and assert the whole value.
#
# `audit` needs no such input. It reads the edges and the nodes' code. It warns you if a key has no
# reducer, and two nodes could write it in the same step:

# %% id="audit-shown"
from statelab import audit

audit(new_screening)

# %% [markdown] exercise="stock_check" kind="build" title="Build a stock check"
# Build `stock_graph`. Its input has two keys. `wanted` is a number of items. `depots` is a dict
# from each depot's name to the number of items that it holds. There may be no depots at all.
#
# A node named `ask_depot` runs once for each depot, all in one step. After that, a node named
# `decide` runs **exactly once**, even with no depots, and is the last to run. Don't change the
# state in place.
#
# | Key | At the end it holds |
# |---|---|
# | `available` | the total held by all the depots |
# | `sold_out` | the names of the depots that hold 0, in the order of `depots` |
# | `enough` | whether `available` is at least `wanted` |

# %% starter
# Write the schema, the nodes and the router, then build the graph.

stock_graph = None


# %% answer
class Stock(TypedDict):
    wanted: int
    depots: dict[str, int]
    available: Annotated[int, operator.add]
    sold_out: Annotated[list[str], operator.add]
    enough: bool


def one_per_depot(state: Stock) -> list[Send] | str:
    depots = state["depots"].items()
    return [Send("ask_depot", {"name": name, "held": held}) for name, held in depots] or "decide"


def ask_depot(job: dict) -> dict:
    return {"available": job["held"], "sold_out": [] if job["held"] else [job["name"]]}


def decide(state: Stock) -> dict:
    return {"enough": state["available"] >= state["wanted"]}


builder = with_nodes(Stock, [ask_depot, decide])
builder.add_conditional_edges(START, one_per_depot, ["ask_depot", "decide"])
builder.add_edge("ask_depot", "decide")
stock_graph = builder.compile()

# %% check points=3
case("`available` is the total held by all the depots")
run = trace(stock_graph, {"wanted": 7, "depots": {"York": 4, "Hull": 0, "Bath": 4}})
expect(run, {"available": 8})

case("`ask_depot` runs once for each depot, all in one step")
asks_per_step = [step.count("ask_depot") for step in by_step(run) if "ask_depot" in step]
expect_value("asks_per_step", asks_per_step, [3])

case("`decide` runs exactly once, and is the last to run")
expect_value('run.visited.count("decide")', run.visited.count("decide"), 1)
expect_value("by_step(run)[-1]", by_step(run)[-1], ["decide"])

case("The state is not changed in place")
expect(run, without=["mutation"])

case("`enough` says whether `available` is at least `wanted`")
expect(run, {"enough": True})
all_in_stock = trace(stock_graph, {"wanted": 4, "depots": {"Rye": 4}})
expect(all_in_stock, {"enough": True})
expect(trace(stock_graph, {"wanted": 5, "depots": {"Rye": 4}}), {"enough": False})

case("`sold_out` names the depots that hold 0, in the order of `depots`")
expect(all_in_stock, {"sold_out": []})
depots = {"Wick": 0, "Ayr": 0, "Rye": 1, "Ely": 0, "Looe": 0}
run = trace(stock_graph, {"wanted": 1, "depots": depots})
expect(run, {"sold_out": ["Wick", "Ayr", "Ely", "Looe"]})
run = trace(stock_graph, {"wanted": 1, "depots": {"Ely": 0, "Wick": 0, "Looe": 0, "Ayr": 0}})
expect(run, {"sold_out": ["Ely", "Wick", "Looe", "Ayr"]})

case("With no depots, `decide` runs once and `ask_depot` doesn't run")
run = trace(stock_graph, {"wanted": 1, "depots": {}})
expect(run)
ran = [node for node in run.visited if node in ["ask_depot", "decide"]]
expect_value("ran", ran, ["decide"])

case("With no depots, all three keys are still right")
expect(run, {"available": 0, "sold_out": [], "enough": False})
expect(trace(stock_graph, {"wanted": 0, "depots": {}}), {"enough": True})

# %% hidden
case("`available` is the total held by all the depots")
run = trace(stock_graph, {"wanted": 9, "depots": {"Troon": 0, "Deal": 2, "Bude": 0, "Oban": 7}})
expect(run, {"available": 9})

case("`enough` says whether `available` is at least `wanted`")
expect(run, {"enough": True})
expect(trace(stock_graph, {"wanted": 6, "depots": {"Deal": 2, "Oban": 3}}), {"enough": False})

case("`sold_out` names the depots that hold 0, in the order of `depots`")
expect(run, {"sold_out": ["Troon", "Bude"]})

case("With no depots, all three keys are still right")
run = trace(stock_graph, {"wanted": 3, "depots": {}})
expect(run, {"available": 0, "sold_out": [], "enough": False})

# %% [markdown] hint
# Which keys do the workers write? Those need reducers. The workers all finish in the same step, so
# a plain edge from `ask_depot` starts `decide` once.

# %% [markdown] hint
# With no depots there is no `Send`. So no worker runs, and the edge from the worker is not
# followed. A router may return a node's name in one case, and a list of `Send`s in another.


# %% wrong fails="value"
def one_per_depot(state: Stock) -> list[Send]:
    depots = state["depots"].items()
    return [Send("ask_depot", {"name": name, "held": held}) for name, held in depots]


# %% wrong fails="parallel-write"
def ask_depot(job: dict) -> dict:
    sold_out = [] if job["held"] else [job["name"]]
    return {"available": job["held"], "sold_out": sold_out, "enough": job["held"] > 0}


# %% wrong fails="key:sold_out"
def one_per_depot(state: Stock) -> list[Send] | str:
    depots = sorted(state["depots"].items())
    return [Send("ask_depot", {"name": name, "held": held}) for name, held in depots] or "decide"


# %% wrong fails="key:enough"
def decide(state: Stock) -> dict:
    if not state["depots"]:
        return {"enough": False}
    return {"enough": state["available"] >= state["wanted"]}


# %% wrong fails="value"
def one_per_depot(state: Stock) -> list[Send]:
    depots = state["depots"].items() or [(None, 0)]
    return [Send("ask_depot", {"name": name, "held": held}) for name, held in depots]


def ask_depot(job: dict) -> dict:
    is_sold_out = job["name"] is not None and job["held"] == 0
    return {"available": job["held"], "sold_out": [job["name"]] if is_sold_out else []}


# %% right differs="Handles no depots with a plain `if` instead of `or`. Each worker writes only the one key that it needs to change."
def one_per_depot(state: Stock) -> list:
    if not state["depots"]:
        return ["decide"]
    return [Send("ask_depot", {"depot": depot}) for depot in state["depots"].items()]


def ask_depot(job: dict) -> dict:
    name, held = job["depot"]
    return {"available": held} if held else {"sold_out": [name]}


# %% [markdown] id="recap"
# ## Recap
#
# - Nodes in one **superstep** all read the same state. Their writes are merged when all have
#   finished.
# - In sequence, a key without a reducer keeps the last write. In parallel, two writes to it raise
#   `InvalidUpdateError`, even if they are equal.
# - The fixes are **sequence**, a **reducer** or **separate keys**. Choose by how the values are
#   related.
# - Siblings' writes are merged in the order of the nodes' names, and workers' writes in the order
#   of the `Send`s. Prefer a reducer that works in any order.
# - Branches of different lengths run their join more than once, unless it has an edge from a list,
#   or `defer=True`.
# - A collision happens only with an input that takes the parallel path. Keep such an input in your
#   tests.
#
# So far, the state was lost when the run ended. Next: [10 · Checkpoints](10_checkpoints.ipynb),
# where it is kept after the run, and even after the program stops.
