"""A real classroom under /tmp, for `make test-hub` and the load measurement. It needs root."""

import csv
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import requests

from statelab_grader.hub import classroom

CHECKOUT = Path(__file__).resolve().parents[2]
PARTS = ("course", "autograder", "notebooks", "solutions")
PATIENCE = 120  # seconds; only a failing test waits this long
INSTALL_PATIENCE = 900


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.2)
    return result


def has_commit(commit):
    asked = subprocess.run(["sh", "-c", f"git cat-file -e {commit}"], cwd=CHECKOUT)
    return asked.returncode == 0


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def local_session():
    session = requests.Session()
    session.trust_env = False  # no web proxy stands between us and loopback
    return session


@dataclass
class Hub:
    base: Path
    course_id: str
    url: str
    process: subprocess.Popen | None = None
    authority: str | None = None  # the certificate to trust, for an https:// address

    @property
    def course(self):
        return self.base / self.course_id

    @property
    def room(self):
        return classroom.load(self.base / "hub")

    @property
    def checkout(self):
        """The hub closes the checkout that it runs from, so it gets a copy."""
        return self.base / "checkout"

    @property
    def output(self):
        return (self.base / "output.txt").read_text()

    def check_out(self, commit=None):
        """Take the code of that commit, or of the working tree."""
        shutil.rmtree(self.checkout, ignore_errors=True)
        if commit is None:
            for name in PARTS:
                shutil.copytree(CHECKOUT / name, self.checkout / name)
            return
        self.checkout.mkdir()
        archive = subprocess.check_output(["git", "archive", commit, *PARTS], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=archive, cwd=self.checkout, check=True)

    def statelab(self, *arguments):
        return subprocess.run(**self._command(*arguments), capture_output=True, text=True)

    def launch(self, *options):
        with (self.base / "output.txt").open("w") as output:
            command = self._command("hub", "start", "--course", self.course, "--yes", *options)
            self.process = subprocess.Popen(**command, stdout=output, stderr=output)

    def start(self, *options):
        self.launch(*options)
        wait_until(
            lambda: "is running at" in self.output or self.process.poll() is not None,
            INSTALL_PATIENCE,
        )
        assert self.process.poll() is None, self.output

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(PATIENCE)

    def family(self):
        return list(filter(is_alive, psutil.Process(self.process.pid).children(recursive=True)))

    def passwords(self):
        with self.room.passwords.open() as file:
            return {row["login"]: row["password"] for row in csv.DictReader(file)}

    def account(self, login):
        return pwd.getpwnam(self.room.account(login))

    def shell(self, login, script):
        """Run as that person's own account, in what their server's terminal would give them."""
        account = self.account(login)
        variables = {"HOME": account.pw_dir, "JUPYTERHUB_USER": login}
        return subprocess.run(
            ["/bin/sh", "-c", script],
            env=self.room.variables(login) | variables,
            cwd=account.pw_dir,
            user=account.pw_uid,
            group=account.pw_gid,
            extra_groups=os.getgrouplist(account.pw_name, account.pw_gid),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )

    def as_staff(self, script):
        """What `sudo -iu` does. Returns all that was printed."""
        command = ["runuser", "--login", self.room.account(classroom.GRADER), "-c", script]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def log_in(self, login, password=None):
        """A session, and the hub's answer to the login form."""
        session, form = local_session(), f"{self.url}/hub/login"
        session.verify = self.authority or True
        session.get(form, timeout=PATIENCE)
        fields = {"username": login, "password": password or self.passwords()[login]}
        fields["_xsrf"] = session.cookies.get("_xsrf", path="/hub/")
        return session, session.post(form, fields, allow_redirects=False, timeout=PATIENCE)

    def open_server(self, login, seconds=PATIENCE):
        """A session that is logged in to that person's running server."""
        session, _ = self.log_in(login)
        session.get(f"{self.url}/hub/spawn", timeout=seconds)
        lab = f"{self.url}/user/{login}/lab"

        def is_open():
            time.sleep(1)
            reply = session.get(lab, timeout=seconds)
            return reply.ok and reply.url.startswith(lab)

        wait_until(is_open, seconds)
        session.headers["X-XSRFToken"] = session.cookies.get("_xsrf", path=f"/user/{login}/")
        return session

    def _command(self, *arguments):
        packages = os.pathsep.join(str(self.checkout / name) for name in ("course", "autograder"))
        return {
            "args": [sys.executable, "-m", "statelab", *map(str, arguments)],
            "env": os.environ | {"PYTHONPATH": packages},
            "stdin": subprocess.DEVNULL,
            "cwd": self.base,
        }


@contextmanager
def course_for_a_hub(lessons, commit=None):
    """A new course. Whatever classroom is made for it is removed, however the block ends."""
    assert os.geteuid() == 0, "a hub makes accounts, so this needs root"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    base = Path(tempfile.mkdtemp(prefix="statelab-hubtest-", dir="/tmp"))
    base.chmod(0o755)
    hub = Hub(base, f"hubtest-{secrets.token_hex(2)}", f"http://127.0.0.1:{free_port()}")
    try:
        hub.check_out(commit)
        made = hub.statelab("init", hub.course, "--lessons", lessons)
        assert made.returncode == 0, made.stderr
        yield hub
    finally:
        hub.stop()
        if classroom.is_classroom(base / "hub"):
            removed = hub.statelab("hub", "remove", "--course", base / "hub", "--yes")
            assert removed.returncode == 0, removed.stderr
        shutil.rmtree(base)
