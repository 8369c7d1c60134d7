"""`champion`'s search. Most games are a race to go out, so a move is worth

    (1 − threat) × (the chance to go out next turn + the chance to win later),

where the *threat* is the chance that an opponent goes out first. The threat depends on the table
that a move leaves, and the *prospects*, in brackets, on the cards that it keeps, so each is
sampled on its own. Whether a hand can go out is searched; only "later" is left to a network.
"""

import math
from typing import Annotated, NamedTuple

from pioche.engine.djardin.packed.packing import Positions
from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    KINDS,
    NO_CARD,
    PLAY,
    REPLACE,
    Hand,
    Move,
    PackedTable,
    add_card,
    begin_move,
    can_draw,
    can_replace,
    copy_move,
    has,
    put,
    random_bits,
    remove_cards,
    shuffle,
    take_back,
)
from pioche.engine.djardin.packed.turns import end_turn, show
from pioche.engine.djardin.rules import MAX_HAND_SIZE, MAX_PLAYERS
from pioche.engine.jit.bits import popcount, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Record, new, zeros
from pioche.solvers.djardin.evaluation import evaluate
from pioche.solvers.djardin.features import (
    JUST_MOVED,
    Model,
    describe_hand,
    describe_table,
    update_belief,
)
from pioche.solvers.djardin.search.chains import find_chain
from pioche.solvers.djardin.search.opponents import (
    Habits,
    Sampler,
    fill_hand,
    gather_unseen,
    reply_by_drawing,
    reply_by_laying,
    sample_old_cards,
    usual_exchange,
    will_lay,
)
from pioche.solvers.djardin.search.race import (
    Race,
    begin_race,
    count_sample,
    drop_hopeless,
    drop_worst,
    leader,
)
from pioche.solvers.djardin.search.shortlist import (
    MAX_WIDTH,
    WON,
    Effort,
    Scratch,
    add_holdings,
    add_neighbours,
    evaluate_move,
    shortlist,
    win_chance,
)

# A rival who nearly went out still holds those cards, which no feature shows. So the log-odds of
# winning later fall by `_PERSISTENCE` times the excess of this turn's threat over the usual one.
_USUAL_THREAT, _PERSISTENCE = 0.3, 1.3
_AIM = 0.8  # A real cover is chosen for its threat too, and leaves this share of a rollout's.
_REDRAWS = 3  # Samples that share the cards which an opponent kept in an exchange.
_OVERHEAD = 20  # Nodes.
_ROUND = 24  # Samples between two looks at a race, at least.
_EXCHANGES, _FINALISTS, _OTHERS = 12, 4, 6  # Moves that enter a race.
_MARGIN = 0.08  # Chains that the evaluation puts this far behind are not sampled.
_PRIOR_WEIGHT = 16.0  # The samples that the evaluation of an exchange counts for in its heat.
_NODES_A_SAMPLE = 400  # A race ends once it has spent this many for each sample allowed.


class Settings(NamedTuple):
    listing: Effort  # With a width of 0, only the given moves are rated.
    samples: int  # For a move that lasts through its race.
    given: int = 0  # Moves that the caller has put first in the list. They are never dropped.
    least_samples: int = 0  # Even for a move with no rival left.
    errors: float = 2.0  # The standard errors allowed to a move in a race.
    win_nodes: int = 1_000  # For each search for a win in a rollout.
    habits: Habits = Habits(0.15, 0.9, 0.13)
    optimism: float = 0.0  # Added to the log-odds of winning later.


class Estimate(Record):
    rollouts: float
    outs: float  # The rollouts in which the seat can go out on its next turn.
    later: float  # Its chance to win, summed over the other rollouts.
    threat_rollouts: float
    threats: float  # Those in which an opponent can go out first.


class State(Record):
    table: PackedTable  # The position searched,
    hand: Hand
    after: PackedTable  # and the same after a move and the replies.
    next_hand: Hand
    old_cards: Annotated[Array[Hand], MAX_PLAYERS]  # Of the opponents, in this sample.
    hands: Annotated[Array[Hand], MAX_PLAYERS]
    laying: int  # The set of those who lay cards.
    sampler: Sampler
    samples: int
    best_pile: Annotated[Array[int], KINDS]  # For a replacement, by the card drawn.
    threat_weight: Annotated[Array[float], KINDS]
    estimates: Annotated[Array[Estimate], MAX_WIDTH]
    race: Race
    nodes: int  # Spent so far; other work counts as some nodes too.
    scratch: Scratch


class Search(NamedTuple):
    model: Model
    later_model: Model
    settings: Settings
    state: State
    moves: Array[Move]


def champion_space() -> tuple[State, Array[Move]]:
    """The last two fields of a `Search`."""
    return new(State), zeros(Move, MAX_WIDTH)


@kernel
def rate_moves(seen: Positions, game: int, search: Search) -> tuple[int, int]:
    """Choose a move in one game. Returns the set of `search.moves` that are rated, and the best.

    It leaves in its scratch the features by which `later_model` would judge this position.
    """
    state, moves, settings = search.state, search.moves, search.settings
    state.table, state.hand = seen.tables[game], seen.hands[game]
    state.sampler.state = seen.rngs[game].state
    gather_unseen(seen.deck, state.table, state.hand, state.sampler)
    count, rated, winning = _list_moves(search), 0, 0
    for move in range(count):
        rated |= 1 << move
        winning |= (moves[move].value == WON) << move
    finalists = rated
    if settings.samples and rated != winning and (count > 1 or settings.least_samples):
        rated, finalists = _sample(search, rated & ~winning, count)
    best = _best(moves, winning or finalists)
    copy_move(moves[best], seen.moves[game])
    if not winning:
        _describe_as_a_rollout(search)
    return rated | winning, best


@subroutine
def _list_moves(search: Search) -> int:
    model, table, hand = search.model, search.state.table, search.state.hand
    settings, scratch = search.settings, search.state.scratch
    count, listed = 0, search.moves[settings.given :]
    if settings.listing.width:
        count = shortlist(model, table, hand, settings.listing, scratch, listed)
        if listed[0].value < WON and table.drawn == NO_CARD and can_draw(model.deck, table):
            count = add_holdings(
                model, table, hand, scratch, listed[:-1], min(count, len(listed) - 1)
            )
            # The evaluation cannot see the wins that a cover prepares, so this is always listed.
            has_replace = False
            for index in range(count):
                has_replace |= listed[index].type == REPLACE
            begin_move(listed[count], REPLACE)
            count += can_replace(model.deck, table) and not has_replace
    update_belief(model, table, hand, table.seat, JUST_MOVED, scratch.belief)
    for index in range(settings.given + count):
        move = search.moves[index]
        move.value = evaluate_move(model, table, hand, move, scratch)
    return settings.given + count


@subroutine
def _best(moves: Array[Move], among: int) -> int:
    best = -1
    for move in members(among):
        if best < 0 or moves[move].value > moves[best].value:
            best = widen(move)
    return best


@subroutine
def _top(moves: Array[Move], among: int, count: int) -> int:
    chosen = 0
    for _ in range(min(count, popcount(among))):
        chosen |= 1 << _best(moves, among & ~chosen)
    return chosen


@subroutine
def _sample(search: Search, listed: int, count: int) -> tuple[int, int]:
    """Estimate the likelier moves. Returns them, and those of them that were never dropped."""
    state, moves, race, settings = search.state, search.moves, search.state.race, search.settings
    given, floor = listed & ((1 << settings.given) - 1), moves[_best(moves, listed)].value - _MARGIN
    for move in range(count, MAX_WIDTH):
        moves[move].value = 0
    for move in range(MAX_WIDTH):
        found = state.estimates[move]
        found.rollouts = found.outs = found.later = found.threat_rollouts = found.threats = 0
    exchanges = replacing = others = 0
    for move in members(listed):
        exchanges |= (moves[move].type == EXCHANGE) << move
        replacing |= (moves[move].type == REPLACE) << move
        others |= (moves[move].type != PLAY or moves[move].value >= floor) << move
    others = (_top(moves, others & ~exchanges, _OTHERS) | given | replacing) & ~exchanges
    state.nodes = state.samples = 0
    nodes = _NODES_A_SAMPLE * max(settings.samples, 200)
    if replacing:
        _choose_piles(search, nodes)
    while others and state.samples < min(settings.samples, state.sampler.pool.size):
        _try_prospects(search, others)
        if state.nodes > 2 * nodes:
            break
    finalists = favourite = 0
    if exchanges:
        exchanges = _race_exchanges(search, exchanges, count)
        finalists, favourite = race.running & given, leader(race)
    _race(search, others | ((exchanges != 0) << favourite), settings.samples, 0.0, True)
    finalists |= race.running
    for move in members(exchanges):  # They all leave the same table.
        state.estimates[move].threat_rollouts = state.estimates[favourite].threat_rollouts
        state.estimates[move].threats = state.estimates[favourite].threats
    for move in members(exchanges | others):
        chance = (1 - _threat(search, widen(move))) * _prospects(search, widen(move))
        moves[move].value = min(chance, WON - 1e-6)
    for move in members((exchanges | others) & ~finalists):  # Few samples may have flattered it.
        moves[move].value = min(moves[move].value, moves[_best(moves, finalists)].value)
    return exchanges | others, finalists


@subroutine
def _race_exchanges(search: Search, listed: int, count: int) -> int:
    """A short heat, then a final of its best and of the winner's neighbours. Returns all tried."""
    state, race, settings = search.state, search.state.race, search.settings
    given = listed & ((1 << settings.given) - 1)
    heat = final = _top(search.moves, listed, _EXCHANGES) | given
    if (
        settings.listing.width
        and settings.samples > 2 * _ROUND
        and state.hand.size <= MAX_HAND_SIZE
    ):
        _race(search, heat, 2 * _ROUND + settings.least_samples // 8, _PRIOR_WEIGHT, False)
        while popcount(race.running) > _FINALISTS:
            drop_worst(race)
        near = add_neighbours(search.model.deck, state.hand, search.moves, count, leader(race))
        final = race.running | given | near
    prior_weight = _PRIOR_WEIGHT if final == heat else 0.0
    _race(search, final, settings.samples, prior_weight, False)
    return heat | final


@subroutine
def _race(search: Search, entered: int, samples: int, prior_weight: float, by_threat: bool) -> None:
    state, race, settings = search.state, search.state.race, search.settings
    begin_race(race, search.moves, MAX_WIDTH, prior_weight, WON)
    race.running, state.samples, state.nodes = entered, 0, 0
    given = entered & ((1 << settings.given) - 1)
    least = min(samples, max(settings.least_samples, 4 * _ROUND))
    while race.samples < (samples if popcount(race.running) > 1 else least):
        for _ in range(min(max(_ROUND, race.samples // 4), samples - race.samples)):
            if by_threat:
                _try_threats(search, race.running)
            else:
                _try_prospects(search, race.running)
            count_sample(race)
        drop_hopeless(race, settings.errors)
        race.running |= given
        if state.nodes > _NODES_A_SAMPLE * settings.samples:
            break


@inlined
def _threat(search: Search, move: int) -> float:
    found = search.state.estimates[move]
    return min(found.threats / max(found.threat_rollouts, 1), 1.0)


@subroutine
def _prospects(search: Search, move: int) -> float:
    """The mover's chance to win, if no opponent goes out before its next turn."""
    found, table = search.state.estimates[move], search.state.table
    failures, shift = found.rollouts - found.outs, search.settings.optimism
    goes_on = table.turns + table.players < search.model.deck.max_turns
    if goes_on and table.players == 2 and table.last_move[1 - table.seat] != PLAY:
        shift += _PERSISTENCE * (_USUAL_THREAT - _threat(search, move))
    for_, against = found.later * math.exp(shift), failures - found.later
    return (found.outs + failures * for_ / max(for_ + against, 1e-9)) / found.rollouts


@subroutine
def _try_prospects(search: Search, moves: int) -> None:
    """One rollout of each of a set of moves, with the same draws and replies."""
    state, hand, sampler = search.state, search.state.next_hand, search.state.sampler
    first, seed = _new_sample(search, 0)
    for index in members(moves):
        move, found = search.moves[index], state.estimates[index]
        _make(search, move, first, seed)
        while state.after.seat != state.table.seat and not state.after.over:
            _reply(search)
        state.next_hand = state.hand
        remove_cards(hand, move, move.size if move.type != COVER else 0)
        draws = move.size + search.model.deck.extra_draw if move.type == EXCHANGE else 0
        for draw in range(min(draws, sampler.pool.size)):
            add_card(hand, widen(sampler.stock.cards[(first + draw) % sampler.pool.size]))
        value = _value_to_move(search, state.after, hand)
        found.rollouts += 1
        found.outs += value == WON
        found.later += value * (value < WON)
        state.race.latest[index] = value


@subroutine
def _try_threats(search: Search, moves: int) -> None:
    """One rollout of each of a set of moves, against the same hands."""
    state, after, me = search.state, search.state.after, search.state.table.seat
    first, seed = _new_sample(search, (1 << state.table.players) - 1)
    for index in members(moves):
        _make(search, search.moves[index], first, seed)
        loses = False
        while after.seat != me and not after.over and not loses:
            hand = state.hands[after.seat]
            loses = _longest_chain(search, after, hand, hand.size - 1) > 0
            _reply(search)
        state.estimates[index].threat_rollouts += 1
        is_replace = search.moves[index].type == REPLACE
        loss = loses * (
            state.threat_weight[state.sampler.stock.cards[first]] if is_replace else 1.0
        )
        state.estimates[index].threats += loss
        state.race.latest[index] = (1 - loss) * _prospects(search, widen(index))


@subroutine
def _new_sample(search: Search, seats: int) -> tuple[int, int]:
    """Sample the hands of a set of seats, and of those who will lay cards.

    Returns where the draws start in the stock, and a seed for the replies. Each unseen card
    starts one sample before any starts two, which takes much of the luck out of the estimates.
    """
    state, table, sampler = search.state, search.state.table, search.state.sampler
    first, state.laying = state.samples % sampler.pool.size, 0
    if first == 0:
        shuffle(sampler, sampler.stock.cards, sampler.pool.size)
    for seat in range(table.players):
        lays = will_lay(search.model.deck, table, seat, search.settings.habits, sampler)
        state.laying |= lays << seat
        if seat != table.seat and (lays or has(seats, seat)):
            if not seats or table.last_move[seat] != EXCHANGE or state.samples % _REDRAWS == 0:
                old = state.old_cards[seat]
                sample_old_cards(search.model, table, seat, sampler, state.scratch.chains, old)
                state.nodes += 10 * _OVERHEAD
            state.hands[seat] = state.old_cards[seat]
            fill_hand(state.hands[seat], table.hand_sizes[seat], sampler)
    state.samples += 1
    return first, random_bits(sampler)


@subroutine
def _make(search: Search, move: Move, first: int, seed: int) -> None:
    """Put in `after` the table that a move leaves."""
    state, after = search.state, search.state.after
    state.after = state.table
    after.drawn, state.sampler.state = NO_CARD, seed
    if move.type == REPLACE:
        drawn = widen(state.sampler.stock.cards[first])
        show(after, drawn, state.best_pile[drawn])
    for index in range(move.size if move.type != EXCHANGE else 0):
        show(after, widen(move.cards[index]), widen(move.cells[index]))
    move_type, size = (COVER, 1) if move.type == REPLACE else (move.type, move.size)
    end_turn(search.model.deck, after, move_type, size)


@subroutine
def _reply(search: Search) -> None:
    state, after, deck = search.state, search.state.after, search.model.deck
    if has(state.laying, after.seat):
        hand = state.hands[after.seat]
        reply_by_laying(deck, after, hand, state.sampler.chain, state.scratch.chains)
    else:
        reply_by_drawing(deck, after, search.settings.habits, state.sampler)


@subroutine
def _choose_piles(search: Search, nodes: int) -> None:
    """For each card that a replacement may draw, find a pile: if possible, one that readies a win.

    A card that opens the table to the mover opens it to the others too, so threats come when most
    can be won. `threat_weight` weighs them by that. The scratch must hold the mover's belief.
    """
    state, table, hand = search.state, search.state.table, search.state.hand
    pool, total = state.sampler.pool, 0.0
    for kind in members(pool.held):
        best = -1.0
        for pile in range(table.pile_count):
            cell = widen(table.piles[pile])
            covered = put(table, widen(kind), cell)
            value = win_chance(search.model, table, hand, state.scratch, 0, False)
            if value + WON > best and _longest_chain(search, table, hand, hand.size - 1):
                value += WON
            take_back(table, cell, covered)
            if value > best:
                best, state.best_pile[kind] = value, cell
            if state.nodes > nodes:
                break
        state.threat_weight[kind] = 2 if best >= WON else 1
        total += state.threat_weight[kind] * pool.counts[kind]
    for kind in members(pool.held):
        state.threat_weight[kind] *= _AIM * pool.size / total


@subroutine
def _longest_chain(search: Search, table: PackedTable, hand: Hand, over: int) -> int:
    state, chain, chains = search.state, search.state.sampler.chain, search.state.scratch.chains
    find_chain(search.model.deck, table, hand, chains, over, search.settings.win_nodes, chain)
    state.nodes += chains.nodes + _OVERHEAD
    return chain.size


@subroutine
def _value_to_move(search: Search, table: PackedTable, hand: Hand) -> float:
    """WON if the seat to move can go out; else its chance to win later, by `later_model`."""
    if table.over:
        return 1 / table.players
    left = hand.size - _longest_chain(search, table, hand, 0)
    if left == 0:
        return WON
    model, scratch = search.model, search.state.scratch
    belief, features = scratch.belief, scratch.features
    update_belief(model, table, hand, table.seat, JUST_MOVED, belief)
    describe_table(model, table, hand, belief, features)
    describe_hand(model, hand, belief, 0, True, features)
    features.first_turn[0] = features.first_turn[1] = 0
    features.draws, features.exchanging = min(left, 8) / 4, left == 1  # Left by a longest chain.
    return min(evaluate(search.later_model, features, scratch.layers), WON - 1e-6)


@subroutine
def _describe_as_a_rollout(search: Search) -> None:
    """Leave in the scratch the features of the position searched, as a rollout would have them."""
    table, deck = search.state.table, search.model.deck
    rival = (table.seat + 1) % table.players
    if table.last_move[rival] == EXCHANGE and table.has_held_back[rival]:
        table.last_size[rival] = usual_exchange(deck, table.hand_sizes[rival] - deck.extra_draw)
    _value_to_move(search, table, search.state.hand)
