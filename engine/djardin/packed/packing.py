"""From plain objects to packed records, and back."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pioche.engine.djardin.game import Game, View
from pioche.engine.djardin.packed.state import (
    COVER,
    DECK,
    EXCHANGE,
    FREE,
    HAND,
    KINDS,
    MARGIN,
    MOVE,
    ORIGIN,
    PASS,
    PLAY,
    REPLACE,
    RNG,
    STOCK,
    STRIDE,
    TABLE,
    WALL,
    Array,
    Move,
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
    Action,
    Exchange,
    Place,
    Placement,
    Play,
    Replace,
    Rules,
    coordinates,
)
from pioche.engine.jit.kernel import kernel

_MOVE_TYPES = {"pass": PASS, "play": PLAY, "exchange": EXCHANGE, "replace": COVER}


def cell_at(at: Place) -> int:
    return ORIGIN + at[0] * STRIDE + at[1]


def place_of(cell: int) -> Place:
    row, column = divmod(cell, STRIDE)
    return row - MARGIN, column - MARGIN


class Observations(NamedTuple):
    """What a bot is given, a row a game, and `moves` for its answers."""

    packer: "Packer"
    tables: Array
    hands: Array
    rngs: Array
    moves: Array
    all_hands: Array = None  # For a bot that cheats, and no other.

    @classmethod
    def empty(cls, packer: "Packer", games: int) -> "Observations":
        return cls(packer, *(np.zeros(games, dtype) for dtype in (TABLE, HAND, RNG, MOVE)))


class Packer:
    """The packed form of one set of rules, and conversions under them."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        values, copies = np.unique(np.array(rules.deck, np.int64), return_counts=True)
        self.values: list[int] = values.tolist()
        self.kind_of = {value: kind for kind, value in enumerate(self.values)}
        kinds = len(values)
        a, b, c = np.ix_(values, values, values)
        product = (a * b == c) | ((b != 0) & (b * c == a)) | ((a != 0) & (a * c == b))
        self.relation = (a + b == c) | (abs(a - b) == c) | product  # [a, b, c]: a and b give c.
        bits = 1 << np.arange(kinds)
        self.deck = np.zeros(1, DECK)
        deck = self.deck[0]
        deck["gives"][:kinds, :kinds] = self.relation @ bits
        deck["partners"][:kinds, :kinds] = self.relation.transpose(2, 0, 1) @ bits
        deck["copies"][:kinds] = copies
        deck["kinds"] = kinds
        deck["hand_size"] = rules.hand_size
        deck["max_turns"] = rules.max_turns
        grid = deck["bare_grid"].reshape(STRIDE, STRIDE)
        span = coordinates(rules.table_size)
        inside = slice(span.start + MARGIN, span.stop + MARGIN)
        grid[:] = WALL
        grid[inside, inside] = FREE

    def __reduce__(self) -> tuple[object, ...]:
        return packer_for, (self.rules,)

    def counts(self, cards: Iterable[int]) -> Array:
        """How many of each kind."""
        kinds = np.array([self.kind_of[card] for card in cards], np.int64)
        return np.bincount(kinds, minlength=KINDS)

    def hand(self, cards: tuple[int, ...], discards: tuple[int, ...] = ()) -> tuple[object, ...]:
        """The fields of a `HAND`."""
        held = sum(1 << self.kind_of[card] for card in set(cards))
        return held, len(cards), self.counts(cards), self.counts(discards)

    def observe(
        self,
        view: View,
        seed: int = 0,
        drawn: int | None = None,
        all_hands: Iterable[tuple[int, ...]] | None = None,
    ) -> Observations:
        """One game, as the packed engine would show it to the same seat.

        Kernels trust what this gives them, so the view must come from `checked_view`.
        """
        seen = Observations.empty(self, 1)
        laid = [*((card, at) for at, card in view.opening.items())]
        laid += [placement for turn in view.history for placement in turn.placements]
        cards = np.array([(self.kind_of[card], cell_at(at)) for card, at in laid], np.int64)
        turns = np.array([(_MOVE_TYPES[turn.kind], turn.size) for turn in view.history], np.int64)
        shape = np.array(opening_sizes(view), np.int64), len(view.opening)
        _replay(self.deck, seen.tables, *shape, cards.reshape(-1, 2), turns.reshape(-1, 2))
        table = seen.tables[0]
        table["seat"] = view.seat
        table["played"] += self.counts(view.covered)
        table["stock_size"], table["discard_size"] = view.stock_size, view.discard_size
        if drawn is not None:
            table["drawn"] = self.kind_of[drawn]
        seen.hands[0] = self.hand(view.hand, view.discards)
        seen.rngs["state"] = seed
        if all_hands is None:
            return seen
        return seen._replace(all_hands=np.array([list(map(self.hand, all_hands))], HAND))

    def set_move(self, move: Move, action: Action | Place, drawn: int | None = None) -> None:
        """The reverse of `action`, for one that is known to be legal."""
        if isinstance(action, Play):
            move["type"], laid = PLAY, list(action.placements)
        elif isinstance(action, Exchange):
            move["type"], laid = EXCHANGE, [Placement(card, (0, 0)) for card in action.cards]
        elif drawn is None or isinstance(action, Replace):
            move["type"], laid = REPLACE, []
        else:
            move["type"], laid = COVER, [Placement(drawn, action)]
        move["size"] = len(laid)
        move["cards"][: len(laid)] = [self.kind_of[card] for card, _ in laid]
        move["cells"][: len(laid)] = [cell_at(at) for _, at in laid]

    def action(self, move: Move) -> Action | Place:
        """A packed move as an action or, for a cover, as its place."""
        size = move["size"]
        places = [place_of(cell) for cell in move["cells"][:size].tolist()]
        if move["type"] == COVER:
            return places[0]
        if move["type"] == REPLACE:
            return Replace()
        cards = [self.values[kind] for kind in move["cards"][:size].tolist()]
        if move["type"] == EXCHANGE:
            return Exchange(cards)
        return Play(list(map(Placement, cards, places)))


@functools.lru_cache(maxsize=16)
def packer_for(rules: Rules) -> Packer:
    return Packer(rules)


@kernel
def _replay(
    decks: Array, tables: Array, sizes: Array, opening: int, cards: Array, turns: Array
) -> None:
    deck, table = decks[0], tables[0]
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
        for _ in range(0 if move_type == EXCHANGE else size):
            show(table, cards[laid, 0], cards[laid, 1])
            laid += 1
        end_turn(deck, table, move_type, size)


# Many games side by side, so that Python's cost is paid once a round and not once a move.


class Batch:
    """Room for `capacity` games. Bots are shown `seen`, never `hands` or `stocks`."""

    def __init__(self, packer: Packer, players: int, capacity: int) -> None:
        self.seen = Observations.empty(packer, capacity)
        self.hands = np.zeros((capacity, players), HAND)
        self.stocks = np.zeros(capacity, STOCK)
        self.turns_taken = np.zeros((capacity, players), np.int64)  # Passes aside.
        self._seat_rngs = np.zeros((capacity, players), RNG)
        self._waiting = np.zeros(capacity, np.int64)
        self._deck = packer.deck
        self.tables = self.seen.tables

    def observations(self, cheater: bool) -> Observations:
        return self.seen._replace(all_hands=self.hands) if cheater else self.seen

    def deal(self, shuffle_seeds: Array, seat_seeds: Array) -> None:
        """Start a game for each shuffle seed. `seat_seeds[game, seat]` seeds that seat's bot."""
        self._seat_rngs["state"][: len(seat_seeds)] = seat_seeds
        self.turns_taken[:] = 0
        _deal_all(self._deck, self.tables, self.hands, self.stocks, shuffle_seeds)

    def copy_in(self, rows: slice, game: Game, seeds: Array) -> None:
        """Put a checked game in some rows, with a row of `seeds` for the bots of each."""
        packer = self.seen.packer
        self.tables[rows] = packer.observe(game.view(), drawn=game.drawn).tables[0]
        self.hands[rows] = list(map(packer.hand, game.hands, game.discards))
        self.stocks["cards"][rows, : len(game.stock)] = [packer.kind_of[c] for c in game.stock]
        self.stocks["state"][rows] = np.uint64(game._shuffler % 2**64).astype(np.int64)
        self._seat_rngs["state"][rows], self.turns_taken[rows] = seeds, 0

    def deal_hidden_cards(self, seeds: Array) -> None:
        """In each of the first games, shuffle all the cards that the seat to move cannot see."""
        _deal_hidden_cards(self.tables, self.hands, self.stocks, seeds)

    def call(self, bot: int, seating: Array) -> Array:
        """The games in which it is this bot's turn, with its observations brought up to date.

        `seating[game, seat]` is the bot in that seat.
        """
        own = self.seen.hands, self.seen.rngs
        count = _call(self.tables, self.hands, self._seat_rngs, seating, bot, *own, self._waiting)
        return self._waiting[:count]

    def make_moves(self, games: Array) -> None:
        """Make the moves that a bot has chosen in these games."""
        state = self._deck, self.tables, self.hands, self.stocks
        _make_moves(*state, self.seen.moves, games, self.turns_taken)


@kernel
def _deal_all(decks: Array, tables: Array, hands: Array, stocks: Array, seeds: Array) -> None:
    for game in range(len(seeds)):
        deal_game(decks[0], tables[game], hands[game], stocks[game], seeds[game])


@kernel
def _deal_hidden_cards(tables: Array, all_hands: Array, stocks: Array, seeds: Array) -> None:
    for game in range(len(seeds)):
        table, hands, stock = tables[game], all_hands[game], stocks[game]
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
def _call(
    tables: Array,
    hands: Array,
    seat_rngs: Array,
    seating: Array,
    bot: int,
    own_hands: Array,
    own_rngs: Array,
    waiting: Array,
) -> int:
    count = 0
    for game in range(len(seating)):
        seat = tables[game].seat
        if not tables[game].over and seating[game, seat] == bot:
            own_hands[game] = hands[game, seat]
            own_rngs[game].state = random_bits(seat_rngs[game, seat])
            waiting[count] = game
            count += 1
    return count


@kernel
def _make_moves(
    decks: Array,
    tables: Array,
    hands: Array,
    stocks: Array,
    moves: Array,
    games: Array,
    taken: Array,
) -> None:
    for game in games:
        taken[game, tables[game].seat] += moves[game].type != REPLACE
        make_move(decks[0], tables[game], hands[game], stocks[game], moves[game])
