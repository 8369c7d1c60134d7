"""Entry points to the kernels' helpers, and a plain reading of what they return."""

import numpy as np
from hypothesis import strategies as st

from pioche.engine.freecell.packed.packing import opening_of, start_of
from pioche.engine.freecell.packed.position import SINGLE, move, new_layout, play, settle
from pioche.engine.freecell.packed.steps import MAX_STEPS, Key, key_of, list_steps, position_of
from pioche.engine.freecell.rules import GAMES, SERIES, Rules
from pioche.engine.jit.kernel import kernel
from pioche.solvers.freecell.result import Budget, Meter
from pioche.solvers.freecell.tables import SLOT, add, first_slot
from pioche.solvers.freecell.task import Task


@st.composite
def any_rules(draw):
    game = draw(st.sampled_from(list(GAMES)))
    cells = draw(st.integers(len(GAMES[game].dealt_cells), 8))
    series = draw(st.sampled_from(SERIES))
    return Rules(game, cells=cells, columns=draw(st.integers(4, 10)), series=series)


@kernel
def _steps(layout, position, steps):
    return list_steps(layout, position, layout.series, steps)


@kernel
def moved(layout, position, step):
    return move(layout, position, step)


@kernel
def after_automatic(layout, position):
    return settle(layout, position)


@kernel
def key_and_back(layout, position):
    key = key_of(layout, position)
    return key, position_of(layout, key)


@kernel
def _walk(layout, root, found, slots, steps):
    """Breadth first, a card at a time, with the complete search's table."""
    key = key_of(layout, root)
    found[0].low, found[0].high = key
    count, done = 0 + add(slots, first_slot(key, len(slots)), key), 0
    while done < count < len(found) - MAX_STEPS:
        position = position_of(layout, Key(found[done].low, found[done].high))
        done += 1
        for index in range(list_steps(layout, position, SINGLE, steps)):
            key = key_of(layout, play(layout, position, np.int64(steps[index])))
            found[count].low, found[count].high = key
            count += add(slots, first_slot(key, len(slots)), key)
    return count


def reachable_positions(layout, root, most):
    found, slots = np.zeros(most, SLOT), np.zeros(most, SLOT)
    return _walk(layout, root, found, slots, np.zeros(MAX_STEPS + 2, np.uint16))


def steps_of(layout, position):
    steps = np.zeros(MAX_STEPS + 2, np.uint16)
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
                card = card + 4 if layout["by_suit"] else (card + 4) ^ 1
            elif position.on_second >> card & 1:
                card = (card + 4) ^ 2
            else:
                [card] = cards_in(int(layout["dealt_on"][card]))
            column.insert(0, card)
        columns.append(tuple(column))
    return columns


def unpacked(layout, position):
    """The position as a state of the plain referee."""
    columns = columns_of(layout, position)
    columns += [()] * (layout["columns"] - len(columns))
    homes = tuple(sum(card % 4 == suit for card in cards_in(position.home)) for suit in range(4))
    return tuple(sorted(columns)), tuple(cards_in(position.cells)), homes
