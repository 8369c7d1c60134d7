"""The records that kernels work on, the smallest changes to them, and random numbers.

A *kind* numbers the deck's distinct values in ascending order, so a set of kinds is one word.
A *cell* numbers the places row by row. A `PackedTable` holds all that is public, a `Hand` what
one seat knows besides, and a `Stock` what nobody knows: a bot is given a table and its own hand.
"""

from typing import Annotated

from pioche.engine.djardin.rules import MAX_CARDS, MAX_PLAYERS, MAX_TABLE_SIZE, MAX_VALUES
from pioche.engine.jit.bits import shift_right, unsigned, widen
from pioche.engine.jit.kernel import inlined
from pioche.engine.jit.types import Array, Array2, Int16, Record, UInt8, UInt16

KindSet = int

FREE, WALL = MAX_VALUES, MAX_VALUES + 1  # What a cell holds in place of a kind.
KINDS = MAX_VALUES + 2
STRIDE = MAX_TABLE_SIZE + 2  # A wall runs round the table.
CELLS = STRIDE * STRIDE
MARGIN = MAX_TABLE_SIZE // 2
ORIGIN = MARGIN * STRIDE + MARGIN
SQUARE_CELLS = (ORIGIN, ORIGIN + 1, ORIGIN + STRIDE, ORIGIN + STRIDE + 1)
AXES = (1, STRIDE)
DIRECTIONS = (-STRIDE, -1, 1, STRIDE)
NOBODY = -1
NO_CARD = -1

# A replacement is two moves: REPLACE draws the card, and COVER puts it down.
PASS, PLAY, EXCHANGE, REPLACE, COVER = range(5)

BySeat = Annotated[Array[int], MAX_PLAYERS]
ByKind = Annotated[Array[Int16], KINDS]
Cards = Annotated[Array[UInt8], MAX_CARDS]


class Deck(Record):
    gives: Annotated[Array2[int], KINDS, KINDS]  # [a, b]: the kinds that a and b give.
    partners: Annotated[Array2[int], KINDS, KINDS]  # [c, a]: the kinds that give c with a.
    copies: ByKind
    kinds: int
    hand_size: int
    max_turns: int
    extra_draw: int
    max_exchange: int
    no_cover: bool
    # These two are by the number of cards in the stock and the discards.
    exchange_limit: Annotated[Array[Int16], MAX_CARDS + 1]
    can_replace: Annotated[Array[UInt8], MAX_CARDS + 1]
    bare_grid: Annotated[Array[UInt8], CELLS]


class PackedTable(Record):
    players: int
    seat: int
    turns: int
    passes: int  # In a row.
    over: bool
    winner: int
    drawn: int  # The card between REPLACE and COVER.
    stock_size: int
    discard_size: int
    hand_sizes: BySeat
    offered: KindSet  # What could be laid when this turn began.
    last_move: BySeat
    last_size: BySeat
    declined: BySeat  # What a seat could still have laid when its turn ended.
    passed_over: BySeat  # What it could have laid at some time before that.
    has_held_back: BySeat  # Whether it ever replaced, or exchanged part of a hand.
    replacements: BySeat
    played: ByKind
    pile_count: int
    piles: Annotated[Array[UInt16], MAX_CARDS]
    grid: Annotated[Array[UInt8], CELLS]


class Hand(Record):
    held: KindSet
    size: int
    counts: ByKind
    discarded: ByKind  # Since the last reshuffle.


class Rng(Record):
    """A random number generator, SplitMix64."""

    state: int


class Stock(Rng):
    """The cards to draw, with the generator that shuffles them."""

    cards: Cards


class Move(Record):
    type: int
    size: int
    value: float  # The mover's chance to win after it, where a search has estimated that.
    cards: Cards
    cells: Annotated[Array[UInt16], MAX_CARDS]


@inlined
def has(kinds: KindSet, kind: int) -> bool:
    return ((kinds >> kind) & 1) != 0


@inlined
def add_card(hand: Hand, kind: int) -> None:
    hand.counts[kind] += 1
    hand.held |= 1 << kind
    hand.size += 1


@inlined
def remove_card(hand: Hand, kind: int) -> None:
    hand.counts[kind] -= 1
    hand.held ^= (hand.counts[kind] == 0) << kind
    hand.size -= 1


@inlined
def add_cards(hand: Hand, move: Move, count: int) -> None:
    """Add the first `count` cards of a move."""
    for index in range(count):
        add_card(hand, move.cards[index])


@inlined
def remove_cards(hand: Hand, move: Move, count: int) -> None:
    for index in range(count):
        remove_card(hand, move.cards[index])


@inlined
def clear_hand(hand: Hand) -> None:
    hand.held = hand.size = 0
    for kind in range(KINDS):
        hand.counts[kind] = hand.discarded[kind] = 0


@inlined
def fill_stock(stock: Stock, counts: Array[int]) -> int:
    """Put in `counts[kind]` cards of each kind, in order, and return how many that is."""
    size = 0
    for kind in range(KINDS):
        for _ in range(counts[kind]):
            stock.cards[size] = kind
            size += 1
    return size


@inlined
def put(table: PackedTable, kind: int, cell: int) -> int:
    """Put a card down, and return what the cell held, for `take_back`."""
    covered = table.grid[cell]
    if covered == FREE:
        table.piles[table.pile_count] = cell
        table.pile_count += 1
    table.grid[cell] = kind
    return covered


@inlined
def take_back(table: PackedTable, cell: int, covered: int) -> None:
    """Undo the latest `put`."""
    table.grid[cell] = covered
    table.pile_count -= covered == FREE


@inlined
def lift_chain(table: PackedTable, hand: Hand, chain: Move, covered: Array[int]) -> None:
    """Take a chain back into the hand. `covered` is what `put` returned for each card."""
    for index in range(chain.size - 1, -1, -1):
        take_back(table, chain.cells[index], covered[index])
        add_card(hand, chain.cards[index])


@inlined
def begin_move(move: Move, type_: int) -> None:
    move.type = type_
    move.size = 0


@inlined
def extend_move(move: Move, kind: int, cell: int) -> None:
    move.cards[move.size] = kind
    move.cells[move.size] = cell
    move.size += 1


@inlined
def copy_move(source: Move, target: Move) -> None:
    begin_move(target, source.type)
    target.value = source.value
    for index in range(source.size):
        extend_move(target, source.cards[index], source.cells[index])


@inlined
def exchange_limit(deck: Deck, table: PackedTable) -> int:
    """The most cards that an exchange may discard now, which is 0 if none is legal."""
    return widen(deck.exchange_limit[table.stock_size + table.discard_size])


@inlined
def can_replace(deck: Deck, table: PackedTable) -> bool:
    return deck.can_replace[table.stock_size + table.discard_size] != 0


@inlined
def can_draw(deck: Deck, table: PackedTable) -> bool:
    """Whether an exchange or a replacement is legal."""
    return exchange_limit(deck, table) > 0 or can_replace(deck, table)


@inlined
def unseen_copies(deck: Deck, table: PackedTable, hand: Hand, kind: int) -> int:
    """How many cards of a kind the holder of `hand` has not seen. It sees a card just drawn."""
    seen = table.played[kind] + hand.counts[kind] + hand.discarded[kind] + (kind == table.drawn)
    return deck.copies[kind] - seen


_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_FIRST = 0xBF58476D1CE4E5B9 - 2**64
_SECOND = 0x94D049BB133111EB - 2**64


@inlined
def scramble(word: int) -> int:
    word = (word ^ shift_right(word, 30)) * _FIRST
    word = (word ^ shift_right(word, 27)) * _SECOND
    return word ^ shift_right(word, 31)


@inlined
def random_bits(rng: Rng) -> int:
    """64 random bits."""
    # Unsigned, as LLVM assumes that a signed sum never overflows, and folds the result away.
    rng.state = widen(unsigned(rng.state) + unsigned(_GAMMA))
    return scramble(rng.state)


@inlined
def below(rng: Rng, count: int) -> int:
    """A number from 0 to `count` − 1."""
    return (shift_right(random_bits(rng), 24) * count) >> 40


@inlined
def fraction(rng: Rng) -> float:
    """A number from 0 up to, but not including, 1."""
    return shift_right(random_bits(rng), 11) / 2.0**53


@inlined
def shuffle(rng: Rng, cards: Array[int], count: int) -> None:
    for last in range(count - 1, 0, -1):
        other = below(rng, last + 1)
        cards[last], cards[other] = cards[other], cards[last]
