"""Prove lessons side by side, and print what was found."""

import multiprocessing
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from statelab_grader.lessons import building
from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.reading import read_lessons
from statelab_grader.lessons.translating.translations import languages, translated
from statelab_grader.lessons.verify.behaviour import behaviour_problems
from statelab_grader.lessons.verify.handouts import distribution_files, release_files
from statelab_grader.lessons.verify.leaks import files_in, leak_problems
from statelab_grader.lessons.verify.links import link_problems
from statelab_grader.lessons.verify.problem import Problem, problem
from statelab_grader.lessons.verify.strength import Strength, case_problems, check_strength
from statelab_grader.lessons.verify.structure import structure_problems
from statelab_grader.lessons.verify.translation import translation_problems, untranslated_problems
from statelab_grader.lessons.verify.trials import TrialSettings
from statelab_grader.locale import say, user_error
from statelab_grader.options import processor_count

MAX_JOBS = 8


@dataclass(frozen=True)
class ProofOptions:
    linkable: Mapping[str, Path]  # the file of each lesson that a link may name
    settings: TrialSettings
    notebooks: Path | None = None  # where the built notebooks are kept, if anywhere
    is_strict: bool = False  # in a lesson that names its cases, a weak check is then a problem


@dataclass(frozen=True)
class Proof:
    problems: list[Problem]
    advice: list[Problem]
    strength: Strength


def verify(paths: Sequence[Path], options: ProofOptions, checkout: Path | None = None) -> None:
    """Print each lesson's problems, and raise if there are any.

    With `checkout`, `paths` are all of its lessons, and the course is proved as a whole too.
    """
    lessons, mistakes = read_lessons(paths)
    count = len(mistakes)
    for mistake in mistakes:
        print(mistake, flush=True)
    for lesson, proof in zip(lessons, _prove_in_parallel(lessons, options), strict=True):
        for advice in proof.advice:
            print(replace(advice, cause=say("verify.advice", cause=advice.cause)))
        print("\n".join(map(str, proof.problems)) or _summary(lesson, proof.strength), flush=True)
        count += len(proof.problems)
    if checkout and not mistakes:
        problems = list(course_problems(lessons, checkout))
        print("\n".join(map(str, problems)) or say("verify.course_proved"), flush=True)
        count += len(problems)
    if count:
        raise user_error("verify.failed", count=count)


def prove_lesson(lesson: Lesson, options: ProofOptions) -> Proof:
    behaviour = behaviour_problems(lesson, options.settings)
    works = all(found.is_weakness for found in behaviour)
    strength = check_strength(lesson, options.settings) if works else Strength()
    problems = [
        *structure_problems(lesson),
        *case_problems(lesson),
        *behaviour,
        *strength.problems,
        *_notebook_problems(lesson, options),
    ]
    is_strict = options.is_strict and lesson.names_cases
    advice = [] if is_strict else [found for found in problems if found.is_weakness]
    return Proof([found for found in problems if found not in advice], advice, strength)


def _notebook_problems(lesson: Lesson, options: ProofOptions) -> list[Problem]:
    problems = []
    for language in languages(lesson):
        if language != lesson.language and (faults := translation_problems(lesson, language)):
            problems += faults
            continue
        translation = translated(lesson, language)
        released = release_files(lesson, language)
        problems += link_problems(translation, options.linkable)
        problems += leak_problems([translation], released)
        if options.notebooks:
            folder = options.notebooks / language
            expected = {folder / path.name: text.decode() for path, text in released.items()}
            problems += [problem("stale", path) for path in building.out_of_date(expected)]
    return list(dict.fromkeys(problems))  # a fault of the English shows in each language


def course_problems(lessons: Sequence[Lesson], checkout: Path) -> Iterator[Problem]:
    yield from untranslated_problems(lessons, checkout)
    folder = checkout / "notebooks"
    for path in building.out_of_date(building.index_files(lessons, folder)):
        yield problem("stale", path)
    for path in building.leftovers(lessons, folder):
        yield problem("leftover", path)
    yield from leak_problems(lessons, files_in(folder) | distribution_files(checkout))


def _prove_in_parallel(lessons: Sequence[Lesson], options: ProofOptions) -> Iterator[Proof]:
    prove = partial(prove_lesson, options=options)
    jobs = min(len(lessons), processor_count(), MAX_JOBS)
    if jobs <= 1:
        yield from map(prove, lessons)
        return
    context = multiprocessing.get_context("fork" if options.settings.fork else "spawn")
    with ProcessPoolExecutor(jobs, context) as pool:
        yield from pool.map(prove, lessons)


def _summary(lesson: Lesson, strength: Strength) -> str:
    graded = [exercise for exercise in lesson.exercises if exercise.is_autograded]
    return say(
        "verify.proved",
        lesson=lesson.name,
        exercises=len(graded),
        right=sum(1 + len(exercise.right) for exercise in graded),
        wrong=sum(len(exercise.wrong) for exercise in graded),
        caught=strength.caught,
        equivalent=strength.equivalent,
        points=f"{lesson.points:g}",
    )
