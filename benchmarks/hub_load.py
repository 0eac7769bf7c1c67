"""A class logs in to a real hub, runs a lesson and submits, all at once.

    sudo .venv/bin/python benchmarks/hub_load.py [STUDENTS]

It needs what `make test-hub` installs. It makes accounts named hubtest-…, talks only to its own hub
on loopback, and removes both. Each student is a thread that makes a browser's API calls.

The peer is the same logins on a stock JupyterHub, with the same accounts and the same environment.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import psutil
import requests
import websocket

from statelab.checking.outcome import MIME_TYPE
from statelab_grader.course.folder import open_course
from statelab_grader.hub.needs import PROXY
from statelab_grader.hub.programs import find_program, search_path
from statelab_grader.hub.serving import free_ports, tie_to_parent
from statelab_grader.lessons import answered_notebook, bundled_lessons, read_lesson

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from hub.live import Hub, course_for_a_hub, wait_until
from support.gradebooks import nbgraders_gradebook

LESSON_FILE = bundled_lessons() / "03_reducers.py"
LESSON = read_lesson(LESSON_FILE)
NOTEBOOK = f"{LESSON.name}/{LESSON.name}.ipynb"
STAGES = ("log in", "run the lesson", "submit")
MAX_STUDENTS = 200
PATIENCE = 600  # seconds, for any one thing
MEGABYTE = 10**6


def run_cell(channel, source):
    """The cell's displayed outputs, and its seconds by the kernel's clock, without the network."""
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
    request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    channel.send(json.dumps(request | {"content": {"code": source, "silent": False}}))
    outputs, times = [], {}
    while True:
        text = channel.recv()
        message = json.loads(text) if isinstance(text, str) else {"parent_header": {}}
        if message["parent_header"].get("msg_id") != header["msg_id"]:
            continue
        if message["msg_type"] == "display_data":
            content = {key: message["content"][key] for key in ("data", "metadata")}
            outputs.append({"output_type": "display_data", **content})
        elif state := message["content"].get("execution_state"):
            times[state] = datetime.fromisoformat(message["header"]["date"])
            if state == "idle":
                return outputs, (times["idle"] - times["busy"]).total_seconds()


def verdicts(outputs):
    return {each["data"][MIME_TYPE]["status"] for each in outputs if MIME_TYPE in each["data"]}


def call(session, address, /, method="POST", **body):
    reply = session.request(method, address, json=body, timeout=PATIENCE)
    reply.raise_for_status()
    return reply.json()


def open_kernel(session, server):
    kernel = {"name": "python3"}
    opened = call(session, f"{server}/api/sessions", path=NOTEBOOK, type="notebook", kernel=kernel)
    address = f"{server}/api/kernels/{opened['kernel']['id']}/channels"
    cookies = session.prepare_request(requests.Request("GET", address)).headers["Cookie"]
    options = {"cookie": cookies, "timeout": PATIENCE, "http_no_proxy": ["127.0.0.1"]}
    address = f"ws{address.removeprefix('http')}?_xsrf={session.headers['X-XSRFToken']}"
    return closing(websocket.create_connection(address, **options))


def work_through(session, server, login, passed):
    """`passed` gets the time at which each exercise's last check ended."""
    notebook = answered_notebook(LESSON, {each.id: each.answer for each in LESSON.exercises})
    notebook.metadata["written_by"] = login
    with open_kernel(session, server) as channel:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell["outputs"], _ = run_cell(channel, cell.source)
            if cell.metadata.nbgrader.grade:
                passed[login, cell.metadata.statelab.exercise] = time.monotonic()
                call(session, f"{server}/statelab/class/view")  # as the panel does
    shown = verdicts(output for cell in notebook.cells for output in cell.get("outputs", ()))
    assert shown == {"right"}, (login, shown)
    call(session, f"{server}/api/contents/{NOTEBOOK}", "PUT", type="notebook", content=notebook)


class LiveView(threading.Thread):
    """The instructor's page, which asks again a second after each answer."""

    def __init__(self, hub):
        super().__init__(daemon=True)
        self.address = f"{hub.url}/services/{hub.room.class_service}"
        self.session, _ = hub.log_in("instructor")
        page = self.session.get(f"{self.address}/", headers={"Sec-Fetch-Mode": "navigate"}).text
        self.session.headers["X-XSRFToken"] = re.search('data-xsrf="(.*?)"', page)[1]
        self.seen, self.is_closed = {}, threading.Event()

    def run(self):
        while not self.is_closed.wait(1):
            page = self.session.get(f"{self.address}/part/live", timeout=PATIENCE).text
            for login, row in re.findall(r'data-student="(.*?)"(.*?)</tr>', page, re.DOTALL):
                for exercise in re.findall(r'data-exercise="(\w+)" class="right"', row):
                    self.seen.setdefault((login, exercise), time.monotonic())

    def turn(self, is_on):
        self.session.post(
            f"{self.address}/do/live", {"on": "yes" if is_on else "no"}
        ).raise_for_status()


def report_live(hub, live, passed, login):
    live.is_closed.set()
    live.join()
    delays = [live.seen[place] - when for place, when in passed.items() if place in live.seen]
    print(f"verdicts shown live: {len(delays)} of {len(passed)}", end=", ")
    print(f"median after {statistics.median(delays):.1f} s, the slowest after {max(delays):.1f} s")

    # A wrong answer is the most that a check sends.
    exercise = next(each for each in LESSON.exercises if each.kind == "repair")
    check = next(c for c in answered_notebook(LESSON, {}).cells if c.id == f"{exercise.id}-check")
    times = {True: [], False: []}
    with open_kernel(hub.open_server(login), f"{hub.url}/user/{login}") as channel:
        run_cell(channel, exercise.wrong[0].source)
        for is_on in (True, False) * 4:
            live.turn(is_on)
            for _ in range(10):
                time.sleep(0.1)
                outputs, seconds = run_cell(channel, check.source)
                assert verdicts(outputs) == {"wrong"}, outputs
                times[is_on].append(1000 * seconds)
    on, off = map(statistics.median, times.values())
    print(f"a failed check, median of 40: {on:.1f} ms with the live view, {off:.1f} ms without")


def attend(hub, login, together, passed):
    """The seconds that each stage took. Everyone begins each stage at the same moment."""
    server, seconds = f"{hub.url}/user/{login}", []

    def timed(stage, *arguments):
        together.wait(PATIENCE)
        began = time.monotonic()
        result = stage(*arguments)
        seconds.append(time.monotonic() - began)
        return result

    def press(button):
        reply = call(session, f"{server}/statelab/class/{button}", name=LESSON.name)
        assert "error" not in reply, reply

    try:
        session = timed(hub.open_server, login, PATIENCE)
        timed(lambda: (press("fetch"), work_through(session, server, login, passed)))
        timed(press, "submit")
    except threading.BrokenBarrierError:
        pass  # another student failed, and theirs is the error to show
    except BaseException:
        together.abort()
        raise
    return seconds


def report_memory(hub, logins):
    """As PSS, which divides shared pages among those who share them."""
    totals = {hub.account(login).pw_uid: 0.0 for login in logins}
    kernels = others = 0.0
    for process in [psutil.Process(hub.process.pid), *hub.family()]:
        size, uid = process.memory_full_info().pss / MEGABYTE, process.uids().real
        if uid in totals:
            totals[uid] += size
            kernels += size if "ipykernel_launcher" in process.cmdline() else 0
        else:
            others += size
    middle, most = statistics.median(totals.values()), max(totals.values())
    print(f"memory a student (PSS): median {middle:.0f} MB, most {most:.0f} MB")
    print(f"  of which the lesson's kernel: {kernels / len(logins):.0f} MB")
    print(f"hub, proxy, services and the command (PSS): {others:.0f} MB")


def report_processor(hub, logins):
    uids = {hub.account(login).pw_uid for login in logins}
    used = sum(sum(each.cpu_times()[:2]) for each in hub.family() if each.uids().real in uids)
    print(f"processor time a student: {used / len(logins):.1f} s")


def processor_seconds(hub):
    """Of the hub, its proxy, its services, and everyone's servers and kernels, so far."""
    seconds = 0.0
    for process in [psutil.Process(hub.process.pid), *hub.family()]:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])  # with its children that have ended
    return seconds


def report_stage(stage, seconds, processor):
    print(f"{stage}: median {statistics.median(seconds):.1f} s, last {max(seconds):.1f} s", end="")
    print(f"; processor time a student, with the hub's: {processor / len(seconds):.2f} s")


class StockHub(Hub):
    """JupyterHub's defaults, under which a login is the name of an account."""

    def passwords(self):
        return {self.room.account(login): word for login, word in super().passwords().items()}


@contextmanager
def stock_hub(hub):
    room, (port, hub_port, proxy_port) = hub.room, free_ports(3)
    stock = StockHub(hub.base, hub.course_id, f"http://127.0.0.1:{port}")
    settings = {
        "JupyterHub.bind_url": stock.url,
        "JupyterHub.hub_bind_url": f"http://127.0.0.1:{hub_port}",
        "ConfigurableHTTPProxy.api_url": f"http://127.0.0.1:{proxy_port}",
        "ConfigurableHTTPProxy.command": tie_to_parent(find_program(PROXY)),
        "Authenticator.allowed_users": set(stock.passwords()),
        # By default it gives a server up after 30 seconds, and refuses over 100 starts at once.
        "Spawner.http_timeout": PATIENCE,
        "JupyterHub.concurrent_spawn_limit": 0,
    }
    (folder := hub.base / "stock").mkdir(mode=0o700)
    lines = (f"c.{name} = {value!r}\n" for name, value in settings.items())
    (folder / "jupyterhub_config.py").write_text("".join(lines))
    variables = {"PATH": f"{room.environment / 'bin'}:{search_path()}", "LANG": "C.UTF-8"}
    with (log := folder / "hub.log").open("w") as output:
        command = tie_to_parent(room.python, "-m", "jupyterhub")
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        stock.process = subprocess.Popen(command, cwd=folder, env=variables, **options)
    try:
        wait_until(lambda: "now running at" in log.read_text() or stock.process.poll() is not None)
        assert stock.process.poll() is None, log.read_text()
        yield stock
    finally:
        stock.stop()


def report_stock_logins(hub, logins):
    together = threading.Barrier(len(logins))

    def log_in(account):
        together.wait(PATIENCE)
        began = time.monotonic()
        stock.open_server(account, PATIENCE)
        return time.monotonic() - began

    with stock_hub(hub) as stock, ThreadPoolExecutor(len(logins)) as pool:
        before = processor_seconds(stock)
        seconds = list(pool.map(log_in, map(hub.room.account, logins)))
        report_stage("log in to a stock hub", seconds, processor_seconds(stock) - before)


def count_intact(hub, logins):
    hub.as_staff(f"nbgrader collect {LESSON.name} && statelab grade")
    points = sum(check.points for each in LESSON.exercises for check in each.checks)
    with nbgraders_gradebook(open_course(hub.course)) as gradebook:
        scores = {s.student.id: s.score for s in gradebook.assignment_submissions(LESSON.name)}
    notebooks = {login: hub.course / "submitted" / login / NOTEBOOK for login in scores}
    return sum(
        scores.get(login) == points
        and json.loads(notebooks[login].read_bytes())["metadata"]["written_by"] == login
        for login in logins
    )


def main(count):
    logins = [f"test-{number:03}" for number in range(count)]
    with course_for_a_hub(LESSON_FILE) as hub:
        (listing := hub.base / "students.txt").write_text("\n".join(logins))
        began = time.monotonic()
        hub.start("--students", listing, "--dir", hub.base / "hub", "--url", hub.url)
        print(
            f"{count} students, {os.cpu_count()} cores; set up in {time.monotonic() - began:.0f} s"
        )
        hub.as_staff(f"nbgrader release_assignment {LESSON.name}")
        print(f"load average before: {os.getloadavg()[0]:.1f}", flush=True)
        passed, live, used = {}, LiveView(hub), []  # processor seconds before each stage
        together = threading.Barrier(count, lambda: used.append(processor_seconds(hub)))
        live.start()
        with ThreadPoolExecutor(count) as pool:
            times = list(pool.map(lambda login: attend(hub, login, together, passed), logins))
        used.append(processor_seconds(hub))
        for number, stage in enumerate(STAGES):
            report_stage(stage, [each[number] for each in times], used[number + 1] - used[number])
        print(f"load average after: {os.getloadavg()[0]:.1f}")
        report_memory(hub, logins)
        report_processor(hub, logins)
        report_live(hub, live, passed, logins[0])
        intact = count_intact(hub, logins)
        print(
            f"collected as their own, and graded with full marks: {intact} of {count}", flush=True
        )
        hub.stop()
        report_stock_logins(hub, logins)
    return intact == count


if __name__ == "__main__":
    students = int(sys.argv[1]) if sys.argv[1:] else 30
    if not 0 < students <= MAX_STUDENTS:
        sys.exit(f"Give from 1 to {MAX_STUDENTS} students.")
    sys.exit(not main(students))
