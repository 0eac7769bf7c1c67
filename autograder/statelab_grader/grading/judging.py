"""An exam's verdict, made outside the student's process from the runs that it hands over.

That process is given the inputs and nothing else, so it has no expected value to find, and its own
claim of a pass counts for nothing.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from statelab_grader import statelab_api
from statelab_grader.grading.key import KeyCell
from statelab_grader.locale import say
from statelab_grader.statelab_api import Case, Outcome, Recording, Report, from_data


def first_miss(
    check: KeyCell, runs: Sequence[Any], outcome: Outcome | None
) -> tuple[int, Report] | None:
    """The first case that fails, by its place, and why. None if all pass."""
    for place, case in enumerate(check.cases):
        if place < len(runs):
            report = _judge(case, runs[place])
        else:  # the check raised before it got here, as it does when a name is missing
            report = (outcome and outcome.report) or Report(say("feedback.exam.no_run"))
        if report:
            return place, replace(report, case=case.requirement)
    return None


def _judge(case: Case, handed_over: Any) -> Report | None:
    try:
        recording, output = handed_over
        run = statelab_api.run_from_data(from_data(Recording, recording), output)
        statelab_api.expect(run, **case.expected)
    except statelab_api.ExpectationFailed as failure:
        return failure.report
    except Exception:  # it came from the student's process, and may be anything
        return Report(say("feedback.exam.no_run"))
    return None
