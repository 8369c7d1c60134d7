"""What a search needs of a position: its steps, and its key for a table.

Empty cells are all alike, as are empty columns, so a card has one step to each kind.
"""

from typing import Annotated, NamedTuple

from pioche.engine.freecell.packed.position import (
    ACES,
    BY_CELLS,
    BY_COLUMNS,
    CLUBS,
    DECK,
    SINGLE,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    UNLIMITED_SERIES,
    CardSet,
    Layout,
    Position,
    Step,
    Steps,
    as_dealt,
    built,
    built_on,
    children,
    empty_columns,
    free_cells,
    parents,
    parents_under,
    playable_home,
    step_card,
    step_of,
    step_target,
)
from pioche.engine.freecell.rules import CARDS, MAX_CELLS, MAX_COLUMNS, RANKS, SUITS
from pioche.engine.jit.bits import lowest_bit, popcount, shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined
from pioche.engine.jit.types import Record, UInt16, zeros

# Four cards home, two onto each column, one from each column to a cell, any to an empty column.
MAX_STEPS = 4 + 2 * MAX_COLUMNS + MAX_COLUMNS + CARDS
StepBuffer = Annotated[Steps, MAX_STEPS + 2]  # `list_builds` writes past the last step.


def new_step_buffer() -> Steps:
    return zeros(UInt16, MAX_STEPS + 2)


@inlined
def longest_series(series: int, free: int, spare_columns: int) -> int:
    if series == SINGLE:
        return 1
    if series == UNLIMITED_SERIES:
        return RANKS
    return (free + 1) << spare_columns if series == BY_COLUMNS else free + 1


@inlined
def series_heads(layout: Layout, position: Position, ends: CardSet, longest: int) -> CardSet:
    """The heads of the series of at most `longest` cards that end with one of `ends`."""
    heads = layer = ends
    while layer and longest > 1:
        layer = parents_under(layout, position, layer)
        heads |= layer
        longest -= 1
    return heads


@inlined
def list_steps_to(cards: CardSet, target: int, steps: Steps, count: int) -> int:
    while cards:
        steps[unsigned(count)] = step_of(lowest_bit(cards), target)
        count += 1
        cards &= cards - 1
    return count


@inlined
def list_builds(layout: Layout, cards: CardSet, targets: CardSet, steps: Steps, count: int) -> int:
    """Append the steps that put one of `cards` on one of `targets`."""
    cards &= children(layout, targets)
    while cards:
        card = lowest_bit(cards)
        choices = parents(layout, 1 << card) & targets
        others = choices & (choices - 1)
        # Writing the second step whether or not it exists spares an unpredictable branch.
        steps[unsigned(count)] = step_of(card, lowest_bit(choices))
        steps[unsigned(count + 1)] = step_of(card, lowest_bit(others))
        count += 1 + (others != 0)
        cards &= cards - 1
    return count


@inlined
def list_steps(layout: Layout, position: Position, series: int, steps: Steps) -> int:
    """Fill `steps` with every step that changes the position, and return how many there are."""
    free, empty = free_cells(layout, position), empty_columns(layout, position)
    singles = position.exposed | position.cells
    count = list_steps_to(singles & playable_home(position.home), TO_HOME, steps, 0)

    heads = series_heads(layout, position, position.exposed, longest_series(series, free, empty))
    count = list_builds(layout, heads | position.cells, position.exposed, steps, count)
    if empty:
        if series == BY_COLUMNS:
            longest = longest_series(series, free, empty - 1)
            heads = series_heads(layout, position, position.exposed, longest)
        fillers = (heads | position.cells) & layout.fillers & ~position.bases
        count = list_steps_to(fillers, TO_EMPTY, steps, count)
    if free:
        count = list_steps_to(position.exposed, TO_CELL, steps, count)
    return count


@inlined
def step_series(layout: Layout) -> int:
    """A series can be one step even where cards move singly: it goes through the free cells."""
    return max(layout.series, BY_CELLS)


@inlined
def is_legal(layout: Layout, position: Position, step: Step, buffer: Steps) -> bool:
    return step in buffer[: list_steps(layout, position, step_series(layout), buffer)]


@inlined
def moves_aside(layout: Layout, position: Position, step: Step) -> int:
    """How many moves a step takes, not counting a move home."""
    moves = widen(step_target(step) != TO_HOME)
    if layout.series == SINGLE:
        card = 1 << step_card(step)
        while card & ~(position.exposed | position.cells):
            card = built_on(layout, position, card)
            moves += 2
    return moves


# A position in 16 bytes, with nothing lost: `position_of` undoes `key_of`.
#
# Each word has a bit for each card. The pair says where the card lies:
#
#     low high
#      0   0    as dealt
#      1   0    on its first parent
#      0   1    on its second parent
#      1   1    loose: in a cell or at a base
#
# Home cards need no code of their own: a suit's home cards all get the opposite of its next card's
# low bit, so the first change of that bit, going up the suit, marks the end of the foundation.
# The 24 spare bits say which suits have begun and which loose cards are in cells.

_SPARE_BITS = 64 - CARDS
assert SUITS + MAX_CELLS + MAX_COLUMNS <= 2 * _SPARE_BITS


class Key(NamedTuple):
    low: int  # Never 0, so tables can use 0 for a vacant slot.
    high: int


class Keyed(Record):
    """The base of the records that hold a key."""

    low: int
    high: int


@inlined
def key_of(layout: Layout, position: Position) -> Key:
    loose = position.cells | position.bases
    low, high = position.on_first | loose, position.on_second | loose

    # Multiplying by CLUBS copies a card to every higher rank of its suit, and so to its king.
    suits_to_clear = (((playable_home(position.home) & low) * CLUBS) >> (CARDS - SUITS)) & ACES
    low |= position.home & ~(suits_to_clear * CLUBS)

    in_cells, cells = 0, position.cells
    for _ in range(layout.cells):
        card = cells & -cells
        in_cells |= (card != 0) << popcount(loose & (card - 1))
        cells ^= card
    spare = (in_cells << SUITS) | (position.home & ACES)
    return Key(low | (spare << CARDS), high | ((spare >> _SPARE_BITS) << CARDS))


@inlined
def unpack(key: Key) -> Position:
    """The five sets that a key holds; `exposed` is left empty."""
    spare = shift_right(key.low, CARDS) | (shift_right(key.high, CARDS) << _SPARE_BITS)
    home = 0
    for suit in range(SUITS):
        if (spare >> suit) & 1:
            unlike_ace = (key.low ^ -((key.low >> suit) & 1)) & (CLUBS << suit)
            home |= ((unlike_ace & -unlike_ace) - 1) & (CLUBS << suit)
    low, high = key.low & DECK & ~home, key.high & DECK

    cells, loose, in_cells = 0, low & high, spare >> SUITS
    while in_cells:
        cells |= loose & -loose & -(in_cells & 1)
        loose &= loose - 1
        in_cells >>= 1
    bases, on_first, on_second = low & high & ~cells, low & ~high, high & ~low
    return Position(home, cells, bases, on_first, on_second, 0)


@inlined
def open_cards(layout: Layout, position: Position) -> CardSet:
    """The cards in columns that no as-dealt card lies on."""
    closed, dealt = position.home | position.cells, as_dealt(position)
    while dealt:
        closed |= layout.dealt_on[unsigned(lowest_bit(dealt))]
        dealt &= dealt - 1
    return DECK & ~closed


@inlined
def position_of(layout: Layout, key: Key) -> Position:
    home, cells, bases, on_first, on_second, _ = position = unpack(key)
    exposed = open_cards(layout, position) & ~parents_under(layout, position, built(position))
    return Position(home, cells, bases, on_first, on_second, exposed)
