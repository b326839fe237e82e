"""The 2006 paper's learned system policy.

It picks one (act, slot) pair after another, until it picks `release_turn` or `end_dialogue`.
Values come from what it has heard, and from its table.
"""

import msgspec
import numpy as np

from walla import network
from walla.bots.inferred_table import infer_entities
from walla.chance import branch, label, uniform, weighted
from walla.config.project import Project
from walla.dialogue import codes as c
from walla.dialogue.acts import Roles
from walla.dialogue.batch import Batch
from walla.dialogue.codebook import Codebook
from walla.dialogue.codes import NO_VALUE, is_specific, role_of, slot_of
from walla.dialogue.domain import Entities
from walla.store.model_files import Arrays
from walla.dialogue.turns import Turns
from walla.errors import WallaError
from walla.kernels import Bools, Floats, Ints, Records, kernel, shared
from walla.network import Network, Recipe
from walla.state.catalog import Catalog, other_value
from walla.state.features import Features
from walla.state.minds import Minds
from walla.state.observer import minds_of
from walla.state.search import MANY, Search
from walla.state.table import Table
from walla.state.vocabulary import Numbering, Vocabulary, pair_of, plain
from walla.state.walk import walk

RELEASE_TURN, END_DIALOGUE = -2, -1  # The last two outputs.
RECIPES = {
    "linear": Recipe(decay=0.01, rate=1e-2),
    "neural": Recipe(hidden=(64,), input_dropout=0.05, dropout=0.1, decay=0.1, rate=6e-3),
}
_CHOOSE = label("policy")


class Supervised(msgspec.Struct, frozen=True, tag="supervised"):
    """The header of a saved policy."""

    vocabulary: Vocabulary
    entities: Entities | None
    doubled: list[bool]  # By pair: it usually comes twice, to put two options.
    samples: bool  # It draws its acts as often as the real system made them, not the likeliest.
    opens: bool = True

    @property
    def roles(self) -> Roles:
        return self.vocabulary.roles

    def bots(
        self, arrays: Arrays, project: Project, book: Codebook, catalog: Catalog
    ) -> "SupervisedBots":
        renamed = project.slot_names(self.vocabulary.slots, str(project.config.bot.policy))
        return SupervisedBots(self, arrays, book, catalog, renamed)


class View(Features):
    """The information state as the bot has it, then how its search stands."""

    def __init__(self, numbering: Numbering, minds: Minds, table: Table) -> None:
        super().__init__(numbering, minds)
        self.search = Search(len(minds.minds), table, np.arange(minds.book.width))
        self.first, self.width = self.width, self.width + MANY + 2

    def reset(self, rows: Ints) -> None:
        super().reset(rows)
        self.search.reset(rows)

    def user(self, rows: Ints, turns: Turns, heard: Turns) -> None:
        super().user(rows, turns, heard)
        self.search.update(self.tracker, rows)

    def observe(self, rows: Ints) -> Floats:
        out = super().observe(rows)
        _search_features(self.search.found, rows, self.first, out)
        return out


def fit_policy(batch: Batch, name: str = "linear") -> tuple[Supervised, Arrays]:
    """The linear policy takes its most probable action, as published. The neural one samples."""
    heard = plain(batch.heard)
    vocabulary = Vocabulary.of(batch, heard)
    if not vocabulary.bot:
        raise WallaError(
            "No bot turn has acts, so there is nothing to learn. Choose another corpus."
        )
    book, entities = batch.book, batch.book.domain.entities or infer_entities(batch)
    numbering, pairs = Numbering.of(vocabulary, book), len(vocabulary.bot)
    view = View(numbering, minds_of(batch), Table.of(book, entities))
    replied, uses, turns_used = batch.flags("replied"), np.zeros(pairs), np.zeros(pairs)
    inputs, targets, groups = [], [], []
    for step in walk(batch):
        if step.turn:
            turns = heard.take(step.places)
            view.user(step.rows, turns, turns)
        places = numbering.bot[c.name_of(step.bot.codes), slot_of(pair_of(step.bot.codes))]
        owners, choices, done = [], [], []
        for i, own in enumerate(Turns(step.bot.start, places).lists()):
            if not (step.turn or replied[step.places[i]]):
                continue  # This bot does not open.
            distinct = list(dict.fromkeys(own))
            np.add.at(uses, own, 1)
            turns_used[distinct] += 1
            last = RELEASE_TURN if replied[step.places[i]] else END_DIALOGUE
            owners += [i] * (len(distinct) + 1)
            choices += [*distinct, last % (pairs + 2)]
            done += [distinct[:k] for k in range(len(distinct) + 1)]
        so_far = np.zeros((len(done), 2 * pairs), np.float32)
        for row, earlier in zip(so_far, done, strict=True):
            row[earlier + [pairs + place for place in earlier[-1:]]] = 1
        inputs.append(np.hstack([view.observe(step.rows)[owners], so_far]))
        targets += choices
        groups.append(step.rows[owners])
        view.bot(step.rows, step.bot)
    examples = np.concatenate(inputs), np.array(targets), np.concatenate(groups)
    fitted = network.fit(*examples, np.zeros((0, pairs + 2)), RECIPES[name])
    doubled = (uses > 1.5 * turns_used).tolist()
    opens = bool(replied[batch.start[:-1]].mean() > 0.5)
    header = Supervised(vocabulary, entities, doubled, name != "linear", opens)
    return header, fitted.arrays()


class SupervisedBots:
    """The policy, holding a batch of dialogues."""

    def __init__(
        self, header: Supervised, arrays: Arrays, book: Codebook, catalog: Catalog,
        renamed: dict[str, str],
    ) -> None:  # fmt: skip
        self.header, self.book, self.catalog = header, book, catalog
        self.numbering = Numbering.of(header.vocabulary, book, renamed)
        table = catalog.table if catalog.table.key else Table.of(book, header.entities, renamed)
        self.table = table
        self.doubled = np.array(header.doubled)
        # Pairs that would go against its own table: first with nothing found, then with something.
        roles, slots = role_of(self.numbering.bot_codes), slot_of(self.numbering.bot_codes)
        offers = (roles == c.INFORM) | ((roles == c.OFFER) & (slots == table.key))
        untrue = np.array([offers, roles == c.NO_MATCH]) & bool(table.key)
        barred = np.hstack([untrue, [[True, False]] * 2])  # Nor may a turn be released empty.
        self.barred = np.where(barred, -np.inf, 0).astype(np.float32)
        first, self.bias, *rest = Network.from_arrays(arrays).layers
        none: list[Floats] = [np.empty((0, 0), np.float32), np.empty(0, np.float32)]
        self.second, self.second_bias = rest if len(rest) == 2 else none
        pairs, outputs = len(roles), len(rest[-1] if rest else self.bias)
        chained = not rest or self.second.shape == (len(self.bias), outputs)
        if not (chained and outputs - 2 == pairs == len(self.doubled) and len(first) > 2 * pairs):
            raise WallaError("This policy's layers do not fit together. Train it again.")
        self.weights, chosen, last = np.split(first, [len(first) - 2 * pairs, len(first) - pairs])
        self.steps = chosen + last, np.pad(last, ((0, 1), (0, 0)))

    def begin(self, keys: Ints) -> None:
        self.keys = keys
        self.view = View(self.numbering, Minds(len(keys), self.book, self.catalog), self.table)

    def respond(self, rows: Ints, heard: Turns | None) -> Turns:
        """`heard` is None at the opening."""
        view, pairs = self.view, len(self.doubled)
        if heard is not None:
            view.user(rows, heard, heard)
        sums = network.layer(view.observe(rows), self.weights, self.bias)
        chosen = Turns.empty(len(rows), len(rows) * (pairs + 1))
        logits, barred = np.empty((2, pairs + 2), np.float32)
        _choose(
            sums, *self.steps, self.second, self.second_bias, self.header.samples, self.keys,
            view.tracker.talk, view.search.found, self.barred, rows,
            logits, barred, *chosen,
        )  # fmt: skip
        turns = Turns.empty(len(rows), 2 * int(chosen.start[-1]))
        _fill(
            *chosen, self.numbering.bot_codes, self.doubled, view.tracker.slots, view.search.found,
            self.table.rows, self.catalog.values, rows, *turns,
        )  # fmt: skip
        view.bot(rows, turns)
        return turns.trimmed()


@kernel
def _search_features(found: Records, rows: Ints, first: int, out: Floats) -> None:
    for i, row in enumerate(rows):
        for count in range(MANY + 1):
            out[i, first + count] = found[row].query != 0 and found[row].count == count
        out[i, first + MANY + 1] = found[row].new


@kernel
def _choose(
    sums: Floats, as_last: Floats, no_longer_last: Floats, second: Floats, bias: Floats,
    samples: bool, keys: Ints, talk: Records, found: Records, at_first: Floats, rows: Ints,
    logits: Floats, barred: Floats, start: Ints, out: Ints,
) -> None:  # fmt: skip
    """`sums` is the first layer's output, which each pair chosen then adds to."""
    pairs, at = len(logits) - 2, 0
    for i, row in enumerate(rows):
        own, key, last = sums[i], branch(branch(keys[row], _CHOOSE), talk[row].turn), pairs
        for k, penalty in enumerate(at_first[min(found[row].count, 1)]):
            barred[k] = penalty
        while True:
            for k in range(len(bias)):
                logits[k] = bias[k]
            for unit in range(len(second)):
                if own[unit] > 0:
                    for k in range(len(bias)):
                        logits[k] += own[unit] * second[unit, k]
            output = logits if len(bias) else own
            choice, top = pairs + 1, np.float32(-np.inf)
            for k in range(len(logits)):
                if output[k] + barred[k] > top:
                    choice, top = k, output[k] + barred[k]
            if samples:
                for k in range(len(logits)):
                    logits[k] = np.exp(output[k] + barred[k] - top)
                choice = weighted(logits, uniform(key, at - start[i])) % len(logits)
            out[at], at = choice, at + (choice != pairs)
            if choice >= pairs:
                break
            added, removed = as_last[choice], no_longer_last[last]
            for k in range(len(own)):
                own[k] = own[k] + added[k] - removed[k]
            barred[choice], barred[RELEASE_TURN], last = -np.inf, 0, choice
        start[i + 1] = at


@shared
def _value(role: int, slot: int, heard: int, entity: Ints, values: Turns) -> int:
    if role == c.REQUEST:
        return NO_VALUE
    if role in (c.CONFIRM, c.IMPLICIT_CONFIRM, c.NO_MATCH) and heard:
        return heard
    if entity[slot]:
        return int(entity[slot])
    return heard if is_specific(heard) else other_value(values, slot, NO_VALUE, 0.0)


@kernel
def _fill(
    chosen_start: Ints, chosen: Ints, pairs: Ints, doubled: Bools, slots: Records, found: Records,
    entities: Ints, values: Turns, rows: Ints, start: Ints, out: Ints,
) -> None:  # fmt: skip
    at = 0
    for i, row in enumerate(rows):
        entity = entities[found[row].entity]
        for place in chosen[chosen_start[i] : chosen_start[i + 1]]:
            code = pairs[place] if place < len(pairs) else c.act(c.BYE, c.NO_SLOT, NO_VALUE)
            role, slot, value = role_of(code), slot_of(code), NO_VALUE
            if c.NO_SLOT < slot < slots.shape[1]:
                heard = slots[row, slot].value
                value = _value(role, slot, heard, entity, values)
                if doubled[place] and role == c.OFFER:
                    value = heard or value
                    out[at], at = code + other_value(values, slot, value, uniform(value, 0)), at + 1
            out[at], at = code + value, at + 1
        start[i + 1] = at
