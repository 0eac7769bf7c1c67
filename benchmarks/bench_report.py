"""How long a large class's paperwork takes, beside nbgrader's own commands where it has one.

Each runs as its own command, and is timed from start to finish. Forty invented students are really
graded; the rest of the class are copies of them under other names. nbgrader has no class report,
so the report's peer is the floor: parsing each graded notebook's JSON once.

    python benchmarks/bench_report.py [COUNT] [--lessons 02 03] [--keep DIR]
"""

import argparse
import json
import random
import shutil
import tempfile
import zipfile
from pathlib import Path

from bench_grading import Cost, timed
from rich.console import Console
from rich.table import Table

from statelab_grader.course.folder import Course, open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.score_changes import record_changes
from statelab_grader.demo import invented_notebooks
from statelab_grader.grading.results import read_results
from statelab_grader.lessons import Lesson, bundled_lessons, read_lesson
from statelab_grader.lessons.files import named_lessons
from statelab_grader.reports.feedback import write_feedback
from statelab_grader.workflows.init import init_course

GRADED = 40
MISSING_SHARE = 0.04
FLOOR = "import glob, json\nfor p in glob.glob('autograded/*/*/*.ipynb'): json.load(open(p, 'rb'))"


def login(number: int) -> str:
    return f"s{number:04}"


def write_roster(path: Path, count: int) -> None:
    chance, syllables = random.Random(0), "가나다라마바사아자차카타파하"
    rows = ["id,last_name,first_name"]
    for number in range(count):
        hangul = f"{chance.choice('김이박최정')},{''.join(chance.sample(syllables, 2))}"
        rows.append(f"{login(number)},{hangul if number % 3 else f'Invented,Student {number}'}")
    path.write_text("\n".join(rows), encoding="utf-8")


def write_download(path: Path, lesson: Lesson, students: list[int]) -> None:
    notebooks = [json.dumps(each, indent=1) for each in invented_notebooks(lesson, GRADED)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in students:
            archive.writestr(f"{login(number)}/{lesson.name}.ipynb", notebooks[number % GRADED])


def copy_grades(course: Course) -> None:
    with open_gradebook(course) as gradebook:
        for submission in course.submissions():
            if not submission.autograded.exists():
                twin = login(int(submission.student[1:]) % GRADED)
                graded = course.submission(submission.assignment, twin).autograded
                shutil.copytree(graded.parent, submission.autograded.parent)
                results = read_results(graded)
                marks = gradebook.record(submission, results, None, is_new_work=True)
                record_changes(course, gradebook, submission, marks, results, is_new_work=True)
                write_feedback(submission, results, marks)


def measure(folder: Path, lessons: list[Lesson], count: int) -> list[tuple[str, Cost, str, Cost]]:
    list(init_course(folder, *(lesson.path for lesson in lessons)))
    write_roster(folder / "roster.csv", count)
    with tempfile.TemporaryDirectory() as scratch:
        peer = Path(shutil.copytree(folder, Path(scratch, "course")))
        theirs = timed(peer, ["nbgrader", "db", "student", "import", "roster.csv"])
    rows = [("roster", timed(folder, ["statelab", "roster", "roster.csv"]), "nbgrader", theirs)]

    for lesson in lessons:
        write_download(folder / "work.zip", lesson, list(range(min(count, GRADED))))
        timed(folder, ["statelab", "import", lesson.name, "work.zip"])
    timed(folder, ["statelab", "grade", "--allow-unconfined"])
    chance = random.Random(0)
    for lesson in lessons:
        handing_in = [n for n in range(count) if n < GRADED or chance.random() > MISSING_SHARE]
        write_download(folder / "work.zip", lesson, handing_in)
        ours = timed(folder, ["statelab", "import", lesson.name, "work.zip"])
    with tempfile.TemporaryDirectory() as scratch:
        unzipping = timed(folder, ["python", "-m", "zipfile", "-e", "work.zip", scratch])
    rows.append(("import one assignment", ours, "unzip alone", unzipping))

    copy_grades(open_course(folder))
    ours = timed(folder, ["statelab", "export", "grades.csv"])
    theirs = timed(folder, ["nbgrader", "export", "--to", "theirs.csv"])
    rows.append(("export, with feedback zips", ours, "nbgrader, grades only", theirs))
    ours = timed(folder, ["statelab", "report"])
    return [*rows, ("report", ours, "parse JSON alone", timed(folder, ["python", "-c", FLOOR]))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("count", nargs="?", type=int, default=1000)
    parser.add_argument("--lessons", nargs="+", default=["02", "03"])
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the course")
    options = parser.parse_args()
    lessons = [read_lesson(path) for path in named_lessons(bundled_lessons(), options.lessons)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch, "course")).resolve()
        rows = measure(folder, lessons, options.count)
        megabytes = (folder / "report.html").stat().st_size / 2**20
    title = (
        f"{options.count} students, {len(lessons)} assignments; the report is {megabytes:.2f} MB"
    )
    table = Table("statelab", "Wall s", "CPU s", "MB", "Peer", "Wall s", "CPU s", title=title)
    for name, ours, peer, theirs in rows:
        cost = (f"{ours.wall:.1f}", f"{ours.cpu:.1f}", f"{ours.megabytes:.0f}")
        table.add_row(name, *cost, peer, f"{theirs.wall:.1f}", f"{theirs.cpu:.1f}")
    Console().print(table)


if __name__ == "__main__":
    main()
