"""Trees as arcs over and under the words, in SVG and in tikz-dependency."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from probing.reporting.plots.latex import escape
from probing.reporting.plots.style import BLUE, GREY, VERMILION

_LEVEL, _MARGIN = 22, 22


@dataclass(frozen=True)
class Arc:
    left: int
    right: int
    kind: str = "plain"
    """plain; marked (wrong, missed or different); or faint (punctuation, which is not scored)."""
    label: str = ""


@dataclass(frozen=True)
class Trees:
    words: Sequence[str]
    above: Sequence[Arc]
    above_name: str
    below: Sequence[Arc] = ()
    below_name: str = ""


def _levels(arcs: Sequence[Arc]) -> dict[Arc, int]:
    """Each arc stands one step higher than the shorter ones that it overlaps."""
    levels: dict[Arc, int] = {}
    for arc in sorted(arcs, key=lambda arc: arc.right - arc.left):
        under = (n for a, n in levels.items() if a.left < arc.right and arc.left < a.right)
        levels[arc] = 1 + max(under, default=0)
    return levels


def _text(x: float, y: float, text: str, style: str) -> str:
    # XML cannot hold most control characters.
    shown = html.escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", "\ufffd", text))
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="currentColor" {style}>{shown}</text>'


def _paths(levels: dict[Arc, int], x: Sequence[float], base: float, up: int) -> Iterator[str]:
    for arc, level in levels.items():
        colour = {"marked": VERMILION, "faint": GREY}.get(arc.kind, BLUE)
        dash = {"marked": "7 4", "faint": "1.5 4"}.get(arc.kind, "none")
        # Higher arcs start nearer the word's middle, so arcs that share a word do not touch.
        inset = max(1, 17 - 4 * level)
        left, right = round(x[arc.left] + inset), round(x[arc.right] - inset)
        top, bend = base - up * level * _LEVEL, min(8 + 4 * level, (right - left) // 2)
        yield (
            f'<path class="{arc.kind}" d="M{left} {base}Q{left} {top} {left + bend} {top}'
            f'H{right - bend}Q{right} {top} {right} {base}" '
            f'fill="none" stroke="{colour}" stroke-width="2.2" '
            f'stroke-dasharray="{dash}"/>'
        )
        if arc.label:
            y = top - 4 * up
            yield _text((left + right) / 2, y, arc.label, 'font-size="11" text-anchor="middle"')


def svg(trees: Trees) -> str:
    """On one line. The text takes the colour of whatever holds the picture."""
    wide = [sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in w) for w in trees.words]
    widths = [max(58, 9 * letters + 20) for letters in wide]
    x = [8 + end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    above, below = _levels(trees.above), _levels(trees.below)
    line = _MARGIN + 12 + _LEVEL * max(above.values(), default=0)
    height = line + 30 + (_MARGIN - 4 + _LEVEL * max(below.values()) if below else 0)
    width = max(sum(widths) + 16, 260)
    caption = 'font-size="12" font-weight="600" opacity="0.75"'
    parts = [
        _text(4, 14, trees.above_name, caption),
        *_paths(above, x, line, 1),
        *(
            _text(middle, line + 18, word, 'font-size="16" text-anchor="middle"')
            for middle, word in zip(x, trees.words, strict=True)
        ),
        *_paths(below, x, line + 26, -1),
        _text(4, height - 4, trees.below_name, caption) if below else "",
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Dependency arcs" '
        f'width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif">{"".join(parts)}</svg>'
    )


def tikz(trees: Trees) -> str:
    """For \\usepackage{tikz-dependency}."""
    styles = {"plain": "", "marked": ", red, dashed", "faint": ", gray, dotted"}
    # In deptext, \& separates the words.
    words = ("{" + escape(word).replace(r"\&", r"\char38{}") + "}" for word in trees.words)
    lines = [
        f"% Above: {trees.above_name}." + (f" Below: {trees.below_name}." if trees.below else ""),
        r"\begin{dependency}[theme=simple]",
        r"\begin{deptext}[column sep=0.8em]",
        r" \& ".join(words) + r" \\",
        r"\end{deptext}",
    ]
    lines[0] = " ".join(lines[0].split())
    for side, arcs in (("above", trees.above), ("below", trees.below)):
        for arc in arcs:
            options = f"edge {side}, edge style={{-{styles[arc.kind]}}}"
            options += "" if arc.label else ", hide label"
            ends = f"{{{arc.left + 1}}}{{{arc.right + 1}}}"
            lines.append(rf"\depedge[{options}]{ends}{{{escape(arc.label)}}}")
    return "\n".join([*lines, r"\end{dependency}", ""])
