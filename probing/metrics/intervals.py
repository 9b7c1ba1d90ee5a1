"""A score with its 95% interval, and the paired difference of two scores.

A unit is what is drawn independently: a group, or else a sentence or pair with all its repeats.
With many units, the interval is a percentile bootstrap. That is too narrow with few, so the
variance then comes from a jackknife. `benchmarks/calibration` measures how often both cover.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from probing.core.scores import SHARE, UNBOUNDED, Bounds

ALPHA = 0.05
FEW_UNITS = 5
"""Below this there is no verdict, and no interval for a score that has no bounds."""
MANY_UNITS = 500
"""Above this, the bootstrap gives the interval."""
_FEW_VARYING, _MANY_VARYING = 25, 50
"""The bootstrap also needs this many units that make the score vary, such as mistakes. Between
the two numbers its interval is blended in, so that one mistake less cannot worsen a bound."""


class Sample(NamedTuple):
    """How much was tested."""

    units: int
    effective_units: float
    """Kish's number: so many units of equal weight would tell as much."""
    items: float


NOTHING = Sample(0, 0, 0)


@dataclass(frozen=True)
class Estimate:
    value: float
    """NaN where the score is undefined."""
    left_out: NDArray[np.float64]
    """The score without each unit in turn. Where units are many, several leave at a time."""
    resampled: NDArray[np.float64]
    """The score in each of the bootstrap's resamples. There are none unless units are many."""
    sample: Sample
    bounds: Bounds = UNBOUNDED

    @classmethod
    def alone(cls, value: float) -> "Estimate":
        """Return a score that gets no interval."""
        return cls(value, np.empty(0), np.empty(0), NOTHING)

    @classmethod
    def of(
        cls, formula: Callable[..., Any], *parts: "Estimate", bounds: Bounds = UNBOUNDED
    ) -> "Estimate":
        """Apply a function to several estimates from one Bootstrap, resample by resample."""
        with np.errstate(invalid="ignore", divide="ignore"):
            values = formula(*(np.r_[p.value, p.left_out, p.resampled] for p in parts))
        values = np.where(np.isfinite(values), values, np.nan)
        left_out, resampled = np.split(values[1:], [len(parts[0].left_out)])
        sample = min((part.sample for part in parts), key=lambda one: one.effective_units)
        return cls(float(values[0]), left_out, resampled, sample, bounds)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Return the paired difference from another estimate of the same Bootstrap."""
        bounds = self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0]
        return Estimate.of(np.subtract, self, other, bounds=bounds)

    @property
    def units(self) -> int:
        return self.sample.units

    def interval(self, among: int = 1) -> tuple[float, float]:
        """Return the 95% interval, or NaNs where there is none.

        The intervals of `among` scores that are looked at together all cover at that rate
        (Bonferroni's correction).
        """
        if not (self.units and math.isfinite(self.value)):
            return math.nan, math.nan
        tail, (variance, varying) = ALPHA / 2 / among, self._spread()
        if self.bounds == SHARE:
            ends = _korn_graubard(self.value, variance, varying, self.sample, tail)
        else:
            reach = self._reach(variance, varying, tail)
            ends = np.array([self.value - reach, self.value + reach])
        resampled = self.resampled[np.isfinite(self.resampled)]
        if among == 1 and len(resampled) and self.units > MANY_UNITS:
            weight = np.interp(varying, [_FEW_VARYING, _MANY_VARYING], [0, 1])
            ends = weight * np.percentile(resampled, [2.5, 97.5]) + (1 - weight) * ends
        least, most = self.bounds
        if math.isfinite(most - least):
            # No score gets a better bound than a perfect one, where each unit is a single trial.
            sure = (most - least) * tail ** (1 / self.sample.effective_units)
            ends = np.array([min(ends[0], least + sure), max(ends[1], most - sure)])
        low, high = np.clip(ends, least, most).tolist()
        return low, high

    def sign(self, among: int = 1) -> int:
        """Return 1 or -1 if the whole interval is on that side of zero, and otherwise 0."""
        low, high = self.interval(among)
        return 0 if self.units < FEW_UNITS else int(low > 0) - int(high < 0)

    def _spread(self) -> tuple[float, float]:
        """Return the jackknife's variance, and the effective number of units that it comes from."""
        moves = self.left_out[np.isfinite(self.left_out)] - self.value
        squares = np.where(abs(moves) > 1e-9 * max(1, abs(self.value)), moves**2, 0)
        if not squares.any():
            return 0.0, 0.0
        variance = squares.sum() * (self.units - 1) / self.units
        return float(variance), float(squares.sum() ** 2 / (squares**2).sum())

    def _reach(self, variance: float, varying: float, tail: float) -> float:
        """Return how far the interval goes to each side of a score that is no share."""
        from scipy.special import ndtri, stdtrit

        half_range = (self.bounds[1] - self.bounds[0]) / 2
        if math.isinf(half_range) and (self.units < FEW_UNITS or not varying):
            return math.nan
        # Allow for one more unit that moves the score as much as those that make it vary.
        # Where units are uneven, it may be a larger one than any of those.
        unevenness = min(3, self.units / self.sample.effective_units)
        step = unevenness * math.sqrt(variance / varying) if varying else 0.0
        reach = step - ndtri(tail) * math.sqrt(variance + step**2)
        if math.isinf(half_range):
            # With few units, the far tails of a corrected interval are much heavier than normal.
            return float(max(reach, -stdtrit(self.units - 1, tail) * math.sqrt(variance)))
        # Where hardly any unit varies, a kind of unit that does may have been missed altogether.
        missed = 1 - tail ** (1 / self.sample.effective_units)
        return float(max(reach, half_range * missed / math.sqrt(1 + varying)))


def _korn_graubard(
    share: float, variance: float, varying: float, sample: Sample, tail: float
) -> NDArray[Any]:
    """Return Clopper and Pearson's interval for the number of trials that the variance implies.

    Where each unit is right or wrong as a whole, that is the number of units.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    trials = units = sample.effective_units
    if 0 < share < 1 and units >= 2 and sample.units >= FEW_UNITS:
        implied = share * (1 - share) / variance if variance else math.inf
        # Of units that vary normally, a third are effective. Rare mistakes make that fewer.
        freedom = min(units - 1, 3 * varying or units)
        cautious = min(implied, sample.items) * (ndtri(tail) / stdtrit(freedom, tail)) ** 2
        trials = max(cautious, min(units, implied * sample.units / (sample.units - 1)))
    right, wrong = share * trials, (1 - share) * trials
    low = betaincinv(right, wrong + 1, tail) if right > 0 else 0
    return np.array([low, betaincinv(right + 1, wrong, 1 - tail) if wrong > 0 else 1])
