import json
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from form_bots import FormBot, config
from scipy import stats

import walla
from walla import Act
from walla.analysis.comparison import changes
from walla.dialogue.transcript import Dialogue, Utterance
from walla.report.comparison import comparison_blocks
from walla.workflows.reporting import compare


class Picky(FormBot):
    """Ends in another way with one order in 24. A hand-off is no bug."""

    def __init__(self, ending="handoff"):
        super().__init__()
        self.ending = ending

    def respond(self, turn):
        reply = super().respond(turn)
        if {Act("done", "topping", "ham"), Act("done", "shop", "Campus")} <= set(reply):
            return [Act(self.ending)]
        return reply


class Rare(FormBot):
    def respond(self, turn):
        if self.values == {"size": "large", "crust": "thin", "topping": "ham", "shop": "Campus"}:
            raise KeyError("sold out")
        return super().respond(turn)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("runs"), count()

    def hold(bot, n=250, seed=0, **sections):
        out = folder / str(next(numbers))
        return walla.run(config(0.1, **sections), bot=bot, n=n, seed=seed, out=out, jobs=1)

    return hold


@pytest.fixture(scope="module")
def sound(run):
    return run(FormBot)


@pytest.fixture(scope="module")
def picky(run):
    return run(Picky)


def test_paired_figures_match_scipy(sound, picky, monkeypatch):
    monkeypatch.setattr(changes, "_AT_A_TIME", 37)  # Blocks that straddle the parts.
    result = compare(sound, picky)
    pairs = list(zip(sound.store, picky.store, strict=True))
    moved = np.array(
        [(new.outcome == "success") - (old.outcome == "success") for old, new in pairs]
    )
    exact = stats.binomtest((moved > 0).sum(), (moved != 0).sum(), alternative="less")
    assert result.overall.success.p_down == pytest.approx(exact.pvalue, rel=1e-6, abs=0)
    assert result.populations["patient"].success.change == pytest.approx(moved[1::4].mean())
    gains = [new.score - old.score for old, new in pairs]
    assert result.overall.score.change == pytest.approx(np.mean(gains))
    assert (result.paired, result.exit_code) == (True, 1)
    before, after = result.example
    assert (before.goal, before.outcome, after.outcome) == (after.goal, "success", "handed_off")


def test_unpaired_intervals_match_scipy(run, sound):
    other = run(FormBot, seed=1)
    result = compare(sound, other)
    lengths = ([len(dialogue.user_turns) for dialogue in each.store] for each in (other, sound))
    welch = stats.ttest_ind(*lengths, equal_var=False)
    assert result.overall.turns.interval == pytest.approx(welch.confidence_interval(), abs=1e-3)
    assert (result.paired, result.exit_code, result.example) == (False, 0, None)
    assert "cannot be paired: the seeds are 0 and 1" in result.notes[0]


def test_an_unchanged_or_mended_bot_passes(sound, picky):
    same, mended = compare(sound, sound), compare(picky, sound)
    assert (same.exit_code, same.too_small, same.overall.verdict) == (0, False, "unchanged")
    assert (mended.exit_code, mended.overall.verdict) == (0, "better")


def test_small_runs_are_too_small_to_tell(run):
    result = compare(run(FormBot, n=10), run(Picky, n=10))
    assert (result.exit_code, comparison_blocks(result)[0].text) == (0, "Too small to tell")


def test_runs_of_other_sizes_and_populations_pair_on_what_they_share(run, sound):
    result = compare(sound, run(FormBot, n=60, users={"populations": ["submissive", "reference"]}))
    assert result.overall.dialogues == (120, 120)
    assert result.overall.turns.change == 0
    assert "differ in [users]" in result.notes[0]


def test_a_rare_new_bug_counts_only_on_the_same_users(run, sound):
    rare = run(Rare)
    assert rare.bugs[0].dialogues < 10
    assert compare(sound, rare).reasons[0].startswith("New bug")
    assert not compare(run(FormBot, seed=1), rare).regression
    assert not compare(sound, run(Rare, gates={"accept": ["crash"]})).regression
    assert "crash" in [finding.kind for finding in compare(rare, sound).fixed_findings]


def test_gates_set_what_counts(run, sound):
    assert not compare(sound, run(Picky, gates={"max_success_drop": 0.1})).regression
    slow = partial(FormBot, confirms="each")
    patient = {"users": {"populations": ["patient"]}}
    assert not compare(sound, run(slow, **patient)).regression
    [reason] = compare(sound, run(slow, gates={"max_added_turns": 1}, **patient)).reasons
    assert reason.startswith("Dialogues grew")


def test_dialogues_that_cannot_be_judged_are_not_blamed_on_the_bot(run, sound):
    result = compare(sound, run(partial(Picky, "done")))
    assert (result.overall.verdict, result.regression, result.exit_code) == ("worse", False, 2)


def test_corpora_without_outcomes_compare_by_length(corpus):
    def logs(name, turns):
        return corpus([Dialogue(str(k), [Utterance("user")] * turns) for k in range(5)], name)

    result = compare(logs("a", 2), logs("b", 3), html="page.html")
    assert (result.overall.success, result.overall.turns.change, result.exit_code) == (None, 1, 0)


@pytest.mark.parametrize("rate", [0.5, 0.9, 0.995])
@pytest.mark.parametrize("size", [20, 1000])
def test_the_test_of_success_keeps_to_its_share_of_false_alarms(rate, size):
    def sums(hits):
        return np.array([size, hits, hits], float)[:, None, None]

    likely = range(
        int(stats.binom.ppf(1e-4, size, rate)), int(stats.binom.isf(1e-4, size, rate)) + 1
    )
    chances = dict(zip(likely, stats.binom.pmf(likely, size, rate), strict=True))
    alarms = sum(
        chances[old] * chances[new]
        for old in likely
        for new in likely
        if new < old and changes.Tally(sums(old), sums(new), None).change(None, 0).p_down <= 0.005
    )
    assert alarms <= 0.006


def test_the_command(cli, sound, picky):
    paths = sound.store.path, picky.store.path
    done = cli(
        "compare", *paths, "--json", "--junit", "j.xml", "--markdown", "m.md", "--html", "c.html"
    )
    assert (done.returncode, json.loads(done.stdout)["regression"]) == (1, True)
    for name in ("j.xml", "m.md", "c.html"):
        assert "Success fell from" in Path(name).read_text(encoding="utf-8")
    missing = cli("compare", paths[0], "nowhere")
    assert (missing.returncode, "nowhere: not a run" in missing.stderr) == (2, True)


def test_runs_with_other_goals_are_not_paired():
    other = config()
    other["slots"]["size"]["values"] = ["tiny", "huge"]
    before, after = (walla.run(each, n=20, bot=FormBot) for each in (config(), other))
    assert "cannot be paired: their users have different goals" in compare(before, after).notes[0]


def test_runs_of_other_versions_of_the_users_are_not_paired(run):
    before, after = run(FormBot, n=10), run(FormBot, n=10)
    assert compare(before, after).paired
    version = before.store.manifest.about.pop("users_version")  # As in a format 1 run.
    result = compare(before, after)
    assert not result.paired
    assert f"versions 1 and {version} of Walla's users" in result.notes[0]


def test_a_bug_that_grew_shows_both_counts_its_card_and_the_error(project):
    def run(name, cities):
        project(fault=f"if any(act.value in {cities} for act in turn): raise KeyError('no city')")
        return walla.run(n=25, out=name, jobs=2)

    before, after = run("before", ["Lyon"]), run("after", ["Lyon", "Oslo"])
    walla.compare(before, after, markdown="pr.md")
    text, was, now = Path("pr.md").read_text("utf-8"), before.bugs[0], after.bugs[0]
    card, example = text.split("<b>grown bug</b>")[1].split("went differently")
    assert f"from {was.dialogues} dialogues to {now.dialogues}" in card
    assert "KeyError: 'no city'" in example
