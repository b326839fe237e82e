"""Values as people say them: "March 3rd" for 2027-03-03."""

from datetime import date

from walla.dialogue import kinds
from walla.dialogue.acts import Value
from walla.dialogue.domain import Domain
from walla.language.phrasebook import Phrasebook


def spoken(
    slot: str, value: Value, domain: Domain, phrasebook: Phrasebook, *, indirect: bool
) -> list[str]:
    """The ways to say a value. The first is as it is listed, unless it is a range."""
    say = phrasebook.phrases(indirect)
    if isinstance(value, bool):
        return say["true" if value else "false"]
    if isinstance(value, tuple):
        *others, last = map(str, value or ("",))
        return [f"{', '.join(others)} and {last}" if others else last]
    known, listed = domain.slots.get(slot), str(value)
    if known is None:
        return [listed]
    normalised = domain.normalise(slot, value)
    synonyms = [
        other
        for name, others in known.synonyms.items()
        if domain.normalise(slot, name) == normalised
        for other in others
    ]
    if not kinds.span(known.kind, normalised):
        return [listed] * max(2 * len(synonyms), 1) + synonyms
    if kinds.RANGE in normalised:
        low, high = (
            end and spoken(slot, end, domain, phrasebook, indirect=False)
            for end in map(str.strip, listed.split(kinds.RANGE, 1))
        )
        timed = known.kind in ("date", "time")
        if low and high:
            return [phrase.format(low[timed], high[timed]) for phrase in say["between"]]
        name = ("from" if low else "until") if timed else "at_least" if low else "at_most"
        return [phrase.format((low or high)[timed]) for phrase in say[name]]
    if known.kind == "date":
        return [listed, *_dates(date.fromisoformat(normalised), domain, phrasebook, say), *synonyms]
    if known.kind == "time":
        return [listed, *_times(normalised, phrasebook, say), *synonyms]
    words = phrasebook.listed("numbers")
    if known.kind == "number" and normalised.isdecimal() and int(normalised) < len(words):
        synonyms.append(words[int(normalised)])
    return [listed] * (1 if indirect else 3) + synonyms


def _dates(day: date, domain: Domain, book: Phrasebook, say: dict[str, list[str]]) -> list[str]:
    ahead, weekday = (day - domain.now.date()).days, book.listed("weekdays")[day.weekday()]
    suffix = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    fields = {"month": book.listed("months")[day.month - 1], "day": day.day, "year": day.year}
    fields |= {"nth": f"{day.day}{suffix}", "weekday": weekday}
    # "Friday the 8th" names the next 8th.
    forms = (
        say["dated"] if not 0 <= ahead < 365 else say["date"] if ahead < 28 else book.say["date"]
    )
    near = book.listed("days")
    by_name = [near[ahead]] if 0 <= ahead < len(near) else [weekday] if 0 < ahead < 7 else []
    return [form.format_map(_Fields(fields)) for form in forms] + by_name


def _times(normalised: str, book: Phrasebook, say: dict[str, list[str]]) -> list[str]:
    hour, minute = int(normalised[:2]), normalised[3:]
    fields = {"hour": hour % 12 or 12, "hour24": hour, "minute": minute}
    fields["half"] = book.listed("halves")[hour >= 12]
    fields["part"] = book.listed("parts")[(hour >= 12) + (hour >= 18)]
    return [form.format_map(_Fields(fields)) for form in say["hour" if minute == "00" else "time"]]


class _Fields(dict[str, object]):
    """A field that belongs to another kind of value is left out."""

    def __missing__(self, key: str) -> str:
        return ""
