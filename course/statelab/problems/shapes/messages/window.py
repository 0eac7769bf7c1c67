"""A row that replies, and then removes old messages until the conversation is short enough."""

from itertools import product
from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.messages.wording import hints, wording

ROLES = ("schema", "graph", "reply_node", "trim_node")
STORIES = {
    "pizzeria": ("PizzaChat", "pizza_window_graph", "estimate_pizza", "fit_receipt"),
    "pharmacy": ("PharmacyChat", "pharmacy_window_graph", "estimate_pickup", "fit_pager"),
    "phone_repair": ("RepairChat", "repair_window_graph", "estimate_repair", "fit_screen"),
    "car_wash": ("CarWashChat", "car_wash_window_graph", "estimate_wash", "fit_display"),
    "photo_lab": ("PhotoChat", "photo_window_graph", "estimate_prints", "fit_label"),
}
# The first of each has one word, the second has two, and so on.
LINES = {
    "human": (
        ("Hello!", "Hi!", "Well?"),
        ("Any news?", "How long?", "Good morning!"),
        ("Is it ready?", "Are you open?", "Is it late?"),
        ("I am still waiting.", "Can I come now?", "Is my order done?"),
        ("Can I pay by card?", "I am in a hurry.", "When can I get it?"),
        ("I will be there at six.", "Can you do it by noon?"),
    ),
    "ai": (
        ("Yes?", "Welcome!", "Okay."),
        ("One moment.", "Please wait."),
        ("Let me check.", "I will ask."),
        ("We are on it.", "Sorry for the wait."),
        ("I will ask the team.", "We are very busy today."),
    ),
}
ARCHIVED = ("Anyone there?", "Good day!", "Thanks!")
REPLY_WORDS = 4


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    budget, floor = rng.randint(10, 18), rng.randint(2, 3)
    keeps_first, has_archive = rng.random() < 0.5, rng.random() < 0.5
    values = {"budget": budget, "floor": floor}
    values |= {"base": rng.randint(5, 59), "rate": rng.randint(2, 9)}
    values |= {"keeps_first": keeps_first, "has_archive": has_archive}
    text = wording("window", **names, **values)
    record = "archive" if has_archive else "removed"
    room = budget - REPLY_WORDS

    def chat(rng: Random, count: int, words: int) -> list[Call]:
        return [Call({"messages": _conversation(rng, count, words)})]

    def far_over(rng: Random) -> list[Call]:
        earlier = [rng.choice(ARCHIVED)] if has_archive else rng.randint(2, 9)
        return [
            Call({"messages": _conversation(rng, 5, room + rng.randint(7, 9)), record: earlier})
        ]

    def never_fits(rng: Random) -> list[Call]:
        """A message that must stay is too long by itself."""
        messages = _conversation(rng, 3, rng.randint(4, 7))
        sentences = [rng.choice(lines) for lines in reversed(LINES["human"])]
        joined = (" ".join(sentences[:count]) for count in range(2, len(sentences)))
        long = next(each for each in joined if len(each.split()) > room)
        messages[0 if keeps_first else -1] = ("human", long)
        return [Call({"messages": messages})]

    keys = ("messages", record)
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given_archive' if has_archive else 'given_count')}",
        rules="\n\n".join(
            [
                bullets(
                    text("reply"),
                    f"{text('trim')} {text('keeps_first' if keeps_first else 'oldest')}",
                    text("stop"),
                    text(record),
                ),
                text("words"),
            ]
        ),
        task=text("task"),
        hints=hints("schema", "removing"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.reply"), lambda r: chat(r, 1, r.randint(2, 5)), keys),
            Requirement(text("case.fits"), lambda r: chat(r, 3, room), keys),
            Requirement(text("case.over"), lambda r: chat(r, 3, room + 1), keys),
            Requirement(text("case.several"), far_over, keys),
            Requirement(text("case.floor"), never_fits, keys),
        ],
        mistakes=[
            Mistake("shorter_list", "not-trimmed", hints("removing")),
            Mistake("text_as_id", "not-trimmed", hints("which_id")),
            Mistake("trims_first", "", hints("order")),
            Mistake("record_replaced", "overwritten", hints("own_keys")),
        ],
        values=values,
    )


def _conversation(rng: Random, count: int, words: int) -> list[tuple[str, str]]:
    """That many messages, in turns, with exactly that many words in all."""
    roles = ["ai" if index % 2 else "human" for index in range(count)]
    choices = product(*(range(1, len(LINES[role]) + 1) for role in roles))
    lengths = rng.choice([each for each in choices if sum(each) == words])
    return [
        (role, rng.choice(LINES[role][length - 1]))
        for role, length in zip(roles, lengths, strict=True)
    ]


SHAPE = Shape("messages", "window", ("05_messages_state", "keep_last"), design)
