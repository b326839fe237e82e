"""What the protocols of agents share. An agent runs its own tools, and reports the calls."""

from contextlib import suppress
from typing import Any

import msgspec

from walla.bots.client import BotFailure
from walla.bots.connector import Connector
from walla.bots.conversation import Conversation
from walla.bots.events import Stream
from walla.bots.http_client import HttpClient, Misconfigured, brief
from walla.config.project import Project
from walla.dialogue.transcript import ToolCall
from walla.language.reply import Reply


class AgentConnector(Connector):
    """A subclass writes `send` and `read`."""

    name: str  # Of the protocol, for errors.

    def __init__(self, project: Project, http: HttpClient) -> None:
        super().__init__(project, http)
        http.keeps_streams_open = True
        if isinstance(self.config.request, dict):  # It adds to the protocol's own fields.
            fields = self.default_request() | self.config.request
            self.body = self.templates.data(fields, "request")

    async def respond(self, conversation: Conversation, message: str) -> Reply:
        data = await self.send(conversation, message)
        try:
            reply = self.read(conversation, data)
        except (AttributeError, LookupError, TypeError, msgspec.ValidationError):
            shown = data.data if isinstance(data, Stream) else data
            raise Misconfigured(f"The bot's reply is not {self.name}.", shown) from None
        scrubbed: Reply = self.http.secrets.scrub(reply)  # A secret may have come in pieces.
        return scrubbed

    async def send(self, conversation: Conversation, message: str) -> Any:
        """The reply's JSON or `Stream`."""
        raise NotImplementedError

    def read(self, conversation: Conversation, data: Any) -> Reply:
        """May take the protocol's shape for granted: any slip on it is reported as such."""
        raise NotImplementedError


def tool_call(name: str, arguments: Any, result: Any, *, failed: bool = False) -> ToolCall:
    """The arguments and the result may each be JSON in a string."""
    arguments, result = decoded(arguments), decoded(result)
    return ToolCall(
        name,
        arguments if isinstance(arguments, dict) else {},
        {"error": result or "The call failed."} if failed else result,
    )


def decoded(value: Any) -> Any:
    """The JSON data that a string holds. Any other value is given back."""
    if isinstance(value, str):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(value)
    return value


def agent_failed(detail: Any) -> BotFailure:
    return BotFailure("bot_error", f"The bot reports an error.\n{brief(detail)}")


def cut_short(last_event: str) -> BotFailure:
    return BotFailure("bot_error", f"The bot's stream ends before its {last_event} event.")


def waits_for_client(what: str) -> BotFailure:
    """No fault of the bot's: it asks its front end for more than words."""
    remedy = "Have the server do that, or write a connector that does."
    return BotFailure("not_understood", f"The bot waits for its client to {what}. {remedy}")
