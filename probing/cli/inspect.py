"""probing inspect."""

import sys

import click

from probing.api import functions
from probing.cli import options, output
from probing.core.errors import ProbingError


@click.command()
@click.argument("text")
@click.option("--model", help="By default bert-base-uncased, or the model of --run.")
@click.option("--run", help="Use this saved run's probes in place of those fitted on EWT.")
@click.option("--layer", type=int, help="By default the best for trees.")
@click.option("--conllu", is_flag=True, help="Print the predictions as CoNLL-U.")
@options.as_json
def inspect(
    text: str, model: str | None, run: str | None, layer: int | None, conllu: bool, as_json: bool
) -> None:
    """Show what the probes read from one sentence. TEXT may be CoNLL-U, or - for stdin."""
    found = functions.inspect(sys.stdin.read() if text == "-" else text, model, run=run)
    layer = found.best_layer if layer is None else layer
    if layer not in found.layers:
        raise ProbingError(f"There is no probe for layer {layer}. Choose among {found.layers}.")
    output.warn(found.notes)
    if as_json:
        output.as_json(found.model_dump(mode="json"))
        return
    if conllu:
        click.echo(found.conllu(layer), nl=False)
        return
    columns = {"Word": found.words, "Pieces": [" ".join(pieces) for pieces in found.pieces]}
    for name, grid in (("Tag", found.tags), ("Feature", found.feature)):
        if grid and layer in grid.labels:
            pairs = zip(grid.labels[layer], grid.confidence[layer], strict=True)
            columns[name] = [f"{label} ({p:.2f})" for label, p in pairs]
    if layer in found.heads:
        columns["Head"] = ["(root)" if h < 0 else found.words[h] for h in found.heads[layer]]
    if layer in found.depths:
        columns["Depth"] = [f"{depth:.1f}" for depth in found.depths[layer]]
    output.table(
        list(columns), zip(*columns.values(), strict=True), f"{found.model}, layer {layer}"
    )
    if found.tags.labels:
        rows = [[number, *tags] for number, tags in found.tags.labels.items()]
        output.table(["Layer", *found.words], rows, "Tags by layer")
    if found.classes:
        probabilities = found.classes.chances
        layers = list(next(iter(probabilities.values())))
        rows = [
            [name, *(f"{p[number]:.2f}" for number in layers)] for name, p in probabilities.items()
        ]
        output.table(["Layer", *map(str, layers)], rows, f"Class of {found.classes.subject!r}")
