import unicodedata

import pytest

from statelab.corpus import FAQ, HANDBOOK, pages
from statelab.corpus.pages import read_pages, split_pages
from statelab.errors import StatelabError

TEXT = "# Café\n\nOpen at\nnine.\n\n## Food\nSoup.\n"


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


def test_a_page_is_a_file_and_its_children_are_its_paragraphs(notes):
    (notes / "cafe.md").write_text(TEXT, encoding="utf-8")
    children = split_pages(read_pages(notes))
    assert [child.page_content for child in children] == ["Open at nine.", "Soup."]
    assert children[1].metadata == {"parent_id": "notes/cafe.md", "title": "Café"}


def test_subfolders_are_read_but_not_hidden_empty_or_other_files(notes):
    for name in ("b.TXT", "a/b.md", ".ipynb_checkpoints/b.md", "._b.md", "b.png"):
        (notes / name).parent.mkdir(exist_ok=True)
        (notes / name).write_text("words")
    (notes / "empty.md").write_text(" \n")
    assert [page.metadata for page in read_pages(str(notes))] == [
        {"parent_id": "notes/a/b.md", "title": "b"},
        {"parent_id": "notes/b.TXT", "title": "b"},
    ]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", " \r").encode(),
        unicodedata.normalize("NFD", TEXT).encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(notes, content):
    (notes / "cafe.md").write_bytes(content)
    assert read_pages(notes)[0].page_content == TEXT.strip()


def test_a_legacy_encoding_is_refused_with_the_name_of_the_file(notes):
    (notes / "cafe.md").write_bytes(TEXT.encode("cp1252"))
    with pytest.raises(StatelabError, match=r"cafe\.md is not in UTF-8"):
        read_pages(notes)


def test_a_missing_or_empty_folder_is_refused(notes):
    with pytest.raises(StatelabError, match="is not a folder"):
        read_pages(notes / "missing")
    with pytest.raises(StatelabError, match=r"has no `\.md`"):
        read_pages(notes)


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_MEGABYTES"])
def test_a_folder_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(pages, limit, 0)
    with pytest.raises(StatelabError, match="Choose a smaller folder"):
        read_pages(FAQ)


def test_every_shipped_page_has_its_own_id_and_some_children():
    shipped = read_pages(HANDBOOK) + read_pages(FAQ)
    assert len({child.metadata["parent_id"] for child in split_pages(shipped)}) == len(shipped)
