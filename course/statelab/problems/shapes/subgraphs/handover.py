"""One `Command` chooses whether the subgraph runs, and another leaves it for a parent's node."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "subgraph", "count", "fee_node", "boss_node")
STORIES = {
    "catering": ("LunchOrder", "catering_order_graph", "lunch_pricing_graph", "lunches", "add_delivery", "ask_chef"),
    "florist": ("FlowerOrder", "florist_order_graph", "bouquet_pricing_graph", "bouquets", "add_wrapping", "ask_owner"),
    "boat_trip": ("BoatOrder", "boat_trip_graph", "seat_pricing_graph", "seats", "add_guide", "ask_captain"),
    "team_caps": ("CapOrder", "team_caps_graph", "cap_pricing_graph", "caps", "add_logo", "ask_manager"),
    "orchard": ("AppleOrder", "orchard_order_graph", "crate_pricing_graph", "crates", "add_transport", "ask_farmer"),
}  # fmt: skip
EARLIER = ("phoned", "emailed", "visited", "wrote", "changed", "asked")


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    fewest, rate, discount = rng.randint(2, 6), rng.randint(3, 12), rng.randint(2, 11)
    most = fewest + rng.randint(2, 8)
    fee = rng.randint(2, 15) if rng.random() < 0.7 else 0
    values = {"fewest": fewest, "rate": rate, "discount": discount, "fee": fee}
    values |= {"limit": most * rate + fee}
    text = partial(_text, **names, **values)

    def order(rng: Random, count: int) -> list[Call]:
        return [Call({names["count"]: count, "log": [rng.choice(EARLIER)]})]

    keys = ("amount", "log")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("parent"),
                bullets(text("receive"), text("pricing"), text("boss")),
                text("subgraph"),
                bullets(text("estimate"), text("fee") if fee else "", text("decide")),
                text("keys"),
            ]
        ),
        task=text("task"),
        hints=(text("hint.goto"), text("hint.carry"), text("hint.echo")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.refused"), lambda r: order(r, fewest - 1), keys, visited=True),
            Requirement(text("case.fewest"), lambda r: order(r, fewest), keys, visited=True),
            Requirement(text("case.at_limit"), lambda r: order(r, most), keys),
            Requirement(text("case.above"), lambda r: order(r, most + 1), keys, visited=True),
            Requirement(text("case.log"), lambda r: order(r, most + r.randint(2, 6)), keys),
        ],
        mistakes=[
            Mistake("edge_too", "goto-and-edge", (text("hint.goto"),)),
            Mistake("log_left_behind", "lost-at-border", (text("hint.carry"),)),
            Mistake("amount_left_behind", "lost-at-border", (text("hint.carry"),)),
            Mistake("log_echoes", "subgraph-echo", (text("hint.echo"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_subgraphs.handover.{entry}", **values)


SHAPE = Shape("subgraphs", "handover", ("08_subgraphs", "escalate"), design)
