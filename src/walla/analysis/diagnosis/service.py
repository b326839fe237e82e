"""The one rule on a run as a whole: a bot serves somebody."""

from collections.abc import Iterator

import numpy as np

from walla.analysis.diagnosis.findings import Finding
from walla.analysis.diagnosis.grouping import NO_MATCH, Draft, advice_on
from walla.analysis.diagnosis.patterns.evidence import Pattern
from walla.analysis.diagnosis.survey import Survey
from walla.analysis.rules.refusals import expecting_service
from walla.analysis.rules.rows import heard_as_said, rows_of
from walla.analysis.totals import totals
from walla.dialogue.batch import read_notes
from walla.state import outcomes as o

SERVES_NOBODY = "serves_nobody"
LEAST_JUDGED = 20
LEAST_PLAIN = 5  # Dialogues in which the bot heard all that was said, and still did not serve.


def serves_nobody(survey: Survey, found: list[Draft], *, in_words: bool) -> Iterator[Finding]:
    """A bug if the bot turned most users down. Advice if noise, haste or wording may be why."""
    sample = survey.sample
    wanting, outcomes = expecting_service(sample), sample.outcomes
    judged = wanting & (outcomes >= 0) & (outcomes < o.UNVERIFIED)
    served = wanting & np.isin(outcomes, (o.SUCCESS, o.UNVERIFIED))
    if served.any() or judged.sum() < max(LEAST_JUDGED, wanting.sum() / 2):
        return
    bugs = [fault for draft in found if draft.finding.severity == "bug" for fault in draft.faults]
    if survey.marked(bugs)[judged].mean() > 0.5:
        return

    # In words, a goodbye may be how the bot commits, and a commit may be misread.
    endings = [
        o.NO_MATCH,
        o.REFUSED,
        o.HANDED_OFF,
        *[o.BOT_CLOSED, o.WRONG_RESULT] * (not in_words),
    ]
    stuck = survey.marked([f for f in survey.tallies if f.kind in ("no_progress", NO_MATCH)])
    rows = rows_of(sample)
    clear = wanting & heard_as_said(sample) & (totals(rows["user_unsure"], sample.start) == 0)
    read = totals(rows["bot_unsure"], sample.start) == 0
    plain = np.flatnonzero(clear & read & judged & (np.isin(outcomes, endings) | stuck))

    detail = f"None of the {judged.sum():,} users who expected to be served was."
    pattern = Pattern(SERVES_NOBODY, "Serves nobody", detail, np.flatnonzero(judged))
    certain = len(plain) >= LEAST_PLAIN and len(plain) > clear.sum() / 2
    finding = advice_on(pattern, survey, plain if certain else None)
    if certain and "doubt" not in read_notes(sample.dialogues["notes"][plain[0]].as_py()):
        finding.severity = "bug"
        finding.detail += "\nIf the bot is right to turn them down, say so with `expect` in goals."
    else:
        finding.detail += "\nChannel errors, impatience or wording may be why. Read the example."
    yield finding
