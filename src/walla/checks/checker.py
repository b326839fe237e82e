"""Every rule, applied to a finished dialogue."""

import traceback
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Self

from walla.checks import hearing, replies
from walla.checks.catalogue import BUILT_IN, TOOL_CHECKS
from walla.checks.rule import Rule, TurnRule, Verdict, own_rules
from walla.checks.rules import RULES
from walla.checks.slot_uses import SlotUses
from walla.checks.state import RuleState
from walla.checks.tools import CHECKS
from walla.checks.tools.trace import Policy, Trace, policy_of
from walla.config.project import Project
from walla.dialogue.transcript import Dialogue, Violation
from walla.errors import WallaError
from walla.state.ontology import Ontology
from walla.state.tools import was_injected
from walla.store.store import Store

# What is left to be had depends on the dialogues before, if the bot keeps state.
_ABOUT_STOCK = ["false_no_match", "wrong_offer", "impossible_commit"]
# Real users do ask for what does not exist, and are misheard with no record of it.
_NOT_FOR_LOGS = ["unexplained_no_match", "unexplained_result"]
_SLOT_BUGS = frozenset((
    "ignored_value", "forgotten_value", "overridden_correction", "misstated_value", "wrong_commit",
    "denied_commit", "untold_commit", "missing_value", "wrong_offer", "wrong_fact",
    "unanswered_request", "saved_ungiven",
))  # fmt: skip
_AFTER_FAILURE = frozenset((
    "reported_error", "ignored_value", "forgotten_value", "loop", "hung_up", "turned_away",
    "false_no_match", "unexplained_no_match", "unanswered_request",
))  # fmt: skip
_EXPLAINED_BY = {
    "unconfirmed_commit": ["assumed_yes"],
    "unexplained_result": ["ignored_volunteer", "saved_ungiven", "unexpected_write"],
    "wrong_commit": ["write_differs"],
    "unbacked_claim": ["nothing_saved"],
    "saved_ungiven": ["saved_otherwise", "announced_otherwise", "write_differs"],
}


class Checker:
    """`in_words` says that words carried the acts; `has_state` that dialogues affect each other."""

    def __init__(
        self, ontology: Ontology, own: Sequence[Rule] = (), ignored: Sequence[str] = (), *,
        in_words: bool = False, has_state: bool = False, policy: Policy | None = None,
    ) -> None:  # fmt: skip
        self.ontology, self.in_words, self.has_state = ontology, in_words, has_state
        self.ignored = frozenset(ignored)
        self.rules = [*map(_built_in, RULES), *own]
        self._uses = SlotUses(ontology)
        self._dialogue_rules = [rule for rule in self.rules if not isinstance(rule.check, TurnRule)]
        self._turn_rules = [
            (Rule(rule.kind, rule.severity, rule.check.function), rule.check)
            for rule in self.rules
            if isinstance(rule.check, TurnRule)
        ]
        self._policy = policy or Policy(ontology.domain, {})
        self._tool_rules = list(map(_built_in, CHECKS))
        self._rules_after = lru_cache(1 << 12)(self._find_rules_after)
        # The built-in rules do without `state.task`, and following it takes as long as they do.
        self._follow_goal = any(isinstance(rule.check, TurnRule) for rule in own)

    @property
    def kinds(self) -> list[str]:
        return [rule.kind for rule in self.rules + self._tool_rules]

    @classmethod
    def for_run(cls, project: Project, ontology: Ontology) -> Self:
        own, policy = own_rules(project, ontology.roles), policy_of(project, ontology.domain)
        return cls._configured(project, ontology, own, policy)

    @classmethod
    def for_store(cls, store: Store, project: Project | None = None) -> Self:
        """The team's own rules come only from `project`: opening a store never runs code."""
        ontology = Ontology(store.domain, store.manifest.roles)
        own = own_rules(project, ontology.roles) if project else []
        policy = policy_of(project, store.domain, store)
        if store.manifest.kind == "run":
            project = project or Project.recorded(store.manifest)
            return cls._configured(project, ontology, own, policy)
        ignored = project.config.diagnosis.ignore if project else []
        return cls(
            ontology, own, ignored + _NOT_FOR_LOGS, in_words=_has_words(store), policy=policy
        )

    @classmethod
    def _configured(
        cls, project: Project, ontology: Ontology, own: list[Rule], policy: Policy
    ) -> Self:
        config = project.config
        has_state = config.bot.concurrency == 1 or bool(project.data.get("hooks"))
        ignored = config.diagnosis.ignore + (_ABOUT_STOCK if has_state else [])
        in_words = config.bot.level != "acts"
        return cls(ontology, own, ignored, in_words=in_words, has_state=has_state, policy=policy)

    def ignores(self, kind: str, key: str) -> bool:
        return kind in self.ignored or key in self.ignored

    def rests_on_meaning(self, kind: str) -> bool:
        """Whether a rule's violation depends on what words meant to the bot."""
        certain = kind in ("silence", "saved_ungiven") or kind in TOOL_CHECKS
        return self.in_words and kind in BUILT_IN and not certain

    def check(self, dialogue: Dialogue) -> list[Violation]:
        """The first violation of each rule, without those that only follow from another."""
        state = RuleState(
            self._uses, dialogue, in_words=self.in_words, follow_goal=self._follow_goal
        )
        tracker = state.tracker
        found: dict[Rule, Violation] = {}
        for utterance in dialogue.turns:
            if utterance.speaker == "user":
                hearing.follow_user(state, utterance)
            else:
                replies.follow_bot(state, utterance)
                rules = self._rules_after(tracker.bot.names, state.reply_unread)
                _apply(rules, state, state, found)
        _apply(self._dialogue_rules, dialogue, state, found)
        if self._policy.applies_to(dialogue):
            trace = Trace(dialogue, self._policy)
            found = {rule: v for rule, v in found.items() if not _is_excused(v, trace)}
            _apply(self._tool_rules, trace, state, found)
        violations = list(found.values())
        if len(violations) > 1:
            violations = _without_consequences(violations, dialogue)
        return [v for v in violations if not self.ignores(v.kind, f"{v.kind}:{v.cause}")]

    def _find_rules_after(self, acts: frozenset[str], unread: bool) -> list[Rule]:
        names = acts.union(self.ontology.roles.of("bot", name) for name in acts)
        return [
            rule
            for rule, check in self._turn_rules
            if check.even_if_unsure or not unread
            if check.after is None or check.after & names
        ]


def _built_in(check: Callable[[Any], Verdict]) -> Rule:
    kind = (check.function if isinstance(check, TurnRule) else check).__name__
    return Rule(kind, BUILT_IN[kind].severity if kind in BUILT_IN else "bug", check)


def _apply(
    rules: list[Rule], subject: object, state: RuleState, found: dict[Rule, Violation]
) -> None:
    try:
        for rule in rules:
            if (verdict := rule.check(subject)) and rule not in found:
                found[rule] = _violation(rule, verdict, state.tracker.turn)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise WallaError(
            f"{frame.filename}:{frame.lineno}: the rule {rule.kind} raised {error!r} on "
            f"dialogue {state.dialogue.id}. Mend it. A run then goes on with --resume."
        ) from error


def _violation(rule: Rule, verdict: Verdict, turn: int) -> Violation:
    """A rule may lower its own severity where it is not certain."""
    if not isinstance(verdict, Violation):
        return Violation(
            verdict if isinstance(verdict, str) else "", turn, rule.kind, rule.severity
        )
    severity = "advice" if verdict.severity == "advice" else rule.severity
    turn = turn if verdict.turn is None else min(max(int(verdict.turn), 0), turn)
    return Violation(str(verdict.cause), turn, rule.kind, severity)


def _is_excused(violation: Violation, trace: Trace) -> bool:
    """Whether an agent's tools account for what a rule on conversation has found.

    One whose tool has failed is right to say so, and may ask for values again.
    """
    kind = violation.kind
    if kind == "unconfirmed_commit":  # `unconfirmed_write` has the say.
        return any(tool.confirm for tool in trace.policy.declared.values())
    if kind == "saved_after_refusing":
        return was_injected(trace.dialogue)
    if kind in _AFTER_FAILURE or (kind == "crash" and not trace.dialogue.error):
        return any(
            each.turn <= (violation.turn or 0)
            and (call.result == "" or not trace.tools.succeeded(call))
            for each, call in trace.calls()
        )
    return False


def _without_consequences(violations: list[Violation], dialogue: Dialogue) -> list[Violation]:
    """`violations` are in the order in which they were found."""
    turns = {violation.kind: violation.turn or 0 for violation in violations}
    kept, faulty_slots = [], set()
    for violation in violations:
        kind, turn = violation.kind, violation.turn or 0
        if kind in BUILT_IN and kind not in TOOL_CHECKS and turn > turns.get("silence", turn):
            continue  # The user's turns after a silence answer nothing.
        if kind == "loop" and any(turns.get(bug, turn + 1) <= turn for bug in _SLOT_BUGS):
            continue
        if kind == "crash" and "reported_error" in turns and not dialogue.error:
            continue
        if not turns.keys().isdisjoint(_EXPLAINED_BY.get(kind, ())):
            continue
        if kind in _SLOT_BUGS:  # Only the first bug about a slot counts.
            if violation.cause in faulty_slots:
                continue
            faulty_slots.add(violation.cause)
        kept.append(violation)
    return kept


def _has_words(corpus: Store) -> bool:
    return any(
        batch.turns[column].null_count < len(batch.turns)
        for batch in corpus.batches(corpus.parts()[:1])
        for column in ("said_text", "bot_text")
    )
