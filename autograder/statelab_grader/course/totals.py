"""Each student's one total for the term, for the report and the plain export."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from statelab_grader.course.deadlines import by_assignment
from statelab_grader.course.folder import Course
from statelab_grader.course.roll import read_roll
from statelab_grader.course.scores import Assignment, Score
from statelab_grader.course.settings import as_number
from statelab_grader.course.students import Student
from statelab_grader.locale import user_error

MAX_WEIGHT = 10**6


@dataclass(frozen=True)
class Total:
    share: float | None  # None while nothing counts
    counted: Mapping[str, float]  # the share of the points, by assignment
    dropped: Mapping[str, float]
    pending: tuple[str, ...]  # the assignments that may yet count

    @property
    def percent(self) -> float | None:
        """A half rounds up, as on paper, where `round` would make 65.625 into 65.62."""
        return None if self.share is None else round(100 * self.share + 1e-9, 2)


@dataclass(frozen=True)
class TermTotals:
    weights: Mapping[str, float]  # of the collected assignments that count
    uncollected: tuple[str, ...]  # the others that count
    drop_lowest: int
    by_student: Mapping[str, Total]


def term_totals(
    course: Course,
    students: Sequence[Student],
    collected: Sequence[Assignment],
    scores: Mapping[tuple[str, str], Score],
    now: datetime,
) -> TermTotals:
    """`collected` are those that anyone has handed in. `scores` are by assignment and student."""
    configured, drop_lowest = _configured_weights(course), _drop_lowest(course)
    weights = {each.name: w for each in collected if (w := _weight(each, configured))}
    points = {each.name: each.points for each in collected}
    others = (name for name in course.assignments() if name not in points)
    uncollected = tuple(name for name in others if not configured or configured.get(name))

    by_student, excused = {}, read_roll(course.private).excused
    for student in students:
        shares, pending = {}, []
        for name in weights:
            score = scores[name, student.id]
            if (earned := _points_that_count(score, now)) is not None:
                shares[name] = earned / points[name]
            elif score.state != "excused":
                pending.append(name)
        pending += [name for name in uncollected if student.id not in excused.get(name, ())]
        by_student[student.id] = _total(shares, weights, drop_lowest, tuple(pending))
    return TermTotals(weights, uncollected, drop_lowest, by_student)


def _points_that_count(score: Score, now: datetime) -> float | None:
    if score.is_overdue(now):
        return 0.0
    if score.final == 0 and score.is_due_later(now):  # such as a trial upload of the handout
        return None
    return score.final


def _total(
    shares: Mapping[str, float],
    weights: Mapping[str, float],
    drop_lowest: int,
    pending: tuple[str, ...],
) -> Total:
    if not shares:
        return Total(None, {}, {}, pending)
    # Of equal shares the heavier goes, which favours the student.
    lowest_first = sorted(shares, key=lambda name: (round(shares[name], 9), -weights[name], name))
    count = min(drop_lowest, len(shares) - 1)
    dropped = {name: shares[name] for name in lowest_first[:count]}
    counted = {name: share for name, share in shares.items() if name not in dropped}
    earned = sum(weights[name] * share for name, share in counted.items())
    return Total(earned / sum(weights[name] for name in counted), counted, dropped, pending)


def _weight(assignment: Assignment, configured: Mapping[str, float]) -> float:
    if not configured:
        return assignment.points
    if not assignment.points:
        if configured.get(assignment.name):
            raise user_error("report.weights.no_points", assignment=assignment.name)
        return 0.0
    if assignment.name not in configured:  # its points would be on another scale than the weights
        raise user_error("report.weights.unnamed", assignment=assignment.name)
    return configured[assignment.name]


def _configured_weights(course: Course) -> dict[str, float]:
    weights = {
        assignment: as_number(f"weights[{assignment!r}]", value, MAX_WEIGHT)
        for assignment, value in by_assignment(course, "weights").items()
    }
    if weights and not any(weights.values()):
        raise user_error("report.weights.all_zero")
    return weights


def _drop_lowest(course: Course) -> int:
    count = course.term.drop_lowest
    if count != int(count):
        raise user_error("report.weights.not_whole", value=count)
    return int(count)
