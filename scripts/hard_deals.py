"""Decides hard deals, with checks: `python -m scripts.hard_deals DEALS`.

A file of verdicts has a row for each run of deals in the list DEALS: its first and last deal, and a
letter for each deal: i for impossible, s for solved and u for undecided.
"""

import csv
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median
from threading import Event
from typing import NamedTuple

import click

from pioche.benchmarks.surveys.deal_lists import select
from pioche.cli.common import Size
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import deal
from pioche.engine.freecell.rules import MAX_CELLS, Rules
from pioche.engine.machine import available_cores
from pioche.solvers.freecell.proving.proofs import Proof, fault_of
from pioche.solvers.freecell.result import VERDICTS, Budget
from pioche.solvers.freecell.solver import Solver

# The last of all 2^33 − 1 deals to be decided with 4 cells, by Theodore Pringle and Shlomi Fish.
_THE_NINE = (
    "219837216,1252215044,2255988055,2901685480,2902413565,4260084873,6687921694,6825625742,"
    "7489392343"
)
_HEADER = ["first_deal", "last_deal", "cells", "verdicts"]
_DEALS_A_ROW = 100
_BY_LETTER = {verdict[0]: verdict for verdict in VERDICTS}


class _Decided(NamedTuple):
    deal: int
    cells: int
    verdict: str
    moves: int
    proof_entries: int
    states: int
    seconds: float


def _decide(solver: Solver, number: int, rules: Rules, stop: Event) -> _Decided:
    """`solve` replays a solution, and a proof goes through the checker."""
    proofs: list[Proof] = []
    result = solver.solve(deal(number, rules), stop, take_proof=proofs.append)
    if proofs and (fault := fault_of(result.board, proofs[0])):
        raise RuntimeError(f"The checker refuses the proof of deal {number}: {fault}.")
    entries, seconds = proofs[0].header["entries"] if proofs else 0, round(result.seconds, 3)
    moves = len(result.moves)
    return _Decided(number, rules.cells, result.verdict, moves, entries, result.states, seconds)


def _known(path: Path, numbers: list[int], cells: int) -> list[str]:
    """The verdicts that a file has, which must be those of the list's first deals."""
    verdicts: list[str] = []
    rows = csv.reader(path.read_text().splitlines())
    if next(rows, None) != _HEADER:
        raise click.UsageError(f"{path} is not a file of verdicts.")
    for row in rows:
        letters = "".join(row[-1:])
        run = numbers[len(verdicts) :][: len(letters)]
        fits = len(run) == len(letters) and set(letters) <= set(_BY_LETTER)
        if not fits or row[:-1] != [*map(str, (*run[:1], *run[-1:], cells))]:
            raise click.UsageError(f"{path}, line {rows.line_num}: not these deals and cells.")
        verdicts += [_BY_LETTER[letter] for letter in letters]
    return verdicts


def _append(path: Path, run: list[_Decided]) -> None:
    letters = "".join(each.verdict[0] for each in run)
    with path.open("a") as file:
        file.write(f"{run[0].deal},{run[-1].deal},{run[0].cells},{letters}\n")


@click.command()
@click.argument("deals", default=_THE_NINE)
@click.option("--cells", type=click.IntRange(0, MAX_CELLS), default=4, show_default=True)
@click.option("--max-memory", type=Size(), default="2G", show_default=True, help="For each job.")
@click.option(
    "--jobs", type=click.IntRange(1), default=available_cores, help="[default: all cores]"
)
@click.option(
    "--verdicts", "path", type=click.Path(dir_okay=False, path_type=Path),
    help="Skip the deals that this file has, and add the others to it.",
)  # fmt: skip
@click.option("--show", is_flag=True, help="Decide nothing: print that file's verdicts by deal.")
def main(deals: str, cells: int, max_memory: int, jobs: int, path: Path | None, show: bool) -> None:
    """Print a CSV row for each of DEALS (ranges or a file; by default the nine hardest)."""
    rules, began, stop = Rules(cells=cells), time.time(), Event()
    try:
        numbers = [number for block in select(deals, None, 0).blocks() for number in block.tolist()]
    except PiocheError as error:
        raise click.UsageError(str(error)) from None
    if show and not (path and path.exists()):
        raise click.UsageError("--show needs a file of verdicts: name one with --verdicts.")
    if path and not path.exists():
        path.write_text(",".join(_HEADER) + "\n")
    known = _known(path, numbers, cells) if path else []
    if show:
        click.echo("deal,cells,verdict")
        for number, verdict in zip(numbers, known, strict=False):
            click.echo(f"{number},{cells},{verdict}")
        return

    def decide_run(start: int) -> list[_Decided]:
        solver = Solver(rules, "fast", Budget(max_memory=max_memory))
        return [_decide(solver, number, rules, stop) for number in numbers[start:][:_DEALS_A_ROW]]

    decided: list[_Decided] = []
    click.echo(",".join(_Decided._fields))
    with ThreadPoolExecutor(jobs) as threads:
        try:
            for run in threads.map(decide_run, range(len(known), len(numbers), _DEALS_A_ROW)):
                click.echo("\n".join(",".join(map(str, each)) for each in run))
                if path:
                    _append(path, run)
                decided += run
        finally:
            stop.set()
    verdicts = Counter(known + [each.verdict for each in decided])
    seconds = [each.seconds for each in decided] or [0]
    click.echo(
        f"{', '.join(f'{count:,} {verdict}' for verdict, count in verdicts.items())}. Search: "
        f"{sum(seconds):.1f} s in all, mean {mean(seconds):.3f}, median {median(seconds):.3f}, "
        f"longest {max(seconds):.1f}. With checks: {time.time() - began:.1f} s.",
        err=True,
    )


if __name__ == "__main__":
    main()
