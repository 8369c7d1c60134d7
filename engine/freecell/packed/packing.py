"""Positions as the arrays that users get, with cards numbered as `Card` numbers them."""

from typing import Any, NamedTuple

import numpy as np

from pioche.engine.freecell.board import Board, shuffled_deck
from pioche.engine.freecell.packed.position import (
    CLUBS,
    DECK,
    POSITION,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    Layout,
    Position,
    Step,
    absent_cards,
    built_on,
    first_parents,
    load,
    move,
    new_layout,
    second_parents,
    settle,
    step_card,
    step_target,
    store,
)
from pioche.engine.freecell.rules import (
    CARDS,
    FOUNDATION,
    MAX_CELLS,
    MAX_COLUMNS,
    SUITS,
    Place,
    Rules,
    dealt_cells,
    deck_size,
)
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine

# The position that a search starts from, out of a board, a deck or a deal number.

# An opening lists the cards in play in any order that builds the columns from their bases,
# each with its place: a column's index, or IN_CELL. `cells` has a bit for each cell in use, which
# those cards fill in order.
Opening = Any
OPENING = np.dtype(
    [("count", "i8"), ("cells", "i8"), ("cards", "u1", CARDS), ("places", "u1", CARDS)]
)
IN_CELL = MAX_COLUMNS

# ceil(2^32 / n): for a draw below 2^17, multiplying by it and shifting divides by n exactly.
_RECIPROCALS = np.array([0] + [-(-(2**32) // n) for n in range(1, CARDS + 1)])


def opening_of(board: Board) -> Opening:
    placed = [(card, index) for index, column in enumerate(board.columns) for card in column]
    placed += [(card, IN_CELL) for card in board.cells if card is not None]
    opening = np.zeros(1, OPENING)[0]
    opening["count"], absent = len(placed), absent_cards(board.rules)
    opening["cells"] = sum(1 << cell for cell, card in enumerate(board.cells) if card)
    opening["cards"][: len(placed)] = [card + absent for card, _ in placed]
    opening["places"][: len(placed)] = [place for _, place in placed]
    return opening


def numbered_openings(
    rules: Rules, numbers: np.ndarray, numbering: str = "microsoft"
) -> np.ndarray:
    """The openings of these deals."""
    openings = np.zeros(len(numbers), OPENING)
    openings["count"] = count = deck_size(rules)
    openings["cells"] = sum(1 << cell for cell in dealt_cells(rules))
    places = np.arange(CARDS) % rules.columns
    places[count - len(dealt_cells(rules)) :] = IN_CELL
    openings["places"] = places
    if numbering == "microsoft":
        _shuffle_microsoft(np.array(numbers, np.int64), openings)
    else:
        for cards, number in zip(openings["cards"], numbers.tolist(), strict=True):
            cards[:] = shuffled_deck(number, numbering)
    if absent := absent_cards(rules):
        decks = openings["cards"]
        decks[:, :count] = decks[decks < count].reshape(-1, count) + absent
    return openings


@kernel
def _shuffle_microsoft(numbers: np.ndarray, openings: np.ndarray) -> None:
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
def pack(layout: Layout, opening: Opening, ends: Any) -> Position:
    """The opening as a position; records what each card lies on. `ends` is scratch, by place."""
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
    return _start_of(layout, opening, np.zeros(IN_CELL + 1, np.int64))


@kernel
def _start_of(layout: Layout, opening: Opening, ends: np.ndarray) -> tuple[Position, Position]:
    position = pack(layout, opening, ends)
    return position, settle(layout, position)


# A position that stands alone: it knows each card's column or cell, and needs no opening.
#
# Searches leave that out. It is for what users see: batches, and solutions written in bulk.

PLACES = (
    *(Place("column", index) for index in range(MAX_COLUMNS)),
    *(Place("cell", index) for index in range(MAX_CELLS)),
    FOUNDATION,
)
FIRST_CELL, AT_HOME = MAX_COLUMNS, PLACES.index(FOUNDATION)

Placed = Any
PLACED = np.dtype(
    [
        ("position", POSITION),
        ("filled", "i8"),  # A bit for each column and cell that holds a card.
        ("under", "u1", CARDS),  # By card: the one it lies on, or TO_HOME, TO_CELL or TO_EMPTY,
        ("place", "u1", CARDS),  # and its index in PLACES.
    ]
)


def place_openings(rules: Rules, openings: np.ndarray) -> np.ndarray:
    placed = np.zeros(len(openings), PLACED)
    _place_openings(new_layout(rules), openings, placed, np.zeros(IN_CELL + 1, np.int64))
    return placed


@kernel
def _place_openings(layout: Layout, openings: np.ndarray, out: np.ndarray, ends: Any) -> None:
    for row in range(len(openings)):
        opening, placed = openings[row], out[row]
        store(placed.position, pack(layout, opening, ends))
        for card in range(CARDS):
            placed.under[card], placed.place[card] = TO_HOME, AT_HOME
        cells = widen(opening.cells)
        for index in range(opening.count):
            card, place = opening.cards[index], widen(opening.places[index])
            below = min(lowest_bit(layout.dealt_on[card]), TO_EMPTY)
            if place == IN_CELL:
                place, below = FIRST_CELL + lowest_bit(cells), TO_CELL
                cells &= cells - 1
            placed.under[card], placed.place[card] = below, place
            placed.filled |= 1 << place


@inlined
def destination(placed: Placed, target: int) -> int:
    """The place that a step's target stands for. Of several vacant ones, the first."""
    if target < CARDS:
        return widen(placed.place[unsigned(target)])
    if target == TO_HOME:
        return AT_HOME
    return lowest_bit(~placed.filled & (-1 << (FIRST_CELL * (target == TO_CELL))))


@inlined
def take_step(layout: Layout, placed: Placed, step: Step) -> None:
    """Make a legal step, and no automatic move. The layout must be fresh from `new_layout`."""
    head, target, before = step_card(step), step_target(step), load(placed.position)
    below, place = widen(placed.under[unsigned(head)]), destination(placed, target)
    store(placed.position, move(layout, before, step))
    placed.position.exposed |= (1 << below) & DECK  # The layout has no deal to tell `move` this.
    vacated = (below >= CARDS) << widen(placed.place[unsigned(head)])
    placed.filled = (placed.filled & ~vacated) | ((target != TO_HOME) << place)
    placed.under[unsigned(head)] = target
    card = 1 << head
    while card:
        placed.place[unsigned(lowest_bit(card))] = place
        card = built_on(layout, before, card)


NO_CARD = -1


class Arrays(NamedTuple):
    """The fields of `Board`, with a row for each position."""

    columns: np.ndarray  # By column, its cards from the buried one, then NO_CARD.
    cells: np.ndarray  # A card or NO_CARD.
    foundations: np.ndarray  # By suit, how many cards are home.


def new_arrays(rules: Rules, rows: int, dtype: type = np.int8) -> Arrays:
    shapes = (rules.columns, CARDS), (rules.cells,), (SUITS,)
    return Arrays(*(np.full((rows, *shape), NO_CARD, dtype) for shape in shapes))


@inlined
def write_foundations(layout: Layout, position: Position, foundations: np.ndarray) -> None:
    for suit in range(SUITS):
        foundations[suit] = popcount((position.home >> layout.absent) & (CLUBS << suit))
