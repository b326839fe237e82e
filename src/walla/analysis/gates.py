"""Holding a run against the limits of `[gates]`."""

from collections.abc import Iterator

import msgspec

from walla.analysis.quality.measure import Quality
from walla.analysis.summary import Summary
from walla.config.gates import GatesConfig, Limits


class Gate(msgspec.Struct):
    name: str  # Its key in `walla.toml`.
    limit: float
    value: float | None  # None where it could not be measured, which fails the gate.
    passed: bool

    def shown(self, figure: float | None) -> str:
        if figure is None:
            return "not measured"
        rate = self.name.endswith(("success", "quality", "pass_k"))
        return f"{figure:.2%}" if rate else f"{figure:.4g}"

    def __str__(self) -> str:
        return f"{self.name} is {self.shown(self.limit)}, and the run has {self.shown(self.value)}."


def check_gates(
    config: GatesConfig,
    summary: Summary,
    quality: Quality | None,
    p95: float | None,
    pass_k: float | None = None,
) -> list[Gate]:
    def check(name: str, limit: float | None, value: float | None) -> Iterator[Gate]:
        if limit is not None:
            least = name.rpartition(".")[2].startswith("min")
            passed = value is not None and (value >= limit if least else value <= limit)
            yield Gate(name, limit, value, passed)

    gates = list(check("gates.max_p95_seconds", config.max_p95_seconds, p95))
    gates += check("gates.min_pass_k", config.min_pass_k, pass_k)
    scopes: dict[str | None, Limits] = {None: config}
    for name, limits in (scopes | config.populations).items():
        at = "gates" if name is None else f"gates.populations.{name}"
        if figures := summary if name is None else summary.populations.get(name):
            gates += check(f"{at}.min_success", limits.min_success, figures.success_rate)
            gates += check(f"{at}.max_mean_turns", limits.max_mean_turns, figures.mean_turns)
            gates += check(f"{at}.min_mean_score", limits.min_mean_score, figures.mean_score)
            rated = (
                None if quality is None else quality.populations.get(name or "", quality.overall)
            )
            gates += check(f"{at}.min_quality", limits.min_quality, rated)
    return gates
