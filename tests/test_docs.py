"""The manual holds together: its links, its pictures, its contents and its first example."""

import re
import runpy
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).resolve().parents[1]
DOCS = CHECKOUT / "docs"
PAGES = sorted([*CHECKOUT.glob("*.md"), *DOCS.glob("*.md")])


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link and picture that stays in the repository."""
    parts = [part for token in tokens(page) for part in token.children or ()]
    addresses = [part.attrGet("href") or part.attrGet("src") for part in parts]
    for address in map(urlsplit, filter(None, addresses)):
        if not address.scheme:
            file = page.parent / unquote(address.path) if address.path else page
            yield file.resolve(), unquote(address.fragment)


def anchors(page):
    """As GitHub makes them from the headings."""
    pairs = zip(tokens(page), tokens(page)[1:], strict=False)
    headings = [text.content for token, text in pairs if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(CHECKOUT).as_posix())
def test_each_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_picture_is_shown():
    shown = {file for page in PAGES for file, _ in links(page) if file.parent == DOCS / "images"}
    assert shown == set((DOCS / "images").iterdir())


def test_the_contents_list_every_page():
    listed = {file for file, _ in links(DOCS / "README.md") if file.parent == DOCS}
    assert listed == set(DOCS.glob("*.md")) - {DOCS / "README.md"}


def test_every_page_that_the_product_names_exists():
    files = [
        file
        for folder in ("course/statelab", "autograder/statelab_grader", "deploy")
        for file in (CHECKOUT / folder).rglob("*")
        if file.suffix in (".py", ".toml", ".txt", ".yaml")
    ]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    named = set(re.findall(r"\bdocs/([\w-]+\.md)", text))
    assert named and named <= {page.name for page in DOCS.glob("*.md")}


def test_the_tracing_example_prints_what_the_page_shows(tmp_path, capsys):
    blocks = {t.info: t.content for t in reversed(tokens(DOCS / "api.md")) if t.type == "fence"}
    script = tmp_path / "example.py"  # a file, since findings read the nodes' source
    script.write_text(blocks["python"], encoding="utf-8")
    runpy.run_path(str(script))
    assert blocks["text"].removesuffix("…\n") in capsys.readouterr().out
