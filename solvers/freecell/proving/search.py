"""One round of the search through entries: best-first, with a fixed set of tracked classes.

A round that *joins* is relaxed: a key has one entry, with every choice that any way to it has
brought. One that does not is exact: a key has as many entries as it takes to allow just the
positions that were reached.

A key is expanded when it is first reached, which is all that finding a win mostly takes. Its later
entries wait until nothing is new. They go from the earliest positions to the latest, and the
widest first, so that each passes on many choices at once.
"""

from typing import Any, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.position import DECK, CardSet, Layout, Position, twins
from pioche.engine.freecell.packed.steps import Key
from pioche.engine.jit.bits import popcount, prefetch, unsigned
from pioche.engine.jit.kernel import inlined, kernel
from pioche.solvers.freecell.proving.abstraction import (
    EXPANDED,
    LISTS_STATE,
    MOST_ROOM,
    NO_ENTRY,
    SLOT,
    Slot,
    abstract_of,
    add_entry,
    choices_of,
    holder,
    joined,
    key_with,
    room_after,
    settle,
    widened,
)
from pioche.solvers.freecell.proving.children import (
    CHILDREN,
    MAX_CHILDREN,
    TOO_MANY,
    make_children,
)
from pioche.solvers.freecell.tables import (
    NO_PARENT,
    PRIORITIES,
    QUEUE,
    Seen,
    clear,
    find,
    first_slot,
    is_empty,
    pop,
    push,
)
from pioche.solvers.freecell.task import Task, check_covered

RUNNING, WON, EXHAUSTED, TOO_WIDE, _TABLE_FULL, _LOG_FULL, _LISTS_FULL = range(7)
_STATES_BETWEEN_RETURNS = 40_000
_SHARE_OF_MEMORY = 0.3  # For the table. The arrivals and the lists take about twice as much.
_MOST_ITEMS = 2**31 - 1
_WIDTHS = 16  # The priorities of later entries that have the same work left.
FIRST_ARRIVAL = 1 << 61  # A flag beside an arrival's choices, above the deck's bits.

# Each time that a key or an entry is new, and the arrival whose expansion brought it.
_ARRIVAL = np.dtype(
    [("low", "i8"), ("high", "i8"), ("choices", "i8"), ("parent", "i4"), ("next", "i4")]
)
_STATE = np.dtype(
    [
        ("tracked", "i8"),
        ("joins", "i8"),
        ("keys", "i8"),
        ("lists", LISTS_STATE),
        ("arrivals", "i8"),
        ("expanded", "i8"),
        ("winner", "i8"),
        ("queue", QUEUE),
        ("children", CHILDREN),
        ("slots", "i8", MAX_CHILDREN),  # By child: where its probe starts.
    ]
)


class _Memory(NamedTuple):
    arrivals: np.ndarray
    slots: np.ndarray
    lists: np.ndarray
    capacity: int  # The keys that the slots may hold.


class Round:
    """A search that can be paused and taken up again."""

    def __init__(self, task: Task, tracked: CardSet, *, joins: bool = True) -> None:
        check_covered(task.rules)
        # Not the task, which keeps a round as its proof: a circle would keep the tables alive.
        self._layout, self._start, self._meter = task.layout, task.start, task.meter
        self.tracked, self.joins, self.status = tracked, joins, RUNNING
        self.seen = Seen(task.meter, _SHARE_OF_MEMORY, SLOT)
        self.arrivals, self.lists = np.empty(1024, _ARRIVAL), np.empty(4096, np.int64)
        self.state = np.empty(1, _STATE)[0]
        self.state["tracked"], self.state["joins"], self.state["arrivals"] = tracked, joins, 0

    @property
    def size(self) -> int:
        return self.seen.slots.nbytes + self.arrivals.nbytes + self.lists.nbytes

    def run(self, states: int) -> None:
        """Expand this many more positions, or fewer if the round is over before."""
        meter, state, seen = self._meter, self.state, self.seen
        while states > 0 and self.status == RUNNING:
            allowed = meter.allow(min(states, _STATES_BETWEEN_RETURNS))
            memory = _Memory(self.arrivals, seen.slots, self.lists, seen.capacity)
            status = _search(self._layout, self._start, state, memory, allowed)
            meter.states += int(state["expanded"])
            states -= int(state["expanded"])
            if status == _TABLE_FULL:
                seen.grow(self.size - seen.slots.nbytes)
            elif status in (_LOG_FULL, _LISTS_FULL):
                self._grow(self.arrivals if status == _LOG_FULL else self.lists)
            else:
                self.status = status

    def _grow(self, items: np.ndarray) -> None:
        more = len(items) if len(items) < 2**20 else len(items) // 8
        too_many = len(items) + more > _MOST_ITEMS
        self._meter.require(2**63 if too_many else self.size + more * items.itemsize)
        items.resize(len(items) + more, refcheck=False)  # In place: no copy stands beside it.


@kernel
def _search(layout: Layout, start: Position, state: Any, memory: _Memory, allowed: int) -> int:
    arrivals, slots, lists = memory.arrivals, memory.slots, memory.lists
    state.expanded, made = 0, state.children
    if state.arrivals == 0:
        _begin(layout, start, state, memory)
    while not is_empty(state.queue):
        if state.expanded == allowed:
            return RUNNING
        parent = pop(state.queue, arrivals)
        arrival = arrivals[unsigned(parent)]
        key = Key(arrival.low, arrival.high)
        # Its own entry or, if that has been replaced, a wider one.
        entry = holder(lists, slot_of(slots, key), arrival.choices & DECK, EXPANDED)
        if entry == NO_ENTRY:
            continue
        position = abstract_of(layout, key, lists[unsigned(entry)])
        if position.home == DECK:
            state.expanded += 1
            state.winner = parent
            return WON
        count = make_children(layout, state.tracked, position, made)
        shortage = _shortage(state, memory, count)
        if shortage != RUNNING:
            push(state.queue, arrivals, parent, 0)  # It comes first again once there is room.
            return shortage
        state.expanded += 1
        lists[unsigned(entry)] |= EXPANDED
        for index in range(count):  # Ask for every slot before using any: cache misses overlap.
            child = made.each[index]
            state.slots[index] = first_slot(Key(child.low, child.high), len(slots))
            prefetch(slots, state.slots[index])
        for index in range(count):
            _arrive(state, memory, state.slots[index], made.each[index], parent)
    return EXHAUSTED


@inlined
def slot_of(slots: np.ndarray, key: Key) -> Slot:
    return slots[unsigned(find(slots, first_slot(key, len(slots)), key))]


@inlined
def _begin(layout: Layout, start: Position, state: Any, memory: _Memory) -> None:
    tracked = state.tracked
    root = abstract_of(layout, key_with(layout, tracked, start), choices_of(start))
    root = settle(layout, tracked, root)
    child = state.children.each[0]
    child.low, child.high = key = key_with(layout, tracked, root)
    child.choices, child.score = choices_of(root), 0
    state.keys = state.lists.entries = state.lists.used = state.lists.largest_room = 0
    clear(state.queue)
    _arrive(state, memory, first_slot(key, len(memory.slots)), child, NO_PARENT)


@inlined
def _shortage(state: Any, memory: _Memory, children: int) -> int:
    """What this many children might overfill, or RUNNING."""
    if children == TOO_MANY or room_after(state.lists, children) > MOST_ROOM:
        return TOO_WIDE
    if state.keys + children > memory.capacity:
        return _TABLE_FULL
    if state.arrivals + children > len(memory.arrivals):
        return _LOG_FULL
    if state.lists.used + children * room_after(state.lists, children) > len(memory.lists):
        return _LISTS_FULL
    return RUNNING


@inlined
def _arrive(state: Any, memory: _Memory, first: int, child: Any, parent: int) -> None:
    slots, lists = memory.slots, memory.lists
    slot = slots[unsigned(find(slots, first, Key(child.low, child.high)))]
    if holder(lists, slot, child.choices) != NO_ENTRY:
        return
    arrival = memory.arrivals[unsigned(state.arrivals)]
    arrival.low, arrival.high = child.low, child.high
    arrival.choices, arrival.parent = child.choices, parent
    if not slot.low:
        state.keys += 1
        arrival.choices |= FIRST_ARRIVAL
        slot.low, slot.high = child.low, child.high
        choices, priority = child.choices, child.score
    else:
        if state.joins:
            choices = joined(lists, slot, child.choices)
        else:
            choices = widened(lists, slot, child.choices)
        classes_decided = min(popcount(choices & ~twins(choices)), _WIDTHS - 1)
        priority = PRIORITIES - _WIDTHS * (child.work_left + 1) + classes_decided
    add_entry(lists, state.lists, slot, choices)
    push(state.queue, memory.arrivals, state.arrivals, priority)
    state.arrivals += 1
