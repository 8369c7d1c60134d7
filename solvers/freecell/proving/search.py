"""One round of the search through entries: best-first, with a fixed set of tracked classes.

A key has as many entries as it takes to allow just the positions that were reached.

A win often needs one of a key's later entries, so at first all entries queue alike. A round that
grows large is probably a proof. Later entries then wait until no key is new. They go from the
earliest positions to the latest, and the widest first, so that each passes on many choices at once.
With *patience* none waits, and each dig adds to the priority: a win comes later, and is shorter.

The numbers were tuned on deals above 2,000,000,000.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import DECK, CardSet, Layout, Position, twins
from pioche.engine.freecell.packed.steps import Key
from pioche.engine.jit.bits import popcount, unsigned
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, Record, empty
from pioche.engine.jit.vectors import take_lane
from pioche.solvers.freecell.proving.children import (
    Child,
    Children,
    add_children,
    child_of,
    finish_children,
)
from pioche.solvers.freecell.proving.entries import (
    Node,
    add_entry,
    choices_of,
    entry_of,
    is_held,
    key_with,
    settle,
)
from pioche.solvers.freecell.tables import (
    NO_NODE,
    PRIORITIES,
    NodeTable,
    Queue,
    clear,
    crowding,
    enter,
    is_empty,
    likely_node,
    look_up,
    pop,
    prefetch_node,
    prefetch_slot,
    push,
    push_last,
)
from pioche.solvers.freecell.task import Search, Task

RUNNING, WON, EXHAUSTED, TOO_WIDE, _FULL = range(5)
_SHARE_OF_MEMORY = 0.9
_WIDTHS = 16  # The priorities of later entries that have the same work left.
_EAGER_ENTRIES = 40_000  # So many are stored before later entries begin to wait.
_CROWD_WEIGHT = 10
_DEEPEST = 400
_DIGS_A_CHOICE = 4  # Without this, patience would split a key into hundreds of narrow entries.
_BATCH = 28  # Entries are expanded until they have this many children, which then arrive together.


class State(Record):
    tracked: CardSet
    patience: int  # The priority that four digs add.
    stored: int
    expanded: int
    winner: int
    queue: Queue
    last: Annotated[Array[Int32], PRIORITIES]  # For `push_last`.
    children: Children
    crowds: Annotated[Array[Int32], 2**12]


class Round(Search):
    states_a_slice = 40_000

    def __init__(self, task: Task, tracked: CardSet, patience: int = 0) -> None:
        super().__init__(task)
        self._start, self.status = task.start, RUNNING
        self.table = NodeTable(task.meter, _SHARE_OF_MEMORY, Node)
        self.state = empty(State, 1)[0]
        self.state.tracked, self.state.patience, self.state.stored = tracked, patience, 0
        self.state.crowds[:] = 0

    def advance(self, states: int) -> None:
        state, table = self.state, self.table
        status = _search(self.layout, self._start, state, table.nodes, table.slots, states)
        self.meter.states += state.expanded
        if status == _FULL:
            table.grow(state.stored)
        else:
            self.status, self.is_over = status, status != RUNNING


@kernel
def _search(
    layout: Layout,
    start: Position,
    state: State,
    nodes: Array[Node],
    slots: Array[Int32],
    allowed: int,
) -> int:
    state.expanded, tracked, made = 0, state.tracked, state.children
    if state.stored == 0:
        root = entry_of(layout, key_with(layout, tracked, start), choices_of(start))
        first = child_of(layout, tracked, settle(layout, tracked, root))
        clear(state.queue)
        _arrive(state, nodes, slots, first, NO_NODE)
        made.count = 0
    # A batch outlasts a return, so the search is the same for any slices and any memory.
    while True:
        while made.count < _BATCH and not is_empty(state.queue):
            if state.expanded == allowed:
                return RUNNING
            parent = pop(state.queue, nodes)
            node = nodes[unsigned(parent)]
            prefetch_node(nodes, node.next)
            if node.is_replaced:
                continue
            position = entry_of(layout, Key(node.low, node.high), node.choices)
            if not add_children(layout, position, parent, made):
                return TOO_WIDE
            state.expanded, node.is_first = state.expanded + 1, False
            if position.home == DECK:
                state.winner = parent
                return WON
        if made.count == 0:
            return EXHAUSTED
        if state.stored + made.count > len(nodes):
            return _FULL
        finish_children(layout, tracked, made)
        _prefetch(made, nodes, slots)
        for lane in range(made.count):
            _arrive(state, nodes, slots, take_lane(made.each, lane, Child), made.parents[lane])
        made.count = 0


@inlined
def _prefetch(made: Children, nodes: Array[Node], slots: Array[Int32]) -> None:
    """Ask for all that the children will read before using any, so that cache misses overlap."""
    for lane in range(made.count):
        prefetch_slot(slots, take_lane(made.each, lane, Child).hashed)
    for lane in range(made.count):
        prefetch_node(nodes, likely_node(slots, take_lane(made.each, lane, Child).hashed))
    for lane in range(made.count):
        newest = likely_node(slots, take_lane(made.each, lane, Child).hashed)
        prefetch_node(nodes, nodes[unsigned(newest)].older)


@inlined
def _arrive(
    state: State, nodes: Array[Node], slots: Array[Int32], child: Child, parent: int
) -> None:
    slot, newest = look_up(nodes, slots, Key(child.low, child.high), child.hashed)
    if is_held(nodes, newest, child.choices):
        return
    node = nodes[unsigned(state.stored)]
    node.low, node.high, node.parent = child.low, child.high, parent
    add_entry(nodes, newest, state.stored, child.choices)
    enter(slots, slot, child.hashed, state.stored)
    decided = popcount(node.choices & ~twins(node.choices))
    narrowness = min(decided, _WIDTHS - 1)
    node.depth = min(nodes[unsigned(parent)].depth + 1, _DEEPEST) if state.stored else 0
    if node.is_first or state.stored < _EAGER_ENTRIES or state.patience:
        crowd = crowding(state.crowds, child.progress)
        priority = child.score + _CROWD_WEIGHT * crowd + narrowness
        priority += state.patience * (node.depth + _DIGS_A_CHOICE * decided) // 4
        push(state.queue, nodes, state.stored, min(priority, PRIORITIES - 1))
    else:
        priority = PRIORITIES - _WIDTHS * (child.work_left + 1) + narrowness
        push_last(state.queue, nodes, state.last, state.stored, priority)  # Wins come out shorter.
    state.stored += 1
