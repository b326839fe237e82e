"""Keeping the `[bot]` section's secrets out of runs, errors and replies."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote, unquote

from walla.config.source import Source

REDACTED = "[redacted]"
VARIABLE = re.compile(r"\$\{(\w+)\}")

_EXPANDED = ("url", "headers", "request", "model")
_SHORTEST = 6  # Anything shorter turns up in ordinary text.
SECRET_NAME = re.compile(r"(?i)(key|token|auth|authorization|cookie)$|secret|passw")
_HARMLESS_NAME = re.compile(r"(?i)content-type|accept.*|user-agent|.*version|lang.*|locale")
_NOT_LITERAL = re.compile(r"(\w+ )?\$?\{[\w.]+\}")  # As in "Bearer ${KEY}" and "{id}".
_IN_ADDRESS = re.compile(
    r"(?<=://)(?P<login>[^/?#]+)(?=@)"
    r"|(?P<name>(?<=[?&])[^=&#]+)=(?P<value>[^&#]+)"
    r"|(?<=[^/]/)(?P<segment>(?=[\w:-]*\d)(?=[\w:-]*[A-Za-z])[\w:-]{20,})"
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

    def __init__(self, section: Mapping[str, Any], source: Source) -> None:
        self._source = source
        self._stand_ins: dict[str, str] = {}  # For each form of each secret.
        self.section = {
            key: self._expanded(item, key) if key in _EXPANDED else item
            for key, item in section.items()
        }
        _hidden(self.section, self._collect)
        self._longest_first = sorted(self._stand_ins, key=len, reverse=True)
        self._pattern = re.compile("|".join(f"({_in_any_address(s)})" for s in self._longest_first))
        self._passing: dict[str, None] = {}  # The latest last.

    def scrub(self, data: Any) -> Any:
        """Text, or JSON data, without any secret."""
        return _texts(data, self._scrubbed) if self._stand_ins or self._passing else data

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
        for form in (secret, unquote(secret)):
            if len(form) >= _SHORTEST:
                self._stand_ins.setdefault(form, stand_in)

    def _expanded(self, item: Any, key: str) -> Any:
        def value(match: re.Match[str]) -> str:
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

    ways: dict[str, Hide] = {
        "url": lambda _, url: _IN_ADDRESS.sub(in_address, url),
        "headers": unless_harmless,
        "request": if_secret,
        "options": if_secret,
    }
    return {key: _texts(item, ways[key]) if key in ways else item for key, item in section.items()}


def _texts(data: Any, change: Hide, name: str = "") -> Any:
    """JSON data with each text changed, given the key that it stands under."""
    if isinstance(data, dict):
        return {key: _texts(item, change, key) for key, item in data.items()}
    if isinstance(data, list):
        return [_texts(item, change, name) for item in data]
    return change(name, data) if isinstance(data, str) else data
