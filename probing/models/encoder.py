"""What every model family provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from probing.core.progress import Progress
from probing.data.corpus import Sentence

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Settings:
    device: str = "cpu"
    precision: str = "float32"
    """float32 or bfloat16."""
    start_token: bool = False
    random_seed: int | None = None
    """With a seed, the architecture gets random weights in place of its trained ones."""


@dataclass(frozen=True)
class Outline:
    """What can be said of a model without loading it."""

    layers: int
    """Counting the embedding layer."""
    width: int
    download_bytes: int = 0


class Encoder(Protocol):
    settings: Settings
    layers: int
    width: int
    window: int
    """The most pieces that fit in one pass, besides the special ones."""
    left_to_right: bool
    unknown: int | None
    """The piece that stands for anything outside the vocabulary."""
    notes: list[str]

    def cut(self, sentences: Sequence[Sentence]) -> list[list[list[int]]]:
        """The pieces of each word of each sentence. Every word has at least one."""

    def spell(self, pieces: Sequence[int]) -> list[str]:
        """The pieces as the vocabulary writes them."""

    def states(self, batch: Sequence[Sequence[int]]) -> tuple[Sequence[Tensor], int]:
        """One (sentences, positions, width) tensor a layer, and the first piece's position."""


class Family(ABC):
    """A kind of model. Only `load` may import torch: the pages call the rest."""

    names: tuple[str, ...] = ()
    """The models that the pages list."""
    last_resort = False
    """Asked after every other family."""
    mixed_precision = True
    """Whether its encoders run in bfloat16 when the settings say so."""

    @abstractmethod
    def claims(self, name: str) -> bool: ...

    @abstractmethod
    def fingerprint(self, name: str) -> str | None:
        """A hash of the weights and the vocabulary, or None until they are downloaded."""

    @abstractmethod
    def outline(self, name: str) -> Outline | None: ...

    @abstractmethod
    def load(self, name: str, settings: Settings, progress: Progress) -> Encoder: ...

    def notice(self, name: str) -> str:
        """What a reader must be told wherever this model appears."""
        return ""

    def title(self, name: str) -> str:
        return name
