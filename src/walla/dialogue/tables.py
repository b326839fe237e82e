"""Tables as people save them: CSV with any common separator, JSON, or JSON Lines."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, compress, islice
from pathlib import Path
from typing import IO, Any

from walla.tables.json_records import decode, is_json, json_records
from walla.dialogue.kinds import fold
from walla.tables.text_files import HEAD, MAX_RECORD, lines, opened
from walla.errors import WallaError

MAX_COLUMNS = 20_000  # A spreadsheet has 16,384, and may save them all.
_HEADER_WITHIN = 30  # Rows of title and notes that may stand above the header.
_TOTALS = ("total", "total:", "totals", "sum", "grand total")
_FIGURE = re.compile(r"\W*\d[\d\W]*")
_UNIT = re.compile(r"\(.*\)|\[.*\]|[-:$€£%]+")  # Or a Markdown table's rule.
_WITH_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")

Row = tuple[str, dict[str, Any]]  # Where it stands, as "file:line", and its filled cells.


@lru_cache(4096)
def heading(name: str) -> str:
    """The form in which column names are matched: "Price Range" finds `price_range`."""
    return re.sub(r"[\s_-]", "", fold(name))


class TableReader:
    """A table to be read once, under the `expected` spelling of each column that has one."""

    def __init__(self, stream: IO[bytes], name: str, expected: Sequence[str]) -> None:
        self.stream, self.name = stream, name
        self.spelling = {heading(column): column for column in expected}
        self.separator = ","
        self.header: list[str] | None = None  # JSON has none.
        head = stream.read(HEAD)
        stream.seek(0)
        if not is_json(head):
            self._read_header()

    def __iter__(self) -> Iterator[Row]:
        if self.header is None:
            yield from self._json_rows()
            return
        for place, cells in self._csv_rows(self.header):
            pairs = zip(self.header, map(str.strip, cells), strict=True)
            yield place, {column: cell for column, cell in pairs if column and cell}

    def columns(self) -> tuple[list[str], dict[str, list[Any]]]:
        """Each row's place, and each column's cells as saved. Only expected columns get any."""
        expected = set(self.spelling.values())
        if self.header is None:
            rows = list(self)
            names = dict.fromkeys(chain.from_iterable(row for _, row in rows))
            found = {
                name: [row.get(name, "") for _, row in rows] for name in names.keys() & expected
            }
            return [place for place, _ in rows], {name: found.get(name, []) for name in names}
        places, flat, read = [], list[str](), [name in expected for name in self.header]
        shared: dict[str, str] = {}  # Columns repeat their values, so this saves most memory.
        for place, cells in self._csv_rows(self.header):
            places.append(place)
            kept = list(compress(cells, read))
            flat += map(shared.setdefault, kept, kept)
        found = {name: flat[k :: sum(read)] for k, name in enumerate(compress(self.header, read))}
        return places, {name: found.get(name, []) for name in self.header if name}

    def _expected(self, given: str) -> str | None:
        """ "Price (EUR)" finds `price` too."""
        bare = _WITH_UNIT.sub("", given.strip())
        return self.spelling.get(heading(given)) or self.spelling.get(heading(bare))

    def _json_rows(self) -> Iterator[Row]:
        names: dict[str, str] = {}
        for place, record in json_records(self.stream, self.name, lambda k: not self._expected(k)):
            try:
                item = decode(record, dict[str, Any])
            except (ValueError, RecursionError) as error:
                remedy = 'A row is an object, such as {"city": "Oslo"}.'
                raise WallaError(f"{place}: {error}. {remedy}") from error
            for key in item.keys() - names.keys():
                names[key] = self._expected(key) or key
            if row := {names[key]: cell for key, cell in item.items() if cell not in (None, "")}:
                yield place, row

    def _read_header(self) -> None:
        """It is on the line, and has the separator, that give most of the expected columns."""
        csv.field_size_limit(MAX_RECORD)
        rest = lines(self.stream, self.name)
        top, best = list(islice(rest, _HEADER_WITHIN)), (0, False)
        for number, line in enumerate(top):
            for separator in ",;\t|":
                cells = next(_reader([line[:HEAD]], separator))
                known = len(set(map(self._expected, cells)) - {None})
                merit = (known, sum(map(bool, cells)) > 1)  # A title may be one column's name.
                if known and merit > best:
                    best, self.separator, self._above = merit, separator, number
        if not best[0]:
            wanted = ", ".join(list(self.spelling.values())[:12])
            raise WallaError(f"{self.name}: no header row found. Name the columns, from: {wanted}.")
        self._lines = chain(top[self._above :], rest)
        reader = _reader(self._lines, self.separator)
        self._given = [cell.strip() for cell in next(reader)]
        place = f"{self.name}:{self._above + 1}"
        if len(self._given) > MAX_COLUMNS:
            raise WallaError(f"{place}: over the limit of {MAX_COLUMNS:,} columns. Remove some.")
        self.header = [self._expected(cell) or cell for cell in self._given]
        seen: set[str] = set()
        for column in filter(None, self.header):
            if column in seen:
                raise WallaError(f"{place}: two columns are named {column!r}. Rename one.")
            seen.add(column)
        self._above += reader.line_num

    def _csv_rows(self, header: list[str]) -> Iterator[tuple[str, list[str]]]:
        """The rows of data, each as long as the header."""
        width, number, taken = len(header), self._above + 1, list[str]()

        def taking() -> Iterator[str]:
            for line in chain(self._lines, "\n"):  # An open quote now always spans lines.
                taken.append(line)
                yield line

        doubtful = {"", *_TOTALS, *map(str.casefold, self._given)}
        try:
            for cells in _reader(taking(), self.separator):
                place, first = f"{self.name}:{number}", number == self._above + 1
                if len(taken) > 1:  # If a quote was left open, it has swallowed other rows.
                    next(_reader(taken, self.separator, strict=True))
                number += len(taken)
                taken.clear()
                if len(cells) != width:
                    cells = self._fitted(cells, width, place)
                label = cells[0].rstrip().casefold()
                if (label[:1].isalnum() and label not in doubtful) or self._is_data(cells, first):
                    yield place, cells
        except csv.Error as error:
            problem = "a quote is never closed. Close it, or double it"
            raise WallaError(f"{self.name}:{number}: {problem}.") from error

    def _fitted(self, cells: list[str], width: int, place: str) -> list[str]:
        if "".join(cells[width:]).strip():
            raise WallaError(
                f"{place}: {len(cells)} cells under {width} column names. "
                f"Put quotes around a cell that holds {self.separator!r}."
            )
        return (cells + [""] * width)[:width]

    def _is_data(self, cells: list[str], first: bool) -> bool:
        """Not an empty row, the header again, units under it, a code fence or totals."""
        row = [(name, cell.strip()) for name, cell in zip(self._given, cells, strict=True)]
        filled = [cell for name, cell in row if name and cell]
        if filled in ([], ["```"]) or (first and all(map(_UNIT.fullmatch, filled))):
            return False
        if all(heading(cell) == heading(name) for name, cell in row if name):
            return False
        label, *sums = filled
        return not (fold(label) in _TOTALS and sums and all(map(_FIGURE.fullmatch, sums)))


def _reader(text: Iterable[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)


def read_table(path: Path, expected: Sequence[str]) -> list[Row]:
    with opened(path) as stream:
        return list(TableReader(stream, str(path), expected))


@lru_cache(4096)
def misspelt(name: str, expected: tuple[str, ...]) -> str | None:
    """The expected name that this one nearly is."""
    known, given = {heading(each): each for each in expected}, heading(name)
    jumbled = [each for each in known if each[:1] == given[:1] and sorted(each) == sorted(given)]
    near = jumbled or get_close_matches(given, known, 1, 0.85)
    return known[near[0]] if near else None


def refuse_misspelt(given: Collection[str], expected: Collection[str], place: str) -> None:
    """A column that is nearly a missing one would otherwise go unread, unnoticed."""
    missing = tuple(name for name in expected if name not in given)
    for name in given:
        if name not in expected and (near := misspelt(name, missing)):
            raise WallaError(
                f"{place}: the column {name!r} would not be read as {near!r}. Spell it so, or "
                "give it a name less alike."
            )
