"""Networks that learn from rows without labels, a layer at a time (Serizel et al. 2017, 4.1)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, to_numpy
from soundalike.errors import require
from soundalike.learn.base import Learner, scaling, standardised
from soundalike.learn.training import descend, layer_sizes, seeded_torch


class Layer(NamedTuple):
    weights: Tensor
    biases: Tensor
    input_biases: Tensor
    is_first: bool
    spread: float
    """Of its inputs, about their means."""

    def up(self, rows: Tensor) -> Tensor:
        return self.biases.addmm(rows, self.weights).sigmoid_()

    def down(self, hidden: Tensor) -> Tensor:
        rebuilt = self.input_biases.addmm(hidden, self.weights.T)
        return rebuilt if self.is_first else rebuilt.sigmoid_()


class LayerStack(Learner):
    """Sigmoid layers over standardised rows, in `weights_` and `biases_`. Only fitting needs PyTorch.

    `costs_` is (layers, epochs): each layer's mean squared error in rebuilding its input.
    """

    @abstractmethod
    def _gradients(self, torch: Any, rows: Tensor, layer: Layer) -> tuple[list[Tensor], Tensor]:
        """Gradients in the layer's three arrays, and the errors in rebuilding `rows`.

        They are written out, because at this size autograd takes longer than the arithmetic.
        """

    def fit(self, X: Any, y: Any = None) -> Self:
        rows = self._rows(X, reset=True)
        self.mean_, self.spread_ = scaling(rows)
        self.weights_: list[Array] = []
        self.biases_: list[Array] = []
        costs = []
        with seeded_torch(self._seed(), self.device) as torch:
            inputs = torch.tensor(standardised(rows, self.mean_, self.spread_), dtype=torch.float32, device=self.device)
            for size in layer_sizes(self):
                inputs, layer_costs = self._add_layer(torch, inputs, size)
                costs.append(layer_costs)
        self.costs_, self._n_features_out = np.array(costs), size
        return self

    def _add_layer(self, torch: Any, inputs: Tensor, size: int) -> tuple[Tensor, Array]:
        width = inputs.shape[1]
        start = [torch.randn(width, size) / (width + size) ** 0.5, torch.zeros(size), torch.zeros(width)]
        arrays = weights, biases, input_biases = [each.to(self.device) for each in start]
        spread = (inputs - inputs.mean(dim=0)).square().mean().sqrt().item()
        layer = Layer(weights, biases, input_biases, not self.weights_, spread)

        def learn(batch: Tensor) -> Tensor:
            gradients, errors = self._gradients(torch, inputs.index_select(0, batch.to(self.device)), layer)
            weights.grad, biases.grad, input_biases.grad = gradients
            return errors.ravel() @ errors.ravel() / errors.numel()

        costs = descend(self, arrays, learn, len(inputs))
        self.weights_.append(to_numpy(weights))
        self.biases_.append(to_numpy(biases))
        return layer.up(inputs), costs

    def transform(self, X: Any) -> Array:
        """The last layer's activations."""
        rows = standardised(self._rows(X), self.mean_, self.spread_)
        for weights, biases in zip(self.weights_, self.biases_, strict=True):
            rows = expit(rows @ weights + biases)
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
        device: str = "cpu",
        random_state: Any = 0,
    ) -> None:
        self.layers, self.noise, self.epochs, self.batch_size = layers, noise, epochs, batch_size
        self.rate, self.device, self.random_state = rate, device, random_state

    def _gradients(self, torch: Any, rows: Tensor, layer: Layer) -> tuple[list[Tensor], Tensor]:
        require(0 <= self.noise < np.inf, f"DenoisingAutoencoder: noise must be 0 or more, not {self.noise}")
        noisy = rows.add(torch.randn_like(rows), alpha=self.noise * layer.spread)
        hidden = layer.up(noisy)
        rebuilt = layer.down(hidden)
        errors = rebuilt - rows
        below = errors * (2 / rows.numel() if layer.is_first else 2 / rows.numel() * rebuilt * (1 - rebuilt))
        above = (below @ layer.weights).mul_(hidden.addcmul(hidden, hidden, value=-1))
        return [(noisy.T @ above).addmm_(below.T, hidden), above.sum(dim=0), below.sum(dim=0)], errors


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
        device: str = "cpu",
        random_state: Any = 0,
    ) -> None:
        self.layers, self.epochs, self.batch_size = layers, epochs, batch_size
        self.rate, self.device, self.random_state = rate, device, random_state

    def _gradients(self, torch: Any, rows: Tensor, layer: Layer) -> tuple[list[Tensor], Tensor]:
        hidden = layer.up(rows)
        rebuilt = layer.down(torch.rand_like(hidden).lt_(hidden))
        echo, errors, share = layer.up(rebuilt), rebuilt - rows, 1 / len(rows)
        weights = (rebuilt.T @ echo).addmm_(rows.T, hidden, beta=share, alpha=-share)
        return [weights, echo.sub_(hidden).mean(dim=0), errors.mean(dim=0)], errors
