"""What the methods say of the intervals, according to the method that made each run."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from probing import experiments
from probing.core.passages import cite
from probing.core.scores import Scores
from probing.metrics.bootstrap import RESAMPLES
from probing.metrics.intervals import FEW_UNITS, MANY_UNITS
from probing.paper.subjects import DataUse, Subjects
from probing.reporting.names import listed
from probing.runs import lookup

_ROUNDING = 3e-8
"""How far a stored interval can lie from one that is computed again from its stored score."""


def sentences(found: Sequence[Subjects], shown: Sequence[Scores]) -> Iterator[str]:
    """Name the kinds of interval that each run's `shown` scores really have."""
    current, resampled, binomial = list[DataUse](), list[DataUse](), False
    for one, scores in zip(found, shown, strict=True):
        intervals = set(experiments.of(one.run.spec).intervals(one.run, scores))
        if one.run.info.method >= lookup.COVERING:
            current += one.datasets if intervals else ()
            continue
        most = max(sum(data.info.sentences.values()) for data in one.datasets)
        kinds = {is_binomial(*interval, most) for interval in intervals}
        binomial = binomial or True in kinds
        resampled += one.datasets if False in kinds else ()
    if current:
        yield from _current(current)
    if resampled:
        yield (
            f"{'In the older runs, the' if current else 'The'} 95% intervals of test scores are "
            f"percentile bootstrap intervals, from {RESAMPLES:,} resamples of the test "
            f"{_units(resampled)}."
        )
    if grouped := dict.fromkeys(data.title for data in current + resampled if data.grouped):
        yield f"In {listed(grouped)}, the rows of a group were resampled together."
    if binomial:
        yield (
            f"Where fewer than {FEW_UNITS} units were tested, or all resamples would score alike, "
            f"the 95% interval is binomial{cite('clopper1934use')}, with each unit (a sentence, "
            "a pair or a group) as one trial."
        )


def _units(datasets: Sequence[DataUse]) -> str:
    return " or ".join(sorted({data.unit for data in datasets}, reverse=True))


def _current(datasets: Sequence[DataUse]) -> Iterator[str]:
    yield f"The 95% intervals resample the test {_units(datasets)}, with repeats as one unit."
    # Cross-validation and further test sets can score any of a dataset's sentences.
    many = max(sum(data.info.sentences.values()) for data in datasets) > MANY_UNITS
    if many:
        yield (
            f"Where more than {MANY_UNITS} units were tested, and many of them made the score "
            f"vary, they are percentile bootstrap intervals from {RESAMPLES:,} resamples."
        )
    yield (
        f"{'Otherwise the' if many else 'The'} variance came from a jackknife over the units. A "
        f"share got a binomial interval for the effective sample size{cite('korn1998confidence')}, "
        "and any other score a normal one, widened to allow for one more unit that moves it. For a "
        "score without bounds, that was never narrower than Student's t interval."
    )


def is_binomial(value: float, low: float, high: float, most_trials: int) -> bool:
    """Whether an older run's interval is Clopper and Pearson's, for any number of trials.

    A score does not say which kind of interval it has, and a bootstrap's ends are never just these.
    """
    from scipy.special import betaincinv

    def distance(trials: int) -> tuple[float, float]:
        """How far each end of the binomial interval lies inside the stored one."""
        right, wrong = value * trials, (1 - value) * trials
        bottom = betaincinv(right, wrong + 1, 0.025) if right else 0
        top = betaincinv(right + 1, wrong, 0.975) if wrong else 1
        return bottom - low, high - top

    if not 0 <= low <= value <= high <= 1:
        return False
    trials = 1 + bisect_left(range(1, most_trials), -2 * _ROUNDING, key=lambda n: sum(distance(n)))
    return max(map(abs, distance(trials))) <= _ROUNDING
