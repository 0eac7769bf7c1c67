"""Real runs, one for each thing that a timeline has to show."""

from operator import add
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Overwrite, Send, interrupt

from statelab.run import trace


class Notes(TypedDict):
    topic: str
    notes: Annotated[list[str], add]
    status: str


class PlainNotes(TypedDict):
    topic: str
    notes: list[str]
    status: str


class Anything(TypedDict):
    value: object


def chain(schema, checkpointer=None, **nodes):
    builder = StateGraph(schema).add_sequence(list(nodes.items()))
    builder.add_edge(START, next(iter(nodes))).add_edge(list(nodes)[-1], END)
    return builder.compile(checkpointer=checkpointer)


def returning(**update):
    return lambda state: update


def wired(nodes, edges, choices=None, schema=Notes):
    """`choices` maps a node to the targets of its conditional edge. The first is taken."""
    builder = StateGraph(schema)
    for name in nodes:
        builder.add_node(name, returning(notes=[name]))
    for source, target in edges:
        builder.add_edge(source, target)
    for source, targets in (choices or {}).items():
        builder.add_conditional_edges(source, (lambda first: lambda _: first)(targets[0]), targets)
    return builder.compile()


def two_nodes(schema=Notes):
    draft = returning(notes=["draft"], status="drafted")
    review = returning(notes=["review"], status="reviewed")
    return trace(chain(schema, draft=draft, review=review), {"topic": "tea", "notes": []})


def holding(value):
    return trace(chain(Anything, keep=returning(value=value)), {"value": None})


def parallel(key="notes"):
    builder = StateGraph(Notes)
    for name in ("search_web", "search_docs"):
        builder.add_node(name, returning(**{key: [name] if key == "notes" else f"{name} done"}))
        builder.add_edge(START, name).add_edge(name, "answer")
    builder.add_node("answer", returning(status="answered")).add_edge("answer", END)
    return trace(builder.compile(), {"topic": "tea", "notes": ["question"]})


def collision():
    return parallel("status")


def raising():
    def review(state):
        return {"notes": [state["status"]]}

    return trace(chain(Notes, draft=returning(notes=["draft"]), review=review), {"topic": "tea"})


def misspelt():
    nodes = {"draft": returning(notes=["draft"]), "review": returning(Status="reviewed")}
    return trace(chain(Notes, **nodes, reset=returning(notes=Overwrite([]))), {"topic": "tea"})


def subgraph():
    child = chain(Notes, dry=returning(notes=["dry"]), fold=returning(status="folded"))
    return trace(chain(Notes, wash=returning(notes=["wash"]), finish=child), {"topic": "shirts"})


def mistake_in_subgraph():
    child = chain(PlainNotes, dry=returning(status="dry"), fold=returning(Status="folded"))
    return trace(chain(PlainNotes, wash=returning(status="wet"), finish=child), {"topic": "shirts"})


def conversation():
    call = {"name": "weather", "args": {"city": "Seoul"}, "id": "call-1"}
    edits = [
        RemoveMessage("t1"),
        HumanMessage("What is the weather in Seoul?", id="h1"),
        AIMessage("It is 21 °C and clear in Seoul.", id="a2"),
    ]
    graph = chain(
        MessagesState,
        model=returning(messages=[AIMessage("", tool_calls=[call], id="a1")]),
        tools=returning(messages=[ToolMessage("21, clear", tool_call_id="call-1", id="t1")]),
        tidy=returning(messages=edits),
    )
    return trace(graph, {"messages": [HumanMessage("wether seoul", id="h1")]})


def greeting(reply="Hello"):
    graph = chain(MessagesState, reply=lambda state: {"messages": [AIMessage(reply)]})
    return trace(graph, {"messages": [HumanMessage("Hi")]})


def paused_and_resumed():
    graph = chain(
        Notes,
        InMemorySaver(),
        draft=returning(notes=["draft"]),
        approve=lambda state: {"status": interrupt("Send it?")},
        send=returning(notes=["sent"]),
    )
    config = {"configurable": {"thread_id": "letter"}}
    return trace(graph, {"topic": "tea"}, config), trace(graph, Command(resume="yes"), config)


def turns():
    graph = chain(Notes, InMemorySaver(), reply=returning(notes=["reply"]))
    config = {"configurable": {"thread_id": "chat"}}
    runs = [trace(graph, {"notes": [text]}, config) for text in ("one", "two")]
    graph.update_state(config, {"status": "edited"})
    return [*runs, trace(graph, {"notes": ["three"]}, config)]


def fan_out(count=3):
    builder = StateGraph(Notes).add_node("work", lambda job: {"notes": [job["topic"]]})
    jobs = [Send("work", {"topic": f"job {number}"}) for number in range(count)]
    builder.add_conditional_edges(START, lambda state: jobs, ["work"]).add_edge("work", END)
    return trace(builder.compile(), {"topic": "tea"})


def message_loop(steps, text="Reply"):
    def reply(state):
        return {"messages": [AIMessage(f"{text} {len(state['messages'])}")]}

    builder = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
    builder.add_conditional_edges(
        "reply", lambda state: END if len(state["messages"]) > steps else "reply", ["reply", END]
    )
    return trace(builder.compile(), {"messages": [HumanMessage("Go")]})


def tangle():
    """Loops, a skip, a join, and names that are long or in Hangul."""
    long = "rewrite_the_question_for_a_better_search"
    nodes = ["plan", "문서 검색", "search_web", "관련성평가및재정렬하기노드", long, "answer"]
    grade = nodes[3]
    edges = [(START, "plan"), ("plan", "문서 검색"), ("plan", "search_web"), (long, "plan")]
    edges.append((["문서 검색", "search_web"], grade))
    choices = {grade: ["answer", long, END], "answer": [END, "answer", grade]}
    return trace(wired(nodes, edges, choices), {"topic": "차"})
