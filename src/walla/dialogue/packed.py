"""A Python bot's turns as JSON, the quickest way found from `Act` objects to codes.

Packing a reply costs little more than copying it. An act is then known by its bytes, with no
call to hash or compare it.
"""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from walla.chance import branch
from walla.dialogue.acts import Act
from walla.dialogue.codebook import Codebook
from walla.dialogue.turns import Turns
from walla.kernels import Ints, kernel
from walla.lookup import Lookup

pack = msgspec.json.Encoder().encode

_OPEN, _CLOSE, _COMMA = b"[],"
_END = b"]" * 8  # Stops a search, and lets a word be read from any place before it.
_fields = msgspec.json.Decoder(tuple[Any, Any, Any]).decode


def unpack(reply: bytes) -> Any:
    """What was packed, with acts for the lists that have their shape."""

    def restored(item: Any) -> Any:
        shaped = type(item) is list and len(item) == 3 and type(item[0]) is not list
        return Act(*item) if shaped else item

    found = restored(msgspec.json.decode(reply))
    return list(map(restored, found)) if type(found) is list else found


class Unpacker:
    def __init__(self, book: Codebook, most: int) -> None:
        self.book, self.most, self.codes = book, most, Lookup()

    def __call__(self, turns: list[bytes]) -> Turns | None:
        """None unless each turn is a list of at most `most` acts, with no bracket in any."""
        data = b"".join([*turns, _END])
        room = min(len(data) // 2, len(turns) * self.most)
        start, found = np.zeros(len(turns) + 1, np.int64), np.empty((3, room), np.int64)
        words = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))  # One starts at each byte.
        if not _scan(np.frombuffer(data, np.uint8), words, self.most, start, *found):
            return None
        signatures, begins, ends = found[:, : start[-1]]

        def code(place: int) -> int:
            return self.book.code("bot", Act(*_fields(data[begins[place] : ends[place]])))

        try:
            return Turns(start, self.codes(signatures, code))
        except msgspec.DecodeError:
            return None


@kernel
def _scan(
    data: NDArray[np.uint8], words: Ints, most: int, start: Ints, signatures: Ints, begins: Ints,
    ends: Ints,
) -> bool:  # fmt: skip
    """Takes each act to end at the next bracket. One that does not will fail to decode."""
    at, end, count = 0, len(data) - 8, 0
    for turn in range(len(start) - 1):
        if data[at] != _OPEN:
            return False
        at += 1
        while data[at] == _OPEN and count - start[turn] < most:
            begin, signature = at, 0
            while data[at] != _CLOSE:
                at += 1
            at += 1
            for word in range(begin, at, 8):
                signature = branch(signature, words[word] << 8 * max(word + 8 - at, 0))
            signatures[count], begins[count], ends[count] = signature, begin, at
            count, at = count + 1, at + (data[at] == _COMMA)
        if data[at] != _CLOSE or at >= end:
            return False
        start[turn + 1], at = count, at + 1
    return at == end
