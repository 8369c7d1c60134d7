"""The moves worth a closer look: a win if there is one, or else the best by the evaluation."""

from typing import Annotated, NamedTuple

from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    NO_CARD,
    PLAY,
    REPLACE,
    Cards,
    Deck,
    Hand,
    Move,
    PackedTable,
    add_card,
    add_cards,
    begin_move,
    can_draw,
    can_replace,
    copy_move,
    exchange_limit,
    extend_move,
    lift_chain,
    put,
    remove_card,
    remove_cards,
    scramble,
    take_back,
)
from pioche.engine.djardin.packed.turns import Spots, find_spots
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Record
from pioche.solvers.djardin.evaluation import Layers, evaluate
from pioche.solvers.djardin.features import (
    JUST_MOVED,
    Belief,
    Features,
    Model,
    describe_hand,
    describe_table,
    update_belief,
)
from pioche.solvers.djardin.search.chains import (
    ChainSearch,
    exchange_largest,
    find_chain,
    greedy_move,
    key_change,
)

MAX_WIDTH = 64
WON = 1.0
ROOT_WIN_NODES = 1_000_000
# Hands over 12 cards take 100 times as long, so a search stops once its turns average this many.
EVALUATIONS_A_TURN = 300
_SEEN = 4096
_SHORTER = 2  # An exchange may also keep a chain less its last card, or its last two.


class Scratch(Record):
    features: Features
    belief: Belief
    layers: Layers
    candidate: Move
    covered: Cards
    seen_keys: Annotated[Array[int], _SEEN]  # Positions that this beam search has scored.
    seen_stamps: Annotated[Array[int], _SEEN]
    stamp: int
    evaluations: int
    beams: Annotated[Array2[Move], 2, MAX_WIDTH]
    spots: Spots
    chains: ChainSearch


class Effort(NamedTuple):
    width: int  # Moves to list.
    beam: int  # Chains to extend at each length. With 0, lay only to win or when forced to.
    win_nodes: int  # Nodes for the exact search for a win.
    all_exchanges: bool = False  # List every exchange that is weighed, not one of each size.


@kernel
def shortlist(
    model: Model,
    table: PackedTable,
    hand: Hand,
    effort: Effort,
    scratch: Scratch,
    moves: Array[Move],
) -> int:
    """Put the best moves of the seat to move in `moves`, the very best first; return how many."""
    may_play = table.drawn == NO_CARD and (table.offered & hand.held) != 0
    if may_play and find_win(model.deck, table, hand, effort.win_nodes, scratch.chains, moves[0]):
        return 1
    update_belief(model, table, hand, table.seat, JUST_MOVED, scratch.belief)
    count = 0
    if table.drawn != NO_CARD:
        count = _list_covers(model, table, hand, scratch, moves, effort.width)
    elif may_play and (effort.beam or not can_draw(model.deck, table)):
        count = _list_chains(model, table, hand, effort, scratch, moves)
    if table.drawn == NO_CARD and can_draw(model.deck, table):
        begin_move(scratch.candidate, REPLACE)
        scratch.candidate.value = win_chance(model, table, hand, scratch, 0, True)
        if can_replace(model.deck, table):
            count = _keep(scratch.candidate, moves, count, effort.width)
        count = _list_exchanges(model, table, hand, scratch, moves, count, effort)
    for index in range(1, count):
        if moves[index].value > moves[0].value:
            copy_move(moves[0], scratch.candidate)
            copy_move(moves[index], moves[0])
            copy_move(scratch.candidate, moves[index])
    return count


@kernel
def win_chance(
    model: Model, table: PackedTable, hand: Hand, scratch: Scratch, draws: int, replacing: bool
) -> float:
    """The chance to win of the seat whose belief is in `scratch`."""
    if hand.size + draws == 0:
        return WON
    describe_table(model, table, hand, scratch.belief, scratch.features)
    return _value_at_same_table(model, hand, scratch, draws, replacing)


@subroutine
def evaluate_move(
    model: Model, table: PackedTable, hand: Hand, move: Move, scratch: Scratch
) -> float:
    """`win_chance` after a move, whose features are left in `scratch`."""
    if move.type == PLAY:
        _lay_chain(table, hand, move, scratch.covered)
        value = win_chance(model, table, hand, scratch, 0, False)
        lift_chain(table, hand, move, scratch.covered)
    elif move.type == COVER:
        covered = put(table, table.drawn, move.cells[0])
        value = win_chance(model, table, hand, scratch, 0, False)
        take_back(table, move.cells[0], covered)
    else:
        replacing = move.type == REPLACE
        remove_cards(hand, move, move.size)
        draws = 0 if replacing else move.size + model.deck.extra_draw
        value = win_chance(model, table, hand, scratch, draws, replacing)
        add_cards(hand, move, move.size)
    return value


@subroutine
def _value_at_same_table(
    model: Model, hand: Hand, scratch: Scratch, draws: int, replacing: bool
) -> float:
    scratch.evaluations += 1
    describe_hand(model, hand, scratch.belief, draws, replacing, scratch.features)
    return min(evaluate(model, scratch.features, scratch.layers), WON - 1e-9)


@inlined
def find_win(
    deck: Deck, table: PackedTable, hand: Hand, nodes: int, chains: ChainSearch, chain: Move
) -> bool:
    find_chain(deck, table, hand, chains, hand.size - 1, nodes, chain)
    chain.value = WON
    return chain.size > 0


@subroutine
def _keep(move: Move, moves: Array[Move], count: int, room: int) -> int:
    """Add a move to a list or, if that is full, put it in place of a worse one."""
    if count < max(room, 1):
        copy_move(move, moves[count])
        return count + 1
    worst = 0
    for index in range(1, count):
        if moves[index].value < moves[worst].value:
            worst = index
    if move.value > moves[worst].value:
        copy_move(move, moves[worst])
    return count


@inlined
def _list_chains(
    model: Model,
    table: PackedTable,
    hand: Hand,
    effort: Effort,
    scratch: Scratch,
    moves: Array[Move],
) -> int:
    """A beam search, in which every chain of every length is a candidate."""
    chain, spots = scratch.candidate, scratch.spots
    scratch.stamp += 1
    begin_move(scratch.beams[0, 0], PLAY)
    count, stems, length = 0, 1, 0
    while stems:
        beam, next_beam = scratch.beams[length & 1], scratch.beams[~length & 1]
        grown = 0
        for stem in range(stems):
            copy_move(beam[stem], chain)
            key = _lay_chain(table, hand, chain, scratch.covered)
            for spot in range(find_spots(model.deck, table, hand.held, spots)):
                cell = spots[spot].cell
                for kind in members(spots[spot].kinds):
                    if _seen(scratch, key + key_change(cell, table.grid[cell], kind)):
                        continue
                    remove_card(hand, kind)
                    covered = put(table, kind, cell)
                    extend_move(chain, kind, cell)
                    chain.value = win_chance(model, table, hand, scratch, 0, False)
                    count = _keep(chain, moves, count, effort.width)
                    grown = _keep(chain, next_beam, grown, effort.beam)
                    chain.size -= 1
                    take_back(table, cell, covered)
                    add_card(hand, kind)
            lift_chain(table, hand, chain, scratch.covered)
        stems, length = grown, length + 1
    return count


@inlined
def _lay_chain(table: PackedTable, hand: Hand, chain: Move, covered: Array[int]) -> int:
    """Lay a chain until `lift_chain`. Chains with the same outcome return the same key."""
    key = 0
    for index in range(chain.size):
        kind, cell = chain.cards[index], chain.cells[index]
        remove_card(hand, kind)
        covered[index] = put(table, kind, cell)
        key += key_change(cell, covered[index], kind)
    return key


@inlined
def _seen(scratch: Scratch, key: int) -> bool:
    slot = key & (_SEEN - 1)
    seen = scratch.seen_keys[slot] == key and scratch.seen_stamps[slot] == scratch.stamp
    scratch.seen_keys[slot], scratch.seen_stamps[slot] = key, scratch.stamp
    return seen


@inlined
def _list_exchanges(
    model: Model,
    table: PackedTable,
    hand: Hand,
    scratch: Scratch,
    moves: Array[Move],
    count: int,
    effort: Effort,
) -> int:
    """Exchanges of each size: the best of the size before, and one more card.

    `scratch` must describe the table.
    """
    exchange = scratch.candidate
    begin_move(exchange, EXCHANGE)
    while hand.size and exchange.size < exchange_limit(model.deck, table):
        best, best_value, draws = 0, -1.0, exchange.size + 1 + model.deck.extra_draw
        for kind in members(hand.held):
            remove_card(hand, kind)
            value = _value_at_same_table(model, hand, scratch, draws, False)
            add_card(hand, kind)
            if value > best_value:
                best, best_value = kind, value
            if effort.all_exchanges:
                extend_move(exchange, kind, 0)
                exchange.value = value
                count = _keep(exchange, moves, count, effort.width)
                exchange.size -= 1
        if effort.width == 1 and exchange.size and best_value < exchange.value:
            break  # Past the best size.
        remove_card(hand, best)
        extend_move(exchange, best, 0)
        exchange.value = best_value
        if not effort.all_exchanges:
            count = _keep(exchange, moves, count, effort.width)
    add_cards(hand, exchange, exchange.size)
    return count


@inlined
def _list_covers(
    model: Model, table: PackedTable, hand: Hand, scratch: Scratch, moves: Array[Move], room: int
) -> int:
    count = 0
    for pile in range(table.pile_count):
        cell = table.piles[pile]
        covered = put(table, table.drawn, cell)
        begin_move(scratch.candidate, COVER)
        extend_move(scratch.candidate, table.drawn, cell)
        scratch.candidate.value = win_chance(model, table, hand, scratch, 0, False)
        take_back(table, cell, covered)
        count = _keep(scratch.candidate, moves, count, room)
    return count


@subroutine
def add_holdings(
    model: Model, table: PackedTable, hand: Hand, scratch: Scratch, moves: Array[Move], count: int
) -> int:
    """Add the exchanges that keep a chain in hand to a shortlist, and return its new length.

    The evaluation overlooks them, as it sees only two placements ahead.
    """
    if table.drawn != NO_CARD or not exchange_limit(model.deck, table):
        return count
    chain = scratch.beams[0, 0]
    greedy_move(model.deck, table, hand, scratch.chains, chain)
    if chain.type != PLAY:
        return count
    for kept in range(max(chain.size - _SHORTER, 1), chain.size + 1):
        remove_cards(hand, chain, kept)
        spare = hand.held if kept == chain.size else 0
        count = _add_exchange(model, table, hand, chain, kept, scratch, moves, count)
        for kind in members(spare):  # The whole chain, and one more card.
            remove_card(hand, kind)
            chain.cards[kept] = kind
            count = _add_exchange(model, table, hand, chain, kept + 1, scratch, moves, count)
            add_card(hand, kind)
        add_cards(hand, chain, kept)
    return count


@subroutine
def add_neighbours(deck: Deck, hand: Hand, moves: Array[Move], count: int, centre: int) -> int:
    """The set of exchanges of one card more or fewer than `moves[centre]`, listed if need be."""
    found = 0
    for kind in members(hand.held):
        copies = 0
        for index in range(moves[centre].size):
            copies += moves[centre].cards[index] == kind
        for wanted in (copies - 1, copies + 1):
            if count == len(moves) or not 0 <= wanted <= hand.counts[kind]:
                continue
            exchange = moves[count]
            begin_move(exchange, EXCHANGE)
            for index in range(moves[centre].size):
                if moves[centre].cards[index] != kind:
                    extend_move(exchange, moves[centre].cards[index], 0)
            for _ in range(wanted):
                extend_move(exchange, kind, 0)
            if 0 < exchange.size <= deck.max_exchange:
                index = _first_like(moves, count)
                found |= 1 << index
                count += index == count
    return found


@subroutine
def _first_like(moves: Array[Move], last: int) -> int:
    """The first exchange of the same cards as `moves[last]`."""
    for index in range(last):
        if moves[index].type == EXCHANGE and _cards_key(moves[index]) == _cards_key(moves[last]):
            return index
    return last


@subroutine
def _add_exchange(
    model: Model,
    table: PackedTable,
    rest: Hand,
    chain: Move,
    kept: int,
    scratch: Scratch,
    moves: Array[Move],
    count: int,
) -> int:
    """Add the exchange of `rest`, which is the hand less the first `kept` cards of `chain`."""
    if count == len(moves) or rest.size == 0:
        return count
    exchange = moves[count]
    exchange_largest(model.deck, table, rest, rest.size, exchange)
    if _first_like(moves, count) < count:
        return count
    remove_cards(rest, exchange, exchange.size)
    add_cards(rest, chain, kept)
    draws = exchange.size + model.deck.extra_draw
    exchange.value = win_chance(model, table, rest, scratch, draws, False)
    remove_cards(rest, chain, kept)
    add_cards(rest, exchange, exchange.size)
    return count + 1


@inlined
def _cards_key(move: Move) -> int:
    """A hash of a move's cards, in any order."""
    tally = 0
    for index in range(move.size):
        tally += scramble(move.cards[index] + 1)
    return tally
