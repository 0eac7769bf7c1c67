"""Proves generated problems over many seeds, or prints some to read.

    .venv/bin/python benchmarks/bench_problems.py [--seeds 1000] [--topic NAME] [--shape NAME]
    .venv/bin/python benchmarks/bench_problems.py --show 5 [--lang ko] [--first 100]

The seeds go round the shapes. For each, the answer must pass with no finding, the starters must
fail, and so must the answer of the same shape's next seed, with its names mapped to this one's.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from statelab.locale import use_language
from statelab.problems.generator import make_problem
from statelab.problems.model import check_source
from statelab.problems.topics import TOPICS, shapes_of

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.problems import faults

KINDS = ("repair", "build", "predict")


def prove(job):
    shape, seed, other = job
    found = faults(shape, str(seed), str(other))
    return [f"{shape.topic} {shape.name}, seed {seed}: {fault}" for fault in found]


def show(shape, seed, kind):
    problem = make_problem(shape, kind, str(seed))
    print(f"\n{'=' * 20} {shape.topic} {shape.name}, seed {seed}, {kind}\n### {problem.title}\n")
    cells = [problem.prompt, problem.given, problem.starter, check_source(problem, "problem")]
    print("\n-----\n".join([*filter(None, cells), *problem.hints]))


def main():
    parser = argparse.ArgumentParser()
    for name, default in {"seeds": 1000, "first": 0, "show": 0, "jobs": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    for name, default in {"topic": "", "shape": "", "lang": "en"}.items():
        parser.add_argument(f"--{name}", default=default)
    given = parser.parse_args()
    shapes = [shape for topic in TOPICS if given.topic in ("", topic) for shape in shapes_of(topic)]
    shapes = [shape for shape in shapes if given.shape in ("", shape.name)]
    seeds = range(given.first, given.first + (given.show or given.seeds))
    if given.show:
        with use_language(given.lang):
            for seed in seeds:
                show(
                    shapes[seed % len(shapes)],
                    seed,
                    KINDS[(seed // len(shapes) + seed % len(shapes)) % 3],
                )
        return 0
    began = time.monotonic()
    jobs = [(shapes[seed % len(shapes)], seed, seed + len(shapes)) for seed in seeds]
    with ProcessPoolExecutor(given.jobs) as pool:
        found = [fault for listed in pool.map(prove, jobs, chunksize=10) for fault in listed]
    print(*found, sep="\n")
    seconds = time.monotonic() - began
    print(f"{len(jobs)} seeds, {len(shapes)} shapes: {len(found)} faults, in {seconds:.0f} s")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
