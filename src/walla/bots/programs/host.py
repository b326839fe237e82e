"""Runs a Python bot in its own interpreter, where Walla is not installed.

So this file uses only the standard library, as Python 3.9 has it. Each line of standard input is
a request in JSON, and gets a line in answer: `{"reply": ...}` or `{"error": "..."}`.
"""

import asyncio
import dataclasses
import inspect
import json
import os
import pkgutil
import sys
import traceback
from collections import namedtuple
from typing import Any

Act = namedtuple("Act", "name slot value")


class Host:
    def __init__(self) -> None:
        self.bots: dict[int, Any] = {}  # By dialogue.
        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)

    def load(self, reference: str, options: dict[str, Any]) -> None:
        self.factory, self.options = pkgutil.resolve_name(reference), options

    def start(self, dialogue: int) -> None:
        self.bots[dialogue] = self.factory(**self.options)

    def respond(self, dialogue: int, message: Any) -> Any:
        if isinstance(message, list):
            message = [Act(n, s, tuple(v) if isinstance(v, list) else v) for n, s, v in message]
        reply = self.bots[dialogue].respond(message)
        return self.loop.run_until_complete(reply) if inspect.isawaitable(reply) else reply

    def end(self, dialogue: int) -> None:
        self.bots.pop(dialogue, None)


def as_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, BaseException):
        return {"error": f"{type(value).__name__}: {value}"}
    for method in ("model_dump", "tolist", "isoformat"):  # Pydantic, NumPy, and dates.
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


def serve() -> None:
    # What the bot prints or reads must not touch the requests and answers.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path.insert(0, os.getcwd())  # noqa: PTH109
    host = Host()
    for line in requests:
        method, *arguments = json.loads(line)
        try:
            answer = json.dumps({"reply": getattr(host, method)(*arguments)}, default=as_json)
        except BaseException as error:
            frames = error.__traceback__
            while frames and frames.tb_frame.f_globals is globals():
                frames = frames.tb_next
            lines = traceback.format_exception(type(error), error, frames)
            answer = json.dumps({"error": "".join(lines)})
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    serve()
