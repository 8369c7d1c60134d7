"""A position as six sets of cards, and the rules of a step: building, going home, safe moves.

A set of cards is a 52-bit word, with bit 4 × rank + suit. No set says which column or cell holds a
card, so positions that differ only in the order of their columns or cells are equal.
"""

from typing import Annotated, NamedTuple, Protocol

from pioche.engine.freecell.rules import CARDS, KING, RANKS, SUITS, Rules, deck_size
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned
from pioche.engine.jit.kernel import inlined
from pioche.engine.jit.types import Array, Record, UInt16, new

CardSet = int

DECK: CardSet = (1 << CARDS) - 1
ACES: CardSet = (1 << SUITS) - 1
TWOS: CardSet = ACES << SUITS
THREES: CardSet = TWOS << SUITS
KINGS: CardSet = ACES << (SUITS * KING)
CLUBS: CardSet = sum(1 << (SUITS * rank) for rank in range(RANKS))

_CLUBS_AND_HEARTS = CLUBS | (CLUBS << 2)
_CLUBS_AND_DIAMONDS = CLUBS | (CLUBS << 1)


@inlined
def swap_near(cards: CardSet) -> CardSet:
    """The same ranks in one suit of the other colour: C with D, H with S."""
    return ((cards & _CLUBS_AND_HEARTS) << 1) | ((cards >> 1) & _CLUBS_AND_HEARTS)


@inlined
def swap_far(cards: CardSet) -> CardSet:
    """The same ranks in the other suit of the other colour: C with H, D with S."""
    return ((cards & _CLUBS_AND_DIAMONDS) << 2) | ((cards >> 2) & _CLUBS_AND_DIAMONDS)


@inlined
def twins(cards: CardSet) -> CardSet:
    """The same ranks in the other suit of the same colour."""
    return swap_near(swap_far(cards))


@inlined
def playable_home(home: CardSet) -> CardSet:
    """The lowest card of each suit that is not home."""
    return ((home << SUITS) | ACES) & ~home & DECK


@inlined
def suit_of(card: int) -> CardSet:
    return CLUBS << (card & (SUITS - 1))


@inlined
def ranks_below(card: int) -> CardSet:
    return (1 << (card & -SUITS)) - 1


class Layout(Record):
    """What stays fixed during a search: the rules, and what each card lay on at the start."""

    cells: int
    columns: int
    by_suit: int
    series: int
    absent: int  # See `absent_cards`.
    fillers: CardSet  # The cards that may fill an empty column.
    always_safe: CardSet  # The cards that each rule for automatic moves applies to.
    horne_safe: CardSet
    raymond_safe: CardSet
    dealt_on: Annotated[Array[CardSet], CARDS]  # By card: the card under it at the start, if any.


class FixedLayout(NamedTuple):
    """What a loop over lanes reads of a `Layout`. No write can change it, so loops vectorise."""

    cells: int
    columns: int
    fillers: CardSet
    by_suit: int
    always_safe: CardSet
    horne_safe: CardSet
    raymond_safe: CardSet


SINGLE, BY_CELLS, BY_COLUMNS, UNLIMITED_SERIES = range(4)


def absent_cards(rules: Rules) -> int:
    """How many cards a short deck lacks. Packing adds this to each card's number.

    The highest rank thus becomes the king, and the ranks below the deck's aces count as home, so
    no search needs to know that the deck is short.
    """
    return CARDS - deck_size(rules)


def new_layout(rules: Rules) -> Layout:
    layout = new(Layout)
    layout.cells, layout.columns = rules.cells, rules.columns
    layout.by_suit, layout.absent = rules.by_suit, absent_cards(rules)
    by_columns = BY_CELLS if rules.kings_only else BY_COLUMNS
    limits = {"single": SINGLE, "cells": BY_CELLS, "columns": by_columns}
    layout.series = UNLIMITED_SERIES if rules.relaxed else limits[rules.series]
    layout.fillers = KINGS if rules.kings_only else DECK
    layout.always_safe = DECK if rules.by_suit else ACES | TWOS
    layout.horne_safe = layout.raymond_safe = DECK
    return layout


@inlined
def first_parents(layout: Layout, cards: CardSet) -> CardSet:
    return ((cards if layout.by_suit else swap_near(cards)) << SUITS) & DECK


@inlined
def second_parents(layout: Layout, cards: CardSet) -> CardSet:
    return ((0 if layout.by_suit else swap_far(cards)) << SUITS) & DECK


@inlined
def parents(layout: Layout, cards: CardSet) -> CardSet:
    """The cards that any of these may be built on."""
    return first_parents(layout, cards) | second_parents(layout, cards)


@inlined
def children(layout: Layout, cards: CardSet) -> CardSet:
    """The cards that may be built on any of these."""
    return (cards if layout.by_suit else swap_near(cards) | swap_far(cards)) >> SUITS


@inlined
def safe_home(layout: Layout, home: CardSet) -> CardSet:
    """The cards that, once free to move, can go home without losing a win or lengthening one."""
    near, far = swap_near(home), swap_far(home)
    other_colour_home = near & far
    horne = other_colour_home << SUITS
    raymond = (other_colour_home << (2 * SUITS)) & ((swap_far(near) << (3 * SUITS)) | THREES)
    safe = layout.always_safe | (horne & layout.horne_safe) | (raymond & layout.raymond_safe)
    return playable_home(home) & safe


class Position(NamedTuple):
    """Each card is in at most one of the first five sets; a card in none lies as dealt."""

    home: CardSet
    cells: CardSet
    bases: CardSet
    on_first: CardSet  # On its first parent, even where the deal put it there.
    on_second: CardSet
    exposed: CardSet  # Follows from the others.


class StoredPosition(Record):
    home: CardSet
    cells: CardSet
    bases: CardSet
    on_first: CardSet
    on_second: CardSet
    exposed: CardSet


class Sets(Protocol):
    """A `Position`, or anything else with its first five sets."""

    @property
    def home(self) -> CardSet: ...
    @property
    def cells(self) -> CardSet: ...
    @property
    def bases(self) -> CardSet: ...
    @property
    def on_first(self) -> CardSet: ...
    @property
    def on_second(self) -> CardSet: ...


# A step is a card (for a series, its head) and a target: a card to go on, or one of these.
Step = int
Steps = Array[UInt16]
TO_HOME, TO_CELL, TO_EMPTY = range(CARDS, CARDS + 3)
_CARD_BITS = 6
STEP_BITS = 2 * _CARD_BITS


@inlined
def step_of(card: int, target: int) -> Step:
    return card | (target << _CARD_BITS)


@inlined
def step_card(step: Step) -> int:
    return step & ((1 << _CARD_BITS) - 1)


@inlined
def step_target(step: Step) -> int:
    return (step >> _CARD_BITS) & ((1 << _CARD_BITS) - 1)


@inlined
def load(record: StoredPosition) -> Position:
    return Position(
        record.home, record.cells, record.bases, record.on_first, record.on_second, record.exposed
    )


@inlined
def store(record: StoredPosition, position: Position) -> None:
    record.home = position.home
    record.cells = position.cells
    record.bases = position.bases
    record.on_first = position.on_first
    record.on_second = position.on_second
    record.exposed = position.exposed


@inlined
def free_cells(layout: Layout, position: Sets) -> int:
    return layout.cells - popcount(position.cells)


@inlined
def empty_columns(layout: Layout, position: Sets) -> int:
    return layout.columns - popcount(position.bases)


@inlined
def built(position: Sets) -> CardSet:
    """The cards that lie on a parent."""
    return position.on_first | position.on_second


@inlined
def as_dealt(position: Sets) -> CardSet:
    return DECK & ~(position.home | position.cells | position.bases | built(position))


@inlined
def parents_under(layout: Layout, position: Sets, cards: CardSet) -> CardSet:
    """The parents that any of these cards lie on."""
    first = first_parents(layout, cards & position.on_first)
    return first | second_parents(layout, cards & position.on_second)


@inlined
def built_on(layout: Layout, position: Sets, cards: CardSet) -> CardSet:
    """The cards that lie on any of these as their parent."""
    first, second = cards if layout.by_suit else swap_near(cards), swap_far(cards)
    return ((first >> SUITS) & position.on_first) | ((second >> SUITS) & position.on_second)


@inlined
def dealt_under(layout: Layout, position: Sets, card: int) -> CardSet:
    """The card under this one, as a set, if this one lies as dealt."""
    return layout.dealt_on[unsigned(card)] & -((as_dealt(position) >> card) & 1)


@inlined
def under(layout: Layout, position: Position, card: int) -> CardSet:
    """The card that this one lies on, as a set: empty for a base or a card in a cell."""
    return dealt_under(layout, position, card) | parents_under(layout, position, 1 << card)


@inlined
def move(layout: Layout, position: Position, step: Step) -> Position:
    """The position after a legal step, before any automatic move."""
    return move_off(layout, position, step, under(layout, position, step_card(step)))


@inlined
def move_off(layout: Layout, position: Position, step: Step, uncovered: CardSet) -> Position:
    """`move`, for a caller that knows what the card lies on."""
    target = step_target(step)
    moved, covered = 1 << step_card(step), (1 << target) & DECK
    to_home, to_cell = moved * (target == TO_HOME), moved * (target == TO_CELL)
    exposed = position.exposed | uncovered | (moved & position.cells)
    return Position(
        position.home | to_home,
        (position.cells & ~moved) | to_cell,
        (position.bases & ~moved) | (moved * (target == TO_EMPTY)),
        (position.on_first & ~moved) | (moved * ((covered & first_parents(layout, moved)) != 0)),
        (position.on_second & ~moved) | (moved * ((covered & second_parents(layout, moved)) != 0)),
        exposed & ~(covered | to_home | to_cell),
    )


@inlined
def automatic(layout: Layout, position: Position) -> CardSet:
    """The cards that can safely go home now."""
    return safe_home(layout, position.home) & (position.exposed | position.cells)


@inlined
def settle(layout: Layout, position: Position) -> Position:
    """The position once every safe move home is made."""
    while True:
        ready = automatic(layout, position)
        if not ready:
            return position
        position = move(layout, position, step_of(lowest_bit(ready), TO_HOME))


@inlined
def play(layout: Layout, position: Position, step: Step) -> Position:
    """The position after a step and its automatic moves."""
    return settle(layout, move(layout, position, step))


@inlined
def is_won(position: Position) -> bool:
    return position.home == DECK
