"""The transposition table of the searches that prove: whole keys, in slots of 16 bytes or more."""

from typing import Any

import numpy as np

from pioche.engine.freecell.packed.steps import Key
from pioche.engine.jit.bits import lowest_bit, shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.solvers.freecell.result import MEMORY_LIMIT, Meter, OutOfBudget

# A bucket queue of small integer priorities, lowest first and last in, first out.
#
# Callers keep the items in an array of their own, whose records have a `next` field.

_WORD = 64
PRIORITIES = _WORD * _WORD
_END = -1

Queue = Any
QUEUE = np.dtype(
    [
        ("used_words", "i8"),  # Which words of `used_buckets` are not zero.
        ("used_buckets", "i8", _WORD),
        ("first", "i4", PRIORITIES),  # Meaningful only in a used bucket, so never cleared.
    ]
)


@inlined
def clear(queue: Queue) -> None:
    queue.used_words = 0
    for word in range(_WORD):
        queue.used_buckets[word] = 0


@inlined
def is_empty(queue: Queue) -> bool:
    return queue.used_words == 0


@inlined
def push(queue: Queue, items: np.ndarray, item: int, priority: int) -> None:
    bucket = unsigned(priority)
    word, bit = (priority // _WORD) & (_WORD - 1), priority & (_WORD - 1)
    used = queue.used_buckets[word]
    items[unsigned(item)].next = queue.first[bucket] | (((used >> bit) & 1) + _END)
    queue.first[bucket] = item
    queue.used_buckets[word] = used | (1 << bit)
    queue.used_words |= 1 << word


@inlined
def lowest_priority(queue: Queue) -> int:
    word = lowest_bit(queue.used_words)
    return word * _WORD + lowest_bit(queue.used_buckets[unsigned(word)])


@inlined
def pop(queue: Queue, items: np.ndarray) -> int:
    priority = lowest_priority(queue)
    word = (priority // _WORD) & (_WORD - 1)
    item = widen(queue.first[unsigned(priority)])
    following = items[unsigned(item)].next
    queue.first[unsigned(priority)] = following
    queue.used_buckets[word] ^= (following == _END) << (priority & (_WORD - 1))
    queue.used_words ^= (queue.used_buckets[word] == 0) << word
    return item


# The transposition table of the searches that remember how they reached each position.
#
# Visits stand in an array in the order in which they were made, with their whole keys. A slot
# holds a visit's index plus `base`; raising `base` past every such number empties the table.

VISIT = np.dtype([("low", "i8"), ("high", "i8"), ("parent", "i4"), ("step", "u2"), ("cost", "u2")])
NO_PARENT = -1

_ODD_A, _ODD_B = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


@inlined
def scramble(word: int) -> int:
    word *= _ODD_A
    return (word ^ shift_right(word, 32)) * _ODD_B


@inlined
def first_slot(key: Key, slot_count: int) -> int:
    """Where the search for a key starts, in a table of fewer than 2^32 slots."""
    mixed = scramble((key.low + shift_right(key.low, 31)) ^ scramble(key.high))
    return shift_right(shift_right(mixed, 32) * slot_count, 32)


@inlined
def find_slot(visits: np.ndarray, slots: np.ndarray, slot_count: int, base: int, key: Key) -> int:
    """The slot of this key's visit, or else the vacant one (below `base`) where it belongs."""
    slot = first_slot(key, slot_count)
    while slots[unsigned(slot)] >= base:
        visit = visits[unsigned(slots[unsigned(slot)] - base)]
        if visit.low == key.low and visit.high == key.high:
            break
        slot = slot + 1 if slot + 1 < slot_count else 0
    return slot


@kernel
def index_visits(visits: np.ndarray, slots: np.ndarray, base: int, start: int, stop: int) -> None:
    """Enter these visits in a new table."""
    for index in range(start, stop):
        key = Key(visits[index].low, visits[index].high)
        slots[find_slot(visits, slots, len(slots), base, key)] = index + base


@subroutine
def trace(visits: np.ndarray, last: int, path: np.ndarray) -> int:
    """Fill `path` with the visits after the root up to `last`, and return how many they are."""
    length, visit = 0, last
    while visit > 0:
        length, visit = length + 1, widen(visits[visit].parent)
    for index in range(length - 1, -1, -1):
        path[index], last = last, widen(visits[last].parent)
    return length


SLOT = np.dtype([("low", "i8"), ("high", "i8")])

# Old and new tables stand side by side while keys move, so the last step is a large one.
_GROWTH, _LAST_GROWTH = 3, 8
_SHARE_OF_MEMORY = 0.85
_LEAST_SLOTS, _MOST_SLOTS = 2**10, 2**32 - 1
_LOAD, _LAST_LOAD = 0.7, 0.92
_SLOTS_BETWEEN_RETURNS = 2**21


class Seen:
    """A table that grows in steps planned to end at the memory limit."""

    def __init__(
        self, meter: Meter, share: float = _SHARE_OF_MEMORY, slot: np.dtype = SLOT
    ) -> None:
        self._meter = meter
        self._sizes = [min(int(meter.memory * share) // slot.itemsize, _MOST_SLOTS)]
        self._sizes.append(self._sizes[0] // _LAST_GROWTH)
        while self._sizes[-1] >= _LEAST_SLOTS * _GROWTH:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self.slots = np.zeros(self._sizes.pop(), slot)

    @property
    def capacity(self) -> int:
        return int(len(self.slots) * (_LOAD if self._sizes else _LAST_LOAD))

    def grow(self, other_bytes: int) -> None:
        """Grow as planned or, beside a large stack, as far as leaves it room to double."""
        spare = self._meter.memory - other_bytes - max(self.slots.nbytes, other_bytes)
        size = min(self._sizes.pop(), spare // self.slots.itemsize) if self._sizes else 0
        if size <= len(self.slots):
            raise OutOfBudget(MEMORY_LIMIT)
        larger = np.zeros(size, self.slots.dtype)
        for start in range(0, len(self.slots), _SLOTS_BETWEEN_RETURNS):
            self._meter.allow(1)
            add_all(larger, self.slots[start : start + _SLOTS_BETWEEN_RETURNS])
        self.slots = larger


@inlined
def find(slots: np.ndarray, slot: int, key: Key) -> int:
    """The slot of this key, or else the vacant one where it belongs, probing from its first."""
    while True:
        entry = slots[unsigned(slot)]
        if entry.low == 0 or (entry.low == key.low and entry.high == key.high):
            return slot
        slot = slot + 1 if slot + 1 < len(slots) else 0


@inlined
def add(slots: np.ndarray, slot: int, key: Key) -> bool:
    """Add a key, probing from its first slot. False if it was there."""
    entry = slots[unsigned(find(slots, slot, key))]
    if entry.low:
        return False
    entry.low, entry.high = key
    return True


@kernel
def add_all(slots: np.ndarray, entries: np.ndarray) -> None:
    for entry in entries:
        if entry.low:
            key = Key(entry.low, entry.high)
            slots[unsigned(find(slots, first_slot(key, len(slots)), key))] = entry
