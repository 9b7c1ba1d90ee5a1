"""Applying saved probes to one sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from probing import tasks
from probing.core.result import RunResult
from probing.data.cleaning import cleaned
from probing.data.corpus import Sentence, Span
from probing.data.readers import typed
from probing.inspection.findings import Chances, Inspection, Labels
from probing.metrics import trees
from probing.models import families
from probing.runs import store
from probing.studies.verbs.finding import find_verb
from probing.tasks.trees import scored_words

Array = NDArray[Any]


@lru_cache(maxsize=16)
def _weights(result: RunResult) -> dict[str, Array]:
    return {k: v.astype(np.float32) for k, v in store.arrays(result.folder, "probes").items()}


def _applied(result: RunResult, x: Array, view: str = "word") -> Iterator[tuple[int, Array]]:
    """Each layer's probe on that layer of the (layers, vectors, width) array."""
    weights, probe = _weights(result), tasks.task(result.spec.task).probes[0]
    for layer in result.layers:
        name = f"{layer}/{view}/{probe}"
        yield layer, x[layer] @ weights[f"{name}/weight"] + weights.get(f"{name}/bias", 0)


def _softmax(logits: Array) -> Array:
    scaled = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(scaled / scaled.sum(-1, keepdims=True))


def _rounded(values: Array) -> Any:
    return values.astype(float).round(3).tolist()


def _labels(result: RunResult, x: Array) -> Labels:
    chances = {layer: _softmax(logits) for layer, logits in _applied(result, x)}
    classes = np.array(result.info["classes"])
    return Labels(
        labels={layer: classes[p.argmax(1)].tolist() for layer, p in chances.items()},
        confidence={layer: _rounded(p.max(1)) for layer, p in chances.items()},
    )


def heads_of(sentence: Sentence, distances: Array, depths: Sequence[float] | None) -> list[int]:
    """The spanning tree of the words, rooted at the shallowest, with punctuation hung on after."""
    kept = scored_words(sentence)
    kept = kept if len(kept) else np.arange(len(sentence.words))
    shallow = distances[:, kept].sum(1) if depths is None else np.array(depths)
    edges = trees.spanning_trees([distances], [kept])[0]
    heads = trees.oriented(edges, int(kept[shallow[kept].argmin()]), len(sentence.words))
    return [int(kept[distances[i, kept].argmin()]) if h == -2 else h for i, h in enumerate(heads)]


class _Reader:
    """A sentence's vectors, extracted as each run's were."""

    def __init__(self) -> None:
        self._done: dict[object, Array] = {}
        self.pieces: list[list[str]] = []

    def vectors(
        self, result: RunResult, sentence: Sentence, span: Sequence[Span | None] = ()
    ) -> Array:
        from probing.models import extraction, hardware

        spec = result.spec
        key = (spec.pooling, spec.start_token, sentence.words, tuple(span))
        if key not in self._done:
            encoder = families.load(
                families.resolve(spec.model), hardware.choose("auto", "float32", spec.start_token)
            )
            read = extraction.Extraction(
                encoder, [sentence], [span] if span else None, spec.pooling
            )
            self._done[key] = read.arrays()[0].numpy()
            with families.LOCK:
                self.pieces = self.pieces or [encoder.spell(word) for word in read.pieces[0]]
        return self._done[key]


def _classes(
    reader: _Reader, result: RunResult, sentence: Sentence, tags: Sequence[str]
) -> Chances | None:
    subject, view = "the sentence", "sentence"
    if "particle" in result.views:
        marks = find_verb(sentence.words, tags) if tags else None
        if marks is None:
            return None
        subject = " ".join(sentence.words[marks[part][0]] for part in ("word", "particle"))
        sentence = replace(sentence, marks=marks)
        sentence = cleaned(sentence) if result.spec.clean else sentence
        last = max((v for v in marks if v in result.views), key=marks.__getitem__)
        view = last if result.info["model"]["left_to_right"] else "word"
    x = reader.vectors(result, sentence, [sentence.marks.get(view)])
    by_layer = {layer: _rounded(_softmax(z)[0]) for layer, z in _applied(result, x, view)}
    names = result.info["classes"][: len(by_layer[result.layers[0]])]
    chances = {name: {layer: p[i] for layer, p in by_layer.items()} for i, name in enumerate(names)}
    return Chances(subject=subject, view=view, chances=chances)


def read(sentence: Sentence, results: Sequence[RunResult]) -> Inspection:
    by_task, reader = {result.spec.task: result for result in results}, _Reader()
    main = by_task.get("distance", results[0])
    reader.vectors(main, sentence)
    found = Inspection(
        model=families.title(main.spec.model),
        words=list(sentence.words),
        spaces=list(sentence.spaces),
        pieces=reader.pieces,
        best_layer=main.usual_layer,
    )
    tags: Sequence[str] = ()
    if result := by_task.get("pos"):
        found.tags = _labels(result, reader.vectors(result, sentence))
        tags = found.tags.labels[
            result.layers[-1] if result.best_layer is None else result.best_layer
        ]
    if result := by_task.get("feature"):
        found.feature = _labels(result, reader.vectors(result, sentence))
    if result := by_task.get("depth"):
        for layer, points in _applied(result, reader.vectors(result, sentence)):
            found.depths[layer] = _rounded((points * points).sum(1))
    if result := by_task.get("distance"):
        for layer, points in _applied(result, reader.vectors(result, sentence)):
            distances = trees.squared_distances(points)
            found.distances[layer] = _rounded(distances)
            found.heads[layer] = heads_of(sentence, distances, found.depths.get(layer))
    if result := by_task.get("verbs") or by_task.get("classify"):
        found.classes = _classes(reader, result, sentence, tags)
    found.notes += filter(None, [families.resolve(main.spec.model).notice])
    if main.spec.data in ("ewt", "starter") and not typed.seems_english(sentence):
        found.notes.append(
            "This may not be English. The probes were fitted on English, so take this as a guess."
        )
    return found


def inspect(text: str, results: Sequence[RunResult]) -> Inspection:
    sentence, notes = typed.read_typed(text)
    found = read(sentence, results)
    found.notes += notes
    return found
