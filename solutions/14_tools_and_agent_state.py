# %% [markdown] id="intro" minutes=150 teaches="Tools that read and write state, parallel tool calls, middleware, safe trimming, and handoffs"
# # 14 · Tools and agent state
#
# A library's assistant tells a member "I have renewed your book", and the due date has not changed.
# You fix that. The next member asks for two books in one sentence, and the agent crashes.
#
# Both are bugs in the state. `create_agent` builds the graph for you, but the rules that you have
# learned still apply inside it. By the end of this lesson you can:
#
# - give an agent keys of your own, and write tools that read and write them;
# - keep the state right when a model makes several tool calls at once;
# - write middleware that has its own keys, and trim a conversation without breaking it;
# - pass a conversation from one agent to another.
#
# It builds on lessons 05 (tools), 08 (`Command`), 09 (parallel writes) and 10 (threads).

# %% [markdown] id="helpers-intro"
# The whole lesson uses these four functions. `scripted` makes a model that gives the replies that
# you list. A reply is a text, one tool call, or a list of tool calls. When no replies are left, the
# model repeats the last one.
#
# In a `def`, `*replies` collects the unnamed arguments into a tuple, and `**args` collects the
# named ones into a dict.

# %% id="helpers"
import operator
from typing import Annotated, NotRequired

from langchain.agents import AgentState, create_agent
from langchain.messages import AIMessage, RemoveMessage, ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Overwrite

from statelab.chat import ScriptedChatModel


def scripted(*replies) -> ScriptedChatModel:
    """A model that gives these replies in order, and starts again after each human message."""

    def next_reply(messages: list):
        given = 0
        for message in messages:
            if message.type == "human":
                given = 0
            elif message.type == "ai":
                given += 1
        return replies[min(given, len(replies) - 1)]

    return ScriptedChatModel(next_reply)


def call(name: str, **args) -> dict:
    return {"name": name, "args": args}


def ask(text: str, **keys) -> dict:
    """An agent's input: one human message, and any other keys."""
    return {"messages": [("human", text)], **keys}


def thread(name: str) -> dict:
    return {"configurable": {"thread_id": name}}


# %% [markdown] id="agent-state"
# ## An agent with keys of your own
#
# An agent's schema is `AgentState`. It is a `TypedDict` with `messages`, merged by `add_messages`,
# and two keys for LangChain's own features. To add keys, extend it, and give your class to
# `create_agent` as `state_schema`. Without that argument, the agent drops your keys.
#
# Here `loans` has the titles of the books that a member has borrowed, such as `"Emma"`. `branch` is
# the library building that they use. `NotRequired[str]` tells readers and type checkers that a key
# may be missing. It is common in agent schemas, because callers often send only `messages`.


# %% id="agent-state-shown"
class DeskState(AgentState):
    loans: list[str]
    branch: NotRequired[str]


visit = ask("Hello", loans=["Emma"])

print("Without:", list(create_agent(scripted("Hello.")).invoke(visit)))
print("With:   ", list(create_agent(scripted("Hello."), state_schema=DeskState).invoke(visit)))

# %% [markdown] exercise="guess_keys" kind="predict" title="Which keys have a value?"
# An agent has this schema and no tools. Its input has only `messages`.
#
# ```python
# class CardState(AgentState):
#     name: str
#     branch: NotRequired[str]
#     visits: NotRequired[Annotated[int, operator.add]]
# ```
#
# What is the final state? Replace `...: ...` with a `"key": value` pair for each other key that has
# a value.

# %% starter
guess_keys = {"messages": [("human", "Hello"), ("ai", "Hello.")], ...: ...}

# %% answer
guess_keys = {"messages": [("human", "Hello"), ("ai", "Hello.")], "visits": 0}


# %% check
class CardState(AgentState):
    name: str
    branch: NotRequired[str]
    visits: NotRequired[Annotated[int, operator.add]]


card_agent = create_agent(scripted("Hello."), state_schema=CardState)
predicted(trace(card_agent, ask("Hello")), guess_keys)

# %% [markdown] why
# `NotRequired` changes nothing in the run. It gives `branch` no default, and the missing `name`
# raises no error. `visits` starts at 0 because it has a reducer, as in lesson 04.
#
# So read a key that may be missing with `.get` and a fallback.

# %% [markdown] id="reading"
# ## A tool that reads the state
#
# The model is sent the messages, and none of your other keys. So it can't give `loans` to a tool.
# The tool must read the key itself.
#
# Add a parameter `runtime: ToolRuntime`, and the state is in `runtime.state`. LangGraph fills in
# that parameter. The model is not told about it, and doesn't choose its value.
#
# The decorator `@tool` turns a function into a tool. `create_agent` does that for a plain function
# too, but with `@tool` you can look at `.args`: the parameters that the model is told about.


# %% id="reading-shown"
@tool
def on_loan(title: str, runtime: ToolRuntime) -> str:
    """Say whether the member has borrowed this book."""
    return "Yes" if title in runtime.state["loans"] else "No"


print("The model is told about:", list(on_loan.args))

model = scripted(call("on_loan", title="Emma"), "You have it.")
agent = create_agent(model, [on_loan], state_schema=DeskState)
timeline(trace(agent, ask("Do I have Emma?", loans=["Emma"])), step=2)

# %% [markdown] exercise="loans_left" kind="build" title="How many more books?"
# Finish `new_counter`. It returns an agent that uses the given model, and has one tool, named
# `loans_left`. The model calls that tool with no arguments. Write the tool and a schema too.
#
# - The agent's input always has `loans`, a list of titles.
# - It may have `limit`, the most books that this member may have. Without it, the limit is 3.
# - The tool returns the number of books that the member can still borrow, with no other text. It is
#   never below 0.


# %% starter
def new_counter(model):
    raise NotImplementedError


# %% answer
class CounterState(AgentState):
    loans: list[str]
    limit: NotRequired[int]


@tool
def loans_left(runtime: ToolRuntime) -> int:
    """How many more books the member can borrow."""
    return max(runtime.state.get("limit", 3) - len(runtime.state["loans"]), 0)


def new_counter(model):
    return create_agent(model, [loans_left], state_schema=CounterState)


# %% check points=2
case("The result is `limit` minus the number of `loans`")
counter = new_counter(scripted(call("loans_left"), "Done."))


def expect_left(left, **keys):
    run = trace(counter, ask("How many more?", **keys))
    expect(run, {"messages": [..., ..., ("tool", left), ("ai", "Done.")]})


expect_left("4", loans=["Emma"], limit=5)
expect_left("2", loans=[], limit=2)

case("Without `limit`, the limit is 3")
expect_left("1", loans=["Emma", "Dune"])

case("A `limit` of 0 allows no books")
expect_left("0", loans=[], limit=0)

case("The result is never below 0")
expect_left("0", loans=["Emma", "Dune", "Kim"], limit=1)

# %% hidden
case("The result is `limit` minus the number of `loans`")
expect_left("7", loans=["Ivanhoe", "Beloved"], limit=9)

case("Without `limit`, the limit is 3")
expect_left("3", loans=[])

case("The result is never below 0")
expect_left("0", loans=["A", "B", "C", "D", "E"])

# %% [markdown] hint
# You need three things: a schema with both keys, a tool that can see the state, and an agent that
# is given both.

# %% [markdown] hint
# The tool needs a docstring, and its only parameter is `runtime`. One of the keys may be missing,
# and `NotRequired` gives it no default.


# %% wrong fails="unknown-key"
def new_counter(model):
    return create_agent(model, [loans_left])


# %% wrong fails="unset-key"
@tool
def loans_left(runtime: ToolRuntime) -> int:
    """How many more books the member can borrow."""
    return max(runtime.state["limit"] - len(runtime.state["loans"]), 0)


# %% wrong fails="key:messages"
@tool
def loans_left(loans: list[str], limit: int = 3) -> int:
    """How many more books the member can borrow."""
    return max(limit - len(loans), 0)


# %% wrong fails="key:messages"
@tool
def loans_left(runtime: ToolRuntime) -> int:
    """How many more books the member can borrow."""
    return max((runtime.state.get("limit") or 3) - len(runtime.state["loans"]), 0)


# %% right whole differs="Gets the state through `InjectedState`, an older way that still works. You will see it in other people's code. It gives only the state, not the rest of `runtime`."
from langchain.tools import InjectedState


class CounterState(AgentState):
    loans: list[str]
    limit: NotRequired[int]


def loans_left(state: Annotated[dict, InjectedState]) -> str:
    """How many more books the member can borrow."""
    return str(max(state.get("limit", 3) - len(state["loans"]), 0))


def new_counter(model):
    return create_agent(model, tools=[loans_left], state_schema=CounterState)


# %% [markdown] id="writing"
# ## A tool that writes the state
#
# A tool is not a node. It runs inside the agent's node `tools`, which turns its return value into
# a `ToolMessage`. To write a key, a tool returns a `Command` with an `update`, as in lesson 08.
#
# In that case, the node doesn't make the `ToolMessage`. **The `update` must include it**, with the
# call's id from `runtime.tool_call_id`. The function `tool_result` builds that message. You can use
# it from now on.


# %% id="writing-shown"
def tool_result(text: str, runtime: ToolRuntime) -> ToolMessage:
    """The message that answers the call that is running."""
    return ToolMessage(text, tool_call_id=runtime.tool_call_id)


@tool
def set_branch(branch: str, runtime: ToolRuntime) -> Command:
    """Choose the branch where the member collects books."""
    old = runtime.state.get("branch", "nowhere")
    message = tool_result(f"Moved from {old}", runtime)
    return Command(update={"branch": branch, "messages": [message]})


model = scripted(call("set_branch", branch="Hill"), "Collect them at Hill.")
agent = create_agent(model, [set_branch], state_schema=DeskState)
timeline(trace(agent, ask("Use the Hill branch", branch="Park")), step=2)

# %% [markdown] id="tool-figure" figure="tool_and_state"
# The tool `set_branch` gets `branch="Hill"` from the model's call, and reads the old branch, `"Park"`,
# from `runtime.state`. It returns a `Command`. The `update` of that `Command` replaces `branch` with
# `"Hill"`, and adds a `ToolMessage` to `messages`.

# %% [markdown] id="not-writes"
# ### Three ways that don't work
#
# Each of these tools tries to set `branch` to `"Hill"`. Read the finding that each one gets.


# %% id="not-writes-shown"
@tool
def by_assigning(runtime: ToolRuntime) -> str:
    """Move to the Hill branch."""
    runtime.state["branch"] = "Hill"
    return "Moved"


@tool
def by_dict() -> dict:
    """Move to the Hill branch."""
    return {"branch": "Hill"}


@tool
def without_result() -> Command:
    """Move to the Hill branch."""
    return Command(update={"branch": "Hill"})


for attempt in [by_assigning, by_dict, without_result]:
    agent = create_agent(scripted(call(attempt.name), "Done."), [attempt], state_schema=DeskState)
    run = trace(agent, ask("Use the Hill branch", branch="Park"))
    outcome = type(run.error).__name__ if run.error else run.state["branch"]
    print(attempt.name, "ends with:", outcome)
    for finding in run.findings:
        print(f"  {finding.code}: {finding.what}")

# %% [markdown] id="not-writes-why"
# | The tool | What happens | Finding |
# |---|---|---|
# | assigns to `runtime.state` | It changes only its own copy of the dict. | `mutation` |
# | returns a dict | The dict becomes the text of the `ToolMessage`. | `lost-write` |
# | returns a `Command` with no `ToolMessage` | The run stops with a `ValueError`. | `broken-conversation` |
#
# The first two raise no error, so the model tells the member that it worked. The fix for all three
# is a `Command` whose `update` has the key and the `ToolMessage`.
#
# `runtime.state` is a copy, but it holds the same lists and dicts as the real state. So a tool that
# appends to one of them changes the state without a write, and bypasses the reducer. That is a
# `mutation` too.


# %% id="appending-shown"
@tool
def by_appending(runtime: ToolRuntime) -> str:
    """Borrow the book Kim."""
    runtime.state["loans"].append("Kim")
    return "Borrowed"


model = scripted(call("by_appending"), "Done.")
agent = create_agent(model, [by_appending], state_schema=DeskState)
run = trace(agent, ask("Kim, please", loans=["Emma"]))
print(run.state["loans"], [finding.code for finding in run.findings])

# %% [markdown] exercise="renew" kind="repair" title="The renewal that is not saved"
# `days_left` maps each borrowed title to the days until it is due. `renew` answers `"Renewed"`, but
# the number stays the same. Fix the tool.
#
# It should add 14 days for that title, keep the other titles, and answer `"Renewed"`. For a title
# that is not there, it changes nothing and answers `"Not on loan"`. Don't change the state in
# place. In this exercise, each reply of the model has at most one call.


# %% starter fails="mutation"
class RenewalState(AgentState):
    days_left: dict[str, int]


@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    days_left = runtime.state["days_left"]
    if title not in days_left:
        return "Not on loan"
    runtime.state["days_left"] = days_left | {title: days_left[title] + 14}
    return "Renewed"


# %% answer
@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    days_left = runtime.state["days_left"]
    if title not in days_left:
        return "Not on loan"
    renewed = days_left | {title: days_left[title] + 14}
    return Command(update={"days_left": renewed, "messages": [tool_result("Renewed", runtime)]})


# %% check points=1
case("The title gets 14 more days, and the other titles are kept")


def renew_each(titles, days_left):
    model = scripted(*[call("renew", title=title) for title in titles], "Done.")
    agent = create_agent(model, [renew], state_schema=RenewalState)
    return trace(agent, ask("Renew, please", days_left=days_left))


run = renew_each(["Emma"], {"Emma": 2, "Dune": 5})
expect(run, {"days_left": {"Emma": 16, "Dune": 5}})
expect(renew_each(["Kim", "Kim"], {"Kim": 0}), {"days_left": {"Kim": 28}})

case('The call is answered with `"Renewed"`')
expect(run, {"messages": [..., ..., ("tool", "Renewed"), ("ai", "Done.")]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case('A title that is not on loan changes nothing, and gets `"Not on loan"`')
run = renew_each(["Kim"], {"Emma": 2})
expect(run, {"days_left": {"Emma": 2}, "messages": [..., ..., ("tool", "Not on loan"), ...]})

# %% hidden
case("The title gets 14 more days, and the other titles are kept")
run = renew_each(["Beloved", "Ulysses"], {"Ulysses": 9, "Ivanhoe": 1, "Beloved": 3})
expect(run, {"days_left": {"Ulysses": 23, "Ivanhoe": 1, "Beloved": 17}})

case('A title that is not on loan changes nothing, and gets `"Not on loan"`')
run = renew_each(["Emma"], {})
expect(run, {"days_left": {}, "messages": [..., ..., ("tool", "Not on loan"), ...]})

# %% [markdown] hint
# The new dict is right. Where does the tool put it, and does the graph ever look there?

# %% [markdown] hint
# Only the return value reaches the graph. It must carry two things: the new dict, and the answer to
# the call. A tool may return a `Command` in one case and a plain text in another.


# %% wrong fails="lost-write"
@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    days_left = runtime.state["days_left"]
    if title not in days_left:
        return "Not on loan"
    return {"days_left": days_left | {title: days_left[title] + 14}}


# %% wrong fails="mutation"
@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    if title not in runtime.state["days_left"]:
        return "Not on loan"
    runtime.state["days_left"][title] += 14
    return "Renewed"


# %% wrong fails="broken-conversation"
@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    days_left = runtime.state["days_left"]
    if title not in days_left:
        return "Not on loan"
    return Command(update={"days_left": days_left | {title: days_left[title] + 14}})


# %% wrong fails="key:days_left"
@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    days_left = runtime.state["days_left"]
    if title not in days_left:
        return "Not on loan"
    renewed = {title: days_left[title] + 14}
    return Command(update={"days_left": renewed, "messages": [tool_result("Renewed", runtime)]})


# %% right differs="Gives `days_left` the reducer `operator.or_`, and writes only the title that changed. This also works when one reply renews two different books."
class RenewalState(AgentState):
    days_left: Annotated[dict[str, int], operator.or_]


@tool
def renew(title: str, runtime: ToolRuntime):
    """Renew a borrowed book for 14 more days."""
    days = runtime.state["days_left"].get(title)
    if days is None:
        return "Not on loan"
    message = ToolMessage("Renewed", tool_call_id=runtime.tool_call_id)
    return Command(update={"days_left": {title: days + 14}, "messages": [message]})


# %% [markdown] id="parallel"
# ## Two calls in one reply
#
# A model may put several tool calls in one reply. They all run **in parallel, in one step**. So two
# calls of one tool can write the same key at once, although you added no parallel edges.
# Here the model calls `set_branch` twice.

# %% id="parallel-shown"
model = scripted([call("set_branch", branch="Hill"), call("set_branch", branch="Quay")], "Done.")
agent = create_agent(model, [set_branch], state_schema=DeskState)
timeline(trace(agent, ask("Use Hill. No, use Quay.", branch="Park")), step=2)

# %% [markdown] id="parallel-why"
# This is lesson 09's `InvalidUpdateError`, with the finding `parallel-write`. The model decides how
# many calls to make, so **give a reducer to every key that a tool writes**. The writes are merged
# in the order of the calls. If the last call should win, use a reducer that returns the new value.
#
# A *hold* is a reserved book. The next tool should allow each member two holds. It writes `holds`,
# which has a reducer.


# %% id="holds"
class HoldState(AgentState):
    holds: Annotated[list[str], operator.add]


@tool
def hold(title: str, runtime: ToolRuntime):
    """Reserve a book. A member may have two holds."""
    count = len(runtime.state["holds"])
    if count >= 2:
        return "Full"
    message = tool_result(f"Hold {count + 1}", runtime)
    return Command(update={"holds": [title], "messages": [message]})


# %% [markdown] exercise="guess_holds" kind="predict" title="Two holds at once"
# The input's `holds` is `["Emma"]`. In one reply, the model calls `hold` for `"Kim"` and then for
# `"Dune"`. Replace each `...`: the texts of the two tool messages, and the final `holds`.

# %% starter
guess_holds = {
    "messages": [
        ("human", "Both"),
        ("ai", ""),
        ("tool", ...),
        ("tool", ...),
        ("ai", "Done."),
    ],
    "holds": ...,
}

# %% answer
guess_holds = {
    "messages": [
        ("human", "Both"),
        ("ai", ""),
        ("tool", "Hold 2"),
        ("tool", "Hold 2"),
        ("ai", "Done."),
    ],
    "holds": ["Emma", "Kim", "Dune"],
}

# %% check
both = scripted([call("hold", title="Kim"), call("hold", title="Dune")], "Done.")
hold_agent = create_agent(both, [hold], state_schema=HoldState)
predicted(trace(hold_agent, ask("Both", holds=["Emma"])), guess_holds)

# %% [markdown] why
# Both calls read the state from before the step. Each saw one hold, so each added its title, and
# the member now has three.
#
# A tool can't see what another call in the same reply writes. Only the reducer gets every write. So
# a tool should write **its own change**, not a new total that it calculated from the state. A limit
# needs a check that sees all the calls, for example in the reducer.

# %% [markdown] exercise="borrow_two" kind="repair" title="It crashes on two books"
# A bug report says: "Borrowing works for one book. When I ask for two in one sentence, I get
# `Can receive only one value per step`." Fix `BorrowState` and `borrow`, so that they work for any
# number of calls in a reply.
#
# Each call adds its title to the end of `loans`, adds 2 to `fee`, and is answered with
# `"Borrowed"`. `latest` is the title of the last call. The input always has `loans` and `fee`.
# Don't change the state in place.


# %% starter fails="parallel-write"
class BorrowState(AgentState):
    loans: list[str]
    fee: int
    latest: NotRequired[str]


@tool
def borrow(title: str, runtime: ToolRuntime) -> Command:
    """Borrow one book, for a fee of 2."""
    update = {
        "loans": [*runtime.state["loans"], title],
        "fee": runtime.state["fee"] + 2,
        "latest": title,
        "messages": [tool_result("Borrowed", runtime)],
    }
    return Command(update=update)


# %% answer
def keep_new(old: str, new: str) -> str:
    return new


class BorrowState(AgentState):
    loans: Annotated[list[str], operator.add]
    fee: Annotated[int, operator.add]
    latest: Annotated[str, keep_new]


@tool
def borrow(title: str, runtime: ToolRuntime) -> Command:
    """Borrow one book, for a fee of 2."""
    update = {
        "loans": [title],
        "fee": 2,
        "latest": title,
        "messages": [tool_result("Borrowed", runtime)],
    }
    return Command(update=update)


# %% check points=2
case("Two calls in one reply add both titles to `loans`, in order")


def borrow_in(replies, **keys):
    calls = [[call("borrow", title=title) for title in titles] for titles in replies]
    agent = create_agent(scripted(*calls, "Done."), [borrow], state_schema=BorrowState)
    return trace(agent, ask("These, please", **keys))


run = borrow_in([["Kim", "Dune"]], loans=["Emma"], fee=5)
expect(run, {"loans": ["Emma", "Kim", "Dune"]})

case("Each call adds 2 to `fee`")
expect(run, {"fee": 9})

case("`latest` is the title of the last call")
expect(run, {"latest": "Dune"})
expect(borrow_in([["Dune", "Kim"]], loans=[], fee=0), {"latest": "Kim"})

case('Each call is answered with `"Borrowed"`')
expect(run, {"messages": [..., ..., ("tool", "Borrowed"), ("tool", "Borrowed"), ("ai", "Done.")]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("Calls in separate replies add up too, also for the same title")
run = borrow_in([["Kim"], ["Emma", "Kim", "Dune"]], loans=[], fee=0)
expect(run, {"loans": ["Kim", "Emma", "Kim", "Dune"], "fee": 8, "latest": "Dune"})

# %% hidden
case("Calls in separate replies add up too, also for the same title")
run = borrow_in([["C", "A", "B"], ["A"]], loans=["X", "Y"], fee=1)
expect(run, {"loans": ["X", "Y", "C", "A", "B", "A"], "fee": 9, "latest": "A"})

# %% [markdown] hint
# The error names one key, but the tool writes three besides `messages`. How should two writes to
# each of them be combined?

# %% [markdown] hint
# Once a key has a reducer that adds, the tool must write only what is new. `latest` needs a reducer
# too: a function of `old` and `new` that keeps one of them.


# %% wrong fails="key:loans"
@tool
def borrow(title: str, runtime: ToolRuntime) -> Command:
    """Borrow one book, for a fee of 2."""
    loans, fee = [*runtime.state["loans"], title], runtime.state["fee"] + 2
    messages = [tool_result("Borrowed", runtime)]
    return Command(update={"loans": loans, "fee": fee, "latest": title, "messages": messages})


# %% wrong fails="key:fee"
@tool
def borrow(title: str, runtime: ToolRuntime) -> Command:
    """Borrow one book, for a fee of 2."""
    fee, messages = runtime.state["fee"] + 2, [tool_result("Borrowed", runtime)]
    return Command(update={"loans": [title], "fee": fee, "latest": title, "messages": messages})


# %% wrong fails="parallel-write"
class BorrowState(AgentState):
    loans: Annotated[list[str], operator.add]
    fee: Annotated[int, operator.add]
    latest: NotRequired[str]


# %% wrong fails="key:latest"
class BorrowState(AgentState):
    loans: Annotated[list[str], operator.add]
    fee: Annotated[int, operator.add]
    latest: Annotated[str, operator.add]


# %% right differs="Writes the reducer of `latest` as a `lambda`, and keeps `NotRequired` around it. The run is the same."
class BorrowState(AgentState):
    loans: Annotated[list[str], operator.add]
    fee: Annotated[int, operator.add]
    latest: NotRequired[Annotated[str, lambda old, new: new]]


# %% [markdown] exercise="book_order" kind="design" title="Order and cancel in one reply"
# A librarian orders new books through an agent. Finish `OrderState` and the two tools. The key
# `ordered` is a dict from a title to a number of copies. It starts as `{}` on each thread, and the
# input never has it.
#
# - `order` adds `copies`, which is at least 1, to that title's number.
# - `cancel` removes the title from `ordered`. If the title is not there, nothing changes.
# - One reply may have any mix of calls. They take effect in the order of the calls. You can't make
#   the model send them one at a time.
#
# Answer each call with any text. Don't change the state in place.


# %% starter
class OrderState(AgentState):
    ordered: dict[str, int]


@tool
def order(title: str, copies: int, runtime: ToolRuntime) -> Command:
    """Order more copies of a book."""
    raise NotImplementedError


@tool
def cancel(title: str, runtime: ToolRuntime) -> Command:
    """Cancel all ordered copies of a book."""
    raise NotImplementedError


# %% answer
def apply_changes(old: dict, change: dict) -> dict:
    title = change["title"]
    if change["action"] == "cancel":
        return {name: copies for name, copies in old.items() if name != title}
    return old | {title: old.get(title, 0) + change["copies"]}


class OrderState(AgentState):
    ordered: Annotated[dict, apply_changes]


@tool
def order(title: str, copies: int, runtime: ToolRuntime) -> Command:
    """Order more copies of a book."""
    change = {"action": "order", "title": title, "copies": copies}
    return Command(update={"ordered": change, "messages": [tool_result("Ordered", runtime)]})


@tool
def cancel(title: str, runtime: ToolRuntime) -> Command:
    """Cancel all ordered copies of a book."""
    change = {"action": "cancel", "title": title}
    return Command(update={"ordered": change, "messages": [tool_result("Cancelled", runtime)]})


# %% check points=3
case("`order` adds copies to a title's number")


def run_replies(*replies):
    agent = create_agent(scripted(*replies, "Done."), [order, cancel], state_schema=OrderState)
    groups = [reply if isinstance(reply, list) else [reply] for reply in replies]
    steps = [" and ".join(f"{c['name']} {c['args']['title']}" for c in calls) for calls in groups]
    return trace(agent, ask(", then ".join(steps) or "Hello"))


kim, emma = call("order", title="Kim", copies=2), call("order", title="Emma", copies=1)
no_kim, no_emma = call("cancel", title="Kim"), call("cancel", title="Emma")
added = run_replies(kim, emma, kim)
expect(added, {"ordered": {"Kim": 4, "Emma": 1}})

case("`cancel` removes the title, and keeps the others")
removed = run_replies(kim, emma, no_kim)
expect(removed, {"ordered": {"Emma": 1}})

case("The state is not changed in place")
expect(added, without=["mutation"])
expect(removed, without=["mutation"])

case("`ordered` starts as `{}`")
expect(run_replies(), {"ordered": {}})

case("Cancelling a title that is not there changes nothing")
expect(run_replies(no_kim, emma, no_kim), {"ordered": {"Emma": 1}})

case("Several orders in one reply all count")
expect(run_replies(kim, [kim, emma, kim]), {"ordered": {"Kim": 6, "Emma": 1}})

case("Orders and cancellations in one reply take effect in the order of the calls")
expect(run_replies(kim, [emma, no_kim]), {"ordered": {"Emma": 1}})
expect(run_replies([kim, emma], [no_kim, no_emma]), {"ordered": {}})
expect(run_replies([kim, no_kim]), {"ordered": {}})
expect(run_replies([kim, kim], [no_kim, kim]), {"ordered": {"Kim": 2}})

# %% hidden
case("Orders and cancellations in one reply take effect in the order of the calls")
dune, ulysses = call("order", title="Dune", copies=5), call("order", title="Ulysses", copies=3)
run = run_replies(dune, [dune, ulysses, call("cancel", title="Dune"), dune, ulysses])
expect(run, {"ordered": {"Ulysses": 6, "Dune": 5}})

# %% [markdown] hint
# No call can see what the other calls in its reply do. Which function does get all their writes,
# one after another?

# %% [markdown] hint
# Let each tool write a description of its change, without reading the state. A reducer of your own
# applies it. The description must say whether it is an order or a cancellation.


# %% wrong fails="key:ordered"
def apply_changes(old: dict, change: dict) -> dict:
    title = change["title"]
    if change["action"] == "cancel":
        return {name: copies for name, copies in old.items() if name != title}
    return old | {title: change["copies"]}


# %% wrong fails="key:ordered"
@tool
def cancel(title: str, runtime: ToolRuntime) -> Command:
    """Cancel all ordered copies of a book."""
    rest = {name: copies for name, copies in runtime.state["ordered"].items() if name != title}
    return Command(
        update={"ordered": Overwrite(rest), "messages": [tool_result("Cancelled", runtime)]}
    )


# %% wrong fails="key:ordered"
@tool
def cancel(title: str, runtime: ToolRuntime):
    """Cancel all ordered copies of a book."""
    if title not in runtime.state["ordered"]:
        return "Not ordered"
    change = {"action": "cancel", "title": title}
    return Command(update={"ordered": change, "messages": [tool_result("Cancelled", runtime)]})


# %% wrong fails="mutation"
def apply_changes(old: dict, change: dict) -> dict:
    if change["action"] == "cancel":
        old.pop(change["title"], None)
    else:
        old[change["title"]] = old.get(change["title"], 0) + change["copies"]
    return old


# %% right differs="Writes a dict from a title to a number, with `None` to remove the title. A write looks like the key's value, but a reader must know what `None` means."
def apply_changes(old: dict, changes: dict) -> dict:
    """A number adds copies of that title, and `None` removes the title."""
    merged = dict(old)
    for title, copies in changes.items():
        if copies is None:
            merged.pop(title, None)
        else:
            merged[title] = merged.get(title, 0) + copies
    return merged


@tool
def order(title: str, copies: int, runtime: ToolRuntime) -> Command:
    """Order more copies of a book."""
    return Command(
        update={"ordered": {title: copies}, "messages": [tool_result("Ordered", runtime)]}
    )


@tool
def cancel(title: str, runtime: ToolRuntime) -> Command:
    """Cancel all ordered copies of a book."""
    return Command(
        update={"ordered": {title: None}, "messages": [tool_result("Cancelled", runtime)]}
    )


# %% [markdown] id="middleware" new_sitting
# ## Middleware, with keys of its own
#
# `create_agent` builds the graph, so you can't call `add_node`. **Middleware** is the way to add your
# own steps. You write a function, called a *hook*, and its decorator says when it runs.
#
# | Decorator | The hook runs |
# |---|---|
# | `@before_agent` | once, at the start of each turn |
# | `@before_model` | before each call of the model |
# | `@after_model` | after each reply of the model, before any tools |
# | `@after_agent` | once, at the end of each turn |
#
# Each of these hooks becomes **a node**. It takes `state` and `runtime`, and returns a dict, or
# `None` for no update. Unlike a tool, it reads the state from `state`, not from `runtime`.
#
# A hook declares the keys that it needs with its own `state_schema`, and `create_agent` adds them
# to the agent's state. So you can use the hook in any agent.

# %% id="middleware-shown"
from langchain.agents.middleware import after_model, before_agent, before_model


class ReplyCount(AgentState):
    replies: Annotated[int, operator.add]


@after_model(state_schema=ReplyCount)
def count_replies(state: ReplyCount, runtime) -> dict:
    return {"replies": 1}


@tool
def search(words: str) -> str:
    """Search the catalogue."""
    return f"1 book about {words}"


model = scripted(call("search", words="owls"), "We have one.")
agent = create_agent(model, [search], middleware=[count_replies])
run = trace(agent, ask("Any books about owls?"))
print(run.visited)
timeline(run, step=2)

# %% [markdown] id="jumping"
# A hook can also end the turn. It writes `"end"` to `jump_to`, one of `AgentState`'s own keys. Its
# decorator must allow that, with `can_jump_to=["end"]`.
#
# This model would search forever. The hook stops it after two replies. But look at the second turn.


# %% id="jumping-shown"
@before_model(state_schema=ReplyCount, can_jump_to=["end"])
def stop_after_two(state: ReplyCount, runtime) -> dict | None:
    if state["replies"] >= 2:
        return {"messages": [AIMessage("I must stop here.")], "jump_to": "end"}
    return None


agent = create_agent(
    scripted(call("search", words="owls")),
    [search],
    middleware=[count_replies, stop_after_two],
    checkpointer=InMemorySaver(),
)
for text in ["Any books about owls?", "Please try again"]:
    run = trace(agent, ask(text), thread("owls"))
    print("Model calls:", run.visited.count("model"), " replies:", run.state["replies"])

# %% [markdown] id="jumping-why"
# In the second turn the model was never called. A middleware's keys are ordinary state, so they
# carry over between turns, as in lesson 10.
#
# The next hook has no `can_jump_to`. Its jump is ignored with no error, and the model is still
# called.


# %% id="jump-ignored"
@before_model
def stop_now(state: AgentState, runtime) -> dict:
    return {"jump_to": "end"}


run = trace(create_agent(scripted("Hello."), middleware=[stop_now]), ask("Hello"))
print(run.visited, [finding.code for finding in run.findings])

# %% [markdown] exercise="search_limit" kind="build" title="A limit for each turn"
# Make `search_limit`, a list of middleware. The check gives it to an agent that has a checkpointer,
# several tools, and no `state_schema`.
#
# - The key `turn_searches` is the number of calls to `search` in this turn. The key `all_searches`
#   is the number on the whole thread. Both start at 0. Calls to other tools don't count.
# - Once `turn_searches` is 3 or more, the model is not called again in this turn. The calls that it
#   has made get their results, and then the turn ends with the AI message `"Too many searches."`.

# %% starter
# Write a schema and the hooks, then put the hooks in a list.

search_limit = None


# %% answer
class SearchCount(AgentState):
    turn_searches: Annotated[int, operator.add]
    all_searches: Annotated[int, operator.add]


@before_agent(state_schema=SearchCount)
def reset_searches(state: SearchCount, runtime) -> dict:
    return {"turn_searches": Overwrite(0)}


@after_model(state_schema=SearchCount)
def count_searches(state: SearchCount, runtime) -> dict:
    names = [made["name"] for made in state["messages"][-1].tool_calls]
    return {"turn_searches": names.count("search"), "all_searches": names.count("search")}


@before_model(state_schema=SearchCount, can_jump_to=["end"])
def stop_searching(state: SearchCount, runtime) -> dict | None:
    if state["turn_searches"] >= 3:
        return {"messages": [AIMessage("Too many searches.")], "jump_to": "end"}
    return None


search_limit = [reset_searches, count_searches, stop_searching]

# %% check points=3
case("`search_limit` is a list")
expect_value("search_limit", search_limit, list)
saver, unused = InMemorySaver(), []


@tool
def hours() -> str:
    """When the library is open."""
    return "9 to 5"


def run_turn(name, *replies):
    unused[:] = [*replies, "Done."]
    model = ScriptedChatModel(lambda messages: unused.pop(0) if unused else "Done.")
    agent = create_agent(model, [search, hours], middleware=search_limit, checkpointer=saver)
    return trace(agent, ask("Find it"), thread(name))


case("Both counts start at 0")
expect(run_turn("a"), {"turn_searches": 0, "all_searches": 0})

case("Each call to `search` counts, and calls to other tools don't")
owls = call("search", words="owls")
run = run_turn("b", [owls, call("hours"), owls])
expect(run, {"turn_searches": 2, "all_searches": 2})

case("Below 3 searches, the model gives its own answer")
expect(run, {"messages": [..., ..., ..., ..., ..., ("ai", "Done.")]})

case("`turn_searches` starts again in each turn, and `all_searches` doesn't")
expect(run_turn("b", owls), {"turn_searches": 1, "all_searches": 3})
expect(run_turn("b"), {"turn_searches": 0, "all_searches": 3})

case("At 3 searches or more, the calls get their results and the turn ends")
asked, found, stop = ("ai", ""), ("tool", "1 book about owls"), ("ai", "Too many searches.")
run = run_turn("c", owls, [owls, owls], owls)
expect(run, {"messages": [..., asked, found, asked, found, found, stop], "turn_searches": 3})
run = run_turn("d", [owls] * 4)
expect(run, {"messages": [..., asked, *[found] * 4, stop], "turn_searches": 4})

case("The model is not called again in that turn")
model_called_again = "Done." not in unused
expect_value("model_called_again", model_called_again, False)

case("The turn after a stopped turn can search again")
run = run_turn("d", owls)
expect(run, {"messages": [*[...] * 8, asked, found, ("ai", "Done.")], "all_searches": 5})

# %% hidden
case("At 3 searches or more, the calls get their results and the turn ends")
bees, found = call("search", words="bees"), ("tool", "1 book about bees")
run = run_turn("e", [bees] * 5, bees)
expect(run, {"messages": [..., asked, *[found] * 5, stop], "turn_searches": 5})

case("`turn_searches` starts again in each turn, and `all_searches` doesn't")
expect(run_turn("e", bees, bees), {"turn_searches": 2, "all_searches": 7})

# %% [markdown] hint
# There are three jobs: reset, count and stop. For each one, find the row of the table that runs at
# the right time.

# %% [markdown] hint
# After the model has replied, its calls are in `state["messages"][-1].tool_calls`. Each is a dict
# with a `"name"`. If you stop at that point, those calls get no results.

# %% [markdown] hint
# If `turn_searches` has a reducer that adds, writing 0 doesn't reset it. Lesson 04's `Overwrite`
# bypasses the reducer. If the model is still called after your last message, look at `can_jump_to`.


# %% wrong fails="key:turn_searches"
@before_agent(state_schema=SearchCount)
def reset_searches(state: SearchCount, runtime) -> dict:
    return {"turn_searches": 0}


# %% wrong fails="key:turn_searches"
@after_model(state_schema=SearchCount)
def count_searches(state: SearchCount, runtime) -> dict:
    count = len(state["messages"][-1].tool_calls)
    return {"turn_searches": count, "all_searches": count}


# %% wrong fails="key:messages"
@before_model(state_schema=SearchCount)
def stop_searching(state: SearchCount, runtime) -> dict | None:
    if state["turn_searches"] >= 3:
        return {"messages": [AIMessage("Too many searches.")], "jump_to": "end"}
    return None


# %% wrong fails="key:messages"
@before_model(state_schema=SearchCount, can_jump_to=["end"])
def stop_searching(state: SearchCount, runtime) -> dict | None:
    if state["turn_searches"] == 3:
        return {"messages": [AIMessage("Too many searches.")], "jump_to": "end"}
    return None


# %% right differs="Has no reducers, so the hook adds to the old counts itself. That is safe here: only hooks write these keys, and hooks run one after another."
class SearchCount(AgentState):
    turn_searches: NotRequired[int]
    all_searches: NotRequired[int]


@before_agent(state_schema=SearchCount)
def reset_searches(state: SearchCount, runtime) -> dict:
    return {"turn_searches": 0}


@after_model(state_schema=SearchCount)
def count_searches(state: SearchCount, runtime) -> dict:
    count = sum(made["name"] == "search" for made in state["messages"][-1].tool_calls)
    return {
        "turn_searches": state["turn_searches"] + count,
        "all_searches": state.get("all_searches", 0) + count,
    }


# %% [markdown] id="ready-made"
# ### Ready-made middleware
#
# LangChain has ready-made middleware for common jobs, and some of it has keys too. These may be
# *private*: the agent's result leaves them out, but the thread still stores them.

# %% id="ready-made-shown"
from langchain.agents.middleware import ModelCallLimitMiddleware

limiter = ModelCallLimitMiddleware(thread_limit=10)
agent = create_agent(scripted("Hello."), middleware=[limiter], checkpointer=InMemorySaver())
print("Returned:", list(agent.invoke(ask("Hello"), thread("a"))))
print("Stored:  ", list(agent.get_state(thread("a")).values))

# %% [markdown] id="trimming"
# ## Trimming that keeps calls and results together
#
# Tool results make a conversation long, so agents often trim it in a `before_model` hook. But
# *providers*, the companies that run the models, have a rule. **Each tool call must be followed by
# its result, and each result must have its call.** They refuse a conversation that breaks this
# rule, often with an HTTP 400 error.
#
# This hook keeps the last three messages. Here it removes a call, and keeps its result.


# %% id="trimming-shown"
@before_model
def keep_three(state: AgentState, runtime) -> dict:
    return {"messages": [RemoveMessage(id=message.id) for message in state["messages"][:-3]]}


earlier_turn = [
    ("human", "Owls?"),
    AIMessage("", tool_calls=[{"name": "search", "args": {"words": "owls"}, "id": "owls-1"}]),
    ToolMessage("1 book about owls", tool_call_id="owls-1"),
    ("ai", "We have one."),
]
agent = create_agent(scripted("You are welcome."), [search], middleware=[keep_three])
timeline(trace(agent, {"messages": [*earlier_turn, ("human", "Thanks")]}), step=1)

# %% [markdown] id="trimming-why"
# LangGraph raises no error, and the scripted model accepts anything. Only the finding
# `broken-conversation` warns you before a real provider does.
#
# A turn starts with a human message, and holds its calls with their results. So it is safe to **cut
# just before a human message**. Lesson 05's `trim_messages` does that with `start_on="human"`. But
# in an agent, the current turn alone can be over the limit. Then nothing is left:

# %% id="trim-to-nothing"
from langchain.messages import trim_messages

unfinished_turn = earlier_turn[:3]
for size in [3, 2]:
    kept = trim_messages(unfinished_turn, max_tokens=size, token_counter=len, start_on="human")
    print(size, [message.type for message in kept])

# %% [markdown] exercise="trim_turns" kind="repair" title="Error 400 in long conversations"
# A bug report says: "Short chats work. In long ones the provider sometimes answers with error 400: a
# tool message has no tool call before it." Fix `keep_recent`.
#
# Before each call of the model, it should remove old messages from the state:
#
# - Remove only whole turns, oldest first. A turn starts at a human message. The first message is
#   always a human message.
# - Keep as many turns as fit in `keep` messages. `keep` is at least 1.
# - Always keep all of the current turn, even if it has more than `keep` messages.
#
# Don't change the state in place.


# %% starter fails="broken-conversation"
class WindowState(AgentState):
    keep: int


@before_model(state_schema=WindowState)
def keep_recent(state: WindowState, runtime) -> dict:
    old = state["messages"][: -state["keep"]]
    return {"messages": [RemoveMessage(id=message.id) for message in old]}


# %% answer
@before_model(state_schema=WindowState)
def keep_recent(state: WindowState, runtime) -> dict:
    messages = state["messages"]
    starts = [index for index, message in enumerate(messages) if message.type == "human"]
    fitting = [start for start in starts if len(messages) - start <= state["keep"]]
    cut = fitting[0] if fitting else starts[-1]
    return {"messages": [RemoveMessage(id=message.id) for message in messages[:cut]]}


# %% check points=2
case("A turn with a tool call is removed as a whole")


def run_window(messages, keep, *replies):
    left = list(replies)
    model = ScriptedChatModel(lambda prompt: left.pop(0) if left else "Done.")
    agent = create_agent(model, [search], middleware=[keep_recent])
    return trace(agent, {"messages": messages, "keep": keep})


greeting, now, done = [("human", "Hello"), ("ai", "Hello.")], ("human", "Bees?"), ("ai", "Done.")
run = run_window([*earlier_turn, now], 3)
expect(run, {"messages": [now, done]})
expect(run_window([*earlier_turn, now], 4), {"messages": [now, done]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("As many turns are kept as fit in `keep` messages")
said = [*greeting, *earlier_turn, *greeting, now]
expect(run_window(said, 7), {"messages": [*earlier_turn, *greeting, now, done]})
expect(run_window(said, 6), {"messages": [*greeting, now, done]})

case("Nothing is removed if all the messages fit")
expect(run_window(said, 9), {"messages": [*said, done]})
expect(run_window(said, 12), {"messages": [*said, done]})

case("All of the current turn is kept, even if it is longer than `keep`")
bees, found = call("search", words="bees"), ("tool", "1 book about bees")
run = run_window([*greeting, now], 3, [bees, bees])
expect(run, {"messages": [now, ..., found, found, done]})

# %% hidden
case("As many turns are kept as fit in `keep` messages")
said = [("human", "a"), ("ai", "b"), ("human", "c"), *earlier_turn, ("human", "d")]
expect(run_window(said, 7), {"messages": [*said[2:], done]})

case("All of the current turn is kept, even if it is longer than `keep`")
expect(run_window(said, 1, bees), {"messages": [("human", "d"), ..., found, done]})

# %% [markdown] hint
# At which positions in the list is it safe to cut? Find all of them first, and then choose one.

# %% [markdown] hint
# `enumerate(messages)` gives each message with its position. Choose the earliest safe position that
# leaves at most `keep` messages. What should you choose if there is none?


# %% wrong fails="key:messages"
@before_model(state_schema=WindowState)
def keep_recent(state: WindowState, runtime) -> dict:
    messages = state["messages"]
    cut = max(len(messages) - state["keep"], 0)
    while cut < len(messages) and messages[cut].type == "tool":
        cut += 1
    return {"messages": [RemoveMessage(id=message.id) for message in messages[:cut]]}


# %% wrong fails="key:messages"
@before_model(state_schema=WindowState)
def keep_recent(state: WindowState, runtime) -> dict:
    messages = state["messages"]
    cut = max(index for index, message in enumerate(messages) if message.type == "human")
    return {"messages": [RemoveMessage(id=message.id) for message in messages[:cut]]}


# %% wrong fails="key:messages"
@before_model(state_schema=WindowState)
def keep_recent(state: WindowState, runtime) -> dict:
    messages = state["messages"]
    kept = trim_messages(messages, max_tokens=state["keep"], token_counter=len, start_on="human")
    return {"messages": [RemoveMessage(id=m.id) for m in messages if m not in kept]}


# %% right differs="Uses `trim_messages`, with a limit that is never below the length of the current turn. It then removes each message that was not kept."
@before_model(state_schema=WindowState)
def keep_recent(state: WindowState, runtime) -> dict:
    messages = state["messages"]
    current = [message.type for message in reversed(messages)].index("human") + 1
    size = max(state["keep"], current)
    kept = trim_messages(messages, max_tokens=size, token_counter=len, start_on="human")
    return {"messages": [RemoveMessage(id=m.id) for m in messages if m not in kept]}


# %% [markdown] id="handoff" new_sitting
# ## A handoff between agents
#
# A large assistant is often split into several agents, each with its own prompt and tools. In a
# **handoff**, one agent passes the conversation to another. The model asks for it by calling a tool.
#
# An agent is a compiled graph, so it can be a node of a parent. The handoff tool returns a `Command`
# with `graph=Command.PARENT`. As in lesson 08, the subgraph stops there, and **the parent gets only
# that `Command`'s `update`**.
#
# The parent has not yet seen the AI message that made the call. So the `update` needs the agent's
# messages as well as the result. `add_messages` compares ids, so it doesn't add the old ones twice.
#
# Here the agent `front` hands off to the agent `fines`. A *fine* is the money that a member pays
# for a late book.


# %% id="handoff-shown"
@tool
def to_fines(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    messages = [*runtime.state["messages"], tool_result("Transferred", runtime)]
    return Command(graph=Command.PARENT, goto="fines", update={"messages": messages})


class BranchState(MessagesState):
    branch: NotRequired[str]


def two_desks(handoff, *replies, saver=None):
    """A graph in which `front` gives these replies, and can use this tool to reach `fines`."""
    front = create_agent(scripted(*replies), [handoff, search, set_branch], state_schema=DeskState)
    builder = StateGraph(BranchState)
    builder.add_node("front", front, destinations=("fines",))
    builder.add_node("fines", create_agent(scripted("Your fine is 4.")))
    builder.add_edge(START, "front")
    return builder.compile(checkpointer=saver)


timeline(trace(two_desks(to_fines, call("to_fines")), ask("What is my fine?")), step=1)

# %% [markdown] id="handoff-figure" figure="agent_handoff"
# Inside `front` there are two messages: the human question, and the AI message that calls
# `to_fines`. The parent has only the question. The `Command`'s `update` carries both messages and the
# result to the parent, and its `goto` starts `fines`, which reads all three.

# %% [markdown] id="handoff-beside"
# `to_fines` still has a bug. The model may make another call in the same reply as the handoff. The
# other tool may run, but its result and its writes never reach the parent. Its call is left with no
# answer:

# %% id="handoff-beside-shown"
desks = two_desks(to_fines, [call("search", words="owls"), call("to_fines")])
timeline(trace(desks, ask("Any books about owls? And what is my fine?")), step=1)

# %% [markdown] id="handoff-beside-why"
# With some providers, you can tell the model to make one call at a time. Otherwise, the handoff
# tool must answer the other calls itself.

# %% [markdown] exercise="transfer" kind="repair" title="What the next agent is missing"
# `transfer` is a handoff tool for `two_desks`. A member chooses a branch and then asks about a fine.
# After the handoff, the choice is gone. Fix the tool, so that the parent gets:
#
# - `front`'s `branch`, if it has one. If not, the key stays unset.
# - All of `front`'s messages, unchanged.
# - After those, one `ToolMessage` for each call in the last reply, in the order of the calls. Its
#   text is `"Transferred"` for the handoff, and `"No result"` for any other call.


# %% starter fails="lost-at-border"
@tool
def transfer(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    messages = [runtime.state["messages"][-1], tool_result("Transferred", runtime)]
    return Command(graph=Command.PARENT, goto="fines", update={"messages": messages})


# %% answer
@tool
def transfer(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    messages = list(runtime.state["messages"])
    for made in messages[-1].tool_calls:
        text = "Transferred" if made["id"] == runtime.tool_call_id else "No result"
        messages.append(ToolMessage(text, tool_call_id=made["id"]))
    update = {"messages": messages}
    if "branch" in runtime.state:
        update["branch"] = runtime.state["branch"]
    return Command(graph=Command.PARENT, goto="fines", update=update)


# %% check points=3
case("The parent gets the `branch` that was chosen in `front`")
leave, owls = call("transfer"), call("search", words="owls")
run = trace(two_desks(transfer, call("set_branch", branch="Hill"), leave), ask("Hi", branch="Park"))
expect(run, {"branch": "Hill"})

case("The parent gets all of `front`'s messages and the result, and then `fines` answers")
asked, transferred, fine = ("ai", ""), ("tool", "Transferred"), ("ai", "Your fine is 4.")
moved = ("tool", "Moved from Park")
expect(run, {"messages": [("human", "Hi"), asked, moved, asked, transferred, fine]})

case("If `front` has no `branch`, the key stays unset")
run = trace(two_desks(transfer, leave), ask("Hi"))
expect(run, {"branch": ABSENT, "messages": [..., asked, transferred, fine]})

case('Each other call in the same reply gets `"No result"`, in the order of the calls')
run = trace(two_desks(transfer, [owls, leave, owls]), ask("Hi"))
no_result = ("tool", "No result")
expect(run, {"messages": [..., asked, no_result, transferred, no_result, fine]})

case("Each result has the id of its own call")
call_ids = [made["id"] for made in run.state["messages"][1].tool_calls]
result_ids = [message.tool_call_id for message in run.state["messages"][2:5]]
expect_value("result_ids", result_ids, call_ids)

# %% hidden
case("The parent gets the `branch` that was chosen in `front`")
run = trace(two_desks(transfer, call("set_branch", branch="Quay"), [leave, owls]), ask("Fine?"))
expect(run, {"branch": "Quay"})

case('Each other call in the same reply gets `"No result"`, in the order of the calls')
expect(run, {"messages": [("human", "Fine?"), asked, ..., asked, transferred, no_result, fine]})

# %% [markdown] hint
# Whatever `front` wrote before the handoff is in `runtime.state`. How much of it is in the `update`?

# %% [markdown] hint
# The last message has the reply's `.tool_calls`, and each has an `"id"`. Make one `ToolMessage` for
# each. `runtime.tool_call_id` tells you which one is the handoff.


# %% wrong fails="broken-conversation"
@tool
def transfer(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    update = {"messages": [*runtime.state["messages"], tool_result("Transferred", runtime)]}
    if "branch" in runtime.state:
        update["branch"] = runtime.state["branch"]
    return Command(graph=Command.PARENT, goto="fines", update=update)


# %% wrong fails="key:branch"
@tool
def transfer(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    messages = [*runtime.state["messages"], tool_result("Transferred", runtime)]
    update = {"messages": messages, "branch": runtime.state.get("branch")}
    return Command(graph=Command.PARENT, goto="fines", update=update)


# %% wrong fails="value"
@tool
def transfer(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    messages = list(runtime.state["messages"])
    for made in messages[-1].tool_calls:
        messages.append(
            tool_result("Transferred" if made["name"] == "transfer" else "No result", runtime)
        )
    update = {"messages": messages}
    if "branch" in runtime.state:
        update["branch"] = runtime.state["branch"]
    return Command(graph=Command.PARENT, goto="fines", update=update)


# %% right differs="Passes on the whole state, with the results added to `messages`. It is shorter, but a key with `operator.add` in the parent would get its old items twice."
@tool
def transfer(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that handles fines."""
    messages = runtime.state["messages"]
    results = [
        ToolMessage("Transferred" if c["name"] == "transfer" else "No result", tool_call_id=c["id"])
        for c in messages[-1].tool_calls
    ]
    update = runtime.state | {"messages": messages + results}
    return Command(graph=Command.PARENT, goto="fines", update=update)


# %% [markdown] id="next-turn"
# ### Who answers the next turn?
#
# A `goto` applies only to this run. The next turn begins at `START` again, even on the same thread:

# %% id="next-turn-shown"
desks = two_desks(to_fines, call("to_fines"), saver=InMemorySaver())
for text in ["What is my fine?", "Can I pay by card?"]:
    print(text, trace(desks, ask(text), thread("a")).visited)

# %% [markdown] id="next-turn-why"
# The second question went to `front` again. To continue with the same agent, store its name in the
# state, and choose the first node from that.

# %% [markdown] exercise="two_agents" kind="build" title="A front desk and a rooms desk"
# Finish `new_library`. It returns a `StateGraph` that is **not compiled**, with two agents. Write
# the schemas and the three tools too. Each turn's input has only `messages`.
#
# | Agent's model | Its tools |
# |---|---|
# | `front_model` | `to_rooms()` is a handoff to the other agent. |
# | `rooms_model` | `book_room(room)` books a room, such as `"A"`. `to_front()` is a handoff back. |
#
# - A thread starts with the front agent. Each later turn starts with the agent that ended the last one.
# - The graph's key `booked` lists the rooms that were booked on this thread, in order. A room that is
#   booked twice is there twice. The key may be unset until the first booking.
# - One reply may book several rooms. A handoff is always the only call in its reply.
# - `messages` keeps every call and its result. A result may have any text.


# %% starter
def new_library(front_model, rooms_model) -> StateGraph:
    raise NotImplementedError


# %% answer
class LibraryState(MessagesState):
    active: NotRequired[str]
    booked: NotRequired[list[str]]  # no reducer: the rooms agent returns the whole list


class RoomsState(AgentState):
    booked: Annotated[list[str], operator.add]


def hand_off(agent_name: str, runtime: ToolRuntime, **keys) -> Command:
    messages = [*runtime.state["messages"], tool_result("Transferred", runtime)]
    update = {"messages": messages, "active": agent_name, **keys}
    return Command(graph=Command.PARENT, goto=agent_name, update=update)


@tool
def to_rooms(runtime: ToolRuntime) -> Command:
    """Pass the member to the desk that books rooms."""
    return hand_off("rooms", runtime)


@tool
def to_front(runtime: ToolRuntime) -> Command:
    """Pass the member back to the front desk."""
    return hand_off("front", runtime, booked=runtime.state["booked"])


@tool
def book_room(room: str, runtime: ToolRuntime) -> Command:
    """Book a study room."""
    return Command(update={"booked": [room], "messages": [tool_result("Booked", runtime)]})


def active_agent(state: LibraryState) -> str:
    return state.get("active", "front")


def new_library(front_model, rooms_model) -> StateGraph:
    front = create_agent(front_model, [to_rooms])
    rooms = create_agent(rooms_model, [book_room, to_front], state_schema=RoomsState)
    builder = StateGraph(LibraryState)
    builder.add_node("front", front, destinations=("rooms",))
    builder.add_node("rooms", rooms, destinations=("front",))
    builder.add_conditional_edges(START, active_agent, ["front", "rooms"])
    return builder


# %% check points=3
case("`new_library` returns a `StateGraph` that is not compiled")
# Each model takes its replies from its list. When the list is empty, it says who it is.
front_replies, rooms_replies = [], []
builder = new_library(
    ScriptedChatModel(lambda messages: front_replies.pop(0) if front_replies else "Front desk."),
    ScriptedChatModel(lambda messages: rooms_replies.pop(0) if rooms_replies else "Rooms desk."),
)
expect_value("new_library(front_model, rooms_model)", builder, StateGraph)
library = builder.compile(checkpointer=InMemorySaver())


def run_turn(name, front=(), rooms=()):
    front_replies[:], rooms_replies[:] = front, rooms
    run = trace(library, ask("Hello"), thread(name))
    expect(run)
    return run


def last_reply(run):
    return run.state["messages"][-1].text


def book(room):
    return call("book_room", room=room)


case("A thread starts with the front agent")
run = run_turn("a")
expect_value("last_reply", last_reply(run), "Front desk.")

case("After `to_rooms`, the rooms agent answers")
run = run_turn("b", front=[call("to_rooms")])
expect_value("last_reply", last_reply(run), "Rooms desk.")

case("`messages` keeps every call and its result")
hello, pair = ("human", "Hello"), [("ai", ""), ("tool", ...)]
expect(run, {"messages": [hello, *pair, ("ai", "Rooms desk.")]})

case("The next turn starts with the agent that ended the last one")
run = run_turn("b")
expect_value("last_reply", last_reply(run), "Rooms desk.")
run = run_turn("a")
expect_value("last_reply", last_reply(run), "Front desk.")

case("One reply may book several rooms")
run = run_turn("b", rooms=[[book("B"), book("A")]])
expect_value("last_reply", last_reply(run), "Rooms desk.")
expect(run, {"booked": ["B", "A"]})

case("`booked` has one item for each booking on the thread, in order")
run = run_turn("b", rooms=[book("B")])
expect_value("last_reply", last_reply(run), "Rooms desk.")
expect(run, {"booked": ["B", "A", "B"]})

case("After `to_front`, the front agent answers, and `booked` is complete")
run = run_turn("b", rooms=[book("C"), call("to_front")])
expect_value("last_reply", last_reply(run), "Front desk.")
expect(run, {"booked": ["B", "A", "B", "C"]})

case("The next turn starts with the agent that ended the last one")
run = run_turn("b")
expect_value("last_reply", last_reply(run), "Front desk.")
expect(run, {"booked": ["B", "A", "B", "C"]})

case("`messages` keeps every call and its result")
run = run_turn("c", front=[call("to_rooms")], rooms=[book("A"), call("to_front")])
expect_value("last_reply", last_reply(run), "Front desk.")
expect(run, {"messages": [hello, *pair * 3, ("ai", "Front desk.")]})
call_ids = [message.tool_calls[0]["id"] for message in run.state["messages"][1:7:2]]
result_ids = [message.tool_call_id for message in run.state["messages"][2:7:2]]
expect_value("result_ids", result_ids, call_ids)

case("`booked` has one item for each booking on the thread, in order")
run = run_turn("c", front=[call("to_rooms")], rooms=[book("D")])
expect_value("last_reply", last_reply(run), "Rooms desk.")
expect(run, {"booked": ["A", "D"]})

# %% hidden
case("One reply may book several rooms")
run = run_turn("d", front=[call("to_rooms")], rooms=[[book("Z"), book("Z")]])
expect_value("last_reply", last_reply(run), "Rooms desk.")
expect(run, {"booked": ["Z", "Z"]})

case("After `to_front`, the front agent answers, and `booked` is complete")
run = run_turn("d", rooms=[book("Y"), call("to_front")])
expect_value("last_reply", last_reply(run), "Front desk.")
expect(run, {"booked": ["Z", "Z", "Y"]})

# %% [markdown] hint
# Start with the handoffs, and leave `booked` for later. Besides `messages`, what must a handoff write,
# so that a router after `START` can choose an agent?

# %% [markdown] hint
# There are two ways out of the rooms agent. When it ends normally, it returns its whole state. When
# it hands off, the parent gets only the `update`. `booked` must arrive both ways.

# %% [markdown] hint
# Inside the agent, `booked` gets parallel writes. The parent gets the whole list, so adding it there
# would repeat the old items, as in lesson 08. The two schemas may give the key different merge rules.


# %% wrong fails="subgraph-echo"
class LibraryState(MessagesState):
    active: NotRequired[str]
    booked: Annotated[list[str], operator.add]


# %% wrong fails="lost-at-border"
@tool
def to_front(runtime: ToolRuntime) -> Command:
    """Pass the member back to the front desk."""
    return hand_off("front", runtime)


# %% wrong fails="value"
def active_agent(state: LibraryState) -> str:
    return "front"


# %% wrong fails="parallel-write"
class RoomsState(AgentState):
    booked: list[str]


# %% wrong fails="key:messages"
def hand_off(agent_name: str, runtime: ToolRuntime, **keys) -> Command:
    update = {"messages": [tool_result("Transferred", runtime)], "active": agent_name, **keys}
    return Command(graph=Command.PARENT, goto=agent_name, update=update)


# %% right differs="Stores a flag instead of the agent's name. That is enough for two agents, but a name also works for three or more."
class LibraryState(MessagesState):
    at_rooms: NotRequired[bool]
    booked: NotRequired[list[str]]


def hand_off(agent_name: str, runtime: ToolRuntime, **keys) -> Command:
    messages = [*runtime.state["messages"], tool_result(f"Now at {agent_name}", runtime)]
    update = {"messages": messages, "at_rooms": agent_name == "rooms", **keys}
    return Command(graph=Command.PARENT, goto=agent_name, update=update)


def active_agent(state: LibraryState) -> str:
    return "rooms" if state.get("at_rooms") else "front"


# %% [markdown] equivalent
# - `falsy state.get('active') or 'front'`: an agent's name is never empty.

# %% [markdown] id="recap"
# ## Recap
#
# | To | Use |
# |---|---|
# | give an agent more keys | a class that extends `AgentState`, as `state_schema` |
# | read the state in a tool | `runtime: ToolRuntime`, and `runtime.state` |
# | write the state in a tool | `Command(update=...)`, with the call's `ToolMessage` |
# | add a step to an agent | a middleware hook, with its own `state_schema` |
# | hand off to another agent | `Command(graph=Command.PARENT, goto=..., update=...)` |
#
# - `NotRequired` gives no default. Read such a key with `.get`.
# - The calls in one reply run in parallel, on the same state. Give a reducer to each key that a tool
#   writes, and let the tool write only its own change.
# - A middleware's keys carry over between turns, like all others.
# - Keep each tool call with its result. When you trim, cut just before a human message.
# - A handoff brings only its `update` to the parent. Include the messages, and every key that the
#   agent changed and the parent needs.
#
# Some values don't belong in the state at all, such as a database connection or a secret.
# Next: [15 · Context and streaming](15_context_and_streaming.ipynb).
