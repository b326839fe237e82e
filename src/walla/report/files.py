"""Writing reports. Walla replaces its own earlier reports, and no other file unasked."""

from pathlib import Path
from typing import TypeAlias

from walla.errors import WallaError

MARK = "<!-- Written by Walla -->"  # A comment in HTML, XML and Markdown alike.

File: TypeAlias = str | Path | None  # Where to write a report, if anywhere.


def check_free(*paths: File, force: bool = False) -> None:
    """Call this before long work, so that a wrong path does not cost the result."""
    taken = set()
    for path in map(Path, filter(None, paths)):
        if path.resolve() in taken:
            raise WallaError(f"{path} is named for two reports. Give each a file of its own.")
        taken.add(path.resolve())
        if above := next(filter(Path.is_file, path.parents), None):
            raise WallaError(f"{above} is a file, so it cannot hold {path.name}. Name a folder.")
        if path.is_dir():
            raise WallaError(f"{path} is a folder. Name a file.")
        if path.is_file() and not force and not _is_ours(path):
            raise WallaError(
                f"{path} exists and is not a report of Walla's. "
                "Choose another name, or add --force to replace it."
            )


def _is_ours(path: Path) -> bool:
    """CI services make an empty file for a summary to be written to."""
    with path.open("rb") as file:
        head = file.read(200)
    return not head or MARK.encode() in head


def write_report(path: str | Path, text: str, *, force: bool = False) -> Path:
    check_free(path, force=force)
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    return path
