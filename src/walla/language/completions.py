"""What the bots' connectors and `[language.model]` both need to know of language models' APIs."""

import re
from typing import Any

_TAGS = "think|thinking|thought|reasoning"
_REASONING_MARK = re.compile(
    rf"(?i)(?P<opens><(?:{_TAGS})>|\[THINK\]|<\|channel\|>analysis)"
    rf"|</(?:{_TAGS})>|\[/THINK\]|<\|channel\|>final<\|message\|>"
)
_REASONING_TYPE = re.compile("think|thought|reasoning")
# Codes, since Gemini words a limit for one minute just as OpenAI words an empty account.
_NO_QUOTA = re.compile(
    rb"insufficient_quota|billing_hard_limit|budget_exceeded|credit balance is too low"
    rb'|"quotaId": *"\w*PerDay'
)


def without_reasoning(text: str) -> str:
    """A model's words without what it thought aloud.

    Some chat templates put the opening tag in the prompt, so a closing tag alone ends reasoning
    too. Reasoning that is never closed runs to the end.
    """
    kept: list[str] = []
    start, inside = 0, False
    for mark in _REASONING_MARK.finditer(text):
        if mark["opens"] and not inside:
            kept.append(text[start : mark.start()])
        start, inside = mark.end(), bool(mark["opens"])
    if not start:
        return text
    return "".join(kept if inside else [*kept, text[start:]]).strip()


def is_reasoning(part: dict[str, Any]) -> bool:
    """Whether one part of a message's content is reasoning."""
    return part.get("thought") is True or bool(_REASONING_TYPE.search(str(part.get("type"))))


def speech(content: str | list[dict[str, Any]] | None) -> str:
    """What a chat message's content says to the user."""
    if isinstance(content, list):
        said = (
            part.get("text") or part.get("refusal") for part in content if not is_reasoning(part)
        )
        content = "\n".join(text for text in said if isinstance(text, str))
    return without_reasoning(content or "")


def quota_is_exhausted(status: int, error_body: bytes) -> bool:
    """Whether an error says that the account has run out, which no retry can mend."""
    return status == 402 or bool(_NO_QUOTA.search(error_body))


def completions_url(base: str) -> str:
    """The address for chat completions. A query, such as Azure's `api-version`, stays last."""
    address, mark, query = base.partition("?")
    address = address.rstrip("/").removesuffix("/chat/completions")
    return f"{address}/chat/completions{mark}{query}"
