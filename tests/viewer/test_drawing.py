"""The layout of graphs, measured in Chromium."""

import random
from itertools import combinations

from langgraph.graph import END, START

from statelab import trace
from viewer import examples

# Each node's box and its label's, and points along each edge, in the drawing's own units.
MEASURE = """drawing => {
    const box = (figure, part) => {
        const {x, y, width, height} = part.getBBox();
        const {e, f} = figure.transform.baseVal[0].matrix;
        return [x + e, y + f, x + e + width, y + f + height];
    };
    const along = (path) => Array.from({length: 61}, (_, index) => {
        const {x, y} = path.getPointAtLength(path.getTotalLength() * index / 60);
        return [x, y];
    });
    const nodes = [...drawing.querySelectorAll(".sl-node")];
    const byName = (measure) => Object.fromEntries(nodes.map((n) => [n.dataset.node, measure(n)]));
    return {
        size: [0, 0, drawing.viewBox.baseVal.width, drawing.viewBox.baseVal.height],
        boxes: byName((node) => box(node, node.querySelector("rect"))),
        labels: byName((node) => [...node.querySelectorAll(".sl-name")].map((l) => box(node, l))),
        edges: [...drawing.querySelectorAll(".sl-edge")].map(
            (edge) => [edge.dataset.from, edge.dataset.to, along(edge.querySelector("path"))]),
    };
}"""


def holds(box, point, margin=0):
    left, top, right, bottom = box
    return (
        left - margin <= point[0] <= right + margin and top - margin <= point[1] <= bottom + margin
    )


def assert_well_drawn(view):
    drawing = view.locator(".sl-canvas svg").evaluate(MEASURE)
    boxes = drawing["boxes"]
    for one, other in combinations(boxes.values(), 2):
        assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
    for name, labels in drawing["labels"].items():
        assert all(
            holds(boxes[name], label[:2]) and holds(boxes[name], label[2:]) for label in labels
        )
    for source, target, points in drawing["edges"]:
        assert holds(boxes[source], points[0], 2) and holds(boxes[target], points[-1], 2)
        assert all(holds(drawing["size"], point) for point in points)
        crossed = {name for name in boxes for point in points if holds(boxes[name], point, -1)}
        assert not crossed, f"{source} → {target} runs through {crossed}"
    return drawing


def random_run(seed):
    chance = random.Random(seed)
    words = ["a", "검색", "grade_documents", "W" * 30, "관련성평가" * 4]
    names = [f"{chance.choice(words)}{index}" for index in range(chance.randint(2, 9))]
    choices = {name: [END, *chance.sample(names, chance.randint(0, 2))] for name in names}
    edges = [(chance.choice([START, *names[:index]]), name) for index, name in enumerate(names)]
    return trace(examples.wired(names, edges, choices), {})


def test_loops_joins_and_long_or_hangul_names_are_drawn_apart(show):
    view = show(examples.tangle())
    drawn = {(source, target) for source, target, _ in assert_well_drawn(view)["edges"]}
    assert drawn == {
        (edge.source, edge.target) for edge in examples.tangle()._recording.shape.edges
    }


def test_in_any_graph_no_edge_runs_through_a_node_and_no_nodes_overlap(show):
    for seed in range(20):
        assert_well_drawn(show(random_run(seed)))


def test_only_the_edge_that_was_taken_is_lit_and_chosen_ones_are_dashed(show):
    view = show(examples.tangle(), step=-1)
    lit = view.locator(".sl-edge.sl-lit")
    assert sorted(edge.get_attribute("data-to") for edge in lit.all()) == [END, "answer"]
    dashes = "path => getComputedStyle(path).strokeDasharray"
    assert lit.locator("path").first.evaluate(dashes) != "none"
    assert view.locator(f"[data-from={START}] path").evaluate(dashes) == "none"
