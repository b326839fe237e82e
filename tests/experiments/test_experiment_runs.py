import json

import pytest

import walla
from walla.report.assessment import assessment_markdown
from walla.report.terminal.assessment import show_assessment


def lines(path):
    return len(path.read_text(encoding="utf-8").splitlines())


@pytest.mark.parametrize("calls", [60, 300, 900])
def test_the_cap_covers_every_call_and_the_count_is_exact(project, folder, calls):
    log = folder / "calls.log"
    run = walla.run(project(fault="menu", log=str(log)), calls=calls)
    assert calls / 2 < lines(log) == run.json()["calls"] <= calls
    assert not run.stopped_early
    assert len(run.store) == run.store.manifest.about["n"] * 4


def test_a_budget_of_zero_leaves_only_the_crowd(project, folder):
    log = folder / "calls.log"
    run = walla.run(project({"diagnosis.budget": 0}, fault="comma", log=str(log)), n=2, jobs=1)
    assert lines(log) == run.summary.turns + len(run.store)


def test_a_finding_is_shown_kept_replayed_and_compared(project, folder, capsys):
    sound, faulty = project(), project(fault="comma")
    before, after = (walla.run(each, n=3, jobs=1) for each in (sound, faulty))
    [bug] = after.bugs
    data = after.json()
    assert data["findings"][0]["control"][-2]["text"] == "1250"
    assert data["spent"]["experiments"]["commits"] > 0
    assert len(after.store) == 12

    show_assessment(after)
    [marked] = [line for line in capsys.readouterr().out.splitlines() if "> user:" in line]
    assert marked.split() == [">", "user:", "1250", ">", "user:", "1,250"]
    assert "Control" in assessment_markdown(after)
    assert "With the change" in after.report.read_text(encoding="utf-8")

    [path] = walla.diagnose(after, keep="kept").kept
    assert json.loads(path.read_text(encoding="utf-8"))["map"]["prompts"]
    assert walla.replay(path, faulty).shows
    assert not walla.replay(path, sound).shows
    probes = after.store.path / "probes"
    assert walla.replay_stored(probes, bug.probe).shows
    assert not walla.replay_stored(probes, bug.probe, sound).shows

    assert walla.compare(before, after).exit_code == 1
    assert [each.key for each in walla.compare(after, before).fixed_findings] == [bug.key]


def test_a_kept_test_outlives_new_wording(project, folder):
    run = walla.run(project(fault="comma"), n=1, jobs=1)
    [path] = walla.diagnose(run, keep="kept").kept
    source = (folder / "table_bots.py").read_text(encoding="utf-8")
    (folder / "reworded.py").write_text(source.replace("Which city?", "In what city?"), "utf-8")
    assert walla.replay(path, project({"bot.python": "reworded:Bot"}, fault="comma")).shows


def test_a_crash_that_only_an_experiment_meets_is_a_bug(project):
    [bug] = walla.run(project(fault="crash"), n=3, jobs=1).bugs
    assert bug.key == "crash:ValueError in read"
    assert [turn.text for turn in bug.example if turn.speaker == "user"] == ["Sean O'Brien"]


def test_a_fault_that_the_crowd_meets_too_gives_one_finding(project):
    assert len(walla.run(project(fault="menu"), n=10, jobs=1).bugs) == 1


def test_responses_and_tools_that_were_never_reached_are_named(project):
    phrases = {"Please answer yes or no.": "reprompt", "We are closed.": "refuse"}
    changes = {"language.bot": phrases, "tools.refund": {}}
    coverage = walla.run(project(changes), n=1, jobs=1).coverage
    assert coverage.unreached_responses == ["We are closed."]
    assert coverage.unreached_tools == ["refund"]
