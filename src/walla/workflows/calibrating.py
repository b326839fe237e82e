"""Fitting the word-error channel to a real recogniser, by speaking to it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any, TypeAlias

import msgspec
import numpy as np

from walla.bots.client import Line, Watch
from walla.channels.speech.models import require_extra
from walla.channels.text import TextMedium
from walla.channels.word_errors import NOTHING, Confusions
from walla.config.project import Configuration, load_project
from walla.dialogue.acts import Act
from walla.engine.context import RunContext
from walla.engine.jobs import simulate
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.language.alignment import count_errors, words
from walla.progress import progress
from walla.workflows.confusions import check_free

Pair: TypeAlias = tuple[str, str]  # What was said, and what was heard.

UTTERANCES, MOST_UTTERANCES = 400, 1_000_000
LONGEST_DIALOGUE = 20  # Turns, so that a few users who are stuck do not fill the sample.
SIGHTINGS = 4  # Of each word of a value.
_BARREN = 20  # Dialogues without a word, after which there is no use in going on.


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
    with Supervisor(context, jobs) as supervisor:
        dialogues, pairs = _converse(supervisor, n, seed)
        pairs += _recite(supervisor, _untried(context, pairs)[: n // 2], seed)
    confusions = Confusions.fit(pairs)
    confusions.save(out)
    errors, spoken = map(sum, zip(*(count_errors(*pair) for pair in pairs), strict=True))
    unheard = sum(not confusions.heard.keys() >= {*words(str(a.value))} for a in _values(context))
    return Calibration(str(out), dialogues, len(pairs), spoken, errors / spoken, unheard)


@dataclass(frozen=True)
class _Talk:
    seed: int
    numbers: range

    def __call__(self, context: RunContext, line: Line, watch: Watch) -> list[list[Pair]]:
        return [
            [(t.text or "", t.received.text or "") for t in dialogue.turns if "voice" in t.notes]
            for dialogue in simulate(context, line, watch, self.seed, self.numbers)
        ]


@dataclass(frozen=True)
class _Recital:
    seed: int
    number: int
    text: str

    def __call__(self, context: RunContext, line: Line, watch: Watch) -> Pair:
        from walla.channels.speech.media import RecognisedMedium, cast

        assert isinstance(context.medium, RecognisedMedium)
        numbers = np.array([self.number])
        keys = context.crowd.keys(context.crowd.seeds(self.seed), numbers)
        [take] = cast(context.config.speech, keys, numbers, [self.text])
        return self.text, context.medium.crew.studio.overhear(take) or NOTHING


def _converse(supervisor: Supervisor, n: int, seed: int) -> tuple[int, list[Pair]]:
    """The fewest dialogues that hold `n` utterances, whichever worker finishes first."""
    size, found, total = supervisor.context.config.bot.concurrency or 1, dict[int, list[Pair]](), 0

    def talks() -> Iterator[_Talk]:
        for start in takewhile(lambda _: total < n, count(0, size)):
            if len(found) >= _BARREN and not total:
                raise WallaError("No user got to speak. See why with: walla run -n 1")
            yield _Talk(seed, range(start, start + size))

    with progress("Utterances", n) as show:
        for talk, dialogues in supervisor.results(talks()):
            assert isinstance(talk, _Talk)
            found.update(zip(talk.numbers, dialogues, strict=True))
            total += sum(map(len, dialogues))
            show(min(total, n))
    pairs, number = list[Pair](), 0
    while len(pairs) < n:
        pairs += found[number]
        number += 1
    return number, pairs


def _values(context: RunContext) -> list[Act]:
    domain = context.book.domain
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


def _recite(supervisor: Supervisor, texts: list[str], seed: int) -> list[Pair]:
    pairs = list[Pair]()
    with progress("Values", len(texts)) as show:
        for _, pair in supervisor.results(_Recital(seed, *each) for each in enumerate(texts)):
            pairs.append(pair)
            show(len(pairs))
    return pairs
