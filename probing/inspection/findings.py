"""What the probes read from one sentence."""

from pydantic import BaseModel

from probing.data.corpus import Sentence
from probing.data.readers import conllu


class Labels(BaseModel):
    """By layer: the likeliest label of each word, and its probability."""

    labels: dict[int, list[str]]
    confidence: dict[int, list[float]]


class ClassProbabilities(BaseModel):
    """By class, then by layer: the probability of that class for `subject`."""

    subject: str
    view: str
    chances: dict[str, dict[int, float]]
    probe: str = "logistic"


class Inspection(BaseModel):
    """What `probing.inspect` returns. Each dict is by layer, and empty without its probe."""

    model: str
    words: list[str]
    spaces: list[bool]
    pieces: list[list[str]]
    tags: Labels = Labels(labels={}, confidence={})
    feature: Labels | None = None
    distances: dict[int, list[list[float]]] = {}
    depths: dict[int, list[float]] = {}
    heads: dict[int, list[int]] = {}
    """Counted from 0, with -1 for the root."""
    classes: ClassProbabilities | None = None
    best_layer: int
    notes: list[str] = []

    @property
    def layers(self) -> list[int]:
        own = {
            *self.tags.labels,
            *self.distances,
            *self.depths,
            *(self.feature or self.tags).labels,
        }
        return sorted(own.union(*(self.classes.chances.values() if self.classes else ())))

    def conllu(self, layer: int | None = None) -> str:
        """The predicted tags and tree of one layer, by default the best, as CoNLL-U."""
        layer = self.best_layer if layer is None else layer
        heads = self.heads.get(layer)
        sentence = Sentence(
            tuple(self.words),
            tuple(self.spaces),
            tags=tuple(self.tags.labels.get(layer, ())),
            heads=tuple(heads) if heads else None,
            relations=tuple("root" if head < 0 else "dep" for head in heads or ()),
        )
        return conllu.write([sentence], f"Predicted by probes on layer {layer} of {self.model}")
