"""Files shaped as Canvas and Moodle write them, of a small invented class."""

import csv
import io
import json
import os
import zipfile
from datetime import datetime

from statelab_grader.course.folder import open_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.workflows.export import export_grades
from statelab_grader.workflows.export_summary import export_summary
from statelab_grader.workflows.import_work import import_work
from statelab_grader.workflows.roster import import_roster
from support.courses import NAME, RIGHT, notebook_with
from support.gradebooks import nbgraders_gradebook

CANVAS = f"""\
Student,ID,SIS User ID,SIS Login ID,Section,{NAME} (901),Quiz (902),Current Score
,,,,,Manual Posting,,
    Points Possible,,,,,16.00,5.00,(read only)
"Invented, Ann",4101,0001,ann,A,,3.00,60.00
"김, 가나",4102,0002,kim1,A,,,
"김, 가나",4103,0003,kim2,B,,,
"Student, Test",4199,,0123456789abcdef0123456789abcdef01234567,A,,,
"""
WORKSHEET = """\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 71","Ann Invented",ann@example.edu,Submitted,,100.00,Yes,\
"Monday, 15 March 2027, 11:05 PM",-,
"Participant 72","가나 김",kim1@example.edu,Submitted,,100.00,Yes,\
"Wednesday, 17 March 2027, 9:00 AM","Thursday, 18 March 2027, 1:00 PM",Well done
"Participant 73","가나 김",kim2@example.edu,"No submission",,100.00,Yes,-,-,
"""
# Moodle's Korean language pack has no space before the participant's number.
KOREAN_WORKSHEET = """\
\ufeff식별자,"전체 이름","이메일 주소",상태,성적,"최대 성적","Grade can be changed",\
"마지막 수정됨(제출)","마지막 수정됨(성적)"
참가자72,"김 가나",kim1@example.edu,"채점을 위해 제출되었습니다.",,100.00,예,\
"2027년 3월 17일, 수요일, 오전 9:00","2027년 3월 18일, 목요일, 오후 1:00"
참가자73,"김 가나",kim2@example.edu,"제출이 없습니다.",,100.00,예,-,-
"""
PLAIN = "id,name\nann,Ann Invented\nkim1,김가나\nkim2,김가나\n"


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return packed.getvalue()


def saved(course, name, content):
    path = course.root.parent / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def enrol(course, content, name="roster.csv", **options):
    return import_roster(course, saved(course, name, content), **options)


def enrol_as_of(course, content, time):
    """With a list that was downloaded at that time."""
    path, seconds = saved(course, "roster.csv", content), datetime.fromisoformat(time).timestamp()
    os.utime(path, (seconds, seconds))
    return import_roster(course, path)


def take_in(course, files, times=None):
    download = saved(course, "download.zip", files if isinstance(files, bytes) else zipped(files))
    return import_work(course, NAME, download, times and saved(course, "times.csv", times))


def configured(course, **settings):
    """The course again, with these `c.Term` settings in place of any earlier ones."""
    path = course.root / "nbgrader_config.py"
    kept = [line for line in path.read_text().splitlines() if not line.startswith("c.Term")]
    path.write_text("\n".join([*kept, *(f"c.Term.{k} = {v!r}" for k, v in settings.items()), ""]))
    return open_course(course.root)


def students(course):
    with open_gradebook(course) as gradebook:
        return {student.id: student.name for student in gradebook.students()}


def submitted(course):
    top = course.root / "submitted"
    files = (path for path in top.rglob("[!.]*") if path.is_file())
    return {
        p.relative_to(top).as_posix().replace(f"/{NAME}/", "/", 1): p.read_text() for p in files
    }


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"), newline="")))


def six_of_eight():
    """Every check passes, and no written answer waits for a grade."""
    return notebook_with(**{name: text for name, text in RIGHT.items() if name != "explain"})


def run_export(course, lms, only=None):
    """The rows of `grades.csv` beside the course, or None without it, and what was said."""
    path = course.root.parent / "grades.csv"
    said = "\n".join(export_summary(export_grades(course, path, lms, only), path))
    return rows_of(path) if path.exists() else None, said


def grade_by_hand(course, student, score, cell="explain-answer"):
    """As Formgrader saves it."""
    with nbgraders_gradebook(course) as gradebook:
        grade = gradebook.find_grade(cell, NAME, NAME, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()
