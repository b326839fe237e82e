"""Importing and exporting, beside the least that reading and writing the same JSON takes."""

import json
import random
import tarfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from harness import Figure, command, corpus, one_core, seconds

from walla import Store
from walla.importers.corpus import import_corpus
from walla.importers.exporting import export
from walla.importers.reading import Reading
from walla.importers.sources import read, recognise

CORPORA = {
    "DSTC2": "dstc2_traindev.tar.gz",
    "SGD": "sgd_train.tar.gz",
    "MultiWOZ": "multiwoz21_val.tar.gz",
    "STAR, with labelling": "star_part.tar.gz",
    "the airline chats, with labelling": "tau_bench_airline.tar.gz",
}
DIALOGUES = {"small": 100, "medium": 10_000, "large": 1_000_000}
SAMPLES = Path(__file__).parents[1] / "tests" / "importers" / "logs"
LOGS = ("otel_openai", "langchain_dumpd", "responses", "gemini", "bedrock", "vercel_ui")
CHATS = {"small": 100, "medium": 2_000, "large": 50_000}
SLOTS = ("origin", "destination", "day", "hour", "seat", "meal")


def dialogue(number, rng):
    """Six questions and answers, drawn from 200 values a slot."""
    turns = []
    for slot in rng.sample(SLOTS, len(SLOTS)):
        value = f"{slot} {rng.randrange(200)}"
        turns += [
            {"speaker": "bot", "acts": [["request", slot]], "text": f"Which {slot}?"},
            {"speaker": "user", "acts": [["inform", slot, value]], "text": f"{value}, please."},
        ]
    return {"id": str(number), "turns": turns}


def parse_archive(path):
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.endswith(".json"):
                json.load(archive.extractfile(member))


def parse_lines(path):
    with path.open(encoding="utf-8") as file:
        for line in file:
            json.loads(line)


def read_without_labelling(path):
    reading = Reading()
    with ExitStack() as stack:
        for _ in read(recognise([path], reading, stack), reading, Counter()):
            pass


def measure_logs(count, scratch):
    """Each shape's sample chat, with another booking number each time."""
    for name in LOGS:
        path, sample = scratch / f"{name}.jsonl", (SAMPLES / f"{name}.json").read_text().strip()
        path.write_text("".join(sample.replace("Oslo", f"Oslo {n}") + "\n" for n in range(count)))
        floor = seconds(lambda path=path: parse_lines(path))
        took = seconds(lambda path=path: read_without_labelling(path))
        yield Figure(f"Read {count:,} chats, {name}", took, "s", "json alone", floor)
        took = seconds(lambda path=path: import_corpus(path, scratch / "imported", force=True))
        yield Figure("Import them, with labelling", took, "s", "json alone", floor)


def measure(scale, scratch):
    out = scratch / "imported"
    with one_core():
        if path := corpus(CORPORA["DSTC2"]):
            words = "import", path, "--split", "train", "--out", out, "--force"
            took = seconds(lambda: command(*words))
            yield Figure("`walla import` of DSTC2 train", took, "s", "target", 4.0)
        for name, file in CORPORA.items():
            if path := corpus(file):
                took = seconds(lambda path=path: import_corpus(path, out, force=True))
                floor = seconds(lambda path=path: parse_archive(path))
                yield Figure(f"Import {name}", took, "s", "tarfile and json alone", floor)

        yield from measure_logs(CHATS[scale], scratch)
        count, lines = DIALOGUES[scale], scratch / "dialogues.jsonl"
        repeats, rng = 1 if scale == "large" else 3, random.Random(0)
        with lines.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(dialogue(n, rng)) + "\n" for n in range(count))
        floor = seconds(lambda: parse_lines(lines), repeats)
        took = seconds(lambda: import_corpus(lines, out, force=True), repeats)
        yield Figure(f"Import {count:,} JSON lines", took, "s", "json alone", floor)
        took = seconds(lambda: export(Store(out), lines, force=True), repeats)
        yield Figure(f"Export {count:,} dialogues", took, "s", "json alone, reading them", floor)
