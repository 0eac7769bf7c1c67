"""A compiled graph as a node: two keys go in, one comes out, and one is changed only inside."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "inner_schema", "graph", "subgraph", "subgraph_node", "count", "flag")
STORIES = {
    "pies": ("PieOrder", "Baking", "pie_order_graph", "pie_oven_graph", "baking", "pies", "is_frozen"),
    "candles": ("CandleOrder", "Pouring", "candle_order_graph", "wax_pot_graph", "pouring", "candles", "is_scented"),
    "badges": ("BadgeOrder", "Pressing", "badge_order_graph", "badge_press_graph", "pressing", "badges", "is_glossy"),
    "scarves": ("ScarfOrder", "Dyeing", "scarf_order_graph", "dye_bath_graph", "dyeing", "scarves", "is_dark"),
    "mugs": ("MugOrder", "Printing", "mug_order_graph", "mug_printer_graph", "printing", "mugs", "has_photo"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    spares, size, price = rng.randint(1, 4), rng.randint(4, 9), rng.randint(2, 9)
    quick = rng.randint(4, 15)
    slow = quick + rng.randint(2, 9)
    cleaning = rng.randint(3, 12) if rng.random() < 0.5 else 0
    values = {"spares": spares, "size": size, "price": price}
    values |= {"quick": quick, "slow": slow, "cleaning": cleaning}
    text = partial(_text, **names, **values)

    def order(rng: Random, over: int, is_slow: bool = False) -> list[Call]:
        """With its spares, it has `over` more than fill some batches."""
        count = rng.randint(2, 5) * size - spares + over
        return [Call({names["count"]: count, **({names["flag"]: True} if is_slow else {})})]

    def any_order(rng: Random, is_slow: bool = False) -> list[Call]:
        return order(rng, -rng.randint(1, 3), is_slow)

    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("parent"),
                bullets(
                    text("spares"),
                    text("batches"),
                    text("minutes"),
                    text("cleaning") if cleaning else "",
                ),
                text("keys"),
                bullets(text("minutes_out"), text("count"), text("cost")),
            ]
        ),
        task=text("task"),
        hints=(text("hint.shared"), text("hint.output")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.full"), lambda r: order(r, 0), ("minutes",)),
            Requirement(text("case.one_more"), lambda r: order(r, 1), ("minutes",)),
            Requirement(text("case.slow"), lambda r: any_order(r, True), ("minutes",)),
            Requirement(text("case.count"), any_order, (names["count"],)),
            Requirement(text("case.cost"), any_order, ("cost",), visited=True),
        ],
        mistakes=[
            Mistake("flag_stays_out", "unset-key", (text("hint.inside"), text("hint.shared"))),
            Mistake(
                "minutes_stay_in", "lost-at-border", (text("hint.inside"), text("hint.shared"))
            ),
            Mistake("all_comes_back", "", (text("hint.output"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_subgraphs.batches.{entry}", **values)


SHAPE = Shape("subgraphs", "batches", ("08_subgraphs", "lost_postage"), design)
