"""A node called a chat model. Could the model take its input, and did the reply arrive?"""

import re
from collections.abc import Iterator

from statelab.diagnosis.finding import Finding, advises
from statelab.diagnosis.items import REPLYING_WORDS
from statelab.diagnosis.scene import Scene, finding, has_word
from statelab.recording.conversations import outline_of
from statelab.recording.model import START

_TOO_LONG = re.compile(
    r"context.?(length|window|overflow)|too long|too many tokens|token.{0,30}(limit|exceed)"
    r"|(exceed|maximum).{0,30}token"
)
# What a prebuilt agent says in place of its reply, just before the recursion limit.
_OUT_OF_STEPS = "Sorry, need more steps to process this request."


@advises("broken-conversation")
def grown_too_long(scene: Scene) -> Iterator[Finding]:
    for step, task, failure in scene.failures():
        if task and _TOO_LONG.search(f"{failure.type} {failure.message}".casefold()):
            for key, value in scene.final.items():
                count = len(outline_of(value))
                if count > 2 and all(prompt.size >= count for prompt in task.prompts[-1:]):
                    yield finding(
                        "broken-conversation.too-long", step, key, [task.node], count=count
                    )


@advises("wrong-shape")
def no_input_for_a_model(scene: Scene) -> Iterator[Finding]:
    for step, task, failure in scene.failures():
        refusal = re.match(r"Invalid input type <class '(.+)'>. Must be a Prompt", failure.message)
        if task and refusal:
            kind = refusal[1].rpartition(".")[2]
            yield finding("wrong-shape.model-input", step, None, [task.node], type=kind)


@advises("lost-write")
def reply_lost(scene: Scene) -> Iterator[Finding]:
    if scene.recording.ending != "done":
        return
    tasks = [(step, task) for step, task in scene.tasks() if task.node != START]
    tools = {name for node in scene.shape.nodes for name in node.tools}
    chats = {key: turns for key, value in scene.final.items() if (turns := outline_of(value))}
    for key, turns in chats.items():
        for step, task in tasks[-1:]:
            asked_for = [name for name in task.asked_for if name in tools]
            if asked_for and not (task.tools or turns[-1].calls or turns[-1].role == "tool"):
                # After other calls, this may be how the node stops a loop.
                certain = not any(turn.calls for turn in turns)
                where = step, key, [task.node]
                yield finding("lost-write.calls", *where, certain=certain, tool=asked_for[0])
        is_mute = not any(task.writes or task.dropped or task.mutations for _, task in tasks)
        for step, task in tasks if is_mute and turns[-1].role == "human" else ():
            if task.prompts and not task.goto:
                # Some nodes ask a model only for what they then send or store elsewhere.
                certain = has_word(task.node, REPLYING_WORDS)
                yield finding("lost-write.reply", step, key, [task.node], certain=certain)


@advises("endless-loop")
def agent_out_of_steps(scene: Scene) -> Iterator[Finding]:
    for merge in scene.writes_to("messages"):
        if merge.task.asked_for and _OUT_OF_STEPS in str(merge.write.value):
            yield finding("endless-loop.agent", merge.step, None, [merge.task.node])
