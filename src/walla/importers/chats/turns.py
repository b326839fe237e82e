"""A chat's events as utterances, with the acts that its tool calls make certain."""

import re
from collections.abc import Iterable
from itertools import pairwise

from walla.bots.token_use import total
from walla.dialogue.acts import TASK, Act, Scalar, Value
from walla.dialogue.domain import Task
from walla.dialogue.transcript import ToolCall, Utterance
from walla.importers.chats.events import Called, Event, Returned, Said
from walla.importers.reading import BrokenRecord, NoWords, Reading
from walla.importers.talk import Talk
from walla.state.commits import commit, succeeded
from walla.state.tools import commits, hands_off, words

_HANG_UPS = ("###STOP###", "###TRANSFER###", "###OUT-OF-SCOPE###")  # Of tau-bench's users.
_WORD = re.compile(r"\w")
_CODE = re.compile(r"\d|[A-Z]{4}")  # A plain word might be in a message by chance.


def utterances(events: Iterable[Event], reading: Reading) -> list[Utterance]:
    reading.tools_logged = True
    talk = Talk()
    waiting: list[tuple[Called, ToolCall]] = []  # This reply's calls that have no result yet.
    for event in events:
        if isinstance(event, Said):
            turn = talk.add(event.speaker, event.text)
            if event.speaker == "user":
                waiting.clear()
                if event.text and any(token in event.text for token in _HANG_UPS):
                    turn.acts.append(Act("bye"))
        elif isinstance(event, Called):
            reply = talk.add("bot")
            reply.tool_calls.append(ToolCall(event.name, event.arguments))
            reply.notes.setdefault("tools", []).append(event.name)
            waiting.append((event, reply.tool_calls[-1]))
        elif isinstance(event, Returned):
            if call := _answered(waiting, event):
                call.result = event.result
                if succeeded(call.result, call.name, reading.config.tools.get(call.name)):
                    _note_success(call, talk, reading)
        elif talk.turns and (reply := talk.turns[-1]).speaker == "bot":
            reply.token_use = total([reply.token_use, event])
    if not talk.has_user:
        raise BrokenRecord("no message of the user's")
    if not any(turn.text for turn in talk.turns if turn.speaker == "user"):
        raise NoWords('every message of the user\'s is empty. Put the words under "content"')
    return talk.turns


def _answered(waiting: list[tuple[Called, ToolCall]], result: Returned) -> ToolCall | None:
    """Take the call that a result belongs to from those that are waiting."""
    for place, (asked, call) in enumerate(waiting):
        by_id = asked.id and result.id
        if asked.id == result.id if by_id else result.name in (None, asked.name):
            del waiting[place]
            return call
    return None


def _note_success(call: ToolCall, talk: Talk, reading: Reading) -> None:
    given = {name: v for name, raw in call.arguments.items() if (v := _value(raw)) is not None}
    acts = []
    if reading.domain:
        acts = done.acts() if (done := commit(reading.domain, call.name, call.arguments)) else []
    elif commits(call.name):
        reading.tasks.setdefault(call.name, Task(tool=call.name))
        acts = [Act("done", TASK, call.name), *(Act("done", *item) for item in given.items())]
    if not acts and hands_off(call.name):
        acts = [Act("handoff")]
    talk.add("bot").acts += acts
    if reading.domain:
        used = {name: value for name, value in given.items() if name in reading.domain.slots}
    else:
        used = {name: value for name, value in given.items() if words(name)[-1:] == ["id"]}
    used |= {act.slot: act.value for act in acts if act.slot and act.slot != TASK and act.value}
    for slot, value in used.items():
        if isinstance(value, str) and _CODE.search(value) and len(value) >= 4:
            _mark_given(slot, value, talk)


def _value(argument: object) -> Value | None:
    """An argument as a slot's value, if it is a plain value or a list of them."""
    if isinstance(argument, list) and all(isinstance(item, Scalar) for item in argument):
        return tuple(argument) or None
    return argument if isinstance(argument, Scalar) else None


def _mark_given(slot: str, code: str, talk: Talk) -> None:
    """A code that a tool took, such as a booking's, was given wherever the user spelled it."""
    given = Act("inform", slot, code)
    for turn in talk.turns:
        text = turn.text or ""
        fresh = turn.speaker == "user" and code in text and given not in turn.acts
        if fresh and _stands_alone(code, text):
            turn.acts.append(given)


def _stands_alone(code: str, text: str) -> bool:
    """Whether a code occurs outside a longer word. Compiling a pattern for each would be slow."""
    pieces = text.split(code)
    return any(not _WORD.search(one[-1:] + other[:1]) for one, other in pairwise(pieces))
