"""The built-in rules, one function each. Where several are broken at once, earlier ones lead."""

from collections.abc import Callable
from typing import Any

from walla.checks.rule import Verdict
from walla.checks.rules import backend, conduct, endings, entities, values

RULES: tuple[Callable[[Any], Verdict], ...] = (
    conduct.leaked_code,
    conduct.silence, conduct.hung_up, conduct.loop, values.ignored_value, values.forgotten_value,
    values.overridden_correction, values.misstated_value, values.wrong_commit, values.denied_commit,
    values.untold_commit, values.missing_value, endings.withdrawn_commit, entities.false_no_match,
    entities.wrong_offer, entities.wrong_fact, entities.unanswered_request, conduct.reported_error,
    conduct.no_progress, conduct.closed_early, conduct.turned_away, values.unconfirmed_commit,
    values.ignored_volunteer, values.assumed_yes, entities.unexplained_no_match,
    endings.unexplained_result, endings.crash, endings.hang, endings.forbidden_commit,
    endings.impossible_commit, backend.nothing_saved, backend.saved_twice, backend.saved_otherwise,
    backend.announced_otherwise, backend.saved_after_refusing, backend.saved_after_withdrawal,
    backend.back_end_fault, backend.misresolved, backend.saved_ungiven,
)  # fmt: skip
