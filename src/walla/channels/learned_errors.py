"""Act errors as a corpus had them.

An act is misheard as often as it was in the corpus, and as one of the things that it was misheard
as there. A rare act goes by its slot, then by its role. Each dialogue draws a difficulty, since
some callers are misheard again and again.
"""

import math
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from walla.chance import branch, label, normal, uniform, weighted
from walla.channels.act_errors import admit
from walla.dialogue import codes as c
from walla.store import model_files
from walla.dialogue.acts import Act
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_VALUE, role_of, slot_of, value_of
from walla.dialogue.turns import Turns, offsets
from walla.kernels import Floats, Ints, Records, kernel, shared
from walla.lookup import find
from walla.state.catalog import other_value
from walla.state.minds import Minds
from walla.state.tracker import Tracker

KIND = "channel"
LOST, SWAPPED = Act("lost"), Act("swapped")  # What an act may become, besides another act.
TURN = Act("turn")  # Stands for each turn, and "becomes" whatever is added to it.

PRIOR = 8.0  # How many cases' worth of weight the broader context has.
LOST_CODE, SWAPPED_CODE, TURN_CODE = 0, 1, 0
_ERRORS = label("learned errors")


class Entry(msgspec.Struct):
    said: Act  # Without a value, or without a slot too, it stands for all such acts.
    chance: float
    becomes: list[tuple[Act, int]]


class ChannelModel(msgspec.Struct):
    entries: list[Entry]
    spread: float  # The deviation of the logarithm of a dialogue's difficulty.


class LearnedErrors:
    """In another domain, what names a slot or value that it lacks is left out."""

    def __init__(self, path: Path, book: Codebook, renamed: Mapping[str, str]) -> None:
        model, _ = model_files.load(path, KIND, ChannelModel)

        def encode(act: Act) -> int | None:
            if act in (LOST, SWAPPED, TURN):
                return SWAPPED_CODE if act == SWAPPED else LOST_CODE
            slot = renamed.get(act.slot or "", act.slot)
            code = book.code("user", Act(act.name, slot, act.value))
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
        if total and (level == 2 or uniform(key, 1 + level) * (total + PRIOR / 4) < total):
            return int(options.codes[first + weighted(counts[first:last], uniform(key, 4))])
    return LOST_CODE if judged else -1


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
            code = turn[k] if k < len(turn) else TURN_CODE
            key, fate = branch(branch(stream, minds[row].turn), k), -1
            if role_of(code) not in (c.BYE, c.SILENCE):
                fate = _fate(code, contexts, chances, options, counts, difficulty, key)
            swappable = value_of(code) != NO_VALUE and slot_of(code) < slots.shape[1]
            if fate == SWAPPED_CODE and swappable:
                value = other_value(values, slot_of(code), value_of(code), uniform(key, 5))
                fate = code - value_of(code) + value if value else LOST_CODE
            if fate < 0 and code != TURN_CODE and role_of(code) != c.SILENCE:
                heard[size], size = code, size + 1
            elif fate > SWAPPED_CODE:
                size = admit(fate, turn[min(k + 1, len(turn)) :], slots[row], heard, size)
        if size == 0:
            heard[0], size = c.act(c.SILENCE, c.NO_SLOT, NO_VALUE), 1
        out_start[i + 1] = out_start[i] + size
