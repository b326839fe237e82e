"""The limits on requests to a deployed bot, which hold for a whole run."""

import asyncio
import time

from walla.bots.client import Stopped, WorkerStatus


class Limits:
    """Every request passes `admit`: turns, retries, tool rounds, trackers and shrinking alike."""

    def __init__(self, rate: float | None, most: int | None) -> None:
        self.gap, self.most = 1 / rate if rate else 0.0, most
        self.status = WorkerStatus()
        self._free_at = 0.0

    async def admit(self) -> None:
        while (wait := self._free_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        if self.most is not None and self.status.requests >= self.most:
            raise Stopped(
                f"Stopped at the cap of {self.most:,} requests for one command. "
                "For more, raise bot.max_requests."
            )
        self.status.requests += 1
        self._free_at = time.monotonic() + self.gap

    def pause(self, seconds: float) -> None:
        """Hold back every dialogue: a bot that is too busy for one is too busy for all."""
        self._free_at = max(self._free_at, time.monotonic() + seconds)
