"""The `[language]` section."""

from typing import Annotated, Any

import msgspec

from walla.dialogue.domain import Section


class LanguageModelConfig(Section, frozen=True, kw_only=True):
    """`[language.model]`: a language model at an OpenAI-compatible address."""

    url: str  # Up to and including "/v1".
    name: str
    key_env: str | None = None  # The environment variable that holds the key.
    headers: dict[str, str] = {}
    request: dict[str, Any] = {}  # Fields that are added to Walla's request, or replace its own.
    omit: list[str] = []  # Fields of Walla's request to leave out.
    speaks: bool = True  # Rewords users' turns.
    listens: bool = True  # Reads the replies that the patterns are unsure of.
    answers: bool = True  # Answers the questions that a goal does not cover.
    trusted: bool = False  # Whether a bug may rest on its reading.
    cache: str = ".walla-cache"
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 60.0
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=256)] = 4


class LanguageConfig(Section, frozen=True, kw_only=True):
    bot: dict[str, str] = {}  # From a phrase of the bot's to its acts, as in "request(city)".
    user: dict[str, str] = {}  # The same for users' phrases, in logs and in `walla chat`.
    phrasebook: str | None = None  # A file whose entries replace those of `english.toml`.
    corpus: str | None = None  # Dialogues with text and acts, to learn both sides' words from.
    model: LanguageModelConfig | None = None
