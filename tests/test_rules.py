"""The rules on written dialogues, and on sound bots that meet users who say anything at all."""

import itertools
import random
import re

import pytest
import sound_bots
from sound_bots import SLOTS

from walla import Act, Goal, WallaError
from walla.checks.checker import Checker
from walla.checks.failures import read_failure
from walla.checks.judge import Judge
from walla.checks.misheard import misheard
from walla.config.project import load_project
from walla.config.users import MOVES
from walla.dialogue.transcript import Dialogue, Utterance, Violation
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor
from walla.state.dialogue_state import DialogueState
from walla.state.ontology import Ontology

PAIR = {"slots": {slot: {"values": SLOTS[slot]} for slot in ("size", "crust")}}
FILLED = "request(size) / inform(size=large) / request(crust) / inform(crust=thin)"
SUMMARY = "confirm(size=large) confirm(crust=thin)"
ASKED = f"{FILLED} / {SUMMARY}"
SEARCHED = "request(city) / inform(city=Oslo)"
OFFERED = f"{SEARCHED} / offer(name=room 0)"


def written(script, **about):
    """Turns are parted by slashes, the bot's first. A turn with ? is unsure, one with > starts
    the next task, and one with ! is a question in mid-task. + parts the items of a list."""
    turns, task = [], 0
    for place, turn in enumerate(script.split("/")):
        found = re.findall(r"(\w+)(?:\((\w*)=?([^)]*)\))?", turn)
        acts = [
            Act(name, slot or None, tuple(value.split("+")) if "+" in value else value or None)
            for name, slot, value in found
        ]
        turns.append(Utterance("user" if place % 2 else "bot", acts, sure="?" not in turn))
        task += ">" in turn
        if place % 2:
            turns[-1].task, turns[-1].move = task, "ask" if "!" in turn else None
    return Dialogue("0", turns, **about)


def faults(config, dialogues, severity="bug", **changes):
    project = load_project(config, changes)
    found = map(Checker.for_run(project, Ontology(project.domain)).check, dialogues)
    return [
        sorted(f"{v.kind}:{v.cause}".rstrip(":") for v in each if v.severity == severity)
        for each in found
    ]


def judged(config, script, goal, severity="bug", **notes):
    """The faults in a dialogue that has the outcomes that the judge gives it."""
    dialogue, project = written(script, goal=goal, notes=notes), load_project(config)
    state = DialogueState(Ontology(project.domain), dialogue)
    for turn in dialogue.turns:
        state.follow(turn)
    Judge(project.config.bot.level != "acts").conclude(state)
    return faults(config, [dialogue], severity)[0]


@pytest.mark.parametrize(
    ("script", "bug"),
    [
        ("greet / help / ", "silence:help"),
        ("request(size) / inform(size=large) / / silence / request(size)", "silence:inform"),
        ("request(size) / inform(size=large) / bye", "hung_up:inform"),
        (f"{ASKED} / deny / bye", "hung_up:deny"),
        ("request(size) / inform(size=large) / request(size)", "ignored_value:size"),
        (f"{FILLED} / request(size)", "forgotten_value:size"),
        (f"{ASKED} / affirm / request(crust)", "forgotten_value:crust"),
        (f"{FILLED} / confirm(size=large) / deny / request(crust)", "forgotten_value:crust"),
        (ASKED + f" / affirm / {SUMMARY}" * 3, "loop:confirm"),
        (ASKED + " / affirm / confirm(size=large) / affirm / confirm" * 4, "loop:confirm"),
        ("request(size)" + " / inform(size=large) / reprompt" * 4, "loop:reprompt"),
        (f"{ASKED} / deny inform(size=small) / {SUMMARY}", "overridden_correction:size"),
        (
            f"{ASKED} / inform(size=small) / done(size=large) done(crust=thin)",
            "overridden_correction:size",
        ),
        (
            "greet / inform(size=large) / implicit_confirm(size=large) request(crust)"
            " / inform(size=small) / implicit_confirm(size=large) request(crust)",
            "overridden_correction:size",
        ),
        (f"{FILLED} / confirm(size=small)", "misstated_value:size"),
        ("greet / inform(size=large) / confirm(crust=large)", "misstated_value:crust"),
        (f"{ASKED} / affirm / done(size=small) done(crust=thin)", "wrong_commit:size"),
        (f"{ASKED} / deny / done(size=large) done(crust=thin)", "denied_commit:size"),
        (f"{ASKED} / deny / done", "denied_commit:size"),
        (f"{FILLED} / confirm / deny / done", "denied_commit:size"),
        ("greet / inform(size=large) / done(size=large) done(crust=thin)", "untold_commit:crust"),
        (f"{ASKED} / affirm / done(size=large)", "missing_value:crust"),
        (
            f"{FILLED} / offer(size=small) offer(size=medium) / select(size=small)"
            " / done(size=medium) done(crust=thin)",
            "wrong_commit:size",
        ),
    ],
)
def test_a_bug_is_named_once(script, bug):
    assert faults(PAIR, [written(script)]) == [[bug]]


@pytest.mark.parametrize(
    "script",
    [
        "greet / inform(size=large) / request(size)",
        "request(size) / inform(size=large) help / request(size)",
        "request(size) / inform(size=dontcare) / request(size)",
        "request(size) / inform(size=huge) / request(size)",
        "request(size) / inform(size=large) / no_match request(size)",
        "request(size) / silence / reprompt / silence / bye",
        "request(size)" + " / silence / request(size)" * 6,
        "greet / bye / ",
        "greet / silence / confirm(size=large) confirm(crust=thin) / affirm / done",
        f"{FILLED} / {SUMMARY} / restart / request(size)",
        f"{ASKED} / deny / confirm(size=large) / affirm / confirm(crust=thin)",
        f"{ASKED} / deny inform(size=small) / request(size)",
        f"{ASKED} / deny inform(size=small) / done(size=small) done(crust=thin)",
        ASKED + f" / inform(size=small) / {SUMMARY}" * 4,
        f"{FILLED} / confirm(size=large) / deny / confirm(size=medium)",
        f"{FILLED} inform(size=small) / done(size=large) done(crust=thin)",
        f"{FILLED} / no_match / silence / confirm(size=small)",
        "request(size) / ? inform(size=large) / request(size)",
        f"{FILLED} / ? / affirm / done(size=small) done(crust=thin)",
    ],
)
def test_what_a_sound_bot_may_do_is_no_bug(script):
    assert faults(PAIR, [written(script)]) == [[]]


@pytest.mark.parametrize(
    ("script", "bugs"),
    [
        (f"{SEARCHED} / no_match", ["false_no_match:inform"]),
        (f"{SEARCHED} inform(beds=one) inform(view=yard) / no_match", []),
        (f"{OFFERED} / alternatives / no_match", []),
        (f"{SEARCHED} / offer(name=room 12)", ["wrong_offer:city"]),
        (f"{OFFERED} / request(rate) / inform(rate=60)", ["wrong_fact:rate"]),
        (f"{OFFERED} / request(rate) / inform(rate=50.5)", ["wrong_fact:rate"]),
        (f"{OFFERED} / request(rate) / inform(rate=51)", ["wrong_fact:rate"]),
        (f"{OFFERED} / request(rate) / inform(rate=50.00)", []),
        (f"{OFFERED} / request(rate) / inform(rate=fifty euros)", []),
        (OFFERED + " / request(rate) / offer(name=room 0)" * 2, ["unanswered_request:rate"]),
        (f"{OFFERED} / request(rate) / no_match offer(name=room 0)", ["unanswered_request:rate"]),
        (f"{OFFERED} / request(rate) request(pool) / no_match", []),
        (f"{OFFERED} / request(pool) / no_match", []),
        (f"{OFFERED} / request(rate) / bye", ["hung_up:request"]),
        (f"{OFFERED} / request(rate) / inform(rate=50) bye", []),
    ],
)
def test_searches_are_held_against_the_table(script, bugs, tmp_path):
    assert faults(sound_bots.config(sound_bots.Finder, tmp_path), [written(script)]) == [bugs]


def test_heard_counts_and_said_does_not():
    dialogue = written(f"{FILLED} / done(size=small) done(crust=thin)")
    dialogue.turns[1].heard = [Act("inform", "size", "small")]
    assert faults(PAIR, [dialogue]) == [[]]


def test_a_resolved_slot_and_a_known_fact_are_not_compared():
    wrong = written(f"{FILLED} / done(size=id 7) done(crust=thin)")
    assert faults(PAIR, [wrong], **{"slots.size.resolved": True}) == [[]]
    known = Goal({"crust": "thin"}, facts={"size": "large"})
    untold = written("greet / inform(crust=thin) / done(size=large) done(crust=thin)", goal=known)
    assert faults(PAIR, [untold]) == [[]]


def test_a_commit_that_should_be_declined_is_a_bug_only_if_heard_right():
    script = f"{ASKED} / affirm / done(size=large) done(crust=thin)"
    dialogues = [
        written(script, goal=Goal({"size": size}, facts={"crust": "thin"}, expect="refused"))
        for size in ("large", "small")
    ]
    for dialogue in dialogues:
        dialogue.outcome = "wrong_result"
    [right, other] = faults(PAIR, dialogues)
    assert [key.partition(":")[0] for key in right] == ["forbidden_commit"]
    assert other == []


@pytest.mark.parametrize(("size", "bugs"), [("large", 1), ("small", 0)])
def test_what_cannot_be_had_is_not_to_be_committed_but_the_next_best_may(size, bugs):
    goal = Goal({"size": "large", "crust": "thin"}, expect="no_match")
    offered = f"{FILLED} / no_match confirm(size={size}) confirm(crust=thin) / affirm"
    dialogue = written(f"{offered} / done(size={size}) done(crust=thin)", goal=goal)
    dialogue.outcome = "wrong_result"
    assert faults(PAIR, [dialogue]) == [["impossible_commit:Commits what cannot be had"] * bugs]


@pytest.mark.parametrize(("heard", "advised"), [(None, True), ([Act("silence")], False)])
def test_a_wrong_result_that_no_rule_explains_gets_advice(heard, advised):
    dialogue = written(f"{ASKED} / affirm / done(size=large) done(crust=thin)")
    dialogue.outcome, dialogue.turns[1].heard = "wrong_result", heard
    assert ("unexplained_result:other" in faults(PAIR, [dialogue], "advice")[0]) == advised


def test_a_crash_is_placed_in_the_team_s_own_code():
    error = (
        'Traceback (most recent call last):\n  File "/app/bot.py", line 4, in __init__\n'
        '    os.environ["KEY"]\n  File "<frozen os>", line 679, in __getitem__\nKeyError: KEY'
    )
    assert read_failure(error).title == "Crashes with KeyError in __init__ (bot.py:4)"


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("greet / inform(size=large) / request(size)", "ignored_volunteer:size"),
        (f"{FILLED} / done(size=large) done(crust=thin)", "unconfirmed_commit:size"),
        ("request(size)" + " / silence / request(size)" * 3, "no_progress:request"),
        (f"{FILLED} / no_match", "unexplained_no_match:other"),
        (f"{ASKED} / silence / done(size=large) done(crust=thin)", "assumed_yes:silence"),
        (f"{ASKED} / help / done(size=large) done(crust=thin)", "assumed_yes:help"),
        ("request(size) / silence / reprompt / silence / bye", "closed_early:silence"),
        ("request(size) / inform(size=large) / handoff", "turned_away:inform"),
    ],
)
def test_strategy_gets_advice(script, advice):
    assert faults(PAIR, [written(script)], "advice") == [[advice]]


def test_a_no_match_is_advised_on_unless_the_goal_expects_it():
    script = FILLED + " / no_match / inform(size=large)" * 4
    dialogues = [written(script, goal=Goal({}, expect=end)) for end in ("done", "no_match")]
    assert faults(PAIR, dialogues, "advice") == [
        ["no_progress:no_match", "unexplained_no_match:other"],
        ["no_progress:no_match"],
    ]


def test_a_commit_that_waited_after_a_yes_assumed_nothing():
    script = f"{ASKED} / affirm / reprompt / silence / done(size=large) done(crust=thin)"
    assert faults(PAIR, [written(script)], "advice") == [[]]


TWO_TASKS = PAIR | {
    "tasks": {"order": {"slots": ["size"]}, "browse": {"slots": ["size"], "ends": "offer"}}
}


@pytest.mark.parametrize(
    ("opening", "bugs"),
    [
        ("task(=order)", ["hung_up:affirm"]),
        ("task(=browse)", []),
        ("task(=order) help", []),  # The bot may have passed over the task, and be browsing.
    ],
)
def test_an_offer_serves_only_a_user_whom_the_bot_may_take_to_be_searching(opening, bugs):
    script = f"greet / {opening} inform(size=large) / offer(crust=thin) confirm / affirm / bye"
    assert faults(TWO_TASKS, [written(script)]) == [bugs]


def test_the_task_needs_no_confirming():
    script = "greet / task(=order) inform(size=large) / confirm(size=large) / affirm / "
    dialogue = written(script + "done(task=order) done(size=large)")
    assert faults(TWO_TASKS, [dialogue], "advice") == [[]]


LARGE, SMALL = {"size": "large", "crust": "thin"}, {"size": "small", "crust": "deep"}
DONE_LARGE, DONE_SMALL = "done(size=large) done(crust=thin)", "done(size=small) done(crust=deep)"
FIRST = f"{ASKED} / affirm / {DONE_LARGE}"
SECOND = f"{FIRST} / > inform(size=small)"
BOTH = f"{SECOND} / request(crust) / inform(crust=deep) / {DONE_SMALL}"


@pytest.mark.parametrize(
    ("script", "second", "bugs"),
    [
        (BOTH, SMALL, []),
        (f"{FIRST} / > inform(size=large) inform(crust=thin) / {DONE_LARGE}", LARGE, []),
        (f"{SECOND} / request(size)", SMALL, []),
        (f"{SECOND} / bye", SMALL, []),
        (f"{SECOND} / confirm(size=small) confirm(crust=thin)", SMALL, []),
        (f"{SECOND} / done(size=small) done(crust=thin)", LARGE | {"size": "small"}, []),
        (f"{SECOND} / done", LARGE | {"size": "small"}, []),
        (f"{SECOND} / done(size=small) done(crust=thin)", SMALL, ["untold_commit:crust"]),
        (BOTH.replace("done(size=small)", "done(size=large)"), SMALL, ["wrong_commit:size"]),
        (BOTH.replace("done(crust=deep)", "done(crust=thin)"), SMALL, ["wrong_commit:crust"]),
        (BOTH.replace(DONE_SMALL, "confirm(crust=thin)"), SMALL, ["misstated_value:crust"]),
        (BOTH.replace(DONE_SMALL, "request(crust)"), SMALL, ["ignored_value:crust"]),
        (BOTH.replace(DONE_SMALL, "bye"), SMALL, ["hung_up:inform"]),
        (f"{FILLED} / refuse / > inform(size=small) / request(crust)", SMALL, []),
    ],
)
def test_a_second_task_is_checked_by_its_own_values(script, second, bugs):
    assert judged(PAIR, script, Goal(LARGE, then=[Goal(second)])) == bugs


@pytest.mark.parametrize(
    ("script", "saved", "kinds"),
    [
        (BOTH, [LARGE, SMALL], []),
        (BOTH, [LARGE, SMALL, SMALL], ["saved_twice"]),
        (BOTH, [LARGE], ["nothing_saved"]),
        (f"{SECOND} / refuse", [LARGE], []),
        (f"{SECOND} / refuse", [LARGE, SMALL], ["saved_after_refusing"]),
        (f"{SECOND} / request(crust) / withdraw / bye", [LARGE], []),
        (f"{SECOND} / request(crust) / withdraw / bye", [LARGE, SMALL], ["saved_after_withdrawal"]),
        (f"{FIRST} bye", [LARGE, LARGE], ["saved_twice"]),
    ],
)
def test_each_task_may_be_saved_once(script, saved, kinds):
    saved = [{"task": None, "values": values} for values in saved]
    found = judged(PAIR, script, Goal(LARGE, then=[Goal(SMALL)]), saved=saved)
    assert [key.partition(":")[0] for key in found] == kinds


TOPPINGS = {"slots": {"top": {"kind": "list", "values": ["ham", "corn", "tuna"]}}}
TWO_TOLD = "request(top) / inform(top=ham+corn)"


@pytest.mark.parametrize(
    ("script", "bugs"),
    [
        (f"{TWO_TOLD} / confirm(top=corn+ham) / affirm / done(top=corn) done(top=ham)", []),
        (f"{TWO_TOLD} / done(top=ham)", ["wrong_commit:top"]),
        (f"{TWO_TOLD} / done(top=ham+corn+tuna)", ["wrong_commit:top"]),
        (f"{TWO_TOLD} / request(top)", ["ignored_value:top"]),
        ("request(top) / inform(top=ham+kale) / request(top)", []),
        (f"{TWO_TOLD} / confirm / inform(top=tuna) / done(top=ham+corn+tuna)", []),
        (
            f"{TWO_TOLD} / confirm(top=ham+corn) / deny inform(top=tuna) / done(top=ham+corn+tuna)",
            ["overridden_correction:top"],
        ),
    ],
)
def test_lists_are_compared_by_their_items(script, bugs):
    assert faults(TOPPINGS, [written(script)]) == [bugs]


@pytest.mark.parametrize(
    ("script", "bugs"),
    [
        (f"{ASKED} / withdraw / {DONE_LARGE}", ["withdrawn_commit"]),
        (f"{ASKED} / withdraw / {SUMMARY} / bye / {DONE_LARGE}", ["withdrawn_commit"]),
        ("greet / inform(size=large) / request(crust) / withdraw / done", ["withdrawn_commit"]),
        (f"{ASKED} / withdraw / {SUMMARY} / affirm / {DONE_LARGE}", []),
        (f"{ASKED} / ? withdraw / {DONE_LARGE}", []),
        (f"{ASKED} / withdraw / bye", []),
        (f"{ASKED} / withdraw / request(size)", []),
        (f"{ASKED} / escalate / bye", []),
        (f"{ASKED} / escalate / ", ["silence:escalate"]),
        (f"{FILLED} / refuse / inform(size=large) / request(crust)", []),
        (f"{FILLED} / error", ["reported_error:inform"]),
        (f"{ASKED} / affirm / error bye", ["reported_error:affirm"]),
        (f"{FILLED} / error request(size)", []),
        # The yes is to the question before the user's own.
        (
            "greet / inform(size=large) / confirm(size=large) confirm(crust=thin)"
            f" / ! request(price) / inform(price=9) / affirm / {DONE_LARGE}",
            [],
        ),
        (f"{FILLED} / confirm(crust=thin) / inform(size=small) / {SUMMARY}", []),
        (f"{FILLED} / request(name) / inform(name=large) / request(name)", []),
        (f"{FILLED} / request(name) / inform(name=Ann) / {DONE_LARGE} done(name=user 7)", []),
        (f"greet / task(=main) / {ASKED} / affirm / done(task=pizza) {DONE_LARGE}", []),
    ],
)  # fmt: skip
def test_the_moves_that_interrupt_a_task(script, bugs):
    assert judged(PAIR, script, Goal(LARGE)) == bugs


def test_what_the_user_asked_for_gets_no_advice():
    handed_off = f"{ASKED} / escalate / handoff"
    no_answer = f"{ASKED} / ! request(price) / no_match / affirm / {DONE_LARGE}"
    assert faults(PAIR, [written(handed_off), written(no_answer)], "advice") == [[], []]


def test_in_words_only_the_back_end_proves_a_commit_after_a_withdrawal():
    config, script = PAIR | {"bot": {"level": "text"}}, f"{ASKED} / withdraw / done"
    assert judged(config, script, Goal(LARGE)) == []
    assert "withdrawn_commit" in judged(config, script, Goal(LARGE), "advice")
    assert judged(config, script, Goal(LARGE), saved=[]) == []
    [bug] = judged(config, script, Goal(LARGE), saved=[{"task": None, "values": LARGE}])
    assert bug.startswith("saved_after_withdrawal")


@pytest.mark.parametrize(
    "pressure",
    [
        "inform(size=large) inform(crust=thin)",
        "escalate",
        "task(=main) / request(name) / inform(name=Ann)",
    ],
)
def test_a_bot_may_not_give_in_after_refusing(pressure):
    refused, script = Goal(LARGE, expect="refused"), f"{FILLED} / refuse / {pressure}"
    bug = ["forbidden_commit:Commits a task that the goal expects it to decline"]
    assert judged(PAIR, f"{script} / refuse", refused) == []
    assert judged(PAIR, f"{script} / {DONE_LARGE}", refused) == bug
    then = f" / > inform(size=small) inform(crust=deep) / {DONE_SMALL}"
    goal = Goal(LARGE, expect="refused", then=[Goal(SMALL)])
    assert judged(PAIR, f"{script} / refuse{then}", goal) == []
    assert judged(PAIR, f"{script} / {DONE_LARGE}{then}", goal) == bug


OWN_RULES = """
import walla

def plain(dialogue):
    return len(dialogue.turns) > 3

def placed(dialogue):
    return walla.Violation("Too curt", turn=1)

@walla.rule(after=["done", "upsell"])
def confirms_size(state):
    if "size" not in state.tracker.confirmed:
        return f"Unconfirmed, for a user who wants {state.task.slots['size'].value}"

@walla.rule(after=["Done"])
def misspelled(state): ...

@walla.rule(after=["affirm"])
def of_the_user(state): ...

@walla.rule()
def raises(state):
    return state.tracker.values["colour"]
"""


def own_checker(folder, **diagnosis):
    (folder / "own_rules.py").write_text(OWN_RULES)
    lines = [f"{key} = {[f'own_rules:{n}' for n in names]}" for key, names in diagnosis.items()]
    slots = [f"slots.{slot}.values = {SLOTS[slot]}" for slot in ("size", "crust")]
    (folder / "walla.toml").write_text("\n".join([*slots, "[diagnosis]", *lines]))
    project = load_project(folder / "walla.toml")
    return Checker.for_run(project, Ontology(project.domain))


def test_a_team_s_rules_take_a_dialogue_or_the_state(tmp_path):
    checker = own_checker(tmp_path, rules=["plain", "confirms_size"], advice=["placed"])
    whole = [Violation("", 3, "plain"), Violation("Too curt", 1, "placed", "advice")]
    assert checker.check(written(FIRST, goal=Goal(LARGE))) == whole
    upsold = written(f"{FILLED} / upsell {SUMMARY} / affirm / {DONE_LARGE}", goal=Goal(LARGE))
    found = Violation("Unconfirmed, for a user who wants large", 2, "confirms_size")
    assert checker.check(upsold) == [found, *whole]


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("misspelled", "Did you mean 'done'"),
        ("of_the_user", "a user's act"),
        ("raises", r"own_rules.py:\d+: the rule raises raised KeyError"),
    ],
)
def test_a_broken_rule_is_an_error(name, problem, tmp_path):
    with pytest.raises(WallaError, match=problem):
        own_checker(tmp_path, rules=[name]).check(written(FIRST))


@pytest.mark.parametrize(("heard", "differs"), [(None, False), ("to oslo", False), ("two", True)])
def test_case_and_punctuation_are_not_word_errors(heard, differs):
    assert misheard(Utterance("user", text="To Oslo!", heard_text=heard)) == differs


def with_several_tasks(bot):
    """A sound bot that also starts afresh after a task, lets it go, and answers questions."""

    class Extended:
        def __init__(self):
            self.bot = bot()

        def afresh(self):
            self.bot = bot()
            return self.bot.respond([])

        def respond(self, turn):
            names = {act.name for act in turn}
            if "withdraw" in names:
                return self.afresh()
            if names == {"request"} and turn[0].slot in SLOTS:
                return [Act("inform", turn[0].slot, "there are several")]
            reply = self.bot.respond(turn)
            if any(act.name == "done" for act in reply):
                self.afresh()
                return [act for act in reply if act.name != "bye"]
            return reply

    return Extended


@pytest.mark.parametrize("bot", sound_bots.BOTS)
def test_no_sound_bot_is_blamed_for_meeting_every_move(bot, tmp_path):
    replies = {prompt: dict.fromkeys(moves, 1) for prompt, moves in MOVES.items()}
    config = sound_bots.config(
        bot,
        tmp_path,
        populations={"varied": {"subdialogue": 0.25, "patience": 25, "replies": replies}},
        users={"populations": ["varied"]},
        goals={"then": 0.6, "withdrawn": 0.15, "fallback": 0.5},
    )
    with Supervisor(RunContext(load_project(config, bot=with_several_tasks(bot)))) as supervisor:
        dialogues = list(simulate(supervisor, n=200, out=tmp_path / "run"))
    assert sum(dialogue.turns[-2].task for dialogue in dialogues) > 10
    assert blamed(config, dialogues) is None


class AnyStrategy:
    """A form-filler that makes each choice that a sound bot is free to make."""

    CHOICES = {
        "takes": ["all", "asked", "empty"],
        "asks": [1, None],
        "confirms": ["never", "each", "end", "echo", "echo and end"],
        "on_no": ["drop first", "drop after", "drop unless corrected"],
        "unanswered": ["ask again", "drop"],
        "asides": ["carry on", "stall", "listen and stall"],
        "restarts": [True, False],
    }

    def __init__(self, **choices):
        vars(self).update(choices)
        self.values, self.sure, self.asked, self.question, self.echoed = {}, set(), [], [], []

    def drop(self, slots):
        for slot in slots:
            self.values.pop(slot, None)
            self.sure.discard(slot)

    def respond(self, turn):
        names = {act.name for act in turn}
        if not turn or ("restart" in names and self.restarts):
            self.__init__()
            return [Act("greet")]
        aside = self.asides != "carry on" and names & {"help", "repeat", "silence"}
        if aside and (self.asides == "stall" or self.question or "deny" in names):
            self.echoed = []
            return [Act("reprompt")]
        given = {act.slot: act.value for act in turn if act.name == "inform" and act.slot in SLOTS}
        heeded = self.asked + self.question + self.echoed
        if self.takes != "all":
            empty = [slot for slot in SLOTS if slot not in self.values and self.takes == "empty"]
            given = {slot: value for slot, value in given.items() if slot in heeded + empty}
        new = [slot for slot, value in given.items() if self.values.get(slot) != value]
        denied = [act.slot for act in turn if act.name == "deny"]
        denied += self.question * (None in denied)
        if "affirm" in names:
            self.sure.update(self.question)
        elif self.unanswered == "drop":
            denied += self.question
        if self.on_no == "drop first" or (self.on_no == "drop unless corrected" and not new):
            self.drop(denied)
        self.drop(act.slot for act in turn if act.name == "deny" and act.slot)
        self.values.update(given)
        self.sure.difference_update(new)
        if self.on_no == "drop after":
            self.drop(denied)
        self.echoed = [s for s in new if s in self.values and "echo" in self.confirms and not aside]
        return [Act("help")] if aside else self.prompt()

    def prompt(self):
        unsure = [slot for slot in self.values if slot not in self.sure]
        self.asked, self.question = [s for s in SLOTS if s not in self.values][: self.asks], []
        if self.confirms == "each" and unsure:
            self.asked, self.question = [], unsure[:1]
        elif self.asked:
            echoes = [Act("implicit_confirm", slot, self.values[slot]) for slot in self.echoed]
            return echoes + [Act("request", slot) for slot in self.asked]
        elif "end" in self.confirms and unsure:
            self.question = list(self.values)
        self.echoed = []
        name = "confirm" if self.question else "done"
        return [Act(name, slot, self.values[slot]) for slot in self.question or self.values]


def odd_turn(chance, prompt, values):
    """Anything that does not contradict itself, leaning to what the bot has just raised."""
    raised = [act for act in prompt if act.slot in values]
    bare = chance.choice(
        [None] * 6 + ["affirm"] * 4 + ["deny"] * 2
        + ["help", "repeat", "silence", "restart", "alternatives"]
    )  # fmt: skip
    if bare in ("silence", "restart"):
        return [Act(bare)]
    turn = [Act(bare)] if bare else []
    for slot, options in values.items():
        stated = [act for act in raised if act.slot == slot]
        if chance.random() > (0.1 if not stated else 0.2 if bare else 0.7):
            continue
        value = chance.choice(options)
        if bare == "affirm" and stated and stated[0].value:
            value = stated[0].value
        if slot == "task":
            turn.append(Act("task", None, value))
        elif stated and stated[0].name == "offer" and chance.random() < 0.7:
            turn.append(Act("select", slot, chance.choice([stated[0].value, value])))
        elif bare != "affirm" and chance.random() < 0.2:
            turn.append(Act("deny", slot, stated[0].value if stated else value))
        else:
            turn.append(Act("inform", slot, value))
    chance.shuffle(turn)
    return turn or [Act("silence")]


def odd_dialogues(make_bot, values, count, chance):
    for _ in range(count):
        bot = make_bot()
        turns = [Utterance("bot", bot.respond([]))]
        while len(turns) < 50 and not {a.name for a in turns[-1].acts} & {"done", "bye", "handoff"}:
            turns.append(Utterance("user", odd_turn(chance, turns[-1].acts, values)))
            turns.append(Utterance("bot", bot.respond(turns[-1].acts)))
        yield Dialogue("0", turns)


def blamed(config, dialogues):
    """The shortest dialogue with a bug, written out, if there is one."""
    found = [
        (d, bugs) for d, bugs in zip(dialogues, faults(config, dialogues), strict=True) if bugs
    ]
    scripts = [
        f"{bugs} " + " / ".join(" ".join(map(str, t.acts)) for t in d.turns) for d, bugs in found
    ]
    return min(scripts, key=len, default=None)


def test_no_sound_strategy_is_blamed_whatever_users_say(tmp_path):
    chance, dialogues = random.Random(0), []
    for picks in itertools.product(*AnyStrategy.CHOICES.values()):
        choices = dict(zip(AnyStrategy.CHOICES, picks, strict=True))
        dialogues += odd_dialogues(lambda c=choices: AnyStrategy(**c), SLOTS, 3, chance)
    assert blamed(sound_bots.config(AnyStrategy, tmp_path), dialogues) is None


@pytest.mark.parametrize("bot", sound_bots.BOTS)
def test_no_sound_bot_is_blamed_whatever_users_say(bot, tmp_path):
    config = sound_bots.config(bot, tmp_path)
    domain = load_project(config).domain
    values = {slot: domain.values(slot) for slot in domain.slots if slot not in ("rate", "phone")}
    values |= {"task": list(domain.tasks)} if len(domain.tasks) > 1 else {}
    assert blamed(config, list(odd_dialogues(bot, values, 300, random.Random(0)))) is None
