"""How the words of a run or a corpus fared: those misheard, and those not understood."""

import json
from collections import Counter
from itertools import chain

import msgspec
import numpy as np

from walla.config.project import Project
from walla.dialogue.acts import DONTCARE, Act, Scalar
from walla.language.alignment import count_errors, keywords, words
from walla.language.bot_map import BotMap
from walla.language.listener import Listener
from walla.language.suggestions import ending_phrase, suggest_phrases
from walla.store.batch import Batch
from walla.store.store import Store

MOST_KEPT = 50_000  # Different phrases or confusions. Past this, the rarest are forgotten.


class WordErrorRates(msgspec.Struct):
    words: int
    word_error_rate: float
    keyword_error_rate: float | None  # The share of values said that were not heard.
    confused: list[tuple[str, str, int]]  # A value, what was heard for it, and how often.


class Phrase(msgspec.Struct):
    """Replies that Walla was unsure of, and that differ only in their values."""

    text: str  # With {slot} for each value, and {} for any other number or code.
    turns: int
    acts: str  # Walla's best reading, which may be empty.
    ends_task: bool = False  # Probing found that it does. It is `done` only if the task went well.

    @property
    def line(self) -> str:
        """For `[language.bot]`. JSON's escapes are TOML's too."""
        key, value = (json.dumps(part, ensure_ascii=False) for part in (self.text, self.acts))
        return f"{key} = {value}".replace("\x7f", "\\u007f")


def word_errors(store: Store, most: int = 10) -> WordErrorRates | None:
    """None where words are not misheard. `most` limits the confusions that are listed."""
    level = _level(store)
    if level == "acts" or (level == "text" and not _mishears(store)):
        return None
    errors = total = values = 0
    confused = Counter[tuple[str, str]]()
    # A speech bot may never say what it heard. Elsewhere, a run's rate of 0 is a measurement.
    missed, altered = 0, level == "text"
    for batch in store.batches():
        altered |= batch.turns["heard_text"].null_count < len(batch.turns)
        # In a run, act errors come before the words. In a log, they come of the words.
        column = "heard" if store.manifest.kind == "run" else "said"
        for (said, heard, acts), count in _user_turns(batch, column).items():
            wrong, spoken = (
                count_errors(said, heard) if heard is not None else (0, len(words(said)))
            )
            errors, total = errors + count * wrong, total + count * spoken
            named = _values_named(acts)
            for value, instead in keywords(said, said if heard is None else heard, named):
                values += count
                if instead is not None:
                    missed += count
                    confused[value, instead] += count
        confused = Counter(dict(confused.most_common(MOST_KEPT)))
    if not altered:
        return None
    commonest = sorted(confused.items(), key=lambda item: (-item[1], item[0]))[:most]
    return WordErrorRates(
        total, errors / max(total, 1), missed / values if values else None,
        [(value, instead, count) for (value, instead), count in commonest],
    )  # fmt: skip


def _mishears(store: Store) -> bool:
    """Whether a run's channel could have altered a word."""
    channel = Project.recorded(store.manifest).config.channel
    return bool(channel.word_error_rate or channel.confusions or channel.recognizer)


def _user_turns(batch: Batch, column: str) -> Counter[tuple[str, str | None, tuple[Act, ...]]]:
    """Each different turn: its words as said and as heard, and the acts that were put in words."""
    said, heard = (batch.turns[name].to_pylist() for name in ("said_text", "heard_text"))
    turns = zip(said, heard, map(tuple, batch.acts(column).lists()), strict=True)
    return Counter(turn for turn in turns if turn[0] is not None)


def _values_named(acts: tuple[Act, ...]) -> list[Scalar]:
    """Each item of a list counts as a value."""
    items = (act.value if isinstance(act.value, tuple) else (act.value,) for act in acts)
    return [value for value in chain(*items) if value is not None and value != DONTCARE]


def not_understood(store: Store) -> list[Phrase]:
    """The bot's phrases that Walla was unsure of, the commonest first."""
    if _level(store) == "acts":
        return []
    counts, readings, listener = Counter[str](), dict[str, str](), None
    endings, ending_phrases = _unjudged_endings(store), set[str | None]()
    for part in store.parts():
        for (text, acts), count in _unsure_replies(store, part).items():
            listener = listener or _listener(store)
            ending_phrases.add(ending := ending_phrase(text, endings, listener))
            lines = {ending: "done"} if ending else suggest_phrases(text, acts, listener)
            for phrase, reading in lines.items():
                counts[phrase] += count
                readings.setdefault(phrase, reading)
        if len(counts) > MOST_KEPT:
            counts = Counter(dict(counts.most_common(MOST_KEPT // 2)))
            readings = {phrase: readings[phrase] for phrase in counts}
    commonest = sorted(counts, key=lambda phrase: (-counts[phrase], phrase))
    return [
        Phrase(text, counts[text], readings[text], text in ending_phrases) for text in commonest
    ]


def _unjudged_endings(store: Store) -> list[str]:
    """The sentences with which the bot ends a task, where nothing tells how it went."""
    bot_map = msgspec.convert(store.manifest.about.get("map"), BotMap | None)
    templates = bot_map.templates.values() if bot_map else ()
    return [template.text for template in templates if template.role == "end"]


def _level(store: Store) -> str | None:
    """Of a run's bot. Checking its whole configuration would cost a fifth of a small report."""
    if store.manifest.kind == "corpus":
        return None
    bot = store.manifest.about["config"].get("bot", {})
    return str(bot.get("level", "text" if "url" in bot or "command" in bot else "acts"))


def _listener(store: Store) -> Listener:
    """One with the run's known phrases. It reads no file, since the project may have moved."""
    is_run = store.manifest.kind == "run"
    return Listener(
        store.domain, Project.recorded(store.manifest).config.language if is_run else None
    )


def _unsure_replies(store: Store, part: range) -> Counter[tuple[str, tuple[Act, ...]]]:
    unsure = store.table("turns", part, ["bot_unsure"])["bot_unsure"].fill_null(False)
    if not len(rows := np.flatnonzero(unsure)):
        return Counter()
    batch = store.read(part)
    texts, acts = batch.turns["bot_text"].take(rows).fill_null(""), batch.acts("bot").lists()
    return Counter(zip(texts.to_pylist(), (tuple(acts[row]) for row in rows), strict=True))
