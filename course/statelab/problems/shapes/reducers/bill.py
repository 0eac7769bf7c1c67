"""A row of nodes that each add a charge to a bill: two keys accumulate, and one is replaced."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.reducers.wording import hints, wording

ROLES = ("schema", "graph", "count", "unit_node", "fee_node", "extra_node", "extra")
STORIES = {
    "laundry": ("LaundryBill", "laundry_bill_graph", "shirts", "wash", "deliver", "iron", "wants_ironing"),
    "print_shop": ("PrintBill", "print_bill_graph", "posters", "print_posters", "ship", "laminate", "wants_laminate"),
    "campsite": ("CampBill", "camp_bill_graph", "nights", "book_pitch", "clean_up", "add_power", "wants_power"),
    "bakery": ("CakeBill", "cake_bill_graph", "cakes", "bake", "deliver", "decorate", "wants_icing"),
    "bike_hire": ("HireBill", "hire_bill_graph", "days", "rent_bike", "service", "insure", "wants_insurance"),
}  # fmt: skip
EARLIER_CHARGES = ("deposit", "booking", "late_fee", "parking", "storage")


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    price, fee, extra_price = rng.randint(3, 15), rng.randint(5, 40), rng.randint(2, 9)
    free_from = rng.randint(4, 10)
    has_extra, is_newest_first = rng.random() < 0.6, rng.random() < 0.4
    row = ["unit", "extra"] if has_extra else ["unit"]
    row.insert(rng.randint(0, len(row)), "fee")
    values = {"price": price, "fee": fee, "extra_price": extra_price, "free_from": free_from}
    values |= {"has_extra": has_extra, "is_newest_first": is_newest_first}
    text = wording("bill", **names, **values)

    def order(rng: Random, count: int, wants_extra: bool = False, **more: object) -> list[Call]:
        given = {names["count"]: count, **({names["extra"]: wants_extra} if has_extra else {})}
        return [Call(given | {"total": rng.randint(1, 60)} | more)]

    def small(rng: Random) -> int:
        return rng.randint(2, free_from - 1)

    def with_earlier_charges(rng: Random) -> list[Call]:
        return order(rng, small(rng), charged=rng.sample(EARLIER_CHARGES, 2))

    keys = ("total", "charged", "last_charge")
    requirements = [
        Requirement(text("case.total"), lambda r: order(r, free_from - 1), ("total",)),
        Requirement(text("case.charged"), with_earlier_charges, ("charged",)),
        Requirement(text("case.latest"), lambda r: order(r, small(r)), ("last_charge", "total")),
        Requirement(text("case.free"), lambda r: order(r, free_from), keys),
        Requirement(text("case.large"), lambda r: order(r, free_from + r.randint(1, 4)), keys),
    ]
    if has_extra:
        requirements.append(
            Requirement(text("case.extra"), lambda r: order(r, small(r), True), keys)
        )
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given_with_extra' if has_extra else 'given')}",
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(*map(text, row)),
                text("keys"),
                bullets(
                    text("total"),
                    text("newest_first" if is_newest_first else "oldest_first"),
                    text("latest"),
                ),
            ]
        ),
        task=text("task"),
        hints=hints("keys", "only_new"),
        graph=names["graph"],
        names=names,
        requirements=requirements,
        mistakes=[
            Mistake("no_sum", "overwritten", hints("keys")),
            Mistake("no_history", "overwritten", hints("keys")),
            Mistake("latest_adds", "accumulated", hints("keys")),
            Mistake("running_total", "resent-values", hints("only_new")),
        ],
        values={**values, "row": row},
    )


SHAPE = Shape("reducers", "bill", ("03_reducers", "newest_first"), design)
