"""The searches' containers: a bucket queue, and transposition tables of whole keys."""

from typing import Annotated, Generic, Protocol, TypeVar, cast

import numpy as np

from pioche.engine.freecell.packed.position import Steps
from pioche.engine.freecell.packed.steps import Key, Keyed
from pioche.engine.jit.bits import highest_bit, lowest_bit, prefetch, shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Array2, Int32, Record, UInt16, array_of, empty, zeros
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
def push_last(
    queue: Queue, items: Array[Item], last: Array[Int32], item: int, priority: int
) -> None:
    """First in, first out, for a priority that `push` is not given. `last` is by priority."""
    bucket = unsigned(priority)
    if (queue.used_buckets[unsigned(priority // _WORD)] >> (priority & (_WORD - 1))) & 1:
        items[unsigned(last[bucket])].next, items[unsigned(item)].next = item, _END
    else:
        push(queue, items, item, priority)
    last[bucket] = item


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
def hash_of(key: Key) -> int:
    return scramble((key.low + shift_right(key.low, 31)) ^ scramble(key.high))


@inlined
def first_slot(hashed: int, slot_count: int) -> int:
    """Where the search for a key starts, in a table of fewer than 2^32 slots."""
    return shift_right(shift_right(hashed, 32) * slot_count, 32)


@inlined
def crowding(tallies: Array[Int32], kind: int) -> int:
    """Count a position of this kind, and say how often their number has doubled.

    A search that charges for this does not fill with rearrangements of one idea.
    """
    tally = unsigned(first_slot(scramble(kind), len(tallies)))
    tallies[tally] += 1
    return highest_bit(tallies[tally])


@inlined
def probe(visits: Array[Keyed], slots: Array[Int32], slot_count: int, base: int, key: Key) -> int:
    """`find_slot`, for slots that hold an index plus `base`. Raising `base` empties the table."""
    slot = first_slot(hash_of(key), slot_count)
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


Node = TypeVar("Node", bound=Keyed)
NO_NODE = -1

_GROWTH, _LEAST_NODES, _MOST_NODES = 4, 2**12, 2**30
_SLOTS_PER_NODE = 1.25
_NODES_BETWEEN_RETURNS, _LOOK_AHEAD = 500_000, 16


class NodeTable(Generic[Node]):
    """Nodes in the order of their making, and slots that lead from a key to its newest node.

    A slot holds that node's index plus 1, or 0. Its other bits are a *tag* from the key's hash,
    which spares reading most nodes that have other keys.
    """

    def __init__(self, meter: Meter, share: float, kind: type[Node]) -> None:
        self._meter, self._kind = meter, kind
        node_bytes = kind.dtype.itemsize + Int32.dtype.itemsize * _SLOTS_PER_NODE
        # Planned down from the limit, so that the last copy, old beside new, stays within it.
        self._sizes = [min(int(meter.memory * share / node_bytes), _MOST_NODES)]
        while self._sizes[-1] // _GROWTH >= _LEAST_NODES:
            self._sizes.append(self._sizes[-1] // _GROWTH)
        self.nodes = empty(kind, 0)
        self.grow(0)

    @property
    def size(self) -> int:
        return self.nodes.nbytes + self.slots.nbytes

    @property
    def can_grow(self) -> bool:
        return bool(self._sizes)

    def grow(self, stored: int) -> None:
        if not self.can_grow:
            raise OutOfBudget(MEMORY_LIMIT)
        self.slots = zeros(Int32, 0)  # Its memory goes first.
        old, self.nodes = self.nodes, empty(self._kind, self._sizes.pop())
        words = cast(Array2[int], self.nodes.view(np.int64).reshape(len(self.nodes), -1))
        words[:stored] = old[:stored].view(np.int64).reshape(stored, words.shape[1])
        del old
        self.slots = zeros(Int32, int(len(self.nodes) * _SLOTS_PER_NODE) + 1)
        for start in range(0, stored, _NODES_BETWEEN_RETURNS):
            self._meter.allow(1)
            _enter_all(words, self.slots, start, min(start + _NODES_BETWEEN_RETURNS, stored))


@kernel
def _enter_all(words: Array2[int], slots: Array[Int32], start: int, stop: int) -> None:
    """Any kind of node is a row of words, of which the first two are its key."""
    for node in range(start, stop):
        ahead = min(node + _LOOK_AHEAD, stop - 1)
        prefetch_slot(slots, hash_of(Key(words[ahead, 0], words[ahead, 1])))
        key = Key(words[node, 0], words[node, 1])
        hashed = hash_of(key)
        slot, held = _tagged(slots, first_slot(hashed, len(slots)), hashed)
        while held != NO_NODE and Key(words[held, 0], words[held, 1]) != key:
            slot, held = _tagged(slots, slot + 1, hashed)
        enter(slots, slot, hashed, node)


@inlined
def _tag_bits(slots: Array[Int32]) -> int:
    return (1 << 31) - (2 << highest_bit(len(slots)))


@inlined
def _tagged(slots: Array[Int32], slot: int, hashed: int) -> tuple[int, int]:
    """The next slot that is vacant or has this hash's tag, and its node."""
    while True:
        slot = slot if slot < len(slots) else 0
        held = widen(slots[unsigned(slot)])
        if not held or not (held ^ hashed) & _tag_bits(slots):
            return slot, (held & ~_tag_bits(slots)) - 1
        slot += 1


@inlined
def prefetch_slot(slots: Array[Int32], hashed: int) -> None:
    prefetch(slots, first_slot(hashed, len(slots)))


@inlined
def likely_node(slots: Array[Int32], hashed: int) -> int:
    """The node in a hash's first slot, or else 0."""
    held = widen(slots[unsigned(first_slot(hashed, len(slots)))])
    return max((held & ~_tag_bits(slots)) - 1, 0)


@inlined
def prefetch_node(nodes: Array[Keyed], node: int) -> None:
    prefetch(nodes, node)
    prefetch(nodes, node + 1)  # It may reach into the next cache line.


@inlined
def look_up(nodes: Array[Keyed], slots: Array[Int32], key: Key, hashed: int) -> tuple[int, int]:
    """This key's slot and its newest node, or else the slot where it belongs and NO_NODE."""
    slot, held = _tagged(slots, first_slot(hashed, len(slots)), hashed)
    while held != NO_NODE and Key(nodes[unsigned(held)].low, nodes[unsigned(held)].high) != key:
        slot, held = _tagged(slots, slot + 1, hashed)
    return slot, held


@inlined
def enter(slots: Array[Int32], slot: int, hashed: int, node: int) -> None:
    slots[unsigned(slot)] = (hashed & _tag_bits(slots)) | (node + 1)
