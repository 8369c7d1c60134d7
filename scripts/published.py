"""Our rates beside the published ones: `python -m scripts.published [ROW ...]`."""

import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import click

from pioche.cli.common import Size
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.rules import Rules
from pioche.surveys import survey

CONFIDENCE = 0.999


class Published(NamedTuple):
    rules: Rules
    percent: float
    margin: float = 0.0  # Of the 95% interval. Where none is given, ours must hold the figure.


# Charlie Blake and Ian Gent, "The Winnability of Klondike Solitaire and Many Other Patience
# Games", Journal of Artificial Intelligence Research, 2026.
BLAKE_AND_GENT = {
    "freecell": Published(Rules(), 99.998881),
    "3-cells": Published(Rules(cells=3), 99.3583, 0.0162),
    "2-cells": Published(Rules(cells=2), 79.544, 0.091),
    "1-cell": Published(Rules(cells=1), 19.348, 0.093),
    "0-cells": Published(Rules(cells=0), 0.2137, 0.0031),
    "7-columns": Published(Rules(columns=7), 98.857, 0.023),
    "6-columns": Published(Rules(columns=6), 61.421, 0.098),
    "5-columns": Published(Rules(columns=5), 3.859, 0.040),
    "4-columns": Published(Rules(columns=4), 0.00866),
    "bakers": Published(Rules("bakers"), 75.053, 0.028),
    "eight-off": Published(Rules("eight-off"), 99.8805, 0.0022),
    "seahaven": Published(Rules("seahaven"), 89.332, 0.020),
    "forecell": Published(Rules("forecell"), 85.617, 0.024),
}


def compare(name: str, deals: str, stores: Path | None, jobs: int | None, **limits: Any) -> bool:
    """Print one row, and say whether the intervals overlap."""
    rules, percent, margin = BLAKE_AND_GENT[name]
    store = stores / f"{name}.sqlite" if stores else None
    began = time.perf_counter()
    where: dict[str, Any] = {"jobs": jobs, "store": store, "progress": sys.stderr.isatty()}
    found = survey(deals, rules, confidence=CONFIDENCE, **limits, **where)
    low, high = (100 * end for end in found.interval)
    overlap = low <= percent + margin and percent - margin <= high
    theirs = f"{percent} ± {margin}" if margin else f"{percent}"
    click.echo(
        f"| {name} | {found.deals:,} | {found.solved:,} | {found.impossible:,} | "
        f"{found.undecided:,} | {low:.3f}–{high:.3f} | {theirs} | {'yes' if overlap else 'NO'} | "
        f"{time.perf_counter() - began:.1f} |"
    )
    return overlap


@click.command(epilog=f"Rows: {', '.join(BLAKE_AND_GENT)}.")
@click.argument("rows", nargs=-1, type=click.Choice(list(BLAKE_AND_GENT)), metavar="[ROW]...")
@click.option("--deals", default="1-20000", show_default=True, help="Ranges of deals.")
@click.option("--max-states", type=int, help="The limit on each deal.")
@click.option("--max-seconds", type=float, help="The limit on each deal.")
@click.option("--max-memory", type=Size(), default="2G", show_default=True)
@click.option("--jobs", type=int, help="Threads.  [default: one a core]")
@click.option(
    "--stores", type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder for a store a row, to resume or to retry with a larger budget.",
)  # fmt: skip
def main(rows: tuple[str, ...], **options: Any) -> None:
    """Say whether our 99.9% intervals overlap those of Blake and Gent. Exits 1 if one does not."""
    click.echo(
        "| Rules | Deals | Solved | Impossible | Undecided | Ours, % | Published, % | Overlap "
        f"| Seconds |\n|---{'|--:' * 8}|"
    )
    try:
        overlaps = [compare(name, **options) for name in rows or BLAKE_AND_GENT]
    except PiocheError as error:
        raise click.UsageError(str(error)) from None
    sys.exit(not all(overlaps))


if __name__ == "__main__":
    main()
