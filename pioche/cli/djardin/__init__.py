"""`pioche djardin`."""

import click

from pioche.cli.common import GameGroup, examples


def _commands() -> list[click.Command]:
    from pioche.cli.djardin import analysis, match, play, study

    return [
        analysis.turn,
        analysis.advise,
        match.match,
        match.tournament,
        study.study,
        play.play,
        analysis.replay,
        analysis.analyse,
        match.train,
    ]


@click.group(
    cls=GameGroup,
    load=_commands,
    epilog=examples(
        'pioche djardin turn --table "4 10 / 17 2" --hand 5,14,19,24,36,40,50',
        "pioche djardin match expectimax greedy",
        "pioche djardin play",
    ),
)
def djardin() -> None:
    """Play Mathable Djardin, and compare its bots."""
