"""One round of the search through entries: best-first, with a fixed set of tracked classes.

A round that *joins* is relaxed: a key has one entry, with every choice that any way to it has
brought. One that does not is exact: a key has as many entries as it takes to allow just the
positions that were reached.

A key is expanded when it is first reached, which is all that finding a win mostly takes. Its later
entries wait until nothing is new. They go from the earliest positions to the latest, and the
widest first, so that each passes on many choices at once.
"""

from typing import NamedTuple

from pioche.engine.freecell.packed.position import DECK, CardSet, Layout, Position, twins
from pioche.engine.freecell.packed.steps import Key, Keyed
from pioche.engine.jit.bits import popcount, prefetch, unsigned
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, Record, empty
from pioche.solvers.freecell.proving.children import TOO_MANY, Child, Children, make_children
from pioche.solvers.freecell.proving.entries import (
    EXPANDED,
    MOST_ROOM,
    NO_ENTRY,
    Choices,
    ListsState,
    Slot,
    add_entry,
    choices_of,
    entry_of,
    holder,
    joined,
    key_with,
    room_after,
    settle,
    widened,
)
from pioche.solvers.freecell.tables import (
    NO_PARENT,
    PRIORITIES,
    KeyTable,
    Queue,
    clear,
    copy_keys,
    find_key,
    first_slot,
    is_empty,
    pop,
    push,
)
from pioche.solvers.freecell.task import Search, Task

RUNNING, WON, EXHAUSTED, TOO_WIDE, _TABLE_FULL, _LOG_FULL, _LISTS_FULL = range(7)
_SHARE_OF_MEMORY = 0.3  # For the table. The arrivals and the lists take about twice as much.
_MOST_ITEMS = 2**31 - 1
_WIDTHS = 16  # The priorities of later entries that have the same work left.
FIRST_ARRIVAL = 1 << 61  # A flag beside an arrival's choices, above the deck's bits.


class Arrival(Keyed):
    """A time that a key or an entry was new."""

    choices: Choices
    parent: Int32  # The arrival whose expansion brought it.
    next: Int32


class State(Record):
    tracked: CardSet
    joins: bool
    keys: int
    lists: ListsState
    arrivals: int
    expanded: int
    winner: int
    queue: Queue
    children: Children


class _Memory(NamedTuple):
    arrivals: Array[Arrival]
    slots: Array[Slot]
    lists: Array[Choices]
    capacity: int  # The keys that the slots may hold.


class Round(Search):
    states_a_slice = 40_000

    def __init__(self, task: Task, tracked: CardSet, *, joins: bool = True) -> None:
        super().__init__(task)
        self._start, self.status = task.start, RUNNING
        self.seen = KeyTable(task.meter, _SHARE_OF_MEMORY, Slot, _copy)
        self.arrivals, self.lists = empty(Arrival, 1024), empty(int, 4096)
        self.state = empty(State, 1)[0]
        self.state.tracked, self.state.joins, self.state.arrivals = tracked, joins, 0

    @property
    def size(self) -> int:
        return self.seen.slots.nbytes + self.arrivals.nbytes + self.lists.nbytes

    def advance(self, states: int) -> None:
        memory = _Memory(self.arrivals, self.seen.slots, self.lists, self.seen.capacity)
        status = _search(self.layout, self._start, self.state, memory, states)
        self.meter.states += self.state.expanded
        if status == _TABLE_FULL:
            self.seen.grow(self.size - self.seen.slots.nbytes)
        elif status in (_LOG_FULL, _LISTS_FULL):
            items = self.arrivals if status == _LOG_FULL else self.lists
            more = len(items) if len(items) < 2**20 else len(items) // 8
            too_many = len(items) + more > _MOST_ITEMS
            self.meter.require(2**63 if too_many else self.size + more * items.itemsize)
            items.resize(len(items) + more, refcheck=False)  # In place: no copy stands beside it.
        else:
            self.status, self.is_over = status, status != RUNNING


@kernel
def _copy(larger: Array[Slot], slots: Array[Slot]) -> None:
    copy_keys(larger, slots)


@kernel
def _search(layout: Layout, start: Position, state: State, memory: _Memory, allowed: int) -> int:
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
        position = entry_of(layout, key, lists[unsigned(entry)])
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
            child.slot = first_slot(Key(child.low, child.high), len(slots))
            prefetch(slots, child.slot)
        for index in range(count):
            _arrive(state, memory, made.each[index], parent)
    return EXHAUSTED


@inlined
def slot_of(slots: Array[Slot], key: Key) -> Slot:
    return find_key(slots, first_slot(key, len(slots)), key)


@inlined
def _begin(layout: Layout, start: Position, state: State, memory: _Memory) -> None:
    tracked = state.tracked
    root = entry_of(layout, key_with(layout, tracked, start), choices_of(start))
    root = settle(layout, tracked, root)
    child = state.children.each[0]
    child.low, child.high = key = key_with(layout, tracked, root)
    child.choices, child.score, child.slot = choices_of(root), 0, first_slot(key, len(memory.slots))
    state.keys = state.lists.entries = state.lists.used = state.lists.largest_room = 0
    clear(state.queue)
    _arrive(state, memory, child, NO_PARENT)


@inlined
def _shortage(state: State, memory: _Memory, children: int) -> int:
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
def _arrive(state: State, memory: _Memory, child: Child, parent: int) -> None:
    slots, lists = memory.slots, memory.lists
    slot = find_key(slots, child.slot, Key(child.low, child.high))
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
