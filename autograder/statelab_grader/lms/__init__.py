"""Learning platforms. Each is one module behind `base.Lms`, and is listed only here."""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from statelab_grader.course.folder import Course
    from statelab_grader.lms.base import Lms

LmsName = Literal["csv", "canvas", "moodle"]


def every_lms(course: "Course") -> dict[str, "Lms"]:
    """By name, in the order in which they are offered a class list or a file's name."""
    from statelab_grader.lms import canvas, moodle, plain  # not at the top, for a quick `--help`

    return {kind.name: kind(course) for kind in (moodle.Moodle, canvas.Canvas, plain.Plain)}
