"""A practice problem as a notebook of its own, laid out as a lesson's exercise is."""

import json

import nbformat

from statelab.checking.wording import byline
from statelab.fingerprints import fingerprint
from statelab.locale import current_language, say
from statelab.notebook_file import NotebookNode
from statelab.problems.model import GUESS, Problem, check_source
from statelab.problems.source import as_traced
from statelab.problems.topics import topic_title
from statelab.rendering import render

CHECK = "problem"


def practice_notebook(problem: Problem, name: str, notice: str = "") -> NotebookNode:
    is_prediction = problem.kind == "predict"
    entry = {"id": CHECK, "title": problem.title, "kind": problem.kind}
    entry |= {"starter": fingerprint(problem.starter)}
    names = [GUESS if is_prediction else problem.graph]
    checks = json.dumps([entry | {"names": names}], ensure_ascii=False)
    setup = render("practice_setup.txt", name=name, language=current_language(), checks=checks)
    heading = say(
        "problems.practice.heading", topic=topic_title(problem.topic), title=problem.title
    )
    count = len(problem.hints)
    folded = [
        (say("problems.practice.hint", number=number, count=count), hint)
        for number, hint in enumerate(problem.hints, 1)
    ]
    if not is_prediction:
        folded.append((say("problems.practice.answer"), f"```python\n{problem.answer}\n```"))
    cells = [
        _prose(f"{CHECK}-prompt", f"# {heading}\n\n{byline(problem.kind, 0)}\n\n{problem.prompt}"),
        _code("setup", setup.strip(), jupyter={"source_hidden": True}),
        *([_code("given", problem.given)] if is_prediction else []),
        _code(f"{CHECK}-answer", problem.starter),
        _code(f"{CHECK}-check", check_source(problem, CHECK)),
        _prose(f"{CHECK}-hints", render("folded.md.txt", parts=folded).strip()),
        _prose("watch", say(f"problems.practice.{'watch_after' if is_prediction else 'watch'}")),
        _code("timeline", as_traced(problem.imports, problem.shown.script)),
        _prose("next", say("problems.practice.next")),
    ]
    if notice:
        cells.insert(0, _prose("notice", f"> {notice}"))
    kernel = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
    notebook: NotebookNode = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    return notebook


def _prose(name: str, source: str) -> NotebookNode:
    cell: NotebookNode = nbformat.v4.new_markdown_cell(source, id=name)
    return cell


def _code(name: str, source: str, **metadata: object) -> NotebookNode:
    cell: NotebookNode = nbformat.v4.new_code_cell(source, id=name, metadata=metadata)
    return cell
