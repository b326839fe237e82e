"""Other spellings of a value, awkward values and impossible ones."""

import calendar
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from walla.config.explore import Limit
from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.experiments.baseline import Baseline
from walla.experiments.questions import Question
from walla.language.answer_forms import YES, forms_for, option_for, polarity

_AWKWARD_TEXT = {
    "name": ("Sean O'Brien", "Zoë Müller", "Anne-Marie Smith-Jones", "Mary Ann Lee", "Jo Ng"),
    "first_name": ("Zoë", "Anne-Marie", "Mary Ann", "Jo"),
    "last_name": ("O'Brien", "Müller", "Smith-Jones", "Van Dyke", "Ng"),
    "city": ("New York", "São Paulo", "Stoke-on-Trent"),
    "address": ("12 O'Connell Street", "4 Königstraße", "221B Baker Street", "8 Mill Road, Flat 2"),
    "email": ("ana.ruiz+home@example.co.uk", "o_brien-2@example.org"),
    "phone": ("020 7946 0018",),
    "postcode": ("02134",),
    "code": (),
    "": ("It won't start", "Café door, 2nd floor"),
}
_PAST = date(1999, 3, 3)
_NO_EMAIL = "alex.example.com"


def spellings(base: Baseline, question: Question) -> Iterator[tuple[Value, str]]:
    """Values, each with another way to type it."""
    name, value, words = question.name, base.usual[question.name], base.wordings
    kind, normal = base.kind(name), base.domain.normalise(name, value)
    if kind in kinds.ORDERED and not kinds.span(kind, normal):
        return
    if kind in ("number", "amount"):
        yield from _figures(base, name)
    elif kind == "date":
        yield from _dates(base, question)
    elif kind == "time":
        for each in _values_of(base, name, lambda normal: normal >= "13")[:1] or [value]:
            yield from (
                (each, text) for text in _clock(base.domain.normalise(name, each), words.language)
            )
    elif kind == "truth":
        for each in base.domain.values(name):
            if polarity(each) is False:
                yield from ((each, text) for text in words.noes[:2])
            else:
                yield each, words.sentence.format(YES[words.language])
    elif kind != "list":
        option = option_for(base.domain, name, value, question.parts.options)
        text = option.title if option else str(value)
        yield from ((value, each) for each in dict.fromkeys((text, text.lower(), text.upper())))
    if question.takes in ("sentence", "extras") and kind not in ("truth", "list"):
        yield value, words.sentence.format(base.bot.stating({name: value}))
    if question.takes == "anything" and base.topic(question) == "name":
        yield value, words.my_name.format(value)


def _values_of(base: Baseline, name: str, wanted: Callable[[str], bool]) -> list[Value]:
    values = [base.usual[name], *base.domain.values(name)]
    return [value for value in values if wanted(base.domain.normalise(name, value))]


def _figures(base: Baseline, name: str) -> Iterator[tuple[Value, str]]:
    words, is_amount = base.wordings, base.kind(name) == "amount"
    normals = [
        base.domain.normalise(name, v) for v in (base.usual[name], *base.domain.values(name))
    ]
    whole = [int(normal) for normal in normals if normal.isdecimal()]
    if words.language == "en" and (is_amount or max(whole, default=0) >= 100):
        large = next((number for number in whole if number >= 1000), 1250)
        yield large, f"{large:,}"
        if is_amount and base.domain.currencies.get(name) in (None, "usd"):
            yield from ((number, f"${number}.00") for number in whole[:1])
    if words.language == "de" and (is_amount or max(whole, default=0) >= 100):
        large = next((number for number in whole if number >= 1000), 1250)
        yield large, f"{large:,}".replace(",", ".")
    small = [number for number in whole if number < len(words.numbers)]
    yield from ((number, words.numbers[number]) for number in [*small[:1], 12])
    if words.language == "en" and max(whole, default=0) > 20:
        yield 25, "twenty-five"


def _dates(base: Baseline, question: Question) -> Iterator[tuple[Value, str]]:
    name, words, today = question.name, base.wordings, base.domain.now.date()
    # Only past the twelfth does a date in figures have one meaning.
    late = _values_of(base, name, lambda normal: normal[8:10] > "12")
    usual = date.fromisoformat(base.domain.normalise(name, (late or [base.usual[name]])[0])[:10])
    day = usual if usual.day > 12 else usual + timedelta(14)
    month = words.months[day.month - 1]
    short = f"{month} {day.day}"
    ending = (
        "th" if day.day in range(11, 21) else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    )
    yearless, whole = {
        "en": ([short, f"{day.day}{ending} of {month}"], f"{short}, {day.year}"),
        "es": ([f"{day.day} de {month}"], f"{day.day} de {month} de {day.year}"),
        "de": ([f"{day.day}. {month}"], f"{day.day}. {month} {day.year}"),
    }[words.language]  # fmt: skip
    figures = {"en": f"{day:%m/%d/%Y}", "es": f"{day:%d/%m/%Y}", "de": f"{day:%d.%m.%Y}"}
    texts = [*(yearless if day.year == today.year and day > today else []), whole]
    yield from ((str(day), text) for text in (*texts, figures[words.language], str(day)))


def _clock(normal: str, language: str) -> list[str]:
    hour, minutes = int(normal[:2]), normal[3:5]
    past, half = "" if minutes == "00" else f":{minutes}", "a" if hour < 12 else "p"
    short, full = f"{hour % 12 or 12}{past}", f"{hour % 12 or 12}:{minutes}"
    if language == "de":
        return [f"{hour}{past} Uhr"]
    if language == "es":
        return [f"a las {short} de la {'mañana' if hour < 12 else 'tarde'}"] * (hour < 21)
    return [
        f"{short} {half}m",
        f"{full} {half.upper()}M",
        f"{short} {half}.m.",
        f"{short}{half}m",
        normal,
    ]


def awkward(base: Baseline, question: Question) -> Iterator[tuple[Value, str | None]]:
    """Ordinary values that bots often mangle. Some come with the way to type them."""
    kind, english = base.kind(question.name), base.wordings.language == "en"
    if kind == "number":
        yield from ((number, None) for number in (0, 10, 1))
    elif kind == "amount":
        yield from (
            (amount, None) for amount in ("43.40", "19.99", "1000") if english or "." not in amount
        )
        if not english and base.in_words:
            yield "43.40", "43,40"
    elif kind == "date":
        yield from ((str(day), None) for day in _awkward_days(base, question))
    elif kind == "time":
        yield from ((time, None) for time in ("12:00", "00:00", "12:30"))
        if english and base.in_words:
            yield from (
                ("12:00", "12 pm"),
                ("12:00", "noon"),
                ("00:00", "12 am"),
                ("12:30", "12:30 pm"),
            )
    elif kind == "text" or (kind == "choice" and _is_open_ended(base, question)):
        yield from (
            (text, None) for text in _AWKWARD_TEXT.get(base.topic(question), _AWKWARD_TEXT[""])
        )


def _is_open_ended(base: Baseline, question: Question) -> bool:
    """Whether a slot's listed values are mere examples."""
    personal = base.topic(question) in ("name", "first_name", "last_name", "email", "address")
    return (
        base.in_words and not question.parts.options and (personal or question.takes == "anything")
    )


def _awkward_days(base: Baseline, question: Question) -> Iterator[date]:
    today, form = base.domain.now.date(), question.form
    if "Y" not in form and form != "plain":
        return
    stated = forms_for(base.domain, question.name, question.parts)[0] == form
    if stated or "Month" in form or form in ("plain", "YYYY-MM-DD"):
        days = (today + timedelta(ahead) for ahead in range(2, 70))
        yield next(day for day in days if day.month != day.day <= 12 and day.weekday() < 5)
    yield date(today.year + (today.month == 12), 12, 31)
    yield date(today.year + 1, 1, 1)
    yield date(next(y for y in range(today.year + 1, today.year + 9) if calendar.isleap(y)), 2, 29)


def impossible(base: Baseline, question: Question) -> Iterator[tuple[Value, str]]:
    """Values that cannot be, each with the stated limit that it breaks, if there is one."""
    name, kind, domain = question.name, base.kind(question.name), base.domain
    if stated := base.limits.get(name):
        yield from ((value, stated) for value in _outside(base, question, Limit.parse(stated)))
        return
    normals = [domain.normalise(name, value) for value in domain.values(name)]
    places = [q.name for q in base.asking if base.topic(q) == "city" or q.name in ("from", "to")]
    if kind in ("number", "amount") and not any(each.startswith("-") for each in normals):
        yield -3, ""
    elif kind == "date" and min(normals) >= str(domain.now.date()) and _has_year(question):
        yield str(_PAST), ""
    elif kind == "time":
        yield "25:00", ""
    elif base.topic(question) == "email":
        yield _NO_EMAIL, ""
    elif places[1:] == [name]:
        yield base.usual[places[0]], ""


def _has_year(question: Question) -> bool:
    return "YYYY" in question.form or question.form == "plain"


def _outside(base: Baseline, question: Question, limit: Limit) -> Iterator[Value]:
    domain, name, kind = base.domain, question.name, base.kind(question.name)
    if limit.email:
        yield _NO_EMAIL
    if limit.unlike in base.usual:
        yield base.usual[limit.unlike]
    for end, step in ((limit.low, -1), (limit.high, 1)):
        normal = domain.normalise(name, end) if end else ""
        if kind not in kinds.ORDERED or not (span := kinds.span(kind, normal)):
            continue
        beyond = span[0] + step * (30 if kind == "time" else 1)
        if kind == "date":
            if _has_year(question):
                yield from [str(_PAST)] * (step < 0 and _PAST.toordinal() < beyond)
                yield str(date.fromordinal(int(beyond + step)))  # The bot may be a time zone away.
        elif kind == "time":
            yield from [f"{int(beyond) // 60:02}:{int(beyond) % 60:02}"] * (0 <= beyond < 24 * 60)
        else:
            yield from [-3] * (step < 0 and beyond > -3)
            yield int(beyond) if beyond.is_integer() else beyond
