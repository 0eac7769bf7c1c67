"""The order of a set changes with each start of Python. No verdict may change with it."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SCRIPT = r"""
import re
from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson
from statelab_grader.lessons.verify.scripts import attempt_scripts, run_scripts
from statelab_grader.lessons.verify.trials import TrialSettings

for lesson in map(read_lesson, lesson_files(bundled_lessons())):
    scripts = {
        attempt: script
        for exercise in lesson.exercises
        for attempt, script in attempt_scripts(lesson, exercise).items()
        if re.search(r"\b(frozen)?set\(", attempt.variant.source) and attempt.role != "starter"
    }
    if scripts:
        _, finished = run_scripts(lesson, list(scripts.values()), TrialSettings(60))
        for attempt, script in zip(scripts, finished):
            is_true = not script.passes_visible if attempt.role == "wrong" else script.passes
            print(f"{lesson.name}:{attempt.variant.line}", attempt.exercise.id, is_true)
"""


@pytest.mark.parametrize("seed", ["0", "1"])  # grading uses 0, and verify a random one
def test_answers_that_use_a_set_get_the_same_verdict_under_another_seed(seed):
    environment = {**os.environ, "PYTHONHASHSEED": seed}
    said = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert " auction True" in said
    assert [line for line in said.splitlines() if not line.endswith("True")] == []
