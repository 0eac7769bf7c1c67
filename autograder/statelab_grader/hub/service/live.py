"""The verdicts that students' kernels send. They are kept in memory only, and reach no grade."""

import itertools
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from statelab_grader.course.scores import Assignment
from statelab_grader.grading.key import heading_of
from statelab_grader.statelab_api import TAUGHT_IN, finding_title

RECENT_SECONDS = 10 * 60  # how long a mistake is shown
AWAY_SECONDS = 20 * 60  # after this long without a check, a student has left and is not stuck
MAX_MISSES = 5  # kept for each student


@dataclass(frozen=True)
class Exercise:
    id: str
    title: str
    checks: list[str] = field(default_factory=list)
    cases: dict[str, str] = field(default_factory=dict)  # the course's own wording, by any wording


@dataclass(frozen=True)
class Miss:
    number: int
    student: str
    exercise: Exercise
    lesson: str
    label: str  # always the course's own words, since it may go on a projector
    time: float
    report: Any  # as it was sent


@dataclass(frozen=True)
class Struggle:
    """An exercise that has been wrong at each try since a time."""

    exercise: Exercise
    since: float
    tries: int


@dataclass
class Activity:
    """What one student has done in one lesson."""

    verdicts: dict[str, str] = field(default_factory=dict)  # by check
    last_seen: float = 0.0
    current: str = ""  # the exercise of the latest verdict
    struggles: dict[str, Struggle] = field(default_factory=dict)

    def state(self, exercise: Exercise) -> str:
        states = {self.verdicts.get(check, "untried") for check in exercise.checks}
        return "wrong" if "wrong" in states else states.pop() if len(states) == 1 else "partly"


@dataclass(frozen=True)
class Mistake:
    exercise: Exercise
    label: str
    students: list[str]
    example: Miss


def exercises_of(assignment: Assignment) -> list[Exercise]:
    found: dict[str, Exercise] = {}
    for key in (key for key in assignment.keys if key.lesson == assignment.name):
        for cell in key.cells:
            if cell.role == "check" and cell.points and cell.sealed and cell.sealed.check:
                prose = key.of_exercise(cell.exercise, "prose")
                title = heading_of(prose[0].source) if prose else cell.exercise
                exercise = found.setdefault(cell.exercise, Exercise(cell.exercise, title))
                exercise.checks.append(cell.sealed.check)
                cases = cell.metadata.get("statelab", {}).get("cases", {})
                for names in cases.values():
                    exercise.cases.update(zip(names, cases.get(key.language, names), strict=False))
    return list(found.values())


class Live:
    def __init__(self) -> None:
        self.activities: dict[str, dict[str, Activity]] = {}  # by lesson and student
        self._misses: dict[str, deque[Miss]] = {}  # by student
        self._numbers = itertools.count(1)

    def add(
        self, student: str, assignment: Assignment, message: Mapping[str, Any], now: float
    ) -> None:
        """A message that names no graded check of the lesson is dropped."""
        check, status = message.get("check"), message.get("status")
        exercise = next((each for each in exercises_of(assignment) if check in each.checks), None)
        if exercise is None or status not in ("right", "wrong", "untried"):
            return
        activity = self.activities.setdefault(assignment.name, {}).setdefault(student, Activity())
        if now - activity.last_seen > AWAY_SECONDS:
            activity.struggles.clear()
        activity.verdicts[str(check)] = status
        activity.last_seen, activity.current = now, exercise.id
        if activity.state(exercise) != "wrong":
            activity.struggles.pop(exercise.id, None)
        if status == "wrong":
            old = activity.struggles.get(exercise.id, Struggle(exercise, now, 0))
            activity.struggles[exercise.id] = Struggle(exercise, old.since, old.tries + 1)
            report, number = message.get("report"), next(self._numbers)
            label = _label(exercise, report)
            miss = Miss(number, student, exercise, assignment.name, label, now, report)
            self._misses.setdefault(student, deque(maxlen=MAX_MISSES)).append(miss)

    def busiest_lesson(self, now: float) -> str | None:
        def attendance(lesson: str) -> tuple[int, float]:
            times = [activity.last_seen for activity in self.activities[lesson].values()]
            return sum(now - time <= AWAY_SECONDS for time in times), max(times)

        return max(self.activities, key=attendance, default=None)

    def stuck(self, lesson: str, now: float) -> list[tuple[str, Struggle]]:
        """Those whose latest exercise is wrong, the longest first."""
        found = [
            (student, activity.struggles[activity.current])
            for student, activity in self.activities.get(lesson, {}).items()
            if activity.current in activity.struggles and now - activity.last_seen <= AWAY_SECONDS
        ]
        return sorted(found, key=lambda pair: pair[1].since)

    def mistakes(self, lesson: str, now: float) -> list[Mistake]:
        """The one that most students have made comes first."""
        groups: dict[tuple[str, str], list[Miss]] = {}
        for miss in sorted(itertools.chain(*self._misses.values()), key=lambda miss: miss.number):
            if miss.lesson == lesson and now - miss.time <= RECENT_SECONDS:
                groups.setdefault((miss.exercise.id, miss.label), []).append(miss)
        mistakes = []
        for misses in groups.values():
            students = sorted({miss.student for miss in misses})
            example = max(misses, key=lambda miss: (_has_run(miss.report), miss.number))
            mistakes.append(Mistake(example.exercise, example.label, students, example))
        return sorted(mistakes, key=lambda each: (-len(each.students), -each.example.number))

    def latest_miss(self, student: str, lesson: str, exercise: str) -> Miss | None:
        misses = reversed(self._misses.get(student, ()))
        return next((m for m in misses if (m.lesson, m.exercise.id) == (lesson, exercise)), None)

    def find_miss(self, number: int) -> Miss | None:
        return next(
            (m for m in itertools.chain(*self._misses.values()) if m.number == number), None
        )


def _label(exercise: Exercise, report: Any) -> str:
    """The finding, or else the requirement that was missed. Empty if the report names neither."""
    match report:
        case {"reasons": [*reasons]} if codes := [r for r in map(str, reasons) if r in TAUGHT_IN]:
            return finding_title(codes[0])
        case {"case": str(name)}:
            return exercise.cases.get(name, "")
    return ""


def _has_run(report: Any) -> bool:
    return isinstance(report, dict) and "recording" in report
