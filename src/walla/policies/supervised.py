"""The 2006 paper's learned system policy.

It picks one (act, slot) pair after another, until it picks `release_turn` or `end_dialogue`.
Values come from what it has heard, and from its table.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from random import Random

import msgspec
import numpy as np

from walla import network
from walla.arrays import Bools, Floats, Ints
from walla.chance import generator
from walla.channels.medium import HeardActs
from walla.config.project import Project
from walla.dialogue.acts import Act, Roles
from walla.dialogue.domain import Entities
from walla.dialogue.transcript import Dialogue
from walla.errors import WallaError
from walla.network import Network, Recipe
from walla.policies.client import PolicyClient
from walla.policies.inferred_table import infer_entities
from walla.policies.situations import MOST_UNCERTAINTY, uncertainty
from walla.state.database import Database
from walla.state.dialogue_state import DialogueState
from walla.state.features import Features, one_hot
from walla.state.observer import parse_heard
from walla.state.ontology import Ontology
from walla.state.search import MANY, Search
from walla.state.turns import NO_TURN, ParsedTurn
from walla.state.values import NO_VALUE, SlotValue
from walla.state.vocabulary import Numbering, Vocabulary, plain
from walla.store.model_files import Arrays
from walla.store.samples import Sample

RELEASE_TURN, END_DIALOGUE = 0, 1  # The last two outputs, counted from the end of the pairs.
RECIPES = {
    "linear": Recipe(decay=0.01, rate=1e-2),
    "neural": Recipe(hidden=(64,), input_dropout=0.05, dropout=0.1, decay=0.1, rate=6e-3),
}


class Supervised(msgspec.Struct, frozen=True, tag="supervised"):
    """The header of a saved policy."""

    vocabulary: Vocabulary
    entities: Entities | None
    doubled: list[bool]  # By pair: it usually comes twice, to put two options.
    samples: bool  # It draws its acts as often as the real system made them, not the likeliest.
    opens: bool = True
    sees_confidence: bool = False

    @property
    def roles(self) -> Roles:
        return self.vocabulary.roles

    def client(self, arrays: Arrays, project: Project, ontology: Ontology) -> "SupervisedClient":
        renamed = project.slot_names(self.vocabulary.slots, str(project.config.bot.policy))
        return SupervisedClient(self, Network.from_arrays(arrays), ontology, renamed)


class BotView(Features):
    """The information state as the bot has it, then how its search stands. It has no goal."""

    def __init__(
        self, numbering: Numbering, ontology: Ontology, database: Database | None, *,
        sees_confidence: bool, key: int = 0,
    ) -> None:  # fmt: skip
        super().__init__(numbering, DialogueState(ontology, Dialogue("", [])))
        self.ontology, self.rng = ontology, generator(key, "policy")
        self.search = Search(database, ontology.slots)
        self.sees_confidence, self.confidence = sees_confidence, 1.0  # In the user's last turn.

    def say(self, acts: list[Act]) -> None:
        self.follow_bot(self.ontology.parse("bot", acts))

    def hear(self, acts: list[Act], confidence: float) -> None:
        turn, self.confidence = self.ontology.parse("user", acts), confidence
        self.follow_user(turn, turn)
        self.search.update(self.tracker)

    def values(self) -> list[float]:
        search = self.search
        count = MANY + 1 if search.limits is None else search.count
        values = [*super().values(), *one_hot(count, MANY + 1), search.is_new]
        if self.sees_confidence:
            values += one_hot(uncertainty(self.confidence), MOST_UNCERTAINTY + 1)
        return values


def fit_policy(sample: Sample, name: str = "linear") -> tuple[Supervised, Arrays]:
    """The linear policy takes its most probable action, as published.

    The neural one samples, and sees the recogniser's confidence if the corpus has it.
    """
    ontology, dialogues = Ontology(sample.domain, sample.roles), sample.dialogues
    replies = [ontology.parse("bot", turn.acts) for each in dialogues for turn in each.bot_turns]
    heard = [plain(parse_heard(ontology, turn)) for each in dialogues for turn in each.user_turns]
    vocabulary = Vocabulary.of(ontology, replies, [ontology.parse("user", acts) for acts in heard])
    if not vocabulary.bot:
        raise WallaError(
            "No bot turn has acts, so there is nothing to learn. Choose another corpus."
        )
    entities = sample.domain.entities or infer_entities(dialogues, ontology)
    numbering, pairs = Numbering(vocabulary), len(vocabulary.bot)
    database = _database(entities, ontology, {})
    neural = name != "linear"
    sees = neural and any(t.confidence is not None for each in dialogues for t in each.user_turns)
    inputs, targets, groups = [], list[int](), list[int]()
    for group, dialogue in enumerate(dialogues):
        view = BotView(numbering, ontology, database, sees_confidence=sees)
        for reply in _before_replies(dialogue, view):
            chosen = list(dict.fromkeys(numbering.bot(reply or NO_TURN)))
            inputs.append(_teacher_inputs(view.observe(), chosen, pairs))
            targets += [*chosen, pairs + (RELEASE_TURN if reply else END_DIALOGUE)]
            groups += [group] * (len(chosen) + 1)
    examples = np.concatenate(inputs), np.array(targets), np.array(groups)
    fitted = network.fit(*examples, np.zeros((0, pairs + 2)), RECIPES[name])

    uses = Counter(pair for reply in replies for pair in numbering.bot(reply))
    turns_with = Counter(pair for reply in replies for pair in set(numbering.bot(reply)))
    doubled = [uses[pair] > 1.5 * turns_with[pair] for pair in range(pairs)]
    opened = sum(bool(each.turns) and each.turns[0].speaker == "bot" for each in dialogues)
    header = Supervised(vocabulary, entities, doubled, neural, 2 * opened > len(dialogues), sees)
    return header, fitted.arrays()


def _before_replies(dialogue: Dialogue, view: BotView) -> Iterator[ParsedTurn | None]:
    """Each of the bot's turns before `view` follows it, or None where it did not answer a user."""
    ontology = view.ontology
    for turn, following in zip(dialogue.turns, [*dialogue.turns[1:], None], strict=False):
        if turn.speaker == "bot":
            yield ontology.parse("bot", turn.acts)
            view.say(turn.acts)
            continue
        view.hear(plain(parse_heard(ontology, turn)), HeardActs.of(turn).confidence)
        if following is None or following.speaker == "user":
            yield None
            view.say([])


def _teacher_inputs(state: Floats, chosen: list[int], pairs: int) -> Floats:
    """The input before each of a turn's choices, and before the one that ends the turn.

    An input is the state, then which pairs are chosen so far, then which was chosen last.
    """
    so_far, last = np.zeros((2, len(chosen) + 1, pairs), np.float32)
    for row, pair in enumerate(chosen, 1):
        so_far[row:, pair] = last[row, pair] = 1
    return np.hstack([np.tile(state, (len(last), 1)), so_far, last])


def _database(
    entities: Entities | None, ontology: Ontology, renamed: Mapping[str, str]
) -> Database | None:
    """The domain's table, or else the policy's own, under the domain's slot names."""
    if ontology.database or entities is None:
        return ontology.database
    columns = {renamed.get(slot, slot): cells for slot, cells in entities.columns.items()}
    key = renamed.get(entities.key, entities.key)
    return Database(Entities(key=key, columns=columns), ontology.value)


class SupervisedClient(PolicyClient[BotView]):
    def __init__(
        self, header: Supervised, fitted: Network, ontology: Ontology, renamed: Mapping[str, str]
    ) -> None:
        self.header, self.network, self.ontology = header, fitted, ontology
        self.numbering = Numbering(header.vocabulary, renamed)
        self.database = _database(header.entities, ontology, renamed)
        self.pairs = self.numbering.bot_pairs
        outputs = [bias.size for bias in fitted.layers[1::2]][-1:]
        if outputs != [len(self.pairs) + 2] or len(header.doubled) != len(self.pairs):
            raise WallaError("This policy's layers do not fit together. Train it again.")
        self.barred_at_first = np.array([self._barred(found=False), self._barred(found=True)])

    def begin(self, key: int) -> BotView:
        sees = self.header.sees_confidence
        return BotView(self.numbering, self.ontology, self.database, sees_confidence=sees, key=key)

    def turns(self, memories: list[BotView]) -> list[list[Act]]:
        """All dialogues pick their first pair together, then those that go on their second."""
        pairs, going = len(self.pairs), np.arange(len(memories))
        states = np.array([view.observe() for view in memories])
        so_far, last = np.zeros((2, len(memories), pairs), np.float32)
        barred = self.barred_at_first[[min(view.search.count, 1) for view in memories]]
        turns: list[list[Act]] = [[] for _ in memories]
        while len(going):
            logits = self.network.logits(np.hstack([states[going], so_far[going], last[going]]))
            choices = self._choose(logits, barred[going], [memories[row].rng for row in going])
            for row, choice in zip(going.tolist(), choices.tolist(), strict=True):
                turns[row] += self._acts(memories[row], choice)
            going, choices = going[choices < pairs], choices[choices < pairs]
            last[going] = 0
            so_far[going, choices] = last[going, choices] = barred[going, choices] = 1
            barred[going, pairs + RELEASE_TURN] = False
        return turns

    def _barred(self, *, found: bool) -> list[bool]:
        """By output. It may not go against its own search, nor release a turn that is empty."""
        key = self.database.key if self.database else None

        def untrue(name: str, slot: str | None) -> bool:
            role = self.header.roles.of("bot", name)
            describes = role == "inform" or (role == "offer" and slot == key)
            return key in self.ontology.slots and (role == "no_match" if found else describes)

        return [*(untrue(*pair) for pair in self.pairs), True, False]

    def _choose(self, logits: Floats, barred: Bools, rngs: list[Random]) -> Ints:
        logits = np.where(barred, -np.inf, logits)
        if not self.header.samples:
            return np.asarray(logits.argmax(axis=1))
        totals = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1, dtype=float)
        draws = np.array([rng.random() for rng in rngs]) * totals[:, -1]
        return np.asarray((totals > draws[:, None]).argmax(axis=1))

    def _acts(self, view: BotView, choice: int) -> list[Act]:
        if choice >= len(self.pairs):
            return [Act("bye")] if choice == len(self.pairs) + END_DIALOGUE else []
        name, slot = self.pairs[choice]
        role = self.header.roles.of("bot", name)
        if slot is None or slot not in self.ontology.slots or role == "request":
            return [Act(name, slot)]
        values = [self._value(view, role, slot)]
        if role == "offer" and self.header.doubled[choice]:
            value = view.tracker.values.get(slot, values[0])
            values = [self.ontology.draw(slot, view.rng, unlike=value), value]
        return [Act(name, slot, value.spelled) for value in values]

    def _value(self, view: BotView, role: str, slot: str) -> SlotValue:
        """What was heard, for reading back. Otherwise the table's, if it has one."""
        heard = view.tracker.values.get(slot, NO_VALUE)
        if heard and role in ("confirm", "implicit_confirm", "no_match"):
            return heard
        if self.database and (cell := self.database.cell(view.search.entity, slot)):
            return cell
        return heard if heard.specific else next(iter(self.ontology.values(slot)), NO_VALUE)
