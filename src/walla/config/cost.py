"""The `[cost]` section."""

from walla.config.users import Amount
from walla.dialogue.domain import Section
from walla.dialogue.transcript import TokenUse


class CostConfig(Section, frozen=True, kw_only=True):
    """What the bot's model costs, in any one currency. Walla knows no prices of its own."""

    input: Amount  # For a million tokens.
    output: Amount
    max: Amount | None = None  # A run stops when it has spent this much.

    def of(self, tokens: TokenUse) -> float:
        return (tokens.input * self.input + tokens.output * self.output) / 1e6
