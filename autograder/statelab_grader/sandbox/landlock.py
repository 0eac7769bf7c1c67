"""Limits files with Landlock: the best that Linux offers where namespaces are forbidden."""

import os
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from statelab_grader.sandbox import linux
from statelab_grader.sandbox.policy import DEVICES

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE, _READ, _LIST = 1, 2, 4, 8
_PATH_RULE = 1
_SIGNALS_AND_ABSTRACT_SOCKETS = 3

GUARDS_FILES = 3  # earlier versions let any file be truncated
GUARDS_SIGNALS = 6

Rule = tuple[Path, int]


def version() -> int:
    try:
        return linux.call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def reading_rules(visible: Sequence[Path], hidden: Sequence[Path]) -> list[Rule]:
    rules = [rule for path in {p.resolve() for p in visible} for rule in _rules_for(path, hidden)]
    return rules + [(Path(device), _READ | _WRITE) for device in DEVICES]


def restrict(rules: Sequence[Rule], scratch: Path) -> None:
    level = version()
    everything = (1 << {1: 13, 2: 14}.get(level, 15)) - 1
    scope = _SIGNALS_AND_ABSTRACT_SOCKETS if level >= GUARDS_SIGNALS else 0
    handled = struct.pack("QQQ", everything, 0, scope)
    ruleset = linux.call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    for path, access in [*rules, (scratch, everything)]:
        opened = os.open(path, os.O_PATH)
        linux.call("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", access, opened), 0)
        os.close(opened)
    linux.call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _rules_for(path: Path, hidden: Sequence[Path]) -> Iterator[Rule]:
    """Landlock can only allow, so a folder with something hidden in it is allowed piecemeal."""
    if path in hidden or path.is_symlink():
        return
    if not path.is_dir():
        yield path, _READ | _EXECUTE
    elif any(secret.is_relative_to(path) for secret in hidden):
        yield path, _LIST
        for child in path.iterdir():
            yield from _rules_for(child, hidden)
    else:
        yield path, _READ | _EXECUTE | _LIST
