"""Games that a model plays against itself, as examples to learn from."""

from typing import Annotated, NamedTuple

from pioche.engine.djardin.packed.state import (
    EXCHANGE,
    KINDS,
    NO_CARD,
    NOBODY,
    REPLACE,
    Deck,
    Hand,
    Move,
    PackedTable,
    Rng,
    begin_move,
    below,
    can_draw,
    can_replace,
    exchange_limit,
    extend_move,
    fraction,
    random_bits,
    unseen_copies,
)
from pioche.engine.djardin.packed.turns import deal_game, make_move
from pioche.engine.djardin.rules import MAX_PLAYERS
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Float32, Record, UInt8
from pioche.solvers.djardin.features import Features, Model, clue, situation
from pioche.solvers.djardin.search.chains import exchange_largest, greedy_move
from pioche.solvers.djardin.search.lookahead import LookSpace, state_value
from pioche.solvers.djardin.search.shortlist import WON, Effort, Scratch, evaluate_move, shortlist

_NO_CHOICE = -1.0
_DISCOUNT = 0.996  # A turn's discount. Without it, stalling for ever can look as good as winning.


class Example(Record):
    features: Features
    target: Float32
    seat: int
    best: Float32  # The value of the best move where the seat had to choose, else negative.
    explored: bool


class Revealed(Record):
    """A rival's hand, and what the seat to move knew about it."""

    situation: int
    clues: Annotated[Array[UInt8], KINDS]
    unseen: Annotated[Array[UInt8], KINDS]
    held: Annotated[Array[UInt8], KINDS]


class SelfPlay(NamedTuple):
    effort: Effort
    exploration: float  # The share of moves picked at random, from the list or outside it.
    trace_decay: float  # λ of TD(λ).
    greedy_share: float  # The share of two-player games in which one seat plays as `greedy`.
    crowd_share: float  # The share of games with three or four players.
    most_players: int = MAX_PLAYERS  # That the deck can seat.


@kernel
def play_examples(
    model: Model,
    rng: Rng,
    games: int,
    self_play: SelfPlay,
    space: LookSpace,
    examples: Array[Example],
    reveals: Array[Revealed],
) -> tuple[int, int]:
    """Play until `games` are done or room runs short; return the examples and hands recorded."""
    deck, table, stock, scratch = (
        model.deck,
        space.sampled.table,
        space.sampled.stock,
        space.scratch,
    )
    count = revealed = 0
    for _ in range(games):
        if count + 4 * deck.max_turns > len(examples):
            break
        players = 3 + below(rng, 2) if fraction(rng) < self_play.crowd_share else 2
        players, greedy = min(players, self_play.most_players), NOBODY
        if players == 2 and fraction(rng) < self_play.greedy_share:
            greedy = below(rng, 2)
        hands = space.sampled.hands[:players]
        deal_game(deck, table, hands, stock, random_bits(rng))
        first = count
        while not table.over:
            seat, move = table.seat, space.moves[0]
            if seat == greedy:
                greedy_move(deck, table, hands[seat], scratch.chains, move)
            else:
                _reveal_rival(deck, table, hands, reveals[revealed])
                revealed += 1
                move = _choose(model, rng, self_play, space, examples[count])
                count += 1
            make_move(deck, table, hands, stock, move)
            # Now and then, a position that the seat did not choose: after a draw, or out of turn.
            watcher = seat if move.type == EXCHANGE and below(rng, 2) else below(rng, 3 * players)
            if watcher < players and watcher != greedy and not table.over and move.type != REPLACE:
                state_value(model, table, hands, watcher, scratch)
                _fill_example(examples[count], scratch, watcher, _NO_CHOICE)
                count += 1
        for seat in range(players):
            result = state_value(model, table, hands, seat, scratch)
            _set_targets(examples[first:count], seat, result, self_play.trace_decay)
    return count, revealed


@inlined
def _choose(
    model: Model, rng: Rng, self_play: SelfPlay, space: LookSpace, example: Example
) -> Move:
    scratch, move, table = space.scratch, space.moves[0], space.sampled.table
    hand = space.sampled.hands[table.seat]
    count = shortlist(model, table, hand, self_play.effort, scratch, space.moves)
    best = move.value
    explored = best < WON and fraction(rng) < self_play.exploration
    if explored:
        move = space.moves[below(rng, count)]
        if table.drawn == NO_CARD and can_draw(model.deck, table) and below(rng, 3) == 0:
            _draw_at_random(model.deck, table, hand, rng, move)
    scratch.features.one = 0  # Stays so after a win, which has no features.
    evaluate_move(model, table, hand, move, scratch)
    _fill_example(example, scratch, table.seat, best)
    example.explored = explored
    return move


@inlined
def _draw_at_random(deck: Deck, table: PackedTable, hand: Hand, rng: Rng, move: Move) -> None:
    begin_move(move, EXCHANGE)
    for kind in range(deck.kinds):
        if hand.counts[kind] and below(rng, 2) and move.size < exchange_limit(deck, table):
            extend_move(move, kind, 0)
    if move.size == 0:
        exchange_largest(deck, table, hand, 0 if can_replace(deck, table) else 1, move)


@inlined
def _fill_example(example: Example, scratch: Scratch, seat: int, best: float) -> None:
    example.features = scratch.features
    example.seat, example.best, example.explored = seat, best, False


@inlined
def _reveal_rival(deck: Deck, table: PackedTable, hands: Array[Hand], revealed: Revealed) -> None:
    rival = (table.seat + 1) % table.players
    revealed.situation = situation(deck, table, rival)
    for kind in range(deck.kinds):
        revealed.clues[kind] = clue(table, rival, kind)
        revealed.unseen[kind] = unseen_copies(deck, table, hands[table.seat], kind)
        revealed.held[kind] = hands[rival].counts[kind]


@subroutine
def _set_targets(examples: Array[Example], seat: int, result: float, trace_decay: float) -> None:
    """λ-returns, cut wherever the seat strayed from its best move."""
    target = result
    for index in range(len(examples) - 1, -1, -1):
        example = examples[index]
        if example.seat == seat:
            example.target = target
            if example.explored:
                target = _DISCOUNT * example.best
            elif example.best >= 0:
                target = _DISCOUNT * (trace_decay * target + (1 - trace_decay) * example.best)
