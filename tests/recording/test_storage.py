import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.graph import END, MessagesState

from statelab import Run, trace
from statelab.errors import StatelabError
from statelab.recording import storage
from statelab.recording.differences import difference
from statelab.recording.snapshots import freeze, same, thaw
from support.graphs import leaves, line, wired

FIRST_FORMAT = Path(__file__).with_name("run_format_1.json")
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)

keys = st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.just("$")
values = st.recursive(
    keys | st.floats(allow_nan=False),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.tuples(inner, inner)
        | st.dictionaries(keys, inner, max_size=3)
        | st.sets(keys, max_size=3)
    ),
    max_leaves=10,
)


class Anything(TypedDict):
    thing: Any


@QUICK
@given(values)
def test_plain_data_survives_json(value):
    assert thaw(json.loads(json.dumps(freeze(value), allow_nan=False))) == value


@QUICK
@given(st.tuples(values, values) | st.tuples(*[st.lists(st.sampled_from([0, 1, True, 1.0]))] * 2))
def test_a_difference_turns_the_old_value_into_the_new(pair):
    old, new = map(freeze, pair)
    change = difference("key", old, new)
    assert same(change.applied_to(old) if change else old, new)


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "run.json"
    trace(line(a=leaves("가"), b=lambda s: {"stars": 1}), {"title": "x"}).save(path)
    return path


def test_messages_come_back_as_messages(tmp_path):
    call = {"name": "add", "args": {"a": 1}, "id": "1"}
    chat = [
        HumanMessage("\ud83d"),
        AIMessage("", tool_calls=[call]),
        ToolMessage("2", tool_call_id="1"),
    ]
    run = trace(line(MessagesState, a=lambda s: {"messages": chat}), {})
    run.save(tmp_path / "run.json")
    loaded = Run.load(tmp_path / "run.json")
    assert (loaded.state, loaded.error) == (run.state, None)
    assert loaded._recording.steps == run._recording.steps


def test_an_object_comes_back_as_its_description(tmp_path):
    @dataclass
    class Doc:
        text: str

    trace(line(Anything, a=lambda s: {"thing": Doc("x")}), {}).save(tmp_path / "run.json")
    assert repr(Run.load(tmp_path / "run.json").state) == "{'thing': Doc(text='x')}"


def test_an_error_comes_back_with_its_name_and_message(tmp_path):
    trace(line(a=lambda s: int("x")), {}).save(tmp_path / "run.json")
    error = Run.load(tmp_path / "run.json").error
    assert (type(error).__name__, "'x'" in str(error)) == ("ValueError", True)


def test_a_run_in_the_first_format_opens_whole():
    run = Run.load(FIRST_FORMAT)
    assert run.state == {"trail": ["wash", "wash", "dry"], "title": "빨래"}
    assert [found.code for found in run.findings] == ["subgraph-echo"]
    assert storage.to_data(run._recording) == json.loads(FIRST_FORMAT.read_bytes())["run"]


@pytest.mark.parametrize("resends", [False, True])
def test_a_saved_run_grows_in_line_with_what_is_new(tmp_path, resends):
    def size(steps):
        def chat(state):
            return {"messages": [*(state["messages"] if resends else []), AIMessage("hello")]}

        until = {"a": lambda s: END if len(s["messages"]) == steps else "a"}
        trace(wired("START>a", MessagesState, until, a=chat), {}).save(tmp_path / "run.json")
        return (tmp_path / "run.json").stat().st_size

    assert size(200) < 2.1 * size(100)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_opens(saved, encoding):
    steps = Run.load(saved)._recording.steps
    text = json.dumps(json.loads(saved.read_bytes()), indent=2, ensure_ascii=False)
    saved.write_text(text, encoding=encoding, newline="\r\n")
    assert Run.load(saved)._recording.steps == steps


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: "", "damaged"),
        (lambda text: text[:200], "incomplete"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "[]", "not a saved run"),
        (lambda text: text.replace('"version":2', '"version":3'), "Upgrade statelab"),
        (lambda text: text.replace('"append"', '"grow"'), "damaged"),
        (lambda text: text.replace('"number":1', '"number":7'), "damaged"),
        (lambda text: text.replace('"initial":{"trail":[]}', '"initial":{}'), "damaged"),
        (lambda text: text.replace('"value":1', '"value":{"$":"message"}'), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(saved, damage, words):
    saved.write_text(damage(saved.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(StatelabError, match=words):
        Run.load(saved)


def test_a_missing_or_huge_file_and_a_missing_folder_are_named(saved, monkeypatch):
    run = Run.load(saved)
    with pytest.raises(StatelabError, match="can't be written"):
        run.save(saved.parent / "nowhere" / "run.json")
    with pytest.raises(StatelabError, match="can't be read"):
        Run.load(saved.with_name("other.json"))
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 10)
    with pytest.raises(StatelabError, match="limit"):
        Run.load(saved)
