"""The policy of the playouts: which steps it weighs, and the rows that describe each.

It is a network with no value. Changing a feature makes its weights meaningless: train again.
"""

import functools
from typing import Annotated, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.position import (
    ACES,
    DECK,
    TWOS,
    CardSet,
    FixedLayout,
    Layout,
    Position,
    as_dealt,
    built,
    built_on,
    children,
    empty_columns,
    free_cells,
    parents,
    parents_under,
    playable_home,
    safe_home,
    twins,
)
from pioche.engine.freecell.rules import CARDS, RANKS, SUITS
from pioche.engine.jit.bits import lowest_bit, popcount, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Array2, Array3, Int8, Int16, Record, UInt8, new_aligned
from pioche.engine.jit.vectors import LANES, put_lane, spread_lanes, take_lane
from pioche.solvers.freecell.guided.features import (
    CODES,
    FEW,
    NO_CARD,
    SOME,
    Blockers,
    ByCard,
    FeatureTables,
    note_blocker,
)
from pioche.solvers.freecell.guided.network import OUTPUT_BITS, WEIGHTS, Vector, read_network

ABREAST = 16  # Positions that are described at once, each in a lane of the processor's vectors.
DEPTHS = 16
LOGIT = 16  # In a `BytePolicy`.
_LONGEST_SERIES = 5
STATUS, LINKS = range(2)  # A card's two codes.

KINDS = 4
BUILD, HOME, PARK, FILL = range(KINDS)  # A step to a card, home, a cell or an empty column.

_feature = FeatureTables()
CARDS_HOME = _feature(CARDS + 1)
CARDS_AS_DEALT = _feature(CARDS + 1)
MOBILITY = _feature(FEW, FEW)
KIND_ROOM = _feature(KINDS, FEW, SOME)
MOVED_RANK = _feature(KINDS, RANKS, RANKS)
MOVED_STATUS = _feature(KINDS, CODES)
MOVED_LINKS = _feature(KINDS, CODES)
UNCOVERED_STATUS = _feature(CODES)
UNCOVERED_LINKS = _feature(CODES)
SECOND_STATUS = _feature(CODES)
THIRD_STATUS = _feature(CODES)
SOURCE_NEED = _feature(RANKS + 1, DEPTHS)
SOURCE_SHAPE = _feature(FEW, DEPTHS)
COVERED_STATUS = _feature(CODES)
COVERED_LINKS = _feature(CODES)
DESTINATION_NEED = _feature(RANKS + 1, DEPTHS)

POLICY_ROWS = sum(_feature.sizes)


class Policy(Record):
    rows: Annotated[Array2[Int16], POLICY_ROWS, LANES]
    bias: Vector
    step_head: Vector


class BytePolicy(Record):
    """A policy as playouts use it: a row fills one vector, and the head is folded into the rows."""

    rows: Annotated[Array2[Int8], POLICY_ROWS, LANES]
    bias: Annotated[Array[Int8], LANES]


def in_bytes(policy: Policy) -> BytePolicy:
    """The head's signs must alternate. The products are exact, so all processors round alike."""
    small, scales = new_aligned(BytePolicy), np.abs(policy.step_head) * (LOGIT / 2**OUTPUT_BITS)
    small.rows = np.rint(policy.rows * scales).clip(-128, 127)
    small.bias = np.rint(policy.bias * scales).clip(-128, 127)
    return small


@functools.cache
def load_policy() -> BytePolicy:
    return in_bytes(read_network(WEIGHTS / "policy.npy", Policy))


class Piles(Blockers):
    """What lies beneath each card of a playout. Cards that have gone home stay blockers here."""

    second: CardSet  # The cards under the exposed ones,
    third: CardSet  # and under those.
    pile: Annotated[Array[CardSet], NO_CARD + 1]  # For a card in play: itself and those beneath,
    need: ByCard  # the pile's lowest rank × DEPTHS + how deep that lies,
    under: Annotated[Array2[UInt8], 3, NO_CARD + 1]  # the next three cards down,
    over: ByCard  # and, unless it is exposed, the next one up.


@inlined
def clear_piles(piles: Piles) -> None:
    piles.pile[NO_CARD], piles.need[NO_CARD] = 0, RANKS * DEPTHS
    piles.under[0, NO_CARD] = piles.under[1, NO_CARD] = piles.under[2, NO_CARD] = NO_CARD
    piles.blockers = piles.suit_blockers = piles.second = piles.third = 0


@inlined
def lay(piles: Piles, card: int, below: int) -> None:
    """Both cards are unsigned, as are all that the piles give."""
    beneath, under = piles.pile[below], piles.under
    note_blocker(piles, widen(card), beneath)
    piles.need[card] = min(widen(piles.need[below]) + 1, widen(card) // SUITS * DEPTHS)
    piles.pile[card], piles.over[below] = beneath | (1 << widen(card)), card
    under[0, card], under[1, card], under[2, card] = below, under[0, below], under[1, below]


@inlined
def expose(piles: Piles, card: int) -> None:
    """Note that a card now ends its column."""
    column = piles.pile[card]
    piles.second = (piles.second & ~column) | (1 << widen(piles.under[0, card]))
    piles.third = (piles.third & ~column) | (1 << widen(piles.under[1, card]))


class Past(NamedTuple):
    """What a playout remembers of its steps."""

    tabu: CardSet  # Moved since the last progress. From a column, these go only home.
    dug: CardSet  # The column that the last step took from.


class _Depths(NamedTuple):
    """The sets of `Piles`."""

    second: CardSet
    third: CardSet
    blockers: CardSet
    suit_blockers: CardSet


class Candidates(NamedTuple):
    """The cards for each kind of step that is worth a score."""

    builds: CardSet
    homes: CardSet
    parks: CardSet
    fills: CardSet


class _Prospects(NamedTuple):
    now: CardSet  # The cards that can go home or on a parent,
    soon: CardSet  # those that could but for one card,
    stuck: CardSet  # and those that need a cell or a column of their own to get out of the way.


class Outlook(NamedTuple):
    """What the steps of a position share."""

    stuck: CardSet
    room: int
    due_rank: int  # The lowest rank that is not all home.


class Lanes(Record):
    """Positions abreast. A lane that is not in use holds nonsense, which does no harm."""

    codes: Annotated[Array3[UInt8], ABREAST, 2, 64]  # By lane, STATUS or LINKS, and card.
    facts: Annotated[Array2[CardSet], 16, ABREAST]  # By bit of those codes: the cards that have it.
    candidates: Annotated[Array2[CardSet], KINDS, ABREAST]
    positions: Annotated[Array2[int], len(Position._fields), ABREAST]
    pasts: Annotated[Array2[int], len(Past._fields), ABREAST]
    depths: Annotated[Array2[int], len(_Depths._fields), ABREAST]
    prospects: Annotated[Array2[int], len(_Prospects._fields), ABREAST]
    choosy: Annotated[Array[CardSet], ABREAST]  # All cards or none: see `_candidates`.
    piles: Annotated[Array[Piles], ABREAST]


@inlined
def alternating(layout: Layout) -> Layout:
    """A layout of a game built in alternating colours, in which the compiler sees constants."""
    cells, columns, fillers = layout.cells, layout.columns, layout.fillers
    fixed = FixedLayout(cells, columns, fillers, 0, ACES | TWOS, DECK, DECK)
    return fixed  # type: ignore[return-value]  # It has every field that a playout reads.


@kernel
def describe(lanes: Lanes, layout: Layout) -> None:
    """Work out the candidates and the codes."""
    fixed = alternating(layout)
    for lane in range(ABREAST):
        piles = lanes.piles[lane]
        sets = piles.second & DECK, piles.third & DECK, piles.blockers, piles.suit_blockers
        put_lane(lanes.depths, lane, sets)
    for lane in range(ABREAST):
        position = take_lane(lanes.positions, lane, Position)
        past, depths = take_lane(lanes.pasts, lane, Past), take_lane(lanes.depths, lane, _Depths)
        heads = _heads(fixed, position)
        steps, prospects = _candidates(fixed, position, past, depths, heads, lanes.choosy[lane])
        put_lane(lanes.candidates, lane, steps)
        put_lane(lanes.prospects, lane, prospects)
        put_lane(lanes.facts, lane, _facts(fixed, position, past, depths, heads))
    spread_lanes(lanes.codes, lanes.facts)


@inlined
def _heads(layout: Layout, position: Position) -> CardSet:
    """The heads of the series that can move, in a loop of a fixed length, which is unrolled."""
    heads = layer = position.exposed
    for above in range(1, _LONGEST_SERIES):
        layer = parents_under(layout, position, layer)
        heads |= layer * (above <= free_cells(layout, position))
    return heads


@inlined
def _candidates(
    layout: Layout, position: Position, past: Past, depths: _Depths, heads: CardSet, choosy: CardSet
) -> tuple[Candidates, _Prospects]:
    """Pick the steps worth a score.

    A card that fits on another is neither parked nor put in an empty column, and only a whole
    series fills one.
    """
    playable, fitting = playable_home(position.home), children(layout, position.exposed)
    movers, placeable = (heads & ~past.tabu) | position.cells, playable | fitting
    builds, homes = movers & fitting, (position.exposed | position.cells) & playable
    parks = movers & position.exposed & ~placeable
    fills = movers & (as_dealt(position) | position.cells) & layout.fillers & ~fitting
    has_empty = empty_columns(layout, position) > 0

    # A choosy lane leaves a card on its parent unless it is in the way, and parks only for need.
    in_the_way = depths.blockers | built_on(layout, position, playable)
    digs_on = ((builds | homes) & past.dug & ~built(position)) != 0
    builds &= ~(built(position) & ~in_the_way & choosy)
    parks &= ~((built(position) | (~past.dug * digs_on) | (DECK * has_empty)) & choosy)

    # A blocker of the column that is being dug has no rivals, if it fits on a card that is none.
    fits_well = children(layout, position.exposed & ~depths.blockers)
    sure = builds & past.dug & depths.blockers & fits_well
    rivals = DECK * (sure == 0)
    parks, fills = parks * (free_cells(layout, position) > 0), fills * has_empty
    return (
        Candidates(sure | (builds & rivals), homes & rivals, parks & rivals, fills & rivals),
        _Prospects(movers & placeable, depths.second & placeable, ~(placeable | built(position))),
    )


@inlined
def _facts(
    layout: Layout, position: Position, past: Past, depths: _Depths, heads: CardSet
) -> tuple[CardSet, ...]:
    playable, fits_now = playable_home(position.home), children(layout, position.exposed)
    fits_soon = children(layout, depths.second) & ~fits_now
    no_card = ~DECK
    status = (
        playable,
        safe_home(layout, position.home) | ((playable << SUITS) & DECK),
        fits_now,
        parents(layout, position.cells),
        parents(layout, heads & ~built(position)),
        depths.blockers,
        # No card is both built and a base, so the two together mean "in no column".
        built(position) | position.cells | no_card,
        position.bases | position.cells | no_card,
    )
    links = (
        fits_soon,
        children(layout, depths.third) & ~(fits_now | fits_soon),
        ((position.exposed | position.cells | depths.second) << SUITS) & DECK,
        parents(layout, depths.second & as_dealt(position)),
        twins(position.exposed),
        depths.suit_blockers,
        position.exposed,
        (past.tabu & position.cells) | past.dug | no_card,
    )
    return status + links


@inlined
def look_at(lanes: Lanes, layout: Layout, lane: int) -> tuple[tuple[int, ...], Outlook]:
    """The rows that all the steps of a lane's position have, and its outlook."""
    position = take_lane(lanes.positions, lane, Position)
    now, soon, stuck = take_lane(lanes.prospects, lane, _Prospects)
    free, empty = free_cells(layout, position), empty_columns(layout, position)
    rows = (
        CARDS_HOME + popcount(position.home),
        CARDS_AS_DEALT + popcount(as_dealt(position)),
        MOBILITY + min(popcount(now), FEW - 1) * FEW + min(popcount(soon), FEW - 1),
    )
    room = min(free, FEW - 1) * SOME + min(empty, SOME - 1)
    return rows, Outlook(stuck, room, lowest_bit(~position.home) // SUITS)


@inlined
def moved_rows(
    piles: Piles, codes: Array2[UInt8], outlook: Outlook, kind: int, card: int
) -> tuple[int, ...]:
    """The rows that every step has: of the card that moves, and of what it uncovers."""
    uncovered, second, third = piles.under[0, card], piles.under[1, card], piles.under[2, card]
    pile = piles.pile[uncovered]
    shape = popcount(pile & outlook.stuck) * DEPTHS + popcount(pile)
    return (
        KIND_ROOM + kind * FEW * SOME + outlook.room,
        MOVED_RANK + (kind * RANKS + outlook.due_rank) * RANKS + widen(card) // SUITS,
        MOVED_STATUS + kind * CODES + codes[STATUS, card],
        MOVED_LINKS + kind * CODES + codes[LINKS, card],
        UNCOVERED_STATUS + codes[STATUS, uncovered],
        UNCOVERED_LINKS + codes[LINKS, uncovered],
        SECOND_STATUS + codes[STATUS, second],
        THIRD_STATUS + codes[STATUS, third],
        SOURCE_NEED - outlook.due_rank * DEPTHS + piles.need[uncovered],
        SOURCE_SHAPE + min(shape, FEW * DEPTHS - 1),
    )


@inlined
def covered_rows(
    piles: Piles, codes: Array2[UInt8], outlook: Outlook, target: int
) -> tuple[int, ...]:
    """The further rows of a step to a card."""
    return (
        COVERED_STATUS + codes[STATUS, target],
        COVERED_LINKS + codes[LINKS, target],
        DESTINATION_NEED - outlook.due_rank * DEPTHS + piles.need[target],
    )
