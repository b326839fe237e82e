"""The client for a Python bot in its own environment, which `[bot] interpreter` names."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from walla.bots.client import IDLE, BotClient, BotFailure, WorkerStatus
from walla.bots.conversation import Conversation
from walla.bots.python import USUAL_CONCURRENCY
from walla.config.project import Project
from walla.config.secrets import Secrets
from walla.dialogue.acts import Act
from walla.language.reply import Reply

_END_SECONDS = 5.0  # For the bot's exit handlers.
_encode = msgspec.json.Encoder(enc_hook=str).encode


class InterpreterClient(BotClient):
    """One process holds all of a worker's bots, so their libraries are imported once.

    Calls block, so the supervisor deals with a hang as it does for any Python bot.
    """

    def __init__(self, project: Project, status: WorkerStatus, secrets: Secrets) -> None:
        config, source = project.config.bot, project.source
        self.status, self.secrets, self.in_acts = status, secrets, config.level == "acts"
        self.capacity = config.concurrency or USUAL_CONCURRENCY
        self.started: set[Conversation] = set()
        # Given as text, so that Walla's own folder is not on the bot's import path.
        host = Path(__file__).with_name("host.py").read_text(encoding="utf-8")
        try:
            self.process = subprocess.Popen(
                [os.path.expanduser(str(config.interpreter)), "-c", host],  # noqa: PTH111
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=project.folder,
            )  # fmt: skip
        except OSError as error:
            remedy = 'Give the path of its Python, as in interpreter = ".venv/bin/python".'
            problem = f"cannot start {config.interpreter!r}: {error.strerror}. {remedy}"
            raise source.error(("bot", "interpreter"), problem) from None
        reference = str(config.python).replace(".py:", ":")
        answer = self._exchange("load", reference, secrets.section["options"])
        if "reply" not in answer:
            cause = answer.get("error", "It ended. It must be Python 3.9 or later.")
            problem = f"{config.interpreter} cannot load {reference!r}.\n{secrets.scrub(cause)}"
            raise source.error(("bot", "python"), problem.strip())

    def respond(self, conversation: Conversation, message: Any) -> Any:
        self.status.begin_call(conversation.number, conversation.turn)
        try:
            if conversation not in self.started:
                self.started.add(conversation)
                self.status.starting = True
                self._call("start", conversation.number)
                self.status.starting = False
            reply = self._call("respond", conversation.number, message)
        finally:
            self.status.dialogue, self.status.starting = IDLE, False
        try:
            if self.in_acts:
                return [Act(**act) if isinstance(act, dict) else _act(act) for act in reply]
            return msgspec.convert(reply, Reply) if isinstance(reply, dict) else reply
        except (TypeError, msgspec.ValidationError) as error:
            forms = "a list of (name, slot, value)" if self.in_acts else "a walla.Reply's fields"
            raise BotFailure("bot_error", f"The bot's reply is not {forms}: {error}") from None

    def end(self, conversation: Conversation) -> None:
        if conversation in self.started:
            self.started.remove(conversation)
            self._exchange("end", conversation.number)

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=_END_SECONDS)

    def _call(self, *request: Any) -> Any:
        answer = self.secrets.scrub(self._exchange(*request))
        if "error" in answer:
            raise BotFailure("bot_error", answer["error"])
        if not answer:
            # Every bot under way has gone with it. The supervisor starts their dialogues over.
            os._exit(self.process.wait() % 256)
        return answer["reply"]

    def _exchange(self, *request: Any) -> dict[str, Any]:
        """The host's answer, which is empty if its process has ended."""
        assert self.process.stdin
        assert self.process.stdout
        with suppress(BrokenPipeError, ValueError):
            self.process.stdin.write(_encode(request) + b"\n")
            self.process.stdin.flush()
            return dict(json.loads(self.process.stdout.readline()))  # Unlike msgspec, it reads NaN.
        return {}


def _act(fields: Any) -> Act:
    if not isinstance(fields, list):
        raise TypeError(f'it holds {fields!r}. For words, set level = "text".')
    return Act(*fields)
