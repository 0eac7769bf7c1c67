# %% [markdown] id="intro" minutes=85 teaches="TypedDict, dataclass and Pydantic; what is checked, and when; input, output and private schemas"
# # 06 · State schemas
#
# A theatre's web form sends the number of seats as text. The schema says `seats: int`. But the
# graph raises no error, and the customer is asked to pay 222222222222 pounds.
#
# A schema declares types, but does anything check them? By the end of this lesson you can:
#
# - write a schema as a `TypedDict`, a dataclass or a Pydantic model, and say **what each checks,
#   and when**;
# - refuse bad data before any node runs;
# - choose which keys a caller may set, and which keys they get back.

# %% [markdown] id="typeddict"
# ## A `TypedDict` checks nothing
#
# Its types are notes for you and your editor. At run time the state is a plain dict, and LangGraph
# uses the keys' names and reducers. In Python, a string times 12 is that string repeated twelve
# times.
#
# (`in_a_row` now has `**options`, which collects any named arguments and passes them on.)

# %% id="typeddict-shown"
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph


def in_a_row(schema, nodes, **options):
    """A compiled graph that runs these nodes in order. Named options are passed to StateGraph."""
    builder = StateGraph(schema, **options)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


class DictSale(TypedDict):
    seats: int
    total: int


def charge(state: DictSale) -> dict:
    return {"total": state["seats"] * 12}


timeline(trace(in_a_row(DictSale, [charge]), {"seats": "2"}), step=1)

# %% [markdown] id="wrong-type"
# That run gave a wrong result and no error. A wrong type can also cause an error later, in a node
# that has no bug. Here `min` can't compare the text `"2"` with a number.
#
# The timeline shows the finding `wrong-type`, which says where the value was written. Fix it there:
# convert the value, for example with `int("2")`, before it goes into the state.


# %% id="wrong-type-shown"
def limit_seats(state: DictSale) -> dict:
    return {"seats": min(state["seats"], 8)}


timeline(trace(in_a_row(DictSale, [limit_seats, charge]), {"seats": "2"}))

# %% [markdown] id="dataclass"
# ## A dataclass adds defaults
#
# Put the line `@dataclass` above a class, and Python makes it a kind of object with those *fields*.
# (A line with `@` is a *decorator*. You will write one in the next lesson.) As a schema, it changes
# two things:
#
# - A node reads **with a dot**: `state.seats`. Square brackets and `.get` no longer work.
# - A field can have a **default**, after its type: `price: int = 12`. For a list, write
#   `field(default_factory=list)`, which makes a new list each time. Fields with no default come
#   first, and must have a value before the first node runs.
#
# You can **still use dicts** for the input and for each update, and the result is still a dict.
# Reducers work as before.

# %% id="dataclass-shown"
from dataclasses import dataclass, field, is_dataclass


@dataclass
class DataSale:
    seats: int
    price: int = 12
    total: int = 0
    log: Annotated[list[str], operator.add] = field(default_factory=list)


def charge_by_dot(state) -> dict:
    print("the node is given", repr(state))
    return {"total": state.seats * state.price, "log": ["charged"]}


data_sale = in_a_row(DataSale, [charge_by_dot])
print(data_sale.invoke({"seats": 2}))
print(data_sale.invoke({"seats": "2"}))

# %% [markdown] id="dataclass-notes"
# A dataclass checks no types either. Also, `price` is not in the results. A default is filled in
# for the node, but it is **not stored in the state**.
#
# You can change the kind of schema later. But then you must also change all the code that reads the
# state.

# %% [markdown] exercise="half_converted" kind="repair" title="Finish the change to a dataclass"
# Someone changed `Oven` to a dataclass, but changed nothing else. `oven_graph` should raise
# `degrees` by 60 on each pass, until it has reached `target`. The caller may leave out either key:
# by default, the oven starts at 20, and the target is 180.
#
# Keep the dataclass, and fix the rest.


# %% starter fails="error:AttributeError"
@dataclass
class Oven:
    degrees: int
    target: int


def warm(state: Oven) -> dict:
    return {"degrees": state.get("degrees", 20) + 60}


def until_hot(state: Oven) -> str:
    return END if state["degrees"] >= state.get("target", 180) else "warm"


builder = StateGraph(Oven)
builder.add_node(warm)
builder.add_edge(START, "warm")
builder.add_conditional_edges("warm", until_hot, ["warm", END])
oven_graph = builder.compile()


# %% answer
@dataclass
class Oven:
    degrees: int = 20
    target: int = 180


def warm(state: Oven) -> dict:
    return {"degrees": state.degrees + 60}


def until_hot(state: Oven) -> str:
    return END if state.degrees >= state.target else "warm"


# %% check points=1
case("`degrees` rises by 60 on each pass, until it has reached `target`")
expect(trace(oven_graph, {"degrees": 100, "target": 250}), {"degrees": 280})

case("The schema is still a dataclass")
schema = oven_graph.builder.state_schema
expect_value("is_dataclass(schema)", is_dataclass(schema), True)

case("The oven stops when it is exactly at `target`, and not just below it")
expect(trace(oven_graph, {"degrees": 30, "target": 90}), {"degrees": 90})
expect(trace(oven_graph, {"degrees": 30, "target": 91}), {"degrees": 150})

case("With no `degrees`, the oven starts at 20")
expect(trace(oven_graph, {"target": 100}), {"degrees": 140})

case("With no `target`, the target is 180")
expect(trace(oven_graph, {"degrees": 120}), {"degrees": 180})
expect(trace(oven_graph, {"degrees": 119}), {"degrees": 239})
expect(trace(oven_graph, {}), {"degrees": 200})

case("A 0 in the input is used like any other number")
expect(trace(oven_graph, {"degrees": 0, "target": 50}), {"degrees": 60})
expect(trace(oven_graph, {"degrees": -10, "target": 0}), {"degrees": 50})

# %% hidden
case("`degrees` rises by 60 on each pass, until it has reached `target`")
expect(trace(oven_graph, {"degrees": 45, "target": 200}), {"degrees": 225})

case("With no `degrees`, the oven starts at 20")
expect(trace(oven_graph, {"target": 230}), {"degrees": 260})

case("With no `target`, the target is 180")
expect(trace(oven_graph, {"degrees": 70}), {"degrees": 190})

case("A 0 in the input is used like any other number")
expect(trace(oven_graph, {"degrees": 0}), {"degrees": 180})

# %% [markdown] hint
# A dataclass has no `.get`. Where do the two default values belong now?

# %% [markdown] hint
# Give both fields a default, and keep their types: a line with no type is not a field. The router
# is given the same kind of object as the node, so it reads with a dot too. The node still returns a
# dict.


# %% wrong fails="error:TypeError"
def until_hot(state: Oven) -> str:
    return END if state["degrees"] >= state["target"] else "warm"


# %% wrong fails="invalid-state"
@dataclass
class Oven:
    target: int
    degrees: int = 20


# %% wrong fails="mutation"
def warm(state: Oven) -> dict:
    state.degrees += 60
    return {}


# %% wrong fails="value"
class Oven(TypedDict):
    degrees: int
    target: int


def warm(state: Oven) -> dict:
    return {"degrees": state.get("degrees", 20) + 60}


def until_hot(state: Oven) -> str:
    return END if state["degrees"] >= state.get("target", 180) else "warm"


# %% wrong fails="key:degrees"
@dataclass
class Oven:
    degrees: int = 20
    target = 180


# %% wrong fails="key:degrees"
def warm(state: Oven) -> dict:
    return {"degrees": (state.degrees or 20) + 60}


# %% right differs="Adds `frozen=True`, so assigning to a field of `state` raises an error instead of being lost. `field(default=20)` means the same as `= 20`."
@dataclass(frozen=True)
class Oven:
    target: int = 180
    degrees: int = field(default=20)


# %% [markdown] id="pydantic"
# ## Pydantic checks values
#
# Pydantic is a library that does check types. You write a class that extends its `BaseModel`. Such
# a class is called a *model*, but it is not related to chat models. `model_validate` builds one
# from a dict. It **converts** the values that it safely can, and raises a `ValidationError` for the
# rest.
#
# `Field` adds limits: `ge` is "at least", `le` is "at most", and `min_length` is the minimum length
# of a text. `Literal` lists the only values allowed.

# %% id="pydantic-shown"
from typing import Literal

from pydantic import BaseModel, Field, ValidationError


class Booking(BaseModel):
    show: str = Field(min_length=1)
    seats: int = Field(default=1, ge=1, le=8)
    area: Literal["stalls", "circle"] = "stalls"


Booking.model_validate({"show": "Matinee", "seats": "2"})

# %% [markdown] id="try-except"
# To continue after an error, use `try` and `except`. Python runs the lines under `try`. If they
# raise the error that `except` names, Python runs the lines under it instead of stopping.
# `as error` gives that error a name.
#
# Pydantic's error lists every problem that it found. Each problem's `"loc"` starts with the field's
# name.


# %% id="refused"
def refused(model, data: dict) -> list[str]:
    """The names of the fields that this model refuses in this data."""
    try:
        model.model_validate(data)
    except ValidationError as error:
        names = [problem["loc"][0] for problem in error.errors()]
        return sorted(set(names))
    return []


refused(Booking, {"show": "Matinee", "seats": "two", "area": "roof"})

# %% [markdown] id="case"
# ### Names are case-sensitive
#
# Field names are case-sensitive, like a dict's keys. By default, a model also **ignores** names
# that it doesn't know. So `Seats` is not `seats`, and the default hides the mistake: this customer
# asks for 4 seats and gets 1. The setting `extra="forbid"` makes that an error.

# %% id="case-shown"
from pydantic import ConfigDict


class StrictBooking(Booking):  # all of Booking's fields, and one setting
    model_config = ConfigDict(extra="forbid")


misspelt = {"show": "Matinee", "Seats": 4}
print(Booking.model_validate(misspelt))
print(refused(StrictBooking, misspelt))

# %% [markdown] id="case-notes"
# One related class is different. `BaseSettings`, from the package `pydantic-settings`, reads
# environment variables. It ignores their case, unless you set `case_sensitive=True`. That doesn't
# apply to ordinary models, or to state.

# %% [markdown] exercise="review_model" kind="build" title="Say what is allowed"
# Finish the model `Review`, so that it accepts only these values:
#
# | Field | Allowed | If it is left out |
# |---|---|---|
# | `stars` | a whole number from 1 to 5 | refused |
# | `text` | any text, even empty | `""` |
# | `language` | `"en"` or `"ko"` | `"en"` |
#
# Any other name is refused, so that a misspelt name is noticed.


# %% starter
class Review(BaseModel):
    stars: int


# %% answer
class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stars: int = Field(ge=1, le=5)
    text: str = ""
    language: Literal["en", "ko"] = "en"


# %% check points=1
case("A review with all three fields is accepted, and keeps them")
good = {"stars": 3, "text": "Lovely", "language": "ko"}
expect_value(f"refused(Review, {good})", refused(Review, good), [])
expect_value(f"Review(**{good}).model_dump()", Review(**good).model_dump(), good)


def expect_refused(data: dict, names: list) -> None:
    expect_value(f"refused(Review, {data})", refused(Review, data), names)


case("`stars` is a whole number from 1 to 5")
for stars in [1, 5]:
    expect_refused({**good, "stars": stars}, [])
for stars in [0, 6, 3.5]:
    expect_refused({**good, "stars": stars}, ["stars"])

case("`text` is any text, even empty, and nothing else")
expect_refused({**good, "text": ""}, [])
expect_refused({**good, "text": 4}, ["text"])
expect_refused({**good, "text": None}, ["text"])

case("`language` is `en` or `ko`")
expect_refused({**good, "language": "en"}, [])
expect_refused({**good, "language": "fr"}, ["language"])
expect_refused({**good, "language": "korean"}, ["language"])

case("A review with no `stars` is refused")
expect_refused({"text": "Fine", "language": "en"}, ["stars"])

case("`text` and `language` get their defaults if they are left out")
expect_refused({"stars": 2}, [])
filled = Review(stars=2).model_dump()
expect_value("Review(stars=2).model_dump()", filled, {"stars": 2, "text": "", "language": "en"})

case("Any other name is refused")
expect_refused({"stars": 3, "Text": "Fine"}, ["Text"])

# %% hidden
case("`stars` is a whole number from 1 to 5")
for stars, names in [(4, []), (-1, ["stars"]), (9, ["stars"]), (2.5, ["stars"])]:
    expect_refused({"stars": stars}, names)

case("`text` is any text, even empty, and nothing else")
expect_refused({"stars": 1, "text": 7}, ["text"])

case("`language` is `en` or `ko`")
expect_refused({"stars": 1, "language": "de"}, ["language"])

case("A review with no `stars` is refused")
expect_refused({}, ["stars"])

case("Any other name is refused")
expect_refused({"stars": 5, "title": "Wow"}, ["title"])

# %% [markdown] hint
# A field with no default is required. `Field` can set limits without setting a default.

# %% [markdown] hint
# You need one `Field`, one `Literal`, two plain defaults, and the `model_config` line.


# %% wrong fails="value"
class Review(BaseModel):
    stars: int = Field(ge=1, le=5)
    text: str = ""
    language: Literal["en", "ko"] = "en"


# %% wrong fails="value"
class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stars: int = Field(default=1, ge=1, le=5)
    text: str = ""
    language: Literal["en", "ko"] = "en"


# %% wrong fails="value"
class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stars: float = Field(ge=1, le=5)
    text: str = ""
    language: Literal["en", "ko"] = "en"


# %% wrong fails="value"
class Review(BaseModel):
    model_config = ConfigDict(extra="forbid")

    stars: int = Field(ge=1, le=5)
    text: str
    language: Literal["en", "ko"]


# %% right differs="Writes the same rules in other ways: `extra` on the class line, `gt` and `lt` for the range, and a text pattern for `language`, where `Literal` is clearer."
class Review(BaseModel, extra="forbid"):
    stars: Annotated[int, Field(gt=0, lt=6)]
    language: str = Field(default="en", pattern="^(en|ko)$")
    text: str = Field(default="")


# %% [markdown] equivalent
# - `memorised review_model`: the answer is a class, and only runs and functions can be memorised.
#   The hidden part does use other data.

# %% [markdown] id="as-state"
# ## When is a Pydantic state checked?
#
# A Pydantic model can be a graph's state, and it can have reducers. Nodes read it with a dot, as
# with a dataclass. Here the node is given `"2"` as a number, and `"two"` is refused before the node
# runs:


# %% id="as-state-shown"
class ModelSale(BaseModel):
    seats: int
    price: int = 12
    total: int = 0
    log: Annotated[list[str], operator.add] = []  # Pydantic copies a default list for you


model_sale = in_a_row(ModelSale, [charge_by_dot])
print(model_sale.invoke({"seats": "2", "log": ["asked"]}))
timeline(trace(model_sale, {"seats": "two"}))

# %% [markdown] id="when"
# It is not true that Pydantic stops a bad value when a node writes it. The graph stores plain
# values. It **builds a model from them each time that it passes the state to a node or a router**.
# Now look at this node, which writes text to an `int` field.


# %% id="when-node"
def give_away(state) -> dict:
    return {"total": "free"}


free_sale = in_a_row(ModelSale, [give_away])

# %% [markdown] exercise="guess_free" kind="predict" title="Which values are checked?"
# `free_sale` runs on `{"seats": "3"}`, and raises no error. Write its whole final state as a dict.
# Think about which keys it has, as well as their values.

# %% starter
guess_free = ...

# %% answer
guess_free = {"seats": "3", "total": "free", "log": []}

# %% check
predicted(trace(free_sale, {"seats": "3"}), guess_free)

# %% [markdown] why
# The model is built only when something reads the state. No node or router comes after `give_away`,
# so nothing checks `"free"`. The converted `"3"` and the default `price` were only in the node's
# model, and were not stored. `log` is there because a list with a reducer starts empty.

# %% [markdown] id="late-error"
# If another node comes after `give_away`, the same write causes an error, one step late. Run A ends
# with the bad value. Run B fails just before the *next* node, which has no bug.

# %% id="late-error-shown"
caught_late = in_a_row(ModelSale, [give_away, charge_by_dot])
timeline(trace(free_sale, {"seats": 3}), trace(caught_late, {"seats": 3}))

# %% [markdown] id="default-and-reducer"
# Models and dataclasses share one more problem. A key with a reducer starts at its type's empty
# value, such as `0` or `[]`, and **its default is ignored**. (A type such as `int | None` has no
# empty value, so that key starts unset.)
#
# You might expect 105 here, but the result is 5. The timeline shows the finding `ignored-default`.
# To fix it, pass the starting value in the input, or write it in the first node. Or remove the
# reducer, and do the addition in the node.


# %% id="default-and-reducer-shown"
class Loyalty(BaseModel):
    points: Annotated[int, operator.add] = 100


def reward(state: Loyalty) -> dict:
    return {"points": 5}


timeline(trace(in_a_row(Loyalty, [reward]), {}), step=1)

# %% [markdown] exercise="valid_throughout" kind="repair" title="Valid at every step"
# The input to `fare_graph` has `km`. It may also have `fare`, a booking fee that is 3 if left out.
# The ride adds 2 for each km to `fare`. Then `receipt` is set to a list of one line, such as
# `["Paid 13"]`. An input with no `km` must still be refused.
#
# There are three bugs, and Pydantic itself reports only one of them.


# %% starter fails="invalid-state"
class Ride(BaseModel):
    km: int
    fare: Annotated[int, operator.add] = 3
    receipt: list[str]


def drive(state: Ride) -> dict:
    return {"fare": 2 * state.km}


def print_receipt(state: Ride) -> dict:
    return {"receipt": f"Paid {state.fare}"}


fare_graph = in_a_row(Ride, [drive, print_receipt])


# %% answer
class Ride(BaseModel):
    km: int
    fare: int = 3
    receipt: list[str] = []


def drive(state: Ride) -> dict:
    return {"fare": state.fare + 2 * state.km}


def print_receipt(state: Ride) -> dict:
    return {"receipt": [f"Paid {state.fare}"]}


# %% check points=2
case("An input with `km` and `fare` runs without an error")
run = trace(fare_graph, {"km": 6, "fare": 10})
expect(run)

case("The ride adds 2 for each km to the `fare` in the input")
expect(run, {"fare": 22})
other = trace(fare_graph, {"km": 1, "fare": 4})
expect(other, {"fare": 6})

case("`receipt` is a list of one line that says what was paid")
expect(run, {"receipt": ["Paid 22"]})
expect(other, {"receipt": ["Paid 6"]})

case("With no `fare` in the input, the booking fee is 3")
expect(trace(fare_graph, {"km": 5}), {"fare": 13})

case("A 0 in the input is used like any other number")
expect(trace(fare_graph, {"km": 2, "fare": 0}), {"fare": 4})
expect(trace(fare_graph, {"km": 0, "fare": 7}), {"fare": 7})

case("An input with no `km` is refused with a `ValidationError`")
expect(trace(fare_graph, {"fare": 5}), error=ValidationError)

# %% hidden
case("With no `fare` in the input, the booking fee is 3")
run = trace(fare_graph, {"km": 8})
expect(run, {"fare": 19})

case("`receipt` is a list of one line that says what was paid")
expect(run, {"receipt": ["Paid 19"]})

case("A 0 in the input is used like any other number")
expect(trace(fare_graph, {"km": 4, "fare": 0}), {"fare": 8})

case("An input with no `km` is refused with a `ValidationError`")
expect(trace(fare_graph, {"fare": 1}), error=ValidationError)

# %% [markdown] hint
# The whole model must be valid before the **first** node runs. Which field has no value at that
# time?

# %% [markdown] hint
# The reducer on `fare` makes its default useless. Without the reducer, `drive` must do the addition
# itself. For the third bug, compare what the last node writes with its field's type.


# %% wrong fails="key:receipt invalid-state"
def print_receipt(state: Ride) -> dict:
    return {"receipt": f"Paid {state.fare}"}


# %% wrong fails="key:fare"
class Ride(BaseModel):
    km: int
    fare: Annotated[int, operator.add] = 3
    receipt: list[str] = []


# %% wrong fails="key:fare"
def drive(state: Ride) -> dict:
    return {"fare": 3 + 2 * state.km}


# %% wrong fails="no-error"
class Ride(BaseModel):
    km: int = 0
    fare: int = 3
    receipt: list[str] = []


# %% wrong fails="ignored-default"
class Ride(BaseModel):
    km: int
    fare: Annotated[int, operator.add] = 3
    receipt: list[str] = []


def drive(state: Ride) -> dict:
    return {"fare": 2 * state.km}


# %% wrong fails="key:fare"
def drive(state: Ride) -> dict:
    return {"fare": (state.fare or 3) + 2 * state.km}


# %% right differs="`receipt` starts as `None` instead of `[]`. That shows clearly that it is not written yet, but code that reads it must handle `None`."
class Ride(BaseModel):
    km: int
    fare: int = Field(default=3)
    receipt: list[str] | None = None


# %% [markdown] id="boundary" new_sitting
# ## Validate at the boundary
#
# | | `TypedDict` | dataclass | Pydantic model |
# |---|---|---|---|
# | A node reads | `state["seats"]` | `state.seats` | `state.seats` |
# | Defaults | no | yes | yes |
# | Values are checked | never | never | before each node and router |
# | Reducers | yes | yes | yes |
# | Extra work for each node | none | building an object | building and checking one |
# | `invoke` returns | a dict | a dict | a dict |
#
# So a model as the state checks the same values many times, and can still miss the last write. It
# can't even forbid `Seats`, because LangGraph drops an unknown key before the model sees it:


# %% id="forbid-shown"
def show_seats(state: StrictBooking) -> dict:
    print("seats:", state.seats)
    return {}


in_a_row(StrictBooking, [show_seats]).invoke(misspelt)

# %% [markdown] id="boundary-pattern"
# Bad data mostly comes from outside: a web request, a file, a person. The **boundary** is where
# data enters or leaves your program. So this design is common:
#
# - **Pydantic at the boundary.** Validate the input once, and build a model for the output.
#   `model_dump()` turns a model into a plain dict, ready to send or save.
# - **A `TypedDict` inside**, with those models as the **values** of its keys.
#
# Keep a model in one key, instead of splitting it into `booking_show`, `booking_seats` and so on.
# Your editor then knows its fields. And when you add a field, the state's schema doesn't change.


# %% id="boundary-shown"
class Ticket(BaseModel):
    show: str
    total: int = Field(ge=0)


class BoxOffice(TypedDict):
    booking: Booking
    ticket: Ticket


def issue_ticket(state: BoxOffice) -> dict:
    booking = state["booking"]  # brackets for the state, then a dot for the model
    return {"ticket": Ticket(show=booking.show, total=booking.seats * 12)}


box_office = in_a_row(BoxOffice, [issue_ticket])
timeline(trace(box_office, {"booking": Booking(show="Matinee", seats=2)}), step=1)

# %% [markdown] id="boundary-notes"
# `Ticket(...)` validates its values when it is built. So here a bad value fails immediately, in the
# node that made it.
#
# A model in the state is shared, like a list, so don't assign to its fields. Write a changed copy,
# made with `model_copy`. The copy keeps the fields that you don't name. It is **not validated**
# again, so it accepts 99 seats:

# %% id="copy-shown"
original = Booking(show="Matinee", area="circle")
print(original.model_copy(update={"seats": 99}))
print(original)

# %% [markdown] exercise="front_door" kind="build" title="Validate a web form"
# Finish `handle_request`, which connects a web form to `box_office`. It takes the form's dict, and
# always returns a plain dict:
#
# - for a good form, the fields of the ticket that `box_office` issues, such as
#   `{"show": "Matinee", "total": 24}`;
# - for a bad one, the refused names in alphabetical order, such as `{"refused": ["seats"]}`.
#
# A form is good if it fits `Booking` and has no other names. Don't change the form in place. You
# may use anything defined above.


# %% starter
def handle_request(form: dict) -> dict:
    raise NotImplementedError


# %% answer
def handle_request(form: dict) -> dict:
    names = refused(StrictBooking, form)
    if names:
        return {"refused": names}
    result = box_office.invoke({"booking": StrictBooking.model_validate(form)})
    return result["ticket"].model_dump()


# %% check points=2
case("A good form gives the ticket's fields as a plain dict")


def expect_reply(form: dict, reply: dict) -> None:
    expect_value(f"handle_request({form})", handle_request(form), reply)


expect_reply({"show": "Opera", "seats": 3, "area": "circle"}, {"show": "Opera", "total": 36})

case("A form is good if `Booking` can convert it or fill it in")
short, as_text = {"show": "Ballet"}, {"show": "Matinee", "seats": "2"}
expect_reply(short, {"show": "Ballet", "total": 12})
expect_reply(as_text, {"show": "Matinee", "total": 24})

case("A form that doesn't fit `Booking` gives the refused names")
expect_reply({"show": "Opera", "seats": 0}, {"refused": ["seats"]})
expect_reply({}, {"refused": ["show"]})

case("A name that `Booking` doesn't have is refused")
unknown = {"show": "Opera", "Seats": 4}
expect_reply(unknown, {"refused": ["Seats"]})

case("The form is not changed in place")
expect_value("short", short, {"show": "Ballet"})
expect_value("as_text", as_text, {"show": "Matinee", "seats": "2"})
expect_value("unknown", unknown, {"show": "Opera", "Seats": 4})

case("All the refused names are listed, in alphabetical order")
names = ["zip", "show", "name", "seats", "email", "area", "phone", "date", "title", "city"]
expect_reply(dict.fromkeys(names, ""), {"refused": sorted(names)})

case("The ticket comes from `box_office`")
from unittest.mock import patch


def issue_ticket(state: BoxOffice) -> dict:
    return {"ticket": Ticket(show=state["booking"].show, total=0)}


free_office = in_a_row(BoxOffice, [issue_ticket])
with patch.dict(box_office.nodes, free_office.nodes):  # only for this call
    expect_reply({"show": "Free night"}, {"show": "Free night", "total": 0})

# %% hidden
case("A form is good if `Booking` can convert it or fill it in")
expect_reply({"show": "Gala", "seats": "8"}, {"show": "Gala", "total": 96})

case("A form that doesn't fit `Booking` gives the refused names")
expect_reply({"show": "Gala", "area": "roof"}, {"refused": ["area"]})

case("A name that `Booking` doesn't have is refused")
expect_reply({"show": "Gala", "Area": "circle"}, {"refused": ["Area"]})

case("All the refused names are listed, in alphabetical order")
expect_reply({"show": "", "seats": 9}, {"refused": ["seats", "show"]})

# %% [markdown] hint
# There are three stages: dict to model, the graph, and model to dict. `BoxOffice` is a `TypedDict`,
# so it won't turn a dict into a `Booking` for you.

# %% [markdown] hint
# `refused` tells you whether to continue. Which of the two booking models refuses unknown names?
# The graph needs the model under the key `booking`, and writes its result to `ticket`.


# %% wrong fails="value"
def handle_request(form: dict) -> dict:
    if refused(Booking, form):
        return {"refused": refused(Booking, form)}
    return box_office.invoke({"booking": Booking.model_validate(form)})["ticket"].model_dump()


# %% wrong fails="error:AttributeError"
def handle_request(form: dict) -> dict:
    if refused(StrictBooking, form):
        return {"refused": refused(StrictBooking, form)}
    return box_office.invoke({"booking": form})["ticket"].model_dump()


# %% wrong fails="value"
def handle_request(form: dict) -> dict:
    if refused(StrictBooking, form):
        return {"refused": refused(StrictBooking, form)}
    return box_office.invoke({"booking": StrictBooking.model_validate(form)})["ticket"]


# %% wrong fails="value"
def handle_request(form: dict) -> dict:
    if refused(StrictBooking, form):
        return {"refused": refused(StrictBooking, form)}
    booking = StrictBooking.model_validate(form)
    return {"show": booking.show, "total": booking.seats * 12}


# %% wrong fails="value"
def handle_request(form: dict) -> dict:
    try:
        booking = StrictBooking.model_validate(form)
    except ValidationError as error:
        return {"refused": [problem["loc"][0] for problem in error.errors()]}
    return box_office.invoke({"booking": booking})["ticket"].model_dump()


# %% wrong fails="value"
def handle_request(form: dict) -> dict:
    form.setdefault("seats", 1)
    if refused(StrictBooking, form):
        return {"refused": refused(StrictBooking, form)}
    return box_office.invoke({"booking": Booking(**form)})["ticket"].model_dump()


# %% right differs="Takes the graph as an optional argument, so a test can pass another. It calls `refused` twice for a bad form, where a variable would save the work."
def handle_request(form: dict, office=box_office) -> dict:
    if refused(StrictBooking, form):
        return {"refused": refused(StrictBooking, form)}
    return office.invoke({"booking": Booking(**form)})["ticket"].model_dump()


# %% right differs="Validates once, and catches the `ValidationError` itself. `dict(...)` is enough for this simple ticket, but only `model_dump()` converts nested models too."
def handle_request(form: dict) -> dict:
    try:
        booking = StrictBooking(**form)
    except ValidationError as error:
        return {"refused": sorted(problem["loc"][0] for problem in error.errors())}
    return dict(box_office.invoke({"booking": booking})["ticket"])


# %% [markdown] id="in-and-out"
# ## Input and output schemas
#
# So far, a caller could set any key, and got every key back, even those meant only for the nodes.
# Two more schemas limit that. `input_schema` lists the keys that a caller **may set**, and the
# others are dropped. `output_schema` lists the keys that `invoke` **returns**.
#
# This caller tries to cheat in a quiz, by setting the solution too:


# %% id="in-and-out-shown"
class QuizInput(TypedDict):
    given: str


class QuizOutput(TypedDict):
    passed: bool


class Quiz(QuizInput, QuizOutput):  # the keys of both, and one more
    solution: str


def look_up(state: Quiz) -> dict:
    return {"solution": state.get("solution", "Canberra")}


def mark(state: Quiz) -> dict:
    return {"passed": state["given"] == state["solution"]}


open_quiz = in_a_row(Quiz, [look_up, mark])
closed_quiz = in_a_row(Quiz, [look_up, mark], input_schema=QuizInput, output_schema=QuizOutput)

cheat = {"given": "Sydney", "solution": "Sydney"}
print(open_quiz.invoke(cheat))
print(closed_quiz.invoke(cheat))
timeline(trace(closed_quiz, cheat))

# %% [markdown] id="in-and-out-figure" figure="input_and_output_keys"
# The caller passes given and solution. The input schema accepts only given, so the caller's
# solution is dropped. The state holds given, solution and passed, and the output schema returns
# only passed.

# %% [markdown] id="in-and-out-notes"
# The timeline reports the dropped key, and this time that is what we wanted. These schemas only
# choose keys. You still need to validate at the boundary. Even with the Pydantic model `Ticket` as
# the `output_schema`, a wrong value is returned:

# %% id="output-unchecked"
in_a_row(DictSale, [give_away], output_schema=Ticket).invoke({"seats": 2})

# %% [markdown] exercise="shop_window" kind="repair" findings_ok="the check passes a key that the input schema must drop" title="The caller can set the discount"
# A caller of `shop_graph` gives `quantity`, and may give a `coupon`. They should get back `price`
# and `discount`, and nothing else. But now they can set their own `discount`. They can also see
# `cost`, which is what the shop paid for the goods.
#
# The nodes are right, and every key is needed. Fix both problems.


# %% starter fails="key:cost"
class Shop(TypedDict):
    quantity: int
    coupon: str
    cost: int
    discount: int
    price: int


def read_coupon(state: Shop) -> dict:
    discount = 5 if state.get("coupon") == "SPRING" else state.get("discount", 0)
    return {"cost": 6 * state["quantity"], "discount": discount}


def set_price(state: Shop) -> dict:
    return {"price": 2 * state["cost"] - state["discount"]}


shop_graph = in_a_row(Shop, [read_coupon, set_price])


# %% answer
class ShopInput(TypedDict):
    quantity: int
    coupon: str


class ShopOutput(TypedDict):
    discount: int
    price: int


class Shop(ShopInput, ShopOutput):
    cost: int


def read_coupon(state: Shop) -> dict:
    discount = 5 if state.get("coupon") == "SPRING" else state.get("discount", 0)
    return {"cost": 6 * state["quantity"], "discount": discount}


def set_price(state: Shop) -> dict:
    return {"price": 2 * state["cost"] - state["discount"]}


shop_graph = in_a_row(
    Shop, [read_coupon, set_price], input_schema=ShopInput, output_schema=ShopOutput
)

# %% check points=1
case("The caller gets back `price` and `discount`")
run = trace(shop_graph, {"quantity": 1})
expect(run, {"price": 12, "discount": 0})

case("A coupon still gives its discount")
with_coupon = trace(shop_graph, {"quantity": 4, "coupon": "SPRING"})
expect(with_coupon, {"price": 43, "discount": 5})

case("The caller gets back nothing else")
expect(with_coupon, {"cost": ABSENT, "quantity": ABSENT, "coupon": ABSENT})

case("The caller can't set their own `discount`")
expect(trace(shop_graph, {"quantity": 2, "discount": 24}), {"price": 24, "discount": 0})

# %% hidden
case("A coupon still gives its discount")
run = trace(shop_graph, {"quantity": 3, "coupon": "SPRING"})
expect(run, {"price": 31, "discount": 5})

case("The caller gets back nothing else")
expect(run, {"cost": ABSENT, "quantity": ABSENT, "coupon": ABSENT})

case("The caller can't set their own `discount`")
expect(trace(shop_graph, {"quantity": 5, "discount": 9}), {"price": 60, "discount": 0})

# %% [markdown] hint
# Put the five keys into three groups: input, output, and neither.

# %% [markdown] hint
# Write two small schemas, and name them in the last line. A key that callers *may* give belongs in
# the input schema too.


# %% wrong fails="key:price"
class ShopInput(TypedDict):
    quantity: int


class Shop(ShopInput, ShopOutput):
    coupon: str
    cost: int


# %% wrong fails="key:discount"
class ShopInput(TypedDict):
    quantity: int
    coupon: str
    discount: int


# %% wrong fails="key:coupon"
class ShopOutput(TypedDict):
    coupon: str
    discount: int
    price: int


# %% right differs="Lists every key in `Shop`, instead of inheriting from the input and output schemas. You see the whole state at once, but declare four keys twice."
class Shop(TypedDict):
    quantity: int
    coupon: str
    cost: int
    discount: int
    price: int


# %% [markdown] id="private"
# ## A node's annotation chooses its keys
#
# A node's annotation, such as `state: Quiz`, is more than a note. LangGraph reads it,
# and it has two effects:
#
# - The node is given **only the keys of that schema**.
# - Any keys that the graph didn't have are added to it. They are **private**: nodes can write them,
#   but they are not in the input or the result.
#
# So two nodes can pass a value between them, and the other nodes don't see it. A node with no
# annotation is given the keys of the graph's main schema.


# %% id="private-shown"
class Login(TypedDict):
    user: str
    greeting: str


class Token(TypedDict):
    token: str


def sign_in(state: Login) -> dict:
    return {"token": f"key-for-{state['user']}"}


def greet(state: Token) -> dict:
    print("greet is given", state)
    return {"greeting": "Welcome" if state["token"] else "Who are you?"}


login_graph = in_a_row(Login, [sign_in, greet])
login_graph.invoke({"user": "u1"})

# %% [markdown] id="private-figure" figure="private_key"
# The node sign_in reads user and writes token. The node greet is given only token, and writes
# greeting. The result has user and greeting, the keys of Login, but not the private key token.

# %% [markdown] id="not-secret"
# A private key is not secret. `stream` runs a graph as `invoke` does, but gives you data while it
# runs. By default, it gives each node's update. With `stream_mode="values"`, it gives the whole
# state, at the start and after each step. Both show the private key, so keep real passwords out of
# the state.
#
# [Lesson 15](15_context_and_streaming.ipynb) teaches streaming, and shows where to put a secret.

# %% id="not-secret-shown"
print("updates:", list(login_graph.stream({"user": "u1"})))
print("values: ", list(login_graph.stream({"user": "u1"}, stream_mode="values")))

# %% [markdown] exercise="hidden_bonus" kind="repair" title="The bonus is never added"
# `essay_graph` should set `score` to the number of words in `text`, plus the `bonus` if the input
# has one. `words` is private, and must not be in the result.
#
# There is no error, but the bonus is never added. Find the cause, and fix it.


# %% starter fails="key:score"
class Essay(TypedDict):
    text: str
    bonus: int
    score: int


class Tally(TypedDict):
    words: int


def count_words(state: Essay) -> dict:
    return {"words": len(state["text"].split())}


def score_essay(state: Tally) -> dict:
    return {"score": state["words"] + state.get("bonus", 0)}


essay_graph = in_a_row(Essay, [count_words, score_essay])


# %% answer
class Tally(TypedDict):
    words: int
    bonus: int


# %% check points=1
case("`score` is the number of words plus the `bonus`")
run = trace(essay_graph, {"text": "Tides follow the moon", "bonus": 10})
expect(run, {"score": 14})
expect(trace(essay_graph, {"text": "Snow on snow on snow", "bonus": 1}), {"score": 6})

case("`words` stays out of the result")
expect(run, {"words": ABSENT})

case("With no `bonus`, `score` is just the number of words")
expect(trace(essay_graph, {"text": "Ice melts slowly"}), {"score": 3})
expect(trace(essay_graph, {"text": ""}), {"score": 0})

# %% hidden
case("`score` is the number of words plus the `bonus`")
run = trace(essay_graph, {"text": "Rain", "bonus": 3})
expect(run, {"score": 4})

case("`words` stays out of the result")
expect(run, {"words": ABSENT})

case("With no `bonus`, `score` is just the number of words")
expect(trace(essay_graph, {"text": "Fog lifts"}), {"score": 2})

# %% [markdown] hint
# Print `state` inside `score_essay`. What is it given, and which line decides that?

# %% [markdown] hint
# The node needs one public key and one private key, so its schema must list both. A key may be in
# more than one schema.


# %% wrong fails="unset-key"
def score_essay(state: Essay) -> dict:
    return {"score": state["words"] + state.get("bonus", 0)}


# %% wrong fails="key:words"
class Essay(TypedDict):
    text: str
    bonus: int
    score: int
    words: int


# %% wrong fails="unset-key"
def score_essay(state: Tally) -> dict:
    return {"score": state["words"] + state["bonus"]}


# %% right differs="`Tally` inherits from `Essay`, so `score_essay` sees every key, `bonus` included. No key can be forgotten, but the node is given more than it needs."
class Tally(Essay):
    words: int


# %% [markdown] id="parcels"
# ## Use it all together
#
# The last exercise uses these two models.


# %% id="parcel-models"
class Parcel(BaseModel):
    grams: int = Field(ge=1)
    abroad: bool = False


class Label(BaseModel):
    band: Literal["small", "large"]
    pence: int = Field(ge=0)


Label(band="small", pence=150).model_dump()

# %% [markdown] exercise="post_office" kind="design" findings_ok="the check passes keys that the input schema must drop" title="Design a post office graph"
# Build `post_graph`, with schemas of your own and these three nodes in a row:
#
# | Node | It returns just | Its rule |
# |---|---|---|
# | `weigh` | `band`, `charges` | Up to and including 500 grams is `"small"`, and is charged 150. More is `"large"`, at 400. |
# | `customs` | `charges` | The extra charge is 250 for a parcel that goes abroad, and 0 for any other. |
# | `print_label` | `label` | A `Label` with the band, and the sum of the charges. |
#
# `charges` is a list of amounts. Each of the first two nodes adds one amount to it. Don't change
# the state in place.
#
# A caller gives `parcel`, a `Parcel`, and gets back `label` and nothing else. Whatever else they pass
# is ignored, such as `"charges": [-150]`.

# %% starter
# Write the schemas and the nodes, then build the graph.

post_graph = None


# %% answer
class PostInput(TypedDict):
    parcel: Parcel


class PostOutput(TypedDict):
    label: Label


class Post(PostInput, PostOutput):
    band: str
    charges: Annotated[list[int], operator.add]


def weigh(state: Post) -> dict:
    if state["parcel"].grams <= 500:
        return {"band": "small", "charges": [150]}
    return {"band": "large", "charges": [400]}


def customs(state: Post) -> dict:
    return {"charges": [250 if state["parcel"].abroad else 0]}


def print_label(state: Post) -> dict:
    return {"label": Label(band=state["band"], pence=sum(state["charges"]))}


post_graph = in_a_row(
    Post, [weigh, customs, print_label], input_schema=PostInput, output_schema=PostOutput
)

# %% check points=3
case("The three nodes run in a row, and each returns just its own keys")
writes = {"weigh": ["band", "charges"], "customs": ["charges"], "print_label": ["label"]}
small = trace(post_graph, {"parcel": Parcel(grams=500)})
expect(small, visited=["weigh", "customs", "print_label"], writes=writes)
abroad = trace(post_graph, {"parcel": Parcel(grams=900, abroad=True)})
expect(abroad, writes=writes)

case("The caller gets back a `Label` in `label`, and nothing else")
expect(small, {"label": Label, "parcel": ABSENT, "band": ABSENT, "charges": ABSENT})

case("The state is not changed in place")
expect(small, without=["mutation"])
expect(abroad, without=["mutation"])

case("`charges` ends as a list of two amounts")
# `output_keys` lets the check see a key that a caller doesn't get back.
run = trace(post_graph, {"parcel": Parcel(grams=80)}, output_keys=["charges"])
expect(run, {"charges": [..., ...]})

case("Up to and including 500 grams is small, at 150, and more is large, at 400")
expect(small, {"label": Label(band="small", pence=150)})
run = trace(post_graph, {"parcel": Parcel(grams=501)})
expect(run, {"label": Label(band="large", pence=400)})

case("A parcel that goes abroad is charged 250 more")
expect(abroad, {"label": Label(band="large", pence=650)})
run = trace(post_graph, {"parcel": Parcel(grams=499, abroad=True)})
expect(run, {"label": Label(band="small", pence=400)})

case("Whatever else the caller passes is ignored")
run = trace(post_graph, {"parcel": Parcel(grams=80), "charges": [-150], "band": "large"})
expect(run, {"label": Label(band="small", pence=150)})

# %% hidden
case("Up to and including 500 grams is small, at 150, and more is large, at 400")
run = trace(post_graph, {"parcel": Parcel(grams=2000)})
expect(run, {"label": Label(band="large", pence=400)})

case("A parcel that goes abroad is charged 250 more")
run = trace(post_graph, {"parcel": Parcel(grams=20, abroad=True)})
expect(run, {"label": Label(band="small", pence=400)})

case("Whatever else the caller passes is ignored")
run = trace(post_graph, {"parcel": Parcel(grams=700), "charges": [-90], "band": "small"})
expect(run, {"label": Label(band="large", pence=400)})

# %% [markdown] hint
# There are four keys. One is the input, one is the output, and two are used only inside the graph.
# Which of them needs a reducer?

# %% [markdown] hint
# Annotate each node with the whole state's schema, or it won't be given the keys that are used only
# inside. `in_a_row` takes `input_schema=` and `output_schema=`, as `StateGraph` does.


# %% wrong fails="key:label"
class PostInput(TypedDict):
    parcel: Parcel
    charges: Annotated[list[int], operator.add]


# %% wrong fails="key:charges"
class Post(PostInput, PostOutput):
    band: str
    charges: list[int]


# %% wrong fails="unset-key"
def print_label(state: PostOutput) -> dict:
    return {"label": Label(band=state["band"], pence=sum(state["charges"]))}


# %% wrong fails="key:label"
def print_label(state: Post) -> dict:
    return {"label": {"band": state["band"], "pence": sum(state["charges"])}}


# %% wrong fails="key:charges"
def customs(state: Post) -> dict:
    return {"charges": [250] if state["parcel"].abroad else []}


# %% right differs="Uses a dataclass for the state, with no reducer on `charges`. So `customs` must return the earlier charges along with its own."
class Sent(TypedDict):
    parcel: Parcel


class Printed(TypedDict):
    label: Label


@dataclass
class Counter:
    parcel: Parcel
    band: str = ""
    charges: list[int] = field(default_factory=list)
    label: Label | None = None


def weigh(state: Counter) -> dict:
    small = state.parcel.grams < 501
    return {"band": "small" if small else "large", "charges": [150 if small else 400]}


def customs(state: Counter) -> dict:
    return {"charges": [*state.charges, 250 * state.parcel.abroad]}


def print_label(state: Counter) -> dict:
    return {"label": Label(band=state.band, pence=sum(state.charges))}


post_graph = in_a_row(
    Counter, [weigh, customs, print_label], input_schema=Sent, output_schema=Printed
)

# %% [markdown] equivalent
# - `swap-reducer Post.charges`: the prompt sets no order for the charges, and their sum is the same.

# %% [markdown] id="recap"
# ## Recap
#
# - A `TypedDict` checks nothing. A dataclass is read with a dot, and has defaults. A Pydantic model
#   checks values **before each node and router**, so the last write may not be checked.
# - With all three, names are case-sensitive, reducers work, and `invoke` returns a dict.
# - Validate at the boundary, and keep the models whole, as values in a `TypedDict`.
# - `input_schema` and `output_schema` say what a caller may set, and what is returned. A node's
#   annotation says what that node sees.
#
# Next: [07 · Designing state](07_designing_state.ipynb), where you use all this to design the state
# of a real agent.
