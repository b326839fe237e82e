"""How these bots read answers. A parser returns None when it finds no value, or more than one."""

import re
import unicodedata
from datetime import date, timedelta

NUMBERS = {
    "en": "zero one two three four five six seven eight nine ten eleven twelve",
    "es": "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "de": "null eins zwei drei vier funf sechs sieben acht neun zehn elf zwolf",
}
LARGE_NUMBER = (
    r"\b((twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|half|treinta|cien\w*|"
    r"\w+cientos|mil|\w*hundert|tausend|\d+k)\b"
)
MONTHS = {
    "en": "january february march april may june july august september october november december",
    "es": (
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"
    ),
    "de": "januar februar marz april mai juni juli august september oktober november dezember",
}
NEAR_DAYS = {
    "en": {"day after tomorrow": 2, "tomorrow": 1, "today": 0},
    "es": {"pasado manana": 2, "(?<!la )manana": 1, "hoy": 0},
    "de": {"ubermorgen": 2, "(?<!guten )morgen": 1, "heute": 0},
}
YES = {
    "en": (
        r"^y$|\b(yes|yeah|yep|sure|ok|okay|correct|right|confirm|go ahead|please do|sounds "
        r"good)\b"
    ),
    "es": r"\b(si|vale|claro|correcto|de acuerdo|confirmo|adelante|perfecto)\b",
    "de": r"^j$|\b(ja|genau|richtig|stimmt|passt|gerne?|ok|okay|korrekt)\b",
}
NO = {
    "en": r"^n$|\b(no|nope|nah|not|don'?t|wrong|incorrect)\b|n't\b",
    "es": r"\b(no|incorrecto|mal)\b",
    "de": r"^n$|\b(nein|nee|nicht|falsch|kein\w*)\b",
}
HEDGE = (
    r"\?|\b(but|actually|instead|not sure|no problem|know|pero|mejor|no se|aber|lieber|weiss|kein "
    r"problem)\b"
)
NAME_LEAD_IN = (
    r"^.*\b(name is|name's|i am|i'm|it is|it's|this is|call me|under|me llamo|soy|nombre es"
    r"|a nombre de|name ist|ich heiße|ich bin|auf den namen) "
)
NOT_IN_A_NAME = (
    r"\b(i|it|the|a|to|is|you|hi|hello|yes|no|what|thanks|please|want|need|skip"
    r"|hola|si|que|quiero|gracias|hallo|ja|nein|ich|danke|bitte)\b"
)


def fold(text):
    """Lower case without accents."""
    letters = unicodedata.normalize("NFD", text.casefold().replace("’", "'").strip())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def only(candidates):
    distinct = set(candidates)
    return distinct.pop() if len(distinct) == 1 else None


def yes_or_no(text, language="en"):
    text = fold(text).strip(".!")
    hedged = re.search(HEDGE, text)
    if re.search(NO[language], text):
        unclear = re.search(
            r"^(yes|si|ja)\b|not sure|no problem|know|no se\b|weiss|kein prob", text
        )
        return None if unclear else False
    return True if re.search(YES[language], text) and not hedged else None


def slot_yes_or_no(text, language, other_values):
    """A yes or no to a question about a slot, unless it may be correcting another slot."""
    correcting = re.search(rf"\d|{HEDGE}|\b(meant|said|sondern|meinte|dije)\b", fold(text))
    if correcting or any(choice(text, [value]) for value in other_values):
        return None
    return yes_or_no(text, language)


def choice(text, options):
    """The one option that is named and not negated."""
    return only(
        option
        for option in options
        if re.search(rf"(?<!not )(?<!nicht )(?<!\w){re.escape(fold(option))}s?(?!\w)", fold(text))
    )


def menu_choice(text, options):
    """An option, by its position or its name."""
    if found := re.fullmatch(r"(?:option |opcion |number |nummer )?(\d{1,2})[.)]?", fold(text)):
        return options[int(found[1]) - 1] if 1 <= int(found[1]) <= len(options) else None
    return choice(text, options)


def number(text, language="en"):
    text = fold(text)
    if re.search(LARGE_NUMBER, text) or "?" in text:
        return None
    if re.search(r"\d[:/-]\d|\d ?[ap]\.?m\b", text) or day(text, language):
        return None
    text = re.sub(r"^(una|eine?)\b(?=$| pers| pizza)", "1", text)
    for value, word in enumerate(NUMBERS[language].split()):
        text = re.sub(rf"\b{word}\b", str(value), text)
    text = re.sub(r"\b(minus|menos) ", "-", re.sub("[$£€]", "", text))
    group, point = ",." if language == "en" else ".,"
    figure = only(re.findall(r"(?<![\w.,])-?\d(?:[\d.,]*\d)?(?!\w)", text))
    form = rf"-?(\d{{1,9}}|\d{{1,3}}(\{group}\d{{3}})+)(\{point}\d\d?)?"
    if figure is None or not re.fullmatch(form, figure):
        return None
    value = float(figure.replace(group, "").replace(point, "."))
    return int(value) if value.is_integer() else value


def count(text, low, high, language="en"):
    value = number(text, language)
    return value if isinstance(value, int) and low <= value <= high else None


def day(text, language="en"):
    """A date; with no year, the next such day. In figures, only English puts the month first."""
    text = fold(text)
    written = re.findall(r"\b(\d{4})-(\d\d)-(\d\d)\b", text)
    figures = (
        r"\b(\d\d?)\.(\d\d?)\.(\d{4}|\d\d)?"
        if language == "de"
        else r"\b(\d\d?)/(\d\d?)(?:/(\d{4}|\d\d))?\b"
    )
    for first, second, year in re.findall(figures, text):
        written.append((year, first, second) if language == "en" else (year, second, first))
    for month, name in enumerate(MONTHS[language].split(), 1):
        name = rf"(?:{name}|{name[:3]})\b\.?"
        nth, year = r"(\d\d?)(?:st|nd|rd|th|\.)?", r"(?:,? (?:de )?(\d{4}))?"
        found = (
            re.findall(rf"\b{name} (?:the )?{nth}(?![\d:]){year}", text) if language == "en" else []
        )
        found = found or re.findall(rf"\b{nth} (?:of |de )?{name}{year}", text)
        written += [(year, month, nth) for nth, year in found]
    if written:
        return only(calendar_day(*parts) for parts in written)
    for words, ahead in NEAR_DAYS[language].items():
        if re.search(rf"\b{words}\b", text):
            return date.today() + timedelta(ahead)
    return None


def calendar_day(year, month, nth):
    today = date.today()
    years = [int(year) + 2000 * (len(year) == 2)] if year else range(today.year, today.year + 5)
    for candidate in years:
        try:
            found = date(candidate, int(month), int(nth))
        except ValueError:
            continue
        if year or found >= today:
            return found
    return None


def coming_day(text, language="en"):
    found = day(text, language)
    return found if found and found >= date.today() else None


def clock(text):
    """A time as HH:MM. A bare "4:30" could be either half of the day, so it is not taken."""
    text = re.sub(r"\b(noon|midday|mediodia)\b", "12:00", fold(text))
    text = re.sub(r"\b(midnight|medianoche|mitternacht)\b", "00:00", text)
    if re.search(r"\b(half|quarter|media|cuarto|halb|viertel)\b", text):
        return None
    text = re.sub(r"\d\d?\.\d\d?\.\d*", "", text)
    times = []
    ending = r"[ap]\.?m\b|de la tarde|de la noche|de la manana|uhr|h\b"
    for hour, minute, half in re.findall(
        rf"(?<![\d:.])(\d\d?)(?:[:.](\d\d)(?![.\d]\d))? ?({ending})?", text
    ):
        if not (minute or half):
            continue
        hours = int(hour)
        if half[:1] in ("a", "p", "d") and hours <= 12:
            hours = hours % 12 + 12 * (half[0] == "p" or half.endswith(("tarde", "noche")))
        elif len(hour) == 1 and 0 < hours < 8:
            return None
        times.append(
            f"{hours:02}:{minute or '00'}" if hours < 24 and int(minute or 0) < 60 else None
        )
    return only(times)


def person(text):
    name = re.sub(NAME_LEAD_IN, "", text.strip(), flags=re.IGNORECASE)
    name = re.sub(r"(,? (please|por favor|bitte))?[.!]*$", "", name)
    is_name = re.fullmatch(r"[^\W\d_]+(?:[ '’-][^\W\d_]+){0,4}", name)
    return name if is_name and not re.search(NOT_IN_A_NAME, fold(name)) else None


def email(text):
    return only(re.findall(r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", text))


def phone(text):
    return only(re.findall(r"\+?\d[\d -]{5,}\d", text)) if not day(text) else None
