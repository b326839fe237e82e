"""The (act name, slot) pairs that a model knows, and their numbers.

An *action* is the set of pairs in one user turn, in the corpus's own act names. "I don't
care" is one pair whatever it is about, as it is in speech: an `inform` with no slot.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypeVar

import msgspec

from walla.dialogue.acts import DONTCARE, TASK, Act, Roles, Speaker
from walla.state.ontology import Ontology
from walla.state.turns import ParsedAct, ParsedTurn

Pair: TypeAlias = tuple[str, str | None]
Action: TypeAlias = tuple[Pair, ...]
T = TypeVar("T")

UNKNOWN = -1  # The number of a pair or an action that the vocabulary lacks.


class Vocabulary(msgspec.Struct, frozen=True):
    """The lists of pairs and of actions have their commonest item first."""

    slots: list[str]  # "task" is the first.
    roles: Roles
    bot: list[Pair]
    user: list[Pair]
    actions: list[Action]

    @classmethod
    def of(
        cls, ontology: Ontology, bot_turns: Iterable[ParsedTurn], user_turns: Iterable[ParsedTurn]
    ) -> "Vocabulary":
        bot, user, actions = Counter[Pair](), Counter[Pair](), Counter[Action]()
        for turn, count in Counter(bot_turns).items():
            for act in turn.acts:
                bot[pair_of(act)] += count
        for turn, count in Counter(user_turns).items():
            actions[action_of(turn)] += count
            for act in turn.acts:
                user[pair_of(act)] += count
        slots = list(ontology.slots)
        return cls(slots, ontology.roles, _ranked(bot), _ranked(user), _ranked(actions))


class Numbering:
    """Finds a turn's pairs and its action in a vocabulary, whose slots may have other names.

    `renamed` leads from the vocabulary's slot names to the domain's. `slots`, `bot_pairs` and
    `user_pairs` are the vocabulary's lists under the domain's names.
    """

    def __init__(self, vocabulary: Vocabulary, renamed: Mapping[str, str] | None = None) -> None:
        names = renamed or {}

        def in_domain(pairs: list[Pair]) -> list[Pair]:
            return [(name, names.get(slot or "", slot)) for name, slot in pairs]

        self.slots = [names.get(slot, slot) for slot in vocabulary.slots]
        self.bot_pairs, self.user_pairs = in_domain(vocabulary.bot), in_domain(vocabulary.user)
        self._bot = _pair_numbers(self.bot_pairs, vocabulary.roles, "bot")
        self._user = _pair_numbers(self.user_pairs, vocabulary.roles, "user")
        number = {pair: k for k, pair in enumerate(vocabulary.user)}
        # For each action, the numbers of its pairs.
        self.members = [[number[pair] for pair in action] for action in vocabulary.actions]
        self._actions = {frozenset(pairs): k for k, pairs in enumerate(self.members)}

    def bot(self, turn: ParsedTurn) -> list[int]:
        """The number of each act's pair, or UNKNOWN."""
        return [self._bot.get(pair_of(act), UNKNOWN) for act in turn.acts]

    def user(self, turn: ParsedTurn) -> list[int]:
        """The number of each act's pair, or UNKNOWN."""
        return [self._user.get(pair_of(act), UNKNOWN) for act in turn.acts]

    def action(self, turn: ParsedTurn) -> int:
        """The number of a user turn's action, or UNKNOWN."""
        return self._actions.get(frozenset(self.user(turn)), UNKNOWN)


def pair_of(act: ParsedAct) -> Pair:
    return act.name, None if act.role == "inform" and act.value == DONTCARE else act.slot


def action_of(turn: ParsedTurn) -> Action:
    return tuple(sorted(set(map(pair_of, turn.acts)), key=str))


def plain(turn: ParsedTurn) -> list[Act]:
    """A user's turn as a bot expects it: under the roles' own names, and never empty."""
    acts = [
        Act(
            act.role,
            None if act.role == "task" and act.slot == TASK else act.slot,
            None if act.role == "request" else act.value.spelled,
        )
        for act in turn.acts
        if act.role != "other"
    ]
    return list(dict.fromkeys(acts)) or [Act("silence")]


def _ranked(counts: Counter[T]) -> list[T]:
    return sorted(counts, key=lambda item: (-counts[item], str(item)))


def _pair_numbers(pairs: list[Pair], roles: Roles, speaker: Speaker) -> dict[Pair, int]:
    """In a run, acts go by their roles' names. Such a name stands for its commonest pair."""
    numbers: dict[Pair, int] = {}
    for number, (name, slot) in enumerate(pairs):
        if (role := roles.of(speaker, name)) != "other":
            numbers.setdefault((role, slot), number)
    return numbers | {pair: number for number, pair in enumerate(pairs)}
