from pathlib import Path

import pytest

import walla
from walla import WallaError

GOOD = """[bot]
python = "walla.demo.flights:FlightBot"

[slots.city]
values = ["Oslo", "Lyon"]
"""


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (
            "[chanel]\nerror_rate = 0.1",
            "walla.toml:6: chanel: unknown key 'chanel'. Did you mean 'channel'?",
        ),
        (
            "[channel]\neror_rate = 0.1",
            ":7: channel.eror_rate: unknown key 'eror_rate'. Did you mean 'error_rate'?",
        ),
        (
            '[channel]\nerror_rate = "low"',
            ":7: channel.error_rate: Expected a number, got text in quotes.",
        ),
        ("[channel]\nerror_rate = 10", ":7: channel.error_rate: Expected a number <= 1.0."),
        ('[slots.day]\nvalues = "Monday"', ":7: slots.day.values: Expected a list, got text"),
        ("[slots.day]\nvalues = []", ":6: slots.day: no values to draw goals from."),
        (
            '[tasks.go]\nslots = ["cty"]',
            ":7: tasks.go.slots: unknown slot 'cty'. Did you mean 'city'?",
        ),
        (
            '[tasks.go]\nends = "ofer"',
            ":7: tasks.go.ends: unknown choice 'ofer'. Did you mean 'offer'?",
        ),
        (
            '[users]\npopulations = ["pateint"]',
            ":7: users.populations: unknown population 'pateint'. Did you mean 'patient'?",
        ),
        (
            "[populations.x]\npatience = { mean = -1 }",
            ":7: populations.x.patience.mean: Expected a number >= 0",
        ),
        (
            "[populations.x]\nreplies.no_match = { relx = 1 }",
            "unknown move 'relx'. Did you mean 'relax'?",
        ),
        ("[users]\nmodel = 'absent.walla'", "absent.walla: no such file"),
        ("said = [“To {}”]", "Use straight quotes"),
        ('[goals]\nfile = "C:\\data\\goals.csv"', "Write a path with /"),
        ("[channel]\nerror_rate = 0,1", "Write a number with a point"),
        ("[channel\n", "(at line 6, column 9)"),
    ],
)
def test_a_mistake_is_named_with_its_place_and_the_nearest_name(more, message):
    Path("walla.toml").write_text(GOOD + more)
    with pytest.raises(WallaError) as caught:
        walla.run(n=1)
    assert message in str(caught.value)
    assert not Path("walla-runs/1").exists()


def test_the_command_exits_2_without_a_traceback(cli):
    Path("walla.toml").write_text(GOOD.replace("FlightBot", "FlightBott"))
    done = cli("run", "--json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "walla.toml:2: bot.python" in done.stderr
    assert "Did you mean 'FlightBot'" in done.stderr
    assert "Traceback" not in done.stderr


def test_modules_and_paths_are_found_from_the_file_s_folder():
    folder = Path("my bot")
    folder.mkdir()
    (folder / "word.txt").write_text("bye")
    (folder / "nearby.py").write_text(
        "from walla import Act\nclass Bot:\n"
        "  def respond(self, turn): return [Act(open('word.txt').read())]\n"
    )
    text = GOOD.replace("walla.demo.flights:FlightBot", "nearby:Bot").replace("\n", "\r\n")
    (folder / "walla.toml").write_bytes(b"\xef\xbb\xbf" + text.encode())
    assert walla.run(folder, n=2).summary.outcomes == {"bot_closed": 8}


def test_unquoted_dates_and_numbers_are_values():
    Path("walla.toml").write_text(GOOD + "[slots.when]\nvalues = [2027-03-01, 09:30:00, 4]")
    assert walla.load_project().domain.values("when") == ["2027-03-01", "09:30", 4]


def test_a_run_keeps_no_login_from_a_language_model_s_address():
    model = {"url": "http://kim:hunter22@localhost:8080/v1", "name": "small"}
    project = walla.load_project({"language": {"model": model}})
    kept = project.record()["config"]["language"]["model"]
    assert kept == {"url": "http://[redacted]@localhost:8080/v1", "name": "small"}
    assert project.data["language"]["model"] == model
