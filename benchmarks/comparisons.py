"""How often `walla compare` raises a false alarm, and how often it catches a two-point drop.

Run it with `python benchmarks/comparisons.py`. Every figure comes from real runs.
"""

import random
from functools import partial
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

from walla import Act, load_project
from walla.analysis.assessment import Assessment
from walla.analysis.comparison.regression import compare_assessments
from walla.analysis.diagnosis.diagnose import diagnose
from walla.demo import FLIGHTS
from walla.demo.faulty import FaultyFlightBot
from walla.demo.flights import FlightBot
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor

SMALL_RUNS, LARGE_RUNS, PAIRS = 100, 20, 2000


class RarelyCrashes(FlightBot):
    """Many runs of 1,000 dialogues never meet its bug."""

    def offer(self, flight, turn):
        if flight["flight"] == "WA101" and Act("request", "fare") in turn:
            raise KeyError("fare")
        return super().offer(flight, turn)


class Losing:
    """Hands a share of its successes to a person. That is no bug, so only the rate shows it."""

    def __init__(self, bot, share):
        self.bot, self.share = bot(), share

    def respond(self, turn):
        reply = self.bot.respond(turn)
        lost = reply[0].name == "done" and random.random() < self.share
        return [Act("handoff")] if lost else reply


def runs(bot, n, count, folder):
    with Supervisor(RunContext(load_project(FLIGHTS, bot=bot))) as supervisor:
        stores = [simulate(supervisor, n=n, seed=k, out=folder / str(k)) for k in range(count)]
        return [Assessment(store, diagnose(store, supervisor)) for store in stores]


def alarms(pairs):
    found = [compare_assessments(before, after).regression for before, after in pairs]
    return f"{sum(found):,} of {len(found):,} ({sum(found) / len(found):.1%})"


def main(folder):
    for bot in (FlightBot, FaultyFlightBot, RarelyCrashes):
        same = runs(bot, 250, SMALL_RUNS, folder / bot.__name__)
        pairs = random.Random(0).sample(list(permutations(same, 2)), PAIRS)
        print(f"{bot.__name__} against itself, 1,000 dialogues: {alarms(pairs)}", flush=True)
    for bot in (FlightBot, FaultyFlightBot):
        before = runs(bot, 2500, LARGE_RUNS, folder / f"before {bot.__name__}")
        share = 0.02 * 10_000 * LARGE_RUNS / sum(map(bookings, before))
        after = runs(
            partial(Losing, bot, share), 2500, LARGE_RUNS, folder / f"after {bot.__name__}"
        )
        old, new = (sum(r.summary.success_rate for r in rs) / LARGE_RUNS for rs in (before, after))
        others = list(permutations(range(LARGE_RUNS), 2))
        print(f"{bot.__name__}, 10,000 dialogues, success from {old:.1%} to {new:.1%}")
        print("  against itself:", alarms((before[a], before[b]) for a, b in others))
        print("  caught, one seed:", alarms(zip(before, after, strict=True)))
        print("  caught, two seeds:", alarms((before[a], after[b]) for a, b in others), flush=True)


def bookings(run):
    """Successes that end in a booking, unlike those of users who wanted the impossible."""
    successes = (dialogue for dialogue in run.store if dialogue.outcome == "success")
    return sum(dialogue.turns[-1].acts[0].name == "done" for dialogue in successes)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
