import io
import unicodedata

import openpyxl
import pytest

from statelab.errors import StatelabError
from statelab_grader.lms import tables
from statelab_grader.lms.canvas import Canvas, CanvasColumn
from statelab_grader.lms.moodle import Moodle
from support.downloads import CANVAS, PLAIN, WORKSHEET, enrol, students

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
    assert records.canvas_columns[1] == CanvasColumn("Quiz (902)", 5)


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
        ("id,name\nok,Иванова\n".encode("cp1251"), "encoding"),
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


def test_a_list_past_the_limit_is_refused(course):
    with pytest.raises(StatelabError, match="too large"):
        enrol(course, "id\n" + "a\n" * tables.MAX_ROWS)


def test_records_of_a_newer_statelab_are_left_alone(course):
    (course.private / "term.json").write_text('{"format": 2}')
    with pytest.raises(StatelabError, match="newer statelab"):
        enrol(course, LIST)
    assert students(course) == {}
