# %% [markdown] id="intro" minutes=120 teaches="Split a large state into three subgraphs under a supervisor, with its behaviour unchanged"
# # 12 · Capstone: a data standardizer
#
# One team's spreadsheet says `Client No.`, another's says `custmer id`, and the database needs
# `cust_no`. You now maintain a program that fixes such names. You give it a CSV table. It
# recommends standard terms, gives each column a name and a type, and audits (checks) those types
# against the data.
#
# It works. But its state has **17 keys**, and any node can read or write any of them. So every
# change is a risk. In this capstone you:
#
# - find out which keys cross from one area of the program to another;
# - split it into three subgraphs: **recommendation**, **post-processing** and **audit**;
# - put them under a **supervisor** with at most **six keys**, without changing the result;
# - add a feature, to see how the split helps.
#
# You can do each exercise without the others. Most have several checks, so a partly right answer
# gets part of the points.

# %% [markdown] id="program"
# ## The existing program
#
# Run the next five code cells. You won't change these nodes, so read them with one question:
# **which keys does each node read and write?**
#
# First come the request, the glossary and the state. The state is named `SwollenState` because it
# has grown too large. A *domain* is the type of a column.

# %% id="state"
import csv
import difflib
import operator
import re
from typing import Annotated, Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel, Field


class Query(BaseModel):
    table: str = Field(pattern=r"\S")  # CSV text, not blank: headings, then any rows
    mode: Literal["table", "code"] = "table"


GLOSSARY = {
    "customer": {"short": "cust", "domain": "TEXT", "also": ["client", "buyer"]},
    "order": {"short": "ord", "domain": "TEXT", "also": ["purchase"]},
    "product": {"short": "prod", "domain": "TEXT", "also": ["item", "article"]},
    "name": {"short": "nm", "domain": "TEXT", "also": ["title"]},
    "number": {"short": "no", "domain": "INTEGER", "also": ["num", "id"]},
    "quantity": {"short": "qty", "domain": "INTEGER", "also": ["count", "units"]},
    "amount": {"short": "amt", "domain": "DECIMAL", "also": ["price", "total", "cost"]},
    "date": {"short": "dt", "domain": "DATE", "also": ["day", "on"]},
}


class SwollenState(TypedDict):
    query: Query
    headings: list[str]
    rows: list[list[str]]
    mode: str
    words: list[list[str]]
    child_docs: dict[str, str]
    parent_docs: dict[str, str]
    recommendation: list[dict]
    physical_names: list[str]
    domain_cache: dict[str, str]
    columns: list[dict]
    final_text: str
    priority: list[str]
    misfits: dict[str, list[str]]
    corrections: dict[str, str]
    audit_skip_reason: str
    log_messages: Annotated[list[str], operator.add]


def unpack(query: Query) -> dict:
    headings, *rows = csv.reader(query.table.strip().splitlines(), skipinitialspace=True)
    return {"headings": headings, "rows": rows, "mode": query.mode}


def read_query(state) -> dict:
    parts = unpack(state["query"])
    return {"headings": parts["headings"], "rows": parts["rows"], "mode": parts["mode"]}


# %% [markdown] id="recommending"
# **Recommendation** finds the closest known spelling of each word, even if the word is misspelt.
# Then it finds the standard term for that spelling. The module `re` finds patterns in text, and
# `difflib` finds similar words.

# %% id="recommending-nodes"
SPELLINGS = {
    spelling: term
    for term, entry in GLOSSARY.items()
    for spelling in [term, entry["short"], *entry["also"]]
}


def split_words(state) -> dict:
    return {"words": [re.findall(r"[^\W_]+", heading.lower()) for heading in state["headings"]]}


def retrieve_children(state) -> dict:
    closest = {}
    for words in state["words"]:
        for word in words:
            for spelling in difflib.get_close_matches(word, SPELLINGS, n=1, cutoff=0.82):
                closest[word] = spelling
    return {"child_docs": closest, "log_messages": [f"words matched: {len(closest)}"]}


def map_to_parents(state) -> dict:
    return {"parent_docs": {word: SPELLINGS[near] for word, near in state["child_docs"].items()}}


def recommend_terms(state) -> dict:
    recommendation = [
        {"heading": heading, "terms": [state["parent_docs"].get(word, word) for word in words]}
        for heading, words in zip(state["headings"], state["words"], strict=True)
    ]
    return {"recommendation": recommendation, "log_messages": ["recommended"]}


# %% [markdown] id="post-processing"
# **Post-processing** gives each column a unique name and a domain. Then it writes a Markdown table
# or SQL code. A column's last term decides its domain, unless the audit has corrected the domain.


# %% id="post-processing-nodes"
def name_columns(state) -> dict:
    names = []
    for item in state["recommendation"]:
        shorts = [GLOSSARY[term]["short"] if term in GLOSSARY else term for term in item["terms"]]
        name = "_".join(shorts) or "col"
        while name in names:
            name += f"_{len(names) + 1}"
        names.append(name)
    return {"physical_names": names}


def look_up_domains(state) -> dict:
    terms = [term for item in state["recommendation"] for term in item["terms"]]
    return {"domain_cache": {term: GLOSSARY[term]["domain"] for term in terms if term in GLOSSARY}}


def assemble_columns(state) -> dict:
    columns = []
    for item, name in zip(state["recommendation"], state["physical_names"], strict=True):
        usual = state["domain_cache"].get(item["terms"][-1], "TEXT") if item["terms"] else "TEXT"
        domain = state.get("corrections", {}).get(name, usual)
        columns.append({"heading": item["heading"], "name": name, "domain": domain})
    return {"columns": columns}


def choose_format(state) -> str:
    return "write_code" if state.get("mode") == "code" else "write_table"


def write_table(state) -> dict:
    lines = ["| heading | name | domain |", "|---|---|---|"]
    for column in state["columns"]:
        heading = column["heading"].replace("|", r"\|")
        lines.append(f"| {heading} | {column['name']} | {column['domain']} |")
    return {"final_text": "\n".join(lines), "log_messages": ["wrote table"]}


def write_code(state) -> dict:
    fields = ",\n".join(f'  "{column["name"]}" {column["domain"]}' for column in state["columns"])
    return {"final_text": f"CREATE TABLE standard (\n{fields}\n);", "log_messages": ["wrote code"]}


# %% [markdown] id="auditing"
# **Audit** checks the real values. If a column's values don't fit its domain, it chooses the first
# domain in `priority` that they all fit. If the table has no rows, the audit is skipped.

# %% id="auditing-nodes"
PATTERNS = {
    "INTEGER": r"-?(0|[1-9]\d*)",
    "DECIMAL": r"-?(0|[1-9]\d*)(\.\d+)?",
    "DATE": r"\d{4}-\d\d-\d\d",
    "TEXT": r".*",
}


def all_fit(values: list[str], domain: str) -> bool:
    return all(re.fullmatch(PATTERNS[domain], value.strip()) for value in values if value.strip())


def skip_audit(state) -> dict:
    return {"audit_skip_reason": "no rows", "corrections": {}, "log_messages": ["audit skipped"]}


def load_priority(state) -> dict:
    return {"priority": ["INTEGER", "DECIMAL", "DATE", "TEXT"]}


def find_misfits(state) -> dict:
    misfits = {}
    for place, column in enumerate(state["columns"]):
        values = [row[place] for row in state["rows"] if place < len(row)]
        if not all_fit(values, column["domain"]):
            misfits[column["name"]] = values
    return {"misfits": misfits, "log_messages": [f"rows audited: {len(state['rows'])}"]}


def correct_domains(state) -> dict:
    corrections = {
        name: next(domain for domain in state["priority"] if all_fit(values, domain))
        for name, values in state["misfits"].items()
    }
    lines = [f"{name} -> {domain}" for name, domain in corrections.items()]
    return {"corrections": corrections, "log_messages": lines}


# %% [markdown] id="wiring"
# All the nodes are in one flat graph, with no subgraphs. If the audit corrects anything,
# post-processing runs a second time. The caller gets `final_text` and `log_messages`. After your
# changes, those two must be the same as now.


# %% id="swollen-graph"
class Result(TypedDict):
    final_text: str
    log_messages: Annotated[list[str], operator.add]


def after_writing(state) -> str:
    if "corrections" in state:
        return END
    return "load_priority" if state["rows"] else "skip_audit"


def after_audit(state) -> str:
    return "name_columns" if state["corrections"] else END


builder = StateGraph(SwollenState, output_schema=Result)
builder.add_sequence(
    [read_query, split_words, retrieve_children, map_to_parents, recommend_terms]
    + [name_columns, look_up_domains, assemble_columns]
)
builder.add_sequence([load_priority, find_misfits, correct_domains])
for node in [write_table, write_code, skip_audit]:
    builder.add_node(node)
builder.add_edge(START, "read_query")
builder.add_conditional_edges("assemble_columns", choose_format, ["write_table", "write_code"])
for writer in ["write_table", "write_code"]:
    builder.add_conditional_edges(writer, after_writing, ["load_priority", "skip_audit", END])
builder.add_conditional_edges("correct_domains", after_audit, ["name_columns", END])
swollen_graph = builder.compile()

ORDERS = """
Client No.,Ordered on,Item title,Quantty,Total
007,2025-03-01,Tea,2,7.50
112,2025-03-02,Rice,1.5,3
"""
swollen_run = trace(swollen_graph, {"query": Query(table=ORDERS)})
print(swollen_run.state["final_text"])
timeline(swollen_run, step=12)

# %% [markdown] id="borders"
# The timeline opens at the step where the audit corrects two domains. As an integer, `007` would
# lose its zeros. And the quantity 1.5 is not an integer.
#
# ## Find the borders
#
# Each of the three areas has at least four nodes, and we want to test each area alone. Those are
# two of lesson 08's four signs that a graph should be split.
#
# Before you split it, find out which keys each area uses. `AREAS` gives the area of each node. It
# has a small fourth area, for `read_query` alone. The routers `after_writing` and `after_audit`
# choose between areas, so they are in no area.
#
# The function `audit` from lesson 02 tells you who uses each key. (It is not related to this
# program's audit.) Its result has `.keys`, without parentheses. That is a dict from each key to an
# object with `.writers` and `.readers`.

# %% id="areas"
import statelab
from statelab import audit

AREAS = {
    "reading": ["read_query"],
    "recommending": ["split_words", "retrieve_children", "map_to_parents", "recommend_terms"],
    "post_processing": ["name_columns", "look_up_domains", "assemble_columns"]
    + ["choose_format", "write_table", "write_code"],
    "auditing": ["skip_audit", "load_priority", "find_misfits", "correct_domains"],
}

for key, use in list(audit(swollen_graph).keys.items())[:3]:
    print(f"{key:9} writers: {use.writers}  readers: {use.readers}")

# %% [markdown] exercise="border_keys" kind="build" title="Which keys cross?"
# Finish `border_keys`, so that it works on any graph that you may have to split. It returns a
# sorted list of the keys that **two or more areas** use. An area uses a key if it reads or writes
# it. Ignore a node or router that is in no area.


# %% starter
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    raise NotImplementedError


# %% answer
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    crossing = []
    for name, contract in audit(graph).keys.items():
        users = contract.readers + contract.writers
        using = [area for area, members in areas.items() if any(u in members for u in users)]
        if len(using) > 1:
            crossing.append(name)
    return sorted(crossing)


# %% check points=2
case("A key crosses if one of the given areas writes it and another reads it")
small = StateGraph(SwollenState).add_sequence([split_words, retrieve_children])
small = small.add_edge(START, "split_words").compile()
areas = {"a": ["split_words"], "b": ["retrieve_children"]}
expect_value(f"border_keys(small, {areas})", border_keys(small, areas), ["words"])

case("A key that only one area uses doesn't cross")
areas = {"a": ["split_words", "retrieve_children"]}
expect_value(f"border_keys(small, {areas})", border_keys(small, areas), [])

case("A node that is in no area is ignored")
areas = {"a": ["split_words"]}
expect_value(f"border_keys(small, {areas})", border_keys(small, areas), [])

case("The result depends only on the given graph and areas")
expect_value("border_keys(small, AREAS)", border_keys(small, AREAS), [])

case("A key crosses if two areas only read it")
small = StateGraph(SwollenState).add_sequence([name_columns, look_up_domains])
small = small.add_edge(START, "name_columns").compile()
areas = {"a": ["name_columns"], "b": ["look_up_domains"]}
expect_value(f"border_keys(small, {areas})", border_keys(small, areas), ["recommendation"])

case("A key that three areas write is listed, once")
areas = {"a": ["recommend_terms"], "b": ["write_code"], "c": ["skip_audit"]}
found = border_keys(swollen_graph, areas)
expect_value(f"border_keys(swollen_graph, {areas})", found, ["log_messages"])

case("All the keys that cross are returned in a sorted list")
keys = ["columns", "corrections", "headings", "log_messages", "mode", "recommendation", "rows"]
expect_value("border_keys(swollen_graph, AREAS)", border_keys(swollen_graph, AREAS), keys)

# %% hidden
case("All the keys that cross are returned in a sorted list")
areas = {"a": ["split_words", "retrieve_children"], "b": ["map_to_parents", "write_code"]}
found = border_keys(swollen_graph, areas)
expect_value(f"border_keys(swollen_graph, {areas})", found, ["child_docs", "log_messages"])

case("A key crosses if two areas only read it")
areas = {"a": ["write_table"], "b": ["find_misfits"], "c": ["load_priority"]}
found = border_keys(swollen_graph, areas)
expect_value(f"border_keys(swollen_graph, {areas})", found, ["columns", "log_messages"])

# %% [markdown] hint
# Take one key at a time. Its users are its `.readers` and its `.writers` together.

# %% [markdown] hint
# Count areas, not nodes. An area counts once if any of its nodes or routers uses the key.


# %% wrong fails="value"
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    keys = audit(graph).keys
    return sorted(name for name in keys if len(keys[name].readers + keys[name].writers) > 1)


# %% wrong fails="value"
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    home = {member: area for area, members in AREAS.items() for member in members}
    return sorted(
        name
        for name, use in audit(graph).keys.items()
        if len({home[user] for user in use.readers + use.writers if user in home}) > 1
    )


# %% wrong fails="value"
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    home = {member: area for area, members in areas.items() for member in members}
    return sorted(
        name
        for name, use in audit(swollen_graph).keys.items()
        if len({home[user] for user in use.readers + use.writers if user in home}) > 1
    )


# %% wrong fails="value"
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    home = {member: area for area, members in areas.items() for member in members}
    return sorted(
        name
        for name, use in audit(graph).keys.items()
        if use.writers and len({home[u] for u in use.readers + use.writers if u in home}) > 1
    )


# %% right differs="First maps each node to its area, then counts the set of areas for each key. This assumes that no node is in two areas."
def border_keys(graph, areas: dict[str, list[str]]) -> list[str]:
    home = {member: area for area, members in areas.items() for member in members}
    return sorted(
        name
        for name, use in audit(graph).keys.items()
        if len({home[user] for user in use.readers + use.writers if user in home}) > 1
    )


# %% [markdown] id="contracts"
# ## Three contracts
#
# Seven keys cross a border. Two more, `query` and `final_text`, are the caller's input and output.
# Each of the other eight is used by only one area, so it can become private. Now each subgraph has
# a **contract**: the keys that it takes, and the keys that it gives.
#
# | Subgraph | It takes | It gives |
# |---|---|---|
# | recommendation | `headings` | `recommendation`, `log_messages` |
# | post-processing | `recommendation`, `mode`, and `corrections` if there are any | `columns`, `final_text`, `log_messages` |
# | audit | `columns`, `rows` | `corrections`, `log_messages` |
#
# In this lesson, we call a subgraph **sealed** when three things are true:
#
# 1. It gives the keys in its contract, and no others.
# 2. Its `log_messages` has only its own lines, even when it runs as a node of a parent that already
#    has a log.
# 3. Every key of its state is used by one of its nodes or routers.
#
# The checks test that with the two functions below. You can use them too. Remember that a
# parameter's annotation adds its schema's keys to the graph. If one node or router has
# `state: SwollenState`, the graph has all 17 keys again.


# %% id="seals"
def in_a_parent(subgraph):
    """A parent that declares all 17 keys, so that it gets any key the subgraph returns."""
    parent = StateGraph(SwollenState)
    parent.add_node("subgraph", subgraph)
    parent.add_edge(START, "subgraph")
    return parent.compile()


def unused_keys(graph) -> list[str]:
    return [concern.key for concern in statelab.audit(graph).concerns if concern.code == "unused"]


# %% [markdown] exercise="recommendation" kind="build" title="Build the recommendation subgraph"
# Build `recommendation_graph`. It must be sealed, and follow the first contract. It runs the area's
# four nodes unchanged, under their own names and in the same order as before.

# %% starter
# Write the schemas, then build the graph from the nodes above.

recommendation_graph = None


# %% answer
class RecommendationInput(TypedDict):
    headings: list[str]


class RecommendationOutput(TypedDict):
    recommendation: list[dict]
    log_messages: Annotated[list[str], operator.add]


class RecommendationState(RecommendationInput, RecommendationOutput):
    words: list[list[str]]
    child_docs: dict[str, str]
    parent_docs: dict[str, str]


builder = StateGraph(
    RecommendationState, input_schema=RecommendationInput, output_schema=RecommendationOutput
)
builder.add_sequence([split_words, retrieve_children, map_to_parents, recommend_terms])
builder.add_edge(START, "split_words")
recommendation_graph = builder.compile()

# %% check points=1
case("The four nodes run under their own names, in the same order as before")
run = trace(recommendation_graph, {"headings": ["Custmer ID"]})
expect(run, visited=AREAS["recommending"])

case("It gives the standard terms for each heading")
expect(run, {"recommendation": [{"heading": "Custmer ID", "terms": ["customer", "number"]}]})

case("A word that is not in the glossary is kept, as before")
run = trace(recommendation_graph, {"headings": ["Gift price"]})
expect(run, {"recommendation": [{"heading": "Gift price", "terms": ["gift", "amount"]}]})

# %% hidden
case("A word that is not in the glossary is kept, as before")
run = trace(recommendation_graph, {"headings": ["Shipping day"]})
expect(run, {"recommendation": [{"heading": "Shipping day", "terms": ["shipping", "date"]}]})

# %% check="sealed" points=2 title="Recommendation is sealed"
case("The four nodes run under their own names, in the same order as before")
expect(trace(recommendation_graph, {"headings": ["Day"]}), visited=AREAS["recommending"])

case("It gives the keys in its contract, and no others")
parent = in_a_parent(recommendation_graph)
run = trace(parent, {"headings": ["Day"], "log_messages": ["start"]})
expect(run, writes={"subgraph": ["recommendation", "log_messages"]})

case("A parent's log gets all of the subgraph's own lines, and no others")
expect(run, {"log_messages": ["start", "words matched: 1", "recommended"]})
run = trace(parent, {"headings": [], "log_messages": ["recommended"]})
expect(run, {"log_messages": ["recommended", "words matched: 0", "recommended"]})

case("A recommendation that the parent already has makes no difference")
run = trace(parent, {"headings": ["Day"], "recommendation": [{"heading": "Old", "terms": []}]})
expect(run, {"recommendation": [{"heading": "Day", "terms": ["date"]}]})

case("Its state has no unused key")
expect_value("unused_keys(recommendation_graph)", unused_keys(recommendation_graph), [])

# %% hidden
case("A parent's log gets all of the subgraph's own lines, and no others")
run = trace(parent, {"headings": ["Item", "Cost"], "log_messages": ["a", "b"]})
expect(run, {"log_messages": ["a", "b", "words matched: 2", "recommended"]})

# %% [markdown] hint
# List the keys that the four nodes read and write. The state needs those keys, and no others.

# %% [markdown] hint
# You need three schemas: the state, the input and the output. Which of them must leave
# `log_messages` out? Two nodes write the log, so think about its merge rule too.


# %% wrong fails="subgraph-echo"
class RecommendationInput(TypedDict):
    headings: list[str]
    log_messages: Annotated[list[str], operator.add]


# %% wrong fails="value"
class RecommendationState(SwollenState):
    pass


# %% wrong fails="key:log_messages"
class RecommendationOutput(TypedDict):
    recommendation: list[dict]
    log_messages: list[str]


# %% wrong fails="unset-key"
recommendation_graph = swollen_graph


# %% wrong fails="key:recommendation"
def known_terms_only(state) -> dict:
    items = recommend_terms(state)["recommendation"]
    kept = [{**item, "terms": [t for t in item["terms"] if t in GLOSSARY]} for item in items]
    return {"recommendation": kept, "log_messages": ["recommended"]}


Takes = TypedDict("Takes", dict.fromkeys(["headings"], list))
Gives = TypedDict(
    "Gives", dict.fromkeys(["recommendation", "log_messages"], Annotated[list, operator.add])
)


class Working(Takes, Gives):
    words: list
    child_docs: dict
    parent_docs: dict


builder = StateGraph(Working, input_schema=Takes, output_schema=Gives)
builder.add_sequence(
    [split_words, retrieve_children, map_to_parents, ("recommend_terms", known_terms_only)]
)
recommendation_graph = builder.add_edge(START, "split_words").compile()


# %% wrong fails="key:recommendation"
class RecommendationInput(TypedDict):
    headings: list[str]
    recommendation: Annotated[list[dict], operator.add]


class RecommendationOutput(TypedDict):
    recommendation: Annotated[list[dict], operator.add]
    log_messages: Annotated[list[str], operator.add]


# %% right differs="Lists every key in `RecommendationState` instead of inheriting, so three are declared twice. `total=False` tells a type checker that keys may be missing."
class RecommendationState(TypedDict, total=False):
    headings: list
    words: list
    child_docs: dict
    parent_docs: dict
    recommendation: list
    log_messages: Annotated[list[str], operator.add]


# %% [markdown] exercise="post_processing" kind="repair" title="Fix the post-processing subgraph"
# A colleague started `post_processing_graph`, and reported three problems:
#
# 1. "I ask for code, and I get a table."
# 2. "It ignores the audit's corrections, and raises no error."
# 3. "In a parent, old log lines are repeated, and a key that should be private reaches the parent."
#
# Fix it, so that it is sealed and follows the second contract. Don't change the nodes or their
# names. There is one check for each problem.


# %% starter fails="key:final_text"
class PostInput(TypedDict):
    recommendation: list[dict]
    log_messages: Annotated[list[str], operator.add]


class PostOutput(TypedDict):
    columns: list[dict]
    domain_cache: dict[str, str]
    final_text: str
    log_messages: Annotated[list[str], operator.add]


class PostState(PostOutput):
    recommendation: list[dict]
    mode: str
    physical_names: list[str]


builder = StateGraph(PostState, input_schema=PostInput, output_schema=PostOutput)
builder.add_sequence([name_columns, look_up_domains, assemble_columns])
builder.add_node(write_table)
builder.add_node(write_code)
builder.add_edge(START, "name_columns")
builder.add_conditional_edges("assemble_columns", choose_format, ["write_table", "write_code"])
post_processing_graph = builder.compile()


# %% answer
class PostInput(TypedDict):
    recommendation: list[dict]
    mode: str
    corrections: dict[str, str]


class PostOutput(TypedDict):
    columns: list[dict]
    final_text: str
    log_messages: Annotated[list[str], operator.add]


class PostState(PostInput, PostOutput):
    physical_names: list[str]
    domain_cache: dict[str, str]


# %% check points=1
case("A request for code gets code")
terms = [{"heading": "Units", "terms": ["quantity"]}]
run = trace(post_processing_graph, {"recommendation": terms, "mode": "code"})
expect(run, {"final_text": 'CREATE TABLE standard (\n  "qty" INTEGER\n);'})

case("The nodes keep their names and their order")
expect(run, visited=["name_columns", "look_up_domains", "assemble_columns", "write_code"])

case("A request for a table still gets a table")
run = trace(post_processing_graph, {"recommendation": terms, "mode": "table"})
table = "| heading | name | domain |\n|---|---|---|\n| Units | qty | INTEGER |"
expect(run, {"final_text": table})

# %% hidden
case("A request for code gets code")
terms = [{"heading": "Cost", "terms": ["amount"]}]
run = trace(post_processing_graph, {"recommendation": terms, "mode": "code"})
expect(run, {"final_text": 'CREATE TABLE standard (\n  "amt" DECIMAL\n);'})

# %% check="corrections" points=1 title="It applies corrections"
case("It gives `columns`, as its contract says")
given = {"recommendation": [{"heading": "Units", "terms": ["quantity"]}], "mode": "table"}
usual = {"columns": [{"heading": "Units", "name": "qty", "domain": "INTEGER"}]}
expect(trace(post_processing_graph, given), usual)

case("A correction changes its column's domain")
run = trace(post_processing_graph, {**given, "corrections": {"qty": "DECIMAL"}})
expect(run, {"columns": [{"heading": "Units", "name": "qty", "domain": "DECIMAL"}]})

case("The nodes keep their names and their order")
expect(run, visited=["name_columns", "look_up_domains", "assemble_columns", "write_table"])

case("A column without a correction keeps its usual domain")
expect(trace(post_processing_graph, {**given, "corrections": {"amt": "TEXT"}}), usual)

# %% hidden
case("A correction changes its column's domain")
given = {"recommendation": [{"heading": "Day", "terms": ["date"]}], "mode": "table"}
run = trace(post_processing_graph, {**given, "corrections": {"dt": "TEXT"}})
expect(run, {"columns": [{"heading": "Day", "name": "dt", "domain": "TEXT"}]})

# %% check="sealed" points=1 title="Post-processing is sealed"
case("The nodes keep their names and their order")
given = {"recommendation": [{"heading": "Day", "terms": ["date"]}], "mode": "table"}
run = trace(post_processing_graph, given)
expect(run, visited=["name_columns", "look_up_domains", "assemble_columns", "write_table"])

case("A parent's log gets all of the subgraph's own lines, and no others")
parent = in_a_parent(post_processing_graph)
run = trace(parent, {**given, "corrections": {"dt": "TEXT"}, "log_messages": ["start"]})
expect(run, {"log_messages": ["start", "wrote table"]})

case("It gives the keys in its contract, and no others")
expect(run, writes={"subgraph": ["columns", "final_text", "log_messages"]})

case("Its state has no unused key")
expect_value("unused_keys(post_processing_graph)", unused_keys(post_processing_graph), [])

# %% hidden
case("A parent's log gets all of the subgraph's own lines, and no others")
terms = [{"heading": "Cost", "terms": ["amount"]}]
run = trace(parent, {"recommendation": terms, "mode": "table", "log_messages": ["a", "b"]})
expect(run, {"log_messages": ["a", "b", "wrote table"]})

case("It gives the keys in its contract, and no others")
expect(run, writes={"subgraph": ["columns", "final_text", "log_messages"]})

# %% [markdown] hint
# All the bugs are in the three schemas. Compare the first two with the contract, key by key.

# %% [markdown] hint
# The input schema decides which keys get into the graph. These nodes have no annotations, so the
# *state* schema decides which keys they get. An input key must be in both. And if you remove a key
# from the output, the nodes still need it in the state.


# %% wrong fails="key:columns"
class PostState(PostOutput):
    recommendation: list[dict]
    mode: str
    physical_names: list[str]
    domain_cache: dict[str, str]


# %% wrong fails="value"
class PostState(SwollenState):
    pass


# %% wrong fails="error:KeyError"
class PostState(PostInput, PostOutput):
    physical_names: list[str]


# %% wrong fails="writes"
class PostOutput(TypedDict):
    columns: list[dict]
    corrections: dict[str, str]
    final_text: str
    log_messages: Annotated[list[str], operator.add]


# %% right differs="Lists every key in `PostState` instead of inheriting. You see the whole state at once, but you must make it match the input and output schemas yourself."
class PostState(TypedDict):
    recommendation: list[dict]
    mode: str
    corrections: dict[str, str]
    physical_names: list
    domain_cache: dict
    columns: list[dict]
    final_text: str
    log_messages: Annotated[list[str], operator.add]


# %% [markdown] exercise="auditing" kind="build" title="Build the audit subgraph"
# Build `auditing_graph` from the area's four nodes, under their own names. It must be sealed, and
# follow the third contract. If there are rows, it runs the three nodes that audit. If there are
# none, it runs only `skip_audit`.
#
# This area is harder to separate. The old routers make two kinds of decision: how to audit, and
# which area runs next. Your subgraph decides only how to audit. The parent will decide which area
# runs next.

# %% starter
# Write the schemas and a router, then build the graph.

auditing_graph = None


# %% answer
class AuditInput(TypedDict):
    columns: list[dict]
    rows: list[list[str]]


class AuditOutput(TypedDict):
    corrections: dict[str, str]
    log_messages: Annotated[list[str], operator.add]


class AuditState(AuditInput, AuditOutput):
    priority: list[str]
    misfits: dict[str, list[str]]
    audit_skip_reason: str


def any_rows(state: AuditState) -> str:
    return "skip_audit" if not state["rows"] else "load_priority"


builder = StateGraph(AuditState, input_schema=AuditInput, output_schema=AuditOutput)
builder.add_sequence([load_priority, find_misfits, correct_domains])
builder.add_node(skip_audit)
builder.add_conditional_edges(START, any_rows, ["load_priority", "skip_audit"])
auditing_graph = builder.compile()

# %% check points=1
case("With rows, only the three auditing nodes run, in order")
columns = [{"heading": "Units", "name": "qty", "domain": "INTEGER"}]
run = trace(auditing_graph, {"columns": columns, "rows": [["2"], ["0.5"]]})
expect(run, visited=["load_priority", "find_misfits", "correct_domains"])

case("A column whose values don't fit gets a correction")
expect(run, {"corrections": {"qty": "DECIMAL"}})

case("If all the values fit, `corrections` is empty")
run = trace(auditing_graph, {"columns": columns, "rows": [["2"], ["5"]]})
expect(run, {"corrections": {}})

# %% hidden
case("A column whose values don't fit gets a correction")
run = trace(auditing_graph, {"columns": columns, "rows": [["few"], ["3"]]})
expect(run, {"corrections": {"qty": "TEXT"}})

# %% check="skips" points=1 title="It skips a table with no rows"
case("With no rows, only `skip_audit` runs")
columns = [{"heading": "Units", "name": "qty", "domain": "INTEGER"}]
run = trace(auditing_graph, {"columns": columns, "rows": []})
expect(run, visited=["skip_audit"])

case("A skipped audit gives empty `corrections`, and its line of the log")
expect(run, {"corrections": {}, "log_messages": ["audit skipped"]})

case("One row is enough for an audit")
run = trace(auditing_graph, {"columns": columns, "rows": [["1"]]})
expect(run, visited=["load_priority", "find_misfits", "correct_domains"])

case("A row with no values is still a row")
run = trace(auditing_graph, {"columns": columns, "rows": [[]]})
expect(run, visited=["load_priority", "find_misfits", "correct_domains"])

# %% hidden
case("With no rows, only `skip_audit` runs")
columns = [{"heading": "Day", "name": "dt", "domain": "DATE"}]
expect(trace(auditing_graph, {"columns": columns, "rows": []}), visited=["skip_audit"])

case("One row is enough for an audit")
run = trace(auditing_graph, {"columns": columns, "rows": [["2025-01-31"]]})
expect(run, visited=["load_priority", "find_misfits", "correct_domains"])

# %% check="sealed" points=1 title="The audit is sealed"
case("With rows, only the three auditing nodes run, in order")
given = {"columns": [{"heading": "Day", "name": "dt", "domain": "DATE"}], "rows": [["soon"]]}
run = trace(auditing_graph, given)
expect(run, visited=["load_priority", "find_misfits", "correct_domains"])

case("It gives the keys in its contract and no others, with rows or without")
parent = in_a_parent(auditing_graph)
audited = trace(parent, {**given, "log_messages": ["start"]})
skipped = trace(parent, {**given, "rows": [], "log_messages": ["start"]})
for run in [audited, skipped]:
    expect(run, writes={"subgraph": ["corrections", "log_messages"]})

case("A parent's log gets all of the subgraph's own lines, and no others")
expect(audited, {"log_messages": ["start", "rows audited: 1", "dt -> TEXT"]})
expect(skipped, {"log_messages": ["start", "audit skipped"]})

case("Corrections that the parent already has make no difference")
run = trace(parent, {**given, "corrections": {"qty": "DECIMAL"}})
expect(run, {"corrections": {"dt": "TEXT"}})

case("Its state has no unused key")
expect_value("unused_keys(auditing_graph)", unused_keys(auditing_graph), [])

# %% hidden
case("A parent's log gets all of the subgraph's own lines, and no others")
run = trace(parent, {**given, "rows": [["1"], ["2"]], "log_messages": ["a", "b"]})
expect(run, {"log_messages": ["a", "b", "rows audited: 2", "dt -> INTEGER"]})

# %% [markdown] hint
# Read `after_writing` and `after_audit`. Only one of their lines decides how to audit.

# %% [markdown] hint
# That choice comes before any node has run, so its router starts from `START`. After either path,
# the subgraph ends. Three of the keys that its nodes write must stay private.


# %% wrong fails="visited"
def any_rows(state: AuditState) -> str:
    return "load_priority"


# %% wrong fails="writes"
class AuditOutput(TypedDict):
    corrections: dict[str, str]
    audit_skip_reason: str
    log_messages: Annotated[list[str], operator.add]


# %% wrong fails="unset-key"
auditing_graph = swollen_graph


# %% wrong fails="key:corrections"
class AuditInput(TypedDict):
    columns: list[dict]
    rows: list[list[str]]
    corrections: dict[str, str]


def any_rows(state: AuditState) -> str:
    return "load_priority" if state["rows"] and "corrections" not in state else "skip_audit"


# %% wrong fails="visited"
def any_rows(state: AuditState) -> str:
    return "load_priority" if any(state["rows"]) else "skip_audit"


# %% right differs="The router reads `rows` with `.get`. So a caller who forgets `rows` gets a skipped audit instead of an error, which can hide the mistake."
def any_rows(state) -> str:
    if len(state.get("rows", [])) > 0:
        return "load_priority"
    return "skip_audit"


# %% [markdown] id="lifetime"
# ## How long does a private key keep its value?
#
# `domain_cache` is private now, and post-processing may run twice for one table. Is the cache still
# filled on the second run? Here is a small graph that asks the same question.


# %% id="lifetime-shown"
class Asking(TypedDict):
    term: str
    found_in: str


class Caching(Asking):
    domain_cache: Annotated[dict[str, str], operator.or_]


def cached_look_up(state: Caching) -> dict:
    term = state["term"]
    if term in state["domain_cache"]:
        return {"found_in": "cache"}
    return {"found_in": "glossary", "domain_cache": {term: GLOSSARY[term]["domain"]}}


caching = StateGraph(Caching).add_node(cached_look_up).add_edge(START, "cached_look_up").compile()
builder = StateGraph(Asking).add_sequence([("first", caching), ("second", caching)])
twice_graph = builder.add_edge(START, "first").compile()

# %% [markdown] exercise="guess_cache" kind="predict" title="A cache in a subgraph"
# What is the final state of `twice_graph` on `{"term": "date"}`?

# %% starter
guess_cache = {"term": ..., "found_in": ...}

# %% answer
guess_cache = {"term": "date", "found_in": "glossary"}

# %% check
predicted(trace(twice_graph, {"term": "date"}), guess_cache)

# %% [markdown] why
# By default, each call of a subgraph starts with a new state. So the second call doesn't get the
# first call's private keys. If the next call needs a value, keep that value outside the subgraph.

# %% [markdown] id="supervisor" new_sitting
# ## The supervisor
#
# A **supervisor** is a parent that leaves all the work to its subgraphs. It decides which subgraph
# runs next, and gives it the values that it needs. It also keeps the results that are needed later.

# %% [markdown] id="supervisor-figure" figure="supervisor_borders"
# The caller gives the supervisor `query`, and gets `final_text` and `log_messages`. Recommendation
# takes `headings` and gives `recommendation`; post-processing takes `recommendation`, `mode` and
# `corrections`, and gives `columns` and `final_text`; the audit takes `columns` and `rows`, and
# gives `corrections`. Each subgraph also gives its own `log_messages`, and keeps its private keys
# inside, while the supervisor has at most six keys.

# %% [markdown] id="stand-ins-intro"
# Here is a stand-in for each subgraph, so you can do this part even if your three subgraphs aren't
# finished. A stand-in follows the contract and gives real answers, but does everything in one node.
# You don't need to study its code.

# %% id="stand-ins"
CONTRACTS = {
    "recommending": (["headings"], ["recommendation"]),
    "post_processing": (["recommendation", "mode", "corrections"], ["columns", "final_text"]),
    "auditing": (["columns", "rows"], ["corrections"]),
}


def stand_in(area: str, *steps):
    takes, gives = CONTRACTS[area]
    gives = [*gives, "log_messages"]

    def work(state) -> dict:
        values = {**state, "log_messages": []}
        for step in steps:
            update = step(values)
            log = values["log_messages"] + update.get("log_messages", [])
            values = {**values, **update, "log_messages": log}
        return {key: values[key] for key in gives}

    def schema(keys):
        return TypedDict("Keys", dict.fromkeys(keys, object))

    graph = StateGraph(
        schema(takes + gives), input_schema=schema(takes), output_schema=schema(gives)
    )
    return graph.add_node(work).add_edge(START, "work").compile()


def write_either(state) -> dict:
    return write_code(state) if choose_format(state) == "write_code" else write_table(state)


def correct_or_skip(state) -> dict:
    if not state["rows"]:
        return skip_audit(state)
    found = find_misfits(state)
    update = correct_domains({**found, **load_priority(state)})
    return {**update, "log_messages": found["log_messages"] + update["log_messages"]}


STAND_INS = [
    stand_in("recommending", split_words, retrieve_children, map_to_parents, recommend_terms),
    stand_in("post_processing", name_columns, look_up_domains, assemble_columns, write_either),
    stand_in("auditing", correct_or_skip),
]

# %% [markdown] id="odd-one"
# The checks also try a recommender that gives the term "amount" for every heading. That shows
# whether your supervisor really uses the subgraphs that it is given. `handovers` lists the
# subgraphs that ran, in order. In the checks, `build_supervisor(*STAND_INS)` passes the list's
# three items as three arguments.


# %% id="handovers"
def all_amounts(state) -> dict:
    items = [{"heading": heading, "terms": ["amount"]} for heading in state["headings"]]
    return {"recommendation": items, "log_messages": ["guessed"]}


ODD_STAND_INS = [stand_in("recommending", all_amounts), *STAND_INS[1:]]
ONE_PASS = ["recommending", "post_processing", "auditing"]


def handovers(run) -> list[str]:
    return [node for node in run.visited if node in CONTRACTS]


ODD_STAND_INS[0].invoke({"headings": ["Day"]})

# %% [markdown] exercise="supervisor" kind="design" title="Build the supervisor"
# Finish `build_supervisor`. It is given three compiled subgraphs, and returns the compiled parent.
#
# - The input is `query`, and sometimes earlier `log_messages`. No subgraph takes a `query`, so the
#   parent must now do the work of `read_query`.
# - At the end, `final_text` and `log_messages` are exactly what `swollen_graph` gives, in either
#   `mode`.
# - Each subgraph runs in its own node. The nodes are named `"recommending"`, `"post_processing"`
#   and `"auditing"`, and run in that order. If there are corrections, `"post_processing"` runs once
#   more, and the audit doesn't. You may add other nodes.
# - The parent has **at most six keys**, in all its schemas together.
#
# Seven keys cross a border. With `query` and `final_text`, that makes nine, so you must remove
# three. Putting several keys into one dict would only hide the size of the state. So no key may
# hold a dict that has any of `SwollenState`'s keys in it.


# %% starter
def build_supervisor(recommender, post_processor, auditor):
    raise NotImplementedError


# %% answer
class SupervisorState(TypedDict):
    query: Query
    recommendation: list[dict]
    columns: list[dict]
    corrections: dict[str, str]
    final_text: str
    log_messages: Annotated[list[str], operator.add]


def audit_once(state) -> str:
    return END if "corrections" in state else "auditing"


def redo_if_corrected(state) -> str:
    return "post_processing" if state["corrections"] else END


def build_supervisor(recommender, post_processor, auditor):
    def recommending(state: SupervisorState) -> dict:
        return recommender.invoke({"headings": unpack(state["query"])["headings"]})

    def post_processing(state: SupervisorState) -> dict:
        return post_processor.invoke(
            {
                "recommendation": state["recommendation"],
                "mode": state["query"].mode,
                "corrections": state.get("corrections", {}),
            }
        )

    def auditing(state: SupervisorState) -> dict:
        return auditor.invoke({"columns": state["columns"], "rows": unpack(state["query"])["rows"]})

    supervisor = StateGraph(SupervisorState, output_schema=Result)
    supervisor.add_sequence([recommending, post_processing])
    supervisor.add_node(auditing)
    supervisor.add_edge(START, "recommending")
    supervisor.add_conditional_edges("post_processing", audit_once, ["auditing", END])
    supervisor.add_conditional_edges("auditing", redo_if_corrected, ["post_processing", END])
    return supervisor.compile()


# %% check points=2
case("With nothing to correct, the three subgraphs run once each, in order")
given = {"query": Query(table="Client,Units\nShop A,4")}
run = trace(build_supervisor(*STAND_INS), given)
expect(run)
expect_value("handovers(run)", handovers(run), ONE_PASS)

case("`final_text` is what `swollen_graph` gives, in either `mode`")
expect(run, {"final_text": swollen_graph.invoke(given)["final_text"]})
given = {"query": Query(table="Cost\n1.5", mode="code")}
run = trace(build_supervisor(*STAND_INS), given)
expect(run, {"final_text": swollen_graph.invoke(given)["final_text"]})

case("The table is read as before, even with a comma inside quotes")
given = {"query": Query(table='"Client, name",Units\n"Shop, A",4')}
run = trace(build_supervisor(*STAND_INS), given)
expect(run, {"final_text": swollen_graph.invoke(given)["final_text"]})

case("The given recommender and post-processor do the work")
steps = [name_columns, look_up_domains, assemble_columns]
terse = stand_in("post_processing", *steps, lambda s: {"final_text": s["physical_names"][0]})
parent = build_supervisor(ODD_STAND_INS[0], terse, STAND_INS[2])
run = trace(parent, {"query": Query(table="Day")})
expect(run, {"final_text": "amt"})

case("The auditor runs even when the table has no rows")
expect_value("handovers(run)", handovers(run), ONE_PASS)

# %% hidden
case("The given recommender and post-processor do the work")
echo = stand_in("post_processing", *steps, lambda state: {"final_text": state["mode"]})
parent = build_supervisor(STAND_INS[0], echo, STAND_INS[2])
expect(trace(parent, {"query": Query(table="Cost", mode="code")}), {"final_text": "code"})
run = trace(build_supervisor(*ODD_STAND_INS), {"query": Query(table="Item")})
table = "| heading | name | domain |\n|---|---|---|\n| Item | amt | DECIMAL |"
expect(run, {"final_text": table})

# %% check="corrections" points=2 title="Corrections start a second pass"
case("The audit's corrections reach `final_text`")
parent = build_supervisor(*STAND_INS)
given = {"query": Query(table=ORDERS)}
run = trace(parent, given)
expect(run, {"final_text": swollen_graph.invoke(given)["final_text"]})

case("After corrections, post-processing runs once more, and the audit doesn't")
expect_value("handovers(run)", handovers(run), [*ONE_PASS, "post_processing"])

case("The second pass keeps the `mode`")
given = {"query": Query(table="Units\n0.5", mode="code")}
corrected = {"final_text": 'CREATE TABLE standard (\n  "qty" DECIMAL\n);'}
expect(trace(build_supervisor(*STAND_INS), given), corrected)

case("The same supervisor can correct a second table")
expect(trace(parent, given), corrected)

case("Earlier lines in the log don't change the result")
expect(trace(parent, {**given, "log_messages": run.state["log_messages"]}), corrected)

case("The corrections come from the given auditor")
strict = stand_in("auditing", lambda state: {"corrections": {"qty": "DATE"}})
parent = build_supervisor(STAND_INS[0], STAND_INS[1], strict)
run = trace(parent, {"query": Query(table="Units\n4", mode="code")})
expect(run, {"final_text": 'CREATE TABLE standard (\n  "qty" DATE\n);'})

# %% hidden
case("The corrections come from the given auditor")
strict = stand_in("auditing", lambda state: {"corrections": {"amt": "DATE"}})
run = trace(build_supervisor(*STAND_INS[:2], strict), {"query": Query(table="Cost\n1")})
expect(run, {"final_text": "| heading | name | domain |\n|---|---|---|\n| Cost | amt | DATE |"})

# %% check="log" points=1 title="The log is unchanged"
case("The log is what `swollen_graph` gives, earlier lines included")
parent = build_supervisor(*STAND_INS)
given = {"query": Query(table="Units\n4"), "log_messages": ["start"]}
run = trace(parent, given)
expect(run, {"log_messages": swollen_graph.invoke(given)["log_messages"]})

case("With nothing to correct, the three subgraphs run once each, in order")
expect_value("handovers(run)", handovers(run), ONE_PASS)

case("A skipped audit is logged")
run = trace(parent, {"query": Query(table="Units")})
lines = ["words matched: 1", "recommended", "wrote table", "audit skipped"]
expect(run, {"log_messages": lines})

case("The log has the given subgraphs' lines from both passes, even one that repeats")
run = trace(build_supervisor(*ODD_STAND_INS), {"query": Query(table="Day\nsoon")})
lines = ["guessed", "wrote table", "rows audited: 1", "amt -> TEXT", "wrote table"]
expect(run, {"log_messages": lines})

# %% hidden
case("The log is what `swollen_graph` gives, earlier lines included")
given = {"query": Query(table="Day,Cost\n1,x\n2,y"), "log_messages": ["a", "b"]}
expect(trace(parent, given), {"log_messages": swollen_graph.invoke(given)["log_messages"]})

# %% check="six_keys" points=3 title="At most six keys"
case("The given subgraphs give the corrected result, in two passes")
parent = build_supervisor(*ODD_STAND_INS)
given = {"query": Query(table="Day\nsoon", mode="code")}
run = trace(parent, given)
expect(run, {"final_text": 'CREATE TABLE standard (\n  "amt" TEXT\n);'})
expect_value("handovers(run)", handovers(run), [*ONE_PASS, "post_processing"])

case("The parent has at most six keys")
keys = list(statelab.audit(parent).keys)
expect_value(f"len({keys}) <= 6", len(keys) <= 6, True)

case("No key holds a dict of other state keys")
run = trace(parent, given, output_keys=parent.stream_channels)  # every key, not just the output
expect(run)
dicts = {key: value for key, value in run.state.items() if isinstance(value, dict)}
packed = [key for key, value in dicts.items() if value.keys() & SwollenState.__annotations__]
expect_value("keys that pack other keys", packed, [])

# %% hidden
case("The given subgraphs give the corrected result, in two passes")
given = {"query": Query(table="Buyer id,Buyer num\n1,x", mode="code")}
run = trace(build_supervisor(*STAND_INS), given)
expect(run, {"final_text": swollen_graph.invoke(given)["final_text"]})

# %% [markdown] hint
# First make it work with nine keys. That passes three of the four checks. Then look at each key: is
# it a *result*, or can you compute it again from another key?

# %% [markdown] hint
# A wrapper can call `unpack` itself, and give a subgraph values that the parent never stores.
# Define the wrappers inside `build_supervisor`, where they can use its three arguments. If the
# check counts 17 keys, look for `SwollenState` in your code.

# %% [markdown] hint
# You don't need a key that counts how often post-processing has run. Before the audit, the state
# has no `corrections`. After the audit, it has that key, even if the dict is empty.


# %% wrong fails="value"
def build_supervisor(recommender, post_processor, auditor):
    return swollen_graph


# %% wrong fails="value"
def build_supervisor(recommender, post_processor, auditor):
    def everything(state) -> dict:
        return swollen_graph.invoke({"query": state["query"]})

    return StateGraph(SupervisorState).add_node(everything).add_edge(START, "everything").compile()


# %% wrong fails="value"
def build_supervisor(recommender, post_processor, auditor):
    flat = StateGraph(SwollenState)
    flat.add_sequence(
        [read_query, ("recommending", recommender), ("post_processing", post_processor)]
    )
    flat.add_node("auditing", auditor)
    flat.add_edge(START, "read_query")
    flat.add_conditional_edges("post_processing", audit_once, ["auditing", END])
    flat.add_conditional_edges("auditing", redo_if_corrected, ["post_processing", END])
    return flat.compile()


# %% wrong fails="value key:log_messages"
def audit_once(state) -> str:
    return "auditing"


# %% wrong fails="key:final_text"
def redo_if_corrected(state) -> str:
    return END


# %% wrong fails="value"
def audit_once(state: SwollenState) -> str:
    return END if "corrections" in state else "auditing"


# %% wrong fails="key:final_text"
def build_supervisor(recommender, post_processor, auditor):
    def calling(subgraph):
        return lambda state: subgraph.invoke({**state, **unpack(state["query"])})

    fixed = StateGraph(SupervisorState)
    fixed.add_sequence(
        [("recommending", calling(recommender)), ("post_processing", calling(STAND_INS[1]))]
    )
    fixed.add_node("auditing", calling(STAND_INS[2]))
    fixed.add_conditional_edges("post_processing", audit_once, ["auditing", END])
    fixed.add_conditional_edges("auditing", redo_if_corrected, ["post_processing", END])
    return fixed.add_edge(START, "recommending").compile()


# %% wrong fails="value"
def build_supervisor(recommender, post_processor, auditor):
    class Packed(Result):
        query: Query
        work: Annotated[dict, operator.or_]

    def calling(subgraph):
        def call(state: Packed) -> dict:
            result = subgraph.invoke({**unpack(state["query"]), **state["work"]})
            outside = {key: result.pop(key) for key in Result.__annotations__ if key in result}
            return {**outside, "work": result}

        return call

    packed = StateGraph(Packed)
    for area, subgraph in zip(ONE_PASS, [recommender, post_processor, auditor], strict=True):
        packed.add_node(area, calling(subgraph))
    packed.add_edge(START, "recommending").add_edge("recommending", "post_processing")
    packed.add_conditional_edges("post_processing", lambda state: audit_once(state["work"]))
    packed.add_conditional_edges("auditing", lambda state: redo_if_corrected(state["work"]))
    return packed.compile()


# %% wrong fails="key:final_text"
def build_supervisor(recommender, post_processor, auditor):
    def calling(subgraph):
        def call(state) -> dict:
            headings, *rows = [
                line.split(",") for line in state["query"].table.strip().splitlines()
            ]
            parts = {"headings": headings, "rows": rows, "mode": state["query"].mode}
            return subgraph.invoke({**state, **parts})

        return call

    parent = StateGraph(SupervisorState)
    for area, subgraph in zip(ONE_PASS, [recommender, post_processor, auditor], strict=True):
        parent.add_node(area, calling(subgraph))
    parent.add_edge(START, "recommending").add_edge("recommending", "post_processing")
    parent.add_conditional_edges("post_processing", audit_once, ["auditing", END])
    parent.add_conditional_edges("auditing", redo_if_corrected, ["post_processing", END])
    return parent.compile()


# %% wrong fails="key:final_text"
def audit_once(state) -> str:
    return END if any("audit" in line for line in state["log_messages"]) else "auditing"


# %% right differs="Builds the wrappers from `CONTRACTS`, and routes by which result is still missing. One router makes every choice, except the one after the audit."
def build_supervisor(recommender, post_processor, auditor):
    def next_worker(state) -> str:
        if "recommendation" not in state:
            return "recommending"
        if "columns" not in state:
            return "post_processing"
        return audit_once(state)

    def calling(subgraph, takes):
        def call(state) -> dict:
            known = {"corrections": {}, **state, **unpack(state["query"])}
            return subgraph.invoke({key: known[key] for key in takes})

        return call

    parent = StateGraph(SupervisorState)
    for area, subgraph in zip(ONE_PASS, [recommender, post_processor, auditor], strict=True):
        parent.add_node(area, calling(subgraph, CONTRACTS[area][0]))
    for source in [START, "recommending", "post_processing"]:
        parent.add_conditional_edges(source, next_worker, [*ONE_PASS, END])
    parent.add_conditional_edges("auditing", redo_if_corrected, ["post_processing", END])
    return parent.compile()


# %% right differs="Each subgraph returns to one node, `decide`, whose router looks for what is missing or out of date. All routing is in one place, but a run takes about twice as many steps."
def build_supervisor(recommender, post_processor, auditor):
    def next_worker(state) -> str:
        for key, worker in zip(["recommendation", "columns", "corrections"], ONE_PASS, strict=True):
            if key not in state:
                return worker
        domains = {column["name"]: column["domain"] for column in state["columns"]}
        stale = any(domains[name] != domain for name, domain in state["corrections"].items())
        return "post_processing" if stale else END

    def calling(subgraph, takes):
        def call(state) -> dict:
            known = {**state, **unpack(state["query"])}
            return subgraph.invoke({key: known[key] for key in takes if key in known})

        return call

    hub = StateGraph(SupervisorState).add_node("decide", lambda state: {})
    for area, subgraph in zip(ONE_PASS, [recommender, post_processor, auditor], strict=True):
        hub.add_node(area, calling(subgraph, CONTRACTS[area][0]))
        hub.add_edge(area, "decide")
    hub.add_conditional_edges("decide", next_worker, [*ONE_PASS, END])
    return hub.add_edge(START, "decide").compile()


# %% [markdown] id="pay-off"
# ## How the split helps
#
# There is a new requirement: a person should approve each correction. In the old graph, you would
# have to add that among all the other keys and routes. Now it is one more graph with the audit's
# contract. The supervisor's nodes and keys don't change.
#
# By default, a subgraph uses its parent's checkpointer, and an `interrupt` inside it pauses the
# whole run. Here is a small parent with a checkpointer, in which you can test an auditor.

# %% id="on-a-thread"
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt


def with_memory(auditor):
    parent = StateGraph(SwollenState).add_node("auditing", auditor).add_edge(START, "auditing")
    return parent.compile(checkpointer=InMemorySaver())


THREAD = {"configurable": {"thread_id": "1"}}
TWO_MISFITS = {
    "columns": [
        {"heading": "ID", "name": "no", "domain": "INTEGER"},
        {"heading": "Units", "name": "qty", "domain": "INTEGER"},
    ],
    "rows": [["007", "1.5"]],
}
with_memory(STAND_INS[2]).invoke(TWO_MISFITS, THREAD)["corrections"]

# %% [markdown] exercise="approval" kind="build" title="Ask before correcting"
# Finish `with_approval`. It is given an auditor, and returns a compiled graph that takes and gives
# the same keys. That graph must not echo the log (return lines that the parent already has).
#
# - It runs the auditor. If there are no corrections, it does nothing more.
# - Otherwise it calls `interrupt` with the dict of corrections. The answer is a list of column
#   names. Keep only the corrections for those columns. The list may be empty, or name a column that
#   has no correction.
# - After every such answer, it also adds one line to the log, after the auditor's own lines. The
#   line gives the number of corrections kept, such as `"approved: 1"`.
# - Change nothing in place.


# %% starter
def with_approval(auditor):
    raise NotImplementedError


# %% answer
class Unaudited(TypedDict):
    columns: list[dict]
    rows: list[list[str]]


class Approved(TypedDict):
    corrections: dict[str, str]
    log_messages: Annotated[list[str], operator.add]


class Approving(Unaudited, Approved):
    pass


def ask_person(state: Approving) -> dict:
    if not state["corrections"]:
        return {}
    accepted = interrupt(state["corrections"])
    kept = {name: domain for name, domain in state["corrections"].items() if name in accepted}
    return {"corrections": kept, "log_messages": [f"approved: {len(kept)}"]}


def with_approval(auditor):
    approving = StateGraph(Approving, input_schema=Unaudited, output_schema=Approved)
    approving.add_sequence([("auditor", auditor), ask_person])
    approving.add_edge(START, "auditor")
    return approving.compile()


# %% check points=3
case("With corrections, the run pauses and shows them")
desk = with_memory(with_approval(STAND_INS[2]))
run = trace(desk, {**TWO_MISFITS, "log_messages": ["start"]}, THREAD)
expect(run, waiting=["auditing"])
asked = run.state["__interrupt__"][0].value
expect_value("what the person is shown", asked, {"no": "TEXT", "qty": "DECIMAL"})

case("Only the approved corrections are kept")
run = trace(desk, Command(resume=["qty"]), THREAD)
expect(run, {"corrections": {"qty": "DECIMAL"}}, waiting=[])

case("The log gets the auditor's lines and the number kept, with no echo")
lines = ["start", "rows audited: 1", "no -> TEXT", "qty -> DECIMAL", "approved: 1"]
expect(run, {"log_messages": lines})

case("It gives the same keys as the auditor")
expect(run, writes={"auditing": ["corrections", "log_messages"]})

case("It changes nothing in place")
expect(run, without=["mutation"])

case("With no corrections, there is no pause and no extra line")
run = trace(desk, {**TWO_MISFITS, "rows": [["7", "2"]]}, {"configurable": {"thread_id": "2"}})
expect(run, {"corrections": {}, "log_messages": ["rows audited: 1"]}, waiting=[])

case("The corrections come from the given auditor")
fixes = {"dt": "TEXT", "amt": "TEXT", "no": "TEXT"}
strict = stand_in("auditing", lambda state: {"corrections": dict(fixes)})
desk = with_memory(with_approval(strict))
run = trace(desk, TWO_MISFITS, THREAD)
expect(run, waiting=["auditing"])
expect_value("what the person is shown", run.state["__interrupt__"][0].value, fixes)

case("Each approved correction counts once, and a name that has none doesn't count")
run = trace(desk, Command(resume=["amt", "ord_no", "dt", "amt"]), THREAD)
expect(run, {"corrections": {"dt": "TEXT", "amt": "TEXT"}, "log_messages": ["approved: 2"]})

case("One correction is enough for a pause")
desk = with_memory(with_approval(STAND_INS[2]))
expect(trace(desk, {**TWO_MISFITS, "rows": [["007", "2"]]}, THREAD), waiting=["auditing"])

case("An empty list keeps no correction, and is logged")
run = trace(desk, Command(resume=[]), THREAD)
expect(run, {"corrections": {}, "log_messages": [..., ..., "approved: 0"]}, waiting=[])

# %% hidden
case("With no corrections, there is no pause and no extra line")
run = trace(with_memory(with_approval(STAND_INS[2])), {**TWO_MISFITS, "rows": []}, THREAD)
expect(run, {"corrections": {}, "log_messages": ["audit skipped"]}, waiting=[])

case("Each approved correction counts once, and a name that has none doesn't count")
picky = stand_in("auditing", lambda state: {"corrections": {"no": "TEXT"}})
desk = with_memory(with_approval(picky))
trace(desk, TWO_MISFITS, THREAD)
run = trace(desk, Command(resume=["qty", "no"]), THREAD)
expect(run, {"corrections": {"no": "TEXT"}, "log_messages": ["approved: 1"]})

# %% [markdown] hint
# A subgraph can contain another subgraph. Two nodes are enough: the auditor itself, and a node that
# asks.

# %% [markdown] hint
# Seal it like the other subgraphs, and give it no checkpointer of its own. The node that asks must
# be able to *remove* entries from `corrections`. So which merge rule must that key have?


# %% wrong fails="waiting"
def with_approval(auditor):
    return auditor


# %% wrong fails="key:log_messages"
def ask_person(state: Approving) -> dict:
    accepted = interrupt(state["corrections"])
    kept = {name: domain for name, domain in state["corrections"].items() if name in accepted}
    return {"corrections": kept, "log_messages": [f"approved: {len(kept)}"]}


# %% wrong fails="key:log_messages"
def ask_person(state: Approving) -> dict:
    if not state["corrections"]:
        return {}
    accepted = interrupt(state["corrections"])
    kept = {name: domain for name, domain in state["corrections"].items() if name in accepted}
    return {"corrections": kept, "log_messages": [f"approved: {len(accepted)}"]}


# %% wrong fails="subgraph-echo"
def with_approval(auditor):
    approving = StateGraph(Approving, output_schema=Approved)
    approving.add_sequence([("auditor", auditor), ask_person])
    return approving.add_edge(START, "auditor").compile()


# %% wrong fails="key:corrections"
class Approved(TypedDict):
    corrections: Annotated[dict[str, str], operator.or_]
    log_messages: Annotated[list[str], operator.add]


# %% wrong fails="key:corrections"
def ask_person(state: Approving) -> dict:
    if not state["corrections"]:
        return {}
    accepted = interrupt(state["corrections"]) or state["corrections"]
    kept = {name: domain for name, domain in state["corrections"].items() if name in accepted}
    return {"corrections": kept, "log_messages": [f"approved: {len(kept)}"]}


# %% wrong fails="mutation"
def ask_person(state: Approving) -> dict:
    corrections = state["corrections"]
    if not corrections:
        return {}
    for name in set(corrections) - set(interrupt(corrections)):
        del corrections[name]
    return {"corrections": corrections, "log_messages": [f"approved: {len(corrections)}"]}


# %% wrong fails="waiting"
def ask_person(state: Approving) -> dict:
    if len(state["corrections"]) <= 1:
        return {}
    accepted = interrupt(state["corrections"])
    kept = {name: domain for name, domain in state["corrections"].items() if name in accepted}
    return {"corrections": kept, "log_messages": [f"approved: {len(kept)}"]}


# %% wrong fails="key:log_messages"
def ask_person(state: Approving) -> dict:
    if not state["corrections"]:
        return {}
    names = [name for name in interrupt(state["corrections"]) if name in state["corrections"]]
    kept = {name: state["corrections"][name] for name in names}
    return {"corrections": kept, "log_messages": [f"approved: {len(names)}"]}


# %% wrong fails="key:corrections"
def ask_person(state: Approving) -> dict:
    if not state["corrections"]:
        return {}
    accepted = " ".join(interrupt(state["corrections"]))
    kept = {name: domain for name, domain in state["corrections"].items() if name in accepted}
    return {"corrections": kept, "log_messages": [f"approved: {len(kept)}"]}


# %% right differs="Calls the auditor and asks in one node, which runs again on resuming. The auditor's result then comes from its checkpoint, but an ordinary function would run twice."
def with_approval(auditor):
    def audit_and_ask(state) -> dict:
        result = auditor.invoke({"columns": state["columns"], "rows": state["rows"]})
        if not result["corrections"]:
            return result
        found = result["corrections"]
        kept = {name: found[name] for name in interrupt(found) if name in found}
        return {
            "corrections": kept,
            "log_messages": [*result["log_messages"], f"approved: {len(kept)}"],
        }

    graph = StateGraph(Approving, input_schema=Unaudited, output_schema=Approved)
    return graph.add_node(audit_and_ask).add_edge(START, "audit_and_ask").compile()


# %% [markdown] exercise="design_note" kind="written" title="Explain the design" points=4
# Write a note of 150 to 250 words for the next person who works on this program. You can write it
# even if your supervisor isn't finished.
#
# 1. Which keys stay in the parent, and why? Name one that crosses a border but doesn't stay.
# 2. Why are no log lines added twice by mistake? When would you need a different fix?
# 3. Suppose that looking up a domain becomes slow, and that one cache could serve all users. Where
#    should `domain_cache` be stored? Why not in the subgraph's state or the parent's?
# 4. What are the disadvantages of the split? Describe a version of this program that you would not
#    split.

# %% [markdown] answer
# The parent keeps `query`, `recommendation`, `columns`, `corrections`, `final_text` and
# `log_messages`. Each is the request, a result that a later subgraph needs, or something that the
# caller gets. `rows` crosses into the audit, but a wrapper can compute it from `query`, like
# `headings` and `mode`. A stored copy could become different from the original.
#
# A subgraph returns the whole value of each output key, and the parent's reducer adds that to its
# log. No subgraph takes the log as input, so each starts with an empty log and returns only new
# lines. If one had to read the earlier lines, its wrapper would have to remove them from the
# result. A reducer that skips repeats would be wrong, since "wrote table" really does happen twice.
#
# The cache belongs in a Store. By default, a private key starts empty on each call of its subgraph.
# A key of the parent lasts for one thread at most, is part of every checkpoint, and would show the
# supervisor a detail of post-processing. A Store is shared by all threads.
#
# The split needs ten schemas and three wrappers, and the CSV is parsed twice. A new key must be
# declared on both sides of a border, or it is dropped without an error. If each area had two nodes
# and three keys, and no other agent used it, I would keep one graph.

# %% [markdown] rubric
# One point for each. A design that differs from the expected one gets the point if its reason is
# right.
#
# 1. **The parent.** The note names at most six keys, and gives a rule for which keys stay. It says
#    how a value that doesn't stay still reaches its subgraph.
# 2. **The log.** It gives the cause of an echo, the fix that is used here, and a case that needs
#    another fix.
# 3. **The cache.** It chooses a place. Its reason is how long a private key and a parent's key keep
#    their values.
# 4. **The disadvantages.** It names a real one. It uses the signs for splitting to describe a
#    version that should stay one graph.

# %% [markdown] id="keep"
# ## Try your own data
#
# To run your own subgraphs and supervisor together, remove the `#` from the second line below. Then
# paste in a table of your own, and add terms from your own work to `GLOSSARY`. After you change
# `GLOSSARY`, run its cell and the cells below it again.
#
# For the table below, the flat graph takes sixteen steps. A supervisor with three nodes takes four,
# and you can open each one in the timeline to see the subgraph's steps.
#
# To use `with_approval(auditing_graph)` as the auditor, compile your supervisor with a checkpointer
# and run it on a thread. Use a new thread for each table. Otherwise the run starts with the
# previous table's `corrections`. The checkpointer now stores a `Query`, so add that class to
# `allowed_msgpack_modules`, as in lesson 10.

# %% id="assembled"
standardizer = swollen_graph
# standardizer = build_supervisor(recommendation_graph, post_processing_graph, auditing_graph)

my_table = """
Buyer name,Purchase ID,Purchase day,Artcle count,Delivery cost
Shop A,A-1001,2025-06-30,12,4.95
Shop B,A-1002,2025-07-01,3,0
"""
my_run = trace(standardizer, {"query": Query(table=my_table, mode="code")})
print(my_run.state["final_text"])
timeline(my_run)

# %% [markdown] id="recap"
# ## Recap
#
# - Before you split a graph, find out who uses each key. A key that only one area uses can be
#   private. The other keys form the contracts.
# - Seal a subgraph with an input and an output schema. Leave private keys out of the output. Leave
#   the log out of the input, so that it is not echoed.
# - A supervisor keeps the request and the results. A wrapper computes any value that can be
#   computed from those.
# - Keep the old graph until the new one gives the same answers. It is the best test that you have.
# - If a subgraph follows its contract, you can test, replace or extend it without changing the
#   others.
#
# You can now design a state. In the next lesson, you debug other people's graphs, starting from
# only a bug report. Next: [13 · Debugging clinic](13_debugging_clinic.ipynb).
