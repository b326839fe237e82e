"""What an import is asked for, and what it learns on the way besides dialogues."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import msgspec

from walla.config.schema import Config
from walla.dialogue.acts import Roles, Value
from walla.dialogue.domain import Domain, Slot, Task
from walla.store.samples import Goals
from walla.tables.json_records import Malformed
from walla.errors import WallaError

BROKEN = "broken records"
MAX_MESSAGES = 25_000  # Or events, in one dialogue. The longest run has 20,001.
MAX_DEPTH = 100  # Of notes. Near Python's own limit, they could be stored but not read back.
MAX_PLACES = 100  # Named for each reason. The rest are counted.
_NESTING = frozenset((dict, list))


class Skipped(msgspec.Struct):
    """What was left out for one reason, with the first places."""

    reason: str
    count: int = 0
    places: list[str] = []


class BrokenRecord(Exception):
    """A record that has its format's shape, but cannot be a dialogue."""


def check_length(messages: Sized) -> None:
    if len(messages) > MAX_MESSAGES:
        raise BrokenRecord(
            f"over the limit of {MAX_MESSAGES:,} messages. Give each conversation its own id"
        )


def check_depth(notes: list[Any]) -> None:
    for _ in range(MAX_DEPTH + 1):
        if not notes:
            return
        notes = [
            item
            for each in notes
            for item in (each.values() if type(each) is dict else each)
            if type(item) in _NESTING
        ]
    raise BrokenRecord(f"its notes are over the limit of {MAX_DEPTH} levels. Flatten them")


@dataclass
class Reading:
    split: str | None = None
    service: str | None = None
    config: Config = field(default_factory=Config)
    domain: Domain | None = None  # Set where the files or the configuration give it whole.
    slots: dict[str, Slot] = field(default_factory=dict)  # Else, what the files say of it.
    tasks: dict[str, Task] = field(default_factory=dict)
    roles: Roles = field(default_factory=Roles)
    goals: Goals = "assigned"  # Where the dialogues' goals, if they have any, come from.
    tools_logged: bool = False  # Whether the logs show what the bot ran, besides its words.
    splits: set[str] = field(default_factory=set)  # Those met, chosen or not.
    services: set[str] = field(default_factory=set)
    skipped: dict[str, Skipped] = field(default_factory=dict)

    def skip(self, reason: str, place: str | None = None) -> None:
        skipped = self.skipped.setdefault(reason, Skipped(reason))
        skipped.count += 1
        if place and len(skipped.places) < MAX_PLACES:
            skipped.places.append(place)

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Around the reading of one record. If it is broken, it is named and left out."""
        try:
            yield
        except (msgspec.DecodeError, BrokenRecord) as error:
            self.skip(BROKEN, f"{place}: {error}")
        except Malformed as error:
            self.skip(BROKEN, str(error))
        except UnicodeError:
            self.skip(BROKEN, f"{place}: not UTF-8 text. Save it as UTF-8")
        except RecursionError:
            self.skip(BROKEN, f"{place}: nested too deeply")

    def in_split(self, *names: str) -> bool:
        """Whether to read a dialogue whose split goes by these names."""
        self.splits.update(names)
        if self.split is None or self.split in names:
            return True
        self.skip("dialogues of another split")
        return False

    def in_service(self, *names: str) -> bool:
        """Whether to read a dialogue that uses these services."""
        self.services.update(names)
        if self.service is None or {self.service} == set(names):
            return True
        self.skip("dialogues that use another service")
        return False

    def declare(self, domain: Domain) -> None:
        """Add to the domain. Where two files define one name, the first stands."""
        known = self.domain or domain
        self.domain = msgspec.structs.replace(
            known,
            slots=known.slots | domain.slots | known.slots,
            tasks=known.tasks | domain.tasks | known.tasks,
        )

    def list_values(self, slot: str, values: Iterable[Value]) -> None:
        known = self.slots.get(slot, Slot()).values
        self.slots[slot] = Slot(values=list(dict.fromkeys([*known, *values])))

    def name_roles(self, user: Mapping[str, str], bot: Mapping[str, str]) -> None:
        for known, added in ((self.roles.user, user), (self.roles.bot, bot)):
            for name, role in added.items():
                if known.setdefault(name, role) != role:
                    raise WallaError(
                        f"The act {name!r} means {known[name]} in one source and {role} in "
                        "another. Import them as two corpora."
                    )
