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
from itertools import cycle, islice
from pathlib import Path

import psutil

from benchmarks import harness
from benchmarks.visitor import Visitor
from probing.api import requests
from probing.core import files, paths
from probing.core.spec import RunSpec
from probing.runs import store

SPEC = RunSpec.of(task="pos", model="lstm-small", data="starter", limit=200)
_RUN = f"runs/{store.prefix(SPEC)}*"
# What shows that each stage has begun, and the most seconds to wait after that. An even draw over
# the whole run would hardly ever fall in a short stage.
_STAGES = {
    "while starting": ("locks/*", 0.3),
    "while extracting": ("cache/activations/*.partial", 0.1),
    "while probing the first layer": ("cache/activations/" + "?" * 24, 1.0),
    "while probing a later layer": ("cache/layers/*/trained-*", 0.5),
    "while saving": ("runs/.*.tmp", 0.015),
    "after saving": (_RUN, 0.01),
}


def _wait(home: Path, *patterns: str) -> None:
    deadline = time.monotonic() + 120
    while not any(any(home.glob(pattern)) for pattern in patterns):
        if time.monotonic() > deadline:
            raise TimeoutError(f"The run never made {patterns[0]}.")
        time.sleep(0.001)


def _ask(server: harness.Server) -> None:
    visitor = Visitor(server.url)
    visitor.open("layers", **SPEC.choices())
    visitor.close()


def _stored(home: Path) -> dict[Path, str]:
    kept = [*home.glob("datasets/**/*"), *home.glob("runs/[!.]*/*")]
    return {
        path: files.checksum(path)
        for path in kept
        if path.is_file() and store.prefix(SPEC) not in str(path)
    }


def _kill(
    home: Path, victim: str, stage: str, chance: random.Random
) -> tuple[list[psutil.Process], str]:
    """The processes that the server had started, and the stage in which the kill really fell."""
    with harness.serve(home) as server:
        _ask(server)
        _wait(home, "locks/*")  # The worker takes a lock once its imports are done.
        children: list[psutil.Process] = psutil.Process(server.process.pid).children(recursive=True)
        worker = max(children, key=lambda child: child.memory_info().rss)
        sign, seconds = _STAGES[stage]
        _wait(home, sign, _RUN)
        time.sleep(chance.uniform(0, seconds))
        (server.process if victim == "server" else worker).kill()
        reached = [name for name, (sign, _) in _STAGES.items() if any(home.glob(sign))]
    return children, reached[-1]


def main(kills: int) -> None:
    chance, tally = random.Random(0), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        shutil.copytree(paths.APP / "tests" / "fixtures" / "format-1", home)
        os.environ["PROBING_HOME"] = str(home)
        before, expected = _stored(home), requests.run(SPEC)
        for stage in islice(cycle(_STAGES), kills):
            for pattern in (_RUN, "runs/.*.tmp", "locks", "cache/activations", "cache/layers"):
                for old in list(home.glob(pattern)):
                    shutil.rmtree(old)
            victim = chance.choice(["server", "worker"])
            children, reached = _kill(home, victim, stage, chance)
            tally.update([f"{victim} killed", reached])
            for child in psutil.wait_procs(children, 5)[1]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    tally["FAULT: a process was left"] += child.status() != psutil.STATUS_ZOMBIE
            tally["FAULT: other scores"] += requests.run(SPEC).rows != expected.rows
            tally["FAULT: stored work changed"] += _stored(home) != before
    for name, count in sorted(tally.items()):
        print(f"{name}: {count}")
    raise SystemExit(any(count for name, count in tally.items() if name.startswith("FAULT")))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50)
