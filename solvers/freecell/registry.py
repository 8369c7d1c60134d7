"""The methods and the levels of difficulty, by name. Naming them loads no search, nor numpy."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pioche.engine.arguments import is_among
from pioche.engine.errors import PiocheError
from pioche.engine.text import shown

if TYPE_CHECKING:
    from pioche.engine.jit.types import Array, Array2
    from pioche.solvers.freecell.task import Task

# A user's estimate of how far a position is from won, by its columns, cells and foundations.
Heuristic = Callable[["Array2[int]", "Array[int]", "Array[int]"], float]

LEVELS = {"easy": 0, "medium": 30, "hard": 70}  # Each with its least difficulty.


class Method(NamedTuple):
    run: Callable[["Task"], None]
    after_attempts: bool = True  # Whether the quick attempts of `fast` come first.


def _short(task: "Task") -> None:
    from pioche.solvers.freecell.short import short

    short(task)


def _fast(task: "Task") -> None:
    from pioche.solvers.freecell.fast import fast

    fast(task)


def _dfs(task: "Task") -> None:
    from pioche.solvers.freecell.depth_first import DepthFirst

    task.decide_by(DepthFirst(task))


def _optimal(task: "Task") -> None:
    from pioche.solvers.freecell.optimal import optimal

    optimal(task)


METHODS = {
    "short": Method(_short),
    "fast": Method(_fast),
    "dfs": Method(_dfs, after_attempts=False),
    "optimal": Method(_optimal),
}


def method_of(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if not is_among(method, METHODS):
        raise PiocheError(f"Unknown method {shown(method)}; the methods are {', '.join(METHODS)}.")
    return METHODS[method]


def level_of(difficulty: int) -> str:
    return [level for level, least in LEVELS.items() if least <= difficulty][-1]
