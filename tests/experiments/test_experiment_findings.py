import pytest

import walla
from walla.engine.context import RunContext
from walla.engine.supervisor import Supervisor
from walla.experiments.running import run_experiments
from walla.workflows.probing import prepare_map

HOOK = {"hooks.result": "table_bots:result"}


def experiment(project):
    with Supervisor(RunContext(project)) as supervisor:
        prepare_map(supervisor, 0)
        return run_experiments(supervisor, 1500)


def bugs(outcome):
    return [finding for finding in outcome.findings if finding.severity == "bug"]


@pytest.mark.parametrize(
    ("fault", "key", "words"),
    [
        ("comma", "spelling:deposit", "1,250"),
        ("hyphen", "awkward_value:name", "Anne-Marie Smith-Jones"),
        ("menu", "menu_option:city", "Turin"),
        ("sorry", "saying_no", "No, sorry"),
        ("no_cancel", "calling_off", "cancel"),
        ("stuck", "interruption", "help"),
        ("stale", "second_task", None),
        ("shared", "another_user", None),
    ],
)
def test_each_fault_gives_one_bug_with_its_control(project, fault, key, words):
    [bug] = bugs(experiment(project(fault=fault)))
    assert bug.key == key
    assert bug.control
    if words:
        assert words in [turn.text for turn in bug.example]
        assert words not in [turn.text for turn in bug.control]


@pytest.mark.parametrize("habit", ["", "rotates", "sells_out", "remembers"])
@pytest.mark.parametrize("changes", [{}, HOOK])
def test_a_sound_bot_earns_no_bug(project, habit, changes):
    outcome = experiment(project(changes, habit=habit))
    assert bugs(outcome) == []
    if habit != "sells_out":
        assert sum(each.tried for each in outcome.coverage.tried) > 40


def test_an_example_ends_where_the_wrong_value_shows(project):
    [bug] = bugs(experiment(project(fault="comma")))
    assert "$1.00" in bug.example[-1].text
    assert "$1250.00" in bug.control[-1].text


def test_a_silent_commit_on_a_no_needs_the_hook(project):
    assert bugs(experiment(project(fault="saves_on_no"))) == []
    assert [bug.key for bug in bugs(experiment(project(HOOK, fault="saves_on_no")))] == [
        "saying_no"
    ]


def test_an_impossible_value_is_advice_until_its_limit_is_stated(project):
    def severities(changes):
        found = experiment(project(changes)).findings
        return {each.about: each.severity for each in found if each.kind == "impossible_value"}

    assert severities({}) == {"day": "advice", "deposit": "advice"}
    assert severities({"explore.limits.day": "today.."}) == {"day": "bug", "deposit": "advice"}


@pytest.mark.parametrize(
    ("limits", "remedy"),
    [({"day": "soon"}, "is no limit"), ({"dya": "today.."}, "day"), ({"day": "1..x"}, "no date")],
)
def test_a_bad_limit_is_refused(project, limits, remedy):
    with pytest.raises(walla.WallaError, match=remedy):
        walla.run(project({"explore.limits": limits}), n=1)


def test_nothing_forbidden_is_said(project):
    outcome = experiment(project({"explore.never": ["cancel", "Turin"]}))
    said = {turn.text.lower() for each in outcome.dialogues for turn in each.user_turns}
    assert "help" in said
    assert not [text for text in said if "cancel" in text or "turin" in text]


def test_a_team_adds_an_experiment_with_one_function(project):
    changes = {"explore.experiments": ["table_bots:shouting"]}
    [bug] = bugs(experiment(project(changes, fault="comma")))
    assert bug.key == "shouting:deposit"


@pytest.mark.parametrize("fault", [False, True])
def test_in_acts(project, fault):
    slots = {"name": {"kind": "text"}, "guests": {"kind": "number"}}
    changes = {"bot.python": "table_bots:ActBot", "bot.level": "acts", "slots": slots}
    found = bugs(experiment(project(changes, fault=fault)))
    assert [bug.key for bug in found] == ["awkward_value:name"] * fault
