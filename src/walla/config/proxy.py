"""The proxy that the environment names for an address."""

from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from walla.config.bot import is_local


def proxy_for(url: str) -> str | None:
    """Passed to aiohttp explicitly, because its `trust_env` also sends logins from `.netrc`."""
    parts = urlsplit(url)
    if not parts.hostname or is_local(parts.hostname) or proxy_bypass(parts.hostname):
        return None
    return getproxies().get(parts.scheme)
