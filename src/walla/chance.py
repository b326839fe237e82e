"""Random draws that depend only on the seed and the dialogue.

Each dialogue has a key, and its own generators made from that key. So the number of workers, the
order of replies and Python's hash seed change no draw.
"""

from functools import cache
from hashlib import blake2b
from random import Random


def key_of(text: str) -> int:
    """A 56-bit number that is the same for the same text in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())


def generator(key: int, purpose: str) -> Random:
    """A dialogue's generator for one purpose. Drawing from it changes no other purpose's draws."""
    return Random(key ^ _purpose_key(purpose))


_purpose_key = cache(key_of)
