"""A loop over a list of jobs: the list shrinks, the results grow, and a sum ends the loop."""

from random import Random

from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets
from statelab.problems.shapes.reducers.wording import hints, wording

ROLES = ("schema", "graph", "jobs", "node", "size", "taken", "refused")
STORIES = {
    "taxi": ("TaxiDay", "taxi_day_graph", "rides", "answer_call", "km", "driven", "too_far"),
    "porter": ("PorterDay", "porter_day_graph", "bags", "weigh_bag", "kilos", "carried", "too_heavy"),
    "translator": ("TranslatorDay", "translator_day_graph", "letters", "open_letter", "pages", "translated", "too_long"),
    "window_cleaner": ("CleanerDay", "cleaner_day_graph", "houses", "visit_house", "windows", "cleaned", "too_big"),
    "tree_cutter": ("CutterDay", "cutter_day_graph", "trees", "measure_tree", "metres", "cut", "too_tall"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    limit, rate, base = rng.randint(6, 15), rng.randint(2, 5), rng.randint(1, 9)
    target = rng.randint(70, 139)  # more than two small jobs pay
    counts_refused, has_last_pay = rng.random() < 0.5, rng.random() < 0.5
    values = {"limit": limit, "rate": rate, "base": base, "target": target}
    values |= {"counts_refused": counts_refused, "has_last_pay": has_last_pay}
    text = wording("workday", **names, **values)
    jobs, taken, refused = names["jobs"], names["taken"], names["refused"]

    def small(rng: Random, count: int) -> list[int]:
        return rng.sample(range(1, 6), count)

    def large(rng: Random) -> int:
        return limit + rng.randint(2, 9)

    def mixed(rng: Random) -> list[Call]:
        return [Call({jobs: [*small(rng, 2), large(rng)]})]

    def at_limit(rng: Random) -> list[Call]:
        earlier = rng.randint(1, 5) if counts_refused else [large(rng)]
        return [
            Call({jobs: [limit + 1, large(rng), limit], taken: small(rng, 1), refused: earlier})
        ]

    def short_of_target(rng: Random, gap: int) -> list[Call]:
        """The first job brings `earned` to that much below the target."""
        sizes = small(rng, 3)
        return [Call({jobs: sizes, "earned": target - gap - base - rate * sizes[0]})]

    def past_target(rng: Random) -> list[Call]:
        return [Call({jobs: small(rng, 2), "earned": target + rng.randint(1, 9)})]

    def no_jobs(rng: Random) -> list[Call]:
        return [Call({jobs: [], taken: small(rng, 2)})]

    keys = (jobs, taken, "earned")
    paid = (*keys, "last_pay") if has_last_pay else keys
    mistakes = [
        Mistake("no_sum", "overwritten", hints("keys")),
        Mistake("refused_replaced", "overwritten", hints("keys")),
        Mistake("whole_list", "resent-values", hints("only_new")),
        Mistake("no_brackets", "wrong-shape", hints("fit")),
    ]
    if has_last_pay:
        mistakes.append(Mistake("latest_adds", "accumulated", hints("keys")))
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("loop"),
                bullets(text("take"), text("refuse"), text("stop")),
                text("keys"),
                bullets(
                    text("left"),
                    text("taken"),
                    text("refused_count" if counts_refused else "refused_list"),
                    text("earned"),
                    text("last_pay") if has_last_pay else "",
                ),
                text("empty"),
            ]
        ),
        task=text("task"),
        hints=(*hints("keys", "only_new"), text("hint")),
        graph=names["graph"],
        names=names,
        requirements=[
            Requirement(text("case.pay"), mixed, paid),
            Requirement(text("case.limit"), at_limit, (taken, refused, "earned")),
            Requirement(text("case.below"), lambda r: short_of_target(r, 1), keys),
            Requirement(text("case.target"), lambda r: short_of_target(r, 0), keys),
            Requirement(text("case.past"), past_target, keys),
            Requirement(text("case.empty"), no_jobs, (taken, refused, "earned")),
        ],
        mistakes=mistakes,
        values=values,
    )


SHAPE = Shape("reducers", "workday", ("03_reducers", "index_files"), design)
