import shutil
from pathlib import Path

import pytest

import walla

CONFIG = """
[bot]
python = "table_bots:Bot"
level = "text"

[slots]
name = { kind = "text", values = ["Mira Holt", "Jon Reyes", "Ada Kline"] }
city.values = ["Bergen", "Ghent", "Turin"]
day = { kind = "date", values = ["2040-06-20", "2040-07-14", "2040-08-23"] }
deposit = { kind = "amount", values = [20, 35, 60] }

[run]
now = 2040-06-01T12:00:00
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copy(Path(__file__).with_name("table_bots.py"), tmp_path)
    (tmp_path / "walla.toml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def project(folder):
    def load(changes=None, **options):
        return walla.load_project(
            folder / "walla.toml", {"bot.options": options, **(changes or {})}
        )

    return load
