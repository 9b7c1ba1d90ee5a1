"""See what each layer of a language model knows about grammar.

The names below are the public interface. Every submodule is internal, and may change.
"""

from probing.api.functions import embed, gdv, inspect, open_run, run, words
from probing.core.errors import ProbingError
from probing.core.result import RunResult

__all__ = ["ProbingError", "RunResult", "embed", "gdv", "inspect", "open_run", "run", "words"]
