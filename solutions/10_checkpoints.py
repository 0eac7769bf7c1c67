# %% [markdown] id="intro" minutes=105 teaches="Threads, SQLite, history, pauses for approval, the Store, and migrating stored state"
# # 10 · Checkpoints
#
# A customer tells your bot their order number. In the next message they ask where the order is, and
# the bot asks for the number. Each `invoke` started with an empty state.
#
# If the state is stored after a run, the bot can remember. A graph can also wait days for a person
# to approve a payment, and continue after a restart. But stored state may be older than the code
# that reads it. By the end of this lesson you can:
#
# - keep a conversation's state in memory or in a file, and say what is kept between turns;
# - pause a graph, read and edit its state, and resume it or branch from an earlier step;
# - choose between the state and the Store;
# - change a schema, and still use the state that is already stored.

# %% [markdown] id="threads"
# ## A checkpointer and a thread
#
# A **checkpointer**, or *saver*, stores a copy of the state after every step. Each copy is a
# **checkpoint**. The checkpoints of one conversation or job form a **thread**, and you choose its
# name. To remember, a graph needs two things: a saver in `compile`, and a `thread_id` in the
# config.
#
# We use these two functions in the whole lesson.

# %% id="tools"
import operator
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Overwrite, interrupt

from statelab.chat import ScriptedChatModel


def lined_up(schema, nodes):
    """A builder with these nodes in a row. It is not compiled yet, so it can take any saver."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder


def thread(name: str) -> dict:
    return {"configurable": {"thread_id": name}}


# %% [markdown] id="turns"
# Each call with new input on a thread is a *turn*. This scripted model only says how many messages
# it was given.

# %% id="chat"
model = ScriptedChatModel(lambda messages: f"Messages that I can see: {len(messages)}")


def respond(state: MessagesState) -> dict:
    return {"messages": [model.invoke(state["messages"])]}


bot = lined_up(MessagesState, [respond]).compile(checkpointer=InMemorySaver())

first = trace(bot, {"messages": [("human", "My order is 4471.")]}, thread("chat-1"))
second = trace(bot, {"messages": [("human", "Where is it?")]}, thread("chat-1"))
stranger = trace(bot, {"messages": [("human", "Hello?")]}, thread("chat-2"))
print("chat-1:", second.state["messages"][-1].text)
print("chat-2:", stranger.state["messages"][-1].text)

timeline([first, second])  # a list of runs is shown as one timeline

# %% [markdown] id="thread-figure" figure="thread_of_checkpoints"
# Each turn stores three checkpoints: before the input, after the input, and after `respond`. In the
# thread `chat-1`, they hold 0, 1 and 2 messages in the first turn, and 2, 3 and 4 in the second.
# The thread `chat-2` is separate, and starts again from 0.

# %% [markdown] id="input-is-an-update"
# The second turn sent only its new message. On a thread, **the input is an update to the stored
# state**. It goes through the reducers like any other update. So send only what is new. If you send
# the history again, a reducer may add it a second time.

# %% [markdown] exercise="remember" kind="repair" title="A bill for each table"
# A café's graph should add up each table's orders in `bill`. But it always shows only the last
# order. Fix two functions. `open_cafe` returns a new graph, with nothing on any bill. `config_for`
# returns the config for a table. Tables must not share a bill.


# %% starter fails="no-checkpointer"
class Tab(TypedDict):
    price: int
    bill: Annotated[int, operator.add]


def add_to_bill(state: Tab) -> dict:
    return {"bill": state["price"]}


def open_cafe():
    return lined_up(Tab, [add_to_bill]).compile()


def config_for(table: int) -> dict:
    return thread("cafe")


# %% answer
def open_cafe():
    return lined_up(Tab, [add_to_bill]).compile(checkpointer=InMemorySaver())


def config_for(table: int) -> dict:
    return thread(f"table-{table}")


# %% check points=1
case("A table's `bill` adds up its orders")
cafe = open_cafe()
expect(trace(cafe, {"price": 3}, config_for(1)), {"bill": 3})
expect(trace(cafe, {"price": 4}, config_for(1)), {"bill": 7})

case("Each table has its own bill")
for table, price, bill in [(2, 10, 10), (3, 5, 5), (1, 1, 8)]:
    run = trace(cafe, {"price": price}, config_for(table))
    expect_value('run.state["bill"]', run.state["bill"], bill)

case("A new graph from `open_cafe` has nothing on any bill")
run = trace(open_cafe(), {"price": 2}, config_for(1))
expect_value('run.state["bill"]', run.state["bill"], 2)

# %% hidden
case("A table's `bill` adds up its orders")
expect(trace(cafe, {"price": 6}, config_for(7)), {"bill": 6})
expect(trace(cafe, {"price": 6}, config_for(7)), {"bill": 12})

case("Each table has its own bill")
expect(trace(cafe, {"price": 9}, config_for(12)), {"bill": 9})

case("A new graph from `open_cafe` has nothing on any bill")
expect(trace(open_cafe(), {"price": 5}, config_for(7)), {"bill": 5})

# %% [markdown] hint
# A thread's name has no effect unless something stores the thread.

# %% [markdown] hint
# There are two bugs. When the graph remembers, order something at table 1 and then at table 2.
# Which bill is each order on?


# %% wrong fails="value"
def config_for(table: int) -> dict:
    return thread("cafe")


# %% wrong fails="no-checkpointer"
def open_cafe():
    return lined_up(Tab, [add_to_bill]).compile()


# %% wrong fails="value"
class Tab(TypedDict):
    price: int
    bill: Annotated[int, operator.add]


def add_to_bill(state: Tab) -> dict:
    return {"bill": state["price"]}


till = InMemorySaver()


def open_cafe():
    return lined_up(Tab, [add_to_bill]).compile(checkpointer=till)


def config_for(table: int) -> dict:
    return thread(f"table-{table}")


# %% right differs="Writes the config out instead of calling this lesson's `thread` helper. This is the form to use outside the course."
def config_for(table: int) -> dict:
    return {"configurable": {"thread_id": str(table)}}


# %% [markdown] id="across-turns"
# ## What is kept between turns
#
# You added the saver to remember a conversation. But a saver doesn't know which keys are the
# conversation. It stores the state. This graph looks up opening hours.

# %% id="hours"
HOURS = {"pool": "7 to 9", "gym": "6 to 10"}


class Enquiry(TypedDict):
    place: str
    answer: str
    lookups: Annotated[int, operator.add]


def look_up(state: Enquiry) -> dict:
    if state["place"] in HOURS:
        return {"answer": HOURS[state["place"]], "lookups": 1}
    return {"lookups": 1}


# %% [markdown] exercise="guess_turn" kind="predict" title="The second turn"
# On one thread, the first turn's input is `{"place": "pool"}`, and the second's is
# `{"place": "sauna"}`. What is the whole state after the second turn?

# %% starter
guess_turn = ...

# %% answer
guess_turn = {"place": "sauna", "answer": "7 to 9", "lookups": 2}

# %% check
enquiries = lined_up(Enquiry, [look_up]).compile(checkpointer=InMemorySaver())
enquiries.invoke({"place": "pool"}, thread("visitor"))
predicted(trace(enquiries, {"place": "sauna"}, thread("visitor")), guess_turn)

# %% [markdown] why
# Nothing wrote `answer` in the second turn, so it still holds the pool's hours. A visitor would
# think that they are the sauna's hours. `lookups` also continued from its old value.

# %% [markdown] exercise="per_turn" kind="repair" title="Values left from the last turn"
# **Every key keeps its value between turns.** So if a key belongs to one turn, you must reset it
# when a turn starts.
#
# After each turn of `advice_builder`'s graph, `asked` should list all the thread's questions. But
# `sources` should hold only this turn's sources. `warning` should be `""` unless this turn found
# nothing. Fix `start_turn`, and change nothing else. Don't change a list in place.


# %% starter fails="left-over"
class Advice(TypedDict):
    question: str
    asked: Annotated[list[str], operator.add]
    sources: Annotated[list[str], operator.add]
    warning: str


def start_turn(state: Advice) -> dict:
    return {"asked": [state["question"]]}


def find_sources(state: Advice) -> dict:
    found = [f"{topic}.md" for topic in ["tax", "rent"] if topic in state["question"]]
    return {"sources": found} if found else {"warning": "nothing found"}


advice_builder = lined_up(Advice, [start_turn, find_sources])


# %% answer
def start_turn(state: Advice) -> dict:
    return {"asked": [state["question"]], "sources": Overwrite([]), "warning": ""}


# %% check points=2
case("`sources` holds only this turn's sources")
adviser = advice_builder.compile(checkpointer=InMemorySaver())
tax = trace(adviser, {"question": "tax?"}, thread("a"))
expect(tax, {"sources": ["tax.md"]})
rent = trace(adviser, {"question": "rent?"}, thread("a"))
expect(rent, {"sources": ["rent.md"]})
pets = trace(adviser, {"question": "pets?"}, thread("a"))
expect(pets, {"sources": []})

case('`warning` is `""` unless this turn found nothing')
expect(pets, {"warning": "nothing found"})
tax_again = trace(adviser, {"question": "tax?"}, thread("a"))
expect(tax_again, {"warning": ""})
expect(tax, {"warning": ""})

case("`asked` lists all the thread's questions")
expect(tax_again, {"asked": ["tax?", "rent?", "pets?", "tax?"]})

case("No list is changed in place")
expect(rent, without=["mutation"])

case("`find_sources` and the schema are left as they were")
expect(rent, writes={"find_sources": ["sources"]})
adviser.update_state(thread("a"), {"sources": ["extra.md"]})
sources = adviser.get_state(thread("a")).values["sources"]
expect_value("sources", sources, ["tax.md", "extra.md"])

# %% hidden
case("`sources` holds only this turn's sources")
run = trace(adviser, {"question": "rent and tax?"}, thread("b"))
expect(run, {"sources": ["tax.md", "rent.md"]})
run = trace(adviser, {"question": "noise?"}, thread("b"))
expect(run, {"sources": []})

case('`warning` is `""` unless this turn found nothing')
expect(run, {"warning": "nothing found"})
run = trace(adviser, {"question": "late rent?"}, thread("b"))
expect(run, {"warning": ""})

case("`asked` lists all the thread's questions")
expect(run, {"asked": ["rent and tax?", "noise?", "late rent?"]})

# %% [markdown] hint
# Two keys belong to a single turn. One has a reducer and the other doesn't, so you reset them in
# different ways.

# %% [markdown] hint
# Adding `[]` to a list changes nothing. Lesson 04 showed how to wrap a write so that it bypasses
# the reducer.


# %% wrong fails="not-cleared"
def start_turn(state: Advice) -> dict:
    return {"asked": [state["question"]], "sources": [], "warning": ""}


# %% wrong fails="key:warning left-over"
def start_turn(state: Advice) -> dict:
    return {"asked": [state["question"]], "sources": Overwrite([])}


# %% wrong fails="key:asked"
def start_turn(state: Advice) -> dict:
    asked = [] if state["question"] in state["asked"] else [state["question"]]
    return {"asked": asked, "sources": Overwrite([]), "warning": ""}


# %% wrong fails="mutation"
def start_turn(state: Advice) -> dict:
    state["sources"].clear()
    return {"asked": [state["question"]], "warning": ""}


# %% wrong fails="value"
class Advice(TypedDict):
    question: str
    asked: Annotated[list[str], operator.add]
    sources: list[str]
    warning: str


def start_turn(state: Advice) -> dict:
    return {"asked": [state["question"]], "sources": [], "warning": ""}


# %% right differs="Resets `sources` only when it holds something. The state is the same, so the `if` is not needed."
def start_turn(state: Advice) -> dict:
    update = {"asked": [state["question"]], "warning": ""}
    if state["sources"]:
        update["sources"] = Overwrite([])
    return update


# %% [markdown] id="sqlite"
# ## Checkpoints in a file
#
# `InMemorySaver` loses everything when Python stops. `SqliteSaver` keeps the checkpoints in a
# database file. The nodes and edges don't change. A service on several machines would use the
# Postgres saver, which is in a separate package.
#
# `with ... as name:` opens something for the indented lines. It closes it afterwards, even after an
# error. Here the outer `with` makes a temporary folder. The inner one opens and closes the file. So
# each turn has a new saver and a new graph, as it would after a restart.

# %% id="sqlite-shown"
from tempfile import TemporaryDirectory

from langgraph.checkpoint.sqlite import SqliteSaver

with TemporaryDirectory() as folder:
    for text in ["My order is 4471.", "Where is it?"]:
        with SqliteSaver.from_conn_string(f"{folder}/chats.db") as saver:
            bot = lined_up(MessagesState, [respond]).compile(checkpointer=saver)
            state = bot.invoke({"messages": [("human", text)]}, thread("chat-1"))
            print(state["messages"][-1].text)

    with SqliteSaver.from_conn_string(f"{folder}/chats.db") as saver:
        query = "SELECT thread_id, type, count(*) FROM checkpoints GROUP BY thread_id, type"
        print(saver.conn.execute(query).fetchall())

# %% [markdown] id="in-the-file"
# The last two lines ask the database what it holds. It has six checkpoints, three for each turn, in
# a format called *msgpack*.

# %% [markdown] exercise="on_disk" kind="build" title="Keep the state after a restart"
# Finish `log_walk`. It runs one turn of `walks_builder`'s graph. The thread's id is the `walker`,
# and the checkpoints are in the SQLite file at `path`. It returns that walker's `total` so far. It
# must keep nothing in memory between calls, and it must leave the file closed.


# %% starter
class Walks(TypedDict):
    miles: int
    total: Annotated[int, operator.add]


def add_walk(state: Walks) -> dict:
    return {"total": state["miles"]}


walks_builder = lined_up(Walks, [add_walk])


def log_walk(path: str, walker: str, miles: int) -> int:
    raise NotImplementedError


# %% answer
def log_walk(path: str, walker: str, miles: int) -> int:
    with SqliteSaver.from_conn_string(path) as saver:
        graph = walks_builder.compile(checkpointer=saver)
        return graph.invoke({"miles": miles}, thread(walker))["total"]


# %% check points=1
case("`log_walk` returns the walker's total so far")
from sqlite3 import ProgrammingError
from unittest.mock import patch

with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    path = f"{folder}/walks.db"
    expect_value('log_walk(path, "Ann", 3)', log_walk(path, "Ann", 3), 3)
    expect_value('log_walk(path, "Ann", 5)', log_walk(path, "Ann", 5), 8)

    case("The checkpoints are in the file at `path`, on a thread whose id is `walker`")
    with SqliteSaver.from_conn_string(path) as saver:
        graph = walks_builder.compile(checkpointer=saver)
        stored_total = graph.get_state(thread("Ann")).values.get("total")
        expect_value("stored_total", stored_total, 8)
        graph.update_state(thread("Ann"), {"total": 10})  # 10 more miles, only in the file

    case("Nothing is kept in memory between calls")
    expect_value('log_walk(path, "Ann", 1)', log_walk(path, "Ann", 1), 19)

    case("Each walker has their own total")
    # For the next case, `patch` notes each saver that this call uses.
    watching = patch.object(SqliteSaver, "setup", autospec=True, side_effect=SqliteSaver.setup)
    with watching as spy:
        expect_value('log_walk(path, "Bo", 4)', log_walk(path, "Bo", 4), 4)

    case("The file is left closed")
    for call in spy.call_args_list:
        try:
            call.args[0].conn.execute("SELECT 1")  # a closed file refuses this
            file = "open"
        except ProgrammingError:
            file = "closed"
        expect_value("file", file, "closed")

# %% hidden
case("`log_walk` returns the walker's total so far")
with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    path = f"{folder}/other.db"
    expect_value('log_walk(path, "w3", 6)', log_walk(path, "w3", 6), 6)
    expect_value('log_walk(path, "w3", 7)', log_walk(path, "w3", 7), 13)

    case("The checkpoints are in the file at `path`, on a thread whose id is `walker`")
    with SqliteSaver.from_conn_string(path) as saver:
        graph = walks_builder.compile(checkpointer=saver)
        stored_total = graph.get_state(thread("w3")).values.get("total")
        expect_value("stored_total", stored_total, 13)

# %% [markdown] hint
# Open the saver, compile the builder with it, and invoke the graph. The caller has made the folder.

# %% [markdown] hint
# The graph can use the saver only while the file is open, so put `invoke` inside the `with`. You
# may `return` inside it too. The file is closed in that case also.


# %% wrong fails="error:ProgrammingError"
def log_walk(path: str, walker: str, miles: int) -> int:
    with SqliteSaver.from_conn_string(path) as saver:
        graph = walks_builder.compile(checkpointer=saver)
    return graph.invoke({"miles": miles}, thread(walker))["total"]


# %% wrong fails="value"
def log_walk(path: str, walker: str, miles: int) -> int:
    with SqliteSaver.from_conn_string(path) as saver:
        graph = walks_builder.compile(checkpointer=saver)
        return graph.invoke({"miles": miles}, thread("walker"))["total"]


# %% wrong fails="value"
def log_walk(path: str, walker: str, miles: int) -> int:
    graph = walks_builder.compile(checkpointer=InMemorySaver())
    return graph.invoke({"miles": miles}, thread(walker))["total"]


# %% wrong fails="value"
def log_walk(path: str, walker: str, miles: int) -> int:
    import sqlite3

    saver = SqliteSaver(sqlite3.connect(path, check_same_thread=False))
    graph = walks_builder.compile(checkpointer=saver)
    return graph.invoke({"miles": miles}, thread(walker))["total"]


# %% wrong fails="value"
class Walks(TypedDict):
    miles: int
    total: Annotated[int, operator.add]


def add_walk(state: Walks) -> dict:
    return {"total": state["miles"]}


walks_builder = lined_up(Walks, [add_walk])
totals = {}


def log_walk(path: str, walker: str, miles: int) -> int:
    with SqliteSaver.from_conn_string(path) as saver:
        walks_builder.compile(checkpointer=saver).invoke({"miles": miles}, thread(walker))
    totals[path, walker] = totals.get((path, walker), 0) + miles
    return totals[path, walker]


# %% wrong fails="value"
def log_walk(path: str, walker: str, miles: int) -> int:
    with SqliteSaver.from_conn_string(path) as saver:
        graph = walks_builder.compile(checkpointer=saver)
        return graph.invoke({"miles": miles}, thread(walker.lower()))["total"]


# %% right differs="Opens the SQLite connection itself, closes it in `finally`, and reads the total with `get_state`. Choose it when you need your own connection settings."
def log_walk(path: str, walker: str, miles: int) -> int:
    import sqlite3

    connection = sqlite3.connect(path, check_same_thread=False)
    try:
        graph = walks_builder.compile(checkpointer=SqliteSaver(connection))
        graph.invoke({"miles": miles}, thread(walker))
        return graph.get_state(thread(walker)).values["total"]
    finally:
        connection.close()


# %% [markdown] id="serialising"
# ## What a checkpoint can hold
#
# As the file showed, checkpoints are not JSON. They are msgpack, a binary format. The state must be
# **data** that this format can hold. An open file, a connection or a lock can't be stored.
#
# Your own classes need care too, and that includes Pydantic models. To show why, `round_trip`
# stores one value in a checkpoint and loads it again. It also prints any warning that LangGraph
# logs.

# %% id="round-trip"
import logging

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer


class Box(TypedDict):
    value: object


def leave_alone(state: Box) -> dict:
    return {}


def print_instead(record) -> bool:
    print("  Logged:", record.getMessage())
    return False  # so that the line isn't logged as well


def round_trip(value, saver) -> None:
    graph = lined_up(Box, [leave_alone]).compile(checkpointer=saver)
    log = logging.getLogger(JsonPlusSerializer.__module__)
    log.addFilter(print_instead)
    try:
        graph.invoke({"value": value}, thread("a"))
        print("  Loaded:", graph.get_state(thread("a")).values)
    finally:  # runs even after an error
        log.removeFilter(print_instead)


# %% [markdown] id="own-classes"
# A saver's *serialiser*, `serde`, turns values into bytes and back. You can give it a list of the
# classes that it may load. Here are three cases, each with a Pydantic model.

# %% id="serialising-shown"
from pydantic import BaseModel


class Query(BaseModel):
    text: str


def make_note():
    class Note(BaseModel):
        text: str

    return Note(text="Closed on Monday")


print("A class that is listed as allowed")
serde = JsonPlusSerializer(allowed_msgpack_modules=[Query])
round_trip(Query(text="Open on Sunday?"), InMemorySaver(serde=serde))

print("The same class, not listed")
round_trip(Query(text="Open on Sunday?"), InMemorySaver())

print("A class that was defined inside a function")
round_trip(make_note(), InMemorySaver())

# %% [markdown] id="own-classes-rules"
# `Query` still loads when it is not listed, but a warning says that a later version will block it.
# LangGraph can't import the class `Note`, so that value comes back as a **plain dict**. A node that
# reads its `.text` would crash. So define your classes at the top level, outside any function, and
# list them as allowed.
#
# LangGraph logs each warning only once. To see them again, restart the kernel.
# [Lesson 16](16_failure_and_recovery.ipynb) says more about what a checkpoint gives back.

# %% [markdown] id="pausing"
# ## Pause, edit and resume
#
# The state is stored after every step. So a run can stop between two steps, and continue later.
#
# | To | Use |
# |---|---|
# | pause before a node, or after one | `compile(..., interrupt_before=["node"])`, or `interrupt_after` |
# | read a thread's state, and which nodes run next | `graph.get_state(config)`, with `.values` and `.next` |
# | write to its state from outside the graph | `graph.update_state(config, update)` |
# | resume | `None` as the input |


# %% id="pausing-shown"
class Mail(TypedDict):
    topic: str
    body: str
    to: Annotated[list[str], operator.add]
    sent: str


def draft(state: Mail) -> dict:
    return {"body": f"About the {state['topic']}"}


def send(state: Mail) -> dict:
    return {"sent": f"{state['body']} (to {', '.join(state['to'])})"}


def new_mailer():
    builder = lined_up(Mail, [draft, send])
    return builder.compile(checkpointer=InMemorySaver(), interrupt_before=["send"])


mailer = new_mailer()
paused = trace(mailer, {"topic": "leak", "to": ["tenants"]}, thread("mail-1"))
print("Next:", mailer.get_state(thread("mail-1")).next)

mailer.update_state(thread("mail-1"), {"body": "The leak is fixed", "to": ["owner"]})
resumed = trace(mailer, None, thread("mail-1"))
print("Sent:", resumed.state["sent"])
timeline([paused, resumed])

# %% [markdown] exercise="edit_state" kind="build" title="Remove a recipient"
# The edit above replaced `body`. But in the list `to`, it added a name and kept the old one. That
# is because **`update_state` goes through the reducers**.
#
# Finish `drop_recipient`. It is given a graph from `new_mailer`, and the config of a thread that is
# paused before `send`. It removes `name` from `to`, keeps the other names in order, and leaves the
# thread paused. The name may be on the list once, several times, or not at all.


# %% starter
def drop_recipient(graph, config: dict, name: str) -> None:
    raise NotImplementedError


# %% answer
def drop_recipient(graph, config: dict, name: str) -> None:
    others = [who for who in graph.get_state(config).values["to"] if who != name]
    graph.update_state(config, {"to": Overwrite(others)})


# %% check points=2
case("`name` is removed from `to`")
mailer = new_mailer()


def drop_then_resume(name, to, config):
    mailer.invoke({"topic": "rota", "to": to}, config)
    drop_recipient(mailer, config, name)
    return trace(mailer, None, config)


run = drop_then_resume("press", ["staff", "press"], thread("a"))
expect(run, {"to": ["staff"]})

case("The thread is left paused before `send`")
expect(run, visited=["send"])

case("All the other names stay, in their order")
run = drop_then_resume("press", ["staff", "press", "board", "staff", "press desk"], thread("b"))
expect(run, {"to": ["staff", "board", "staff", "press desk"]})

case("A name that is not on the list changes nothing")
expect(drop_then_resume("press", ["staff"], thread("c")), {"to": ["staff"]}, visited=["send"])

case("A name that is on the list several times is removed everywhere")
run = drop_then_resume("board", ["board", "board", "staff", "board"], thread("d"))
expect(run, {"to": ["staff"]})

case("Removing the only name leaves an empty list")
expect(drop_then_resume("press", ["press"], thread("e")), {"to": []})

# %% hidden
case("All the other names stay, in their order")
run = drop_then_resume("owner", ["porter", "office", "owner", "tenants", "agent"], thread("f"))
expect(run, {"to": ["porter", "office", "tenants", "agent"]})

case("The thread is left paused before `send`")
expect(run, visited=["send"])

case("A name that is on the list several times is removed everywhere")
run = drop_then_resume("porter", ["porter", "office", "porter"], thread("g"))
expect(run, {"to": ["office"]})

# %% [markdown] hint
# Read the stored list, and build the list that should remain. `get_state` returns a copy, so
# changing that copy doesn't change the thread.

# %% [markdown] hint
# If you write the shorter list, the reducer adds it to the longer one. How did you bypass a reducer
# when you reset `sources` in `start_turn`?


# %% wrong fails="key:to"
def drop_recipient(graph, config: dict, name: str) -> None:
    others = [who for who in graph.get_state(config).values["to"] if who != name]
    graph.update_state(config, {"to": others})


# %% wrong fails="key:to"
def drop_recipient(graph, config: dict, name: str) -> None:
    graph.get_state(config).values["to"].remove(name)


# %% wrong fails="error:ValueError"
def drop_recipient(graph, config: dict, name: str) -> None:
    others = list(graph.get_state(config).values["to"])
    others.remove(name)
    graph.update_state(config, {"to": Overwrite(others)})


# %% wrong fails="key:to"
def drop_recipient(graph, config: dict, name: str) -> None:
    others = graph.get_state(config).values["to"]
    if name in others:
        others.remove(name)
    graph.update_state(config, {"to": Overwrite(others)})


# %% wrong fails="key:to"
def drop_recipient(graph, config: dict, name: str) -> None:
    others = set(graph.get_state(config).values["to"]) - {name}
    graph.update_state(config, {"to": Overwrite(list(others))})


# %% wrong fails="key:to"
def drop_recipient(graph, config: dict, name: str) -> None:
    others = [who for who in graph.get_state(config).values["to"] if who != name]
    if others:
        graph.update_state(config, {"to": Overwrite(others)})


# %% wrong fails="visited"
def drop_recipient(graph, config: dict, name: str) -> None:
    others = [who for who in graph.get_state(config).values["to"] if who != name]
    graph.update_state(config, {"to": Overwrite(others)})
    graph.invoke(None, config)


# %% right differs="Empties `to` with one update, and refills it with a second. Passes, but a crash between the two would leave the email with no recipients."
def drop_recipient(graph, config: dict, name: str) -> None:
    before = graph.get_state(config).values["to"]
    graph.update_state(config, {"to": Overwrite([])})
    graph.update_state(config, {"to": [who for who in before if who != name]})


# %% [markdown] id="dropped-pause"
# A dict as the input does not resume a paused thread. Any dict, even `{}`, starts a new turn at
# `START`. Below, the caller tries to edit and resume in one call. Instead, `draft` runs again and
# replaces the new `body`, and nothing is sent. The timeline explains this in a finding, whose code
# is `dropped-pause`. To fix it, edit with `update_state`, and then resume with `None`.

# %% id="dropped-pause-shown"
second_mailer = new_mailer()
second_mailer.invoke({"topic": "leak", "to": ["tenants"]}, thread("mail-2"))

restarted = trace(second_mailer, {"body": "The leak is fixed"}, thread("mail-2"))
print("Ran:", restarted.visited, " Body:", restarted.state["body"])
timeline(restarted)


# %% [markdown] exercise="where_to_pause" kind="repair" title="A notice is published without review"
# No notice may be published until a person has seen its `text`. But a routine notice was published
# with no pause. Fix `new_board`. Every run must pause once, with `text` ready. It must publish when
# it is resumed with `None`.


# %% starter fails="key:published"
class Notice(TypedDict):
    routine: bool
    text: str
    published: bool


def new_board():
    builder = StateGraph(Notice)
    builder.add_node("compose", lambda state: {"text": "Lift out of order"})
    builder.add_node("reuse", lambda state: {"text": "Bins go out tonight"})
    builder.add_node("publish", lambda state: {"published": True})
    builder.add_conditional_edges(START, lambda state: "reuse" if state["routine"] else "compose")
    builder.add_edge("compose", "publish")
    builder.add_edge("reuse", "publish")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_after=["compose"])


# %% answer
class Notice(TypedDict):
    routine: bool
    text: str
    published: bool


def new_board():
    builder = StateGraph(Notice)
    builder.add_node("compose", lambda state: {"text": "Lift out of order"})
    builder.add_node("reuse", lambda state: {"text": "Bins go out tonight"})
    builder.add_node("publish", lambda state: {"published": True})
    builder.add_conditional_edges(START, lambda state: "reuse" if state["routine"] else "compose")
    builder.add_edge("compose", "publish")
    builder.add_edge("reuse", "publish")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_before=["publish"])


# %% check points=1
case("A routine notice pauses with its `text` ready, before it is published")
board = new_board()
run = trace(board, {"routine": True, "published": False}, thread("a"))
expect(run, {"text": "Bins go out tonight", "published": False})

case("Any other notice pauses with its `text` ready, before it is published")
run = trace(board, {"routine": False, "published": False}, thread("b"))
expect(run, {"text": "Lift out of order", "published": False})

case("One resume publishes the notice and ends the run")
expect(trace(board, None, thread("a")), {"published": True}, waiting=[])
expect(trace(board, None, thread("b")), {"published": True}, waiting=[])

# %% hidden
case("Any other notice pauses with its `text` ready, before it is published")
run = trace(board, {"routine": False, "published": False}, thread("c"))
expect(run, {"text": "Lift out of order", "published": False})

case("A routine notice pauses with its `text` ready, before it is published")
run = trace(board, {"routine": True, "published": False}, thread("d"))
expect(run, {"text": "Bins go out tonight", "published": False})

case("One resume publishes the notice and ends the run")
expect(trace(board, None, thread("d")), {"published": True}, waiting=[])
expect(trace(board, None, thread("c")), {"published": True}, waiting=[])

# %% [markdown] hint
# Which paths lead to `publish`? Which of them has the pause?

# %% [markdown] hint
# Attach the pause to the step that can't be undone. Then a path that someone adds later will pause
# too.


# %% wrong fails="key:published"
class Notice(TypedDict):
    routine: bool
    text: str
    published: bool


def new_board():
    builder = StateGraph(Notice)
    builder.add_node("compose", lambda state: {"text": "Lift out of order"})
    builder.add_node("reuse", lambda state: {"text": "Bins go out tonight"})
    builder.add_node("publish", lambda state: {"published": True})
    builder.add_conditional_edges(START, lambda state: "reuse" if state["routine"] else "compose")
    builder.add_edge("compose", "publish")
    builder.add_edge("reuse", "publish")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_after=["reuse"])


# %% wrong fails="key:published"
class Notice(TypedDict):
    routine: bool
    text: str
    published: bool


def new_board():
    builder = StateGraph(Notice)
    builder.add_node("compose", lambda state: {"text": "Lift out of order"})
    builder.add_node("reuse", lambda state: {"text": "Bins go out tonight"})
    builder.add_node("publish", lambda state: {"published": True})
    builder.add_conditional_edges(START, lambda state: "reuse" if state["routine"] else "compose")
    builder.add_edge("compose", "publish")
    builder.add_edge("reuse", "publish")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_after=["publish"])


# %% right differs="Pauses after each node that writes `text`, instead of before `publish`. It works, but a third path added later would skip the pause unless you list it too."
class Notice(TypedDict):
    routine: bool
    text: str
    published: bool


def new_board():
    builder = StateGraph(Notice)
    builder.add_node("compose", lambda state: {"text": "Lift out of order"})
    builder.add_node("reuse", lambda state: {"text": "Bins go out tonight"})
    builder.add_node("publish", lambda state: {"published": True})
    builder.add_conditional_edges(START, lambda state: "reuse" if state["routine"] else "compose")
    builder.add_edge("compose", "publish")
    builder.add_edge("reuse", "publish")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_after=["compose", "reuse"])


# %% right differs="Pauses in the same place, and also sets `published` to `False` with the text. So a second notice on the same thread doesn't look published while it waits."
def new_board():
    builder = StateGraph(Notice)
    builder.add_node("compose", lambda state: {"text": "Lift out of order", "published": False})
    builder.add_node("reuse", lambda state: {"text": "Bins go out tonight", "published": False})
    builder.add_node("publish", lambda state: {"published": True})
    builder.add_conditional_edges(START, lambda state: "reuse" if state["routine"] else "compose")
    builder.add_edge("compose", "publish")
    builder.add_edge("reuse", "publish")
    return builder.compile(checkpointer=InMemorySaver(), interrupt_before=["publish"])


# %% [markdown] id="interrupt"
# ## Asking a person: `interrupt`
#
# Those pauses happen every time that a run reaches the node, and they ask no question. With
# `interrupt(question)`, the node itself decides to pause. The caller finds the question under
# `"__interrupt__"`, and resumes with `Command(resume=answer)`. The same `interrupt(...)` call then
# **returns** that answer.
#
# Count how many times this node prints its first line.


# %% id="interrupt-shown"
class Refund(TypedDict):
    amount: int
    outcome: str


def review(state: Refund) -> dict:
    print("review starts")
    approved = interrupt(f"Refund {state['amount']}?")
    return {"outcome": "refunded" if approved else "refused"}


refunds = lined_up(Refund, [review]).compile(checkpointer=InMemorySaver())
paused = trace(refunds, {"amount": 80}, thread("refund-1"))
print("The question:", paused.state["__interrupt__"][0].value)
resumed = trace(refunds, Command(resume=True), thread("refund-1"))
timeline([paused, resumed])

# %% [markdown] id="reruns"
# It prints the line twice. A checkpoint holds the state between steps. It doesn't hold a
# half-finished function. So **resuming runs the node again from its first line**. Everything that
# the node does before `interrupt` happens again. [Lesson 16](16_failure_and_recovery.ipynb) says
# more about such side effects, and about several pauses at the same time.
#
# In the next exercise, we use this list instead of a mail server.

# %% id="outbox"
outbox: list[str] = []

# %% [markdown] exercise="ask_once" kind="repair" title="The manager is asked twice"
# An employee asks for days off. For each request, the manager should get **one** email. It must be
# sent **before** the graph pauses for their answer. But now they get a second email just after they
# answer. Fix `leave_builder`. You may change its nodes, or add nodes. Keep the email's text, and
# keep the manager's answer in `granted`.


# %% starter fails="value"
class Leave(TypedDict):
    days: int
    granted: bool


def ask_manager(state: Leave) -> dict:
    outbox.append(f"Request for {state['days']} days")
    return {"granted": interrupt("Grant it?")}


leave_builder = lined_up(Leave, [ask_manager])


# %% answer
class Leave(TypedDict):
    days: int
    granted: bool


def email_manager(state: Leave) -> dict:
    outbox.append(f"Request for {state['days']} days")
    return {}


def ask_manager(state: Leave) -> dict:
    return {"granted": interrupt("Grant it?")}


leave_builder = lined_up(Leave, [email_manager, ask_manager])

# %% check points=2
case("The graph pauses for the manager's answer")
outbox.clear()
leave = leave_builder.compile(checkpointer=InMemorySaver())
run = trace(leave, {"days": 3}, thread("a"))
expect(run)
expect_value('"__interrupt__" in run.state', "__interrupt__" in run.state, True)

case("The email is sent before the pause")
expect_value("outbox", outbox, ["Request for 3 days"])

case("`granted` is the manager's answer")
expect(trace(leave, Command(resume=True), thread("a")), {"granted": True}, waiting=[])

case("No second email is sent after the answer")
expect_value("outbox", outbox, ["Request for 3 days"])

case("Every request gets one email, on a new thread or on a used one")
expect(trace(leave, {"days": 3}, thread("b")))
expect(trace(leave, {"days": 5}, thread("a")))
emails = ["Request for 3 days", "Request for 3 days", "Request for 5 days"]
expect_value("outbox", outbox, emails)

case("A refusal is kept in `granted`, and sends no second email")
expect(trace(leave, Command(resume=False), thread("a")), {"granted": False}, waiting=[])
expect_value("outbox", outbox, emails)

# %% hidden
case("The email is sent before the pause")
outbox.clear()
expect(trace(leave, {"days": 12}, thread("c")))
expect_value("outbox", outbox, ["Request for 12 days"])

case("A refusal is kept in `granted`, and sends no second email")
expect(trace(leave, Command(resume=False), thread("c")), {"granted": False}, waiting=[])
expect_value("outbox", outbox, ["Request for 12 days"])

# %% [markdown] hint
# After `interrupt`, the email would be too late. Before it, the line runs twice. What is **not**
# run again when a thread resumes?

# %% [markdown] hint
# A node that has finished is not run again, because a checkpoint holds its result. Send the email
# in a separate step.


# %% wrong fails="value"
class Leave(TypedDict):
    days: int
    granted: bool


def ask_manager(state: Leave) -> dict:
    granted = interrupt("Grant it?")
    outbox.append(f"Request for {state['days']} days")
    return {"granted": granted}


leave_builder = lined_up(Leave, [ask_manager])


# %% wrong fails="value"
class Leave(TypedDict):
    days: int
    granted: bool


def ask_manager(state: Leave) -> dict:
    email = f"Request for {state['days']} days"
    if email not in outbox:
        outbox.append(email)
    return {"granted": interrupt("Grant it?")}


leave_builder = lined_up(Leave, [ask_manager])


# %% wrong fails="value"
def email_manager(state: Leave) -> dict:
    if "granted" not in state:
        outbox.append(f"Request for {state['days']} days")
    return {}


# %% wrong fails="key:granted"
def ask_manager(state: Leave) -> dict:
    interrupt("Grant it?")
    return {"granted": True}


# %% right differs="`email_manager` returns `None` instead of `{}`, and both mean no update. `extend` with a list of one item does the same as `append`."
def email_manager(state: Leave) -> None:
    outbox.extend([f"Request for {state['days']} days"])


# %% right differs="`email_manager` also sets `granted` to `None`. So while a new request waits, the thread doesn't show the answer to the last one."
def email_manager(state: Leave) -> dict:
    outbox.append(f"Request for {state['days']} days")
    return {"granted": None}


# %% [markdown] id="history" new_sitting
# ## History, and an A/B branch
#
# In an *A/B test*, some users get one version of a step, and the others get another version. In a
# graph, you need a `variant` key and a router for that. The caller sets the key in a thread's first
# turn. The thread keeps it, so each user always gets the same version. Below, a dict after the
# router says which node runs for each value that the router returns.
#
# A new checkpoint doesn't replace the older ones. `get_state_history` lists them all, **newest
# first**. Each has `.values` and `.next`. `.next` is a tuple of the nodes that were about to run.
# It is empty if the run had finished.


# %% id="history-shown"
class Pitch(TypedDict):
    variant: str
    product: str
    facts: str
    text: str


def research(state: Pitch) -> dict:
    return {"facts": f"the {state['product']} lasts ten years"}


def new_pitcher():
    builder = lined_up(Pitch, [research])
    builder.add_node("plain", lambda state: {"text": f"Note that {state['facts']}."})
    builder.add_node("lively", lambda state: {"text": f"Wow, {state['facts']}!"})
    builder.add_conditional_edges(
        "research", lambda state: state["variant"], {"A": "plain", "B": "lively"}
    )
    return builder.compile(checkpointer=InMemorySaver())


pitcher = new_pitcher()
version_a = trace(pitcher, {"variant": "A", "product": "kettle"}, thread("user-1"))

history = list(pitcher.get_state_history(thread("user-1")))
for checkpoint in history:
    print(checkpoint.next, checkpoint.values)

# %% [markdown] id="fork"
# What would this user have seen with B? Each checkpoint has a `.config` that identifies it. If you
# pass that config to `update_state`, it returns the config of a new **branch** from that point.
# LangGraph's docs call this a *fork*. The edit counts as a write by the node that had just run, so
# that node's router chooses again. Earlier steps are not repeated.

# %% id="fork-shown"
branch = pitcher.update_state(history[1].config, {"variant": "B"})
version_b = trace(pitcher, None, branch)
print(version_a.visited, version_a.state["text"])
print(version_b.visited, version_b.state["text"])

# %% [markdown] id="lost-edit"
# `update_state` doesn't change the checkpoint that you name. It adds a new one. Below, the caller
# resumes with the config from **before** the edit, so the old `body` is sent. The timeline explains
# this in a finding, whose code is `lost-edit`. To fix it, resume with the config that
# `update_state` returns.
#
# An edit is also lost if the next node writes the same key without reading it. In that case, pause
# after that node, and make the edit there.

# %% id="lost-edit-shown"
third_mailer = new_mailer()
third_mailer.invoke({"topic": "leak", "to": ["tenants"]}, thread("mail-3"))
before_edit = third_mailer.get_state(thread("mail-3")).config
after_edit = third_mailer.update_state(before_edit, {"body": "The leak is fixed"})

unedited = trace(third_mailer, None, before_edit)  # the bug: this should be after_edit
print("Sent:", unedited.state["sent"])
timeline(unedited)


# %% [markdown] exercise="other_variant" kind="build" title="Branch with the other variant"
# In the A/B example, `history[1]` was the checkpoint that we needed. After an edit or a branch, it
# can be a different one. Finish `switch_variant`, for a graph from `new_pitcher` and a thread with
# any number of turns.
#
# It finds the **latest** checkpoint at which `plain` or `lively` was about to run. It branches from
# there with the **other** variant, the one that this checkpoint doesn't have. It returns the
# branch's config, without running the branch.


# %% starter
def switch_variant(graph, config: dict) -> dict:
    raise NotImplementedError


# %% answer
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    fork = next(past for past in history if past.next in [("plain",), ("lively",)])
    other = "B" if fork.values["variant"] == "A" else "A"
    return graph.update_state(fork.config, {"variant": other})


# %% check points=2
case("`switch_variant` returns a config")
pitcher = new_pitcher()
pitcher.invoke({"variant": "B", "product": "tent"}, thread("a"))
fork_config = switch_variant(pitcher, thread("a"))
expect_value('switch_variant(pitcher, thread("a"))', fork_config, dict)

case("The branch continues after `research` with the other variant")
next_after_switch = list(pitcher.get_state(thread("a")).next)
run = trace(pitcher, None, fork_config)
expect(run, {"variant": "A", "text": "Note that the tent lasts ten years."}, visited=["plain"])

case("`switch_variant` doesn't run the branch")
expect_value("next_after_switch", next_after_switch, ["plain"])

case("With several turns, the branch starts in the latest")
pitcher.invoke({"product": "lamp"}, thread("a"))
run = trace(pitcher, None, switch_variant(pitcher, thread("a")))
expect(run, {"product": "lamp"})

case("The branch continues after `research` with the other variant")
expect(run, {"variant": "B", "text": "Wow, the lamp lasts ten years!"}, visited=["lively"])

case("An edit after the turn doesn't change where the branch starts, or its variant")
pitcher.invoke({"variant": "A", "product": "rug"}, thread("b"))
pitcher.update_state(thread("b"), {"variant": "B", "text": "Edited"})
fork_config = switch_variant(pitcher, thread("b"))
expect(trace(pitcher, None, fork_config), {"variant": "B"}, visited=["lively"])

case("The config still names the branch after the thread has had another turn")
pitcher.invoke({"product": "pan"}, thread("b"))
expect(trace(pitcher, None, fork_config), {"text": "Wow, the rug lasts ten years!"})

case("The branch starts where `plain` or `lively` was about to run")
pitcher.invoke({"product": "mat"}, thread("a"), interrupt_before=["research"])
run = trace(pitcher, None, switch_variant(pitcher, thread("a")))
expect(run, {"product": "lamp"}, visited=["plain"])

# %% hidden
case("With several turns, the branch starts in the latest")
pitcher.invoke({"variant": "B", "product": "fan"}, thread("c"))
pitcher.invoke({"product": "desk"}, thread("c"))
run = trace(pitcher, None, switch_variant(pitcher, thread("c")))
expect(run, {"variant": "A", "text": "Note that the desk lasts ten years."}, visited=["plain"])

case("An edit after the turn doesn't change where the branch starts, or its variant")
pitcher.invoke({"variant": "A", "product": "sofa"}, thread("d"))
pitcher.update_state(thread("d"), {"text": "Changed"})
run = trace(pitcher, None, switch_variant(pitcher, thread("d")))
expect(run, {"variant": "B", "text": "Wow, the sofa lasts ten years!"}, visited=["lively"])

# %% [markdown] hint
# Loop over the history, and look at each checkpoint's `.next`. It is a tuple of names, so you can
# test `"plain" in checkpoint.next`.

# %% [markdown] hint
# The first match is the latest. Its `.values` say which variant it had. Pass its `.config` to
# `update_state`, instead of the thread's config. Return the result of that call.


# %% wrong fails="key:product"
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    history = reversed(list(history))
    fork = next(past for past in history if past.next in [("plain",), ("lively",)])
    other = "B" if fork.values["variant"] == "A" else "A"
    return graph.update_state(fork.config, {"variant": other})


# %% wrong fails="visited"
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    fork = next(past for past in history if past.next in [("plain",), ("lively",)])
    other = "B" if fork.values["variant"] == "A" else "A"
    return graph.update_state(config, {"variant": other})


# %% wrong fails="visited"
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    fork = list(history)[1]
    other = "B" if fork.values["variant"] == "A" else "A"
    return graph.update_state(fork.config, {"variant": other})


# %% wrong fails="value"
def switch_variant(graph, config: dict) -> dict:
    for checkpoint in graph.get_state_history(config):
        if checkpoint.next in ["plain", "lively"]:
            other = "B" if checkpoint.values["variant"] == "A" else "A"
            return graph.update_state(checkpoint.config, {"variant": other})


# %% wrong fails="value"
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    fork = next(past for past in history if past.next in [("plain",), ("lively",)])
    other = "B" if fork.values["variant"] == "A" else "A"
    branch = graph.update_state(fork.config, {"variant": other})
    graph.invoke(None, branch)
    return branch


# %% wrong fails="key:variant"
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    fork = next(past for past in history if past.next in [("plain",), ("lively",)])
    other = "B" if graph.get_state(config).values["variant"] == "A" else "A"
    return graph.update_state(fork.config, {"variant": other})


# %% wrong fails="key:text"
def switch_variant(graph, config: dict) -> dict:
    history = graph.get_state_history(config)
    fork = next(past for past in history if past.next in [("plain",), ("lively",)])
    other = "B" if fork.values["variant"] == "A" else "A"
    graph.update_state(fork.config, {"variant": other})
    return config


# %% wrong fails="key:product"
def switch_variant(graph, config: dict) -> dict:
    fork = next(past for past in graph.get_state_history(config) if past.next)
    other = "B" if fork.values["variant"] == "A" else "A"
    return graph.update_state(fork.config, {"variant": other})


# %% right differs="Uses a `for` loop, and gets the variant from the node that was about to run, not from `variant`. So it repeats the router's rule, and must change with it."
def switch_variant(graph, config: dict) -> dict:
    for checkpoint in graph.get_state_history(config):
        if "plain" in checkpoint.next:
            return graph.update_state(checkpoint.config, {"variant": "B"})
        if "lively" in checkpoint.next:
            return graph.update_state(checkpoint.config, {"variant": "A"})


# %% [markdown] id="store"
# ## State or Store?
#
# The last two of lesson 07's five questions ask how long a value must be kept.
#
# | The value must | It goes in |
# |---|---|
# | be there when this thread resumes | the **state** |
# | be there in **other** threads too | the **Store** |
#
# A Store holds dicts. Each is stored under a *namespace* and a key. A namespace is a tuple that
# works like a folder's path. Pass the Store to `compile`. A node then gets it through a second
# parameter, `runtime`.
#
# - `runtime.store.put(namespace, key, a_dict)` stores a dict, and replaces any that was there.
# - `runtime.store.get(namespace, key)` returns `None` if nothing is there. Otherwise it returns an
#   item, with the dict in its `.value`.

# %% id="store-shown"
from langgraph.runtime import Runtime
from langgraph.store.memory import InMemoryStore


class Visit(TypedDict):
    user_id: str
    greeting: str


def greet(state: Visit, runtime: Runtime) -> dict:
    namespace = ("users", state["user_id"])
    known = runtime.store.get(namespace, "profile")
    runtime.store.put(namespace, "profile", {"seen": True})
    return {"greeting": "Welcome back" if known and known.value["seen"] else "Welcome"}


door = lined_up(Visit, [greet]).compile(checkpointer=InMemorySaver(), store=InMemoryStore())
for user_id, day in [("u1", "monday"), ("u1", "tuesday"), ("u2", "friday")]:
    print(day, door.invoke({"user_id": user_id}, thread(day)))

# %% [markdown] id="store-figure" figure="state_and_store"
# The threads `monday`, `tuesday` and `friday` each have their own state, and all share one Store.
# `monday` puts a profile under the namespace of user `u1`. `tuesday` gets that profile, so its
# greeting is `"Welcome back"`, while `friday` uses the separate namespace of `u2`.

# %% [markdown] id="context"
# That example keeps `user_id` in the state, to stay short. **A real app passes the user's id as
# runtime context instead.** Any input or node can overwrite a key of the state, and checkpoints
# store it. *Runtime context* is data that the caller gives to one call, with `context=`. It is not
# part of the state, and checkpoints don't store it, so pass it on every call. A node reads it from
# `runtime.context`:

# %% id="context-shown"
from dataclasses import dataclass


@dataclass
class Visitor:
    user_id: str


class Welcome(TypedDict):
    greeting: str


def greet_visitor(state: Welcome, runtime: Runtime[Visitor]) -> dict:
    namespace = ("users", runtime.context.user_id)
    known = runtime.store.get(namespace, "profile")
    runtime.store.put(namespace, "profile", {"seen": True})
    return {"greeting": "Welcome back" if known else "Welcome"}


lobby_builder = StateGraph(Welcome, context_schema=Visitor)
lobby_builder.add_node(greet_visitor)
lobby_builder.add_edge(START, "greet_visitor")
lobby = lobby_builder.compile(checkpointer=InMemorySaver(), store=InMemoryStore())
print(lobby.invoke({}, thread("monday"), context=Visitor(user_id="u1")))
print(lobby.invoke({}, thread("tuesday"), context=Visitor(user_id="u1")))


# %% [markdown] id="context-later"
# The state now has no user id. [Lesson 15](15_context_and_streaming.ipynb) teaches runtime context
# in full. The next exercise is only about the state and the Store, so it still has `user_id` in the
# state.

# %% [markdown] exercise="state_or_store" kind="design" title="The basket and the allergy"
# In a food shop's graph, each shopping trip is a thread. Each turn's input has a `user_id`, an
# `item` and an `action`. Finish the schema and `shop`. Keep data only in the state and the Store.
#
# - `"avoid"` records that this user is allergic to the item. That applies to **all** their trips,
#   and to no other user. A user may have several allergies.
# - `"buy"` adds the item to `basket`, unless the user is allergic to it. `basket` is a list that
#   starts as `[]` on each trip. Don't change it in place.


# %% starter
class Trip(TypedDict):
    user_id: str
    action: str
    item: str


def shop(state: Trip, runtime: Runtime) -> dict:
    raise NotImplementedError


grocer_builder = lined_up(Trip, [shop])


# %% answer
class Trip(TypedDict):
    user_id: str
    action: str
    item: str
    basket: Annotated[list[str], operator.add]


def shop(state: Trip, runtime: Runtime) -> dict:
    allergies = ("allergies", state["user_id"])
    if state["action"] == "avoid":
        runtime.store.put(allergies, state["item"], {"allergic": True})
        return {}
    return {} if runtime.store.get(allergies, state["item"]) else {"basket": [state["item"]]}


# %% check points=2
case('`"buy"` adds the item to `basket`, every time')
grocer = grocer_builder.compile(checkpointer=InMemorySaver(), store=InMemoryStore())


def turn(trip, user_id, action, item):
    return trace(grocer, {"user_id": user_id, "action": action, "item": item}, thread(trip))


expect(turn("may", "u1", "buy", "tea"), {"basket": ["tea"]})
expect(turn("may", "u1", "buy", "rice"), {"basket": ["tea", "rice"]})
run = turn("may", "u1", "buy", "tea")
expect(run, {"basket": ["tea", "rice", "tea"]})

case("`basket` is not changed in place")
expect(run, without=["mutation"])

case('`"avoid"` adds nothing to `basket`')
expect(turn("may", "u1", "avoid", "nuts"), {"basket": ["tea", "rice", "tea"]})

case("`basket` starts empty on each trip")
expect(turn("june", "u1", "buy", "jam"), {"basket": ["jam"]})
expect(turn("april", "u9", "avoid", "figs"), {"basket": []})

case("An allergy keeps the item out of `basket` on all of that user's trips")
expect(turn("june", "u1", "buy", "nuts"), {"basket": ["jam"]})

case("A user may have several allergies")
expect(turn("june", "u1", "avoid", "pineapple"))
expect(turn("june", "u1", "buy", "pineapple"), {"basket": ["jam"]})
expect(turn("june", "u1", "buy", "nuts"), {"basket": ["jam"]})

case("An allergy that is recorded twice still applies")
expect(turn("june", "u1", "avoid", "nuts"))
expect(turn("june", "u1", "buy", "nuts"), {"basket": ["jam"]})

case("An allergy applies to no other item, and to no other user")
expect(turn("june", "u1", "buy", "apple"), {"basket": ["jam", "apple"]})
expect(turn("july", "u2", "buy", "nuts"), {"basket": ["nuts"]})

case("Nothing is kept outside the state and the Store")
grocer = grocer_builder.compile(checkpointer=InMemorySaver(), store=InMemoryStore())
expect(turn("may", "u1", "buy", "nuts"), {"basket": ["nuts"]})

# %% hidden
case("A user may have several allergies")
expect(turn("monday", "u3", "avoid", "milk"))
expect(turn("tuesday", "u3", "avoid", "fish"))
for item in ["milk", "oats", "fish", "figs"]:
    run = turn("friday", "u3", "buy", item)
expect(run, {"basket": ["oats", "figs"]})

case("An allergy applies to no other item, and to no other user")
expect(turn("sunday", "u4", "buy", "fish"), {"basket": ["fish"]})

# %% [markdown] hint
# Which must be there in another thread: the basket or the allergies? The other one is an ordinary
# key, with a reducer.

# %% [markdown] hint
# Put the user's id in the namespace. A second allergy must not replace the first. So either give
# each allergy its own key, or read the old list and store a longer one.


# %% wrong fails="key:basket"
class Trip(TypedDict):
    user_id: str
    action: str
    item: str
    basket: Annotated[list[str], operator.add]


def shop(state: Trip, runtime: Runtime) -> dict:
    allergies = ("allergies",)
    if state["action"] == "avoid":
        runtime.store.put(allergies, state["item"], {"allergic": True})
        return {}
    return {} if runtime.store.get(allergies, state["item"]) else {"basket": [state["item"]]}


# %% wrong fails="key:basket"
class Trip(TypedDict):
    user_id: str
    action: str
    item: str
    basket: Annotated[list[str], operator.add]
    allergies: Annotated[list[str], operator.add]


def shop(state: Trip, runtime: Runtime) -> dict:
    if state["action"] == "avoid":
        return {"allergies": [state["item"]]}
    return {} if state["item"] in state["allergies"] else {"basket": [state["item"]]}


# %% wrong fails="key:basket"
def shop(state: Trip, runtime: Runtime) -> dict:
    namespace = ("users", state["user_id"])
    if state["action"] == "avoid":
        runtime.store.put(namespace, "allergy", {"item": state["item"]})
        return {}
    known = runtime.store.get(namespace, "allergy")
    return {} if known and known.value["item"] == state["item"] else {"basket": [state["item"]]}


# %% wrong fails="key:basket"
def shop(state: Trip, runtime: Runtime) -> dict:
    allergies = ("allergies", state["user_id"])
    if state["action"] == "avoid":
        runtime.store.put(allergies, state["item"], {"allergic": True})
        return {}
    if runtime.store.get(allergies, state["item"]) or state["item"] in state["basket"]:
        return {}
    return {"basket": [state["item"]]}


# %% wrong fails="mutation"
def shop(state: Trip, runtime: Runtime) -> dict:
    allergies = ("allergies", state["user_id"])
    if state["action"] == "avoid":
        runtime.store.put(allergies, state["item"], {"allergic": True})
    elif not runtime.store.get(allergies, state["item"]):
        state["basket"].append(state["item"])
    return {"basket": Overwrite(state["basket"])}


# %% wrong fails="key:basket"
class Trip(TypedDict):
    user_id: str
    action: str
    item: str
    basket: Annotated[list[str], operator.add]


avoided = set()


def shop(state: Trip, runtime: Runtime) -> dict:
    if state["action"] == "avoid":
        avoided.add((state["user_id"], state["item"]))
        return {}
    return {} if (state["user_id"], state["item"]) in avoided else {"basket": [state["item"]]}


grocer_builder = lined_up(Trip, [shop])


# %% wrong fails="key:basket"
def shop(state: Trip, runtime: Runtime) -> dict:
    stored = runtime.store.get(("users",), state["user_id"])
    avoided = stored.value["avoided"] if stored else ""
    if state["action"] == "avoid":
        runtime.store.put(("users",), state["user_id"], {"avoided": f"{avoided},{state['item']}"})
        return {}
    return {} if state["item"] in avoided else {"basket": [state["item"]]}


# %% wrong fails="key:basket"
def shop(state: Trip, runtime: Runtime) -> dict:
    stored = runtime.store.get(("users",), state["user_id"])
    avoided = set(stored.value["avoided"] if stored else [])
    if state["action"] == "avoid":
        avoided ^= {state["item"]}
        runtime.store.put(("users",), state["user_id"], {"avoided": sorted(avoided)})
        return {}
    return {} if state["item"] in avoided else {"basket": [state["item"]]}


# %% wrong fails="key:basket"
class Trip(TypedDict):
    user_id: str
    action: str
    item: str
    basket: list[str]


def shop(state: Trip, runtime: Runtime) -> dict:
    allergies = ("allergies", state["user_id"])
    if state["action"] == "avoid":
        runtime.store.put(allergies, state["item"], {"allergic": True})
    elif not runtime.store.get(allergies, state["item"]):
        return {"basket": [*state.get("basket", []), state["item"]]}
    return {}


# %% right differs="Stores one list for each user, instead of one entry for each allergy. One read gives them all, but two trips that write at the same time could lose an allergy."
def shop(state: Trip, runtime: Runtime) -> dict:
    stored = runtime.store.get(("users",), state["user_id"])
    avoided = stored.value["avoided"] if stored else []
    if state["action"] == "avoid":
        runtime.store.put(("users",), state["user_id"], {"avoided": [*avoided, state["item"]]})
    elif state["item"] not in avoided:
        return {"basket": [state["item"]]}
    return {}


# %% [markdown] equivalent
# - `drop-key shop.allergic`: the stored item is the record, even if its dict is empty.

# %% [markdown] id="migration"
# ## When the schema changes
#
# When you replace your code, the checkpoints that the old code wrote don't change. Here is version
# 1 of a warehouse's graph. It leaves two orders in a file: one is shipped, and one is paused. We
# keep a backup of that file, so that each experiment can have its own copy.

# %% id="version-1"
from pathlib import Path


class OrderV1(TypedDict):
    customer: str
    items: str  # such as "rope,tent"
    label: str


def warehouse_v1(saver):
    builder = StateGraph(OrderV1)
    builder.add_node("pick", lambda state: {})
    builder.add_node("ship", lambda state: {"label": f"{state['items']} for {state['customer']}"})
    builder.add_edge(START, "pick")
    builder.add_edge("pick", "ship")
    return builder.compile(checkpointer=saver, interrupt_before=["ship"])


with TemporaryDirectory() as folder:
    with SqliteSaver.from_conn_string(f"{folder}/orders.db") as saver:
        warehouse = warehouse_v1(saver)
        warehouse.invoke({"customer": "c-17", "items": "rope,tent"}, thread("paused"))
        warehouse.invoke({"customer": "c-42", "items": "map"}, thread("shipped"))
        print(warehouse.invoke(None, thread("shipped")))
    BACKUP = Path(folder, "orders.db").read_bytes()


def old_file(folder: str) -> str:
    """Put a fresh copy of version 1's file in this folder, and return its path."""
    Path(folder, "orders.db").write_bytes(BACKUP)
    return f"{folder}/orders.db"


# %% [markdown] id="version-2-intro"
# Version 2 uses `recipient` instead of `customer`, and makes `items` a list. It passes every test
# that starts a new thread. The next cell resumes the paused order with three forms of version 2:
#
# 1. with no other change;
# 2. with the node `ship` renamed to `dispatch`;
# 3. with the unused key `customer` deleted from the schema.


# %% id="version-2"
class Tidied(TypedDict):
    recipient: str
    items: Annotated[list[str], operator.add]
    label: str


class OrderV2(Tidied):
    customer: str  # only version 1's threads have this


def write_label(state) -> dict:
    return {"label": f"{len(state['items'])} items for {state['recipient']}"}


def warehouse_v2(saver, last_node="ship", schema=OrderV2):
    builder = StateGraph(schema)
    builder.add_node("pick", lambda state: {})
    builder.add_node(last_node, write_label)
    builder.add_edge(START, "pick")
    builder.add_edge("pick", last_node)
    return builder.compile(checkpointer=saver, interrupt_before=[last_node])


for title, last_node, schema in [
    ("1. No other change", "ship", OrderV2),
    ("2. A renamed node", "dispatch", OrderV2),
    ("3. A deleted key", "ship", Tidied),
]:
    # One `with` can open two things.
    with TemporaryDirectory() as folder, SqliteSaver.from_conn_string(old_file(folder)) as saver:
        warehouse = warehouse_v2(saver, last_node, schema)
        run = trace(warehouse, None, thread("paused"))
        print(title)
        print("  Ran:", run.visited, " Next:", warehouse.get_state(thread("paused")).next)
        print("  Ended with:", repr(run.error or run.state))

# %% [markdown] id="migration-rules"
# The first crashes. The second is worse: it ends with no error, and the order is never shipped. The
# third pauses again before `ship`, every time that you resume it.
#
# | The change | What happens in an old thread | What to do |
# |---|---|---|
# | a new or renamed key | The key has no value. With a reducer, it has its usual starting value. | Read it with `.get`, or migrate. |
# | a new type | The key keeps its old value. A `TypedDict` doesn't check it. | Migrate. |
# | a renamed node | If the thread was paused at that node, the node is skipped. | Keep the old name until those threads end. |
# | a deleted key | The state no longer shows its value. A thread that is paused by `interrupt_before` may never get past that pause. | Keep the key until those threads end. |
#
# So **add new keys first, and remove old keys much later**. Between the two, you *migrate*: you
# rewrite each stored thread to fit the new schema.

# %% [markdown] exercise="migrate" kind="build" title="Migrate the stored orders"
# Finish `migrate`. It is given an open saver and one thread's config. It changes that thread to fit
# `warehouse_v2`: `recipient` gets the old `customer`, and `items` becomes a list. A paused order
# stays paused, and a shipped one stays shipped.
#
# A migration can stop before it is finished, and be run again. So it must not change a thread that
# **already** fits version 2.


# %% starter
def migrate(saver, config: dict) -> None:
    raise NotImplementedError


# %% answer
def migrate(saver, config: dict) -> None:
    graph = warehouse_v2(saver)
    old = graph.get_state(config).values
    if "recipient" in old:
        return
    items = old["items"].split(",")
    graph.update_state(config, {"recipient": old["customer"], "items": Overwrite(items)})


# %% check points=3
case("The thread gets its `recipient`, and its `items` as a list")
with (
    TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    SqliteSaver.from_conn_string(old_file(folder)) as saver,
):
    warehouse = warehouse_v2(saver)
    migrate(saver, thread("paused"))
    paused = trace(warehouse, None, thread("paused"))
    expect(paused, {"recipient": "c-17", "items": ["rope", "tent"]})
    migrate(saver, thread("shipped"))
    shipped = trace(warehouse, None, thread("shipped"))
    expect(shipped, {"recipient": "c-42", "items": ["map"]})

    case("A paused order stays paused, and ships when it is resumed")
    expect(paused, {"label": "2 items for c-17"}, visited=["ship"])

    case("A shipped order stays shipped")
    expect(shipped, {"label": "map for c-42"}, visited=[])

    case("`items` keeps every item, in its order")
    warehouse_v1(saver).invoke({"customer": "c-3", "items": "pot,cup,cup,mat"}, thread("long"))
    migrate(saver, thread("long"))
    expect(trace(warehouse, None, thread("long")), {"items": ["pot", "cup", "cup", "mat"]})

    case("A thread that was already migrated is left as it is")
    warehouse.update_state(thread("shipped"), {"recipient": "c-43"})
    migrate(saver, thread("shipped"))
    run = trace(warehouse, None, thread("shipped"))
    expect(run, {"recipient": "c-43", "items": ["map"]}, visited=[])

    case("A thread that version 2 started is left as it is")
    warehouse.invoke({"recipient": "c-8", "items": ["oar", "hat"]}, thread("new"))
    migrate(saver, thread("new"))
    run = trace(warehouse, None, thread("new"))
    expect(run, {"recipient": "c-8", "items": ["oar", "hat"]}, visited=["ship"])

# %% hidden
case("The thread gets its `recipient`, and its `items` as a list")
with (
    TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    SqliteSaver.from_conn_string(old_file(folder)) as saver,
):
    warehouse = warehouse_v2(saver)
    warehouse_v1(saver).invoke({"customer": "c-5", "items": "peg,axe,peg"}, thread("third"))
    migrate(saver, thread("third"))
    run = trace(warehouse, None, thread("third"))
    expect(run, {"recipient": "c-5", "items": ["peg", "axe", "peg"]})

    case("A paused order stays paused, and ships when it is resumed")
    expect(run, {"label": "3 items for c-5"}, visited=["ship"])

    case("A thread that was already migrated is left as it is")
    migrate(saver, thread("third"))
    run = trace(warehouse, None, thread("third"))
    expect(run, {"recipient": "c-5", "items": ["peg", "axe", "peg"]}, visited=[])

# %% [markdown] hint
# `warehouse_v2(saver)` returns a graph that uses the stored threads. Read the thread with
# `get_state`, and write to it with `update_state`. `"a,b".split(",")` makes a list.

# %% [markdown] hint
# `items` now has a reducer, which would try to add your list to the old string. Bypass the reducer.

# %% [markdown] hint
# Before you change anything, test whether the thread already fits version 2. Look for a key that
# only version 2 has, or look at the type of `items`.


# %% wrong fails="error:TypeError"
def migrate(saver, config: dict) -> None:
    graph = warehouse_v2(saver)
    old = graph.get_state(config).values
    if "recipient" in old:
        return
    items = old["items"].split(",")
    graph.update_state(config, {"recipient": old["customer"], "items": items})


# %% wrong fails="error:AttributeError"
def migrate(saver, config: dict) -> None:
    graph = warehouse_v2(saver)
    old = graph.get_state(config).values
    items = old["items"].split(",")
    graph.update_state(config, {"recipient": old["customer"], "items": Overwrite(items)})


# %% wrong fails="visited"
def migrate(saver, config: dict) -> None:
    graph = warehouse_v2(saver)
    old = graph.get_state(config).values
    if "recipient" in old:
        return
    items = old["items"].split(",")
    graph.update_state(
        config, {"recipient": old["customer"], "items": Overwrite(items)}, as_node="pick"
    )


# %% wrong fails="key:recipient"
def migrate(saver, config: dict) -> None:
    graph = warehouse_v2(saver)
    old = graph.get_state(config).values
    if "customer" not in old:
        return
    items = old["items"].split(",") if isinstance(old["items"], str) else old["items"]
    graph.update_state(config, {"recipient": old["customer"], "items": Overwrite(items)})


# %% wrong fails="key:items"
def migrate(saver, config: dict) -> None:
    graph = warehouse_v2(saver)
    old = graph.get_state(config).values
    if "recipient" in old:
        return
    items = sorted(old["items"].split(","))
    graph.update_state(config, {"recipient": old["customer"], "items": Overwrite(items)})


# %% right differs="Reads the raw checkpoint from the saver, and treats a thread as old if `items` is a string. It needs no schema to read, but depends on the checkpoint's layout."
def migrate(saver, config: dict) -> None:
    stored = saver.get(config)["channel_values"]
    if isinstance(stored["items"], str):
        update = {"items": Overwrite(stored["items"].split(",")), "recipient": stored["customer"]}
        warehouse_v2(saver).update_state(config, update)


# %% [markdown] exercise="expenses" kind="build" title="Build an approval graph"
# Make `claims_builder`, a `StateGraph` that is **not compiled**. The check compiles it with its own
# saver. Each employee has one thread. Each turn's input is a claim for expenses, such as
# `{"amount": 40}`.
#
# A claim of up to 100 is paid with no pause. A larger claim pauses with `interrupt`, before
# anything is paid. It is resumed with `True` to pay it, or with `False` to refuse it. Don't change
# a list in place.
#
# | Key | After a turn it holds |
# |---|---|
# | `outcome` | `"paid"` or `"refused"`, for this claim |
# | `total_paid` | the sum paid on this thread, starting from 0 |
# | `refused` | the amounts refused on this thread, oldest first, starting from `[]` |

# %% starter
# Write the schema and the nodes, then add them to a builder.

claims_builder = None


# %% answer
class Claims(TypedDict):
    amount: int
    outcome: str
    total_paid: Annotated[int, operator.add]
    refused: Annotated[list[int], operator.add]


def decide_claim(state: Claims) -> dict:
    approved = state["amount"] <= 100 or interrupt(f"Pay {state['amount']}?")
    return {"outcome": "paid" if approved else "refused"}


def record_claim(state: Claims) -> dict:
    if state["outcome"] == "paid":
        return {"total_paid": state["amount"]}
    return {"refused": [state["amount"]]}


claims_builder = lined_up(Claims, [decide_claim, record_claim])

# %% check points=3
case("`claims_builder` is a `StateGraph` that is not compiled")
expect_value("claims_builder", claims_builder, StateGraph)
claims = claims_builder.compile(checkpointer=InMemorySaver())

case("A small claim is paid with no pause")
run = trace(claims, {"amount": 40}, thread("e1"))
expect(run, {"outcome": "paid", "total_paid": 40}, waiting=[])


def expect_pause(amount, config):
    run = trace(claims, {"amount": amount}, config)
    expect(run)
    expect_value('"__interrupt__" in run.state', "__interrupt__" in run.state, True)
    return run


case("A large claim pauses with `interrupt`, before anything is paid")
run = expect_pause(250, thread("e1"))
expect(run, {"total_paid": 40})

case("Resuming with `True` pays the claim, and refuses nothing")
run = trace(claims, Command(resume=True), thread("e1"))
expect(run, {"outcome": "paid", "total_paid": 290, "refused": []}, waiting=[])

case("The next large claim pauses too, and `False` refuses it")
expect_pause(900, thread("e1"))
run = trace(claims, Command(resume=False), thread("e1"))
expect(run, {"outcome": "refused", "total_paid": 290, "refused": [900]}, waiting=[])

case("No list is changed in place")
expect(run, without=["mutation"])

case("A small claim is still paid after a refusal")
run = trace(claims, {"amount": 10}, thread("e1"))
expect(run, {"outcome": "paid", "total_paid": 300}, waiting=[])

case("A claim of 100 is paid with no pause, and one of 101 pauses")
expect(trace(claims, {"amount": 100}, thread("e1")), {"total_paid": 400}, waiting=[])
expect_pause(101, thread("e1"))

case("`refused` has every refused amount, oldest first")
expect(trace(claims, Command(resume=False), thread("e1")), {"refused": [900, 101]})
expect_pause(101, thread("e1"))
expect(trace(claims, Command(resume=False), thread("e1")), {"refused": [900, 101, 101]})

case("On a new thread, `total_paid` starts from 0 and `refused` from `[]`")
expect_pause(500, thread("e2"))
expect(trace(claims, Command(resume=False), thread("e2")), {"total_paid": 0, "refused": [500]})

# %% hidden
case("A small claim is paid with no pause")
run = trace(claims, {"amount": 75}, thread("e3"))
expect(run, {"outcome": "paid", "total_paid": 75}, waiting=[])

case("A large claim pauses with `interrupt`, before anything is paid")
run = expect_pause(120, thread("e3"))
expect(run, {"total_paid": 75})

case("Resuming with `True` pays the claim, and refuses nothing")
run = trace(claims, Command(resume=True), thread("e3"))
expect(run, {"outcome": "paid", "total_paid": 195, "refused": []}, waiting=[])

case("The next large claim pauses too, and `False` refuses it")
expect_pause(300, thread("e3"))
run = trace(claims, Command(resume=False), thread("e3"))
expect(run, {"outcome": "refused", "total_paid": 195, "refused": [300]}, waiting=[])

# %% [markdown] hint
# Which keys accumulate over the whole thread, and which belong to one claim? Call `interrupt` only
# when the amount needs it.

# %% [markdown] hint
# The key that holds the decision must be written for **every** claim, including small ones.
# Otherwise the last claim's decision is still there. Try a small claim just after a refusal.


# %% wrong fails="key:outcome"
def decide_claim(state: Claims) -> dict:
    if state["amount"] <= 100:
        return {"outcome": state.get("outcome", "paid")}
    return {"outcome": "paid" if interrupt("Pay?") else "refused"}


# %% wrong fails="key:total_paid"
def decide_claim(state: Claims) -> dict:
    if state["amount"] > 100:
        interrupt("Pay?")
    return {"outcome": "paid"}


# %% wrong fails="key:total_paid"
def record_claim(state: Claims) -> dict:
    if state["outcome"] == "paid":
        return {"total_paid": state["total_paid"] + state["amount"]}
    return {"refused": [state["amount"]]}


# %% wrong fails="key:refused"
def record_claim(state: Claims) -> dict:
    if state["outcome"] == "paid":
        return {"total_paid": state["amount"]}
    return {} if state["amount"] in state["refused"] else {"refused": [state["amount"]]}


# %% wrong fails="mutation"
def record_claim(state: Claims) -> dict:
    if state["outcome"] == "paid":
        return {"total_paid": state["amount"]}
    state["refused"].append(state["amount"])
    return {}


# %% right differs="Decides and records in one node. That is safe, because the node does nothing before `interrupt` that would do harm if it ran twice."
class Claims(TypedDict):
    amount: int
    outcome: str
    total_paid: Annotated[int, operator.add]
    refused: Annotated[list, operator.add]


def settle(state: Claims) -> dict:
    if state["amount"] > 100 and not interrupt({"amount": state["amount"]}):
        return {"outcome": "refused", "refused": [state["amount"]]}
    return {"outcome": "paid", "total_paid": state["amount"]}


claims_builder = StateGraph(Claims).add_node(settle).add_edge(START, "settle")
claims_builder.add_edge("settle", END)

# %% [markdown] id="recap"
# ## Recap
#
# - To remember, a graph needs a **checkpointer** and a **thread**. The input is then an update to
#   the stored state. **Every** key keeps its value between turns, so reset the keys that belong to
#   one turn.
# - `SqliteSaver` keeps threads in a file. The state must be data. If it holds your own class,
#   define the class at the top level, and list it as allowed.
# - `get_state` reads a thread, and `update_state` writes to it, through the reducers. Updating an
#   old checkpoint starts a branch.
# - Resume `interrupt_before` and `interrupt_after` with `None`. Resume `interrupt()` with
#   `Command(resume=...)`, and that node runs again from its start. A dict starts a new turn
#   instead.
# - Data that several threads need goes in the **Store**. A user's id goes in the **runtime
#   context**.
# - Stored state stays when your code changes. When a schema changes, test with an old thread, and
#   migrate.
#
# You now know the main tools for state. Next you build a real program with them:
# [11 · Capstone: an agent that answers questions](11_capstone_qna.ipynb).
