"""Does a value cross the border of a subgraph, or of a tool?"""

from typing import Annotated

import pytest
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import before_model
from langchain.tools import ToolRuntime
from langchain_core.messages import RemoveMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from statelab import expect, trace
from statelab.chat import ScriptedChatModel
from support.graphs import State, leaves, line, wired
from support.twins import calling, kept, mistake, schema, sets, turns

CHAT = {"messages": ["a", "b", "c"]}


def trim(state):
    return {"messages": [RemoveMessage(message.id) for message in state["messages"][:-1]]}


def copies_title(state):
    return {"note": state.get("title", "none")}


def narrowed(node, **schemas):
    state = schema(title=str, note=str)
    return StateGraph(state, **schemas).add_node("inner", node).add_edge(START, "inner").compile()


@mistake("lost-at-border.removal", "messages", "the parent still has it")
def test_messages_that_a_subgraph_removes(fixed):
    return trace(line(MessagesState, tidy=trim if fixed else line(MessagesState, trim=trim)), CHAT)


def test_a_failed_check_does_not_advise_the_removal_that_was_already_made():
    run = trace(line(MessagesState, tidy=line(MessagesState, trim=trim)), CHAT)
    with pytest.raises(AssertionError, match="not what it removed") as failure:
        expect(run, {"messages": [("human", "c")]})
    assert "Name the messages to remove" not in str(failure.value)


@mistake("subgraph-echo.nested", "trail")
def test_a_subgraphs_list_that_is_pushed_as_one_item(fixed):
    state = schema(trail=Annotated[list, lambda old, new: [*old, new]])
    child = line(schema(trail=list), inner=lambda s: {"trail": [*s["trail"], "y"]})
    return trace(line(state, a=sets(trail="x"), b=sets(trail="y") if fixed else child), {})


@mistake("lost-at-border.undeclared", "title")
def test_a_parents_key_that_the_subgraph_does_not_declare(fixed):
    child = line(schema(note=str, title=str) if fixed else schema(note=str), inner=copies_title)
    return trace(line(schema(title=str, note=str), child=child), {"title": "x"})


@mistake("lost-at-border.not-an-input", "title")
def test_a_key_that_the_subgraphs_input_schema_hides(fixed):
    child = narrowed(copies_title, input_schema=None if fixed else schema(note=str))
    return trace(line(schema(title=str, note=str), child=child), {"title": "x"})


@mistake("lost-at-border.not-passed", "title")
def test_a_key_that_a_wrapper_does_not_pass_in(fixed):
    child = narrowed(copies_title)
    graph = line(schema(title=str, note=str), a=lambda s: child.invoke(s if fixed else {}))
    return trace(graph, {"title": "x"})


@mistake("lost-at-border.no-source", "title")
def test_a_key_that_the_parent_has_under_another_name(fixed):
    name = "title" if fixed else "titles"
    return trace(line(schema(note=str, **{name: str}), a=narrowed(copies_title)), {name: "x"})


@mistake("lost-at-border.not-an-output", "title")
def test_a_key_that_the_subgraphs_output_schema_hides(fixed):
    child = narrowed(sets(title="x"), output_schema=None if fixed else schema(note=str))
    return trace(line(child=child), {})


@mistake("lost-at-border.not-returned", "title")
def test_a_wrapper_that_drops_its_subgraphs_result(fixed):
    def wrapper(state):
        result = narrowed(sets(title="x")).invoke({})
        return result if fixed else None

    return trace(line(wrapper=wrapper), {})


@mistake("lost-at-border.command", "title")
def test_a_write_before_a_command_to_the_parent(fixed):
    def leave(state):
        update = {"title": state["title"]} if fixed else None
        return Command(goto="b", update=update, graph=Command.PARENT)

    return trace(wired("START>a", a=line(write=sets(title="x"), leave=leave), b=leaves("b")), {})


@mistake("lost-at-border.private", "note")
def test_a_subgraphs_own_key_that_the_parent_reads(fixed):
    state = schema(title=str, note=str) if fixed else schema(title=str)
    nodes = {"a": narrowed(sets(note="x")), "b": lambda s: {"title": s.get("note", "")}}
    return trace(line(state, **nodes), {})


@mistake("lost-at-border.renamed", "note", "`notes` was never written")
def test_a_result_that_the_parent_names_differently(fixed):
    state = schema(title=str, **{"note" if fixed else "notes": str})
    return trace(line(state, a=narrowed(sets(note="x"))), {"title": "x"})


@mistake("lost-at-border.paused", "title")
def test_an_edit_to_the_parent_of_a_paused_subgraph(fixed):
    def ask(state):
        return {"title": interrupt("title?") or state["title"]}

    answer = Command(resume="new") if fixed else Command(resume="", update={"title": "new"})
    return turns(kept(State, child=narrowed(ask)), {"title": "old"}, answer)


class Travelling(AgentState):
    city: str


def agent_with(tool):
    model = ScriptedChatModel([{"name": tool.__name__, "args": {}}, "Done."])
    return trace(create_agent(model, [tool], state_schema=Travelling), {"messages": ["Go."]})


def move(runtime: ToolRuntime) -> Command:
    """Moves to Seoul."""
    said = ToolMessage("Moved.", tool_call_id=runtime.tool_call_id)
    return Command(update={"city": "Seoul", "messages": [said]})


@mistake("mutation.tool", "city", "The tool `assign`")
def test_a_tool_that_assigns_to_its_runtimes_state(fixed):
    def assign(runtime: ToolRuntime) -> str:
        """Moves to Seoul."""
        runtime.state["city"] = "Seoul"
        return "Moved."

    return agent_with(move if fixed else assign)


@mistake("lost-write.tool-result", "city")
def test_a_tool_that_returns_an_update_as_a_dict(fixed):
    def update() -> dict:
        """Moves to Seoul."""
        return {"city": "Seoul"}

    return agent_with(move if fixed else update)


@mistake("broken-conversation.command-without-result")
def test_a_tools_command_that_lacks_its_result(fixed):
    def silent() -> Command:
        """Moves to Seoul."""
        return Command(update={"city": "Seoul"})

    return agent_with(move if fixed else silent)


@mistake("lost-write.command-as-text", "messages")
def test_a_command_that_a_node_makes_the_text_of_a_result(fixed):
    command = Command(update={"city": "Seoul", "messages": [ToolMessage("ok", tool_call_id="1")]})
    as_text = sets(messages=[ToolMessage(str(command), tool_call_id="1")])
    graph = line(Travelling, tools=(lambda s: command) if fixed else as_text)
    return trace(graph, {"messages": ["Go.", calling("1")]})


@mistake("lost-at-border.output", "title")
def test_an_output_schema_that_has_none_of_what_was_written(fixed):
    write = sets(note="x") if fixed else sets(title="x")
    return trace(narrowed(write, output_schema=schema(note=str)), {})


@mistake("lost-write.jump", "jump_to")
def test_a_jump_that_its_middleware_has_not_declared(fixed):
    @before_model(can_jump_to=["end"] if fixed else None)
    def stop(state, runtime):
        return {"jump_to": "end"}

    return trace(create_agent(ScriptedChatModel("Hello."), middleware=[stop]), CHAT)
