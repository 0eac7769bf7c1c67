# %% [markdown] id="intro" minutes=15 teaches="Running a cell, a check, a hint and the timeline; submitting"
# # 00 · Start here
#
# An *agent* is a program that works in steps. It often asks a language model what to do next. One
# day it gives a wrong answer. There is no error, and nothing is in the log. In one of its steps, a
# value was dropped, replaced or counted twice. But you can see only the final result.
#
# Those values are the agent's **state**. This course teaches you to make the state do what you
# meant. You need to know Python's functions, lists and dicts. You need no API key, account or
# network.
#
# In this first lesson you will learn to:
#
# - run a cell, and see each step of a graph in a **timeline**;
# - answer an exercise, read its **check**, and ask for a **hint**;
# - save your work, continue on another day, and submit it.
#
# **To run a cell, click it and press Shift+Enter.** Run each cell, from top to bottom. Begin with
# the folded cell just below, which loads the course's tools.

# %% [markdown] id="first-graph"
# ## A graph at a café
#
# A LangGraph program is a *graph*. It has a few functions, called *nodes*. They work in turn on one
# dict, the state. A *schema* lists the keys that the state can have. Here the schema is `Order`.
# Each node returns the keys that it wants to set. One node calculates the price of an order, and
# the next writes the receipt.
#
# Lesson 01 shows how to build a graph. For now, read only `price` and `write_receipt`, and run the
# cell. Its last line runs the graph on an order of 3 cups.

# %% id="cafe"
from typing import TypedDict

from langgraph.graph import START, StateGraph


class Order(TypedDict):
    cups: int
    total: int
    stamps: int
    receipt: str


def price(state):
    return {"total": state["cups"] * 4}


def write_receipt(state):
    return {"receipt": f"{state['cups']} cups, {state['total']} to pay"}


def make_cafe(*nodes):
    """A graph that runs these nodes one after the other."""
    builder = StateGraph(Order).add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


cafe = make_cafe(price, write_receipt)
cafe.invoke({"cups": 3})

# %% [markdown] id="timeline"
# ## The timeline
#
# `invoke` shows only the final state. `trace` runs the graph in the same way, and records the run.
# `timeline` shows that record, one step at a time.
#
# Run the cell, then go to the next step with the **›** button or the slider. Step 0 is the input.
# Each step shows a key's value before, what the node wrote, and the value after. (Lesson 03
# explains the *Reducer* column.) In which step does `total` first get a value?

# %% id="cafe-timeline"
run = trace(cafe, {"cups": 3})
timeline(run)

# %% [markdown] id="checks"
# ## Exercises and checks
#
# You can change any example. Change the `3` above, and run the cell again.
#
# An exercise has two cells. You write your answer in the first. The second is its check, which runs
# your graph and compares the state with what it should be. It starts with two lines like
# `@check("give_stamps")` and `def _(case):`. They only prepare the check, and you don't need to
# understand them.
#
# A check has one of three results:
#
# | It says | It means |
# |---|---|
# | ○ Not tried yet | You haven't changed your cell, or you haven't run it. |
# | ✗ Not right yet | A requirement is not met. The check names it, and shows what differs and which node caused that. |
# | ✓ Right | Your answer meets every requirement of the exercise. |
#
# A check sees your answer as it was **when you last ran its cell**. So after each change, run your
# cell first and the check second. If your own cell ends in an error, fix that first. Until then,
# the check may still see your previous answer.

# %% [markdown] exercise="give_stamps" kind="build" title="Stamp the loyalty card"
# Customers get 2 stamps for each cup. Finish the node `give_stamps`, so that it sets `stamps` and
# changes nothing else. Replace `raise NotImplementedError` with your line.
#
# You lose no points by running a check, so try to get all three results. Run the check first. Then
# write `return {"stamps": 0}` on purpose, and read what the check says. Then write the right
# answer. If you need help, open the hint under the check. Each hint leads to a more direct one.


# %% starter
def give_stamps(state):
    raise NotImplementedError


stamp_cafe = make_cafe(price, give_stamps)


# %% answer
def give_stamps(state):
    return {"stamps": state["cups"] * 2}


# %% check points=1
case("Each cup earns 2 stamps")
expect(trace(stamp_cafe, {"cups": 3}), {"stamps": 6})
expect(trace(stamp_cafe, {"cups": 1}), {"stamps": 2})

case("The rest of the order stays the same")
expect(trace(stamp_cafe, {"cups": 3}), {"cups": 3, "total": 12})

# %% hidden
case("Each cup earns 2 stamps")
expect(trace(stamp_cafe, {"cups": 7}), {"stamps": 14})

case("The rest of the order stays the same")
expect(trace(stamp_cafe, {"cups": 2}), {"cups": 2, "total": 8})

# %% [markdown] hint
# A node returns a dict with the keys that it sets. Look at how `price` sets `total`.

# %% [markdown] hint
# The number of cups is `state["cups"]`. Your dict needs one key, `"stamps"`.


# %% wrong fails="key:stamps"
def give_stamps(state):
    return {"stamps": 6}


# %% wrong fails="key:stamps"
def give_stamps(state):
    state["stamps"] = state["cups"] * 2


# %% wrong fails="wrong-shape"
def give_stamps(state):
    return 2 * state["cups"]


# %% wrong fails="key:stamps"
def give_stamps(state):
    return {"stamps": 2}


# %% wrong fails="key:cups"
def give_stamps(state):
    state["cups"] *= 2
    return {"cups": state["cups"], "stamps": state["cups"]}


# %% right differs="Puts the number of cups in a variable first, and adds it to itself instead of multiplying by 2. The result is the same."
def give_stamps(state):
    cups = state["cups"]
    return {"stamps": cups + cups}


# %% [markdown] id="hidden-checks"
# You can read a check. Each `case` line names one requirement, and the lines under it test that
# requirement. `trace` runs your graph on an input, and `expect` says what the state should hold at
# the end. The check stops at the first requirement that is not met.
#
# A check tests everything that its exercise asks for. When your work is graded, **hidden checks**
# test the same requirements on other data too. So a ✓ means full marks, unless your answer only
# copies the check's numbers. You can try other inputs yourself: add a cell with the toolbar's
# **+**, and run `timeline(trace(stamp_cafe, {"cups": 5}))`.
#
# Under a ✓ you can compare your answer with the **model answer**, and with other right answers. If
# you can't solve an exercise, you can ask for the model answer after the last hint. In a class,
# your instructor decides whether you can see it.
#
# ## A bug without an error
#
# This café wants to charge 1 more for a bag. The graph runs without an error, but the bag is free.
# The timeline opens at the step with the bug, and explains it. Such an explanation is called a
# **finding**.


# %% id="bag"
def add_bag(state):
    return {"totl": state["total"] + 1}


run = trace(make_cafe(price, add_bag, write_receipt), {"cups": 3})
timeline(run)

# %% [markdown] exercise="discount" kind="repair" title="The missing discount"
# A *repair* exercise gives you code that is wrong. In `discount_cafe`, an order of **5 cups or
# more** should cost 3 less. A smaller order should cost the normal price. The receipt should show
# the final total. Customers say that they never get the discount.
#
# Run both cells as they are, and open *What the check sees so far*. Then fix `discount`.


# %% starter fails="unknown-key"
def discount(state):
    if state["cups"] >= 5:
        return {"price": state["total"] - 3}
    return {}


discount_cafe = make_cafe(price, discount, write_receipt)


# %% answer
def discount(state):
    if state["cups"] >= 5:
        return {"total": state["total"] - 3}
    return {}


# %% check points=1
case("An order of more than 5 cups costs 3 less")
expect(trace(discount_cafe, {"cups": 6}), {"total": 21})
expect(trace(discount_cafe, {"cups": 10}), {"total": 37})

case("An order of exactly 5 cups costs 3 less too")
expect(trace(discount_cafe, {"cups": 5}), {"total": 17})

case("A smaller order gets no discount")
expect(trace(discount_cafe, {"cups": 4}), {"total": 16})

case("The receipt shows the final total")
expect(trace(discount_cafe, {"cups": 6}), {"receipt": "6 cups, 21 to pay"})

# %% hidden
case("An order of more than 5 cups costs 3 less")
expect(trace(discount_cafe, {"cups": 8}), {"total": 29})

case("A smaller order gets no discount")
expect(trace(discount_cafe, {"cups": 2}), {"total": 8})

case("The receipt shows the final total")
expect(trace(discount_cafe, {"cups": 7}), {"receipt": "7 cups, 25 to pay"})

# %% [markdown] hint
# The calculation is right. Where does its result go? Compare the key that `discount` returns with
# the keys listed in `Order`.

# %% [markdown] hint
# `write_receipt` reads the amount from one key. The lower amount must be written to that same key.


# %% wrong fails="key:total"
def discount(state):
    return {"total": state["total"] - 3}


# %% wrong fails="key:total"
def discount(state):
    if state["cups"] > 5:
        return {"total": state["total"] - 3}
    return {}


# %% wrong fails="unknown-key"
def discount(state):
    if state["cups"] >= 5:
        return {"Total": state["total"] - 3}
    return {}


# %% right differs="Always writes `total`, and subtracts 0 for a small order. The final state is the same, but the timeline shows a write even when there is no discount."
def discount(state):
    saving = 3 if state["cups"] >= 5 else 0
    return {"total": state["total"] - saving}


# %% [markdown] id="predictions"
# ## Predictions
#
# Some exercises ask what a graph will do, before you run it. They have no points, so it is safe to
# guess. A wrong guess shows you exactly where LangGraph differs from what you expected.

# %% [markdown] exercise="guess_order" kind="predict" title="The same order, doubled"
# `double_up` doubles `cups`, and runs **after** `price`. Replace each `...` with your guess.


# %% starter
def double_up(state):
    return {"cups": state["cups"] * 2}


late_cafe = make_cafe(price, double_up)

# The state after late_cafe runs on {"cups": 2}:
guess_order = {"cups": ..., "total": ...}


# %% answer
def double_up(state):
    return {"cups": state["cups"] * 2}


late_cafe = make_cafe(price, double_up)

guess_order = {"cups": 4, "total": 8}

# %% check
predicted(trace(late_cafe, {"cups": 2}), guess_order)

# %% [markdown] why
# `price` ran while `cups` was 2, and wrote 8. When `cups` changes later, nothing calculates `total`
# again.

# %% [markdown] id="handing-in"
# ## Saving, continuing and submitting
#
# Save with **Ctrl+S** (⌘S on a Mac). The **course panel** shows the status of each exercise. Open
# it with the graduation cap icon on the left. If you edit an answer after its check, it shows as
# changed until you check it again.
#
# When JupyterLab stops, your notebook keeps its text and outputs. But Python loses everything that
# the cells defined. So on another day, press **Continue** in the panel. It opens your next
# exercise, and runs the cells above it for you. Without the panel, as in VS Code, run those cells
# yourself, from the first.
#
# If a notebook behaves strangely, choose **Kernel ▸ Restart Kernel**, and continue in the same way.
#
# | If you are | Then |
# |---|---|
# | learning on your own | There is nothing to submit. `statelab progress` shows your progress in JupyterLab's terminal (**File ▸ New ▸ Terminal**). For other terminals, `statelab start` prints the full command. |
# | in a class on JupyterHub | Save, open **Nbgrader ▸ Assignment List**, and press **Submit**. |
# | in a class on Canvas or Moodle | Save, and upload this `.ipynb` file. |
#
# In a class, get the next lesson from **Assignment List** or your course's website (Canvas or
# Moodle), not from the link below.
#
# Before you submit, choose **Kernel ▸ Restart Kernel and Run All Cells**. It shows whether your
# answers work from a clean start. It stops at the first ✗. You can leave your own cells in the
# notebook. Each lesson ends with your progress:

# %% [markdown] id="recap"
# ## Recap
#
# - `timeline(trace(graph, input))` shows every step of a run.
# - Run your answer's cell, then its check. Hints open one at a time.
# - A graph can be wrong without any error. The timeline shows where.
#
# Next: [01 · State and nodes](01_state_and_nodes.ipynb), where you build a graph yourself.
