"""What every connector to a deployed bot starts from."""

from typing import Any

from walla.bots.conversation import Conversation
from walla.bots.http_client import HttpClient, Request, Response
from walla.bots.template import Given, Templates
from walla.config.project import Project


class Connector:
    """Speaks one protocol for all of a run's dialogues. A subclass writes `respond`."""

    levels: tuple[str, ...] = ("text",)
    given: tuple[str, ...] = ()  # The placeholders that it offers, besides the common ones.

    def __init__(self, project: Project, http: HttpClient) -> None:
        self.project, self.http, self.config = project, http, http.config
        if self.config.level not in self.levels:
            problem = f"{self.config.protocol} carries {' or '.join(self.levels)}. Choose that."
            raise project.source.error(("bot", "level"), problem)
        self.templates = Templates(project, http, self.given)
        self.url = self.templates.address(self.endpoint(str(self.config.url)))
        self.body = self.templates.data(self.config.request or self.default_request(), "request")
        self._headers = {
            name.lower(): self.templates.text(value, "headers")
            for name, value in self.config.headers.items()
        }

    async def respond(self, conversation: Conversation, message: Any) -> Any:
        """The bot's reply to a turn, both in the form that a Python bot of this level uses."""
        raise NotImplementedError

    def end(self, conversation: Conversation) -> None:
        """Let go of what one dialogue held."""

    async def close(self) -> None:
        """Let go of any connections of its own."""

    def endpoint(self, url: str) -> str:
        """Where turns go, given `bot.url`."""
        return url

    def default_request(self) -> dict[str, Any]:
        return {}

    def check(self, response: Response) -> None:
        """Sees each response to `post` before its status is judged. See `HttpClient.exchange`."""

    def headers(self, conversation: Conversation, given: Given) -> dict[str, str]:
        return {name: fill(conversation, given) for name, fill in self._headers.items()}

    async def post(self, conversation: Conversation, given: Given, **fields: Any) -> Any:
        """Send `bot.request` with these fields added. Returns the reply's JSON or `Stream`."""
        request = Request.json(
            self.url(conversation, given), self.headers(conversation, given),
            self.body(conversation, given) | fields, self.config.method,
        )  # fmt: skip
        return self.http.decode(await self.http.exchange(conversation, request, self.check))


def with_path(url: str, path: str, root: str = "") -> str:
    """An address that ends in `path`, before any query. A bare host gets `root` first."""
    address, mark, query = url.partition("?")
    address = address.rstrip("/")
    base = address + root if address.count("/") == 2 else address.removesuffix(path)
    return f"{base}{path}{mark}{query}"
