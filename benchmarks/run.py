"""Time every feature beside its peer, baseline or limit.

python benchmarks/run.py [TOPIC...] [--scale small|medium|large]...
"""

import argparse
import importlib
import multiprocessing
import tempfile
from contextlib import chdir
from pathlib import Path

from harness import SCALES

HERE = Path(__file__).parent
TOPICS = sorted(p.stem for p in HERE.glob("*.py") if "\ndef measure(" in p.read_text("utf-8"))


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def show(topic, scale):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for figure in importlib.import_module(topic).measure(scale, Path(scratch)):
            ratio = number(figure.walla / figure.theirs) if figure.theirs else ""
            cells = topic, scale, figure.what, f"{number(figure.walla)} {figure.unit}"
            print(
                "|",
                " | ".join([*cells, figure.against, number(figure.theirs), ratio]),
                "|",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--scale", action="append", choices=SCALES)
    arguments = parser.parse_args()
    print(
        "| Topic | Scale | What | Walla | Against | Theirs | Ratio |\n|---|---|---|--:|---|--:|--:|"
    )
    for topic in arguments.topics or TOPICS:
        for scale in arguments.scale or SCALES:
            # A process each, so that none inherits another's memory or imports.
            process = multiprocessing.get_context("spawn").Process(target=show, args=(topic, scale))
            process.start()
            process.join()
            if process.exitcode:
                raise SystemExit(f"{topic} failed at scale {scale}")


if __name__ == "__main__":
    main()
