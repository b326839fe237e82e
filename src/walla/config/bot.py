"""The `[bot]` section."""

import ipaddress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec

from walla.config.hooks import HooksConfig
from walla.config.secrets import REDACTED, VARIABLE
from walla.config.source import Source
from walla.dialogue.domain import Section

_SPEECH_KEYS = ("upload", "audio", "transcript")
_MODEL_KEYS = (
    "model", "system", "system_file", "tools", "tool_function", "tool_replies", "max_tool_rounds",
)  # fmt: skip
# Each is a module in `walla.bots.protocols`, with the keys that it reads besides the common ones.
PROTOCOLS = {
    "http": ("method", "reply", "buttons", *_SPEECH_KEYS),
    "rasa": ("tracker", "intents", "entities", "forms", "confirmations"),
    "openai": _MODEL_KEYS,
    "responses": _MODEL_KEYS,
    "websocket": ("reply", "buttons", "until", "quiet"),
    "a2a": (),
    "ag-ui": (),
    "vercel": (),
    "langgraph": ("assistant",),
    "dify": (),
}
_REPORT_EVERY_CALL = ("openai", "responses", "ag-ui", "vercel", "langgraph")
_SCHEMES = ("http", "https", "ws", "wss")
_KINDS = ("python", "policy", "url", "command")
_URL_KEYS = ("protocol", "headers", "request", "rate", "max_requests")

QUICK_TIMEOUT, SLOW_TIMEOUT = 10.0, 60.0  # The second allows for a language model.
USUAL_LIMIT = 4  # Dialogues under way with a server or a program.
REMOTE_RATE, REMOTE_REQUESTS = 10.0, 10_000

Count = Annotated[int, msgspec.Meta(ge=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
_BY_KIND: Any = None  # A default that depends on the kind of bot.


class BotConfig(Section, frozen=True, kw_only=True):
    python: str | None = None
    options: dict[str, object] = {}  # Keyword arguments for the factory.
    interpreter: str | None = None  # The Python of the bot's own environment.
    command: list[str] = []  # A program that prints and reads lines, and its arguments.
    policy: str | None = None  # A learned policy's file.
    url: str | None = None
    level: Literal["acts", "text", "speech"] = _BY_KIND
    opens: bool = _BY_KIND
    timeout: Positive = _BY_KIND
    concurrency: Count | None = None
    shared_state: bool = False  # Its dialogues affect each other.

    protocol: str = _BY_KIND
    test_system: bool = False
    headers: dict[str, str] = {}
    request: dict[str, Any] | str | None = None  # Only a WebSocket's may be text.
    rate: Positive | None = None  # Requests a second.
    max_requests: Count | None = None

    method: Literal["POST", "GET", "PUT"] = "POST"
    reply: str | None = None
    buttons: str | None = None
    upload: Literal["raw", "multipart", "base64"] = "raw"
    audio: str | None = None
    transcript: str | None = None

    until: dict[str, Any] | str | None = None  # The frame that ends a WebSocket's turn.
    quiet: Annotated[float, msgspec.Meta(ge=0)] = 0.5  # Seconds of silence that otherwise end it.
    assistant: str = "agent"  # A LangGraph server's graph or assistant.

    tracker: bool | None = None  # By default, it is read if the server offers it.
    intents: dict[str, str] = {}  # From tasks and user acts.
    entities: dict[str, str] = {}  # From slots.
    forms: dict[str, str] = {}  # From tasks.
    confirmations: list[str] = []  # Rasa's yes-or-no slots.

    model: str | None = None
    system: str | None = None
    system_file: str | None = None
    tools: str | None = None
    tool_function: str | None = None
    tool_replies: dict[str, Any] = {}
    max_tool_rounds: Count = 10

    def __post_init__(self) -> None:
        level = self.level or ("text" if self.is_external else "acts")
        quick = level == "acts" and self.url is None
        timeout = QUICK_TIMEOUT if quick else SLOW_TIMEOUT
        protocol = "websocket" if _is_websocket(self.url) else "http"
        defaults = {"level": level, "opens": not self.url, "timeout": timeout, "protocol": protocol}
        for key, default in defaults.items():
            if getattr(self, key) is _BY_KIND:
                msgspec.structs.force_setattr(self, key, default)

    @property
    def is_external(self) -> bool:
        """Whether it is a server or a program, with which dialogues are slow and may be dear."""
        return self.url is not None or bool(self.command)

    @property
    def limited(self) -> bool:
        """Whether there is a limit on the bot that several workers could overstep."""
        return self.concurrency is not None

    @property
    def reports_tool_calls(self) -> bool:
        """Whether a task's tool has certainly not been called, if no reply says that it has."""
        reports = not self.is_external or self.protocol in _REPORT_EVERY_CALL
        return reports and self.level == "text"

    @property
    def default_dialogues(self) -> int:
        """For each population."""
        return 25 if self.is_external else 1000

    def checked(self, source: Source, hooks: HooksConfig | None = None) -> "BotConfig":
        """The section with its defaults settled, or an error for what cannot work."""
        if len(named := [key for key in _KINDS if getattr(self, key)]) > 1:
            raise source.error(("bot", named[1]), f"give {named[0]} or {named[1]}, not both.")
        if self.policy and self.level != "acts":
            raise source.error(("bot", "level"), "a policy speaks in acts. Remove this line.")
        if self.url is None:
            self._refuse(source, _URL_KEYS, "a bot with a url")
        if self.is_external:
            self._refuse(source, ("options",), "a Python bot")
        if not self.python:
            self._refuse(source, ("interpreter",), 'a bot named as python = "module:name"')
        if self.command and self.level != "text":
            raise source.error(("bot", "level"), "a command speaks in text. Remove this line.")
        if self.interpreter and self.level == "speech":
            raise source.error(("bot", "level"), "an interpreter carries acts or text. Choose one.")
        if ":" not in self.protocol:
            source.require(self.protocol, PROTOCOLS, "protocol", ("bot", "protocol"))
            own = () if self.url is None else PROTOCOLS[self.protocol]
            for protocol, keys in PROTOCOLS.items():
                others = tuple(key for key in keys if key not in own)
                self._refuse(source, others, f'a url with protocol = "{protocol}"')
        if self.protocol != "websocket":
            if isinstance(self.request, str):
                raise source.error(("bot", "request"), 'give a table, as in { text = "{text}" }.')
            if _is_websocket(self.url):
                raise source.error(("bot", "protocol"), "the url is a WebSocket. Remove this line.")
        if self.level != "speech":
            self._refuse(source, _SPEECH_KEYS, 'level = "speech"')
        if self.system and self.system_file:
            raise source.error(("bot", "system_file"), "give system or system_file, not both.")
        if self.shared_state and (self.concurrency or 1) > 1:
            problem = "with shared_state, dialogues run one at a time. Remove one of the two."
            raise source.error(("bot", "concurrency"), problem)

        # Hooks usually reset what all dialogues share, which would wreck any other under way.
        usual = 1 if self.shared_state or hooks else USUAL_LIMIT if self.is_external else None
        limits: dict[str, float | None] = {"concurrency": self.concurrency or usual}
        if self.url is not None and self._is_remote(self.url, source):
            limits["rate"] = self.rate or REMOTE_RATE
            limits["max_requests"] = self.max_requests or REMOTE_REQUESTS
        return msgspec.structs.replace(self, **limits)

    def _refuse(self, source: Source, keys: tuple[str, ...], owner: str) -> None:
        for key in keys:
            if getattr(self, key) != getattr(_DEFAULT, key):
                raise source.error(("bot", key), f"this key is only for {owner}.")

    def _is_remote(self, url: str, source: Source) -> bool:
        """A host named in the environment is checked once the worker has filled it in."""
        if VARIABLE.search("/".join(url.split("/")[:3]).rpartition("@")[2]):
            return False
        if not (host := host_of(url.replace(REDACTED, "x"))):
            problem = 'give a whole address, as in url = "http://localhost:5005".'
            raise source.error(("bot", "url"), problem)
        if not (is_local(host) or self.test_system):
            raise source.error(
                ("bot", "url"),
                f"{host} is not this machine, and every dialogue may be a real transaction. "
                "If it is safe to test, add test_system = true to [bot].",
            )
        return not is_local(host)


def _is_websocket(url: str | None) -> bool:
    return str(url).startswith(("ws://", "wss://"))


_DEFAULT = BotConfig()


def host_of(url: str) -> str | None:
    """The host of a well-formed HTTP or WebSocket address."""
    try:
        parts = urlsplit(url)
        # Parsers disagree on where a host with a backslash ends.
        sound = parts.scheme in _SCHEMES and parts.port != 0 and "\\" not in parts.netloc
    except ValueError:
        return None
    return parts.hostname if sound else None


def is_local(host: str) -> bool:
    """Judged on the name alone, with no look-up."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
