"""What bfloat16 extraction does to one layer's scores on full EWT."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.timing import Row, Setup, middle_layer
from probing.core.scores import Scores
from probing.models import hardware

_PRODUCTS = (torch.ops.aten.mm.default, torch.ops.aten.addmm.default)


class _Emulated(TorchDispatchMode):
    """Sums bfloat16 products in float32 and rounds once, as the instructions that are lacking do.

    torch's own fallback takes ten times as long.
    """

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _PRODUCTS and args[0].dtype == torch.bfloat16:
            return func(*(tensor.float() for tensor in args), **(kwargs or {})).bfloat16()
        return func(*args, **(kwargs or {}))


def measure(setup: Setup) -> Iterator[Row]:
    native = hardware.choose(setup.device, "auto").precision == "bfloat16"
    for model in setup.models:
        scores = []
        for task_name in ("pos", "distance"):
            with contextlib.nullcontext() if native else _Emulated():  # type: ignore[no-untyped-call]
                narrow = middle_layer(setup, model, task_name, "bfloat16")[2]
            name, task, wide = middle_layer(setup, model, task_name, "float32")
            metric = task.metrics[0].name
            one, other = (
                Scores(task.score(task.fit(x), x).scores).where(
                    metric=metric, split="test", condition="task"
                )[0]
                for x in (narrow, wide)
            )
            scores.append(f"{metric} {one.value:.4f} against {other.value:.4f}")
        work = f"Scores under {'' if native else 'emulated '}bfloat16, {name}"
        yield work, "–", "float32", "–", "–", "; ".join(scores)
