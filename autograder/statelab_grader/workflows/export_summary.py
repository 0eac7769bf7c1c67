"""What `statelab export` says when it is done."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from statelab_grader.course.scores import Score, format_points
from statelab_grader.lms.base import GradeUpload, remark
from statelab_grader.locale import say
from statelab_grader.workflows.export import Export
from statelab_grader.workflows.summaries import Lines

_MAX_NAMED = 15
_ROUTINE = ("missing", "ungraded", "waiting")  # may be most of a class; all others are named


def export_summary(done: Export, path: Path) -> Lines:
    for assignment in done.sheet.assignments:
        first, *details = _assignment_lines(done, assignment.name)
        yield first
        yield from (f"  {line}" for line in details)
    yield from remark("export.dropped", done.dropped)
    yield ""
    if done.file.uploads:
        yield from _upload_advice(done, path)
        return
    yield say("export.grades.csv", path=path)
    if done.sheet.is_whole_term:
        yield say("report.totals.exported")
    yield from (say("export.feedback.csv", path=archive) for archive in done.zips)


def _assignment_lines(done: Export, name: str) -> Lines:
    scores = {student.id: done.sheet.scores[name, student.id] for student in done.sheet.students}
    upload = done.file.uploads.get(name)
    written = {
        student: score
        for student, score in scores.items()
        if (student in upload.grades if upload else score.final is not None)
    }
    yield say(
        "export.sets" if upload else "export.scores",
        name=name,
        count=len(written),
        late=sum(score.is_late for score in written.values()),
        left=len(scores) - len(written),
    )
    others = {student: score for student, score in scores.items() if student not in written}
    yield from _without_grade(others, upload, done.excused_in_lms[name])
    untimed = (student for student, score in written.items() if score.is_late_by_unknown_time)
    yield from remark("export.untimed", untimed)
    yield from remark("export.flagged", (s for s, score in written.items() if score.attention))
    yield from done.remarks[name]
    if upload:
        yield from remark("export.replaced", _replaced(upload))
        yield from upload.remarks
    if count := done.unreturned[name]:
        yield say("export.unreturned", count=count)


def _without_grade(
    scores: dict[str, Score], upload: GradeUpload | None, excused_in_lms: set[str]
) -> Lines:
    by_reason = defaultdict(list)
    for student, score in scores.items():
        if student in excused_in_lms:
            reason = "excused_in_lms"
        elif score.is_unimported:
            reason = "unimported"
        else:
            reason = upload.held.get(student, score.state) if upload else score.state
        by_reason[reason].append(student)
    lead = say("export.left_alone" if upload else "export.blank")
    for reason, students in sorted(by_reason.items()):
        names = _first_few(students) if reason in _ROUTINE else ", ".join(students)
        yield say(f"export.why.{reason}", lead=lead, count=len(students), students=names)


def _replaced(upload: GradeUpload) -> list[str]:
    """The LMS's other grade may be one of an earlier export, or one that a person gave."""
    return [
        say("export.change", student=student, old=old, new=format_points(grade))
        for student, grade in upload.grades.items()
        if (old := upload.earlier.get(student)) and not _is_same_number(old, grade)
    ]


def _is_same_number(text: str, grade: float) -> bool:
    try:
        return format_points(float(text.replace(",", "."))) == format_points(grade)
    except ValueError:
        return False


def _upload_advice(done: Export, path: Path) -> Lines:
    uploads = done.file.uploads
    count = sum(len(upload.grades) for upload in uploads.values())
    yield say("export.in_all", count=count, left=len(done.sheet.scores) - count)
    if not count:
        yield say("export.no_grades")
    elif not done.parts:
        yield say(f"export.grades.{done.file.layout}", path=path)
    elif done.file.rows:
        yield say("export.split", path=path)
    for name, part in done.parts.items():
        yield say(f"export.grades.{uploads[name].layout}", path=part)
    if done.is_premature:
        return
    for name, archive in done.feedback.items():
        yield say(f"export.feedback.{uploads[name].layout}", path=archive)


def _first_few(students: Sequence[str]) -> str:
    names, more = ", ".join(students[:_MAX_NAMED]), len(students) - _MAX_NAMED
    return say("export.and_more", students=names, count=more) if more > 0 else names
