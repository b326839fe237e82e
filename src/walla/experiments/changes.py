"""What an experiment is made of. All of it is plain data, so a finding can keep it."""

from typing import Literal, TypeAlias

import msgspec

from walla.dialogue.acts import Act, Value
from walla.dialogue.transcript import Severity

Values: TypeAlias = dict[str, Value]
Saying: TypeAlias = str | list[Act]  # One turn of a user: words, or acts for an act-level bot.
Expectation: TypeAlias = Literal[
    "same",  # Every value is said back and saved as it was given, or the bot asks again.
    "corrected",  # The same, and a value in `gives` replaces the one given before.
    "goes_on",  # `say` answers nothing. Afterwards the task can be finished as usual.
    "declined",  # `say` is a no, so nothing is committed.
    "called_off",  # `say` calls the task off, so nothing is committed.
    "turned_down",  # `values` cannot be, so they are not committed.
]


class Change(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The one thing in which a dialogue differs from its control.

    `Change(at="amount", values={"amount": 1250}, say="1,250")` has both users want 1250. One
    types it as the bot usually gets it, and the other types "1,250".
    """

    at: str = ""  # The name of the question. Empty for `second` and `alongside`.
    say: Saying | None = None  # In place of the first answer to that question.
    control_says: Saying | None = None  # By default, the usual answer.
    values: Values = {}  # Wanted in place of the usual ones. With `say`, by the control too.
    first: Values = {}  # Given by mistake, until `say` corrects them.
    gives: list[str] = []  # The values that `say` holds. By default, that of its question.
    expect: Expectation = "same"
    second: bool = False  # The task is done after another with other values, in one dialogue.
    # Another user does the task with other values, each turn just before or after this one's.
    alongside: Literal["", "before", "after"] = ""
    limit: str = ""  # The limit of the configuration that `values` break, if any.

    @property
    def combines(self) -> bool:
        """Whether one dialogue can test it along with changes at other questions."""
        alone = self.second or self.alongside or self.control_says is not None
        return self.expect in ("same", "goes_on", "turned_down") and not alone

    @property
    def given(self) -> list[str]:
        """The names of the values that `say` holds."""
        return self.gives or ([self.at] if self.expect == "same" else [])


class Experiment(msgspec.Struct, kw_only=True):
    """All that is needed to hold one pair of dialogues again."""

    name: str
    task: str
    change: Change
    severity: Severity = "bug"  # Of what it found.
    # The values of some plain dialogues, which show where the bot says values back. The control
    # has the first. A second task or another user comes with the second.
    plain: list[Values]
