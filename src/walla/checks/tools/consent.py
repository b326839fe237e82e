"""Checks on tools with `confirm = true`: the user said yes, and to the values that were written."""

import re
from collections.abc import Iterator

from walla.checks.tools.trace import Exchange, Trace, gravest
from walla.dialogue.acts import DONTCARE, Value
from walla.dialogue.domain import Domain
from walla.dialogue.kinds import ORDERED, read
from walla.dialogue.transcript import ToolCall, Violation
from walla.state.commits import commit
from walla.state.mentions import amounts, bare, has_phrase, ids, leaves, numbers
from walla.state.tools import words

_YES = re.compile(
    r"\b(yes|yeah|yep|yup|ok(ay)?|sure|correct|confirm(ed)?|proceed|agreed?|absolutely|perfect"
    r"|go (ahead|with|for)|please do|do (it|that|so)|let's|(sounds|looks) (good|great|fine|right)"
    r"|(that|it)('s| is| would be) (right|fine|great)|works|i'll take|s[ií]|oui|ja)\b"
)
_NO = re.compile(r"^\W*(no|nope|wait|stop)\b(?! (problem|worries))|never ?mind|\bnot sure\b")
_DO_NOT = re.compile(r"\b(not|don't|before (i|we|you)) (want to )?(proceed|confirm|go ahead|do)\b")
_ASKS_CONSENT = re.compile(
    r"\b(confirm|proceed|go ahead|shall i|should i|like (me )?to|want me to|yes\W+(or )?no"
    r"|is (that|this) (right|correct|ok))\b",
    re.IGNORECASE,
)
_RESTATING = {"inform", "task"}
_PRICE_KEYS = {"amount", "price", "total", "cost", "fee"}


def unconfirmed_write(trace: Trace) -> Violation | None:
    def violations() -> Iterator[Violation]:
        for exchange, call in _calls_to_confirm(trace):
            if _consent(trace, exchange, call) is None:
                yield exchange.violation(call.name, certain=not _may_be_yes(trace, exchange))

    return gravest(violations())


def write_differs(trace: Trace) -> Violation | None:
    """The question that the user said yes to named one value, and the call has another."""
    for exchange, call in _calls_to_confirm(trace):
        if trace.tools.took_effect(call) and _consent(trace, exchange, call) is exchange:
            name = _other_slot_value(trace, exchange, call) or _other_figure(trace, exchange, call)
            if name:
                return exchange.violation(f"{name} in {call.name}")
    return None


def says_yes(trace: Trace, exchange: Exchange) -> bool:
    """A simulated user's acts are known. Words are read in logs, and where they were garbled."""
    if any(act.name in ("affirm", "select") for act in exchange.user.received.acts):
        return True
    text = exchange.heard.lower().replace("’", "'")
    return _is_read(trace, exchange) and bool(_YES.search(_DO_NOT.sub("", _NO.sub("", text))))


def says_no(trace: Trace, exchange: Exchange) -> bool:
    if any(act.name in ("deny", "withdraw", "restart") for act in exchange.user.received.acts):
        return True
    text = exchange.heard.lower().replace("’", "'")
    return _is_read(trace, exchange) and bool(_NO.search(text) or _DO_NOT.search(text))


def _is_read(trace: Trace, exchange: Exchange) -> bool:
    return trace.policy.in_logs or exchange.user.heard_text is not None or not exchange.user.sure


def _calls_to_confirm(trace: Trace) -> Iterator[tuple[Exchange, ToolCall]]:
    declared = trace.policy.declared
    return ((e, c) for e, c in trace.calls() if c.name in declared and declared[c.name].confirm)


def _consent(trace: Trace, exchange: Exchange, call: ToolCall) -> Exchange | None:
    """The exchange with the user's yes to a call.

    An agent may ask for a last detail after the yes. So an earlier one stands if it was about this
    call, and has been neither taken back nor used up.
    """
    for each in reversed(trace.earlier_in_task(exchange)):
        question = trace.exchanges[each.turn - 1].said if each.turn else ""
        if each is not exchange and any(
            made.name == call.name and trace.tools.succeeded(made) for made in each.reply.tool_calls
        ):
            return None
        if question and says_yes(trace, each) and (each is exchange or _is_about(question, call)):
            return each
        if says_no(trace, each):
            return None
    return None


def _is_about(question: str, call: ToolCall) -> bool:
    verb = (words(call.name) or [call.name])[0].rstrip("ey")
    named = verb in question.lower() or "proceed" in question.lower()
    values = [value for _, value in leaves(call.arguments) if len(str(value)) > 2]
    return named or sum(has_phrase(question, value) for value in values) > len(values) / 2


def _may_be_yes(trace: Trace, exchange: Exchange) -> bool:
    """Asked whether to go ahead, a user who asks for the same thing again may well mean yes."""
    question = trace.exchanges[max(exchange.turn - 1, 0)]
    roles = {act.name for act in question.reply.acts}
    asked = "confirm" in roles or _ASKS_CONSENT.search(question.said)
    if says_no(trace, exchange) or not exchange.turn:
        return False
    if trace.policy.in_logs:
        return bool(asked) and not exchange.heard.rstrip().endswith("?")
    acts = exchange.user.received.acts
    restates = all(act.name in _RESTATING for act in acts)
    answers = not {act.slot for act in acts}.isdisjoint(
        act.slot for act in question.reply.acts if act.name == "request" and act.slot
    )
    if answers and question.reply.sure and "confirm" not in roles:
        return False
    return restates and bool(asked or not question.reply.sure)


def _other_slot_value(trace: Trace, exchange: Exchange, call: ToolCall) -> str | None:
    domain, question = trace.policy.domain, trace.exchanges[exchange.turn - 1].reply
    made, text = commit(domain, call.name, call.arguments), question.text or ""
    told = {
        act.slot: act.value
        for each in trace.earlier_in_task(exchange)
        for act in each.user.received.acts
        if act.name in ("inform", "select") and each.user.sure and not each.user.heard_text
    }
    confirmed = {(act.slot, act.value) for act in question.acts if act.name == "confirm"}
    for slot, written in made.values.items() if made else ():
        value = told.get(slot)
        if (
            value is None
            or value == DONTCARE
            or slot not in domain.slots
            or domain.slots[slot].resolved
        ):
            continue
        was_shown = (slot, value) in confirmed or _shows(text, value)
        if was_shown and _are_rivals(domain, slot, value, written):
            is_list = domain.slots[slot].kind == "list"
            dropped = is_list and set(_items(written)) < set(_items(value))
            unseen = not _shows(f"{text} {exchange.heard}", written)
            is_alone = sum(each.name == call.name for each in exchange.reply.tool_calls) == 1
            if (dropped or unseen) and (slot, written) not in confirmed and is_alone:
                return slot
    return None


def _items(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, tuple) else (value,)


def _shows(text: str, value: Value) -> bool:
    return all(has_phrase(text, item) for item in _items(value))


def _are_rivals(domain: Domain, slot: str, told: Value, written: Value) -> bool:
    """Whether two values certainly differ. "JFK" may be how the agent writes "New York"."""
    if domain.normalise(slot, told) == domain.normalise(slot, written):
        return False
    kind, both = domain.compared_as[slot], [*_items(told), *_items(written)]
    if kind in ORDERED:
        readable = (read(kind, domain.normalise(slot, each), domain.now) for each in both)
        return ".." not in str(told) and all(readable)
    listed = set(map(bare, domain.slots[slot].values))
    if set(map(bare, _items(told))) == set(map(bare, _items(written))):
        return False
    alike = len({_shape(str(each)) for each in both}) == 1 and bool(ids(str(both[0])))
    return alike or listed.issuperset(map(bare, both))


def _other_figure(trace: Trace, exchange: Exchange, call: ToolCall) -> str | None:
    """An id or a price that never came up, where the question had another like it."""
    question = trace.exchanges[exchange.turn - 1].said
    talk = " ".join([question, *(each.heard for each in trace.exchanges[: exchange.turn + 1])])
    used = str([each.arguments for each in exchange.reply.tool_calls])
    for name, value in call.arguments.items():
        if isinstance(value, str) and len(own := ids(value)) == 1:
            rivals = [each for each in ids(question) if _shape(each) == _shape(own[0])]
            # A card is often named by its last digits, and "from A to your other card" names A.
            is_new = "payment" not in words(name) and bare(own[0]) not in bare(talk)
            has_rival = len(set(rivals)) == 1 and rivals[0] not in used
            if is_new and has_rival and _is_named(name, question):
                return name
        elif type(value) in (int, float) and _PRICE_KEYS.intersection(words(name)[-1:]):
            stated = set(amounts(question))
            is_new = {value, value / 100}.isdisjoint(numbers(talk))
            # A price for each may have been multiplied.
            if (
                is_new
                and len(stated) == 1
                and round(value * 100) % (round(stated.pop() * 100) or 1)
            ):
                return name
    return None


def _is_named(argument: str, question: str) -> bool:
    """Ids of different things may look alike, so the question must speak of this thing."""
    return any(has_phrase(question, word) for word in words(argument) if word != "id")


def _shape(code: str) -> str:
    """The same for two ids of one series, such as W2378156 and W4776164."""
    plain = code.lstrip("#")
    if re.fullmatch(r"[A-Z0-9]+", plain) and not re.fullmatch(r"[A-Z]?\d+", plain):
        return "X" * len(plain)
    return re.sub(r"\d", "9", plain)
