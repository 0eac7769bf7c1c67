"""What is left of an answer when its names, spacing, quotes and order are taken away.

It scans code and doesn't parse it, so syntax errors and magics are read like any other line.
"""

import builtins
import functools
import keyword
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

Span = tuple[int, int]

PHRASE_WORDS = 4
MIN_STATEMENT_TOKENS = 5

_SYLLABLES = "가-힣ぁ-ヿ一-鿿"
_WORD = re.compile(rf"[{_SYLLABLES}]|[^\W{_SYLLABLES}]+")
_SYLLABLE = re.compile(rf"[{_SYLLABLES}]")
_WORD_SIZE, _SYLLABLE_SIZE = 5, 2  # Korean is spaced freely, so it is read by the syllable
_STRING = r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?"""
_TOKEN = re.compile(rf"#.*|(?:[rRbBfF]{{1,2}})?(?:{_STRING})|\w+|[^\s\\]")
_LONG_STRING = re.compile(rf"#.*|(\"\"\"|''')(?s:.*?)(?:\1|\Z)|{_STRING}")
_QUOTED = re.compile(r"""([rRbBfF]{0,2})["']+(.*?)["']{0,3}""", re.DOTALL)
_FIELD = re.compile(r"\{[^{}]*\}")
_KEYWORDS = frozenset(keyword.kwlist)
_LIBRARY_NAMES = frozenset(
    {"Annotated", "Command", "END", "Literal", "Overwrite", "START", "Send", "StateGraph"}
    | {"BaseModel", "TypedDict", "add_messages", "operator"}
    | {"bool", "dict", "float", "int", "list", "max", "min", "set", "str", "tuple"}
)
_BUILTINS = frozenset(dir(builtins))


class Phrase(NamedTuple):
    text: str
    first: int  # its words, by their place in the passage
    end: int


@dataclass(frozen=True)
class Traits:
    statements: tuple[tuple[str, tuple[Span, ...]], ...]  # each one's shape, and its lines
    passages: tuple[tuple[str, int], ...]  # comments or prose, and where each starts
    shapes: frozenset[str]
    phrases: frozenset[str]
    names: frozenset[str]  # in the code, as they are spelled


class _Line(NamedTuple):
    tokens: tuple[str, ...]
    depth: int  # the brackets that it opens, less those that it closes
    span: Span  # of its code
    words_at: int | None  # where its comment starts


def read_prose(text: str) -> Traits:
    return _traits([], [(text, 0)], set())


def read_code(source: str) -> Traits:
    statements: list[tuple[str, tuple[Span, ...]]] = []
    passages: list[tuple[str, int]] = []
    tokens: tuple[str, ...] = ()
    spans: list[Span] = []
    seen: set[str] = set()
    depth = 0
    for text, start in _lines(source):
        line = _scan(text)
        if line.words_at is not None:
            passages.append((text[line.words_at :], start + line.words_at))
        if not line.tokens:
            continue
        if depth > 0 and line.tokens[0] in ("def", "class", "return"):  # a bracket was left open
            statements.append((_shape(tokens), tuple(spans)))
            tokens, spans, depth = (), [], 0
        seen.update(line.tokens)
        tokens, depth = tokens + line.tokens, depth + line.depth
        spans.append((start + line.span[0], start + line.span[1]))
        if depth <= 0 and not text.endswith("\\"):
            if len(tokens) == 1 and tokens[0][-1] in "\"'":  # a docstring
                passages.append((source[slice(*spans[0])], spans[0][0]))
            else:
                statements.append((_shape(tokens), tuple(spans)))
            tokens, spans, depth = (), [], 0
    statements.append((_shape(tokens), tuple(spans)))
    return _traits([each for each in statements if each[0]], passages, seen)


def phrases_in(passage: str) -> tuple[Phrase, ...]:
    """Every run of `PHRASE_WORDS` words, whatever its case and punctuation."""
    words = [word.lower() for word in _WORD.findall(passage)]
    ends = [0, *accumulate(map(_size, words))]
    phrases = []
    for first in range(len(words)):
        end = bisect_left(ends, ends[first] + PHRASE_WORDS * _WORD_SIZE, first)
        if end > len(words):
            break
        phrases.append(Phrase(" ".join(words[first:end]), first, end))
    return tuple(phrases)


def word_spans(passage: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(passage)]


def length_in_words(text: str) -> float:
    return sum(map(_size, _WORD.findall(text))) / _WORD_SIZE


def _size(word: str) -> int:
    return _WORD_SIZE if word.isascii() or not _SYLLABLE.match(word) else _SYLLABLE_SIZE


def _traits(
    statements: list[tuple[str, tuple[Span, ...]]],
    passages: list[tuple[str, int]],
    tokens: set[str],
) -> Traits:
    shapes = frozenset(shape for shape, _ in statements)
    phrases = frozenset[str]().union(*(_phrase_texts(text) for text, _ in passages))
    names = frozenset(filter(str.isidentifier, tokens - _KEYWORDS - _BUILTINS))
    return Traits(tuple(statements), tuple(passages), shapes, phrases, names)


@functools.lru_cache(maxsize=1024)
def _phrase_texts(passage: str) -> frozenset[str]:
    return frozenset(phrase.text for phrase in phrases_in(passage))


def _lines(source: str) -> Iterator[tuple[str, int]]:
    """Each with its offset. A string in triple quotes becomes a plain one, on one line."""
    if '"""' in source or "'''" in source:
        source = _LONG_STRING.sub(_on_one_line, source)
    start = 0
    for line in source.split("\n"):
        yield line.rstrip(), start
        start += len(line) + 1


def _on_one_line(found: re.Match[str]) -> str:
    return '"' + re.sub(r"""["'\\\n]""", " ", found[0][1:-1]) + '"' if found[1] else found[0]


@functools.lru_cache(maxsize=16384)
def _scan(line: str) -> _Line:
    tokens, words_at = _TOKEN.findall(line), None
    if tokens and tokens[-1][0] == "#":
        words_at = len(line) - len(tokens.pop())
    if _is_prose(tokens):  # a Markdown cell of the student's own, beside the answer
        return _Line((), 0, (0, 0), 0)
    depth = sum(map(tokens.count, "([{")) - sum(map(tokens.count, ")]}"))
    code = line[:words_at].rstrip()
    return _Line(tuple(tokens), depth, (len(code) - len(code.lstrip()), len(code)), words_at)


def _is_prose(tokens: list[str]) -> bool:
    if not tokens or tokens[0] in ("%", "!", "match", "case"):
        return False
    are_names = [token.isidentifier() and token not in _KEYWORDS for token in tokens]
    return (True, True) in pairwise(are_names)


@functools.lru_cache(maxsize=16384)
def _shape(tokens: tuple[str, ...]) -> str:
    """Names and one-word strings are numbered in order. Empty for what says too little."""
    if len(tokens) < MIN_STATEMENT_TOKENS or tokens[0] in ("import", "from", "%", "!"):
        return ""
    numbers: dict[str, int] = {}
    parts = []
    padded = ("", "", *tokens, "")
    for owner, before, token, after in zip(padded, padded[1:], tokens, padded[3:], strict=False):
        if token == "," and after in (")", "]", "}"):
            continue
        if token.isidentifier():
            if before == ".":
                is_fixed = after == "(" or owner == "operator"
            else:
                is_builtin_call = token in _BUILTINS and after == "(" and before != "def"
                is_fixed = token in _KEYWORDS or token in _LIBRARY_NAMES or is_builtin_call
            token = token if is_fixed else f"${numbers.setdefault(token, len(numbers))}"
        elif quoted := _QUOTED.fullmatch(token):
            prefix, text = quoted[1], quoted[2].replace("\\", "").replace("'", '"').strip()
            if text.isidentifier():
                text = f"${numbers.setdefault(repr(text), len(numbers))}"
            elif "f" in prefix.lower():
                text = _FIELD.sub("{}", text)
            token = f'"{text}"'
        parts.append(token)
    return " ".join(parts)
