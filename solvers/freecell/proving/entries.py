"""Entries: positions that leave open which twin a card lies on.

A card in both `on_first` and `on_second` lies on either parent, so one entry stands for many real
positions. The choice is made only when a move needs one twin exposed. Twins that are both built
lie both on their first parents or both on their second, so each class has one choice. A *tracked*
class makes it at once; with every class tracked, every entry is one real position.
"""

from typing import NamedTuple

from pioche.engine.freecell.packed.position import (
    CLUBS,
    DECK,
    TO_CELL,
    TO_EMPTY,
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Sets,
    Step,
    built,
    children,
    dealt_under,
    first_parents,
    parents,
    parents_under,
    safe_home,
    second_parents,
    step_card,
    step_of,
    step_target,
    swap_far,
    swap_near,
    twins,
)
from pioche.engine.freecell.packed.steps import Key, Keyed, key_of, open_cards, unpack
from pioche.engine.freecell.rules import KING, SUITS
from pioche.engine.jit.bits import lowest_bit, unsigned, widen
from pioche.engine.jit.kernel import inlined, subroutine
from pioche.engine.jit.types import Array, Int32, UInt16
from pioche.solvers.freecell.tables import NO_NODE

_BLACK, _RED = 0b1001, 0b0110
# A king is never built on another card, so it has no choice to make.
CLASSES = tuple(colour << (SUITS * rank) for rank in range(KING) for colour in (_BLACK, _RED))
EVERY_CLASS: CardSet = sum(CLASSES)

# Two bits a class: its club or diamond allows it the first parents, its other card the second.
Choices = int
_FIRST = CLUBS | (CLUBS << 1)


class Entry(NamedTuple):
    home: CardSet
    cells: CardSet
    bases: CardSet
    on_first: CardSet
    on_second: CardSet
    open: CardSet  # The cards in columns that no as-dealt card lies on. Follows from the others.


@inlined
def with_twins(cards: CardSet) -> CardSet:
    return cards | twins(cards)


@inlined
def key_with(layout: Layout, tracked: CardSet, position: Sets) -> Key:
    """A key that holds everything but the choices of the classes that are not tracked."""
    on_second = position.on_second & tracked
    on_first = built(position) & ~on_second
    home, cells, bases = position.home, position.cells, position.bases
    return key_of(layout, Position(home, cells, bases, on_first, on_second, 0))


@inlined
def choices_of(position: Sets) -> Choices:
    return (with_twins(position.on_first) & _FIRST) | (with_twins(position.on_second) & ~_FIRST)


@inlined
def entry_of(layout: Layout, key: Key, choices: Choices) -> Entry:
    sets = unpack(key)
    on_first = built(sets) & with_twins(choices & _FIRST)
    on_second = built(sets) & with_twins(choices & ~_FIRST)
    return Entry(sets.home, sets.cells, sets.bases, on_first, on_second, open_cards(layout, sets))


@inlined
def maybe_exposed(layout: Layout, position: Entry) -> CardSet:
    """A card covers a parent for sure if it has no choice, or if its twin is built too."""
    sure = (position.on_first ^ position.on_second) | twins(built(position))
    return position.open & ~parents_under(layout, position, sure)


@inlined
def surely_exposed(layout: Layout, tracked: CardSet, position: Entry) -> CardSet:
    """By the key alone, so that more choices never lead to other keys."""
    covered = parents_under(layout, position, tracked) | parents(layout, built(position) & ~tracked)
    return position.open & ~covered


@inlined
def dug(position: Entry, parked: CardSet, opened: CardSet, ends: CardSet) -> Entry:
    """The position with `parked` in cells, less the choices that would cover them or `ends`.

    A card that is left with no choice drops out of `built`: no real position allows such a dig.
    """
    on_first, on_second = position.on_first & ~parked, position.on_second & ~parked
    either = on_first & on_second
    on_first &= ~with_twins(either & (swap_near(parked | ends) >> SUITS))
    on_second &= ~with_twins(either & (swap_far(parked | ends) >> SUITS))
    cells, now_open = position.cells | parked, (position.open | opened) & ~parked
    return Entry(position.home, cells, position.bases, on_first, on_second, now_open)


@inlined
def move(layout: Layout, tracked: CardSet, position: Entry, step: Step) -> Entry:
    """A card of an untracked class that goes on a parent may be on either that can be exposed.

    What the card lies on must be open already: see `dug`.
    """
    target = step_target(step)
    moved, onto = 1 << step_card(step), (1 << target) & DECK
    to_home, to_cell = moved * (target == TO_HOME), moved * (target == TO_CELL)
    lifted = Entry(
        position.home | to_home,
        (position.cells & ~moved) | to_cell,
        (position.bases & ~moved) | (moved * (target == TO_EMPTY)),
        position.on_first & ~moved,
        position.on_second & ~moved,
        (position.open | moved) & ~(to_home | to_cell),
    )
    if not onto:
        return lifted
    if not moved & tracked:
        onto = maybe_exposed(layout, lifted)
    on_first = lifted.on_first | (moved * ((onto & first_parents(layout, moved)) != 0))
    on_second = lifted.on_second | (moved * ((onto & second_parents(layout, moved)) != 0))
    return Entry(lifted.home, lifted.cells, lifted.bases, on_first, on_second, lifted.open)


@inlined
def ready_for_home(layout: Layout, tracked: CardSet, position: Entry) -> CardSet:
    """The safe cards that are in a cell or surely exposed."""
    free = position.cells | surely_exposed(layout, tracked, position)
    return safe_home(layout, position.home) & free


@subroutine
def settle(layout: Layout, tracked: CardSet, position: Entry) -> Entry:
    while True:
        ready = ready_for_home(layout, tracked, position)
        if not ready:
            return position
        position = dug(position, 0, dealt_under(layout, position, lowest_bit(ready)), 0)
        position = move(layout, tracked, position, step_of(lowest_bit(ready), TO_HOME))


@inlined
def unparking(layout: Layout, position: Entry) -> Step:
    """The lowest card in a cell that fits goes on its lowest parent. 0 if none fits."""
    exposed = maybe_exposed(layout, position)
    fitting = position.cells & children(layout, exposed)
    onto = parents(layout, fitting & -fitting) & exposed
    return step_of(lowest_bit(fitting), lowest_bit(onto)) * (fitting != 0)


class Node(Keyed):
    """An entry. A key's entries form a list, in which none has all the choices of another."""

    choices: Choices
    older: Int32  # The next in that list, or NO_NODE. Once replaced: the entry that did so.
    parent: Int32  # The entry whose expansion brought it.
    next: Int32  # In the queue.
    depth: UInt16  # The digs that led to it.
    is_first: bool  # Whether it is in the queue, and its key has yet to be expanded.
    is_replaced: bool


@inlined
def is_held(nodes: Array[Node], newest: int, choices: Choices) -> bool:
    """Whether an entry of this list has all these choices."""
    while newest != NO_NODE:
        node = nodes[unsigned(newest)]
        if not choices & ~node.choices:
            return True
        newest = widen(node.older)
    return False


@inlined
def widened(nodes: Array[Node], newest: int, choices: Choices) -> Choices:
    """With each further choice that adds only positions which the list's entries allow.

    An entry that has all of `choices` but one has the other choice of that class.
    """
    before = 0
    while choices != before:
        before, index = choices, newest
        while index != NO_NODE:
            node = nodes[unsigned(index)]
            lacking, index = choices & ~node.choices, widen(node.older)
            if not lacking & (lacking - 1):
                choices |= with_twins(lacking)
    return choices


@inlined
def add_entry(nodes: Array[Node], newest: int, index: int, choices: Choices) -> None:
    """Put an entry at the head of a list, widened, in place of those whose choices it has."""
    added = nodes[unsigned(index)]
    added.choices = choices = widened(nodes, newest, choices)
    added.older, added.is_first, added.is_replaced = newest, newest == NO_NODE, False
    kept = added
    while kept.older != NO_NODE:
        node = nodes[unsigned(kept.older)]
        if node.choices & ~choices:
            kept = node
        else:
            kept.older, node.older, node.is_replaced = node.older, index, True
            added.is_first |= node.is_first
