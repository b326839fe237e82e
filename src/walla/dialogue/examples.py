"""Made-up values that fit a slot's name or a bot's question, in English, Spanish and German."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.kinds import Kind, fold


class Topic(NamedTuple):
    """Something that bots often ask for."""

    words: str  # A pattern for the words that name it.
    kind: Kind
    values: tuple[str, ...] = ()  # Empty where the kind has examples of its own.


# The first whose words match is taken, so "email address" is an email. The addresses and phone
# numbers are from the ranges that are reserved for examples.
TOPICS = {
    "email": Topic(
        r"e-?mail|correo", "text",
        ("alex@example.com", "priya.nair@example.org", "berg@example.net"),
    ),
    "phone": Topic(
        r"\w*phone|mobile|cell\b|reach you|call you|tel[eé]fon|m[oó]vil|celular|handy|rufnummer",
        "text", ("202 555 0142", "202 555 0187", "415 555 0109"),
    ),
    "postcode": Topic(
        r"zip(code)?\b|post ?code|postal|plz\b|postleit", "text", ("98101", "80202", "10115")
    ),
    "address": Topic(
        r"address|street|direcci[oó]n|calle|domicilio|adresse|stra(ss|ß)e|anschrift",
        "text", ("12 Mill Road", "480 Pine Street", "Calle Mayor 7"),
    ),
    "first_name": Topic(r"(first|given) ?name|vorname", "text", ("Priya", "Tomas", "Lucia")),
    "last_name": Topic(
        r"(last|family|sur) ?name|apellido|nachname", "text", ("Morgan", "Tanaka", "Haddad")
    ),
    "name": Topic(
        r"name|who\b|nombre|qui[eé]n|llama\b|hei(ss|ß)en|patient|customer",
        "text",
    ),
    "birth_date": Topic(
        r"date of birth|birth ?date|dob\b|born\b|nacimiento|geburtsdatum", "date",
        ("1985-04-17", "1992-11-23", "1968-07-30"),
    ),
    "age": Topic(r"age\b|how old|edad|a[nñ]os|alter\b|wie alt", "number", ("28", "34", "61")),
    "time": Topic(r"time\b|o.clock|hora\b|uhr", "time"),
    "date": Topic(r"date|day\b|when\b|fecha|d[ií]a\b|cu[aá]ndo|datum|tag\b|wann\b", "date"),
    "amount": Topic(
        r"amount|how much|budget|importe|monto|cu[aá]nto\b|betrag|summe", "amount",
        ("25", "40", "120"),
    ),
    "number": Topic(
        r"how many|number of|quantity|size\b|guests|people|cu[aá]nt[ao]s|cantidad|personas"
        r"|wie viele|anzahl|personen", "number", ("2", "3", "4"),
    ),
    "city": Topic(
        r"city|town|where\b|origin|destination|location|ciudad|d[oó]nde|stadt|wo(hin|her)?\b|ort\b",
        "text", ("Paris", "Berlin", "Madrid", "London"),
    ),
    "code": Topic(
        r"code|number|reference|id\b|n[uú]mero|c[oó]digo|\w*nummer", "text",
        ("482913", "730561", "159048"),
    ),
    "description": Topic(
        r"descri|problem|issue|reason|comment|message|title|subject|notes?\b|details|feedback"
        r"|motivo|beschreib|grund|anliegen",
        "text", ("The screen stays black", "It stopped working last week", "The cable is loose"),
    ),
}  # fmt: skip


def topics_of(text: str) -> list[str]:
    """The topics that a slot's name or a question names."""
    words = fold(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text))
    return [name for name, topic in TOPICS.items() if re.search(rf"\b(?:{topic.words})", words)]


@lru_cache(1 << 12)
def topic_of(text: str) -> str | None:
    """The one topic that fits best. A "customer_id" or a "city_name" is no person's name."""
    return min(topics_of(text), key=lambda name: name == "name", default=None)


def fitting_values(slot: str, kind: Kind, asked: Sequence[str], now: datetime) -> list[Value]:
    """Values for a slot that lists none: by its name, or else by how the bot asks for it."""
    name = next(filter(None, map(topic_of, (slot, *asked))), None)
    if name is None:
        return kinds.examples(kind, now)
    topic = TOPICS[name]
    if kind == "text":
        return [*map(str, topic.values or kinds.examples(topic.kind, now))]
    if kind == "number" and name in ("age", "postcode"):
        return [*map(int, topic.values)]
    if kind == "date" and name == "birth_date":
        return [*topic.values]
    return kinds.examples(kind, now)
