"""The (act name, slot) pairs that a model knows, and their numbers in a given codebook.

An *action* is the set of pairs in one user turn, in the corpus's own act names. "I don't
care" is one pair whatever it is about, as it is in speech: an `inform` with no slot.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import msgspec
import numpy as np

from walla.chance import branch
from walla.dialogue import codes as c
from walla.dialogue.acts import Roles, Speaker
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import name_of, role_of, slot_of
from walla.dialogue.turns import Turns, offsets
from walla.kernels import Ints, N, kernel, shared
from walla.lookup import find

Pair: TypeAlias = tuple[str, str | None]
Action: TypeAlias = tuple[Pair, ...]


class Vocabulary(msgspec.Struct, frozen=True):
    """Each list has its commonest item first."""

    slots: list[str]  # "task" is the first.
    roles: Roles
    bot: list[Pair]
    user: list[Pair]
    actions: list[Action]

    @classmethod
    def of(cls, batch: Batch, users: Turns) -> "Vocabulary":
        """From a batch's bot turns, and its user turns as said or as heard."""
        book = batch.book
        actions, which = distinct_actions(book, users.take(batch.spoken))
        counts = np.bincount(which).tolist()
        order = sorted(range(len(actions)), key=lambda k: (-counts[k], str(actions[k])))
        bot, user = _pairs(book, batch.bot), _pairs(book, users)
        slots = list(dict.fromkeys(["task", *book.domain.slots]))
        return cls(slots, book.roles, bot, user, [actions[k] for k in order])

    def places(self, actions: list[Action]) -> Ints:
        """Where each action stands among the known ones, or -1."""
        place = {action: k for k, action in enumerate(self.actions)}
        return np.array([place.get(action, -1) for action in actions])

    def members(self) -> Turns:
        """For each action, the places of its pairs in `user`."""
        place = {pair: k for k, pair in enumerate(self.user)}
        flat = [place[pair] for action in self.actions for pair in action]
        return Turns(offsets([len(action) for action in self.actions]), np.array(flat, np.int64))


class Numbering(NamedTuple):
    """A vocabulary bound to a codebook. Unknown pairs and actions are -1."""

    bot: Ints  # By the codebook's name and slot: the pair's place in the vocabulary.
    user: Ints
    bot_codes: Ints  # By place: the pair as a code without a value.
    user_codes: Ints
    columns: Ints  # By the vocabulary's slot: the codebook's, or NO_SLOT.
    signatures: Ints  # Of the known actions, sorted,
    actions: Ints  # and their places in the vocabulary.

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, book: Codebook, renamed: Mapping[str, str] | None = None
    ) -> "Numbering":
        """`renamed` leads from the vocabulary's slot names to the domain's."""
        renamed = renamed or {}

        def number(slot: str | None) -> int:
            return book.slot[renamed.get(slot or "", slot)]

        def encode(speaker: Speaker, pairs: list[Pair]) -> Ints:
            roles = [c.ROLES.index(vocabulary.roles.of(speaker, name)) for name, _ in pairs]
            packed = [
                c.pack(role, book.name[name], number(slot), 0)
                for role, (name, slot) in zip(roles, pairs, strict=True)
            ]
            return np.array(packed, np.int64)

        def table(codes: Ints) -> Ints:
            places = np.full((len(book.names), len(book.slots)), -1)
            # In a run, acts go by their roles' names. Each stands for its commonest pair.
            known = np.flatnonzero(role_of(codes) != c.OTHER)[::-1]
            places[role_of(codes[known]), slot_of(codes[known])] = known
            places[name_of(codes), slot_of(codes)] = np.arange(len(codes))
            return places

        bot, user = encode("bot", vocabulary.bot), encode("user", vocabulary.user)
        columns = np.array([number(slot) for slot in vocabulary.slots])
        columns[columns >= book.width] = c.NO_SLOT
        signatures = _signatures(vocabulary.members())
        order = np.argsort(signatures)
        return cls(table(bot), table(user), bot, user, columns, signatures[order], order)


@shared
def pair_of(code: N) -> N:
    """An act's code, less all that is not part of its pair."""
    indifferent = (role_of(code) == c.INFORM) & (c.meaning(c.value_of(code)) == c.meaning(c.ANY))
    pair: N = code - c.value_of(code) - indifferent * slot_of(code) * c.pack(0, 0, 1, 0)
    return pair


@shared
def place_of(table: Ints, code: int) -> int:
    name, slot = name_of(code), slot_of(pair_of(code))
    return int(table[name, slot]) if name < table.shape[0] and slot < table.shape[1] else -1


@shared
def action_of(numbering: Numbering, turn: Ints) -> int:
    signature = 0
    for k, code in enumerate(turn):
        place, new = place_of(numbering.user, code), True
        if place < 0:
            return -1
        for earlier in range(k):
            new &= place_of(numbering.user, turn[earlier]) != place
        signature ^= branch(place, 0) if new else 0
    at = find(numbering.signatures, signature)
    return -1 if at < 0 else int(numbering.actions[at])


def distinct_actions(book: Codebook, turns: Turns) -> tuple[list[Action], Ints]:
    """The different actions among user turns, and which of them each turn is."""
    stripped = Turns(turns.start, pair_of(turns.codes))
    _, first, which = np.unique(_signatures(stripped), return_index=True, return_inverse=True)
    examples = stripped.take(first).lists()
    actions = [tuple(sorted({_pair(book, code) for code in turn}, key=str)) for turn in examples]
    return actions, which


def plain(turns: Turns) -> Turns:
    """User turns as a bot expects them: under their roles' names, and never empty."""
    out = Turns.empty(len(turns.start) - 1, len(turns.codes) + len(turns.start))
    _plain(*turns, *out)
    return out.trimmed()


def _pair(book: Codebook, code: int) -> Pair:
    return book.names[name_of(code)], book.slots[slot_of(code)]


def _pairs(book: Codebook, turns: Turns) -> list[Pair]:
    found, counts = np.unique(pair_of(turns.codes), return_counts=True)
    pairs = [_pair(book, code) for code in found.tolist()]
    return [pair for _, _, pair in sorted(zip(-counts, map(str, pairs), pairs, strict=True))]


def _signatures(sets: Turns) -> Ints:
    out = np.zeros(len(sets.start) - 1, np.int64)
    _sign(*sets, out)
    return out


@kernel
def _sign(start: Ints, items: Ints, out: Ints) -> None:
    """A number for each set that is the same whatever the order, and however often repeated."""
    for i in range(len(out)):
        for k in range(start[i], start[i + 1]):
            new = True
            for earlier in range(start[i], k):
                new &= items[earlier] != items[k]
            out[i] ^= branch(items[k], 0) if new else 0


@kernel
def _plain(start: Ints, codes: Ints, out_start: Ints, out: Ints) -> None:
    at = 0
    for i in range(len(start) - 1):
        for code in codes[start[i] : start[i + 1]]:
            role = role_of(code)
            value = c.NO_VALUE if role == c.REQUEST else c.value_of(code)
            renamed, new = c.act(role, slot_of(code), value), role != c.OTHER
            for earlier in range(out_start[i], at):
                new &= out[earlier] != renamed
            if new:
                out[at], at = renamed, at + 1
        if at == out_start[i]:
            out[at], at = c.act(c.SILENCE, c.NO_SLOT, c.NO_VALUE), at + 1
        out_start[i + 1] = at
