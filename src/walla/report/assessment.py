"""The report on a run or a corpus: as a page, for a pull request, and for a failed test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from walla.analysis.assessment import Assessment
from walla.analysis.flow import Flow, trace_flow
from walla.analysis.sampling import pick_dialogues
from walla.channels.speech.playback import recordings
from walla.report import blocks as b
from walla.report.browser import UNREAD, dialogue_cards
from walla.report.cards import finding_card, finding_label, finding_text, outcome_tone
from walla.report.charts import Bar, Bars, Histogram, on_one_scale
from walla.report.endings import ending_blocks
from walla.report.experiments import coverage_blocks
from walla.report.markdown import markdown
from walla.report.page import Page
from walla.report.summary import SCORE_IN_BRIEF, outcome_table, population_table, task_tables
from walla.report.wording import between, clipped, counted, visible

MOST_BYTES = 4_500_000
MOST_DIALOGUES = 240  # In the browser.
_MOST_HISTOGRAMS = 12
_FIRST_PHRASES = 20  # Of those that Walla was unsure of. A page folds the rest away.
_OPEN_BUGS, _MARKDOWN_FINDINGS = 3, 10


def verdict(assessment: Assessment) -> b.Verdict:
    if why := assessment.unjudged:
        return b.Verdict("Cannot judge", "warn", [why])
    bugs, failed = assessment.bugs, [gate for gate in assessment.gates if not gate.passed]
    if not (bugs or failed):
        known = sum(finding.severity == "bug" for finding in assessment.findings)
        text = f"no bugs but {known:,} accepted" if known else "no bugs"
        gates = f", {counted(len(assessment.gates), 'gate')} met" if assessment.gates else ""
        if assessment.store.manifest.kind == "corpus":
            return _verdict_on_logs(assessment)
        return b.Verdict(f"Passed: {text}{gates}", "good")
    faults = [counted(len(bugs), "bug")] * bool(bugs)
    faults += [f"{counted(len(failed), 'gate')} not met"] * bool(failed)
    reasons = [*map(str, failed), *filter(None, [assessment.stopped_early])]
    return b.Verdict(f"Failed: {', '.join(faults)}", "bad", reasons)


def _verdict_on_logs(assessment: Assessment) -> b.Verdict:
    """Logs never pass: they show few faults for certain, however many users failed."""
    summary, advice = assessment.summary, len(assessment.findings)
    known = sum(summary.outcomes.values())
    success = (
        f"{summary.success_rate:.1%} of the {counted(known, 'dialogue')} with an outcome succeeded."
    )
    caveat = "Logs show few faults for certain, so this is not a pass."
    caveat += f" Read the {counted(advice, 'finding')} too." if advice else ""
    reasons = [success if known else "The logs do not say which dialogues succeeded.", caveat]
    return b.Verdict("No certain bugs in these logs", "warn", reasons)


def measures(assessment: Assessment) -> list[tuple[str, str, str]]:
    """The figures that only some runs have, as tiles."""
    tiles = []
    if quality := assessment.quality:
        tiles.append(("Quality", f"{quality.overall:.1%}", "would say it went well"))
    if words := assessment.word_errors:
        keywords = words.keyword_error_rate
        remark = "" if keywords is None else f"{keywords:.1%} of keywords"
        tiles.append(("Word errors", f"{words.word_error_rate:.1%}", remark))
    if took := assessment.latency:
        others = f"p95 {_duration(took.p95)}, p99 {_duration(took.p99)}"
        tiles.append(("Median reply", _duration(took.p50), others))
    for each in assessment.pass_k[-1:]:
        remark = f"{between(each.interval)}, of {counted(each.goals, 'goal')}"
        tiles.append((f"pass^{each.k}", f"{each.rate:.1%}", remark))
    if tokens := assessment.tokens:
        tiles.append(("Tokens", f"{tokens.input + tokens.output:,}", f"{tokens.output:,} written"))
    if (cost := assessment.cost) is not None:
        tiles.append(("Cost", f"{cost:,.2f}", f"{cost / len(assessment.store):.2g} a dialogue"))
    if restarted := assessment.restarted:
        remark = "dialogues that were under way when the bot hung or died"
        tiles.append(("Started over", f"{restarted:,}", remark))
    return tiles


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def _tiles(assessment: Assessment) -> b.Tiles:
    summary = assessment.summary
    success = ("Success", f"{summary.success_rate:.1%}", between(summary.success_interval))
    return b.Tiles([
        success if summary.outcomes else ("Success", "unknown", "the logs do not say"),
        ("Dialogues", f"{summary.dialogues:,}", counted(summary.turns, "turn")),
        ("Mean length", f"{summary.mean_turns:.1f}", "turns"),
        ("Task score", f"{summary.mean_score:.0f}", SCORE_IN_BRIEF),
        *measures(assessment),
    ])  # fmt: skip


def gate_table(assessment: Assessment) -> list[b.Block]:
    rows = [
        [
            gate.name.removeprefix("gates."), gate.shown(gate.limit), gate.shown(gate.value),
            b.Cell("met", "good") if gate.passed else b.Cell("not met", "bad"),
        ]
        for gate in assessment.gates
    ]  # fmt: skip
    return [b.Table(["Gate", "Limit", "This run", "Result"], rows)] if rows else []


def _findings(
    assessment: Assessment, most: int, spoken: Mapping[int, b.Card], shown: Sequence[b.Card] = ()
) -> Iterator[b.Block]:
    """A shrunk example has no audio, so the dialogue that it came from goes with it.

    `shown` are the dialogues in the page's browser, which findings link to.
    """
    on_page = _tagged(shown, "finding")
    findings = assessment.findings
    if findings:
        yield b.Heading("Findings")
    for place, finding in enumerate(findings[:most]):
        known = assessment.accepts(finding)
        is_open = not known and place < (_OPEN_BUGS if finding.severity == "bug" else 1)
        card = finding_card(
            finding, assessment.store, badge="accepted" * known, open=is_open,
            on_page=on_page[finding_label(finding)],
        )  # fmt: skip
        if place < _OPEN_BUGS:
            card.blocks = [*card.blocks, *(spoken[k] for k in finding.numbers[:1] if k in spoken)]
        yield card
    if len(findings) > most:
        yield b.Note(f"`walla diagnose` lists {len(findings) - most:,} more.")


def _tagged(cards: Sequence[b.Card], name: str) -> Counter[str]:
    """How many of the cards have each value of a filter."""
    return Counter(value for card in cards for value in set(card.tags[name]))


def _figures(assessment: Assessment, flow: Flow) -> Iterator[b.Block]:
    summary = assessment.summary
    populations = list(summary.populations.items())[:_MOST_HISTOGRAMS]
    yield b.Heading("Populations")
    yield population_table(summary)
    yield b.Columns(
        on_one_scale([Histogram(f"Length: {k}", {k: each.lengths}) for k, each in populations])
    )
    if summary.outcomes:
        counts = dict(flow.endings.most_common()) if flow.logged else summary.outcomes
        total = sum(counts.values())
        bars = [Bar(name, count / total, tone=outcome_tone(name)) for name, count in counts.items()]
        tables = [] if flow.logged and len(populations) == 1 else [outcome_table(summary)]
        yield b.Heading("Outcomes")
        yield b.Columns([Bars("Share of dialogues", bars, ".1%"), *tables])
    yield from task_tables(summary)


def word_blocks(
    assessment: Assessment, folded: int = 0, *, link: bool = False
) -> Iterator[b.Block]:
    """Misheard values and unread replies. A page can hold `folded` replies beyond the first few."""
    confused = assessment.word_errors.confused if assessment.word_errors else []
    if confused or assessment.not_understood:
        yield b.Heading("Words")
    if confused:
        rows = [
            [clipped(said, 80), clipped(heard, 80) or "(nothing)", n] for said, heard, n in confused
        ]
        yield b.Table(["Value", "Heard as", "Times"], rows, left=2)
    if not (phrases := assessment.not_understood):
        return
    lines = [
        f"{clipped(each.line, 4000)}  # {counted(each.turns, 'turn')}"
        for each in phrases[: _FIRST_PHRASES + folded]
    ]
    yield b.Note(
        f"Walla did not understand {counted(len(phrases), 'phrase')} of the bot's. "
        "Check the acts, and add them to walla.toml.",
        link=b.Link("Read the dialogues", UNREAD) if link else None,
    )
    yield b.Code("\n".join(["[language.bot]", *lines[:_FIRST_PHRASES]]))
    if rest := lines[_FIRST_PHRASES:]:
        yield b.Card(f"{len(rest):,} more", [b.Code("\n".join(rest))], open=False)
    if left_out := len(phrases) - len(lines):
        yield b.Note(f"{left_out:,} more are in {'' if folded else 'the report, and in '}--json.")


def flow_of(assessment: Assessment) -> Flow:
    store = assessment.store
    logged = store.manifest.kind == "corpus"
    return trace_flow(assessment.sample, store.domain, store.manifest.roles, logged=logged)


def assessment_html(assessment: Assessment) -> str:
    """Under `MOST_BYTES`: it shows fewer dialogues, findings and phrases until it fits."""
    store, summary, flow = assessment.store, assessment.summary, flow_of(assessment)
    wanted = [each.numbers for each in assessment.findings] + [stop.failed for stop in flow.stops]
    picked = pick_dialogues(store, assessment.sample, wanted, MOST_DIALOGUES)
    audio = recordings(store, picked)
    cards = dialogue_cards(assessment, flow, picked, audio)
    spoken = {number: cards[number] for number in audio}
    most = MOST_DIALOGUES
    while True:
        shown = list(cards.values())[:most]
        has_unread = UNREAD["reading"] in _tagged(shown, "reading")
        sample = (
            f"{len(shown):,} of {summary.dialogues:,}, picked to show each outcome and finding."
        )
        blocks = [
            verdict(assessment), _tiles(assessment), *_findings(assessment, most, spoken, shown),
            *gate_table(assessment), *_figures(assessment, flow),
            *ending_blocks(flow, summary.dialogues, _tagged(shown, "fails after")),
            *coverage_blocks(assessment),
            *word_blocks(assessment, _FIRST_PHRASES * most, link=has_unread),
            b.Heading("Dialogues"), b.Note(sample), b.Browser(shown),
        ]  # fmt: skip
        html = Page(*_titles(assessment), blocks).html()
        if (size := len(html.encode(errors="backslashreplace"))) <= MOST_BYTES or not most:
            return html
        most = int(0.8 * min(most, max(len(shown), len(assessment.findings))) * MOST_BYTES / size)


def _titles(assessment: Assessment) -> tuple[str, str]:
    """Never the bot's address, which may hold a secret."""
    store = assessment.store
    about, name = store.manifest.about, store.path.resolve().name
    if store.manifest.kind == "corpus":
        return name, "A corpus of logged dialogues"
    bot = about["config"].get("bot", {}).get("python", "").rpartition(":")[2]
    return bot or "Your bot", f"Run {name}, seed {about['seed']}, {store.domain.now:%Y-%m-%d}"


def assessment_markdown(assessment: Assessment) -> str:
    return markdown([
        verdict(assessment), _tiles(assessment), population_table(assessment.summary),
        *task_tables(assessment.summary), *gate_table(assessment),
        *_findings(assessment, _MARKDOWN_FINDINGS, {}),
        *coverage_blocks(assessment, brief=True),
    ])  # fmt: skip


def failure_text(assessment: Assessment) -> str:
    said = verdict(assessment)
    bugs = (finding_text(bug, assessment.store) for bug in assessment.bugs)
    return visible("\n\n".join([said.text, *said.reasons, *bugs]))
