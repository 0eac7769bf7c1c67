"""A router that prices orders: one input key is remembered, and others count for one turn only."""

from functools import partial
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.checkpoints.wording import shape_text, story_text, task_text

ROLES = ("schema", "graph", "count", "setting", "flag", "usual_node", "special_node", "log")
STORIES = {
    "courier": ("ParcelOrders", "parcel_orders_builder", "parcels", "pickup_fee", "is_urgent", "price_standard", "price_urgent", "parcel_prices"),
    "taxi": ("TaxiRides", "taxi_rides_builder", "miles", "tip", "is_night", "price_day", "price_night", "ride_prices"),
    "cleaner": ("CleaningJobs", "cleaning_jobs_builder", "rooms", "travel_fee", "is_weekend", "price_weekday", "price_weekend", "cleaning_prices"),
    "lunch": ("LunchOrders", "lunch_orders_builder", "meals", "donation", "is_hot", "price_cold", "price_hot", "lunch_prices"),
    "photos": ("PhotoOrders", "photo_orders_builder", "photos", "postage", "is_framed", "price_plain", "price_framed", "photo_prices"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    rate = rng.randint(2, 9)
    has_coupon, is_waived = rng.random() < 0.5, rng.random() < 0.5
    values = {"rate": rate, "special_rate": rate + rng.randint(1, 6)}
    values |= {"surcharge": rng.randint(3, 20), "default": rng.randint(1, 9)}
    values |= {"has_coupon": has_coupon, "is_waived": is_waived}
    text = partial(shape_text, "repeat_order", **names, **values)
    count, setting, flag = names["count"], names["setting"], names["flag"]

    def order(rng: Random, more: dict[str, int] | None = None, thread: str = "a") -> Call:
        return Call({count: rng.randint(2, 6)} | (more or {}), thread=thread)

    def two_threads(rng: Random) -> list[Call]:
        return [order(rng, {setting: rng.randint(10, 20)}), order(rng, thread="b")]

    def changed_setting(rng: Random) -> list[Call]:
        first, second = rng.sample(range(10, 21), 2)
        before, after = rng.sample(range(2, 7), 2)
        changed = Call({count: before, setting: second})
        return [order(rng, {setting: first}), changed, Call({count: after})]

    def special(rng: Random) -> list[Call]:
        coupon = {"coupon": rng.randint(1, 4)} if has_coupon else {}
        return [Call({count: rng.randint(2, 4), flag: True} | coupon)]

    def after_special(rng: Random) -> list[Call]:
        first = {count: rng.randint(5, 7), flag: True, setting: rng.randint(10, 20)}
        return [Call(first), order(rng)]

    def after_coupon(rng: Random) -> list[Call]:
        return [order(rng, {flag: False, "coupon": rng.randint(1, 4)}), order(rng)]

    keys = ("price", "prices")
    requirements = [
        Requirement(text("case.threads"), two_threads, keys),
        Requirement(text("case.setting"), changed_setting, keys),
        Requirement(text("case.special"), special, ("price",), visited=True),
        Requirement(text("case.flag"), after_special, keys, visited=True),
    ]
    mistakes = [
        Mistake("flag_kept", "", (text("hint.input"), text("hint.when"))),
        Mistake("setting_reset", "", (text("hint.input"),)),
        Mistake("shared_list", "", (text("hint.threads"),)),
        Mistake("no_history", "overwritten", (text("hint.history"),)),
    ]
    if has_coupon:
        requirements.append(Requirement(text("case.coupon"), after_coupon, keys))
        mistakes.append(
            Mistake("coupon_kept", "overwritten", (text("hint.input"), text("hint.when")))
        )
    return Design(
        title=text(f"{story}.title"),
        story=story_text("repeat_order", story, **names),
        rules="\n\n".join(
            [
                text("inputs"),
                bullets(text("setting"), text("flag"), text("coupon") if has_coupon else ""),
                text("nodes"),
                bullets(text("usual"), text("special_waived" if is_waived else "special")),
                text("keys"),
                bullets(text("price_with_coupon" if has_coupon else "price"), text("prices")),
            ]
        ),
        task=task_text("repeat_order", **names),
        hints=(text("hint.input"), text("hint.when")),
        graph=names["graph"],
        names=names,
        requirements=requirements,
        mistakes=mistakes,
        values=values,
    )


SHAPE = Shape(
    "checkpoints", "repeat_order", ("10_checkpoints", "per_turn"), design, has_checkpointer=True
)
