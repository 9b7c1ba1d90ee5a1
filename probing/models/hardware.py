"""The device, the precision and the fastest matrix product that this machine has."""

import contextlib
import json
import platform
import time
from collections.abc import Callable
from functools import cache, partial

import torch
from torch import Tensor, nn

from probing.core import files, paths
from probing.core.errors import ProbingError
from probing.models.encoder import Settings


def choose(device: str, precision: str, start_token: bool = False) -> Settings:
    """Resolve "auto". A CPU uses bfloat16 only where it is clearly the faster."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if device == "auto":
        device = next(name for name, found in present.items() if found)
    if not present[device]:
        raise ProbingError(
            f"No {device.upper()} device is available to PyTorch {torch.__version__}. "
            "Use --device auto, or install a PyTorch build for your GPU."
        )
    if precision == "auto":
        if device == "cpu":
            speed = rates()
            narrow = speed["bfloat16"] > 1.3 * max(speed["default"], speed["onednn"])
        else:
            narrow = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bfloat16" if narrow else "float32"
    return Settings(device, precision, start_token)


def describe(device: str) -> str:
    if device == "cuda":
        return f"CUDA ({torch.cuda.get_device_name()})"
    return "Apple GPU (MPS)" if device == "mps" else "CPU"


def onednn_linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return product


@cache
def rates() -> dict[str, float]:
    """GFLOP/s of each way to multiply matrices on this CPU: measured once, then remembered."""
    machine = [platform.node(), torch.backends.cpu.get_cpu_capability(), torch.get_num_threads()]
    file = paths.cache() / "speed" / f"{files.digest(machine, torch.__version__)}.json"
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        known = json.loads(file.read_text())
        return {name: float(known[name]) for name in ("default", "onednn", "bfloat16")}
    x, weight = torch.ones(512, 768), torch.ones(1536, 768)
    ways: dict[str, Callable[[], Tensor]] = {
        "default": partial(nn.functional.linear, x, weight),
        "onednn": partial(onednn_linear, weight, None, x),
        "bfloat16": partial(nn.functional.linear, x.bfloat16(), weight.bfloat16()),
    }
    measured = {name: 2e-9 * x.numel() * len(weight) / _seconds(way) for name, way in ways.items()}
    with contextlib.suppress(OSError):
        files.write_json(file, measured)
    return measured


def _seconds(work: Callable[[], Tensor]) -> float:
    """The best of a few tries; infinite if this build of torch cannot do the work."""
    best, begun = float("inf"), time.perf_counter()
    with contextlib.suppress(RuntimeError, AttributeError):
        while time.perf_counter() - begun < 0.2:
            start = time.perf_counter()
            work()
            best = min(best, time.perf_counter() - start)
    return best


def out_of_memory(error: BaseException) -> bool:
    text = str(error).lower()
    signs = ("out of memory", "can't allocate memory", "not enough memory")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(s in text for s in signs)
