"""How the class did on each topic of a generated exam."""

from collections.abc import Mapping

from statelab_grader.course.scores import Assignment
from statelab_grader.reports.mistakes import ExerciseTally
from statelab_grader.statelab_api import PAPERS_MARK, topic_title


def by_topic(assignment: Assignment, exercises: Mapping[str, ExerciseTally]) -> list[ExerciseTally]:
    """Each topic's problems, added up. Empty for any other assignment."""
    topics: dict[str, ExerciseTally] = {}
    for key in assignment.keys:
        for exercise, topic in key.metadata.get("statelab", {}).get(PAPERS_MARK, {}).items():
            if exercise in exercises:
                tally = topics.setdefault(topic, ExerciseTally(topic_title(topic), False))
                tally.outcomes += exercises[exercise].outcomes
    return list(topics.values())
