"""A row of nodes that fills a loyalty card: some keys last for the thread, and two for one turn."""

from functools import partial
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.checkpoints.wording import shape_text, story_text, task_text

ROLES = ("schema", "graph", "count", "earn_node", "gift")
STORIES = {
    "cafe": ("CoffeeCard", "coffee_card_builder", "cups", "count_cups", "muffin"),
    "cinema": ("CinemaCard", "cinema_card_builder", "tickets", "count_tickets", "popcorn"),
    "bookshop": ("BookCard", "book_card_builder", "books", "count_books", "notebook"),
    "bowling": ("BowlingCard", "bowling_card_builder", "games", "count_games", "lemonade"),
    "garden": ("GardenCard", "garden_card_builder", "plants", "count_plants", "seeds"),
}


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    # Two visits of up to three items never reach the goal by themselves.
    rate, goal = rng.randint(2, 9), rng.randint(70, 129)
    # In `earned`, a bonus must not look like the points for a visit's items.
    bonus = rng.choice([n for n in range(5, 21) if n not in (rate, 2 * rate, 3 * rate)])
    is_welcome, keeps_rest, has_history = (rng.random() < 0.5 for _ in range(3))
    values = {"rate": rate, "bonus": bonus, "goal": goal}
    values |= {"is_welcome": is_welcome, "keeps_rest": keeps_rest, "has_history": has_history}
    text = partial(shape_text, "loyalty", **names, **values)

    def visits(rng: Random, threads: str) -> list[Call]:
        counts = rng.sample(range(1, 4), len(threads))
        return [Call({names["count"]: n}, thread=t) for n, t in zip(counts, threads, strict=True)]

    def reaching(rng: Random, points: int) -> Call:
        """A first visit, with a voucher that brings the card to these points."""
        count = rng.randint(1, 5)
        earned = count * rate + (bonus if is_welcome else 0)
        return Call({names["count"]: count, "points": points - earned})

    def after_prize(rng: Random) -> list[Call]:
        count = rng.randint(1, 3)
        voucher = {"points": rng.randint(1, 9)}
        return [reaching(rng, goal + rng.randint(1, 9)), Call({names["count"]: count} | voucher)]

    lasting = ("points", "visits", *(["history"] if has_history else []))
    return Design(
        title=text(f"{story}.title"),
        story=story_text("loyalty", story, **names),
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(
                    text("start"),
                    text("earn"),
                    text("welcome" if is_welcome else "returning"),
                    text("keeps_rest" if keeps_rest else "loses_rest"),
                ),
                text("keys"),
                bullets(
                    text("points"),
                    text("visits"),
                    text("history") if has_history else "",
                    text("earned"),
                    text("prize"),
                ),
            ]
        ),
        task=task_text("loyalty", **names),
        hints=(text("hint.lifetime"), text("hint.reset")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.threads"), lambda r: visits(r, "aba"), lasting),
            Requirement(text("case.earned"), lambda r: visits(r, "aa"), ("earned",)),
            Requirement(text("case.after"), after_prize, ("prize", "points")),
            Requirement(
                text("case.goal"), lambda r: [reaching(r, goal)], ("prize", "points", "earned")
            ),
            Requirement(
                text("case.short"), lambda r: [reaching(r, goal - 1)], ("prize", "points", "earned")
            ),
        ],
        mistakes=[
            Mistake("earned_kept", "left-over", (text("hint.lifetime"), text("hint.reset"))),
            Mistake("prize_kept", "left-over", (text("hint.lifetime"),)),
            Mistake("empty_write", "not-cleared", (text("hint.reset"),)),
            Mistake("running_total", "resent-values", (text("hint.stored"),)),
        ],
        values=values,
    )


SHAPE = Shape(
    "checkpoints", "loyalty", ("10_checkpoints", "per_turn"), design, has_checkpointer=True
)
