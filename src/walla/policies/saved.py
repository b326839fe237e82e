"""Saved policies. Each kind of header knows how to make the bots that play it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from walla.config.project import Project
from walla.dialogue.acts import Roles
from walla.dialogue.codebook import Codebook
from walla.policies.policy_line import Bots
from walla.policies.reinforced import Reinforced
from walla.policies.supervised import Supervised
from walla.state.catalog import Catalog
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

    def bots(self, project: Project, book: Codebook, catalog: Catalog) -> Bots:
        return self.header.bots(self.arrays, project, book, catalog)

    def save(self, path: Path) -> None:
        model_files.save(path, KIND, self.header, self.arrays)


def load_policy(path: Path) -> Policy:
    kinds: Any = Header
    return Policy(*model_files.load(path, KIND, kinds))
