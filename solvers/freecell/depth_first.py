"""The complete search, and the only source of the verdict "impossible".

It tries every child, and prunes nothing but positions that it has seen, known by their whole keys.
"""

from typing import Any

import numpy as np

from pioche.engine.freecell.packed.position import (
    SINGLE,
    UNLIMITED_SERIES,
    Layout,
    Position,
    as_dealt,
    children,
    is_won,
    move,
    parents,
    play,
    step_of,
)
from pioche.engine.freecell.packed.steps import Key, key_of, position_of
from pioche.engine.freecell.rules import MAX_CELLS
from pioche.engine.jit.bits import lowest_bit, popcount, prefetch, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.solvers.freecell.digs import DIGS, MAX_DIGS, add_dig_steps, list_digs, park
from pioche.solvers.freecell.tables import Seen, add, first_slot
from pioche.solvers.freecell.task import Task, check_covered

# A position's children in the complete search. There is no table here.
#
# Each dig gives a child. Two kinds of move follow without choice: safe moves home, and moves from
# a cell onto a parent. The second kind loses nothing because any later dig can undo it.

MOST_STEPS_A_DIG = 2 * MAX_CELLS + 1

_CHILD = np.dtype([(name, "i8") for name in ("low", "high", "promise")])
CHILDREN = np.dtype(
    [("each", _CHILD, MAX_DIGS), ("digs", DIGS), ("unparkings", "u2", MAX_CELLS)], align=True
)


@inlined
def _series_needed(layout: Layout) -> int:
    """Single cards reach all that a limited series does. A relaxed series has to move whole."""
    return UNLIMITED_SERIES if layout.series == UNLIMITED_SERIES else SINGLE


@inlined
def make_children(layout: Layout, position: Position, made: Any) -> int:
    """Fill `made.each` with the children's keys and promise, and return their number."""
    digs = made.digs
    list_digs(layout, position, _series_needed(layout), digs)
    for dig in range(digs.count):
        child = made.each[dig]
        after = play(layout, park(layout, position, digs.parked[dig]), digs.step[dig])
        after, _ = _unpark(layout, after, made.unparkings, 0)
        child.low, child.high = key_of(layout, after)
        child.promise = _promise(after)
    return digs.count


@inlined
def _unpark(layout: Layout, position: Position, steps: Any, count: int) -> tuple[Position, int]:
    """Move cards from the cells onto parents while any fits, appending to `count` steps."""
    fitting = position.cells & children(layout, position.exposed)
    while fitting:
        choices = parents(layout, fitting & -fitting) & position.exposed
        steps[unsigned(count)] = step = step_of(lowest_bit(fitting), lowest_bit(choices))
        position, count = move(layout, position, step), count + 1
        fitting = position.cells & children(layout, position.exposed)
    return position, count


@inlined
def _promise(position: Position) -> int:
    """Cards home are good; cards in disorder, and cells and columns in use, are bad."""
    in_use = popcount(position.cells | position.bases)
    return popcount(position.home) - popcount(as_dealt(position)) - 2 * in_use


@kernel
def retrace(
    layout: Layout, position: Position, made: Any, path: np.ndarray, steps: np.ndarray
) -> int:
    """Fill `steps` with the solution that a path of digs stands for, and return their number."""
    count = 0
    for dig in path:
        list_digs(layout, position, _series_needed(layout), made.digs)
        position, count = add_dig_steps(layout, position, made.digs, widen(dig), steps, count)
        position, count = _unpark(layout, position, steps, count)
    return count


_RUNNING, _WON, _EXHAUSTED, _TABLE_FULL, _STACK_FULL = range(5)
_STATES_BETWEEN_RETURNS = 50_000

_PENDING = np.dtype(
    [("low", "i8"), ("high", "i8"), ("depth", "i4"), ("dig", "u2"), ("promise", "i2")]
)
_STATE = np.dtype(
    [
        ("pending", "i8"),
        ("stored", "i8"),
        ("expanded", "i8"),
        ("depth", "i8"),
        ("children", CHILDREN),
        ("slots", "i8", MAX_DIGS),  # By child: where its probe starts.
    ],
    align=True,
)


class DepthFirst:
    """A search that can be paused and taken up again."""

    def __init__(self, task: Task) -> None:
        check_covered(task.rules)
        self._layout, self._root, self._meter = task.layout, task.root, task.meter
        self._seen = Seen(task.meter)
        self._state = np.zeros(1, _STATE)[0]
        self._stack = np.zeros(1024, _PENDING)
        self._path = np.zeros(len(self._stack), np.uint16)
        self.is_over = False
        self.solution: np.ndarray | None = None

    @property
    def size(self) -> int:
        return self._seen.slots.nbytes + self._stack.nbytes + self._path.nbytes

    def run(self, states: int) -> None:
        """Expand this many more positions, or fewer if the search is over before."""
        state, meter = self._state, self._meter
        while states > 0 and not self.is_over:
            allowed = meter.allow(min(states, _STATES_BETWEEN_RETURNS))
            seen = self._seen
            room = self._stack, self._path, seen.slots, seen.capacity
            status = _explore(self._layout, self._root, state, *room, allowed)
            meter.states += int(state["expanded"])
            states -= int(state["expanded"])
            self.is_over = status in (_WON, _EXHAUSTED)
            if status == _WON:
                path = self._path[1 : state["depth"] + 1]
                steps = np.zeros(len(path) * MOST_STEPS_A_DIG, np.uint16)
                count = retrace(self._layout, self._root, state["children"], path, steps)
                self.solution = steps[:count]
            elif status == _TABLE_FULL:
                seen.grow(self.size - seen.slots.nbytes)
            elif status == _STACK_FULL:
                self._grow_stack()

    def _grow_stack(self) -> None:
        more = len(self._stack) // 4 + MAX_DIGS
        self._meter.require(self.size + more * (self._stack.itemsize + self._path.itemsize))
        for array in self._stack, self._path:  # In place, so that no copy stands beside it.
            array.resize(len(array) + more, refcheck=False)


@kernel
def _explore(
    layout: Layout,
    root: Position,
    state: Any,
    stack: np.ndarray,
    path: np.ndarray,
    slots: np.ndarray,
    capacity: int,
    allowed: int,
) -> int:
    state.expanded = 0
    if state.stored == 0:
        stack[0].low, stack[0].high = key = key_of(layout, root)
        add(slots, first_slot(key, len(slots)), key)
        state.stored = state.pending = 1
    while state.pending:
        top = stack[unsigned(state.pending - 1)]
        position, depth = position_of(layout, Key(top.low, top.high)), widen(top.depth)
        if state.expanded == allowed:
            return _RUNNING
        count = make_children(layout, position, state.children)
        if state.stored + count > capacity:
            return _TABLE_FULL
        if max(state.pending + count, depth) >= len(stack):
            return _STACK_FULL
        state.pending -= 1
        state.expanded += 1
        path[unsigned(depth)], state.depth = top.dig, depth
        if is_won(position):
            return _WON
        _stack_new_children(state, count, depth + 1, stack, slots)
    return _EXHAUSTED


@inlined
def _stack_new_children(
    state: Any, count: int, depth: int, stack: np.ndarray, slots: np.ndarray
) -> None:
    """Stack the children not seen before, the most promising on top."""
    bottom = state.pending
    for index in range(count):  # Ask for every slot before using any, so that cache misses overlap.
        child = state.children.each[index]
        state.slots[index] = first_slot(Key(child.low, child.high), len(slots))
        prefetch(slots, state.slots[index])
    for index in range(count):
        child = state.children.each[index]
        if add(slots, state.slots[index], Key(child.low, child.high)):
            promise, place = child.promise, state.pending
            while place > bottom and stack[unsigned(place - 1)].promise >= promise:
                stack[unsigned(place)] = stack[unsigned(place - 1)]
                place -= 1
            entry = stack[unsigned(place)]
            entry.low, entry.high = child.low, child.high
            entry.depth, entry.dig, entry.promise = depth, index, promise
            state.pending += 1
            state.stored += 1
