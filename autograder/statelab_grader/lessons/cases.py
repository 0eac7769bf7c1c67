"""The `case("…")` lines of a check, each of which names the requirement that it tests next."""

import ast
import json
from collections.abc import Mapping


def case_label(statement: ast.AST) -> ast.Constant | None:
    """The string of a `case("…")` statement."""
    match statement:
        case ast.Expr(ast.Call(ast.Name("case"), [ast.Constant(str()) as label], [])):
            return label
    return None


def case_names(source: str) -> list[str]:
    """In order, each once."""
    return list(dict.fromkeys(str(label.value) for label in _labels(source)))


def with_case_names(source: str, new_names: Mapping[str, str]) -> str:
    lines = source.encode().split(b"\n")  # the parser counts columns in bytes
    for label in reversed(_labels(source)):
        if (name := new_names.get(str(label.value), label.value)) != label.value:
            first, last = label.lineno - 1, (label.end_lineno or label.lineno) - 1
            before, after = lines[first][: label.col_offset], lines[last][label.end_col_offset :]
            lines[first : last + 1] = [before + _literal(str(name)).encode() + after]
    return b"\n".join(lines).decode()


def _labels(source: str) -> list[ast.Constant]:
    labels = filter(None, map(case_label, ast.walk(ast.parse(source))))
    return sorted(labels, key=lambda label: (label.lineno, label.col_offset))


def _literal(text: str) -> str:
    return repr(text) if '"' in text else json.dumps(text, ensure_ascii=False)
