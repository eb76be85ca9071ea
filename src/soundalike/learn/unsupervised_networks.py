"""Networks that learn from rows without labels, a layer at a time (Serizel et al. 2017, 4.1)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import expit

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, to_numpy
from soundalike.errors import require
from soundalike.learn.base import Learner, scaling, standardised
from soundalike.learn.training import descend, layer_sizes, seeded_torch


class LayerStack(Learner):
    """Sigmoid layers over standardised rows, in `weights_` and `biases_`. Only fitting needs PyTorch.

    `costs_` is (layers, epochs): each layer's mean squared error in rebuilding its input.
    """

    @abstractmethod
    def _loss(self, torch: Any, rows: Tensor, layer: list[Tensor], first: bool) -> tuple[Tensor, Tensor]:
        """What to lower and what to report, for a layer's weights, its biases and those of its input."""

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
        width, first = inputs.shape[1], not self.weights_
        start = [torch.randn(width, size) / (width + size) ** 0.5, torch.zeros(size), torch.zeros(width)]
        layer = [each.to(self.device).requires_grad_() for each in start]
        costs = descend(self, layer, lambda batch: self._loss(torch, inputs[batch], layer, first), len(inputs))
        weights, biases = layer[0].detach(), layer[1].detach()
        self.weights_.append(to_numpy(weights))
        self.biases_.append(to_numpy(biases))
        return (inputs @ weights + biases).sigmoid(), costs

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

    def _loss(self, torch: Any, rows: Tensor, layer: list[Tensor], first: bool) -> tuple[Tensor, Tensor]:
        require(0 <= self.noise < np.inf, f"DenoisingAutoencoder: noise must be 0 or more, not {self.noise}")
        weights, biases, input_biases = layer
        noisy = rows + torch.randn_like(rows) * (self.noise * rows.var(dim=0, correction=0).mean().sqrt())
        rebuilt = (noisy @ weights + biases).sigmoid() @ weights.T + input_biases
        error = ((rebuilt if first else rebuilt.sigmoid()) - rows).square().mean()
        return error, error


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

    def _loss(self, torch: Any, rows: Tensor, layer: list[Tensor], first: bool) -> tuple[Tensor, Tensor]:
        weights, biases, input_biases = layer

        def free_energy(visible: Tensor) -> Tensor:
            # The Gaussian's term in the inputs alone is left out: it has no gradient in the weights.
            hidden = torch.nn.functional.softplus(visible @ weights + biases).sum(dim=1)
            return -(hidden + visible @ input_biases).mean()

        with torch.no_grad():
            rebuilt = (rows @ weights + biases).sigmoid().bernoulli() @ weights.T + input_biases
            rebuilt = rebuilt if first else rebuilt.sigmoid()
        return free_energy(rows) - free_energy(rebuilt), (rebuilt - rows).square().mean()
