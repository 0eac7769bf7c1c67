import json
import unicodedata
from dataclasses import replace

import pytest

from statelab_grader.course.folder import open_course
from statelab_grader.course.scores import StoredWork
from statelab_grader.course.status import read_answer_key
from statelab_grader.grading.results import CheckResult, ExerciseResult, Results
from statelab_grader.lessons import answered_notebook, read_lesson
from statelab_grader.reports import copy_listing
from statelab_grader.reports.copies import (
    MAX_SHARERS,
    Comparison,
    Pair,
    answers_in,
    compare_answers,
)
from statelab_grader.reports.traits import read_code
from statelab_grader.workflows.init import init_course
from statelab_grader.workflows.refresh import open_scorebook
from statelab_grader.workflows.report import write_report
from support.courses import NAME, RIGHT, grade_course, hand_in, solved
from support.lessons import edited_sample
from support.lessons.bilingual import with_korean

MARKUP = "<img src=x onerror=alert(1)>"
PROSE = (
    "My basket is like a till at the market: each purchase goes on top of the running sum, so "
    "that key must merge, while nobody cares what was bought before the thing in your hand now, "
    "and so the other one may simply be replaced whenever somebody buys anything at all."
)
KOREAN = (
    "장바구니는 시장의 계산대와 같아서 물건을 살 때마다 지금까지의 합계에 가격을 더해야 합니다. "
    "그래서 그 키에는 리듀서가 필요하지만 마지막 물건은 방금 산 것만 알면 되기 때문에 "
    "누가 무엇을 사든지 이전 값을 그냥 덮어써도 아무 문제가 생기지 않는다고 생각합니다."
)
OWN = """
def tally(old, new):
    both = [entry for entry in old + new if entry != 'n/a']
    return sorted(both, key=len)[-7:]

class Log(TypedDict):
    lines: Annotated[list[str], tally]

def jot(state):
    return {'lines': [f"seen {state['lines']} twice"] * 2}
"""
DISGUISED = """
class Diary( TypedDict ):
    rows : Annotated[ list[str], merge ]
def note(s):
  return {
      "rows": [f'seen {s["rows"]} twice']*2,
  }
def merge(a,b):
  kept=[x for x in a+b if x!="n/a"]
  return sorted(kept,key=len)[-7:]
"""
WRONG = {
    "double": "def double(state):\n    return {'count': abs(state['count']) ** 2 - 17}",
    "keep_history": OWN,
    "basket": "class Basket(TypedDict):\n    total: Annotated[int, lambda a, b: round(a / 3) + b]",
}


@pytest.fixture(scope="module")
def key(pristine_course):
    return read_answer_key(pristine_course, NAME)


def compare(course, key, work, keys=None):
    """`work` has each student's answers by exercise. All but the model answers fail."""
    answers = []
    for student, texts in work.items():
        exercises = tuple(
            ExerciseResult(name, name, "", f"{name}-answer", text, checks=(verdict(name, text),))
            for name, text in texts.items()
        )
        results, own_key = Results("", "en", "", "", exercises), (keys or {}).get(student, key)
        stored = StoredWork(course.submission(NAME, student), own_key, None, results, None)
        answers += answers_in(student, [stored])
    return compare_answers(course, NAME, answers)


def verdict(name, text):
    return CheckResult(name, name, name, 1, "right" if text == RIGHT[name] else "wrong")


def commented(text):
    return {"double": f"# {text}\n{RIGHT['double']}"}


def with_cell(key, cell_id, **changes):
    cells = (replace(cell, **changes) if cell.id == cell_id else cell for cell in key.cells)
    return replace(key, cells=tuple(cells))


def test_names_keys_spacing_quotes_and_order_make_no_difference():
    assert read_code(OWN).shapes == read_code(DISGUISED).shapes
    assert read_code(OWN).shapes != read_code(OWN.replace("-7", "-8")).shapes


@pytest.mark.parametrize("damage", ["%%time\n!ls", "def broken(:", "x = 'open", "\0", "(" * 5000])
def test_code_is_read_past_magics_and_syntax_errors(damage):
    assert read_code(OWN).shapes <= read_code(f"{damage}\n{OWN}").shapes


@pytest.mark.parametrize("honest", [0, 3, 60])
def test_renamed_mistakes_stand_out_in_a_class_of_any_size(pristine_course, key, honest):
    work = {f"s{n}": RIGHT for n in range(honest)}
    work |= {"a": WRONG, "b": {**WRONG, "keep_history": DISGUISED}}
    (pair,) = compare(pristine_course, key, work).pairs
    assert pair.students == ("a", "b")
    assert {(e.kind, e.others) for m in pair.matches for e in m.evidence} >= {("mistake", 0)}
    assert len(pair.matches) == len(WRONG)


def test_one_shared_mistake_or_what_many_have_is_no_pair(pristine_course, key):
    one = {**RIGHT, "double": WRONG["double"]}
    assert not compare(pristine_course, key, {"a": one, "b": one}).pairs
    many = {f"s{n}": {**WRONG, "explain": PROSE} for n in range(MAX_SHARERS + 1)}
    assert not compare(pristine_course, key, many).pairs


@pytest.mark.parametrize("text", [PROSE, KOREAN], ids=["en", "ko"])
def test_the_same_words_are_found_in_comments_and_written_answers(pristine_course, key, text):
    respaced = unicodedata.normalize("NFD", text.upper().replace("할 때", "할때").replace(":", ","))
    work = {"a": commented(text), "b": commented(respaced)}
    work |= {"c": {"explain": text}, "d": {"explain": respaced}}
    found = compare(pristine_course, key, work).pairs
    evidence = {pair.students: pair.matches[0].evidence[0] for pair in found}
    assert {who: (each.kind, each.others) for who, each in evidence.items()} == {
        ("a", "b"): ("comments", 2),
        ("c", "d"): ("written", 2),
    }


def test_what_was_given_is_taken_from_each_students_own_key(pristine_course, key):
    theirs = {**WRONG, "explain": PROSE}
    paper = with_cell(key, "explain-prompt", source=PROSE)
    paper = with_cell(paper, "double-answer", released=WRONG["double"])
    paper = with_cell(paper, "basket-answer", source=WRONG["basket"])
    variant = {"statelab": {"others": [{"code": DISGUISED}]}}
    paper = with_cell(paper, "keep_history-answer", metadata=variant)
    work = {"a": theirs, "b": theirs}
    assert compare(pristine_course, key, work).pairs
    assert not compare(pristine_course, key, work, {"a": paper, "b": paper}).pairs
    assert not compare(pristine_course, key, work, {"b": paper}).pairs


def test_a_starter_in_another_language_or_edition_never_counts(tmp_path, course, key):
    starter = "def double(state):\n    raise"
    path = edited_sample(tmp_path, (starter, f"# {PROSE}\n{starter}"))
    old = answered_notebook(read_lesson(path), commented(PROSE))
    work = {"a": commented(PROSE), "b": commented(PROSE)}
    for student in work:
        hand_in(course, student, json.loads(json.dumps(old)))
    assert compare(course, key, work) == Comparison(2, (), undecided=1)

    list(init_course(tmp_path / "updated", path))
    with_korean(edited_sample(tmp_path, (starter, f"# Double it.\n{starter}")))
    translation = path.parent / "ko" / f"{NAME}.md"
    translation.write_text(translation.read_text("utf-8").replace("Double it.", KOREAN), "utf-8")
    list(init_course(tmp_path / "updated", path, update=True))
    updated = open_course(tmp_path / "updated")
    work |= {"c": commented(KOREAN), "d": commented(KOREAN)}
    assert compare(updated, read_answer_key(updated, NAME), work) == Comparison(4, (), 0)


def test_an_ordinary_nbgrader_assignment_is_compared_too(course):
    def cell(name, kind, source):
        about = {"grade_id": f"{name}-answer", "solution": True, "grade": True, "points": 1}
        return {"cell_type": kind, "metadata": {"nbgrader": about}, "source": source}

    cells = [cell("double", "code", f"### BEGIN SOLUTION\n{OWN}\n### END SOLUTION")]
    cells.append(cell("explain", "markdown", "Because."))
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (course.path("source", NAME) / f"{NAME}.ipynb").write_text(json.dumps(notebook))
    plain = read_answer_key(course, NAME)
    cells = tuple(replace(each, exercise=each.id.removesuffix("-answer")) for each in plain.cells)
    theirs = {"double": DISGUISED, "explain": PROSE}
    (pair,) = compare(course, replace(plain, cells=cells), {"a": theirs, "b": theirs}).pairs
    kinds = [each.kind for match in pair.matches for each in match.evidence]
    assert kinds == ["written", "names"]  # the code itself is the model answer


def test_a_group_is_shown_once_and_the_page_is_bounded(pristine_course, key):
    comparison = compare(pristine_course, key, {name: {"explain": PROSE} for name in "abcd"})
    (listing,) = copy_listing.listings_of({NAME: comparison})
    (group,) = listing.groups
    assert (group.students, len(group.pairs), group.pair_count) == ([*"abcd"], 3, 6)

    many = tuple(Pair((f"a{n}", f"b{n}"), ()) for n in range(200))
    (listing,) = copy_listing.listings_of({NAME: Comparison(400, many, 0)})
    assert (len(listing.groups), len(listing.others)) == (60, 140)

    excerpt = copy_listing.excerpt_of("." * 9000 + "same" + "." * 9000, [(9000, 9004)])
    assert excerpt.is_cut and ("same", True) in excerpt.parts
    assert sum(len(text) for text, _ in excerpt.parts) == copy_listing.MAX_EXCERPT


def test_the_report_shows_a_graded_pair_as_text_and_changes_no_score(course, sandbox):
    def scores():
        with open_scorebook(course, None) as book:
            return {s.id: book.work(*book.assignments, s.id)[0].marks for s in book.students}

    hand_in(course, "s1", solved(explain=f"{PROSE} {MARKUP}", keep_history=OWN))
    hand_in(course, "s2", solved(explain=f"{PROSE} {MARKUP}", keep_history=DISGUISED))
    hand_in(course, "s3", solved())
    grade_course(course, sandbox)
    before = scores()
    section = write_report(course).read_text("utf-8").partition('id="copies"')[2]
    section = section.partition("</section>")[0]
    assert scores() == before and before["s3"].total == 6
    assert "s1" in section and "s2" in section and "s3" not in section
    assert "Both answers fail a check" in section and "No other student has" in section
    assert "<img" not in section and "&lt;" in section
