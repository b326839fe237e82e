"""Diagnosis: recall on mutated bots, precision on sound ones, and what it adds to a run.

`python benchmarks/diagnosis.py [SCALE]` also lists each changed mutant that got no bug.
"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sound_bots
import worded
from form_bots import FormBot
from harness import Figure
from mutants import FAULTS, source_mutants, triggered

from walla import Act
from walla.analysis.diagnosis.diagnose import diagnose
from walla.analysis.diagnosis.kept import keep, replay
from walla.config.project import load_project
from walla.demo import FLIGHTS
from walla.demo.flights import FlightBot
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor

N = {"acts": 2500, "text": 250}  # For each of four populations.
LEAST_TOUCHED = 0.001
EVERY = {"small": 100, "medium": 5, "large": 1}  # One mutant in so many is tried.
SEEDS = {"small": 1, "medium": 2, "large": 10}
GROUPS = {  # The rules were developed against the mutants of the first two.
    "acts": sound_bots.BOTS,
    "text": sound_bots.BOTS[:5],
    "unseen acts": [FlightBot, FormBot],
}
THREE_VALUES = {"size": "large", "crust": "thin", "topping": "corn"}
OTHER_THREE = {
    "Finder": {"city": "Lyon", "beds": "two", "view": "sea"},
    "Booker": {"city": "Lyon", "beds": "two", "view": "sea"},
    "FlightBot": {"origin": "Boston", "day": "Monday", "time": "morning"},
}


def held(bot, config, scratch, *, n=None, seed=0):
    """A run's store, its findings, and the seconds spent on the dialogues and on diagnosis."""
    with Supervisor(RunContext(load_project(config, bot=bot))) as supervisor:
        began = time.perf_counter()
        n = n or N[supervisor.context.config.bot.level]
        store = simulate(supervisor, n=n, seed=seed, out=scratch / "run", force=True)
        middle = time.perf_counter()
        findings = diagnose(store, supervisor)
        return store, findings, middle - began, time.perf_counter() - middle


def described(bot, group, scratch, error_rate=0.1):
    """A bot's configuration, and what turns it or its mutants into a bot of that level."""
    if group == "text":
        return worded.config(error_rate), worded.worded
    if bot is FlightBot:
        return load_project(FLIGHTS, {"channel.error_rate": error_rate}), lambda bot: bot
    return sound_bots.config(bot, scratch, error_rate), lambda bot: bot


def behaviour(store):
    """For each dialogue, a digest of the bot's acts in order, and whether it succeeded."""
    dialogues = list(store)
    digests = [hash(tuple(tuple(turn.acts) for turn in each.bot_turns)) for each in dialogues]
    return np.array(digests), np.array([each.outcome == "success" for each in dialogues])


def mutants(bot):
    yield from source_mutants(bot)
    values = OTHER_THREE.get(bot.__name__, THREE_VALUES)
    triggers = [[Act("inform", *item) for item in values.items()], [Act("help")], [Act("deny")]]
    for fault in FAULTS:
        for trigger in triggers:
            name = f"{bot.__name__}: {fault} after {', '.join(map(str, trigger))}"
            yield name, triggered(bot, fault, trigger)


def recall(scale, scratch, group, bots, note):
    """A mutant is *changed* if it answers otherwise in 0.1% of dialogues, and *harmful* if 0.1%
    fewer users succeed. Many changed ones are just another sound strategy."""
    counts, lengths = Counter(), []
    for bot in bots:
        config, at_level = described(bot, group, scratch)
        store, usual, *_ = held(at_level(bot), config, scratch)
        digests, successes = behaviour(store)
        for name, mutant in list(mutants(bot))[:: EVERY[scale]]:
            mutant = at_level(mutant)
            store, findings, *_ = held(mutant, config, scratch)
            own, succeeded = behaviour(store)
            if (own != digests).mean() < LEAST_TOUCHED:
                continue
            lost = successes.mean() - succeeded.mean()
            bugs = [finding for finding in findings if finding.severity == "bug"]
            new = {finding.key for finding in findings} - {finding.key for finding in usual}
            for sort in ("changed", "harmful") if lost >= LEAST_TOUCHED else ("changed",):
                counts.update({sort: 1, f"{sort} bug": bool(bugs), f"{sort} any": bool(new)})
            if not bugs:
                note(f"{lost:+.3f} {name} {sorted(new)}")
            else:
                lengths.append(sum(turn.speaker == "user" for turn in bugs[0].example))
                kept = keep(store, bugs[0], scratch / "kept")
                counts["replayed"] += replay(kept, config, bot=mutant).shows
                kept.unlink()
    for sort in ("changed", "harmful"):
        for how, words in (("bug", "a bug"), ("any", "any new finding")):
            what = f"{sort.capitalize()} mutants with {words}, in {group}"
            yield Figure(what, counts[f"{sort} {how}"], "mutants", "all", counts[sort])
    yield Figure(
        f"Examples that replay, in {group}", counts["replayed"], "examples", "all", len(lengths)
    )
    yield Figure(
        f"Median example, in {group}", statistics.median(lengths), "user turns", "limit", 6
    )


def precision(scale, scratch, group, bots):
    runs = clean = 0
    for bot in bots:
        for error_rate in (0, 0.1, 0.2, 0.3):
            for seed in range(SEEDS[scale]):
                config, at_level = described(bot, group, scratch, error_rate)
                _, findings, *_ = held(at_level(bot), config, scratch, seed=seed + 1)
                runs, clean = runs + 1, clean + all(f.severity != "bug" for f in findings)
    yield Figure(f"Runs of sound bots with no bug, in {group}", clean, "runs", "all", runs)


def speed(scratch):
    trigger = [Act("inform", *item) for item in THREE_VALUES.items()]
    config = sound_bots.config(sound_bots.Summary, scratch)
    faulty = triggered(sound_bots.Summary, "commit wrongly", trigger)
    for name, bot in (("sound", sound_bots.Summary), ("faulty", faulty)):
        running, diagnosing = min(held(bot, config, scratch, n=10_000)[2:] for _ in range(3))
        what = f"Diagnosis of 40,000 dialogues, {name} bot"
        yield Figure(what, diagnosing, "s", "holding them", running)


def measure(scale, scratch, note=lambda line: None):
    yield from speed(scratch)
    for group, bots in GROUPS.items():
        yield from precision(scale, scratch, group, bots)
        yield from recall(scale, scratch, group, bots, note)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for figure in measure(*sys.argv[1:] or ["medium"], Path(folder), print):
            against = f"{figure.against}: {figure.theirs:.4g}"
            print(f"{figure.what}: {figure.walla:.4g} {figure.unit} ({against})", flush=True)
