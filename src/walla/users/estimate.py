"""A population estimated from real dialogues, as far as they show it."""

from dataclasses import dataclass

import msgspec
import numpy as np

from walla.config.users import MOVES, Density, PopulationConfig
from walla.dialogue import codes as c
from walla.dialogue.acts import OUTCOMES
from walla.dialogue.batch import Batch
from walla.store.samples import Stores, gather
from walla.dialogue.turns import Turns
from walla.arrays import Bools, Floats, Ints
from walla.state import prompts as p
from walla.state.minds import Minds
from walla.state.observer import minds_of
from walla.state.vocabulary import plain
from walla.state.walk import walk
from walla.users.eckert import SUBDIALOGUES

LEAST_CASES = 20  # With fewer, a parameter is left to the hand-set population.


@dataclass(frozen=True)
class Estimate:
    population: PopulationConfig  # Unset where the corpus shows too little.
    cases: dict[str, int]  # By habit and prompt: how many it rests on.

    def toml(self) -> str:
        lines = ["[populations.estimated]", 'base = "reference"  # Fills the gaps.']
        for key, count in self.cases.items():
            prompt = key.removeprefix("replies.")
            found = getattr(self.population, key, None) or self.population.replies.get(prompt)
            if count < LEAST_CASES:
                lines.append(f"# {key}: too few cases ({count})")
            else:
                fields = ", ".join(f"{k} = {v}" for k, v in msgspec.to_builtins(found).items())
                lines.append(f"{key} = {{ {fields} }}  # {count:,} cases")
        return "\n".join(lines)


def estimate(corpora: Stores, *, where: dict[str, str] | None = None) -> Estimate:
    batch = gather(corpora, where).batch
    minds = minds_of(batch)
    moves = {prompt: np.zeros(len(names), np.int64) for prompt, names in MOVES.items()}
    opening = np.full(len(batch), np.nan)
    answers, extras, turns, asides = np.zeros((4, len(batch)))
    for step in walk(batch):
        if step.turn:
            rows, said = step.rows, plain(step.said)
            turn = _Turn(minds, rows, said)
            for prompt, tests in turn.moves().items():
                at = turn.prompt == p.PROMPTS.index(prompt) if prompt in p.PROMPTS else turn.calm
                moves[prompt] += [np.sum(at & test) for test in tests]
            first = (turn.prompt == p.OPEN) & (step.turn == 1) & ~turn.aside
            opening[rows[first]] = turn.given.sum(axis=1)[first]
            could = (turn.prompt == p.REQUEST) & turn.answered & turn.has_more
            answers[rows] += could
            extras[rows] += could & turn.volunteered
            turns[rows] += turn.calm
            asides[rows] += turn.calm & turn.aside
            minds.user(rows, said)
        minds.bot(step.rows, step.bot)

    opening, quit = opening[~np.isnan(opening)], _gave_up(batch)
    cases = {
        "patience": int(quit.sum()),
        "initiative": len(opening),
        "overanswer": int(answers.sum()),
        "subdialogue": int(turns.sum()),
    } | {f"replies.{prompt}": int(counts.sum()) for prompt, counts in moves.items()}
    enough = {name for name, count in cases.items() if count >= LEAST_CASES}
    population = PopulationConfig(
        patience=_patience(batch.lengths, quit) if "patience" in enough else None,
        initiative=_density(opening.mean(), opening.std()) if "initiative" in enough else None,
        overanswer=_chance(extras, answers) if "overanswer" in enough else None,
        subdialogue=_chance(asides, turns) if "subdialogue" in enough else None,
        replies={
            prompt: dict(zip(MOVES[prompt], (counts / counts.sum()).round(3).tolist(), strict=True))
            for prompt, counts in moves.items()
            if f"replies.{prompt}" in enough
        },
    )
    return Estimate(population, cases)


class _Turn:
    """What each of some users did, beside where its mind stood."""

    def __init__(self, minds: Minds, rows: Ints, said: Turns) -> None:
        self.wishes, self.prompt = minds.wishes[rows], minds.minds["prompt"][rows]
        owner, role = said.owners, c.role_of(said.codes)
        self.did = np.zeros((len(c.ROLES), len(rows)), np.bool_)
        self.did[role, owner] = True
        informs = (role == c.INFORM) & (c.slot_of(said.codes) < minds.book.width)
        values = np.zeros(self.wishes.shape, np.int64)
        values[owner[informs], c.slot_of(said.codes)[informs]] = c.value_of(said.codes)[informs]
        wanted, asked = self.wishes["value"], self.wishes["asked"]
        self.given = values != c.NO_VALUE
        other = self.given & (wanted != c.NO_VALUE) & (c.meaning(values) != c.meaning(wanted))
        self.changed = other.any(axis=1)
        self.answered = (self.given & asked).any(axis=1)
        self.volunteered = (self.given & ~asked & ~self.wishes["told"]).any(axis=1)
        self.has_more = ((wanted != c.NO_VALUE) & ~asked & ~self.wishes["told"]).any(axis=1)
        self.aside = self.did[list(SUBDIALOGUES)].any(axis=0)
        self.calm = ~np.isin(self.prompt, p.MISTAKES)

    def moves(self) -> dict[str, list[Bools]]:
        """For each prompt, who made each of its moves, in the order of MOVES."""
        did, informs = self.did, self.did[c.INFORM]
        disputes = [did[c.DENY] & informs, did[c.DENY] & ~informs, ~did[c.DENY] & informs]
        return {
            "request": [self.answered, self.volunteered & ~self.answered],
            "right_confirm": [did[c.AFFIRM] & ~informs, did[c.AFFIRM] & informs, self.changed],
            "wrong_confirm": disputes,
            "wrong_echo": disputes,
            "wrong_offer": [informs & ~did[c.ALTERNATIVES], did[c.ALTERNATIVES]],
            "options": [did[c.SELECT], informs & ~did[c.SELECT]],
            "no_match": [self.changed | did[c.BYE], informs & ~self.changed & ~did[c.BYE]],
            "subdialogue": [did[role] for role in SUBDIALOGUES],
        }


def _gave_up(batch: Batch) -> Bools:
    return np.asarray(batch.outcomes == OUTCOMES.index("gave_up"))


def _patience(lengths: Ints, quit: Bools) -> Density:
    """Those who were served show only that their patience was at least so long."""
    from scipy import stats

    censored = stats.CensoredData(uncensored=lengths[quit], right=lengths[~quit])
    return _density(*stats.norm.fit(censored))


def _chance(hits: Floats, trials: Floats) -> Density:
    """The spread between users is what is left once the luck of few trials is taken out."""
    mean = hits.sum() / trials.sum()
    excess = ((hits - mean * trials) ** 2 - trials * mean * (1 - mean)).sum()
    return _density(mean, np.sqrt(max(excess, 0) / max((trials * (trials - 1)).sum(), 1)))


def _density(mean: float, sd: float) -> Density:
    return Density(mean=round(float(mean), 3), sd=round(float(sd), 3))
