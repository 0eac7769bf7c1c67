"""Each thing that verify proves is broken here once, to show that the proof can fail."""

import pytest

from statelab_grader.lessons import read_lesson
from statelab_grader.lessons.verify.behaviour import behaviour_problems
from statelab_grader.lessons.verify.links import link_problems
from statelab_grader.lessons.verify.showing import feedback_text
from statelab_grader.lessons.verify.structure import structure_problems
from statelab_grader.lessons.verify.trials import TrialSettings
from support.lessons import SAMPLE_LESSON, dropping, edited_sample, line_with

SETTINGS = TrialSettings(seconds_per_cell=60)
RECAP = '# %% [markdown] id="recap"'
DOUBLED = 'return {"count": state["count"] * 2}'
DOUBLE_CHECK = 'expect(trace(double_graph, {"count": 2}), {"count": 4})'
DOUBLE_HIDDEN = '# %% hidden\nexpect(trace(double_graph, {"count": 1234}), {"count": 2468})'
STRAY_KEY = (DOUBLED, DOUBLED.replace("}", ', "stray": 1}'))


def last_example(source):
    return RECAP, f'# %% id="extra"\n{source}\n\n{RECAP}'


def short_sample(folder, *edits):
    """Only the prediction and `double`, which is quicker to prove."""
    return edited_sample(folder, dropping('"keep_history"', until='"recap"'), *edits)


def problems_of(path):
    lesson = read_lesson(path)
    problems = list(structure_problems(lesson)) or behaviour_problems(lesson, SETTINGS)
    return [problem for problem in problems if not problem.is_weakness]  # see test_strength.py


def test_the_sample_is_sound():
    assert problems_of(SAMPLE_LESSON) == []


FAULTS = {
    "no_hint": ([("# %% [markdown] hint\n", "")] * 2, 'exercise="double"'),
    "no_hidden": ([(DOUBLE_HIDDEN, "")], 'exercise="double"'),
    "few_wrong": ([('wrong fails="error:KeyError"', "right")], 'exercise="double"'),
    "same_variant": (
        [('count = state["count"]\n    return {"count": count + count}', DOUBLED + "  # again")],
        "# %% right",
    ),
    "rebinds_setup": ([last_example("progress = 0.5")], '"extra"'),
    "shared_name": ([last_example("double_graph = None")], '"extra"'),
    "untold_name": (
        [
            ("# %% answer\ndef double", "# %% answer\ndef twice(): ...\ndef double"),
            (DOUBLE_HIDDEN, DOUBLE_HIDDEN + "\ntwice()"),
        ],
        'exercise="double"',
    ),
    "example_raises": ([last_example("print(double_graph)")], '"extra"'),
    "noise": ([last_example("import warnings\nwarnings.warn('old')")], '"extra"'),
    "stopped": ([last_example("import os\nos._exit(1)")], '"extra"'),
    "starter_raises": (
        [("guess_count = ...", "guess_count = 1 / 0")],
        "# %% starter",
    ),
    "starter_passes": (
        [("starter\ndef double(state):", 'starter  \ndef double(state):\n    return {"count": 4}')],
        "starter  ",
    ),
    "answer_raises": (
        [('guess_count = {"count": 42}', "guess_count = unknown")],
        "# %% answer",
    ),
    "answer_fails": ([('{"count": 42}', '{"count": 41}')], "# %% answer"),
    "answer_has_findings": (
        [STRAY_KEY, ("answer\ndef double", "answer  \ndef double")],
        "answer  ",
    ),
    "wrong_passes": ([('state["total"] * 2', '2 * state["count"]')], "error:KeyError"),
    "other_reason": (
        [('"build"', '"repair"'), ("starter\ndef double", 'starter fails="visited"\ndef double')],
        '"visited"',
    ),
    "variant_stopped": (
        [('return {"count": state["total"] * 2}', "import os; os._exit(1)")],
        "error:KeyError",
    ),
    "untouched_raises": (
        [("guess_count = ...", "guess_count = add_one = ..."), last_example("add_one.__name__")],
        '"extra"',
    ),
    "check_broken": ([(DOUBLE_CHECK, "raise KeyboardInterrupt")], "check points=1"),
    "untouched_not_untried": (
        [
            ("import operator", "import operator\nFACTOR = 3"),
            ("guess_count = ...", "guess_count, FACTOR = ..., 2"),
            ("raise NotImplementedError", 'return {"count": state["count"] * FACTOR}'),
        ],
        "check points=1",
    ),
    "solved_raises": (
        [('guess_count = {"c', 'add_one = guess_count = {"c'), last_example("add_one.__name__")],
        '"extra"',
    ),
    "solved_fails": (
        [
            ("import operator", "import operator\nSTART_AT = 2"),
            ('guess_count = {"c', 'START_AT = 3\nguess_count = {"c'),
            (DOUBLE_CHECK, DOUBLE_CHECK.replace("2", "START_AT")),
        ],
        "check points=1",
    ),
    "check_not_repeatable": ([last_example("counter_graph = None")], "# %% check"),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_is_reported_once_at_its_line(tmp_path, code):
    edits, on_line = FAULTS[code]
    path = short_sample(tmp_path, *edits)
    (problem,) = problems_of(path)
    assert problem.code == code
    assert str(problem).startswith(f"{path}:{line_with(path, on_line)}: ")


def test_a_wrong_answer_must_fail_for_every_reason_that_it_states(tmp_path):
    path = short_sample(tmp_path, ('fails="key:count"', 'fails="key:count visited"'))
    (problem,) = problems_of(path)
    assert "with `visited`, but its reasons are `key:count`" in problem.cause


def test_an_exercise_that_leans_on_the_one_before_it_does_not_stand_alone(tmp_path):
    path = short_sample(tmp_path, (DOUBLE_CHECK, f"guess_count['count']\n{DOUBLE_CHECK}"))
    assert "answer_fails" in [problem.code for problem in problems_of(path)]


def test_a_check_that_expects_nothing_until_its_hidden_part_is_caught(tmp_path):
    path = short_sample(tmp_path, (DOUBLE_CHECK, 'double({"count": 1})'))
    assert [problem.code for problem in problems_of(path)] == ["check_not_repeatable"]


def test_findings_are_allowed_with_a_reason(tmp_path):
    reason = ('kind="build"', 'kind="build" findings_ok="The stray key is the point"')
    assert problems_of(short_sample(tmp_path, STRAY_KEY, reason)) == []


def test_findings_are_allowed_in_a_run_that_the_check_expects_to_go_wrong(tmp_path):
    expected = "expect(trace(double_graph, {}), error=KeyError)"
    path = short_sample(tmp_path, (DOUBLE_HIDDEN, f"{DOUBLE_HIDDEN}\n{expected}"))
    assert problems_of(path) == []


@pytest.mark.parametrize(
    ("markdown", "codes"),
    [
        ("[next](01_sample.ipynb) [all](index.ipynb) [web](https://example.org/x)", []),
        ("[up](#Counting) [there](./01_sample.ipynb#Exercise-1:-Double-the-count)", []),
        ("`nodes[0](state)` is code", []),
        ("[next](02_missing.ipynb)", ["broken_link"]),
        ("[manual](../../docs/install.md) ![picture](graph.png)", ["broken_link"] * 2),
        ("[there](01_sample.ipynb#Nowhere)", ["broken_anchor"]),
    ],
)
def test_links_must_lead_somewhere_in_the_learners_folder(tmp_path, markdown, codes):
    path = short_sample(tmp_path, ("## Recap", markdown))
    assert [found.code for found in link_problems(read_lesson(path), {path.stem: path})] == codes


def test_show_gives_the_feedback_and_reasons_for_the_starter_and_each_wrong_answer():
    sections = feedback_text(read_lesson(SAMPLE_LESSON), "double", SETTINGS).split("\n\n")
    starter, passes_visible, raises = sections
    assert "the starter of `double`" in starter
    assert "1236" in passes_visible and "hidden part fails; reasons: key:count" in passes_visible
    assert 'state["total"]' in raises and "visible part fails" in raises
