"""Keeps a notebook's cells and points in the gradebook as its source notebook has them."""

from typing import Any

from nbgrader import api

from statelab_grader.grading.key import AnswerKey
from statelab_grader.locale import user_error


def update_cells(session: Any, notebook: api.Notebook, key: AnswerKey) -> None:
    wanted = {cell.id: cell for cell in key.cells if cell.nbgrader}
    for kind, flag, existing in (
        (api.GradeCell, "grade", notebook.grade_cells),
        (api.SolutionCell, "solution", notebook.solution_cells),
        (api.TaskCell, "task", notebook.task_cells),
    ):
        rows = {row.name: row for row in existing}
        names = [name for name, cell in wanted.items() if cell.nbgrader.get(flag)]
        for name in rows.keys() - names:
            _remove_cell(session, rows[name])
        for name in names:
            row = rows.get(name) or _add_cell(session, kind(name=name), notebook)
            if flag != "solution":
                if name in rows and row.max_score != wanted[name].points:
                    _flag_manual_grades(session, row)
                row.max_score = wanted[name].points
                row.cell_type = "code" if wanted[name].is_code else "markdown"

    # nbgrader refuses to generate an assignment with submissions unless these are the same too.
    flags = ("grade", "solution", "task", "locked")
    listed = {name for name, cell in wanted.items() if any(map(cell.nbgrader.get, flags))}
    sources = {row.name: row for row in notebook.source_cells}
    for name in sources.keys() - listed:
        session.delete(sources[name])
    for name in listed - sources.keys():
        kind = "code" if wanted[name].is_code else "markdown"
        session.add(api.SourceCell(name=name, cell_type=kind, notebook_id=notebook.id))


def _flag_manual_grades(session: Any, row: Any) -> None:
    """2 of 2 must not become 2 of 10 unnoticed."""
    for grade in session.query(api.Grade).filter_by(cell_id=row.id).all():
        if grade.manual_score is not None:
            grade.needs_manual_grade = True


def _add_cell(session: Any, row: Any, notebook: api.Notebook) -> Any:
    submissions = list(notebook.submissions)
    row.id, row.notebook_id = api.new_uuid(), notebook.id
    session.add(row)
    for submitted in submissions:
        if not isinstance(row, api.SolutionCell):
            session.add(api.Grade(cell_id=row.id, notebook_id=submitted.id))
        if not isinstance(row, api.GradeCell):
            session.add(api.Comment(cell_id=row.id, notebook_id=submitted.id))
    return row


def _remove_cell(session: Any, row: Any) -> None:
    grades = session.query(api.Grade).filter_by(cell_id=row.id).all()
    comments = session.query(api.Comment).filter_by(cell_id=row.id).all()
    is_marked = any(g.manual_score is not None or g.extra_credit for g in grades)
    if is_marked or any(comment.manual_comment for comment in comments):
        raise user_error("grading.key.removed", cell=row.name, name=row.notebook.name)
    for entry in (*grades, *comments, row):
        session.delete(entry)
