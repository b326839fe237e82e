"""All that is known of a run or a corpus, and the verdict on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from walla.analysis.diagnosis.findings import Finding
from walla.analysis.gates import Gate, check_gates
from walla.analysis.latency import Latency, latency
from walla.analysis.quality.measure import Quality, rate_quality
from walla.analysis.summary import Summary, summarize
from walla.analysis.words import Phrase, WordErrorRates, not_understood, word_errors
from walla.config.gates import GatesConfig
from walla.dialogue.acts import UNJUDGED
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
    def latency(self) -> Latency | None:
        return latency(self.store)

    @cached_property
    def quality(self) -> Quality | None:
        path = self.store.path / MEASURE
        return rate_quality(path, self.store) if path.exists() else None

    @cached_property
    def gates(self) -> list[Gate]:
        p95 = self.latency.p95 if self.latency else None
        return check_gates(self.limits, self.summary, self.quality, p95)

    def accepts(self, finding: Finding) -> bool:
        """Whether it is a known bug, which fails nothing."""
        named = finding.kind in self.limits.accept or finding.key in self.limits.accept
        return named and finding.severity == "bug"

    @property
    def bugs(self) -> list[Finding]:
        """Those that `[gates]` does not accept."""
        return [f for f in self.findings if f.severity == "bug" and not self.accepts(f)]

    @property
    def unjudged(self) -> str | None:
        """Why the dialogues say too little about the bot, if they do."""
        summary, about = self.summary, self.store.manifest.about
        planned = about["n"] * len(about["populations"]) if self.store.manifest.kind == "run" else 0
        if summary.dialogues < planned:
            return (
                f"The run stopped after {summary.dialogues:,} of {planned:,} dialogues. "
                "Complete it with --resume."
            )
        if not summary.dialogues:
            return "It holds no dialogues. Check what was imported."
        if summary.unjudged <= self.limits.max_unjudged * summary.dialogues:
            return None
        cause = max(UNJUDGED, key=lambda outcome: summary.outcomes.get(outcome, 0))
        return (
            f"{summary.unjudged:,} of {summary.dialogues:,} dialogues could not be judged, "
            f"most of them as {cause}. {_REMEDIES[cause]}"
        )

    @property
    def exit_code(self) -> int:
        """0: passed. 1: a bug was found or a gate failed. 2: too few dialogues could be judged."""
        failed = bool(self.bugs) or not all(gate.passed for gate in self.gates)
        return 2 if self.unjudged else int(failed)

    def json(self) -> dict[str, Any]:
        words = self.word_errors
        where_known = {
            "seed": self.store.manifest.about.get("seed"),
            "unjudged": self.unjudged,
            "word_error_rate": words and words.word_error_rate,
            "keyword_error_rate": words and words.keyword_error_rate,
            "confused": words and words.confused,
            "not_understood": self.not_understood or None,
            "latency": self.latency,
            "quality": self.quality,
        }
        whole = {
            "path": str(self.store.path),
            "passed": self.exit_code == 0,
            **msgspec.structs.asdict(self.summary),
            "findings": self.findings,
            "gates": self.gates,
            **{key: value for key, value in where_known.items() if value is not None},
        }
        return dict(msgspec.to_builtins(whole))
