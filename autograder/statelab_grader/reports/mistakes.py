"""Adds up a class's results: how each exercise went, and which mistakes were made."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from statelab_grader.course.gradebook.grades import Marks
from statelab_grader.grading.results import CheckResult, ExerciseResult, Results
from statelab_grader.statelab_api import TAUGHT_IN, Report

OUTCOMES = ("right", "partly", "wrong", "untried")


@dataclass(frozen=True)
class Miss:
    """One student's failed check, as an example of the others'."""

    report: Report
    answer: str
    exercise: str  # its title
    assignment: str
    rank: tuple[bool, int, int]  # the lowest makes the clearest example


@dataclass
class ExerciseTally:
    title: str
    is_prediction: bool
    outcomes: Counter[str] = field(default_factory=Counter)
    reasons: Counter[tuple[str, ...]] = field(default_factory=Counter)
    examples: dict[tuple[str, ...], Miss] = field(default_factory=dict)

    @property
    def missed(self) -> int:
        return self.outcomes.total() - self.outcomes["right"]

    @property
    def commonest(self) -> tuple[Miss, int] | None:
        """An example of the way in which most went wrong, and how many did."""
        if not self.reasons:
            return None
        reasons, count = self.reasons.most_common(1)[0]
        return self.examples[reasons], count


@dataclass
class Mistake:
    code: str
    students: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    places: Counter[tuple[str, str]] = field(default_factory=Counter)  # assignment, exercise
    examples: dict[tuple[str, str], Miss] = field(default_factory=dict)

    def count(self, assignment: str | None = None) -> int:
        """Students, each once however often they made it."""
        if assignment:
            return len(self.students.get(assignment, ()))
        return len(set().union(*self.students.values()))

    @property
    def example(self) -> Miss:
        """From the exercise where it was most common, if it stands out in one."""
        examples = [self.examples[place] for place, _ in self.places.most_common()]
        return min(examples, key=lambda miss: miss.rank[0])


class Tally:
    """It keeps one example of each kind of miss, so its size doesn't grow with the class."""

    def __init__(self) -> None:
        self.exercises: defaultdict[str, dict[str, ExerciseTally]] = defaultdict(dict)
        self.mistakes: dict[str, Mistake] = {}

    def add(
        self, assignment: str, student: str, results: Results, marks: Marks, titles: dict[str, str]
    ) -> None:
        """`titles` are the course's own, by exercise; a student's may be in another language."""
        for exercise in (each for each in results.exercises if each.checks):
            title = titles.get(exercise.id) or exercise.title
            blank = ExerciseTally(title, exercise.kind == "predict")
            tally = self.exercises[assignment].setdefault(exercise.id, blank)
            outcome = _outcome(exercise, marks)
            tally.outcomes[outcome] += 1
            # An untouched starter's fault is the lesson's, and so is what a prediction shows.
            failed = [
                check
                for check in exercise.checks
                if check.status in ("wrong", "stopped") and check.report
                if _check_outcome(check, marks) != "right"
            ]
            if tally.is_prediction or outcome == "right" or not failed:
                continue
            misses = [(check, _miss(check, exercise, title, assignment)) for check in failed]
            reasons = misses[0][1].report.reasons
            tally.reasons[reasons] += 1
            tally.examples[reasons] = _clearer(tally.examples.get(reasons), misses[0][1])
            self._add_mistakes(student, (assignment, title), misses)

    def ranked(self, assignment: str | None = None) -> list[Mistake]:
        made = (each for each in self.mistakes.values() if each.count(assignment))
        return sorted(made, key=lambda each: (-each.count(assignment), each.code))

    def _add_mistakes(
        self, student: str, place: tuple[str, str], misses: Iterable[tuple[CheckResult, Miss]]
    ) -> None:
        found: dict[str, Miss] = {}
        for check, miss in misses:
            for code in _codes(check):
                is_unexplained = code not in miss.report.reasons
                ranked = replace(miss, rank=(is_unexplained, *miss.rank[1:]))
                found[code] = _clearer(found.get(code), ranked)
        for code, miss in found.items():
            mistake = self.mistakes.setdefault(code, Mistake(code))
            mistake.students[place[0]].add(student)
            mistake.places[place] += 1
            mistake.examples[place] = _clearer(mistake.examples.get(place), miss)


def _outcome(exercise: ExerciseResult, marks: Marks) -> str:
    """As the gradebook has it, where a person's grade beats the check's."""
    given = sum(_points_given(check, marks) for check in exercise.checks)
    is_raised = given > sum(check.score for check in exercise.checks)
    if is_raised and given >= sum(check.points for check in exercise.checks):
        return "right"
    outcomes = {_check_outcome(check, marks) for check in exercise.checks}
    if outcomes in ({"right"}, {"untried"}):
        return outcomes.pop()
    return "partly" if outcomes & {"right", "partly"} else "wrong"


def _check_outcome(check: CheckResult, marks: Marks) -> str:
    given = _points_given(check, marks)
    if given == check.score or not check.points:
        return check.status
    if given >= check.points:
        return "right"
    return "partly" if given > 0 else "wrong"


def _points_given(check: CheckResult, marks: Marks) -> float:
    return (marks.scores.get(check.cell) or 0.0) + marks.extra_credit.get(check.cell, 0.0)


def _codes(check: CheckResult) -> set[str]:
    """What the run shows for certain, and what the failed check added to that."""
    reasons = check.report.reasons if check.report else ()
    return {code for code in (*check.findings, *reasons) if code in TAUGHT_IN}


def _miss(check: CheckResult, exercise: ExerciseResult, title: str, assignment: str) -> Miss:
    assert check.report
    rank = (check.report.recording is None, len(_codes(check)), len(exercise.answer))
    return Miss(check.report, exercise.answer, title, assignment, rank)


def _clearer(known: Miss | None, other: Miss) -> Miss:
    return known if known and known.rank <= other.rank else other
