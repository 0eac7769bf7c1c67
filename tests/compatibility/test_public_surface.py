"""What a program written against 0.1 or 0.2 may use. Nothing may go, and nothing comes by accident.

The routes and settings of 0.1's hub are in test_stored_classroom.py. The stored course sets every
`c.Term` and `c.Grader` setting of 0.1, and a name that statelab doesn't know is refused.
"""

import json
import operator
import pkgutil
import sys
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
from langgraph.graph import START, StateGraph

import statelab
from compatibility import observing, surface
from statelab.chat import ScriptedChatModel, chat_model
from statelab.corpus import FAQ, HANDBOOK
from statelab.corpus.pages import read_pages, split_pages
from statelab.corpus.ranking import KeywordRetriever

THEN = observing.stored("surface.json")
RELEASES = {
    "0.1": THEN,
    "0.2": json.loads((Path(__file__).parent / "release_2/surface.json").read_bytes()),
}
# To make something public, document it, and add the line that the failing test shows.
ADDED_SINCE_0_2 = set()
BY_PLACE = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


class State(TypedDict):
    notes: Annotated[list[str], operator.add]
    misplaced: list[Annotated[str, operator.add]]
    given: int
    total: int
    idle: int


def first(state):
    return {"notes": ["first"], "total": state["given"], "totl": 1}


def second(state):
    return {"total": 2}


def opaque(state):
    return dict.fromkeys(state.get("keys", ()))


def side_by_side(*nodes):
    builder = StateGraph(State)
    for node in nodes:
        builder.add_node(node).add_edge(START, node.__name__)
    return builder


@pytest.fixture(scope="module")
def run():
    return statelab.trace(side_by_side(first).compile(), {"given": 1})


@pytest.fixture(scope="module")
def today():
    return surface.surface()


def in_each_release(section):
    return [(release, name) for release, then in RELEASES.items() for name in then[section]]


def test_nothing_public_is_missing(today):
    assert (surface.items(RELEASES["0.2"]) | ADDED_SINCE_0_2) - surface.items(today) == set()


def test_nothing_became_public_by_accident(today):
    assert surface.items(today) - surface.items(RELEASES["0.2"]) - ADDED_SINCE_0_2 == set()


def test_the_package_offers_only_its_public_names():
    assert {name for name in dir(statelab) if not name.startswith("__")} == set(statelab.__all__)
    assert not hasattr(statelab, "say") and not hasattr(statelab, "Path")  # which it imports


def test_a_star_import_gives_the_same_names():
    assert set(THEN["names"]) <= set(statelab.__all__)
    assert [name for name in THEN["names"] if not hasattr(statelab, name)] == []


@pytest.mark.parametrize(("release", "name"), in_each_release("signatures"))
def test_a_function_takes_every_call_that_it_took(release, name):
    then = RELEASES[release]["signatures"][name]
    now = observing.parameters(pkgutil.resolve_name(name))
    by_name = {each[0]: each for each in now}
    for place, (parameter, kind, default) in enumerate(then):
        if kind.startswith("VAR_"):
            assert kind in [each[1] for each in now]
            continue
        assert parameter in by_name
        assert by_name[parameter][1] in (kind, "POSITIONAL_OR_KEYWORD")
        assert kind not in BY_PLACE or now[place][0] == parameter
        assert default in (None, by_name[parameter][2])
    needed = {name for name, kind, default in now if default is None and "VAR_" not in kind}
    assert needed <= {name for name, _, default in then if default is None}


def test_a_run_and_its_findings_have_their_attributes(run):
    assert isinstance(run, statelab.Run)
    assert (run.state["total"], run.error, run.visited) == (1, None, ["first"])
    assert [(step.number, step.nodes) for step in run.steps] == [(0, (START,)), (1, ("first",))]
    (finding,) = [each for each in run.findings if each.code == "unknown-key"]
    assert (finding.key, finding.nodes, finding.step) == ("totl", ("first",), 1)
    assert finding.message == f"{finding.what} {finding.why} {finding.advice}"
    statelab.expect(run, {"idle": statelab.ABSENT, "total": ..., "given": int})
    with pytest.raises(AssertionError):
        statelab.expect(run, {"total": 2})


def test_an_audit_has_its_attributes_and_codes():
    audit = statelab.audit(side_by_side(first, second).compile())
    key = audit.keys["notes"]
    assert (key.name, key.type, key.reducer) == ("notes", "list[str]", "operator.add")
    assert (key.writers, audit.keys["given"].readers) == (("first",), ("first",))
    assert key.unknown_readers == key.unknown_writers == ()
    assert all(concern.message for concern in audit.concerns)
    assert {(each.code, each.key, each.nodes) for each in audit.concerns} >= {
        ("possible-collision", "total", ("first", "second")),
        ("unused", "idle", ()),
        ("never-read", "notes", ()),
        ("never-written", "given", ("first",)),
        ("unknown-key", "totl", ("first",)),
        ("ignored-reducer", "misplaced", ()),
    }
    unclear = side_by_side(first, opaque).add_conditional_edges(
        "first", lambda state: state["idle"]
    )
    codes = {concern.code for concern in statelab.audit(unclear.compile()).concerns}
    assert codes >= {"unknown-collision", "unknown-routes"}


def test_expect_knows_every_finding_code():
    run = statelab.trace(StateGraph(dict).add_node(second).set_entry_point("second").compile(), {})
    statelab.expect(run, without=THEN["finding codes"])
    with pytest.raises(Exception, match="no-such-finding"):
        statelab.expect(run, without=["no-such-finding"])


def test_the_chat_models_and_their_setting(monkeypatch):
    monkeypatch.delenv("STATELAB_MODEL", raising=False)
    assert ScriptedChatModel().invoke("hi").content == "You said: hi"
    assert ScriptedChatModel(script=["one"]).invoke("hi").content == "one"
    assert isinstance(chat_model(["one"]), ScriptedChatModel)
    monkeypatch.setenv("STATELAB_MODEL", "no-such-provider:model")
    with pytest.raises(Exception, match="no-such-provider"):
        chat_model()


def test_the_corpus_and_its_retriever():
    pages = split_pages(read_pages(HANDBOOK) + read_pages(FAQ))
    assert {"parent_id", "title"} <= pages[0].metadata.keys()
    assert {page.metadata["parent_id"] for page in pages} >= set(THEN["pages"])
    assert len(KeywordRetriever(documents=pages).invoke("state")) == 4
    (hit,) = KeywordRetriever(documents=pages, k=1, fuzzy=True).invoke("reduccer")
    assert 0 < hit.metadata["score"] <= 1


def assert_takes_as_much(then, now):
    assert now.get("flag") == then.get("flag")
    assert now.get("required", False) <= then.get("required", False)
    assert now.get("many", False) >= then.get("many", False)
    assert then.get("default") in (None, now.get("default"))
    assert "choices" not in now or set() < set(then.get("choices", ())) <= set(now["choices"])


@pytest.mark.parametrize(("release", "name"), in_each_release("commands"))
def test_a_command_takes_every_line_that_it_took(today, release, name):
    then, now = RELEASES[release]["commands"][name], today["commands"][name]
    assert then["options"].keys() <= now["options"].keys()
    assert len(then["arguments"]) <= len(now["arguments"])
    for option, about in then["options"].items():
        assert_takes_as_much(about, now["options"][option])
    for old, new in zip(then["arguments"], now["arguments"], strict=False):
        assert_takes_as_much(old, new)
    added = [about for option, about in now["options"].items() if option not in then["options"]]
    added += now["arguments"][len(then["arguments"]) :]
    assert not any(about.get("required") for about in added)


@pytest.mark.parametrize("module", ["statelab", "statelab_grader.lessons"])
def test_a_module_runs_as_a_command(module, tmp_path):
    assert "translate" in observing.run(sys.executable, "-m", module, "-h", cwd=tmp_path)


@pytest.mark.parametrize("arguments", [[], ["elsewhere"]])
@pytest.mark.slow
def test_the_demo_takes_its_folder_or_has_the_same_default(arguments, tmp_path):
    """It refuses a folder that is in use, which shows its choice without grading a class."""
    (name,) = arguments or ["demo-course"]
    (tmp_path / name).mkdir()
    (tmp_path / name / "notes.txt").touch()
    command = (sys.executable, "-m", "statelab_grader.demo", *arguments)
    shown = observing.run(*command, cwd=tmp_path, status=1)
    assert name in shown and "Traceback" not in shown
