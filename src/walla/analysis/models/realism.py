"""How like real dialogues a run is, each figure beside the same one for real against real."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from walla.analysis.intervals import Z
from walla.analysis.models.classifier import END_OF_TURN, Difference, auc, differences
from walla.arrays import Floats
from walla.dialogue.transcript import Dialogue, Utterance
from walla.errors import WallaError
from walla.state.ontology import Ontology
from walla.state.vocabulary import pair_of, plain
from walla.store.samples import Sample

LEAST_DIALOGUES = 20
_RESAMPLES, _LARGEST_TURN = 200, 5


class Distance(msgspec.Struct):
    value: float
    interval: tuple[float, float]
    real: float  # The same for one half of the real dialogues against the other.
    real_interval: tuple[float, float]


class Profile(msgspec.Struct):
    dialogues: int
    mean_turns: float
    success_rate: float | None
    lengths: list[int]
    turn_sizes: list[int]  # User turns with 0 acts, 1 act, and so on.
    acts: dict[str, int]


class Realism(msgspec.Struct):
    simulated: Profile
    real: Profile
    measures: dict[str, Distance]  # length (in turns), acts, turn_size, success, auc
    differences: list[Difference]  # What the classifier goes by, the strongest first.


@dataclass
class _Side:
    """A row for each dialogue. Acts go by their roles, so that any two stores can be compared."""

    sequences: list[list[str]]  # Of tokens such as "user inform food".
    counts: dict[str, Floats]  # By measure, with a column for each length, act and so on.

    def take(self, picks: np.ndarray) -> "_Side":
        counts = {name: rows[picks] for name, rows in self.counts.items()}
        return _Side([self.sequences[k] for k in picks], counts)


def measure_realism(
    simulated: Sample, real: Sample, renamed: Mapping[str, str] | None = None
) -> Realism:
    """`renamed` leads from the real dialogues' slot names to the run's.

    Distances between samples are never 0, and shrink as samples grow. So the run is set against
    one half of the real dialogues, at the same size as the other half is.
    """
    if min(len(simulated.dialogues), len(real.dialogues)) < LEAST_DIALOGUES:
        raise WallaError(f"Realism needs at least {LEAST_DIALOGUES} dialogues on each side.")
    our_tokens, their_tokens = _sequences(simulated, {}), _sequences(real, renamed or {})
    names = sorted({t for tokens in our_tokens + their_tokens for t in tokens} - {END_OF_TURN})
    longest = max(len(dialogue.user_turns) for dialogue in simulated.dialogues + real.dialogues)
    ours = _side(simulated, our_tokens, names, longest)
    theirs = _side(real, their_tokens, names, longest)
    rng, size = np.random.default_rng(0), min(len(our_tokens), len(their_tokens) // 2)
    order = rng.permutation(len(their_tokens))
    anchor, other = theirs.take(order[:size]), theirs.take(order[size : 2 * size])
    sample = ours.take(rng.permutation(len(our_tokens))[:size])
    distances: dict[str, Callable[[Floats, Floats], Floats]] = {
        "length": lambda p, q: np.abs(np.cumsum(p - q, axis=-1)).sum(axis=-1),  # Wasserstein's.
        "acts": _total_variation,
        "turn_size": _total_variation,
        "success": _total_variation,
    }
    measures = {
        name: Distance(
            *_distance(sample.counts[name], anchor.counts[name], distance),
            *_distance(other.counts[name], anchor.counts[name], distance),
        )
        for name, distance in distances.items()
        if all(side.counts[name].any() for side in (sample, anchor, other))
    }
    measures["auc"] = Distance(
        *auc(sample.sequences, anchor.sequences), *auc(other.sequences, anchor.sequences)
    )
    unlike = differences(our_tokens, their_tokens)
    return Realism(_profile(ours, names), _profile(theirs, names), measures, unlike)


def _sequences(sample: Sample, renamed: Mapping[str, str]) -> list[list[str]]:
    """Each dialogue's acts as tokens, with a further one to end each turn."""
    ontology = Ontology(sample.domain, sample.roles)

    def tokens(turn: Utterance) -> list[str]:
        acts = plain(ontology.parse("user", turn.acts)) if turn.speaker == "user" else turn.acts
        pairs = [
            (act.role, pair_of(act)[1] or "") for act in ontology.parse(turn.speaker, acts).acts
        ]
        names = {f"{turn.speaker} {role} {renamed.get(slot, slot)}".strip() for role, slot in pairs}
        return [*sorted(names), END_OF_TURN]

    return [_joined(dialogue, list(map(tokens, dialogue.turns))) for dialogue in sample.dialogues]


def _joined(dialogue: Dialogue, turns: list[list[str]]) -> list[str]:
    """The reply to a user's last bye is left out, since logs seldom have it."""
    speakers = [turn.speaker for turn in dialogue.turns]
    if speakers[-2:] == ["user", "bot"] and ("user bye" in turns[-2] or len(turns[-1]) == 1):
        turns = turns[:-1]
    opening = [END_OF_TURN] * (speakers[:1] != ["bot"])
    return opening + [token for turn in turns for token in turn]


def _side(sample: Sample, sequences: list[list[str]], names: list[str], longest: int) -> _Side:
    ontology = Ontology(sample.domain, sample.roles)
    widths = {
        "length": longest + 1,
        "acts": len(names),
        "turn_size": _LARGEST_TURN + 1,
        "success": 2,
    }
    counts: dict[str, Floats] = {name: np.zeros((len(sequences), n)) for name, n in widths.items()}
    for row, (dialogue, tokens) in enumerate(zip(sample.dialogues, sequences, strict=True)):
        counts["length"][row, len(dialogue.user_turns)] = 1
        counts["success"][row, int(dialogue.outcome == "success")] = dialogue.outcome is not None
        times = Counter(tokens)
        counts["acts"][row] = [times[name] for name in names]
        for turn in dialogue.user_turns:
            size = sum(act.name != "silence" for act in plain(ontology.parse("user", turn.acts)))
            counts["turn_size"][row, min(size, _LARGEST_TURN)] += 1
    return _Side(sequences, counts)


def _profile(side: _Side, names: list[str]) -> Profile:
    totals = {name: rows.sum(axis=0).astype(int).tolist() for name, rows in side.counts.items()}
    failed, succeeded = totals["success"]
    return Profile(
        dialogues=len(side.sequences),
        mean_turns=float(np.average(np.arange(len(totals["length"])), weights=totals["length"])),
        success_rate=succeeded / (failed + succeeded) if failed + succeeded else None,
        lengths=totals["length"],
        turn_sizes=totals["turn_size"],
        acts=dict(zip(names, totals["acts"], strict=True)),
    )


def _total_variation(p: Floats, q: Floats) -> Floats:
    return np.abs(p - q).sum(axis=-1) / 2  # type: ignore[no-any-return]


def _distance(
    ours: Floats, theirs: Floats, distance: Callable[[Floats, Floats], Floats]
) -> tuple[float, tuple[float, float]]:
    """With an interval from resampling dialogues."""
    rng, shares = np.random.default_rng(0), []
    for rows in (ours, theirs):
        weights = rng.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), _RESAMPLES)
        weights[0] = 1
        totals = weights @ rows
        shares.append(totals / np.maximum(totals.sum(axis=1, keepdims=True), 1))
    value, *resampled = distance(*shares).tolist()
    half = Z * float(np.std(resampled))
    return value, (max(value - half, 0.0), value + half)
