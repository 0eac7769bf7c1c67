"""One mistake often shows in several ways. It is told once, by the finding nearest to its cause."""

from collections.abc import Iterable
from dataclasses import replace

from statelab.diagnosis.finding import Finding, codes_of
from statelab.diagnosis.scene import join_names
from statelab.locale import say
from statelab.recording.model import START

# For a code or a variant: what it brings about, where that concerns the same key.
_LEADS_TO = {
    "unknown-key": (
        "unset-key.undeclared unset-key.undeclared-near unset-key.tool-undeclared unset-key.empty "
        "unset-key.tool-failed lost-at-border"
    ),
    "mutation.node": "resent-values not-trimmed not-cleared lost-write",
    "mutation.reducer": "resent-values subgraph-echo",
    "mutation.node-assigned": "endless-loop.stuck unset-key",
    "mutation.router-assigned": "endless-loop.stuck unset-key",
    "mutation.tool": "unset-key",
    "ignored-reducer": "overwritten parallel-write lost-write not-trimmed",
    "ignored-reducer.quoted": "lost-history",
    "ignored-default": "started-empty unset-key",
    "lost-history": "overwritten broken-conversation",
    "subgraph-echo": "resent-values wrong-type broken-conversation not-trimmed string-add",
    "resent-values": "wrong-type broken-conversation not-trimmed",
    "resent-values.same-id": "not-replaced",
    "broken-reducer": "wrong-shape wrong-type endless-loop.stuck lost-write started-empty",
    "skipped-reducer": "wrong-shape wrong-type",
    "wrong-shape": "wrong-type",
    "wrong-shape.attribute-sent": "unset-key.sent",
    "invalid-state": "wrong-type",
    "changed-by-checkpoint": "wrong-type wrong-shape",
    "not-trimmed": "wrong-type lost-write.order",
    "started-empty.none": "wrong-shape started-empty.raised",
    "unset-key.sent-earlier": "unset-key",
    "not-replaced": "broken-conversation",
    "lost-at-border.hidden": "invalid-state",
    "broken-conversation.handoff": "broken-conversation",
    "lost-at-border": "unset-key unknown-key.private not-trimmed broken-conversation",
    "lost-write": "overwritten endless-loop.stuck broken-conversation",
    "left-over": "not-cleared",
}
# The same, whatever key the outcome concerns.
_LEADS_TO_FOR_ANY_KEY = {
    "not-cleared.loop": "endless-loop",
    "overwritten.root": "unset-key",
    "edge-and-router": "endless-loop repeated-join",
    "dropped-pause": "broken-conversation left-over",
    "no-checkpointer": "not-resumed",
    "not-resumed.no-update": "not-resumed.ignored",
    "invalid-state.alias": "unknown-key.input unknown-key.input-near",
    "lost-at-border.caught": "lost-at-border.command",
    "lost-at-border.listed-sends": "lost-at-border.command broken-conversation",
    "lost-edit": "not-resumed",
    "repeated-work.subgraph": "not-resumed",
}
# These say something of each key that they concern, but one line of code is behind them all.
_FOR_SEVERAL_KEYS = ("resent-values.state", "lost-write.default")


def group_by_cause(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Keeps their order. A finding goes on matching the codes of those that it stands for."""
    ordered = list(findings)
    causes = [_cause_of(index, ordered) for index in range(len(ordered))]
    groups: dict[int, list[Finding]] = {}
    for index, finding in enumerate(ordered):
        groups.setdefault(_root_cause(index, causes), []).append(finding)
    return tuple(_merge_group(ordered[root], groups[root]) for root in sorted(groups))


def _root_cause(index: int, causes: list[int | None]) -> int:
    """The end of the chain of causes. If the chain has a cycle, its earliest finding."""
    chain = [index]
    while (cause := causes[chain[-1]]) is not None:
        if cause in chain:
            return min(chain)
        chain.append(cause)
    return chain[-1]


def _cause_of(index: int, findings: list[Finding]) -> int | None:
    effect = findings[index]
    for place, other in enumerate(findings):
        if place == index or other._certain < effect._certain:
            continue  # a doubt explains nothing that is certain
        goes_first = (other._certain, not other._advisory, -place) > (
            effect._certain,
            not effect._advisory,
            -index,
        )
        if _leads_to(other, effect) or (goes_first and _is_alike(other, effect)):
            return place
    return None


def _leads_to(cause: Finding, effect: Finding) -> bool:
    same_key = cause.key is not None and cause.key == effect.key
    tables = (_LEADS_TO, _LEADS_TO_FOR_ANY_KEY) if same_key else (_LEADS_TO_FOR_ANY_KEY,)
    names = {cause.code, cause._entry}
    outcomes = {word for table in tables for name in names for word in table.get(name, "").split()}
    return bool(outcomes & {effect.code, effect._entry})


def _is_alike(first: Finding, second: Finding) -> bool:
    if first.code != second.code:
        return False
    if _leads_to(second, first):
        return False
    if first.key == second.key and (first.key is not None or first.nodes == second.nodes):
        both_bind = not (first._advisory or second._advisory)
        return first._entry == second._entry or first.nodes[:1] == second.nodes[:1] or not both_bind
    is_general = first._entry == second._entry and first._entry in _FOR_SEVERAL_KEYS
    return is_general and first.nodes == second.nodes


def _merge_group(told: Finding, group: list[Finding]) -> Finding:
    if len(group) == 1:
        return told
    alike = [f for f in group if f._entry == told._entry and f._certain == told._certain]
    nodes = [n for f in alike for n in f.nodes[:1] if n not in (*told.nodes, START)]
    keys = [f.key for f in alike if f.key and f.key != told.key]
    all_keys = [key for f in group for key in (f.key, *f._other_keys)]
    what = [told.what]
    if told._entry == "mutation.node" and any(f.code == "resent-values" for f in group):
        what.append(say("telling.and-resent"))
    if nodes:
        what.append(say("telling.same-nodes", nodes=join_names(dict.fromkeys(nodes))))
    if keys:
        what.append(say("telling.same-keys", keys=join_names(dict.fromkeys(keys))))
    return replace(
        told,
        nodes=tuple(dict.fromkeys([*told.nodes, *nodes])),
        what=" ".join(what),
        _advisory=all(f._advisory for f in group if f._certain == told._certain),
        _covers=tuple(dict.fromkeys(c for f in group for c in codes_of(f) if c != told.code)),
        _other_keys=tuple(dict.fromkeys(key for key in all_keys if key and key != told.key)),
    )
