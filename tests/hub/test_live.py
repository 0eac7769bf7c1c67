"""The live view: what it makes of verdicts, and what its socket lets through."""

import asyncio
import os
import sys
import threading
from contextlib import suppress

import pytest

if sys.platform != "linux":
    pytest.skip("a classroom needs Linux", allow_module_level=True)

from hub.live import wait_until
from statelab import class_link
from statelab.checking import sharing
from statelab.checking.outcome import Outcome, Report
from statelab_grader.course.scores import read_assignment
from statelab_grader.hub import memory, sockets
from statelab_grader.hub.classroom import Classroom
from statelab_grader.hub.service.live import AWAY_SECONDS, Live, exercises_of
from support.courses import NAME

START = 1e9


@pytest.fixture
def seen(pristine_course):
    live, lesson = Live(), read_assignment(pristine_course, NAME)

    def send(student, check, status, minute, **report):
        message = {"check": check, "status": status, "report": report}
        live.add(student, lesson, message, START + 60 * minute)

    live.send, live.exercises = send, {each.id: each for each in exercises_of(lesson)}
    return live


@pytest.fixture
def listening(tmp_path_factory):
    """A socket, and the user id and request of each message that gets through it."""
    path, got, loop = tmp_path_factory.mktemp("s") / "s", [], asyncio.new_event_loop()

    async def answer(uid, request):
        got.append((uid, request))
        return {}

    server = loop.run_until_complete(sockets.serve(path, answer))
    (thread := threading.Thread(target=loop.run_forever)).start()
    yield str(path), got
    loop.call_soon_threadsafe(lambda: (server.close(), loop.stop()))
    thread.join()


def test_stuck_means_wrong_at_every_try_of_the_latest_exercise_and_still_there(seen):
    for minute in (0, 5, 9):
        seen.send("long", "double", "wrong", minute)
    seen.send("short", "double", "wrong", 8)
    seen.send("solved", "double", "wrong", 1)
    seen.send("solved", "double", "right", 2)
    seen.send("moved on", "double", "wrong", 1)
    seen.send("moved on", "keep_history", "right", 2)
    seen.send("back", "double", "wrong", -600)
    seen.send("back", "double", "wrong", 7)
    stuck = [
        (who, (each.since - START) / 60, each.tries) for who, each in seen.stuck(NAME, START + 600)
    ]
    assert stuck == [("long", 0, 3), ("back", 7, 1), ("short", 8, 1)]
    assert seen.stuck(NAME, START + 600 + AWAY_SECONDS) == []


def test_an_exercise_is_right_only_when_all_of_its_checks_are(seen):
    seen.send("s1", "basket", "right", 0)
    assert seen.activities[NAME]["s1"].state(seen.exercises["basket"]) == "partly"
    seen.send("s1", "basket-last", "right", 0)
    assert seen.activities[NAME]["s1"].state(seen.exercises["basket"]) == "right"


def test_recent_mistakes_are_counted_by_student_and_named_in_the_courses_own_words(seen):
    seen.send("old", "double", "wrong", -11, reasons=["mutation"])
    for student in ("s1", "s1", "s2"):
        seen.send(student, "double", "wrong", 0, reasons=["key:count", "unknown-key"])
    seen.send("s3", "double", "wrong", 0, reasons=[{}, "rude"], case="rude")
    for check, status in (
        ("rude", "wrong"),
        ("guess_count", "wrong"),
        ("double", "rude"),
        ([], []),
    ):
        seen.send("s4", check, status, 0)
    first, second = seen.mistakes(NAME, START)
    assert (first.students, second.students, second.label) == (["s1", "s2"], ["s3"], "")
    assert "key" in first.label and "s4" not in seen.activities[NAME]


def test_a_request_is_bounded_in_size_and_rate_and_carries_the_systems_word_for_who_sent_it(
    listening,
):
    path, got = listening
    for refused in ({"text": "x" * class_link.MAX_REQUEST_BYTES}, [1]):
        with pytest.raises(OSError):
            class_link.ask(path, refused)
    assert got == []
    for number in range(5 * sockets.BURST):
        with suppress(OSError):
            class_link.ask(path, {"number": number})
    assert sockets.BURST - 2 <= len(got) < 3 * sockets.BURST
    assert {uid for uid, _ in got} == {os.getuid()}
    allowance = sockets.Allowance()
    assert sum(allowance.take(1) for _ in range(100)) < 100 and allowance.take(2)


def test_a_verdict_arrives_even_if_its_report_is_too_large(listening, monkeypatch):
    path, got = listening
    monkeypatch.setenv(sharing.SOCKET_VARIABLE, path)
    for headline in ("short", "x" * class_link.MAX_REQUEST_BYTES):
        sharing.share(NAME, Outcome("double", "wrong", Report(headline)))
    wait_until(lambda: len(got) == 2)
    verdict = {"lesson": NAME, "check": "double", "status": "wrong"}
    assert [request for _, request in got] == [verdict | {"report": {"headline": "short"}}, verdict]


def test_where_memory_cannot_be_limited_the_hub_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)  # an ordinary folder, with no controller
    with memory.class_group(Classroom(tmp_path, "c", "", "")) as group:
        assert group is None
    assert "one student can use all of it" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_version_2_of_control_groups_gets_a_limit_and_no_swap(tmp_path, monkeypatch):
    """On folders that stand in for the system's. `make test-hub` tries the machine's real ones."""
    (tmp_path / "s1").mkdir()
    for name in ("memory.max", "memory.swap.max"):
        (tmp_path / "s1" / name).write_text("max")
    monkeypatch.setenv(memory.GROUP_VARIABLE, str(tmp_path))
    assert memory.limited_group("s1", 1000) == tmp_path / "s1/cgroup.procs"
    assert [path.read_text() for path in sorted((tmp_path / "s1").iterdir())] == ["1000", "0"]
