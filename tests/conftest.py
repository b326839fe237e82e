import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

CORPORA = Path(os.environ.get("WALLA_CORPORA", Path(__file__).parents[2] / "shared" / "corpora"))


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpus_file():
    """The path of a public corpus's archive. Skips the test where it is absent."""

    def find(name):
        if not (CORPORA / name).exists():
            pytest.skip(f"needs {name}; set WALLA_CORPORA to its folder")
        return CORPORA / name

    return find


@pytest.fixture(scope="session")
def cli():
    """Runs the real command in the current folder."""

    def call(*arguments, stdin=None, **environment):
        return subprocess.run(
            [sys.executable, "-m", "walla", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | environment,
            timeout=300,
        )

    return call
