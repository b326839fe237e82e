"""A sweep as tables and plots."""

from collections.abc import Callable, Iterator

from walla.analysis.comparison.sweep import Sweep
from walla.analysis.summary import Figures
from walla.report import blocks as b
from walla.report.charts import Bar, Bars, Line, Lines
from walla.report.page import Page
from walla.report.summary import SCORE_EXPLAINED
from walla.report.wording import between


def sweep_page(sweep: Sweep) -> Page:
    subtitle = f"{sweep.points[0].summary.dialogues:,} dialogues at each value, from one seed"
    return Page(f"Sweep of {sweep.setting}", subtitle, [*_plots(sweep), *sweep_tables(sweep)])


def sweep_tables(sweep: Sweep) -> Iterator[b.Block]:
    points, names = sweep.points, _populations(sweep)
    header = [sweep.setting, "Success", "95% interval", "Turns", "Score"]
    rows = []
    for point in points:
        whole = point.summary
        success = f"{whole.success_rate:.1%}", between(whole.success_interval)
        rows.append([point.value, *success, f"{whole.mean_turns:.2f}", f"{whole.mean_score:.1f}"])
    for name, shares in _troubles(sweep).items():
        header.append(name)
        rows = [[*row, f"{share:.1%}"] for row, share in zip(rows, shares, strict=True)]
    yield b.Table(header, rows, footnote=SCORE_EXPLAINED)
    if len(names) > 1:
        rows = [
            [point.value, *(f"{point.summary.populations[k].success_rate:.1%}" for k in names)]
            for point in points
        ]
        yield b.Table(["Success at", *names], rows)


def _populations(sweep: Sweep) -> list[str]:
    first, *others = (point.summary.populations for point in sweep.points)
    return [name for name in first if all(name in other for other in others)]


def _troubles(sweep: Sweep) -> dict[str, list[float]]:
    """Rates that are not the bot's doing, where there are any."""
    rates = {
        "Word errors": [point.word_error_rate or 0.0 for point in sweep.points],
        "Not judged": [point.summary.unjudged / point.summary.dialogues for point in sweep.points],
    }
    return {name: shares for name, shares in rates.items() if any(shares)}


def _plots(sweep: Sweep) -> Iterator[b.Block]:
    points, x = sweep.points, [point.value for point in sweep.points]
    if not all(type(value) in (int, float) for value in x):
        bars = [
            Bar(str(p.value), p.summary.success_rate, p.summary.success_interval) for p in points
        ]
        yield Bars("Success", bars, ".1%")
        return
    figures = {k: [point.summary.populations[k] for point in points] for k in _populations(sweep)}

    def lines(read: Callable[[Figures], float]) -> list[Line]:
        return [Line(name, x, list(map(read, each))) for name, each in figures.items()]

    success = lines(lambda each: each.success_rate or 0.0)
    for line in success:
        line.band = [each.success_interval for each in figures[line.name]]
    yield Lines("Success, with 95% intervals", success, sweep.setting, ".1%")
    yield b.Columns([
        Lines("Mean turns", lines(lambda each: each.mean_turns), sweep.setting),
        Lines("Mean task score", lines(lambda each: each.mean_score), sweep.setting, ".1f"),
        *(Lines(k, [Line(k, x, y)], sweep.setting, ".1%") for k, y in _troubles(sweep).items()),
    ])  # fmt: skip
