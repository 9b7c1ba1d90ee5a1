"""Kill the server or its worker at random moments of a run, and check what is left.

python -m benchmarks.kills [KILLS]
"""

import contextlib
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks import harness
from benchmarks.visitor import Visitor
from probing import files, paths, pipeline
from probing.spec import RunSpec
from probing.store import runs

SPEC = RunSpec(task="pos", model="lstm-small", data="starter", limit=200)
_RUN_SECONDS = 3.5


def _wait(home: Path, pattern: str, seconds: float = 120) -> bool:
    deadline = time.monotonic() + seconds
    while not any(home.glob(pattern)) and time.monotonic() < deadline:
        time.sleep(0.01)
    return any(home.glob(pattern))


def _ask(server: harness.Server) -> None:
    visitor = Visitor(server.url)
    visitor.open("layers", **SPEC.choices())
    visitor.close()


def _stored(home: Path) -> dict[Path, str]:
    kept = [*home.glob("datasets/**/*"), *home.glob("runs/[!.]*/*")]
    return {
        path: files.checksum(path)
        for path in kept
        if path.is_file() and runs.prefix(SPEC) not in str(path)
    }


def main(kills: int) -> None:
    chance, tally = random.Random(0), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        shutil.copytree(paths.APP / "tests" / "fixtures" / "format-1", home)
        os.environ["PROBING_HOME"] = str(home)
        before, expected = _stored(home), pipeline.run(SPEC)
        for _ in range(kills):
            for old in (
                *home.glob(f"runs/{runs.prefix(SPEC)}*"),
                home / "locks",
                *home.glob("cache/[al]*"),
            ):
                shutil.rmtree(old)
            with harness.serve(home) as server:
                _ask(server)
                # The worker takes a lock once its imports are done and the run begins.
                _wait(home, "locks/*")
                _wait(home, f"runs/{runs.prefix(SPEC)}*", chance.uniform(0, _RUN_SECONDS))
                children = psutil.Process(server.process.pid).children(recursive=True)
                victim = chance.choice(["server", "worker"])
                worker = max(children, key=lambda child: child.memory_info().rss)
                (server.process if victim == "server" else worker).kill()
            tally[f"{victim} killed"] += 1
            stages = (
                "runs/pos-" + SPEC.key + "*",
                "cache/layers/*/trained-*",
                "cache/activations/*",
            )
            names = ("after saving", "after a layer", "during extraction or the first layer")
            tally[
                next(
                    (n for n, s in zip(names, stages, strict=True) if any(home.glob(s))),
                    "before extraction",
                )
            ] += 1
            for child in psutil.wait_procs(children, 5)[1]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    tally["FAULT: a process was left"] += child.status() != psutil.STATUS_ZOMBIE
            tally["FAULT: other scores"] += pipeline.run(SPEC).rows != expected.rows
            tally["FAULT: stored work changed"] += _stored(home) != before
    for name, count in sorted(tally.items()):
        print(f"{name}: {count}")
    raise SystemExit(any(count for name, count in tally.items() if name.startswith("FAULT")))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
