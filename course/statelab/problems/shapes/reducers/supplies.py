"""A branch over two dicts: in one the newer entry is kept, and in the other the counts are summed."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.reducers.wording import hints, wording

ROLES = ("schema", "graph", "details", "size", "option", "choice", "other_choice", "first_node", "large_node", "small_node", "shared_item", "own_item")  # fmt: skip
STORIES = {
    "party": ("PartyPlan", "party_supplies_graph", "booking", "guests", "room", "hall", "terrace", "open_booking", "plan_banquet", "plan_dinner", "candles", "plates"),
    "hike": ("HikePlan", "hike_supplies_graph", "trip", "walkers", "transport", "bus", "train", "start_packing", "pack_for_group", "pack_for_few", "maps", "bottles"),
    "art_class": ("ClassPlan", "class_supplies_graph", "course", "pupils", "room", "studio", "garden", "open_course", "plan_large_class", "plan_small_class", "paints", "brushes"),
    "move": ("MovePlan", "move_supplies_graph", "job", "rooms", "vehicle", "truck", "van", "open_job", "plan_big_move", "plan_small_move", "blankets", "boxes"),
    "meeting": ("MeetingPlan", "meeting_supplies_graph", "request", "people", "room", "theatre", "lounge", "open_request", "plan_conference", "plan_meeting", "markers", "cups"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    limit, has_small, is_forced = rng.randint(5, 12), rng.random() < 0.6, rng.random() < 0.5
    values = {"limit": limit, "default": rng.randint(2, 12), "first": rng.randint(1, 9)}
    values |= {"more": rng.randint(2, 9), "each": rng.randint(2, 4), "few": rng.randint(2, 9)}
    values |= {"has_small": has_small, "is_forced": is_forced}
    text = wording("supplies", **names, **values)
    details, chosen = names["details"], {names["option"]: names["other_choice"]}

    def plan(rng: Random, size: int, **entries: object) -> list[Call]:
        return [Call({details: {names["size"]: size, "day": rng.randint(1, 28), **entries}})]

    def with_supplies(rng: Random) -> list[Call]:
        items = (names["own_item"], rng.choice(["pens", "bags", "towels"]), names["shared_item"])
        supplies = {item: rng.randint(1, 9) for item in items}
        return [Call({details: {names["size"]: limit + rng.randint(1, 3)}, "supplies": supplies})]

    def without_details(rng: Random) -> list[Call]:
        return [Call({"supplies": {names["shared_item"]: rng.randint(1, 9)}})]

    def with_choice(rng: Random) -> list[Call]:
        return plan(rng, limit + rng.randint(1, 3), **chosen)

    keys = (details, "supplies")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                bullets(
                    text("first"),
                    f"{text('large')} {text('forced' if is_forced else 'offered')}",
                    text("small" if has_small else "no_small"),
                ),
                text("keys"),
                bullets(text("details"), text("supplies")),
            ]
        ),
        task=text("task"),
        hints=hints("dicts", "counts"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.large"), lambda r: plan(r, limit), keys),
            Requirement(text("case.small"), lambda r: plan(r, limit - 1), keys),
            Requirement(text("case.forced" if is_forced else "case.offered"), with_choice, keys),
            Requirement(text("case.supplies"), with_supplies, ("supplies",)),
            Requirement(text("case.default"), without_details, keys),
        ],
        mistakes=[
            Mistake("no_merge", "overwritten", hints("keys", "dicts")),
            Mistake("latest_counts", "", hints("dicts")),
            Mistake("drops_names", "", hints("call_it", "counts")),
            Mistake("default_wins", "", hints("who_wins")),
        ],
        values=values,
    )


SHAPE = Shape("reducers", "supplies", ("04_reducer_patterns", "add_counts"), design)
