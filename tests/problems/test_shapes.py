"""A quick, seeded part of the proof. `benchmarks/bench_problems.py` runs all of it."""

import ast
import re
import subprocess
import sys

import pytest

from statelab.editions import read_editions
from statelab.locale import use_language
from statelab.problems.code import code_of, variant_of
from statelab.problems.design import draw_design
from statelab.problems.generator import make_problem, with_mistake
from statelab.problems.model import check_source
from statelab.problems.source import wrapped
from statelab.problems.topics import TOPICS, shapes_of
from support.problems import faults, outcome

SHAPES = [shape for topic in TOPICS for shape in shapes_of(topic)]
each_shape = pytest.mark.parametrize(
    "shape", SHAPES, ids=lambda shape: f"{shape.topic}-{shape.name}"
)


@pytest.mark.parametrize("topic", TOPICS)
def test_a_topic_has_five_shapes(topic):
    assert len(shapes_of(topic)) >= 5


@each_shape
def test_the_answer_passes_and_starters_and_a_classmates_answer_fail(shape):
    assert list(faults(shape, "0", "1", every_mistake=True)) == []


@each_shape
def test_variants_differ_in_structure_and_rules(shape):
    designs = [draw_design(shape, str(seed)) for seed in range(60)]
    assert len({variant_of(shape, str(seed)) for seed in range(60)}) >= 59
    assert len({code_of(shape, design).count("\n") for design in designs}) >= 2
    assert len({design.graph for design in designs}) >= 4
    assert min(len(design.mistakes) for design in designs) >= 3


@each_shape
def test_both_languages_give_the_same_problem(shape):
    english = make_problem(shape, "repair", "2")
    with use_language("ko"):
        korean = make_problem(shape, "repair", "2")
    assert (korean.starter, korean.answer) == (english.starter, english.answer)
    assert [case.script for case in korean.hidden] == [case.script for case in english.hidden]
    assert korean.title != english.title


@each_shape
def test_checks_symptoms_and_guesses_fit_in_100_columns(shape):
    repair, predict = (make_problem(shape, kind, "3") for kind in ("repair", "predict"))
    sources = [check_source(repair, "problem", (*repair.cases, *repair.hidden))]
    sources += [check_source(predict, "problem"), predict.answer]
    sources += re.findall(r"```python\n(.*?)```", repair.prompt + predict.prompt, re.DOTALL)
    cannot_wrap = re.compile(r' *(case\(.*\)|"[^"]*",?)')
    lines = "\n".join(sources).split("\n")
    assert [line for line in lines if len(line) > 100 and not cannot_wrap.fullmatch(line)] == []


@pytest.mark.parametrize("length", range(60, 100, 3))
def test_a_long_literal_is_wrapped_as_ruff_would(length):
    value = {"messages": [("human", "a" * length), {"id": "b" * length}], "one": [1], "none": []}
    ruff = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=96", "-"]
    done = subprocess.run(ruff, input=f"x = {value!r}", capture_output=True, text=True)
    assert wrapped(value, "x = ") + "\n" == done.stdout


@each_shape
def test_a_repair_gives_every_name_that_its_check_needs(shape):
    repair, design = make_problem(shape, "repair", "4"), draw_design(shape, "4")
    assert f"Keep the name `{repair.graph}`" in repair.prompt
    needed = set()
    for case in (*repair.cases, *repair.hidden):
        needed.update(ast.literal_eval(case.state), case.visited or (), case.waiting or ())
        for call in ast.walk(ast.parse(case.script)):
            inputs = [each for each in getattr(call, "args", ()) if isinstance(each, ast.Dict)]
            needed.update(*map(ast.literal_eval, inputs))
    assert {name for name in needed if f"`{name}`" not in design.story + design.rules} == set()


def test_a_budget_that_adds_up_is_repaired_by_removing_its_reducer():
    (shape,) = (each for each in shapes_of("checkpoints") if each.name == "corrections")
    design = draw_design(shape, "0")
    (mistake,) = (each for each in design.mistakes if each.name == "budget_adds")
    repair = with_mistake(make_problem(shape, "build", "0"), shape, design, mistake)
    repaired = repair.starter.replace("Annotated[int, operator.add]", "int")
    assert outcome(repair, repaired)[0].status == "right"


@each_shape
def test_a_lesson_teaches_it(shape):
    lesson, exercise = shape.taught_by
    assert lesson[:2] in TOPICS[shape.topic]
    assert exercise in {
        check["id"].partition("-")[0] for check in read_editions(lesson).checks["en"]
    }


@pytest.mark.parametrize("topic", TOPICS)
def test_the_code_is_tidy(topic, tmp_path):
    for shape in shapes_of(topic):
        for seed in range(25):
            design, stem = draw_design(shape, str(seed)), f"{shape.name}_{seed}"
            (tmp_path / f"{stem}.py").write_text(code_of(shape, design) + "\n")
            (tmp_path / f"{stem}_blank.py").write_text(code_of(shape, design, is_blank=True) + "\n")
            for mistake in design.mistakes:
                code = code_of(shape, design, mistake.name)
                (tmp_path / f"{stem}_{mistake.name}.py").write_text(code + "\n")
    # An import or a name that is left unused may be the mistake, or what the learner will need.
    for command in (["format", "--diff"], ["check", "--select=E,F,I", "--ignore=F401,F841"]):
        ruff = [
            sys.executable,
            "-m",
            "ruff",
            *command,
            "--isolated",
            "--line-length=100",
            "--no-cache",
        ]
        done = subprocess.run([*ruff, tmp_path], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[:3000]
