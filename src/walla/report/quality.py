"""How well the quality measure predicts verdicts that it never saw."""

from collections.abc import Iterator

from walla.analysis.quality.fitting import Fit
from walla.report.blocks import Block, Note, Table
from walla.report.wording import between


def fit_blocks(fit: Fit) -> Iterator[Block]:
    skipped = f" {fit.without_verdict:,} dialogues had none." if fit.without_verdict else ""
    yield Note(f"Fitted to {fit.dialogues:,} verdicts, and tested on {fit.held_out:,}.{skipped}")
    yield Table(
        ["Held out", "AUC", "95% interval", "Brier"],
        [
            [name, f"{each.auc:.3f}", between(each.auc_interval, ".3f"), f"{each.brier:.4f}"]
            for name, each in ({"this measure": fit.accuracy} | fit.baselines).items()
        ],
    )
    yield Table(
        ["Dialogues", "Predicted", "Observed", "95% interval"],
        [
            [
                each.dialogues,
                f"{each.predicted:.1%}",
                f"{each.observed:.1%}",
                between(each.interval),
            ]
            for each in fit.calibration
        ],
        left=0,
    )
    yield Table(["Sign", "Log-odds"], [[k, f"{w:.2f}"] for k, w in fit.measure.weights.items()])
