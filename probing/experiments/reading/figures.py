"""A run on reading times: what surprisal adds, by layer, and time against surprisal."""

from probing.figures import style
from probing.figures.charts import LAYER, Axis, Curves, Dots, Series
from probing.figures.tables import Cell, Table, Value
from probing.reporting import names
from probing.runs.result import Run

GAIN, SLOPE = "log_likelihood_gain", "ms_per_bit"
OWN, LENS = "output", "logit"
"""What stands for the probe: the model's own predictions, or a layer's through the plain lens."""
WORDS = {"word": "the word itself", "previous": "the word before"}
"""The views of `SLOPE`."""
_GAIN_AXIS = Axis("value", "Log-likelihood gain (nats a word)", from_zero=True)
_TERMS = ("Reading time", "Surprisal", "Interval")


def _own(run: Run, metric: str, condition: str = "task", view: str = "word") -> Value:
    scores = run.rows.where(
        metric=metric, condition=condition, view=view, weights="trained", layer=None
    )
    return Value(
        scores[0].value, scores[0].low, scores[0].high, form=".3f" if metric == GAIN else ".1f"
    )


def gain(run: Run) -> Dots:
    """What the model's surprisal adds to length and frequency, beside the control."""
    scores = run.rows.where(metric=GAIN, layer=None)
    parts = (
        ("surprisal", style.TASK, scores.where(condition="task", weights="trained")),
        ("shuffled surprisal", style.CONTROL, scores.where(condition="control", weights="trained")),
        ("random weights", style.RANDOM, scores.where(condition="task", weights="random")),
    )
    x = Axis("predictor", "Added to the baseline", "names")
    series = [
        Series(
            name,
            look,
            [{"predictor": name, "value": s.value, "low": s.low, "high": s.high} for s in own],
            metric=GAIN,
        )
        for name, look, own in parts
    ]
    return Dots(
        "What surprisal adds in predicting reading times",
        "The baseline knows how long and how common the word and the one before it are. To the "
        "right of the line, held-out times are predicted better than by that alone.",
        x,
        _GAIN_AXIS,
        [*series, Series.level("no gain", style.BASELINES[0], {"value": 0}, x)],
        _TERMS,
    )


def by_layer(run: Run) -> Curves:
    """The same gain from each layer's surprisal, through the plain lens."""
    scores = run.rows.where(metric=GAIN, weights="trained")
    return Curves(
        "What each layer's surprisal adds in predicting reading times",
        "Each layer's predictions are read through the plain lens. No layer is chosen, and a peak "
        "only describes the curve.",
        LAYER,
        _GAIN_AXIS,
        [
            Series.by_layer("surprisal", style.TASK, (s for s in scores if s.layer is not None)),
            Series.by_layer(
                "shuffled surprisal", style.CONTROL, scores.where(condition="control"), aside=True
            ),
        ],
        (*_TERMS, "Lens"),
    )


def times(run: Run) -> Curves:
    """Reading time against surprisal."""
    series = [
        Series(
            kind,
            look,
            [
                {k: row[k] for k in ("surprisal", "value", "low", "high")}
                for row in run.records("bins", times=kind)
            ],
            aside=look != style.TASK,
        )
        for kind, look in (
            ("adjusted", style.TASK),
            ("as measured", style.OTHER._replace(dash="dot")),
        )
    ]
    return Curves(
        "Reading time against surprisal",
        "Each point is a tenth of the words. Surprising words are also long and rare, so the "
        "adjusted times have the part of those, and of the word before, taken out. Where models "
        "are compared, only the adjusted times are drawn.",
        Axis("surprisal", "Surprisal (bits)"),
        Axis("value", "Mean reading time (ms)"),
        series,
        _TERMS,
    )


def summary(run: Run) -> Table:
    (row,) = run.records("fit")
    rows: list[list[Cell]] = [
        [
            row["words"],
            _own(run, GAIN),
            _own(run, GAIN, "control"),
            *(_own(run, SLOPE, view=view) for view in WORDS),
        ]
    ]
    header = ["Words", "Gain", "Shuffled", *(f"ms a bit: {title}" for title in WORDS.values())]
    note = (
        "The gain is in held-out log-likelihood a word, in nats. A word's time, taken to be in ms, "
        "is fitted to its own surprisal and to that of the word before."
    )
    return Table("Surprisal and reading times", header, rows, note, _TERMS)


def finding(run: Run) -> str:
    (row,) = run.records("fit")
    said = f"On {row['words']:,} words, the surprisal of {names.model(run)}"
    said += f" adds {_own(run, GAIN)} nats a word."
    if row["shifted"]:
        return f"{said} But the times seem to be shifted against the words, so draw no conclusion."
    if not row["clear"]:
        return (
            f"{said} That is not clearly above zero and its control, so one cannot tell that it "
            "predicts the times."
        )
    own, before = (_own(run, SLOPE, view=view) for view in WORDS)
    return (
        f"{said} So it predicts the times beyond length and frequency. Each bit of a word's "
        f"surprisal adds {own} ms to its own time, and {before} ms to the next word's."
    )
