"""The files that release 1 wrote into a hub's classroom, and those that it gave for a cluster."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

import statelab as package
from compatibility.observing import RELEASE_1, run, statelab, stored, unpack

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a classroom needs Linux")

HERE = Path(__file__).parent
CHECKOUT = next(
    p for p in (*Path(package.__file__).parents, *HERE.parents) if any(p.glob("deploy"))
)
DOCKERFILE = (RELEASE_1 / "deploy/Dockerfile").read_text(encoding="utf-8")
PACKAGES = "env/lib/python3.11/site-packages"
THEN = stored("classroom.json")

# For each role, the package that answers each route, and the one behind each step of the exchange.
ROUTES = {
    "student": {
        "GET /assignments": "nbgrader",
        "GET /courses": "nbgrader",
        "POST /assignments/fetch": "nbgrader",
        "POST /assignments/submit": "nbgrader",
        "POST /assignments/fetch_feedback": "nbgrader",
        "POST /assignments/validate": "statelab_desk",
    },
    "formgrader": {
        "GET /formgrader": "nbgrader",
        "GET /formgrader/api/assignments": "nbgrader",
        "POST /formgrader/api/assignment/quiz/release": "nbgrader",
        "POST /formgrader/api/assignment/quiz/collect": "nbgrader",
        "POST /formgrader/api/submission/quiz/student-a/autograde": "nbgrader",
        "POST /assignments/validate": "nbgrader",
    },
}
STEPS = {
    "student": {"submit": "statelab_desk"},
    "formgrader": {"collect": "statelab_grader", "release_feedback": "statelab_grader"},
}


@pytest.fixture
def room(tmp_path):
    """The stored classroom, moved from /srv, with today's code in it as after an upgrade."""
    room = tmp_path / "statelab/state101"
    desk = re.search(r"COPY (\S+) /opt/statelab/statelab_desk", DOCKERFILE)[1]
    shutil.copytree(CHECKOUT / desk, room / PACKAGES / "statelab_desk")
    for file in (RELEASE_1 / "classroom").rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts:
            text = file.read_text(encoding="utf-8").replace("/srv/", f"{tmp_path}/")
            name = file.relative_to(RELEASE_1 / "classroom").as_posix()
            script(room / re.sub("^desk/", f"{PACKAGES}/statelab_desk/", name), text)
    # Its Python is this one, with the classroom's packages added.
    paths = [room / PACKAGES, *filter(None, os.environ.get("PYTHONPATH", "").split(":"))]
    python = f'PYTHONPATH="{":".join(map(str, paths))}" exec "{sys.executable}" "$@"'
    script(room / "env/bin/python", f"#!/bin/sh\n{python}\n")
    unpack("state101", tmp_path).rename(room / "staff/course")
    (tmp_path / "state101").symlink_to(room / "staff/course")
    for name in ("private", "exchange", "home"):
        (room / name).mkdir()
    return room


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)


def probe(room, what, given, variables):
    answer = room / "answer.json"
    command = (room / "env/bin/python", "-P", HERE / "classroom_probe.py", what, json.dumps(given))
    log = run(*command, answer, cwd=room / "home", env={"HOME": str(room / "home"), **variables})
    assert "Traceback" not in log, log  # Jupyter only logs a file or an extension that fails
    return json.loads(answer.read_text(encoding="utf-8"))


def moved(room, variables):
    return {
        name: value.replace("/srv/", f"{room.parents[1]}/") for name, value in variables.items()
    }


def test_the_hubs_configuration_lets_the_same_people_into_the_same_accounts(room):
    script(room / "bin/configurable-http-proxy", "#!/bin/sh\n")
    variables = {
        "PATH": f"{room / 'bin'}:/usr/bin:/bin",
        "STATELAB_HUB": str(room),
        "STATELAB_HUB_PORTS": "8081 8082 8083",
    }
    hub = probe(room, "hub", THEN["accounts"], variables)
    assert hub["url"] == "https://127.0.0.1:8443"
    assert hub["logins"] == {
        "student-a": {"name": "student-a", "groups": ["nbgrader-state101"]},
        "Student.B@example.edu": {"name": "Student.B@example.edu", "groups": ["nbgrader-state101"]},
        "teacher": {"name": "teacher", "groups": ["nbgrader-state101", "formgrade-state101"]},
        "formgrader": None,
    }
    assert hub["teacher"]["HOME"] == str(room / "home/teacher")
    assert hub["teacher"]["STATELAB_LANGUAGE"] == "ko"
    assert hub["teacher"]["STATELAB_FORMGRADER"] == "/services/state101/"
    services = {service["name"]: service for service in hub["services"]}
    assert services["state101"]["user"] == "state101-formgrader"
    assert services["state101"]["cwd"] == str(room / "staff/course")
    assert "--timeout=3600" in services["statelab-idle-culler"]["command"]  # idle_minutes=60


@pytest.mark.parametrize("role", ROUTES)
@pytest.mark.slow
def test_the_desks_configuration_gives_the_same_exchange_and_routes(room, role):
    variables = {**moved(room, THEN["variables"][role]), "JUPYTERHUB_USER": "student-a"}
    desk = probe(room, "desk", list(ROUTES[role]), variables)
    assert (desk["course"], desk["exchange"]) == ("state101", str(room / "exchange"))
    assert STEPS[role].items() <= desk["steps"].items()
    assert desk["routes"] == ROUTES[role]


def test_formgraders_shell_runs_the_classrooms_statelab_on_the_course(room):
    run(room / "staff/shell", "-c", "statelab export grades.csv", cwd=room)
    assert "student-b,Student B,,1.5," in (room / "staff/course/grades.csv").read_text("utf-8")


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="`hub` needs root")
def test_the_hub_command_finds_the_classroom_from_the_courses_old_place(room, tmp_path):
    # With no terminal and no --yes, it only shows its plan.
    plan = statelab("hub", "remove", "--course", tmp_path / "state101", cwd=tmp_path, status=1)
    assert str(room) in plan and str(tmp_path / "state101") in plan
    assert (room / "staff/course/gradebook.db").exists()


def test_the_old_dockerfile_finds_all_that_it_copies():
    lines = [line.split()[1:-1] for line in DOCKERFILE.splitlines() if line.startswith("COPY ")]
    assert [name for names in lines for name in names if not (CHECKOUT / name).exists()] == []


def test_todays_images_have_what_the_old_manifests_run():
    dockerfile = (CHECKOUT / "deploy/Dockerfile").read_text(encoding="utf-8")
    assert "/opt/statelab/serve_exchange.py" in (RELEASE_1 / "deploy/services.yaml").read_text()
    assert re.search(r"COPY \S*serve_exchange.py /opt/statelab/", dockerfile)
    assert {"student", "staff"} <= set(re.findall(r"FROM \S+ AS (\w+)", dockerfile))


@pytest.mark.parametrize("role", ROUTES)
def test_the_old_manifests_settings_choose_the_clusters_exchange(room, role):
    manifest = (RELEASE_1 / "deploy/values.yaml").read_text(encoding="utf-8")
    variables = dict(re.findall(r"(STATELAB_\w+): (\S+)", manifest))
    # In place of ngshare's client, which only the images have. It connects to nothing.
    script(
        room / PACKAGES / "ngshare_exchange.py",
        "class ExchangeSubmit: ...\ndef configureExchange(c, url): print(url)\n",
    )
    code = (
        "from traitlets.config.loader import PyFileConfigLoader as Loader\n"
        "c = Loader('nbgrader_config.py', '.').load_config()\n"
        "print(c.CourseDirectory.course_id, c.ExchangeFactory.submit.__module__.split('.')[0])"
    )
    folder = room / PACKAGES / "statelab_desk" / role
    shown = run(room / "env/bin/python", "-c", code, cwd=folder, env=variables)
    assert shown.split() == [variables["STATELAB_EXCHANGE"], "statelab", "statelab_desk"]
