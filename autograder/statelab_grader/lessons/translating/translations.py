"""A lesson in another language: the same code, ids and points, with other words.

Every notebook and index is derived from `translated(lesson, language)`, for each of
`languages(lesson)`. The Korean of `solutions/NAME.py` is `solutions/ko/NAME.md`.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from statelab_grader.lessons.cases import case_names, with_case_names
from statelab_grader.lessons.figures import with_labels
from statelab_grader.lessons.model import Check, Exercise, Lesson, LessonCell
from statelab_grader.lessons.reading import title_in
from statelab_grader.lessons.translating.comments import comments, with_comments
from statelab_grader.lessons.translating.entries import Form, Original, read_entries
from statelab_grader.locale import catalogue, user_error

Reword = Callable[[str, str, Form], str]  # from an entry's key, English and form to its text


def translation_path(lesson: Lesson, language: str) -> Path:
    return lesson.path.parent / language / f"{lesson.name}.md"


def languages(lesson: Lesson) -> tuple[str, ...]:
    """The lesson's own language, then those of its translations."""
    others = (name for name in catalogue.languages() if name != lesson.language)
    return (lesson.language, *(name for name in others if translation_path(lesson, name).is_file()))


def translated(lesson: Lesson, language: str) -> Lesson:
    """An entry that is missing or stale stays English, since an outdated prompt would mislead."""
    if language == lesson.language:
        return lesson
    if language not in languages(lesson):
        known = ", ".join(languages(lesson))
        raise user_error(
            "authoring.no_translation", lesson=lesson.name, language=language, known=known
        )
    entries = read_entries(translation_path(lesson, language))

    def reword(key: str, english: str, form: Form) -> str:
        if key not in entries or not entries[key].is_current(Original(english, form)):
            return english
        return " ".join(entries[key].text.split()) if form == "line" else entries[key].text

    return replace(_reworded(lesson, reword), language=language)


def originals(lesson: Lesson) -> dict[str, Original]:
    """All of the lesson that a learner reads, by key, in order."""
    found: dict[str, Original] = {}

    def collect(key: str, english: str, form: Form) -> str:
        found[key] = Original(english, form)
        return english

    _reworded(lesson, collect)
    return found


def _reworded(lesson: Lesson, reword: Reword) -> Lesson:
    teaches = reword("lesson.teaches", lesson.teaches, "line")
    parts = tuple(
        _cell(part, reword) if isinstance(part, LessonCell) else _exercise(part, reword)
        for part in lesson.parts
    )
    title = title_in(parts[0].source) if isinstance(parts[0], LessonCell) else None
    return replace(lesson, title=title or lesson.title, teaches=teaches, parts=parts)


def _cell(cell: LessonCell, reword: Reword) -> LessonCell:
    if cell.figure:
        return replace(
            cell,
            source=reword(cell.id, cell.source, "line"),
            figure=with_labels(
                cell.figure, lambda n, text: reword(f"{cell.id}.label{n}", text, "line")
            ),
        )
    reword_source = _prose if cell.is_prose else _code
    return replace(cell, source=reword_source(cell.id, cell.source, reword))


def _exercise(exercise: Exercise, reword: Reword) -> Exercise:
    name, is_written = exercise.id, exercise.kind == "written"
    title = reword(f"{name}.title", exercise.title, "line")
    prompt = _prose(f"{name}.prompt", exercise.prompt, reword)
    reword_starter = _prose if is_written else _code
    starter = reword_starter(f"{name}.starter", exercise.starter, reword)
    return replace(
        exercise,
        title=title,
        prompt=prompt,
        starter=starter,
        answer=exercise.answer if is_written else _translated_answer(exercise, starter),
        checks=tuple(_check(check, exercise, title, reword) for check in exercise.checks),
        hints=tuple(
            _prose(f"{name}.hint{number}", hint, reword)
            for number, hint in enumerate(exercise.hints, 1)
        ),
        right=tuple(
            replace(way, differs=way.differs and reword(f"{name}.right{n}", way.differs, "line"))
            for n, way in enumerate(exercise.right, 1)
        ),
        why=_prose(f"{name}.why", exercise.why, reword),
        rubric=_prose(f"{name}.rubric", exercise.rubric, reword),
    )


def _check(check: Check, exercise: Exercise, title: str, reword: Reword) -> Check:
    if check.title != exercise.title:
        title = reword(f"{check.cell_id}.title", check.title, "line")
    names = {
        name: reword(f"{check.cell_id}.case{number}", name, "line")
        for number, name in enumerate(case_names(check.visible) if check.is_function else (), 1)
    }
    visible = with_case_names(_code(check.cell_id, check.visible, reword), names)
    return replace(check, title=title, visible=visible, hidden=with_case_names(check.hidden, names))


def _translated_answer(exercise: Exercise, starter: str) -> str:
    """The model answer, with the translations of the comments that it keeps from the starter."""
    pairs = zip(comments(exercise.starter), comments(starter), strict=False)
    texts = {english.text: translation.text for english, translation in pairs}
    return with_comments(exercise.answer, lambda _, text: texts.get(text, text))


def _prose(key: str, markdown: str, reword: Reword) -> str:
    return markdown and reword(key, markdown, "markdown")


def _code(key: str, source: str, reword: Reword) -> str:
    texts = [
        reword(f"{key}.comment{number}", comment.text, "comment")
        for number, comment in enumerate(comments(source), 1)
    ]
    return with_comments(source, lambda number, _: texts[number - 1])
