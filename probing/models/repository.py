"""Where a checkpoint's files are: in a folder, or at one revision of a repository on the hub."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from huggingface_hub.errors import RemoteEntryNotFoundError


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """A folder, or a repository on the hub."""
    revision: str = "main"

    def options(self, offline: bool) -> dict[str, Any]:
        return {"revision": self.revision, "local_files_only": offline, "trust_remote_code": False}

    def find(self, offline: bool, *names: str) -> Path | None:
        """The first of these files that it has, downloaded unless `offline`."""
        for name in names:
            with suppress(OSError):
                options = {"revision": self.revision, "local_files_only": offline}
                if path := transformers.utils.cached_file(self.source, name, **options):
                    return Path(path)
        return None

    def can_be_reached(self) -> bool:
        """Whether the hub answers for it. This asks once, where a download would keep trying."""
        try:
            get_hf_file_metadata(hf_hub_url(self.source, "config.json", revision=self.revision))
        except RemoteEntryNotFoundError:
            return True
        except Exception:  # The HTTP library's own errors have no base in common with the hub's.
            return False
        return True
