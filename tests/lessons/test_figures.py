import base64
import io
import re
import zipfile

import nbformat
import pytest
from playwright.sync_api import expect

from statelab_grader.course.folder import open_course
from statelab_grader.lessons import bundled_lessons, lesson_files, read_lesson, release_notebook
from statelab_grader.lessons.model import LessonError
from statelab_grader.workflows.handout import write_handout
from statelab_grader.workflows.init import init_course
from support.figures import figures_of, misfits
from support.lessons import edited_sample

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="200" height="60">
  <rect x="10" y="10" width="90" height="30"/>
  <text x="55" y="25">{}</text><text class="code" x="150" y="25">count</text>
</svg>"""
CELL = '# %% [markdown] id="picture" figure="adding"\n# A box, "quoted" & <plain>.\n\n'
LESSONS = lesson_files(bundled_lessons())


def lesson_with(folder, svg):
    (folder / "figures").mkdir(exist_ok=True)
    if svg is not None:
        (folder / "figures/adding.svg").write_bytes(svg if isinstance(svg, bytes) else svg.encode())
    return edited_sample(folder, ('# %% id="counter"', f'{CELL}# %% id="counter"'))


def picture(path):
    return next(cell for cell in release_notebook(read_lesson(path)).cells if cell.id == "picture")


def test_a_figure_is_in_its_cell_with_its_description_as_text(tmp_path):
    cell = picture(lesson_with(tmp_path, SVG.format("one")))
    alt, data = re.fullmatch(
        r'<img alt="(.*)" src="data:image/svg\+xml;base64,(.*)">', cell.source
    ).groups()
    assert alt == "A box, &#34;quoted&#34; &amp; &lt;plain&gt;."
    assert ">one</text>" in base64.b64decode(data).decode()


def test_a_changed_figure_is_a_new_edition_of_its_cell_however_the_file_was_saved(tmp_path):
    def checksum(svg):
        return picture(lesson_with(tmp_path, svg)).metadata.nbgrader.checksum

    first = checksum(SVG.format("one"))
    assert checksum(SVG.format("two")) != first
    assert checksum(SVG.format("one").replace("\n", "\r\n").encode("utf-8-sig")) == first


@pytest.mark.parametrize(
    ("svg", "cause"),
    [
        (None, "There is no file"),
        (SVG.format("a & b"), "not valid XML"),
        (SVG.format("<tspan>a</tspan>"), "can't be translated"),
        (SVG.replace(' height="60"', ""), "must start with"),
        (SVG.format("x" * 100_000), "over 100000 characters"),
    ],
)
def test_a_figure_that_cannot_be_used_is_refused_with_the_cause(tmp_path, svg, cause):
    with pytest.raises(LessonError, match=cause):
        read_lesson(lesson_with(tmp_path, svg))


@pytest.mark.slow
def test_every_figure_of_the_course_is_used_translated_and_fits(page):
    used = set()
    for path in LESSONS:
        used |= set(re.findall(r'figure="(\w+)"', path.read_text(encoding="utf-8")))
        for (name, language), svg in figures_of(read_lesson(path)).items():
            assert misfits(page, svg) == [], (path.name, name, language)
            assert bool(re.search("[가-힣]", svg)) == (language == "ko"), (path.name, name)
    assert used == {path.stem for path in (bundled_lessons() / "figures").iterdir()}


def test_a_text_that_is_too_wide_is_noticed(page, tmp_path):
    (svg,) = figures_of(
        read_lesson(lesson_with(tmp_path, SVG.format("far too wide " * 3)))
    ).values()
    assert len(misfits(page, svg)) == 3


@pytest.mark.slow
def test_a_handed_out_copy_shows_its_figure_untrusted_and_in_both_themes(
    jupyterlab, page, tmp_path
):
    list(init_course(tmp_path / "class", bundled_lessons() / "02_partial_updates.py"))
    write_handout(open_course(tmp_path / "class"), "02_partial_updates", tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        (name,) = archive.namelist()
        nbformat.write(
            nbformat.read(io.BytesIO(archive.read(name)), 4), jupyterlab.folder / "a.ipynb"
        )
    notebook = jupyterlab.open(page, "a.ipynb", kernel=False)
    image = notebook.cells.locator("img").first
    expect(image).to_have_attribute("alt", re.compile(r"\w+ \w+"))
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
    light = image.screenshot()
    notebook.command("apputils:change-theme", theme="JupyterLab Dark")
    try:
        expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        assert image.evaluate("image => getComputedStyle(image).colorScheme") == "dark"
        assert image.screenshot() != light
    finally:  # the server is shared
        notebook.command("apputils:change-theme", theme="JupyterLab Light")
