"""The searches' containers: a bucket queue, and two transposition tables of whole keys."""

from collections.abc import Callable
from typing import Annotated, Generic, Protocol, TypeVar

from pioche.engine.freecell.packed.position import Steps
from pioche.engine.freecell.packed.steps import Key, Keyed
from pioche.engine.jit.bits import lowest_bit, shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Int32, Record, UInt16, array_of, zeros
from pioche.solvers.freecell.meter import Meter, OutOfBudget
from pioche.solvers.freecell.result import MEMORY_LIMIT

_WORD = 64
PRIORITIES = _WORD * _WORD
_END = -1


class Queue(Record):
    """A bucket queue of small priorities: lowest first, and among equals last in, first out.

    Callers keep the items in an array of their own.
    """

    used_words: int  # Which words of `used_buckets` are not zero.
    used_buckets: Annotated[Array[int], _WORD]
    first: Annotated[Array[Int32], PRIORITIES]  # Meaningful only in a used bucket: never cleared.


class Item(Protocol):
    @property
    def next(self) -> int: ...
    @next.setter
    def next(self, item: int) -> None: ...


@inlined
def clear(queue: Queue) -> None:
    queue.used_words = 0
    for word in range(_WORD):
        queue.used_buckets[word] = 0


@inlined
def is_empty(queue: Queue) -> bool:
    return queue.used_words == 0


@inlined
def push(queue: Queue, items: Array[Item], item: int, priority: int) -> None:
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
def pop(queue: Queue, items: Array[Item]) -> int:
    priority = lowest_priority(queue)
    word = (priority // _WORD) & (_WORD - 1)
    item = widen(queue.first[unsigned(priority)])
    following = items[unsigned(item)].next
    queue.first[unsigned(priority)] = following
    queue.used_buckets[word] ^= (following == _END) << (priority & (_WORD - 1))
    queue.used_words ^= (queue.used_buckets[word] == 0) << word
    return item


class Visit(Keyed):
    """A position, and how it was reached. Visits stand in an array in the order of their making.

    A table's slots index that array: each holds a visit's index plus 1, or 0.
    """

    parent: Int32
    step: UInt16
    cost: UInt16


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
def probe(visits: Array[Keyed], slots: Array[Int32], slot_count: int, base: int, key: Key) -> int:
    """`find_slot`, for slots that hold an index plus `base`. Raising `base` empties the table."""
    slot = first_slot(key, slot_count)
    while slots[unsigned(slot)] >= base:
        visit = visits[unsigned(slots[unsigned(slot)] - base)]
        if visit.low == key.low and visit.high == key.high:
            break
        slot = slot + 1 if slot + 1 < slot_count else 0
    return slot


@inlined
def find_slot(visits: Array[Keyed], slots: Array[Int32], key: Key) -> int:
    """The slot of this key's visit, or else the vacant one where it belongs."""
    return probe(visits, slots, len(slots), 1, key)


@kernel
def index_visits(visits: Array[Visit], slots: Array[Int32], start: int, stop: int) -> None:
    """Enter these visits in a new table."""
    for index in range(start, stop):
        slots[find_slot(visits, slots, Key(visits[index].low, visits[index].high))] = index + 1


def steps_to(visits: Array[Visit], last: int) -> Steps:
    """The steps from the first visit to this one."""
    steps = []
    while last > 0:
        steps.append(visits[last].step)
        last = visits[last].parent
    return array_of(UInt16, steps[::-1])


@subroutine
def trace(visits: Array[Visit], last: int, path: Array[int]) -> int:
    """Fill `path` with the visits after the root up to `last`, and return how many they are."""
    length, visit = 0, last
    while visit > 0:
        length, visit = length + 1, widen(visits[visit].parent)
    for index in range(length - 1, -1, -1):
        path[index], last = last, widen(visits[last].parent)
    return length


Slot = TypeVar("Slot", bound=Keyed)

# Old and new tables stand side by side while keys move, so the last step is a large one.
_GROWTH, _LAST_GROWTH = 3, 8
_LEAST_SLOTS, _MOST_SLOTS = 2**10, 2**32 - 1
_LOAD, _LAST_LOAD = 0.7, 0.92
_SLOTS_BETWEEN_RETURNS = 2**21


class KeyTable(Generic[Slot]):
    """A table whose slots hold the keys. It grows in steps that end at its share of the memory.

    `copy` is a kernel that calls `copy_keys` on this kind of slot.
    """

    def __init__(
        self,
        meter: Meter,
        share: float,
        kind: type[Slot],
        copy: Callable[[Array[Slot], Array[Slot]], None],
    ) -> None:
        self._meter, self._kind, self._copy = meter, kind, copy
        self._sizes = [min(int(meter.memory * share) // kind.dtype.itemsize, _MOST_SLOTS)]
        self._sizes.append(self._sizes[0] // _LAST_GROWTH)
        while self._sizes[-1] >= _LEAST_SLOTS * _GROWTH:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self.slots = zeros(kind, self._sizes.pop())

    @property
    def capacity(self) -> int:
        return int(len(self.slots) * (_LOAD if self._sizes else _LAST_LOAD))

    def grow(self, other_bytes: int) -> None:
        """Grow as planned or, beside a large stack, as far as leaves it room to double."""
        spare = self._meter.memory - other_bytes - max(self.slots.nbytes, other_bytes)
        size = min(self._sizes.pop(), spare // self.slots.itemsize) if self._sizes else 0
        if size <= len(self.slots):
            raise OutOfBudget(MEMORY_LIMIT)
        larger = zeros(self._kind, size)
        for start in range(0, len(self.slots), _SLOTS_BETWEEN_RETURNS):
            self._meter.allow(1)
            self._copy(larger, self.slots[start : start + _SLOTS_BETWEEN_RETURNS])
        self.slots = larger


@inlined
def find_key(slots: Array[Slot], first: int, key: Key) -> Slot:
    """The slot of this key, or else the vacant one where it belongs, probing from its first."""
    while True:
        slot = slots[unsigned(first)]
        if slot.low == 0 or (slot.low == key.low and slot.high == key.high):
            return slot
        first = first + 1 if first + 1 < len(slots) else 0


@inlined
def add_key(slots: Array[Keyed], first: int, key: Key) -> bool:
    """Add a key, probing from its first slot. False if it was there."""
    slot = find_key(slots, first, key)
    if slot.low:
        return False
    slot.low, slot.high = key
    return True


@inlined
def copy_keys(larger: Array[Keyed], slots: Array[Keyed]) -> None:
    for slot in slots:
        if slot.low:
            index = first_slot(Key(slot.low, slot.high), len(larger))
            while larger[unsigned(index)].low:
                index = index + 1 if index + 1 < len(larger) else 0
            larger[unsigned(index)] = slot
