"""A classroom's folder: where each thing is, and what `statelab hub` remembers about it."""

import hashlib
import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from statelab_grader.locale import user_error
from statelab_grader.statelab_api import DEFAULT_LANGUAGE, replacing

Role = Literal["student", "instructor"]

FORMAT = 1
DEFAULT_URL = "http://127.0.0.1:8000"
FOLDER_VARIABLE = "STATELAB_HUB"
GRADER = "formgrader"  # the one login that no person may have

_RECORD = Path("staff/hub.json")
_MAX_ACCOUNT_LENGTH = 32


@dataclass(frozen=True)
class Classroom:
    folder: Path
    course_id: str
    origin: str  # where the course was before it moved here
    origin_owner: str  # as `chown` takes it
    url: str = DEFAULT_URL
    language: str = DEFAULT_LANGUAGE
    people: dict[str, Role] = field(default_factory=dict)  # whose accounts are complete, by login

    @property
    def staff(self) -> Path:
        """Only root and Formgrader's account may enter."""
        return self.folder / "staff"

    @property
    def course(self) -> Path:
        return self.staff / "course"

    @property
    def grader_packages(self) -> Path:
        return self.staff / "packages"

    @property
    def grader_shell(self) -> Path:
        return self.staff / "shell"

    @property
    def private(self) -> Path:
        """Only root may enter. It has the hub's database, secrets and log."""
        return self.folder / "private"

    @property
    def log(self) -> Path:
        return self.private / "hub.log"

    @property
    def environment(self) -> Path:
        return self.folder / "env"

    @property
    def python(self) -> Path:
        return self.environment / "bin/python"

    @property
    def site_packages(self) -> Path:
        return next(self.environment.glob("lib/python3*/site-packages"))

    @property
    def exchange(self) -> Path:
        return self.folder / "exchange"

    @property
    def inbox(self) -> Path:
        return self.exchange / self.course_id / "inbound"

    @property
    def outbox(self) -> Path:
        return self.inbox.with_name("outbound")

    @property
    def returned(self) -> Path:
        return self.inbox.with_name("feedback")

    @property
    def class_service(self) -> str:
        return f"{self.course_id}-class"

    @property
    def class_socket(self) -> Path:
        """Everyone may ask here how their own assignments stand."""
        return self.folder / "run/class/class.sock"

    @property
    def live_socket(self) -> Path:
        return self.class_socket.with_name("live.sock")

    @property
    def account_socket(self) -> Path:
        return self.staff / "accounts.sock"

    @property
    def passwords(self) -> Path:
        return self.folder / "passwords.csv"

    @property
    def config(self) -> Path:
        return self.folder / "jupyterhub_config.py"

    def home(self, login: str) -> Path:
        return self.folder / "home" / login

    def runtime(self, uid: int) -> Path:
        """For kernels' sockets, whose paths must be short."""
        return self.folder / "run" / str(uid)

    def account(self, login: str) -> str:
        """The system's name for a login, which by itself may be a number, or someone else's."""
        wanted = f"{self.course_id}-{login}"
        plain = re.sub(r"^(?=[^a-z])|[^a-z0-9_-]", "_", wanted.lower())
        if plain == wanted.lower() and len(plain) <= _MAX_ACCOUNT_LENGTH:
            return plain
        digest = hashlib.sha256(wanted.lower().encode()).hexdigest()[:8]
        return f"{plain[: _MAX_ACCOUNT_LENGTH - 9]}-{digest}"

    def find_login(self, typed: str) -> str | None:
        """The login as the class list spells it."""
        return next((name for name in self.people if name.lower() == typed.strip().lower()), None)

    def variables(self, login: str) -> dict[str, str]:
        """The environment of a person's server, or of Formgrader."""
        desk = self.site_packages / "statelab_desk"
        settings = [desk / ("formgrader" if login == GRADER else "student")]
        if (menus := self.site_packages / "statelab/commands/jupyter" / self.language).is_dir():
            settings.append(menus)
        variables = {
            "PATH": f"{self.environment / 'bin'}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "JUPYTER_CONFIG_PATH": os.pathsep.join(map(str, settings)),
            "STATELAB_LANGUAGE": self.language,
            "STATELAB_COURSE": self.course_id,
            "STATELAB_EXCHANGE": str(self.exchange),
        }
        if login == GRADER:
            variables["PYTHONPATH"] = str(self.grader_packages)
            variables[FOLDER_VARIABLE] = str(self.folder)
            return variables
        variables["JUPYTER_PATH"] = str(self.site_packages / "statelab/lab")  # the course panel
        variables["STATELAB_CLASS"] = str(self.class_socket)
        variables["STATELAB_LIVE"] = str(self.live_socket)
        if self.people.get(login) == "instructor":
            variables["STATELAB_CLASS_PAGE"] = f"/services/{self.class_service}/"
            variables["STATELAB_FORMGRADER"] = f"/services/{self.course_id}/"
        return variables

    def save(self) -> None:
        record = {"format": FORMAT, **asdict(self)}
        del record["folder"]
        with replacing(self.folder / _RECORD) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(record, file, indent=1)
            file.flush()
            os.fsync(file.fileno())


def is_classroom(folder: Path) -> bool:
    return (folder / _RECORD).is_file()


def load(folder: Path) -> Classroom:
    path = folder / _RECORD
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
        if record.pop("format") != FORMAT:
            raise user_error("hub.newer", path=path)
        return Classroom(folder, **record)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise user_error("hub.damaged", path=path, cause=error) from error


def find_by_course(course: Path) -> Classroom | None:
    """The classroom that a course has moved into, given either of them."""
    path = course.resolve()
    folders = [path, path.parent.parent] if path.name == "course" else [path]
    return next((load(folder) for folder in folders if is_classroom(folder)), None)


def is_on_hub(course: Path) -> bool:
    """Whether its students' ids are logins of a hub: a classroom's, or one on Kubernetes."""
    return "STATELAB_EXCHANGE" in os.environ or find_by_course(course) is not None


def current() -> Classroom:
    """The classroom that this process serves, as it is now."""
    return load(Path(os.environ[FOLDER_VARIABLE]))


def fill_template(name: str, **values: object) -> str:
    return (
        (Path(__file__).parent / "templates" / name).read_text(encoding="utf-8").format_map(values)
    )
