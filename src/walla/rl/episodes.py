"""Dialogues in which the caller supplies the bot's turns. Environments and trainers share this."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from walla.bots.moves import Masks, express, masks
from walla.bots.situations import Situations
from walla.config.project import Configuration, load_project
from walla.dialogue.log import GOING
from walla.dialogue.turns import Turns
from walla.engine.callers import Simulated
from walla.engine.stage import Stage
from walla.arrays import Floats, Ints
from walla.rl.rewards import Reward, Step, reward_function

_NO_AUDIO = {"channel.recognizer": None, "channel.snr_db": None}


def stage_for(config: Configuration, changes: Mapping[str, Any] | None = None) -> Stage:
    """The configuration's users and act errors. Its bot goes, and with it all words and audio."""
    return Stage(load_project(config, {"bot": {}, **_NO_AUDIO, **(changes or {})}))


class Episodes:
    """Rows in which the users of `walla run --seed SEED` are seated, in their order."""

    def __init__(self, stage: Stage, size: int, seed: int, reward: str | Reward) -> None:
        self.stage, self.reward = stage, reward_function(reward, stage.project)
        self.callers = Simulated(stage, size, seed)
        self.situations = Situations(self.callers.tracker, stage.catalog)
        self.rows, self.begun = np.arange(size), 0
        self.masks = masks(self.situations, self.rows)
        self.said = self.heard = Turns.empty(0)  # By the users who went on after the last step.

    def reseed(self, seed: int) -> None:
        self.callers.seeds, self.begun = self.stage.crowd.seeds(seed), 0

    def begin(self, rows: Ints) -> None:
        self.callers.begin(rows, np.arange(self.begun, self.begun + len(rows)))
        self.situations.reset(rows)
        self.begun += len(rows)

    def observe(self) -> tuple[Floats, Masks]:
        """Of every row. Call it between steps: `express` goes by its masks."""
        self.masks = masks(self.situations, self.rows)
        return self.situations.observe(self.rows), self.masks.copy()

    def express(self, rows: Ints, moves: Ints) -> Turns:
        return express(self.situations, rows, moves, self.masks.take(rows, axis=0))

    def step(self, rows: Ints, turns: Turns) -> tuple[Floats, Ints]:
        """The bot speaks, and users who stay reply. Returns rewards, and outcomes or GOING."""
        outcomes = self.callers.hear(rows, turns)
        if len(going := rows.compress(outcomes == GOING)):
            self.said, self.heard = self.callers.speak(going)
            self.situations.user(going, self.heard)
        return self.reward(Step(self.callers, rows, outcomes)), outcomes
