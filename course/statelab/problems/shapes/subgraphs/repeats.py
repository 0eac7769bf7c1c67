"""A loop gives one item at a time to a subgraph that reads the history, which must not echo."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "inner_schema", "graph", "subgraph", "wrapper", "queue", "item", "kind_a", "kind_b", "kind_c", "kind_d")  # fmt: skip
STORIES = {
    "fair": ("FairVisit", "Ride", "fair_visit_graph", "ride_ticket_graph", "take_ride", "rides", "ride", "wheel", "swing", "train", "slide"),
    "tea_room": ("TeaVisit", "Drink", "tea_visit_graph", "drink_price_graph", "serve_drink", "drinks", "drink", "mint", "green", "lemon", "ginger"),
    "sports_centre": ("SportsCard", "Session", "sports_card_graph", "session_price_graph", "play_sport", "sports", "sport", "tennis", "squash", "yoga", "judo"),
    "arcade": ("ArcadeCard", "Game", "arcade_card_graph", "game_price_graph", "play_game", "games", "game", "pinball", "darts", "racing", "hockey"),
    "spa": ("SpaVisit", "Bath", "spa_visit_graph", "bath_price_graph", "take_bath", "baths", "bath", "steam", "salt", "mud", "ice"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    full, reduced = rng.randint(8, 19), rng.randint(2, 7)
    times, limit = rng.randint(1, 3), rng.randint(60, 120)
    entry_fee = rng.randint(2, 9) if rng.random() < 0.7 else 0
    values = {"full": full, "reduced": reduced, "times": times}
    values |= {"limit": limit, "entry_fee": entry_fee}
    text = partial(_text, **names, **values)
    kinds = [names[f"kind_{letter}"] for letter in "abcd"]

    def visit(queue: list[str], history: list[str], total: int) -> list[Call]:
        return [Call({names["queue"]: queue, "history": history, "total": total})]

    def new_items(rng: Random, count: int, total: int) -> list[Call]:
        earlier, *others = rng.sample(kinds, 4)
        return visit(others[:count], [earlier], total)

    def repeated(rng: Random) -> list[Call]:
        again, other = rng.sample(kinds, 2)
        return visit([again, again], [other, *[again] * (times - 1)], rng.randint(1, 9))

    keys = (names["queue"], "history", "total")
    one_short = limit - entry_fee - full  # one item then brings the total to the limit
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("subgraph_once" if times == 1 else "subgraph"),
                text("parent"),
                bullets(text("entry") if entry_fee else "", text("wrapper"), text("stop")),
                text("keys"),
                bullets(text("queue"), text("history"), text("total")),
            ]
        ),
        task=text("task"),
        hints=(text("hint.reads"), text("hint.echo")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.new"), lambda r: new_items(r, 2, r.randint(1, 9)), keys),
            Requirement(text("case.repeated"), repeated, keys),
            Requirement(text("case.at_limit"), lambda r: new_items(r, 3, one_short), keys),
            Requirement(text("case.below"), lambda r: new_items(r, 3, one_short - 1), keys),
            Requirement(
                text("case.over"), lambda r: new_items(r, 1, limit + r.randint(1, 9)), keys
            ),
            Requirement(text("case.empty"), lambda r: new_items(r, 0, r.randint(1, 30)), keys),
        ],
        mistakes=[
            Mistake("history_echoes", "subgraph-echo", (text("hint.inside"), text("hint.echo"))),
            Mistake("total_echoes", "subgraph-echo", (text("hint.inside"), text("hint.echo"))),
            Mistake("history_stays_out", "", (text("hint.inside"), text("hint.reads"))),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_subgraphs.repeats.{entry}", **values)


SHAPE = Shape("subgraphs", "repeats", ("08_subgraphs", "double_billing"), design)
