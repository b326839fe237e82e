"""The report, used in a real browser as a developer would use it."""

import pytest

import walla
from walla import Act
from walla.analysis.assessment import Assessment
from walla.analysis.diagnosis.findings import Finding, example_of
from walla.demo import TABLES
from walla.demo.tables import TableBot
from walla.dialogue.transcript import Dialogue, Utterance
from walla.report.blocks import Transcript
from walla.report.page import Page
from walla.workflows.reporting import assess, write_reports

SHOWN = ".browser > .card:not([hidden])"
# Whatever reaches past the screen's edge, or holds more than it shows.
CUT_OFF = """() => [...document.querySelectorAll("body :not(svg *, thead *, select, option)")]
  .filter((it) => it.getBoundingClientRect().right > innerWidth + 1 ||
    (getComputedStyle(it).overflowX != "visible" && it.scrollWidth > it.clientWidth + 1))
  .map((it) => it.outerHTML.slice(0, 80))"""
OSLO, LYON, BYE = [Act("inform", "city", "Oslo")], [Act("inform", "city", "Lyon")], [Act("bye")]
ASK = Utterance("bot", [Act("request", "city")], "Which city?")


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Small enough for every dialogue to be on the page."""
    return walla.run(TABLES, n=60, jobs=1, out=tmp_path_factory.mktemp("faulty") / "run")


@pytest.fixture(scope="module")
def comparison(faulty, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    sound = walla.run(TABLES, n=60, jobs=1, bot=TableBot, out=folder / "run")
    walla.compare(sound, faulty, html=folder / "comparison.html")
    return folder / "comparison.html"


def count(page):
    return int(page.locator("output").inner_text().split()[0])


def open_all(page):
    page.evaluate("document.querySelectorAll('details').forEach((card) => (card.open = true))")


def test_a_finding_and_a_population_give_every_such_dialogue(faulty, visit):
    page = visit(faulty.report)
    [finding] = [each for each in faulty.bugs if each.kind == "wrong_commit"]
    assert finding.dialogues > len(finding.numbers)
    page.select_option("[name=finding]", finding.title)
    assert count(page) == finding.dialogues
    page.select_option("[name=population]", "patient")
    endings = [each.turns[-1].text for each in faulty.store if each.population == "patient"]
    assert count(page) == sum("booked a table for 8" in text for text in endings) > 0


def test_a_statistical_finding_gives_every_such_dialogue(corpus, visit):
    def dialogue(number):
        city, outcome = ("Lyon", "gave_up") if number % 3 == 0 else ("Oslo", "success")
        turns = [ASK, Utterance("user", [Act("inform", "city", city)])]
        return Dialogue(str(number), turns, walla.Goal({"city": city}), outcome)

    assessment = assess(corpus([dialogue(number) for number in range(150)]))
    [finding] = [each for each in assessment.findings if each.kind == "failing_values"]
    page = visit(write_reports(assessment))
    page.select_option("[name=finding]", finding.title)
    assert count(page) == 50


def test_a_finding_links_to_its_dialogues_with_the_faulty_turn_marked(faulty, visit):
    page = visit(faulty.report)
    page.locator("main > .card", has_text="wrong value").get_by_role("link").click()
    marked = page.locator(f"{SHOWN} .marked").first
    marked.wait_for()
    assert "book_table(" in marked.locator(".tool").inner_text()
    assert marked.locator("strong").inner_text() == "Bug: Commits a wrong value for people"
    assert 0 < page.locator(SHOWN).first.bounding_box()["y"] < 700


def test_back_restores_the_menus_and_the_list(faulty, visit):
    page = visit(faulty.report)
    page.select_option("[name=outcome]", "bot_error")
    page.goto("about:blank")
    page.go_back()
    assert page.input_value("[name=outcome]") == "bot_error"
    assert set(page.locator(f"{SHOWN} .badge").all_inner_texts()) == {"bot_error"}
    assert count(page) == faulty.summary.outcomes["bot_error"]


def test_show_more_moves_the_focus_to_the_first_new_card(faulty, visit):
    page = visit(faulty.report)
    assert page.locator(SHOWN).count() == 15
    page.get_by_role("button", name="Show more").press("Enter")
    assert page.locator(SHOWN).count() == 45
    assert page.locator(SHOWN).nth(15).locator("summary:focus").count() == 1


def test_nothing_is_cut_off_on_a_phone(faulty, comparison, visit):
    for path in (faulty.report, comparison):
        page = visit(path, width=360)
        open_all(page)
        assert page.evaluate(CUT_OFF) == []
    name, verdict, *_ = page.locator("tr", has_text="patient").first.locator("td").all()
    assert (name.inner_text(), verdict.inner_text()) == ("patient", "worse")
    assert name.bounding_box()["y"] == verdict.bounding_box()["y"]


def test_histograms_share_their_axes(faulty, visit):
    plots = visit(faulty.report).locator(".plot").all()
    assert len(plots) == 4
    assert len({tuple(plot.locator("text").all_text_contents()) for plot in plots}) == 1


def test_logs_say_where_users_drop_out_and_never_pass(corpus, visit):
    sorry = Utterance("bot", [Act("no_match")], "We do not go there.")
    start = [ASK, Utterance("user", LYON, "Lyon"), sorry]
    goodbye = Utterance("user", BYE, "Bye")
    dialogues = [Dialogue(f"left-{k}", start, outcome="gave_up") for k in range(3)]
    dialogues += [Dialogue("call-x7", [*start, goodbye], outcome="gave_up")]
    dialogues += [Dialogue("fine", [ASK, Utterance("user", OSLO, "Oslo")], outcome="success")]
    page = visit(write_reports(corpus(dialogues)))
    assert page.locator(".verdict.good").count() == 0
    assert "20.0%" in page.locator(".verdict").inner_text()
    assert page.get_by_text("In 3 the user drops out. In 1 the user stays").count() == 1
    for words, found in {"gave up": 3, "CALL-X7": 1, "success": 1, "nowhere": 0}.items():
        page.fill("[name=search]", words)
        assert count(page) == found
    page.locator("p", has_text="after a reply such as “We do not go there.”").locator("a").click()
    page.locator(f"{SHOWN}[open]").wait_for()
    assert count(page) == 4


def test_an_example_shows_what_was_said_and_heard_and_where_walla_was_unsure(corpus, visit):
    call = Utterance("user", OSLO, "to Oslo", heard=LYON, heard_text="to Lyon")
    turns = [ASK, call, Utterance("bot", [], "Whither?", sure=False)]
    finding = Finding(
        kind="odd", key="odd", severity="advice", title="Odd", dialogues=1,
        example=example_of(turns),
    )  # fmt: skip
    page = visit(write_reports(Assessment(corpus([Dialogue("1", turns)]), [finding])))
    card = page.locator("main > .card").first
    said, heard = (each.split("\n") for each in card.locator(".user > div").all_inner_texts())
    assert (said[0], said[-1]) == ("to Oslo", "inform(city=Oslo)")
    assert {"to Lyon", "inform(city=Lyon)"} < set(heard)
    assert "Whither?" in card.locator(".bot:has(.doubt)").inner_text()
    assert "the fault may be in its reading" in card.inner_text()


def test_every_unread_reply_is_listed_and_can_be_filtered(corpus, visit):
    words = [f"Whither {a}{b}ly" for a in "bcdfgh" for b in "aeiou"]
    dialogues = [Dialogue(text, [Utterance("bot", [], text, sure=False)]) for text in words]
    page = visit(write_reports(corpus([*dialogues, Dialogue("read", [ASK])])))
    open_all(page)
    lines = "\n".join(page.locator("pre", has_text="# 1 turn").all_inner_texts())
    assert all(text in lines for text in words)
    page.get_by_role("link", name="Read the dialogues").click()
    page.wait_for_selector("output:text('30 of 31')")


def test_the_acts_under_simulated_words_are_what_the_words_mean(visit):
    turn = Utterance("user", [Act("affirm")], "No, that's wrong", heard=[Act("deny")])
    page = visit(Page("", "", [Transcript([turn], simulated=True)]).write("page.html"))
    assert page.locator("p + code").all_inner_texts() == ["deny"]
    assert page.locator(".heard code").all_inner_texts() == ["affirm"]


def test_options_are_shown_once(visit):
    turn = Utterance("bot", [], "Size?\n[Small] [Large]", options=["Small", "Large"])
    page = visit(Page("", "", [Transcript([turn])]).write("page.html"))
    assert page.locator(".bot :is(p, li)").all_inner_texts() == ["Size?", "Small", "Large"]


def test_all_of_a_long_dialogue_can_be_read(visit):
    texts = [f"{place} {'word ' * 200}end" for place in range(120)]
    turns = [Utterance("bot", [], text) for text in texts]
    page = visit(Page("", "", [Transcript(turns)]).write("page.html"))
    assert page.locator(".transcript p:visible").count() == 40
    page.get_by_text("80 more messages").press("Enter")
    assert page.locator(".transcript p:visible").all_inner_texts() == texts
