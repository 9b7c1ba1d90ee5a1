"""Each file here defines a FAMILY, which is found by its being here."""

import importlib
import pkgutil
import threading
from functools import cache

from probing.core.progress import Progress, silent
from probing.models.encoder import Encoder, Family, Settings

LOCK = threading.RLock()
"""Neither models nor tokenizers may be loaded or called by two threads at once."""

_KEPT = 2
_loaded: dict[tuple[str, str | None, Settings], Encoder] = {}


@cache
def _families() -> list[Family]:
    modules = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    found: list[Family] = [importlib.import_module(module).FAMILY for module in modules]
    return sorted(found, key=lambda family: family.last_resort)


def family(name: str) -> Family:
    return next(family for family in _families() if family.claims(name))


def offered() -> list[str]:
    return [name for family in reversed(_families()) for name in family.names]


def title(name: str) -> str:
    return family(name).title(name)


def load(name: str, settings: Settings, progress: Progress = silent) -> Encoder:
    """The model, downloaded if need be. The latest ones stay loaded."""
    kind = family(name)
    with LOCK:
        encoder = _loaded.pop((name, kind.fingerprint(name), settings), None)
        if encoder is None:
            while len(_loaded) >= _KEPT:
                del _loaded[next(iter(_loaded))]
            encoder = kind.load(name, settings, progress)
        _loaded[name, kind.fingerprint(name), settings] = encoder
    return encoder


def unload() -> None:
    with LOCK:
        _loaded.clear()
