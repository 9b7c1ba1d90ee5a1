"""Where the product's own files are, and where it writes."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries app.py, pages/ and assets/ inside the package; a checkout has them beside it.
APP = _PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent
ASSETS = APP / "assets"


def home() -> Path:
    chosen = os.environ.get("PROBING_HOME")
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("probing-lab", appauthor=False)


def cache() -> Path:
    """The disposable part of the home folder."""
    return home() / "cache"
