"""Faults found against calls: whole runs, and the crowd alone, on bots with known faults.

    python benchmarks/experiments.py [development|held_out] [--calls 250 500 1000] [--crowd 5000]

Each bot is run sound, and with each of its faults, from its slots and values alone. A fault is
found if its run has a bug that the sound bot's lacks. "The crowd alone" has the map and
shrinking, but no experiments.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import walla
from walla.workflows import experimenting


def bugs_of(config, fault, calls, *, experiments=True, hook=False):
    changes = {"bot.options": {"fault": fault}} if fault else {}
    changes |= {"hooks.result": "index:result"} if hook else {}
    allowed = experimenting.PYTHON_CALLS if experiments else 0
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(experimenting, "PYTHON_CALLS", allowed),
    ):
        run = walla.run(walla.load_project(config, changes), calls=calls, jobs=1, out=folder)
        return {finding.key: finding.title for finding in run.bugs}


def measure(folder, bots, calls, *, verbose, **options):
    """Prints one row of the table."""
    found, total, false = Counter(), Counter(), 0
    for name, entry in bots.items():
        sound = bugs_of(folder / f"{name}.toml", None, calls, **options)
        false += len(sound)
        if verbose and sound:
            print(f"  {name}, sound: {sound}", flush=True)
        for fault, about in entry.faults.items():
            bugs = bugs_of(folder / f"{name}.toml", fault, calls, **options)
            total[bool(about.report)] += 1
            found[bool(about.report)] += bool(bugs.keys() - sound.keys())
            if verbose:
                print(f"  {name}, {fault}: {bugs or 'MISSED'}", flush=True)
    label = "With experiments" if options["experiments"] else "The crowd alone"
    shares = " | ".join(f"{found[reported]} of {total[reported]}" for reported in (True, False))
    print(f"| {label} | {calls:,} | {shares} | {false} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", nargs="?", default="development")
    parser.add_argument("--calls", nargs="*", type=int, default=[250, 500, 1000])
    parser.add_argument("--crowd", nargs="*", type=int, default=[1000, 5000])
    parser.add_argument("--bots", nargs="*", help="Only these.")
    parser.add_argument("--hook", action="store_true", help="Also read what each bot saved.")
    parser.add_argument("--verbose", action="store_true", help="List each fault's bugs.")
    arguments = parser.parse_args()
    folder = Path(__file__).parent / "bots" / arguments.group
    sys.path.insert(0, str(folder))
    from index import BOTS

    bots = {name: BOTS[name] for name in arguments.bots or BOTS}
    print("| Run | Calls a bot | Faults from bug reports | Mutants | Bugs on sound twins |")
    print("|---|---|---|---|---|", flush=True)
    for experiments, sizes in ((True, arguments.calls), (False, arguments.crowd)):
        for calls in sizes:
            options = {"experiments": experiments, "hook": arguments.hook}
            measure(folder, bots, calls, verbose=arguments.verbose, **options)


if __name__ == "__main__":
    main()
