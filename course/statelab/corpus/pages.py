"""A folder of text files as parent documents, and their paragraphs as child documents."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from langchain_core.documents import Document

from statelab.locale import user_error
from statelab.notebook_file import decode

SUFFIXES = (".md", ".txt")
MAX_PAGES = 5_000
MAX_MEGABYTES = 20

_HEADING = re.compile(r"^#{1,6} +(.*)$", re.MULTILINE)


def read_pages(folder: str | os.PathLike[str]) -> list[Document]:
    """One document for each `.md` or `.txt` file with text in it, in or below `folder`.

    The metadata has `parent_id`, the file's path from the folder's own name on, and `title`.
    """
    root = Path(folder).expanduser().resolve()
    try:
        if not root.is_dir():
            raise user_error("corpus.no-folder", folder=folder)
        files = sorted(islice(_text_files(root), MAX_PAGES + 1))
        if len(files) > MAX_PAGES or sum(f.stat().st_size for f in files) > MAX_MEGABYTES * 10**6:
            raise user_error(
                "corpus.too-large", folder=folder, pages=MAX_PAGES, megabytes=MAX_MEGABYTES
            )
        pages = [_page(file, root, text) for file in files if (text := _text(file))]
    except OSError as error:
        raise user_error("corpus.unreadable", path=error.filename, cause=error.strerror) from None
    if not pages:
        raise user_error("corpus.no-pages", folder=folder)
    return pages


def split_pages(pages: Iterable[Document]) -> list[Document]:
    """One document for each paragraph, on a single line, with its page's metadata."""
    return [
        Document(" ".join(words), metadata=dict(page.metadata))
        for page in pages
        for paragraph in re.split(r"\n\s*\n", _HEADING.sub("", page.page_content))
        if (words := paragraph.split())
    ]


def _text_files(root: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(root):
        # Hidden folders hold copies, such as Jupyter's checkpoints.
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in SUFFIXES and file.is_file())


def _text(file: Path) -> str:
    try:
        text = decode(file.read_bytes())
    except UnicodeDecodeError:
        raise user_error("corpus.encoding", path=file) from None
    lines = unicodedata.normalize("NFC", text).splitlines()
    return "\n".join(line.rstrip() for line in lines).strip()


def _page(file: Path, root: Path, text: str) -> Document:
    heading = _HEADING.match(text)
    metadata = {
        "parent_id": file.relative_to(root.parent).as_posix(),
        "title": heading[1] if heading else file.stem,
    }
    return Document(text, metadata=metadata)
