"""A run of surprisal: its effects and curves, shaded texts, and what people do."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd

from probing.core.errors import ProbingError
from probing.data.psycholinguistics import PUBLISHED_SLOWDOWNS, SAP
from probing.experiments.surprisal import design
from probing.experiments.surprisal.base import MEASURES
from probing.figures import shading, style
from probing.figures.charts import Axis, Curves, Dots, Series
from probing.figures.diagrams import Diagram
from probing.figures.figure import Row
from probing.figures.tables import Cell, Table, Value
from probing.fitting.pitfalls import listed
from probing.reporting import names
from probing.reporting.prose import quoted
from probing.runs.result import Run

_TERMS = ("Surprisal", "Interval")
_LOOKS = list(style.class_looks(list("abcdefgh")).values())
_FULL_SHADE, SHOWN_WORDS, _MOST_NAMED = 20, 120, 4


def groups(run: Run) -> list[str]:
    """Return the groups whose conditions are compared. Data without groups has one, named ""."""
    return (
        list(run.table(design.EFFECTS.name)["group"].unique())
        if run.has(design.EFFECTS.name)
        else []
    )


def _measure(measure: str | None) -> str:
    return names.among("measure", measure, list(MEASURES))


def _effects(run: Run, measure: str, group: str | None) -> list[Row]:
    """Return the effects at and after the critical word, or in each region if none is critical."""
    chosen = {} if group is None else {"group": names.among("group", group, groups(run))}
    rows = run.records(design.EFFECTS.name, measure=measure, **chosen)
    marked = {row["group"] for row in rows if row["critical"]}
    return [
        row
        for row in rows
        if row["value"] is not None and row["critical"] == (row["group"] in marked)
    ]


def _name(row: Row) -> str:
    return f"{row['group']}: {row['effect']}" if row["group"] else str(row["effect"])


def _short(row: Row) -> str:
    """An interaction's whole name is too long for an axis."""
    is_interaction = row["effect"].startswith("interaction: (")
    return _name({**row, "effect": "interaction"} if is_interaction else row)


def effects(run: Run, measure: str | None = None, group: str | None = None) -> Dots:
    """Each paired difference between conditions."""
    measure = _measure(measure)
    rows = _effects(run, measure, group)
    places = dict.fromkeys(row["place"] for row in rows)
    looks = (
        look._replace(symbol=symbol)
        for look, symbol in zip(cycle(_LOOKS), cycle(["circle", "square", "diamond"]))
    )
    x = Axis("effect", "Difference", "names")
    series = [
        Series(
            place,
            look,
            [
                {"effect": _short(r), **{k: r[k] for k in ("items", "value", "low", "high")}}
                for r in rows
                if r["place"] == place
            ],
        )
        for place, look in zip(places, looks, strict=False)
    ]
    return Dots(
        f"How much more surprising one condition is than another ({MEASURES[measure]})",
        "Each dot is a mean over items. To the right of the line, the first condition is the more "
        "surprising. One bit more makes a word half as likely. A verdict allows for the number of "
        "differences at all the places, so a bar can miss zero and still not count as clear."
        + " The interaction is a difference of two differences, which the table of scores names."
        * any(_short(row) != _name(row) for row in rows),
        x,
        Axis("value", "Difference in surprisal (bits)"),
        [*series, Series.level("no difference", style.BASELINES[0], {"value": 0}, x)],
        _TERMS,
        height=200 + 60 * max(3, len(set(map(_short, rows)))),  # A phone stacks the legend.
    )


def effect_table(run: Run, measure: str | None = None, group: str | None = None) -> Table:
    """The same differences, with their verdicts."""
    measure = _measure(measure)
    rows: list[list[Cell]] = [
        [
            _name(r),
            r["place"],
            r["items"],
            Value(r["value"], r["low"], r["high"], form=".2f"),
            "yes" if r["clear"] else "cannot tell",
        ]
        for r in _effects(run, measure, group)
    ]
    title = f"Differences in surprisal, in bits ({MEASURES[measure]})"
    note = "The verdicts allow for the number of differences."
    return Table(title, ["Difference", "Place", "Items", "Bits", "Clear?"], rows, note, _TERMS)


def curves(run: Run, group: str | None = None, measure: str | None = None) -> Curves:
    """Each condition's mean surprisal: by region, or else around the critical word."""
    group, measure = names.among("group", group, groups(run)), _measure(measure)
    rows = run.records(design.MEANS.name, group=group, measure=measure)
    rows = [r for r in rows if r["place"].startswith("region ")] or rows
    series = [
        Series(
            condition,
            look._replace(dash=dash),
            [
                {
                    "place": r["place"],
                    "name": r["place"].removeprefix("region ").removeprefix("the "),
                }
                | {k: r[k] for k in ("value", "low", "high")}
                for r in rows
                if r["condition"] == condition and r["value"] is not None
            ],
        )
        for condition, look, dash in zip(
            dict.fromkeys(r["condition"] for r in rows), cycle(_LOOKS), cycle(style.DASHES)
        )
    ]
    return Curves(
        f"Surprisal through the sentence{f' in {group}' if group else ''} ({MEASURES[measure]})",
        "The mean over items in each condition. The items differ among themselves, so two bands "
        "can overlap although the paired difference is clear.",
        Axis("place", "Place in the sentence", "names", label="name"),
        Axis("value", "Surprisal (bits)", from_zero=True),
        series,
        _TERMS,
    )


def spread(run: Run, measure: str | None = None) -> Curves:
    """How many words have each surprisal."""
    measure = _measure(measure)
    bits = run.table("surprisals")[measure].dropna().to_numpy().clip(0, 39.5)
    counts = np.bincount(bits.astype(int))
    rows = [
        {"bits": n + 0.5, "value": count / len(bits)} for n, count in enumerate(counts.tolist())
    ]
    return Curves(
        f"How surprising the words are ({MEASURES[measure]})",
        "The share of the table's rows within each bit. The last step holds all from 39 bits on.",
        Axis("bits", "Surprisal (bits)"),
        Axis("value", "Share of the words", from_zero=True),
        [Series("words", style.TASK, rows)],
        ("Surprisal",),
    )


def shaded(title: str, texts: Sequence[pd.DataFrame], measure: str) -> Diagram:
    """Shade the words of some texts, each of which has the columns of the table `surprisals`."""
    lines = [
        [
            {"word": word, measure: bits, "shade": np.clip(np.nan_to_num(bits) / _FULL_SHADE, 0, 1)}
            for word, bits in zip(own["word"], own[measure], strict=True)
        ]
        for own in texts
    ]
    reading = f"The deeper the orange, the less expected the word, up to {_FULL_SHADE} bits."
    # A user's own column of that name holds text, which never equals True.
    unknown = [own["word"][own["unknown"].eq(True)] for own in texts if "unknown" in own]
    if words := list(dict.fromkeys(word for own in unknown for word in own)):
        reading += f" Words that the model does not know are far too pale: {listed(words)}."
    return shading.diagram(f"{title} ({MEASURES[measure]})", reading, lines, ("Surprisal",))


def _rows(run: Run, start: int, count: int) -> pd.DataFrame:
    table = run.table("surprisals")
    if not 0 <= start < len(table):
        raise ProbingError(f"start cannot be {start}. The rows count from 0 to {len(table) - 1}.")
    return table.iloc[start : start + count]


def text(run: Run, start: int = 0, measure: str | None = None) -> Diagram:
    """Some words of the table `surprisals`, from its row `start` on, shaded."""
    every = _rows(run, start, SHOWN_WORDS)
    rows = every.dropna(subset="position")
    texts = [own for _, own in rows.groupby((rows["position"].astype(int).diff() != 1).cumsum())]
    title = f"The surprisal of words {start + 1:,} to {start + len(every):,}"
    return shaded(title, texts, _measure(measure))


def first_words(run: Run, start: int = 0) -> Table:
    """Twenty rows of the table `surprisals`."""
    rows: list[list[Cell]] = [
        [row["word"], row["tokens"], *(Value(row[measure], form=".2f") for measure in MEASURES)]
        for row in _rows(run, start, 20).to_dict("records")
    ]
    title = f"The surprisal of words {start + 1:,} to {start + len(rows):,}, in bits"
    return Table(title, ["Word", "Tokens", "Whole word", "Summed"], rows, terms=("Surprisal",))


def has_people(run: Run) -> bool:
    """Whether people's times were published for this run's very sentences and conditions."""
    return run.spec.data == SAP.name and "columns" not in run.spec.chosen


def people(run: Run) -> Table:
    """The model's garden-path effects, beside the published slowdown of people."""
    rows: list[list[Cell]] = [
        [
            row["group"],
            Value(row["value"], row["low"], row["high"], form=".2f"),
            *(Value(ms, form="g") for ms in PUBLISHED_SLOWDOWNS[row["group"]]),
        ]
        for row in run.records(design.EFFECTS.name, measure="surprisal", place=design.CRITICAL[0])
    ]
    return Table(
        "Garden paths: the model's surprisal, beside the published slowdown of people",
        [
            "Construction",
            "This model (bits)",
            "Published: people (ms)",
            "Published: predicted from GPT-2 (ms)",
        ],
        rows,
        "Bits are at the critical word. The times are one word later, and from Huang and others "
        "(2024). They turned GPT-2's bits into milliseconds at the rate of ordinary sentences, "
        "which explains only a small part of how much people slow down.",
        ("Garden path", "Surprisal"),
    )


def finding(run: Run, measure: str | None = None, group: str | None = None) -> str:
    if not groups(run):
        return f"A word's mean surprisal is {names.cell(run.rows.where(weights='trained'))} bits."
    every = _effects(run, _measure(measure), group)
    rows = [row for row in every if row["place"] == design.CRITICAL[0]] or every
    clear = sorted((row for row in rows if row["clear"]), key=lambda row: -abs(row["value"]))
    where = "at the critical word" if rows is not every else "in the regions"
    if not clear:
        return f"No difference {where} is clear, so one cannot tell the conditions apart there."
    named = "; ".join(
        f"{_name(r)}{'' if r['critical'] else ' in ' + r['place']}, "
        f"{Value(r['value'], r['low'], r['high'], form='.2f')} bits"
        for r in clear[:_MOST_NAMED]
    )
    verb = "are" if len(clear) > 1 else "is"
    largest = f". The {_MOST_NAMED} largest are" if len(clear) > _MOST_NAMED else ":"
    return f"{len(clear):,} of {len(rows):,} differences {where} {verb} clear{largest} {named}."


def expected(words: pd.DataFrame, masked: bool) -> Table:
    """List the words of `typed.of`, each with what the model expected in its place."""
    rows: list[list[Cell]] = [
        [
            row["word"] + " (unknown to the model)" * row["unknown"],
            *(Value(row[measure], form=".2f") for measure in MEASURES),
            # The guesses are quoted, since one of them is often a comma itself.
            " ".join(quoted(guess) for guess in row["expected"].split(", ") if guess),
        ]
        for row in words.to_dict("records")
    ]
    note = "The summed value adds up the word's tokens. The whole word's also counts its ending."
    if masked:
        note = "This model sees the words on both sides, so its surprisal is not a reader's."
    note += " The guesses are the likeliest tokens, which may be only the start of a word."
    if words["unknown"].any():
        note += " An unknown word gets the unknown token's surprisal, which is far too low."
    header = ["Word", "Whole word (bits)", "Summed (bits)", "The model expected"]
    return Table("What the model expected instead", header, rows, note, ("Surprisal", "Token"))
