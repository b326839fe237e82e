"""Holding an experiment's dialogues in a worker, within a budget of calls.

The same dialogues get the same numbers each time. So a worker that takes over after a crash or a
hang finds them in the journal, and goes on from there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import msgspec

from walla.bots.client import TIMED_OUT
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.kinds import RANGE
from walla.dialogue.transcript import Dialogue, Utterance
from walla.engine.capped import calls_in
from walla.engine.loop import BotConnection, hold
from walla.experiments.baseline import Baseline
from walla.experiments.changes import Change, Values
from walla.experiments.comparing import Comparer
from walla.experiments.judging import Symptom, symptoms
from walla.experiments.questions import Interface, Words
from walla.experiments.results import Results
from walla.experiments.transcripts import Transcript
from walla.experiments.user import Script, ScriptUser
from walla.experiments.wordings import NONSENSE, WORDINGS, is_forbidden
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
        self.never, self.in_words = self.context.config.explore.never, isinstance(bot, Words)
        asked = [NO_REPLY._replace(utterance=Utterance("bot", text=q.text)) for q in bot.questions]
        self.wordings = WORDINGS.get(language_of(asked), WORDINGS["en"])
        day_first = bot.mapped.map.day_first if isinstance(bot, Words) else None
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
            script = replace(script, calls=min(_LONGEST, self.calls // len(scripts)))
            users[number] = ScriptUser(state, script, self.bot, self.wordings, self.never)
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
            pool = [value for value in pool if not is_forbidden(str(value), self.never)]
            if pool:
                pools[name] = rng.sample(pool, len(pool)) if name in configured else pool
        truths = [
            name for name in pools if domain.compared_as[name] == "truth" and name in configured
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

    def baseline(self, task: str, draws: Iterator[Values], *, in_order: bool = False) -> Baseline:
        """`in_order` keeps the first values for the control, whatever the bot makes of them."""
        plain: list[tuple[Values, Transcript]] = []
        for tried, values in enumerate(draws):
            [one] = self.hold(Script(task, values))
            plain += [(values, one)] * (one.ended and one.commits > 0)
            if len(plain) == PLAIN or (tried == PLAIN and not plain):
                break
        if len(plain) < 2:
            raise NoBaseline("plain dialogues do not reach an ending that commits")
        results = Results([one for _, one in plain], self.comparer, in_words=self.in_words)

        def base_of(ordered: Sequence[tuple[Values, Transcript]]) -> Baseline:
            limits = self.context.config.explore.limits
            values = [values for values, _ in ordered]
            return Baseline(task, values, ordered[0][1], results, self.bot, self.wordings, limits)

        def demerit(each: tuple[Values, Transcript]) -> tuple[int, ...]:
            one = each[1]
            faults = len(symptoms(base_of([each, *plain]), [], one))
            return faults, sum(e.step.again for e in one.exchanges), -len(one.given)

        base = base_of(plain if in_order else sorted(plain, key=demerit))
        [again] = self.hold(Script(task, base.usual))
        if not (again.ended and self._result(base, again) == self._result(base, base.control)):
            raise NoBaseline("the same dialogue does not give the same result twice")
        return base

    @staticmethod
    def _result(base: Baseline, one: Transcript) -> object:
        return one.commits, {symptom[:2] for symptom in symptoms(base, [], one)}

    def attempt(self, base: Baseline, changes: Sequence[Change]) -> Transcript:
        """One dialogue with all of these changes."""
        script = Script(base.task, base.usual, [*changes], leads_to=base.control.leads_to)
        least = calls_in(base.control.dialogue) + len(changes)
        if any(change.second for change in changes):
            script.before, least = base.plain[1], 2 * least
        if any(change.alongside for change in changes):
            return self.hold(script, Script(base.task, base.plain[1]), least=least)[0]
        return self.hold(script, least=least)[0]

    def confirm(self, base: Baseline, change: Change, symptom: Symptom) -> Pair | None:
        """Hold the control, and then the change again. None unless the symptom is its doing."""
        control = self._control(base, change)
        own = [each for each in symptoms(base, [], control) if each[:2] == symptom[:2]]
        # Where a menu is mixed up throughout, no control is right.
        is_menu = (
            change.say is None
            and symptom[:2] == ("value", change.at)
            and base.kind(change.at) == "choice"
        )
        if not control.ended or (own and not is_menu):
            return None
        if change.control_says is not None and any(
            e.step.at == change.gives[-1] for e in control.exchanges
        ):
            return None  # The bot does not take two values at once.
        changed = self.attempt(base, [change])
        again = next(
            (each for each in symptoms(base, [change], changed) if each[:2] == symptom[:2]), None
        )
        if again is None:
            return None
        if again.severity == "bug" and self._is_like_nonsense(base, change, changed):
            if change.expect == "corrected":
                return None
            again = Symptom(
                "free text", "", f'Takes "{change.say}" for an answer, and commits', "advice"
            )
        return Pair(again, change, changed, control)

    def _control(self, base: Baseline, change: Change) -> Transcript:
        values = change.values if change.say is not None else {}
        same = Change(at=change.at, say=change.control_says, values=values, gives=change.gives)
        return self.attempt(base, [same] if values or change.control_says else [])

    def _is_like_nonsense(self, base: Baseline, change: Change, changed: Transcript) -> bool:
        """Whether the bot just did not understand a correction, or a call to stop at a question."""
        asks_value = any(question.name == change.at for question in base.asking)
        inline = change.expect == "corrected" and bool(change.gives)
        if not (self.in_words and (inline or (change.expect == "called_off" and asks_value))):
            return False
        other = self.attempt(base, [msgspec.structs.replace(change, say=NONSENSE)])
        places = other.change_at(change.at), changed.change_at(change.at)
        if places[0] is None or places[1] is None:
            return True
        one, two = other.exchanges[places[0]], changed.exchanges[places[1]]
        if inline and any(
            set(change.first) & set(e.step.gives) for e in changed.exchanges[places[1] + 1 :]
        ):
            return False
        if inline:
            [name] = change.first
            names_it = find_value(base.domain, name, changed.given[name], two.reply.text or "")
            return one.reply.text == two.reply.text or (
                one.seen.keys == two.seen.keys and not names_it
            )
        return one.seen.ends


def _timed_out(one: Transcript) -> bool:
    return (one.dialogue.error or "").startswith(TIMED_OUT)
