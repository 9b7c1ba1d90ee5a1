"""See what each layer of a language model knows about grammar.

The names below are the public interface. Every submodule is internal, and may change.
"""

from probing._api import embed, gdv, inspect, open_run, run, words
from probing.errors import ProbingError
from probing.result import RunResult

__all__ = ["ProbingError", "RunResult", "embed", "gdv", "inspect", "open_run", "run", "words"]
