"""A course's settings, as people type them."""

import pytest
from nbgrader.apps import NbGraderApp

from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from support.courses import NAME, command, hand_in, solved


def configured(course, line):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write(f"{line}\n")
    return open_course(course.root)


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("term.due", "Term.due"),
        ("Terms.due", "Term.due"),
        ("TERM.timezone", "Term.timezone"),
        ("Trem.extension", "Term.extensions"),
        ("Term.due_dates", "Term.due"),
        ("Term.late_percent", "Term.late_percent_per_day"),
        ("Term.cell_seconds", "Grader.cell_seconds"),
        ("Grader.due", "Term.due"),
        ("grader.memory_mb", "Grader.memory_mb"),
        ("NbGrader.cell_seconds", "Grader.cell_seconds"),
        ("Course.extensions", "Term.extensions"),
        ("CourseDirectory.weights", "Term.weights"),
        ("drop_lowest", "Term.drop_lowest"),
        ("CourseDirectory.student_ids_exclude", "CourseDirectory.student_id_exclude"),
        ("Coursedirectory.student_id_exclude", "CourseDirectory.student_id_exclude"),
    ],
)
def test_a_misspelt_setting_is_refused_with_the_nearest_name(course, typed, nearest):
    with pytest.raises(StatelabError, match=rf"sets c\.{typed}, .* Did you mean c\.{nearest}\?"):
        _ = configured(course, f"c.{typed} = {{}}").term


def test_the_settings_of_nbgrader_jupyter_and_plugins_are_left_alone(course):
    ours = "c.AssignLatePenalties.plugin_class = 'late.Policy'\nc.Policy.due = 1\n"
    course = configured(course, ours + "c.Term.drop_lowest = 1")
    for kind in NbGraderApp().all_configurable_classes():
        for name in kind.class_trait_names(config=True):
            course.config[kind.__name__].setdefault(name, "")
    assert "timezone" in course.config.Exchange
    assert course.term.drop_lowest == 1


@pytest.mark.parametrize(
    "value", ["ann, bob, 7", "ann bob 7", "Ann;BOB;7,", ["ann", " bob", 7], ("ann,bob", "7")]
)
def test_students_are_left_out_however_they_are_listed(course, value):
    for student in ("ann", "bob", "7", "cy"):
        hand_in(course, student, b"")
    course = configured(course, f"c.CourseDirectory.student_id_exclude = {value!r}")
    assert [submission.student for submission in course.submissions()] == ["cy"]


def test_an_id_that_is_spelt_exactly_leaves_out_no_other(course):
    course = configured(course, "c.CourseDirectory.student_id_exclude = 'Ann'")
    assert course.excluded_among(["Ann", "ann"]) == {"Ann"}


@pytest.mark.slow
def test_nbgraders_own_commands_read_the_list_too(course):
    for student in ("ann", "bob"):
        hand_in(course, student, solved())
    configured(course, "c.CourseDirectory.student_id_exclude = ['ann', ' bob']")
    done = command("nbgrader", "autograde", NAME, cwd=course.root)
    assert done.returncode == 0, done.stderr
    assert not (course.root / "autograded").exists()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("student_id_exclude = {'ann': True}", "Give the ids in quotes"),
        ("course_id = 2027", "course_id"),
        ("db_url = 'grades.db'", "not a database's URL"),
    ],
)
def test_a_value_of_the_wrong_kind_is_named(course, setting, cause):
    with pytest.raises(StatelabError, match=cause):
        configured(course, f"c.CourseDirectory.{setting}")
