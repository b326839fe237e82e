"""The client for a bot at an address."""

import traceback
from typing import Any

from walla.bots.client import BotClient, BotFailure, Stopped
from walla.bots.connector import Connector
from walla.bots.conversation import Conversation
from walla.bots.http_client import Misconfigured, Unavailable

_FAILURES_AT_FIRST_CONTACT = 3
_FAILURES_TO_SPARE = 4  # Besides those under way, which one blip can end together.


class DeployedClient(BotClient):
    """Gives each turn to a connector, and stops the run when the bot is plainly not there."""

    def __init__(self, connector: Connector) -> None:
        self.connector, self.http = connector, connector.http
        self.capacity = self.http.config.concurrency or 1
        self.works = False  # Some reply has been read.
        self.failed: list[int] = []  # The dialogues that have failed since the bot last answered.

    async def respond(self, conversation: Conversation, message: Any) -> Any:
        scrub, conversation.seconds = self.http.secrets.scrub, 0.0
        try:
            reply = await self.connector.respond(conversation, message)
        except BotFailure as failure:
            reason = scrub(str(failure))
            unfit = isinstance(failure, Misconfigured) and not self.works
            if unfit or isinstance(failure, Unavailable):
                self._count_failure(conversation, reason)
            raise BotFailure(failure.outcome, reason) from None
        except Stopped as stopped:
            raise self._stop(scrub(str(stopped))) from None
        except RecursionError:
            raise BotFailure("bot_error", "The bot's reply is nested too deeply to read.") from None
        except Exception:
            raise Stopped(f"The connector failed:\n{scrub(traceback.format_exc())}") from None
        self.works = True
        self.failed.clear()
        return reply

    def end(self, conversation: Conversation) -> None:
        self.connector.end(conversation)

    async def close(self) -> None:
        await self.connector.close()
        await self.http.close()

    def _count_failure(self, conversation: Conversation, reason: str) -> None:
        most = self.capacity + _FAILURES_TO_SPARE if self.works else _FAILURES_AT_FIRST_CONTACT
        if len(self.failed) + 1 < most:
            self.failed.append(conversation.number)
        elif self.works:
            problem = f"The bot seems to be down: {most} dialogues in a row have failed."
            raise self._stop(f"{problem}\n{reason}")
        else:
            problem = f"The first {most} dialogues got no usable reply. Check [bot]."
            raise self._stop(f"{problem}\n{reason}")

    def _stop(self, reason: str) -> Stopped:
        stopped = Stopped(reason)
        stopped.voided = [*self.failed]  # They stay counted, so calls still under way stop too.
        return stopped
