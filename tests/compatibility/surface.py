"""Today's public surface, as data. To record it for a new release, in `tests/`:

python -m compatibility.surface > compatibility/release_N/surface.json
"""

import contextlib
import importlib
import inspect
import io
import json
import re
import sys
from typing import TypedDict
from unittest import mock

from anywidget import AnyWidget
from langchain_core.language_models import BaseChatModel
from langchain_core.retrievers import BaseRetriever
from langgraph.graph import StateGraph

import statelab
from compatibility import observing
from statelab import light_cli, pytest_plugin
from statelab.chat import ScriptedChatModel
from statelab.corpus import KeywordRetriever
from statelab.diagnosis.finding import TAUGHT_IN
from statelab.lab import handlers as panel
from statelab_grader.course.settings import Grader, Term
from statelab_grader.hub.desk import panel_handlers as desk
from statelab_grader.hub.service import handlers as class_page

MODULES = (
    *("statelab", "statelab.chat", "statelab.corpus", "statelab.testing"),
    *("statelab_grader", "statelab_grader.hub"),
)


class State(TypedDict):
    idle: int


def surface():
    modules = {name: _exports(name) for name in MODULES}
    names = modules | _attributes() | _options() | _routes()
    names["finding codes"] = TAUGHT_IN
    names |= {f"c.{kind.__name__}": kind.class_own_traits(config=True) for kind in (Grader, Term)}
    return {
        "names": {owner: sorted(listed) for owner, listed in names.items()},
        "signatures": {name: observing.parameters(each) for name, each in _functions(modules)},
        "commands": observing.commands(),
    }


def items(described):
    """A line for each name, parameter, argument, option and choice of a surface."""
    found = {f"{owner}: {name}" for owner, names in described["names"].items() for name in names}
    for function, parameters in described["signatures"].items():
        found |= {f"{function}({name})" for name, _, _ in parameters}
    for command, about in described["commands"].items():
        found.add(command)
        arguments = {f"ARGUMENT_{n}": each for n, each in enumerate(about["arguments"], 1)}
        for name, each in (arguments | about["options"]).items():
            found.add(f"{command} {name}")
            found |= {f"{command} {name} {choice}" for choice in each.get("choices", ())}
    return found


def _exports(name):
    module = importlib.import_module(name)
    own = [
        key for key in _public(module) if getattr(vars(module).get(key), "__module__", "") == name
    ]
    return getattr(module, "__all__", own)


def _public(thing, base=object):
    """Without what it inherits from another library's class."""
    inherited = {*dir(base), *getattr(base, "model_fields", ())}
    return [name for name in dir(thing) if not name.startswith("_") and name not in inherited]


def _attributes():
    builder = StateGraph(State).add_node("a", lambda state: {"unknown": 1})
    graph = builder.set_entry_point("a").compile()
    run, audit = statelab.trace(graph, {}), statelab.audit(graph)
    return {
        "a run": _public(run),
        "runs": _public(statelab.Runs([run]), list),
        "a step": _public(run.steps[0]),
        "a finding": _public(run.findings[0]),
        "a key's story": _public(run.why("idle")),
        "an audit": _public(audit),
        "an audit's key": _public(audit.keys["idle"]),
        "an audit's concern": _public(audit.concerns[0]),
        "a timeline": _public(type(_timeline(run)), AnyWidget),
        "a check": _public(statelab.check("any")),
        "ABSENT": _public(statelab.ABSENT),
        "a scripted model": _public(ScriptedChatModel(), BaseChatModel),
        "a retriever": _public(KeywordRetriever(documents=[]), BaseRetriever),
    }


def _timeline(run):
    # An earlier test may have left a shell without a front end, for which no widget is made.
    with mock.patch("IPython.get_ipython", return_value=None):
        return statelab.timeline(run)


def _functions(modules):
    for module, names in modules.items():
        for name in names:
            if inspect.isfunction(value := getattr(sys.modules[module], name)):
                yield f"{module}:{name}", value
    yield "statelab:check", statelab.check
    yield "statelab.chat:ScriptedChatModel.__init__", ScriptedChatModel.__init__
    for kind, base in ((statelab.Run, object), (statelab.Runs, list)):
        for name in _public(kind, base):
            if callable(method := getattr(kind, name)):
                yield f"statelab:{kind.__name__}.{name}", method


def _options():
    parser, config = mock.Mock(), mock.Mock(**{"getoption.return_value": False})
    pytest_plugin.pytest_addoption(parser)
    pytest_plugin.pytest_configure(config)
    return {
        "pytest": [call.args[0] for call in parser.getgroup().addoption.call_args_list],
        "pytest.mark": [c.args[1].split("(")[0] for c in config.addinivalue_line.call_args_list],
        "the light statelab": _light_options(),
        "the light statelab show": _light_options("show"),
    }


def _light_options(*command):
    with (
        mock.patch.object(sys, "argv", ["statelab", *command, "--help"]),
        contextlib.redirect_stdout(io.StringIO()) as shown,
        contextlib.suppress(SystemExit),
    ):
        light_cli.main()
    return re.findall(r"(?m)^  (--[\w-]+)", shown.getvalue())


def _routes():
    server = mock.MagicMock(base_url="/", root_dir=".")
    with mock.patch.object(desk, "StudentClass"):
        desk.install(server)
    of_the_desk = server.web_app.add_handlers.call_args.args[1]
    patterns = {
        "a learner's server": [pattern for pattern, _ in (*panel.routes("/"), *of_the_desk)],
        "the class page": [f"/{pattern}" for pattern in class_page.ROUTES],
    }
    return {
        owner: [route for pattern in listed for route in _alternatives(pattern)]
        for owner, listed in patterns.items()
    }


def _alternatives(pattern):
    """`do/(open|close)` is two routes."""
    if not (group := re.search(r"\(([^()]*\|[^()]*)\)", pattern)):
        return [pattern]
    return [pattern.replace(group[0], choice) for choice in group[1].split("|")]


def _as_json(described):
    """With a line for each entry, so that a change reads well."""
    sections = []
    for title, entries in described.items():
        lines = [f"  {json.dumps(name)}: {json.dumps(entries[name])}" for name in sorted(entries)]
        sections.append(f' "{title}": {{\n' + ",\n".join(lines) + "\n }")
    return "{\n" + ",\n".join(sections) + "\n}"


if __name__ == "__main__":
    print(_as_json(surface()))
