"""The checks that come before any change. Nothing here makes an account."""

import os
import socket
import sys

import pytest

from statelab.errors import StatelabError

if sys.platform != "linux":
    pytest.skip("a classroom needs Linux", allow_module_level=True)

from statelab_grader.commands import hub
from statelab_grader.hub import accounts, answers, classroom, environment, folders, needs


def test_without_root_it_gives_the_command_to_run(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(StatelabError, match=r"sudo .*-m statelab"):
        hub.start()


def test_all_unmet_needs_are_reported_together_each_with_its_fix(monkeypatch):
    monkeypatch.setattr(needs, "find_program", lambda program: None)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(StatelabError) as error:
        url = f"http://127.0.0.1:{taken.getsockname()[1]}"
        needs.check_all([needs.check_proxy, needs.check_programs, lambda: needs.check_port(url)])
    for fix in ("npm install", "util-linux", "--url"):
        assert fix in str(error.value)


@pytest.mark.parametrize("url", ["8000", "ftp://h:1", "http://h:x", "http://h:0", "http://h/hub"])
def test_an_address_that_cannot_be_listened_on_is_refused(url):
    with pytest.raises(StatelabError, match="--url"):
        needs.parse_url(url)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can try it as another account")
def test_a_python_that_students_cannot_run_is_refused(tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\n")
    python.chmod(0o700)
    with pytest.raises(StatelabError, match=r"(?s)--python.*Permission denied"):
        needs.find_python(python)


def test_a_system_that_forbids_namespaces_is_told_how_to_allow_them(monkeypatch):
    def refuse(*command, user):
        raise needs.ProgramFailed(list(command), "Operation not permitted")

    monkeypatch.setattr(needs, "run", refuse)
    with pytest.raises(StatelabError, match=r"(?s)not permitted.*sysctl.*allow_unconfined"):
        needs.check_confinement()


def test_a_folder_with_other_files_is_never_made_a_classroom(tmp_path):
    (tmp_path / "thesis").touch()
    with pytest.raises(StatelabError, match="not an empty folder"):
        needs.check_new_folder(tmp_path, tmp_path / "course")


def test_an_account_that_the_hub_did_not_make_is_neither_taken_nor_removed(tmp_path, monkeypatch):
    room = classroom.Classroom(tmp_path, "state", "", "")
    theirs = accounts.pwd.struct_passwd(("state-s1", "x", 1234, 1234, "", "/home/s1", "/bin/sh"))
    monkeypatch.setattr(accounts.pwd, "getpwnam", lambda name: theirs)
    monkeypatch.setattr(accounts.pwd, "getpwall", lambda: [theirs])
    monkeypatch.setattr(accounts, "run", lambda *command, **_: pytest.fail(str(command)))
    with pytest.raises(StatelabError, match="did not make it"):
        accounts.create(room, "s1")
    assert accounts.list_accounts(room) == []


def test_a_classroom_is_found_from_the_link_that_its_course_left(tmp_path):
    (tmp_path / "course").mkdir()
    room = classroom.Classroom(tmp_path / "hub", "state", str(tmp_path / "course"), "0:0")
    folders.create(room)
    assert classroom.find_by_course(tmp_path / "course") is None
    folders.move_in(room)
    assert classroom.find_by_course(tmp_path / "course") == room


def test_a_course_does_not_move_back_onto_something_else(tmp_path):
    (tmp_path / "course").mkdir()
    room = classroom.Classroom(tmp_path / "hub", "state", str(tmp_path / "course"), "0:0")
    assert not folders.move_out_target(room).exists()


@pytest.mark.parametrize(("record", "cause"), [('{"format": 2}', "newer"), ("{", "backup")])
def test_a_record_that_cannot_be_understood_is_refused(tmp_path, record, cause):
    (tmp_path / "staff").mkdir()
    (tmp_path / "staff/hub.json").write_text(record)
    with pytest.raises(StatelabError, match=cause):
        classroom.load(tmp_path)


def test_the_checkout_counts_as_holding_the_answers():
    assert (answers.paths()[0] / "solutions").is_dir()


def test_the_shared_environment_asks_no_index_for_statelab_or_for_development_tools():
    wanted = " ".join(environment.requirements())
    assert "jupyterhub" in wanted and "nbgrader" in wanted and "langgraph" in wanted
    assert "statelab" not in wanted and "playwright" not in wanted
