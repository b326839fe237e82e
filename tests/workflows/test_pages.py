import math
import re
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


def test_hostile_text_stays_text_in_a_browser(corpus, visit):
    page = visit(write_reports(hostile(corpus)), width=360)
    page.evaluate("document.querySelectorAll('details').forEach((card) => (card.open = true))")
    texts = page.locator(".transcript p").all_text_contents()
    assert set(texts) == {HOSTILE, "needle", "W" * 300}
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert page.evaluate("window.broken") is None
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".card a").first.click()
    assert page.locator("output").inner_text() == "1 of 20"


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
