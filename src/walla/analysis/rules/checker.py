"""Every rule applied to a batch: the built-in ones, crashes, and functions over dialogues."""

import traceback
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from walla.analysis.diagnosis.findings import Severity
from walla.analysis.rules import backend, refusals
from walla.analysis.rules import catalogue as r
from walla.analysis.rules.audit import Auditor
from walla.analysis.rules.custom import DialogueRule, own_rules
from walla.analysis.rules.failures import read_failure
from walla.analysis.rules.refusals import expecting_service
from walla.analysis.rules.rows import heard_as_said
from walla.analysis.totals import totals
from walla.config.project import Project
from walla.dialogue import codes as c
from walla.dialogue.batch import Batch
from walla.store.store import Store
from walla.errors import WallaError
from walla.arrays import Ints
from walla.state import outcomes

DIALOGUE_RULES = *refusals.RULES, *backend.RULES
_SLOT_BUGS = [k for k, rule in enumerate(r.RULES) if (rule.cause, rule.severity) == ("slot", "bug")]


class Fault(NamedTuple):
    """One rule, broken in one way."""

    kind: str
    cause: str
    severity: Severity

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.cause}" if self.cause else self.kind


class Breaches(NamedTuple):
    fault: Fault
    places: Ints  # Among the batch's dialogues.
    turns: Ints  # The turn by whose end the fault shows.


@dataclass
class Checker:
    in_words: bool  # The acts were carried by words, or read from them.
    rules: list[DialogueRule] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    has_state: bool = False  # The bot's dialogues affect each other.
    auditor: Auditor | None = None

    @classmethod
    def of(cls, project: Project | None, store: Store | None = None) -> "Checker":
        """The team's own rules come only from `project`: opening a store never runs code."""
        rules = [*DIALOGUE_RULES, *(own_rules(project) if project else [])]
        if store is not None and store.manifest.kind == "corpus":
            ignored = project.config.diagnosis.ignore if project else []
            # Real users do ask for what does not exist, and are misheard unrecorded.
            ignored = [*ignored, "unexplained_no_match", "unexplained_result"]
            return cls(_has_words(store), rules, ignored)
        if project is None:
            assert store is not None
            project = Project.recorded(store.manifest)
        config = project.config
        has_state = config.bot.concurrency == 1 or bool(project.data.get("hooks"))
        # What is left to be had depends on the dialogues before.
        of_stock = ["false_no_match", "wrong_offer", "impossible_commit"]
        ignored = config.diagnosis.ignore + of_stock * has_state
        return cls(config.bot.level != "acts", rules, ignored, has_state)

    def ignores(self, kind: str, key: str) -> bool:
        return kind in self.ignored or key in self.ignored

    def rests_on_meaning(self, kind: str) -> bool:
        """Whether a rule's breach depends on what words meant to the bot."""
        return self.in_words and kind in r.BUILT_IN and kind != "silence"

    def __call__(self, batch: Batch) -> list[Breaches]:
        found = [*self._built_in(batch), *_failures(batch), *self._functions(batch)]
        return [each for each in found if not self.ignores(each.fault.kind, each.fault.key)]

    def _built_in(self, batch: Batch) -> Iterator[Breaches]:
        if self.auditor is None or self.auditor.book is not batch.book:
            self.auditor = Auditor(batch.book, in_words=self.in_words)
        cases = self.auditor(batch)
        breached, causes = np.ascontiguousarray(cases["breached"].T), cases["cause"]
        succeeded = batch.outcomes == outcomes.SUCCESS
        breached[r.TURNED_AWAY, succeeded] = 0
        breached[r.UNCONFIRMED_COMMIT, breached[r.ASSUMED_YES] > 0] = 0
        if breached[r.UNEXPLAINED_NO_MATCH].any():
            breached[r.UNEXPLAINED_NO_MATCH, ~expecting_service(batch)] = 0
        if self.in_words:  # The bot may know its caller.
            breached[r.UNTOLD_COMMIT, succeeded] = 0
        if (wrong := batch.outcomes == outcomes.WRONG_RESULT).any():
            wrong &= heard_as_said(batch) & (breached[r.IGNORED_VOLUNTEER] == 0)
            wrong &= totals(batch.turns["heard_text"].is_valid().to_numpy(), batch.start) == 0
            breached[r.UNEXPLAINED_RESULT, wrong] = np.minimum(batch.lengths[wrong] + 1, 32_767)
        _drop_consequences(breached, causes)
        for number, rule in enumerate(r.RULES):
            places = np.flatnonzero(breached[number])
            for cause in np.flatnonzero(np.bincount(causes[places, number])).tolist():
                own = places[causes[places, number] == cause]
                name = batch.book.slots[cause] if rule.cause == "slot" else c.ROLES[cause]
                fault = Fault(rule.kind, name or "other", rule.severity)
                yield Breaches(fault, own, breached[number, own].astype(np.int64) - 1)

    def _functions(self, batch: Batch) -> Iterator[Breaches]:
        for rule in self.rules:
            places = (
                np.flatnonzero(rule.concerns(batch)) if rule.concerns else np.arange(len(batch))
            )
            found = defaultdict(list)
            for place, dialogue in zip(
                places, batch.take(places) if len(places) else [], strict=True
            ):
                try:
                    verdict = rule.check(dialogue)
                except Exception as error:
                    frame = traceback.extract_tb(error.__traceback__)[-1]
                    raise WallaError(
                        f"{frame.filename}:{frame.lineno}: the rule {rule.kind} raised {error!r} "
                        f"on dialogue {dialogue.id}. Mend it. A run then goes on with --resume."
                    ) from error
                if verdict:
                    found[verdict if isinstance(verdict, str) else ""].append(place)
            for words, own in found.items():
                fault = Fault(rule.kind, words, rule.severity)
                yield Breaches(fault, np.array(own), batch.lengths[own])


def _has_words(corpus: Store) -> bool:
    columns = ("said_text", "bot_text")
    return any(
        batch.turns[column].null_count < len(batch.turns)
        for batch in corpus.batches(corpus.parts()[:1])
        for column in columns
    )


def _drop_consequences(breached: Ints, causes: Ints) -> None:
    """Leave out what follows from a silence, or from the first bug about a slot."""
    silent = breached[r.SILENCE]
    if silent.any():  # The user's next turns answer nothing.
        breached[(silent > 0) & (breached > silent)] = 0
    broken = [rule for rule in _SLOT_BUGS if breached[rule].any()]
    turns = breached[broken]
    for k, rule in enumerate(broken):
        for j, other in enumerate(broken):
            earlier = (turns[j] > 0) & (turns[j] < turns[k] + (j < k))
            breached[rule, earlier & (causes[:, other] == causes[:, rule])] = 0
        breached[r.LOOP, (turns[k] > 0) & (turns[k] <= breached[r.LOOP])] = 0


def _failures(batch: Batch) -> Iterator[Breaches]:
    places = np.flatnonzero(batch.outcomes == outcomes.BOT_ERROR)
    if not len(places):
        return
    errors = batch.dialogues["error"].take(places).combine_chunks().fill_null("")
    errors = errors.dictionary_encode()
    which, found = np.array(errors.indices), defaultdict(list)
    for number, error in enumerate(errors.dictionary.to_pylist()):
        failure = read_failure(error)
        found[Fault(failure.kind, failure.cause, "bug")].append(number)
    for fault, numbers in found.items():
        own = places[np.isin(which, numbers)]
        yield Breaches(fault, own, batch.lengths[own])
