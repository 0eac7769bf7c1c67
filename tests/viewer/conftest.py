import pytest
from IPython.core.interactiveshell import InteractiveShell
from markupsafe import Markup

from statelab.rendering import templates
from statelab.viewer.live import Timeline
from statelab.viewer.page import assets
from statelab.viewing import timeline


@pytest.fixture
def show(page):
    """Takes `timeline`'s arguments, and draws its data in a bare page: quicker than JupyterLab."""
    errors = []
    page.on("pageerror", errors.append)

    def draw(*runs, **options):
        widget = timeline(*runs, **options)
        assert isinstance(widget, Timeline)
        embedded = templates.get_template("embed.html").render(
            position=widget.step,
            data=Markup(widget._data.replace("<", "\\u003c")),
            still=Markup('<div class="statelab-still"></div>'),
        )
        page.set_content(f"<!doctype html>{assets()}{embedded}")
        view = page.locator(".statelab-timeline")
        view.wait_for()
        return view

    yield draw
    assert not errors


@pytest.fixture(autouse=True)
def outside_any_shell(monkeypatch):
    """Other tests in this process may have left an IPython shell behind."""
    monkeypatch.setattr(InteractiveShell, "_instance", None)
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
