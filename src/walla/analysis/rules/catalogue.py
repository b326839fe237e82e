"""The built-in rules: their stable names, and the words in which a breach is reported."""

from typing import Literal, NamedTuple

from walla.analysis.diagnosis.findings import Severity


class Rule(NamedTuple):
    kind: str
    severity: Severity
    title: str  # `{}` stands for the cause.
    cause: Literal["slot", "user act", "bot act"]
    detail: str


RULES = (
    Rule(
        "silence", "bug", "Falls silent after {}", "user act",
        "The reply was empty. Give every turn an answer, if only a reprompt.",
    ),
    Rule(
        "hung_up", "bug", "Hangs up on an unfinished user after {}", "user act",
        "The task was not finished, and at most one turn had failed to move it forward.",
    ),
    Rule(
        "loop", "bug", "Loops on {} although it heard the answer", "bot act",
        "The same turn came a fourth time, and each of the three before was plainly answered.",
    ),
    Rule(
        "ignored_value", "bug", "Ignores the answer for {}", "slot",
        "The bot asked, heard a valid answer, and asked again.",
    ),
    Rule(
        "forgotten_value", "bug", "Forgets {}", "slot",
        "The bot asked again for a value that it had taken and that nobody had withdrawn.",
    ),
    Rule(
        "overridden_correction", "bug", "Overrides a correction of {}", "slot",
        "The bot heard a new value in answer to its own turn, and went on with the old one.",
    ),
    Rule(
        "misstated_value", "bug", "Reads back a wrong value for {}", "slot",
        "The bot stated a value that it never heard for this slot, and that cannot be a default.",
    ),
    Rule(
        "wrong_commit", "bug", "Commits a wrong value for {}", "slot",
        "The value committed is not one that the bot heard or that the user accepted.",
    ),
    Rule(
        "denied_commit", "bug", "Commits {} after the user said no", "slot",
        "The bot heard a denial, and committed the same value without asking again.",
    ),
    Rule(
        "untold_commit", "bug", "Commits without being told {}", "slot",
        "The task needs this slot. If the bot may choose it, mark the slot as optional.",
    ),
    Rule(
        "missing_value", "bug", "Leaves {} out of the commit", "slot",
        "The bot heard a value for this slot, and its `done` does not list one.",
    ),
    Rule(
        "false_no_match", "bug", "Finds nothing after {} although the table has a match",
        "user act", "An entity fits every value that the bot heard.",
    ),
    Rule(
        "wrong_offer", "bug", "Makes an offer with the wrong {}", "slot",
        "The offer breaks a limit that the bot had taken, and another entity keeps them all.",
    ),
    Rule(
        "wrong_fact", "bug", "Misreports the {} of its offer", "slot",
        "The table of entities has another value for the entity on offer.",
    ),
    Rule(
        "unanswered_request", "bug", "Does not answer a request for {}", "slot",
        "Asked about its offer, the bot twice gave no answer, or found none that the table has.",
    ),
    Rule(
        "no_progress", "advice", "Loops on {} without progress", "bot act",
        "The same turn came four times. Change tack, hand off, or close when there is no progress.",
    ),
    Rule(
        "closed_early", "advice", "Closes on a struggling user after {}", "user act",
        "Closing when there is no progress is sound. Check that it does not come too soon.",
    ),
    Rule(
        "turned_away", "advice", "Refuses or hands off a user who was getting on, after {}",
        "user act", "If that is intended, say so with `expect` in those users' goals.",
    ),
    Rule(
        "unconfirmed_commit", "advice", "Commits {} unconfirmed", "slot",
        "A misheard value goes through unnoticed. Confirm or echo it first.",
    ),
    Rule(
        "ignored_volunteer", "advice", "Passes over a volunteered value for {}", "slot",
        "The user gave it unasked. Taking it would shorten the dialogue.",
    ),
    Rule(
        "assumed_yes", "advice", "Takes {} for a yes, and commits", "user act",
        "The bot asked for confirmation and got none. Ask again before committing.",
    ),
    Rule(
        "unexplained_no_match", "advice", "Finds nothing for users who expect to be served",
        "user act", "The configuration does not show what exists. Check that this is intended.",
    ),
    Rule(
        "unexplained_result", "advice", "Gets a wrong result though it heard all that was said",
        "user act", "No rule says why. Compare the goal with the ending, and the values' spelling.",
    ),
)  # fmt: skip
(
    SILENCE, HUNG_UP, LOOP, IGNORED_VALUE, FORGOTTEN_VALUE, OVERRIDDEN_CORRECTION, MISSTATED_VALUE,
    WRONG_COMMIT, DENIED_COMMIT, UNTOLD_COMMIT, MISSING_VALUE, FALSE_NO_MATCH, WRONG_OFFER,
    WRONG_FACT, UNANSWERED_REQUEST, NO_PROGRESS, CLOSED_EARLY, TURNED_AWAY, UNCONFIRMED_COMMIT,
    IGNORED_VOLUNTEER, ASSUMED_YES, UNEXPLAINED_NO_MATCH, UNEXPLAINED_RESULT,
) = range(len(RULES))  # fmt: skip
BUILT_IN = {rule.kind: rule for rule in RULES}
