"""What a search is allowed to spend, and what it reports."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from pioche.engine.errors import PiocheError, Stopped
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.rules import Move
from pioche.engine.jit.kernel import seconds_preparing
from pioche.engine.machine import machine_memory
from pioche.engine.text import shown

Verdict = Literal["solved", "impossible", "undecided"]
DEFAULT_MEMORY = 2 * 2**30
LEAST_MEMORY = 32 * 2**20
# Raise it when the searches decide more: a store then tries its undecided deals again.
SEARCH_VERSION = 2

# A row of a survey. `verdict` indexes VERDICTS; `limit` indexes LIMITS and says what ran out.
# `lower_bound` is 0 where none was proved.
OUTCOME = np.dtype(
    [("verdict", "u1"), ("limit", "u1"), ("moves", "i4"), ("states", "i8"), ("lower_bound", "i4")]
)
VERDICTS: tuple[Verdict, ...] = ("undecided", "solved", "impossible")
LIMITS = (None, "states", "seconds", "memory")
UNDECIDED, SOLVED, IMPOSSIBLE = range(len(VERDICTS))
NO_LIMIT, STATES_LIMIT, SECONDS_LIMIT, MEMORY_LIMIT = range(len(LIMITS))


@dataclass(frozen=True)
class Budget:
    """The limits on one deal's search. `None` is no limit; memory is in bytes."""

    max_states: int | None = None
    max_seconds: float | None = None
    max_memory: int = DEFAULT_MEMORY

    def __post_init__(self) -> None:
        # Each gets one type: a kernel that was given 1e4 for 10000 would be compiled again.
        states, seconds, memory = self.max_states, self.max_seconds, self.max_memory
        if states is not None:
            if not (isinstance(states, Real) and 1 <= states < 2**62):
                raise _bad_limit("states", "from 1 to 2^62", states)
            states = int(states)
        if seconds is not None:
            if not (isinstance(seconds, Real) and seconds > 0):
                raise _bad_limit("seconds", "above 0", seconds)
            seconds = float(min(seconds, 2**62))
        if not (isinstance(memory, Real) and memory >= LEAST_MEMORY):
            raise _bad_limit("memory", f"at least {LEAST_MEMORY // 2**20}M", memory, " bytes")
        memory = int(min(memory, 2**62))
        vars(self).update(max_states=states, max_seconds=seconds, max_memory=memory)


def _bad_limit(name: str, wanted: str, value: object, unit: str = "") -> PiocheError:
    return PiocheError(f"The limit on {name} must be {wanted}, not {shown(value)}{unit}.")


@dataclass(frozen=True, kw_only=True)
class Result:
    """The outcome of solving one board."""

    board: Board
    verdict: Verdict
    moves: tuple[Move, ...] = ()  # Every move, those to the foundations too; empty unless solved.
    optimal: bool = False  # Whether the solution is proved to be a shortest one.
    lower_bound: int | None = None  # From `optimal`: no solution has fewer moves.
    states: int = 0  # Positions expanded.
    seconds: float = 0.0  # Search time, without start-up or compiling.
    limit: str | None = None  # What cut the search short: "states", "seconds" or "memory".


# Holding one deal's searches to their budget.

Progress = Callable[[int], object]  # Called before each slice, with the states so far.

UNLIMITED = 2**62
# What a solver holds whatever the deal: a network, openings and the first attempts' workspace.
_STANDING_BYTES = 8 * 2**20


def _clock() -> float:
    """A clock that stands still while this thread compiles or loads a kernel."""
    return time.perf_counter() - seconds_preparing()


class OutOfBudget(Exception):
    def __init__(self, limit: int) -> None:
        self.limit = limit


class Meter:
    """Kernels cannot be interrupted, so searches run in slices and ask the meter before each."""

    def __init__(
        self, budget: Budget, stop: threading.Event | None = None, progress: Progress | None = None
    ) -> None:
        self.budget = budget
        self.states = 0
        self.memory = min(budget.max_memory, machine_memory()) - _STANDING_BYTES
        self.is_cramped = False  # Whether a search was made smaller to fit the memory.
        self._stop, self._progress = stop, progress
        self._start = _clock()

    @property
    def seconds(self) -> float:
        return _clock() - self._start

    @property
    def seconds_left(self) -> float:
        return (self.budget.max_seconds or math.inf) - self.seconds

    @property
    def states_left(self) -> int:
        return (self.budget.max_states or UNLIMITED) - self.states

    def allow(self, states: int) -> int:
        """How many of these states the next slice may expand. Raises if that is none."""
        if self._progress is not None:
            self._progress(self.states)
        if self._stop is not None and self._stop.is_set():
            raise Stopped
        if self.states_left <= 0:
            raise OutOfBudget(STATES_LIMIT)
        if self.seconds_left <= 0:
            raise OutOfBudget(SECONDS_LIMIT)
        return min(states, self.states_left)

    def require(self, size: int) -> None:
        """Raise unless the searches may hold this many bytes at once."""
        if size > self.memory:
            raise OutOfBudget(MEMORY_LIMIT)
