"""Saved policies. Each kind of header knows how to make the bots that play it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from walla.bots.policy_line import Bots
from walla.bots.reinforced import Reinforced
from walla.bots.supervised import Supervised
from walla.config.project import Project
from walla.store import model_files
from walla.dialogue.acts import Roles
from walla.dialogue.codebook import Codebook
from walla.state.catalog import Catalog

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
