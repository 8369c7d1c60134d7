"""A model of the other players: the hands that their last moves suggest, and their next moves."""

from typing import NamedTuple

from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    KINDS,
    PASS,
    PLAY,
    Deck,
    Hand,
    Move,
    PackedTable,
    Rng,
    Stock,
    add_card,
    add_cards,
    below,
    can_draw,
    can_replace,
    clear_hand,
    exchange_limit,
    fill_stock,
    fraction,
    remove_card,
    remove_cards,
    unseen_copies,
)
from pioche.engine.djardin.packed.turns import end_turn, show
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.solvers.djardin.features import Model, clue, situation
from pioche.solvers.djardin.search.chains import ChainSearch, find_chain

_NODES = 200  # For each chain of a sampled player.
_TRIES = 7  # To find a hand that explains a move.
_ANY = -1
_TELLING_EXCHANGES = 3  # After these, a hand gets no easier.
_PRIOR_TURNS = 3  # The turns that `replacing` counts for, beside those seen.


class Habits(NamedTuple):
    """What opponents are expected to do when they cannot go out. Otherwise they exchange."""

    laying: float  # The chance to lay a longest chain, for one who has never held back.
    laying_again: float  # The same for one who has just laid cards.
    replacing: float  # The chance to replace, before any turn has been seen.


class Sampler(Rng):
    """The source of all that is sampled: the cards that the searching seat has not seen."""

    pool: Hand
    stock: Stock
    chain: Move


@inlined
def gather_unseen(deck: Deck, table: PackedTable, hand: Hand, sampler: Sampler) -> None:
    sampler.pool.held = 0
    for kind in range(KINDS):
        sampler.pool.counts[kind] = unseen_copies(deck, table, hand, kind)
        sampler.pool.held |= (sampler.pool.counts[kind] > 0) << kind
    sampler.pool.size = fill_stock(sampler.stock, sampler.pool.counts)


@inlined
def will_lay(deck: Deck, table: PackedTable, seat: int, habits: Habits, rng: Rng) -> bool:
    chance = 0.0 if table.has_held_back[seat] else habits.laying
    if table.last_move[seat] == PLAY:
        chance = habits.laying_again / (1 + table.has_held_back[seat])
    return fraction(rng) < chance or not can_draw(deck, table)


@subroutine
def sample_old_cards(
    model: Model, table: PackedTable, seat: int, sampler: Sampler, chains: ChainSearch, hand: Hand
) -> None:
    """The cards that a seat held on to in its last move, by playing out how it came to make it.

    Cards that a player chose to keep fit the table and each other far better than chance ones.
    """
    size, last_move, chain = table.hand_sizes[seat], table.last_move[seat], sampler.chain
    clear_hand(hand)
    if last_move == EXCHANGE:
        _keep_a_chain(model, table, seat, sampler, chains, hand)
    elif last_move == COVER:  # The pile was chosen to suit the hand, so the hand suits the table.
        _fill_as_kept(model, hand, size, sampler)
        find_chain(model.deck, table, hand, chains, 0, _NODES, chain)
        clear_hand(hand)
        add_cards(hand, chain, chain.size)
        _fill_as_kept(model, hand, size, sampler)
    elif last_move == PLAY:
        likelihood = model.likelihood[situation(model.deck, table, seat)]
        for _ in range(size):
            total, chosen = 0.0, 0
            for kind in members(sampler.pool.held):  # Weighted reservoir sampling, of one card.
                copies = sampler.pool.counts[kind] - hand.counts[kind]
                weight = copies * likelihood[clue(table, seat, kind), kind]
                total += weight
                if fraction(sampler) * total < weight:
                    chosen = widen(kind)
            add_card(hand, chosen)


@subroutine
def _keep_a_chain(
    model: Model, table: PackedTable, seat: int, sampler: Sampler, chains: ChainSearch, hand: Hand
) -> None:
    """Fill an empty hand with what the seat kept in its exchange: a chain, or else easy cards."""
    size, chain = max(table.hand_sizes[seat] - model.deck.extra_draw, 1), sampler.chain
    kept = size - table.last_size[seat] if table.last_size[seat] else _ANY
    if kept == 0:
        return
    longest = size - 1 if kept == _ANY else kept + 1
    for attempt in range(_TRIES):
        _fill_as_kept(model, hand, size, sampler)
        find_chain(model.deck, table, hand, chains, 0, _NODES, chain)
        if kept <= chain.size <= longest or attempt == _TRIES - 1:
            break
        clear_hand(hand)
        add_cards(hand, chain, chain.size if chain.size < kept else 0)
    kept = min(chain.size, size - 1) if kept == _ANY else kept
    chained = min(chain.size, kept)
    remove_cards(hand, chain, chained)
    while hand.size > kept - chained:
        hardest, most = 0, -1.0
        for kind in members(hand.held):
            if model.hardness[kind] > most:
                hardest, most = widen(kind), model.hardness[kind]
        remove_card(hand, hardest)
    add_cards(hand, chain, chained)


@subroutine
def _fill_as_kept(model: Model, hand: Hand, size: int, sampler: Sampler) -> None:
    """With fewer hard cards for each exchange that a hand of this size has been through."""
    exchanges = max(size - model.deck.hand_size, 0) // max(model.deck.extra_draw, 1)
    aversion = 1 + min(exchanges, _TELLING_EXCHANGES)
    while hand.size < size:
        kind = _any_card(sampler)
        is_left = below(sampler, widen(sampler.pool.counts[kind])) >= hand.counts[kind]
        if is_left and fraction(sampler) * (1 + aversion * model.hardness[kind]) < 1:
            add_card(hand, kind)


@subroutine
def fill_hand(hand: Hand, size: int, sampler: Sampler) -> None:
    while hand.size < size:
        kind = _any_card(sampler)
        if below(sampler, widen(sampler.pool.counts[kind])) >= hand.counts[kind]:
            add_card(hand, kind)


@inlined
def _any_card(sampler: Sampler) -> int:
    return widen(sampler.stock.cards[below(sampler, sampler.pool.size)])


@subroutine
def reply_by_laying(
    deck: Deck, table: PackedTable, hand: Hand, chain: Move, chains: ChainSearch
) -> None:
    """Make what can be seen of a turn that lays all that it can, but does not win."""
    size = table.hand_sizes[table.seat]
    find_chain(deck, table, hand, chains, 0, _NODES, chain)
    move_type, count = PLAY, min(chain.size, size - 1)
    for index in range(count):
        show(table, widen(chain.cards[index]), widen(chain.cells[index]))
    if count == 0:
        count = min(size, exchange_limit(deck, table))
        move_type = EXCHANGE if count else PASS
    end_turn(deck, table, move_type, count)


@subroutine
def reply_by_drawing(deck: Deck, table: PackedTable, habits: Habits, sampler: Sampler) -> None:
    """Make what can be seen of a replacement or an exchange."""
    turns = table.turns // table.players + _PRIOR_TURNS
    habit = habits.replacing * _PRIOR_TURNS + table.replacements[table.seat]
    prefers_to = fraction(sampler) * turns < habit
    if can_replace(deck, table) and (prefers_to or not exchange_limit(deck, table)):
        show(table, _any_card(sampler), widen(table.piles[below(sampler, table.pile_count)]))
        end_turn(deck, table, COVER, 1)
    else:
        end_turn(deck, table, EXCHANGE, usual_exchange(deck, table.hand_sizes[table.seat]))


@inlined
def usual_exchange(deck: Deck, hand_size: int) -> int:
    return min(max(hand_size // 3, 1), deck.max_exchange)
