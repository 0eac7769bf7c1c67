"""What the script draws, in Chromium. `test_jupyterlab` covers what the host adds."""

import pytest
from langgraph.graph import START, StateGraph
from playwright.sync_api import expect

from statelab import trace
from statelab.viewer import payload
from viewer import examples
from viewer.examples import Notes, chain, returning


def texts(locator):
    return [" ".join(text.split()) for text in locator.all_inner_texts()]


def flow(view, key):
    """Before, writes, reducer and after."""
    return texts(view.locator(f"[data-key={key}] .sl-flow > div"))


def lit(view):
    return {node.get_attribute("data-node") for node in view.locator(".sl-node.sl-lit").all()}


def press(view, name):
    view.get_by_role("button", name=name).first.click()


def step_of(view):
    return int(view.get_attribute("data-step"))


def test_a_key_goes_from_its_old_value_through_the_reducer_to_its_new_one(show):
    view = show(examples.two_nodes(), step=2)
    assert flow(view, "notes") == [
        "['draft']",
        "review ['review']",
        "operator.add",
        "['draft', 'review']",
    ]
    assert flow(view, "status")[2:] == ["no reducer the write replaces", "'reviewed'"]
    assert texts(view.locator("ins")) == ["'review'"]
    assert texts(view.locator(".sl-resting")) == ["topic 'tea' history why"]


def test_the_slider_the_keys_the_steps_and_the_nodes_all_move_it(show, page):
    view = show(examples.two_nodes())
    view.get_by_role("slider").fill("2")
    assert lit(view) == {"review"}
    press(view, "Step 1: draft")
    visited = [step_of(view)]
    for key in ("ArrowLeft", "ArrowLeft", "End", "ArrowRight", "Home", "ArrowRight"):
        page.keyboard.press(key)
        visited.append(step_of(view))
    assert visited == [1, 0, 0, 2, 2, 0, 1]
    view.locator("[data-node=review]").click()
    assert step_of(view) == 2


def test_play_starts_over_and_stops_at_the_end(show, page):
    page.clock.install()
    view = show(examples.two_nodes(), step=2)
    press(view, "Play")
    assert step_of(view) < 2
    page.clock.run_for(5000)
    assert step_of(view) == 2
    expect(view.get_by_role("button", name="Play")).to_be_visible()


def test_parallel_nodes_share_a_step_and_their_writes_are_in_the_order_of_merging(show):
    view = show(examples.parallel(), step=1)
    assert lit(view) == {"search_web", "search_docs"}
    assert texts(view.locator(".sl-chip[aria-current] .sl-runner")) == ["search_docs", "search_web"]
    assert texts(view.locator(".sl-writer")) == ["search_docs", "search_web"]


def test_a_collision_shows_both_writes_and_the_error(show):
    view = show(examples.collision())
    _, writes, _, after = flow(view, "status")
    assert writes == "search_docs 'search_docs done' search_web 'search_web done'"
    assert after == "✕ not merged"
    expect(view.locator(".sl-error")).to_contain_text("InvalidUpdateError")


def test_a_finding_links_to_its_step_where_the_key_is_dropped(show):
    view = show(examples.misspelt(), step=3)
    assert flow(view, "notes")[1:] == [
        "reset Overwrite[]",
        "operator.add bypassed by Overwrite",
        "[]",
    ]
    view.locator("[data-code=unknown-key]").get_by_role("button").click()
    assert flow(view, "Status")[1:] == ["review 'reviewed'", "not in the schema", "✕ dropped"]


def test_a_subgraph_opens_into_a_timeline_of_its_own(show, page):
    view = show(examples.subgraph(), step=2)
    assert flow(view, "notes")[1] == "finish ['wash', 'dry'] includes the whole old list"
    press(view, "Inside finish")
    inner = view.locator(".sl-timeline")
    inner.press("ArrowRight")
    assert flow(inner, "notes")[::3] == ["['wash']", "['wash', 'dry']"]
    inner.press("ArrowLeft")
    assert (step_of(view), step_of(inner)) == (2, 0)


def test_a_finding_inside_a_subgraph_opens_it_at_that_step(show):
    view = show(examples.mistake_in_subgraph(), step=0)
    view.locator("[data-code=unknown-key]").get_by_role("button").click()
    assert lit(view.locator(".sl-timeline")) == {"fold"}


def test_a_keys_history_lists_its_writes_and_stays_open(show):
    view = show(examples.two_nodes())
    press(view, "History of status")
    assert texts(view.locator(".sl-event")) == [
        "Step 1 draft 'drafted' → 'drafted'",
        "Step 2 review 'reviewed' → 'reviewed'",
    ]
    view.locator(".sl-event").get_by_role("button", name="Step 2").click()
    expect(view.locator(".sl-event[aria-current]")).to_contain_text("review")


def test_messages_are_marked_in_words_by_their_ids(show):
    view = show(examples.conversation(), step=3)
    assert texts(view.locator(".sl-message")) == [
        "human What is the weather in Seoul? was: wether seoul id h1 ~ replaced",
        "ai calls weather(city='Seoul') id a1",
        "tool 21, clear answers call call-1 id t1 − removed",
        "ai It is 21 °C and clear in Seoul. id a2 + added",
    ]


def test_a_conversation_that_is_overwritten_shows_what_was_lost(show):
    graph = chain(examples.Anything, reply=returning(value=[examples.AIMessage("Hello", id="2")]))
    view = show(trace(graph, {"value": [examples.HumanMessage("Hi", id="1")]}), step=1)
    assert texts(view.locator(".sl-message")) == [
        "human Hi id 1 − removed",
        "ai Hello id 2 + added",
    ]


def test_a_pause_and_its_resumption_are_one_story(show):
    view = show(*examples.paused_and_resumed(), step=2)
    assert texts(view.locator(".sl-strip > *"))[3:7] == [
        "2 approve",
        "‖ paused",
        "Run 2",
        "0 resume",
    ]
    expect(view).to_contain_text("approve asks: 'Send it?'")
    press(view, "Next step")
    expect(view).to_contain_text("resumes with the answer 'yes'")


def test_a_story_says_what_changed_between_its_runs(show):
    view = show(examples.turns(), step=2)
    assert "Between the runs" not in view.inner_text()
    view.get_by_role("slider").fill("4")
    expect(view).to_contain_text("update_state had set status")


def test_a_comparison_opens_where_the_runs_part_with_both_reducers(show):
    view = show(examples.two_nodes(), examples.two_nodes(examples.PlainNotes))
    expect(view).to_contain_text("The runs first differ at step 2. They differ in notes.")
    assert flow(view, "notes")[3::4] == ["['draft', 'review']", "['review']"]
    assert len(flow(view, "status")) == 4  # the same in both, so it is shown once


def test_a_comparison_goes_on_after_the_shorter_run_is_over(show, monkeypatch):
    monkeypatch.setattr(payload, "MAX_STEPS", 6)
    view = show(examples.message_loop(2), examples.message_loop(20), step=20)
    expect(view).to_contain_text("This run is already over.")
    assert flow(view, "messages")[3] == "21 messages"


def test_sends_are_counted_and_told_apart(show):
    view = show(examples.fan_out(9), step=1)
    expect(view.locator(".sl-chip[aria-current]")).to_contain_text("work ×9")
    expect(view).to_contain_text("work #2 was sent {'topic': 'job 1'}")
    press(view.locator(".sl-writes"), "Show more (3)")
    assert view.locator(".sl-write").count() == 9


def test_a_change_in_place_is_shown_with_who_made_it(show):
    def sneak(state):
        state["notes"].append("sneaked")

    view = show(trace(chain(Notes, sneak=sneak), {"notes": ["a"]}), step=1)
    assert "sneak changed it in place" in flow(view, "notes")[1]


@pytest.mark.parametrize(
    "value",
    [
        [1.0, 2.5, 10**30, float("inf"), None, True, "it's", 'a "b"\n', "차"],
        {"a": (1,), 2: set(), "$": {3}, "d": {"__proto__": {}, "text": ()}},
    ],
)
def test_values_read_as_python_prints_them(show, value):
    assert flow(show(examples.holding(value), step=1), "value")[3] == repr(value)


def test_a_long_value_shows_its_end_and_the_rest_on_request(show):
    after = show(examples.holding(list(range(500))), step=1).locator("[data-key=value] .sl-after")
    assert texts(after) == ["[…498 more, 498, 499] show all"]
    press(after, "show all")
    assert "249, 250, 251" in texts(after)[0]


def test_the_script_replays_a_long_run_in_any_order_and_draws_little_of_it(show):
    view = show(examples.message_loop(150))
    for step in (150, 31, 97, 32, 64, 1):
        view.get_by_role("slider").fill(str(step))
        assert flow(view, "messages")[3] == f"{step + 1} messages"
        assert texts(view.locator(".sl-added .sl-content")) == [f"Reply {step}"]
        assert view.locator("*").count() < 400


def test_past_the_limit_of_steps_it_shows_a_part_and_says_so(show, monkeypatch):
    monkeypatch.setattr(payload, "MAX_STEPS", 10)
    view = show(examples.message_loop(40), step=30)
    expect(view).to_contain_text("This shows steps 25 to 34 of 40.")
    view.press("Home")
    assert flow(view, "messages")[::3] == ["25 messages", "26 messages"]


def test_past_the_limit_of_size_it_cuts_values_short_and_says_so(show, page, monkeypatch):
    monkeypatch.setattr(payload, "MAX_CHARACTERS", 20_000)
    view = show(examples.message_loop(10, "long " * 1000), step=10)
    expect(view).to_contain_text("long values are shortened")
    assert flow(view, "messages")[1].startswith("reply [AIMessage('long long")
    assert len(page.locator(".statelab-embed script").text_content()) <= 20_000


def test_at_a_phones_width_nothing_sticks_out(show, page):
    page.set_viewport_size({"width": 340, "height": 700})
    for run in (examples.tangle(), examples.conversation(), examples.holding("x" * 500)):
        view = show(run, step=-1)
        press(view, "History of")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def handled(*siblings):
    def fetch(state):
        raise ValueError("down")

    builder = StateGraph(Notes).add_node(fetch, error_handler=lambda state: {"status": "failed"})
    for name in siblings:
        builder.add_node(name, lambda state: {}).add_edge(START, name)
    return trace(builder.add_edge(START, "fetch").compile(), {})


@pytest.mark.parametrize(
    ("siblings", "headline", "label"),
    [((), "fetch runs.", "fetch"), (("log",), "fetch, log run in parallel.", "fetch + log")],
)
def test_an_error_handler_runs_after_its_node_and_not_beside_it(show, siblings, headline, label):
    run = handled(*siblings)
    view = show(run, step=1)
    assert texts(view.locator(".sl-headline"))[0].startswith(headline)
    expect(view.locator(".sl-narration")).to_contain_text("only after a node has failed")
    assert texts(view.locator(".sl-handler")) == ["↳ __error_handler__fetch"]
    for plain in (str(run), run.to_html()):
        assert f"Step 1 · {label} (after an error: __error_handler__fetch)" in plain


def test_a_finding_shows_its_code(show):
    run = examples.misspelt()
    assert texts(show(run, step=0).locator(".sl-finding .sl-finding-code")) == ["unknown-key"]
    assert "(<code>unknown-key</code>)" in run.to_html()
    view = show(examples.collision())
    view.locator("[data-key=status] .sl-why-toggle").click()
    assert texts(view.locator(".sl-finding-code")) == ["parallel-write"] * 2
