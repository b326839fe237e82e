"""Times of day, in English, Spanish and German. Number words must be in digits by now."""

import re

_EARLY = r" ?a\. ?m\b\.?| ?a ?m\b| (?:in the morning|de la mañana|morgens|vormittags|früh)\b"
_LATE = (
    r" ?p\. ?m\b\.?| ?p ?m\b"
    r"| (?:in the afternoon|in the evening|at night|de la tarde|de la noche|nachmittags|abends)\b"
)
_HALF = rf"(?:{_EARLY}|{_LATE})"
_CLOCK = r"(?: o'? ?clock| uhr| en punto|(?<=:\d\d) ?h(?:oras)?)"
TIME = re.compile(
    r"(?P<named>(?:12 )?(?:noon|midday|mediodía|midnight|medianoche|mitternacht))\b"
    rf"|(?:(?:(?:a )?(?P<part>half|quarter) (?P<way>past|to) )?(?P<hour>\d\d?)"
    rf"(?:(?::|\.(?=\d\d(?:{_HALF}| uhr)))(?P<minute>\d\d)(?::\d\d)?"
    rf"| (?P<spoken>\d\d)(?={_HALF})| y (?P<added>media|cuarto))?"
    rf"(?P<clock>{_CLOCK})?(?P<half>{_HALF})?)(?!\w)"
)


def read_time(found: re.Match[str]) -> str | None:
    """ "HH:MM", or None for a bare number or a time that does not exist."""
    if named := found["named"]:
        return "00:00" if named.endswith(("night", "noche", "nacht")) else "12:00"
    if not any(found[part] for part in ("part", "minute", "added", "clock", "half")):
        return None
    hour = int(found["hour"])
    minute = int(found["minute"] or found["spoken"] or 0)
    if hour > 23 or minute > 59:
        return None
    if found["half"] and hour <= 12:
        early = re.match(_EARLY, found["half"])
        hour = hour % 12 + (0 if early else 12)
    elif is_twofold(found) and hour < 7:
        hour += 12  # Nobody who says "2:30" means the night.
    shift = {"half": 30, "media": 30, None: 0}.get(found["part"] or found["added"], 15)
    total = (60 * hour + minute + (-shift if found["way"] == "to" else shift)) % 1440
    return f"{total // 60:02}:{total % 60:02}"


def is_twofold(found: re.Match[str]) -> bool:
    """Whether the time could as well be twelve hours later or earlier."""
    hour = found["hour"]
    return bool(hour and not found["half"] and hour[0] != "0" and int(hour) < 12)
