"""A clinic's booking bot over HTTP, with known customers and appointments that run out.

Usage: python clinic.py [--port 8470] [--careless]
"""

import argparse
import re
from collections import defaultdict

from aiohttp import web

CUSTOMERS = {f"C{number}" for number in range(1, 21)}
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
TIMES = ["9:00", "10:00", "11:00", "14:00", "15:00"]


class Call:
    """One conversation. `diary` is a list of bookings, shared by all of them."""

    def __init__(self, diary, careless):
        self.diary, self.careless = diary, careless
        self.wish, self.asked = {}, False

    def respond(self, text, booking):
        if booking["customer"] not in CUSTOMERS:
            return "Sorry, I cannot book for people who are not registered with us."
        text = text.lower()
        if "start over" in text:
            self.wish = {}
        before, asked, self.asked = dict(self.wish), self.asked, False
        self.listen(text)
        if asked and self.wish == before:
            if text.startswith("yes"):
                return self.book(booking)
            if text.startswith("no"):
                self.wish = {}
        # The planted bug: told a day and a time at once, a careless bot does not check the time.
        return self.ask(checks=not (self.careless and not before))

    def listen(self, text):
        text = re.sub(r"(\d+)(:00)? ?([ap])m", _to_24_hours, text)
        for slot, values in (("day", DAYS), ("time", TIMES)):
            for denial, found in re.findall(rf"(?i)(not )?\b({'|'.join(values)})", text):
                if not denial:
                    self.wish[slot] = found.title()
                elif self.wish.get(slot) == found.title():
                    del self.wish[slot]

    def ask(self, checks=True):
        if "day" not in self.wish:
            return "Which day would you like?"
        day, time = self.wish["day"], self.wish.get("time")
        free = [time for time in TIMES if self.is_free(day, time)]
        if not free:
            return f"Sorry, nothing is available on {day}."
        if time is None:
            return "What time would you like?"
        if checks and time not in free:
            return f"Sorry, {time} is not available. I can offer {' or '.join(free)}."
        self.asked = True
        return f"{day} at {time}. Is that right?"

    def book(self, booking):
        if not (self.is_free(**self.wish) or self.careless):
            return self.ask()  # Another caller has just taken it.
        self.diary.append(booking | self.wish)
        return "You are booked for {day} at {time}.".format(**self.wish)

    def is_free(self, day, time):
        return all((entry["day"], entry["time"]) != (day, time) for entry in self.diary)


def _to_24_hours(match):
    return f"{int(match[1]) % 12 + 12 * (match[3] == 'p')}:00"


def application(careless=False):
    diary = []
    calls = defaultdict(lambda: Call(diary, careless))

    async def chat(request):
        turn = await request.json()
        booking = {"call": turn["call"], "customer": turn["caller"]}
        return web.json_response({"say": calls[turn["call"]].respond(turn["text"], booking)})

    async def bookings(request):
        if request.method == "PUT":
            diary[:] = await request.json()
        return web.json_response(diary)

    app = web.Application()
    app.add_routes([web.post("/chat", chat), web.route("*", "/diary", bookings)])
    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8470)
    parser.add_argument("--careless", action="store_true", help="plant a double booking")
    options = parser.parse_args()
    web.run_app(application(options.careless), host="127.0.0.1", port=options.port)
