# %% [markdown] id="intro" minutes=90 teaches="From a symptom to its cause with the timeline; then your own graph"
# # 13 · Debugging clinic
#
# Until now, the heading above each bug told you its cause. At work, you get only a message: "The
# bot is doing something strange. Can you look at it?"
#
# Here are twelve such bug reports. They need nothing new about LangGraph. No case depends on
# another, so you can do them in any order. By the end of this lesson you can:
#
# - go from a symptom to the step that caused it, without guessing;
# - tell a real fix from a change that only hides the symptom;
# - examine a graph of your own, and send a run to a colleague.

# %% [markdown] id="method"
# ## A method
#
# 1. **Reproduce** the bug, with `trace` and the input from the report.
# 2. **Name** what is wrong: a key's value, or the nodes that ran.
# 3. **Find the first step** where it is wrong. A key's *history* link lists its writes.
# 4. **Read that step from left to right.** If *Before* is wrong, look at an earlier step. If
#    *Before* is right but the *write* is wrong, look at this node. If only *After* is wrong, look
#    at the reducer.
# 5. **Fix the cause.** Then try an input that the report didn't mention.
#
# Let's do one together. A timeline usually shows the mistakes that it recognises. These are called
# *findings*. Here `findings=False` hides them, so that you find the cause yourself.
#
# > When we refuse a loan, the letter never says why.

# %% id="tools"
import operator
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

from IPython.display import display
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Command, Overwrite, interrupt
from pydantic import BaseModel, ValidationError

from statelab import Run, audit
from statelab.chat import ScriptedChatModel


def lined_up(schema, nodes):
    """A builder with these nodes in sequence, not yet compiled."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder


def thread(name: str) -> dict:
    return {"configurable": {"thread_id": name}}


# %% id="worked-case"
class Loan(TypedDict):
    income: int
    limit: int
    reason: str
    letter: str


def assess(state: Loan) -> dict:
    return {"limit": state["income"] // 4}


def decide(state: Loan) -> str:
    if state["limit"] >= 5000:
        return END
    state["reason"] = "income too low"
    return "decline"


def decline(state: Loan) -> dict:
    return {"letter": f"Declined: {state.get('reason', 'no reason given')}"}


builder = lined_up(Loan, [assess]).add_node(decline)  # add_node returns the builder
builder.add_conditional_edges("assess", decide, ["decline", END])
loan_graph = builder.compile()
loan_run = trace(loan_graph, {"income": 12000})
timeline(loan_run, findings=False)

# %% [markdown] id="worked-reasoning"
# Go to the last step. `letter` is wrong, and `decline` wrote it there. But `reason` is still *not
# set*, so the bug is not in `decline`. It is earlier.
#
# No step wrote `reason` at all. Which function was meant to write it? Now read the code, with that
# question in mind. When you have an answer, compare it with the finding:

# %% id="worked-finding"
for finding in loan_run.findings:
    print(finding.message)

# %% [markdown] id="warm-up"
# The fix is to write `reason` in a node, such as `assess`. Then `decide` only chooses the next
# node.
#
# When you debug, you compare what you expected with what happened. So first practise predicting a
# result.
#
# > Customers should get three updates on their repair. They say that some are missing.


# %% id="updates"
def received(state: MessagesState) -> dict:
    return {"messages": [AIMessage("Received", id="job-7")]}


def quoted(state: MessagesState) -> dict:
    return {"messages": [AIMessage("Quoted")]}


def mended(state: MessagesState) -> dict:
    return {"messages": [AIMessage("Mended", id="job-7")]}


updates_graph = lined_up(MessagesState, [received, quoted, mended]).compile()

# %% [markdown] exercise="guess_updates" kind="predict" title="What does the customer see?"
# What is the final state when `updates_graph` runs on `{"messages": []}`? Write each message as
# `("ai", "its text")`.

# %% starter
guess_updates = {"messages": ...}

# %% answer
guess_updates = {"messages": [("ai", "Mended"), ("ai", "Quoted")]}

# %% check
predicted(trace(updates_graph, {"messages": []}), guess_updates)

# %% [markdown] why
# The job's number was used as the id of two messages. When `add_messages` gets an id that it
# already has, it replaces that message. So "Mended" replaced "Received", in the same position. Each
# write had the right text, but *After* was wrong.

# %% [markdown] id="generators"
# ## Lists and generators
#
# Other people's code may use Python that you haven't met. Here is one common example.
#
# With square brackets, `[n * n for n in numbers]` runs its loop immediately and makes a list. With
# parentheses, the same code makes a **generator**. A generator is an object that runs the loop
# later, one item at a time, when something asks for the items. It gives each item only once.

# %% id="generators-shown"
squares_list = [n * n for n in [1, 2, 3]]
squares_generator = (n * n for n in [1, 2, 3])

print(squares_list, type(squares_generator))
print(sum(squares_generator))  # the loop runs now
print(sum(squares_generator))  # no items are left

# %% [markdown] id="waiting-room"
# ## Nine bug reports
#
# Each case's cell ends by showing the reported run. **Run it, and study the timeline before you run
# the check**, because the check may tell you the cause. You may change anything in the cell. But
# keep the names of the graph, of its nodes, and of the keys that the report mentions.
#
# Each of these nine has **two** bugs, and one may hide the other. Hiding a symptom is not enough:
# the fixed graph must have no findings left. To see the findings, remove `findings=False`.

# %% [markdown] exercise="blank_slip" kind="repair" title="The gift note never arrives"
# > People type a note in the order form, but the packing `slip` says "(no note)". It should say
# > that only when the form has no note. I have looked at `gift_graph` for an hour, and there is no
# > error.


# %% starter fails="unknown-key"
class Gift(TypedDict):
    form: dict
    address: str
    gift_message: str
    slip: str


class Label(TypedDict):
    address: str


def read_form(state: Gift) -> dict:
    return {"address": state["form"]["to"], "gift_note": state["form"].get("note", "")}


def print_slip(state: Label) -> dict:
    return {"slip": f"{state['address']}: {state.get('gift_message') or '(no note)'}"}


gift_graph = lined_up(Gift, [read_form, print_slip]).compile()
timeline(trace(gift_graph, {"form": {"to": "4 Mill Lane", "note": "Enjoy!"}}), findings=False)


# %% answer
def read_form(state: Gift) -> dict:
    return {"address": state["form"]["to"], "gift_message": state["form"].get("note", "")}


def print_slip(state: Gift) -> dict:
    return {"slip": f"{state['address']}: {state.get('gift_message') or '(no note)'}"}


# %% check points=2
case("The slip has the address and the note from the form")
with_note = trace(gift_graph, {"form": {"to": "4 Mill Lane", "note": "Enjoy!"}})
expect(with_note, {"slip": "4 Mill Lane: Enjoy!"})
run = trace(gift_graph, {"form": {"to": "7 Park Road", "note": "Get well soon"}})
expect(run, {"slip": "7 Park Road: Get well soon"})

case("The slip says `(no note)` when the form has none")
no_note = trace(gift_graph, {"form": {"to": "2 High St"}})
expect(no_note, {"slip": "2 High St: (no note)"})

case("The graph has no findings left")
for run in [with_note, no_note]:
    expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("The slip has the address and the note from the form")
run = trace(gift_graph, {"form": {"to": "Flat 2", "note": "Hi"}})
expect(run, {"slip": "Flat 2: Hi"})

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

case("The slip says `(no note)` when the form has none")
expect(trace(gift_graph, {"form": {"to": "9 Quay St"}}), {"slip": "9 Quay St: (no note)"})

# %% [markdown] hint
# Follow the note through the timeline. Is it in the state after step 1?

# %% [markdown] hint
# When the state has the note, does `print_slip` get it? What decides which keys a node gets?


# %% wrong fails="key:slip"
def print_slip(state: Label) -> dict:
    return {"slip": f"{state['address']}: {state.get('gift_message') or '(no note)'}"}


# %% wrong fails="error:KeyError"
def print_slip(state: Gift) -> dict:
    return {"slip": f"{state['address']}: {state['form']['note']}"}


# %% wrong fails="unknown-key"
def read_form(state: Gift) -> dict:
    return {"address": state["form"]["to"], "gift_note": state["form"].get("note", "")}


def print_slip(state: Gift) -> dict:
    return {"slip": f"{state['address']}: {state['form'].get('note') or '(no note)'}"}


# %% right differs="Adds `gift_message` to `Label`, instead of giving `print_slip` the whole `Gift`. The node still sees only the keys that it needs."
class Gift(TypedDict):
    form: dict
    address: str
    gift_message: str
    slip: str


class Label(TypedDict):
    gift_message: str
    address: str


def read_form(state: Gift) -> dict:
    return {"address": state["form"]["to"], "gift_message": state["form"].get("note", "")}


def print_slip(state: Label) -> dict:
    return {"slip": f"{state['address']}: {state.get('gift_message') or '(no note)'}"}


gift_graph = lined_up(Gift, [read_form, print_slip]).compile()
timeline(trace(gift_graph, {"form": {"to": "4 Mill Lane", "note": "Enjoy!"}}), findings=False)


# %% [markdown] exercise="forgetful_tutor" kind="repair" title="The tutor forgets what I said"
# > When a student asks a second question, the tutor behaves as if it were the first. We do pass a
# > thread id! `messages` should hold the whole conversation. Note that a student can correct a
# > message: our app then sends it again with the same id. `new_tutor()` makes the graph.

# %% starter fails="no-checkpointer"
tutor_model = ScriptedChatModel(lambda messages: f"We began with: {messages[0].text}")


class Tutoring(TypedDict):
    messages: list


def teach(state: Tutoring) -> dict:
    return {"messages": [tutor_model.invoke(state["messages"])]}


def new_tutor():
    return lined_up(Tutoring, [teach]).compile()


tutor = new_tutor()
turns = [{"messages": [HumanMessage(text)]} for text in ["Fractions?", "An example?"]]
timeline([trace(tutor, turn, thread("student-1")) for turn in turns], findings=False)


# %% answer
class Tutoring(TypedDict):
    messages: Annotated[list, add_messages]


def new_tutor():
    return lined_up(Tutoring, [teach]).compile(checkpointer=InMemorySaver())


# %% check points=2
case("`messages` holds the whole conversation")
from uuid import uuid4

graph = new_tutor()
student = thread(str(uuid4()))  # a thread that nobody has used
expect(trace(graph, {"messages": [HumanMessage("Angles?", id="q1")]}, student))
run = trace(graph, {"messages": [HumanMessage("Why?")]}, student)
expect(run, {"messages": [("human", "Angles?"), ..., ("human", "Why?"), ...]})

case("The tutor's second reply shows that it knows the first question")
reply = ("ai", "We began with: Angles?")
expect(run, {"messages": [("human", "Angles?"), reply, ("human", "Why?"), reply]})

case("A corrected message replaces the old one")
run = trace(graph, {"messages": [HumanMessage("Areas?", id="q1")]}, student)
expect(run, {"messages": [("human", "Areas?"), reply, ("human", "Why?"), reply, ...]})

case("Each thread has a conversation of its own")
other = trace(graph, {"messages": [HumanMessage("Primes?")]}, thread(str(uuid4())))
expect(other, {"messages": [("human", "Primes?"), ("ai", "We began with: Primes?")]})

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("`messages` holds the whole conversation")
student = thread(str(uuid4()))
expect(trace(graph, {"messages": [HumanMessage("Roots?")]}, student))
run = trace(graph, {"messages": [HumanMessage("Hwo?", id="q2")]}, student)
expect(run, {"messages": [("human", "Roots?"), ..., ("human", "Hwo?"), ...]})

case("The tutor's second reply shows that it knows the first question")
reply = ("ai", "We began with: Roots?")
expect(run, {"messages": [("human", "Roots?"), reply, ("human", "Hwo?"), reply]})

case("A corrected message replaces the old one")
run = trace(graph, {"messages": [HumanMessage("How?", id="q2")]}, student)
expect(run, {"messages": [("human", "Roots?"), reply, ("human", "How?"), reply, ...]})

# %% [markdown] hint
# Look in two places: at *Before* when the second turn begins, and at *After* in the first turn's
# step 1.

# %% [markdown] hint
# Something must keep the state between turns. And within a turn, the question must stay when the
# answer is written. That merge must also handle message ids.


# %% wrong fails="lost-history"
class Tutoring(TypedDict):
    messages: list


# %% wrong fails="key:messages"
class Tutoring(TypedDict):
    messages: Annotated[list, operator.add]


# %% wrong fails="key:messages"
def teach(state: Tutoring) -> dict:
    return {"messages": [tutor_model.invoke(state["messages"][-1:])]}


# %% right differs="Inherits from `MessagesState`, whose `messages` already has `add_messages`. Other keys can replace `pass` later."
class Tutoring(MessagesState):
    pass


# %% right differs="Uses `MessagesState` as it is, and one saver for all the graphs that `new_tutor` makes. So a new graph continues the threads of an earlier one."
tutor_saver = InMemorySaver()
tutor_model = ScriptedChatModel(lambda messages: f"We began with: {messages[0].text}")


def teach(state: MessagesState) -> dict:
    return {"messages": [tutor_model.invoke(state["messages"])]}


def new_tutor():
    return lined_up(MessagesState, [teach]).compile(checkpointer=tutor_saver)


# %% [markdown] exercise="long_tracking" kind="repair" title="This parcel was collected four times"
# > The tracking page shows the `scans` from `parcel_graph`, and many are repeated. It should have
# > the scans that we pass in, then one each for collected, cleared and delivered. Don't just remove
# > all duplicates: a parcel really can be scanned twice at one place.


# %% starter fails="subgraph-echo resent-values mutation"
class Parcel(TypedDict):
    scans: Annotated[list[str], operator.add]


def collect(state: Parcel) -> dict:
    return {"scans": ["collected"]}


def clear(state: Parcel) -> dict:
    return {"scans": ["cleared"]}


def deliver(state: Parcel) -> dict:
    scans = state["scans"]
    scans.append("delivered")
    return {"scans": scans}


customs = lined_up(Parcel, [clear]).compile()
builder = lined_up(Parcel, [collect]).add_node("customs", customs).add_node(deliver)
builder.add_edge("collect", "customs")
builder.add_edge("customs", "deliver")
parcel_graph = builder.compile()
timeline(trace(parcel_graph, {"scans": []}), findings=False)


# %% answer
class Parcel(TypedDict):
    scans: Annotated[list[str], operator.add]


def collect(state: Parcel) -> dict:
    return {"scans": ["collected"]}


def clear(state: Parcel) -> dict:
    return {"scans": ["cleared"]}


def deliver(state: Parcel) -> dict:
    return {"scans": ["delivered"]}


def call_customs(state: Parcel) -> dict:
    return {"scans": customs.invoke({"scans": []})["scans"]}


customs = lined_up(Parcel, [clear]).compile()
builder = lined_up(Parcel, [collect]).add_node("customs", call_customs).add_node(deliver)
builder.add_edge("collect", "customs")
builder.add_edge("customs", "deliver")
parcel_graph = builder.compile()
timeline(trace(parcel_graph, {"scans": []}), findings=False)

# %% check points=2
case("A parcel is collected, cleared and delivered, once each")
journey = ["collected", "cleared", "delivered"]
expect(trace(parcel_graph, {"scans": []}), {"scans": journey})

case("The scans that are passed in come first, in order, and only the three new ones follow")
run = trace(parcel_graph, {"scans": ["shop", "depot"]})
expect(run, {"scans": ["shop", "depot"] + journey})
run = trace(parcel_graph, {"scans": ["depot", "shop"]})
expect(run, {"scans": ["depot", "shop"] + journey})

case("A scan that really happened twice is listed twice")
run = trace(parcel_graph, {"scans": ["hub", "hub"]})
expect(run, {"scans": ["hub", "hub"] + journey})
run = trace(parcel_graph, {"scans": ["collected", "cleared", "delivered"]})
expect(run, {"scans": journey + journey})

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("The scans that are passed in come first, in order, and only the three new ones follow")
expect(trace(parcel_graph, {"scans": ["locker"]}), {"scans": ["locker"] + journey})

case("A scan that really happened twice is listed twice")
run = trace(parcel_graph, {"scans": ["depot", "depot", "collected"]})
expect(run, {"scans": ["depot", "depot", "collected"] + journey})

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

# %% [markdown] hint
# Open the history of `scans`. Which writes hold more than one scan?

# %% [markdown] hint
# You can see one bug in a node's code. For the other, compare what `clear` wrote inside `customs`
# with what `customs` returned. Lesson 08 has the fixes.


# %% wrong fails="key:scans"
class Parcel(TypedDict):
    scans: Annotated[list[str], lambda old, new: list(dict.fromkeys(old + new))]


def collect(state: Parcel) -> dict:
    return {"scans": ["collected"]}


def clear(state: Parcel) -> dict:
    return {"scans": ["cleared"]}


def deliver(state: Parcel) -> dict:
    scans = state["scans"]
    scans.append("delivered")
    return {"scans": scans}


customs = lined_up(Parcel, [clear]).compile()
builder = lined_up(Parcel, [collect]).add_node("customs", customs).add_node(deliver)
builder.add_edge("collect", "customs")
builder.add_edge("customs", "deliver")
parcel_graph = builder.compile()
timeline(trace(parcel_graph, {"scans": []}), findings=False)


# %% wrong fails="subgraph-echo"
class Parcel(TypedDict):
    scans: Annotated[list[str], operator.add]


def collect(state: Parcel) -> dict:
    return {"scans": ["collected"]}


def clear(state: Parcel) -> dict:
    return {"scans": ["cleared"]}


def deliver(state: Parcel) -> dict:
    return {"scans": ["delivered"]}


customs = lined_up(Parcel, [clear]).compile()
builder = lined_up(Parcel, [collect]).add_node("customs", customs).add_node(deliver)
builder.add_edge("collect", "customs")
builder.add_edge("customs", "deliver")
parcel_graph = builder.compile()
timeline(trace(parcel_graph, {"scans": []}), findings=False)


# %% wrong fails="mutation"
class Parcel(TypedDict):
    scans: Annotated[list[str], operator.add]


def collect(state: Parcel) -> dict:
    return {"scans": ["collected"]}


def clear(state: Parcel) -> dict:
    return {"scans": ["cleared"]}


def deliver(state: Parcel) -> dict:
    state["scans"].append("delivered")
    return {}


def call_customs(state: Parcel) -> dict:
    return {"scans": customs.invoke({"scans": []})["scans"]}


customs = lined_up(Parcel, [clear]).compile()
builder = lined_up(Parcel, [collect]).add_node("customs", call_customs).add_node(deliver)
builder.add_edge("collect", "customs")
builder.add_edge("customs", "deliver")
parcel_graph = builder.compile()
timeline(trace(parcel_graph, {"scans": []}), findings=False)


# %% right differs="Gives the subgraph all the scans so far, and removes them from its result. Choose it when the subgraph needs to read the earlier scans."
class Parcel(TypedDict):
    scans: Annotated[list[str], operator.add]


def collect(state: Parcel) -> dict:
    return {"scans": ["collected"]}


def clear(state: Parcel) -> dict:
    return {"scans": ["cleared"]}


def deliver(state: Parcel) -> dict:
    return {"scans": ["delivered"]}


def call_customs(state: Parcel) -> dict:
    return {"scans": customs.invoke(state)["scans"][len(state["scans"]) :]}


customs = lined_up(Parcel, [clear]).compile()
builder = lined_up(Parcel, [collect]).add_node("customs", call_customs).add_node(deliver)
builder.add_edge("collect", "customs")
builder.add_edge("customs", "deliver")
parcel_graph = builder.compile()
timeline(trace(parcel_graph, {"scans": []}), findings=False)

# %% [markdown] equivalent
# - `drop-key call_customs.scans (2)`: the subgraph starts with no scans either way.

# %% [markdown] exercise="angry_members" kind="repair" title="I cancelled, and you charged me"
# > We have two complaints about `gym_graph`. First, when a member has cancelled, we close the
# > account, but we also charge them. Second, it crashes for anyone whose card expires soon
# > (`card_months` is 1 or less). They should be charged and then reminded. Everyone else should
# > only be charged. `actions` lists what was done.


# %% starter fails="goto-and-edge"
class Member(TypedDict):
    cancelled: bool
    card_months: int
    actions: Annotated[list[str], operator.add]


def review(state: Member) -> Command[Literal["close"]]:
    return Command(goto="close") if state["cancelled"] else Command()


def after_charge(state: Member) -> str:
    return "reminder" if state["card_months"] <= 1 else END


builder = lined_up(Member, [review])
builder.add_node("charge", lambda state: {"actions": ["charged"]})
builder.add_node("close", lambda state: {"actions": ["closed"]})
builder.add_node("remind", lambda state: {"actions": ["reminded"]})
builder.add_edge("review", "charge")
builder.add_conditional_edges("charge", after_charge, ["remind", END])
gym_graph = builder.compile()
timeline(trace(gym_graph, {"cancelled": True, "card_months": 9}), findings=False)


# %% answer
class Member(TypedDict):
    cancelled: bool
    card_months: int
    actions: Annotated[list[str], operator.add]


def review(state: Member) -> Command[Literal["close", "charge"]]:
    return Command(goto="close" if state["cancelled"] else "charge")


def after_charge(state: Member) -> str:
    return "remind" if state["card_months"] <= 1 else END


builder = lined_up(Member, [review])
builder.add_node("charge", lambda state: {"actions": ["charged"]})
builder.add_node("close", lambda state: {"actions": ["closed"]})
builder.add_node("remind", lambda state: {"actions": ["reminded"]})
builder.add_conditional_edges("charge", after_charge, ["remind", END])
gym_graph = builder.compile()
timeline(trace(gym_graph, {"cancelled": True, "card_months": 9}), findings=False)

# %% check points=2
case("A member who has cancelled only has their account closed")
cancelled = trace(gym_graph, {"cancelled": True, "card_months": 9})
expect(cancelled, {"actions": ["closed"]})
expect(trace(gym_graph, {"cancelled": True, "card_months": 1}), {"actions": ["closed"]})

case("A member whose card expires soon is charged, then reminded")
expiring = trace(gym_graph, {"cancelled": False, "card_months": 1})
expect(expiring, {"actions": ["charged", "reminded"]})
run = trace(gym_graph, {"cancelled": False, "card_months": 0})
expect(run, {"actions": ["charged", "reminded"]})

case("Everyone else is only charged")
ordinary = trace(gym_graph, {"cancelled": False, "card_months": 2})
expect(ordinary, {"actions": ["charged"]})

case("The graph has no findings left")
for run in [cancelled, expiring, ordinary]:
    expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("Everyone else is only charged")
expect(trace(gym_graph, {"cancelled": False, "card_months": 14}), {"actions": ["charged"]})

case("A member who has cancelled only has their account closed")
run = trace(gym_graph, {"cancelled": True, "card_months": 0})
expect(run, {"actions": ["closed"]})

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

# %% [markdown] hint
# This time, look at the path, not the values. Which nodes run in step 2, and what started each one?
# Then trace the second complaint yourself.

# %% [markdown] hint
# Use only one method to choose the node after `review`. For the crash, compare what the router
# returns with the names that it is allowed to return.


# %% wrong fails="unknown-route"
class Member(TypedDict):
    cancelled: bool
    card_months: int
    actions: Annotated[list[str], operator.add]


def review(state: Member) -> Command[Literal["close", "charge"]]:
    return Command(goto="close" if state["cancelled"] else "charge")


def after_charge(state: Member) -> str:
    return "reminder" if state["card_months"] <= 1 else END


builder = lined_up(Member, [review])
builder.add_node("charge", lambda state: {"actions": ["charged"]})
builder.add_node("close", lambda state: {"actions": ["closed"]})
builder.add_node("remind", lambda state: {"actions": ["reminded"]})
builder.add_conditional_edges("charge", after_charge, ["remind", END])
gym_graph = builder.compile()
timeline(trace(gym_graph, {"cancelled": True, "card_months": 9}), findings=False)


# %% wrong fails="key:actions"
class Member(TypedDict):
    cancelled: bool
    card_months: int
    actions: Annotated[list[str], operator.add]


def review(state: Member) -> Command[Literal["close", "charge"]]:
    return Command(goto="close" if state["cancelled"] else "charge")


def after_charge(state: Member) -> str:
    return "remind" if state["card_months"] <= 1 else END


builder = lined_up(Member, [review])
builder.add_node("charge", lambda state: {"actions": ["charged"]})
builder.add_node("close", lambda state: {"actions": ["closed"]})
builder.add_node("remind", lambda state: {"actions": ["reminded"]})
builder.add_edge("charge", "remind")
gym_graph = builder.compile()
timeline(trace(gym_graph, {"cancelled": True, "card_months": 9}), findings=False)


# %% wrong fails="goto-and-edge"
class Member(TypedDict):
    cancelled: bool
    card_months: int
    actions: Annotated[list[str], operator.add]


def review(state: Member) -> Command[Literal["close"]]:
    return Command(goto="close") if state["cancelled"] else Command()


def after_charge(state: Member) -> str:
    return "remind" if state["card_months"] <= 1 and not state["cancelled"] else END


builder = lined_up(Member, [review])
builder.add_node("charge", lambda state: {"actions": [] if state["cancelled"] else ["charged"]})
builder.add_node("close", lambda state: {"actions": ["closed"]})
builder.add_node("remind", lambda state: {"actions": ["reminded"]})
builder.add_edge("review", "charge")
builder.add_conditional_edges("charge", after_charge, ["remind", END])
gym_graph = builder.compile()
timeline(trace(gym_graph, {"cancelled": True, "card_months": 9}), findings=False)


# %% right differs="Routes `review` with a conditional edge instead of `Command`. It keeps the router's `'reminder'`, and maps it to the node `remind` with a dict."
class Member(TypedDict):
    cancelled: bool
    card_months: int
    actions: Annotated[list[str], operator.add]


def review(state: Member) -> dict:
    return {}


def after_charge(state: Member) -> str:
    return "reminder" if state["card_months"] <= 1 else END


builder = lined_up(Member, [review])
builder.add_node("charge", lambda state: {"actions": ["charged"]})
builder.add_node("close", lambda state: {"actions": ["closed"]})
builder.add_node("remind", lambda state: {"actions": ["reminded"]})
builder.add_conditional_edges("review", lambda state: "close" if state["cancelled"] else "charge")
builder.add_conditional_edges("charge", after_charge, {"reminder": "remind", END: END})
gym_graph = builder.compile()
timeline(trace(gym_graph, {"cancelled": True, "card_months": 9}), findings=False)

# %% [markdown] exercise="stormy_days" kind="repair" title="It fails just when we need it"
# > `harbour_graph` should `broadcast` one bulletin (a radio message), with the sea state and the
# > number of `warnings`. On calm days, listeners hear two, and the first is incomplete. In last
# > week's storm, the tide was 6 metres and the wind was 50 knots, and they heard nothing at all.
# > `aired` lists what they heard. The limits for the tide and the wind are right.


# %% starter fails="repeated-join"
class Harbour(TypedDict):
    tide: int
    wind: int
    sea: str
    warnings: list[str]
    aired: Annotated[list[str], operator.add]


def read_tide(state: Harbour) -> dict:
    return {"warnings": ["flood"]} if state["tide"] > 5 else {}


def read_wind(state: Harbour) -> dict:
    return {"warnings": ["gale"]} if state["wind"] > 33 else {}


def rate_sea(state: Harbour) -> dict:
    return {"sea": "rough" if state["wind"] > 20 else "calm"}


def broadcast(state: Harbour) -> dict:
    return {"aired": [f"Sea {state.get('sea', '?')}, warnings: {len(state.get('warnings', []))}"]}


builder = lined_up(Harbour, [read_wind, rate_sea]).add_node(read_tide).add_node(broadcast)
builder.add_edge(START, "read_tide")
builder.add_edge("read_tide", "broadcast")
builder.add_edge("rate_sea", "broadcast")
harbour_graph = builder.compile()
timeline(trace(harbour_graph, {"tide": 2, "wind": 8}), findings=False)


# %% answer
class Harbour(TypedDict):
    tide: int
    wind: int
    sea: str
    warnings: Annotated[list[str], operator.add]
    aired: Annotated[list[str], operator.add]


def read_tide(state: Harbour) -> dict:
    return {"warnings": ["flood"]} if state["tide"] > 5 else {}


def read_wind(state: Harbour) -> dict:
    return {"warnings": ["gale"]} if state["wind"] > 33 else {}


def rate_sea(state: Harbour) -> dict:
    return {"sea": "rough" if state["wind"] > 20 else "calm"}


def broadcast(state: Harbour) -> dict:
    return {"aired": [f"Sea {state.get('sea', '?')}, warnings: {len(state.get('warnings', []))}"]}


builder = lined_up(Harbour, [read_wind, rate_sea]).add_node(read_tide).add_node(broadcast)
builder.add_edge(START, "read_tide")
builder.add_edge(["read_tide", "rate_sea"], "broadcast")
harbour_graph = builder.compile()
timeline(trace(harbour_graph, {"tide": 2, "wind": 8}), findings=False)

# %% check points=2
case("A calm day has one complete bulletin")
calm = trace(harbour_graph, {"tide": 2, "wind": 8})
expect(calm, {"aired": ["Sea calm, warnings: 0"]})

case("`broadcast` runs only once")
expect_value('calm.visited.count("broadcast")', calm.visited.count("broadcast"), 1)

case("A storm has one bulletin, which counts both warnings")
storm = trace(harbour_graph, {"tide": 6, "wind": 50})
expect(storm, {"aired": ["Sea rough, warnings: 2"], "warnings": [..., ...]})

case("The sea state and the warnings follow the tide and the wind, with the same limits")
run = trace(harbour_graph, {"tide": 6, "wind": 20})
expect(run, {"aired": ["Sea calm, warnings: 1"], "warnings": ["flood"]})
run = trace(harbour_graph, {"tide": 5, "wind": 34})
expect(run, {"aired": ["Sea rough, warnings: 1"], "warnings": ["gale"]})
for wind in [21, 33]:
    run = trace(harbour_graph, {"tide": 2, "wind": wind})
    expect(run, {"aired": ["Sea rough, warnings: 0"]})

case("The graph has no findings left")
for run in [calm, storm]:
    expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("A storm has one bulletin, which counts both warnings")
expect(trace(harbour_graph, {"tide": 9, "wind": 41}), {"aired": ["Sea rough, warnings: 2"]})

case("The sea state and the warnings follow the tide and the wind, with the same limits")
run = trace(harbour_graph, {"tide": 7, "wind": 25})
expect(run, {"aired": ["Sea rough, warnings: 1"], "warnings": ["flood"]})

# %% [markdown] hint
# In which steps does `broadcast` run, and what started it each time? Then trace the storm.

# %% [markdown] hint
# One branch is longer than the other. And in a storm, two nodes that run in parallel both write
# something.


# %% wrong fails="value"
class Harbour(TypedDict):
    tide: int
    wind: int
    sea: str
    warnings: Annotated[list[str], operator.add]
    aired: list[str]


def read_tide(state: Harbour) -> dict:
    return {"warnings": ["flood"]} if state["tide"] > 5 else {}


def read_wind(state: Harbour) -> dict:
    return {"warnings": ["gale"]} if state["wind"] > 33 else {}


def rate_sea(state: Harbour) -> dict:
    return {"sea": "rough" if state["wind"] > 20 else "calm"}


def broadcast(state: Harbour) -> dict:
    return {"aired": [f"Sea {state.get('sea', '?')}, warnings: {len(state.get('warnings', []))}"]}


builder = lined_up(Harbour, [read_wind, rate_sea]).add_node(read_tide).add_node(broadcast)
builder.add_edge(START, "read_tide")
builder.add_edge("read_tide", "broadcast")
builder.add_edge("rate_sea", "broadcast")
harbour_graph = builder.compile()
timeline(trace(harbour_graph, {"tide": 2, "wind": 8}), findings=False)


# %% wrong fails="parallel-write"
class Harbour(TypedDict):
    tide: int
    wind: int
    sea: str
    warnings: list[str]
    aired: Annotated[list[str], operator.add]


def read_tide(state: Harbour) -> dict:
    return {"warnings": ["flood"]} if state["tide"] > 5 else {}


def read_wind(state: Harbour) -> dict:
    return {"warnings": ["gale"]} if state["wind"] > 33 else {}


def rate_sea(state: Harbour) -> dict:
    return {"sea": "rough" if state["wind"] > 20 else "calm"}


def broadcast(state: Harbour) -> dict:
    return {"aired": [f"Sea {state.get('sea', '?')}, warnings: {len(state.get('warnings', []))}"]}


builder = lined_up(Harbour, [read_wind, rate_sea]).add_node(read_tide).add_node(broadcast)
builder.add_edge(START, "read_tide")
builder.add_edge(["read_tide", "rate_sea"], "broadcast")
harbour_graph = builder.compile()
timeline(trace(harbour_graph, {"tide": 2, "wind": 8}), findings=False)


# %% right differs="Keeps the two edges, and adds `defer=True` to `broadcast`, instead of one edge from a list. This would also work if a router skipped one branch."
class Harbour(TypedDict):
    tide: int
    wind: int
    sea: str
    warnings: Annotated[list[str], operator.add]
    aired: Annotated[list[str], operator.add]


def read_tide(state: Harbour) -> dict:
    return {"warnings": ["flood"]} if state["tide"] > 5 else {}


def read_wind(state: Harbour) -> dict:
    return {"warnings": ["gale"]} if state["wind"] > 33 else {}


def rate_sea(state: Harbour) -> dict:
    return {"sea": "rough" if state["wind"] > 20 else "calm"}


def broadcast(state: Harbour) -> dict:
    return {"aired": [f"Sea {state.get('sea', '?')}, warnings: {len(state.get('warnings', []))}"]}


builder = (
    lined_up(Harbour, [read_wind, rate_sea]).add_node(read_tide).add_node(broadcast, defer=True)
)
builder.add_edge(START, "read_tide")
builder.add_edge("read_tide", "broadcast")
builder.add_edge("rate_sea", "broadcast")
harbour_graph = builder.compile()
timeline(trace(harbour_graph, {"tide": 2, "wind": 8}), findings=False)

# %% [markdown] equivalent
# - `swap-reducer Harbour.warnings`: the bulletin counts the warnings, and no order is asked for.

# %% [markdown] exercise="frozen_subtitles" kind="repair" title="The subtitles never finish on long lines"
# > `subtitle_graph` should first try the whole `speech` as the `caption`. On each further try, it
# > should remove one more word from the end, until the caption fits in 20 characters. After four
# > `tries`, it should stop and keep the caption that it has. Short lines are fine. With a long
# > line, it never finishes.


# %% starter fails="endless-loop string-add"
class Subtitle(TypedDict):
    speech: str
    caption: Annotated[str, operator.add]
    tries: int


def write_caption(state: Subtitle) -> dict:
    words = state["speech"].split()
    kept = words[: len(words) - state.get("tries", 0)]
    return {"caption": " ".join(kept), "tries": 1}


def is_done(state: Subtitle) -> str:
    return END if len(state["caption"]) <= 20 or state["tries"] >= 4 else "write_caption"


builder = lined_up(Subtitle, [write_caption])
builder.add_conditional_edges("write_caption", is_done, ["write_caption", END])
subtitle_graph = builder.compile()
long_line = {"speech": "We sail at dawn if the wind holds"}
timeline(trace(subtitle_graph, long_line, {"recursion_limit": 6}), findings=False)


# %% answer
class Subtitle(TypedDict):
    speech: str
    caption: str
    tries: Annotated[int, operator.add]


# %% check points=2
case("A short line is kept whole")
short = trace(subtitle_graph, {"speech": "Land ahead"})
expect(short, {"caption": "Land ahead"})

case("A long line loses words from its end until it fits")
long = trace(subtitle_graph, {"speech": "Nobody has seen the old map"})
expect(long, {"caption": "Nobody has seen the"})

case("`tries` counts every try, the first one too")
expect(short, {"tries": 1})
expect(long, {"tries": 3})

case("A caption of 20 characters fits, and one of 21 doesn't")
run = trace(subtitle_graph, {"speech": "The harbour is quiet"})
expect(run, {"caption": "The harbour is quiet"})
run = trace(subtitle_graph, {"speech": "The harbour is frozen"})
expect(run, {"caption": "The harbour is"})

case("The graph finishes even if one word is too long to fit")
expect(trace(subtitle_graph, {"speech": "Aaaaaaaaaaaaaaaaaaaaaaargh!"}))

case("After four tries, the graph stops and keeps its last caption")
run = trace(subtitle_graph, {"speech": "We sail at dawn if the wind holds until then"})
expect(run, {"caption": "We sail at dawn if the wind", "tries": 4})

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("A long line loses words from its end until it fits")
run = trace(subtitle_graph, {"speech": "The tide is turning now"})
expect(run, {"caption": "The tide is turning"})

case("`tries` counts every try, the first one too")
expect(run, {"tries": 2})

case("A caption of 20 characters fits, and one of 21 doesn't")
run = trace(subtitle_graph, {"speech": "We leave at midnight tonight"})
expect(run, {"caption": "We leave at midnight"})

case("After four tries, the graph stops and keeps its last caption")
run = trace(subtitle_graph, {"speech": "Extraordinary circumstances kept us all at home"})
expect(run, {"caption": "Extraordinary circumstances kept us", "tries": 4})

# %% [markdown] hint
# Two conditions can end the loop, and each depends on a key. Open the history of both keys.

# %% [markdown] hint
# One key accumulates, but it shouldn't. The other should accumulate, but it doesn't.


# %% wrong fails="endless-loop"
class Subtitle(TypedDict):
    speech: str
    caption: str
    tries: int


# %% wrong fails="string-add"
class Subtitle(TypedDict):
    speech: str
    caption: Annotated[str, operator.add]
    tries: Annotated[int, operator.add]


# %% wrong fails="error:GraphRecursionError"
def write_caption(state: Subtitle) -> dict:
    words = state["speech"].split()
    kept = words[: max(1, len(words) - state["tries"])]
    return {"caption": " ".join(kept), "tries": 1}


def is_done(state: Subtitle) -> str:
    return END if len(state["caption"]) <= 20 else "write_caption"


# %% wrong fails="key:caption"
def is_done(state: Subtitle) -> str:
    return END if len(state["caption"]) < 20 or state["tries"] >= 4 else "write_caption"


# %% wrong fails="key:caption key:tries"
def is_done(state: Subtitle) -> str:
    return END if len(state["caption"]) <= 20 or state["tries"] > 4 else "write_caption"


# %% right differs="`tries` has no reducer, and the node writes the old count plus 1. That is fine while only one node writes it in a step."
class Subtitle(TypedDict):
    speech: str
    caption: str
    tries: int


def write_caption(state: Subtitle) -> dict:
    words = state["speech"].split()
    kept = words[: len(words) - state.get("tries", 0)]
    return {"caption": " ".join(kept), "tries": state.get("tries", 0) + 1}


def is_done(state: Subtitle) -> str:
    return END if len(state["caption"]) <= 20 or state["tries"] >= 4 else "write_caption"


builder = lined_up(Subtitle, [write_caption])
builder.add_conditional_edges("write_caption", is_done, ["write_caption", END])
subtitle_graph = builder.compile()
long_line = {"speech": "We sail at dawn if the wind holds"}
timeline(trace(subtitle_graph, long_line, {"recursion_limit": 6}), findings=False)


# %% [markdown] exercise="nobody_asked" kind="repair" title="The clean-up never asks anyone" new_sitting
# > The graph from `new_cleaner()` should list a team's `expired` files (more than 365 days old).
# > Then it should pause for the owner's yes or no, and put that answer in `approved`. If a team has
# > no known owner, it should finish with `approved` false. But it crashes. I tried a fix for the
# > crash, and then it refused everything without asking.

# %% starter fails="unserializable"
OWNERS = {"sales": "owner-3", "legal": "owner-8"}


class Cleanup(TypedDict):
    team: str
    ages: dict[str, int]
    expired: list[str]
    approved: bool


def find_expired(state: Cleanup) -> dict:
    return {"expired": (name for name, days in state["ages"].items() if days > 365)}


def ask_owner(state: Cleanup) -> dict:
    try:
        return {"approved": interrupt(f"{OWNERS[state['team']]}: may we delete these?")}
    except Exception:
        return {"approved": False}


def new_cleaner():
    return lined_up(Cleanup, [find_expired, ask_owner]).compile(checkpointer=InMemorySaver())


old_files = {"team": "sales", "ages": {"q1.csv": 700, "q4.csv": 30}}
timeline(trace(new_cleaner(), old_files, thread("job-1")), findings=False)


# %% answer
def find_expired(state: Cleanup) -> dict:
    return {"expired": [name for name, days in state["ages"].items() if days > 365]}


def ask_owner(state: Cleanup) -> dict:
    if state["team"] not in OWNERS:
        return {"approved": False}
    return {"approved": interrupt(f"{OWNERS[state['team']]}: may we delete these?")}


# %% check points=2
case("`expired` lists the old files")
graph = new_cleaner()
ages = {"q1.csv": 700, "q2.csv": 600, "q4.csv": 30}
asked = trace(graph, {"team": "sales", "ages": ages}, thread("a"))
expect(asked, {"expired": list})
expect_value("sorted(expired)", sorted(asked.state["expired"]), ["q1.csv", "q2.csv"])

case("The graph pauses to ask the owner")
expect(asked, waiting=["ask_owner"])
run = trace(graph, {"team": "legal", "ages": {"nda.pdf": 900}}, thread("b"))
expect(run, waiting=["ask_owner"])

case("The owner's yes or no ends up in `approved`")
expect(trace(graph, Command(resume=True), thread("a")), {"approved": True}, waiting=[])
expect(trace(graph, Command(resume=False), thread("b")), {"approved": False}, waiting=[])

case("A team with no owner finishes with `approved` false")
no_owner = trace(graph, {"team": "design", "ages": {"logo.png": 500}}, thread("c"))
expect(no_owner, {"approved": False}, waiting=[])

case("Only a file that is more than 365 days old has expired")
run = trace(graph, {"team": "legal", "ages": {"a.pdf": 365, "b.pdf": 366}}, thread("d"))
expect(run, {"expired": ["b.pdf"]})
expect(trace(graph, {"team": "sales", "ages": {"new.csv": 0}}, thread("e")), {"expired": []})

case("The graph has no findings left")
for run in [asked, no_owner]:
    expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("Only a file that is more than 365 days old has expired")
run = trace(graph, {"team": "legal", "ages": {"will.doc": 366, "deed.doc": 365}}, thread("f"))
expect(run, {"expired": ["will.doc"]})

case("The graph pauses to ask the owner")
expect(run, waiting=["ask_owner"])

case("The owner's yes or no ends up in `approved`")
expect(trace(graph, Command(resume=True), thread("f")), {"approved": True}, waiting=[])

case("A team with no owner finishes with `approved` false")
run = trace(graph, {"team": "events", "ages": {"a.png": 400}}, thread("g"))
expect(run, {"approved": False}, waiting=[])

# %% [markdown] hint
# Look at the value that step 1 wrote. Does it have the type that the schema declares? Could you
# save it in a file?

# %% [markdown] hint
# For the crash, read "Lists and generators" again, above the first bug report. For the missing
# pause, remember how `interrupt` stops a node. Which one error was this node meant to catch?


# %% wrong fails="error:KeyError"
def ask_owner(state: Cleanup) -> dict:
    return {"approved": interrupt(f"{OWNERS[state['team']]}: may we delete these?")}


# %% wrong fails="swallowed-interrupt"
def ask_owner(state: Cleanup) -> dict:
    try:
        return {"approved": interrupt(f"{OWNERS[state['team']]}: may we delete these?")}
    except Exception:
        return {"approved": False}


# %% wrong fails="key:expired"
def find_expired(state: Cleanup) -> dict:
    return {"expired": [name for name, days in state["ages"].items() if days >= 365]}


# %% right differs="Keeps the `try`, but catches only `KeyError`, so the interrupt still pauses the graph. It shows only the owner's id. A full question would be clearer."
def ask_owner(state: Cleanup) -> dict:
    try:
        return {"approved": interrupt(OWNERS[state["team"]])}
    except KeyError:
        return {"approved": False}


# %% [markdown] exercise="no_signups" kind="repair" title="Nobody can sign up"
# > Since Friday's release, `signup_graph` has refused every form, even one with a good `email`. It
# > should fill in `username`, and list both steps in `done`. A form with no `email` must still be
# > refused, with a `ValidationError`.


# %% starter fails="invalid-state"
class Signup(BaseModel):
    email: str
    username: str
    done: Annotated[list[str], operator.add]


def choose_name(state: Signup) -> dict:
    return {"username": state.email.split("@")[0], "done": ["named"]}


def welcome(state: Signup) -> dict:
    return {"done": ("welcomed " + state.username,)}


signup_graph = lined_up(Signup, [choose_name, welcome]).compile()
timeline(trace(signup_graph, {"email": "reader7@mail.test"}), findings=False)


# %% answer
class Signup(BaseModel):
    email: str
    username: str = ""
    done: Annotated[list[str], operator.add]


def welcome(state: Signup) -> dict:
    return {"done": ["welcomed " + state.username]}


# %% check points=2
case("A form with an `email` is accepted, and gets its `username`")
first = trace(signup_graph, {"email": "reader7@mail.test"})
expect(first, {"username": "reader7"})
run = trace(signup_graph, {"email": "night.owl@post.test"})
expect(run, {"username": "night.owl"})

case("`done` lists both steps")
expect(first, {"done": ["named", "welcomed reader7"]})
expect(run, {"done": ["named", "welcomed night.owl"]})

case("A form with no `email` is refused with a `ValidationError`")
expect(trace(signup_graph, {"done": []}), error=ValidationError)
expect(trace(signup_graph, {"username": "reader7"}), error=ValidationError)

case("The graph has no findings left")
expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("A form with an `email` is accepted, and gets its `username`")
run = trace(signup_graph, {"email": "x@y.test"})
expect(run, {"username": "x"})

case("`done` lists both steps")
expect(run, {"done": ["named", "welcomed x"]})

case("A form with no `email` is refused with a `ValidationError`")
expect(trace(signup_graph, {"username": "x", "done": []}), error=ValidationError)

# %% [markdown] hint
# Did `choose_name` start at all? Read which field the error names. Who should give that field its
# value?

# %% [markdown] hint
# Only the field that a node fills in should be optional. The next error comes from a merge: compare
# the type of the old value with the type of the write.


# %% wrong fails="no-error"
class Signup(BaseModel):
    email: str = ""
    username: str = ""
    done: Annotated[list[str], operator.add]


# %% wrong fails="wrong-shape"
def welcome(state: Signup) -> dict:
    return {"done": ("welcomed " + state.username,)}


# %% right differs="`username` starts as `None` instead of an empty string, so code that reads it must handle `None`. The `lambda` on `done` joins lists like `operator.add`, and also accepts a tuple."
class Signup(BaseModel):
    email: str
    username: str | None = None
    done: Annotated[list[str], lambda old, new: [*old, *new]]


# %% [markdown] exercise="game_over" kind="repair" title="Game over on the first level"
# > A new player starts with 3 `lives`, and loses one at the river. But after `level_graph` they
# > have minus one, and only one of their two `badges`. Returning players pass in their own `lives`
# > and `badges`. They should continue from those values, even with 0 `lives`. New badges go at the
# > end.


# %% starter fails="ignored-default ignored-reducer"
@dataclass
class Player:
    lives: Annotated[int, operator.add] = 3
    badges: Annotated[list[str], operator.add] | None = None


def cross_river(state: Player) -> dict:
    return {"lives": -1, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()
timeline(trace(level_graph, {}), findings=False)


# %% answer
@dataclass
class Player:
    lives: int = 3
    badges: Annotated[list[str] | None, operator.add] = None


def cross_river(state: Player) -> dict:
    return {"lives": state.lives - 1, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()
timeline(trace(level_graph, {}), findings=False)

# %% check points=2
case("A new player ends with 2 `lives`, and both `badges` in the order they were won")
new_player = trace(level_graph, {})
expect(new_player, {"lives": 2, "badges": ["swimmer", "climber"]})

case("A returning player loses one of their own `lives`")
strong = trace(level_graph, {"lives": 7, "badges": ["runner", "diver"]})
expect(strong, {"lives": 6})
weak = trace(level_graph, {"lives": 1, "badges": ["diver", "runner"]})
expect(weak, {"lives": 0})

case("A returning player's new `badges` come after their own")
expect(strong, {"badges": ["runner", "diver", "swimmer", "climber"]})
expect(weak, {"badges": ["diver", "runner", "swimmer", "climber"]})

case("A player with 0 `lives` gets no new ones")
run = trace(level_graph, {"lives": 0, "badges": []})
expect(run, {"lives": int})
expect_value("max(lives, 0)", max(run.state["lives"], 0), 0)  # 0 and -1 are both fine

case("The graph has no findings left")
for run in [new_player, strong]:
    expect(run, without=[finding.code for finding in run.findings])

# %% hidden
case("A returning player loses one of their own `lives`")
run = trace(level_graph, {"lives": 5, "badges": ["runner"]})
expect(run, {"lives": 4})

case("A returning player's new `badges` come after their own")
expect(run, {"badges": ["runner", "swimmer", "climber"]})

case("A player with 0 `lives` gets no new ones")
run = trace(level_graph, {"lives": 0, "badges": ["jumper"]})
expect(run, {"lives": int})
expect_value("max(lives, 0)", max(run.state["lives"], 0), 0)

# %% [markdown] hint
# The timeline doesn't match the schema. In step 1, read *Before* for `lives`, and the *Reducer*
# column for `badges`.

# %% [markdown] hint
# A reducer never starts from a key's default, so `lives` can't use both a reducer and a default.
# And LangGraph ignores a reducer when `| None` is outside the `Annotated`.


# %% wrong fails="key:lives"
@dataclass
class Player:
    lives: int = 3
    badges: Annotated[list[str] | None, operator.add] = None


def cross_river(state: Player) -> dict:
    return {"lives": 2, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()
timeline(trace(level_graph, {}), findings=False)


# %% wrong fails="ignored-reducer"
@dataclass
class Player:
    lives: int = 3
    badges: Annotated[list[str], operator.add] | None = None


def cross_river(state: Player) -> dict:
    return {"lives": state.lives - 1, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()
timeline(trace(level_graph, {}), findings=False)


# %% wrong fails="value"
@dataclass
class Player:
    lives: Annotated[int, operator.add] = 3
    badges: Annotated[list[str] | None, operator.add] = None


def cross_river(state: Player) -> dict:
    return {"lives": -1 if state.lives else 2, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()
timeline(trace(level_graph, {}), findings=False)


# %% wrong fails="value"
@dataclass
class Player:
    lives: int = 3
    badges: Annotated[list[str] | None, operator.add] = None


def cross_river(state: Player) -> dict:
    return {"lives": (state.lives or 3) - 1, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()
timeline(trace(level_graph, {}), findings=False)


# %% right whole differs="Uses a `TypedDict` instead of the dataclass, so the default of 3 moves into the node's `.get`. Any other node that may read `lives` first needs it too."
class Player(TypedDict):
    lives: int
    badges: Annotated[list[str], operator.add]


def cross_river(state: Player) -> dict:
    return {"lives": state.get("lives", 3) - 1, "badges": ["swimmer"]}


def climb_wall(state: Player) -> dict:
    return {"badges": ["climber"]}


level_graph = lined_up(Player, [cross_river, climb_wall]).compile()

# %% [markdown] id="no-findings"
# ## When only the report says what is wrong
#
# Each of the next three graphs could be right for some other purpose. Only the report says what was
# meant. So a finding can't always help: the first graph gets none.
#
# The other two do get a finding. As before, `findings=False` hides it, so that you find the cause
# yourself. Each graph has one bug. The method is the same.

# %% [markdown] exercise="odd_invoices" kind="repair" title="The invoices are slightly wrong"
# > `invoice_graph` is given yesterday's exchange `rate`, and today's `quote` from the bank. The
# > quote becomes the rate, unless it is more than double yesterday's rate. We treat such a quote as
# > an error. The final `rate` is right. The `total` is right. But `charged` is not the total times
# > the rate! Note that `convert` charges the customer, so it must run only once.


# %% starter fails="key:charged"
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    return {"charged": state["total"] * state["rate"]}


builder = lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert)
builder.add_edge(START, "add_up")
builder.add_edge("add_up", "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))


# %% answer
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    return {"charged": state["total"] * state["rate"]}


builder = lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert)
builder.add_edge(START, "add_up")
builder.add_edge(["add_up", "accept_rate"], "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))

# %% check points=2
case("The quote becomes the `rate`, and `total` is the sum of the prices")
dearer = trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"})
expect(dearer, {"rate": 193, "total": 10})
cheaper = trace(invoice_graph, {"prices": [2, 2, 1], "rate": 12, "quote": "11 SEK"})
expect(cheaper, {"rate": 11, "total": 5})

case("`charged` is the `total` times the final `rate`")
expect(dearer, {"charged": 1930})
expect(cheaper, {"charged": 55})

case("A quote of more than double yesterday's rate is not used")
glitch = trace(invoice_graph, {"prices": [3], "rate": 100, "quote": "201 JPY"})
expect(glitch, {"rate": 100, "charged": 300})

case("A quote of exactly double yesterday's rate is used")
run = trace(invoice_graph, {"prices": [3], "rate": 100, "quote": "200 JPY"})
expect(run, {"rate": 200, "charged": 600})

case("`convert` runs only once")
expect_value('run.visited.count("convert")', run.visited.count("convert"), 1)
expect_value('glitch.visited.count("convert")', glitch.visited.count("convert"), 1)

# %% hidden
case("`charged` is the `total` times the final `rate`")
run = trace(invoice_graph, {"prices": [1, 1], "rate": 14, "quote": "13 NOK"})
expect(run, {"charged": 26})

case("`convert` runs only once")
expect_value('run.visited.count("convert")', run.visited.count("convert"), 1)

case("A quote of more than double yesterday's rate is not used")
run = trace(invoice_graph, {"prices": [3], "rate": 190, "quote": "19300 JPY"})
expect(run, {"rate": 190, "charged": 570})

# %% [markdown] hint
# Go to the step that wrote `charged`. Which `rate` would give that number, and where do you see it?

# %% [markdown] hint
# Which other node runs in that step? When can other nodes see a node's write?


# %% wrong fails="key:charged"
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    return {"charged": state["total"] * state["offered"]}


builder = lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert)
builder.add_edge(START, "add_up")
builder.add_edge("add_up", "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))


# %% wrong fails="key:charged"
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    return {"charged": state["total"] * state["rate"]}


builder = lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert)
builder.add_edge(START, "add_up")
builder.add_edge(["add_up", "read_quote"], "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))


# %% wrong fails="value"
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    return {"charged": state["total"] * state["rate"]}


builder = lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert)
builder.add_edge(START, "add_up")
builder.add_edge("add_up", "convert")
builder.add_edge("accept_rate", "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))


# %% wrong fails="key:charged"
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    rate = state["offered"] if state["offered"] < 2 * state["rate"] else state["rate"]
    return {"charged": state["total"] * rate}


builder = lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert)
builder.add_edge(START, "add_up")
builder.add_edge("add_up", "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))


# %% right differs="Defers `convert` until all other work is done, instead of naming both nodes that it waits for. It works, but no edge shows that it needs `accept_rate`."
class Invoice(TypedDict):
    prices: list[int]
    quote: str
    offered: int
    rate: int
    total: int
    charged: int


def read_quote(state: Invoice) -> dict:
    return {"offered": int(state["quote"].split()[0])}


def accept_rate(state: Invoice) -> dict:
    return {"rate": state["offered"]} if state["offered"] <= 2 * state["rate"] else {}


def add_up(state: Invoice) -> dict:
    return {"total": sum(state["prices"])}


def convert(state: Invoice) -> dict:
    return {"charged": state["total"] * state["rate"]}


builder = (
    lined_up(Invoice, [read_quote, accept_rate]).add_node(add_up).add_node(convert, defer=True)
)
builder.add_edge(START, "add_up")
builder.add_edge("add_up", "convert")
invoice_graph = builder.compile()
timeline(trace(invoice_graph, {"prices": [4, 6], "rate": 190, "quote": "193 JPY"}))

# %% [markdown] exercise="auditor_unhappy" kind="repair" title="The auditor found passwords"
# > Before we archive a chat, `archive_graph` should remove every message that has the word
# > "password", and keep the others in order. I printed what `scrub` returns, and it has no
# > passwords. So how did the auditor find passwords in `messages`? Your fix must not change the
# > state in place.


# %% starter fails="not-trimmed"
class Archive(MessagesState):
    archived: bool


def scrub(state: Archive) -> dict:
    return {"messages": [m for m in state["messages"] if "password" not in m.text]}


def file_away(state: Archive) -> dict:
    return {"archived": True}


archive_graph = lined_up(Archive, [scrub, file_away]).compile()
chat = [("human", "I'm locked out"), ("human", "My password is tulip"), ("ai", "Try now")]
timeline(trace(archive_graph, {"messages": chat}), findings=False)


# %% answer
def scrub(state: Archive) -> dict:
    secret = [m for m in state["messages"] if "password" in m.text]
    return {"messages": [RemoveMessage(id=m.id) for m in secret]}


# %% check points=2
case("A message with the word `password` is removed, and the others stay")
said = [("human", "Help"), ("human", "My password is tulip"), ("ai", "Try now")]
scrubbed = trace(archive_graph, {"messages": said})
expect(scrubbed, {"messages": [said[0], said[2]]})

case("Every such message is removed, whoever sent it")
said = [("ai", "Your password please"), ("human", "My password is elm"), ("ai", "Thanks")]
expect(trace(archive_graph, {"messages": said}), {"messages": [said[2]]})
expect(trace(archive_graph, {"messages": said[:2]}), {"messages": []})

case("The word counts even with punctuation next to it")
said = [("ai", "Your password?"), ("human", "password: ash"), ("ai", "Thanks")]
expect(trace(archive_graph, {"messages": said}), {"messages": [said[2]]})

case("A chat without the word stays as it is, in order and with its repeats")
said = [("human", "Hi"), ("ai", "Yes?"), ("human", "Hi"), ("ai", "Hello"), ("human", "Bye")]
for chat in [said, said[::-1], []]:
    expect(trace(archive_graph, {"messages": chat}), {"messages": chat})

case("The state is not changed in place")
expect(scrubbed, without=["mutation"])

# %% hidden
case("The word counts even with punctuation next to it")
said = [("ai", "Which password?"), ("human", "No"), ("human", "password: oak"), ("ai", "Done")]
run = trace(archive_graph, {"messages": said})
expect(run, {"messages": [said[1], said[3]]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("A chat without the word stays as it is, in order and with its repeats")
said = [("human", "Hello?"), ("human", "Hello?")]
expect(trace(archive_graph, {"messages": said}), {"messages": said})

# %% [markdown] hint
# The report is right: the write has no passwords. Read the rest of that row in the timeline.

# %% [markdown] hint
# What does this key's reducer do with an old message that is not in the write? Lesson 05 shows how
# to remove a message.


# %% wrong fails="key:messages"
def scrub(state: Archive) -> dict:
    for message in state["messages"]:
        if "password" in message.text:
            return {"messages": [RemoveMessage(id=message.id)]}
    return {}


# %% wrong fails="key:messages"
def scrub(state: Archive) -> dict:
    return {"messages": []}


# %% wrong fails="mutation"
def scrub(state: Archive) -> dict:
    state["messages"][:] = [m for m in state["messages"] if "password" not in m.text]
    return {}


# %% wrong fails="key:messages"
def scrub(state: Archive) -> dict:
    clean = [m for m in state["messages"] if "password" not in m.text]
    return {"messages": Overwrite(clean)} if clean else {}


# %% wrong fails="key:messages"
def scrub(state: Archive) -> dict:
    secret = [m for m in state["messages"] if "password" in m.text.split()]
    return {"messages": [RemoveMessage(id=m.id) for m in secret]}


# %% right differs="Replaces the whole list with `Overwrite`, instead of removing messages by id. That could lose a message that another node adds in the same step."
def scrub(state: Archive) -> dict:
    return {"messages": Overwrite([m for m in state["messages"] if "password" not in m.text])}


# %% [markdown] exercise="tiny_text" kind="repair" title="Night mode shrinks my text"
# > `night_graph` should switch the theme to dark and mute the alerts. It should not change any
# > other `settings`. A user with poor sight says that it resets their font size. But no node writes
# > the font! It works for new users, who have no settings yet, and it must still work for them.
# > Your fix must not change the state in place, or the dict that our app passes in.


# %% starter fails="key:settings"
class Profile(TypedDict):
    settings: Annotated[dict, operator.or_]


def dim_screen(state: Profile) -> dict:
    return {"settings": {"display": {"theme": "dark"}}}


def mute_alerts(state: Profile) -> dict:
    return {"settings": {"sound": {"alerts": "off"}}}


night_graph = lined_up(Profile, [dim_screen, mute_alerts]).compile()
saved_settings = {"language": "cy", "display": {"font": 24, "theme": "light"}}
timeline(trace(night_graph, {"settings": saved_settings}), findings=False)


# %% answer
def merge_sections(old: dict, new: dict) -> dict:
    merged = dict(old)
    for name, value in new.items():
        is_section = isinstance(value, dict) and isinstance(old.get(name), dict)
        merged[name] = old[name] | value if is_section else value
    return merged


class Profile(TypedDict):
    settings: Annotated[dict, merge_sections]


# %% check points=2
case("The theme becomes dark, and the alerts are muted")
night = {"display": {"theme": "dark"}, "sound": {"alerts": "off"}}
day = {"display": {"theme": "light"}, "sound": {"alerts": "on"}}
expect(trace(night_graph, {"settings": day}), {"settings": night})

case("All other settings stay as they were")
given = {"language": "cy", "tips": False, "display": {"font": 24}, "sound": {"volume": 0}}
run = trace(night_graph, {"settings": given})
display_now, sound_now = {"font": 24, "theme": "dark"}, {"volume": 0, "alerts": "off"}
wanted = {"language": "cy", "tips": False, "display": display_now, "sound": sound_now}
expect(run, {"settings": wanted})

case("Neither the state nor the caller's dict is changed in place")
expect(run, without=["mutation"])
as_given = {"language": "cy", "tips": False, "display": {"font": 24}, "sound": {"volume": 0}}
expect_value("given", given, as_given)

case("It works for a new user, who has no settings")
expect(trace(night_graph, {"settings": {}}), {"settings": night})
expect(trace(night_graph, {}), {"settings": night})

# %% hidden
case("All other settings stay as they were")
given = {"units": "km", "display": {"zoom": 2}, "sound": {"alerts": "on", "tone": "bell"}}
run = trace(night_graph, {"settings": given})
display_now, sound_now = {"zoom": 2, "theme": "dark"}, {"alerts": "off", "tone": "bell"}
expect(run, {"settings": {"units": "km", "display": display_now, "sound": sound_now}})

case("Neither the state nor the caller's dict is changed in place")
expect(run, without=["mutation"])

# %% [markdown] hint
# In step 1, `language` stays and `font` is lost. How do their places in the dict differ?

# %% [markdown] hint
# `or_` merges only the outer dict. Either the reducer or the nodes must merge the inner dicts.
# Would anything under `sound` be lost in the same way?


# %% wrong fails="key:settings"
class Profile(TypedDict):
    settings: Annotated[dict, operator.or_]


def dim_screen(state: Profile) -> dict:
    return {"settings": {"display": state["settings"].get("display", {}) | {"theme": "dark"}}}


def mute_alerts(state: Profile) -> dict:
    return {"settings": {"sound": {"alerts": "off"}}}


night_graph = lined_up(Profile, [dim_screen, mute_alerts]).compile()
saved_settings = {"language": "cy", "display": {"font": 24, "theme": "light"}}
timeline(trace(night_graph, {"settings": saved_settings}), findings=False)


# %% wrong fails="error:TypeError"
def merge_sections(old: dict, new: dict) -> dict:
    return old | {name: old.get(name, {}) | value for name, value in new.items()}


# %% wrong fails="mutation"
def merge_sections(old: dict, new: dict) -> dict:
    merged = dict(old)
    for name, value in new.items():
        if isinstance(merged.get(name), dict):
            merged[name].update(value)
        else:
            merged[name] = value
    return merged


# %% right differs="Keeps `operator.or_`, and has each node write its whole inner dict, old values included. The reducer stays simple, but every new node must remember to do so."
class Profile(TypedDict):
    settings: Annotated[dict, operator.or_]


def dim_screen(state: Profile) -> dict:
    return {"settings": {"display": state["settings"].get("display", {}) | {"theme": "dark"}}}


def mute_alerts(state: Profile) -> dict:
    return {"settings": {"sound": state["settings"].get("sound", {}) | {"alerts": "off"}}}


night_graph = lined_up(Profile, [dim_screen, mute_alerts]).compile()
saved_settings = {"language": "cy", "display": {"font": 24, "theme": "light"}}
timeline(trace(night_graph, {"settings": saved_settings}), findings=False)


# %% [markdown] id="your-own"
# ## Your own graph
#
# `trace`, `timeline` and `audit` are not only for lessons. They work with any compiled
# `StateGraph`, in any notebook: `from statelab import audit, timeline, trace`. If a graph has
# `async` nodes (lesson 15), import `atrace` and use `await atrace(...)`.
#
# A timeline shows what happened with one input. `audit` shows each key's writers, readers and merge
# rule. It also shows what could go wrong with another input. For the loan graph, it shows that no
# node writes `reason`:

# %% id="audit-shown"
audit(loan_graph, loan_run)

# %% [markdown] exercise="own_graph" kind="build" title="Your own graph, with no findings"
# Build `my_graph`, about anything you like, or use a graph from your work. List two or more inputs
# for it in `my_inputs`. It must run with no config, network or API key, in under 25 steps. To pass:
#
# - it has a key with a reducer, and a key without;
# - the inputs don't all take the same path;
# - no run ends in an error or has a finding;
# - `audit` sees no possible collision, even on a path that your inputs don't take.

# %% starter
# Write your schema, nodes and edges here.

my_graph = None
my_inputs = []

my_runs = [trace(my_graph, given) for given in my_inputs]
if len(my_runs) >= 2:
    timeline(my_runs[0], my_runs[1])
    display(audit(my_graph, *my_runs))  # the * passes each run as an argument of its own


# %% answer
class Plant(TypedDict):
    moisture: int
    diary: Annotated[list[str], operator.add]


def feel_soil(state: Plant) -> dict:
    return {"diary": [f"moisture {state['moisture']}"]}


def water(state: Plant) -> dict:
    return {"moisture": state["moisture"] + 30, "diary": ["watered"]}


def is_thirsty(state: Plant) -> str:
    return "water" if state["moisture"] < 40 else END


builder = lined_up(Plant, [feel_soil]).add_node(water)
builder.add_conditional_edges("feel_soil", is_thirsty, ["water", END])
my_graph = builder.compile()
my_inputs = [{"moisture": 15}, {"moisture": 70}]

my_runs = [trace(my_graph, given) for given in my_inputs]
if len(my_runs) >= 2:
    timeline(my_runs[0], my_runs[1])
    display(audit(my_graph, *my_runs))

# %% check points=3
case("`my_inputs` has two or more inputs")
expect_value("my_inputs[:2]", list(my_inputs)[:2], [..., ...])  # ... stands for any value

case("Each input runs without an error, in under 25 steps")
runs = [trace(my_graph, given) for given in my_inputs]
for run in runs:
    expect(run)

case("No run has a finding")
for run in runs:
    expect(run, without=[finding.code for finding in run.findings])

case("The inputs don't all take the same path")
paths = sorted({tuple(run.visited) for run in runs})
expect_value("paths[:2]", paths[:2], [..., ...])

case("There is a key with a reducer, and a key without")
report = audit(my_graph, *runs)
with_reducer = [key.name for key in report.keys.values() if key.reducer]
without_reducer = [key.name for key in report.keys.values() if not key.reducer]
expect_value("with_reducer[:1]", with_reducer[:1], [...])
expect_value("without_reducer[:1]", without_reducer[:1], [...])

case("`audit` sees no possible collision")
collisions = [item.message for item in report.concerns if item.code == "possible-collision"]
expect_value("collisions", collisions, [])

# %% hidden
case("`audit` sees no possible collision")
concerns = audit(my_graph, *runs).concerns
collisions = [concern.message for concern in concerns if concern.code == "possible-collision"]
expect_value("collisions", collisions, [])

# %% [markdown] hint
# Do you need an idea? Try a plant that is watered only when it is dry, or a quiz that repeats a
# question until it is answered. Give it a log of what happened.

# %% [markdown] hint
# For two paths, you need a router, and an input for each of its choices. Read the notes under the
# audit's table. A note about a key that only the caller reads or writes is fine.


# %% wrong fails="value"
class Plant(TypedDict):
    moisture: int
    diary: Annotated[list[str], operator.add]


def feel_soil(state: Plant) -> dict:
    return {"diary": [f"moisture {state['moisture']}"]}


def water(state: Plant) -> dict:
    return {"moisture": state["moisture"] + 30, "diary": ["watered"]}


def is_thirsty(state: Plant) -> str:
    return "water" if state["moisture"] < 40 else END


builder = lined_up(Plant, [feel_soil]).add_node(water)
builder.add_conditional_edges("feel_soil", is_thirsty, ["water", END])
my_graph = builder.compile()
my_inputs = [{"moisture": 15}, {"moisture": 25}]

my_runs = [trace(my_graph, given) for given in my_inputs]
if len(my_runs) >= 2:
    timeline(my_runs[0], my_runs[1])
    display(audit(my_graph, *my_runs))


# %% wrong fails="value"
class Plant(TypedDict):
    moisture: int
    diary: Annotated[list[str], operator.add]


def feel_soil(state: Plant) -> dict:
    return {"diary": [f"moisture {state['moisture']}"]}


def water(state: Plant) -> dict:
    return {"moisture": state["moisture"] + 30, "diary": ["watered"]}


def is_thirsty(state: Plant) -> str:
    return "water" if state["moisture"] < 40 else END


builder = lined_up(Plant, [feel_soil]).add_node(water)
builder.add_conditional_edges("feel_soil", is_thirsty, ["water", END])
builder.add_node("rain", lambda state: {"moisture": 100})
builder.add_conditional_edges("feel_soil", lambda s: "rain" if s["moisture"] < 5 else END)
my_graph = builder.compile()
my_inputs = [{"moisture": 15}, {"moisture": 70}]

my_runs = [trace(my_graph, given) for given in my_inputs]
if len(my_runs) >= 2:
    timeline(my_runs[0], my_runs[1])
    display(audit(my_graph, *my_runs))


# %% right whole differs="A loop with one node, which counts up to `goal`. The inputs take different paths because the loop runs a different number of times."
class Count(TypedDict):
    goal: int
    total: Annotated[int, operator.add]


builder = StateGraph(Count).add_node("tick", lambda state: {"total": 1}).add_edge(START, "tick")
builder.add_conditional_edges("tick", lambda s: "tick" if s["total"] < s["goal"] else END)
my_graph = builder.compile()
my_inputs = [{"goal": 1}, {"goal": 3}, {"goal": 2}]

# %% right whole differs="A graph with `async` nodes and an `async` router, run with `await atrace(...)`. Start from this one if your own nodes wait for a model or a service."
import asyncio

from statelab import atrace


class Ticket(TypedDict):
    urgent: bool
    log: Annotated[list[str], operator.add]


async def file_ticket(state: Ticket) -> dict:
    await asyncio.sleep(0)
    return {"log": ["filed"]}


async def page_engineer(state: Ticket) -> dict:
    await asyncio.sleep(0)
    return {"log": ["paged"]}


async def by_urgency(state: Ticket) -> str:
    return "page_engineer" if state["urgent"] else END


builder = lined_up(Ticket, [file_ticket]).add_node(page_engineer)
builder.add_conditional_edges("file_ticket", by_urgency, ["page_engineer", END])
my_graph = builder.compile()
my_inputs = [{"urgent": True}, {"urgent": False}]

my_runs = [await atrace(my_graph, given) for given in my_inputs]
timeline(my_runs[0], my_runs[1])

# %% [markdown] equivalent
# - `memorised own_graph`: the learner chooses the graph and its inputs, so there is no other data.
# - `swap-reducer Plant.diary`: the key still has a reducer, and any order will do.
# - `drop-key feel_soil.diary`: the prompt doesn't say what a node writes.
# - `fix-value feel_soil.diary`: the prompt doesn't say what a node writes.
# - `drop-key water.moisture`: the prompt doesn't say what a node writes.
# - `fix-value water.moisture`: the prompt doesn't say what a node writes.
# - `drop-key water.diary`: the prompt doesn't say what a node writes.
# - `boundary state['moisture'] <= 40`: the two inputs still take different paths.
# - `boundary state['moisture'] < 39`: the two inputs still take different paths.

# %% [markdown] id="sharing"
# ## Send a run to a colleague
#
# The best bug report is the run itself. `run.save` writes it to a file. `Run.load` reads that file,
# and needs neither the graph nor its model. `run.to_html()` returns the timeline as one page, which
# opens in a browser without Python.
#
# **Both contain the state's values, so look for secrets before you send one.** statelab hides
# values under names such as `api_key` or `password`. It can't recognise every secret, such as a
# password that a user typed in a message.
#
# The cell below deletes its files when it ends. To save a run of your own in this notebook's
# folder, call `my_runs[0].save("run.json")`.

# %% id="sharing-shown"
from pathlib import Path
from tempfile import TemporaryDirectory

with TemporaryDirectory() as folder:
    loan_run.save(Path(folder, "run.json"))
    Path(folder, "run.html").write_text(loan_run.to_html(), encoding="utf-8")
    loaded = Run.load(Path(folder, "run.json"))

timeline(loaded)

# %% [markdown] id="recap"
# ## Recap
#
# Find the first step that is wrong, and read it from left to right. These are the common causes:
#
# | The symptom | Look for |
# |---|---|
# | a value is missing | a key that is not in the schema; an assignment to `state`; a node's annotation |
# | earlier values are gone | no reducer, or an ignored one; a reused id; a merge of only the outer dict; no checkpointer |
# | values repeat | a node, a subgraph or a client that sends the old values again; `add` on a string |
# | an old value stays | a key from the last turn; a parallel node's write that is not merged yet; a reducer that never removes |
# | the wrong nodes run | a `goto` together with an edge; branches of different lengths; a route to a node that doesn't exist |
# | it never ends, or never pauses | a router that reads a key that stopped changing; an `except` around `interrupt` |
# | it crashes | two writes in one step to a key with no reducer; a write of the wrong type; a required field with no value; a value that the checkpointer can't store |
#
# With any graph, start with the same question for each key: **who writes it, who reads it, and how
# is it merged?**
#
# The last four lessons prepare a graph for real use. They cover tools, context and streaming,
# recovery from failures, and tests. Next:
# [14 · Tools and agent state](14_tools_and_agent_state.ipynb).
