"""Items in conditions: which differences a design has, and their paired estimates."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from probing.core.errors import ProbingError
from probing.core.messages import ColumnFlag, Flag
from probing.core.schema import Schema
from probing.data.marks import fold
from probing.data.stimuli import Passage
from probing.fitting.pitfalls import listed
from probing.metrics.bootstrap import Bootstrap
from probing.metrics.trees import Array

_PLACED: dict[str, type] = {
    "group": str,
    "measure": str,
    "place": str,
    "value": float,
    "low": float,
    "high": float,
}
MEANS = Schema("means", **_PLACED, condition=str)
EFFECTS = Schema("effects", **_PLACED, effect=str, items=int, critical=bool, clear=bool)
CRITICAL = ("the critical word", "one word later", "two words later")
LACKING = "items lack a condition, and are left out"
_BEFORE = ("two words before", "one word before")
_MOST_COMPARED = 4
"""Of more conditions than this, which form no two factors, each is set against the first."""

Condition = tuple[str, ...]
Items = dict[str, dict[Condition, int]]
"""For each item, the number of its passage in each of its conditions."""
Total = Callable[[str, int, int, int], float]
"""From a measure, a passage's number and a stretch of its words, to their surprisal."""


class Design(NamedTuple):
    group: str
    conditions: list[Condition]
    items: list[list[int]]
    """For each item that has all the conditions, the number of its passage in each."""


def name_of(condition: Condition) -> str:
    return "/".join(condition)


def _without_fillers(items: Items, warnings: list[str]) -> Items:
    """Leave out the items whose one condition is never beside another in an item."""
    compared = {condition for own in items.values() if len(own) > 1 for condition in own}
    kept = {item: own for item, own in items.items() if compared & own.keys()}
    if kept and (fillers := [item for item in items if item not in kept]):
        warnings.append(f"These items are taken for fillers, and not compared: {listed(fillers)}.")
    return kept or items


def designs(passages: Sequence[Passage], warnings: list[str]) -> list[Design]:
    """Return each group's design. An item that lacks a condition is named, and left out."""
    groups: dict[str, Items] = defaultdict(lambda: defaultdict(dict))
    for number, one in enumerate(passages):
        if one.item and one.condition:
            earlier = groups[one.group][one.item].setdefault(one.condition, number)
            if earlier != number:
                warnings.append(
                    f"No conditions are compared, since the item {one.item[:40]!r} has two texts "
                    f"in {name_of(one.condition)}: at {passages[earlier].place} and {one.place}. "
                    "If they differ in a second factor or a set, name it with "
                    + ColumnFlag("condition2")
                    + " or "
                    + ColumnFlag("group")
                    + "."
                )
                return []
    found = []
    for group, every in groups.items():
        items = _without_fillers(every, warnings)
        conditions = list(dict.fromkeys(c for own in items.values() for c in own))
        lacking = [
            f"item {item} (no {' or '.join(name_of(c) for c in conditions if c not in own)})"
            for item, own in items.items()
            if len(own) < len(conditions)
        ]
        if lacking:
            where = f"In {group}, these" if group else "These"
            warnings.append(f"{where} {LACKING}: {listed(lacking, 20)}.")
        whole = [
            [own[c] for c in conditions] for own in items.values() if len(own) == len(conditions)
        ]
        if whole and len(conditions) > 1:
            found.append(Design(group, conditions, whole))
    return found


def _crossed(conditions: Sequence[Condition]) -> list[Condition] | None:
    """Return each condition as the levels of two factors, if all their combinations are there."""
    both = [c if len(c) == 2 else tuple(c[0].replace("-", "_").rsplit("_", 1)) for c in conditions]
    if any(len(levels) != 2 for levels in both):
        return None
    firsts, seconds = map(set, zip(*both, strict=True))
    whole = len(set(both)) == len(conditions) == len(firsts) * len(seconds)
    return both if whole and min(len(firsts), len(seconds)) == 2 else None


def differences(conditions: Sequence[Condition]) -> Iterator[tuple[str, Array]]:
    """Yield each difference that a design has, with its weight for each condition."""
    names, eye = list(map(name_of, conditions)), np.eye(len(conditions))
    pairs, crossed = list(combinations(range(len(names)), 2)), _crossed(conditions)
    if crossed:
        two = [len({levels[factor] for levels in crossed}) == 2 for factor in (0, 1)]
        pairs = [
            (a, b)
            for f in (0, 1)
            for a, b in pairs
            if two[f] and crossed[a][1 - f] == crossed[b][1 - f]
        ]
    elif len(names) > _MOST_COMPARED:
        pairs = pairs[: len(names) - 1]
    yield from ((f"{names[a]} − {names[b]}", eye[a] - eye[b]) for a, b in pairs)
    if crossed and len(names) == 4:
        (a, b), (c, d) = pairs[:2]
        c, d = (c, d) if crossed[c][0] == crossed[a][0] else (d, c)
        name = f"interaction: ({names[a]} − {names[b]}) − ({names[c]} − {names[d]})"
        yield name, eye[a] - eye[b] - eye[c] + eye[d]


def with_critical(passages: Sequence[Passage], region: str) -> list[Passage]:
    """Make the region of this name or number the critical one, wherever a passage has it."""

    def span(passage: Passage) -> tuple[int, int] | None:
        named = (
            r
            for r in passage.regions
            if fold(region) in (fold(r.name), r.number, fold(r.name.partition(" ")[2]))
        )
        return next(((r.start, r.stop) for r in named), None)

    marked = [passage._replace(critical=span(passage)) for passage in passages]
    if not any(passage.critical for passage in marked):
        known = list(dict.fromkeys(r.name for passage in passages for r in passage.regions))
        raise ProbingError(
            f"There is no region {region!r}. Choose with "
            + Flag("critical_region")
            + f" among: {listed(known) or 'none'}."
        )
    return marked


def _places(passage: Passage) -> dict[str, tuple[int, int]]:
    """Return the stretches of words to compare: the regions, and those around the critical one."""
    places = {f"region {r.name}": (r.start, r.stop) for r in passage.regions}
    if passage.critical:
        start, stop = passage.critical
        around = [
            (start - 2, start - 1),
            (start - 1, start),
            (start, stop),
            (stop, stop + 1),
            (stop + 1, stop + 2),
        ]
        places |= dict(zip((*_BEFORE, *CRITICAL), around, strict=True))
    return places


def tables(
    passages: Sequence[Passage],
    every: Sequence[Design],
    total: Total,
    measures: Sequence[str],
    seed: int,
) -> dict[str, pd.DataFrame]:
    """Return the tables `means` and `effects`, if any design has places to compare."""
    means, effects = list[dict[str, Any]](), list[dict[str, Any]]()
    for design, measure in product(every, measures):
        placed = [[(n, _places(passages[n])) for n in item] for item in design.items]
        # The text with the most regions settles their order.
        names = dict.fromkeys(
            name
            for _, own in sorted((p for item in placed for p in item), key=lambda p: -len(p[1]))
            for name in own
        )
        bootstrap = Bootstrap([" ".join(passages[item[0]].words) for item in design.items], seed)
        for place in names:
            bits = np.array(
                [
                    [total(measure, n, *own[place]) if place in own else np.nan for n, own in item]
                    for item in placed
                ]
            )
            about = {"group": design.group, "measure": measure, "place": place}
            for condition, own in zip(design.conditions, bits.T, strict=True):
                means.append(
                    about | {"condition": name_of(condition), "estimate": bootstrap.mean(own)}
                )
            for effect, weights in differences(design.conditions) if place not in _BEFORE else ():
                paired = bits[:, weights != 0] @ weights[weights != 0]
                paired[abs(paired) < 1e-3] = 0  # The same words differ by rounding.
                counted = {
                    "effect": effect,
                    "items": int(np.isfinite(paired).sum()),
                    "critical": place in CRITICAL,
                }
                effects.append(about | counted | {"estimate": bootstrap.mean(paired)})
    tests = len(effects) // len(measures)
    for row in (*means, *effects):
        estimate = row.pop("estimate")
        row |= dict(
            zip(("value", "low", "high"), (estimate.value, *estimate.interval()), strict=True)
        )
        row |= {"clear": estimate.sign(tests) != 0} if "effect" in row else {}
    return {MEANS.name: pd.DataFrame(means), EFFECTS.name: pd.DataFrame(effects)} if effects else {}
