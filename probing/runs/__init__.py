"""The run engine: from a request to a saved run, with its caches, jobs and sweeps."""
