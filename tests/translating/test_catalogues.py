"""The Korean catalogues, and what verify says of one that falls behind."""

import pytest

from statelab_grader.lessons.translating.texts import CatalogueText, catalogue_texts
from statelab_grader.lessons.translator import stamp
from statelab_grader.lessons.verify.translation import particles_after_placeholders, text_problems


def test_every_message_that_a_learner_reads_is_current_in_korean():
    texts = list(catalogue_texts("ko"))
    assert {"checks", "findings", "timeline", "feedback"} <= {text.name for text in texts}
    assert [str(problem) for text in texts for problem in text_problems(text)] == []


@pytest.mark.parametrize(
    ("language", "old", "new", "expected"),
    [
        ("en", "was lost", "is gone", ["outdated"]),
        ("en", "[a]", '[a]\nnew = "New."', ["untranslated"]),
        ("en", "lost =", "# lost =", ["leftover_entry"]),
        ("ko", "{step}", "{steps}", ["other_placeholders"]),
        ("ko", "{step}", "{step", ["other_placeholders"]),
        ("ko", "`{key}`", "{key}", ["other_spans"]),
        ("ko", "` 키가", "`가", ["particle"]),
    ],
)
def test_a_fault_in_a_catalogue_is_named(tmp_path, language, old, new, expected):
    files = {
        "en": '[a]\nlost = "`{key}` was lost in step {step}."',
        "ko": '[a]\nlost = "{step}단계에서 `{key}` 키가 사라졌습니다."',
    }
    for name, content in files.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "area.toml").write_text(content, encoding="utf-8")
    text = CatalogueText(tmp_path, "area", "ko")
    stamp([text], [])
    (tmp_path / language / "area.toml").write_text(files[language].replace(old, new), "utf-8")
    assert [problem.code for problem in text_problems(text)] == expected


@pytest.mark.parametrize(
    ("message", "particles"),
    [
        ("`{key}`를 `{node}`가", ["를", "가"]),
        ("{name}은 {other} 는", ["은", "는"]),
        ('“{title}”이 `state["{key}"]`로', ["이", "로"]),
        ("`END`를 `{key}` 키를 `None`으로", []),
        ("{count}개를 {step}단계에서 `{value}`입니다", []),
        ("`{name}` 이름이 `trace(g, {{...}})`로", []),
    ],
)
def test_no_particle_may_follow_a_placeholder(message, particles):
    assert particles_after_placeholders(message) == particles
