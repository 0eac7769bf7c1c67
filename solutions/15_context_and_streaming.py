# %% [markdown] id="intro" minutes=160 teaches="Runtime context, stream modes, async nodes, and debugging with LangGraph alone"
# # 15 · Context and streaming
#
# Your graph works in a notebook, and now it must serve real users. Its nodes need each user's API
# key, a password for an online service. So you put it in the state. A week later, you find every
# user's API key in your database of checkpoints. Users also complain: they look at an empty screen
# until the whole run has finished.
#
# This lesson is about what goes into a run besides its state, and what comes out before it ends.
# By the end you can:
#
# - choose between the state, the runtime context and the Store;
# - show a run's steps, its progress and a model's words while the run continues;
# - write and run `async` nodes;
# - find a state bug with LangGraph's own tools, without statelab.

# %% [markdown] id="not-state"
# ## Values that must not be state
#
# A checkpointer stores the whole state after every step. That is a problem for a **secret**, such as
# an API key: anyone who can read the checkpoints can read the secret. It is also a problem for a
# **connection** to a database, which can't be stored at all.
#
# The first two functions are from lesson 10. You will use the new parameter, `context_schema`, in
# the next section. `is_stored` searches everything that a saver holds.

# %% id="tools"
import operator
from dataclasses import dataclass
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt

from statelab.chat import ScriptedChatModel


def lined_up(schema, nodes, context_schema=None):
    """A builder with these nodes in a row. It is not compiled yet."""
    builder = StateGraph(schema, context_schema=context_schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder


def thread(name: str) -> dict:
    return {"configurable": {"thread_id": name}}


def is_stored(text: str, saver) -> bool:
    """Whether this text is anywhere in the saver's checkpoints."""
    return text in repr(list(saver.list(None)))


# %% [markdown] id="in-state"
# This node asks an SQLite database for a user's points. You don't need to understand the SQL. The
# connection, `db`, is in the state, so the run fails before the node starts.

# %% id="in-state-shown"
import sqlite3

db = sqlite3.connect(":memory:", check_same_thread=False)
db.execute("CREATE TABLE points AS SELECT 'u1' AS user_id, 40 AS total UNION SELECT 'u2', 15")
POINTS_QUERY = "SELECT total FROM points WHERE user_id = ?"


class Everything(TypedDict):
    user_id: str
    db: sqlite3.Connection
    points: int


def points_from_state(state: Everything) -> dict:
    row = state["db"].execute(POINTS_QUERY, [state["user_id"]]).fetchone()
    return {"points": row[0]}


all_in_state = lined_up(Everything, [points_from_state]).compile(checkpointer=InMemorySaver())
timeline(trace(all_in_state, {"user_id": "u1", "db": db}, thread("a")))

# %% [markdown] id="context"
# ## Runtime context
#
# The **runtime context** holds values that the caller gives to **one call** of the graph. Nodes read
# them, and no checkpoint stores them. You need three things:
#
# 1. Describe the values in a dataclass, and name it in `StateGraph(..., context_schema=...)`.
# 2. Give a node a parameter that is named `runtime`, and read `runtime.context`.
# 3. Pass `context=...` when you call the graph. If you pass a dict, LangGraph builds the dataclass
#    from it.
#
# The annotation `Runtime[Caller]` tells a reader, and your editor, that the context is a `Caller`.


# %% id="context-shown"
@dataclass
class Caller:
    user_id: str
    db: sqlite3.Connection


class Points(TypedDict):
    points: int


def read_points(state: Points, runtime: Runtime[Caller]) -> dict:
    row = runtime.context.db.execute(POINTS_QUERY, [runtime.context.user_id]).fetchone()
    return {"points": row[0]}


points_builder = StateGraph(Points, context_schema=Caller)
points_builder.add_node(read_points).add_edge(START, "read_points")
points_graph = points_builder.compile(checkpointer=InMemorySaver())

print(points_graph.invoke({}, thread("a"), context=Caller(user_id="u1", db=db)))
print(points_graph.invoke({}, thread("b"), context={"user_id": "u2", "db": db}))

# A subgraph gets its parent's context.
points_parent = StateGraph(Points, context_schema=Caller)
points_parent.add_node("child", points_builder.compile()).add_edge(START, "child")
print(points_parent.compile().invoke({}, context={"user_id": "u1", "db": db}))

# %% [markdown] id="secrets"
# The user's id could be stored, but the context is a good place for it too. It comes from your
# application, which knows who has signed in. No node's update can change it there.
#
# Older code passes such values in the config, under `"configurable"`. Is that safe for a secret? This
# cell gives a graph the same secret in four ways, and then searches the checkpoints.


# %% id="secrets-shown"
class Login(TypedDict):
    api_key: str


def do_nothing(state: Login) -> dict:
    return {}


secret = {"api_key": "sk-123"}
for way, given, config, context in [
    ("a key of the state", secret, thread("a"), None),
    ("an input key that the schema lacks", {"other": "sk-123"}, thread("a"), None),
    ("the config", {}, {"configurable": {"thread_id": "a", **secret}}, None),
    ("the context", {}, thread("a"), secret),
]:
    saver = InMemorySaver()
    lined_up(Login, [do_nothing]).compile(checkpointer=saver).invoke(given, config, context=context)
    print(f"Stored: {is_stored('sk-123', saver)}, when it is in {way}")

# %% [markdown] id="secrets-rule"
# Only the context kept the secret out. A checkpointer stores the input as it was given. It also
# copies the strings and numbers under `"configurable"` into each checkpoint's *metadata*, the notes
# that describe it. And if a node returns a secret in its update, the secret is state again.
#
# In the next exercise, this function takes the place of a service that sends text messages.

# %% id="text-service"
ACCOUNTS = {"sk-111": "the dentist", "sk-222": "the vet", "sk-333": "the optician"}


def text_service(api_key: str, text: str) -> str:
    return f"Sent for {ACCOUNTS[api_key]}: {text}"


# %% [markdown] exercise="secret_key" kind="repair" title="An API key in the checkpoints"
# `remind` runs a graph from `reminder_builder`, and returns its `receipt`. It works, but each
# customer's API key is stored in the checkpoints. Fix the graph and `remind`:
#
# - The graph takes the API key from its context, so a call with `context={"api_key": "sk-111"}`
#   works.
# - `remind` keeps its parameters and its result, and no checkpoint holds the API key.


# %% starter fails="value"
class Reminder(TypedDict):
    text: str
    api_key: str
    receipt: str


def send_text(state: Reminder) -> dict:
    return {"receipt": text_service(state["api_key"], state["text"])}


reminder_builder = lined_up(Reminder, [send_text])


def remind(graph, config: dict, text: str, api_key: str) -> str:
    return graph.invoke({"text": text, "api_key": api_key}, config)["receipt"]


# %% answer
@dataclass
class Account:
    api_key: str


class Reminder(TypedDict):
    text: str
    receipt: str


def send_text(state: Reminder, runtime: Runtime[Account]) -> dict:
    return {"receipt": text_service(runtime.context.api_key, state["text"])}


reminder_builder = lined_up(Reminder, [send_text], context_schema=Account)


def remind(graph, config: dict, text: str, api_key: str) -> str:
    return graph.invoke({"text": text}, config, context=Account(api_key))["receipt"]


# %% check points=2
case("`remind` returns the receipt for this text and this API key")
saver = InMemorySaver()
graph = reminder_builder.compile(checkpointer=saver)
receipt = remind(graph, thread("a"), "Come at 9", "sk-111")
expect_value("receipt", receipt, "Sent for the dentist: Come at 9")
receipt = remind(graph, thread("b"), "Bring the cat", "sk-222")
expect_value("receipt", receipt, "Sent for the vet: Bring the cat")

case("The API key is in no checkpoint")
expect_value('is_stored("sk-111", saver)', is_stored("sk-111", saver), False)

case("`remind` runs the graph on the thread that `config` names")
stored_receipt = graph.get_state(thread("b")).values.get("receipt")
expect_value("stored_receipt", stored_receipt, "Sent for the vet: Bring the cat")

case("The graph takes the API key from a context that is given as a dict")
run = trace(graph, {"text": "Come at 10"}, thread("c"), context={"api_key": "sk-111"})
expect(run, {"receipt": "Sent for the dentist: Come at 10"})

# %% hidden
case("`remind` returns the receipt for this text and this API key")
receipt = remind(graph, thread("d"), "Glasses ready", "sk-333")
expect_value("receipt", receipt, "Sent for the optician: Glasses ready")

case("The API key is in no checkpoint")
expect_value('is_stored("sk-333", saver)', is_stored("sk-333", saver), False)

case("The graph takes the API key from a context that is given as a dict")
run = trace(graph, {"text": "Closed today"}, thread("e"), context={"api_key": "sk-333"})
expect(run, {"receipt": "Sent for the optician: Closed today"})

# %% [markdown] hint
# Follow the API key from `remind` to `text_service`. At which places is it part of the input or the
# state?

# %% [markdown] hint
# Go through the three things that a context needs. `lined_up` takes a `context_schema` too.
# Removing `api_key` from the schema is not enough while it is still in the input.


# %% wrong fails="value"
def remind(graph, config: dict, text: str, api_key: str) -> str:
    given = {"text": text, "api_key": api_key}
    return graph.invoke(given, config, context=Account(api_key))["receipt"]


# %% wrong fails="value"
def send_text(state: Reminder, config) -> dict:
    return {"receipt": text_service(config["configurable"]["api_key"], state["text"])}


def remind(graph, config: dict, text: str, api_key: str) -> str:
    with_key = {"configurable": {**config["configurable"], "api_key": api_key}}
    return graph.invoke({"text": text}, with_key)["receipt"]


# %% wrong fails="error:AttributeError"
@dataclass
class Account:
    api_key: str


class Reminder(TypedDict):
    text: str
    receipt: str


def send_text(state: Reminder, runtime: Runtime[Account]) -> dict:
    return {"receipt": text_service(runtime.context.api_key, state["text"])}


reminder_builder = lined_up(Reminder, [send_text])


def remind(graph, config: dict, text: str, api_key: str) -> str:
    return graph.invoke({"text": text}, config, context=Account(api_key))["receipt"]


# %% right differs="Describes the context with a `TypedDict`, so the node reads it with square brackets. That works, but a `TypedDict` has no defaults and doesn't notice a missing value."
class Account(TypedDict):
    api_key: str


def send_text(state: Reminder, runtime: Runtime[Account]) -> dict:
    return {"receipt": text_service(runtime.context["api_key"], state["text"])}


def remind(graph, config: dict, text: str, api_key: str) -> str:
    return graph.invoke({"text": text}, config, context={"api_key": api_key})["receipt"]


# %% [markdown] id="one-call"
# ## How long does a context last?
#
# On a thread, every key of the state carries over to the next turn. Does the context carry over
# too? In this context, `language` has a default, as a field of any dataclass can.


# %% id="greeter"
@dataclass
class Guest:
    name: str
    language: str = "en"


class Greetings(TypedDict):
    said: Annotated[list[str], operator.add]


def say_hello(state: Greetings, runtime: Runtime[Guest]) -> dict:
    word = "Hola" if runtime.context.language == "es" else "Hello"
    return {"said": [f"{word} {runtime.context.name}"]}


# %% [markdown] exercise="guess_context" kind="predict" title="The second call"
# A graph with this one node is called twice on one thread. Both times, the input is `{}`. The first
# call has `context={"name": "Ana", "language": "es"}`. The second has `context={"name": "Ana"}`. What
# is the whole state after the second call?

# %% starter
guess_context = ...

# %% answer
guess_context = {"said": ["Hola Ana", "Hello Ana"]}

# %% check
greeter = lined_up(Greetings, [say_hello], Guest).compile(checkpointer=InMemorySaver())
greeter.invoke({}, thread("a"), context={"name": "Ana", "language": "es"})
predicted(trace(greeter, {}, thread("a"), context={"name": "Ana"}), guess_context)

# %% [markdown] why
# `said` is state, so it carried over. The first call's context did not. The second call got a new
# `Guest`, with the default `"en"`. `name` and `language` are not keys of the state.

# %% [markdown] id="resume"
# ### Resuming a run
#
# **Every call must bring its own context, and resuming is a new call.** Without `context=`,
# `runtime.context` is `None`. This run pauses, and the caller forgets the context when resuming.


# %% id="resume-shown"
def wait_for_host(state: Greetings) -> dict:
    interrupt("Is the host ready?")
    return {}


reception = lined_up(Greetings, [wait_for_host, say_hello], Guest)
reception = reception.compile(checkpointer=InMemorySaver())

paused = trace(reception, {}, thread("a"), context={"name": "Ana"})
resumed = trace(reception, Command(resume=True), thread("a"))
timeline([paused, resumed])

# %% [markdown] id="resume-why"
# The fix is to pass the context again. But sometimes another person resumes the run, with their own
# context.

# %% [markdown] exercise="wrong_person" kind="repair" title="The wrong person is paid"
# An employee makes a *claim*: they ask the company to pay them an `amount`. The graph from
# `claim_builder` then pauses. Later, a manager resumes it with `True` or `False`. Each call has its
# own caller's `user_id` in the context. After `True`, `outcome` should be like
# `"50 paid to ana, approved by max"`. After `False`, it should be `"refused by max"`.
#
# At present, the money goes to the manager. Fix the graph. Several claims can wait at once, on
# different threads, and another employee can use a thread later. The program may restart during a
# pause, and the graph has no Store.


# %% starter fails="key:outcome"
@dataclass
class Staff:
    user_id: str


class Claim(TypedDict):
    amount: int
    outcome: str


def settle(state: Claim, runtime: Runtime[Staff]) -> dict:
    employee = runtime.context.user_id
    approved = interrupt(f"Pay {state['amount']} to {employee}?")
    manager = runtime.context.user_id
    if not approved:
        return {"outcome": f"refused by {manager}"}
    return {"outcome": f"{state['amount']} paid to {employee}, approved by {manager}"}


claim_builder = lined_up(Claim, [settle], context_schema=Staff)


# %% answer
@dataclass
class Staff:
    user_id: str


class Claim(TypedDict):
    amount: int
    employee: str
    outcome: str


def note_employee(state: Claim, runtime: Runtime[Staff]) -> dict:
    return {"employee": runtime.context.user_id}


def settle(state: Claim, runtime: Runtime[Staff]) -> dict:
    employee = state["employee"]
    approved = interrupt(f"Pay {state['amount']} to {employee}?")
    manager = runtime.context.user_id
    if not approved:
        return {"outcome": f"refused by {manager}"}
    return {"outcome": f"{state['amount']} paid to {employee}, approved by {manager}"}


claim_builder = lined_up(Claim, [note_employee, settle], context_schema=Staff)

# %% check points=2
case("A claim pauses for a manager")
claims = claim_builder.compile(checkpointer=InMemorySaver())


def call_as(user_id, given, name, graph=claims):
    return trace(graph, given, thread(name), context={"user_id": user_id})


run = call_as("ana", {"amount": 50}, "a")
expect(run)
expect_value('"__interrupt__" in run.state', "__interrupt__" in run.state, True)

case("The employee is paid, and the manager is named as the one who approved")
run = call_as("max", Command(resume=True), "a")
expect(run, {"outcome": "50 paid to ana, approved by max"}, waiting=[])

case("A refusal names the manager")
expect(call_as("ana", {"amount": 900}, "b"))
expect(call_as("kim", Command(resume=False), "b"), {"outcome": "refused by kim"})

case("Another employee can use a thread later")
expect(call_as("bo", {"amount": 20}, "a"))
expect(call_as("kim", Command(resume=True), "a"), {"outcome": "20 paid to bo, approved by kim"})

case("Several claims can wait at once")
expect(call_as("cy", {"amount": 7}, "c"))
expect(call_as("di", {"amount": 7}, "d"))
expect(call_as("max", Command(resume=True), "c"), {"outcome": "7 paid to cy, approved by max"})

case("The checkpoints alone are enough to resume, as after a restart")
# Another graph, with its own saver, uses the same thread id in the meantime.
other = claim_builder.compile(checkpointer=InMemorySaver())
expect(call_as("ed", {"amount": 7}, "d", other))
expect(call_as("max", Command(resume=True), "d"), {"outcome": "7 paid to di, approved by max"})

# %% hidden
case("The employee is paid, and the manager is named as the one who approved")
expect(call_as("flo", {"amount": 33}, "e"))
expect(call_as("lu", Command(resume=True), "e"), {"outcome": "33 paid to flo, approved by lu"})

case("A refusal names the manager")
expect(call_as("gus", {"amount": 61}, "e"))
expect(call_as("mo", Command(resume=False), "e"), {"outcome": "refused by mo"})

# %% [markdown] hint
# Resuming runs `settle` again from its first line. Whose context does that line read the second time?

# %% [markdown] hint
# Who made the claim is a fact that the thread must remember. Where do such facts go? A node that
# pauses has not returned anything yet, so it can't be the one that records it.


# %% wrong fails="key:outcome"
def note_employee(state: Claim, runtime: Runtime[Staff]) -> dict:
    return {"employee": state.get("employee", runtime.context.user_id)}


# %% wrong fails="key:outcome"
def settle(state: Claim, runtime: Runtime[Staff]) -> dict:
    employee = state["employee"]
    if not interrupt(f"Pay {state['amount']} to {employee}?"):
        return {"outcome": f"refused by {employee}"}
    return {"outcome": f"{state['amount']} paid to {employee}, approved by {employee}"}


# %% wrong fails="key:outcome"
def note_employee(state: Claim, runtime: Runtime[Staff]) -> dict:
    global last_employee
    last_employee = runtime.context.user_id
    return {}


def settle(state: Claim, runtime: Runtime[Staff]) -> dict:
    approved = interrupt(f"Pay {state['amount']} to {last_employee}?")
    manager = runtime.context.user_id
    if not approved:
        return {"outcome": f"refused by {manager}"}
    return {"outcome": f"{state['amount']} paid to {last_employee}, approved by {manager}"}


# %% right differs="Also empties `outcome` when a claim starts. So while a new claim waits, the thread doesn't show the outcome of the last one."
def note_employee(state: Claim, runtime: Runtime[Staff]) -> dict:
    return {"employee": runtime.context.user_id, "outcome": ""}


# %% [markdown] id="three-places"
# ## State, context or Store?
#
# A node can now get a value from three places. This one uses all three: the context says who is
# calling, the state counts this thread's turns, and the Store counts all of this user's visits.


# %% id="three-places-shown"
@dataclass
class Member:
    user_id: str


class Turns(TypedDict):
    turns: Annotated[int, operator.add]


def count_visit(state: Turns, runtime: Runtime[Member]) -> dict:
    namespace = ("users", runtime.context.user_id)
    known = runtime.store.get(namespace, "profile")
    visits = known.value["visits"] if known else 0
    runtime.store.put(namespace, "profile", {"visits": visits + 1})
    return {"turns": 1}


club_store = InMemoryStore()
club = lined_up(Turns, [count_visit], Member)
club = club.compile(checkpointer=InMemorySaver(), store=club_store)

for day in ["monday", "monday", "friday"]:
    club_state = club.invoke({}, thread(day), context={"user_id": "u1"})
    print(day, "state:", club_state, "Store:", club_store.get(("users", "u1"), "profile").value)

# %% [markdown] id="places-figure" figure="state_context_store"
# Three calls: two on the thread `monday`, and one on `friday`. The caller gives a context to each
# call, and it lasts for that call; the input and the nodes write the state, and it lasts for the
# thread; nodes write the Store with `put`, and it lasts across all threads. Checkpoints store only the state.

# %% [markdown] id="choosing"
# | The value | Examples | It goes in |
# |---|---|---|
# | The caller gives it, and nodes only read it. | who is calling, a connection, a secret, which model to use | the **context** |
# | Nodes change it, or this thread must remember it. | messages, a draft, who made this claim | the **state** |
# | Other threads need it too. | a user's preferences, or their total use | the **Store** |
#
# If a secret must not be stored, don't put it in the Store either.

# %% [markdown] exercise="translator" kind="design" title="A translator with a limit"
# Make `translator_builder`, a `StateGraph` that is **not compiled**. The check gives it a saver and
# a Store. Each turn's input is like `{"text": "cat"}`. Each call's context is a dict with two
# values:
#
# - `user_id`, a string. It must not be in any checkpoint.
# - `translate`, a function that takes a text and returns its translation. Each call of it costs money.
#   In your schema, its type can be `object`.
#
# Each user gets **three** translations in total, over all their threads. After that, `translate` is
# not called for them. Keep nothing in global variables, and don't change a list in place.
#
# | Key | After a turn it holds |
# |---|---|
# | `reply` | this turn's translation, or `"limit reached"` |
# | `translated` | the input texts that were translated on this thread, oldest first; `[]` if there are none |

# %% starter
# Write the two schemas and the nodes, then add the nodes to a builder.

translator_builder = None


# %% answer
@dataclass
class Customer:
    user_id: str
    translate: object


class Translation(TypedDict):
    text: str
    reply: str
    translated: Annotated[list[str], operator.add]


def translate_text(state: Translation, runtime: Runtime[Customer]) -> dict:
    namespace = ("users", runtime.context.user_id)
    usage = runtime.store.get(namespace, "usage")
    used = usage.value["used"] if usage else 0
    if used >= 3:
        return {"reply": "limit reached"}
    reply = runtime.context.translate(state["text"])
    runtime.store.put(namespace, "usage", {"used": used + 1})
    return {"reply": reply, "translated": [state["text"]]}


translator_builder = lined_up(Translation, [translate_text], context_schema=Customer)

# %% check points=3
case("`translator_builder` is a `StateGraph` that is not compiled")
expect_value("translator_builder", translator_builder, StateGraph)
saver = InMemorySaver()
translator = translator_builder.compile(checkpointer=saver, store=InMemoryStore())
paid_for = []


def turn(user_id, name, text, language="fr"):
    def translate(words):
        paid_for.append(words)
        return f"{words} in {language}"

    context = {"user_id": user_id, "translate": translate}
    return trace(translator, {"text": text}, thread(name), context=context)


case("`reply` comes from this call's `translate`")
expect(turn("user-1", "a", "cat"), {"reply": "cat in fr"})
run = turn("user-1", "a", "dog", language="de")
expect(run, {"reply": "dog in de"})

case("`translated` lists this thread's texts, and is not changed in place")
expect(run, {"translated": ["cat", "dog"]}, without=["mutation"])
expect(turn("user-1", "b", "cat"), {"reply": "cat in fr", "translated": ["cat"]})

case("A user gets three translations, over all their threads")
expect(turn("user-1", "b", "hen"), {"reply": "limit reached", "translated": ["cat"]})
expect(turn("user-1", "c", "fox"), {"reply": "limit reached", "translated": []})

case("`translate` is called once for each translation, and never after the limit")
expect_value("paid_for", paid_for, ["cat", "dog", "cat"])

case("Each user has their own limit")
expect(turn("user-2", "d", "owl"), {"reply": "owl in fr"})
expect(turn("user-2", "d", "owl"), {"translated": ["owl", "owl"]})

case("The user's id is in no checkpoint")
expect_value('is_stored("user-1", saver)', is_stored("user-1", saver), False)

case("With a new saver and a new Store, nothing is remembered")
translator = translator_builder.compile(checkpointer=InMemorySaver(), store=InMemoryStore())
expect(turn("user-1", "a", "bee"), {"reply": "bee in fr", "translated": ["bee"]})

# %% hidden
case("`reply` comes from this call's `translate`")
for name, text in [("x", "sun"), ("y", "sea"), ("x", "sky")]:
    expect(turn("user-7", name, text, language="it"), {"reply": f"{text} in it"})

case("A user gets three translations, over all their threads")
expect(turn("user-7", "x", "ice"), {"reply": "limit reached", "translated": ["sun", "sky"]})

case("Each user has their own limit")
expect(turn("user-8", "z", "ice"), {"reply": "ice in fr", "translated": ["ice"]})

# %% [markdown] hint
# List the values: the user's id, the function, the text, the reply, the list and the count. For each
# one, ask who gives it and how long it must last.

# %% [markdown] hint
# The count must be there in other threads, and each user has their own. Read it before you call
# `translate`. Remember that `reply` carries over from the last turn unless you write it.


# %% wrong fails="key:reply"
def translate_text(state: Translation, runtime: Runtime[Customer]) -> dict:
    if len(state["translated"]) >= 3:
        return {"reply": "limit reached"}
    return {"reply": runtime.context.translate(state["text"]), "translated": [state["text"]]}


# %% wrong fails="key:reply"
def translate_text(state: Translation, runtime: Runtime[Customer]) -> dict:
    usage = runtime.store.get(("users",), "usage")
    used = usage.value["used"] if usage else 0
    if used >= 3:
        return {"reply": "limit reached"}
    runtime.store.put(("users",), "usage", {"used": used + 1})
    return {"reply": runtime.context.translate(state["text"]), "translated": [state["text"]]}


# %% wrong fails="value"
def translate_text(state: Translation, runtime: Runtime[Customer]) -> dict:
    reply = runtime.context.translate(state["text"])
    usage = runtime.store.get(("usage",), runtime.context.user_id)
    used = usage.value["used"] if usage else 0
    if used >= 3:
        return {"reply": "limit reached"}
    runtime.store.put(("usage",), runtime.context.user_id, {"used": used + 1})
    return {"reply": reply, "translated": [state["text"]]}


# %% right differs="Stores one item for each translation, and counts them with `store.search`. The Store then also has a record of what each user translated."
def translate_text(state: Translation, runtime: Runtime[Customer]) -> dict:
    namespace = ("translations", runtime.context.user_id)
    used = len(runtime.store.search(namespace))
    if used == 3:
        return {"reply": "limit reached"}
    runtime.store.put(namespace, str(used), {"text": state["text"]})
    return {"reply": runtime.context.translate(state["text"]), "translated": [state["text"]]}


# %% [markdown] id="streaming" new_sitting
# ## Streaming a run
#
# `invoke` returns when the run is over. `stream` takes the same input, config and context, but gives
# you **parts** while the graph runs. You read them with a `for` loop. We say that `stream` *yields*
# each part. The graph doesn't start until the loop does.
#
# `stream_mode` chooses what the parts hold. With `version="v2"`, each part is a dict: `"type"` is its
# mode, and `"data"` is its content. Here is one graph in two modes.


# %% id="streaming-shown"
class Help(TypedDict):
    pages: Annotated[int, operator.add]
    answer: str


hours_model = ScriptedChatModel(["At nine"])


def search(state: Help, runtime: Runtime) -> dict:
    runtime.stream_writer("searching")  # for the mode "custom", below
    return {"pages": 2}


def reply(state: Help) -> dict:
    return {"answer": hours_model.invoke("When do you open?").text}


helpdesk = lined_up(Help, [search, reply]).compile()

for mode in ["values", "updates"]:
    for part in helpdesk.stream({"pages": 1}, stream_mode=mode, version="v2"):
        print(part["type"], part["data"])
    print()

# %% [markdown] id="two-modes"
# - **`"values"`** yields the **whole state**: first with the input, then after each step that writes
#   to it. The reducers have run, so `pages` is 3.
# - **`"updates"`** yields **what each node wrote**, under the node's name. The reducers have not run on
#   it, so `pages` is 2.
#
# For a node that wrote nothing, the update is `None`, even if the node returned `{}`:

# %% id="empty-update"
idle = lined_up(Login, [do_nothing]).compile()
for part in idle.stream({}, stream_mode="updates", version="v2"):
    print(part["type"], part["data"])

# %% [markdown] id="more-modes"
# You will often use two more modes. `"messages"` yields a model's words, and `"custom"` yields what
# a node reports about its progress. Each has its own section below. Give a list of modes, and one
# run yields the parts of all of them.

# %% id="four-modes"
four_modes = ["values", "updates", "messages", "custom"]
for part in helpdesk.stream({"pages": 1}, stream_mode=four_modes, version="v2"):
    shown = part["data"][0].text if part["type"] == "messages" else part["data"]
    print(part["type"], repr(shown))

# %% [markdown] id="modes-figure" figure="stream_modes"
# One run, from left to right. `values` yields the whole state at the start and after each step, and
# `updates` yields each node's write when the node ends. `custom` yields `"searching"` while `search`
# runs, and `messages` yields the model's words while `reply` runs.

# %% [markdown] id="older-format"
# You will also see code without `version="v2"`. It gets an older format, as the next cell shows.
# With one mode, a part is only the data. With a list of modes, it is a tuple of the mode and the
# data. The default mode is `"updates"`. The other examples use `"v2"`, as LangGraph's guide to
# streaming does.

# %% id="older-format-shown"
print(list(helpdesk.stream({"pages": 1})))
print(list(helpdesk.stream({"pages": 1}, stream_mode=["custom", "updates"])))

# %% [markdown] exercise="follow_run" kind="repair" title="The screen and the state disagree"
# `follow` runs a graph that has no checkpointer. It should call `show(name)` with the name of each
# node when that node ends, and then return the final state, as `invoke` would.
#
# For `helpdesk`, it returns `pages` as 2 instead of 3. For some other graphs it crashes. Fix it, so
# that it works with any reducers. It must run the graph only **once**.


# %% starter fails="value"
def follow(graph, given: dict, show) -> dict:
    state = dict(given)
    for part in graph.stream(given, stream_mode="updates", version="v2"):
        for name, update in part["data"].items():
            show(name)
            state.update(update)
    return state


# %% answer
def follow(graph, given: dict, show) -> dict:
    state = {}
    for part in graph.stream(given, stream_mode=["updates", "values"], version="v2"):
        if part["type"] == "values":
            state = part["data"]
        else:
            for name in part["data"]:
                show(name)
    return state


# %% check points=2
case("`follow` returns the final state")
names = []
state = follow(helpdesk, {"pages": 1}, names.append)
expect_value("state", state, {"pages": 3, "answer": "At nine"})

case("`show` gets the name of each node, in order")
expect_value("names", names, ["search", "reply"])

case("It works with any reducer, and with a node that writes nothing")
events = []


class Bids(TypedDict):
    best: Annotated[int, lambda old, new: max(old, new)]


def bid(state):
    events.append("bid runs")
    return {"best": 5}


def close(state):
    events.append("close runs")


auction = lined_up(Bids, [bid, close]).compile()
expect_value("state", follow(auction, {"best": 8}, events.append), {"best": 8})

case("The graph runs once, and each name is shown when its node ends")
expect_value("events", events, ["bid runs", "bid", "close runs", "close"])

# %% hidden
case("`follow` returns the final state")
names = []
state = follow(lined_up(Help, [reply, search]).compile(), {"pages": 10}, names.append)
expect_value("state", state, {"pages": 12, "answer": "At nine"})

case("`show` gets the name of each node, in order")
expect_value("names", names, ["reply", "search"])

# %% [markdown] hint
# `state.update(...)` replaces each value. What does LangGraph do with a write to `pages`?

# %% [markdown] hint
# Don't merge the updates yourself. Another mode yields the merged state, and one run can have
# several modes. `part["type"]` says which mode a part is from.


# %% wrong fails="value"
def follow(graph, given: dict, show) -> dict:
    for part in graph.stream(given, stream_mode="updates", version="v2"):
        for name in part["data"]:
            show(name)
    return graph.invoke(given)


# %% wrong fails="value"
def follow(graph, given: dict, show) -> dict:
    state = dict(given)
    for part in graph.stream(given, stream_mode="updates", version="v2"):
        for name, update in part["data"].items():
            show(name)
            for key, value in (update or {}).items():
                state[key] = state[key] + value if key in state else value
    return state


# %% wrong fails="value"
def follow(graph, given: dict, show) -> dict:
    parts = list(graph.stream(given, stream_mode=["updates", "values"], version="v2"))
    for part in parts:
        if part["type"] == "updates":
            show(next(iter(part["data"])))
    return [part["data"] for part in parts if part["type"] == "values"][-1]


# %% right differs="Uses the older format, in which a list of modes yields tuples of the mode and the data. You will see this in many existing programs."
def follow(graph, given: dict, show) -> dict:
    for mode, data in graph.stream(given, stream_mode=["values", "updates"]):
        if mode == "updates":
            show(*data)
        else:
            state = data
    return state


# %% [markdown] id="custom"
# ## Progress from inside a node: `custom`
#
# A node's update appears only when the node ends. A slow node can report earlier: it calls
# `runtime.stream_writer(value)`, and the mode **`"custom"`** yields that value. The value is not
# state, and no checkpoint stores it. If the caller didn't ask for this mode, the call does nothing.

# %% id="custom-shown"
help_saver = InMemorySaver()
saved_helpdesk = lined_up(Help, [search, reply]).compile(checkpointer=help_saver)

for part in saved_helpdesk.stream({"pages": 1}, thread("a"), stream_mode="custom", version="v2"):
    print(part)
print("Stored:", is_stored("searching", help_saver))
print("With invoke:", helpdesk.invoke({"pages": 1}))

# %% [markdown] exercise="upload_progress" kind="build" title="Report each upload"
# Finish `upload_all`. For each name in `files`, in order, it calls the context's `upload(name)`,
# which returns a link. Directly **after** each upload, it sends a dict such as
# `{"done": 1, "total": 3}` to the `custom` stream. `done` counts the finished uploads, and `total`
# is the number of names in `files`. A name can be there twice, and is then uploaded twice.
#
# The node's update has only `links`: the list of the links, in the same order.


# %% starter
@dataclass
class Server:
    upload: object


class Uploads(TypedDict):
    files: list[str]
    links: list[str]


def upload_all(state: Uploads, runtime: Runtime[Server]) -> dict:
    raise NotImplementedError


upload_graph = lined_up(Uploads, [upload_all], context_schema=Server).compile()


# %% answer
def upload_all(state: Uploads, runtime: Runtime[Server]) -> dict:
    links = []
    for name in state["files"]:
        links.append(runtime.context.upload(name))
        runtime.stream_writer({"done": len(links), "total": len(state["files"])})
    return {"links": links}


# %% check points=1
case("The update has only `links`, in the order of `files`")
from langgraph.config import get_stream_writer


def upload(name):
    get_stream_writer()(f"uploading {name}")  # marks this moment in the same stream
    return f"/files/{name}"


def streamed(files):
    run = trace(upload_graph, {"files": files}, context={"upload": upload}, stream_mode="custom")
    expect(run)
    return run.state


run = trace(upload_graph, {"files": ["b", "a"]}, context={"upload": upload})
expect(run, {"links": ["/files/b", "/files/a"]}, writes={"upload_all": ["links"]})

case("Progress is sent directly after each upload")
expected = ["uploading b", {"done": 1, "total": 2}, "uploading a", {"done": 2, "total": 2}]
expect_value("stream", streamed(["b", "a"]), expected)
expect_value("stream", streamed(["c"]), ["uploading c", {"done": 1, "total": 1}])
expected = ["uploading c", {"done": 1, "total": 2}, "uploading c", {"done": 2, "total": 2}]
expect_value("stream", streamed(["c", "c"]), expected)

case("With no files, `links` is empty and nothing is sent")
expect(trace(upload_graph, {"files": []}, context={"upload": upload}), {"links": []})
expect_value("stream", streamed([]), [])

# %% hidden
case("The update has only `links`, in the order of `files`")
run = trace(upload_graph, {"files": ["x", "z", "y"]}, context={"upload": upload})
expect(run, {"links": ["/files/x", "/files/z", "/files/y"]})

case("Progress is sent directly after each upload")
expect_value("stream", streamed(["x", "z", "y"])[3:5], [{"done": 2, "total": 3}, "uploading y"])

# %% [markdown] hint
# `runtime` has both things that you need: the context, and the stream writer.

# %% [markdown] hint
# Use one loop that uploads a file and then reports. `done` is the number of uploads that have
# finished, so it starts at 1.


# %% wrong fails="value"
def upload_all(state: Uploads, runtime: Runtime[Server]) -> dict:
    links = [runtime.context.upload(name) for name in state["files"]]
    for done in range(1, len(links) + 1):
        runtime.stream_writer({"done": done, "total": len(links)})
    return {"links": links}


# %% wrong fails="value"
def upload_all(state: Uploads, runtime: Runtime[Server]) -> dict:
    links = []
    for done, name in enumerate(state["files"]):
        links.append(runtime.context.upload(name))
        runtime.stream_writer({"done": done, "total": len(state["files"])})
    return {"links": links}


# %% wrong fails="value"
def upload_all(state: Uploads, runtime: Runtime[Server]) -> dict:
    files, links = state["files"], []
    for name in files:
        links.append(runtime.context.upload(name))
        runtime.stream_writer({"done": files.index(name) + 1, "total": len(files)})
    return {"links": links}


# %% right differs="Gets the writer from `get_stream_writer()`. That also works in a function that the node calls, which has no `runtime` parameter."
def upload_all(state: Uploads, runtime: Runtime[Server]) -> dict:
    from langgraph.config import get_stream_writer

    write = get_stream_writer()
    links = []
    for done, name in enumerate(state["files"], start=1):
        links.append(runtime.context.upload(name))
        write({"done": done, "total": len(state["files"])})
    return {"links": links}


# %% [markdown] id="messages"
# ## A model's words: `messages`
#
# A chat model makes its reply in small pieces, called *tokens*. The mode **`"messages"`** yields them
# as they come, even though the node calls the model with `invoke`. A part's data is a pair: a piece of
# the message, and a dict of metadata. `metadata["langgraph_node"]` names the node.
#
# In this graph, one model chooses a topic, for internal use. Another answers the customer.


# %% id="messages-shown"
class Support(MessagesState):
    topic: str


topic_model = ScriptedChatModel(["billing"])
answer_model = ScriptedChatModel(lambda messages: f"We will check {messages[-1].text}")


def classify(state: Support) -> dict:
    return {"topic": topic_model.invoke(state["messages"]).text}


def answer(state: Support) -> dict:
    return {"messages": [answer_model.invoke(state["messages"])]}


support = lined_up(Support, [classify, answer]).compile()
complaint = {"messages": [("human", "invoice 7")]}

for part in support.stream(complaint, stream_mode="messages", version="v2"):
    piece, metadata = part["data"]
    print(metadata["langgraph_node"], repr(piece.text))

# %% [markdown] id="every-model"
# `"billing"` is there too, although it was never written to the key `messages`. This mode yields
# the tokens of **every** model call. A piece can have an empty text.
#
# A node can also return a message object that was not streamed as tokens. That message comes as one
# piece:

# %% id="one-piece"
from langchain.messages import AIMessage


def say_closed(state: Support) -> dict:
    return {"messages": [AIMessage("We are closed today")]}


closed = lined_up(Support, [say_closed]).compile()
for part in closed.stream(complaint, stream_mode="messages", version="v2"):
    piece, metadata = part["data"]
    print(metadata["langgraph_node"], repr(piece.text))

# %% [markdown] id="subgraphs"
# ## Inside a subgraph
#
# By default, a stream shows a subgraph as one node. With **`subgraphs=True`**, you also get the
# parts from inside it. A part's `"ns"`, its *namespace*, says where it came from. It is `()` for
# the parent. For a subgraph, it has the subgraph's node name, here `desk`, and an id. This is not a
# namespace of the Store.

# %% id="subgraphs-shown"
website = StateGraph(Help).add_node("desk", helpdesk).add_edge(START, "desk").compile()

for inside in [False, True]:
    print(f"subgraphs={inside}")
    parts = website.stream({}, stream_mode=["updates", "custom"], subgraphs=inside, version="v2")
    for part in parts:
        print("  ", part["ns"], part["type"], part["data"])

# %% [markdown] exercise="only_the_answer" kind="repair" title="Two complaints about a chat window"
# `stream_answer` should call `show(text)` with each token of the node named `answer`, as it comes. It
# should show nothing from other nodes. You may show or skip empty texts. There are two bug reports:
#
# > Every reply starts with the word "billing".
#
# > We made the `support` graph a subgraph of our main graph. Now the reply comes all at once.
#
# Fix `stream_answer`, so that it works whether `answer` is in the graph itself or in a subgraph.


# %% starter fails="value"
def stream_answer(graph, question: str, show) -> None:
    given = {"messages": [("human", question)]}
    for part in graph.stream(given, stream_mode="messages", version="v2"):
        show(part["data"][0].text)


# %% answer
def stream_answer(graph, question: str, show) -> None:
    given = {"messages": [("human", question)]}
    for part in graph.stream(given, stream_mode="messages", subgraphs=True, version="v2"):
        piece, metadata = part["data"]
        if metadata["langgraph_node"] == "answer":
            show(piece.text)


# %% check points=2
case("Only the tokens of `answer` are shown")
events = []


def shown_for(graph, question):
    events.clear()
    stream_answer(graph, question, events.append)
    return [text for text in events if text != ""]


expect_value("shown", shown_for(support, "invoice 7"), ["We ", "will ", "check ", "invoice ", "7"])


def rate(state):
    return {"topic": ScriptedChatModel(["polite enough"]).invoke(state["messages"]).text}


rated = lined_up(Support, [answer, rate]).compile()
expect_value("shown", shown_for(rated, "billing"), ["We ", "will ", "check ", "billing"])

case("The tokens of `answer` are also shown from inside a subgraph")
main = StateGraph(Support).add_node("desk", support).add_edge(START, "desk").compile()
expect_value("shown", shown_for(main, "that"), ["We ", "will ", "check ", "that"])

case("Tokens are shown while the run continues")


def finish(state):
    events.append("(the last node runs)")


expected = ["We ", "will ", "check ", "it", "(the last node runs)"]
expect_value("shown", shown_for(lined_up(Support, [answer, finish]).compile(), "it"), expected)

# %% hidden
case("Only the tokens of `answer` are shown")
expect_value("shown", shown_for(rated, "your card"), ["We ", "will ", "check ", "your ", "card"])

case("The tokens of `answer` are also shown from inside a subgraph")
outer = StateGraph(Support).add_node("site", main).add_edge(START, "site").compile()
expect_value("shown", shown_for(outer, "today"), ["We ", "will ", "check ", "today"])

# %% [markdown] hint
# Print each piece with its node's name. Do that for `support`, and for a graph that has `support` as
# a node. Which names do you see in each?

# %% [markdown] hint
# One bug needs a test on the metadata. The other needs one more argument for `stream`. Without it, you
# get only the whole messages that the subgraph returns at its end.


# %% wrong fails="value"
def stream_answer(graph, question: str, show) -> None:
    given = {"messages": [("human", question)]}
    for part in graph.stream(given, stream_mode="messages", version="v2"):
        piece, metadata = part["data"]
        if metadata["langgraph_node"] == "answer":
            show(piece.text)


# %% wrong fails="value"
def stream_answer(graph, question: str, show) -> None:
    given = {"messages": [("human", question)]}
    for part in graph.stream(given, stream_mode="messages", subgraphs=True, version="v2"):
        piece, metadata = part["data"]
        if metadata["langgraph_node"] != "classify":
            show(piece.text)


# %% wrong fails="value"
def stream_answer(graph, question: str, show) -> None:
    show(graph.invoke({"messages": [("human", question)]})["messages"][-1].text)


# %% right differs="Uses the older format, in which `subgraphs=True` yields tuples of the namespace and the data. It also skips empty texts."
def stream_answer(graph, question: str, show) -> None:
    given = {"messages": [("human", question)]}
    for _, (piece, metadata) in graph.stream(given, stream_mode="messages", subgraphs=True):
        if piece.text and metadata["langgraph_node"] == "answer":
            show(piece.text)


# %% [markdown] id="async" new_sitting
# ## Async nodes
#
# A node spends most of its time waiting for a model or a database. A web server should serve other
# users during that wait. Python has two keywords for this:
#
# - **`async def`** defines a function that can wait. Calling it does **not** run it. The call returns a
#   *coroutine*: work that has not started.
# - **`await`** runs a coroutine and gives you its result. While it waits, other coroutines can run.
#
# You can write `await` inside an `async def`, and directly in a notebook cell. A script starts its
# first coroutine with `asyncio.run(...)` instead.

# %% id="async-shown"
import asyncio


async def fetch_price(item: str) -> int:
    await asyncio.sleep(0.001)  # like waiting for a server
    return 10 * len(item)


pending = fetch_price("lamp")
print("Without await:", type(pending))
print("With await:", await pending)

# %% [markdown] id="async-nodes"
# A node can be an `async def`. State, updates and reducers work as before, and plain nodes can be in
# the same graph. But you must call such a graph with the async methods, whose names start with `a`.
#
# | Plain | Async |
# |---|---|
# | `graph.invoke(...)` | `await graph.ainvoke(...)` |
# | `for part in graph.stream(...)` | `async for part in graph.astream(...)` |
# | `trace(...)` | `await atrace(...)`, imported from `statelab` |


# %% id="async-nodes-shown"
class Priced(TypedDict):
    item: str
    price: int


async def look_up_price(state: Priced) -> dict:
    return {"price": await fetch_price(state["item"])}


def add_packaging(state: Priced) -> dict:
    return {"price": state["price"] + 5}


pricing = lined_up(Priced, [look_up_price, add_packaging]).compile()

print("ainvoke:", await pricing.ainvoke({"item": "lamp"}))
async for part in pricing.astream({"item": "lamp"}, stream_mode="updates", version="v2"):
    print("astream:", part["data"])
print("invoke fails:", trace(pricing, {"item": "lamp"}).error)

# %% [markdown] id="async-saver"
# The saver must support async calls too. `InMemorySaver` does. Lesson 10's `SqliteSaver` doesn't,
# and its error names the saver to use instead:

# %% id="async-saver-shown"
from langgraph.checkpoint.sqlite import SqliteSaver

from statelab import atrace

with SqliteSaver.from_conn_string(":memory:") as sqlite_saver:
    for saver in [InMemorySaver(), sqlite_saver]:
        saved_pricing = lined_up(Priced, [look_up_price]).compile(checkpointer=saver)
        run = await atrace(saved_pricing, {"item": "lamp"}, thread("a"))
        print(str(run.error).splitlines()[0] if run.error else run.state)

# %% [markdown] id="blocking"
# An async node lets other coroutines run only while it waits at an `await`. A slow call without
# `await`, such as `time.sleep` or a model's `invoke`, **blocks** them: they all have to wait. So in
# an async node, write `await model.ainvoke(...)`.
#
# `asyncio.gather` runs several coroutines together. Here it serves two users, first with a node that
# awaits, and then with one that blocks. Compare the order of the lines.

# %% id="blocking-shown"
import time


async def awaits(state: Priced) -> None:
    print("  start", state["item"])
    await asyncio.sleep(0.05)
    print("  end", state["item"])


async def blocks(state: Priced) -> None:
    print("  start", state["item"])
    time.sleep(0.05)
    print("  end", state["item"])


for waiting_node in [awaits, blocks]:
    print(waiting_node.__name__)
    shop = lined_up(Priced, [waiting_node]).compile()
    await asyncio.gather(shop.ainvoke({"item": "lamp"}), shop.ainvoke({"item": "rug"}))

# %% [markdown] exercise="go_async" kind="repair" title="The error 'No synchronous function provided'"
# A *quote* tells a customer what an order will cost. `quote_graph` takes an `item` and a `count`.
# It gets the item's `price` from the subgraph `pricing`. It gets `postage` from `fetch_postage`.
# Its `total` is `count` times `price`, plus `postage`. `get_quote` is an async function that runs
# the graph and returns `total`.
#
# The code was written before `pricing` and `fetch_postage` became async, and now it crashes. Fix it.
# Keep `fetch_postage` async.


# %% starter fails="error:TypeError"
class Quote(TypedDict):
    item: str
    count: int
    price: int
    postage: int
    total: int


async def fetch_postage(count: int) -> int:
    await asyncio.sleep(0)
    return 3 * count


def get_price(state: Quote) -> dict:
    return {"price": pricing.invoke({"item": state["item"]})["price"]}


def get_postage(state: Quote) -> dict:
    return {"postage": fetch_postage(state["count"])}


def add_up(state: Quote) -> dict:
    return {"total": state["count"] * state["price"] + state["postage"]}


quote_graph = lined_up(Quote, [get_price, get_postage, add_up]).compile()


async def get_quote(item: str, count: int) -> int:
    return quote_graph.invoke({"item": item, "count": count})["total"]


# %% answer
async def get_price(state: Quote) -> dict:
    priced = await pricing.ainvoke({"item": state["item"]})
    return {"price": priced["price"]}


async def get_postage(state: Quote) -> dict:
    return {"postage": await fetch_postage(state["count"])}


async def get_quote(item: str, count: int) -> int:
    state = await quote_graph.ainvoke({"item": item, "count": count})
    return state["total"]


# %% check points=2
case("The graph gives `price`, `postage` and `total`")
from inspect import iscoroutine

run = trace(quote_graph, {"item": "lamp", "count": 2})
expect(run, {"price": 45, "postage": 6, "total": 96})
run = trace(quote_graph, {"item": "rug", "count": 1})
expect(run, {"price": 35, "postage": 3, "total": 38})

case("`fetch_postage` is still async")
postage = fetch_postage(5)
expect_value("iscoroutine(fetch_postage(5))", iscoroutine(postage), True)
expect_value("await fetch_postage(5)", postage, 15)

case("`get_quote` is async, and returns the total")
total = get_quote("lamp", 2)
expect_value('iscoroutine(get_quote("lamp", 2))', iscoroutine(total), True)
expect_value('await get_quote("lamp", 2)', total, 96)
expect_value('await get_quote("rug", 1)', get_quote("rug", 1), 38)

# %% hidden
case("The graph gives `price`, `postage` and `total`")
run = trace(quote_graph, {"item": "mirror", "count": 3})
expect(run, {"price": 65, "postage": 9, "total": 204})

case("`get_quote` is async, and returns the total")
expect_value('await get_quote("table", 4)', get_quote("table", 4), 232)

# %% [markdown] hint
# Find each call of something async: a function, or a graph with an async node. There are three. What
# does each need, and what does the function around it need then?

# %% [markdown] hint
# `await graph.ainvoke(...)["key"]` applies `["key"]` to the coroutine, before the `await`. Put the
# awaited result in a variable first.


# %% wrong fails="error:TypeError"
async def get_postage(state: Quote) -> dict:
    return {"postage": fetch_postage(state["count"])}


# %% wrong fails="error:TypeError"
async def get_price(state: Quote) -> dict:
    return {"price": pricing.invoke({"item": state["item"]})["price"]}


# %% wrong fails="error:TypeError"
async def get_quote(item: str, count: int) -> int:
    return quote_graph.invoke({"item": item, "count": count})["total"]


# %% right differs="Reads the run with `astream`, and keeps the last state. Choose it when you also want to show progress."
async def get_quote(item: str, count: int) -> int:
    given = {"item": item, "count": count}
    async for part in quote_graph.astream(given, stream_mode="values", version="v2"):
        state = part["data"]
    return state["total"]


# %% [markdown] id="debugging"
# ## Debugging with LangGraph alone
#
# At work you may not have statelab. You can still read a run step by step: `"updates"` shows the
# writes, and `"values"` shows the state before and after them. Give `print_mode` to `invoke`, and
# LangGraph prints those modes. The result doesn't change.
#
# This graph has three bugs, and raises no error. `weight` should be 4, `log` should have each entry
# once, and `items` should not change. Try to find each bug **in the output**, before you read the code.


# %% id="debugging-shown"
class Parcel(TypedDict):
    items: list[str]
    weight: int
    log: Annotated[list[str], operator.add]


def weigh(state: Parcel) -> dict:
    return {"wieght": 2 * len(state["items"]), "log": ["weighed"]}


def wrap(state: Parcel) -> dict:
    return {"log": state["log"] + ["wrapped"]}


def seal(state: Parcel) -> dict:
    top = state["items"].pop()
    return {"log": [f"{top} on top"]}


packing = lined_up(Parcel, [weigh, wrap, seal]).compile()
packed = packing.invoke({"items": ["cup", "pot"]}, print_mode=["updates", "values"])

# %% [markdown] id="method"
# Take one wrong key at a time. Find the **first** `[values]` line where it is wrong, or where it should
# have appeared. Then read the `[updates]` directly above that line.
#
# | The update | The cause | Here |
# |---|---|---|
# | has a wrong value for the key | that node's code, or a value that it read | `wrap` sends `"weighed"` again |
# | has the right value, but the state is wrong after it | the key's reducer, or a missing reducer | |
# | lacks a key that the node should write | the node didn't return it, or the schema lacks it | `weigh` has no `weight` |
# | lacks the key, but the value changed | a change in place | `items` changes at `seal` |
# | is not there at all | the node didn't run: look at the edges and routers | |
#
# ### What a stream doesn't show
#
# A key that the schema lacks is dropped **before** the stream, so the misspelt `wieght` is nowhere
# in the output. To see it, call the node yourself with the state from the line before. It is a
# plain function.
#
# Also, a part holds the state's own lists and dicts, not copies. If you collect the parts, a later
# change in place also changes the earlier parts. So print each part when it comes.

# %% id="hidden-things"
returned = weigh({"items": ["cup", "pot"], "log": []})
print("Not in the schema:", [key for key in returned if key not in packing.channels])

collected = list(packing.stream({"items": ["cup", "pot"]}, stream_mode="values", version="v2"))
print("The first part now says:", collected[0]["data"])

# %% [markdown] id="tasks"
# `packing.channels` has all the graph's keys, and some that LangGraph uses itself. The first part has
# lost `"pot"`, although it was there when that part was yielded.
#
# If a node wrote a wrong value, look at what it was **given**. The mode `"tasks"` shows that. A *task* is
# one run of one node. If a node didn't run, `get_graph()` lists the edges as LangGraph understood them.

# %% id="tasks-shown"
for part in packing.stream({"items": ["cup", "pot"]}, stream_mode="tasks", version="v2"):
    if "input" in part["data"]:  # one part when a task starts, and one when it ends
        print(part["data"]["name"], "is given", part["data"]["input"])

print([(edge.source, edge.target) for edge in packing.get_graph().edges])

# %% [markdown] id="see-everything"
# Two things can hide writes from `print_mode`. With an output schema, `invoke` prints only that schema's
# keys. And the nodes inside a subgraph are left out. So for such a graph, print the parts of `stream`
# yourself, with `subgraphs=True`. You can copy this function into your own project.


# %% id="see-everything-shown"
def watch(graph, given, config=None, context=None) -> None:
    """Run the graph, and print every update and every state."""
    modes = ["updates", "values"]
    for part in graph.stream(
        given, config, context=context, stream_mode=modes, subgraphs=True, version="v2"
    ):
        where = "/".join(name.split(":")[0] for name in part["ns"])
        print(f"{where}[{part['type']}]", part["data"])


class AnswerOnly(TypedDict):
    answer: str


kiosk = StateGraph(Help, output_schema=AnswerOnly).add_node("desk", helpdesk)
kiosk = kiosk.add_edge(START, "desk").compile()

kiosk.invoke({}, print_mode=["updates", "values"])
print("With watch:")
watch(kiosk, {})

# %% [markdown] id="afterwards"
# ### When the run is already over
#
# A user reports a bug from yesterday, and nobody printed that run. If it had a checkpointer, you
# can read the thread without running anything again. Each checkpoint has `.tasks`: the nodes that
# were to run **next**. A task has a `.name`, a `.result` with what it wrote, and an `.error`.


# %% id="afterwards-shown"
def stamp(state: Parcel) -> dict:
    return {"log": [f"stamped for {state['weight']} kg"]}


posting = lined_up(Parcel, [weigh, stamp]).compile(checkpointer=InMemorySaver())
try:
    posting.invoke({"items": ["cup"]}, thread("parcel-1"))
except KeyError as error:
    print("The run failed:", repr(error))

for checkpoint in reversed(list(posting.get_state_history(thread("parcel-1")))):
    print("State:", checkpoint.values)
    for task in checkpoint.tasks:
        print(f"  {task.name}: result {task.result}, error {task.error}")

# %% [markdown] id="afterwards-why"
# The error is in `stamp`, but the history shows the cause one step earlier: `weigh` wrote no
# `weight`.

# %% [markdown] exercise="who_wrote" kind="build" title="Who wrote this key?"
# Finish `writes_to`, a function that you can use at work. It returns every write to `key` that the
# thread's tasks made, **oldest first**, as a list of `(node's name, written value)` tuples. The
# input counts as a write by `"__start__"`. Within one step, keep the order of `.tasks`.
#
# A write of `0` or `None` counts too. A task that failed or is paused has written nothing. Don't
# run the graph, and don't use statelab.


# %% starter
def writes_to(graph, config: dict, key: str) -> list:
    raise NotImplementedError


# %% answer
def writes_to(graph, config: dict, key: str) -> list:
    writes = []
    for checkpoint in reversed(list(graph.get_state_history(config))):
        for task in checkpoint.tasks:
            if task.result and key in task.result:
                writes.append((task.name, task.result[key]))
    return writes


# %% check points=2
case("Each write is listed with its node, oldest first")


class Score(TypedDict):
    points: Annotated[int, operator.add]
    note: str


builder = StateGraph(Score)
builder.add_node("goal", lambda state: {"points": 3})
builder.add_node("comment", lambda state: {"note": "good"})
builder.add_node("bonus", lambda state: {"points": 2})
builder.add_edge(START, "goal").add_edge("goal", "comment").add_edge("comment", "bonus")
game = builder.compile(checkpointer=InMemorySaver())
game.invoke({}, thread("a"))
expect_value("writes", writes_to(game, thread("a"), "points"), [("goal", 3), ("bonus", 2)])
expect_value("writes", writes_to(game, thread("a"), "note"), [("comment", "good")])

case("Every turn counts, and so does an input of 0")
game.invoke({"points": 0}, thread("a"))
expected = [("goal", 3), ("bonus", 2), ("__start__", 0), ("goal", 3), ("bonus", 2)]
expect_value("writes", writes_to(game, thread("a"), "points"), expected)

case("A write of `None` counts")
game.invoke({"note": None}, thread("n"))
expected = [("__start__", None), ("comment", "good")]
expect_value("writes", writes_to(game, thread("n"), "note"), expected)

case("Writes in one step keep the order of `.tasks`")
builder = StateGraph(Score)
builder.add_node("away", lambda state: {"points": 1}).add_edge(START, "away")
builder.add_node("home", lambda state: {"points": 4}).add_edge(START, "home")
both = builder.compile(checkpointer=InMemorySaver())
both.invoke({}, thread("a"))
expect_value("writes", writes_to(both, thread("a"), "points"), [("away", 1), ("home", 4)])

case("A task that is paused or failed has written nothing")
game.invoke({}, thread("b"), interrupt_before=["bonus"])
expect_value("writes", writes_to(game, thread("b"), "points"), [("goal", 3)])
expect_value("writes", writes_to(posting, thread("parcel-1"), "log"), [("weigh", ["weighed"])])

case("A key that nobody wrote has no writes")
expect_value("writes", writes_to(both, thread("a"), "note"), [])

case("The graph is not run")
expect_value("next_nodes", list(game.get_state(thread("b")).next), ["bonus"])

# %% hidden
case("Each write is listed with its node, oldest first")
game.invoke({"note": "rain"}, thread("c"))
expected = [("__start__", "rain"), ("comment", "good")]
expect_value("writes", writes_to(game, thread("c"), "note"), expected)

case("Writes in one step keep the order of `.tasks`")
both.invoke({"points": 9}, thread("c"))
expected = [("__start__", 9), ("away", 1), ("home", 4)]
expect_value("writes", writes_to(both, thread("c"), "points"), expected)

# %% [markdown] hint
# Start from the loop in the example. Which is the value that a node wrote: the one in
# `checkpoint.values`, or the one in `task.result`?

# %% [markdown] hint
# `task.result` can be `None`, and it can lack your key. A write of `0` is still a write, so test whether
# the key is there, not whether its value is true.


# %% wrong fails="value"
def writes_to(graph, config: dict, key: str) -> list:
    tasks = [task for past in graph.get_state_history(config) for task in past.tasks]
    return [(task.name, task.result[key]) for task in tasks if key in (task.result or {})]


# %% wrong fails="value"
def writes_to(graph, config: dict, key: str) -> list:
    tasks = [task for past in list(graph.get_state_history(config))[::-1] for task in past.tasks]
    return [(task.name, task.result[key]) for task in tasks if (task.result or {}).get(key)]


# %% wrong fails="error:TypeError"
def writes_to(graph, config: dict, key: str) -> list:
    tasks = [task for past in list(graph.get_state_history(config))[::-1] for task in past.tasks]
    return [(task.name, task.result[key]) for task in tasks if key in task.result]


# %% wrong fails="value"
def writes_to(graph, config: dict, key: str) -> list:
    tasks = [task for past in graph.get_state_history(config) for task in past.tasks]
    return [(task.name, task.result[key]) for task in tasks[::-1] if key in (task.result or {})]


# %% wrong fails="value"
def writes_to(graph, config: dict, key: str) -> list:
    tasks = [task for past in list(graph.get_state_history(config))[::-1] for task in past.tasks]
    writes = [(task.name, (task.result or {}).get(key)) for task in tasks]
    return [(name, value) for name, value in writes if value is not None]


# %% right differs="Reads the history newest first, as it comes, and puts each step's writes in front of those that it already has."
def writes_to(graph, config: dict, key: str) -> list:
    writes = []
    for checkpoint in graph.get_state_history(config):
        wrote = [task for task in checkpoint.tasks if key in (task.result or {})]
        writes = [(task.name, task.result[key]) for task in wrote] + writes
    return writes


# %% [markdown] exercise="no_statelab" kind="repair" title="Three bugs, and no timeline"
# This check calls `bookshop.invoke` and only compares values. It gives no findings and no timeline.
# Find the three bugs with `print_mode` or `watch` and the table of causes in "Debugging with
# LangGraph alone". Then fix them.
#
# The input has `prices`, with one price for each book. With three or more books, one book is free:
# the cheapest. Delivery costs 4 if the books cost less than 30 after that offer. In the result:
#
# | Key | It holds |
# |---|---|
# | `prices` | the input's list, unchanged |
# | `total` | what the customer pays, with delivery |
# | `receipt` | one line from each of the four nodes, in order, such as `["books: 20", "delivery: 4", "boxed: 3", "total: 24"]` for `[12, 5, 8]` |


# %% starter fails="value"
def add_lines(old: list[str], new: list[str]) -> list[str]:
    return sorted(old + new)


class Order(TypedDict):
    prices: list[int]
    subtotal: int
    delivery_fee: int
    total: int
    receipt: Annotated[list[str], add_lines]


def price_books(state: Order) -> dict:
    charged = state["prices"]
    if len(charged) >= 3:
        charged.remove(min(charged))
    return {"subtotal": sum(charged), "receipt": [f"books: {sum(charged)}"]}


def price_delivery(state: Order) -> dict:
    fee = 4 if state["subtotal"] < 30 else 0
    return {"delivery_cost": fee, "receipt": [f"delivery: {fee}"]}


def pack_books(state: Order) -> dict:
    return {"receipt": [f"boxed: {len(state['prices'])}"]}


def charge(state: Order) -> dict:
    total = state["subtotal"] + state.get("delivery_fee", 0)
    return {"total": total, "receipt": [f"total: {total}"]}


bookshop = lined_up(Order, [price_books, price_delivery, pack_books, charge]).compile()


# %% answer
def add_lines(old: list[str], new: list[str]) -> list[str]:
    return old + new


def price_books(state: Order) -> dict:
    charged = list(state["prices"])
    if len(charged) >= 3:
        charged.remove(min(charged))
    return {"subtotal": sum(charged), "receipt": [f"books: {sum(charged)}"]}


def price_delivery(state: Order) -> dict:
    fee = 4 if state["subtotal"] < 30 else 0
    return {"delivery_fee": fee, "receipt": [f"delivery: {fee}"]}


# %% check points=3
case("`total` is what the customer pays, with delivery")


def expect_result(prices, key, expected):
    result = bookshop.invoke({"prices": list(prices)})
    expect_value(f'bookshop.invoke({{"prices": {prices}}})["{key}"]', result.get(key), expected)


for prices, total in [([12, 5, 8], 24), ([20, 10], 30), ([20, 9], 33), ([9, 9, 9, 15], 33)]:
    expect_result(prices, "total", total)

case("`prices` is unchanged")
expect_result([12, 5, 8], "prices", [12, 5, 8])

case("`receipt` has one line from each node, in order")
expect_result([12, 5, 8], "receipt", ["books: 20", "delivery: 4", "boxed: 3", "total: 24"])
expect_result([40], "receipt", ["books: 40", "delivery: 0", "boxed: 1", "total: 40"])

# %% hidden
case("`total` is what the customer pays, with delivery")
expect(trace(bookshop, {"prices": [7, 6]}), {"total": 17})
expect_result([25, 3, 11], "total", 36)

case("`prices` is unchanged")
expect_result([25, 3, 11], "prices", [25, 3, 11])

case("`receipt` has one line from each node, in order")
expect_result([4, 2, 6, 3], "receipt", ["books: 13", "delivery: 4", "boxed: 4", "total: 17"])

# %% [markdown] hint
# Add a cell, and run `bookshop.invoke({"prices": [12, 5, 8]}, print_mode=["updates", "values"])`. For
# each wrong key, find the first line where it is wrong.

# %% [markdown] hint
# Which key changes although no update has it? Which update lacks a key that you expected? And where
# is an update right, but the state after it wrong?


# %% wrong fails="value"
def price_books(state: Order) -> dict:
    charged = state["prices"]
    if len(charged) >= 3:
        charged.sort()
        charged = charged[1:]
    return {"subtotal": sum(charged), "receipt": [f"books: {sum(charged)}"]}


# %% wrong fails="value"
def price_delivery(state: Order) -> dict:
    fee = 4 if state["subtotal"] < 30 else 0
    return {"delivery_fee": 4, "receipt": [f"delivery: {fee}"]}


# %% wrong fails="value"
def add_lines(old: list[str], new: list[str]) -> list[str]:
    return new + old


# %% right differs="Subtracts the cheapest price instead of removing it from a copy. With no list to change, the bug can't come back."
def price_books(state: Order) -> dict:
    prices = state["prices"]
    subtotal = sum(prices) - (min(prices) if len(prices) >= 3 else 0)
    return {"subtotal": subtotal, "receipt": [f"books: {subtotal}"]}


# %% [markdown] id="recap"
# ## Recap
#
# - The **runtime context** holds what the caller gives to one call: who is calling, a connection, a
#   secret. No checkpoint stores it, so pass it on every call, also when you resume.
# - What a thread must remember goes in the **state**. What other threads need goes in the **Store**.
# - `stream` yields the whole state (`"values"`), each node's writes (`"updates"`), every model's tokens
#   (`"messages"`), and what nodes send to the stream writer (`"custom"`). Add `subgraphs=True` to see
#   inside subgraphs.
# - A graph with an `async def` node needs `ainvoke` or `astream`. In such a node, `await` each slow call.
# - To debug without statelab, print `"updates"` and `"values"`. Find the first wrong state, and read the
#   update before it. For a run that is over, read the `.tasks` in its thread's history.
#
# Next, what happens when a node fails or the program crashes:
# [16 · Failure and recovery](16_failure_and_recovery.ipynb).
