"""A short branch, and a long one that may be skipped, whose stages share a key. They join once."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "count", "main_node", "main_cost", "usage", "extra_node", "extra_cost")
STORIES = {
    "furniture": ("ChairOrder", "chair_invoice_graph", "chairs", "price_chairs", "chair_cost", "km", "price_delivery", "delivery_cost"),
    "cabin": ("CabinStay", "cabin_invoice_graph", "nights", "price_cabin", "cabin_cost", "logs", "price_firewood", "firewood_cost"),
    "mobile": ("MobilePlan", "mobile_invoice_graph", "lines", "price_lines", "line_cost", "gigabytes", "price_data", "data_cost"),
    "ferry": ("FerryTrip", "ferry_invoice_graph", "passengers", "price_tickets", "ticket_cost", "bags", "price_luggage", "luggage_cost"),
    "studio": ("PhotoSession", "studio_invoice_graph", "hours", "price_studio", "studio_cost", "prints", "price_prints", "print_cost"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    main_rate, extra_rate = rng.randint(5, 19), rng.randint(2, 6)
    free_up_to, cap = rng.randint(2, 5), rng.randint(40, 70)
    stages = rng.choice(
        [["apply_cap"], ["apply_cap", "apply_coupon"], ["apply_coupon", "apply_cap"]]
    )
    coupon = rng.randint(2, 5) if "apply_coupon" in stages else 0
    values = {"main_rate": main_rate, "extra_rate": extra_rate, "free_up_to": free_up_to}
    values |= {"cap": cap, "coupon": coupon}
    text = partial(_text, **names, **values)

    def order(rng: Random, usage: int, **more: object) -> list[Call]:
        return [Call({names["count"]: rng.randint(2, 9), names["usage"]: usage, **more})]

    def heavy(rng: Random) -> list[Call]:
        return order(rng, (cap + coupon) // extra_rate + rng.randint(1, 4))

    def with_earlier(rng: Random) -> list[Call]:
        return order(rng, free_up_to + rng.randint(2, 4), invoices=[rng.randint(20, 90)])

    keys = (names["main_cost"], names["extra_cost"], "invoices")
    mistakes = [
        Mistake("does_not_wait", "repeated-join", (text("hint.steps"),)),
        Mistake("waits_for_both", "skipped-join", (text("hint.waits"),)),
        Mistake("one_branch", "unset-key", (text("hint.router"),)),
    ]
    if coupon:
        mistakes.append(Mistake("stages_collide", "parallel-write", (text("hint.stages"),)))
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("main"),
                text("extra"),
                bullets(text("price"), *map(text, stages)),
                text("join"),
            ]
        ),
        task=text("task"),
        hints=(text("hint.steps"), text("hint.waits")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.both"), lambda r: order(r, free_up_to + 1), keys),
            Requirement(
                text("case.skipped"),
                lambda r: order(r, free_up_to),
                (names["main_cost"], "invoices"),
                visited=True,
            ),
            Requirement(text("case.cap"), heavy, keys),
            Requirement(text("case.earlier"), with_earlier, ("invoices",)),
        ],
        mistakes=mistakes,
        values={**values, "stages": stages},
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_parallel.uneven.{entry}", **values)


SHAPE = Shape("parallel", "uneven", ("09_parallel_writes", "join_once"), design)
