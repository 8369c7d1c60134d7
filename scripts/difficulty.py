"""Ratings beside the deals that people call hard: `python -m scripts.difficulty`."""

import click
import numpy as np

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell.difficulty import rate
from pioche.solvers.freecell.registry import LEVELS, level_of
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.solver import Solver

# One player's lists, from "The 1997 FreeCell Challenges" at austega.com/en/freecell.html.
_HARD = """169 617 3701 3710 4806 6837 10623 12384 12445 16624 17565 18938 19253 22272 25206 25450
25995 27478 27657 28138 28588 29788 30663"""
_EXTRA_HARD = "454 718 1941 6182 8591 13867 14548 15562 20630 21283 21365 21491 25856"


def _measures(deals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ratings = [rate(deal(number), Budget()).difficulty for number in deals.tolist()]
    return np.array(ratings), Solver(Rules()).decide(deals)["states"]


def _share_above(listed: np.ndarray, others: np.ndarray) -> float:
    """The chance that a listed deal measures above another, ties counting half: the AUC."""
    return float(np.sign(np.subtract.outer(listed, others)).mean() + 1) / 2


@click.command()
@click.option("--deals", type=click.IntRange(1, 32_000), default=200, show_default=True)
def main(deals: int) -> None:
    """Rate the listed deals, and others spread evenly over 1 to 32,000."""
    others = _measures(np.arange(1, deals + 1) * (32_000 // deals))
    groups = {"others": others} | {
        name: _measures(np.array(text.split(), np.int64))
        for name, text in (("hard", _HARD), ("extra hard", _EXTRA_HARD))
    }
    for name, measures in groups.items():
        levels = list(map(level_of, measures[0]))
        counts = ", ".join(f"{levels.count(level)} {level}" for level in LEVELS)
        by_rating, by_states = map(_share_above, measures, others)
        click.echo(
            f"{name:<11} median {np.median(measures[0]):3.0f}; {counts}; above another deal by "
            f"rating {by_rating:.0%}, by the states of `fast` {by_states:.0%}"
        )


if __name__ == "__main__":
    main()
