"""Relaxed verdicts beside fc-solve's complete search: `python -m scripts.relaxed`."""

import re
from collections import Counter

import click
import numpy as np

from pioche.engine.freecell.board import deal
from pioche.engine.freecell.rules import Rules, describe
from pioche.solvers.freecell.result import VERDICTS, Budget
from pioche.solvers.freecell.solver import Solver
from scripts.speed.measuring import measure, program

_PRESETS = {"relaxed": "relaxed_freecell", "relaxed-seahaven": "relaxed_seahaven_towers"}
_CELLS = {"relaxed": (4, 2, 1, 0), "relaxed-seahaven": (4, 3, 2)}
# fc-solve's moves of single cards (A to E) are not complete here, so its moves of series join them.
_PEER_SEARCH = ("--method", "dfs", "-to", "0123456789ABCDE", "-sp", "r:tf")
_PEER_VERDICTS = {
    "This game is solveable": "solved",
    "I could not solve": "impossible",
    "Iterations count exceeded": "undecided",
}


def compare(rules: Rules, deals: range, max_states: int) -> Counter[tuple[str, str]]:
    """How many deals get each pair of verdicts: ours, then fc-solve's."""
    ours = Solver(rules, "fast", Budget(max_states)).decide(np.array(deals))["verdict"]
    peer = [program("fc-solve"), "--game", _PRESETS[rules.game], "--freecells-num", rules.cells]
    peer += [*_PEER_SEARCH, "-m", "-snx", "-sel", "-mi", max_states]
    pairs = Counter[tuple[str, str]]()
    for number, verdict in zip(deals, ours, strict=True):
        output = measure(peer, text=f"{deal(number, rules)}\n").output
        (words,) = re.findall("|".join(_PEER_VERDICTS), output)
        pairs[VERDICTS[verdict], _PEER_VERDICTS[words]] += 1
    return pairs


@click.command()
@click.option("--deals", type=click.IntRange(1), default=1000, show_default=True)
@click.option("--max-states", type=click.IntRange(1), default=200_000, show_default=True)
def main(deals: int, max_states: int) -> None:
    """Count the pairs of verdicts on the first deals, with each game's own cells and fewer."""
    for rules in (Rules(game, cells=cells) for game in _CELLS for cells in _CELLS[game]):
        pairs = compare(rules, range(1, deals + 1), max_states)
        counts = (f"{ours}/{theirs} {count}" for (ours, theirs), count in sorted(pairs.items()))
        click.echo(f"{describe(rules):<28}Pioche/fc-solve: {', '.join(counts)}")


if __name__ == "__main__":
    main()
