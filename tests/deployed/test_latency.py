import numpy as np
import pytest

from walla.analysis.latency import latency
from walla.dialogue.batch import Batch
from walla.dialogue.domain import Domain
from walla.store.store import Manifest, Store, write_part
from walla.dialogue.transcript import Dialogue, Utterance


def timed(*parts):
    store, first = Store.create("run", Manifest(kind="run", domain=Domain())), 0
    for part in parts:
        dialogues = [Dialogue("", [Utterance("bot", seconds=seconds)]) for seconds in part]
        write_part(store.path, Batch.of(store.book, dialogues, first))
        first += len(part)
    return latency(store)


def test_percentiles_agree_with_numpy_across_parts():
    seconds = np.random.default_rng(0).lognormal(-2, 1.5, 3000)
    found = timed(seconds[:1000].tolist(), seconds[1000:].tolist())
    exact = np.percentile(seconds, [50, 90, 95, 99], method="inverted_cdf")
    assert [found.p50, found.p90, found.p95, found.p99] == pytest.approx(exact, rel=0.005)
    assert (found.turns, found.slowest) == (3000, seconds.max())


def test_a_bot_that_was_not_timed_has_none():
    assert timed([None, None]) is None
