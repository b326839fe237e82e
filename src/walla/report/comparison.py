"""A comparison as blocks: the same in the terminal, on a pull request and on a page."""

import math
from collections.abc import Iterator

from walla.analysis.columns import EVERYONE
from walla.analysis.comparison.changes import Change
from walla.analysis.comparison.regression import WORTH_CATCHING, Changes, Comparison
from walla.analysis.summary import Summary
from walla.dialogue.transcript import Dialogue
from walla.report import blocks as b
from walla.report.cards import error_text, finding_card, goal_text
from walla.report.charts import Bar, Bars, Histogram, on_one_scale
from walla.report.page import Page
from walla.report.summary import SCORE_EXPLAINED
from walla.report.wording import between, clipped
from walla.store.store import Store

_TONES: dict[str, b.Tone] = {"worse": "bad", "better": "good", "grew": "bad", "shrank": "good"}
_MOST_FINDINGS = 10  # Of the new, of the grown, and of the fixed.


def comparison_blocks(comparison: Comparison) -> list[b.Block]:
    return [*_figures(comparison), *_findings(comparison), *_example(comparison)]


def comparison_page(comparison: Comparison, before: Summary, after: Summary) -> Page:
    bars = [
        Bar(name, it.success.change, it.success.interval, _TONES.get(it.verdict, "plain"))
        for name, it in _rows(comparison)
        if it.success
    ]
    lengths = [
        Histogram(
            f"Length: {name}", {"before": before.populations[name].lengths, "after": it.lengths}
        )
        for name, it in after.populations.items()
        if name in before.populations
    ]
    blocks = [*_figures(comparison), *[Bars("Change in success", bars, "+.1%")] * bool(bars)]
    blocks += [*_findings(comparison), *_example(comparison)]
    blocks += [b.Heading("Lengths"), b.Columns(on_one_scale(lengths))] * bool(lengths)
    return Page("Before and after", f"{comparison.before} against {comparison.after}", blocks)


def _verdict(comparison: Comparison) -> b.Verdict:
    if comparison.unjudged:
        return b.Verdict("Cannot judge", "warn", comparison.unjudged)
    if comparison.regression:
        return b.Verdict("Regression", "bad", list(map(clipped, comparison.reasons)))
    rate, drop = comparison.overall.success, comparison.detectable_drop
    if rate is None or drop is None:
        return b.Verdict("No new bugs", "warn", ["The logs do not say which dialogues succeeded."])
    if comparison.overall.verdict == "better":
        return b.Verdict(
            "Better", "good", [f"Success rose from {rate.before:.1%} to {rate.after:.1%}."]
        )
    reach = f"These runs would show a drop in success of {100 * drop:.1f} points or more."
    if not comparison.too_small:
        return b.Verdict("No regression", "good", [reach])
    times = math.ceil((drop / WORTH_CATCHING) ** 2)
    remedy = f"For {100 * WORTH_CATCHING:.0f} points, run up to {times:,} times the dialogues."
    return b.Verdict("Too small to tell", "warn", [reach, remedy])


def _rows(comparison: Comparison) -> list[tuple[str, Changes]]:
    several = len(comparison.populations) > 1
    return [(EVERYONE, comparison.overall), *list(comparison.populations.items()) * several]


def _figures(comparison: Comparison) -> Iterator[b.Block]:
    def cells(change: Change | None, form: str) -> list[str]:
        if change is None:
            return ["unknown", "", "", ""]
        signed = f"+z{form}"  # Never -0.00.
        levels = [format(level, form) for level in (change.before, change.after)]
        return [*levels, format(change.change, signed), between(change.interval, signed)]

    yield _verdict(comparison)
    yield from (b.Note(note, "warn") for note in comparison.notes)
    if comparison.paired:
        yield b.Note(f"Paired: the same {comparison.overall.dialogues[0]:,} users met both bots.")
    header, rows = ["Before", "After", "Change", "95% interval"], _rows(comparison)
    yield b.Table(
        ["Success", "Verdict", *header],
        [
            [name, b.Cell(it.verdict, _TONES.get(it.verdict, "plain")), *cells(it.success, ".1%")]
            for name, it in rows
        ],
        left=2,
    )
    yield b.Columns([
        b.Table(["Turns", *header], [[name, *cells(it.turns, ".2f")] for name, it in rows]),
        b.Table(
            ["Score", *header], [[name, *cells(it.score, ".1f")] for name, it in rows],
            footnote=SCORE_EXPLAINED,
        ),
    ])  # fmt: skip


def _findings(comparison: Comparison) -> Iterator[b.Block]:
    if comparison.new_findings or comparison.fixed_findings or comparison.remaining_findings:
        yield b.Heading("Findings")
    if comparison.remaining_findings:
        yield b.Table(
            ["In both", "Severity", "Dialogues before", "After", "Trend"],
            [
                [
                    f"{clipped(it.title, 120)} [{clipped(it.kind, 60)}]", it.severity,
                    f"{it.before:,}", f"{it.after:,}",
                    b.Cell(it.trend, _TONES.get(it.trend, "plain")),
                ]
                for it in comparison.remaining_findings
            ],
        )  # fmt: skip
    for finding in comparison.new_findings[:_MOST_FINDINGS]:
        badge, is_bug = f"new {finding.severity}", finding.severity == "bug"
        yield finding_card(finding, Store(comparison.after), badge=badge, open=is_bug)
    changes = {change.kind: change for change in comparison.remaining_findings}
    for finding in comparison.grown_findings[:_MOST_FINDINGS]:
        change, is_bug = changes[finding.kind], finding.severity == "bug"
        badge = f"grown {finding.severity}"
        card = finding_card(finding, Store(comparison.after), badge=badge, open=is_bug)
        card.remark += f" · this kind grew from {change.before:,} dialogues to {change.after:,}"
        yield card
    for finding in comparison.fixed_findings[:_MOST_FINDINGS]:
        badge = f"fixed {finding.severity}" if comparison.paired else "not seen again"
        card = finding_card(finding, Store(comparison.before), badge=badge, open=False)
        card.tone = "good"
        yield card
    for what, findings in (
        ("new", comparison.new_findings),
        ("grown", comparison.grown_findings),
        ("fixed", comparison.fixed_findings),
    ):
        if len(findings) > _MOST_FINDINGS:
            yield b.Note(f"--json lists {len(findings) - _MOST_FINDINGS:,} more {what} findings.")


def _example(comparison: Comparison) -> Iterator[b.Block]:
    if comparison.example is None:
        return
    before, after = comparison.example
    pairs = enumerate(zip(before.turns, after.turns, strict=False))
    shorter = min(len(before.turns), len(after.turns))
    parting = next((k for k, (old, new) in pairs if old.received != new.received), shorter)

    def side(when: str, dialogue: Dialogue) -> b.Transcript:
        title = f"{when}: {dialogue.outcome} (dialogue {dialogue.id})"
        return b.Transcript.of(dialogue, title=title, marked=parting)

    yield b.Heading("A dialogue that went differently")
    yield b.Note(f"Population: {after.population}. Goal: {goal_text(after)}")
    yield b.Columns([side("Before", before), side("After", after)])
    for when, dialogue in (("Before", before), ("After", after)):
        if dialogue.error:
            yield b.Note(f"{when}, it ended with this error:")
            yield b.Code(error_text(dialogue))
