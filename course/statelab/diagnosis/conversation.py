"""Is the conversation one that a provider accepts, and does it hold what was said?"""

import json
import re
from collections.abc import Iterator
from itertools import takewhile

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import (
    EDITING_WORDS,
    REPLYING_WORDS,
    as_list,
    id_of,
    is_message,
    is_record,
    is_removal,
    without_metadata,
)
from statelab.diagnosis.readers import reads_of
from statelab.diagnosis.scene import (
    EDITOR,
    Merge,
    Scene,
    Words,
    brief,
    escape_backticks,
    finding,
    has_word,
)
from statelab.recording.conversations import flaws_in, outline_of
from statelab.recording.model import START, Flaw, Recording, Snapshot, Step, Task

_GENERIC_RESULT_KEYS = {"error", "status", "result", "success", "message"}
_GENERATED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_TOOL_CALL_FLAWS = ("orphan", "unanswered", "answered-twice")
# Only some providers refuse these, so it takes an error with one of these words.
_REFUSAL_WORDS = {
    "late-system": ("system",),
    "blank": ("empty", "blank", "must have content"),
    "empty": ("empty", "at least one", "no messages"),
    "out-of-turn": (
        *("alternate", "alternating", "prefill", "last role", "user turn"),
        *("first message", "last message", "with a user message"),
    ),
}


@advises("broken-conversation", "14_tools_and_agent_state")
def broken_exchange(scene: Scene) -> Iterator[Finding]:
    """What a model was given counts most. A graph may mend its state's flaws on the way there."""
    told: set[Flaw] = set()
    for key, value in scene.final.items():
        flaws = (
            [f for f in flaws_in(outline_of(value)) if f.kind in _TOOL_CALL_FLAWS] if value else []
        )
        for flaw in _one_for_each_cause(flaws):
            told.update(flaws)
            if found := _finding_in_state(scene, key, flaw):
                yield found
    for step, task in scene.tasks():
        flaws = [flaw for prompt in task.prompts for flaw in prompt.flaws if flaw not in told]
        for flaw in _one_for_each_cause([flaw for flaw in flaws if flaw.kind in _TOOL_CALL_FLAWS]):
            entry = f"broken-conversation.{flaw.kind}-in-prompt"
            yield finding(entry, step, None, [task.node], **_words(flaw))
        yield from _refused(scene, step, task, flaws)


def _one_for_each_cause(flaws: list[Flaw]) -> list[Flaw]:
    """A result with a wrong id, or in a wrong place, also leaves its call without one."""
    orphans = [flaw for flaw in flaws if flaw.kind == "orphan"]
    return (orphans or flaws)[:1]


def _words(flaw: Flaw) -> Words:
    return {"call": brief(flaw.call), "tool": escape_backticks(flaw.tool)}


def _prompts_after(recording: Recording, number: int) -> Iterator[tuple[Flaw, ...]]:
    for step in recording.steps[number + 1 :]:
        for task in step.tasks:
            yield from (prompt.flaws for prompt in task.prompts)
            for child in task.children:
                yield from _prompts_after(child, -1)


def _finding_in_state(scene: Scene, key: str, flaw: Flaw) -> Finding | None:
    recording, turns = scene.recording, outline_of(scene.final[key])
    last_said = next((turn for turn in reversed(turns) if turn.role != "tool"), None)
    is_pending = flaw.kind == "unanswered" and last_said and flaw.call in last_said.calls
    cause = _cause_of(scene, key, flaw, bool(is_pending))
    step = cause.step if cause else recording.steps[0]
    prompts = list(_prompts_after(recording, step.number))
    was_given = any(flaw in flaws for flaws in prompts)
    nodes = [cause.task.node] if cause else []
    entry = f"broken-conversation.{flaw.kind}"
    if is_pending and not was_given:
        if recording.ending != "done" or scene.parent:
            return None  # the tools have yet to run
        # A tool that no node has is the caller's to run.
        has_tools = any(
            flaw.tool in node.tools if node.tools else "tool" in node.name
            for node in scene.shape.nodes
        )
        is_partial = turns[-1].role == "tool"
        entry, certain = (
            "broken-conversation.left-open",
            is_partial or (has_tools and recording.checkpointed),
        )
    else:
        certain = was_given or not (prompts or scene.parent)
        certain &= was_given or recording.ending != "paused"
        is_chat = any(turn.role != "tool" for turn in turns) or has_word(key, "messages")
        certain &= was_given or is_chat
        if not was_given and (cause is None or cause.task.node == START):
            # It came from outside, and matters only if this graph hands the conversation on.
            replied = any(m.task.node != START and m.new != m.old for m in scene.writes_to(key))
            certain &= replied or recording.ending == "failed"
    if flaw.kind == "orphan":
        others = [f for f in flaws_in(turns) if f.kind == "unanswered"]
        if any(other.call == flaw.call for other in others):
            entry = "broken-conversation.apart"
        elif others:
            entry = "broken-conversation.wrong-id"
        elif cause and any(flaw.call in turn.calls for turn in outline_of(cause.old)):
            entry = "broken-conversation.call-removed"
    elif flaw.kind == "unanswered" and cause and _has_result_for(cause.old, flaw):
        entry = "broken-conversation.result-removed"
    elif flaw.kind == "unanswered" and (leaver := _handed_off(scene, flaw)):
        entry, step, nodes = "broken-conversation.handoff", leaver[0], [leaver[1].node]
    return finding(entry, step, key, nodes, certain=certain, **_words(flaw))


def _handed_off(scene: Scene, flaw: Flaw) -> tuple[Step, Task] | None:
    """The agent that was left by one tool's `Command` while this call beside it was open."""
    for step, task in scene.tasks():
        for child in (child for child in task.children if child.to_parent):
            chats = [
                turns for value in child.final_state().values() if (turns := outline_of(value))
            ]
            if any(flaw.call in turns[-1].calls and len(turns[-1].calls) > 1 for turns in chats):
                return step, task
    return None


def _has_result_for(messages: Snapshot, flaw: Flaw) -> bool:
    return any(turn.answers == flaw.call for turn in outline_of(messages))


def _cause_of(scene: Scene, key: str, flaw: Flaw, is_pending: bool) -> Merge | None:
    """The write since which the flaw has been there."""
    cause = None
    for merge in reversed(scene.writes_to(key)):
        if flaw not in flaws_in(outline_of(merge.new)):
            break
        turns = outline_of(merge.new)
        still_open = flaw.kind == "unanswered" and flaw.call in turns[-1].calls
        if still_open and cause and not is_pending and not _has_result_for(merge.old, flaw):
            break  # the call was made here, and a later write went past it
        cause = merge
    return cause


def _refused(scene: Scene, step: Step, task: Task, flaws: list[Flaw]) -> Iterator[Finding]:
    if task.error and not task.prompts and not task.children:  # it called a provider by itself
        chats = [turns for value in scene.final.values() if (turns := outline_of(value))]
        flaws = [flaw for turns in chats for flaw in flaws_in(turns)]
    said = task.error.message.casefold() if task.error else ""
    for kind in dict.fromkeys(flaw.kind for flaw in flaws if flaw.kind in _REFUSAL_WORDS):
        if kind == "empty" or any(word in said for word in _REFUSAL_WORDS[kind]):
            certain = task.error is not None
            yield finding(f"broken-conversation.{kind}", step, None, [task.node], certain=certain)


@advises("broken-conversation")
@advises("lost-write")
def misplaced_messages(scene: Scene) -> Iterator[Finding]:
    for merge in scene.writes:
        if merge.key.reducer and isinstance(merge.old, list) and isinstance(merge.new, list):
            written = as_list(merge.write.value)
            added = merge.new[len(merge.old) :]
            yield from _system_again(merge, added)
            yield from _reply_as_human(merge, written, added)
            yield from _id_taken(scene, merge, written)
            yield from _update_as_text(scene, merge, added)


def _system_again(merge: Merge, added: list[Snapshot]) -> Iterator[Finding]:
    for item in added:
        is_system = is_message(item) and item["role"] == "system"
        if is_system and without_metadata(item) in map(without_metadata, merge.old):
            # One that first came after a reply is a reminder, which may be needed again.
            opening = takewhile(
                lambda one: not (is_message(one) and one["role"] == "ai"), merge.old
            )
            certain = without_metadata(item) in map(without_metadata, opening)
            entry = "broken-conversation.system-again"
            yield merge.finding(entry, certain=certain, value=brief(item))


def _reply_as_human(
    merge: Merge, written: list[Snapshot], added: list[Snapshot]
) -> Iterator[Finding]:
    """`add_messages` takes a bare string for the user's."""
    if merge.key.reducer != "add_messages" or merge.task.node == START or merge.task.asked:
        return
    if len(written) == 1 and merge.write.was_text and added and merge.old:
        after_human = is_message(merge.old[-1]) and merge.old[-1]["role"] in ("human", "tool")
        if after_human and merge.task.node != EDITOR:
            certain = bool(merge.task.prompts) or has_word(merge.task.node, REPLYING_WORDS)
            yield merge.finding(
                "broken-conversation.as-human", certain=certain, value=brief(added[0]["content"])
            )


def _id_taken(scene: Scene, merge: Merge, written: list[Snapshot]) -> Iterator[Finding]:
    """A new message has the id of another, and so takes its place."""
    if merge.key.reducer != "add_messages" or merge.write.overwrite or merge.task.children:
        return
    if merge.is_alone and len(merge.new) == len(merge.old) + len(written):
        return  # each was added, so a long conversation need not be searched
    messages = [item for item in written if is_message(item) and not is_removal(item)]
    others = [
        item
        for _, write in merge.step.writes_to(merge.key.name)
        for item in as_list(write.value)
        if is_message(item) and not is_removal(item)
    ]
    last = outline_of(as_list(scene.final.get(merge.key.name))[-1:])
    for item in (item for item in messages if id_of(item)):
        old = [one for one in merge.old if id_of(one) == id_of(item)]
        rivals = [one for one in others if id_of(one) == id_of(item)] if not old else []
        for other in (*old, *rivals):
            # An edit keeps its role, and leaves no question without its reply.
            is_reply = item["role"] == other["role"] == "ai" and not any(map(is_removal, written))
            is_reply &= bool(last) and last[0].role == "human"
            is_reply &= scene.recording.ending == "done" and merge.task.node not in (START, EDITOR)
            is_reply &= not scene.access(merge.task).narrows  # it picked that message out
            is_reply &= not has_word(merge.task.node, EDITING_WORDS)
            is_blind = merge.key.name not in scene.access(merge.task).reads
            if without_metadata(other) == without_metadata(item):
                if is_reply and is_blind and len(written) == 1 and old:
                    yield merge.finding("lost-write.same-object", value=brief(item))
                continue
            is_reply = is_reply and _is_own_reply(scene, merge, other)
            certain = bool(rivals) or is_reply or (is_blind and other["role"] != item["role"])
            words: Words = {"id": brief(id_of(item)), "value": brief(item), "old": brief(other)}
            yield merge.finding("lost-write.same-id", certain=certain, **words)


def _is_own_reply(scene: Scene, merge: Merge, earlier: Snapshot) -> bool:
    """Whether the node itself wrote the earlier message, and so gives one id to all its replies.
    To take the id of a message from elsewhere is how to edit it."""
    key, node, id = merge.key.name, merge.task.node, id_of(earlier)
    if _GENERATED_ID.search(str(id)) and key in scene.access(merge.task).reads:
        return False  # it can only have looked that id up
    for write in scene.writes_to(key):
        had, has = (
            isinstance(value, list) and id in map(id_of, value) for value in (write.old, write.new)
        )
        if has and not had:
            return write.task.node == node and write.is_alone
    # It is from an earlier turn, whose writers aren't known.
    return not any(
        key in other.access.writes or not other.access.writes_known
        for other in scene.shape.nodes
        if other.name != node and not other.tools
    )


def _update_as_text(scene: Scene, merge: Merge, added: list[Snapshot]) -> Iterator[Finding]:
    """A tool returned an update, and it became the text of the tool's result."""
    for item in added:
        if not (is_message(item) and item["role"] == "tool" and isinstance(item["content"], str)):
            continue
        text = item["content"]
        words: Words = {"value": brief(text)}
        if text.startswith("Command(") and ("update=" in text or "goto=" in text):
            yield merge.finding("lost-write.command-as-text", **words)
        elif text.startswith("{") and is_record(update := _parse_json(text)) and update:
            keys = [scene.shape.key(name) for name in update]
            unset = [
                n
                for n in update
                if scene.final.get(n) != update[n]
                and not any(m.step.number >= merge.step.number for m in scene.writes_to(n))
            ]
            if all(keys) and unset and merge.key.name not in update:
                is_read = any(
                    r.is_sure and r.follows(merge.step) for r in reads_of(scene, unset[0])
                )
                certain = is_read or not update.keys() <= _GENERIC_RESULT_KEYS
                where = merge.step, unset[0], [merge.task.node]
                yield finding("lost-write.tool-result", *where, certain=certain, **words)


def _parse_json(text: str) -> Snapshot:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


@advises("broken-conversation")
@advises("not-trimmed")
def refused_by_langgraph(scene: Scene) -> Iterator[Finding]:
    for step, task, failure in scene.failures():
        if task and "Expected to have a matching ToolMessage" in failure.message:
            yield finding("broken-conversation.command-without-result", step, None, [task.node])
        elif failure.during == "merge" and "delete a message with an ID" in failure.message:
            writers = [writer.node for writer, _ in step.writes_to(failure.keys[0])]
            yield finding("not-trimmed.unknown-id", step, failure.keys[0], writers[:1])
