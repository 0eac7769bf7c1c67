"""Whether a translation is whole, current, and says the same of the code as its English."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from string import Formatter
from urllib.parse import urldefrag

from markdown_it import MarkdownIt

from statelab_grader.lessons.cases import case_names, with_case_names
from statelab_grader.lessons.model import Lesson, LessonError
from statelab_grader.lessons.translating.comments import code_of
from statelab_grader.lessons.translating.entries import Original
from statelab_grader.lessons.translating.texts import LessonText, Text, catalogue_texts
from statelab_grader.lessons.translating.translations import languages, translated
from statelab_grader.lessons.verify.links import links
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.locale import catalogue
from statelab_grader.statelab_api import DEFAULT_LANGUAGE, fingerprint

Fault = tuple[str, Mapping[str, object]]  # a problem's code and values

MIN_WORDS_OF_A_SENTENCE = 5

# In Korean, counters, and 입니다 and 일 때, read the same after any sound.
_COUNTERS = "개|번|점|단계|초|분|시간|일|줄|행|자|회|차|명|건|입니다"
_PARTICLES = "은|는|이|가|을|를|과|와|로|으로|의|에|에서"
# A placeholder, the rest of any code span that holds it, and the marks that close around it.
_PLACEHOLDER = r"(?:`[^`]*\0[^`]*`|\0)[\"'”’)\]*]*"
_PARTICLE_AFTER_PLACEHOLDER = re.compile(
    rf"{_PLACEHOLDER}(?P<particle>(?!{_COUNTERS})[가-힣]+| (?:{_PARTICLES})(?![가-힣]))|`[^`]*`"
)
_MARKDOWN = MarkdownIt().enable("table")


def translation_problems(lesson: Lesson, language: str) -> list[Problem]:
    text = LessonText(lesson, language)
    try:
        problems = list(text_problems(text))
    except LessonError as mistake:
        return [Problem("unreadable", mistake.path, mistake.line, mistake.cause)]
    if _behaviour(translated(lesson, language)) != _behaviour(lesson):
        problems.append(problem("other_code", text.path))
    return problems


def untranslated_problems(lessons: Sequence[Lesson], checkout: Path) -> Iterator[Problem]:
    """A language that has a folder among the lessons must have all of them, and the catalogues."""
    for language in catalogue.languages():
        folder = checkout / "solutions" / language
        if language == DEFAULT_LANGUAGE or not folder.is_dir():
            continue
        for lesson in lessons:
            if language not in languages(lesson):
                yield problem("no_translation", folder / f"{lesson.name}.md", name=lesson.name)
        for path in sorted(folder.glob("*.md")):
            if path.stem not in {lesson.name for lesson in lessons}:
                yield problem("leftover_translation", path)
        for text in catalogue_texts(language):
            if text.path.is_relative_to(checkout.resolve()):
                yield from text_problems(text)


def text_problems(text: Text) -> Iterator[Problem]:
    originals, entries = text.originals(), text.entries()
    if missing := [key for key in originals if key not in entries or not entries[key].text]:
        yield problem("untranslated", text.path, name=text.name, keys=", ".join(missing))
    for key, entry in entries.items():
        faults: list[Fault] = []
        if key not in originals:
            faults = [("leftover_entry", {})]
        elif entry.is_current(originals[key]):
            faults = list(_faults(originals[key], entry.text, text.language))
        elif entry.text:
            faults = [("outdated" if entry.stamp else "unstamped", {})]
        for code, values in faults:
            yield problem(code, text.path, entry.line, name=text.name, key=key, **values)


def _faults(original: Original, text: str, language: str) -> Iterator[Fault]:
    english = original.text
    if original.form == "message":
        yield from _differences("other_placeholders", _placeholders(english), _placeholders(text))
        if language == "ko" and (particles := particles_after_placeholders(text)):
            yield "particle", {"particles": ", ".join(particles)}
    # Korean often needs a name once more, or set as code where the English has it as a word.
    spans = {s for s in _code_spans(text) if s not in english or s in _code_spans(english)}
    yield from _differences("other_spans", _code_spans(english), spans)
    if original.form == "markdown":
        yield from _differences("other_links", _addresses(english), _addresses(text))
        if _outline(english) != _outline(text):
            yield "other_outline", {}
        yield from (("stray_mark", {"mark": m}) for m in _stray_marks(text) - _stray_marks(english))
    words = re.findall(r"[A-Za-z]{2,}", re.sub(r"(?s)```.*?```|`.*?`|\{.*?\}", "", text))
    if original.form != "comment" and text == english and len(words) >= MIN_WORDS_OF_A_SENTENCE:
        yield "still_english", {}


def _differences(code: str, english: set[str], translation: set[str]) -> Iterator[Fault]:
    if english != translation:
        lacks, adds = sorted(english - translation), sorted(translation - english)
        yield code, {"lacks": lacks, "adds": adds}


def _placeholders(message: str) -> set[str]:
    try:
        fields = list(Formatter().parse(message))
    except ValueError as error:
        return {str(error)}
    return {f"{name}:{spec}" if spec else name for _, name, spec, _ in fields if name is not None}


def _code_spans(text: str) -> set[str]:
    inline = (child for block in _MARKDOWN.parse(text) for child in block.children or ())
    return {" ".join(child.content.split()) for child in inline if child.type == "code_inline"}


def _addresses(markdown: str) -> set[str]:
    """Without the heading that a link may name, since that is translated."""
    return {urldefrag(link).url for link in links(markdown)}


def _outline(markdown: str) -> list[str]:
    """Its headings, list items, table cells and blocks of Python. A `text` block may be worded."""
    return [
        fingerprint(token.content) if token.info in ("python", "py") else token.tag
        for token in _MARKDOWN.parse(markdown)
        if token.type in ("heading_open", "list_item_open", "td_open", "fence")
    ]


def _stray_marks(markdown: str) -> set[str]:
    """Marks that Jupyter would show, or act on, against the writer's wish."""
    marks = set()
    for block in _MARKDOWN.parse(markdown):
        text = "".join(child.content for child in block.children or () if child.type == "text")
        if "*" in text:
            marks.add("*")
        if text.count("~") > 1:  # one alone is harmless
            marks.add("~")
    return marks


def _behaviour(lesson: Lesson) -> list[object]:
    """All that running and grading depend on, and that a translation passes through."""
    code = [example.source for example in lesson.examples]
    for exercise in lesson.exercises:
        if exercise.kind != "written":
            code += [exercise.starter, exercise.answer]
            for check in exercise.checks:
                blanks = dict.fromkeys(case_names(check.visible), "")
                code.append(with_case_names(check.visible, blanks))
    return [(code_of(source), fingerprint(source)) for source in code]


def particles_after_placeholders(message: str) -> list[str]:
    """A placeholder's sound is unknown, so a noun must carry the particle: "`{key}` 키를"."""
    marked = re.sub(r"\{\{|\}\}|(\{[^{}]*\})", lambda found: "\0" if found[1] else "", message)
    found = _PARTICLE_AFTER_PLACEHOLDER.finditer(marked)
    return [match["particle"].strip() for match in found if match["particle"]]
