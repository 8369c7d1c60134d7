"""The exact search for a longest chain, or for a win.

It goes depth first, by default in the order of (card, cell), and keeps the first of the longest
chains. Three things are cut, and none can be that chain:

- A placement is *asleep* (as in sleep sets) when it was tried earlier and commutes with all laid
  since: any chain that goes on with it is an earlier chain in another order.
- A position that was reached before, which a long search looks up in a transposition table, leads
  to nothing new.
- A position is left when too few of the held cards can still be reached to beat the best chain.

The search keeps its own stack, so that it can stop after some nodes and go on later.
"""

from typing import Annotated

from pioche.engine.djardin.packed.state import (
    AXES,
    COVER,
    DIRECTIONS,
    EXCHANGE,
    KINDS,
    NO_CARD,
    PLAY,
    REPLACE,
    Deck,
    Hand,
    KindSet,
    Move,
    PackedTable,
    add_card,
    begin_move,
    exchange_limit,
    extend_move,
    has,
    put,
    remove_card,
    scramble,
    take_back,
)
from pioche.engine.djardin.packed.turns import given_by, is_open, top
from pioche.engine.djardin.rules import MAX_CARDS
from pioche.engine.jit.bits import highest_bit, lowest_bit, shift_right, unsigned
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Record, UInt16

# Most searches end sooner than this, and the table would only cost them cache misses.
NODES_WITHOUT_TABLE = 2_000
NODES_A_CALL = 250_000  # About 20 ms.
_ROLLOUT_NODES = 2_000
_TABLE_BITS = 20
_LEAST_CARDS_LEFT = 3  # Below this, searching again is cheaper than looking up.

SMALLEST_FIRST: KindSet = 0
LARGEST_FIRST: KindSet = -1


class End(Record):
    """The end of a line: the piles `near` and `far` allow `kinds` at `cell`."""

    kinds: KindSet
    awake: KindSet
    cell: UInt16
    near: UInt16
    far: UInt16


class Level(Record):
    first: int  # This level's ends, sorted by cell.
    stop: int
    untried: KindSet  # What is still to be laid from here.
    next_end: int  # Where to go on with the present kind.
    ceiling: int  # No chain through here is longer.
    tops: KindSet
    key: int  # A hash of the table and the hand.
    kind: int  # The placement being tried, and what it covered.
    cell: int
    covered: int


class ChainSearch(Record):
    """Room to search any position. Untouched pages cost nothing."""

    serial: int
    depth: int
    best: int
    nodes: int
    order: KindSet  # The kinds to try first, largest first. The others follow, smallest first.
    showing: Annotated[Array[int], KINDS]
    levels: Annotated[Array[Level], MAX_CARDS + 1]
    seen: Annotated[Array[int], 2**_TABLE_BITS]  # Keys plus their search's serial: never cleared.
    ends: Annotated[Array[End], len(DIRECTIONS) * MAX_CARDS * (MAX_CARDS + 1)]


@subroutine
def find_chain(
    deck: Deck,
    table: PackedTable,
    hand: Hand,
    search: ChainSearch,
    over: int,
    nodes: int,
    best: Move,
) -> None:
    """The longest chain of more than `over` cards that `nodes` nodes find; else an empty one."""
    start_search(deck, table, hand, search, over, best)
    if not continue_search(deck, table, hand, search, nodes, best):
        abandon_search(table, hand, search)


@subroutine
def start_search(
    deck: Deck, table: PackedTable, hand: Hand, search: ChainSearch, over: int, chain: Move
) -> None:
    """Prepare to look for a chain of more than `over` cards."""
    root, ends = search.levels[0], search.ends
    search.depth = search.nodes = 0
    search.best, search.order = over, SMALLEST_FIRST
    search.serial += 1
    root.key = 0
    begin_move(chain, PLAY)
    for kind in range(KINDS):
        search.showing[kind] = 0
    stop = tops = layable = 0
    for pile in range(table.pile_count):
        cell = table.piles[pile]
        search.showing[top(table, cell)] += 1
        tops |= 1 << top(table, cell)
        for axis in AXES:
            kinds = given_by(deck, table, cell, cell + axis) & hand.held
            if kinds:
                stop = _add_line(deck, table, ends, 0, stop, cell, axis, kinds)
                layable |= kinds
    root.first = root.next_end = 0
    root.stop = stop
    root.tops = tops
    root.untried = layable
    root.ceiling = _reachable_cards(deck, hand, tops, layable)


@kernel
def continue_search(
    deck: Deck, table: PackedTable, hand: Hand, search: ChainSearch, nodes: int, chain: Move
) -> bool:
    """Search up to `nodes` more nodes, keeping the best chain in `chain`. True when finished.

    Until then, or until `abandon_search`, the table and the hand are in mid-chain.
    """
    levels, ends, order = search.levels, search.ends, search.order
    depth, best = search.depth, search.best
    left, left_without_table = nodes, nodes + search.nodes - NODES_WITHOUT_TABLE
    while left > 0:
        level = levels[unsigned(depth)]
        if level.ceiling > best and _pick_placement(level, ends, order):
            left -= 1
            _lay(table, hand, search, level)
            depth += 1
            if depth > best:
                best = depth
                _keep_chain(levels, depth, chain)
            child = levels[unsigned(depth)]
            layable = _open_level(deck, table, hand, search, level, child)
            if child.untried:
                reachable = _reachable_cards(deck, hand, child.tops, layable)
                child.ceiling = min(level.ceiling, depth + reachable)
            child.key = level.key + key_change(level.cell, level.covered, level.kind)
            worth_a_look = child.ceiling > best and hand.size >= _LEAST_CARDS_LEFT
            if left < left_without_table and worth_a_look and _seen_before(search, child.key):
                child.ceiling = 0
        elif depth == 0:
            break
        else:
            depth -= 1
            _unlay(table, hand, search, levels[unsigned(depth)])
    search.depth, search.best = depth, best
    search.nodes += nodes - left
    return left > 0


@subroutine
def abandon_search(table: PackedTable, hand: Hand, search: ChainSearch) -> None:
    """Put the table and the hand back as they were."""
    while search.depth > 0:
        search.depth -= 1
        _unlay(table, hand, search, search.levels[search.depth])


@inlined
def key_change(cell: int, old: int, new: int) -> int:
    """What laying `new` on `old` adds to a hash of the table and the hand."""
    return scramble(cell * KINDS + new) - scramble(cell * KINDS + old) + scramble(-1 - new)


@inlined
def _seen_before(search: ChainSearch, key: int) -> bool:
    slot = unsigned(shift_right(key, 64 - _TABLE_BITS))
    seen = search.seen[slot] == key + search.serial
    search.seen[slot] = key + search.serial
    return seen


@inlined
def _pick_placement(level: Level, ends: Array[End], order: KindSet) -> bool:
    """Step to this level's next placement by kind and then by cell, if there is one."""
    while level.untried:
        early = level.untried & order
        kind = highest_bit(early) if early else lowest_bit(level.untried)
        for index in range(level.next_end, level.stop):
            end = ends[unsigned(index)]
            if has(end.awake, kind):
                level.kind, level.cell, level.next_end = kind, end.cell, index
                return True
        level.untried ^= 1 << kind
        level.next_end = level.first
    return False


@inlined
def _lay(table: PackedTable, hand: Hand, search: ChainSearch, level: Level) -> None:
    kind = unsigned(level.kind)
    remove_card(hand, kind)
    level.covered = put(table, kind, unsigned(level.cell))
    search.showing[kind] += 1
    search.showing[unsigned(level.covered)] -= 1


@inlined
def _unlay(table: PackedTable, hand: Hand, search: ChainSearch, level: Level) -> None:
    kind = unsigned(level.kind)
    add_card(hand, kind)
    take_back(table, unsigned(level.cell), level.covered)
    search.showing[kind] -= 1
    search.showing[unsigned(level.covered)] += 1


@inlined
def _keep_chain(levels: Array[Level], depth: int, chain: Move) -> None:
    chain.size = 0
    for index in range(depth):
        extend_move(chain, levels[index].kind, levels[index].cell)


@inlined
def _open_level(
    deck: Deck, table: PackedTable, hand: Hand, search: ChainSearch, parent: Level, child: Level
) -> KindSet:
    """List the ends that the parent's placement left or made, and return what they take."""
    cell, held, ends = parent.cell, hand.held, search.ends
    near, far = ends[unsigned(parent.next_end)].near, ends[unsigned(parent.next_end)].far
    first = stop = parent.stop
    closed = cell if deck.no_cover else -1
    layable = awake = 0
    for index in range(parent.first, parent.stop):
        old, new = ends[unsigned(index)], ends[unsigned(stop)]
        same_cell = old.cell == cell
        old.awake &= ~(same_cell << parent.kind)
        # Laying on this placement, or on a pile that allowed it, does not commute with it.
        wakes = same_cell | (old.cell == near) | (old.cell == far)
        intact = (old.near != cell) & (old.far != cell) & (old.cell != closed)
        kinds = old.kinds & held & -intact
        new.kinds, new.awake = kinds, kinds & (old.awake | -wakes)
        new.cell, new.near, new.far = old.cell, old.near, old.far
        layable |= kinds
        awake |= new.awake
        stop += kinds != 0
    for step in DIRECTIONS:
        kinds = given_by(deck, table, cell, cell + step) & held
        if kinds:
            stop = _add_line(deck, table, ends, first, stop, cell, step, kinds)
            layable |= kinds
            awake |= kinds
    uncovered = search.showing[unsigned(parent.covered)] == 0
    child.tops = (parent.tops | (1 << parent.kind)) & ~(uncovered << parent.covered)
    child.first = child.next_end = first
    child.stop = stop
    child.untried = awake
    child.ceiling = 0
    return layable


@inlined
def _add_line(
    deck: Deck,
    table: PackedTable,
    ends: Array[End],
    first: int,
    stop: int,
    pile: int,
    step: int,
    kinds: KindSet,
) -> int:
    """Insert both ends of the line through `pile` and `pile + step`; return the new `stop`."""
    for near, far in ((pile + 0, pile + step), (pile + step, pile + 0)):
        cell = 2 * near - far
        if is_open(deck, table, cell):
            index = stop
            while index > first and ends[unsigned(index - 1)].cell > cell:
                ends[unsigned(index)] = ends[unsigned(index - 1)]
                index -= 1
            end = ends[unsigned(index)]
            end.kinds = end.awake = kinds
            end.cell, end.near, end.far = cell, near, far
            stop += 1
    return stop


@inlined
def _reachable_cards(deck: Deck, hand: Hand, tops: KindSet, layable: KindSet) -> int:
    """An upper bound on the cards that can still be laid.

    A card that no line allows now needs a new line, and so a held card as one of its operands.
    """
    reached = fresh = layable
    while fresh and reached != hand.held:
        given = 0
        for laid in members(fresh):
            twice = (hand.counts[laid] > 1) << laid
            beside = tops | (reached & ~(1 << laid)) | twice
            for kind in members(hand.held & ~reached):
                given |= ((deck.partners[kind, laid] & beside) != 0) << kind
        fresh = given
        reached |= given
    cards = hand.size
    for kind in members(hand.held & ~reached):
        cards -= hand.counts[kind]
    return cards


@subroutine
def greedy_move(
    deck: Deck, table: PackedTable, hand: Hand, search: ChainSearch, move: Move
) -> None:
    """A quick policy for rollouts: a long chain, or else an exchange of the whole hand."""
    if table.drawn != NO_CARD:
        cover_pile(table, 0, move)
        return
    find_chain(deck, table, hand, search, 0, _ROLLOUT_NODES, move)
    if move.size == 0:
        exchange_largest(deck, table, hand, hand.size, move)


@inlined
def exchange_largest(deck: Deck, table: PackedTable, hand: Hand, count: int, move: Move) -> None:
    """Exchange `count` cards, or as many as the rules allow. If they allow none, replace."""
    kept = hand.size - min(count, exchange_limit(deck, table))
    begin_move(move, EXCHANGE if kept < hand.size else REPLACE)
    for kind in members(hand.held):
        for _ in range(hand.counts[kind]):
            if kept <= 0:
                extend_move(move, kind, 0)
            kept -= 1


@inlined
def cover_pile(table: PackedTable, pile: int, move: Move) -> None:
    begin_move(move, COVER)
    extend_move(move, table.drawn, table.piles[pile])
