"""The `pioche freecell` group."""

import click

from pioche.cli.common import LazyGroup, examples


@click.group(
    "freecell",
    cls=LazyGroup,
    lazy={
        "deal": ("pioche.cli.freecell.solve:deal", "Print a board."),
        "solve": ("pioche.cli.freecell.solve:solve", "Find moves that win, or prove that none do."),
        "hint": ("pioche.cli.freecell.solve:hint", "Give the next move, or the one that lost."),
        "analyse": ("pioche.cli.freecell.analyse:analyse", "Say which moves win and which lose."),
        "rate": ("pioche.cli.freecell.analyse:rate", "Say how hard a deal is for a person."),
        "verify": ("pioche.cli.freecell.verify:verify", "Check that a list of moves wins."),
        "check-proof": ("pioche.cli.freecell.verify:check_proof", "Check a proof of loss."),
        "survey": ("pioche.cli.freecell.survey:survey", "Count the deals that can be won."),
        "sweep": ("pioche.cli.freecell.survey:sweep", "Survey the same deals under several rules."),
        "fewest-cells": (
            "pioche.cli.freecell.survey:fewest_cells",
            "Find the fewest cells that win.",
        ),
    },
    epilog=examples(
        "pioche freecell solve 617",
        "pioche freecell hint board.txt",
        "pioche freecell survey 1-32000 --cells 3",
    ),
)
def group() -> None:
    """Solve, check and survey deals of FreeCell and its relatives."""
