import unicodedata
import zipfile

import pytest

from statelab.errors import StatelabError
from statelab_grader.course.folder import open_course
from statelab_grader.lms import archives
from statelab_grader.workflows.handout import write_handout
from statelab_grader.workflows.import_work import import_work
from support.courses import EXERCISES, NAME
from support.downloads import (
    CANVAS,
    PLAIN,
    WORKSHEET,
    configured,
    enrol,
    submitted,
    take_in,
    zipped,
)


def test_a_handout_has_the_notebook_without_answers_or_hidden_checks(course, tmp_path):
    write_handout(course, NAME, tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        (text,) = (archive.read(name).decode() for name in archive.namelist())
    source = (course.path("source", NAME) / f"{NAME}.ipynb").read_text()
    assert EXERCISES["double"].title in text
    assert "HIDDEN TESTS" in source and "HIDDEN TESTS" not in text


def test_canvas_ids_tell_namesakes_apart_whatever_the_file_is_called(course):
    enrol(course, CANVAS)
    done = take_in(
        course,
        {
            "김가나_4102_801_kim2.ipynb": "one",
            unicodedata.normalize("NFD", "김가나_LATE_4103_802_과제.ipynb"): "two",
            "inventedann_5555_803_ann.ipynb": "a namesake who joined later",
        },
    )
    assert submitted(course) == {"kim1/kim2.ipynb": "one", "kim2/과제.ipynb": "two"}
    assert "5555" in done.unmatched["inventedann_5555_803_ann.ipynb"]
    assert (done.late, done.missing) == (["kim2"], ["ann"])


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodles_folders_and_flat_names_are_matched_by_the_worksheet(course, joint):
    course = configured(course, timezone="Asia/Seoul")
    enrol(course, WORKSHEET)
    take_in(course, {f"가나 김_72_assignsubmission_file{joint}a_b.ipynb": "work"})
    at = "2027-03-17 00:00:00.000000 UTC"
    assert submitted(course) == {"kim1/a_b.ipynb": "work", "kim1/timestamp.txt": at}


def test_a_worksheets_times_are_not_read_in_a_guessed_zone(course):
    course = configured(course, due={"01": "2027-03-15 23:59 +09:00"})
    enrol(course, WORKSHEET)
    with pytest.raises(StatelabError, match=r"c\.Term\.timezone"):
        take_in(course, {"Ann Invented_71_assignsubmission_file/a.ipynb": ""})
    assert submitted(course) == {}


@pytest.mark.parametrize(
    ("path", "owner"),
    [
        ("Ann Invented_71_assignsubmission_file/a.ipynb", "ann"),
        ("inventedann_4101_801_a.ipynb", "ann"),
        ("week 3/kim2/a.ipynb", "kim2"),
        (f"{NAME}_KIM1 (1).ipynb", "kim1"),
        ("Invented, Ann.ipynb", "ann"),
        ("김가나_kim2.ipynb", "kim2"),
        ("김가나.ipynb", None),
        ("김가나_72_assignsubmission_file/kim1.ipynb", None),
        ("kim1 and kim2.ipynb", None),
        ("kim1 Ann Invented.ipynb", None),
        ("joanna.ipynb", None),
        ("anon_Ab3dE_801_ann.ipynb", None),
    ],
)
def test_without_an_lms_id_a_file_goes_only_to_the_one_student_whom_it_fits(course, path, owner):
    enrol(course, PLAIN)
    done = take_in(course, {path: "work"})
    assert list(done.changes) == ([owner] if owner else [])
    assert list(done.unmatched) == ([] if owner else [path])


def test_a_name_that_two_people_in_the_download_share_is_not_enough(course):
    enrol(course, PLAIN)
    done = take_in(course, {f"Ann Invented_{n}_assignsubmission_file/a.ipynb": "" for n in (1, 2)})
    assert (len(done.unmatched), submitted(course)) == (2, {})


def test_a_name_zipped_by_korean_windows_is_read(course):
    enrol(course, "id,name\nlee,이다라\n")
    take_in(course, zipped({"XXXXXX.ipynb": "work"}).replace(b"XXXXXX", "이다라".encode("cp949")))
    assert submitted(course) == {"lee/이다라.ipynb": "work"}


def test_zips_inside_the_zip_are_unpacked_and_a_broken_one_stops_nobody_else(course):
    enrol(course, CANVAS)
    own = zipped({"a.ipynb": "work", "__MACOSX/._a.ipynb": "", "in.zip": zipped({"b.py": "b"})})
    download = zipped({"x_4101_801_hw.zip": own, "x_4102_802_hw.zip": own[:40]})
    done = take_in(course, {"submissions.zip": download})
    assert submitted(course) == {"ann/hw/a.ipynb": "work", "ann/hw/in/b.py": "b"}
    assert "kim1" in done.unmatched["submissions/x_4102_802_hw.zip"]


def test_a_resubmission_replaces_earlier_work_which_is_kept_and_never_comes_back(course):
    enrol(course, CANVAS)
    first, second = {"x_4101_801_a.ipynb": "first"}, {"x_4101_900_a-1.ipynb": "second"}
    changes = [take_in(course, files).changes["ann"] for files in (first, first, second, first)]
    assert changes == ["new", "same", "replaced", "older"]
    assert take_in(course, first | second).superseded == list(first)
    assert submitted(course) == {"ann/a-1.ipynb": "second"}
    assert [path.read_text() for path in course.private.rglob("a.ipynb")] == ["first"]


def test_new_work_with_an_old_worksheets_time_is_pointed_out(course):
    course = configured(course, timezone="UTC")
    enrol(course, WORKSHEET)
    name = "Ann Invented_71_assignsubmission_file/a.ipynb"
    assert [take_in(course, {name: work}).stale for work in "ab"] == [[], ["ann"]]


def test_a_student_cannot_date_their_own_work(course):
    enrol(course, WORKSHEET)
    folder = "Ann Invented_71_assignsubmission_file"
    take_in(course, {f"{folder}/timestamp.txt": "2020-01-01", f"{folder}/a.ipynb": "work"})
    assert submitted(course) == {"ann/a.ipynb": "work"}


def test_no_path_in_an_archive_leads_out_of_its_students_folder(course, tmp_path):
    enrol(course, PLAIN)
    link = zipfile.ZipInfo("ann/link.ipynb")
    link.external_attr = 0o120777 << 16
    names = ["ann/../../../../out", "/ann/abs", "ann\\..\\..\\back", "ann/a", "ann/A/b", link]
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    take_in(course, dict.fromkeys([*names, f"ann/{'긴' * 200}.ipynb"], "text"))
    new = {path for path in tmp_path.rglob("*") if path.is_file()} - before
    new -= {tmp_path / "download.zip"}
    assert len([path for path in new if path.name != ".imported.json"]) == 6
    assert all(path.is_relative_to(course.path("submitted", NAME, "ann")) for path in new)


def test_a_folder_is_imported_without_its_links(course, tmp_path):
    enrol(course, PLAIN)
    (tmp_path / "in" / "ann").mkdir(parents=True)
    (tmp_path / "in" / "ann" / "a.ipynb").write_text("work")
    (tmp_path / "in" / "kim1.ipynb").symlink_to(course.path("source", NAME) / f"{NAME}.ipynb")
    import_work(course, NAME, tmp_path / "in")
    assert submitted(course) == {"ann/a.ipynb": "work"}


def test_an_archive_past_the_limit_is_refused_before_anything_is_written(course, monkeypatch):
    enrol(course, PLAIN)
    monkeypatch.setattr(archives, "MAX_MEGABYTES", 1)
    with pytest.raises(StatelabError, match="more than 1 MB"):
        take_in(course, {"ann/a.ipynb": "work", "kim1/a.ipynb": "0" * 2**20})
    assert submitted(course) == {}


def test_one_students_oversized_zip_stops_nobody_else(course):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("c.Grader.file_mb = 1\n")
    course = open_course(course.root)
    enrol(course, PLAIN)
    done = take_in(course, {"ann/a.zip": zipped({"a": "0" * 2**21}), "kim1/a.ipynb": "work"})
    assert "1 MB" in done.unmatched["ann/a.zip"]
    assert submitted(course) == {"kim1/a.ipynb": "work"}


@pytest.mark.parametrize(
    ("download", "times", "said"),
    [
        (b"PK\x03\x04 cut short", None, "not a zip"),
        ({"ann.ipynb": ""}, "id,submitted\nann,03/04/2027 10:00", "Row 2: .* in doubt"),
        ({"ann.ipynb": ""}, "id,submitted\nnobody,2027-03-04 10:00", "Row 2: nobody is not on"),
    ],
)
def test_a_bad_download_or_time_imports_nothing(course, download, times, said):
    enrol(course, PLAIN)
    with pytest.raises(StatelabError, match=said):
        take_in(configured(course, timezone="UTC"), download, times)
    assert submitted(course) == {}
