"""A classifier that tells simulated dialogues from real ones, and what it goes by.

It is logistic regression on runs of one to three tokens. A token is one act, such as
"user inform food", or the end of a turn.
"""

import math
from collections import Counter
from itertools import groupby
from typing import Any, TypeAlias

import msgspec
import numpy as np

from walla.analysis.intervals import Z

Tokens: TypeAlias = list[str]  # One dialogue.

END_OF_TURN = "|"
MOST_DIFFERENCES = 8
_LEAST_Z = 3.5  # Standard errors between the two shares. Hundreds of runs are tried.
_ALIKE = 0.6  # Two runs whose presence is more correlated than this are one difference.

# By speaker and role: the act in words, without a slot and with one.
_PHRASES = {
    "user inform": ("does not care", "gives the {}"),
    "user request": ("asks a question", "asks for the {}"),
    "user task": ("names the task", "names the task"),
    "user affirm": ("says yes", "says yes to the {}"),
    "user deny": ("says no", "says no to the {}"),
    "user select": ("takes an option", "picks a {}"),
    "user unknown": ("does not know", "does not know the {}"),
    "user alternatives": ("asks for something else", "asks for another {}"),
    "user help": ("asks for help", "asks for help with the {}"),
    "user repeat": ("asks for a repeat", "asks to hear the {} again"),
    "user restart": ("starts over",) * 2,
    "user silence": ("says nothing that has a meaning",) * 2,
    "user withdraw": ("calls the task off",) * 2,
    "user escalate": ("asks for a person",) * 2,
    "user bye": ("says goodbye",) * 2,
    "bot greet": ("gives an open prompt",) * 2,
    "bot request": ("asks a question", "asks for the {}"),
    "bot confirm": ("asks for a yes", "asks to confirm the {}"),
    "bot implicit_confirm": ("echoes the user", "echoes the {}"),
    "bot offer": ("makes an offer", "offers a {}"),
    "bot inform": ("states something", "states the {}"),
    "bot no_match": ("finds no match", "finds no match for the {}"),
    "bot done": ("commits", "commits the {}"),
    "bot refuse": ("refuses", "refuses over the {}"),
    "bot handoff": ("hands over to a person",) * 2,
    "bot error": ("says that it failed",) * 2,
    "bot reprompt": ("asks for a repeat",) * 2,
    "bot help": ("gives help", "gives help with the {}"),
    "bot bye": ("says goodbye",) * 2,
    "bot other": ("makes a remark", "makes a remark on the {}"),
}


class Difference(msgspec.Struct):
    """A run of acts, with the share of each side's dialogues that have it."""

    pattern: list[str]
    simulated: float
    real: float
    sentence: str


def auc(ours: list[Tokens], theirs: list[Tokens]) -> tuple[float, tuple[float, float]]:
    """How well it tells unseen dialogues apart, with an interval. The sides are of one size."""
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    size, (counts, _) = len(ours), _count_runs(ours + theirs)
    labels, folds = np.repeat([1, 0], size), StratifiedKFold(5, shuffle=True, random_state=0)
    guesses = cross_val_predict(_classifier(), counts, labels, cv=folds, method="decision_function")
    area = float(roc_auc_score(labels, guesses))
    # Hanley and McNeil's standard error.
    ties = area / (2 - area) + 2 * area**2 / (1 + area) - 2 * area**2
    half = Z * math.sqrt(max(area * (1 - area) + (size - 1) * ties, 0)) / size
    return area, (max(area - half, 0.0), min(area + half, 1.0))


def differences(simulated: list[Tokens], real: list[Tokens]) -> list[Difference]:
    """The runs with the largest weights, of those whose shares differ by more than chance."""
    counts, runs = _count_runs(simulated + real)
    sizes = len(simulated), len(real)
    labels = np.repeat([1, 0], sizes)
    weights = _classifier(sizes[0] / sizes[1]).fit(counts, labels)[-1].coef_[0]
    present = (counts > 0).tocsc()
    ours, theirs = (np.ravel(present[labels == side].mean(axis=0)) for side in (1, 0))
    both = np.average([ours, theirs], axis=0, weights=sizes)
    error = np.sqrt(np.maximum(both * (1 - both), 1e-9) * (1 / sizes[0] + 1 / sizes[1]))
    clear = np.flatnonzero((ours - theirs) * np.sign(weights) > _LEAST_Z * error)

    found: list[Difference] = []
    columns: list[Any] = []
    for run in clear[np.argsort(-np.abs(weights[clear]), kind="stable")]:
        column, pattern = present[:, run].toarray().ravel(), runs[run]
        if set(pattern) == {END_OF_TURN}:
            continue
        if all(abs(np.corrcoef(column, other)[0, 1]) < _ALIKE for other in columns):
            shares = float(ours[run]), float(theirs[run])
            sentence = "{} in {:.0%} of simulated dialogues, and in {:.0%} of real ones."
            found.append(Difference(pattern, *shares, sentence.format(in_words(pattern), *shares)))
            columns.append(column)
        if len(found) == MOST_DIFFERENCES:
            break
    return found


def in_words(pattern: Tokens) -> str:
    """As in "The bot asks for the area, and then the user says no"."""
    turns = []
    for speaker, tokens in groupby(pattern, lambda token: token.split()[0]):
        if speaker != END_OF_TURN:
            turns.append(f"the {speaker} {' and '.join(map(_phrase, tokens))}")
    text = ", and then ".join(turns) + "," * (len(turns) > 1)
    if pattern[0] == pattern[-1] == END_OF_TURN:
        text += ", and nothing more,"
    return text[0].upper() + text[1:]


def _phrase(token: str) -> str:
    speaker, role, *slot = token.split(" ", 2)
    return _PHRASES[f"{speaker} {role}"][bool(slot)].format(*slot)


def _count_runs(dialogues: list[Tokens]) -> tuple[Any, list[Tokens]]:
    """A sparse matrix with a row for each dialogue and a column for each run, and those runs."""
    from sklearn.feature_extraction import DictVectorizer

    def runs(tokens: Tokens) -> Counter[str]:
        spans = ((start, start + n) for n in (1, 2, 3) for start in range(len(tokens) - n + 1))
        return Counter("\0".join(tokens[start:stop]) for start, stop in spans)

    vectorizer = DictVectorizer()
    counts = vectorizer.fit_transform(map(runs, dialogues))
    return counts, [name.split("\0") for name in vectorizer.feature_names_]


def _classifier(weight_of_real: float = 1.0) -> Any:
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    # Weights of 3 are C=3, which scikit-learn spells differently from 1.10 on.
    regression = LogisticRegression(class_weight={0: 3 * weight_of_real, 1: 3}, max_iter=500)
    return make_pipeline(TfidfTransformer(sublinear_tf=True), regression)
