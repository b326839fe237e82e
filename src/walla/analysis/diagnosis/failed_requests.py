"""Telling the requests that the bot fails from those that the network loses.

Both end a dialogue as `unreachable`. The failure is the bot's if the same turns bring it back
every time, while another dialogue, played in between, goes through.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from walla.analysis.columns import ends_as
from walla.analysis.diagnosis.findings import NUMBERS_KEPT, Finding, example_of, until
from walla.analysis.diagnosis.replay import OutOfBudget, Replayer
from walla.bots.client import Stopped
from walla.dialogue.transcript import Dialogue
from walla.store.batch import Batch

FAILED_REQUEST = "failed_request"
# Random losses, at any rate, fail this many replays and spare as many other dialogues less than
# once in 1,000 tries.
REPLAYS = 5
_MOST_TRIED = 20  # Dialogues with one cause.
_DROPPED = "dropped"
_BROKEN = re.compile(r"The connection to \S+ broke")
_STATUS = re.compile(r"(?:The bot refuses our key\. )?The bot answered with status (4\d\d|50[234])")
_RETRIED = "Walla tried"  # Only a rate limit or an overloaded server is tried again.


def request_failure(dialogue: Dialogue) -> str | None:
    """The HTTP status, or "dropped", if a request failed in a way that may be the bot's doing."""
    error = dialogue.error or ""
    if dialogue.outcome != "unreachable" or _RETRIED in error:
        return None
    if status := _STATUS.match(error):
        return status[1]
    return _DROPPED if _BROKEN.match(error) else None


def fails_alike(one: Dialogue, other: Dialogue) -> bool:
    """Whether a request failed in both, in the same way and in the same turn."""
    cause = request_failure(one)
    same_turn = len(one.user_turns) == len(other.user_turns)
    return cause is not None and cause == request_failure(other) and same_turn


def failed_requests(batches: Iterable[Batch], replayer: Replayer) -> list[Finding]:
    """A bug for each kind of failed request that the bot causes."""
    counts, examples = Counter[str](), defaultdict[str, list[Dialogue]](list)
    control: Dialogue | None = None  # The longest dialogue that went through.
    for batch in batches:
        for dialogue in batch.take(np.flatnonzero(ends_as(batch, ["unreachable"]))):
            if cause := request_failure(dialogue):
                counts[cause] += 1
                if counts[cause] <= _MOST_TRIED:
                    examples[cause].append(dialogue)
        lengths = np.where(ends_as(batch, ["unreachable", "bot_error"]), -1, batch.lengths)
        if lengths.max() > (len(control.user_turns) if control else -1):
            [control] = batch.take([int(lengths.argmax())])
    if control is None:
        return []
    findings = []
    for cause, count in counts.items():
        with suppress(OutOfBudget, Stopped):
            if finding := _investigate(cause, count, examples[cause], control, replayer):
                findings.append(finding)
    return findings


def _investigate(
    cause: str, count: int, failed: Sequence[Dialogue], control: Dialogue, replayer: Replayer
) -> Finding | None:
    """`failed` are the first of `count` dialogues. The network may have lost some of them too."""
    tried, recurred = 0, []
    keep_back = replayer.allowance // 2
    for dialogue in failed:
        if tried and replayer.allowance < keep_back:
            break
        tried += 1
        # A call that goes through comes between, or the client would take the bot to be down.
        replayer.play([until(control, 1)])
        if fails_alike(dialogue, *replayer.play([dialogue])):
            recurred.append(dialogue)
    recurred.sort(key=lambda dialogue: len(dialogue.turns))
    for place, example in enumerate(recurred):
        if _always_recurs(example, control, replayer):
            title = "Drops the connection" if cause == _DROPPED else f"Answers with status {cause}"
            detail = (
                f"{example.error}\nThe same turns failed in this way on {REPLAYS} more replays, "
                "while another dialogue went through. Look in the bot's own log."
            )
            return Finding(
                kind=FAILED_REQUEST, key=f"{FAILED_REQUEST}:{cause}", severity="bug", title=title,
                dialogues=round(count * (len(recurred) - place) / tried), detail=detail,
                example=example_of(example.turns), goal=example.goal,
                numbers=[int(dialogue.id) for dialogue in recurred[place:][:NUMBERS_KEPT]],
            )  # fmt: skip
    return None


def _always_recurs(dialogue: Dialogue, control: Dialogue, replayer: Replayer) -> bool:
    control = until(control, len(dialogue.user_turns))
    return all(
        fails_alike(dialogue, *replayer.play([dialogue]))
        and replayer.play([control])[0].outcome != "unreachable"
        for _ in range(REPLAYS)
    )
