"""`statelab grade` in a terminal: its progress bar, and the summary that it closes with."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.scores import excused_from, read_assignment
from statelab_grader.grading.results import printable
from statelab_grader.locale import say
from statelab_grader.options import processor_count
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.workflows.grade import GradingResult, grade_all, open_sandbox
from statelab_grader.workflows.summaries import label, score_changes, subject

_COLUMNS = ("graded", "unchanged", "problem", "manual")
_MAX_REPAIRS = 30


@dataclass
class Summary:
    counts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    scores: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    points: dict[str, float] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)
    excused: dict[str, set[str]] = field(default_factory=dict)  # students, by assignment

    def add(self, done: GradingResult) -> None:
        name = label(done.submission.assignment, done.submission.notebook)
        about = {"assignment": name, "student": done.submission.student}
        self.counts[name][done.state] += 1
        entry = "flagged"
        is_excused = done.submission.student in self.excused.get(done.submission.assignment, ())
        if done.state == "problem":
            entry = "problem_after_grade" if done.marks else "problem"
        elif done.marks and not is_excused:
            self.counts[name]["manual"] += not done.marks.is_complete
            self.scores[name].append(done.marks.total)
            self.points[name] = done.points
        self.changes += score_changes(done.submission, done.changes)
        for note in done.attention:
            self.attention.append(say(f"summary.{entry}", **about, text=note.text))
        for note in done.repairs if done.state == "graded" else ():
            self.repairs.append(say("summary.flagged", **about, text=note.text))


def grade_with_progress(
    course: Course,
    sandbox: Sandbox,
    assignment: str | None = None,
    *,
    jobs: int | None = None,
    force: bool = False,
    allow_unconfined: bool = False,
) -> Summary:
    console, summary = Console(stderr=True, markup=False, highlight=False), Summary()
    if not course.submissions(assignment):
        return summary

    def open_and_warn() -> None:
        if warning := open_sandbox(sandbox, course, allow_unconfined=allow_unconfined):
            console.print(warning, style="yellow", soft_wrap=True)

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with lock_course(course, lambda: console.print(say("grading.waiting"))), bar:
        submissions = course.submissions(assignment)  # what it waited for may have changed them
        for name in {each.assignment for each in submissions}:
            summary.excused[name] = excused_from(course, read_assignment(course, name))
        task = bar.add_task(say("grading.progress"), total=len(submissions))
        jobs = jobs or processor_count()
        for done in grade_all(
            course, submissions, sandbox, jobs=jobs, force=force, before_running=open_and_warn
        ):
            summary.add(done)
            bar.advance(task)
    return summary


def show(summary: Summary, course: Course) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if summary.counts:
        console.print(_table(summary))
    else:
        folder = course.path("submitted", "ASSIGNMENT", "STUDENT")
        console.print(say("summary.nothing", folder=folder), soft_wrap=True)
    repairs = sorted(summary.repairs)
    if len(repairs) > _MAX_REPAIRS:
        more = say("summary.more_repairs", count=len(repairs) - _MAX_REPAIRS)
        repairs[_MAX_REPAIRS:] = [more]
    strays = [say("summary.stray", path=_relative_path(path)) for path in course.stray_files()]
    attention = sorted(summary.attention) + strays
    changes = sorted(summary.changes, key=subject)
    sections = {"changes": changes, "repairs": repairs, "attention": attention}
    for heading, lines in sections.items():
        if lines:
            console.print(f"\n{say(f'summary.{heading}')}", style="bold")
        for line in lines:
            console.print(f"  {printable(line)}", soft_wrap=True)
    if summary.counts:
        folder = _relative_path(course.root / course.directory.feedback_directory)
        is_manual = any(counts["manual"] for counts in summary.counts.values())
        closing = say(f"summary.{'manual' if is_manual else 'done'}", folder=folder)
        console.print(f"\n{closing}", soft_wrap=True)


def _table(summary: Summary) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column(say("grading.column.assignment"), no_wrap=True)
    for column in (*_COLUMNS, "mean"):
        table.add_column(say(f"grading.column.{column}"), justify="right", no_wrap=column == "mean")
    for name, counts in sorted(summary.counts.items()):
        mean = ""
        if scores := summary.scores[name]:
            entry = "summary.mean_so_far" if counts["manual"] else "summary.mean"
            average = f"{sum(scores) / len(scores):.1f}"
            mean = say(entry, score=average, points=f"{summary.points[name]:g}")
        table.add_row(name, *(str(counts[column] or "–") for column in _COLUMNS), mean)
    return table


def _relative_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
