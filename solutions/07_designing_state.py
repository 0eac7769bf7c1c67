# %% [markdown] id="intro" minutes=130 teaches="Four pitfalls, five questions, QnaState, collecting errors, and a retry loop"
# # 07 · Designing state
#
# A question-answering agent works in the demo. Then comes its first week of real use. One retry
# joins two answers together. One timeout makes a whole run fail. Nobody can say which of its fifty
# keys are still needed. Each node is right, but the design of the state is wrong.
#
# All your nodes depend on the state, so **design it first**. By the end of this lesson you can:
#
# - find four common pitfalls in a state's design, and ask five questions about every key;
# - explain a real agent's state, field by field;
# - collect errors instead of crashing, and retry without looping forever.

# %% id="imports"
import operator
from typing import Annotated, TypedDict

from langchain_core.documents import Document
from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel, Field

from statelab import audit


def in_a_row(schema, nodes):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


# %% [markdown] id="pitfalls"
# ## Four pitfalls
#
# A *pitfall* is a mistake that is easy to make.
#
# | The pitfall | What you see | The fix |
# |---|---|---|
# | 1. A history is overwritten | only the last node's timing is left | a reducer |
# | 2. A latest value accumulates | a retry's answer is joined to the first | no reducer |
# | 3. Models and dicts are mixed | `query.text` here, `query["text"]` there | one type for each key, always |
# | 4. The state is too large | dozens of keys, which any node may use | fewer keys, then subgraphs |
#
# You may not notice the first three until a run takes a rare path. This agent's input and output
# are the two models below. `tidy` has the third pitfall. It rewrites only questions with extra
# spaces, and writes a dict where a `Query` was. The question in run A has no extra spaces, and the
# one in run B does.


# %% id="pitfalls-shown"
class Query(BaseModel):
    text: str = Field(min_length=1)
    user_id: str = "guest"
    history: list[str] = []


class Response(BaseModel):
    text: str
    sources: list[str] = []
    complete: bool = True


class Mixed(TypedDict):
    query: Query
    answer: str


def tidy(state: Mixed) -> dict:
    text = state["query"].text
    return {} if text == text.strip() else {"query": {"text": text.strip()}}


def echo(state: Mixed) -> dict:
    return {"answer": f"You asked: {state['query'].text}"}


mixed = in_a_row(Mixed, [tidy, echo])
timeline(trace(mixed, {"query": Query(text="Why?")}), trace(mixed, {"query": Query(text=" Why? ")}))

# %% [markdown] exercise="three_pitfalls" kind="repair" title="Fix three pitfalls"
# `search_graph` searches, changes the question to lower case, and searches again. At the end:
#
# - `query` is the caller's `Query`, with nothing changed but the case of its `text`;
# - `hits` is what the **second** search found;
# - `searched` lists the text of both searches.
#
# It has each of the first three pitfalls once. Fix them, without changing the caller's own `Query`
# in place. The pair in the last line adds `search` a second time, under another name.


# %% starter fails="error:AttributeError"
class Search(TypedDict):
    query: Query
    hits: Annotated[list[str], operator.add]
    searched: list[str]


def search(state: Search) -> dict:
    text = state["query"].text
    hits = [topic for topic in ["fuse", "lid", "plug"] if topic in text]
    return {"hits": hits, "searched": [text]}


def lower_case(state: Search) -> dict:
    return {"query": {"text": state["query"].text.lower()}}


search_graph = in_a_row(Search, [search, lower_case, ("search_again", search)])


# %% answer
class Search(TypedDict):
    query: Query
    hits: list[str]
    searched: Annotated[list[str], operator.add]


def lower_case(state: Search) -> dict:
    query = state["query"]
    return {"query": query.model_copy(update={"text": query.text.lower()})}


# %% check points=2
case("`query` ends with its `text` in lower case")
run = trace(search_graph, {"query": Query(text="Fuse or plug?")})
expect(run, {"query": Query(text="fuse or plug?")})

case("`hits` is what the second search found")
expect(run, {"hits": ["fuse", "plug"]})
again = trace(search_graph, {"query": Query(text="why?"), "hits": ["lid"]})
expect(again, {"hits": []})

case("`searched` lists the text of both searches")
expect(run, {"searched": ["Fuse or plug?", "fuse or plug?"]})
expect(again, {"searched": ["why?", "why?"]})

case("Nothing else in the `Query` changes")
run = trace(search_graph, {"query": Query(text=" Lid? ", user_id="u1", history=["Hi"])})
expect(run, {"query": Query(text=" lid? ", user_id="u1", history=["Hi"])})

case("The caller's `Query` is not changed in place")
expect(run, without=["mutation"])

# %% hidden
case("Nothing else in the `Query` changes")
run = trace(search_graph, {"query": Query(text="LID", user_id="u4", history=["Hello"])})
expect(run, {"query": Query(text="lid", user_id="u4", history=["Hello"])})

case("`hits` is what the second search found")
expect(run, {"hits": ["lid"]})

case("`searched` lists the text of both searches")
expect(run, {"searched": ["LID", "lid"]})

# %% [markdown] hint
# Start with the error: what type does `search` expect `query` to be, the second time? Then look at
# each list. Is it a history?

# %% [markdown] hint
# A new `Query(text=...)` would lose the caller's `user_id` and `history`. `model_copy`, from the last
# lesson, keeps the fields that you don't name.


# %% wrong fails="key:query"
def lower_case(state: Search) -> dict:
    return {"query": Query(text=state["query"].text.lower())}


# %% wrong fails="mutation"
def lower_case(state: Search) -> dict:
    state["query"].text = state["query"].text.lower()
    return {"query": state["query"]}


# %% wrong fails="accumulated"
class Search(TypedDict):
    query: Query
    hits: Annotated[list[str], operator.add]
    searched: Annotated[list[str], operator.add]


# %% wrong fails="key:searched"
class Search(TypedDict):
    query: Query
    hits: list[str]
    searched: Annotated[list[str], lambda old, new: list(dict.fromkeys(old + new))]


# %% right differs="Builds a new `Query` field by field, instead of `model_copy`. That validates the new text, but a field added to `Query` later would not be copied."
def lower_case(state: Search) -> dict:
    old = state["query"]
    return {"query": Query(text=old.text.lower(), user_id=old.user_id, history=old.history)}


# %% [markdown] id="swelling"
# ### A state that is too large
#
# Any node can read and write any key of the main schema. So a large state is like having many
# global variables. Give a value a key only if **a later node, a router or the caller** needs it. If
# only one node uses a value, make it a local variable. `audit` shows which nodes read and write
# each key:


# %% id="swelling-shown"
class TooLarge(TypedDict):
    text: str
    words: list[str]
    longest: str
    old_longest: str


def find_longest(state: TooLarge) -> dict:
    words = state["text"].split()
    return {"words": words, "longest": max(words, key=len)}  # the greatest, by length


audit(in_a_row(TooLarge, [find_longest]))

# %% [markdown] exercise="slim_down" kind="repair" title="Keep only the keys that are needed"
# The caller of `reading_graph` gives `text`, and wants only `verdict`. Keep the three nodes, and
# don't move work from one to another. Apart from `verdict`, they should return **only what a later
# node needs to calculate it**. Remove the other keys from the schema too, except `text`. Every text
# must get the same `verdict` as before.
#
# Try `audit(reading_graph)`, and run it again after each key that you remove.


# %% starter fails="writes"
class Reading(TypedDict):
    text: str
    words: list[str]
    word_count: int
    letter_count: int
    average: float
    summary: str
    is_hard: bool
    verdict: str


def count(state: Reading) -> dict:
    words = state["text"].split()
    return {"words": words, "word_count": len(words), "letter_count": len("".join(words))}


def measure(state: Reading) -> dict:
    average = state["letter_count"] / state["word_count"]
    return {"average": average, "summary": " ".join(state["words"][:3])}


def judge(state: Reading) -> dict:
    is_hard = state["average"] > 6
    return {"is_hard": is_hard, "verdict": "hard" if is_hard else "easy"}


reading_graph = in_a_row(Reading, [count, measure, judge])


# %% answer
class Reading(TypedDict):
    text: str
    word_count: int
    letter_count: int
    average: float
    verdict: str


def count(state: Reading) -> dict:
    words = state["text"].split()
    return {"word_count": len(words), "letter_count": len("".join(words))}


def measure(state: Reading) -> dict:
    return {"average": state["letter_count"] / state["word_count"]}


def judge(state: Reading) -> dict:
    return {"verdict": "hard" if state["average"] > 6 else "easy"}


# %% check points=1
case("Every text gets the same `verdict` as before")
run = trace(reading_graph, {"text": "The lid is hot"})
expect(run, {"verdict": "easy"})
expect(trace(reading_graph, {"text": "Kettle\nboiled"}), {"verdict": "easy"})
expect(trace(reading_graph, {"text": "Kettle boiling"}), {"verdict": "hard"})
expect(trace(reading_graph, {"text": "Boiling" + " kettle" * 250}), {"verdict": "hard"})

case("The three nodes still run, in order")
expect(run, visited=["count", "measure", "judge"])

case("Each node returns just what is needed from it")
expect(run, writes={"judge": ["verdict"]})
expect(run, writes={"measure": ["average"]})
expect(run, writes={"count": ["letter_count", "word_count"]})

case("The schema has no key that isn't needed")
keys = sorted(audit(reading_graph).keys)
expect_value("keys", keys, ["average", "letter_count", "text", "verdict", "word_count"])

# %% hidden
case("Every text gets the same `verdict` as before")
run = trace(reading_graph, {"text": "Disconnect appliance immediately"})
expect(run, {"verdict": "hard"})
expect(trace(reading_graph, {"text": "Unplug before drying"}), {"verdict": "easy"})

case("Each node returns just what is needed from it")
expect(run, writes={"count": ["letter_count", "word_count"], "measure": ["average"]})

# %% [markdown] hint
# Work backwards from `verdict`. What does `judge` read? Which keys are needed to calculate that?

# %% [markdown] hint
# You can remove three keys. One of them is read, but only to make a key that nothing reads.


# %% wrong fails="writes"
class Reading(TypedDict):
    text: str
    words: list[str]
    word_count: int
    letter_count: int
    average: float
    verdict: str


def count(state: Reading) -> dict:
    words = state["text"].split()
    return {"words": words, "word_count": len(words), "letter_count": len("".join(words))}


# %% wrong fails="writes unknown-key"
def judge(state: Reading) -> dict:
    is_hard = state["average"] > 6
    return {"is_hard": is_hard, "verdict": "hard" if is_hard else "easy"}


# %% wrong fails="value"
class Reading(TypedDict):
    text: str
    word_count: int
    letter_count: int
    average: float
    is_hard: bool
    verdict: str


# %% wrong fails="key:verdict"
def measure(state: Reading) -> dict:
    return {"average": round(state["letter_count"] / state["word_count"], 2)}


# %% wrong fails="key:verdict"
def count(state: Reading) -> dict:
    text = state["text"]
    return {"word_count": len(text.split()), "letter_count": len(text.replace(" ", ""))}


# %% right differs="Names the test in a local variable, `is_hard`. A value that only one node uses needs no key in the state."
def judge(state: Reading) -> dict:
    is_hard = state["average"] > 6
    return {"verdict": "hard" if is_hard else "easy"}


# %% [markdown] id="five-questions"
# ## Five questions for every key
#
# A key is more than a variable: it has a name, a type and a merge rule. You know the first three
# questions. The last two use ideas from lesson 10. A *checkpoint* saves the state, so that a run
# can continue later. A *thread* is one conversation.
#
# | Ask | Because |
# |---|---|
# | 1. **Who writes it?** | The input, one node, or several? |
# | 2. **Who reads it?** | If nobody does, it needs no key. |
# | 3. **Is it replaced, or merged?** | That decides the reducer. |
# | 4. **Is it needed when a saved run continues?** | Then it belongs in the state, as data. A connection or a model client can't be saved, and stays outside. |
# | 5. **Is it needed after the conversation ends?** | Then it is not state. It goes in a *Store*, which all threads share. |
#
# A global variable is a wrong answer to both of the last two questions. It isn't saved with its
# run, and every other run shares it. Here one visitor's question appears in another visitor's
# answer:

# %% id="outside-shown"
everything_asked = []


def remember(state: Mixed) -> dict:
    everything_asked.append(state["query"].text)
    return {"answer": f"So far you asked {everything_asked}"}


gossip = in_a_row(Mixed, [remember])
gossip.invoke({"query": Query(text="Is my order late?", user_id="u1")})
gossip.invoke({"query": Query(text="Hello", user_id="u2")})["answer"]

# %% [markdown] exercise="move_inside" kind="repair" title="Users share one list of tips"
# Each run of `tips_graph` should set `tip` to the first of its `tips` that **this conversation**
# has not been given yet, or to `None` if there is none left. But after one user gets a tip, no
# other user gets it.
#
# Keep the tips given so far in a key called `given`, oldest first. A caller who continues a
# conversation passes `given` in the input. A new conversation has no such input. Don't change the
# state in place.

# %% starter fails="key:tip"
given_so_far = []


class Tips(TypedDict):
    tips: list[str]
    tip: str | None


def next_tip(state: Tips) -> dict:
    for tip in state["tips"]:
        if tip not in given_so_far:
            given_so_far.append(tip)
            return {"tip": tip}
    return {"tip": None}


tips_graph = in_a_row(Tips, [next_tip])


# %% answer whole
class Tips(TypedDict):
    tips: list[str]
    tip: str | None
    given: Annotated[list[str], operator.add]


def next_tip(state: Tips) -> dict:
    for tip in state["tips"]:
        if tip not in state["given"]:
            return {"tip": tip, "given": [tip]}
    return {"tip": None}


tips_graph = in_a_row(Tips, [next_tip])

# %% check points=1
case("Every new conversation gets the first of its `tips`")
expect(trace(tips_graph, {"tips": ["rinse", "descale", "wipe", "dry"]}), {"tip": "rinse"})
expect(trace(tips_graph, {"tips": ["dry", "wipe", "descale", "rinse"]}), {"tip": "dry"})
first = trace(tips_graph, {"tips": ["rinse", "dry"]})
expect(first, {"tip": "rinse"})

case("A conversation that continues gets the first tip that it hasn't had")
run = trace(tips_graph, {"tips": ["dry", "rinse", "wipe"], "given": ["wipe", "fill", "dry"]})
expect(run, {"tip": "rinse"})

case("`given` holds all the tips given so far, oldest first")
expect(first, {"given": ["rinse"]})
expect(run, {"given": ["wipe", "fill", "dry", "rinse"]})
other = trace(tips_graph, {"tips": ["wipe"], "given": ["rinse", "dry", "fill"]})
expect(other, {"given": ["rinse", "dry", "fill", "wipe"]})

case("With no tip left, `tip` is `None` and `given` stays as it is")
expect(trace(tips_graph, {"tips": ["dry"], "given": ["dry"]}), {"tip": None, "given": ["dry"]})
expect(trace(tips_graph, {"tips": []}), {"tip": None})

case("The state is not changed in place")
expect(first, without=["mutation"])
expect(run, without=["mutation"])

# %% hidden
case("A conversation that continues gets the first tip that it hasn't had")
run = trace(tips_graph, {"tips": ["unplug", "cool", "wipe"], "given": ["unplug"]})
expect(run, {"tip": "cool"})

case("`given` holds all the tips given so far, oldest first")
expect(run, {"given": ["unplug", "cool"]})

case("With no tip left, `tip` is `None` and `given` stays as it is")
run = trace(tips_graph, {"tips": ["cool"], "given": ["cool"]})
expect(run, {"tip": None, "given": ["cool"]})

# %% [markdown] hint
# Ask the five questions about `given_so_far`. It is needed when its conversation continues, but not
# after that conversation ends.

# %% [markdown] hint
# `given` is a history. Read it from `state`. Add to it by returning an update, not with `.append`.


# %% wrong fails="key:given overwritten"
class Tips(TypedDict):
    tips: list[str]
    tip: str | None
    given: list[str]


def next_tip(state: Tips) -> dict:
    for tip in state["tips"]:
        if tip not in state.get("given", []):
            return {"tip": tip, "given": [tip]}
    return {"tip": None}


# %% wrong fails="mutation"
def next_tip(state: Tips) -> dict:
    for tip in state["tips"]:
        if tip not in state["given"]:
            state["given"].append(tip)
            return {"tip": tip}
    return {"tip": None}


# %% wrong fails="key:tip"
def next_tip(state: Tips) -> dict:
    fresh = state["tips"][len(state["given"]) :]
    return {"tip": fresh[0] if fresh else None, "given": fresh[:1]}


# %% wrong fails="key:tip"
def next_tip(state: Tips) -> dict:
    fresh = sorted(set(state["tips"]) - set(state["given"]))
    return {"tip": fresh[0] if fresh else None, "given": fresh[:1]}


# %% right differs="Lists all the unused tips, and takes the first. `fresh[:1]` is `[]` when none is left, so one `return` covers both cases."
def next_tip(state: Tips) -> dict:
    fresh = [tip for tip in state["tips"] if tip not in state["given"]]
    return {"tip": fresh[0] if fresh else None, "given": fresh[:1]}


# %% [markdown] id="qna-state"
# ## `QnaState`, field by field
#
# Here is the state of an agent that answers questions from a manual. It finds matching sentences,
# the *child* documents. Then it fetches their whole pages, the *parent* documents, and answers from
# those. You will build the whole agent in lesson 11. The keys are grouped by when they are written.


# %% id="qna-state-shown"
class QnaState(TypedDict):
    # The input: set once.
    query: Query

    # Searching: a new search replaces the last one's results.
    child_docs: list[Document]
    parent_docs: list[Document]

    # Answering: made again on each try.
    chain_inputs: dict
    answer: str

    # Control: what the router reads to decide.
    citation_count: int
    relevance_score: float
    retry_count: int

    # The output: set once, at the end.
    response: Response | None

    # The record of the run: any node may add to it.
    timings: Annotated[list[dict], operator.add]
    log_messages: Annotated[list[str], operator.add]
    errors: Annotated[list[dict], operator.add]


# %% [markdown] id="decisions"
# There are twelve keys, and only three have a reducer. The design has four main decisions:
#
# 1. **`query` and `response` are whole models.** They cross the boundary, so they are validated.
# 2. **`chain_inputs` is overwritten.** It is what goes into the prompt, and a retry must not see
#    the last try's value. The documents are overwritten too, because only one search writes them.
#    With two searches, `parent_docs` would need `merge_unique_docs`, from lesson 04.
# 3. **`errors` accumulates**, so that the last node can see everything that went wrong.
# 4. **There is no `messages`.** For one question and one answer, `query.history` is enough. An
#    agent that chats or calls tools would extend `MessagesState` instead.
#
# To keep the example small, `query` also holds a `user_id`. In a real service, pass a user's id, or
# a connection, as *runtime context*: data that nodes can read during a run, but that is not state.
# [Lesson 15](15_context_and_streaming.ipynb) teaches it.
#
# These are the agent's nodes. You don't need to follow every line: look at which keys each one
# reads and returns. `retrieve` takes the question's words of four letters or more. At first it
# searches only for the last of them. On a retry it searches for all of them. `generate` is used
# instead of a chat model.

# %% id="qna-nodes"
MANUAL = {
    "care": ["Descale it monthly.", "Rinse it twice."],
    "faults": ["A blinking light means a blown fuse.", "Unplug it first."],
}


def retrieve(state: QnaState) -> dict:
    words = [word for word in state["query"].text.lower().strip("?").split() if len(word) > 3]
    wanted = words if state.get("retry_count", 0) else words[-1:]
    children, parents = [], []
    for page, lines in MANUAL.items():
        found = [line for line in lines if any(word in line.lower() for word in wanted)]
        children += [Document(line, metadata={"parent_id": page}) for line in found]
        if found:
            parents.append(Document(" ".join(lines), metadata={"parent_id": page}))
    return {
        "child_docs": children,
        "parent_docs": parents,
        "relevance_score": 1.0 if children else 0.0,
        "log_messages": [f"searched for {wanted}"],
    }


def prepare(state: QnaState) -> dict:
    context = [f"{doc.page_content} [{doc.metadata['parent_id']}]" for doc in state["parent_docs"]]
    return {"chain_inputs": {"question": state["query"].text, "context": context}}


def generate(state: QnaState) -> dict:
    answer = " ".join(state["chain_inputs"]["context"]) or "I don't know."
    return {"answer": answer, "citation_count": answer.count("[")}


# %% [markdown] id="retry"
# ## A retry loop
#
# If an answer cites no source, the agent should try again. A retry loop needs three things in the
# state:
#
# - a **verdict**, which says whether the latest try was good;
# - a **count** of the retries, with a limit;
# - **something that changes**, so that the next try can be better.
#
# Look at each step, and see which keys the second try replaces.

# %% id="retry-shown"
MAX_RETRIES = 2


def count_retry(state: QnaState) -> dict:
    return {"retry_count": state.get("retry_count", 0) + 1}


def good_enough(state: QnaState) -> str:
    is_good = state["citation_count"] > 0 and state["relevance_score"] >= 0.5
    return END if is_good or state.get("retry_count", 0) >= MAX_RETRIES else "count_retry"


builder = StateGraph(QnaState)
builder.add_sequence([retrieve, prepare, generate])
builder.add_node(count_retry)
builder.add_edge(START, "retrieve")
builder.add_conditional_edges("generate", good_enough, ["count_retry", END])
builder.add_edge("count_retry", "retrieve")
qna_graph = builder.compile()

timeline(trace(qna_graph, {"query": Query(text="How do I descale the kettle?")}))

# %% [markdown] id="decorators"
# ## One job for every node: a decorator
#
# Nothing writes `timings` yet, and we don't want to repeat the same timing code in every node. A
# **decorator** is a function that takes a function, and returns a new one that wraps it. Writing
# `@timed` above `def greet` means `greet = timed(greet)`.
#
# `functools.wraps` gives the wrapper the node's own name and annotations. LangGraph reads both.
# `node.__name__` is that name, as text.
#
# This first version is only for a plain function that returns a dict. The version to copy into a
# project is at the end of the lesson.

# %% id="decorators-shown"
import functools
import time


def timed(node):
    @functools.wraps(node)
    def wrapped(state, **extras):
        start = time.perf_counter()
        update = node(state, **extras)
        timing = {"node": node.__name__, "seconds": round(time.perf_counter() - start, 6)}
        return update | {"timings": [timing]}

    return wrapped


@timed
def greet(state: QnaState) -> dict:
    return {"log_messages": ["hello"]}


question = {"query": Query(text="When do I descale?")}
in_a_row(QnaState, [greet, timed(retrieve)]).invoke(question)["timings"]

# %% [markdown] id="extras"
# What is `**extras` for? A node may ask for more than the state. If it has a parameter named
# `config`, LangGraph passes it the run's config. `**extras` collects such named arguments and
# passes them to the node. Without it, this wrapped node would raise a `TypeError`:


# %% id="extras-shown"
def note_limit(state: QnaState, config) -> dict:
    return {"log_messages": [f"limit {config['recursion_limit']}"]}


in_a_row(QnaState, [timed(note_limit)]).invoke(question, {"recursion_limit": 7})["log_messages"]

# %% [markdown] exercise="logged" kind="build" title="A decorator of your own"
# Finish the decorator `logged`, for nodes that return a dict. The wrapped node keeps its name. It
# still does all its work, exactly once. That must also be true for a node that asks for the config.
# The wrapper adds one line to `log_messages`: the node's name and `done`, as in `"prepare done"`.
# That line comes **after** any lines that the node writes itself.


# %% starter
def logged(node):
    raise NotImplementedError


# %% answer
def logged(node):
    @functools.wraps(node)
    def wrapped(state, **extras):
        update = node(state, **extras)
        lines = update.get("log_messages", []) + [f"{node.__name__} done"]
        return update | {"log_messages": lines}

    return wrapped


# %% check points=1
case("One line is added: the node's name and `done`")
run = trace(in_a_row(QnaState, [greet, logged(count_retry)]), question)
expect(run, {"log_messages": ["hello", "count_retry done"]})

case("The node keeps its name")
expect(run, visited=["greet", "count_retry"])

case("The node's other keys are still written")
expect(run, {"retry_count": 1})

case("The node's own lines are kept, and the new line comes after them")
calls = []


def chatter(state):
    calls.append("chatter")
    return {"log_messages": ["one", "two"]}


run = trace(in_a_row(QnaState, [logged(chatter)]), question)
expect(run, {"log_messages": ["one", "two", "chatter done"]})

case("The node is called once")
expect_value("calls", calls, ["chatter"])

case("A node that asks for the config still gets it")
run = trace(in_a_row(QnaState, [logged(note_limit)]), question, {"recursion_limit": 5})
expect(run, {"log_messages": ["limit 5", "note_limit done"]})

# %% hidden
case("The node's own lines are kept, and the new line comes after them")
run = trace(in_a_row(QnaState, [logged(retrieve), logged(prepare), generate]), question)
expect(run, {"log_messages": ["searched for ['descale']", "retrieve done", "prepare done"]})

case("The node's other keys are still written")
expect(run, {"citation_count": 1})

case("A node that asks for the config still gets it")
run = trace(in_a_row(QnaState, [logged(note_limit)]), question, {"recursion_limit": 9})
expect(run, {"log_messages": ["limit 9", "note_limit done"]})

# %% [markdown] hint
# It has the same structure as `timed`: an inner function calls the node, and adds to its update.
# `logged` itself returns that inner function, without calling it.

# %% [markdown] hint
# `update | {...}` replaces an entry that both dicts have. The reducer never sees the replaced
# lines. Try `logged(retrieve)`, which writes a line of its own.


# %% wrong fails="key:log_messages"
def logged(node):
    @functools.wraps(node)
    def wrapped(state):
        return node(state) | {"log_messages": [f"{node.__name__} done"]}

    return wrapped


# %% wrong fails="visited"
def logged(node):
    def wrapped(state):
        update = node(state)
        return update | {"log_messages": [*update.get("log_messages", []), f"{node.__name__} done"]}

    return wrapped


# %% wrong fails="resent-values"
def logged(node):
    @functools.wraps(node)
    def wrapped(state):
        return node(state) | {"log_messages": state["log_messages"] + [f"{node.__name__} done"]}

    return wrapped


# %% wrong fails="error:TypeError"
def logged(node):
    @functools.wraps(node)
    def wrapped(state):
        update = node(state)
        return update | {"log_messages": [*update.get("log_messages", []), f"{node.__name__} done"]}

    return wrapped


# %% wrong fails="value"
def logged(node):
    @functools.wraps(node)
    def wrapped(state, **extras):
        lines = node(state, **extras).get("log_messages", []) + [f"{node.__name__} done"]
        return node(state, **extras) | {"log_messages": lines}

    return wrapped


# %% right differs="Passes all arguments on, and adds the line to a copy of the update. `functools.update_wrapper` does the job of `@functools.wraps`, as a plain call."
def logged(node):
    def run_and_log(*args, **kwargs):
        update = dict(node(*args, **kwargs))
        update["log_messages"] = [*update.get("log_messages", []), node.__name__ + " done"]
        return update

    return functools.update_wrapper(run_and_log, node)


# %% [markdown] id="errors" new_sitting
# ## Collecting errors
#
# An error in one node ends the whole run. Often it is better to record the error, and give the best
# answer that you can. `except Exception` catches nearly every kind of error. The decorator below
# uses it, and works here: `ask_model` fails, and `greet` still runs. But it is not safe, as the
# next example shows.


# %% id="errors-shown"
def error_entry(node, error: Exception) -> dict:
    return {"node": node.__name__, "type": type(error).__name__, "message": str(error)}


def catch_all(node):
    @functools.wraps(node)
    def wrapped(state, **extras):
        try:
            return node(state, **extras)
        except Exception as error:
            return {"errors": [error_entry(node, error)]}

    return wrapped


def ask_model(state: QnaState) -> dict:
    raise TimeoutError("no reply")  # `raise` starts an error


timeline(trace(in_a_row(QnaState, [catch_all(ask_model), greet]), question), step=1)

# %% [markdown] id="interrupt"
# ### Don't catch an interrupt
#
# A node can call `interrupt("a question")` to **pause** the run until a person replies. The node
# stops at that line, and the nodes after it don't run yet. `interrupt` does this by raising an
# *exception*, as an error does. So `except Exception` catches it too.
#
# Run A pauses, and waits for approval. Run B has `catch_all`, so it doesn't pause, and sends the
# money. Its timeline shows the finding `swallowed-interrupt`.

# %% id="interrupt-shown"
from langgraph.types import interrupt


class Transfer(TypedDict):
    sent: bool
    errors: Annotated[list[dict], operator.add]


def ask_first(state: Transfer) -> dict:
    interrupt("Send the money?")
    return {}


def send(state: Transfer) -> dict:
    return {"sent": True}


plain = in_a_row(Transfer, [ask_first, send])
swallowing = in_a_row(Transfer, [catch_all(ask_first), send])
timeline(trace(plain, {}), trace(swallowing, {}))

# %% [markdown] id="safe-node"
# The fix is `safe_node`, below. Its `except GraphBubbleUp` catches the exceptions that LangGraph
# uses as signals, such as this pause. Python uses the first `except` that matches, and `raise`
# alone raises the same exception again. So with `safe_node`, the run pauses and doesn't reach
# `send`.
#
# A node written with `async def` runs only when it is called with `await`. So it needs a second
# wrapper, which differs only in `async` and `await`. You don't need to write such nodes in this
# lesson.
#
# Use this first version in the exercises. The version to copy into a project is at the end of the
# lesson.

# %% id="safe-node-shown"
from inspect import iscoroutinefunction

from langgraph.errors import GraphBubbleUp


def safe_node(node):
    """First version: record a node's error in `errors`, and let the run continue."""

    @functools.wraps(node)
    def wrapped(state, **extras):
        try:
            return node(state, **extras)
        except GraphBubbleUp:
            raise
        except Exception as error:
            return {"errors": [error_entry(node, error)]}

    @functools.wraps(node)
    async def wrapped_async(state, **extras):
        try:
            return await node(state, **extras)
        except GraphBubbleUp:
            raise
        except Exception as error:
            return {"errors": [error_entry(node, error)]}

    is_async = iscoroutinefunction(node)
    return wrapped_async if is_async else wrapped


trace(in_a_row(Transfer, [safe_node(ask_first), send]), {}).visited

# %% [markdown] id="resuming"
# ### Resuming with a yes or a no
#
# A paused run can be **resumed** with the person's reply:
#
# 1. A *checkpointer* saves the paused run, under a thread id.
# 2. You run the graph again with that id, and with `Command(resume=reply)` as the input.
# 3. The paused node runs again from its first line. This time `interrupt` doesn't pause: it
#    **returns the reply**.
#
# The run continues after a no, just as after a yes. So the node must use the reply. `ask_first`
# ignores it, and its graph would send the money after a refusal. `send_if_agreed` uses it.
#
# `resume_with` pauses and resumes a graph for you, so you can also test your next answer with it.
# Lesson 10 explains each part.

# %% id="resuming-shown"
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command


def resume_with(graph, start, reply):
    """Run the graph on `start` until it pauses, then resume it with `reply`."""
    saving = graph.builder.compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    trace(saving, start, thread)
    return trace(saving, Command(resume=reply), thread)


def send_if_agreed(state: Transfer) -> dict:
    return {"sent": interrupt("Send the money?")}


asking = in_a_row(Transfer, [send_if_agreed])
print("Yes:", resume_with(asking, {}, True).state)
print("No: ", resume_with(asking, {}, False).state)
print("No, but ignored:", resume_with(plain, {}, False).state)

# %% [markdown] exercise="unapproved" kind="repair" title="Paid without approval"
# A refund's `amount` comes as text. `refund_graph` should behave like this:
#
# | The amount is | Then |
# |---|---|
# | 100 or less | `status` is `"paid"` |
# | more than 100 | the run pauses in `approve`, with no `status` and no error |
# | not a number | the error is recorded as it is now, and `status` is `"held"` |
#
# After a pause, a person replies. If they approve with `True`, `status` is `"paid"`. If they refuse
# with `False`, it is `"held"`. Neither reply is an error.
#
# Now the graph pays in all three cases, and asks nobody. There are two bugs.


# %% starter fails="swallowed-interrupt"
class Refund(TypedDict):
    amount: str
    approved: bool
    status: str
    errors: Annotated[list[dict], operator.add]


def approve(state: Refund) -> dict:
    try:
        if int(state["amount"]) > 100:
            return {"approved": interrupt("Refund this much?")}
        return {"approved": True}
    except Exception as error:
        return {"errors": [error_entry(approve, error)]}


def pay(state: Refund) -> dict:
    return {"status": "paid" if state.get("approved", True) else "held"}


refund_graph = in_a_row(Refund, [approve, pay])


# %% answer
def approve(state: Refund) -> dict:
    try:
        amount = int(state["amount"])
    except ValueError as error:
        return {"errors": [error_entry(approve, error)]}
    return {"approved": amount <= 100 or interrupt("Refund this much?")}


def pay(state: Refund) -> dict:
    return {"status": "paid" if state.get("approved", False) else "held"}


# %% check points=2
case("An amount of 100 or less is paid")
for amount in ["40", "100", "0"]:
    expect(trace(refund_graph, {"amount": amount}), {"status": "paid", "errors": []})

case("More than 100 pauses in `approve`, with no `status` and no error")
for amount in ["900", "101"]:
    run = trace(refund_graph, {"amount": amount})
    expect(run, {"status": ABSENT, "errors": []}, waiting=["approve"])

case("A refund that the person approves is paid, with no error")
expect(resume_with(refund_graph, {"amount": "900"}, True), {"status": "paid", "errors": []})

case("A refund that the person refuses is held, with no error")
expect(resume_with(refund_graph, {"amount": "900"}, False), {"status": "held", "errors": []})

case("An amount that is not a number is held, and its error is recorded")
errors = [{"node": "approve", "type": "ValueError", "message": ...}]
for amount in ["lots", ""]:
    expect(trace(refund_graph, {"amount": amount}), {"status": "held", "errors": errors})

# %% hidden
case("An amount of 100 or less is paid")
expect(trace(refund_graph, {"amount": "99"}), {"status": "paid"})

case("More than 100 pauses in `approve`, with no `status` and no error")
expect(trace(refund_graph, {"amount": "1000"}), {"status": ABSENT}, waiting=["approve"])

case("A refund that the person approves is paid, with no error")
expect(resume_with(refund_graph, {"amount": "250"}, True), {"status": "paid"})

case("A refund that the person refuses is held, with no error")
expect(resume_with(refund_graph, {"amount": "250"}, False), {"status": "held"})

case("An amount that is not a number is held, and its error is recorded")
expect(trace(refund_graph, {"amount": "ten"}), {"status": "held", "errors": errors})

# %% [markdown] hint
# Which exception is that `except` meant to catch? Which other one does it catch? `int("lots")`
# raises a `ValueError`.

# %% [markdown] hint
# For the second bug, trace `{"amount": "lots"}`. When `approve` fails, it never writes `approved`.
# What does `pay` do then?


# %% wrong fails="key:status"
def pay(state: Refund) -> dict:
    return {"status": "paid" if state.get("approved", True) else "held"}


# %% wrong fails="error:ValueError"
def approve(state: Refund) -> dict:
    return {"approved": int(state["amount"]) <= 100 or interrupt("Refund this much?")}


# %% wrong fails="unset-key"
def pay(state: Refund) -> dict:
    return {"status": "paid" if state["approved"] else "held"}


# %% wrong fails="key:status"
def pay(state: Refund) -> dict:
    return {"status": "held" if state["errors"] else "paid"}


# %% wrong fails="key:status"
@safe_node
def approve(state: Refund) -> dict:
    if int(state["amount"]) > 100:
        interrupt("Refund this much?")
    return {"approved": True}


# %% wrong fails="key:status"
@safe_node
def approve(state: Refund) -> dict:
    if int(state["amount"]) > 100:
        interrupt("Refund this much?")
        return {}
    return {"approved": True}


# %% right differs="Uses `safe_node`, which doesn't catch the interrupt, instead of its own `try`. It records other errors in the node too, not only a `ValueError`."
@safe_node
def approve(state: Refund) -> dict:
    if int(state["amount"]) > 100:
        return {"approved": interrupt("Refund this much?")}
    return {"approved": True}


# %% right differs="Uses `safe_node` on an `async` node. Passes, but nothing here is awaited, and the graph now needs `await` with `ainvoke` instead of `invoke`."
@safe_node
async def approve(state: Refund) -> dict:
    return {"approved": int(state["amount"]) <= 100 or interrupt("Refund this much?")}


# %% [markdown] id="owed"
# ### The keys that a failed node didn't write
#
# `safe_node` records the error and lets the run continue. It does nothing else. Think about what
# happens to the keys that the node was going to write.


# %% id="owed-node"
class Forecast(TypedDict):
    outlook: str
    tries: int
    errors: Annotated[list[dict], operator.add]


@safe_node
def refresh(state: Forecast) -> dict:
    update = {"tries": state["tries"] + 1}
    update["outlook"] = {"north": "rain"}["south"]  # raises KeyError
    return update


def count_errors(state: Forecast) -> dict:
    return {"outlook": f"{state['outlook']}, {len(state['errors'])} failed"}


forecast_graph = in_a_row(Forecast, [refresh, count_errors])

# %% [markdown] exercise="guess_forecast" kind="predict" title="After a failure"
# `forecast_graph` runs on `{"outlook": "sun", "tries": 1}`. What are `outlook` and `tries` at the end?

# %% starter
guess_forecast = {
    "outlook": ...,
    "tries": ...,
    "errors": [{"node": "refresh", "type": "KeyError", "message": "'south'"}],
}

# %% answer
guess_forecast = {
    "outlook": "sun, 1 failed",
    "tries": 1,
    "errors": [{"node": "refresh", "type": "KeyError", "message": "'south'"}],
}

# %% check
predicted(trace(forecast_graph, {"outlook": "sun", "tries": 1}), guess_forecast)

# %% [markdown] why
# A node that fails returns nothing. So **none** of its update is written, not even the part that it
# had already calculated. Its keys keep their old values, or stay unset if they had none. Every
# later node must handle both cases. And if a loop counts its tries inside such a node, the failed
# tries are not counted.

# %% [markdown] exercise="polite_response" kind="build" title="A last node that handles failures"
# Finish `build_response`, the last node on `QnaState`. Any node before it may have failed under
# `safe_node`. `build_response` leaves `errors` as it is, and sets `response` to a `Response`:
#
# | Field | With an `answer` | With none |
# |---|---|---|
# | `text` | the answer | `"Sorry, please try again."` |
# | `sources` | the `parent_id` of each of the `parent_docs`, in order, if there are any | `[]` |
# | `complete` | `True`, unless there are `errors` | `False` |


# %% starter
def build_response(state: QnaState) -> dict:
    raise NotImplementedError


# %% answer
def build_response(state: QnaState) -> dict:
    if "answer" not in state:
        return {"response": Response(text="Sorry, please try again.", complete=False)}
    sources = [doc.metadata["parent_id"] for doc in state.get("parent_docs", [])]
    response = Response(text=state["answer"], sources=sources, complete=not state["errors"])
    return {"response": response}


# %% check points=2
case("An answer gives a complete response, with its text and its sources")
run = trace(in_a_row(QnaState, [retrieve, prepare, generate, build_response]), question)
text = "Descale it monthly. Rinse it twice. [care]"
expect(run, {"response": Response(text=text, sources=["care"], complete=True)})

case("`sources` has the `parent_id` of each document, in order")
alone = in_a_row(QnaState, [build_response])
for pages in [["lid", "base", "plug", "care"], ["care", "plug", "base", "lid", "care"]]:
    docs = [Document("", metadata={"parent_id": page}) for page in pages]
    run = trace(alone, {"answer": "See these.", "parent_docs": docs})
    expect(run, {"response": Response(text="See these.", sources=pages, complete=True)})

case("With no answer, the response says sorry, has no sources and is not complete")
sorry = Response(text="Sorry, please try again.", sources=[], complete=False)
failing = in_a_row(QnaState, [safe_node(ask_model), build_response])
expect(trace(failing, {"parent_docs": docs}), {"response": sorry})
expect(trace(alone, question), {"response": sorry})

case("After an error, an answer keeps its text and sources, but is not complete")
run = trace(failing, {"answer": "Rinse it.", "parent_docs": docs[:1]})
expect(run, {"response": Response(text="Rinse it.", sources=["care"], complete=False)})

case("`errors` is left as it is")
expect(run, {"errors": [{"node": "ask_model", "type": "TimeoutError", "message": "no reply"}]})

case("An answer with no `parent_docs` gives the same response, but with no sources")
run = trace(alone, {"answer": "Dry it."})
expect(run, {"response": Response(text="Dry it.", sources=[], complete=True)})

# %% hidden
case("`sources` has the `parent_id` of each document, in order")
docs = [Document("", metadata={"parent_id": page}) for page in ["spout", "filter"]]
run = trace(alone, {"answer": "Both.", "parent_docs": docs})
expect(run, {"response": Response(text="Both.", sources=["spout", "filter"], complete=True)})

case("With no answer, the response says sorry, has no sources and is not complete")
expect(trace(failing, question), {"response": sorry})

case("After an error, an answer keeps its text and sources, but is not complete")
run = trace(failing, {"answer": "Unplug it.", "parent_docs": docs[:1]})
expect(run, {"response": Response(text="Unplug it.", sources=["spout"], complete=False)})

# %% [markdown] hint
# Only one of `answer`, `parent_docs` and `errors` is always in the state. Which one, and why?

# %% [markdown] hint
# There can be an answer after an error, and there can be an answer when the search failed. Test for
# the answer itself, and use a default for `parent_docs`.


# %% wrong fails="unset-key"
def build_response(state: QnaState) -> dict:
    if state["errors"]:
        return {"response": Response(text="Sorry, please try again.", complete=False)}
    sources = [doc.metadata["parent_id"] for doc in state["parent_docs"]]
    return {"response": Response(text=state["answer"], sources=sources)}


# %% wrong fails="unset-key"
def build_response(state: QnaState) -> dict:
    if "answer" not in state:
        return {"response": Response(text="Sorry, please try again.", complete=False)}
    sources = [doc.metadata["parent_id"] for doc in state["parent_docs"]]
    response = Response(text=state["answer"], sources=sources, complete=not state["errors"])
    return {"response": response}


# %% wrong fails="key:response"
def build_response(state: QnaState) -> dict:
    if "answer" not in state:
        return {"response": Response(text="Sorry, please try again.", complete=False)}
    sources = list({doc.metadata["parent_id"] for doc in state.get("parent_docs", [])})
    response = Response(text=state["answer"], sources=sources, complete=not state["errors"])
    return {"response": response}


# %% wrong fails="key:errors"
def build_response(state: QnaState) -> dict:
    if "answer" not in state:
        return {"response": Response(text="Sorry, please try again.", complete=False)}
    sources = [doc.metadata["parent_id"] for doc in state.get("parent_docs", [])]
    response = Response(text=state["answer"], sources=sources, complete=not state["errors"])
    return {**state, "response": response}


# %% wrong fails="key:response"
def build_response(state: QnaState) -> dict:
    if state["errors"] or "answer" not in state:
        return {"response": Response(text="Sorry, please try again.", complete=False)}
    sources = [doc.metadata["parent_id"] for doc in state.get("parent_docs", [])]
    return {"response": Response(text=state["answer"], sources=sources)}


# %% right differs="Builds one `Response` for both cases, with no early `return`. It also treats an empty `answer` as no answer, and apologises."
def build_response(state: QnaState) -> dict:
    answer = state.get("answer")
    docs = state.get("parent_docs", []) if answer else []
    response = Response(
        text=answer or "Sorry, please try again.",
        sources=[doc.metadata["parent_id"] for doc in docs],
        complete=bool(answer) and state["errors"] == [],
    )
    return {"response": response}


# %% [markdown] id="service" new_sitting
# ## Design your own
#
# The next exercise calls this unreliable service. `script` says what it does on each try, counting
# from 0: it raises a timeout error, or returns that reply. So a check can test any order of
# successes and failures.


# %% id="service-shown"
def call_service(script: list[str], attempt: int) -> str:
    if script[attempt] == "timeout":
        raise TimeoutError(f"try {attempt}")
    return script[attempt]


call_service(["timeout", "Rinse it. [care]"], 1)

# %% [markdown] exercise="patient_agent" kind="design" title="Build a retry loop"
# Build `patient_graph`. Its input has just a `script`. A node named `ask_service` calls
# `call_service`, with the number of retries so far as the `attempt`. A try is good if it returns a
# reply with a `"["` in it. After a bad try, the graph retries, **twice at most**.
#
# | Key | At the end it holds |
# |---|---|
# | `answer` | the latest reply, good or not; not set if there was no reply |
# | `retry_count` | the number of retries made: 0, 1 or 2 |
# | `errors` | an entry for each timeout or other error, as `safe_node` writes them |
# | `status` | `"ok"` after a good try, or else `"gave up"` |
#
# Use `safe_node`, and any other nodes that you like.

# %% starter
# Ask the five questions about each key. Then write the schema, the nodes and the router.

patient_graph = None


# %% answer
class Patient(TypedDict):
    script: list[str]
    answer: str
    retry_count: int
    status: str
    errors: Annotated[list[dict], operator.add]


def is_cited(state: Patient) -> bool:
    return "[" in state.get("answer", "")


def start_count(state: Patient) -> dict:
    return {"retry_count": 0}


@safe_node
def ask_service(state: Patient) -> dict:
    return {"answer": call_service(state["script"], state["retry_count"])}


def note_retry(state: Patient) -> dict:
    return {"retry_count": state["retry_count"] + 1}


def conclude(state: Patient) -> dict:
    return {"status": "ok" if is_cited(state) else "gave up"}


def after_try(state: Patient) -> str:
    return "conclude" if is_cited(state) or state["retry_count"] >= 2 else "note_retry"


builder = StateGraph(Patient)
builder.add_sequence([start_count, ask_service])
builder.add_node(note_retry)
builder.add_node(conclude)
builder.add_edge(START, "start_count")
builder.add_conditional_edges("ask_service", after_try, ["note_retry", "conclude"])
builder.add_edge("note_retry", "ask_service")
patient_graph = builder.compile()

# %% check points=3
case("A good first try ends the run, with 0 retries")
first = trace(patient_graph, {"script": ["Yes. [lid]", "Spare. [care]"]})
expect(first, {"answer": "Yes. [lid]", "retry_count": 0})

case("A node named `ask_service` runs")
expect_value('"ask_service" in first.visited', "ask_service" in first.visited, True)

case("After a bad reply or a timeout, the graph retries until a try is good")
for bad in ["No idea :]", "timeout"]:
    second = trace(patient_graph, {"script": [bad, "[care] Rinse it.", "Spare. [lid]"]})
    expect(second, {"answer": "[care] Rinse it.", "retry_count": 1})
third = trace(patient_graph, {"script": ["Hm.", "Well.", "At last. [lid]"]})
expect(third, {"answer": "At last. [lid]", "retry_count": 2})

case("`status` is `ok` after a good try, whatever came before it")
for run in [first, second, third]:
    expect(run, {"status": "ok"})

case("The graph gives up after two retries")
silent = trace(patient_graph, {"script": ["timeout", "timeout", "timeout", "Too late. [care]"]})
expect(silent, {"retry_count": 2, "status": "gave up"})
run = trace(patient_graph, {"script": ["Hm.", "", "timeout", "Too late. [care]"]})
expect(run, {"retry_count": 2, "status": "gave up"})

case("`answer` is the latest reply, and is not set if none came")
expect(run, {"answer": ""})
expect(silent, {"answer": ABSENT})

case("`errors` has one entry for each timeout, as `safe_node` writes it")
entry = {"node": "ask_service", "type": "TimeoutError"}
expect(silent, {"errors": [entry | {"message": f"try {n}"} for n in range(3)]})
expect(third, {"errors": []})

case("An error that is not a timeout is recorded too")
run = trace(patient_graph, {"script": ["Hm.", "Well."]})  # no third try, so an IndexError
expect(run, {"errors": [{"node": "ask_service", "type": "IndexError", "message": ...}]})

# %% hidden
case("After a bad reply or a timeout, the graph retries until a try is good")
run = trace(patient_graph, {"script": ["timeout", "Unplug it. [faults]", "Spare. [care]"]})
expect(run, {"answer": "Unplug it. [faults]", "retry_count": 1})

case("`errors` has one entry for each timeout, as `safe_node` writes it")
expect(run, {"errors": [entry | {"message": "try 0"}]})

case("The graph gives up after two retries")
run = trace(patient_graph, {"script": ["Pass.", "Maybe.", "timeout"]})
expect(run, {"retry_count": 2, "status": "gave up"})

case("`answer` is the latest reply, and is not set if none came")
expect(run, {"answer": "Maybe."})

case("`status` is `ok` after a good try, whatever came before it")
run = trace(patient_graph, {"script": ["Pass.", "timeout", "Dry it. [care]"]})
expect(run, {"status": "ok"})

# %% [markdown] hint
# Who writes `retry_count`? It can't be `ask_service`, whose update is lost when it fails. And it must
# be set even when the first try is good.

# %% [markdown] hint
# `errors` is a history, so it can't tell the router whether the **latest** try was good. Use
# `answer`, which may be unset.

# %% [markdown] hint
# One design has four nodes. One sets the count to 0, one calls the service, one counts a retry and
# leads back, and one sets `status`. A good last try is `"ok"`, even when no retries are left.


# %% wrong fails="key:retry_count"
def after_try(state: Patient) -> str:
    went_well = is_cited(state) and not state["errors"]
    return "conclude" if went_well or state["retry_count"] >= 2 else "note_retry"


# %% wrong fails="key:status"
def conclude(state: Patient) -> dict:
    return {"status": "gave up" if state["retry_count"] == 2 else "ok"}


# %% wrong fails="key:status"
def conclude(state: Patient) -> dict:
    return {"status": "ok" if is_cited(state) and not state["errors"] else "gave up"}


# %% wrong fails="unset-key"
def is_cited(state: Patient) -> bool:
    return "[" in state["answer"]


# %% wrong fails="key:retry_count"
def after_try(state: Patient) -> str:
    return "conclude" if is_cited(state) or state["retry_count"] > 2 else "note_retry"


# %% wrong fails="key:retry_count"
def start_count(state: Patient) -> dict:
    return {}


@safe_node
def ask_service(state: Patient) -> dict:
    return {"answer": call_service(state["script"], state.get("retry_count", 0))}


def note_retry(state: Patient) -> dict:
    return {"retry_count": state.get("retry_count", 0) + 1}


def after_try(state: Patient) -> str:
    return "conclude" if is_cited(state) or state.get("retry_count", 0) >= 2 else "note_retry"


# %% wrong fails="error:IndexError"
def ask_service(state: Patient) -> dict:
    try:
        return {"answer": call_service(state["script"], state["retry_count"])}
    except TimeoutError as error:
        return {"errors": [error_entry(ask_service, error)]}


# %% wrong fails="key:answer"
@safe_node
def ask_service(state: Patient) -> dict:
    reply = call_service(state["script"], state["retry_count"])
    return {"answer": reply} if reply else {}


# %% right differs="Makes `ask_service` an `async` node, which `safe_node` wraps too. Choose it only if the call can be awaited: the graph then needs `ainvoke`, not `invoke`."
@safe_node
async def ask_service(state: Patient) -> dict:
    return {"answer": call_service(state["script"], state["retry_count"])}


# %% right differs="One node, `review`, either counts a retry or sets `status`, and the router only looks for `status`. That makes two nodes instead of four."
class Attempts(TypedDict):
    script: list[str]
    answer: str
    retry_count: int
    status: str
    errors: Annotated[list, operator.add]


def ask_service(state):
    return {"answer": call_service(state["script"], state.get("retry_count", 0))}


def review(state):
    retries = state.get("retry_count", 0)
    if "[" in state.get("answer", ""):
        return {"status": "ok", "retry_count": retries}
    return {"status": "gave up"} if retries == 2 else {"retry_count": retries + 1}


builder = StateGraph(Attempts).add_sequence([safe_node(ask_service), review])
builder.add_edge(START, "ask_service")
builder.add_conditional_edges("review", lambda state: END if "status" in state else "ask_service")
patient_graph = builder.compile()

# %% [markdown] exercise="recipe_design" kind="written" title="Explain a design" points=4
# A cooking assistant searches a recipe database and drafts a menu. It drafts again, up to three
# times, if the menu is over budget. Then it pauses, perhaps overnight, for the user's approval.
# A colleague wants all five of these in its state:
#
# - the draft menu;
# - the reason why each earlier draft was rejected;
# - the number of drafts so far;
# - the open connection to the database;
# - the user's allergies, which must be known in every later conversation.
#
# In about 150 words, say where each belongs. For those in the state, give a type, a merge rule, and
# who writes and reads it. End with one thing that would go wrong if one of your choices were reversed.
#
# In a class, your instructor grades this. If you study alone, grade it with the rubric.

# %% [markdown] starter
# *Double-click here, and replace this line with your answer.*

# %% [markdown] answer
# Three belong in the state, as all must be there after the pause.
#
# - `menu: list[str]` is overwritten, since a new draft makes the old one out of date. The drafting
#   node writes it. The budget check and the approval step read it.
# - `rejections: Annotated[list[str], operator.add]` is a history. The budget check adds one reason,
#   and the drafting node reads them all, so that it doesn't repeat a mistake.
# - `draft_count: int` is overwritten by a node that can't fail, and the router reads it. It could
#   also be left out, and calculated from the length of `rejections`.
#
# The connection is not data and can't be saved, so it stays outside the state, and is opened again
# after the pause. The allergies are needed in later conversations, so they go in a Store, under the
# user's id.
#
# If `menu` accumulated, the second draft would be added to the first, and could never be cheaper.

# %% [markdown] rubric
# One point each:
#
# - **Place.** Each of the five is put in the state, in a Store or in neither, with a reason that
#   refers to the pause or on later conversations.
# - **Merging.** Each key has a type and a merge rule that suit what a new draft does to its old value.
# - **Writers and readers.** Each key has both, and it is clear what ends the loop.
# - **Consequence.** The reversed choice leads to a specific bug that would really happen.

# %% [markdown] id="real-work"
# ## `safe_node` and `timed` for real projects
#
# The first versions were enough for the exercises. This section has no exercise. It gives you the
# versions to copy, and shows what LangGraph offers instead.
#
# ### Don't disable a `RetryPolicy`
#
# LangGraph can retry a node for you. Give `add_node` a `RetryPolicy`, and the node runs again after
# an error such as `ConnectionError`, up to `max_attempts` times in total.
#
# But LangGraph must see the error. Our first `safe_node` catches it, so the node is never retried.
# `flaky_search` works only on its third attempt. It reads the attempt's number from `runtime`,
# which LangGraph passes in the same way as `config`.

# %% id="retry-disabled"
from langgraph.types import RetryPolicy


def flaky_search(state: QnaState, runtime) -> dict:
    attempt = runtime.execution_info.node_attempt
    if attempt < 3:
        raise ConnectionError(f"attempt {attempt}")
    return {"answer": f"found on attempt {attempt}"}


def run_alone(node, **options):
    """Run one node, added with these options. Return its answer, or what went wrong."""
    graph = StateGraph(QnaState).add_node(node, **options).add_edge(START, node.__name__).compile()
    run = trace(graph, question)
    if run.error:
        return f"the run failed with {run.error!r}"
    return run.state.get("answer") or run.state["errors"]


# These two don't wait between attempts. In a real project, keep the default wait.
three_attempts = RetryPolicy(max_attempts=3, initial_interval=0, jitter=False)
two_attempts = RetryPolicy(max_attempts=2, initial_interval=0, jitter=False)

print("Not wrapped:  ", run_alone(flaky_search, retry_policy=three_attempts))
print("First version:", run_alone(safe_node(flaky_search), retry_policy=three_attempts))

# %% [markdown] id="safe-node-final"
# The fix is to raise the error again when LangGraph may retry it. A wrapper can't see the node's
# policy, so the final `safe_node` takes it as an argument. To copy it, take this cell and
# `error_entry`, with their imports.

# %% id="safe-node-final-shown"
from langgraph.runtime import get_runtime


def is_retried(error: Exception, policy: RetryPolicy) -> bool:
    rule = policy.retry_on  # an error class, a list of them, or a function
    if isinstance(rule, type):
        return isinstance(error, rule)
    return rule(error) if callable(rule) else isinstance(error, tuple(rule))


def must_raise(error: Exception, policy: RetryPolicy | None) -> bool:
    if isinstance(error, GraphBubbleUp):
        return True
    if policy is None:  # the node may still have one, so assume the default
        return is_retried(error, RetryPolicy())
    attempt = get_runtime().execution_info.node_attempt
    return is_retried(error, policy) and attempt < policy.max_attempts


def safe_node(node, policy: RetryPolicy | None = None):
    """Record a node's error in `errors`, unless it is a signal or LangGraph may retry it."""

    @functools.wraps(node)
    def wrapped(state, **extras):
        try:
            return node(state, **extras)
        except Exception as error:
            if must_raise(error, policy):
                raise
            return {"errors": [error_entry(node, error)]}

    @functools.wraps(node)
    async def wrapped_async(state, **extras):
        try:
            return await node(state, **extras)
        except Exception as error:
            if must_raise(error, policy):
                raise
            return {"errors": [error_entry(node, error)]}

    return wrapped_async if iscoroutinefunction(node) else wrapped


# %% [markdown] id="safe-node-policy"
# **Give the same policy to `safe_node` and to `add_node`.** Then the node is retried, and the error
# is recorded only if the last attempt fails too. An error that the policy doesn't retry is recorded
# immediately.
#
# Without that argument, `safe_node` assumes the default policy, and never catches an error that
# this policy would retry. So retries still work, but if there are none left, the run fails.
#
# The default policy retries `ConnectionError` and many errors that libraries define. It doesn't
# retry `ValueError`, `KeyError` or `TimeoutError`, for example. If your policy adds such an error
# with `retry_on`, you **must** pass the policy to `safe_node`. To record every error with no retry,
# pass `RetryPolicy(max_attempts=1)`.

# %% id="safe-node-policy-shown"
for retry_rule in [three_attempts, two_attempts]:
    print(retry_rule.max_attempts, "attempts")
    print("  given:    ", run_alone(safe_node(flaky_search, retry_rule), retry_policy=retry_rule))
    print("  not given:", run_alone(safe_node(flaky_search), retry_policy=retry_rule))

print("No retry:", run_alone(safe_node(flaky_search, RetryPolicy(max_attempts=1))))
print("Timeout: ", run_alone(safe_node(ask_model), retry_policy=three_attempts))

# %% [markdown] id="timed-final"
# ### Nodes that don't return a dict
#
# A node may return `None`, which writes nothing. It may also return a `Command`, which holds an
# update and can name the next node (lesson 08). The first `timed` raises an error on both, and on
# an `async` node.
#
# The final version handles all three. LangGraph accepts a list of results that includes a
# `Command`. So the wrapper leaves the node's own `Command` as it is, and adds a second one with the
# timing.


# %% id="timed-final-shown"
def add_timing(result, node, start: float):
    timing = {"node": node.__name__, "seconds": round(time.perf_counter() - start, 6)}
    if result is None or isinstance(result, dict):
        update = result or {}
        return update | {"timings": [*update.get("timings", []), timing]}
    results = result if isinstance(result, list | tuple) else [result]
    return [*results, Command(update={"timings": [timing]})]


def timed(node):
    """Add the time that the node took to `timings`."""

    @functools.wraps(node)
    def wrapped(state, **extras):
        start = time.perf_counter()
        return add_timing(node(state, **extras), node, start)

    @functools.wraps(node)
    async def wrapped_async(state, **extras):
        start = time.perf_counter()
        return add_timing(await node(state, **extras), node, start)

    return wrapped_async if iscoroutinefunction(node) else wrapped


# %% [markdown] id="every-kind"
# This cell tries both decorators on each kind of node. Put `timed` on the outside, so that a
# recorded failure is timed too. `await` and `ainvoke` run a graph that may have `async` nodes.
#
# The last two nodes end with a signal, and not with a result. One pauses. The other runs a second
# graph, which sends a `Command` to its parent (lesson 08). Neither signal is recorded as an error,
# and neither gets a timing.


# %% id="every-kind-shown"
def returns_none(state: QnaState) -> None:
    return None


def returns_command(state: QnaState) -> Command:
    return Command(update={"answer": "from a Command"})


def takes_extras(state: QnaState, config, runtime) -> dict:
    return {"answer": f"limit {config['recursion_limit']}, context {runtime.context}"}


async def async_works(state: QnaState) -> dict:
    return {"answer": "from an async node"}


async def async_fails(state: QnaState) -> dict:
    raise ValueError("bad reply")


def pauses(state: QnaState) -> dict:
    return {"answer": interrupt("Continue?")}


def to_parent(state: QnaState) -> Command:
    return Command(graph=Command.PARENT, update={"answer": "from the inner graph"})


def runs_inner_graph(state: QnaState) -> dict:
    return in_a_row(QnaState, [timed(safe_node(to_parent))]).invoke(state)


node_kinds = [returns_none, returns_command, takes_extras, async_works, async_fails]
for node_kind in [*node_kinds, pauses, runs_inner_graph]:
    one_node = in_a_row(QnaState, [timed(safe_node(node_kind))])
    outcome = await one_node.ainvoke(question, {"recursion_limit": 7})
    summary_text = "paused" if "__interrupt__" in outcome else outcome.get("answer")
    counts_text = f"timings: {len(outcome['timings'])}, errors: {len(outcome['errors'])}"
    print(f"{node_kind.__name__:17} {counts_text}  {summary_text}")

# %% [markdown] id="built-in"
# Both decorators wrap functions, not objects such as a `ToolNode` or a compiled graph. The state
# needs `errors` and `timings`, each with a reducer. And a node that fails returns no `Command`, so
# only its edges decide what runs next.
#
# ### What LangGraph offers instead
#
# In a new project, look at these three options of `add_node` first. They need no wrapper.
#
# | Option | What it does |
# |---|---|
# | `retry_policy` | Runs the node again after an error. |
# | `error_handler` | Runs a function of yours when the node has failed and has no retry left. That function can write to the state. The node's edges are not followed, so it must return a `Command` to continue. |
# | `timeout` | Stops an attempt that takes too long. It works only on an `async` node. |
#
# A handler never sees an error that `safe_node` has recorded, so choose one of them for each node.
# [Lesson 16](16_failure_and_recovery.ipynb) teaches all three options. Here the first two do the
# work of `safe_node`:

# %% id="built-in-shown"
from langgraph.errors import NodeError


def record_failure(state: QnaState, error: NodeError) -> dict:
    return {"errors": [{"node": error.node, "message": str(error.error)}]}


run_alone(flaky_search, retry_policy=two_attempts, error_handler=record_failure)

# %% [markdown] id="recap"
# ## Recap
#
# - The four pitfalls: an overwritten history, a latest value that accumulates, mixed types, and a
#   state that is too large.
# - For each key, ask who writes it, who reads it, and how it is merged. Then ask whether it is
#   needed when a saved run continues, and after the conversation ends.
# - `safe_node` collects errors. It must not catch `GraphBubbleUp`, or an error that a `RetryPolicy`
#   should retry.
# - A failed node writes none of its own keys, so later nodes must handle old or missing values.
# - A retry loop needs a verdict on the latest try, and a count that includes the failed tries.
#
# Twelve keys are easy to remember. Thirty are not, even when each is needed. Next:
# [08 · Subgraphs](08_subgraphs.ipynb).
