"""A small lesson with every kind of exercise, for tests that should not depend on the real ones."""

from pathlib import Path

SAMPLE_LESSONS = Path(__file__).parent
SAMPLE_LESSON = SAMPLE_LESSONS / "01_sample.py"  # its checks are `with` blocks, and weak
CASES_LESSON = SAMPLE_LESSONS / "with_cases" / "02_cases.py"


def edited_sample(folder, *edits, name="01_sample", sample=SAMPLE_LESSON):
    """Write the sample into `folder`, with the first `old` of each `(old, new)` replaced."""
    text = sample.read_text(encoding="utf-8")
    for old, new in edits:
        assert old in text, f"the sample has no {old!r}"
        text = text.replace(old, new, 1)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text(text, encoding="utf-8")
    return folder / f"{name}.py"


def dropping(first, until):
    """The edit that cuts the sample from the marker that has `first` to the one with `until`."""
    text = SAMPLE_LESSON.read_text(encoding="utf-8")
    start, end = (text.rindex("# %%", 0, text.index(words)) for words in (first, until))
    return text[start:end], ""


def line_with(path, text):
    """The number of the first line of the file that has `text`."""
    lines = path.read_text(encoding="utf-8").split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)
