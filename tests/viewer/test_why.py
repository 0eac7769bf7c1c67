"""Each key of the timeline offers how it came to have its value."""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from playwright.sync_api import expect

from statelab import trace
from support.graphs import leaves, line, wired
from support.twins import schema, sets, turns


def open_why(view, key):
    view.get_by_role("button", name=f"Why {key} has its value").last.click()
    return view.locator(".sl-why")


def replaced():
    return trace(line(a=sets(title="<b>busy</b>"), b=sets(title="done")), {})


def test_it_opens_with_what_why_says_and_links_its_steps(show):
    run = replaced()
    view = show(run)
    why = open_why(view, "title")
    for event in run.why("title")._story.events:
        for text in event.lines:
            expect(why).to_contain_text(text.replace("`", ""))
    expect(why.locator(".sl-why-note")).to_contain_text("b replaced the '<b>busy</b>'")
    why.get_by_role("button", name="Step 2").click()
    assert view.get_attribute("data-step") == "2"
    expect(why.locator("[aria-current]")).to_contain_text("b writes 'done'")
    expect(open_why(view, "title")).to_have_count(0)


def test_without_findings_it_gives_no_diagnosis_away(show):
    why = open_why(show(replaced(), findings=False), "title")
    expect(why).to_contain_text("b writes 'done'")
    expect(why.locator(".sl-why-note")).to_have_count(0)


def test_a_subgraphs_own_key_has_it_too(show):
    view = show(trace(line(child=line(schema(note=str), a=sets(note="x"))), {}), step=1)
    view.get_by_role("button", name="Inside child").click()
    expect(open_why(view.locator(".sl-inner"), "note")).to_contain_text("note ends as 'x'")


def test_a_resumed_step_tells_who_ran_again_and_who_did_not(show):
    nodes = {"fast": leaves("fast"), "ask": lambda s: {"title": interrupt("?")}}
    graph = wired("START>fast START>ask", **nodes).builder.compile(InMemorySaver())
    view = show(*turns(graph, {}, Command(resume="yes")), step=-1)
    expect(view.locator(".sl-headline")).to_contain_text("ask runs.")
    expect(view.locator(".sl-narration")).to_contain_text("runs again from its first line")
    expect(view.locator(".sl-narration")).to_contain_text("fast had finished")
    expect(view.locator(".sl-node.sl-lit")).to_have_attribute("data-node", "ask")
    open_why(view, "trail").get_by_role("button", name="Step 1").click()
    assert view.get_attribute("data-step") == "3"
