"""The `pioche freecell` group."""

import click

from pioche.cli.common import GameGroup, examples


def _commands() -> list[click.Command]:
    from pioche.cli.freecell import solve, survey

    return [
        solve.deal,
        solve.solve,
        solve.hint,
        solve.analyse,
        solve.rate,
        solve.verify,
        solve.check_proof,
        survey.survey,
        survey.sweep,
        survey.fewest_cells,
    ]


@click.group(
    cls=GameGroup,
    load=_commands,
    epilog=examples(
        "pioche freecell solve 617",
        "pioche freecell hint board.txt",
        "pioche freecell survey 1-32000 --cells 3",
    ),
)
def freecell() -> None:
    """Solve, check and survey deals of FreeCell and its relatives."""
