import json
from pathlib import Path

import pytest
from form_bots import FormBot, config

import walla
from walla import WallaError
from walla.demo import FLIGHTS
from walla.demo.paper_1997 import reproduce_1997
from walla.demo.paper_1997_report import LONG
from walla.workflows.sweeping import changes_for, sweep


def test_each_point_of_a_sweep_is_the_run_with_that_setting():
    clean, noisy = sweep("error_rate", [0, 0.4], config(), bot=FormBot, n=100, jobs=1).points
    assert noisy.summary == walla.run(config(0.4), bot=FormBot, n=100, jobs=1).summary
    assert clean.summary.success_rate > noisy.summary.success_rate


def test_a_habit_moves_its_mean_and_keeps_its_spread():
    project = walla.load_project(config())
    assert len(changes_for(project, "patience", 5)) == 4
    assert changes_for(project, "populations.reference.patience", 5) == {
        "populations.reference.patience": {"mean": 5, "sd": 4}
    }


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("eror_rate", 0, "Did you mean 'error_rate'"),
        ("error_rate", 7, "channel.error_rate"),
        ("populations.refrence.patience", 3, "Did you mean 'reference'"),
        ("goals.imposible", 0, "Did you mean 'impossible'"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_run(setting, value, message):
    with pytest.raises(WallaError, match=message):
        sweep(setting, [0, value], config(), bot=FormBot, out="sweep")
    assert not Path("sweep").exists()


def test_a_sweep_does_not_write_into_a_run(corpus):
    with pytest.raises(WallaError, match="a folder of its own"):
        sweep("error_rate", [0], config(), bot=FormBot, out=corpus([]).path)


def test_realism_refuses_its_arguments_in_the_wrong_order(corpus):
    with pytest.raises(WallaError, match="Give the run first"):
        walla.realism(corpus([]), walla.run(config(), bot=FormBot, n=1, jobs=1))


def test_the_sweep_command(cli, project):
    project()
    result = json.loads(cli("sweep", "patience", "1,2", ".9", "-n", 20, "--json").stdout)
    assert [point["value"] for point in result["points"]] == [1, 2, 0.9]
    assert "<polyline" in Path(result["report"]).read_text(encoding="utf-8")


def test_a_sweep_over_words_is_drawn_as_bars():
    result = sweep("bot.options.confirms", ["each", "at_end"], config(), bot=FormBot, n=20, jobs=1)
    assert 'class="bars"' in Path(result.report).read_text(encoding="utf-8")


def test_each_1997_fix_removes_its_own_symptom():
    stages = reproduce_1997("page.html", n=150, jobs=1).stages
    symptoms = {
        stage: (each["reference"].lengths[1] > 10, sum(each["patient"].lengths[2 * LONG :]) > 5)
        for stage, each in stages.items()
    }
    assert symptoms == {
        "both faults": (True, True), "hang-up fixed": (False, True),
        "insisting fixed": (True, False), "both fixed": (False, False),
    }  # fmt: skip


def test_the_flight_bot_that_users_copy_is_sound():
    assert walla.run(FLIGHTS, n=500, jobs=1).exit_code == 0
