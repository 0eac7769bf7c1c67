"""How long an exam takes to make and to grade, beside lessons of the same class in the same run.

python benchmarks/bench_exam.py [STUDENTS]
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path
from random import Random

from bench_grading import make_course, report, timed

from statelab_grader.lessons import bundled_lessons, read_lesson
from statelab_grader.lessons.files import named_lessons

NAME = "final"
SHARE_SOLVED = 0.7


def papers(course: Path, name: str) -> dict[str, dict]:
    with zipfile.ZipFile(course / name) as archive:
        return {file: json.loads(archive.read(file)) for file in archive.namelist()}


def hand_in(course: Path) -> int:
    """Most problems solved, and the others as they came. Return the points that this earns."""
    solved, rng, points = papers(course, "solved.zip"), Random(0), 0
    for file, notebook in papers(course, "blank.zip").items():
        cells = notebook["cells"]
        for place, cell in enumerate(cells):
            if cell["id"].endswith("-answer") and rng.random() < SHARE_SOLVED:
                cell["source"] = solved[file]["cells"][place]["source"]
                points += cells[place + 1]["metadata"]["nbgrader"]["points"]
        folder = course / "submitted" / file.partition("/")[0] / NAME
        folder.mkdir(parents=True)
        (folder / f"{NAME}.ipynb").write_text(json.dumps(notebook, indent=1))
    return points


def main(count: int) -> None:
    lessons = list(map(read_lesson, named_lessons(bundled_lessons(), ["03", "10"])))
    with tempfile.TemporaryDirectory() as scratch:
        course = make_course(Path(scratch, "exam"), lessons[0], 0)
        (course / "class.csv").write_text("id\n" + "".join(f"s{n:04}\n" for n in range(count)))
        timed(course, ["statelab", "roster", "class.csv"])
        making = timed(course, ["statelab", "exam", NAME])
        handout = ["statelab", "handout", NAME, "-o"]
        timed(course, [*handout, "blank.zip"], [*handout, "solved.zip", "--answers"])
        earned = hand_in(course)
        rows = {"grade the exam": (count, timed(course, ["statelab", "grade"]))}
        for lesson in lessons:
            peer = make_course(Path(scratch, lesson.name), lesson, count)
            rows[f"grade {lesson.name}"] = count, timed(peer, ["statelab", "grade"])
        rows["make the papers"] = count, making
        report(f"An exam of five problems for {count} students", rows)

        graded = (course / "autograded").glob(f"*/{NAME}/*.ipynb")
        results = (
            json.loads(path.read_bytes())["metadata"]["statelab"]["results"] for path in graded
        )
        checks = (
            c for each in results for exercise in each["exercises"] for c in exercise["checks"]
        )
        given = sum(check["points"] for check in checks if check["status"] == "right")
        if given != earned:
            sys.exit(f"The class earned {earned} points, and was given {given}.")
        print(f"The class was given exactly the {earned} points that it earned.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
