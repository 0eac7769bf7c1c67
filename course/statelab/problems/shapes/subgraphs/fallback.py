"""A wrapper node asks a subgraph for prices, until one fits. The two schemas share no key."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "subgraph", "wrapper", "wanted", "flag")
STORIES = {
    "hall": ("HallBooking", "hall_booking_graph", "hall_quote_graph", "book_hall", "hours", "is_charity"),
    "hostel": ("HostelStay", "hostel_stay_graph", "bed_quote_graph", "book_bed", "nights", "is_student"),
    "swimming": ("SwimCourse", "swim_course_graph", "swim_quote_graph", "book_course", "lessons", "is_member"),
    "storage": ("StorageRental", "storage_rental_graph", "locker_quote_graph", "book_locker", "weeks", "is_resident"),
    "desk": ("DeskRental", "desk_rental_graph", "desk_quote_graph", "book_desk", "days", "is_regular"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    rate, discount = rng.randint(4, 12), rng.randint(2, 7)
    fewer, reserve = rng.randint(1, 3), rng.randint(2, 20)
    fee = rng.randint(3, 15) if rng.random() < 0.7 else 0
    smallest = rng.choice([0, 2, 3])  # 0: there is no third try
    values = {"rate": rate, "discount": discount, "fee": fee}
    values |= {"fewer": fewer, "reserve": reserve, "smallest": smallest}
    text = partial(_text, **names, **values)

    def request(wanted: int, units: int, spare: int, has_discount: bool = False) -> list[Call]:
        """Its budget is `spare` more than it takes to book `units`."""
        price = units * rate + fee - (discount if has_discount else 0)
        given = {names["wanted"]: wanted, names["flag"]: has_discount}
        return [Call(given | {"budget": price + reserve + spare})]

    def some(rng: Random) -> int:
        return fewer + rng.randint(4, 8)

    def near(rng: Random, spare: int, has_discount: bool = False) -> list[Call]:
        wanted = some(rng)
        return request(wanted, wanted, spare, has_discount)

    def too_little(rng: Random) -> list[Call]:
        wanted = some(rng)
        return request(wanted, smallest or wanted - fewer, -rng.randint(1, 3))

    keys = ("booked", "budget")
    requirements = [
        Requirement(text("case.first"), lambda r: near(r, 0), keys),
        Requirement(text("case.second"), lambda r: near(r, -1), keys),
        Requirement(text("case.discount"), lambda r: near(r, r.randint(1, 20), True), keys),
        Requirement(text("case.discount_again"), lambda r: near(r, -r.randint(1, 3), True), keys),
        Requirement(text("case.none"), too_little, keys),
    ]
    if smallest:
        requirements.append(
            Requirement(
                text("case.third"),
                lambda r: request(some(r), smallest, r.randint(0, 3), True),
                keys,
            )
        )
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("quote_with_fee" if fee else "quote"),
                text("wrapper"),
                bullets(
                    text("three_tries" if smallest else "two_tries"),
                    text("discount"),
                    text("fits"),
                    text("booked"),
                    text("none"),
                ),
            ]
        ),
        task=text("task"),
        hints=(text("hint.input"), text("hint.output")),
        graph=names["graph"],
        names=names,
        requirements=requirements,
        mistakes=[
            Mistake("flag_not_passed", "", (text("hint.inside"), text("hint.input"))),
            Mistake("parents_name", "", (text("hint.inside"), text("hint.input"))),
            Mistake(
                "flag_not_declared", "unknown-key", (text("hint.inside"), text("hint.declared"))
            ),
            Mistake("returns_quote", "", (text("hint.output"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_subgraphs.fallback.{entry}", **values)


SHAPE = Shape("subgraphs", "fallback", ("08_subgraphs", "suggest_page"), design)
