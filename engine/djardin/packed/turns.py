"""The packed rules: where cards can go, dealing, and the effect of a move that is legal."""

from typing import Annotated

from pioche.engine.djardin.packed.state import (
    AXES,
    CELLS,
    COVER,
    DIRECTIONS,
    EXCHANGE,
    FREE,
    KINDS,
    NO_CARD,
    NOBODY,
    PASS,
    PLAY,
    REPLACE,
    SQUARE_CELLS,
    WALL,
    Deck,
    Hand,
    KindSet,
    Move,
    PackedTable,
    Stock,
    add_card,
    can_draw,
    clear_hand,
    fill_stock,
    put,
    remove_card,
    shuffle,
)
from pioche.engine.djardin.rules import MAX_CARDS, MAX_PLAYERS
from pioche.engine.jit.bits import lowest_bit, unsigned
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.types import Array, Record


class Spot(Record):
    """A cell, and the kinds that may go there."""

    cell: int
    kinds: KindSet


Spots = Annotated[Array[Spot], len(DIRECTIONS) * MAX_CARDS]


@inlined
def top(table: PackedTable, cell: int) -> int:
    return table.grid[unsigned(cell)]


@inlined
def given_by(deck: Deck, table: PackedTable, cell: int, neighbour: int) -> KindSet:
    """The kinds that two cells give; none unless both hold piles."""
    return deck.gives[top(table, cell), top(table, neighbour)]


@inlined
def is_open(deck: Deck, table: PackedTable, cell: int) -> bool:
    """Whether a play may put a card on a cell."""
    return top(table, cell) == FREE if deck.no_cover else top(table, cell) != WALL


@inlined
def offered_by(deck: Deck, table: PackedTable, cell: int, axis: int) -> KindSet:
    """The kinds that a cell and the next one allow. A table is 3 wide, so a line has an end."""
    kinds = given_by(deck, table, cell, cell + axis)
    if deck.no_cover and kinds:
        return kinds * (is_open(deck, table, cell - axis) or is_open(deck, table, cell + 2 * axis))
    return kinds


@subroutine
def on_offer(deck: Deck, table: PackedTable) -> KindSet:
    """The kinds that can be laid somewhere."""
    kinds = 0
    for pile in range(table.pile_count):
        cell = table.piles[pile]
        for axis in AXES:
            kinds |= offered_by(deck, table, cell, axis)
    return kinds


@subroutine
def find_spots(deck: Deck, table: PackedTable, held: KindSet, spots: Array[Spot]) -> int:
    """Fill `spots` with the cells that take a held kind, each once, and return their number."""
    count = 0
    for pile in range(table.pile_count):
        first = table.piles[pile]
        for axis in AXES:
            kinds = given_by(deck, table, first, first + axis) & held
            if kinds:
                for cell in (first - axis, first + 2 * axis):
                    if is_open(deck, table, cell):
                        count = _merge_spot(spots, count, cell, kinds)
    return count


@inlined
def _merge_spot(spots: Array[Spot], count: int, cell: int, kinds: KindSet) -> int:
    for index in range(count):
        if spots[index].cell == cell:
            spots[index].kinds |= kinds
            return count
    spots[count].cell = cell
    spots[count].kinds = kinds
    return count + 1


@inlined
def nth_kind(kinds: KindSet, index: int) -> int:
    for _ in range(index):
        kinds &= kinds - 1
    return lowest_bit(kinds)


@subroutine
def clear_table(deck: Deck, table: PackedTable, players: int) -> None:
    """An empty table, with seat 0 to move."""
    for cell in range(CELLS):
        table.grid[cell] = deck.bare_grid[cell]
    for kind in range(KINDS):
        table.played[kind] = 0
    for seat in range(MAX_PLAYERS):
        table.hand_sizes[seat] = deck.hand_size if seat < players else 0
        table.last_move[seat] = PASS
        table.has_held_back[seat] = table.replacements[seat] = 0
        table.last_size[seat] = table.declined[seat] = table.passed_over[seat] = 0
    table.players = players
    table.seat = table.turns = table.passes = table.pile_count = table.discard_size = 0
    table.over = False
    table.winner = NOBODY
    table.drawn = NO_CARD


@subroutine
def deal_game(deck: Deck, table: PackedTable, hands: Array[Hand], stock: Stock, seed: int) -> None:
    clear_table(deck, table, len(hands))
    stock.state, table.stock_size = seed, fill_stock(stock, deck.copies)
    shuffle(stock, stock.cards, table.stock_size)
    for seat in range(len(hands)):
        clear_hand(hands[seat])
        for _ in range(deck.hand_size):
            add_card(hands[seat], draw(table, hands, stock))
    for cell in SQUARE_CELLS:
        show(table, draw(table, hands, stock), cell)
    table.offered = on_offer(deck, table)
    _skip_passes(deck, table, hands)


@subroutine
def make_move(deck: Deck, table: PackedTable, hands: Array[Hand], stock: Stock, move: Move) -> None:
    """Make a move for the seat whose turn it is, then any forced passes."""
    hand = hands[table.seat]
    if move.type == REPLACE:
        table.drawn = draw(table, hands, stock)
        return
    if move.type == PLAY:
        for index in range(move.size):
            remove_card(hand, move.cards[index])
            show(table, move.cards[index], move.cells[index])
    elif move.type == EXCHANGE:
        for index in range(move.size):
            remove_card(hand, move.cards[index])
            hand.discarded[move.cards[index]] += 1
        table.discard_size += move.size
        for _ in range(move.size + deck.extra_draw):
            add_card(hand, draw(table, hands, stock))
    else:
        show(table, table.drawn, move.cells[0])
        table.drawn = NO_CARD
    end_turn(deck, table, move.type, move.size)
    _skip_passes(deck, table, hands)


@inlined
def show(table: PackedTable, kind: int, cell: int) -> None:
    """Put a card on the table for good."""
    put(table, kind, cell)
    table.played[kind] += 1


@subroutine
def draw(table: PackedTable, hands: Array[Hand], stock: Stock) -> int:
    if table.stock_size == 0:
        for kind in range(KINDS):
            for seat in range(len(hands)):
                for _ in range(hands[seat].discarded[kind]):
                    stock.cards[table.stock_size] = kind
                    table.stock_size += 1
                hands[seat].discarded[kind] = 0
        table.discard_size = 0
        shuffle(stock, stock.cards, table.stock_size)
    table.stock_size -= 1
    return stock.cards[table.stock_size]


@subroutine
def end_turn(deck: Deck, table: PackedTable, move_type: int, size: int) -> None:
    """The public bookkeeping of a turn whose cards have been moved."""
    seat = table.seat
    before = table.offered
    if move_type != EXCHANGE:
        table.offered = on_offer(deck, table)
    table.passed_over[seat] |= table.declined[seat] | before
    table.declined[seat] = table.offered if move_type == PLAY else before
    kept_some = move_type == EXCHANGE and size < min(table.hand_sizes[seat], deck.max_exchange)
    table.has_held_back[seat] |= kept_some or move_type == COVER
    table.replacements[seat] += move_type == COVER
    if move_type == PLAY:
        table.hand_sizes[seat] -= size
    elif move_type == EXCHANGE:
        if size == table.hand_sizes[seat]:
            table.passed_over[seat] = table.declined[seat] = 0
        table.hand_sizes[seat] += deck.extra_draw
    table.last_move[seat] = move_type
    table.last_size[seat] = size
    table.passes = table.passes + 1 if move_type == PASS else 0
    table.turns += 1
    table.seat = seat + 1 if seat + 1 < table.players else 0
    if table.hand_sizes[seat] == 0:
        table.winner = seat
    table.over = (
        table.winner != NOBODY or table.passes == table.players or table.turns >= deck.max_turns
    )


@inlined
def _skip_passes(deck: Deck, table: PackedTable, hands: Array[Hand]) -> None:
    while not (table.over or can_draw(deck, table) or table.offered & hands[table.seat].held):
        end_turn(deck, table, PASS, 0)
