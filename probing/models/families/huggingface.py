"""Hugging Face models, by name or folder."""

import json
from pathlib import Path

from probing.core import files
from probing.core.errors import ProbingError
from probing.core.progress import Progress
from probing.models.encoder import Encoder, Family, Outline, Settings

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


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({file for pattern in patterns for file in folder.glob(pattern) if file.is_file()})


def _folder(name: str) -> Path | None:
    """The model's own folder, or its snapshot in the Hugging Face cache."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE) / ("models--" + name.replace("/", "--"))
    try:
        snapshot = repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except (OSError, ValueError):
        return None
    return snapshot if _matching(snapshot, _WEIGHTS) else None


class HuggingFace(Family):
    names = tuple(_OFFERED)
    last_resort = True

    def claims(self, name: str) -> bool:
        return True

    def fingerprint(self, name: str) -> str | None:
        if Path(name).is_dir():
            return files.digest_files(_matching(Path(name), _WEIGHTS + _VOCABULARY))
        snapshot = _folder(name)
        return snapshot.name if snapshot else None

    def outline(self, name: str) -> Outline | None:
        folder = _folder(name)
        if folder is None:
            return _OFFERED.get(name)
        try:
            config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
            depths = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")
            depth = next(config[key] for key in depths if key in config)
            width = next(
                config[k] for k in ("hidden_size", "n_embd", "dim", "d_model") if k in config
            )
            return Outline(int(depth) + 1, int(width))
        except (OSError, ValueError, TypeError, StopIteration):
            return None

    def load(self, name: str, settings: Settings, progress: Progress) -> Encoder:
        folder = _folder(name)
        path = Path(name)
        if folder is None and (path.exists() or path.is_absolute() or name.startswith(".")):
            raise ProbingError(
                f"{name} is not a folder. Give the folder that holds the model's config.json, "
                "or a Hugging Face name such as distilgpt2."
            )
        progress(f"{'Loading' if folder else 'Downloading'} {self.title(name)}", 0, 0)
        from probing.models.pretrained import load_pretrained
        from probing.models.transformer import TransformerEncoder

        model, tokenizer = load_pretrained(name, folder is not None, settings.random_seed)
        return TransformerEncoder(name, model, tokenizer, settings)

    def title(self, name: str) -> str:
        return Path(name).name if Path(name).is_absolute() else name


FAMILY = HuggingFace()
