"""Numbered work: what a survey or a match hands to the runner, and what the runner hands on."""

from collections.abc import Callable, Mapping
from threading import Event
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Rows = NDArray[Any]
Compute = Callable[[Numbers, Event], Rows]


class Work:
    """A row for each number, which depends on that number alone. It must pickle, for Dask."""

    # A structured dtype. Fields are numbers, arrays of numbers, or objects (str, bytes, None).
    row: np.dtype[Any]
    unit = "item"  # What the progress bar counts.
    replaceable = "FALSE"  # An SQL condition: the stored rows that a newer row may replace.
    obsolete = "FALSE"  # Another: the rows to drop as wrong. `{name}` stands for a column.

    def added_columns(self) -> Mapping[str, str]:
        """The columns that older stores lack, each with its value for their rows, in SQL."""
        return {}

    def within(self, memory: int) -> Self:
        """This work for a process that has only so many bytes to give it."""
        return self

    def start(self, threads: int) -> Compute:
        """Called once in each process, whose `threads` threads then call the result at once.

        The result gives the rows of some numbers or, once its event is set, of a prefix of them.
        """
        raise NotImplementedError

    def finish(self, compute: Compute) -> None:
        """Release what `start` made. A thread that did not stop in time may still be in it."""

    def check(self, stored: Rows) -> None:
        """Raise a ValueError if this work cannot have stored these rows."""

    def worth_retrying(self, stored: Rows) -> NDArray[np.bool_]:
        """Which of the rows that an earlier run stored to compute again."""
        return np.zeros(len(stored), np.bool_)

    def merge(self, stored: Rows, computed: Rows) -> Rows:
        """The best of two tries. A row that was never stored is all zeros."""
        return computed


# Called from any thread with the rows and the seconds that they took, or with what went wrong.
Report = Callable[[tuple[Rows, float] | BaseException], None]


class Workers(Protocol):
    """Threads or a cluster, computing one piece of work."""

    chunk_seconds: float  # Long enough to hide the cost of handing a chunk over.

    def threads(self) -> int:
        """How many chunks can be computed at once just now."""

    def submit(self, numbers: Numbers, report: Report) -> None: ...

    def close(self) -> None:
        """Stop soon. Chunks that are cut short may still report a prefix."""
