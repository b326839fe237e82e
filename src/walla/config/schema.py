"""The whole of `walla.toml`."""

from datetime import datetime
from typing import Annotated

import msgspec

from walla.config.bot import BotConfig
from walla.config.channel import ChannelConfig
from walla.config.cost import CostConfig
from walla.config.diagnosis import DiagnosisConfig
from walla.config.entities import EntitiesConfig
from walla.config.explore import ExploreConfig
from walla.config.gates import GatesConfig
from walla.config.hooks import HooksConfig
from walla.config.language import LanguageConfig
from walla.config.speech import SpeechConfig
from walla.config.tools import Tool
from walla.config.users import BUILT_IN, DIFFICULT, GoalsConfig, PopulationConfig, UsersConfig
from walla.dialogue.domain import Section, Slot, Task


class RunConfig(Section, frozen=True, kw_only=True):
    max_turns: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 200
    now: datetime | None = None  # By default, noon on the day of the run.
    trials: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1  # Dialogues that each user holds.


class Config(Section, frozen=True, kw_only=True):
    bot: BotConfig = BotConfig()
    slots: dict[str, Slot] = {}
    tasks: dict[str, Task] = {}
    tools: dict[str, Tool] = {}
    entities: EntitiesConfig | None = None
    goals: GoalsConfig = GoalsConfig()
    users: UsersConfig = UsersConfig()
    populations: dict[str, PopulationConfig] = {}
    channel: ChannelConfig = ChannelConfig()
    language: LanguageConfig = LanguageConfig()
    speech: SpeechConfig = SpeechConfig()
    hooks: HooksConfig = HooksConfig()
    diagnosis: DiagnosisConfig = DiagnosisConfig()
    explore: ExploreConfig = ExploreConfig()
    gates: GatesConfig = GatesConfig()
    run: RunConfig = RunConfig()
    cost: CostConfig | None = None

    @property
    def tests_agent(self) -> bool:
        """Whether it declares checks on tool use, as for a language model with tools."""
        return bool(self.diagnosis.grounded) or any(t.is_checked for t in self.tools.values())

    @property
    def has_spending_cap(self) -> bool:
        return self.cost is not None and self.cost.max is not None

    @property
    def error_rate(self) -> float:
        """The default is 0 in words, where an altered act makes a user say what is not meant."""
        if self.channel.error_rate is not None:
            return self.channel.error_rate
        return 0.1 if self.bot.level == "acts" else 0.0

    @property
    def population_names(self) -> list[str]:
        """Those chosen; else the four of 1997, difficult users for an agent, and the file's own."""
        usual = [*BUILT_IN, *[DIFFICULT] * self.tests_agent, *self.populations]
        return list(dict.fromkeys(self.users.populations or usual))
