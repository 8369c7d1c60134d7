"""A turn as a series of small choices, each one of a fixed list, for learning environments.

The list is: pick up a card of each kind to lay it, discard a card of each kind, end the turn,
replace, and put the card picked up at each place of the table, row by row.
"""

from itertools import accumulate, pairwise

from pioche.engine.djardin.packed.packing import Packer, cell_at
from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    NO_CARD,
    PASS,
    PLAY,
    REPLACE,
    STRIDE,
    Cards,
    Deck,
    Hand,
    Move,
    PackedTable,
    Stock,
    add_cards,
    begin_move,
    can_replace,
    copy_move,
    exchange_limit,
    extend_move,
    lift_chain,
    put,
    remove_card,
)
from pioche.engine.djardin.packed.turns import Spots, find_spots, make_move, on_offer, top
from pioche.engine.djardin.rules import coordinates
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Int8, Int16, Record, column, zeros

_DOINGS = PLAY, EXCHANGE, REPLACE


class Choices(Record):
    """Where each part of the list of choices starts."""

    lay: int
    discard: int
    end: int
    replace: int
    place: int


class Fields(Record):
    """Where each part of an observation starts."""

    hand: int
    discards: int
    played: int
    lifted: int
    doing: int
    hand_sizes: int
    counts: int
    table: int


class Draft(Record):
    """The turn so far."""

    move: Move  # Of type PASS until the turn has begun.
    made: Move  # The last turn, once it has ended.
    lifted: int  # The card that waits for its place.
    covered: Cards
    spots: Spots
    corner: int  # The table's first cell.
    size: int
    choices: Choices
    fields: Fields


def choice_slices(packer: Packer) -> dict[str, slice]:
    kinds = len(packer.values)
    return _slices(Choices, [kinds, kinds, 1, 1, packer.rules.table_size**2])


def field_slices(packer: Packer, players: int) -> dict[str, slice]:
    by_kind = [len(packer.values)] * 4
    return _slices(Fields, [*by_kind, len(_DOINGS), players, 3, packer.rules.table_size**2])


def _slices(starts: type[Record], sizes: list[int]) -> dict[str, slice]:
    spans = pairwise(accumulate(sizes, initial=0))
    return {name: slice(*span) for name, span in zip(starts.dtype.names or (), spans, strict=True)}


def new_draft(packer: Packer, players: int) -> Array[Draft]:
    drafts, first = zeros(Draft, 1), coordinates(packer.rules.table_size)[0]
    draft = drafts[0]
    draft.lifted, draft.corner, draft.size = (
        NO_CARD,
        cell_at((first, first)),
        packer.rules.table_size,
    )
    column(drafts, Draft.choices)[0] = tuple(s.start for s in choice_slices(packer).values())
    column(drafts, Draft.fields)[0] = tuple(s.start for s in field_slices(packer, players).values())
    return drafts


@kernel
def choose(
    deck: Deck,
    tables: Array[PackedTable],
    all_hands: Array2[Hand],
    stocks: Array[Stock],
    drafts: Array[Draft],
    choice: int,
) -> tuple[int, bool]:
    """Make a legal choice in the first game, and return who is next and if a turn ended."""
    table, hands, draft = tables[0], all_hands[0], drafts[0]
    hand, move, starts = hands[table.seat], draft.move, draft.choices
    is_over = choice == starts.end
    if choice >= starts.place:
        _place(table, hand, draft, choice - starts.place)
        is_over = move.type == COVER or not on_offer(deck, table) & hand.held
    elif choice == starts.replace:
        begin_move(move, REPLACE)
        make_move(deck, table, hands, stocks[0], move)
        draft.lifted = table.drawn
    elif choice < starts.discard:
        move.type, draft.lifted = PLAY, choice - starts.lay
    elif choice < starts.end:
        move.type = EXCHANGE
        remove_card(hand, choice - starts.discard)
        extend_move(move, choice - starts.discard, 0)
        is_over = hand.size == 0 or move.size == deck.max_exchange
    if is_over:
        _take_back(table, hand, draft)
        make_move(deck, table, hands, stocks[0], move)
        copy_move(move, draft.made)
        begin_move(move, PASS)
    return table.seat, is_over


@inlined
def _place(table: PackedTable, hand: Hand, draft: Draft, place: int) -> None:
    cell = draft.corner + place // draft.size * STRIDE + place % draft.size
    if draft.move.type == REPLACE:
        draft.move.type = COVER
    else:
        remove_card(hand, draft.lifted)
        draft.covered[draft.move.size] = put(table, draft.lifted, cell)
    extend_move(draft.move, draft.lifted, cell)
    draft.lifted = NO_CARD


@inlined
def _take_back(table: PackedTable, hand: Hand, draft: Draft) -> None:
    """Undo the turn so far, so that the engine can make it as one move."""
    if draft.move.type == PLAY:
        lift_chain(table, hand, draft.move, draft.covered)
    elif draft.move.type == EXCHANGE:
        add_cards(hand, draft.move, draft.move.size)


@inlined
def _place_at(draft: Draft, cell: int) -> int:
    offset = cell - draft.corner
    return offset // STRIDE * draft.size + offset % STRIDE


@kernel
def mark_choices(
    deck: Deck,
    tables: Array[PackedTable],
    all_hands: Array2[Hand],
    drafts: Array[Draft],
    mask: Array[Int8],
) -> bool:
    """Set, in a zeroed mask, the legal choices of the seat to move. False if there is none."""
    table, draft = tables[0], drafts[0]
    hand, doing, starts = all_hands[0, table.seat], draft.move.type, draft.choices
    if table.over:
        return False
    if doing == REPLACE:
        for pile in range(table.pile_count):
            mask[starts.place + _place_at(draft, table.piles[pile])] = 1
    elif draft.lifted != NO_CARD:
        for spot in range(find_spots(deck, table, 1 << draft.lifted, draft.spots)):
            mask[starts.place + _place_at(draft, draft.spots[spot].cell)] = 1
    else:
        for kind in members(on_offer(deck, table) & hand.held):
            mask[starts.lay + kind] = doing != EXCHANGE
        for kind in members(hand.held):
            mask[starts.discard + kind] = doing != PLAY and exchange_limit(deck, table) > 0
        mask[starts.end] = doing != PASS
        mask[starts.replace] = doing == PASS and can_replace(deck, table)
    return True


@kernel
def observe(
    deck: Deck,
    tables: Array[PackedTable],
    all_hands: Array2[Hand],
    drafts: Array[Draft],
    seat: int,
    seen: Array[Int16],
) -> None:
    """Write what a seat may see into a zeroed observation."""
    table, hands, draft = tables[0], all_hands[0], drafts[0]
    move, starts, is_mover = draft.move, draft.fields, seat == table.seat
    for kind in range(deck.kinds):
        seen[starts.hand + kind] = hands[seat].counts[kind]
        seen[starts.discards + kind] = hands[seat].discarded[kind]
        seen[starts.played + kind] = table.played[kind]
        seen[starts.lifted + kind] = is_mover and kind == draft.lifted
    for index in range(move.size):
        seen[starts.played + move.cards[index]] += move.type == PLAY
        seen[starts.discards + move.cards[index]] += is_mover and move.type == EXCHANGE
    for index in range(len(_DOINGS)):
        seen[starts.doing + index] = move.type == _DOINGS[index]
    for later in range(table.players):
        seen[starts.hand_sizes + later] = hands[(seat + later) % table.players].size
    for index, count in enumerate((table.stock_size, table.discard_size, table.turns)):
        seen[starts.counts + index] = count
    for pile in range(table.pile_count):
        cell = table.piles[pile]
        seen[starts.table + _place_at(draft, cell)] = top(table, cell) + 1
