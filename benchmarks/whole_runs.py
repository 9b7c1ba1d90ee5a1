"""Whole commands from a cold cache: growth with the data, and the two studies."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks.timing import Row, Setup, untrained
from probing.data.named import NAMED
from probing.data.readers import conllu


def _run(home: Path, device: str, task: str, model: str, data: str) -> tuple[float, float]:
    """The seconds of `probing run`, and its peak memory in GB apart from mapped files."""
    command = [sys.executable, "-m", "probing", "run", task, "--model", model, "--data", data]
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        [*command, "--device", device],
        env=os.environ | {"PROBING_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            memory = psutil.Process(process.pid).memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"{' '.join(command[2:])} failed.")
    return time.perf_counter() - start, peak / 1e9


def growth(setup: Setup) -> Iterator[Row]:
    model, sentences, found = str(untrained("bert", 1, 64)), NAMED["ewt"].load().sentences, []
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            for split in ("train", "dev", "test"):
                # Each copy has its long words changed, so no sentence is a mere repeat.
                changed = (
                    replace(s, words=tuple(w + "bcdfgkmprt"[copy] * (len(w) > 5) for w in s.words))
                    for copy in range(copies)
                    for s in sentences
                    if s.split == split
                )
                (Path(folder) / f"{split}.conllu").write_text(
                    conllu.write(changed), encoding="utf-8"
                )
            found.append(_run(Path(folder) / "home", setup.device, "pos", model, folder))
    (once, small), (tenfold, large) = found
    yield (
        "pos on ten times EWT, a random BERT of 1 × 64",
        f"{tenfold:.0f} s",
        "EWT once",
        f"{once:.0f} s",
        f"{tenfold / once:.1f}× as long",
        f"memory {large:.1f} GB against {small:.1f} GB",
    )


def studies(setup: Setup) -> Iterator[Row]:
    gpt, bert = (setup.models.get(name, name) for name in ("distilgpt2", "bert-base-uncased"))
    plans = {
        "The verb study: BERT on starter-verbs": [("verbs", bert, "starter-verbs")],
        "The recurrence study: lstm-small and distilgpt2 on EWT, three tasks, all layers": [
            (task, model, "ewt")
            for model in ("lstm-small", gpt)
            for task in ("pos", "distance", "depth")
        ],
    }
    for name, runs in plans.items():
        with tempfile.TemporaryDirectory() as folder:
            seconds, peaks = zip(
                *(_run(Path(folder), setup.device, *run) for run in runs), strict=True
            )
        yield (
            f"{name}, from a cold cache",
            f"{sum(seconds):.0f} s",
            "–",
            "–",
            "–",
            f"memory {max(peaks):.1f} GB",
        )
