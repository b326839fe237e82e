"""OpenTelemetry traces as OTLP JSON, with messages as the GenAI conventions record them.

A span is one call to a model. Its input usually repeats the conversation so far, so a dialogue is
what each call adds to the one before.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from walla.bots.token_use import token_use
from walla.dialogue.transcript import Dialogue
from walla.importers.chats.events import Called, Event, Json, Said
from walla.importers.chats.messages import read_messages
from walla.importers.chats.turns import utterances
from walla.importers.files import File
from walla.importers.reading import Reading
from walla.importers.records import has_keys, records
from walla.importers.shelf import Shelved, by_conversation
from walla.tables.json_records import decode

NAME = "OpenTelemetry traces"
FILTERS: Sequence[str] = ()

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_CONVERSATION_IDS = ("gen_ai.conversation.id", "session.id")
_MODEL_CALLS = ("chat", "generate_content", "text_completion")
_TOKEN_COUNTS = ("input_tokens", "output_tokens")
_NO_MESSAGES = f"calls to a model without {_INPUT} and {_OUTPUT}"
_SIDE_CALLS = "calls to a model that no later call continues"


class _Attribute(msgspec.Struct):
    key: str
    value: "_AnyValue | None" = None


class _Array(msgspec.Struct):
    values: "list[_AnyValue]" = []


class _Pairs(msgspec.Struct):
    values: list[_Attribute] = []


class _AnyValue(msgspec.Struct, rename="camel"):
    string_value: str | None = None
    int_value: int | None = None
    double_value: float | None = None
    bool_value: bool | None = None
    array_value: _Array | None = None
    kvlist_value: _Pairs | None = None

    def plain(self) -> Any:
        if self.array_value:
            return [item.plain() for item in self.array_value.values]
        if self.kvlist_value:
            return _plain(self.kvlist_value.values)
        scalars = (self.string_value, self.int_value, self.double_value, self.bool_value)
        return next((value for value in scalars if value is not None), None)


class _Span(msgspec.Struct, rename="camel"):
    trace_id: str
    span_id: str
    start_time_unix_nano: int = 0
    attributes: list[_Attribute] = []


class _Scope(msgspec.Struct):
    spans: list[_Span] = []


class _Resource(msgspec.Struct, rename="camel"):
    scope_spans: list[_Scope] = []


class _Export(msgspec.Struct, rename="camel"):
    resource_spans: list[_Resource] = []


class _Call(msgspec.Struct):
    """One call to a model. `history` is its input, up to the bot's last message or tool call."""

    place: str
    span: str
    history: list[Event]
    added: list[Event]  # The rest of the input, the output, and the tokens used.


def recognises(name: str, head: bytes) -> bool:
    return has_keys(head, "resourceSpans")


def read(files: Sequence[File], reading: Reading) -> Iterator[Dialogue]:
    for name, rows in by_conversation(row for file in files for row in _rows(file, reading)):
        calls = _calls(rows, reading)
        for chain in [_main_calls(list(calls), reading)] if name else _chains(calls):
            if chain:
                with reading.record(chain[0].place):
                    events = [*chain[0].history, *(event for c in chain for event in c.added)]
                    yield Dialogue(name or chain[0].span, utterances(events, reading))


def _plain(attributes: list[_Attribute]) -> Json:
    return {each.key: each.value.plain() for each in attributes if each.value}


def _rows(file: File, reading: Reading) -> Iterator[Shelved]:
    for place, text in records(file, reading):
        with reading.record(place):
            export = msgspec.json.decode(text, type=_Export, strict=False)  # Integers are quoted.
            scopes = [scope for each in export.resource_spans for scope in each.scope_spans]
            spans = [(span, _plain(span.attributes)) for scope in scopes for span in scope.spans]
            named = {span.trace_id: name for span, given in spans if (name := _conversation(given))}
            for span, given in spans:
                if given.get("gen_ai.operation.name") not in _MODEL_CALLS:
                    continue
                where = f"{place}, span {span.span_id}"
                if not (given.get(_INPUT) and given.get(_OUTPUT)):
                    reading.skip(_NO_MESSAGES, where)
                    continue
                usage = {key: given.get(f"gen_ai.usage.{key}") for key in _TOKEN_COUNTS}
                name = _conversation(given) or named.get(span.trace_id, "")
                content = span.span_id, given[_INPUT], given[_OUTPUT], usage
                yield Shelved(name, where, content, span.start_time_unix_nano % 2**63)


def _conversation(attributes: Json) -> str:
    return next((str(attributes[key]) for key in _CONVERSATION_IDS if attributes.get(key)), "")


def _calls(rows: Iterable[tuple[str, Any]], reading: Reading) -> Iterator[_Call]:
    for place, (span, asked, answered, usage) in rows:
        with reading.record(place):
            given = read_messages(_listed(asked))
            output = read_messages(_listed(answered)[:1])  # The rest are other candidates.
            cut = max((n for n, event in enumerate(given, 1) if _is_bots(event)), default=0)
            used = token_use(usage)
            yield _Call(place, span, given[:cut], [*given[cut:], *output, *filter(None, [used])])


def _listed(messages: Any) -> list[Any]:
    """An attribute holds its messages as they are, or as JSON text."""
    if isinstance(messages, str):
        return decode(messages, list[Any])
    return msgspec.convert(messages, list[Any])


def _is_bots(event: Event) -> bool:
    return isinstance(event, Called) or (isinstance(event, Said) and event.speaker == "bot")


def _key(events: Iterable[Event]) -> int:
    """The same for a call's input and output as for the history of the call that follows it."""
    return hash(tuple(_mark(event) for event in events if _mark(event)))


def _mark(event: Event) -> str:
    if isinstance(event, Called):
        return f"{event.name} {event.id}"
    return (event.text or "").strip() if isinstance(event, Said) else ""


def _chains(calls: Iterable[_Call]) -> list[list[_Call]]:
    """Calls with no conversation id, each joined to the call that its history repeats."""
    chains: list[list[_Call]] = []
    open_chains: dict[int, list[list[_Call]]] = defaultdict(list)
    for call in calls:
        if call.history and (waiting := open_chains.get(_key(call.history))):
            chain = waiting.pop(0)
        else:
            chains.append(chain := [])
        open_chains[_key([*call.history, *call.added])].append(chain)
        if chain:
            call.history = []  # The chain holds it already.
        chain.append(call)
    return chains


def _main_calls(calls: list[_Call], reading: Reading) -> list[_Call]:
    """One conversation's calls, without those made on the side, as to a guardrail or a router.

    Where calls repeat the conversation, a call with no history can only be its first.
    """
    first = next((call for call in calls if call.history), None)
    if first is None:
        return calls
    wanted = _key(first.history)
    opening = [call for call in calls if not call.history and _key(call.added) == wanted][:1]
    for call in calls:
        if not call.history and call not in opening:
            reading.skip(_SIDE_CALLS, call.place)
    return opening + [call for call in calls if call.history]
