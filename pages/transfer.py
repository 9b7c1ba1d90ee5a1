"""Does a probe from one dataset or language work on another?"""

import streamlit as st

from probing.reporting import names, transfer, transfer_items
from probing.ui import address, notices, parts, running, show, sidebar, takeaway, translations

MODEL, DATA = "xlm-roberta-base", ["pud-en", "pud-fr", "pud-zh"]

st.title("Does a probe work on other data?")
st.markdown(
    "A probe is fitted on one dataset or language, and scored on another with nothing refitted. "
    "If it still works, the model keeps that grammar in the same directions for both."
)
result, layer = sidebar.result_and_layer("transfer", MODEL, DATA)

known = transfer.datasets(result)
with st.container(horizontal=True):
    source = address.switch("Fitted on", "source", {d: d for d in known}, ("sentence",), True)
    others = {data: data for data in known if data != source}
    target = address.switch("Scored on", "target", others, ("sentence",), True)
    metric = parts.metric(result, transfer.metrics(result))
    views = {
        name: names.capital(names.view(result, name)) for name in transfer.shared_views(result)
    }
    view = address.switch("Vector", "view", views, quiet=True)
    probe = address.switch("Probe", "probe", names.titles(result.probes), quiet=True)
    moved = False
    if result.rows.where(condition="recentred"):
        titles = {"0": "As they are", "1": "Recentred"}
        moved = address.switch("Vectors in the matrix", "moved", titles, quiet=True) == "1"

st.markdown(notices.text(transfer.finding(result, source, target)))
shown = {"layer": layer, "metric": metric, "view": view, "probe": probe}
show.chart(transfer.matrix(result, layer, metric, view, probe, moved, source, target))
random = sidebar.added("random_weights")
show.chart(transfer.curves(result, source, layer, metric, view, probe, random=random))
show.table(transfer.at_best_layers(result))

st.header(f"Layer {layer}, up close", anchor=False)
with st.container(horizontal=True):
    method = parts.method()
    colour = address.switch("Colour by", "colour", transfer_items.colours(result), quiet=True)
with running.with_text():
    drawn = parts.available_method(result, method, layer, transfer_items.projected_view(result))
    show.chart(transfer_items.projection(result, layer, source, target, drawn, colour))
if result.has("by_sentence"):
    st.header("One sentence, as the same probe reads it", anchor=False)
    with running.with_text():
        translations.side_by_side(result, source, target, layer)

pair = {"layer": layer, "source": source, "target": target}
takeaway.of_run(
    result,
    layer,
    {
        "matrix": {**shown, "recentred": moved},
        "scores": {**shown, "source": source},
        "projection": {**pair, "method": method, "colour": colour},
    },
)
