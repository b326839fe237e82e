"""Fitting the word-error channel to a real recogniser, by speaking to it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import msgspec

from walla.channels.speech.models import require_extra
from walla.channels.text import TextMedium
from walla.channels.word_errors import NOTHING, Confusions
from walla.config.project import Configuration, load_project
from walla.dialogue.acts import Act
from walla.engine.context import RunContext
from walla.engine.loop import BotConnection, hold
from walla.engine.supervisor import Supervisor
from walla.engine.users import CrowdUsers
from walla.errors import WallaError
from walla.language.alignment import count_errors, words
from walla.progress import progress
from walla.store.journal import Journal
from walla.workflows.confusions import check_free

Pair: TypeAlias = tuple[str, str]  # What was said, and what was heard.

UTTERANCES, MOST_UTTERANCES = 400, 1_000_000
LONGEST_DIALOGUE = 20  # Turns, so that a few users who are stuck do not fill the sample.
SIGHTINGS = 4  # Of each word of a value.
_MOST_SILENT = 20  # Dialogues without a word, after which there is no use in going on.


class Calibration(msgspec.Struct):
    path: str
    dialogues: int
    utterances: int
    words: int
    word_error_rate: float
    unheard: int  # Values that were never said. Their words get typos, at the average rate.


def calibrate(
    config: Configuration = "walla.toml", *, out: str | Path = "confusions.json",
    n: int = UTTERANCES, seed: int = 0, jobs: int | None = None, force: bool = False,
    bot: Callable[[], Any] | None = None,
) -> Calibration:  # fmt: skip
    """Talk to the bot through its recogniser for `n` utterances, and save the mistakes.

    Values that those dialogues leave untried are then said alone, in up to `n // 2` more.
    """
    if not 1 <= n <= MOST_UTTERANCES:
        raise WallaError(f"-n is {n:,}. Give 1 to {MOST_UTTERANCES:,} utterances.")
    project, out = load_project(config, bot=bot), Path(out)
    if project.config.channel.recognizer is None or project.config.bot.level != "text":
        problem = (
            'calibration needs a text bot and a recogniser, as in recognizer = "pocketsphinx".'
        )
        raise project.source.error(("channel",), problem)
    require_extra("speech")
    check_free(out, force=force)
    out.parent.mkdir(parents=True, exist_ok=True)
    longest = min(project.config.run.max_turns, LONGEST_DIALOGUE)
    context = RunContext(project.changed({"run.max_turns": longest}))
    with TemporaryDirectory(prefix="walla-") as folder, Supervisor(context, jobs) as supervisor:
        dialogues, pairs = _converse(supervisor, n, seed, Path(folder))
        pairs += _say_alone(supervisor, _untried(context, pairs)[: n // 2], seed)
    confusions = Confusions.fit(pairs)
    confusions.save(out)
    errors, spoken = map(sum, zip(*(count_errors(*pair) for pair in pairs), strict=True))
    unheard = sum(not confusions.heard.keys() >= {*words(str(a.value))} for a in _values(context))
    return Calibration(str(out), dialogues, len(pairs), spoken, errors / spoken, unheard)


@dataclass(frozen=True)
class _HoldDialogues:
    """A job that gives what was said and heard in each of these dialogues."""

    seed: int
    numbers: range
    folder: Path  # For its journal.

    def __call__(self, bot: BotConnection) -> list[list[Pair]]:
        journal = Journal.of_part(self.folder, self.numbers)
        hold(bot, CrowdUsers(bot.context, self.seed), self.numbers, journal)
        return [
            [(t.text or "", t.received.text or "") for t in dialogue.turns if "voice" in t.notes]
            for dialogue in map(journal.finished.__getitem__, self.numbers)
        ]


@dataclass(frozen=True)
class _SayAlone:
    """A job that has user `number` say a text to the recogniser, outside any dialogue."""

    seed: int
    number: int
    text: str

    def __call__(self, bot: BotConnection) -> Pair:
        from walla.channels.speech.media import RecognisedMedium, phrase_for

        context = bot.context
        assert isinstance(context.medium, RecognisedMedium)
        key = context.crowd.key(self.seed, self.number)
        phrase = phrase_for(context.config.speech, key, 0, self.text)
        return self.text, context.medium.pipeline.speak_and_recognise(phrase) or NOTHING


def _converse(supervisor: Supervisor, n: int, seed: int, folder: Path) -> tuple[int, list[Pair]]:
    """The fewest dialogues that hold `n` utterances, whichever worker finishes first."""
    size, found, total = supervisor.context.config.bot.concurrency or 1, dict[int, list[Pair]](), 0

    def talks() -> Iterator[_HoldDialogues]:
        for start in takewhile(lambda _: total < n, count(0, size)):
            if len(found) >= _MOST_SILENT and not total:
                raise WallaError("No user got to speak. See why with: walla run -n 1")
            yield _HoldDialogues(seed, range(start, start + size), folder)

    with progress("Utterances", n) as show:
        for talk, dialogues in supervisor.results(talks()):
            assert isinstance(talk, _HoldDialogues)
            found.update(zip(talk.numbers, dialogues, strict=True))
            total += sum(map(len, dialogues))
            show(min(total, n))
    pairs, number = list[Pair](), 0
    while len(pairs) < n:
        pairs += found[number]
        number += 1
    return number, pairs


def _values(context: RunContext) -> list[Act]:
    domain = context.ontology.domain
    slots = dict.fromkeys(s for task in domain.tasks.values() for s in task.slots + task.optional)
    return [Act("inform", slot, value) for slot in slots for value in domain.values(slot)]


def _untried(context: RunContext, pairs: list[Pair]) -> list[str]:
    """Turns that give the values said too seldom. Each value comes once before any comes twice."""
    assert isinstance(context.medium, TextMedium)
    seen, texts = Counter(word for said, _ in pairs for word in words(said)), list[str]()
    for wanted in range(1, SIGHTINGS + 1):
        for act in _values(context):
            if any(seen[word] < wanted for word in words(str(act.value))):
                ways = context.medium.rephrasings([act])
                texts.append(ways[(wanted - 1) % len(ways)])
                seen.update(words(texts[-1]))
    return texts


def _say_alone(supervisor: Supervisor, texts: list[str], seed: int) -> list[Pair]:
    pairs = list[Pair]()
    with progress("Values", len(texts)) as show:
        for _, pair in supervisor.results(_SayAlone(seed, *each) for each in enumerate(texts)):
            pairs.append(pair)
            show(len(pairs))
    return pairs
