"""Entry points to the kernels' helpers, and a plain reading of what they return."""

import numpy as np
from hypothesis import strategies as st

from pioche.engine.freecell.packed.packing import opening_of, start_of
from pioche.engine.freecell.packed.position import (
    SINGLE,
    Layout,
    Position,
    Steps,
    move,
    new_layout,
    play,
    settle,
)
from pioche.engine.freecell.packed.steps import (
    MAX_STEPS,
    Key,
    Keyed,
    key_of,
    list_steps,
    new_step_buffer,
    position_of,
)
from pioche.engine.freecell.rules import GAMES, SERIES, Rules
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array, zeros
from pioche.solvers.freecell.depth_first import add_key
from pioche.solvers.freecell.meter import Meter
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.tables import first_slot, hash_of
from pioche.solvers.freecell.task import Task


@st.composite
def any_rules(draw):
    game = draw(st.sampled_from(list(GAMES)))
    cells = draw(st.integers(len(GAMES[game].dealt_cells), 8))
    series = draw(st.sampled_from(SERIES))
    return Rules(game, cells=cells, columns=draw(st.integers(4, 10)), series=series)


@kernel
def _steps(layout: Layout, position: Position, steps: Steps) -> int:
    return list_steps(layout, position, layout.series, steps)


@kernel
def moved(layout: Layout, position: Position, step: int) -> Position:
    return move(layout, position, step)


@kernel
def after_automatic(layout: Layout, position: Position) -> Position:
    return settle(layout, position)


def after(layout, position, step):
    return after_automatic(layout, moved(layout, position, step))


@kernel
def key_and_back(layout: Layout, position: Position) -> tuple[Key, Position]:
    key = key_of(layout, position)
    return key, position_of(layout, key)


@kernel
def _walk(
    layout: Layout, root: Position, found: Array[Keyed], slots: Array[Keyed], steps: Steps
) -> int:
    """Breadth first, a card at a time, with the exact search's table."""
    key = key_of(layout, root)
    found[0].low, found[0].high = key
    count, done = 0 + add_key(slots, first_slot(hash_of(key), len(slots)), key), 0
    while done < count < len(found) - MAX_STEPS:
        position = position_of(layout, Key(found[done].low, found[done].high))
        done += 1
        for index in range(list_steps(layout, position, SINGLE, steps)):
            key = key_of(layout, play(layout, position, np.int64(steps[index])))
            found[count].low, found[count].high = key
            count += add_key(slots, first_slot(hash_of(key), len(slots)), key)
    return count


def reachable_positions(layout, root, most):
    found, slots = zeros(Keyed, most), zeros(Keyed, most)
    return _walk(layout, root, found, slots, new_step_buffer())


def steps_of(layout, position):
    steps = new_step_buffer()
    return steps[: _steps(layout, position, steps)].tolist()


def packed(board):
    """The layout, and the position before and after its automatic moves."""
    layout = new_layout(board.rules)
    return layout, *start_of(layout, opening_of(board))


def task_of(board, **limits):
    meter = Meter(Budget(**limits))
    return Task(board.rules, new_layout(board.rules), opening_of(board), meter)


def cards_in(bits):
    return [card for card in range(64) if bits >> card & 1]


def columns_of(layout, position):
    columns = []
    for card in cards_in(position.exposed):
        column = [card]
        while not position.bases >> card & 1:
            if position.on_first >> card & 1:
                card = card + 4 if layout.by_suit else (card + 4) ^ 1
            elif position.on_second >> card & 1:
                card = (card + 4) ^ 2
            else:
                [card] = cards_in(int(layout.dealt_on[card]))
            column.insert(0, card)
        columns.append(tuple(column))
    return columns


def unpacked(layout, position):
    """The position as a state of the plain referee."""
    columns = columns_of(layout, position)
    columns += [()] * (layout.columns - len(columns))
    homes = tuple(sum(card % 4 == suit for card in cards_in(position.home)) for suit in range(4))
    return tuple(sorted(columns)), tuple(cards_in(position.cells)), homes
