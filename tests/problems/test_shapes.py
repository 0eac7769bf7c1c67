"""A quick, seeded part of the proof. `benchmarks/bench_problems.py` runs all of it."""

import subprocess
import sys

import pytest

from statelab.editions import read_editions
from statelab.locale import use_language
from statelab.problems.code import code_of
from statelab.problems.design import draw_design
from statelab.problems.generator import make_problem
from statelab.problems.topics import TOPICS, shapes_of
from support.problems import faults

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
    roles = {role: role for design in designs for role in design.names}
    codes = [code_of(shape, type(each)(**vars(each) | {"names": roles})) for each in designs]
    assert len(set(codes)) >= 59
    assert len({code.count("\n") for code in codes}) >= 2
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
