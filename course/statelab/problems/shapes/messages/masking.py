"""Old messages are edited where they stand, and a key beside the conversation counts the edits."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.messages.wording import hints, wording

ROLES = ("schema", "graph", "secret", "mask", "hide_node", "warn_node")
STORIES = {
    "bank": ("BankChat", "bank_privacy_graph", "account", "mask_accounts", "hide_accounts", "warn_customer"),
    "clinic": ("ClinicChat", "clinic_privacy_graph", "patient", "mask_patients", "hide_patients", "warn_visitor"),
    "market": ("MarketChat", "market_privacy_graph", "phone", "mask_phones", "hide_phones", "warn_seller"),
    "airline": ("AirlineChat", "airline_privacy_graph", "passport", "mask_passports", "hide_passports", "warn_traveller"),
    "gym": ("GymChat", "gym_privacy_graph", "card", "mask_cards", "hide_cards", "warn_member"),
}  # fmt: skip
SENTENCES = ("It is {}", "Try {} please", "Mine is {}", "{} is the new one", "Use {} now")


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    digits, shown, points = rng.randint(4, 8), rng.randint(2, 3), rng.randint(2, 9)
    limit, cover = rng.randint(20, 59), rng.choice(["***", "###", "xxx", "___"])
    edits_ai, has_thanks = rng.random() < 0.5, rng.random() < 0.5
    values: dict[str, object] = {"digits": digits, "shown": shown, "points": points, "limit": limit}
    values |= {"cover": cover, "edits_ai": edits_ai, "has_thanks": has_thanks}
    example = "1234567890"[: digits + 1]
    text = wording("masking", **names, **values, example=example, masked=cover + example[-shown:])

    def number(rng: Random, length: int = digits) -> str:
        return "".join(rng.sample("123456789", length))

    def human(rng: Random, length: int = digits) -> tuple[str, str]:
        return "human", rng.choice(SENTENCES).format(number(rng, length))

    def two_messages(rng: Random) -> list[Call]:
        return [Call({"messages": [human(rng), ("ai", "Not found."), human(rng, digits + 1)]})]

    def two_numbers(rng: Random) -> list[Call]:
        return [Call({"messages": [("human", f"{number(rng)} or {number(rng)}")]})]

    def from_ai(rng: Random) -> list[Call]:
        return [Call({"messages": [human(rng), ("ai", f"Is {number(rng)} yours?")]})]

    def ending_at(rng: Random, risk: int) -> list[Call]:
        return [Call({"messages": [human(rng)], "risk": risk - points})]

    def too_short(rng: Random) -> list[Call]:
        return [Call({"messages": [human(rng, digits - 1)]})]

    keys = ("messages", "risk")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("mask"),
                bullets(
                    f"{text('hide_all' if edits_ai else 'hide_human')} {text('position')}",
                    text("risk"),
                    text("warn"),
                    text("thanks" if has_thanks else "no_thanks"),
                ),
            ]
        ),
        task=text("task"),
        hints=hints("schema", "ids"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.position"), two_messages, keys),
            Requirement(text("case.short"), too_short, keys),
            Requirement(text("case.once"), two_numbers, keys),
            Requirement(text("case.ai_too" if edits_ai else "case.ai_stays"), from_ai, keys),
            Requirement(text("case.below"), lambda r: ending_at(r, limit - 1), keys),
            Requirement(text("case.limit"), lambda r: ending_at(r, limit), keys),
        ],
        mistakes=[
            Mistake("no_id", "", hints("ids")),
            Mistake("no_sum", "overwritten", hints("own_keys")),
            Mistake("plain_add", "wrong-type", hints("reducer")),
            Mistake("any_type", "", hints("types")),
        ],
        values=values,
    )


SHAPE = Shape("messages", "masking", ("05_messages_state", "redact"), design)
