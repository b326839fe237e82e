"""Act errors learned from pairs of what was said and what was heard.

An act is misheard as often as it was in the corpus, and as one of the things that it was misheard
as there. A rare act goes by its slot, then by its role. Each dialogue draws a difficulty, since
some callers are misheard again and again.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import msgspec
import numpy as np

from walla.chance import branch, label, normal, uniform, weighted
from walla.channels.act_errors import admit
from walla.dialogue import codes as c
from walla.dialogue import saved
from walla.dialogue.acts import Act
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_VALUE, role_of, slot_of, value_of
from walla.dialogue.turns import Turns, offsets
from walla.errors import WallaError
from walla.kernels import Floats, Ints, Records, kernel, shared
from walla.state.catalog import other_value
from walla.state.minds import Minds
from walla.state.tracker import Tracker
from walla.state.vocabulary import find, plain

KIND = "channel"
LOST, SWAPPED = Act("lost"), Act("swapped")  # What an act may become, besides another act.
TURN = Act("turn")  # Stands for each turn, and "becomes" whatever is added to it.

_PRIOR = 8.0  # How many cases' worth of weight the broader context has.
_LOST, _SWAPPED, _TURN = 0, 1, 0
_ERRORS = label("learned errors")

Mishearing: TypeAlias = tuple[int, int]  # The code said, and what it became.


class Entry(msgspec.Struct):
    said: Act  # Without a value, or without a slot too, it stands for all such acts.
    chance: float
    becomes: list[tuple[Act, int]]


class ChannelModel(msgspec.Struct):
    entries: list[Entry]
    spread: float  # The deviation of the logarithm of a dialogue's difficulty.


def fit_channel(batch: Batch) -> ChannelModel:
    book, owner = batch.book, np.repeat(np.arange(len(batch)), batch.lengths)
    said, heard = (_lists(plain(side.take(batch.spoken))) for side in (batch.said, batch.heard))
    trials, errors = Counter[int](), defaultdict[int, Counter[int]](Counter)
    cases, misheard = [], 0
    for dialogue, meant, got in zip(owner.tolist(), said, heard, strict=True):
        pairs = _align(meant, got)
        misheard += bool(pairs)
        for code in [_TURN, *meant]:
            became = next((to for was, to in pairs if was == code), None)
            contexts = _contexts(book, code)
            cases.append((dialogue, contexts[0], became is not None))
            for context in contexts:
                trials[context] += 1
                if became is not None:
                    errors[context][_generalised(book, context, code, became)] += 1
    if not misheard:
        raise WallaError("These dialogues do not record anything as misheard. Choose others.")

    chances: dict[int, float] = {}
    for context in sorted(trials, key=lambda code: len(_contexts(book, code))):
        broader = [chances[other] for other in _contexts(book, context)[1:2]]
        weight = _PRIOR * len(broader)
        chances[context] = (errors[context].total() + weight * sum(broader)) / (
            trials[context] + weight
        )

    def spelled(code: int) -> Act:
        return (LOST, SWAPPED)[code] if code in (_LOST, _SWAPPED) else book.acts[code]

    entries = [
        Entry(
            book.acts[context] if context else TURN,
            chance,
            [(spelled(code), count) for code, count in errors[context].most_common()],
        )
        for context, chance in chances.items()
    ]
    dialogues, narrowest, wrong = zip(*cases, strict=True)
    expected = np.array([chances[context] for context in narrowest])
    return ChannelModel(entries, _spread(np.array(dialogues), expected, np.array(wrong)))


def _lists(turns: Turns) -> list[list[int]]:
    """Each turn's codes, in their first spelling. Silence is no act."""
    codes = turns.codes - turns.codes % c.MAX_SPELLINGS
    split = np.split(codes, turns.start[1:-1])
    return [[code for code in part.tolist() if role_of(code) != c.SILENCE] for part in split]


def _align(said: list[int], heard: list[int]) -> list[Mishearing]:
    """Pair what went missing with what appeared: on the same slot first, then in order."""
    missing = [code for code in said if code not in heard and role_of(code) != c.BYE]
    extra = [code for code in heard if code not in said and role_of(code) != c.BYE]
    pairs = []
    for code in sorted(missing, key=lambda code: slot_of(code) not in map(slot_of, extra)):
        extra.sort(key=lambda other: slot_of(other) != slot_of(code))
        pairs.append((code, extra.pop(0) if extra else _LOST))
    return pairs + [(_TURN, code) for code in extra[:1]]


def _contexts(book: Codebook, code: int) -> list[int]:
    """From narrow to broad. A value that the domain does not list may be personal: it goes."""
    role, listed = role_of(code), c.meaning(value_of(code)) < book.listed
    options = [code if listed else code - value_of(code), code - value_of(code), c.act(role, 0, 0)]
    return list(dict.fromkeys(options))


def _generalised(book: Codebook, context: int, code: int, became: int) -> int:
    swap = became != _LOST and became - value_of(became) == code - value_of(code)
    unlisted = c.meaning(value_of(became)) >= book.listed
    if swap and (context != code or unlisted):
        return _SWAPPED
    return _LOST if unlisted else became


def _spread(dialogues: Ints, expected: Floats, wrong: Ints) -> float:
    """By moments: how much more the dialogues' error counts vary than luck would make them."""
    due, seen = np.bincount(dialogues, expected), np.bincount(dialogues, wrong)
    excess = ((seen - due) ** 2).sum() - (expected * (1 - expected)).sum()
    pairs = (due**2).sum() - (expected**2).sum()
    return math.sqrt(math.log1p(max(excess, 0) / pairs)) if pairs > 0 else 0.0


class LearnedErrors:
    """In another domain, what names a slot or value that it lacks is left out."""

    def __init__(self, path: Path, book: Codebook, renamed: Mapping[str, str]) -> None:
        model, _ = saved.load(path, KIND, ChannelModel)

        def encode(act: Act) -> int | None:
            if act in (LOST, SWAPPED, TURN):
                return _SWAPPED if act == SWAPPED else _LOST
            code = book.codes["user"][
                Act(act.name, renamed.get(act.slot or "", act.slot), act.value)
            ]
            known = slot_of(code) < book.width and c.meaning(value_of(code)) < book.listed
            known &= slot_of(code) != c.NO_SLOT or act.value is None
            return code - code % c.MAX_SPELLINGS if known else None

        found = {code: entry for entry in model.entries if (code := encode(entry.said)) is not None}
        self.contexts = np.array(sorted(found))
        entries = [found[code] for code in sorted(found)]
        options = [
            [(code, n) for act, n in entry.becomes if (code := encode(act)) is not None]
            for entry in entries
        ]
        self.spread, self.chances = model.spread, np.array([entry.chance for entry in entries])
        flat = np.array([option for each in options for option in each], np.int64).reshape(-1, 2)
        self.options = Turns(offsets([len(each) for each in options]), flat[:, 0].copy())
        self.counts = flat[:, 1].astype(np.float64)

    def alter(self, minds: Minds, tracker: Tracker, rows: Ints, said: Turns) -> Turns:
        heard = Turns.empty(len(rows), len(said.codes) + len(rows))
        _alter(
            minds.minds, tracker.slots, minds.catalog.values, rows, *said,
            self.contexts, self.chances, self.options, self.counts, self.spread, *heard,
        )  # fmt: skip
        return heard.trimmed()


@shared
def _fate(
    code: int, contexts: Ints, chances: Floats, options: Turns, counts: Floats,
    difficulty: float, key: int,
) -> int:  # fmt: skip
    """What an act becomes, or -1 if it arrives."""
    judged = False
    narrow = code - code % c.MAX_SPELLINGS, code - value_of(code), c.act(role_of(code), 0, 0)
    for level in range(3):
        entry = find(contexts, narrow[level])
        if entry < 0:
            continue
        if not judged and uniform(key, 0) >= min(chances[entry] * difficulty, 0.9):
            return -1
        judged, first, last = True, options.start[entry], options.start[entry + 1]
        total = 0.0
        for count in counts[first:last]:
            total += count
        if total and (level == 2 or uniform(key, 1 + level) * (total + _PRIOR / 4) < total):
            return int(options.codes[first + weighted(counts[first:last], uniform(key, 4))])
    return _LOST if judged else -1


@kernel
def _alter(
    minds: Records, slots: Records, values: Turns, rows: Ints, start: Ints, codes: Ints,
    contexts: Ints, chances: Floats, options: Turns, counts: Floats, spread: float,
    out_start: Ints, out: Ints,
) -> None:  # fmt: skip
    for i, row in enumerate(rows):
        turn, heard, size = codes[start[i] : start[i + 1]], out[out_start[i] :], 0
        stream = branch(minds[row].key, _ERRORS)
        difficulty = math.exp(spread * normal(stream, -1) - spread**2 / 2)
        for k in range(len(turn) + 1):
            code, key = (
                turn[k] if k < len(turn) else _TURN,
                branch(branch(stream, minds[row].turn), k),
            )
            fate = -1
            if role_of(code) not in (c.BYE, c.SILENCE):
                fate = _fate(code, contexts, chances, options, counts, difficulty, key)
            if fate == _SWAPPED and value_of(code) != NO_VALUE and slot_of(code) < slots.shape[1]:
                value = other_value(values, slot_of(code), value_of(code), uniform(key, 5))
                fate = code - value_of(code) + value if value else _LOST
            if fate < 0 and code != _TURN and role_of(code) != c.SILENCE:
                heard[size], size = code, size + 1
            elif fate > _SWAPPED:
                size = admit(fate, turn[min(k + 1, len(turn)) :], slots[row], heard, size)
        if size == 0:
            heard[0], size = c.act(c.SILENCE, c.NO_SLOT, NO_VALUE), 1
        out_start[i + 1] = out_start[i] + size
