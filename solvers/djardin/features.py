"""What the evaluation knows of a position, from one seat's side.

A card's *hardness* runs from 0, for a value that many pairs of the deck give, to about 1, for
one that few do. The *rival* is the next opponent to move. A seat *seems greedy* when it
has moved, and has only ever laid cards or exchanged its whole hand: it may lay all that it can.
"""

from typing import Any

import numpy as np

from pioche.engine.djardin.packed.state import (
    AXES,
    COVER,
    EXCHANGE,
    KINDS,
    Array,
    Deck,
    Hand,
    KindSet,
    PackedTable,
    Rng,
    Stock,
    add_card,
    clear_hand,
    fill_stock,
    fraction,
    has,
    random_bits,
    record,
    shuffle,
    unseen_copies,
)
from pioche.engine.djardin.packed.turns import top
from pioche.engine.jit.bits import single
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members

Features = Any
Belief = Any
Model = Any

JUST_MOVED, TO_MOVE, WAITING = MOMENTS = range(3)
_SIZES = 3  # Hands of one card, of two, and of more have linear weights of their own.
STAGES = len(MOMENTS) * _SIZES

_NUMBERS = record(
    ("one", "f4"),
    ("moment", "f4", len(MOMENTS)),
    ("players", "f4", 3),
    ("first_turn", "f4", 2),  # Whether it is the first turn of the game, or the second.
    ("piles", "f4"),
    ("lines", "f4"),
    ("openings", "f4"),  # Over all lines, the chance that a card of the rival's fits.
    ("draw_fits", "f4"),  # The chance that an unseen card is layable.
    ("rival_size", "f4"),
    ("rival_excess", "f4"),  # Cards beyond ten. A huge hand can chain nearly all of itself.
    ("rival_size_is", "f4", 6),
    ("rival_hardness", "f4"),
    ("rival_exchanged", "f4"),
    ("rival_greedy", "f4"),
    ("rival_fits", "f4", 3),  # By the rival's size: the chance that a card of theirs is layable,
    ("rival_fits_hard", "f4", 3),  # the same weighed by hardness,
    ("rival_fits_soon", "f4", 3),  # and the chance that it is one placement away.
    ("rival_goes_out", "f4"),
    ("others_size_is", "f4", 4),  # The smallest hand among the remaining opponents.
    ("draws", "f4"),  # Cards that an exchange is about to draw. The rest depend on the hand.
    ("exchanging", "f4"),
    ("replacing", "f4"),
    ("size", "f4"),
    ("size_is", "f4", 6),
    ("hardness", "f4"),  # Sums over the hand, from here to `prospects`.
    ("hardness_squared", "f4"),
    ("layable", "f4"),
    ("layable_hardness", "f4"),
    ("secure_hardness", "f4"),  # Layable on two lines.
    ("prepared", "f4"),  # Layable after another held card.
    ("prepared_hardness", "f4"),
    ("linked_hardness", "f4"),  # Given by another held card and a top card.
    ("paired_hardness", "f4"),  # Given by two held cards.
    ("help", "f4"),  # The chance that an unseen card can be laid so as to allow it.
    ("help_hardness", "f4"),
    ("prospects", "f4"),  # The chance that an unseen card and some top card give it.
    ("hardest", "f4"),
    ("hardest_stuck", "f4"),
    ("stuck_is", "f4", 4),  # Cards that are neither layable nor prepared.
)
NUMBERS = _NUMBERS.itemsize // 4
_FIRST_OF_HAND = _NUMBERS.fields["draws"][1] // 4  # type: ignore[index]
HELD, HELD_TWICE, LAYABLE, PREPARED, LINKED, OFFERED, TOPS = PLANES = range(7)


def _with_vector(named: np.dtype[np.void], rest: np.dtype[np.void]) -> np.dtype[np.void]:
    """`named` then `rest`, plus a field `numbers` that shows all of `named` as one vector."""
    start = -(-named.itemsize // 8) * 8
    fields = {name: named.fields[name] for name in named.names}  # type: ignore[index,union-attr]
    for name, (dtype, offset) in rest.fields.items():  # type: ignore[union-attr,misc]
        fields[name] = dtype, start + offset
    fields["numbers"] = np.dtype(("f4", NUMBERS)), 0
    return np.dtype(fields)  # type: ignore[call-overload]


FEATURES = _with_vector(_NUMBERS, record(("stage", "i8"), ("planes", "i8", len(PLANES))))

# What a seat works out once, before it compares its moves.
BELIEF = record(
    ("seat", "i8"),
    ("rival", "i8"),
    ("moment", "i8"),
    ("rival_hardness", "f4"),
    ("unseen", "f4", KINDS),  # The chance that an unseen card is of each kind.
    ("rival_odds", "f4", KINDS),  # The same for a card in the rival's hand.
    ("helpers", "i8", KINDS),  # Scratch: by held kind, the layable kinds that would allow it,
    ("secure", "i8"),  # and the kinds that are layable on two lines.
)


@subroutine
def describe_table(
    deck: Deck, model: Model, table: PackedTable, hand: Hand, belief: Belief, features: Features
) -> None:
    """Fill in the features that hold for this hand and for any part of it."""
    for index in range(_FIRST_OF_HAND):
        features.numbers[index] = 0
    features.one = features.moment[belief.moment] = features.players[table.players - 2] = 1
    tops, offered, belief.secure, soon = _survey(deck, table, hand, belief, features)
    if table.turns < 2:
        features.first_turn[table.turns] = 1
    features.draw_fits = chance(belief.unseen, offered)
    features.planes[OFFERED], features.planes[TOPS] = offered, tops
    _describe_opponents(model, table, belief, offered, soon, features)


@subroutine
def describe_hand(
    deck: Deck,
    model: Model,
    hand: Hand,
    belief: Belief,
    draws: int,
    replacing: bool,
    features: Features,
) -> None:
    """Fill in the rest. The seat may have `draws` cards, or a replacement, still to draw."""
    for index in range(_FIRST_OF_HAND, NUMBERS):
        features.numbers[index] = 0
    size = hand.size + draws
    features.stage = belief.moment * _SIZES + min(size, _SIZES) - 1
    features.draws, features.exchanging, features.replacing = draws / 4, draws > 0, replacing
    features.size = min(size, 16) / 4
    features.size_is[min(size, 6) - 1] = 1
    _describe_cards(deck, model, hand, belief, features)


@inlined
def seems_greedy(table: PackedTable, seat: int) -> bool:
    return table.turns > seat and not table.has_held_back[seat]


@inlined
def chance(odds: Any, kinds: KindSet) -> float:
    total = single(0)
    for kind in members(kinds):
        total += odds[kind]
    return total


@inlined
def _survey(
    deck: Deck, table: PackedTable, hand: Hand, belief: Belief, features: Features
) -> tuple[KindSet, KindSet, KindSet, KindSet]:
    """Return the top cards, and the kinds layable now, on two lines, and after one card."""
    tops = offered = secure = soon = lines = 0
    openings = single(0)
    for kind in members(hand.held):
        belief.helpers[kind] = 0
    for pile in range(table.pile_count):
        cell = table.piles[pile]
        a = top(table, cell)
        tops |= 1 << a
        for axis in AXES:
            b = top(table, cell + axis)
            given = deck.gives[a, b]
            if given:
                lines += 1
                secure |= offered & given
                offered |= given
                for kind in members(given):
                    openings += belief.rival_odds[kind]
                    soon |= deck.gives[kind, a] | deck.gives[kind, b]
                for kind in members(hand.held):
                    partners = deck.partners[kind, a] | deck.partners[kind, b]
                    belief.helpers[kind] |= given & partners
    features.piles = min(table.pile_count, 32) / 16
    features.lines = min(lines, 40) / 16
    features.openings = min(openings, 5) / 2
    return tops, offered, secure, soon


@inlined
def _describe_cards(
    deck: Deck, model: Model, hand: Hand, belief: Belief, features: Features
) -> None:
    tops, offered, secure = features.planes[TOPS], features.planes[OFFERED], belief.secure
    twice = prepared = linked = stuck = 0
    for kind in members(hand.held):
        twice |= (hand.counts[kind] > 1) << kind
    for kind in members(hand.held):
        copies = min(hand.counts[kind], 4)
        hardness = model.hardness[kind]
        weight = copies * hardness
        features.hardness += weight
        features.hardness_squared += weight * hardness
        features.hardest = max(features.hardest, hardness)
        if has(offered, kind):
            features.layable += copies / 2
            features.layable_hardness += weight
            features.secure_hardness += weight * has(secure, kind)
            continue
        others = (hand.held & ~(1 << kind)) | twice
        if belief.helpers[kind] & others:
            prepared |= 1 << kind
            features.prepared += copies / 2
            features.prepared_hardness += weight
            continue
        stuck += copies
        features.hardest_stuck = max(features.hardest_stuck, hardness)
        with_tops = with_held = 0
        for other in members(tops):
            with_tops |= deck.partners[kind, other]
        for other in members(others):
            with_held |= deck.partners[kind, other] & ((others & ~(1 << other)) | twice)
        linked |= ((with_tops & others) != 0) << kind
        features.linked_hardness += weight * ((with_tops & others) != 0)
        features.paired_hardness += weight * (with_held != 0)
        help_ = chance(belief.unseen, belief.helpers[kind])
        features.help += 2 * help_
        features.help_hardness += 4 * help_ * weight
        features.prospects += chance(belief.unseen, with_tops) * weight
    features.stuck_is[min(stuck, 3)] = 1
    features.planes[HELD] = hand.held
    features.planes[HELD_TWICE] = twice
    features.planes[LAYABLE] = hand.held & offered
    features.planes[PREPARED] = prepared
    features.planes[LINKED] = linked


@inlined
def _describe_opponents(
    model: Model,
    table: PackedTable,
    belief: Belief,
    offered: KindSet,
    soon: KindSet,
    features: Features,
) -> None:
    size = table.hand_sizes[belief.rival]
    features.rival_size = min(size, 10) / 4
    features.rival_excess = (min(max(size, 10), 30) - 10) / 8
    features.rival_size_is[min(size, 6) - 1] = 1
    features.rival_hardness = belief.rival_hardness
    features.rival_exchanged = table.last_move[belief.rival] == EXCHANGE
    features.rival_greedy = seems_greedy(table, belief.rival)
    fits = fits_hard = single(0)
    for kind in members(offered):
        fits += belief.rival_odds[kind]
        fits_hard += belief.rival_odds[kind] * model.hardness[kind]
    fits_soon = chance(belief.rival_odds, soon & ~offered)
    by_size = min(size, 3) - 1
    features.rival_fits[by_size] = 2 * fits
    features.rival_fits_hard[by_size] = 8 * fits_hard
    features.rival_fits_soon[by_size] = 2 * fits_soon
    goes_out = 4 * fits
    for _ in range(size - 1):
        goes_out *= fits + fits_soon / 2
    features.rival_goes_out = goes_out
    if table.players > 2:
        smallest = 4
        for seat in range(table.players):
            if seat != belief.seat and seat != belief.rival:
                smallest = min(smallest, table.hand_sizes[seat])
        features.others_size_is[smallest - 1] = 1


# Guessing the other hands from what their holders did, and did not, lay.

_GRADES = 6
SITUATIONS = (COVER + 1) * _GRADES * 2
NEVER_OFFERED, PASSED_OVER, DECLINED = CLUES = range(3)


@inlined
def situation(table: PackedTable, seat: int) -> int:
    """A seat's last move, its hand size or the share that it kept, and if it seems greedy."""
    size = table.hand_sizes[seat]
    grade = min(size, _GRADES) - 1
    if table.last_move[seat] == EXCHANGE:
        grade = (size - 1 - table.last_size[seat]) * _GRADES // size
    return (table.last_move[seat] * _GRADES + grade) * 2 + seems_greedy(table, seat)


@inlined
def clue(table: PackedTable, seat: int, kind: int) -> int:
    if has(table.declined[seat], kind):
        return DECLINED
    return PASSED_OVER if has(table.passed_over[seat], kind) else NEVER_OFFERED


@subroutine
def update_belief(
    deck: Deck, model: Model, table: PackedTable, hand: Hand, seat: int, moment: int, belief: Belief
) -> None:
    """Work out what `seat`, holding `hand`, may believe about the cards that it has not seen."""
    rival = table.seat if table.seat != seat else (seat + 1) % table.players
    belief.seat, belief.rival, belief.moment = seat, rival, moment
    likelihood = model.likelihood[situation(table, rival)]
    cards = total = 1e-9
    for kind in range(deck.kinds):
        copies = unseen_copies(deck, table, hand, kind)
        belief.unseen[kind] = copies
        belief.rival_odds[kind] = copies * likelihood[clue(table, rival, kind), kind]
        cards += copies
        total += belief.rival_odds[kind]
    belief.rival_hardness = 0
    per_card, per_total = 1 / cards, 1 / total
    for kind in range(deck.kinds):
        belief.unseen[kind] *= per_card
        belief.rival_odds[kind] *= per_total
        belief.rival_hardness += belief.rival_odds[kind] * model.hardness[kind]


@subroutine
def resample_hands(
    deck: Deck, model: Model, table: PackedTable, hands: Array, pool: Hand, rng: Rng
) -> None:
    """Deal the opponents of the seat to move likely hands out of its unseen cards, in `pool`."""
    for seat in range(table.players):
        if seat == table.seat:
            continue
        clear_hand(hands[seat])
        likelihood = model.likelihood[situation(table, seat)]
        for _ in range(table.hand_sizes[seat]):
            total = 0.0
            for kind in range(deck.kinds):
                total += pool.counts[kind] * likelihood[clue(table, seat, kind), kind]
            point, chosen = fraction(rng) * total, 0
            for kind in range(deck.kinds):
                if pool.counts[kind] and point >= 0:
                    point -= pool.counts[kind] * likelihood[clue(table, seat, kind), kind]
                    chosen = kind
            pool.counts[chosen] -= 1
            add_card(hands[seat], chosen)


@subroutine
def resample(
    deck: Deck,
    model: Model,
    table: PackedTable,
    hands: Array,
    stock: Stock,
    pool: Hand,
    rng: Rng,
    hands_known: bool,
) -> None:
    """Sample all that the seat to move cannot see. Its own hand must be in `hands` already."""
    for kind in range(deck.kinds):
        pool.counts[kind] = unseen_copies(deck, table, hands[table.seat], kind)
    if hands_known:
        for seat in range(table.players):
            if seat != table.seat:
                for kind in range(deck.kinds):
                    pool.counts[kind] -= hands[seat].counts[kind]
                    hands[seat].discarded[kind] = 0
    else:
        resample_hands(deck, model, table, hands, pool, rng)
    size = fill_stock(stock, pool.counts)
    shuffle(rng, stock.cards, size)
    stock.state = random_bits(rng)
    discarder = hands[(table.seat + 1) % table.players]
    for index in range(table.stock_size, size):
        discarder.discarded[stock.cards[index]] += 1
