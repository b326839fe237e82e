"""Model scores and realism, as blocks for a terminal or a page."""

from collections.abc import Mapping

from walla.analysis.models.realism import Distance, Profile, Realism
from walla.analysis.models.scores import Scores
from walla.report.blocks import Block, Cell, Columns, Heading, Note, Table
from walla.report.charts import Bar, Bars, Histogram, Line, Lines
from walla.report.wording import spanned

_MEASURES = {
    "length": ("Length: turns that a dialogue must move", ".2f"),
    "acts": ("Acts: share that must change", ".1%"),
    "turn_size": ("Acts in a user turn: share that must change", ".1%"),
    "success": ("Success: difference", ".1%"),
    "auc": ("Classifier AUC: 0.5 if it cannot tell", ".2f"),
}
_ACTS_SHOWN = 12
_NO_DIFFERENCE = "No run of acts is clearly commoner on one side than on the other."


def score_blocks(scores: Scores) -> list[Block]:
    def rate(name: str) -> str:
        return spanned(getattr(scores, name), scores.intervals[name], ".1%")

    blocks: list[Block] = [
        Note(
            f"{scores.model}, on {scores.turns:,} turns of {scores.dialogues:,} dialogues, "
            "with 95% intervals by dialogue."
        )
    ]
    if scores.sees_future:
        warning = "Its goals were inferred from these dialogues, and reveal how they go on."
        blocks.append(Note(f"{warning} Do not compare these scores with others.", "warn"))
    names = ("accuracy", "precision", "recall")
    rows = [[name.title(), rate(f"expected_{name}"), rate(f"best_{name}")] for name in names]
    blocks.append(Table(["", "Expected", "Best action"], rows))
    perplexity = "none: it knows none of these actions"
    if scores.perplexity is not None:
        perplexity = spanned(scores.perplexity, scores.intervals["perplexity"], ".2f")
    covered = ", ".join(f"{share:.0%}" for share in scores.coverage.values())
    figures = [
        ["Perplexity", perplexity],
        ["Calibration error", f"{scores.calibration_error:.1%}"],
        ["Turns with an unseen action", f"{scores.out_of_vocabulary:.1%}"],
        ["System turns that 2- to 5-grams cover", covered],
    ]
    blocks.append(Table(["Measure", "Value"], figures))
    if scores.unseen:
        blocks.append(
            Table(["Unseen action", "Turns"], [[k, f"{n:,}"] for k, n in scores.unseen.items()])
        )
    confidence, accuracy, _ = zip(*scores.calibration, strict=True)
    lines = [Line(scores.model, confidence, accuracy), Line("perfect", [0, 1], [0, 1])]
    title = "How often the likeliest action is the real one"
    return [*blocks, Lines(title, lines, "Probability given to it", ".0%", ".0%")]


def side_by_side(scores: Mapping[str, Scores]) -> list[Block]:
    """Models side by side, as in the 2006 paper's Figure 2."""
    measures = {
        "expected_accuracy": ".1%", "expected_precision": ".1%", "expected_recall": ".1%",
        "perplexity": ".2f",
    }  # fmt: skip
    titles = [measure.replace("_", " ").capitalize() for measure in measures]
    rows = [
        [name, *(f"{getattr(each, measure) or 0:{form}}" for measure, form in measures.items())]
        for name, each in scores.items()
    ]
    charts = [
        Bars(title, [Bar(n, getattr(s, m) or 0, s.intervals[m]) for n, s in scores.items()], form)
        for title, (m, form) in zip(titles, measures.items(), strict=True)
    ]
    return [Table(["Model", *titles], rows), Columns(charts[:2]), Columns(charts[2:])]


def realism_blocks(realism: Realism) -> list[Block]:
    sides = {"simulated": realism.simulated, "real": realism.real}
    overview = [
        [name, f"{side.dialogues:,}", f"{side.mean_turns:.2f}", _success(side)]
        for name, side in sides.items()
    ]
    distances = [
        [title, _judged(measure, form), spanned(measure.real, measure.real_interval, form)]
        for name, (title, form) in _MEASURES.items()
        if (measure := realism.measures.get(name))
    ]
    ours, theirs = (
        {a: n / sum(s.acts.values()) for a, n in s.acts.items()} for s in sides.values()
    )
    unlike = sorted(ours, key=lambda act: -abs(ours[act] - theirs[act]))[:_ACTS_SHOWN]
    shares = [[act, f"{ours[act]:.1%}", f"{theirs[act]:.1%}"] for act in unlike]
    return [
        Table(["", "Dialogues", "Mean turns", "Success"], overview),
        Heading("Distance from real dialogues"),
        Note(
            "From samples of one size, at most half the real dialogues, with 95% intervals. Real "
            "against real is as close as such samples come. Green is not clearly further than that."
        ),
        Table(["Measure", "Simulated against real", "Real against real"], distances),
        Heading("What tells them apart"),
        *([Note(each.sentence) for each in realism.differences] or [Note(_NO_DIFFERENCE)]),
        Columns([
            Histogram("Length", {name: side.lengths for name, side in sides.items()}),
            Histogram("Size of user turns", {k: s.turn_sizes for k, s in sides.items()}, "Acts"),
        ]),
        Heading("Acts that differ most"),
        Table(["Act", "Simulated", "Real"], shares),
    ]  # fmt: skip


def _success(side: Profile) -> str:
    return "unknown" if side.success_rate is None else f"{side.success_rate:.1%}"


def _judged(measure: Distance, form: str) -> Cell:
    apart = measure.interval[0] > measure.real_interval[1]
    return Cell(spanned(measure.value, measure.interval, form), "warn" if apart else "good")
