"""A loop that pauses for each of a buyer's offers. The price can be edited while it waits."""

from functools import partial
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.checkpoints.wording import shape_text, story_text, task_text

ROLES = ("schema", "graph", "cost", "sell_node")
STORIES = {
    "bikes": ("BikeSales", "bike_sales_builder", "bike_cost", "sell_bike"),
    "rugs": ("RugSales", "rug_sales_builder", "rug_cost", "sell_rug"),
    "cameras": ("CameraSales", "camera_sales_builder", "camera_cost", "sell_camera"),
    "guitars": ("GuitarSales", "guitar_sales_builder", "guitar_cost", "sell_guitar"),
    "clocks": ("ClockSales", "clock_sales_builder", "clock_cost", "sell_clock"),
}


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    markup, margin, rounds = rng.randint(10, 54), rng.randint(1, 9), rng.randint(2, 3)
    has_deals = rng.random() < 0.5
    values = {"markup": markup, "margin": margin, "rounds": rounds, "step": rng.randint(3, 19)}
    values |= {"has_deals": has_deals}
    text = partial(shape_text, "haggling", **names, **values)

    def draw_cost(rng: Random) -> int:
        return rng.randrange(100, 200, 10)

    def sale(cost: int, *offers: int) -> list[Call]:
        return [Call({names["cost"]: cost}), *(Call(offer, "resume") for offer in offers)]

    def edited(rng: Random) -> list[Call]:
        cost = draw_cost(rng)
        price = cost + markup + rng.randint(20, 40)  # no step brings it back to where it was
        return [*sale(cost), Call({"price": price}, "update"), Call(price - margin - 1, "resume")]

    def low_offers(rng: Random) -> list[Call]:
        return sale(draw_cost(rng), *sorted(rng.sample(range(30, 65, 5), rounds)))

    def two_sales(rng: Random) -> list[Call]:
        first, second = draw_cost(rng), draw_cost(rng)
        generous = first + markup + rng.randint(1, 9)
        return [*sale(first, generous), *sale(second, second + markup - margin)]

    of_sale = ("price", "offers", "outcome")
    every_key = (*of_sale, "income", *(["deals"] if has_deals else []))
    return Design(
        title=text(f"{story}.title"),
        story=story_text("haggling", story, **names),
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(text("open"), text("ask"), text("sell"), text("lower")),
                text("edit"),
                text("keys"),
                bullets(
                    text("offers"),
                    text("outcome"),
                    text("income"),
                    text("deals") if has_deals else "",
                ),
            ]
        ),
        task=task_text("haggling", **names),
        hints=(text("hint.pause"), text("hint.lifetime")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.open"), lambda r: sale(draw_cost(r)), of_sale, waiting=True),
            Requirement(text("case.edit"), edited, of_sale, waiting=True),
            Requirement(text("case.give_up"), low_offers, every_key, waiting=True),
            Requirement(text("case.sales"), two_sales, every_key, waiting=True),
        ],
        mistakes=[
            Mistake("empty_write", "accumulated", (text("hint.lifetime"),)),
            Mistake("no_history", "overwritten", (text("hint.history"),)),
            Mistake("edit_ignored", "", (text("hint.edit"),)),
            Mistake("starts_over", "overwritten", (text("hint.loop"),)),
        ],
        values=values,
    )


SHAPE = Shape(
    "checkpoints", "haggling", ("10_checkpoints", "ask_once"), design, has_checkpointer=True
)
