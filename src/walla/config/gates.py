"""The `[gates]` section: what a run must meet, and what counts as a regression."""

from walla.config.users import Amount
from walla.dialogue.domain import Chance, Section


class Limits(Section, frozen=True, kw_only=True):
    """Limits on a whole run, or on one population."""

    min_success: Chance | None = None
    max_mean_turns: Amount | None = None
    min_mean_score: float | None = None
    min_quality: Chance | None = None


class GatesConfig(Limits, frozen=True, kw_only=True):
    populations: dict[str, Limits] = {}
    min_pass_k: Chance | None = None  # Users who are served in every one of `run.trials`.
    max_p95_seconds: Amount | None = None
    max_unjudged: Chance = 0.2  # Past this share of dialogues, a run says too little about the bot.
    accept: list[str] = []  # Known bugs, by kind or key: they are reported, and fail nothing.
    quality: str | None = None  # A measure made by `walla quality fit`.
    max_success_drop: Chance = 0.0  # These two are for comparisons.
    max_added_turns: Amount | None = None
