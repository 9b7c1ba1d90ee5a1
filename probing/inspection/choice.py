"""Which saved runs' probes read a model's sentence."""

from probing.core.errors import ProbingError
from probing.core.result import RunResult
from probing.core.spec import RunSpec
from probing.models import families
from probing.runs import lookup, store

DEFAULT_MODEL = "bert-base-uncased"
_DEFAULT_DATA = {"pos": "ewt", "distance": "ewt", "depth": "ewt", "verbs": "starter-verbs"}


def probe_runs(model: str | None, chosen: RunResult | None = None) -> tuple[RunResult, ...]:
    """A run for each task: `chosen` and its siblings, or else the largest that the model has."""
    if chosen is not None:
        if model not in (None, chosen.spec.model):
            raise ProbingError(
                f"That run's probes were fitted on {chosen.spec.model}, not {model}."
            )
        if not chosen.has_probes:
            raise ProbingError("That precomputed run leaves out its probes. Run it yourself first.")
        base = chosen.spec
    else:
        base = lookup.normalised(RunSpec.of(task="pos", model=model or DEFAULT_MODEL, data="ewt"))
    every = [r for where in (store.root(), store.PRECOMPUTED) for r in store.listing(where)[0]]
    current = families.resolve(base.model).fingerprint
    own = [
        r
        for r in every
        if r.spec.model == base.model
        and r.has_probes
        and (store.is_precomputed(r) or current in (None, r.info["model"]["fingerprint"]))
    ]
    stale = chosen and current not in (None, chosen.info["model"]["fingerprint"])
    if chosen and stale and not store.is_precomputed(chosen):
        raise ProbingError(f"{base.model} has changed since that run. Fit its probes again.")
    found = {chosen.spec.task: chosen} if chosen else {}
    for task, usual in _DEFAULT_DATA.items():
        wanted = base.data if task != "verbs" else usual
        # Without a choice, only named data is used: an upload may be in any language, or private.
        fitting = [
            r
            for r in own
            if r.spec.task == task
            and r.spec.data in ((wanted,) if chosen else (usual, "starter", "tatoeba-verbs"))
        ]
        if fitting and task not in found and not (task == "verbs" and "classify" in found):
            found[task] = max(
                fitting,
                key=lambda r: (r.spec.data == wanted, len(r.layers), r.info["data"]["words"]),
            )
    if not found:
        raise ProbingError(
            f"No probes have been fitted on {base.model} yet. Fit some, as in `probing run pos "
            f"--model {base.model} --data starter`, or name a saved run."
        )
    return tuple(found.values())
