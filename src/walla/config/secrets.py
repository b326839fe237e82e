"""Keeping the `[bot]` section's secrets out of runs, errors and replies."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

import msgspec

from walla.config.source import Source
from walla.dialogue.acts import Act
from walla.dialogue.domain import Domain

REDACTED = "[redacted]"
VARIABLE = re.compile(r"\$\{(\w+)\}")

_EXPANDED = ("url", "headers", "request", "model", "options")
_SHORTEST = 6  # Anything shorter turns up in ordinary text.
SECRET_NAME = re.compile(r"(?i)(key|token|auth|authorization|cookie)$|secret|passw")
_HARMLESS_NAME = re.compile(r"(?i)content-type|accept.*|user-agent|.*version|lang.*|locale")
_NOT_LITERAL = re.compile(r"(\w+ )?\$?\{[\w.]+\}")  # As in "Bearer ${KEY}" and "{id}".
_IN_ADDRESS = re.compile(
    r"(?<=://)(?P<login>[^/?#]+)(?=@)"
    r"|(?P<name>(?<=[?&])[^=&#]+)=(?P<value>[^&#]+)"
    r"|(?<=[^/]/)(?P<segment>(?=[\w:-]*\d)(?=[\w:-]*[A-Za-z])[\w:-]{20,})"
)
_SECRET_OPTION = re.compile(
    r"(?i)(key|token|auth|authorization|cookie|pwd|(?<![a-z])pass|passphrase|credential)s?$"
    r"|secret|passw"
)
# A secret inside an option's text. The first group of each alternative is what comes before it.
_IN_OPTION = re.compile(
    r"(://[^\s/:@]*:)((?!\d+/)\S+)(?=@)"  # postgres://app:PASSWORD@host
    r"|(https?://)([^\s/:@]+)(?=@)"  # https://TOKEN@host
    r"|(^\w+:)([^\s/@]+)(?=@(?:tcp|unix)\()"  # app:PASSWORD@tcp(host)
    r"|((?i:key|token|secret|password|passwd|pwd|\bpass|\bsig|signature) ?= ?)"
    r"('[^']+'|\"[^\"]+\"|\{[^}]+\}|[^\s;&]+)"  # host=db password=PASSWORD
    r"|(\bBearer )([\w.~+/=-]{12,})"
    r"|(https?://\S+?/)((?=[\w:-]*\d)(?=[\w:-]*[A-Z])[\w:-]{20,})"  # A webhook's address.
    r"|(^|\s)((?:sk-|[sr]k_live_|gh[pousr]_|xox[abps]-|hf_|gsk_|AIza|AKIA)[\w-]{10,})"
)

Hide = Callable[[str, str], str]  # From a name and its secret to what stands in its place.


def redacted(data: Mapping[str, Any]) -> dict[str, Any]:
    """A configuration without the secrets that were written into it. `${NAME}` is no secret."""

    def hide(name: str, secret: str) -> str:
        named = all(_NOT_LITERAL.fullmatch(part) for part in secret.split(":"))
        return secret if named else REDACTED

    kept = {key: _hidden(item, hide) if key == "bot" else item for key, item in data.items()}
    if model := data.get("language", {}).get("model"):
        kept["language"] = data["language"] | {"model": _hidden(model, hide)}
    return kept


class Secrets:
    """A `[bot]` section with `${NAME}` filled in, and the means to hide what it then holds."""

    def __init__(
        self, section: Mapping[str, Any], source: Source, domain: Domain | None = None
    ) -> None:
        """What the `domain` holds is no secret: the run stores it, and the bot has to say it."""
        self._source = source
        self._stand_ins: dict[str, str] = {}  # For each form of each secret.
        self.section = {
            key: self._expanded(item, key) if key in _EXPANDED else item
            for key, item in section.items()
        }
        _hidden({k: item for k, item in self.section.items() if k != "options"}, self._collect)
        _texts(self.section.get("options"), self._collect_option)
        if domain and self._stand_ins:
            public = msgspec.json.encode(domain).decode()
            self._stand_ins = {s: name for s, name in self._stand_ins.items() if s not in public}
        self._longest_first = sorted(self._stand_ins, key=len, reverse=True)
        self._pattern = re.compile("|".join(f"({_in_any_address(s)})" for s in self._longest_first))
        self._passing: dict[str, None] = {}  # The latest last.

    @property
    def any(self) -> bool:
        """Whether there is anything to hide."""
        return bool(self._stand_ins or self._passing)

    def scrub(self, data: Any) -> Any:
        """Text, JSON data or a Python bot's reply, without any secret."""
        return _texts(data, self._scrubbed) if self.any else data

    def pass_through(self, secret: str, most: int) -> None:
        """Hide one dialogue's own secret, such as a login, while it is among the `most` latest."""
        if len(secret) >= _SHORTEST:
            self._passing[secret] = self._passing.pop(secret, None)
            if len(self._passing) > most:
                del self._passing[next(iter(self._passing))]

    def _scrubbed(self, name: str, text: str) -> str:
        for secret in self._passing:
            text = text.replace(secret, REDACTED).replace(quote(secret, safe=""), REDACTED)
        return self._pattern.sub(self._stand_in, text) if self._stand_ins else text

    def _stand_in(self, match: re.Match[str]) -> str:
        return self._stand_ins[self._longest_first[(match.lastindex or 0) - 1]]

    def _keep(self, secret: str, stand_in: str) -> None:
        # An error may quote it as Python or JSON would.
        for form in (secret, unquote(secret), repr(secret)[1:-1], json.dumps(secret)[1:-1]):
            if len(form) >= _SHORTEST:
                self._stand_ins.setdefault(form, stand_in)

    def _expanded(self, item: Any, key: str) -> Any:
        def value(match: re.Match[str]) -> str:
            if key == "options" and not match[1].isupper() and match[1] not in os.environ:
                return match[0]  # The bot's own template, as in "Hello, ${name}".
            if not (found := os.environ.get(match[1], "").strip()):
                problem = f"the environment variable {match[1]} is not set. Set it, and run again."
                raise self._source.error(("bot", key), problem)
            self._keep(found, match[0])
            return found

        return _texts(item, lambda _, text: VARIABLE.sub(value, text))

    def _collect(self, name: str, text: str) -> str:
        secret = re.split("[ :]", text)[-1]  # Without "Bearer", or a user's name.
        # A plain word in a header, such as a brand, may well be in the bot's replies too.
        if SECRET_NAME.search(name) or not secret.isalpha():
            self._keep(secret, REDACTED)
        return text

    def _collect_option(self, name: str, text: str) -> str:
        if _SECRET_OPTION.search(name):
            self._keep(text, REDACTED)
            self._keep(re.sub(r"^(?i:bearer|basic|token) ", "", text), REDACTED)
        for match in _IN_OPTION.finditer(text):
            before, secret = _parts(match)
            self._keep(secret.strip("'\"{}"), REDACTED)
            if len(secret) < _SHORTEST:  # It can only be told by what comes before it.
                self._keep(before + secret, before + REDACTED)
        return text


def _parts(match: re.Match[str]) -> tuple[str, str]:
    """Of a match of `_IN_OPTION`: what comes before the secret, and the secret."""
    before, secret = (group for group in match.groups() if group is not None)
    return before, secret


def _in_any_address(secret: str) -> str:
    """A pattern for it. Clients and servers each choose which characters to escape."""

    def forms(character: str) -> str:
        if character.isascii() and character.isalnum():
            return character
        escaped = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
        plain = "[ +]" if character == " " else re.escape(character)
        return f"(?:{plain}|(?i:{escaped}))"

    return "".join(map(forms, secret))


def _hidden(section: Mapping[str, Any], hide: Hide) -> dict[str, Any]:
    """The section with `hide` applied wherever a secret may stand."""

    def unless_harmless(name: str, text: str) -> str:
        return text if _HARMLESS_NAME.fullmatch(name) else hide(name, text)

    def if_secret(name: str, text: str) -> str:
        return hide(name, text) if SECRET_NAME.search(name) else text

    def in_address(match: re.Match[str]) -> str:
        if match["name"]:
            return f"{match['name']}={unless_harmless(match['name'], match['value'])}"
        return hide("secret", match[0])

    def in_option(name: str, text: str) -> str:
        if _SECRET_OPTION.search(name):
            return hide(name, text)
        return _IN_OPTION.sub(lambda m: _parts(m)[0] + hide(name, _parts(m)[1]), text)

    ways: dict[str, Hide] = {
        "url": lambda _, url: _IN_ADDRESS.sub(in_address, url),
        "headers": unless_harmless,
        "request": if_secret,
        "options": in_option,
    }
    return {key: _texts(item, ways[key]) if key in ways else item for key, item in section.items()}


def _texts(data: Any, change: Hide, name: str = "") -> Any:
    """JSON data, or a reply, with each text changed, given the key that it stands under."""
    if isinstance(data, dict):
        return {key: _texts(item, change, key) for key, item in data.items()}
    if isinstance(data, Act):
        return Act(data.name, data.slot, _texts(data.value, change, name))
    if isinstance(data, list) or type(data) is tuple:
        items = [_texts(item, change, name) for item in data]
        return items if isinstance(data, list) else tuple(items)
    if isinstance(data, tuple) and hasattr(data, "_make"):
        return data._make(_texts(item, change, name) for item in data)
    if isinstance(data, msgspec.Struct):
        return msgspec.structs.replace(data, **_texts(msgspec.structs.asdict(data), change))
    return change(name, data) if isinstance(data, str) else data
