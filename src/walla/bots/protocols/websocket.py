"""A WebSocket for each dialogue, with the request template and reply path that `http` has."""

import asyncio
import time
from typing import Any, NoReturn

import aiohttp
import msgspec

from walla.bots.agents import decoded
from walla.bots.client import BotFailure, Stopped
from walla.bots.conversation import Conversation
from walla.bots.error_objects import raise_for_error_object
from walla.bots.events import Event, Stream
from walla.bots.http_client import MAX_REPLY_BYTES, HttpClient, Misconfigured, Unavailable
from walla.bots.messages import is_aside, streamed_text
from walla.bots.protocols.http import Endpoint
from walla.bots.python import hung
from walla.config.project import Project
from walla.config.proxy import proxy_for
from walla.dialogue.acts import Act
from walla.json_paths import dig, matches
from walla.language.reply import Reply

_ENDS = ["done", "end", "stream_end", "message_end", "end_of_turn", "turn_end", "turn_complete"]
_USUAL_ENDS = [
    "[DONE]", {"type": _ENDS}, {"event": _ENDS}, {"done": True}, {"final": True},
    {"end_of_turn": True}, {"turn_complete": True},
]  # fmt: skip
_PIECES = ["delta", "token", "chunk", "stream"]
_IS_PIECE = [{"type": _PIECES}, {"event": _PIECES}, *({name: True} for name in _PIECES)]
_IS_ECHO = [{key: ["user", "human", "you"]} for key in ("role", "sender", "from")]


class WebSocket(Endpoint):
    levels = ("text",)

    def __init__(self, project: Project, http: HttpClient) -> None:
        super().__init__(project, http)
        self.sockets: dict[Conversation, aiohttp.ClientWebSocketResponse] = {}
        self.closing: set[asyncio.Task[bool]] = set()
        self.ended: list[aiohttp.ClientWebSocketResponse] = []  # To close, once the loop runs.
        self.session: aiohttp.ClientSession | None = None

    async def respond(self, conversation: Conversation, message: str) -> Reply:
        self._close_ended()
        if conversation not in self.sockets:
            self.sockets[conversation] = await self._connect(conversation)
        socket, history = self.sockets[conversation], conversation.history
        await self.http.limits.admit()
        try:
            async with asyncio.timeout(self.config.timeout):
                if message:
                    history.append({"role": "user", "content": message})
                    body = self.body(conversation, {"text": message, "history": history})
                    await socket.send_str(body if isinstance(body, str) else _json(body))
                frames, replies = await self._receive(conversation, socket)
        except TimeoutError:
            raise Unavailable(hung(self.config.timeout), hang=True) from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unavailable(f"The WebSocket broke ({type(error).__name__}).") from None
        conversation.reply = frames
        messages = [text for reply in replies for text in reply.messages]
        if any(matches(f, _IS_PIECE) for f in frames) or any(t.startswith(" ") for t in messages):
            stream = Stream(Event("message", frame) for frame in frames)
            messages = [self.http.secrets.scrub(streamed_text(stream, self.config.reply) or "")]
        history.append({"role": "assistant", "content": "\n".join(messages)})
        buttons = [button for reply in replies for button in reply.buttons]
        return Reply(messages, buttons, [Act("bye")] if socket.closed else [])

    def end(self, conversation: Conversation) -> None:
        if (socket := self.sockets.pop(conversation, None)) is not None:
            self.ended.append(socket)

    async def close(self) -> None:
        self._close_ended()
        if self.closing:
            await asyncio.wait(set(self.closing), timeout=1)
        if self.session:
            await self.session.close()

    def _close_ended(self) -> None:
        while self.ended:
            self.closing.add(task := asyncio.create_task(self.ended.pop().close()))
            task.add_done_callback(self.closing.discard)

    async def _connect(self, conversation: Conversation) -> aiohttp.ClientWebSocketResponse:
        if self.session is None:
            trace = aiohttp.TraceConfig()
            trace.on_request_redirect.append(_refuse_redirect)
            self.session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar(),
                headers={"User-Agent": "walla"}, trace_configs=[trace],
            )  # fmt: skip
        url, headers = self.url(conversation, {}), self.headers(conversation, {})
        try:
            async with asyncio.timeout(self.config.timeout):
                socket = await self.session.ws_connect(
                    url, headers=headers, max_msg_size=MAX_REPLY_BYTES,
                    proxy=proxy_for(url.replace("ws", "http", 1) if url[:2] == "ws" else url),
                )  # fmt: skip
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # The error's own text may hold the address, and so a token.
            cause = getattr(error, "status", None) or type(error).__name__
            problem = f"Cannot open a WebSocket ({cause})."
            if self.http.answered:
                raise Unavailable(problem) from None
            raise Stopped(f"{problem} Start the bot, or correct bot.url or bot.headers.") from None
        self.http.answered = True
        return socket

    async def _receive(
        self, conversation: Conversation, socket: aiohttp.ClientWebSocketResponse
    ) -> tuple[list[Any], list[Reply]]:
        """One turn's frames, and what each says. Without a last frame, silence ends the turn."""
        frames, replies, size = list[Any](), list[Reply](), 0
        began, until, spoke = time.perf_counter(), self.config.until, False
        while not (spoke and not until and self.config.quiet == 0):
            try:
                async with asyncio.timeout(self.config.quiet if spoke and not until else None):
                    received = await socket.receive()
            except TimeoutError:
                break
            if received.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
                _raise_unless_normal(socket.close_code)
                break
            if (size := size + len(received.data)) > MAX_REPLY_BYTES:
                raise BotFailure(
                    "bot_error", f"The bot's reply is over {MAX_REPLY_BYTES >> 20} MB."
                )
            conversation.seconds = time.perf_counter() - began
            frame = self.http.secrets.scrub(_frame(received.data))
            raise_for_error_object(frame, self.config.reply)
            is_last = matches(frame, until or _USUAL_ENDS)
            if not ((is_last and isinstance(frame, str)) or matches(frame, _IS_ECHO)):
                frames.append(frame)
                replies.append(self._said(frame))
                spoke = spoke or bool(replies[-1].text) or matches(frame, _IS_PIECE)
            if is_last:
                break
        return frames, replies

    def _said(self, frame: Any) -> Reply:
        """Frames that say nothing, such as a sign of typing, are usual."""
        if is_aside(str(dig(frame, "type") + dig(frame, "event"))):
            return Reply()
        try:
            return self.read_words(frame)
        except Misconfigured as unread:
            # Without a type, a frame that holds phrases is a reply that Walla cannot find.
            typed = dig(frame, "type") or dig(frame, "event") or matches(frame, _IS_PIECE)
            if unread.outcome == "not_understood" and not (typed or self.config.reply):
                raise
            return Reply()


def _frame(data: str | bytes) -> Any:
    """JSON, or else text. A word that happens to be JSON, such as 4, stays text."""
    text = data if isinstance(data, str) else data.decode(errors="replace")
    return found if isinstance(found := decoded(text), dict | list | str) else text


def _json(data: Any) -> str:
    return msgspec.json.encode(data, enc_hook=str).decode()


def _raise_unless_normal(code: int | None) -> None:
    if code == aiohttp.WSCloseCode.INTERNAL_ERROR:
        raise BotFailure("bot_error", "The bot closed its WebSocket with an error (code 1011).")
    if code not in (aiohttp.WSCloseCode.OK, 0):  # aiohttp gives 0 for a close without a code.
        raise Unavailable(f"The WebSocket closed (code {code}). The turn was not sent again.")


async def _refuse_redirect(*_: object) -> NoReturn:
    raise Stopped("The WebSocket's address redirects. Give the final address as bot.url.")


CONNECTOR = WebSocket
