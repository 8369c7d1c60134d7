"""What one seat knows and believes: the evaluation's features, and samples of the hidden cards.

A card's *hardness* runs from 0, for a value that many pairs of the deck give, to about 1, for
one that few do. The *rival* is the next opponent to move. A seat *seems greedy* when it
has moved, and has only ever laid cards or exchanged its whole hand: it may lay all that it can.
"""

from typing import Annotated

import numpy as np

from pioche.engine.djardin.packed.state import (
    AXES,
    COVER,
    EXCHANGE,
    KINDS,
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
    shuffle,
    unseen_copies,
)
from pioche.engine.djardin.packed.turns import offered_by, top
from pioche.engine.djardin.rules import MAX_PLAYERS
from pioche.engine.jit.bits import single
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Array3, Float32, Record

JUST_MOVED, TO_MOVE, WAITING = MOMENTS = range(3)
_SIZES = 3  # Hands of one card, of two, and of more have linear weights of their own.
STAGES = len(MOMENTS) * _SIZES
_GRADES = 6
SITUATIONS = (COVER + 1) * _GRADES * 2
NEVER_OFFERED, PASSED_OVER, DECLINED = CLUES = range(3)
WIDE, NARROW = 64, 32  # The network's two layers.


class _Numbers(Record):
    one: Float32
    moment: Annotated[Array[Float32], len(MOMENTS)]
    players: Annotated[Array[Float32], 3]
    first_turn: Annotated[
        Array[Float32], 2
    ]  # Whether it is the first turn of the game, or the second.
    piles: Float32
    lines: Float32
    openings: Float32  # Over all lines, the chance that a card of the rival's fits.
    draw_fits: Float32  # The chance that an unseen card is layable.
    rival_size: Float32
    rival_excess: Float32  # Cards beyond ten. A huge hand can chain nearly all of itself.
    rival_size_is: Annotated[Array[Float32], 6]
    rival_hardness: Float32
    rival_exchanged: Float32
    rival_greedy: Float32
    rival_fits: Annotated[
        Array[Float32], 3
    ]  # By the rival's size: the chance that a card of theirs is layable,
    rival_fits_hard: Annotated[Array[Float32], 3]  # the same weighed by hardness,
    rival_fits_soon: Annotated[Array[Float32], 3]  # and the chance that it is one placement away.
    rival_goes_out: Float32
    others_size_is: Annotated[Array[Float32], 4]  # The smallest hand among the remaining opponents.
    draws: Float32  # Cards that an exchange is about to draw. The rest depend on the hand.
    exchanging: Float32
    replacing: Float32
    size: Float32
    size_is: Annotated[Array[Float32], 6]
    hardness: Float32  # Sums over the hand, from here to `prospects`.
    hardness_squared: Float32
    layable: Float32
    layable_hardness: Float32
    secure_hardness: Float32  # Layable on two lines.
    prepared: Float32  # Layable after another held card.
    prepared_hardness: Float32
    linked_hardness: Float32  # Given by another held card and a top card.
    paired_hardness: Float32  # Given by two held cards.
    help: Float32  # The chance that an unseen card can be laid so as to allow it.
    help_hardness: Float32
    prospects: Float32  # The chance that an unseen card and some top card give it.
    hardest: Float32
    hardest_stuck: Float32
    stuck_is: Annotated[Array[Float32], 4]  # Cards that are neither layable nor prepared.


NUMBERS = _Numbers.dtype.itemsize // 4
_FIRST_OF_HAND = _Numbers.dtype.fields["draws"][1] // 4  # type: ignore[index]
HELD, HELD_TWICE, LAYABLE, PREPARED, LINKED, OFFERED, TOPS = PLANES = range(7)


class Features(_Numbers):
    stage: int
    planes: Annotated[Array[KindSet], len(PLANES)]
    numbers: Annotated[Array[Float32], NUMBERS]  # Laid over the named ones, as in a C union.


_OVERLAID = dict(Features.dtype.fields or ()) | {"numbers": (Features.dtype["numbers"], 0)}
Features.dtype = np.dtype(_OVERLAID, align=True)  # type: ignore[call-overload]
Features.dtype = np.dtype((Features, Features.dtype))  # In two steps, for older numpy.


class Model(Record):
    """An evaluation's weights, for one deck."""

    by_number: Annotated[Array2[Float32], NUMBERS, WIDE]
    by_kind: Annotated[Array3[Float32], len(PLANES), KINDS, WIDE]
    middle: Annotated[Array2[Float32], WIDE, NARROW]
    middle_bias: Annotated[Array[Float32], NARROW]
    last: Annotated[Array[Float32], NARROW]
    linear: Annotated[Array2[Float32], STAGES, NUMBERS]
    hardness: Annotated[Array[Float32], KINDS]
    # How much likelier than chance a seat is to hold a kind.
    likelihood: Annotated[Array3[Float32], SITUATIONS, len(CLUES), KINDS]
    has_network: bool
    deck: Deck


class Belief(Record):
    """What a seat works out once, before it compares its moves."""

    seat: int
    rival: int
    moment: int
    rival_hardness: Float32
    unseen: Annotated[Array[Float32], KINDS]  # The chance that an unseen card is of each kind.
    rival_odds: Annotated[Array[Float32], KINDS]  # The same for a card in the rival's hand.
    helpers: Annotated[Array[KindSet], KINDS]  # By held kind, the layable kinds that allow it.
    secure: KindSet  # Layable on two lines.


class Determinization(Record):
    """A whole game, with the cards that one seat cannot see sampled."""

    table: PackedTable
    hands: Annotated[Array[Hand], MAX_PLAYERS]
    stock: Stock
    pool: Hand  # The cards still to be dealt.


@subroutine
def describe_table(
    model: Model, table: PackedTable, hand: Hand, belief: Belief, features: Features
) -> None:
    """Fill in the features that hold for this hand and for any part of it."""
    for index in range(_FIRST_OF_HAND):
        features.numbers[index] = 0
    features.one = features.moment[belief.moment] = features.players[table.players - 2] = 1
    tops, offered, belief.secure, soon = _survey(model.deck, table, hand, belief, features)
    if table.turns < 2:
        features.first_turn[table.turns] = 1
    features.draw_fits = chance(belief.unseen, offered)
    features.planes[OFFERED], features.planes[TOPS] = offered, tops
    _describe_opponents(model, table, belief, soon, features)


@subroutine
def describe_hand(
    model: Model, hand: Hand, belief: Belief, draws: int, replacing: bool, features: Features
) -> None:
    """Fill in the rest. The seat may have `draws` cards, or a replacement, still to draw."""
    for index in range(_FIRST_OF_HAND, NUMBERS):
        features.numbers[index] = 0
    size = hand.size + draws
    features.stage = belief.moment * _SIZES + min(size, _SIZES) - 1
    features.draws, features.exchanging, features.replacing = draws / 4, draws > 0, replacing
    features.size = min(size, 16) / 4
    features.size_is[min(size, 6) - 1] = 1
    _describe_cards(model, hand, belief, features)


@inlined
def seems_greedy(table: PackedTable, seat: int) -> bool:
    return table.turns > seat and not table.has_held_back[seat]


@inlined
def chance(odds: Array[Float32], kinds: KindSet) -> float:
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
            given = offered_by(deck, table, cell, axis)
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
def _describe_cards(model: Model, hand: Hand, belief: Belief, features: Features) -> None:
    tops, offered, secure = features.planes[TOPS], features.planes[OFFERED], belief.secure
    deck, twice, prepared, linked, stuck = model.deck, 0, 0, 0, 0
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
    model: Model, table: PackedTable, belief: Belief, soon: KindSet, features: Features
) -> None:
    size, offered = table.hand_sizes[belief.rival], features.planes[OFFERED]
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


@inlined
def situation(deck: Deck, table: PackedTable, seat: int) -> int:
    """A seat's last move, its hand size or the share that it kept, and if it seems greedy."""
    size = table.hand_sizes[seat]
    grade = min(size, _GRADES) - 1
    if table.last_move[seat] == EXCHANGE:
        kept = max(size - deck.extra_draw - table.last_size[seat], 0)
        grade = min(kept * _GRADES // size, _GRADES - 1)
    return (table.last_move[seat] * _GRADES + grade) * 2 + seems_greedy(table, seat)


@inlined
def clue(table: PackedTable, seat: int, kind: int) -> int:
    if has(table.declined[seat], kind):
        return DECLINED
    return PASSED_OVER if has(table.passed_over[seat], kind) else NEVER_OFFERED


@subroutine
def update_belief(
    model: Model, table: PackedTable, hand: Hand, seat: int, moment: int, belief: Belief
) -> None:
    """Work out what `seat`, holding `hand`, may believe about the cards that it has not seen."""
    rival = table.seat if table.seat != seat else (seat + 1) % table.players
    belief.seat, belief.rival, belief.moment = seat, rival, moment
    deck, likelihood = model.deck, model.likelihood[situation(model.deck, table, rival)]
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
def _resample_hands(model: Model, game: Determinization, rng: Rng) -> None:
    """Deal the opponents of the seat to move likely hands out of the pool."""
    deck, table, hands, pool = model.deck, game.table, game.hands, game.pool
    for seat in range(table.players):
        if seat == table.seat:
            continue
        clear_hand(hands[seat])
        likelihood = model.likelihood[situation(deck, table, seat)]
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
def resample(model: Model, game: Determinization, rng: Rng, hands_known: bool) -> None:
    """Sample all that the seat to move cannot see. Its own hand must be in the game already."""
    deck, table, hands, stock, pool = model.deck, game.table, game.hands, game.stock, game.pool
    for kind in range(deck.kinds):
        pool.counts[kind] = unseen_copies(deck, table, hands[table.seat], kind)
    if hands_known:
        for seat in range(table.players):
            if seat != table.seat:
                for kind in range(deck.kinds):
                    pool.counts[kind] -= hands[seat].counts[kind]
                    hands[seat].discarded[kind] = 0
    else:
        _resample_hands(model, game, rng)
    size = fill_stock(stock, pool.counts)
    shuffle(rng, stock.cards, size)
    stock.state = random_bits(rng)
    discarder = hands[(table.seat + 1) % table.players]
    for index in range(table.stock_size, size):
        discarder.discarded[stock.cards[index]] += 1
