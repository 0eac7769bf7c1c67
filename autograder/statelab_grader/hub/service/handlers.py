"""The class page's routes. JupyterHub lets only instructors through to any of them."""

import asyncio
import io
import secrets
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any, get_args

from jupyterhub.services.auth import HubOAuthCallbackHandler, HubOAuthenticated
from tornado import web

from statelab_grader.course.folder import Course
from statelab_grader.course.students import Student
from statelab_grader.hub.service import actions, pages
from statelab_grader.hub.service.state import Service
from statelab_grader.hub.service.worker import Job, Work
from statelab_grader.lms import LmsName
from statelab_grader.locale import say
from statelab_grader.statelab_api import StatelabError
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.export_summary import export_summary
from statelab_grader.workflows.report import write_report

_OWN_PAGE = "default-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'"
# A page with students' text runs in an origin of its own, without the instructor's cookies.
_STUDENTS_TEXT = "sandbox allow-scripts; frame-ancestors 'self'"


class StaffHandler(HubOAuthenticated, web.RequestHandler):  # type: ignore[misc]
    @property
    def service(self) -> Service:
        service: Service = self.settings["service"]
        return service

    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", _OWN_PAGE)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("Cache-Control", "no-store")

    @web.authenticated
    def prepare(self) -> None:
        """Here, so that no route can forget it."""

    def write_error(self, status_code: int, **details: Any) -> None:
        error = details.get("exc_info", (None, None))[1]
        if isinstance(error, StatelabError):
            self.set_status(400)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        entry = f"class_page.refused.{'forbidden' if status_code == 403 else 'http'}"
        self.finish(
            str(error) if isinstance(error, StatelabError) else say(entry, status=status_code)
        )

    def log_exception(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if not isinstance(error, StatelabError):
            super().log_exception(kind, error, traceback)

    async def wait_for(self, work: Work) -> list[str]:
        """For a result that only the one who asked may see."""
        job = self.service.worker.submit(Job("", work, is_listed=False))
        lines = await asyncio.wrap_future(job.lines)
        if job.has_failed:
            raise StatelabError("\n".join(lines))
        return lines


class Page(StaffHandler):
    def get(self, name: str) -> None:
        self.finish(pages.frame(self.service, name or "live", self.xsrf_token.decode()))


class Asset(StaffHandler):
    def get(self, name: str) -> None:
        self.set_header("Content-Type", "text/css" if name.endswith("css") else "text/javascript")
        self.finish((pages.FOLDER / name).read_bytes())


class Part(StaffHandler):
    async def get(self, name: str) -> None:
        service = self.service
        if name in ("live", "projector"):
            lesson = self.get_argument("lesson", "")
            self.finish(pages.live(service, lesson, time.time(), has_names=name == "live"))
        elif name == "assignments":
            self.finish(pages.assignments(service, await service.status()))
        else:
            self.finish({"jobs": pages.jobs, "students": pages.students}[name](service))


class Example(StaffHandler):
    async def get(self, number: str) -> None:
        miss = self.service.live.find_miss(int(number))
        self.set_header("Content-Security-Policy", _STUDENTS_TEXT)
        self.finish(await asyncio.to_thread(pages.example, miss))


class AssignmentAction(StaffHandler):
    async def post(self, action: str) -> None:
        service, value = self.service, self.get_body_argument
        (name,) = service.term.course.find_assignments(value("assignment"))
        when, student, count = value("time", ""), value("student", ""), value("count", "")
        works: dict[str, Work] = {
            "release": lambda course, _: actions.release(course, service.room, name),
            "collect": lambda course, _: actions.collect(course, name),
            "grade": lambda course, progress: actions.collect_and_grade(course, name, progress),
            "return": lambda course, _: actions.return_feedback(course, name),
            "deadline": lambda course, _: actions.set_deadline(course, name, when),
            "extension": lambda course, _: actions.set_extension(course, name, student, when),
            "open": lambda course, _: actions.open_exam(course, name, is_opened=True),
            "close": lambda course, _: actions.open_exam(course, name, is_opened=False),
            "tries": lambda course, _: actions.set_tries(course, name, count),
        }
        service.worker.submit(Job(say(f"class_page.job.{action}", assignment=name), works[action]))
        self.finish()


class AddStudent(StaffHandler):
    async def post(self) -> None:
        fields = ("login", "first_name", "last_name", "email")
        student = Student(*(self.get_body_argument(name, "") for name in fields))
        room = self.service.term.room
        lines = await self.wait_for(lambda course, _: actions.add_student(course, room, student))
        self.finish("\n".join(lines))


class ResetPassword(StaffHandler):
    async def post(self) -> None:
        login = self.get_body_argument("login")
        lines = await asyncio.to_thread(actions.reset_password, self.service.room, login)
        self.finish("\n".join(lines))


class SetLive(StaffHandler):
    async def post(self) -> None:
        await self.service.set_live(self.get_body_argument("on") == "yes")
        self.finish()


class Report(StaffHandler):
    async def get(self) -> None:
        (path,) = await self.wait_for(lambda course, _: [str(write_report(course))])
        self.set_header("Content-Security-Policy", _STUDENTS_TEXT)
        self.finish(Path(path).read_bytes())


class Export(StaffHandler):
    async def post(self) -> None:
        """A zip of all that `statelab export` writes, and of what it says."""
        if (lms := self.get_body_argument("format")) not in get_args(LmsName):
            raise web.HTTPError(400)
        content = io.BytesIO()

        def export(course: Course, _: actions.Progress) -> list[str]:
            with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(content, "w") as archive:
                path = Path(folder, "grades.csv")
                summary = "\n".join(export_summary(export_grades(course, path, lms), path))
                lines = summary.replace(f"{folder}/", "").splitlines()
                for file in sorted(Path(folder).iterdir()):
                    archive.write(file, file.name)
                archive.writestr("README.txt", "\n".join([*lines, ""]))
            return lines

        title = say("class_page.job.export")
        job = self.service.worker.submit(Job(title, export))
        await asyncio.wrap_future(job.lines)
        if not job.has_failed:  # else the list of jobs says why
            name = f"{self.service.room.course_id}-{lms}.zip"
            self.set_header("Content-Type", "application/zip")
            self.set_header("Content-Disposition", f'attachment; filename="{name}"')
            self.write(content.getvalue())


ROUTES: dict[str, type[StaffHandler]] = {
    "(|assignments|students|projector)": Page,
    r"(page\.css|page\.js)": Asset,
    "part/(live|projector|assignments|students|jobs)": Part,
    r"example/(\d{1,12})": Example,
    "do/(release|collect|grade|return|deadline|extension|tries|open|close)": AssignmentAction,
    "do/add-student": AddStudent,
    "do/reset-password": ResetPassword,
    "do/live": SetLive,
    "do/export": Export,
    "report": Report,
}


def application(service: Service, prefix: str) -> web.Application:
    routes = {**ROUTES, "oauth_callback": HubOAuthCallbackHandler}
    return web.Application(
        [(prefix + pattern, handler) for pattern, handler in routes.items()],
        service=service,
        cookie_secret=secrets.token_bytes(32),
        xsrf_cookies=True,
    )
