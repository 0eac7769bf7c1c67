# %% [markdown] id="intro" minutes=40 teaches="State is a dict, a node a function, an edge an arrow"
# # 01 · State and nodes
#
# A post office handles a parcel in steps: it calculates the postage, then prints the label. With
# plain function calls, that is easy at first. Then the label also needs the weight, and a new step
# must go in between. Soon you are passing six arguments through functions that don't use them.
#
# LangGraph puts every value in one dict, and lets each step read what it needs. By the end of this
# lesson you can:
#
# - declare that dict's keys with `TypedDict`;
# - write nodes, and connect them with edges;
# - compile a graph and run it, and read one that is written in the older style.

# %% [markdown] id="state"
# ## State is a dict
#
# LangGraph must know which keys the state can have. You list them in a **schema**, written with the
# words `class` and `TypedDict`. You don't need to know classes for this. Each line has *a key, and
# the type of its value*, with a colon between them. There are no quotes, no commas and no `=`.

# %% id="parcel-schema"
from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class Parcel(TypedDict):  # a dict with these keys:
    city: str  # text
    kilos: int  # a whole number
    postage: int
    label: str


parcel = Parcel(city="Busan", kilos=2)
print(parcel, type(parcel))

print(Parcel(kilos="heavy"))

# %% [markdown] id="nodes"
# A `Parcel` is an ordinary dict. It may lack keys that are set later. The types are notes for
# readers and editors. Python doesn't check them, so `"heavy"` caused no error. Other types are
# `float` for a number with a fraction, `bool` for `True` or `False`, and `list[str]` for a list of
# strings.
#
# ## A node is a function
#
# A **node** takes the state, and returns a dict of the keys that it sets. That dict is its
# **update**. In the first line, `state: Parcel` and `-> dict` are *annotations*. They say what the
# function takes and what it returns. They are optional. If you do write a schema there, use your
# graph's own schema. Lesson 06 shows why.
#
# A node is a plain function, so you can call it yourself.


# %% id="parcel-nodes"
def charge(state: Parcel) -> dict:
    return {"postage": 3 + 2 * state["kilos"]}


def print_label(state: Parcel) -> dict:
    return {"label": f"To {state['city']}, paid {state['postage']}"}


charge({"city": "Busan", "kilos": 2})

# %% [markdown] id="graph"
# ## An edge is an arrow
#
# An **edge** says which node runs next. Two markers stand for the ends of the graph: a run begins
# at `START`, and finishes at `END`. Write these two without quotes, and a node's name with quotes.
# To build a graph, you always do the same four things.

# %% id="post-office"
builder = StateGraph(Parcel)  # 1. Name the schema.

builder.add_node("charge", charge)  # 2. Add each function under a name.
builder.add_node("print_label", print_label)

builder.add_edge(START, "charge")  # 3. Add the edges, from name to name.
builder.add_edge("charge", "print_label")
builder.add_edge("print_label", END)

post_office = builder.compile()  # 4. Compile it into a graph that runs.

post_office.invoke({"city": "Busan", "kilos": 2})

# %% [markdown] id="graph-figure" figure="first_graph"
# Edges lead from `START` to the node `charge`, then to the node `print_label`, then to `END`. The
# state starts with the `city` `"Busan"` and 2 `kilos`. `charge` adds a `postage` of 7, and
# `print_label` adds the `label` `"To Busan, paid 7"`.

# %% [markdown] id="invoke"
# `invoke` takes the first state, and returns the final state. Your code never calls the nodes. The
# graph calls them, and stores what they return. Go through the steps below, and see how the dict
# gets its keys.

# %% id="post-office-timeline"
timeline(trace(post_office, {"city": "Busan", "kilos": 2}))

# %% [markdown] exercise="count_words" kind="build" title="Your first node"
# The price of a telegram depends on its number of words. Finish the node `count_words`, so that it
# sets `words` to the number of words in `text`. Words are separated by one or more spaces, and an
# empty text has none. Don't change `text`.


# %% starter
class Telegram(TypedDict):
    text: str
    words: int


def count_words(state: Telegram) -> dict:
    raise NotImplementedError


builder = StateGraph(Telegram)
builder.add_node("count_words", count_words)
builder.add_edge(START, "count_words")
builder.add_edge("count_words", END)
telegram_graph = builder.compile()


# %% answer
def count_words(state: Telegram) -> dict:
    return {"words": len(state["text"].split())}


# %% check points=1
case("`words` is the number of words in `text`")
expect(trace(telegram_graph, {"text": "arriving on Monday"}), {"words": 3})
expect(trace(telegram_graph, {"text": "we're very very late"}), {"words": 4})

case("Extra spaces add no words")
run = trace(telegram_graph, {"text": " all  is   well "})
expect(run, {"words": 3})

case("`text` stays as it is")
expect(run, {"text": " all  is   well "})

case("A text that is empty, or only spaces, has 0 words")
expect(trace(telegram_graph, {"text": ""}), {"words": 0})
expect(trace(telegram_graph, {"text": "  "}), {"words": 0})

# %% hidden
case("`words` is the number of words in `text`")
expect(trace(telegram_graph, {"text": "send the keys and the map"}), {"words": 6})

case("Extra spaces add no words")
run = trace(telegram_graph, {"text": "come   home "})
expect(run, {"words": 2})

case("`text` stays as it is")
expect(run, {"text": "come   home "})

# %% [markdown] hint
# The text is `state["text"]`. Return the count inside a dict, under the right key.

# %% [markdown] hint
# `"a  b".split()`, with nothing in the parentheses, gives `["a", "b"]`. How long is that list?


# %% wrong fails="wrong-shape"
def count_words(state: Telegram) -> dict:
    return len(state["text"].split())


# %% wrong fails="key:words"
def count_words(state: Telegram) -> dict:
    return {"words": state["text"].count(" ") + 1}


# %% wrong fails="key:words"
def count_words(state: Telegram) -> dict:
    print({"words": len(state["text"].split())})


# %% wrong fails="key:words"
def count_words(state: Telegram) -> dict:
    return {"words": len(set(state["text"].split()))}


# %% wrong fails="key:text"
def count_words(state: Telegram) -> dict:
    words = state["text"].split()
    return {"text": words, "words": len(words)}


# %% wrong fails="key:words"
def count_words(state: Telegram) -> dict:
    import re

    return {"words": len(re.split(" +", state["text"].strip())) if state["text"] else 0}


# %% right differs="Splits at each space, then drops the empty pieces. Plain `split()` does that for you, and also splits at tabs and line breaks."
def count_words(state: Telegram) -> dict:
    words = [word for word in state["text"].split(" ") if word]
    return {"words": len(words)}


# %% [markdown] id="schema-matters"
# ## The schema says what is kept
#
# The *types* in a schema are only notes, but LangGraph does use its *keys*. The state can have
# those keys and no others. This input has a `sender`, which is not in `Parcel`. It is dropped, with
# no warning:

# %% id="sender"
post_office.invoke({"city": "Busan", "kilos": 2, "sender": "Room 12"})

# %% [markdown] exercise="declare_keys" kind="build" title="Write the schema"
# These two nodes are finished, but their schema has only one key. Add **all the other keys that
# they read or write**, each with a suitable type. Don't change the nodes.


# %% starter
class Booking(TypedDict):
    nights: int
    # Add the other keys here.


def quote(state: Booking) -> dict:
    return {"cost": state["nights"] * state["rate"]}


def confirm(state: Booking) -> dict:
    message = f"Booked for {state['guest']}"
    if state["cost"] > 500:
        return {"message": message, "deposit": 100}
    return {"message": message}


builder = StateGraph(Booking)
builder.add_node("quote", quote)
builder.add_node("confirm", confirm)
builder.add_edge(START, "quote")
builder.add_edge("quote", "confirm")
builder.add_edge("confirm", END)
booking_graph = builder.compile()


# %% answer
class Booking(TypedDict):
    nights: int
    rate: int
    guest: str
    cost: int
    message: str
    deposit: int


# %% check points=1
case("A booking gets its cost and its message")
run = trace(booking_graph, {"guest": "the choir", "nights": 2, "rate": 80})
expect(run, {"cost": 160, "message": "Booked for the choir"})

case("A booking has a deposit if it costs more than 500, and only then")
run = trace(booking_graph, {"guest": "the band", "nights": 3, "rate": 167})
expect(run, {"deposit": 100})
run = trace(booking_graph, {"guest": "the band", "nights": 5, "rate": 100})
expect(run, {"deposit": ABSENT})  # ABSENT means "no such key"

case("Each key has a type that fits its value")
types = booking_graph.builder.state_schema.__annotations__  # each key, with its type
fit_no_key = [bool, dict, list, list[str], list[int]]
wrong_types = {}
for key in ["nights", "rate", "cost", "deposit"]:
    if types[key] in [str] + fit_no_key:
        wrong_types[key] = types[key].__name__
for key in ["guest", "message"]:
    if types[key] in [int, float] + fit_no_key:
        wrong_types[key] = types[key].__name__
expect_value("wrong_types", wrong_types, {})

# %% hidden
case("A booking gets its cost and its message")
run = trace(booking_graph, {"guest": "the team", "nights": 7, "rate": 90})
expect(run, {"cost": 630, "message": "Booked for the team"})

case("A booking has a deposit if it costs more than 500, and only then")
expect(run, {"deposit": 100})

# %% [markdown] hint
# Read the nodes line by line. Each `state["..."]` reads a key, and each key in a returned dict
# writes one.

# %% [markdown] hint
# There are six keys in total. One of them is written only for an expensive booking.


# %% wrong fails="key:deposit unknown-key"
class Booking(TypedDict):
    nights: int
    rate: int
    guest: str
    cost: int
    message: str


# %% wrong fails="error:KeyError unknown-key"
class Booking(TypedDict):
    nights: int
    rate = int
    guest = str
    cost = int
    message = str
    deposit = int


# %% wrong fails="error:KeyError unset-key"
class Booking(TypedDict):
    nights: int
    cost: int
    message: str
    deposit: int


# %% wrong fails="value"
class Booking(TypedDict):
    nights: int
    rate: int
    guest: str
    cost: int
    message: str
    deposit: bool


# %% wrong fails="value"
class Booking(TypedDict):
    nights: int
    rate: int
    guest: str
    cost: int
    message: dict
    deposit: int


# %% right differs="Uses `float` for money, and lists the keys in another order. The run is the same: a `TypedDict` checks no types, and the order doesn't matter."
class Booking(TypedDict):
    guest: str
    nights: int
    rate: float
    cost: float
    deposit: float
    message: str


# %% [markdown] id="order"
# ## Which node runs first?
#
# Each of these three nodes calculates a new `amount` from the old one, so their order matters. The
# next two exercises use them.


# %% id="bill-nodes"
class Bill(TypedDict):
    amount: int


def use_voucher(state: Bill) -> dict:
    return {"amount": max(0, state["amount"] - 10)}


def halve(state: Bill) -> dict:
    return {"amount": state["amount"] // 2}


def add_delivery(state: Bill) -> dict:
    return {"amount": state["amount"] + 4}


builder = StateGraph(Bill)
builder.add_node("halve", halve)
builder.add_node("add_delivery", add_delivery)
builder.add_node("use_voucher", use_voucher)
builder.add_edge("halve", END)
builder.add_edge("add_delivery", "halve")
builder.add_edge(START, "add_delivery")
puzzle_graph = builder.compile()

# %% [markdown] exercise="guess_amount" kind="predict" title="Follow the edges"
# What is the state after `puzzle_graph` runs on `{"amount": 20}`?

# %% starter
guess_amount = {"amount": ...}

# %% answer
guess_amount = {"amount": 12}

# %% check
predicted(trace(puzzle_graph, {"amount": 20}), guess_amount)

# %% [markdown] why
# The edges decide the order of the nodes. The order of the lines doesn't matter. From `START` the
# edges lead to `add_delivery` (24), and then to `halve` (12). No edge leads to `use_voucher`, so it
# never runs. LangGraph doesn't warn you about that.

# %% [markdown] exercise="wire_sale" kind="build" title="Add the edges"
# In a sale, a bill is calculated by these rules:
#
# - The goods are half price. The voucher is subtracted from that sale price.
# - Delivery is always paid in full: it is not halved, and the voucher can't pay for it.
#
# Add the edges that make `sale_graph` follow the rules, and compile it.

# %% starter
builder = StateGraph(Bill)
builder.add_node("add_delivery", add_delivery)
builder.add_node("halve", halve)
builder.add_node("use_voucher", use_voucher)

# Add the edges here.

sale_graph = None  # Compile the builder instead.

# %% answer
builder = StateGraph(Bill)
builder.add_node("add_delivery", add_delivery)
builder.add_node("halve", halve)
builder.add_node("use_voucher", use_voucher)

builder.add_edge(START, "halve")
builder.add_edge("halve", "use_voucher")
builder.add_edge("use_voucher", "add_delivery")
builder.add_edge("add_delivery", END)

sale_graph = builder.compile()

# %% check points=2
case("The graph runs without an error")
run = trace(sale_graph, {"amount": 60})
expect(run)

case("Delivery is always paid in full")
expect(trace(sale_graph, {"amount": 0}), {"amount": 4})

case("The goods are half price, and the voucher is subtracted from that price")
expect(run, {"amount": 24})
expect(trace(sale_graph, {"amount": 8}), {"amount": 4})

# %% hidden
case("The goods are half price, and the voucher is subtracted from that price")
expect(trace(sale_graph, {"amount": 100}), {"amount": 44})
expect(trace(sale_graph, {"amount": 14}), {"amount": 4})

# %% [markdown] hint
# First write the order of the three nodes on paper. Three nodes in a row need four edges, including
# the one from `START` and the one to `END`.

# %% [markdown] hint
# Try your order on a bill of 8. The voucher pays for all the goods, and the customer should still
# pay 4 for delivery. So which node must be last?

# %% wrong fails="key:amount"
builder = StateGraph(Bill)
builder.add_sequence([halve, add_delivery, use_voucher])
builder.add_edge(START, "halve")
sale_graph = builder.compile()

# %% wrong fails="key:amount"
builder = StateGraph(Bill)
builder.add_sequence([use_voucher, halve, add_delivery])
builder.add_edge(START, "use_voucher")
sale_graph = builder.compile()

# %% right differs="Uses two shortcuts from later in this lesson: `add_sequence` adds the nodes and the edges between them, and `set_entry_point` adds the edge from `START`."
builder = StateGraph(Bill)
builder.add_sequence([halve, use_voucher, add_delivery])
builder.set_entry_point("halve")
sale_graph = builder.compile()

# %% [markdown] id="compile"
# ## The builder and the graph
#
# The **builder** only describes a graph, and has no `invoke`. `compile()` checks that description,
# and returns the graph that runs. So call it last. An edge that you add afterwards is not in that
# graph.
#
# It raises an error if no edge leaves `START`, or if an edge names a node that doesn't exist.
# (`try` and `except` catch the error here, so that the cell prints it and doesn't stop. Lesson 06
# explains them.)

# %% id="compile-refuses"
builder = StateGraph(Parcel)
builder.add_node("charge", charge)
builder.add_edge(START, "chrage")

try:
    builder.compile()
except ValueError as error:
    print(error)

# %% [markdown] id="compile-allows"
# `compile()` checks little else. It allows a node that no edge leads to. It also allows a node that
# no edge leaves: the path simply ends there.
#
# You compile once, and invoke as often as you like. Each run starts from its own input, and keeps
# nothing from the run before. (Lesson 10 shows how to keep the state between runs.)

# %% id="two-runs"
print(post_office.invoke({"city": "Busan", "kilos": 2}))
print(post_office.invoke({"city": "Jeju", "kilos": 10}))

# %% [markdown] exercise="missing_step" kind="repair" title="The step that never runs"
# `signup_graph` should tidy an email address, then hide every `admin` in it, and then write the
# greeting. It compiles and runs, but there is no greeting. The nodes are right. Fix the edges, so
# that each node runs once. In the check, `visited` lists the nodes that should run, in order.


# %% starter fails="key:greeting"
class Signup(TypedDict):
    email: str
    greeting: str


def tidy(state: Signup) -> dict:
    return {"email": state["email"].strip().lower()}


def hide_admin(state: Signup) -> dict:
    return {"email": state["email"].replace("admin", "*****")}


def greet(state: Signup) -> dict:
    return {"greeting": f"Welcome, {state['email']}"}


builder = StateGraph(Signup)
builder.add_node("tidy", tidy)
builder.add_node("hide_admin", hide_admin)
builder.add_node("greet", greet)
builder.add_edge(START, "tidy")
builder.add_edge("hide_admin", "greet")
builder.add_edge("greet", END)
signup_graph = builder.compile()


# %% answer
class Signup(TypedDict):
    email: str
    greeting: str


def tidy(state: Signup) -> dict:
    return {"email": state["email"].strip().lower()}


def hide_admin(state: Signup) -> dict:
    return {"email": state["email"].replace("admin", "*****")}


def greet(state: Signup) -> dict:
    return {"greeting": f"Welcome, {state['email']}"}


builder = StateGraph(Signup)
builder.add_node("tidy", tidy)
builder.add_node("hide_admin", hide_admin)
builder.add_node("greet", greet)
builder.add_edge(START, "tidy")
builder.add_edge("tidy", "hide_admin")
builder.add_edge("hide_admin", "greet")
builder.add_edge("greet", END)
signup_graph = builder.compile()

# %% check points=1
case("The run ends with a greeting")
run = trace(signup_graph, {"email": " Reader@Example.org "})
expect(run, {"greeting": str})  # any text

case("The address is tidied")
expect(run, {"email": "reader@example.org"})

case("`admin` is hidden, even if the input has it in capitals")
run = trace(signup_graph, {"email": "ADMIN@example.org"})
expect(run, {"email": "*****@example.org"})

case("The greeting shows the final address")
expect(run, {"greeting": "Welcome, *****@example.org"})

case("Each node runs once, in the order that the exercise gives")
expect(run, visited=["tidy", "hide_admin", "greet"])

# %% hidden
case("`admin` is hidden, even if the input has it in capitals")
run = trace(signup_graph, {"email": "Admin@admin.example.org"})
expect(run, {"email": "*****@*****.example.org"})

case("The greeting shows the final address")
expect(run, {"greeting": "Welcome, *****@*****.example.org"})

# %% [markdown] hint
# Add a cell with `timeline(trace(signup_graph, {"email": "a@example.org"}))`, and look at the
# drawing. Where does the path from `START` stop?

# %% [markdown] hint
# One edge is missing. All three nodes should be on the path, in the order that the exercise gives.


# %% wrong fails="key:email"
class Signup(TypedDict):
    email: str
    greeting: str


builder = StateGraph(Signup)
builder.add_node("tidy", lambda state: {"email": state["email"].strip().lower()})
builder.add_node("hide_admin", lambda state: {"email": state["email"].replace("admin", "*****")})
builder.add_node("greet", lambda state: {"greeting": f"Welcome, {state['email']}"})
builder.add_edge(START, "tidy")
builder.add_edge("tidy", "greet")
builder.add_edge("hide_admin", "greet")
signup_graph = builder.compile()


# %% wrong fails="parallel-write"
class Signup(TypedDict):
    email: str
    greeting: str


builder = StateGraph(Signup)
builder.add_node("tidy", lambda state: {"email": state["email"].strip().lower()})
builder.add_node("hide_admin", lambda state: {"email": state["email"].replace("admin", "*****")})
builder.add_node("greet", lambda state: {"greeting": f"Welcome, {state['email']}"})
builder.add_edge(START, "tidy")
builder.add_edge(START, "hide_admin")
builder.add_edge("hide_admin", "greet")
signup_graph = builder.compile()


# %% wrong fails="visited"
class Signup(TypedDict):
    email: str
    greeting: str


builder = StateGraph(Signup)
builder.add_node("tidy", lambda state: {"email": state["email"].strip().lower()})
builder.add_node("hide_admin", lambda state: {"email": state["email"].replace("admin", "*****")})
builder.add_node("greet", lambda state: {"greeting": f"Welcome, {state['email']}"})
builder.add_edge(START, "tidy")
builder.add_edge("tidy", "hide_admin")
builder.add_edge("tidy", "greet")
builder.add_edge("hide_admin", "greet")
signup_graph = builder.compile()

# %% [markdown] id="spellings"
# ## Other ways to write it
#
# You will see the same graph written in other ways. Older code sets the start and the end
# differently. The last two rows are shortcuts, which this course uses from the next lesson on.
#
# | You may see | It means |
# |---|---|
# | `set_entry_point("a")` | `add_edge(START, "a")` |
# | `set_finish_point("b")`, or `add_edge("b", "__end__")` | `add_edge("b", END)` |
# | `add_node(charge)` | `add_node("charge", charge)`: the node gets the function's name |
# | `add_sequence([a, b, c])` | add those nodes, with an edge from each to the next |

# %% id="spellings-shown"
print("START and END are just strings:", START, END)

builder = StateGraph(Parcel)
builder.add_sequence([charge, print_label])
builder.set_entry_point("charge")
builder.add_edge("print_label", "__end__")

builder.compile().invoke({"city": "Busan", "kilos": 2})

# %% [markdown] exercise="insert_step" kind="build" title="Add a step to an old graph"
# Here is the post office, written in the older style. Add a node named `"surcharge"`. A parcel of
# **more than 20 kilos** pays 15 more in `postage`. Any other parcel pays the same as before. The
# label must show the final postage.
#
# A node that has nothing to change can return `{}`. Remove any edge that you no longer want: if two
# edges leave a node, **both** are followed. No node should run twice.

# %% starter
workflow = StateGraph(Parcel)
workflow.add_node("charge", charge)
workflow.add_node("print_label", print_label)
workflow.set_entry_point("charge")
workflow.add_edge("charge", "print_label")
workflow.add_edge("print_label", "__end__")
heavy_graph = workflow.compile()


# %% answer
def surcharge(state: Parcel) -> dict:
    if state["kilos"] > 20:
        return {"postage": state["postage"] + 15}
    return {}


workflow = StateGraph(Parcel)
workflow.add_node("charge", charge)
workflow.add_node("surcharge", surcharge)
workflow.add_node("print_label", print_label)
workflow.set_entry_point("charge")
workflow.add_edge("charge", "surcharge")
workflow.add_edge("surcharge", "print_label")
workflow.add_edge("print_label", "__end__")
heavy_graph = workflow.compile()

# %% check points=2
case("The graph runs without an error")
run = trace(heavy_graph, {"city": "Daegu", "kilos": 30})
expect(run)

case("A parcel of more than 20 kilos pays 15 more")
expect(run, {"postage": 78})
expect(trace(heavy_graph, {"city": "Daegu", "kilos": 21}), {"postage": 60})

case("The label shows the final postage")
expect(run, {"label": "To Daegu, paid 78"})

case("`surcharge` and the two old nodes each run once, in order")
expect(run, visited=["charge", "surcharge", "print_label"])

case("A parcel of 20 kilos or less pays the normal postage, and gets its label")
run = trace(heavy_graph, {"city": "Jeju", "kilos": 2})
expect(run, {"postage": 7, "label": "To Jeju, paid 7"})
expect(trace(heavy_graph, {"city": "Jeju", "kilos": 20}), {"postage": 43})

# %% hidden
case("A parcel of more than 20 kilos pays 15 more")
run = trace(heavy_graph, {"city": "Ulsan", "kilos": 45})
expect(run, {"postage": 108})

case("The label shows the final postage")
expect(run, {"label": "To Ulsan, paid 108"})

case("A parcel of 20 kilos or less pays the normal postage, and gets its label")
run = trace(heavy_graph, {"city": "Suwon", "kilos": 19})
expect(run, {"postage": 41, "label": "To Suwon, paid 41"})

# %% [markdown] hint
# The new node needs the postage that `charge` wrote. `print_label` needs the postage that the new
# node wrote. That tells you where the new node goes.

# %% [markdown] hint
# Write the function above the builder, and add it with `add_node`. Then replace the edge from
# `"charge"` to `"print_label"` with two edges that lead through the new node.


# %% wrong fails="key:postage"
def surcharge(state: Parcel) -> dict:
    return {"postage": state["postage"] + 15}


# %% wrong fails="visited repeated-join"
def surcharge(state: Parcel) -> dict:
    return {"postage": state["postage"] + 15} if state["kilos"] > 20 else {}


workflow = StateGraph(Parcel)
workflow.add_sequence([charge, surcharge, print_label])
workflow.set_entry_point("charge")
workflow.add_edge("charge", "print_label")
heavy_graph = workflow.compile()


# %% right differs="Connects the nodes with `add_sequence`, where a pair of a name and a function names the new node. That node always writes `postage`, and adds 0 for a light parcel."
def add_extra(state):
    extra = 15 if state["kilos"] > 20 else 0
    return {"postage": state["postage"] + extra}


builder = StateGraph(Parcel)
builder.add_sequence([charge, ("surcharge", add_extra), print_label])
builder.add_edge(START, "charge")
heavy_graph = builder.compile()

# %% [markdown] exercise="report_card" kind="build" title="Build a whole graph"
# Build `report_graph`: its schema, three nodes and their edges. Its input has `subject`, a string,
# and `scores`, a list of one or more numbers. The nodes run in this order:
#
# | Node | It sets | To |
# |---|---|---|
# | `"average"` | `mean` | the mean of `scores`, not rounded |
# | `"judge"` | `passed` | `True` if `mean` is 60 or more, else `False` |
# | `"announce"` | `report` | `"Physics: pass"` or `"Physics: fail"`, with the input's `subject` |

# %% starter
# Write the schema and the nodes, then build the graph.

report_graph = None


# %% answer
class Exam(TypedDict):
    subject: str
    scores: list[int]
    mean: float
    passed: bool
    report: str


def average(state: Exam) -> dict:
    return {"mean": sum(state["scores"]) / len(state["scores"])}


def judge(state: Exam) -> dict:
    return {"passed": state["mean"] >= 60}


def announce(state: Exam) -> dict:
    verdict = "pass" if state["passed"] else "fail"
    return {"report": f"{state['subject']}: {verdict}"}


builder = StateGraph(Exam)
builder.add_sequence([average, judge, announce])
builder.add_edge(START, "average")
builder.add_edge("announce", END)
report_graph = builder.compile()

# %% check points=3
case("The graph runs without an error")
good = trace(report_graph, {"subject": "Physics", "scores": [70, 80, 96]})
poor = trace(report_graph, {"subject": "Music", "scores": [0, 50, 50, 80]})
expect(good)
expect(poor)

case("`average`, `judge` and `announce` run in that order")
expect(good, visited=["average", "judge", "announce"])

case("`mean` is the mean of `scores`")
expect(good, {"mean": 82})
expect(poor, {"mean": 45})

case("`mean` is not rounded")
close = trace(report_graph, {"subject": "Latin", "scores": [100, 40, 39]})
expect(close, {"mean": 179 / 3})

case("`passed` is `True` for a mean of 60 or more, else `False`")
expect(good, {"passed": True})
expect(poor, {"passed": False})
expect(close, {"passed": False})
sixty = trace(report_graph, {"subject": "PE", "scores": [60]})
expect(sixty, {"passed": True})

case("`report` gives the subject, then pass or fail")
expect(good, {"report": "Physics: pass"})
expect(close, {"report": "Latin: fail"})
expect(sixty, {"report": "PE: pass"})

# %% hidden
case("`mean` is not rounded")
close = trace(report_graph, {"subject": "History", "scores": [59, 60]})
expect(close, {"mean": 59.5})

case("`passed` is `True` for a mean of 60 or more, else `False`")
enough = trace(report_graph, {"subject": "Drama", "scores": [50, 70]})
expect(enough, {"passed": True})
expect(close, {"passed": False})

case("`report` gives the subject, then pass or fail")
expect(enough, {"report": "Drama: pass"})
expect(close, {"report": "History: fail"})

# %% [markdown] hint
# Start with the schema. It has five keys: two from the input, and one that each node sets.

# %% [markdown] hint
# Each node reads what the one before it wrote: `judge` reads `state["mean"]`. To test one node
# alone, call it with a small dict.

# %% [markdown] hint
# Then do the four things: call `StateGraph` with your schema, add the nodes, add the edges from
# `START` to `END`, and call `compile()`. Name its result `report_graph`.


# %% wrong fails="key:mean"
def average(state: Exam) -> dict:
    return {"mean": sum(state["scores"]) // len(state["scores"])}


# %% wrong fails="key:mean"
def average(state: Exam) -> dict:
    return {"mean": round(sum(state["scores"]) / len(state["scores"]), 2)}


# %% wrong fails="error:KeyError"
def average(state: Parcel) -> dict:
    return {"mean": sum(state["scores"]) / len(state["scores"])}


# %% wrong fails="key:passed"
def judge(state: Exam) -> dict:
    return {"passed": state["mean"] > 60}


# %% wrong fails="key:report unknown-key"
class Exam(TypedDict):
    subject: str
    scores: list[int]
    mean: float
    passed: bool


# %% wrong fails="key:passed"
def judge(state: Exam) -> dict:
    return {"passed": round(state["mean"]) >= 60}


# %% wrong fails="key:mean"
def average(state: Exam) -> dict:
    scores = [score for score in state["scores"] if score]
    return {"mean": sum(scores) / max(1, len(scores))}


# %% wrong fails="key:report"
def announce(state: Exam) -> dict:
    verdict = "pass" if state["passed"] else "fail"
    return {"report": f"{state['subject'].capitalize()}: {verdict}"}


# %% right differs="`announce` has one `return` for each outcome, and joins the text with `+` instead of an f-string. The report is the same."
def announce(state: Exam) -> dict:
    if state["passed"]:
        return {"report": state["subject"] + ": pass"}
    return {"report": state["subject"] + ": fail"}


# %% [markdown] id="recap"
# ## Recap
#
# - **State** is a dict. A `TypedDict` lists its keys. LangGraph keeps only those keys, and doesn't
#   check their types.
# - A **node** is a function that takes the state and returns an update.
# - An **edge** says what runs next. The run follows the edges from `START`, not the order of your
#   lines.
# - `compile()` makes the graph, and `invoke` takes a state and returns a state.
#
# Your nodes returned one key each, but the other keys were still there. Next: [02 · Partial
# updates](02_partial_updates.ipynb) explains why, and what can go wrong.
