"""A lower bound on the moves aside that a position still needs.

If a card never moves aside, the cards beneath it and the higher cards of their suits all wait
for it to go home. Every cycle of waiting is a deadlock that only a move aside breaks, so the
fewest moves that break them all (a minimum feedback vertex set) never exceeds the true number.

Where a series moves as one, a whole stretch of cards built on each other is one group, freed by
one move. Two groups need two moves: the first move of any card of a group has its head in it.
The *movers* are a card from each of the fewest groups whose moves break every cycle.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import (
    CLUBS,
    DECK,
    SINGLE,
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Step,
    as_dealt,
    built,
    parents_under,
    step_card,
    step_target,
)
from pioche.engine.freecell.rules import CARDS
from pioche.engine.jit.bits import highest_bit, lowest_bit, popcount, unsigned
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Record
from pioche.solvers.freecell.tables import first_slot, scramble

MEMOS = 2**14  # More would be found more often, but not in the cache.
_LANES = 56  # The cards, in whole vectors: loops over them all have no branch to mispredict.
_ByCard = Annotated[Array[CardSet], _LANES]


class Memo(Record):
    """The cards of a tangle and what holds them up, which is all that its moves depend on."""

    cards: CardSet
    on_first: CardSet
    on_second: CardSet
    bases: CardSet
    movers: CardSet


class _Branch(Record):
    cards: CardSet
    kept: CardSet
    movers: CardSet


class Deadlocks(Record):
    dealt_waiting: _ByCard  # Those that wait for the card while it lies as dealt,
    waiting: _ByCard  # and those that wait for it now.
    dealt_stuck: CardSet  # The cards that wait for themselves while they lie as dealt.
    # Of the position last examined:
    stuck: CardSet  # the cards whose groups wait for themselves,
    unstuck: CardSet  # the others that lie on a card,
    tangle: CardSet  # and those of them that may be in deadlocks.
    head: Annotated[Array[int], CARDS]  # By card: the head of its group.
    group: _ByCard  # The cards of its group.
    partners: _ByCard  # Those that the card waits for and that wait for it.
    path: Annotated[Array[int], CARDS]
    branches: Annotated[Array[_Branch], CARDS * CARDS]


@inlined
def _suit_from(card: int) -> CardSet:
    return (CLUBS << card) & DECK


@subroutine
def prepare_deal(layout: Layout, position: Position, deadlocks: Deadlocks) -> None:
    """Prepare zeroed `deadlocks` for every position that can follow this one."""
    for card in range(CARDS):
        below = layout.dealt_on[card] if (as_dealt(position) >> card) & 1 else 0
        while below:
            deadlocks.dealt_waiting[card] |= _suit_from(lowest_bit(below))
            below = layout.dealt_on[lowest_bit(below)]
        deadlocks.dealt_stuck |= deadlocks.dealt_waiting[card] & (1 << card)
        deadlocks.head[card], deadlocks.group[card] = card, 1 << card


@subroutine
def fewest_movers(
    layout: Layout, position: Position, deadlocks: Deadlocks, memos: Array[Memo]
) -> CardSet:
    """The bound is their number."""
    stuck = examine(layout, position, deadlocks)
    return stuck | _remembered(layout, position, deadlocks, memos, deadlocks.tangle, 0, DECK)


@subroutine
def least_moves_aside_afresh(layout: Layout, position: Position, deadlocks: Deadlocks) -> int:
    """The bound of a position from any deal. Memos, which hold for one deal, are not used."""
    deadlocks.dealt_stuck = 0
    for card in range(CARDS):
        deadlocks.dealt_waiting[card] = 0
    prepare_deal(layout, position, deadlocks)
    stuck = examine(layout, position, deadlocks)
    return popcount(stuck | _fewest_to_untangle(deadlocks, deadlocks.tangle, 0, DECK))


@subroutine
def examine(layout: Layout, position: Position, deadlocks: Deadlocks) -> CardSet:
    """Find the tangle. Returns the movers besides: of the groups that wait for themselves."""
    stuck = _note_waiting(layout, position, deadlocks)
    covering = as_dealt(position) | built(position)
    deadlocks.unstuck, movers = _without_groups(deadlocks, covering, stuck)
    deadlocks.stuck = covering & ~deadlocks.unstuck
    deadlocks.tangle = _tangled(deadlocks, deadlocks.unstuck)
    return movers


@inlined
def quick_bound(
    layout: Layout,
    position: Position,
    deadlocks: Deadlocks,
    movers: CardSet,
    dig: tuple[CardSet, Step],
) -> int:
    """At most the bound after a dig from the position last examined, which has these movers.

    A move breaks at most one of the deadlocks counted, and none unless its group is in one.
    """
    aside, involved = _moved_aside(dig), deadlocks.stuck | deadlocks.tangle
    moves = popcount(movers)
    if layout.series == SINGLE:
        lands_badly = (_waiting_after(position, deadlocks, dig[1]) >> step_card(dig[1])) & 1
        return moves - popcount(aside & involved) + lands_badly
    while aside:
        group = _group_of(deadlocks, lowest_bit(aside))
        moves -= (group & involved) != 0
        aside &= ~group
    return moves


@inlined
def movers_after(
    layout: Layout,
    position: Position,
    deadlocks: Deadlocks,
    memos: Array[Memo],
    movers: CardSet,
    dig: tuple[CardSet, Step],
    after: Position,
) -> CardSet:
    """`fewest_movers` after that dig. Where cards move singly, they are updated."""
    if layout.series != SINGLE:
        return fewest_movers(layout, after, deadlocks, memos)
    card, aside = step_card(dig[1]), _moved_aside(dig)
    before, others = deadlocks.waiting[unsigned(card)], deadlocks.unstuck & ~aside
    deadlocks.waiting[unsigned(card)] = waiting = _waiting_after(position, deadlocks, dig[1])
    stuck = (deadlocks.stuck & ~aside) | (waiting & (1 << card))
    # A card that leaves the tangle saves at most a move. Those left to move still break every
    # cycle but the new ones, which all pass through the card that was built.
    least = popcount(movers & deadlocks.tangle) - popcount(aside & deadlocks.tangle)
    enough = movers & others
    enough |= _new_tangle(deadlocks, card, others & ~enough) & (1 << card)
    if popcount(enough) > least:
        joining = _new_tangle(deadlocks, card, others)
        tangle = _tangled(deadlocks, (deadlocks.tangle & ~aside) | joining)
        enough = _remembered(layout, after, deadlocks, memos, tangle, least, enough & tangle)
    deadlocks.waiting[unsigned(card)] = before
    return stuck | enough


@inlined
def _new_tangle(deadlocks: Deadlocks, card: int, others: CardSet) -> CardSet:
    """All that wait for a card, however indirectly, if it is among them only through `others`."""
    pending, held = deadlocks.waiting[unsigned(card)], 0
    if (pending >> card) & 1:
        return 0
    while pending & others & ~held:
        held = pending & others
        for other in range(_LANES):
            pending |= deadlocks.waiting[other] & -((held >> other) & 1)
    return held | (1 << card) if (pending >> card) & 1 else 0


@inlined
def _moved_aside(dig: tuple[CardSet, Step]) -> CardSet:
    parked, step = dig
    return parked | ((step_target(step) != TO_HOME) << step_card(step))


@inlined
def _waiting_after(position: Position, deadlocks: Deadlocks, step: Step) -> CardSet:
    """The cards that will wait for the one that this step moves."""
    target = step_target(step)
    return _waiting_on(position, deadlocks, min(target, CARDS - 1)) * (target < CARDS)


@inlined
def _waiting_on(position: Position, deadlocks: Deadlocks, parent: int) -> CardSet:
    """The cards that wait for any card on this parent."""
    inherited = deadlocks.waiting[unsigned(parent)] & (((position.bases >> parent) & 1) - 1)
    return inherited | _suit_from(parent)


@inlined
def _group_of(deadlocks: Deadlocks, card: int) -> CardSet:
    return deadlocks.group[unsigned(card)]


@inlined
def _without_groups(
    deadlocks: Deadlocks, cards: CardSet, moving: CardSet
) -> tuple[CardSet, CardSet]:
    """The cards left once the groups of `moving` have gone, and a mover for each of those."""
    movers = 0
    while moving:
        movers |= moving & -moving
        cards &= ~_group_of(deadlocks, lowest_bit(moving))
        moving &= cards
    return cards, movers


@inlined
def _note_waiting(layout: Layout, position: Position, deadlocks: Deadlocks) -> CardSet:
    """Work out who waits for whom, and the groups. Returns the cards that wait for themselves."""
    dealt, pending = as_dealt(position), built(position)
    for card in range(_LANES):
        deadlocks.waiting[card] = deadlocks.dealt_waiting[card]
    if layout.series != SINGLE:
        for card in range(CARDS):
            deadlocks.head[card], deadlocks.group[card] = card, 1 << card
    stuck = deadlocks.dealt_stuck & dealt
    while pending:
        card = highest_bit(pending)  # Parents come before their children.
        pending ^= 1 << card
        parent = lowest_bit(parents_under(layout, position, 1 << card))
        deadlocks.waiting[unsigned(card)] = waiting = _waiting_on(position, deadlocks, parent)
        stuck |= waiting & (1 << card)
        if layout.series != SINGLE:
            head = deadlocks.head[unsigned(parent)]
            deadlocks.head[unsigned(card)] = head
            deadlocks.group[unsigned(head)] |= 1 << card
    if layout.series != SINGLE:
        for member in members(built(position)):
            deadlocks.group[member] = deadlocks.group[deadlocks.head[member]]
    return stuck


@inlined
def _tangled(deadlocks: Deadlocks, cards: CardSet) -> CardSet:
    """What is left once cards that wait for none, or that none wait for, are taken away."""
    while True:
        waiting = holding = 0
        for card in range(_LANES):
            held = deadlocks.waiting[card] & cards & -((cards >> card) & 1)
            waiting |= held
            holding |= (held != 0) << card
        if (waiting & holding) == cards:
            return cards
        cards = waiting & holding


@subroutine
def _remembered(
    layout: Layout,
    position: Position,
    deadlocks: Deadlocks,
    memos: Array[Memo],
    tangle: CardSet,
    least: int,
    enough: CardSet,
) -> CardSet:
    if not tangle:
        return 0
    support = layer = tangle
    while layer:
        layer = parents_under(layout, position, layer) & ~support
        support |= layer
    on_first, on_second = position.on_first & support, position.on_second & support
    bases = position.bases & support
    mixed = scramble(tangle ^ scramble(on_first + 3 * on_second + 7 * bases))
    memo = memos[unsigned(first_slot(mixed, len(memos)))]
    key = tangle, on_first, on_second, bases
    if (memo.cards, memo.on_first, memo.on_second, memo.bases) != key:
        memo.cards, memo.on_first, memo.on_second, memo.bases = key
        memo.movers = _fewest_to_untangle(deadlocks, tangle, least, enough)
    return memo.movers


@subroutine
def _fewest_to_untangle(
    deadlocks: Deadlocks, tangle: CardSet, least: int, enough: CardSet
) -> CardSet:
    """Branch and bound over which groups move: first for the pairs, then for longer cycles.

    The movers are known to be at least `least`, and those of `enough` would do.
    """
    _note_pairs(deadlocks, tangle)
    count, fewest = _branch(deadlocks, 0, tangle, 0, 0), enough
    while count and popcount(fewest) > least:
        count -= 1
        branch = deadlocks.branches[unsigned(count)]
        cards, kept, movers = branch.cards, branch.kept, branch.movers
        spare = popcount(fewest) - popcount(movers)
        if spare <= 0:
            continue
        paired, busiest = _paired(deadlocks, cards)
        if _separate_pairs(deadlocks, paired) >= spare:
            continue
        if paired:
            # Either the card moves, or it stays and all of its partners move.
            group, partners = _group_of(deadlocks, busiest), deadlocks.partners[busiest] & cards
            if not partners & kept:
                left, more = _without_groups(deadlocks, cards, partners)
                count = _branch(deadlocks, count, left, kept | group, movers | more)
            if not group & kept:
                count = _branch(deadlocks, count, cards & ~group, kept, movers | (1 << busiest))
            continue
        cards = _tangled(deadlocks, cards)
        if not cards:
            fewest = movers
        elif spare > 1:
            # Some group of the cycle moves; those tried before it stay.
            cycle = _some_cycle(deadlocks, cards) & ~kept
            while cycle:
                group = _group_of(deadlocks, lowest_bit(cycle))
                count = _branch(deadlocks, count, cards & ~group, kept, movers | (cycle & -cycle))
                kept |= group
                cycle &= ~group
    return fewest


@inlined
def _branch(
    deadlocks: Deadlocks, count: int, cards: CardSet, kept: CardSet, movers: CardSet
) -> int:
    branch = deadlocks.branches[unsigned(count)]
    branch.cards, branch.kept, branch.movers = cards, kept, movers
    return count + 1


@inlined
def _note_pairs(deadlocks: Deadlocks, tangle: CardSet) -> None:
    pending = tangle
    while pending:
        card, waited_for = lowest_bit(pending), 0
        pending &= pending - 1
        for other in range(_LANES):
            waited_for |= ((deadlocks.waiting[other] >> card) & 1) << other
        deadlocks.partners[unsigned(card)] = deadlocks.waiting[unsigned(card)] & waited_for


@inlined
def _paired(deadlocks: Deadlocks, cards: CardSet) -> tuple[CardSet, int]:
    """The cards that have partners, and the lowest of those with the most."""
    paired = most = 0
    for card in range(_LANES):
        partners = deadlocks.partners[card] & cards & -((cards >> card) & 1)
        paired |= partners
        # The card rides in the low bits, so that `max` chooses without a branch.
        most = max(most, popcount(partners) * 64 + 63 - card)
    return paired, 63 - most % 64


@inlined
def _separate_pairs(deadlocks: Deadlocks, cards: CardSet) -> int:
    """A number of pairs that share no group."""
    pairs = 0
    while cards:
        card = lowest_bit(cards)
        partners = deadlocks.partners[unsigned(card)] & cards
        partner = lowest_bit(partners) if partners else card
        both = _group_of(deadlocks, card) | _group_of(deadlocks, partner)
        cards &= ~(both if partners else 1 << card)
        pairs += partners != 0
    return pairs


@inlined
def _some_cycle(deadlocks: Deadlocks, cards: CardSet) -> CardSet:
    """Walk from card to waiting card in a tangle until the walk can close."""
    length, walked, following = 0, 0, cards
    while not following & walked:
        card = lowest_bit(following)
        deadlocks.path[length] = card
        length, walked = length + 1, walked | (1 << card)
        following = deadlocks.waiting[unsigned(card)] & cards
    cycle = 0
    while not cycle & following:
        length -= 1
        cycle |= 1 << deadlocks.path[length]
    return cycle
