"""A row of nodes that each add a charge to a bill: two keys accumulate, and one is replaced."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "count", "unit_node", "fee_node", "extra_node", "extra")
STORIES = {
    "laundry": ("LaundryBill", "laundry_graph", "shirts", "wash", "deliver", "iron", "wants_ironing"),
    "print_shop": ("PrintBill", "print_graph", "posters", "print_posters", "ship", "laminate", "wants_laminate"),
    "campsite": ("CampBill", "camp_graph", "nights", "book_pitch", "clean_up", "add_power", "wants_power"),
    "bakery": ("CakeBill", "cake_graph", "cakes", "bake", "deliver", "decorate", "wants_icing"),
    "bike_hire": ("HireBill", "hire_graph", "days", "rent_bike", "service", "insure", "wants_insurance"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    price, fee, extra_price = rng.randint(4, 19), rng.randint(5, 30), rng.randint(2, 9)
    free_from = rng.randint(4, 12)
    has_extra, is_newest_first = rng.random() < 0.6, rng.random() < 0.3
    values = {"price": price, "fee": fee, "extra_price": extra_price, "free_from": free_from}
    values |= {"has_extra": has_extra, "is_newest_first": is_newest_first}
    text = partial(_text, **names, **values)

    def order(rng: Random, count: int, wants_extra: bool = False, **more: object) -> list[Call]:
        given = {names["count"]: count, **({names["extra"]: wants_extra} if has_extra else {})}
        return [Call(given | {"total": rng.randint(1, 60)} | more)]

    def small(rng: Random) -> int:
        return rng.randint(1, free_from - 1)

    requirements = [
        Requirement(text("case.total"), lambda r: order(r, free_from - 1), ("total",)),
        Requirement(text("case.free"), lambda r: order(r, free_from), ("total", "charged")),
        Requirement(
            text("case.large"), lambda r: order(r, free_from + r.randint(1, 9)), ("total",)
        ),
        Requirement(
            text("case.charged"), lambda r: order(r, small(r), charged=["deposit"]), ("charged",)
        ),
        Requirement(text("case.latest"), lambda r: order(r, small(r)), ("last_charge",)),
    ]
    if has_extra:
        keys = ("total", "charged", "last_charge")
        requirements.append(
            Requirement(text("case.extra"), lambda r: order(r, small(r), True), keys)
        )
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given_with_extra' if has_extra else 'given')}",
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(text("unit"), text("fee"), text("extra") if has_extra else ""),
                text("keys"),
                bullets(
                    text("total"),
                    text("newest_first" if is_newest_first else "oldest_first"),
                    text("latest"),
                ),
            ]
        ),
        task=text("task"),
        hints=(text("hint.keys"), text("hint.nodes")),
        graph=names["graph"],
        names=names,
        requirements=requirements,
        mistakes=[
            Mistake("no_sum", "overwritten", (text("hint.keys"),)),
            Mistake("no_history", "overwritten", (text("hint.keys"),)),
            Mistake("latest_adds", "accumulated", (text("hint.keys"),)),
            Mistake("running_total", "resent-values", (text("hint.nodes"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_reducers.bill.{entry}", **values)


SHAPE = Shape("reducers", "bill", ("04_reducer_patterns", "add_counts"), design)
