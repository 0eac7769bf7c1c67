"""Runs a class of tests with pytest, in this process, on one version of the code that they test."""

import ast
import dis
import inspect
import io
import linecache
import os
import re
from collections.abc import Generator, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import Any, Literal

import pytest
from _pytest.assertion.rewrite import rewrite_asserts

from statelab.checking.expectations import ExpectationFailed, mark_as_met
from statelab.checking.outcome import Report
from statelab.diagnosis.scene import join_names
from statelab.locale import say, user_error
from statelab.recording.snapshots import shorten

__all__ = ["expect_catch", "expect_pass", "run_tests"]

_MAX_LINES = 8
_MAX_LINE_LENGTH = 200
_MAX_NAMES = 8
# These write files, take over the process's own hooks, or only cost time.
_UNUSED_PLUGINS = (
    *("cacheprovider", "stepwise", "junitxml", "pastebin", "doctest", "legacypath"),
    *("faulthandler", "unraisableexception", "threadexception"),
)
_OPTIONS = (
    *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
    *("--disable-plugin-autoload", "--noconftest", "--capture=sys", "--color=no", "--no-header"),
    *("-rN", "-overbosity_test_cases=1", "-oconsole_output_style=classic"),
    "-Werror::pytest.PytestReturnNotNoneWarning",
)
_FILE = "notebook.py"
_TEST_PATH = re.compile(rf"^.*{re.escape(_FILE)}::", re.MULTILINE)
# pytest's advice on its command line, which a learner can't follow here.
_FLAG_ADVICE = re.compile(
    r"^[E> ]*(Use -v to get more diff|use 'pytest --fixtures .*)$\n?|, use '?-vv'? to show$",
    re.MULTILINE,
)

_Status = Literal["passed", "failed", "skipped", "error"]  # "error": in a fixture


def run_tests(tests: type, /, **fixtures: object) -> None:
    """Run the tests of this class, and print pytest's report. Each keyword becomes a fixture."""
    print(_run_pytest(tests, fixtures, traceback="short").output, end="")


def expect_pass(tests: type, /, **fixtures: object) -> None:
    """Raise an AssertionError that explains, unless every test passes with these fixtures.

    The tests run twice, the second time from last to first, so none can rely on another.
    """
    __tracebackhide__ = True
    for is_reversed in (False, True):
        session = _run_pytest(tests, fixtures, is_reversed=is_reversed)
        _require_tests(session)
        if unpassed := [result for result in session.results if result.status != "passed"]:
            raise ExpectationFailed(_unpassed_report(session, unpassed))
    mark_as_met()


def expect_catch(tests: type, /, **fixtures: object) -> None:
    """Raise an AssertionError that explains, unless a test fails with these fixtures.

    A test that always fails meets this too, so call `expect_pass` on right code first.
    """
    __tracebackhide__ = True
    session = _run_pytest(tests, fixtures)
    _require_tests(session)
    if not any(result.status == "failed" for result in session.results):
        raise ExpectationFailed(_uncaught_report(session))
    mark_as_met()


@dataclass(frozen=True)
class _Result:
    test: str  # with its parameters, as in `test_limit[50]`
    status: _Status
    error: BaseException | None


@dataclass(eq=False)
class _Session:
    """A pytest plugin that gives pytest one class to collect, and keeps the results."""

    tests: type
    fixtures: Mapping[str, object]
    is_reversed: bool
    results: list[_Result] = field(default_factory=list)
    requested: set[str] = field(default_factory=set)  # the fixtures that tests ask for
    delivered: set[str] = field(default_factory=set)  # the given ones that pytest set up
    interruption: BaseException | None = None  # what kept pytest from running every test
    output: str = ""

    def pytest_pycollect_makemodule(self, module_path: Path, parent: pytest.Collector) -> Any:
        module = ModuleType(module_path.stem)
        vars(module).update({name: self._fixture(name) for name in self.fixtures})
        setattr(module, self.tests.__name__, self.tests)
        collector = pytest.Module.from_parent(parent, path=module_path)
        collector.obj = module
        return collector

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        self.requested.update(*(getattr(item, "fixturenames", ()) for item in items))
        if self.is_reversed:
            items.reverse()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" or not report.passed:
            error = call.excinfo.value if call.excinfo else None
            self.results.append(_Result(item.name, _status_of(report, error), error))
        return report

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.when == "collect" and call.excinfo:
            self.interruption = call.excinfo.value

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interruption = self.interruption or excinfo.value

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interruption = excinfo.value

    def _fixture(self, name: str) -> object:
        def deliver() -> object:
            self.delivered.add(name)
            return self.fixtures[name]

        return pytest.fixture(deliver, name=name, scope="session")


def _status_of(report: pytest.TestReport, error: BaseException | None) -> _Status:
    passed_against_strict_xfail = report.failed and error is None
    if report.skipped or hasattr(report, "wasxfail") or passed_against_strict_xfail:
        return "skipped"
    return report.outcome if report.when == "call" else "error"


def _run_pytest(
    tests: type, fixtures: Mapping[str, object], *, is_reversed: bool = False, traceback: str = "no"
) -> _Session:
    if not isinstance(tests, type):
        raise user_error("testing.not-a-class", type=type(tests).__name__)
    session = _Session(tests, fixtures, is_reversed)
    with (
        TemporaryDirectory(prefix="statelab-", ignore_cleanup_errors=True) as scratch,
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()) as output,
    ):
        for name in [name for name in os.environ if name.startswith("PYTEST_")]:
            patch.delenv(name)
        patch.setenv("COLUMNS", "88")
        for function in filter(inspect.isfunction, vars(tests).values()):
            patch.setattr(function, "__code__", _with_explained_asserts(function.__code__))
        # pytest starts from a file, and takes its settings from the nearest ini file.
        file = Path(scratch, _FILE)
        file.touch()
        Path(scratch, "pytest.ini").touch()
        basetemp = f"--basetemp={Path(scratch, 'tmp')}"
        pytest.main([str(file), *_OPTIONS, basetemp, f"--tb={traceback}"], plugins=[session])
    if type(session.interruption) is KeyboardInterrupt:
        raise session.interruption
    session.output = _FLAG_ADVICE.sub("", _TEST_PATH.sub("", output.getvalue()))
    return session


def _with_explained_asserts(code: CodeType) -> CodeType:
    """pytest makes `assert` show its values when it imports a file, and a cell is not imported."""
    source = "".join(linecache.getlines(code.co_filename))
    for rewritten in _rewritten_code(source, code.co_filename):
        if _identity(rewritten) == _identity(code):
            return rewritten
    return code


def _identity(code: CodeType) -> tuple[object, ...]:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


@lru_cache(maxsize=32)
def _rewritten_code(source: str, filename: str) -> tuple[CodeType, ...]:
    try:
        tree = ast.parse(source)
        classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
        for method in (node for each in classes for node in each.body):
            if isinstance(method, ast.FunctionDef):
                # One body at a time, so that the imports that pytest adds stay out of the notebook.
                rewrite_asserts(module := ast.Module(method.body, []), source.encode())
                method.body = module.body
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return tuple(_nested_code(compile(tree, filename, "exec", flags, dont_inherit=True)))
    except (SyntaxError, ValueError):
        return ()


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested_code(constant)


def _require_tests(session: _Session) -> None:
    __tracebackhide__ = True
    name = session.tests.__name__
    if error := session.interruption:
        headline, cause = say("testing.not-run", name=name), _error_text(error)
        raise ExpectationFailed(Report(headline, explanations=(cause,), reasons=("no-tests",)))
    if not session.results:
        raise ExpectationFailed(Report(say("testing.no-tests", name=name), reasons=("no-tests",)))


def _unpassed_report(session: _Session, unpassed: list[_Result]) -> Report:
    first, *others = unpassed
    headline = say(f"testing.{first.status}", test=first.test)
    if first.status == "skipped" or first.error is None:
        return Report(headline, reasons=("test-skipped",))
    explanations = list(_causes(session, first.test, first.error))
    if session.is_reversed:
        explanations.append(say("testing.order"))
    if names := [result.test for result in others if result.test != first.test]:
        explanations.append(say("testing.others", tests=_listed(names)))
    return Report(
        headline,
        code_line=_code_line(session.tests, first.error),
        explanations=tuple(explanations),
        reasons=("test-failed", f"error:{type(first.error).__name__}"),
    )


def _causes(session: _Session, test: str, error: BaseException) -> Iterator[str]:
    function = inspect.getattr_static(session.tests, test.partition("[")[0], None)
    if inspect.isfunction(function) and "self" not in inspect.signature(function).parameters:
        yield say("testing.no-self")
    if isinstance(error, pytest.FixtureLookupError):
        given = join_names(session.fixtures) or say("checks.none")
        yield say("testing.no-fixture", name=error.argname, given=given)
    elif isinstance(error, pytest.PytestReturnNotNoneWarning):
        yield say("testing.returned")
    else:
        yield _error_text(error)


def _uncaught_report(session: _Session) -> Report:
    explanations = [
        say(f"testing.uncaught.{status}", tests=_listed(names))
        for status in ("passed", "error", "skipped")
        if (names := [result.test for result in session.results if result.status == status])
    ]
    taken = session.requested | session.delivered
    if unused := [name for name in session.fixtures if name not in taken]:
        explanations.append(say("testing.uncaught.unused", names=join_names(unused)))
    if ignored := [name for name in session.fixtures if _is_ignored(session, name)]:
        explanations.append(say("testing.uncaught.ignored", names=join_names(ignored)))
    headline = say("testing.uncaught.headline")
    return Report(headline, explanations=tuple(explanations), reasons=("not-caught",))


def _is_ignored(session: _Session, fixture: str) -> bool:
    """Tests ask for the fixture, but get something else under its name, or never look at it."""
    if fixture not in session.requested:
        return False
    if fixture not in session.delivered:
        return all(result.status == "passed" for result in session.results)
    members = (inspect.unwrap(member) for _, member in inspect.getmembers_static(session.tests))
    codes = [member.__code__ for member in members if inspect.isfunction(member)]
    takers = [code for code in codes if fixture in inspect.getargs(code).args]
    return bool(takers) and not any(_may_read(code, fixture) for code in codes)


def _may_read(code: CodeType, name: str) -> bool:
    if name in code.co_cellvars or {"getfixturevalue", "locals"} & set(code.co_names):
        return True
    loads = (step.argval for step in dis.get_instructions(code) if "LOAD_FAST" in step.opname)
    return any(name in (names if isinstance(names, tuple) else (names,)) for names in loads)


def _listed(tests: list[str]) -> str:
    names = list(dict.fromkeys(test.partition("[")[0] for test in tests))
    return join_names(names[:_MAX_NAMES]) + (", …" if len(names) > _MAX_NAMES else "")


def _code_line(tests: type, error: BaseException) -> str | None:
    """The line of the test or its fixture. Deeper lines may belong to a hidden check."""
    for frame, number in walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == tests.__module__:
            source = linecache.getline(frame.f_code.co_filename, number).strip().replace("`", "'")
            words = {"function": frame.f_code.co_name, "source": shorten(source, _MAX_LINE_LENGTH)}
            return say("checks.line", line=number, **words) if source else None
    return None


def _error_text(error: BaseException) -> str:
    message = str(error).partition("\nFor troubleshooting, visit")[0]
    if not (message and isinstance(error, AssertionError | pytest.fail.Exception)):
        message = f"{type(error).__name__}: {message}".removesuffix(": ")
    lines = [line for line in _FLAG_ADVICE.sub("", message).split("\n") if line.strip()]
    return "\n".join(shorten(line, _MAX_LINE_LENGTH) for line in lines[:_MAX_LINES])
