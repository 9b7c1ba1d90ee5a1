"""Reading a Hugging Face checkpoint, with one message for each way in which that fails."""

from typing import Any

import psutil
import torch
import transformers
from huggingface_hub import errors as hub
from transformers import AutoConfig, AutoModel, AutoTokenizer

from probing.core.errors import ProbingError


def load_pretrained(name: str, local: bool, random_seed: int | None) -> tuple[Any, Any]:
    """The model in float32, whatever its checkpoint's type, and its tokenizer."""
    transformers.logging.set_verbosity_error()
    if local:
        transformers.logging.disable_progress_bar()
    try:
        try:
            return _load(name, local, random_seed)
        except OSError:
            if not local:
                raise
            # A download that was broken off can leave some of the files in the cache.
            return _load(name, False, random_seed)
    except ProbingError:
        raise
    except Exception as error:
        # Hundreds of architectures and several file formats each raise errors of their own.
        raise ProbingError(explain(name, error)) from error


def _load(name: str, local: bool, random_seed: int | None) -> tuple[Any, Any]:
    options = {"local_files_only": local, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(name, **options)
    with torch.device("meta"):
        skeleton = AutoModel.from_config(config, trust_remote_code=False)
    if skeleton.main_input_name != "input_ids" or "vision_config" in config.to_dict():
        raise ProbingError(
            f"{name} is not a text model (it is of type {config.model_type}). "
            "Choose one that reads text alone, such as bert-base-uncased."
        )
    needed = 4 * sum(parameter.numel() for parameter in skeleton.parameters())
    free = psutil.virtual_memory().available
    if needed > free:
        raise ProbingError(
            f"{name} needs {needed / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Choose a smaller model or a larger machine."
        )
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ProbingError(
            f"{name} has no tokenizer files. Save the tokenizer beside the model, "
            "with tokenizer.save_pretrained."
        )
    if random_seed is not None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(random_seed)
            model = AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
        return model, tokenizer
    # By default transformers would also fetch compiled kernels from the hub, and run them.
    model, report = AutoModel.from_pretrained(
        name, dtype=torch.float32, use_kernels=False, output_loading_info=True, **options
    )
    # transformers fills in missing weights at random, which would give a plausible, wrong curve.
    missing = sorted(k for k in report["missing_keys"] if not k.startswith(("pooler", "decoder")))
    if missing:
        raise ProbingError(
            f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. "
            "Check that its config.json belongs to its weights."
        )
    return model, tokenizer


def explain(name: str, error: BaseException) -> str:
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
    if among(MemoryError):
        return f"{name} does not fit in memory. Choose a smaller model."
    detail = str(error).strip().split("\n")[0][:300]
    return f"{name} cannot be loaded as a model: {detail} Check that its files are complete."
