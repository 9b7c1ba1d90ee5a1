"""Description length by online coding (Voita and Titov, 2020)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from probing.probes import training
from probing.probes.fitted import Classifier

PERCENTS = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.25, 12.5, 25, 50, 100)


@dataclass(frozen=True)
class Block:
    trained_on: int
    size: int
    bits: float
    accuracy: float


def online_code(
    fit: Callable[[Tensor], Classifier], x: Tensor, labels: Tensor, train: Tensor, seed: int
) -> tuple[float, list[Block]]:
    """The compression over the uniform code, and what each block cost."""
    order = training.shuffled(train, training.generator(seed))
    cuts = sorted({min(len(order), max(2, round(len(order) * p / 100))) for p in PERCENTS})
    classes = int(labels.max()) + 1
    curve = []
    for start, stop in pairwise(cuts):
        rows = order[start:stop]
        logits = fit(order[:start]).score(x, rows)
        chance = logits.softmax(1).gather(1, labels[rows, None])
        # Add-one smoothing: a class not seen yet must not cost an unbounded number of bits.
        bits = -torch.log2((start * chance + 1) / (start + classes)).sum()
        accuracy = (logits.argmax(1) == labels[rows]).float().mean()
        curve.append(Block(start, len(rows), float(bits), float(accuracy)))
    uniform = math.log2(max(classes, 2))
    return len(order) * uniform / (cuts[0] * uniform + sum(b.bits for b in curve)), curve
