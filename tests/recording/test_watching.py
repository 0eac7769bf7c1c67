"""The quick look for changes in place agrees with a plain, deep comparison."""

import copy
import json
import random
from dataclasses import dataclass
from typing import Any

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END, MessagesState
from pydantic import BaseModel

from statelab import trace
from statelab.recording.model import Mutation, Step
from statelab.recording.snapshots import freeze
from statelab.recording.watching import StateWatch
from support.graphs import wired

SCALARS = (None, 0, 1, True, 1.0, "", "a", "b")


class Form(BaseModel):
    item: Any


@dataclass
class Box:
    item: Any


def random_value(rng, depth=3):
    def items():
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]

    def mapping():
        return {rng.choice("wxyz"): item for item in items()}

    makers = {
        lambda: rng.choice(SCALARS): 4,
        items: 4,
        mapping: 4,
        lambda: tuple(items()): 1,
        lambda: set(rng.sample("abc", rng.randrange(3))): 1,
        lambda: HumanMessage("hi", id="1"): 2,
        lambda: AIMessage("", id="2", tool_calls=[{"name": "f", "args": mapping(), "id": "1"}]): 2,
        lambda: AIMessage("hello", id="3", additional_kwargs=mapping()): 2,
        lambda: Form(item=items()): 1,
        lambda: Box(items()): 0.2,
    }
    return rng.choices(list(makers), makers.values())[0]() if depth > 0 else rng.choice(SCALARS)


def parts_of(value):
    yield value
    if isinstance(value, BaseModel | Box):
        value = vars(value)
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_of(item)


def edit_in_place(rng, value):
    """Some edits change nothing, or put an equal copy in an item's place."""
    mutable = list | dict | set | BaseModel | Box
    part = rng.choice([part for part in parts_of(value) if isinstance(part, mutable)])
    new, edit = random_value(rng, 1), rng.choice(["add", "remove", "move", "set", "copy"])
    if isinstance(part, set):
        part ^= {rng.choice("abc")}
    elif isinstance(part, BaseModel | Box):
        name = rng.choice([name for name in vars(part) if name not in ("type", "id")])
        setattr(part, name, copy.deepcopy(getattr(part, name)) if edit == "copy" else new)
    elif edit == "add" or not part:
        part.append(new) if isinstance(part, list) else part.setdefault(rng.choice("wxyz"), new)
    else:
        place = rng.choice(range(len(part)) if isinstance(part, list) else list(part))
        if edit == "remove":
            del part[place]
        elif edit == "move" and isinstance(part, list):
            part.append(part.pop(place))
        elif edit == "move":
            part[rng.choice([place, "renamed"])] = part.pop(place)
        else:
            part[place] = copy.deepcopy(part[place]) if edit == "copy" else new


def deep_copy(value):
    """As plain data, which `==` compares all the way down."""
    if isinstance(value, BaseModel):
        return type(value), deep_copy(vars(value))
    if isinstance(value, dict):
        return {key: deep_copy(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(deep_copy, value))
    return copy.copy(value)


def as_json(value):
    return json.dumps(freeze(value))


@pytest.mark.parametrize("seed", range(10))
def test_a_change_in_place_is_seen_when_a_deep_comparison_sees_it(seed):
    rng, outcomes = random.Random(seed), set()
    for _ in range(20):
        state = {"log": [random_value(rng)], "table": {"x": random_value(rng)}}
        watch = StateWatch(state)
        replayed = watch.recorded
        for number in range(10):
            key = rng.choice(list(state))
            # With a dataclass, snapshots are compared, so order counts and 1 is not True.
            has_dataclass = any(isinstance(part, Box) for part in parts_of(state[key]))
            picture = as_json if has_dataclass else deep_copy
            before = picture(state[key])
            edit_in_place(rng, state[key])
            is_changed = picture(state[key]) != before
            outcomes.add(is_changed)
            assert watch.mutated() == ([key] if is_changed else [])
            assert watch.mutated() == []

            added = [random_value(rng) for _ in range(rng.randrange(3))]
            state = {**state, "log": state["log"] + added}
            replayed = Step(number, changes=watch.advance(state, ["log"])).applied_to(replayed)
            assert json.dumps(replayed) == json.dumps(watch.recorded)
            assert replayed == freeze(state)
    assert outcomes == {True, False}


@pytest.mark.parametrize("by", ["node", "router"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda message: setattr(message, "content", "edited"),
        lambda message: message.additional_kwargs.update(seen=True),
        lambda message: message.invalid_tool_calls.append({}),
        lambda message: message.tool_calls[0]["args"]["cities"].append("Busan"),
    ],
)
def test_an_edit_of_an_old_message_is_blamed_on_its_step_and_its_author(edit, by):
    def talk(state):
        if by == "node" and len(state["messages"]) == 20:
            edit(state["messages"][3])
        call = {"name": "weather", "args": {"cities": []}, "id": "1"}
        return {"messages": [AIMessage("", tool_calls=[call])]}

    def again(state):
        if by == "router" and len(state["messages"]) == 21:
            edit(state["messages"][3])
        return "talk" if len(state["messages"]) < 25 else END

    run = trace(wired("START>talk", MessagesState, {"talk": again}, talk=talk), {"messages": []})
    seen = [(s.number, m) for s in run._recording.steps for t in s.tasks for m in t.mutations]
    assert seen == [(21, Mutation("messages", by, "talk" if by == "node" else "again"))]
