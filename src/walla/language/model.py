"""A language model that rewords users' turns, and reads replies that the patterns cannot."""

import json
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from walla.config.language import LanguageModelConfig
from walla.config.project import Project
from walla.dialogue.acts import BOT_ROLES, DONTCARE, Act
from walla.dialogue.goals import Goal
from walla.dialogue.transcript import Utterance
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
_ANSWER = (
    "You are the customer in this chat. Answer the bot's last question in one short sentence. "
    "Do not say yes or no, ask for nothing new, and make up no name, number or code. You want: "
)
_HISTORY = 8  # Utterances that the model is shown.
_LONGEST_ANSWER = 200  # Characters.
_FIGURES = re.compile(r"\d+")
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

    def reread(
        self, texts: list[str], readings: list[Reading], history: Sequence[Utterance] = ()
    ) -> list[Reading]:
        """The readings, with the model's in place of the unsure ones where it gives a valid one.

        `history` is the dialogue so far, without which "And the other one?" cannot be read.
        """
        instructions = self.instructions
        if history:
            instructions += f"\nThe dialogue before the message:\n{_transcript(history)}"
        wanted = [
            k for k, reading in enumerate(readings) if self.config.listens and not reading.sure
        ]
        prompts = [Prompt(instructions, texts[k][-MOST_READ:], 0.0, 0) for k in wanted]
        readings = readings.copy()
        for k, answer in zip(wanted, self.client.complete(prompts, self.schema), strict=True):
            if acts := self._acts(answer, texts[k]):
                readings[k] = Reading(acts, self.config.trusted)
        return readings

    def answer(self, goal: Goal, turns: Sequence[Utterance]) -> str | None:
        """Words for the last of `turns`, if the user's agenda has no answer to the bot's question.

        The model may not agree, decline or name a value, since that would change the goal.
        """
        if not (self.config.answers and len(turns) > 1):
            return None
        *history, turn = turns
        asks_the_unknown = Act("request") in history[-1].acts and not history[-1].sure
        if not (asks_the_unknown or all(act.name == "unknown" for act in turn.acts)):
            return None
        if any(act.name not in ("unknown", "inform", "task") for act in turn.acts):
            return None
        known = json.dumps({"task": goal.task, **goal.values, **goal.facts}, ensure_ascii=False)
        prompt = Prompt(_ANSWER + known, _transcript(history), 0.0, 0)
        words = self.client.complete([prompt])[0].strip().strip('"“”')
        if not words or "\n" in words or len(words) > _LONGEST_ANSWER:
            return None
        if not set(_FIGURES.findall(words)) <= set(_FIGURES.findall(known)):
            return None
        wanted = {(s, self.domain.normalise(s, v)) for s, v in (goal.values | goal.facts).items()}
        for act in self.listener.user(words, Context()).acts:
            is_own = (act.slot, self.domain.normalise(act.slot, act.value or "")) in wanted
            if not (is_own or act.name == "unknown" or act == Act("task", None, goal.task)):
                return None
        # What the agenda did have to say is still said.
        tells_more = any(act.name != "unknown" for act in turn.acts)
        return f"{words} {turn.text}" if tells_more else words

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


def _transcript(turns: Sequence[Utterance]) -> str:
    names = {"user": "Customer", "bot": "Bot"}
    lines = (f"{names[t.speaker]}: {(t.text or '')[-MOST_READ:]}" for t in turns[-_HISTORY:])
    return "\n".join(lines)


def _record(**fields: Any) -> dict[str, Any]:
    """The JSON schema of an object that has just these fields."""
    return {
        "type": "object", "properties": fields, "required": list(fields),
        "additionalProperties": False,
    }  # fmt: skip
