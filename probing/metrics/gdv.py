"""The Generalized Discrimination Value (Schilling and others, 2021).

The arithmetic takes NumPy arrays and torch tensors alike, so it can stay on a GPU.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probing.core.arrays import library

MOST_POINTS = 10_000
_BLOCK = 512


def sample_by_class(labels: NDArray[Any], size: int, seed: int) -> NDArray[np.int64]:
    """Up to `size` positions, in order: small classes whole, and equally many of each other."""
    random = np.random.default_rng(seed)
    classes = sorted((np.flatnonzero(labels == c) for c in np.unique(labels)), key=len)
    if len(labels) <= size:
        return np.arange(len(labels))
    chosen = []
    for done, members in enumerate(classes):
        count = min(len(members), max(2, size // (len(classes) - done)))
        chosen.append(random.choice(members, count, replace=False))
        size -= count
    return np.sort(np.concatenate(chosen))


def z_scores(x: Any, rows: NDArray[np.int64], keep: NDArray[np.int64], dtype: Any) -> Any:
    """The rows `keep`, standardised by the mean and population σ of the rows `rows`."""
    xp = library(x)

    def take(chosen: NDArray[np.int64]) -> Any:
        return xp.asarray(x[chosen], dtype=dtype)

    # Sums are taken around a rough mean, so that a large offset costs no digits.
    centre = take(rows[:: max(1, len(rows) // 1000)]).mean(0)
    total = squares = 0 * centre
    for start in range(0, len(rows), 4096):
        block = take(rows[start : start + 4096]) - centre
        total, squares = total + block.sum(0), squares + (block * block).sum(0)
    shift = total / len(rows)
    spread = (squares / len(rows) - shift * shift).clip(0, None) ** 0.5
    constant = spread <= 8 * xp.finfo(dtype).eps * abs(centre)
    return (take(keep) - centre - shift) / xp.where(constant, float("inf"), spread)


def gdv_of_z_scores(z: Any, labellings: Sequence[NDArray[Any]]) -> list[float]:
    """The GDV under each labelling, from one pass over the distances. No class may be of one."""
    xp = library(z)
    codes = [np.unique(labels, return_inverse=True)[1] for labels in labellings]
    members = [np.eye(code.max() + 1)[code] for code in codes]
    joined = xp.asarray(np.hstack(members), dtype=z.dtype, device=z.device)
    norms = (z * z).sum(1)
    # Below this share of their squared lengths, two points differ by rounding alone.
    noise = 16 * xp.finfo(z.dtype).eps
    sums = np.zeros((joined.shape[1],) * 2)
    for start in range(0, len(z), _BLOCK):
        stop = start + _BLOCK
        lengths = norms[start:stop, None] + norms[start:]
        squared = (-2 * z[start:stop]) @ z[start:].T
        squared += lengths
        lengths *= noise
        squared *= squared > lengths
        distances = xp.sqrt(squared)
        distances[:, :_BLOCK] /= 2  # The block on the diagonal holds each of its pairs twice.
        sums += np.array((joined[start:stop].T @ (distances @ joined[start:])).tolist())
    sums += sums.T
    values, start = [], 0
    for member in members:
        count = member.sum(0)
        own = slice(start, start + len(count))
        means = sums[own, own] / (np.outer(count, count) - np.diag(count))
        between = means[np.triu_indices(len(count), 1)].mean()
        # The definition halves each z-score, and so each distance.
        values.append(float((means.diagonal().mean() - between) / 2 / z.shape[1] ** 0.5))
        start += len(count)
    return values


def usable(
    labels: NDArray[Any], seed: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], list[str]]:
    """The positions that GDV is defined on, the sample of them to use, and what to say of that."""
    names, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    notes = []
    if lone := [str(name) for name in names[counts == 1]]:
        listed = ", ".join(lone[:8]) + (", …" if len(lone) > 8 else "")
        notes.append(f"GDV leaves out the classes that have only one example: {listed}.")
    rows = np.flatnonzero(counts[codes] > 1)
    if (counts > 1).sum() < 2:
        return rows[:0], rows[:0], ["GDV is undefined: it needs two classes of two or more."]
    keep = rows[sample_by_class(codes[rows], MOST_POINTS, seed)]
    if len(keep) < len(rows):
        notes.append(f"GDV is taken on a seeded sample by class: {len(keep):,} of {len(rows):,}.")
    return rows, keep, notes
