"""Three graphs, one inside another. An input schema stops one echo, and a reducer the other."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "middle_graph", "inner_graph", "check_node", "reading", "part", "part_a", "part_b", "part_c")  # fmt: skip
STORIES = {
    "bicycle": ("BikeService", "bike_service_graph", "bike_workshop_graph", "bike_repairs_graph", "check_chain", "chain_wear", "chain", "bell", "brake", "saddle"),
    "phone": ("PhoneService", "phone_service_graph", "phone_workshop_graph", "phone_repairs_graph", "check_battery", "battery_months", "battery", "screen", "camera", "speaker"),
    "guitar": ("GuitarService", "guitar_service_graph", "guitar_workshop_graph", "guitar_repairs_graph", "check_strings", "string_weeks", "strings", "bridge", "neck", "peg"),
    "vacuum": ("VacuumService", "vacuum_service_graph", "vacuum_workshop_graph", "vacuum_repairs_graph", "check_filter", "filter_weeks", "filter", "hose", "cable", "wheel"),
    "mower": ("MowerService", "mower_service_graph", "mower_workshop_graph", "mower_repairs_graph", "check_blade", "blade_hours", "blade", "handle", "belt", "switch"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    intake, limit = rng.randint(3, 15), rng.randint(20, 60)
    removal, each = rng.randint(2, 9), rng.randint(5, 20)
    trial = rng.randint(2, 9) if rng.random() < 0.5 else 0
    values = {"intake": intake, "limit": limit, "removal": removal, "each": each, "trial": trial}
    text = partial(_text, **names, **values)
    others = [names[f"part_{letter}"] for letter in "abc"]

    def job(rng: Random, over: int, parts: list[str]) -> list[Call]:
        given = {names["reading"]: limit + over, "parts": parts}
        return [Call(given | {"minutes": rng.randint(1, 30)})]

    def listed(rng: Random) -> list[Call]:
        return job(rng, rng.randint(1, 9), [names["part"], *rng.sample(others, rng.randint(1, 2))])

    keys = ("parts", "minutes")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("graphs"),
                bullets(
                    text("outer"), text("middle_with_trial" if trial else "middle"), text("inner")
                ),
                text("nodes"),
                bullets(
                    text("intake"), text("check"), text("repair"), text("trial") if trial else ""
                ),
                text("keys"),
                bullets(text("parts"), text("minutes")),
            ]
        ),
        task=text("task"),
        hints=(text("hint.echo"), text("hint.fixes")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.below"), lambda r: job(r, -1, []), keys, visited=True),
            Requirement(text("case.at_limit"), lambda r: job(r, 0, []), keys),
            Requirement(
                text("case.given"), lambda r: job(r, -r.randint(2, 9), r.sample(others, 2)), keys
            ),
            Requirement(
                text("case.added"), lambda r: job(r, r.randint(1, 9), r.sample(others, 2)), keys
            ),
            Requirement(text("case.listed"), listed, keys),
        ],
        mistakes=[
            Mistake("middle_echoes", "subgraph-echo", (text("hint.inside"), text("hint.echo"))),
            Mistake("inner_echoes", "subgraph-echo", (text("hint.inside"), text("hint.echo"))),
            Mistake("parts_add", "subgraph-echo", (text("hint.echo"), text("hint.fixes"))),
            Mistake("output_schema", "", (text("hint.inside"), text("hint.direction"))),
            Mistake("parts_stay_out", "", (text("hint.inside"), text("hint.fixes"))),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_subgraphs.nested.{entry}", **values)


SHAPE = Shape("subgraphs", "nested", ("08_subgraphs", "echo_proof"), design)
