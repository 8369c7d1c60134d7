"""How long commands take to start: `python -m scripts.speed.start OTHER/bin/pioche`."""

import sys
import tempfile

import click

from scripts.speed.measuring import Measurement, measure, program, side_by_side

_WARM = (
    "freecell solve 617 --method fast",
    "freecell solve 617",
    "freecell hint 617",
    "freecell deal 617",
    "djardin advise --table 4,10/17,2 --hand 40,90",
)
_FIRST = ("freecell solve 617", "compile")


@click.command()
@click.argument("other", type=click.Path(exists=True, dir_okay=False))
@click.option("--runs", type=click.IntRange(1), default=11, help="Of each warm command.")
@click.option("--first-runs", type=click.IntRange(0), default=1, help="Of each first command.")
def main(other: str, runs: int, first_runs: int) -> None:
    """Time whole processes of this install, beside OTHER install's `pioche` and numba's import."""
    installs = program("pioche"), other
    for line in _WARM:
        commands = [[install, *line.split()] for install in installs]
        *both, numba = side_by_side([*commands, [sys.executable, "-c", "import numba"]], runs)
        _show(f"A warm {line}", *both)
        click.echo(f"  numba {numba}   ours is {both[0].seconds / numba.seconds:.2f}× this import")
    for line in _FIRST * first_runs:
        _show(f"A first {line}", *(_first_run(install, line) for install in installs))


def _first_run(install: str, line: str) -> Measurement:
    with tempfile.TemporaryDirectory() as empty:
        return measure([install, *line.split()], environment={"NUMBA_CACHE_DIR": empty})


def _show(title: str, ours: Measurement, other: Measurement) -> None:
    ratio = ours.seconds / other.seconds
    click.echo(f"{title}\n  ours  {ours}\n  other {other}   ours is {ratio:.2f}× this")


if __name__ == "__main__":
    main()
