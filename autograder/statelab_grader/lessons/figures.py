"""A lesson's figures: SVG files that get the course's style, and are written into their cells.

JupyterLab refuses SVG as an attachment, and a file beside the notebook would be lost on the way
through an LMS. A `data:` address needs no trust, and the cell's checksum covers it.
"""

import base64
from collections.abc import Callable
from xml.etree import ElementTree

from statelab_grader.lessons.markers import MarkedCell, file_lines
from statelab_grader.lessons.templates import templates

MAX_LENGTH = 100_000

_SVG = "http://www.w3.org/2000/svg"

ElementTree.register_namespace("", _SVG)


def read_figure(cell: MarkedCell) -> str:
    """The SVG that the cell's marker names."""
    path = cell.path.parent / "figures" / f"{cell.required('figure')}.svg"
    if not path.is_file():
        raise cell.mistake("no_figure", path=path)
    svg = "\n".join(file_lines(path))
    if len(svg) > MAX_LENGTH:
        raise cell.mistake("large_figure", path=path, length=MAX_LENGTH)
    try:
        root = ElementTree.fromstring(svg)
    except ElementTree.ParseError as error:
        raise cell.mistake("bad_figure", path=path, cause=error) from error
    if root.tag != f"{{{_SVG}}}svg" or not {"width", "height"} <= root.attrib.keys():
        raise cell.mistake("figure_root", path=path)
    if any(len(text) for text in root.iter(f"{{{_SVG}}}text")):
        raise cell.mistake("figure_text", path=path)
    return svg


def with_labels(svg: str, reword: Callable[[int, str], str]) -> str:
    """`reword` gets the number and the words of each text that isn't code."""
    root = ElementTree.fromstring(svg)
    texts = [text for text in root.iter(f"{{{_SVG}}}text") if (text.text or "").strip()]
    labels = [text for text in texts if "code" not in text.get("class", "").split()]
    for number, label in enumerate(labels, 1):
        label.text = reword(number, " ".join((label.text or "").split()))
    return ElementTree.tostring(root, encoding="unicode")


def styled(svg: str) -> str:
    root = ElementTree.fromstring(svg)
    root.attrib.setdefault("viewBox", f"0 0 {root.get('width')} {root.get('height')}")
    root[:0] = ElementTree.fromstring(templates.get_template("figure_style.svg").render())
    return " ".join(ElementTree.tostring(root, encoding="unicode").split())


def figure_markdown(svg: str, description: str) -> str:
    data = base64.b64encode(styled(svg).encode()).decode()
    alt = " ".join(description.replace("`", "").split())
    return templates.get_template("figure.md.jinja").render(alt=alt, data=data)
