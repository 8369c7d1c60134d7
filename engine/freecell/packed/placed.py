"""Positions that know each card's column or cell, and solutions as a player makes them.

Searches leave the places out. They are for what users see: batches, and lists of moves.
"""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from pioche.engine.freecell.board import Board
from pioche.engine.freecell.packed.packing import IN_CELL, Ends, Opening, openings_of, pack
from pioche.engine.freecell.packed.position import (
    ACES,
    CLUBS,
    DECK,
    SINGLE,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    TWOS,
    CardSet,
    Layout,
    Position,
    Step,
    Steps,
    StoredPosition,
    absent_cards,
    automatic,
    built_on,
    load,
    move,
    move_off,
    new_layout,
    step_card,
    step_of,
    step_target,
    store,
)
from pioche.engine.freecell.rules import (
    CARDS,
    FOUNDATION,
    MAX_CELLS,
    MAX_COLUMNS,
    SUITS,
    Card,
    Move,
    Place,
    Rules,
)
from pioche.engine.jit.bits import highest_bit, lowest_bit, popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import (
    Array,
    ReadOnly,
    Record,
    UInt8,
    UInt16,
    array_of,
    empty,
    new,
    zeros,
)

PLACES = (
    *(Place("column", index) for index in range(MAX_COLUMNS)),
    *(Place("cell", index) for index in range(MAX_CELLS)),
    FOUNDATION,
)
FIRST_CELL, AT_HOME = MAX_COLUMNS, PLACES.index(FOUNDATION)
NO_CARD = -1  # In the arrays that users get, whose cards are numbered as `Card` numbers them.


class Placed(Record):
    position: StoredPosition
    filled: int  # A bit for each column and cell that holds a card.
    under: Annotated[Array[UInt8], CARDS]  # By card: the one it lies on, or a step's other target,
    place: Annotated[Array[UInt8], CARDS]  # and its index in PLACES.


@inlined
def place_opening(layout: Layout, opening: Opening, placed: Placed, ends: Ends) -> None:
    store(placed.position, pack(layout, opening, ends))
    for card in range(CARDS):
        placed.under[card], placed.place[card] = TO_HOME, AT_HOME
    cells, placed.filled = opening.cells, 0
    for index in range(opening.count):
        card, place = opening.cards[index], widen(opening.places[index])
        below = min(lowest_bit(layout.dealt_on[card]), TO_EMPTY)
        if place == IN_CELL:
            place, below = FIRST_CELL + lowest_bit(cells), TO_CELL
            cells &= cells - 1
        placed.under[card], placed.place[card] = below, place
        placed.filled |= 1 << place


@inlined
def take_step(layout: Layout, placed: Placed, step: Step) -> CardSet:
    """Make a legal step, and return the cards that moved. It takes the first vacancy."""
    head, target, before = step_card(step), step_target(step), load(placed.position)
    below, place = widen(placed.under[unsigned(head)]), AT_HOME
    if target < CARDS:
        place = widen(placed.place[unsigned(target)])
    elif target != TO_HOME:
        place = lowest_bit(~placed.filled & (-1 << (FIRST_CELL * (target == TO_CELL))))
    store(placed.position, move_off(layout, before, step, (1 << below) & DECK))
    vacated = (below >= CARDS) << widen(placed.place[unsigned(head)])
    placed.filled = (placed.filled & ~vacated) | ((target != TO_HOME) << place)
    placed.under[unsigned(head)] = target
    card, moved = 1 << head, 0
    while card:
        placed.place[unsigned(lowest_bit(card))] = place
        card, moved = built_on(layout, before, card), moved | card
    return moved


@inlined
def write_foundations(layout: Layout, home: CardSet, foundations: Array[int]) -> None:
    for suit in range(SUITS):
        foundations[suit] = popcount((home >> layout.absent) & (CLUBS << suit))


class Listed(Record):
    """A move of a solution."""

    cards: CardSet  # The highest is the buried one.
    source: UInt8  # Indices in PLACES.
    target: UInt8
    is_automatic: bool  # Whether a FreeCell program makes it by itself.


class _Game(Record):
    played: Placed
    ends: Ends
    count: int  # Of the moves listed.


class _Lister(NamedTuple):
    layout: Layout  # Its automatic moves are the searches',
    program: Layout  # and these are a FreeCell program's.
    game: _Game
    moves: Array[Listed]


def end_to_end(solutions: Sequence[bytes]) -> tuple[Steps, Array[int]]:
    """The steps of all the solutions, and where each begins. One more start marks the end."""
    starts = np.cumsum([0, *map(len, solutions)]) // UInt16.dtype.itemsize
    return array_of(UInt16, np.frombuffer(b"".join(solutions), np.uint16)), array_of(int, starts)


def list_moves(
    rules: Rules, openings: Array[Opening], solutions: Sequence[bytes]
) -> tuple[Array[Listed], Array[int]]:
    """The moves of solutions, whose steps must be legal, and where each solution's moves begin.

    Every move is listed, and a card goes home at the point where a program would send it there.
    """
    layout, program = new_layout(rules), new_layout(rules)
    program.always_safe |= ((ACES | TWOS) << layout.absent) & DECK
    program.raymond_safe = 0
    steps, starts = end_to_end(solutions)
    moves_a_step = 2 * rules.cells + 1 if layout.series == SINGLE else 1
    moves = empty(Listed, moves_a_step * len(steps) + CARDS * len(openings))
    firsts = zeros(int, len(starts))
    list_solutions(_Lister(layout, program, new(_Game), moves), openings, steps, starts, firsts)
    return moves[: firsts[-1]], firsts


def plain_moves(board: Board, steps: Steps) -> tuple[Move, ...]:
    """A solution as `Move`s. They are replayed on the plain board, which shares no code with us."""
    listed, _ = list_moves(board.rules, openings_of(board), [steps.tobytes()])
    absent, moves = absent_cards(board.rules), []
    for cards, source, target, _ in listed.tolist():
        series = [Card(card - absent) for card in reversed(range(CARDS)) if (cards >> card) & 1]
        moves.append(Move(tuple(series), PLACES[source], PLACES[target]))
    if not board.play(*moves).is_won:
        raise RuntimeError("The search returned moves that do not win.")
    return tuple(moves)


@kernel
def list_solutions(
    lister: _Lister,
    openings: ReadOnly[Array[Opening]],
    steps: ReadOnly[Steps],
    starts: Array[int],
    firsts: Array[int],
) -> None:
    layout, game = lister.layout, lister.game
    for row in range(len(openings)):
        place_opening(layout, openings[row], game.played, game.ends)
        # Where the search's own order of moves has got to.
        position, taken = load(game.played.position), starts[row]
        while True:
            ready = automatic(layout, position)
            if ready:
                step = step_of(lowest_bit(ready), TO_HOME)
            elif taken < starts[row + 1]:
                step, taken = widen(steps[taken]), taken + 1
            else:
                break
            _list_step(lister, position, step)
            position = move(layout, position, step)
        firsts[row + 1] = game.count


@inlined
def _list_step(lister: _Lister, before: Position, step: Step) -> None:
    """Where cards move singly, a series goes through the cells."""
    layout, parked, parent = lister.layout, 0, step_card(step)
    card = built_on(layout, before, 1 << parent)
    while card and layout.series == SINGLE:
        parked, card = parked | card, built_on(layout, before, card)
    for child in members(parked):
        _play_by_hand(lister, step_of(widen(child), TO_CELL))
    _play_by_hand(lister, step)
    while parked:
        highest = highest_bit(parked)
        _play_by_hand(lister, step_of(highest, parent))
        parked, parent = parked ^ (1 << highest), highest


@subroutine
def _play_by_hand(lister: _Lister, step: Step) -> None:
    """List a move, unless its card has gone home, and then those that a program would make."""
    played, card, is_automatic = lister.game.played, step_card(step), False
    while played.place[unsigned(card)] != AT_HOME:
        listed = lister.moves[unsigned(lister.game.count)]
        lister.game.count += 1
        listed.source, listed.is_automatic = played.place[unsigned(card)], is_automatic
        listed.cards = take_step(lister.layout, played, step)
        listed.target = played.place[unsigned(card)]
        ready = automatic(lister.program, load(played.position))
        if not ready:
            break
        card = lowest_bit(ready)
        for other in members(ready):  # A program looks at the places in their order.
            card = widen(other) if played.place[other] < played.place[unsigned(card)] else card
        step, is_automatic = step_of(card, TO_HOME), True
