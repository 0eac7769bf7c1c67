"""Which problem a learner should get next, and how well they know each topic. Nothing is run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from statelab.problems.design import Shape, draw_design
from statelab.problems.model import ProblemKind
from statelab.problems.topics import TOPICS, shapes_of
from statelab.study import practice_log
from statelab.study.course import LessonProgress
from statelab.study.practice_log import Result

DAY = 24 * 60 * 60
DAYS_UNTIL_DUE = (0, 1, 3, 7, 14, 30)  # by level
GRACE_SECONDS = 4 * 60 * 60  # so that a little earlier on the day counts too
MASTERED_LEVEL = 3
OWN_MISTAKES_SHARE = 0.6  # of the problems, where one of the learner's mistakes can be planted
MAX_WEIGHT = 4


@dataclass(frozen=True)
class Mastery:
    level: int = 0
    due: float = 0.0

    @property
    def is_mastered(self) -> bool:
        return self.level >= MASTERED_LEVEL

    def after(self, result: Result) -> "Mastery":
        """Only a problem that was due raises the level, so it takes days and not an afternoon."""
        if not result.went_well:
            return Mastery(max(0, min(self.level, MASTERED_LEVEL) - 1), result.time)
        if result.time < self.due:
            return self
        level = min(self.level + 1, len(DAYS_UNTIL_DUE) - 1)
        return Mastery(level, result.time + DAYS_UNTIL_DUE[level] * DAY - GRACE_SECONDS)


@dataclass(frozen=True)
class Choice:
    shape: Shape
    kind: ProblemKind
    seed: str
    finding: str = ""


def reached_shapes(lessons: Sequence[LessonProgress]) -> list[Shape]:
    """Those whose exercise the learner has tried."""
    tried = {
        (each.lesson, e.id) for each in lessons for e in each.exercises if e.state != "untried"
    }
    return [shape for topic in TOPICS for shape in shapes_of(topic) if shape.taught_by in tried]


def mastery_of(results: Sequence[Result]) -> dict[str, Mastery]:
    mastery = dict.fromkeys(TOPICS, Mastery())
    for result in results:
        if result.given.topic in mastery:
            mastery[result.given.topic] = mastery[result.given.topic].after(result)
    return mastery


def open_mistakes(course: Path, lessons: Sequence[LessonProgress]) -> Counter[str]:
    """In how many exercises each finding came up. A repair of it that goes well takes one off."""
    logs = [(lesson.path.parent, lesson.lesson) for lesson in lessons if lesson.lesson]
    logs += [
        (course / practice_log.FOLDER, each.name) for each in practice_log.read_problems(course)
    ]
    made = {
        (name, verdict.check, code)
        for folder, name in logs
        for verdict in practice_log.verdicts_in(folder, name)
        for code in verdict.findings
    }
    mended = (each.given.finding for each in practice_log.read_results(course) if each.went_well)
    return Counter(code for *_, code in made) - Counter(mended)


def choose(
    course: Path,
    lessons: Sequence[LessonProgress],
    shapes: Sequence[Shape],
    now: float,
    rng: Random,
) -> Choice:
    """Among the topics that are due, if any are. A topic that went badly is the likelier."""
    results, earlier = practice_log.read_results(course), practice_log.read_problems(course)
    mastery = mastery_of(results)
    due = [shape for shape in shapes if mastery[shape.topic].due <= now] or list(shapes)
    latest = [(each.topic, each.shape) for each in earlier[-1:]]
    shapes = [shape for shape in due if (shape.topic, shape.name) not in latest] or due
    seed, mistakes = str(rng.getrandbits(64)), open_mistakes(course, lessons)
    repairs = [
        Choice(shape, "repair", seed, mistake.finding)
        for shape in shapes
        for mistake in draw_design(shape, seed).mistakes
        if mistakes[mistake.finding]
    ]
    if repairs and rng.random() < OWN_MISTAKES_SHARE:
        frequencies = [min(MAX_WEIGHT, mistakes[each.finding]) for each in repairs]
        return rng.choices(repairs, frequencies)[0]
    hard = Counter(each.given.topic for each in results[-20:] if not each.went_well)
    counts = Counter(shape.topic for shape in shapes)
    weights = [min(MAX_WEIGHT, 1 + hard[shape.topic]) / counts[shape.topic] for shape in shapes]
    kinds: tuple[ProblemKind, ...] = ("predict", "repair", "repair", "build", "build")
    return Choice(rng.choices(shapes, weights)[0], rng.choice(kinds), seed)
