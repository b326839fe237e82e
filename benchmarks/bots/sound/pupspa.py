"""Sudsy Snout dog spa: a chatty booking bot that offers another time when one is full."""

import re
from datetime import date, timedelta

TIMES = ["09:00", "11:00", "14:00", "16:00"]
FULL = {(5, "09:00"), (5, "11:00"), (0, "09:00"), (2, "14:00"), (4, "16:00")}  # by weekday
ASK = {
    "dog_name": "First things first, what's your pup's name? 🐶",
    "treat": "Just for fun, what's their all-time favourite treat? 🦴",
    "package": "So what are we thinking: a bath, a haircut or a nail trim? ✂️",
    "day": "What day works for you? Anything in the next three weeks is fine 📅",
    "time": "What time do you fancy? We do 9am, 11am, 2pm and 4pm ⏰",
}
PACKAGES = {"bath": "bath|wash", "haircut": "hair", "nail trim": "nail|claw"}


def get_name(text):
    text = re.sub(r"(?i)^.*\b(name is|name's|called|named|it's|he's|this is|she's) ", "", text)
    text = text.strip(" .!")
    return text.title() if re.fullmatch(r"[^\W\d][\w'.-]{0,19}( [\w'.-]+){0,2}", text) else None


def get_package(text):
    hits = [name for name, words in PACKAGES.items() if re.search(words, text, re.I)]
    return hits[0] if len(hits) == 1 else None


def get_day(text):
    text = text.lower()
    days = [date.today() + timedelta(n) for n in range(22)]
    numbers = [int(n) for n in re.findall(r"\d{1,8}", text)]
    month = re.search(r"\b(jan|feb|mar|apr|may\b|jun|jul|aug|sep|oct|nov|dec)", text)
    for day in days:
        d, m, y = day.day, day.month, day.year
        if numbers in ([d], [d, y]) and (not month or month[0] == f"{day:%b}".lower()):
            return day
        if not month and numbers in ([y, m, d], [d, m], [m, d], [d, m, y], [m, d, y]):
            return day
    names = {"after tomorrow": days[2], "tomorrow": days[1], "today": days[0]}
    names.update({f"{day:%a}".lower(): day for day in days[1:8]})
    hits = [day for name, day in names.items() if re.search(rf"\b{name}(?!th)", text)]
    return hits[0] if hits and not numbers else None


def get_time(text):
    if not (m := re.search(r"\b(\d\d?)(?:[:.](\d\d))? ?([ap]\.?m)?\b", text.lower())):
        return None
    hour = int(m[1])
    if hour < 12 and (m[3][0] == "p" if m[3] else hour < 7):
        hour += 12
    time = f"{hour:02}:{m[2] or '00'}"
    return time if time in TIMES else None


READ = {
    "dog_name": get_name,
    "treat": lambda text: text or "secret",
    "package": get_package,
    "day": get_day,
    "time": get_time,
}
CHEER = {
    "dog_name": "Aww, {}! Love it 😍",
    "treat": "Hehe, every pup has their ways 😋",
    "package": "One {} coming up ✨",
    "day": "{:%A %d %B} it is 🙌",
}


class Bot:
    def __init__(self):
        self.saved, self.info, self.offer = [], None, None

    def book(self, time):
        name, package, day = (self.info[key] for key in ("dog_name", "package", "day"))
        self.info["time"], self.offer = time, None
        self.saved.append({"dog_name": name, "package": package, "day": str(day), "time": time})
        return f"Woohoo! 🎉 {name} is booked for a {package} on {day:%A %d %B} at {time}. See ya!"

    def respond(self, text):
        text = text.strip()
        if self.info is None or re.search(r"(?i)\b(start over|book another)\b", text):
            self.info, self.offer = {}, None
            return "Hey hey! 👋 Welcome to Sudsy Snout, let's book a spa day! " + ASK["dog_name"]
        slot = next((key for key in ASK if key not in self.info), None)
        if slot is None:
            return "You're all set! 💛 Say 'book another' if you have more pups to pamper."
        if re.match(r"(?i)(cancel|never ?mind)\b", text):
            self.info = None
            return "No worries, nothing's booked! Message me any time 🐾"
        value = READ[slot](text)
        if self.offer and (value is None or value == self.offer):
            if re.search(r"(?i)\b(no|nope|nah|not|can't|doesn't)\b", text):
                self.offer = None
                del self.info["day"]
                return "No worries, let's try another day! " + ASK["day"]
            agreed = re.search(r"(?i)\b(y|yes|yeah|yep|sure|ok|okay|fine|works|good|great)\b", text)
            if value or (agreed and not re.search(r"\d", text)):
                return self.book(self.offer)
            return f"Oops, I got muddled 🙈 Would {self.offer} work for you?"
        if value is None:
            return "Oops, I can't quite make that work 🙈 " + ASK[slot]
        if slot == "time":
            free = [t for t in TIMES if (self.info["day"].weekday(), t) not in FULL]
            if value in free:
                return self.book(value)
            self.offer = min(free, key=lambda t: abs(int(t[:2]) - int(value[:2])))
            return f"Oh nooo, {value} is full that day 😢 How about {self.offer} instead?"
        self.info[slot] = value
        return f"{CHEER[slot].format(value)} {next(ASK[k] for k in ASK if k not in self.info)}"
