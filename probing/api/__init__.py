"""The edge: names become typed values here, for Python, the command line and the pages."""
