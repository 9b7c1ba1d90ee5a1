"""Fitted probes. They only predict and save, and work on a layer's vectors as they are."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def blocks(x: Tensor, rows: Tensor, size: int = 4096) -> Iterator[Tensor]:
    """The chosen rows in float32, a few thousand at a time."""
    for part in rows.split(size):
        yield x.index_select(0, part).float()


@dataclass(frozen=True)
class Classifier:
    weight: Tensor
    """(width, classes); with a hidden layer, (units, classes)."""
    bias: Tensor
    hidden: "Classifier | None" = None

    def logits(self, x: Tensor) -> Tensor:
        inputs = x if self.hidden is None else self.hidden.logits(x).relu()
        return torch.addmm(self.bias, inputs, self.weight)

    def score(self, x: Tensor, rows: Tensor) -> Tensor:
        return torch.cat([self.logits(block) for block in blocks(x, rows)])

    def predict(self, x: Tensor, rows: Tensor) -> NDArray[np.int64]:
        return self.score(x, rows).argmax(1).cpu().numpy()

    def after(self, mean: Tensor, transform: Tensor) -> "Classifier":
        """The same classifier for raw vectors, if it was fitted on (x - mean) @ transform."""
        if self.hidden is not None:
            return Classifier(self.weight, self.bias, self.hidden.after(mean, transform))
        weight = (
            transform @ self.weight if transform.ndim == 2 else transform[:, None] * self.weight
        )
        return Classifier(weight, self.bias - mean @ weight)

    def arrays(self) -> dict[str, NDArray[np.float32]]:
        return {"weight": self.weight.cpu().numpy(), "bias": self.bias.cpu().numpy()}


@dataclass(frozen=True)
class Projection:
    """The matrix B of a structural probe."""

    weight: Tensor
    """(width, rank)."""

    def project(self, x: Tensor, rows: Tensor) -> NDArray[np.float32]:
        return torch.cat([block @ self.weight for block in blocks(x, rows)]).cpu().numpy()

    def arrays(self) -> dict[str, NDArray[np.float32]]:
        return {"weight": self.weight.cpu().numpy()}
