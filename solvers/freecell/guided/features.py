"""What the network sees. A feature is a small table, and describing picks one row of it.

Changing a feature makes the weights meaningless: raise `network.FORMAT` and train again.
"""

from math import prod
from typing import Annotated

import numpy as np

from pioche.engine.freecell.packed.packing import IN_CELL, Opening
from pioche.engine.freecell.packed.position import (
    BY_CELLS,
    CLUBS,
    DECK,
    TO_EMPTY,
    UNLIMITED_SERIES,
    CardSet,
    Layout,
    Position,
    Step,
    StoredPosition,
    as_dealt,
    built,
    children,
    empty_columns,
    free_cells,
    load,
    parents,
    playable_home,
    ranks_below,
    safe_home,
    step_card,
    step_target,
    store,
    suit_of,
    twins,
)
from pioche.engine.freecell.packed.steps import series_heads
from pioche.engine.freecell.rules import CARDS, MAX_CELLS, MAX_COLUMNS, RANKS, SUITS
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.types import Array, Int32, Record, UInt8, UInt16
from pioche.engine.jit.vectors import spread

PLACES = IN_CELL + 1
# Arrays by card have room for the targets of steps, and for this stand-in for no card.
NO_CARD = TO_EMPTY + 1
_SLOTS = NO_CARD + 1
ByCard = Annotated[Array[UInt8], _SLOTS]


class Blockers(Record):
    blockers: CardSet  # The cards above one of a lower rank,
    suit_blockers: CardSet  # and those above a lower one of their own suit.


_LOWER = np.array([ranks_below(card) for card in range(CARDS)], np.int64)
_LOWER_IN_SUIT = np.array([ranks_below(card) & suit_of(card) for card in range(CARDS)], np.int64)


@inlined
def note_blocker(record: Blockers, card: int, beneath: CardSet) -> None:
    laid, lower, in_suit = 1 << card, _LOWER[unsigned(card)], _LOWER_IN_SUIT[unsigned(card)]
    record.blockers = (record.blockers & ~laid) | (laid * ((beneath & lower) != 0))
    record.suit_blockers = (record.suit_blockers & ~laid) | (laid * ((beneath & in_suit) != 0))


class Node(Blockers):
    """A position together with its columns, which the features need and the key leaves out."""

    position: StoredPosition
    members: Annotated[Array[CardSet], PLACES]  # By column, its cards. Always empty for IN_CELL.
    place: ByCard  # For a card in play: its column or IN_CELL,
    level: ByCard  # how many cards are beneath it,
    under: ByCard  # and the card that it lies on.
    visit: Int32  # Its index among the search's visits.
    last_card: UInt8  # The step that led here.
    last_source: UInt8


@subroutine
def open_node(node: Node, layout: Layout, opening: Opening, settled: Position) -> None:
    """Make `node` the opening, less the cards that its automatic moves sent home."""
    for place in range(PLACES):
        node.members[place] = 0
    for card in range(_SLOTS):
        node.place[card], node.level[card], node.under[card] = IN_CELL, 0, NO_CARD
    node.blockers = node.suit_blockers = 0
    node.last_card, node.last_source = NO_CARD, IN_CELL
    for index in range(opening.count):
        card, place = widen(opening.cards[index]), opening.places[index]
        if place != IN_CELL:
            _lay(node, card, widen(place), node.members[place], popcount(node.members[place]))
            node.members[place] |= 1 << card
            node.under[unsigned(card)] = min(lowest_bit(layout.dealt_on[unsigned(card)]), NO_CARD)
    _drop_home(node, settled)


@inlined
def move_node(node: Node, step: Step, after: Position) -> None:
    """Update a copy of the parent's node for a step that leads to `after`."""
    head, target = step_card(step), step_target(step)
    source, destination = node.place[head], widen(node.place[target])
    if target == TO_EMPTY:
        destination = 0
        while node.members[unsigned(destination)]:
            destination += 1
    beneath = node.members[unsigned(destination)]
    rise = popcount(beneath) - node.level[head]

    card = head if source == IN_CELL else lowest_bit(node.members[source] & node.position.exposed)
    moved = 0
    while not (moved >> head) & 1:
        _lay(node, card, destination, beneath, node.level[unsigned(card)] + rise)
        moved |= 1 << card
        card = widen(node.under[unsigned(card)])
    node.under[head] = target if target < CARDS else NO_CARD
    node.members[source] &= ~moved
    node.members[unsigned(destination)] |= moved
    node.members[IN_CELL] = 0
    node.last_card, node.last_source = head, source
    _drop_home(node, after)


@inlined
def _lay(node: Node, card: int, place: int, beneath: CardSet, level: int) -> None:
    node.place[unsigned(card)], node.level[unsigned(card)] = place, level
    note_blocker(node, card, beneath)


@inlined
def _drop_home(node: Node, position: Position) -> None:
    # A blocker can go home above a lower card of another suit.
    node.blockers &= ~position.home
    for place in range(PLACES):
        node.members[place] &= ~position.home
    store(node.position, position)


class FeatureTables:
    """A network's rows, table by table."""

    def __init__(self) -> None:
        self.sizes: list[int] = []

    def __call__(self, *shape: int) -> int:
        """Reserve a table of this shape, and return its first row."""
        self.sizes.append(prod(shape))
        return sum(self.sizes[:-1])


_feature = FeatureTables()

CODES = 256  # A card's status, or its links: eight yes-or-no facts each.
FEW = 8  # Small counts are clipped to 0..7,
SOME = 4  # or to 0..3.
TARGETS = 4  # A card, home, a cell, an empty column.
SOURCES = 3  # A series, an exposed card, a cell.
SEQUELS = 16  # Four ways in which a step can follow on from the last one.

RULES = _feature(MAX_COLUMNS + 1, 3, 2)
ROOM = _feature(MAX_CELLS + 1, SOME)
MOBILITY = _feature(SOME, SOME, SOME)
CARDS_HOME = _feature(CARDS + 1)
CARDS_AS_DEALT = _feature(CARDS + 1)
BLOCKERS = _feature(CARDS + 1)
SUIT_BLOCKERS = _feature(CARDS + 1)
NEXT_HOME = _feature(FEW, FEW)
COLUMN_NEED = _feature(FEW, FEW)
COLUMN_SHAPE = _feature(FEW, FEW)
COLUMN_END = _feature(CODES)
COLUMN_BASE = _feature(RANKS + 1, SOME)
CELL_LINKS = _feature(CODES)
CELL_RANK = _feature(RANKS + 1)
POSITION_ROWS = 7 + SUITS + 4 * MAX_COLUMNS + 2 * MAX_CELLS

STEP_KIND = _feature(TARGETS, SOURCES, FEW, SOME)
STEP_SEQUEL = _feature(TARGETS, SEQUELS)
MOVED_RANK = _feature(TARGETS, RANKS, FEW)
MOVED_STATUS = _feature(TARGETS, CODES)
MOVED_LINKS = _feature(TARGETS, CODES)
UNCOVERED_STATUS = _feature(CODES)
UNCOVERED_LINKS = _feature(CODES)
SECOND_STATUS = _feature(CODES)
THIRD_STATUS = _feature(CODES)
SOURCE_NEED = _feature(FEW, FEW)
SOURCE_SHAPE = _feature(FEW, FEW)
COVERED_STATUS = _feature(CODES)
COVERED_LINKS = _feature(CODES)
DESTINATION_NEED = _feature(FEW, FEW)

ROWS = sum(_feature.sizes)


class Features(Record):
    """What is worked out once for a position, and shared by the descriptions of its steps."""

    status: Annotated[Array[UInt8], 64]  # By card.
    links: Annotated[Array[UInt8], 64]
    need: Annotated[Array[UInt8], PLACES]  # By column: how soon its lowest card is due, how deep.
    shape: Annotated[Array[UInt8], PLACES]  # By column: its blockers and its height.
    room: int
    due_rank: int  # The lowest rank that is not all home.
    position_rows: Annotated[Array[UInt16], POSITION_ROWS]


@inlined
def _few(count: int) -> int:
    return min(count, FEW - 1)


@inlined
def _some(count: int) -> int:
    return min(count, SOME - 1)


@inlined
def first_card(cards: CardSet) -> int:
    """The lowest of these cards, or NO_CARD."""
    return unsigned(lowest_bit(cards | (1 << NO_CARD)))


@inlined
def describe_position(layout: Layout, node: Node, features: Features) -> int:
    """Fill `features`, and return how many of its position rows are in use."""
    position, rows = load(node.position), features.position_rows
    free, empty = free_cells(layout, position), empty_columns(layout, position)
    due_rank = lowest_bit(~position.home) // SUITS
    features.due_rank, features.room = due_rank, _few(free) * SOME + _some(empty)

    whole_series = series_heads(layout, position, position.exposed, RANKS) & as_dealt(position)
    _classify_cards(layout, node, position, whole_series, features)
    fitting = children(layout, position.exposed)
    from_cells, from_columns = popcount(position.cells & fitting), popcount(whole_series & fitting)
    # The networks were not trained on relaxed games, which they take for the default limit.
    series = BY_CELLS if layout.series == UNLIMITED_SERIES else layout.series
    rows[0] = RULES + (layout.columns * 3 + series) * 2 + (layout.fillers == DECK)
    rows[1] = ROOM + free * SOME + _some(empty)
    rows[2] = MOBILITY + (_some(from_cells) * SOME + _some(from_columns)) * SOME + _some(free)
    rows[3] = CARDS_HOME + popcount(position.home)
    rows[4] = CARDS_AS_DEALT + popcount(as_dealt(position))
    rows[5] = BLOCKERS + popcount(node.blockers)
    rows[6] = SUIT_BLOCKERS + popcount(node.suit_blockers)
    count = 7

    for suit in range(SUITS):
        card = first_card(playable_home(position.home) & (CLUBS << suit))
        depth = popcount(node.members[node.place[card]]) - node.level[card]
        rows[count] = NEXT_HOME + _few(widen(card) // SUITS - due_rank) * FEW + _few(depth)
        count += 1

    for column in range(layout.columns):
        cards = node.members[column]
        lowest, end = first_card(cards), first_card(cards & position.exposed)
        height, blockers = popcount(cards), popcount(cards & node.blockers)
        need = _few(widen(lowest) // SUITS - due_rank) * FEW + _few(height - node.level[lowest])
        shape = _few(blockers) * FEW + _few(height)
        base_rank = widen(first_card(cards & position.bases)) // SUITS
        features.need[column], features.shape[column] = need, shape
        rows[unsigned(count)] = COLUMN_NEED + need
        rows[unsigned(count + 1)] = COLUMN_SHAPE + shape
        rows[unsigned(count + 2)] = COLUMN_END + features.status[end]
        rows[unsigned(count + 3)] = COLUMN_BASE + base_rank * SOME + _some(blockers)
        count += 4

    cells = position.cells
    for _ in range(layout.cells):
        card = first_card(cells)
        rows[unsigned(count)] = CELL_LINKS + features.links[card]
        rows[unsigned(count + 1)] = CELL_RANK + (widen(card) // SUITS - due_rank) * (cells != 0)
        count += 2
        cells &= cells - 1
    return count


@inlined
def _classify_cards(
    layout: Layout, node: Node, position: Position, whole_series: int, features: Features
) -> None:
    """Work out each card's status and links. Pairs of sets spell a number from 0 to 3."""
    second = third = 0
    for column in range(layout.columns):
        below = node.under[first_card(node.members[column] & position.exposed)]
        second |= 1 << widen(below)
        third |= 1 << widen(node.under[below])
    second, third = second & DECK, third & DECK

    playable = playable_home(position.home)
    fits_now = children(layout, position.exposed)
    fits_soon = children(layout, second) & ~fits_now
    fits_later = children(layout, third) & ~fits_soon
    takes_cell, takes_series = parents(layout, position.cells), parents(layout, whole_series)
    follows_free = (position.exposed | position.cells) << SUITS
    follows_near = (second | third) << SUITS
    no_card = ~DECK
    status = (
        playable | no_card,
        safe_home(layout, position.home) | (playable << SUITS) | no_card,
        fits_now,
        takes_cell | takes_series,
        built(position),
        node.blockers,
        node.suit_blockers | no_card,
        position.bases,
    )
    links = (
        fits_now | fits_soon,
        fits_now | fits_later,
        takes_cell | no_card,
        takes_series,
        playable | follows_free | no_card,
        playable | follows_near | no_card,
        twins(position.exposed),
        parents(layout, node.blockers),
    )
    spread(features.status, status)
    spread(features.links, links)


@inlined
def describe_step(node: Node, features: Features, step: Step) -> tuple[int, ...]:
    """The rows of a step, given a `features` that describes this node's position."""
    card, target = step_card(step), step_target(step)
    source, destination = node.place[card], node.place[target]
    uncovered = node.under[card]
    second = node.under[uncovered]
    kind = max(target - CARDS + 1, 0)
    origin = ((node.position.exposed >> card) & 1) + 2 * (source == IN_CELL)
    sequel = (
        (source == node.last_source)
        | ((destination == node.last_source) << 1)
        | ((card == node.last_card) << 2)
        | ((destination == node.place[node.last_card]) << 3)
    )
    return (
        STEP_KIND + (kind * SOURCES + origin) * FEW * SOME + features.room,
        STEP_SEQUEL + kind * SEQUELS + sequel,
        MOVED_RANK + (kind * RANKS + card // SUITS) * FEW + _few(features.due_rank),
        MOVED_STATUS + kind * CODES + features.status[card],
        MOVED_LINKS + kind * CODES + features.links[card],
        UNCOVERED_STATUS + features.status[uncovered],
        UNCOVERED_LINKS + features.links[uncovered],
        SECOND_STATUS + features.status[second],
        THIRD_STATUS + features.status[node.under[second]],
        SOURCE_NEED + features.need[source],
        SOURCE_SHAPE + features.shape[source],
        COVERED_STATUS + features.status[target],
        COVERED_LINKS + features.links[target],
        DESTINATION_NEED + features.need[destination],
    )
