"""Siblings each make an offer. One reducer picks the lowest, and another keeps them all."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "size", "small_node", "small", "large_node", "large", "flat_node", "flat")  # fmt: skip
STORIES = {
    "moving": ("Move", "moving_offers_graph", "boxes", "ask_car", "car", "ask_van", "van", "ask_truck", "truck"),
    "windows": ("WindowJob", "window_offers_graph", "windows", "ask_student", "student", "ask_cleaner", "cleaner", "ask_agency", "agency"),
    "translation": ("Translation", "translation_offers_graph", "pages", "ask_teacher", "teacher", "ask_bureau", "bureau", "ask_website", "website"),
    "pet_care": ("PetCare", "pet_care_offers_graph", "days", "ask_neighbour", "neighbour", "ask_sitter", "sitter", "ask_kennel", "kennel"),
    "parking": ("Parking", "parking_offers_graph", "hours", "ask_street", "street", "ask_garage", "garage", "ask_station", "station"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    small_rate, limit = rng.randint(5, 9), rng.randint(4, 9)
    base, large_rate, fee = rng.randint(8, 25), rng.randint(2, 4), rng.randint(2, 9)
    flat_price = rng.randint(30, 55) if rng.random() < 0.6 else 0
    values = {"small_rate": small_rate, "limit": limit, "base": base}
    values |= {"large_rate": large_rate, "fee": fee, "flat_price": flat_price}
    text = partial(_text, **names, **values)

    def job(rng: Random, size: int, **more: int) -> list[Call]:
        return [Call({names["size"]: size, "voucher": rng.randint(1, 6), **more})]

    keys = ("price", "offers", "to_pay")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(text("small"), text("large"), text("flat") if flat_price else ""),
                text("keys"),
                bullets(text("offers"), text("price"), text("to_pay")),
            ]
        ),
        task=text("task"),
        hints=(text("hint.related"), text("hint.start")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.small"), lambda r: job(r, r.randint(1, 3)), keys),
            Requirement(text("case.at_limit"), lambda r: job(r, limit), keys),
            Requirement(text("case.above"), lambda r: job(r, limit + 1), keys),
            Requirement(
                text("case.cheaper"),
                lambda r: job(r, r.randint(3, 12), price=r.randint(6, 13)),
                keys,
            ),
            Requirement(
                text("case.dearer"),
                lambda r: job(r, r.randint(10, 15), price=r.randint(90, 120)),
                keys,
            ),
        ],
        mistakes=[
            Mistake("price_collides", "parallel-write", (text("hint.related"),)),
            Mistake("offers_collide", "parallel-write", (text("hint.related"),)),
            Mistake("starts_at_zero", "started-empty", (text("hint.start"),)),
            Mistake("newest_wins", "", (text("hint.order"),)),
            Mistake("whole_state", "parallel-write", (text("hint.writes"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_parallel.offers.{entry}", **values)


SHAPE = Shape("parallel", "offers", ("09_parallel_writes", "two_scores"), design)
