"""What spreadsheets save, as lines of CSV: workbooks, and text in Excel's encodings."""

import csv
import io
from codecs import getincrementaldecoder
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from functools import partial
from typing import IO

from walla.errors import WallaError
from walla.tables.text_files import HEAD, MAX_BYTES, lines, too_large

MAX_WORKBOOK_BYTES = 128 << 20
_ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(name: str, head: bytes) -> bool:
    """By its ending and its first bytes, as some programs name their CSV files `.xls`."""
    return name.lower().endswith(_ENDINGS) and head.startswith(_STARTS)


def csv_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """The lines of a CSV file. Only UTF-8 is read a line at a time; other text is held whole."""
    if _is_utf8(stream):
        return lines(stream, name)
    from charset_normalizer import from_bytes

    # With the default threshold, a table of codes and figures is turned down as not being text.
    data = _whole(stream, name, MAX_BYTES)
    if not (text := from_bytes(data, cp_isolation=["utf_16", "cp1252"], threshold=10).best()):
        raise WallaError(f"{name}: not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return lines(io.BytesIO(str(text).encode()), name)


def sheets(stream: IO[bytes], name: str) -> list[Iterator[str]]:
    """Each visible sheet of a workbook, with a row to a line and commas between cells."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(_whole(stream, name, MAX_WORKBOOK_BYTES)))
        shown = [each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        found = [book.get_sheet_by_name(each.name, load_merged_cells=False) for each in shown]
        tables = [sheet.to_python(skip_empty_area=False) for sheet in found]
    except CalamineError as error:
        remedy = "Save it again as .xlsx with no password, or as CSV."
        raise WallaError(f"{name}: cannot be read as a workbook ({error}). {remedy}") from error
    return [map(_line, rows) for rows in tables]


def _is_utf8(stream: IO[bytes]) -> bool:
    decoder = getincrementaldecoder("utf-8")()
    try:
        for block in iter(partial(stream.read, HEAD), b""):
            decoder.decode(block)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    finally:
        stream.seek(0)
    return True


def _whole(stream: IO[bytes], name: str, limit: int) -> bytes:
    stream.seek(limit)
    if stream.read(1):
        raise too_large(name, limit)
    stream.seek(0)
    return stream.read()


def _line(row: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_text, row))
    return line.getvalue()


def _text(cell: object) -> str:
    """A workbook holds every number as a float, with fifteen digits."""
    if isinstance(cell, float):
        return f"{cell:.15G}"
    if isinstance(cell, time) and not cell.second:
        return cell.isoformat("minutes")
    if isinstance(cell, datetime):
        return cell.isoformat(" ")
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
