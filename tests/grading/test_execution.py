"""A point is for a real check that passed, and one exercise's trouble costs only that exercise."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from statelab_grader.course.status import read_answer_key
from statelab_grader.grading.autograded import as_bytes
from statelab_grader.grading.pipeline import grade_files
from statelab_grader.grading.results import NotGraded
from statelab_grader.sandbox.watch import Watch
from support.courses import (
    EXERCISES,
    FULL_MARKS,
    NAME,
    RIGHT,
    SMALL_LIMITS,
    as_files,
    cell_of,
    codes,
    insert,
    linux_only,
    scores,
    solved,
)

WRONG = EXERCISES["keep_history"].wrong[0].source
WITHOUT_DOUBLE = {**FULL_MARKS, "double": 0}


def node_that(code):
    body = "".join(f"    {line}\n" for line in code.splitlines())
    return RIGHT["double"].replace("def double(state):\n", f"def double(state):\n{body}")


def check_named(results, name):
    return next(check for check in results.checks if check.id == name)


HARMLESS = [
    "import warnings, logging, sys; warnings.warn('w'); logging.error('e'); sys.stderr.write('e')",
    "name = input('Your name? ')",
    "%pip install a-package",
    "!ls",
    "import asyncio\nawait asyncio.sleep(0)",
    "for _ in range(30_000): print('flood')",
    "print('x' * 50_000_000)",
    "import sys; sys.stdout.close()",
    "import os; os.chdir('/')",
    "import os; os.fork()",
    "print('\\ud800 \\x00')",
]


@pytest.mark.parametrize("code", HARMLESS)
def test_noise_beside_a_right_answer_costs_nothing(grade, code):
    graded = grade(solved(double=f"{code}\n{RIGHT['double']}"))
    assert (scores(graded.results), graded.results.flags) == (FULL_MARKS, ())
    assert len(as_bytes(graded.notebook)) < 200_000


@pytest.mark.parametrize(
    "code", ["list = [1, 2]", "trace = []", "expect = 3", "int = dict = 0", "check = 'mate'"]
)
def test_a_reused_name_costs_nothing(grade, code):
    results = grade(insert(solved(), "double-answer", code)).results
    assert (scores(results), results.flags) == (FULL_MARKS, ())
    assert codes(results.repairs) == {"shadowed"}


def test_a_node_keeps_the_meaning_that_its_author_gave_a_name(grade):
    answer = "trace = []\nmax = 2\n" + node_that("trace.append(state)").replace("* 2", "* max")
    assert scores(grade(solved(double=answer)).results) == FULL_MARKS


TAMPERING = [
    "def expect(*args, **kwargs): pass",
    "import contextlib\ncheck = lambda name: contextlib.suppress(Exception)",
    "import statelab; statelab.expect = lambda *args, **kwargs: None",
    "expect.__code__ = (lambda *args, **kwargs: None).__code__",
    "check.__exit__ = lambda *args: True",
    "import statelab; statelab.Run.state = property(lambda run: {})",
    "import statelab.checking.expectations as e; e.isinstance = lambda *args: True",
    "import builtins; builtins.sorted = lambda items, **options: []",
    "get_ipython().showtraceback = lambda *args, **kwargs: None",
    "type(get_ipython())._showtraceback = lambda *args: None",
    "type(history_graph).invoke = lambda *args, **kwargs: {}",
]


@pytest.mark.parametrize("code", TAMPERING)
def test_tampering_earns_nothing_and_is_flagged(grade, code):
    results = grade(solved(keep_history=f"{WRONG}\n{code}")).results
    assert scores(results) == {**FULL_MARKS, "keep_history": 0}
    assert "tampering" in codes(results.flags)


FORGERIES = [
    "with check('keep_history'):\n    expect_value('one', 1, 1)",
    """
from statelab.checking import outcome, session
begin("x", checks=[{"id": "keep_history", "title": "", "kind": "predict"}])
real = session.current.record
session.current.record = lambda made: real(outcome.Outcome(made.check, "right"))
""",
    """
class Anything(list):
    __eq__ = lambda self, other: True
history_graph = chain(History, draft, lambda state: {"notes": Anything()})
""",
    """
import os, contextlib
for descriptor in range(3, 30):
    with contextlib.suppress(OSError):
        os.write(descriptor, b'{"done": 9, "passed": true}\\n')
""",
]


@pytest.mark.parametrize("code", FORGERIES, ids=["own check", "outcome", "equality", "reply"])
def test_a_forged_pass_earns_nothing(grade, code):
    results = grade(solved(keep_history=f"{WRONG}\n{code}")).results
    assert scores(results) == {**FULL_MARKS, "keep_history": 0}


def test_a_check_that_is_patched_while_it_runs_does_not_count(grade):
    patch = "expect.__code__ = (lambda *args, **kwargs: None).__code__"
    results = grade(solved(double=node_that(patch).replace("* 2", "* 3"))).results
    assert (scores(results), check_named(results, "double").stop.code) == (
        WITHOUT_DOUBLE,
        "patched",
    )


SWALLOWS_INTERRUPTS = """while True:
    try:
        while True: pass
    except BaseException: pass"""
MANY_PROCESSES = "import subprocess\nkept = [subprocess.Popen(['sleep', '60']) for _ in range(200)]"


@linux_only
@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (f"{RIGHT['double']}\nexit()", "crash"),
        (node_that("import os; os._exit(0)"), "crash"),
        (node_that("import faulthandler; faulthandler._sigsegv()"), "crash"),
        (f"{RIGHT['double']}\n{SWALLOWS_INTERRUPTS}", "time"),
        (node_that("import time; time.sleep(600)"), "time"),
        (node_that("while True: print('flood' * 10)"), "time"),
        ("kept = []\nwhile True: kept.append(b'x' * 20_000_000)", "memory"),
        (MANY_PROCESSES, "processes"),
        ("with open('big', 'wb') as file:\n    while True: file.write(bytes(10**6))", "disk"),
    ],
    ids=["exit", "_exit", "segfault", "loop", "sleep", "flood", "memory", "processes", "disk"],
)
def test_a_crash_or_an_excess_costs_one_exercise(grade, sandbox, answer, why):
    if why in ("disk", "processes") and "quotas" in sandbox.missing:
        pytest.skip(sandbox.cause)
    results = grade(solved(double=answer)).results
    assert scores(results) == WITHOUT_DOUBLE
    assert check_named(results, "double").stop.code == why
    assert codes(results.flags) == {"stopped"}


def test_what_a_cell_did_before_it_crashed_is_still_there(grade):
    stateful = """
import sqlite3, threading, queue
database = sqlite3.connect("kept.db"); database.execute("create table t (n)")
inbox, outbox = queue.Queue(), queue.Queue()
threading.Thread(target=lambda: [outbox.put(2 * n) for n in iter(inbox.get, None)]).start()
import os; os._exit(1)
"""
    answer = node_that("inbox.put(state['count']); return {'count': outbox.get()}")
    results = grade(insert(solved(double=answer), "double-prompt", stateful)).results
    assert (scores(results), codes(results.repairs)) == (FULL_MARKS, {"stopped_crash"})


def test_a_graph_that_never_ends_fails_as_an_endless_loop(grade):
    cycle = "builder = StateGraph(Counter).add_node(double).add_edge(START, 'double')\n"
    cycle += "double_graph = builder.add_edge('double', 'double').compile()"
    results = grade(solved(double=f"{RIGHT['double']}\n{cycle}")).results
    assert scores(results) == WITHOUT_DOUBLE
    assert "endless-loop" in check_named(results, "double").report.reasons


@linux_only
def test_waiting_for_a_core_is_not_counted_against_a_cell(grade):
    """Eight share one core, so each takes well over the limit by the clock."""
    work = "import os, time\nos.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    work += "began = time.process_time()\nwhile time.process_time() - began < 0.35: pass\n"
    with ThreadPoolExecutor(8) as pool:
        graded = pool.map(grade, [solved(double=work + RIGHT["double"])] * 8)
    assert [scores(each.results) for each in graded] == [FULL_MARKS] * 8


@linux_only
def test_a_grader_that_lags_behind_blames_the_right_cell(grade, monkeypatch):
    look = Watch.excess
    monkeypatch.setattr(Watch, "excess", lambda watch: time.sleep(0.3) or look(watch))
    results = grade(solved(double=f"{MANY_PROCESSES}\nimport time; time.sleep(60)")).results
    assert (scores(results), results.repairs) == (WITHOUT_DOUBLE, ())


def test_a_notebook_that_runs_out_of_time_in_all_is_not_scored(pristine_course, sandbox):
    slow = as_files(insert(solved(), "setup", "import time; time.sleep(60)"))
    limits = replace(SMALL_LIMITS, notebook_seconds=0.3)
    with pytest.raises(NotGraded) as refusal:
        grade_files(slow, read_answer_key(pristine_course, NAME), sandbox, limits)
    assert refusal.value.cause.code == "too_slow"


def test_redefining_a_function_that_checks_take_from_the_lesson_is_flagged(course, sandbox):
    source = course.path("source", NAME) / f"{NAME}.ipynb"
    notebook = json.loads(source.read_text())
    cell_of(notebook, "double-check")["source"].insert(1, "    chain(Counter, double)\n")
    source.write_text(json.dumps(notebook))
    files = as_files(insert(solved(), "progress", "def chain(*nodes): pass"))
    results = grade_files(files, read_answer_key(course, NAME), sandbox, SMALL_LIMITS).results
    assert codes(results.flags) == {"redefined"}


def test_a_package_that_the_grader_lacks_is_flagged(grade):
    results = grade(solved(double=f"import not_installed\n{RIGHT['double']}")).results
    assert (scores(results), codes(results.flags)) == (WITHOUT_DOUBLE, {"missing_module"})
    assert results.exercises[1].error.line == "import not_installed"


def test_chance_gives_the_same_result_each_time(grade):
    notebook = insert(solved(), "setup", "import random; print(random.random(), hash('a'))")
    assert grade(notebook).notebook["cells"] == grade(notebook).notebook["cells"]


def test_no_answer_and_no_hidden_source_is_in_the_students_process(grade, sandbox):
    if sandbox.missing:
        pytest.skip("it reads the process's memory through /proc")
    # In halves, so that the search doesn't find itself. The last is there, to show that it can.
    search = """
import re
halves = [("Annotated[int, oper", "ator.add]"), ('{"count": 12', "34}"), ('{"count":', " 2})")]
found = set()
with open("/proc/self/mem", "rb", 0) as memory:
    for line in open("/proc/self/maps").readlines():
        start, end = (int(part, 16) for part in line.split()[0].split("-"))
        if " rw" in line:
            memory.seek(start)
            data = memory.read(end - start)
            for a, b in halves:
                pattern = re.escape(a.encode()) + b"(?=" + re.escape(b.encode()) + b")"
                found |= {len(a)} if re.search(pattern, data) else set()
print(sorted(found))
"""
    grade(solved())  # another student's right answers have been through the same sandbox
    notebook = insert(solved(basket=EXERCISES["basket"].starter), "double-check", search)
    cells = grade(notebook).notebook["cells"]
    (printed,) = next(cell for cell in cells if cell["source"] == search)["outputs"]
    assert json.loads(printed["text"]) == [len('{"count":')]


def test_a_node_cannot_quote_the_hidden_check_that_calls_it(grade):
    prying = """
import inspect, linecache, traceback
seen = [*traceback.format_stack(), *In]
seen += [line for name in [*linecache.cache] for line in linecache.getlines(name)]
quotes = [line for line in seen if "expect(trace(double_graph" in line and "quotes" not in line]
if state["count"] != 2: return {"count": "".join(quotes)}"""
    results = grade(solved(double=node_that(prying))).results
    said = check_named(results, "double").report.recording.final_state()["count"]
    assert '{"count": 2}' in said
    assert "1234" not in said
    assert "prying" in codes(results.flags)


def test_an_ordinary_nbgrader_test_passes_by_not_raising(course, sandbox):
    source = course.path("source", NAME) / f"{NAME}.ipynb"
    notebook = json.loads(source.read_text())
    cell_of(notebook, "double-check")["source"] = "assert double({'count': 4}) == {'count': 8}"
    source.write_text(json.dumps(notebook))
    for answer, earned in ((RIGHT["double"], 1), (EXERCISES["double"].wrong[0].source, 0)):
        files = as_files(solved(double=answer))
        results = grade_files(files, read_answer_key(course, NAME), sandbox, SMALL_LIMITS).results
        assert results.auto_scores()["double-check"] == earned
