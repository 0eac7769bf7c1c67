"""Sellers quote a price, and reducers keep the records: a minimum, and a short sorted list."""

from itertools import count
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.reducers.wording import hints, wording

ROLES = ("schema", "graph", "amount", "quote", "first_node", "second_node", "third_node")
STORIES = {
    "flowers": ("RoseQuotes", "rose_quotes_graph", "roses", "rose_quote", "ask_florist", "ask_market", "ask_grower"),
    "parking": ("ParkingQuotes", "parking_quotes_graph", "hours", "parking_quote", "ask_station", "ask_mall", "ask_hotel"),
    "firewood": ("WoodQuotes", "wood_quotes_graph", "sacks", "wood_quote", "ask_farm", "ask_shop", "ask_sawmill"),
    "lunch": ("LunchQuotes", "lunch_quotes_graph", "meals", "lunch_quote", "ask_cafe", "ask_canteen", "ask_caterer"),
    "freight": ("FreightQuotes", "freight_quotes_graph", "kilos", "freight_quote", "ask_post", "ask_courier", "ask_railway"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    first_rate, second_rate = rng.sample(range(4, 9), 2)
    first_fee, second_fee = rng.randint(1, 9), rng.randint(1, 9)
    budget, keep = rng.randint(25, 45), rng.randint(2, 4)
    is_unique, has_highest = rng.random() < 0.5, rng.random() < 0.5
    values = {"first_rate": first_rate, "second_rate": second_rate, "third_rate": rng.randint(3, 9)}
    values |= {"first_fee": first_fee, "second_fee": second_fee, "budget": budget, "keep": keep}
    values |= {"is_unique": is_unique, "has_highest": has_highest}
    text = wording("quotes", **names, **values)

    def best_of_two(amount: int) -> int:
        return min(amount * first_rate + first_fee, amount * second_rate + second_fee)

    costly_from = next(amount for amount in count(1) if best_of_two(amount) > budget)

    def cheap(rng: Random, **given: object) -> list[Call]:
        return [Call({names["amount"]: rng.randint(1, costly_from - 1), **given})]

    def costly(rng: Random, **given: object) -> list[Call]:
        return [Call({names["amount"]: costly_from + rng.randint(1, 3), **given})]

    def with_shortlist(rng: Random) -> list[Call]:
        """It is too long, and ends with a price that is about to be quoted again."""
        amount = rng.randint(1, costly_from - 1)
        best = best_of_two(amount)
        shortlist = [*rng.sample(range(best + 1, best + 20), keep), best]
        return [Call({names["amount"]: amount, "shortlist": shortlist})]

    def with_records(rng: Random) -> list[Call]:
        quotes = {"last_year": rng.randint(10, 60), names["second_node"]: rng.randint(80, 99)}
        return cheap(
            rng, quotes=quotes, **({"highest": max(quotes.values())} if has_highest else {})
        )

    highest = ("highest",) if has_highest else ()
    keys = ("quotes", "lowest")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(text("first"), text("second"), text("third")),
                text("keys"),
                bullets(
                    text("quotes"),
                    text("lowest"),
                    text("highest") if has_highest else "",
                    f"{text('shortlist')} {text('unique' if is_unique else 'repeats')}",
                ),
            ]
        ),
        task=text("task"),
        hints=hints("dicts", "first_old"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.two"), cheap, (*keys, *highest)),
            Requirement(text("case.three"), costly, (*keys, *highest, "shortlist")),
            Requirement(text("case.budget"), lambda r: costly(r, lowest=budget), keys),
            Requirement(text("case.over"), lambda r: costly(r, lowest=budget + 1), keys),
            Requirement(text("case.shortlist"), with_shortlist, ("shortlist",)),
            Requirement(text("case.given"), with_records, ("quotes", *highest)),
        ],
        mistakes=[
            Mistake("from_zero", "started-empty", hints("first_old")),
            Mistake("none_outside", "ignored-reducer", hints("is_it_used")),
            Mistake("no_return", "broken-reducer", hints("call_it")),
            Mistake("cuts_first", "", hints("call_it")),
            Mistake("no_merge", "overwritten", hints("keys")),
        ],
        values=values,
    )


SHAPE = Shape("reducers", "quotes", ("04_reducer_patterns", "freezer_range"), design)
