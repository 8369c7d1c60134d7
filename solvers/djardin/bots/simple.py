"""The bots with no evaluation. All but `casual` are yardsticks, whose play must never change."""

from dataclasses import dataclass
from threading import Event

from pioche.engine.djardin.packed.packing import Observations, Positions
from pioche.engine.djardin.packed.state import (
    EXCHANGE,
    NO_CARD,
    PLAY,
    REPLACE,
    Cards,
    KindSet,
    Move,
    add_cards,
    begin_move,
    below,
    can_replace,
    copy_move,
    exchange_limit,
    extend_move,
    lift_chain,
    put,
    remove_card,
    remove_cards,
    shuffle,
)
from pioche.engine.djardin.packed.turns import Spots, find_spots, nth_kind, on_offer
from pioche.engine.djardin.rules import MAX_HAND_SIZE
from pioche.engine.jit.bits import highest_bit, popcount
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Record, new
from pioche.solvers.djardin.bots.base import BuiltIn, thread_space
from pioche.solvers.djardin.search.chains import (
    LARGEST_FIRST,
    NODES_A_CALL,
    ChainSearch,
    abandon_search,
    continue_search,
    cover_pile,
    exchange_largest,
    start_search,
)

# On a table that takes no card, exchanges can grow a hand to dozens of cards, far past any
# exact search. A hand larger than can be dealt gets the longest chain within this many nodes.
HUGE_HAND_NODES = 1_000_000
_SPARE_NODES = 200  # For each search in a game that has spent its `nodes_left`.


class _Room(Record):
    spots: Spots
    covered: Cards
    move: Move


@dataclass(frozen=True, kw_only=True)
class Random(BuiltIn):
    """Picks evenly among the legal kinds of action, then among placements, sets or piles."""

    name = "random"

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        _choose_at_random(seen.packed, games, thread_space(new, _Room))


@kernel
def _choose_at_random(seen: Positions, games: Array[int], room: _Room) -> None:
    for game in games:
        table, hand, move = seen.tables[game], seen.hands[game], seen.moves[game]
        if table.drawn != NO_CARD:
            cover_pile(table, below(seen.rngs[game], table.pile_count), move)
            continue
        most, can_play = exchange_limit(seen.deck, table), (table.offered & hand.held) != 0
        legal = (can_play << PLAY) | ((most > 0) << EXCHANGE)
        legal |= can_replace(seen.deck, table) << REPLACE
        begin_move(move, nth_kind(legal, below(seen.rngs[game], popcount(legal))))
        if move.type == PLAY:
            while _lay_at_random(seen, game, hand.held, room):
                pass
            lift_chain(table, hand, move, room.covered)
        while move.type == EXCHANGE and move.size == 0:
            for kind in members(hand.held):
                for _ in range(hand.counts[kind]):
                    move.cards[move.size] = kind
                    move.size += below(seen.rngs[game], 2)
        if move.type == EXCHANGE and move.size > most:
            shuffle(seen.rngs[game], move.cards, move.size)
            move.size = most


@dataclass(frozen=True, kw_only=True)
class Casual(BuiltIn):
    """Lays its largest card that fits, while one does. If none does, exchanges its larger half."""

    name = "casual"

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        _choose_casually(seen.packed, games, thread_space(new, _Room))


@kernel
def _choose_casually(seen: Positions, games: Array[int], room: _Room) -> None:
    for game in games:
        table, hand, move = seen.tables[game], seen.hands[game], seen.moves[game]
        pile = below(seen.rngs[game], table.pile_count)  # At every turn, as in stored games.
        layable = table.offered & hand.held
        if table.drawn != NO_CARD:
            cover_pile(table, pile, move)
        elif layable:
            begin_move(move, PLAY)
            while layable:
                _lay_at_random(seen, game, 1 << highest_bit(layable), room)
                layable = on_offer(seen.deck, table) & hand.held
            lift_chain(table, hand, move, room.covered)
        else:
            exchange_largest(seen.deck, table, hand, (hand.size + 1) // 2, move)


@dataclass(frozen=True, kw_only=True)
class Greedy(BuiltIn):
    """Lays the first of the longest chains, or exchanges its whole hand if it cannot play."""

    name = "greedy"

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        search, under_way = thread_space(new, ChainSearch), False
        while len(games) and not stop.is_set():
            done = _choose_greedily(seen.packed, games, search, under_way, NODES_A_CALL)
            games, under_way = games[done:], True


@kernel
def _choose_greedily(
    seen: Positions, games: Array[int], search: ChainSearch, under_way: bool, nodes: int
) -> int:
    """Return how many games have their move. The search of the next is then under way."""
    for index, game in enumerate(games):
        table, hand, move = seen.tables[game], seen.hands[game], seen.moves[game]
        if table.drawn != NO_CARD:
            cover_pile(table, 0, move)
            continue
        limit = max(seen.nodes_left[game], _SPARE_NODES)
        if table.hand_sizes[table.seat] > MAX_HAND_SIZE:
            limit = min(limit, HUGE_HAND_NODES)
        if index > 0 or not under_way:
            start_search(seen.deck, table, hand, search, 0, move)
            if limit == _SPARE_NODES:
                search.order = LARGEST_FIRST
        if not continue_search(
            seen.deck, table, hand, search, min(nodes, limit - search.nodes), move
        ):
            if search.nodes < limit:
                return index
            abandon_search(table, hand, search)
        seen.nodes_left[game] -= search.nodes
        if move.size == 0:
            exchange_largest(seen.deck, table, hand, hand.size, move)
    return len(games)


@dataclass(frozen=True, kw_only=True)
class Patient(BuiltIn):
    """Goes out if it can; else keeps `greedy`'s chain and exchanges the rest, if it may draw."""

    name = "patient"

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        _GREEDY.choose(seen, games, stop)
        if not stop.is_set():
            _keep_chains(seen.packed, games, thread_space(new, _Room).move)


_GREEDY = Greedy()


@kernel
def _keep_chains(seen: Positions, games: Array[int], chain: Move) -> None:
    for game in games:
        table, hand, move = seen.tables[game], seen.hands[game], seen.moves[game]
        if move.type == PLAY and move.size < hand.size and exchange_limit(seen.deck, table):
            copy_move(move, chain)
            remove_cards(hand, chain, chain.size)
            exchange_largest(seen.deck, table, hand, hand.size, move)
            add_cards(hand, chain, chain.size)


@inlined
def _lay_at_random(seen: Positions, game: int, kinds: KindSet, room: _Room) -> bool:
    """Add one placement of any of these kinds to the game's move, if there is one."""
    table, hand, move = seen.tables[game], seen.hands[game], seen.moves[game]
    spots, placements = room.spots, 0
    for spot in range(find_spots(seen.deck, table, kinds, spots)):
        placements += popcount(spots[spot].kinds)
    if placements == 0:
        return False
    chosen, spot = below(seen.rngs[game], placements), 0
    while chosen >= popcount(spots[spot].kinds):
        chosen -= popcount(spots[spot].kinds)
        spot += 1
    kind, cell = nth_kind(spots[spot].kinds, chosen), spots[spot].cell
    remove_card(hand, kind)
    room.covered[move.size] = put(table, kind, cell)
    extend_move(move, kind, cell)
    return True
