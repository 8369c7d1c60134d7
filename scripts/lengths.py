"""Solution length against time: `python -m scripts.lengths [CASE ...]`."""

import re
from collections.abc import Sequence
from statistics import mean, median

import click

from pioche.benchmarks.surveys.deal_lists import select
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.board import deal
from pioche.engine.freecell.rules import SERIES, Rules
from pioche.solvers.freecell.result import Budget
from pioche.solvers.freecell.solver import solve
from scripts.speed.measuring import measure, program

_PEER_PRESETS = ("lg", "video-editing")


def against_time(deals: list[int], rules: Rules, budgets: Sequence[int]) -> None:
    click.echo(f"{len(deals)} deals, --series {rules.series}; every move counts")
    click.echo(f"  {'solver':<34} solved  mean moves  longest  ms a deal  slowest")
    if rules.series == "columns":  # The rule that fc-solve plays by.
        for preset in _PEER_PRESETS:
            _show(f"fc-solve -l {preset}", [_peer_solution(number, preset) for number in deals])
    searches = [("fast", None), ("short", None), *(("short", budget) for budget in budgets)]
    for method, max_states in searches:
        solve(deal(deals[0], rules), method, Budget(max_states))  # Loads the kernels.
        results = [solve(deal(number, rules), method, Budget(max_states)) for number in deals]
        name = f"pioche {method}" + (f" --max-states {max_states}" if max_states else "")
        _show(name, [(len(result.moves), result.seconds) for result in results])


def optimal(deals: list[int], rules: Rules, max_seconds: float) -> None:
    click.echo(f"Shortest solutions, --series {rules.series}, within {max_seconds:g} s and 2G")
    results = []
    for number in deals:
        results.append(result := solve(deal(number, rules), "optimal", Budget(None, max_seconds)))
        claim = "proved" if result.optimal else f"at least {result.lower_bound} ({result.limit})"
        click.echo(
            f"  deal {number}: {len(result.moves)} moves, {claim}, "
            f"{result.seconds:.2f} s, {result.states:,} states"
        )
    click.echo(
        f"  {sum(result.optimal for result in results)} of {len(deals)} proved; "
        f"median {median(result.seconds for result in results):.2f} s; "
        f"mean {mean([len(result.moves) for result in results if result.moves] or [0]):.2f} moves"
    )


def _peer_solution(number: int, preset: str) -> tuple[int, float]:
    """The length and the CPU time, less that of a run which stops at its first position."""
    board = "".join(" ".join(map(str, column)) + "\n" for column in deal(number).columns)
    command = [program("fc-solve"), "-l", preset, "-m", "-snx"]
    run, start_up = measure(command, text=board), measure([*command, "-mi", 1], text=board)
    moves = re.findall(r"\b[1-8a-d][1-8a-dh](?:v\w)?\b", run.output.partition("This game is")[0])
    solved = "This game is solveable" in run.output
    return len(moves) if solved else 0, max(0, run.cpu_seconds - start_up.cpu_seconds)


def _show(name: str, solutions: list[tuple[int, float]]) -> None:
    lengths = [length for length, _ in solutions if length]
    milliseconds = [1000 * seconds for _, seconds in solutions]
    click.echo(
        f"  {name:<34}{len(lengths):>7}{mean(lengths or [0]):>12.2f}{max(lengths, default=0):>9}"
        f"{mean(milliseconds):>11.2f}{max(milliseconds):>9.0f}"
    )


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice(["table", "optimal"]))
@click.option("--deals", default="1-100", show_default=True, help="Ranges of deals.")
@click.option("--series", type=click.Choice(SERIES), help="[default: columns; for optimal, single]")
@click.option(
    "--max-states", "budgets", type=click.IntRange(min=1), multiple=True, show_default=True,
    default=(10_000, 30_000, 300_000, 1_000_000),
    help="A row of the table for `short` with this budget; give it several times.",
)  # fmt: skip
@click.option(
    "--max-seconds", type=click.FloatRange(0, min_open=True), default=60, show_default=True,
    help="The limit on each proof.",
)  # fmt: skip
def main(
    cases: tuple[str, ...], deals: str, series: str | None, budgets: list[int], max_seconds: float
) -> None:
    """Print length against search time beside fc-solve (table), or prove shortest solutions."""
    try:
        numbers = [number for block in select(deals, None, 0).blocks() for number in block.tolist()]
    except PiocheError as error:
        raise click.UsageError(str(error)) from None
    if "table" in cases or not cases:
        against_time(numbers, Rules(series=series or "columns"), budgets)
    if "optimal" in cases:
        optimal(numbers, Rules(series=series or "single"), max_seconds)


if __name__ == "__main__":
    main()
