"""Word errors in quiet, by recogniser, voice and slot, as users answer a four-slot bot.

python benchmarks/recognisers.py [RECOGNISER...] [--users N] [--seed S]

Each user gives a name, a number, a date and a time, and says yes.
"""

import argparse
from collections import defaultdict
from random import Random

import walla
from walla import Act
from walla.channels.speech.pipeline import Phrase, SpeechPipeline
from walla.language.alignment import count_errors, distance, words
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.speaker import Speaker

KINDS = {"name": "text", "people": "number", "day": "date", "time": "time"}
CONFIG = {
    "bot": {"level": "speech"},
    "slots": {slot: {"kind": kind} for slot, kind in KINDS.items()},
    "run": {"now": "2027-03-01T12:00:00"},
}


def turns(project, users, seed):
    """Each turn's slot and phrase. Users take the voices and rates in rotation."""
    speaker, rng, speech = Speaker(Listener.of(project)), Random(seed), project.config.speech
    for user in range(users):
        round_, voice = divmod(user, len(speech.voices))
        manner = speech.voices[voice], speech.rates[round_ % len(speech.rates)]
        for slot in [*KINDS, "yes"]:
            context, act = Context(), Act("affirm")
            if slot in KINDS:
                context.bot_said([Act("request", slot)])
                act = Act("inform", slot, rng.choice(project.domain.values(slot)))
            yield slot, Phrase(speaker.say([act], context, rng.getrandbits(63))[0], *manner, 0)


def show(recogniser, users, seed):
    project = walla.load_project(CONFIG, {"channel.recognizer": recogniser})
    pipeline, groups = SpeechPipeline(project), defaultdict(list)
    for slot, phrase in turns(project, users, seed):
        heard = pipeline.speak_and_recognise(phrase)
        counts = (*count_errors(phrase.text, heard), distance(words(phrase.text), words(heard)))
        for group in ("all", "names" if slot == "name" else "all but names", phrase.voice):
            groups[group].append(counts)
    for group, rows in sorted(groups.items()):
        errors, said, by_spelling = map(sum, zip(*rows, strict=True))
        cells = recogniser, group, said, f"{errors / said:.0%}", f"{by_spelling / said:.0%}"
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recognisers", nargs="*", default=["whisper-base", "pocketsphinx"])
    parser.add_argument("--users", type=int, default=12)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| Recogniser | Turns | Words | Word errors | By spelling |")
    for name in arguments.recognisers:
        show(name, arguments.users, arguments.seed)
