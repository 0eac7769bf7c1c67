"""What the builder needs to know about a cell's Python: its names, and how to splice and indent."""

import ast
import io
import tokenize
from functools import lru_cache

from statelab_grader.statelab_api import Definition, bindings, global_names

MAX_CACHED_CELLS = 1024  # enough for every cell and variant of a lesson


@lru_cache(maxsize=MAX_CACHED_CELLS)
def parse(source: str) -> ast.Module:
    """The tree of a cell, which may `await` at its top level."""
    compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return ast.parse(source)


@lru_cache(maxsize=MAX_CACHED_CELLS)
def defined_names(source: str) -> frozenset[str]:
    """The names that running the cell binds in the notebook, apart from its imports."""
    return frozenset(each.name for each in bindings(parse(source)) if each.kind != "import")


def used_names(source: str) -> set[str]:
    """The notebook's names that the cell reads, inside its functions too."""
    # Inside a coroutine `await` is legal, and a name that the cell binds for itself is local.
    wrapped = f"async def cell():\n{indented(source)}\n    pass"
    return global_names(compile(wrapped, "<cell>", "exec"))


@lru_cache(maxsize=MAX_CACHED_CELLS)
def indented(source: str) -> str:
    """The source one level deeper. The inside of a string that spans lines stays as it is."""
    inside_strings = {
        number
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        for number in range(token.start[0] + 1, token.end[0] + 1)
    }
    return "\n".join(
        f"    {line}" if line and number not in inside_strings else line
        for number, line in enumerate(source.split("\n"), 1)
    )


def is_only_definitions(source: str) -> bool:
    body = parse(source).body
    return bool(body) and all(isinstance(statement, Definition) for statement in body)


def spliced(base: str, patch: str) -> str | None:
    """`base` with the definitions of `patch` in place of its own; None if they share no name."""
    replacements = _definitions(patch)
    replaced = [
        statement
        for statement in parse(base).body
        if isinstance(statement, Definition) and statement.name in replacements
    ]
    if not replaced:
        return None
    known = {statement.name for statement in replaced}
    new = [text for name, text in replacements.items() if name not in known]
    lines = base.split("\n")
    for statement in reversed(replaced):
        texts = [*(new if statement is replaced[0] else []), replacements[statement.name]]
        start = min(node.lineno for node in (statement, *statement.decorator_list))
        lines[start - 1 : statement.end_lineno] = ["\n\n\n".join(texts)]
    return "\n".join(lines)


def new_statements(source: str, base: str) -> str:
    """The statements that `base` doesn't have, with the comments above them. Else, all of it."""
    known = set(map(ast.dump, parse(base).body))
    lines, start = source.split("\n"), 0
    kept: list[str] = []
    for statement in parse(source).body:
        if ast.dump(statement) not in known:
            kept += lines[start : statement.end_lineno]
        start = statement.end_lineno or start
    return "\n".join(kept).strip("\n") or source


def _definitions(source: str) -> dict[str, str]:
    """The text of each definition by name, with the comments above it."""
    lines, texts, start = source.split("\n"), {}, 0
    for statement in parse(source).body:
        if isinstance(statement, Definition):
            texts[statement.name] = "\n".join(lines[start : statement.end_lineno]).strip("\n")
        start = statement.end_lineno or start
    return texts
