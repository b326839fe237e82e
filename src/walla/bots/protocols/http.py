"""Any JSON endpoint, by a request template and a path to the reply."""

from contextlib import suppress
from typing import Any

import msgspec
from yarl import URL

from walla.bots.connector import Connector
from walla.bots.conversation import Conversation
from walla.bots.error_objects import raise_for_error_object
from walla.bots.events import Stream
from walla.bots.http_client import HttpClient, Misconfigured, Request, Unreadable
from walla.bots.messages import (
    BUTTON_KEYS,
    CARD_KEYS,
    TEXT_KEYS,
    has_content,
    read_messages,
    streamed_text,
)
from walla.bots.protocols.voice import VoiceEndpoint
from walla.bots.template import Given
from walla.config.project import Project
from walla.dialogue.acts import Act
from walla.json_paths import dig
from walla.language.reply import Reply

_ACT_KEYS = ("acts", *TEXT_KEYS)
_MESSAGE_KEYS = (*TEXT_KEYS, *BUTTON_KEYS, *CARD_KEYS)


class Endpoint(Connector):
    levels: tuple[str, ...] = ("text", "acts")

    def __init__(self, project: Project, http: HttpClient) -> None:
        self.given = ("acts",) if http.config.level == "acts" else ("text", "history")
        super().__init__(project, http)
        if self.templates.used.isdisjoint(self.given):
            problem = f'nothing carries the user\'s turn. Put "{{{self.given[0]}}}" in it.'
            raise project.source.error(("bot", "request"), problem)

    def default_request(self) -> dict[str, Any]:
        if self.config.method == "GET" and "{text}" in str(self.config.url):
            return {}
        turn = {"acts": "{acts}"} if self.config.level == "acts" else {"message": "{text}"}
        return {"session_id": "{id}", **turn}

    async def respond(self, conversation: Conversation, message: Any) -> Reply | str | list[Act]:
        if self.config.level == "acts":
            await self._send(conversation, {"acts": message})
            return self._acts(conversation.reply)
        history = conversation.history
        if message:
            history.append({"role": "user", "content": message})
        data = await self._send(conversation, {"text": message, "history": history})
        reply = self._streamed(data) if isinstance(data, Stream) else self.read_words(data)
        text = "\n".join(reply.messages)
        history.append({"role": "assistant", "content": text})
        return reply if reply.buttons else text

    async def _send(self, conversation: Conversation, given: Given) -> Any:
        url, headers = self.url(conversation, given), self.headers(conversation, given)
        fields = self.body(conversation, given)
        if self.config.method == "GET":
            query = {name: str(value) for name, value in fields.items()}
            request = Request(str(URL(url).extend_query(query)), headers, method="GET")
        else:
            request = Request.json(url, headers, fields, self.config.method)
        response = await self.http.exchange(conversation, request)
        takes_text = self.config.level == "text" and not self.config.reply
        data = self.http.decode(response, text_too=takes_text)
        conversation.reply = data.data if isinstance(data, Stream) else data
        # Earlier events, and named ones, may report a step that the bot recovers from.
        last = (
            [e.data for e in data[-1:] if e.name == "message"] if isinstance(data, Stream) else data
        )
        usual = "acts" if self.config.level == "acts" else None
        raise_for_error_object(last, self.config.reply or usual)
        return data

    def _streamed(self, stream: Stream) -> Reply:
        text, buttons = streamed_text(stream, self.config.reply), self.config.buttons
        choices = [dig(stream.data, path) for path in ([buttons] if buttons else BUTTON_KEYS)]
        # A secret may have been split between pieces.
        reply = read_messages(self.http.secrets.scrub(text), choices)
        if stream and text is None and not reply.buttons:
            raise self._lost("text", stream.data)
        return reply

    def read_words(self, data: Any) -> Reply:
        path, buttons = self.config.reply, self.config.buttons
        choices = dig(data, buttons) if buttons else []
        found = dig(data, path) if path else data
        if path:
            has_words = bool(found) or _runs_out(data, path)
        else:
            has_words = not (isinstance(data, dict) and data.keys().isdisjoint(_MESSAGE_KEYS))
        with suppress(TypeError):
            reply = read_messages(found, choices) if has_words or choices else Reply()
            if path and not reply.text.strip():
                reply = read_messages(_cards_beside(data, path))
            if has_words or reply.text:
                return reply
        raise self._lost("text", data)

    def _acts(self, data: Any) -> list[Act]:
        found = data or []
        if self.config.reply:
            found = next(iter(dig(data, self.config.reply)), None)
        elif isinstance(data, dict):
            found = next((data[key] for key in _ACT_KEYS if key in data), None)
        try:
            return [
                msgspec.convert(act, Act) if isinstance(act, list) else Act(**act) for act in found
            ]
        except (TypeError, msgspec.ValidationError):
            raise self._lost("list of [name, slot, value]", data) from None

    def _lost(self, what: str, data: Any) -> Misconfigured:
        where = f" at {self.config.reply}" if self.config.reply else ""
        remedy = "If it is elsewhere, give its path as bot.reply."
        kind = Unreadable if what == "text" and has_content(data) else Misconfigured
        return kind(f"The bot's reply has no {what}{where}. {remedy}", data)


def _cards_beside(data: Any, path: str) -> list[dict[str, Any]]:
    """What else the messages show, where `path` has found no text in them."""
    parent, _, key = path.rpartition(".")
    messages = []
    for found in dig(data, parent):
        if isinstance(found, dict):
            messages.append({name: found.get(name) for name in (*CARD_KEYS, *BUTTON_KEYS)})
        elif isinstance(found, list):
            items = (item for item in found if isinstance(item, dict))
            messages += [item | {"text": ""} if key in item else item for item in items]
    return messages


def _runs_out(data: Any, path: str) -> bool:
    """Whether a path ends early because the bot is silent: at null, or in a list without text."""
    while path := path[: max(path.rfind("."), path.rfind("["), 0)].removeprefix("$"):
        if found := dig(data, path):
            return all(item is None or isinstance(item, list) for item in found)
    return data is None or data == []


def _for_level(project: Project, http: HttpClient) -> Connector:
    return (VoiceEndpoint if http.config.level == "speech" else Endpoint)(project, http)


CONNECTOR = _for_level
