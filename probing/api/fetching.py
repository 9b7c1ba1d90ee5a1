"""Downloading a model or a dataset ahead of its use."""

from probing.api import datasets
from probing.core.errors import disk_faults
from probing.core.progress import Progress, silent
from probing.models import families
from probing.models.encoder import Settings


def fetch_model(name: str, progress: Progress = silent) -> str:
    """Download a model, and see that it loads. Returns its notice, such as a licence."""
    model = families.resolve(name)
    with disk_faults():
        families.load(model, Settings(), progress)
    families.unload()
    return model.notice


def fetch_data(name: str, progress: Progress = silent) -> str:
    """Download a dataset. Returns its credit."""
    dataset = datasets.resolve(name)
    with disk_faults():
        dataset.fetch(progress)
    return dataset.credit
