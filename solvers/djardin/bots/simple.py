"""`patient`, a yardstick: its play must never change."""

from dataclasses import dataclass
from threading import Event
from typing import ClassVar

import numpy as np

from pioche.engine.djardin.packed.packing import Observations
from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    KINDS,
    NO_CARD,
    PLAY,
    REPLACE,
    Array,
    Deck,
    Hand,
    Move,
    PackedTable,
    Rng,
    begin_move,
    below,
    can_draw,
    extend_move,
    lift_chain,
    put,
    remove_card,
)
from pioche.engine.djardin.packed.turns import MAX_SPOTS, SPOT, find_spots, nth_kind
from pioche.engine.djardin.rules import MAX_CARDS, MAX_HAND_SIZE
from pioche.engine.jit.bits import highest_bit, popcount
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.members import members
from pioche.solvers.djardin.bots.base import BuiltIn, thread_space
from pioche.solvers.djardin.search.chains import (
    ChainSpace,
    abandon_search,
    chain_space,
    continue_search,
    exchange_all,
    exchange_the_rest,
    start_search,
)

# `random`, a yardstick: its play must never change.


@dataclass(frozen=True, kw_only=True)
class Random(BuiltIn):
    """Picks evenly among the legal kinds of action, then among placements, sets or piles."""

    name = "random"
    _is_casual: ClassVar[bool] = False

    def choose(self, seen: Observations, games: Array, stop: Event) -> None:
        position = seen.packer.deck, seen.tables, seen.hands, seen.rngs
        _choose_all(*position, games, self._is_casual, *thread_space(_space), seen.moves)


def _space() -> tuple[Array, Array]:
    return np.zeros(MAX_SPOTS, SPOT), np.zeros(MAX_CARDS, np.uint8)


@kernel
def _choose_all(
    decks: Array,
    tables: Array,
    hands: Array,
    rngs: Array,
    games: Array,
    is_casual: bool,
    spots: Array,
    covered: Array,
    moves: Array,
) -> None:
    for game in games:
        table, hand, rng, move = tables[game], hands[game], rngs[game], moves[game]
        if table.drawn != NO_CARD:
            begin_move(move, COVER)
            extend_move(move, table.drawn, table.piles[below(rng, table.pile_count)])
            continue
        first = PLAY if table.offered & hand.held else EXCHANGE
        last = first if is_casual else REPLACE if can_draw(table) else PLAY
        begin_move(move, first + below(rng, last - first + 1))
        if move.type == PLAY:
            _lay_at_random(decks[0], table, hand, rng, is_casual, spots, covered, move)
        elif is_casual:
            for kind in range(KINDS - 1, -1, -1):
                for _ in range(min(hand.counts[kind], (hand.size + 1) // 2 - move.size)):
                    extend_move(move, kind, 0)
        while move.type == EXCHANGE and move.size == 0:
            for kind in members(hand.held):
                for _ in range(hand.counts[kind]):
                    move.cards[move.size] = kind
                    move.size += below(rng, 2)


@inlined
def _lay_at_random(
    deck: Deck,
    table: PackedTable,
    hand: Hand,
    rng: Rng,
    is_casual: bool,
    spots: Array,
    covered: Array,
    move: Move,
) -> None:
    count = find_spots(deck, table, hand.held, spots)
    while count:
        placements = layable = 0
        if is_casual:
            for spot in range(count):
                layable |= spots[spot].kinds
            count = find_spots(deck, table, 1 << highest_bit(layable), spots)
        for spot in range(count):
            placements += popcount(spots[spot].kinds)
        chosen, spot = below(rng, placements), 0
        while chosen >= popcount(spots[spot].kinds):
            chosen -= popcount(spots[spot].kinds)
            spot += 1
        kind, cell = nth_kind(spots[spot].kinds, chosen), spots[spot].cell
        remove_card(hand, kind)
        covered[move.size] = put(table, kind, cell)
        extend_move(move, kind, cell)
        count = find_spots(deck, table, hand.held, spots)
    lift_chain(table, hand, move, covered)


# `casual`: the easy level. It lays cards as they catch a person's eye, and plans nothing.


@dataclass(frozen=True, kw_only=True)
class Casual(Random):
    """Lays its largest card that fits, while one does. If none does, exchanges its larger half."""

    name = "casual"
    _is_casual = True


# `greedy`, a yardstick: its play must never change.

NODES_A_CALL = 250_000  # About 20 ms.
# On a table that takes no card, exchanges can grow a hand to dozens of cards, far past any
# exact search. A hand larger than can be dealt gets the longest chain within this many nodes.
HUGE_HAND_NODES = 4 * NODES_A_CALL


@dataclass(frozen=True, kw_only=True)
class Greedy(BuiltIn):
    """Lays the first of the longest chains, or exchanges its whole hand if it cannot play."""

    name = "greedy"
    _holds_back: ClassVar[bool] = False

    def choose(self, seen: Observations, games: Array, stop: Event) -> None:
        space = thread_space(chain_space)
        position = seen.packer.deck, seen.tables, seen.hands
        under_way = False
        while len(games) and not stop.is_set():
            done = _choose_some(
                *position, games, under_way, NODES_A_CALL, space, seen.moves, self._holds_back
            )
            games, under_way = games[done:], True


@kernel
def _choose_some(
    decks: Array,
    tables: Array,
    hands: Array,
    games: Array,
    under_way: bool,
    nodes: int,
    space: ChainSpace,
    moves: Array,
    holds_back: bool,
) -> int:
    """Return how many games have their move. The search of the next is then under way."""
    for index in range(len(games)):
        table, hand, move = tables[games[index]], hands[games[index]], moves[games[index]]
        if table.drawn != NO_CARD:  # Only a caller that has replaced on its behalf asks this.
            begin_move(move, COVER)
            extend_move(move, table.drawn, table.piles[0])
            continue
        if index > 0 or not under_way:
            start_search(decks[0], table, hand, space, 0, move)
        if not continue_search(decks[0], table, hand, space, nodes, move):
            is_huge = table.hand_sizes[table.seat] > MAX_HAND_SIZE
            if not is_huge or space.search[0].nodes < HUGE_HAND_NODES:
                return index
            abandon_search(table, hand, space)
        if move.size == 0:
            exchange_all(hand, move)
        elif holds_back and move.size < hand.size and can_draw(table):
            exchange_the_rest(hand, move)
    return len(games)


@dataclass(frozen=True, kw_only=True)
class Patient(Greedy):
    """Goes out if it can; else keeps `greedy`'s chain and exchanges the rest, if it may draw."""

    name = "patient"
    _holds_back = True
