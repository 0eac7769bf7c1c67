"""The comments and docstrings of a cell, which are all that a translation may change in code."""

import ast
import inspect
import io
import tokenize
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from statelab_grader.lessons.python_source import MAX_CACHED_CELLS, parse
from statelab_grader.statelab_api import Definition


@dataclass(frozen=True)
class Comment:
    style: Literal["block", "trailing", "docstring"]
    text: str
    first: int  # its lines, from 0
    last: int
    column: int


@lru_cache(maxsize=MAX_CACHED_CELLS)
def comments(source: str) -> tuple[Comment, ...]:
    """In order. Comment lines that follow each other are one comment."""
    found = [*_hash_comments(source), *_docstrings(source)]
    worded = (comment for comment in found if any(map(str.isalpha, comment.text)))
    return tuple(sorted(worded, key=lambda comment: comment.first))


def with_comments(source: str, reword: Callable[[int, str], str]) -> str:
    """`reword` is given each comment's number, from 1, and its text."""
    lines = source.split("\n")
    for number, comment in reversed(list(enumerate(comments(source), 1))):
        if (text := reword(number, comment.text)) != comment.text:
            before = lines[comment.first][: comment.column]
            lines[comment.first : comment.last + 1] = _comment_lines(comment, before, text)
    return "\n".join(lines)


def code_of(source: str) -> str:
    """The same for two cells exactly if they differ in nothing but comments and docstrings."""
    tree = ast.parse(source)
    for string in _docstring_nodes(tree):
        string.value = ""
    return ast.dump(tree)


def _hash_comments(source: str) -> list[Comment]:
    found: list[Comment] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type != tokenize.COMMENT:
            continue
        row, column = token.start[0] - 1, token.start[1]
        text, above = token.string[1:].removeprefix(" "), found[-1] if found else None
        if token.line[:column].strip():
            found.append(Comment("trailing", text, row, row, column))
        elif above and (above.style, above.last, above.column) == ("block", row - 1, column):
            found[-1] = replace(above, text=f"{above.text}\n{text}", last=row)
        else:
            found.append(Comment("block", text, row, row, column))
    return found


def _docstrings(source: str) -> Iterator[Comment]:
    lines = source.split("\n")
    for string in _docstring_nodes(parse(source)):
        first, last = string.lineno - 1, (string.end_lineno or string.lineno) - 1
        before = lines[first].encode()[: string.col_offset]
        after = lines[last].encode()[string.end_col_offset :]
        if not (before + after).strip():  # one that shares a line with code stays as it is
            text = inspect.cleandoc(str(string.value))
            yield Comment("docstring", text, first, last, len(before))


def _docstring_nodes(tree: ast.Module) -> Iterator[ast.Constant]:
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            match node.body[0]:
                case ast.Expr(ast.Constant(str()) as string):
                    yield string


def _comment_lines(comment: Comment, before: str, text: str) -> list[str]:
    if comment.style == "trailing":
        return [f"{before}# {' '.join(text.splitlines())}"]
    if comment.style == "block":
        return [f"{before}# {line}".rstrip() for line in text.splitlines()]
    text = text.replace("\\", "\\\\")
    if '"""' in text or text.endswith('"'):
        text = text.replace('"', '\\"')
    quoted = f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'
    return [f"{before}{line}".rstrip() for line in quoted.splitlines()]
