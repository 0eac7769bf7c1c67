"""A design's Python, from its shape's template."""

import hashlib
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from statelab.problems.design import Design, Shape, draw_design
from statelab.problems.source import literal

_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "shapes"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters["literal"] = literal


def code_of(shape: Shape, design: Design, mistake: str = "", *, is_blank: bool = False) -> str:
    """The answer; or the same with a mistake planted, or with the learner's part left out."""
    template = _templates.get_template(f"{shape.topic}/{shape.name}.py.jinja")
    return template.render(**design.names, **design.values, mistake=mistake, blank=is_blank).strip()


def variant_of(shape: Shape, seed: str) -> str:
    """A digest that is the same for two problems that differ only in their story."""
    design = draw_design(shape, seed)
    code = code_of(shape, replace(design, names={role: role for role in design.names}))
    return hashlib.sha256(code.encode()).hexdigest()[:16]
