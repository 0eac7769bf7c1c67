"""What a learner would read, for the starter and each wrong answer."""

import textwrap
from collections.abc import Iterator

from statelab_grader.lessons.model import Lesson
from statelab_grader.lessons.notebooks import no_such_exercise
from statelab_grader.lessons.verify.behaviour import example_problems
from statelab_grader.lessons.verify.scripts import Script, attempt_scripts, run_scripts
from statelab_grader.lessons.verify.trials import TrialSettings
from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError


def feedback_text(lesson: Lesson, exercise_id: str | None, settings: TrialSettings) -> str:
    """For one exercise, or for each of the lesson's."""
    exercises = [exercise for exercise in lesson.exercises if exercise_id in (None, exercise.id)]
    if exercise_id and not exercises:
        raise no_such_exercise(lesson, exercise_id)
    scripts = {
        attempt: script
        for attempt, script in attempt_scripts(lesson, *exercises).items()
        if attempt.role in ("starter", "wrong")
    }
    examples, finished = run_scripts(lesson, list(scripts.values()), settings)
    if problems := example_problems(lesson, examples):
        raise StatelabError("\n".join(map(str, problems)))
    sections = []
    for attempt, script in zip(scripts, finished, strict=True):
        place = f"{lesson.path}:{attempt.variant.line}"
        heading = say(f"verify.show.{attempt.role}", place=place, exercise=attempt.exercise.id)
        sections.append(
            heading + "\n" + textwrap.indent("\n".join(_feedback_lines(script)), "    ")
        )
    return "\n\n".join(sections) or say("verify.show.nothing")


def _feedback_lines(script: Script) -> Iterator[str]:
    for cell, run in script.finished():
        if cell.check and run.status:
            yield run.text
            if run.status != "right":
                part = "hidden" if run.reached_hidden else "visible"
                yield say(f"verify.show.{part}", reasons=" ".join(run.reasons))
        elif run.error:
            yield say("verify.show.raised", error=run.error)
    if script.stopped_at:
        yield say("verify.show.stopped")
