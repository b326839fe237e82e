"""The results of the 1997 experiments, beside the paper's own."""

from collections.abc import Iterator

import msgspec

from walla.report import blocks as b
from walla.report.charts import Histogram, on_one_scale
from walla.report.page import Page

BEFORE, AFTER = "both faults", "both fixed"
STAGES: dict[str, dict[str, bool]] = {  # The options of `FaultyFlightBot`.
    BEFORE: {},
    "hang-up fixed": {"hangs_up": False},
    "insisting fixed": {"never_closes": False},
    AFTER: {"hangs_up": False, "never_closes": False},
}
TABLE_2 = {  # The mean and deviation of length, and the success rate.
    "reference": (4.25, 2.32, 0.65),
    "patient": (31.24, 42.94, 0.70),
    "submissive": (8.87, 7.05, 0.73),
    "experienced": (5.10, 3.33, 0.56),
}
SHORT, LONG = 3, 14  # The paper's bounds for very short and for long dialogues.


class Measured(msgspec.Struct):
    dialogues: int
    success_rate: float  # Told of a flight.
    mean_turns: float
    sd_turns: float
    lengths: list[int]


class Nudge(msgspec.Struct):
    """The reference population with one habit's mean multiplied, against the faulty bot."""

    habit: str
    factor: float
    success_rate: float
    mean_turns: float


class Reproduction(msgspec.Struct):
    stages: dict[str, dict[str, Measured]]  # By state of the bot, and by population.
    nudges: list[Nudge]
    paper: dict[str, tuple[float, float, float]] = msgspec.field(default_factory=TABLE_2.copy)


def page(result: Reproduction) -> Page:
    dialogues = result.stages[BEFORE]["reference"].dialogues
    subtitle = f"{dialogues:,} dialogues a population. Success means being told of a flight."
    return Page(
        "Eckert, Levin and Pieraccini (1997)", subtitle, [*tables(result), *_figure_3(result)]
    )


def tables(result: Reproduction) -> Iterator[b.Block]:
    yield b.Heading("Table 2")
    yield b.Table(
        ["Population", "Turns", "paper", "SD", "paper", "Success", "paper"],
        [
            [
                name,
                *(f"{x:.2f}" for pair in zip(_row(it), TABLE_2[name], strict=True) for x in pair),
            ]
            for name, it in result.stages[BEFORE].items()
        ],
    )
    yield b.Heading("With each fault fixed")
    yield b.Table(
        ["Population", "Bot", "Turns", "SD", "Success", f"0-{SHORT} turns", f"{LONG}+ turns"],
        [
            [name, stage, *(f"{x:.2f}" for x in _row(each[name])), *_ends(each[name])]
            for name in TABLE_2
            for stage, each in result.stages.items()
        ],
        left=2,
    )
    yield b.Heading("Changes to a profile")
    yield b.Note("The change in success and in turns when a mean of the reference users is moved.")
    base, rows = result.stages[BEFORE]["reference"], dict[str, list[str]]()
    for it in result.nudges:
        success, turns = it.success_rate - base.success_rate, it.mean_turns - base.mean_turns
        rows.setdefault(it.habit, [it.habit]).append(f"{success:+.3f}, {turns:+.2f}")
    moves = dict.fromkeys(f"{nudge.factor - 1:+.0%}" for nudge in result.nudges)
    yield b.Table(["Habit", *moves], list(rows.values()))


def _figure_3(result: Reproduction) -> Iterator[b.Block]:
    yield b.Heading("Figure 3")
    for name in TABLE_2:
        histograms = [
            Histogram(f"{name}, {stage}", {stage: result.stages[stage][name].lengths})
            for stage in (BEFORE, AFTER)
        ]
        yield b.Columns(on_one_scale(histograms))


def _row(measured: Measured) -> tuple[float, float, float]:
    return measured.mean_turns, measured.sd_turns, measured.success_rate


def _ends(measured: Measured) -> list[str]:
    ends = measured.lengths[: SHORT + 1], measured.lengths[LONG:]
    return [f"{sum(counts) / measured.dialogues:.1%}" for counts in ends]
