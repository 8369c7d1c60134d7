"""`pioche djardin study`."""

from typing import Any

import click

from pioche import files
from pioche.cli import common
from pioche.cli.djardin.options import BOTS_HELP, RULE_OPTIONS, SEED
from pioche.djardin_files import read_deck
from pioche.engine.djardin.rules import MAX_PLAYERS


class _List(click.ParamType):
    """Values with commas between. Where there may be no limit, that is written `none`."""

    name = "list"

    def __init__(self, kind: Any, has_none: bool = False) -> None:
        self._kind, self._has_none = click.types.convert_type(kind), has_none

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list:
        words = [word.strip() for word in str(value).split(",")]
        return [
            None if self._has_none and word.lower() == "none" else self._kind(word, param, ctx)
            for word in words
        ]


def _grid_option(name: str, given: dict[str, Any]) -> common.Command:
    """An option of the rules that takes several values."""
    flag, text = f"--{name.replace('_', '-')}", given["help"]
    if given.get("is_flag"):
        return click.option(flag, is_flag=True, help=text)
    if name == "deck":  # A comma may be part of a file's name.
        return click.option(flag, multiple=True, **given)
    kind = _List(given.get("type", str), has_none=given["default"] is None)
    text += f"  [default: {given['default'] or 'none'}]"
    return click.option(
        flag, type=kind, multiple=True, metavar=f"{given['metavar']},...", help=text
    )


@click.command(
    short_help="Measure how good a game each set of rules makes.",
    epilog=BOTS_HELP
    + common.examples(
        "pioche djardin study --extra-draw 0,1 --hand-size 6,8 --bot expectimax",
        "pioche djardin study --max-exchange 2,none --both no-cover --plot rules.png",
    ),
)
@click.option("--bot", default="champion", show_default=True, metavar="BOT", help="Who plays.")
@click.option("--games", type=common.Count(), help="In each match.  [default: 1,000]")
@_grid_option(
    "players",
    {"type": click.IntRange(2, MAX_PLAYERS), "metavar": "N", "default": 2, "help": "Seats."},
)
@common.stacked(*map(_grid_option, RULE_OPTIONS, RULE_OPTIONS.values()))
@click.option(
    "--both", type=click.Choice(["no-replace", "no-cover"]), multiple=True,
    help="Study the game both without this rule and with it.",
)  # fmt: skip
@click.option("--seed", type=SEED, default=0, show_default=True, metavar="S")
@click.option(
    "--turn-seconds", type=float, metavar="S",
    help="A user's bot that takes longer over a turn forfeits the game.",
)  # fmt: skip
@click.option("--csv", type=common.ANY_PATH, metavar="FILE", help="Write the table.")
@click.option("--plot", type=click.Path(), metavar="FILE", help="Draw it in a .png, .svg or .pdf.")
@common.runner_options
@common.json_option
def study(both: tuple[str, ...], plot: str | None, as_json: bool, **options: Any) -> None:
    """Play a bot against itself and against greedy, under each combination of the rules.

    An option of the rules takes a list, or may be given several times.
    """
    from pioche import djardin

    if (is_piped := options["csv"] == "-") and as_json:
        raise click.UsageError("--json and a table cannot both go to standard output.")
    options["deck"] = tuple([read_deck(path)] for path in options["deck"])
    for name in "players", *RULE_OPTIONS:
        if name.replace("_", "-") in both:
            options[name] = [False, True]
        elif not options[name]:
            del options[name]
        elif isinstance(options[name], tuple):
            options[name] = [value for values in options[name] for value in values]
    files.check_picture(plot, options["store"], None if is_piped else options["csv"])
    result = djardin.study(**options)
    if as_json:
        common.print_json(result.document())
    else:
        click.echo(result, err=is_piped)
    if plot is not None:
        files.save_picture(result.plot(), plot)
