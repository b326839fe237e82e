"""The flight bot with the two faults that the 1997 paper found in its own system."""

from collections.abc import Sequence

from walla import Act
from walla.demo.flights import FlightBot


class FaultyFlightBot(FlightBot):
    def __init__(self, hangs_up: bool = True, never_closes: bool = True) -> None:
        super().__init__()
        self.hangs_up, self.never_closes = hangs_up, never_closes

    def respond(self, turn: Sequence[Act]) -> list[Act]:
        reply = super().respond(turn)
        # Very short dialogues: day and time come last in its script, so it takes them for the end.
        if self.hangs_up and reply[0].name == "request" and {"day", "time"} <= self.trip.keys():
            return [Act("bye")]
        return reply

    def nothing_found(self) -> list[Act]:
        # Endless dialogues: it says "no such flight" for as long as the user insists.
        if self.never_closes:
            self.no_matches = 0
        return super().nothing_found()
