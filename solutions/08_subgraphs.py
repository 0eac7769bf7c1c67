# %% [markdown] id="intro" minutes=85 teaches="Split a state: wrapper nodes, shared and private keys, doubled histories, Command"
# # 08 · Subgraphs
#
# Your agent began with five keys. Now it has thirty. Most of them matter to only two nodes. Nobody
# can say which step writes which key, and a change to the search breaks the billing. Such a state
# has the same problems as a program with many global variables.
#
# When a function is too long, you move part of it into another function, with its own variables.
# You can split a large state in the same way. A **subgraph** is a graph that runs inside a node of
# another graph, its **parent**. We call the place where values pass between the two the **border**.
# By the end of this lesson you can:
#
# - decide when a part needs its own graph, and test it alone;
# - decide which keys cross the border, and which stay private;
# - explain why a history doubles at that border, and prevent it;
# - let a node choose what runs next, even in the parent, with `Command`.

# %% [markdown] id="setting-up"
# We use `in_a_row` again. It also takes an input schema and an output schema, if you give them. An
# item in its list may be a pair, `("name", node)`. Use a pair for a node that has no name of its
# own, or for a node that you add twice.

# %% id="in-a-row"
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph


def in_a_row(schema, nodes, input_schema=None, output_schema=None):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema, input_schema=input_schema, output_schema=output_schema)
    builder.add_sequence(nodes)
    names = list(builder.nodes)
    builder.add_edge(START, names[0])
    return builder.compile()


# %% [markdown] id="when"
# ## When to split
#
# A subgraph has a cost: one more schema, and values to pass in and out. So look at one area of the
# graph, such as its search. Count how many of these four signs it has:
#
# 1. It has **more than six keys**.
# 2. It has **more than three nodes**.
# 3. You want to **test it alone**, without faking the rest of the agent.
# 4. **Another agent** uses it too.
#
# With **two or more** signs, consider a subgraph. This is advice from experience, not a limit in
# LangGraph. It applies to one area, not to a whole agent. An agent with seven nodes and twelve keys
# in total is usually easiest to read as a single graph.

# %% [markdown] exercise="should_split" kind="build" title="Decide when to split"
# Finish `should_split`. It returns `True` or `False` by the rule above. An `area` is a dict. `keys`
# is its number of keys, and `nodes` is its number of nodes. `tested_alone` says whether you want to
# test it alone. `used_by` lists all the agents that use it, **including the agent that it belongs
# to**.


# %% starter
def should_split(area: dict) -> bool:
    raise NotImplementedError


# %% answer
def should_split(area: dict) -> bool:
    signs = [area["keys"] > 6, area["nodes"] > 3, area["tested_alone"], len(area["used_by"]) > 1]
    return sum(signs) >= 2


# %% check points=1
case("Fewer than two signs give `False`")


def expect_split(keys, nodes, tested_alone, used_by, verdict):
    area = {"keys": keys, "nodes": nodes, "tested_alone": tested_alone, "used_by": used_by}
    expect_value(f"should_split({area})", should_split(area), verdict)


expect_split(2, 1, False, ["shop"], False)
expect_split(2, 1, False, ["shop", "qna", "tickets"], False)
expect_split(2, 1, True, ["shop"], False)
expect_split(20, 1, False, ["shop"], False)
expect_split(2, 9, False, ["shop"], False)

case("Two signs or more give `True`")
expect_split(20, 9, False, ["shop"], True)
expect_split(20, 1, False, ["shop", "qna"], True)
expect_split(2, 9, False, ["shop", "qna", "tickets"], True)
expect_split(2, 1, True, ["shop", "qna"], True)
expect_split(20, 9, True, ["shop"], True)
expect_split(20, 9, True, ["shop", "qna"], True)

case("Seven keys are a sign, and six are not")
expect_split(7, 1, True, ["shop"], True)
expect_split(6, 1, True, ["shop"], False)

case("Four nodes are a sign, and three are not")
expect_split(2, 4, True, ["shop"], True)
expect_split(2, 3, True, ["shop"], False)

# %% hidden
case("Fewer than two signs give `False`")
expect_split(6, 4, False, ["desk"], False)
expect_split(7, 3, False, ["desk"], False)

case("Two signs or more give `True`")
expect_split(7, 4, False, ["desk"], True)
expect_split(7, 4, True, ["desk"], True)
expect_split(4, 3, True, ["desk", "tickets"], True)

# %% [markdown] hint
# Turn each of the four signs into `True` or `False`, then count the true ones.

# %% [markdown] hint
# `sum` counts each `True` in a list as 1. Six keys are not *more than* six. A list of one agent has
# no *other* agent in it.


# %% wrong fails="value"
def should_split(area: dict) -> bool:
    return area["keys"] > 6 or area["nodes"] > 3 or area["tested_alone"]


# %% wrong fails="value"
def should_split(area: dict) -> bool:
    signs = [area["keys"] >= 6, area["nodes"] >= 3, area["tested_alone"], len(area["used_by"]) > 1]
    return sum(signs) >= 2


# %% wrong fails="value"
def should_split(area: dict) -> bool:
    signs = [area["keys"] > 6, area["nodes"] > 3, area["tested_alone"], len(area["used_by"]) > 1]
    return sum(signs) == 2


# %% wrong fails="value"
def should_split(area: dict) -> bool:
    signs = [area["keys"] > 6, area["nodes"] > 3, area["tested_alone"], len(area["used_by"]) == 2]
    return sum(signs) >= 2


# %% right differs="Counts the signs in a loop over sizes and their limits. It is longer, but doesn't rely on `sum` counting `True` as 1."
def should_split(area: dict) -> bool:
    count = 1 if area["tested_alone"] else 0
    for size, limit in [(area["keys"], 6), (area["nodes"], 3), (len(area["used_by"]), 1)]:
        if size > limit:
            count += 1
    return count > 1


# %% [markdown] id="retrieval"
# ## A subgraph inside a wrapper node
#
# The search of a help desk is small, but two agents use it and we want to test it alone. So it gets
# its own state, `RetrievalState`. It finds short passages (`child_docs`) and ranks them. Then it
# lists the pages that they come from (`parent_docs`). In those two names, *child* and *parent*
# describe documents, not graphs.
#
# A subgraph is an ordinary graph, so you can run it alone:

# %% id="retrieval-graph"
PASSAGES = [
    {"parent_id": "delivery", "text": "delivery takes three days"},
    {"parent_id": "delivery", "text": "delivery is free over fifty pounds"},
    {"parent_id": "returns", "text": "returns are free for thirty days"},
    {"parent_id": "warranty", "text": "the warranty lasts two years"},
]


class RetrievalState(TypedDict):
    query_text: str
    child_docs: list[dict]
    parent_docs: list[str]
    relevance_score: float


def retrieve_children(state: RetrievalState) -> dict:
    """Score each passage by the share of the query's words that it has."""
    words = state["query_text"].lower().split()
    found = []
    for passage in PASSAGES:
        shared = [word for word in words if word in passage["text"].split()]
        if shared:
            found.append({**passage, "score": len(shared) / len(words)})
    return {"child_docs": found}


def rerank(state: RetrievalState) -> dict:
    """Put the highest score first."""
    ranked = sorted(state["child_docs"], key=lambda doc: doc["score"], reverse=True)
    return {"child_docs": ranked, "relevance_score": ranked[0]["score"] if ranked else 0.0}


def map_to_parents(state: RetrievalState) -> dict:
    pages = [doc["parent_id"] for doc in state["child_docs"]]
    return {"parent_docs": list(dict.fromkeys(pages))}  # each page once, in order


retrieval_graph = in_a_row(RetrievalState, [retrieve_children, rerank, map_to_parents])
retrieval_graph.invoke({"query_text": "warranty years"})

# %% [markdown] id="wrapper"
# The parent doesn't need passages or scores. So its schema, a shorter version of `QnaState`,
# doesn't have them. A **wrapper node** is an ordinary node that does three things. It builds the
# subgraph's input, invokes the subgraph, and returns the part of the result that the parent needs.
#
# Under the timeline, open **Inside `retrieve`** to see the subgraph's own steps and keys.

# %% id="wrapper-shown"
from pydantic import BaseModel


class Query(BaseModel):
    text: str


class QnaState(TypedDict):
    query: Query
    parent_docs: list[str]
    answer: str


def retrieve(state: QnaState) -> dict:
    result = retrieval_graph.invoke({"query_text": state["query"].text})
    return {"parent_docs": result["parent_docs"]}


def generate(state: QnaState) -> dict:
    return {"answer": "See: " + ", ".join(state["parent_docs"])}


qna_graph = in_a_row(QnaState, [retrieve, generate])
timeline(trace(qna_graph, {"query": Query(text="are returns free")}), step=1)

# %% [markdown] exercise="suggest_page" kind="build" title="Use the search in a second agent"
# An agent for support tickets needs `retrieval_graph` too. Finish its wrapper node, `suggest_page`:
#
# - Search with the ticket's `subject`. Only if that finds no page, search again with its `body`.
# - `page` is the best page, or `None` if neither search found one.
# - `needs_human` is `True` if the last search's `relevance_score` is below 0.5, and otherwise
#   `False`.
#
# Return those two keys, and no others.


# %% starter
class Ticket(TypedDict):
    subject: str
    body: str
    page: str | None
    needs_human: bool


def suggest_page(state: Ticket) -> dict:
    raise NotImplementedError


ticket_graph = in_a_row(Ticket, [suggest_page])


# %% answer
def suggest_page(state: Ticket) -> dict:
    found = retrieval_graph.invoke({"query_text": state["subject"]})
    if not found["parent_docs"]:
        found = retrieval_graph.invoke({"query_text": state["body"]})
    best = found["parent_docs"][0] if found["parent_docs"] else None
    return {"page": best, "needs_human": found["relevance_score"] < 0.5}


# %% check points=2
case("`page` is the best page for the `subject`")
run = trace(ticket_graph, {"subject": "free returns", "body": "delivery"})
expect(run, {"page": "returns"})

case("A page found for the `subject` is kept, even if its score is low")
weak = trace(ticket_graph, {"subject": "my kettle has a warranty", "body": "returns"})
expect(weak, {"page": "warranty"})

case("If the `subject` finds no page, the `body` is searched")
half = trace(ticket_graph, {"subject": "help", "body": "delivery days too many"})
expect(half, {"page": "delivery"})
vague = trace(ticket_graph, {"subject": "", "body": "can I get free returns"})
expect(vague, {"page": "returns"})

case("`needs_human` says whether the last search scored below 0.5")
expect(run, {"needs_human": False})  # 1.0
expect(half, {"needs_human": False})  # 0.5
expect(vague, {"needs_human": True})  # 0.4
expect(weak, {"needs_human": True})  # 0.2

case("If neither search finds a page, `page` is `None` and a human is needed")
lost = trace(ticket_graph, {"subject": "hi", "body": "call me"})
expect(lost, {"page": None, "needs_human": True})

case("The node returns those two keys, and no others")
for each in [run, half, lost]:
    expect(each, writes={"suggest_page": ["page", "needs_human"]})

case("The search is done by `retrieval_graph`")
from unittest.mock import patch

searched = []


def find_lids(state):
    searched.append(state["query_text"])
    return {"child_docs": [{"parent_id": "lids", "text": "lids", "score": 1.0}]}


other = in_a_row(RetrievalState, [("retrieve_children", find_lids), rerank, map_to_parents])
with patch.dict(retrieval_graph.nodes, other.nodes):  # other nodes, for this run only
    run = trace(ticket_graph, {"subject": "lid", "body": "stuck"})
expect(run, {"page": "lids", "needs_human": False})

case("If the `subject` finds a page, the `body` is not searched")
expect_value("set(searched)", set(searched), {"lid"})

# %% hidden
case("`page` is the best page for the `subject`")
run = trace(ticket_graph, {"subject": "late delivery", "body": "two years"})
expect(run, {"page": "delivery"})

case("If the `subject` finds no page, the `body` is searched")
weak = trace(ticket_graph, {"subject": "broken", "body": "my lost warranty"})
expect(weak, {"page": "warranty"})

case("`needs_human` says whether the last search scored below 0.5")
expect(run, {"needs_human": False})
expect(weak, {"needs_human": True})

case("If neither search finds a page, `page` is `None` and a human is needed")
run = trace(ticket_graph, {"subject": "hello", "body": "ring back"})
expect(run, {"page": None, "needs_human": True})

# %% [markdown] hint
# The subgraph doesn't know the keys of a ticket. Which key of `RetrievalState` does its first node
# read?

# %% [markdown] hint
# A wrapper is plain Python, so it may call `invoke` a second time inside an `if`. Remember that
# `parent_docs` may still be empty after that.


# %% wrong fails="error:KeyError"
def suggest_page(state: Ticket) -> dict:
    found = retrieval_graph.invoke(state)
    return {"page": found["parent_docs"][0], "needs_human": found["relevance_score"] < 0.5}


# %% wrong fails="error:IndexError"
def suggest_page(state: Ticket) -> dict:
    found = retrieval_graph.invoke({"query_text": state["subject"]})
    if not found["parent_docs"]:
        found = retrieval_graph.invoke({"query_text": state["body"]})
    return {"page": found["parent_docs"][0], "needs_human": found["relevance_score"] < 0.5}


# %% wrong fails="key:page"
def suggest_page(state: Ticket) -> dict:
    return retrieval_graph.invoke({"query_text": state["subject"]})


# %% wrong fails="key:page"
def suggest_page(state: Ticket) -> dict:
    for text in [state["subject"], state["body"]]:
        ranked = rerank(retrieve_children({"query_text": text}))
        if ranked["child_docs"]:
            best = ranked["child_docs"][0]
            return {"page": best["parent_id"], "needs_human": best["score"] < 0.5}
    return {"page": None, "needs_human": True}


# %% wrong fails="value"
def suggest_page(state: Ticket) -> dict:
    by_subject = retrieval_graph.invoke({"query_text": state["subject"]})
    by_body = retrieval_graph.invoke({"query_text": state["body"]})
    found = by_subject if by_subject["parent_docs"] else by_body
    best = found["parent_docs"][0] if found["parent_docs"] else None
    return {"page": best, "needs_human": found["relevance_score"] < 0.5}


# %% right differs="Loops over the two texts, and returns at the first page found. If neither finds one, it asks for a human without reading the score."
def suggest_page(state: Ticket) -> dict:
    for text in [state["subject"], state["body"]]:
        hit = retrieval_graph.invoke({"query_text": text})
        if hit["parent_docs"]:
            return {"page": hit["parent_docs"][0], "needs_human": hit["relevance_score"] < 0.5}
    return {"page": None, "needs_human": True}


# %% [markdown] id="alone"
# ## Testing it alone
#
# To test the search, you now need only one string. You need no `Query`, no ticket and no model. But
# a test is useful only if it **fails when the graph has a bug**. Here are two searches with bugs.
# With an easy query, both give the same result as the correct search.


# %% id="alone-shown"
def map_every_child(state: RetrievalState) -> dict:
    return {"parent_docs": [doc["parent_id"] for doc in state["child_docs"]]}


unranked_graph = in_a_row(RetrievalState, [retrieve_children, map_to_parents])
repeating_graph = in_a_row(RetrievalState, [retrieve_children, rerank, map_every_child])

for candidate in [retrieval_graph, unranked_graph, repeating_graph]:
    print(candidate.invoke({"query_text": "warranty"})["parent_docs"])

# %% [markdown] exercise="search_test" kind="build" title="A test that finds bugs"
# A correct search over `PASSAGES` makes three promises about `parent_docs`:
#
# 1. The page that matches best comes first.
# 2. No page is listed twice.
# 3. When nothing matches, it is `[]`, and there is no error.
#
# Finish `keeps_promises`. It runs the given graph on queries that you choose. It returns `True` if
# all three promises are kept, and otherwise `False`. Read `PASSAGES` to decide what each query
# should find. If the graph raises an error, return `False`.
#
# The check tries your function on several searches. Some are correct, and some have a bug.


# %% starter
def keeps_promises(graph) -> bool:
    raise NotImplementedError


# %% answer
def keeps_promises(graph) -> bool:
    cases = {"free returns": ["returns", "delivery"], "delivery": ["delivery"], "zebra": []}
    for text, pages in cases.items():
        attempt = trace(graph, {"query_text": text})
        if attempt.error or attempt.state["parent_docs"] != pages:
            return False
    return True


# %% check points=2
case("A correct search gives `True`")
expect_value("keeps_promises(retrieval_graph)", keeps_promises(retrieval_graph), True)


def search_then(last):
    return in_a_row(RetrievalState, [retrieve_children, rerank, map_to_parents, ("last", last)])


sound = search_then(lambda state: {})
expect_value("keeps_promises(sound)", keeps_promises(sound), True)

case("A search that doesn't put the best page first gives `False`")
expect_value("keeps_promises(unranked_graph)", keeps_promises(unranked_graph), False)

case("A search that lists a page twice gives `False`")
expect_value("keeps_promises(repeating_graph)", keeps_promises(repeating_graph), False)

case("A search that finds anything but `[]` when nothing matches gives `False`")
guessing = search_then(lambda state: {"parent_docs": state["parent_docs"] or ["delivery"]})
expect_value("keeps_promises(guessing)", keeps_promises(guessing), False)
gives_none = search_then(lambda state: {"parent_docs": state["parent_docs"] or None})
expect_value("keeps_promises(gives_none)", keeps_promises(gives_none), False)

case("A search that raises an error when nothing matches gives `False`")
raising = search_then(lambda state: {"relevance_score": state["child_docs"][0]["score"]})
expect_value("keeps_promises(raising)", keeps_promises(raising), False)

case("A search that raises an error on every query gives `False`")
crashing = search_then(lambda state: {"relevance_score": 1 / 0})
expect_value("keeps_promises(crashing)", keeps_promises(crashing), False)

# %% hidden
case("A correct search gives `True`")
twice = in_a_row(RetrievalState, [retrieve_children, rerank, ("again", rerank), map_to_parents])
expect_value("keeps_promises(twice)", keeps_promises(twice), True)

case("A search that doesn't put the best page first gives `False`")
too_late = in_a_row(RetrievalState, [retrieve_children, map_to_parents, ("late", rerank)])
expect_value("keeps_promises(too_late)", keeps_promises(too_late), False)

case("A search that lists a page twice gives `False`")
every_child = search_then(map_every_child)
expect_value("keeps_promises(every_child)", keeps_promises(every_child), False)

case("A search that finds anything but `[]` when nothing matches gives `False`")
helpful = search_then(lambda state: {"parent_docs": state["parent_docs"] or ["returns"]})
expect_value("keeps_promises(helpful)", keeps_promises(helpful), False)

# %% [markdown] hint
# Choose one query for each promise. The query for the first must match two pages, and the better
# match must come *later* in `PASSAGES`. The query for the second must match two passages of one
# page.

# %% [markdown] hint
# `trace(graph, ...)` doesn't raise the graph's error. Look at the run's `.error` first, and then at
# its `.state`.


# %% wrong fails="value"
def keeps_promises(graph) -> bool:
    return graph.invoke({"query_text": "warranty"})["parent_docs"] == ["warranty"]


# %% wrong fails="value"
def keeps_promises(graph) -> bool:
    return graph.invoke({"query_text": "free days returns"})["parent_docs"] == [
        "returns",
        "delivery",
    ]


# %% wrong fails="error:IndexError"
def keeps_promises(graph) -> bool:
    cases = {"free returns": ["returns", "delivery"], "delivery": ["delivery"], "zebra": []}
    found = {text: graph.invoke({"query_text": text})["parent_docs"] for text in cases}
    return found == cases


# %% wrong fails="value"
def keeps_promises(graph) -> bool:
    try:
        many = graph.invoke({"query_text": "free for thirty days"})["parent_docs"]
        nothing = graph.invoke({"query_text": "xyz"})["parent_docs"]
    except Exception:
        return False
    return many == ["returns", "delivery"] and not nothing


# %% right differs="Uses `invoke` with `try` instead of `trace`, and tests each promise, not exact lists. So it also accepts a search whose later pages differ."
def keeps_promises(graph) -> bool:
    try:
        many = graph.invoke({"query_text": "free for thirty days"})["parent_docs"]
        nothing = graph.invoke({"query_text": "xyz"})["parent_docs"]
    except Exception:
        return False
    return many[:1] == ["returns"] and len(many) == len(set(many)) and nothing == []


# %% [markdown] id="as-a-node"
# ## A compiled graph as a node
#
# When both graphs use the same key names, you don't need a wrapper. Add the compiled graph itself:
# `builder.add_node("retrieve", retrieval_graph)`. Then the **names of the keys** decide which
# values cross the border.
#
# | A key that is declared | Is | What happens |
# |---|---|---|
# | in both schemas | **shared** | It goes into the subgraph. Its last value comes back as a write. |
# | only in the subgraph | **private** | It never reaches the parent's state. |
# | only in the parent | hidden from the subgraph | The subgraph doesn't get it, and doesn't change it. |
#
# The timeline below marks the two private keys as *dropped*. Here, that is what we want.


# %% id="as-a-node-shown"
class Kiosk(TypedDict):
    visitor: str
    query_text: str
    parent_docs: list[str]


kiosk_graph = in_a_row(Kiosk, [("retrieve", retrieval_graph)])
timeline(trace(kiosk_graph, {"visitor": "v1", "query_text": "warranty"}), step=1)

# %% [markdown] id="border-figure" figure="subgraph_border"
# The parent `Kiosk` and the subgraph `RetrievalState` share `query_text` and `parent_docs`.
# `query_text` goes in, and both come back. `visitor` stays in the parent, and the private keys
# `child_docs` and `relevance_score` stay in the subgraph.

# %% [markdown] id="private-keys"
# A private key can still be stored. If the parent has a checkpointer, which saves its state (lesson
# 10), the subgraph's private keys are saved too. By default, each new call of the subgraph starts
# without the old values. If you also compile the subgraph with `checkpointer=True`, they last from
# one call to the next in the same thread.
#
# A key can also be private by mistake. Below, a node of the parent reads `relevance_score`, but
# only the subgraph declares it. The search scores 1.0, and the label says 0.0. There is no error,
# because `.get` returns its default. The timeline explains this in a finding, whose code is
# `lost-at-border`.


# %% id="lost-at-border-shown"
class LabelledKiosk(Kiosk):
    label: str


def label_match(state: LabelledKiosk) -> dict:
    return {"label": f"Match: {state.get('relevance_score', 0.0)}"}


labelled_graph = in_a_row(LabelledKiosk, [("retrieve", retrieval_graph), label_match])
kiosk_run = trace(labelled_graph, {"visitor": "v1", "query_text": "warranty"})
print(kiosk_run.state["label"])
timeline(kiosk_run)


# %% [markdown] id="lost-at-border-fix"
# To fix it, declare the key in both schemas. Try it: add `relevance_score: float` to
# `LabelledKiosk`, and run the cell again. With a wrapper node, the fix is in the wrapper: it must
# pass each value in, or return it.

# %% [markdown] exercise="lost_postage" kind="repair" title="The missing postage"
# `order_graph` charges nothing for postage, and raises no error. `total` should be `goods` plus the
# `fee` from `postage_graph`. That fee is doubled for an `express` order. The nodes are correct, so
# fix the two schemas. Only the subgraph needs `band`, so it must not be in the order's result.


# %% starter fails="key:total"
class Postage(TypedDict):
    grams: int
    band: str
    fee: int


class Order(TypedDict):
    goods: int
    grams: int
    express: bool
    total: int


def choose_band(state: Postage) -> dict:
    return {"band": "parcel" if state["grams"] > 100 else "letter"}


def price_band(state: Postage) -> dict:
    fee = {"letter": 2, "parcel": 5}[state["band"]]
    return {"fee": fee * 2 if state.get("express") else fee}


def add_up(state: Order) -> dict:
    return {"total": state["goods"] + state.get("fee", 0)}


postage_graph = in_a_row(Postage, [choose_band, price_band])
order_graph = in_a_row(Order, [("postage", postage_graph), add_up])


# %% answer
class Postage(TypedDict):
    grams: int
    express: bool
    band: str
    fee: int


class Order(TypedDict):
    goods: int
    grams: int
    express: bool
    fee: int
    total: int


# %% check points=1
case("`total` is `goods` plus the fee")
run = trace(order_graph, {"goods": 20, "grams": 500})
expect(run, {"total": 25})
expect(trace(order_graph, {"goods": 8, "grams": 100, "express": False}), {"total": 10})

case("The fee is doubled for an `express` order")
expect(trace(order_graph, {"goods": 20, "grams": 101, "express": True}), {"total": 30})

case("`band` stays out of the result")
expect(run, {"band": ABSENT})

case("The fee comes from `postage_graph`")
from unittest.mock import patch

schema = postage_graph.builder.state_schema
other = in_a_row(schema, [choose_band, ("price_band", lambda state: {"fee": 7})])
with patch.dict(postage_graph.nodes, other.nodes):  # other nodes, for this run only
    run = trace(order_graph, {"goods": 20, "grams": 500})
expect(run, {"total": 27})

# %% hidden
case("`total` is `goods` plus the fee")
expect(trace(order_graph, {"goods": 9, "grams": 101, "express": False}), {"total": 14})

case("The fee is doubled for an `express` order")
expect(trace(order_graph, {"goods": 9, "grams": 40, "express": True}), {"total": 13})

# %% [markdown] hint
# Run your answer cell. Then add a new cell, and run
# `timeline(trace(order_graph, {"goods": 20, "grams": 500}), step=1)` in it. Open **Inside
# `postage`** and go to its last step. Does the subgraph compute `fee`? Which schemas declare that
# key?

# %% [markdown] hint
# One value doesn't come out of the subgraph, and another doesn't go in. `.get` hides both bugs. To
# see the second, add `"express": True` to the input of that timeline. Which keys does the subgraph
# start with?


# %% wrong fails="key:total"
class Postage(TypedDict):
    grams: int
    band: str
    fee: int


# %% wrong fails="key:band"
class Order(Postage):
    goods: int
    total: int


# %% wrong fails="key:total"
def add_up(state: Order) -> dict:
    fee = 5 if state["grams"] > 100 else 2
    return {"total": state["goods"] + (fee * 2 if state.get("express") else fee)}


# %% right differs="Adds `total=False`, which tells a type checker that any key of `Order` may be missing. It is not related to the key `total`, and the run is the same."
class Order(TypedDict, total=False):
    fee: int
    goods: int
    grams: int
    express: bool
    total: int


# %% right whole differs="The same fix, with other names for the two schemas. A parent and a subgraph share keys by the keys' names, so the class names don't matter."
class Shipping(TypedDict):
    grams: int
    express: bool
    band: str
    fee: int


class Purchase(TypedDict):
    goods: int
    grams: int
    express: bool
    fee: int
    total: int


def choose_band(state: Shipping) -> dict:
    return {"band": "parcel" if state["grams"] > 100 else "letter"}


def price_band(state: Shipping) -> dict:
    fee = {"letter": 2, "parcel": 5}[state["band"]]
    return {"fee": fee * 2 if state.get("express") else fee}


def add_up(state: Purchase) -> dict:
    return {"total": state["goods"] + state.get("fee", 0)}


postage_graph = in_a_row(Shipping, [choose_band, price_band])
order_graph = in_a_row(Purchase, [("postage", postage_graph), add_up])


# %% [markdown] id="echo" new_sitting
# ## Why a history doubles
#
# A shared key that has a reducer can get a wrong value. Here `wash` runs once, and then the
# subgraph `drying` runs. Look at what `drying` writes in step 2.


# %% id="echo-shown"
class Laundry(TypedDict):
    load: str
    trail: Annotated[list[str], operator.add]


def wash(state: Laundry) -> dict:
    return {"trail": ["wash"]}


def dry(state: Laundry) -> dict:
    return {"trail": ["dry"]}


drying_graph = in_a_row(Laundry, [dry])
timeline(trace(in_a_row(Laundry, [wash, ("drying", drying_graph)]), {"load": "towels"}))

# %% [markdown] id="echo-figure" figure="subgraph_echo"
# The parent's `trail` is `["wash"]`, and it goes into the subgraph `drying`. There `dry` adds
# `"dry"`, and the subgraph returns `["wash", "dry"]`. The parent's reducer adds that to its old
# `["wash"]`, which gives `["wash", "wash", "dry"]`.

# %% [markdown] id="echo-why"
# A subgraph's update is its **whole final state**, not only what it changed. This one was given
# `["wash"]`, added `"dry"`, and returned both. The parent's reducer added both to the `["wash"]`
# that it already had. This is the mistake from lesson 03: the old items are sent again. But here,
# none of your nodes sent them. We call this an **echo**. It also happens to a sum.


# %% id="timer"
class Timer(TypedDict):
    minutes: Annotated[int, operator.add]


def soak(state: Timer) -> dict:
    return {"minutes": 10}


def spin(state: Timer) -> dict:
    return {"minutes": 1}


spinning_graph = in_a_row(Timer, [spin])
timer_graph = in_a_row(Timer, [soak, ("first", spinning_graph), ("second", spinning_graph)])

# %% [markdown] exercise="guess_minutes" kind="predict" title="Two subgraphs and one sum"
# `soak` takes 10 minutes, and each of the two spins takes 1. So the true total is 12. What does
# `timer_graph` return for the input `{}`?

# %% starter
guess_minutes = {"minutes": ...}

# %% answer
guess_minutes = {"minutes": 43}

# %% check
predicted(trace(timer_graph, {}), guess_minutes)

# %% [markdown] why
# `first` is given 10 and returns 11, so the parent has 21. `second` is given 21 and returns 22, so
# the parent has 43. Repeated items in a list are easy to see. A wrong sum looks like any other
# number.

# %% [markdown] id="fixes"
# ## Three fixes for an echo
#
# | Fix | How it works | Choose it when |
# |---|---|---|
# | an **input schema** without the key | The key starts empty in the subgraph, so everything in it is new. | The subgraph doesn't need to read the history. |
# | a **wrapper** | It returns only what the subgraph added. | The subgraph reads the history, or you can't change it. |
# | an **idempotent reducer** in the parent | *Idempotent* means that merging a value that is already there changes nothing. | You never need to keep a repeated value. |
#
# An *output* schema is not a fix. It chooses which keys come back, and each of them comes back
# whole. So the last line below still has the echo. If you leave the key out of the output schema,
# you lose the new items too.


# %% id="fixes-shown"
class LoadOnly(TypedDict):
    load: str


class TrailOnly(TypedDict):
    trail: Annotated[list[str], operator.add]


def call_drying(state: Laundry) -> dict:
    result = drying_graph.invoke(state)
    given = len(state["trail"])
    return {"trail": result["trail"][given:]}  # all but the items that went in


def add_unseen(old: list[str], new: list[str]) -> list[str]:
    return old + [item for item in new if item not in old]


class MergedLaundry(TypedDict):
    load: str
    trail: Annotated[list[str], add_unseen]


def trail_of(schema, drying) -> list[str]:
    return in_a_row(schema, [("drying", drying)]).invoke({"trail": ["wash"]})["trail"]


print("input_schema ", trail_of(Laundry, in_a_row(Laundry, [dry], input_schema=LoadOnly)))
print("wrapper      ", trail_of(Laundry, call_drying))
print("idempotent   ", trail_of(MergedLaundry, drying_graph))
print("output_schema", trail_of(Laundry, in_a_row(Laundry, [dry], output_schema=TrailOnly)))

# %% [markdown] id="review"
# The idempotent reducer has a limit. If the towels really were dried twice, `trail` would show only
# one `"dry"`. So it works best when items have ids. That is why a subgraph can safely share
# `messages`: `add_messages` recognises the old messages by their ids.
#
# The next subgraph belongs to another team. It reads the earlier notes, and adds the cost of its
# work.


# %% id="review-graph"
class Review(TypedDict):
    notes: Annotated[list[str], operator.add]
    cost: Annotated[int, operator.add]
    verdict: str


def read_notes(state: Review) -> dict:
    return {"notes": ["checked"], "cost": 3, "verdict": f"notes read: {len(state['notes'])}"}


review_graph = in_a_row(Review, [read_notes])

# %% [markdown] exercise="double_billing" kind="repair" title="The cost is too high"
# A paper is drafted and then reviewed twice. `paper_graph` should end with each note that was
# really made, and with the true `cost`. `verdict` should come from the second review, and that
# review must read all the earlier notes. The input may already have `notes` and `cost`.
#
# Both reviews must run `review_graph`. You can't change it, but its team may change its price or
# its wording. Only one of the three fixes works for this graph. Choose it, and apply it.


# %% starter fails="subgraph-echo"
def draft(state: Review) -> dict:
    return {"notes": ["drafted"], "cost": 10}


paper_graph = in_a_row(Review, [draft, ("first", review_graph), ("second", review_graph)])


# %% answer
def draft(state: Review) -> dict:
    return {"notes": ["drafted"], "cost": 10}


def call_review(state: Review) -> dict:
    reviewed = review_graph.invoke(state)
    return {
        "notes": reviewed["notes"][len(state["notes"]) :],
        "cost": reviewed["cost"] - state["cost"],
        "verdict": reviewed["verdict"],
    }


paper_graph = in_a_row(Review, [draft, ("first", call_review), ("second", call_review)])

# %% check points=2
case("`notes` has each note that was really made")
run = trace(paper_graph, {})
expect(run, {"notes": ["drafted", "checked", "checked"]})

case("`cost` is the true cost")
expect(run, {"cost": 16})

case("`verdict` is from the second review, which read all the notes before its own")
expect(run, {"verdict": "notes read: 2"})

case("Earlier `notes` and `cost` in the input count once")
run = trace(paper_graph, {"notes": ["drafted", "checked"], "cost": 5})
notes = ["drafted", "checked", "drafted", "checked", "checked"]
expect(run, {"notes": notes, "cost": 21, "verdict": "notes read: 4"})

case("Both reviews run `review_graph`, whatever its price or wording")
from unittest.mock import patch


def trace_with_review(note, price):
    def changed(state):
        return {"notes": [note], "cost": price, "verdict": f"{note} {len(state['notes'])}"}

    other = in_a_row(Review, [("read_notes", changed)])
    with patch.dict(review_graph.nodes, other.nodes):  # other nodes, for this run only
        return trace(paper_graph, {})


run = trace_with_review("read", 50)
expect(run, {"notes": ["drafted", "read", "read"], "cost": 110, "verdict": "read 2"})

# %% hidden
case("Earlier `notes` and `cost` in the input count once")
run = trace(paper_graph, {"notes": ["checked", "sent back"], "cost": 7})
expect(run, {"notes": ["checked", "sent back", "drafted", "checked", "checked"], "cost": 23})
expect(run, {"verdict": "notes read: 4"})

case("Both reviews run `review_graph`, whatever its price or wording")
run = trace_with_review("seen", 4)
expect(run, {"notes": ["drafted", "seen", "seen"], "cost": 18, "verdict": "seen 2"})

# %% [markdown] hint
# The subgraph needs the old notes, and two equal notes must both be kept. So two of the fixes can't
# work.

# %% [markdown] hint
# Three keys come back, and each needs different code. What is "only the new part" of a list? What
# is it for a sum? `verdict` has no reducer.


# %% wrong fails="key:cost"
def call_review(state: Review) -> dict:
    reviewed = review_graph.invoke(state)
    return {**reviewed, "notes": reviewed["notes"][len(state["notes"]) :]}


# %% wrong fails="key:verdict"
def call_review(state: Review) -> dict:
    return review_graph.invoke({})


# %% wrong fails="key:notes"
def call_review(state: Review) -> dict:
    reviewed = review_graph.invoke({"notes": state["notes"]})
    return {**reviewed, "notes": reviewed["notes"][state["notes"].index(state["notes"][-1]) + 1 :]}


# %% wrong fails="key:cost"
def call_review(state: Review) -> dict:
    reviewed = review_graph.invoke(state)
    return {**reviewed, "notes": reviewed["notes"][len(state["notes"]) :], "cost": 3}


# %% wrong fails="key:notes key:cost key:verdict"
def call_review(state: Review) -> dict:
    return {"notes": ["checked"], "cost": 3, "verdict": f"notes read: {len(state['notes'])}"}


# %% wrong fails="key:notes key:cost key:verdict"
def call_review(state: Review) -> dict:
    return read_notes(state)


# %% right differs="Makes the wrapper with a function that takes the subgraph, and sends in only `notes`. The wrapper is `async`, so the parent needs `ainvoke`, not `invoke`."
def draft(state: Review) -> dict:
    return {"notes": ["drafted"], "cost": 10}


def only_new(graph):
    async def call(state: Review) -> dict:
        reviewed = await graph.ainvoke({"notes": state["notes"]})
        return {**reviewed, "notes": reviewed["notes"][len(state["notes"]) :]}

    return call


reviewing = only_new(review_graph)
paper_graph = in_a_row(Review, [draft, ("first", reviewing), ("second", reviewing)])


# %% right differs="Sends in only `notes`, so the subgraph's `cost` starts at 0 and there is nothing to subtract. Only the earlier notes have to be removed."
def call_review(state: Review) -> dict:
    reviewed = review_graph.invoke({"notes": state["notes"]})
    return {**reviewed, "notes": reviewed["notes"][len(state["notes"]) :]}


# %% [markdown] id="inspection"
# Here two subgraphs inspect a van, one after the other. Each is added directly as a node, so each
# returns all the values that it was given.


# %% id="inspection-graph"
def test_brakes(state) -> dict:
    return {"faults": ["worn"], "risk": 3, "results": {"brakes": "fail"}}


def test_tyres(state) -> dict:
    return {"faults": ["worn", "soft"], "risk": 2, "results": {"tyres": "fail"}}


def inspection_on(schema):
    brakes, tyres = in_a_row(schema, [test_brakes]), in_a_row(schema, [test_tyres])
    return in_a_row(schema, [("brakes", brakes), ("tyres", tyres)])


# %% [markdown] exercise="echo_proof" kind="design" title="Reducers that ignore an echo"
# Give each key of `Inspection` a reducer. Choose reducers for which an echo doesn't change the
# result. The input may have any of the keys, from an earlier inspection. No reducer may change a
# value in place.
#
# | Key | It should hold |
# |---|---|
# | `faults` | each kind of fault once, in the order first seen, even if one write names it twice |
# | `risk` | the highest risk reported, which is never below 0 |
# | `results` | the latest result for every part |


# %% starter
class Inspection(TypedDict):
    faults: list[str]
    risk: int
    results: dict[str, str]


inspection_graph = inspection_on(Inspection)


# %% answer
def each_once(old: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys(old + new))


def highest(old: int, new: int) -> int:
    return max(old, new)


class Inspection(TypedDict):
    faults: Annotated[list[str], each_once]
    risk: Annotated[int, highest]
    results: Annotated[dict[str, str], operator.or_]


# %% check points=2
case("`faults` has each kind of fault once, in the order first seen")
fresh = trace(inspection_graph, {})
expect(fresh, {"faults": ["worn", "soft"]})
run = trace(inspection_graph, {"faults": ["rust", "soft", "dent", "leak"], "risk": 9})
expect(run, {"faults": ["rust", "soft", "dent", "leak", "worn"]})
other = trace(inspection_graph, {"faults": ["leak", "dent", "soft", "rust"], "risk": 1})
expect(other, {"faults": ["leak", "dent", "soft", "rust", "worn"]})

case("`risk` is the highest risk reported")
expect(fresh, {"risk": 3})
expect(run, {"risk": 9})
expect(other, {"risk": 3})

case("`results` has the latest result for every part")
expect(fresh, {"results": {"brakes": "fail", "tyres": "fail"}})
later = trace(inspection_graph, {"results": {"brakes": "pass", "horn": "pass"}})
expect(later, {"results": {"brakes": "fail", "horn": "pass", "tyres": "fail"}})

case("A fault that one write names twice is listed once")
twice = trace(inspection_graph, {"faults": ["dent", "leak", "dent"]})
expect(twice, {"faults": ["dent", "leak", "worn", "soft"]})

case("No reducer changes a value in place")
expect(run, without=["mutation"])
expect(later, without=["mutation"])

# %% hidden
case("`faults` has each kind of fault once, in the order first seen")
earlier = {"faults": ["soft", "rust"], "risk": 5, "results": {"tyres": "pass", "lamps": "pass"}}
run = trace(inspection_graph, earlier)
expect(run, {"faults": ["soft", "rust", "worn"]})

case("`risk` is the highest risk reported")
expect(run, {"risk": 5})

case("`results` has the latest result for every part")
expect(run, {"results": {"brakes": "fail", "tyres": "fail", "lamps": "pass"}})

case("A fault that one write names twice is listed once")
run = trace(inspection_graph, {"faults": ["rust", "rust"]})
expect(run, {"faults": ["rust", "worn", "soft"]})

# %% [markdown] hint
# Call each reducer with the same value twice: `rule(x, x)` should be `x`. Adding fails that test.

# %% [markdown] hint
# For `results`, one of the patterns of lesson 04 works with no change. For `risk`, LangGraph
# refuses the built-in `max`, so call it from your own function. For `faults`, look at the result of
# `add_unseen([], ["rust", "rust"])` before you use that reducer.

# %% [markdown] equivalent
# - `swap-reducer highest`: the higher of two risks is the same in either order.
# - `swap-reducer Inspection.risk`: the higher of two risks is the same in either order.


# %% wrong fails="key:risk"
class Inspection(TypedDict):
    faults: Annotated[list[str], each_once]
    risk: Annotated[int, operator.add]
    results: Annotated[dict[str, str], operator.or_]


# %% wrong fails="key:faults"
def each_once(old: list[str], new: list[str]) -> list[str]:
    return sorted(set(old + new), reverse=True)


# %% wrong fails="key:faults"
def each_once(old: list[str], new: list[str]) -> list[str]:
    return add_unseen(old, new)


# %% wrong fails="mutation"
def each_once(old: list[str], new: list[str]) -> list[str]:
    for fault in new:
        if fault not in old:
            old.append(fault)
    return old


# %% right differs="Writes the same three rules as lambdas. Passes, but sorting a set back into first-seen order is slower and harder to read than `dict.fromkeys`."
class Inspection(TypedDict):
    faults: Annotated[list, lambda old, new: sorted(set(old + new), key=(old + new).index)]
    risk: Annotated[int, lambda old, new: new if new > old else old]
    results: Annotated[dict, lambda old, new: {**old, **new}]


# %% [markdown] id="command"
# ## A node that chooses the next node: `Command`
#
# So far, a node wrote to the state, and a router chose the next node. A node can do both, by
# returning a `Command`. Its `update` is the dict that the node would normally return. Its `goto`
# names the node to run next, or `END`.
#
# Below, no edge leaves `triage`. Its return type lists the nodes that it may go to, in a `Literal`
# as in lesson 06. That list is optional. LangGraph uses it to draw the graph, and to check that
# those nodes exist.

# %% id="command-shown"
from typing import Literal

from langgraph.types import Command


class Call(TypedDict):
    text: str
    topic: str
    reply: str


def triage(state: Call) -> Command[Literal["bot", "human"]]:
    if "complaint" in state["text"]:
        return Command(update={"topic": "complaint"}, goto="human")
    return Command(update={"topic": "question"}, goto="bot")


def bot(state: Call) -> dict:
    return {"reply": "See our help pages."}


def human(state: Call) -> dict:
    return {"reply": f"We will ring you about your {state['topic']}."}


builder = StateGraph(Call)
builder.add_node(triage)
builder.add_node(bot)
builder.add_node(human)
builder.add_edge(START, "triage")
timeline(trace(builder.compile(), {"text": "a complaint"}), step=1)

# %% [markdown] exercise="goto_and_edge" kind="repair" title="A parcel is both refunded and shipped"
# A damaged parcel should be refunded. Any other parcel should be shipped. In both cases, the run
# first adds `"inspected"` to `events`, after any events in the input. But now a damaged parcel is
# refunded and also shipped.
#
# Run both cells. Open *What the check sees so far*, and read what happens when a node has both a
# `goto` and an edge. Then fix `parcel_graph`.


# %% starter fails="goto-and-edge"
class Parcel(TypedDict):
    damaged: bool
    events: Annotated[list[str], operator.add]


def inspect_parcel(state: Parcel):
    if state["damaged"]:
        return Command(update={"events": ["inspected"]}, goto="refund")
    return {"events": ["inspected"]}


builder = StateGraph(Parcel)
builder.add_node(inspect_parcel)
builder.add_node("refund", lambda state: {"events": ["refunded"]})
builder.add_node("ship", lambda state: {"events": ["shipped"]})
builder.add_edge(START, "inspect_parcel")
builder.add_edge("inspect_parcel", "ship")
parcel_graph = builder.compile()


# %% answer
class Parcel(TypedDict):
    damaged: bool
    events: Annotated[list[str], operator.add]


def inspect_parcel(state: Parcel) -> Command[Literal["refund", "ship"]]:
    return Command(update={"events": ["inspected"]}, goto="refund" if state["damaged"] else "ship")


builder = StateGraph(Parcel)
builder.add_node(inspect_parcel)
builder.add_node("refund", lambda state: {"events": ["refunded"]})
builder.add_node("ship", lambda state: {"events": ["shipped"]})
builder.add_edge(START, "inspect_parcel")
parcel_graph = builder.compile()

# %% check points=1
case("A damaged parcel is inspected, then only refunded")
expect(trace(parcel_graph, {"damaged": True}), {"events": ["inspected", "refunded"]})

case("Any other parcel is inspected, then only shipped")
expect(trace(parcel_graph, {"damaged": False}), {"events": ["inspected", "shipped"]})

case("The `events` in the input stay at the front, and are not repeated")
run = trace(parcel_graph, {"damaged": True, "events": ["paid"]})
expect(run, {"events": ["paid", "inspected", "refunded"]})
run = trace(parcel_graph, {"damaged": False, "events": ["paid"]})
expect(run, {"events": ["paid", "inspected", "shipped"]})

# %% hidden
case("The `events` in the input stay at the front, and are not repeated")
run = trace(parcel_graph, {"damaged": True, "events": ["packed"]})
expect(run, {"events": ["packed", "inspected", "refunded"]})
run = trace(parcel_graph, {"damaged": False, "events": ["packed", "weighed"]})
expect(run, {"events": ["packed", "weighed", "inspected", "shipped"]})

# %% [markdown] hint
# A fixed edge is always followed. A `goto` adds a next node, and doesn't remove any.

# %% [markdown] hint
# If you remove that edge, how does an undamaged parcel reach `ship`? Trace one and see.


# %% wrong fails="key:events"
def inspect_parcel(state: Parcel):
    if state["damaged"]:
        return Command(update={"events": ["inspected"]}, goto="refund")
    return {"events": ["inspected"]}


# %% wrong fails="key:events"
def inspect_parcel(state: Parcel):
    return Command(goto="refund" if state["damaged"] else "ship")


# %% right differs="Uses a plain node and a conditional edge instead of `Command`. A dict maps the router's `True` or `False` to a node, so the edges show all the routing."
class Parcel(TypedDict):
    damaged: bool
    events: Annotated[list[str], operator.add]


builder = StateGraph(Parcel)
builder.add_node("look", lambda state: {"events": ["inspected"]})
builder.add_node("refund", lambda state: {"events": ["refunded"]})
builder.add_node("ship", lambda state: {"events": ["shipped"]})
builder.add_edge(START, "look")
builder.add_conditional_edges("look", lambda s: s["damaged"], {True: "refund", False: "ship"})
parcel_graph = builder.compile()

# %% [markdown] id="parent"
# ## Leaving a subgraph early: `Command.PARENT`
#
# A `goto` names a node of its own graph. If you add `graph=Command.PARENT`, the subgraph stops
# there. Both the `goto` and the `update` then apply to the **parent**. Below, a chat subgraph
# passes a customer to the parent's node `human`.
#
# `give_up` has no `Literal` list, because `human` is not a node of its graph. Instead, the parent
# lists where the subgraph may go, in `destinations`. That is optional too. Here it is a tuple, and
# a tuple with one item needs a comma.


# %% id="parent-shown"
def greet(state: Call) -> dict:
    return {"text": state["text"].upper()}


def give_up(state: Call) -> Command:
    return Command(graph=Command.PARENT, update={"topic": "bill"}, goto="human")


chat_graph = in_a_row(Call, [greet, give_up])

builder = StateGraph(Call)
builder.add_node("chat", chat_graph, destinations=("human",))
builder.add_node(human)
builder.add_edge(START, "chat")
call_graph = builder.compile()

# %% [markdown] exercise="guess_handover" kind="predict" title="What reaches the parent?"
# All three keys are shared. What is the final state of `call_graph` for the input
# `{"text": "help"}`? Think about when a subgraph returns its state, and whether this one reaches
# that point.

# %% starter
guess_handover = {"text": ..., "topic": ..., "reply": ...}

# %% answer
guess_handover = {"text": "help", "topic": "bill", "reply": "We will ring you about your bill."}

# %% check
predicted(trace(call_graph, {"text": "help"}), guess_handover)

# %% [markdown] why
# The subgraph never reached its end, so it returned no final state. What `greet` wrote is lost. The
# parent gets only the `Command`'s `update`.

# %% [markdown] id="parent-price"
# Such a subgraph needs a parent, and the parent must have the node that `goto` names. If you run
# the subgraph alone, it raises an error:

# %% id="parent-alone"
run = trace(chat_graph, {"text": "help"})
print(type(run.error).__name__)

# %% [markdown] id="small-parent"
# So test it inside a small parent. For the next exercise, `expenses_around` builds one. Its
# subgraph uses the first of the three fixes: only `receipts` goes in, so the subgraph's `log`
# starts empty.


# %% id="expenses"
class Receipts(TypedDict):
    receipts: list[int]


class Claim(Receipts):
    amount: int
    status: str
    log: Annotated[list[str], operator.add]


def sum_receipts(state: Claim) -> dict:
    return {"amount": sum(state["receipts"]), "log": ["summed"]}


def ask_manager(state: Claim) -> dict:
    return {"status": f"waiting: {state['amount']}", "log": ["asked"]}


def expenses_around(last_node):
    checking = in_a_row(Claim, [sum_receipts, last_node], input_schema=Receipts)
    builder = StateGraph(Claim)
    builder.add_node("checking", checking, destinations=("ask_manager",))
    builder.add_node(ask_manager)
    builder.add_edge(START, "checking")
    return builder.compile()


# %% [markdown] exercise="escalate" kind="build" title="Go to the parent without losing data"
# Finish `settle`, the last node of the subgraph.
#
# - An `amount` of up to 100 is paid: `status` becomes `"paid"`, and `"paid"` is added to the log.
# - A larger amount goes to the parent's `ask_manager`, and `"escalated"` is added to the log.
#
# On both paths, the parent must end with the `amount`. It must also have every line of the log
# exactly once, whichever node wrote it. Don't change the state in place.


# %% starter
def settle(state: Claim):
    raise NotImplementedError


expenses_graph = expenses_around(settle)


# %% answer
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    carried = {"amount": state["amount"], "log": state["log"] + ["escalated"]}
    return Command(graph=Command.PARENT, update=carried, goto="ask_manager")


# %% check points=2
case("A small amount is paid, without the manager")
paid = trace(expenses_graph, {"receipts": [20, 5]})
expect(paid, {"amount": 25, "status": "paid"}, visited=["checking"])

case("A large amount reaches the parent's `ask_manager`")
run = trace(expenses_graph, {"receipts": [90, 60], "log": ["sent"]})
expect(run, {"amount": 150, "status": "waiting: 150"}, visited=["checking", "ask_manager"])

case("The parent ends with every line of the log, once each")
expect(paid, {"log": ["summed", "paid"]})
expect(run, {"log": ["sent", "summed", "escalated", "asked"]})

case("Amounts from 0 to 100 are paid, and 101 goes to the manager")
expect(trace(expenses_graph, {"receipts": []}), {"status": "paid"})
expect(trace(expenses_graph, {"receipts": [100]}), {"status": "paid"})
expect(trace(expenses_graph, {"receipts": [100, 1]}), {"status": "waiting: 101"})

case("The state is not changed in place")
expect(paid, without=["mutation"])
expect(run, without=["mutation"])

case("A line from any other node of the subgraph reaches the parent too")
stamp = ("stamp", lambda state: {"log": ["stamped"]})
longer = in_a_row(Claim, [stamp, sum_receipts, settle], input_schema=Receipts)
parent = StateGraph(Claim).add_node("checking", longer, destinations=("ask_manager",))
parent.add_node(ask_manager).add_edge(START, "checking")
run = trace(parent.compile(), {"receipts": [300]})
expect(run, {"log": ["stamped", "summed", "escalated", "asked"]})

# %% hidden
case("A small amount is paid, without the manager")
paid = trace(expenses_graph, {"receipts": [70, 29], "log": ["filed"]})
expect(paid, {"amount": 99, "status": "paid"})

case("A large amount reaches the parent's `ask_manager`")
run = trace(expenses_graph, {"receipts": [102], "log": ["filed"]})
expect(run, {"amount": 102, "status": "waiting: 102"})

case("The parent ends with every line of the log, once each")
expect(paid, {"log": ["filed", "summed", "paid"]})
expect(run, {"log": ["filed", "summed", "escalated", "asked"]})

# %% [markdown] hint
# One path ends the subgraph in the ordinary way. On the other path, the parent gets what
# `sum_receipts` wrote only if you put it in your `update`.

# %% [markdown] hint
# The subgraph's input schema has no `log`, so every line of the subgraph's log is new to the
# parent. So on one of the two paths, you do need to send the old lines with the new one.


# %% wrong fails="error:KeyError"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    return Command(graph=Command.PARENT, update={"log": ["escalated"]}, goto="ask_manager")


# %% wrong fails="key:log"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    carried = {"amount": state["amount"], "log": ["escalated"]}
    return Command(graph=Command.PARENT, update=carried, goto="ask_manager")


# %% wrong fails="key:log"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": state["log"] + ["paid"]}
    carried = {"amount": state["amount"], "log": state["log"] + ["escalated"]}
    return Command(graph=Command.PARENT, update=carried, goto="ask_manager")


# %% wrong fails="key:status unknown-route"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    return Command(update={"log": ["escalated"]}, goto="ask_manager")


# %% wrong fails="visited"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    return {"status": f"waiting: {state['amount']}", "log": ["escalated", "asked"]}


# %% wrong fails="key:log"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    carried = {"amount": state["amount"], "log": ["summed", "escalated"]}
    return Command(graph=Command.PARENT, update=carried, goto="ask_manager")


# %% wrong fails="mutation"
def settle(state: Claim):
    if state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    state["log"].append("escalated")
    carried = {"amount": state["amount"], "log": state["log"]}
    return Command(graph=Command.PARENT, update=carried, goto="ask_manager")


# %% wrong fails="key:status"
def settle(state: Claim):
    if 0 < state["amount"] <= 100:
        return {"status": "paid", "log": ["paid"]}
    carried = {"amount": state["amount"], "log": state["log"] + ["escalated"]}
    return Command(graph=Command.PARENT, update=carried, goto="ask_manager")


# %% right differs="Gives the parent the whole state, so no key is forgotten. That is safe here, but a key with a reducer that came from the parent would echo."
def settle(state: Claim):
    if state["amount"] > 100:
        everything = {**state, "log": [*state["log"], "escalated"]}
        return Command(goto="ask_manager", graph=Command.PARENT, update=everything)
    return Command(update={"status": "paid", "log": ["paid"]})


# %% [markdown] id="together"
# ## Testing the parent alone
#
# A parent is easier to test if a function builds it, and takes the subgraph as an argument. A test
# can then pass in a **stand-in**: a very small graph with the same keys, whose result is easy to
# predict.


# %% id="stand-in"
class Shouting(TypedDict):
    text: str
    clean_text: str
    hits: int


def shout(state: Shouting) -> dict:
    return {"clean_text": state["text"].upper(), "hits": state["text"].count("!")}


shouting_graph = in_a_row(Shouting, [shout])
shouting_graph.invoke({"text": "hello!"})

# %% [markdown] exercise="notice_board" kind="design" title="Build a notice board"
# Build a subgraph and a parent. Each has its own check.
#
# **`screen_graph`** is given a `text`. It replaces each word that is `"spam"` or `"scam"` with
# `"***"`. Words are separated by single spaces. Its result has **exactly two keys**: `clean_text`,
# and `hits`, the number of words replaced.
#
# **`build_board(screen)`** returns a compiled parent that uses whichever subgraph it is given. Its
# input has `posts`, a list of texts, which may be empty. It passes one post to the subgraph in each
# step, in order. It changes nothing in place. Its state has only these three keys:
#
# | Key | At the end it holds |
# |---|---|
# | `posts` | `[]` |
# | `published` | the clean text of each post that had fewer than 2 hits |
# | `hits` | the hits of all the posts, added to any `hits` in the input |

# %% starter
# Write the subgraph's schemas and nodes here.

screen_graph = None


def build_board(screen):
    raise NotImplementedError


# %% answer
class Screened(TypedDict):
    clean_text: str
    hits: int


class Screening(Screened):
    text: str


def mask_words(state: Screening) -> dict:
    words = state["text"].split()
    banned = [word for word in words if word in ("spam", "scam")]
    masked = ["***" if word in banned else word for word in words]
    return {"clean_text": " ".join(masked), "hits": len(banned)}


screen_graph = in_a_row(Screening, [mask_words], output_schema=Screened)


class Board(TypedDict):
    posts: list[str]
    published: Annotated[list[str], operator.add]
    hits: Annotated[int, operator.add]


def more_posts(state: Board) -> str:
    return "screen_next" if state["posts"] else END


def build_board(screen):
    def screen_next(state: Board) -> dict:
        screened = screen.invoke({"text": state["posts"][0]})
        accepted = [screened["clean_text"]] if screened["hits"] < 2 else []
        return {"posts": state["posts"][1:], "published": accepted, "hits": screened["hits"]}

    board = StateGraph(Board)
    board.add_node(screen_next)
    board.add_conditional_edges(START, more_posts, ["screen_next", END])
    board.add_conditional_edges("screen_next", more_posts, ["screen_next", END])
    return board.compile()


# %% check points=1
case("Each `spam` or `scam` is replaced, and counted in `hits`")
run = trace(screen_graph, {"text": "no spam please"})
expect(run, {"clean_text": "no *** please", "hits": 1})
many = trace(screen_graph, {"text": "spam and scam and spam"})
expect(many, {"clean_text": "*** and *** and ***", "hits": 3})

case("The result has exactly two keys")
expect_value("sorted(many.state)", sorted(many.state), ["clean_text", "hits"])

case("Any other text is left as it is, with no hits")
for text in ["Fresh scampi and antispam", "rated *** by us", ""]:
    expect(trace(screen_graph, {"text": text}), {"clean_text": text, "hits": 0})

# %% hidden
case("Each `spam` or `scam` is replaced, and counted in `hits`")
run = trace(screen_graph, {"text": "scam or not a scam"})
expect(run, {"clean_text": "*** or not a ***", "hits": 2})

case("Any other text is left as it is, with no hits")
run = trace(screen_graph, {"text": "spammer sells bike"})
expect(run, {"clean_text": "spammer sells bike", "hits": 0})

# %% check="parent" points=2 title="The parent, with a stand-in"
case("Posts with fewer than 2 hits are published in order, as the given subgraph cleans them")
board = build_board(shouting_graph)
run = trace(board, {"posts": ["hi!", "buy!!", "now!!!", "bye"]})
expect(run, {"published": ["HI!", "BYE"]})

case("`hits` is the hits of all the posts, added to any in the input")
expect(run, {"hits": 6})
one = trace(board, {"posts": ["hey!"], "hits": 4})
expect(one, {"hits": 5})

case("`posts` ends empty")
expect(run, {"posts": []})

case("The state has only the three keys")
expect_value("sorted(run.state)", sorted(run.state), ["hits", "posts", "published"])

case("Each post takes a step of its own")
extra_steps = len(run.steps) - len(one.steps)  # three more posts need at least three
expect_value("min(extra_steps, 3)", min(extra_steps, 3), 3)

case("Nothing is changed in place")
expect(run, without=["mutation"])

case("With no posts, nothing is published and there are no hits")
expect(trace(board, {"posts": []}), {"posts": [], "published": [], "hits": 0})

case("A post that is empty or repeated is published like any other")
expect(trace(board, {"posts": ["hi", "", "hi"]}), {"published": ["HI", "", "HI"]})

case("The parent uses whichever subgraph it is given")
quiet = in_a_row(Shouting, [("hush", lambda state: {"clean_text": "shh", "hits": 1})])
expect(trace(build_board(quiet), {"posts": ["buy!!"]}), {"published": ["shh"], "hits": 1})

# %% hidden
case("Posts with fewer than 2 hits are published in order, as the given subgraph cleans them")
run = trace(board, {"posts": ["sale!!", "bike", "sofa!"], "hits": 5})
expect(run, {"published": ["BIKE", "SOFA!"]})

case("`hits` is the hits of all the posts, added to any in the input")
expect(run, {"hits": 8})

case("The parent uses whichever subgraph it is given")
blank = in_a_row(Shouting, [("blank", lambda state: {"clean_text": "-", "hits": 0})])
expect(trace(build_board(blank), {"posts": ["a!", "b"]}), {"published": ["-", "-"], "hits": 0})

# %% [markdown] hint
# For the subgraph, an output schema keeps `text` and any temporary keys out of the result.

# %% [markdown] hint
# The parent has no `text`. Its `hits` is a total, but the subgraph's is for one post. So use a
# wrapper. Define it inside `build_board`, where it can use `screen`.

# %% [markdown] hint
# The loop is like the file agent's loop in lesson 03. Take the first post, and write the remaining
# posts to `posts`. Put the router on `START`, and also after the node.


# %% wrong fails="key:clean_text"
def mask_words(state: Screening) -> dict:
    masked = state["text"].replace("spam", "***").replace("scam", "***")
    return {"clean_text": masked, "hits": masked.count("***")}


# %% wrong fails="key:hits"
class Board(TypedDict):
    posts: list[str]
    published: Annotated[list[str], operator.add]
    hits: int


# %% wrong fails="value"
class Screened(TypedDict):
    text: str
    clean_text: str
    hits: int


# %% wrong fails="value"
def build_board(screen):
    def screen_all(state: Board) -> dict:
        results = [screen.invoke({"text": post}) for post in state["posts"]]
        accepted = [result["clean_text"] for result in results if result["hits"] < 2]
        hits = sum(result["hits"] for result in results)
        return {"posts": [], "published": accepted, "hits": hits}

    return in_a_row(Board, [screen_all])


# %% wrong fails="key:hits"
def mask_words(state: Screening) -> dict:
    masked = ["***" if word in ("spam", "scam") else word for word in state["text"].split()]
    return {"clean_text": " ".join(masked), "hits": masked.count("***")}


# %% wrong fails="key:published"
def build_board(screen):
    def screen_next(state: Board) -> dict:
        screened = shouting_graph.invoke({"text": state["posts"][0]})
        accepted = [screened["clean_text"]] if screened["hits"] < 2 else []
        return {"posts": state["posts"][1:], "published": accepted, "hits": screened["hits"]}

    board = StateGraph(Board).add_node(screen_next)
    board.add_conditional_edges(START, more_posts, ["screen_next", END])
    board.add_conditional_edges("screen_next", more_posts, ["screen_next", END])
    return board.compile()


# %% wrong fails="mutation"
def build_board(screen):
    def screen_next(state: Board) -> dict:
        screened = screen.invoke({"text": state["posts"].pop(0)})
        accepted = [screened["clean_text"]] if screened["hits"] < 2 else []
        return {"posts": state["posts"], "published": accepted, "hits": screened["hits"]}

    board = StateGraph(Board).add_node(screen_next)
    board.add_conditional_edges(START, more_posts, ["screen_next", END])
    board.add_conditional_edges("screen_next", more_posts, ["screen_next", END])
    return board.compile()


# %% right differs="The node loops by returning a `Command` that goes to itself, so there is no router. It takes one more step, to find that `posts` is empty."
def build_board(screen):
    def take_one(state: Board) -> Command:
        if not state["posts"]:
            return Command(goto=END)
        first, *others = state["posts"]
        outcome = screen.invoke({"text": first})
        update = {"posts": others, "hits": outcome["hits"]}
        if outcome["hits"] <= 1:
            update["published"] = [outcome["clean_text"]]
        return Command(update=update, goto="take_one")

    return in_a_row(Board, [take_one])


# %% [markdown] id="recap"
# ## Recap
#
# - Consider a subgraph when an area has **two** of these signs: more than six keys, more than three
#   nodes, its own tests, another agent that uses it.
# - A **wrapper node** builds the subgraph's input, and chooses what to return. A **compiled graph
#   as a node** shares the keys that both schemas declare. Its other keys are private.
# - A subgraph returns its whole state, so a shared key whose reducer adds will **echo**. Use an
#   input schema without the key, a wrapper that returns only what is new, or an idempotent reducer.
# - `Command(update=..., goto=...)` writes to the state and chooses the next node. It doesn't cancel
#   an edge.
# - With `graph=Command.PARENT`, only the `update` reaches the parent.
#
# The parcel of exercise 7 was refunded and shipped in the same step. What if both nodes had written
# one key that has no reducer? Next: [09 · Parallel writes](09_parallel_writes.ipynb).
