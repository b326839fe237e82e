"""What training, a review and the cross-model matrix give back."""

import msgspec

from walla.rl.evaluation import Estimate, Performance
from walla.rl.explanation import Explanation
from walla.rl.strategies import Strategy
from walla.rl.training import Point


class PolicyTraining(msgspec.Struct):
    path: str
    steps: int
    seconds: float
    interrupted: bool
    curve: list[Point]
    tested_on: list[str]  # Other users than those trained with, if any were named.
    policies: dict[str, Performance] = {}  # "learned", "hand-written" and any "start".
    margins: dict[str, Estimate] = {}  # By how much the learned one beats each, on the same users.
    strategy: Strategy | None = None  # The hand-written one.
    explanation: Explanation | None = None


class PolicyReview(msgspec.Struct):
    performance: Performance
    explanation: Explanation


class MatrixRow(msgspec.Struct):
    """Means over seeds, each with its own training and its own test users."""

    returns: dict[str, Estimate]  # By the users tested on.
    success_rates: dict[str, Estimate]
    # With each other model, its return less that of the policy trained on that model; averaged.
    # Plain returns would favour the hardest users, who are never among their own "others".
    transfer: Estimate | None


class PolicyMatrix(msgspec.Struct):
    seeds: int
    steps: int
    dialogues: int  # For each seed and cell.
    rows: dict[str, MatrixRow]  # By the users trained on.
