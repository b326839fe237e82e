"""What experiments found and covered: a pair of dialogues side by side, and the calls spent."""

from collections.abc import Iterator, Sequence

from walla.analysis.assessment import Assessment
from walla.analysis.calls import spending, total_calls
from walla.analysis.diagnosis.findings import Finding
from walla.analysis.diagnosis.probed import PROBES
from walla.dialogue.transcript import Utterance
from walla.errors import quoted
from walla.experiments.coverage import Coverage, Tried
from walla.report import blocks as b
from walla.report.wording import clipped, counted
from walla.store.store import Store

_MOST_NAMED = 8


def pair(control: Sequence[Utterance], changed: Sequence[Utterance]) -> b.Columns:
    """The first turn in which the two differ is marked."""
    marked = parting(control, changed)
    sides = {"Control": control, "With the change": changed}
    return b.Columns([
        b.Transcript(turns, title, marked=marked, simulated=True) for title, turns in sides.items()
    ])  # fmt: skip


def pair_of(finding: Finding) -> b.Columns:
    control, changed = finding.control or [], finding.example
    return pair([turn.as_spoken() for turn in control], [turn.as_spoken() for turn in changed])


def parting(one: Sequence[Utterance], other: Sequence[Utterance]) -> int | None:
    """The place of the first user's turn that differs. If none does, that of the first reply."""
    differing = [
        (a.speaker != "user", place)
        for place, (a, z) in enumerate(zip(one, other, strict=False))
        if (a.text or a.acts) != (z.text or z.acts)
    ]
    return min(differing)[1] if differing else None


def origin(finding: Finding) -> str:
    """For a finding that no user of the crowd met. Empty for any other."""
    if finding.probe is None:
        return ""
    return "by experiment" if finding.experiment else f"in {counted(finding.dialogues, 'probe')}"


def replay_command(finding: Finding, store: Store) -> str:
    if finding.probe is not None:
        return f"walla replay {quoted(store.path / PROBES)} {finding.probe}"
    return "".join(f"walla replay {quoted(store.path)} {k}" for k in finding.numbers[:1])


def spending_text(store: Store) -> str:
    """Empty for a corpus."""
    parts = [
        f"{each.calls:,} for {'the crowd' if purpose == 'crowd' else purpose}"
        + ("" if each.commits is None else f" ({counted(each.commits, 'commit')})")
        for purpose, each in spending(store).items()
        if each.calls
    ]
    return f"{counted(total_calls(store), 'call')} to the bot: {', '.join(parts)}." * bool(parts)


def coverage_blocks(assessment: Assessment, *, brief: bool = False) -> Iterator[b.Block]:
    """`brief` has one sentence in place of the table."""
    coverage = assessment.coverage
    if coverage is None:
        return
    if not brief:
        yield b.Heading("Coverage")
    tried, planned = _totals(coverage.tried)
    summary = [f"Experiments tried {tried:,} of {counted(planned, 'change')}."] * bool(planned)
    if lines := [*summary, *_gaps(coverage), spending_text(assessment.store) * (not brief)]:
        yield b.Note(" ".join(filter(None, lines)))
    if coverage.tried and not brief:
        rows = [
            [name, _named(_places(own, done=True)), _named(_places(own, done=False)), *_totals(own)]
            for name, own in _by_experiment(coverage).items()
        ]
        yield b.Table(["Experiment", "All tried at", "Left out at", "Tried", "Of"], rows, left=3)


def _gaps(coverage: Coverage) -> Iterator[str]:
    if not coverage.complete:
        left = [name for name, own in _by_experiment(coverage).items() if _places(own, done=False)]
        yield f"They stopped short of {_named(left) or 'the rest'}, for lack of calls or replies."
    yield from (f"Not tried: {reason}" for reason in coverage.skipped)
    if coverage.unchecked:
        yield (
            f"The bot never says back {_named(coverage.unchecked)}. To check what it saves, "
            "add [hooks] result."
        )
    if coverage.unreached_tools:
        yield f"Tools never called: {_named(coverage.unreached_tools)}."
    if responses := [f'"{clipped(text, 60)}"' for text in coverage.unreached_responses]:
        yield f"Responses never reached: {_named(responses)}."


def _by_experiment(coverage: Coverage) -> dict[str, list[Tried]]:
    groups: dict[str, list[Tried]] = {}
    for each in coverage.tried:
        groups.setdefault(each.experiment, []).append(each)
    return groups


def _places(tried: Sequence[Tried], *, done: bool) -> list[str]:
    return [clipped(each.question, 40) for each in tried if (each.tried == each.planned) == done]


def _totals(tried: Sequence[Tried]) -> tuple[int, int]:
    return sum(each.tried for each in tried), sum(each.planned for each in tried)


def _named(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
