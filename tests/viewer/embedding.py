"""A widget's data as a part of a bare page, which is quicker to draw than JupyterLab."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from markupsafe import Markup

from statelab.rendering import render
from statelab.viewer.live import Timeline
from statelab.viewing import timeline


def embedded(*runs, **options):
    """Takes `timeline`'s arguments."""
    widget = timeline(*runs, **options)
    assert isinstance(widget, Timeline)
    html = render(
        "embed.html",
        position=widget.step,
        data=Markup(widget._data.replace("<", "\\u003c")),
        still=Markup('<div class="statelab-still"></div>'),
    )
    return Markup(html)


@pytest.fixture(autouse=True)
def outside_any_shell(monkeypatch):
    """Other tests in this process may have left an IPython shell behind."""
    monkeypatch.setattr(InteractiveShell, "_instance", None)
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
