"""Writing reports. Walla replaces its own earlier reports, and no other file unasked."""

from pathlib import Path

from walla.errors import WallaError

MARK = "<!-- Written by Walla -->"  # A comment in HTML, XML and Markdown alike.


def check_free(*paths: str | Path | None, force: bool = False) -> None:
    """Call this before long work, so that a wrong path does not cost the result."""
    for path in map(Path, filter(None, paths)):
        if path.is_dir():
            raise WallaError(f"{path} is a folder. Name a file.")
        if path.is_file() and not force:
            with path.open("rb") as file:
                head = file.read(200)
            if head and MARK.encode() not in head:
                raise WallaError(
                    f"{path} exists and is not a report of Walla's. "
                    "Choose another name, or add --force to replace it."
                )


def write_report(path: str | Path, text: str, *, force: bool = False) -> Path:
    check_free(path, force=force)
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
    return path
