"""An entry's children: one for each dig of any real position that it allows.

A *shaft* is a way down one column: some cards parked, and the card that this exposes. A dig is
one or two shafts, and then a move. Safe moves home and moves from the cells onto parents follow
without choice. The proof checker makes the very same children, so change both or neither.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import (
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    UNLIMITED_SERIES,
    CardSet,
    Layout,
    Step,
    Steps,
    as_dealt,
    built,
    children,
    dealt_under,
    empty_columns,
    free_cells,
    parents,
    parents_under,
    playable_home,
    safe_home,
    step_of,
)
from pioche.engine.freecell.packed.steps import Keyed
from pioche.engine.freecell.rules import CARDS, MAX_CELLS
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.types import Array, Int32, Record
from pioche.solvers.freecell.proving.entries import (
    Choices,
    Entry,
    choices_of,
    dug,
    key_with,
    maybe_exposed,
    move,
    settle,
    unpark,
)

# With every class tracked there is at most a shaft to each card, and these limits are never
# reached. With fewer, shafts branch, and `make_children` may answer TOO_MANY.
MAX_CHILDREN, _MAX_SHAFTS = 2048, 512
TOO_MANY = -1
_NO_SHAFT = -1


class _Shaft(Record):
    parked: CardSet
    opened: CardSet  # The cards that parking these opens.
    last: CardSet  # The card parked last.
    card: Int32  # The card exposed,
    other: Int32  # and another shaft to it.


class Child(Keyed):
    """A dig, and the entry that it gives."""

    parked: CardSet
    opened: CardSet
    end: CardSet  # The card that its shaft exposes.
    step: Step
    choices: Choices
    score: int
    work_left: int
    progress: int  # The same for positions with the same cards home and as dealt.
    hashed: int


class Children(Record):
    count: int
    each: Annotated[Array[Child], MAX_CHILDREN + 1]
    shaft_count: int
    shafts: Annotated[Array[_Shaft], _MAX_SHAFTS + 1]
    reached: CardSet  # The cards that some shaft exposes,
    shaft_to: Annotated[Array[Int32], CARDS]  # and for each of them one such shaft.
    unparkings: Annotated[Steps, MAX_CELLS]


@subroutine
def make_children(layout: Layout, tracked: CardSet, position: Entry, made: Children) -> int:
    """Fill `made.each` with the digs, and the key and score of the child that each gives."""
    _list_shafts(layout, position, made)
    _list_digs(layout, position, made)
    if made.shaft_count == _MAX_SHAFTS or made.count == MAX_CHILDREN:
        return TOO_MANY
    for index in range(made.count):
        child = made.each[index]
        after = after_dig(layout, tracked, position, child)
        after, _ = unpark(layout, tracked, after, made.unparkings)
        child.low, child.high = key_with(layout, tracked, after)
        child.choices = choices_of(after)
        child.work_left, child.score = _work_left(after), _score(after)
        child.progress = as_dealt(after) ^ (3 * after.home)
    return made.count


@inlined
def after_dig(layout: Layout, tracked: CardSet, position: Entry, dig: Child) -> Entry:
    moved = move(layout, tracked, dug(position, dig.parked, dig.opened, dig.end), dig.step)
    return settle(layout, tracked, moved)


@inlined
def _work_left(position: Entry) -> int:
    """The cards that have yet to go home, and those that have yet to move: no move raises it."""
    return CARDS - popcount(position.home) + popcount(as_dealt(position))


@inlined
def _score(position: Entry) -> int:
    """Lower is nearer to a win. The weights were tuned on deals above 2,000,000,000."""
    from_lowest_in_play = CARDS - lowest_bit(~position.home)
    room_in_use = 12 * popcount(position.cells) + 7 * popcount(position.bases)
    disorder = popcount(as_dealt(position)) + 3 * popcount(position.bases & ~position.open)
    return disorder + room_in_use + from_lowest_in_play


@inlined
def _list_shafts(layout: Layout, position: Entry, made: Children) -> None:
    """A shaft ends at a base, at a card that can safely go home, or when the cells are full."""
    made.shaft_count = made.reached = 0
    _add_shafts(made, 0, 0, 0, maybe_exposed(layout, position))
    free, stops = free_cells(layout, position), position.bases | safe_home(layout, position.home)
    index = 0
    while index < made.shaft_count and popcount(made.shafts[unsigned(index)].parked) < free:
        shaft = made.shafts[unsigned(index)]
        index += 1
        card = shaft.card
        if (stops >> card) & 1:
            continue
        if (built(position) >> card) & 1:
            below = parents_under(layout, position, 1 << card) & ~shaft.parked
        else:
            below = layout.dealt_on[unsigned(card)]
        opened = shaft.opened | dealt_under(layout, position, card)
        _add_shafts(made, shaft.parked | (1 << card), opened, 1 << card, below)


@inlined
def _add_shafts(
    made: Children, parked: CardSet, opened: CardSet, last: CardSet, cards: CardSet
) -> None:
    while cards:
        card, shaft = lowest_bit(cards), made.shafts[unsigned(made.shaft_count)]
        shaft.parked, shaft.opened, shaft.last, shaft.card = parked, opened, last, card
        shaft.other = made.shaft_to[unsigned(card)] if (made.reached >> card) & 1 else _NO_SHAFT
        made.shaft_to[unsigned(card)] = made.shaft_count
        made.reached |= 1 << card
        made.shaft_count = min(made.shaft_count + 1, _MAX_SHAFTS)
        cards &= cards - 1


@inlined
def _list_digs(layout: Layout, position: Entry, made: Children) -> None:
    made.count = 0
    if made.shaft_count == _MAX_SHAFTS:
        return
    playable, safe = playable_home(position.home), safe_home(layout, position.home)
    fillers = layout.fillers & ~position.bases if empty_columns(layout, position) else 0
    free, fitting = free_cells(layout, position), children(layout, made.reached & ~safe)
    _add_digs(made, 0, 0, 0, position.cells & playable, TO_HOME)
    _add_digs(made, 0, 0, 0, position.cells & fillers, TO_EMPTY)
    for index in range(made.shaft_count):
        shaft = made.shafts[index]
        parked, opened, card = shaft.parked, shaft.opened, 1 << shaft.card
        _add_digs(made, parked, opened, card, card & playable, TO_HOME)
        if card & safe:
            continue
        in_cells = (position.cells | parked) & ~shaft.last
        _add_digs(made, parked, opened, 0, in_cells & children(layout, card), shaft.card)
        if popcount(parked) < free:
            _add_digs(made, parked, opened, card, card & position.bases, TO_CELL)
        heads = layer = card
        while layer and layout.series == UNLIMITED_SERIES:
            layer = parents_under(layout, position, layer) & ~parked
            heads |= layer
        _add_digs(made, parked, opened, card, heads & fillers, TO_EMPTY)
        heads &= fitting
        while heads:
            _add_builds(layout, position, made, shaft, heads & -heads, safe)
            heads &= heads - 1


@inlined
def _add_builds(
    layout: Layout, position: Entry, made: Children, source: _Shaft, head: CardSet, safe: CardSet
) -> None:
    """Add the digs that take `head` from the end of one shaft to the end of another."""
    targets = parents(layout, head) & made.reached & ~safe
    while targets:
        target = lowest_bit(targets)
        targets &= targets - 1
        index = made.shaft_to[unsigned(target)]
        while index != _NO_SHAFT:
            shaft = made.shafts[unsigned(index)]
            index = shaft.other
            parked, opened = source.parked | shaft.parked, source.opened | shaft.opened
            from_cards = source.parked | (1 << source.card) | head
            to_cards = shaft.parked | (1 << target)
            if from_cards & to_cards or popcount(parked) > free_cells(layout, position):
                continue
            ends = (1 << source.card) | (1 << target)
            if not parked:
                is_useful = not head & position.on_first & position.on_second  # Or it is there.
            else:
                after = dug(position, parked, opened, ends)
                is_useful = built(after) == (built(position) & ~parked)
            _add_digs(made, parked, opened, 1 << source.card, head * is_useful, target)


@inlined
def _add_digs(
    made: Children, parked: CardSet, opened: CardSet, end: CardSet, cards: CardSet, target: int
) -> None:
    while cards:
        dig = made.each[unsigned(made.count)]
        dig.parked, dig.opened, dig.end = parked, opened, end
        dig.step = step_of(lowest_bit(cards), target)
        made.count = min(made.count + 1, MAX_CHILDREN)
        cards &= cards - 1
