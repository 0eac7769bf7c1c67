"""Makes a submission whole: the student's answers and own cells, among the lesson's real ones."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from statelab_grader.grading import python_cells
from statelab_grader.grading.key import AnswerKey, KeyCell
from statelab_grader.grading.matching import SubmittedCell, similarity
from statelab_grader.grading.places import answers_elsewhere, own_cells_near, skip_own_cells
from statelab_grader.grading.repaired import Repaired, RepairedCell
from statelab_grader.grading.results import Note, note
from statelab_grader.grading.work import Work, is_untouched
from statelab_grader.statelab_api import Definition, setup_arguments, with_language

_MAX_NAMED = 6
_SCHEMA_VERSION = 3


def repair_work(work: Work, key: AnswerKey) -> Repaired:
    repair = _Repair(work, key)
    cells = [cell for submitted in work.cells for cell in repair.repair_cell(submitted)]
    repair.add_missing(cells)
    for answer in key.cells:
        if answer.role == "answer" and answer.is_code:
            repair.put_in_order(cells, answer)
    return Repaired(tuple(cells), (*work.repairs, *repair.notes()), frozenset(repair.undone))


class _Repair:
    def __init__(self, work: Work, key: AnswerKey) -> None:
        self._work, self._key = work, key
        self.undone: set[str] = set()
        self._noted: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._copies: defaultdict[str, list[SubmittedCell]] = defaultdict(list)
        for cell in work.cells:
            if cell.match:
                self._copies[cell.match.id].append(cell)
        self._originals = {name: _original(copies, work) for name, copies in self._copies.items()}

    def notes(self) -> Iterator[Note]:
        for kind, names in self._noted.items():
            listed = ", ".join([*names][:_MAX_NAMED]) + (", …" if len(names) > _MAX_NAMED else "")
            yield note(f"feedback.repair.{kind}", cells=listed)

    def repair_cell(self, cell: SubmittedCell) -> list[RepairedCell]:
        real = cell.match
        if real is None:
            return [RepairedCell(cell.source, cell.is_code, pictures=cell.pictures)]
        is_original = cell is self._originals[real.id]
        if real.role != "prose":
            if not is_original:
                self._note("duplicate_answer" if real.role == "answer" else "duplicate", real)
            if real.nbgrader and cell.found_by != "grade_id" and is_original:
                self._note("recognised", real)
            elif cell.nbgrader.get("schema_version", _SCHEMA_VERSION) != _SCHEMA_VERSION:
                self._note("metadata", real)
        if real.role == "answer":
            return self._answer(cell, real, is_original)
        if real.role == "prose":
            return self._prose(cell, real, is_original)
        if not is_original and real.role == "example":
            is_same = python_cells.same_code(cell.source, real.released)
            return [] if is_same and cell.is_code else [RepairedCell(cell.source, cell.is_code)]

        added: list[RepairedCell] = []
        if not self._is_intact(cell, real):
            if not cell.is_as_released and (real.role != "example" or self._matters(cell, real)):
                self._note("edited_check" if real.role == "check" else "edited", real)
            added = _additions(cell, real, is_merged=self._holds_an_answer(cell, real))
            if real.role == "example" and cell.is_code and not cell.is_as_released:
                self.undone |= _rewritten_names(cell, real)
        restored = [self._restore(real)] if is_original else []
        return added + restored if real.role == "check" else restored + added

    def add_missing(self, cells: list[RepairedCell]) -> None:
        for number, real in enumerate(self._key.cells):
            if real.id in self._copies:
                continue
            place = _places(cells, self._key.cells[number - 1])[-1] + 1 if number else 0
            if real.role == "check":  # the answer may go on in cells of the student's own
                place = skip_own_cells(cells, place)
            if real.role == "answer":  # its starter could undo what the student wrote elsewhere
                cells.insert(place, RepairedCell("", real.is_code, real, is_blank=True))
            else:
                cells.insert(place, self._restore(real))
            if real.role != "prose" and not self._is_added_since(real):
                self._note("missing_answer" if real.role == "answer" else "missing", real)

    def put_in_order(self, cells: list[RepairedCell], answer: KeyCell) -> None:
        """See that checks come after the answer, wherever the student wrote it."""
        checks = self._key.of_exercise(answer.exercise, "check")
        copies = [cell for cell in cells if cell.key is answer]
        written = [cell for cell in copies if not cell.is_blank]
        if not written and (nearby := own_cells_near(cells, answer)):
            elsewhere = answers_elsewhere(cells, self._key, answer)
            written = [cell for cell in nearby if cell.is_code and cell in elsewhere]
            for starter in copies if written else ():
                if cells.index(starter) > cells.index(written[0]):
                    cells.remove(starter)
                    cells.insert(cells.index(written[0]), starter)
                    self._note("order", answer)
        first, last = (written or copies)[0], (written or copies)[-1]
        for check in reversed(checks):
            (place,) = _places(cells, check)
            if place < cells.index(first):
                moved = cells.pop(place)
                cells.insert(cells.index(last) + 1, moved)
                self._note("order", answer)

    def _answer(self, cell: SubmittedCell, real: KeyCell, is_original: bool) -> list[RepairedCell]:
        if real.is_code:
            if not cell.is_code and len(self._copies[real.id]) > 1 and not is_original:
                return [RepairedCell(cell.source, is_code=False)]
            if not cell.is_code:
                self._note("cell_type", real)
            return [RepairedCell(cell.source, True, real, is_untouched(cell), not cell.is_code)]
        if not is_original:
            return []
        texts = {copy.source: None for copy in self._copies[real.id] if not is_untouched(copy)}
        pictures = {picture: None for copy in self._copies[real.id] for picture in copy.pictures}
        source = "\n\n".join(texts) or cell.source
        return [RepairedCell(source, False, real, is_blank=not texts, pictures=tuple(pictures))]

    def _prose(self, cell: SubmittedCell, real: KeyCell, is_original: bool) -> list[RepairedCell]:
        restored = [self._restore(real)] if is_original else []
        if cell.source.strip() == real.source.strip() or cell.is_as_released:
            return restored
        is_translated = self._work.language != self._key.language and not cell.is_code
        if is_translated and "checksum" not in cell.nbgrader:  # nothing tells what was added
            return restored
        known = set(real.source.splitlines())
        added = "\n".join(line for line in cell.source.splitlines() if line not in known)
        source = cell.source if cell.is_code else added
        pictures = cell.pictures if "![" in added or "<img" in added else ()
        return [*restored, RepairedCell(source, cell.is_code, pictures=pictures)]

    def _holds_an_answer(self, cell: SubmittedCell, real: KeyCell) -> bool:
        """Whether an answer was merged into this cell of the lesson's."""
        new = python_cells.bound_names(cell.source) - python_cells.bound_names(real.source)
        answers = (each for each in self._key.cells if each.role == "answer")
        return any(new & self._key.needed_names(answer) for answer in answers)

    def _is_intact(self, cell: SubmittedCell, real: KeyCell) -> bool:
        if real.role == "setup" and cell.source != real.source:
            # Its arguments differ by language, and once the instructor has changed a check.
            has_begin = cell.is_code and setup_arguments(cell.source)
            is_valid = bool(has_begin and python_cells.statements(cell.source))
            return is_valid and not _additions(cell, real)
        return cell.is_code and python_cells.same_code(cell.source, real.released)

    def _matters(self, cell: SubmittedCell, example: KeyCell) -> bool:
        """Examples are for playing with, unless that changes a name which an exercise uses."""
        kept = set(map(python_cells.structure, python_cells.statements(cell.source) or ()))
        changed = {
            name
            for statement in python_cells.statements(example.released) or ()
            if python_cells.structure(statement) not in kept
            for name in python_cells.bound_names(statement)
        }
        users = [c.source for c in self._key.cells if c.role == "check" and c.points]
        users += [c.source for c in self._work.cells if c.match and c.match.role == "answer"]
        return any(
            changed & python_cells.mentioned_names(text) - python_cells.bound_names(text)
            for text in users
            if any(name in text for name in changed)
        )

    def _is_added_since(self, absent: KeyCell) -> bool:
        """Whether the student may never have had it. A setup cell lists the checks it came with."""
        if absent.role == "example":  # if they have an older edition, as its checks show
            return any(
                cell.match and cell.match.sealed and cell.is_as_released
                for cell in self._work.cells
                if cell.match and cell.is_code and not self._is_intact(cell, cell.match)
            )
        if not absent.sealed or not self._work.titles:
            return False
        present = {c.match.sealed.check for c in self._work.cells if c.match and c.match.sealed}
        return absent.sealed.check not in self._work.titles.keys() - present

    def _restore(self, real: KeyCell) -> RepairedCell:
        source = real.source
        if real.role == "setup":
            source = with_language(source, self._work.language)
        return RepairedCell(source, real.is_code, real)

    def _note(self, kind: str, cell: KeyCell) -> None:
        self._noted[kind][cell.id] = None


def _original(copies: list[SubmittedCell], work: Work) -> SubmittedCell:
    """The copy that stands for the lesson's cell: for a check, the first after the last answer."""
    real, chosen = copies[0].match, copies[-1]
    assert real
    if len(copies) == 1:
        return chosen
    if real.role == "check":
        for cell in reversed(work.cells):
            if cell.match and (cell.match.role, cell.match.exercise) == ("answer", real.exercise):
                break
            chosen = cell if cell.match is real else chosen
        return chosen
    same_type = [cell for cell in copies if cell.is_code == real.is_code]
    return max(same_type or copies, key=lambda cell: similarity(cell.source, real.released))


def _additions(cell: SubmittedCell, real: KeyCell, is_merged: bool = False) -> list[RepairedCell]:
    """What the student added to one of the lesson's cells, such as an import that they need."""
    given = python_cells.statements(real.released) or ()
    taken = python_cells.bound_names(real.source) if real.role != "check" else set()
    if is_merged and real.role == "example":  # an answer may reuse its lines, and names of its own
        given = tuple(statement for statement in given if isinstance(statement, Definition))
        taken = set()
    known = set(map(python_cells.structure, given))
    kept = []
    for statement in python_cells.statements(cell.source) or ():
        structure = python_cells.structure(statement)
        if not structure or structure in known:
            continue
        source = ast.unparse(statement)
        is_import = isinstance(statement, ast.Import | ast.ImportFrom)
        is_ours = python_cells.check_id(source) or source.startswith("begin(")
        if not is_ours and (is_import or not taken & python_cells.bound_names(statement)):
            kept.append(source)
    return [RepairedCell("\n".join(kept), is_code=True)] if kept and cell.is_code else []


def _rewritten_names(cell: SubmittedCell, example: KeyCell) -> set[str]:
    """The example's names that the student gave another value."""
    known = set(map(python_cells.structure, python_cells.statements(example.released) or ()))
    theirs = python_cells.statements(cell.source) or ()
    new = [statement for statement in theirs if python_cells.structure(statement) not in known]
    bound = {name for statement in new for name in python_cells.bound_names(statement)}
    return bound & python_cells.bound_names(example.source)


def _places(cells: list[RepairedCell], real: KeyCell) -> list[int]:
    return [place for place, cell in enumerate(cells) if cell.key is real]
