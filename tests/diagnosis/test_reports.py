"""Public reports of trouble with state, each rebuilt as a small graph with its mended twin.

A module in `reports` has the report's address, its model-labelled cause, and `story(call, fixed)`,
which runs its graphs through `call` and says whether the user got what they wanted.
"""

import asyncio
import importlib.util
import inspect
import sys
from pathlib import Path

import pytest

from statelab import atrace, trace
from statelab.errors import StatelabError
from support.twins import findings_of

CASES = {path.stem: path for path in sorted(Path(__file__).parent.glob("reports/*/*.py"))}
FOUND = {
    "bin_day_route_key_error": "unknown-route.unmapped",
    "breakfast_announced_twice": "repeated-join",
    "breakfast_is_served_twice": "repeated-join",
    "breakfast_served_twice": "repeated-join",
    "calculator_session_cannot_be_saved": "unserializable.part",
    "chat_dead_after_outage": "broken-conversation.unanswered",
    "cleaning_note_goes_missing": "lost-write.parallel",
    "dinner_called_too_early": "repeated-join",
    "earlier_turns_come_back_twice": "resent-values.input",
    "edited_order_never_ships": "lost-edit.skipped",
    "florist_forgets_earlier_visit": "lost-at-border.forgotten",
    "follow_up_question_is_refused": "broken-conversation.unanswered-in-prompt",
    "garden_chat_outgrows_model": "broken-conversation.too-long",
    "guest_list_has_extra_entry": "mutation.router",
    "helper_agent_value_never_arrives": "lost-at-border.unused",
    "hotel_guest_back_at_reception": "lost-at-border.forgotten",
    "house_survey_remarks_are_empty": "unknown-key.node-near",
    "key_error_on_first_chore": "unset-key",
    "loan_tool_fails_validation": "ignored-default.dict",
    "menu_courses_clash_on_event": "parallel-write.unchanged",
    "menu_trail_holds_nested_lists": "wrong-type.nested",
    "needless_repair_visit": "edge-and-router",
    "newsletter_skips_second_pause": "dropped-pause.option",
    "next_turn_returns_to_first_desk": "lost-at-border.listed-sends",
    "old_locker_answers_handled_again": "repeated-work",
    "old_question_comes_back": "resent-values.input",
    "one_of_two_edits_vanishes": "lost-write.parallel-entry",
    "only_last_packing_items_left": "overwritten",
    "parcel_goes_by_van_and_air": "goto-and-edge",
    "parcel_router_attribute_error": "wrong-shape.attribute",
    "paused_booking_ignores_change": "lost-at-border.paused",
    "paused_loan_gone_after_edit": "lost-edit.skipped",
    "pickup_day_vanishes": "unknown-key.node",
    "readings_crash_with_memory": "unserializable.part",
    "repair_chat_repeats_lines": "subgraph-echo",
    "reply_restarts_the_booking": "dropped-pause",
    "retry_loop_never_ends": "not-cleared.loop",
    "six_shops_counted_for_three": "resent-values.sent",
    "standard_toppings_missing": "ignored-default",
    "timetable_call_missing_from_history": "broken-conversation.orphan",
    "two_helpers_at_once_crash": "parallel-write.tools-unchanged",
    "two_requests_at_once_are_refused": "broken-conversation.handoff",
    "two_requests_break_handover": "broken-conversation.handoff",
    "two_tasters_crash": "parallel-write",
    "used_car_checks_partly_lost": "lost-at-border.second-command",
    "usual_paper_is_none": "ignored-default.dict",
    "wedding_quotes_clash": "parallel-write.unchanged",
}
# Each of their runs, taken alone, is that of a right graph.
MISSED = {"garden_helper_forgets_plant", "librarian_forgets_between_questions"}
FUNCTIONAL_API = "packed_items_vanish_after_pauses"


def story_of(name):
    spec = importlib.util.spec_from_file_location(name, CASES[name])
    sys.modules[name] = importlib.util.module_from_spec(
        spec
    )  # where a checkpoint looks for classes
    spec.loader.exec_module(sys.modules[name])
    return sys.modules[name].story


def play(story, fixed):
    """Whether the user got what they wanted, and the findings of all the story's runs."""
    runs = []

    def result_of(run):
        runs.append(run)
        if run.error:
            raise run.error
        return run.state

    def call(*arguments, **options):
        return result_of(trace(*arguments, **options))

    async def acall(*arguments, **options):
        return result_of(await atrace(*arguments, **options))

    try:
        is_async = inspect.iscoroutinefunction(story)
        is_right = asyncio.run(story(acall, fixed)) if is_async else story(call, fixed)
    except Exception as error:
        if not (runs and error is runs[-1].error):
            raise
        is_right = False
    return is_right, {finding._entry for finding in findings_of(runs)}


def test_every_case_is_listed():
    assert set(CASES) == {*FOUND, *MISSED, FUNCTIONAL_API}


@pytest.mark.parametrize("name", sorted({*FOUND, *MISSED}))
def test_the_cause_is_named_and_the_mended_twin_gets_no_finding(name):
    story = story_of(name)
    assert play(story, fixed=True) == (True, set())
    assert play(story, fixed=False) == (False, set() if name in MISSED else {FOUND[name]})


def test_the_functional_api_is_refused():
    with pytest.raises(StatelabError, match="StateGraph"):
        play(story_of(FUNCTIONAL_API), fixed=False)
