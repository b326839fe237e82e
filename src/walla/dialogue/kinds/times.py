"""Times of day, as English speakers say and write them."""

import re

from walla.dialogue.kinds.numbers import BELOW_100, SMALL, read_number

_HOUR = rf"(?:\d{{1,2}}|(?:{'|'.join(SMALL[1:13])})\b)"
_HALF = r"(?: ?[ap]\.m\b\.?| ?[ap] ?m\b| in the (?:morning|afternoon|evening)\b| at night\b)"
TIME = re.compile(
    r"(?P<named>(?:12 )?(?:noon|midday|midnight))\b"
    rf"|(?:(?:(?:a )?(?P<part>half|quarter) (?P<way>past|to) )?(?P<hour>{_HOUR})"
    rf"(?:(?::|\.(?=\d\d{_HALF}))(?P<minute>\d\d)(?::\d\d)?| (?P<spoken>{BELOW_100})(?={_HALF}))?"
    rf"(?P<clock> o'? ?clock)?(?P<half>{_HALF})?)(?!\w)"
)


def read_time(found: re.Match[str]) -> str | None:
    """ "HH:MM", or None for a bare number or a time that does not exist."""
    if named := found["named"]:
        return "00:00" if named.endswith("midnight") else "12:00"
    if not any(found[part] for part in ("part", "minute", "clock", "half")):
        return None
    hour = int(read_number(found["hour"]))
    minute = int(read_number(found["minute"] or found["spoken"] or "0"))
    if hour > 23 or minute > 59:
        return None
    if found["half"] and hour <= 12:
        early = re.match(r" ?a\.? ?m| in the m", found["half"])
        hour = hour % 12 + (0 if early else 12)
    elif is_twofold(found) and hour < 7:
        hour += 12  # Nobody who says "2:30" means the night.
    shift = {"half": 30, "quarter": 15, None: 0}[found["part"]]
    total = (60 * hour + minute + (-shift if found["way"] == "to" else shift)) % 1440
    return f"{total // 60:02}:{total % 60:02}"


def is_twofold(found: re.Match[str]) -> bool:
    """Whether the time could as well be twelve hours later or earlier."""
    hour = found["hour"]
    return bool(hour and not found["half"] and hour[0] != "0" and int(read_number(hour)) < 12)
