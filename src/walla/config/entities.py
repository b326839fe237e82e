"""The `[entities]` section, and the table that it names."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from walla.config.source import Source
from walla.tables.cells import read_column
from walla.dialogue.domain import Entities, Section, Slot
from walla.dialogue.kinds import ORDERED
from walla.tables.reader import TableReader, refuse_misspelt
from walla.tables.text_files import opened
from walla.errors import WallaError, suggest


class EntitiesConfig(Section, frozen=True, kw_only=True):
    file: str
    key: str = "name"


def read_entities(
    path: Path, key: str, slots: Mapping[str, Slot], now: datetime, source: Source
) -> Entities:
    slots = {key: Slot(), **slots}
    with opened(path) as stream:
        table = TableReader(stream, str(path), list(slots))
        places, cells = table.columns()
    if not places:
        raise WallaError(f"{path}: no rows. Add an entity, or remove [entities].")
    source.require(key, cells, "column", ("entities", "key"))
    for name, slot in slots.items():
        if name not in cells and slot == Slot():
            problem = f"no values, and no such column in {path.name}. {suggest(name, cells)}"
            raise source.error(("slots", name), problem)
    refuse_misspelt(cells, slots, str(path))
    columns, respelled = {}, {}
    for name, slot in slots.items():
        if name in cells:
            column = read_column(name, slot, cells[name], places, now, table.separator)
            if name == key and None in column:
                raise WallaError(f"{places[column.index(None)]}: no {key}. Every entity needs one.")
            if any(value is not None for value in column):
                columns[name] = column
            if slot.kind in ORDERED and column is not cells[name]:
                pairs = zip(cells[name], column, strict=True)
                respelled[name] = {str(c).strip(): v for c, v in pairs if v is not None and v != c}
    return Entities(key=key, columns=columns, respelled=respelled)
