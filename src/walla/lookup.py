"""Finding numbers from within kernels: in a dictionary, or in a sorted array."""

from collections.abc import Callable

import numpy as np

from walla.kernels import Ints, kernel, shared

ABSENT = -1  # Keys and values are not negative.


class Lookup:
    """A dictionary of numbers that takes many keys at a time."""

    def __init__(self) -> None:
        self.buckets = np.full((64, 2), ABSENT)  # Key and value, in open addressing.
        self.size = 0

    def __call__(self, keys: Ints, compute: Callable[[int], int]) -> Ints:
        """Each key's value. For one that is new, `compute` is given its place among `keys`."""
        values, place = np.empty(len(keys), np.int64), 0
        while (place := _get_known(self.buckets, keys, place, values)) < len(keys):
            self.add(np.array([[keys[place], compute(place)]]))
        return values

    def add(self, pairs: Ints) -> None:
        """Rows of a new key and its value."""
        self.size += len(pairs)
        if 4 * self.size > len(self.buckets):
            pairs = np.concatenate([self.buckets[self.buckets[:, 0] != ABSENT], pairs])
            self.buckets = np.full((1 << (4 * self.size).bit_length(), 2), ABSENT)
        _put(self.buckets, pairs)


@shared
def _bucket(buckets: Ints, key: int) -> int:
    last = len(buckets) - 1
    at = ((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 36) & last
    while buckets[at, 0] != key and buckets[at, 0] != ABSENT:
        at = (at + 1) & last
    return at


@shared
def get(buckets: Ints, key: int) -> int:
    """A key's value, or ABSENT."""
    return int(buckets[_bucket(buckets, key), 1])


@kernel
def _put(buckets: Ints, pairs: Ints) -> None:
    for key, value in pairs:
        at = _bucket(buckets, key)
        buckets[at, 0], buckets[at, 1] = key, value


@kernel
def _get_known(buckets: Ints, keys: Ints, first: int, values: Ints) -> int:
    """Returns the place of the first key that is absent."""
    for place in range(first, len(keys)):
        values[place] = get(buckets, keys[place])
        if values[place] == ABSENT:
            return place
    return len(keys)


@shared
def rank(ordered: Ints, key: int) -> int:
    """How many items of a sorted array are less than `key`."""
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < key else (low, middle)
    return low


@shared
def find(ordered: Ints, key: int) -> int:
    """The place of `key` in a sorted array, or -1."""
    at = rank(ordered, key)
    return at if at < len(ordered) and ordered[at] == key else -1
