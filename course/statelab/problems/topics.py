"""The topics, and the shapes of graph that each has."""

import importlib
import pkgutil
from functools import cache

from statelab.locale import say, user_error
from statelab.problems.design import Shape

# With the lessons that teach each.
TOPICS = {
    "reducers": ("03", "04"),
    "messages": ("05",),
    "subgraphs": ("08",),
    "parallel": ("09",),
    "checkpoints": ("10",),
}


def shapes_on(name: object) -> list[Shape]:
    """Of a topic. For a lesson's number or name, those of its topic that need no later lesson."""
    text = str(name).strip().lower()
    number = text.partition("_")[0].zfill(2)
    for topic, lessons in TOPICS.items():
        if text == topic or number in lessons:
            last = number if number in lessons else lessons[-1]
            return [shape for shape in shapes_of(topic) if shape.taught_by[0][:2] <= last]
    known = ", ".join(f"{topic} ({', '.join(lessons)})" for topic, lessons in TOPICS.items())
    raise user_error("problems.no_topic", name=repr(name)[:80], known=known)


def topic_title(topic: str) -> str:
    return say(f"problems.topic.{topic}")


@cache
def shapes_of(topic: str) -> tuple[Shape, ...]:
    """Each module in the topic's package has one, as `SHAPE`."""
    package = importlib.import_module(f"statelab.problems.shapes.{topic}")
    names = sorted(each.name for each in pkgutil.iter_modules(package.__path__))
    modules = (importlib.import_module(f"{package.__name__}.{name}") for name in names)
    return tuple(module.SHAPE for module in modules if hasattr(module, "SHAPE"))
