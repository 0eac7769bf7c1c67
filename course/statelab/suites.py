"""Records the graphs that each test runs, and reports their findings to pytest."""

from collections.abc import Generator
from typing import Any

import pytest

from statelab.apps import collecting
from statelab.diagnosis.finding import TAUGHT_IN, codes_of
from statelab.diagnosis.scene import join_names
from statelab.locale import say
from statelab.run import Run
from statelab.viewer.story import chapter_of, shareable
from statelab.viewer.text import finding_lines, identity, printable

_RESULT = pytest.StashKey[dict[str, Any]]()  # plain data, which pytest-xdist can send on


class FindingsPlugin:
    def __init__(self, fails: bool) -> None:
        self._fails = fails
        self._findings: dict[str, list[str]] = {}  # by test
        self._runs = self._allowed = 0
        self._functional: set[str] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, Any]:
        result = yield from self._recorded(item)
        for code in _allowed_codes(item) - TAUGHT_IN.keys():
            codes = join_names(TAUGHT_IN)
            pytest.fail(say("checks.no-such-code", code=code, codes=codes), pytrace=False)
        return result

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._recorded(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, Any, Any]:
        return (yield from self._recorded(item))

    def _recorded(self, item: pytest.Item) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        collector = None
        try:
            with collecting(None, all_threads=True) as collector:
                return (yield)
        finally:
            if collector:
                summary = _summarise(collector.runs, _allowed_codes(item))
                item.stash[_RESULT] = {**summary, "functional": collector.saw_functional_api}

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if summary := item.stash.get(_RESULT, None):
            del item.stash[_RESULT]
            report.statelab = summary
            if (
                self._fails
                and summary["findings"]
                and report.passed
                and not hasattr(report, "wasxfail")
            ):
                report.outcome = "failed"
                report.longrepr = "\n".join([*summary["findings"], say("runs.suite.allow")])
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if summary := getattr(report, "statelab", None):
            self._runs += summary["runs"]
            self._allowed += summary["allowed"]
            if summary["findings"]:
                self._findings.setdefault(report.nodeid, []).extend(summary["findings"])
            if summary["functional"]:
                self._functional.add(report.nodeid)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("statelab")
        for test, findings in self._findings.items():
            terminalreporter.line(test, bold=True)
            for line in "\n".join(findings).split("\n"):
                terminalreporter.line(f"  {line}")
        count = sum(map(len, self._findings.values()))
        counts = {"runs": self._runs, "findings": count, "allowed": self._allowed}
        terminalreporter.line(
            say("runs.suite.total" if self._runs else "runs.suite.none", **counts)
        )
        if self._functional:
            terminalreporter.line(say("runs.functional-inside"))


def _allowed_codes(item: pytest.Item) -> set[str]:
    markers = list(item.iter_markers("statelab_allow"))
    named = {str(code) for marker in markers for code in marker.args}
    return named | set(TAUGHT_IN) if any(not marker.args for marker in markers) else named


def _summarise(runs: list[Run], allowed: set[str]) -> dict[str, Any]:
    """A mistake is told once, however many of a test's runs show it."""
    told: dict[object, str] = {}
    passed = set()
    for run in runs:
        findings = run.findings
        for finding in findings and shareable((chapter_of(run._recording, findings),))[0].findings:
            if allowed.intersection(codes_of(finding)):
                passed.add(identity(finding))
            else:
                told.setdefault(
                    identity(finding), "\n".join(map(printable, finding_lines(finding)))
                )
    return {"runs": len(runs), "findings": list(told.values()), "allowed": len(passed)}
