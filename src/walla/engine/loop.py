"""The loop that takes dialogues from their first turn to their outcome.

Several dialogues are under way at once. In each round, the users whose bot has replied speak
together, so that a model is called once for all of them. A slow reply holds up no other dialogue.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from walla.bots.client import BotFailure, Stopped, WorkerStatus
from walla.bots.conversation import Conversation
from walla.bots.event_loop import EventLoop
from walla.bots.hooks import turn_of_hook
from walla.checks.judge import unsafe_to_continue, why_unread
from walla.engine.context import RunContext
from walla.engine.spending import SpendingCap
from walla.engine.users import U, Users
from walla.state.dialogue_state import DialogueState
from walla.store.journal import Journal

Casualties = Mapping[int, tuple[int, str]]  # By dialogue: the turn that ended a worker, and how.

# A job's dialogues stay in memory until it ends, so the characters in long replies are limited.
LONG_REPLY, MOST_IN_LONG_REPLIES = 100_000, 512 << 20


class BotConnection:
    """A worker's client, hooks and event loop, which last from one job to the next."""

    def __init__(self, context: RunContext, status: WorkerStatus) -> None:
        self.context, self.status = context, status
        self.client, self.hooks = context.connect(status)
        self.events = EventLoop(status)
        self.casualties: Casualties = {}  # Of the current job. Those calls are not made again.

    def close(self) -> None:
        if closing := self.client.close():
            self.events.finish(closing)
        self.events.close()


@dataclass(slots=True, eq=False)
class _Live(Generic[U]):
    """A dialogue that is under way."""

    user: U
    conversation: Conversation
    memory: Any  # The medium's.
    at_turn_limit: bool = False


def hung_up(state: DialogueState) -> bool:
    """Whether the user said goodbye, or the bot's last turn ends the whole dialogue."""
    tracker = state.tracker
    return "bye" in state.task.user.roles or not tracker.bot.roles.isdisjoint(("bye", "handoff"))


def hold(
    bot: BotConnection, users: Users[U], numbers: Iterable[int], journal: Journal,
    cap: SpendingCap | None = None,
) -> None:  # fmt: skip
    """Hold those of these dialogues that the journal does not have yet, and write them to it."""
    loop = _Loop(bot, users, journal, cap)
    with journal:
        try:
            loop.run([number for number in numbers if number not in journal.finished])
        except Exception as error:
            for number in error.voided if isinstance(error, Stopped) else ():
                if number in journal.finished:
                    journal.write(number)
            loop.cut_short()
            raise


class _Loop(Generic[U]):
    def __init__(
        self, bot: BotConnection, users: Users[U], journal: Journal, cap: SpendingCap | None
    ) -> None:
        self.bot, self.users, self.journal, self.cap = bot, users, journal, cap
        self.context, self.medium = bot.context, bot.context.medium
        self.max_turns = bot.context.config.run.max_turns
        self.live: dict[int, _Live[U]] = {}
        self.opening: list[_Live[U]] = []  # Those whose bot is to speak first.
        self.speaking: list[_Live[U]] = []  # Those whose user is to speak.
        self.in_long_replies = 0

    def run(self, numbers: list[int]) -> None:
        numbers.reverse()
        while numbers or self.live:
            if self.bot.status.halt:
                raise Stopped("Interrupted.")
            if numbers and self.cap and self.cap.is_reached and not self.live:
                raise self.cap.stop()
            while numbers and self._has_room():
                self._begin(numbers.pop())
            self._send()
            has_room = bool(numbers) and self._has_room()
            self.bot.events.wait(
                block=bool(self.live) and not (self.speaking or self.opening or has_room)
            )

    def _has_room(self) -> bool:
        under_way = len(self.live)
        return under_way < self.bot.client.capacity and (not self.cap or self.cap.allows(under_way))

    def cut_short(self) -> None:
        """Tear down the dialogues under way. The error that led here is the one to report."""
        self.bot.events.cancel_all()
        for number, live in self.live.items():
            if number not in self.journal.finished:
                self.bot.client.end(live.conversation)
                with suppress(Stopped):
                    if work := self.bot.hooks.call("tear_down", live.conversation):
                        self.bot.events.finish(work)

    def _begin(self, number: int) -> None:
        user = self.users.user(number)
        memory = self.medium.begin(user.state, replay=self.users.replay)
        live = self.live[number] = _Live(user, Conversation(number, user.state), memory)
        self.journal.write(number)
        self._after_hook("set_up", live, self._open)

    def _open(self, live: _Live[U]) -> None:
        if self.context.opens:
            self.opening.append(live)
        else:
            self._go_on_or_end(live)

    def _send(self) -> None:
        """Have the users speak, and call the bot with their turns."""
        opening, speaking, self.opening, self.speaking = self.opening, self.speaking, [], []
        messages = [self.medium.opening() for _ in opening]
        if speaking:
            turns = self.users.speak([live.user for live in speaking])
            memories = [live.memory for live in speaking]
            messages += self.medium.encode(list(zip(memories, turns, strict=True)))
        calling = list(zip(opening + speaking, messages, strict=True))
        if self.bot.casualties:
            calling = [each for each in calling if not self._is_casualty(each[0])]
        calls = [(live.conversation, message) for live, message in calling]
        for (live, _), reply in zip(calling, self.bot.client.respond_to_all(calls), strict=True):
            if hasattr(reply, "__await__"):
                call = live.conversation.number, live.conversation.turn
                self.bot.events.start(reply, call, partial(self._receive, live, timed=True))
            else:
                self._receive(live, reply)

    def _is_casualty(self, live: _Live[U]) -> bool:
        """End a dialogue that has come back to the call that ended an earlier worker."""
        turn, cause = self.bot.casualties.get(live.conversation.number, (None, ""))
        if turn == live.conversation.turn:
            self._end(live, BotFailure("bot_error", cause))
        return turn == live.conversation.turn

    def _receive(self, live: _Live[U], reply: Any, *, timed: bool = False) -> None:
        if isinstance(reply, BotFailure):
            return self._end(live, reply)
        try:
            turn = self.medium.decode(live.memory, reply)
        except BotFailure as failure:
            return self._end(live, failure)
        if turn.text and len(turn.text) > LONG_REPLY:
            self._count_long_reply(len(turn.text))
        if timed:
            turn.seconds = live.conversation.seconds
        live.user.state.add(turn)
        if not turn.sure and self.users.heeds_reading and unsafe_to_continue(live.user.state):
            return self._end(live, BotFailure("not_understood", why_unread(turn)))
        return self._go_on_or_end(live)

    def _count_long_reply(self, characters: int) -> None:
        self.in_long_replies += characters
        if self.in_long_replies > MOST_IN_LONG_REPLIES:
            raise Stopped(
                f"The bot's replies are too long to keep: the last has {characters:,} characters, "
                f"and together they have over {MOST_IN_LONG_REPLIES:,}. "
                "Have it answer with its words alone."
            )

    def _go_on_or_end(self, live: _Live[U]) -> None:
        state = live.user.state
        if not (hung_up(state) and self.users.heeds_reading) and live.user.stays():
            if state.tracker.turn < self.max_turns:
                return self.speaking.append(live)
            live.at_turn_limit = True
        return self._end(live)

    def _end(self, live: _Live[U], failure: BotFailure | None = None) -> None:
        conversation, dialogue = live.conversation, live.user.state.dialogue
        if failure is None and conversation.number in self.bot.casualties:
            # It went another way when it started over, but the hang or the death was real.
            failure = BotFailure("bot_error", self.bot.casualties[conversation.number][1])
        if failure:
            dialogue.outcome = failure.outcome
            dialogue.error = str(failure).encode(errors="backslashreplace").decode()
        self._after_hook("result", live, self._judge)

    def _judge(self, live: _Live[U]) -> None:
        conversation, state = live.conversation, live.user.state
        self.context.judge.conclude(state, at_turn_limit=live.at_turn_limit)
        self.journal.write(conversation.number, state.dialogue)
        self.bot.status.finished = len(self.journal.finished)
        self.bot.client.end(conversation)
        if self.cap:
            self.cap.add(state.dialogue)
        self._after_hook("tear_down", live, self._forget)

    def _forget(self, live: _Live[U]) -> None:
        del self.live[live.conversation.number]

    def _after_hook(self, name: str, live: _Live[U], then: Callable[[_Live[U]], None]) -> None:
        """Call a hook, if there is one, and `then`. Others go on while an async one is awaited."""
        if work := self.bot.hooks.call(name, live.conversation):
            call = live.conversation.number, turn_of_hook(name)
            self.bot.events.start(work, call, lambda _: then(live))
        else:
            then(live)
