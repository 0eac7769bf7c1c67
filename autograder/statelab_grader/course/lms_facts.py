"""What class lists have said that bears on a score: excused work, grades and deadlines.

Each LMS writes these to `term.json`, so new fields need defaults. A class list doesn't name our
assignments, so they are matched each time, and it makes no difference which came first.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from statelab_grader.course.folder import Course
from statelab_grader.course.records import Origin, Records, read_records
from statelab_grader.course.students import normalized

EXCUSED = "EX"
NOT_ASSIGNED = "N/A"


@dataclass(frozen=True)
class LmsColumn:
    """An assignment in the LMS's gradebook, as it was when it was last read."""

    heading: str  # "Title (id)"
    points: float | None = None
    cells: dict[str, str] = field(default_factory=dict)  # by student; none is empty
    read_at: str = ""  # ISO 8601, in UTC; empty if its cells were never read

    @property
    def title(self) -> str:
        return self.heading.rpartition(" (")[0]

    def students_with(self, cell: str) -> set[str]:
        return {student for student, text in self.cells.items() if text == cell}


@dataclass
class LmsGradebook:
    lms_columns: list[LmsColumn] = field(default_factory=list)


@dataclass(frozen=True)
class ListedRow:
    """Of one assignment's class list. Dates are as written, since the zone may be set later."""

    student: str
    due: str = ""
    extension: str = ""  # it takes the place of `due`
    grade: str = ""
    has_work: bool = False  # submitted, and not just a draft


@dataclass
class LmsLists:
    # One for each class list, by the LMS's number for the student in that assignment.
    lms_lists: list[dict[str, ListedRow]] = field(default_factory=list)


def fitting_columns(columns: Sequence[LmsColumn], name: str, title: str) -> list[LmsColumn]:
    """Those with the assignment's name or title, or else with a numbered lesson's name in them.

    A column that the newest export lacks may have been deleted, so it comes last.
    """
    name, title = normalized(name), normalized(title)
    for time in sorted({column.read_at for column in columns}, reverse=True):
        titles = [(each, normalized(each.title)) for each in columns if each.read_at == time]
        same = [column for column, text in titles if text in (name, title)]
        containing = [column for column, text in titles if name[:1].isdigit() and name in text]
        if same or containing:
            return same or containing
    return []


def excused_in_lms(course: Course, name: str, title: str) -> set[str]:
    """The students whom the LMS's gradebook excuses from the assignment of that name and title."""
    return _column(course, name, title).students_with(EXCUSED)


def grades_in_lms(course: Course, name: str, title: str) -> dict[str, str]:
    """By student, as the LMS wrote them in the list that was read last."""
    origins = read_records(course, Records).origins.get(name, {})
    rows = listed_rows(read_records(course, LmsLists).lms_lists, origins)
    cells = {row.student: row.grade for row in rows} | _column(course, name, title).cells
    return {s: cell for s, cell in cells.items() if cell not in ("", EXCUSED, NOT_ASSIGNED)}


def with_work_in_lms(course: Course, name: str) -> set[str]:
    """The students who had submitted the assignment when its list was last read."""
    origins = read_records(course, Records).origins.get(name, {})
    rows = listed_rows(read_records(course, LmsLists).lms_lists, origins)
    return {row.student for row in rows if row.has_work}


def listed_rows(
    lists: Iterable[Mapping[str, ListedRow]], origins: Mapping[str, Origin]
) -> list[ListedRow]:
    """From the lists that have any of an assignment's uploads, which are given by student."""
    numbers = {origin.person for origin in origins.values() if not origin.file_id}
    rows = {n: row for each in lists if each.keys() & numbers for n, row in each.items()}
    # A student who is in two lists goes by the one that their work came from.
    own = {row.student: row for number, row in rows.items() if number in numbers}
    return list(({row.student: row for row in rows.values()} | own).values())


def _column(course: Course, name: str, title: str) -> LmsColumn:
    columns = fitting_columns(read_records(course, LmsGradebook).lms_columns, name, title)
    return columns[0] if len(columns) == 1 else LmsColumn(name)
