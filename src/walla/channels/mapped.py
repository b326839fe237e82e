"""Reading a bot's replies, and answering its prompts, by the map that probing made of it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from walla.dialogue.acts import DONTCARE, Act, Value
from walla.dialogue.domain import Domain
from walla.language.answer_forms import polarity, spell
from walla.language.bot_map import BotMap, MappedPrompt, Template
from walla.language.context import Context, Reading
from walla.language.reply import Button
from walla.language.reply_parts import ReplyParts, masker_for, question_of, split_reply
from walla.language.said_back import find_value, said_back
from walla.state.dialogue_state import AnswerLimits, DialogueState
from walla.state.values import NO_VALUE

_SETBACKS = frozenset(("no_match", "refuse", "handoff", "error", "offer"))
_MOST_PROPOSED = 50  # Values of a slot that are looked for in a question.
_NO_PARTS = ReplyParts((), ())


@dataclass(slots=True)
class Position:
    """Where in the map one dialogue is."""

    prompt: MappedPrompt | None  # The question that stands.
    parts: ReplyParts = _NO_PARTS  # Of the reply that asked it.
    rejections: int = 0  # Of answers to it.
    answered: Act | None = None  # The value last given for it, if that was in the form it takes.
    outside: str | None = None  # The last answer, if it was to a question that no slot covers.


class _Recognised(NamedTuple):
    parts: ReplyParts
    prompt: MappedPrompt | None
    templates: tuple[Template | None, ...]  # One for each sentence.
    roles: frozenset[str | None]  # Of those templates. None stands for a sentence that is new.


class MappedBot:
    def __init__(self, bot_map: BotMap, domain: Domain) -> None:
        self.map, self.domain = bot_map, domain
        self.masker = masker_for(domain, bot_map.typed)
        self.by_question = defaultdict[str, list[MappedPrompt]](list)
        for prompt in bot_map.prompts:
            self.by_question[prompt.question].append(prompt)
        endings = [each for each in bot_map.templates.values() if each.role in ("done", "end")]
        self.has_ending = bool(endings)
        self.unstated = {prompt.slot for prompt in bot_map.prompts if prompt.slot}
        self.unstated -= {slot for ending in endings for slot in ending.slots}
        self.recognise = lru_cache(1 << 14)(self._recognise)
        self._known_key = lru_cache(1 << 12)(self._nearest_key)

    def begin(self) -> Position:
        return Position(next((p for p in self.by_question[""] if p.kind == "open"), None))

    def limits(self, position: Position) -> AnswerLimits | None:
        """What the standing question leaves a user free to say. None if it takes anything."""
        prompt = position.prompt
        if prompt is None or prompt.kind == "unknown":
            return None
        free = prompt.kind == "open" or (prompt.kind != "other" and not position.rejections)
        if prompt.takes == "extras" and free and not prompt.turns_down:
            return None
        parts = [name.removeprefix("part ") for name in prompt.answers if name.startswith("part ")]
        takes_asides = prompt.takes != "anything" and not position.rejections
        return AnswerLimits(takes_asides, prompt.suggestions, parts, prompt.kind == "which_part")

    def read(
        self, position: Position, text: str, buttons: Sequence[Button], worded: Reading,
        context: Context,
    ) -> Reading:  # fmt: skip
        """What a reply means, given what the reader made of its words. Moves `position` on."""
        reply, before = self.recognise(text, tuple(buttons)), position.prompt
        names, prompt = {act.name for act in worded.acts}, reply.prompt
        setback = worded.sure and not names.isdisjoint(_SETBACKS)
        if context.move and not reply.roles.isdisjoint(("done", "end")):
            position.prompt, position.parts, position.rejections = prompt, reply.parts, 0
            if not (setback and None in reply.roles):
                return self._ending(reply, worded, context.told)
            return worded

        if "done" in names and self.has_ending and None not in reply.roles:
            # The probes met all these sentences, and no task ended with them.
            worded = Reading(tuple(act for act in worded.acts if act.name != "done"), 0.0)
        stays = prompt is before or (prompt is not None and prompt.kind == "rejection")
        same_menu = bool(reply.parts.options) and reply.parts.options == position.parts.options
        stays = stays or (same_menu and prompt is not None and prompt.kind == "unknown")
        if stays and prompt is not before and not same_menu and _moves_on(worded, before):
            stays, prompt = False, None
        if stays and prompt is not before and not self.has_ending and _agreed(before, context):
            # A bot that keeps its state after the last yes only seems to have rejected that yes.
            clear = setback or not names.isdisjoint(("done", "reprompt"))
            return worded if clear else worded.doubted()
        if stays and before is not None:
            position.rejections += bool(context.move and context.move.goes_on)
            position.parts = reply.parts if reply.parts.options else position.parts
        elif prompt is not None or not names <= {"help", "reprompt"}:
            position.prompt, position.parts, position.rejections = prompt, reply.parts, 0
        usual = reply.roles <= {"usual"} and not self.domain.entities
        usual = usual and not self._may_be_outcome(reply, before, context)
        lacks_value = any(act.name == "no_match" and act.slot for act in worded.acts)
        if stays and "not_understood" in reply.roles and not (None in reply.roles or lacks_value):
            # It says the same to nonsense, so this is no failure, however it is worded.
            usual = usual or "error" in names or not self.domain.entities
        if not usual and worded.sure and (setback or not names.isdisjoint(("done", "bye"))):
            return worded
        if not (prompt and position.prompt) or position.prompt.kind in ("unknown", "rejection"):
            return worded
        if prompt.turns_down and (told := context.told.get(slot := str(prompt.slot))) is not None:
            return Reading((Act("no_match", slot, told), Act("request", slot)), 1.0)
        if stays and position.rejections and (rejection := self._rejection(position, reply)):
            return Reading(rejection, 1.0)
        acts = self._question(position.prompt, reply, worded, context.told)
        if position.outside:  # The sentence that says a slot's value back may serve this one too.
            acts = tuple(_without_value(act, position.outside, context.told) for act in acts)
        return Reading(acts, 1.0)

    def _may_be_outcome(
        self, reply: _Recognised, before: MappedPrompt | None, context: Context
    ) -> bool:
        """Whether a reply may tell of a failure, although the probes went on from it."""
        if not self.has_ending or _agreed(before, context):
            return True
        asks = reply.parts.options or any("?" in each for each in reply.parts.sentences)
        return not asks and (reply.prompt is None or reply.prompt.kind in ("other", "unknown"))

    def note_taken(
        self, before: MappedPrompt | None, position: Position, state: DialogueState
    ) -> None:
        """Note the values that the bot has moved on from, of slots that its endings leave out.

        A bot that takes a value unasked shows it by skipping that question. Nothing shows that it
        took a change of mind.
        """
        if before is None or before is position.prompt:
            return
        for name, value in state.tracker.user.given.items():
            if name in self.unstated and (slot := state.task.slot(name)):
                is_first = before.takes == "extras" and slot.taken in (NO_VALUE, value)
                slot.taken = value if name == before.slot or is_first else NO_VALUE

    def say(self, position: Position, acts: Sequence[Act]) -> str | None:
        """The words that the standing question needs for a turn. None if any wording will do."""
        prompt, position.answered, position.outside = position.prompt, None, None
        if len(acts) == 2 and Act("affirm") in acts and any(act.name == "select" for act in acts):
            acts = [Act("affirm")]  # To the one thing that the bot proposes.
        # A later open prompt is less well explored, so it may lack some tasks' words.
        is_menu = prompt and prompt.kind == "open" and prompt.options
        if len(acts) == 1 and acts[0].name == "task" and not is_menu:
            prompt = next((each for each in self.map.prompts if each.kind == "open"), prompt)
        if prompt is None or len(acts) != 1:
            return None
        [act] = acts
        exact = (
            prompt.takes in ("anything", "bare") or position.rejections or position.parts.options
        )
        if prompt.kind == "other" and act.name == "inform":
            position.outside = str(act.value)
            titles = [option.title for option in position.parts.options]
            # The options may have changed since the probes, as free times do.
            is_gone = (
                act.value not in titles
                and act.value in prompt.leads_to
                and any(map(str.isdigit, str(act.value)))
            )
            return position.parts.sent_for(titles[0] if titles and is_gone else str(act.value))
        if act.name in ("inform", "select") and act.slot == prompt.slot and act.value is not None:
            if exact or act.value == DONTCARE:
                position.answered = act
                return self._value(prompt, str(act.slot), act.value, position.parts)
            return None
        meaning = {"affirm": "yes", "deny": f"part {act.slot}" if act.slot else "no"}.get(act.name)
        if act.name == "task" and (prompt.takes != "extras" or len(self.domain.tasks) == 1):
            meaning, exact = f"task {act.value}", True
        words = prompt.answers.get(meaning or "")
        # A question such as "Anything to change?" is agreed to with a no.
        if words and (exact or act.slot or polarity(words) != (act.name == "affirm")):
            return position.parts.sent_for(words)
        return None

    def _value(
        self, prompt: MappedPrompt, slot: str, value: Value, parts: ReplyParts
    ) -> str | None:
        says = polarity(value) if "yes" in prompt.answers else None
        if value == DONTCARE or says is not None:
            words = prompt.answers.get("skip" if says is None else "yes" if says else "no")
            if words is None and parts.options:
                words = parts.options[0].title
            return words and parts.sent_for(words)
        forms = (prompt.form, "plain")
        return next(filter(None, (spell(self.domain, slot, value, f, parts) for f in forms)), None)

    def _ending(self, reply: _Recognised, worded: Reading, told: Mapping[str, Value]) -> Reading:
        claimed = [act for act in worded.acts if act.name == "done"]
        if "done" not in reply.roles and not claimed:
            return Reading((Act("bye"),), 0.0)
        stated = self._stated(reply, told)
        acts = [Act("done", *item) for item in stated.items()]
        acts += [act for act in claimed if act.slot and act.slot not in stated and worded.sure]
        rest = [act for act in worded.acts if act.name == "bye"]
        sure = bool(claimed) or None not in reply.roles
        # "Booked to Paris" is the same in every probe, whichever city was asked for.
        unlisted = [
            act
            for act in claimed
            if not worded.sure and act.slot in told.keys() - stated.keys()
            if act.slot in self.domain.slots and self.domain.compared_as[act.slot] == "choice"
            if act.value not in (told[act.slot], *self.domain.values(act.slot))
        ]
        acts, sure = acts + unlisted, sure and not unlisted
        return Reading((*(acts or [Act("done")]), *rest), float(sure))

    def _rejection(self, position: Position, reply: _Recognised) -> tuple[Act, ...]:
        """For a question that stands after it was answered. Empty if it is merely repeated."""
        given, slot = position.answered, position.prompt.slot if position.prompt else None
        if reply.roles <= {"usual"}:
            return ()
        # A value that is turned down in the right form cannot be had, so the user thinks again.
        if given and slot and ("not_understood" not in reply.roles or position.rejections > 1):
            return Act("no_match", slot, given.value), Act("request", slot)
        return (Act("reprompt"), Act("request", slot)) if slot else (Act("reprompt"),)

    def _question(
        self, prompt: MappedPrompt, reply: _Recognised, worded: Reading, told: Mapping[str, Value]
    ) -> tuple[Act, ...]:
        stated = self._stated(reply, told)
        name = "confirm" if prompt.kind == "confirmation" else "implicit_confirm"
        acts = [Act(name, *item) for item in stated.items()]
        # The reader may find a value that the bot states whatever it was told.
        trusted = ("confirm",) if None not in reply.roles else ("confirm", "implicit_confirm")
        acts += [
            Act(name, act.slot, act.value)
            for act in worded.acts
            if worded.sure
            and act.name in trusted
            and act.slot not in stated
            and act.value is not None
            if prompt.kind == "confirmation" or act.name == "implicit_confirm"
        ]
        if prompt.kind == "confirmation":
            proposal = self._proposal(reply, {act.slot for act in acts}, told)
            return (*proposal, *(acts or [Act("confirm")]))
        if prompt.kind == "open":
            return (*acts, Act("greet"))
        requests = [act for act in worded.acts if act.name == "request"]
        if prompt.takes == "extras" and worded.sure and Act("request", prompt.slot) in requests:
            return (*acts, *requests)  # It may ask for several things at once.
        return (*acts, Act("request", prompt.text if prompt.kind == "other" else prompt.slot))

    def _proposal(
        self, reply: _Recognised, stated: set[str | None], told: Mapping[str, Value]
    ) -> list[Act]:
        """For a question such as "Only 4 pm is free, will that do?", which offers another value."""
        question = next((text for text in reversed(reply.parts.sentences) if "?" in text), "")
        for slot in self.domain.slots if question else ():
            kind, own = self.domain.compared_as[slot], told.get(slot)
            if slot in stated or kind in ("truth", "number") or not self.domain.slots[slot].values:
                continue
            if own is None or not find_value(self.domain, slot, own, question):
                for value in self.domain.slots[slot].values[:_MOST_PROPOSED]:
                    if value not in told.values() and find_value(
                        self.domain, slot, value, question
                    ):
                        return [Act("no_match"), Act("offer", slot, value)]
        return []

    def _stated(self, reply: _Recognised, told: Mapping[str, Value]) -> dict[str, Value]:
        stated: dict[str, Value] = {}
        for sentence, template in zip(reply.parts.sentences, reply.templates, strict=True):
            if template and template.echoes:
                template = self._for_last_answer(template, sentence, told)
            if template and template.slots:
                stated |= said_back(self.domain, template, sentence, told, self.map.day_first)
        return stated

    def _for_last_answer(
        self, echo: Template, sentence: str, told: Mapping[str, Value]
    ) -> Template:
        latest = [slot for slot in reversed(list(told)) if slot in echo.echoes]
        found = [slot for slot in latest if find_value(self.domain, slot, told[slot], sentence)]
        slot = [*found, *latest, *echo.slots][0]
        return Template(echo.text.replace(f"{{{echo.slots[0]}}}", f"{{{slot}}}"), [slot])

    def _recognise(self, text: str, buttons: tuple[Button, ...]) -> _Recognised:
        parts = split_reply(text, buttons)
        keys = [self._known_key(self.masker.key(sentence)) for sentence in parts.sentences]
        templates = tuple(map(self.map.templates.get, keys))
        place, titles = question_of(keys, self.map.footers), {o.title for o in parts.options}
        question = "(options)" if place is None else keys[place]
        prompt = max(
            self.by_question.get(question, []) if keys or titles else [],
            key=lambda each: len(titles.intersection(each.options)), default=None,
        )  # fmt: skip
        roles = frozenset(template.role if template else None for template in templates)
        return _Recognised(parts, prompt, templates, roles)

    def _nearest_key(self, key: str) -> str:
        """A sentence that says values back may hold one that was not masked, or a plural."""
        if key in self.map.templates:
            return key
        for known, template in self.map.templates.items():
            if template.slots and _fits(known, key):
                return known
        return key


def _agreed(asked: MappedPrompt | None, context: Context) -> bool:
    """Whether the user has just said yes to a confirmation."""
    said_yes = context.move is not None and "affirm" in context.move.names
    return said_yes and asked is not None and asked.kind == "confirmation"


def _moves_on(worded: Reading, before: MappedPrompt | None) -> bool:
    """Whether a reply that the map takes for a rejection surely asks something else."""
    if not worded.sure or before is None or any(act.name == "reprompt" for act in worded.acts):
        return False
    return any(
        (act.slot not in (None, before.slot) and act.name == "request")
        or (act.name == "confirm" and act.slot and before.kind != "confirmation")
        for act in worded.acts
    )


def _without_value(act: Act, answer: str, told: Mapping[str, Value]) -> Act:
    is_echo = act.value != told.get(act.slot or "") and str(act.value).replace(" ", "") == answer
    return Act(act.name) if is_echo else act


def _fits(known: str, key: str) -> bool:
    """Whether a key is a known one, but for other words where that has a value."""
    pattern = r"[^?]{1,80}?".join(re.escape(part) for part in known.split("#"))
    return len(known.split()) > 2 and bool(re.fullmatch(pattern, key))
