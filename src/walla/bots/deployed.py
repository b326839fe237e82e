"""The line to a bot behind HTTP."""

import traceback
from typing import Any

from walla.bots.connector import Connector
from walla.bots.line import TURN_BITS, Failure, Stopped, Watch
from walla.bots.switchboard import Switchboard
from walla.bots.wire import Misconfigured, Unavailable
from walla.dialogue.log import GOING, Log
from walla.arrays import Ints

_FAILURES_AT_FIRST_CONTACT = 3
_FAILURES_TO_SPARE = 4  # Besides those under way, which one blip can end together.


class DeployedLine(Switchboard):
    """Gives each turn to a connector, and stops the run when the bot is plainly not there."""

    def __init__(self, connector: Connector) -> None:
        super().__init__()
        self.connector, self.wire = connector, connector.wire
        self.capacity = self.wire.config.concurrency or 1
        self.works = False  # Some reply has been read.

    def begin(self, log: Log, watch: Watch) -> None:
        super().begin(log, watch)
        self.wire.limits.watch = watch
        self.streak: list[int] = []  # The rows that have failed since the bot last answered.

    def send(self, rows: Ints, messages: list[Any]) -> None:
        turns, casualties = self.log.turn[rows].tolist(), self.watch.casualties
        for row, turn, message in zip(rows.tolist(), turns, messages, strict=True):
            if (call := row << TURN_BITS | turn) in casualties:
                self._fail(row, casualties[call])
            else:
                self._start(row, call, message)

    def close(self) -> None:
        self.wait_for(self.wire.close())
        super().close()

    async def _answer(self, row: int, pending: Any) -> tuple[Any, float]:
        conversation, scrub = self.conversations[row], self.wire.secrets.scrub
        conversation.seconds = 0.0
        try:
            reply = await self.connector.respond(conversation, pending)
        except Failure as failure:
            reason = scrub(str(failure))
            unfit = isinstance(failure, Misconfigured) and not self.works
            if unfit or isinstance(failure, Unavailable):
                self._count(row, reason)
            raise Failure(failure.outcome, reason) from None
        except Stopped as stopped:
            raise Stopped(scrub(str(stopped))) from None
        except RecursionError:
            raise Failure("bot_error", "The bot's reply is nested too deeply to read.") from None
        except Exception:
            raise Stopped(f"The connector failed:\n{scrub(traceback.format_exc())}") from None
        self.works = True
        self.streak.clear()
        return reply, conversation.seconds

    def _count(self, row: int, reason: str) -> None:
        most = self.capacity + _FAILURES_TO_SPARE if self.works else _FAILURES_AT_FIRST_CONTACT
        if len(self.streak) + 1 < most:
            self.streak.append(row)
            return
        if not self.works:
            raise Stopped(f"The first {most} dialogues got no usable reply. Check [bot].\n{reason}")
        raise Stopped(f"The bot seems to be down: {most} dialogues in a row have failed.\n{reason}")

    def hang_up(self, rows: Ints) -> None:
        if self._stopped:
            self.log.outcome[self.streak] = GOING  # Not kept, so resuming holds them again.
        super().hang_up(rows)
