"""The JupyterLab menu items that Korean lessons and messages quote are those on the screen.

They are read from a real Korean JupyterLab. The language pack's file alone would mislead: it has
"Restart Kernel and Run All Cells…", but the menu joins that label from two others.
"""

import re
import sys

import pytest
from jupyterlab_server.translation_utils import get_language_pack

from statelab_grader.lessons import bundled_lessons, read_lesson
from statelab_grader.lessons.translating.texts import LessonText, catalogue_texts
from support.starting import started

CODE = re.compile(r"```.*?```|`[^`]*`", re.DOTALL)
HANGUL = re.compile("[가-힣]")
ENGLISH_MENU = re.compile(r"\b[A-Z]\w+ (?:[▸>] [A-Z]|menu\b)")
CAPITALISED_WORDS = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)+")
PATH = re.compile(r"\w+(?: [▸>] [^*()▸>]*[^*()▸> ])+")
MENU = re.compile(r"(\w+) 메뉴에서")
ITEM = re.compile("‘(.+?)’")


def prose(text):
    return " ".join(CODE.sub("", text).split())


def entries_about_menus():
    """The place, English and Korean of each entry whose English names a menu or a command."""
    labels = get_language_pack("ko_KR")[0]["jupyterlab"]
    lessons = [LessonText(read_lesson(path), "ko") for path in bundled_lessons().glob("*.py")]
    for text in [*lessons, *catalogue_texts("ko")]:
        entries = text.entries()
        for key, original in text.originals().items():
            english = prose(original.text)
            names = tuple(CAPITALISED_WORDS.findall(english))
            names_a_command = names and any(label.startswith(names) for label in labels)
            if key in entries and (names_a_command or ENGLISH_MENU.search(english)):
                yield f"{text.name} {key}", english, prose(entries[key].text)


def paths_in(korean):
    return [tuple(re.split(" [▸>] ", path)) for path in PATH.findall(korean)]


def labels_of(menu):
    return [label.rstrip(".…") for label in menu.locator(".lm-Menu-itemLabel").all_inner_texts()]


def menus_on_screen(page, submenus):
    """The path of every menu and item, and of the items in these submenus."""
    paths = set()
    menus = page.locator(".lm-Menu")
    for title in page.locator("#jp-MainMenu .lm-MenuBar-itemLabel").all():
        name = title.inner_text()
        title.click()
        menus.wait_for()
        paths |= {(name,)} | {(name, label) for label in labels_of(menus)}
        for submenu in submenus & paths:
            if submenu[0] == name:
                menus.first.get_by_text(submenu[1], exact=True).click()
                menus.nth(1).wait_for()
                paths |= {(*submenu, label) for label in labels_of(menus.nth(1))}
                page.keyboard.press("Escape")
        page.keyboard.press("Escape")
        menus.wait_for(state="detached")
    return paths


def misquoted(english, korean, screen):
    """A path that stays English, as nbgrader's do, must be the one that the English gives."""
    paths = [*paths_in(korean), *((menu,) for menu in MENU.findall(korean))]
    items = ITEM.findall(korean)
    if not paths and not items:
        return ["no menu or item is quoted"]
    return [
        *(
            " ▸ ".join(path)
            for path in paths
            if path not in screen
            and (HANGUL.search("".join(path)) or " ▸ ".join(path) not in english.replace(">", "▸"))
        ),
        *(item for item in items if item not in {path[-1] for path in screen}),
    ]


@pytest.mark.slow
def test_every_quoted_menu_item_is_in_the_korean_menus(page, tmp_path):
    entries = list(entries_about_menus())
    assert {"00_start_here handing-in", "checks empty.advice"} <= {place for place, *_ in entries}
    submenus = {path[:2] for *_, korean in entries for path in paths_in(korean) if len(path) > 2}
    command = [sys.executable, "-m", "statelab"]
    with started(command, tmp_path, tmp_path / "course", "--lang", "ko") as lab:
        lab.open(page, "index.ipynb")
        screen = menus_on_screen(page, submenus)
    faults = {place: misquoted(english, korean, screen) for place, english, korean in entries}
    assert {place: quotes for place, quotes in faults.items() if quotes} == {}


def test_other_words_for_a_menu_item_are_noticed():
    screen = {("커널",), ("커널", "커널 재시작")}
    english = "Choose **Kernel ▸ Restart Kernel**, or **Nbgrader ▸ Assignment List**."
    for korean, expected in [
        ("**커널 ▸ 커널 재시작**, **Nbgrader ▸ Assignment List**", []),
        ("**커널 ▸ 다시 시작**을 선택하세요.", ["커널 ▸ 다시 시작"]),
        ("**Nbgrader ▸ 과제 목록**을 여세요.", ["Nbgrader ▸ 과제 목록"]),
        ("**Nbgrader ▸ Assignments**", ["Nbgrader ▸ Assignments"]),
        ("실행 메뉴에서 ‘다시 시작’을 선택하세요.", ["실행", "다시 시작"]),
        ("커널을 다시 시작하세요.", ["no menu or item is quoted"]),
    ]:
        assert misquoted(english, korean, screen) == expected
