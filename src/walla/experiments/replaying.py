"""Holding one finding's pair of dialogues again, against the bot of another day."""

import sys
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from walla.checks.failures import read_failure
from walla.dialogue.transcript import Dialogue
from walla.engine.loop import BotConnection
from walla.engine.supervisor import Supervisor
from walla.errors import WallaError
from walla.experiments.bench import PLAIN, Bench, NoBaseline, OutOfCalls
from walla.experiments.changes import Experiment
from walla.experiments.judging import symptoms
from walla.experiments.questions import interface_for
from walla.explore.mapping import map_bot, use_map
from walla.store.journal import Journal

_PROBING_CALLS = 600


class Repeated(NamedTuple):
    changed: Dialogue
    control: Dialogue
    fault: str | None  # Its title, if it shows.


def repeat(supervisor: Supervisor, experiment: Experiment) -> Repeated:
    """A bot that no longer fits its map is probed again. Raises if it still cannot be tested."""
    in_words = supervisor.context.config.bot.level != "acts"
    with TemporaryDirectory(prefix="walla-") as folder:
        result = supervisor.do(_Job(experiment, Path(folder) / "kept"))
        if isinstance(result, str) and in_words:
            use_map(supervisor, None)
            use_map(supervisor, map_bot(supervisor, _PROBING_CALLS)[0])
            result = supervisor.do(_Job(experiment, Path(folder) / "new"))
    if isinstance(result, str):
        raise WallaError(f"The experiment cannot be held again: {result}. Start a new run.")
    return result


@dataclass(frozen=True)
class _Job:
    """Returns the reason, where the experiment cannot be held."""

    experiment: Experiment
    journal: Path

    def __call__(self, bot: BotConnection) -> Repeated | str:
        task, change = self.experiment.task, self.experiment.change
        interface = interface_for(bot.context)
        if interface is None or task not in interface.domain.tasks:
            return f"the bot has no map of the task {task}"
        bench = Bench(bot, interface, Journal(self.journal), sys.maxsize)
        if change.alongside and not bench.can_interleave:
            return "the bot holds one dialogue at a time"
        known = [
            {k: v for k, v in each.items() if k in interface.domain.slots}
            for each in self.experiment.plain
        ]
        try:
            draws = chain(known[:PLAIN], bench.drawn_values(task, 0))
            base = bench.baseline(task, draws, in_order=True)
            named = {*change.values, *change.first, *change.gives}
            if (change.at and change.at not in base.control.leads_to) or named - set(base.usual):
                return f"the bot no longer asks {change.at}"
            changed = bench.attempt(base, [change])
            for symptom in symptoms(base, [change], changed):
                pair = bench.confirm(base, change, symptom)
                if pair and pair.symptom.severity in ("bug", self.experiment.severity):
                    dialogues = pair.changed.dialogue, pair.control.dialogue
                    return Repeated(*dialogues, pair.symptom.title)
        except NoBaseline as reason:
            return str(reason)
        except OutOfCalls:
            return "the bot hangs, or cannot be reached"
        if changed.dialogue.outcome == "unreachable":
            return "the bot cannot be reached"
        crash = changed.dialogue.error if changed.failed else None
        return Repeated(
            changed.dialogue, base.control.dialogue, crash and read_failure(crash).title
        )
