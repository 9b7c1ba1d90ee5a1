"""Models × datasets × tasks × seeds, on this machine or on a Dask cluster."""
