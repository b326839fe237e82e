"""The demo, and what diagnosis, the report and a comparison add to a run."""

from harness import Figure, command, seconds

from walla import load_project
from walla.analysis.assessment import Assessment
from walla.analysis.diagnosis.diagnose import diagnose
from walla.demo import FLIGHTS
from walla.demo.faulty import PLANTED
from walla.engine.runs import hold_run
from walla.engine.stage import Stage
from walla.engine.supervisor import Supervisor
from walla.workflows.reporting import compare, write_reports

DIALOGUES = {"small": 100, "medium": 40_000, "large": 1_000_000}


def measure(scale, scratch):
    dialogues, out = DIALOGUES[scale], scratch / "reports"
    with Supervisor(Stage(load_project(FLIGHTS, PLANTED)), None) as supervisor:
        held = seconds(lambda: hold_run(supervisor, n=dialogues // 4, out=out, force=True), 2)
        store = hold_run(supervisor, out=out, resume=True)
        added = seconds(lambda: write_reports(Assessment(store, diagnose(store, supervisor))))
    what = f"{dialogues:,} dialogues"
    limit = ("the limit", 2.0) if scale == "medium" else ("holding them", held)
    yield Figure(f"Diagnosis and report, {what}", added, "s", *limit)
    yield Figure(
        f"Report size, {what}", write_reports(out).stat().st_size / 1e6, "MB", "the limit", 5
    )
    yield Figure(
        f"Comparison, {what}", seconds(lambda: compare(out, out)), "s", "holding them", held
    )
    if scale == "medium":
        demo = seconds(lambda: command("demo", "--out", scratch / "demo", "--force"))
        yield Figure("walla demo", demo, "s", "the limit", 5.0)
