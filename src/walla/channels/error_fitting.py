"""Learning act errors from pairs of what was said and what was heard."""

import math
from collections import Counter, defaultdict
from typing import TypeAlias

import numpy as np

from walla.channels.learned_errors import (
    LOST,
    LOST_CODE,
    PRIOR,
    SWAPPED,
    SWAPPED_CODE,
    TURN,
    TURN_CODE,
    ChannelModel,
    Entry,
)
from walla.dialogue import codes as c
from walla.dialogue.acts import Act
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import role_of, slot_of, value_of
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.arrays import Floats, Ints
from walla.state.vocabulary import plain

Mishearing: TypeAlias = tuple[int, int]  # The code said, and what it became.


def fit_channel(batch: Batch) -> ChannelModel:
    book, owner = batch.book, batch.owners[batch.spoken]
    said, heard = (_lists(plain(side.take(batch.spoken))) for side in (batch.said, batch.heard))
    trials, errors = Counter[int](), defaultdict[int, Counter[int]](Counter)
    cases, misheard = [], 0
    for dialogue, meant, got in zip(owner.tolist(), said, heard, strict=True):
        pairs = _align(meant, got)
        misheard += bool(pairs)
        for code in [TURN_CODE, *meant]:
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
        weight = PRIOR * len(broader)
        chances[context] = (errors[context].total() + weight * sum(broader)) / (
            trials[context] + weight
        )

    def spelled(code: int) -> Act:
        return (LOST, SWAPPED)[code] if code in (LOST_CODE, SWAPPED_CODE) else book.acts[code]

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
    turns = Turns(turns.start, turns.codes - turns.codes % c.MAX_SPELLINGS)
    return [[code for code in turn if role_of(code) != c.SILENCE] for turn in turns.lists()]


def _align(said: list[int], heard: list[int]) -> list[Mishearing]:
    """Pair what went missing with what appeared: on the same slot first, then in order."""
    missing = [code for code in said if code not in heard and role_of(code) != c.BYE]
    extra = [code for code in heard if code not in said and role_of(code) != c.BYE]
    pairs = []
    for code in sorted(missing, key=lambda code: slot_of(code) not in map(slot_of, extra)):
        extra.sort(key=lambda other: slot_of(other) != slot_of(code))
        pairs.append((code, extra.pop(0) if extra else LOST_CODE))
    return pairs + [(TURN_CODE, code) for code in extra[:1]]


def _contexts(book: Codebook, code: int) -> list[int]:
    """From narrow to broad. A value that the domain does not list may be personal: it goes."""
    role, listed = role_of(code), c.meaning(value_of(code)) < book.listed
    options = [code if listed else code - value_of(code), code - value_of(code), c.act(role, 0, 0)]
    return list(dict.fromkeys(options))


def _generalised(book: Codebook, context: int, code: int, became: int) -> int:
    swap = became != LOST_CODE and became - value_of(became) == code - value_of(code)
    unlisted = c.meaning(value_of(became)) >= book.listed
    if swap and (context != code or unlisted):
        return SWAPPED_CODE
    return LOST_CODE if unlisted else became


def _spread(dialogues: Ints, expected: Floats, wrong: Ints) -> float:
    """By moments: how much more the dialogues' error counts vary than luck would make them."""
    due, seen = np.bincount(dialogues, expected), np.bincount(dialogues, wrong)
    excess = ((seen - due) ** 2).sum() - (expected * (1 - expected)).sum()
    pairs = (due**2).sum() - (expected**2).sum()
    return math.sqrt(math.log1p(max(excess, 0) / pairs)) if pairs > 0 else 0.0
