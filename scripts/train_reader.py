"""Trains the sentence classifier that ships with Walla, from the templates in sentences/.

    python scripts/train_reader.py

A file has `[type]` headings, and under each a template a line:

    {a|b|}     one of these, here possibly nothing
    <name>     one of the choices on the line `<name> = a|b|c`
    @          a value that the task is about
    ~          a value that is beside the point: "with a fee of ~"
    #          any other number or code
    ^          a word that the model does not know

The sentences in held_out.txt measure the model and calibrate its probabilities.
"""

import random
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from walla.dialogue.domain import Domain
from walla.language import classifier
from walla.language.classifier import UNKNOWN
from walla.language.lexicon import CODE, VALUE, Lexicon
from walla.language.phrasebook import english
from walla.language.sentence_types import EXAMPLES

SENTENCES = Path(__file__).with_name("sentences")
DRAWS = {"english": 6, "spanish": 4, "german": 4}  # Sentences for each choice in a template.
ASIDE = "~"
NOUNS = {
    "thing",
    "thingm",
    "things",
    "field",
    "fact",
    "extra",
    "unit",
}  # Any noun could stand here.
SMALLEST_WEIGHT = 0.02  # As a share of the largest. Features below it are not saved.

Rows = list[tuple[set[str], str]]  # Features, and their label.

LEXICON = Lexicon(Domain(), english())


class Example(NamedTuple):
    template: int
    label: str
    words: list[str]
    asides: dict[int, bool]  # By the place of each value.


def expand(template: str, choices: dict[str, list[str]], chance: random.Random) -> str:
    """One sentence that a template stands for."""

    def choose(found: re.Match[str]) -> str:
        if found[1] in NOUNS and chance.random() < 0.2:
            return UNKNOWN
        return chance.choice(choices[found[1]] if found[1] else found[2].split("|"))

    count = 1
    while count:
        template, count = re.subn(r"<(\w+)>|\{([^{}]*)\}", choose, template)
    return template


def with_filler(template: str, chance: random.Random) -> str:
    """Real sentences are longer than templates, so some get a phrase that changes nothing."""
    if len(template.split()) < 12 or "^" in template or chance.random() > 0.25:
        return template
    return re.sub(r"(?=([.?:]|\{[.?:!|]+\})$)", " <filler>", template, count=1)


@cache
def words_of(text: str) -> list[str]:
    return [text] if text in (VALUE, ASIDE, CODE, UNKNOWN) else LEXICON.scan(text)[0]


def tidy_words(sentence: str) -> list[str]:
    return [word for part in re.split(r"([@~#^])", sentence) for word in words_of(part)]


def roughened(sentence: str, chance: random.Random) -> tuple[list[str], dict[int, bool]]:
    """A sentence's words as real ones arrive: with strange words, and values that go unseen."""
    tidy = tidy_words(sentence)
    is_long = sum(word.isalpha() for word in tidy) > 3
    words, asides = list[str](), {}
    for word in tidy:
        draw = chance.random()
        if is_long and chance.random() < 0.03:
            words += [UNKNOWN] * chance.randint(1, 3)
        if word in (VALUE, ASIDE) and is_long and draw < 0.35:
            words += chance.choice([[CODE], [UNKNOWN], [UNKNOWN, UNKNOWN]])
        elif word in (VALUE, ASIDE):
            asides[len(words)] = word == ASIDE
            words.append(VALUE)
        elif word != "," or draw > 0.15:
            words.append(UNKNOWN if is_long and word.isalpha() and draw < 0.04 else word)
    if is_long and words[-1] == "?" and chance.random() < 0.08:
        words.pop()
    return words, asides


def read_examples() -> list[Example]:
    examples, number = [], 0
    for language, draws in DRAWS.items():
        choices, label = dict[str, list[str]](), ""
        for line in (SENTENCES / f"{language}.txt").read_text("utf-8").splitlines():
            if found := re.fullmatch(r"<(\w+)> = (.*)", line):
                choices[found[1]] = re.split(r"\|(?![^{]*\})", found[2])
            elif found := re.fullmatch(r"\[(\w+)\]", line):
                label = found[1]
                assert label in EXAMPLES, f"{language}.txt: unknown type {label!r}"
            elif line and not line.startswith("//"):
                chance, number = random.Random(line), number + 1
                for _ in range(draws * (3 + line.count("|") + 3 * line.count("<"))):
                    padded = with_filler(line, chance) if "filler" in choices else line
                    words, asides = roughened(expand(padded, choices, chance), chance)
                    examples.append(Example(number, label, words, asides))
    return examples


def read_held_out() -> list[Example]:
    examples, label = [], ""
    for line in (SENTENCES / "held_out.txt").read_text("utf-8").splitlines():
        if found := re.fullmatch(r"\[(\w+)\]", line):
            label = found[1]
        elif line and not line.startswith("//"):
            examples.append(Example(0, label, tidy_words(line), {}))
    return examples


def vocabulary_of(examples: list[Example]) -> set[str]:
    counts = Counter(classifier.unaccented(word) for each in examples for word in each.words)
    return {word for word, count in counts.items() if count > 1}


def type_rows(examples: list[Example], vocabulary: set[str]) -> Rows:
    return [(classifier.sentence_features(each.words, vocabulary), each.label) for each in examples]


def aside_rows(examples: list[Example], vocabulary: set[str]) -> Rows:
    return [
        (classifier.value_features(each.words, at, vocabulary), "aside" if aside else "main")
        for each in examples
        for at, aside in each.asides.items()
    ]


def fit(rows: Rows) -> classifier.LinearModel:
    features, labels = zip(*rows, strict=True)
    vectors = CountVectorizer(analyzer=list, min_df=4)
    matrix = normalize(vectors.fit_transform(features).astype(float))
    model = LinearSVC(C=1, fit_intercept=False, tol=0.05, dual=True, random_state=0)
    weights = model.fit(matrix, labels).coef_.T
    if len(model.classes_) == 2:
        weights = np.hstack([-weights, weights])
    kept = abs(weights).max(axis=1) > SMALLEST_WEIGHT * abs(weights).max()
    names = vectors.get_feature_names_out()[kept]
    return classifier.LinearModel(model.classes_.tolist(), names.tolist(), weights[kept])


def calibrate(name: str, *trials: tuple[classifier.LinearModel, Rows, float]) -> float:
    """The factor on the weights under which the labels of unseen rows are likeliest.

    Each trial is a model, rows that it has not learned from, and the share that they count for.
    """
    logits, truths, shares = [], [], []
    for model, rows, share in trials:
        logits += [np.log(list(model.probabilities(features).values())) for features, _ in rows]
        truths += [model.classes.index(label) for _, label in rows]
        shares += [share / len(rows)] * len(rows)
    logits, shares = np.array(logits), np.array(shares)

    def loss(factor: float) -> float:
        return -log_softmax(factor * logits, axis=1)[np.arange(len(truths)), truths] @ shares

    factor = minimize_scalar(loss, bounds=(0.1, 30), method="bounded").x
    confidence = np.exp(log_softmax(factor * logits, axis=1).max(axis=1))
    right = logits.argmax(axis=1) == truths
    print(f"{name}: {right @ shares:.1%} right")
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)):
        if (band := shares * (confidence > low) * (confidence <= high)).any():
            said, was = (np.average(each, weights=band) for each in (confidence, right))
            print(f"  {band.sum():.0%} had a confidence of {said:.0%}, and were {was:.0%} right")
    return float(factor)


def as_bytes(lines) -> np.ndarray:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def main() -> None:
    examples = read_examples()
    vocabulary = vocabulary_of(examples)
    print(f"{examples[-1].template:,} templates, {len(examples):,} sentences")
    saved = {"vocabulary": as_bytes(sorted(vocabulary))}
    seen = [each for each in examples if each.template % 7]
    unseen = [each for each in examples if not each.template % 7]
    types, held_out = fit(type_rows(examples, vocabulary)), type_rows(read_held_out(), vocabulary)
    calibrate("Types of held-out sentences", (types, held_out, 1))
    # Those are in the templates' own style. Real bots also say things unlike any template, so
    # such sentences make up a fifth of what the probabilities are fitted to.
    novel = type_rows(unseen[::4], vocabulary)
    partial = fit(type_rows(seen[::2], vocabulary))
    type_factor = calibrate("With unseen templates", (types, held_out, 0.8), (partial, novel, 0.2))
    partial = fit(aside_rows(seen, vocabulary))
    aside_factor = calibrate("Asides", (partial, aside_rows(unseen, vocabulary), 1))
    asides = fit(aside_rows(examples, vocabulary))
    for name, model, factor in (("type", types, type_factor), ("aside", asides, aside_factor)):
        step = abs(model.weights).max() / 63
        saved[f"{name}_weights"] = np.round(model.weights / step).astype(np.int8)
        saved[f"{name}_scale"] = np.float32(step * factor)
        saved[f"{name}_classes"] = as_bytes(model.classes)
        saved[f"{name}_features"] = as_bytes(model.rows)
    np.savez_compressed(classifier.MODEL, **saved)
    print(f"{classifier.MODEL.name}: {classifier.MODEL.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
