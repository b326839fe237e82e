"""A Python bot's turns as MessagePack, the quickest way found from `Act` objects to codes.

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
from walla.kernels import Ints, kernel, shared
from walla.lookup import Lookup

pack = msgspec.msgpack.Encoder().encode

# First bytes, from the format's specification.
_ARRAY, _ARRAY_16, _STRING, _STRING_8, _STRING_16 = 0x90, 0xDC, 0xA0, 0xD9, 0xDA
_SIZES = np.zeros(256, np.int64)  # Of the plain values whose first byte tells.
_SIZES[:0x80] = _SIZES[0xE0:] = _SIZES[[0xC0, 0xC2, 0xC3]] = 1  # Small integers, None, booleans.
_SIZES[0xCA:0xD4] = 5, 9, 2, 3, 5, 9, 2, 3, 5, 9  # Other numbers.
_SIZES[_STRING : _STRING + 32] = range(1, 33)
_END = b"\xc1" * 8  # Never a first byte, so a scan stops here.


def unpack(reply: bytes) -> Any:
    """What was packed, with acts for the lists that have their shape."""

    def restored(item: Any) -> Any:
        shaped = type(item) is list and len(item) == 3 and type(item[0]) is not list
        return Act(*item) if shaped else item

    found = restored(msgspec.msgpack.decode(reply))
    return list(map(restored, found)) if type(found) is list else found


class Unpacker:
    def __init__(self, book: Codebook, most: int) -> None:
        self.book, self.most, self.codes = book, most, Lookup()

    def __call__(self, turns: list[bytes]) -> Turns | None:
        """None if a turn has more than `most` items, or any but acts with plain values."""
        data = b"".join([*turns, _END])
        start, found = np.zeros(len(turns) + 1, np.int64), np.empty((3, len(data) // 4), np.int64)
        words = np.ndarray(len(data) - 7, "<i8", data, strides=(1,))  # One starts at each byte.
        if not _scan(np.frombuffer(data, np.uint8), words, _SIZES, self.most, start, *found):
            return None
        signatures, begins, ends = found[:, : start[-1]]

        def code(place: int) -> int:
            fields = msgspec.msgpack.decode(data[begins[place] : ends[place]])
            return self.book.code("bot", Act(*fields))

        return Turns(start, self.codes(signatures, code))


@shared
def _size(data: NDArray[np.uint8], at: int, sizes: Ints) -> int:
    """Of a plain value; 0 for anything else."""
    if data[at] == _STRING_8:
        return int(2 + data[at + 1])
    if data[at] == _STRING_16:
        return int(3 + 256 * data[at + 1] + data[at + 2])
    return int(sizes[data[at]])


@kernel
def _scan(
    data: NDArray[np.uint8], words: Ints, sizes: Ints, most: int, start: Ints, signatures: Ints,
    begins: Ints, ends: Ints,
) -> bool:  # fmt: skip
    at, end = 0, len(data) - 8
    for turn in range(len(start) - 1):
        if data[at] == _ARRAY_16 and at + 3 <= end:
            count, at = 256 * data[at + 1] + data[at + 2], at + 3
        elif _ARRAY <= data[at] < _ARRAY + 16:
            count, at = data[at] - _ARRAY, at + 1
        else:
            return False
        start[turn + 1] = start[turn] + count
        for act in range(start[turn], start[turn + 1]):
            if count > most or data[at] != _ARRAY + 3:
                return False
            begins[act], at = at, at + 1
            for _ in range(3):
                size = _size(data, at, sizes)
                at += size
                if size == 0 or at > end:
                    return False
            signature = 0
            for word in range(begins[act], at, 8):
                signature = branch(signature, words[word] << 8 * max(word + 8 - at, 0))
            signatures[act], ends[act] = signature, at
    return at == end
