"""Remake the precomputed runs and sentence examples in assets/.

    python scripts/precompute.py [DATA...]

Runs that are already saved in PROBING_HOME are reused. With dataset names, only those are remade.
"""

import json
import sys
from collections.abc import Iterator

import numpy as np

from probing import inspection
from probing.core import files, terminal
from probing.core.result import RunResult
from probing.core.spec import RunSpec
from probing.inspection import examples
from probing.runs import layouts, runner, store

MODELS = ("bert-base-uncased", "distilgpt2", "lstm-small")


def specs() -> Iterator[RunSpec]:
    for model in MODELS:
        for task in ("pos", "feature", "distance", "depth"):
            yield RunSpec(task=task, model=model, data="starter", random_weights=task != "feature")
        for task in ("verbs", "classify"):
            crossed = (task, model) == ("verbs", MODELS[0])
            yield RunSpec(task=task, model=model, data="starter-verbs", cross_validate=crossed)
        for task in ("pos", "distance", "depth"):
            yield RunSpec(task=task, model=model, data="ewt")


def ship(result: RunResult) -> None:
    """Copy a run into assets/, made smaller, and without text that is not ours."""
    assert result.folder is not None
    outcome = store.read_outcome(result.folder)
    outcome.points = {}
    for name, array in outcome.probes.items():
        # An LSTM's nearly silent units can get weights that are too large for float16.
        if name.endswith("weight") and abs(array).max() < np.finfo(np.float16).max:
            outcome.probes[name] = array.astype(np.float16)
    if result.spec.data == "starter" and not result.has("predictions"):
        outcome.probes = {}  # Four megabytes, and typed sentences use the tree probes of EWT.
    rounded = {"pca": 1 / 64, "umap": 1 / 64}
    if result.spec.data == "ewt":
        del outcome.tables["words"], outcome.tables["sentences"]
        rounded |= {"distances": 1 / 2, "depths": 1 / 8}
        if "distances" in outcome.tables:
            outcome.warnings.append("This precomputed run's matrices are rounded to half an edge.")
    for name in rounded.keys() & outcome.tables.keys():
        table = outcome.tables[name]
        for column in table.select_dtypes(np.float16):
            steps = (table[column].astype(float) / rounded[name]).round()
            table[column] = (steps * rounded[name]).astype(np.float32)
    for old in store.PRECOMPUTED.glob(f"{store.prefix(result.spec)}*"):
        files.remove(old)
    record = {"spec": result.spec.choices(), "seconds": result.seconds, "info": result.info}
    store.write(store.PRECOMPUTED / result.id, outcome, record)


def inspected_examples() -> str:
    texts = [text for e in examples.examples() for text in (e.text, e.second) if text]
    shipped = store.listing(store.PRECOMPUTED)[0]
    found = {}
    for model in MODELS:
        own = [r for r in shipped if r.spec.model == model]
        usual = [r for r in own if r.spec.data == "ewt" or r.spec.task == "verbs"]
        found[model] = {t: inspection.inspect(t, usual).model_dump(mode="json") for t in texts}
    return json.dumps(found, separators=(",", ":")) + "\n"


def main(only: list[str]) -> None:
    for spec in specs():
        if only and spec.data not in only:
            continue
        with terminal.progress() as progress:
            result = runner.run(spec, progress)
            if result.folder and result.has("pca"):
                layouts.add_umap(result.folder, progress)
        ship(result)
        print(spec.task, spec.model, spec.data, result.seconds, flush=True)
    examples.PRECOMPUTED.write_text(inspected_examples(), encoding="utf-8")
    print(f"assets/ holds {files.size(store.PRECOMPUTED.parent) / 1e6:.1f} MB.")


if __name__ == "__main__":
    main(sys.argv[1:])
