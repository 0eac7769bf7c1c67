"""`statelab hub start` and `remove`: check, say what will change, and only then change it."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import typer

from statelab_grader.course.folder import open_course
from statelab_grader.course.students import Student
from statelab_grader.hub import (
    accounts,
    answers,
    classroom,
    course_tasks,
    environment,
    folders,
    memory,
    needs,
    serving,
)
from statelab_grader.hub.classroom import GRADER, Classroom, Role
from statelab_grader.hub.logins import assign_roles
from statelab_grader.hub.student_list import read_student_list
from statelab_grader.locale import say, user_error
from statelab_grader.workflows import summaries

_CLASSROOMS = Path("/srv/statelab")
_MAX_NAMED = 8


@dataclass(frozen=True)
class Request:
    course: Path
    students: Path | None = None
    instructors: Sequence[str] = ()
    url: str | None = None
    folder: Path | None = None
    python: Path | None = None
    is_agreed: bool = False
    encoding: str = ""


@dataclass(frozen=True)
class Enrolment:
    logins: Sequence[str] = ()  # of those who need an account
    students: Sequence[Student] = ()  # with the dropped


@dataclass(frozen=True)
class PlanItem:
    text: str | None  # None for upkeep inside the classroom, which needs no consent
    action: Callable[[], object]


def start(request: Request) -> None:
    with _changing_the_system(), contextlib.ExitStack() as locks:
        room, enrolled, is_confined = _read_classroom(request)
        is_new = not classroom.is_classroom(room.folder)
        if not is_new:
            locks.enter_context(serving.lock_classroom(room))
        is_running = not is_new and serving.is_running(room)
        if is_running and request.url not in (None, room.url):
            raise user_error("hub.stop_first")
        room = replace(room, url=request.url or room.url)
        listed = _read_list(request, room, enrolled)
        people = assign_roles(room.people, [*enrolled.logins, *listed], request.instructors)

        checks: list[Callable[[], object]] = [needs.check_programs]
        checks += [partial(accounts.find_account, room, login) for login in (GRADER, *people)]
        if is_new:
            checks.append(partial(needs.check_new_folder, room.folder, Path(room.origin)))
            if is_confined:
                checks.append(needs.check_confinement)
        if not room.python.exists():
            checks.append(partial(needs.find_python, request.python))
        if not is_running:
            checks += [needs.check_proxy, partial(needs.check_port, room.url)]
        needs.check_all(checks)

        plan = list(_plan_start(room, people, listed, request, is_running))
        if is_new:
            text = say("hub.plan.folder", folder=room.folder)
            plan.insert(0, PlanItem(text, partial(_create_and_lock, room, locks)))
        _confirm_and_run(plan, request.is_agreed)
        if is_running:
            print(say("hub.already_running", url=room.url))
            if not environment.has_statelab(room):
                print(say("hub.restart_to_upgrade"))
            return
        if warning := course_tasks.run_as_grader(room, "confine"):
            print(warning, file=sys.stderr)
        serving.serve(classroom.load(room.folder), on_launch=locks.close)


def remove(course: Path, is_agreed: bool) -> None:
    with _changing_the_system():
        room = classroom.find_by_course(course)
        if room is None:
            raise user_error("hub.no_classroom", course=course.absolute())
        with serving.lock_classroom(room):
            if serving.is_running(room):
                raise user_error("hub.stop_first")
            existing, target = accounts.list_accounts(room), folders.move_out_target(room)
            names = _list_names([account.pw_name for account in existing])
            text = say("hub.plan.delete_accounts", count=len(existing), accounts=names)
            plan = [PlanItem(text, partial(accounts.delete_all, room))]
            plan.append(PlanItem(None, partial(memory.remove_groups, room)))  # left by a kill
            if room.course.exists():
                text = say("hub.plan.move_out", target=target)
                plan.append(PlanItem(text, partial(folders.move_out, room, target)))
            text = say("hub.plan.delete_folder", folder=room.folder)
            plan.append(PlanItem(text, partial(_delete_folder, room.folder)))
            _confirm_and_run(plan, is_agreed)
        print(say("hub.removed", target=target))


def _read_classroom(request: Request) -> tuple[Classroom, Enrolment, bool]:
    """The classroom (perhaps yet to be made), its gradebook's students, and if it must confine."""
    if room := classroom.find_by_course(request.course):
        if request.folder and request.folder.resolve() != room.folder:
            raise user_error("hub.elsewhere", folder=room.folder)
        grader = accounts.find_account(room, GRADER)
        if not (grader and room.course.exists() and room.course.stat().st_uid == grader.pw_uid):
            return room, Enrolment(), True  # cut short, or restored on another machine
        return *_described(room, course_tasks.run_as_grader(room, "describe")), True
    course = open_course(request.course)
    name, root = course.directory.course_id, course.root.resolve()
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]*", name) or root != request.course.resolve():
        raise user_error("hub.needs.course_id", name=repr(name))
    folder = (request.folder or _CLASSROOMS / name[:32]).resolve()
    room = Classroom(folder, name, str(root), f"{root.stat().st_uid}:{root.stat().st_gid}")
    if classroom.is_classroom(folder):
        begun = classroom.load(folder)
        if begun.origin != room.origin or begun.course.exists():
            raise user_error("hub.needs.taken", folder=folder)
        room = begun
    return *_described(room, course_tasks.describe(course)), not course.allows_unconfined


def _described(room: Classroom, reply: Sequence[Any]) -> tuple[Classroom, Enrolment]:
    logins, language, *more = reply  # an older copy of the grader says no more
    students = [Student(*each) for each in more[0]] if more else list(map(Student, logins))
    return replace(room, language=language), Enrolment(logins, students)


def _read_list(request: Request, room: Classroom, enrolled: Enrolment) -> dict[str, Student]:
    """By login. Whoever is in the gradebook has an account already, or is dropped."""
    if not request.students:
        return {}
    folder = room.course if room.course.exists() else Path(room.origin)
    known = [*map(Student, room.people), *enrolled.students]
    listed = read_student_list(request.students, folder, known, request.encoding)
    summaries.show("\n".join(listed.remarks).splitlines())
    in_gradebook = {student.id for student in enrolled.students}
    return {each.id: each for each in listed.students if each.id not in in_gradebook}


def _plan_start(
    room: Classroom,
    people: Mapping[str, Role],
    listed: Mapping[str, Student],
    request: Request,
    is_running: bool,
) -> Iterator[PlanItem]:
    has_grader = accounts.find_account(room, GRADER)
    text = say("hub.plan.grader", account=room.account(GRADER))
    yield PlanItem(None if has_grader else text, partial(folders.lay_out, room))
    if not is_running and not environment.has_packages(room):
        python = room.python if room.python.exists() else needs.find_python(request.python)
        text = say("hub.plan.packages", folder=room.environment, python=python.resolve())
        yield PlanItem(text, partial(environment.install_packages, room, python))
    if not is_running and not environment.has_statelab(room):
        text = say("hub.plan.statelab", folder=room.grader_packages)
        yield PlanItem(text, partial(environment.install_statelab, room))
    if not room.course.exists():
        text = say("hub.plan.move_in", origin=room.origin, course=room.course)
        yield PlanItem(text, partial(folders.move_in, room))
    yield PlanItem(None, partial(folders.hand_to_grader, room))
    for path in answers.exposed_paths():
        yield PlanItem(say("hub.plan.close", path=path), partial(answers.make_private, path))
    for login, role in room.people.items():
        if people[login] != role:
            # `_add_people` records it.
            yield PlanItem(say("hub.plan.promote", login=login), lambda: None)
    new = {
        login: role
        for login, role in people.items()
        if login not in room.people or not accounts.find_account(room, login)
    }
    names = _list_names([room.account(login) for login in new])
    text = say("hub.plan.accounts", count=len(new), accounts=names, passwords=room.passwords)
    with_everyone = replace(room, people=dict(people))
    yield PlanItem(text if new else None, partial(_add_people, with_everyone, new, listed))
    if not is_running or environment.has_statelab(room):  # an older copy has no such task
        instructors = [login for login, role in people.items() if role == "instructor"]
        yield PlanItem(None, partial(course_tasks.run_as_grader, room, "leave_out", instructors))


def _create_and_lock(room: Classroom, locks: contextlib.ExitStack) -> None:
    folders.create(room)
    locks.enter_context(serving.lock_classroom(room))


def _add_people(room: Classroom, new: Mapping[str, Role], listed: Mapping[str, Student]) -> None:
    for login in room.people:
        accounts.create(room, login)
    if new:
        students = [listed.get(name, Student(name)) for name in new if new[name] == "student"]
        details = {each.id: (each.first_name, each.last_name, each.email) for each in students}
        course_tasks.run_as_grader(room, "enrol", details)
        accounts.give_passwords(room, new)
    room.save()


def _delete_folder(folder: Path) -> None:
    for path in sorted(folder.iterdir(), key=lambda path: path.name == "staff"):  # the record last
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    if not os.path.ismount(folder):
        folder.rmdir()


def _confirm_and_run(plan: Sequence[PlanItem], is_agreed: bool) -> None:
    texts = [item.text for item in plan if item.text]
    if texts:
        print(say("hub.plan.heading"))
        print("\n".join(f"  {number}. {text}" for number, text in enumerate(texts, 1)), flush=True)
        if not is_agreed and not sys.stdin.isatty():
            raise user_error("hub.plan.no_terminal")
        if not is_agreed and not typer.confirm(say("hub.plan.question")):
            raise user_error("hub.plan.declined")
    for item in plan:
        if item.text:
            number = texts.index(item.text) + 1
            print(say("hub.plan.step", number=number, count=len(texts)), flush=True)
        item.action()


def _list_names(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_NAMED]) + (", …" if len(names) > _MAX_NAMED else "")


@contextlib.contextmanager
def _changing_the_system() -> Iterator[None]:
    mask = os.umask(0o022)  # under a stricter one, students could not read their own Python
    try:
        yield
    except OSError as error:
        raise user_error("hub.interrupted", cause=error) from error
    finally:
        os.umask(mask)
