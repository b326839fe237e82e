"""Softmax networks in NumPy: linear, or with hidden layers.

scikit-learn's has no dropout and no shared output weights, and on a few thousand dialogues both
matter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from walla.arrays import Bools, Floats, Ints
from walla.errors import WallaError

_BATCH, _EPOCHS, _PATIENCE = 128, 40, 4
_SHARED_UNITS = 32
_LEAST_STEPS = 40  # In an epoch, so that a small corpus is still learned.


@dataclass(frozen=True)
class Recipe:
    hidden: Sequence[int] = ()
    input_dropout: float = 0.0
    dropout: float = 0.0
    decay: float = 0.0
    rate: float = 3e-3
    # How strongly two passes with different dropout must agree (R-Drop, Liang et al. 2021).
    consistency: float = 0.0


@dataclass(frozen=True)
class SharedLayer:
    """One small layer that is applied to each of several groups of inputs, such as each slot's.

    It also sees the network's last hidden layer, and its scores are added to the network's logits.
    So what it learns of one group holds for all of them.
    """

    columns: Ints  # For each group, the places of its inputs.
    outputs: Floats  # By group, score and output: 1 where that score counts for that output.
    weights: Sequence[Floats] = ()  # From a group's inputs, from the hidden layer, and to scores.

    def shapes(self, hidden: int) -> list[tuple[int, ...]]:
        inputs, scores = self.columns.shape[1], self.outputs.shape[1]
        return [(inputs, _SHARED_UNITS), (hidden, _SHARED_UNITS), (_SHARED_UNITS, scores)]

    def units(self, inputs: Floats, hidden: Floats) -> Floats:
        """By row, group and unit."""
        own, context, _ = self.weights
        return np.maximum(inputs.take(self.columns, axis=1) @ own + hidden[:, None] @ context, 0)

    def logits(self, units: Floats) -> Floats:
        scores = (units @ self.weights[2]).reshape(len(units), 1, -1)
        return (scores @ self.outputs.reshape(scores.shape[2], -1))[:, 0]


@dataclass(frozen=True)
class Network:
    """Weights and biases in turn, with ReLU between layers."""

    layers: list[Floats]
    shared: SharedLayer | None = None

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "Network":
        def numbered(prefix: str) -> list[Floats]:
            count = sum(name.startswith(prefix) for name in arrays)
            return [arrays[f"{prefix}{k}"].astype(np.float32) for k in range(count)]

        if not (weights := numbered("shared")):
            return cls(numbered("layer"))
        return cls(numbered("layer"), SharedLayer(arrays["columns"], arrays["outputs"], weights))

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {f"layer{k}": each for k, each in enumerate(self.layers)}
        if self.shared:
            arrays |= {f"shared{k}": each for k, each in enumerate(self.shared.weights)}
            arrays |= {"columns": self.shared.columns, "outputs": self.shared.outputs}
        return arrays

    def logits(self, inputs: Floats) -> Floats:
        hidden = inputs
        for k in range(0, len(self.layers) - 2, 2):
            hidden = np.maximum(layer(hidden, *self.layers[k : k + 2]), 0)
        logits = layer(hidden, *self.layers[-2:])
        if self.shared:
            logits += self.shared.logits(self.shared.units(inputs, hidden))
        return logits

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


def fit(
    inputs: Floats, targets: Ints, groups: Ints, parts: Floats, recipe: Recipe,
    shared: SharedLayer | None = None,
) -> Network:  # fmt: skip
    """Maximise likelihood. `parts[p, t]` is 1 where output `t` has part `p`; parts share weights.

    A tenth of the `groups` (dialogues) is held out to choose the number of epochs and the
    temperature. Then all of them are trained on. `shared` is a layer that has no weights yet.
    """
    used = np.count_nonzero(inputs, axis=0) > 0  # With many domains, most features never occur.
    narrowed = None
    if shared:
        used[shared.columns] = True
        narrowed = replace(shared, columns=np.cumsum(used)[shared.columns] - 1)
    data = _Data(inputs if used.all() else inputs.compress(used, axis=1), targets, parts, narrowed)
    held = (np.random.default_rng(0).permutation(groups.max() + 1) % 10 == 9)[groups]
    with threadpool_limits(1):  # On matrices this small, more threads only spin.
        epochs, temperature = _trial(data, held, recipe) if held.any() else (_EPOCHS // 4, 1.0)
        *_, network = islice(_epochs(data, np.arange(len(targets)), recipe), epochs)
    layers = [np.zeros((len(used), len(network.layers[1])), np.float32), *network.layers[1:]]
    layers[0][used] = network.layers[0]
    if shared and network.shared:
        *inner, last = network.shared.weights
        shared = replace(shared, weights=[*inner, last / temperature])
    return Network([*layers[:-2], *(last / temperature for last in layers[-2:])], shared)


class _Data(NamedTuple):
    inputs: Floats
    targets: Ints
    parts: Floats
    shared: SharedLayer | None


def _trial(data: _Data, held: Bools, recipe: Recipe) -> tuple[int, float]:
    """The number of epochs and the temperature that do best on the rows that are held out."""
    scored = held & np.isin(data.targets, data.targets[~held])
    inputs, targets = data.inputs[scored], data.targets[scored]
    epochs, temperature, best = _EPOCHS // 4, 1.0, np.inf
    for epoch, network in enumerate(_epochs(data, np.flatnonzero(~held), recipe), 1):
        loss, found = _best_temperature(network.logits(inputs), targets) if len(inputs) else (0, 1)
        if loss < best - 1e-4:
            epochs, temperature, best = epoch, found, loss
        elif epoch >= epochs + _PATIENCE:
            break
    return epochs, temperature


def _best_temperature(logits: Floats, targets: Ints) -> tuple[float, float]:
    def loss(temperature: float) -> float:
        right = softmax(logits / temperature)[np.arange(len(targets)), targets]
        return -float(np.log(right).mean())

    return min((loss(temperature), temperature) for temperature in (0.8, 0.9, 0.95, 1, 1.05, 1.15))


def _epochs(data: _Data, rows: Ints, recipe: Recipe) -> Iterator[Network]:
    """AdamW. After each epoch, yields a running average of the weights."""
    rng = np.random.default_rng(0)
    outputs, parts = data.parts.shape[1], data.parts.astype(np.float32)
    sizes = [data.inputs.shape[1], *recipe.hidden, outputs + len(parts)]  # Own, then the parts'.
    shapes: list[tuple[int, ...]] = [s for a, b in pairwise(sizes) for s in ((a, b), (b,))]
    count = len(shapes)
    shapes += data.shared.shapes(sizes[-2]) if data.shared else []
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    weights, gradient, first, second, average = np.zeros((5, ends[-1]), np.float32)

    def as_network(flat: Floats) -> Network:
        views = [p.reshape(s) for p, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
        return Network(views[:count], data.shared and replace(data.shared, weights=views[count:]))

    network, gradients = as_network(weights), as_network(gradient)
    for matrix in network.layers[:-2:2]:
        matrix[:] = rng.normal(0, 0.2 * len(matrix) ** -0.5, matrix.shape)
    for matrix in network.shared.weights if network.shared else ():
        matrix[:] = rng.normal(0, 0.7 * len(matrix) ** -0.5, matrix.shape)
    counts = np.bincount(data.targets[rows], minlength=outputs)
    network.layers[-1][:outputs] = np.log((counts + 0.5) / len(rows))

    step = 0
    for _ in range(_EPOCHS):
        laps = -(-_LEAST_STEPS * _BATCH // len(rows))
        order = np.concatenate([rng.permutation(rows) for _ in range(laps)])
        for batch in np.array_split(order, len(order) // _BATCH):
            picks = np.tile(batch, 2 if recipe.consistency else 1)
            inputs, targets = data.inputs[picks], data.targets[picks]
            _backpropagate(inputs, targets, network, gradients, parts, recipe, rng)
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
        averaged = as_network(average.copy())
        last = [w[..., :outputs] + w[..., outputs:] @ parts for w in averaged.layers[-2:]]
        yield Network([*averaged.layers[:-2], *last], averaged.shared)


def _backpropagate(
    inputs: Floats, targets: Ints, network: Network, gradients: Network, parts: Floats,
    recipe: Recipe, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Write one batch's gradients. With `consistency`, its second half repeats its first."""
    layers, shared, outputs = network.layers, network.shared, parts.shape[1]
    seen, sums = [], inputs.copy()  # `seen` gets what goes into each layer.
    for k in range(0, len(layers), 2):
        if k:
            np.maximum(sums, 0, out=sums)
        if dropped := recipe.dropout if k else recipe.input_dropout:
            sums *= rng.random(sums.shape, np.float32) >= dropped
            sums /= 1 - dropped
        seen.append(sums)
        sums = sums @ layers[k] + layers[k + 1]
    logits = sums[:, :outputs] + sums[:, outputs:] @ parts
    if shared:
        units = shared.units(inputs, seen[-1])
        logits += shared.logits(units)

    error = softmax(logits)
    if recipe.consistency:
        error += recipe.consistency * (error - np.roll(error, len(error) // 2, axis=0))
    error[np.arange(len(targets)), targets] -= 1
    error /= len(targets)
    through_shared: Floats | float = 0.0
    if shared and gradients.shared:
        through_shared = _backpropagate_shared(
            shared, gradients.shared, inputs, seen[-1], units, error
        )
    error = np.hstack([error, error @ parts.T])
    for k in range(len(layers) - 2, -1, -2):
        np.matmul(seen[k // 2].T, error, out=gradients.layers[k])
        gradients.layers[k + 1][:] = error.sum(axis=0)
        if k:
            error = (
                (error @ layers[k].T + through_shared) * (seen[k // 2] > 0) / (1 - recipe.dropout)
            )
            through_shared = 0.0


def _backpropagate_shared(
    shared: SharedLayer, gradients: SharedLayer, inputs: Floats, hidden: Floats, units: Floats,
    error: Floats,
) -> Floats:  # fmt: skip
    """From the logits' error: write the layer's gradients, and return the hidden layer's error."""
    own, context, last = gradients.weights
    rows, flat_units = len(units), units.reshape(-1, units.shape[2])  # A row for each group.
    at_scores = (error @ shared.outputs.reshape(-1, error.shape[1]).T).reshape(len(flat_units), -1)
    at_units = (at_scores @ shared.weights[2].T) * (flat_units > 0)
    at_context = at_units.reshape(rows, -1, units.shape[2]).sum(axis=1)
    last[:] = flat_units.T @ at_scores
    own[:] = inputs.take(shared.columns, axis=1).reshape(len(flat_units), -1).T @ at_units
    context[:] = hidden.T @ at_context
    return np.asarray(at_context @ shared.weights[1].T)
