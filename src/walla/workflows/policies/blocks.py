"""Policy training, reviews and the cross-model matrix, as blocks for a terminal or a page."""

from collections.abc import Mapping

import msgspec

from walla.report.blocks import Block, Columns, Heading, Note, Table
from walla.report.charts import Line, Lines, Matrix
from walla.report.wording import spanned
from walla.rl.evaluation import Estimate, Performance
from walla.rl.explanation import Explanation
from walla.rl.strategies import NEVER
from walla.workflows.policies.results import PolicyMatrix, PolicyReview, PolicyTraining

_WORDS = {str(NEVER): "never", "True": "yes", "False": "no"}
_RARE = 0.1  # A rule's lesser moves are named from this share up.


def training_blocks(result: PolicyTraining, *, full: bool) -> list[Block]:
    """`full` adds what suits only a page."""
    blocks: list[Block] = []
    if result.policies:
        users = ", ".join(result.tested_on) or "new users of the kinds trained with"
        margins = [
            f"Learned less {name}, on the same users: {spanned(each.mean, each.interval, '+.2f')}."
            for name, each in result.margins.items()
        ]
        blocks += [Note(f"Tested on {users}."), _table(result.policies), Note(" ".join(margins))]
    if full and len(result.curve) > 1:
        blocks += [Heading("Learning, with the users trained on"), Columns(_curves(result))]
    elif len(result.curve) > 1:
        returns = " ".join(f"{point.performance.mean_return:.1f}" for point in result.curve)
        blocks.append(Note(f"Return as it learned, with the users trained on: {returns}"))
    if result.explanation:
        blocks += _rules(result.explanation)
    if result.strategy and full:
        settings = [
            [name.replace("_", " "), _WORDS.get(str(value), value)]
            for name, value in msgspec.structs.asdict(result.strategy).items()
        ]
        blocks += [Heading("The hand-written strategy"), Table(["Setting", "Best"], settings, 2)]
    return blocks


def review_blocks(name: str, result: PolicyReview) -> list[Block]:
    return [_table({name: result.performance}), *_rules(result.explanation)]


def matrix_blocks(result: PolicyMatrix) -> list[Block]:
    rows, corner = result.rows, "Trained on"

    def grid(title: str, cells: list[dict[str, Estimate]], form: str) -> Matrix:
        means = [[cell.mean for cell in row.values()] for row in cells]
        halves = [[f"±{e.interval[1] - e.mean:{form}}" for e in row.values()] for row in cells]
        return Matrix(title, list(rows), list(cells[0]), means, halves, form, corner)

    transfers = {name: row.transfer for name, row in rows.items() if row.transfer}
    ranked = sorted(transfers.items(), key=lambda item: -item[1].mean)
    return [
        Note(
            f"Means of {result.seeds} seeds with 95% intervals; {result.steps:,} steps of training "
            f"a policy, and {result.dialogues:,} test dialogues a cell."
        ),
        grid("Return, by the users tested on", [row.returns for row in rows.values()], ".2f"),
        grid("Success", [row.success_rates for row in rows.values()], ".1%"),
        Heading("Which users train the best policy"),
        Table(
            [corner, "Return with other users, less that of their own policy"],
            [[name, spanned(each.mean, each.interval, "+.2f")] for name, each in ranked],
        ),
    ]


def _table(policies: Mapping[str, Performance]) -> Table:
    rows = [
        [
            name,
            spanned(p.mean_return, p.interval, ".2f"),
            f"{p.success_rate:.1%}",
            f"{p.mean_turns:.2f}",
        ]
        for name, p in policies.items()
    ]
    return Table(["Policy", "Return", "Success", "Turns"], rows)


def _curves(result: PolicyTraining) -> list[Block]:
    """The whole curve, and its later part again, where the first point would flatten it."""
    charts: list[Block] = []
    for title, curve in (("Return", result.curve), ("After the first tenth", result.curve[2:])):
        steps, found = [point.steps / 1e6 for point in curve], [p.performance for p in curve]
        returns = [each.mean_return for each in found]
        line = Line("learned", steps, returns, [each.interval for each in found])
        charts += [Lines(title, [line], "Millions of steps", ".1f")] if len(curve) > 1 else []
    return charts


def _rules(explanation: Explanation) -> list[Block]:
    rows = [
        [
            ", ".join(rule.when) or "always",
            ", ".join(
                f"{kind} {share:.0%}"
                for place, (kind, share) in enumerate(rule.does.items())
                if share >= _RARE or place == 0
            ),
            f"{rule.share:.1%}",
        ]
        for rule in explanation.rules
    ]
    return [
        Heading("What it does"),
        Table(["When", "It", "Of all turns"], rows, left=2),
        Note(f"These rules give the kind of {explanation.fidelity:.0%} of its turns."),
    ]
