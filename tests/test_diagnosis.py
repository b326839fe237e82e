"""Diagnosis from end to end: runs of faulty bots, shrinking, statistics, logs and the commands."""

import json
import random
import re
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import sound_bots
import worded
from mutants import FAULTS, triggered
from sound_bots import Summary

import walla
from walla import Act, WallaError
from walla.analysis import sampling
from walla.analysis.diagnosis.diagnose import diagnose, findings_of
from walla.analysis.diagnosis.kept import keep, replay
from walla.analysis.diagnosis.patterns.evidence import evidence
from walla.checks.checker import Checker
from walla.checks.judge import Judge
from walla.importers.corpus import import_corpus

TRIGGER = [
    Act("inform", "size", "large"),
    Act("inform", "crust", "thin"),
    Act("inform", "topping", "corn"),
]
FAULTY = """
from walla import Act

class Bot:
    def respond(self, turn):
        sizes = [act.value for act in turn if act.name == "inform"]
        if Act("help") in turn:
            return []
        return [Act("done", "size", sizes[0])] if sizes else [Act("request", "size")]

def no_large(dialogue):
    if Act("done", "size", "large") in dialogue.turns[-1].acts:
        return "Sells a large one"

def broken(dialogue):
    return 1 / 0
"""
CONFIG = '[bot]\npython = "faulty:Bot"\n[slots.size]\nvalues = ["small", "large"]\n'


def run(bot, n=250, like=Summary, seed=0, jobs=1, **sections):
    config = sound_bots.config(like, Path.cwd(), **sections)
    return walla.run(config, bot=bot, n=n, seed=seed, jobs=jobs)


def bugs(findings):
    return [finding for finding in findings if finding.severity == "bug"]


def users(finding):
    return [turn.acts for turn in finding.example if turn.speaker == "user"]


@pytest.mark.parametrize("bot", sound_bots.BOTS)
@pytest.mark.parametrize("error_rate", [0, 0.3])
def test_a_sound_bot_has_no_bug(bot, error_rate):
    assert bugs(run(bot, like=bot, error_rate=error_rate).findings) == []


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_needs_three_values_is_found_and_its_example_replays(fault):
    bot = triggered(Summary, fault, TRIGGER)
    finding = bugs(run(bot).findings)[0]
    assert finding.shrunk
    assert len(users(finding)) <= 6
    assert {act for turn in users(finding) for act in turn} >= set(TRIGGER)
    if fault != "crash":
        new = bot()
        replies = [list(new.respond(turn)) for turn in [[], *users(finding)]]
        assert replies == [turn.acts for turn in finding.example if turn.speaker == "bot"]


def test_a_crash_shrinks_to_its_known_minimum_and_counts_every_dialogue():
    result = run(triggered(Summary, "crash", [Act("repeat"), Act("silence")]), n=1000)
    [finding] = bugs(result.findings)
    assert sorted(users(finding), key=str) == [[Act("repeat")], [Act("silence")]]
    assert finding.dialogues == result.summary.outcomes["bot_error"]
    assert finding.key == "crash:KeyError in _crash"
    assert "KeyError: 'planted'" in finding.detail


def test_a_bug_names_the_values_that_cause_it():
    [finding] = bugs(run(triggered(Summary, "crash", TRIGGER), n=1000).findings)
    assert "want size=large, crust=thin, topping=corn." in finding.detail


def test_a_hang_is_a_bug():
    class Hanging(Summary):
        def respond(self, turn):
            time.sleep(60 * (turn[:3] == TRIGGER))
            return super().respond(turn)

    config = sound_bots.config(Summary, Path.cwd(), diagnosis={"budget": 0})
    result = walla.run(config | {"bot": {"timeout": 0.3}}, bot=Hanging, n=60)
    assert [finding.kind for finding in bugs(result.findings)] == ["hang"]


def test_state_that_leaks_between_dialogues_is_flaky():
    shared = {}

    class Leaking(Summary):
        values = property(lambda self: shared, lambda self, fresh: None)

    findings = bugs(run(Leaking).findings)
    assert findings[0].flaky
    assert not findings[0].shrunk


def test_a_fault_that_needs_earlier_dialogues_says_so():
    last = {}

    class Remembering(sound_bots.Hasty):
        def respond(self, turn):
            if not turn:
                self.values |= last
            reply = super().respond(turn)
            if reply[0].name == "done":
                last.setdefault("shop", self.values["shop"])
            return reply

    # The first dialogues are all under way before any has left something behind.
    finding = bugs(run(Remembering, n=2500).findings)[0]
    assert (finding.key, finding.flaky, finding.shrunk) == ("untold_commit:shop", True, False)
    assert "depends on earlier dialogues" in finding.detail
    assert "optional" not in finding.detail


def instead_of_done(*names):
    class Unhelpful(Summary):
        def respond(self, turn):
            reply = super().respond(turn)
            return [Act(name) for name in names] if reply[0].name == "done" else reply

    return Unhelpful


@pytest.mark.parametrize("names", [("no_match", "bye"), ("refuse",), ("handoff",)])
def test_serving_nobody_is_a_bug_that_can_be_kept(names):
    bot, config = instead_of_done(*names), sound_bots.config(Summary, Path.cwd())
    result = run(bot, n=10)
    [finding] = bugs(result.findings)
    assert finding.kind == "serves_nobody"
    assert finding.example[-1].acts == [Act(name) for name in names]
    path = keep(result.store, finding, "kept")
    assert replay(path, config, bot=bot).shows
    assert not replay(path, config, bot=Summary).shows


def test_serving_nobody_is_not_reported_beside_the_bug_that_causes_it():
    assert {f.kind for f in bugs(run(instead_of_done("bye"), n=10).findings)} == {"hung_up"}


def test_a_sound_bot_that_has_no_time_to_serve_anybody_cannot_be_judged():
    config = sound_bots.config(sound_bots.Rigid, Path.cwd()) | {"run": {"max_turns": 5}}
    result = walla.run(config, bot=sound_bots.Rigid, n=10)
    assert (result.bugs, result.exit_code) == ([], 2)
    assert "run.max_turns" in result.unjudged


def test_a_no_match_that_users_get_round_is_advice_that_names_its_values():
    class OutOfStock(Summary):
        def respond(self, turn):
            reply = super().respond(turn)
            out = all(self.values.get(act.slot) == act.value for act in TRIGGER)
            return [Act("no_match")] if out else reply

    findings = run(OutOfStock).findings
    [finding] = [finding for finding in findings if finding.kind == "unexplained_no_match"]
    assert bugs(findings) == []
    assert finding.title == "Finds nothing for users who want size=large, crust=thin, topping=corn"
    assert finding.shrunk
    assert sorted((act for turn in users(finding) for act in turn), key=TRIGGER.index) == TRIGGER


@pytest.mark.parametrize("budget", [0, 40])
def test_shrinking_keeps_to_its_budget(budget):
    calls = Path("calls").resolve()

    class Counted(triggered(Summary, "silence", TRIGGER)):
        def respond(self, turn):
            with calls.open("a") as file:
                file.write(".")
            return super().respond(turn)

    result = run(Counted, diagnosis={"budget": budget})
    extra = calls.stat().st_size - result.summary.turns - result.summary.dialogues
    assert budget / 4 <= extra <= budget
    assert bugs(result.findings)


def test_workers_that_share_the_parts_find_the_same(monkeypatch):
    monkeypatch.setattr(sampling, "FIRST_DIALOGUES", 100)
    bot = triggered(Summary, "commit wrongly", TRIGGER)
    alone, shared = (run(bot, n=500, jobs=jobs).findings for jobs in (1, 2))
    assert bugs(alone)[0].dialogues > 20
    assert alone == shared


def test_stored_violations_give_what_the_rules_would_and_spare_applying_them(monkeypatch):
    store = run(triggered(Summary, "commit wrongly", TRIGGER)).store
    afresh = diagnose(store, recheck=True)
    monkeypatch.delattr(Checker, "check")
    assert bugs(afresh)
    assert diagnose(store) == afresh


class TakesTwoOrders:
    """Takes one order after another. It crashes on a large one in order number `fault`."""

    def __init__(self, fault=0):
        self.fault, self.orders = fault, 1

    def respond(self, turn):
        sizes = [act.value for act in turn if act.name == "inform"]
        if not sizes:
            return [Act("request", "size")]
        if sizes == ["large"] and (self.fault == "any" or self.orders == self.fault):
            raise KeyError("large")
        self.orders += 1
        return [Act("done", "size", sizes[0])]


@pytest.mark.parametrize(("fault", "tasks"), [(2, [0, 1]), ("any", [0])])
def test_a_bug_in_a_later_task_shrinks_to_the_tasks_that_it_needs_and_is_kept(fault, tasks):
    goal = {"values": {"size": "small"}, "then": [{"values": {"size": "large"}}]}
    Path("goals.jsonl").write_text(json.dumps(goal))
    config = {
        "slots": {"size": {"values": ["small", "large"]}}, "goals": {"file": "goals.jsonl"},
        "channel": {"error_rate": 0},
    }  # fmt: skip
    faulty = partial(TakesTwoOrders, fault)
    result = walla.run(config, bot=faulty, n=10, jobs=1)
    [finding] = bugs(result.findings)
    turns = [turn for turn in finding.example if turn.speaker == "user"]
    assert finding.shrunk
    assert [turn.task for turn in turns] == tasks
    assert [each.values["size"] for each in finding.goal.sequence] == ["small", "large"][
        -len(tasks) :
    ]
    path = keep(result.store, finding, "kept")
    played = replay(path, config, bot=faulty)
    assert played.shows
    assert [turn.move for turn in played.dialogue.user_turns] == [turn.move for turn in turns]
    assert all(turn.move for turn in turns)
    assert not replay(path, config, bot=TakesTwoOrders).shows


def test_statistics_find_what_no_rule_can():
    class Choosy(Summary):
        def respond(self, turn):
            reply = super().respond(turn)
            refused = {Act("done", act.slot, act.value) for act in TRIGGER} <= set(reply)
            return [Act("refuse")] if refused or Act("restart") in turn else reply

    titles = [finding.title for finding in run(Choosy, n=2500).findings]
    assert "Fails users who want size=large, crust=thin, topping=corn" in titles
    assert "Fails more often after: user restart" in titles


def test_failures_by_pure_chance_go_with_nothing():
    class Moody(Summary):
        def __init__(self):
            super().__init__()
            self.refuses = chance.random() < 0.3

        def respond(self, turn):
            reply = super().respond(turn)
            return [Act("refuse")] if self.refuses and reply[0].name == "done" else reply

    chance = random.Random(0)
    kinds = {f.kind for f in run(Moody, n=2500, error_rate=0).findings}
    assert kinds.isdisjoint({"failing_values", "failing_acts", "length_spike"})


def test_evidence_bounds_the_exact_binomial_tail():
    from scipy.stats import binom

    hits, trials = np.array([3.0, 20.0, 60.0, 100.0]), np.full(4, 100.0)
    bound, exact = evidence(hits, trials, trials / 10), -binom.logsf(hits - 1, 100, 0.1)
    assert (bound <= exact + 1e-6).all()
    assert (bound > exact - 3).all()


def test_giving_up_early_makes_a_spike_and_endless_insisting_a_tail():
    class Early(Summary):
        def respond(self, turn):
            first = turn and not self.values
            return [Act("handoff")] if first and len(turn) > 2 else super().respond(turn)

    class Endless(Summary):
        def respond(self, turn):
            reply = super().respond(turn)
            return [Act("reprompt")] if self.values.get("topping") == "ham" else reply

    assert "length_spike" in {finding.kind for finding in run(Early).findings}
    assert "long_tail" in {finding.kind for finding in run(Endless).findings}


@pytest.mark.parametrize("bot", sound_bots.BOTS[:5])
def test_a_sound_text_bot_has_no_bug(bot):
    assert bugs(walla.run(worded.config(0.3), bot=worded.worded(bot), n=100).findings) == []


@pytest.mark.parametrize(("deaf_to", "severity"), [("corn", "bug"), ("^corn$", "advice")])
def test_in_words_an_ignored_value_is_a_bug_only_if_rephrasings_fail_too(deaf_to, severity):
    def understand(text):
        return worded.understand(re.sub(deaf_to, "...", text))

    findings = walla.run(worded.config(0), bot=worded.worded(Summary, understand), n=100).findings
    [finding] = [finding for finding in findings if finding.kind == "ignored_value"]
    assert (finding.key, finding.severity) == ("ignored_value:topping", severity)
    assert bool(bugs(findings)) == (severity == "bug")


@pytest.mark.parametrize(("fault", "severity"), [("hang up", "advice"), ("crash", "bug")])
def test_doubt_about_speech_demotes_only_what_rests_on_words(fault, severity, monkeypatch):
    bot = worded.worded(triggered(Summary, fault, TRIGGER[:1]))
    certain = bugs(walla.run(worded.config(0), bot=bot, n=25).findings)[0]
    conclude = Judge.conclude

    def conclude_with_doubt(judge, state, **options):
        state.dialogue.notes["doubt"] = "It gave no transcript."
        conclude(judge, state, **options)

    monkeypatch.setattr(Judge, "conclude", conclude_with_doubt)
    findings = walla.run(worded.config(0), bot=bot, n=25).findings
    [doubted] = [finding for finding in findings if finding.key == certain.key]
    assert doubted.severity == severity
    assert ("It gave no transcript." in doubted.detail) == (severity == "advice")


def test_a_kept_finding_fails_until_the_bot_is_mended():
    faulty, config = triggered(Summary, "hang up", TRIGGER), sound_bots.config(Summary, Path.cwd())
    result = run(faulty)
    path = keep(result.store, bugs(result.findings)[0], "kept")
    assert keep(result.store, bugs(result.findings)[0], "kept") == path
    assert replay(path, config, bot=faulty).shows
    assert not replay(path, config, bot=Summary).shows
    path.write_text(path.read_text().replace("hung_up", "hang_up"))
    with pytest.raises(WallaError, match="Did you mean 'hung_up'"):
        replay(path, config, bot=Summary)


@pytest.fixture
def project(monkeypatch):
    Path("faulty.py").write_text(FAULTY)
    Path("walla.toml").write_text(CONFIG)
    monkeypatch.syspath_prepend(Path.cwd())


def test_the_teams_own_rules_and_ignored_kinds(project):
    own = '[diagnosis]\nrules = ["faulty:no_large"]\nignore = ["silence"]\n'
    Path("walla.toml").write_text(CONFIG + own)
    result = walla.run(n=100)
    [finding] = bugs(result.findings)
    assert (finding.kind, finding.title) == ("no_large", "Sells a large one")
    assert users(finding) == [[Act("inform", "size", "large")]]
    assert findings_of(result.store) == result.findings
    Path("faulty.py").rename("gone.py")  # Opening a run runs none of its code.
    [stored] = bugs(diagnose(result.store))
    assert (stored.key, stored.dialogues) == (finding.key, finding.dialogues)
    Path("gone.py").rename("faulty.py")

    Path("walla.toml").write_text(CONFIG + '[diagnosis]\nadvice = ["faulty:broken"]\n')
    with pytest.raises(WallaError, match=r"faulty.py:\d+: the rule broken raised ZeroDivision"):
        findings_of(result.store, "walla.toml")


def test_a_rule_whose_words_always_differ_is_one_finding(project):
    Path("numbered.py").write_text("def every(dialogue):\n    return f'Call {dialogue.id}'\n")
    own = '[diagnosis]\nrules = ["numbered:every"]\nignore = ["silence"]\n'
    Path("walla.toml").write_text(CONFIG + own)
    [finding] = bugs(walla.run(n=100).findings)
    assert (finding.key, finding.dialogues, finding.flaky) == ("every", 400, False)
    assert finding.title == f"Call {finding.numbers[0]}"


def test_a_rule_that_is_mostly_unsure_still_has_its_bugs(project):
    Path("unsure.py").write_text(
        "from walla import Violation\n"
        "def rude(dialogue):\n"
        "    return Violation('Rude', severity='bug' if dialogue.id == '7' else 'advice')\n"
    )
    own = '[diagnosis]\nrules = ["unsure:rude"]\nignore = ["silence"]\n'
    Path("walla.toml").write_text(CONFIG + own)
    [finding] = bugs(walla.run(n=10).findings)
    assert (finding.key, finding.numbers) == ("rude:Rude", [7])


def test_the_commands(project, cli):
    walla.run(n=100, out="run")
    done = cli("diagnose", "run", "--keep", "kept", "--json")
    finding = json.loads(done.stdout)["findings"][0]
    assert done.returncode == 1
    assert finding["example"] == [
        {"speaker": "bot", "acts": [["request", "size", None]], "text": None},
        {"speaker": "user", "acts": [["help", None, None]], "text": None, "move": "sidestep"},
        {"speaker": "bot", "acts": [], "text": None},
    ]
    assert "Bug: Falls silent after help" in cli("diagnose", "run").stdout
    assert "bot:   (nothing)" in cli("replay", "run", finding["numbers"][0]).stdout
    assert cli("replay", "kept/silence-help.json").returncode == 1

    Path("faulty.py").write_text(FAULTY.replace("return []", 'return [Act("help")]'))
    assert cli("replay", "kept/silence-help.json").returncode == 0
    assert cli("replay", "run", finding["numbers"][0], "--live").returncode == 0
    refused = cli("replay", "walla.toml")
    assert refused.returncode == 2
    assert "not a kept finding" in refused.stderr


def test_the_loops_of_dstc2_are_found(corpus_file):
    store = import_corpus([corpus_file("dstc2_traindev.tar.gz")], "dstc2").store
    looping = set()
    for number, dialogue in enumerate(store):
        replies = [frozenset(turn.acts) for turn in dialogue.turns if turn.speaker == "bot"]
        if any(len(set(replies[k : k + 4])) == 1 for k in range(len(replies) - 3)):
            looping.add(number)
    findings = diagnose(store)
    loops = [finding for finding in findings if finding.kind in ("no_progress", "loop")]
    assert len(looping) > 100
    assert len(looping) <= sum(finding.dialogues for finding in loops) < 1.3 * len(looping)
    assert bugs(findings) == []
