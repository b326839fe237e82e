"""What a policy does, as a few rules that a designer can read."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from walla.arrays import Ints
from walla.dialogue.acts import Act
from walla.engine.context import RunContext
from walla.policies.observations import OVERALL
from walla.policies.situations import CONFIDENCES
from walla.rl.episodes import Episode, Simulation, observe
from walla.rl.evaluation import Results, SavedAgent, play
from walla.rl.rewards import Reward

MOST_RULES = 10
_MOST_TURNS = 200_000  # More would change no rule.
# A turn's kind goes by the first of these roles that it has.
_KINDS = {
    "done": "commits", "no_match": "says nothing matches", "confirm": "confirms", "offer": "offers",
    "request": "asks", "greet": "prompts openly", "bye": "closes", "inform": "answers",
}  # fmt: skip
_COUNTS = {
    "turn": "turn{} so far",
    "stuck": "turn{} without progress",
    "corrections": "correction{} so far",
    "initiative": "value{} in the user's fullest turn",
    "missing": "required value{} missing",
    "open": "optional value{} missing",
    "unchecked": "value{} unchecked",
    "doubted": "value{} denied",
    "fresh": "new value{}",
    "matches": "result{}",
    "no_matches": "no_match act{} so far",
}
_UNCERTAINTIES = {
    "uncertainty": "the turn's confidence",
    "worst_uncertainty": "the lowest confidence in an unchecked value",
}
_FLAGS = {
    "answered": ("the reply missed the question", "the reply fitted the question"),
    "searches": ("no task with a table is known", "the task has a table"),
    "books": ("no task that books is known", "the task books"),
    "nothing_found": ("the search has not failed", "the search found nothing"),
    "offered": ("no offer stands", "an offer stands"),
    "taken": ("no offer is taken", "the offer is taken"),
    "requested": ("the user asks nothing", "the user asks something"),
    "heard_yes": ("no yes was heard", "a yes was heard"),
    "heard_no": ("no denial was heard", "a denial was heard"),
    "heard_alternatives": ("no alternative is wanted", "an alternative is wanted"),
    "heard_unknown": ("the user could answer", "the user could not say"),
    "heard_bye": ("the user is there", "the user has left"),
    "greeted": ("it did not just prompt openly", "it just prompted openly"),
    "asked": ("it did not just ask", "it just asked"),
    "echoed": ("it did not just echo", "it just echoed"),
    "confirmed": ("it did not just confirm", "it just confirmed"),
}

Ranges: TypeAlias = dict[str, tuple[int, int]]  # Of counts, by their names.


class Rule(msgspec.Struct):
    when: list[str]
    does: dict[str, float]  # The share of these turns for each kind, the commonest first.
    share: float  # Of all turns.


class Explanation(msgspec.Struct):
    rules: list[Rule]
    fidelity: float  # The share of turns whose kind is the commonest under their rule.


def explain(
    context: RunContext, n: int, seed: int, reward: str | Reward
) -> tuple[Results, Explanation]:
    """Hold `n` dialogues with the context's policy, and fit a small tree to what it does."""
    policy, counts, kinds = SavedAgent(context), [], list[str]()

    def recording(episodes: list[Episode]) -> list[list[Act]]:
        turns = policy(episodes)
        if len(kinds) < _MOST_TURNS:
            counts.append(observe(episodes).counts[:, : len(OVERALL)])
            kinds.extend(_kind(context.ontology.parse("bot", acts).roles) for acts in turns)
        return turns

    results = play(recording, Simulation(context, seed, reward), range(n))
    return results, _rules(np.concatenate(counts), np.array(kinds))


def _rules(seen: Ints, done: NDArray[np.str_]) -> Explanation:
    tree = DecisionTreeClassifier(
        max_leaf_nodes=MOST_RULES, min_impurity_decrease=4e-3, random_state=0
    ).fit(seen, done)
    leaves, rules = tree.apply(seen), []
    for leaf, ranges in _leaves(tree, 0, {}):
        counts = Counter(done[leaves == leaf].tolist())
        does = {kind: count / counts.total() for kind, count in counts.most_common()}
        when = [_condition(name, *ends) for name, ends in _needed(ranges, seen).items()]
        rules.append(Rule(when, does, counts.total() / len(done)))
    return Explanation(rules, float(tree.score(seen, done)))


def _kind(roles: frozenset[str]) -> str:
    kind = next((kind for role, kind in _KINDS.items() if role in roles), "stalls")
    return f"echoes and {kind}" if "implicit_confirm" in roles else kind


def _leaves(
    fitted: DecisionTreeClassifier, node: int, ranges: Ranges
) -> Iterator[tuple[int, Ranges]]:
    """Each leaf under a node, with the range of each count that leads to it."""
    tree = fitted.tree_
    if tree.children_left[node] < 0:
        yield node, ranges
        return
    name, cut = list(OVERALL)[tree.feature[node]], int(tree.threshold[node])
    low, high = ranges.get(name, (0, OVERALL[name]))
    yield from _leaves(fitted, tree.children_right[node], ranges | {name: (cut + 1, high)})
    yield from _leaves(fitted, tree.children_left[node], ranges | {name: (low, cut)})


def _needed(ranges: Ranges, seen: Ints) -> Ranges:
    """The ranges, less those that the others imply in the situations that came up."""
    columns = dict(zip(OVERALL, seen.T, strict=True))
    met = {
        name: (low <= columns[name]) & (columns[name] <= high)
        for name, (low, high) in ranges.items()
    }
    for name in ranges:
        others = [each for other, each in met.items() if other != name]
        if others and met[name][np.all(others, axis=0)].all():
            del met[name]
    return {name: ranges[name] for name in met}


def _condition(name: str, low: int, high: int) -> str:
    if name in _FLAGS:
        return _FLAGS[name][low]
    if name in _UNCERTAINTIES:
        bounds = [f"at least {CONFIDENCES[-high - 1]}"] if high < OVERALL[name] else []
        bounds += [f"under {CONFIDENCES[-low]}"] if low else []
        return f"{_UNCERTAINTIES[name]} is {' and '.join(bounds)}"
    amount = (
        f"{low}+" if high == OVERALL[name] else f"{low} to {high}" if low < high else low or "no"
    )
    return f"{amount} {_COUNTS[name].format('' if amount == 1 else 's')}"
