"""HTTP requests to a deployed bot: limited, and retried only where the bot cannot have acted."""

import asyncio
import re
import reprlib
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple

import aiohttp
import msgspec
from yarl import URL

from walla.bots.client import BotFailure, Stopped
from walla.bots.conversation import Conversation
from walla.bots.cookies import update_cookies, with_cookies
from walla.bots.events import MEDIA_TYPE, Event, Stream
from walla.bots.limits import Limits
from walla.bots.python import hung
from walla.config.bot import BotConfig
from walla.config.proxy import proxy_for
from walla.config.secrets import Secrets

MAX_REPLY_BYTES = 16 << 20
MAX_ITEMS = 1_000_000  # Commas and lines, each of which may start an object of 100 bytes.
LONGEST_PAUSE = 300.0  # Seconds, as asked for by Retry-After.
_FIRST_PAUSE = 0.25  # It doubles with each try.
_TRIES, _TRIES_AFTER_ERRORS, _TRIES_AT_FIRST_CONTACT = 8, 5, 3
_CONNECT_SECONDS = 8.0
_KEEP_ALIVE = 1.5  # Less than servers' own, so that no turn is sent as a connection closes.
_NOT_WORDS = re.compile(r'(?i)<(!doctype|html|\?xml)|\[?\s*\{|\["|"?\ufffd|data:|\w:["{]')
_GATEWAY = (502, 503, 504)

_brief = reprlib.Repr()
_brief.maxdict, _brief.maxstring = 12, 160
brief = _brief.repr


class Request(NamedTuple):
    url: str
    headers: Mapping[str, str]
    body: Any = None  # Bytes, or whatever else aiohttp takes as `data`.
    method: str = "POST"

    @classmethod
    def json(
        cls, url: str, headers: Mapping[str, str], data: Any, method: str = "POST"
    ) -> "Request":
        body = msgspec.json.encode(data, enc_hook=str)
        return cls(url, {"content-type": "application/json", **headers}, body, method)


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def is_stream(self) -> bool:
        return self.headers.get("Content-Type", "").lower().startswith(MEDIA_TYPE)

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    @property
    def is_plain_text(self) -> bool:
        """Whether it is words, and not a page or broken JSON under the wrong type."""
        kind = self.headers.get("Content-Type", "text/plain").lower()
        is_text = kind.startswith(("text/plain", "text/markdown"))
        return is_text and not _NOT_WORDS.match(self.text.lstrip())


class Unavailable(BotFailure):
    """A failure that says nothing of the dialogue. Several in a row mean that the bot is down."""

    def __init__(self, reason: str, *, hang: bool = False) -> None:
        super().__init__("bot_error" if hang else "unreachable", reason)


class Misconfigured(BotFailure):
    """A reply of the wrong shape. If no reply has the right one, the fault is in `[bot]`."""

    def __init__(self, problem: str, data: Any) -> None:
        super().__init__("bot_error", f"{problem}\n{brief(data)}")


class Unreadable(Misconfigured):
    """A reply that holds something, in a shape that Walla does not know. No fault of the bot's."""

    def __init__(self, problem: str, data: Any) -> None:
        super().__init__(problem, data)
        self.outcome = "not_understood"


class TryAgain(Exception):
    """A response reports an error, and the request is known to have had no effect."""


class HttpClient:
    """The connections to one bot. `config` has its secrets filled in."""

    def __init__(self, config: BotConfig, secrets: Secrets) -> None:
        self.config, self.secrets = config, secrets
        self.limits = Limits(config.rate, config.max_requests)
        self.answered = False
        # llama.cpp and others drop the connection after a stream, unannounced.
        self.keeps_streams_open = False
        self._keep_alive = True
        self._sessions: dict[bool, aiohttp.ClientSession] = {}  # By whether they keep alive.
        self._proxy_for = cache(proxy_for)

    async def exchange(
        self,
        conversation: Conversation,
        request: Request,
        check: Callable[[Response], None] = lambda response: None,
    ) -> Response:
        """A successful response, or else a `BotFailure`.

        `check` sees each response first, and may raise `TryAgain`, `BotFailure` or `Stopped`.
        """
        seconds = conversation.seconds
        for attempt in range(1, _TRIES + 1):
            await self.limits.admit()
            pause, conversation.seconds = _FIRST_PAUSE * 2 ** (attempt - 1), seconds
            try:
                response = await self._deliver(conversation, request)
                check(response)
            except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
                cause = getattr(error, "os_error", "the connection timed out")
                problem = f"Cannot connect to {_origin(request.url)}: {cause}."
                if not self.answered and attempt == _TRIES_AT_FIRST_CONTACT:
                    raise Stopped(f"{problem} Start the bot, or correct bot.url.") from None
            except TryAgain as error:
                problem, pause = str(error), _pause(response, pause)
                if attempt >= _TRIES_AFTER_ERRORS:
                    break
            else:
                if 200 <= response.status < 300:
                    self.answered = True
                    return response
                problem = self._status(response)
                if address := _redirection(request, response):
                    request, pause = request._replace(url=address), 0.0
                # A bare 503 may come from a gateway that did deliver the turn.
                elif response.status == 429 or (
                    response.status == 503 and _retry_after(response) is not None
                ):
                    pause = _pause(response, pause)
                else:
                    raise self._refusal(response.status, problem)
            if pause > LONGEST_PAUSE:
                raise Stopped(f"{problem} It asks for a pause of {pause:,.0f} s. Try again then.")
            if attempt < _TRIES:
                self.limits.pause(pause)
        raise Unavailable(f"{problem} Walla tried {attempt} times.")

    def decode(self, response: Response, *, text_too: bool = False) -> Any:
        """A response's JSON, or its `Stream`, without secrets. An empty body is None.

        With `text_too`, a body of plain text gives that text.
        """
        if not response.body:
            return None
        if response.body.count(b",") + response.body.count(b"\n") > MAX_ITEMS:
            raise BotFailure("bot_error", f"The bot's reply has over {MAX_ITEMS:,} items or lines.")
        if response.is_stream:
            return self._stream(response)
        try:
            return self.secrets.scrub(msgspec.json.decode(response.body.removeprefix(BOM_UTF8)))
        except (msgspec.DecodeError, UnicodeDecodeError):
            if lines := Stream.of_lines(response.body):
                return self._checked(lines)
            if text_too and response.is_plain_text:
                return self.secrets.scrub(response.text)
            raise Misconfigured("The bot's reply is not JSON.", self.excerpt(response)) from None

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _deliver(self, conversation: Conversation, request: Request) -> Response:
        """One try. Only a failure to connect is left to the caller, since nothing was sent."""
        if self._keep_alive not in self._sessions:
            self._sessions[self._keep_alive] = self._open(self._keep_alive)
        session = self._sessions[self._keep_alive]
        began = time.perf_counter()
        try:
            async with (
                asyncio.timeout(self.config.timeout),
                session.request(
                    request.method, request.url, data=request.body,
                    headers=with_cookies(request.headers, conversation.cookies),
                    proxy=self._proxy_for(_origin(request.url)), allow_redirects=False,
                ) as response,
            ):  # fmt: skip
                body = await _read(response.content)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
            raise
        except TimeoutError:
            raise Unavailable(hung(self.config.timeout), hang=True) from None
        except (aiohttp.ClientError, OSError) as error:
            # The error's own text may hold the address, and so a token.
            raise Unavailable(
                f"The connection to {_origin(request.url)} broke ({type(error).__name__}). "
                "The turn may have arrived, so it was not sent again."
            ) from None
        except ValueError as error:
            raise Stopped(f"Cannot send the request: {error}. Check [bot].") from None
        if response.status < 300:
            conversation.seconds += time.perf_counter() - began
        update_cookies(conversation.cookies, response.headers.getall("Set-Cookie", ()))
        received = Response(response.status, response.headers, body)
        self._keep_alive &= self.keeps_streams_open or not received.is_stream
        return received

    def _open(self, keep_alive: bool) -> aiohttp.ClientSession:
        config = self.config
        reuse: Any = {"keepalive_timeout": _KEEP_ALIVE} if keep_alive else {"force_close": True}
        session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, **reuse),
            timeout=aiohttp.ClientTimeout(connect=min(_CONNECT_SECONDS, config.timeout * 0.9)),
            cookie_jar=aiohttp.DummyCookieJar(),  # A shared jar would join the dialogues.
            headers={"User-Agent": "walla"},
        )
        # aiohttp would send a GET or a PUT again after a lost connection, and has no public switch.
        session._retry_connection = False
        return session

    def _stream(self, response: Response) -> Stream:
        try:
            events = Stream.read(response.body)
        except EOFError:
            problem = "The bot's stream ends inside an event, before its empty line."
            raise Misconfigured(problem, self.excerpt(response)) from None
        return self._checked(events)

    def _checked(self, events: Stream) -> Stream:
        stream = Stream(Event(name, self.secrets.scrub(data)) for name, data in events)
        if (error := stream.error) is not None:
            raise BotFailure("bot_error", f"The bot's stream holds an error.\n{brief(error)}")
        return stream

    def _refusal(self, status: int, problem: str) -> Exception:
        if status >= 500 and status not in _GATEWAY:
            return BotFailure("bot_error", problem)
        if status == 401 and not self.answered:
            return Stopped(f"The bot refuses our key. {problem}\nCheck bot.headers and bot.url.")
        if status in (401, 403):
            return Unavailable(f"The bot refuses our key. {problem}")
        return Unavailable(problem)  # By HTTP's own terms, the fault is the network's or ours.

    def _status(self, response: Response) -> str:
        detail = self.excerpt(response)
        if 300 <= response.status < 400:
            detail = "Walla follows only a 307 or 308 on the same server. Give the final address."
        return f"The bot answered with status {response.status}.\n{detail}".strip()

    def excerpt(self, response: Response) -> str:
        """The start of a response's body, for an error message."""
        # Cut only after redacting, or half of a secret could remain.
        text: str = self.secrets.scrub(response.body[: 1 << 16].decode(errors="replace"))
        return " ".join(text.split())[:500]


async def _read(content: aiohttp.StreamReader) -> bytes:
    chunks, size = [], 0
    while not content.at_eof():
        chunk = await content.readany()
        if (size := size + len(chunk)) > MAX_REPLY_BYTES:
            raise BotFailure("bot_error", f"The bot's reply is over {MAX_REPLY_BYTES >> 20} MB.")
        chunks.append(chunk)
    return b"".join(chunks)


def _origin(url: str) -> str:
    return str(URL(url).origin())


def _redirection(request: Request, response: Response) -> str | None:
    """Where the same server wants the same request."""
    if response.status in (307, 308):
        with suppress(KeyError, ValueError):
            address = str(URL(request.url).join(URL(response.headers["Location"])))
            return address if _origin(address) == _origin(request.url) else None
    return None


def _pause(response: Response, usual: float) -> float:
    asked = _retry_after(response)
    return usual if asked is None else max(usual / 8, asked)


def _retry_after(response: Response) -> float | None:
    asked = response.headers.get("Retry-After", "")
    with suppress(ValueError):
        return float(asked)
    with suppress(ValueError):
        return parsedate_to_datetime(asked).timestamp() - time.time()
    return None
