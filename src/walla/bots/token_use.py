"""The tokens that a bot says it used, under the names that providers give them."""

from collections.abc import Iterable
from typing import Any

from walla.bots.cards import first_of
from walla.dialogue.transcript import TokenUse

_INPUT = ("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount")
_OUTPUT = ("completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount")


def token_use(usage: Any) -> TokenUse | None:
    """What a `usage` object counts. None if it is missing, or has no counts."""
    if not isinstance(usage, dict):
        return None
    counts = [first_of(usage, keys) for keys in (_INPUT, _OUTPUT)]
    read, written = (int(n) if isinstance(n, int | float) and 0 < n < 1e12 else 0 for n in counts)
    return TokenUse(read, written) if read or written else None


def total(uses: Iterable[TokenUse | None]) -> TokenUse | None:
    """A turn's tokens, from those of each of its calls to a model."""
    if not (known := [use for use in uses if use]):
        return None
    return TokenUse(sum(use.input for use in known), sum(use.output for use in known))
