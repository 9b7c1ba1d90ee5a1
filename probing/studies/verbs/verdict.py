"""Which of the multi-word verb study's findings hold in a run, judged from its scores."""

from statistics import fmean

from probing.core.scores import Scores
from probing.reporting import names
from probing.reporting.plots.chart import Table
from probing.runs.result import Run
from probing.studies.verbs.verb_charts import study_probes

Finding = tuple[bool | None, str]
"""Whether it holds (None: cannot be judged), and the evidence."""


class _Judge:
    def __init__(self, result: Run) -> None:
        self.result, self.probe = result, study_probes(result)[0]
        self.own = result.rows.where(weights="trained", condition="task")
        self.last = result.info.model.layers - 1
        self.whole = len(result.layers) == self.last + 1 >= 3

    def scores(self, view: str, probe: str | None = None) -> Scores:
        return self.own.where(view=view, probe=probe or self.probe, metric="accuracy", split="test")

    def middle(self) -> Finding:
        if not self.whole:
            return None, "It takes every layer, and three or more."
        accuracy = self.scores("word").by_layer()
        early, middle, late = (
            fmean(v for layer, v in accuracy.items() if 3 * layer // (self.last + 1) == third)
            for third in range(3)
        )
        evidence = (
            f"Verb view, mean by third: early {early:.3f}, middle {middle:.3f}, late {late:.3f}."
        )
        return middle > max(early, late), evidence

    def verb_wins(self) -> Finding:
        verb, sentence = (fmean(self.scores(v).by_layer().values()) for v in ("word", "sentence"))
        return verb > sentence, f"Mean over the layers: verb {verb:.3f}, sentence {sentence:.3f}."

    def sentence_falls(self) -> Finding:
        if not self.whole:
            return None, "It takes every layer, and three or more."
        accuracy = self.scores("sentence").by_layer()
        top = max(accuracy, key=accuracy.__getitem__)
        evidence = f"{accuracy[top]:.3f} in layer {top}, and {accuracy[self.last]:.3f} in the last."
        return top > 0 and accuracy[top] > accuracy[self.last], evidence

    def weak_clusters(self) -> Finding:
        gdv = self.own.where(view="word", metric="gdv").by_layer()
        if not gdv:
            return None, "GDV is undefined on this data."
        lowest = min(gdv, key=gdv.__getitem__)
        return gdv[lowest] > -0.1, f"The verb's lowest GDV is {gdv[lowest]:.3f}, in layer {lowest}."

    def uncorrelated(self) -> Finding:
        rows = (
            self.result.table("correlations").to_dict("records")
            if self.result.has("correlations")
            else []
        )
        p = [row["spearman_p"] for row in rows if row["view"] in ("word", "sentence")]
        if not p:
            return None, "The correlations are undefined."
        significant = sum(value < 0.05 for value in p)
        return not significant, f"p is below 0.05 for {significant} of the {len(p)} pairs."

    def non_linear(self) -> Finding:
        if self.probe == "mlp" or "mlp" not in self.result.probes:
            return None, "It takes the MLP and a linear probe."
        linear, mlp = self.scores("word"), self.scores("word", "mlp").by_layer()
        ahead = sum(mlp[s.layer or 0] > (s.high or 0) for s in linear)
        return 2 * ahead > len(linear), (
            f"On the verb, a linear probe reaches {max(linear.by_layer().values()):.3f} and the "
            f"MLP {max(mlp.values()):.3f}. The MLP is above the linear probe's interval in {ahead} "
            f"of {len(linear)} layers."
        )


def verdict(result: Run) -> Table:
    judge = _Judge(result)
    findings = {
        "The middle layers are the most accurate": judge.middle(),
        "The verb's vector beats the sentence's": judge.verb_wins(),
        "The sentence view peaks, then falls": judge.sentence_falls(),
        "The classes hardly cluster (GDV above -0.1)": judge.weak_clusters(),
        "Accuracy and GDV are not correlated": judge.uncorrelated(),
        "Telling the classes apart needs a non-linear probe": judge.non_linear(),
    }
    words = {True: "yes", False: "no", None: "unknown"}
    return Table(
        "Which of the study's findings hold here",
        ["Published finding", "Holds?", "Evidence"],
        [[claim, words[holds], evidence] for claim, (holds, evidence) in findings.items()],
        f"By {names.of(judge.probe)} on the test verbs. They are few, so small gaps can be chance.",
    )
