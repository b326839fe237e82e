"""Whole runs, stored and diagnosed, beside their bot answering recorded turns alone."""

import gc
import os
import random
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from harness import Figure, command, one_core, seconds
from light_bot import SLOTS, LightBot

import walla
from walla.demo.restaurants import RestaurantBot

DIALOGUES = {"small": 100, "medium": 10_000, "large": 1_000_000}
HERE = Path(__file__).parent
BOT = 'python = "light_bot:LightBot"'


def light(folder):
    slots = "".join(f"[slots.{s}]\nvalues = {[f'{s} {k}' for k in range(12)]}\n" for s in SLOTS)
    (folder / "light_bot.py").write_bytes((HERE / "light_bot.py").read_bytes())
    (folder / "walla.toml").write_text(f"[bot]\n{BOT}\n{slots}")
    return folder / "walla.toml"


def alone(store, factory):
    """Turns a second, for the bot with nothing else to do."""
    batch = store.read(max(store.parts(), key=len))
    heard = batch.book.decode(batch.heard)
    recorded = [heard[start:stop] for start, stop in pairwise(batch.start)]
    gc.freeze()

    def answer():
        for turns in recorded:
            respond = factory().respond
            for turn in turns:
                respond(turn)

    return batch.lengths.sum() / seconds(answer, 5)


def rate(config, n, jobs=1, repeats=3):
    taken = seconds(lambda: walla.run(config, n=n, jobs=jobs, out="run", force=True), repeats)
    return walla.summarize("run").turns / taken


def typed_rate(config, n):
    taken = seconds(lambda: command("run", config, "-n", n, "-j", 1, "--out", "run", "--force"), 2)
    return walla.summarize("run").turns / taken


def peak_megabytes(*arguments):
    """Seconds, and the most memory that any one of the command's processes held."""
    words = [sys.executable, "-m", "walla", *map(str, arguments)]
    usages = []

    def run():
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        usages.append(os.wait4(process.pid, 0)[2])

    return seconds(run, 1), usages[0].ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def measure(scale, scratch):
    n, config = DIALOGUES[scale] // 4, light(scratch)
    walla.run(config, n=25, out="run")
    with one_core():
        single, typed = rate(config, n), typed_rate(config, n)
        limit = alone(walla.Store("run"), LightBot)
    yield Figure("Light bot, one core, Python", single, "turns/s", "the bot alone", limit)
    yield Figure("Light bot, one core, command", typed, "turns/s", "the bot alone", limit)
    yield Figure("Light bot, two cores, Python", rate(config, n, 2), "turns/s", "one core", single)
    if scale == "small":
        yield from _starting(scratch)
        return
    yield from _learned(config, n, single)
    if scale == "medium":
        yield from _wide(scratch)
    elif hasattr(os, "wait4"):
        tenth, _ = peak_megabytes("run", "-n", n, "--out", "run", "--force")
        taken, peak = peak_megabytes("run", "-n", 10 * n, "--out", "run", "--force")
        yield Figure("Ten million dialogues, command", taken, "s", "one million", tenth)
        yield Figure("Ten million dialogues, largest process", peak, "MB", "the limit", 1024)


def _starting(scratch):
    bare = seconds(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True), 5)
    yield Figure("walla --help", seconds(lambda: command("--help"), 5), "s", "bare Python", bare)
    arguments = "run", "-n", 25, "--out", "run", "--force"
    warm = seconds(lambda: command(*arguments))
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "cold")
    cold = seconds(lambda: command(*arguments), 1)
    del os.environ["NUMBA_CACHE_DIR"]
    yield Figure("First run after installing", cold, "s", "a later run", warm)


def _learned(config, n, baseline):
    walla.run(config, n=500, seed=1, out="logs")
    for name in ("ngram-3", "advanced-3", "linear", "bayes", "neural"):
        walla.train("logs", name, model=name)
        project = walla.load_project(config, {"users.model": name})
        walla.run(project, n=25, out="run", force=True)
        with one_core():
            found = rate(project, min(n, 25_000), repeats=2)
        yield Figure(f"{name} users, one core", found, "turns/s", "1997 users", baseline)

    walla.train("logs", "policy", model="policy")
    policy = config.with_name("policy.toml")
    policy.write_text(config.read_text().replace(BOT, 'policy = "policy"'))
    walla.run(policy, n=25, out="run", force=True)
    with one_core():
        rates = {"Python": rate(policy, n), "command": typed_rate(policy, n)}
    for way, found in rates.items():
        yield Figure(f"Linear policy, one core, {way}", found, "turns/s", "the target", 1e6)


def _wide(scratch):
    """30 slots, 10,000 values and 100,000 entities."""
    rng, slots = random.Random(0), [f"s{k}" for k in range(30)]
    rows = [[f"e{k}", *(f"{s}v{rng.randrange(334)}" for s in slots)] for k in range(100_000)]
    table = scratch / "wide.csv"
    table.write_text("\n".join(map(",".join, [["name", *slots], *rows])))
    options = {"table": str(table), "search": slots}
    config = {
        "bot": {"python": "walla.demo.restaurants:RestaurantBot", "options": options},
        "entities": {"file": table},
        "slots": {slot: {"optional": True} for slot in slots},
        "goals": {"optional": 0.15},
    }
    with one_core():
        start = seconds(lambda: walla.run(config, n=1, out="run", force=True), 1)
        found = rate(config, 25_000, repeats=1)
        loading = seconds(lambda: RestaurantBot(**options), 1)
        limit = alone(walla.Store("run"), lambda: RestaurantBot(**options))
    yield Figure("Wide domain, a run of 4", start, "s", "the bot loading its table", loading)
    yield Figure("Wide domain, a run of 100,000", found, "turns/s", "the bot alone", limit)
