"""The users' side of a batch of dialogues: simulated, or replayed from transcripts."""

import re
from collections.abc import Sequence

import numpy as np

from walla.dialogue.log import Log
from walla.dialogue.transcript import Dialogue
from walla.dialogue.turns import Turns, offsets
from walla.engine.stage import Stage
from walla.arrays import Floats, Ints
from walla.state.catalog import UNUSED
from walla.state.minds import Minds
from walla.state.outcomes import judge
from walla.state.tracker import Tracker
from walla.users.crowd import HABIT

_NUMBER = re.compile(r"\d{1,18}")  # A log's id may be too long for an integer.


class Callers:
    """Follows both sides' turns, and judges. Subclasses choose what the users say."""

    def __init__(self, stage: Stage, size: int) -> None:
        self.stage = stage
        self.minds = Minds(size, stage.book, stage.catalog)
        self.tracker = Tracker(size, stage.book.width)  # Of what the bot heard.

    def hear(self, rows: Ints, turns: Turns) -> Ints:
        """Take the bot's turns. Returns each dialogue's outcome, or GOING."""
        config = self.stage.config
        self.tracker.bot(rows, turns)
        self.minds.bot(rows, turns)
        in_words = config.bot.level != "acts"
        return judge(self.minds, rows, turns, config.run.max_turns, in_words=in_words)

    def speak(self, rows: Ints) -> tuple[Turns, Turns]:
        """The users' next turns, as said and as heard."""
        said, heard = self._choose(rows)
        self.minds.user(rows, said)
        self.tracker.user(rows, heard)
        return said, heard

    def texts(self, rows: Ints) -> list[str | None] | None:
        """The words of the turns just spoken, where they are settled already."""
        return None

    def scores(self) -> Floats:
        """The 2006 task score, over the slots of each user's task."""
        counted = self.stage.catalog.uses["need"] != UNUSED
        return self.tracker.scores(counted[self.minds.minds["task"]])

    def _choose(self, rows: Ints) -> tuple[Turns, Turns]:
        raise NotImplementedError


class Simulated(Callers):
    def __init__(self, stage: Stage, size: int, seed: int) -> None:
        super().__init__(stage, size)
        self.seeds = stage.crowd.seeds(seed)
        self.habits = np.zeros(size, HABIT)
        self.users = stage.users(self.minds, self.habits)

    def begin(self, rows: Ints, numbers: Ints, goals: Turns | None = None) -> Turns:
        """Seat the users with these numbers in these rows. Returns their goals."""
        crowd = self.stage.crowd
        keys = crowd.keys(self.seeds, numbers)
        goals = crowd.goals(keys) if goals is None else goals
        self.tracker.reset(rows)
        self.minds.begin(rows, keys, goals)
        crowd.draw_habits(self.habits, self.minds.minds, rows, numbers)
        self.users.begin(rows)
        return goals

    def log(self, numbers: Ints, goals: Turns | None = None) -> Log:
        """Fill every row, and start the record."""
        goals = self.begin(np.arange(len(numbers)), numbers, goals)
        keys, population = self.minds.minds["key"].copy(), self.habits["population"].copy()
        return Log(self.stage.book, numbers, keys, goals, population, self.stage.crowd.names)

    def hear(self, rows: Ints, turns: Turns) -> Ints:
        self.users.hear(rows, turns)
        return super().hear(rows, turns)

    def _choose(self, rows: Ints) -> tuple[Turns, Turns]:
        said = self.users.speak(rows)
        heard = self.stage.channel.alter(self.minds, self.tracker, rows, said)
        self.users.spoke(rows, heard)
        return said, heard


class Scripted(Callers):
    """Users who give their transcripts' turns whatever the bot says, then hang up."""

    def __init__(self, stage: Stage, dialogues: Sequence[Dialogue]) -> None:
        super().__init__(stage, len(dialogues))
        self.dialogues = dialogues
        scripts = [[turn for turn in d.turns if turn.speaker == "user"] for d in dialogues]
        self.start = offsets([len(script) for script in scripts])
        self.lines = [turn for script in scripts for turn in script]
        self.said = stage.book.encode("user", [turn.acts for turn in self.lines])
        self.heard = stage.book.encode("user", [turn.received.acts for turn in self.lines])

    def log(self, seed: int) -> Log:
        """A dialogue whose id is its number in a run with this seed gets its chance back."""
        book, crowd = self.stage.book, self.stage.crowd
        numbers = np.array([int(d.id) if _NUMBER.fullmatch(d.id) else 0 for d in self.dialogues])
        keys = crowd.keys(crowd.seeds(seed), numbers)
        goals = book.encode("goal", [d.goal.acts() if d.goal else [] for d in self.dialogues])
        self.minds.begin(np.arange(len(numbers)), keys, goals)
        self.minds.minds["patience"] = np.diff(self.start)
        return Log(book, numbers, keys, goals, numbers % len(crowd.names), crowd.names)

    def texts(self, rows: Ints) -> list[str | None]:
        places = self.start[rows] + self.minds.minds["turn"][rows] - 1
        return [self.lines[place].received.text for place in places.tolist()]

    def _choose(self, rows: Ints) -> tuple[Turns, Turns]:
        places = self.start[rows] + self.minds.minds["turn"][rows]
        return self.said.take(places), self.heard.take(places)
