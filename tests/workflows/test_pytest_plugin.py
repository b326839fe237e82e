import subprocess
import sys
from pathlib import Path

TESTS = """
import sys

def test_nothing_heavy_is_loaded(walla_run):
    assert "numpy" not in sys.modules

def test_sound(walla_run):
    run = walla_run(n=500, changes={"slots.city.values": ["Oslo", "Porto"]})
    assert run.summary.dialogues == 4 * 20

def test_buggy(walla_run):
    walla_run()

def test_misconfigured(walla_run):
    walla_run(changes={"chanel.error_rate": 0})

def test_kept(walla_run, walla_replay, tmp_path):
    from walla.analysis.diagnosis.kept import keep
    run = walla_run(check=False)
    walla_replay(keep(run.store, run.bugs[0], tmp_path))
"""


def test_the_fixtures(project):
    project(fault='if Act("inform", "city", "Lyon") in turn: raise KeyError("no Lyon")')
    Path("tests").mkdir()
    Path("tests/test_bot.py").write_text(TESTS)
    words = [sys.executable, "-m", "pytest", "-v", "--walla-n", "20", "-p", "no:hypothesispytest"]
    printed = subprocess.run(words, cwd="tests", capture_output=True, encoding="utf-8").stdout
    for line in (
        "test_nothing_heavy_is_loaded PASSED", "test_sound PASSED", "test_buggy FAILED",
        "test_kept FAILED", "Failed: 1 bug", "user: inform(city=Lyon)", "Did you mean 'channel'",
    ):  # fmt: skip
        assert line in printed
    assert "WallaError" not in printed
