"""Chat completions from an OpenAI-compatible server, each asked once and kept on disk."""

import asyncio
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import msgspec

from walla.config.bot import host_of, is_local
from walla.config.language import LanguageModelConfig
from walla.errors import WallaError

MOST_TOKENS = 300
MAX_ANSWER_BYTES = 1 << 20
_TRIES, _LONGEST_WAIT = 5, 60.0
_PASSING = (408, 429, 500, 502, 503, 504)


class Prompt(NamedTuple):
    instructions: str
    text: str
    temperature: float
    seed: int


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message


class _Completion(msgspec.Struct):
    choices: list[_Choice]


class ChatClient:
    def __init__(self, config: LanguageModelConfig, cache: Path) -> None:
        self.config, self.cache = config, cache / "language-model.sqlite"

    def complete(
        self, prompts: Sequence[Prompt], schema: dict[str, Any] | None = None
    ) -> list[str]:
        """An answer for each prompt. Only those that the cache lacks reach the server."""
        if not prompts:
            return []
        bodies = {prompt: self._body(prompt, schema) for prompt in prompts}
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.cache, timeout=60, isolation_level=None)) as kept:
                kept.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, text TEXT)")
                if lacking := [body for body in bodies.values() if _kept(kept, body) is None]:
                    asyncio.run(self._ask_all(lacking, kept))
                # Read back, so that workers who asked at once all use the answer that was kept.
                answers = {prompt: _kept(kept, body) or "" for prompt, body in bodies.items()}
        except sqlite3.Error as error:
            raise WallaError(f"{self.cache}: {error}. Delete it, or set another cache.") from error
        return [answers[prompt] for prompt in prompts]

    def _body(self, prompt: Prompt, schema: dict[str, Any] | None) -> bytes:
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
        return msgspec.json.encode(body)

    async def _ask_all(self, bodies: list[bytes], kept: sqlite3.Connection) -> None:
        config, waiting = self.config, iter(bodies)
        headers = {"Content-Type": "application/json"}
        if config.key_env:
            if not (key := os.environ.get(config.key_env, "").strip()):
                raise WallaError(f"language.model: set the variable {config.key_env} to the key.")
            headers["Authorization"] = f"Bearer {key}"
        timeout, proxied = (
            aiohttp.ClientTimeout(config.timeout),
            not is_local(host_of(config.url) or ""),
        )
        async with aiohttp.ClientSession(
            headers=headers, timeout=timeout, trust_env=proxied
        ) as session:

            async def work() -> None:
                for body in waiting:
                    row = sha256(body).digest(), await self._ask(session, body)
                    kept.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", row)

            await asyncio.gather(*(work() for _ in range(config.concurrency)))

    async def _ask(self, session: aiohttp.ClientSession, body: bytes) -> str:
        url = f"{self.config.url.rstrip('/')}/chat/completions"
        for attempt in range(1, _TRIES + 1):
            # Messages name no address and quote no body, since either may hold a key.
            try:
                async with session.post(url, data=body, allow_redirects=False) as response:
                    if response.status == 200:
                        found = msgspec.json.decode(await _read(response.content), type=_Completion)
                        return found.choices[0].message.content or ""
            except (aiohttp.ClientError, TimeoutError) as error:
                problem = f"no answer ({type(error).__name__}). Check url, and that it is running."
                raise WallaError(f"language.model: {problem}") from None
            except (msgspec.DecodeError, IndexError, UnicodeDecodeError, RecursionError):
                problem = 'the answer is no chat completion. url usually ends in "/v1".'
                raise WallaError(f"language.model: {problem}") from None
            if response.status not in _PASSING or attempt == _TRIES:
                break
            asked = response.headers.get("Retry-After", "")
            await asyncio.sleep(min(int(asked) if asked.isdecimal() else 2**attempt, _LONGEST_WAIT))
        raise WallaError(f"language.model: status {response.status}. Check url, name and key_env.")


async def _read(content: aiohttp.StreamReader) -> bytes:
    try:
        await content.readexactly(MAX_ANSWER_BYTES + 1)
    except asyncio.IncompleteReadError as short:
        return short.partial
    raise WallaError(f"language.model: an answer is over {MAX_ANSWER_BYTES >> 20} MB. Check url.")


def _kept(kept: sqlite3.Connection, body: bytes) -> str | None:
    row = kept.execute("SELECT text FROM answers WHERE key = ?", [sha256(body).digest()]).fetchone()
    return str(row[0]) if row else None
