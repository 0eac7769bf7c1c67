"""Did the caller get what they asked for, when they resumed a thread or went on with it?"""

from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import is_record
from statelab.diagnosis.scene import (
    Scene,
    Words,
    brief,
    finding,
    join_names,
    missing_key,
    names_type_of,
)
from statelab.recording.conversations import flaws_in, outline_of
from statelab.recording.model import START, Arrival, Recording, Rerun, Snapshot, Step, Task
from statelab.recording.snapshots import leaves

_NO_WORDS = ("no", "n", "reject", "rejected", "deny", "denied", "cancel")

# LangGraph's own refusals, by a part of their message.
_REFUSALS = {
    "Received no input": "no-thread",
    "multiple pending interrupts": "which-one",
    "requires one or more of the following 'configurable' keys": "no-thread-id",
}


@advises("dropped-pause", "10_checkpoints")
def dropped_pause(scene: Scene) -> Iterator[Finding]:
    recording, arrival = scene.recording, scene.recording.arrival
    if not (arrival and arrival.waiting) or scene.parent or arrival.behind:
        return
    nodes = [waiting.node for waiting in arrival.waiting]
    causes = {waiting.cause for waiting in arrival.waiting}
    first = recording.steps[0]
    if arrival.given == "input" and not recording.resumed:
        if causes & {"interrupt", "breakpoint"}:
            entry = "dropped-pause" if "interrupt" in causes else "dropped-pause.breakpoint"
            yield finding(entry, first, None, nodes, certain=not _closes_the_calls(scene))
        else:  # after a failure, a new question is as likely as another try
            certain = _is_same_input(recording) and not _starts_with(scene, nodes)
            yield finding("dropped-pause.failed", first, None, nodes, certain=certain)
    elif arrival.goto and not recording.resume:
        ran = [node for step in recording.steps[1:2] for node in step.nodes]
        if also := [node for node in ran if node in nodes and node not in arrival.goto]:
            yield finding("goto-and-edge.input", first, None, also, goto=join_names(arrival.goto))


def _closes_the_calls(scene: Scene) -> bool:
    """Whether the run answers or removes the tool calls that were waiting, which is deliberate."""

    def is_open(value: Snapshot) -> bool:
        return any(flaw.kind == "unanswered" for flaw in flaws_in(outline_of(value)))

    for key, value in scene.recording.initial.items():
        if is_open(value):
            calls = set(outline_of(value)[-1].calls)
            final = flaws_in(outline_of(scene.final.get(key)))
            seen = [f for _, t in scene.tasks() for prompt in t.prompts for f in prompt.flaws]
            return not calls & {flaw.call for flaw in final} or (
                any(t.prompts for _, t in scene.tasks()) and not calls & {f.call for f in seen}
            )
    return False


def _is_same_input(recording: Recording) -> bool:
    writes = [write for task in recording.steps[0].tasks for write in task.writes]
    held = {leaf for value in recording.initial.values() for leaf in leaves(value)}
    given = {leaf for write in writes for leaf in leaves(write.whole(recording.initial))}
    return given - {"user", "human"} <= held


def _starts_with(scene: Scene, nodes: list[str]) -> bool:
    return any(edge.source == START and edge.target in nodes for edge in scene.shape.edges)


@advises("not-resumed", "10_checkpoints")
def not_resumed(scene: Scene) -> Iterator[Finding]:
    recording, arrival = scene.recording, scene.recording.arrival
    if scene.parent or (arrival and arrival.given == "edit"):
        return
    first = recording.steps[0]
    if (error := recording.error) and len(recording.steps) == 1:
        for text, variant in _REFUSALS.items():
            if text in error.message and (recording.checkpointed or arrival is None):
                yield finding(f"not-resumed.{variant}", first)
    if not (arrival and recording.checkpointed) or arrival.given == "input":
        return
    if error and len(recording.steps) == 1:
        updates = any(task.writes or task.dropped for task in first.tasks)
        if arrival.given == "command" and not (recording.resume or arrival.goto or updates):
            yield finding("not-resumed.empty-command", first)
        return
    nodes = [waiting.node for waiting in arrival.waiting]
    askers = [waiting.node for waiting in arrival.waiting if waiting.cause == "interrupt"]
    tasks = [task for step in recording.steps[1:2] for task in step.tasks if not task.carried]
    asking = [task for task in tasks if task.node in askers]
    words: Words = {"answer": brief(recording.resume[0]) if recording.resume else ""}
    if not recording.continued:
        if recording.resume or not arrival.goto:
            yield finding("not-resumed.no-thread", first)
    elif not nodes:
        if len(recording.steps) == 1:
            yield from _nothing_waited(recording, arrival)
    elif not asking:
        # Callers pass `resume=True` for "go on", which a breakpoint does anyway.
        if recording.resume and not askers and not any(map(_took_answer, tasks)):
            certain = recording.resume[0] not in (True, "", "continue", "resume")
            yield finding("not-resumed.no-question", first, None, nodes, certain=certain, **words)
    # To go back to an earlier checkpoint is a way to be asked again.
    elif not any(map(_took_answer, asking)) and (recording.resume or not arrival.behind):
        yield from _answer_not_taken(scene, asking, words)


def _nothing_waited(recording: Recording, arrival: Arrival) -> Iterator[Finding]:
    first = recording.steps[0]
    if arrival.strays:
        yield finding("not-resumed.renamed", first, gone=join_names(arrival.strays))
    elif recording.resume:
        yield finding("not-resumed.finished", first, answer=brief(recording.resume[0]))
    elif arrival.given == "command":
        yield finding("not-resumed.command", first, certain=not arrival.stops_after)
    else:  # "run whatever is left" is a fair thing to ask of any thread
        yield finding("not-resumed.idle", first, certain=False)


def _took_answer(task: Task) -> bool:
    inner = (t for child in task.children for step in child.steps for t in step.tasks)
    return bool(task.rerun.answered if task.rerun else task.asked) or any(map(_took_answer, inner))


def _answer_not_taken(scene: Scene, asking: list[Task], words: Words) -> Iterator[Finding]:
    recording, nodes = scene.recording, [task.node for task in asking]
    step = recording.steps[1]
    if all(task.interrupts for task in asking):
        entry = "not-resumed.asked-again" if recording.resume else "not-resumed.no-answer"
        # After mending a message, `None` is the way to be asked again.
        edits = recording.arrival.edits if recording.arrival else ()
        kinds = {change.kind for edit in edits for change in edit.changes}
        certain = bool(recording.resume) or kinds != {"splice"}
        yield finding(entry, step, None, nodes, certain=certain, **words)
    elif recording.resume and not any(task.error for task in asking):
        if all(_reused_an_answer(task) for task in asking):
            yield finding("not-resumed.old-answer", step, None, nodes, **words)
        elif not any(task.children or task.asked for task in asking):
            # An update that comes with the answer may be what makes the question needless.
            is_sure = all(task.rerun and task.rerun.answered is False for task in asking)
            certain = is_sure and not recording.steps[0].tasks
            yield finding("not-resumed.not-asked", step, None, nodes, certain=certain, **words)


def _reused_an_answer(task: Task) -> bool:
    return task.asked and task.rerun is not None and task.rerun.answered is False


@advises("not-resumed")
def answer_misused(scene: Scene) -> Iterator[Finding]:
    """The answer reached its `interrupt()`, but isn't what the node took it for."""
    for answer in scene.recording.resume:
        words: Words = {"answer": brief(answer)}
        for step, task, failure in scene.failures():
            name = missing_key(failure)
            lacks = is_record(answer) and name and name not in answer and not scene.shape.key(name)
            is_refused = names_type_of(failure, answer) or "decision" in failure.message
            if task and task.rerun and failure.during == "node" and (lacks or is_refused):
                yield finding("not-resumed.wrong-answer", step, None, [task.node], **words)
        for step, task in scene.tasks():
            if task.asked and scene.access(task).drops_answer and not _only_says_go_on(answer):
                yield finding("not-resumed.ignored", step, None, [task.node], **words)
        if not (is_record(answer) and answer and all(map(scene.shape.key, answer))):
            continue
        for step, task in scene.tasks():
            is_used = bool(task.goto or task.error or task.interrupts or task.children)
            written = {leaf for write in task.writes for leaf in leaves(write.value)}
            is_used |= any(write.key in answer for write in task.writes)
            unset = [key for key in answer if scene.final.get(key) != answer[key]]
            if task.asked and unset and not (is_used or written & set(leaves(answer))):
                certain = not any(isinstance(value, bool) for value in answer.values())
                where = step, unset[0], [task.node]
                yield finding("not-resumed.no-update", *where, certain=certain, **words)


@advises("dropped-pause")
def breakpoint_not_passed_again(scene: Scene) -> Iterator[Finding]:
    arrival = scene.recording.arrival
    for step, task in scene.tasks() if arrival and scene.recording.resumed else ():
        if arrival and task.node in arrival.lost_stops and scene.recording.ending == "done":
            yield finding("dropped-pause.option", step, None, [task.node])


def _only_says_go_on(answer: Snapshot) -> bool:
    if isinstance(answer, str):
        return answer.casefold() not in _NO_WORDS and len(answer.split()) < 3
    return all(map(_only_says_go_on, answer.values())) if is_record(answer) else answer is not False


@advises("repeated-work", "16_failure_and_recovery")
def repeated_work(scene: Scene) -> Iterator[Finding]:
    """A resumed node runs again from its first line. That does harm if the second time differs."""
    for step, task in scene.tasks():
        if task.rerun:
            yield from _ran_again(scene, step, task, task.rerun)


def _ran_again(scene: Scene, step: Step, task: Task, rerun: Rerun) -> Iterator[Finding]:
    where = step, None, [task.node]
    if rerun.questions:
        then, now = rerun.questions
        words: Words = {"then": brief(then), "now": brief(now)}
        yield finding(
            "repeated-work.question",
            *where,
            certain=_changed_question_matters(scene, task, then, now),
            **words,
        )
    if rerun.repeated:
        yield finding("repeated-work", *where, names=join_names(rerun.repeated))
    for child in task.children:
        asked_in = [s.number for s in child.steps for t in s.tasks if t.asked or t.interrupts]
        if (
            asked_in
            and not child.resumed
            and not any(c.resumed and len(c.steps) > 1 for c in task.children)
        ):
            again = dict.fromkeys(node for s in child.steps[1 : asked_in[0]] for node in s.nodes)
            if again:
                yield finding("repeated-work.subgraph", *where, again=join_names(again))


def _changed_question_matters(scene: Scene, task: Task, then: Snapshot, now: Snapshot) -> bool:
    """Not if the caller's own edit changed the question, or what is new in it isn't kept."""
    arrival = scene.recording.arrival
    if scene.recording.steps[0].tasks or (arrival and arrival.edits):
        return False
    before, after = set(leaves(then)), set(leaves(now))
    written = [leaf for write in task.writes for leaf in leaves(write.value)]
    pieces = {word for leaf in after - before for word in leaf.split()}
    pieces -= {word for leaf in before for word in leaf.split()}
    return any(piece.strip("?.,:'\"") in leaf for piece in pieces for leaf in written)
