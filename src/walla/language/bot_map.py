"""What probing found out about a text bot. A run stores it, and `walla explore` saves it."""

from typing import Literal, TypeAlias

import msgspec

MAP_FORMAT = 1
ENDING = -1  # In place of a prompt, where an answer ends a task.

PromptKind: TypeAlias = Literal[
    "open",  # Waits for the user to name a task.
    "slot",  # Asks for one of the domain's slots.
    "confirmation",  # Goes on after a yes, and not after a no.
    "which_part",  # After a no: asks what is wrong.
    "other",  # Asks for something that the domain does not have.
    "rejection",  # Turns an answer down. The question before it stands.
    "unknown",  # No answer was found that leads on.
]
Takes: TypeAlias = Literal[
    "anything",  # Whatever is typed becomes the answer, so users type nothing else.
    "bare",  # An answer by itself, in one form.
    "sentence",  # An answer within a sentence.
    "extras",  # Also values that it did not ask for.
]


class MappedPrompt(msgspec.Struct, omit_defaults=True):
    """One of the places where the bot waits for the user."""

    question: str  # The key of the sentence that asks. Empty for the user's first turn.
    text: str  # An example, in the bot's own words.
    kind: PromptKind
    options: list[str] = []  # The titles shown in that example.
    slot: str | None = None
    form: str = "plain"  # How it takes the slot's values; see `answer_forms`.
    takes: Takes = "bare"
    turns_down: bool = False  # It asks for another value, since the one given cannot be had.
    # What to say for "yes", "no", "skip", "task NAME" and "part SLOT": words, or an option's title.
    answers: dict[str, str] = {}
    suggestions: list[str] = []  # For an "other" prompt: answers that lead on.
    leads_to: dict[str, int] = {}  # By an answer: the next prompt's place, or `ENDING`.
    may_lead_to: list[int] = []  # Other places that those answers led to, in other probes.


class Template(msgspec.Struct, omit_defaults=True):
    """A sentence that the bot says, with `{slot}` where it says a value back."""

    text: str
    slots: list[str] = []
    echoes: list[str] = []  # If it repeats the last answer, whichever of these slots that was for.
    role: Literal[
        "usual",  # Said as a task goes on.
        "not_understood",  # Said to nonsense.
        "aside",  # Said only to other answers that do not lead on.
        "done",  # Said only where a task ends well.
        "end",  # Said only where a task ends, but nothing tells how it went.
    ] = "usual"


class BotMap(msgspec.Struct, omit_defaults=True):
    format: int
    prompts: list[MappedPrompt] = []
    templates: dict[str, Template] = {}  # By the sentence's key.
    typed: list[str] = []  # Values that were masked in keys, besides the domain's.
    footers: list[str] = []  # The keys of sentences that the bot adds to every prompt.
    day_first: bool | None = None  # How it writes a date such as 03/04, if that was seen.
    varies: bool = False  # Its replies never recur, so there is nothing to map.
    rewords: bool = False  # It words a question in several ways, so the map may well be wrong.
    calls: int = 0  # That probing made.
    commits: int = 0  # Tasks that the probes completed.
