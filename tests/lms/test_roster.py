import io
import unicodedata

import openpyxl
import pytest

from statelab.errors import StatelabError
from statelab_grader.lms.canvas import Canvas
from statelab_grader.lms.list_files import MAX_ROWS
from statelab_grader.lms.moodle import Moodle
from statelab_grader.workflows import student_changes
from statelab_grader.workflows.roster_summary import roster_summary
from support.courses import command
from support.downloads import CANVAS, PLAIN, WORKSHEET, enrol, saved, students

LIST = "학번,이름\n00123,김가나\n20270002,이다라\n"
CLASS = {"00123": "김가나", "20270002": "이다라"}


def workbook(*sheets, id_format=None):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"] if id_format else ():
            cell.number_format = id_format
    book.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "bom": LIST.encode("utf-8-sig"),
    "cp949": LIST.replace("\n", "\r\n").encode("cp949"),
    "utf-16 with tabs": LIST.replace(",", "\t").encode("utf-16"),
    "semicolons": "sep=;\n" + LIST.replace(",", ";"),
    "a title and empty rows": "2027 수강생 명단, 1학기\n\n" + LIST.replace("\n", "\n,\n\n"),
    "decomposed": unicodedata.normalize("NFD", LIST),
    "guarded from Excel": LIST.replace("00123", '="00123"'),
    "a total, and a row twice": LIST + "00123,김가나\n합계,2\n",
    "an error in another column": "번호,학번,성명\n#REF!,00123,김가나\n2,20270002.0,이다라\n",
    "names in two columns": "Last name,First name,Student ID\n김,가나,00123\n이,다라,20270002",
    "xlsx": workbook([["명단"], [], ["학번", "이름"], ["00123", "김가나"], [20270002, "이다라"]]),
    "xlsx with zeros by format": workbook(
        [["학번", "이름"], [123, "김가나"], [20270002, "이다라"]], id_format="00000"
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_list_gives_the_same_class_however_it_was_saved(course, how):
    enrol(course, SAVED[how])
    assert students(course) == CLASS


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman"])
def test_accents_are_not_taken_for_korean(course, encoding):
    enrol(course, "id,name\na,Ángel Inventé\nb,Jürgen Ficção".encode(encoding))
    assert students(course) == {"a": "Ángel Inventé", "b": "Jürgen Ficção"}


@pytest.mark.parametrize("semicolons", [False, True])
def test_a_canvas_gradebook_gives_logins_ids_and_columns(course, semicolons):
    local = CANVAS.replace(", ", "\0").replace(",", ";").replace("\0", ", ").replace(".", ",")
    enrol(course, local if semicolons else CANVAS)
    assert students(course) == {"ann": "Ann Invented", "kim1": "김가나", "kim2": "김가나"}
    records = Canvas(course).records
    assert records.canvas_ids == {"ann": "4101", "kim1": "4102", "kim2": "4103"}
    assert (records.lms_columns[1].heading, records.lms_columns[1].points) == ("Quiz (902)", 5)


def test_moodles_two_lists_are_of_the_same_students(course):
    enrol(course, "First name,Last name,Username,Email address\nAnn,Invented,a1,ann@example.edu")
    done = enrol(course, WORKSHEET)
    assert [student.id for student in done.unchanged] == ["a1"]
    owners = {n: row.student for n, row in Moodle(course).participants.items()}
    assert owners == {"71": "a1", "72": "kim1", "73": "kim2"}


def test_a_newer_list_updates_and_removes_nobody(course):
    enrol(course, PLAIN)
    done = enrol(course, "login,name\nANN,Ann Renamed\nnew,\n")
    assert students(course) == {"ann": "Ann Renamed", "kim1": "김가나", "kim2": "김가나", "new": ""}
    assert [student.id for student in done.absent] == ["kim1", "kim2"]


def test_the_column_of_ids_can_be_named(course):
    enrol(course, "Kennung,Student ID,Name\nab1,7,A\n", id_heading="kennung")
    assert students(course) == {"ab1": "A"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,name\nok,A\nx,B\nX,C\n", "Row 4: x is also in row 3"),
        ("id,name\nok,A\n\n,B\n", "Row 4: It has no id"),
        ("id,name\nok,A\n../up,B\n", "Row 3: '../up' can't be a login"),
        ("id,name\nok,A\n2.03E+09,B\n", "Row 3: A spreadsheet has rounded"),
        ("id,name\nok,A\n123,김가나\n", "Row 3: '123' differs only by leading zeros"),
        ("id,name\nok,A\nb,Invented, Bo\n", "row 3: there are more cells"),
        ('id,name,email\nok,"A,a@x\nb,B,b@x\nc,"C",c@x\n', "row 2: a quotation mark"),
        ("email\nok@a.edu\nok@b.edu\n", "Row 3: ok is also in row 2"),
        ("name,email\n김가나,ga@example.edu\n", "Row 2: It has only an address, and may be 00123"),
        ("Student ID,ID number\n1,2\n", "--id-column"),
        ("ok,A\nb,B\n", "no header row"),
        ("", "no header row"),
        ("id,name\n", "no students"),
        (CANVAS.replace("16.00", "#N/A"), "row 3: '#N/A' is not a number of points"),
        (workbook([["id"], ["a"]], [["id"], ["b"]]), "several sheets"),
        (workbook([["id"], ["a"]])[:500], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_is_in_doubt_is_named_and_nothing_is_imported(course, content, said):
    enrol(course, LIST)
    with pytest.raises(StatelabError, match=said.replace("+", r"\+")):
        enrol(course, content)
    assert students(course) == CLASS


def test_a_list_at_the_limit_is_read_and_one_past_it_is_refused(course):
    full = "A title\nid\n" + "".join(f"s{number}\n" for number in range(MAX_ROWS))
    with pytest.raises(StatelabError, match="too large"):
        enrol(course, full + "one-more\n")
    assert len(enrol(course, full + "Total\n").added) == MAX_ROWS


def test_records_of_a_newer_statelab_are_left_alone(course):
    (course.private / "term.json").write_text('{"format": 2}')
    with pytest.raises(StatelabError, match="newer statelab"):
        enrol(course, LIST)
    assert students(course) == {}


def said(done):
    return "\n".join(roster_summary(done))


@pytest.mark.parametrize(
    ("name", "encoding"), [("陈峰", "gbk"), ("Иванова", "cp1251"), ("試験たろう", "cp932")]
)
def test_a_code_page_of_another_script_is_read_as_written(course, name, encoding):
    done = enrol(course, f"id,name\na,{name}\n".encode(encoding))
    assert students(course) == {"a": name}
    assert name in said(done)


@pytest.mark.parametrize(
    ("name", "encoding"), [("Łukasz Wymyślony", "cp1250"), ("Şahin Hayalî Yıldız", "cp1254")]
)
def test_a_latin_code_page_is_shown_as_it_was_read_and_can_be_named(course, name, encoding):
    content = f"id,name\na,{name}\n".encode(encoding)
    notice = said(enrol(course, content))
    assert students(course)["a"] in notice
    assert "was read as" in notice and "--encoding" in notice

    file = saved(course, "list.csv", content)
    again = command("statelab", "roster", file, "--encoding", encoding, cwd=course.root)
    assert f"read as {encoding}. Check these names: {name}\n" in again.stdout
    assert students(course) == {"a": name}


def test_the_names_shown_have_every_accented_letter(course):
    rows = "".join(f"s{n},René Test{n}\n" for n in range(30))
    assert "Þ" in said(enrol(course, f"id,name\n{rows}z,Şa\n".encode("cp1254"), encoding="cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_nothing_is_said_of_unicode_even_with_one_late_accent(course, encoding):
    rows = "".join(f"s{number},{'x' * 100}\n" for number in range(2500))
    done = enrol(course, f"id,name\n{rows}z,Zoë\n".encode(encoding))
    assert students(course)["z"] == "Zoë"
    assert "--encoding" not in said(done)


@pytest.mark.parametrize(
    ("encoding", "cause"),
    [("klingon", "no encoding named"), ("utf-8", "can't be read as"), ("latin-1", "as latin-1")],
)
def test_a_wrong_encoding_is_named(course, encoding, cause):
    with pytest.raises(StatelabError, match=cause):
        enrol(course, LIST.encode("cp949"), encoding=encoding)


def test_a_teacher_in_moodles_participant_list_is_imported_and_can_be_left_out(course):
    participants = (
        "First name,Last name,ID number,Email address,Groups\n"
        "Ann,Invented,0001,ann@example.edu,A\nTea,Cher,,tea@example.edu,\n"
    )
    notice = said(enrol(course, participants))
    assert students(course) == {"0001": "Ann Invented", "tea": "Tea Cher"}
    assert "  tea (Tea Cher)" in notice and "statelab student drop" in notice
    student_changes.drop(course, "tea")
    assert len(enrol(course, participants).unchanged) == 2
    assert course.excluded_among(students(course)) == {"tea"}
    assert enrol(course, "id\n0001\n").absent == []


def test_a_canvas_row_needs_no_login_and_a_login_may_have_a_plus(course):
    enrol(course, CANVAS + '"Test, Ada",4104,,ada+cs@x.edu,A,,,\n"Test, Bo",4105,,,A,,,\n')
    ids = Canvas(course).records.canvas_ids
    assert (ids["ada+cs@x.edu"], ids["canvas-4105"]) == ("4104", "4105")
    assert students(course)["canvas-4105"] == "Bo Test"


def test_a_canvas_row_without_a_login_is_not_taken_for_a_namesake(course):
    enrol(course, CANVAS)
    done = enrol(course, 'Student,ID,Section\n"Invented, Ann",4106,A\n"김, 가나",4103,B\n')
    assert [student.id for student in done.added] == ["canvas-4106"]
    assert Canvas(course).records.canvas_ids["ann"] == "4101"


def test_null_is_a_name_and_a_login_but_no_address(course):
    rows = "a,Test,Null,NULL\nb,TEST,NULL,null\nnull,Bo,Null,\nc,NULL,None,None\n"
    done = enrol(course, "login,first name,last name,email\n" + rows)
    assert students(course) == {"a": "Test Null", "b": "TEST NULL", "null": "Bo Null", "c": ""}
    assert not any(student.email for student in done.added)


def test_a_row_that_is_repeated_in_another_case_is_one_student(course):
    enrol(course, "login,name\nann,Ann Invented\nANN,Ann Invented\n")
    assert students(course) == {"ann": "Ann Invented"}
