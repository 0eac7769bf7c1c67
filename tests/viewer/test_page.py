import re

import pytest
from playwright.sync_api import expect

from statelab import Run, read_thread, trace
from statelab.locale import catalogue
from statelab.viewer import bundle
from statelab.viewer.page import assets, embed, still
from statelab.viewer.still import every_step
from statelab.viewer.story import chapter_of
from support.graphs import THREAD
from support.twins import kept, schema, sets
from viewer import examples

HOSTILE = "</script><!--<script><img src=x onerror='window.ran=1'><b id=injected>`{x}`"


def text_of(html):
    return " ".join(html.striptags().split())


def whole_still(run):
    return every_step((chapter_of(run._recording),), None)


def hostile_run():
    """Markup in a node's name, a key, a value, a message and an error."""

    def fail(state):
        raise ValueError(HOSTILE)

    update = {"value": {HOSTILE: HOSTILE}, HOSTILE: [examples.AIMessage(HOSTILE, id=HOSTILE)]}
    nodes = {HOSTILE: examples.returning(**update), "fail": fail}
    return trace(examples.chain(examples.Anything, **nodes), {"value": HOSTILE})


def test_a_still_shows_the_path_and_one_step():
    text = text_of(still(examples.two_nodes()._recording, 2))
    assert "input → draft → review" in text
    assert "notes ['draft'] review: ['review'] operator.add ['draft', 'review']" in text
    assert "Step 1" not in text


def test_a_still_of_a_collision_has_both_writes_and_the_error():
    text = text_of(still(examples.collision()._recording, 1))
    assert "search_docs: 'search_docs done' search_web: 'search_web done'" in text
    assert "InvalidUpdateError" in text


def test_a_still_names_what_ran_inside_a_subgraph():
    assert "Inside finish: input → dry → fold" in text_of(whole_still(examples.subgraph()))


def test_a_still_of_a_long_run_is_small_and_says_that_it_is_a_part():
    html = whole_still(examples.message_loop(100, "long " * 100))
    assert len(html) < 40_000
    assert "steps 0 to 19 of 100" in html


def test_a_still_has_nothing_that_an_untrusted_notebook_would_lose():
    tags = set(re.findall(r"<(\w+)", whole_still(hostile_run())))
    assert tags <= {"div", "table", "tr", "th", "td", "samp", "code", "i", "b", "u"}


def test_only_the_page_quotes_the_line_that_raised():
    run = examples.raising()
    line = run._recording.error.location.source
    assert line.startswith("return {")
    assert "return {\\" in run.to_html()
    assert "return {" not in embed(run._recording) + still(run._recording, None)


def test_the_page_of_a_loaded_run_is_that_of_the_run(tmp_path):
    run = examples.subgraph()
    run.save(tmp_path / "run.json")
    assert Run.load(tmp_path / "run.json").to_html() == run.to_html()


def test_the_page_is_one_file_in_which_markup_stays_text(page, tmp_path):
    file = tmp_path / "run.html"
    file.write_text(hostile_run().to_html(), encoding="utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    view = page.locator(".statelab-timeline")
    expect(view.locator(".sl-error")).to_contain_text(HOSTILE)
    view.get_by_role("button", name="Previous step").click()
    expect(view.locator("[data-key=value] .sl-before")).to_contain_text("</script><!--<script>")
    assert page.locator("img, #injected").count() == 0
    assert requests == [file.as_uri()]


def test_embeds_share_one_copy_of_the_assets_and_step_apart(page):
    recording = examples.two_nodes()._recording
    page.set_content(f"{embed(recording, 1)}{embed(recording, 2)}{assets()}")
    first, second = (page.locator(".statelab-timeline").nth(index) for index in (0, 1))
    first.get_by_role("button", name="Previous step").click()
    expect(first).to_contain_text("Step 0 of 2")
    expect(second).to_contain_text("Step 2 of 2")
    assert page.locator(".statelab-still").count() == 0


def test_without_scripts_an_embed_still_shows_the_run(browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(f"{assets()}{embed(examples.two_nodes()._recording)}")
        assert "['draft', 'review']" in page.locator("body").inner_text()


@pytest.mark.parametrize("entry", ["widget.js", "embeds.js"])
def test_the_script_has_no_way_to_turn_text_into_markup_or_to_fetch(entry):
    ways = r"innerHTML|outerHTML|insertAdjacentHTML|eval\(|fetch\(|\bimport[ (]|</script|<!--"
    assert not re.findall(ways, bundle.script(entry))


def test_every_entry_that_the_script_names_is_in_the_catalogue():
    words = catalogue.section("timeline")
    sections = "|".join({name.partition(".")[0] for name in words if "." in name})
    named = set(re.findall(rf'"((?:{sections})\.\w+)"', bundle.script("widget.js")))
    assert len(named) > 40
    assert named <= set(words)


def test_a_stored_story_is_one_page_that_says_what_it_cannot_show(page):
    state = schema(title=str, api_key=str)
    graph = kept(state, before=["send"], draft=sets(title="Tea"), send=sets())
    graph.invoke({"api_key": "sk-0123456789"}, THREAD)
    graph.update_state(THREAD, {"title": "<b>Cake</b>"})
    graph.invoke(None, THREAD)
    page.set_content(read_thread(graph, THREAD).to_html())
    view = page.locator(".statelab-timeline")
    expect(view).to_contain_text("This was read from checkpoints")
    expect(view).to_contain_text("Secret values were left out: api_key")
    view.get_by_role("button", name="Run 2, step 0").click()
    expect(view).to_contain_text("update_state had set title to '<b>Cake</b>'")
