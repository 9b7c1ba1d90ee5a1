"""A sweep's runs on Dask workers, which share no disk with this machine or each other."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from probing.core import files, paths
from probing.core.errors import ProbingError
from probing.core.progress import Progress, silent
from probing.core.spec import RunSpec
from probing.data import datasets
from probing.data.named import NAMED
from probing.data.readers import reading
from probing.runs import bundles
from probing.runs.sweep import local

_MOST_SENT = 2 * 1000**3


@dataclass(frozen=True)
class Parcel:
    """A local model or dataset, on its way to a worker."""

    key: str
    content: dict[str, bytes]
    entry: str
    """The file to point the run at, or "" for the folder."""

    @classmethod
    def of(cls, found: Sequence[Path], entry: str) -> "Parcel":
        key = files.digest([path.name for path in found], files.digest_files(found))
        return cls(key, {path.name: path.read_bytes() for path in found}, entry)

    def unpack(self) -> str:
        folder = paths.cache() / "sent" / self.key
        with files.lock(self.key):
            if not folder.is_dir():
                with files.atomic(folder) as temporary:
                    temporary.mkdir()
                    for name, content in self.content.items():
                        (temporary / name).write_bytes(content)
        return str(folder / self.entry)


def _parcels(spec: RunSpec) -> dict[str, Parcel]:
    """Names are downloaded by each worker. A very large folder must be on the workers already."""
    parcels = {}
    if spec.data not in NAMED and (source := datasets.locate(spec.data).local):
        parcels["data"] = Parcel.of(reading.data_files(source), source.name * source.is_file())
    model = Path(spec.model)
    if model.is_absolute() and model.exists():
        beside = [model, model.with_name("vocab.txt")]
        found = [p for p in (sorted(model.iterdir()) if model.is_dir() else beside) if p.is_file()]
        if sum(path.stat().st_size for path in found) <= _MOST_SENT:
            parcels["model"] = Parcel.of(found, model.name * model.is_file())
    return parcels


def _on_worker(specs: Sequence[RunSpec], parcels: dict[str, Parcel]) -> list[bytes | str]:
    """Each run as an exported file, or why it failed."""
    places = {name: parcel.unpack() for name, parcel in parcels.items()}
    results = (local.attempt(spec.but(**places), silent) for spec in specs)
    return [r if isinstance(r, str) else bundles.export_run(r) for r in results]


def _with_columns(spec: RunSpec) -> RunSpec:
    """A saved dataset travels as its file, so its chosen columns go into the request."""
    return spec.but(columns=datasets.locate(spec.data).columns_for(spec.columns))


def run(specs: Sequence[RunSpec], address: str, progress: Progress) -> Iterator[local.Cell]:
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ProbingError(
            "--scheduler needs Dask. Install it with: pip install 'dask[distributed]'"
        ) from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ProbingError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        groups = {}
        # One Dask task for each model and dataset, so that an extraction is made once.
        for _, members in groupby(specs, lambda spec: (spec.model, spec.data)):
            group = list(members)
            try:
                sent = list(map(_with_columns, group)), _parcels(group[0])
            except ProbingError as refusal:
                yield from ((spec, str(refusal)) for spec in group)
            else:
                groups[client.submit(_on_worker, *sent, pure=False)] = group
        stage = f"Waiting for the workers at {address}"
        progress(stage, 0, len(groups))
        for number, future in enumerate(as_completed(groups, loop=client.loop), 1):
            try:
                answers = future.result()
            except Exception as fault:  # Such as workers that kept dying on it.
                answers = [f"The worker failed ({type(fault).__name__}: {fault})"] * len(
                    groups[future]
                )
            for spec, answer in zip(groups[future], answers, strict=True):
                yield (
                    spec,
                    answer
                    if isinstance(answer, str)
                    else bundles.import_run(io.BytesIO(answer), spec),
                )
            future.release()
            progress(stage, number, len(groups))
