"""Words misheard and phrases not understood, in the terminal."""

from collections.abc import Sequence

from walla.analysis.words import Phrase, WordErrorRates
from walla.report.terminal import say, show_table


def show_word_errors(rates: WordErrorRates | None) -> None:
    if rates is None:
        return
    keywords = rates.keyword_error_rate
    missed = "" if keywords is None else f"; {keywords:.1%} of values were misheard"
    say(f"\nWord error rate {rates.word_error_rate:.1%} over {rates.words:,} words{missed}", "bold")
    if rates.confused:
        rows = [(value, heard or "(nothing)", f"{n:,}") for value, heard, n in rates.confused]
        show_table(["Value", "Heard as", "Times"], rows, left=2)


def show_not_understood(phrases: Sequence[Phrase]) -> None:
    if not phrases:
        return
    say("\nWalla was unsure of these phrases of the bot's", "bold")
    say('Paste them into walla.toml and correct each reading, as in "request(city)", "confirm",')
    say('"done" or "no_match". "" says that a phrase means nothing.\n\n[language.bot]')
    for phrase in phrases:
        say(f"{phrase.line}  # {phrase.turns:,} turn{'s' * (phrase.turns != 1)}")
