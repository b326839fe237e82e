"""Softmax networks in NumPy: linear, or with hidden layers.

scikit-learn's has no dropout and no shared output weights, and on a few thousand dialogues both
matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from walla.arrays import Floats, Ints
from walla.errors import WallaError

_BATCH, _EPOCHS, _PATIENCE = 128, 40, 4
_LEAST_STEPS = 40  # In an epoch, so that a small corpus is still learned.


@dataclass(frozen=True)
class Recipe:
    hidden: Sequence[int] = ()
    input_dropout: float = 0.0
    dropout: float = 0.0
    decay: float = 0.0
    rate: float = 3e-3


@dataclass(frozen=True)
class Network:
    """Weights and biases in turn, with ReLU between layers."""

    layers: list[Floats]

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Network":
        count = sum(name.startswith("layer") for name in arrays)
        return cls([arrays[f"layer{k}"].astype(np.float32) for k in range(count)])

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {f"layer{k}": each for k, each in enumerate(self.layers)}

    def logits(self, inputs: Floats) -> Floats:
        for k in range(0, len(self.layers), 2):
            inputs = layer(
                np.maximum(inputs, 0, out=inputs) if k else inputs, *self.layers[k : k + 2]
            )
        return inputs

    def probabilities(self, inputs: Floats) -> Floats:
        return softmax(self.logits(inputs))


def layer(inputs: Floats, weights: Floats, bias: Floats) -> Floats:
    """`inputs @ weights + bias`, as a separate product for each row.

    One product of whole matrices rounds differently with the number of rows, which would make a
    dialogue depend on the others in its batch.
    """
    if weights.shape != (inputs.shape[1], len(bias)):
        raise WallaError("A model's layers do not fit together. Train it again.")
    sums: Floats = (inputs[:, None, :] @ weights)[:, 0] + bias
    return sums


def softmax(logits: Floats) -> Floats:
    """In place."""
    logits -= logits.max(axis=1, keepdims=True)
    np.maximum(logits, -60, out=logits)  # Smaller exponentials are denormal, and very slow.
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def fit(inputs: Floats, targets: Ints, groups: Ints, parts: Floats, recipe: Recipe) -> Network:
    """Maximise likelihood. `parts[p, t]` is 1 where output `t` has part `p`; parts share weights.

    A tenth of the `groups` (dialogues) is held out to choose the number of epochs and the
    temperature. Then all of them are trained on.
    """
    with threadpool_limits(1):  # On matrices this small, more threads only spin.
        return _fit(inputs, targets, groups, parts, recipe)


def _fit(inputs: Floats, targets: Ints, groups: Ints, parts: Floats, recipe: Recipe) -> Network:
    used = np.count_nonzero(inputs, axis=0) > 0  # With many domains, most features never occur.
    inputs = inputs if used.all() else inputs.compress(used, axis=1)
    held = (np.random.default_rng(0).permutation(groups.max() + 1) % 10 == 9)[groups]
    epochs, temperature, best = _EPOCHS // 4, 1.0, np.inf
    if held.any():
        unseen, answers = inputs[held], targets[held]
        trial = _epochs(inputs, targets, np.flatnonzero(~held), parts, recipe)
        known = np.isin(answers, targets[~held])
        for epoch, network in enumerate(trial, 1):
            loss, found = _best_temperature(network.logits(unseen[known]), answers[known])
            if loss < best - 1e-4:
                epochs, temperature, best = epoch, found, loss
            elif epoch >= epochs + _PATIENCE:
                break
    final = _epochs(inputs, targets, np.arange(len(targets)), parts, recipe)
    *_, network = (network for _, network in zip(range(epochs), final, strict=False))
    layers = [np.zeros((len(used), len(network.layers[1])), np.float32), *network.layers[1:]]
    layers[0][used] = network.layers[0]
    return Network([*layers[:-2], *(last / temperature for last in layers[-2:])])


def _best_temperature(logits: Floats, targets: Ints) -> tuple[float, float]:
    def loss(temperature: float) -> float:
        right = softmax(logits / temperature)[np.arange(len(targets)), targets]
        return -float(np.log(right).sum()) / max(len(targets), 1)

    return min((loss(temperature), temperature) for temperature in (0.8, 0.9, 0.95, 1, 1.05, 1.15))


def _epochs(
    inputs: Floats, targets: Ints, rows: Ints, parts: Floats, recipe: Recipe
) -> Iterator[Network]:
    """AdamW. After each epoch, yields a running average of the weights."""
    rng = np.random.default_rng(0)
    outputs, parts = parts.shape[1], parts.astype(np.float32)
    sizes = [inputs.shape[1], *recipe.hidden, outputs + len(parts)]  # Own weights, then shared.
    shapes = [shape for a, b in pairwise(sizes) for shape in ((a, b), (b,))]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    weights, gradient, first, second, average = np.zeros((5, ends[-1]), np.float32)

    def layered(flat: Floats) -> list[Floats]:
        return [p.reshape(s) for p, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)]

    layers, gradients = layered(weights), layered(gradient)
    for matrix in layers[:-2:2]:
        matrix[:] = rng.normal(0, 0.2 * len(matrix) ** -0.5, matrix.shape)
    layers[-1][:outputs] = np.log((np.bincount(targets[rows], minlength=outputs) + 0.5) / len(rows))

    step = 0
    for _ in range(_EPOCHS):
        laps = -(-_LEAST_STEPS * _BATCH // len(rows))
        order = np.concatenate([rng.permutation(rows) for _ in range(laps)])
        for picks in np.array_split(order, len(order) // _BATCH):
            _backpropagate(inputs[picks], targets[picks], layers, gradients, parts, recipe, rng)
            step += 1
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient * gradient - second)
            weights *= 1 - recipe.rate * recipe.decay
            rate = recipe.rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            # The large floor keeps rare features from learning as fast as common ones.
            weights -= rate * first / (np.sqrt(second) + 1e-3)
            average += max(0.005, 2 / (step + 1)) * (weights - average)
            if step % 100 == 0:  # Unused weights fade into denormals, which are very slow.
                for values in (first, second, weights, average):
                    values[np.abs(values) < 1e-20] = 0
        *inner, matrix, bias = layered(average.copy())
        yield Network(
            [*inner, *(w[..., :outputs] + w[..., outputs:] @ parts for w in (matrix, bias))]
        )


def _backpropagate(
    inputs: Floats, targets: Ints, layers: list[Floats], gradients: list[Floats],
    parts: Floats, recipe: Recipe, rng: np.random.Generator,
) -> None:  # fmt: skip
    seen, outputs = [], parts.shape[1]
    for k in range(0, len(layers), 2):
        if k:
            np.maximum(inputs, 0, out=inputs)
        if dropped := recipe.dropout if k else recipe.input_dropout:
            inputs *= rng.random(inputs.shape, np.float32) >= dropped
            inputs /= 1 - dropped
        seen.append(inputs)
        inputs = inputs @ layers[k] + layers[k + 1]
    error = softmax(inputs[:, :outputs] + inputs[:, outputs:] @ parts)
    error[np.arange(len(targets)), targets] -= 1
    error = np.hstack([error, error @ parts.T]) / len(targets)
    for k in range(len(layers) - 2, -1, -2):
        np.matmul(seen[k // 2].T, error, out=gradients[k])
        gradients[k + 1][:] = error.sum(axis=0)
        if k:
            error = (error @ layers[k].T) * (seen[k // 2] > 0) / (1 - recipe.dropout)
