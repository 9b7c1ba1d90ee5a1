"""One sentence, read layer by layer with the probes of saved runs."""

from probing.inspection.choice import DEFAULT_MODEL, probe_runs
from probing.inspection.findings import Inspection
from probing.inspection.reader import inspect, read

__all__ = ["DEFAULT_MODEL", "Inspection", "inspect", "probe_runs", "read"]
