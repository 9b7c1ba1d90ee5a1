"""A Hugging Face model as an Encoder."""

import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from probing.core.errors import ProbingError
from probing.data.corpus import Sentence
from probing.models import acceleration, blocks, hardware, placement
from probing.models.alignment import WordTokenizer
from probing.models.encoder import Settings, Tokens

# These report each block's output and then the last one again, normed, but no embeddings.
_NO_EMBEDDING_STATE = {"mamba", "mamba2", "falcon_mamba", "rwkv"}


class TransformerEncoder:
    def __init__(self, name: str, model: Any, tokenizer: Any, settings: Settings) -> None:
        self.settings = settings
        self.notes: list[str] = []
        self.ignores_padding = True
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
            self.notes.append(f"{name} is an encoder-decoder model. Its encoder is probed.")
        self._tokenizer = WordTokenizer(tokenizer)
        self._prefix, self._suffix = self._tokenizer.prefix, self._tokenizer.suffix
        if settings.start_token and not self._prefix:
            if tokenizer.bos_token_id is None:
                raise ProbingError(f"{name} has no start token. Leave that option off.")
            self._prefix = [tokenizer.bos_token_id]
        self._pad = tokenizer.pad_token_id or 0
        self.unknown = self._tokenizer.unknown
        self.window = _positions(model, tokenizer) - len(self._prefix) - len(self._suffix)
        accepted = inspect.signature(model.forward).parameters
        self._options = {"use_cache": False} if "use_cache" in accepted else {}
        self._model = model.eval().requires_grad_(False)
        self._blocks: nn.ModuleList | None = None
        try:
            if not placement.is_spread(model):
                model.to(settings.device)
            placement.cast(model, settings.precision)
            self._measure()
        except (RuntimeError, ValueError, TypeError, IndexError, AttributeError) as error:
            if hardware.out_of_memory(error):
                raise ProbingError(
                    f"{name} does not fit on the {settings.device} device. "
                    "Use --device cpu, or a smaller model."
                ) from error
            raise ProbingError(
                f"{name} does not give a vector for each piece of a text ({error}). "
                "Choose another model."
            ) from error
        acceleration.accelerate(self._model, settings)
        if settings.device == "cpu":
            hardware.rates()  # Later estimates of time read what it saves.

    @torch.no_grad()
    def _measure(self) -> None:
        """Learn the model's shape and direction by running it: configurations word them freely."""
        a, b = (self._tokenizer.tokenizer.encode(w, add_special_tokens=False)[-1] for w in "ab")
        inputs = self._inputs([[a, a, a], [a, b, b]])
        with self._autocast():
            states = self._every_state(inputs)
            self._blocks = blocks.find(self._model, inputs, states)
        if len({state.shape[:2] for state in states}) > 1:
            raise ValueError("its layers differ in length")
        self.layers = len(states)
        self.hidden_size = max(state.shape[-1] for state in states)
        if any(state.shape[-1] < self.hidden_size for state in states):
            self.notes.append("Narrower layers are padded with zeros, which shrinks their GDV.")
        one, other = states[-1][:, len(self._prefix)].float()
        self.left_to_right = bool(torch.allclose(one, other, rtol=1e-4, atol=1e-5))

    def tokenize(self, sentences: Sequence[Sentence]) -> list[Tokens]:
        return self._tokenizer.tokenize(sentences)

    def spell(self, pieces: Sequence[int]) -> list[str]:
        return list(self._tokenizer.tokenizer.convert_ids_to_tokens(list(pieces)))

    @torch.no_grad()
    def states(
        self, batch: Sequence[Sequence[int]], layers: Sequence[int]
    ) -> tuple[Sequence[Tensor], int]:
        inputs = self._inputs(batch)
        with self._autocast():
            if self._blocks is None:
                every = self._every_state(inputs)
                found = [every[layer] for layer in layers]
            else:
                found = blocks.states(self._model, self._blocks, inputs, layers)
        return [state.to(self.settings.device) for state in found], len(self._prefix)

    def _autocast(self) -> torch.autocast:
        narrow = self.settings.precision == "bfloat16"
        return torch.autocast(self.settings.device, torch.bfloat16, enabled=narrow)

    def _inputs(self, batch: Sequence[Sequence[int]]) -> dict[str, Any]:
        rows = [[*self._prefix, *pieces, *self._suffix] for pieces in batch]
        longest = max(map(len, rows))
        ids = torch.tensor([row + [self._pad] * (longest - len(row)) for row in rows])
        mask = torch.arange(longest) < torch.tensor([len(row) for row in rows])[:, None]
        return {
            "input_ids": ids.to(self.settings.device),
            "attention_mask": mask.long().to(self.settings.device),
            "return_dict": True,
            **self._options,
        }

    def _every_state(self, inputs: dict[str, Any]) -> Sequence[Tensor]:
        """All the layers, as the model itself reports them."""
        states: Sequence[Tensor] = self._model(**inputs, output_hidden_states=True).hidden_states
        if self._model.config.model_type in _NO_EMBEDDING_STATE:
            embedded = self._model.get_input_embeddings()(inputs["input_ids"])
            return [embedded, *states[:-2], states[-1]]
        return states


def _positions(model: Any, tokenizer: Any) -> int:
    """How many positions the model really holds."""
    declared = getattr(model.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    if getattr(table, "padding_idx", None) is not None:
        # RoBERTa counts its positions from just past the padding index.
        declared -= getattr(table, "padding_idx", 0) + 1
    return int(min(n for n in (declared, tokenizer.model_max_length, 8192) if n > 0))
