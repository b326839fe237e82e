"""Any endpoint that takes a turn as one audio file: raw, in a form, or as base64 in JSON."""

import base64
from contextlib import suppress
from typing import Any

import aiohttp
from yarl import URL

from walla.bots.connector import Connector
from walla.bots.conversation import Conversation
from walla.bots.line import Failure
from walla.bots.messages import TEXT_KEYS, read_messages
from walla.bots.wire import Misconfigured, Request, Wire
from walla.channels.speech.reply import SpokenReply
from walla.config.project import Project
from walla.json_paths import dig

_WAV = "audio/wav"


class VoiceEndpoint(Connector):
    levels = ("speech",)

    def __init__(self, project: Project, wire: Wire) -> None:
        self.given = () if wire.config.upload == "raw" else ("audio",)
        super().__init__(project, wire)
        if self.config.method == "GET":
            raise project.source.error(("bot", "method"), "audio needs a body. Use POST or PUT.")
        if not self.templates.used.issuperset(self.given):
            problem = 'nothing carries the user\'s turn. Put "{audio}" in it.'
            raise project.source.error(("bot", "request"), problem)

    def default_request(self) -> dict[str, Any]:
        return {"session_id": "{id}"} | {name: f"{{{name}}}" for name in self.given}

    async def respond(self, conversation: Conversation, message: bytes) -> SpokenReply:
        response = await self.wire.exchange(conversation, self._request(conversation, message))
        kind = response.headers.get("Content-Type", "").lower()
        if "json" in kind:
            conversation.reply = self.wire.decode(response)
            return self._read(conversation.reply)
        scrub = self.wire.secrets.scrub
        transcript = scrub(response.headers.get(self.config.transcript or "X-Transcript"))
        if kind.startswith("text/plain"):
            return SpokenReply(None, scrub(response.body.decode(errors="replace")), transcript)
        return SpokenReply(response.body, None, transcript)

    def _request(self, conversation: Conversation, wav: bytes) -> Request:
        upload, method = self.config.upload, self.config.method
        given = {"audio": base64.b64encode(wav).decode() if upload == "base64" else wav}
        url, headers = self.url(conversation, given), self.headers(conversation, given)
        fields = self.body(conversation, given)
        if upload == "base64":
            return Request.json(url, headers, fields, method)
        if upload == "raw":
            address = URL(url).extend_query({name: str(value) for name, value in fields.items()})
            return Request(str(address), {"content-type": _WAV, **headers}, wav, method)
        form = aiohttp.FormData()
        for name, value in fields.items():
            if value is wav:
                form.add_field(name, wav, content_type=_WAV, filename="turn.wav")
            else:
                form.add_field(name, str(value))
        return Request(url, headers, form(), method)

    def _read(self, data: Any) -> SpokenReply:
        config = self.config
        audio = _first(data, config.audio or "audio")
        transcript = _first(data, config.transcript or "transcript")
        text = self._text(data)
        if (audio is None and text is None) or not isinstance(transcript, str | None):
            remedy = "Give their paths as bot.reply, bot.audio and bot.transcript."
            raise Misconfigured(f"Cannot find the reply's text or audio. {remedy}", data)
        try:
            # A data URL has its type before a comma.
            wav = None if audio is None else base64.b64decode(str(audio).rpartition(",")[2])
        except ValueError:
            raise Failure("bot_error", "The bot's audio is not base64.") from None
        return SpokenReply(wav, text, transcript)

    def _text(self, data: Any) -> str | None:
        config = self.config
        usual = [key for key in TEXT_KEYS if key not in (config.audio, config.transcript)]
        for path in [config.reply] if config.reply else usual:
            if found := dig(data, path):
                with suppress(TypeError):
                    return "\n".join(read_messages(found).messages)
        return None


def _first(data: Any, path: str) -> Any:
    return next(iter(dig(data, path)), None)
