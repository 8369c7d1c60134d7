"""What a search is allowed to spend, and what it reports."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.rules import Move
from pioche.engine.text import shown

Verdict = Literal["solved", "impossible", "undecided"]
DEFAULT_MEMORY = 2 * 2**30
LEAST_MEMORY = 32 * 2**20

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
