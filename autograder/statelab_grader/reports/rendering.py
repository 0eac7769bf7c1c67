"""The templates of the grader's pages."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from statelab_grader.course.scores import format_points
from statelab_grader.locale import say
from statelab_grader.statelab_api import as_html, column_names

FOLDER = Path(__file__).parent / "templates"

templates = Environment(
    loader=FileSystemLoader(FOLDER),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).disable("image")
templates.filters.update(
    code=as_html, number=format_points, markdown=lambda text: Markup(_markdown.render(text))
)
_styles = {path.stem: Markup(path.read_text(encoding="utf-8")) for path in FOLDER.glob("*.css")}
templates.globals.update(say=say, column_names=column_names, styles=_styles)
