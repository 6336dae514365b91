"""Proves GPU kernels free of races, out-of-bounds accesses and overflow, or replays a counterexample.

`capture` records the Triton launches that a piece of code makes, and `Session` runs the query language.
Importing this package imports neither torch nor Triton.
"""

from ._capture import Launches, capture
from ._checker import LaunchReport
from ._errors import RaddleError, RefutedError, UnsupportedError
from ._headroom import Headroom
from ._kernel import Kernel
from ._launch import AllowedRace, Buffer, Launch
from ._outcome import Outcome
from ._results import Answer, Cause, Cell, Check, Event, Verdict, Witness
from ._session import Picture, Report, Session

__all__ = [
    "AllowedRace",
    "Answer",
    "Buffer",
    "Cause",
    "Cell",
    "Check",
    "Event",
    "Headroom",
    "Kernel",
    "Launch",
    "LaunchReport",
    "Launches",
    "Outcome",
    "Picture",
    "RaddleError",
    "RefutedError",
    "Report",
    "Session",
    "UnsupportedError",
    "Verdict",
    "Witness",
    "capture",
]
