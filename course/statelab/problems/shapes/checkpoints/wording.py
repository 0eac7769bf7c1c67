"""The words that the shapes on checkpoints share."""

from statelab.locale import say


def shape_text(shape: str, entry: str, /, **values: object) -> str:
    return say(f"problems_checkpoints.{shape}.{entry}", **values)


def story_text(shape: str, story: str, /, **values: object) -> str:
    """The situation, and what the caller gives."""
    situation, given = (shape_text(shape, each, **values) for each in (f"{story}.story", "given"))
    return f"{situation} {given}"


def task_text(shape: str, /, **values: object) -> str:
    return f"{shape_text(shape, 'task', **values)} {shape_text('shared', 'task', **values)}"
