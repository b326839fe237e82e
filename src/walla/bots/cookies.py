"""One dialogue's cookies, after RFC 6265. Values go back as they came, with any quotes.

aiohttp's own handling quotes a value that holds `=` or `/`, which many servers then do not know.
"""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime


def update_cookies(cookies: dict[str, str], set_cookie_headers: Iterable[str]) -> None:
    for header in set_cookie_headers:
        pair, *attributes = header.split(";")
        name, equals, value = (part.strip() for part in pair.partition("="))
        if _has_expired(attributes):
            cookies.pop(name, None)
        elif name and equals:
            cookies[name] = value


def with_cookies(headers: Mapping[str, str], cookies: Mapping[str, str]) -> Mapping[str, str]:
    """The headers with the cookies added. They replace configured cookies of the same name."""
    if not cookies:
        return headers
    configured = [pair.strip() for pair in headers.get("cookie", "").split(";")]
    pairs = [pair for pair in configured if pair and pair.partition("=")[0] not in cookies]
    pairs += [f"{name}={value}" for name, value in cookies.items()]
    return {**headers, "cookie": "; ".join(pairs)}


def _has_expired(attributes: list[str]) -> bool:
    parts = (attribute.partition("=") for attribute in attributes)
    values = {name.strip().lower(): value.strip() for name, _, value in parts}
    with suppress(KeyError, ValueError):  # Max-Age outranks Expires.
        return int(values["max-age"]) <= 0
    with suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(values["expires"]).timestamp() <= time.time()
    return False
