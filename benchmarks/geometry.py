"""GDV against SciPy's pdist, and the next layer's UMAP against a fresh fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import trustworthiness

from benchmarks.timing import Row, Setup, faster, middle_layer, timed
from probing.metrics import gdv, projection


def _by_pdist(points: Any, labels: Any) -> float:
    distances = squareform(pdist(0.5 * (points - points.mean(0)) / points.std(0)))
    members = np.eye(labels.max() + 1)[labels]
    counts = members.sum(0)
    means = members.T @ distances @ members / (np.outer(counts, counts) - np.diag(counts))
    between = means[np.triu_indices(len(counts), 1)].mean()
    return float((means.diagonal().mean() - between) / np.sqrt(points.shape[1]))


def measure(setup: Setup) -> Iterator[Row]:
    import umap

    model = next(iter(setup.models))
    name, task, x = middle_layer(setup, model, "pos")
    rows = gdv.sample_by_class(task._codes[:, 0], 5000, 0)
    labels = task._codes[:, 0][rows]
    ours, (value,) = timed(
        lambda: gdv.gdv_of_z_scores(gdv.z_scores(x, rows, rows, torch.float32), [labels]), 3
    )
    theirs, expected = timed(lambda: _by_pdist(x[rows].cpu().numpy().astype(float), labels))
    yield faster(
        f"GDV, 5,000 × 768, {name}",
        ours,
        "SciPy's pdist",
        theirs,
        f"equal to {abs(value - expected):.0e}",
    )

    rows = gdv.sample_by_class(task._codes[:, 0], projection.POINTS, 0)
    name, _, following = middle_layer(setup, model, "pos", offset=1)
    before, z = (gdv.z_scores(layer, rows, rows, torch.float32) for layer in (x, following))
    neighbour = projection.aligned(
        projection.umap_layout(projection.components(before), None, 0), None
    )
    ours, layout = timed(lambda: projection.umap_layout(projection.components(z), neighbour, 0), 2)
    points = z.cpu().numpy()
    umap.UMAP().fit(points[:300])
    theirs, fresh = timed(lambda: umap.UMAP().fit_transform(points))
    one, other = trustworthiness(points, layout), trustworthiness(points, fresh)
    scores = f"trustworthiness {one:.3f} against {other:.3f}"
    yield faster(f"UMAP of the next layer, {name}", ours, "a fresh umap.UMAP().fit", theirs, scores)
