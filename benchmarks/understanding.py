"""How well Walla reads and mishears words. Prints figures for docs/words.md and reading.md."""

import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from harness import corpus

import walla
from walla.channels.word_errors import Confusions, WordErrors
from walla.dialogue import kinds
from walla.dialogue.acts import Act
from walla.importers.corpus import import_corpus
from walla.language.alignment import count_errors
from walla.language.context import Context
from walla.language.learned import by_role, label_of, learn_acts
from walla.language.listener import Listener

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from corpus_voices import TUNED, UNSEEN, sgd_voices
from text_bots import BUGS, VOICES, VoicedBot, config

ALL_USERS = {"populations": ["reference", "patient", "submissive", "experienced"]}


def domain_of(store, dialogues):
    """As a team would write it: the values in these dialogues, and the kind where one fits."""
    seen = {slot: {} for slot in store.domain.slots}
    for act in (act for d in dialogues for turn in d.turns for act in turn.acts):
        if act.slot in seen and act.value not in (None, "dontcare"):
            seen[act.slot][act.value] = None
    slots = {}
    for name, slot in store.domain.slots.items():
        values = list(seen[name]) or slot.values
        readable = (
            kind
            for kind in ("date", "time")
            if values and all(kinds.read(kind, kinds.fold(v), store.domain.now) for v in values)
        )
        kind = next(readable, "amount" if "price" in name and "range" not in name else "choice")
        slots[name] = msgspec.structs.replace(slot, values=values, kind=kind)
    return msgspec.structs.replace(store.domain, slots=slots)


def f1(listener, dialogues, roles):
    """Over the bot's turns, given the true past: by act, and by act and slot.

    Echoes are left out on both sides, since most corpora do not label them. They have
    one label for `error` and `no_match`.
    """
    counts = Counter()
    for dialogue in dialogues:
        context = Context()
        for turn in dialogue.turns:
            acts = by_role(turn.acts, turn.speaker, roles)
            if turn.speaker == "user":
                context.user_said(acts)
                continue
            worded = listener.words(turn.text, context).acts
            worded = [Act("no_match") if act.name == "error" else act for act in worded]
            true, read = (
                {label_of(act, listener.domain) for act in each if act.name != "implicit_confirm"}
                for each in (acts, worded)
            )
            names = [{act.name for act in each} for each in (true, read)]
            for what, (one, other) in {"act": names, "slot": (true, read)}.items():
                counts[what] += 2 * len(one & other)
                counts[what, "all"] += len(one) + len(other)
            context.bot_said(acts)
    return " / ".join(f"{counts[what] / counts[what, 'all']:.3f}" for what in ("act", "slot"))


def reading(name, store):
    """Trained on the first four fifths of the dialogues, and scored on the rest."""
    dialogues, roles = list(store), store.manifest.roles
    train, test = dialogues[: len(dialogues) * 4 // 5], dialogues[len(dialogues) * 4 // 5 :]
    domain = domain_of(store, train)
    trained = Listener(domain)
    trained.learned = learn_acts(train, roles, trained)
    print(f"{name}: F1 {f1(Listener(domain), test, roles)}; trained {f1(trained, test, roles)}")


def mishearing(train, dev):
    def pairs(store):
        turns = (turn for dialogue in store for turn in dialogue.turns if turn.speaker == "user")
        return [(turn.text, turn.received.text) for turn in turns]

    def rate(said, heard):
        errors, words = np.sum(list(map(count_errors, said, heard)), axis=0)
        return f"{errors / words:.3f}"

    confusions, (said, real) = Confusions.fit(pairs(train)), zip(*pairs(dev), strict=True)
    keys = np.arange(len(said))
    for asked in (0.05, 0.1, 0.2, 0.4):
        reached = (rate(said, WordErrors(asked, c).garble(said, keys)) for c in (None, confusions))
        print(f"word error rate {asked}: typos, confusions reach", *reached)
    fitted = WordErrors(0, confusions).garble(said, keys)
    print(f"as fitted {rate(said, fitted)}; the recogniser {rate(said, real)}", end=" ")
    print(f"({confusions.word_error_rate:.3f} on the calls that it was fitted on)")


def run(voice, out, n, tables, **options):
    bot = partial(VoicedBot, voice, **options)
    done = walla.run(config(voice, **tables), n=n, bot=bot, out=out, force=True, jobs=1)
    return done.summary.success_rate, {f.kind for f in done.findings if f.severity == "bug"}


def voices(group, each, out):
    noisy = {"channel": {"error_rate": 0.1}, "users": ALL_USERS}
    for name, voice in each.items():
        success, alarms = run(voice, out, 500, {})
        alarms |= run(voice, out, 100, noisy)[1]
        # A wrong commit cannot show in words that name no value.
        visible = [bug for bug in BUGS if bug != "wrong_commit" or "{" in "".join(voice["done"])]
        missed = [bug for bug in visible if not run(voice, out, 50, noisy, bug=bug)[1] - alarms]
        print(f"{group} {name}: {success:.1%} succeed; false alarms {alarms or 0}", end="; ")
        print(f"found {len(visible) - len(missed)} of {len(visible)} planted bugs", *missed)


def main(scratch):
    voices("written", VOICES, scratch / "run")
    if sgd := corpus("sgd_train.tar.gz"):
        found = sgd_voices(sgd)
        for group, services in (("tuned", TUNED), ("unseen", UNSEEN)):
            voices(f"SGD {group}", {name: found[name] for name in services}, scratch / "run")
        for service in ("Flights_1", "Restaurants_1", "Buses_2", "Hotels_1"):
            reading(
                f"SGD {service}", import_corpus([sgd], scratch / service, service=service).store
            )
    if multiwoz := corpus("multiwoz21_val.tar.gz"):
        reading("MultiWOZ", import_corpus([multiwoz], scratch / "m", service="restaurant").store)
    if dstc2 := corpus("dstc2_traindev.tar.gz"):
        train, dev = (import_corpus([dstc2], scratch / s, split=s).store for s in ("train", "dev"))
        reading("DSTC2", dev)
        mishearing(train, dev)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
