"""What deploy/ describes, as far as it runs without a cluster: each pod is a process on loopback.

The hub takes its services and roles from values.yaml, and the exchange and Formgrader their
commands and variables from services.yaml. No two of them share a folder. `make test-hub` runs it.
"""

import json
import os
import secrets
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests
import yaml

from hub.live import CHECKOUT, PATIENCE, free_port, local_session, wait_until
from statelab_grader.hub.programs import search_path
from statelab_grader.hub.serving import tie_to_parent
from statelab_grader.lessons import answered_notebook, read_lesson
from support.lessons import SAMPLE_LESSON

DEPLOY = CHECKOUT / "deploy"
LESSON = "01_sample"
COURSE = "formgrader/statelab"
TEACHER, ANA, BO = "test-teacher", "test-ana", "test-bo"
HUB_CONFIG = """
import json
from traitlets.config import Config

c.merge(Config(json.load(open("settings.json"))))
"""


@dataclass
class Cluster:
    base: Path
    url: str
    exchange: str
    tokens: dict
    formgrader: dict  # its variables
    pods: dict

    def call(self, who, method, address, **options):
        headers = {"Authorization": f"token {self.tokens[who]}"}
        url = address if address.startswith("http") else f"{self.url}/{address}"
        with local_session() as session:
            return session.request(method, url, headers=headers, timeout=PATIENCE, **options)

    def assignments(self, student, action):
        asked = {"course_id": "statelab", "assignment_id": LESSON}
        return self.call(student, "POST", f"user/{student}/assignments/{action}", json=asked).json()

    def in_formgrader(self, script):
        place = {"env": self.formgrader, "cwd": self.base / COURSE}
        done = subprocess.run(["sh", "-ec", script], **place, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def on_loopback(name, base, ports):
    text = (DEPLOY / name).read_text()
    replacements = {"INSTRUCTOR": TEACHER, "STUDENT": f"{ANA}, {BO}", "/opt/statelab": str(base)}
    for host, port in {"hub": 8081, "ngshare": 8080, "formgrader": 8888}.items():
        for address in (f"{host}:{port}", f"0.0.0.0:{port}"):
            replacements[f"//{address}"] = f"//127.0.0.1:{ports[host]}"
    for old, new in replacements.items():
        text = text.replace(old, new)
    return list(yaml.safe_load_all(text))


def image(base):
    """The variables of the student's image, with its parts laid out as the Dockerfile does."""
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", base]
    lists = [f"--requirement={DEPLOY / name}" for name in ("jupyterhub.txt", "ngshare.txt")]
    subprocess.run([*install, *lists], check=True)
    desk = shutil.copytree(CHECKOUT / "autograder/statelab_grader/hub/desk", base / "statelab_desk")
    shutil.copy(DEPLOY / "serve_exchange.py", base)
    return {
        "PATH": f"{base}/bin:{search_path()}",
        "PYTHONPATH": str(base),
        "JUPYTER_CONFIG_PATH": str(desk / "student"),
    }


def hub_settings(values, base, ports, tokens, variables):
    """What the chart makes of the values, with processes for pods and tokens for logging in."""
    hub = values["hub"]
    settings = {name: hub["config"][name] for name in ("Authenticator", "Spawner")}
    settings["Spawner"] |= {
        "environment": variables | values["singleuser"]["extraEnv"],
        "cmd": tie_to_parent(values["singleuser"]["cmd"], "--allow-root"),
        "http_timeout": PATIENCE,
    }
    settings["SimpleLocalProcessSpawner"] = {"home_dir_template": f"{base}/{{username}}"}
    settings["ConfigurableHTTPProxy"] = {
        "api_url": f"http://127.0.0.1:{ports['api']}",
        "command": tie_to_parent("configurable-http-proxy"),
    }
    settings["JupyterHub"] = {
        "authenticator_class": "null",
        "spawner_class": "simple",
        "bind_url": f"http://127.0.0.1:{ports['proxy']}",
        "hub_bind_url": f"http://127.0.0.1:{ports['hub']}",
        "api_tokens": {tokens[name]: name for name in (TEACHER, ANA, BO)},
        "load_roles": [{"name": name, **role} for name, role in hub["loadRoles"].items()],
        "services": [
            {"name": name, "api_token": tokens[name], **service}
            for name, service in hub["services"].items()
        ],
    }
    return settings


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    base = tmp_path_factory.mktemp("cluster")
    ports = {name: free_port() for name in ("proxy", "api", "hub", "ngshare", "formgrader")}
    tokens = {name: secrets.token_hex(16) for name in (TEACHER, ANA, BO, "ngshare", "formgrader")}
    (values,) = on_loopback("values.yaml", base / "image", ports)
    variables = image(base / "image")
    pods = {"hub": (["jupyterhub"], {})}
    for manifest in on_loopback("services.yaml", base / "image", ports):
        if manifest["kind"] == "Deployment":
            (container,) = manifest["spec"]["template"]["spec"]["containers"]
            given = {e["name"]: e.get("value", tokens[container["name"]]) for e in container["env"]}
            pods[container["name"]] = (container["command"], given)
    for name in pods:
        (base / name / "statelab").mkdir(parents=True)
        pods[name][1].update(variables, HOME=str(base / name))
    command, formgrader = pods["formgrader"]
    command += ["--allow-root"] if os.geteuid() == 0 else []
    formgrader["JUPYTER_CONFIG_PATH"] = str(base / "image/statelab_desk/formgrader")
    settings = hub_settings(values, base, ports, tokens, variables)
    (base / "hub/statelab/settings.json").write_text(json.dumps(settings))
    extra = values["hub"]["extraConfig"].values()
    (base / "hub/statelab/jupyterhub_config.py").write_text("\n".join([HUB_CONFIG, *extra]))

    url, exchange = f"http://127.0.0.1:{ports['proxy']}", formgrader["STATELAB_EXCHANGE"]
    cluster = Cluster(base, url, exchange, tokens, formgrader, {})

    def answers(address):
        with suppress(requests.ConnectionError):
            return cluster.call(TEACHER, "GET", address).ok

    with ExitStack() as stack:
        for name, (command, given) in pods.items():
            if name == "formgrader":
                cluster.in_formgrader(f"statelab init . --lessons {SAMPLE_LESSON}")
                wait_until(lambda: answers("hub/api/user"))
            pod = subprocess.Popen(tie_to_parent(*command), env=given, cwd=base / name / "statelab")
            cluster.pods[name] = stack.enter_context(pod)
            stack.callback(pod.terminate)
        for student in (ANA, BO):
            cluster.call(student, "POST", f"hub/api/users/{student}/server").raise_for_status()
        wait_until(lambda: answers("services/formgrader/api") and answers(f"{exchange}/healthz"))
        for student in (ANA, BO):
            wait_until(
                lambda who=student: cluster.call(who, "GET", "hub/api/user").json()["server"]
            )
        yield cluster


def test_the_hub_and_the_pods_run_the_charts_jupyterhub(cluster):
    pinned = (DEPLOY / "jupyterhub.txt").read_text().rpartition("==")[2].strip()
    assert pinned.startswith("5.5.")
    assert cluster.call(ANA, "GET", "hub/api").json()["version"] == pinned
    assert cluster.call(ANA, "GET", f"user/{ANA}/api").headers["X-JupyterHub-Version"] == pinned


def test_the_whole_loop_runs_through_ngshare(cluster):
    (cluster.base / COURSE / "class.csv").write_text(
        f"student_id,first_name,last_name,email\n{ANA},,,\n{BO},,,\n"
    )
    cluster.in_formgrader(
        "ngshare-course-management create_course statelab formgrader\n"
        "ngshare-course-management add_students statelab class.csv --no-gb"
    )

    def press(button):
        address = f"services/formgrader/formgrader/api/assignment/{LESSON}/{button}"
        assert (reply := cluster.call(TEACHER, "POST", address).json())["success"], reply

    press("release")
    lesson = read_lesson(SAMPLE_LESSON)
    answers = {exercise.id: exercise.answer for exercise in lesson.exercises}
    for student in (ANA, BO):
        assert cluster.assignments(student, "fetch")["value"][0]["status"] == "fetched"
    notebook = cluster.base / ANA / LESSON / f"{LESSON}.ipynb"
    notebook.write_text(json.dumps(answered_notebook(lesson, answers)))
    for student in (ANA, BO):
        assert cluster.assignments(student, "submit")["value"][-1]["status"] == "submitted"
    press("collect")
    cluster.in_formgrader("statelab grade")
    press("release_feedback")
    pages = {}
    for student in (ANA, BO):
        cluster.assignments(student, "fetch_feedback")
        (page,) = (cluster.base / student / LESSON).glob("feedback/*/*.html")
        graded = cluster.base / COURSE / "feedback" / student / LESSON / page.name
        assert (pages.setdefault(student, page.read_text())) == graded.read_text()
    assert pages[ANA] != pages[BO]


def test_a_student_reaches_neither_formgrader_nor_a_classmates_work(cluster):
    def status(address, **options):
        return cluster.call(BO, "GET", address, allow_redirects=False, **options).status_code

    assert status(f"{cluster.exchange}/submissions/statelab/{LESSON}/{BO}") == 200
    assert status(f"{cluster.exchange}/submissions/statelab/{LESSON}") == 403
    assert status(f"{cluster.exchange}/submission/statelab/{LESSON}/{ANA}") == 403
    assert status(f"{cluster.exchange}/feedback/statelab/{LESSON}/{ANA}") == 403
    assert status("services/formgrader/api/contents/gradebook.db") == 403


def test_a_student_is_told_when_the_exchange_is_down(cluster):
    cluster.pods["ngshare"].terminate()
    cluster.pods["ngshare"].wait()
    reply = cluster.assignments(ANA, "submit")
    assert not reply["success"]
    assert reply["value"].startswith("Nothing was submitted")
