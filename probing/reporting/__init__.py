"""A run as charts, tables and files, shared by the pages, the reports and notebooks."""
