"""Is the parse tree in there?"""

import streamlit as st

from probing import tasks
from probing.reporting import curves, names, summary, trees
from probing.reporting.text import text_of
from probing.ui import notices, parts, running, show, sidebar, takeaway

st.title("Is the parse tree in there?")
result, layer = sidebar.result_and_layer(lambda task: task.kind == "trees")

show.chart(curves.scores(result, layer=layer, random=sidebar.random_weights()))
st.markdown(notices.text(summary.peak(result)))
figures = {"scores": {"layer": layer}}

st.header(f"One sentence in layer {layer}", anchor=False)
with running.with_text():
    measure = names.of(tasks.task(result.spec.task).metric)
    number = parts.test_sentence(
        trees.test_sentences(result, layer), trees.example(result, layer), measure
    )
    if number is not None:
        if result.has("edges"):
            show.trees(
                f"The {names.truth(result)} tree above the words, and the predicted one below",
                trees.arcs(result, layer, number),
                "Dashed orange arcs are missed (above) or wrong (below). Punctuation is left out.",
            )
            show.charts(trees.three_matrices(result, layer, number).values())
            figures["distances"] = {"layer": layer, "sentence": number}
        else:
            show.chart(trees.depths(result, layer, number))
            figures["depths"] = {"layer": layer, "sentence": number}
        text = text_of(result).sentence(number).text
        show.page_link(
            "sentence",
            "Inspect this sentence in every layer",
            ":material/edit_note:",
            text=text,
            data=result.spec.data,
            model=result.spec.model,
        )
takeaway.of_run(result, layer, figures)
