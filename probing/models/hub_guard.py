"""Keeping the libraries from what they would do on the hub unasked, while a model is set up."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

import kernels  # type: ignore[import-untyped]
from transformers.integrations import hub_kernels

_SWITCHES = {
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # Or the hub is asked to convert .bin weights.
    "USE_HUB_KERNELS": "0",
}
# bitsandbytes, RWKV and others fetch through these, whatever the switch says.
_FETCHERS = ((kernels, "get_kernel"), (hub_kernels, "get_kernel_hub"))


def _refuse(repository: str, *arguments: object, **options: object) -> NoReturn:
    raise RuntimeError(f"it needs the compiled kernel {repository}, and none from the hub is run.")


@contextmanager
def guarded() -> Iterator[None]:
    """Everything is put back afterwards, since the process may be the user's own notebook."""
    with ExitStack() as undo:
        for name, value in _SWITCHES.items():
            if name in os.environ:
                undo.callback(os.environ.update, {name: os.environ[name]})
            else:
                undo.callback(os.environ.pop, name, None)
            os.environ[name] = value
        for module, name in _FETCHERS:
            undo.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, _refuse)
        yield
