import json
import math
import os
import re
import shutil
import subprocess
import threading
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from walla import Act, Goal
from walla.analysis.assessment import Assessment
from walla.analysis.diagnosis.findings import Finding, example_of
from walla.analysis.flow import trace_flow
from walla.analysis.sampling import first_dialogues
from walla.dialogue.transcript import Dialogue, Utterance
from walla.report.blocks import Card, Code, Note, Table, Transcript
from walla.report.charts import Axis, Bar, Bars, Histogram, Line, Lines, Matrix
from walla.report.junit import Case, junit
from walla.report.markdown import markdown
from walla.report.page import Page
from walla.workflows.reporting import write_reports

HOSTILE = (
    "'\"></script></style></details><script>top.broken=1</script>"
    "<img src=canary onerror=top.broken=1>{{7*7}} สวัสดี"
)
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
# Opens the report as wide as a phone, uses its filters, and writes down what it sees.
DRIVER = """<iframe src="report.html" width="360" height="700"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = (s) => [...page.querySelectorAll(s)];
  const shown = () => all(".browser .card:not([hidden])").length;
  const set = (selector, value) => {
    const field = page.querySelector(selector);
    field.value = value;
    field.dispatchEvent(new Event("input", {bubbles: true}));
    return shown();
  };
  for (const card of all("details")) card.open = true;
  const seen = {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    scripts: all("script").length, images: all("img").length, broken: window.broken ?? 0,
    texts: all(".transcript p").map((p) => p.textContent), heard: all(".heard").length,
    counts: [shown(), (page.querySelector("button").click(), shown()),
      set("[name=outcome]", "gave_up"), set("input", "NEEDLE")],
  };
  document.querySelector("pre").textContent = JSON.stringify(seen);
};</script>"""


def hostile(corpus, count=20, text=HOSTILE, turns=1):
    def dialogue(number):
        heard = "needle" if number == 4 else "W" * 300
        user = Utterance("user", [Act("inform", "city", text)], text, heard_text=heard)
        bot = Utterance("bot", [Act(HOSTILE, HOSTILE, text)], text)
        outcome = "success" if number % 4 else "gave_up"
        goal = Goal({"city": text})
        return Dialogue(text, [user, bot] * turns, goal, outcome, HOSTILE, error=text)

    store = corpus([dialogue(number) for number in range(count)])
    finding = Finding(
        kind=HOSTILE, key=text, severity="bug", title=text, dialogues=1, detail=text, numbers=[0],
        example=example_of(dialogue(0).turns),
    )  # fmt: skip
    return Assessment(store, [finding] * count)


@pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH")
def test_hostile_text_stays_text_in_a_browser(corpus):
    write_reports(hostile(corpus), "report.html")
    Path("driver.html").write_text(DRIVER)
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update --user-data-dir=profile"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        words = [BROWSER, *flags.split(), f"http://127.0.0.1:{server.server_port}/driver.html"]
        try:
            dom = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=120).stdout
        finally:
            server.shutdown()
    seen = json.loads(unescape(re.search("<pre>(.*?)</pre>", dom)[1]))
    assert set(seen.pop("texts")) == {HOSTILE, "needle", "W" * 300}
    assert seen.pop("counts") == [15, 20, 5, 1]  # At first, with more, filtered, and searched.
    assert seen == {"overflow": 0, "scripts": 1, "images": 0, "broken": 0, "heard": 20}
    assert set(asked) - {"/favicon.ico"} == {"/driver.html", "/report.html"}


def test_reports_stay_small_whatever_the_bot_says(corpus):
    page = write_reports(hostile(corpus, 30, '"' * 3000, turns=25), markdown="pr.md")
    assert 1e6 < page.stat().st_size < 5e6
    assert len(Path("pr.md").read_text(encoding="utf-8")) < 65_536


@pytest.mark.parametrize("turns", [None, [], [Utterance("user")], [Utterance("bot")]])
def test_a_corpus_with_next_to_nothing_has_a_report(corpus, turns):
    store = corpus([] if turns is None else [Dialogue("1", turns)])
    assert "the logs do not say" in write_reports(store).read_text(encoding="utf-8")


def test_the_map_counts_dialogues(corpus):
    def dialogue(outcome, *replies):
        turns = [turn for acts in replies for turn in (Utterance("user"), Utterance("bot", acts))]
        return Dialogue("", turns, outcome=outcome)

    ask, confirm = [Act("greet"), Act("request", "city")], [Act("confirm", "city", "Oslo")]
    done = [Act("done"), Act("bye")]
    dialogues = [
        dialogue("gave_up", ask, ask, ask),
        dialogue("success", confirm, done),
        dialogue("success", ask, confirm, ask, confirm, done),
    ]
    store = corpus(dialogues, size=2)
    flow = trace_flow(first_dialogues(store), store.domain, store.manifest.roles)
    assert [(stop.name, stop.dialogues, stop.endings) for stop in flow.stops] == [
        ("request(city)", 2, {"gave_up": 1}), ("confirm", 2, {}), ("done", 2, {"success": 2}),
    ]  # fmt: skip
    assert flow.moves == {(0, 0): 1, (0, 1): 1, (1, 0): 1, (1, 2): 2}


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 4)), max_size=5))
def test_an_axis_holds_its_values_in_order(values):
    axis = Axis(values)
    assert 2 <= len(axis.ticks) <= 8
    assert all(axis.low - 1e-6 <= value <= axis.high + 1e-6 for value in values)


def test_charts_take_gaps_and_no_data():
    line = Line("a", [0, 1, 2], [1, math.nan, 3], [(0, 2), (math.nan, math.nan), (2, 4)])
    charts = [
        Lines("t", [line]), Lines("t", []), Bars("t", []), Bars("t", [Bar("a", -1)]),
        Histogram("t", {"a": [0]}), Matrix("t", ["a"], ["b"], [[0.0]], [[""]]),
    ]  # fmt: skip
    assert '<polyline points="0.0,75.00 100.0,25.00"/>' in Page("", "", charts).html()


def test_markdown_keeps_text_as_text():
    text = "[a](http://b.test) *c* _d_ `e` <b>f</b> | @team ```\n</details>"
    blocks = [Note(text), Table(["a"], [[text]]), Card(text, [Code(text)])]
    html = MarkdownIt().enable("table").render(markdown(blocks))
    assert not re.search("<(a |em>|b>f)", html)
    assert html.count("<td") == html.count("</details>") == 1
    assert html.count("@team") == 1  # In the code block, where it notifies nobody.


@given(st.text())
def test_junit_is_always_well_formed_with_unique_names(text):
    root = ElementTree.fromstring(junit([Case("bugs", text, "failure", text + "\uffff\0")] * 2))
    assert len({case.get("name") for case in root.iter("testcase")}) == 2


def test_a_transcript_shows_audio_and_only_real_mishearings():
    turns = [
        Utterance("user", [], "To Oslo.", heard_text=heard) for heard in ("to oslo", "to osmo")
    ]
    html = Page("", "", [Transcript(turns, audio={1: b"abc"})]).html()
    assert re.findall("heard, with (.*?) word errors", html) == ["50%"]
    assert html.count('src="data:audio/mpeg;base64,YWJj"') == 1
