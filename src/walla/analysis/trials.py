"""pass^k: the chance that an agent succeeds in all of k trials of one goal (Yao et al. 2024)."""

from collections import defaultdict
from collections.abc import Iterator
from math import comb
from statistics import fmean

import msgspec

from walla.analysis.intervals import wilson
from walla.store.store import Store

MOST_TRIALS = 100


class PassK(msgspec.Struct):
    k: int
    rate: float
    interval: tuple[float, float]  # Over goals, whose trials are not independent of each other.
    goals: int


def pass_k(store: Store) -> list[PassK]:
    """For each k up to the number of trials. Empty where no goal was tried twice."""
    trials = defaultdict[object, list[bool]](list)
    for goal, succeeded in _results(store):
        trials[goal].append(succeeded)
    most = min(max(map(len, trials.values()), default=0), MOST_TRIALS)
    figures = []
    for k in range(1, most + 1 if most > 1 else 0):
        rates = [comb(sum(t), k) / comb(len(t), k) for t in trials.values() if len(t) >= k]
        # A rate for a goal varies no more than a yes or no would, so this interval errs wide.
        figures.append(PassK(k, fmean(rates), wilson(sum(rates), len(rates)), len(rates)))
    return figures


def _results(store: Store) -> Iterator[tuple[object, bool]]:
    """Each dialogue's goal, as a key, and whether it succeeded. A log names it as `task_id`."""
    about, is_run = store.manifest.about, store.manifest.kind == "run"
    trials = about.get("config", {}).get("run", {}).get("trials", 1)
    if is_run and trials == 1:
        return
    for part in store.parts():
        table = store.table("dialogues", part, ["outcome", "notes"])
        for number, row in zip(part, table.to_pylist(), strict=True):
            succeeded = row["outcome"] == "success"
            if is_run:
                place, population = divmod(number, len(about["populations"]))
                yield (population, place // trials), succeeded
            elif row["outcome"] and '"task_id"' in (row["notes"] or ""):
                notes = msgspec.json.decode(row["notes"])
                if "task_id" in notes and "trial" in notes:
                    yield str(notes["task_id"]), succeeded
