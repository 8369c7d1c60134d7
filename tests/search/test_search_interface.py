"""A method can be added from one file, watched, and cancelled."""

import gc
import threading
from pathlib import Path

import numpy as np
import pytest
from packed_probes import after, steps_of

from pioche import freecell
from pioche.engine.errors import PiocheError, Stopped
from pioche.engine.freecell.packed.position import is_won
from pioche.engine.freecell.rules import GAMES, Rules
from pioche.solvers.freecell.meter import Meter
from pioche.solvers.freecell.registry import METHODS, Method
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.solver import solve

PROOF = Path(__file__).parents[1] / "samples" / "proof-1.proof"


def breadth_first(task):
    paths, pending = {task.root: []}, [task.root]
    for position in pending:
        task.meter.states += task.meter.allow(1)
        if is_won(position):
            return task.offer(np.array(paths[position], np.uint16))
        for step in steps_of(task.layout, position):
            if (child := after(task.layout, position, step)) not in paths:
                paths[child] = [*paths[position], step]
                pending.append(child)
    task.is_impossible = True


def test_a_method_is_added_from_one_file(monkeypatch):
    monkeypatch.setitem(METHODS, "bfs", Method(breadth_first, after_attempts=False))
    board = freecell.deal(1)
    late = board.play(*freecell.solve(board, method="fast").moves[:-25])
    assert late.play(*freecell.solve(late, method="bfs").moves).is_won
    assert freecell.solve(board, method="bfs", max_states=50).limit == "states"
    assert freecell.survey([781948], method="bfs", jobs=1).impossible == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_second_thread_cancels_a_long_search(method):
    stop, busy, seen = threading.Event(), threading.Event(), []

    def progress(states):
        seen.append(states)
        if states > 50_000:
            busy.set()
            stop.wait()

    canceller = threading.Thread(target=lambda: (busy.wait(), stop.set()), daemon=True)
    canceller.start()
    with pytest.raises(Stopped):
        solve(freecell.deal(384243, freecell.Rules(cells=2)), method, Budget(), stop, progress)
    assert seen == sorted(seen) and seen[-2] <= 50_000 < seen[-1]


@pytest.mark.parametrize("like", ["freecell", "bakers"])
@pytest.mark.parametrize(
    "prove",
    [
        *(lambda lost, name=name: freecell.solve(lost, method=name) for name in METHODS),
        lambda lost: freecell.solve(freecell.deal(2, Rules("new", ranks=4)), method="optimal"),
        lambda lost: freecell.survey([1], rules=lost.rules, jobs=1),
        lambda lost: freecell.check_proof(lost, PROOF),
        lambda lost: freecell.Batch([lost]).lower_bounds(),
        freecell.analyse,
        freecell.fewest_cells,
        freecell.hint,
        freecell.rate,
    ],
)
def test_nothing_is_proved_of_a_game_that_the_lemmas_do_not_cover(monkeypatch, like, prove):
    monkeypatch.setitem(GAMES, "new", GAMES[like])
    with pytest.raises(PiocheError, match="Nothing can be proved of new"):
        prove(freecell.deal(1, Rules("new", cells=1)))


@pytest.mark.parametrize("method", ["fast", "short", "dfs", "optimal"])
@pytest.mark.parametrize("max_states", [5_000, 200_000])
def test_a_search_frees_its_tables_without_the_garbage_collector(method, max_states):
    def search():
        for number in 617, 11982:
            solve(freecell.deal(number), method, Budget(max_states))

    def meters():
        return sum(type(each) is Meter for each in gc.get_objects())

    search()  # Compiling makes garbage of its own.
    gc.collect()
    gc.disable()
    try:
        before = meters()
        search()
        assert meters() == before
    finally:
        gc.enable()
