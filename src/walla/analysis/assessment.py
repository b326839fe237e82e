"""All that is known of a run or a corpus, and the verdict on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from walla.analysis.calls import spending, total_calls
from walla.analysis.diagnosis.failed_requests import FAILED_REQUEST
from walla.analysis.diagnosis.findings import Finding
from walla.analysis.diagnosis.probed import Experimented
from walla.analysis.diagnosis.service import SERVICE_UNKNOWN
from walla.analysis.gates import Gate, check_gates
from walla.analysis.latency import Latency, latency
from walla.analysis.quality.measure import Quality, rate_quality
from walla.analysis.sampling import first_dialogues
from walla.analysis.summary import Summary, summarize
from walla.analysis.trials import PassK, pass_k
from walla.analysis.words import Phrase, WordErrorRates, not_understood, word_errors
from walla.checks.catalogue import TOOL_CHECKS
from walla.config.cost import CostConfig
from walla.config.gates import GatesConfig
from walla.dialogue.acts import UNJUDGED
from walla.dialogue.transcript import TokenUse
from walla.engine.spending import tokens_used
from walla.experiments.coverage import Coverage
from walla.store.batch import Batch
from walla.store.store import Store

MEASURE = "quality.walla"  # A run's own copy of the measure that `[gates]` names.
_REMEDIES = {
    "unverified": "The bot finishes without saying with what. Have it name the values, or read "
    "them from its back end with [hooks] result.",
    "not_understood": "Walla cannot read the bot's replies. Add them under [language.bot].",
    "unreachable": "The bot often does not answer. Check its address, timeout and rate.",
}


@dataclass
class Assessment:
    """Each figure is computed when it is first asked for."""

    store: Store
    findings: list[Finding]

    def __fspath__(self) -> str:
        """Whatever takes a store's path takes this too."""
        return str(self.store.path)

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.store)

    @cached_property
    def sample(self) -> Batch:
        """The first dialogues, which diagnosis and the page both read."""
        return first_dialogues(self.store)

    @cached_property
    def limits(self) -> GatesConfig:
        """`[gates]` as it was when a run was held. A corpus has the defaults."""
        section = self.store.manifest.about.get("config", {}).get("gates", {})
        return msgspec.convert(section, GatesConfig)

    @cached_property
    def word_errors(self) -> WordErrorRates | None:
        return word_errors(self.store)

    @cached_property
    def not_understood(self) -> list[Phrase]:
        return not_understood(self.store)

    @cached_property
    def coverage(self) -> Coverage | None:
        """What a run's experiments tried, if it had any."""
        saved = Experimented.of(self.store)
        return saved.coverage if saved else None

    @cached_property
    def latency(self) -> Latency | None:
        return latency(self.store)

    @cached_property
    def quality(self) -> Quality | None:
        path = self.store.path / MEASURE
        return rate_quality(path, self.store) if path.exists() else None

    @cached_property
    def pass_k(self) -> list[PassK]:
        return pass_k(self.store)

    @cached_property
    def tokens(self) -> TokenUse | None:
        used = tokens_used(self.store)
        return used if used.input or used.output else None

    @property
    def cost(self) -> float | None:
        """Of the stored dialogues, at the prices in `[cost]`."""
        prices = self.store.manifest.about.get("config", {}).get("cost")
        return (
            msgspec.convert(prices, CostConfig).of(self.tokens) if prices and self.tokens else None
        )

    @cached_property
    def gates(self) -> list[Gate]:
        p95 = self.latency.p95 if self.latency else None
        all_trials = (
            self.pass_k[-1].rate if self.limits.min_pass_k is not None and self.pass_k else None
        )
        return check_gates(self.limits, self.summary, self.quality, p95, all_trials)

    def accepts(self, finding: Finding) -> bool:
        """Whether it is a known bug, which fails nothing."""
        named = finding.kind in self.limits.accept or finding.key in self.limits.accept
        return named and finding.severity == "bug"

    @property
    def bugs(self) -> list[Finding]:
        """Those that `[gates]` does not accept."""
        return [f for f in self.findings if f.severity == "bug" and not self.accepts(f)]

    @property
    def unjudged_dialogues(self) -> int:
        """A request that the bot itself fails ends as `unreachable`, but has been judged."""
        blamed = sum(f.dialogues for f in self.findings if f.kind == FAILED_REQUEST)
        return self.summary.unjudged - blamed

    @property
    def restarted(self) -> int:
        """How many dialogues started over, because another's call hung or ended the process."""
        return int(self.store.manifest.about.get("restarted", 0))

    @property
    def stopped_early(self) -> str | None:
        """What a run lacks of the dialogues that it was to hold, if anything."""
        about, held = self.store.manifest.about, self.summary.dialogues
        planned = about["n"] * len(about["populations"]) if self.store.manifest.kind == "run" else 0
        if held >= planned:
            return None
        return (
            f"The run stopped after {held:,} of {planned:,} dialogues. Complete it with --resume."
        )

    @property
    def unjudged(self) -> str | None:
        """Why the dialogues say too little about the bot, if they do."""
        summary = self.summary
        if self.stopped_early:  # The rest of the run could not undo a bug.
            return None if self.bugs else self.stopped_early
        if not summary.dialogues:
            return "It holds no dialogues. Check what was imported."
        if any(bug.kind in TOOL_CHECKS or bug.kind == "nothing_saved" for bug in self.bugs):
            return None  # Tool calls show a fault, however many replies could not be read.
        if self.unjudged_dialogues > self.limits.max_unjudged * summary.dialogues:
            counts = {outcome: summary.outcomes.get(outcome, 0) for outcome in UNJUDGED}
            counts["unreachable"] -= summary.unjudged - self.unjudged_dialogues
            cause = max(counts, key=counts.__getitem__)
            return (
                f"{self.unjudged_dialogues:,} of {summary.dialogues:,} dialogues could not be "
                f"judged, most of them as {cause}. {self._remedy(cause)}"
            )
        if self.bugs or not all(gate.passed for gate in self.gates):
            return None  # It has failed, whether or not users were served.
        doubts = (f"{f.title}. {f.detail}" for f in self.findings if f.kind == SERVICE_UNKNOWN)
        return next(doubts, None)

    def _remedy(self, cause: str) -> str:
        phrases = self.not_understood if cause == "not_understood" else []
        if ending := next((phrase for phrase in phrases if phrase.ends_task), None):
            return (
                "Nothing in the bot's last reply says that the task went well. If it did, add this "
                f"line under [language.bot]: {ending.line}"
            )
        return _REMEDIES[cause]

    @property
    def exit_code(self) -> int:
        """0: passed. 1: a bug was found or a gate failed. 2: the run cannot be judged."""
        failed = bool(self.bugs) or not all(gate.passed for gate in self.gates)
        return 2 if self.unjudged else int(failed)

    def json(self) -> dict[str, Any]:
        words = self.word_errors
        where_known = {
            "seed": self.store.manifest.about.get("seed"),
            "calls": total_calls(self.store) or None,
            "spent": spending(self.store) or None,
            "coverage": self.coverage,
            "unjudged": self.unjudged,
            "stopped_early": self.stopped_early,
            "restarted": self.restarted or None,
            "word_error_rate": words and words.word_error_rate,
            "keyword_error_rate": words and words.keyword_error_rate,
            "confused": words and words.confused,
            "not_understood": self.not_understood or None,
            "latency": self.latency,
            "quality": self.quality,
            "pass_k": self.pass_k or None,
            "tokens": self.tokens,
            "cost": self.cost,
        }
        whole = {
            "path": str(self.store.path),
            "passed": self.exit_code == 0,
            **msgspec.to_builtins(self.summary),
            "findings": self.findings,
            "gates": self.gates,
            **{key: value for key, value in where_known.items() if value is not None},
        }
        return dict(msgspec.to_builtins(whole))
