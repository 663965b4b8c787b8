"""Slicescope's reports and queries as pandas tables.

It runs the program `slicescope`, which it finds on the PATH or in the variable SLICESCOPE.
"""

from slicescope._program import SlicescopeError, TraceWarning
from slicescope._tables import Report, query, report

__all__ = ["Report", "SlicescopeError", "TraceWarning", "query", "report"]
