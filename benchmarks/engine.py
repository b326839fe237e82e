"""What users wait for: whole runs, stored and diagnosed, each beside its target or its limit.

The largest run has 100,000 dialogues at the scale "medium", and a million at "large".
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import words
from harness import Figure, command, one_core, seconds
from light_bot import SLOTS, LightBot

import walla
from walla.demo.restaurants import RestaurantBot

DIALOGUES = {"small": 100, "medium": 10_000, "large": 100_000}
HERE = Path(__file__).parent
BOT = 'python = "light_bot:LightBot"'


class BusyBot(LightBot):
    """Works for a millisecond in each turn."""

    def respond(self, turn):
        end = time.perf_counter() + 0.001
        while time.perf_counter() < end:
            pass
        return super().respond(turn)


def light(folder):
    slots = "".join(f"[slots.{s}]\nvalues = {[f'{s} {k}' for k in range(12)]}\n" for s in SLOTS)
    (folder / "light_bot.py").write_bytes((HERE / "light_bot.py").read_bytes())
    (folder / "walla.toml").write_text(f"[bot]\n{BOT}\n{slots}")
    return folder / "walla.toml"


def alone(store, factory):
    """Turns a second, for the bot answering some of a run's turns with nothing else to do."""
    recorded = [[turn.received.acts for turn in d.user_turns] for d in store.read(store.parts()[0])]

    def answer():
        for turns in recorded:
            respond = factory().respond
            for turn in ([], *turns):
                respond(turn)

    return sum(map(len, recorded)) / seconds(answer)


def rate(config, dialogues, repeats=1):
    """Turns a second in a whole run on one core."""

    def run():
        walla.run(config, n=dialogues // 4, jobs=1, out="run", force=True)

    with one_core():
        taken = seconds(run, repeats)
    return walla.summarize("run").turns / taken


def peak_megabytes(*arguments):
    """Seconds, and the most memory that any one of the command's processes held."""
    # A child's peak starts at its parent's size, so the command gets a small parent of its own.
    code = (
        "import resource, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [sys.executable, "-c", code, sys.executable, "-m", "walla", *map(str, arguments)]
    began = time.perf_counter()
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    unit = 1 << (20 if sys.platform == "darwin" else 10)
    return time.perf_counter() - began, int(done.stdout) / unit


def measure(scale, scratch):
    size, config = DIALOGUES[scale], light(scratch)
    yield from _commands(scratch, size)
    yield Figure("Stored and diagnosed, one core", rate(config, size, 2), "turns/s", "target", 40e3)
    in_words = rate(words.project(words.LightBot), size)
    yield Figure("The same in words", in_words, "turns/s", "target", 20e3)
    yield from _learned(config, size)
    # Experiments would take the bot's time too, and their turns are not among the run's.
    busy = rate(walla.load_project(config, {"diagnosis.budget": 0}, bot=BusyBot), size // 5)
    limit = alone(walla.Store("run"), BusyBot)
    yield Figure("A bot that works 1 ms a turn", busy, "turns/s", "the bot alone", limit)
    yield from _environment(config)
    if sys.platform != "win32":
        yield from _growth(10 * size)
    if scale == "large":
        yield from _wide(scratch)


def _commands(scratch, size):
    # An installed package has its bytecode. Walla keeps nothing else from one run to the next.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
    command("run", "-n", 1)
    yield Figure("A default walla run", seconds(lambda: command("run"), 2), "s", "target", 2)
    taken = seconds(lambda: command("run", "-n", size // 4, "-j", 2), 2)
    yield Figure(f"{size:,} dialogues by command, two cores", taken, "s", "target for 10,000", 2)


def _learned(config, size):
    walla.run(config, n=250, seed=1, out="logs")
    for name in ("ngram-3", "neural"):
        walla.train("logs", name, model=name)
        found = rate(walla.load_project(config, {"users.model": name}), size // 2)
        yield Figure(f"The same with {name} users", found, "turns/s", "target", 15e3)


def _environment(config):
    import environments
    import gymnasium

    with one_core():
        steps = environments.rate(gymnasium.make_vec(environments.ID, 256, config=config), 50)
    yield Figure("256 batched environments", steps, "steps/s", "target", 45e3)


def _growth(size):
    """Linear time makes the run take at most ten times as long as a tenth of it."""
    (tenth, _), (two, peak), (one, _) = (
        peak_megabytes("run", "-n", dialogues // 4, "-j", jobs, "--out", "run", "--force")
        for dialogues, jobs in ((size // 10, 2), (size, 2), (size, 1))
    )
    yield Figure(f"{size:,} dialogues, two cores", two, "s", "a tenth as many", tenth)
    yield Figure(f"{size:,} dialogues, one core", one, "s", "two cores", two)
    yield Figure(f"{size:,} dialogues, largest process", peak, "MB", "target", 500)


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
        found = rate(config, 20_000)
        loading = seconds(lambda: RestaurantBot(**options), 1)
        limit = alone(walla.Store("run"), lambda: RestaurantBot(**options))
    yield Figure("Wide domain, a run of 4", start, "s", "the bot loading its table", loading)
    yield Figure("Wide domain, a run of 20,000", found, "turns/s", "the bot alone", limit)
