"""A* over digs. It stores only positions that might beat the solution already known."""

from typing import Any, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.position import (
    POSITION,
    TO_HOME,
    Layout,
    Position,
    is_won,
    load,
    play,
    step_target,
    store,
)
from pioche.engine.freecell.packed.steps import Key, key_of, position_of
from pioche.engine.jit.bits import popcount, prefetch, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.solvers.freecell.deadlocks import (
    DEADLOCKS,
    lasting_deadlocks,
    least_moves_aside,
    study_deal,
)
from pioche.solvers.freecell.digs import DIGS, MAX_DIGS, add_dig_steps, list_digs, park
from pioche.solvers.freecell.result import MEMORY_LIMIT, OutOfBudget
from pioche.solvers.freecell.tables import (
    NO_PARENT,
    PRIORITIES,
    QUEUE,
    VISIT,
    find_slot,
    first_slot,
    index_visits,
    is_empty,
    lowest_priority,
    pop,
    push,
    trace,
)
from pioche.solvers.freecell.task import Task, check_covered

_RUNNING, _WON, _EXHAUSTED, _FULL = range(4)
_BASE = 1
_SUPERSEDED = 0xFFFF  # The cost of a visit whose position has since been reached more cheaply.
_STATES_BETWEEN_RETURNS = 5_000
_VISITS_BETWEEN_RETURNS = 500_000
_SLOTS_PER_VISIT = 1.5
_SHARE_OF_MEMORY = 0.9
_GROWTH = 4

_LINK = np.dtype([("next", "i4")])
_CHILD = np.dtype(
    [("position", POSITION), *((name, "i8") for name in ("low", "high", "dig", "cost"))]
)
_STATE = np.dtype(
    [
        ("bound", "i8"),  # Only solutions that cost less are of interest.
        ("proved", "i8"),  # No solution costs less.
        ("stored", "i8"),
        ("expanded", "i8"),
        ("winner", "i8"),
        ("queue", QUEUE),
        ("digs", DIGS),
        ("children", _CHILD, MAX_DIGS),
        ("deadlocks", DEADLOCKS),
    ]
)


class _Tables(NamedTuple):
    visits: np.ndarray  # Their `step` is an index into the parent's digs.
    links: np.ndarray
    slots: np.ndarray


class AStar:
    """A search that can be paused and taken up again with a tighter bound."""

    def __init__(self, task: Task) -> None:
        check_covered(task.rules)
        self._layout, self._root, self._meter = task.layout, task.root, task.meter
        self._state = np.zeros(1, _STATE)[0]
        self.is_over = False
        self.solution: np.ndarray | None = None  # Once over: None if nothing beats the bound.
        visit_bytes = VISIT.itemsize + _LINK.itemsize + 4 * _SLOTS_PER_VISIT
        room = task.meter.memory * _SHARE_OF_MEMORY - _STATE.itemsize
        most = min(int(room / visit_bytes), 2**30)
        # Planned down from the limit, so that the last copy, old beside new, stays within it.
        self._sizes = [most]
        while self._sizes[-1] // _GROWTH >= 8 * MAX_DIGS:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self._visits, self._links = np.empty(0, VISIT), np.empty(0, _LINK)
        self._slots = np.zeros(0, np.int32)
        self._grow()

    @property
    def least_cost(self) -> int:
        """What has been proved so far: no solution costs less."""
        return int(self._state["proved"])

    def run(self, bound: int, states: int) -> None:
        """Look for a solution that costs less than `bound`, for this many more expansions."""
        layout, root, state = self._layout, self._root, self._state
        state["bound"] = min(bound, PRIORITIES)
        while states > 0 and not self.is_over:
            allowed = self._meter.allow(min(states, _STATES_BETWEEN_RETURNS))
            status = _search(layout, root, state, self._tables(), len(self._visits), allowed)
            self._meter.states += int(state["expanded"])
            states -= int(state["expanded"])
            self.is_over = status in (_WON, _EXHAUSTED)
            if status == _FULL:
                self._grow()
            elif status == _WON:
                path, steps = np.zeros(2 * PRIORITIES, int), np.zeros(2 * PRIORITIES, np.uint16)
                count = _winning_steps(layout, root, state, self._visits, path, steps)
                self.solution = steps[:count]

    def _tables(self) -> _Tables:
        return _Tables(self._visits, self._links, self._slots)

    def _grow(self) -> None:
        if not self._sizes:
            raise OutOfBudget(MEMORY_LIMIT)
        size, stored = self._sizes.pop(), int(self._state["stored"])
        del self._slots
        visits, links = np.empty(size, VISIT), np.empty(size, _LINK)
        visits[:stored], links[:stored] = self._visits[:stored], self._links[:stored]
        self._visits, self._links = visits, links
        self._slots = np.zeros(int(size * _SLOTS_PER_VISIT), np.int32)
        for start in range(0, stored, _VISITS_BETWEEN_RETURNS):
            self._meter.allow(1)
            end = min(start + _VISITS_BETWEEN_RETURNS, stored)
            index_visits(self._visits, self._slots, _BASE, start, end)


@kernel
def _search(
    layout: Layout, root: Position, state: Any, tables: _Tables, capacity: int, allowed: int
) -> int:
    state.expanded = 0
    if state.stored == 0:
        study_deal(layout, root, state.deadlocks)
        _describe(layout, root, 0, 0, state.children[0], tables.slots)
        _store(layout, state, tables, NO_PARENT, state.children[0])
    while not is_empty(state.queue) and lowest_priority(state.queue) < state.bound:
        state.proved = lowest_priority(state.queue)
        if state.expanded == allowed:
            return _RUNNING
        if state.stored + MAX_DIGS > capacity:
            return _FULL
        index = pop(state.queue, tables.links)
        visit = tables.visits[unsigned(index)]
        if visit.cost == _SUPERSEDED:
            continue
        position = position_of(layout, Key(visit.low, visit.high))
        if is_won(position):
            state.winner = index
            return _WON
        state.expanded += 1
        count = _make_children(layout, position, widen(visit.cost), state, tables.slots)
        for child in range(count):
            _store(layout, state, tables, index, state.children[child])
    state.proved = state.bound
    return _EXHAUSTED


@inlined
def _make_children(
    layout: Layout, position: Position, cost: int, state: Any, slots: np.ndarray
) -> int:
    """Build the children that a quick bound does not rule out, and return their number."""
    digs, count = state.digs, 0
    list_digs(layout, position, layout.series, digs)
    least_moves_aside(layout, position, state.deadlocks)
    for dig in range(digs.count):
        parked, step = digs.parked[dig], digs.step[dig]
        total = cost + popcount(parked) + (step_target(step) != TO_HOME)
        if total + lasting_deadlocks(layout, position, state.deadlocks, parked, step) < state.bound:
            after = play(layout, park(layout, position, parked), step)
            _describe(layout, after, dig, total, state.children[unsigned(count)], slots)
            count += 1
    return count


@inlined
def _describe(
    layout: Layout, position: Position, dig: int, cost: int, child: Any, slots: np.ndarray
) -> None:
    key = key_of(layout, position)
    store(child.position, position)
    child.low, child.high = key
    child.dig, child.cost = dig, cost
    prefetch(slots, first_slot(key, len(slots)))


@inlined
def _store(layout: Layout, state: Any, tables: _Tables, parent: int, child: Any) -> None:
    """Queue a child if it is new or cheaper than before, and might beat the bound."""
    visits, slots = tables.visits, tables.slots
    slot = unsigned(find_slot(visits, slots, len(slots), _BASE, Key(child.low, child.high)))
    earlier = slots[slot] - _BASE
    if earlier >= 0 and visits[unsigned(earlier)].cost <= child.cost:
        return
    estimate = child.cost + least_moves_aside(layout, load(child.position), state.deadlocks)
    if estimate >= state.bound:
        return
    if earlier >= 0:
        visits[unsigned(earlier)].cost = _SUPERSEDED
    slots[slot] = state.stored + _BASE
    visit = visits[unsigned(state.stored)]
    visit.low, visit.high = child.low, child.high
    visit.parent, visit.step, visit.cost = parent, child.dig, child.cost
    push(state.queue, tables.links, state.stored, max(estimate, state.proved))
    state.stored += 1


@kernel
def _winning_steps(
    layout: Layout,
    position: Position,
    state: Any,
    visits: np.ndarray,
    path: np.ndarray,
    steps: np.ndarray,
) -> int:
    count, digs = 0, state.digs
    for index in range(trace(visits, state.winner, path)):
        list_digs(layout, position, layout.series, digs)
        dig = widen(visits[path[index]].step)
        position, count = add_dig_steps(layout, position, digs, dig, steps, count)
    return count
