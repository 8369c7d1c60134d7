import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packed_probes import any_rules, task_of

from pioche.engine.errors import PiocheError
from pioche.engine.freecell.base_board import automatic_moves
from pioche.engine.freecell.board import deal
from pioche.engine.freecell.packed.packing import numbered_openings
from pioche.engine.freecell.packed.placed import plain_moves
from pioche.engine.freecell.packed.position import new_layout
from pioche.engine.freecell.rules import SERIES, Rules
from pioche.solvers.freecell.fast import Attempts, schedule_for
from pioche.solvers.freecell.registry import METHODS
from pioche.solvers.freecell.result import LEAST_MEMORY, LIMITS, SOLVED, VERDICTS, Budget
from pioche.solvers.freecell.short import shorten_nearby
from pioche.solvers.freecell.solver import Solver, solve

IMPOSSIBLE_IN_FIRST_MILLION = [11982, 146692, 186216, 455889, 495505, 512118, 517776, 781948]
VERY_HARD = deal(384243, Rules(cells=2))


@pytest.mark.parametrize("last", [600, pytest.param(32_000, marks=pytest.mark.slow)])
def test_the_classic_deals_replay(last):
    solver = Solver(Rules())
    for number, row in enumerate(solver.decide(np.arange(1, last + 1)), start=1):
        result = solver.solve(deal(number))
        assert result.board.play(*result.moves).is_won == (number != 11982)
        assert (len(result.moves), result.states) == (row["moves"], row["states"])


def test_only_11982_of_the_classic_deals_is_not_solved():
    verdicts = Solver(Rules()).decide(np.arange(1, 32_001))["verdict"]
    assert (np.flatnonzero(verdicts != SOLVED) + 1).tolist() == [11982]
    assert VERDICTS[verdicts[11982 - 1]] == "impossible"


@pytest.mark.parametrize("method", METHODS)
def test_published_impossible_deals_are_proved(method):
    for number in IMPOSSIBLE_IN_FIRST_MILLION:
        result = solve(deal(number), method, Budget())
        assert (result.verdict, result.moves, result.optimal) == ("impossible", (), False)


@pytest.mark.parametrize("method", ["fast", "dfs", "short"])
@pytest.mark.parametrize("number", [1941, 98714])
def test_deals_that_careless_solvers_lose(number, method):
    assert deal(number).play(*solve(deal(number), method, Budget()).moves).is_won


@pytest.mark.kernels
@settings(max_examples=60)
@given(any_rules(), st.integers(1, 2**33 - 1), st.sampled_from(list(METHODS)))
def test_surveys_and_solve_agree_under_any_rules(rules, number, method):
    budget, board = Budget(max_states=20_000), deal(number, rules)
    result = solve(board, method, budget)
    [row] = Solver(rules, method, budget).decide(np.array([number]))
    assert board.play(*result.moves).is_won == (result.verdict == "solved")
    assert (VERDICTS[row["verdict"]], LIMITS[row["limit"]]) == (result.verdict, result.limit)
    assert row["states"] == result.states
    assert row["moves"] == len(result.moves) and result.states <= 20_000
    assert result.verdict != "undecided" or result.limit == "states"


@pytest.mark.parametrize("check", [False, True])
def test_a_survey_counts_the_moves_that_solve_lists_where_cards_move_singly(check):
    rules = Rules(series="single")
    counts = Solver(rules, check=check).decide(np.arange(1, 41))["moves"].tolist()
    assert counts == [len(solve(deal(n, rules), "fast", Budget()).moves) for n in range(1, 41)]
    # A card that goes home from its cell saves a move of its series, which a search had counted.
    attempts = Attempts(rules, new_layout(rules), schedule_for(rules), 10**6)
    assert max(attempts.run(numbered_openings(rules, np.arange(1, 41)))["moves"] - counts) > 0


@pytest.mark.kernels
@settings(max_examples=60)
@given(any_rules(), st.sampled_from([13, 13, 6]), st.integers(1, 2**33 - 1))
def test_a_solution_sends_each_card_home_when_a_program_would(rules, ranks, number):
    board = deal(number, replace(rules, ranks=ranks))
    moves = list(solve(board, "fast", Budget(max_states=2_000)).moves)
    while moves:
        board = board.play(moves.pop(0))
        for move in automatic_moves(board):
            assert moves.pop(0) == move
            board = board.play(move)


@pytest.mark.kernels
@pytest.mark.parametrize("rules", [Rules(cells=1), Rules("bakers"), Rules("seahaven")], ids=repr)
def test_rows_do_not_depend_on_order_or_spare_memory(rules):
    deals = np.arange(1, 37)
    rows = Solver(rules).decide(deals)
    backwards = Solver(rules, budget=Budget(max_memory=2**28)).decide(deals[::-1])
    assert rows.tolist() == backwards[::-1].tolist()
    assert (rows["verdict"] == Solver(rules, "dfs").decide(deals)["verdict"]).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("budget", "limit"),
    [
        (Budget(max_states=1), "states"),
        (Budget(max_states=70_001), "states"),
        (Budget(max_seconds=0.05), "seconds"),
        (Budget(max_memory=LEAST_MEMORY), "memory"),
    ],
)
def test_out_of_budget_is_undecided(method, budget, limit):
    result = solve(VERY_HARD, method, budget)
    assert (result.verdict, result.limit, result.moves) == ("undecided", limit, ())
    assert budget.max_states in (None, result.states)


def test_a_stopped_survey_returns_only_finished_rows():
    class StopSoon(threading.Event):
        asked = 0

        def is_set(self):
            self.asked += 1
            return self.asked > 20

    rows = Solver(Rules(cells=2)).decide(np.array([2, 384243, 3]), stop=StopSoon())
    assert rows["verdict"].tolist() == [SOLVED]


@pytest.mark.parametrize("series", SERIES)
def test_short_is_repeatable_and_a_larger_budget_buys_more(series):
    def total(method, states):
        boards = [deal(number, Rules(series=series)) for number in range(1, 6)]
        return sum(len(solve(board, method, Budget(max_states=states)).moves) for board in boards)

    assert total("fast", None) > total("short", 3_000) > total("short", None)
    board = deal(1, Rules(series=series))
    assert solve(board, "short", Budget()).moves == solve(board, "short", Budget()).moves


@pytest.mark.parametrize(
    ("number", "published"),
    [
        (2, 75),
        (3, 73),
        *(pytest.param(*case, marks=pytest.mark.slow) for case in [(1, 87), (4, 85), (5, 90)]),
    ],
)
def test_published_optima(number, published):
    result = solve(deal(number, Rules(series="single")), "optimal", Budget())
    assert result.optimal and len(result.moves) == result.lower_bound == published


@pytest.mark.parametrize("budget", [Budget(max_states=50_000), Budget(max_memory=LEAST_MEMORY)])
def test_optimal_out_of_budget_brackets_the_optimum(budget):
    result = solve(deal(1, Rules(series="single")), "optimal", budget)
    assert result.verdict == "solved" and not result.optimal and result.limit
    assert 70 < result.lower_bound < 87 <= len(result.moves)


def test_unknown_method():
    with pytest.raises(PiocheError, match="Unknown method 'best'"):
        Solver(Rules(), "best")


@pytest.mark.parametrize("method, most_states", [("short", None), ("optimal", 2_000_000)])
def test_a_hard_win_is_shortened(method, most_states):
    result = solve(deal(1453587175, Rules(cells=0)), method, Budget(max_states=most_states))
    assert result.board.play(*result.moves).is_won and len(result.moves) <= 200


@pytest.mark.kernels
def test_the_neighbourhood_of_a_long_win_holds_a_shorter_one():
    task = task_of(deal(1, Rules(cells=3)))
    METHODS["dfs"].run(task)
    long = task.best.cost
    shorten_nearby(task, 40_000)
    moves = plain_moves(deal(1, Rules(cells=3)), task.best.steps)
    assert len(moves) <= task.moves_at(task.best.cost) < task.moves_at(long)
