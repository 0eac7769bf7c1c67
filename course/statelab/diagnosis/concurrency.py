"""Which nodes could share a step, going by the graph's edges alone."""

from collections import defaultdict
from itertools import combinations, product

from statelab.recording.model import END, START, Shape

Pair = frozenset[str]


def possible_pairs(shape: Shape, sent: set[str]) -> set[Pair]:
    """Pairs of nodes that some input could bring into one step. `sent` are the targets of `Send`,
    each of which can share a step with itself: that is a pair of one.

    Two branches advance one edge a step, except that a deferred node waits for the other branch.
    """
    choices = {name: _choices(shape, name) for name in (START, *(n.name for n in shape.nodes))}
    deferred = {node.name for node in shape.nodes if node.deferred}
    joins: dict[str, set[str]] = defaultdict(set)
    for edge in shape.edges:
        if edge.kind == "join":
            joins[edge.target].add(edge.source)
    onward = {name: set().union(*groups) for name, groups in choices.items()}
    reachable = _reachable(onward, START)

    def advancing(node: str, beside: str) -> set[str]:
        """Where a branch is one step on. A join waits if the other branch is on its way to it."""
        if node in deferred and beside not in deferred:
            return {node}
        ahead = _reachable(onward, beside) - {beside}
        return {t for t in onward[node] if not joins[t] & (ahead - {node})}

    pending = [
        Pair(pair)
        for name in reachable
        for first, second in combinations(choices[name], 2)
        for pair in product(first, second)
        if pair[0] != pair[1]
    ]
    pairs: set[Pair] = set()
    while pending:
        pair = pending.pop()
        if pair not in pairs:
            pairs.add(pair)
            a, b = pair
            following = product(advancing(a, b), advancing(b, a))
            pending += [Pair(next_pair) for next_pair in following if len(set(next_pair)) == 2]
    together = {pair for pair in pairs if len(pair & deferred) != 1}
    return together | {Pair([name]) for name in sent & reachable}


def _choices(shape: Shape, name: str) -> list[set[str]]:
    """The node's ways on. One target is taken from each set, and all of those run together."""
    edges = [edge for edge in shape.edges if edge.source == name and edge.target != END]
    groups = [{edge.target} for edge in edges if edge.kind in ("direct", "join")]
    groups.append({edge.target for edge in edges if edge.kind == "goto"})
    for router in shape.routers:
        if router.source == name:
            targets = {target for target in router.targets or () if shape.node(target)}
            groups += [{target} for target in targets] if router.fans_out else [targets]
    return [group for group in groups if group]


def _reachable(onward: dict[str, set[str]], start: str) -> set[str]:
    found, pending = {start}, [start]
    while pending:
        new = onward[pending.pop()] - found
        found |= new
        pending += new
    return found
