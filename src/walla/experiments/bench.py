"""Holding an experiment's dialogues in a worker, within a budget of calls.

The same dialogues get the same numbers each time. So a worker that takes over after a crash or a
hang finds them in the journal, and goes on from there.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple, TypeAlias

from walla.bots.client import TIMED_OUT
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.kinds import RANGE
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.capped import calls_in
from walla.engine.loop import BotConnection, hold
from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change, Values
from walla.experiments.comparing import Comparer
from walla.experiments.judging import symptoms
from walla.experiments.questions import Interface, Words
from walla.experiments.results import Results
from walla.experiments.symptom import Symptom
from walla.experiments.transcripts import Exchange, Transcript
from walla.experiments.user import Script, ScriptUser
from walla.experiments.wordings import NONSENSE, WORDINGS
from walla.experiments.wrong_commits import taken_as_answer
from walla.explore.answers import language_of
from walla.explore.replies import NO_REPLY
from walla.language.said_back import find_value
from walla.state.dialogue_state import DialogueState
from walla.store.journal import Journal

EXPERIMENT = "experiment"  # Stands for the population of an experiment's dialogue.
PLAIN = 3  # Dialogues that show where values are said back.

_DRAWS = 6  # Of values for those, since the bot may turn some down.
_LONGEST = 60  # Calls in one dialogue.
_MOST_DEAR_FAILURES = 3  # Hangs, ended processes and lost requests. Each costs real time.

_Plain: TypeAlias = tuple[Values, Transcript]


class OutOfCalls(Exception):
    """No further dialogue fits in the budget."""


class NoBaseline(Exception):
    """A task cannot be experimented on. The message says why."""


class Pair(NamedTuple):
    """A symptom that came twice with a change, and never without."""

    symptom: Symptom
    change: Change
    changed: Transcript
    control: Transcript


@dataclass
class _Users:
    """What the loop needs of a job's users."""

    by_number: dict[int, ScriptUser]
    replay: bool = True
    heeds_reading: bool = False

    def user(self, number: int) -> ScriptUser:
        return self.by_number[number]

    def speak(self, users: list[ScriptUser]) -> list[Utterance]:
        return [user.speak() for user in users]


class Bench:
    def __init__(
        self, connection: BotConnection, bot: Interface, journal: Journal, calls: int
    ) -> None:
        self.connection, self.bot, self.journal, self.calls = connection, bot, journal, calls
        self.context, self.held = connection.context, list[Transcript]()
        self.forbids, self.in_words = self.context.config.explore.forbids, isinstance(bot, Words)
        asked = [NO_REPLY._replace(utterance=Utterance("bot", text=q.text)) for q in bot.questions]
        self.wordings = WORDINGS.get(language_of(asked), WORDINGS["en"])
        day_first = bot.day_first if isinstance(bot, Words) else None
        self.comparer = Comparer(bot.domain, day_first)

    @property
    def can_interleave(self) -> bool:
        return self.connection.client.capacity > 1

    def hold(self, *scripts: Script, least: int = 4) -> list[Transcript]:
        """Hold these dialogues turn by turn. Each is expected to need `least` calls."""
        casualties = [n for n in self.connection.casualties if n < len(self.held)]
        lost = [t for t in self.held if t.dialogue.outcome == "unreachable" or _timed_out(t)]
        if (
            self.calls < least * len(scripts)
            or max(len(casualties), len(lost)) >= _MOST_DEAR_FAILURES
        ):
            raise OutOfCalls
        users = {}
        for number, script in enumerate(scripts, len(self.held)):
            state = DialogueState(
                self.context.ontology, Dialogue(str(number), [], population=EXPERIMENT)
            )
            state.goals = [self.context.stand_in_goal]
            script = replace(script, calls=min(_LONGEST, self.calls // len(scripts)))
            users[number] = ScriptUser(state, script, self.bot, self.wordings, self.forbids)
        hold(self.connection, _Users(users), users, self.journal)
        held = [Transcript.of(self.journal.finished[number], self.bot) for number in users]
        self.calls -= sum(calls_in(each.dialogue) for each in held)
        self.held += held
        return held

    def drawn_values(self, task: str, seed: int) -> Iterator[Values]:
        """Sets of values that differ from each other, and within each set, as far as they can."""
        domain, rng = self.bot.domain, Random(f"{seed} {task}")
        configured, needs = (
            self.context.ontology.domain.slots,
            self.context.ontology.task(task).needs,
        )
        pools: dict[str, list[Value]] = {}
        for name in [*needs, *(name for name in domain.slots if name not in configured)]:
            pool = [v for v in domain.values(name)[:200] if v != DONTCARE and RANGE not in str(v)]
            pool = [value for value in pool if not self.forbids(value)]
            if pool:
                pools[name] = rng.sample(pool, len(pool)) if name in configured else pool
        truths = [
            name for name in pools if self.comparer.kinds[name] == "truth" and name in configured
        ]
        for draw in range(_DRAWS):
            values: Values = {}
            for name, pool in pools.items():
                turned = pool[draw % len(pool) :] + pool[: draw % len(pool)]
                taken = set(map(str, values.values()))
                values[name] = next((v for v in turned if str(v) not in taken), turned[0])
                if name in truths:  # Each gets its own pattern over the draws, to tell them apart.
                    pattern = (0b010, 0b110, 0b011, 0b101, 0b001, 0b100)[truths.index(name) % 6]
                    values[name] = domain.values(name)[(pattern >> draw % 3 & 1) % len(pool)]
            yield values

    def baseline(self, task: str, draws: Iterable[Values], *, in_order: bool = False) -> Baseline:
        """`in_order` keeps the first values for the control, whatever the bot makes of them."""
        draws = list(draws)
        plain = self._plain(task, draws)
        if isinstance(self.bot, Words) and (not plain or self._lacks(task, plain[0][1])):
            # It may have taken one bare answer for two slots.
            self.bot.in_sentences = True
            [worded] = self.hold(Script(task, plain[0][0] if plain else draws[0]))
            self.bot.in_sentences = worded.ended and not self._lacks(task, worded)
            plain = self._plain(task, draws) if self.bot.in_sentences else plain
        if len(plain) < 2:
            raise NoBaseline("plain dialogues do not reach an ending that commits")
        results, limits = self._results(plain), self.context.config.explore.limits

        def base_of(ordered: Sequence[_Plain]) -> Baseline:
            values = [values for values, _ in ordered]
            return Baseline(task, values, ordered[0][1], results, self.bot, self.wordings, limits)

        def demerit(each: _Plain) -> tuple[int, ...]:
            one = each[1]
            faults = len(symptoms(base_of([each, *plain]), [], one))
            return faults, sum(e.step.again for e in one.exchanges), -len(one.given)

        base = base_of(plain if in_order else sorted(plain, key=demerit))
        [again] = self.hold(Script(task, base.usual))
        if not (again.ended and self._result(base, again) == self._result(base, base.control)):
            raise NoBaseline("the same dialogue does not give the same result twice")
        return base

    def _plain(self, task: str, draws: list[Values]) -> list[_Plain]:
        """Completed dialogues, until they show where each value that is mentioned is said back."""
        plain: list[_Plain] = []
        for tried, values in enumerate(draws):
            [one] = self.hold(Script(task, values))
            plain += [(values, one)] * (one.ended and one.commits > 0)
            if len(plain) >= PLAIN and not self._results(plain).unplaced:
                break
            if tried == PLAIN and not plain:
                break
        return plain

    def _results(self, plain: list[_Plain]) -> Results:
        return Results([one for _, one in plain], self.comparer, in_words=self.in_words)

    def _lacks(self, task: str, one: Transcript) -> bool:
        """Whether the bot did without a value that the task needs."""
        needs = self.context.ontology.task(task).needs
        return any(need == "required" and name not in one.given for name, need in needs.items())

    @staticmethod
    def _result(base: Baseline, one: Transcript) -> object:
        return one.commits, {symptom.cause for symptom in symptoms(base, [], one)}

    def attempt(self, base: Baseline, changes: Sequence[Change]) -> Transcript:
        """One dialogue with all of these changes."""
        script = Script(base.task, base.usual, [*changes], leads_to=base.control.leads_to)
        least = calls_in(base.control.dialogue) + len(changes)
        if any(change.second for change in changes):
            script.before, least = base.plain[1], 2 * least
        if other := next((change.alongside for change in changes if change.alongside), None):
            scripts, own = [Script(base.task, base.plain[1])], int(other == "before")
            scripts.insert(own, script)
            return self.hold(*scripts, least=least)[own]
        return self.hold(script, least=least)[0]

    def confirm(self, base: Baseline, change: Change, symptom: Symptom) -> Pair | None:
        """Hold the change again, and then its control. None unless the symptom is its doing."""
        changed = self.attempt(base, [change])
        again = [each for each in symptoms(base, [change], changed) if each.cause == symptom.cause]
        if not again:
            return None
        if again[0].severity == "advice" and (change.say is None or not change.values):
            return Pair(again[0], change, changed, base.control)
        control = self._control(base, change)
        in_control = any(each.cause == symptom.cause for each in symptoms(base, [], control))
        # Where a menu is mixed up throughout, no control is right.
        by_option = change.say is None and symptom.cause == ("value", change.at)
        if not control.ended or (
            in_control and not (by_option and base.kind(change.at) == "choice")
        ):
            return None
        if change.control_says is not None and change.gives[-1] in control.leads_to:
            return None  # The bot does not take two values at once.
        checked = self._cross_checked(base, change, changed, again[0])
        return checked and Pair(checked, change, changed, control)

    def _cross_checked(
        self, base: Baseline, change: Change, changed: Transcript, symptom: Symptom
    ) -> Symptom | None:
        """Some symptoms need a third dialogue, which shows what the bot does in any case."""
        place = changed.change_at(change.at)
        if place is None or symptom.severity != "bug":
            return symptom
        reply, later = changed.exchanges[place], changed.exchanges[place + 1 :]
        if symptom.what == "dead option":  # One that is sold out gets a reply of its own.
            other = self._to_nonsense(base, change)
            alike = other and other.reply.text == reply.reply.text
            return symptom if alike and base.results.has_news(reply.seen) else None
        if change.expect == "called_off":
            return self._cross_checked_call_off(base, change, changed, symptom)
        if change.first and change.gives:
            name, text = change.gives[0], reply.reply.text or ""
            asks_anew = any(name in each.step.gives for each in later)
            if not (asks_anew or find_value(base.domain, name, changed.given[name], text)):
                # A bot that silently repeats its question to anything may not have understood.
                other = self._to_nonsense(base, change)
                return symptom if other and base.results.has_news(other.seen) else None
        return symptom

    def _cross_checked_call_off(
        self, base: Baseline, change: Change, changed: Transcript, symptom: Symptom
    ) -> Symptom | None:
        if not changed.ended and changed.saved:  # It may have been saved before the user spoke.
            [left] = self.hold(Script(base.task, base.usual, leaves_at=change.at))
            if left.commits:
                return None
        if any(question.name == change.at for question in base.asking):
            other = self._to_nonsense(base, change)
            if other is None or other.seen.ends:
                return taken_as_answer(change)
        return symptom

    def _to_nonsense(self, base: Baseline, change: Change) -> Exchange | None:
        """The exchange in which nonsense is said in place of the change."""
        nonsense = Change(at=change.at, say=NONSENSE, first=change.first, expect="called_off")
        other = self.attempt(base, [nonsense])
        place = other.change_at(change.at)
        return None if place is None else other.exchanges[place]

    def _control(self, base: Baseline, change: Change) -> Transcript:
        values = change.values if change.say is not None else {}
        same = Change(at=change.at, say=change.control_says, values=values, gives=change.gives)
        return self.attempt(base, [same] if values or change.control_says else [])


def _timed_out(one: Transcript) -> bool:
    return (one.dialogue.error or "").startswith(TIMED_OUT)
