"""Networks that learn from rows without labels, a layer at a time (Serizel et al. 2017, 4.1)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, like, namespace, on_device, to_numpy
from soundalike.errors import require
from soundalike.learn.base import Learner
from soundalike.learn.preparation import scaling, standardised
from soundalike.learn.training import Adam, descend, layer_sizes


def _sigmoid(rows: Tensor, weights: Tensor, biases: Tensor) -> Tensor:
    """The logistic function of `rows` @ `weights` + `biases`, through tanh, which is quick and cannot overflow."""
    values = rows @ weights
    values += biases
    values *= 0.5
    namespace(values).tanh(values, out=values)
    values *= 0.5
    values += 0.5
    return values


def _sums(rows: Tensor) -> Tensor:
    """Of each column. A product is quicker than `sum`."""
    return namespace(rows).ones_like(rows[:, 0]) @ rows


class Layer(NamedTuple):
    weights: Tensor
    biases: Tensor
    input_biases: Tensor
    is_first: bool
    input_spread: float

    def up(self, rows: Tensor) -> Tensor:
        return _sigmoid(rows, self.weights, self.biases)

    def down(self, hidden: Tensor) -> Tensor:
        if self.is_first:
            return hidden @ self.weights.T + self.input_biases
        return _sigmoid(hidden, self.weights.T, self.input_biases)


class LayerStack(Learner):
    """Sigmoid layers over standardised rows, in `weights_` and `biases_`. Only fitting on a `device` needs PyTorch.

    `costs_` is (layers, epochs): each layer's mean squared error in rebuilding its input.
    """

    @abstractmethod
    def _gradients(self, rows: Tensor, layer: Layer, random: np.random.Generator) -> tuple[list[Tensor], Tensor]:
        """Gradients in the layer's three arrays, and the errors in rebuilding `rows`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        rows, random = self._rows(X, reset=True), np.random.default_rng(self._seed())
        self.mean_, self.spread_ = scaling(rows)
        self.weights_: list[Array] = []
        self.biases_: list[Array] = []
        inputs = on_device(standardised(rows, self.mean_, self.spread_).astype(np.float32, order="C"), self.device)
        costs = []
        for size in layer_sizes(self):
            inputs, layer_costs = self._add_layer(inputs, size, random)
            costs.append(layer_costs)
        self.costs_, self._n_features_out = np.array(costs), size
        return self

    def _add_layer(self, inputs: Tensor, size: int, random: np.random.Generator) -> tuple[Tensor, Array]:
        width = inputs.shape[1]
        start = [random.standard_normal((width, size)) / (width + size) ** 0.5, np.zeros(size), np.zeros(width)]
        arrays = weights, biases, input_biases = [like(each, inputs) for each in start]
        spread = float(((inputs - inputs.mean(axis=0)) ** 2).mean()) ** 0.5
        layer = Layer(weights, biases, input_biases, not self.weights_, spread)

        def learn(batch: Array) -> tuple[Tensor, list[Tensor]]:
            gradients, errors = self._gradients(inputs[batch], layer, random)
            return errors.ravel() @ errors.ravel() / (len(batch) * width), gradients

        costs = descend(self, Adam(arrays, decay=0), learn, len(inputs), random)
        self.weights_.append(to_numpy(weights))
        self.biases_.append(to_numpy(biases))
        return layer.up(inputs), costs

    def transform(self, X: Any) -> Array:
        """The last layer's activations."""
        rows = standardised(self._rows(X), self.mean_, self.spread_)
        for weights, biases in zip(self.weights_, self.biases_, strict=True):
            rows = _sigmoid(rows, weights, biases)
        return rows


class DenoisingAutoencoder(LayerStack):
    """Each layer learns to rebuild its input from a copy with Gaussian `noise`, in units of that input's spread."""

    def __init__(
        self,
        layers: Sequence[int] = (128, 64),
        *,
        noise: float = 0.3,
        epochs: int = 10,
        batch_size: int = 128,
        rate: float = 0.01,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.layers, self.noise, self.epochs, self.batch_size = layers, noise, epochs, batch_size
        self.rate, self.device, self.random_state = rate, device, random_state

    def _gradients(self, rows: Tensor, layer: Layer, random: np.random.Generator) -> tuple[list[Tensor], Tensor]:
        require(0 <= self.noise < np.inf, f"DenoisingAutoencoder: noise must be 0 or more, not {self.noise}")
        noisy = rows + like(_gaussian(random, *rows.shape), rows) * float(self.noise * layer.input_spread)
        hidden = layer.up(noisy)
        rebuilt = layer.down(hidden)
        errors = rebuilt - rows
        below = errors * (2 / (rows.shape[0] * rows.shape[1]))
        if not layer.is_first:
            below *= rebuilt * (1 - rebuilt)
        above = below @ layer.weights
        above *= hidden
        above *= 1 - hidden
        return [noisy.T @ above + below.T @ hidden, _sums(above), _sums(below)], errors


def _gaussian(random: np.random.Generator, count: int, width: int) -> Array:
    """Standard normal values by Box and Muller's transform, in under half the time of NumPy's own."""
    lengths, turns = random.random((2, (count + 1) // 2, width), np.float32)
    radii, angles = np.sqrt(-2 * np.log(1 - lengths)), 2 * np.pi * turns
    return np.concatenate([radii * np.cos(angles), radii * np.sin(angles)])[:count]


class RBM(LayerStack):
    """Restricted Boltzmann machines, trained by one step of contrastive divergence.

    The first has Gaussian inputs, which scikit-learn's `BernoulliRBM` lacks. Further `layers` are binary.
    """

    def __init__(
        self,
        layers: Sequence[int] = (128,),
        *,
        epochs: int = 10,
        batch_size: int = 128,
        rate: float = 0.01,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.layers, self.epochs, self.batch_size = layers, epochs, batch_size
        self.rate, self.device, self.random_state = rate, device, random_state

    def _gradients(self, rows: Tensor, layer: Layer, random: np.random.Generator) -> tuple[list[Tensor], Tensor]:
        hidden = layer.up(rows)
        rebuilt = layer.down(like(like(random.random(tuple(hidden.shape), np.float32), rows) < hidden, rows))
        echo, errors = layer.up(rebuilt), rebuilt - rows
        sums = [rebuilt.T @ echo - rows.T @ hidden, _sums(echo) - _sums(hidden), _sums(errors)]
        return [each / len(rows) for each in sums], errors
