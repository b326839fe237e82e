"""The client for `[bot] command`: a program that prints and reads lines."""

import asyncio
import atexit
import re
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from walla.bots.client import BotClient, BotFailure, Stopped
from walla.bots.conversation import Conversation
from walla.bots.programs.activity import Activity
from walla.bots.python import hung
from walla.config.project import Project
from walla.dialogue.acts import Act
from walla.language.reply import Reply

if TYPE_CHECKING:
    from walla.bots.programs.terminal import Terminal

MAX_OUTPUT = 16 << 20  # Bytes in one turn.
# Where it is unclear whether a program has finished its turn, this many seconds of silence say so.
QUIET, QUIET_AFTER_PROMPT = 1.0, 0.1
_FIRST_LOOK, _LONGEST_LOOK = 0.001, 0.02  # Seconds between looks at a program that is silent.

_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()].|.)|[\x00\x07]")
_ENDS_IN_PROMPT = re.compile(rb"[>:?$#] ?(\x1b\[\d*G)?\Z")
_BARE_PROMPT = re.compile(r"(?i)\W*((you|user|me|human|input)\W*[:>]\W*)?")
_OWN_LABEL = re.compile(r"(?im)^(chat)?(bot|assistant|agent|ai) ?[:>] *")


class CommandClient(BotClient):
    """Starts the program for each dialogue. When it exits normally, the bot has said goodbye."""

    def __init__(self, project: Project) -> None:
        self.project, self.config = project, project.config.bot
        self.capacity = self.config.concurrency or 1
        self.running: dict[Conversation, Terminal] = {}
        if sys.platform == "win32":
            problem = "this needs a Unix terminal. Run Walla under WSL, or wrap the bot in Python."
            raise project.source.error(("bot", "command"), problem)
        atexit.register(self.close)  # A worker that is interrupted runs only its exit handlers.

    async def respond(self, conversation: Conversation, message: str) -> Reply:
        if conversation not in self.running:
            self.running[conversation] = self._start()
            if not message:
                return await self._reply(conversation, typed=None)
            # A banner, which a user who speaks first does not answer.
            if (banner := await self._reply(conversation, typed=None)).acts:
                return banner
        self.running[conversation].type(message)
        return await self._reply(conversation, typed=message)

    def end(self, conversation: Conversation) -> None:
        if terminal := self.running.pop(conversation, None):
            terminal.close()

    def close(self) -> None:
        for conversation in list(self.running):
            self.end(conversation)

    def _start(self) -> "Terminal":
        from walla.bots.programs.terminal import Terminal  # Its libraries are only on Unix.

        command, folder = self.config.command, self.project.folder
        try:
            return Terminal(command, folder)
        except OSError as error:
            problem = (
                f"cannot start {command[0]!r} in {folder}: {error.strerror}. Give the program and "
                'each argument apart, as in command = ["node", "bot.js"].'
            )
            raise Stopped(str(self.project.source.error(("bot", "command"), problem))) from None

    async def _reply(self, conversation: Conversation, typed: str | None) -> Reply:
        terminal, output, began = self.running[conversation], bytearray(), time.perf_counter()
        try:
            async with asyncio.timeout(self.config.timeout):
                last_output = await _read_turn(terminal, output, typed)
        except TimeoutError:
            raise _failure(hung(self.config.timeout), terminal) from None
        conversation.seconds = last_output - began
        if code := terminal.process.poll():
            raise _failure(f"The bot ended its process (exit code {code}).", terminal)
        if code is None:
            output += terminal.prompt_on_standard_error()
        words = words_shown(output.decode(errors="replace"), typed)
        return Reply([words], acts=[] if code is None else [Act("bye")])


def words_shown(output: str, typed: str | None = None) -> str:
    """What a person would read as the bot's turn: without colours, echo, or a bare prompt."""
    # Text after a carriage return overwrites its line, as a spinner's does.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in _ESCAPE.sub("", output).split("\n")]
    if typed and lines[0].strip() == typed.strip():
        del lines[0]
    if lines and _BARE_PROMPT.fullmatch(lines[-1]):
        del lines[-1]
    return _OWN_LABEL.sub("", "\n".join(line.strip() for line in lines if line.strip()))


async def _read_turn(terminal: "Terminal", output: bytearray, typed: str | None) -> float:
    """Add to `output` until the program ends or wants input. Returns when it last printed."""
    clock = asyncio.get_running_loop().time
    last_output, quiet_since, pause = time.perf_counter(), clock(), _FIRST_LOOK
    while True:
        # In this order, all that it printed before it stopped is read.
        state = terminal.activity() if terminal.process.poll() is None else Activity.WAITING
        if printed := terminal.read():
            output += printed
            if len(output) > MAX_OUTPUT:
                raise _failure(f"The bot printed over {MAX_OUTPUT >> 20} MB in a turn.", terminal)
            last_output, quiet_since, pause = time.perf_counter(), clock(), _FIRST_LOOK
            await asyncio.sleep(0)
        elif _has_finished(state, output, typed, clock() - quiet_since):
            return last_output
        else:
            await _output_or_pause(terminal, pause)
            pause = min(2 * pause, _LONGEST_LOOK)


def _has_finished(state: Activity, output: bytearray, typed: str | None, quiet: float) -> bool:
    if state in (Activity.WAITING, Activity.WORKING):
        return state is Activity.WAITING
    if _ENDS_IN_PROMPT.search(output[-16:]):
        return state is Activity.RESTING or quiet > QUIET_AFTER_PROMPT
    if words_shown(output[-4096:].decode(errors="replace"), typed):
        return state is Activity.RESTING or quiet > QUIET
    return typed is None and quiet > QUIET  # It need not open, but it has to answer.


async def _output_or_pause(terminal: "Terminal", seconds: float) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(terminal.screen, readable.set)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await readable.wait()
    finally:
        loop.remove_reader(terminal.screen)


def _failure(problem: str, terminal: "Terminal") -> BotFailure:
    return BotFailure("bot_error", f"{problem}\n{terminal.standard_error()}".strip())
