"""The `[users]`, `[populations.*]` and `[goals]` sections."""

from typing import Annotated, TypeAlias

import msgspec

from walla.config.source import Source
from walla.dialogue.domain import Chance, Section
from walla.errors import suggest

BUILT_IN = ("reference", "patient", "submissive", "experienced")  # Run by default.
DIFFICULT = "difficult"  # Also run by default, where tools are checked.
KNOWN = (*BUILT_IN, "digressive", DIFFICULT)
HABITS = ("patience", "initiative", "overanswer", "subdialogue")
# What a user may do, by what the bot's last turn was to it.
MOVES = {
    "open": ("inform", "name_task"),
    "request": ("answer", "sidestep"),
    "request_before_task": ("answer_and_name_task", "answer"),
    "request_outside_goal": ("unknown", "make_up"),
    "right_confirm": ("affirm", "affirm_and_repeat", "change_mind"),
    "wrong_confirm": ("deny_and_correct", "deny", "correct"),
    "wrong_echo": ("deny_and_correct", "deny", "correct"),
    "wrong_offer": ("correct", "alternatives"),
    "options": ("take", "insist"),
    "no_match": ("relax", "insist"),
    "refusal": ("accept", "insist", "escalate"),
    "subdialogue": ("help", "repeat", "restart", "silence", "ask", "change_answer", "withdraw"),
}

Amount: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Density(Section, frozen=True, kw_only=True):
    """A normal density, from which each user draws once."""

    mean: Amount
    sd: Amount = 0.0


class PopulationConfig(Section, frozen=True, kw_only=True):
    """What is set here outranks what `corpus` shows, and `base` fills the gaps."""

    base: str | None = None
    corpus: str | None = None
    patience: Density | Amount | None = None
    initiative: Density | Amount | None = None
    overanswer: Density | Chance | None = None
    subdialogue: Density | Chance | None = None
    indirect: Chance | None = None  # In words: how often a harder phrasing is used.
    then: Chance | None = None  # How often a user brings a second task, if its goal has none.
    replies: dict[str, dict[str, Amount]] = {}

    def check(self, name: str, source: Source) -> None:
        at = ("populations", name)
        if self.base not in (None, *KNOWN):
            problem = f"{self.base!r} is not built in. {suggest(self.base, KNOWN)}"
            raise source.error((*at, "base"), problem)
        for habit in ("overanswer", "subdialogue"):
            if isinstance(density := getattr(self, habit), Density) and density.mean > 1:
                raise source.error((*at, habit), "the mean is a chance, from 0 to 1.")
        for prompt, moves in self.replies.items():
            source.require(prompt, MOVES, "prompt", (*at, "replies", prompt))
            for move in moves:
                source.require(move, MOVES[prompt], "move", (*at, "replies", prompt, move))
            if not any(moves.values()):
                raise source.error((*at, "replies", prompt), "give some move a weight above 0.")


class UsersConfig(Section, frozen=True, kw_only=True):
    populations: Annotated[list[str], msgspec.Meta(min_length=1)] | None = None
    model: str | None = None
    grounded: bool = True  # False runs a model exactly as published, even against its goal.
    slots: dict[str, str] = {}  # From the model's slot names to this domain's.


class GoalsConfig(Section, frozen=True, kw_only=True):
    file: str | None = None
    function: str | None = None
    impossible: Chance = 0.05  # With a table of entities: goals that nothing meets.
    fallback: Chance = 0.1  # Goals whose first choice nothing meets, but whose second is met.
    optional: Chance = 0.5  # How often an optional slot is wanted.
    requests: Chance = 0.5  # How often a requestable slot is to be found out.
    alternatives: Chance = 0.1  # With a table: users who turn down the first fitting offer.
    then: Chance = 0.0  # Users who bring a second task.
    withdrawn: Chance = 0.0  # Tasks that the user calls off part way.
    tool_faults: Chance = 0.0  # Dialogues in which Walla fails one of the tools that it runs.
