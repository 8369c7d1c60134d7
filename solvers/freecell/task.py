"""What a method works with. A method is a function of a `Task`, named in `registry.METHODS`.

It reads the position from the task, asks the task's meter before each slice of work, and reports
what it finds: a solution by `offer`, or a proof by setting `is_impossible`. The meter raises when
the budget is spent or another thread says stop, and the solver catches that.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

from pioche.engine.errors import Message, PiocheError
from pioche.engine.freecell.packed.packing import Opening, start_of
from pioche.engine.freecell.packed.position import Layout, Position, Steps, play
from pioche.engine.freecell.packed.steps import (
    Key,
    Keyed,
    key_of,
    list_steps,
    moves_aside,
    new_step_buffer,
    position_of,
    step_series,
)
from pioche.engine.freecell.rules import Rules
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array, Int32, UInt16, zeros
from pioche.solvers.freecell.meter import UNLIMITED, Meter
from pioche.solvers.freecell.result import IMPOSSIBLE, SOLVED, UNDECIDED
from pioche.solvers.freecell.tables import find_slot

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
        raise PiocheError(Message("game_not_covered", game=rules.game))


class Solution(NamedTuple):
    steps: Steps
    cost: int  # The moves other than those home, of which every solution has the same number.


class Task:
    """A position, and what is known of it so far. It outlives a search that runs out of budget."""

    def __init__(self, rules: Rules, layout: Layout, opening: Opening, meter: Meter) -> None:
        self.rules, self.layout, self.opening, self.meter = rules, layout, opening, meter
        self.start, self.root = start_of(layout, opening)  # Before and after the safe moves.
        self.best: Solution | None = None
        self.is_impossible = False
        self.proof: Search | None = None  # The prover's last round, if that proved it.
        self.least_cost: int | None = None  # Proved: no solution costs less.

    @property
    def verdict(self) -> int:
        if self.best is not None:
            return SOLVED
        return IMPOSSIBLE if self.is_impossible else UNDECIDED

    def offer(self, steps: Steps | None) -> None:
        """Keep a search's solution, less its needless moves, if it is the best so far."""
        if steps is not None:
            stops, slots = zeros(_Stop, len(steps) + 1), zeros(Int32, 2 * len(steps) + 3)
            steps = steps.copy()
            count = take_shortcuts(self.layout, self.root, steps, stops, slots, new_step_buffer())
            if self.best is None or stops[0].cost < self.best.cost:
                self.best = Solution(steps[:count], stops[0].cost)

    def decide_by(self, search: "Search") -> None:
        """Run a search to its end, and take its verdict."""
        search.run(UNLIMITED)
        self.offer(search.solution)
        self.is_impossible = search.solution is None

    def moves_at(self, cost: int) -> int:
        """The length of a solution of this cost: each card in play also goes home once."""
        return cost + self.opening.count


class Search(ABC):
    """A search that proves something by running out of positions. It can be paused and resumed."""

    states_a_slice: int  # About 20 ms of work.

    def __init__(self, task: Task) -> None:
        check_covered(task.rules)
        # Not the task, which may keep the search as its proof: a circle keeps the tables alive.
        self.layout, self.root, self.meter = task.layout, task.root, task.meter
        self.is_over = False
        self.solution: Steps | None = None

    def run(self, states: int) -> None:
        """Expand this many more positions, or fewer if the search is over before."""
        meter, goal = self.meter, self.meter.states + states
        while meter.states < goal and not self.is_over:
            self.advance(meter.allow(min(goal - meter.states, self.states_a_slice)))

    @abstractmethod
    def advance(self, states: int) -> None:
        """Expand at most this many positions, and add them to the meter's."""


class _Stop(Keyed):
    """A position of a solution, and the cheapest way on from it."""

    next: Int32
    cost: Int32
    step: UInt16


@kernel
def take_shortcuts(
    layout: Layout,
    position: Position,
    steps: Steps,
    stops: Array[_Stop],
    slots: Array[Int32],
    choices: Steps,
) -> int:
    """Make `steps` the cheapest way through their own positions, and return how many are left."""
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
            later = slots[find_slot(stops, slots, key_of(layout, play(layout, position, step)))] - 1
            if later >= 0:
                cost = moves_aside(layout, position, step) + stops[later].cost
                if not stop.next or cost < stop.cost:
                    stop.next, stop.cost, stop.step = later, cost, step
        slots[find_slot(stops, slots, key)] = index + 1

    count = index = 0
    while index < len(steps):
        steps[count], index = stops[index].step, widen(stops[index].next)
        count += 1
    return count
