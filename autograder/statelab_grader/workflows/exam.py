"""Adds an exam to a course, gives each student a paper, and opens its feedback."""

import itertools
import multiprocessing
import secrets
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from random import SystemRandom

from filelock import FileLock

from statelab_grader.course import exams
from statelab_grader.course.exams import Exam, Paper, Slot
from statelab_grader.course.folder import Course, lock_course
from statelab_grader.course.gradebook import open_gradebook
from statelab_grader.course.records import Records, read_records
from statelab_grader.course.status import read_answer_key
from statelab_grader.lessons.building import notebook_json
from statelab_grader.lessons.files import is_lesson_name
from statelab_grader.locale import user_error
from statelab_grader.options import processor_count
from statelab_grader.statelab_api import TOPICS, Shape, shapes_on, variant_of, write_file
from statelab_grader.workflows.papers import Made, Order, make_paper, outline, shape_in
from statelab_grader.workflows.refresh import refresh_scores
from statelab_grader.workflows.releasing import release

DEFAULT_PROBLEMS = 5
MAX_NAME_LENGTH = 60
MAX_DRAWS = 200  # of one problem, until it differs from everyone else's
MIN_PAPERS_PER_PROCESS = 20  # fewer don't repay its start


def create_exam(
    course: Course, name: str, topics: Sequence[str], count: int | None, language: str
) -> None:
    """Run again after a kill, it finishes."""
    if not is_lesson_name(name) or len(name) > MAX_NAME_LENGTH:
        raise user_error("exam.bad_name", name=repr(name[:80]), length=MAX_NAME_LENGTH)
    slots = _choose_slots(topics, count)
    with lock_course(course):
        if name.casefold() in map(str.casefold, course.assignments()):
            raise user_error("exam.taken", name=name)
        if exams.has_exam(course, name) and exams.read_exam(course, name).papers:
            raise user_error("exam.has_papers", name=name, path=exams.exam_folder(course, name))
        exams.write_exam(course, name, Exam(secrets.token_hex(32), language, slots))
        source = course.path("source", name) / f"{name}.ipynb"
        write_file(source, notebook_json(outline(name, language, slots)).encode())
        release(course, name)


def _choose_slots(topics: Sequence[str], count: int | None) -> tuple[Slot, ...]:
    """The topics take turns, and so do repairs and builds. No shape comes twice."""
    by_topic: dict[str, list[Shape]] = {}
    for shape in dict.fromkeys(s for topic in topics or TOPICS for s in shapes_on(topic)):
        by_topic.setdefault(shape.topic, []).append(shape)
    for shapes in by_topic.values():
        SystemRandom().shuffle(shapes)
    turns = itertools.zip_longest(*by_topic.values())
    shapes = [shape for turn in turns for shape in turn if shape]
    count = min(DEFAULT_PROBLEMS, len(shapes)) if count is None else count
    if count > len(shapes):
        raise user_error("exam.too_many", count=count, most=len(shapes))
    if topics and count < len(by_topic):
        raise user_error("exam.too_few", count=count, topics=len(by_topic))
    chosen = sorted(shapes[:count], key=lambda shape: shape.taught_by[0])
    kinds = itertools.cycle(("repair", "build"))
    return tuple(Slot(shape.topic, shape.name, next(kinds)) for shape in chosen)


def class_list(course: Course) -> list[str]:
    with open_gradebook(course) as gradebook:
        students = [student.id for student in gradebook.students()]
    return sorted({*students} - course.excluded_among(students))


def issue_papers(course: Course, name: str, students: Iterable[str]) -> dict[str, str]:
    """The code of each student's paper. Whoever has none gets one, and no paper ever changes."""
    # Not the course's lock: a student who is late must not wait for grading to finish.
    with FileLock(exams.exam_folder(course, name) / "lock"):
        exam, students = exams.read_exam(course, name), list(students)
        issued = exams.papers_by_student(course, exam)
        taken = {variant for paper in exam.papers.values() for variant in paper.variants}
        new = {each: _order(name, exam, taken) for each in students if each not in issued}
        papers, renamed = dict(exam.papers), read_records(course, Records).renamed
        orders = [order for order, _ in new.values()]
        for (student, (order, variants)), made in zip(new.items(), _make(orders), strict=True):
            files = exams.paper_files(course, name, order.code)
            for path, text in zip(files, (made.source, made.release), strict=True):
                write_file(path, text.encode())
            papers[order.code] = Paper(student, made.checks, variants, student in renamed)
            issued[student] = [order.code]
        if new:  # last, so that a paper is either whole or unknown
            exams.write_exam(course, name, replace(exam, papers=papers))
    return {student: issued[student][0] for student in students}


def _order(name: str, exam: Exam, taken: set[str]) -> tuple[Order, tuple[str, ...]]:
    """Also return its variants, which join `taken`."""
    code, seeds, variants = f"paper-{secrets.token_hex(5)}", [], []
    for place, slot in enumerate(exam.slots):
        for draw in range(MAX_DRAWS):
            seed = f"{exam.secret}/{code}/{place}/{draw}"
            if (variant := variant_of(shape_in(slot), seed)) not in taken:
                break
        else:
            raise user_error("exam.exhausted", topic=slot.topic)
        taken.add(variant)
        seeds.append(seed)
        variants.append(variant)
    return Order(name, code, exam.language, exam.slots, tuple(seeds)), tuple(variants)


def _make(orders: Sequence[Order]) -> Iterator[Made]:
    jobs = min(processor_count(), len(orders) // MIN_PAPERS_PER_PROCESS)
    if jobs <= 1:
        yield from map(make_paper, orders)
        return
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(make_paper, orders, chunksize=4)


def set_opened(course: Course, name: str, *, is_opened: bool) -> list[str]:
    """Write its feedback again, with or without the hidden inputs. Return any changes of score."""
    if not any(read_answer_key(course, name, each).is_exam for each in course.notebooks(name)):
        raise user_error("exam.not_an_exam", name=name)
    with lock_course(course):
        if is_opened:
            write_file(course.opened_mark(name), b"")
        else:
            course.opened_mark(name).unlink(missing_ok=True)
    return refresh_scores(course, name)
