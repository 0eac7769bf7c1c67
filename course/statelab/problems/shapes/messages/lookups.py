"""A tool loop with a budget. A plain node stands in for the model, and reads each result's call id."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.messages.wording import hints, wording

ITEMS = ("item_1", "item_2", "item_3", "item_4")
ROLES = ("schema", "graph", "wanted", "tool", "argument", "model_node", *ITEMS)
STORIES = {
    "grocer": ("GrocerAgent", "grocer_agent_graph", "fruits", "fruit_price", "fruit", "grocer", "fig", "lime", "pear", "plum"),
    "weather": ("WeatherAgent", "weather_agent_graph", "cities", "city_degrees", "city", "forecaster", "Oslo", "Lima", "Rome", "Seoul"),
    "hardware": ("HardwareAgent", "hardware_agent_graph", "parts", "part_stock", "part", "storekeeper", "bolt", "hook", "nail", "pipe"),
    "zoo": ("ZooAgent", "zoo_agent_graph", "animals", "animal_gate", "animal", "guide", "bear", "lion", "owl", "seal"),
    "buses": ("BusAgent", "bus_agent_graph", "stops", "minutes_to_stop", "stop", "planner", "beach", "mall", "park", "port"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    batch, per_call, per_round = rng.randint(2, 3), rng.randint(2, 6), rng.randint(1, 7)
    budget = rng.randint(40, 89)  # more than all four items cost
    has_rounds = rng.random() < 0.5
    values = {"batch": batch, "per_call": per_call, "per_round": per_round, "budget": budget}
    values |= {f"result_{number}": rng.randint(1, 25) for number in range(1, 5)}
    values |= {"has_rounds": has_rounds}
    text = wording("lookups", **names, **values)

    def ask(rng: Random, count: int, **given: int) -> list[Call]:
        wanted = rng.sample([names[item] for item in ITEMS], count)
        question = ("human", rng.choice(["Look these up.", "Check my list.", "Can you help?"]))
        return [Call({"messages": [question], names["wanted"]: wanted, **given})]

    def ending_at(rng: Random, spent: int, count: int) -> list[Call]:
        """That much is spent after the first round."""
        return ask(rng, count, spent=spent - per_round - per_call * min(count, batch))

    keys = ("messages", "spent", *(["rounds"] if has_rounds else []))
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                bullets(
                    text("model"),
                    text("tools"),
                    text("spent"),
                    text("rounds") if has_rounds else "",
                    text("budget"),
                ),
                text("results"),
            ]
        ),
        task=text("task"),
        hints=hints("schema", "results", "loop"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.one"), lambda r: ask(r, 1), keys),
            Requirement(text("case.rounds"), lambda r: ask(r, 4), keys),
            Requirement(text("case.below"), lambda r: ending_at(r, budget - 1, 2), keys),
            Requirement(
                text("case.budget"), lambda r: ending_at(r, budget, 4), (*keys, names["wanted"])
            ),
            Requirement(
                text("case.over"), lambda r: ending_at(r, budget + r.randint(1, 3), 1), keys
            ),
        ],
        mistakes=[
            Mistake("first_call_only", "broken-conversation", hints("results")),
            Mistake("name_as_id", "broken-conversation", hints("results")),
            Mistake("plain_string", "broken-conversation", hints("short_forms", "results")),
            Mistake("no_sum", "overwritten", hints("own_keys")),
        ],
        values=values,
    )


SHAPE = Shape("messages", "lookups", ("05_messages_state", "shop_agent"), design)
