import nbformat
import pytest

from statelab.study import practice_log
from statelab.study.practice import new_problem
from statelab.tracking.basis import Basis
from statelab.tracking.log import Verdict, append_event, log_path


def notices(path):
    return [cell.source for cell in nbformat.read(path, 4).cells if cell.id == "notice"]


@pytest.mark.parametrize(
    ("language", "words"), [("en", "can't be read: 3, 4."), ("ko", "(줄 번호: 3, 4)")]
)
def test_a_new_problem_names_the_damaged_lines_until_they_are_deleted(
    tmp_path, monkeypatch, language, words
):
    monkeypatch.setenv("STATELAB_LANGUAGE", language)
    assert notices(new_problem(tmp_path, "reducers")[0]) == []
    file = practice_log.list_path(tmp_path)
    with file.open("ab") as opened:
        opened.write(b'\r\n{"format": 1, "na\xff\x0c!\n{"format": 1, "name": 7}\n')

    (notice,) = notices(new_problem(tmp_path, "reducers")[0])
    assert words in notice and "`practice/.statelab-progress/problems.jsonl`" in notice
    assert len(practice_log.read_problems(tmp_path)) == 2

    lines = file.read_bytes().split(b"\n")
    del lines[2:4]
    file.write_bytes(b"\n".join(lines))
    assert notices(new_problem(tmp_path, "reducers")[0]) == []
    assert len(practice_log.read_problems(tmp_path)) == 3


def test_a_new_problem_never_inherits_the_verdicts_of_one_whose_line_is_lost(tmp_path):
    first, _ = new_problem(tmp_path, "reducers")
    append_event(log_path(first.parent, first.stem), Verdict("problem", "right", Basis("", ""), 1))
    first.unlink()
    practice_log.list_path(tmp_path).write_text("damaged")
    new_problem(tmp_path, "reducers")
    assert practice_log.read_results(tmp_path) == []
