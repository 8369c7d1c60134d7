"""The search through entries, and the way from a won entry back to real steps.

Going back from the win, we gather the choices that the digs need. Of a key's entries, the first
that had such choices got them from its own parent, so the way back goes on from there.
"""

from typing import Annotated

from pioche.engine.freecell.packed.position import (
    TO_CELL,
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Step,
    Steps,
    built,
    first_parents,
    is_won,
    parents,
    parents_under,
    play,
    second_parents,
    step_card,
    step_of,
    step_target,
    twins,
)
from pioche.engine.freecell.packed.steps import Key, Keyed, is_legal, new_step_buffer, unpack
from pioche.engine.freecell.rules import CARDS, MAX_CELLS
from pioche.engine.jit.bits import lowest_bit, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.engine.jit.types import Array, Int32, Record, UInt16, empty, zeros
from pioche.engine.jit.vectors import take_lane
from pioche.solvers.freecell.proving.children import (
    Child,
    Children,
    Dig,
    add_children,
    after_dig,
    finish_children,
)
from pioche.solvers.freecell.proving.entries import (
    CLASSES,
    EVERY_CLASS,
    Choices,
    Entry,
    Node,
    choices_of,
    dug,
    entry_of,
    move,
    settle,
    unparking,
    with_twins,
)
from pioche.solvers.freecell.proving.search import EXHAUSTED, WON, Round, State
from pioche.solvers.freecell.tables import NO_NODE, hash_of, look_up
from pioche.solvers.freecell.task import Search, Task

_NONE = -1
_MOST_DIGS = 2**14


class Prover(Search):
    """If it ends with no solution, the task gets its last round as the proof."""

    def __init__(self, task: Task, tracked: CardSet = 0, patience: int = 0) -> None:
        super().__init__(task)
        self._task = task
        # With patience, a key has more entries, and each takes longer.
        self.states_a_slice = Round.states_a_slice // (4 if patience else 1)
        self.round = Round(task, EVERY_CLASS if task.rules.by_suit else tracked, patience)

    @property
    def size(self) -> int:
        return self.round.table.size

    def advance(self, states: int) -> None:
        self.round.advance(states)
        if self.round.status == EXHAUSTED:
            self._task.proof, self.is_over = self.round, True
        elif self.round.status == WON and (steps := self._real_win()) is not None:
            self.solution, self.is_over = steps, True
        elif self.round.is_over:
            self._track_a_class()

    def _real_win(self) -> Steps | None:
        digs, table = empty(_Noted, _MOST_DIGS), self.round.table
        count = _trace_back(self.layout, self.round.state, table.nodes, table.slots, digs)
        if count == _NONE:
            return None
        steps = zeros(UInt16, count * (2 * MAX_CELLS + 1))
        count = _replay(self.layout, self.root, digs[:count][::-1].copy(), steps, new_step_buffer())
        return None if count == _NONE else steps[:count]

    def _track_a_class(self) -> None:
        """The last resort, for an entry with too many digs or a win that does not replay."""
        tracked, patience = self.round.state.tracked, self.round.state.patience
        if tracked == EVERY_CLASS:
            raise RuntimeError("A win with every class tracked does not replay.")
        tracked |= max(each for each in CLASSES if not each & tracked)
        del self.round  # Its memory goes first.
        self.round = Round(self._task, tracked, patience)


def prove_again(task: Task) -> None:
    """Give a lost task a proof to show, which only this search leaves. It has a fresh budget."""
    task.is_impossible, states = False, task.meter.states  # Until this search agrees.
    task.meter.states = 0
    try:
        task.decide_by(Prover(task))
    finally:
        task.meter.states = states
    if not task.is_impossible:
        raise RuntimeError("One search proved a position lost, and another won it.")


class _Noted(Record):
    parked: CardSet
    on_first: CardSet  # Where the cards may lie afterwards, if the win is to go on.
    on_second: CardSet
    count: int
    steps: Annotated[Steps, MAX_CELLS + 1]  # The move, and the unparkings that follow it.


@kernel
def _trace_back(
    layout: Layout, state: State, nodes: Array[Node], slots: Array[Int32], digs: Array[_Noted]
) -> int:
    """Fill `digs`, last first. Returns their number, or _NONE."""
    _list_every_entry(nodes[: state.stored])
    tracked, made = state.tracked, state.children
    index, needed, count = state.winner, 0, 0
    while index > 0 and count < len(digs):
        goal, parent = nodes[index], nodes[nodes[index].parent]
        key = Key(parent.low, parent.high)
        position = entry_of(layout, key, parent.choices)
        found = _dig_to(layout, tracked, position, made, goal, needed)
        if found == _NONE:
            return _NONE
        dig, child = take_lane(made.digs, found, Dig), take_lane(made.each, found, Child)
        wanted = entry_of(layout, Key(child.low, child.high), child.choices & needed)
        _note(layout, tracked, position, dig, wanted, digs[count])
        needed, count = _needs(position, dig, child, needed), count + 1
        _, earlier = look_up(nodes, slots, key, hash_of(key))
        while earlier != NO_NODE:
            if not _unmet(nodes[earlier].choices, needed):
                index = earlier
            earlier = widen(nodes[earlier].older)
    return count if index == 0 else _NONE


@inlined
def _list_every_entry(nodes: Array[Node]) -> None:
    """Put the replaced entries back in their keys' lists."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.is_replaced:
            later = nodes[node.older]
            while later.older > index:
                later = nodes[later.older]
            node.older, later.older = later.older, index


@inlined
def _unmet(choices: Choices, needed: Choices) -> CardSet:
    """The classes for which `choices` has none of those that are needed."""
    return with_twins(needed) & ~with_twins(choices & needed)


@subroutine
def _dig_to(
    layout: Layout, tracked: CardSet, position: Entry, made: Children, goal: Keyed, needed: Choices
) -> int:
    made.count = 0
    add_children(layout, position, NO_NODE, made)
    finish_children(layout, tracked, made)
    for index in range(made.count):
        child = take_lane(made.each, index, Child)
        if (child.low, child.high) == (goal.low, goal.high) and not _unmet(child.choices, needed):
            return index
    return _NONE


@inlined
def _needs(position: Entry, dig: Dig, child: Child, needed_after: Choices) -> Choices:
    """The choices with which a position allows this dig, and has those needed after it."""
    after = dug(position, dig.parked, dig.opened, dig.end)
    narrowed = choices_of(after) | (choices_of(position) & ~with_twins(built(after)))
    moved, still_built = 1 << step_card(dig.step), built(unpack(Key(child.low, child.high)))
    if step_target(dig.step) < CARDS:  # A twin must leave it the right parent before going home.
        still_built |= twins(moved & still_built)
    stays = built(after) & still_built & ~moved
    return narrowed & (needed_after | ~with_twins(stays))


@inlined
def _note(
    layout: Layout, tracked: CardSet, position: Entry, dig: Dig, wanted: Entry, noted: _Noted
) -> None:
    noted.parked, noted.on_first, noted.on_second = dig.parked, wanted.on_first, wanted.on_second
    noted.steps[0], noted.count = dig.step, 1
    after = settle(layout, tracked, after_dig(layout, tracked, position, dig))
    while unparking(layout, after):
        noted.steps[noted.count] = step = unparking(layout, after)
        after, noted.count = move(layout, tracked, after, step), noted.count + 1


@kernel
def _replay(
    layout: Layout, position: Position, digs: Array[_Noted], steps: Steps, legal: Steps
) -> int:
    """Play the digs on the real position, a legal step at a time. _NONE unless they win."""
    count = 0
    for dig in digs:
        parked, done = dig.parked, 0
        while done < dig.count:
            parked &= ~(position.cells | position.home)
            if parked:
                step = step_of(lowest_bit(parked & position.exposed) % 64, TO_CELL)
            else:
                step, done = _real_step(layout, position, dig, widen(dig.steps[done])), done + 1
                if step == _NONE:
                    continue
            if not is_legal(layout, position, step, legal):
                return _NONE
            steps[count], position, count = step, play(layout, position, step), count + 1
    return count if is_won(position) else _NONE


@inlined
def _real_step(layout: Layout, position: Position, dig: _Noted, step: Step) -> Step:
    """The step with its twin chosen, or _NONE if the card is already where it should be."""
    card = step_card(step)
    moved = 1 << card
    if moved & position.home:
        return _NONE
    if step_target(step) >= CARDS:
        return step
    first, second = moved & dig.on_first, moved & dig.on_second
    wanted = first_parents(layout, first) | second_parents(layout, second)
    wanted = wanted or parents(layout, moved)
    if wanted & position.exposed:
        return step_of(card, lowest_bit(wanted & position.exposed))
    # The real game may have sent the parent home, which is safe only if this card can follow.
    lies_there = wanted & parents_under(layout, position, moved)
    return _NONE if lies_there else step_of(card, TO_HOME)
