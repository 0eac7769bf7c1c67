"""What `statelab export` says when it is done."""

from collections import Counter
from pathlib import Path

from statelab_grader.course.scores import format_points
from statelab_grader.locale import say
from statelab_grader.workflows.export import Export
from statelab_grader.workflows.summaries import Lines, listing


def export_summary(done: Export, path: Path) -> Lines:
    sheet = done.sheet
    for assignment in sheet.assignments:
        scores = [sheet.scores[assignment.name, student.id] for student in sheet.students]
        states = Counter(score.state for score in scores)
        late = sum(score.is_late for score in scores)
        yield say("export.scores", name=assignment.name, count=states["graded"], late=late)
        counts: dict[str, int] = {
            **{state: count for state, count in states.items() if state != "graded"},
            "untimed": sum(score.is_late_by_unknown_time for score in scores),
            "flagged": sum(score.state == "graded" and bool(score.attention) for score in scores),
            "unreturned": done.unreturned[assignment.name],
        }
        for entry, count in counts.items():
            if count:
                yield f"  {say(f'export.{entry}', count=count)}"
        if (worth := done.file.worth.get(assignment.name, assignment.points)) != assignment.points:
            ours, theirs = format_points(assignment.points), format_points(worth)
            yield f"  {say('export.scaled', ours=ours, theirs=theirs)}"
        if heading := done.file.columns.get(assignment.name):
            entry = "unknown_column" if heading == assignment.name else "column"
            yield f"  {say(f'export.{entry}', heading=heading)}"
    yield from listing(f"export.unnumbered_{done.file.layout}", done.file.unnumbered)
    yield from ("", say(f"export.grades.{done.file.layout}", path=path))
    for feedback in done.zips:
        yield say(f"export.feedback.{done.file.layout}", path=feedback)
