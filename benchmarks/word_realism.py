"""How like STAR's users Walla's are in their words, with its own phrases and with borrowed ones.

    python benchmarks/word_realism.py STAR_CORPUS

STAR_CORPUS is what `walla import` made of STAR. Its people are split in two: phrases are borrowed
from one half, and the other half is measured against.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

import walla
from walla.analysis.models.word_realism import measure_words
from walla.dialogue.transcript import Dialogue, Utterance
from walla.language.borrowed import BorrowedPhrases
from walla.language.context import Context
from walla.language.listener import Listener
from walla.language.speaker import Speaker
from walla.store.batch import Batch
from walla.store.privacy import person
from walla.store.samples import gather
from walla.store.store import Manifest, Store, write_part

# STAR's tasks that fill in a form.
FORMS = {
    "party_plan": ["Name", "HostName", "Day", "StartTimeHour", "NumberGuests"],
    "ride_book": ["CustomerName", "DepartureLocation", "ArrivalLocation"],
    "apartment_schedule": ["Name", "RenterName", "Day", "StartTimeHour"],
}


class FormBot:
    """Asks for what it lacks, has it confirmed, and books. It reads as Walla does."""

    def __init__(self, listener):
        self.listener, self.context, self.values = listener, Context(), {}

    def respond(self, text):
        heard = self.listener.user(text, self.context).acts if text else ()
        self.values |= {act.slot or "task": act.value for act in heard if act.value is not None}
        slots = FORMS.get(self.values.get("task"))
        missing = [slot for slot in slots or () if slot not in self.values]
        if not slots:
            acts = [walla.Act("greet")]
        elif missing:
            acts = [walla.Act("request", missing[0])]
        else:
            agreed = self.context.bot[0].name == "confirm" and walla.Act("affirm") in heard
            acts = [walla.Act("done" if agreed else "confirm", s, self.values[s]) for s in slots]
        self.context.bot_said(acts)
        return walla.Reply(acts=acts)


def halves(sample):
    """Nobody is in both."""
    people = sorted({person(dialogue) for dialogue in sample.dialogues})
    first = set(people[::2])
    return [
        sample.take(k for k, each in enumerate(sample.dialogues) if (person(each) in first) == side)
        for side in (True, False)
    ]


def whole_runs(taught, held_out, scratch):
    """Runs against a form bot, beside the real dialogues that had one of its tasks."""
    manifest = Manifest(kind="corpus", domain=taught.domain, roles=taught.roles)
    write_part(Store.create(scratch / "taught", manifest).path, Batch.of(taught.dialogues))
    # The commonest values come first. The rest are mostly other spellings of them.
    slots = {s: {"values": taught.domain.values(s)[:6]} for form in FORMS.values() for s in form}
    config = {
        "bot": {"level": "text"}, "slots": slots,
        "tasks": {name: {"slots": form} for name, form in FORMS.items()},
        "channel": {"error_rate": 0}, "diagnosis": {"budget": 0},
    }  # fmt: skip
    listener = Listener.of(walla.load_project(config))
    on_forms = [[name] for name in FORMS]
    real = [each for each in held_out.dialogues if each.notes["tasks"] in on_forms]
    for name, language in (("built in", {}), ("borrowed", {"corpus": str(scratch / "taught")})):
        run = walla.run(
            config | {"language": language}, n=60, seed=1, jobs=1, out=scratch / name,
            bot=lambda: FormBot(listener),
        )  # fmt: skip
        yield name, measure_words(gather(run.store), replace(held_out, dialogues=real))


def same_turns(taught, held_out):
    """Real turns whose acts are certain, said again by Walla. Only the words then differ."""
    listener = Listener(held_out.domain)
    speaker, rng = Speaker(listener), Random(1)
    borrowed = BorrowedPhrases(taught.dialogues, taught.roles, listener, speaker)
    samples = {"real": [], "built in": [], "borrowed": [], "borrowed by two in three": []}
    for dialogue in held_out.dialogues:
        varied = rng.random() < 2 / 3  # As in a run.
        context, said = Context(), {name: [] for name in samples}
        for turn in dialogue.turns:
            if turn.speaker == "user" and turn.acts and turn.sure:
                plain = speaker.say(turn.acts, context, rng.getrandbits(63))[0]
                reworded = borrowed.reword(plain, turn.acts, context, rng.getrandbits(63))
                texts = turn.text, plain, reworded, reworded if varied else plain
                for name, text in zip(samples, texts, strict=True):
                    said[name].append(Utterance("user", turn.acts, text))
            (context.user_said if turn.speaker == "user" else context.bot_said)(turn.acts)
        for name, turns in said.items():
            samples[name].append(Dialogue(dialogue.id, turns))
    # A turn that stood on both sides would mislead the classifier.
    real = replace(held_out, dialogues=[d for k, d in enumerate(samples.pop("real")) if k % 3])
    for name, dialogues in samples.items():
        yield name, measure_words(replace(held_out, dialogues=dialogues[::3]), real)


def show(title, results):
    for name, result in results:
        rows = {name: (result.simulated, result.auc), "real": (result.other_real, result.real_auc)}
        for who, (profile, auc) in rows.items():
            print(
                f"| {title}, {result.turns:,} turns | {who} | {profile.mean_words:.1f} "
                f"| {profile.short_turns:.0%} | {profile.variety:.0%} | {auc:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    taught, held_out = halves(gather(sys.argv[1]))
    print("| Sample | Phrases | Words a turn | Short turns | Variety | AUC |")
    show("The same turns", same_turns(taught, held_out))
    with tempfile.TemporaryDirectory() as scratch:
        show("Whole runs", whole_runs(taught, held_out, Path(scratch)))
