"""Whose a file is, and what it is called in their folder."""

import unicodedata

import pytest

from statelab_grader.course.records import Records, read_records, rename_in_records
from statelab_grader.course.roll import Roll, write_roll
from statelab_grader.workflows.import_summary import import_summary
from support.courses import FULL_MARKS, NAME, RIGHT, grade_course, notebook_with, solved
from support.downloads import CANVAS, PLAIN, enrol, submitted, take_in, zipped

NUMBERED = "id,name\n1,Jon Sample\n2,Ann Invented\n3,Bo Test\n12,김가나\n13,김가나\n2027,Cy Made\n"
POINTS = sum(FULL_MARKS.values())


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("Jon hw 3.ipynb", None),
        ("Jon 3.ipynb", None),
        ("Jonny_v_2.ipynb", None),
        ("Jon spring 2027.ipynb", None),
        ("Jon/3.ipynb", None),
        (f"{NAME}-2.ipynb", None),
        (f"{NAME.upper()} 2 (1).ipynb", None),
        ("3/Jon Sample.ipynb", None),
        ("3/2/a.ipynb", None),
        ("Jon Sample hw 3.ipynb", "1"),
        ("week 3/Jon Sample/2.ipynb", "1"),
        ("Jon 1.ipynb", "1"),
        ("3.ipynb", "3"),
        ("\uff13.ipynb", "3"),
        ("week 2/3 (1).ipynb", "3"),
        (f"{NAME}_3.ipynb", "3"),
        ("3/hw 2.ipynb", "3"),
        ("3/1.ipynb", "3"),  # 1 is the assignment's number
        ("3/2/data.csv", "3"),
        ("김가나_13.ipynb", "13"),
    ],
)
def test_a_number_in_a_name_is_a_short_id_only_if_it_can_be_nothing_else(course, path, owner):
    enrol(course, NUMBERED)
    done = take_in(course, {path: "work"})
    assert list(done.changes) == ([owner] if owner else [])
    assert list(done.unmatched) == ([] if owner else [path])


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("hw3_4101.ipynb", "4101"),
        ("ADA+CS/a.ipynb", "ada+cs"),
        ("hw [final] #2 100% O'Neil.ipynb.json", "o'neil"),
        ("a?b*/Ada+cs: hw.ipynb", "ada+cs"),
        (unicodedata.normalize("NFD", "JOSÉ/a.ipynb"), "josé"),
        (". Mono_71_assignsubmission_file/a.ipynb", "4101"),
    ],
)
def test_an_id_is_found_in_any_case_and_among_odd_characters(course, path, owner):
    enrol(course, "id,name\n4101,Mono\nada+cs,Ada A\no'neil,Bo B\njosé,Cy C\n")
    assert take_in(course, {path: "work"}).changes == {owner: "new"}


def test_folders_below_a_students_name_keep_their_shape(course):
    enrol(course, PLAIN)
    take_in(course, {"hw/Ann Invented/a.ipynb": "work", "hw/Ann Invented/data/x.csv": "1"})
    assert submitted(course) == {"ann/a.ipynb": "work", "ann/data/x.csv": "1"}


def test_work_under_a_former_id_goes_to_the_present_one(course):
    enrol(course, PLAIN)
    rename_in_records(course, "ann.old", "ann")
    assert take_in(course, {"ANN.OLD/a.ipynb": "work"}).changes == {"ann": "new"}
    rename_in_records(course, "kim1", "ann.old")
    assert read_records(course, Records).renamed == {"kim1": "ann.old"}


def test_a_dropped_students_work_is_kept_and_nobody_is_missing_who_owes_nothing(course):
    enrol(course, PLAIN)
    write_roll(course.private, Roll(dropped=["ann"], excused={NAME: ["kim1"]}))
    done = take_in(course, {"ann/a.ipynb": "work"})
    assert (submitted(course), done.missing) == ({"ann/a.ipynb": "work"}, ["kim2"])
    assert "not graded (1):\n  ann" in "\n".join(import_summary(done, NAME))


def test_a_solved_notebook_is_graded_though_an_untouched_one_was_uploaded_after_it(course, sandbox):
    enrol(course, CANVAS)
    uploads = {
        f"x_4101_810_{NAME} (1).ipynb": solved(),
        f"x_4101_811_{NAME}.ipynb": notebook_with(),
    }
    take_in(course, uploads)
    assert grade_course(course, sandbox)["ann"].marks.total == POINTS


def test_files_whose_names_differ_by_a_number_are_all_kept(course):
    enrol(course, CANVAS)
    take_in(course, {"x_4101_801_data-1.csv": "1", "x_4101_802_data-2.csv": "2"})
    assert submitted(course) == {"ann/data-1.csv": "1", "ann/data-2.csv": "2"}


@pytest.mark.parametrize("mark", ["-1", "-0a1b2c3d-0000-4000-8000-0123456789ab", " (1)-2"])
def test_a_module_that_canvas_renamed_can_still_be_imported(course, sandbox, mark):
    enrol(course, CANVAS)
    notebook = solved(double=f"import helpers\nopen('data.csv').close()\n{RIGHT['double']}")
    names = (f"{NAME}{mark}.ipynb", f"helpers{mark}.py", f"data{mark}.csv")
    contents = zip(names, (notebook, "x = 1", "1"), strict=True)
    take_in(course, {f"x_4101_80{n}_{name}": each for n, (name, each) in enumerate(contents)})
    assert grade_course(course, sandbox)["ann"].marks.total == POINTS


@pytest.mark.parametrize(
    ("files", "file_id"),
    [
        ({"807_a.ipynb": "work", "808_a.pdf": ""}, 807),
        ({"807_a.ipynb": "work", "808_all.zip": zipped({"a.ipynb": "work"})}, 807),
        ({"807_all.zip": zipped({"a.ipynb": "work"}), "808_data.zip": zipped({"a.csv": ""})}, 807),
        ({"807_a.py": "", "808_a.pdf": ""}, 808),
        ({"810_a (1).ipynb": solved(), "811_a.ipynb": notebook_with()}, 810),
    ],
)
def test_feedback_is_addressed_to_the_upload_that_holds_the_notebook(course, files, file_id):
    enrol(course, CANVAS)
    take_in(course, {f"x_4101_{name}": content for name, content in files.items()})
    assert read_records(course, Records).origins[NAME]["ann"].file_id == file_id


@pytest.mark.parametrize("name", [".timestamp.txt", "Timestamp.txt.", "timestamp.txt/a"])
def test_no_spelling_of_a_files_name_lets_it_date_the_work(course, name):
    enrol(course, CANVAS)
    take_in(course, {f"x_4101_801_{name}": "2020-01-01 00:00:00 UTC", "x_4101_802_a.ipynb": ""})
    assert not (course.path("submitted", NAME, "ann") / "timestamp.txt").exists()


def test_a_path_too_long_for_the_disk_stops_nobody(course):
    enrol(course, PLAIN)
    deep, content = "/".join(["d" * 120] * 12), zipped({"a.ipynb": "work"})
    for _ in range(2):
        content = zipped({f"{deep}/in.zip": content})
    take_in(course, {f"ann/{deep}/in.zip": content, "kim1/a.ipynb": "other"})
    assert sorted(submitted(course).values()) == ["other", "work"]
