"""A bot that books flights: it asks for a trip, confirms it, offers a flight and books it."""

import csv
from collections.abc import Sequence
from pathlib import Path

from walla import Act

TRIP = ("origin", "destination", "day", "time")
MOST_NO_MATCHES = 3  # For one trip, before it stops repeating itself and hangs up.

with Path(__file__).with_name("timetable.csv").open(encoding="utf-8") as file:
    TIMETABLE: dict[tuple[object, ...], dict[str, str]] = {
        tuple(row[slot] for slot in TRIP): row for row in csv.DictReader(file)
    }


class FlightBot:
    def __init__(self) -> None:
        self.trip: dict[str, object] = {}
        self.context = "asking"  # Then "confirming", and "offering" or "no_match".
        self.no_matches = 0

    def respond(self, turn: Sequence[Act]) -> list[Act]:
        names = {act.name for act in turn}
        if "bye" in names:
            return [Act("bye")]
        if "restart" in names or not turn:
            self.trip, self.context = {}, "asking"
            return [Act("greet")]
        self.listen(turn)
        if "deny" in names and self.context == "confirming":
            # A bare "no" does not say which value is wrong, so ask for them all.
            self.trip, self.context = {}, "asking"
        for slot in TRIP:
            if slot not in self.trip:
                return [Act("request", slot)]
        if self.context == "asking" or (self.context == "confirming" and "affirm" not in names):
            self.context = "confirming"
            return self.about_trip("confirm")
        flight = TIMETABLE.get(tuple(self.trip[slot] for slot in TRIP))
        if flight is None:
            return self.nothing_found()
        return self.offer(flight, turn)

    def listen(self, turn: Sequence[Act]) -> None:
        for act in turn:
            if act.slot not in TRIP:
                continue
            if act.name == "inform" and self.trip.get(act.slot) != act.value:
                self.trip[act.slot] = act.value
                self.context, self.no_matches = "asking", 0
            elif act.name == "deny" and self.trip.get(act.slot) == act.value:
                del self.trip[act.slot]
                self.context = "asking"

    def nothing_found(self) -> list[Act]:
        self.context = "no_match"
        self.no_matches += 1
        closing = [Act("bye")] if self.no_matches >= MOST_NO_MATCHES else []
        return self.about_trip("no_match") + closing

    def offer(self, flight: dict[str, str], turn: Sequence[Act]) -> list[Act]:
        offer = Act("offer", "flight", flight["flight"])
        if self.context != "offering":
            self.context = "offering"
            return [offer]
        if any(act.name == "affirm" or act.value == offer.value for act in turn):
            return [Act("done", "flight", flight["flight"]), *self.about_trip("done"), Act("bye")]
        if any(act.name == "alternatives" for act in turn):
            return [Act("no_match"), offer]  # There is one flight for each time of day.
        asked = [act.slot for act in turn if act.name == "request" and act.slot in flight]
        return [offer, *(Act("inform", slot, flight[str(slot)]) for slot in asked)]

    def about_trip(self, name: str) -> list[Act]:
        return [Act(name, slot, str(self.trip[slot])) for slot in TRIP]
