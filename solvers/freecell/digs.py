"""Digs on real positions: park the cards in the way, then make the step that needed it.

A move to a cell can always be put off, at no cost, until the next move that takes from or adds
to its column. So some shortest solution is a sequence of digs, and the many positions with cards
parked for no present purpose are never stored. Lemma 2 of docs/search.md has the argument.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import (
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Step,
    Steps,
    children,
    empty_columns,
    free_cells,
    move,
    parents,
    parents_under,
    play,
    playable_home,
    safe_home,
    step_card,
    step_of,
    under,
)
from pioche.engine.freecell.packed.steps import longest_series
from pioche.engine.freecell.rules import CARDS, MAX_CELLS
from pioche.engine.jit.bits import lowest_bit, popcount, unsigned
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Record, UInt16, new, zeros

# A card has five targets, and heads a series after up to MAX_CELLS different amounts of digging.
MAX_DIGS = CARDS * 5 * (MAX_CELLS + 1)
MOST_STEPS_A_DIG = 2 * MAX_CELLS + 1  # With the moves that empty the cells again.


class Digs(Record):
    count: int
    series: int
    parked: Annotated[Array[CardSet], MAX_DIGS]  # By dig: the cards that go to cells,
    step: Annotated[Array[Step], MAX_DIGS]  # and the step that follows.
    above: Annotated[Array[CardSet], CARDS]  # By card within reach: the cards above it.


@subroutine
def list_digs(layout: Layout, position: Position, series: int, digs: Digs) -> None:
    digs.count, digs.series = 0, series
    free, empty = free_cells(layout, position), empty_columns(layout, position)
    playable, safe = playable_home(position.home), safe_home(layout, position.home)
    targets = _within_reach(layout, position, free, safe, digs)

    _add_all(digs, 0, position.cells & playable, TO_HOME)
    if empty:
        _add_all(digs, 0, position.cells & layout.fillers, TO_EMPTY)
    ends = position.exposed
    while ends:
        end, parked = ends & -ends, 0
        ends ^= end
        while True:
            card, spare = lowest_bit(end), free - popcount(parked)
            _add_all(digs, parked, end & playable, TO_HOME)
            if end & safe:
                break
            _add_all(digs, parked, (position.cells | parked) & children(layout, end), card)
            _add_series(layout, position, end, parked, spare, empty, targets, digs)
            if not spare:
                break
            if end & position.bases:
                _add_all(digs, parked, end, TO_CELL)
                break
            end, parked = under(layout, position, card), parked | end


@inlined
def _within_reach(
    layout: Layout, position: Position, free: int, safe: CardSet, digs: Digs
) -> CardSet:
    """The cards that digging can expose; notes what lies above each."""
    reached, ends = 0, position.exposed
    while ends:
        end, above = ends & -ends, 0
        ends ^= end
        while end & ~safe and popcount(above) <= free:
            card = lowest_bit(end)
            digs.above[unsigned(card)] = above
            reached |= end
            end, above = under(layout, position, card), above | end
    return reached


@inlined
def _add_series(
    layout: Layout,
    position: Position,
    end: CardSet,
    parked: CardSet,
    spare: int,
    empty: int,
    targets: CardSet,
    digs: Digs,
) -> None:
    """Add the steps of each series that ends with `end`, once `parked` is out of its way."""
    head, length = end, 1
    while head and length <= longest_series(digs.series, spare, empty):
        if empty and length <= longest_series(digs.series, spare, empty - 1):
            _add_all(digs, parked, head & layout.fillers & ~position.bases, TO_EMPTY)
        choices = parents(layout, head) & targets & ~parked
        while choices:
            target = lowest_bit(choices)
            choices &= choices - 1
            above = digs.above[unsigned(target)]
            left = spare - popcount(above)
            other_column = not above & (parked | end)
            if other_column and left >= 0 and length <= longest_series(digs.series, left, empty):
                _add_all(digs, parked | above, head, target)
        head, length = parents_under(layout, position, head), length + 1


@inlined
def _add_all(digs: Digs, parked: CardSet, cards: CardSet, target: int) -> None:
    while cards:
        index = unsigned(digs.count)
        digs.parked[index], digs.step[index] = parked, step_of(lowest_bit(cards), target)
        digs.count += 1
        cards &= cards - 1


@inlined
def after_dig(layout: Layout, position: Position, parked: CardSet, step: Step) -> Position:
    while parked & ~position.cells:
        position = move(layout, position, step_of(lowest_bit(parked & position.exposed), TO_CELL))
    return play(layout, position, step)


@inlined
def unpark(layout: Layout, position: Position, steps: Steps, count: int) -> tuple[Position, int]:
    """Move cards from the cells onto parents while any fits, appending to `count` steps."""
    fitting = position.cells & children(layout, position.exposed)
    while fitting:
        choices = parents(layout, fitting & -fitting) & position.exposed
        steps[unsigned(count)] = step = step_of(lowest_bit(fitting), lowest_bit(choices))
        position, count = move(layout, position, step), count + 1
        fitting = position.cells & children(layout, position.exposed)
    return position, count


def steps_of_digs(layout: Layout, root: Position, series: int, path: Steps, unparks: bool) -> Steps:
    """The steps of a path, which gives each dig by its index in its position's `list_digs`."""
    steps = zeros(UInt16, len(path) * MOST_STEPS_A_DIG)
    return steps[: _retrace(layout, root, series, path, unparks, new(Digs), steps)]


@kernel
def _retrace(
    layout: Layout,
    position: Position,
    series: int,
    path: Steps,
    unparks: bool,
    digs: Digs,
    steps: Steps,
) -> int:
    count = 0
    for dig in path:
        list_digs(layout, position, series, digs)
        parked, last = digs.parked[dig], digs.step[dig]
        for _ in range(popcount(parked)):
            steps[count] = step = step_of(lowest_bit(parked & position.exposed), TO_CELL)
            position, count = play(layout, position, step), count + 1
        if not (position.home >> step_card(last)) & 1:  # Else it has just gone home by itself.
            steps[count] = last
            position, count = play(layout, position, last), count + 1
        if unparks:
            position, count = unpark(layout, position, steps, count)
    return count
