"""The policy of the playouts: which steps it weighs, and the rows that describe each.

It is a network with no value. Changing a feature makes its weights meaningless: train again.
"""

from typing import Any, NamedTuple

import numpy as np

from pioche.engine.freecell.packed.packing import Opening
from pioche.engine.freecell.packed.position import (
    DECK,
    CardSet,
    Layout,
    Position,
    Step,
    as_dealt,
    built,
    built_on,
    children,
    empty_columns,
    free_cells,
    parents,
    playable_home,
    ranks_below,
    safe_home,
    step_card,
    step_target,
    suit_of,
    twins,
)
from pioche.engine.freecell.packed.steps import longest_series, series_heads, step_series
from pioche.engine.freecell.rules import CARDS, RANKS, SUITS
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined
from pioche.engine.jit.vectors import LANES, spread
from pioche.solvers.freecell.guided.features import CODES, FEW, NO_CARD, SOME, Tables, first_card

# What lies beneath each card of a playout. It changes only for the cards that a step moves.

DEPTHS = 16

Piles = Any
PILES = np.dtype(
    [
        ("pile", "i8", NO_CARD + 1),  # By card in play: itself and the cards beneath it,
        ("need", "u1", NO_CARD + 1),  # the pile's lowest rank × DEPTHS + how deep that lies,
        ("under", "u1", NO_CARD + 1),  # and the card that it lies on.
        ("blockers", "i8"),  # As in a node, but cards that have gone home stay in these.
        ("suit_blockers", "i8"),
    ],
    align=True,
)


@inlined
def open_piles(piles: Piles, layout: Layout, opening: Opening) -> None:
    """The piles of an opening that was just packed."""
    piles.pile[NO_CARD], piles.need[NO_CARD], piles.under[NO_CARD] = 0, RANKS * DEPTHS, NO_CARD
    piles.blockers = piles.suit_blockers = 0
    for index in range(opening.count):
        card = opening.cards[index]
        _lay(piles, widen(card), lowest_bit(layout.dealt_on[card] | (1 << NO_CARD)))


@inlined
def move_piles(piles: Piles, layout: Layout, before: Position, step: Step) -> None:
    below = step_target(step) if step_target(step) < CARDS else NO_CARD
    moved = 1 << step_card(step)
    while moved:
        _lay(piles, lowest_bit(moved), below)
        below, moved = lowest_bit(moved), built_on(layout, before, moved)


@inlined
def _lay(piles: Piles, card: int, below: int) -> None:
    laid, beneath = 1 << card, piles.pile[unsigned(below)]
    lower = beneath & ranks_below(card)
    piles.pile[unsigned(card)], piles.under[unsigned(card)] = beneath | laid, below
    piles.need[unsigned(card)] = min(widen(piles.need[unsigned(below)]) + 1, card // SUITS * DEPTHS)
    piles.blockers = (piles.blockers & ~laid) | (laid * (lower != 0))
    piles.suit_blockers = (piles.suit_blockers & ~laid) | (laid * ((lower & suit_of(card)) != 0))


KINDS = 4
BUILD, HOME, PARK, FILL = range(KINDS)  # A step to a card, home, a cell or an empty column.

_feature = Tables()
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

Policy = Any


def policy_dtype(number: str) -> np.dtype:
    vectors = [(name, number, LANES) for name in ("bias", "step_head")]
    return np.dtype([("rows", number, (sum(_feature.sizes), LANES)), *vectors])


POLICY = policy_dtype("<i2")
Codes = Any
CARD_CODES = np.dtype([("status", "u1", 64), ("links", "u1", 64)])


class Past(NamedTuple):
    """What a playout remembers of its steps."""

    resting: CardSet  # Moved since the last progress. From a column, these go only home.
    dug: CardSet  # The column that the last step took from.


class Outlook(NamedTuple):
    """What the steps of a position share. The first four are the cards for each kind of step."""

    builds: CardSet
    homes: CardSet
    parks: CardSet
    fills: CardSet
    stuck: CardSet  # The cards that need a cell or a column of their own to get out of the way.
    room: int
    due_rank: int  # The lowest rank that is not all home.
    rows: tuple[int, int, int]


@inlined
def look(layout: Layout, position: Position, piles: Piles, past: Past, codes: Codes) -> Outlook:
    """Pick the steps worth a score, and fill `codes`.

    A card that fits on another is neither parked nor put in an empty column, and only a whole
    series fills one.
    """
    free, empty = free_cells(layout, position), empty_columns(layout, position)
    longest = longest_series(step_series(layout), free, 0)
    heads = series_heads(layout, position, position.exposed, longest)
    second = _classify_cards(layout, position, piles, past, heads, codes)

    playable, fitting = playable_home(position.home), children(layout, position.exposed)
    movers = (heads & ~past.resting) | position.cells
    parks = movers & position.exposed & ~(fitting | playable)
    fills = movers & (as_dealt(position) | position.cells) & layout.fillers & ~fitting
    now, soon = popcount(movers & (fitting | playable)), popcount(second & (fitting | playable))
    return Outlook(
        movers & fitting,
        (position.exposed | position.cells) & playable,
        parks if free else 0,
        fills if empty else 0,
        ~(fitting | playable | built(position)),
        min(free, FEW - 1) * SOME + min(empty, SOME - 1),
        lowest_bit(~position.home) // SUITS,
        (
            CARDS_HOME + popcount(position.home),
            CARDS_AS_DEALT + popcount(as_dealt(position)),
            MOBILITY + min(now, FEW - 1) * FEW + min(soon, FEW - 1),
        ),
    )


@inlined
def _classify_cards(
    layout: Layout, position: Position, piles: Piles, past: Past, heads: CardSet, codes: Codes
) -> CardSet:
    """Work out each card's status and links, and return the cards under the exposed ones."""
    second, third, ends = 0, 0, position.exposed
    for _ in range(layout.columns):
        below = piles.under[first_card(ends)]
        second |= 1 << widen(below)
        third |= 1 << widen(piles.under[below])
        ends &= ends - 1
    second, third = second & DECK, third & DECK

    playable, fits_now = playable_home(position.home), children(layout, position.exposed)
    fits_soon = children(layout, second) & ~fits_now
    no_card = ~DECK
    status = (
        playable,
        safe_home(layout, position.home) | ((playable << SUITS) & DECK),
        fits_now,
        parents(layout, position.cells),
        parents(layout, heads & ~built(position)),
        piles.blockers,
        # No card is both built and a base, so the two together mean "in no column".
        built(position) | position.cells | no_card,
        position.bases | position.cells | no_card,
    )
    links = (
        fits_soon,
        children(layout, third) & ~(fits_now | fits_soon),
        ((position.exposed | position.cells | second) << SUITS) & DECK,
        parents(layout, second & as_dealt(position)),
        twins(position.exposed),
        piles.suit_blockers,
        position.exposed,
        (past.resting & position.cells) | past.dug | no_card,
    )
    spread(codes.status, status)
    spread(codes.links, links)
    return second


@inlined
def moved_rows(piles: Piles, codes: Codes, outlook: Outlook, kind: int, card: Any) -> Any:
    """The rows that every step has: of the card that moves, and of what it uncovers."""
    uncovered = piles.under[card]
    second, pile = piles.under[uncovered], piles.pile[uncovered]
    shape = popcount(pile & outlook.stuck) * DEPTHS + popcount(pile)
    return (
        KIND_ROOM + kind * FEW * SOME + outlook.room,
        MOVED_RANK + (kind * RANKS + outlook.due_rank) * RANKS + widen(card) // SUITS,
        MOVED_STATUS + kind * CODES + codes.status[card],
        MOVED_LINKS + kind * CODES + codes.links[card],
        UNCOVERED_STATUS + codes.status[uncovered],
        UNCOVERED_LINKS + codes.links[uncovered],
        SECOND_STATUS + codes.status[second],
        THIRD_STATUS + codes.status[piles.under[second]],
        SOURCE_NEED - outlook.due_rank * DEPTHS + piles.need[uncovered],
        SOURCE_SHAPE + min(shape, FEW * DEPTHS - 1),
    )


@inlined
def covered_rows(piles: Piles, codes: Codes, outlook: Outlook, target: Any) -> Any:
    """The further rows of a step to a card."""
    return (
        COVERED_STATUS + codes.status[target],
        COVERED_LINKS + codes.links[target],
        DESTINATION_NEED - outlook.due_rank * DEPTHS + piles.need[target],
    )
