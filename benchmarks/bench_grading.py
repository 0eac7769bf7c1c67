"""How long a class takes to grade, feedback included, beside nbgrader on the same submissions.

Each grader runs as its own command on its own copy of the course, and is timed from start to
finish. The floor is the cells' own running time: plain `exec` in a fork of a warm process.

    python benchmarks/bench_grading.py [COUNT] [--lesson 03] [--no-peers] [--scale [COUNT]]
"""

import argparse
import ast
import asyncio
import compileall
import contextlib
import gc
import inspect
import json
import linecache
import os
import shutil
import sys
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from nbgrader.api import Gradebook
from rich.console import Console
from rich.table import Table

import statelab
import statelab_grader
from statelab.checking.session import watching
from statelab_grader.course.folder import open_course
from statelab_grader.demo import invented_notebooks
from statelab_grader.lessons import Lesson, bundled_lessons, read_lesson, source_notebook
from statelab_grader.lessons.files import named_lessons
from statelab_grader.workflows.init import init_course

SCRIPTS = Path(sysconfig.get_path("scripts"))
CORES = psutil.cpu_count() or 1
STOCK = "c = get_config()\nc.CourseDirectory.course_id = 'course'\n"
TUNED = f"""{STOCK}
c.Execute.shutdown_kernel = "immediate"
c.Execute.extra_arguments = [
    "--HistoryManager.enabled=False", "--InteractiveShell.xmode=Minimal"
]
"""
IMPORT = """from statelab.quick_start import importing_quickly
with importing_quickly(): import nbgrader
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float = 0  # the peak of the command's own process


def make_course(folder: Path, lesson: Lesson, count: int) -> Path:
    list(init_course(folder, lesson.path))
    for number, notebook in enumerate(invented_notebooks(lesson, count)):
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code" and cell["metadata"]["nbgrader"]["solution"]:
                cell["source"] += f"\n# student {number}"  # no two answer cells are the same
        submitted = folder / "submitted" / f"student{number:04}" / lesson.name
        submitted.mkdir(parents=True)
        (submitted / f"{lesson.name}.ipynb").write_text(json.dumps(notebook, indent=1))
    return folder


def timed(folder: Path, *commands: list[str]) -> Cost:
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    started, cpu_before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    for program, *arguments in commands:
        with tempfile.TemporaryFile("w+") as log:
            process = psutil.Popen(
                [SCRIPTS / program, *arguments], cwd=folder, env=environment, stdout=log, stderr=log
            )
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
            if process.returncode:
                log.seek(0)
                sys.exit(log.read()[-3000:])
    return Cost(time.perf_counter() - started, sum(os.times()[2:4]) - cpu_before, peak / 2**20)


def typical(folder: Path, command: list[str]) -> Cost:
    """The median of five, for a short command that changes nothing."""
    return sorted((timed(folder, command) for _ in range(5)), key=lambda cost: cost.wall)[2]


def grades(folder: Path, lesson: Lesson) -> dict[tuple[str, str], float | None]:
    course = open_course(folder).directory
    with Gradebook(course.db_url, course.course_id) as gradebook:
        return {
            (submission.student_id, grade.name): grade.auto_score
            for submission in gradebook.assignment_submissions(lesson.name)
            for grade in submission.notebooks[0].grades
        }


def run_cells(sources: list[str]) -> float:
    """CPU seconds for the cells alone, with the same work for a check as grading asks of it."""
    started, names = time.process_time(), {"__name__": "__main__"}
    with watching(lambda outcome: None, quiet=True), contextlib.redirect_stdout(None):
        for number, source in enumerate(sources):
            file = f"<cell {number}>"
            linecache.cache[file] = (len(source), None, source.splitlines(True), file)
            with contextlib.suppress(Exception):
                result = eval(compile(source, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
                if inspect.iscoroutine(result):
                    asyncio.run(result)
    return time.process_time() - started


def floor(lesson: Lesson, count: int) -> Cost:
    os.environ["NBGRADER_EXECUTION"] = "autograde"
    real = {cell.id: cell.source for cell in source_notebook(lesson).cells}
    notebooks = [
        [
            cell["source"] if cell["metadata"]["nbgrader"]["solution"] else real[cell["id"]]
            for cell in notebook["cells"]
            if cell["cell_type"] == "code"
        ]
        for notebook in invented_notebooks(lesson, count)
    ]
    run_cells(notebooks[0])  # pays for the imports
    gc.freeze()
    seconds = 0.0
    for sources in notebooks:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            os.write(writing, str(run_cells(sources)).encode())
            os._exit(0)
        os.close(writing)
        seconds += float(os.read(reading, 100))
        os.close(reading)
        os.waitpid(child, 0)
    del os.environ["NBGRADER_EXECUTION"]
    return Cost(seconds / CORES, seconds)


def with_nbgrader(course: Path, copy: Path, config: str, lesson: Lesson) -> Cost:
    shutil.copytree(course, copy)
    (copy / "nbgrader_config.py").write_text(config)
    steps = (["nbgrader", step, lesson.name] for step in ("autograde", "generate_feedback"))
    return timed(copy, *steps)


def report(title: str, rows: dict[str, tuple[int, Cost]]) -> None:
    table = Table("", "Wall s", "CPU s", "CPU s each", "× statelab's wall", "Peak MB", title=title)
    ours = next(iter(rows.values()))[1]
    for name, (count, cost) in rows.items():
        figures = (f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.cpu / count:.3f}")
        memory = f"{cost.megabytes:.0f}" if cost.megabytes else ""
        table.add_row(name, *figures, f"{cost.wall / ours.wall:.2f}", memory)
    Console(width=110).print(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", nargs="?", type=int, default=100)
    parser.add_argument("--lesson", default="03")
    parser.add_argument("--no-peers", action="store_true", help="leave nbgrader out")
    parser.add_argument("--scale", nargs="?", type=int, const=1000, help="grade this many too")
    options = parser.parse_args()
    lesson, count = read_lesson(*named_lessons(bundled_lessons(), [options.lesson])), options.count
    packages = (Path(package.__file__).parent for package in (statelab, statelab_grader))
    for folder in (sysconfig.get_path("purelib"), *packages):
        compileall.compile_dir(folder, quiet=2, workers=0)  # or else each kernel compiles anew

    with tempfile.TemporaryDirectory() as scratch:
        course = make_course(Path(scratch, "course"), lesson, count)
        ours = Path(shutil.copytree(course, Path(scratch, "statelab")))
        rows = {"statelab grade": (count, timed(ours, ["statelab", "grade"]))}
        rows["again, with nothing new"] = count, typical(ours, ["statelab", "grade"])
        rows["starting: nbgrader --version"] = count, typical(ours, ["nbgrader", "--version"])
        rows["starting: nbgrader's import alone"] = count, typical(ours, ["python", "-c", IMPORT])
        rows[f"floor, spread over {CORES} cores"] = count, floor(lesson, count)
        peers = {} if options.no_peers else {"default": STOCK, "tuned": TUNED}
        for name, config in peers.items():
            copy = Path(scratch, name)
            rows[f"nbgrader, {name}"] = count, with_nbgrader(course, copy, config, lesson)
        if options.scale:
            large = make_course(Path(scratch, "large"), lesson, options.scale)
            cost = timed(large, ["statelab", "grade"])
            rows[f"statelab grade, {options.scale:,}"] = options.scale, cost
        report(f"Grading {count} submissions of {lesson.name}, with feedback", rows)

        given = grades(ours, lesson)
        for name in peers:
            if differing := grades(Path(scratch, name), lesson).items() ^ given.items():
                sys.exit(f"nbgrader ({name}) gave other grades: {sorted(differing, key=str)[:10]}")
            print(f"All {len(given)} grades are the same as nbgrader's ({name}).")


if __name__ == "__main__":
    main()
