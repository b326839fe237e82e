"""Where dialogues go and where they end badly: in sentences, and as a map."""

from collections.abc import Collection, Iterator

from walla.analysis.flow import FAILED_WITH_GOODBYE, NO_GOODBYE, Flow, Stop
from walla.report import blocks as b
from walla.report.charts import FlowMap
from walla.report.wording import counted, one_phrase

_MOST_NAMED = 3  # Stops, in sentences.


def stop_label(stop: Stop) -> str:
    """What the filter for the last reply calls a stop."""
    return f"{one_phrase(stop.words, 50)} ({stop.name})" if stop.words else stop.name


def ending_blocks(flow: Flow, total: int, on_page: Collection[str]) -> Iterator[b.Block]:
    """`on_page` has the labels of the stops at which a dialogue on the page ends badly."""
    if not flow.stops:
        return
    yield b.Heading("Map")
    yield from failure_notes(flow, on_page)
    sampled = f", in the first {flow.dialogues:,}" if flow.dialogues < total else ""
    yield b.Note(f"Each kind of bot turn, with the dialogues that reach it or end there{sampled}.")
    yield FlowMap(flow)


def failure_notes(flow: Flow, on_page: Collection[str] = ()) -> Iterator[b.Note]:
    """The replies after which most users fail or drop out."""
    if not (failures := sum(stop.failures for stop in flow.stops)):
        return
    ending = "fail, or stop with no goodbye" if flow.endings[NO_GOODBYE] else "fail"
    summary = f"{failures:,} of {counted(flow.dialogues, 'dialogue')} {ending}."
    if polite := flow.endings[FAILED_WITH_GOODBYE]:
        summary += (
            f" In {flow.endings['gave_up']:,} the user drops out. In {polite:,} the user stays to "
            "say goodbye, though these are stored as gave_up too."
        )
    yield b.Note(summary)
    for stop in sorted(flow.stops, key=lambda stop: -stop.failures)[:_MOST_NAMED]:
        if stop.failures:
            label = stop_label(stop)
            link = b.Link("Read them", {"fails after": label}) if label in on_page else None
            yield b.Note(_sentence(stop, failures), link=link)


def _sentence(stop: Stop, failures: int) -> str:
    reply = f"the bot's {stop.name}"
    if words := stop.last_words or stop.words:
        reply = f"a reply such as “{one_phrase(words, 200)}”"
    verb = "ends" if stop.failures == 1 else "end"
    return f"{stop.failures:,} of them ({stop.failures / failures:.0%}) {verb} after {reply}"
