# %% [markdown] id="intro" minutes=105 teaches="add_messages and MessagesState: edit, trim, call tools, and keep the prompt out of state"
# # 05 · Messages in state
#
# "Is there any tea?" "Yes, four tins." "How much is it?" A chat model can answer that last question
# only if it is sent the first two lines again. It remembers nothing, so you must keep the
# conversation in your state.
#
# Most of the time, you only add to a conversation. But sometimes you must correct a message, hide a
# secret, or remove the oldest part. `operator.add` can't do any of that. By the end of this lesson
# you can:
#
# - add, replace and remove messages with `add_messages`;
# - decide what belongs in the conversation, and what belongs only in the prompt;
# - build the loop in which a model calls tools.

# %% [markdown] id="messages"
# ## Messages, and a model that needs no API key
#
# A **message** is an object whose `.type` says who speaks: `"human"`, `"ai"`, `"system"` (your
# instructions) or `"tool"`. A **chat model** takes a list of messages and returns one `AIMessage`.
#
# Our model follows a script, so it costs nothing and always gives the same reply. You call it in
# the same way as a real model. This script is a function that reports what the model was sent. (The
# `for` inside `join` is a loop in one line: it makes a piece of text for each message.)

# %% id="mirror"
import operator
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.graph import END, START, StateGraph

from statelab.chat import ScriptedChatModel


def report(messages: list) -> str:
    return " | ".join(f"{message.type}: {message.text}" for message in messages)


def in_a_row(schema, nodes):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


mirror = ScriptedChatModel(report)
mirror.invoke([SystemMessage("Be brief."), HumanMessage("Any tea?")]).text

# %% [markdown] id="text"
# Read a message's text with **`.text`**. Its `.content` is sometimes a string, and sometimes a list
# of blocks, such as text and pictures. `.text` is always a string. Older code calls it as
# `.text()`, which is now deprecated.

# %% id="text-shown"
blocks = HumanMessage([{"type": "text", "text": "Any "}, {"type": "text", "text": "tea?"}])
print(blocks.content)
print(blocks.text)

# %% [markdown] exercise="last_question" kind="build" title="What was the question?"
# Finish `find_question`. It writes the text of the **latest human message** to `question`, as a
# string. There is always a human message, but other messages may come after it. Leave `messages` as
# it is.


# %% starter
class Inbox(TypedDict):
    messages: list
    question: str


def find_question(state: Inbox) -> dict:
    raise NotImplementedError


inbox_graph = in_a_row(Inbox, [find_question])


# %% answer
def find_question(state: Inbox) -> dict:
    asked = [message for message in state["messages"] if message.type == "human"]
    return {"question": asked[-1].text}


# %% check points=1
case("`question` holds the text of the latest human message")
said = [HumanMessage("Hello"), AIMessage("Hi!"), HumanMessage("Any jam?")]
expect(trace(inbox_graph, {"messages": said}), {"question": "Any jam?"})

case("Other messages may come after the human one")
from langchain_core.messages import ToolMessage

result = ToolMessage("9 bags", tool_call_id="1")
said = [HumanMessage("Any rice?"), AIMessage("I'll look."), result, SystemMessage("Be quick.")]
run = trace(inbox_graph, {"messages": said})
expect(run, {"question": "Any rice?"})

case("`messages` is left as it is")
expect(run, {"messages": said}, without=["mutation"])

case("A message made of blocks gives its text as one string")
said = [HumanMessage([{"type": "text", "text": "Any "}, {"type": "text", "text": "milk?"}])]
expect(trace(inbox_graph, {"messages": said}), {"question": "Any milk?"})

# %% hidden
case("Other messages may come after the human one")
said = [HumanMessage("Price?"), AIMessage("Wait."), AIMessage("Nearly."), SystemMessage("Go.")]
expect(trace(inbox_graph, {"messages": said}), {"question": "Price?"})

case("A message made of blocks gives its text as one string")
said = [SystemMessage("Be kind."), HumanMessage([{"type": "text", "text": "Open today?"}])]
expect(trace(inbox_graph, {"messages": said}), {"question": "Open today?"})

# %% [markdown] hint
# The message can be at any position in the list. Look at each message's `.type`.

# %% [markdown] hint
# Collect the human messages in a list, and take its last item. Which of `.content` and `.text` is
# always a string?


# %% wrong fails="key:question"
def find_question(state: Inbox) -> dict:
    return {"question": [m.content for m in state["messages"] if m.type == "human"][-1]}


# %% wrong fails="key:question"
def find_question(state: Inbox) -> dict:
    return {"question": state["messages"][-2].text}


# %% wrong fails="key:question"
def find_question(state: Inbox) -> dict:
    return {"question": [m.text for m in state["messages"] if m.type != "ai"][-1]}


# %% wrong fails="mutation"
def find_question(state: Inbox) -> dict:
    state["messages"].reverse()
    return {"question": next(m.text for m in state["messages"] if m.type == "human")}


# %% wrong fails="key:question"
def find_question(state: Inbox) -> dict:
    return {"question": [m.text for m in state["messages"] if m.type not in ("ai", "system")][-1]}


# %% right differs="Searches backwards from the end, and stops at the first `HumanMessage`. It builds no list, and doesn't read the older messages."
def find_question(state: Inbox) -> dict:
    for message in reversed(state["messages"]):
        if isinstance(message, HumanMessage):
            return {"question": message.text}
    return {}


# %% [markdown] id="lost-history"
# ## A conversation needs a reducer
#
# A write to a key with no reducer replaces the key's whole value. Here the node returns one reply,
# and the three earlier messages are lost. No error is raised, but the timeline shows the finding
# `lost-history`. The fix is to give `messages` a reducer.


# %% id="lost-history-shown"
class NoReducer(TypedDict):
    messages: list


def tell_price(state: NoReducer) -> dict:
    return {"messages": [AIMessage("A tin costs 3.")]}


three_messages = [HumanMessage("Any tea?"), AIMessage("Yes."), HumanMessage("How much?")]
timeline(trace(in_a_row(NoReducer, [tell_price]), {"messages": three_messages}), step=1)

# %% [markdown] id="add-messages"
# ## `add_messages` is more than `left + right`
#
# LangGraph has a reducer for conversations: `add_messages`.
#
# It is not true that `add_messages` is just `left + right`. Run A uses `left + right`, and run B
# uses `add_messages`. The second node corrects the first node's message, by writing another message
# with the **same `id`**. (`step=-1` opens the timeline at its last step.)

# %% id="two-reducers"
from langgraph.graph.message import add_messages


def homemade(left: list, right: list) -> list:
    return left + right


class Joined(TypedDict):
    messages: Annotated[list, homemade]


class Merged(TypedDict):
    messages: Annotated[list, add_messages]


def quote(state) -> dict:
    return {"messages": [AIMessage("It costs 30.", id="quote")]}


def correct(state) -> dict:
    return {"messages": [AIMessage("It costs 3.", id="quote")]}


asking = {"messages": [HumanMessage("How much is the tea?")]}
timeline(
    trace(in_a_row(Joined, [quote, correct]), asking),
    trace(in_a_row(Merged, [quote, correct]), asking),
    step=-1,
)

# %% [markdown] id="three-rules"
# For each message in a write, `add_messages` does three things:
#
# 1. It **converts** a short form to a message. The short forms are a pair such as
#    `("human", "Hi")`, a dict with a `role`, and a plain string, which counts as human.
# 2. It gives the message a new, random **id**, if it has none.
# 3. It **replaces** the old message that has the same id, in the same position. If there is none,
#    it **appends** the message.
#
# A reducer is only a function, so you can call it and see the first two:

# %% id="coercion"
shorthand = [("human", "Hi"), {"role": "assistant", "content": "Hello!"}, "Any tea?"]

for message in add_messages([], shorthand):
    print(message.id, message.type, message.text)

# %% [markdown] id="by-id"
# So the id decides what a write does. The figure shows the two writes of run B. Its last row shows
# a third kind of write, which removes a message. You will use that later in this lesson.

# %% [markdown] id="by-id-figure" figure="messages_by_id"
# The conversation starts with one human message. A message with the new id "quote" is appended. A
# second message with that id replaces the first, and a RemoveMessage with that id removes it.

# %% [markdown] exercise="guess_ids" kind="predict" title="Same text, same id"
# What does `messages` hold at the end? Write each message as a pair, such as `("ai", "Tea")`.
#
# ```python
# input:       [HumanMessage("Tea", id="1"), AIMessage("Milk?", id="2")]
# node writes: [AIMessage("Milk?"), HumanMessage("Coffee", id="1")]
# ```

# %% starter
guess_ids = {"messages": ...}

# %% answer
guess_ids = {"messages": [("human", "Coffee"), ("ai", "Milk?"), ("ai", "Milk?")]}


# %% check
def amend(state: Merged) -> dict:
    return {"messages": [AIMessage("Milk?"), HumanMessage("Coffee", id="1")]}


said = [HumanMessage("Tea", id="1"), AIMessage("Milk?", id="2")]
predicted(trace(in_a_row(Merged, [amend]), {"messages": said}), guess_ids)

# %% [markdown] why
# The reducer compares only ids, never text. The second "Milk?" has no id, so it gets a new one and
# is appended. "Coffee" has the id of "Tea", so it replaces "Tea" at the front.

# %% [markdown] id="resending"
# Can a node safely return the whole conversation? With `left + right`, it can't: the old messages
# are added again. With `add_messages`, it can, because each old message replaces itself:


# %% id="resending-shown"
def resend(state) -> dict:
    return {"messages": [*state["messages"], AIMessage("It costs 3.")]}


print(report(in_a_row(Joined, [resend]).invoke(asking)["messages"]))
print(report(in_a_row(Merged, [resend]).invoke(asking)["messages"]))

# %% [markdown] id="only-new"
# It is still better to return only the new messages. That is less work for the graph, and a reader
# can see what the node adds.

# %% [markdown] exercise="placeholder" kind="repair" title="Replace a placeholder"
# `hold_on` shows a placeholder, a temporary message, while the graph searches for a parcel. Then
# `deliver` should **replace it** with the real reply. But the placeholder stays. Fix that.
# `hold_on` must still show the placeholder.
#
# The input may be the final conversation of an earlier run, and its replies must stay. Neither node
# may change the state in place.


# %% starter fails="key:messages"
class Parcel(TypedDict):
    messages: Annotated[list, operator.add]
    place: str


def hold_on(state: Parcel) -> dict:
    return {"messages": [AIMessage("One moment…")]}


def deliver(state: Parcel) -> dict:
    return {"messages": [AIMessage(f"At the {state['place']}.")]}


parcel_graph = in_a_row(Parcel, [hold_on, deliver])


# %% answer
class Parcel(TypedDict):
    messages: Annotated[list, add_messages]
    place: str


def deliver(state: Parcel) -> dict:
    waiting = state["messages"][-1]
    return {"messages": [AIMessage(f"At the {state['place']}.", id=waiting.id)]}


# %% check points=2
case("The real reply replaces the placeholder")
run = trace(parcel_graph, {"messages": [HumanMessage("Where?")], "place": "depot"})
turn = [("human", "Where?"), ("ai", "At the depot.")]
expect(run, {"messages": turn})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("`hold_on` still runs first, and shows the placeholder")
expect(run, visited=["hold_on", "deliver"])
schema = parcel_graph.builder.state_schema
alone = trace(in_a_row(schema, [hold_on]), {"messages": [HumanMessage("Hi")], "place": "van"})
expect(alone, {"messages": [("human", "Hi"), ("ai", "One moment…")]})

case("The reply names the `place` in the input")
other = trace(parcel_graph, {"messages": [HumanMessage("Here?")], "place": "gate"})
expect(other, {"messages": [("human", "Here?"), ("ai", "At the gate.")]})

case("A second turn adds its own reply, and the earlier one stays")
said = [*run.state["messages"], HumanMessage("Where?")]
expect(trace(parcel_graph, {"messages": said, "place": "depot"}), {"messages": [*turn, *turn]})

# %% hidden
case("The real reply replaces the placeholder")
first = trace(parcel_graph, {"messages": [HumanMessage("Sent?")], "place": "port"})
turn = [("human", "Sent?"), ("ai", "At the port.")]
expect(first, {"messages": turn})

case("A second turn adds its own reply, and the earlier one stays")
said = [*first.state["messages"], HumanMessage("And now?")]
run = trace(parcel_graph, {"messages": said, "place": "door"})
expect(run, {"messages": [*turn, ("human", "And now?"), ("ai", "At the door.")]})

# %% [markdown] hint
# To replace a message, you need two things: a reducer that compares ids, and two messages with the
# same id.

# %% [markdown] hint
# A fixed id such as `"reply"` works once, but the next turn would replace this turn's reply. The
# reducer has already given the placeholder an id of its own. Where can `deliver` read it?


# %% wrong fails="key:messages"
def hold_on(state: Parcel) -> dict:
    return {"messages": [AIMessage("One moment…", id="reply")]}


def deliver(state: Parcel) -> dict:
    return {"messages": [AIMessage(f"At the {state['place']}.", id="reply")]}


# %% wrong fails="key:messages"
def deliver(state: Parcel) -> dict:
    return {"messages": [AIMessage(f"At the {state['place']}.")]}


# %% wrong fails="key:messages"
class Parcel(TypedDict):
    messages: Annotated[list, operator.add]
    place: str


# %% wrong fails="key:messages"
def hold_on(state: Parcel) -> dict:
    return {"messages": []}


def deliver(state: Parcel) -> dict:
    return {"messages": [AIMessage(f"At the {state['place']}.")]}


# %% wrong fails="mutation"
def deliver(state: Parcel) -> dict:
    state["messages"][-1].content = f"At the {state['place']}."
    return {}


# %% right differs="Passes, but makes its own id from the number of messages. If messages are ever removed, the same id can be made again, and replace an older reply."
def hold_on(state: Parcel) -> dict:
    return {"messages": [AIMessage("One moment…", id=f"reply-{len(state['messages'])}")]}


def deliver(state: Parcel) -> dict:
    reply_id = f"reply-{len(state['messages']) - 1}"
    return {"messages": [AIMessage(f"At the {state['place']}.", id=reply_id)]}


# %% [markdown] id="messages-state"
# ## `MessagesState`, and keys of your own
#
# The key `messages` is so common that LangGraph has a built-in schema with just that one key:
# `MessagesState`. Write its name in the parentheses, instead of `TypedDict`. Your schema then
# **extends** it: it has `messages` and your own keys. Each of your keys still has its own merge
# rule.
#
# Here are two turns of a chatbot. The graph keeps nothing between runs, so we pass the first turn's
# state as input to the second. In lesson 10, LangGraph does that for you.

# %% id="chatbot"
from langgraph.graph import MessagesState

from statelab.chat import chat_model

model = chat_model(["Yes, we have four tins.", "A tin costs 3."])


class Chat(MessagesState):
    turns: Annotated[int, operator.add]


def respond(state: Chat) -> dict:
    return {"messages": [model.invoke(state["messages"])], "turns": 1}


chatbot = in_a_row(Chat, [respond])
so_far = chatbot.invoke({"messages": [("human", "Is there any tea?")]})
next_turn = {**so_far, "messages": [*so_far["messages"], ("human", "How much is it?")]}
timeline(trace(chatbot, next_turn), step=-1)

# %% [markdown] id="real-model"
# `chat_model` also returns a scripted model. Here its script is a list of replies. To try a real
# model, install its provider's LangChain package. Then set the environment variable
# `STATELAB_MODEL` to a name such as `ollama:llama3.2`, before you start JupyterLab. The checks
# always use a script.

# %% [markdown] exercise="redact" kind="design" title="Hide a secret"
# People paste passwords into chats. Write the schema `Guarded` and the node `redact`:
#
# - `secret` is a string in the input.
# - Wherever the secret appears in the `.text` of a **human** message, it becomes `***`. The message
#   keeps its id and its position in `messages`. Other messages stay as they are.
# - `redactions` is the number of messages changed, added to any count in the input.
#
# Write new messages, and don't change the old ones in place. `"a b".replace("b", "c")` is `"a c"`.


# %% starter
class Guarded(TypedDict):
    secret: str


def redact(state: Guarded) -> dict:
    raise NotImplementedError


guard_graph = in_a_row(Guarded, [redact])


# %% answer
class Guarded(MessagesState):
    secret: str
    redactions: Annotated[int, operator.add]


def redact(state: Guarded) -> dict:
    cleaned = [
        HumanMessage(message.text.replace(state["secret"], "***"), id=message.id)
        for message in state["messages"]
        if message.type == "human" and state["secret"] in message.text
    ]
    return {"messages": cleaned, "redactions": len(cleaned)}


# %% check points=2
case("The secret becomes `***` wherever it appears in a human message")
run = trace(guard_graph, {"messages": [HumanMessage("pa$$? Yes, pa$$.")], "secret": "pa$$"})
expect(run, {"messages": [("human", "***? Yes, ***.")]})

case("The old messages are not changed in place")
expect(run, without=["mutation"])

case("Other messages stay as they are")
said = [SystemMessage("Hide oak"), AIMessage("Is it oak?"), HumanMessage("Wait")]
run = trace(guard_graph, {"messages": said, "secret": "oak"})
expect(run, {"messages": [("system", "Hide oak"), ("ai", "Is it oak?"), ("human", "Wait")]})

case("Each changed message keeps its id and its position")
said = [HumanMessage("oak oak", id="1"), HumanMessage("oak", id="2"), HumanMessage("Bye")]
run = trace(guard_graph, {"messages": said, "secret": "oak"})
expect(run, {"messages": [("human", "*** ***"), ("human", "***"), ("human", "Bye")]})
ids = [message.id for message in run.state["messages"][:2]]
expect_value("[message.id for message in ...]", ids, ["1", "2"])

case("`redactions` counts the messages changed, and is 0 if there are none")
expect(run, {"redactions": 2})
run = trace(guard_graph, {"messages": [HumanMessage("OAK")], "secret": "oak"})
expect(run, {"redactions": 0})

case("The count is added to any count in the input")
run = trace(guard_graph, {"messages": [HumanMessage("oak")], "secret": "oak", "redactions": 3})
expect(run, {"redactions": 4})

case("The same rules apply to messages made of blocks")
said = [HumanMessage([{"type": "text", "text": text}]) for text in ["My oak", "Thanks"]]
run = trace(guard_graph, {"messages": said, "secret": "oak"})
expect(run, {"messages": [("human", "My ***"), said[1]], "redactions": 1})

# %% hidden
case("The secret becomes `***` wherever it appears in a human message")
said = [HumanMessage("fig, fig"), AIMessage("A fig?"), HumanMessage("My fig")]
run = trace(guard_graph, {"messages": said, "secret": "fig", "redactions": 5})
expect(run, {"messages": [("human", "***, ***"), ..., ("human", "My ***")]})

case("Other messages stay as they are")
expect(run, {"messages": [..., ("ai", "A fig?"), ...]})

case("The count is added to any count in the input")
expect(run, {"redactions": 7})

case("The same rules apply to messages made of blocks")
said = [HumanMessage([{"type": "text", "text": "Try kiwi9"}])]
run = trace(guard_graph, {"messages": said, "secret": "kiwi9"})
expect(run, {"messages": [("human", "Try ***")], "redactions": 1})

# %% [markdown] hint
# The schema needs three keys, and one of them comes from `MessagesState`. Which of the other two
# accumulates?

# %% [markdown] hint
# Make a list of just the corrected messages, each with the id of the one that it replaces. Its
# length is the amount to add to the count.


# %% wrong fails="key:redactions"
class Guarded(MessagesState):
    secret: str
    redactions: int


# %% wrong fails="key:messages"
def redact(state: Guarded) -> dict:
    found = [m for m in state["messages"] if m.type == "human" and state["secret"] in m.text]
    cleaned = [HumanMessage(m.text.replace(state["secret"], "***")) for m in found]
    return {"messages": cleaned, "redactions": len(cleaned)}


# %% wrong fails="key:messages"
def redact(state: Guarded) -> dict:
    found = [m for m in state["messages"] if m.type == "human" and state["secret"] in m.content]
    cleaned = [HumanMessage(m.content.replace(state["secret"], "***"), id=m.id) for m in found]
    return {"messages": cleaned, "redactions": len(cleaned)}


# %% wrong fails="mutation"
def redact(state: Guarded) -> dict:
    found = [m for m in state["messages"] if m.type == "human" and state["secret"] in m.text]
    for message in found:
        message.content = message.text.replace(state["secret"], "***")
    return {"messages": found, "redactions": len(found)}


# %% wrong fails="key:messages"
def redact(state: Guarded) -> dict:
    found = [m for m in state["messages"] if state["secret"] in m.text]
    cleaned = [HumanMessage(m.text.replace(state["secret"], "***"), id=m.id) for m in found]
    return {"messages": cleaned, "redactions": len(cleaned)}


# %% wrong fails="key:redactions"
def redact(state: Guarded) -> dict:
    found = [m for m in state["messages"] if m.type == "human" and state["secret"] in m.text]
    cleaned = [HumanMessage(m.text.replace(state["secret"], "***"), id=m.id) for m in found]
    return {"messages": cleaned, "redactions": sum(m.text.count(state["secret"]) for m in found)}


# %% wrong fails="key:messages"
def redact(state: Guarded) -> dict:
    found = [m for m in state["messages"] if m.type != "ai" and state["secret"] in m.text]
    cleaned = [HumanMessage(m.text.replace(state["secret"], "***"), id=m.id) for m in found]
    return {"messages": cleaned, "redactions": len(cleaned)}


# %% wrong fails="key:redactions"
def redact(state: Guarded) -> dict:
    secret = state["secret"]
    found = [m for m in state["messages"] if m.type == "human" and secret.lower() in m.text.lower()]
    cleaned = [HumanMessage(m.text.replace(secret, "***"), id=m.id) for m in found]
    return {"messages": cleaned, "redactions": len(cleaned)}


# %% right differs="Declares `messages` itself, and writes dicts, which `add_messages` turns into messages. `redactions` has no reducer, so the node adds to the old count."
class Guarded(TypedDict):
    messages: Annotated[list, add_messages]
    secret: str
    redactions: int


def redact(state: Guarded) -> dict:
    count, changed = state.get("redactions", 0), []
    for message in state["messages"]:
        text = message.text.replace(state["secret"], "***")
        if message.type == "human" and text != message.text:
            changed.append({"role": "user", "content": text, "id": message.id})
    return {"messages": changed, "redactions": count + len(changed)}


# %% [markdown] id="system"
# ## The system prompt stays out of state
#
# The **prompt** is the list that you send to the model. The **conversation** is the list that you
# store. They can be different lists.
#
# A system message is your instruction for one call. Nobody said it in the chat. If a node stores
# it, there are three problems. It comes after the question. Each turn adds another one. And the old
# instruction stays when you change it:


# %% id="system-shown"
class Tutoring(MessagesState):
    language: str


def store_rule(state: Tutoring) -> dict:
    return {"messages": [SystemMessage(f"Answer in {state['language']}.")]}


rule_graph = in_a_row(Tutoring, [store_rule])
so_far = rule_graph.invoke({"messages": [("human", "Hi")], "language": "French"})
said = [*so_far["messages"], ("ai", "Salut"), ("human", "Bye")]
timeline(trace(rule_graph, {"messages": said, "language": "Korean"}), step=-1)

# %% [markdown] exercise="system_prompt" kind="repair" title="Sent, but not stored"
# `tutor` should send `mirror` its rule **first**, and then the whole conversation. Only the reply
# should be added to the state. `mirror` reports its prompt, so the reply shows what was sent. Don't
# change the state in place.


# %% starter fails="key:messages"
def tutor(state: Tutoring) -> dict:
    rule = SystemMessage(f"Answer in {state['language']}.")
    reply = mirror.invoke([state["messages"][-1], rule])
    return {"messages": [rule, reply]}


tutor_graph = in_a_row(Tutoring, [tutor])


# %% answer
def tutor(state: Tutoring) -> dict:
    rule = SystemMessage(f"Answer in {state['language']}.")
    return {"messages": [mirror.invoke([rule, *state["messages"]])]}


# %% check points=1
case("Only the reply is added to the state")
run = trace(tutor_graph, {"messages": [("human", "Hi")], "language": "French"})
expect(run, {"messages": [("human", "Hi"), ("ai", ...)]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("`mirror` is sent the rule first, and then the conversation")
expect(run, {"messages": [..., ("ai", "system: Answer in French. | human: Hi")]})

case("The rule names the `language` in the input")
run = trace(tutor_graph, {"messages": [("human", "Hi")], "language": "Korean"})
expect(run, {"messages": [..., ("ai", "system: Answer in Korean. | human: Hi")]})

case("The whole conversation is sent, in order")
said = [("human", "Hi"), ("ai", "Salut"), ("human", "Bye")]
run = trace(tutor_graph, {"messages": said, "language": "French"})
reply = ("ai", "system: Answer in French. | human: Hi | ai: Salut | human: Bye")
expect(run, {"messages": [*said, reply]})

# %% hidden
case("The whole conversation is sent, in order")
said = [("human", "One"), ("ai", "Un"), ("human", "Two")]
run = trace(tutor_graph, {"messages": said, "language": "Welsh"})
reply = ("ai", "system: Answer in Welsh. | human: One | ai: Un | human: Two")
expect(run, {"messages": [*said, reply]})

# %% [markdown] hint
# There are two lists to fix: the one given to `invoke`, and the one returned.

# %% [markdown] hint
# Build the prompt as a new list, with the rule in front of all the messages. `.insert` would change
# the state's own list.


# %% wrong fails="key:messages"
def tutor(state: Tutoring) -> dict:
    rule = SystemMessage(f"Answer in {state['language']}.")
    return {"messages": [mirror.invoke([rule, state["messages"][-1]])]}


# %% wrong fails="mutation"
def tutor(state: Tutoring) -> dict:
    state["messages"].insert(0, SystemMessage(f"Answer in {state['language']}."))
    return {"messages": [mirror.invoke(state["messages"])]}


# %% right differs="Gives the rule as a dict instead of a `SystemMessage`, and returns the reply without a list around it. `add_messages` takes a single message too."
def tutor(state: Tutoring) -> dict:
    prompt = [{"role": "system", "content": f"Answer in {state['language']}."}] + state["messages"]
    return {"messages": mirror.invoke(prompt)}


# %% [markdown] id="removing" new_sitting
# ## Removing and trimming
#
# A model can read only a limited amount of text, and you pay for all that it reads. So you must
# **trim** a long conversation: make it shorter. To remove a message, write a `RemoveMessage` with
# its id. The reducer removes that message, and doesn't store the `RemoveMessage`. If no message has
# that id, it raises an error.

# %% id="removing-shown"
from langchain_core.messages import RemoveMessage


def take_back(state: MessagesState) -> dict:
    return {"messages": [RemoveMessage(id=state["messages"][-1].id)]}


four = [("human", "Tea?"), ("ai", "Yes."), ("human", "Jam?"), ("ai", "No.")]
timeline(trace(in_a_row(MessagesState, [take_back]), {"messages": four}), step=-1)

# %% [markdown] exercise="keep_last" kind="repair" title="No message is removed"
# `forget` should leave only the last `keep` messages in the state. It raises no error, but it
# removes nothing. Fix the node, and leave the schema as it is.
#
# `keep` may be 0, or more than the number of messages. Don't change the state in place.


# %% starter fails="not-trimmed"
class Window(MessagesState):
    keep: int


def forget(state: Window) -> dict:
    return {"messages": state["messages"][-state["keep"] :]}


window_graph = in_a_row(Window, [forget])


# %% answer
def forget(state: Window) -> dict:
    extra = max(len(state["messages"]) - state["keep"], 0)
    return {"messages": [RemoveMessage(id=message.id) for message in state["messages"][:extra]]}


# %% check points=2
case("Only the last `keep` messages are left")
said = [("human", "a"), ("ai", "b"), ("human", "c"), ("ai", "b"), ("human", "e")]
run = trace(window_graph, {"messages": said, "keep": 3})
expect(run, {"messages": said[2:]})
expect(trace(window_graph, {"messages": said, "keep": 4}), {"messages": said[1:]})
expect(trace(window_graph, {"messages": said, "keep": 1}), {"messages": said[4:]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("The schema still merges messages as it did")
schema = window_graph.builder.state_schema
run = trace(in_a_row(schema, [quote, correct]), {"messages": [("human", "Tea?")], "keep": 5})
expect(run, {"messages": [("human", "Tea?"), ("ai", "It costs 3.")]})

case("A `keep` of 0 leaves no messages")
expect(trace(window_graph, {"messages": said, "keep": 0}), {"messages": []})

case("Nothing is removed if there are `keep` messages or fewer")
expect(trace(window_graph, {"messages": said, "keep": 5}), {"messages": said})
expect(trace(window_graph, {"messages": said, "keep": 6}), {"messages": said})
expect(trace(window_graph, {"messages": [], "keep": 1}), {"messages": []})

# %% hidden
case("Only the last `keep` messages are left")
said = [("human", "x"), ("ai", "x"), ("human", "x")]
expect(trace(window_graph, {"messages": said, "keep": 2}), {"messages": said[1:]})

case("A `keep` of 0 leaves no messages")
expect(trace(window_graph, {"messages": said, "keep": 0}), {"messages": []})

case("Nothing is removed if there are `keep` messages or fewer")
expect(trace(window_graph, {"messages": said, "keep": 4}), {"messages": said})

# %% [markdown] hint
# Each message that `forget` returns only replaces itself. Tell the reducer which messages to
# **remove**.

# %% [markdown] hint
# Calculate how many extra messages there are, and remove that many from the front. Be careful with
# slices: `[:-0]` is empty, and a negative number counts from the other end.


# %% wrong fails="key:messages"
def forget(state: Window) -> dict:
    return {"messages": [RemoveMessage(id=m.id) for m in state["messages"][: -state["keep"]]]}


# %% wrong fails="key:messages"
def forget(state: Window) -> dict:
    extra = len(state["messages"]) - state["keep"]
    return {"messages": [RemoveMessage(id=m.id) for m in state["messages"][:extra]]}


# %% wrong fails="key:messages"
class Window(TypedDict):
    messages: list
    keep: int


def forget(state: Window) -> dict:
    return {"messages": state["messages"][-state["keep"] :] if state["keep"] else []}


# %% wrong fails="mutation"
def forget(state: Window) -> dict:
    while len(state["messages"]) > state["keep"]:
        state["messages"].pop(0)
    return {}


# %% right differs="Replaces the whole list with `Overwrite`, instead of removing messages by id. A `keep` of 0 needs its own case, since `[-0:]` is the whole list."
from langgraph.types import Overwrite


class Window(MessagesState):
    keep: int


def forget(state: Window) -> dict:
    return {"messages": Overwrite(state["messages"][-state["keep"] :] if state["keep"] else [])}


window_graph = in_a_row(Window, [forget])

# %% [markdown] id="trim"
# There are two more ways to make a conversation shorter:
#
# - The special id `REMOVE_ALL_MESSAGES` removes everything. Messages after it in the same write
#   become the new conversation.
# - `trim_messages` only returns a shorter list. Use it for the **prompt**, when the state should
#   keep all the messages. With `token_counter=len`, it counts messages. With `start_on="human"`,
#   the result doesn't start in the middle of a turn. Be careful: if the current turn alone is over
#   the limit, the result is then `[]`, and the model doesn't even get the question.

# %% id="trim-shown"
from langchain_core.messages import trim_messages
from langgraph.graph.message import REMOVE_ALL_MESSAGES

history = add_messages([], four)
restart = [RemoveMessage(id=REMOVE_ALL_MESSAGES), ("ai", "Let's start again.")]

print(report(add_messages(history, restart)))
print(report(trim_messages(history, max_tokens=3, token_counter=len, start_on="human")))
print(report(history))

# %% [markdown] exercise="compact" kind="build" title="Replace old messages with a summary"
# Finish `compact`. It keeps the latest turn: the last human message, and all messages after it. It
# replaces all earlier messages with **one AI message at the front**. That message says how many
# messages it replaces, as in `"Earlier messages: 4"`. A real agent would ask a model to write a
# summary here.
#
# There is always a human message. If nothing comes before the last one, change nothing. Never
# change the state in place.


# %% starter
def compact(state: MessagesState) -> dict:
    raise NotImplementedError


compact_graph = in_a_row(MessagesState, [compact])


# %% answer
def compact(state: MessagesState) -> dict:
    messages = state["messages"]
    start = max(index for index, message in enumerate(messages) if message.type == "human")
    if start == 0:
        return {}
    summary = AIMessage(f"Earlier messages: {start}")
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), summary, *messages[start:]]}


# %% check points=2
case("One AI message at the front replaces the earlier messages")
said = [("human", "Tea?"), ("ai", "Yes."), ("human", "Jam?"), ("ai", "No.")]
run = trace(compact_graph, {"messages": said})
expect(run, {"messages": [("ai", ...), ("human", "Jam?"), ("ai", "No.")]})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("That message says how many messages it replaces")
expect(run, {"messages": [("ai", "Earlier messages: 2"), ..., ...]})
run = trace(compact_graph, {"messages": [("ai", "Welcome."), *said]})
expect(run, {"messages": [("ai", "Earlier messages: 3"), ..., ...]})

case("Even a single earlier message is replaced")
run = trace(compact_graph, {"messages": [("ai", "Welcome."), *said[2:]]})
expect(run, {"messages": [("ai", "Earlier messages: 1"), ..., ...]})

case("The cut is at the last human message, however long its turn is")
run = trace(compact_graph, {"messages": [*said, ("human", "Tea?")]})
expect(run, {"messages": [("ai", "Earlier messages: 4"), ("human", "Tea?")]})
turn = [("human", "Rice?"), ("ai", "Wait."), ("ai", "Wait."), ("ai", "Yes.")]
run = trace(compact_graph, {"messages": [*said, *turn]})
expect(run, {"messages": [("ai", "Earlier messages: 4"), *turn]})

case("Nothing changes if nothing comes before the last human message")
expect(trace(compact_graph, {"messages": turn}), {"messages": turn})

case("The messages of the latest turn are kept whole")
photo = HumanMessage([{"type": "text", "text": "This?"}, {"type": "image", "url": "jam.png"}])
expect(trace(compact_graph, {"messages": [*said, photo]}), {"messages": [..., photo]})

# %% hidden
case("The cut is at the last human message, however long its turn is")
said = [("ai", "Hi"), ("human", "a"), ("ai", "b"), ("human", "a"), ("ai", "c"), ("ai", "d")]
run = trace(compact_graph, {"messages": said})
expect(run, {"messages": [("ai", "Earlier messages: 3"), *said[3:]]})

case("Even a single earlier message is replaced")
run = trace(compact_graph, {"messages": said[:2]})
expect(run, {"messages": [("ai", "Earlier messages: 1"), ("human", "a")]})

case("Nothing changes if nothing comes before the last human message")
expect(trace(compact_graph, {"messages": said[3:]}), {"messages": said[3:]})

# %% [markdown] hint
# Find the position of the last human message. That is also the number of messages before it.
# `for index, message in enumerate(messages):` gives you each position along with its message.

# %% [markdown] hint
# A message with a new id always goes to the end. There are two ways to put one at the front. Give
# it the id of the message that is there now. Or remove everything, and write the list that you
# want.


# %% wrong fails="key:messages"
def compact(state: MessagesState) -> dict:
    start = max(i for i, m in enumerate(state["messages"]) if m.type == "human")
    gone = [RemoveMessage(id=m.id) for m in state["messages"][:start]]
    return {"messages": [AIMessage(f"Earlier messages: {start}"), *gone]}


# %% wrong fails="key:messages"
def compact(state: MessagesState) -> dict:
    summary = AIMessage(f"Earlier messages: {len(state['messages']) - 2}")
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), summary, *state["messages"][-2:]]}


# %% wrong fails="key:messages"
def compact(state: MessagesState) -> dict:
    start = max(i for i, m in enumerate(state["messages"]) if m.type == "human")
    kept = [AIMessage(f"Earlier messages: {start}"), *state["messages"][start:]]
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), *kept]}


# %% wrong fails="key:messages"
def compact(state: MessagesState) -> dict:
    start = max(i for i, m in enumerate(state["messages"]) if m.type == "human")
    if start == 0:
        return {}
    kept = [(m.type, m.text) for m in state["messages"][start:]]
    summary = AIMessage(f"Earlier messages: {start}")
    return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), summary, *kept]}


# %% right differs="Gives the summary the id of the first message, so it takes that place, and removes the other old ones by id. The latest turn is not written again."
def compact(state: MessagesState) -> dict:
    past = list(state["messages"])
    while past.pop().type != "human":
        pass
    if not past:
        return {"messages": []}
    summary = AIMessage(f"Earlier messages: {len(past)}", id=past[0].id)
    return {"messages": [summary] + [RemoveMessage(id=m.id) for m in past[1:]]}


# %% [markdown] id="where"
# ## Where to keep the history
#
# A web service often gets the earlier turns inside each request, as in `query` below. You can leave
# them there, or move them to `messages`.
#
# | | Inside `query` | In `messages` |
# |---|---|---|
# | Good for | one question, one answer | many turns, or tools |
# | To add a turn | build the whole query again, and overwrite the input | return one message |
# | To edit or trim | your own code | ids and `RemoveMessage` |
#
# Either place works. To switch later, you change one line of the schema and a few nodes. But using
# **both** causes bugs. This node reads its history from `query`, and writes its reply to
# `messages`. So on the second turn, the model is not sent the first turn:


# %% id="where-shown"
class Request(MessagesState):
    query: dict


def answer_query(state: Request) -> dict:
    prompt = [*state["query"]["history"], ("human", state["query"]["text"])]
    return {"messages": [mirror.invoke(prompt)]}


query_graph = in_a_row(Request, [answer_query])
query = {"text": "How much?", "history": [("human", "Any tea?"), ("ai", "Yes.")]}

turn_1 = query_graph.invoke({"query": query})
turn_2 = query_graph.invoke({**turn_1, "query": {**query, "text": "Why so much?"}})
print("Turn 1 sent:", turn_1["messages"][-1].text)
print("Turn 2 sent:", turn_2["messages"][-1].text)

# %% [markdown] exercise="one_home" kind="build" title="Keep the history in one place"
# Finish `unpack`, the first node of a service. Afterwards:
#
# - `messages` holds the query's `history`, and then its `text` as a human message;
# - `query` has no `history` any more, and keeps all its other keys.
#
# `history` may hold messages in any form that `add_messages` takes. A first request has no
# `history` key. Don't change the caller's dict in place.


# %% starter
def unpack(state: Request) -> dict:
    raise NotImplementedError


unpack_graph = in_a_row(Request, [unpack])


# %% answer
def unpack(state: Request) -> dict:
    query = state["query"]
    return {
        "messages": [*query.get("history", []), ("human", query["text"])],
        "query": {key: value for key, value in query.items() if key != "history"},
    }


# %% check points=1
case("`messages` holds the history, and then the text as a human message")
said = [("human", "Any jam?"), ("ai", "No.")]
run = trace(unpack_graph, {"query": {"text": "Why not?", "history": said}})
expect(run, {"messages": [("human", "Any jam?"), ("ai", "No."), ("human", "Why not?")]})

case("The caller's dict is not changed in place")
expect(run, without=["mutation"])

case("`query` loses `history`, and keeps all its other keys")
expect(run, {"query": {"text": "Why not?"}})
run = trace(unpack_graph, {"query": {"text": "Tea?", "history": [], "page": 0, "city": "Rome"}})
expect(run, {"query": {"text": "Tea?", "page": 0, "city": "Rome"}})

case("A first request, with no `history`, works too")
run = trace(unpack_graph, {"query": {"text": "Hello", "page": 1}})
expect(run, {"messages": [("human", "Hello")], "query": {"text": "Hello", "page": 1}})

case("The history may hold messages in any form")
said = [HumanMessage("Rice?"), {"role": "assistant", "content": "Sorry?"}]
run = trace(unpack_graph, {"query": {"text": "Rice?", "history": said}})
expect(run, {"messages": [("human", "Rice?"), ("ai", "Sorry?"), ("human", "Rice?")]})

# %% hidden
case("A first request, with no `history`, works too")
run = trace(unpack_graph, {"query": {"text": "Hi", "user_id": "u7"}})
expect(run, {"messages": [("human", "Hi")], "query": {"text": "Hi", "user_id": "u7"}})

case("The history may hold messages in any form")
said = [{"role": "assistant", "content": "Welcome"}]
run = trace(unpack_graph, {"query": {"text": "Hi", "shop": 2, "history": said}})
expect(run, {"messages": [("ai", "Welcome"), ("human", "Hi")]})

case("`query` loses `history`, and keeps all its other keys")
expect(run, {"query": {"text": "Hi", "shop": 2}})

# %% [markdown] hint
# Write both keys. `add_messages` converts the pairs for you, and `query` is simply replaced.

# %% [markdown] hint
# `dict(state["query"])` is a copy, so it is safe to call `.pop("history", [])` on it.


# %% wrong fails="mutation"
def unpack(state: Request) -> dict:
    earlier = state["query"].pop("history", [])
    return {"messages": [*earlier, ("human", state["query"]["text"])], "query": state["query"]}


# %% wrong fails="key:query"
def unpack(state: Request) -> dict:
    text = state["query"]["text"]
    return {"messages": [*state["query"].get("history", []), text], "query": {"text": text}}


# %% wrong fails="error:KeyError"
def unpack(state: Request) -> dict:
    rest = dict(state["query"])
    return {"messages": [*rest.pop("history"), rest["text"]], "query": rest}


# %% wrong fails="key:query"
def unpack(state: Request) -> dict:
    rest = dict(state["query"])
    earlier = rest.pop("history") if rest.get("history") else []
    return {"messages": [*earlier, rest["text"]], "query": rest}


# %% right differs="Copies the query, and takes `history` out of the copy with `pop`. That gives both parts at once, and leaves the caller's dict as it was."
def unpack(state: Request) -> dict:
    rest = dict(state["query"])
    earlier = rest.pop("history", [])
    return {"query": rest, "messages": earlier + [HumanMessage(rest["text"])]}


# %% [markdown] id="tools" new_sitting
# ## Tool calls and results are messages too
#
# A **tool** is a function that a model may ask you to run. `bind_tools` tells the model each tool's
# name, its parameters, and its description in triple quotes. The model doesn't run the tool itself.
# It replies with an `AIMessage`, whose `.tool_calls` list says what it wants you to run.
#
# Our scripted shop assistant asks for the stock of each word in the question, one at a time. Then
# it replies with the results. In a script, a dict means a tool call, and a string means a reply.


# %% id="tools-shown"
def stock(item: str) -> int:
    """How many of this item the shop has."""
    return {"tea": 4, "jam": 0, "rice": 9}.get(item, 0)


def price(item: str, count: int = 1) -> int:
    """What this many of an item cost."""
    return count * {"tea": 3, "jam": 2, "rice": 5}.get(item, 0)


def look_up_each(messages: list):
    items, results = [], []
    for message in messages:
        if message.type == "human":  # a new question, so start again
            items, results = message.text.split(), []
        elif message.type == "tool":
            results.append(message.text)
    if len(results) < len(items):
        return {"name": "stock", "args": {"item": items[len(results)]}}
    return f"In stock: {', '.join(results) or '?'}"


assistant = ScriptedChatModel(look_up_each).bind_tools([stock, price])
call = assistant.invoke([("human", "tea")]).tool_calls[0]
call

# %% [markdown] id="tool-message"
# You run the function, and store its result, as text, in a `ToolMessage`. Its `tool_call_id` says
# which call it answers. That is not the message's own `id`. In a function call, `**` turns a dict
# into named arguments, so this runs `stock(item="tea")`:

# %% id="tool-message-shown"
from langchain_core.messages import ToolMessage

ToolMessage(str(stock(**call["args"])), tool_call_id=call["id"])

# %% [markdown] exercise="run_tools" kind="build" title="Answer every call"
# Finish `run_tools`. The last message is an `AIMessage` with one or more tool calls. For each call,
# in order, run the function that `TOOLS` has under its name, and add one `ToolMessage` with the
# result. More tools may be added to `TOOLS` later. Don't change the state in place.
#
# Models sometimes call a tool that doesn't exist, and providers refuse a conversation with an
# unanswered call. So answer such a call too, with the text `"unknown tool"`.

# %% starter
TOOLS = {"stock": stock, "price": price}


def run_tools(state: MessagesState) -> dict:
    raise NotImplementedError


tools_graph = in_a_row(MessagesState, [run_tools])


# %% answer
def run_tools(state: MessagesState) -> dict:
    results = []
    for call in state["messages"][-1].tool_calls:
        function = TOOLS.get(call["name"])
        result = function(**call["args"]) if function else "unknown tool"
        results.append(ToolMessage(str(result), tool_call_id=call["id"]))
    return {"messages": results}


# %% check points=2
case("Each call is answered with its result, in order")
rice = {"name": "stock", "args": {"item": "rice"}, "id": "c"}
two_teas = {"name": "price", "args": {"count": 2, "item": "tea"}, "id": "a"}
tea = {"name": "stock", "args": {"item": "tea"}, "id": "b"}
run = trace(tools_graph, {"messages": [AIMessage("", tool_calls=[rice, two_teas, tea])]})
expect(run, {"messages": [("ai", ""), ("tool", "9"), ("tool", "6"), ("tool", "4")]})

case("Each result says which call it answers")
answered = [message.tool_call_id for message in run.state["messages"][1:]]
expect_value("[message.tool_call_id for message in ...]", answered, ["c", "a", "b"])

case("The state is not changed in place")
expect(run, without=["mutation"])

case("Only the calls of the last message are answered")
said = [*run.state["messages"], AIMessage("", tool_calls=[{**rice, "id": "d"}])]
expect(trace(tools_graph, {"messages": said}), {"messages": [*said, ("tool", "9")]})

case("A result of 0 is reported like any other")
jam = {"name": "stock", "args": {"item": "jam"}, "id": "e"}
run = trace(tools_graph, {"messages": [AIMessage("", tool_calls=[jam])]})
expect(run, {"messages": [..., ("tool", "0")]})

case("A call to an unknown tool is answered too, and so are the calls after it")
cost = {"name": "cost", "args": {"item": "rice"}, "id": "f"}
run = trace(tools_graph, {"messages": [AIMessage("", tool_calls=[cost, tea])]})
expect(run, {"messages": [..., ("tool", "unknown tool"), ("tool", "4")]})
message = run.state["messages"][1]
expect_value("message.tool_call_id", message.tool_call_id, "f")

case("A tool that is added to `TOOLS` gives its result too")
TOOLS["cost"] = lambda item: f"5 for {item}"
run = trace(tools_graph, {"messages": [AIMessage("", tool_calls=[cost])]})
del TOOLS["cost"]
expect(run, {"messages": [..., ("tool", "5 for rice")]})

# %% hidden
case("Each call is answered with its result, in order")
calls = [
    {"name": "price", "args": {"item": "jam", "count": 7}, "id": "p"},
    {"name": "price", "args": {"item": "tea"}, "id": "q"},
]
run = trace(tools_graph, {"messages": [AIMessage("", tool_calls=calls)]})
expect(run, {"messages": [..., ("tool", "14"), ("tool", "3")]})

case("A call to an unknown tool is answered too, and so are the calls after it")
calls = [{"name": "refund", "args": {}, "id": "r"}, calls[0]]
run = trace(tools_graph, {"messages": [AIMessage("", tool_calls=calls)]})
expect(run, {"messages": [..., ("tool", "unknown tool"), ("tool", "14")]})

case("Each result says which call it answers")
answered = [message.tool_call_id for message in run.state["messages"][1:]]
expect_value("[message.tool_call_id for message in ...]", answered, ["r", "p"])

# %% [markdown] hint
# Loop over the `.tool_calls` of the last message only. Each is a dict with `name`, `args` and `id`.

# %% [markdown] hint
# `TOOLS.get(name)` gives a function, or `None`. Collect the new messages in a list, and return it
# after the loop.


# %% wrong fails="key:messages"
def run_tools(state: MessagesState) -> dict:
    call = state["messages"][-1].tool_calls[0]
    return {"messages": [ToolMessage(TOOLS[call["name"]](**call["args"]), tool_call_id=call["id"])]}


# %% wrong fails="key:messages"
def run_tools(state: MessagesState) -> dict:
    calls = [call for call in state["messages"][-1].tool_calls if call["name"] in TOOLS]
    return {
        "messages": [
            ToolMessage(TOOLS[c["name"]](**c["args"]), tool_call_id=c["id"]) for c in calls
        ]
    }


# %% wrong fails="value"
def run_tools(state: MessagesState) -> dict:
    last = state["messages"][-1]
    results = [TOOLS[call["name"]](**call["args"]) for call in last.tool_calls]
    return {"messages": [ToolMessage(result, tool_call_id=last.id) for result in results]}


# %% wrong fails="key:messages"
def run_tools(state: MessagesState) -> dict:
    results = []
    for call in state["messages"][-1].tool_calls:
        result = TOOLS[call["name"]](**call["args"]) if call["name"] in TOOLS else None
        results.append(ToolMessage(str(result or "unknown tool"), tool_call_id=call["id"]))
    return {"messages": results}


# %% wrong fails="key:messages"
def run_tools(state: MessagesState) -> dict:
    results = []
    for call in state["messages"][-1].tool_calls:
        result = "unknown tool"
        if call["name"] == "stock":
            result = stock(**call["args"])
        elif call["name"] == "price":
            result = price(**call["args"])
        results.append(ToolMessage(str(result), tool_call_id=call["id"]))
    return {"messages": results}


# %% wrong fails="key:messages"
def run_tools(state: MessagesState) -> dict:
    results = []
    for call in state["messages"][-1].tool_calls:
        function = TOOLS.get(call["name"])
        result = function(*call["args"].values()) if function else "unknown tool"
        results.append(ToolMessage(str(result), tool_call_id=call["id"]))
    return {"messages": results}


# %% wrong fails="key:messages"
def run_tools(state: MessagesState) -> dict:
    results = []
    for call in state["messages"][-1].tool_calls:
        function = TOOLS.get(call["name"])
        text = repr(function(**call["args"])) if function else "unknown tool"
        results.append(ToolMessage(text, tool_call_id=call["id"]))
    return {"messages": results}


# %% right differs="A helper answers one call, with a dict that `add_messages` turns into a `ToolMessage`. You can test the helper without a graph."
def result_of(call: dict) -> dict:
    text = str(TOOLS[call["name"]](**call["args"])) if call["name"] in TOOLS else "unknown tool"
    return {"role": "tool", "content": text, "tool_call_id": call["id"], "name": call["name"]}


def run_tools(state: MessagesState) -> dict:
    return {"messages": [result_of(call) for call in state["messages"][-1].tool_calls]}


# %% [markdown] id="create-agent"
# ## An agent is a graph too
#
# Call the model. If it asks for tools, run them and call it again. If it doesn't, stop. A basic
# **agent** is just that loop, and LangChain's `create_agent` builds it for you. It returns an
# ordinary compiled graph, so you can trace it. Look at `messages` in each step. The other keys are
# for features that we don't use here.

# %% id="create-agent-shown"
from langchain.agents import create_agent

script = [{"name": "price", "args": {"item": "tea", "count": 2}}, "Two tins cost 6."]
agent = create_agent(chat_model(script), [stock, price])
timeline(trace(agent, {"messages": [("human", "How much are two tins of tea?")]}))

# %% [markdown] exercise="guess_agent" kind="predict" title="What an agent keeps"
# Another agent has the system prompt `"Be brief."` and follows `look_up_each`. It is asked
# `"tea jam"`. Write its final `messages` as pairs. A message that only calls a tool is `("ai", "")`,
# and a result is text, such as `("tool", "9")`.

# %% starter
guess_agent = {"messages": ...}

# %% answer
guess_agent = {
    "messages": [
        ("human", "tea jam"),
        ("ai", ""),
        ("tool", "4"),
        ("ai", ""),
        ("tool", "0"),
        ("ai", "In stock: 4, 0"),
    ]
}

# %% check
brief_agent = create_agent(ScriptedChatModel(look_up_each), [stock], system_prompt="Be brief.")
predicted(trace(brief_agent, {"messages": [("human", "tea jam")]}), guess_agent)

# %% [markdown] why
# Each round adds two messages: the call and its result. The model remembers nothing, so it needs
# them to know what it has already asked. The system prompt is sent every time, and never stored.
#
# When you trim such a conversation, cut it at a human message. Then no result is separated from its
# call.

# %% [markdown] id="tool-node"
# LangGraph also has the parts for building your own loop. `ToolNode` is a prebuilt node that
# answers the last message's tool calls. `tools_condition` is a prebuilt router. It returns
# `"tools"` if the last message has calls, and `END` if it has none. So name the node `"tools"`.

# %% id="tool-node-shown"
from langgraph.prebuilt import ToolNode, tools_condition

wants_tool = {"messages": [assistant.invoke([("human", "rice")])]}
print(tools_condition(wants_tool), tools_condition({"messages": [AIMessage("Done.")]}))

builder = StateGraph(MessagesState)
builder.add_node("tools", ToolNode([stock, price]))
builder.add_edge(START, "tools")
builder.compile().invoke(wants_tool)["messages"][-1]

# %% [markdown] id="worked-loop"
# ### A worked example: your own tool loop
#
# A library's assistant finds books with the tool `find_shelf`. The library pays for each call to
# the model, so it wants to know how many calls a run made. We build this graph in three steps.
#
# **Step 1: the state.** What must be kept between nodes? The conversation, so we extend
# `MessagesState`. And a count that grows, so `model_calls` gets `operator.add`, and starts at 0.
#
# **Step 2: the nodes.** There are two jobs. `ToolNode` can run the tools. We write the node that
# calls the model. It returns the reply, and adds 1 to the count.


# %% id="worked-loop-parts"
def find_shelf(title: str) -> str:
    """The shelf that this book is on."""
    return {"Emma": "A2", "Dracula": "C7"}.get(title, "not found")


librarian = ScriptedChatModel(
    [
        {"name": "find_shelf", "args": {"title": "Emma"}},
        {"name": "find_shelf", "args": {"title": "Dracula"}},
        "Emma is on shelf A2, and Dracula is on shelf C7.",
    ]
).bind_tools([find_shelf])


class Library(MessagesState):
    model_calls: Annotated[int, operator.add]


def ask_librarian(state: Library) -> dict:
    return {"messages": [librarian.invoke(state["messages"])], "model_calls": 1}


# %% [markdown] id="worked-loop-edges"
# **Step 3: the edges.** For each node, ask what comes next. If it is always the same node, use an
# edge. If it depends on the state, use a router.
#
# | After | Next comes | So use |
# |---|---|---|
# | `START` | always the model | an edge |
# | `ask_librarian` | the tools if the reply has calls, or else the end | the router `tools_condition` |
# | `tools` | always the model, which must read the results | an edge |

# %% id="worked-loop-shown"
library_builder = StateGraph(Library)
library_builder.add_node(ask_librarian)
library_builder.add_node("tools", ToolNode([find_shelf]))
library_builder.add_edge(START, "ask_librarian")
library_builder.add_conditional_edges("ask_librarian", tools_condition, ["tools", END])
library_builder.add_edge("tools", "ask_librarian")
library_graph = library_builder.compile()

timeline(trace(library_graph, {"messages": [("human", "Where are Emma and Dracula?")]}))

# %% [markdown] id="worked-loop-notes"
# Look at each step. The tools run twice, but `model_calls` ends as 3, because the last reply has no
# tool calls. Also, only the model decides when this loop ends.
#
# The next exercise counts something else, and sets a limit. Use the same three steps.

# %% [markdown] exercise="shop_agent" kind="build" title="An agent with a budget"
# A model may keep calling tools forever, and you pay for each call. Build `shop_graph` from
# nothing: a tool loop with the model `assistant` and the tools `stock` and `price`. A **round** is
# one reply with tool calls, and their results.
#
# - The input has `messages`, and `max_rounds`, which is at least 1.
# - `rounds` ends as the number of rounds in this run, or 0 if there were none. The input's messages
#   may hold earlier turns, whose rounds don't count.
# - A reply without tool calls ends the run.
# - When `rounds` reaches `max_rounds`, the model is not called again. The run ends with the AI
#   message `"Out of budget."`, directly after the last tool result.
# - No node changes the state in place.

# %% starter
shop_graph = None


# %% answer
class Shop(MessagesState):
    max_rounds: int
    rounds: Annotated[int, operator.add]


def ask_model(state: Shop) -> dict:
    reply = assistant.invoke(state["messages"])
    return {"messages": [reply], "rounds": 1 if reply.tool_calls else 0}


def give_up(state: Shop) -> dict:
    return {"messages": [AIMessage("Out of budget.")]}


def within_budget(state: Shop) -> str:
    return "ask_model" if state["rounds"] < state["max_rounds"] else "give_up"


builder = StateGraph(Shop)
builder.add_node(ask_model)
builder.add_node("tools", ToolNode([stock, price]))
builder.add_node(give_up)
builder.add_edge(START, "ask_model")
builder.add_conditional_edges("ask_model", tools_condition, ["tools", END])
builder.add_conditional_edges("tools", within_budget, ["ask_model", "give_up"])
shop_graph = builder.compile()

# %% check points=2
case("The model and the tools take turns until a reply has no tool calls")
run = trace(shop_graph, {"messages": [("human", "tea rice")], "max_rounds": 5})
looked_up = [("ai", ""), ("tool", "4"), ("ai", ""), ("tool", "9")]
expect(run, {"messages": [("human", "tea rice"), *looked_up, ("ai", "In stock: 4, 9")]})

case("`rounds` ends as the number of rounds")
expect(run, {"rounds": 2})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("A new turn continues from the earlier messages, whose rounds don't count")
said = [*run.state["messages"], ("human", "jam")]
run = trace(shop_graph, {"messages": said, "max_rounds": 5})
looked_up = [("ai", ""), ("tool", "0")]
expect(run, {"messages": [*said, *looked_up, ("ai", "In stock: 0")], "rounds": 1})

case("A first reply without tool calls ends the run, and `rounds` is 0")
run = trace(shop_graph, {"messages": [("human", "")], "max_rounds": 1})
expect(run, {"messages": [("human", ""), ("ai", "In stock: ?")], "rounds": 0})

case("The model can call both `stock` and `price`")
from unittest.mock import patch

calls = [{"name": "stock", "args": {"item": "tea"}}, {"name": "price", "args": {"item": "tea"}}]
with patch.object(assistant.bound, "script", [calls, "Done."]):  # only for this run
    run = trace(shop_graph, {"messages": [("human", "tea")], "max_rounds": 5})
expect(run, {"messages": [..., ("ai", ""), ("tool", "4"), ("tool", "3"), ("ai", "Done.")]})

case("A reply with two calls is one round")
expect(run, {"rounds": 1})

# %% hidden
case("A new turn continues from the earlier messages, whose rounds don't count")
earlier = AIMessage("", tool_calls=[{"name": "stock", "args": {"item": "tea"}, "id": "p"}])
said = [("human", "tea"), earlier, ToolMessage("4", tool_call_id="p"), ("ai", "4")]
said = [*said, ("human", "rice")]
run = trace(shop_graph, {"messages": said, "max_rounds": 4})
looked_up = [("ai", ""), ("tool", "9")]
expect(run, {"messages": [*said, *looked_up, ("ai", "In stock: 9")], "rounds": 1})

case("A first reply without tool calls ends the run, and `rounds` is 0")
run = trace(shop_graph, {"messages": [("human", " ")], "max_rounds": 2})
expect(run, {"messages": [("human", " "), ("ai", "In stock: ?")], "rounds": 0})

# %% check="budget" points=1 title="It stops at its budget"
case("After `max_rounds` rounds, the run ends with `Out of budget.`")
run = trace(shop_graph, {"messages": [("human", "tea rice")], "max_rounds": 1})
one_round, stop = [("ai", ""), ("tool", "4")], ("ai", "Out of budget.")
expect(run, {"messages": [("human", "tea rice"), *one_round, stop]})

case("`rounds` ends as the number of rounds")
expect(run, {"rounds": 1})

case("The state is not changed in place")
expect(run, without=["mutation"])

case("The run doesn't stop before this turn's rounds reach `max_rounds`")
earlier = run.state["messages"]
run = trace(shop_graph, {"messages": [*earlier, ("human", "tea")], "max_rounds": 2})
expect(run, {"messages": [*earlier, ("human", "tea"), *one_round, ("ai", "In stock: 4")]})

case("A later turn that reaches `max_rounds` ends with `Out of budget.` too")
run = trace(shop_graph, {"messages": [*earlier, ("human", "tea tea")], "max_rounds": 2})
expect(run, {"messages": [*earlier, ("human", "tea tea"), *one_round, *one_round, stop]})

case("`assistant` is called for the last round, and not again")
from unittest.mock import patch

with patch.object(assistant.bound, "script", wraps=look_up_each) as model:  # counts the calls
    trace(shop_graph, {"messages": [("human", "jam")], "max_rounds": 1})
expect_value("model.call_count", model.call_count, 1)

# %% hidden
case("After `max_rounds` rounds, the run ends with `Out of budget.`")
run = trace(shop_graph, {"messages": [("human", "jam jam jam")], "max_rounds": 3})
expect(run, {"messages": [("human", "jam jam jam"), *[("ai", ""), ("tool", "0")] * 3, stop]})

case("`rounds` ends as the number of rounds")
expect(run, {"rounds": 3})

# %% [markdown] hint
# Draw the graph first. There are two decisions. After the model: did it ask for tools? After the
# tools: is there any budget left?

# %% [markdown] hint
# Extend `MessagesState` with two keys. With these tools, `ToolNode` writes only `messages`, so one
# of your own nodes must count the rounds. A reply with tool calls always leads to one round.

# %% [markdown] hint
# Three nodes are enough: the model, the tools, and one that writes the final message.
# `tools_condition` makes the first decision. For the second, write a router that chooses the model
# or that last node.


# %% wrong fails="key:rounds"
def ask_model(state: Shop) -> dict:
    return {"messages": [assistant.invoke(state["messages"])], "rounds": 1}


# %% wrong fails="key:messages"
def within_budget(state: Shop) -> str:
    return "ask_model" if state["rounds"] <= state["max_rounds"] else "give_up"


# %% wrong fails="key:rounds"
class Shop(MessagesState):
    max_rounds: int
    rounds: int


def ask_model(state: Shop) -> dict:
    reply = assistant.invoke(state["messages"])
    asked = [m for m in [*state["messages"], reply] if m.type == "ai" and m.tool_calls]
    return {"messages": [reply], "rounds": len(asked)}


# %% wrong fails="key:messages"
def within_budget(state: Shop) -> str:
    results = [message for message in state["messages"] if message.type == "tool"]
    return "ask_model" if len(results) < state["max_rounds"] else "give_up"


# %% wrong fails="value"
def ask_model(state: Shop) -> dict:
    reply = assistant.invoke(state["messages"])
    if state["rounds"] >= state["max_rounds"]:
        return {"messages": [AIMessage("Out of budget.")]}
    return {"messages": [reply], "rounds": 1 if reply.tool_calls else 0}


def within_budget(state: Shop) -> str:
    return "ask_model"


# %% wrong fails="key:rounds"
def ask_model(state: Shop) -> dict:
    reply = assistant.invoke(state["messages"])
    return {"messages": [reply], "rounds": len(reply.tool_calls)}


# %% wrong fails="key:messages"
def give_up(state: Shop) -> dict:
    return {"messages": [AIMessage("Out of budget.", id="budget")]}


# %% wrong fails="key:messages"
class Budgeted(MessagesState):
    max_rounds: int
    rounds: Annotated[int, operator.add]


def think(state: Budgeted) -> dict:
    if state["rounds"] >= state["max_rounds"]:
        return {"messages": [AIMessage("Out of budget.")]}
    reply = assistant.invoke(state["messages"])
    return {"messages": [reply], "rounds": 1 if reply.tool_calls else 0}


builder = StateGraph(Budgeted).add_node(think).add_node("tools", ToolNode([stock]))
builder.add_edge(START, "think").add_edge("tools", "think")
shop_graph = builder.add_conditional_edges("think", tools_condition).compile()


# %% right differs="Has two nodes: `think` tests the budget before it calls the model, and `act` runs the tools and counts the round. `rounds` has no reducer."
class Budgeted(MessagesState):
    max_rounds: int
    rounds: int


def think(state: Budgeted) -> dict:
    rounds = state.get("rounds", 0)
    if rounds >= state["max_rounds"]:
        return {"messages": [("ai", "Out of budget.")]}
    return {"messages": [assistant.invoke(state["messages"])], "rounds": rounds}


def act(state: Budgeted) -> dict:
    return {**ToolNode([stock, price]).invoke(state), "rounds": state["rounds"] + 1}


def wants_more(state: Budgeted) -> str:
    return "act" if state["messages"][-1].tool_calls else END


builder = StateGraph(Budgeted).add_node(think).add_node(act)
builder.add_edge(START, "think").add_edge("act", "think")
shop_graph = builder.add_conditional_edges("think", wants_more, ["act", END]).compile()

# %% [markdown] id="recap"
# ## Recap
#
# | To | Write to `messages` |
# |---|---|
# | add a message | one with no id, or with a new id |
# | change one | a new message with the old id |
# | remove one | `RemoveMessage(id=...)`; a shorter list removes nothing |
# | start again | `RemoveMessage(id=REMOVE_ALL_MESSAGES)`, then the new messages |
#
# - `MessagesState` is that one key with `add_messages`. Extend it with keys of your own.
# - The prompt is not the state. Add the system message, and trim the list, when you call the model.
# - Keep the history in one place, and read a message with `.text`.
# - Every tool call needs its `ToolMessage`. An agent is a graph that loops until there are no
#   calls.
#
# So far, nothing has checked that a key holds the type that it declares. The next lesson shows what
# can check that, and when: [06 · State schemas](06_state_schemas.ipynb).
