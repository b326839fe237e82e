"""What a policy does, as a few rules that a designer can read."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from walla.bots.situations import OVERALL
from walla.dialogue import codes as c
from walla.dialogue.turns import Turns
from walla.engine.stage import Stage
from walla.arrays import Ints
from walla.rl.evaluation import Trial

MOST_RULES = 10
# By the first of these roles that a turn has.
_KINDS = {
    c.DONE: "commits", c.NO_MATCH: "says nothing matches", c.CONFIRM: "confirms", c.OFFER: "offers",
    c.REQUEST: "asks", c.GREET: "prompts openly", c.BYE: "closes", c.INFORM: "answers",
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


def explain(stage: Stage, trial: Trial) -> Explanation:
    """Hold the trial with the stage's policy, and fit a small decision tree to what it does."""
    assert stage.bots
    states, kinds = [], []
    for rows, turns in trial.turns(stage.bots):
        states.append(trial.episodes.situations.counts[rows, : len(OVERALL)])
        kinds.append(_kinds(turns))
    seen, done = np.concatenate(states), np.concatenate(kinds)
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


def _kinds(turns: Turns) -> NDArray[np.str_]:
    roles = np.zeros((len(turns.sizes), len(c.ROLES)), bool)
    roles[turns.owners, c.role_of(turns.codes)] = True
    kinds = np.select(list(roles.T[list(_KINDS)]), list(_KINDS.values()), "stalls")
    return np.where(roles[:, c.IMPLICIT_CONFIRM], np.char.add("echoes and ", kinds), kinds)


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
    """Less those that the others imply, in the states that came up."""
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
    amount = (
        f"{low}+" if high == OVERALL[name] else f"{low} to {high}" if low < high else low or "no"
    )
    return f"{amount} {_COUNTS[name].format('' if amount == 1 else 's')}"
