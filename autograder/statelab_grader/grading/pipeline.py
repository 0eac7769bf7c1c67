"""Grades one notebook. `statelab grade` and `nbgrader autograde` both come through here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from statelab_grader.grading.autograded import autograded_notebook
from statelab_grader.grading.execution import Runner
from statelab_grader.grading.key import AnswerKey, digest_of
from statelab_grader.grading.other_files import files_to_run_with
from statelab_grader.grading.repair import repair_work
from statelab_grader.grading.results import Note, NotGraded, Results, note
from statelab_grader.grading.retries import run_with_retries
from statelab_grader.grading.scoring import Scoring
from statelab_grader.grading.work import find_work
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.sandbox.limits import Limits
from statelab_grader.statelab_api import use_language


@dataclass(frozen=True)
class Graded:
    results: Results
    notebook: dict[str, Any]


def grade_files(
    files: Mapping[str, bytes],
    key: AnswerKey,
    sandbox: Sandbox,
    limits: Limits,
    flags: tuple[Note, ...] = (),
) -> Graded:
    """Grade what a student handed in, or raise `NotGraded`. Nothing is stored."""
    work = find_work(files, key, limits)
    work = replace(work, flags=(*flags, *work.flags))
    runner = Runner(sandbox, limits, key, files_to_run_with(work, key), work.folder)
    try:
        repaired, execution = run_with_retries(runner, repair_work(work, key))
    except NotGraded as problem:
        raise NotGraded(problem.cause, work.language) from None
    for cell, ran in execution.ran.items():
        if cell.role == "setup" and ran.error:
            cause = f"{ran.error.type}: {ran.error.message}"
            raise NotGraded(note("feedback.problem.setup", cause=cause), work.language)
    with use_language(key.language):
        results = Scoring(key, work, repaired, execution).results(digest_of(files))
        return Graded(results, autograded_notebook(key, repaired, execution, results))
