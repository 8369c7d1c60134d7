"""The `pioche freecell` group."""

import click

from pioche.cli.common import Group, examples
from pioche.cli.freecell import analyse, solve, survey, verify


@click.group(
    cls=Group,
    commands=[
        solve.deal,
        solve.solve,
        solve.hint,
        analyse.analyse,
        analyse.rate,
        verify.verify,
        verify.check_proof,
        survey.survey,
        survey.sweep,
        survey.fewest_cells,
    ],
    epilog=examples(
        "pioche freecell solve 617",
        "pioche freecell hint board.txt",
        "pioche freecell survey 1-32000 --cells 3",
    ),
)
def freecell() -> None:
    """Solve, check and survey deals of FreeCell and its relatives."""
