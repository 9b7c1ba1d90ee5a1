"""Reading a Hugging Face checkpoint, with one message for each way in which that fails."""

import copy
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from huggingface_hub import errors as hub
from transformers import AutoConfig, AutoModel, AutoTokenizer

from probing.core.errors import ProbingError
from probing.models import placement
from probing.models.encoder import Settings


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """A folder, or a repository on the hub."""
    revision: str = "main"


def load_pretrained(checkpoint: Checkpoint, at_hand: bool, settings: Settings) -> tuple[Any, Any]:
    """The model, on its device and in the settings' precision, and its tokenizer."""
    transformers.logging.set_verbosity_error()
    if at_hand:
        transformers.logging.disable_progress_bar()
    try:
        try:
            return _load(checkpoint, at_hand, settings)
        except OSError:
            if not at_hand:
                raise
            # A download that was broken off can leave some of the files in the cache.
            return _load(checkpoint, False, settings)
    except ProbingError:
        raise
    except Exception as error:
        # Hundreds of architectures and several file formats each raise errors of their own.
        raise ProbingError(explain(checkpoint, error)) from error


def check_reads_text(name: str, network: Any) -> None:
    if network.main_input_name != "input_ids" or "vision_config" in network.config.to_dict():
        raise ProbingError(
            f"{name} is not a text model (it is of type {network.config.model_type}). "
            "Choose one that reads text alone, such as bert-base-uncased."
        )


def untrained(config: Any, seed: int) -> Any:
    """The architecture with random weights. They are drawn on the CPU, the same for any device."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return AutoModel.from_config(
            copy.deepcopy(config), dtype=torch.float32, trust_remote_code=False
        )


def _load(checkpoint: Checkpoint, offline: bool, settings: Settings) -> tuple[Any, Any]:
    name = checkpoint.source
    options = {
        "revision": checkpoint.revision,
        "local_files_only": offline,
        "trust_remote_code": False,
    }
    config = AutoConfig.from_pretrained(name, **options)
    with torch.device("meta"):
        skeleton = AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
    check_reads_text(name, skeleton)
    if settings.random_seed is None:
        device_map = placement.device_map(name, skeleton, settings)
    else:
        placement.check_memory(name, skeleton)
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ProbingError(
            f"{name} has no tokenizer files. Save the tokenizer beside the model, "
            "with tokenizer.save_pretrained."
        )
    if settings.random_seed is not None:
        return untrained(config, settings.random_seed), tokenizer
    network, report = placement.class_with_dtypes(skeleton).from_pretrained(
        name,
        dtype=torch.float32,
        device_map=device_map,
        use_kernels=False,  # By default it would fetch compiled kernels from the hub, and run them.
        output_loading_info=True,
        **options,
    )
    # transformers fills in missing weights at random, which would give a plausible, wrong curve.
    missing = sorted(k for k in report["missing_keys"] if not k.startswith(("pooler", "decoder")))
    if missing:
        raise ProbingError(
            f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. "
            "Check that its config.json belongs to its weights."
        )
    return network, tokenizer


def explain(checkpoint: Checkpoint, error: BaseException) -> str:
    name = checkpoint.source
    causes: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__

    def among(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    statuses = {getattr(getattr(c, "response", None), "status_code", None) for c in causes}
    if "trust_remote_code" in str(error):
        return (
            f"{name} needs to run code of its own, which Probing Lab never allows. "
            "Choose a model whose architecture is part of the transformers library."
        )
    if among(hub.GatedRepoError):
        return (
            f"{name} is gated. Accept its terms at huggingface.co/{name}, "
            "then sign in with `hf auth login`."
        )
    if among(hub.RevisionNotFoundError):
        return (
            f"{name} has no branch, tag or commit {checkpoint.revision!r}. "
            f"They are listed at huggingface.co/{name}."
        )
    if checkpoint.revision != "main":
        name = f"{name}@{checkpoint.revision}"
    if among(hub.RepositoryNotFoundError, hub.HFValidationError) or statuses & {401, 403, 404}:
        return (
            f"There is no model or folder called {name!r} that can be read from here. "
            "Check the spelling; for a private model, sign in with `hf auth login`."
        )
    if among(hub.LocalEntryNotFoundError, hub.OfflineModeIsEnabled, ConnectionError):
        return (
            f"{name} is not on this machine, and huggingface.co cannot be reached. "
            "Connect and try again, or give the folder of a copy."
        )
    if among(MemoryError, torch.OutOfMemoryError):
        return f"{name} does not fit in memory. Choose a smaller model."
    detail = str(error).strip().split("\n")[0][:300]
    return f"{name} cannot be loaded as a model: {detail} Check that its files are complete."
