"""Training and scoring. N-grams stand beside IRSTLM (Debian's `irstlm`) on the same tokens."""

import os
import shutil
import subprocess

import numpy as np
from engine import peak_megabytes
from harness import Figure, corpus, one_core, seconds

import walla
from walla.analysis.models.scores import score_batches
from walla.demo import FLIGHTS
from walla.store.samples import gather
from walla.state.observer import before_user_turns, minds_of
from walla.state.vocabulary import Numbering
from walla.users.training import fit_model

DIALOGUES = {"small": 100, "medium": 10_000, "large": 50_000}


def tokens(batch):
    """A line for each dialogue: each system act a word, and each user turn one."""
    for dialogue in batch:
        turns = [(t.speaker, [f"{a.name}.{a.slot}" for a in t.acts]) for t in dialogue.turns]
        words = [" ".join(acts) if who == "bot" else "+".join(sorted(acts)) for who, acts in turns]
        yield f"<s> {' '.join(words)} </s>\n"


def irstlm(*arguments):
    return seconds(
        lambda: subprocess.run(["irstlm", *arguments], capture_output=True, check=True), 2
    )


def measure(scale, scratch):
    samples = {}
    for seed, name in enumerate(("train", "test")):
        samples[name] = gather(
            walla.run(FLIGHTS, n=DIALOGUES[scale] // 4, seed=seed, out=name).store
        )
        (scratch / f"{name}.txt").write_text("".join(tokens(samples[name].batch)))
    train, test = (len((scratch / f"{name}.txt").read_text().split()) for name in samples)
    model, batch = fit_model(samples["train"], "ngram-5"), samples["test"].batch
    observer = model.observer(model.card)(
        Numbering.of(model.card.vocabulary, batch.book), minds_of(batch)
    )
    contexts = np.concatenate([seen for *_, seen in before_user_turns(batch, observer, batch.said)])
    actions = np.random.default_rng(0).integers(
        len(model.card.vocabulary.actions), size=len(contexts)
    )

    def look_up():
        table, which = model.forecast(contexts)
        return table[which, actions]

    with one_core():
        training = train / seconds(lambda: fit_model(samples["train"], "ngram-5"))
        scoring = len(contexts) / seconds(look_up, 7)
        metrics = test / seconds(lambda: score_batches(model, [batch]))
        against, trains, scores = "IRSTLM, not installed", 0, 0
        if shutil.which("irstlm"):
            against = "IRSTLM"
            trains = train / irstlm(
                "tlm", "-tr=train.txt", "-n=5", "-lm=wb", "-ps=no", "-obin=model.blm"
            )
            scores = test / irstlm("compile-lm", "model.blm", "--eval=test.txt")
    yield Figure("5-gram training, from dialogues", training, "tokens/s", against, trains)
    yield Figure("5-gram probabilities, from contexts", scoring, "tokens/s", against, scores)
    yield Figure("5-gram, every metric, from dialogues", metrics, "tokens/s", against, scores)

    if scale == "large" and (archive := corpus("dstc2_traindev.tar.gz")) and hasattr(os, "wait4"):
        walla.import_corpus([archive], "dstc2", split="train")
        for name in ("ngram-5", "linear", "bayes", "neural"):
            walla.train("dstc2", "model", model=name, force=True)
            once, _ = peak_megabytes("train", "dstc2", "--model", name, "--out", "model", "--force")
            taken, peak = peak_megabytes(
                "train", *["dstc2"] * 10, "--model", name, "--out", "model", "--force"
            )
            yield Figure(f"Training {name} on ten times DSTC2", taken, "s", "DSTC2 once", once)
            yield Figure(f"Training {name} on ten times DSTC2", peak, "MB", "the limit", 2048)
