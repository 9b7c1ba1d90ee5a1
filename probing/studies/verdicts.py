"""The three answers to whether a published finding holds, from paired intervals."""

from probing.metrics.intervals import Estimate
from probing.reporting import names

HOLDS, FAILS, UNKNOWN = "holds", "does not hold", "cannot tell"


def if_positive(*differences: Estimate) -> str:
    """The verdict on a finding which says that each of these paired differences is above zero."""
    signs = {difference.sign() for difference in differences}
    if -1 in signs:
        return FAILS
    return HOLDS if signs == {1} else UNKNOWN


def shown(estimate: Estimate) -> str:
    return names.interval(estimate.value, *estimate.interval())
