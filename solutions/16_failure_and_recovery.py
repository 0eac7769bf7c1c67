# %% [markdown] id="intro" minutes=180 teaches="Retries, error handlers and timeouts; resuming after a crash; several pauses; what checkpoints store"
# # 16 · Failure and recovery
#
# Your graph books trips. One day the airline's server is down for two seconds, and a run fails
# halfway. You run it again. Now the customer has two tickets, and has paid for both.
#
# Services fail and processes stop, so a graph needs a plan for both. By the end of this lesson you can:
#
# - retry a node, limit its time, and go on in another way if it still fails;
# - resume a failed run, and say which nodes run again;
# - make a payment safe to repeat, and resume several pauses or a pause inside a subgraph;
# - say what a checkpoint gives back, and keep checkpoints small;
# - end a loop before it reaches the recursion limit.

# %% [markdown] id="airline"
# ## A service that fails
#
# `ask_airline` takes the place of a real service. It records each call in `calls`. With
# `reset_airline`, you choose the errors that its next calls raise. `lined_up` and `thread` are from lesson 10.

# %% id="tools"
import operator
from typing import Annotated, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, RetryPolicy, Send, interrupt

PRICES = {"Oslo": 120, "Rome": 90, "Lima": 640, "Seoul": 710}
calls: list[str] = []
planned_errors: list[Exception] = []


def ask_airline(city: str) -> int:
    calls.append(city)
    if planned_errors:
        raise planned_errors.pop(0)
    return PRICES[city]


def reset_airline(errors: list[Exception]) -> None:
    """Empty `calls`. The next calls raise these errors, one each."""
    calls.clear()
    planned_errors[:] = errors


def lined_up(schema, nodes):
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder


def thread(name: str) -> dict:
    return {"configurable": {"thread_id": name}}


# %% [markdown] id="retry"
# ## Try again: `RetryPolicy`
#
# Many errors are temporary. Give a node a **retry policy**, and LangGraph runs it again when it
# raises one. Each try is an *attempt*, and starts at the node's first line.
#
# `max_attempts` counts the first attempt too. `initial_interval` is the first wait, in seconds, and
# each later wait is twice as long. `jitter` adds a random time to each wait. The defaults are 3
# attempts, 0.5 seconds, and jitter. Here the waits are much shorter, so that the cells run fast.


# %% id="retry-shown"
class Quote(TypedDict):
    city: str
    price: int
    offer: str
    errors: Annotated[list[str], operator.add]


def get_price(state: Quote) -> dict:
    return {"price": ask_airline(state["city"])}


QUICK_RETRY = RetryPolicy(max_attempts=3, initial_interval=0.001, jitter=False)


def with_retries(node):
    builder = StateGraph(Quote)
    builder.add_node("get_price", node, retry_policy=QUICK_RETRY)
    builder.add_edge(START, "get_price")
    return builder.compile()


reset_airline([ConnectionError("no connection"), ConnectionError("no connection")])
retried = trace(with_retries(get_price), {"city": "Oslo"})
print("Calls:", calls)
timeline(retried, step=1)

# %% [markdown] id="which-errors"
# There were three calls, but only one step and one write. A failed attempt returns no update.
#
# A policy doesn't retry every error, because a bug would only fail again. This cell counts the
# attempts for four kinds of error.

# %% id="which-errors-shown"
for planned in [ConnectionError(), ValueError(), KeyError(), TimeoutError()]:
    reset_airline([planned] * 5)
    failed = trace(with_retries(get_price), {"city": "Oslo"})
    print(f"Attempts: {len(calls)}. The run ended with {failed.error!r}")

# %% [markdown] id="caught-inside"
# By default, `ConnectionError` is retried, but most of Python's built-in errors are not. That includes
# `TimeoutError`. To choose for yourself, give the policy a tuple of error classes, such as
# `retry_on=(KeyError, ValueError)`. It **replaces** the default. After the last attempt, the error ends the run.
#
# ### A caught error is never retried
#
# The policy works outside the node, so it sees only the errors that **leave** the node. This wrapper
# is a short form of lesson 07's `catch_all`. The airline fails only once.


# %% id="caught-inside-shown"
def catch_all(node):
    def wrapped(state):
        try:
            return node(state)
        except Exception as error:
            return {"errors": [str(error)]}

    return wrapped


for label, price_node in [("Plain:  ", get_price), ("Wrapped:", catch_all(get_price))]:
    reset_airline([ConnectionError("no connection")])
    print(label, with_retries(price_node).invoke({"city": "Oslo"}), "Attempts:", len(calls))

# %% [markdown] id="seen-as-success"
# The wrapped node returned an update, so LangGraph saw a success. Any `try` inside a node can have this effect.

# %% [markdown] exercise="never_retried" kind="repair" title="The retry policy does nothing"
# A user reports: "I set `max_attempts=3`, but after one network error the fare is 0." Fix
# `new_fare_graph` and its node. Keep the short waits.
#
# - A `ConnectionError` or a `TimeoutError` is retried, with at most 3 attempts in all.
# - No other error is retried.
# - If there is still no price, the run fails with the airline's error.


# %% starter fails="key:price"
def get_fare(state: Quote) -> dict:
    try:
        return {"price": ask_airline(state["city"])}
    except Exception as error:
        return {"price": 0, "errors": [str(error)]}


def new_fare_graph():
    policy = RetryPolicy(max_attempts=3, initial_interval=0.001, jitter=False)
    builder = StateGraph(Quote)
    builder.add_node("get_fare", get_fare, retry_policy=policy)
    builder.add_edge(START, "get_fare")
    return builder.compile()


# %% answer
def get_fare(state: Quote) -> dict:
    return {"price": ask_airline(state["city"])}


def new_fare_graph():
    temporary = (ConnectionError, TimeoutError)
    policy = RetryPolicy(max_attempts=3, initial_interval=0.001, jitter=False, retry_on=temporary)
    builder = StateGraph(Quote)
    builder.add_node("get_fare", get_fare, retry_policy=policy)
    builder.add_edge(START, "get_fare")
    return builder.compile()


# %% check points=2
case("Without an error, the airline is asked once")
from unittest.mock import patch


def fare_after(errors, city):
    reset_airline(errors)
    with patch("time.sleep"):  # skips the waits between attempts
        return trace(new_fare_graph(), {"city": city})


expect(fare_after([], "Rome"), {"price": 90})
expect_value("calls", calls, ["Rome"])

case("A `ConnectionError` is retried")
expect(fare_after([ConnectionError(), ConnectionError()], "Oslo"), {"price": 120})

case("A `TimeoutError` is retried")
expect(fare_after([TimeoutError(), TimeoutError()], "Oslo"), {"price": 120})

case("After 3 failed attempts, the run fails with the airline's error")
for kind in [ConnectionError, TimeoutError]:
    expect(fare_after([kind()] * 20, "Rome"), error=kind)
    expect_value("len(calls)", len(calls), 3)

case("Any other error ends the run after one attempt")
for kind in [ValueError, PermissionError, Exception]:
    expect(fare_after([kind("refused")] * 20, "Rome"), error=kind)
    expect_value("len(calls)", len(calls), 1)

# %% hidden
case("A `ConnectionError` is retried")
expect(fare_after([ConnectionError()], "Lima"), {"price": 640})

case("A `TimeoutError` is retried")
expect(fare_after([TimeoutError(), ConnectionError()], "Seoul"), {"price": 710})

case("Any other error ends the run after one attempt")
expect(fare_after([], "Atlantis"), error=KeyError)
expect_value("len(calls)", len(calls), 1)

# %% [markdown] hint
# Which errors leave `get_fare`, so that the policy can see them?

# %% [markdown] hint
# There are two bugs. When the policy sees the errors, does it retry both kinds by default?


# %% wrong fails="error:TimeoutError"
def new_fare_graph():
    builder = StateGraph(Quote)
    builder.add_node("get_fare", get_fare, retry_policy=QUICK_RETRY)
    builder.add_edge(START, "get_fare")
    return builder.compile()


# %% wrong fails="value"
def new_fare_graph():
    policy = RetryPolicy(initial_interval=0.001, jitter=False, retry_on=Exception)
    builder = StateGraph(Quote)
    builder.add_node("get_fare", get_fare, retry_policy=policy)
    builder.add_edge(START, "get_fare")
    return builder.compile()


# %% wrong fails="no-error"
def get_fare(state: Quote) -> dict:
    try:
        return {"price": ask_airline(state["city"])}
    except (ConnectionError, TimeoutError):
        raise
    except Exception as error:
        return {"price": 0, "errors": [str(error)]}


# %% right differs="Gives `retry_on` a function, which gets the error and says whether to retry. Use one when the class is not enough, such as for an HTTP status code."
def is_temporary(error: Exception) -> bool:
    return isinstance(error, (ConnectionError, TimeoutError))


def new_fare_graph():
    policy = RetryPolicy(initial_interval=0.001, jitter=False, retry_on=is_temporary)
    builder = StateGraph(Quote)
    builder.add_node("get_fare", get_fare, retry_policy=policy)
    builder.add_edge(START, "get_fare")
    return builder.compile()


# %% [markdown] id="handler"
# ## When the last attempt fails: `error_handler`
#
# Often you want both: first retry, and then record the error instead of failing. An **error handler**
# is a function that LangGraph runs when a node has failed and will not be retried. It gets the state
# and returns an update, as a node does.
#
# To get the error, give it a second parameter, `error: NodeError`. LangGraph needs both this name
# and this type annotation. Then `error.node` is the node's name, and `error.error` is what the node
# raised. The timeline shows the handler as `__error_handler__get_price`.

# %% id="handler-shown"
from langgraph.errors import NodeError


def record_failure(state: Quote, error: NodeError) -> dict:
    return {"price": 0, "errors": [f"{error.node}: {error.error}"]}


def make_offer(state: Quote) -> dict:
    return {"offer": f"{state['city']} for {state['price']}"}


def with_handler(handler, nodes_after: list):
    builder = StateGraph(Quote)
    builder.add_node("get_price", get_price, retry_policy=QUICK_RETRY, error_handler=handler)
    builder.add_edge(START, "get_price")
    for node in nodes_after:
        builder.add_node(node)
        builder.add_edge("get_price", node.__name__)
    return builder.compile()


reset_airline([ConnectionError("down")] * 5)
handled = trace(with_handler(record_failure, []), {"city": "Oslo"})
print("Attempts:", len(calls))
timeline(handled, step=1)

# %% [markdown] exercise="guess_handled" kind="predict" title="After the handler"
# `with_handler(record_failure, [make_offer])` also has an edge from `get_price` to `make_offer`. The
# input is `{"city": "Rome"}`, and every call raises `ConnectionError("down")`. What is the whole final state?

# %% starter
guess_handled = ...

# %% answer
guess_handled = {"city": "Rome", "price": 0, "errors": ["get_price: down"]}

# %% check
reset_airline([ConnectionError("down")] * 5)
predicted(trace(with_handler(record_failure, [make_offer]), {"city": "Rome"}), guess_handled)

# %% [markdown] why
# There is no `offer`. `get_price` failed, so its edge was not followed, and the handler has no edges
# of its own. The run ended with no error, but `make_offer` never ran. `errors` has one entry, because
# the handler runs once, after the last attempt.

# %% [markdown] exercise="usual_price" kind="build" title="Use the usual price"
# The edges of a failed node are not followed, even if it has a handler. To go on, the handler
# returns a `Command` with an `update` and a `goto`, as the nodes in lesson 08 did.
#
# Finish `use_usual_price`, and make it the error handler of `get_price`. When `get_price` has failed
# and will not be retried:
#
# - `price` is the city's price in `USUAL_PRICES`;
# - `errors` gets one new entry, the text of the error that the node raised, such as `"down"`.
#   `str(...)` gives an error's text;
# - `make_offer` still runs.

# %% starter
USUAL_PRICES = {"Oslo": 150, "Rome": 100, "Lima": 700, "Seoul": 800}


def use_usual_price(state: Quote, error: NodeError):
    raise NotImplementedError


def new_offer_graph():
    builder = StateGraph(Quote)
    builder.add_node("get_price", get_price, retry_policy=QUICK_RETRY)
    builder.add_node("make_offer", make_offer)
    builder.add_edge(START, "get_price")
    builder.add_edge("get_price", "make_offer")
    return builder.compile()


# %% answer
def use_usual_price(state: Quote, error: NodeError):
    update = {"price": USUAL_PRICES[state["city"]], "errors": [str(error.error)]}
    return Command(update=update, goto="make_offer")


def new_offer_graph():
    builder = StateGraph(Quote)
    builder.add_node(
        "get_price", get_price, retry_policy=QUICK_RETRY, error_handler=use_usual_price
    )
    builder.add_node("make_offer", make_offer)
    builder.add_edge(START, "get_price")
    builder.add_edge("get_price", "make_offer")
    return builder.compile()


# %% check points=2
case("When every attempt fails, `price` is the usual price")
reset_airline([ConnectionError("down")] * 5)
run = trace(new_offer_graph(), {"city": "Oslo", "errors": ["earlier"]})
expect(run, {"price": 150})

case("`errors` gets one new entry, the text of the error")
expect(run, {"errors": ["earlier", "down"]})

case("`make_offer` still runs")
expect(run, {"offer": "Oslo for 150"})
expect_value('run.visited.count("make_offer")', run.visited.count("make_offer"), 1)

case("An error that is not retried is handled in the same way")
reset_airline([ValueError("bad reply")])
run = trace(new_offer_graph(), {"city": "Rome"})
expect(run, {"price": 100, "errors": ["bad reply"], "offer": "Rome for 100"})

case("When a retry works, the real price is used and no error is recorded")
reset_airline([ConnectionError("down")] * 2)
run = trace(new_offer_graph(), {"city": "Oslo"})
expect(run, {"price": 120, "errors": [], "offer": "Oslo for 120"})

# %% hidden
case("When every attempt fails, `price` is the usual price")
reset_airline([ConnectionError("no route")] * 5)
run = trace(new_offer_graph(), {"city": "Lima"})
expect(run, {"price": 700})

case("`errors` gets one new entry, the text of the error")
expect(run, {"errors": ["no route"]})

case("`make_offer` still runs")
expect(run, {"offer": "Lima for 700"})

# %% [markdown] hint
# There are two changes: the body of the handler, and one more argument for `add_node`.

# %% [markdown] hint
# `error` is a `NodeError`. The error that the node raised is inside it. And a dict can't say which
# node runs next.


# %% wrong fails="key:offer"
def use_usual_price(state: Quote, error: NodeError):
    return {"price": USUAL_PRICES[state["city"]], "errors": [str(error.error)]}


# %% wrong fails="key:errors"
def use_usual_price(state: Quote, error: NodeError):
    update = {"price": USUAL_PRICES[state["city"]], "errors": [str(error)]}
    return Command(update=update, goto="make_offer")


# %% wrong fails="error:ConnectionError"
def new_offer_graph():
    builder = StateGraph(Quote)
    builder.add_node("get_price", get_price, retry_policy=QUICK_RETRY)
    builder.add_node("make_offer", make_offer, error_handler=use_usual_price)
    builder.add_edge(START, "get_price")
    builder.add_edge("get_price", "make_offer")
    return builder.compile()


# %% right differs="Uses `set_node_defaults`, which gives the policy and the handler to every node. That saves repeating them, but this handler would also get an error from `make_offer`, and go to it again."
def new_offer_graph():
    builder = lined_up(Quote, [get_price, make_offer])
    builder.set_node_defaults(retry_policy=QUICK_RETRY, error_handler=use_usual_price)
    return builder.compile()


# %% [markdown] id="timeout"
# ## A node that takes too long: `timeout`
#
# A call that never answers raises no error, so neither a policy nor a handler can help. With
# `timeout=seconds`, LangGraph cancels an attempt that takes longer, and raises `NodeTimeoutError`.
# The default policy retries this error. It is not a `TimeoutError`, so a `retry_on` of your own
# must name it too.
#
# Only an **async** node (lesson 15) can have a timeout, because Python can cancel a function only
# where it awaits. `await atrace(...)` is `trace` for a graph with async nodes.
# `isinstance(value, SomeClass)` says whether a value is of that class.

# %% id="timeout-shown"
import asyncio

from langgraph.errors import NodeTimeoutError

from statelab import atrace


async def wait_for_price(state: Quote) -> dict:
    print("An attempt starts")
    await asyncio.sleep(60)
    return {"price": 120}


def with_timeout(node):
    builder = StateGraph(Quote)
    builder.add_node("get_price", node, timeout=0.05, retry_policy=QUICK_RETRY)
    builder.add_edge(START, "get_price")
    return builder.compile()


too_slow = await atrace(with_timeout(wait_for_price), {"city": "Oslo"})
print(repr(too_slow.error))
print("Is it a NodeTimeoutError?", isinstance(too_slow.error, NodeTimeoutError))
print("Is it a TimeoutError?", isinstance(too_slow.error, TimeoutError))

try:
    with_timeout(get_price)  # not an async node
except ValueError as refusal:
    print(refusal)

# %% [markdown] id="hotels"
# Three attempts started, because the limit is for **each attempt**. The last line shows that a node
# that is not async can't have a `timeout`. In such a node, use the timeout setting of the library
# that calls the service.
#
# The next exercise uses this hotel service. It is slow for Lima, and raises an error for a city that it doesn't know.

# %% id="hotels-shown"
HOTELS = {"Oslo": ["Fjord Inn"], "Rome": ["Roma", "Luna"], "Lima": ["Sol"], "Seoul": ["Namsan"]}


class Stay(TypedDict):
    city: str
    hotels: list[str]
    status: str


async def find_hotels(state: Stay) -> dict:
    if state["city"] == "Lima":
        for _ in range(20):
            await asyncio.sleep(0.01)
    return {"hotels": HOTELS[state["city"]], "status": "ok"}


await lined_up(Stay, [find_hotels]).compile().ainvoke({"city": "Lima"})

# %% [markdown] exercise="time_limit" kind="build" title="Don't wait for the hotels"
# Finish `new_hotel_search`. It returns a compiled graph that runs `find_hotels`, with a time limit of
# `seconds`. It needs no retries. The run never fails:
#
# | `find_hotels` | `hotels` | `status` |
# |---|---|---|
# | answers in time | what it found | `"ok"` |
# | takes longer than `seconds` | `[]` | `"too slow"` |
# | raises an error | `[]` | `"failed"` |


# %% starter
def new_hotel_search(seconds: float):
    raise NotImplementedError


# %% answer
def no_hotels(state: Stay, error: NodeError) -> dict:
    status = "too slow" if isinstance(error.error, NodeTimeoutError) else "failed"
    return {"hotels": [], "status": status}


def new_hotel_search(seconds: float):
    builder = StateGraph(Stay)
    builder.add_node("find_hotels", find_hotels, timeout=seconds, error_handler=no_hotels)
    builder.add_edge(START, "find_hotels")
    return builder.compile()


# %% check points=2
case("An answer that comes in time is kept")
patient = new_hotel_search(60)
expect(trace(patient, {"city": "Rome"}), {"hotels": ["Roma", "Luna"], "status": "ok"})

case('A search that takes longer than `seconds` ends as `"too slow"`')
expect(trace(new_hotel_search(0.01), {"city": "Lima"}), {"hotels": [], "status": "too slow"})

case('Any other error ends as `"failed"`')
expect(trace(patient, {"city": "Atlantis"}), {"hotels": [], "status": "failed"})

case("With a longer limit, the slow search finishes")
expect(trace(patient, {"city": "Lima"}), {"hotels": ["Sol"], "status": "ok"})

# %% hidden
case("An answer that comes in time is kept")
expect(trace(patient, {"city": "Seoul"}), {"hotels": ["Namsan"], "status": "ok"})

case('Any other error ends as `"failed"`')
expect(trace(patient, {"city": "Narnia"}), {"hotels": [], "status": "failed"})

# %% [markdown] hint
# A timeout only raises an error. What turns a node's error into an update?

# %% [markdown] hint
# One handler gets both kinds of error. It can test the class of `error.error`. The example above
# shows which class a timeout has.


# %% wrong fails="key:status"
def no_hotels(state: Stay, error: NodeError) -> dict:
    status = "too slow" if isinstance(error.error, TimeoutError) else "failed"
    return {"hotels": [], "status": status}


# %% wrong fails="key:status"
def no_hotels(state: Stay, error: NodeError) -> dict:
    return {"hotels": [], "status": "too slow"}


# %% wrong fails="error:NodeTimeoutError"
def new_hotel_search(seconds: float):
    async def search(state: Stay) -> dict:
        try:
            return await find_hotels(state)
        except NodeTimeoutError:
            return {"hotels": [], "status": "too slow"}
        except Exception:
            return {"hotels": [], "status": "failed"}

    builder = StateGraph(Stay)
    builder.add_node("find_hotels", search, timeout=seconds)
    builder.add_edge(START, "find_hotels")
    return builder.compile()


# %% right differs="Sets the limit inside the node, with Python's `asyncio.wait_for`. That can limit one call of several, but a retry policy would not see the errors that this node catches."
def new_hotel_search(seconds: float):
    async def search(state: Stay) -> dict:
        try:
            return await asyncio.wait_for(find_hotels(state), seconds)
        except TimeoutError:
            return {"hotels": [], "status": "too slow"}
        except Exception:
            return {"hotels": [], "status": "failed"}

    return lined_up(Stay, [search]).compile()


# %% [markdown] id="choosing"
# ### Which one to use
#
# For one node, the order is: the timeout ends an attempt, the policy retries, and the handler runs last.
#
# | You want to | Use | The node's edges are |
# |---|---|---|
# | try again after a temporary error | `retry_policy` | followed, if an attempt works |
# | stop an attempt that takes too long | `timeout` | not followed, unless a retry works |
# | go on after the last attempt has failed | `error_handler` | not followed: use `goto` |
# | record an error, and go on as usual | lesson 07's `safe_node` | followed, if it catches the error |
# | try again with a changed state, such as a new query | lesson 07's retry loop | part of the loop |
#
# An error that a wrapper catches reaches neither the policy nor the handler. So the final
# `safe_node`, at the end of lesson 07, doesn't catch an error that may still be retried. Give it
# the same policy as the node, and it records the error of the last attempt.
#
# `interrupt` pauses by raising an exception, which a wrapper must not catch either. A policy and a
# handler need no code for this. Here the node pauses, with no retry and no call of the handler.


# %% id="pause-is-no-error"
def ask_for_price(state: Quote) -> dict:
    print("An attempt starts")
    return {"price": interrupt("Which price?")}


asking = StateGraph(Quote)
asking.add_node(ask_for_price, retry_policy=QUICK_RETRY, error_handler=record_failure)
asking.add_edge(START, "ask_for_price")
trace(asking.compile(checkpointer=InMemorySaver()), {"city": "Oslo"}, thread("a")).status

# %% [markdown] id="crash" new_sitting
# ## Resuming after a crash
#
# Sometimes the right plan is to let the run fail, and to finish it later. With a checkpointer, the
# finished steps are already stored. An input of `None` resumes the thread, as it does after `interrupt_before`.
#
# Here `hotel` and `flight` run in parallel. `hotel` finishes, and then `flight` fails.

# %% id="crash-shown"
import time


class Trip(TypedDict):
    city: str
    done: Annotated[list[str], operator.add]


def plan(state: Trip) -> dict:
    return {"done": ["plan"]}


def hotel(state: Trip) -> dict:
    return {"done": ["hotel"]}


def flight(state: Trip) -> dict:
    time.sleep(0.1)  # so that `hotel` finishes first
    ask_airline(state["city"])
    return {"done": ["flight"]}


def confirm(state: Trip) -> dict:
    return {"done": ["confirm"]}


trip_builder = lined_up(Trip, [plan, flight, confirm])
trip_builder.add_node(hotel)
trip_builder.add_edge("plan", "hotel")
trip_builder.add_edge("hotel", "confirm")
trips = trip_builder.compile(checkpointer=InMemorySaver())

reset_airline([ConnectionError("down")])
crashed = trace(trips, {"city": "Oslo"}, thread("trip-1"))
stored = trips.get_state(thread("trip-1"))
print("Values:", stored.values, " Next:", stored.next)
for task in stored.tasks:
    print(f"  {task.name}: result {task.result}, error {task.error}")

recovered = trace(trips, None, thread("trip-1"))
print("Ran on resuming:", recovered.visited)
timeline([crashed, recovered])

# %% [markdown] id="pending-figure" figure="pending_writes"
# In the first run, `plan` finishes and a checkpoint is stored. In the next step, `hotel` finishes and
# its update is stored as a pending write, but `flight` fails. On resuming, `plan` and `hotel` don't
# run: `flight` runs again, its write is merged with the pending write, and then `confirm` runs.

# %% [markdown] id="pending"
# The step didn't finish, so it has no checkpoint. But by default, LangGraph stores each node's update
# as soon as that node finishes. These are the step's **pending writes**. `get_state` includes them in `.values`,
# and its `.tasks` has each node's result or error.
#
# On resuming, only the nodes **without** a stored result run again, each from its first line.

# %% [markdown] exercise="guess_again" kind="predict" title="The same input again"
# Another graph runs `plan`, `flight` and `confirm` one after the other, with no `hotel`. Its first
# run on a thread has the input `{"city": "Rome"}`, and fails in `flight`. The airline then works
# again.
#
# The caller sends `{"city": "Rome"}` to that thread again, instead of `None`. What is the whole final state?

# %% starter
guess_again = ...

# %% answer
guess_again = {"city": "Rome", "done": ["plan", "plan", "flight", "confirm"]}

# %% check
one_by_one = lined_up(Trip, [plan, flight, confirm]).compile(checkpointer=InMemorySaver())
reset_airline([ConnectionError("down")])
trace(one_by_one, {"city": "Rome"}, thread("a"))
predicted(trace(one_by_one, {"city": "Rome"}, thread("a")), guess_again)

# %% [markdown] why
# A dict starts a new turn at `START`, on the stored state. So `plan` ran twice, and `done` kept both
# writes. If `plan` had bought a ticket, there would now be two tickets.

# %% [markdown] id="handler-is-final"
# Resuming is different with an error handler. If a node's error has gone to its handler, the node
# does **not** run again on resuming, even if the handler raised an error too. So give no handler to
# a node that you want to resume later. Here the resume runs only the handler again, and the airline
# gets no second call.


# %% id="handler-is-final-shown"
def give_up(state: Trip, error: NodeError) -> dict:
    raise RuntimeError("Try again later")


giving_up = StateGraph(Trip).add_node(flight, error_handler=give_up).add_edge(START, "flight")
gave_up = giving_up.compile(checkpointer=InMemorySaver())

reset_airline([ConnectionError("down")])
for given in [{"city": "Oslo"}, None]:
    print(repr(trace(gave_up, given, thread("a")).error), "Calls so far:", len(calls))

# %% [markdown] id="durability"
# ### When is a checkpoint stored?
#
# After an error, LangGraph still has time to store its work. If the process is killed, there is no
# time, and an `InMemorySaver` loses everything. What a saver with a database keeps depends on
# `durability`, an argument of `invoke` and `stream`.
#
# | `durability=` | A step's checkpoint is stored | If the process is killed |
# |---|---|---|
# | `"sync"` | before the next step starts | every finished step is kept |
# | `"async"`, the default | while the next step runs | the latest finished steps may be lost |
# | `"exit"` | only for the last state, when the run ends, fails or pauses | the whole run is lost |
#
# `"sync"` is the safest, but the run waits for the saver after each step. `"exit"` stores the
# least. The names have nothing to do with async nodes. In this cell, the last node looks at what is
# stored while it runs.


# %% id="durability-shown"
def look_at_saver(state: Trip) -> dict:
    print("  Stored during the last step:", watched.get_state(thread("a")).values)
    return {}


for mode in ["sync", "exit"]:
    print(mode)
    watched = lined_up(Trip, [plan, hotel, look_at_saver]).compile(checkpointer=InMemorySaver())
    watched.invoke({"city": "Oslo"}, thread("a"), durability=mode)
    print("  Checkpoints at the end:", len(list(watched.get_state_history(thread("a")))))

# %% [markdown] id="empty-next"
# A run can also stop after a step's nodes have finished, but before its checkpoint is stored. `.next`
# leaves out the nodes that have a stored result. So **`.next` can be empty although the run is not
# finished**. `.tasks` still lists those nodes.
#
# `FailingSaver` causes this: it fails once, when it should store the checkpoint after `plan`. You
# don't need to read its code.


# %% id="empty-next-shown"
class FailingSaver(InMemorySaver):
    has_failed = False

    def put(self, config, checkpoint, metadata, new_versions):
        if metadata["step"] == 1 and not self.has_failed:
            self.has_failed = True
            raise ConnectionError("The database is down")
        return super().put(config, checkpoint, metadata, new_versions)


stopping = lined_up(Trip, [plan, confirm]).compile(checkpointer=FailingSaver())
try:
    stopping.invoke({"city": "Oslo"}, thread("a"), durability="sync")
except ConnectionError:
    stopped = stopping.get_state(thread("a"))
    print("Values:", stopped.values)
    print("Next:", stopped.next, " Tasks:", [task.name for task in stopped.tasks])
print("After resuming:", stopping.invoke(None, thread("a")))

# %% [markdown] exercise="run_job" kind="build" title="Start a job, or finish it"
# A *job* is one piece of work for a graph, such as one booking. A program calls `run_job` again and
# again, until it returns without an error. Sometimes it calls it once more after that. Each job has
# its own thread, and its graph has a checkpointer and no pauses.
#
# Finish `run_job`. It returns the job's final state. If the graph raises an error, it doesn't catch
# it.
#
# - On a new thread, it starts the graph with `request` as the input.
# - After a failure of a node or of the saver, it finishes the job. No finished node runs again.
# - For a finished job, it runs no node.
# - The process may be killed at any time, so each step must be stored before the next one starts.


# %% starter
def run_job(graph, request: dict, config: dict) -> dict:
    raise NotImplementedError


# %% answer
def run_job(graph, request: dict, config: dict) -> dict:
    has_started = graph.get_state(config).values
    return graph.invoke(None if has_started else request, config, durability="sync")


# %% check points=2
case("A new job runs from the start, and its final state is returned")
from unittest.mock import patch


def book(state):
    return {"done": [f"ticket for {ask_airline(state['city'])}"]}


jobs = lined_up(Trip, [plan, book, confirm]).compile(checkpointer=InMemorySaver())
modes = []


def call_job(city, name):
    """What `run_job` returns, or the error that it raises."""
    with patch.object(jobs, "stream", wraps=jobs.stream) as spy:  # `invoke` calls `stream`
        try:
            result = run_job(jobs, {"city": city}, thread(name))
        except ConnectionError as error:
            result = error
    if calls:
        modes.extend(call.kwargs.get("durability") or "async" for call in spy.call_args_list)
    return result


reset_airline([])
rome = {"city": "Rome", "done": ["plan", "ticket for 90", "confirm"]}
expect_value("the result of run_job", call_job("Rome", "a"), rome)

case("An error of the graph reaches the caller")
reset_airline([ConnectionError("down")] * 2)
for _ in range(2):
    expect_value("the result of run_job", call_job("Oslo", "b"), ConnectionError)

case("After a failure, the job is finished, and no finished node runs again")
oslo = {"city": "Oslo", "done": ["plan", "ticket for 120", "confirm"]}
expect_value("the result of run_job", call_job("Oslo", "b"), oslo)

case("For a finished job, no node runs, and its final state is returned")
reset_airline([])
expect_value("the result of run_job", call_job("Rome", "a"), rome)
expect_value("calls", calls, [])

case("Each step is stored before the next one starts, also on resuming")
for mode in modes:
    assert mode == "sync", f'The graph ran with `durability="{mode}"`, which can lose a step.'

case("A job is finished also if it stopped before a checkpoint was stored, so `.next` is empty")
jobs = lined_up(Trip, [plan, book, confirm]).compile(checkpointer=FailingSaver())
call_job("Oslo", "a")
expect_value("the result of run_job", call_job("Oslo", "a"), oslo)

# %% hidden
case("After a failure, the job is finished, and no finished node runs again")
reset_airline([ConnectionError("down")])
call_job("Lima", "c")
lima = {"city": "Lima", "done": ["plan", "ticket for 640", "confirm"]}
expect_value("the result of run_job", call_job("Lima", "c"), lima)

case("For a finished job, no node runs, and its final state is returned")
expect_value("the result of run_job", call_job("Lima", "c"), lima)
expect_value("calls", calls, ["Lima", "Lima"])

# %% [markdown] hint
# Ask the thread what has happened so far. Print `get_state` for a new thread, a failed one and a
# finished one. What is different?

# %% [markdown] hint
# `.next` can be empty in all three cases, so look at `.values`. On a finished thread, an input of
# `None` runs no node. Every `invoke` needs the `durability` argument, because the thread doesn't
# store it.


# %% wrong fails="value"
def run_job(graph, request: dict, config: dict) -> dict:
    return graph.invoke(request, config, durability="sync")


# %% wrong fails="value"
def run_job(graph, request: dict, config: dict) -> dict:
    unfinished = graph.get_state(config).next
    return graph.invoke(None if unfinished else request, config, durability="sync")


# %% wrong fails="error:AssertionError"
def run_job(graph, request: dict, config: dict) -> dict:
    if graph.get_state(config).values:
        return graph.invoke(None, config)
    return graph.invoke(request, config, durability="sync")


# %% wrong fails="value"
def run_job(graph, request: dict, config: dict) -> dict:
    snapshot = graph.get_state(config)
    if snapshot.values and not snapshot.next:
        return snapshot.values
    return graph.invoke(None if snapshot.next else request, config, durability="sync")


# %% right differs="Has one branch for each of the three cases, and reads a finished job's state without `invoke`. It is longer, but each case is easy to see and to log."
def run_job(graph, request: dict, config: dict) -> dict:
    snapshot = graph.get_state(config)
    if snapshot.tasks:
        return graph.invoke(None, config, durability="sync")
    if snapshot.values:
        return snapshot.values
    return graph.invoke(request, config, durability="sync")


# %% [markdown] id="side-effects"
# ## Side effects that run again
#
# A **side effect** is a change outside the state, such as a payment or an email. A retry or a resume
# runs the node again, and nothing undoes what the first attempt did.
#
# It helps to put the payment in a separate node, but that node can run again too. The bank may take
# the money, and then its reply may get lost. The node sees only an error. So payment services
# accept an **idempotency key**: a string that names one payment. If a key comes again, the service
# doesn't charge again.
#
# This bank works in that way. `uuid4()` makes a new random id each time that it is called.

# %% id="bank"
from uuid import uuid4

charges: dict[str, int] = {}


def charge(amount: int, key: str) -> None:
    if key not in charges:
        charges[key] = amount
    if planned_errors:  # the money is taken, but the reply is lost
        raise planned_errors.pop(0)


def reset_bank(lost_replies: int) -> None:
    charges.clear()
    planned_errors[:] = [ConnectionError("no reply")] * lost_replies


reset_bank(lost_replies=0)
first_key, second_key = str(uuid4()), str(uuid4())
for payment_key in [first_key, first_key, second_key]:
    charge(50, payment_key)
    print("Charged so far:", list(charges.values()))

# %% [markdown] exercise="charged_twice" kind="repair" title="The customer paid three times"
# This graph sends an idempotency key, but a customer was charged three times for one order. Fix
# `new_checkout` and its nodes. You may add nodes and state keys. Keep the retry policy.
#
# Each turn is one order, and its input has only an `amount`. Each order must be charged exactly once,
# also after retries, and after a failed run is resumed. Two orders are two charges, even with the same
# amount on the same thread. A paid order ends with `paid` as `True`.


# %% starter fails="value"
class Order(TypedDict):
    amount: int
    paid: bool


def pay(state: Order) -> dict:
    charge(state["amount"], key=str(uuid4()))
    return {"paid": True}


def new_checkout(saver):
    builder = StateGraph(Order)
    builder.add_node("pay", pay, retry_policy=QUICK_RETRY)
    builder.add_edge(START, "pay")
    return builder.compile(checkpointer=saver)


# %% answer whole
class Order(TypedDict):
    amount: int
    payment_id: str
    paid: bool


def open_order(state: Order) -> dict:
    return {"payment_id": str(uuid4())}


def pay(state: Order) -> dict:
    charge(state["amount"], key=state["payment_id"])
    return {"paid": True}


def new_checkout(saver):
    builder = lined_up(Order, [open_order])
    builder.add_node("pay", pay, retry_policy=QUICK_RETRY)
    builder.add_edge("open_order", "pay")
    return builder.compile(checkpointer=saver)


# %% check points=2
case("An order is charged once, also when it is retried")
saver = InMemorySaver()


def order(given, name):
    return trace(new_checkout(saver), given, thread(name))


def expect_charged(amounts):
    expect_value("the amounts charged", list(charges.values()), amounts)


reset_bank(lost_replies=2)
expect(order({"amount": 80}, "a"), {"paid": True})
expect_charged([80])

case("A second order with the same amount is charged too, on the same thread or another")
expect(order({"amount": 80}, "a"), {"paid": True})
expect_charged([80, 80])
expect(order({"amount": 80}, "b"), {"paid": True})
expect_charged([80, 80, 80])

case("An order is charged once, also when its run fails and is resumed later")
reset_bank(lost_replies=3)
expect(order({"amount": 45}, "c"), error=ConnectionError)
expect(order({"amount": 20}, "d"), {"paid": True})
expect(order(None, "c"), {"paid": True})
expect_charged([45, 20])

# %% hidden
case("An order is charged once, also when it is retried")
reset_bank(lost_replies=1)
expect(order({"amount": 15}, "e"), {"paid": True})
expect_charged([15])

case("An order is charged once, also when its run fails and is resumed later")
reset_bank(lost_replies=4)
expect(order({"amount": 33}, "e"), error=ConnectionError)
expect(order(None, "e"), {"paid": True})
expect_charged([33])

# %% [markdown] hint
# Which key does the second attempt send? What is the same for every attempt of a node?

# %% [markdown] hint
# A failed attempt writes nothing, so `pay` can't store the key itself. The key must be in the state
# before `pay` starts, and it must be new for each order.


# %% wrong fails="value"
def open_order(state: Order) -> dict:
    return {"payment_id": f"order-{state['amount']}"}


# %% wrong fails="value"
def open_order(state: Order) -> dict:
    return {"payment_id": state.get("payment_id") or str(uuid4())}


# %% wrong fails="value" whole
class Order(TypedDict):
    amount: int
    payment_id: str
    paid: bool


def pay(state: Order) -> dict:
    payment_id = state.get("payment_id") or str(uuid4())
    charge(state["amount"], key=payment_id)
    return {"paid": True, "payment_id": payment_id}


def new_checkout(saver):
    builder = StateGraph(Order)
    builder.add_node("pay", pay, retry_policy=QUICK_RETRY)
    builder.add_edge(START, "pay")
    return builder.compile(checkpointer=saver)


# %% right whole differs="Uses the id that LangGraph gives to this task, which stays the same for a retry and a resume. It needs no extra node, but the state doesn't record the payment's key."
class Order(TypedDict):
    amount: int
    paid: bool


def pay(state: Order, runtime) -> dict:
    charge(state["amount"], key=runtime.execution_info.task_id)
    return {"paid": True}


def new_checkout(saver):
    builder = StateGraph(Order)
    builder.add_node("pay", pay, retry_policy=QUICK_RETRY)
    builder.add_edge(START, "pay")
    return builder.compile(checkpointer=saver)


# %% [markdown] id="several-pauses"
# ## Several pauses at once
#
# Nodes that run in parallel can each call `interrupt`. Here, `Send` (lesson 09) starts one worker for
# each traveller, and each worker asks a question. Then the caller sends one answer.


# %% id="several-pauses-shown"
class Group(TypedDict):
    travellers: list[str]
    coming: Annotated[dict[str, bool], operator.or_]


def invite_all(state: Group) -> list[Send]:
    return [Send("invite", {"name": name}) for name in state["travellers"]]


def invite(traveller: dict) -> dict:
    answer = interrupt({"name": traveller["name"], "question": "Are you coming?"})
    return {"coming": {traveller["name"]: answer}}


group_builder = StateGraph(Group).add_node(invite)
group_builder.add_conditional_edges(START, invite_all, ["invite"])
groups = group_builder.compile(checkpointer=InMemorySaver())

invited = trace(groups, {"travellers": ["Ann", "Bo"]}, thread("group-1"))
one_answer = trace(groups, Command(resume=True), thread("group-1"))
timeline([invited, one_answer])

# %% [markdown] id="by-id"
# The resume failed, with the finding `not-resumed`: LangGraph can't tell whose answer this is. Both
# questions are still waiting.
#
# `get_state(config).interrupts` lists them. Each has its question in `.value`, and an `.id`. Resume
# with a **dict from ids to answers**. You may answer only some, and the others keep waiting.

# %% id="by-id-shown"
questions = groups.get_state(thread("group-1")).interrupts
for question in questions:
    print(question.id, question.value)

groups.invoke(Command(resume={questions[0].id: True}), thread("group-1"))
afterwards = groups.get_state(thread("group-1"))
print("Coming:", afterwards.values["coming"])
print("Still waiting:", [question.value["name"] for question in afterwards.interrupts])

# %% [markdown] exercise="deliver" kind="build" title="Each answer to its question"
# Replies arrive by name, in any order, such as `{"Bo": False, "Ann": True}`. Finish `deliver_replies`.
# It gets a graph from `group_builder`, the config of a paused thread, and such a dict.
#
# It resumes the thread, so that each waiting traveller with a reply gets that reply. The others keep
# waiting. A reply from someone who is not waiting is ignored.


# %% starter
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    raise NotImplementedError


# %% answer
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    answers = {}
    for waiting in graph.get_state(config).interrupts:
        name = waiting.value["name"]
        if name in replies:
            answers[waiting.id] = replies[name]
    if answers:
        graph.invoke(Command(resume=answers), config)


# %% check points=2
case("Each traveller gets their own reply, which may be `False`")
graph = group_builder.compile(checkpointer=InMemorySaver())


def expect_after_replies(replies, name, coming, waiting):
    deliver_replies(graph, thread(name), replies)
    snapshot = graph.get_state(thread(name))
    expect_value("coming", snapshot.values["coming"], coming)
    names = sorted(question.value["name"] for question in snapshot.interrupts)
    expect_value("the travellers who still wait", names, waiting)


graph.invoke({"travellers": ["Ann", "Bo"]}, thread("a"))
expect_after_replies({"Bo": False, "Ann": True}, "a", {"Ann": True, "Bo": False}, [])

case("Travellers without a reply keep waiting")
graph.invoke({"travellers": ["Cy", "Di", "Ed"]}, thread("b"))
expect_after_replies({"Di": True}, "b", {"Di": True}, ["Cy", "Ed"])
expect_after_replies({}, "b", {"Di": True}, ["Cy", "Ed"])

case("A reply from someone who is not waiting is ignored")
expect_after_replies(
    {"Di": False, "Zoe": True, "Ed": False}, "b", {"Di": True, "Ed": False}, ["Cy"]
)
expect_after_replies({"Zoe": True}, "b", {"Di": True, "Ed": False}, ["Cy"])

case("The last traveller can reply later")
expect_after_replies({"Cy": True}, "b", {"Cy": True, "Di": True, "Ed": False}, [])

# %% hidden
case("Travellers without a reply keep waiting")
graph.invoke({"travellers": ["Uma", "Tom", "Sam", "Ria"]}, thread("c"))
expect_after_replies({"Ria": True, "Uma": False}, "c", {"Ria": True, "Uma": False}, ["Sam", "Tom"])

case("A reply from someone who is not waiting is ignored")
expect_after_replies(
    {"Uma": True, "Sam": True}, "c", {"Ria": True, "Uma": False, "Sam": True}, ["Tom"]
)

# %% [markdown] hint
# The keys of `replies` are names, but LangGraph needs ids. Which object has both?

# %% [markdown] hint
# Go through the waiting questions, not through the replies. Test whether a name is in `replies`, and
# not whether its reply is true.


# %% wrong fails="error:RuntimeError"
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    graph.invoke(Command(resume=replies), config)


# %% wrong fails="value"
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    ids = [waiting.id for waiting in graph.get_state(config).interrupts]
    graph.invoke(Command(resume=dict(zip(ids, replies.values(), strict=False))), config)


# %% wrong fails="value"
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    answers = {}
    for waiting in graph.get_state(config).interrupts:
        answers[waiting.id] = replies.get(waiting.value["name"], False)
    graph.invoke(Command(resume=answers), config)


# %% wrong fails="value"
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    answers = {}
    for waiting in graph.get_state(config).interrupts:
        if replies.get(waiting.value["name"]):
            answers[waiting.id] = True
    graph.invoke(Command(resume=answers), config)


# %% right differs="Resumes once for each reply. The result is the same, but every worker that still waits runs again on each resume."
def deliver_replies(graph, config: dict, replies: dict[str, bool]) -> None:
    for waiting in graph.get_state(config).interrupts:
        if waiting.value["name"] in replies:
            graph.invoke(Command(resume={waiting.id: replies[waiting.value["name"]]}), config)


# %% [markdown] id="subgraph-pause" new_sitting
# ## A pause inside a subgraph
#
# A subgraph that is compiled with no `checkpointer` argument uses its parent's. Its `interrupt`
# pauses the parent too, and you resume the parent. While it waits, `get_state(config, subgraphs=True)`
# shows the subgraph's own state.
#
# Here the wrapper node `check_in` invokes a subgraph of two nodes. Each function records in `started`
# that it has started.

# %% id="subgraph-pause-shown"
started: list[str] = []


class Seat(TypedDict):
    seat: str
    accepted: bool


def pick_seat(state: Seat) -> dict:
    started.append("pick_seat")
    return {"seat": "12A"}


def offer_seat(state: Seat) -> dict:
    started.append("offer_seat")
    return {"accepted": interrupt(f"Take seat {state['seat']}?")}


seating = lined_up(Seat, [pick_seat, offer_seat]).compile()


def check_in(state: Seat) -> dict:
    started.append("check_in")
    return seating.invoke({})


desk = lined_up(Seat, [check_in]).compile(checkpointer=InMemorySaver())
offered = trace(desk, {}, thread("desk-1"))
outer = desk.get_state(thread("desk-1"), subgraphs=True)
print("Parent:", outer.values, " Subgraph:", outer.tasks[0].state.values)
print("Before the pause:", started)

started.clear()
seated = trace(desk, Command(resume=True), thread("desk-1"))
print("On resuming:", started)
timeline([offered, seated])

# %% [markdown] id="two-nodes-rerun"
# **Two** nodes started again: the one that paused, and the wrapper node around it. `pick_seat` did
# not, because the subgraph went on from its own checkpoint.
#
# The finding `repeated-work` reports a change outside the state that was made again, here to
# `started`. To fix it, move the side effect into an earlier node, or after the pause.
#
# A subgraph that is compiled with `checkpointer=False` stores no checkpoints. On resuming, it
# starts again from its first node, and you get this finding too.
#
# The next exercise rents cars to customers. These two lists record its side effects.

# %% id="rental-desk"
texts: list[str] = []  # messages sent to customers
held_cars: list[str] = []  # one entry for each car that is held

# %% [markdown] exercise="two_cars" kind="repair" title="Two texts and two cars"
# A customer was asked about car 1 and said yes, but got car 2. They also got the welcome text message twice.
# Fix the graph that `new_rental_desk` returns.
#
# For each rental, one welcome text is sent and one car is held (reserved), both **before** the
# pause. After the resume, `car` is the car that was offered, and `agreed` is the customer's answer.
# Keep the text and the question as they are.


# %% starter fails="repeated-work"
class Rental(TypedDict):
    customer: str
    car: int
    agreed: bool


def hold_car(state: Rental) -> dict:
    held_cars.append(state["customer"])
    return {"car": len(held_cars)}


def offer_car(state: Rental) -> dict:
    return {"agreed": interrupt(f"Take car {state['car']}?")}


def new_rental_desk(saver):
    choosing = lined_up(Rental, [hold_car, offer_car]).compile(checkpointer=False)

    def rent(state: Rental) -> dict:
        texts.append(f"Welcome, {state['customer']}")
        chosen = choosing.invoke({"customer": state["customer"]})
        return {"car": chosen["car"], "agreed": chosen["agreed"]}

    return lined_up(Rental, [rent]).compile(checkpointer=saver)


# %% answer
def welcome(state: Rental) -> dict:
    texts.append(f"Welcome, {state['customer']}")
    return {}


def new_rental_desk(saver):
    choosing = lined_up(Rental, [hold_car, offer_car]).compile()

    def rent(state: Rental) -> dict:
        chosen = choosing.invoke({"customer": state["customer"]})
        return {"car": chosen["car"], "agreed": chosen["agreed"]}

    return lined_up(Rental, [welcome, rent]).compile(checkpointer=saver)


# %% check points=2
case("Before the pause, one text is sent and one car is held")
texts.clear()
held_cars.clear()
rentals = new_rental_desk(InMemorySaver())


def expect_offer(customer, name, car):
    expect(trace(rentals, {"customer": customer}, thread(name)))
    asked = [question.value for question in rentals.get_state(thread(name)).interrupts]
    expect_value("the waiting questions", asked, [f"Take car {car}?"])


expect_offer("Ann", "a", 1)
expect_value("texts", texts, ["Welcome, Ann"])
expect_value("held_cars", held_cars, ["Ann"])

case("After the resume, `car` is the car that was offered, and `agreed` is the answer")
run = trace(rentals, Command(resume=True), thread("a"))
expect(run, {"car": 1, "agreed": True}, waiting=[])

case("The resume sends no second text, and holds no second car")
expect_value("texts", texts, ["Welcome, Ann"])
expect_value("held_cars", held_cars, ["Ann"])

case("The same customer's next rental gets its own text, car and answer")
expect_offer("Ann", "a", 2)
expect(trace(rentals, Command(resume=False), thread("a")), {"car": 2, "agreed": False}, waiting=[])
expect_value("texts", texts, ["Welcome, Ann", "Welcome, Ann"])

# %% hidden
case("After the resume, `car` is the car that was offered, and `agreed` is the answer")
expect_offer("Bo", "b", 3)
expect_offer("Cy", "c", 4)
expect(trace(rentals, Command(resume=True), thread("b")), {"car": 3, "agreed": True}, waiting=[])

case("The resume sends no second text, and holds no second car")
expect_value("texts[2:]", texts[2:], ["Welcome, Bo", "Welcome, Cy"])
expect_value("held_cars[2:]", held_cars[2:], ["Bo", "Cy"])

# %% [markdown] hint
# There are two bugs. For each side effect, ask why its function starts again on resuming.

# %% [markdown] hint
# A subgraph needs checkpoints to go on from its pause. The wrapper node starts again in any case, so
# what must not be in it?


# %% wrong fails="value"
def new_rental_desk(saver):
    choosing = lined_up(Rental, [hold_car, offer_car]).compile()

    def rent(state: Rental) -> dict:
        welcome(state)
        chosen = choosing.invoke({"customer": state["customer"]})
        return {"car": chosen["car"], "agreed": chosen["agreed"]}

    return lined_up(Rental, [rent]).compile(checkpointer=saver)


# %% wrong fails="key:car repeated-work"
def new_rental_desk(saver):
    choosing = lined_up(Rental, [hold_car, offer_car]).compile(checkpointer=False)

    def rent(state: Rental) -> dict:
        chosen = choosing.invoke({"customer": state["customer"]})
        return {"car": chosen["car"], "agreed": chosen["agreed"]}

    return lined_up(Rental, [welcome, rent]).compile(checkpointer=saver)


# %% wrong fails="value"
def welcome(state: Rental) -> dict:
    if f"Welcome, {state['customer']}" not in texts:
        texts.append(f"Welcome, {state['customer']}")
    return {}


# %% right differs="Sends the text from the subgraph's first node, and adds the subgraph itself as a node. With no wrapper node, there is no wrapper code to run again."
def new_rental_desk(saver):
    builder = StateGraph(Rental)
    builder.add_node("rent", lined_up(Rental, [welcome, hold_car, offer_car]).compile())
    builder.add_edge(START, "rent")
    return builder.compile(checkpointer=saver)


# %% [markdown] id="given-back"
# ## What a checkpoint gives back
#
# Within one run, the next node gets a value as it was written. After a resume, or in the next
# turn, it gets a **copy that was loaded from bytes**. The copy may have another type.
#
# `Counter` and `defaultdict` are Python dicts with extra behaviour. `Counter(["a", "a"])` counts
# the items, and holds `{"a": 2}`. For a missing key, a `Counter` gives 0, and a `defaultdict(list)`
# makes an empty list. This cell stores several values and loads them again.

# %% id="given-back-shown"
from collections import Counter, defaultdict
from datetime import date


class Box(TypedDict):
    value: object


def store_value(value):
    """A run that writes this value, and the state that its thread then gives back."""

    def write(state: Box) -> dict:
        return {"value": value}

    graph = lined_up(Box, [write]).compile(checkpointer=InMemorySaver())
    return trace(graph, {}, thread("a")), graph.get_state(thread("a")).values


for sample in [{"a": [1]}, {1, 2}, date(2030, 5, 1), (1, 2), Counter(a=2), defaultdict(list)]:
    _, loaded = store_value(sample)
    print(type(sample).__name__, "comes back as", type(loaded["value"]).__name__)

counted, _ = store_value(Counter(a=2))
timeline(counted)

# %% [markdown] id="unserializable"
# A tuple becomes a list, and both special dicts become plain dicts. The finding
# `changed-by-checkpoint` warns about these two dicts. Such a bug is easy to miss, because a test without a resume passes.
#
# Some values can't be stored at all, such as a database connection, or even the result of a dict's
# `.keys()`. Then the run fails, with the finding `unserializable`.

# %% id="unserializable-shown"
not_stored, _ = store_value(PRICES.keys())
timeline(not_stored)

# %% [markdown] id="plain-data"
# Both findings have the same fix: **keep plain data in the state**, such as `list(PRICES)`. Build a
# special object inside the node that needs it.

# %% [markdown] exercise="after_the_pause" kind="repair" title="It fails only after a pause"
# `meals_builder` counts the meals that a group has ordered. It pauses to ask for one late order, and
# counts that too. It works if the late meal was already ordered by someone, but fails for a new meal. Fix it.
#
# `counts` must say how many of each meal were ordered, both at the pause and at the end. Don't
# change it in place.


# %% starter fails="changed-by-checkpoint"
class Meals(TypedDict):
    orders: list[str]
    counts: dict[str, int]


def count_meals(state: Meals) -> dict:
    return {"counts": Counter(state["orders"])}


def add_late_order(state: Meals) -> dict:
    meal = interrupt("Which meal is the late order?")
    counts = state["counts"].copy()
    counts[meal] += 1
    return {"counts": counts}


meals_builder = lined_up(Meals, [count_meals, add_late_order])


# %% answer
def count_meals(state: Meals) -> dict:
    return {"counts": dict(Counter(state["orders"]))}


def add_late_order(state: Meals) -> dict:
    meal = interrupt("Which meal is the late order?")
    counts = Counter(state["counts"])
    counts[meal] += 1
    return {"counts": dict(counts)}


# %% check points=1
case("At the pause, `counts` has the first orders")
meals = meals_builder.compile(checkpointer=InMemorySaver())
run = trace(meals, {"orders": ["fish", "rice", "fish"]}, thread("a"))
expect(run, {"counts": {"fish": 2, "rice": 1}})

case("A late order of a new meal is counted")
run = trace(meals, Command(resume="soup"), thread("a"))
expect(run, {"counts": {"fish": 2, "rice": 1, "soup": 1}}, waiting=[])

case("A late order of a meal that was already ordered is added to it")
trace(meals, {"orders": ["rice", "rice"]}, thread("b"))
again = trace(meals, Command(resume="rice"), thread("b"))
expect(again, {"counts": {"rice": 3}}, waiting=[])

case("`counts` is not changed in place")
expect(run, without=["mutation"])
expect(again, without=["mutation"])

# %% hidden
case("A late order of a new meal is counted")
trace(meals, {"orders": ["tofu"]}, thread("c"))
expect(trace(meals, Command(resume="beef"), thread("c")), {"counts": {"tofu": 1, "beef": 1}})

# %% [markdown] hint
# What type does `state["counts"]` have after the resume? What does that type do with a missing key?

# %% [markdown] hint
# `add_late_order` must work with a plain dict. It can give a missing meal a start value itself, or
# build what it needs from that dict.


# %% wrong fails="error:KeyError"
def add_late_order(state: Meals) -> dict:
    meal = interrupt("Which meal is the late order?")
    counts = state["counts"].copy()
    counts[meal] += 1
    return {"counts": counts}


# %% wrong fails="key:counts"
def add_late_order(state: Meals) -> dict:
    meal = interrupt("Which meal is the late order?")
    return {"counts": state["counts"] | {meal: 1}}


# %% wrong fails="mutation"
def add_late_order(state: Meals) -> dict:
    meal = interrupt("Which meal is the late order?")
    counts = state["counts"]
    counts[meal] = counts.get(meal, 0) + 1
    return {"counts": counts}


# %% right differs="Uses `.get` with a default of 0 on the plain dict. The node then needs no `Counter` at all."
def add_late_order(state: Meals) -> dict:
    meal = interrupt("Which meal is the late order?")
    return {"counts": state["counts"] | {meal: state["counts"].get(meal, 0) + 1}}


# %% [markdown] id="growth"
# ## Checkpoints grow
#
# Old checkpoints are kept. Each time that a list changes, its **whole** value is stored again, not only
# its new items. So if it grows in each turn, twice as many turns need about four times the space.
#
# The object that holds a key's value is called a **channel**. You can choose one in `Annotated`,
# where a reducer would go. With a `DeltaChannel`, LangGraph stores the writes, and only sometimes
# the whole value. It rebuilds the value on loading.
#
# This channel's reducer gets the old value and a **list of writes**, as `add_all` does below. The
# result must be the same whether the writes come in one call or in several. `DeltaChannel` is in
# beta, so its API may change.
#
# Each turn here adds 1 KB to `notes`, and `stored_kb` measures what the saver has stored.
# `":memory:"` opens a SQLite database with no file.

# %% id="growth-shown"
from langgraph.channels import DeltaChannel, EphemeralValue, UntrackedValue
from langgraph.checkpoint.sqlite import SqliteSaver


def add_all(old: list, writes: list[list]) -> list:
    merged = list(old)
    for write in writes:
        merged.extend(write)
    return merged


class WholeNotes(TypedDict):
    notes: Annotated[list[str], operator.add]


class DeltaNotes(TypedDict):
    notes: Annotated[list[str], DeltaChannel(add_all)]


def take_note(state) -> dict:
    return {"notes": ["x" * 1000]}


def stored_kb(saver: SqliteSaver) -> int:
    queries = ["SELECT length(checkpoint) FROM checkpoints", "SELECT length(value) FROM writes"]
    return sum(row[0] for query in queries for row in saver.conn.execute(query)) // 1000


for notes_schema in [WholeNotes, DeltaNotes]:
    for turns in [10, 20, 40]:
        with SqliteSaver.from_conn_string(":memory:") as database:
            diary = lined_up(notes_schema, [take_note]).compile(checkpointer=database)
            for _ in range(turns):
                notes = diary.invoke({}, thread("a"))["notes"]
            print(f"{notes_schema.__name__}: {len(notes)} notes take {stored_kb(database)} KB")

# %% [markdown] id="short-lived"
# Two more channels are for values that you don't need to keep. Like a plain key, each holds the last write.
#
# | Channel | Nodes can read the value | In checkpoints |
# |---|---|---|
# | `UntrackedValue` | until this `invoke` ends, so **not** after a resume | no |
# | `EphemeralValue` | only in the step after the write | only in the checkpoint of the step that wrote it |
#
# In this cell, `fill` writes both kinds, and three nodes print what they get. The run pauses before the third.


# %% id="short-lived-shown"
class Scratch(TypedDict):
    plain: int
    untracked: Annotated[int, UntrackedValue]
    ephemeral: Annotated[int, EphemeralValue]


def fill(state: Scratch) -> dict:
    return {"plain": 1, "untracked": 2, "ephemeral": 3}


def show_state(state: Scratch) -> dict:
    print("A node gets", state)
    return {}


scratch_builder = StateGraph(Scratch).add_edge(START, "fill")
scratch_builder.add_sequence([fill, ("a", show_state), ("b", show_state), ("c", show_state)])
scratch = scratch_builder.compile(checkpointer=InMemorySaver(), interrupt_before=["c"])
scratch.invoke({}, thread("a"))
print("The run pauses, and is resumed")
scratch.invoke(None, thread("a"))
print("Stored, newest first:", [past.values for past in scratch.get_state_history(thread("a"))])

scratch.checkpointer.delete_thread("a")  # frees the space of a thread that you no longer need
print("Checkpoints after deleting:", len(list(scratch.get_state_history(thread("a")))))

# %% [markdown] id="untracked-input"
# Use `UntrackedValue` for a large value that a node can fetch again. It doesn't hide a secret that
# comes in the **input**, because a run's input is stored as it was given. Put a secret or a
# connection in the runtime context (lesson 15). This cell finds the input's `1234` in the thread's
# oldest checkpoint.

# %% id="untracked-input-shown"
inputs = lined_up(Scratch, [fill]).compile(checkpointer=InMemorySaver())
inputs.invoke({"untracked": 1234}, thread("a"))
oldest = list(inputs.checkpointer.list(thread("a")))[-1]
oldest.checkpoint["channel_values"]

# %% [markdown] exercise="small_checkpoints" kind="design" title="Choose a channel for each key"
# This graph watches a fare. Each turn runs `download`, `read_fare`, `notify` and `write_log`, in that
# order. Its database is too large, and it sends old alerts again. Change **only the schema**, `Watch`.
#
# | Key | What it needs |
# |---|---|
# | `city` | An input sets it. A turn whose input has no `city` uses the last one. |
# | `page` | It is large. `read_fare` and `write_log` read it. It must never be stored. |
# | `alert` | `read_fare` writes it only for a cheap fare, and `notify` reads it. No later step or turn may get it. |
# | `sent` | It lists all the thread's alerts. |
# | `log` | It lists one long entry for each turn. Twice the turns may take only about twice the space. |


# %% starter
class Watch(TypedDict):
    city: str
    page: str
    alert: str
    sent: Annotated[list[str], operator.add]
    log: Annotated[list[str], operator.add]


def download(state: Watch) -> dict:
    return {"page": f"{ask_airline(state['city'])} " + "<html>" * 2000}


def read_fare(state: Watch) -> dict:
    fare = int(state["page"].split()[0])
    return {"alert": f"{state['city']} for {fare}"} if fare < 100 else {}


def notify(state: Watch) -> dict:
    return {"sent": [state["alert"]] if "alert" in state else []}


def write_log(state: Watch) -> dict:
    return {"log": [state["page"].split()[0] + "." * 2000]}


watch_builder = lined_up(Watch, [download, read_fare, notify, write_log])


# %% answer
class Watch(TypedDict):
    city: str
    page: Annotated[str, UntrackedValue]
    alert: Annotated[str, EphemeralValue]
    sent: Annotated[list[str], operator.add]
    log: Annotated[list[str], DeltaChannel(add_all)]


# %% check points=2
case("`page` reaches the nodes that read it, but is never stored")
reset_airline([])
watch = watch_builder.compile(checkpointer=InMemorySaver())
first = trace(watch, {"city": "Rome"}, thread("a"))
expect(first)
with_page = sum("page" in past.values for past in watch.get_state_history(thread("a")))
expect_value("the number of checkpoints with a page", with_page, 0)

case("`alert` reaches `notify`, and no later step or turn")
expect(first, {"sent": ["Rome for 90"], "alert": ABSENT})

case("Later turns use the stored `city`, and `sent` lists all the alerts")
expect(trace(watch, {}, thread("a")), {"sent": ["Rome for 90", "Rome for 90"]})
run = trace(watch, {"city": "Oslo"}, thread("a"))
expect(run, {"sent": ["Rome for 90", "Rome for 90"]})

case("`log` has one entry for each turn, oldest first")
starts = [entry[:4] for entry in watch.get_state(thread("a")).values.get("log", [])]
assert all(isinstance(start, str) for start in starts), "An entry of `log` is not a string."
expect_value("the start of each entry of log", starts, ["90..", "90..", "120."])

case("Twice the turns take only about twice the space")
sizes = []
with SqliteSaver.from_conn_string(":memory:") as database:
    on_disk = watch_builder.compile(checkpointer=database)
    for _ in range(6):
        on_disk.invoke({"city": "Lima"}, thread("a"))
        sizes.append(stored_kb(database))
assert sizes[5] < 2.6 * sizes[2], f"3 turns take {sizes[2]} KB, but 6 turns take {sizes[5]} KB."

# %% hidden
case("`alert` reaches `notify`, and no later step or turn")
expect(trace(watch, {"city": "Seoul"}, thread("b")), {"sent": []})
expect(trace(watch, {"city": "Rome"}, thread("b")), {"sent": ["Rome for 90"], "alert": ABSENT})

case("`log` has one entry for each turn, oldest first")
starts = [entry[:4] for entry in watch.get_state(thread("b")).values.get("log", [])]
expect_value("the start of each entry of log", starts, ["710.", "90.."])

# %% [markdown] hint
# For each key, ask two questions. For how many steps must nodes be able to read it? Must it be stored?

# %% [markdown] hint
# `page` is read three steps after its write, and `alert` one step after. For `log`, the channel
# that you need gives its reducer a list of writes, so `operator.add` doesn't work there.


# %% wrong fails="error:KeyError"
class Watch(TypedDict):
    city: str
    page: Annotated[str, EphemeralValue]
    alert: Annotated[str, EphemeralValue]
    sent: Annotated[list[str], operator.add]
    log: Annotated[list[str], DeltaChannel(add_all)]


# %% wrong fails="key:alert"
class Watch(TypedDict):
    city: str
    page: Annotated[str, UntrackedValue]
    alert: Annotated[str, UntrackedValue]
    sent: Annotated[list[str], operator.add]
    log: Annotated[list[str], DeltaChannel(add_all)]


# %% wrong fails="error:AssertionError"
class Watch(TypedDict):
    city: str
    page: Annotated[str, UntrackedValue]
    alert: Annotated[str, EphemeralValue]
    sent: Annotated[list[str], operator.add]
    log: Annotated[list[str], DeltaChannel(operator.add)]


# %% wrong fails="error:AssertionError"
class Watch(TypedDict):
    city: str
    page: Annotated[str, UntrackedValue]
    alert: Annotated[str, EphemeralValue]
    sent: Annotated[list[str], operator.add]
    log: Annotated[list[str], operator.add]


# %% right differs="Makes `sent` a `DeltaChannel` too. Its entries are short, so this saves little space, and loading has one more value to rebuild."
class Watch(TypedDict):
    city: str
    page: Annotated[str, UntrackedValue]
    alert: Annotated[str, EphemeralValue]
    sent: Annotated[list[str], DeltaChannel(add_all)]
    log: Annotated[list[str], DeltaChannel(add_all)]


# %% [markdown] id="remaining-steps"
# ## Stop before the limit: `RemainingSteps`
#
# A loop that reaches the recursion limit (lesson 02) raises `GraphRecursionError`, and `invoke` returns
# nothing. A partial result is often better.
#
# Give a key the type `RemainingSteps`, and LangGraph fills it in for each step. You never write it,
# and it is not in the result. It goes down by 1 with each step, and a router sees the same number
# as the node before it. To end without an error, **the last node must see 1 or more**.
#
# So this router continues the loop only above 2: that leaves a step for `improve`, and one for
# `finish`.

# %% id="remaining-steps-shown"
from langgraph.managed import RemainingSteps


class Draft(TypedDict):
    version: int
    note: str
    remaining_steps: RemainingSteps


def improve(state: Draft) -> dict:
    print("improve sees", state["remaining_steps"])
    return {"version": state["version"] + 1}


def finish(state: Draft) -> dict:
    print("finish sees", state["remaining_steps"])
    return {"note": "stopped early"}


def improve_or_stop(state: Draft) -> str:
    return "improve" if state["remaining_steps"] > 2 else "finish"


draft_builder = lined_up(Draft, [improve]).add_node(finish)
draft_builder.add_conditional_edges("improve", improve_or_stop, ["improve", "finish"])
draft_builder.compile().invoke({"version": 0}, {"recursion_limit": 5})

# %% [markdown] exercise="fare_hunt" kind="build" title="A search that never crashes"
# Build `fare_hunt`, a compiled graph, from nothing. Its input is like
# `{"cities": ["Lima", "Rome"], "budget": 100}`, with at least one city. It calls `ask_airline` for
# the cities in order, **one city in each step**. The key `prices` lists the prices that it got, and
# is `[]` if it got none.
#
# A `ConnectionError` is retried, with at most 3 attempts for each city: use `QUICK_RETRY`. The run
# never fails, for any `recursion_limit` of 5 or more. It stops as soon as a row of this table is
# true, and sets the key `outcome`. If several rows are true, the first one counts.
#
# | `outcome` | When |
# |---|---|
# | `"failed"` | A city's call failed, and will not be retried. |
# | `"found"` | The latest price is at most `budget`. |
# | `"too expensive"` | All the cities have been asked. |
# | `"out of steps"` | The recursion limit is near. Don't stop too early: with a limit of `n`, ask at least `n - 4` cities. |

# %% starter
# Write the schema, the nodes and the router. Then build and compile the graph.

fare_hunt = None


# %% answer
class Hunt(TypedDict):
    cities: list[str]
    budget: int
    prices: Annotated[list[int], operator.add]
    outcome: str
    remaining_steps: RemainingSteps


def ask_next_city(state: Hunt) -> dict:
    price = ask_airline(state["cities"][len(state["prices"])])
    if price <= state["budget"]:
        return {"prices": [price], "outcome": "found"}
    if len(state["prices"]) + 1 == len(state["cities"]):
        return {"prices": [price], "outcome": "too expensive"}
    if state["remaining_steps"] <= 1:
        return {"prices": [price], "outcome": "out of steps"}
    return {"prices": [price]}


def hunt_failed(state: Hunt, error: NodeError) -> dict:
    return {"outcome": "failed"}


def hunt_or_end(state: Hunt) -> str:
    return END if "outcome" in state else "ask_next_city"


hunt_builder = StateGraph(Hunt)
hunt_builder.add_node(ask_next_city, retry_policy=QUICK_RETRY, error_handler=hunt_failed)
hunt_builder.add_edge(START, "ask_next_city")
hunt_builder.add_conditional_edges("ask_next_city", hunt_or_end, ["ask_next_city", END])
fare_hunt = hunt_builder.compile()

# %% check points=3
case('The search stops at the first price within `budget`, as `"found"`')
from unittest.mock import patch


def hunt(cities, budget, errors, limit=20):
    reset_airline(errors)
    with patch("time.sleep"):  # skips the waits between attempts
        return trace(fare_hunt, {"cities": cities, "budget": budget}, {"recursion_limit": limit})


expect(hunt(["Lima", "Oslo", "Rome"], 200, []), {"prices": [640, 120], "outcome": "found"})
expect_value("calls", calls, ["Lima", "Oslo"])

case("A price that equals `budget` is found, also in the last city")
expect(hunt(["Oslo", "Rome"], 90, []), {"prices": [120, 90], "outcome": "found"})

case('If no price is within `budget`, the outcome is `"too expensive"`')
run = hunt(["Rome", "Seoul", "Rome"], 89, [])
expect(run, {"prices": [90, 710, 90], "outcome": "too expensive"})
expect(hunt(["Lima"], 0, []), {"prices": [640], "outcome": "too expensive"})

case("A `ConnectionError` is retried")
expect(hunt(["Rome"], 100, [ConnectionError()] * 2), {"prices": [90], "outcome": "found"})

case('After 3 failed attempts, the outcome is `"failed"`')
expect(hunt(["Oslo", "Rome"], 100, [ConnectionError()] * 9), {"prices": [], "outcome": "failed"})
expect_value("calls", calls, ["Oslo"] * 3)

case('Any other error gives `"failed"` at once, and the earlier prices are kept')
expect(hunt(["Lima", "Atlantis", "Rome"], 100, []), {"prices": [640], "outcome": "failed"})
expect_value("calls", calls, ["Lima", "Atlantis"])

case('Near the recursion limit, the outcome is `"out of steps"`')
for limit, city in [(5, "Oslo"), (6, "Seoul"), (12, "Lima")]:
    run = hunt([city] * 30, 100, [], limit)
    expect(run, {"outcome": "out of steps"})
    expect(run, {"prices": [PRICES[city]] * len(calls)})
    assert len(calls) >= limit - 4, f"With a limit of {limit}, only {len(calls)} cities were asked."

case("In the last step that asks a city, the other outcomes come first")
earlier = ["Lima"] * (len(calls) - 1)
expect(hunt([*earlier, "Rome", "Lima"], 100, [], 12), {"outcome": "found"})
expect(hunt([*earlier, "Lima"], 100, [], 12), {"outcome": "too expensive"})
expect(hunt([*earlier, "Atlantis", "Lima"], 100, [], 12), {"outcome": "failed"})

# %% hidden
case('The search stops at the first price within `budget`, as `"found"`')
expect(hunt(["Seoul", "Lima", "Oslo"], 650, []), {"prices": [710, 640], "outcome": "found"})

case('If no price is within `budget`, the outcome is `"too expensive"`')
expect(hunt(["Oslo"], 50, [ConnectionError()]), {"prices": [120], "outcome": "too expensive"})

case('Near the recursion limit, the outcome is `"out of steps"`')
run = hunt(["Seoul"] * 40, 300, [], 16)
expect(run, {"outcome": "out of steps", "prices": [710] * len(calls)})
assert len(calls) >= 12, f"With a limit of 16, only {len(calls)} cities were asked."

# %% [markdown] hint
# Start with a loop that ends as `"found"` or `"too expensive"`. The length of `prices` says which
# city is next. Then add the step limit and the retries. Add the handler last, because it also hides
# errors that come from bugs in your node or its router.

# %% [markdown] hint
# After a handler that returns a dict, no edge is followed, so the loop ends. If a separate node writes
# `outcome`, it needs a step too, so the loop must stop one step earlier.


# %% wrong fails="error:GraphRecursionError"
def ask_next_city(state: Hunt) -> dict:
    price = ask_airline(state["cities"][len(state["prices"])])
    if price <= state["budget"]:
        return {"prices": [price], "outcome": "found"}
    if len(state["prices"]) + 1 == len(state["cities"]):
        return {"prices": [price], "outcome": "too expensive"}
    if state["remaining_steps"] == 0:
        return {"prices": [price], "outcome": "out of steps"}
    return {"prices": [price]}


# %% wrong fails="key:outcome"
def ask_next_city(state: Hunt) -> dict:
    price = ask_airline(state["cities"][len(state["prices"])])
    if state["remaining_steps"] <= 1:
        return {"prices": [price], "outcome": "out of steps"}
    if price <= state["budget"]:
        return {"prices": [price], "outcome": "found"}
    if len(state["prices"]) + 1 == len(state["cities"]):
        return {"prices": [price], "outcome": "too expensive"}
    return {"prices": [price]}


# %% wrong fails="key:outcome"
def ask_next_city(state: Hunt) -> dict:
    try:
        price = ask_airline(state["cities"][len(state["prices"])])
    except Exception:
        return {"outcome": "failed"}
    if price <= state["budget"]:
        return {"prices": [price], "outcome": "found"}
    if len(state["prices"]) + 1 == len(state["cities"]):
        return {"prices": [price], "outcome": "too expensive"}
    if state["remaining_steps"] <= 1:
        return {"prices": [price], "outcome": "out of steps"}
    return {"prices": [price]}


# %% right differs="Lets the router decide when to stop, and writes `outcome` in a last node. Each function has one job, but the last node uses one of the steps."
class Hunt(TypedDict):
    cities: list[str]
    budget: int
    prices: Annotated[list[int], operator.add]
    outcome: str
    remaining_steps: RemainingSteps


def ask_next_city(state: Hunt) -> dict:
    return {"prices": [ask_airline(state["cities"][len(state["prices"])])]}


def outcome_so_far(state: Hunt) -> str | None:
    if state["prices"][-1] <= state["budget"]:
        return "found"
    return "too expensive" if len(state["prices"]) == len(state["cities"]) else None


def hunt_or_report(state: Hunt) -> str:
    return "report" if outcome_so_far(state) or state["remaining_steps"] <= 2 else "ask_next_city"


def report(state: Hunt) -> dict:
    return {"outcome": outcome_so_far(state) or "out of steps"}


def hunt_failed(state: Hunt, error: NodeError) -> dict:
    return {"outcome": "failed"}


hunt_builder = StateGraph(Hunt).add_node(report)
hunt_builder.add_node(ask_next_city, retry_policy=QUICK_RETRY, error_handler=hunt_failed)
hunt_builder.add_edge(START, "ask_next_city")
hunt_builder.add_conditional_edges("ask_next_city", hunt_or_report, ["ask_next_city", "report"])
fare_hunt = hunt_builder.compile()

# %% [markdown] equivalent
# - `boundary state['remaining_steps'] <= 2`: it stops one step earlier, which the prompt allows.

# %% [markdown] id="recap"
# ## Recap
#
# - `timeout` ends an attempt of an async node, `RetryPolicy` tries again, and `error_handler` runs
#   last. The policy and the handler never see an error that the node catches. A handler needs `goto` to go on.
# - Resume a failed run with `None`. **Pending writes** keep the work of the nodes that finished.
#   `durability` says when checkpoints are stored.
# - A node can run more than once. Make a side effect safe with an **idempotency key** that stays the
#   same for each attempt.
# - Answer several pauses with a dict from ids to answers. After a pause in a subgraph, the wrapper
#   node starts again too.
# - A checkpoint gives back a copy, which may have another type. Keep plain data in the state.
# - `DeltaChannel` stores writes instead of whole values, `UntrackedValue` is not stored, and
#   `EphemeralValue` lasts for one step.
# - `RemainingSteps` lets a loop end before the recursion limit.
#
# Most of these bugs appear only when something fails, so you need tests that cause the failure. That is next:
# [17 · Testing graphs](17_testing_graphs.ipynb).
