"""`statelab exam`."""

from pathlib import Path
from typing import Annotated

import typer

from statelab_grader.locale import say, user_error
from statelab_grader.options import CourseOption, argument, option
from statelab_grader.statelab_api import importing_quickly


def register(app: typer.Typer) -> None:
    app.command(help=say("exam.help.about"))(exam)


def exam(
    name: Annotated[str, argument("NAME", "exam.help.name")],
    topics: Annotated[str, option("LIST", "exam.help.topics")] = "",
    problems: Annotated[
        int | None, typer.Option(metavar="N", min=1, help=say("exam.help.problems"))
    ] = None,
    lang: Annotated[str, option("CODE", "exam.help.lang")] = "",
    is_opened: Annotated[
        bool | None, typer.Option("--open/--close", help=say("exam.help.open"))
    ] = None,
    course: CourseOption = Path(),
) -> None:
    with importing_quickly():
        from statelab_grader.course.exams import has_exam, read_exam
        from statelab_grader.course.folder import open_course
        from statelab_grader.statelab_api import catalogue, topic_title
        from statelab_grader.workflows import exam as exams
        from statelab_grader.workflows import summaries
        from statelab_grader.workflows.init import usual_language
        from statelab_grader.workflows.papers import POINTS

    opened, has_options = open_course(course), bool(topics or problems or lang)
    exists = name in opened.assignments() and (has_exam(opened, name) or is_opened is not None)
    if has_options and (exists or is_opened is not None):
        raise user_error("exam.exists", name=name)
    if is_opened is not None:
        (name,) = opened.find_assignments(name)
        changes = exams.set_opened(opened, name, is_opened=is_opened)
        summaries.show([say(f"exam.{'opened' if is_opened else 'closed'}", name=name), *changes])
        return
    if lang and lang not in catalogue.languages():
        raise user_error("exam.no_language", language=lang, known=", ".join(catalogue.languages()))
    if not exists:
        listed = topics.replace(",", " ").split()
        exams.create_exam(opened, name, listed, problems, lang or usual_language(opened))
    before = read_exam(opened, name)
    students = exams.issue_papers(opened, name, exams.class_list(opened))
    print(say("exam.problems", name=name, points=sum(POINTS[each.kind] for each in before.slots)))
    for number, slot in enumerate(before.slots, 1):
        shown = {"topic": topic_title(slot.topic), "kind": slot.kind, "points": POINTS[slot.kind]}
        print(say("exam.problem", number=number, **shown))
    new = len(set(students.values()) - before.papers.keys())
    print(
        say(
            "exam.papers" if students else "exam.no_students",
            name=name,
            count=len(students),
            new=new,
        )
    )
