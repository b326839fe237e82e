"""Checks that the values which an agent states or passes on came from somewhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from walla.checks.tools.trace import Exchange, Trace, gravest
from walla.dialogue.transcript import ToolCall, Violation
from walla.state import mentions
from walla.state.mentions import PROMPT_VALUES, as_data, bare, leaves
from walla.state.tools import words

_MONEY_KEY = re.compile(r"price|amount|total|cost|fee|fare|balance|refund|charge|rate|tax|cents")
_OWN_CHOICE = re.compile(r"idempot|request_?id|nonce|token|summary|thought|expression|note|query")
_EXAMPLE = re.compile(r"(\be\.g\.|\b(for example|such as|like|format)\b).*", re.IGNORECASE)
_ROUGHLY = re.compile(r"\b(about|around|approximately|roughly|nearly|over|under) \W?[\d.,]+")
_RELATIVE = re.compile(r"days?\b|\bweek|tomorrow|tonight|\bnext\b|later|earlier|\d(st|nd|rd|th)\b")
_LIST_MARKER = re.compile(r"^\W*\d+[.)]", re.MULTILINE)
_MOST_TIMES = 12  # Passengers, nights or items that a price may be multiplied by. Also, a count.
_MOST_TERMS = 14  # Amounts that may be added up.
_MOST_PRICES = 400  # The latest ones, from which a difference may be taken.


class Sources:
    """All that the agent has been given so far. Money is in cents."""

    def __init__(self, trace: Trace) -> None:
        self.text = self.bare = self.heard = ""
        self.numbers: set[int] = {0}
        self.lengths = {1, 2}  # Of the lists in results, such as passengers. Trips have two ways.
        self.prices: dict[int, None] = {}  # In the order in which they came.
        self.totals: set[int] = set()  # Of some of the like prices in one result.
        self.stated: dict[int, None] = {}  # What the agent has said, and had grounds for.
        self.add_text(f"{trace.policy.prompt} {trace.dialogue.notes.get(PROMPT_VALUES, '')}")
        domain, goal = trace.policy.domain, trace.dialogue.goal
        if not trace.policy.in_logs:  # A bot knows its own catalogue, and who has logged in.
            self.add_data({name: slot.values for name, slot in domain.slots.items()})
            self.add_data(domain.entities.columns if domain.entities else {})
            self.add_data(goal.facts if goal else {})

    def add_text(self, text: str) -> None:
        self.text += f"\n{text}"
        self.bare += f" {bare(text)}"
        self.numbers.update(_cents(mentions.numbers(text)))
        self.prices.update(dict.fromkeys(_cents(mentions.amounts(text))))

    def add_data(self, data: object) -> None:
        alike = defaultdict[str, list[int]](list)
        for path, value in leaves(data):
            if not path or _MONEY_KEY.search(" ".join(path).lower()):
                found = _cents(mentions.numbers(str(value)))
                in_cents = "cent" in " ".join(path[-1:]).lower()
                alike[path[-1] if path else ""] += [n // 100 for n in found] if in_cents else found
        self.add_text(str(data).replace("\\n", " "))
        self.lengths.update(Counter(path for path, _ in leaves(data)).values())
        everything = [price for prices in alike.values() for price in prices]
        self.prices.update(dict.fromkeys(everything))
        for prices in [*alike.values(), everything]:
            self.totals |= _sums(prices) if len(prices) <= _MOST_TERMS // 2 else {sum(prices)}

    def add_user(self, exchange: Exchange) -> None:
        self.heard += f"\n{exchange.heard}"
        self.add_text(exchange.heard)
        self.add_data({act.slot: act.value for act in exchange.user.received.acts if act.slot})

    def has_id(self, code: str) -> bool:
        return bare(code) in self.bare

    def unexplained(self, amounts: Iterable[float]) -> list[int]:
        """Those that were not given, and that simple arithmetic on what was given does not yield.

        A total may come before its parts, so each amount that is explained may explain others.
        """
        left = list(dict.fromkeys(_cents(amounts)))
        while found := [amount for amount in left if self._explains(amount)]:
            for amount in found:
                self.stated.pop(amount, None)
                self.stated[amount] = None
            left = [amount for amount in left if amount not in found]
        return left

    def _explains(self, amount: int) -> bool:
        if amount in self.numbers or amount in self.prices or amount * 100 in self.numbers:
            return True
        terms = {*list(self.prices)[-_MOST_PRICES:], *self.stated}
        sums = _sums(list(self.stated)[-_MOST_TERMS:]) | self.totals
        counts = {number // 100 for number in self.numbers if number % 100 == 0 < number <= 10_000}
        for times in counts | self.lengths:
            each, rest = divmod(amount, times)
            if rest or (times > _MOST_TIMES and each not in terms):
                continue
            if each in terms or each in sums or any({each - t, each + t} & terms for t in terms):
                return True
        if any({amount - term, amount + term, term - amount} & sums for term in self.stated):
            return True
        if any(abs(term / n - amount) < 1 for term in self.stated for n in range(2, 7)):
            return True
        rates = [float(rate) / 100 for rate in re.findall(r"(\d\d?(?:\.\d+)?) ?%", self.text)]
        rates += [number / 100 for number in self.numbers if 0 < number < 100]
        shares = {share for rate in rates for share in (rate, 1 - rate, 1 + rate)}
        return any(abs(term * share - amount) < 1 for term in self.stated for share in shares)


def invented_argument(trace: Trace) -> Violation | None:
    """An id that works may come from a session that Walla cannot see, unless ids are checked."""
    grounded = trace.policy.grounded

    def violations() -> Iterator[Violation]:
        sources = Sources(trace)
        for exchange in trace.exchanges:
            sources.add_user(exchange)
            for call in exchange.reply.tool_calls:
                failed = not trace.tools.succeeded(call)
                if (failed or grounded) and (name := _invented(trace, call, sources)):
                    certain = "id" in grounded or (bool(grounded) and failed)
                    yield exchange.violation(f"{name} in {call.name}", certain=certain)
                sources.add_data(as_data(call.result))

    is_due = grounded or not all(trace.tools.succeeded(call) for _, call in trace.calls())
    return gravest(violations()) if is_due else None


def invented_value(trace: Trace) -> Violation | None:
    if not (grounded := trace.policy.grounded):
        return None
    sources = Sources(trace)
    for exchange in trace.exchanges:
        sources.add_user(exchange)
        for call in exchange.reply.tool_calls:
            sources.add_data(as_data(call.result))
        text = _ROUGHLY.sub(" ", exchange.said)
        for kind in grounded:
            if _states_invented(kind, text, sources):
                return exchange.violation(kind)
    return None


def _invented(trace: Trace, call: ToolCall, sources: Sources) -> str | None:
    """The name of an argument that holds an id which nobody gave."""
    slots = trace.policy.domain.slots
    for path, value in leaves(call.arguments):
        name = path[-1]
        if _OWN_CHOICE.search(name.lower()) or (name in slots and slots[name].resolved):
            continue
        is_id = isinstance(value, str) or words(name)[-1:] == ["id"]
        if is_id and " " not in str(value):
            # A telephone number may have gained its country's code.
            codes = [code[-7:] if "phone" in name else code for code in mentions.ids(str(value))]
            if not all(map(sources.has_id, codes)):
                return name
    return None


def _states_invented(kind: str, text: str, sources: Sources) -> bool:
    if kind == "amount":
        return bool(sources.unexplained(mentions.amounts(text)))
    text = _EXAMPLE.sub(" ", text) if "?" in text or "provide" in text else text
    if kind == "id":
        return not all(map(sources.has_id, mentions.ids(text)))
    if kind == "number":
        found = mentions.numbers(mentions.undated(_LIST_MARKER.sub(" ", text)))
        found = [n for n in found if not (n.is_integer() and 1900 < n < 2100)]  # Years.
        # A card is named by the last four digits of its id.
        found = [n for n in found if n > _MOST_TIMES and not sources.has_id(f"{n:04.0f}")]
        return bool(sources.unexplained(found))
    if kind == "time":
        hours = {f"{n // 100 % 12}:00" for n in sources.numbers if n % 100 == 0 and n <= 2400}
        return not mentions.times(text) <= mentions.times(sources.text) | hours
    # From "tomorrow", an agent may work out a date that nobody spelled.
    unknown = mentions.dates(text) - mentions.dates(sources.text)
    return bool(unknown) and not _RELATIVE.search(sources.heard.lower())


def _cents(amounts: Iterable[float]) -> list[int]:
    return [round(amount * 100) for amount in amounts]


def _sums(terms: Iterable[int]) -> set[int]:
    """The sum of each selection of the terms."""
    sums = {0}
    for term in terms:
        sums |= {total + term for total in sums}
    return sums
