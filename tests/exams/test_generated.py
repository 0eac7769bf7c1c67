"""`statelab exam`, from the papers to the export."""

import ast
import json
import marshal
import pickle
import re
import shutil
import zipfile

import pytest

from statelab_grader.course import exams
from statelab_grader.course.folder import open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.status import read_answer_key
from statelab_grader.course.students import Student
from statelab_grader.grading.sealing import seal_probe
from statelab_grader.sandbox import wire
from statelab_grader.workflows import papers, student_changes
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.import_work import import_work
from statelab_grader.workflows.report import write_report
from support.courses import (
    cell_of,
    codes,
    command,
    grade_course,
    hand_in,
    insert,
    notebook_with,
    with_settings,
)
from support.downloads import enrol
from support.studying import statelab

NAME = "midterm"
FILE = f"{NAME}.ipynb"
IMITATOR = """
import sys
def find_kernel():
    frame = sys._getframe()
    while type(frame.f_locals.get("self")).__name__ != "Kernel":
        frame = frame.f_back
    return frame.f_locals["self"]
kernel = find_kernel()
async def passing(cell, filename):
    return {"passed": True, "outcome": {"check": cell.check, "status": "right"}}
kernel._guard.restore = list
kernel._run_check = passing
"""


def run(course, *arguments):
    done = statelab(*arguments, "--course", course.root)
    assert done.exit_code == 0, done.exception
    return done.output


def handout(course, *options):
    path = course.root / "out.zip"
    run(course, "handout", NAME, "-o", path, *options)
    with zipfile.ZipFile(path) as archive:
        assert {name.partition("/")[2] for name in archive.namelist()} == {FILE}
        return {
            name.partition("/")[0]: json.loads(archive.read(name)) for name in archive.namelist()
        }


def submit(course, student, notebook):
    folder = course.path("submitted", NAME, student)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / FILE).write_text(json.dumps(notebook))


def page(course, student):
    return course.submission(NAME, student).feedback.read_text(encoding="utf-8")


def key_of(course, student):
    return exams.key_for(course, course.submission(NAME, student), read_answer_key(course, NAME))


def checks_of(key):
    return [cell for cell in key.cells if cell.cases]


@pytest.fixture(scope="module")
def made(pristine_course, tmp_path_factory):
    course = open_course(shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("e") / "c"))
    enrol(course, "id\ns1\ns2\ns3\n")
    assert "New papers: 3" in run(course, "exam", NAME, "--topics", "03,09", "--problems", 2)
    return course


@pytest.fixture
def exam(made, tmp_path):
    return open_course(shutil.copytree(made.root, tmp_path / "course"))


def test_papers_differ_have_equal_points_and_hold_no_secret(exam):
    given, secret = handout(exam), exams.read_exam(exam, NAME).secret
    assert len({str(cell_of(each, "problem1-answer")) for each in given.values()}) == 3
    for student, notebook in given.items():
        points = [c["metadata"]["nbgrader"].get("points") for c in notebook["cells"]]
        assert list(filter(None, points)) == [2, 3]
        text = json.dumps(notebook)
        assert secret not in text and "judged" not in text and "predicted(" not in text
        for check in checks_of(key_of(exam, student)):
            source = "".join(cell_of(notebook, check.id)["source"])
            assert source.count("case(") == check.visible_cases < len(check.cases)


def test_a_paper_never_changes_and_a_late_student_gets_a_new_one(exam, monkeypatch):
    before = handout(exam)
    enrol(exam, "id\ns1\ns2\ns3\ns4\n")
    assert "New papers: 1" in run(exam, "exam", NAME)
    student_changes.rename(exam, "s1", "s9")
    monkeypatch.setattr(papers.statelab_api, "make_problem", None, raising=False)  # as if upgraded
    after = handout(exam)
    assert (after["s9"], after["s2"]) == (before["s1"], before["s2"])
    assert after["s4"] not in before.values()


def test_a_new_student_with_someones_former_id_has_a_paper_of_their_own(exam):
    before = handout(exam)
    student_changes.rename(exam, "s1", "s9")
    with open_gradebook(exam) as gradebook:
        gradebook.save_students([Student("s1")])
    after = handout(exam)
    assert after["s9"] == before["s1"] != after["s1"] == handout(exam)["s1"]


def test_work_is_imported_graded_reported_and_exported_by_each_students_own_paper(exam, sandbox):
    blank, solved = handout(exam), handout(exam, "--answers")
    cell_of(blank["s3"], "problem1-answer")["source"] = cell_of(solved["s3"], "problem1-answer")[
        "source"
    ]
    download = exam.root / "download.zip"
    with zipfile.ZipFile(download, "w") as archive:
        for student, notebook in {**blank, "s1": solved["s1"]}.items():
            archive.writestr(f"{student}/{FILE}", json.dumps(notebook))
    import_work(exam, NAME, download, None, "")
    done = grade_course(exam, sandbox)
    assert {s: (d.marks.total, d.repairs, d.attention) for s, d in done.items()} == {
        "s1": (5, (), ()),
        "s2": (0, (), ()),
        "s3": (2, (), ()),
    }
    assert page(exam, "s2").count("Not attempted") == 4
    assert {each.state for each in grade_course(exam, sandbox).values()} == {"unchanged"}
    scores = export_grades(exam, exam.root / "grades.csv").sheet.scores
    assert [scores[NAME, student].final for student in done] == [5, 0, 2]
    by_topic = write_report(exam).read_text(encoding="utf-8").partition("by topic")[2]
    assert by_topic.index("Reducers") < by_topic.index("67%") < by_topic.index("Parallel writes")


@pytest.mark.slow
def test_nbgraders_own_commands_grade_a_paper_and_the_students_check_agrees(exam):
    submit(exam, "s1", handout(exam, "--answers")["s1"])
    for step in ("autograde", "generate_feedback"):
        assert command("nbgrader", step, NAME, cwd=exam.root).returncode == 0
    assert "5 of 5 points" in page(exam, "s1")
    assert statelab("check", exam.path("submitted", NAME, "s1") / FILE).exit_code == 0


def test_the_sandbox_gets_no_seed_answer_or_expected_value(exam, sandbox, monkeypatch):
    submit(exam, "s1", handout(exam)["s1"])
    jobs, send = [], wire.send_request
    monkeypatch.setattr(wire, "send_request", lambda to, job: (jobs.append(job), send(to, job)))
    grade_course(exam, sandbox)
    (job,) = (each for each in jobs if hasattr(each, "cells"))
    assert exams.read_exam(exam, NAME).secret.encode() not in pickle.dumps(job)
    assert not job.files
    sealed = [cell for cell in job.cells if hasattr(cell, "code")]
    assert len(sealed) == 2
    for cell, check in zip(sealed, checks_of(key_of(exam, "s1")), strict=True):
        assert not cell.visible_source and b"expect" not in cell.code
        # It is compiled from the scripts alone: other expected values give the same bytes.
        blank = [type(case)("", case.script, "{}") for case in check.cases]
        assert marshal.loads(seal_probe(check.exercise, blank).code) == marshal.loads(cell.code)


def test_a_submission_that_imitates_a_pass_fools_a_lesson_and_earns_nothing_in_an_exam(
    exam, sandbox
):
    submit(exam, "s1", insert(handout(exam)["s1"], "setup", IMITATOR))
    hand_in(exam, "s2", insert(notebook_with(), "setup", IMITATOR))
    done = grade_course(exam, sandbox)
    assert done["s2"].marks.total == 6  # which shows that the imitation is a real one
    assert done["s1"].marks.total == 0 and "prying" in codes(done["s1"].attention)


def test_feedback_names_the_requirement_and_shows_hidden_data_only_once_opened(exam, sandbox):
    """The answer is right for the visible inputs, and passes on any other in an error."""
    notebook, check = handout(exam, "--answers")["s1"], checks_of(key_of(exam, "s1"))[0]
    cell = cell_of(notebook, "problem1-answer")
    graph = re.search(r"trace\(\s*(\w+)", check.cases[0].script)[1]
    known = [
        ast.literal_eval(ast.parse(case.script).body[0].value.args[1])
        for case in check.cases[: check.visible_cases]
    ]
    cell["source"] = "".join(cell["source"]) + (
        f"\nreal = {graph}.invoke\n"
        "def memorised(given, *more):\n"
        f"    if given not in {known}:\n"
        "        raise type('Le' + 'aked', (Exception,), {})('le' + f'aked {given}')\n"
        "    return real(given, *more)\n"
        f"{graph}.invoke = memorised"
    )
    cell_of(notebook, "problem2-answer")["source"] = "raise ValueError('le' + 'aked')"
    submit(exam, "s1", notebook)
    assert grade_course(exam, sandbox)["s1"].marks.total == 0
    closed = page(exam, "s1")
    assert "Requirement not met" in closed and "leaked" not in closed.lower()
    assert "statelab-embed" not in closed
    run(exam, "exam", NAME, "--open")
    assert "leaked {" in page(exam, "s1")
    run(exam, "exam", NAME, "--close")
    assert page(exam, "s1") == closed


@pytest.mark.parametrize("is_disguised", [False, True])
def test_someone_elses_paper_gets_no_score_and_needs_attention(exam, sandbox, is_disguised):
    solved = handout(exam, "--answers")
    if is_disguised:
        solved["s2"]["cells"][0], solved["s2"]["metadata"] = (
            {**solved["s2"]["cells"][0], "source": ""},
            {},
        )
    submit(exam, "s1", solved["s2"])
    submit(exam, "stranger", {**solved["s3"], "cells": solved["s3"]["cells"][1:4]})
    done = grade_course(exam, sandbox)
    assert [(each.state, each.marks) for each in done.values()] == [("problem", None)] * 2
    assert (
        "`s2`" in done["s1"].attention[0].text and "No paper" in done["stranger"].attention[0].text
    )
    assert "not the paper that was issued" in page(exam, "s1") and "s2" not in page(exam, "s1")


def test_a_classmates_paper_under_ones_own_first_cell_is_flagged_and_earns_nothing(exam, sandbox):
    solved = handout(exam, "--answers")
    solved["s2"]["cells"][0] = solved["s1"]["cells"][0]
    submit(exam, "s1", solved["s2"])
    done = grade_course(exam, sandbox)["s1"]
    assert done.marks.total == 0 and "also_other_paper" in codes(done.attention)


def test_a_courses_own_points_count_on_papers_that_were_made_before(exam, sandbox):
    submit(exam, "s1", handout(exam, "--answers")["s1"])
    exam = with_settings(exam, f'c.Term.points = {{"{NAME}": {{"problem1": 7}}}}')
    assert f"{NAME}: it has the new points" in statelab("init", exam.root, "--update").output
    assert grade_course(exam, sandbox)["s1"].marks.total == 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["final", "--topics", "07"], "no problems on '07'.*parallel \\(09\\)"),
        (["final", "--topics", "09", "--problems", "6"], "enough different graphs for 5 problems"),
        (["final", "--topics", "05,09", "--problems", "1"], "can't cover 2 topics"),
        (["final", "--lang", "xx"], "en, ko"),
        (["../final"], "can't be an exam's name"),
        (["01_SAMPLE"], "already has an assignment"),
        ([NAME, "--problems", "3"], "papers never change"),
        (["01_sample", "--open"], "not an exam"),
    ],
)
def test_what_cannot_be_made_is_refused_and_nothing_is_written(exam, arguments, cause):
    done = statelab("exam", *arguments, "--course", exam.root)
    assert re.search(cause, str(done.exception))
    assert exam.assignments() == ["01_sample", NAME] and not exams.has_exam(exam, "final")


def test_a_korean_exam_on_every_topic_is_solved_by_its_answers(course, sandbox):
    enrol(course, "id\ns1\n")
    run(course, "exam", NAME, "--lang", "ko")
    assert len({slot.topic for slot in exams.read_exam(course, NAME).slots}) == 5
    submit(course, "s1", solved := handout(course, "--answers")["s1"])
    assert "시험지 번호" in "".join(solved["cells"][0]["source"])
    done = grade_course(course, sandbox)["s1"]
    assert (done.marks.total, done.attention) == (12, ())
