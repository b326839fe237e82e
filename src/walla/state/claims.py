"""The sentences in which an agent says that it has done what one of its tools does.

"Your order has been cancelled" is such a claim for `cancel_order`. "I have verified your identity"
is none, and nor is a promise, a condition, a question or a report of how things already stood.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from walla.state.mentions import MOST_READ
from walla.state.tools import words

# The verbs of tools' names, and the words in which an agent reports each kind of action.
_ACTIONS = {
    "book reserve schedule place create make order buy purchase open file register submit":
        "booked reserved scheduled placed created made ordered purchased opened filed registered",
    "cancel delete remove close": "cancelled canceled deleted removed closed",
    "update modify change edit set reschedule move upgrade add":
        "updated modified changed rescheduled moved upgraded downgraded added switched",
    "return": "returned",
    "exchange": "exchanged",
    "refund": "refunded issued",
    "send issue": "sent issued",
    "pay transfer charge": "paid transferred charged sent",
}  # fmt: skip
# These report any action, so the sentence must name it: "Your return has been processed".
_GENERAL = {
    "processed", "completed", "complete", "confirmed", "submitted", "initiated", "requested",
    "finalized", "done", "successful", "set", "saved",
}  # fmt: skip
_SPECIFIC = {
    "booked", "reserved", "scheduled", "cancelled", "canceled", "refunded", "paid", "upgraded",
    "downgraded",
}  # fmt: skip
_VAGUE = {"update", "change", "add", "remove", "create", "open", "place", "save", "move", "record"}
_NOUNS = {
    "book": "booking reservation appointment", "reserve": "booking reservation",
    "schedule": "booking appointment", "cancel": "cancellation", "pay": "payment",
    "modify": "modification change changes update", "update": "change changes upgrade downgrade",
}  # fmt: skip

_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_ADVERBS = r"(?: (?:now|just|all|both|also|successfully))*"
_REPORT = re.compile(
    rf"\b(?:(?:has|have){_ADVERBS} been|(?:i|we)(?: have|'ve)(?: gone ahead and)?"
    rf"|is|are|it's|you're|that's|(?:was|were|i)(?= success)){_ADVERBS} (?P<verb>[a-z]+)"
    r"|^(?:all |successfully )?(?P<first>[a-z]+)(?=[.!,:]|$| your | for )"
    r"|^(?:[a-z]+ ){1,2}(?P<last>[a-z]+ed)(?: successfully)?[.!]"
)
_NOT_A_CLAIM = re.compile(
    r"\b(not|no|nothing|never|none|neither|unable|cannot|if|once|when|after|until|unless|before"
    r"|whether|already|previously|originally|currently|since|because|ensure|sure|seems|appears"
    r"|sorry|unfortunately|afraid|all \w+(?= are)|shows?|see"
    r"|that (?!is|has)|which|only|will|would|can|could|may(?= be| have)|should)\b|n't"
)
_STOOD_SO = re.compile(r"\balready\b|\bby the (airline|carrier|seller)\b")
_PASSES_ON = re.compile(r"\b(human|agent|colleague|representative|team|supervisor)\b")
_ASKS = re.compile(r"\?|\bplease (confirm|provide|specify|reply|tell)\b")
_OFFERS_MORE = re.compile(r"\b(anything|something|what) else|\b(further|other|more) \w+")


class Claim(NamedTuple):
    tools: list[str]  # Those whose action it may report.
    verb: str
    sentence: str


def claims_in(text: str, tools: Iterable[str]) -> list[Claim]:
    """A reply that asks on is still at work on the task, unless it says "successfully"."""
    sentences = _SENTENCE.split(re.sub(r"[*`]", "", text[:MOST_READ]).replace("’", "'"))
    lowered = [sentence.strip().lower()[:500] for sentence in sentences]
    asks_on = any(_ASKS.search(each) and not _OFFERS_MORE.search(each) for each in lowered)
    claims, tools = [], list(tools)
    for sentence, plain in zip(sentences, lowered, strict=True):
        if plain.endswith("?") or _STOOD_SO.search(plain) or (asks_on and "success" not in plain):
            continue
        for report in _REPORT.finditer(plain):
            verb = report["verb"] or report["first"] or report["last"]
            if _NOT_A_CLAIM.search(plain[: report.end()].removeprefix("no problem")):
                break
            if verb == "transferred" and _PASSES_ON.search(plain):
                continue
            subject = plain[: report.end()] if report[0][:2] not in ("i ", "i'", "we") else plain
            is_whole = len(lowered) == 1 or not plain[report.end() :].strip(".! ")
            if about := [tool for tool in tools if _reports(verb, subject, tool, is_whole)]:
                claims.append(Claim(about, verb, sentence))
    return claims


def _reports(verb: str, subject: str, tool: str, is_whole: bool) -> bool:
    action, *objects = words(tool) or [""]
    named = set(re.findall("[a-z]+", subject))
    if verb in _GENERAL:
        is_bare = is_whole and named <= {"all", "done", "set", "it", "that", "s", "you", "re", "is"}
        nouns = {action, *_NOUNS.get(action, "").split()}
        if action in ("place", "create", "make", "submit", "open", "file", "process"):
            nouns |= set(objects)
        return (is_bare and named != {"set"}) or not named.isdisjoint(nouns)
    if verb in (f"{action}d", f"{action}ed", f"{action}{action[-1:]}ed") and action not in _VAGUE:
        return True
    alike = [done.split() for verbs, done in _ACTIONS.items() if action in verbs.split()]
    if not any(verb in done for done in alike):
        return False
    # One can update, send or make nearly anything, so the sentence must say what.
    things = {*objects, *(f"{word}s" for word in objects), *_NOUNS.get(action, "").split()}
    things |= {word.removesuffix("s") for word in objects}
    return verb in _SPECIFIC or not named.isdisjoint(things)
