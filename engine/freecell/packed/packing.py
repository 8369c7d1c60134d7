"""Openings: the position that a search starts from, out of a board or a deal number."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from pioche.engine.freecell.board import Board, shuffled_deck
from pioche.engine.freecell.packed.position import (
    DECK,
    CardSet,
    Layout,
    Position,
    absent_cards,
    first_parents,
    second_parents,
    settle,
)
from pioche.engine.freecell.rules import (
    CARDS,
    MAX_COLUMNS,
    SUITS,
    Card,
    Rules,
    dealt_cells,
    deck_size,
)
from pioche.engine.jit.bits import unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, ReadOnly, Record, UInt8, array_of, column, new, zeros

IN_CELL = MAX_COLUMNS
Ends = Annotated[Array[CardSet], IN_CELL + 1]  # Scratch for `pack`: by place, its last card.


class Opening(Record):
    """The cards in play, in any order that builds the columns from their bases."""

    count: int
    cells: int  # A bit for each cell in use, which the cards that are IN_CELL fill in order.
    cards: Annotated[Array[UInt8], CARDS]
    places: Annotated[Array[UInt8], CARDS]  # Of each of those cards: a column's index, or IN_CELL.


# ceil(2^32 / n): for a draw below 2^17, multiplying by it and shifting divides by n exactly.
_RECIPROCALS = np.array([0] + [-(-(2**32) // n) for n in range(1, CARDS + 1)])


def opening_of(board: Board) -> Opening:
    placed = [(card, index) for index, column in enumerate(board.columns) for card in column]
    placed += [(card, IN_CELL) for card in board.cells if card is not None]
    opening, absent = new(Opening), absent_cards(board.rules)
    opening.count = len(placed)
    opening.cells = sum(1 << cell for cell, card in enumerate(board.cells) if card)
    opening.cards[: len(placed)] = [card + absent for card, _ in placed]
    opening.places[: len(placed)] = [place for _, place in placed]
    return opening


def openings_of(*boards: Board) -> Array[Opening]:
    return array_of(Opening, [opening_of(board) for board in boards])


def board_of(rules: Rules, opening: Opening) -> Board:
    cards = [Card(card - absent_cards(rules)) for card in opening.cards[: opening.count].tolist()]
    piles: list[list[Card]] = [[] for _ in range(IN_CELL + 1)]
    for card, place in zip(cards, opening.places.tolist(), strict=False):
        piles[place].append(card)
    held = iter(piles[IN_CELL])
    cells = tuple(next(held) if (opening.cells >> n) & 1 else None for n in range(rules.cells))
    homes = (rules.ranks - sum(card.suit == suit for card in cards) for suit in range(SUITS))
    return Board(tuple(map(tuple, piles[: rules.columns])), cells, tuple(homes), rules)


def numbered_openings(
    rules: Rules, numbers: NDArray[np.integer], numbering: str = "microsoft"
) -> Array[Opening]:
    openings, count = zeros(Opening, len(numbers)), deck_size(rules)
    column(openings, Opening.count)[:] = count
    column(openings, Opening.cells)[:] = sum(1 << cell for cell in dealt_cells(rules))
    places = np.arange(CARDS) % rules.columns
    places[count - len(dealt_cells(rules)) :] = IN_CELL
    column(openings, Opening.places)[:] = places
    decks: NDArray[np.uint8] = column(openings, Opening.cards)
    if numbering == "microsoft":
        _shuffle_microsoft(array_of(int, numbers), openings)
    else:
        for deck, number in zip(decks, numbers.tolist(), strict=True):
            deck[:] = shuffled_deck(number, numbering)
    if absent := absent_cards(rules):
        decks[:, :count] = decks[decks < count].reshape(-1, count) + absent
    return openings


@kernel
def _shuffle_microsoft(numbers: ReadOnly[Array[int]], openings: Array[Opening]) -> None:
    """Fill each opening's cards with the deal of that number."""
    for index in range(len(numbers)):
        number, deck = numbers[index], openings[index].cards
        # The undealt cards stand at the end in reverse, so dealing one is a swap.
        for slot in range(CARDS):
            deck[unsigned(CARDS - 1 - slot)] = slot
        seed = number & 0xFFFFFFFF
        for dealt in range(CARDS):
            seed = (214013 * seed + 2531011) & 0xFFFFFFFF
            draw, left = _draw(number, seed >> 16), CARDS - dealt
            slot = draw - ((draw * _RECIPROCALS[unsigned(left)]) >> 32) * left
            chosen = unsigned(CARDS - 1 - slot)
            deck[dealt], deck[chosen] = deck[chosen], deck[dealt]


@inlined
def _draw(number: int, bits: int) -> int:
    if number < (1 << 31):
        return bits & 0x7FFF
    return bits | 0x8000 if number < (1 << 32) else bits + 1


@subroutine
def pack(layout: Layout, opening: Opening, ends: Ends) -> Position:
    """The opening as a position; records in `layout` what each card lies on."""
    for place in range(IN_CELL + 1):
        ends[place] = 0
    in_play = cells = bases = on_first = on_second = covered = 0
    for index in range(opening.count):
        card, place = opening.cards[index], opening.places[index]
        laid, below = 1 << widen(card), ends[place]
        in_play |= laid
        if place == IN_CELL:
            cells |= laid
        else:
            bases |= laid * (below == 0)
            on_first |= laid * ((below & first_parents(layout, laid)) != 0)
            on_second |= laid * ((below & second_parents(layout, laid)) != 0)
            covered |= below
            ends[place] = laid
        layout.dealt_on[card] = below
    exposed = in_play & ~(cells | covered)
    return Position(DECK & ~in_play, cells, bases, on_first, on_second, exposed)


def start_of(layout: Layout, opening: Opening) -> tuple[Position, Position]:
    """Pack an opening from Python: its position before and after the automatic moves."""
    return pack_and_settle(layout, opening, zeros(int, IN_CELL + 1))


@kernel
def pack_and_settle(
    layout: Layout, opening: Opening, ends: Array[CardSet]
) -> tuple[Position, Position]:
    position = pack(layout, opening, ends)
    return position, settle(layout, position)
