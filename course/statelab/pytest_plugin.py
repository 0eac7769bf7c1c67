"""The options of `pytest --statelab`. Every pytest run loads this, so it imports nothing more."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("statelab", "findings in the LangGraph graphs that tests run")
    group.addoption("--statelab", action="store_true", help="report each test's findings")
    group.addoption("--statelab-fail", action="store_true", help="also fail a test that has one")


def pytest_configure(config: pytest.Config) -> None:
    marker = "statelab_allow(*codes): allow the findings with these codes, or all if none is given"
    config.addinivalue_line("markers", marker)
    fails = config.getoption("statelab_fail")
    if fails or config.getoption("statelab"):
        try:
            from statelab.suites import FindingsPlugin
        except ImportError as error:
            raise pytest.UsageError(str(error)) from None
        config.pluginmanager.register(FindingsPlugin(fails), "statelab-watch")
