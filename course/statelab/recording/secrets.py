"""Leaves secrets out of recordings that are about to be saved or shown.

Each secret text or number gets a numbered stand-in, the same one wherever it appears. Lists and
dicts keep their form, so the steps still replay, and the findings are still true.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from statelab.recording.model import Change, Key, Recording, Shape, Snapshot, Write
from statelab.recording.snapshots import TAG, tag_of

MIN_SEARCHED = 4  # a shorter secret is hidden only under its own name, as it could be any text
MIN_WITHIN_WORDS = 8

_SECRET_NAME = re.compile(
    r"(?:^|_)(?:(?:api|access|secret|private|license|encryption|signing)_?keys?"
    r"|(?:access|auth|api|refresh|session|bearer|id)_?tokens?|connection_string"
    r"|pass(?:word|wd|phrase)s?|secrets?|credentials?|authorization|jwt|token)(?:_\d+)?$"
)
# These speak of a model's tokens, or of a place in a list.
_OTHER_TOKEN = re.compile(
    r"(?:^|_)(?:per|next|page|first|last|current|stop|start|end|[be]os|pad)_token$"
)
_STAND_IN = re.compile(r"‹hidden \d+›")
# As in a `repr`, a line of source, or a tool's JSON.
_NAMED_IN_TEXT = re.compile(
    r"""\b([A-Za-z][\w-]{0,60})['"]?\s?[:=]\s?(['"])([^'"\n]{1,4000})(?:\2|…$)"""
)
_FIELD_NAME = re.compile(r"[A-Za-z_]{1,24}")
_TEXT_FIELDS = ("message", "source", "invalid", "keys", "next", "routed", "goto", "thread")
_FORM_FIELDS = (TAG, "role", "type")  # of a snapshot that has a tag

Stored = tuple[Recording, Snapshot]  # a run, and what its `invoke` returned
Visit = Callable[[Any, str | None], Any]


def without_secrets(
    runs: Sequence[Stored], hide: Collection[str] = (), keep: Collection[str] | bool = ()
) -> list[Stored]:
    """`hide` names more keys or fields. `keep` names those to leave in, and True is all of them."""
    secrets = _Secrets([shape for run, _ in runs for shape in _shapes(run)], hide, keep)
    for recording, output in runs:
        _each_value(recording, secrets.find)
        secrets.find(output, None)
    if not secrets.prepare():
        return list(runs)
    cleaned = []
    for recording, output in runs:
        secrets.hidden_names.clear()
        recording, output = _each_value(recording, secrets.clean), secrets.clean(output, None)
        hidden = tuple(sorted({*recording.hidden, *secrets.hidden_names}))
        cleaned.append((dataclasses.replace(recording, hidden=hidden), output))
    return cleaned


def is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", name).casefold()
    return bool(_SECRET_NAME.search(words)) and not _OTHER_TOKEN.search(words)


def _shapes(recording: Recording) -> Iterable[Shape]:
    yield recording.shape
    for child in (c for step in recording.steps for task in step.tasks for c in task.children):
        yield from _shapes(child)


def _each_value(item: Any, visit: Visit) -> Any:
    """The recording, or a part of it, with each of the user's values and texts visited."""
    if isinstance(item, tuple):
        return tuple(_each_value(one, visit) for one in item)
    if not dataclasses.is_dataclass(item) or isinstance(item, type):
        return item
    key = None
    if isinstance(item, Write | Change):
        key = item.key
    elif isinstance(item, Key):
        key = item.name
    changed = {}
    for field in dataclasses.fields(item):
        if not (value := getattr(item, field.name)):
            continue
        if field.type in ("Snapshot", "State"):
            changed[field.name] = visit(value, key)
        elif isinstance(item, Shape) and field.name != "keys":
            continue
        elif "Snapshot" in str(field.type) or (
            field.name in _TEXT_FIELDS and not isinstance(item, Shape)
        ):
            is_many = isinstance(value, tuple)
            changed[field.name] = (
                tuple(visit(one, key) for one in value) if is_many else visit(value, None)
            )
        else:
            changed[field.name] = _each_value(value, visit)
    return dataclasses.replace(item, **changed)


def _names(given: Collection[str]) -> set[str]:
    return {given} if isinstance(given, str) else set(given)


class _Secrets:
    def __init__(
        self, shapes: list[Shape], hide: Collection[str], keep: Collection[str] | bool
    ) -> None:
        self._keeps_all = keep is True
        self._kept = set() if isinstance(keep, bool) else _names(keep)
        self._named = _names(hide)
        self._untracked = {
            key.name for shape in shapes for key in shape.keys if key.lifetime == "run"
        }
        # A node's or a key's name is in the graph's picture anyway.
        self._public = {key.name for shape in shapes for key in shape.keys}
        self._public |= {node.name for shape in shapes for node in shape.nodes}
        self._is_secret_by_name: dict[str, bool] = {}
        self._found: dict[str, str] = {}  # each secret text, and the name that it stood under
        self._stand_ins: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self._by_start: dict[str, list[str]] = {}
        self.hidden_names: set[str] = set()

    def _is_secret(self, name: object) -> bool:
        if not isinstance(name, str):
            return False
        if name not in self._is_secret_by_name:
            is_plain = name in self._untracked or is_secret_name(name)
            is_kept = self._keeps_all or name in self._kept
            self._is_secret_by_name[name] = name in self._named or (is_plain and not is_kept)
        return self._is_secret_by_name[name]

    def find(self, value: Snapshot, name: str | None) -> Snapshot:
        return self._walk(value, name, None, self._note)

    def clean(self, value: Snapshot, name: str | None) -> Snapshot:
        return self._walk(value, name, None, self._replace)

    def _walk(self, value: Snapshot, name: Any, secret: str | None, leaf: Visit) -> Snapshot:
        """`secret` is the name of the secret that the value is, or is a part of."""
        secret = secret or (name if self._is_secret(name) else None)
        if isinstance(value, list):
            return [self._walk(item, None, secret, leaf) for item in value]
        if not isinstance(value, dict):
            return value if value is None or isinstance(value, bool) else leaf(value, secret)
        if tag_of(value) == "dict":
            pairs = [
                [self._walk(k, None, secret, leaf), self._walk(v, k, secret, leaf)]
                for k, v in value["items"]
            ]
            return {**value, "items": pairs}
        if tag_of(value) == "tuple" and len(items := value["items"]) == 2:  # as a header is
            first, second = items
            return {
                **value,
                "items": [
                    self._walk(first, None, secret, leaf),
                    self._walk(second, first, secret, leaf),
                ],
            }
        if tag_of(value):
            return {
                k: v if k in _FORM_FIELDS else self._walk(v, None, secret, leaf)
                for k, v in value.items()
            }
        return {
            (
                k if _FIELD_NAME.fullmatch(k) and k not in self._spellings else leaf(k, secret)
            ): self._walk(v, k, secret, leaf)
            for k, v in value.items()
        }

    def _note(self, value: Any, secret: str | None) -> Any:
        if secret:
            self._found.setdefault(str(value), secret)
        elif isinstance(value, str):
            for name, _, text in _NAMED_IN_TEXT.findall(value):
                if self._is_secret(name):
                    self._found.setdefault(text, name)
        return value

    def prepare(self) -> bool:
        """Whether there is anything to hide."""
        taken = (int(n) for text in self._found for n in re.findall(r"‹hidden (\d+)›", text))
        texts = [text for text in self._found if _STAND_IN.sub("", text)]
        for number, text in enumerate(texts, max(taken, default=0) + 1):
            self._stand_ins[text] = f"‹hidden {number}›"
            if len(text) >= MIN_SEARCHED and text not in self._public:
                escaped = repr(text)[1:-1], json.dumps(text)[1:-1]
                bare = text.removeprefix("Bearer ").strip()
                self._spellings |= {
                    s: text for s in (*escaped, bare, text) if len(s) >= MIN_SEARCHED
                }
        for spelling in sorted(self._spellings, key=len, reverse=True):
            self._by_start.setdefault(spelling[:MIN_SEARCHED], []).append(spelling)
        return bool(texts)

    def _stand_in(self, text: str) -> str:
        self.hidden_names.add(self._found[text])
        return self._stand_ins[text]

    def _replace(self, value: Any, secret: str | None) -> Any:
        text = str(value)
        if text in self._stand_ins and (secret or text in self._spellings):
            hidden = self._stand_in(text)
            return hidden if isinstance(value, str) else {TAG: "number", "text": hidden}
        if not isinstance(value, str):
            return value
        return self._search(_NAMED_IN_TEXT.sub(self._replace_named, value))

    def _replace_named(self, match: re.Match[str]) -> str:
        if not (self._is_secret(match[1]) and match[3] in self._stand_ins):
            return match[0]
        return match.string[match.start() : match.start(3)] + self._stand_in(match[3]) + match[2]

    def _search(self, text: str) -> str:
        parts, done = [], 0
        for at in range(len(text) if self._by_start else 0):
            for spelling in self._by_start.get(text[at : at + MIN_SEARCHED], ()):
                if at >= done and _is_at(spelling, text, at):
                    parts += [text[done:at], self._stand_in(self._spellings[spelling])]
                    done = at + len(spelling)
        return "".join(parts) + text[done:]


def _is_at(secret: str, text: str, at: int) -> bool:
    """Whether the secret stands there, whole or up to where the text was cut short."""
    end = at + len(secret)
    if end >= len(text) and text.endswith("…") and secret.startswith(text[at:-1]):
        return True
    is_apart = not (text[at - 1 : at].isalnum() or text[end : end + 1].isalnum())
    return text.startswith(secret, at) and (len(secret) >= MIN_WITHIN_WORDS or is_apart)
