"""`Send` starts a worker for each line of an order. The node after them runs even with none."""

from functools import partial
from random import Random

from statelab.locale import say
from statelab.problems.design import Call, Design, Mistake, Requirement, Shape, bullets

ROLES = ("schema", "graph", "order", "worker", "router", "kind_a", "kind_b", "kind_c", "kind_d")
STORIES = {
    "seeds": ("SeedOrder", "seed_packets_graph", "packets", "price_seeds", "one_per_plant", "basil", "carrot", "pea", "radish"),
    "paint": ("PaintOrder", "paint_tins_graph", "tins", "price_colour", "one_per_colour", "blue", "green", "red", "white"),
    "juice": ("JuiceOrder", "juice_bottles_graph", "bottles", "price_juice", "one_per_fruit", "apple", "grape", "mango", "peach"),
    "socks": ("SockOrder", "sock_pairs_graph", "pairs", "price_pattern", "one_per_pattern", "dots", "plain", "stars", "waves"),
    "spices": ("SpiceOrder", "spice_jars_graph", "jars", "price_spice", "one_per_spice", "chilli", "cumin", "nutmeg", "pepper"),
}  # fmt: skip


def design(rng: Random) -> Design:
    story = rng.choice(sorted(STORIES))
    names = dict(zip(ROLES, STORIES[story], strict=True))
    bulk_from, discount = rng.randint(4, 9), rng.randint(2, 9)
    shipping, free_from = rng.randint(3, 15), rng.randint(40, 90)
    skips_zero = rng.random() < 0.5
    values = {"bulk_from": bulk_from, "discount": discount, "shipping": shipping}
    values |= {"free_from": free_from, "skips_zero": skips_zero}
    text = partial(_text, **names, **values)
    kinds = [names[f"kind_{letter}"] for letter in "abcd"]

    def order(chosen: list[str], numbers: list[int], price: int, total: int) -> list[Call]:
        lines = dict(zip(chosen, numbers, strict=True))
        return [Call({names["order"]: lines, "unit_price": price, "total": total})]

    def any_order(rng: Random, numbers: list[int]) -> list[Call]:
        """Its names are in reverse order, which sorting them would change."""
        chosen = sorted(rng.sample(kinds, len(numbers)), reverse=True)
        return order(chosen, numbers, rng.randint(3, 6), rng.randint(1, 30))

    def ending_at(rng: Random, total: int) -> list[Call]:
        numbers, price = rng.sample([1, 2, 3], 2), rng.randint(3, 6)
        return order(rng.sample(kinds, 2), numbers, price, total - sum(numbers) * price)

    def around_bulk(rng: Random) -> list[Call]:
        return any_order(rng, rng.sample([bulk_from - 1, bulk_from, bulk_from + 1], 3))

    keys = ("total", "bulk", "to_pay")
    requirements = [
        Requirement(
            text("case.each"), lambda r: any_order(r, r.sample([1, 2, 3], 3)), keys, visited=True
        ),
        Requirement(text("case.bulk"), around_bulk, keys),
        Requirement(text("case.free"), lambda r: ending_at(r, free_from), keys),
        Requirement(text("case.shipping"), lambda r: ending_at(r, free_from - 1), keys),
        Requirement(text("case.empty"), lambda r: any_order(r, []), keys, visited=True),
    ]
    if skips_zero:
        requirements.append(
            Requirement(
                text("case.zero"), lambda r: any_order(r, [0, r.randint(1, 9)]), keys, visited=True
            )
        )
    worker = text("worker_skips" if skips_zero else "worker")
    return Design(
        title=text(f"{story}.title"),
        story=f"{text(f'{story}.story')} {text('given')}",
        rules="\n\n".join(
            [
                text("nodes"),
                bullets(f"{worker} {text('cost')}", text("join")),
                text("keys"),
                bullets(text("total"), text("bulk"), text("to_pay")),
            ]
        ),
        task=text("task"),
        hints=(text("hint.job"), text("hint.siblings"), text("hint.empty")),
        graph=names["graph"],
        names=names,
        requirements=requirements,
        mistakes=[
            Mistake("one_dict", "bad-fan-out", (text("hint.given"),)),
            Mistake("nothing_sent", "bad-fan-out", (text("hint.empty"),)),
            Mistake("price_not_sent", "unset-key", (text("hint.job"),)),
            Mistake("total_collides", "parallel-write", (text("hint.siblings"),)),
            Mistake("bulk_collides", "parallel-write", (text("hint.siblings"),)),
        ],
        values=values,
    )


def _text(entry: str, /, **values: object) -> str:
    return say(f"problems_parallel.workers.{entry}", **values)


SHAPE = Shape("parallel", "workers", ("09_parallel_writes", "send_each"), design)
