"""Shows that a change changed nothing: `python -m scripts.signature`."""

import hashlib
from collections.abc import Iterator

import click

from pioche.benchmarks.matches.games import Games
from pioche.benchmarks.matches.matches import run_match
from pioche.engine.freecell.board import deal
from pioche.engine.freecell.rules import Rules
from pioche.solvers.freecell.registry import METHODS
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.solver import solve

DIGEST = "5375035d0060"  # Change it only with a change that is meant to alter play.

_RULES = Rules(), Rules(cells=2), Rules("bakers"), Rules("forecell", series="single")
_DEALS = (*range(1, 13), 617, 11982)
_GAMES = {"random": 200, "ismcts": 20, "expectimax": 20, "champion": 10, "cheater": 10}


def _lines() -> Iterator[str]:
    for method in METHODS:
        boards = (deal(number, rules) for rules in _RULES for number in _DEALS)
        results = [solve(board, method, Budget(max_states=40_000)) for board in boards]
        verdicts = "".join(result.verdict[0] for result in results)
        states, moves = sum(r.states for r in results), sum(len(r.moves) for r in results)
        yield f"{method:<11}{states:>10} states {moves:>6} moves  {verdicts}"
    for bot, games in _GAMES.items():
        found = run_match(Games([bot, "greedy"], seed=1), games // 2, jobs=1)
        wins, turns = [each.wins for each in found.bots], round(found.mean_turns * games)
        yield f"{bot:<11}{turns:>10} turns  wins {wins} against greedy"


@click.command()
def main() -> None:
    """Print the states and moves of fixed deals, the outcomes of fixed matches, and their digest.

    Exits 1 if that is not the known one.
    """
    digest = hashlib.sha256()
    for line in _lines():
        click.echo(line)
        digest.update(line.encode())
    found = digest.hexdigest()[:12]
    click.echo(f"Signature: {found}")
    if found != DIGEST:
        raise click.ClickException(f"It was {DIGEST}: a search or a bot plays differently.")


if __name__ == "__main__":
    main()
