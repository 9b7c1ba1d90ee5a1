"""In which layer is it?"""

import streamlit as st

from probing import experiments
from probing.reporting import curves, labels, names
from probing.ui import address, notices, parts, running, show, sidebar, takeaway

st.title("In which layer is it?")
result, layer = sidebar.result_and_layer("layers")
experiment = experiments.of(result.spec)

with st.container(horizontal=True):
    view = parts.view(result)
    metric, split = parts.metric_and_split(result)
show.chart(curves.scores(result, metric, split, view, layer, sidebar.added("random_weights")))
st.markdown(notices.text(experiment.finding(result)))
figures = {"scores": {"metric": metric, "split": split, "view": view, "layer": layer}}

if "learning_curve" in experiment.figures(result) and sidebar.added("description_length"):
    show.charts(
        [curves.compression(result, view, layer), curves.learning_curve(result, view, layer)]
    )
    figures |= {name: {"view": view, "layer": layer} for name in ("compression", "learning_curve")}

if result.has("predictions"):
    st.header(f"Layer {layer}, up close", anchor=False)
    if split != "test":
        st.caption("This part shows the test split.")
    probes = names.titles(result.probes)
    probe = address.switch("Probe", "probe", probes, ("cell",), quiet=True)
    figures["confusion"] = {"layer": layer, "view": view, "probe": probe}
    with running.with_text():
        found = labels.predictions(result, layer, view, probe)
        classes, counts = labels.counts(found)
        cells = labels.cells(classes, counts)
        left, right = st.columns([5, 3])
        with st.container():
            cell = address.select(
                "Sentences of a cell (or click the matrix)",
                "cell",
                list(cells),
                None,
                lambda name: cells[name].title,
                quiet=True,
            )
            row, column = cells[cell].row, cells[cell].column
            parts.examples(
                result,
                found[(found["label"] == classes[row]) & (found["predicted"] == classes[column])],
            )
        with left:
            show.chart(
                labels.confusion(result, layer, view, probe, (row, column)),
                lambda point: address.put(cell=f"{classes[point['y']]}>{classes[point['x']]}"),
            )
        with right:
            show.table(labels.by_class(result, layer, view, probe))
else:
    show.page_link(
        "trees", "See this layer's trees, sentence by sentence", ":material/account_tree:"
    )

tables = st.expander("All the scores", key="scores", on_change="rerun")
if tables.open:
    with tables:
        for table in experiment.score_tables(result):
            show.table(table)
takeaway.of_run(result, layer, figures)
