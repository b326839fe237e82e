"""Tables as people save them: CSV with any common separator, JSON, or JSON Lines."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from walla.dialogue.kinds import fold
from walla.errors import WallaError

MAX_BYTES = 1 << 30
_HEADER_WITHIN = 30  # Rows of title and notes that may stand above the header.
_TOTALS = ("total", "total:", "totals", "sum", "grandtotal")
_FIGURE = re.compile(r"\W*\d[\d\W]*")

Row = tuple[str, dict[str, Any]]  # Where it stands, as "file:line", and its filled cells.


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    try:
        if path.stat().st_size > limit:
            raise WallaError(f"{path}: over the limit of {limit >> 20:,} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise WallaError(f"{path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise WallaError(f"{path}:{line}: not UTF-8 text. Save it as UTF-8.") from error


@lru_cache(4096)
def heading(name: str) -> str:
    """The form in which column names are matched: "Price Range" finds `price_range`."""
    return re.sub(r"[\s_-]", "", fold(name))


def read_table(path: Path, expected: Sequence[str]) -> list[Row]:
    """The rows of a file, under the `expected` spelling of each column that has one."""
    return list(parse_table(read_text(path), str(path), expected))


def parse_table(text: str, name: str, expected: Sequence[str]) -> Iterator[Row]:
    spelling = {heading(column): column for column in expected}
    if re.match(r'\s*(\[\s*[\[{\]]|\{\s*["}])', text):
        return _json_rows(text, name, spelling)
    return _csv_rows(text, name, spelling)


def _json_rows(text: str, name: str, spelling: dict[str, str]) -> Iterator[Row]:
    if text.lstrip().startswith("["):
        items = [(f"{name}, item {n}", item) for n, item in enumerate(_json(text, name), 1)]
    else:
        lines = [(f"{name}:{n}", line) for n, line in enumerate(text.split("\n"), 1)]
        items = [(place, _json(line, place)) for place, line in lines if line.strip()]
    names: dict[str, str] = {}
    for place, item in items:
        if not isinstance(item, dict):
            raise WallaError(f'{place}: a row is an object, such as {{"city": "Oslo"}}.')
        for key in item.keys() - names.keys():
            names[key] = spelling.get(heading(key)) or key
        if row := {names[key]: cell for key, cell in item.items() if cell not in (None, "")}:
            yield place, row


def _json(text: str, place: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise WallaError(f"{place}: {error}. Give a JSON list, or one object a line.") from error


def _csv_rows(text: str, name: str, spelling: dict[str, str]) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    separator, skip = _find_header(text, name, spelling)
    lines = io.StringIO(text, newline="")
    for _ in range(skip):
        next(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    header = [spelling.get(heading(cell), cell.strip()) for cell in next(reader)]
    if twice := [column for column in header if column and header.count(column) > 1]:
        raise WallaError(f"{name}:{skip + 1}: two columns are named {twice[0]!r}. Rename one.")
    line = skip + reader.line_num + 1
    for cells in reader:
        place, line = f"{name}:{line}", skip + reader.line_num + 1
        if "".join(cells[len(header) :]).strip():
            raise WallaError(
                f"{place}: {len(cells)} cells under {len(header)} column names. "
                f"Put quotes around a cell that holds {separator!r}."
            )
        row = {
            k: cell for k, cell in zip(header, map(str.strip, cells), strict=False) if k and cell
        }
        if cells and cells[-1].endswith("\n") and text.count('"') % 2:
            raise WallaError(f"{place}: a quote is never closed. Close it, or double it.")
        if _is_data(row, header):
            yield place, row


def _is_data(row: dict[str, str], header: list[str]) -> bool:
    """Not an empty row, the header again, a code fence, or a spreadsheet's line of totals."""
    if all(heading(cell) == heading(column) for column, cell in row.items()):
        return False
    label, *rest = row.values()
    sums = all(_FIGURE.fullmatch(cell) for cell in rest) and 0 < len(rest) < len(header) - 1
    return not (label == "```" and not rest) and not (heading(label) in _TOTALS and sums)


def _find_header(text: str, name: str, spelling: dict[str, str]) -> tuple[str, int]:
    """The separator and line on which most of the expected columns are found."""
    best, found = (0, False), None
    lines = io.StringIO(text[: 1 << 20], newline="").readlines()[:_HEADER_WITHIN]
    for number, line in enumerate(lines):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            known = len(spelling.keys() & set(map(heading, cells)))
            merit = (known, sum(map(bool, cells)) > 1)  # A title may be one column's name.
            if known and merit > best:
                best, found = merit, (separator, number)
    if found is None:
        wanted = ", ".join(list(spelling.values())[:12])
        raise WallaError(f"{name}: no header row found. Name the columns, from: {wanted}.")
    return found
