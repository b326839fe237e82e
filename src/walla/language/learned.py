"""Reading by a model trained on a corpus: TF-IDF features, and a linear SVM an act."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from walla.dialogue.acts import DONTCARE, Act, Roles, Speaker, Value
from walla.dialogue.domain import Domain
from walla.dialogue.transcript import Dialogue
from walla.language.context import Context, Reading, marks
from walla.language.lexicon import VALUE
from walla.language.sentences import Sentence
from walla.language.tokens import REMEMBERED

if TYPE_CHECKING:
    from walla.language.listener import Listener

MOST_DIALOGUES = 3000  # That are learned from, so that a run starts within a minute.
FEWEST_TURNS = 20
_DOUBT = 0.2  # A score this near to 0, where the margin is 1, makes a reading unsure.
_FAMILIAR = 0.7  # The share of a text's words that the corpus must have had.
_VALUED = ("confirm", "implicit_confirm", "offer", "inform", "no_match", "select", "deny")

Clues = tuple[tuple[str, ...], tuple[str, ...]]  # A turn's words, and what else is known of it.


class LearnedActs:
    """Which acts a speaker's words hold. Their values still come from the lexicon."""

    def __init__(self, examples: list[tuple[Clues, set[Act]]]) -> None:
        counts = Counter(label for _, labels in examples for label in labels)
        self.labels = sorted((a for a, n in counts.items() if 1 < n < len(examples)), key=str)
        self.words = {word for (words, _), _ in examples for word in words}
        self.vectors = TfidfVectorizer(analyzer=_features, sublinear_tf=True, min_df=2)
        rows = self.vectors.fit_transform([clues for clues, _ in examples])
        self.weights = np.zeros((rows.shape[1], len(self.labels)))
        self.biases = np.zeros(len(self.labels))
        for column, label in enumerate(self.labels):
            model = LinearSVC(C=2, dual=True, tol=0.1, random_state=0)
            model.fit(rows, [label in labels for _, labels in examples])
            self.weights[:, column], self.biases[column] = model.coef_[0], model.intercept_[0]
        self._predict = lru_cache(REMEMBERED)(self._predicted)

    def revise(
        self, patterned: Reading, sentences: Sequence[Sentence], before: Iterable[str],
        values: Sequence[tuple[str, Value]],
    ) -> Reading:  # fmt: skip
        """The model's reading, unless the words are unlike the corpus's.

        `before` describes the other side's last turn, and `values` are those in the text.
        """
        clues = clues_of(sentences, before, patterned)
        labels, sure = self._predict(clues)
        if not labels or sum(word in self.words for word in clues[0]) < _FAMILIAR * len(clues[0]):
            return patterned
        acts: list[Act] = []
        for label in labels:
            if label.name == "done":
                acts += [Act("done", *stated) for stated in values] or [label]
            elif label.name in _VALUED and label.slot and label.value is None:
                found = [Act(label.name, *stated) for stated in values if stated[0] == label.slot]
                acts += (found if label.name == "offer" else found[-1:]) or [label]
                sure &= bool(found) or label.name in ("inform", "offer") or label.slot == "task"
            else:
                acts.append(label)
        return Reading(tuple(dict.fromkeys(acts)), sure)

    def _predicted(self, clues: Clues) -> tuple[list[Act], bool]:
        [scores] = self.vectors.transform([clues]) @ self.weights + self.biases
        labels = [label for label, score in zip(self.labels, scores, strict=True) if score > 0]
        return labels, bool((abs(scores) > _DOUBT).all())


def clues_of(sentences: Sequence[Sentence], before: Iterable[str], patterned: Reading) -> Clues:
    """The words, with its slots for each value; the turn before; and the patterns' reading."""
    words: list[str] = []
    for form, mentions in sentences:
        slots = iter(
            VALUE + "/".join(place.labels or mention.values)
            for mention, place in zip(mentions, form.places, strict=True)
        )
        words += [next(slots) if word == VALUE else word for word in form.shape.split()]
    read = sorted({f"read {act.name} {act.slot}" for act in patterned.acts})
    return tuple(words), (*sorted(f"after {mark}" for mark in before), *read)


def _features(clues: Clues) -> Iterator[str]:
    words, others = clues
    yield from others * 3
    yield from map(" ".join, pairwise(("<", *words, ">")))
    for word in words:
        yield word
        if word.isalpha():
            yield from (f" {word} "[k : k + 4] + "~" for k in range(len(word) - 1))


def by_role(acts: Iterable[Act], speaker: Speaker, roles: Roles) -> list[Act]:
    """A corpus's acts under Walla's names. Those that have no role are left out."""
    named = (Act(roles.of(speaker, act.name), act.slot, act.value) for act in acts)
    return [act for act in named if act.name != "other"]


def label_of(act: Act, domain: Domain) -> Act:
    """What is predicted of an act: all but a value that is in the text."""
    if act.name == "task":
        return act
    known = act.name != "done" and (act.slot in domain.slots or act.slot == "task")
    return Act(act.name, act.slot if known else None, DONTCARE if act.value == DONTCARE else None)


def learn_acts(
    dialogues: Iterable[Dialogue], roles: Roles, listener: "Listener"
) -> dict[Speaker, LearnedActs]:
    """A model for each side that has enough turns with both words and certain acts."""
    examples: dict[Speaker, list[tuple[Clues, set[Act]]]] = {"bot": [], "user": []}
    for dialogue in islice(dialogues, MOST_DIALOGUES):
        context, before = Context(), list[Act]()
        for turn in dialogue.turns:
            acts = by_role(turn.acts, turn.speaker, roles)
            if turn.text and turn.sure:
                sentences, reading = listener.by_patterns(turn.speaker, turn.text, context)
                clues = clues_of(
                    sentences, marks(context.bot if turn.speaker == "user" else before), reading
                )
                examples[turn.speaker].append((clues, {label_of(a, listener.domain) for a in acts}))
            (context.bot_said if turn.speaker == "bot" else context.user_said)(acts)
            before = acts
    return {who: LearnedActs(each) for who, each in examples.items() if len(each) >= FEWEST_TURNS}
