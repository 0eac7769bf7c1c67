# %% [markdown] id="intro" minutes=80 teaches="Nodes read all and return changes; lost keys, branches and loops"
# # 02 · Partial updates
#
# A help desk's graph marks a ticket as urgent. Two steps later the ticket is not urgent, and there
# was no error. Where did the value go?
#
# In a drawing of a graph, each node's result seems to travel along the arrow to the next node. That
# is not true, and this mistake causes many lost values. By the end of this lesson you can:
#
# - say exactly what a node receives, and what happens to what it returns;
# - recognise the three ways in which a value is lost;
# - build branches and loops, and stop a loop that doesn't end.

# %% [markdown] id="shared-state"
# ## One state, shared by all
#
# There is one state, and the graph keeps it. For each node, three things happen:
#
# 1. The graph gives the node **all** of the current state.
# 2. The node returns **only what changes**: a *partial update*.
# 3. The graph stores those keys, and doesn't change the others.
#
# These nodes print what they receive. Compare what `assign` returns with what `reply` receives.

# %% id="desk"
from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class Ticket(TypedDict):
    text: str
    urgent: bool
    team: str
    reply: str


def triage(state: Ticket) -> dict:
    print("triage is given", state)
    return {"urgent": "down" in state["text"]}


def assign(state: Ticket) -> dict:
    print("assign is given", state)
    return {"team": "web" if "site" in state["text"] else "office"}  # "web" if so, else "office"


def reply(state: Ticket) -> dict:
    print("reply is given ", state)
    when = "now" if state["urgent"] else "this week"
    return {"reply": f"The {state['team']} team will look {when}."}


builder = StateGraph(Ticket)
builder.add_sequence([triage, assign, reply])
builder.add_edge(START, "triage")
desk = builder.compile()

timeline(trace(desk, {"text": "site down"}))

# %% [markdown] id="shared-state-figure" figure="shared_state"
# The nodes `triage`, `assign` and `reply` run in that order, and the edges between them carry no
# data. Each node reads all of one shared state, and returns one key to it: `urgent`, `team` and
# `reply`. The input's `text` stays in the state.

# %% [markdown] id="control-not-data"
# `assign` returned only `team`, but `reply` still received `urgent` and `text`. So **an edge
# carries no data**. It only says which node runs next. One node's output doesn't have to match the
# next node's input. A key only has to be written before it is read.
#
# This lesson builds many graphs whose nodes run in a row. The function `in_a_row` builds such a
# graph. (A function's `__name__` is its name as a string.) Below it is a first graph to read.


# %% id="in-a-row"
def in_a_row(schema, nodes):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


class Draft(TypedDict):
    title: str
    status: str
    edits: int


def write(state: Draft) -> dict:
    return {"status": "written", "edits": 1}


def skim(state: Draft) -> dict:
    return {}


def edit(state: Draft) -> dict:
    return {"edits": state["edits"] + 1}


draft_graph = in_a_row(Draft, [write, skim, edit])

# %% [markdown] exercise="guess_draft" kind="predict" title="What is left at the end?"
# `draft_graph` runs on `{"title": "Tides", "edits": 10}`. Write the whole final state as a dict,
# with every key that you think it has.

# %% starter
guess_draft = ...

# %% answer
guess_draft = {"title": "Tides", "status": "written", "edits": 2}

# %% check
predicted(trace(draft_graph, {"title": "Tides", "edits": 10}), guess_draft)

# %% [markdown] why
# No node wrote `title`, so it stayed. `write` replaced the 10 with 1. `skim` returned an empty
# update, which changes nothing and deletes nothing. Then `edit` read the 1 and wrote 2.

# %% [markdown] exercise="only_changes" kind="build" title="Return only what changes"
# Finish `settle`, the last of three nodes. The customer gets back the `price` minus the `fee`, but
# never less than 0. Set `refund` to that amount, and set `status` to `"settled"`.
#
# Return those two keys and no others. Returning the whole state would give the right values here.
# But it hides what a node does, and in later lessons it causes real bugs. In the check, `writes`
# lists the keys that a node should return.


# %% starter
class Refund(TypedDict):
    price: int
    opened: bool
    fee: int
    status: str
    refund: int


def assess(state: Refund) -> dict:
    return {"fee": 8 if state["opened"] else 0}


def approve(state: Refund) -> dict:
    return {"status": "approved"}


def settle(state: Refund) -> dict:
    raise NotImplementedError


refund_graph = in_a_row(Refund, [assess, approve, settle])


# %% answer
def settle(state: Refund) -> dict:
    return {"refund": max(0, state["price"] - state["fee"]), "status": "settled"}


# %% check points=1
case("`refund` is the price minus the fee")
opened = trace(refund_graph, {"price": 30, "opened": True})
expect(opened, {"refund": 22})
expect(trace(refund_graph, {"price": 45, "opened": False}), {"refund": 45})

case("`settle` works with any `fee`")
settle_alone = in_a_row(refund_graph.builder.state_schema, [settle])
run = trace(settle_alone, {"price": 4, "opened": True, "fee": 3, "status": "approved"})
expect(run, {"refund": 1})

case("`refund` is never less than 0")
cheap = trace(refund_graph, {"price": 7, "opened": True})
expect(cheap, {"refund": 0})
expect(trace(refund_graph, {"price": 8, "opened": True}), {"refund": 0})

case('`status` always ends as `"settled"`')
expect(opened, {"status": "settled"})
expect(cheap, {"status": "settled"})

case("`settle` returns its two keys and no others")
expect(opened, writes={"settle": ["refund", "status"]})
expect(cheap, writes={"settle": ["refund", "status"]})

# %% hidden
case("`refund` is the price minus the fee")
run = trace(refund_graph, {"price": 64, "opened": True})
expect(run, {"refund": 56})
expect(trace(refund_graph, {"price": 12, "opened": False}), {"refund": 12})

case("`refund` is never less than 0")
expect(trace(refund_graph, {"price": 5, "opened": True}), {"refund": 0})

case("`settle` returns its two keys and no others")
expect(run, writes={"settle": ["refund", "status"]})

# %% [markdown] hint
# `approve` doesn't return `fee`, and it doesn't need to. What does `settle` receive?

# %% [markdown] hint
# One dict can set both keys. `max(0, amount)` is never below 0.


# %% wrong fails="writes"
def settle(state: Refund) -> dict:
    return {**state, "refund": max(0, state["price"] - state["fee"]), "status": "settled"}


# %% wrong fails="key:refund"
def settle(state: Refund) -> dict:
    return {"refund": state["price"] - state["fee"], "status": "settled"}


# %% wrong fails="key:refund"
def settle(state: Refund) -> dict:
    fee = 8 if state["opened"] else 0
    return {"refund": max(0, state["price"] - fee), "status": "settled"}


# %% wrong fails="key:status"
def settle(state: Refund) -> dict:
    if state["price"] < state["fee"]:
        return {"refund": 0}
    return {"refund": state["price"] - state["fee"], "status": "settled"}


# %% right differs="Starts the update with a refund of 0, and increases it with an `if` instead of `max`. This form helps when an update has several conditions."
def settle(state: Refund) -> dict:
    update = {"status": "settled", "refund": 0}
    if state["price"] > state["fee"]:
        update["refund"] = state["price"] - state["fee"]
    return update


# %% [markdown] id="assigning"
# ## Missing value 1: it was never returned
#
# A node receives its own copy of the state's dict. Assigning to a key of that copy doesn't change
# the state. The graph stores only what the node **returns**. This is how the help desk lost its
# value. The node marks the ticket as urgent, but doesn't return that change:


# %% id="assigning-shown"
def escalate(state: Ticket) -> dict:
    state["urgent"] = True
    return {"team": "on-call"}


timeline(trace(in_a_row(Ticket, [escalate]), {"text": "site down", "urgent": False}))

# %% [markdown] exercise="lost_assignment" kind="repair" title="The loan that isn't counted"
# When a book is lent, `copies` should go down by 1 and `outcome` should be `"lent"`. With no copies
# left, `outcome` is `"waitlist"` and `copies` doesn't change. But in this library, the number of
# copies never goes down. Fix `lend`.


# %% starter fails="mutation"
class Shelf(TypedDict):
    copies: int
    outcome: str


def lend(state: Shelf) -> dict:
    if state["copies"] == 0:
        return {"outcome": "waitlist"}
    state["copies"] -= 1
    return {"outcome": "lent"}


loan_graph = in_a_row(Shelf, [lend])


# %% answer
def lend(state: Shelf) -> dict:
    if state["copies"] == 0:
        return {"outcome": "waitlist"}
    return {"outcome": "lent", "copies": state["copies"] - 1}


# %% check points=1
case("A loan subtracts 1 from `copies`")
run = trace(loan_graph, {"copies": 3})
expect(run, {"copies": 2})
expect(trace(loan_graph, {"copies": 10}), {"copies": 9})

case('After a loan, `outcome` is `"lent"`')
expect(run, {"outcome": "lent"})

case("The last copy can be lent")
expect(trace(loan_graph, {"copies": 1}), {"copies": 0, "outcome": "lent"})

case('With no copies left, `outcome` is `"waitlist"` and `copies` stays 0')
expect(trace(loan_graph, {"copies": 0}), {"copies": 0, "outcome": "waitlist"})

# %% hidden
case("A loan subtracts 1 from `copies`")
run = trace(loan_graph, {"copies": 7})
expect(run, {"copies": 6})

case('After a loan, `outcome` is `"lent"`')
expect(run, {"outcome": "lent"})

# %% [markdown] hint
# `-=` is an assignment too. Which keys does `lend` return when it lends a book?

# %% [markdown] hint
# Calculate the new number from `state["copies"]`, and put it in the returned dict with `outcome`.


# %% wrong fails="key:copies"
def lend(state: Shelf) -> dict:
    outcome = "lent" if state["copies"] else "waitlist"
    return {"outcome": outcome, "copies": state["copies"] - 1}


# %% wrong fails="key:copies"
def lend(state: Shelf) -> dict:
    if state["copies"] == 0:
        return {"outcome": "waitlist"}
    return {"outcome": "lent", "copies": state["copies"]}


# %% wrong fails="key:outcome"
def lend(state: Shelf) -> dict:
    left = max(0, state["copies"] - 1)
    return {"copies": left, "outcome": "lent" if left else "waitlist"}


# %% right differs="Passes, but only because it also returns `copies`. Assigning to `state` saves nothing and can mislead a reader, so use a local variable."
def lend(state: Shelf) -> dict:
    if state["copies"] == 0:
        return {"outcome": "waitlist"}
    state["copies"] -= 1
    return {"outcome": "lent", "copies": state["copies"]}


# %% right differs="Calculates the remaining copies first, then chooses the update in one expression. It also refuses a loan if `copies` is already below 0."
def lend(state: Shelf) -> dict:
    left = state["copies"] - 1
    return {"outcome": "waitlist"} if left < 0 else {"copies": left, "outcome": "lent"}


# %% [markdown] id="unknown-keys"
# ## Missing value 2: the schema has no such key
#
# If a node returns a key that is not in the schema, that key is dropped. There is no error and no
# warning. Keys must match exactly, so `Team` is not `team`. This node loses two of its three
# values:


# %% id="unknown-keys-shown"
def sloppy(state: Ticket) -> dict:
    return {"urgent": True, "Team": "web", "deadline": "noon"}


run = trace(in_a_row(Ticket, [sloppy]), {"text": "site down"})
print(run.state)  # what invoke would have returned
timeline(run)

# %% [markdown] exercise="dropped_keys" kind="repair" title="Two missing values"
# `review_graph` should end with the review's `stars` and its `mood`. For 1 star only, `follow_up`
# should be `True`. The mood is `"happy"` for 4 stars or more, else `"unhappy"`.
#
# The graph has two bugs, and they need different fixes. One is in a node, and one is in the schema.
# Fix both.


# %% starter fails="unknown-key"
class Review(TypedDict):
    text: str
    stars: int
    mood: str


def count_stars(state: Review) -> dict:
    return {"stars": state["text"].count("*")}


def read_mood(state: Review) -> dict:
    return {"Mood": "happy" if state["stars"] >= 4 else "unhappy"}


def flag(state: Review) -> dict:
    if state["stars"] == 1:
        return {"follow_up": True}
    return {}


review_graph = in_a_row(Review, [count_stars, read_mood, flag])


# %% answer
class Review(TypedDict):
    text: str
    stars: int
    mood: str
    follow_up: bool


def read_mood(state: Review) -> dict:
    return {"mood": "happy" if state["stars"] >= 4 else "unhappy"}


# %% check points=1
case("`stars` is the number of stars in the text")
five = trace(review_graph, {"text": "***** Lovely"})
one = trace(review_graph, {"text": "* It broke"})
expect(five, {"stars": 5})
expect(one, {"stars": 1})

case('`mood` is `"happy"` for 4 stars or more, else `"unhappy"`')
expect(five, {"mood": "happy"})
expect(one, {"mood": "unhappy"})
expect(trace(review_graph, {"text": "**** Good"}), {"mood": "happy"})
expect(trace(review_graph, {"text": "*** Fair"}), {"mood": "unhappy"})

case("A review with 1 star has `follow_up` set to `True`")
expect(one, {"follow_up": True})

case("No other review gets a follow-up")
followed_up = []
for text in ["No stars", "** Slow", "***** Lovely"]:
    run = trace(review_graph, {"text": text})
    expect(run)
    if run.state.get("follow_up"):
        followed_up.append(text)
expect_value("followed_up", followed_up, [])

# %% hidden
case("`stars` is the number of stars in the text")
four = trace(review_graph, {"text": "Works well ****"})
one = trace(review_graph, {"text": "Never came *"})
expect(four, {"stars": 4})
expect(one, {"stars": 1})

case('`mood` is `"happy"` for 4 stars or more, else `"unhappy"`')
expect(four, {"mood": "happy"})
expect(one, {"mood": "unhappy"})

case("A review with 1 star has `follow_up` set to `True`")
expect(one, {"follow_up": True})

case("No other review gets a follow-up")
run = trace(review_graph, {"text": "Too loud **"})
expect(run)
expect_value('bool(run.state.get("follow_up"))', bool(run.state.get("follow_up")), False)

# %% [markdown] hint
# List the keys that the nodes return. Compare each one with the keys of `Review`, letter by letter.

# %% [markdown] hint
# One of the bugs shows only for some reviews. To see both, trace a review with one star:
# `timeline(trace(review_graph, {"text": "* Bad"}))`.


# %% wrong fails="key:follow_up unknown-key"
class Review(TypedDict):
    text: str
    stars: int
    mood: str


# %% wrong fails="key:mood"
class Review(TypedDict):
    text: str
    stars: int
    mood: str
    Mood: str
    follow_up: bool


def read_mood(state: Review) -> dict:
    return {"Mood": "happy" if state["stars"] >= 4 else "unhappy"}


# %% wrong fails="value"
def flag(state: Review) -> dict:
    return {"follow_up": state["mood"] == "unhappy"}


# %% wrong fails="value"
def flag(state: Review) -> dict:
    return {"follow_up": state["stars"] <= 1}


# %% right differs="Always writes `follow_up`, as `True` or `False`. A later node can then read it without `.get`."
def flag(state: Review) -> dict:
    return {"follow_up": state["stars"] == 1}


# %% [markdown] id="unset-keys"
# ## Missing value 3: it is not set yet
#
# Declaring a key doesn't give it a value, not even `None`. The key is not in the dict until the
# input or a node writes it. A node that reads it too early gets a `KeyError`. Here `reply` runs
# before `assign`. `trace` keeps the error in `run.error` instead of raising it, so you can look at
# the failed step.

# %% id="unset-keys-shown"
run = trace(in_a_row(Ticket, [triage, reply, assign]), {"text": "site down"})
print(repr(run.error))
timeline(run)

# %% [markdown] id="two-cures"
# There are two fixes, for two different cases:
#
# - If the key is **required**, fix the order, so that the node that writes it runs first.
# - If the key is **optional**, read it with `state.get("key", fallback)`. That gives the fallback
#   when the key is missing.
#
# Don't use `.get` on a required key. It hides the error, and you get a wrong answer instead.

# %% [markdown] exercise="unset_keys" kind="repair" title="Required or optional?"
# `invoice_graph` should set `total` to the `subtotal` that `add_up` calculates, plus a tip. The
# input always has `prices`. It may have `tip`, which is any amount of 0 or more. Without one, the
# tip is 2.
#
# `add_tip` reads two keys that can be missing. Choose the right fix for each.


# %% starter fails="unset-key"
class Invoice(TypedDict):
    prices: list[int]
    tip: int
    subtotal: int
    total: int


def add_up(state: Invoice) -> dict:
    return {"subtotal": sum(state["prices"])}


def add_tip(state: Invoice) -> dict:
    return {"total": state["subtotal"] + state["tip"]}


invoice_graph = in_a_row(Invoice, [add_tip, add_up])


# %% answer
class Invoice(TypedDict):
    prices: list[int]
    tip: int
    subtotal: int
    total: int


def add_up(state: Invoice) -> dict:
    return {"subtotal": sum(state["prices"])}


def add_tip(state: Invoice) -> dict:
    return {"total": state["subtotal"] + state.get("tip", 2)}


invoice_graph = in_a_row(Invoice, [add_up, add_tip])

# %% check points=2
case("`total` is the subtotal plus the tip")
expect(trace(invoice_graph, {"prices": [10, 5], "tip": 3}), {"subtotal": 15, "total": 18})
expect(trace(invoice_graph, {"prices": [], "tip": 1}), {"subtotal": 0, "total": 1})

case("Without a `tip`, the tip is 2")
expect(trace(invoice_graph, {"prices": [10, 5]}), {"total": 17})

case("A tip of 0 is kept")
expect(trace(invoice_graph, {"prices": [10, 5], "tip": 0}), {"total": 15})

case("`add_tip` uses the `subtotal` that `add_up` calculates")
bill = {"prices": [10, 5], "subtotal": 100, "tip": 3}
tip_alone = in_a_row(invoice_graph.builder.state_schema, [add_tip])
expect(trace(tip_alone, bill), {"total": 103})
expect(trace(invoice_graph, bill), {"total": 18})

# %% hidden
case("`total` is the subtotal plus the tip")
expect(trace(invoice_graph, {"prices": [8, 1], "tip": 6}), {"subtotal": 9, "total": 15})

case("Without a `tip`, the tip is 2")
expect(trace(invoice_graph, {"prices": [40]}), {"total": 42})

case("A tip of 0 is kept")
expect(trace(invoice_graph, {"prices": [7, 7, 7], "tip": 0}), {"total": 21})

# %% [markdown] hint
# For each of the two keys, ask who writes it. Is it a node, or the caller? A caller may omit a key.

# %% [markdown] hint
# `subtotal` is required, so look at the order of the nodes. `tip` is optional, so it needs a
# fallback. A tip of 0 is valid, and the fallback must not replace it.


# %% wrong fails="key:total"
def add_tip(state: Invoice) -> dict:
    return {"total": state["subtotal"] + (state.get("tip") or 2)}


# %% wrong fails="key:total"
class Invoice(TypedDict):
    prices: list[int]
    tip: int
    subtotal: int
    total: int


def add_up(state: Invoice) -> dict:
    return {"subtotal": sum(state["prices"])}


def add_tip(state: Invoice) -> dict:
    return {"total": state.get("subtotal", 0) + state.get("tip", 2)}


invoice_graph = in_a_row(Invoice, [add_tip, add_up])


# %% wrong fails="key:total"
def add_tip(state: Invoice) -> dict:
    return {"total": sum(state["prices"]) + state.get("tip", 2)}


# %% wrong fails="key:total"
class Invoice(TypedDict):
    prices: list[int]
    tip: int
    subtotal: int
    total: int


def add_up(state: Invoice) -> dict:
    return {"subtotal": sum(state["prices"])}


def add_tip(state: Invoice) -> dict:
    return {"total": state.get("subtotal", sum(state["prices"])) + state.get("tip", 2)}


invoice_graph = in_a_row(Invoice, [add_tip, add_up])


# %% right differs="Passes, but gives `subtotal` a fallback that it should not need. With the nodes in the wrong order, you would get a wrong total instead of an error."
def add_tip(state: Invoice) -> dict:
    return {"total": state.get("subtotal", 0) + state.get("tip", 2)}


# %% right differs="Tests for `tip` with `in`, instead of `.get` with a fallback. It is longer and does the same: a tip of 0 stays 0."
def add_tip(state: Invoice) -> dict:
    tip = state["tip"] if "tip" in state else 2
    return {"total": state["subtotal"] + tip}


# %% [markdown] id="branches" new_sitting
# ## Branches
#
# A **conditional edge** chooses the next node from the state. You give it a *router*: a function
# that reads the state and returns a node's name, or `END`. A router is not a node. It runs just
# after its node, and sees that node's update.
#
# A router can't return an update, so it should only read the state. If it assigns to a key, that
# change is lost. If it changes a list inside the state, as `.append` does, that change can reach
# the result. Make every change in a node.
#
# `add_conditional_edges` takes the node to leave, the router, and a list of the possible
# destinations. The list is optional, but always write it. With the list, a misspelt name from the
# router raises an error. Without it, LangGraph only logs a warning, and the path ends early.


# %% id="branches-shown"
def rate(state: Ticket) -> dict:
    return {"urgent": "down" in state["text"]}


def page_on_call(state: Ticket) -> dict:
    return {"team": "on-call"}


def queue(state: Ticket) -> dict:
    return {"team": "office"}


def by_urgency(state: Ticket) -> str:
    return "page_on_call" if state["urgent"] else "queue"


builder = StateGraph(Ticket)
builder.add_node(rate)
builder.add_node(page_on_call)
builder.add_node(queue)
builder.add_edge(START, "rate")
builder.add_conditional_edges("rate", by_urgency, ["page_on_call", "queue"])
branching_desk = builder.compile()

outage = trace(branching_desk, {"text": "site down"})
request = trace(branching_desk, {"text": "new mouse"})
timeline(outage, request, step=2)  # Compare two runs, A and B, and open at step 2.

# %% [markdown] id="edge-and-router"
# ### A router doesn't replace a fixed edge
#
# An edge from `add_edge` is *fixed*: it is always followed, even if the same node also has a
# router. Here an urgent ticket should go only to `page_on_call`. But it also gets the reply for
# tickets that can wait:


# %% id="edge-and-router-shown"
def reply_later(state: Ticket) -> dict:
    return {"reply": "We will look this week."}


def page_or_reply(state: Ticket) -> str:
    return "page_on_call" if state["urgent"] else "reply_later"


both_builder = StateGraph(Ticket)
both_builder.add_node(rate)
both_builder.add_node(page_on_call)
both_builder.add_node(reply_later)
both_builder.add_edge(START, "rate")
both_builder.add_edge("rate", "reply_later")  # the bug
both_builder.add_conditional_edges("rate", page_or_reply, ["page_on_call", "reply_later"])

timeline(trace(both_builder.compile(), {"text": "site down"}))

# %% [markdown] id="claims"
# To fix it, remove the fixed edge, so that only the router decides. Delete the marked line, and run
# the cell again.
#
# The next exercise routes expense claims between these nodes.


# %% id="claim-nodes"
class Claim(TypedDict):
    items: list[int]
    amount: int
    decision: str


def total_claim(state: Claim) -> dict:
    return {"amount": sum(state["items"])}


def pay(state: Claim) -> dict:
    return {"decision": "paid"}


def ask_manager(state: Claim) -> dict:
    return {"decision": "waiting"}


# %% [markdown] exercise="route_claim" kind="build" title="Three routes"
# After `total_claim`, a claim takes one of three routes, depending on its `amount`:
#
# - 0: the run ends, with no `decision` at all;
# - up to and including 100: to `pay`;
# - more than 100: to `ask_manager`.
#
# Write the router, and add the conditional edge. In the check, `ABSENT` means "no such key".
# `without` names a bug that the run must not have: here, a route to a node that doesn't exist.


# %% starter
def by_amount(state: Claim) -> str:
    raise NotImplementedError


builder = StateGraph(Claim)
builder.add_node(total_claim)
builder.add_node(pay)
builder.add_node(ask_manager)
builder.add_edge(START, "total_claim")
# Add the conditional edge here.
claim_graph = builder.compile()


# %% answer
def by_amount(state: Claim) -> str:
    if state["amount"] == 0:
        return END
    return "pay" if state["amount"] <= 100 else "ask_manager"


builder = StateGraph(Claim)
builder.add_node(total_claim)
builder.add_node(pay)
builder.add_node(ask_manager)
builder.add_edge(START, "total_claim")
builder.add_conditional_edges("total_claim", by_amount, ["pay", "ask_manager", END])
claim_graph = builder.compile()

# %% check points=2
case("A claim of less than 100 goes to `pay`")
expect(trace(claim_graph, {"items": [20, 15]}), {"decision": "paid"})
expect(trace(claim_graph, {"items": [1]}), {"decision": "paid"})

case("A claim of more than 100 goes to `ask_manager`")
expect(trace(claim_graph, {"items": [90, 60]}), {"decision": "waiting"})
expect(trace(claim_graph, {"items": [101]}), {"decision": "waiting"})

case("A claim of exactly 100 goes to `pay`")
expect(trace(claim_graph, {"items": [60, 40]}), {"decision": "paid"})

case("A claim of 0 ends the run properly, with no `decision`")
expect(trace(claim_graph, {"items": []}), {"decision": ABSENT}, without=["unknown-route"])
expect(trace(claim_graph, {"items": [0, 0]}), {"decision": ABSENT})

# %% hidden
case("A claim of less than 100 goes to `pay`")
expect(trace(claim_graph, {"items": [99]}), {"decision": "paid"})

case("A claim of more than 100 goes to `ask_manager`")
expect(trace(claim_graph, {"items": [50, 50, 50]}), {"decision": "waiting"})

case("A claim of exactly 100 goes to `pay`")
expect(trace(claim_graph, {"items": [100]}), {"decision": "paid"})

case("A claim of 0 ends the run properly, with no `decision`")
expect(trace(claim_graph, {"items": [0]}), {"decision": ABSENT}, without=["unknown-route"])

# %% [markdown] hint
# A router returns a name, such as `"pay"`, and not a dict. To end the run it returns `END`, with
# no quotes.

# %% [markdown] hint
# Test for 0 first, because 0 is also "up to 100". If you list the destinations in
# `add_conditional_edges`, the list must include `END`.


# %% wrong fails="key:decision"
def by_amount(state: Claim) -> str:
    if state["amount"] == 0:
        return END
    return "pay" if state["amount"] < 100 else "ask_manager"


# %% wrong fails="unknown-route"
def by_amount(state: Claim) -> str:
    if state["amount"] == 0:
        return "END"
    return "pay" if state["amount"] <= 100 else "ask_manager"


# %% wrong fails="key:decision"
def by_amount(state: Claim) -> str:
    if not state["items"]:
        return END
    return "pay" if state["amount"] <= 100 else "ask_manager"


# %% right differs="The router returns a label such as `'large'`, and a dict maps each label to a node. So the router doesn't need to know the nodes' names."
def size_of_claim(state: Claim) -> str:
    if state["amount"] > 100:
        return "large"
    return "small" if state["amount"] else "empty"


builder = StateGraph(Claim)
for node in (total_claim, pay, ask_manager):
    builder.add_node(node)
builder.add_edge(START, "total_claim")
ways = {"large": "ask_manager", "small": "pay", "empty": END}
builder.add_conditional_edges("total_claim", size_of_claim, ways)
claim_graph = builder.compile()

# %% [markdown] id="loops"
# ## Loops
#
# A router may lead back to an earlier node, and that makes a loop. Agents work like this: they try,
# look at the result, and try again. A node's local variables are lost after each pass of the loop.
# So whatever the loop counts must be in the state.


# %% id="loops-shown"
class Kettle(TypedDict):
    degrees: int
    minutes: int


def heat(state: Kettle) -> dict:
    return {"degrees": state["degrees"] + 30, "minutes": state.get("minutes", 0) + 1}


def until_boiling(state: Kettle) -> str:
    return END if state["degrees"] >= 100 else "heat"


builder = StateGraph(Kettle)
builder.add_node(heat)
builder.add_edge(START, "heat")
builder.add_conditional_edges("heat", until_boiling, ["heat", END])
kettle = builder.compile()

timeline(trace(kettle, {"degrees": 20}))

# %% [markdown] exercise="guess_kettle" kind="predict" title="Already boiling"
# What is the final state when `kettle` runs on `{"degrees": 100}`?

# %% starter
guess_kettle = ...

# %% answer
guess_kettle = {"degrees": 130, "minutes": 1}

# %% check
predicted(trace(kettle, {"degrees": 100}), guess_kettle)

# %% [markdown] why
# The edge from `START` is fixed, so `heat` runs once before the router is first called.

# %% [markdown] id="test-first"
# To test *before* the first pass, put the router on `START` too, instead of the fixed edge. Now no
# node runs for water that is already boiling, so nothing sets `minutes`:

# %% id="test-first-shown"
builder = StateGraph(Kettle)
builder.add_node(heat)
builder.add_conditional_edges(START, until_boiling, ["heat", END])
builder.add_conditional_edges("heat", until_boiling, ["heat", END])

builder.compile().invoke({"degrees": 100})

# %% [markdown] id="recursion-limit"
# ### A loop that doesn't end
#
# LangGraph stops a run with a `GraphRecursionError` when its number of steps reaches the
# **recursion limit**, even if that step was the last one. So with a limit of 6, a run can finish
# only if it needs 5 steps or fewer. The default limit is about ten thousand steps. That takes a
# long time, and costs a lot if each step calls a model.
#
# Set your own limit in the *config*, a second dict that tells `invoke` or `trace` how to run. The
# course's checks use a limit of 25. This very cold kettle gets a limit of 6:

# %% id="recursion-limit-shown"
run = trace(kettle, {"degrees": -5000}, {"recursion_limit": 6})
print(type(run.error).__name__)  # the kind of error
timeline(run)

# %% [markdown] exercise="endless_retry" kind="repair" title="The retry that never stops"
# `dial_graph` calls a phone number. `answers_on` is the try on which somebody answers. The graph
# should stop as soon as it is `connected`, or else stop after 3 tries. In both cases, `tries` ends
# as the number of calls made.
#
# The recursion limit protects you from bugs. It is not the way to end a loop. Find out why this
# loop never ends by itself. When you have fixed that, you will see a second bug.


# %% starter fails="endless-loop"
class Call(TypedDict):
    answers_on: int
    tries: int
    connected: bool


def dial(state: Call) -> dict:
    tries = state.get("tries", 0) + 1
    return {"connected": tries == state["answers_on"]}


def try_again(state: Call) -> str:
    if state["connected"] or state.get("tries", 0) > 3:
        return END
    return "dial"


builder = StateGraph(Call)
builder.add_node(dial)
builder.add_edge(START, "dial")
builder.add_conditional_edges("dial", try_again, ["dial", END])
dial_graph = builder.compile()


# %% answer
def dial(state: Call) -> dict:
    tries = state.get("tries", 0) + 1
    return {"connected": tries == state["answers_on"], "tries": tries}


def try_again(state: Call) -> str:
    if state["connected"] or state["tries"] >= 3:
        return END
    return "dial"


# %% check points=2
case("The graph stops once it is connected, with its calls counted in `tries`")
expect(trace(dial_graph, {"answers_on": 2}), {"connected": True, "tries": 2})
expect(trace(dial_graph, {"answers_on": 1}), {"connected": True, "tries": 1})

case("If nobody answers, the graph stops after 3 tries")
expect(trace(dial_graph, {"answers_on": 9}), {"connected": False, "tries": 3})
expect(trace(dial_graph, {"answers_on": 4}), {"connected": False, "tries": 3})

case("The third try can still connect")
expect(trace(dial_graph, {"answers_on": 3}), {"connected": True, "tries": 3})

# %% hidden
case("If nobody answers, the graph stops after 3 tries")
expect(trace(dial_graph, {"answers_on": 5}), {"connected": False, "tries": 3})
expect(trace(dial_graph, {"answers_on": 40}), {"connected": False, "tries": 3})

# %% [markdown] hint
# `dial` calculates `tries` on each pass. Does that value ever reach the state?

# %% [markdown] hint
# When the loop does end, count its calls. The router sees the `tries` that `dial` has just written.
# What is it after the third call?


# %% wrong fails="key:tries"
def try_again(state: Call) -> str:
    if state["connected"] or state["tries"] > 3:
        return END
    return "dial"


# %% wrong fails="key:connected"
def dial(state: Call) -> dict:
    tries = state.get("tries", 0) + 1
    if tries == 3:
        return {"connected": False, "tries": tries}
    return {"connected": tries == state["answers_on"], "tries": tries}


# %% right differs="The router tests when to continue, instead of when to stop. The rule is the same."
def try_again(state: Call) -> str:
    return "dial" if not state["connected"] and state["tries"] < 3 else END


# %% [markdown] id="checklist"
# ## Three questions for every key
#
# From outside, all nodes look the same: they take the state, and return a dict. They depend on each
# other only through keys. Before you build a graph, ask about each key:
#
# 1. **Who writes it?** Is it in the schema, and returned under exactly that name?
# 2. **Who reads it?** On every path to that reader, has it been written by then?
# 3. **How is it merged** when it is written again, or by two nodes at once? So far, a write has
#    always replaced the old value. The next lesson gives you a choice.
#
# `audit` reads a graph's code without running it, and answers these questions for each key.

# %% id="audit-shown"
from statelab import audit

audit(branching_desk)

# %% [markdown] id="photo-keys"
# ## Designing a loop, step by step
#
# Here is a worked example. A mail program halves a photo's `size` until it is at most `max_size`,
# but no more than 3 times. `max_size` is 100 if the input omits it. At the end, `halvings` says how
# often the photo was halved, which may be 0. `outcome` is `"sent"` or `"too large"`.
#
# **1. List the keys.** Include the inputs, the results, and whatever the loop counts.
#
# | Key | Who writes it? | Who reads it? |
# |---|---|---|
# | `size` | the input, then each pass | each pass, and the router |
# | `max_size` | the input, but not always | the router, with `.get` |
# | `halvings` | each pass | each pass, the router, and the caller |
# | `outcome` | a node after the loop | the caller |
#
# **2. Write the nodes.** The loop's node does only one pass. It doesn't decide whether to repeat.
# You can test it before there is a graph.


# %% id="photo-nodes"
class Photo(TypedDict):
    size: int
    max_size: int
    halvings: int
    outcome: str


def halve_photo(state: Photo) -> dict:
    return {"size": state["size"] // 2, "halvings": state.get("halvings", 0) + 1}


def send_photo(state: Photo) -> dict:
    return {"outcome": "sent"}


def refuse_photo(state: Photo) -> dict:
    return {"outcome": "too large"}


halve_photo({"size": 300})

# %% [markdown] id="photo-router"
# **3. Write the router,** with one `if` for each reason to stop. It tests the size first, so a
# photo that fits after the third pass is still sent. A small photo needs no pass, so the router
# must also run before the first one.
#
# **4. Try each way in which the loop can end:** it succeeds, it reaches its limit, or it makes no
# pass. Which key is missing from the last result?


# %% id="photo-first-try"
def by_size(state: Photo) -> str:
    if state["size"] <= state.get("max_size", 100):
        return "send_photo"
    if state.get("halvings", 0) >= 3:
        return "refuse_photo"
    return "halve_photo"


photo_routes = ["halve_photo", "send_photo", "refuse_photo"]

photo_builder = StateGraph(Photo)
photo_builder.add_node(halve_photo)
photo_builder.add_node(send_photo)
photo_builder.add_node(refuse_photo)
photo_builder.add_conditional_edges(START, by_size, photo_routes)
photo_builder.add_conditional_edges("halve_photo", by_size, photo_routes)
photo_draft = photo_builder.compile()

print(photo_draft.invoke({"size": 800}))
print(photo_draft.invoke({"size": 5000}))
print(photo_draft.invoke({"size": 80}))

# %% [markdown] id="photo-fix"
# **5. Fix the path that misses a key.** The small photo has no `halvings`. Only `halve_photo`
# writes that key, and it never ran. `.get` gives a fallback to the reader, but stores nothing. The
# router can't write the key either. So add a node that runs on every path:


# %% id="photo-fixed"
def open_photo(state: Photo) -> dict:
    return {"halvings": 0}


fixed_builder = StateGraph(Photo)
fixed_builder.add_node(open_photo)
fixed_builder.add_node(halve_photo)
fixed_builder.add_node(send_photo)
fixed_builder.add_node(refuse_photo)
fixed_builder.add_edge(START, "open_photo")
fixed_builder.add_conditional_edges("open_photo", by_size, photo_routes)
fixed_builder.add_conditional_edges("halve_photo", by_size, photo_routes)
photo_graph = fixed_builder.compile()

print(photo_graph.invoke({"size": 80}))
timeline(trace(photo_graph, {"size": 300}))

# %% [markdown] exercise="savings" kind="design" title="Design a loop"
# Build all of `savings_graph` yourself. Its input has a `balance` and a `goal`. It may also have a
# monthly `deposit`, which is 50 if the input omits it.
#
# - Each pass of the loop is one month, and adds the deposit to `balance`. Make the loop with edges,
#   not with Python's `for` or `while`, so that every month is a separate step.
# - The loop stops when `balance` has reached `goal`, or after 6 months, whichever is first.
# - If the goal is reached from the start, no month passes.
# - At the end, `months` is the number of months that passed, which may be 0. `reached` says whether
#   the goal was reached: `True` or `False`.
#
# You choose the nodes and their names. A run must take fewer than 25 steps, the checks' limit. Work
# in the same order as the example above, and think most about the run in which no month passes.

# %% starter
# Write the schema, the nodes and the router, then build the graph.

savings_graph = None


# %% answer
class Savings(TypedDict):
    balance: int
    goal: int
    deposit: int
    months: int
    reached: bool


def open_account(state: Savings) -> dict:
    return {"months": 0}


def save_a_month(state: Savings) -> dict:
    return {"balance": state["balance"] + state.get("deposit", 50), "months": state["months"] + 1}


def close_account(state: Savings) -> dict:
    return {"reached": state["balance"] >= state["goal"]}


def keep_saving(state: Savings) -> str:
    if state["balance"] >= state["goal"] or state["months"] >= 6:
        return "close_account"
    return "save_a_month"


builder = StateGraph(Savings)
builder.add_node(open_account)
builder.add_node(save_a_month)
builder.add_node(close_account)
builder.add_edge(START, "open_account")
builder.add_conditional_edges("open_account", keep_saving, ["save_a_month", "close_account"])
builder.add_conditional_edges("save_a_month", keep_saving, ["save_a_month", "close_account"])
savings_graph = builder.compile()

# %% check points=3
case("Each month adds the deposit and is counted, until the goal is reached")
short = trace(savings_graph, {"balance": 100, "goal": 341, "deposit": 120})
expect(short, {"balance": 460, "months": 3})

case("The loop stops after 6 months")
run = trace(savings_graph, {"balance": 0, "goal": 5000, "deposit": 10})
expect(run, {"balance": 60, "months": 6})

case("Every month is a step of its own")
expect_value("min(len(run.visited), 6)", min(len(run.visited), 6), 6)  # at least 6 steps

case("`reached` says whether the goal was reached")
expect(short, {"reached": True})
expect(run, {"reached": False})

case("Without a `deposit`, a month adds 50")
expect(trace(savings_graph, {"balance": 0, "goal": 30}), {"balance": 50})

case("A balance equal to the goal has reached it")
run = trace(savings_graph, {"balance": 10, "goal": 110})
expect(run, {"months": 2, "reached": True})

case("A goal can still be reached in the sixth month")
expect(trace(savings_graph, {"balance": 0, "goal": 290}), {"months": 6, "reached": True})

case("If the goal is reached from the start, `months` is 0 and `reached` is `True`")
run = trace(savings_graph, {"balance": 500, "goal": 300})
expect(run, {"balance": 500, "months": 0, "reached": True})
expect(trace(savings_graph, {"balance": 0, "goal": 0}), {"months": 0, "reached": True})

case("With a deposit of 0, the months pass and nothing is added")
run = trace(savings_graph, {"balance": 20, "goal": 21, "deposit": 0})
expect(run, {"balance": 20, "months": 6, "reached": False})

# %% hidden
case("Each month adds the deposit and is counted, until the goal is reached")
short = trace(savings_graph, {"balance": 5, "goal": 100, "deposit": 30})
expect(short, {"balance": 125, "months": 4})

case("The loop stops after 6 months")
run = trace(savings_graph, {"balance": 40, "goal": 900})
expect(run, {"balance": 340, "months": 6})

case("`reached` says whether the goal was reached")
expect(short, {"reached": True})
expect(run, {"reached": False})

case("If the goal is reached from the start, `months` is 0 and `reached` is `True`")
run = trace(savings_graph, {"balance": 300, "goal": 300})
expect(run, {"balance": 300, "months": 0, "reached": True})

# %% [markdown] hint
# `months` and `reached` must be set even if the loop's node never runs. So who writes them?

# %% [markdown] hint
# One design has three nodes. The first sets `months` to 0, the second handles one month, and the
# third sets `reached` at the end.

# %% [markdown] hint
# Two conditional edges can use the same router. After the first node, it decides whether to save at
# all. After each month, it decides whether to continue.


# %% wrong fails="key:months"
def keep_saving(state: Savings) -> str:
    if state["months"] == 0:  # as if a fixed edge led into the loop
        return "save_a_month"
    if state["balance"] >= state["goal"] or state["months"] >= 6:
        return "close_account"
    return "save_a_month"


# %% wrong fails="endless-loop"
def keep_saving(state: Savings) -> str:
    return "close_account" if state["balance"] >= state["goal"] else "save_a_month"


# %% wrong fails="key:reached"
def close_account(state: Savings) -> dict:
    return {"reached": state["months"] < 6}


# %% wrong fails="key:balance"
def save_a_month(state: Savings) -> dict:
    deposit = state.get("deposit") or 50
    return {"balance": state["balance"] + deposit, "months": state["months"] + 1}


# %% wrong fails="value"
def save_a_month(state: Savings) -> dict:
    balance, months = state["balance"], 0
    while balance < state["goal"] and months < 6:
        balance, months = balance + state.get("deposit", 50), months + 1
    return {"balance": balance, "months": months}


# %% right differs="One node, `look`, tests the goal at the start and after each month. It needs only one conditional edge, but each month takes two steps."
class Plan(TypedDict):
    balance: int
    goal: int
    deposit: int
    months: int
    reached: bool


def look(state: Plan) -> dict:
    return {"months": state.get("months", 0), "reached": state["balance"] >= state["goal"]}


def month(state: Plan) -> dict:
    return {"balance": state["balance"] + state.get("deposit", 50), "months": state["months"] + 1}


builder = StateGraph(Plan).add_node(look).add_node(month)
builder.add_edge(START, "look").add_edge("month", "look")
builder.add_conditional_edges(
    "look", lambda s: END if s["reached"] or s["months"] == 6 else "month"
)
savings_graph = builder.compile()

# %% [markdown] id="recap"
# ## Recap
#
# - A node receives the whole state, and returns only its changes. An edge says what runs next, and
#   carries no data.
# - A value is missing when it is **not returned**, is returned under a **key that is not in the
#   schema**, or is **read before it is set**. Only the last of these raises an error.
# - A router reads the state and names the next node. A fixed edge from the same node is followed
#   too.
# - A loop needs a value in the state that changes until the loop ends. Test the run with no pass
#   too.
# - For each key, ask who writes it, who reads it, and how it is merged.
#
# So far, each write has replaced the one before. Next: [03 · Reducers](03_reducers.ipynb), for keys
# that should keep their earlier values.
