"""The commands that play many games: `pioche djardin match`, `tournament` and `train`."""

import sys
from dataclasses import asdict
from typing import Any

import click

from pioche import files
from pioche.cli.common import Count, examples, json_option, print_json, runner_options, stacked
from pioche.cli.djardin.options import BOTS_HELP, SEED, rule_options
from pioche.engine.djardin.rules import Rules

# What `match` and `tournament` share. Each arrives under its name in the Python API.
_match_options = stacked(
    click.argument("bots", nargs=-1, metavar="BOT BOT..."),
    click.option(
        "--seed", type=SEED, default=0, show_default=True, metavar="S",
        help="Seed of the shuffles and of the bots' choices.",
    ),
    click.option(
        "--turn-seconds", type=float, metavar="S",
        help="A user's bot that takes longer over a turn forfeits the game.",
    ),
    click.option(
        "--record", type=click.Path(), metavar="FILE", help="Write the games as JSON Lines."
    ),
    rule_options,
    runner_options,
    json_option,
)  # fmt: skip


@click.command(
    short_help="Find out which bot is stronger.",
    epilog=BOTS_HELP
    + examples(
        "pioche djardin match expectimax greedy",
        "pioche djardin match mybot.py:MyBot expectimax:depth=2 --sprt --turn-seconds 1",
        "pioche djardin match champion greedy greedy --games 300 --record games.jsonl",
    ),
)
@click.option(
    "--games", type=Count(), help="[default: 1,000 for each bot; with --sprt, up to 1,000,000]"
)
@click.option("--sprt", is_flag=True, help="Stop once it is clear which of two bots is stronger.")
@click.option(
    "--sprt-elo", "elo", type=float, metavar="ELO",
    help="The lead, in normalised Elo, that the test must not miss.  [default: 10]",
)  # fmt: skip
@click.option(
    "--sprt-error", "error", type=float, metavar="P",
    help="The test's chance of each kind of mistake.  [default: 0.05]",
)  # fmt: skip
@_match_options
def match(bots: tuple[str, ...], sprt: bool, as_json: bool, **options: Any) -> None:
    """Play two to four bots against each other, each shuffle from every seat."""
    from pioche import djardin

    test = {name: value for name in ("elo", "error") if (value := options.pop(name)) is not None}
    result = djardin.match(*bots, sprt=djardin.Sprt(**test) if sprt or test else None, **options)
    _report(result, as_json)


@click.command(
    short_help="Rate bots in a round robin.",
    epilog=BOTS_HELP
    + examples(
        "pioche djardin tournament random greedy expectimax --plot ratings.png",
        "pioche djardin tournament greedy ismcts champion mybot.py:MyBot --store ladder.sqlite",
    ),
)
@click.option("--games", type=Count(), help="In each pairing.  [default: 1,000]")
@click.option(
    "--plot", type=click.Path(), metavar="FILE", help="Draw the ratings in a .png, .svg or .pdf."
)
@_match_options
def tournament(bots: tuple[str, ...], plot: str | None, as_json: bool, **options: Any) -> None:
    """Play every two bots against each other on the same shuffles, and rate them."""
    from pioche import djardin

    files.check_picture(plot, options["store"], options["record"])
    result = djardin.tournament(*bots, **options)
    _report(result, as_json)
    if plot is not None:
        files.save_picture(result.plot(), plot)


def _report(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(asdict(result))
    else:
        click.echo(result)


@click.command(
    short_help="Learn a bot's weights by self-play.",
    epilog=examples(
        "pioche djardin train champion mine.npz --seed 7",
        "pioche djardin match champion:weights=mine.npz champion",
    ),
)
@click.argument("bot", type=click.Choice(["expectimax", "champion"]))
@click.argument("output", type=click.Path())
@click.option("--seed", type=SEED, default=3_000_000_000, show_default=True, metavar="S")
@click.option(
    "--generations", type=click.IntRange(1, 100_000), metavar="N",
    help="Rounds of playing and fitting.  [default: as for the shipped weights]",
)  # fmt: skip
@click.option(
    "--games", type=click.IntRange(1, 200_000), default=10_000, show_default=True, metavar="N",
    help="Games in each generation.",
)  # fmt: skip
@rule_options
def train(
    bot: str, output: str, seed: int, generations: int | None, games: int, rules: Rules
) -> None:
    """Learn a bot's evaluation by self-play, and write its weights to OUTPUT.

    The shipped weights were made with no option, though the evaluations by an earlier version.
    """
    from tqdm import tqdm

    from pioche.solvers.djardin.evaluation import save_weights
    from pioche.solvers.djardin.training import Training

    training, quiet = Training(bot, seed, generations, games, rules), not sys.stderr.isatty()
    with files.output_file(output, binary=True) as file:
        bar = tqdm(training, unit="generation", leave=False, disable=quiet)
        weights = None
        try:
            for weights, loss in bar:  # noqa: B007
                bar.set_postfix(loss=f"{loss:.4f}")
        finally:
            if weights:  # After Ctrl-C these become OUTPUT.partial.
                save_weights(file, weights)
    click.echo(f"Trained on {training.games:,} games; the last loss was {loss:.4f}.")
