"""Routers that send a request to nobody, to one person or to two: a pause for each of them."""

from functools import partial
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.checkpoints.wording import shape_text, story_text, task_text

ROLES = ("schema", "graph", "amount", "first_node", "second_node")
STORIES = {
    "travel": ("TravelClaims", "travel_claims_builder", "fare", "ask_manager", "ask_director"),
    "refunds": ("ShopRefunds", "shop_refunds_builder", "refund", "ask_cashier", "ask_owner"),
    "school": ("ClassPurchases", "class_purchases_builder", "price", "ask_office", "ask_principal"),
    "flats": ("FlatRepairs", "flat_repairs_builder", "estimate", "ask_caretaker", "ask_landlord"),
    "club": ("ClubFunds", "club_funds_builder", "amount", "ask_treasurer", "ask_president"),
}


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    low, high = rng.randint(20, 99), rng.randrange(120, 305, 5)
    is_appeal, has_count = rng.random() < 0.5, rng.random() < 0.5
    values = {"low": low, "high": high, "fee": rng.randint(2, 9)}
    values |= {"is_appeal": is_appeal, "has_count": has_count}
    passed_on = not is_appeal  # the first answer that sends a large request to the second person
    text = partial(shape_text, "approval", **names, **values, passed_on=passed_on, other=is_appeal)

    def requests(rng: Random, *steps: int | Call) -> list[Call]:
        """Each amount becomes a request with its own number."""
        numbers = rng.sample(range(1, 20), len(steps))
        return [
            step if isinstance(step, Call) else Call({"number": number, names["amount"]: step})
            for step, number in zip(steps, sorted(numbers), strict=True)
        ]

    def one_answer(rng: Random, amount: int, answer: bool) -> list[Call]:
        return requests(rng, amount, Call(answer, "resume"))

    def after_refusal(rng: Random) -> list[Call]:
        refused, small = rng.randint(low + 2, high - 1), rng.randint(5, low - 1)
        return requests(rng, refused, Call(False, "resume"), small)

    def two_answers(rng: Random) -> list[Call]:
        granted = rng.randrange(50, high, 5)
        return requests(rng, high + 1, Call(passed_on, "resume"), Call(granted, "resume"))

    def not_passed_on(rng: Random) -> list[Call]:
        return one_answer(rng, high + rng.randint(2, 60), not passed_on)

    keys = ("outcome", "total", "paid", "refused", *(["requests"] if has_count else []))
    return Design(
        title=text(f"{story}.title"),
        story=story_text("approval", story, **names),
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(text("small"), text("first"), text("second")),
                text("keys"),
                bullets(
                    text("outcome"),
                    text("total"),
                    text("paid"),
                    text("refused"),
                    text("requests") if has_count else "",
                ),
            ]
        ),
        task=task_text("approval", **names),
        hints=(text("hint.answer"), text("hint.before")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.low"), lambda r: requests(r, low, low + 1), keys, waiting=True),
            Requirement(
                text("case.high"), lambda r: one_answer(r, high, passed_on), keys, waiting=True
            ),
            Requirement(text("case.second"), two_answers, keys, visited=True, waiting=True),
            Requirement(text("case.final"), not_passed_on, keys, waiting=True),
            Requirement(text("case.after"), after_refusal, keys, waiting=True),
        ],
        mistakes=[
            Mistake("outcome_kept", "left-over", (text("hint.before"),)),
            Mistake("decision_kept", "", (text("hint.last_request"),)),
            Mistake("answer_ignored", "not-resumed", (text("hint.answer"),)),
            Mistake("pause_caught", "swallowed-interrupt", (text("hint.pause"),)),
        ],
        values=values,
    )


SHAPE = Shape(
    "checkpoints", "approval", ("10_checkpoints", "ask_once"), design, has_checkpointer=True
)
