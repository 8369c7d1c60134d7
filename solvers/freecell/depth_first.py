"""The exact search, `dfs`: depth first through the digs of real positions.

It prunes nothing but positions that it has seen, known by their whole keys, so running out of
positions is a proof. After each dig, safe cards go home and cards in cells go on any parent.
"""

from typing import Annotated, NamedTuple

from pioche.engine.freecell.packed.position import (
    SINGLE,
    UNLIMITED_SERIES,
    Layout,
    Position,
    Steps,
    as_dealt,
    is_won,
)
from pioche.engine.freecell.packed.steps import Key, Keyed, key_of, position_of
from pioche.engine.freecell.rules import MAX_CELLS
from pioche.engine.jit.bits import popcount, prefetch, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int16, Int32, Record, UInt16, new, zeros
from pioche.solvers.freecell.digs import MAX_DIGS, Digs, after_dig, list_digs, steps_of_digs, unpark
from pioche.solvers.freecell.meter import Meter, OutOfBudget
from pioche.solvers.freecell.result import MEMORY_LIMIT
from pioche.solvers.freecell.tables import first_slot, hash_of
from pioche.solvers.freecell.task import Search, Task

_RUNNING, _WON, _EXHAUSTED, _TABLE_FULL, _STACK_FULL = range(5)
_SHARE_OF_MEMORY = 0.85
# Old and new tables stand side by side while keys move, so the last step is a large one.
_GROWTH, _LAST_GROWTH = 3, 8
_LEAST_SLOTS, _MOST_SLOTS = 2**10, 2**32 - 1
_LOAD, _LAST_LOAD = 0.7, 0.92
_SLOTS_BETWEEN_RETURNS = 2**21


class _Child(Keyed):
    score: int
    slot: int  # Where its probe starts.


class _Pending(Keyed):
    depth: Int32
    dig: UInt16
    score: Int16


class _State(Record):
    pending: int
    stored: int
    expanded: int
    depth: int
    children: Annotated[Array[_Child], MAX_DIGS]
    digs: Digs
    unparkings: Annotated[Steps, MAX_CELLS]


class _Memory(NamedTuple):
    stack: Array[_Pending]
    path: Array[UInt16]  # By depth, the dig that leads to the position being expanded.
    slots: Array[Keyed]
    capacity: int  # The keys that the slots may hold.


class DepthFirst(Search):
    states_a_slice = 50_000

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._seen = _KeyTable(task.meter)
        self._state = new(_State)
        self._stack, self._path = zeros(_Pending, 1024), zeros(UInt16, 1024)

    @property
    def size(self) -> int:
        return self._seen.slots.nbytes + self._stack.nbytes + self._path.nbytes

    def advance(self, states: int) -> None:
        layout, state, seen = self.layout, self._state, self._seen
        memory = _Memory(self._stack, self._path, seen.slots, seen.capacity)
        status = _explore(layout, self.root, state, memory, states)
        self.meter.states += state.expanded
        self.is_over = status in (_WON, _EXHAUSTED)
        if status == _WON:
            path = self._path[1 : state.depth + 1]
            self.solution = steps_of_digs(layout, self.root, _series(layout), path, unparks=True)
        elif status == _TABLE_FULL:
            seen.grow(self.size - seen.slots.nbytes)
        elif status == _STACK_FULL:
            more = len(self._stack) // 4 + MAX_DIGS
            self.meter.require(self.size + more * (self._stack.itemsize + self._path.itemsize))
            for array in self._stack, self._path:  # In place, so that no copy stands beside it.
                array.resize(len(array) + more, refcheck=False)


class _KeyTable:
    """A table whose slots hold the keys. It grows in steps that end at its share of the memory."""

    def __init__(self, meter: Meter) -> None:
        most = int(meter.memory * _SHARE_OF_MEMORY) // Keyed.dtype.itemsize
        self._meter, self._sizes = meter, [min(most, _MOST_SLOTS)]
        self._sizes.append(self._sizes[0] // _LAST_GROWTH)
        while self._sizes[-1] >= _LEAST_SLOTS * _GROWTH:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self.slots = zeros(Keyed, self._sizes.pop())

    @property
    def capacity(self) -> int:
        return int(len(self.slots) * (_LOAD if self._sizes else _LAST_LOAD))

    def grow(self, other_bytes: int) -> None:
        """Grow as planned or, beside a large stack, as far as leaves it room to double."""
        spare = self._meter.memory - other_bytes - max(self.slots.nbytes, other_bytes)
        size = min(self._sizes.pop(), spare // self.slots.itemsize) if self._sizes else 0
        if size <= len(self.slots):
            raise OutOfBudget(MEMORY_LIMIT)
        larger = zeros(Keyed, size)
        for start in range(0, len(self.slots), _SLOTS_BETWEEN_RETURNS):
            self._meter.allow(1)
            _copy(larger, self.slots[start : start + _SLOTS_BETWEEN_RETURNS])
        self.slots = larger


@kernel
def _copy(larger: Array[Keyed], slots: Array[Keyed]) -> None:
    for slot in slots:
        if slot.low:
            key = Key(slot.low, slot.high)
            add_key(larger, first_slot(hash_of(key), len(larger)), key)


@inlined
def add_key(slots: Array[Keyed], first: int, key: Key) -> bool:
    """Add a key, probing from its first slot. False if it was there."""
    while True:
        slot = slots[unsigned(first)]
        if not slot.low:
            slot.low, slot.high = key
            return True
        if slot.low == key.low and slot.high == key.high:
            return False
        first = first + 1 if first + 1 < len(slots) else 0


@kernel
def _explore(layout: Layout, root: Position, state: _State, memory: _Memory, allowed: int) -> int:
    stack, path, slots, capacity = memory
    state.expanded = 0
    if state.stored == 0:
        stack[0].low, stack[0].high = key = key_of(layout, root)
        add_key(slots, first_slot(hash_of(key), len(slots)), key)
        state.stored = state.pending = 1
    while state.pending:
        top = stack[unsigned(state.pending - 1)]
        position, depth = position_of(layout, Key(top.low, top.high)), widen(top.depth)
        if state.expanded == allowed:
            return _RUNNING
        count = _make_children(layout, position, state)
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
def _series(layout: Layout) -> int:
    """Single cards reach all that a limited series does. A relaxed series has to move whole."""
    return UNLIMITED_SERIES if layout.series == UNLIMITED_SERIES else SINGLE


@inlined
def _make_children(layout: Layout, position: Position, state: _State) -> int:
    digs = state.digs
    list_digs(layout, position, _series(layout), digs)
    for dig in range(digs.count):
        child = state.children[dig]
        after = after_dig(layout, position, digs.parked[dig], digs.step[dig])
        after, _ = unpark(layout, after, state.unparkings, 0)
        child.low, child.high = key_of(layout, after)
        # Cards home are good; cards in disorder, and cells and columns in use, are bad.
        in_use = popcount(after.cells | after.bases)
        child.score = popcount(after.home) - popcount(as_dealt(after)) - 2 * in_use
    return digs.count


@inlined
def _stack_new_children(
    state: _State, count: int, depth: int, stack: Array[_Pending], slots: Array[Keyed]
) -> None:
    """Stack the children not seen before, the best on top."""
    bottom = state.pending
    for index in range(count):  # Ask for every slot before using any, so that cache misses overlap.
        child = state.children[index]
        child.slot = first_slot(hash_of(Key(child.low, child.high)), len(slots))
        prefetch(slots, child.slot)
    for index in range(count):
        child = state.children[index]
        if add_key(slots, child.slot, Key(child.low, child.high)):
            score, place = child.score, state.pending
            while place > bottom and stack[unsigned(place - 1)].score >= score:
                stack[unsigned(place)] = stack[unsigned(place - 1)]
                place -= 1
            pending = stack[unsigned(place)]
            pending.low, pending.high = child.low, child.high
            pending.depth, pending.dig, pending.score = depth, index, score
            state.pending += 1
            state.stored += 1
