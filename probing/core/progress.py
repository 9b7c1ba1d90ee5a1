"""How slow work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with a stage's name, the work done and the work in all (0 when that is unknown)."""


def silent(stage: str, done: float, total: float) -> None:
    """The Progress that shows nothing."""
