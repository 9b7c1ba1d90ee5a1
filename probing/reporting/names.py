"""What things are called wherever a reader sees them."""

from collections.abc import Iterable

from probing import tasks
from probing.core.errors import ProbingError
from probing.core.result import RunResult, Score
from probing.data import datasets
from probing.models import families

_NAMES = {
    "uuas": "UUAS",
    "gdv": "GDV",
    "kendall_tau": "Kendall's tau",
    "distance_spearman": "distance Spearman",
    "depth_spearman": "depth Spearman",
    "logistic": "logistic regression",
    "svm": "linear SVM",
    "mlp": "MLP",
    "cv": "cross-validation",
}


def of(identifier: str | None) -> str:
    """A metric, a probe or a split, for the middle of a sentence."""
    return _NAMES.get(identifier or "", (identifier or "").replace("_", " "))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def titles(identifiers: Iterable[str]) -> dict[str, str]:
    return {identifier: capital(of(identifier)) for identifier in identifiers}


def model(result: RunResult) -> str:
    return families.title(result.spec.model)


def subject(result: RunResult) -> str:
    return f"{model(result)} on {datasets.title(result.spec.data)}"


def task(result: RunResult) -> str:
    kind = tasks.task(result.spec.task)
    return f"{kind.title} ({result.spec.feature})" if "feature" in kind.options else kind.title


def view(result: RunResult, name: str) -> str:
    return "verb" if name == "word" and "particle" in result.views else name


def own_labels(model_labelled: bool) -> str:
    """What a dataset's own labels are called."""
    return "reference (model-labelled)" if model_labelled else "gold"


def truth(result: RunResult) -> str:
    return own_labels(result.info["data"]["model_labelled"])


def number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None or value != value else f"{value:.{digits}f}"


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p)


def interval(value: float | None, low: float | None, high: float | None) -> str:
    return number(value) + f" [{number(low)}, {number(high)}]" * (low is not None)


def cell(scores: list[Score]) -> str:
    """The first of the scores, with its interval."""
    return interval(scores[0].value, scores[0].low, scores[0].high) if scores else "–"


def chosen_layer(result: RunResult, layer: int | None) -> int:
    if layer is None:
        return result.usual_layer
    if layer not in result.layers:
        raise ProbingError(f"This run has no layer {layer}. It has: {result.layers}.")
    return layer


def chosen_view(result: RunResult, name: str | None) -> str:
    if name is not None and name not in result.views:
        raise ProbingError(f"This run has no view {name!r}. It has: {', '.join(result.views)}.")
    return name or result.views[0]
