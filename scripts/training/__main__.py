from typing import BinaryIO

import click

from pioche.engine.jit.types import Record
from pioche.solvers.freecell.guided.network import WEIGHTS, save_network
from scripts.training.beams import RECIPES, train
from scripts.training.policy import ROUNDS, train_policy


@click.command()
@click.argument("name", type=click.Choice([*RECIPES, "policy"]))
@click.option("--rounds", type=click.IntRange(1), help="Instead of the recipe's number.")
@click.option("--seed", type=click.IntRange(0), default=1, show_default=True)
@click.option("--output", type=click.File("ab", lazy=False), help="Default: the shipped weights.")
def main(name: str, rounds: int | None, seed: int, output: BinaryIO | None) -> None:
    """Train the network NAME. `short`, `tight` and `suit` start from `standard`."""
    network: Record
    if name == "policy":
        network = train_policy(rounds or ROUNDS, seed)
    else:
        network = train(RECIPES[name]._replace(rounds=rounds or RECIPES[name].rounds), seed)
    if output and output.seekable():
        output.truncate(0)  # Only now, so that an interruption spares the file's older weights.
    save_network(network, output or WEIGHTS / f"{name}.npy")


if __name__ == "__main__":
    main()
