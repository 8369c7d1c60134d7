"""Expectimax by sampling.

Each sample is a determinization: one deal of the unseen cards to the other hands and the stock,
in which every move at the root is tried. Below the root each seat takes the move that it ranks
first, or, in some samples, lays all that it can. Moves are dropped after each round of samples.
"""

from typing import NamedTuple

from pioche.engine.djardin.packed.packing import Positions
from pioche.engine.djardin.packed.state import (
    EXCHANGE,
    NO_CARD,
    NOBODY,
    PASS,
    Hand,
    Move,
    PackedTable,
    Rng,
    Stock,
    copy_move,
    fraction,
)
from pioche.engine.djardin.packed.turns import make_move
from pioche.engine.jit.bits import popcount
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, new, zeros
from pioche.solvers.djardin.features import (
    JUST_MOVED,
    TO_MOVE,
    WAITING,
    Determinization,
    Model,
    resample,
    seems_greedy,
    update_belief,
)
from pioche.solvers.djardin.search.chains import greedy_move
from pioche.solvers.djardin.search.race import (
    Race,
    begin_race,
    count_sample,
    drop_hopeless,
    drop_worst,
    leader,
)
from pioche.solvers.djardin.search.shortlist import (
    EVALUATIONS_A_TURN,
    MAX_WIDTH,
    WON,
    Effort,
    Scratch,
    add_holdings,
    find_win,
    shortlist,
    win_chance,
)

_TO_OTHERS, _TO_EXCHANGES = range(2)  # The reply to an exchange is kept apart, and reused.
_SHORTEST_ROUND = 16  # Samples, in a race.
_DRAWS = 10  # Cards of a sampled stock that are set aside for each turn.
_SEEMING_GREEDY = 0.1  # The chance that another player's turns look like a greedy one's.


class Lookahead(NamedTuple):
    depth: int  # Turns, the seat's own included.
    samples: int  # For the moves that last through every round.
    root: Effort
    below: Effort
    prior_weight: float = 8.0  # The samples that the evaluation of a move counts for.
    margin: float = 0.15  # Moves that it puts this far behind the best are not sampled.
    errors: float = 0.0  # Standard errors allowed to a move in a race; with 0, rounds halve them.
    greedy_prior: float = 0.0  # The chance that an opponent who has not yet moved is greedy.
    coherence: float = 0.0  # How well cards kept in an exchange go together, from 0 to 1.
    hands_known: bool = False


class LookSpace(NamedTuple):
    sampled: Determinization
    tried: Determinization  # The copy that a move is tried in.
    moves: Array[Move]
    replies: Array[Move]
    race: Race
    scratch: Scratch


def look_space() -> LookSpace:
    moves, replies = zeros(Move, MAX_WIDTH), zeros(Move, MAX_WIDTH)
    sampled, tried = zeros(Determinization, 2)
    return LookSpace(sampled, tried, moves, replies, new(Race), new(Scratch))


@kernel
def look_ahead(
    seen: Positions, game: int, model: Model, config: Lookahead, space: LookSpace
) -> None:
    """Choose a move in one game. With `hands_known`, the caller has put them in `sampled`."""
    table, hand, moves, race = seen.tables[game], seen.hands[game], space.moves, space.race
    count = shortlist(model, table, hand, config.root, space.scratch, moves)
    if config.root.all_exchanges and config.samples and moves[0].value < WON:
        count = add_holdings(model, table, hand, space.scratch, moves, count)
    begin_race(race, moves, count, config.prior_weight, config.margin)
    best = 0
    if popcount(race.running) > 1 and moves[0].value < WON and config.samples:
        space.sampled.table = table
        space.sampled.hands[table.seat] = hand
        _sample_moves(model, seen.rngs[game], config, space)
        best = leader(race)
    copy_move(moves[best], seen.moves[game])


@inlined
def _sample_moves(model: Model, rng: Rng, config: Lookahead, space: LookSpace) -> None:
    """A race, or sequential halving, until one move is left or the samples are spent."""
    race, scratch = space.race, space.scratch
    last_evaluation = scratch.evaluations + 4 * config.samples * config.depth * EVALUATIONS_A_TURN
    while popcount(race.running) > 1 and race.samples < config.samples:
        for _ in range(_round_length(race, config)):
            if scratch.evaluations > last_evaluation:
                return
            _sample_once(model, rng, config, space)
        if config.errors:
            drop_hopeless(race, config.errors)
        else:
            for _ in range(popcount(race.running) // 2):
                drop_worst(race)


@inlined
def _round_length(race: Race, config: Lookahead) -> int:
    if config.errors:
        goal = race.samples + max(_SHORTEST_ROUND, race.samples // 4)
    else:
        goal = max(1, 2 * config.samples // popcount(race.running))
    return min(goal, config.samples) - race.samples


@inlined
def _sample_once(model: Model, rng: Rng, config: Lookahead, space: LookSpace) -> None:
    race = space.race
    _determinize(model, rng, config, space)
    greedy = _sample_greedy_seats(space.sampled.table, config.greedy_prior, rng)
    space.replies[_TO_EXCHANGES].type = PASS  # Not yet worked out.
    for move in members(race.running):
        race.latest[move] = _try_move(model, space.moves[move], greedy, config, space)
    count_sample(race)


@inlined
def _determinize(model: Model, rng: Rng, config: Lookahead, space: LookSpace) -> None:
    """Sample the unseen cards, and sometimes again if the next player's would not win.

    Cards sampled one by one make a weaker hand than cards that a player chose to keep together.
    """
    table, hands, chain = space.sampled.table, space.sampled.hands, space.replies[_TO_OTHERS]
    resample(model, space.sampled, rng, config.hands_known)
    rival = (table.seat + 1) % table.players
    if config.coherence and table.last_move[rival] == EXCHANGE:
        kept = 1 - (table.last_size[rival] + model.deck.extra_draw) / table.hand_sizes[rival]
        retry, nodes = fraction(rng) < config.coherence * kept, config.below.win_nodes
        chains = space.scratch.chains
        if retry and not find_win(model.deck, table, hands[rival], nodes, chains, chain):
            resample(model, space.sampled, rng, config.hands_known)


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
def _try_move(model: Model, move: Move, greedy: int, config: Lookahead, space: LookSpace) -> float:
    """What a move is worth to its maker, `depth` turns on in the determinization."""
    sampled, tried, deck = space.sampled, space.tried, model.deck
    tried.table, tried.stock = sampled.table, sampled.stock
    table, stock, hands = tried.table, tried.stock, tried.hands[: tried.table.players]
    for seat in range(table.players):
        hands[seat] = sampled.hands[seat]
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
                greedy_move(deck, table, hand, space.scratch.chains, reply[0])
            else:
                shortlist(model, table, hand, config.below, space.scratch, reply)
        if table.seat == me and table.turns == horizon - 1:
            return reply[0].value
        make_move(deck, table, hands, stock, reply[0])
        which = _TO_OTHERS
    return state_value(model, table, hands, me, space.scratch)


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
    model: Model, table: PackedTable, hands: Array[Hand], seat: int, scratch: Scratch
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
    update_belief(model, table, hands[seat], seat, moment, scratch.belief)
    return win_chance(model, table, hands[seat], scratch, 0, False)
