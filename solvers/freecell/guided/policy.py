"""The policy of the playouts: which steps it weighs, and the rows that describe each.

It is a network with no value. Changing a feature makes its weights meaningless: train again.
"""

import functools
from typing import Annotated, NamedTuple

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
    safe_home,
    step_card,
    step_target,
    twins,
)
from pioche.engine.freecell.packed.steps import longest_series, series_heads, step_series
from pioche.engine.freecell.rules import CARDS, RANKS, SUITS
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined
from pioche.engine.jit.types import Array, Array2, Int16, Record
from pioche.engine.jit.vectors import LANES, spread
from pioche.solvers.freecell.guided.features import (
    CODES,
    FEW,
    NO_CARD,
    SOME,
    Blockers,
    ByCard,
    Codes,
    FeatureTables,
    first_card,
    note_blocker,
)
from pioche.solvers.freecell.guided.network import WEIGHTS, Vector, read_network

DEPTHS = 16


class Piles(Blockers):
    """What lies beneath each card of a playout. Cards that have gone home stay blockers here."""

    pile: Annotated[Array[CardSet], NO_CARD + 1]  # For a card in play: itself and those beneath,
    need: ByCard  # the pile's lowest rank × DEPTHS + how deep that lies,
    under: ByCard  # and the card that it lies on.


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
    piles.pile[unsigned(card)], piles.under[unsigned(card)] = beneath | laid, below
    piles.need[unsigned(card)] = min(widen(piles.need[unsigned(below)]) + 1, card // SUITS * DEPTHS)
    note_blocker(piles, card, beneath)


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


@functools.cache
def load_policy() -> Policy:
    return read_network(WEIGHTS / "policy.npy", Policy)


class Past(NamedTuple):
    """What a playout remembers of its steps."""

    tabu: CardSet  # Moved since the last progress. From a column, these go only home.
    dug: CardSet  # The column that the last step took from.


class Candidates(NamedTuple):
    """The cards for each kind of step that is worth a score, and what those steps share."""

    builds: CardSet
    homes: CardSet
    parks: CardSet
    fills: CardSet
    stuck: CardSet  # The cards that need a cell or a column of their own to get out of the way.
    room: int
    due_rank: int  # The lowest rank that is not all home.
    rows: tuple[int, int, int]


@inlined
def list_candidates(
    layout: Layout, position: Position, piles: Piles, past: Past, codes: Codes
) -> Candidates:
    """Pick the steps worth a score, and fill `codes`.

    A card that fits on another is neither parked nor put in an empty column, and only a whole
    series fills one.
    """
    free, empty = free_cells(layout, position), empty_columns(layout, position)
    longest = longest_series(step_series(layout), free, 0)
    heads = series_heads(layout, position, position.exposed, longest)
    second = _classify_cards(layout, position, piles, past, heads, codes)

    playable, fitting = playable_home(position.home), children(layout, position.exposed)
    movers = (heads & ~past.tabu) | position.cells
    parks = movers & position.exposed & ~(fitting | playable)
    fills = movers & (as_dealt(position) | position.cells) & layout.fillers & ~fitting
    now, soon = popcount(movers & (fitting | playable)), popcount(second & (fitting | playable))
    return Candidates(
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
        (past.tabu & position.cells) | past.dug | no_card,
    )
    spread(codes.status, status)
    spread(codes.links, links)
    return second


@inlined
def moved_rows(
    piles: Piles, codes: Codes, candidates: Candidates, kind: int, card: int
) -> tuple[int, ...]:
    """The rows that every step has: of the card that moves, and of what it uncovers."""
    uncovered = piles.under[card]
    second, pile = piles.under[uncovered], piles.pile[uncovered]
    shape = popcount(pile & candidates.stuck) * DEPTHS + popcount(pile)
    return (
        KIND_ROOM + kind * FEW * SOME + candidates.room,
        MOVED_RANK + (kind * RANKS + candidates.due_rank) * RANKS + widen(card) // SUITS,
        MOVED_STATUS + kind * CODES + codes.status[card],
        MOVED_LINKS + kind * CODES + codes.links[card],
        UNCOVERED_STATUS + codes.status[uncovered],
        UNCOVERED_LINKS + codes.links[uncovered],
        SECOND_STATUS + codes.status[second],
        THIRD_STATUS + codes.status[piles.under[second]],
        SOURCE_NEED - candidates.due_rank * DEPTHS + piles.need[uncovered],
        SOURCE_SHAPE + min(shape, FEW * DEPTHS - 1),
    )


@inlined
def covered_rows(
    piles: Piles, codes: Codes, candidates: Candidates, target: int
) -> tuple[int, ...]:
    """The further rows of a step to a card."""
    return (
        COVERED_STATUS + codes.status[target],
        COVERED_LINKS + codes.links[target],
        DESTINATION_NEED - candidates.due_rank * DEPTHS + piles.need[target],
    )
