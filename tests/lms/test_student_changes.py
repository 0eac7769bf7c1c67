"""`statelab student`: nothing of a student's is lost, and each change has a way back."""

import itertools
import json
import os
import shutil
from datetime import timedelta

import pytest
from sqlalchemy import Engine, event

from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from statelab_grader.course.history import read_history
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.student_changes import drop, excuse, merge, rename, unmerge
from support.courses import EXERCISES, NAME, command, grade_course, hand_in, solved
from support.downloads import (
    CANVAS,
    WORKSHEET,
    configured,
    enrol,
    rows_of,
    students,
    take_in,
    zipped,
)
from support.gradebooks import nbgraders_gradebook

WRONG = solved(double=EXERCISES["double"].wrong[0].source)
LATE = {"timezone": "UTC", "due": {"01": "2020-03-15"}, "late_percent_per_day": 10}


@pytest.fixture(scope="module")
def graded(pristine_course, sandbox, tmp_path_factory):
    """ann has 8.5 less a day's penalty, and kim1 has 6 and an extension. kim2 has no work."""
    folder = shutil.copytree(pristine_course.root, tmp_path_factory.mktemp("class") / "course")
    course = configured(open_course(folder), **LATE)
    enrol(course, CANVAS)
    files = {f"ann_4101_801_{NAME}.ipynb": solved(), f"kim_4102_802_{NAME}.ipynb": WRONG}
    take_in(course, files, "id,submitted\nann,2020-03-16 09:00\nkim1,2020-03-16 10:00\n")
    grade_course(course, sandbox)
    with nbgraders_gradebook(course) as gradebook:
        for student, score, extra in (("ann", 2, 0.5), ("kim1", 1, None)):
            grade = gradebook.find_grade("explain-answer", NAME, NAME, student)
            grade.manual_score, grade.extra_credit, grade.needs_manual_grade = score, extra, False
            comment = gradebook.find_comment("explain-answer", NAME, NAME, student)
            comment.manual_comment = f"Worth {score}."
        gradebook.find_submission(NAME, "kim1").extension = timedelta(days=2)
        gradebook.db.commit()
    assert scores(course) == {"ann": "7.65", "kim1": "6", "kim2": ""}
    return course


@pytest.fixture
def term(graded, tmp_path):
    return open_course(shutil.copytree(graded.root, tmp_path / "course"))


def scores(course, lms="csv"):
    path = course.root.parent / "grades.csv"
    export_grades(course, path, lms)
    header, *rows = rows_of(path)
    key = header.index("id" if lms == "csv" else "ID")
    column = next(index for index, heading in enumerate(header) if heading.startswith(NAME))
    return {row[key]: row[column] for row in rows if row[key]}


def holdings(course, student):
    """All that the course has of one student, read without statelab's help."""
    files = {
        (step, path.name): path.read_bytes()
        for step in ("submitted", "autograded", "feedback")
        for path in (course.root / step / student / NAME).glob("*")
    }
    with nbgraders_gradebook(course) as gradebook:
        row = gradebook.find_student(student)
        entries = [
            (
                (entry.timestamp, entry.extension, entry.score, notebook.late_submission_penalty),
                {
                    g.name: (g.auto_score, g.manual_score, g.extra_credit, g.needs_manual_grade)
                    for g in notebook.grades
                },
                {each.name: each.comment for each in notebook.comments},
            )
            for entry in row.submissions
            for notebook in entry.notebooks
        ]
        details = (row.first_name, row.last_name, row.email)
    changes = [entry for entry in read_history(course, student) if entry.score]
    return {"files": files, "entries": entries, "details": details, "changes": changes}


def whole(course):
    records = json.loads((course.private / "term.json").read_text())
    return records, {student: holdings(course, student) for student in students(course)}


def notes(course, student):
    return [entry.text for entry in read_history(course, student) if not entry.score]


@pytest.mark.parametrize("new", ["ann.lee", "Ann", "ann+cs@example.edu", "이안"])
def test_a_renamed_student_has_everything_under_the_new_id(term, sandbox, new):
    before, in_canvas = holdings(term, "ann"), scores(term, "canvas")
    noted = notes(term, "ann")
    rename(term, "ANN", new)
    assert holdings(term, new) == before
    assert before["files"] and before["entries"] and before["changes"]
    assert "ann" not in students(term)
    assert [path for path in term.root.rglob("*") if path.name == "ann"] == []
    assert scores(term, "canvas") == in_canvas
    assert grade_course(term, sandbox)[new].state != "graded"  # nothing looks new
    assert notes(term, new) == [*noted, f"The id ann became {new}."]

    rename(term, new, "ann")
    assert holdings(term, "ann") == before


def test_a_rename_carries_excusals_and_a_drop(term):
    excuse(term, "ann", "01")
    drop(term, "ann")
    assert "is dropped" in " ".join(rename(term, "ann", "anna"))
    assert "anna" not in scores(term)
    drop(term, "anna", undo=True)
    assert scores(term)["anna"] == ""
    excuse(term, "anna", "01", undo=True)
    assert scores(term)["anna"] == "7.65"


def test_an_extension_that_names_the_old_id_still_applies(term):
    course = configured(term, **LATE, extensions={"01": {"ann": 1}})
    assert "still names ann" in " ".join(rename(course, "ann", "anna"))
    rename(course, "anna", "lee")
    assert scores(course)["lee"] == "8.5"


def test_a_student_whom_the_configuration_leaves_out_stays_out(term):
    with (term.root / "nbgrader_config.py").open("a") as config:
        config.write('c.CourseDirectory.student_id_exclude = "kim2, ann"\n')
    course = open_course(term.root)
    assert "still names ann" in " ".join(rename(course, "ann", "anna"))
    assert list(scores(course)) == ["kim1"]


def test_the_same_download_and_class_list_make_no_second_student(graded, term):
    rename(term, "kim1", "gana")
    before = holdings(term, "gana")
    enrol(term, CANVAS)
    take_in(term, graded.root.with_name("download.zip").read_bytes())
    assert list(students(term)) == ["ann", "gana", "kim2"]
    assert holdings(term, "gana") == before


def test_a_merge_brings_work_to_an_id_that_has_none(term):
    before = holdings(term, "kim1")
    merge(term, "kim1", "KIM2")
    assert holdings(term, "kim2") == before
    assert scores(term) == {"ann": "7.65", "kim2": "6"}


def test_a_merge_never_chooses_between_two_pieces_of_work(term):
    before = whole(term)
    with pytest.raises(StatelabError, match=f"work for {NAME}.*--keep"):
        merge(term, "kim1", "ann")
    assert whole(term) == before


@pytest.mark.parametrize(("keep", "score"), [("ann", "8.5"), ("kim1", "6")])
def test_the_chosen_work_counts_with_the_longer_extension(term, keep, score):
    before = holdings(term, keep)
    merge(term, "kim1", "ann", keep)
    after = holdings(term, "ann")
    assert (after["files"], after["changes"]) == (before["files"], before["changes"])
    assert after["entries"][0][1:] == before["entries"][0][1:]
    assert scores(term) == {"ann": score, "kim2": ""}


@pytest.mark.parametrize(
    "arguments",
    [("kim1", "ann", "ann"), ("kim1", "ann", "kim1"), ("ann", "kim2"), ("kim2", "ann")],
)
def test_undoing_a_merge_gives_each_what_they_had(term, arguments):
    before, in_canvas = whole(term), scores(term, "canvas")
    merge(term, *arguments)
    assert len(unmerge(term, *arguments[:2])) == 1
    assert whole(term) == before
    assert scores(term, "canvas") == in_canvas


def test_undoing_a_merge_keeps_later_changes_and_lists_later_work(term):
    excuse(term, "kim2", "01")
    merge(term, "kim2", "kim1")
    rename(term, "ann", "anna")
    assert scores(term)["kim1"] == ""
    hand_in(term, "kim1", solved())
    assert unmerge(term, "kim2", "kim1")[-1] == f"  {NAME}: kim1"
    records = whole(term)[0]
    assert records["renamed"] == {"ann": "anna"}
    assert records["canvas_ids"] == {"anna": "4101", "kim1": "4102", "kim2": "4103"}
    assert json.loads((term.private / "students.json").read_text())["excused"] == {NAME: ["kim2"]}


def test_merges_are_undone_from_the_last(term):
    before = whole(term)
    merge(term, "kim1", "kim2")
    merge(term, "kim2", "ann", "ann")
    with pytest.raises(StatelabError, match="merge kim2 ann --undo"):
        unmerge(term, "kim1", "kim2")
    unmerge(term, "kim2", "ann")
    unmerge(term, "kim1", "kim2")
    assert whole(term) == before


def test_moodles_numbers_follow_a_merge_and_come_back(course):
    enrol(course, WORKSHEET)
    download = zipped({f"Kim_72_assignsubmission_file/{NAME}.ipynb": solved()})
    take_in(course, download)
    before = whole(course)
    merge(course, "kim1", "kim2")
    take_in(course, download)
    assert [each.student for each in course.submissions()] == ["kim2"]
    unmerge(course, "kim1", "kim2")
    assert whole(course) == before


class Killed(BaseException):
    pass


def is_killed(change, at, monkeypatch):
    """Stop it in place of its write number `at`: a rename of a file, or a commit."""
    writes = itertools.count()

    def count(*_):
        if next(writes) >= at:
            raise Killed

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            real = getattr(os, name)
            patch.setattr(os, name, lambda *paths, real=real: count() or real(*paths))
        event.listen(Engine, "commit", count)
        try:
            change()
        except Killed:
            return True
        finally:
            event.remove(Engine, "commit", count)
    return False


@pytest.mark.parametrize("kind", ["rename", "merge", "undo"])
def test_after_a_kill_at_any_write_the_same_command_finishes(term, tmp_path, monkeypatch, kind):
    change = {
        "rename": lambda course: rename(course, "kim1", "gana"),
        "merge": lambda course: merge(course, "kim1", "ann", "kim1"),
        "undo": lambda course: unmerge(course, "kim1", "ann"),
    }[kind]
    if kind == "undo":
        merge(term, "kim1", "ann", "kim1")
    outcomes, refusals = [], 0
    for at in itertools.count():
        course = open_course(shutil.copytree(term.root, tmp_path / str(at)))
        was_killed = is_killed(lambda course=course: change(course), at, monkeypatch)
        try:
            course.submissions()
        except StatelabError as error:
            refusals += "has not finished" in str(error)
        if was_killed:
            change(course)
        outcomes.append((whole(course), [len(notes(course, each)) for each in students(course)]))
        if not was_killed:
            break
    assert refusals > 5
    assert outcomes == [outcomes[-1]] * len(outcomes)


def test_excusing_and_dropping_keep_the_work_and_can_be_taken_back(term, sandbox):
    before, noted = holdings(term, "ann"), notes(term, "ann")
    for _ in range(2):
        excuse(term, "Ann", "01")
    assert scores(term)["ann"] == ""
    drop(term, "ann")
    enrol(term, CANVAS)
    assert "ann" not in scores(term) | grade_course(term, sandbox)
    assert "4101" not in scores(term, "canvas")
    drop(term, "ann", undo=True)
    excuse(term, "ann", "01", undo=True)
    assert scores(term)["ann"] == "7.65"
    assert holdings(term, "ann") == before
    assert len(notes(term, "ann")) == len(noted) + 4


def test_an_excusal_in_canvas_counts_and_is_taken_back_only_there(term):
    enrol(term, CANVAS.replace("ann,A,,", "ann,A,EX,"))
    rename(term, "ann", "anna")
    assert "Canvas has EX" in excuse(term, "anna", "01", undo=True)[0]
    assert scores(term)["anna"] == ""
    enrol(term, CANVAS.replace("ann,A", "anna,A"))
    assert scores(term)["anna"] == "7.65"


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (rename, ("an", "x"), "Did you mean ann"),
        (rename, ("ann", "ann"), "Both ids"),
        (rename, ("ann", "KIM1"), "student merge ann kim1"),
        (rename, ("ann", "../ann"), "can't be an id"),
        (rename, ("ann", ""), "can't be an id"),
        (merge, ("ann", "anna"), "student rename ann anna"),
        (merge, ("ann", "ANN"), "Both ids"),
        (merge, ("ann", "kim1", "kim2"), "--keep must be"),
        (unmerge, ("ann", "kim1"), "was not merged"),
        (excuse, ("ann", "07"), "07"),
        (drop, ("김가나",), "kim1.*kim2"),
    ],
)
def test_a_doubtful_request_changes_nothing(term, change, arguments, cause):
    before = whole(term)
    with pytest.raises(StatelabError, match=cause):
        change(term, *arguments)
    assert whole(term) == before


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1, "dropped": "ann", "excused": {}}'])
def test_a_damaged_list_of_excusals_stops_the_export(term, content):
    (term.private / "students.json").write_bytes(content)
    with pytest.raises(StatelabError, match=r"students\.json is damaged"):
        scores(term)


@pytest.mark.slow
def test_nbgrader_grades_nothing_while_a_rename_is_half_done(term, monkeypatch):
    assert is_killed(lambda: rename(term, "ann", "anna"), 4, monkeypatch)
    ran = command("nbgrader", "autograde", NAME, "--force", cwd=term.root)
    assert "statelab student rename ann anna" in ran.stderr
    finished = command("statelab", "student", "rename", "ann", "anna", cwd=term.root)
    assert "ann is now anna" in finished.stdout
    assert scores(term) == {"anna": "7.65", "kim1": "6", "kim2": ""}
