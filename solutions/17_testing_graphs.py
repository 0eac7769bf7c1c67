# %% [markdown] id="intro" minutes=165 teaches="pytest for nodes, reducers, paths and paused threads, and recording an app"
# # 17 · Testing graphs
#
# A colleague simplifies your graph for refunds. They try one input, the answer looks right, and the
# change is released. A week later you learn that refunds have been paid without approval. No error
# was raised.
#
# So far, this course's checks have told you when your state was wrong. At work there are no checks
# until you write them. By the end of this lesson you can:
#
# - write tests with pytest for a node, a router, a reducer, a path and a paused thread;
# - choose inputs that catch bugs, and avoid tests that fail on right code;
# - put the tests in a file, and run them from a terminal;
# - record an app that calls its graph by itself, and read a thread that went wrong earlier.

# %% [markdown] id="first-test"
# ## A test is a function with an `assert`
#
# `assert condition` does nothing if the condition is true. If it is false, it raises an
# `AssertionError`. **pytest** is a tool that finds functions whose names start with `test_`, and runs
# each one. A test **passes** if it raises nothing, and **fails** if it raises any error.
#
# We keep each group of tests in a class whose name starts with `Test`. A function inside a class
# takes `self` as its first argument. You don't have to use `self`. This course's `run_tests` runs pytest
# on one class, inside the notebook.
#
# A node is a plain function, so a test can call it with a dict. This one gives a customer a point
# for every 10 that they spend, so 39 gives 3 points. Members get twice as many.

# %% id="first-test-shown"
import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from statelab.testing import expect_catch, expect_pass, run_tests


def add_points(state: dict) -> dict:
    points = state["spent"] // 10
    return {"points": 2 * points if state["member"] else points}


class TestFirst:
    def test_guest(self):
        assert add_points({"spent": 30, "member": False}) == {"points": 3}


run_tests(TestFirst)

# %% [markdown] id="fixtures"
# ## A fixture is an argument
#
# A test that passes tells you little. You also need to know that it **fails when the code is
# wrong**. So we run the same tests on several versions of the node.
#
# A **fixture** is a value with a name, which pytest gives to each test that has an argument of that
# name. Each keyword argument of `run_tests` becomes a fixture. Here `node=forgets_members` makes
# the fixture `node`, so both tests get a version with a bug.


# %% id="fixtures-shown"
class TestPoints:
    def test_guest(self, node):
        assert node({"spent": 30, "member": False}) == {"points": 3}

    def test_member(self, node):
        assert node({"spent": 30, "member": True}) == {"points": 6}


def forgets_members(state: dict) -> dict:
    return {"points": state["spent"] // 10}


run_tests(TestPoints, node=forgets_members)

# %% [markdown] id="reading-a-failure"
# The report names the test that failed, and shows its line. The lines that start with `E` show the
# values that were compared. This test has **caught** the bug.
#
# Good tests do two things. They **all pass on every right version**, however it is written. A failure
# on right code is a **false alarm**. And **at least one test fails on each broken version**.

# %% [markdown] id="versions-figure" figure="tests_and_versions"
# The two tests run on four versions of the node. Both pass on the two right versions. `test_member`
# fails on the version that gives members no extra points, so that bug is caught. Both pass on a
# version that rounds 39 up to 40, so that bug is missed, and another test is needed.

# %% [markdown] id="how-graded"
# The checks in this lesson grade your tests in this way. `expect_pass` runs them on a right version,
# twice: from first to last, then from last to first. `expect_catch` runs them on a broken version.
#
# - Write as many tests as you like, inside the exercise's class. Tests outside it are not run.
# - Call the fixture, such as `node`. A test that calls the lesson's function by its own name never
#   gets a broken version, so it catches nothing.
# - Every test must run and pass on the right versions. Don't tell pytest to skip one.
# - Work from the rules in the exercise, before you read the broken versions in its check. At work,
#   nobody shows you the bugs first.


# %% id="delivery"
def add_delivery(state: dict) -> dict:
    return {"delivery": 0 if state["total"] >= 50 else 5}


# %% [markdown] exercise="node_tests" kind="build" title="Test a node"
# `add_delivery` has three rules:
#
# 1. If `total` is under 50, `delivery` is 5.
# 2. If `total` is 50 or more, `delivery` is 0.
# 3. The update has no other key than `delivery`.
#
# The one test in `TestDelivery` misses most bugs. Improve it and add more, so that they catch a node
# that breaks any of these rules. The fixture `node` is the version to test.


# %% starter
class TestDelivery:
    def test_small_order(self, node):
        assert "delivery" in node({"total": 20})


run_tests(TestDelivery, node=add_delivery)


# %% answer
class TestDelivery:
    def test_small_order(self, node):
        assert node({"total": 49}) == {"delivery": 5}

    def test_order_at_the_limit(self, node):
        assert node({"total": 50}) == {"delivery": 0}

    def test_large_order(self, node):
        assert node({"total": 80}) == {"delivery": 0}


# %% check points=2
case("Your tests pass on a right node")
expect_pass(TestDelivery, node=add_delivery)

case("Your tests pass on a right node that is written differently")
expect_pass(TestDelivery, node=lambda state: {"delivery": 5 * (state["total"] < 50)})

case("A test catches a wrong fee for a small order")
expect_catch(TestDelivery, node=lambda state: {"delivery": 0 if state["total"] >= 50 else 4})

case("A test catches a fee for a large order")
expect_catch(TestDelivery, node=lambda state: {"delivery": 0 if state["total"] == 50 else 5})

case("A test catches a node that is wrong only at the limit")
expect_catch(TestDelivery, node=lambda state: {"delivery": 0 if state["total"] > 50 else 5})

case("A test catches an update with another key")
expect_catch(TestDelivery, node=lambda state: {**state, **add_delivery(state)})

# %% hidden
case("Your tests pass on a right node that is written differently")
expect_pass(TestDelivery, node=lambda order: {"delivery": [5, 0][order["total"] >= 50]})

case("A test catches a wrong fee for a small order")
expect_catch(TestDelivery, node=lambda order: {"delivery": 4 * (order["total"] < 50)})

case("A test catches a fee for a large order")
expect_catch(TestDelivery, node=lambda order: {"delivery": 5 * (order["total"] != 50)})

case("A test catches a node that is wrong only at the limit")
expect_catch(TestDelivery, node=lambda order: {"delivery": 5 * (order["total"] <= 50)})

case("A test catches an update with another key")
expect_catch(TestDelivery, node=lambda order: add_delivery(order) | order)

# %% [markdown] hint
# For each rule, think of a node that breaks it. Which input would show the difference?

# %% [markdown] hint
# Someone may type `>` instead of `>=`. Only one `total` shows that. And if you compare the whole
# update with `==`, an extra key makes the test fail too.

# %% [markdown] equivalent
# - `memorised node_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="not-caught"
class TestDelivery:
    def test_small_order(self, node):
        assert node({"total": 20}) == {"delivery": 5}

    def test_large_order(self, node):
        assert node({"total": 80}) == {"delivery": 0}


# %% wrong fails="not-caught"
class TestDelivery:
    def test_fees(self, node):
        assert node({"total": 20})["delivery"] == 5
        assert node({"total": 50})["delivery"] == 0
        assert node({"total": 80})["delivery"] == 0


# %% wrong fails="test-failed"
class TestDelivery:
    def test_order_at_the_limit(self, node):
        assert node({"total": 50}) == {"delivery": 5}


# %% wrong fails="test-failed"
class TestDelivery:
    def test_small_order(self, node):
        return node({"total": 20}) == {"delivery": 5}


# %% wrong fails="no-tests"
class TestDelivery:
    def small_order(self, node):
        assert node({"total": 20}) == {"delivery": 5}


# %% right differs="Tries every total from 0 to 100 in a loop. The first `assert` that fails ends the test, so you see only one wrong total."
class TestDelivery:
    def test_every_total(self, node):
        for total in range(101):
            update = node({"total": total})
            assert list(update) == ["delivery"]
            assert update["delivery"] == (5 if total in range(50) else 0)


# %% [markdown] id="parametrize"
# ## Many inputs, and expected errors
#
# Bugs are often at a **limit**, so test the value on each side of it. That makes many similar tests.
# The decorator `@pytest.mark.parametrize` runs one test once for each row of a list. Its first
# argument names the values in a row, and the test takes arguments with those names.
#
# Sometimes the right behaviour is an error. `with pytest.raises(KeyError):` passes only if the
# indented code raises that kind of error. Put one call in each such block, because the lines after
# the error never run.


# %% id="parametrize-shown"
class TestMorePoints:
    @pytest.mark.parametrize("spent, points", [(9, 0), (10, 1), (39, 3)])
    def test_each_full_ten(self, node, spent, points):
        assert node({"spent": spent, "member": False}) == {"points": points}

    def test_spent_is_required(self, node):
        with pytest.raises(KeyError):
            node({"member": False})


run_tests(TestMorePoints, node=add_points)

# %% [markdown] id="routers"
# A router is a plain function too. This one decides who approves a payment.


# %% id="claims"
def choose_approver(state: dict) -> str:
    if state["amount"] < 1:
        raise ValueError("The amount must be 1 or more")
    return "auto" if state["amount"] <= 100 else "manager"


# %% [markdown] exercise="router_tests" kind="build" title="Test both sides of each limit"
# `amount` is a whole number, and `choose_approver` has these rules:
#
# | `amount` | The router |
# |---|---|
# | 0 or less | raises `ValueError`, with any message |
# | 1 to 100 | returns `"auto"` |
# | 101 or more | returns `"manager"` |
#
# Write tests in `TestApprover`, with the fixture `router`. They must catch a limit that is wrong by
# one in either direction, and an error of another kind.


# %% starter
class TestApprover:
    """Write your tests here."""


run_tests(TestApprover, router=choose_approver)


# %% answer
class TestApprover:
    @pytest.mark.parametrize("amount, name", [(1, "auto"), (100, "auto"), (101, "manager")])
    def test_who_approves(self, router, amount, name):
        assert router({"amount": amount}) == name

    @pytest.mark.parametrize("amount", [0, -5])
    def test_amount_is_refused(self, router, amount):
        with pytest.raises(ValueError):
            router({"amount": amount})


# %% check points=2
case("Your tests pass on a right router")
expect_pass(TestApprover, router=choose_approver)


def version(lowest=1, highest=100, error=ValueError, message="Refused"):
    def router(state):
        if state["amount"] < lowest:
            raise error(message)
        return "manager" if state["amount"] > highest else "auto"

    return router


case("Your tests pass on a right router with another error message")
expect_pass(TestApprover, router=version())

case('A test catches a limit for `"auto"` that is too low')
expect_catch(TestApprover, router=version(highest=99))

case('A test catches a limit for `"auto"` that is too high')
expect_catch(TestApprover, router=version(highest=101))

case("A test catches a router that refuses a valid amount")
expect_catch(TestApprover, router=version(lowest=2))

case("A test catches a router that accepts an invalid amount")
expect_catch(TestApprover, router=version(lowest=0))

case("A test catches an error of another kind")
expect_catch(TestApprover, router=version(error=TypeError))

# %% hidden
case("Your tests pass on a right router with another error message")
expect_pass(TestApprover, router=version(message="Refused: the amount must be 1 or more"))

case('A test catches a limit for `"auto"` that is too low')
expect_catch(TestApprover, router=version(highest=90))

case('A test catches a limit for `"auto"` that is too high')
expect_catch(TestApprover, router=version(highest=110))

case("A test catches a router that refuses a valid amount")
expect_catch(TestApprover, router=version(lowest=10))

case("A test catches a router that accepts an invalid amount")
expect_catch(TestApprover, router=version(lowest=-10))

case("A test catches an error of another kind")
expect_catch(TestApprover, router=version(error=TypeError, message="Not an amount"))

# %% [markdown] hint
# The table has two limits. Which two amounts are next to each one?

# %% [markdown] hint
# Use one test with `parametrize` for the amounts that give a name. Use another, with `pytest.raises`,
# for an amount that is refused. Name the exact kind of error, because `Exception` accepts any kind.

# %% [markdown] equivalent
# - `memorised router_tests`: the answer is tests, and the hidden part gives them other versions.
# - `fix-value test_amount_is_refused.amount`: 0 is the only refused amount that the tests need.


# %% wrong fails="not-caught"
class TestApprover:
    @pytest.mark.parametrize("amount, name", [(1, "auto"), (100, "auto"), (500, "manager")])
    def test_who_approves(self, router, amount, name):
        assert router({"amount": amount}) == name

    def test_amount_is_refused(self, router):
        with pytest.raises(ValueError):
            router({"amount": 0})


# %% wrong fails="not-caught"
class TestApprover:
    @pytest.mark.parametrize("amount, name", [(1, "auto"), (100, "auto"), (101, "manager")])
    def test_who_approves(self, router, amount, name):
        assert router({"amount": amount}) == name

    def test_amount_is_refused(self, router):
        with pytest.raises(ValueError):
            router({"amount": -5})
            router({"amount": 0})


# %% wrong fails="test-failed"
class TestApprover:
    def test_amount_is_refused(self, router):
        with pytest.raises(ValueError, match="1 or more"):
            router({"amount": 0})


# %% wrong fails="test-skipped"
class TestApprover:
    @pytest.mark.skip
    def test_who_approves(self, router):
        assert router({"amount": 100}) == "manager"


# %% right differs="Has one plain test for each row of the table, without `parametrize`. The names then say which rule is broken."
class TestApprover:
    def test_zero_is_refused(self, router):
        with pytest.raises(ValueError):
            router({"amount": 0})

    def test_small_claims_are_automatic(self, router):
        assert router({"amount": 1}) == router({"amount": 100}) == "auto"

    def test_large_claims_go_to_a_manager(self, router):
        assert router({"amount": 101}) == "manager"


# %% [markdown] id="properties"
# ## Properties of a reducer
#
# A reducer gets many combinations of values, and you can't list every result. So test its
# **properties**: statements that must be true for any values. Not every reducer needs all of these.
#
# | Property | It matters when |
# |---|---|
# | An empty write changes nothing. | a node has nothing to add |
# | The same write twice gives the same result as once. | a subgraph returns values that it was given |
# | The order of two writes doesn't matter. | parallel nodes write the key |
# | The arguments are not changed. | always, because other code may hold the same objects |
#
# To test the last one, keep the argument in a variable, call the reducer, and look at the variable
# again. Here `operator.or_` is tried as the reducer for each player's best score. It lacks one property.


# %% id="properties-shown"
class TestBestScores:
    @pytest.mark.parametrize("write", [{"ann": 5}, {"bo": 1}])
    def test_twice_is_the_same_as_once(self, reducer, write):
        once = reducer({"ann": 3}, write)
        assert reducer(dict(once), write) == once

    def test_order_does_not_matter(self, reducer):
        low_first = reducer(reducer({}, {"ann": 3}), {"ann": 5})
        high_first = reducer(reducer({}, {"ann": 5}), {"ann": 3})
        assert low_first == high_first

    def test_old_value_is_not_changed(self, reducer):
        old = {"ann": 3}
        reducer(old, {"bo": 1})
        assert old == {"ann": 3}


run_tests(TestBestScores, reducer=operator.or_)

# %% [markdown] id="only-the-rules"
# That failure is a real bug: `operator.or_` keeps a player's last score, not the best one.
#
# But test only what the rules say. The next reducer may return its items in any order. A test that
# expects one order could fail after a correct change. People soon ignore tests that give such false
# alarms.


# %% id="tags"
def merge_tags(old: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys(old + new))  # the keys of a dict are unique


# %% [markdown] exercise="reducer_tests" kind="build" title="Test a reducer"
# `merge_tags(old, new)` returns a list. `old` never has duplicates, but `new` may. The rules are:
#
# 1. The result has every tag of `old` and of `new`, **in any order**.
# 2. No tag is in the result twice.
# 3. An empty write keeps the old tags.
# 4. `old` is not changed.
#
# Write tests in `TestTags`, with the fixture `reducer`, that catch a reducer that breaks any of them.


# %% starter
class TestTags:
    """Write your tests here."""


run_tests(TestTags, reducer=merge_tags)


# %% answer
class TestTags:
    @pytest.mark.parametrize("new", [["tax"], ["rent"], ["tax", "tax"], []])
    def test_every_tag_is_there_once(self, reducer, new):
        result = reducer(["rent", "bills"], new)
        assert sorted(result) == sorted({"rent", "bills", *new})

    def test_old_is_not_changed(self, reducer):
        tags = ["rent"]
        reducer(tags, ["tax"])
        assert tags == ["rent"]


# %% check points=3
case("Your tests pass on a right reducer")
expect_pass(TestTags, reducer=merge_tags)


def added(old, new):
    return [tag for tag in merge_tags([], new) if tag not in old]


case("Your tests pass on a right reducer that gives another order")
expect_pass(TestTags, reducer=lambda old, new: added(old, new)[::-1] + old)

case("A test catches a reducer that loses old tags")
expect_catch(TestTags, reducer=lambda old, new: merge_tags([], new or old))

case("A test catches a reducer that loses new tags")
expect_catch(TestTags, reducer=lambda old, new: merge_tags([], old or new))

case("A test catches a duplicate of an old tag")
expect_catch(TestTags, reducer=lambda old, new: old + merge_tags([], new))

case("A test catches a duplicate within one write")
expect_catch(TestTags, reducer=lambda old, new: old + [tag for tag in new if tag not in old])

case("A test catches an empty write that clears the tags")
expect_catch(TestTags, reducer=lambda old, new: merge_tags(old, new) if new else [])


def expect_catch_in_place(change):
    originals = []

    def reducer(old, new):
        originals.append((old, list(old)))
        change(old, new)
        return merge_tags(old, [])

    try:
        expect_catch(TestTags, reducer=reducer)
    finally:  # your tests may use the same lists again, so undo the changes
        for tags, original in reversed(originals):
            tags[:] = original


case("A test catches a reducer that changes `old`")
expect_catch_in_place(list.extend)

# %% hidden
case("Your tests pass on a right reducer that gives another order")
expect_pass(TestTags, reducer=lambda kept, write: [*reversed(added(kept, write)), *kept])

case("A test catches a reducer that loses old tags")
expect_catch(TestTags, reducer=lambda kept, write: added([], write) or added([], kept))

case("A test catches a reducer that loses new tags")
expect_catch(TestTags, reducer=lambda kept, write: added([], kept) or added([], write))

case("A test catches a duplicate of an old tag")
expect_catch(TestTags, reducer=lambda kept, write: [*kept, *dict.fromkeys(write)])

case("A test catches a duplicate within one write")
expect_catch(TestTags, reducer=lambda kept, write: [*kept, *(t for t in write if t not in kept)])

case("A test catches an empty write that clears the tags")
expect_catch(TestTags, reducer=lambda kept, write: added([], write and kept + write))

case("A test catches a reducer that changes `old`")
expect_catch_in_place(operator.iadd)

# %% [markdown] hint
# A duplicate can come from two places. Which writes would cause each kind?

# %% [markdown] hint
# Comparing two lists also compares their order. `set(result)` ignores the order, but it hides
# duplicates too. `sorted(result)` ignores only the order.

# %% [markdown] equivalent
# - `memorised reducer_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="test-failed"
class TestTags:
    def test_tags_are_merged(self, reducer):
        assert reducer(["rent"], ["tax", "rent", "tax"]) == ["rent", "tax"]


# %% wrong fails="not-caught"
class TestTags:
    @pytest.mark.parametrize("new", [["tax"], ["rent"], ["tax", "tax"], []])
    def test_every_tag_is_there(self, reducer, new):
        assert set(reducer(["rent"], new)) == {"rent", *new}


# %% wrong fails="not-caught"
class TestTags:
    @pytest.mark.parametrize("new", [["tax"], ["rent"], ["tax", "tax"], []])
    def test_every_tag_is_there_once(self, reducer, new):
        assert sorted(reducer(["rent"], new)) == sorted({"rent", *new})

    def test_old_is_not_changed(self, reducer):
        tags = ["rent"]
        before = tags
        reducer(tags, ["tax"])
        assert tags == before


# %% right differs="Tests all the properties on every pair of values. Two `parametrize` decorators give every combination of their rows."
class TestTags:
    @pytest.mark.parametrize("old", [[], ["a", "b"]])
    @pytest.mark.parametrize("new", [[], ["b", "c", "c"]])
    def test_properties(self, reducer, old, new):
        before = list(old)
        result = reducer(old, new)
        assert set(result) == set(before + new)
        assert len(result) == len(set(result))
        assert old == before


# %% [markdown] id="paths" new_sitting
# ## Test the path
#
# Every node can be right while the graph is wrong. An edge may be missing, or a key may lack its
# reducer. Only a test that runs the compiled graph can catch these bugs.
#
# The final state may not show which nodes ran. `trace` works in a test too, and `run.visited` lists
# them in order. `trace` doesn't raise the graph's errors, so also test that `run.error` is `None`.
# `expect(run, visited=[...])` tests both, and explains a failure.
#
# This graph should review a comment that has a link, before it is published. The tests get a broken
# version, `never_reviews`, as the fixture `graph`.


# %% id="paths-shown"
class Comment(TypedDict):
    text: str
    has_link: bool
    published: bool


def scan(state: Comment) -> dict:
    return {"has_link": "http" in state["text"]}


def after_scan(state: Comment) -> str:
    if not state["text"]:
        return END
    return "review" if state["has_link"] else "publish"


def comment_builder(router) -> StateGraph:
    builder = StateGraph(Comment).add_node(scan).add_edge(START, "scan")
    builder.add_node("review", lambda state: {})  # a real one would call another service
    builder.add_node("publish", lambda state: {"published": True})
    return builder.add_conditional_edges("scan", router).add_edge("review", "publish")


comment_graph = comment_builder(after_scan).compile()


class TestLink:
    def test_is_published(self, graph):
        assert graph.invoke({"text": "See http://a.test"})["published"]

    def test_is_reviewed(self, graph):
        run = trace(graph, {"text": "See http://a.test"})
        assert run.error is None
        assert "review" in run.visited


never_reviews = comment_builder(lambda state: "publish").compile()
run_tests(TestLink, graph=never_reviews)

# %% [markdown] exercise="path_tests" kind="build" title="Test every path" findings_ok="the tests run broken graphs too"
# In the example, only the test of the path caught the bug. These are all the rules of `comment_graph`:
#
# | `text` | The nodes that run, each once and in this order |
# |---|---|
# | is empty | `scan` |
# | contains `"http"` | `scan`, `review`, `publish` |
# | is anything else | `scan`, `publish` |
#
# Write tests in `TestPaths`, with the fixture `graph`, that catch a graph that takes a wrong path. A
# right graph may use other keys for its own work, so don't rely on `has_link`.


# %% starter
class TestPaths:
    """Write your tests here."""


run_tests(TestPaths, graph=comment_graph)


# %% answer
class TestPaths:
    @pytest.mark.parametrize(
        "text, path",
        [
            ("", ["scan"]),
            ("Read http://b.test", ["scan", "review", "publish"]),
            ("Nice work", ["scan", "publish"]),
        ],
    )
    def test_path(self, graph, text, path):
        expect(trace(graph, {"text": text}), visited=path)


# %% check points=2
case("Your tests pass on a right graph")
expect_pass(TestPaths, graph=comment_graph)


def version(empty=END, link="review", plain="publish"):
    def scan_and_go(state):
        goto = link if "http" in state["text"] else plain
        return Command(goto=goto if state["text"] else empty)

    builder = StateGraph(Comment).add_node("scan", scan_and_go).add_edge(START, "scan")
    builder.add_node("review", lambda state: Command(goto="publish"))
    return builder.add_node("publish", lambda state: {"published": True}).compile()


case("Your tests pass on a right graph that uses `Command`, and never writes `has_link`")
expect_pass(TestPaths, graph=version())

case("A test catches a link that is not reviewed")
expect_catch(TestPaths, graph=version(link="publish"))

case("A test catches a review of a comment that has no link")
expect_catch(TestPaths, graph=version(plain="review"))

case("A test catches an empty comment that is published")
expect_catch(TestPaths, graph=version(empty="publish"))

case("A test catches a node that runs twice")
expect_catch(TestPaths, graph=version(link=["review", "publish"]))

# %% hidden
case("Your tests pass on a right graph")
expect_pass(TestPaths, graph=comment_builder(lambda comment: [after_scan(comment)]).compile())


def rerouted(changes):
    return comment_builder(lambda c: changes.get(after_scan(c), after_scan(c))).compile()


case("A test catches a link that is not reviewed")
expect_catch(TestPaths, graph=rerouted({"review": "publish"}))

case("A test catches a review of a comment that has no link")
expect_catch(TestPaths, graph=rerouted({"publish": "review"}))

case("A test catches an empty comment that is published")
expect_catch(TestPaths, graph=rerouted({END: "publish"}))

case("A test catches a node that runs twice")
expect_catch(TestPaths, graph=rerouted({"review": ["review", "publish"]}))

# %% [markdown] hint
# You need an input for each row of the table.

# %% [markdown] hint
# `"review" in run.visited` is also true when a node runs twice. Compare the whole list.

# %% [markdown] equivalent
# - `memorised path_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="not-caught"
class TestPaths:
    @pytest.mark.parametrize("text, published", [("", None), ("http", True), ("Hi", True)])
    def test_is_published(self, graph, text, published):
        assert graph.invoke({"text": text}).get("published") == published


# %% wrong fails="not-caught"
class TestPaths:
    def test_paths(self, graph):
        assert "publish" not in trace(graph, {"text": ""}).visited
        assert "review" in trace(graph, {"text": "http"}).visited
        assert "review" not in trace(graph, {"text": "Hi"}).visited


# %% wrong fails="test-failed"
class TestPaths:
    def test_link(self, graph):
        run = trace(graph, {"text": "http"})
        expect(run, {"has_link": True}, visited=["scan", "review", "publish"])


# %% right differs="Reads the path from `stream`, whose updates are keyed by the node's name. These tests need only LangGraph and pytest."
class TestPaths:
    def path(self, graph, text):
        updates = graph.stream({"text": text}, stream_mode="updates")
        return [name for update in updates for name in update]

    def test_each_path(self, graph):
        assert self.path(graph, "") == ["scan"]
        assert self.path(graph, "http") == ["scan", "review", "publish"]
        assert self.path(graph, "Thanks") == ["scan", "publish"]


# %% [markdown] id="parallel"
# ## The input that takes the parallel path
#
# In lesson 09, a reducer was removed, and three tests still passed. None of them made two nodes write
# the key in the same step. So for each key with a reducer, **find an input that makes several nodes
# write it**. `audit` lists the writers, and the router tells you when they run together.
#
# When edges start nodes in parallel, their writes are merged in the order of the nodes' names.
# Renaming a node can change that order, so a test should not rely on it. This graph calculates the
# extra fees for a parcel.

# %% id="parcels"
from statelab import audit


class Parcel(TypedDict):
    kilos: int
    value: int
    abroad: bool
    fees: Annotated[list[str], operator.add]


def weigh(state: Parcel) -> dict:
    return {"fees": ["heavy"]} if state["kilos"] > 20 else {}


def customs(state: Parcel) -> dict:
    return {"fees": ["duty"]} if state["value"] > 100 else {}


def choose_checks(state: Parcel) -> list[str]:
    return ["weigh", "customs"] if state["abroad"] else ["weigh"]


parcel_builder = StateGraph(Parcel).add_node(weigh).add_node(customs)
parcel_builder.add_conditional_edges(START, choose_checks, ["weigh", "customs"])
parcel_graph = parcel_builder.compile()
audit(parcel_graph, trace(parcel_graph, {"kilos": 2, "value": 10, "abroad": True}))

# %% [markdown] exercise="parallel_tests" kind="repair" title="Tests that missed a removed reducer"
# The rules of `parcel_graph` are about `fees`, which may be in any order:
#
# 1. It has `"heavy"` if `kilos` is over 20, and not otherwise.
# 2. It has `"duty"` if the parcel goes `abroad` and its `value` is over 100, and not otherwise.
#
# The tests in `TestFees` run every node, and they pass. But they also pass when the reducer is
# removed. Fix them, so that they catch a missing reducer, and a reducer that keeps only one write.
# They must still catch a fee that is charged by mistake. A right graph may have other node names.


# %% starter fails="not-caught"
class TestFees:
    @pytest.mark.parametrize(
        "kilos, value, abroad, fees",
        [
            (30, 500, False, ["heavy"]),
            (2, 500, True, ["duty"]),
            (30, 10, True, ["heavy"]),
        ],
    )
    def test_fees(self, graph, kilos, value, abroad, fees):
        state = graph.invoke({"kilos": kilos, "value": value, "abroad": abroad})
        assert state["fees"] == fees


run_tests(TestFees, graph=parcel_graph)


# %% answer
class TestFees:
    @pytest.mark.parametrize(
        "kilos, value, abroad, fees",
        [
            (30, 500, False, ["heavy"]),
            (2, 500, True, ["duty"]),
            (30, 10, True, ["heavy"]),
            (30, 500, True, ["duty", "heavy"]),
        ],
    )
    def test_fees(self, graph, kilos, value, abroad, fees):
        state = graph.invoke({"kilos": kilos, "value": value, "abroad": abroad})
        assert sorted(state["fees"]) == fees


# %% check points=2
case("Your tests pass on a right graph")
expect_pass(TestFees, graph=parcel_graph)


def version(reducer=operator.add, names=("scales", "tax"), **changes):
    class Fees(TypedDict):
        kilos: int
        value: int
        abroad: bool
        fees: Annotated[list[str], reducer] if reducer else list[str]

    builder = StateGraph(Fees)
    builder.add_node(names[0], lambda state: weigh(state | changes))
    builder.add_node(names[1], lambda state: customs(state | changes))
    builder.add_conditional_edges(START, lambda s: names if (s | changes)["abroad"] else names[0])
    return builder.compile()


case("Your tests pass on a right graph whose nodes have other names")
expect_pass(TestFees, graph=version())

case("A test catches a missing reducer")
expect_catch(TestFees, graph=version(reducer=None))

case("A test catches a reducer that keeps only one write")
expect_catch(TestFees, graph=version(reducer=lambda old, new: new))

case('A test catches `"heavy"` for a light parcel')
expect_catch(TestFees, graph=version(kilos=999))

case('A test catches `"duty"` for a parcel of low value')
expect_catch(TestFees, graph=version(value=999))

case('A test catches `"duty"` for a parcel that does not go abroad')
expect_catch(TestFees, graph=version(abroad=True))

# %% hidden
case("Your tests pass on a right graph whose nodes have other names")
expect_pass(TestFees, graph=version(operator.concat, ("mass", "border")))

case("A test catches a missing reducer")
expect_catch(TestFees, graph=version(None, ("mass", "toll")))

case("A test catches a reducer that keeps only one write")
expect_catch(TestFees, graph=version(lambda kept, write: list(write), ("mass", "toll")))

case('A test catches `"heavy"` for a light parcel')
expect_catch(TestFees, graph=version(names=("mass", "toll"), kilos=21))

case('A test catches `"duty"` for a parcel of low value')
expect_catch(TestFees, graph=version(names=("mass", "toll"), value=101))

case('A test catches `"duty"` for a parcel that does not go abroad')
expect_catch(TestFees, graph=version(names=("mass", "toll"), abroad=1))

# %% [markdown] hint
# Two of the rows run both nodes. In those rows, how many nodes write `fees`?

# %% [markdown] hint
# Add a parcel that gets both fees. Then make sure that the comparison accepts them in either order.

# %% [markdown] equivalent
# - `memorised parallel_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="test-failed"
class TestFees:
    def test_both_fees(self, graph):
        state = graph.invoke({"kilos": 30, "value": 500, "abroad": True})
        assert state["fees"] == ["duty", "heavy"]


# %% wrong fails="not-caught"
class TestFees:
    def test_both_fees(self, graph):
        state = graph.invoke({"kilos": 30, "value": 500, "abroad": True})
        assert sorted(state["fees"]) == ["duty", "heavy"]


# %% wrong fails="not-caught"
class TestFees:
    def test_no_crash(self, graph):
        assert graph.invoke({"kilos": 30, "value": 500, "abroad": True})["fees"]


# %% right differs="Tries all eight combinations, and tests each rule by itself. With so few combinations, you don't have to search for the parallel one."
class TestFees:
    @pytest.mark.parametrize("kilos", [20, 21])
    @pytest.mark.parametrize("value", [100, 101])
    @pytest.mark.parametrize("abroad", [False, True])
    def test_rules(self, graph, kilos, value, abroad):
        fees = graph.invoke({"kilos": kilos, "value": value, "abroad": abroad})["fees"]
        assert ("heavy" in fees) == (kilos == 21)
        assert ("duty" in fees) == (abroad and value == 101)


# %% [markdown] id="own-fixtures"
# ## A fixture of your own
#
# Tests often need the same preparation. Put it in a function with the decorator `@pytest.fixture`,
# inside the class. A test that has an argument with that function's name gets what the function
# returns. Use that argument, such as `order`, and not `self.order`. pytest calls the function
# **again for each test**, so each test gets a new value. A fixture can ask for other fixtures in
# the same way.
#
# Keep each `assert` in a test, not in a fixture. pytest reports an error in a fixture as `ERROR`,
# not `FAILED`, and the checks don't count it as catching a bug.


# %% id="own-fixtures-shown"
class TestOrder:
    @pytest.fixture
    def order(self, spent):
        return {"spent": spent, "member": False}

    def test_member(self, order):
        order["member"] = True
        assert add_points(order) == {"points": 8}

    def test_guest(self, order):  # a new dict, without the change above
        assert add_points(order) == {"points": 4}


run_tests(TestOrder, spent=40)

# %% [markdown] id="baskets"
# A new value for each test matters most with a checkpointer, because it keeps the state of earlier
# runs. The next graph keeps a shopping basket on each thread.


# %% id="basket"
class Basket(TypedDict):
    item: str
    items: Annotated[list[str], operator.add]


def add_item(state: Basket) -> dict:
    return {"items": [state["item"]]}


def thread(name: str) -> dict:
    return {"configurable": {"thread_id": name}}


basket_builder = StateGraph(Basket).add_node(add_item).add_edge(START, "add_item")

# %% [markdown] exercise="isolated_tests" kind="repair" title="They pass alone, and fail together"
# A colleague reports: "Each of these tests passes when I run only that one. When I run them all, two
# fail. Is the reducer broken?" The graph is right.
#
# Fix `TestBasket`, so that its tests pass in any order, however often they run. They must still catch
# a basket that forgets earlier items, holds an item twice, or is shared between threads. The fixture
# `builder` is the version to test, not compiled yet. `self.saver` reads the `saver` that is set at the
# top of the class.


# %% starter fails="test-failed"
class TestBasket:
    saver = InMemorySaver()

    def test_first_item(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        assert graph.invoke({"item": "tea"}, thread("ann"))["items"] == ["tea"]

    def test_items_add_up(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        graph.invoke({"item": "tea"}, thread("ann"))
        assert graph.invoke({"item": "jam"}, thread("ann"))["items"] == ["tea", "jam"]

    def test_threads_are_separate(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        graph.invoke({"item": "tea"}, thread("bo"))
        assert graph.invoke({"item": "jam"}, thread("ann"))["items"] == ["jam"]


run_tests(TestBasket, builder=basket_builder)


# %% answer
class TestBasket:
    @pytest.fixture
    def graph(self, builder):
        return builder.compile(checkpointer=InMemorySaver())

    def test_first_item(self, graph):
        assert graph.invoke({"item": "tea"}, thread("ann"))["items"] == ["tea"]

    def test_items_add_up(self, graph):
        graph.invoke({"item": "tea"}, thread("ann"))
        assert graph.invoke({"item": "jam"}, thread("ann"))["items"] == ["tea", "jam"]

    def test_threads_are_separate(self, graph):
        graph.invoke({"item": "tea"}, thread("bo"))
        assert graph.invoke({"item": "jam"}, thread("ann"))["items"] == ["jam"]


# %% check points=2
case("Your tests pass on a right graph, in any order and more than once")
expect_pass(TestBasket, builder=basket_builder)


def version(node=add_item, reducer=operator.add, name="put_in"):
    class Trolley(TypedDict):
        item: str
        items: Annotated[list[str], reducer]

    return StateGraph(Trolley).add_node(name, lambda state: node(state)).add_edge(START, name)


def shared_between_threads(builder):
    """Its graphs run every call on the same thread."""
    compile_it = builder.compile

    def compile_with_one_thread(*args, **kwargs):
        graph = compile_it(*args, **kwargs)
        stream = graph.stream
        graph.stream = lambda given, config=None, **options: stream(given, thread("all"), **options)
        return graph

    builder.compile = compile_with_one_thread
    return builder


case("Your tests pass on a right graph that is written differently")
expect_pass(TestBasket, builder=version(reducer=lambda old, new: [*old, *new]))

case("A test catches a basket that forgets earlier items")
expect_catch(TestBasket, builder=version(reducer=lambda old, new: new))

case("A test catches a basket that holds an item twice")
expect_catch(TestBasket, builder=version(lambda state: {"items": [*state["items"], state["item"]]}))

case("A test catches a basket that is shared between threads")
expect_catch(TestBasket, builder=shared_between_threads(version()))

# %% hidden
case("Your tests pass on a right graph that is written differently")
expect_pass(TestBasket, builder=version(reducer=operator.concat, name="keep"))

case("A test catches a basket that forgets earlier items")
expect_catch(TestBasket, builder=version(reducer=lambda kept, write: write[-1:], name="keep"))

case("A test catches a basket that holds an item twice")
expect_catch(TestBasket, builder=version(reducer=lambda kept, write: kept * 2 + write))

case("A test catches a basket that is shared between threads")
expect_catch(TestBasket, builder=shared_between_threads(version(name="keep")))

# %% [markdown] hint
# Read the values in the failure. Where did the extra `"tea"` come from?

# %% [markdown] hint
# The line that makes the saver runs only once, when the class is defined. Other thread names are not
# enough, because the tests run more than once. What does pytest call again for each test?

# %% [markdown] equivalent
# - `memorised isolated_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="test-failed"
class TestBasket:
    saver = InMemorySaver()

    def test_items_add_up(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        graph.invoke({"item": "tea"}, thread("cy"))
        assert graph.invoke({"item": "jam"}, thread("cy"))["items"] == ["tea", "jam"]

    def test_threads_are_separate(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        graph.invoke({"item": "tea"}, thread("bo"))
        assert graph.invoke({"item": "jam"}, thread("ann"))["items"] == ["jam"]


# %% wrong fails="not-caught"
class TestBasket:
    saver = InMemorySaver()

    def test_items_add_up(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        graph.invoke({"item": "tea"}, thread("ann"))
        assert "tea" in graph.invoke({"item": "jam"}, thread("ann"))["items"]


# %% wrong fails="not-caught"
class TestBasket:
    def test_items_add_up(self, builder):
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.invoke({"item": "tea"}, thread("ann"))
        assert graph.invoke({"item": "jam"}, thread("ann"))["items"] == ["tea", "jam"]


# %% right differs="Keeps one saver, and gives each test new random thread ids from `uuid4`. Choose this when the tests share a real database."
from uuid import uuid4


class TestBasket:
    saver = InMemorySaver()

    def test_each_thread_adds_up_its_own_items(self, builder):
        graph = builder.compile(checkpointer=self.saver)
        ann, bo = thread(str(uuid4())), thread(str(uuid4()))
        graph.invoke({"item": "tea"}, ann)
        assert graph.invoke({"item": "egg"}, bo)["items"] == ["egg"]
        assert graph.invoke({"item": "jam"}, ann)["items"] == ["tea", "jam"]


# %% [markdown] id="middle" new_sitting
# ## Start in the middle
#
# The part that you want to test often comes after a node that is slow, costs money, or gives a
# different answer each time. You don't have to run that node.
#
# `update_state(config, update, as_node="name")` stores `update` **as if that node had returned it**.
# It works on a new thread too. The node's edges and router then decide what is next, and an input of
# `None` continues from there.

# %% [markdown] id="middle-figure" figure="start_in_the_middle"
# The graph has three nodes in a row: `write_draft`, `add_greeting` and `measure`. The test calls
# `update_state` with `as_node="write_draft"`, so that node does not run. The other two run when the
# test resumes with `None`.


# %% id="middle-shown"
class Reply(TypedDict):
    text: str
    length: int
    log: Annotated[list[str], operator.add]


def write_draft(state: Reply) -> dict:
    raise RuntimeError("This node calls a paid model")


def add_greeting(state: Reply) -> dict:
    return {"text": f"Hi! {state['text']}", "log": ["greeted"]}


def measure(state: Reply) -> dict:
    return {"length": len(state["text"]), "log": ["measured"]}


reply_builder = StateGraph(Reply).add_sequence([write_draft, add_greeting, measure])
reply_builder.add_edge(START, "write_draft")

replies = reply_builder.compile(checkpointer=InMemorySaver())
replies.update_state(thread("1"), {"text": "It has shipped."}, as_node="write_draft")
print("Next:", replies.get_state(thread("1")).next)
timeline(trace(replies, None, thread("1")))

# %% [markdown] exercise="guess_middle" kind="predict" title="As another node"
# On a new thread of this graph, a test calls
# `update_state(config, {"text": "Yes", "log": ["test"]}, as_node="add_greeting")`. Then it resumes with
# `None`. What is the whole final state?

# %% starter
guess_middle = ...

# %% answer
guess_middle = {"text": "Yes", "length": 3, "log": ["test", "measured"]}

# %% check
skipping = reply_builder.compile(checkpointer=InMemorySaver())
skipping.update_state(thread("2"), {"text": "Yes", "log": ["test"]}, as_node="add_greeting")
predicted(trace(skipping, None, thread("2")), guess_middle)

# %% [markdown] why
# `as_node` names the node that counts as **finished**, not the node to start at. So `add_greeting` did
# not run, and only `measure` did. To test a node, name the one before it.

# %% [markdown] id="refunds"
# This lesson began with refunds that were paid without approval. Here is a graph for refunds.
# `assess` represents a call to a model, which a test must not make. Remember from lesson 10 that a
# paused run has `"__interrupt__"` in its result, and that `Command(resume=...)` gives the answer.


# %% id="refund"
class Refund(TypedDict):
    amount: int
    risk: str
    paid: Annotated[int, operator.add]


def assess(state: Refund) -> dict:
    raise RuntimeError("`assess` calls a paid model, so a test must not run it")


def approve(state: Refund) -> Command:
    return Command(goto="pay" if interrupt("Pay this refund?") else END)


def pay(state: Refund) -> dict:
    return {"paid": state["amount"]}


def by_risk(state: Refund) -> str:
    return "approve" if state["risk"] == "high" else "pay"


refund_builder = StateGraph(Refund).add_node(assess).add_node(approve).add_node(pay)
refund_builder = refund_builder.add_edge(START, "assess").add_conditional_edges("assess", by_risk)

# %% [markdown] exercise="resume_tests" kind="build" title="Test a paused thread" findings_ok="the tests run broken graphs too"
# `paid` starts at 0. After `assess`, the state has an `amount`, and a `risk` of `"low"` or `"high"`.
# The rules from there are:
#
# 1. With a low risk, the run ends without a pause, and `paid` is the `amount`.
# 2. With a high risk, the run pauses, and `paid` is still 0.
# 3. If it is then resumed with `True`, `paid` is the `amount`. With `False`, it stays 0.
#
# Write tests in `TestRefund` that catch a graph that breaks any of these rules. The fixture `builder`
# is the version to test, not compiled yet. Every version has the node `assess`, which raises an error
# if it runs. The other nodes and the question may differ.


# %% starter
class TestRefund:
    """Write your tests here."""


run_tests(TestRefund, builder=refund_builder)


# %% answer
class TestRefund:
    @pytest.fixture
    def graph(self, builder):
        return builder.compile(checkpointer=InMemorySaver())

    def test_low_risk_is_paid_at_once(self, graph):
        graph.update_state(thread("t"), {"amount": 30, "risk": "low"}, as_node="assess")
        state = graph.invoke(None, thread("t"))
        assert "__interrupt__" not in state
        assert state["paid"] == 30

    @pytest.mark.parametrize("answer, paid", [(True, 900), (False, 0)])
    def test_high_risk_waits_for_an_answer(self, graph, answer, paid):
        graph.update_state(thread("t"), {"amount": 900, "risk": "high"}, as_node="assess")
        paused = graph.invoke(None, thread("t"))
        assert "__interrupt__" in paused
        assert paused["paid"] == 0
        assert graph.invoke(Command(resume=answer), thread("t"))["paid"] == paid


# %% check points=3
case("Your tests pass on a right graph")
expect_pass(TestRefund, builder=refund_builder)


def version(asks=("high",), low=1, early=0, times=int, name="settle"):
    """`low`, `early` and `times(answer)` say how many times the amount is paid."""

    def prepare(state):
        return {"paid": state["amount"] * (early if state["risk"] in asks else low)}

    def settle(state):
        if state["risk"] not in asks:
            return {}
        return {"paid": state["amount"] * (times(interrupt(state["amount"])) - early)}

    builder = StateGraph(Refund).add_sequence([assess, prepare, (name, settle)])
    return builder.add_edge(START, "assess")


case("Your tests pass on a right graph that has other nodes")
expect_pass(TestRefund, builder=version())

case("A test catches a high risk that is paid without a pause")
expect_catch(TestRefund, builder=version(asks=[]))

case("A test catches a pause for a low risk")
expect_catch(TestRefund, builder=version(asks=["low", "high"]))

case("A test catches a low risk that is not paid")
expect_catch(TestRefund, builder=version(low=0))

case("A test catches money that is paid while the run is paused")
expect_catch(TestRefund, builder=version(early=1))

case("A test catches a refused refund that is paid")
expect_catch(TestRefund, builder=version(times=lambda approved: 1))

case("A test catches an approved refund that is not paid")
expect_catch(TestRefund, builder=version(times=lambda approved: 0))

case("A test catches an approved refund that is paid twice")
expect_catch(TestRefund, builder=version(times=lambda approved: 2 * approved))

# %% hidden
case("Your tests pass on a right graph that has other nodes")
expect_pass(TestRefund, builder=version(times=bool, name="decide"))

case("A test catches a high risk that is paid without a pause")
expect_catch(TestRefund, builder=version(asks=["HIGH"], name="decide"))

case("A test catches a pause for a low risk")
expect_catch(TestRefund, builder=version(asks="low or high", name="decide"))

case("A test catches a low risk that is not paid")
expect_catch(TestRefund, builder=version(low=0, name="decide"))

case("A test catches money that is paid while the run is paused")
expect_catch(TestRefund, builder=version(early=1, name="decide"))

case("A test catches a refused refund that is paid")
expect_catch(TestRefund, builder=version(times=lambda reply: reply is not None, name="decide"))

case("A test catches an approved refund that is not paid")
expect_catch(TestRefund, builder=version(times=lambda reply: reply == "yes", name="decide"))

case("A test catches an approved refund that is paid twice")
expect_catch(TestRefund, builder=version(times=lambda reply: reply + reply, name="decide"))

# %% [markdown] hint
# Each test needs a graph with a new saver. Then it writes what `assess` would have left in the state,
# and continues the thread.

# %% [markdown] hint
# There are three cases to test: a low risk, a high risk that is approved, and a high risk that is
# refused. The last two each need two calls of `invoke`. Compare `paid` with an exact number.

# %% [markdown] equivalent
# - `memorised resume_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="error:RuntimeError"
class TestRefund:
    def test_low_risk_is_paid_at_once(self, builder):
        graph = builder.compile(checkpointer=InMemorySaver())
        assert graph.invoke({"amount": 30, "risk": "low"}, thread("t"))["paid"] == 30


# %% wrong fails="not-caught"
class TestRefund:
    @pytest.mark.parametrize("risk, paid", [("low", 30), ("high", 0)])
    def test_until_the_pause(self, builder, risk, paid):
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.update_state(thread("t"), {"amount": 30, "risk": risk}, as_node="assess")
        assert graph.invoke(None, thread("t"))["paid"] == paid


# %% wrong fails="test-failed"
class TestRefund:
    def test_high_risk_pauses(self, builder):
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.update_state(thread("t"), {"amount": 900, "risk": "high"}, as_node="assess")
        expect(trace(graph, None, thread("t")), waiting=["approve"])


# %% right differs="Moves the repeated steps into a method that is not a test, and uses `trace` and `expect`. A failure then shows the writes behind a wrong value."
class TestRefund:
    def start(self, builder, risk):
        graph = builder.compile(checkpointer=InMemorySaver())
        graph.update_state(thread("t"), {"amount": 70, "risk": risk}, as_node="assess")
        return graph, trace(graph, None, thread("t"))

    def test_low_risk(self, builder):
        _, run = self.start(builder, "low")
        expect(run, {"paid": 70}, waiting=[])

    @pytest.mark.parametrize("answer, paid", [(True, 70), (False, 0)])
    def test_high_risk(self, builder, answer, paid):
        graph, run = self.start(builder, "high")
        assert run.status == "paused"
        expect(run, {"paid": 0})
        expect(trace(graph, Command(resume=answer), thread("t")), {"paid": paid})


# %% [markdown] id="in-a-file"
# ## In a file, from a terminal
#
# At work, tests go in files whose names start with `test_`, and you don't need `run_tests`. Your classes
# work there unchanged. Add their imports, and write a fixture for each keyword that you gave to
# `run_tests`. In a file, the class is optional, and a fixture can be at the top level.
#
# Here is a whole file, `test_basket.py`. In a real project, it would import the graph's code from your
# app instead of defining it.
#
# ```python
# import operator
# from typing import Annotated, TypedDict
#
# import pytest
# from langgraph.checkpoint.memory import InMemorySaver
# from langgraph.graph import START, StateGraph
#
#
# class Basket(TypedDict):
#     item: str
#     items: Annotated[list[str], operator.add]
#
#
# def add_item(state):
#     return {"items": [state["item"]], "count": 1}
#
#
# @pytest.fixture
# def graph():
#     builder = StateGraph(Basket).add_node(add_item).add_edge(START, "add_item")
#     return builder.compile(checkpointer=InMemorySaver())
#
#
# def test_one_item(graph):
#     state = graph.invoke({"item": "tea"}, {"configurable": {"thread_id": "1"}})
#     assert state["items"] == ["tea"]
# ```
#
# Save it in a new folder, open a terminal there, and run one of these commands. In JupyterLab, use
# **File → New → Terminal**, and go to the folder with `cd`.
#
# | Command | What it does | For this file |
# |---|---|---|
# | `pytest` | runs every test in this folder and below | 1 passed |
# | `pytest -k one_item` | runs the tests whose names contain `one_item` | 1 passed |
# | `pytest --statelab` | also reports the findings of each graph that a test runs | 1 passed, and a finding: the schema has no key `count` |
# | `pytest --statelab-fail` | also fails a test that has a finding | 1 failed |
#
# The last two need statelab to be installed, but no change to the tests. They can show a bug that no
# `assert` looks for. If the terminal can't find `pytest`, use the path that this cell prints.

# %% id="pytest-path"
import shutil
import sysconfig

print(shutil.which("pytest", path=sysconfig.get_path("scripts")) or "python -m pytest")

# %% [markdown] id="record"
# ## Record an app
#
# In a real app, the graph is often inside a function or a web server, so you can't give it to `trace`.
# `with record() as runs:` records each graph that starts inside the block. `runs` is a list of the same
# runs that `trace` returns, with `visited`, `findings` and so on.
#
# `new_helpdesk` returns a function, `ask`. The rest of the app calls `ask`, and never gets the
# graph. Each user's thread keeps the answers that were found, because a search is slow.

# %% id="record-shown"
from statelab import read_thread, record


class Desk(TypedDict):
    question: str
    known: Annotated[dict[str, str], operator.or_]
    reply: str


def search(state: Desk) -> dict:
    return {"known": {state["question"]: f"See the page on {state['question']}."}}


def respond(state: Desk) -> dict:
    return {"reply": state["known"][state["question"]]}


def search_if_new(state: Desk) -> str:
    return "respond" if state["question"] in state["known"] else "search"


def new_helpdesk():
    builder = StateGraph(Desk).add_sequence([search, respond])
    builder.add_conditional_edges(START, search_if_new)
    graph = builder.compile(checkpointer=InMemorySaver())

    def ask(user: str, question: str) -> str:
        return graph.invoke({"question": question}, thread(user))["reply"]

    return ask


ask_helpdesk = new_helpdesk()
with record() as helpdesk_runs:
    ask_helpdesk("ann", "returns")
    ask_helpdesk("bo", "delivery")

print("Runs:", len(helpdesk_runs))
print("The first:", helpdesk_runs[0].visited, helpdesk_runs[0].findings)
timeline(helpdesk_runs)

# %% [markdown] exercise="app_tests" kind="build" title="Bugs that the reply doesn't show"
# The helpdesk has three rules. An app can break each of them and still give the right reply.
#
# 1. Each call of `ask` runs the graph exactly once.
# 2. The node `search` doesn't run when a user repeats a question.
# 3. The run for a new question has no findings.
#
# Write tests in `TestHelpdesk` that catch an app that breaks any of them. The fixture `new_app` is
# a version of `new_helpdesk`: call it to get a new `ask`. Every version has the node `search`, but
# its other nodes may have other names.


# %% starter
class TestHelpdesk:
    """Write your tests here."""


run_tests(TestHelpdesk, new_app=new_helpdesk)


# %% answer
class TestHelpdesk:
    @pytest.fixture
    def ask(self, new_app):
        return new_app()

    def test_one_run_without_findings(self, ask):
        with record() as runs:
            ask("cy", "prices")
        assert len(runs) == 1
        assert runs[0].findings == []

    def test_a_repeated_question_is_not_searched(self, ask):
        ask("cy", "prices")
        with record() as runs:
            ask("cy", "prices")
        assert "search" not in runs[0].visited


# %% check points=2
case("Your tests pass on a right app")
expect_pass(TestHelpdesk, new_app=new_helpdesk)


def version(calls=1, router=search_if_new, search=search, last="write_reply"):
    def new_app():
        builder = StateGraph(Desk).add_sequence([("search", search), (last, respond)])
        builder.add_conditional_edges(START, router, {"search": "search", "respond": last})
        graph = builder.compile(checkpointer=InMemorySaver())

        def ask(user, question):
            states = [graph.invoke({"question": question}, thread(user)) for _ in range(calls)]
            return states[-1]["reply"]

        return ask

    return new_app


case("Your tests pass on a right app whose last node has another name")
expect_pass(TestHelpdesk, new_app=version())

case("A test catches an app that runs the graph twice for one call")
expect_catch(TestHelpdesk, new_app=version(calls=2))

case("A test catches a search for a repeated question")
expect_catch(TestHelpdesk, new_app=version(router=lambda state: "search"))

case("A test catches a run that has a finding")
expect_catch(TestHelpdesk, new_app=version(search=lambda state: {**search(state), "hits": 1}))

# %% hidden
case("Your tests pass on a right app whose last node has another name")
expect_pass(TestHelpdesk, new_app=version(last="finish"))

case("A test catches an app that runs the graph twice for one call")
expect_catch(TestHelpdesk, new_app=version(calls=2, last="finish"))

case("A test catches a search for a repeated question")
expect_catch(TestHelpdesk, new_app=version(router=lambda desk: ["search"], last="finish"))

case("A test catches a run that has a finding")
expect_catch(TestHelpdesk, new_app=version(search=lambda desk: search(desk) | {"source": "web"}))

# %% [markdown] hint
# The reply is the same in every version, so look at the runs. Call `ask` inside `with record() as runs:`.

# %% [markdown] hint
# Rule 1 is about the length of `runs`, and rule 3 is about the first run's `findings`. For rule 2, the
# same user asks the same question twice, and you look at the path of the second call.

# %% [markdown] equivalent
# - `memorised app_tests`: the answer is tests, and the hidden part gives them other versions.


# %% wrong fails="not-caught"
class TestHelpdesk:
    def test_reply(self, new_app):
        assert new_app()("cy", "prices") == "See the page on prices."


# %% wrong fails="not-caught"
class TestHelpdesk:
    def test_runs(self, new_app):
        ask = new_app()
        with record() as runs:
            ask("cy", "prices")
            ask("cy", "prices")
        assert len(runs) == 2
        assert "search" not in runs[1].visited
        assert runs[1].findings == []


# %% wrong fails="test-failed"
class TestHelpdesk:
    def test_path(self, new_app):
        with record() as runs:
            new_app()("cy", "prices")
        assert runs[0].visited == ["search", "respond"]


# %% right differs="Records both calls in one block, and uses `expect` with `no_findings=True`, which prints the finding when it fails."
class TestHelpdesk:
    def test_two_calls(self, new_app):
        ask = new_app()
        with record() as runs:
            ask("di", "tax")
            ask("di", "tax")
        assert ["search" in run.visited for run in runs] == [True, False]
        expect(runs[0], no_findings=True)


# %% [markdown] id="read-thread"
# ## Read a thread that went wrong earlier
#
# `record` needs you to run the app again. But a user may report a problem from yesterday. If the graph
# has a checkpointer, that thread is still stored. `read_thread(graph, config)` gives a run for each
# call on it, oldest first. It runs no node and writes nothing.
#
# Each run has `steps`. A step has `nodes`, a tuple of the names of the nodes that ran in it, and
# the `state` after it. Step 0 stores the input.
#
# In this wallet, the balance should never be negative. After two turns it looks right, but the
# steps of the first turn show a bug.


# %% id="read-thread-shown"
class Wallet(TypedDict):
    top_up: int
    price: int
    balance: Annotated[int, operator.add]


def new_wallet():
    builder = StateGraph(Wallet).add_edge(START, "add_money")
    builder.add_sequence(
        [
            ("add_money", lambda state: {"balance": state["top_up"]}),
            ("buy", lambda state: {"balance": -state["price"]}),
            ("charge_fee", lambda state: {"balance": -1}),
        ]
    )
    return builder.compile(checkpointer=InMemorySaver())


wallet = new_wallet()
wallet.invoke({"top_up": 10, "price": 10}, thread("ann"))
print("At the end:", wallet.invoke({"top_up": 20, "price": 5}, thread("ann"))["balance"])

stored_runs = read_thread(wallet, thread("ann"))
for stored_step in stored_runs[0].steps:
    print(stored_step.number, stored_step.nodes, stored_step.state["balance"])
timeline(stored_runs, step=3)

# %% [markdown] exercise="find_the_step" kind="build" title="Find the first wrong step"
# A real thread may have hundreds of turns, so search it with code. Finish `first_overdraft`. It is given
# a graph from `new_wallet`, and the config of a stored thread.
#
# It finds the first step after which `balance` is below 0. It returns a tuple of the turn's number,
# counted from 1, and the name of that step's node. For the thread above, that is `(1, "charge_fee")`. If
# there is no such step, it returns `None`. It must not change the thread.


# %% starter
def first_overdraft(graph, config: dict) -> tuple[int, str] | None:
    raise NotImplementedError


# %% answer
def first_overdraft(graph, config: dict) -> tuple[int, str] | None:
    for turn, run in enumerate(read_thread(graph, config), start=1):
        for step in run.steps:
            if step.state["balance"] < 0:
                return turn, step.nodes[0]
    return None


# %% check points=2
case("It gives the turn and the node of the first step that is below 0")
graph = new_wallet()


def stored(name, turns):
    for top_up, price in turns:
        graph.invoke({"top_up": top_up, "price": price}, thread(name))
    return thread(name)


config = stored("a", [(10, 2), (0, 30), (0, 5)])
before = graph.get_state(config)
expect_value("first_overdraft(graph, config)", first_overdraft(graph, config), (2, "buy"))

case("The thread is not changed")
expect_value("graph.get_state(config) == before", graph.get_state(config) == before, True)

case("A balance that is later above 0 again is still found")
config = stored("b", [(5, 1), (5, 1), (0, 6), (50, 1)])
expect_value("first_overdraft(graph, config)", first_overdraft(graph, config), (3, "charge_fee"))

case("A balance of exactly 0 is not below 0, so the result is `None`")
config = stored("c", [(10, 9), (5, 1)])
expect_value("first_overdraft(graph, config)", first_overdraft(graph, config), None)

# %% hidden
case("It gives the turn and the node of the first step that is below 0")
config = stored("d", [(3, 8), (1, 1)])
expect_value("first_overdraft(graph, config)", first_overdraft(graph, config), (1, "buy"))

case("A balance that is later above 0 again is still found")
config = stored("e", [(9, 1), (0, 7), (40, 2)])
expect_value("first_overdraft(graph, config)", first_overdraft(graph, config), (2, "charge_fee"))

case("A balance of exactly 0 is not below 0, so the result is `None`")
config = stored("f", [(8, 2), (0, 4)])
expect_value("first_overdraft(graph, config)", first_overdraft(graph, config), None)

# %% [markdown] hint
# Each run from `read_thread` is one turn. Its final state is not enough, because you need the node too.

# %% [markdown] hint
# Use a loop over the runs, with a loop over each run's steps inside it. Return at the first step that
# is below 0. In this graph, each step has one node.


# %% wrong fails="value"
def first_overdraft(graph, config: dict) -> tuple[int, str] | None:
    for turn, run in enumerate(read_thread(graph, config), start=1):
        if run.state["balance"] < 0:
            return turn, run.visited[-1]
    return None


# %% wrong fails="value"
def first_overdraft(graph, config: dict) -> tuple[int, str] | None:
    for turn, run in enumerate(read_thread(graph, config)):
        for step in run.steps:
            if step.state["balance"] < 0:
                return turn, step.nodes[0]
    return None


# %% right differs="Uses only LangGraph's `get_state_history`, which gives the newest checkpoint first. A checkpoint's `next` names the node that made the one after it."
def first_overdraft(graph, config: dict) -> tuple[int, str] | None:
    turn, node = 0, None
    for snapshot in reversed(list(graph.get_state_history(config))):
        if snapshot.metadata["source"] == "input":
            turn += 1
        if snapshot.values["balance"] < 0:
            return turn, node
        node = snapshot.next[0] if snapshot.next else None
    return None


# %% [markdown] id="after-finding"
# A checkpoint doesn't store everything. It doesn't show that a node returned a key that the schema
# dropped, or that a node changed a value in place. So a stored thread gives fewer findings than `record` does.
#
# When you have found the step, **write a test before you fix the bug**. Start it from the stored values,
# with `update_state` and `as_node`. See it fail, fix the graph, and see it pass. Then keep the test, so
# that the bug can't return unnoticed. This one fails until somebody fixes the wallet.


# %% id="regression"
class TestWallet:
    def test_fee_does_not_overdraw(self):
        graph = new_wallet()
        graph.update_state(thread("t"), {"top_up": 10, "price": 10, "balance": 0}, as_node="buy")
        balance = graph.invoke(None, thread("t"))["balance"]
        assert balance >= 0


run_tests(TestWallet)

# %% [markdown] id="recap"
# ## Recap
#
# Good tests pass on every right version, and fail on a broken one. So test all the rules, and only the
# rules.
#
# | To test | Do this |
# |---|---|
# | a node or a router | Call it with a dict. Use `parametrize` for both sides of each limit, and `pytest.raises` for errors. |
# | a reducer | Test its properties: an empty write, a repeated write, the order, unchanged arguments. |
# | a path | Compare the whole of `run.visited`. |
# | parallel writes | Find the input that makes several nodes write the key in one step. |
# | a thread | Make a new saver for each test, in a fixture. Skip earlier nodes with `as_node`. |
# | an app | Use `record` or `pytest --statelab`. For a thread that is already stored, use `read_thread`. |
#
# ## The end of the course
#
# You began with a dict and a function. You can now design the state of an agent that loops, runs nodes
# in parallel, waits for a person and survives a restart. You can find out why it goes wrong, and write
# the tests that keep it right. With any new graph, start with the same question for each key: **who
# writes it, who reads it, and how is it merged?**
#
# Thank you for working through the course. Every lesson is in [the index](index.ipynb), for when you
# need one again.
