"""A router at the start may first replace the old part of a conversation with a summary."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.messages.wording import hints, wording

ROLES = ("schema", "graph", "unit", "carried", "fold_node", "reply_node")
STORIES = {
    "running": ("RunningLog", "running_log_graph", "km", "earlier_km", "sum_up_runs", "coach"),
    "reading": ("ReadingLog", "reading_log_graph", "pages", "earlier_pages", "sum_up_reading", "encourage"),
    "swimming": ("SwimmingLog", "swimming_log_graph", "laps", "earlier_laps", "sum_up_swims", "cheer"),
    "recycling": ("RecyclingLog", "recycling_log_graph", "bottles", "earlier_bottles", "sum_up_returns", "report"),
    "piano": ("PianoLog", "piano_log_graph", "hours", "earlier_hours", "sum_up_practice", "praise"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    limit = rng.randint(3, 4)
    keep, goal, drops_replies = rng.randint(2, 3), rng.randint(40, 119), rng.random() < 0.5
    values = {"limit": limit, "keep": keep, "goal": goal, "reward": rng.randint(5, 75)}
    values |= {"drops_replies": drops_replies}
    text = wording("summary", **names, **values)
    carried = names["carried"]

    def log(rng: Random, count: int) -> list[tuple[str, str]]:
        """There is a reply after the first report, and one before the last."""
        first, *middle, last = (("human", str(n)) for n in rng.sample(range(2, 9), count))
        return [first, ("ai", "Noted."), *middle, ("ai", "Good."), last]

    def earlier(amount: int) -> tuple[str, str]:
        return "ai", f"Earlier: {amount} {names['unit']}"

    def second_summary(rng: Random) -> list[Call]:
        amount = rng.randint(3, 8)
        return [Call({"messages": [earlier(amount), *log(rng, limit + 1)], carried: amount})]

    def ending_at(rng: Random, total: int) -> list[Call]:
        amount = total - (latest := rng.randint(2, 9))
        return [Call({"messages": [earlier(amount), ("human", str(latest))], carried: amount})]

    keys = ("messages", carried)
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("fold"),
                bullets(text("humans" if drops_replies else "turns"), text("carry"), text("front")),
                text("reply"),
                bullets(text("to_go"), text("reached")),
            ]
        ),
        task=text("task"),
        hints=hints("schema", "front"),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.short"), lambda r: [Call({"messages": log(r, limit)})], keys),
            Requirement(text("case.long"), lambda r: [Call({"messages": log(r, limit + 1)})], keys),
            Requirement(text("case.again"), second_summary, keys),
            Requirement(text("case.goal"), lambda r: ending_at(r, goal), keys),
            Requirement(text("case.past"), lambda r: ending_at(r, goal + r.randint(1, 9)), keys),
        ],
        mistakes=[
            Mistake("shorter_list", "not-trimmed", hints("removing")),
            Mistake("summary_last", "lost-write", hints("front")),
            Mistake("removes_last", "", hints("in_order")),
            Mistake("running_total", "resent-values", hints("own_keys", "only_new")),
        ],
        values=values,
    )


SHAPE = Shape("messages", "summary", ("05_messages_state", "compact"), design)
