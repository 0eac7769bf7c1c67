"""Build both packages from a copy of the checkout, and use them where no checkout is."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

from statelab_grader.lessons import answered_notebook, building, read_lesson
from statelab_grader.lessons.verify.leaks import files_in, leak_problems
from support.lessons import SAMPLE_LESSON
from support.starting import started

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="it borrows packages by symlink"),
]

CHECKOUT = Path(__file__).parents[2]
EXTENSIONS = "share/jupyter/labextensions"
LESSON = read_lesson(SAMPLE_LESSON)
LIGHT_USE = """
import sys
sys.modules.update(dict.fromkeys(["anywidget", "nbformat", "rich", "typer"]))
from langgraph.graph import START, MessagesState, StateGraph
from statelab import *

graph = StateGraph(MessagesState).add_node("a", lambda s: {}).add_edge(START, "a").compile()
run = trace(graph, {"messages": ["hi"]})
expect(run, no_findings=True), audit(graph, run), run.save("run.json"), print(timeline(run))
"""


def run(*command, cwd, **options):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's packages, with the sample as the only lesson."""
    root = tmp_path_factory.mktemp("repository")
    for name in ("course", "autograder", "light"):
        shutil.copytree(CHECKOUT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, root)
    (root / "solutions").mkdir()
    shutil.copy(SAMPLE_LESSON, root / "solutions")
    folder = root / "notebooks"
    building.write_changed(
        building.lesson_notebooks(LESSON, folder) | building.index_files([LESSON], folder)
    )
    return root


@pytest.fixture(scope="module")
def dist(repository, tmp_path_factory):
    """Each package's sdist, and the wheel that is built from that sdist."""
    folder = tmp_path_factory.mktemp("dist")
    for project in (repository, repository / "autograder"):
        build = (sys.executable, "-m", "hatchling", "build", "--directory", folder, "--target")
        before = set(folder.iterdir())
        run(*build, "sdist", cwd=project)
        (sdist,) = set(folder.iterdir()) - before
        with tarfile.open(sdist) as archive:
            archive.extractall(unpacked := tmp_path_factory.mktemp("sdist"), filter="data")
        run(*build, "wheel", cwd=next(unpacked.iterdir()))
    return folder


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """A new environment that borrows this one's third-party packages, and nothing else."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # so a module compiles once
    folder = tmp_path / "environment"
    venv.create(folder, symlinks=True)
    borrow(Path(sysconfig.get_path("purelib")), site_packages(folder), "__pycache__")
    (folder / "bin/alembic").symlink_to(Path(sys.prefix, "bin/alembic"))
    # Installing statelab adds to these folders, so they must be its own.
    borrow(Path(sys.prefix, "share/jupyter"), folder / "share/jupyter", "labextensions")
    borrow(Path(sys.prefix, EXTENSIONS), folder / EXTENSIONS)
    ours = shutil.ignore_patterns("statelab*")
    shutil.copytree(Path(sys.prefix, "etc"), folder / "etc", ignore=ours)
    return folder


def site_packages(environment):
    return next(environment.glob("lib/python*/site-packages"))


def borrow(theirs, ours, *but):
    ours.mkdir(parents=True, exist_ok=True)
    for entry in theirs.iterdir():
        if "statelab" not in entry.name and entry.name not in but:
            (ours / entry.name).symlink_to(entry)


def install(folder, *requirements):
    """Install into the environment at `folder`, and return its `statelab` command."""
    options = ("--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir")
    (tools := folder / "tools").mkdir(exist_ok=True)  # all that is on PATH: so, no Node
    if not (tools / "git").exists():
        (tools / "git").symlink_to(shutil.which("git"))
    pip = (folder / "bin/python", "-m", "pip", "install", *options, *requirements)
    run(*pip, cwd=folder, env=os.environ | {"PATH": str(tools)})
    return folder / "bin/statelab"


def assert_a_learner_can_start(statelab, home, repository):
    with started([statelab], home, home / "mine") as lab:
        copy = (lab.folder / "01_sample.ipynb").read_bytes()
        assert copy == (repository / "notebooks/en/01_sample.ipynb").read_bytes()
        assert (lab.folder / "index.ipynb").is_file()
    # For a plain `jupyter lab` too, the panel comes built, with its server side switched on.
    prefix = statelab.parents[1]
    panel = prefix / EXTENSIONS / "statelab"
    built = json.loads((panel / "package.json").read_bytes())["jupyterlab"]["_build"]
    assert (panel / built["load"]).is_file()
    assert (
        "statelab.lab" in (prefix / "etc/jupyter/jupyter_server_config.d/statelab.json").read_text()
    )
    assert (prefix / "etc/ipython/startup/statelab_startup.py").is_file()
    assert "0 of 3 exercises right" in run(statelab, "progress", "mine", cwd=home)


def assert_an_instructor_can_grade(statelab, home):
    # Confined code sees only what is on `sys.path`, so the borrowed packages' folder must be.
    (site_packages(statelab.parents[1]) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(statelab, "init", "class", cwd=home)
    answers = {exercise.id: exercise.answer for exercise in LESSON.exercises[:3]}
    (folder := home / "class/submitted/student1/01_sample").mkdir(parents=True)
    nbformat.write(answered_notebook(LESSON, answers), folder / "01_sample.ipynb")
    run(statelab, "grade", "--course", "class", "--allow-unconfined", cwd=home)
    with Gradebook(f"sqlite:///{home / 'class/gradebook.db'}") as gradebook:
        assert gradebook.find_submission("01_sample", "student1").code_score == 3


@pytest.mark.parametrize("ending", [".whl", ".tar.gz"])
def test_only_the_graders_package_has_the_answers(dist, ending):
    learner, grader = (
        files_in(next(dist.glob(f"{name}-*{ending}"))) for name in ("statelab", "statelab_grader")
    )
    assert any(path.match("notebooks/en/01_sample.ipynb") for path in learner)
    assert list(leak_problems([LESSON], learner)) == []
    assert any(path.match("statelab_grader/solutions/01_sample.py") for path in grader)
    assert list(leak_problems([LESSON], grader)) != []


def test_the_wheels_have_every_file_of_their_packages(dist, repository):
    for package in (repository / "course/statelab", repository / "autograder/statelab_grader"):
        with zipfile.ZipFile(next(dist.glob(f"{package.name}-*.whl"))) as wheel:
            packed = {package.parent / name for name in wheel.namelist()}
        assert set(files_in(package)) <= packed


def test_from_wheels_a_learner_starts_alone_and_an_instructor_grades(
    dist, repository, environment, tmp_path
):
    statelab = install(environment, *dist.glob("statelab-*.whl"))
    assert_a_learner_can_start(statelab, tmp_path, repository)
    assert_an_instructor_can_grade(install(environment, *dist.glob("*grader*.whl")), tmp_path)


@pytest.fixture(scope="module")
def url(repository):
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Test"]):
        run("git", *arguments, cwd=repository)
    return f"git+{repository.as_uri()}"


def assert_installed_as(wheel, environment):
    """File for file, so that all that is proved of the wheel holds for this install too."""
    packages, package = site_packages(environment), wheel.name.partition("-")[0]
    with zipfile.ZipFile(wheel) as archive:
        expected = {
            environment / name.partition(".data/data/")[2]
            if ".data/data/" in name
            else packages / name: archive.read(name)
            for name in archive.namelist()
            if not name.endswith(".dist-info/RECORD")
        }
    assert [path for path, content in expected.items() if path.read_bytes() != content] == []
    installed = {path for path in files_in(packages / package) if path.suffix != ".pyc"}
    assert installed and installed <= expected.keys()


def test_from_a_git_url_the_light_build_has_only_the_tools_and_gives_way_to_the_whole(
    url, dist, environment, tmp_path
):
    statelab = install(environment, f"{url}#subdirectory=light")
    python = statelab.with_name("python")
    version = run(python, "-m", "statelab", "--version", cwd=tmp_path).split()[1]
    assert version == f"{metadata.version('statelab')}+light"
    assert "No findings." in run(python, "-c", LIGHT_USE, cwd=tmp_path)
    assert "Step 1 · a" in run(statelab, "show", "run.json", cwd=tmp_path)
    course = subprocess.run([python, "-c", "from statelab import check"], capture_output=True)
    assert b"this is the light install" in course.stderr

    install(environment, url, f"{url}#subdirectory=autograder")
    commands = run(statelab, "--help", cwd=tmp_path).split()
    assert "progress" in commands and "grade" in commands
    for package in ("statelab", "statelab_grader"):
        assert_installed_as(next(dist.glob(f"{package}-*.whl")), environment)
