"""Verdicts, shortest lengths and lower bounds against a search with no pruning at all."""

import itertools
import random

import pytest
from packed_probes import task_of
from plain_referee import board_of, distances_to_win, small_state

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.placed import plain_moves
from pioche.engine.freecell.packed.position import Layout, Position
from pioche.engine.freecell.rules import GAMES, SERIES, Rules
from pioche.engine.jit.bits import popcount
from pioche.engine.jit.kernel import kernel
from pioche.engine.jit.types import Array, new, zeros
from pioche.solvers.freecell.deadlocks import (
    Deadlocks,
    Memo,
    examine,
    fewest_movers,
    least_moves_aside_afresh,
    movers_after,
    prepare_deal,
)
from pioche.solvers.freecell.digs import Digs, after_dig, list_digs
from pioche.solvers.freecell.meter import UNLIMITED
from pioche.solvers.freecell.optimal import AStar
from pioche.solvers.freecell.registry import METHODS
from pioche.solvers.freecell.result import LEAST_MEMORY, Budget
from pioche.solvers.freecell.solver import solve
from pioche.solvers.freecell.tables import scramble

pytestmark = pytest.mark.kernels
SMALL = Budget(max_memory=LEAST_MEMORY)


@kernel
def heuristic(layout: Layout, position: Position, deadlocks: Deadlocks, memos: Array[Memo]) -> int:
    prepare_deal(layout, position, deadlocks)
    return popcount(fewest_movers(layout, position, deadlocks, memos))


@kernel
def updates_that_differ(
    layout: Layout,
    position: Position,
    digs: Digs,
    updated: Deadlocks,
    fresh: Deadlocks,
    memos: Array[Memo],
    seed: int,
) -> tuple[int, int]:
    """Over every dig of the positions on a random walk: how many differ, and how many there are."""
    prepare_deal(layout, position, updated)
    wrong, tried, movers = 0, 0, fewest_movers(layout, position, updated, memos)
    for _ in range(60):
        examine(layout, position, updated)
        list_digs(layout, position, layout.series, digs)
        for index in range(digs.count):
            dig = digs.parked[index], digs.step[index]
            after = after_dig(layout, position, dig[0], dig[1])
            bound = popcount(movers_after(layout, position, updated, memos, movers, dig, after))
            wrong += bound != least_moves_aside_afresh(layout, after, fresh)
        if digs.count:
            tried, seed = tried + digs.count, scramble(seed + 1)
            index = (seed >> 32) % digs.count
            dig = digs.parked[index], digs.step[index]
            after = after_dig(layout, position, dig[0], dig[1])
            movers = movers_after(layout, position, updated, memos, movers, dig, after)
            position = after
    return wrong, tried


@pytest.mark.parametrize("game", ["freecell", "eight-off", "forecell"])
def test_an_updated_bound_is_the_one_found_afresh(game):
    tried = 0
    for number in range(1, 101):
        task = task_of(deal(number, Rules(game, series="single")))
        work = new(Digs), new(Deadlocks), new(Deadlocks), zeros(Memo, 64)
        wrong, digs = updates_that_differ(task.layout, task.root, *work, number)
        assert not wrong
        tried += digs
    assert tried > 2_000


def solved_positions(game, series, count, most_states):
    """Boards with their true distances, drawn from the whole graphs of small random positions."""
    rng, least_cells = random.Random(game + series), len(GAMES[game].dealt_cells)
    while count > 0:
        cells = least_cells + rng.choice([0, 0, 1, 1, 2] if least_cells < 4 else [0])
        rules = Rules(game, cells=cells, columns=rng.choice([4, 4, 5]), series=series)
        start = small_state(rng, rules, rng.randint(8, 22))
        distances = distances_to_win(start, rules, most_states)
        farthest = sorted(distances, key=lambda state: -(distances[state] or 0))
        share = 2 if distances.get(start) is None else 12
        for state in farthest[:share] + rng.sample(farthest, min(share, len(farthest))):
            count -= 1
            yield board_of(state, rules), distances[state]


def check(board, distance, method):
    task = task_of(board, max_memory=LEAST_MEMORY)
    layout, start = task.layout, task.start
    cards = 52 - sum(board.foundations)
    search = AStar(task, 1000)
    search.run(UNLIMITED)
    result = solve(board, method, Budget(max_states=20_000 if method == "short" else None))
    assert solve(board, "dfs", SMALL).verdict == ("impossible" if distance is None else "solved")
    if distance is None:
        assert search.solution is None and result.verdict == "impossible"
        return
    assert cards + heuristic(layout, start, new(Deadlocks), zeros(Memo, 1)) <= distance
    assert len(plain_moves(board, search.solution)) == distance
    assert cards + search.least_cost == distance
    assert board.play(*result.moves).is_won and len(result.moves) >= distance
    assert result.optimal == (method == "optimal")
    if result.optimal:
        assert len(result.moves) == result.lower_bound == distance


@pytest.mark.parametrize("series", SERIES)
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("count", "most_states"), [(150, 1_000), pytest.param(2_000, 8_000, marks=pytest.mark.slow)]
)
def test_every_method_agrees(game, series, count, most_states):
    methods = itertools.cycle(name for name in METHODS if name != "dfs")
    for board, distance in solved_positions(game, series, count, most_states):
        check(board, distance, next(methods))
