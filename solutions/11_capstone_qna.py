# %% [markdown] id="intro" minutes=90 teaches="Build an agent that searches real pages, cites them, retries, and handles failures"
# # 11 · Capstone: an agent that answers questions
#
# A model will answer any question, even when it doesn't know the answer. You want an agent that
# searches for the answer, names its sources, and says so when it found nothing. And when a search
# fails, you want a partial answer and a record of the error, not a crash.
#
# You will build that agent here. It answers questions about LangGraph, or about any folder of your
# own notes. The figure below shows its graph.
#
# Each exercise makes one part, and is checked alone. So you can do them in any order, and in more
# than one sitting. At the end you put your parts together and ask your own questions.

# %% [markdown] id="agent-figure" figure="qna_agent"
# After retrieve, to_parents always runs, and search_fuzzy and search_faq run in parallel with it
# only if the score is low. Then come prepare, generate, grade and respond. If no page was found,
# prepare leads directly to respond, and if the answer has no valid source, grade leads through
# retry back to prepare, up to a limit.

# %% [markdown] id="corpus"
# ## Search paragraphs, answer from whole pages
#
# A short handbook comes with the course. A paragraph matches a question more exactly than a page
# does, but a model answers better from the whole page. So we search the paragraphs, the **child**
# documents. Then we fetch their pages, the **parent** documents. A `parent_id` links the two.
#
# A **retriever** takes a question and returns documents, best first. This one ranks them with BM25,
# a method that counts shared words and gives rare words more weight. Its `score` is between 0
# and 1. Try other questions.

# %% id="corpus-shown"
from statelab.corpus import FAQ, HANDBOOK, KeywordRetriever, read_pages, split_pages

handbook = read_pages(HANDBOOK)
paragraphs = KeywordRetriever(documents=split_pages(handbook))

for hit in paragraphs.invoke("How do I delete a message?"):
    print(hit.metadata["score"], hit.metadata["parent_id"], "|", hit.page_content[:50], "…")

# %% [markdown] id="state"
# ## The state
#
# This is `QnaState` from lesson 07, with one change. Several searches will now write `parent_docs`,
# so it gets a reducer that keeps each page once. Every part that you write must fit this schema.

# %% id="state-shown"
import operator
from typing import Annotated, TypedDict

from langchain_core.documents import Document
from pydantic import BaseModel, Field


class Query(BaseModel):
    text: str = Field(min_length=1)
    user_id: str = "guest"
    history: list[str] = []


class Response(BaseModel):
    text: str
    sources: list[str] = []
    complete: bool = True


def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    """The first document for each parent_id. Here, every document has one."""
    first = {}
    for doc in old + new:
        if doc.metadata["parent_id"] not in first:
            first[doc.metadata["parent_id"]] = doc
    return list(first.values())


class QnaState(TypedDict):
    query: Query
    child_docs: list[Document]
    parent_docs: Annotated[list[Document], merge_unique_docs]
    relevance_score: float
    chain_inputs: dict
    answer: str
    citation_count: int
    retry_count: int
    response: Response | None
    timings: Annotated[list[dict], operator.add]
    log_messages: Annotated[list[str], operator.add]
    errors: Annotated[list[dict], operator.add]


# %% [markdown] id="factories"
# A retriever is not data, so it stays out of the state. A node gets it from a **factory**: a
# function that takes what the node needs, and returns the node. The inner function can still use
# the outer function's arguments later. So a test can pass a tiny retriever, a real service can pass
# a large database, and the node's code stays the same.
#
# Here is the first node, and three helpers that you may use too. `bench` runs nodes in parallel for
# one step, to test them alone. `doc` makes a small document, and `ids` lists the `parent_id` of
# each document.

# %% id="retrieve"
from langgraph.graph import END, START, StateGraph


def make_retrieve(retriever):
    def retrieve(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        return {"child_docs": hits, "relevance_score": hits[0].metadata["score"] if hits else 0.0}

    return retrieve


def bench(nodes: dict, checkpointer=None):
    """A graph of one step, from a dict of names and nodes."""
    builder = StateGraph(QnaState)
    for name, node in nodes.items():
        builder.add_node(name, node)
        builder.add_edge(START, name)
    return builder.compile(checkpointer=checkpointer)


def doc(parent_id: str, text: str = "") -> Document:
    return Document(text, metadata={"parent_id": parent_id})


def ids(docs: list[Document]) -> list[str]:
    return [each.metadata["parent_id"] for each in docs]


retrieve_bench = bench({"retrieve": make_retrieve(paragraphs)})
timeline(trace(retrieve_bench, {"query": Query(text="How do I delete a message?")}), step=-1)

# %% [markdown] exercise="parents" kind="build" title="From children to parents"
# Finish `make_to_parents`. Its node reads `child_docs`, which are best first, and writes their
# pages to `parent_docs`. The pages are in `pages`, each with its own `parent_id`.
#
# - The pages go in the order in which their children first appear.
# - A prompt's size is limited, so write at most `limit` **different** pages.
# - A search index can be out of date. Skip a child whose page is no longer in `pages`.
# - Return only what is new, and change nothing in place.


# %% starter
def make_to_parents(pages: list[Document], limit: int):
    def to_parents(state: QnaState) -> dict:
        raise NotImplementedError

    return to_parents


# %% answer
def make_to_parents(pages: list[Document], limit: int):
    by_id = {page.metadata["parent_id"]: page for page in pages}

    def to_parents(state: QnaState) -> dict:
        found = [by_id[name] for name in ids(state["child_docs"]) if name in by_id]
        return {"parent_docs": merge_unique_docs([], found)[:limit]}

    return to_parents


# %% check points=1
case("The pages are those of the children, in the children's order")
ant, bee, cat, dog = [doc(name, "A whole page") for name in ["ant", "bee", "cat", "dog"]]
pages = [ant, bee, cat, dog, doc("be"), doc("beetle")]
graph = bench({"to_parents": make_to_parents(pages, 9)})
run = trace(graph, {"child_docs": [doc("cat"), doc("ant"), doc("dog"), doc("bee")]})
expect(run, {"parent_docs": [cat, ant, dog, bee]})

case("A second run gets the pages of its own children, in their order")
run = trace(graph, {"child_docs": [doc("bee"), doc("dog"), doc("ant"), doc("cat")]})
expect(run, {"parent_docs": [bee, dog, ant, cat]})

case("A page has the position of its first child")
children = [doc("cat", "Purrs"), doc("ant", "Digs"), doc("cat", "Naps")]
run = trace(graph, {"child_docs": children, "log_messages": ["asked", "searched"]})
expect(run, {"parent_docs": [cat, ant]})

case("The node returns only what is new, and changes nothing in place")
expect(run, without=["resent-values", "mutation"])
run = trace(graph, {"child_docs": [doc("cat")], "parent_docs": [ant]}, stream_mode="updates")
expect(run)
expect_value("the pages returned", run.state[0]["to_parents"]["parent_docs"], [cat])

case("With no children, there are no pages")
expect(trace(graph, {"child_docs": []}), {"parent_docs": []})

# %% hidden
case("A page has the position of its first child")
shelf = [doc(name, name * 3) for name in "wxyz"]
graph = bench({"to_parents": make_to_parents(shelf, 9)})
run = trace(graph, {"child_docs": [doc("y"), doc("z"), doc("w"), doc("y")]})
expect(run, {"parent_docs": [shelf[2], shelf[3], shelf[0]]})

# %% check="limit" points=1 title="It fills its limit with different pages"
case("Only the first `limit` pages are written")
ant, bee, cat, dog = [doc(name, "A whole page") for name in ["ant", "bee", "cat", "dog"]]
graph = bench({"to_parents": make_to_parents([ant, bee, cat, dog], 3)})
run = trace(graph, {"child_docs": [doc("ant"), doc("bee"), doc("cat"), doc("dog")]})
expect(run, {"parent_docs": [ant, bee, cat]})
graph = bench({"to_parents": make_to_parents([ant, bee, cat, dog], 2)})
run = trace(graph, {"child_docs": [doc("dog"), doc("cat"), doc("bee"), doc("ant")]})
expect(run, {"parent_docs": [dog, cat]})

case("Two children of one page count as one page")
run = trace(graph, {"child_docs": [doc("bee", "Hums"), doc("bee", "Stings"), doc("cat")]})
expect(run, {"parent_docs": [bee, cat]})

case("A child whose page is missing is skipped, and is not counted")
run = trace(graph, {"child_docs": [doc("dodo"), doc("ant"), doc("moa"), doc("dog")]})
expect(run, {"parent_docs": [ant, dog]})

case("With a `limit` of 0, no page is written")
graph = bench({"to_parents": make_to_parents([ant, bee], 0)})
expect(trace(graph, {"child_docs": [doc("ant")]}), {"parent_docs": []})

# %% hidden
case("A child whose page is missing is skipped, and is not counted")
shelf = [doc(name, name * 3) for name in "wxyz"]
graph = bench({"to_parents": make_to_parents(shelf, 1)})
run = trace(graph, {"child_docs": [doc("gone"), doc("x"), doc("w")]})
expect(run, {"parent_docs": [shelf[1]]})

# %% [markdown] hint
# Loop over the children, not the pages, so that their order is kept. A dict from `parent_id` to
# page makes each page easy to find.

# %% [markdown] hint
# The reducer drops duplicates, but only after your node has returned. If you cut the list to
# `limit` first, two children of one page count as two pages. Skip the duplicates and the missing
# pages first, and cut the list last.


# %% wrong fails="key:parent_docs"
def make_to_parents(pages: list[Document], limit: int):
    def to_parents(state: QnaState) -> dict:
        wanted = ids(state["child_docs"])
        return {"parent_docs": [p for p in pages if p.metadata["parent_id"] in wanted][:limit]}

    return to_parents


# %% wrong fails="key:parent_docs"
def make_to_parents(pages: list[Document], limit: int):
    by_id = {page.metadata["parent_id"]: page for page in pages}
    return lambda state: {"parent_docs": [by_id[n] for n in ids(state["child_docs"])[:limit]]}


# %% wrong fails="error:KeyError"
def make_to_parents(pages: list[Document], limit: int):
    by_id = {page.metadata["parent_id"]: page for page in pages}

    def to_parents(state: QnaState) -> dict:
        names = list(dict.fromkeys(ids(state["child_docs"])))
        return {"parent_docs": [by_id[name] for name in names[:limit]]}

    return to_parents


# %% wrong fails="key:parent_docs"
def make_to_parents(pages: list[Document], limit: int):
    by_id = {page.metadata["parent_id"]: page for page in pages}

    def to_parents(state: QnaState) -> dict:
        names = list(dict.fromkeys(ids(state["child_docs"])))[:limit]
        return {"parent_docs": [by_id[name] for name in names if name in by_id]}

    return to_parents


# %% wrong fails="resent-values"
def make_to_parents(pages: list[Document], limit: int):
    def to_parents(state: QnaState) -> dict:
        found = [
            page for name in ids(state["child_docs"]) for page in pages if [name] == ids([page])
        ]
        return {**state, "parent_docs": merge_unique_docs([], found)[:limit]}

    return to_parents


# %% wrong fails="value"
def make_to_parents(pages: list[Document], limit: int):
    by_id = {page.metadata["parent_id"]: page for page in pages}

    def to_parents(state: QnaState) -> dict:
        found = [by_id[name] for name in ids(state["child_docs"]) if name in by_id]
        return {"parent_docs": state["parent_docs"] + merge_unique_docs([], found)[:limit]}

    return to_parents


# %% wrong fails="key:parent_docs"
def make_to_parents(pages: list[Document], limit: int):
    def to_parents(state: QnaState) -> dict:
        names = ids(state["child_docs"])
        found = [page for name in names for page in pages if page.metadata["parent_id"] in name]
        return {"parent_docs": merge_unique_docs([], found)[:limit]}

    return to_parents


# %% wrong fails="key:parent_docs"
def make_to_parents(pages: list[Document], limit: int):
    by_id = {page.metadata["parent_id"]: page for page in pages}

    def to_parents(state: QnaState) -> dict:
        chosen = []
        for name in ids(state["child_docs"]):
            if name in by_id and by_id[name] not in chosen:
                chosen.append(by_id[name])
                if len(chosen) == limit:
                    break
        return {"parent_docs": chosen}

    return to_parents


# %% right differs="Uses nested loops instead of a lookup dict and `merge_unique_docs`. It scans every page for each child, so it is slow on a large index."
def make_to_parents(pages: list[Document], limit: int):
    def to_parents(state: QnaState) -> dict:
        chosen = []
        for child in state["child_docs"]:
            for page in pages:
                is_parent = page.metadata["parent_id"] == child.metadata["parent_id"]
                if is_parent and page not in chosen and len(chosen) < limit:
                    chosen.append(page)
        return {"parent_docs": chosen}

    return to_parents


# %% [markdown] id="fallbacks"
# ## When the first search has a low score
#
# People misspell words. They also describe symptoms, while the handbook explains ideas. So there
# are two **fallback** searches, for when the first one finds nothing good. One accepts spelling
# mistakes, and the other searches a list of common questions. Both search whole pages. A score is
# good if it is `GOOD_SCORE` or more.

# %% id="fallbacks-shown"
GOOD_SCORE = 0.6

fuzzy_pages = KeywordRetriever(documents=handbook, k=2, fuzzy=True)
faq_pages = KeywordRetriever(documents=read_pages(FAQ), k=2, fuzzy=True)

for text in ["What is a supperstep?", "My graph hangs forever"]:
    print(text)
    for name, each in {"paragraphs": paragraphs, "fuzzy": fuzzy_pages, "faq": faq_pages}.items():
        found = [(hit.metadata["parent_id"], hit.metadata["score"]) for hit in each.invoke(text)]
        print(f"  {name:12}", found[:2])

# %% [markdown] exercise="guess_merge" kind="predict" title="Three searches, one list"
# No search needs another's result, so they run in the same step. Suppose that they write these
# pages. In what order does `parent_docs` hold them? Write each as `doc("a")`.
#
# | Node, in the order added | Writes to `parent_docs` |
# |---|---|
# | `to_parents` | `[doc("a"), doc("b")]` |
# | `search_fuzzy` | `[doc("b"), doc("c")]` |
# | `search_faq` | `[doc("d")]` |

# %% starter
guess_merge = {"parent_docs": ...}

# %% answer
guess_merge = {"parent_docs": [doc("d"), doc("b"), doc("c"), doc("a")]}

# %% check
searches = {
    "to_parents": lambda state: {"parent_docs": [doc("a"), doc("b")]},
    "search_fuzzy": lambda state: {"parent_docs": [doc("b"), doc("c")]},
    "search_faq": lambda state: {"parent_docs": [doc("d")]},
}
empty = {"timings": [], "log_messages": [], "errors": []}
predicted(trace(bench(searches), {}), {**empty, **guess_merge})

# %% [markdown] why
# The writes of one step are merged in the order of the nodes' names: `search_faq`, `search_fuzzy`,
# `to_parents`. The reducer keeps the first `b`, and drops the second. So after a fallback,
# `parent_docs` is not sorted by score, and a poor page could come first. That is why the fallbacks
# in the next exercise write only their good hits.

# %% [markdown] exercise="fallback" kind="repair" title="Two searches in parallel"
# This fallback is based on `retrieve`. It passed a test alone, but it crashes when two of them run
# in parallel. Fix `make_fallback`, and leave `QnaState` as it is.
#
# - `relevance_score` and `child_docs` describe the first search, and must stay as they are.
# - Only hits that score `GOOD_SCORE` or more go to `parent_docs`, best first. There may be no hits
#   at all.
# - Return only what is new, and change nothing in place.


# %% starter fails="parallel-write"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        return {"parent_docs": hits, "relevance_score": hits[0].metadata["score"]}

    return fallback


# %% answer
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        return {"parent_docs": [hit for hit in hits if hit.metadata["score"] >= GOOD_SCORE]}

    return fallback


# %% check points=1
case("Two fallbacks can run together")
first = KeywordRetriever(documents=[doc("a", "red fox"), doc("b", "grey owl")])
second = KeywordRetriever(documents=[doc("c", "sly fox"), doc("a", "red fox")])
graph = bench({"search_faq": make_fallback(first), "search_fuzzy": make_fallback(second)})
given = {"query": Query(text="fox"), "relevance_score": 0.2, "child_docs": [doc("k")]}
run = trace(graph, {**given, "log_messages": ["asked", "searched"]})
expect(run)

case("The good hits of both reach `parent_docs`")
expect_value('ids(run.state["parent_docs"])', ids(run.state["parent_docs"]), ["a", "c"])

case("The node returns only what is new, and changes nothing in place")
expect(run, without=["resent-values", "mutation"])
alone = bench({"search_faq": make_fallback(first)})
updates = trace(alone, {**given, "parent_docs": [doc("z")]}, stream_mode="updates")
expect(updates)
expect_value("the pages returned", ids(updates.state[0]["search_faq"]["parent_docs"]), ["a"])

case("`relevance_score` and `child_docs` stay as they are")
expect(run, {"relevance_score": 0.2, "child_docs": [doc("k")]})
run = trace(graph, {"query": Query(text="fox")})
expect(run, {"relevance_score": ABSENT, "child_docs": ABSENT})

# %% hidden
case("The good hits of both reach `parent_docs`")
first = KeywordRetriever(documents=[doc("e", "elk")])
second = KeywordRetriever(documents=[doc("f", "elk")])
graph = bench({"search_faq": make_fallback(first), "search_fuzzy": make_fallback(second)})
given = {"query": Query(text="elk"), "relevance_score": 0.1, "child_docs": [doc("m")]}
run = trace(graph, given)
expect(run)
expect_value('ids(run.state["parent_docs"])', ids(run.state["parent_docs"]), ["e", "f"])

case("`relevance_score` and `child_docs` stay as they are")
expect(run, {"relevance_score": 0.1, "child_docs": [doc("m")]})

# %% check="good" points=1 title="It keeps only good hits"
case("Every good hit is kept, best first")
from langchain_core.runnables import RunnableLambda


def search(hits: list[Document]):
    retriever = RunnableLambda(lambda text: hits)  # it finds these hits for any question
    given = {"query": Query(text="any"), "relevance_score": 0.75}
    return trace(bench({"search_faq": make_fallback(retriever)}), given)


def hit(name: str, score: float) -> Document:
    return Document("", metadata={"parent_id": name, "score": score})


good = [hit("c", 0.9), hit("a", 0.8), hit("b", 0.7)]
expect(search(good), {"parent_docs": good})

case("A hit below `GOOD_SCORE` is left out")
expect(search([hit("a", 0.9), hit("b", 0.59)]), {"parent_docs": [hit("a", 0.9)]})
expect(search([hit("b", 0.3)]), {"parent_docs": []})

case("A hit of exactly `GOOD_SCORE` is kept")
expect(search([hit("a", 0.6)]), {"parent_docs": [hit("a", 0.6)]})

case("A search may find nothing at all")
expect(search([]), {"parent_docs": []})

# %% hidden
case("A hit below `GOOD_SCORE` is left out")
scored = [hit("x", 1.0), hit("y", 0.65), hit("z", 0.5)]
expect(search(scored), {"parent_docs": scored[:2]})

case("A hit of exactly `GOOD_SCORE` is kept")
colours = KeywordRetriever(documents=[doc("p", "pink teal plum"), doc("q", "gold jade rust")])
graph = bench({"search_faq": make_fallback(colours)})
run = trace(graph, {"query": Query(text="gold jade rust pink teal")})
expect(run)
expect_value('ids(run.state["parent_docs"])', ids(run.state["parent_docs"]), ["q"])

# %% [markdown] hint
# Of the two keys that the node writes, which has no reducer? Does a fallback need to write it?

# %% [markdown] hint
# Test each hit's own `metadata["score"]`. A loop over the hits also works for an empty list, but
# `hits[0]` doesn't.


# %% wrong fails="parallel-write"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        return {**state, "parent_docs": [h for h in hits if h.metadata["score"] >= GOOD_SCORE]}

    return fallback


# %% wrong fails="key:parent_docs"
def make_fallback(retriever):
    return lambda state: {"parent_docs": retriever.invoke(state["query"].text)}


# %% wrong fails="key:parent_docs"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        return {
            "parent_docs": [h for h in hits if h.metadata["score"] == hits[0].metadata["score"]]
        }

    return fallback


# %% wrong fails="key:parent_docs"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        return {"parent_docs": [h for h in hits if h.metadata["score"] > GOOD_SCORE]}

    return fallback


# %% wrong fails="key:parent_docs"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        is_good = hits and hits[0].metadata["score"] >= GOOD_SCORE
        return {"parent_docs": hits[:1] if is_good else []}

    return fallback


# %% wrong fails="error:IndexError"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        if hits[0].metadata["score"] < GOOD_SCORE:
            return {}
        return {"parent_docs": [h for h in hits if h.metadata["score"] >= GOOD_SCORE]}

    return fallback


# %% wrong fails="value"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        good = [h for h in hits if h.metadata["score"] >= GOOD_SCORE]
        return {"parent_docs": state["parent_docs"] + good}

    return fallback


# %% wrong fails="key:parent_docs"
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        hits = retriever.invoke(state["query"].text)
        least = max(GOOD_SCORE, state.get("relevance_score", 0))
        return {"parent_docs": [h for h in hits if h.metadata["score"] >= least]}

    return fallback


# %% right differs="Stops at the first weak hit, and writes nothing if no hit was good. This relies on the retriever returning its hits best first."
def make_fallback(retriever):
    def fallback(state: QnaState) -> dict:
        good = []
        for hit in retriever.invoke(state["query"].text):
            if hit.metadata["score"] < GOOD_SCORE:
                break
            good.append(hit)
        return {"parent_docs": good} if good else {}

    return fallback


# %% [markdown] id="generating"
# ## An answer, with its sources
#
# Two more nodes are written for you. `prepare` labels each paragraph of the pages with its source,
# and adds a reminder on a retry. `generate` calls the model. Both overwrite their keys, because a
# new attempt replaces the last one.
#
# Our scripted model can't write its own text. It quotes the paragraph that fits best, with its
# label.

# %% id="generating-shown"
from statelab.chat import ScriptedChatModel, chat_model

RULE = "Answer from the notes alone. End each sentence with its note's [source: ...] label."


def prepare(state: QnaState) -> dict:
    notes = [
        f"{part.page_content} [source: {part.metadata['parent_id']}]"
        for part in split_pages(state["parent_docs"])
    ]
    reminder = " Your last answer lacked valid labels." if state.get("retry_count") else ""
    return {"chain_inputs": {"rule": RULE + reminder, "notes": "\n".join(notes)}}


def make_generate(model):
    def generate(state: QnaState) -> dict:
        rule, notes = state["chain_inputs"]["rule"], state["chain_inputs"]["notes"]
        prompt = [("system", rule), ("human", notes), ("human", state["query"].text)]
        return {"answer": model.invoke(prompt).text}

    return generate


def quote_best(messages: list) -> str:
    # A paragraph's opening says what it is about, so it is used as a title and counts twice.
    lines = messages[1].text.splitlines()
    notes = [Document(line, metadata={"title": line[:25]}) for line in lines]
    hits = KeywordRetriever(documents=notes, fuzzy=True).invoke(messages[2].text)
    return hits[0].page_content if hits and hits[0].metadata["score"] >= 0.4 else "I don't know."


quoting = make_generate(ScriptedChatModel(quote_best))
sample = {"query": Query(text="What is a superstep?"), "parent_docs": handbook}
quoting({**sample, **prepare(sample)})

# %% [markdown] id="labels"
# A real model may leave out its sources, or invent one. So the agent checks them. `labels_in` uses
# a *regular expression*, a pattern for text, to list the sources that an answer names:

# %% id="labels-shown"
import re


def labels_in(text: str) -> list[str]:
    return re.findall(r"\[source: (.+?)\]", text)


labels_in("Bees hum [source: bee]. They sting [source: bee], and purr [source: cat].")

# %% [markdown] exercise="citations" kind="build" title="Count the cited pages"
# Finish `grade`, which writes `citation_count`: the number of **different** pages that `answer`
# cites. But if it cites anything that is not in `parent_docs`, it has invented a source, and the
# count is 0.
#
# If the model call failed, there is no `answer` at all. That counts as 0 too.
#
# Return only what is new, and change nothing in place.


# %% starter
def grade(state: QnaState) -> dict:
    raise NotImplementedError


# %% answer
def grade(state: QnaState) -> dict:
    cited = set(labels_in(state.get("answer", "")))
    invented = cited - set(ids(state["parent_docs"]))
    return {"citation_count": 0 if invented else len(cited)}


# %% check points=1
case("The count is the number of pages that the labels name")
graph = bench({"grade": grade})
pages = [doc("ant"), doc("bee"), doc("cat")]
text = "Hums [source: bee]. Digs, unlike a cat [source: ant]."
given = {"answer": text, "parent_docs": pages, "log_messages": ["asked", "searched"]}
run = trace(graph, given)
expect(run, {"citation_count": 2})

case("The node returns only what is new, and changes nothing in place")
expect(run, without=["resent-values", "mutation"])

case("A page that is cited twice counts once")
text = "Hums [source: bee]. Digs [source: ant]. Stings [source: bee]."
expect(trace(graph, {"answer": text, "parent_docs": pages}), {"citation_count": 2})

case("An earlier error doesn't change the count")
failure = {"node": "search_faq", "type": "TimeoutError", "message": "no reply"}
run = trace(graph, {"answer": "[source: cat]", "parent_docs": pages, "errors": [failure]})
expect(run, {"citation_count": 1})

case("An answer without labels counts as 0, whatever the last count was")
run = trace(graph, {"answer": "No idea.", "parent_docs": pages, "citation_count": 3})
expect(run, {"citation_count": 0})

case("A missing `answer` counts as 0")
expect(trace(graph, {"parent_docs": pages, "citation_count": 3}), {"citation_count": 0})

# %% hidden
case("The count is the number of pages that the labels name")
run = trace(graph, {"answer": "An elk [source: owl].", "parent_docs": [doc("elk"), doc("owl")]})
expect(run, {"citation_count": 1})

case("A missing `answer` counts as 0")
expect(trace(graph, {"parent_docs": [doc("elk")], "citation_count": 1}), {"citation_count": 0})

# %% check="invented" points=1 title="It catches an invented source"
case("Sources that are in `parent_docs` are counted")
graph = bench({"grade": grade})
pages = [doc("ant"), doc("bee")]
run = trace(graph, {"answer": "[source: bee] [source: ant]", "parent_docs": pages})
expect(run, {"citation_count": 2})

case("One invented source makes the count 0")
for text in ["[source: bee] [source: dog]", "[source: dog] [source: bee]"]:
    expect(trace(graph, {"answer": text, "parent_docs": pages}), {"citation_count": 0})

case("A name that is only close to a page's name is invented")
for text in ["[source: be]", "[source: bees]"]:
    expect(trace(graph, {"answer": text, "parent_docs": pages}), {"citation_count": 0})

case("With no pages, every source is invented")
expect(trace(graph, {"answer": "[source: bee]", "parent_docs": []}), {"citation_count": 0})

# %% hidden
case("Sources that are in `parent_docs` are counted")
pages = [doc("elk"), doc("owl"), doc("yak")]
text = "[source: elk] [source: owl] [source: yak]"
expect(trace(graph, {"answer": text, "parent_docs": pages}), {"citation_count": 3})

case("A name that is only close to a page's name is invented")
run = trace(graph, {"answer": "[source: el] [source: owl]", "parent_docs": pages})
expect(run, {"citation_count": 0})

# %% [markdown] hint
# You have two lists of names: `labels_in(...)` of the answer, and `ids(...)` of the pages.

# %% [markdown] hint
# A set holds each name once. `a - b` is the names that are in set `a` but not in set `b`. Read the
# answer with `.get`.


# %% wrong fails="key:citation_count"
def grade(state: QnaState) -> dict:
    cited = set(labels_in(state.get("answer", "")))
    return {"citation_count": len(cited & set(ids(state["parent_docs"])))}


# %% wrong fails="unset-key"
def grade(state: QnaState) -> dict:
    cited = set(labels_in(state["answer"]))
    return {"citation_count": len(cited) if cited <= set(ids(state["parent_docs"])) else 0}


# %% wrong fails="key:citation_count"
def grade(state: QnaState) -> dict:
    cited = set(labels_in(state.get("answer", "")))
    known = " ".join(ids(state["parent_docs"]))
    return {"citation_count": len(cited) if all(name in known for name in cited) else 0}


# %% wrong fails="key:citation_count"
def grade(state: QnaState) -> dict:
    cited = set(labels_in(state.get("answer", "")))
    if state["errors"] or cited - set(ids(state["parent_docs"])):
        return {"citation_count": 0}
    return {"citation_count": len(cited)}


# %% right differs="Goes through the labels in a loop instead of comparing sets, and returns 0 at the first invented one. It also handles an `answer` of `None`."
def grade(state: QnaState) -> dict:
    seen = []
    for label in labels_in(state.get("answer") or ""):
        if label not in ids(state["parent_docs"]):
            return {"citation_count": 0}
        if label not in seen:
            seen.append(label)
    return {"citation_count": len(seen)}


# %% [markdown] id="retrying"
# ## Retry, with a limit
#
# If an answer has no valid source, the agent tries again. To test such a loop, you must control
# which answers fail. So `retry_bench` uses a *stand-in*, a simple replacement, for `grade`. It
# writes the given counts, one on each pass. `None` means that it failed on that pass, and wrote no
# count.

# %% id="retry-bench"
MAX_RETRIES = 2


def retry_bench(retry_node, router, counts: list):
    def stand_in(state: QnaState) -> dict:
        count = counts[min(len(state["log_messages"]), len(counts) - 1)]
        written = {} if count is None else {"citation_count": count}
        return {**written, "log_messages": ["graded"]}

    builder = StateGraph(QnaState)
    builder.add_node("grade", stand_in)
    builder.add_node("retry", retry_node)
    builder.add_edge(START, "grade")
    builder.add_conditional_edges("grade", router, {"retry": "retry", "respond": END})
    builder.add_edge("retry", "grade")
    return builder.compile()


# %% [markdown] exercise="bounded" kind="repair" title="The retry loop never ends"
# The router `after_grade` should choose `"respond"` when the answer cites a page, or when
# `MAX_RETRIES` retries have been made. Otherwise it chooses `"retry"`, and the node `retry` adds 1
# to `retry_count`. But in production, one question with no good answer was retried all night.
#
# Fix both functions. A missing `retry_count` or `citation_count` means 0. Return only what is new,
# and change nothing in place.


# %% starter fails="endless-loop"
def retry(state: QnaState) -> dict:
    return {"retry_count": 1}


def after_grade(state: QnaState) -> str:
    if state["citation_count"] > 0 or state.get("retry_count", 0) > MAX_RETRIES:
        return "respond"
    return "retry"


# %% answer
def retry(state: QnaState) -> dict:
    return {"retry_count": state.get("retry_count", 0) + 1}


def after_grade(state: QnaState) -> str:
    if state.get("citation_count", 0) > 0 or state.get("retry_count", 0) >= MAX_RETRIES:
        return "respond"
    return "retry"


# %% check points=1
case("An answer that cites a page gets no retry")
for count in [1, 3]:
    run = trace(retry_bench(retry, after_grade, [count]), {"retry_count": 0})
    expect(run, visited=["grade"])

case("A question with no good answer gets exactly `MAX_RETRIES` retries")
hopeless = retry_bench(retry, after_grade, [0])
run = trace(hopeless, {"retry_count": 0})
expect(run, {"retry_count": 2}, visited=["grade", "retry", "grade", "retry", "grade"])

case("The functions return only what is new, and change nothing in place")
expect(run, without=["resent-values", "mutation"])

case("The retries stop once an answer cites a page")
run = trace(retry_bench(retry, after_grade, [0, 1]), {"retry_count": 0})
expect(run, {"retry_count": 1}, visited=["grade", "retry", "grade"])

case("Retries that were made before count towards the limit")
expect(trace(hopeless, {"retry_count": 1}), visited=["grade", "retry", "grade"])
expect(trace(hopeless, {"retry_count": 3}), visited=["grade"])

# %% hidden
case("Retries that were made before count towards the limit")
expect(trace(hopeless, {"retry_count": 2}), {"retry_count": 2}, visited=["grade"])
run = trace(retry_bench(retry, after_grade, [0, 4]), {"retry_count": 1})
expect(run, {"retry_count": 2}, visited=["grade", "retry", "grade"])

# %% check="broken" points=1 title="It handles a missing count"
case("A missing `retry_count` means 0")
run = trace(retry_bench(retry, after_grade, [0, 2]), {})
expect(run, {"retry_count": 1}, visited=["grade", "retry", "grade"])

case("A missing `citation_count` means 0")
run = trace(retry_bench(retry, after_grade, [None, 2]), {"retry_count": 0})
expect(run, visited=["grade", "retry", "grade"])

case("The run ends even if `citation_count` is never written")
expect(trace(retry_bench(retry, after_grade, [None]), {}))

# %% hidden
case("A missing `citation_count` means 0")
run = trace(retry_bench(retry, after_grade, [None, 5]), {"answer": "Hoots."})
expect(run, {"retry_count": 1, "citation_count": 5})

# %% [markdown] hint
# Find `retry_count` in `QnaState`. Is a write to it an amount to add, or the new total?

# %% [markdown] hint
# There are three bugs: the value that is written, a comparison that is wrong by one, and a read of
# a key that may be missing.


# %% wrong fails="key:retry_count"
def after_grade(state: QnaState) -> str:
    if state.get("citation_count", 0) > 0 or state.get("retry_count", 0) > MAX_RETRIES:
        return "respond"
    return "retry"


# %% wrong fails="unset-key"
def after_grade(state: QnaState) -> str:
    if state["citation_count"] > 0 or state.get("retry_count", 0) >= MAX_RETRIES:
        return "respond"
    return "retry"


# %% wrong fails="visited"
def after_grade(state: QnaState) -> str:
    if state.get("citation_count", 0) > 1 or state.get("retry_count", 0) >= MAX_RETRIES:
        return "respond"
    return "retry"


# %% wrong fails="endless-loop"
def after_grade(state: QnaState) -> str:
    if "citation_count" not in state:
        return "retry"
    if state["citation_count"] > 0 or state.get("retry_count", 0) >= MAX_RETRIES:
        return "respond"
    return "retry"


# %% wrong fails="endless-loop"
def after_grade(state: QnaState) -> str:
    if state.get("citation_count", 0) > 0 or state.get("retry_count", 0) == MAX_RETRIES:
        return "respond"
    return "retry"


# %% right differs="The router says when to retry, instead of when to respond, and names one condition `has_tries_left`. The routes are the same."
def after_grade(state: QnaState) -> str:
    has_tries_left = state.get("retry_count", 0) < MAX_RETRIES
    return "retry" if has_tries_left and not state.get("citation_count") else "respond"


# %% [markdown] id="observing" new_sitting
# ## Record what happened
#
# Users will report only "It was slow" or "It said sorry". `timings` and `errors` tell you the rest.
# To time something, read a clock before and after it. Here is also a node for tests, which fails as
# a real search might:

# %% id="observing-shown"
from time import perf_counter

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphBubbleUp
from langgraph.types import interrupt


def broken_search(state: QnaState) -> dict:
    raise TimeoutError("no reply")


started = perf_counter()
crashed = trace(bench({"search_faq": broken_search}), {})
print(repr(crashed.error), f"{perf_counter() - started:.3f} s")

# %% [markdown] exercise="observed" kind="build" title="One wrapper for every node"
# Finish `observed`, which records a node's time and its error, like `timed` and `safe_node` in
# lesson 07. Its `wrapped` calls `node` once, and returns that node's update with one more entry in
# `timings`. `node` is a plain function that takes only the state and returns a dict.
#
# - The entry is `{"node": name, "seconds": ...}`, with the time that the call took, by
#   `perf_counter`. If you round it, keep at least 3 decimal places. If the update has `timings` of
#   its own, those come first.
# - If `node` raises an error, still write the timing, and also one entry in `errors`. For
#   `broken_search` that is `{"node": name, "type": "TimeoutError", "message": "no reply"}`.
# - `node` can still pause for a person with `interrupt`.
# - Return only what is new, and don't change the state in place.


# %% starter
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        raise NotImplementedError

    return wrapped


# %% answer
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        began = perf_counter()
        try:
            update = node(state)
        except GraphBubbleUp:
            raise
        except Exception as error:
            update = {
                "errors": [{"node": name, "type": type(error).__name__, "message": str(error)}]
            }
        timing = {"node": name, "seconds": round(perf_counter() - began, 4)}
        return {**update, "timings": [*update.get("timings", []), timing]}

    return wrapped


# %% check points=1
case("The node gets the state, and its whole update is kept")
from time import sleep

calls, pause = [], 0


def shout(state: QnaState) -> dict:
    calls.append("shout")
    sleep(pause)
    return {"answer": state["answer"].upper(), "errors": [{"node": "inner"}]}


graph = bench({"shout": observed("shout", shout)})
run = trace(graph, {"answer": "yes"})
expect(run, {"answer": "YES", "errors": [{"node": "inner"}]})

case("The node is called once")
expect_value("calls", calls, ["shout"])

case("One entry is added to `timings`, under the given name")
expect(run, {"timings": [{"node": "shout", "seconds": float}]})

case("`seconds` is the time that this call took")
for pause in [0.03, 0.003]:
    before = perf_counter()
    seconds = trace(graph, {"answer": "yes"}).state["timings"][0]["seconds"]
    least, most = pause - 0.001, perf_counter() - before + 0.001
    expect_value(f"{least:.3f} <= {seconds} <= {most:.3f}", least <= seconds <= most, True)

case("The update's own timings come first, and earlier ones are not repeated")
earlier, inner = {"node": "earlier", "seconds": 1.5}, {"node": "inner", "seconds": 0.5}
graph = bench({"nested": observed("outer", lambda state: {"timings": [inner]})})
run = trace(graph, {"timings": [earlier], "log_messages": ["asked", "searched"]})
expect(run, {"timings": [earlier, inner, {"node": "outer", "seconds": float}]})

case("The wrapper returns only what is new, and doesn't change the state in place")
expect(run, without=["resent-values", "mutation"])

# %% hidden
case("The node gets the state, and its whole update is kept")
x, y = {"node": "x", "seconds": 0.25}, {"node": "y", "seconds": 2.0}
count = observed("count", lambda s: {"citation_count": len(s["answer"]), "timings": [x, y]})
run = trace(bench({"count": count}), {"answer": "Maybe."})
expect(run, {"citation_count": 6, "errors": []})

case("The update's own timings come first, and earlier ones are not repeated")
expect(run, {"timings": [x, y, {"node": "count", "seconds": float}]})

# %% check="errors" points=1 title="It records a failure"
case("A failure adds one entry to `errors`, with its own name, type and message")
from time import sleep

calls = []


def slow_failure(state: QnaState) -> dict:
    calls.append("slow_failure")
    sleep(0.01)
    raise ValueError("bad reply")


run = trace(bench({"search_faq": observed("search_faq", broken_search)}), {})
first = {"node": "search_faq", "type": "TimeoutError", "message": "no reply"}
expect(run, {"errors": [first]})
graph = bench({"slow": observed("generate", slow_failure)})
run = trace(graph, {"errors": [first], "log_messages": ["asked", "searched"]})
second = {"node": "generate", "type": "ValueError", "message": "bad reply"}
expect(run, {"errors": [first, second]})

case("A node that fails is called once")
expect_value("calls", calls, ["slow_failure"])

case("A failure is timed too")
expect(run, {"timings": [{"node": "generate", "seconds": float}]})
seconds = run.state["timings"][0]["seconds"]
expect_value(f"{seconds} >= 0.009", seconds >= 0.009, True)

case("A failure leaves the rest of the state as it is")
expect(run, {"answer": ABSENT}, without=["resent-values", "mutation"])

case("An error that has no message is recorded too")


def silent_failure(state: QnaState) -> dict:
    raise TimeoutError


run = trace(bench({"silent": observed("silent", silent_failure)}), {})
expect(run, {"errors": [{"node": "silent", "type": "TimeoutError", "message": str}]})

# %% hidden
case("A failure adds one entry to `errors`, with its own name, type and message")
graph = bench({"a": observed("a", lambda state: {"answer": 1 / 0})})
failure = {"node": "a", "type": "ZeroDivisionError", "message": "division by zero"}
expect(trace(graph, {}), {"errors": [failure]})

# %% check="pause" points=1 title="It lets a node pause"
case("`interrupt` pauses the run, and is not recorded as an error")
from langgraph.types import Command

approve = observed("approve", lambda state: {"answer": interrupt("Send it?")})
graph = bench({"approve": approve}, InMemorySaver())
thread = {"configurable": {"thread_id": "1"}}
expect(trace(graph, {}, thread), {"errors": []}, waiting=["approve"])

case("The run continues with the person's answer")
run = trace(graph, Command(resume="Yes."), thread)
expect(run, {"answer": "Yes.", "errors": []}, waiting=[])

# %% hidden
case("`interrupt` pauses the run, and is not recorded as an error")
review = observed("review", lambda state: {"answer": interrupt("Well?")})
graph = bench({"review": review}, InMemorySaver())
expect(trace(graph, {}, thread), {"errors": []}, waiting=["review"])

case("The run continues with the person's answer")
run = trace(graph, Command(resume="Fine."), thread)
expect(run, {"answer": "Fine.", "errors": []}, waiting=[])

# %% [markdown] hint
# Make the `try` end with an `update` in both cases: the node's own, or one with just the error. Add
# the timing afterwards, in one place.

# %% [markdown] hint
# `type(error).__name__` and `str(error)` give the two texts. `interrupt` pauses by raising a
# `GraphBubbleUp`, so an earlier `except` has to raise that again.

# %% [markdown] hint
# `{**update, "timings": [...]}` replaces any `timings` in the update. Include those in your list.
# Don't include the ones in the state: the reducer keeps them.


# %% wrong fails="swallowed-interrupt"
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        start = perf_counter()
        try:
            out = node(state)
        except Exception as e:
            out = {"errors": [{"node": name, "type": type(e).__name__, "message": str(e)}]}
        mine = [{"node": name, "seconds": perf_counter() - start}]
        return {**out, "timings": out.get("timings", []) + mine}

    return wrapped


# %% wrong fails="key:timings"
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        start = perf_counter()
        try:
            out = node(state)
        except GraphBubbleUp:
            raise
        except Exception as e:
            out = {"errors": [{"node": name, "type": type(e).__name__, "message": str(e)}]}
        return {**out, "timings": [{"node": name, "seconds": perf_counter() - start}]}

    return wrapped


# %% wrong fails="value"
def observed(name: str, node):
    start = perf_counter() - 1

    def wrapped(state: QnaState) -> dict:
        out = node(state)
        mine = [{"node": name, "seconds": perf_counter() - start}]
        return {**out, "timings": out.get("timings", []) + mine}

    return wrapped


# %% wrong fails="value"
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        start = perf_counter()
        try:
            out = node(state)
        except GraphBubbleUp:
            raise
        except Exception as e:
            failure = {"node": name, "type": type(e).__name__, "message": str(e)}
            return {"errors": [failure], "timings": [{"node": name, "seconds": 0.0}]}
        mine = [{"node": name, "seconds": perf_counter() - start}]
        return {**out, "timings": out.get("timings", []) + mine}

    return wrapped


# %% wrong fails="key:errors"
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        start, out, errors = perf_counter(), {}, []
        try:
            out = node(state)
        except GraphBubbleUp:
            raise
        except Exception as e:
            errors = [{"node": name, "type": type(e).__name__, "message": str(e)}]
        mine = [{"node": name, "seconds": perf_counter() - start}]
        return {**out, "errors": errors, "timings": out.get("timings", []) + mine}

    return wrapped


# %% wrong fails="error:IndexError"
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        start = perf_counter()
        try:
            out = node(state)
        except GraphBubbleUp:
            raise
        except Exception as e:
            out = {"errors": [{"node": name, "type": type(e).__name__, "message": e.args[0]}]}
        mine = [{"node": name, "seconds": perf_counter() - start}]
        return {**out, "timings": out.get("timings", []) + mine}

    return wrapped


# %% right differs="Passes, but adds the timing to the node's own update, in place. If a node returned a dict or list that it keeps, that would grow on every call."
def observed(name: str, node):
    def wrapped(state: QnaState) -> dict:
        start = perf_counter()
        try:
            out = node(state)
        except GraphBubbleUp:
            raise
        except Exception as e:
            out = {"errors": [{"node": name, "type": type(e).__name__, "message": str(e)}]}
        out.setdefault("timings", []).append({"node": name, "seconds": perf_counter() - start})
        return out

    return wrapped


# %% right differs="Has one `except`, which raises the error again if it is a `GraphBubbleUp`. A pause still works, but a separate `except` is easier to see."
def observed(name: str, node):
    def wrapped(state):
        start, out = perf_counter(), {}
        try:
            out.update(node(state))
        except Exception as e:
            if isinstance(e, GraphBubbleUp):
                raise
            out["errors"] = [{"node": name, "type": type(e).__name__, "message": f"{e}"}]
        mine = [{"node": name, "seconds": perf_counter() - start}]
        return out | {"timings": out.get("timings", []) + mine}

    return wrapped


# %% [markdown] id="observed-limits"
# **`observed` is only for nodes like this agent's.** Don't copy it into another project as it is:
#
# - It doesn't support a node that is `async`, takes `config` or `runtime`, or returns `None` or a
#   `Command`.
# - It catches errors before LangGraph sees them. So a `RetryPolicy` or an `error_handler` on the
#   node would never be used.
#
# For other nodes, use the final `timed` and `safe_node` at the end of
# [lesson 07](07_designing_state.ipynb), or LangGraph's own options from
# [lesson 16](16_failure_and_recovery.ipynb).

# %% [markdown] id="responding"
# ## What the caller gets
#
# The state is for the agent's own work. The caller needs only one validated `Response`. Here is the
# one for a question that couldn't be answered:

# %% id="responding-shown"
SORRY = "I couldn't find that in my pages."

Response(text=SORRY, complete=False)

# %% [markdown] exercise="respond" kind="design" title="An honest response"
# Finish `respond`, which writes a `Response` to `response`. It is the last node, so it must work
# even if the other nodes failed or didn't run. Decide which keys are always there.
#
# - If `citation_count` is above 0, the text is the `answer`. Its `sources` are the labels in the
#   answer, each once, in the order in which they first appear. It is `complete` unless there are
#   `errors`.
# - Otherwise, give the apology shown above. Never give an answer without sources.
# - Return only what is new, and change nothing in place.


# %% starter
def respond(state: QnaState) -> dict:
    raise NotImplementedError


# %% answer
def respond(state: QnaState) -> dict:
    if not state.get("citation_count"):
        return {"response": Response(text=SORRY, complete=False)}
    sources = list(dict.fromkeys(labels_in(state["answer"])))
    return {
        "response": Response(text=state["answer"], sources=sources, complete=not state["errors"])
    }


# %% check points=1
case("A cited answer becomes a complete `Response`, with only the source that it names")
graph = bench({"respond": respond})
text = "Hums [source: bee]."
given = {"answer": text, "citation_count": 1, "parent_docs": [doc("ant"), doc("bee")]}
run = trace(graph, {**given, "log_messages": ["asked", "searched"]})
expect(run, {"response": Response(text=text, sources=["bee"], complete=True)})

case("The node returns only what is new, and changes nothing in place")
expect(run, without=["resent-values", "mutation"])

case("The sources come in the order of the labels")
pages = [doc("ant"), doc("bee"), doc("cat"), doc("dog")]
for names in [["cat", "ant", "dog", "bee"], ["bee", "dog", "ant", "cat"]]:
    text = " ".join(f"[source: {name}]" for name in names)
    run = trace(graph, {"answer": text, "citation_count": 4, "parent_docs": pages})
    expect(run, {"response": Response(text=text, sources=names)})

case("A source is listed once, where it first appears")
text = "Hums [source: bee]. Digs [source: ant]. Stings [source: bee]."
run = trace(graph, {"answer": text, "citation_count": 2})
expect(run, {"response": Response(text=text, sources=["bee", "ant"])})

# %% hidden
case("A source is listed once, where it first appears")
text = " ".join(f"[source: {name}]" for name in "qzqamxa")
given = {"answer": text, "citation_count": 5, "parent_docs": [doc(name) for name in "abmqxz"]}
expect(trace(graph, given), {"response": Response(text=text, sources=list("qzamx"))})

# %% check="trouble" points=1 title="It reports problems"
case("A count of 0 gets the apology")
graph = bench({"respond": respond})
apology = {"response": Response(text=SORRY, complete=False)}
expect(trace(graph, {"answer": "Barks [source: dog].", "citation_count": 0}), apology)

case("After an error, a cited answer is still given, but is not `complete`")
failure = {"node": "search_faq", "type": "TimeoutError", "message": "no reply"}
text = "Hums [source: bee]."
run = trace(graph, {"answer": text, "citation_count": 1, "errors": [failure]})
expect(run, {"response": Response(text=text, sources=["bee"], complete=False)})

case("A cited answer is given even if it came on the last retry")
run = trace(graph, {"answer": text, "citation_count": 1, "retry_count": MAX_RETRIES})
expect(run, {"response": Response(text=text, sources=["bee"])})

case("An answer that was never graded gets the apology")
expect(trace(graph, {"answer": text, "errors": [failure]}), apology)

case("With no answer at all, the apology is still given")
expect(trace(graph, {}), apology)

# %% hidden
case("A count of 0 gets the apology")
expect(trace(graph, {"answer": "Hoots.", "citation_count": 0}), apology)

case("After an error, a cited answer is still given, but is not `complete`")
text = "Hoots [source: owl]."
run = trace(graph, {"answer": text, "citation_count": 1, "errors": [failure, failure]})
expect(run, {"response": Response(text=text, sources=["owl"], complete=False)})

# %% [markdown] hint
# When no page is found, neither `generate` nor `grade` runs. In this state, the keys with a reducer
# are always there. The others may be missing.

# %% [markdown] hint
# Handle the apology first, and return early. For the sources, a set would lose the order. Loop over
# the labels, and keep those that you haven't seen yet.


# %% wrong fails="unset-key"
def respond(state: QnaState) -> dict:
    if state["citation_count"] == 0:
        return {"response": Response(text=SORRY, complete=False)}
    names = list(dict.fromkeys(labels_in(state["answer"])))
    return {"response": Response(text=state["answer"], sources=names, complete=not state["errors"])}


# %% wrong fails="key:response"
def respond(state: QnaState) -> dict:
    if state["errors"] or not state.get("citation_count"):
        return {"response": Response(text=SORRY, complete=False)}
    names = list(dict.fromkeys(labels_in(state["answer"])))
    return {"response": Response(text=state["answer"], sources=names)}


# %% wrong fails="key:response"
def respond(state: QnaState) -> dict:
    if not state.get("citation_count"):
        return {"response": Response(text=SORRY, complete=False)}
    names = sorted(set(labels_in(state["answer"])))
    return {"response": Response(text=state["answer"], sources=names, complete=not state["errors"])}


# %% wrong fails="key:response"
def respond(state: QnaState) -> dict:
    if "answer" not in state or state.get("citation_count") == 0:
        return {"response": Response(text=SORRY, complete=False)}
    names = list(dict.fromkeys(labels_in(state["answer"])))
    return {"response": Response(text=state["answer"], sources=names, complete=not state["errors"])}


# %% wrong fails="key:response"
def respond(state: QnaState) -> dict:
    if not state.get("citation_count") or state.get("retry_count", 0) >= MAX_RETRIES:
        return {"response": Response(text=SORRY, complete=False)}
    names = list(dict.fromkeys(labels_in(state["answer"])))
    return {"response": Response(text=state["answer"], sources=names, complete=not state["errors"])}


# %% right differs="Starts from the apology, replaces it if the answer cites a page, and builds one `Response`. It orders the sources by sorting, instead of `dict.fromkeys`."
def respond(state: QnaState) -> dict:
    text, names = SORRY, []
    if state.get("citation_count", 0) > 0:
        text = state["answer"]
        names = sorted(set(labels_in(text)), key=labels_in(text).index)
    is_whole = bool(names) and state["errors"] == []
    return {"response": Response(text=text, sources=names, complete=is_whole)}


# %% [markdown] id="wiring"
# ## Connect the nodes
#
# The code that connects the nodes is a part too, and you can test it without the others. These
# stand-ins write what a test tells them to. Each also adds a line to the log: the number of lines
# that it saw there, and then its name. So nodes that ran in the same step have the same number.

# %% id="stand-ins"
SEARCHES = ["to_parents", "search_fuzzy", "search_faq"]
NAMES = ["retrieve", *SEARCHES, "prepare", "generate", "grade", "retry", "respond"]


def stand_ins(writes: dict) -> dict:
    def make(name: str):
        def stand_in(state: QnaState) -> dict:
            line = f"{len(state['log_messages'])} {name}"
            return {**writes.get(name, {}), "log_messages": [line]}

        return stand_in

    return {name: make(name) for name in NAMES}


pretend = stand_ins({"to_parents": {"parent_docs": [doc("a")]}})
pretend["to_parents"]({"log_messages": ["0 retrieve"]})

# %% [markdown] exercise="agent" kind="build" title="The whole agent"
# Finish `build_agent`, which returns a compiled graph on `QnaState`. `nodes` is a dict with a node
# for each of the nine `NAMES`. Add them as they are, under those names.
#
# 1. `retrieve` runs first. If `relevance_score` is `GOOD_SCORE` or more, only `to_parents` follows.
#    If it is lower, or missing, all three `SEARCHES` follow, in the same step.
# 2. `prepare` then runs once. If `parent_docs` is empty, go directly to `respond`, without calling
#    the model. Otherwise run `generate`, and then `grade`.
# 3. After `grade`, `router` chooses `"retry"` or `"respond"`. A retry goes back to `prepare`, and
#    `respond` ends the run.


# %% starter
def build_agent(nodes: dict, router):
    raise NotImplementedError


# %% answer
def choose_searches(state: QnaState) -> list[str]:
    return ["to_parents"] if state.get("relevance_score", 0) >= GOOD_SCORE else SEARCHES


def after_prepare(state: QnaState) -> str:
    return "generate" if state["parent_docs"] else "respond"


def build_agent(nodes: dict, router):
    builder = StateGraph(QnaState)
    for name in NAMES:
        builder.add_node(name, nodes[name])
    builder.add_edge(START, "retrieve")
    builder.add_conditional_edges("retrieve", choose_searches, SEARCHES)
    for search in SEARCHES:
        builder.add_edge(search, "prepare")
    builder.add_conditional_edges("prepare", after_prepare, ["generate", "respond"])
    builder.add_edge("generate", "grade")
    builder.add_conditional_edges("grade", router, ["retry", "respond"])
    builder.add_edge("retry", "prepare")
    return builder.compile()


# %% check points=1
case("A good score takes the short path, from `retrieve` to `respond`")
found = {"parent_docs": [doc("a")]}
writes = {"retrieve": {"relevance_score": 0.9, "child_docs": [doc("a")]}, "to_parents": found}
parts = stand_ins({**writes, "grade": {"citation_count": 1}})
run = trace(build_agent(parts, lambda state: "respond"), {})
log = ["0 retrieve", "1 to_parents", "2 prepare", "3 generate", "4 grade", "5 respond"]
expect(run, {"log_messages": log, **found})

case("The nodes are added as they are, each under its own name")
expect(run, writes={"prepare": ["log_messages"]})
backwards = {name: parts[name] for name in reversed(NAMES)}
expect(trace(build_agent(backwards, lambda state: "respond"), {}), {"log_messages": log})

case("After `grade`, the given `router` decides")
parts = stand_ins(writes)
expect(trace(build_agent(parts, lambda state: "respond"), {}), {"log_messages": log})

case("A score of exactly `GOOD_SCORE` is good")
parts = stand_ins({**writes, "retrieve": {"relevance_score": 0.6, "child_docs": [doc("a")]}})
expect(trace(build_agent(parts, lambda state: "respond"), {}), {"log_messages": log})

# %% hidden
case("A good score takes the short path, from `retrieve` to `respond`")
found = {"parent_docs": [doc("b"), doc("c")]}
writes = {"retrieve": {"relevance_score": 0.61, "child_docs": [doc("b")]}, "to_parents": found}
parts = stand_ins(writes)
expect(trace(build_agent(parts, lambda state: "respond"), {}), {"log_messages": log, **found})

# %% check="fallback" points=1 title="It falls back in parallel"
case("A low score starts all three searches in one step, and their pages get an answer")
found = {"parent_docs": [doc("a")]}
parts = stand_ins({"retrieve": {"relevance_score": 0.59}, "search_faq": found})
run = trace(build_agent(parts, lambda state: "respond"), {})
log = ["0 retrieve", ..., ..., ..., "4 prepare", "5 generate", "6 grade", "7 respond"]
expect(run, {"log_messages": log})
searches = sorted(run.state["log_messages"][1:4])
expect_value("the searches", searches, ["1 search_faq", "1 search_fuzzy", "1 to_parents"])

case("A score of 0 counts as low")
parts = stand_ins({"retrieve": {"relevance_score": 0.0}, "search_faq": found})
expect(trace(build_agent(parts, lambda state: "respond"), {}), {"log_messages": log})

case("A missing score counts as low")
parts = stand_ins({"search_faq": found})
expect(trace(build_agent(parts, lambda state: "respond"), {}), {"log_messages": log})

# %% hidden
case("A low score starts all three searches in one step, and their pages get an answer")
found = {"parent_docs": [doc("b")]}
parts = stand_ins({"retrieve": {"relevance_score": 0.3}, "search_fuzzy": found})
expect(trace(build_agent(parts, lambda state: "respond"), {}), {"log_messages": log, **found})

# %% check="nothing" points=1 title="It skips the model when nothing is found"
case("If `parent_docs` is empty, `respond` follows `prepare` and ends the run")
parts = stand_ins({"retrieve": {"relevance_score": 0.9, "child_docs": [doc("gone")]}})
run = trace(build_agent(parts, lambda state: "respond"), {})
expect(run, {"log_messages": ["0 retrieve", "1 to_parents", "2 prepare", "3 respond"]})

case("The model is also skipped when all three searches find nothing")
parts = stand_ins({"retrieve": {"relevance_score": 0.3}})
run = trace(build_agent(parts, lambda state: "respond"), {})
expect(run, {"log_messages": ["0 retrieve", ..., ..., ..., "4 prepare", "5 respond"]})

# %% hidden
case("If `parent_docs` is empty, `respond` follows `prepare` and ends the run")
parts = stand_ins({"retrieve": {"relevance_score": 0.7}, "respond": {"answer": "Sorry."}})
run = trace(build_agent(parts, lambda state: "respond"), {})
expect(run, {"log_messages": [..., ..., "2 prepare", "3 respond"], "answer": "Sorry."})

# %% check="retry" points=1 title="It retries with a new prompt"
case("When `router` chooses a retry, the run goes back to `prepare`")
parts = stand_ins({"retrieve": {"relevance_score": 0.9}, "retry": {"answer": "again"}})
graph = build_agent(parts, lambda state: "respond" if "answer" in state else "retry")
log = ["0 retrieve", "1 to_parents", "2 prepare", "3 generate", "4 grade", "5 retry"]
log += ["6 prepare", "7 generate", "8 grade"]
expect(trace(graph, {"parent_docs": [doc("a")]}), {"log_messages": [*log, "9 respond"]})

case("`router` can choose a second retry")
graph = build_agent(parts, lambda s: "respond" if "9 retry" in s["log_messages"] else "retry")
log += ["9 retry", "10 prepare", "11 generate", "12 grade", "13 respond"]
expect(trace(graph, {"parent_docs": [doc("a")]}), {"log_messages": log})

# %% hidden
case("`router` can choose a second retry")
found = {"parent_docs": [doc("b")]}
parts = stand_ins({"retrieve": {"relevance_score": 1.0}, "to_parents": found})
graph = build_agent(parts, lambda s: "retry" if len(s["log_messages"]) < 12 else "respond")
expect(trace(graph, {}), {"log_messages": log})

# %% [markdown] hint
# Follow the figure at the top. There are three decisions, and you are given the router for one. A
# router that returns a list of names starts them all in one step.

# %% [markdown] hint
# `add_edge(SEARCHES, "prepare")` would wait for all three searches, even when only one was started.
# These branches are equally long, so what would three separate edges do?


# %% wrong fails="skipped-join"
def build_agent(nodes: dict, router):
    wiring = StateGraph(QnaState)
    for name, node in nodes.items():
        wiring.add_node(name, node)
    wiring.add_edge(START, "retrieve").add_conditional_edges("retrieve", choose_searches, SEARCHES)
    wiring.add_edge(SEARCHES, "prepare").add_conditional_edges("prepare", after_prepare)
    wiring.add_edge("generate", "grade").add_conditional_edges("grade", router)
    return wiring.add_edge("retry", "prepare").compile()


# %% wrong fails="unset-key"
def choose_searches(state: QnaState) -> list[str]:
    return SEARCHES if state["relevance_score"] < GOOD_SCORE else ["to_parents"]


# %% wrong fails="key:log_messages"
def after_prepare(state: QnaState) -> str:
    return "generate"


# %% wrong fails="key:log_messages"
def choose_searches(state: QnaState) -> list[str]:
    return SEARCHES if state.get("relevance_score", 0) < 0.5 else ["to_parents"]


# %% wrong fails="key:log_messages"
def build_agent(nodes: dict, router):
    wiring = StateGraph(QnaState)
    for name, node in zip(NAMES, nodes.values(), strict=True):
        wiring.add_node(name, node)
    wiring.add_edge(START, "retrieve").add_conditional_edges("retrieve", choose_searches, SEARCHES)
    for name in [*SEARCHES, "retry"]:
        wiring.add_edge(name, "prepare")
    wiring.add_conditional_edges("prepare", after_prepare)
    return wiring.add_edge("generate", "grade").add_conditional_edges("grade", router).compile()


# %% wrong fails="writes"
def build_agent(nodes: dict, router):
    def with_timing(name: str):
        return lambda state: {**nodes[name](state), "timings": [{"node": name, "seconds": 0.0}]}

    wiring = StateGraph(QnaState)
    for name in NAMES:
        wiring.add_node(name, with_timing(name))
    wiring.add_edge(START, "retrieve").add_conditional_edges("retrieve", choose_searches, SEARCHES)
    for name in [*SEARCHES, "retry"]:
        wiring.add_edge(name, "prepare")
    wiring.add_conditional_edges("prepare", after_prepare)
    return wiring.add_edge("generate", "grade").add_conditional_edges("grade", router).compile()


# %% right differs="Starts the searches with `Send`, and gives each the whole state. Passes, but plain names are simpler when no node needs an argument of its own."
def choose_searches(state: QnaState) -> list:
    from langgraph.types import Send

    is_good = state.get("relevance_score", 0) >= GOOD_SCORE
    return [Send(name, state) for name in (["to_parents"] if is_good else SEARCHES)]


# %% right differs="`to_parents` follows by a plain edge, and the router adds only the extra searches. `prepare` is deferred, so it would still run once if a branch got longer."
def build_agent(nodes: dict, router):
    def extra_searches(state: QnaState):
        is_weak = state.get("relevance_score", 0.0) < GOOD_SCORE
        return ["search_fuzzy", "search_faq"] if is_weak else []

    wiring = StateGraph(QnaState)
    for name, node in nodes.items():
        wiring.add_node(name, node, defer=name == "prepare")
    wiring.add_edge(START, "retrieve").add_edge("retrieve", "to_parents")
    wiring.add_conditional_edges("retrieve", extra_searches, ["search_fuzzy", "search_faq"])
    for name in [*SEARCHES, "retry"]:
        wiring.add_edge(name, "prepare")
    wiring.add_conditional_edges("prepare", after_prepare)
    wiring.add_edge("generate", "grade").add_conditional_edges("grade", router)
    return wiring.add_edge("respond", END).compile()


# %% [markdown] id="assembling"
# ## Ask the agent
#
# From here on, there are no stand-ins. `assemble` puts **your** parts together, and wraps each in
# your `observed`. `ask` prints the response, the nodes that ran and any errors, and returns the
# run. These cells give no points, and they need all seven exercises.


# %% id="assemble"
from textwrap import fill


def assemble(pages: list[Document], faq_retriever, model):
    nodes = {
        "retrieve": make_retrieve(KeywordRetriever(documents=split_pages(pages))),
        "to_parents": make_to_parents(pages, 2),
        "search_fuzzy": make_fallback(KeywordRetriever(documents=pages, k=2, fuzzy=True)),
        "search_faq": make_fallback(faq_retriever),
        "prepare": prepare,
        "generate": make_generate(model),
        "grade": grade,
        "retry": retry,
        "respond": respond,
    }
    return build_agent({name: observed(name, node) for name, node in nodes.items()}, after_grade)


def ask(question: str, pages=handbook, faq_retriever=faq_pages):
    try:
        agent = assemble(pages, faq_retriever, chat_model(quote_best))
    except (NameError, NotImplementedError) as missing:
        print("○ Finish the exercises first.", repr(missing))
        return None
    run = trace(agent, {"query": Query(text=question)}, {"recursion_limit": 25})
    state = run.state or {}
    response = state.get("response")
    print("Q:", question)
    print(fill(f"A: {response.text if response else repr(run.error)}", 90))
    print(fill(f"Nodes: {', '.join(run.visited)}", 90))
    for error in state.get("errors", []):
        print("Error:", error)
    print()
    return run


easy = ask("How do I clear a key that has a reducer?")
misspelt = ask("What is a supperstep?")
symptom = ask("My graph hangs forever")
hopeless = ask("Which node makes the best pizza?")

# %% [markdown] id="outage"
# The first question took the short path. Each of the next two was answered with the help of one
# fallback. For the last, the agent tried three times, and then said that it found no answer.
#
# Now cause a failure. With `None` as its retriever, the FAQ search fails. You should still get the
# answer, and the error is recorded. The timeline's last step shows `complete=False`.

# %% id="outage-shown"
outage = ask("What is a supperstep?", faq_retriever=None)
if outage:
    timeline(outage, step=-1)

# %% [markdown] id="your-turn"
# ### Your own questions
#
# Ask whatever you like, and look for the limits. These searches match words, not meanings. So "How
# do I pause for a person?" gets an apology, but "How do I pause for approval?" gets an answer.
# Also, a valid label shows only that the cited page was found. It doesn't prove that the answer is
# right.
#
# To search your own notes, replace `HANDBOOK` with the path of a folder of `.md` or `.txt` files,
# in quotes. If you have set `STATELAB_MODEL`, as in lesson 05, a real model writes the answers, and
# is sent the pages that were found.

# %% id="your-question"
mine = ask("When should I split off a subgraph?", pages=read_pages(HANDBOOK))
if mine:
    timeline(mine)

# %% [markdown] id="recap"
# ## Recap
#
# You built an agent from nine small nodes, which share data only through the state.
#
# - What describes the **current attempt** is overwritten. The record of what **happened**
#   accumulates.
# - Searches that run in parallel write only keys with a reducer.
# - A loop has a counter and a limit. A failure is recorded and the run continues, so later nodes
#   must handle missing keys.
# - Retrievers and models are passed in through factories, so you can test each part alone.
#
# To go further, pass another LangChain retriever to `make_retrieve`. Each hit's metadata needs a
# `parent_id`, and a `score` from 0 to 1, where higher is better. Before you add a checkpointer,
# think about which keys a new question must reset.
#
# This state has twelve keys, and is still easy to understand. The next lesson splits a much larger
# one: [12 · Capstone: a data standardizer](12_capstone_standardizer.ipynb).
