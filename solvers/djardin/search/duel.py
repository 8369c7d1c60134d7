"""`champion`'s search. Most games are a race to go out, so a move is worth

    (1 − threat) × (the chance to go out next turn + the chance to win later),

where the *threat* is the chance that an opponent goes out first. The threat depends on the table
that a move leaves, and the *prospects*, in brackets, on the cards that it keeps, so each is
sampled on its own. Whether a hand can go out is searched; only "later" is left to a network.
"""

import math
from typing import NamedTuple

import numpy as np

from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    HAND,
    KINDS,
    MOVE,
    NO_CARD,
    PLAY,
    REPLACE,
    TABLE,
    Array,
    Deck,
    Hand,
    Move,
    PackedTable,
    add_card,
    begin_move,
    can_draw,
    copy_move,
    has,
    put,
    random_bits,
    record,
    remove_cards,
    shuffle,
    take_back,
)
from pioche.engine.djardin.packed.turns import end_turn, show
from pioche.engine.djardin.rules import MAX_HAND_SIZE, MAX_PLAYERS
from pioche.engine.jit.bits import popcount, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.solvers.djardin.evaluation import evaluate
from pioche.solvers.djardin.features import (
    JUST_MOVED,
    Model,
    describe_hand,
    describe_table,
    update_belief,
)
from pioche.solvers.djardin.search.chains import ChainSpace, find_chain
from pioche.solvers.djardin.search.lookahead import add_holdings, add_neighbours
from pioche.solvers.djardin.search.opponents import (
    DEALER,
    fill_hand,
    gather_unseen,
    reply,
    sample_old_cards,
    usual_exchange,
    will_lay,
)
from pioche.solvers.djardin.search.shortlist import (
    MAX_WIDTH,
    RACE,
    WON,
    Effort,
    ListSpace,
    begin_race,
    count_sample,
    drop_hopeless,
    drop_worst,
    evaluate_move,
    leader,
    list_space,
    shortlist,
    win_chance,
)

# Single trials of a move, for `duel.py`: of the mover's prospects, and of the others' threat.

_ESTIMATE = record(
    ("trials", "f8"),
    ("outs", "f8"),  # The trials in which the seat can go out on its next turn.
    ("later", "f8"),  # Its chance to win, summed over the other trials.
    ("threat_trials", "f8"),
    ("threats", "f8"),  # Those in which an opponent can go out first.
)
TRIALS = record(
    ("table", TABLE),  # The position searched,
    ("hand", HAND),
    ("after", TABLE),  # and the same after a move and the replies.
    ("next_hand", HAND),
    ("old_cards", HAND, MAX_PLAYERS),  # Of the opponents, in this sample.
    ("hands", HAND, MAX_PLAYERS),
    ("laying", "i8"),  # The set of those who lay cards.
    ("dealer", DEALER),
    ("samples", "i8"),
    ("best_pile", "i8", KINDS),  # For a replacement, by the card drawn.
    ("stake", "f8", KINDS),
    ("estimates", _ESTIMATE, MAX_WIDTH),
    ("race", RACE),
    ("nodes", "i8"),  # Spent so far; other work counts as some nodes too.
    ("win_nodes", "i8"),  # For each search for a win.
    ("optimism", "f8"),  # Added to the log-odds of winning later.
)
# A rival who nearly went out still holds those cards, which no feature shows. So the log-odds of
# winning later fall by `_PERSISTENCE` times the excess of this turn's threat over the usual one.
_USUAL_THREAT, _PERSISTENCE = 0.3, 1.3
_AIM = 0.8  # A real cover is chosen for its threat too, and leaves this share of a trial's.
_REDRAWS = 3  # Samples that share the cards which an opponent kept in an exchange.
_OVERHEAD = 20  # Nodes.


class Search(NamedTuple):
    deck: Deck
    model: Model
    later_model: Model
    state: Array
    scratch: Array
    moves: Array
    chains: ChainSpace


@inlined
def threat(search: Search, move: int) -> float:
    found = search.state.estimates[move]
    return min(found.threats / max(found.threat_trials, 1), 1.0)


@subroutine
def prospects(search: Search, move: int) -> float:
    """The mover's chance to win, if no opponent goes out before its next turn."""
    found, table = search.state.estimates[move], search.state.table
    failures, shift = found.trials - found.outs, search.state.optimism
    goes_on = table.turns + table.players < search.deck.max_turns
    if goes_on and table.players == 2 and table.last_move[1 - table.seat] != PLAY:
        shift += _PERSISTENCE * (_USUAL_THREAT - threat(search, move))
    for_, against = found.later * math.exp(shift), failures - found.later
    return (found.outs + failures * for_ / max(for_ + against, 1e-9)) / found.trials


@subroutine
def try_prospects(search: Search, moves: int) -> None:
    """One trial of each of a set of moves, with the same draws and replies."""
    state, hand, dealer = search.state, search.state.next_hand, search.state.dealer
    first, seed = _new_sample(search, 0)
    for index in members(moves):
        move, found = search.moves[index], state.estimates[index]
        _make(search, move, first, seed)
        while state.after.seat != state.table.seat and not state.after.over:
            _reply(search)
        state.next_hand = state.hand
        remove_cards(hand, move, move.size if move.type != COVER else 0)
        for draw in range(min(move.size + 1, dealer.pool.size) if move.type == EXCHANGE else 0):
            add_card(hand, widen(dealer.stock.cards[(first + draw) % dealer.pool.size]))
        value = value_to_move(search, state.after, hand)
        found.trials += 1
        found.outs += value == WON
        found.later += value * (value < WON)
        state.race.latest[index] = value


@subroutine
def try_threats(search: Search, moves: int) -> None:
    """One trial of each of a set of moves, against the same hands."""
    state, after, me = search.state, search.state.after, search.state.table.seat
    first, seed = _new_sample(search, (1 << state.table.players) - 1)
    for index in members(moves):
        _make(search, search.moves[index], first, seed)
        loses = False
        while after.seat != me and not after.over and not loses:
            hand = state.hands[after.seat]
            loses = _longest_chain(search, after, hand, hand.size - 1) > 0
            _reply(search)
        state.estimates[index].threat_trials += 1
        is_replace = search.moves[index].type == REPLACE
        loss = loses * (state.stake[state.dealer.stock.cards[first]] if is_replace else 1.0)
        state.estimates[index].threats += loss
        state.race.latest[index] = (1 - loss) * prospects(search, widen(index))


@subroutine
def _new_sample(search: Search, seats: int) -> tuple[int, int]:
    """Sample the hands of a set of seats, and of those who will lay cards.

    Returns where the draws start in the stock, and a seed for the replies. Each unseen card
    starts one sample before any starts two, which takes much of the luck out of the estimates.
    """
    state, table, dealer = search.state, search.state.table, search.state.dealer
    first, state.laying = state.samples % dealer.pool.size, 0
    if first == 0:
        shuffle(dealer.rng, dealer.stock.cards, dealer.pool.size)
    for seat in range(table.players):
        lays = will_lay(table, seat, dealer)
        state.laying |= lays << seat
        if seat != table.seat and (lays or has(seats, seat)):
            if not seats or table.last_move[seat] != EXCHANGE or state.samples % _REDRAWS == 0:
                old = state.old_cards[seat]
                sample_old_cards(search.deck, search.model, table, seat, dealer, search.chains, old)
                state.nodes += 10 * _OVERHEAD
            state.hands[seat] = state.old_cards[seat]
            fill_hand(state.hands[seat], table.hand_sizes[seat], dealer)
    state.samples += 1
    return first, random_bits(dealer.rng)


@subroutine
def _make(search: Search, move: Move, first: int, seed: int) -> None:
    """Put in `after` the table that a move leaves."""
    state, after = search.state, search.state.after
    state.after = state.table
    after.drawn, state.dealer.rng.state = NO_CARD, seed
    if move.type == REPLACE:
        drawn = widen(state.dealer.stock.cards[first])
        show(after, drawn, state.best_pile[drawn])
    for index in range(move.size if move.type != EXCHANGE else 0):
        show(after, widen(move.cards[index]), widen(move.cells[index]))
    move_type, size = (COVER, 1) if move.type == REPLACE else (move.type, move.size)
    end_turn(search.deck, after, move_type, size)


@subroutine
def _reply(search: Search) -> None:
    state, seat = search.state, search.state.after.seat
    lays = has(state.laying, seat)
    reply(search.deck, state.after, state.hands[seat], lays, state.dealer, search.chains)


@subroutine
def choose_piles(search: Search, nodes: int) -> None:
    """For each card that a replacement may draw, find a pile: if possible, one that readies a win.

    A card that opens the table to the mover opens it to the others too, so threats come when most
    is at stake. `stake` weighs them by that. The scratch must hold the mover's belief.
    """
    state, table, hand = search.state, search.state.table, search.state.hand
    pool, total = state.dealer.pool, 0.0
    for kind in members(pool.held):
        best = -1.0
        for pile in range(table.pile_count):
            cell = widen(table.piles[pile])
            covered = put(table, widen(kind), cell)
            value = win_chance(search.deck, search.model, table, hand, search.scratch, 0, False)
            if value + WON > best and _longest_chain(search, table, hand, hand.size - 1):
                value += WON
            take_back(table, cell, covered)
            if value > best:
                best, state.best_pile[kind] = value, cell
            if state.nodes > nodes:
                break
        state.stake[kind] = 2 if best >= WON else 1
        total += state.stake[kind] * pool.counts[kind]
    for kind in members(pool.held):
        state.stake[kind] *= _AIM * pool.size / total


@subroutine
def _longest_chain(search: Search, table: PackedTable, hand: Hand, over: int) -> int:
    state = search.state
    find_chain(search.deck, table, hand, search.chains, over, state.win_nodes, state.dealer.chain)
    state.nodes += search.chains.search[0].nodes + _OVERHEAD
    return state.dealer.chain.size


@subroutine
def value_to_move(search: Search, table: PackedTable, hand: Hand) -> float:
    """WON if the seat to move can go out; else its chance to win later, by `later_model`."""
    if table.over:
        return 1 / table.players
    left = hand.size - _longest_chain(search, table, hand, 0)
    if left == 0:
        return WON
    deck, model, scratch = search.deck, search.model, search.scratch
    belief, features = scratch.belief, scratch.features
    update_belief(deck, model, table, hand, table.seat, JUST_MOVED, belief)
    describe_table(deck, model, table, hand, belief, features)
    describe_hand(deck, model, hand, belief, 0, True, features)
    features.first_turn[0] = features.first_turn[1] = 0
    features.draws, features.exchanging = min(left, 8) / 4, left == 1  # Left by a longest chain.
    return min(evaluate(search.later_model, features, scratch.layers), WON - 1e-6)


@subroutine
def describe_as_a_trial(search: Search) -> None:
    """Leave in the scratch the features of the position searched, as a trial would have them."""
    table = search.state.table
    rival = (table.seat + 1) % table.players
    if table.last_move[rival] == EXCHANGE and table.has_held_back[rival]:
        table.last_size[rival] = usual_exchange(table.hand_sizes[rival] - 1)
    value_to_move(search, table, search.state.hand)


_ROUND = 24  # Samples between two looks at a race, at least.
_EXCHANGES, _FINALISTS, _OTHERS = 12, 4, 6  # Moves that enter a race.
_MARGIN = 0.08  # Chains that the evaluation puts this far behind are not sampled.
_PRIOR_WEIGHT = 16.0  # The samples that the evaluation of an exchange counts for in its heat.
_NODES_A_SAMPLE = 400  # A race ends once it has spent this many for each sample allowed.


class Duel(NamedTuple):
    listing: Effort  # With a width of 0, only the given moves are rated.
    samples: int  # For a move that lasts through its race.
    given: int = 0  # Moves that the caller has put first in the list. They are never dropped.
    least_samples: int = 0  # Even for a move with no rival left.
    errors: float = 2.0  # The standard errors allowed to a move in a race.
    win_nodes: int = 1_000
    habits: tuple[float, float, float] = (0.15, 0.9, 0.13)  # The fields of `HABITS`.
    optimism: float = 0.0


class DuelSpace(NamedTuple):
    state: Array
    moves: Array
    lists: ListSpace


def duel_space() -> DuelSpace:
    return DuelSpace(np.zeros(1, TRIALS), np.zeros(MAX_WIDTH, MOVE), list_space())


@kernel
def rate_moves(
    decks: Array,
    models: Array,
    later_models: Array,
    tables: Array,
    hands: Array,
    rngs: Array,
    game: int,
    config: Duel,
    space: DuelSpace,
    answers: Array,
) -> tuple[int, int]:
    """Choose a move in one game. Returns the set of `space.moves` that are rated, and the best.

    It leaves in its scratch the features by which `later_models` would judge this position.
    """
    state, moves, lists = space.state[0], space.moves, space.lists
    state.table = tables[game]
    state.hand = hands[game]
    state.dealer.rng.state = rngs[game].state
    state.win_nodes, state.optimism, habits = config.win_nodes, config.optimism, state.dealer.habits
    habits.laying, habits.laying_again, habits.replacing = config.habits
    gather_unseen(decks[0], state.table, state.hand, state.dealer)
    search = Search(
        decks[0], models[0], later_models[0], state, lists.scratch[0], moves, lists.chains
    )
    count, rated, winning = _list_moves(search, config, lists), 0, 0
    for move in range(count):
        rated |= 1 << move
        winning |= (moves[move].value == WON) << move
    finalists = rated
    if config.samples and rated != winning and (count > 1 or config.least_samples):
        rated, finalists = _sample(search, config, rated & ~winning, count)
    best = _best(moves, winning or finalists)
    copy_move(moves[best], answers[game])
    if not winning:
        describe_as_a_trial(search)
    return rated | winning, best


@subroutine
def _list_moves(search: Search, config: Duel, lists: ListSpace) -> int:
    deck, model, table, hand = search.deck, search.model, search.state.table, search.state.hand
    count, listed = 0, search.moves[config.given :]
    if config.listing.width:
        count = shortlist(deck, model, table, hand, config.listing, lists, listed)
        if listed[0].value < WON and table.drawn == NO_CARD and can_draw(table):
            count = add_holdings(
                deck, model, table, hand, lists, listed[:-1], min(count, len(listed) - 1)
            )
            # The evaluation cannot see the wins that a cover prepares, so this is always listed.
            has_replace = False
            for move in range(count):
                has_replace |= listed[move].type == REPLACE
            begin_move(listed[count], REPLACE)
            count += not has_replace
    update_belief(deck, model, table, hand, table.seat, JUST_MOVED, search.scratch.belief)
    for index in range(config.given + count):
        move = search.moves[index]
        move.value = evaluate_move(deck, model, table, hand, move, search.scratch)
    return config.given + count


@subroutine
def _best(moves: Array, among: int) -> int:
    best = -1
    for move in members(among):
        if best < 0 or moves[move].value > moves[best].value:
            best = widen(move)
    return best


@subroutine
def _top(moves: Array, among: int, count: int) -> int:
    chosen = 0
    for _ in range(min(count, popcount(among))):
        chosen |= 1 << _best(moves, among & ~chosen)
    return chosen


@subroutine
def _sample(search: Search, config: Duel, listed: int, count: int) -> tuple[int, int]:
    """Estimate the likelier moves. Returns them, and those of them that were never dropped."""
    state, moves, race = search.state, search.moves, search.state.race
    given, floor = listed & ((1 << config.given) - 1), moves[_best(moves, listed)].value - _MARGIN
    for move in range(count, MAX_WIDTH):
        moves[move].value = 0
    for move in range(MAX_WIDTH):
        found = state.estimates[move]
        found.trials = found.outs = found.later = found.threat_trials = found.threats = 0
    exchanges = replacing = others = 0
    for move in members(listed):
        exchanges |= (moves[move].type == EXCHANGE) << move
        replacing |= (moves[move].type == REPLACE) << move
        others |= (moves[move].type != PLAY or moves[move].value >= floor) << move
    others = (_top(moves, others & ~exchanges, _OTHERS) | given | replacing) & ~exchanges
    state.nodes = state.samples = 0
    nodes = _NODES_A_SAMPLE * max(config.samples, 200)
    if replacing:
        choose_piles(search, nodes)
    while others and state.samples < min(config.samples, state.dealer.pool.size):
        try_prospects(search, others)
        if state.nodes > 2 * nodes:
            break
    finalists = favourite = 0
    if exchanges:
        exchanges = _race_exchanges(search, config, exchanges, count)
        finalists, favourite = race.running & given, leader(race)
    _race(search, config, others | ((exchanges != 0) << favourite), config.samples, 0.0, True)
    finalists |= race.running
    for move in members(exchanges):  # They all leave the same table.
        state.estimates[move].threat_trials = state.estimates[favourite].threat_trials
        state.estimates[move].threats = state.estimates[favourite].threats
    for move in members(exchanges | others):
        chance = (1 - threat(search, widen(move))) * prospects(search, widen(move))
        moves[move].value = min(chance, WON - 1e-6)
    for move in members((exchanges | others) & ~finalists):  # Few samples may have flattered it.
        moves[move].value = min(moves[move].value, moves[_best(moves, finalists)].value)
    return exchanges | others, finalists


@subroutine
def _race_exchanges(search: Search, config: Duel, listed: int, count: int) -> int:
    """A short heat, then a final of its best and of the winner's neighbours. Returns all tried."""
    state, race, given = search.state, search.state.race, listed & ((1 << config.given) - 1)
    heat = final = _top(search.moves, listed, _EXCHANGES) | given
    if config.listing.width and config.samples > 2 * _ROUND and state.hand.size <= MAX_HAND_SIZE:
        _race(search, config, heat, 2 * _ROUND + config.least_samples // 8, _PRIOR_WEIGHT, False)
        while popcount(race.running) > _FINALISTS:
            drop_worst(race)
        final = race.running | given | add_neighbours(state.hand, search.moves, count, leader(race))
    prior_weight = _PRIOR_WEIGHT if final == heat else 0.0
    _race(search, config, final, config.samples, prior_weight, False)
    return heat | final


@subroutine
def _race(
    search: Search, config: Duel, entered: int, samples: int, prior_weight: float, by_threat: bool
) -> None:
    state, race = search.state, search.state.race
    begin_race(race, search.moves, MAX_WIDTH, prior_weight, WON)
    race.running, state.samples, state.nodes = entered, 0, 0
    given = entered & ((1 << config.given) - 1)
    least = min(samples, max(config.least_samples, 4 * _ROUND))
    while race.samples < (samples if popcount(race.running) > 1 else least):
        for _ in range(min(max(_ROUND, race.samples // 4), samples - race.samples)):
            if by_threat:
                try_threats(search, race.running)
            else:
                try_prospects(search, race.running)
            count_sample(race)
        drop_hopeless(race, config.errors)
        race.running |= given
        if state.nodes > _NODES_A_SAMPLE * config.samples:
            break
