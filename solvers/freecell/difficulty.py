"""How hard a position is for a person, by how often a model player loses it.

The player sees one dig ahead: a useful move, with the parking that it needs. Each position is
judged by rules of thumb and a random error, and the best that is new to this game is chosen. In
a dead end the player takes digs back, but soon gives up. No trained network takes part, so
ratings do not change when the searches do.
"""

import operator
import random
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple

from pioche.engine.errors import Message, PiocheError, Stopped
from pioche.engine.freecell.board import Board, deal
from pioche.engine.freecell.packed.packing import opening_of, start_of
from pioche.engine.freecell.packed.position import (
    Layout,
    Position,
    as_dealt,
    is_won,
    new_layout,
    playable_home,
    ranks_below,
    under,
)
from pioche.engine.freecell.packed.steps import Key, key_of, position_of, step_series
from pioche.engine.freecell.rules import SUITS, Rules
from pioche.engine.jit.bits import lowest_bit, popcount, shift_right, widen
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Int32, new, zeros
from pioche.engine.text import shown
from pioche.solvers.freecell.digs import Digs, after_dig, list_digs
from pioche.solvers.freecell.registry import LEVELS, level_of
from pioche.solvers.freecell.result import Budget, Verdict
from pioche.solvers.freecell.solver import solve
from pioche.solvers.freecell.tables import NO_PARENT, Visit, find_slot, scramble

# The player gives up after this many digs, or this many taken back.
_MOST_DIGS, _MOST_UNDONE = 150, 10
# The trouble that the player sees in each of these, and the most that is added by mistake.
_PLACE_IN_USE, _OUT_OF_SERIES, _NOT_HOME, _IN_THE_WAY, _ERROR = 60, 20, 10, 10, 60
GAMES = 400
_GAMES_AT_ONCE = 20
_LAST_PICK = 1_000_000  # Most FreeCell programs number their deals this far.
_MOST_PICKS = 2_000
_PICKING = Budget(max_states=100_000)


@dataclass(frozen=True, kw_only=True)
class Rating:
    """A model's rating of a position. It was not measured on people."""

    difficulty: int  # The percentage of its games that the model player loses.
    level: str  # "easy", "medium" or "hard".
    verdict: Verdict


def rate(board: Board, budget: Budget, stop: Event | None = None) -> Rating:
    """The budget is for the search that decides a board which the model never wins."""
    rating = _play(board, GAMES, stop)
    if rating.verdict == "solved":
        return rating
    return replace(rating, verdict=solve(board, "fast", budget, stop).verdict)


def pick_deal(
    level: str,
    rules: Rules | None = None,
    *,
    seed: int | None = None,
    numbering: str = "microsoft",
    stop: Event | None = None,
) -> int:
    """The number of a random deal that can be won, and is rated "easy", "medium" or "hard".

    Setting `stop` from another thread ends the search with an exception.
    """
    if level not in LEVELS:
        raise PiocheError(Message("difficulty_unknown", level=shown(level), levels=[*LEVELS]))
    twister = random.Random(None if seed is None else operator.index(seed))
    for _ in range(_MOST_PICKS):
        number = 1 + int(twister.random() * _LAST_PICK)
        board = deal(number, rules, numbering=numbering)
        if _play(board, _GAMES_AT_ONCE, stop).level == level:  # A glance rules most deals out.
            rating = rate(board, _PICKING, stop)
            if (rating.level, rating.verdict) == (level, "solved"):
                return number
    raise PiocheError(Message("no_deal_of_level", count=_MOST_PICKS))


def _play(board: Board, games: int, stop: Event | None) -> Rating:
    layout, won = new_layout(board.rules), 0
    _, root = start_of(layout, opening_of(board))
    for first in range(0, games, _GAMES_AT_ONCE):
        if stop is not None and stop.is_set():
            raise Stopped
        won += games_won(layout, root, range(first, first + _GAMES_AT_ONCE))
    difficulty = round(100 * (games - won) / games)
    level = level_of(difficulty)
    return Rating(difficulty=difficulty, level=level, verdict="solved" if won else "undecided")


class _Memory(NamedTuple):
    """The positions of the game being played."""

    visits: Array[Visit]
    slots: Array[Int32]
    digs: Digs


def games_won(layout: Layout, root: Position, games: range) -> int:
    """How many of these games the player wins. A game's number decides its errors."""
    memory = _Memory(zeros(Visit, _MOST_DIGS + 1), zeros(Int32, 4 * _MOST_DIGS), new(Digs))
    return _games_won(layout, root, games.start, games.stop, memory)


@kernel
def _games_won(layout: Layout, root: Position, first: int, end: int, memory: _Memory) -> int:
    won = 0
    for game in range(first, end):
        for slot in range(len(memory.slots)):
            memory.slots[slot] = 0
        won += _wins(layout, root, scramble(game + 1), memory)
    return won


@inlined
def _wins(layout: Layout, position: Position, seed: int, memory: _Memory) -> bool:
    current, undone = NO_PARENT, 0
    for played in range(_MOST_DIGS + 1):
        if is_won(position):
            return True
        key, visit = key_of(layout, position), memory.visits[played]
        memory.slots[find_slot(memory.visits, memory.slots, key)] = played + 1
        visit.low, visit.high = key
        visit.parent, current = current, played
        while True:
            here = memory.visits[current]
            found, position = _choose(layout, Key(here.low, here.high), seed, memory)
            if found:
                break
            current, undone = widen(here.parent), undone + 1
            if current == NO_PARENT or undone > _MOST_UNDONE:
                return False
    return False


@inlined
def _choose(layout: Layout, start: Key, seed: int, memory: _Memory) -> tuple[bool, Position]:
    """Whether any dig leads to a new position, and the one that looks best."""
    position, digs = position_of(layout, start), memory.digs
    list_digs(layout, position, step_series(layout), digs)
    found, best, least = False, position, 0
    for dig in range(digs.count):
        after = after_dig(layout, position, digs.parked[dig], digs.step[dig])
        key = key_of(layout, after)
        if not memory.slots[find_slot(memory.visits, memory.slots, key)]:
            # Drawn from the key, so that a position is misjudged alike all through one game.
            error = shift_right(scramble(scramble(key.low ^ seed) ^ key.high), 32) % _ERROR
            trouble = _trouble(layout, after) + error
            if not found or trouble < least:
                found, best, least = True, after, trouble
    return found, best


@inlined
def _trouble(layout: Layout, position: Position) -> int:
    """What a player dislikes at a glance."""
    playable = playable_home(position.home)
    wanted = playable & ranks_below(lowest_bit(playable) + 2 * SUITS)  # The two lowest ranks.
    in_the_way, ends = 0, position.exposed
    while ends:
        card, above = ends & -ends, 0
        ends ^= card
        while card:
            in_the_way += above * ((card & wanted) != 0)
            card, above = under(layout, position, lowest_bit(card)), above + 1
    return (
        _PLACE_IN_USE * popcount(position.cells | position.bases)
        + _OUT_OF_SERIES * popcount(as_dealt(position))
        + _IN_THE_WAY * in_the_way
        - _NOT_HOME * popcount(position.home)
    )
