"""A branch after a placeholder: one path replaces it by its id, and the other adds a message."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.messages.wording import hints, wording

ROLES = ("schema", "graph", "count", "hold_node", "price_node", "staff_node")
STORIES = {
    "cinema": ("CinemaChat", "cinema_chat_graph", "tickets", "check_seats", "quote_tickets", "call_box_office"),
    "hostel": ("HostelChat", "hostel_chat_graph", "beds", "check_beds", "quote_beds", "call_reception"),
    "canoes": ("CanoeChat", "canoe_chat_graph", "canoes", "check_boats", "quote_canoes", "call_instructor"),
    "plants": ("PlantChat", "plant_chat_graph", "plants", "check_stock", "quote_plants", "call_gardener"),
    "chairs": ("ChairChat", "chair_chat_graph", "chairs", "check_storeroom", "quote_chairs", "call_manager"),
}  # fmt: skip
QUESTIONS = ("I need {}.", "How much for {}?", "Do you have {}?", "{}, please.", "Can I get {}?")


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    limit, price, fee = rng.randint(5, 12), rng.randint(3, 15), rng.randint(1, 9)
    has_notice = rng.random() < 0.5
    values = {"limit": limit, "price": price, "fee": fee, "minutes": rng.randint(5, 45)}
    values |= {"has_notice": has_notice, "hour": rng.randint(15, 22)}
    text = wording("placeholder", **names, **values)

    def question(rng: Random, count: int) -> tuple[str, str]:
        return "human", rng.choice(QUESTIONS).format(f"{count} {names['count']}")

    def ask(rng: Random, count: int, *earlier: object, **given: int) -> list[Call]:
        return [
            Call({"messages": [*earlier, question(rng, count)], names["count"]: count, **given})
        ]

    def small(rng: Random) -> int:
        return rng.randint(2, limit - 1)

    def second_turn(rng: Random) -> list[Call]:
        count = small(rng)
        reply = {"role": "ai", "content": f"That costs {count * price + fee}.", "id": "reply"}
        return ask(rng, small(rng), question(rng, count), reply)

    def with_total(rng: Random) -> list[Call]:
        return ask(rng, small(rng), quoted=rng.randint(10, 60))

    keys = ("messages", "quoted")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                bullets(
                    text("hold"),
                    text("notice") if has_notice else "",
                    text("price"),
                    text("staff"),
                ),
                text("keys"),
            ]
        ),
        task=text("task"),
        hints=hints("schema", "ids", "own_id"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.staff"), lambda r: ask(r, limit + 1), keys),
            Requirement(text("case.price"), lambda r: ask(r, small(r)), keys),
            Requirement(text("case.limit"), lambda r: ask(r, limit), keys),
            Requirement(text("case.earlier"), second_turn, ("messages",)),
            Requirement(text("case.total"), with_total, ("quoted",)),
        ],
        mistakes=[
            Mistake("no_id", "not-replaced", hints("ids")),
            Mistake("fixed_id", "", hints("ids", "own_id")),
            Mistake("no_reducer", "lost-history", hints("reducer")),
            Mistake("plain_add", "not-replaced", hints("reducer")),
            Mistake("plain_string", "", hints("short_forms")),
        ],
        values=values,
    )


SHAPE = Shape("messages", "placeholder", ("05_messages_state", "redact"), design)
