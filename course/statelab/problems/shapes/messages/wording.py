"""The words of this topic's problems."""

from collections.abc import Callable

from statelab.locale import say


def wording(shape: str, /, **values: object) -> Callable[[str], str]:
    """Looks up an entry in the shape's section, and fills it with these values."""
    return lambda entry: say(f"problems_messages.{shape}.{entry}", **values)


def hints(*names: str) -> tuple[str, ...]:
    return tuple(say(f"problems_messages.hint.{name}") for name in names)
