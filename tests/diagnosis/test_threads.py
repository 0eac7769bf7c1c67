"""Did the caller get what they asked for, and does a checkpoint give back what went in?"""

import asyncio
import itertools
import threading
from collections import defaultdict, deque

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import BaseModel, PrivateAttr, field_validator

from statelab import atrace, trace
from support.graphs import THREAD, State, builder_of, leaves, line, wired
from support.twins import findings_of, kept, mistake, schema, sets, turns

YES = Command(resume="yes")


def ask(state):
    return {"title": interrupt("Send it?")}


def asking():
    return kept(State, draft=leaves("draft"), ask=ask)


def stopping():
    return kept(State, before=["send"], draft=leaves("draft"), send=leaves("send"))


def with_saver(graph, **options):
    return graph.builder.compile(InMemorySaver(), **options)


@mistake("dropped-pause.breakpoint", says="waiting at `send`")
def test_a_dict_for_a_thread_at_a_breakpoint(fixed):
    return turns(stopping(), {}, None if fixed else {"title": "yes"})


@mistake("dropped-pause", says="Command(resume=")
def test_a_dict_for_a_thread_that_has_asked(fixed):
    return turns(asking(), {}, YES if fixed else {"title": "yes"})


@mistake("dropped-pause.failed")
def test_the_same_input_again_after_a_failure(fixed):
    divisors = iter([0, 1])
    graph = kept(State, a=leaves("a"), b=lambda s: {"value": 1 // next(divisors)})
    return turns(graph, {"title": "x"}, None if fixed else {"title": "x"})


@mistake("goto-and-edge.input")
def test_a_goto_for_a_thread_that_waits_elsewhere(fixed):
    graph = wired("START>a a>b", a=leaves("a"), b=leaves("b"), c=leaves("c"))
    return turns(
        with_saver(graph, interrupt_before=["b"]), {}, None if fixed else Command(goto="c")
    )


@mistake("not-resumed.no-thread")
def test_an_answer_for_a_new_checkpointer(fixed):
    graph = asking()
    return [*turns(graph, {}), *turns(graph if fixed else asking(), YES)]


@mistake("not-resumed.no-thread")
def test_none_for_a_thread_that_does_not_exist(fixed):
    return turns(stopping(), {} if fixed else None)


@mistake("not-resumed.no-thread-id")
def test_a_checkpointer_without_a_thread(fixed):
    return turns(stopping(), {}, config=THREAD if fixed else None)


@mistake("not-resumed.empty-command")
def test_none_as_an_answer(fixed):
    return turns(asking(), {}, YES if fixed else Command(resume=None))


@mistake("not-resumed.which-one")
def test_one_answer_for_two_questions(fixed):
    def note(state):
        return {"trail": [interrupt("?")]}

    graph = with_saver(wired("START>a START>b", a=note, b=note))
    [paused] = turns(graph, {})
    answers = {question.id: "yes" for question in paused.state["__interrupt__"]}
    return turns(graph, Command(resume=answers) if fixed else YES)


@mistake("not-resumed.finished")
def test_an_answer_for_a_finished_thread(fixed):
    return turns(asking(), {}, YES, {} if fixed else YES)


@mistake("not-resumed.renamed", says="`ask`")
def test_an_answer_for_a_node_that_was_renamed(fixed):
    graph = asking()
    graph.invoke({}, THREAD)
    newer = line(
        State, graph.checkpointer, draft=leaves("draft"), **{"ask" if fixed else "vet": ask}
    )
    return turns(newer, YES)


@mistake("not-resumed.command")
def test_a_command_as_the_next_turn(fixed):
    turn = {"title": "x"}
    return turns(kept(State, a=leaves("a")), {}, turn if fixed else Command(update=turn))


def test_none_for_a_finished_thread_is_only_a_doubt():
    run = turns(kept(State, a=leaves("a")), {}, None)[1]
    assert run.findings == []
    assert "The input is `None`, and no node ran." in str(run.why("trail"))


@mistake("not-resumed.no-question")
def test_an_answer_for_a_breakpoint(fixed):
    return turns(stopping(), {}, Command(update={"title": "yes"}) if fixed else YES)


@mistake("not-resumed.no-answer")
def test_none_for_a_thread_that_has_asked(fixed):
    return turns(asking(), {}, YES if fixed else None)


@mistake("not-resumed.asked-again")
def test_an_empty_dict_as_an_answer(fixed):
    return turns(asking(), {}, YES if fixed else Command(resume={}))


@mistake("not-resumed.old-answer")
def test_a_second_answer_to_one_pause(fixed):
    graph = asking()
    graph.invoke({}, THREAD)
    pause = graph.get_state(THREAD).config
    if not fixed:
        graph.invoke(YES, THREAD)
    return turns(graph, Command(resume="no"), config=pause)


@mistake("not-resumed.not-asked")
def test_a_node_that_does_not_ask_the_second_time(fixed):
    is_risky = iter([True, fixed])
    graph = kept(State, ask=lambda s: {"title": interrupt("?") if next(is_risky) else "auto"})
    return turns(graph, {}, YES)


@mistake("repeated-work", says="changed `sent` again")
def test_a_side_effect_between_questions_in_a_loop(fixed):
    sent = []

    def each(state):
        for name in "ab":
            sent.append(interrupt(name))

    def at_the_end(state):
        sent.extend([interrupt(name) for name in "ab"])

    runs = turns(kept(State, ask=at_the_end if fixed else each), {}, YES, YES)
    assert len(sent) == (2 if fixed else 3)
    return runs


@mistake("repeated-work", says="`ledger.charges`")
def test_a_side_effect_in_a_wrapper_of_a_paused_subgraph(fixed):
    class Ledger:
        def __init__(self):
            self.charges = {}

        def charge(self, order):
            self.charges[order] = 1 if fixed else self.charges.get(order, 0) + 1

    ledger, child = Ledger(), line(ask=ask)

    def wrapper(state):
        ledger.charge("A1")
        return child.invoke({})

    return turns(kept(State, wrapper=wrapper), {}, YES)


@mistake("repeated-work.question", says="'Draft 1'")
def test_a_draft_that_is_made_anew_after_it_was_approved(fixed):
    numbers = itertools.repeat(1) if fixed else itertools.count(1)

    def review(state):
        draft = f"Draft {next(numbers)}"
        return {"title": draft if interrupt(draft) else ""}

    return turns(kept(State, review=review), {}, YES)


@mistake("repeated-work.subgraph", says="`draft` ran again")
def test_a_subgraph_that_keeps_no_checkpoint(fixed):
    builder = line(schema(title=str), draft=sets(title="draft"), ask=ask).builder
    return turns(kept(State, child=builder.compile(None if fixed else False)), {}, YES)


def edited(graph, update, as_node=None, given=None):
    graph.invoke(given or {}, THREAD)
    graph.update_state(THREAD, update, as_node=as_node)
    return turns(graph, None)


@mistake("resent-values.edit", "trail")
def test_an_edit_that_holds_the_whole_list(fixed):
    return edited(stopping(), {"trail": ["edit"] if fixed else ["draft", "edit"]})


@mistake("not-cleared", "trail", "`update_state` wrote `[]`")
def test_an_edit_that_is_meant_to_empty_a_list(fixed):
    return edited(stopping(), {"trail": Overwrite([]) if fixed else []})


@mistake("not-replaced", "messages")
def test_an_edited_message_without_its_id(fixed):
    nodes = {"draft": sets(messages=[AIMessage("Pay 10 won", id="1")]), "send": sets()}
    edit = AIMessage("Pay 20 won", id="1" if fixed else None)
    return edited(kept(MessagesState, before=["send"], **nodes), {"messages": [edit]})


@mistake("lost-edit", "title")
def test_an_edit_that_the_next_node_writes_over(fixed):
    nodes = {"draft": lambda s: {"title": "draft"}, "send": leaves("send")}
    return edited(kept(State, before=["send" if fixed else "draft"], **nodes), {"title": "mine"})


@mistake("lost-edit.stood-in")
def test_an_edit_in_the_name_of_the_node_that_should_run(fixed):
    graph = kept(State, before=["send"], draft=sets(), send=lambda s: {"trail": [s["title"]]})
    return edited(graph, {"title": "mine"}, "draft" if fixed else "send")


@mistake("lost-edit.skipped")
def test_an_edit_after_a_goto(fixed):
    builder = builder_of(State, a=lambda s: Command(goto="b"), b=leaves("b")).add_edge(START, "a")
    graph = builder.compile(InMemorySaver(), interrupt_before=["b"])
    if fixed:
        return turns(graph, {}, Command(update={"title": "mine"}))
    return edited(graph, {"title": "mine"})


@mistake("lost-edit.old-config")
def test_going_on_with_the_config_from_before_an_edit(fixed):
    graph = stopping()
    graph.invoke({}, THREAD)
    before = graph.get_state(THREAD).config
    after = graph.update_state(before, {"title": "mine"})
    return turns(graph, None, config=after if fixed else before)


def test_an_edit_is_seen_by_atrace_too():
    graph = stopping()
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"trail": []})
    assert [f.code for f in asyncio.run(atrace(graph, None, THREAD)).findings] == ["not-cleared"]


def counting(empty):
    def count(state):
        return {"counts": {"tea": state["counts"]["tea"] + 1}}

    return kept(schema(counts=dict), before=["count"], a=sets(counts=empty), count=count)


@mistake("changed-by-checkpoint", "counts", "`defaultdict`, and it was loaded from the checkpoint")
def test_a_defaultdict_that_comes_back_as_a_dict(fixed):
    return turns(counting({"tea": 0} if fixed else defaultdict(int)), {}, None)


@mistake("changed-by-checkpoint.restored", "cell")
def test_a_tuple_that_is_compared_after_a_pause(fixed):
    home = [0, 0] if fixed else (0, 0)
    nodes = {"a": sets(cell=home), "b": lambda s: {"is_home": s["cell"] == home}}
    return turns(kept(schema(cell=object, is_home=bool), before=["b"], **nodes), {}, None)


class Session(BaseModel):
    user: str = "Mina"
    _token: str = PrivateAttr("")


@mistake("changed-by-checkpoint.stored-part", "session", "`_token`")
def test_a_private_attribute_that_a_checkpoint_leaves_out(fixed):
    session = Session()
    session._token = "" if fixed else "abc"
    return turns(kept(schema(session=Session), a=sets(session=session)), {})


@mistake("changed-by-checkpoint", "recent", "without its `maxlen`")
def test_a_deque_that_loses_its_limit(fixed):
    nodes = {"a": sets(recent=[1] if fixed else deque([1], 2)), "b": lambda s: s["recent"] and {}}
    return turns(kept(schema(recent=object), before=["b"], **nodes), {}, None)


def test_the_run_that_fails_on_a_restored_value_names_the_checkpoint():
    graph = counting(defaultdict(int))
    trace(graph, {}, THREAD)
    run = trace(graph, None, THREAD)
    assert isinstance(run.error, KeyError)
    assert [finding.code for finding in run.findings] == ["changed-by-checkpoint"]


@mistake("not-resumed.no-answer")
def test_an_edit_in_place_of_an_answer(fixed):
    graph = asking()
    graph.invoke({}, THREAD)
    graph.update_state(THREAD, {"value": 1})
    return turns(graph, YES if fixed else None)


def test_going_back_to_be_asked_again_or_answering_past_a_breakpoint_is_no_mistake():
    graph = kept(State, before=["ask"], ask=ask)
    runs = turns(graph, {}, YES)
    assert runs[1].state["title"] == "yes"
    graph = asking()
    graph.invoke({}, THREAD)
    pause = graph.get_state(THREAD).config
    runs += [*turns(graph, YES), *turns(graph, None, config=pause), *turns(graph, YES)]
    assert findings_of(runs) == []


@mistake("unserializable.part", "rows", "`lock`")
def test_a_value_with_one_part_that_cannot_be_stored(fixed):
    rows = [{"name": "x", "guard": None if fixed else threading.Lock()}]
    return turns(kept(schema(rows=list), load=sets(rows=rows)), {})


@mistake("unserializable.send", says="`lock`")
def test_a_send_that_cannot_be_stored(fixed):
    def fan_out(state):
        return Command(goto=[Send("work", {"guard": None if fixed else threading.Lock()})])

    builder = builder_of(State, fan_out=fan_out, work=leaves("x")).add_edge(START, "fan_out")
    return turns(builder.compile(InMemorySaver()), {})


@mistake("unserializable.interrupt", says="`lock`")
def test_a_question_that_cannot_be_stored(fixed):
    question = {"guard": None if fixed else threading.Lock()}
    return turns(kept(State, ask=lambda state: {"title": interrupt(question)}), {})


@mistake("no-checkpointer.none")
def test_going_on_without_a_checkpointer(fixed):
    builder = builder_of(State, a=leaves("a")).add_edge(START, "a")
    graph = builder.compile(InMemorySaver() if fixed else None, interrupt_before=["a"])
    return turns(graph, {}, None, config=THREAD if fixed else None)


class Price(BaseModel):
    cents: int

    @field_validator("cents")
    @classmethod
    def from_dollars(cls, value):
        return value * 100


class PlainPrice(BaseModel):
    cents: int


@mistake("changed-by-checkpoint.rebuilt", "price", "`cents`")
def test_a_validator_that_runs_again_on_loading(fixed):
    price = PlainPrice(cents=200) if fixed else Price(cents=2)
    graph = kept(
        schema(price=object, title=str), before=["b"], a=sets(price=price), b=sets(title="x")
    )
    return turns(graph, {}, None)


@mistake("not-resumed.wrong-answer", says="'yes'")
def test_an_answer_of_another_shape_than_the_node_reads(fixed):
    graph = kept(State, ask=lambda state: {"title": interrupt("Sure?")["choice"]})
    return turns(graph, {}, Command(resume={"choice": "yes"} if fixed else "yes"))


@mistake("not-resumed.no-update", "title")
def test_an_answer_that_is_taken_for_an_update(fixed):
    def ask(state):
        answer = interrupt("Which title?")
        return answer if fixed else {"value": 1}

    return turns(kept(State, ask=ask), {}, Command(resume={"title": "new"}))


@mistake("lost-edit.while-running", "title")
def test_an_edit_from_inside_the_running_thread(fixed):
    def save(state):
        if not fixed:
            graph.update_state(THREAD, {"title": "half"}, as_node="save")
        return {"title": "half"} if fixed else {}

    graph = kept(State, save=save)
    return turns(graph, {})


@mistake("overwritten.input", "cart")
def test_a_starting_value_that_is_passed_on_every_turn(fixed):
    graph = kept(schema(cart=list, item=str), add=lambda s: {"cart": [*s["cart"], s["item"]]})
    second = {"item": "b"} if fixed else {"item": "b", "cart": []}
    return turns(graph, {"item": "a", "cart": []}, second)


@mistake("not-resumed.ignored", says="'no'")
def test_a_refusal_that_the_node_does_not_look_at(fixed):
    def send(state):
        interrupt("Send it?")
        return {"title": "sent"}

    return turns(kept(State, send=ask if fixed else send), {}, Command(resume="no"))


def test_a_pause_that_only_waits_needs_no_use_of_its_answer():
    def wait(state):
        interrupt("Go on?")

    assert findings_of(turns(kept(State, wait=wait), {}, YES)) == []
