"""Read a lesson file. A mistake in it raises `LessonError`, with the line and the cause."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from statelab_grader.lessons import python_source
from statelab_grader.lessons.cases import case_names
from statelab_grader.lessons.figures import read_figure
from statelab_grader.lessons.files import is_lesson_name
from statelab_grader.lessons.markers import MarkedCell, marked_cells
from statelab_grader.lessons.model import (
    Check,
    Exercise,
    Kind,
    Lesson,
    LessonCell,
    LessonError,
    Variant,
)
from statelab_grader.lessons.python_source import indented

MAX_ID_LENGTH = 56  # nbformat allows 64, and the builder adds a suffix

# The cells that belong to an exercise, and the other options that each one takes.
_ROLES = {
    "starter": ("fails",),
    "answer": ("whole",),
    "check": ("points", "title"),
    "hidden": (),
    "hint": (),
    "wrong": ("fails", "whole"),
    "right": ("differs", "whole"),
    "why": (),
    "rubric": (),
    "equivalent": (),
}
_AUTOGRADED_ROLES = ("starter", "answer", "check", "hidden", "hint", "wrong", "right", "equivalent")
_OTHER_ROLES = {
    "predict": ("starter", "answer", "check", "hint", "wrong", "right", "why"),
    "written": ("starter", "answer", "hint", "rubric"),
}
_PROSE_ROLES = ("hint", "why", "rubric", "equivalent")
_GENERATED_SUFFIXES = ("prompt", "answer", "check", "hints", "why", "rubric")
_NEW_SITTING = "new_sitting"


def read_lessons(paths: Sequence[Path]) -> tuple[list[Lesson], list[LessonError]]:
    """The lessons that can be read, and the first mistake in each of the others."""
    lessons, mistakes = [], []
    for path in paths:
        try:
            lessons.append(read_lesson(path))
        except LessonError as mistake:
            mistakes.append(mistake)
    return lessons, mistakes


def read_lesson(path: Path) -> Lesson:
    path = Path(path)
    cells = marked_cells(path)
    first, last = cells[0], cells[-1]
    if not is_lesson_name(path.stem):
        raise first.mistake("file_name")
    title = title_in(first.source)
    if not first.is_prose or "id" not in first.options or not title:
        raise first.mistake("first_cell")
    if first.options.get("exam"):
        raise first.mistake("takes_no_value", role="exam")
    parts: list[LessonCell | Exercise] = []
    taken: dict[str, int] = {}
    breaks = []
    as_functions = _names_cases(cells)
    for head, *members in _group_by_exercise(cells):
        is_exercise = "exercise" in head.options
        part = _exercise(head, members, as_functions) if is_exercise else _cell(head, first)
        if _NEW_SITTING in head.options:
            if head.options[_NEW_SITTING]:
                raise head.mistake("takes_no_value", role=_NEW_SITTING)
            breaks.append(len(parts))
        for cell_id in _cell_ids(part):
            if cell_id in taken:
                raise head.mistake("repeated_id", id=part.id, line=taken[cell_id])
            taken[cell_id] = head.line
        parts.append(part)
    if last is first or not last.is_prose or "id" not in last.options:
        raise last.mistake("last_cell")
    return Lesson(
        name=path.stem,
        path=path,
        title=title,
        minutes=math.ceil(_number(first, "minutes")),
        teaches=first.required("teaches"),
        parts=tuple(parts),
        breaks=tuple(breaks),
        is_exam="exam" in first.options,
    )


def title_in(markdown: str) -> str | None:
    heading = re.search(r"^# +(.+)", markdown, re.MULTILINE)
    return heading[1].strip() if heading else None


def _names_cases(cells: Sequence[MarkedCell]) -> bool:
    """With cases, checks become functions. Without, they may share names with each other."""
    code = [cell for cell in cells if not cell.is_prose]
    if any("case" in python_source.defined_names(cell.source) for cell in code):
        return False
    return any(case_names(cell.source) for cell in code if _role(cell) == "check")


def _role(cell: MarkedCell) -> str | None:
    return next((option for option in cell.options if option in _ROLES), None)


def _group_by_exercise(cells: Sequence[MarkedCell]) -> list[list[MarkedCell]]:
    """Each prose or example cell alone, and each prompt with the cells of its exercise."""
    groups: list[list[MarkedCell]] = []
    for cell in cells:
        if "id" in cell.options or "exercise" in cell.options:
            groups.append([cell])
        elif _role(cell) is None:
            raise cell.mistake("unmarked", roles=", ".join(_ROLES))
        elif "exercise" not in groups[-1][0].options:
            raise cell.mistake("outside_exercise", role=_role(cell))
        else:
            groups[-1].append(cell)
    return groups


def _cell_ids(part: LessonCell | Exercise) -> set[str]:
    if isinstance(part, LessonCell):
        return {part.id}
    generated = {f"{part.id}-{suffix}" for suffix in _GENERATED_SUFFIXES}
    return generated | {check.cell_id for check in part.checks}


def _cell(cell: MarkedCell, first: MarkedCell) -> LessonCell:
    cell.allow_only(
        ("id", "minutes", "teaches", "exam") if cell is first else ("id", "figure", _NEW_SITTING)
    )
    cell_id = _identifier(cell, cell.required("id"))
    if re.fullmatch(r"setup|progress|break-\d+", cell_id):
        raise cell.mistake("reserved_id", id=cell_id)
    if not cell.source:
        raise cell.mistake("empty")
    if "figure" in cell.options and not cell.is_prose:
        raise cell.mistake("must_be_prose")
    figure = read_figure(cell) if "figure" in cell.options else ""
    return LessonCell(cell_id, cell.is_prose, cell.source, cell.line, figure)


def _exercise(prompt: MarkedCell, members: Sequence[MarkedCell], as_functions: bool) -> Exercise:
    kind = _kind(prompt)
    kind_option = "points" if kind == "written" else "findings_ok"
    prompt.allow_only(("exercise", "kind", "title", kind_option, _NEW_SITTING))
    if not prompt.is_prose:
        raise prompt.mistake("must_be_prose")
    if not prompt.source:
        raise prompt.mistake("empty")
    exercise_id, title = _identifier(prompt, prompt.required("exercise")), prompt.required("title")
    for member in members:
        _validate_member(member, kind)
        if as_functions and _role(member) in ("check", "hidden"):
            _require_function_body(member)

    def every(role: str) -> list[MarkedCell]:
        return [member for member in members if _role(member) == role]

    def at_most_one(role: str) -> MarkedCell | None:
        if len(cells := every(role)) > 1:
            raise cells[1].mistake("repeated_cell", role=role, line=cells[0].line)
        return cells[0] if cells else None

    def one(role: str) -> MarkedCell:
        if (cell := at_most_one(role)) is None:
            raise prompt.mistake("missing_cell", exercise=exercise_id, role=role)
        return cell

    if kind == "written":
        starter, rubric = at_most_one("starter"), one("rubric").source
    else:
        starter, rubric = one("starter"), ""
        if kind == "predict" or not every("check"):
            one("check")  # raises if it is missing, or if a prediction has two
    answer, why = one("answer"), at_most_one("why")
    whole_answer = _whole_cell(answer, starter.source if starter else "")
    checks = _checks(members, exercise_id, title, kind, as_functions)
    return Exercise(
        id=exercise_id,
        title=title,
        kind=kind,
        points=_number(prompt, "points") if kind == "written" else sum(c.points for c in checks),
        prompt=prompt.source,
        starter=starter.source if starter else "",
        answer=whole_answer,
        line=prompt.line,
        starter_line=(starter or prompt).line,
        answer_line=answer.line,
        starter_fails=_starter_fails(starter, kind),
        checks=checks,
        hints=tuple(hint.source for hint in every("hint")),
        wrong=tuple(
            Variant(_whole_cell(cell, whole_answer), cell.line, _stated_reasons(cell))
            for cell in every("wrong")
        ),
        right=tuple(
            Variant(_whole_cell(cell, whole_answer), cell.line, (), cell.options.get("differs", ""))
            for cell in every("right")
        ),
        why=why.source if why else "",
        rubric=rubric,
        findings_ok=prompt.required("findings_ok") if "findings_ok" in prompt.options else "",
        equivalents=tuple(pair for cell in every("equivalent") for pair in _equivalents(cell)),
    )


def _require_function_body(cell: MarkedCell) -> None:
    try:
        python_source.parse(f"def check():\n{indented(cell.source)}")
    except SyntaxError as error:
        raise cell.mistake("not_function_body", cause=error.msg) from error


def _equivalents(cell: MarkedCell) -> Iterator[tuple[str, str]]:
    for item in re.split(r"\n(?=- )", cell.source):
        if not (found := re.fullmatch(r"- `(.+?)`: (\S.*)", item.strip(), re.DOTALL)):
            raise cell.mistake("bad_equivalent")
        yield found[1], found[2]


def _kind(prompt: MarkedCell) -> Kind:
    kind = prompt.required("kind")
    if kind not in get_args(Kind):
        raise prompt.mistake("unknown_kind", kind=kind, kinds=", ".join(get_args(Kind)))
    return cast(Kind, kind)


def _validate_member(member: MarkedCell, kind: Kind) -> None:
    role = _role(member) or ""
    if role not in _OTHER_ROLES.get(kind, _AUTOGRADED_ROLES):
        raise member.mistake("role_not_for_kind", role=role, kind=kind)
    member.allow_only((role, *_ROLES[role]))
    if role != "check" and member.options[role]:
        raise member.mistake("takes_no_value", role=role)
    is_prose = kind == "written" or role in _PROSE_ROLES
    if member.is_prose != is_prose:
        raise member.mistake("must_be_prose" if is_prose else "must_be_code")
    if not member.source or (
        role in ("check", "hidden") and not python_source.parse(member.source).body
    ):
        raise member.mistake("empty")


def _checks(
    members: Sequence[MarkedCell], exercise_id: str, title: str, kind: Kind, as_functions: bool
) -> tuple[Check, ...]:
    checks: dict[str, Check] = {}
    for cell in members:
        if _role(cell) == "check":
            name = cell.options["check"]
            check_id = _identifier(cell, f"{exercise_id}-{name}" if name else exercise_id)
            if check_id in checks:
                raise cell.mistake("repeated_check", line=checks[check_id].line)
            if kind == "predict" and "points" in cell.options:
                raise cell.mistake("prediction_points")
            checks[check_id] = Check(
                id=check_id,
                title=cell.required("title") if name else cell.options.get("title") or title,
                points=0 if kind == "predict" else _number(cell, "points"),
                visible=cell.source,
                hidden="",
                line=cell.line,
                is_function=as_functions,
            )
        elif _role(cell) == "hidden":
            if not checks:
                raise cell.mistake("hidden_before_check")
            above = next(reversed(checks.values()))
            checks[above.id] = replace(above, hidden=f"{above.hidden}\n{cell.source}".strip("\n"))
    return tuple(checks.values())


def _whole_cell(cell: MarkedCell, base: str) -> str:
    if (
        cell.is_prose
        or "whole" in cell.options
        or not python_source.is_only_definitions(cell.source)
    ):
        return cell.source
    if not python_source.parse(base).body:
        return cell.source
    if (whole := python_source.spliced(base, cell.source)) is None:
        raise cell.mistake("replaces_nothing")
    return whole


def _starter_fails(starter: MarkedCell | None, kind: Kind) -> tuple[str, ...]:
    return (
        _stated_reasons(starter)
        if starter and (kind == "repair" or "fails" in starter.options)
        else ()
    )


def _stated_reasons(cell: MarkedCell) -> tuple[str, ...]:
    return tuple(cell.required("fails").split())


def _identifier(cell: MarkedCell, text: str) -> str:
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{1,{MAX_ID_LENGTH}}}", text):
        raise cell.mistake("bad_id", id=text, length=MAX_ID_LENGTH)
    return text


def _number(cell: MarkedCell, option: str) -> float:
    text = cell.required(option)
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,6})?", text) or float(text) == 0:
        raise cell.mistake("bad_number", option=option, value=text)
    number = float(text)
    return int(number) if number.is_integer() else number
