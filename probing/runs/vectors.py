"""Cached extraction: the step from a corpus and a model to Activations."""

import time
from collections.abc import Sequence
from dataclasses import asdict

import torch

from probing.core import files
from probing.core.errors import ProbingError
from probing.core.progress import Progress
from probing.core.spec import RunSpec
from probing.data.corpus import Sentence
from probing.models import families
from probing.models.encoder import Settings
from probing.models.extraction import Extraction, Wanted
from probing.runs import activations, cache


def check_layers(spec: RunSpec, count: int) -> None:
    if spec.layers and spec.layers[-1] >= count:
        raise ProbingError(
            f"{spec.model} has no layer {spec.layers[-1]}. Choose from 0 to {count - 1}."
        )


def extract(
    spec: RunSpec,
    settings: Settings,
    sentences: Sequence[Sentence],
    wanted: Sequence[Wanted] | None,
    progress: Progress,
) -> tuple[activations.Activations, float]:
    """The sentences' vectors in every layer, and the seconds spent: 0 if they were cached."""
    # The device changes results no more than the batching does, so it is not part of the key.
    key = files.digest(
        activations.FORMAT,
        families.family(spec.model).fingerprint(spec.model),
        {**asdict(settings), "device": None, "pooling": spec.pooling},
        [(sentence.words, sentence.spaces) for sentence in sentences],
        wanted,
    )
    progress("Looking in the cache", 0, 0)
    with cache.in_use(key):
        if found := activations.read(key):
            check_layers(spec, len(found.layers))
            return found, 0.0
        encoder = families.load(spec.model, settings, progress)
        check_layers(spec, encoder.layers)
        start = time.perf_counter()
        extraction = Extraction(encoder, sentences, wanted, spec.pooling)
        counts = [len(kept) for kept in wanted or extraction.pieces]
        writer = activations.Writer(key, counts, encoder.layers, encoder.width)
        stage = "Extracting" + (" with random weights" if settings.random_seed is not None else "")
        total = sum(extraction.lengths)
        done = sum(extraction.lengths[i] for i in extraction.order[: writer.done])
        progress(stage, done, total)
        for batch, vectors in extraction.batches(writer.done):
            peaks = vectors.abs().amax((1, 2)).cpu()
            fits = peaks.max() <= torch.finfo(torch.float16).max
            writer.write(batch, (vectors.half() if fits else vectors).cpu().numpy(), peaks.numpy())
            done += sum(extraction.lengths[i] for i in batch)
            progress(stage, done, total)
        notes = list(encoder.notes)
        if long := sum(length > encoder.window for length in extraction.lengths):
            notes.append(
                f"{long:,} of the sentences exceed the model's window of {encoder.window:,} "
                "pieces, and were read in overlapping windows."
            )
        writer.finish(
            {
                "layers": encoder.layers,
                "width": encoder.width,
                "left_to_right": encoder.left_to_right,
                "unknown_share": extraction.unknown_share(),
                "notes": notes,
            }
        )
        found = activations.read(key)
    if found is None:
        raise ProbingError("The cache was deleted during the extraction. Run it again.")
    return found, time.perf_counter() - start
