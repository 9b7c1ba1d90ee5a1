// Charts are saved as pictures by the browser, which has already drawn them.
if (!window.probingListens) {
  window.probingListens = true;
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button.picture");
    if (!button) return;
    const { chart, format, title, name } = button.dataset;
    const plot = document.querySelector(`.st-key-${chart} .js-plotly-plot`);
    const { margin } = plot.layout;
    // Always dark on white, whatever the page's theme.
    const layout = {
      ...plot.layout,
      shapes: (plot.layout.shapes ?? []).filter((shape) => shape.name !== "selection"),
      template: { layout: { xaxis: { gridcolor: "#e6e8ec" }, yaxis: { gridcolor: "#e6e8ec" } } },
      title: { text: title, font: { size: 16 } },
      font: { family: "sans-serif", size: 14, color: "#1f2430" },
      paper_bgcolor: "white",
      plot_bgcolor: "white",
      margin: { ...(margin.autoexpand === false ? margin : { l: 20, r: 20, b: 20 }), t: 60 },
    };
    window.Plotly.downloadImage(
      { data: plot.data, layout },
      { format, filename: name, width: 960, height: plot.clientHeight + 120, scale: format === "png" ? 2 : 1 },
    );
  });
}
