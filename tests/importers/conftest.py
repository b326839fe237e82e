import json
from pathlib import Path

import pytest

from walla.importers.corpus import import_corpus


@pytest.fixture
def write():
    """Writes text, bytes or JSON to a file in the test's folder."""

    def save(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".jsonl" and isinstance(content, list):
            content = "".join(json.dumps(line) + "\n" for line in content)
        elif not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read():
    """The dialogues that sources import as."""
    return lambda *paths, **options: list(import_corpus(paths, "read", force=True, **options).store)


@pytest.fixture(scope="session")
def acts():
    """A dialogue's acts, as a string a turn."""
    return lambda dialogue: [" ".join(map(str, turn.acts)) for turn in dialogue.turns]
