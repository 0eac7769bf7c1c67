"""`statelab init`, and the course's configuration."""

import json

import pytest
from nbformat import v4

from statelab.errors import StatelabError
from statelab_grader.course.folder import lock_course, open_course
from statelab_grader.demo import run_demo
from statelab_grader.lessons import bundled_lessons, lesson_files, release_notebook
from statelab_grader.lessons.building import notebook_json
from statelab_grader.workflows.grade import grade_all
from statelab_grader.workflows.init import chosen_lessons, init_course
from statelab_grader.workflows.releasing import release
from support.courses import LESSON, NAME, grade_course, hand_in, solved
from support.lessons import SAMPLE_LESSON


def configured(course, line):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"{line}\n")
    return open_course(course.root)


def test_the_release_is_the_learners_notebook_marked_as_from_a_class(pristine_course):
    released = pristine_course.path("release", NAME) / f"{NAME}.ipynb"
    expected = json.loads(notebook_json(release_notebook(LESSON)))
    expected["metadata"]["statelab"]["in_class"] = True
    assert json.loads(released.read_text()) == expected
    assert pristine_course.root.stat().st_mode & 0o077 == 0


def test_init_again_keeps_what_the_instructor_changed_and_adds_new_lessons(
    course, sandbox, tmp_path
):
    course = configured(course, "c.Grader.cell_seconds = 3")
    source = course.path("source", NAME) / f"{NAME}.ipynb"
    assert list(init_course(course.root, SAMPLE_LESSON)) == [(NAME, "same")]
    edited = source.read_text().replace("This graph adds one", "My graph adds one")
    source.write_text(edited)
    hand_in(course, "ann", solved())
    grade_course(course, sandbox)

    (lessons := tmp_path / "lessons").mkdir()
    for name in (NAME, "02_exam"):
        (lessons / f"{name}.py").write_bytes(SAMPLE_LESSON.read_bytes())
    assert list(init_course(course.root, lessons)) == [(NAME, "kept"), ("02_exam", "added")]
    assert source.read_text() == edited
    assert open_course(course.root).limits.cell_seconds == 3
    assert course.find_assignments("02") == ["02_exam"]

    assert list(init_course(course.root, SAMPLE_LESSON, update=True)) == [(NAME, "edited")]
    assert list(init_course(course.root, SAMPLE_LESSON, discard_edits=True)) == [(NAME, "updated")]
    assert [path.read_text() for path in course.private.glob("replaced/*")] == [edited]
    assert grade_course(course, sandbox)["ann"].marks.total == 6


def test_lessons_are_chosen_by_path_or_number_and_an_update_adds_none(course):
    first, second, *_ = lesson_files(bundled_lessons())
    numbers = ",".join(file.stem.partition("_")[0] for file in (first, second))
    wanted = [numbers, str(SAMPLE_LESSON)]
    assert chosen_lessons(course.root, wanted) == [first, second, SAMPLE_LESSON]
    assert chosen_lessons(course.root, [], update=True) == [SAMPLE_LESSON]


def test_init_joins_a_plain_nbgrader_course(course):
    config = course.root / "nbgrader_config.py"
    config.write_text("c = get_config()\nc.CourseDirectory.course_id = 'course'")
    list(init_course(course.root, SAMPLE_LESSON))
    assert open_course(course.root).config.Autograde.autograde_preprocessors == []


def test_an_ordinary_assignment_of_several_notebooks_shares_the_course(course, sandbox):
    def cell(new, source, name, **flags):
        about = dict.fromkeys(["grade", "solution", "locked"], False) | flags
        return new(source, metadata={"nbgrader": {"schema_version": 3, "grade_id": name, **about}})

    cells = [
        cell(v4.new_code_cell, "square = lambda n: n * n", "answer", solution=True),
        cell(v4.new_code_cell, "assert square(3) == 9", "test", grade=True, points=2),
        cell(v4.new_markdown_cell, "Because.", "why", grade=True, solution=True, points=1),
    ]
    course.path("source", "plain").mkdir()
    for name in ("one", "two"):
        (course.path("source", "plain") / f"{name}.ipynb").write_text(
            v4.writes(v4.new_notebook(cells=cells))
        )
    release(course, "plain")
    given = (course.path("release", "plain") / "one.ipynb").read_text()
    answered = given.replace("raise NotImplementedError()", "square = lambda n: n**2")
    hand_in(course, "ann", {"one.ipynb": answered.encode()}, "plain")

    with lock_course(course):
        done = {d.submission.notebook: d for d in grade_all(course, course.submissions(), sandbox)}
    assert (done["one"].marks.scores, done["one"].attention) == ({"test": 2, "why": 0}, ())
    assert done["two"].state == "problem"


def test_a_bad_lesson_makes_no_course(tmp_path):
    (tmp_path / "01_bad.py").write_text("# %% answer\n1\n")
    with pytest.raises(StatelabError, match=r"01_bad\.py"):
        list(init_course(tmp_path / "course", tmp_path))
    assert not (tmp_path / "course").exists()


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("c.Grader.timeout = 5", "timeout, which doesn't exist"),
        ("c.Grader.memory_mb = '1G'", "must be a number"),
        ("c.Grader.cell_seconds = 0", "above 0"),
        ("oops(", "can't be run"),
    ],
)
def test_a_bad_setting_is_named(course, line, complaint):
    with pytest.raises(StatelabError, match=complaint):
        _ = configured(course, line).limits


def test_a_wrong_folder_or_assignment_is_named(course, tmp_path):
    with pytest.raises(StatelabError, match="is not a course"):
        open_course(tmp_path)
    with pytest.raises(StatelabError, match=f"no assignment 07 .* {NAME}"):
        course.submissions("07")


def test_folders_may_have_any_name(course, sandbox):
    course = open_course(course.root.rename(course.root.with_name("강의 [2030] *")))
    hand_in(course, "김 o'neil[1]", solved())
    assert grade_course(course, sandbox)["김 o'neil[1]"].marks.total == 6


@pytest.mark.slow
def test_the_demo_grades_a_class_and_replaces_only_its_own_folder(course, tmp_path, capsys):
    with pytest.raises(StatelabError, match="no demo made"):
        run_demo(course.root, [SAMPLE_LESSON])
    demo = run_demo(tmp_path / "demo", [SAMPLE_LESSON], size=6)
    assert all(each.feedback.exists() for each in demo.submissions())
    assert "student06: NOT GRADED" in capsys.readouterr().out
