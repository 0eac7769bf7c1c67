"""The package's HTML templates.

Those that a cell displays, such as a check's card, use inline styles only, which is all that an
untrusted notebook keeps, and translucent colours, which suit a light and a dark theme alike.
"""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from statelab.locale import as_html, say

templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.globals["say"] = say
templates.filters["prose"] = as_html


def render(template: str, **values: object) -> str:
    return templates.get_template(template).render(**values)
