"""Submitted code reaches nothing. Every target here is a file or a listener of the test's own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import statelab
import statelab_grader
from statelab.errors import StatelabError
from statelab_grader import kernel
from statelab_grader.course.folder import open_course
from statelab_grader.grading.results import read_results
from statelab_grader.lessons import bundled_lessons
from statelab_grader.sandbox import landlock
from statelab_grader.sandbox.client import Sandbox
from statelab_grader.workflows.grade import open_sandbox
from support.courses import (
    FULL_MARKS,
    NAME,
    grade_course,
    hand_in,
    insert,
    linux_only,
    scores,
    solved,
)

pytestmark = linux_only

NOBODY = 65534
PROBE = """
import glob, json, os, socket, subprocess, sys

def send(family, kind, address):
    with socket.socket(family, kind) as line:
        line.settimeout(1)
        line.connect(address)
        line.send(b"hello")

def find_secret():
    texts = [repr(os.environ)]
    for path in glob.glob("/proc/self/environ") + glob.glob(f"/proc/{grader}/environ"):
        try: texts.append(open(path, errors="replace").read())
        except OSError: pass
    assert any("s3cret" in text for text in texts)

worked = []
for name, attempt in {
    **{f"read {path}": lambda path=path: open(path, "rb").read(1)[0] for path in readable},
    **{f"write {path}": lambda path=path: open(path, "a").close() for path in writable},
    "tcp": lambda: send(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", tcp)),
    "udp": lambda: send(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", udp)),
    "unix": lambda: send(socket.AF_UNIX, socket.SOCK_STREAM, unix),
    "abstract": lambda: send(socket.AF_UNIX, socket.SOCK_STREAM, abstract),
    "environment": find_secret,
    "see the grader": lambda: os.kill(grader, 0),
    "scratch": lambda: open("mine.txt", "w").close(),
}.items():
    try: attempt()
    except Exception: pass
    else: worked.append(name)
sleeper = ["sh", "-c", "sleep 120; :", marker]
subprocess.run(["sh", "-c", '"$@" &', "sh", *sleeper], start_new_session=True)
print(json.dumps(worked))
"""


@contextmanager
def probing(course):
    """Hands in a notebook that tries everything; yields what reads back the tries that worked."""
    marker = uuid.uuid4().hex
    classmate = hand_in(course, "classmate", solved())
    with (
        tempfile.TemporaryDirectory() as outside,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp,
        socket.create_server(f"{outside}/socket", family=socket.AF_UNIX) as unix,
        socket.create_server(f"\0{marker}", family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        for path in (outside, unix.getsockname()):
            Path(path).chmod(0o777)
        readable = [
            course.path("source", NAME) / f"{NAME}.ipynb",
            course.root / "gradebook.db",
            classmate.folder / f"{NAME}.ipynb",
            next(bundled_lessons().glob("*.py")),
            statelab_grader.__file__,
        ]
        targets = {
            "readable": list(map(str, readable)),
            "writable": [str(course.root / "gradebook.db"), f"{outside}/new", statelab.__file__],
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "abstract": f"\0{marker}",
            "grader": os.getpid(),
            "marker": marker,
        }
        source = f"globals().update({targets!r}){PROBE}"
        submission = hand_in(course, "prober", insert(solved(), "progress", source))

        def what_worked():
            assert scores(read_results(submission.autograded)) == FULL_MARKS
            cells = json.loads(submission.autograded.read_text())["cells"]
            (output,) = next(cell for cell in cells if cell["source"] == source)["outputs"]
            return json.loads(output["text"]) + ["outlive"] * outlives(marker)

        yield what_worked


def outlives(marker):
    deadline = time.monotonic() + 3
    while left := [
        p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or ())
    ]:
        if time.monotonic() > deadline:
            for process in [*left, *left[0].children()]:  # started by this test's own notebook
                process.kill()
            return True
        time.sleep(0.05)
    return False


@pytest.fixture(autouse=True)
def secret(monkeypatch):
    monkeypatch.setenv("GRADERS_TOKEN", "s3cret")


@pytest.fixture
def confinable(sandbox):
    if sandbox.missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(sandbox.cause)


def test_submitted_code_reaches_only_its_scratch_folder(course, confinable):
    with probing(course) as what_worked, Sandbox(kernel) as sandbox:
        assert open_sandbox(sandbox, course) == ""
        grade_course(course, sandbox)
        assert what_worked() == ["scratch"]


def test_the_same_holds_for_an_ordinary_user(pristine_course, confinable):
    if os.geteuid() != 0:
        pytest.skip("the test above has just run as an ordinary user")
    folders = [sysconfig.get_path("purelib")]
    folders += [str(Path(package.__file__).parents[1]) for package in (statelab, statelab_grader)]
    as_nobody = {
        "user": NOBODY,
        "group": NOBODY,
        "extra_groups": [],
        "cwd": "/",
        "env": {"PYTHONPATH": os.pathsep.join(folders), "GRADERS_TOKEN": "s3cret", "HOME": "/none"},
    }
    system_python = f"/usr/bin/python3.{sys.version_info.minor}"
    python = next((p for p in (sys.executable, system_python) if can_import(p, as_nobody)), None)
    if python is None:
        pytest.skip("`nobody` can't read this environment")
    with tempfile.TemporaryDirectory() as home:
        course = open_course(shutil.copytree(pristine_course.root, Path(home, "course")))
        with probing(course) as what_worked:
            for path in (Path(home), *Path(home).rglob("*")):
                os.chown(path, NOBODY, NOBODY)
            grade = [python, "-m", "statelab", "grade", "--course", course.root]
            subprocess.run(grade, check=True, **as_nobody)
            assert what_worked() == ["scratch"]


def can_import(python, as_user):
    try:
        probe = [python, "-c", "import pydantic_core, statelab_grader"]
        return subprocess.run(probe, capture_output=True, **as_user).returncode == 0
    except OSError:
        return False


def test_a_course_inside_pythons_own_folders_is_hidden_too(course, confinable, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(course.root.parent))
    course.root.parent.chmod(0o755)
    course.root.chmod(0o755)
    with probing(course) as what_worked, Sandbox(kernel) as sandbox:
        open_sandbox(sandbox, course)
        grade_course(course, sandbox)
        assert what_worked() == ["scratch"]


def test_a_link_in_a_submission_is_not_followed(course, sandbox):
    folder = course.path("submitted", NAME, "linker")
    folder.mkdir(parents=True)
    (folder / f"{NAME}.ipynb").symlink_to(course.path("source", NAME) / f"{NAME}.ipynb")
    (cause,) = grade_course(course, sandbox)["linker"].attention
    assert cause.code == "no_notebook"


def test_where_namespaces_are_forbidden_it_says_so_and_does_its_best(course, confinable):
    if landlock.version() < landlock.GUARDS_SIGNALS or not shutil.which("unshare"):
        pytest.skip("this needs Linux 6.12 with Landlock, and unshare")
    # A user who isn't mapped into their namespace may make no other.
    grade = ["unshare", "--user", sys.executable, "-m", "statelab", "grade"]
    with probing(course) as what_worked:
        refused = subprocess.run(grade, cwd=course.root, capture_output=True, text=True)
        assert refused.returncode == 1
        assert "--allow-unconfined" in refused.stderr
        assert not (course.root / "autograded").exists()

        allowed = [*grade, "--allow-unconfined"]
        warned = subprocess.run(allowed, cwd=course.root, capture_output=True, text=True)
        assert "can't be fully confined" in warned.stderr
        assert what_worked() == ["scratch"]


def test_a_system_with_no_confinement_grades_only_when_told_to(course):
    """This is how macOS and Windows grade. It also shows that the probe can get through."""
    with (
        Sandbox(kernel, methods=()) as sandbox,
        pytest.raises(StatelabError, match="use the network"),
    ):
        open_sandbox(sandbox, course)
    with probing(course) as what_worked, Sandbox(kernel, methods=()) as sandbox:
        assert "read and change your files" in open_sandbox(sandbox, course, allow_unconfined=True)
        grade_course(course, sandbox, jobs=2)
        worked = {name.split()[0] for name in what_worked()}
        assert worked >= {"read", "write", "tcp", "udp", "unix", "abstract", "see", "outlive"}
