"""A relaxed round of the search and, if its win is false, an exact one."""

from typing import Any

import numpy as np

from pioche.engine.freecell.packed.position import (
    DECK,
    TO_CELL,
    TO_HOME,
    CardSet,
    Layout,
    Position,
    Step,
    built,
    is_won,
    parents,
    parents_under,
    play,
    step_card,
    step_of,
    step_target,
)
from pioche.engine.freecell.packed.steps import MAX_STEPS, Key, list_steps, step_series, unpack
from pioche.engine.freecell.rules import CARDS, MAX_CELLS
from pioche.engine.jit.bits import lowest_bit, widen
from pioche.engine.jit.kernel import inlined, kernel, subroutine
from pioche.solvers.freecell.proving.abstraction import (
    CLASSES,
    EVERY_CLASS,
    Abstract,
    Choices,
    abstract_of,
    choices_of,
    dug,
    unpark,
    with_twins,
)
from pioche.solvers.freecell.proving.children import Children, after_dig, make_children
from pioche.solvers.freecell.proving.search import EXHAUSTED, RUNNING, WON, Round, slot_of
from pioche.solvers.freecell.task import Task

# From a won entry back to real steps.
#
# Going back from the win, we gather the choices that the digs need. An entry's choices came by
# several arrivals, and a real position has those of one. If no arrival has all that is needed, the
# win is false, which only joining can cause.

_NONE = -1
_MOST_DIGS = 2**14
_DIG = np.dtype(
    [
        ("parked", "i8"),
        ("on_first", "i8"),  # Where the cards may lie afterwards, if the win is to go on.
        ("on_second", "i8"),
        ("count", "i8"),
        ("steps", "u2", MAX_CELLS + 1),  # The move, and the unparkings that follow it.
    ],
    align=True,
)


def trace(task: Task, won: Round) -> np.ndarray | None:
    """The steps of a real win, or None for a false one."""
    digs = np.empty(_MOST_DIGS, _DIG)
    count = _trace_back(task.layout, won.state, won.arrivals, won.seen.slots, digs)
    if count == _NONE:
        return None
    steps, legal = (
        np.zeros(count * (2 * MAX_CELLS + 1), np.uint16),
        np.zeros(MAX_STEPS + 2, np.uint16),
    )
    count = _replay(task.layout, task.root, digs[:count][::-1].copy(), steps, legal)
    return None if count == _NONE else steps[:count]


@kernel
def _trace_back(
    layout: Layout, state: Any, arrivals: np.ndarray, slots: np.ndarray, digs: np.ndarray
) -> int:
    """Fill `digs`, last first. Returns their number, or _NONE."""
    _chain_arrivals(state, arrivals, slots)
    tracked, made = state.tracked, state.children
    later, needed, count = state.winner, 0, 0
    while later > 0 and count < len(digs):
        goal, parent = arrivals[later], arrivals[arrivals[later].parent]
        key = Key(parent.low, parent.high)
        earlier = widen(slot_of(slots, key).start)
        while True:  # Try each earlier arrival at the parent's key.
            if earlier == _NONE or earlier >= later:
                return _NONE
            position = abstract_of(layout, key, arrivals[earlier].choices & DECK)
            found = _dig_to(layout, tracked, position, made, goal, needed)
            if found != _NONE:
                break
            earlier = widen(arrivals[earlier].next)
        _note(layout, tracked, position, made, found, needed, digs[count])
        later, needed, count = earlier, _needs(position, made.each[found], needed), count + 1
    return count if later == 0 else _NONE


@inlined
def _chain_arrivals(state: Any, arrivals: np.ndarray, slots: np.ndarray) -> None:
    """Link each key's arrivals in order. Its slot, whose list has served, points to the first."""
    for slot in slots:
        slot.start = _NONE
    for index in range(state.arrivals - 1, -1, -1):
        slot = slot_of(slots, Key(arrivals[index].low, arrivals[index].high))
        arrivals[index].next, slot.start = slot.start, index


@inlined
def _unmet(choices: Choices, needed: Choices) -> CardSet:
    """The classes for which `choices` has none of those that are needed."""
    return with_twins(needed) & ~with_twins(choices & needed)


@subroutine
def _dig_to(
    layout: Layout, tracked: CardSet, position: Abstract, made: Children, goal: Any, needed: Choices
) -> int:
    for index in range(make_children(layout, tracked, position, made)):
        child = made.each[index]
        if (child.low, child.high) == (goal.low, goal.high) and not _unmet(child.choices, needed):
            return index
    return _NONE


@inlined
def _needs(position: Abstract, dig: Any, needed_after: Choices) -> Choices:
    """The choices with which a position allows this dig, and has those needed after it."""
    after = dug(position, dig.parked, dig.opened, dig.end)
    narrowed = choices_of(after) | (choices_of(position) & ~with_twins(built(after)))
    stays = built(after) & built(unpack(Key(dig.low, dig.high))) & ~(1 << step_card(dig.step))
    return narrowed & (needed_after | ~with_twins(stays))


@inlined
def _note(
    layout: Layout,
    tracked: CardSet,
    position: Abstract,
    made: Children,
    index: int,
    needed: Choices,
    dig: Any,
) -> None:
    child = made.each[index]
    wanted = abstract_of(layout, Key(child.low, child.high), child.choices & needed)
    dig.parked, dig.on_first, dig.on_second = child.parked, wanted.on_first, wanted.on_second
    dig.steps[0], after = child.step, after_dig(layout, tracked, position, child)
    dig.count = 1 + unpark(layout, tracked, after, dig.steps[1:])[1]


@kernel
def _replay(
    layout: Layout, position: Position, digs: np.ndarray, steps: np.ndarray, legal: np.ndarray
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
            if not _is_legal(layout, position, step, legal):
                return _NONE
            steps[count], position, count = step, play(layout, position, step), count + 1
    return count if is_won(position) else _NONE


@inlined
def _real_step(layout: Layout, position: Position, dig: Any, step: Step) -> Step:
    """The step with its twin chosen, or _NONE if the card is already where it should be."""
    card = step_card(step)
    moved = 1 << card
    if moved & position.home:
        return _NONE
    if step_target(step) >= CARDS:
        return step
    wanted = parents_under(layout, dig, moved) or parents(layout, moved)
    if wanted & position.exposed:
        return step_of(card, lowest_bit(wanted & position.exposed))
    # The real game may have sent the parent home, which is safe only if this card can follow.
    lies_there = wanted & parents_under(layout, position, moved)
    return _NONE if lies_there else step_of(card, TO_HOME)


@inlined
def _is_legal(layout: Layout, position: Position, step: Step, legal: np.ndarray) -> bool:
    found = False
    for index in range(list_steps(layout, position, step_series(layout), legal)):
        found |= legal[index] == step
    return found


class Prover:
    """A search that can be paused and taken up again."""

    def __init__(self, task: Task, tracked: CardSet = 0, *, joins: bool = True) -> None:
        self._task = task
        # Once over with no solution, the round holds the proof.
        self.round = Round(task, EVERY_CLASS if task.rules.by_suit else tracked, joins=joins)
        self.is_over = False
        self.solution: np.ndarray | None = None

    @property
    def size(self) -> int:
        return self.round.size

    def run(self, states: int) -> None:
        """Expand this many more positions, or fewer if the search is over before."""
        meter = self._task.meter
        goal = meter.states + states
        while meter.states < goal and not self.is_over:
            self.round.run(goal - meter.states)
            if self.round.status == WON:
                self.solution = trace(self._task, self.round)
            self.is_over = self.solution is not None or self.round.status == EXHAUSTED
            if self.round.status != RUNNING and not self.is_over:
                self._refine()

    def _refine(self) -> None:
        """Stop joining. Tracking a class is the last resort, for a round that is too wide."""
        tracked = self.round.tracked
        if not self.round.joins:
            if tracked == EVERY_CLASS:
                raise RuntimeError("A win with every class tracked does not replay.")
            tracked |= max(each for each in CLASSES if not each & tracked)
        del self.round  # Its memory goes first.
        self.round = Round(self._task, tracked, joins=False)
