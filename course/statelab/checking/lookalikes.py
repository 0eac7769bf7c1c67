"""Says where two values differ, when the eye can't find it."""

import unicodedata
from os.path import commonprefix

from statelab.checking.outcome import Difference
from statelab.locale import say

_MAX_ODD_CHARACTERS = 3
_QUOTED_LENGTH = 20
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"  # the Hangul fillers, and Braille's blank


def point_out(difference: Difference) -> str | None:
    """None if the difference is plain to see."""
    expected, actual = difference.expected, difference.actual
    if expected == actual:
        return say("checks.alike.printed", subject=difference.subject)
    if _skeleton(expected) != _skeleton(actual) and not _has_foreign_twins(expected, actual):
        return None
    same = commonprefix([expected, actual])  # noqa: RUF071 - they are no paths
    place = len(same)
    start = len(same.rstrip(" "))
    words = {"subject": difference.subject, "before": same[:start][-_QUOTED_LENGTH:]}
    words = {name: text.replace("`", "'") for name, text in words.items()}
    if expected.replace(" ", "") == actual.replace(" ", ""):
        ours, theirs = (_leading_spaces(text[start:]) for text in (expected, actual))
        return say("checks.alike.spaces", expected=ours, actual=theirs, **words)
    names = [_name_of(text[place : place + 1]) for text in (expected, actual)]
    return say("checks.alike.characters", expected=names[0], actual=names[1], **words)


def _skeleton(text: str) -> str:
    """What is left of it without spaces, invisible marks and other ways to encode a letter."""
    composed = unicodedata.normalize("NFKC", text)
    return "".join(
        char
        for char in composed
        if char not in _BLANK_LETTERS and unicodedata.category(char) not in ("Zs", "Mn", "Cf")
    )


def _has_foreign_twins(expected: str, actual: str) -> bool:
    """Whether a few ASCII characters have given way to others, such as a Cyrillic a or a dash."""
    pairs = [pair for pair in zip(expected, actual, strict=False) if pair[0] != pair[1]]
    return (
        len(expected) == len(actual)
        and len(pairs) <= _MAX_ODD_CHARACTERS
        and all(ours.isascii() != theirs.isascii() for ours, theirs in pairs)
    )


def _leading_spaces(text: str) -> int:
    return len(text) - len(text.lstrip(" "))


def _name_of(char: str) -> str:
    return f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip() if char else say("checks.none")
