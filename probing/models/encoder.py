"""A loaded model, as extraction sees it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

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


class Encoder(Protocol):
    settings: Settings
    layers: int
    """Counting the embedding layer."""
    hidden_size: int
    window: int
    """The most pieces that fit in one pass, besides the special ones."""
    left_to_right: bool
    unknown: int | None
    """The piece that stands for anything outside the vocabulary."""
    notes: list[str]

    def tokenize(self, sentences: Sequence[Sentence]) -> list[list[list[int]]]:
        """The pieces of each word of each sentence. Every word has at least one."""

    def spell(self, pieces: Sequence[int]) -> list[str]:
        """The pieces as the vocabulary writes them."""

    def states(
        self, batch: Sequence[Sequence[int]], layers: Sequence[int]
    ) -> tuple[Sequence[Tensor], int]:
        """A (sentences, positions, hidden size) tensor a layer, and the first piece's position.

        `layers` is in rising order, and the model runs no further than the last of them.
        """
