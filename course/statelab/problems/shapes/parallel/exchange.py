"""A fan-out inside a loop. Two siblings each read the other's key, as it was when the step began."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "left", "right", "left_node", "right_node")
STORIES = {
    "scooters": ("Scooters", "scooter_docks_graph", "station", "park", "count_station", "count_park"),
    "books": ("Books", "library_branches_graph", "central", "village", "count_central", "count_village"),
    "trolleys": ("Trolleys", "airport_trolleys_graph", "arrivals", "car_park", "count_arrivals", "count_car_park"),
    "umbrellas": ("Umbrellas", "shared_umbrellas_graph", "museum", "gallery", "count_museum", "count_gallery"),
    "canoes": ("Canoes", "canoe_piers_graph", "harbour", "island", "count_harbour", "count_island"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    left_share, right_share = rng.randint(2, 5), rng.randint(2, 5)
    supply, room = rng.randint(1, 9), rng.randint(36, 75)
    recorded = rng.choice(["left", "right", "both"])
    rent = rng.randint(2, 6) if rng.random() < 0.6 else 0
    values = {"left_share": left_share, "right_share": right_share, "supply": supply}
    values |= {"room": room, "rent": rent}
    text = partial(_text, **names, **values)

    def start(left: int, right: int, days: int = 1, **more: object) -> list[Call]:
        return [Call({names["left"]: left, names["right"]: right, "days": days, **more})]

    def even(rng: Random, **more: object) -> list[Call]:
        """The left gains so much that its new number would send more to the right."""
        leaving = rng.randint(1, 2)
        arriving = leaving + left_share + rng.randint(1, 2) - min(supply, left_share)
        return start(leaving * left_share, arriving * right_share, 1, **more)

    def uneven(rng: Random) -> list[Call]:
        return start(rng.randint(3, 6) * left_share - 1, rng.randint(2, 5) * right_share - 1)

    def crowded(rng: Random) -> list[Call]:
        return start((room // right_share + rng.randint(1, 4)) * left_share, room)

    def two_days(rng: Random, **more: object) -> list[Call]:
        return start(rng.randint(6, 20), rng.randint(6, 20), 2, **more)

    keys = (names["left"], names["right"])
    requirements = [
        Requirement(text("case.even"), even, keys),
        Requirement(text("case.uneven"), uneven, keys),
        Requirement(text("case.room"), crowded, keys),
        Requirement(
            text("case.history"),
            lambda r: even(r, history=r.sample(range(6, 21), 2)),
            ("history",),
        ),
        Requirement(text("case.days"), two_days, (*keys, "days", "history")),
    ]
    if rent:
        requirements.append(
            Requirement(text("case.rent"), lambda r: two_days(r, rent=r.randint(1, 20)), ("rent",))
        )
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given_with_rent' if rent else 'given')}",
        rules="\n\n".join(
            [
                text("moves"),
                text("day"),
                bullets(
                    text("open"),
                    text("left"),
                    text("right"),
                    text("rent") if rent else "",
                    text(f"close_{recorded}"),
                ),
            ]
        ),
        task=text("task"),
        hints=(text("hint.reads"), text("hint.writes")),
        graph=names["graph"],
        names=names,
        requirements=requirements,
        mistakes=[
            Mistake("in_sequence", "", (text("hint.reads"),)),
            Mistake("whole_state", "parallel-write", (text("hint.writes"),)),
            Mistake("closes_early", "", (text("hint.close"),)),
            Mistake("no_history", "overwritten", (text("hint.history"),)),
        ],
        values={**values, "recorded": recorded},
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_parallel.exchange.{entry}", **values)


SHAPE = Shape("parallel", "exchange", ("09_parallel_writes", "two_scores"), design)
