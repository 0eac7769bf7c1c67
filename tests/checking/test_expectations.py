import operator
from dataclasses import make_dataclass
from typing import Annotated, TypedDict
from unittest.mock import ANY

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import InvalidUpdateError
from langgraph.graph import MessagesState
from langgraph.types import interrupt

from statelab import ABSENT, expect, expect_value, trace
from statelab.checking.matching import matches
from statelab.diagnosis import diagnose
from statelab.errors import StatelabError
from support.graphs import THREAD, State, leaves, line, wired


class Notes(TypedDict):
    notes: list[str]
    count: int


class Lowest(TypedDict):
    lowest: Annotated[int, lambda a, b: min(a, b)]
    total: Annotated[int, operator.add]


def failure(run, *state, **more):
    with pytest.raises(AssertionError) as raised:
        expect(run, *state, **more)
    return raised.value


def test_a_met_expectation_returns_none():
    assert expect(trace(line(a=leaves("a")), {}), {"trail": ["a"], "title": ABSENT}) is None


def test_a_miss_names_the_key_both_values_the_writes_and_the_cause():
    graph = line(
        Notes, draft=lambda s: {"notes": ["draft"]}, review=lambda s: {"notes": ["review"]}
    )
    error = failure(trace(graph, {"count": 1}), {"notes": ["draft", "review"], "count": 1})
    assert str(error).splitlines()[:6] == [
        "With the input `{'count': 1}`, the run is not as expected.",
        "  notes",
        "    expected: ['draft', 'review']",
        "    actual:   ['review']",
        "    · Step 1: `draft` wrote `['draft']`.",
        "    · Step 2: `review` replaced it with `['review']`.",
    ]
    assert (error.report.reasons, error.report.step) == (("key:notes", "overwritten"), 2)


def on_second_turn(graph):
    graph.invoke({"title": "old"}, THREAD)
    return trace(graph, {}, THREAD)


CHAT = {"messages": ["one", "two"]}
INTENTIONS = {
    "accumulated": (trace(line(a=leaves("a"), b=leaves("b")), {}), {"trail": ["b"]}),
    "overwritten": (
        trace(line(Notes, a=lambda s: {"count": 2}, b=lambda s: {"count": 3}), {}),
        {"count": 5},
    ),
    "not-cleared": (trace(line(a=leaves("a"), b=lambda s: {"trail": []}), {}), {"trail": []}),
    "not-trimmed": (
        trace(line(MessagesState, a=lambda s: {"messages": s["messages"][-1:]}), CHAT),
        {"messages": [("human", "two")]},
    ),
    "not-replaced": (
        trace(line(MessagesState, a=lambda s: {"messages": ["2"]}), CHAT),
        {"messages": [("human", "one"), ("human", "2")]},
    ),
    "left-over": (on_second_turn(line(State, InMemorySaver(), a=leaves("a"))), {"title": ABSENT}),
    "started-empty": (trace(line(Lowest, a=lambda s: {"lowest": 4}), {}), {"lowest": 4}),
    "resent-values": (
        trace(line(Lowest, a=lambda s: {"total": s["total"] + 1}), {"total": 5}),
        {"total": 6},
    ),
    "skipped-join": (
        trace(wired("START>a a+b>c", a=leaves("a"), b=leaves("b"), c=leaves("c")), {}),
        {"trail": ["a", "c"]},
    ),
}


@pytest.mark.parametrize("code", INTENTIONS)
def test_what_is_wrong_only_against_an_intention_fails_no_check_and_explains_a_failed_one(code):
    run, expected = INTENTIONS[code]
    assert diagnose(run._recording, advice=False) == ()
    assert code in failure(run, expected).report.reasons


def test_a_finding_about_another_key_is_left_out():
    graph = line(a=leaves("a"), b=lambda s: {"trail": s["trail"] + ["b"], "value": 1})
    assert failure(trace(graph, {}), {"value": 2}).report.reasons == ("key:value",)


def test_a_crash_shows_the_learners_line_and_little_else():
    def halve(state):
        return {"value": state["value"] // 0}

    text = str(failure(trace(line(halve=halve), {"value": 1}), {}))
    assert 'return {"value": state["value"] // 0}' in text
    assert len(text.splitlines()) == 2


def test_each_other_expectation_can_be_met_and_missed():
    run = trace(line(State, InMemorySaver(), a=leaves("a"), b=lambda s: interrupt(1)), {}, THREAD)
    expect(run, visited=["a", "b"], writes={"a": ["trail"]}, waiting=["b"], without=["mutation"])
    assert failure(run, visited=["a"]).report.reasons == ("visited",)
    assert failure(run, writes={"a": []}).report.reasons == ("writes",)
    assert failure(run, writes={"absent": []}).report.reasons == ("writes",)
    assert failure(run, waiting=[]).report.reasons == ("waiting",)
    assert failure(run, error=KeyError).report.reasons == ("no-error",)
    assert failure(run, finding="mutation").report.reasons == ("no-finding",)


def test_a_fault_can_be_demanded_or_forbidden():
    clash = wired("START>a START>b", a=lambda s: {"value": 1}, b=lambda s: {"value": 2})
    expect(trace(clash, {}), error=InvalidUpdateError, finding="parallel-write")
    assert "error:InvalidUpdateError" in failure(trace(clash, {}), error=KeyError).report.reasons
    stray = trace(line(a=lambda s: {"stray": 1}), {})
    assert failure(stray, {}, without=["unknown-key"]).report.reasons == ("unknown-key",)


def test_long_values_are_shown_where_they_differ():
    with pytest.raises(AssertionError) as raised:
        expect_value("items", [*range(500), "mine"], [*range(500), "theirs"])
    assert "mine" in str(raised.value)
    assert len(str(raised.value)) < 800


def test_the_result_of_invoke_is_refused_with_the_way_out():
    with pytest.raises(TypeError, match="trace"):
        expect({"trail": []}, {"trail": []})


@pytest.mark.parametrize(
    ("expected", "actual", "verdict"),
    [
        (0.3, 0.1 + 0.2, True),
        (80, 80.0, True),
        (80.0, 80, True),
        ({"a": ...}, {"a": None}, True),
        ([float], [0.5], True),
        ({1}, frozenset({1}), True),
        ([("user", "hi")], [HumanMessage("hi", id="1")], True),
        ([AIMessage("hi")], [AIMessage("hi", id="1")], True),
        ([AIMessage("hi", id="2")], [AIMessage("hi", id="1")], False),
        ([("ai", "hi")], [HumanMessage("hi")], False),
        (..., ABSENT, False),
        (None, ABSENT, False),
        (1, True, False),
        (["a"], ("a",), False),
        ({"a": 1}, {"a": 1, "b": 2}, False),
        ("x", ANY, False),
        (["x"], [ANY], False),
    ],
)
def test_values_match_by_meaning(expected, actual, verdict):
    assert matches(expected, actual) is verdict


def test_a_node_that_ran_twice_is_not_blamed_on_the_reducer():
    nodes = {name: lambda s: {} for name in "abc"}
    graph = wired("START>a START>b b>c a>serve c>serve", serve=leaves("serve"), **nodes)
    reasons = failure(trace(graph, {}), {"trail": ["serve"]}).report.reasons
    assert reasons == ("key:trail", "repeated-join")


@pytest.mark.parametrize(("returned", "asked"), [(None, True), ({}, False)])
def test_a_missing_return_is_suspected_only_of_none(returned, asked):
    error = failure(trace(line(a=lambda s: returned), {}), {"value": 1})
    assert ("`return` missing" in str(error)) == asked


def test_a_quiet_read_of_an_undeclared_key_is_pointed_out():
    run = trace(line(a=lambda s: {"value": s.get("fee", 0)}), {})
    assert run.findings == []
    assert "`fee`, which is not a key" in str(failure(run, {"value": 3}))


def test_a_reducer_that_fails_on_the_empty_start_is_explained():
    class Worst(TypedDict):
        status: Annotated[str, lambda old, new: max(old, new, key=["ok", "bad"].index)]

    run = trace(line(Worst, a=lambda s: {"status": "ok"}), {})
    assert "started as `''`" in str(failure(run, {"status": "ok"}))


@pytest.mark.parametrize("misspelt", [{"without": ["mutaton"]}, {"finding": "mutaton"}])
def test_a_misspelt_code_is_refused_rather_than_never_found(misspelt):
    with pytest.raises(StatelabError, match=r"`mutaton`.*`mutation`"):
        expect(trace(line(a=leaves("a")), {}), **misspelt)


def test_a_lone_name_is_not_taken_for_its_letters():
    graph = line(first=leaves("first"), second=leaves("second")).builder
    run = trace(graph.compile(InMemorySaver(), interrupt_before=["second"]), {}, THREAD)
    expect(run, visited="first", waiting="second", writes={"first": "trail"}, without="mutation")
    assert failure(run, waiting="first").report.reasons == ("waiting",)


@pytest.mark.parametrize(
    ("expected", "actual", "said"),
    [
        ("A B", "A  B", "After `'A`, the number of spaces is 1 in the first and 2 in the second"),
        (["A"], ["A "], "After `['A`, the number of spaces is 0 in the first and 1 in the second"),
        ("A B", "A\u00a0B", "'A\\xa0B'"),
        ("AB", "A\u200bB", "'A\\u200bB'"),
        ("cat", "c\u0430t", "`U+0430 CYRILLIC SMALL LETTER A`"),
        ("it's", "it\u2019s", "it\u2019s"),
        ("a-b", "a\u2013b", "`U+2013 EN DASH`"),
        ("\ud55c", "\u1112\u1161\u11ab", "`U+1112 HANGUL CHOSEONG HIEUH`"),
        ("\u2764", "\u2764\ufe0f", "`U+FE0F VARIATION SELECTOR-16`"),
        ("x" * 900 + " y", "x" * 900 + "  y", "spaces is 1 in the first and 2 in the second"),
        (AIMessage("hi", name="ann"), AIMessage("hi", name="bob"), "name='bob'"),
        (make_dataclass("Box", [])(), make_dataclass("Box", [])(), "same when printed"),
    ],
    ids=lambda value: "",
)
def test_a_difference_that_the_eye_would_miss_is_pointed_out(expected, actual, said):
    with pytest.raises(AssertionError) as raised:
        expect_value("text", actual, expected)
    assert said in str(raised.value)


@pytest.mark.parametrize(("expected", "actual"), [("A B", "A C"), ("가", "나"), (1, "1")])
def test_a_plain_difference_is_not_explained(expected, actual):
    with pytest.raises(AssertionError) as raised:
        expect_value("text", actual, expected)
    assert raised.value.report.explanations == ()
