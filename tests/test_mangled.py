"""Whatever is done to an input file, Walla either works or says what is wrong."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import walla
from walla import WallaError
from walla.engine.context import RunContext

STORED = Path(__file__).with_name("format_1")
FILES = {
    "walla.toml": """[bot]
python = "a:B"
[entities]
file = "rooms.csv"
[slots]
view = { dontcare = 0.2 }
nights.values = [1, 2]
[tasks.book]
slots = ["view", "nights"]
[goals]
file = "goals.jsonl"
[populations.brief]
patience = { mean = 3, sd = 1 }
replies.no_match = { insist = 1 }
""",
    "rooms.csv": 'name,view\nA1,sea\n"B,2",park\n',
    "goals.jsonl": '{"view": "sea", "nights": 1, "requests": "view", "facts": {"pin": 1}}\n',
}
PIECES = [*(bytes([byte]) for byte in b'"\n[]{},=.\x00\xff-9'), b"", b"true", b"[]", b"{}", b"nan"]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(PIECES)), min_size=1, max_size=2
)
many = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


def mangle(data, changes):
    for share, length, piece in changes:
        at = int(share * 7919) % len(data)
        data = data[:at] + piece + data[at + length :]
    return data


@pytest.mark.parametrize("name", FILES)
@many
@given(changes=edits)
def test_configurations_and_tables(name, changes):
    for each, text in FILES.items():
        Path(each).write_bytes(mangle(text.encode(), changes) if each == name else text.encode())
    with suppress(WallaError):
        assert RunContext(walla.load_project()).crowd.names


@pytest.mark.parametrize(
    "pattern", ["run/walla.json", "run/turns/*", "run/dialogues/*", "neural.walla"]
)
@settings(many, max_examples=40)
@given(changes=edits)
def test_stores_and_models(pattern, changes):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    file = next(Path().glob(pattern))
    file.write_bytes(mangle(file.read_bytes(), changes))
    with suppress(WallaError):
        assert walla.score("neural.walla", "run").turns == walla.summarize(walla.Store("run")).turns
