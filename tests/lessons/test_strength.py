"""Verify proves that a tick means right. Each way in which it may not is shown here once."""

from dataclasses import replace

import pytest

from statelab.errors import StatelabError
from statelab_grader.lessons import LessonError, bundled_lessons, lesson_files, read_lesson
from statelab_grader.lessons.verify import proof
from statelab_grader.lessons.verify.mutants import mutants
from statelab_grader.lessons.verify.trials import TrialSettings
from support.lessons import CASES_LESSON, SAMPLE_LESSON, edited_sample

STRICT = proof.ProofOptions({}, TrialSettings(60), is_strict=True)
AT_10 = 'expect(trace(post_graph, {"weight": 10}), {"price": 2, "heaviest": 10})'
AT_11 = 'expect(trace(post_graph, {"weight": 11}), {"price": 5, "heaviest": 11})'
AT_40 = 'expect(trace(post_graph, {"weight": 40}), {"price": 5, "heaviest": 40})'
HIDDEN = '# %% hidden\ncase("A weight over 10 costs 5")'
EQUIVALENT = "# - `swap-reducer Post.heaviest`"
IDLE_RESUME = """from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
kept = post_graph.builder.compile(InMemorySaver())
for given in ({"weight": 1}, Command(update={"weight": 2})):
    run = trace(kept, given, {"configurable": {"thread_id": "t"}})
    expect(run, without=[finding.code for finding in run.findings])"""
NO_BOUNDARY = (AT_10, AT_10.replace("10", "3"))


def edited(folder, *edits):
    return edited_sample(folder, *edits, sample=CASES_LESSON)


def test_a_strong_check_catches_every_mutant_but_the_declared_one():
    proved = proof.prove_lesson(read_lesson(CASES_LESSON), STRICT)
    assert (proved.problems, proved.advice) == ([], [])
    assert (proved.strength.caught, proved.strength.equivalent) == (12, 1)


WEAKNESSES = {
    "no_first_case": [(HIDDEN, "# %% hidden")],
    "hidden_case": [(HIDDEN, '# %% hidden\ncase("A secret rule")')],
    "empty_case": [(AT_10, f'{AT_10}\ncase("Nothing is tested")')],
    "mutant_passes": [NO_BOUNDARY],
    "mutant_only_hidden": [NO_BOUNDARY, (AT_40, f"{AT_40}\n{AT_10}")],
    "wrong_only_hidden": [('"price": 2}\n', '"price": 5 if state["weight"] == 11 else 2}\n')],
    "memorised": [(AT_40, AT_11.replace(', "heaviest": 11', ""))],
    "not_equivalent": [(EQUIVALENT, f"# - `drop-key weigh.price`: It is not.\n{EQUIVALENT}")],
}


@pytest.mark.parametrize("code", WEAKNESSES)
@pytest.mark.slow
def test_a_weak_check_is_a_problem_in_the_course(tmp_path, code):
    proved = proof.prove_lesson(read_lesson(edited(tmp_path, *WEAKNESSES[code])), STRICT)
    assert [problem.code for problem in proved.problems] == [code]


@pytest.mark.slow
def test_in_an_instructors_lesson_it_is_advice(tmp_path, capsys):
    weak = edited(tmp_path, NO_BOUNDARY)
    proof.verify([weak], replace(STRICT, is_strict=False))
    assert "Advice: The mutant `boundary weight >= 10`" in capsys.readouterr().out
    with pytest.raises(StatelabError, match="Problems found: 1"):
        proof.verify([weak], STRICT)


def test_a_finding_that_is_advice_fails_neither_a_check_nor_an_instructors_lesson(tmp_path):
    lesson = read_lesson(edited(tmp_path, (AT_10, f"{AT_10}\n{IDLE_RESUME}")))
    proved = proof.prove_lesson(lesson, replace(STRICT, is_strict=False))
    assert proved.problems == []
    assert {each.code for each in proved.advice} == {"answer_has_advice"}
    assert "not-resumed: The input's `Command`" in proved.advice[0].cause


def test_a_lesson_without_cases_only_ever_gets_advice():
    proved = proof.prove_lesson(read_lesson(SAMPLE_LESSON), STRICT)
    assert proved.problems == []
    assert {"no_cases", "wrong_only_hidden", "memorised"} <= {each.code for each in proved.advice}


def test_every_lesson_of_the_course_names_its_cases_and_so_is_held_to_them():
    lessons = map(read_lesson, lesson_files(bundled_lessons()))
    assert [lesson.name for lesson in lessons if not lesson.names_cases] == []


@pytest.mark.parametrize(
    ("edit", "cause"),
    [((AT_40, "await later()"), "no `await`"), ((EQUIVALENT, "# swap"), "the mutant's name")],
)
def test_a_check_or_a_declaration_that_cannot_work_is_refused(tmp_path, edit, cause):
    with pytest.raises(LessonError, match=cause):
        read_lesson(edited(tmp_path, edit))


def mutated(starter, answer):
    exercise = replace(read_lesson(CASES_LESSON).exercises[0], starter=starter, answer=answer)
    return {mutant.name: mutant.source for mutant in mutants(exercise)}


@pytest.mark.parametrize(
    ("answer", "name", "source"),
    [
        ("class S:\n    k: Annotated[list, add]", "drop-reducer S.k", "class S:\n    k: list"),
        ("class S:\n    k: Annotated[list, f]", "swap-reducer S.k", "lambda old, new: f(new, old)"),
        ("def f(a, b): ...\nAnnotated[list, f]", "swap-reducer f", "def f(b, a)"),
        ("def f(s): return {'a': 1, 'b': 2}", "drop-key f.a", "return {'b': 2}"),
        ("def f(s): return {'a': s}", "fix-value f.a", "setdefault(0, s)"),
        ("b.add_edge('x', 'y').compile()", "drop-edge x -> y", "b.compile()"),
        ("a < 3", "boundary a <= 3", "a <= 3"),
        ("a < 3", "boundary a < 2", "a < 2"),
        ("a[-3:]", "boundary a[-4:]", "a[-4:]"),
        ("s.get('k', 3)", "falsy s.get('k') or 3", "s.get('k') or 3"),
        ("a is None", "falsy not a", "not a"),
    ],
)
def test_each_kind_of_mutant_is_made_only_of_lines_that_the_learner_writes(answer, name, source):
    assert source in mutated("", answer)[name]
    assert mutated(answer, answer + "\nother = 1") == {}


@pytest.mark.parametrize(("message", "advice"), [("", ["bare_assert"]), (', "No graph"', [])])
def test_an_assert_without_a_message_is_advice_in_an_instructors_lesson(tmp_path, message, advice):
    lesson = read_lesson(edited(tmp_path, (AT_40, f"{AT_40}\nassert post_graph{message}")))
    proved = proof.prove_lesson(lesson, replace(STRICT, is_strict=False))
    assert (proved.problems, [found.code for found in proved.advice]) == ([], advice)
