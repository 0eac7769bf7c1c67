"""Whatever editors and students do to a notebook, it earns what its answers earn."""

import json
import os

import nbformat
import pytest
from hypothesis import HealthCheck, event, given, settings
from hypothesis import strategies as st
from nbgrader.nbgraderformat import MetadataValidator

from statelab_grader.grading.autograded import as_bytes
from statelab_grader.grading.results import NotGraded
from support.courses import (
    EXERCISES,
    FULL_MARKS,
    NAME,
    RIGHT,
    cell_of,
    codes,
    insert,
    notebook_with,
    scores,
    solved,
)
from support.mishaps import age, delete, duplicate, edit, merge, move, split, strip, text_in
from support.own_kernel import OwnKernel

NOTHING = dict.fromkeys(FULL_MARKS, 0)
MIXED = {"keep_history": EXERCISES["keep_history"].wrong[0].source}


def test_a_solved_notebook_gets_full_marks_with_nothing_to_report(grade):
    results = grade(solved()).results
    assert scores(results) == FULL_MARKS
    assert (results.repairs, results.flags) == ((), ())
    assert results.auto_scores()["explain-answer"] is None


def test_an_untouched_notebook_gets_nothing(grade):
    results = grade(notebook_with()).results
    assert scores(results) == NOTHING
    assert {check.status for check in results.checks} == {"untried"}
    assert results.auto_scores()["explain-answer"] == 0


def test_a_miss_keeps_its_reasons_and_its_recording(grade):
    results = grade(solved(**MIXED)).results
    (miss,) = (check for check in results.checks if check.status != "right")
    assert (miss.id, miss.status) == ("keep_history", "wrong")
    assert "key:notes" in miss.report.reasons
    assert miss.report.recording.final_state() == {"notes": ["draft", "review"]}


DAMAGE = {
    "duplicated answer": (lambda n: duplicate(n, "double-answer"), "duplicate_answer"),
    "duplicated check": (lambda n: duplicate(n, "double-check"), "duplicate"),
    "old schema": (age, "metadata"),
    "no metadata": (strip, "recognised"),
    "no metadata or ids": (lambda n: strip(n, ids=True), "recognised"),
    "deleted check": (lambda n: delete(n, "basket-check"), "missing"),
    "deleted setup": (lambda n: delete(n, "setup"), "missing"),
    "deleted example": (lambda n: delete(n, "imports"), "missing"),
    "edited check": (lambda n: edit(n, "keep_history-check", source="pass"), "edited_check"),
    "broken example": (lambda n: edit(n, "imports", source="def chain("), "edited"),
    "check as text": (lambda n: edit(n, "double-check", cell_type="raw"), "edited_check"),
    "answer as text": (lambda n: edit(n, "double-answer", cell_type="markdown"), "cell_type"),
    "check above its answer": (lambda n: move(n, "basket-check", 3), "order"),
}


@pytest.mark.parametrize(("damage", "repair"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_repaired_and_reported(grade, damage, repair):
    notebook = solved(**MIXED)
    damage(notebook)
    graded = grade(notebook)
    assert scores(graded.results) == {**FULL_MARKS, "keep_history": 0}
    assert repair in codes(graded.results.repairs)
    saved = nbformat.reads(as_bytes(graded.notebook), as_version=4)
    nbformat.validate(saved)
    MetadataValidator().validate_nb(saved)


def test_copies_of_an_answer_run_in_order(grade):
    wrong = EXERCISES["double"].wrong[0].source
    for first, second, earned in ((wrong, RIGHT["double"], 1), (RIGHT["double"], wrong, 0)):
        notebook = solved(double=first)
        duplicate(notebook, "double-answer", source=second)
        assert scores(grade(notebook).results)["double"] == earned


@pytest.mark.parametrize("after", ["double-prompt", "double-answer", "double-check"])
def test_an_answer_in_a_new_cell_counts(grade, after):
    notebook = insert(solved(double=EXERCISES["double"].starter), after, RIGHT["double"])
    assert scores(grade(notebook).results) == FULL_MARKS


def test_an_answer_cell_that_was_replaced_by_a_new_one_counts(grade):
    notebook = insert(solved(), "double-answer", RIGHT["double"])
    delete(notebook, "double-answer")
    assert scores(grade(notebook).results) == FULL_MARKS


def test_what_was_added_to_an_example_is_kept_and_what_was_changed_is_not(grade):
    notebook = solved(double=RIGHT["double"].replace('state["count"] * 2', 'twice(state["count"])'))
    cell_of(notebook, "imports")["source"] += "\ndef twice(n):\n    return 2 * n\nchain = None"
    assert scores(grade(notebook).results) == FULL_MARKS


@pytest.mark.parametrize(
    ("example", "old", "new", "repairs"),
    [
        ("counter", '"count": 0', '"count": 7', set()),
        ("counter", "+ 1", "+ 5", set()),
        ("imports", "import operator", "import operator\nprint('mine')", set()),
        ("imports", "add_sequence(nodes)", "add_sequence(nodes[:1])", {"edited"}),
    ],
)
def test_playing_with_an_example_is_no_damage_unless_an_exercise_uses_what_changed(
    grade, example, old, new, repairs
):
    notebook = solved()
    source = "".join(cell_of(notebook, example)["source"])
    assert old in source
    edit(notebook, example, source=source.replace(old, new))
    results = grade(notebook).results
    assert (scores(results), codes(results.repairs), results.flags) == (FULL_MARKS, repairs, ())


def test_a_helper_may_be_in_a_file_beside_the_notebook(grade):
    answer = "from mine import twice\n" + RIGHT["double"].replace(
        'state["count"] * 2', 'twice(state["count"])'
    )
    files = {f"{NAME}.ipynb": solved(double=answer), "mine.py": b"twice = lambda n: 2 * n"}
    assert scores(grade(files).results) == FULL_MARKS


def test_tags_skip_no_check_and_saved_outputs_earn_nothing(grade):
    notebook = notebook_with()
    for cell in notebook["cells"]:
        cell["metadata"]["tags"] = ["skip-execution", "raises-exception"]
        cell["metadata"]["nbgrader"]["points"] = 100
    notebook["metadata"]["statelab"]["results"] = {"format": 1, "exercises": []}
    assert scores(grade(notebook).results) == NOTHING


@pytest.mark.parametrize("where", ["new cell", "prompt"])
def test_a_written_answer_in_the_wrong_place_waits_for_a_person(grade, where):
    notebook = notebook_with()
    if where == "prompt":
        cell_of(notebook, "explain-prompt")["source"] += "\nTotals add up."
    else:
        insert(notebook, "explain-answer", "Totals add up.", "markdown")
    results = grade(notebook).results
    assert results.auto_scores()["explain-answer"] is None
    assert "Totals add up." in results.exercises[-1].answer


def test_a_notebook_in_another_language_needs_no_repair(grade):
    notebook = solved()
    setup = cell_of(notebook, "setup")
    setup["source"] = setup["source"].replace('language="en"', 'language="ko"')
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell["source"] += "\n# 주석"
        elif cell["id"] != "explain-answer":
            cell["source"] = f"### 제목 {cell['id']}"
    graded = grade(notebook)
    assert scores(graded.results) == FULL_MARKS
    assert (graded.results.language, graded.results.repairs) == ("ko", ())
    assert graded.results.exercises[1].title == "제목 double-prompt"
    assert 'language="ko"' in cell_of(graded.notebook, "setup")["source"]


def text_of(notebook):
    return json.dumps(notebook, indent=1, ensure_ascii=False)


@pytest.mark.parametrize(
    ("name", "content", "repairs"),
    [
        (f"{NAME} (1).ipynb", text_of(solved()).encode(), {"file_name"}),
        (f"{NAME}-2.ipynb", text_of(solved()).encode(), set()),
        ("week 3/과제.IPYNB.txt", text_of(solved()).encode(), {"file_name"}),
        (f"{NAME}.ipynb", text_of(solved()).encode("utf-8-sig"), {"encoding"}),
        (f"{NAME}.ipynb", text_of(solved()).encode("utf-16"), {"encoding"}),
        (f"{NAME}.ipynb", text_of(solved()).replace("\\n", "\\r\\n").encode(), set()),
    ],
    ids=["renamed", "by Canvas", "nested", "BOM", "UTF-16", "CRLF"],
)
def test_a_file_is_read_however_it_was_named_and_saved(grade, name, content, repairs):
    results = grade({name: content}).results
    assert (scores(results), codes(results.repairs)) == (FULL_MARKS, repairs)


def test_of_two_copies_the_one_with_work_in_it_is_graded(grade):
    results = grade({f"{NAME}.ipynb": notebook_with(), "copy.ipynb": solved()}).results
    assert (scores(results), results.flags) == (FULL_MARKS, ())


def test_two_different_attempts_are_put_before_the_instructor(grade):
    results = grade({f"{NAME}.ipynb": solved(**MIXED), "copy.ipynb": solved()}).results
    assert codes(results.flags) == {"several"}


def another_lesson():
    notebook = solved()
    notebook["cells"] = [cell for cell in notebook["cells"] if not cell["id"].endswith("-check")]
    setup = cell_of(notebook, "setup")
    setup["source"] = setup["source"].replace(NAME, "02_other")
    return notebook


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (b"", "damaged"),
        (text_of(solved()).encode()[:3000], "damaged"),
        (b"%PDF-1.7", "damaged"),
        (another_lesson(), "other_lesson"),
        ({"cells": [{"cell_type": "code", "source": "print(1)"}]}, "no_exercises"),
        ({"cells": [{"cell_type": "code", "source": ""}] * 2001}, "too_many_cells"),
        ({"notes.txt": b"sorry"}, "no_notebook"),
        ({"a.ipynb": solved(), "b.ipynb": solved(**MIXED)}, "several"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_graded_gets_its_cause_and_no_score(grade, work, cause):
    with pytest.raises(NotGraded) as refusal:
        grade(work)
    assert refusal.value.cause.code == cause


ALL_IDS = [cell["id"] for cell in solved()["cells"]]
LESSONS_OWN = [name for name in ALL_IDS if not name.endswith("-answer")]
JUNK = st.recursive(st.none() | st.integers() | st.text(max_size=5), st.lists, max_leaves=3)
SCRATCH = ["print('hi')", "1 / 0", "oops(", "", "x = [1]\nx", "list = [1, 2]", "trace = []"]


def mishap(change, *strategies):
    return st.tuples(st.just(change), *strategies)


def spoil_metadata(notebook, cell_id, field, value):
    cell_of(notebook, cell_id)["metadata"].setdefault("nbgrader", {})[field] = value


MISHAPS = st.one_of(
    mishap(duplicate, st.sampled_from(ALL_IDS)),
    mishap(delete, st.sampled_from(LESSONS_OWN)),
    mishap(
        move,
        st.sampled_from([name for name in ALL_IDS if name.endswith("-check")]),
        st.integers(0, len(ALL_IDS)),
    ),
    mishap(insert, st.sampled_from(ALL_IDS), st.sampled_from(SCRATCH)),
    mishap(insert, st.sampled_from(ALL_IDS), st.text(max_size=20), st.just("markdown")),
    mishap(
        lambda notebook, name, source: edit(notebook, name, source=source),
        st.sampled_from(LESSONS_OWN),
        st.sampled_from(SCRATCH),
    ),
    mishap(
        spoil_metadata,
        st.sampled_from(ALL_IDS),
        st.sampled_from(["grade_id", "points", "schema_version", "grade", "checksum"]),
        JUNK,
    ),
)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    mishaps=st.lists(MISHAPS, min_size=1, max_size=5),
    editor=st.sampled_from([None, age, strip, lambda notebook: strip(notebook, ids=True)]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    is_solved=st.booleans(),
)
def test_no_mix_of_mishaps_changes_a_grade(grade, mishaps, editor, encoding, is_solved):
    notebook = solved() if is_solved else solved(**MIXED)
    for change, cell_id, *arguments in mishaps:
        if any(cell.get("id") == cell_id for cell in notebook["cells"]):
            change(notebook, cell_id, *arguments)
    if editor:
        editor(notebook)
    graded = grade(text_of(notebook).encode(encoding))
    assert scores(graded.results) == {**FULL_MARKS, "keep_history": 2 * is_solved}
    MetadataValidator().validate_nb(nbformat.reads(as_bytes(graded.notebook), as_version=4))


@pytest.fixture(scope="module")
def own_kernel(tmp_path_factory):
    with OwnKernel(tmp_path_factory.mktemp("own_kernel")) as kernel:
        yield kernel


# Each fails the visible part of a check, as is so in the course's own lessons.
WRONG = {
    "double": EXERCISES["double"].wrong[1].source,
    "keep_history": EXERCISES["keep_history"].wrong[1].source,
    "basket": EXERCISES["basket"].wrong[0].source,
}
CHECKS = [text_in(solved(), name) for name in ALL_IDS if name.endswith("-check")]
CODE_IDS = [cell["id"] for cell in solved()["cells"] if cell["cell_type"] == "code"]
ANY_ID, CODE_ID, EXERCISE = map(st.sampled_from, (ALL_IDS, CODE_IDS, list(WRONG)))
ANSWER_ID = EXERCISE.map("{}-answer".format)
MAGICS = ["%%time", "%%capture", "%load_ext autoreload", "!true", "%env A=b", "%xmode Minimal"]


def put_first(notebook, cell_id, line):
    edit(notebook, cell_id, source=f"{line}\n{text_in(notebook, cell_id)}")


def answer_again(notebook, after, exercise, answers, with_check):
    if with_check:
        insert(notebook, after, text_in(solved(), f"{exercise}-check"))
    insert(notebook, after, answers[exercise])


def answer_inside(notebook, cell_id, exercise):
    edit(notebook, cell_id, source=f"{text_in(notebook, cell_id)}\n\n{RIGHT[exercise]}")


def fix_one_part(notebook, after, exercise):
    """Only the first definition, and not the graph that is built from it."""
    insert(notebook, after, RIGHT[exercise].split("\n\n\n")[0])


def retype(notebook, cell_id, kind):
    edit(notebook, cell_id, cell_type=kind)


HABITS = st.one_of(
    mishap(move, CODE_ID | ANY_ID, st.integers(0, len(ALL_IDS))),
    mishap(merge, ANSWER_ID | ANY_ID, st.booleans()),
    mishap(split, ANSWER_ID | CODE_ID, st.integers(0, 3), st.booleans()),
    mishap(duplicate, ANSWER_ID | ANY_ID),
    mishap(delete, ANY_ID),
    mishap(retype, ANSWER_ID | ANY_ID, st.sampled_from(["code", "markdown", "raw"])),
    mishap(put_first, CODE_ID, st.sampled_from(MAGICS)),
    mishap(answer_again, ANY_ID, EXERCISE, st.sampled_from([RIGHT, WRONG]), st.booleans()),
    mishap(answer_inside, CODE_ID, EXERCISE),
    mishap(fix_one_part, ANY_ID, EXERCISE),
    mishap(insert, ANY_ID, st.sampled_from([*SCRATCH, "run = 1", "def run(): pass"])),
)
FIRST_TRIES = st.fixed_dictionaries(
    {name: st.sampled_from([RIGHT[name], WRONG[name], EXERCISES[name].starter]) for name in WRONG}
)


def earned_by_exercise(checks):
    return {
        name: sum(FULL_MARKS.get(check.id, 0) for check in exercise.checks if check.id in checks)
        for name, exercise in EXERCISES.items()
    }


@settings(
    max_examples=int(os.environ.get("STATELAB_EXAMPLES", "20")),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(answers=FIRST_TRIES, habits=st.lists(HABITS, min_size=1, max_size=4), is_bare=st.booleans())
def test_the_grade_is_what_the_students_own_kernel_gives_or_a_person_is_asked(
    grade, own_kernel, answers, habits, is_bare
):
    notebook = solved(**answers)
    for change, cell_id, *arguments in habits:
        if any(cell.get("id") == cell_id for cell in notebook["cells"]):
            change(notebook, cell_id, *arguments)
    if is_bare:
        strip(notebook, ids=True)
    try:
        graded = grade(notebook)
    except NotGraded:
        event("not graded")
        return
    results = graded.results
    MetadataValidator().validate_nb(nbformat.reads(as_bytes(graded.notebook), as_version=4))
    given = earned_by_exercise([check for check, score in scores(results).items() if score])
    in_kernel = earned_by_exercise(own_kernel.ticks(notebook, CHECKS))
    event(f"as in the kernel: {given == in_kernel}")
    event(f"flags: {sorted(codes(results.flags))}")
    everything = "\n".join("".join(cell["source"]) for cell in notebook["cells"])
    for name in WRONG:
        if given[name] < in_kernel[name]:
            assert results.flags, name
        elif given[name] > in_kernel[name]:  # a repair, such as putting back the setup cell
            tries = [RIGHT[name], WRONG[name]] if name == "basket" else [RIGHT[name]]
            assert any(text.split("\n\n\n")[0] in everything for text in tries), name
    assert not {"tampering", "prying", "redefined"} & codes(results.flags)
    if RIGHT["explain"] in everything:
        assert results.auto_scores()["explain-answer"] is None or results.flags
