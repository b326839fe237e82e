"""Users whose turns come from a trained model."""

import numpy as np

from walla.config.project import Project
from walla.dialogue.codebook import Codebook
from walla.dialogue.turns import Turns
from walla.kernels import Ints, Records
from walla.state.minds import Minds
from walla.state.vocabulary import Numbering, plain
from walla.users.crowd import Crowd
from walla.users.eckert import Eckert
from walla.users.grounding import ground, is_aside
from walla.users.models.base import Model
from walla.users.populations import REFERENCE
from walla.users.training import load_model


class BoundModel:
    """A model, fitted to a project's domain and populations."""

    def __init__(self, project: Project, book: Codebook, crowd: Crowd) -> None:
        name = str(project.config.users.model)
        self.model: Model = load_model(project.path(name))
        vocabulary = self.model.card.vocabulary
        self.numbering = Numbering.of(vocabulary, book, project.slot_names(vocabulary.slots, name))
        members = vocabulary.members()
        self.actions = Turns(members.start, self.numbering.user_codes[members.codes])
        actions = enumerate(np.array(pairs, np.int64) for pairs in self.actions.lists())
        asides = [k for k, pairs in actions if is_aside(pairs) and len(pairs) < 2]
        self.asides = np.array(asides, np.int64)
        self.grounded, self.replies = project.config.users.grounded, crowd.replies
        # The model stands for the reference population. Others lean from it as their habits do.
        self.tilts = np.array([
            (
                each.overanswer.mean / REFERENCE.overanswer.mean,
                each.subdialogue.mean / REFERENCE.subdialogue.mean,
            )
            for each in crowd.populations
        ])  # fmt: skip


class Learned:
    """Where the model knows no action that fits, such as `unknown`, the 1997 user replies."""

    def __init__(self, bound: BoundModel, minds: Minds, habits: Records) -> None:
        self.bound, self.minds, self.habits = bound, minds, habits
        self.observer = bound.model.observer(bound.model.card)(bound.numbering, minds)
        self.understudy = Eckert(minds, habits, bound.replies)
        self.scratch = np.empty(len(bound.actions.sizes))
        self.longest = int(bound.actions.sizes.max())

    def begin(self, rows: Ints) -> None:
        self.observer.reset(rows)

    def hear(self, rows: Ints, turns: Turns) -> None:
        self.observer.bot(rows, turns)

    def speak(self, rows: Ints) -> Turns:
        bound, minds = self.bound, self.minds
        said, stumped = Turns.empty(len(rows), len(rows) * self.longest), np.empty_like(rows)
        count = ground(
            *bound.model.forecast(self.observer.observe(rows)), *bound.actions, bound.asides,
            minds.minds, minds.wishes, self.habits, minds.catalog.uses, rows,
            bound.replies, bound.tilts, bound.grounded, self.scratch, stumped, *said,
        )  # fmt: skip
        said = said.trimmed()
        if count:
            order = np.arange(len(rows))
            order[stumped[:count]] = len(rows) + np.arange(count)
            said = Turns.join([said, self.understudy.speak(rows[stumped[:count]])]).take(order)
        self.said = said  # In the corpus's own act names, which is how the model remembers it.
        return plain(said)

    def spoke(self, rows: Ints, heard: Turns) -> None:
        self.observer.user(rows, self.said, heard)
