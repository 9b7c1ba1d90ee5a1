"""The sections of an HTML report: of runs, or of a study by its name."""

from collections.abc import Sequence

from probing import experiments
from probing.api import requests
from probing.core.errors import ProbingError
from probing.core.spec import RunSpec
from probing.reporting.report import Section
from probing.runs.result import Run
from probing.studies.recurrence import compare, report

STUDIES = ("verbs", "compare")


def of_run(run: Run) -> Section:
    return experiments.of(run.spec).report(run)


def of_comparison(runs: compare.Runs) -> Section:
    return report.section(runs, lambda run: experiments.of(run.spec).about(run))


def _known(task: str, model: str, data: str) -> Run:
    spec = requests.normalised(RunSpec.of(task, model, data))
    found = requests.best_known(spec)
    if found is None:
        command = experiments.of(spec).command(spec)
        raise ProbingError(f"The report needs a run that is not saved. First: {command}")
    return found


def of_study(name: str, models: Sequence[str], data: str | None) -> list[Section]:
    if name == "verbs":
        models = models or ["bert-base-uncased"]
        return [of_run(_known(name, model, data or "starter-verbs")) for model in models]
    models = list(dict.fromkeys(models or compare.DEFAULT_MODELS))
    if not 2 <= len(models) <= 4:
        raise ProbingError("A comparison takes two to four models. Repeat --model.")
    titles = compare.titles(models)
    runs = {t: {titles[m]: _known(t, m, data or "ewt") for m in models} for t in compare.TASKS}
    return [of_comparison(runs)]
