"""The demo, and what diagnosis, shrinking, the report and a comparison add to a run."""

import time
from contextlib import suppress

from harness import Figure, command, seconds

import walla
from walla.analysis.diagnosis.diagnose import diagnose
from walla.demo import FAULTY, FLIGHTS
from walla.demo.faulty import FaultyFlightBot
from walla.engine.context import RunContext
from walla.engine.runs import simulate
from walla.engine.supervisor import Supervisor

DIALOGUES = {"small": 100, "medium": 10_000, "large": 1_000_000}


def measure(scale, scratch):
    dialogues, before, after = DIALOGUES[scale], scratch / "before", scratch / "after"
    n = dialogues // 4
    with Supervisor(RunContext(walla.load_project(FAULTY)), None) as supervisor:
        held = seconds(lambda: simulate(supervisor, n=n, out=after, force=True), 2)
        diagnosed = seconds(lambda: diagnose(walla.Store(after), supervisor))
    walla.run(FLIGHTS, n=n, out=before)
    for what, taken in {
        "Diagnosis": diagnosed,
        "Report, Python": seconds(lambda: walla.write_reports(after)),
        "Report, command": seconds(lambda: command("report", after)),
        "Comparison, Python": seconds(lambda: walla.compare(before, after)),
        "Comparison, command": seconds(lambda: command("compare", before, after)),
    }.items():
        yield Figure(what, taken, "s", "holding the dialogues", held)
    size = walla.write_reports(after).stat().st_size / 1e6
    yield Figure("Report size", size, "MB", "the limit", 5)
    if scale == "medium":
        yield _shrinking("the flight bot", ForgetfulBot, scratch / "quick")
        yield _shrinking("a bot that takes 1 ms a turn", SlowBot, scratch / "slow")
        demo = seconds(lambda: command("demo", "--out", scratch / "demo", "--force"))
        yield Figure("walla demo, 40,000 dialogues", demo, "s", "the limit", 5.0)


class ForgetfulBot(FaultyFlightBot):
    """Has more bugs than the demo's, and deeper in the dialogue."""

    def respond(self, turn):
        if walla.Act("help") in turn:
            self.trip.pop("origin", None)
        if walla.Act("request", "fare") in turn:
            raise KeyError("fare")
        return super().respond(turn)


class SlowBot(ForgetfulBot):
    def respond(self, turn):
        time.sleep(0.001)
        return super().respond(turn)


class Recording(Supervisor):
    """Keeps the users' turns of every replay."""

    def do(self, job):
        played = super().do(job)
        self.scripts += [[[], *(turn.acts for turn in each.user_turns)] for each in played or ()]
        return played


def _shrinking(name, bot, out):
    """What a diagnosis with the bot takes beyond one without, beside the same replays alone."""
    with Recording(RunContext(walla.load_project(FLIGHTS, bot=bot)), 1) as supervisor:
        supervisor.scripts = []
        store = simulate(supervisor, n=100, out=out)
        shrunk = sum(finding.shrunk for finding in diagnose(store, supervisor))
        scripts = list(supervisor.scripts)
        taken = seconds(lambda: diagnose(store, supervisor), 5)
    taken -= seconds(lambda: diagnose(store), 5)

    def alone():
        for script in scripts:
            respond = bot().respond
            with suppress(KeyError):
                for turn in script:
                    respond(turn)

    what = f"Shrinking {shrunk} findings of {name}"
    return Figure(what, taken, "s", f"its {len(scripts)} replays alone", seconds(alone))
