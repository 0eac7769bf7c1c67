"""A loop of two nodes: one fills a batch, and the other sends it and empties it with `Overwrite`."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.reducers.wording import hints, wording

ROLES = ("schema", "graph", "waiting", "item", "batch", "load", "add_node", "send_node", "done")
STORIES = {
    "lift": ("GoodsLift", "goods_lift_graph", "crates", "crate", "in_lift", "kilos", "load_crate", "send_lift", "trips"),
    "ferry": ("RiverFerry", "river_ferry_graph", "vehicles", "vehicle", "on_deck", "metres", "board_vehicle", "sail", "crossings"),
    "kiln": ("PotteryKiln", "pottery_kiln_graph", "pots", "pot", "in_kiln", "kilos", "place_pot", "fire_kiln", "firings"),
    "washer": ("HotelWasher", "hotel_washer_graph", "bundles", "bundle", "in_drum", "kilos", "add_bundle", "run_washer", "washes"),
    "cable_car": ("CableCar", "cable_car_graph", "groups", "group", "in_cabin", "people", "admit_group", "depart", "rides"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    limit, max_items = rng.randint(12, 35), rng.randint(3, 5)
    sends_rest, has_status = rng.random() < 0.5, rng.random() < 0.5
    values = {"limit": limit, "max_items": max_items}
    values |= {"fee": rng.randint(5, 44), "rate": rng.randint(2, 5)}
    values |= {"sends_rest": sends_rest, "has_status": has_status}
    text = wording("batches", **names, **values)
    waiting, done = names["waiting"], names["done"]

    def pair(rng: Random, total: int) -> list[int]:
        first = rng.randint(2, total - 2)
        return [first, total - first]

    def reaching(rng: Random, total: int) -> list[Call]:
        return [Call({waiting: [*pair(rng, total), rng.randint(2, 9)]})]

    def many_small(rng: Random) -> list[Call]:
        return [Call({waiting: [*rng.choices([1, 2], k=max_items), rng.randint(3, 9)]})]

    def continued(rng: Random) -> list[Call]:
        items = [limit + rng.randint(1, 5), *pair(rng, limit + rng.randint(1, 5))]
        return [Call({waiting: items, done: [pair(rng, limit)], "cost": rng.randint(40, 90)})]

    def too_few(rng: Random) -> list[Call]:
        return [Call({waiting: pair(rng, rng.randint(5, limit - 2))})]

    keys = (done, names["batch"], names["load"], "cost")
    everything = (waiting, *keys, *(["status"] if has_status else []))
    mistakes = [
        Mistake("list_not_cleared", "not-cleared", hints("emptying")),
        Mistake("sum_not_cleared", "accumulated", hints("emptying")),
        Mistake("in_place", "mutation", hints("in_place", "only_new")),
        Mistake("overwrites_cost", "", hints("bypass")),
    ]
    if has_status:
        mistakes.append(Mistake("glued_status", "string-add", hints("keys")))
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                bullets(
                    text("add"),
                    text("full"),
                    text("send"),
                    text("sends_rest" if sends_rest else "keeps_rest"),
                    text("status") if has_status else "",
                ),
                text("empty"),
            ]
        ),
        task=text("task"),
        hints=hints("only_new", "emptying"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.below"), lambda r: reaching(r, limit - 1), everything),
            Requirement(text("case.limit"), lambda r: reaching(r, limit), keys),
            Requirement(text("case.items"), many_small, keys),
            Requirement(text("case.given"), continued, (done, "cost")),
            Requirement(text("case.sends" if sends_rest else "case.keeps"), too_few, everything),
        ],
        mistakes=mistakes,
        values=values,
    )


SHAPE = Shape("reducers", "batches", ("04_reducer_patterns", "race_results"), design)
