"""The speed of the tools for research: `python -m scripts.speed.research [CASE ...]`."""

import json
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scripts.speed.measuring import case_command, measure, program, side_by_side

# The cases import late: a child's peak memory starts at its parent's.

_FIRST_DEAL = 1_000_001
_BATCH = 1024


def data_set(size: float) -> None:
    """Deals with solutions to JSON Lines on one core, and back in through --boards."""
    command: list[object] = [program("pioche"), "freecell", "survey", "--jobs", 1, "--json"]
    most = max(10, round(100_000 * size))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "deals.jsonl")
        for count in most // 10, most:
            deals = f"{_FIRST_DEAL}-{_FIRST_DEAL + count - 1}"
            [written] = side_by_side([[*command, deals, "--jsonl", file]], 1)
            click.echo(
                f"  {count:>7,} deals {written}   {file.stat().st_size / 1e6:,.0f} MB written"
            )
        read = measure([*command, "--boards", file])
        solved = {json.loads(each.output)["solved"] for each in (written, read)}
        click.echo(
            f"  read back     {read}   {'the same' if len(solved) == 1 else 'ANOTHER'} count"
        )


def batch(size: float) -> None:
    """Random play on 1,024 positions at a time, with a new deal every 20 steps."""
    import numpy as np

    from pioche.solvers.freecell.batch import Batch

    rng = np.random.default_rng(0)

    def play(*extras: Callable[[Batch], object]) -> int:
        positions, steps = Batch.deal(rng.integers(1, 2**31, _BATCH)), 0
        for _ in range(20):
            for extra in extras:
                extra(positions)
            actions = positions.random_actions(rng)
            positions = positions.step(actions)
            steps += int(np.count_nonzero(actions >= 0))  # A stuck position makes no step.
        return steps

    _show_rate("steps", play, size)
    _show_rate("with masks", lambda: play(Batch.legal_mask), size)
    _show_rate("and encodings", lambda: play(Batch.legal_mask, Batch.encode), size)
    _show_rate("with bounds", lambda: play(Batch.lower_bounds), size)


def environment(size: float) -> None:
    """Random play in the vector environment, dealing and observations included."""
    import gymnasium
    import numpy as np

    import pioche.rl  # noqa: F401  It registers the environments.

    rng = np.random.default_rng(0)

    def play() -> int:
        actions = env.batch.random_actions(rng)
        env.step(actions)
        return int(np.count_nonzero(actions >= 0))

    for games in _BATCH, 64:
        env: Any = gymnasium.make_vec("pioche/FreeCell-v0", games)
        env.reset(seed=0)
        _show_rate(f"{games:,} games", play, size)


def analysis(size: float) -> None:
    """`analyse` along games that follow a solution, but stray at one move in ten, until lost."""
    from pioche.engine.freecell.board import deal
    from pioche.engine.freecell.rules import Move
    from pioche.solvers.freecell.analysis import analyse
    from pioche.solvers.freecell.result import Budget
    from pioche.solvers.freecell.solver import solve

    rng, seconds = random.Random(0), []
    for number in 617, 11982:  # Load the kernels that win and those that prove.
        analyse(deal(number), Budget())
    for number in range(_FIRST_DEAL, _FIRST_DEAL + max(1, round(50 * size))):
        board, plan = deal(number), list[Move]()
        while not board.is_won:
            began = time.process_time()
            found = analyse(board, Budget())
            seconds.append(time.process_time() - began)
            if found.verdict != "solved":
                break
            plan = plan or list(solve(board, "fast", Budget()).moves)
            if rng.random() < 0.1:
                plan = [rng.choice(list(found.moves))]
            board = board.play(plan.pop(0))
    ranked = [1000 * each for each in sorted(seconds)]
    median, high = (ranked[int(share * len(ranked))] for share in (0.5, 0.95))
    click.echo(
        f"  {len(ranked):,} positions: median {median:.1f} ms, 95% within {high:.1f} ms, "
        f"worst {ranked[-1]:,.0f} ms of CPU time"
    )


def _show_rate(name: str, work: Callable[[], int], size: float) -> None:
    """Repeat `work`, which returns its steps, for about two CPU seconds."""
    for _ in range(30):  # Enough for the first games to end, and so load every kernel.
        work()
    began, steps = time.process_time(), 0
    while (seconds := time.process_time() - began) < 2 * size or not steps:
        steps += work()
    click.echo(f"  {name:<14}{steps / seconds:12,.0f} steps a CPU second")


CASES = {case.__name__.replace("_", "-"): case for case in (data_set, batch, environment, analysis)}


@case_command(CASES)
def main(cases: tuple[str, ...], size: float) -> None:
    """Time the tools for research on one core. With no CASE, run them all."""
    for name in cases or CASES:
        click.echo(f"{name}: {CASES[name].__doc__}")
        CASES[name](size)


if __name__ == "__main__":
    main()
