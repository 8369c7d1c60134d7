"""Holding one deal's searches to their budget."""

import math
import time
from collections.abc import Callable
from threading import Event

from pioche.engine.errors import Stopped
from pioche.engine.jit.kernel import seconds_preparing
from pioche.engine.machine import machine_memory
from pioche.solvers.freecell.result import MEMORY_LIMIT, SECONDS_LIMIT, STATES_LIMIT, Budget

Progress = Callable[[int], object]  # Called before each slice, with the states so far.

UNLIMITED = 2**62
# What a solver holds whatever the deal: a network, openings and the first attempts' workspace.
_STANDING_BYTES = 8 * 2**20


class OutOfBudget(Exception):
    def __init__(self, limit: int) -> None:
        self.limit = limit


def _clock() -> float:
    """A clock that stands still while this thread compiles or loads a kernel."""
    return time.perf_counter() - seconds_preparing()


class Meter:
    """Kernels cannot be interrupted, so searches run in slices and ask the meter before each."""

    def __init__(
        self, budget: Budget, stop: Event | None = None, progress: Progress | None = None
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
