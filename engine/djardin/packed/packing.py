"""From plain objects to packed records and back, for one game or for many side by side."""

import functools
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pioche.engine.djardin.game import Game, View
from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    FREE,
    KINDS,
    MARGIN,
    ORIGIN,
    PASS,
    PLAY,
    REPLACE,
    STRIDE,
    WALL,
    Deck,
    Hand,
    Move,
    PackedTable,
    Rng,
    Stock,
    add_card,
    clear_hand,
    random_bits,
    shuffle,
)
from pioche.engine.djardin.packed.turns import (
    clear_table,
    deal_game,
    end_turn,
    make_move,
    on_offer,
    show,
)
from pioche.engine.djardin.positions import opening_sizes
from pioche.engine.djardin.rules import (
    MAX_CARDS,
    Action,
    Exchange,
    Kind,
    Place,
    Placement,
    Play,
    Replace,
    Rules,
    coordinates,
    sums,
)
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array, Array2, ReadOnly, array_of, column, new, zeros

NO_LIMIT = 2**62
_MOVE_TYPES = {"pass": PASS, "play": PLAY, "exchange": EXCHANGE, "replace": COVER}


def cell_at(at: Place) -> int:
    return ORIGIN + at[0] * STRIDE + at[1]


def place_of(cell: int) -> Place:
    row, column = divmod(cell, STRIDE)
    return row - MARGIN, column - MARGIN


class Positions(NamedTuple):
    """The kernels' part of `Observations`."""

    deck: Deck
    tables: Array[PackedTable]
    hands: Array[Hand]
    rngs: Array[Rng]
    moves: Array[Move]
    nodes_left: Array[int]  # For the searches of a longest chain, over the whole game.


class Observations:
    """What a bot is given, a row a game, and `moves` for its answers."""

    def __init__(self, packer: "Packer", games: int) -> None:
        self.packer = packer
        self.tables, self.hands = zeros(PackedTable, games), zeros(Hand, games)
        self.rngs, self.moves = zeros(Rng, games), zeros(Move, games)
        unlimited = array_of(int, np.full(games, NO_LIMIT))
        self.packed = Positions(
            packer.deck, self.tables, self.hands, self.rngs, self.moves, unlimited
        )
        self.all_hands: Array2[Hand] | None = None  # For a bot that cheats, and no other.


class Packer:
    """The packed form of one set of rules, and conversions under them."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        values, copies = np.unique(np.array(rules.deck, np.int64), return_counts=True)
        self.values: list[int] = values.tolist()
        self.kind_of = {value: kind for kind, value in enumerate(self.values)}
        kinds = len(values)
        self.relation = np.zeros((kinds,) * 3, bool)  # [a, b, c]: a and b give c.
        for a, b in combinations_with_replacement(range(kinds), 2):
            for value in sums(self.values[a], self.values[b], rules.operations):
                if (c := self.kind_of.get(value)) is not None:
                    self.relation[a, b, c] = self.relation[b, a, c] = True
        bits = 1 << np.arange(kinds, dtype=np.int64)
        self.deck = deck = new(Deck)
        deck.gives[:kinds, :kinds] = self.relation @ bits
        deck.partners[:kinds, :kinds] = self.relation.transpose(2, 0, 1) @ bits
        deck.copies[:kinds] = copies
        deck.kinds, deck.hand_size, deck.max_turns = kinds, rules.hand_size, rules.max_turns
        deck.extra_draw, deck.no_cover = rules.extra_draw, rules.no_cover
        deck.max_exchange = rules.exchange_limit(MAX_CARDS)
        deck.exchange_limit[:] = list(map(rules.exchange_limit, range(MAX_CARDS + 1)))
        deck.can_replace[:] = list(map(rules.can_replace, range(MAX_CARDS + 1)))
        grid = deck.bare_grid.reshape(STRIDE, STRIDE)
        span = coordinates(rules.table_size)
        inside = slice(span.start + MARGIN, span.stop + MARGIN)
        grid[:] = WALL
        grid[inside, inside] = FREE

    def __reduce__(self) -> tuple[object, ...]:
        return packer_for, (self.rules,)

    def counts(self, cards: Iterable[int]) -> Array[int]:
        """How many of each kind."""
        kinds = np.array([self.kind_of[card] for card in cards], np.int64)
        return array_of(int, np.bincount(kinds, minlength=KINDS))

    def hand(self, cards: tuple[int, ...], discards: tuple[int, ...] = ()) -> tuple[object, ...]:
        """The fields of a `Hand`."""
        held = sum(1 << self.kind_of[card] for card in set(cards))
        return held, len(cards), self.counts(cards), self.counts(discards)

    def observe(
        self,
        view: View,
        seed: int = 0,
        drawn: int | None = None,
        guessed: Sequence[tuple[Kind, int]] = (),
    ) -> Observations:
        """One game, as the packed engine would show it to the same seat.

        Kernels trust what this gives them, so the view must come from `checked_view`. A view with
        no history may be given `guessed` turns that lead to it from the deal.
        """
        seen, dealt = Observations(self, 1), [self.rules.hand_size] * len(view.hand_sizes)
        table, laid = seen.tables[0], [(card, at) for at, card in view.opening.items()]
        laid += [placement for turn in view.history for placement in turn.placements]
        cards = _pairs((self.kind_of[card], cell_at(at)) for card, at in laid)
        taken = guessed or [(turn.kind, turn.size) for turn in view.history]
        turns = _pairs((_MOVE_TYPES[kind], size) for kind, size in taken)
        sizes = array_of(int, dealt if guessed else opening_sizes(view))
        _replay(self.deck, table, sizes, len(view.opening), cards, turns)
        if guessed:  # They must not bring the game to its turn limit.
            room = max(self.rules.max_turns - len(dealt) - 1, 0)
            table.turns, table.over = min(table.turns, room), False
        else:
            table.seat = view.seat
        table.played[:] += self.counts(view.covered)
        table.stock_size, table.discard_size = view.stock_size, view.discard_size
        if drawn is not None:
            table.drawn = self.kind_of[drawn]
        seen.hands[0] = self.hand(view.hand, view.discards)
        seen.rngs[0].state = seed
        return seen

    def set_move(self, move: Move, action: Action | Place, drawn: int | None = None) -> None:
        """The reverse of `action`, for one that is known to be legal."""
        if isinstance(action, Play):
            move.type, laid = PLAY, list(action.placements)
        elif isinstance(action, Exchange):
            move.type, laid = EXCHANGE, [Placement(card, (0, 0)) for card in action.cards]
        elif drawn is None or isinstance(action, Replace):
            move.type, laid = REPLACE, []
        else:
            move.type, laid = COVER, [Placement(drawn, action)]
        move.size = len(laid)
        move.cards[: len(laid)] = [self.kind_of[card] for card, _ in laid]
        move.cells[: len(laid)] = [cell_at(at) for _, at in laid]

    def action(self, move: Move) -> Action | Place:
        """A packed move as an action or, for a cover, as its place."""
        size = move.size
        places = [place_of(cell) for cell in move.cells[:size].tolist()]
        if move.type == COVER:
            return places[0]
        if move.type == REPLACE:
            return Replace()
        cards = [self.values[kind] for kind in move.cards[:size].tolist()]
        if move.type == EXCHANGE:
            return Exchange(cards)
        return Play(list(map(Placement, cards, places)))


@functools.lru_cache(maxsize=16)
def packer_for(rules: Rules) -> Packer:
    return Packer(rules)


def _pairs(pairs: Iterable[tuple[int, int]]) -> Array2[int]:
    return cast("Array2[int]", np.array(list(pairs), np.int64).reshape(-1, 2))


@kernel
def _replay(
    deck: Deck,
    table: PackedTable,
    sizes: Array[int],
    opening: int,
    cards: Array2[int],
    turns: Array2[int],
) -> None:
    clear_table(deck, table, len(sizes))
    for card in range(opening):
        show(table, cards[card, 0], cards[card, 1])
    table.offered = on_offer(deck, table)
    for seat in range(len(sizes)):  # In a described position, a hand's size tells what came before.
        table.hand_sizes[seat] = sizes[seat]
        if sizes[seat] > deck.hand_size:
            table.last_move[seat], table.has_held_back[seat] = EXCHANGE, True
        elif sizes[seat] < deck.hand_size:
            table.last_move[seat], table.declined[seat] = PLAY, table.offered
    laid = opening
    for turn in range(len(turns)):
        move_type, size = turns[turn, 0], turns[turn, 1]
        for _ in range(0 if move_type == EXCHANGE else min(size, len(cards) - laid)):
            show(table, cards[laid, 0], cards[laid, 1])
            laid += 1
        end_turn(deck, table, move_type, size)


class _Games(NamedTuple):
    deck: Deck
    tables: Array[PackedTable]
    hands: Array2[Hand]
    stocks: Array[Stock]
    rngs: Array2[Rng]
    turns_taken: Array2[int]


class Batch:
    """Many games side by side, so that Python's cost is paid once a round and not once a move.

    Bots are shown `seen`, never `hands` or `stocks`.
    """

    def __init__(self, packer: Packer, players: int, capacity: int) -> None:
        self.seen = Observations(packer, capacity)
        self.tables, self.stocks = self.seen.tables, zeros(Stock, capacity)
        self.hands, rngs = zeros(Hand, capacity, players), zeros(Rng, capacity, players)
        self.turns_taken = taken = zeros(int, capacity, players)  # Passes aside.
        self._games = _Games(packer.deck, self.tables, self.hands, self.stocks, rngs, taken)
        self._waiting = zeros(int, capacity)

    def observations(self, cheater: bool) -> Observations:
        self.seen.all_hands = self.hands if cheater else None
        return self.seen

    def deal(self, shuffle_seeds: ArrayLike, seat_seeds: NDArray[np.int64]) -> None:
        """Start a game for each shuffle seed. `seat_seeds[game, seat]` seeds that seat's bot."""
        column(self._games.rngs, Rng.state)[: len(seat_seeds)] = seat_seeds
        self.turns_taken[:] = 0
        _deal_all(self._games, array_of(int, shuffle_seeds))

    def copy_in(self, rows: slice, game: Game, seeds: ArrayLike) -> None:
        """Put a checked game in some rows, with a row of `seeds` for the bots of each."""
        packer, stock = self.seen.packer, new(Stock)
        self.tables[rows] = packer.observe(game.view(), drawn=game.drawn).tables[0]
        self.hands[rows] = list(map(packer.hand, game.hands, game.discards))
        stock.cards[: len(game.stock)] = [packer.kind_of[card] for card in game.stock]
        stock.state = (game.shuffler + 2**63) % 2**64 - 2**63
        self.stocks[rows], self.turns_taken[rows] = stock, 0
        column(self._games.rngs, Rng.state)[rows] = seeds

    def deal_hidden_cards(self, seeds: ArrayLike) -> None:
        """In each of the first games, shuffle all the cards that the seat to move cannot see."""
        _deal_hidden_cards(self._games, array_of(int, seeds))

    def call(self, bot: int, seating: NDArray[np.int64]) -> Array[int]:
        """The games in which it is this bot's turn, with its observations brought up to date.

        `seating[game, seat]` is the bot in that seat.
        """
        seats = cast("Array2[int]", np.ascontiguousarray(seating, np.int64))
        return self._waiting[: _call(self._games, self.seen.packed, seats, bot, self._waiting)]

    def make_moves(self, games: NDArray[np.int64]) -> None:
        """Make the moves that a bot has chosen in these games."""
        _make_moves(self._games, self.seen.moves, cast("Array[int]", games))


@kernel
def _deal_all(games: _Games, seeds: ReadOnly[Array[int]]) -> None:
    for row in range(len(seeds)):
        deal_game(games.deck, games.tables[row], games.hands[row], games.stocks[row], seeds[row])


@kernel
def _deal_hidden_cards(games: _Games, seeds: Array[int]) -> None:
    for game in range(len(seeds)):
        table, hands, stock = games.tables[game], games.hands[game], games.stocks[game]
        size, stock.state = table.stock_size, seeds[game]
        for seat in range(table.players):
            for kind in range(KINDS if seat != table.seat else 0):
                for _ in range(hands[seat].counts[kind] + hands[seat].discarded[kind]):
                    stock.cards[size] = kind
                    size += 1
        shuffle(stock, stock.cards, size)
        for seat in range(table.players):
            if seat != table.seat:
                hand, held, discarded = hands[seat], hands[seat].size, 0
                for kind in range(KINDS):
                    discarded += hand.discarded[kind]
                clear_hand(hand)
                for index in range(size - held, size):
                    add_card(hand, stock.cards[index])
                size -= held + discarded
                for index in range(size, size + discarded):
                    hand.discarded[stock.cards[index]] += 1


@kernel
def _call(games: _Games, seen: Positions, seating: Array2[int], bot: int, found: Array[int]) -> int:
    count = 0
    for game in range(len(seating)):
        seat = games.tables[game].seat
        if not games.tables[game].over and seating[game, seat] == bot:
            seen.hands[game] = games.hands[game, seat]
            seen.rngs[game].state = random_bits(games.rngs[game, seat])
            found[count] = game
            count += 1
    return count


@kernel
def _make_moves(games: _Games, moves: Array[Move], rows: Array[int]) -> None:
    for row in rows:
        table = games.tables[row]
        games.turns_taken[row, table.seat] += moves[row].type != REPLACE
        make_move(games.deck, table, games.hands[row], games.stocks[row], moves[row])
