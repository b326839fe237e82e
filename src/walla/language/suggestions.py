"""Lines for `[language.bot]`, for the replies that Walla was unsure of.

Each phrase matches its reply when it is pasted, and has placeholders for what varies between such
replies, so that one line serves them all.
"""

import re
from collections.abc import Sequence

from walla.dialogue.acts import Act
from walla.dialogue.kinds.dates import DATE
from walla.language.context import Context
from walla.language.known import KnownPhrases
from walla.language.listener import Listener
from walla.language.sentence_types import FAILURES

_LONGEST = 500  # Characters of a reply, from its end, that are looked at.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\d\.)\s+|(?<=\d\.) (?=[A-Z])|\n")
_VARYING = re.compile(
    r"(?P<kept>\{[^{}]*\}|</?\w[^<>]*>)"
    r"|\S+@\S+\w|https?://\S+\w"
    rf"|(?i:\b(?:{re.sub(r'[?]P<[a-z0-9]+>', '?:', DATE.pattern)}))"
    r"|[#$€£]?\b\w*\d\w*(?:[.:,/-]\w*\d\w*)*(?: ?[ap]m\b)?"
    r"|(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)+"  # A full name.
)
_NEIGHBOURS = re.compile(r"\{\}(?: \{\})+")


def suggest_phrases(text: str, acts: Sequence[Act], listener: Listener) -> dict[str, str]:
    """From each phrase to Walla's best guess at its acts. `acts` are the reply's reading."""
    context = Context()
    context.user_said([Act("inform", act.slot, act.value) for act in acts])
    context.told.setdefault("", "")  # In mid-dialogue, a vague question is no open prompt.
    phrases = {}
    for unclear, guess in _unclear_parts(text, acts, listener, context).items():
        meaning = ", ".join(dict.fromkeys(str(Act(act.name, act.slot)) for act in guess))
        for phrase in (_with_placeholders(unclear, listener, context), unclear):
            if KnownPhrases([(phrase, [])], listener.domain).take(text)[0] is not None:
                phrases[phrase] = meaning
                break
    return phrases


def ending_phrase(text: str, endings: Sequence[str], listener: Listener) -> str | None:
    """The phrase for a reply that ends a task. `endings` are the map's sentences that do.

    None if any of the reply sounds like a failure, which must never be offered as `done`.
    """
    if endings and _sounds_like_failure(text, listener):
        return None
    for ending in sorted(endings, key=len, reverse=True):
        phrase = _without_figures(ending)
        if KnownPhrases([(phrase, [])], listener.domain).take(text)[0] is not None:
            return phrase
    return None


def _sounds_like_failure(text: str, listener: Listener) -> bool:
    context = Context()
    context.user_said([Act("affirm")])
    return any(span.label in FAILURES for span in listener.spans(text, context))


def _unclear_parts(
    text: str, acts: Sequence[Act], listener: Listener, context: Context
) -> dict[str, Sequence[Act]]:
    """The sentences of a reply that are unclear on their own, or else all of them."""
    sentences = [
        part.strip() for part in _SENTENCE_END.split(text[-2 * _LONGEST :]) if part.strip()
    ]
    while len(sentences) > 1 and sum(map(len, sentences)) > _LONGEST:
        del sentences[0]
    *statements, last = sentences or [""]
    ending = listener.words(last, context)
    unclear: dict[str, Sequence[Act]] = {}
    if last.endswith("?") and not ending.sure:
        unclear[last] = ending.acts
    # An echo is clear only with its question after it.
    for statement in statements if ending.sure else ():
        if not listener.words(f"{statement}\n{last}", context).sure:
            unclear[statement] = listener.words(statement, context).acts
    claims = any(act.name == "done" for guess in unclear.values() for act in guess)
    if claims and _sounds_like_failure(text, listener):  # "All done! Your card was declined."
        unclear.clear()
    return unclear or {" ".join(sentences): acts}


def _with_placeholders(text: str, listener: Listener, context: Context) -> str:
    """{slot} for each of a slot's values, and {} for other dates, numbers and names."""
    values = [span for span in listener.spans(text, context) if span.value is not None]
    for span in reversed(values):
        name = span.label if span.confidence == 1 else ""
        text = f"{text[: span.start]}{{{name}}}{text[span.end :]}"
    return _without_figures(text)


def _without_figures(text: str) -> str:
    return _NEIGHBOURS.sub("{}", _VARYING.sub(lambda found: found["kept"] or "{}", text))
