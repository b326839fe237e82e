"""The NumPy networks: their gradients, and that a row's result is its own."""

from dataclasses import replace

import numpy as np
import pytest

from walla.network import Network, Recipe, SharedLayer, _backpropagate


def random_network(rng, inputs, hidden, outputs, dtype):
    def draw(*shapes):
        return [rng.normal(0, 0.3, shape).astype(dtype) for shape in shapes]

    scored = (rng.random((3, 2, outputs)) < 0.5).astype(dtype)
    shared = SharedLayer(np.arange(12).reshape(3, 4), scored)
    layers = draw((inputs, hidden), hidden, (hidden, outputs), outputs)
    return Network(layers, replace(shared, weights=draw(*shared.shapes(hidden))))


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    network, gradients = (random_network(rng, 14, 6, 5, np.float64) for _ in range(2))
    inputs, targets = rng.random((8, 14)), rng.integers(5, size=8)
    _backpropagate(inputs, targets, network, gradients, np.zeros((0, 5)), Recipe(), rng)

    def loss():
        return -np.log(network.probabilities(inputs)[np.arange(8), targets]).mean()

    for name, weights in network.arrays().items():
        if name.startswith(("layer", "shared")):
            before, step = loss(), 1e-7 * rng.normal(size=weights.shape)
            weights += step
            assert loss() - before == pytest.approx(
                (gradients.arrays()[name] * step).sum(), rel=1e-3, abs=0
            )


def test_a_row_gets_the_very_same_numbers_in_any_batch():
    rng = np.random.default_rng(0)
    network, inputs = (
        random_network(rng, 403, 128, 97, np.float32),
        rng.random((70, 403), np.float32),
    )
    together = network.probabilities(inputs)
    for start, stop in ((0, 1), (5, 6), (3, 10), (21, 70)):
        assert np.array_equal(network.probabilities(inputs[start:stop]), together[start:stop])
