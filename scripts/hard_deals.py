"""Decides hard deals one by one, with checks: `python -m scripts.hard_deals DEALS`."""

import time
from collections import Counter
from statistics import mean, median

import click

from pioche.benchmarks.surveys.deal_lists import select
from pioche.cli.common import Size
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import deal
from pioche.engine.freecell.rules import MAX_CELLS, Rules
from pioche.solvers.freecell.proving.proofs import Proof, fault_of
from pioche.solvers.freecell.result import Budget, Result
from pioche.solvers.freecell.solver import Solver

# The last of all 2^33 − 1 deals to be decided with 4 cells, by Theodore Pringle and Shlomi Fish.
_THE_NINE = (
    "219837216,1252215044,2255988055,2901685480,2902413565,4260084873,6687921694,6825625742,"
    "7489392343"
)


def _decide(solver: Solver, number: int, rules: Rules) -> tuple[Result, int]:
    """The result, whose solution `solve` has replayed, and the size of its checked proof."""
    proofs: list[Proof] = []
    result = solver.solve(deal(number, rules), take_proof=proofs.append)
    if proofs and (fault := fault_of(result.board, proofs[0])):
        raise RuntimeError(f"The checker refuses the proof of deal {number}: {fault}.")
    return result, proofs[0].header["entries"] if proofs else 0


@click.command()
@click.argument("deals", default=_THE_NINE)
@click.option("--cells", type=click.IntRange(0, MAX_CELLS), default=4, show_default=True)
@click.option("--max-memory", type=Size(), default="2G", show_default=True)
def main(deals: str, cells: int, max_memory: int) -> None:
    """Print a CSV row for each of DEALS (ranges or a file; by default the nine hardest)."""
    rules, seconds, verdicts = Rules(cells=cells), [], Counter[str]()
    solver, began = Solver(rules, "fast", Budget(max_memory=max_memory)), time.time()
    try:
        numbers = [number for block in select(deals, None, 0).blocks() for number in block.tolist()]
    except PiocheError as error:
        raise click.UsageError(str(error)) from None
    click.echo("deal,cells,verdict,moves,proof_entries,states,seconds")
    for number in numbers:
        result, entries = _decide(solver, number, rules)
        row = number, cells, result.verdict, len(result.moves), entries, result.states
        click.echo(f"{','.join(map(str, row))},{result.seconds:.3f}")
        seconds.append(result.seconds)
        verdicts[result.verdict] += 1
    click.echo(
        f"{', '.join(f'{count:,} {verdict}' for verdict, count in verdicts.items())}. Search: "
        f"{sum(seconds):.1f} s in all, mean {mean(seconds):.3f}, median {median(seconds):.3f}, "
        f"longest {max(seconds):.1f}. With checks: {time.time() - began:.1f} s.",
        err=True,
    )


if __name__ == "__main__":
    main()
