"""Chat completions from an OpenAI-compatible server, each asked once and kept on disk."""

import asyncio
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import aiohttp
import msgspec

from walla.config.language import LanguageModelConfig
from walla.config.proxy import proxy_for
from walla.config.secrets import VARIABLE, Secrets
from walla.config.source import Source
from walla.errors import WallaError
from walla.language.completions import completions_url, quota_is_exhausted, speech

MOST_TOKENS, MOST_TOKENS_WITH_REASONING = 300, 8192
MAX_ANSWER_BYTES = 1 << 20
_TRIES, _LONGEST_WAIT = 5, 60.0
_PASSING = (408, 429, 500, 502, 503, 504, 529)
# OpenAI's reasoning models refuse the first two, and Gemini the third.
_DISPENSABLE = ("max_tokens", "temperature", "seed")
# The first answer stands, unless it is empty.
_KEEP = (
    "INSERT INTO answers VALUES (?, ?) ON CONFLICT (key)"
    " DO UPDATE SET text = excluded.text WHERE text = ''"
)


class Prompt(NamedTuple):
    instructions: str
    text: str
    temperature: float
    seed: int


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]


class ChatClient:
    def __init__(self, config: LanguageModelConfig, cache: Path) -> None:
        self.config, self.cache = config, cache / "language-model.sqlite"
        self._refused = set[str]()  # Fields that the server does not take.
        self._reasons = False  # The model spends tokens on reasoning.
        self._unanswered = set[bytes]()  # Asked in vain. Only a later run asks these again.
        self._has_answered = self._ran_out = False

    def complete(
        self, prompts: Sequence[Prompt], schema: dict[str, Any] | None = None
    ) -> list[str]:
        """An answer for each prompt, or "". Only those that the cache lacks reach the server."""
        if not prompts:
            return []
        bodies = {prompt: self._body(prompt, schema) for prompt in prompts}
        keys = {prompt: self._key(body) for prompt, body in bodies.items()}
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.cache, timeout=60, isolation_level=None)) as kept:
                kept.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, text TEXT)")
                lacking = {
                    key: bodies[prompt]
                    for prompt, key in keys.items()
                    if key not in self._unanswered and not _kept(kept, key)
                }
                if lacking:
                    asyncio.run(self._ask_all(lacking, kept))
                # Read back, so that workers who asked at once all use the answer that was kept.
                answers = {prompt: _kept(kept, key) for prompt, key in keys.items()}
        except sqlite3.Error as error:
            raise WallaError(f"{self.cache}: {error}. Delete it, or set another cache.") from error
        self._has_answered |= any(answers.values())
        if self._ran_out and not self._has_answered:
            raise WallaError(
                "language.model: the model reaches its token limit before it answers "
                "(finish_reason length). In request, raise max_tokens or lower reasoning_effort."
            )
        return [answers[prompt] for prompt in prompts]

    def _body(self, prompt: Prompt, schema: dict[str, Any] | None) -> dict[str, Any]:
        """Walla's own request, before the team's changes."""
        body: dict[str, Any] = {
            "model": self.config.name,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.text},
            ],
            "temperature": prompt.temperature,
            "seed": prompt.seed,
            "max_tokens": MOST_TOKENS if schema else 40 + len(prompt.text),
        }
        if schema:
            form = {"name": "acts", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": form}
        return body

    def _key(self, body: dict[str, Any]) -> bytes:
        """It has the seed even where the server gets none, which keeps rewordings apart."""
        changes = [self.config.request, self.config.omit]
        return sha256(msgspec.json.encode([body, *changes] if any(changes) else body)).digest()

    async def _ask_all(self, bodies: dict[bytes, dict[str, Any]], kept: sqlite3.Connection) -> None:
        secrets, waiting = _secrets(self.config), iter(bodies.items())
        async with aiohttp.ClientSession(
            headers=secrets.section["headers"],
            timeout=aiohttp.ClientTimeout(self.config.timeout),
            proxy=proxy_for(secrets.section["url"]),
        ) as session:

            async def work() -> None:
                for key, body in waiting:
                    if answer := await self._ask(session, secrets, body):
                        kept.execute(_KEEP, (key, answer))
                    else:
                        self._unanswered.add(key)

            await asyncio.gather(*(work() for _ in range(self.config.concurrency)))

    async def _ask(
        self, session: aiohttp.ClientSession, secrets: Secrets, own: dict[str, Any]
    ) -> str:
        """A whole answer, or "". Walla's own fields are adapted to what the model needs."""
        overrides = secrets.section["request"]
        while True:
            body = self._adapted(own) | overrides
            status, content = await _post(session, secrets.section["url"], body)
            adaptable = {name for name in _DISPENSABLE if name in body and name not in overrides}
            if status in (400, 422) and (named := {n for n in adaptable if n.encode() in content}):
                self._refused |= named
                continue
            choice = _choice(status, content, secrets)
            said = speech(choice.message.content) if choice.message else ""
            answer: str = secrets.scrub(said.strip())
            if choice.finish_reason != "length":
                return "" if choice.finish_reason in ("content_filter", "error") else answer
            if len(answer) >= own["max_tokens"]:  # The tokens went on words: the model rambles.
                return ""
            if "max_tokens" not in adaptable or body["max_tokens"] >= MOST_TOKENS_WITH_REASONING:
                self._ran_out = True
                return ""
            self._reasons = True

    def _adapted(self, own: dict[str, Any]) -> dict[str, Any]:
        left_out = {*self._refused, *self.config.omit}
        if "max_completion_tokens" in self.config.request:
            left_out.add("max_tokens")
        body = own | {"max_tokens": MOST_TOKENS_WITH_REASONING} if self._reasons else own
        return {name: value for name, value in body.items() if name not in left_out}


def _secrets(config: LanguageModelConfig) -> Secrets:
    """The address, headers and request, with the key and `${NAME}` filled in."""
    headers = {"content-type": "application/json"}
    if config.key_env and "/openai/deployments/" in config.url:  # Azure.
        headers["api-key"] = os.environ.get(config.key_env, "").strip()
    elif config.key_env:
        headers["authorization"] = f"Bearer {os.environ.get(config.key_env, '').strip()}"
    headers |= {name.lower(): value for name, value in config.headers.items()}
    section = {"url": completions_url(config.url), "headers": headers, "request": config.request}
    for name in filter(None, [config.key_env, *VARIABLE.findall(str(section))]):
        if not os.environ.get(name, "").strip():
            raise WallaError(f"language.model: set the variable {name}.")
    return Secrets(section, Source("language.model"))


async def _post(session: aiohttp.ClientSession, url: str, body: Any) -> tuple[int, bytes]:
    """The status and content of a response, once passing trouble has been waited out."""
    data = msgspec.json.encode(body)
    for attempt in range(1, _TRIES + 1):
        try:
            async with session.post(url, data=data, allow_redirects=False) as response:
                status, content = response.status, await _read(response.content)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            # The error's own text may hold the address, and so a key.
            problem = f"no answer ({type(error).__name__}). Check url, and that it is running."
            raise WallaError(f"language.model: {problem}") from None
        if status not in _PASSING or quota_is_exhausted(status, content) or attempt == _TRIES:
            break
        asked = response.headers.get("Retry-After", "")
        await asyncio.sleep(min(int(asked) if asked.isdecimal() else 2**attempt, _LONGEST_WAIT))
    return status, content


def _choice(status: int, content: bytes, secrets: Secrets) -> _Choice:
    """The completion in a response, or else an error that quotes the server."""
    if status == 200:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(content, type=_Completion).choices[0]
        problem = 'the answer is no chat completion. url usually ends in "/v1".'
    elif quota_is_exhausted(status, content):
        problem = f"the quota is exhausted (status {status})."
    elif b'"content_filter"' in content:  # Azure refuses this one prompt.
        return _Choice(finish_reason="content_filter")
    else:
        problem = f"status {status}. Check url, name, key_env and request."
    # Cut only after redacting, or half of a secret could remain.
    said = " ".join(secrets.scrub(content.decode(errors="replace")).split())[:500]
    raise WallaError(f"language.model: {problem}\nThe server said: {said}")


async def _read(content: aiohttp.StreamReader) -> bytes:
    try:
        await content.readexactly(MAX_ANSWER_BYTES + 1)
    except asyncio.IncompleteReadError as short:
        return short.partial
    raise WallaError(f"language.model: an answer is over {MAX_ANSWER_BYTES >> 20} MB. Check url.")


def _kept(kept: sqlite3.Connection, key: bytes) -> str:
    row = kept.execute("SELECT text FROM answers WHERE key = ?", [key]).fetchone()
    return str(row[0]) if row else ""
