"""The words that the shapes on checkpoints share."""

from statelab.locale import say


def shape_text(shape: str, entry: str, /, **values: object) -> str:
    return say(f"problems_checkpoints.{shape}.{entry}", **values)


def story_text(shape: str, story: str, /, **values: object) -> str:
    """The situation, what the caller gives, and how the check runs a builder."""
    situation, given = (shape_text(shape, each, **values) for each in (f"{story}.story", "given"))
    return f"{situation} {given}\n\n{shape_text('shared', 'check', **values)}"


def task_text(shape: str, /, **values: object) -> str:
    return f"{shape_text(shape, 'task', **values)} {shape_text('shared', 'task', **values)}"
