"""Text and tables for LaTeX."""

from probing.reporting.plots.chart import Table

_SPECIAL = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: "{" + c + "}" for c in "[]*"},  # After \\ these would be read as its options.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    **{chr(code): " " for code in range(32)},
}


def escape(text: object) -> str:
    return str(text).translate(str.maketrans(_SPECIAL))


def booktabs(table: Table) -> str:
    """For \\usepackage{booktabs}."""
    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in [table.header, *table.rows])
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{escape(f'{table.title}. {table.note}'.strip())}}}",
            rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
            "",
        ]
    )
