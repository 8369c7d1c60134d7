"""The methods by name. Loading them waits until one is run, so that `--help` needs no numba."""

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from pioche.engine.arguments import is_among
from pioche.engine.errors import PiocheError
from pioche.engine.text import shown

# A user's estimate of how far a position is from won, by its columns, cells and foundations.
Heuristic = Callable[[Any, Any, Any], float]


class Method(NamedTuple):
    search: Callable[[Any], None] | str  # A function of a `Task`, or its "module:name".
    after_attempts: bool = True  # Whether the quick best-first attempts come first.


METHODS = {
    "short": Method("pioche.solvers.freecell.methods:short"),
    "fast": Method("pioche.solvers.freecell.methods:fast"),
    "dfs": Method("pioche.solvers.freecell.methods:dfs", after_attempts=False),
    "optimal": Method("pioche.solvers.freecell.methods:optimal"),
}


def method_of(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if not is_among(method, METHODS):
        raise PiocheError(f"Unknown method {shown(method)}; the methods are {', '.join(METHODS)}.")
    return METHODS[method]


def search_of(method: str | Method) -> Callable[[Any], None]:
    search = method_of(method).search
    return pkgutil.resolve_name(search) if isinstance(search, str) else search


# The levels of difficulty. They stand apart so that `deal` can name them without numba.

LEVELS = {"easy": 0, "medium": 30, "hard": 70}  # Each with its least difficulty.


def level_of(difficulty: int) -> str:
    return [level for level, least in LEVELS.items() if least <= difficulty][-1]
