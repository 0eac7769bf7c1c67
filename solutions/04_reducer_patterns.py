# %% [markdown] id="intro" minutes=85 teaches="Merging dicts, rules of your own, initial values, Overwrite, and changes made in place"
# # 04 · Reducer patterns
#
# An agent searches twice, and cites the same page twice. It keeps the lowest price that it has
# seen, and reports 0. It empties its list of results, and the list stays full. None of these raises
# an error, and `operator.add` fixes none of them.
#
# Nearly every key follows one of four patterns. You know two: **overwrite** and **add**. By the end
# of this lesson you can:
#
# - use the other two: **merging dicts**, and **a rule of your own**;
# - say what a key holds before its first write, and how to empty it again;
# - recognise the mistakes that give a key a wrong value without any error.

# %% id="imports"
import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph


def in_a_row(schema, nodes):
    """A compiled graph that runs these nodes one after the other."""
    builder = StateGraph(schema)
    builder.add_sequence(nodes)
    builder.add_edge(START, nodes[0].__name__)
    return builder.compile()


# %% [markdown] id="dicts"
# ## Merging dicts
#
# Often several nodes each find one fact, and the facts belong in one dict. Dicts have no `+`. They
# have `|`, which makes a new dict with the entries of both. If both have the same entry, **the
# value on the right is kept**. In a reducer, that is the newer one.
#
# `operator.or_` is `|` as a function. Its name has an underscore because `or` is a Python keyword.
# Go through the steps of this run, and watch `language`.


# %% id="dicts-shown"
class Upload(TypedDict):
    metadata: Annotated[dict, operator.or_]


def measure(state: Upload) -> dict:
    return {"metadata": {"pages": 12}}


def detect_language(state: Upload) -> dict:
    return {"metadata": {"language": "ko"}}


upload_graph = in_a_row(Upload, [measure, detect_language])
timeline(trace(upload_graph, {"metadata": {"name": "menu.pdf", "language": "unknown"}}))

# %% [markdown] exercise="merge_settings" kind="repair" title="Which setting is kept?"
# `print_graph` should end with the caller's `settings`, and two changes. `"paper"` is `"A4"` **only
# if the caller chose none**. `"colour"` is `False`, whatever the caller chose. The caller may pass
# no `settings` at all.
#
# Now only one entry is left at the end. Fix the schema, `PrintJob`, and then see what else is
# wrong. Don't change a dict in place.


# %% starter fails="overwritten"
class PrintJob(TypedDict):
    settings: dict


def default_paper(state: PrintJob) -> dict:
    return {"settings": {"paper": "A4"}}


def save_ink(state: PrintJob) -> dict:
    return {"settings": {"colour": False}}


print_graph = in_a_row(PrintJob, [default_paper, save_ink])


# %% answer
class PrintJob(TypedDict):
    settings: Annotated[dict, operator.or_]


def default_paper(state: PrintJob) -> dict:
    return {"settings": {"paper": state["settings"].get("paper", "A4")}}


# %% check points=1
case("The caller's settings are kept, and the paper and the colour are added")
run = trace(print_graph, {"settings": {"copies": 2, "margin": 0}})
expect(run, {"settings": {"copies": 2, "margin": 0, "paper": "A4", "colour": False}})

case("No dict is changed in place")
expect(run, without=["mutation"])

case("A paper that the caller chose is kept")
run = trace(print_graph, {"settings": {"paper": "A3"}})
expect(run, {"settings": {"paper": "A3", "colour": False}})

case("The colour is `False`, whatever the caller chose")
run = trace(print_graph, {"settings": {"colour": True}})
expect(run, {"settings": {"paper": "A4", "colour": False}})

case("The caller may pass no `settings`")
expect(trace(print_graph, {}), {"settings": {"paper": "A4", "colour": False}})

case("The schema keeps the other entries, whichever node writes")


def staple(state):
    return {"settings": {"staple": True}}


schema = print_graph.builder.state_schema
run = trace(in_a_row(schema, [staple]), {"settings": {"copies": 2}})
expect(run, {"settings": {"copies": 2, "staple": True}})

# %% hidden
case("The caller's settings are kept, and the paper and the colour are added")
run = trace(print_graph, {"settings": {"sides": 1}})
expect(run, {"settings": {"sides": 1, "paper": "A4", "colour": False}})

case("A paper that the caller chose is kept")
run = trace(print_graph, {"settings": {"colour": True, "paper": "A5"}})
expect(run, {"settings": {"paper": "A5", "colour": False}})

# %% [markdown] hint
# When the dicts are merged, the newer entry is kept. For which of the two nodes is that wrong?

# %% [markdown] hint
# `default_paper` can read the state before it writes. With a reducer, `state["settings"]` always
# exists, but it may be empty.


# %% wrong fails="key:settings"
def default_paper(state: PrintJob) -> dict:
    return {"settings": {"paper": "A4"}}


# %% wrong fails="key:settings"
def keep_older(old: dict, new: dict) -> dict:
    return new | old


class PrintJob(TypedDict):
    settings: Annotated[dict, keep_older]


# %% wrong fails="error:TypeError"
class PrintJob(TypedDict):
    settings: Annotated[dict, operator.add]


# %% wrong fails="mutation"
def default_paper(state: PrintJob) -> dict:
    state["settings"].setdefault("paper", "A4")
    return {"settings": state["settings"]}


# %% wrong fails="key:settings"
class PrintJob(TypedDict):
    settings: dict


def default_paper(state: PrintJob) -> dict:
    return {"settings": {"paper": "A4"} | state.get("settings", {})}


def save_ink(state: PrintJob) -> dict:
    return {"settings": state["settings"] | {"colour": False}}


# %% right differs="Writes nothing if the caller chose a paper, instead of writing their choice again. The timeline then shows a write only when the default is used."
def default_paper(state: PrintJob) -> dict:
    if "paper" in state["settings"]:
        return {}
    return {"settings": {"paper": "A4"}}


# %% [markdown] equivalent
# - `falsy state['settings'].get('paper') or 'A4'`: an empty name or `None` is no choice of paper.

# %% [markdown] id="nested"
# An entry's value can itself be a dict. What does `|` do then?


# %% id="nested-node"
def count_words(state: Upload) -> dict:
    return {"metadata": {"size": {"words": 900}}}


nested_graph = in_a_row(Upload, [count_words])

# %% [markdown] exercise="guess_nested" kind="predict" title="A dict in a dict"
# What is the final state when `nested_graph` runs on
# `{"metadata": {"name": "menu.pdf", "size": {"pages": 12}}}`?

# %% starter
guess_nested = {"metadata": ...}

# %% answer
guess_nested = {"metadata": {"name": "menu.pdf", "size": {"words": 900}}}

# %% check
run = trace(nested_graph, {"metadata": {"name": "menu.pdf", "size": {"pages": 12}}})
predicted(run, guess_nested)

# %% [markdown] why
# `or_` merges **one level** only. Both dicts have `"size"`, so the newer value replaces all of the
# older one, and `"pages"` is lost. Avoid dicts inside such a dict, or write a reducer that merges
# the inner dicts too.

# %% [markdown] id="custom"
# ## A rule of your own
#
# When your application needs another rule, write the reducer yourself. It takes the old value and
# the write, and **returns a new value**. Then the rule is in one place, and no node has to repeat
# it.
#
# You can write a short reducer in the schema as a `lambda`, a function with no name.
# `lambda old, new: old + new` takes `old` and `new`, and returns what follows the colon. The one
# below keeps only the last three pages visited. `[-3:]` is the last three items of a list.


# %% id="custom-shown"
class Browsing(TypedDict):
    recent: Annotated[list[str], lambda old, new: (old + new)[-3:]]


def open_prices(state: Browsing) -> dict:
    return {"recent": ["prices"]}


def open_basket(state: Browsing) -> dict:
    return {"recent": ["basket"]}


browsing_graph = in_a_row(Browsing, [open_prices, open_basket])
timeline(trace(browsing_graph, {"recent": ["home", "search"]}), step=2)

# %% [markdown] exercise="add_counts" kind="build" title="Count by name"
# `calls` says how often each tool was used. Its type, `dict[str, int]`, is a dict from strings to
# whole numbers. Each node reports its own calls, so `or_` would keep only the latest count for a
# tool. Finish `add_counts`, which **sums** the counts of each name.
#
# Return a new dict, and don't change `old` or `new`. `dict(old)` makes a copy.


# %% starter
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    raise NotImplementedError


class ToolUse(TypedDict):
    calls: Annotated[dict[str, int], add_counts]


def research(state: ToolUse) -> dict:
    return {"calls": {"search": 2, "read": 1}}


def verify(state: ToolUse) -> dict:
    return {"calls": {"search": 1}}


calls_graph = in_a_row(ToolUse, [research, verify])


# %% answer
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    merged = dict(old)
    for name, count in new.items():
        merged[name] = merged.get(name, 0) + count
    return merged


# %% check points=1
case("`calls` holds the sum of the counts for every tool")
expect(trace(calls_graph, {}), {"calls": {"search": 3, "read": 1}})
run = trace(calls_graph, {"calls": {"search": 4, "read": 2}})
expect(run, {"calls": {"search": 7, "read": 3}})

case("A name in only one of the two dicts keeps its count")
expect_value("add_counts(...)", add_counts({"email": 3}, {"read": 2}), {"email": 3, "read": 2})

case("A count of 0 is kept like any other")
expect_value("add_counts(...)", add_counts({"email": 0}, {"read": 0}), {"email": 0, "read": 0})

case("`old` and `new` are left as they are")
expect(run, without=["mutation"])
old, new = {"read": 2, "email": 3}, {"read": 1, "search": 4}
add_counts(old, new)
expect_value("old", old, {"read": 2, "email": 3})
expect_value("new", new, {"read": 1, "search": 4})

case("The result is a new dict, even if `old` or `new` is empty")
expect_value("add_counts({}, new) is new", add_counts({}, new) is new, False)
expect_value("add_counts(old, {}) is old", add_counts(old, {}) is old, False)

# %% hidden
case("`calls` holds the sum of the counts for every tool")
run = trace(calls_graph, {"calls": {"read": 4, "search": 5, "email": 1}})
expect(run, {"calls": {"search": 8, "read": 5, "email": 1}})

case("`old` and `new` are left as they are")
expect(run, without=["mutation"])

# %% [markdown] hint
# A name may be in `old` only, in `new` only, or in both. All three kinds belong in the result.

# %% [markdown] hint
# Start from a copy of `old`, and loop over `new.items()`. If a name is not in the copy, its count
# so far is 0.


# %% wrong fails="key:calls"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    return {name: old.get(name, 0) + count for name, count in new.items()}


# %% wrong fails="mutation"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    for name, count in new.items():
        old[name] = old.get(name, 0) + count
    return old


# %% wrong fails="key:calls"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    return old | {name: old[name] + 1 if name in old else count for name, count in new.items()}


# %% wrong fails="value"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    for name, count in old.items():
        new[name] = new.get(name, 0) + count
    return new


# %% wrong fails="error:KeyError"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    merged = dict(old)
    for name in new:
        merged[name] += new[name]
    return merged


# %% wrong fails="value"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    from collections import Counter

    return dict(Counter(old) + Counter(new))


# %% wrong fails="value"
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    if not old:
        return new
    return {name: old.get(name, 0) + new.get(name, 0) for name in old | new}


# %% right differs="Builds the new dict in one expression, so there is nothing to copy. It uses `old | new` only to list the names from both."
def add_counts(old: dict[str, int], new: dict[str, int]) -> dict[str, int]:
    return {name: old.get(name, 0) + new.get(name, 0) for name in old | new}


# %% [markdown] equivalent
# - `swap-reducer add_counts`: a sum is the same in either order.

# %% [markdown] id="documents"
# ### Each document once
#
# Each result of a search is a `Document`. It has its text in `.page_content`, and a dict of facts
# about it in `.metadata`. Long pages are cut into pieces for searching, so a piece names its page
# in `metadata["parent_id"]`. Two searches may both find the same page.
#
# The reducer below is meant to remove such duplicates, but it has bugs. It uses three features of
# Python:
#
# - A *set* is a collection with no duplicates. `set()` is an empty one, and `.add(item)` adds an
#   item.
# - `.get("parent_id")`, with no fallback, gives `None` when the entry is missing.
# - `[doc for doc in new if ...]` is a *list comprehension*, a loop in one line. It lists the items
#   that pass the test.
#
# The nodes write six documents. Four should remain: one for each of the two pages, and both
# documents that name no page. Which ones do remain?

# %% id="documents-shown"
from langchain_core.documents import Document


def piece(text: str, parent_id: str) -> Document:
    return Document(text, metadata={"parent_id": parent_id})


def skip_known(old: list[Document], new: list[Document]) -> list[Document]:
    known = set()
    for doc in old:
        known.add(doc.metadata.get("parent_id"))
    return old + [doc for doc in new if doc.metadata.get("parent_id") not in known]


def search_manual(state) -> dict:
    return {"parent_docs": [piece("Descale", "care"), piece("Rinse", "care"), Document("A tip")]}


def search_web(state) -> dict:
    return {"parent_docs": [piece("Wipe", "care"), piece("Fuses", "faults"), Document("A review")]}


class Leaky(TypedDict):
    parent_docs: Annotated[list[Document], skip_known]


def texts(docs: list[Document]) -> list[str]:
    return [doc.page_content for doc in docs]


texts(in_a_row(Leaky, [search_manual, search_web]).invoke({})["parent_docs"])

# %% [markdown] exercise="unique_docs" kind="build" title="Fix both bugs"
# Four documents remain, but not the right four. The page `care` is there twice, and the review is
# missing. Find out why. Then write `merge_unique_docs`, which returns a new list:
#
# - Of the documents with the same `parent_id`, it keeps only the first, even within one write.
# - It keeps every document that has no `parent_id`. An id of 0 is still an id.
# - It keeps them in the order in which they came.
# - It doesn't change `old` or `new`.


# %% starter
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    raise NotImplementedError


class Sources(TypedDict):
    parent_docs: Annotated[list[Document], merge_unique_docs]


sources_graph = in_a_row(Sources, [search_manual, search_web])


# %% answer
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    merged, seen = [], set()
    for doc in old + new:
        parent_id = doc.metadata.get("parent_id")
        if parent_id is None or parent_id not in seen:
            merged.append(doc)
            seen.add(parent_id)
    return merged


# %% check points=2
case("Documents of different pages are all kept, in the order in which they came")
a, b, c, d = piece("A", "p1"), piece("B", "p2"), piece("C", "p3"), piece("D", "p4")
expect_value("texts(...)", texts(merge_unique_docs([b, d], [a, c])), ["B", "D", "A", "C"])
expect_value("texts(...)", texts(merge_unique_docs([c, a], [d, b])), ["C", "A", "D", "B"])

case("Only the first document of a page is kept, even within one write")
old, new = [a], [piece("More A", "p1"), b, piece("More B", "p2")]
expect_value("texts(...)", texts(merge_unique_docs(old, new)), ["A", "B"])

case("`old` and `new` are left as they are")
expect_value("texts(old)", texts(old), ["A"])
expect_value("texts(new)", texts(new), ["More A", "B", "More B"])

case("Every document that has no `parent_id` is kept")
tip, note = Document("Tip"), Document("Note", metadata={"source": "web"})
found = texts(merge_unique_docs([tip, note], [tip, note, note]))
expect_value("texts(...)", found, ["Tip", "Note", "Tip", "Note", "Note"])

case("Two pages may have the same text")
expect_value("texts(...)", texts(merge_unique_docs([a], [piece("A", "p2")])), ["A", "A"])

case("An id of 0 is still an id")
expect_value("texts(...)", texts(merge_unique_docs([piece("A", 0)], [piece("B", 0)])), ["A"])

case("`sources_graph` ends with a list of the right documents, in order")
run = trace(sources_graph, {})
expect(run, {"parent_docs": list})
found = texts(run.state["parent_docs"])
expect_value("texts(parent_docs)", found, ["Descale", "A tip", "Fuses", "A review"])

# %% hidden
case("`sources_graph` ends with a list of the right documents, in order")
tip = Document("A tip")
given = [tip, piece("Plugs", "faults"), piece("Plugs", "safety"), tip]
run = trace(sources_graph, {"parent_docs": given})
expect(run, {"parent_docs": list})
kept = ["A tip", "Plugs", "Plugs", "A tip", "Descale", "A tip", "A review"]
expect_value("texts(parent_docs)", texts(run.state["parent_docs"]), kept)

# %% [markdown] hint
# `skip_known` fills its set before it looks at `new`, and never adds to it again. And what does
# `.get` put in that set for a document with no `parent_id`?

# %% [markdown] hint
# Loop over the documents one at a time. Each time that you keep one, record its id immediately.
# Never skip a document whose id is `None`.


# %% wrong fails="value"
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    merged, seen = [], set()
    for doc in old + new:
        if doc.metadata.get("parent_id") not in seen:
            merged.append(doc)
            seen.add(doc.metadata.get("parent_id"))
    return merged


# %% wrong fails="value"
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    first = {}
    for doc in old + new:
        first.setdefault(doc.metadata.get("parent_id", doc.page_content), doc)
    return list(first.values())


# %% wrong fails="error:KeyError"
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    merged = list(old)
    for doc in new:
        if doc.metadata["parent_id"] not in [kept.metadata["parent_id"] for kept in merged]:
            merged.append(doc)
    return merged


# %% wrong fails="value"
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    seen = {doc.metadata.get("parent_id") for doc in old}
    for doc in list(new):
        parent_id = doc.metadata.get("parent_id")
        if parent_id is not None and parent_id in seen:
            new.remove(doc)
        seen.add(parent_id)
    return old + new


# %% wrong fails="value"
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    docs = old + new
    ids = [doc.metadata.get("parent_id") for doc in docs]
    firsts = [docs[ids.index(parent_id)] for parent_id in set(ids) if parent_id is not None]
    return firsts + [doc for doc in docs if "parent_id" not in doc.metadata]


# %% wrong fails="value"
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    merged, seen = [], set()
    for doc in old + new:
        if not doc.metadata or doc.metadata.get("parent_id") not in seen:
            merged.append(doc)
            seen.add(doc.metadata.get("parent_id"))
    return merged


# %% right differs="Starts from a copy of `old`, and lists the kept ids again for each new document. It needs no set, but is slower on long lists."
def merge_unique_docs(old: list[Document], new: list[Document]) -> list[Document]:
    merged = list(old)
    for doc in new:
        ids = [kept.metadata.get("parent_id") for kept in merged]
        if "parent_id" not in doc.metadata or doc.metadata["parent_id"] not in ids:
            merged = [*merged, doc]
    return merged


# %% [markdown] id="initial"
# ## What is `old` the first time?
#
# A reducer needs an old value even for the first write. So LangGraph makes one from the key's type:
# `[]` for a list, `{}` for a dict, `0` for an `int` and `""` for a `str`. That is right for adding,
# but not for every rule.
#
# The type `int | None` means "an int, or `None`". Older code writes it as `Optional[int]`.
# LangGraph can't make an empty value from that type. So such a key **starts with no value, and its
# first write is stored without calling the reducer**. These two keys get the same writes, and have
# the same reducer:


# %% id="initial-shown"
def lower(old: int, new: int) -> int:
    return min(old, new)


class Quotes(TypedDict):
    from_zero: Annotated[int, lower]
    from_unset: Annotated[int | None, lower]


def ask_market(state) -> dict:
    return {"from_zero": 40, "from_unset": 40}


def ask_shop(state) -> dict:
    return {"from_zero": 55, "from_unset": 55}


timeline(trace(in_a_row(Quotes, [ask_market, ask_shop]), {}), step=1)

# %% [markdown] id="initial-notes"
# `from_zero` stays at 0, although no node wrote 0.
#
# Why do we need `lower`? Python's own `min` and `max` can't be reducers, because LangGraph can't
# read their parameters. Wrap them in a function or a `lambda`, or you get this error:


# %% id="builtin-shown"
class Bare(TypedDict):
    highest: Annotated[int | None, max]


try:
    StateGraph(Bare)
except ValueError as error:
    print(error)

# %% [markdown] id="ignored"
# The next mistake raises no error. `| None` must be **inside** the `Annotated`, and the reducer
# must be its last item. Here `| None` is outside, so LangGraph ignores the reducer. The lowest
# price is 40, but the last write replaces it. The fix is `Annotated[int | None, lower]`.


# %% id="ignored-shown"
class Misplaced(TypedDict):
    from_zero: int
    from_unset: Annotated[int, lower] | None


timeline(trace(in_a_row(Misplaced, [ask_market, ask_shop]), {}), step=2)

# %% [markdown] exercise="freezer_range" kind="repair" title="The freezer's records"
# `freezer_graph` processes `readings`, a list of one or more temperatures. It should end with the
# `warmest` and the `coldest` of them. Normally all are below zero. When the freezer is broken, all
# may be above zero.
#
# The node is right. Fix the schema, `Freezer`.


# %% starter fails="started-empty"
class Freezer(TypedDict):
    readings: list[int]
    warmest: Annotated[int, lambda old, new: max(old, new)]
    coldest: Annotated[int, lambda old, new: min(old, new)]


def take_reading(state: Freezer) -> dict:
    degrees = state["readings"][0]
    return {"readings": state["readings"][1:], "warmest": degrees, "coldest": degrees}


def more_readings(state: Freezer) -> str:
    return "take_reading" if state["readings"] else END


builder = StateGraph(Freezer)
builder.add_node(take_reading)
builder.add_edge(START, "take_reading")
builder.add_conditional_edges("take_reading", more_readings, ["take_reading", END])
freezer_graph = builder.compile()


# %% answer
class Freezer(TypedDict):
    readings: list[int]
    warmest: Annotated[int | None, lambda old, new: max(old, new)]
    coldest: Annotated[int | None, lambda old, new: min(old, new)]


# %% check points=1
case("`warmest` and `coldest` are right when all readings are below zero")
run = trace(freezer_graph, {"readings": [-18, -15, -21, -19]})
expect(run, {"warmest": -15, "coldest": -21})

case("`warmest` and `coldest` are right when all readings are above zero")
expect(trace(freezer_graph, {"readings": [6, 8, 2, 5]}), {"warmest": 8, "coldest": 2})

case("A reading of 0 counts like any other")
expect(trace(freezer_graph, {"readings": [-3, 0, -1]}), {"warmest": 0, "coldest": -3})
expect(trace(freezer_graph, {"readings": [3, 0, 1]}), {"warmest": 3, "coldest": 0})

case("A single reading is both the warmest and the coldest")
expect(trace(freezer_graph, {"readings": [-7]}), {"warmest": -7, "coldest": -7})

case("The schema keeps both records, whichever node writes")


def spot_check(state):
    return {"warmest": 1, "coldest": 1}


schema = freezer_graph.builder.state_schema
run = trace(in_a_row(schema, [spot_check]), {"warmest": 4, "coldest": -9})
expect(run, {"warmest": 4, "coldest": -9})

# %% hidden
case("`warmest` and `coldest` are right when all readings are below zero")
expect(trace(freezer_graph, {"readings": [-30, -12, -16]}), {"warmest": -12, "coldest": -30})

case("`warmest` and `coldest` are right when all readings are above zero")
expect(trace(freezer_graph, {"readings": [7, 3, 9, 4]}), {"warmest": 9, "coldest": 3})

case("A reading of 0 counts like any other")
expect(trace(freezer_graph, {"readings": [-4, 0, -2]}), {"warmest": 0, "coldest": -4})
expect(trace(freezer_graph, {"readings": [2, 0, 5]}), {"warmest": 5, "coldest": 0})

# %% [markdown] hint
# No reading was 0. Where did that value come from? Look at the *Before* column of the first step.

# %% [markdown] hint
# A key should have no value until the first reading. That is true for `coldest` too: try
# `{"readings": [7, 3]}`.


# %% wrong fails="key:coldest"
class Freezer(TypedDict):
    readings: list[int]
    warmest: Annotated[int | None, lambda old, new: max(old, new)]
    coldest: Annotated[int, lambda old, new: min(old, new)]


# %% wrong fails="ignored-reducer"
class Freezer(TypedDict):
    readings: list[int]
    warmest: Annotated[int, lambda old, new: max(old, new)] | None
    coldest: Annotated[int, lambda old, new: min(old, new)] | None


# %% wrong fails="key:warmest"
class Freezer(TypedDict):
    readings: list[int]
    warmest: Annotated[int, lambda old, new: max(old, new) if old else new]
    coldest: Annotated[int, lambda old, new: min(old, new) if old else new]


# %% wrong fails="key:warmest key:coldest"
class Freezer(TypedDict):
    readings: list[int]
    warmest: int
    coldest: int


def take_reading(state: Freezer) -> dict:
    degrees = state["readings"][0]
    return {
        "readings": state["readings"][1:],
        "warmest": max(degrees, state.get("warmest", degrees)),
        "coldest": min(degrees, state.get("coldest", degrees)),
    }


# %% right differs="Uses named reducers instead of lambdas: `lower` from the example, and a new `higher`, which also handles an old value of `None`."
def higher(old, new):
    return new if old is None or new > old else old


class Freezer(TypedDict):
    readings: list[int]
    warmest: Annotated[int | None, higher]
    coldest: Annotated[int | None, lower]


# %% [markdown] equivalent
# - `swap-reducer Freezer.warmest`: the higher of two readings is the same in either order.
# - `swap-reducer Freezer.coldest`: the lower of two readings is the same in either order.

# %% [markdown] id="broken"
# ## When a reducer doesn't work
#
# You have seen a reducer that LangGraph ignores. Here are three more bugs. None of these runs
# raises an error, but the timeline names each cause.
#
# **The reducer returns nothing.** The key's new value is whatever the reducer returns. `.sort()`
# changes a list and returns `None`, so this key becomes `None`. The fix is
# `return sorted(old + new)`.


# %% id="broken-shown"
def sort_tags(old: list[str], new: list[str]) -> list[str]:
    return (old + new).sort()


class SortedTags(TypedDict):
    tags: Annotated[list[str], sort_tags]


def tag_apple(state) -> dict:
    return {"tags": ["red", "fruit"]}


timeline(trace(in_a_row(SortedTags, [tag_apple]), {}))

# %% [markdown] id="skipped"
# **The first write skips the reducer.** This reducer takes one tag, and adds it to the list. But
# the type has `| None`, so the first write is stored without the reducer. The key then holds a
# string instead of a list. The fix is to remove `| None`, so that the key starts as `[]`.


# %% id="skipped-shown"
def add_one_tag(old: list[str], new: str) -> list[str]:
    return old + [new]


class OptionalTags(TypedDict):
    tags: Annotated[list[str] | None, add_one_tag]


def tag_pear(state) -> dict:
    return {"tags": "green"}


timeline(trace(in_a_row(OptionalTags, [tag_pear]), {}))

# %% [markdown] id="lost-write"
# **The merge loses a write.** The key holds only what the reducer keeps. In `nested_graph`, `or_`
# replaces the inner dict, so the `"pages"` that the input wrote is lost. The fix is to write the
# whole inner dict, or to use a reducer that merges every level. If you suspect a reducer, call it
# yourself with the old value and the write.

# %% id="lost-write-shown"
print(operator.or_({"size": {"pages": 12}}, {"size": {"words": 900}}))
timeline(trace(nested_graph, {"metadata": {"size": {"pages": 12}}}))

# %% [markdown] id="overwrite" new_sitting
# ## Starting again with `Overwrite`
#
# How do you empty a list that only grows? Writing `[]` adds nothing to it, so nothing changes. Wrap
# the value in `Overwrite`, and that one write **bypasses the reducer**. Later writes are merged as
# usual. Compare steps 1 and 2:

# %% id="overwrite-shown"
from langgraph.types import Overwrite


class Results(TypedDict):
    hits: Annotated[list[str], operator.add]


def try_to_clear(state: Results) -> dict:
    return {"hits": []}


def clear(state: Results) -> dict:
    return {"hits": Overwrite([])}


def search_again(state: Results) -> dict:
    return {"hits": ["fresh"]}


results_graph = in_a_row(Results, [try_to_clear, clear, search_again])
timeline(trace(results_graph, {"hits": ["stale"]}), step=1)

# %% [markdown] id="overwrite-notes"
# `Overwrite` takes any value, not only an empty one. But if *every* write to a key needs it, the
# key shouldn't have a reducer.
#
# `Overwrite` works only on a key that has a reducer and already has a value. An empty starting
# value, such as 0, counts as a value. `Overwrite` doesn't work in two cases: on a key without a
# reducer, and as the first write to a key that starts with no value. In both cases, LangGraph
# stores the `Overwrite` object itself, instead of the value inside it:


# %% id="overwrite-stored"
class Resets(TypedDict):
    merged: Annotated[int, lower]
    plain: int
    unset: Annotated[int | None, lower]


def reset_all(state: Resets) -> dict:
    return {"merged": Overwrite(7), "plain": Overwrite(7), "unset": Overwrite(7)}


in_a_row(Resets, [reset_all]).invoke({})

# %% [markdown] exercise="load_van" kind="build" title="Load the van"
# `waiting` is a list of the weights of the parcels that are waiting, and `kilos` is their sum.
# Finish `load_van`, which takes the **first two** parcels, or all of them if there are fewer.
#
# - They are added to `sent`, after any parcels that it already holds.
# - `waiting` and `kilos` then describe only the parcels that were not taken.
#
# After that, one more parcel arrives. Don't change the schema, and don't change a list in place.


# %% starter
class Depot(TypedDict):
    waiting: Annotated[list[int], operator.add]
    kilos: Annotated[int, operator.add]
    sent: Annotated[list[int], operator.add]


def load_van(state: Depot) -> dict:
    raise NotImplementedError


def late_parcel(state: Depot) -> dict:
    return {"waiting": [1], "kilos": 1}


depot_graph = in_a_row(Depot, [load_van, late_parcel])


# %% answer
def load_van(state: Depot) -> dict:
    loaded, left = state["waiting"][:2], state["waiting"][2:]
    return {"sent": loaded, "waiting": Overwrite(left), "kilos": Overwrite(sum(left))}


# %% check points=2
case("The first two parcels are sent, and the others stay behind")
run = trace(depot_graph, {"waiting": [8, 5, 9, 3], "kilos": 25})
expect(run, {"sent": [8, 5], "waiting": [9, 3, 1]})

case("`kilos` is the weight of the parcels that are waiting")
expect(run, {"kilos": 13})

case("No list is changed in place")
expect(run, without=["mutation"])

case("Parcels of the same weight are separate parcels")
run = trace(depot_graph, {"waiting": [4, 4, 4], "kilos": 12})
expect(run, {"sent": [4, 4], "waiting": [4, 1], "kilos": 5})

case("Parcels that were sent earlier stay at the start of `sent`")
run = trace(depot_graph, {"waiting": [2, 6, 3], "kilos": 11, "sent": [7]})
expect(run, {"sent": [7, 2, 6]})

case("With two parcels or fewer, the van takes as many as there are")
run = trace(depot_graph, {"waiting": [2, 6], "kilos": 8})
expect(run, {"sent": [2, 6], "waiting": [1], "kilos": 1})
run = trace(depot_graph, {"waiting": [7], "kilos": 7})
expect(run, {"sent": [7], "waiting": [1], "kilos": 1})
expect(trace(depot_graph, {}), {"sent": [], "waiting": [1], "kilos": 1})

case("The schema is left as it is")


def one_more(state):
    return {"waiting": [2], "kilos": 2, "sent": [2]}


schema = depot_graph.builder.state_schema
run = trace(in_a_row(schema, [one_more]), {"waiting": [5], "kilos": 5, "sent": [7]})
expect(run, {"waiting": [5, 2], "kilos": 7, "sent": [7, 2]})

# %% hidden
case("The first two parcels are sent, and the others stay behind")
run = trace(depot_graph, {"waiting": [2, 3, 4, 7, 6], "kilos": 22})
expect(run, {"sent": [2, 3], "waiting": [4, 7, 6, 1]})

case("`kilos` is the weight of the parcels that are waiting")
expect(run, {"kilos": 18})

case("With two parcels or fewer, the van takes as many as there are")
run = trace(depot_graph, {"waiting": [6], "kilos": 6, "sent": [9, 2]})
expect(run, {"sent": [9, 2, 6], "waiting": [1], "kilos": 1})
expect(trace(depot_graph, {"sent": [4]}), {"sent": [4], "waiting": [1], "kilos": 1})

# %% [markdown] hint
# All three keys have a reducer. Which of them should grow here, and which should shrink?

# %% [markdown] hint
# `items[:2]` is the first two items, and `items[2:]` is the rest. Wrap only the values that must
# replace the old value. `sent` may already hold the parcels of an earlier van.


# %% wrong fails="key:waiting"
def load_van(state: Depot) -> dict:
    loaded, left = state["waiting"][:2], state["waiting"][2:]
    return {"sent": loaded, "waiting": left, "kilos": sum(left)}


# %% wrong fails="key:sent"
def load_van(state: Depot) -> dict:
    loaded, left = state["waiting"][:2], state["waiting"][2:]
    return {"sent": Overwrite(loaded), "waiting": Overwrite(left), "kilos": Overwrite(sum(left))}


# %% wrong fails="key:waiting"
def load_van(state: Depot) -> dict:
    loaded = state["waiting"][:2]
    left = [weight for weight in state["waiting"] if weight not in loaded]
    return {"sent": loaded, "waiting": Overwrite(left), "kilos": Overwrite(sum(left))}


# %% wrong fails="mutation"
def load_van(state: Depot) -> dict:
    loaded = state["waiting"][:2]
    del state["waiting"][:2]
    return {"sent": loaded, "kilos": -sum(loaded)}


# %% wrong fails="key:waiting key:kilos"
class Depot(TypedDict):
    waiting: list[int]
    kilos: int
    sent: Annotated[list[int], operator.add]


def load_van(state: Depot) -> dict:
    waiting = state.get("waiting", [])
    return {"sent": waiting[:2], "waiting": waiting[2:], "kilos": sum(waiting[2:])}


def late_parcel(state: Depot) -> dict:
    return {"waiting": state["waiting"] + [1], "kilos": state["kilos"] + 1}


# %% right differs="Writes a negative number to `kilos` instead of an `Overwrite`, so the reducer subtracts the load. This works only if `kilos` was right before."
def load_van(state: Depot) -> dict:
    van = state["waiting"][:2]
    return {"sent": van, "waiting": Overwrite(state["waiting"][len(van) :]), "kilos": -sum(van)}


# %% [markdown] id="mistakes"
# ## Three mistakes that raise no error
#
# ### 1. `add` on a string
#
# `+` works on strings too, so LangGraph accepts `Annotated[str, operator.add]`. The result is right
# if the key is written only once. The bug shows when the key is written again, for example in a
# retry:


# %% id="string-add-shown"
class Glued(TypedDict):
    answer: Annotated[str, operator.add]


def first_try(state: Glued) -> dict:
    return {"answer": "Sydney"}


def second_try(state: Glued) -> dict:
    return {"answer": "Canberra"}


timeline(trace(in_a_row(Glued, [first_try, second_try]), {}))

# %% [markdown] exercise="glued_title" kind="repair" title="Two titles in one"
# `title_graph` drafts a title, and then shortens it to its first two words. At the end:
#
# - `title` is the short title, and `length` is its number of characters;
# - `versions` is a list of every title so far, oldest first, after any in the input.
#
# Someone put `add` on every key that the nodes write. Fix the schema, and then any write that no
# longer fits it. Don't change a list in place.


# %% starter fails="string-add"
class Article(TypedDict):
    topic: str
    title: Annotated[str, operator.add]
    length: Annotated[int, operator.add]
    versions: Annotated[str, operator.add]


def retitled(title: str) -> dict:
    return {"title": title, "length": len(title), "versions": title}


def draft_title(state: Article) -> dict:
    return retitled(f"{state['topic']} explained for everyone")


def shorten_title(state: Article) -> dict:
    return retitled(" ".join(state["title"].split()[:2]))


title_graph = in_a_row(Article, [draft_title, shorten_title])


# %% answer
class Article(TypedDict):
    topic: str
    title: str
    length: int
    versions: Annotated[list[str], operator.add]


def retitled(title: str) -> dict:
    return {"title": title, "length": len(title), "versions": [title]}


# %% check points=1
case("The graph runs without an error")
run = trace(title_graph, {"topic": "Tides"})
expect(run)

case("`title` is the short title")
expect(run, {"title": "Tides explained"})

case("`versions` lists every title, oldest first")
expect(run, {"versions": ["Tides explained for everyone", "Tides explained"]})

case("`length` is the number of characters in the short title")
expect(run, {"length": 15})
expect(trace(title_graph, {"topic": "Deep sea"}), {"length": 8})

case("Versions in the input stay at the start, even if one is made again")
run = trace(title_graph, {"topic": "Ice", "versions": ["Ice explained"]})
expect(run, {"versions": ["Ice explained", "Ice explained for everyone", "Ice explained"]})

case("No list is changed in place")
expect(run, without=["mutation"])

case("The schema keeps `title` and `length` right, whichever node writes")


def rename(state):
    return {"title": "Snow", "length": 4}


schema = title_graph.builder.state_schema
run = trace(in_a_row(schema, [rename]), {"topic": "Ice", "title": "Ice", "length": 3})
expect(run, {"title": "Snow", "length": 4})

# %% hidden
case("Versions in the input stay at the start, even if one is made again")
run = trace(title_graph, {"topic": "Fog", "versions": ["Mist"]})
expect(run, {"versions": ["Mist", "Fog explained for everyone", "Fog explained"]})

case("`title` is the short title")
expect(run, {"title": "Fog explained"})

case("`length` is the number of characters in the short title")
expect(run, {"length": 13})

# %% [markdown] hint
# Only one of the three keys is a history. The other two hold a current value.

# %% [markdown] hint
# A history of strings is a list. So its type must change, and so must the value that `retitled`
# writes to it. Don't forget `length`: the sum of two lengths means nothing.


# %% wrong fails="key:length"
class Article(TypedDict):
    topic: str
    title: str
    length: Annotated[int, operator.add]
    versions: Annotated[list[str], operator.add]


# %% wrong fails="wrong-shape"
def retitled(title: str) -> dict:
    return {"title": title, "length": len(title), "versions": title}


# %% wrong fails="key:versions"
class Article(TypedDict):
    topic: str
    title: str
    length: int
    versions: Annotated[list[str], lambda old, new: list(set(old + new))]


# %% wrong fails="mutation"
class Article(TypedDict):
    topic: str
    title: str
    length: int
    versions: Annotated[list[str], operator.iadd]


# %% wrong fails="key:title key:length"
class Article(TypedDict):
    topic: str
    title: Annotated[str, operator.add]
    length: Annotated[int, operator.add]
    versions: Annotated[list[str], operator.add]


def retitled(title: str) -> dict:
    return {"title": Overwrite(title), "length": Overwrite(len(title)), "versions": [title]}


# %% right differs="Writes two merge rules as lambdas. The one on `title` keeps the new value. A key with no reducer does that too, so you can omit it."
class Article(TypedDict):
    topic: str
    title: Annotated[str, lambda old, new: new]
    length: int
    versions: Annotated[list, lambda old, new: [*old, *new]]


# %% [markdown] id="in-place"
# ### 2 and 3. Changing state in place, and returning the whole list
#
# A node gets its own copy of the state's dict, but **the lists and dicts inside it are not
# copies**. `.append`, `.sort`, `.pop`, `.update` and `+=` change such a value *in place*. They
# change the original, and the graph sees no write. This is called **mutation**.
#
# It often comes together with a mistake from the last lesson: returning the whole list to a key
# that adds. This node makes both mistakes:


# %% id="in-place-node"
class Job(TypedDict):
    log_messages: Annotated[list[str], operator.add]


def finish(state: Job) -> dict:
    state["log_messages"].append("done")
    return {"log_messages": state["log_messages"]}


job_graph = in_a_row(Job, [finish])

# %% [markdown] exercise="guess_job" kind="predict" title="Both mistakes at once"
# What is the final state when `job_graph` runs on `{"log_messages": ["begun"]}`?

# %% starter
guess_job = {"log_messages": ...}

# %% answer
guess_job = {"log_messages": ["begun", "done", "begun", "done"]}

# %% check
predicted(trace(job_graph, {"log_messages": ["begun"]}), guess_job)

# %% [markdown] why
# `.append` changed the graph's own list, so the *old* value is already `["begun", "done"]`. The
# node then returns that same list, and the reducer adds it to itself. `finish` only needed
# `return {"log_messages": ["done"]}`.

# %% [markdown] id="reducer-in-place"
# A reducer must not change its old value either, because LangGraph may call it twice for one write.
# When a node has a router, the first call makes a temporary state for the router to read. The
# second call makes the state that is kept. Both calls get the same old value. So a reducer that
# changes it in place applies the write twice.
#
# This node runs **once**, and its router only ends the run:


# %% id="reducer-in-place-shown"
def extend_in_place(old: list[str], new: list[str]) -> list[str]:
    old += new
    return old


class Doorbell(TypedDict):
    rings: Annotated[list[str], extend_in_place]


def ring(state: Doorbell) -> dict:
    return {"rings": ["ding"]}


builder = StateGraph(Doorbell)
builder.add_node(ring)
builder.add_edge(START, "ring")
builder.add_conditional_edges("ring", lambda state: END, [END])
timeline(trace(builder.compile(), {}))

# %% [markdown] exercise="race_results" kind="repair" title="Results that appear twice"
# `race_graph` takes the `times` one at a time. At the end, `times` should be empty. `ranking`
# should hold all the times, from fastest to slowest. `announced` should hold a line for each, in
# the order given. Two runners may have the same time.
#
# The code changes a value in place **three** times. Fix all three, so that the caller's own list is
# not changed either. `sorted(items)` returns a new list.


# %% starter fails="mutation"
def merge_sorted(old: list[int], new: list[int]) -> list[int]:
    old.extend(new)
    return sorted(old)


class Race(TypedDict):
    times: list[int]
    ranking: Annotated[list[int], merge_sorted]
    announced: Annotated[list[str], operator.add]


def cross_line(state: Race) -> dict:
    seconds = state["times"].pop(0)
    lines = state["announced"]
    lines.append(f"{seconds} s")
    return {"times": state["times"], "ranking": [seconds], "announced": lines}


def more_times(state: Race) -> str:
    return "cross_line" if state["times"] else END


builder = StateGraph(Race)
builder.add_node(cross_line)
builder.add_edge(START, "cross_line")
builder.add_conditional_edges("cross_line", more_times, ["cross_line", END])
race_graph = builder.compile()


# %% answer
def merge_sorted(old: list[int], new: list[int]) -> list[int]:
    return sorted(old + new)


def cross_line(state: Race) -> dict:
    seconds = state["times"][0]
    return {"times": state["times"][1:], "ranking": [seconds], "announced": [f"{seconds} s"]}


# %% check points=2
case("The graph runs until `times` is empty")
run = trace(race_graph, {"times": [61, 58, 65]})
expect(run, {"times": []})

case("`ranking` holds one time for each runner, from fastest to slowest")
expect(run, {"ranking": [58, 61, 65]})

case("`announced` holds one line for each runner, in the order given")
expect(run, {"announced": ["61 s", "58 s", "65 s"]})

case("Nothing is changed in place, not even the caller's list")
expect(run, without=["mutation"])

case("Two runners may have the same time")
run = trace(race_graph, {"times": [60, 57, 60]})
expect(run, {"ranking": [57, 60, 60], "announced": ["60 s", "57 s", "60 s"]})

# %% hidden
case("Two runners may have the same time")
run = trace(race_graph, {"times": [70, 64, 70, 59]})
expect(run, {"ranking": [59, 64, 70, 70], "announced": ["70 s", "64 s", "70 s", "59 s"]})

case("Nothing is changed in place, not even the caller's list")
expect(run, without=["mutation"])

# %% [markdown] hint
# Look for the methods that change a list. `lines = state["announced"]` makes no copy: it gives the
# same list a second name.

# %% [markdown] hint
# `times` has no reducer, so write the rest of it, as a slice. `announced` has one, so write only
# the new line. The third change is not in the node.


# %% wrong fails="mutation"
def cross_line(state: Race) -> dict:
    seconds = state["times"].pop(0)
    return {"times": state["times"], "ranking": [seconds], "announced": [f"{seconds} s"]}


# %% wrong fails="resent-values"
def cross_line(state: Race) -> dict:
    seconds = state["times"][0]
    lines = state["announced"] + [f"{seconds} s"]
    return {"times": state["times"][1:], "ranking": [seconds], "announced": lines}


# %% wrong fails="key:ranking"
def merge_sorted(old: list[int], new: list[int]) -> list[int]:
    return sorted(set(old + new))


# %% wrong fails="key:announced"
class Race(TypedDict):
    times: list[int]
    ranking: Annotated[list[int], merge_sorted]
    announced: Annotated[list[str], lambda old, new: list(set(old + new))]


# %% right differs="Copies `times`, and calls `pop` on the copy, instead of slicing. It is safe to change a list that the node has just made for itself."
def cross_line(state: Race) -> dict:
    times = list(state["times"])
    seconds = times.pop(0)
    return {"times": times, "ranking": [seconds], "announced": [f"{seconds} s"]}


# %% [markdown] equivalent
# - `swap-reducer merge_sorted`: the sorted list is the same, whichever part comes first.

# %% [markdown] id="choosing"
# ## Choosing a pattern
#
# Read this table from the top, and stop at the first row that fully describes the key.
#
# | The key is | Pattern | Declare it as | A node writes |
# |---|---|---|---|
# | a result, and only the latest matters | overwrite | `str`, `list`, `dict`, … | the whole value |
# | a complete history, or a sum | add | `Annotated[list, operator.add]`, `Annotated[int, operator.add]` | only what it adds |
# | a dict that is filled entry by entry | merge | `Annotated[dict, operator.or_]` | only its own entries |
# | anything with a rule: no duplicates, the best, the last few | custom | `Annotated[type, your_function]` | a value that the rule may keep or drop |

# %% [markdown] exercise="auction" kind="design" title="Build a whole auction"
# Build `auction_graph`. Its input has `bids`, a list of dicts such as
# `{"bidder": "b7", "amount": 30}`. The list may be empty. The graph handles **one bid per step**,
# in order, so make the loop with edges. The bidders offer to do a job for that amount, so the
# lowest bid is the best.
#
# | Key | At the end it holds |
# |---|---|
# | `bids` | `[]` |
# | `amounts` | every amount, in order |
# | `latest` | a dict from each bidder to the last amount that they bid |
# | `bidders` | each bidder once, in the order of their first bids |
# | `lowest` | the lowest amount ever bid; not set if there was no bid |
#
# With no bids, `amounts`, `latest` and `bidders` are empty. To continue an earlier run, a caller
# also passes the last four keys in the input. Your graph continues from those values. Change
# nothing in place.
#
# With the right patterns, the node needs no `if` at all.

# %% starter
# Write the reducers, the schema, the node and the router, then build the graph.

auction_graph = None


# %% answer
def add_unseen(old: list[str], new: list[str]) -> list[str]:
    merged = list(old)
    for bidder in new:
        if bidder not in merged:
            merged.append(bidder)
    return merged


class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list[int], operator.add]
    latest: Annotated[dict[str, int], operator.or_]
    bidders: Annotated[list[str], add_unseen]
    lowest: Annotated[int | None, lambda old, new: min(old, new)]


def take_bid(state: Auction) -> dict:
    bidder, amount = state["bids"][0]["bidder"], state["bids"][0]["amount"]
    return {
        "bids": state["bids"][1:],
        "amounts": [amount],
        "latest": {bidder: amount},
        "bidders": [bidder],
        "lowest": amount,
    }


def more_bids(state: Auction) -> str:
    return "take_bid" if state["bids"] else END


builder = StateGraph(Auction)
builder.add_node(take_bid)
builder.add_conditional_edges(START, more_bids, ["take_bid", END])
builder.add_conditional_edges("take_bid", more_bids, ["take_bid", END])
auction_graph = builder.compile()

# %% check points=3
case("The graph runs until `bids` is empty")


def bid(bidder, amount):
    return {"bidder": bidder, "amount": amount}


bids = [bid("b7", 30), bid("b2", 25), bid("b9", 30), bid("b2", 28)]
run = trace(auction_graph, {"bids": bids})
expect(run, {"bids": []})

case("`amounts` holds every amount, in order")
expect(run, {"amounts": [30, 25, 30, 28]})

case("`latest` holds the last amount of each bidder")
expect(run, {"latest": {"b7": 30, "b2": 28, "b9": 30}})

case("`lowest` is the lowest amount ever bid")
expect(run, {"lowest": 25})
expect(trace(auction_graph, {"bids": [bid("b7", 5_000_000_000)]}), {"lowest": 5_000_000_000})

case("Each bid takes a step of its own")
one_bid = trace(auction_graph, {"bids": [bid("b7", 30)]})
extra_steps = len(run.steps) - len(one_bid.steps)  # for 3 more bids
expect_value("extra_steps >= 3", extra_steps >= 3, True)

case("Nothing is changed in place")
expect(run, without=["mutation"])

case("`bidders` holds each bidder once, in the order of their first bids")
expect(run, {"bidders": ["b7", "b2", "b9"]})
run = trace(auction_graph, {"bids": [bid("b7", 8), bid("b2", 7), bid("b9", 6), bid("b4", 5)]})
expect(run, {"bidders": ["b7", "b2", "b9", "b4"]})
run = trace(auction_graph, {"bids": [bid("b4", 8), bid("b9", 7), bid("b2", 6), bid("b7", 5)]})
expect(run, {"bidders": ["b4", "b9", "b2", "b7"]})

case("The same bid made twice counts twice")
expect(trace(auction_graph, {"bids": [bid("b7", 9), bid("b7", 9)]}), {"amounts": [9, 9]})

case("A bid of 0 counts like any other")
run = trace(auction_graph, {"bids": [bid("b7", 4), bid("b7", 0), bid("b2", 3)]})
expect(run, {"amounts": [4, 0, 3], "latest": {"b7": 0, "b2": 3}, "lowest": 0})

case("The graph continues from the results of an earlier run")
earlier = {"amounts": [6, 9], "latest": {"b3": 6, "b1": 9}, "bidders": ["b3", "b1"]}
run = trace(auction_graph, {"bids": [bid("b3", 8), bid("b2", 7)], "lowest": 6, **earlier})
expect(run, {"amounts": [6, 9, 8, 7], "latest": {"b3": 8, "b1": 9, "b2": 7}})
expect(run, {"bidders": ["b3", "b1", "b2"], "lowest": 6})

case("With no bids, `lowest` is not set and the other keys are empty")
run = trace(auction_graph, {"bids": []})
expect(run, {"amounts": [], "latest": {}, "bidders": [], "lowest": ABSENT})

# %% hidden
case("The graph continues from the results of an earlier run")
earlier = {"amounts": [9, 12], "latest": {"b5": 12}, "bidders": ["b5"], "lowest": 9}
run = trace(auction_graph, {"bids": [bid("b1", 12), bid("b5", 15)], **earlier})
expect(run, {"amounts": [9, 12, 12, 15], "lowest": 9})
expect(run, {"latest": {"b5": 15, "b1": 12}, "bidders": ["b5", "b1"]})

# %% [markdown] hint
# For each key, find its row in the table of patterns. You will use every row, and the last one
# twice.

# %% [markdown] hint
# The node only reports the bid, once to each key, in the type that the key holds. Which key must not
# start at its type's empty value?

# %% [markdown] hint
# With no bids the node must not run, so put your router on `START` as well as after the node.


# %% wrong fails="started-empty"
class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list[int], operator.add]
    latest: Annotated[dict[str, int], operator.or_]
    bidders: Annotated[list[str], add_unseen]
    lowest: Annotated[int, lower]


# %% wrong fails="key:lowest"
def take_bid(state: Auction) -> dict:
    bidder, amount = state["bids"][0]["bidder"], state["bids"][0]["amount"]
    latest = state["latest"] | {bidder: amount}
    update = {"bids": state["bids"][1:], "amounts": [amount], "bidders": [bidder]}
    return {**update, "latest": latest, "lowest": min(latest.values())}


class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list[int], operator.add]
    latest: Annotated[dict[str, int], operator.or_]
    bidders: Annotated[list[str], add_unseen]
    lowest: int


# %% wrong fails="key:latest overwritten"
class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list[int], operator.add]
    latest: dict[str, int]
    bidders: Annotated[list[str], add_unseen]
    lowest: Annotated[int | None, lower]


# %% wrong fails="key:bidders"
def add_unseen(old: list[str], new: list[str]) -> list[str]:
    return old + new


# %% wrong fails="value"
def take_bid(state: Auction) -> dict:
    amounts = [bid["amount"] for bid in state["bids"]]
    return {
        "bids": [],
        "amounts": amounts,
        "latest": {bid["bidder"]: bid["amount"] for bid in state["bids"]},
        "bidders": [bid["bidder"] for bid in state["bids"]],
        "lowest": min(amounts),
    }


# %% wrong fails="key:bidders"
def add_unseen(a: list[str], b: list[str]) -> list[str]:
    return list(set(a + b))


# %% wrong fails="key:bidders"
def add_unseen(old: list[str], new: list[str]) -> list[str]:
    return old if not new or new[0] in old else old + [new[0]]


# %% wrong fails="key:lowest"
class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list[int], operator.add]
    latest: Annotated[dict[str, int], operator.or_]
    bidders: Annotated[list[str], add_unseen]
    lowest: Annotated[int | None, lambda old, new: min(old, new) if old else new]


# %% wrong fails="key:amounts"
def take_bid(state: Auction) -> dict:
    first = state["bids"][0]
    bidder, amount = first["bidder"], first["amount"]
    update = {"amounts": [amount], "latest": {bidder: amount}, "bidders": [bidder]}
    return {**update, "lowest": amount, "bids": [bid for bid in state["bids"] if bid != first]}


# %% wrong fails="key:lowest"
class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list[int], operator.add]
    latest: Annotated[dict[str, int], operator.or_]
    bidders: Annotated[list[str], add_unseen]
    lowest: int


def take_bid(state: Auction) -> dict:
    bidder, amount = state["bids"][0]["bidder"], state["bids"][0]["amount"]
    update = {"amounts": [amount], "latest": {bidder: amount}, "bidders": [bidder]}
    return {
        **update,
        "lowest": min(state.get("lowest", 999_999), amount),
        "bids": state["bids"][1:],
    }


# %% right differs="Uses one-line reducers and the example's `lower`. `dict.fromkeys` drops duplicates and keeps the order, and `{**old, **new}` does what `operator.or_` does."
class Auction(TypedDict):
    bids: list[dict]
    amounts: Annotated[list, operator.add]
    latest: Annotated[dict, lambda old, new: {**old, **new}]
    bidders: Annotated[list, lambda old, new: list(dict.fromkeys(old + new))]
    lowest: Annotated[int | None, lower]


# %% [markdown] equivalent
# - `swap-reducer Auction.lowest`: the lower of two amounts is the same in either order.

# %% [markdown] id="recap"
# ## Recap
#
# - There are four patterns: **overwrite**, **add**, **merge** with `or_` (one level deep), and a
#   **rule of your own**, which must return the new value.
# - A key with a reducer starts at its type's empty value. With `| None` inside the `Annotated`, it
#   starts with no value, and its first write skips the reducer.
# - `Overwrite(value)` makes one write bypass the reducer.
# - Don't `add` strings. Don't change a value in place, in a node or in a reducer. Don't return the
#   whole list to a key that adds.
#
# LangGraph includes a reducer of its own for conversations. Next:
# [05 · Messages in state](05_messages_state.ipynb).
