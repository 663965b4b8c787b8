"""Turns a fleet's traces into a Parquet data set for each table of a report. Run it with `python -m`."""
