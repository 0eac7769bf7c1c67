"""A fan-out that books costs, corrected between turns: `update_state` goes through the reducers."""

from functools import partial
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.checkpoints.wording import shape_text, story_text, task_text

ROLES = ("schema", "graph", "count", "first", "second", "third")
STORIES = {
    "pottery": ("PotteryCosts", "pottery_costs_builder", "bowls", "clay", "glaze", "gas"),
    "tailor": ("TailorCosts", "tailor_costs_builder", "shirts", "cloth", "buttons", "needles"),
    "florist": ("FloristCosts", "florist_costs_builder", "bouquets", "roses", "ribbon", "water"),
    "jam": ("JamCosts", "jam_costs_builder", "jars", "fruit", "sugar", "power"),
    "carpenter": ("ShelfCosts", "shelf_costs_builder", "shelves", "wood", "paint", "glue"),
}


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    names |= {f"{role}_node": f"buy_{names[role]}" for role in ("first", "second", "third")}
    keep, has_third = rng.randint(3, 5), rng.random() < 0.6
    values = {"first_rate": rng.randint(2, 9), "second_rate": rng.randint(2, 6)}
    values |= {"second_fee": rng.randint(1, 9), "third_fee": rng.randint(2, 9)}
    values |= {"budget": rng.randrange(210, 400, 10), "keep": keep, "has_third": has_third}
    text = partial(shape_text, "corrections", **names, **values)

    def corrected(rng: Random, update: dict[str, object], **given: int) -> list[Call]:
        """An update between two turns."""
        before, after = ({names["count"]: count} for count in rng.sample(range(3, 7), 2))
        return [Call(before | given), Call(update, "update"), Call(after)]

    def added(rng: Random) -> list[Call]:
        costs = {names["first"]: -rng.randint(1, 5), "repairs": rng.randint(10, 20)}
        return corrected(rng, {"costs": costs, "batches": [rng.randint(7, 15)]})

    def too_many(rng: Random) -> list[Call]:
        return corrected(rng, {"batches": rng.sample(range(7, 16), keep)})

    def new_budget(rng: Random) -> list[Call]:
        first, second = rng.sample(range(400, 700, 10), 2)
        return corrected(rng, {"budget": second}, budget=first)

    def one_batch(rng: Random) -> list[Call]:
        return [Call({names["count"]: rng.randint(2, 6)})]

    return Design(
        title=text(f"{story}.title"),
        story=story_text("corrections", story, **names),
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(text("first"), text("second"), text("third") if has_third else ""),
                text("keys"),
                bullets(text("costs"), text("batches"), text("left")),
                text("updates"),
                bullets(text("update_costs"), text("update_batches"), text("update_budget")),
            ]
        ),
        task=task_text("corrections", **names),
        hints=(text("hint.update"), text("hint.reducer")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.first"), one_batch, ("costs", "batches", "left")),
            Requirement(text("case.added"), added, ("costs", "batches", "left")),
            Requirement(text("case.latest"), too_many, ("batches",)),
            Requirement(text("case.budget"), new_budget, ("left",)),
        ],
        mistakes=[
            Mistake("names_dropped", "lost-write", (text("hint.reducer"),)),
            Mistake("merged_in_node", "", (text("hint.update"),)),
            Mistake("newest_first", "", (text("hint.order"),)),
            Mistake("budget_adds", "", (text("hint.replace"),)),
        ],
        values=values,
    )


SHAPE = Shape(
    "checkpoints", "corrections", ("10_checkpoints", "edit_state"), design, has_checkpointer=True
)
