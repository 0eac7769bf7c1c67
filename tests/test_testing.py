import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from statelab import check
from statelab.errors import StatelabError
from statelab.locale import use_language
from statelab.testing import expect_catch, expect_pass, run_tests

LESSON = Path(__file__).parents[1] / "solutions" / "17_testing_graphs.py"

DOUBLING = """
class TestDouble:
    def test_three(self, double):
        assert double(3) == 6
"""


def right(number):
    return 2 * number


def broken(number):
    return number * number


@pytest.fixture
def define(tmp_path):
    """Runs a cell as a notebook does: pytest never imports it, but its source can be found."""

    def run_cell(source, name="TestDouble"):
        file = tmp_path / f"cell_{len(list(tmp_path.glob('cell_*')))}.py"
        file.write_text(source, encoding="utf-8")
        exec(compile(source, str(file), "exec"), run_cell.names)
        return run_cell.names[name]

    run_cell.names = {"__name__": "notebook_cell", "pytest": pytest}
    return run_cell


def failure(expectation, tests, **fixtures):
    with pytest.raises(AssertionError) as raised:
        expectation(tests, **fixtures)
    return raised.value


def test_good_tests_pass_on_right_code_and_catch_broken_code(define, capsys):
    tests = define(DOUBLING)
    with check("passing"):
        expect_pass(tests, double=right)
    with check("catching"):
        expect_catch(tests, double=broken)
    assert tuple(capsys.readouterr()) == ("", "")


def test_pytest_can_rewrite_one_body_so_that_a_failure_shows_the_compared_values(define):
    tests = define(DOUBLING)
    names, code = set(define.names), tests.test_three.__code__
    text = str(failure(expect_pass, tests, double=lambda number: "5%"))
    assert "`test_three` fails on a right version" in text
    assert "`assert double(3) == 6`" in text
    assert "assert '5%' == 6" in text
    assert set(define.names) == names
    assert tests.test_three.__code__ is code


def test_a_class_without_source_still_runs():
    names = {}
    exec(DOUBLING, names)
    expect_pass(names["TestDouble"], double=right)
    assert "AssertionError" in str(failure(expect_pass, names["TestDouble"], double=broken))


def test_a_missed_bug_names_the_tests_that_passed(define):
    error = failure(expect_catch, define(DOUBLING), double=lambda number: number + 3)
    assert error.report.reasons == ("not-caught",)
    assert "These tests pass on it: `test_three`." in str(error)


def test_tests_that_ignore_the_fixture_are_told_so(define):
    tests = define("class TestDouble:\n    def test_three(self): assert 2 * 3 == 6")
    assert "No test takes `double`" in str(failure(expect_catch, tests, double=broken))
    assert "No test takes" not in str(failure(expect_catch, define(DOUBLING), double=right))


def test_the_report_is_printed_without_the_scratch_folder(define, capsys):
    run_tests(define(DOUBLING), double=broken)
    printed = capsys.readouterr().out
    assert "\nTestDouble::test_three FAILED" in printed
    assert "assert 9 == 6" in printed
    assert "notebook.py" not in printed


def test_only_the_class_as_it_is_now_is_collected(define):
    define(DOUBLING + DOUBLING.replace("TestDouble", "TestOther"))
    define("def test_outside(double):\n    assert double(3) == 6")
    tests = define("class TestDouble:\n    def test_nothing(self):\n        pass")
    assert failure(expect_catch, tests, double=broken).report.reasons == ("not-caught",)


@pytest.mark.parametrize("expectation", [expect_pass, expect_catch])
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("pass", "found no test"),
        ("def three(self): assert False", "found no test"),
        ("def __init__(self): pass\n    def test_a(self): assert False", "found no test"),
        ("@pytest.mark.parametrize('n', [1])\n    def test_a(self): pass", "uses no argument 'n'"),
        ("def test_a(self): pass\n    def test_b(self): pytest.exit('bye')", "bye"),
    ],
)
def test_tests_that_do_not_run_prove_nothing(define, expectation, body, words):
    error = failure(expectation, define(f"class TestDouble:\n    {body}"))
    assert error.report.reasons == ("no-tests",)
    assert words in str(error)


@pytest.mark.parametrize(
    "body",
    [
        "@pytest.mark.skip\n    def test_a(self): assert False",
        "@pytest.mark.xfail\n    def test_a(self): assert False",
        "@pytest.mark.xfail\n    def test_a(self): pass",
        "@pytest.mark.xfail(strict=True)\n    def test_a(self): pass",
        "@pytest.mark.parametrize('n', [])\n    def test_a(self, n): assert False",
        "def test_a(self): pytest.skip()",
        "def test_a(self): pytest.xfail()",
    ],
)
def test_a_skipped_or_xfailed_test_neither_passes_nor_catches(define, body):
    tests = define(f"class TestDouble:\n    {body}")
    assert failure(expect_pass, tests).report.reasons == ("test-skipped",)
    assert failure(expect_catch, tests).report.reasons == ("not-caught",)


@pytest.mark.parametrize("body", ["assert double(3) == 6", "yield; assert double(3) == 6"])
def test_an_error_in_a_fixture_is_no_catch(define, body):
    fixture = f"@pytest.fixture\n    def six(self, double): {body}"
    tests = define(f"class TestDouble:\n    {fixture}\n    def test_a(self, six): pass")
    expect_pass(tests, double=right)
    assert "does not count" in str(failure(expect_catch, tests, double=broken))
    assert "error in a fixture" in str(failure(expect_pass, tests, double=broken))


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("def test_a(double): assert double(3) == 6", "takes `self`"),
        (
            "def test_a(self, node): pass",
            "No fixture is named `node`. The given fixtures: `double`",
        ),
        ("def test_a(self, double): return double(3) == 6", "instead of `return`"),
        ("def test_a(self):\n        with pytest.raises(KeyError): pass", "DID NOT RAISE"),
        ("async def test_a(self): pass", "async def functions are not natively supported"),
        ("def test_a(self): raise SystemExit", "SystemExit"),
    ],
)
def test_a_beginners_mistake_is_named(define, test, words):
    assert words in str(
        failure(expect_pass, define(f"class TestDouble:\n    {test}"), double=right)
    )


def test_a_test_that_relies_on_an_earlier_one_does_not_pass(define):
    tests = define("""
class TestDouble:
    seen = []
    def test_first(self): self.seen.append(1)
    def test_second(self): assert self.seen.pop() == 1
""")
    assert "from last to first" in str(failure(expect_pass, tests))


def test_interrupting_a_test_interrupts_the_caller(define):
    with pytest.raises(KeyboardInterrupt):
        expect_catch(define("class TestDouble:\n    def test_a(self): raise KeyboardInterrupt"))


def test_anything_but_a_class_is_refused(define):
    with pytest.raises(StatelabError, match="without brackets"):
        run_tests(define(DOUBLING)())


def test_a_failure_is_told_in_the_learners_language(define):
    with use_language("ko"):
        assert "테스트가 없습니다" in str(failure(expect_catch, define(DOUBLING), double=right))


def test_the_learners_settings_are_ignored_and_left_alone(define, tmp_path, monkeypatch):
    folder = tmp_path / "work"
    folder.mkdir()
    (folder / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option")
    (folder / "conftest.py").write_text("raise RuntimeError")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing")
    monkeypatch.setenv("PYTEST_PLUGINS", "no_such_plugin")
    tests = define(f"""{DOUBLING}
    def test_plugins(self, pytestconfig, tmp_path):
        assert not pytestconfig.pluginmanager.list_plugin_distinfo()
""")
    before = dict(os.environ), list(sys.path), list(sys.meta_path), sys.stdout
    expect_pass(tests, double=right)
    assert (dict(os.environ), sys.path, sys.meta_path, sys.stdout) == before
    assert sorted(path.name for path in folder.iterdir()) == ["conftest.py", "pytest.ini"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["-k", "one_item"], ["1 passed"]),
        (["--statelab"], ["1 passed", "`count`"]),
        (["--statelab-fail"], ["1 failed"]),
    ],
)
def test_the_file_in_the_lesson_runs_from_a_terminal_as_it_says(tmp_path, options, words):
    block = re.search(r"# ```python\n(.*?)# ```", LESSON.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "test_basket.py").write_text(re.sub(r"(?m)^# ?", "", block[1]))
    command = [sys.executable, "-m", "pytest", *options]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert all(word in printed for word in words), printed


@pytest.mark.parametrize(
    "test",
    [
        "def test_a(self): assert [1, 2] == [1, 3]",
        "def test_a(self): assert {'a': 1, 'b': 2} == {'a': 1, 'b': 3}",
        "def test_a(self): assert 'a\\n' * 30 == 'b\\n' * 30",
        "def test_a(self, missing): pass",
    ],
)
def test_the_report_has_no_advice_on_the_command_line(define, capsys, test):
    run_tests(define(f"class TestDouble:\n    {test}"))
    printed = capsys.readouterr().out
    assert "\nE  " in printed
    assert not re.search(r"-v|--fixtures", printed)


@pytest.mark.parametrize(
    ("body", "is_ignored"),
    [
        ("def test_a(self, double): assert 2 * 2 == 4", True),
        (
            "@pytest.fixture\n    def double(self): return lambda n: 2 * n\n"
            "    def test_a(self, double): assert double(3) == 6",
            True,
        ),
        ("def test_a(self, double): assert double(2) == 4", False),
        ("def test_a(self, double): assert all(double(n) == 4 for n in [2])", False),
        ("def test_a(self, request): assert request.getfixturevalue('double')(2) == 4", False),
        (
            "@pytest.fixture\n    def four(self, double): return double(2)\n"
            "    def test_a(self, four, double): assert four == 4",
            False,
        ),
    ],
)
def test_taking_the_fixture_without_using_it_is_told(define, body, is_ignored):
    said = str(failure(expect_catch, define(f"class TestDouble:\n    {body}"), double=broken))
    assert ("No test uses what was given as `double`" in said) == is_ignored
    assert "No test takes" not in said
