"""Reads a CSV or xlsx file as rows of text, however it was saved, and writes a CSV file."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from statelab_grader.course.scores import format_points
from statelab_grader.lms.headings import meaning
from statelab_grader.lms.list_files import MAX_ROWS, ListFile, read_list_file, too_large
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError

_MAX_UNPACKED = 200 * 2**20
_MAX_COLUMNS = 2000
_TITLE_ROWS = 40
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff\u202a-\u202e\x00-\x08\x0e-\x1b]")
# Also after a semicolon, where a spreadsheet in many locales starts a new cell.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠])")
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # typed in full width

CsvValue = str | float | None


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it
    cells: tuple[str, ...]

    def at(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    headings: tuple[str, ...]
    rows: tuple[Row, ...]
    known_headings: int  # how many of them we know
    code_page: str = ""  # the encoding that it was read in, unless that is Unicode

    def error(self, entry: str, **values: object) -> StatelabError:
        return _with_encoding(_error(self.path, entry, **values), self.code_page)


def read_table(path: Path, heading: str = "", encoding: str = "") -> Table:
    file = read_list_file(path, encoding)
    if table := find_table(file, heading):
        return table
    raise _with_encoding(_error(path, "no_header"), file.code_page)


def find_table(file: ListFile, heading: str = "") -> Table | None:
    """Its header is the row with the most headings that we know, `heading` among them."""
    path = file.path
    if file.text is None:
        sheets = _read_sheets(path, file.content, heading)
        filled = {name: each for name, each in sheets.items() if each.known_headings and each.rows}
        if len({(each.headings, each.rows) for each in filled.values()}) > 1:
            raise _error(path, "sheets", names=", ".join(filled))
        table = next(iter((filled or sheets).values()), None)
    else:
        table = replace(_read_csv(path, file.text, heading), code_page=file.code_page)
    return table if table and table.known_headings else None


def _error(path: Path, entry: str, **values: object) -> StatelabError:
    return user_error(f"roster.table.{entry}", path=path, **values)


def _with_encoding(error: StatelabError, code_page: str) -> StatelabError:
    """A wrong one may be the cause."""
    if code_page:
        return user_error("roster.encoding.error", error=error, encoding=code_page)
    return error


def _read_csv(path: Path, text: str, heading: str) -> Table:
    def rows(delimiter: str, max_rows: int) -> Iterator[Row]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for number in range(1, max_rows + 1):
            start = reader.line_num
            try:
                if (cells := next(reader, None)) is None:
                    return
            except csv.Error:
                raise _error(path, "quote", row=number) from None
            own = lines[start : reader.line_num]
            if max_rows > _TITLE_ROWS and len(own) > 1 and _has_unclosed_quote(own, delimiter):
                raise _error(path, "quote", row=number)
            yield Row(number, tuple(map(clean_cell, cells)))

    lines = list(io.StringIO(re.sub("\r\r?\n", "\n", text), newline=""))
    samples = {each: _table(path, rows(each, _TITLE_ROWS), heading) for each in ",;\t|"}
    best = max(samples, key=lambda delimiter: samples[delimiter].known_headings)
    table = _table(path, rows(best, len(lines) + _TITLE_ROWS + 1), heading)
    for row in table.rows if table.known_headings else ():
        if any(row.cells[len(table.headings) :]):
            raise _error(path, "too_wide", row=row.number, delimiter=repr(best))
    return table


def _has_unclosed_quote(lines: list[str], delimiter: str) -> bool:
    """Whether a quotation mark that was never closed has made one row of several lines."""
    try:
        row = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return all(line.count(delimiter) >= len(row) - 1 > 0 for line in lines)


def _read_sheets(path: Path, content: bytes, heading: str) -> dict[str, Table]:
    import openpyxl  # slow to import, and most rosters are CSV

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings():
            if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
                raise too_large(path)
            warnings.simplefilter("ignore")  # about styles and extensions, which we don't read
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return {sheet.title: _table(path, _sheet_rows(sheet), heading) for sheet in visible}
    except StatelabError:
        raise
    except Exception:  # openpyxl raises whatever its zip and XML parsers do
        raise _error(path, "other_format") from None


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write wrong ones
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield Row(number, tuple(map(_cell_text, cells[:_MAX_COLUMNS])))


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and abs(value) < 1e15 and value == int(value):
        # The format 00000 is how a spreadsheet shows an id with leading zeros.
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 1
        return f"{int(value):0{digits}}"
    if type(value) in (int, float) and abs(value) >= 1e15:
        return f"{value:E}"  # a spreadsheet has dropped its last digits
    return "" if value is None else clean_cell(str(value))


def clean_cell(cell: str) -> str:
    text = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).split())
    text = text.translate(_NARROW)
    # The ways in which exports keep a spreadsheet from taking text for a number or a formula.
    return re.sub(r"""^="(.*)"$|^'(?=[=+@-]|\d+$)""", r"\1", text)


def _table(path: Path, rows: Iterable[Row], heading: str) -> Table:
    filled = []
    for row in rows:
        if any(row.cells):
            filled.append(row)
        if len(filled) > 2 * MAX_ROWS:  # with room for the rows that are not people
            raise too_large(path)

    def known(row: Row) -> int:
        named = heading and heading.casefold() in map(str.casefold, row.cells)
        return len({meaning(cell) for cell in row.cells} - {None}) + bool(named)

    header = max(filled[:_TITLE_ROWS], key=known, default=Row(0, ()))
    below = (row for row in filled if row.number > header.number and row.cells != header.cells)
    return Table(path, header.cells, tuple(below), known(header))


def as_csv(rows: Iterable[Sequence[CsvValue]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_csv_cell, row) for row in rows)
    # Excel needs the mark to read UTF-8. Both platforms skip it.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


def _csv_cell(value: CsvValue) -> str:
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'", " ".join(value.split()))
    return "" if value is None else format_points(value)
