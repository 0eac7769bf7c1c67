"""The people in a class list: a plain table, unless an LMS's subclass knows more."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from statelab_grader.course.students import Student, normalized
from statelab_grader.lms.headings import meaning
from statelab_grader.lms.list_files import MAX_ROWS, encoding_notice, too_large
from statelab_grader.lms.tables import Row, Table
from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError

_TOTAL = re.compile(r"((grand |sub)?totals?( students)?|합계|총계|총원|총)[\s:]*(\d+ ?\w*)?", re.I)
_WHOLE_FLOAT = re.compile(r"^(\d+)[.,]0$")  # as pandas writes a column of numbers with gaps
_BLANKS = ("-", "–", "—", "n/a", "#n/a", "(none)")
_NULL_WORDS = ("null", "none")
_NAMES = ("first", "last", "name", "student")
_STAFF = re.compile(
    "teacher|instructor|manager|professor|^ta$|assistant|observer|designer|교수|조교|관리자", re.I
)


class BadRow(StatelabError):
    def __init__(self, entry: str, **values: object) -> None:
        super().__init__(say(f"roster.row.{entry}", **values))


@dataclass(frozen=True)
class ListedPerson:
    """One row. Whatever the file doesn't say is empty."""

    row: int
    id: str
    first_name: str
    last_name: str
    email: str
    lms_id: str
    submitted: str
    graded: str
    number: str = ""  # the school's, which outlasts a change of login

    @property
    def name(self) -> str:
        return Student(self.id, self.first_name, self.last_name).name


class ClassList:
    kind = "list"  # names the catalogue's entry that reports it
    id_meanings: tuple[str, ...] = ("login", "number", "id", "student")  # the likeliest first
    id_prefix = ""  # before the LMS's number, as the id of someone with no login; if that will do

    def __init__(self, table: Table, id_heading: str = "") -> None:
        self.table = table
        self._meanings = [meaning(heading) for heading in table.headings]
        self._words = [normalized(heading) for heading in table.headings]
        self.rows = [row for row in table.rows if self._is_person(row)]
        if len(self.rows) > MAX_ROWS:
            raise too_large(table.path)
        self.id_column = self._column_headed(id_heading) if id_heading else self._likely_id_column()
        self.lms_id_column: int | None = None

    def known_student(self, lms_id: str) -> str | None:
        """Whom an earlier list gave this id. It raises `BadRow` for one that can't be the LMS's."""
        return None

    def has_lms_id(self, student: str) -> bool:
        """Whether the student is known by a number that stays theirs for the whole course."""
        return False

    def remember(self, people: Mapping[str, ListedPerson]) -> None:
        """Keep what the LMS will need to know of these students, who are given by id."""

    def remarks(self, people: Mapping[str, ListedPerson]) -> list[str]:
        """Whatever else the list says that the instructor should know."""
        return []

    def column(self, name: str) -> int | None:
        """The first with that meaning that isn't empty, or else the first with it."""
        columns = self._columns(name)
        filled = [column for column in columns if any(row.at(column) for row in self.rows)]
        return next(iter(filled or columns), None)

    def heading(self, name: str) -> str:
        return Row(0, self.table.headings).at(self.column(name))

    @property
    def id_meaning(self) -> str | None:
        return None if self.id_column is None else self._meanings[self.id_column]

    @property
    def may_have_staff(self) -> bool:
        """Whether it looks like Moodle's list of participants, which has teachers and no roles."""
        return "role" not in self._meanings and {"first", "last", "email"} <= set(self._meanings)

    def encoding_notice(self) -> list[str]:
        texts = (text for person in self.people() for text in (person.name, person.id))
        return list(encoding_notice(self.table.code_page, texts))

    def people(self) -> list[ListedPerson]:
        names = (*_NAMES, "email", "number", "submitted", "graded")
        columns = {name: self.column(name) for name in names}
        columns |= {"id": self.id_column, "lms_id": self.lms_id_column}
        if columns["student"] == self.id_column:
            columns["student"] = None
        return [self._person(row, columns) for row in self.rows]

    def _first_and_last(self, name: str, last: str) -> tuple[str, str]:
        return name, last

    def _columns(self, name: str) -> list[int]:
        return [index for index, each in enumerate(self._meanings) if each == name]

    def _points(self, row: Row, column: int | None) -> float | None:
        """Exported scores are scaled to it, so one that can't be read must not pass."""
        text = row.at(column).replace(" ", "")
        # The last mark is the decimal one.
        match = re.fullmatch(r"([\d.,]*?\d)(?:[.,](\d+))?([Ee][+-]?0?\d)?", text)
        if text and not match:
            raise self.table.error("points", row=row.number, text=row.at(column))
        whole, fraction, exponent = match.groups("") if match else ("", "", "")
        return float(f"{re.sub('[.,]', '', whole)}.{fraction}0{exponent}") if whole else None

    def _person(self, row: Row, columns: dict[str, int | None]) -> ListedPerson:
        cells = {name: row.at(column) for name, column in columns.items()}
        cells = {name: "" if text.lower() in _BLANKS else text for name, text in cells.items()}
        cells = _without_nulls(cells)
        first, last = cells["first"], cells["last"]
        if (whole := cells["name"] or cells["student"]) and not (first and last):
            first, last = self._first_and_last(whole, last)
        return ListedPerson(
            row.number,
            _WHOLE_FLOAT.sub(r"\1", cells["id"]),
            first,
            last,
            cells["email"].removeprefix("mailto:"),
            _WHOLE_FLOAT.sub(r"\1", cells["lms_id"]),
            cells["submitted"],
            cells["graded"],
            _WHOLE_FLOAT.sub(r"\1", cells["number"]),
        )

    def _is_person(self, row: Row) -> bool:
        filled = [cell for cell in row.cells if cell]
        is_comment = len(filled) == 1 and filled[0].startswith("# ")
        if is_comment or all(set(cell) <= set("-=:") for cell in filled):
            return False
        if "role" in self._meanings and _STAFF.search(row.at(self._meanings.index("role"))):
            return False
        is_last = row in self.table.rows[-3:]
        return not (is_last and _TOTAL.fullmatch(filled[0]) and not any("@" in c for c in filled))

    def _column_headed(self, heading: str) -> int:
        if normalized(heading) not in self._words:
            known = ", ".join(filter(None, self.table.headings[:30]))
            raise self.table.error("no_column", heading=heading, known=known)
        return self._words.index(normalized(heading))

    def _likely_id_column(self) -> int | None:
        for name in self.id_meanings:
            if name == "student":  # nbgrader's export heads the ids so, and others the names
                column = self.column(name)
                is_id = all(re.fullmatch(r"[!-~]+", row.at(column)) for row in self.rows)
                return column if is_id else None
            distinct: dict[tuple[str, ...], int] = {}
            for each in self._columns(name):
                distinct.setdefault(tuple(row.at(each) for row in self.rows), each)
            columns = [each for cells, each in distinct.items() if any(cells)]
            if len(columns) > 1:
                names = ", ".join(self.table.headings[each] for each in columns)
                raise self.table.error("two_ids", names=names)
            if columns:
                return columns[0]
        return None


def _without_nulls(cells: dict[str, str]) -> dict[str, str]:
    """A database writes NULL or None for an empty cell, but Null is also a surname, and a login."""
    nulls = {name for name, text in cells.items() if text.lower() in _NULL_WORDS}
    if any(cells[name] == "Null" or (cells[name] and name not in nulls) for name in _NAMES):
        nulls -= set(_NAMES)
    words = re.findall(r"\w+", " ".join(cells[name] for name in _NAMES if name not in nulls))
    is_alone = not any(text for name, text in cells.items() if name != "id")
    if is_alone or cells["id"].lower() in map(str.lower, words):
        nulls.discard("id")
    return {name: "" if name in nulls else text for name, text in cells.items()}
