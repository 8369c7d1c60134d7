"""A model of the other players: the hands that their last moves suggest, and their next moves."""

from typing import Any

from pioche.engine.djardin.packed.state import (
    COVER,
    EXCHANGE,
    HAND,
    KINDS,
    MOVE,
    PASS,
    PLAY,
    RNG,
    STOCK,
    Deck,
    Hand,
    PackedTable,
    add_card,
    add_cards,
    below,
    can_draw,
    clear_hand,
    fill_stock,
    fraction,
    record,
    remove_card,
    remove_cards,
    unseen_copies,
)
from pioche.engine.djardin.packed.turns import end_turn, show
from pioche.engine.jit.bits import widen
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.solvers.djardin.features import Model, clue, situation
from pioche.solvers.djardin.search.chains import ChainSpace, find_chain

Dealer = Any

# What opponents are expected to do when they cannot go out; the rest of the time they exchange.
HABITS = record(
    ("laying", "f8"),  # The chance to lay a longest chain, for one who has never held back.
    ("laying_again", "f8"),  # The same for one who has just laid cards.
    ("replacing", "f8"),  # The chance to replace, before any turn has been seen.
)
# The source of all that is sampled: the cards that the searching seat has not seen.
DEALER = record(("pool", HAND), ("stock", STOCK), ("rng", RNG), ("chain", MOVE), ("habits", HABITS))
_NODES = 200  # For each chain of a sampled player.
_TRIES = 7  # To find a hand that explains a move.
_ANY = -1
_TELLING_EXCHANGES = 3  # After these, a hand gets no easier.
_PRIOR_TURNS = 3  # The turns that `replacing` counts for, beside those seen.


@inlined
def gather_unseen(deck: Deck, table: PackedTable, hand: Hand, dealer: Dealer) -> None:
    dealer.pool.held = 0
    for kind in range(KINDS):
        dealer.pool.counts[kind] = unseen_copies(deck, table, hand, kind)
        dealer.pool.held |= (dealer.pool.counts[kind] > 0) << kind
    dealer.pool.size = fill_stock(dealer.stock, dealer.pool.counts)


@inlined
def will_lay(table: PackedTable, seat: int, dealer: Dealer) -> bool:
    chance = 0.0 if table.has_held_back[seat] else dealer.habits.laying
    if table.last_move[seat] == PLAY:
        chance = dealer.habits.laying_again / (1 + table.has_held_back[seat])
    return fraction(dealer.rng) < chance or not can_draw(table)


@subroutine
def sample_old_cards(
    deck: Deck,
    model: Model,
    table: PackedTable,
    seat: int,
    dealer: Dealer,
    space: ChainSpace,
    hand: Hand,
) -> None:
    """The cards that a seat held on to in its last move, by playing out how it came to make it.

    Cards that a player chose to keep fit the table and each other far better than chance ones.
    """
    size, last_move, chain = table.hand_sizes[seat], table.last_move[seat], dealer.chain
    clear_hand(hand)
    if last_move == EXCHANGE:
        kept = size - 1 - table.last_size[seat] if table.last_size[seat] else _ANY
        _keep_a_chain(deck, model, table, size - 1, kept, dealer, space, hand)
    elif last_move == COVER:  # The pile was chosen to suit the hand, so the hand suits the table.
        _fill_as_kept(deck, model, hand, size, dealer)
        find_chain(deck, table, hand, space, 0, _NODES, chain)
        clear_hand(hand)
        add_cards(hand, chain, chain.size)
        _fill_as_kept(deck, model, hand, size, dealer)
    elif last_move == PLAY:
        likelihood = model.likelihood[situation(table, seat)]
        for _ in range(size):
            total, chosen = 0.0, 0
            for kind in members(dealer.pool.held):  # Weighted reservoir sampling, of one card.
                copies = dealer.pool.counts[kind] - hand.counts[kind]
                weight = copies * likelihood[clue(table, seat, kind), kind]
                total += weight
                if fraction(dealer.rng) * total < weight:
                    chosen = widen(kind)
            add_card(hand, chosen)


@subroutine
def _keep_a_chain(
    deck: Deck,
    model: Model,
    table: PackedTable,
    size: int,
    kept: int,
    dealer: Dealer,
    space: ChainSpace,
    hand: Hand,
) -> None:
    """Make `hand` the `kept` cards of an exchange from `size`: a chain, or else easy cards."""
    chain = dealer.chain
    clear_hand(hand)
    if kept == 0:
        return
    longest = size - 1 if kept == _ANY else kept + 1
    for attempt in range(_TRIES):
        _fill_as_kept(deck, model, hand, size, dealer)
        find_chain(deck, table, hand, space, 0, _NODES, chain)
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
def _fill_as_kept(deck: Deck, model: Model, hand: Hand, size: int, dealer: Dealer) -> None:
    """With fewer hard cards for each exchange that a hand of this size has been through."""
    aversion = 1 + min(max(size - deck.hand_size, 0), _TELLING_EXCHANGES)
    while hand.size < size:
        kind = _any_card(dealer)
        is_left = below(dealer.rng, widen(dealer.pool.counts[kind])) >= hand.counts[kind]
        if is_left and fraction(dealer.rng) * (1 + aversion * model.hardness[kind]) < 1:
            add_card(hand, kind)


@subroutine
def fill_hand(hand: Hand, size: int, dealer: Dealer) -> None:
    while hand.size < size:
        kind = _any_card(dealer)
        if below(dealer.rng, widen(dealer.pool.counts[kind])) >= hand.counts[kind]:
            add_card(hand, kind)


@inlined
def _any_card(dealer: Dealer) -> int:
    return widen(dealer.stock.cards[below(dealer.rng, dealer.pool.size)])


@subroutine
def reply(
    deck: Deck, table: PackedTable, hand: Hand, lays: bool, dealer: Dealer, space: ChainSpace
) -> None:
    """Make what can be seen of a turn that does not win. `hand` matters only if the seat `lays`."""
    size, chain, usual = table.hand_sizes[table.seat], dealer.chain, dealer.habits.replacing
    turns = table.turns // table.players + _PRIOR_TURNS
    move_type, count = EXCHANGE, usual_exchange(size)
    if lays:
        find_chain(deck, table, hand, space, 0, _NODES, chain)
        move_type, count = PLAY, min(chain.size, size - 1)
        for index in range(count):
            show(table, widen(chain.cards[index]), widen(chain.cells[index]))
        if count == 0:
            move_type, count = (EXCHANGE, size) if can_draw(table) else (PASS, 0)
    elif fraction(dealer.rng) * turns < usual * _PRIOR_TURNS + table.replacements[table.seat]:
        show(table, _any_card(dealer), widen(table.piles[below(dealer.rng, table.pile_count)]))
        move_type, count = COVER, 1
    end_turn(deck, table, move_type, count)


@inlined
def usual_exchange(hand_size: int) -> int:
    return max(hand_size // 3, 1)
