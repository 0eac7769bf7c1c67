"""`python -m statelab_grader.lessons`, on a small checkout."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from statelab_grader.lessons import read_lesson, source_notebook
from statelab_grader.lessons.__main__ import app
from statelab_grader.lessons.building import notebook_json
from statelab_grader.lessons.starters import InsertStarters
from support.lessons import dropping, edited_sample, line_with

PYPROJECT = """
[project]
name = "learner"
version = "1"

[tool.hatch.build.targets.wheel]
only-include = [{wheel}]

[tool.hatch.build.targets.sdist]
only-include = [{sdist}]
"""


def short_sample(root, *edits, **name):
    """Only `keep_history`, which is quicker to prove."""
    cuts = dropping('"guess_count"', until='"keep_history"'), dropping('"basket"', until='"recap"')
    return edited_sample(root / "solutions", *cuts, *edits, **name)


class Checkout:
    def __init__(self, root):
        self.root = root
        self.lesson = short_sample(root)
        self.notebook = root / "notebooks/en/01_sample.ipynb"
        (root / "notebooks").mkdir()
        self.package()
        assert self.run("build")[0]

    def package(self, wheel='"notebooks"', sdist='"notebooks"'):
        (self.root / "pyproject.toml").write_text(PYPROJECT.format(wheel=wheel, sdist=sdist))

    def run(self, *arguments):
        """Whether the command succeeded, and all that it said."""
        result = CliRunner().invoke(app, [*arguments, "--root", str(self.root)])
        return result.exit_code == 0, f"{result.output}{result.exception or ''}"

    def leaks(self):
        succeeded, output = self.run("verify")
        assert not succeeded
        lines = (line.partition("can be read in ") for line in output.split("\n"))
        return {file.removeprefix(f"{self.root}/").rstrip(".") for _, found, file in lines if found}


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_a_built_checkout_is_proved_and_building_again_changes_nothing(checkout):
    short_sample(checkout.root, name="02_more")
    assert checkout.run("build")[0]
    succeeded, output = checkout.run("verify")
    assert succeeded, output
    assert "01_sample is proved" in output and "02_more is proved" in output
    assert checkout.run("build") == (True, "The notebooks are current.\n")


def test_a_stale_notebook_a_stale_index_and_a_leftover_fail_until_the_next_build(checkout):
    short_sample(checkout.root, ("minutes=10", "minutes=20"), ("Recap", "Summary"))
    shutil.copy(checkout.notebook, checkout.notebook.with_stem("09_gone"))
    succeeded, output = checkout.run("verify")
    assert not succeeded
    for name in ("01_sample.ipynb", "index.ipynb", "README.md"):
        assert f"{name}: This file is missing or out of date" in output
    assert "09_gone.ipynb: No lesson gives this notebook" in output
    assert checkout.run("build")[0]
    assert checkout.run("verify")[0]


def test_a_broken_lesson_blocks_no_other(checkout):
    broken = short_sample(checkout.root, ('"repair"', '"bild"'), name="00_broken")
    mistake = f"{broken}:{line_with(broken, 'bild')}: "
    checkout.notebook.unlink()
    succeeded, output = checkout.run("build")
    assert not succeeded and mistake in output and checkout.notebook.exists()
    assert checkout.run("verify", "01")[0]
    succeeded, output = checkout.run("verify")
    assert not succeeded and mistake in output and "01_sample is proved" in output


def test_the_leak_proof_finds_lessons_packed_into_the_wheel_or_the_sdist(checkout):
    checkout.package(wheel='"notebooks", "solutions"', sdist='"notebooks", "solutions"')
    assert checkout.leaks() == {
        "learner-1-py2.py3-none-any.whl/solutions/01_sample.py",
        "learner-1.tar.gz/learner-1/solutions/01_sample.py",
    }


def test_the_leak_proof_finds_a_solved_notebook_under_another_name(checkout):
    solved = notebook_json(source_notebook(read_lesson(checkout.lesson)))
    (checkout.root / "notebooks/solved.ipynb").write_text(solved, encoding="utf-8")
    assert "notebooks/solved.ipynb" in checkout.leaks()


def test_the_leak_proof_finds_one_line_of_an_answer_even_in_metadata(checkout):
    notebook = json.loads(checkout.notebook.read_text(encoding="utf-8"))
    notebook["metadata"]["note"] = "notes:Annotated[list[str], operator.add]"
    checkout.notebook.write_text(json.dumps(notebook))
    assert "notebooks/en/01_sample.ipynb" in checkout.leaks()


def test_the_leak_proof_finds_a_builder_that_leaves_answers_in(checkout, monkeypatch):
    monkeypatch.setattr(InsertStarters, "preprocess_cell", lambda _, cell, more, __: (cell, more))
    assert checkout.run("build")[0]
    assert {"release/01_sample/01_sample.ipynb", "notebooks/en/01_sample.ipynb"} < checkout.leaks()
