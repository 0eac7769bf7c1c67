"""Runs docs/instructor.md from top to bottom: its commands, its tables and its settings."""

import contextlib
import io
import json
import re
import shlex
import zipfile
from pathlib import Path

import pytest

from statelab.cli import application
from statelab_grader.lessons import answered_notebook, bundled_lessons, read_lesson
from statelab_grader.lessons.files import named_lessons
from support.courses import cell_of, linux_only
from support.downloads import rows_of, zipped

pytestmark = pytest.mark.slow

GUIDE = Path(__file__).parents[2] / "docs" / "instructor.md"
BLOCKS = re.findall(r"^```(sh|python|csv)\n(.*?)^```", GUIDE.read_text("utf-8"), re.M | re.S)


def statelab(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert not application()(list(arguments), standalone_mode=False)
    return output.getvalue()


def download(lesson):
    right = {e.id: e.answer for e in lesson.exercises if e.kind != "written"}
    return zipped({f"student0{n}.ipynb": dict(answered_notebook(lesson, right)) for n in (1, 2)})


@linux_only
def test_the_guide_leads_from_nothing_to_exported_grades(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (lesson,) = map(read_lesson, named_lessons(bundled_lessons(), ["03"]))
    tables, said = iter(["roster.csv", "times.csv"]), []
    for kind, block in BLOCKS:
        if kind == "csv":
            Path(next(tables)).write_text(block, encoding="utf-8")
        elif kind == "python":
            with Path("nbgrader_config.py").open("a", encoding="utf-8") as config:
                config.write(block)
        for program, *arguments in map(shlex.split, block.splitlines()) if kind == "sh" else ():
            if program == "cd":
                monkeypatch.chdir(*arguments)
                Path("submissions.zip").write_bytes(download(lesson))
            else:
                assert program == "statelab"
                said.append(statelab(*arguments))

    points = sum(exercise.points for exercise in lesson.exercises if exercise.is_autograded)
    for export in ("grades.csv", "canvas.csv", "moodle.csv"):
        header, *rows = rows_of(Path(export))
        scores = [float(row[header.index(lesson.name)]) for row in rows[-2:]]
        assert scores == pytest.approx([points, 0.9 * points])
    assert re.search(rf"student02: {0.9 * points:g}\D+{points:g}\b", "".join(said))
    assert "김가나" in rows_of(Path("grades.csv"))[2]
    totals = {row[0]: row[-2:] for row in rows_of(Path("totals.csv"))[1:]}
    assert totals == {"ann": ["final", "100"], "student02": ["so far", "100"]}  # 02 is not in
    assert lesson.name in Path("report.html").read_text("utf-8")
    assert zipfile.ZipFile("midterm.zip").namelist() == ["midterm/midterm.ipynb"]
    assert "10 points" in Path("release/midterm/midterm.ipynb").read_text("utf-8")

    # The private lesson is graded like the rest.
    (exam,) = (e for e in read_lesson(Path("../exams/midterm.py")).exercises if e.is_autograded)
    handout, work = zipfile.ZipFile("midterm.zip").read("midterm/midterm.ipynb"), {}
    for student, answer in {"ann": exam.answer, "student02": exam.wrong[-1].source}.items():
        work[f"{student}/midterm.ipynb"] = notebook = json.loads(handout)
        cell_of(notebook, exam.cell_id)["source"] = answer
    Path("exams.zip").write_bytes(zipped(work))
    statelab("import", "midterm", "exams.zip")
    assert "Repaired" not in statelab("grade", "midterm")
    statelab("export", "midterm.csv", "--assignment", "midterm")
    assert [row[3] for row in rows_of(Path("midterm.csv"))] == ["midterm", "10", "0"]
