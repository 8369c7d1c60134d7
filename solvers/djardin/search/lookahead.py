"""Expectimax by sampling.

Each chance node, for the other hands and for the draws, is sampled from the unseen cards, with
the same samples for every move at the root. Below the root each seat takes the move that it
ranks first from its own side of the table, or, in some samples, lays all that it can. Some
of the moves are dropped after each round of samples.
"""

from typing import NamedTuple

import numpy as np

from pioche.engine.djardin.packed.state import (
    EXCHANGE,
    HAND,
    MOVE,
    NO_CARD,
    NOBODY,
    PASS,
    PLAY,
    STOCK,
    TABLE,
    Array,
    Deck,
    Hand,
    Move,
    PackedTable,
    Rng,
    Stock,
    add_card,
    add_cards,
    begin_move,
    can_draw,
    copy_move,
    extend_move,
    fraction,
    remove_card,
    remove_cards,
    scramble,
)
from pioche.engine.djardin.packed.turns import make_move
from pioche.engine.djardin.rules import MAX_PLAYERS
from pioche.engine.jit.bits import popcount
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.solvers.djardin.features import (
    JUST_MOVED,
    TO_MOVE,
    WAITING,
    Model,
    resample,
    seems_greedy,
    update_belief,
)
from pioche.solvers.djardin.search.chains import exchange_all, greedy_move
from pioche.solvers.djardin.search.shortlist import (
    EVALUATIONS_A_TURN,
    MAX_WIDTH,
    RACE,
    ROOT_WIN_NODES,
    WON,
    Effort,
    ListSpace,
    begin_race,
    count_sample,
    drop_hopeless,
    drop_worst,
    find_win,
    leader,
    list_space,
    shortlist,
    win_chance,
)

# Exchanges that the evaluation overlooks, as it sees only two placements ahead: those that keep
# a chain in hand, to lay later together with the new cards, and those next to a good one.

_SHORTER = 2  # Also keep the chain less its last card, and less its last two.


@subroutine
def add_holdings(
    deck: Deck,
    model: Model,
    table: PackedTable,
    hand: Hand,
    space: ListSpace,
    moves: Array,
    count: int,
) -> int:
    """Add to a fresh shortlist those that it lacks, and return its new length."""
    if table.drawn != NO_CARD or not can_draw(table):
        return count
    chain = space.beams[0, 0]
    greedy_move(deck, table, hand, space.chains, chain)
    if chain.type != PLAY:
        return count
    for kept in range(max(chain.size - _SHORTER, 1), chain.size + 1):
        remove_cards(hand, chain, kept)
        spare = hand.held if kept == chain.size else 0
        count = _add_exchange(deck, model, table, hand, chain, kept, space, moves, count)
        for kind in members(spare):  # The whole chain, and one more card.
            remove_card(hand, kind)
            chain.cards[kept] = kind
            count = _add_exchange(deck, model, table, hand, chain, kept + 1, space, moves, count)
            add_card(hand, kind)
        add_cards(hand, chain, kept)
    return count


@subroutine
def add_neighbours(hand: Hand, moves: Array, count: int, centre: int) -> int:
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
            if exchange.size:
                index = _first_like(moves, count)
                found |= 1 << index
                count += index == count
    return found


@subroutine
def _first_like(moves: Array, last: int) -> int:
    """The first exchange of the same cards as `moves[last]`."""
    for index in range(last):
        if moves[index].type == EXCHANGE and _cards_key(moves[index]) == _cards_key(moves[last]):
            return index
    return last


@subroutine
def _add_exchange(
    deck: Deck,
    model: Model,
    table: PackedTable,
    rest: Hand,
    chain: Move,
    kept: int,
    space: ListSpace,
    moves: Array,
    count: int,
) -> int:
    """Add the exchange of `rest`, which is the hand less the first `kept` cards of `chain`."""
    if count == len(moves) or rest.size == 0:
        return count
    exchange = moves[count]
    exchange_all(rest, exchange)
    if _first_like(moves, count) < count:
        return count
    remove_cards(rest, exchange, exchange.size)
    add_cards(rest, chain, kept)
    draws = exchange.size + 1
    exchange.value = win_chance(deck, model, table, rest, space.scratch[0], draws, False)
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


SAMPLED, TRIED = WORLDS = range(2)  # A sampled world, and the copy that a move is tried in.
_TO_OTHERS, _TO_EXCHANGES = range(2)  # The reply to an exchange is kept apart, and reused.
_SHORTEST_ROUND = 16  # Samples, in a race.
_DRAWS = 10  # Cards of a sampled stock that are set aside for each turn.
_SEEMING_GREEDY = 0.1  # The chance that another player's turns look like a greedy one's.


class Config(NamedTuple):
    depth: int = 0  # Turns, the seat's own included.
    samples: int = 0  # For the moves that last through every round.
    prior_weight: float = 8.0  # The samples that the evaluation of a move counts for.
    margin: float = 0.15  # Moves that it puts this far behind the best are not sampled.
    errors: float = 0.0  # Standard errors allowed to a move in a race; with 0, rounds halve them.
    root: Effort = Effort(width=0, beam=0, win_nodes=ROOT_WIN_NODES)
    below: Effort = Effort(width=1, beam=2, win_nodes=200)
    greedy_prior: float = 0.0  # The chance that an opponent who has not yet moved is greedy.
    coherence: float = 0.0  # How well cards kept in an exchange go together, from 0 to 1.
    hands_known: bool = False


class World(NamedTuple):
    """Room for sampled games. `pool` is scratch for dealing them."""

    tables: Array
    hands: Array
    stocks: Array
    pool: Array


class LookSpace(NamedTuple):
    world: World
    moves: Array
    race: Array
    replies: Array
    lists: ListSpace


def look_space() -> LookSpace:
    tables, stocks = np.zeros(len(WORLDS), TABLE), np.zeros(len(WORLDS), STOCK)
    world = World(tables, np.zeros((len(WORLDS), MAX_PLAYERS), HAND), stocks, np.zeros(1, HAND))
    moves, replies = np.zeros(MAX_WIDTH, MOVE), np.zeros(2, MOVE)
    return LookSpace(world, moves, np.zeros(1, RACE), replies, list_space())


@kernel
def look_ahead(
    decks: Array,
    models: Array,
    tables: Array,
    hands: Array,
    rngs: Array,
    game: int,
    config: Config,
    space: LookSpace,
    answers: Array,
) -> None:
    """Choose a move in one game. With `hands_known`, the caller has put them in the world."""
    deck, model, world, moves = decks[0], models[0], space.world, space.moves
    count = shortlist(deck, model, tables[game], hands[game], config.root, space.lists, moves)
    if config.root.all_exchanges and config.samples and moves[0].value < WON:
        count = add_holdings(deck, model, tables[game], hands[game], space.lists, moves, count)
    race = space.race[0]
    begin_race(race, moves, count, config.prior_weight, config.margin)
    best = 0
    if popcount(race.running) > 1 and moves[0].value < WON and config.samples:
        world.tables[SAMPLED] = tables[game]
        world.hands[SAMPLED, tables[game].seat] = hands[game]
        _sample_moves(deck, model, rngs[game], config, space)
        best = leader(race)
    copy_move(moves[best], answers[game])


@inlined
def _sample_moves(deck: Deck, model: Model, rng: Rng, config: Config, space: LookSpace) -> None:
    """A race, or sequential halving, until one move is left or the samples are spent."""
    race, scratch = space.race[0], space.lists.scratch[0]
    last_evaluation = scratch.evaluations + 4 * config.samples * config.depth * EVALUATIONS_A_TURN
    while popcount(race.running) > 1 and race.samples < config.samples:
        for _ in range(_round_length(race, config)):
            if scratch.evaluations > last_evaluation:
                return
            _sample_once(deck, model, rng, config, space)
        if config.errors:
            drop_hopeless(race, config.errors)
        else:
            for _ in range(popcount(race.running) // 2):
                drop_worst(race)


@inlined
def _round_length(race: Array, config: Config) -> int:
    if config.errors:
        goal = race.samples + max(_SHORTEST_ROUND, race.samples // 4)
    else:
        goal = max(1, 2 * config.samples // popcount(race.running))
    return min(goal, config.samples) - race.samples


@inlined
def _sample_once(deck: Deck, model: Model, rng: Rng, config: Config, space: LookSpace) -> None:
    race = space.race[0]
    _deal_a_world(deck, model, rng, config, space)
    greedy = _sample_greedy_seats(space.world.tables[SAMPLED], config.greedy_prior, rng)
    space.replies[_TO_EXCHANGES].type = PASS  # Not yet worked out.
    for move in members(race.running):
        race.latest[move] = _try_move(deck, model, space.moves[move], greedy, config, space)
    count_sample(race)


@inlined
def _deal_a_world(deck: Deck, model: Model, rng: Rng, config: Config, space: LookSpace) -> None:
    """Sample the unseen cards, and sometimes again if the next player's would not win.

    Cards sampled one by one make a weaker hand than cards that a player chose to keep together.
    """
    world, chains, chain = space.world, space.lists.chains, space.replies[_TO_OTHERS]
    table, hands, stock = world.tables[SAMPLED], world.hands[SAMPLED], world.stocks[SAMPLED]
    resample(deck, model, table, hands, stock, world.pool[0], rng, config.hands_known)
    rival = (table.seat + 1) % table.players
    if config.coherence and table.last_move[rival] == EXCHANGE:
        kept = 1 - (table.last_size[rival] + 1) / table.hand_sizes[rival]
        retry = fraction(rng) < config.coherence * kept
        if retry and not find_win(deck, table, hands[rival], config.below.win_nodes, chains, chain):
            resample(deck, model, table, hands, stock, world.pool[0], rng, config.hands_known)


@inlined
def _sample_greedy_seats(table: PackedTable, greedy_prior: float, rng: Rng) -> int:
    """A set of opponents, drawn by Bayes' rule from how they have played."""
    seats = 0
    for seat in range(table.players):
        if seat != table.seat and not table.has_held_back[seat]:
            other = (1 - greedy_prior) * (_SEEMING_GREEDY if seems_greedy(table, seat) else 1)
            seats |= (fraction(rng) * (greedy_prior + other) < greedy_prior) << seat
    return seats


@inlined
def _try_move(
    deck: Deck, model: Model, move: Move, greedy: int, config: Config, space: LookSpace
) -> float:
    """What a move is worth to its maker, `depth` turns on in the sampled world."""
    world = space.world
    world.tables[TRIED] = world.tables[SAMPLED]
    world.stocks[TRIED] = world.stocks[SAMPLED]
    table, stock = world.tables[TRIED], world.stocks[TRIED]
    for seat in range(table.players):
        world.hands[TRIED, seat] = world.hands[SAMPLED, seat]
    hands = world.hands[TRIED, : table.players]
    me, horizon = table.seat, table.turns + config.depth
    make_move(deck, table, hands, stock, move)
    # Every exchange leaves the next player the same table, so one reply serves them all.
    which = _TO_EXCHANGES if move.type == EXCHANGE and table.seat != me else _TO_OTHERS
    while not table.over and table.turns < horizon:
        hand, reply = hands[table.seat], space.replies[which:]
        if table.drawn == NO_CARD:
            _align_draws(table, stock, horizon - table.turns)
        if which == _TO_OTHERS or reply[0].type == PASS:
            if (greedy >> table.seat) & 1:
                greedy_move(deck, table, hand, space.lists.chains, reply[0])
            else:
                shortlist(deck, model, table, hand, config.below, space.lists, reply)
        if table.seat == me and table.turns == horizon - 1:
            return reply[0].value
        make_move(deck, table, hands, stock, reply[0])
        which = _TO_OTHERS
    return state_value(deck, model, table, hands, me, space.lists.scratch[0])


@inlined
def _align_draws(table: PackedTable, stock: Stock, turn: int) -> None:
    """Bring this turn's own part of the stock to the top.

    The stock stays random, but every move that is tried now meets the same later draws, however
    many cards it drew itself. That takes much of the luck out of comparing the moves.
    """
    if (turn + 1) * _DRAWS <= table.stock_size:
        for card in range(_DRAWS):
            own, top = (turn - 1) * _DRAWS + card, table.stock_size - 1 - card
            stock.cards[own], stock.cards[top] = stock.cards[top], stock.cards[own]


@subroutine
def state_value(
    deck: Deck, model: Model, table: PackedTable, hands: Array, seat: int, scratch: Array
) -> float:
    """A seat's score in a finished game, or its chance to win between two turns."""
    if table.over:
        if table.winner == NOBODY:
            return 1 / table.players
        return WON if table.winner == seat else 0.0
    moment = WAITING
    if table.seat == seat:
        moment = TO_MOVE
    elif table.seat == (seat + 1) % table.players:
        moment = JUST_MOVED
    update_belief(deck, model, table, hands[seat], seat, moment, scratch.belief)
    return win_chance(deck, model, table, hands[seat], scratch, 0, False)
