"""A classifier of clips whose last hidden layer serves as features (Serizel et al. 2017, 4.1)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from soundalike.arrays import Array
from soundalike.dsp.devices import Tensor, to_numpy, torch_device
from soundalike.errors import require, unknown
from soundalike.extras import import_extra
from soundalike.learn.base import ClipLearner, Predicting
from soundalike.learn.preparation import sample_frames, scaling, standardised
from soundalike.learn.training import Adam, descend, layer_sizes
from soundalike.parallel import batches

KINDS = ("dense", "convolutional", "recurrent")

# Building a network takes longer than running it on a short clip. Kept out here, it is never saved with its estimator.
_BUILT: WeakKeyDictionary[Any, dict[tuple[Any, str | None], Any]] = WeakKeyDictionary()


@contextmanager
def _seeded_torch(seed: int, device: str | None) -> Iterator[Any]:
    """PyTorch with its generators seeded, and put back afterwards."""
    place, torch = torch_device(device or "cpu"), import_extra("torch", "torch")
    with torch.random.fork_rng([] if place.type == "cpu" else [place], device_type=place.type), torch.enable_grad():
        (torch.default_generator if place.type == "cpu" else torch).manual_seed(seed)
        yield torch


class SupervisedNetwork(Predicting, ClipLearner):
    """`layers` over the frames, then their mean and maximum over time, a `bottleneck` layer, and the classes.

    A "dense" layer sees one frame, a "convolutional" one sees three, twice as far apart as the layer before, and a
    "recurrent" one is a GRU. The features are the bottleneck's or, with None, the pooled last layer's.
    Training sees a random run of `crop` frames from each clip. `weights_` holds plain arrays.
    """

    def __init__(
        self,
        kind: str = "convolutional",
        *,
        layers: Sequence[int] = (64, 64, 64),
        bottleneck: int | None = 32,
        dropout: float = 0.2,
        crop: int = 128,
        epochs: int = 40,
        batch_size: int = 32,
        rate: float = 0.003,
        device: str | None = None,
        random_state: Any = 0,
    ) -> None:
        self.kind, self.layers, self.bottleneck, self.dropout, self.crop = kind, layers, bottleneck, dropout, crop
        self.epochs, self.batch_size, self.rate = epochs, batch_size, rate
        self.device, self.random_state = device, random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._require_counts("crop", *([] if self.bottleneck is None else ["bottleneck"]))
        require(0 <= self.dropout < 1, f"SupervisedNetwork: dropout must be from 0 to below 1, not {self.dropout}")
        clips, seed = self._clips(X, reset=True), self._seed()
        numbers, random = self._classes(clips, y), np.random.default_rng(seed)
        self.mean_, self.spread_ = scaling(sample_frames(clips, 100_000, seed)[0])
        with _seeded_torch(seed, self.device) as torch:
            modules, truth = self._modules(torch), torch.tensor(numbers, device=self.device)
            parameters = list(modules.parameters())

            def learn(batch: Array) -> tuple[Tensor, list[Tensor]]:
                chosen = [clips[i] for i in batch.tolist()]
                starts = random.integers([max(0, len(clip) - self.crop) + 1 for clip in chosen]).tolist()
                crops = [clip[start : start + self.crop] for clip, start in zip(chosen, starts, strict=True)]
                scores = modules["classes"](self._features(torch, modules, crops, np.float32))
                entropy = torch.nn.functional.cross_entropy(scores, truth[batch], label_smoothing=0.05)
                return entropy.detach(), torch.autograd.grad(entropy, parameters)

            optimiser = Adam([each.detach() for each in parameters], decay=0.05)
            self.costs_ = descend(self, optimiser, learn, len(clips), random)
        self.weights_ = {name: to_numpy(values) for name, values in modules.state_dict().items()}
        _BUILT.pop(self, None)
        self._n_features_out = modules["classes"].in_features
        return self

    def transform(self, X: Any) -> Array:
        return self._run(X)

    def _scores(self, X: Any) -> Array:
        return np.asarray(self._run(X) @ self.weights_["classes.weight"].T + self.weights_["classes.bias"])

    def _run(self, X: Any) -> Array:
        clips = self._clips(X)
        precision, torch = clips[0].dtype, import_extra("torch", "torch")
        modules = self._trained(precision)
        with torch.inference_mode():
            groups = batches(len(clips), 2**14 // max(map(len, clips)))
            return np.concatenate([to_numpy(self._features(torch, modules, clips[some], precision)) for some in groups])

    def _trained(self, precision: Any) -> Any:
        built = _BUILT.setdefault(self, {})
        if (precision, self.device) not in built:
            with _seeded_torch(0, self.device) as torch:
                modules = self._modules(torch).eval().to(getattr(torch, precision.name))
                modules.load_state_dict({name: torch.tensor(values) for name, values in self.weights_.items()})
            built[precision, self.device] = modules
        return built[precision, self.device]

    def _modules(self, torch: Any) -> Any:
        if self.kind not in KINDS:
            raise unknown("kind", str(self.kind), KINDS)
        nn, sizes = torch.nn, [self.n_features_in_, *layer_sizes(self)]
        over_time = nn.ModuleList()
        for depth, widths in enumerate(pairwise(sizes)):
            if self.kind == "convolutional":
                over_time.append(nn.Conv1d(*widths, 3, padding="same", dilation=2 ** min(depth, 8)))
            else:
                over_time.append(nn.Linear(*widths) if self.kind == "dense" else nn.GRU(*widths, batch_first=True))
        pooled = 2 * sizes[-1]
        squeeze = [nn.Linear(pooled, self.bottleneck), nn.Tanh()] if self.bottleneck else []
        modules = {
            "over_time": over_time,
            "pooled": nn.Sequential(nn.Dropout(self.dropout), *squeeze),
            "classes": nn.Linear(self.bottleneck or pooled, len(self.classes_)),
        }
        return nn.ModuleDict(modules).to(self.device)

    def _features(self, torch: Any, modules: Any, clips: list[Array], precision: Any) -> Tensor:
        """Padding is zeroed around each layer, so a clip's features do not depend on the clips beside it."""
        padded = np.zeros((len(clips), max(map(len, clips)), self.n_features_in_), precision)
        real = np.zeros((*padded.shape[:2], 1), precision)
        for i, clip in enumerate(clips):
            padded[i, : len(clip)], real[i, : len(clip)] = clip, 1
        values, mask = (
            torch.as_tensor(each, device=self.device) for each in (standardised(padded, self.mean_, self.spread_), real)
        )
        is_ragged = not real.all()
        for layer in modules["over_time"]:
            values = self._through(torch, layer, values * mask if is_ragged else values)
        if is_ragged:
            values = values * mask
        peaks = (values + (mask - 1) if is_ragged else values).amax(dim=1)  # no activation is below -1
        return modules["pooled"](torch.cat([values.sum(dim=1) / mask.sum(dim=1), peaks], dim=1))

    def _through(self, torch: Any, layer: Any, values: Tensor) -> Tensor:
        if self.kind == "recurrent":
            return layer(values)[0]
        if self.kind == "dense":
            return layer(values).relu_()
        return _convolved(torch, layer, values)


def _convolved(torch: Any, layer: Any, values: Tensor) -> Tensor:
    """A rectified `Conv1d` of (clips, frames, columns), without copying them into another order."""
    functional, gap, (clips, frames, _) = torch.nn.functional, layer.dilation[0], values.shape
    if clips * frames < 400:  # a product is done before PyTorch's convolution has started
        padded = functional.pad(values, (0, 0, gap, gap))
        taps = torch.cat([padded[:, :frames], values, padded[:, 2 * gap :]], dim=2)
        return functional.linear(taps, layer.weight.mT.flatten(1), layer.bias).relu_()
    image, weights = values[:, None].permute(0, 3, 1, 2), layer.weight[:, :, None]  # one row high, channels last
    image = functional.conv2d(image, weights, layer.bias, padding=(0, gap), dilation=(1, gap))
    return image.relu_().permute(0, 2, 3, 1).squeeze(1)
