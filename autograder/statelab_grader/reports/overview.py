"""What the class report shows, worked out from the scores. Nothing here is worded or drawn."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from statelab_grader.course.scores import Assignment, Score, Scorebook, StoredWork
from statelab_grader.course.students import Student
from statelab_grader.course.totals import TermTotals, term_totals
from statelab_grader.grading.key import AnswerKey, heading_of
from statelab_grader.grading.results import Note
from statelab_grader.reports.mistakes import ExerciseTally, Tally

BEHIND_BELOW = 0.5
BINS = 10


@dataclass(frozen=True)
class AssignmentStats:
    """How the class did on one assignment."""

    assignment: Assignment
    scores: dict[str, Score]  # by student
    exercises: list[ExerciseTally]
    overdue: set[str]  # the students who should have handed it in by now, and haven't
    is_over: bool

    @property
    def shares(self) -> list[float]:
        return [score.share for score in self.scores.values() if score.share is not None]

    @property
    def median(self) -> float:
        return statistics.median(self.shares)

    @property
    def bins(self) -> list[int]:
        """Tenths of the points; the last bin also holds full marks."""
        counts = Counter(max(0, min(int(share * BINS + 1e-9), BINS - 1)) for share in self.shares)
        return [counts[index] for index in range(BINS)]

    @property
    def states(self) -> Counter[str]:
        return Counter(score.state for score in self.scores.values())

    @property
    def expected(self) -> int:
        return len(self.scores) - self.states["excused"]

    @property
    def late(self) -> int:
        return sum(score.is_late for score in self.scores.values())

    @property
    def hardest(self) -> list[ExerciseTally]:
        missed = (each for each in self.exercises if each.missed and not each.is_prediction)
        return sorted(missed, key=lambda each: -each.missed)


@dataclass(frozen=True)
class Straggler:
    student: Student
    share: float  # the mean over the assignments, of which one not handed in counts as 0


@dataclass(frozen=True)
class Concern:
    """The submissions that need a look for one reason."""

    kind: str  # unimported, problem, flagged, ungraded, waiting or untimed
    assignment: str
    cases: list[tuple[Student, Note | None]]


@dataclass(frozen=True)
class Overview:
    students: list[Student]
    assignments: list[AssignmentStats]  # in the order of the term
    tally: Tally
    totals: TermTotals | None  # None in a report on one assignment

    @property
    def latest(self) -> AssignmentStats | None:
        """The assignment that tomorrow's class follows; not one that only a few have begun."""
        scored = [stats for stats in self.assignments if stats.shares]
        return next(reversed([each for each in scored if each.is_over] or scored), None)

    def stragglers(self) -> list[Straggler]:
        last = next((stats for stats in reversed(self.assignments) if stats.is_over), None)
        found = []
        for student in self.students:
            shares = [
                0.0 if student.id in stats.overdue else stats.scores[student.id].share
                for stats in self.assignments
            ]
            if known := [share for share in shares if share is not None]:
                mean = statistics.fmean(known)
                if mean < BEHIND_BELOW or (last and student.id in last.overdue):
                    found.append(Straggler(student, mean))
        return sorted(found, key=lambda each: each.share)

    def missing_without_deadline(self) -> list[str]:
        """The assignments whose missing work will never count as 0, as things are set."""
        weights = self.totals.weights if self.totals else {}
        return [
            stats.assignment.name
            for stats in self.assignments
            if stats.assignment.name in weights
            and stats.states["missing"]
            and not stats.assignment.due
        ]

    def concerns(self) -> list[Concern]:
        cases: defaultdict[tuple[str, str], list[tuple[Student, Note | None]]] = defaultdict(list)
        for stats in reversed(self.assignments):
            name = stats.assignment.name
            for student in self.students:
                score = stats.scores[student.id]
                kind = "problem" if score.state == "problem" else "flagged"
                for cause in score.attention:
                    cases[kind, name].append((student, cause))
                if score.state in ("ungraded", "waiting"):
                    cases[score.state, name].append((student, None))
                if score.is_unimported:
                    cases["unimported", name].append((student, None))
                if score.is_late_by_unknown_time and stats.assignment.due:
                    cases["untimed", name].append((student, None))
        order = ("unimported", "problem", "ungraded", "flagged", "waiting", "untimed")
        concerns = [Concern(*place, listed) for place, listed in cases.items()]
        return sorted(concerns, key=lambda concern: order.index(concern.kind))


def overview_of(
    book: Scorebook,
    now: datetime,
    read_work: Callable[[Scorebook, Assignment, str], list[StoredWork]] = Scorebook.work,
    *,
    with_totals: bool = True,
) -> Overview:
    """`now` is in UTC."""
    tally, all_stats = Tally(), []
    is_dated = all(assignment.due for assignment in book.assignments)
    for assignment in sorted(book.assignments, key=lambda a: (is_dated and a.due, a.name)):
        scores, titles = {}, _titles(assignment.keys)
        for student in book.students:
            work = read_work(book, assignment, student.id)
            scores[student.id] = score = book.score(assignment, student.id, work)
            for each in work:
                if each.results and each.marks and score.state != "excused":
                    tally.add(assignment.name, student.id, each.results, each.marks, titles)
        missing = {student for student, score in scores.items() if score.state == "missing"}
        if due := assignment.due:
            is_over = due < now
            overdue = {student for student in missing if scores[student].is_overdue(now)}
        else:
            is_over = 2 * len(missing) <= len(scores)
            overdue = {each for each in missing if is_over and scores[each].is_missing_everywhere}
        # With no work at all, it is the instructor who hasn't yet collected it.
        if book.has_work(assignment):
            exercises = list(tally.exercises[assignment.name].values())
            all_stats.append(AssignmentStats(assignment, scores, exercises, overdue, is_over))
    totals = _totals(book, all_stats, now) if book.is_whole_term and with_totals else None
    return Overview(book.students, all_stats, tally, totals)


def _totals(book: Scorebook, all_stats: list[AssignmentStats], now: datetime) -> TermTotals:
    scores = {
        (stats.assignment.name, student): score
        for stats in all_stats
        for student, score in stats.scores.items()
    }
    collected = [stats.assignment for stats in all_stats]
    return term_totals(book.course, book.students, collected, scores, now)


def _titles(keys: tuple[AnswerKey, ...]) -> dict[str, str]:
    prompts = [cell for key in keys for cell in key.cells if cell.role == "prose" and cell.exercise]
    return {cell.exercise: heading_of(cell.source) for cell in reversed(prompts)}
