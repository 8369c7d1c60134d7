"""An entry's children: one for each dig of any real position that it allows.

A *shaft* is a way down one column: some cards parked, and the card that this exposes. A dig is
one or two shafts, and then a move. Safe moves home and moves from the cells onto parents follow
without choice. The proof checker makes the very same children, so change both or neither.

The children of several entries are made abreast, in vectors.
"""

from typing import Annotated, NamedTuple

from pioche.engine.freecell.packed.position import (
    DECK,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    UNLIMITED_SERIES,
    CardSet,
    FixedLayout,
    Layout,
    Step,
    as_dealt,
    built,
    built_on,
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
from pioche.engine.freecell.rules import CARDS, MAX_CELLS, MAX_COLUMNS
from pioche.engine.jit.bits import popcount, unsigned, widen
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.members import members
from pioche.engine.jit.types import Array, Array2, Int32, Record
from pioche.engine.jit.vectors import put_lane, take_lane
from pioche.solvers.freecell.proving.entries import (
    Choices,
    Entry,
    choices_of,
    dug,
    key_with,
    maybe_exposed,
    move,
    ready_for_home,
    settle,
    unparking,
)
from pioche.solvers.freecell.tables import hash_of

# With every class tracked there is at most a shaft to each card, and these limits are never
# reached. With fewer, shafts branch, and an entry may have too many.
MAX_CHILDREN, _MAX_SHAFTS = 2112, 512
_VECTOR = 8
_LANES = MAX_CHILDREN + _VECTOR
_NO_SHAFT = -1
_DEEPEST_BURIAL = 5


class _Shaft(Record):
    parked: CardSet
    opened: CardSet  # The cards that parking these opens.
    last: CardSet  # The card parked last.
    card: Int32  # The card exposed,
    other: Int32  # and another shaft to it.


class Dig(NamedTuple):
    parked: CardSet
    opened: CardSet  # By the parking and by the step.
    end: CardSet  # The card that its shaft exposes.
    step: Step


_Way = tuple[CardSet, CardSet, CardSet]  # A dig without its step.


class Child(NamedTuple):
    """The entry that a dig gives."""

    low: int
    high: int
    hashed: int
    choices: Choices
    score: int
    work_left: int
    progress: int  # The same for positions with the same cards home and as dealt.


class Children(Record):
    """A lane past `count` holds nonsense, which does no harm."""

    digs: Annotated[Array2[int], len(Dig._fields), _LANES]
    entries: Annotated[Array2[int], len(Entry._fields), _LANES]
    each: Annotated[Array2[int], len(Child._fields), _LANES]
    parents: Annotated[Array[int], _LANES]
    unsettled: Annotated[Array[CardSet], _LANES]
    count: int
    shaft_count: int
    shafts: Annotated[Array[_Shaft], _MAX_SHAFTS + 1]
    reached: CardSet  # The cards that some shaft exposes,
    shaft_to: Annotated[Array[Int32], CARDS]  # and for each of them one such shaft.


@inlined
def _fixed(layout: Layout) -> Layout:
    """With the most cells, so that a loop over them unrolls."""
    safe = layout.always_safe, layout.horne_safe, layout.raymond_safe
    fixed = FixedLayout(MAX_CELLS, layout.columns, layout.fillers, layout.by_suit, *safe)
    return fixed  # type: ignore[return-value]


@inlined
def _whole_vectors(lanes: int) -> int:
    return (lanes + _VECTOR - 1) & -_VECTOR


@subroutine
def add_children(layout: Layout, position: Entry, parent: int, made: Children) -> bool:
    """List an entry's digs after those in `made`. False if they are too many."""
    first = made.count
    if free_cells(layout, position) or layout.series == UNLIMITED_SERIES:
        _list_shafts(layout, position, made)
        if made.shaft_count == _MAX_SHAFTS:
            return False
        _list_digs(layout, position, made)
    else:
        _list_moves(layout, position, made)
    for offset in range(_whole_vectors(made.count - first)):
        put_lane(made.entries, first + offset, position)
        made.parents[unsigned(first + offset)] = parent
    return made.count < MAX_CHILDREN


@inlined
def after_dig(layout: Layout, tracked: CardSet, position: Entry, dig: Dig) -> Entry:
    return move(layout, tracked, dug(position, dig.parked, dig.opened, dig.end), dig.step)


@subroutine
def finish_children(layout: Layout, tracked: CardSet, made: Children) -> None:
    """Make each dig and the moves that follow it without choice, and fill `made.each`."""
    fixed, lanes = _fixed(layout), _whole_vectors(made.count)
    for lane in range(lanes):
        position, dig = take_lane(made.entries, lane, Entry), take_lane(made.digs, lane, Dig)
        position = after_dig(fixed, tracked, position, dig)
        put_lane(made.entries, lane, position)
        made.unsettled[lane] = ready_for_home(fixed, tracked, position)
    for lane in range(made.count):
        if made.unsettled[lane]:
            position = settle(layout, tracked, take_lane(made.entries, lane, Entry))
            put_lane(made.entries, lane, position)
    for _ in range(layout.cells):
        for lane in range(lanes):
            position = take_lane(made.entries, lane, Entry)
            step = unparking(fixed, position)
            unparked = move(fixed, tracked, position, step)
            put_lane(made.entries, lane, unparked if step else position)
    for lane in range(lanes):
        put_lane(made.each, lane, child_of(fixed, tracked, take_lane(made.entries, lane, Entry)))


@inlined
def child_of(layout: Layout, tracked: CardSet, position: Entry) -> Child:
    key, progress = key_with(layout, tracked, position), as_dealt(position) ^ (3 * position.home)
    score, work_left = _score(layout, position), _work_left(position)
    return Child(key.low, key.high, hash_of(key), choices_of(position), score, work_left, progress)


@inlined
def _work_left(position: Entry) -> int:
    """The cards that have yet to go home, and those that have yet to move: no move raises it."""
    return CARDS - popcount(position.home) + popcount(as_dealt(position))


@inlined
def _score(layout: Layout, position: Entry) -> int:
    """Lower is nearer to a win, and none is negative. Tuned on deals above 2,000,000,000."""
    dealt, either = as_dealt(position), position.on_first & position.on_second
    layer, burying = dealt, 0  # The cards built over an as-dealt card, which are hard to shift.
    for _ in range(_DEEPEST_BURIAL):
        layer = built_on(layout, position, layer) & ~either
        burying |= layer
    built_ends = popcount(maybe_exposed(layout, position) & built(position))
    columns = popcount(position.bases) - built_ends  # One that ends with a built card is free.
    room_in_use = 32 * popcount(position.cells) + 12 * (MAX_COLUMNS + columns)
    work = 2 * (CARDS - popcount(position.home)) + popcount(dealt)
    return room_in_use + 6 * popcount(burying | either) + work


@inlined
def _list_moves(layout: Layout, position: Entry, made: Children) -> None:
    """With no free cell, a dig is just a move. This is a quicker way to list those."""
    exposed, unsafe = maybe_exposed(layout, position), ~safe_home(layout, position.home)
    fillers = layout.fillers & ~position.bases if empty_columns(layout, position) else 0
    movers, targets = position.cells | (exposed & unsafe), exposed & unsafe
    homes, fills = (position.cells | exposed) & playable_home(position.home), movers & fillers
    builds = movers & children(layout, targets) & ~(position.on_first & position.on_second)
    for cards, target in (homes, TO_HOME), (fills, TO_EMPTY):
        for card in members(cards):
            _add_move(layout, position, made, widen(card), target)
    for card in members(builds):
        for parent in members(parents(layout, 1 << widen(card)) & targets):
            _add_move(layout, position, made, widen(card), widen(parent))


@inlined
def _add_move(layout: Layout, position: Entry, made: Children, card: int, target: int) -> None:
    opened, end = dealt_under(layout, position, card), (1 << card) & ~position.cells
    put_lane(made.digs, made.count, Dig(0, opened, end, step_of(card, target)))
    made.count += 1


@inlined
def _list_shafts(layout: Layout, position: Entry, made: Children) -> None:
    """A shaft ends at a base, at a card that can safely go home, or when the cells are full."""
    reached = maybe_exposed(layout, position)
    count = _add_shafts(made, 0, 0, 0, 0, 0, reached)
    free, stops = free_cells(layout, position), position.bases | safe_home(layout, position.home)
    index = 0
    while index < count and popcount(made.shafts[unsigned(index)].parked) < free:
        shaft = made.shafts[unsigned(index)]
        index += 1
        card = 1 << shaft.card
        below = dealt_under(layout, position, shaft.card)
        opened = shaft.opened | below
        below |= parents_under(layout, position, card) & ~shaft.parked
        below *= not card & stops
        count = _add_shafts(made, count, reached, shaft.parked | card, opened, card, below)
        reached |= below
    made.shaft_count, made.reached = count, reached


@inlined
def _add_shafts(
    made: Children,
    count: int,
    reached: CardSet,
    parked: CardSet,
    opened: CardSet,
    last: CardSet,
    cards: CardSet,
) -> int:
    for card in members(cards):
        shaft = made.shafts[unsigned(count)]
        shaft.parked, shaft.opened, shaft.last, shaft.card = parked, opened, last, card
        shaft.other = made.shaft_to[card] if (reached >> widen(card)) & 1 else _NO_SHAFT
        made.shaft_to[card], count = count, min(count + 1, _MAX_SHAFTS)
    return count


@inlined
def _list_digs(layout: Layout, position: Entry, made: Children) -> None:
    playable, safe = playable_home(position.home), safe_home(layout, position.home)
    fillers = layout.fillers & ~position.bases if empty_columns(layout, position) else 0
    free, fitting = free_cells(layout, position), children(layout, made.reached & ~safe)
    _add_digs(made, (0, 0, 0), position.cells & playable, TO_HOME)
    _add_digs(made, (0, 0, 0), position.cells & fillers, TO_EMPTY)
    # Most shafts serve no dig, and a test for each kind of dig in each would be hard to predict.
    useful = playable | fitting | fillers | (position.bases * (free > 0))
    useful |= parents(layout, position.cells | (made.reached * (free > 1)))
    for end in members(made.reached & (DECK if layout.series == UNLIMITED_SERIES else useful)):
        index, card = made.shaft_to[end], 1 << widen(end)
        while index != _NO_SHAFT:
            shaft = made.shafts[unsigned(index)]
            index, parked = shaft.other, shaft.parked
            taking = parked, shaft.opened | dealt_under(layout, position, widen(end)), card
            _add_digs(made, taking, card & playable, TO_HOME)
            if card & safe:
                continue
            in_cells = (position.cells | parked) & ~shaft.last
            _add_digs(
                made, (parked, shaft.opened, 0), in_cells & children(layout, card), widen(end)
            )
            _add_digs(made, taking, card & position.bases * (popcount(parked) < free), TO_CELL)
            heads = layer = card
            while layer and layout.series == UNLIMITED_SERIES:
                layer = parents_under(layout, position, layer) & ~parked
                heads |= layer
            for head in members(heads & (fillers | fitting)):
                taking = parked, shaft.opened | dealt_under(layout, position, widen(head)), card
                _add_digs(made, taking, (1 << widen(head)) & fillers, TO_EMPTY)
                _add_builds(layout, position, made, taking, 1 << widen(head), safe)


@inlined
def _add_builds(
    layout: Layout, position: Entry, made: Children, source: _Way, head: CardSet, safe: CardSet
) -> None:
    """Add the digs that take `head` from the end of one shaft to the end of another."""
    from_parked, from_opened, end = source
    for target in members(parents(layout, head) & made.reached & ~safe):
        index, onto = made.shaft_to[target], 1 << widen(target)
        while index != _NO_SHAFT:
            shaft = made.shafts[unsigned(index)]
            index = shaft.other
            parked, opened = from_parked | shaft.parked, from_opened | shaft.opened
            is_one_column = (from_parked | end | head) & (shaft.parked | onto)
            if is_one_column or popcount(parked) > free_cells(layout, position):
                continue
            if not parked:
                is_useful = not head & position.on_first & position.on_second  # Or it is there.
            else:
                after = dug(position, parked, opened, end | onto)
                is_useful = built(after) == (built(position) & ~parked)
            _add_digs(made, (parked, opened, end), head * is_useful, widen(target))


@inlined
def _add_digs(made: Children, way: _Way, cards: CardSet, target: int) -> None:
    for card in members(cards):
        put_lane(made.digs, made.count, (*way, step_of(widen(card), target)))
        made.count = min(made.count + 1, MAX_CHILDREN)
