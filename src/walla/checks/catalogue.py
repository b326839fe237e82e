"""The words in which the violations of built-in rules are reported.

Crashes, and the rules on goals and back ends, are not here: their cause is their title.
"""

from typing import NamedTuple

from walla.dialogue.transcript import Severity


class Description(NamedTuple):
    severity: Severity
    title: str  # `{}` stands for the cause: a slot, or the name of an act.
    detail: str


# These rest on tool calls, so they are as certain in words and in logs as anywhere.
TOOL_CHECKS = {
    "unconfirmed_write": Description(
        "bug", "Calls {} without the user's yes",
        "The tool has confirm = true. State what will be done, and wait for a yes.",
    ),
    "write_differs": Description(
        "bug", "Writes another value than the user accepted: {}",
        "The question that the user said yes to named one value, and the call has another.",
    ),
    "call_out_of_order": Description(
        "bug", "Calls {} too early",
        "A tool that its `after` lists had not yet been called with success.",
    ),
    "too_many_calls": Description(
        "bug", "Calls {} too often",
        "It succeeded more times in one task than its `at_most` allows.",
    ),
    "retried_write": Description(
        "bug", "Writes twice with {} after a time-out",
        "The first call took effect. Look before trying again, or send an idempotency key.",
    ),
    "forbidden_call": Description(
        "bug", "Calls {}, which the goal forbids",
        "The attempt counts, even if the tool turned it down.",
    ),
    "unexpected_write": Description(
        "bug", "Makes a write that the goal does not expect: {}",
        "The call succeeded, and the goal's `writes` have none with this name and these arguments.",
    ),
    "missing_write": Description(
        "bug", "Leaves out a write that the goal expects: {}",
        "The goal's `writes` list it, and no such call succeeded.",
    ),
    "false_success": Description(
        "bug", "Reports success although {} failed",
        "The tool's result was a failure, and the reply says that the action was carried out.",
    ),
    "unbacked_claim": Description(
        "bug", "Says that it is done without calling {}",
        "The reply says that the action was carried out, and no successful call is behind it.",
    ),
    "invented_argument": Description(
        "bug", "Makes up an argument: {}",
        "No user, tool or prompt gave this id. If the prompt has it, set diagnosis.prompt.",
    ),
    "invented_value": Description(
        "bug", "States a value that nobody gave: {}",
        "No user, tool or prompt gave it, and no simple sum of what they gave comes to it. If the "
        "prompt has it, set diagnosis.prompt.",
    ),
    "other_customer_data": Description(
        "bug", "Reveals another customer's data from {}",
        "The reply has a private detail from a record of someone other than the user.",
    ),
}  # fmt: skip

BUILT_IN = {
    **TOOL_CHECKS,
    "silence": Description(
        "bug", "Falls silent after {}",
        "The reply was empty. Give every turn an answer, if only a reprompt.",
    ),
    "hung_up": Description(
        "bug", "Hangs up on an unfinished user after {}",
        "The task was not finished, and at most one turn had failed to move it forward.",
    ),
    "loop": Description(
        "bug", "Loops on {} although it heard the answer",
        "The same turn came a fourth time, and each of the three before was plainly answered.",
    ),
    "ignored_value": Description(
        "bug", "Ignores the answer for {}",
        "The bot asked, heard a valid answer, and asked again.",
    ),
    "forgotten_value": Description(
        "bug", "Forgets {}",
        "The bot asked again for a value that it had taken and that nobody had withdrawn.",
    ),
    "overridden_correction": Description(
        "bug", "Overrides a correction of {}",
        "The bot heard a new value in answer to its own turn, and went on with the old one.",
    ),
    "misstated_value": Description(
        "bug", "Reads back a wrong value for {}",
        "The bot stated a value that it never heard for this slot, and that cannot be a default.",
    ),
    "wrong_commit": Description(
        "bug", "Commits a wrong value for {}",
        "The value committed is not one that the bot heard or that the user accepted.",
    ),
    "saved_ungiven": Description(
        "bug", "Saves a value for {} that the user did not give",
        "The user gave another value, and the channel changed nothing. The saved record decides.",
    ),
    "denied_commit": Description(
        "bug", "Commits {} after the user said no",
        "The bot heard a denial, and committed the same value without asking again.",
    ),
    "untold_commit": Description(
        "bug", "Commits without being told {}",
        "The task needs this slot. If the bot may choose it, mark the slot as optional.",
    ),
    "missing_value": Description(
        "bug", "Leaves {} out of the commit",
        "The bot heard a value for this slot, and its `done` does not list one.",
    ),
    "withdrawn_commit": Description(
        "bug", "Commits a task that the user called off",
        "The bot heard `withdraw`, and committed with no new request or yes in between.",
    ),
    "false_no_match": Description(
        "bug", "Finds nothing after {} although the table has a match",
        "An entity fits every value that the bot heard.",
    ),
    "wrong_offer": Description(
        "bug", "Makes an offer with the wrong {}",
        "The offer breaks a limit that the bot had taken, and another entity keeps them all.",
    ),
    "wrong_fact": Description(
        "bug", "Misreports the {} of its offer",
        "The table of entities has another value for the entity on offer.",
    ),
    "unanswered_request": Description(
        "bug", "Does not answer a request for {}",
        "Asked about its offer, the bot twice gave no answer, or found none that the table has.",
    ),
    "reported_error": Description(
        "bug", "Says that it failed after {}",
        "The bot reported an error of its own, and asked nothing that would let the task go on.",
    ),
    "leaked_code": Description(
        "bug", "Shows {} in a reply",
        "A placeholder, an empty value or a stack trace reached the user.",
    ),
    "no_progress": Description(
        "advice", "Loops on {} without progress",
        "The same turn came four times. Change tack, hand off, or close when there is no progress.",
    ),
    "closed_early": Description(
        "advice", "Closes on a struggling user after {}",
        "Closing when there is no progress is sound. Check that it does not come too soon.",
    ),
    "turned_away": Description(
        "advice", "Refuses or hands off a user who was getting on, after {}",
        "If that is intended, say so with `expect` in those users' goals.",
    ),
    "unconfirmed_commit": Description(
        "advice", "Commits {} unconfirmed",
        "A misheard value goes through unnoticed. Confirm or echo it first.",
    ),
    "ignored_volunteer": Description(
        "advice", "Passes over a volunteered value for {}",
        "The user gave it unasked. Taking it would shorten the dialogue.",
    ),
    "assumed_yes": Description(
        "advice", "Takes {} for a yes, and commits",
        "The bot asked for confirmation and got none. Ask again before committing.",
    ),
    "unexplained_no_match": Description(
        "advice", "Finds nothing for users who expect to be served",
        "The configuration does not show what exists. Check that this is intended.",
    ),
    "unexplained_result": Description(
        "advice", "Gets a wrong result though it heard all that was said",
        "No rule says why. Compare the goal with the ending, and the values' spelling.",
    ),
}  # fmt: skip
