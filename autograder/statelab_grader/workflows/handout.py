"""The zip of an assignment, to hand out."""

from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from statelab_grader.course.dates import format_datetime
from statelab_grader.course.deadlines import apply_deadlines
from statelab_grader.course.exams import has_exam, paper_files
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.lessons.building import notebook_json
from statelab_grader.locale import user_error
from statelab_grader.statelab_api import StatelabError, read_notebook
from statelab_grader.workflows.exam import class_list, issue_papers
from statelab_grader.workflows.output import write_zip
from statelab_grader.workflows.releasing import release

Entry = tuple[str, tuple[Path, Path]]  # a name in the zip, with its source and its release


def write_handout(
    course: Course, assignment: str, path: Path, *, with_answers: bool = False
) -> tuple[list[str], str]:
    """Return the names in the zip, and the deadline if there is one."""
    with lock_course(course):
        with open_gradebook(course) as gradebook:
            apply_deadlines(course, gradebook)
            due = gradebook.due_dates().get(assignment)
        for name in course.term.answered_assignments:
            try:
                course.find_assignments(name)
            except StatelabError as error:
                raise user_error("lms.term.bad", name="model_answers", cause=error) from None
        release(course, assignment)  # afresh, so that it is what grading expects
        entries = dict(
            _papers(course, assignment)
            if has_exam(course, assignment)
            else _files(course, assignment)
        )
        write_zip(path, ((name, _content(*files, with_answers)) for name, files in entries.items()))
    return list(entries), format_datetime(due, course.term.zone) if due else ""


def _files(course: Course, assignment: str) -> Iterator[Entry]:
    source, folder = course.path("source", assignment), course.path("release", assignment)
    for file in filter(Path.is_file, sorted(folder.rglob("*"))):
        name = file.relative_to(folder).as_posix()
        yield f"{assignment}/{name}", (source / name, file)


def _papers(course: Course, assignment: str) -> Iterator[Entry]:
    if not (students := class_list(course)):
        raise user_error("exam.nobody")
    for student, code in issue_papers(course, assignment, students).items():
        yield f"{student}/{assignment}.ipynb", paper_files(course, assignment, code)


def _content(source: Path, released: Path, with_answers: bool) -> bytes:
    if not (with_answers and released.suffix == ".ipynb"):
        return released.read_bytes()
    answers = {_answer_id(cell): cell.source for cell in read_notebook(source).cells}
    notebook = read_notebook(released)
    for cell in filter(_answer_id, notebook.cells):
        cell.source = answers[_answer_id(cell)]
    return notebook_json(notebook).encode()


def _answer_id(cell: NotebookNode) -> str | None:
    about = cell.metadata.get("nbgrader", {})
    return str(about.get("grade_id")) if about.get("solution") else None
