"""A course's own points for a lesson, which outlast an update of the lesson."""

from dataclasses import replace

from statelab_grader.course.folder import Course
from statelab_grader.course.settings import as_number, as_table
from statelab_grader.lessons import Exercise, Lesson
from statelab_grader.locale import user_error


def with_points(lesson: Lesson, course: Course) -> Lesson:
    """The lesson, with the points that the course gives its checks and written answers."""
    settings = as_table("points", course.term.points)
    names = [name for name in settings if name in (lesson.name, lesson.name.partition("_")[0])]
    if not names:
        return lesson
    setting = f"points[{names[0]!r}]"
    given = as_table(setting, settings[names[0]])
    points = {name: as_number(f"{setting}[{name!r}]", value, 1000) for name, value in given.items()}
    known = [check.id for e in lesson.exercises if e.is_autograded for check in e.checks]
    known += [exercise.id for exercise in lesson.exercises if exercise.kind == "written"]
    if unknown := points.keys() - known:
        values = {"name": setting, "check": min(unknown), "known": ", ".join(known)}
        raise user_error("lms.term.no_check", **values)

    def repriced(exercise: Exercise) -> Exercise:
        if not exercise.is_autograded:
            return replace(exercise, points=points.get(exercise.id, exercise.points))
        checks = tuple(replace(c, points=points.get(c.id, c.points)) for c in exercise.checks)
        return replace(exercise, checks=checks, points=sum(check.points for check in checks))

    parts = (repriced(part) if isinstance(part, Exercise) else part for part in lesson.parts)
    return replace(lesson, parts=tuple(parts))
