"""Which pairs the report shows, in groups, and how much of their answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from statelab_grader.reports.copies import Comparison, Pair
from statelab_grader.reports.traits import Span

MAX_PAIRS = 60  # side by side, shared out among the assignments
MIN_PAIRS = 5  # of each assignment
MAX_NAMED_PAIRS = 100  # of each assignment's others
MAX_MATCHES = 3  # side by side, of one pair
MAX_EXCERPT = 1500
_LEAD_IN = 300


@dataclass(frozen=True)
class Group:
    """Students who are joined by pairs."""

    students: list[str]
    pairs: list[Pair]  # those that are shown
    pair_count: int


@dataclass(frozen=True)
class Listing:
    assignment: str
    comparison: Comparison
    groups: list[Group]
    others: list[Pair]  # not shown side by side


@dataclass(frozen=True)
class Excerpt:
    parts: list[tuple[str, bool]]  # each text, and whether it is marked
    is_cut: bool


def listings_of(comparisons: Mapping[str, Comparison]) -> list[Listing]:
    with_pairs = sum(bool(each.pairs) for each in comparisons.values())
    room = max(MAX_PAIRS // max(with_pairs, 1), MIN_PAIRS)
    return [_listing(name, each, room) for name, each in comparisons.items() if each.students > 1]


def excerpt_of(text: str, marks: Sequence[Span]) -> Excerpt:
    """Of a long answer, the part from just before its first mark."""
    first = marks[0][0] if marks else 0
    at = start = max(0, min(first - _LEAD_IN, len(text) - MAX_EXCERPT))
    end = start + MAX_EXCERPT
    parts = []
    for mark in marks:
        opens, closes = max(mark[0], at), min(mark[1], end)
        if opens < closes:
            parts += [(text[at:opens], False), (text[opens:closes], True)]
            at = closes
    return Excerpt([*parts, (text[at:end], False)], len(text) > MAX_EXCERPT)


def _listing(assignment: str, comparison: Comparison, room: int) -> Listing:
    """A pair whose students are already joined by stronger pairs is only named."""
    members: dict[str, list[str]] = {}
    shown: list[Pair] = []
    others: list[Pair] = []
    for pair in comparison.pairs:
        small, large = sorted((members.setdefault(s, [s]) for s in pair.students), key=len)
        (others if small is large or len(shown) == room else shown).append(pair)
        if small is not large:
            large += small
            members.update(dict.fromkeys(small, large))
    by_group: dict[str, list[Pair]] = {}
    for pair in shown:
        by_group.setdefault(members[pair.students[0]][0], []).append(pair)
    groups = [
        Group(
            sorted(members[first]),
            pairs,
            sum(members[pair.students[0]] is members[first] for pair in comparison.pairs),
        )
        for first, pairs in by_group.items()
    ]
    return Listing(assignment, comparison, groups, others)
