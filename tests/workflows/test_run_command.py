import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from form_bots import Crashes, FormBot, config

import walla
from walla import Act, WallaError
from walla.demo import FAULTY, TABLES
from walla.demo.tables import TableBot
from walla.report.terminal.assessment import show_assessment
from walla.workflows.reporting import assess, write_reports

CRASH = 'if Act("inform", "city", "Lyon") in turn: raise KeyError("no Lyon")'


def test_the_demo_finds_its_three_bugs_in_words(cli):
    done = cli("demo", "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert result["dialogues"] == sum(result["outcomes"].values()) == 1000
    assert {"dialogues", "success_rate", "mean_turns", "sd_turns", "mean_score"} <= set(
        result["populations"]["patient"]
    )
    bugs = [finding for finding in result["findings"] if finding["severity"] == "bug"]
    assert sorted(bug["kind"] for bug in bugs) == ["crash", "overridden_correction", "wrong_commit"]
    assert all(turn["text"] for bug in bugs for turn in bug["example"])
    assert "word_error_rate" not in result
    assert bugs[0]["title"] in Path(result["report"]).read_text(encoding="utf-8")


def test_the_demo_bot_passes_without_its_bugs():
    result = walla.run(TABLES, bot=TableBot, n=50, jobs=1)
    assert (result.exit_code, result.bugs) == (0, [])
    assert result.summary.success_rate > 0.97


def test_both_faults_of_the_1997_bot_are_found():
    result = walla.run(FAULTY, n=500, jobs=1)
    severities = {finding.kind: finding.severity for finding in result.findings}
    assert (severities["hung_up"], severities["no_progress"]) == ("bug", "advice")
    [kept] = walla.diagnose(result, keep="kept").kept
    assert walla.replay(kept).shows


def test_a_bug_fails_the_run_and_reaches_every_report(cli, project):
    project("[gates]\nmin_success = 0.9\nmax_mean_turns = 9", CRASH)
    done = cli("run", "-n", 50, "--out", "run", "--junit", "ci/j.xml", "--markdown", "pr.md")
    assert done.returncode == 1
    assert "Failed: 1 bug, 1 gate not met" in done.stdout
    suite = ElementTree.parse("ci/j.xml").find("testsuite")
    failures = [case.findtext("failure") for case in suite if case.find("failure") is not None]
    assert int(suite.get("failures")) == len(failures) == 2
    assert "no Lyon" in failures[0]
    assert "gates.min_success is 90.00%" in failures[1]
    assert "no Lyon" in Path("pr.md").read_text(encoding="utf-8")

    Path("citybot.py").unlink()
    again = json.loads(cli("report", "run", "--out", "page.html", "--json").stdout)
    assert not again["passed"]
    assert Path("page.html").read_bytes() == Path("run/report.html").read_bytes()


def test_one_dialogue_a_population_is_printed_in_full(cli, project):
    project()
    done = cli("run", "-n", 1)
    assert done.returncode == 0
    assert done.stdout.count("done(city=") == 4
    assert "Passed: no bugs" in done.stdout


class Vague(FormBot):
    def about(self, name, slots):
        return [Act("done")] if name == "done" else super().about(name, slots)


@pytest.mark.parametrize(
    ("bot", "gates", "code"),
    [
        (FormBot, {"min_success": 0.9, "min_mean_score": 150}, 0),
        (FormBot, {"min_mean_score": 199}, 1),
        (FormBot, {"max_mean_turns": 5, "populations": {"submissive": {"max_mean_turns": 9}}}, 0),
        (FormBot, {"populations": {"submissive": {"max_mean_turns": 5}}}, 1),
        (FormBot, {"max_p95_seconds": 10}, 1),  # It cannot be measured for this bot.
        (Crashes, {}, 1),
        (Crashes, {"accept": ["crash"]}, 0),
        (Vague, {}, 2),
        (Vague, {"max_unjudged": 1}, 0),
    ],
)
def test_exit_codes(bot, gates, code):
    assert walla.run(config(gates=gates), bot=bot, n=40, jobs=1).exit_code == code


def test_too_few_judged_dialogues_say_why():
    assert "most of them as unverified" in walla.run(config(), bot=Vague, n=5, jobs=1).unjudged


@pytest.mark.parametrize(
    ("gates", "message"),
    [
        ({"populations": {"pateint": {"min_success": 0.5}}}, "Did you mean 'patient'"),
        ({"min_quality": 0.5}, "walla quality fit"),
        ({"min_success": 90}, "gates.min_success"),
    ],
)
def test_a_gate_that_cannot_work_is_refused_before_the_run(gates, message):
    with pytest.raises(WallaError, match=message):
        walla.run(config(gates=gates), bot=FormBot, out="run")
    assert not Path("run").exists()


def test_only_reports_are_replaced_unasked():
    Path("notes.md").write_text("mine")
    with pytest.raises(WallaError, match="--force"):
        walla.run(config(), bot=FormBot, out="run", markdown="notes.md")
    run = walla.run(config(), bot=FormBot, n=2, out="run", markdown="pr.md")
    write_reports(run, markdown="pr.md")
    assert Path("notes.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("reports", "message"),
    [
        ({"junit": "notes.md/j.xml"}, "notes.md is a file"),
        ({"junit": "same", "markdown": "./same"}, "named for two reports"),
        ({"markdown": "."}, "is a folder"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused_before_the_run(reports, message):
    Path("notes.md").write_text("mine")
    with pytest.raises(WallaError, match=message):
        walla.run(config(), bot=FormBot, out="run", **reports)
    assert not Path("run").exists()


def test_a_run_imports_no_statistics_library(cli, project):
    project()
    imported = cli("run", "-n", 5, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "walla.report.page" in imported
    assert "sklearn" not in imported
    assert "scipy.stats" not in imported


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_gives_a_command_that_completes_the_run(cli, project):
    stall = "import os, time; os.path.exists('slow') and any(os.scandir(PARTS)) and time.sleep(5)"
    parts = Path("walla-runs/1/dialogues")
    project(fault=stall.replace("PARTS", repr(str(parts))))
    Path("slow").touch()
    words = [sys.executable, "-m", "walla", "run", "-n", "50", "-j", "1"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, encoding="utf-8") as process:
        while process.poll() is None and not any(parts.glob("[0-9]*")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        advice = process.communicate()[1].strip().splitlines()[-1]
    assert process.returncode == 130
    assert "stopped after 64 of 200" in assess("walla-runs/1").unjudged
    Path("slow").unlink()
    done = cli(*shlex.split(advice.partition(": walla ")[2]), "--json")
    assert (done.returncode, json.loads(done.stdout)["dialogues"]) == (0, 200)


class Mumbles:
    async def respond(self, text):
        return "Quux frobnicates ticket 4711."


def test_words_and_latency_reach_the_terminal_the_json_and_the_page(capsys):
    sections = config(bot={"level": "text"}, gates={"max_p95_seconds": 5})
    sections["channel"]["word_error_rate"] = 0.2
    run = walla.run(sections, bot=Mumbles, n=10, jobs=1)
    result = run.json()
    assert run.exit_code == 2
    assert result["word_error_rate"] == pytest.approx(0.2, abs=0.05)
    assert result["gates"][0]["value"] == result["latency"]["p95"]
    show_assessment(run)
    for shown in (capsys.readouterr().out, run.report.read_text(encoding="utf-8")):
        for part in ("Word errors", "Median reply", "Quux frobnicates ticket {}", "Cannot judge"):
            assert part in shown


@pytest.mark.parametrize(("bot", "code"), [(FormBot, 2), (Crashes, 1)])
def test_a_run_that_stopped_early_fails_if_it_has_a_bug(bot, code):
    run = walla.run(config(), bot=bot, n=10, jobs=1)
    run.store.update_about({"n": 20})
    stopped = assess(run.store.path)
    assert stopped.exit_code == code
    assert "stopped after 40 of 80" in write_reports(stopped).read_text(encoding="utf-8")
    assert walla.compare(run, stopped).exit_code == 2
    assert walla.compare(walla.run(config(), bot=FormBot, n=10, jobs=1), stopped).exit_code == code


def test_dialogues_that_started_over_are_shown(capsys):
    run = walla.run(config(), bot=FormBot, n=2, jobs=1)
    assert {"restarted", "task_outcomes"}.isdisjoint(run.json())
    run.store.update_about({"restarted": 15})
    show_assessment(run)
    assert run.json()["restarted"] == 15
    assert "Started over: 15" in capsys.readouterr().out
    assert "Started over" in write_reports(run).read_text(encoding="utf-8")


def test_each_tasks_outcomes_are_shown(corpus, capsys):
    outcomes = [["success", "refused"], ["success", "success", "gave_up"], []]
    result = assess(corpus([walla.Dialogue("", [], task_outcomes=each) for each in outcomes]))
    assert result.json()["task_outcomes"] == [
        {"success": 2}, {"success": 1, "refused": 1}, {"gave_up": 1},
    ]  # fmt: skip
    show_assessment(result)
    assert "Task 3" in capsys.readouterr().out
    assert "Tasks: success, then refused" in write_reports(result).read_text(encoding="utf-8")


def test_replay_prints_options_and_tool_calls(corpus, cli):
    call = walla.ToolCall("book", {"city": "Oslo\x1b"}, {"ok": True})
    reply = walla.Utterance("bot", text="More?", options=["Yes", "No"], tool_calls=[call])
    printed = cli("replay", corpus([walla.Dialogue("1", [reply])]).path, 0).stdout
    assert r'tool: book(city="Oslo\u001b") -> {"ok":true}' in printed
    assert "options: Yes | No" in printed
