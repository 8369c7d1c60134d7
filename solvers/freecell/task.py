"""The search interface. A method is a function of a `Task`, named in `registry.METHODS`.

It reads the position from the task, asks the task's meter before each slice of work, and reports
what it finds: a solution by `offer`, or a proof by setting `is_impossible`. The meter raises when
the budget is spent or another thread says stop, and reports progress; the solver catches that.
"""

from typing import Any, NamedTuple

import numpy as np

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.packed.packing import Opening, start_of
from pioche.engine.freecell.packed.position import Layout, Position, play
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    Key,
    key_of,
    list_steps,
    moves_aside,
    position_of,
    step_series,
)
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import kernel
from pioche.solvers.freecell.result import IMPOSSIBLE, SOLVED, UNDECIDED, Meter
from pioche.solvers.freecell.tables import find_slot

# Removing needless moves: the cheapest way to the end through a solution's own positions.

_STOP = np.dtype([("low", "i8"), ("high", "i8"), ("next", "i4"), ("cost", "i4"), ("step", "u2")])
_BASE = 1


class Solution(NamedTuple):
    steps: np.ndarray
    cost: int  # The moves other than those home, of which every solution has the same number.


def take_shortcuts(layout: Layout, root: Position, steps: np.ndarray) -> Solution:
    stops, slots = np.zeros(len(steps) + 1, _STOP), np.zeros(2 * len(steps) + 3, np.int32)
    shorter = steps.copy()
    count = _shorten(layout, root, shorter, stops, slots, np.zeros(MAX_STEPS + 2, np.uint16))
    return Solution(shorter[:count], int(stops[0]["cost"]))


@kernel
def _shorten(
    layout: Layout,
    position: Position,
    steps: np.ndarray,
    stops: np.ndarray,
    slots: np.ndarray,
    choices: np.ndarray,
) -> int:
    for index in range(len(stops)):
        stops[index].low, stops[index].high = key_of(layout, position)
        if index < len(steps):
            position = play(layout, position, widen(steps[index]))

    # Going backwards, the table holds just the later positions, each with its cost to the end.
    for index in range(len(steps), -1, -1):
        stop = stops[index]
        key = Key(stop.low, stop.high)
        position = position_of(layout, key)
        for choice in range(list_steps(layout, position, step_series(layout), choices)):
            step = widen(choices[choice])
            after = key_of(layout, play(layout, position, step))
            later = slots[find_slot(stops, slots, len(slots), _BASE, after)] - _BASE
            if later >= 0:
                cost = moves_aside(layout, position, step) + stops[later].cost
                if not stop.next or cost < stop.cost:
                    stop.next, stop.cost, stop.step = later, cost, step
        slots[find_slot(stops, slots, len(slots), _BASE, key)] = index + _BASE

    count = index = 0
    while index < len(steps):
        steps[count], index = stops[index].step, widen(stops[index].next)
        count += 1
    return count


# The games for which docs/search.md argues its lemmas. Check them again before adding one.
COVERED_GAMES = (
    "freecell",
    "bakers",
    "eight-off",
    "seahaven",
    "forecell",
    "relaxed",
    "relaxed-seahaven",
)


def check_covered(rules: Rules) -> None:
    """Whatever proves a position lost, or a solution shortest, calls this first."""
    if rules.game not in COVERED_GAMES:
        raise PiocheError(f"Nothing can be proved of {rules.game}: the lemmas do not cover it.")


class Task:
    """A position, and what is known of it so far. It outlives a search that runs out of budget."""

    def __init__(self, rules: Rules, layout: Layout, opening: Opening, meter: Meter) -> None:
        self.rules, self.layout, self.opening, self.meter = rules, layout, opening, meter
        self.start, self.root = start_of(layout, opening)
        self.best: Solution | None = None
        self.is_impossible = False
        self.proof: Any = None  # The relaxed search's last round, if that is what proved it.
        self.least_cost: int | None = None  # Proved: no solution costs less.

    @property
    def verdict(self) -> int:
        if self.best is not None:
            return SOLVED
        return IMPOSSIBLE if self.is_impossible else UNDECIDED

    def offer(self, steps: np.ndarray | None) -> None:
        """Keep a search's solution, less its needless moves, if it is the best so far."""
        if steps is not None:
            solution = take_shortcuts(self.layout, self.root, steps)
            if self.best is None or solution.cost < self.best.cost:
                self.best = solution

    def moves_at(self, cost: int) -> int:
        """The length of a solution of this cost: each card in play also goes home once."""
        return cost + int(self.opening["count"])
