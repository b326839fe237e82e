"""Users' words beside real ones, as blocks for a terminal or a page."""

from walla.analysis.models.word_realism import SHORT, WordRealism
from walla.report.blocks import Block, Heading, Note, Table

_FIGURES = {
    "mean_words": ("Words in a turn", ".1f"),
    "short_turns": (f"Turns of at most {SHORT} words", ".0%"),
    "variety": ("Variety: turns that differ", ".0%"),
}


def word_blocks(realism: WordRealism | None) -> list[Block]:
    if realism is None:
        return []
    sides = realism.simulated, realism.real, realism.other_real
    rows = [
        [title, *(f"{getattr(side, name):{form}}" for side in sides)]
        for name, (title, form) in _FIGURES.items()
    ]
    rows.append(
        ["Classifier AUC against real", f"{realism.auc:.2f}", "", f"{realism.real_auc:.2f}"]
    )
    return [
        Heading("Users' words"),
        Note(
            f"From {realism.turns:,} turns a column. Variety and the classifier go by words with "
            "values masked. An AUC of 0.5 means that it cannot tell."
        ),
        Table(["Measure", "Simulated", "Real", "Other real"], rows),
    ]
