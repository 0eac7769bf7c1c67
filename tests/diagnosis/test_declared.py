"""Did what the schema declares take effect, and did each function get what it read?"""

import operator
import uuid
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, AnyMessage
from langgraph.channels import EphemeralValue, UntrackedValue
from langgraph.graph import END, add_messages
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import AfterValidator, BaseModel, Field, model_validator

from statelab import trace
from support.graphs import THREAD, State, leaves, line, wired
from support.twins import added, kept, mistake, schema, sets, turns


def push(old, new):
    return [*old, new]


@mistake("broken-reducer.ignores-write", "phase")
def test_a_reducer_that_returns_the_old_value(fixed):
    def keep(old, new):
        return old

    state = schema(phase=str if fixed else Annotated[str, keep])
    return trace(line(state, a=sets(phase="b")), {"phase": "a"})


@mistake("broken-reducer.returns-none", "trail", "returned `None`")
def test_a_reducer_that_returns_what_sort_returns(fixed):
    def in_order(old, new):
        return (old + new).sort()

    state = schema(trail=added() if fixed else Annotated[list, in_order])
    return trace(wired("START>a START>b", state, a=leaves("a"), b=leaves("b")), {})


@mistake("broken-reducer.returns-none", "trail")
def test_a_reducer_that_returns_none_on_one_path(fixed):
    def join(old, new):
        return old + new if fixed or not old else None

    graph = line(schema(trail=Annotated[list, join]), **{name: leaves(name) for name in "abc"})
    return trace(graph, {})


@mistake("skipped-reducer", "trail", "stored unchanged")
def test_the_first_write_to_an_optional_key(fixed):
    state = schema(trail=Annotated[list if fixed else list | None, push])
    return trace(line(state, a=sets(trail="tea"), b=sets(trail="jam")), {})


@mistake("wrong-type.nested", "trail")
def test_a_list_written_to_a_reducer_that_takes_one_item(fixed):
    graph = line(schema(trail=Annotated[list[str], push]), a=sets(trail="a" if fixed else ["a"]))
    return trace(graph, {})


@mistake("wrong-type", "title", "`AIMessage`")
def test_a_message_where_its_text_is_declared(fixed):
    return trace(line(a=sets(title="tea" if fixed else AIMessage("tea"))), {})


@mistake("wrong-type", "value", "'3'")
def test_a_string_that_a_later_node_adds_to(fixed):
    nodes = {"a": sets(value=3 if fixed else "3"), "b": lambda s: {"value": 1 + s["value"]}}
    return trace(line(**nodes), {})


@mistake("wrong-type.item", "trail")
def test_an_item_that_a_later_node_cannot_join(fixed):
    nodes = {"a": leaves("1" if fixed else 1), "b": lambda s: {"title": " ".join(s["trail"])}}
    return trace(line(**nodes), {})


@mistake("wrong-type.unfinished", "title")
def test_a_generator_in_place_of_its_result(fixed):
    pieces = (piece for piece in "ab")
    return trace(line(a=sets(title="".join(pieces) if fixed else pieces)), {})


@mistake("wrong-type.not-a-message", "messages")
def test_a_pair_that_nothing_makes_a_message_of(fixed):
    state = schema(messages=Annotated[list[AnyMessage], add_messages if fixed else operator.add])
    graph = line(state, a=lambda s: {"messages": [AIMessage(s["messages"][-1].content)]})
    return trace(graph, {"messages": [("user", "hello")]})


@mistake("wrong-type.made-a-message", "trail")
def test_a_list_of_strings_under_add_messages(fixed):
    state = schema(trail=Annotated[list[str], operator.add if fixed else add_messages])
    return trace(line(state, a=leaves("a")), {})


@mistake("ignored-reducer.inner", "work", "`trail` inside `work`")
def test_a_reducer_on_a_field_inside_a_key(fixed):
    def merge(old, new):
        return {"trail": old.get("trail", []) + new["trail"]}

    inner = schema(trail=added())
    state = schema(work=Annotated[inner, merge] if fixed else inner)
    return trace(line(state, a=sets(work={"trail": ["a"]})), {"work": {"trail": ["start"]}})


class Limited(TypedDict):
    limit: int = 3
    title: str


@mistake("ignored-default.dict", "limit")
def test_a_default_in_a_typed_dict(fixed):
    graph = line(Limited, a=lambda s: {"title": str(s["limit"])})
    return trace(graph, {"limit": 3} if fixed else {})


class Job(BaseModel):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    seen: Annotated[list, operator.add] = []


@mistake("ignored-default.remade", "id")
def test_a_default_that_is_made_anew_for_each_node(fixed):
    def note(state):
        return {"seen": [state.id]}

    return trace(line(Job, a=note, b=note), {"id": "1"} if fixed else {"seen": []})


@mistake("unset-key.kept-for-a-run", "title")
def test_an_untracked_value_after_a_pause(fixed):
    def ask(state):
        return {"value": interrupt("?") + len(state.get("title", ""))}

    state = schema(title=str if fixed else Annotated[str, UntrackedValue], value=int)
    return turns(kept(state, a=sets(title="x"), ask=ask), {}, Command(resume=1))


@mistake("unset-key.kept-for-a-step", "title")
def test_an_ephemeral_value_two_steps_later(fixed):
    state = schema(title=str if fixed else Annotated[str, EphemeralValue], value=int)
    nodes = {"a": sets(title="x"), "b": sets(value=1), "c": lambda s: {"value": len(s["title"])}}
    return trace(line(state, **nodes), {})


class Titled(TypedDict):
    title: str


@mistake("unset-key.hidden-router", "value")
def test_a_router_whose_annotation_hides_a_key(fixed):
    def route(state: State if fixed else Titled):
        return "b" if state.get("value") else END

    return trace(wired("START>a", State, {"a": route}, a=sets(value=1), b=leaves("b")), {})


@mistake("unset-key.sent", "title")
def test_a_worker_that_gets_a_key_which_its_send_lacks(fixed):
    routers = {"a": lambda s: [Send("b", {"title": s["title"]} if fixed else {})]}
    nodes = {"a": sets(title="x"), "b": lambda s: {"trail": [s.get("title", "")]}}
    return trace(wired("START>a", State, routers, **nodes), {})


@mistake("unset-key.sent-router", "item")
def test_a_router_that_reads_its_workers_argument(fixed):
    routers = {"a": lambda s: [Send("b", {"item": 1})]}
    if not fixed:
        routers["b"] = lambda s: "a" if s.get("item") else END
    return trace(wired("START>a", State, routers, a=leaves("a"), b=leaves("b")), {})


@mistake("unset-key.undeclared-near", "titel", "mean `title`")
def test_a_misspelt_key_that_is_read_with_get(fixed):
    def misspelt(state):
        return {"trail": [state.get("titel", "")]}

    return trace(line(a=leaves("a") if fixed else misspelt), {"title": "x"})


@mistake("unset-key.same-step", "title")
def test_a_node_that_reads_what_its_sibling_writes(fixed):
    nodes = {"a": sets(title="x"), "b": lambda s: {"value": len(s.get("title", ""))}}
    return trace(wired("START>a a>b" if fixed else "START>a START>b", **nodes), {})


@mistake("wrong-shape.attribute-sent", "id")
def test_a_dict_sent_to_a_node_that_expects_a_model(fixed):
    routers = {"a": lambda s: [Send("b", Job(id="1") if fixed else {"id": "1"})]}
    return trace(
        wired("START>a", Job, routers, a=sets(), b=lambda s: {"seen": [s.id]}), {"id": "0"}
    )


@mistake("wrong-shape.sends")
def test_a_node_that_returns_sends(fixed):
    sends = [Send("b", {})]
    node = (lambda s: Command(goto=sends)) if fixed else (lambda s: sends)
    return trace(wired("START>a", a=node, b=leaves("b")), {})


@mistake("edge-and-router", says="`b`")
def test_a_fixed_edge_to_one_of_a_routers_choices(fixed):
    routers = {"a": (lambda s: END, ["b", END])}
    edges = "START>a" if fixed else "START>a a>b"
    return trace(wired(edges, State, routers, a=leaves("a"), b=leaves("b")), {})


@mistake("bad-fan-out.shared")
def test_sends_that_share_one_dict(fixed):
    def fan(state):
        sends, task = [], {}
        for title in "xy":
            task["title"] = title
            sends.append(Send("b", dict(task) if fixed else task))
        return sends

    nodes = {"a": sets(), "b": lambda s: {"trail": [s["title"]]}}
    return trace(wired("START>a", State, {"a": (fan, ["b"])}, **nodes), {})


@mistake("bad-fan-out.empty", says="`c` never ran")
def test_a_fan_out_over_nothing(fixed):
    def fan(state):
        if fixed and not state["trail"]:
            return "c"
        return [Send("b", {}) for _ in state["trail"]]

    nodes = {"a": sets(), "b": leaves("b"), "c": leaves("c")}
    return trace(wired("START>a b>c", State, {"a": fan}, **nodes), {})


@mistake("skipped-join")
def test_a_join_of_branches_that_a_router_chooses_between(fixed):
    nodes = {name: leaves(name) for name in "abcd"}
    edges = "START>a b>d c>d" if fixed else "START>a b+c>d"
    return trace(wired(edges, State, {"a": (lambda s: "b", ["b", "c"])}, **nodes), {})


@mistake("left-over", "retries")
def test_a_loops_counter_that_the_next_turn_inherits(fixed):
    routers = {"a": lambda s: END if s["retries"] >= 2 else "a"}
    node = lambda s: {"retries": s.get("retries", 0) + 1}  # noqa: E731
    builder = wired("START>a", schema(retries=int, title=str), routers, a=node).builder
    graph = builder.compile(kept(State, a=sets()).checkpointer)
    return turns(graph, {"title": "a"}, {"retries": 0} if fixed else {"title": "b"})


@mistake("left-over", "results")
def test_results_that_pile_up_over_turns(fixed):
    state = schema(results=added(), count=int)
    graph = kept(state, a=sets(results=["x"]), b=lambda s: {"count": len(s["results"])})
    return turns(graph, {"count": 0}, {"results": Overwrite([])} if fixed else {"count": 0})


@mistake("started-empty.none", "trail")
def test_a_none_that_the_reducer_is_later_asked_to_add_to(fixed):
    graph = line(schema(trail=added(list | None)), a=leaves("a"))
    return trace(graph, {"trail": [] if fixed else None})


@mistake("unset-key.sent-earlier", "item")
def test_a_node_after_a_worker_that_reads_the_workers_argument(fixed):
    nodes = {"a": sets(), "b": leaves("b"), "c": leaves("c") if fixed else lambda s: s["item"]}
    return trace(
        wired("START>a b>c", State, {"a": lambda s: [Send("b", {"item": 1})]}, **nodes), {}
    )


@mistake("unset-key.sent-stale", "title")
def test_a_send_that_carries_the_state_from_before_its_commands_update(fixed):
    def hand_on(state):
        update = {"title": "new"}
        return Command(update=update, goto=Send("b", state | update if fixed else state))

    return trace(wired("START>a", a=hand_on, b=lambda s: {"trail": [s["title"]]}), {"title": "old"})


@mistake("unset-key.context")
def test_a_context_that_is_not_passed_again_on_resuming(fixed):
    def greet(state, runtime):
        return {"title": runtime.context["user"]}

    graph, context = kept(State, before=["greet"], greet=greet), {"user": "Mina"}
    trace(graph, {}, THREAD, context=context)
    return trace(graph, None, THREAD, context=context if fixed else None)


@mistake("ignored-reducer.quoted", "trail", "without quotes")
def test_a_reducer_in_quotes(fixed):
    state = schema(trail=Annotated[list, operator.add if fixed else "add"])
    return trace(line(state, a=sets(trail=["a"])), {"trail": ["x"]})


@mistake("invalid-state.alias", "user_name", "populate_by_name")
def test_a_field_that_takes_only_its_alias(fixed):
    class Form(BaseModel, populate_by_name=fixed):
        user_name: str = Field(alias="userName")
        title: str = ""

    return trace(line(Form, a=lambda state: {"title": state.user_name}), {"user_name": "x"})


@mistake("invalid-state.converted", "city", "still holds")
def test_a_value_that_a_validator_tidies(fixed):
    class Form(BaseModel):
        city: Annotated[str, AfterValidator(str.strip)]

    return trace(line(Form, a=lambda s: {"city": s.city} if fixed else {}), {"city": " Seoul "})


@mistake("invalid-state.computed", "total", "no such value")
def test_a_value_that_a_validator_works_out(fixed):
    class Order(BaseModel):
        count: int
        total: int = 0

        @model_validator(mode="after")
        def work_out(self):
            self.total = self.count * 5
            return self

    return trace(line(Order, a=lambda s: {"total": s.total} if fixed else {}), {"count": 2})
