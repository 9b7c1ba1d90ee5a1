"""What works on NumPy arrays and torch tensors alike, without importing torch."""

import sys
from typing import Any

import numpy as np


def library(array: Any) -> Any:
    """numpy or torch, whichever the array belongs to."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def eigen(matrix: Any) -> tuple[Any, Any]:
    """A symmetric matrix's eigenvalues in rising order, and their vectors."""
    if getattr(matrix, "is_mps", False):  # Apple's GPUs have no such routine.
        values, vectors = eigen(matrix.cpu())
        return values.to(matrix.device), vectors.to(matrix.device)
    values, vectors = library(matrix).linalg.eigh(matrix)
    return values, vectors
