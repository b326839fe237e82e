"""How long a bot took to answer."""

import msgspec
import numpy as np

from walla.store.store import Store

# Counting in bins 0.5% wide keeps memory bounded however many turns there are.
_SHORTEST, _STEP, _BINS = 1e-6, np.log(1.005), 5000


class Latency(msgspec.Struct):
    """Seconds for a turn, without Walla's own waits for rate limits and retries."""

    turns: int
    p50: float
    p90: float
    p95: float
    p99: float
    slowest: float


def latency(store: Store) -> Latency | None:
    """None where no turn was timed, as with Python bots that are not async."""
    counts, slowest = np.zeros(_BINS, np.int64), 0.0
    for batch in store.batches():
        seconds = np.asarray(batch.turns["seconds"].drop_null(), np.float64)
        if not (len(seconds) or counts.any() or batch.turns["replied"].to_numpy().sum() == 0):
            return None  # A bot's turns are all timed, or none is.
        places = np.log(np.maximum(seconds, _SHORTEST) / _SHORTEST) / _STEP
        counts += np.bincount(np.minimum(places, _BINS - 1).astype(np.int64), minlength=_BINS)
        slowest = max(slowest, float(seconds.max(initial=0)))
    if not (turns := int(counts.sum())):
        return None
    places = np.searchsorted(counts.cumsum(), turns * np.array([0.5, 0.9, 0.95, 0.99]))
    p50, p90, p95, p99 = np.minimum(_SHORTEST * np.exp((places + 0.5) * _STEP), slowest).tolist()
    return Latency(turns, p50, p90, p95, p99, slowest)
