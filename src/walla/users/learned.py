"""Users whose turns come from a trained model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from walla.arrays import Floats
from walla.config.project import Project
from walla.dialogue.transcript import Utterance
from walla.state.observer import Observer, parse_heard
from walla.state.ontology import Ontology
from walla.state.task import MISTAKES, TaskState
from walla.state.turns import ParsedTurn
from walla.state.vocabulary import Numbering, plain
from walla.users.crowd import Crowd
from walla.users.grounding import ActionTable, constraints, fill_in
from walla.users.move_names import ASIDES, name_move
from walla.users.moves import MOVES
from walla.users.populations import REFERENCE, Population
from walla.users.settling import Change, SecondChoices, name_settling
from walla.users.simulator import UserSimulator, reply
from walla.users.training import load_model
from walla.users.user import SimulatedUser

UNNAMED_MOVE = "other"  # A model's turn that is like none of the agenda's moves.


@dataclass(slots=True)
class _Memory:
    """What is kept for one user during one task."""

    task: TaskState
    observer: Observer
    has_followed_bot: bool = False  # Since the user last spoke.
    # The turn that the model last made, and its acts under the corpus's own names.
    proposed: tuple[Utterance, ParsedTurn] | None = None


@dataclass(frozen=True, slots=True)
class _Leaning:
    """A model stands for the reference population. Others differ from it as their habits do."""

    overanswer: float  # Multiplies an action's probability for each value that it volunteers.
    asides: float  # Multiplies the probability of help, repeat, restart and silence.
    interrupts: bool  # It has subdialogue moves besides those, which the agenda makes.

    @classmethod
    def of(cls, population: Population) -> "_Leaning":
        weights = population.replies["subdialogue"]
        share = sum(weights.get(move, 0) for move in ASIDES) / sum(weights.values())
        return cls(
            population.overanswer.mean / REFERENCE.overanswer.mean,
            share * population.subdialogue.mean / REFERENCE.subdialogue.mean,
            any(weight for move, weight in weights.items() if move not in ASIDES),
        )


class LearnedSimulator(UserSimulator):
    """Where the model knows no action that fits the goal, the agenda-based user replies."""

    def __init__(self, project: Project, ontology: Ontology, crowd: Crowd) -> None:
        name = str(project.config.users.model)
        self.model = load_model(project.path(name))
        vocabulary = self.model.card.vocabulary
        self.numbering = Numbering(vocabulary, project.slot_names(vocabulary.slots, name))
        self.table = ActionTable(self.numbering, vocabulary.roles)
        self.ontology, self.grounded = ontology, project.config.users.grounded
        self.second_choices = SecondChoices(project, ontology)
        self.leanings = {name: _Leaning.of(each) for name, each in crowd.populations.items()}

    def replies(self, users: Sequence[SimulatedUser]) -> list[Utterance]:
        fixed = list(map(self._agenda_turn, users))
        asking = [user for user, turn in zip(users, fixed, strict=True) if turn is None]
        modelled = iter(self._model_turns(asking) if asking else ())
        return [turn or next(modelled) for turn in fixed]

    def spoke(self, user: SimulatedUser, turn: Utterance) -> None:
        memory = self._memory(user)
        if memory.proposed and memory.proposed[0] is turn:
            said = memory.proposed[1]
        else:
            said = self.ontology.parse("user", turn.acts)
        heard = said if turn.heard is None else parse_heard(self.ontology, turn)
        memory.observer.follow_user(said, heard)
        memory.has_followed_bot = False

    def _memory(self, user: SimulatedUser) -> _Memory:
        """With its observer brought up to date. To the model, each task is a new dialogue."""
        memory, task = user.memory, user.state.task
        if not isinstance(memory, _Memory) or memory.task is not task:
            observer = self.model.observer(self.model.card)(self.numbering, user.state)
            memory = user.memory = _Memory(task, observer)
        if not memory.has_followed_bot:
            memory.observer.follow_bot(task.bot)
            memory.has_followed_bot = True
        return memory

    def _leaning(self, user: SimulatedUser) -> _Leaning:
        return self.leanings[user.state.dialogue.population or ""]

    def _agenda_turn(self, user: SimulatedUser) -> Utterance | None:
        """An interruption that the population weights, or a reply about a slot outside the goal."""
        task = user.state.task
        if self.grounded and _asks_outside_goal(task):
            return reply(user)
        may_interrupt = self._leaning(user).interrupts and task.prompt not in MISTAKES
        if may_interrupt and user.rng.random() < user.habits.subdialogue:
            move = user.choose("subdialogue")
            if move not in ASIDES and (acts := MOVES["subdialogue"][move](user)):
                return Utterance("user", acts, move=move)
        return None

    def _model_turns(self, users: list[SimulatedUser]) -> list[Utterance]:
        memories = list(map(self._memory, users))
        table, which = self.model.forecast(np.array([m.observer.observe() for m in memories]))
        chances, changes = table[which], list(map(self.second_choices.draw, users))
        if self.grounded:
            actions = self._draw_grounded(users, changes, chances)
        else:
            actions = _draw(chances, users)
        turns = []
        for user, memory, change, action in zip(users, memories, changes, actions, strict=True):
            if action is None:
                turns.append(reply(user))
                continue
            said = fill_in(memory.task, self.table.actions[action], change)
            settling = name_settling(memory.task, said, change) if self.grounded else None
            move = settling or name_move(memory.task, said) or UNNAMED_MOVE
            turn = Utterance("user", plain(said), move=move)
            memory.proposed = turn, said
            turns.append(turn)
        return turns

    def _draw_grounded(
        self, users: list[SimulatedUser], changes: list[Change | None], chances: Floats
    ) -> list[int | None]:
        """Whether to make an aside is drawn first, so that ruling out replies adds no asides."""
        is_aside, weights = self.table.is_aside, []
        aside_chances = (chances * is_aside).sum(axis=1).tolist()
        for user, change, aside_chance in zip(users, changes, aside_chances, strict=True):
            task, leaning = user.state.task, self._leaning(user)
            # Nobody lets a mistake pass in order to ask for help: that would confirm it.
            correcting = task.prompt in ("wrong_confirm", "wrong_echo")
            if not correcting and user.rng.random() < aside_chance * leaning.asides:
                weights.append(is_aside)
            else:
                weights.append(self.table.weights(constraints(user, change), leaning.overanswer))
        return _draw(chances * np.array(weights), users)


def _asks_outside_goal(task: TaskState) -> bool:
    if task.unknown_slot is not None:
        return True
    asked = (task.slots.get(name) for name in task.question.requested)
    return any(slot and slot.asked and slot.need == "unused" and not slot.value for slot in asked)


def _draw(weights: Floats, users: list[SimulatedUser]) -> list[int | None]:
    """For each user, an action in proportion to its row of weights. None if they are all 0."""
    running = weights.cumsum(axis=1, dtype=np.float64)
    thresholds = running[:, -1] * [user.rng.random() for user in users]
    actions = (running <= thresholds[:, None]).sum(axis=1).tolist()
    return [action if action < weights.shape[1] else None for action in actions]
