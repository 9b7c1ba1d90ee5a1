"""Does the model tell give up from look at? The task verbs, beside its study's published values."""

from collections.abc import Sequence

from probing.experiments.base import Figures
from probing.experiments.probe import Probe
from probing.reporting.plots.chart import Table
from probing.reporting.report import Item, Section
from probing.runs.result import Run
from probing.studies.verbs import published, verb_charts
from probing.studies.verbs.verdict import verdict


class VerbStudy(Probe):
    name = "verbs"

    @property
    def pages(self) -> Sequence[str]:
        return [*super().pages, "verbs"]

    def figures(self, run: Run) -> Figures:
        own: Figures = {"verbs_accuracy": verb_charts.accuracy, "verbs_gdv": verb_charts.gdv}
        return super().figures(run) | own

    def correlations(self, run: Run) -> Table:
        return verb_charts.correlations(run)

    def report(self, run: Run) -> Section:
        usual = super().report(run)
        finding, *rest = usual.items
        source = f"Published values are from {published.VERB_STUDY}."
        study: list[Item] = [source, verdict(run), verb_charts.by_verb(run, run.usual_layer)]
        return Section(usual.title, [finding, *study, *rest])


EXPERIMENT = VerbStudy
