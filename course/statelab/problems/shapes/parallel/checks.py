"""A router starts some or all of the checks, whose reducers must work in any order."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "record", "node_a", "key_a", "flag_a", "node_b", "key_b", "flag_b", "node_c", "key_c", "flag_c")  # fmt: skip
STORIES = {
    "luggage": ("Luggage", "luggage_checks_graph", "past_flights", "check_weight", "kilos", "heavy", "check_length", "length", "long", "check_breadth", "breadth", "wide"),
    "party": ("Party", "party_checks_graph", "past_parties", "check_guests", "guests", "crowded", "check_volume", "volume", "loud", "check_cars", "cars", "traffic"),
    "fish": ("FishDelivery", "fish_checks_graph", "past_deliveries", "check_age", "hours_old", "stale", "check_delay", "minutes_late", "delayed", "check_ice", "ice_melted", "warm"),
    "van": ("VanReturn", "van_checks_graph", "past_rentals", "check_delay", "minutes_late", "late", "check_paint", "scratches", "scratched", "check_fuel", "litres_missing", "fuel"),
    "stall": ("MarketStall", "stall_checks_graph", "past_markets", "check_area", "area", "oversized", "check_noise", "decibels", "noisy", "check_power", "amps", "overloaded"),
}  # fmt: skip
EARLIER = ("booking", "identity", "moved", "payment", "unsigned")


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    checks = "abc" if rng.random() < 0.5 else "ab"
    limits = {"a": rng.randint(15, 50), "b": rng.randint(30, 80), "c": rng.randint(20, 60)}
    risk_a, risk_b = rng.sample(["medium", "high"], 2)
    risks = {"a": risk_a, "b": risk_b, "c": rng.choice(["medium", "high"])}
    trusted_from, is_reversed = rng.randint(3, 12), rng.random() < 0.4
    values: dict[str, object] = {"trusted_from": trusted_from, "is_reversed": is_reversed}
    values |= {"has_third": "c" in checks}
    values |= {f"limit_{check}": limits[check] for check in checks}
    values |= {f"risk_{check}": risks[check] for check in checks}
    text = partial(_text, **names, **values)

    def readings(rng: Random, failing: str, record: int, earlier: int = 1) -> list[Call]:
        """The failing ones are just above their limits. The given flags are in the wrong order."""
        given = {names[f"key_{c}"]: limits[c] + (1 if c in failing else 0) for c in checks}
        flags = sorted(rng.sample(EARLIER, earlier), reverse=not is_reversed)
        return [Call({**given, names["record"]: record, "flags": flags})]

    def rule(check: str) -> str:
        own = {role: names[f"{role}_{check}"] for role in ("node", "key", "flag")}
        return text("check", **own, limit=limits[check], risk=risks[check])

    def new(rng: Random) -> int:
        return rng.randrange(trusted_from)

    def alone(check: str) -> Requirement:
        return Requirement(
            text("case.alone", node=names[f"node_{check}"], limit=limits[check]),
            lambda r: readings(r, check, trusted_from - 1 if check == "b" else trusted_from + 1),
            keys,
        )

    keys = ("risk", "flags")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given_three' if 'c' in checks else 'given')}",
        rules="\n\n".join(
            [
                text("checks"),
                bullets(*map(rule, checks)),
                f"{text('passing')} {text('router')}",
                text("keys"),
                bullets(text("risk"), text("flags_reversed" if is_reversed else "flags")),
            ]
        ),
        task=text("task"),
        hints=(text("hint.order"), text("hint.start")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.at_limits"), lambda r: readings(r, "", new(r)), keys),
            *map(alone, checks),
            Requirement(text("case.all"), lambda r: readings(r, checks, new(r), 2), keys),
            Requirement(text("case.trusted"), lambda r: readings(r, "b", trusted_from), keys),
        ],
        mistakes=[
            Mistake("risk_collides", "parallel-write", (text("hint.same_step"),)),
            Mistake("text_order", "", (text("hint.compare"),)),
            Mistake("no_empty_rank", "started-empty", (text("hint.start"),)),
            Mistake("flags_unsorted", "", (text("hint.order"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_parallel.checks.{entry}", **values)


SHAPE = Shape("parallel", "checks", ("09_parallel_writes", "join_once"), design)
