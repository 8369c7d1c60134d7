"""The moves worth a closer look: a win if there is one, else the best by the evaluation."""

import math
from typing import NamedTuple

import numpy as np

from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    MOVE,
    NO_CARD,
    PLAY,
    REPLACE,
    Array,
    Deck,
    Hand,
    Move,
    PackedTable,
    add_card,
    add_cards,
    begin_move,
    can_draw,
    copy_move,
    extend_move,
    lift_chain,
    put,
    record,
    remove_card,
    remove_cards,
    take_back,
)
from pioche.engine.djardin.packed.turns import MAX_SPOTS, SPOT, find_spots
from pioche.engine.djardin.rules import MAX_CARDS
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.solvers.djardin.evaluation import LAYERS, evaluate
from pioche.solvers.djardin.features import (
    BELIEF,
    FEATURES,
    JUST_MOVED,
    Model,
    describe_hand,
    describe_table,
    update_belief,
)
from pioche.solvers.djardin.search.chains import ChainSpace, chain_space, find_chain, key_change

MAX_WIDTH = 64
WON = 1.0
ROOT_WIN_NODES = 1_000_000
# Hands over 12 cards take 100 times as long, so a search stops once its turns average this many.
EVALUATIONS_A_TURN = 300
_SEEN = 4096

_SCRATCH = record(
    ("features", FEATURES),
    ("belief", BELIEF),
    ("layers", LAYERS),
    ("trial", MOVE),
    ("covered", "u1", MAX_CARDS),
    ("seen_keys", "i8", _SEEN),  # Positions that this beam search has scored.
    ("seen_stamps", "i8", _SEEN),
    ("stamp", "i8"),
    ("evaluations", "i8"),
)


class Effort(NamedTuple):
    width: int  # Moves to list.
    beam: int  # Chains to extend at each length. With 0, lay only to win or when forced to.
    win_nodes: int  # Nodes for the exact search for a win.
    all_exchanges: bool = False  # List every exchange that is weighed, not one of each size.


class ListSpace(NamedTuple):
    scratch: Array
    beams: Array
    spots: Array
    chains: ChainSpace


def list_space() -> ListSpace:
    beams, spots = np.zeros((2, MAX_WIDTH), MOVE), np.zeros(MAX_SPOTS, SPOT)
    return ListSpace(np.zeros(1, _SCRATCH), beams, spots, chain_space())


@subroutine
def shortlist(
    deck: Deck,
    model: Model,
    table: PackedTable,
    hand: Hand,
    effort: Effort,
    space: ListSpace,
    moves: Array,
) -> int:
    """Put the best moves of the seat to move in `moves`, the very best first; return how many."""
    scratch = space.scratch[0]
    may_play = table.drawn == NO_CARD and (table.offered & hand.held) != 0
    if may_play and find_win(deck, table, hand, effort.win_nodes, space.chains, moves[0]):
        return 1
    update_belief(deck, model, table, hand, table.seat, JUST_MOVED, scratch.belief)
    count = 0
    if table.drawn != NO_CARD:
        count = _list_covers(deck, model, table, hand, scratch, moves, effort.width)
    elif may_play and (effort.beam or not can_draw(table)):
        count = _list_chains(deck, model, table, hand, effort, space, moves)
    if table.drawn == NO_CARD and can_draw(table):
        begin_move(scratch.trial, REPLACE)
        scratch.trial.value = win_chance(deck, model, table, hand, scratch, 0, True)
        count = _keep(scratch.trial, moves, count, effort.width)
        count = _list_exchanges(deck, model, hand, scratch, moves, count, effort)
    for index in range(1, count):
        if moves[index].value > moves[0].value:
            copy_move(moves[0], scratch.trial)
            copy_move(moves[index], moves[0])
            copy_move(scratch.trial, moves[index])
    return count


@subroutine
def win_chance(
    deck: Deck,
    model: Model,
    table: PackedTable,
    hand: Hand,
    scratch: Array,
    draws: int,
    replacing: bool,
) -> float:
    """The chance to win of the seat whose belief is in `scratch`."""
    if hand.size + draws == 0:
        return WON
    describe_table(deck, model, table, hand, scratch.belief, scratch.features)
    return _value_at_same_table(deck, model, hand, scratch, draws, replacing)


@subroutine
def evaluate_move(
    deck: Deck, model: Model, table: PackedTable, hand: Hand, move: Move, scratch: Array
) -> float:
    """`win_chance` after a move, whose features are left in `scratch`."""
    if move.type == PLAY:
        lay_chain(table, hand, move, scratch.covered)
        value = win_chance(deck, model, table, hand, scratch, 0, False)
        lift_chain(table, hand, move, scratch.covered)
    elif move.type == COVER:
        covered = put(table, table.drawn, move.cells[0])
        value = win_chance(deck, model, table, hand, scratch, 0, False)
        take_back(table, move.cells[0], covered)
    else:
        replacing = move.type == REPLACE
        remove_cards(hand, move, move.size)
        draws = 0 if replacing else move.size + 1
        value = win_chance(deck, model, table, hand, scratch, draws, replacing)
        add_cards(hand, move, move.size)
    return value


@subroutine
def _value_at_same_table(
    deck: Deck, model: Model, hand: Hand, scratch: Array, draws: int, replacing: bool
) -> float:
    scratch.evaluations += 1
    describe_hand(deck, model, hand, scratch.belief, draws, replacing, scratch.features)
    return min(evaluate(model, scratch.features, scratch.layers), WON - 1e-9)


@inlined
def find_win(
    deck: Deck, table: PackedTable, hand: Hand, nodes: int, space: ChainSpace, chain: Move
) -> bool:
    find_chain(deck, table, hand, space, hand.size - 1, nodes, chain)
    chain.value = WON
    return chain.size > 0


@subroutine
def _keep(move: Move, moves: Array, count: int, room: int) -> int:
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
    deck: Deck,
    model: Model,
    table: PackedTable,
    hand: Hand,
    effort: Effort,
    space: ListSpace,
    moves: Array,
) -> int:
    """A beam search, in which every chain of every length is a candidate."""
    scratch, spots = space.scratch[0], space.spots
    chain = scratch.trial
    scratch.stamp += 1
    begin_move(space.beams[0, 0], PLAY)
    count, stems, length = 0, 1, 0
    while stems:
        beam, next_beam = space.beams[length & 1], space.beams[~length & 1]
        grown = 0
        for stem in range(stems):
            copy_move(beam[stem], chain)
            key = lay_chain(table, hand, chain, scratch.covered)
            for spot in range(find_spots(deck, table, hand.held, spots)):
                cell = spots[spot].cell
                for kind in members(spots[spot].kinds):
                    if _seen(scratch, key + key_change(cell, table.grid[cell], kind)):
                        continue
                    remove_card(hand, kind)
                    covered = put(table, kind, cell)
                    extend_move(chain, kind, cell)
                    chain.value = win_chance(deck, model, table, hand, scratch, 0, False)
                    count = _keep(chain, moves, count, effort.width)
                    grown = _keep(chain, next_beam, grown, effort.beam)
                    chain.size -= 1
                    take_back(table, cell, covered)
                    add_card(hand, kind)
            lift_chain(table, hand, chain, scratch.covered)
        stems, length = grown, length + 1
    return count


@inlined
def lay_chain(table: PackedTable, hand: Hand, chain: Move, covered: Array) -> int:
    """Lay a chain until `lift_chain`. Chains with the same outcome return the same key."""
    key = 0
    for index in range(chain.size):
        kind, cell = chain.cards[index], chain.cells[index]
        remove_card(hand, kind)
        covered[index] = put(table, kind, cell)
        key += key_change(cell, covered[index], kind)
    return key


@inlined
def _seen(scratch: Array, key: int) -> bool:
    slot = key & (_SEEN - 1)
    seen = scratch.seen_keys[slot] == key and scratch.seen_stamps[slot] == scratch.stamp
    scratch.seen_keys[slot], scratch.seen_stamps[slot] = key, scratch.stamp
    return seen


@inlined
def _list_exchanges(
    deck: Deck, model: Model, hand: Hand, scratch: Array, moves: Array, count: int, effort: Effort
) -> int:
    """Exchanges of each size: the best of the size before, and one more card.

    `scratch` must describe the table.
    """
    exchange = scratch.trial
    begin_move(exchange, EXCHANGE)
    while hand.size:
        best, best_value = 0, -1.0
        for kind in members(hand.held):
            remove_card(hand, kind)
            value = _value_at_same_table(deck, model, hand, scratch, exchange.size + 2, False)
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
    for index in range(exchange.size):
        add_card(hand, exchange.cards[index])
    return count


@inlined
def _list_covers(
    deck: Deck,
    model: Model,
    table: PackedTable,
    hand: Hand,
    scratch: Array,
    moves: Array,
    room: int,
) -> int:
    count = 0
    for pile in range(table.pile_count):
        cell = table.piles[pile]
        covered = put(table, table.drawn, cell)
        begin_move(scratch.trial, COVER)
        extend_move(scratch.trial, table.drawn, cell)
        scratch.trial.value = win_chance(deck, model, table, hand, scratch, 0, False)
        take_back(table, cell, covered)
        count = _keep(scratch.trial, moves, count, room)
    return count


# The scores of moves that are sampled side by side, and two rules for dropping the worse.

RACE = record(
    ("running", "i8"),  # The set of moves that are still sampled.
    ("samples", "i8"),
    ("prior_weight", "f8"),  # The samples that the evaluation of a move counts for.
    ("totals", "f8", MAX_WIDTH),
    ("latest", "f8", MAX_WIDTH),  # In the sample under way.
    ("squared_gaps", "f8", (MAX_WIDTH, MAX_WIDTH)),  # Between two moves, summed over the samples.
)
_NEGLIGIBLE = 0.01  # A gain in the chance to win that is not worth more samples.
# A prior worth two samples, so that moves which agree at first are not taken for equals.
_PRIOR_SAMPLES, _PRIOR_SQUARED_GAPS = 2, 0.2


@inlined
def begin_race(race: Array, moves: Array, count: int, prior_weight: float, margin: float) -> None:
    """Enter the moves that the evaluation puts within `margin` of the first."""
    race.running = race.samples = 0
    race.prior_weight = prior_weight
    for move in range(count):
        race.running |= (moves[move].value >= moves[0].value - margin) << move
        race.totals[move] = prior_weight * moves[move].value
        for other in range(count):
            race.squared_gaps[move, other] = 0


@inlined
def count_sample(race: Array) -> None:
    race.samples += 1
    for move in members(race.running):
        race.totals[move] += race.latest[move]
        for other in members(race.running):
            gap = race.latest[move] - race.latest[other]
            race.squared_gaps[move, other] += gap * gap


@inlined
def leader(race: Array) -> int:
    """The first of equals, as the first move is the evaluation's favourite."""
    best = -1
    for move in members(race.running):
        if best < 0 or race.totals[move] > race.totals[best]:
            best = move
    return best


@inlined
def drop_worst(race: Array) -> None:
    worst = -1
    for move in members(race.running):
        if worst < 0 or race.totals[move] <= race.totals[worst]:
            worst = move
    race.running &= ~(1 << worst)


@inlined
def drop_hopeless(race: Array, errors: float) -> None:
    """Drop each move that, given this many standard errors, would still not gain on the leader."""
    best, weight = leader(race), race.samples + race.prior_weight
    for move in members(race.running & ~(1 << best)):
        deficit = (race.totals[best] - race.totals[move]) / weight
        squared_gaps = race.squared_gaps[best, move] + _PRIOR_SQUARED_GAPS
        error = math.sqrt(squared_gaps / (race.samples + _PRIOR_SAMPLES) / weight)
        if errors * error - deficit <= _NEGLIGIBLE:
            race.running &= ~(1 << move)
