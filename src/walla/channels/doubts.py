"""The replies that Walla was unsure of, and the dialogues that they cost."""

from collections import Counter, defaultdict

import numpy as np

from walla.dialogue.acts import OUTCOMES
from walla.dialogue.log import Log
from walla.errors import WallaError
from walla.arrays import Ints
from walla.language.context import Context, Reading

MOST_LOST = 25  # Replies in a dialogue that Walla is unsure of, before it stops trying.
# Characters of huge replies: in a dialogue, and in memory at once.
MOST_UNREAD, MOST_HELD = 4 << 20, 512 << 20
HUGE = 100_000

_NOT_OURS = [OUTCOMES.index(name) for name in ("success", "bot_error", "unreachable")]


class Doubts:
    """Those of one log."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.first: dict[int, str] = {}  # Each dialogue's first unsure reply.
        self._turns = defaultdict[int, list[int]](list)
        self._unread, self._held = Counter[int](), 0

    def add(self, row: int, text: str, reading: Reading, context: Context) -> None:
        """Note an unsure reply, and end its dialogue if going on is unsafe or hopeless."""
        log = self.log
        self.first.setdefault(row, text)
        lost, turn = self._turns[row], int(log.turn[row])
        # A guess at a commit must not rest on a guess at the question before it.
        guessed = turn - 1 in lost and any(act.name == "done" for act in reading.acts)
        lost.append(turn)
        # What follows a yes may be a commit, and a user who went on could book twice.
        blind = context.move and "affirm" in context.move.names and not reading.acts
        # This reply's own length is added afterwards, so that one long reply is still judged.
        if blind or guessed or len(lost) >= MOST_LOST or self._unread[row] > MOST_UNREAD:
            log.fail(row, "not_understood", reason(text))
            log.record("bot", np.array([row]), log.book.encode("bot", [reading.acts]))
        if len(text) > HUGE:
            self._unread[row] += len(text)
            self._held += len(text)
        if self._held > MOST_HELD:
            raise WallaError(
                f"The bot's replies are too long to keep: the last has {len(text):,} characters, "
                f"and together they have over {MOST_HELD:,}. Have it answer with its words alone."
            )

    def settle(self, rows: Ints) -> None:
        """Take the blame for those of these ended dialogues that failed after a doubt."""
        for row in self.first.keys() & rows.tolist():
            if self.log.outcome[row] not in _NOT_OURS:
                self.log.fail(row, "not_understood", reason(self.first[row]))


def reason(text: str) -> str:
    """Why a dialogue ends as `not_understood`."""
    return f"Walla did not understand {text[:200]!r}. Give its meaning under [language.bot]."
