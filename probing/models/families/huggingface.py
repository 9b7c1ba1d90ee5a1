"""Hugging Face models, by name, by NAME@REVISION or by folder."""

import json
import os
import re
from pathlib import Path

from probing.core import files
from probing.core.errors import ProbingError
from probing.core.progress import Progress
from probing.models.encoder import Encoder, Settings
from probing.models.model import Model, Outline

# Sizes for the estimate that is shown before a download.
_OFFERED = {
    "distilgpt2": Outline(7, 768, 353_000_000),
    "bert-base-uncased": Outline(13, 768, 440_000_000),
    "gpt2": Outline(13, 768, 548_000_000),
    "roberta-base": Outline(13, 768, 499_000_000),
    "distilbert-base-uncased": Outline(7, 768, 268_000_000),
    "xlm-roberta-base": Outline(13, 768, 1_120_000_000),
}
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_VOCABULARY = ("config.json", "*token*.json", "vocab.*", "merges.txt", "*.model")
_COMMIT = re.compile("[0-9a-f]{40}")
_DEPTH_KEYS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")
_SIZE_KEYS = ("hidden_size", "n_embd", "dim", "d_model")


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


class HuggingFace(Model):
    offered = tuple(_OFFERED)
    last_resort = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._local = os.path.isdir(name)
        self._repository, _, revision = name.partition("@")
        self._revision = revision or "main"

    @classmethod
    def claims(cls, name: str) -> bool:
        return True

    def _snapshot(self, revision: str) -> Path | None:
        """The folder of a branch, tag or commit in the Hugging Face cache, if it has weights."""
        from huggingface_hub import constants

        cached = Path(constants.HF_HUB_CACHE) / f"models--{self._repository.replace('/', '--')}"
        try:
            if not _COMMIT.fullmatch(revision):
                revision = (cached / "refs" / revision).read_text().strip()
        except (OSError, ValueError):
            return None
        snapshot = cached / "snapshots" / revision
        return snapshot if _matching(snapshot, _WEIGHTS) else None

    def read_fingerprint(self) -> str | None:
        if self._local:
            return files.digest_files(_matching(Path(self.name), _WEIGHTS + _VOCABULARY))
        snapshot = self._snapshot(self._fingerprint or self._revision)
        return snapshot.name if snapshot else None

    @property
    def commit(self) -> str | None:
        return None if self._local else self.fingerprint

    @property
    def title(self) -> str:
        return Path(self.name).name if Path(self.name).is_absolute() else self.name

    def outline(self) -> Outline | None:
        folder = Path(self.name) if self._local else self._snapshot(self._revision)
        if folder is None:
            return _OFFERED.get(self._repository)
        try:
            config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
            depth = next(config[key] for key in _DEPTH_KEYS if key in config)
            hidden_size = next(config[key] for key in _SIZE_KEYS if key in config)
            return Outline(int(depth) + 1, int(hidden_size))
        except (OSError, ValueError, TypeError, StopIteration):
            return None

    def load(self, settings: Settings, progress: Progress) -> Encoder:
        if not self._local:
            self._refuse_paths()
        at_hand = self._local or self.commit is not None
        progress(f"{'Loading' if at_hand else 'Downloading'} {self.title}", 0, 0)
        from probing.models.pretrained import Checkpoint, load_pretrained
        from probing.models.transformer import TransformerEncoder

        if self._local:
            checkpoint = Checkpoint(self.name)
        else:
            checkpoint = Checkpoint(self._repository, self.commit or self._revision)
        network, tokenizer = load_pretrained(checkpoint, at_hand, settings)
        return TransformerEncoder(self.name, network, tokenizer, settings)

    def _refuse_paths(self) -> None:
        if os.path.isdir(self._repository):
            inside = [path.name for path in Path(self._repository).iterdir() if path.is_dir()]
            raise ProbingError(
                f"{self._repository} has no checkpoint {self._revision!r}. "
                f"Its folders are: {', '.join(sorted(inside)) or 'none'}."
            )
        if os.path.exists(self.name) or os.path.isabs(self.name) or self.name.startswith("."):
            raise ProbingError(
                f"{self.name} is not a folder. Give the folder that holds the model's config.json, "
                "or a Hugging Face name such as distilgpt2."
            )


FAMILY = HuggingFace
