"""The sample lesson with comments, docstrings and a stand-in for its Korean."""

import re

from statelab_grader.lessons import read_lesson
from statelab_grader.lessons.translating.entries import Entry
from statelab_grader.lessons.translating.texts import LessonText
from support.lessons import edited_sample

KOREAN = "한글"
COMMENTED = (
    ("def chain(schema, *nodes):\n", 'def chain(schema, *nodes):\n    """Nodes in a row."""\n'),
    ("    count: int\n", "    count: int  # so far\n"),
    (
        "def double(state):\n    raise",
        'def double(state):\n    """Twice as much."""\n    # Your line\n    # goes here.\n    raise',
    ),
    ("def draft(state):\n", 'def draft(state):\n    """The first note."""\n'),
    ("# %% check points=1\n", "# %% check points=1\n# Two and two.\n"),
    ("# %% [markdown] answer", "# %% [markdown] starter\n# Because ...\n\n# %% [markdown] answer"),
)


def bilingual_sample(folder, *edits):
    return with_korean(edited_sample(folder, *COMMENTED, *edits))


def with_korean(path):
    """Each entry of its translation is the English, with KOREAN at the end of the first line."""
    text = LessonText(read_lesson(path), "ko")
    text.path.parent.mkdir(exist_ok=True)
    text.save(
        {
            key: Entry(re.sub(r"(?m)$", f" {KOREAN}", original.text, count=1), original.stamp)
            for key, original in text.originals().items()
        }
    )
    return text.lesson
