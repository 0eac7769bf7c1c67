"""What a translator runs: see what is left to do, and stamp what is done."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from statelab_grader.lessons.files import named_lessons
from statelab_grader.lessons.reading import read_lesson
from statelab_grader.lessons.translating.texts import LessonText, Text, catalogue_texts
from statelab_grader.lessons.verify.translation import text_problems
from statelab_grader.locale import catalogue, say, user_error
from statelab_grader.paths import bundled_lessons
from statelab_grader.statelab_api import DEFAULT_LANGUAGE


def named_texts(names: Sequence[str], language: str, root: Path | None) -> list[Text]:
    """A name is a lesson's name, number or path, or a catalogue file's. No name means all."""
    known = [name for name in catalogue.languages() if name != DEFAULT_LANGUAGE]
    if language not in known:
        raise user_error("translating.no_language", language=language, known=", ".join(known))
    folder = root / "solutions" if root else bundled_lessons()
    files = list(catalogue_texts(language))
    if not names:
        lessons = map(read_lesson, named_lessons(folder, []))
        return [*(LessonText(lesson, language) for lesson in lessons), *files]
    texts: list[Text] = []
    for name in names:
        if chosen := [file for file in files if name in (file.name, "catalogues")]:
            texts += chosen
        else:
            paths = [Path(name)] if Path(name).is_file() else named_lessons(folder, [name])
            texts += [LessonText(read_lesson(path), language) for path in paths]
    return texts


def print_remaining_work(texts: Sequence[Text]) -> None:
    """The English of each missing or stale entry, laid out as its translation must be."""
    count = 0
    for text in texts:
        originals, entries = text.originals(), text.entries()
        missing = [key for key in originals if key not in entries or not entries[key].text]
        stale = [
            key
            for key, original in originals.items()
            if key not in missing and entries[key].stamp not in ("", original.stamp)
        ]
        for heading, keys in (("missing", missing), ("stale", stale)):
            if keys:
                print(say(f"translating.{heading}", path=text.path, name=text.name), end="\n\n")
                print("\n".join(text.draft(key, originals[key]) for key in keys))
        problems = list(text_problems(text))
        for problem in problems:
            if problem.code not in ("untranslated", "outdated"):
                print(problem)
        count += len(problems)
    if count:
        raise user_error("translating.unfinished")
    print(say("translating.current"))


def stamp(texts: Sequence[Text], keys: Sequence[str]) -> None:
    """Stamp the new entries and those of `keys`, and put all in the order of the English."""
    unknown = set(keys).difference(*(text.originals().keys() & text.entries() for text in texts))
    if unknown:
        raise user_error("translating.no_entry", keys=", ".join(sorted(unknown)))
    for text in texts:
        originals, entries = text.originals(), text.entries()
        stamped = {
            key: replace(entry, stamp=originals[key].stamp)
            for key, entry in entries.items()
            if key in originals and entry.text and (key in keys or not entry.stamp)
        }
        if stamped:
            in_order = {key: entries[key] for key in originals if key in entries}
            text.save(in_order | entries | stamped)
            print(say("translating.stamped", path=text.path, count=len(stamped)))
    print_remaining_work(texts)
