"""A language model that rewords users' turns, and reads replies that the patterns cannot."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from walla.config.language import LanguageModelConfig
from walla.config.project import Project
from walla.dialogue.acts import BOT_ROLES, DONTCARE, Act
from walla.language.chat_client import ChatClient, Prompt
from walla.language.context import Context, Reading
from walla.language.listener import MOST_READ, Listener

VARIANTS = 4  # Rewordings of one text, which bounds what a large run costs.

_REWORD = (
    "You reword a customer's chat message as another customer might type it. Keep its meaning and "
    "every name, number and value exactly. Add nothing. Answer with the message alone."
)
_READ = """You label what a customer service bot just said. Answer in JSON with a list of acts.
greet: an open prompt. request: asks for a slot. confirm: asks yes or no about a slot's value.
implicit_confirm: repeats a value in passing. offer: proposes a value. inform: answers a question.
no_match: nothing fits. done: says that the task is carried out. refuse: declines the task.
handoff: passes to a person. reprompt: did not understand. help: gives instructions. bye: hangs up.
Copy each value from the message. Slots, with examples of their values: """
_NEED_VALUE = ("implicit_confirm", "offer")


class _Labelled(msgspec.Struct):
    name: str
    slot: str | None = None
    value: str | int | float | None = None


class _Answer(msgspec.Struct):
    acts: list[_Labelled]


class LanguageModel:
    def __init__(self, project: Project, config: LanguageModelConfig, listener: Listener) -> None:
        self.config, self.listener, self.domain = config, listener, listener.domain
        self.client = ChatClient(config, project.path(config.cache))
        slots = {slot: self.domain.values(slot)[:5] for slot in self.domain.slots}
        self.instructions = _READ + json.dumps(slots, ensure_ascii=False)
        act = _record(
            name={"enum": list(BOT_ROLES)},
            slot={"enum": [*slots, None]},
            value={"type": ["string", "null"]},
        )
        self.schema = _record(acts={"type": "array", "items": act, "maxItems": 2 * len(slots) + 2})

    def reword(self, turns: Sequence[tuple[str, tuple[Act, ...], int]]) -> list[str]:
        """For each (text, acts, random number), other words, if they lose nothing."""
        wanted = [k for k, (text, *_) in enumerate(turns) if any(map(str.isalnum, text))]
        wanted = wanted if self.config.speaks else []
        prompts = [Prompt(_REWORD, turns[k][0], 0.9, turns[k][2] % VARIANTS) for k in wanted]
        texts = [text for text, *_ in turns]
        for k, answer in zip(wanted, self.client.complete(prompts), strict=True):
            if self.keeps_meaning(texts[k], reworded := answer.strip().strip('"“”'), turns[k][1]):
                texts[k] = reworded
        return texts

    def keeps_meaning(self, text: str, reworded: str, acts: Sequence[Act]) -> bool:
        """Whether Walla reads the two alike: no value lost, added or moved, and no yes for a no."""
        if not reworded or "\n" in reworded or len(reworded) > 3 * len(text) + 60:
            return False
        given = [act for act in acts if act.slot and act.value not in (None, DONTCARE)]
        for value in (str(act.value).casefold() for act in given):
            if value in text.casefold() and value not in reworded.casefold():
                return False
        readings = []
        for words in (text, reworded):
            context = Context()
            context.bot_said([Act("request", act.slot) for act in acts if act.slot])
            readings.append(set(self.listener.user(words, context).acts))
        return readings[0] == readings[1] != set()

    def reread(self, texts: list[str], readings: list[Reading]) -> list[Reading]:
        """The readings, with the model's in place of the unsure ones where it gives a valid one."""
        wanted = [
            k for k, reading in enumerate(readings) if self.config.listens and not reading.sure
        ]
        prompts = [Prompt(self.instructions, texts[k][-MOST_READ:], 0.0, 0) for k in wanted]
        readings = readings.copy()
        for k, answer in zip(wanted, self.client.complete(prompts, self.schema), strict=True):
            if acts := self._acts(answer, texts[k]):
                readings[k] = Reading(acts, self.config.trusted)
        return readings

    def _acts(self, answer: str, text: str) -> tuple[Act, ...]:
        """None unless every act has a role, a slot of the domain's and a value from the text."""
        # A server that ignores the schema may put words or a code fence around the object.
        try:
            found = msgspec.json.decode(
                answer[answer.find("{") : answer.rfind("}") + 1], type=_Answer
            )
        except (msgspec.DecodeError, RecursionError):
            return ()
        acts = []
        for act in found.acts:
            value = None if act.name == "request" or not act.slot or act.value == "" else act.value
            if act.name not in BOT_ROLES or (act.slot and act.slot not in self.domain.slots):
                return ()
            if value is None and (act.name in _NEED_VALUE or (act.name == "confirm" and act.slot)):
                return ()
            if value is not None and str(value).casefold() not in text.casefold():
                return ()
            slotted = value is not None or act.name in ("request", "inform")
            acts.append(Act(act.name, (act.slot or None) if slotted else None, value))
        return tuple(dict.fromkeys(acts))


def _record(**fields: Any) -> dict[str, Any]:
    """The JSON schema of an object that has just these fields."""
    return {
        "type": "object", "properties": fields, "required": list(fields),
        "additionalProperties": False,
    }  # fmt: skip
