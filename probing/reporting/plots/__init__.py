"""Numbers in, Plotly figures and SVG trees out. Nothing here knows of Streamlit."""
