"""A saved policy, of either kind."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from walla.bots.client import BotClient
from walla.config.project import Project
from walla.dialogue.acts import Roles
from walla.policies.reinforced import Reinforced
from walla.policies.supervised import Supervised
from walla.state.ontology import Ontology
from walla.store import model_files

KIND = "policy"
Header = Supervised | Reinforced


@dataclass(frozen=True)
class Policy:
    header: Header
    arrays: model_files.Arrays

    @property
    def roles(self) -> Roles:
        return self.header.roles

    @property
    def opens(self) -> bool:
        return self.header.opens

    def client(self, project: Project, ontology: Ontology) -> BotClient:
        """The policy as a bot for this project. Refuses one that was trained for another domain."""
        return self.header.client(self.arrays, project, ontology)

    def save(self, path: Path) -> None:
        model_files.save(path, KIND, self.header, self.arrays)


def load_policy(path: Path) -> Policy:
    kinds: Any = Header
    return Policy(*model_files.load(path, KIND, kinds))
