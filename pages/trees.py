"""Is the parse tree in there?"""

import streamlit as st

from probing import experiments
from probing.reporting import curves, names, trees
from probing.reporting.text import text_of
from probing.ui import notices, parts, running, show, sidebar, takeaway

st.title("Is the parse tree in there?")
result, layer = sidebar.result_and_layer("trees")

show.chart(curves.scores(result, layer=layer, random=sidebar.added("random_weights")))
st.markdown(notices.text(experiments.of(result.spec).finding(result)))
figures = {"scores": {"layer": layer}}

st.header(f"One sentence in layer {layer}", anchor=False)
with running.with_text():
    measure = names.metric(result).title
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
        if subject := parts.subject(result):
            text = text_of(result).sentence(number).text
            label = "Inspect this sentence in every layer"
            show.page_link("sentence", label, ":material/edit_note:", text=text, **subject)
takeaway.of_run(result, layer, figures)
