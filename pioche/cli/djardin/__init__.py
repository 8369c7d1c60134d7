"""`pioche djardin`."""

import click

from pioche.cli.common import LazyGroup, examples


@click.group(
    "djardin",
    cls=LazyGroup,
    lazy={
        "turn": ("pioche.cli.djardin.analysis:turn", "Find a longest chain for a hand."),
        "advise": ("pioche.cli.djardin.analysis:advise", "Rank the moves at a real table."),
        "match": ("pioche.cli.djardin.match:match", "Find out which bot is stronger."),
        "tournament": ("pioche.cli.djardin.match:tournament", "Rate bots in a round robin."),
        "play": ("pioche.cli.djardin.play:play", "Play in the terminal, or resume."),
        "replay": ("pioche.cli.djardin.analysis:replay", "Check recorded games, and show one."),
        "analyse": ("pioche.cli.djardin.analysis:analyse", "Judge each turn of a recorded game."),
        "train": ("pioche.cli.djardin.match:train", "Learn a bot's weights by self-play."),
    },
    epilog=examples(
        'pioche djardin turn --table "4 10 / 17 2" --hand 5,14,19,24,36,40,50',
        "pioche djardin match expectimax greedy",
        "pioche djardin play",
    ),
)
def group() -> None:
    """Play Mathable Djardin, and compare its bots."""
