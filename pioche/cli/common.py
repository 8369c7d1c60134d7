"""What the commands share: options and output."""

import functools
import json
import os
import re
import sys
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from pioche.engine.errors import Setting, worded
from pioche.engine.freecell.board import NUMBERINGS
from pioche.engine.freecell.rules import GAMES, RANKS, SERIES, Rules
from pioche.engine.text import printable

Command = Callable[..., Any]

EXIT_LOST = 1
EXIT_UNDECIDED = 3
EXIT_CODES = {"solved": 0, "impossible": EXIT_LOST, "undecided": EXIT_UNDECIDED}

# A path that a shell completes. click checks nothing, as the readers word a fault better.
ANY_PATH = click.Path(allow_dash=True, readable=False)


class GameGroup(click.Group):
    """A game's commands. `load` imports them, so one game's start without the other's."""

    def __init__(self, *args: Any, load: Callable[[], list[click.Command]], **options: Any) -> None:
        super().__init__(*args, **options)
        self._load = load

    def list_commands(self, ctx: click.Context) -> list[str]:
        for command in self._load():
            self.add_command(command)
        return list(self.commands)  # In the order given, where click would sort them.

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands[cmd_name] if cmd_name in self.list_commands(ctx) else None


class Size(click.ParamType):
    """A number of bytes, written as 512M, 2G or 1.5GiB."""

    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?(?:([KMGT])I?)?B?", str(value).upper())
        if not match:
            self.fail(f"{value!r} is not a size; sizes look like 512M or 2G.", param, ctx)
        return int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))


class Count(click.ParamType):
    """A whole number above 0, written as 2000000, 2,000,000, 2e6 or 2M."""

    name = "n"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", str(value).upper())
        match = re.fullmatch(r"(\d{1,30})(?:E(\d\d?)|([KMG]))?", text)
        if not match or int(match[1]) == 0:
            self.fail(f"{value!r} is not a whole number above 0, like 5000 or 2M.", param, ctx)
        return int(match[1]) * 10 ** int(match[2] or 3 * " KMG".index(match[3] or " "))


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
series_option = click.option(
    "--series", type=click.Choice(SERIES), default="cells", show_default=True,
    help="The longest series in one move: free cells + 1, that doubled for each empty column, "
    "or one card. The relaxed games have no limit.",
)  # fmt: skip
ranks_option = click.option(
    "--ranks", type=click.IntRange(1, RANKS), default=RANKS, metavar="N",
    help="Play with a short deck: the aces and the ranks up to N.",
)  # fmt: skip
numbering_option = click.option(
    "--numbering", type=click.Choice(NUMBERINGS), default="microsoft", show_default=True,
    help="Whose deal numbers. They agree below 32000.",
)  # fmt: skip
max_states_option = click.option(
    "--max-states", type=Count(), help="Stop a search after this many positions."
)
max_seconds_option = click.option(
    "--max-seconds", type=float, metavar="S", help="Stop a search after this long."
)
max_memory_option = click.option(
    "--max-memory", type=Size(), default="2G", show_default=True, help="Memory for searching."
)


def rule_options(command: Command) -> Command:
    """Add the options of the rules. The command receives `rules` and `numbering`."""

    @click.option(
        "--game", type=click.Choice(list(GAMES)), default="freecell", show_default=True,
        help="The game of the FreeCell family.",
    )  # fmt: skip
    @click.option("--cells", type=int, metavar="N", help="Cells, if not the game's own number.")
    @click.option("--columns", type=int, metavar="N", help="Columns, if not the game's own number.")
    @series_option
    @ranks_option
    @numbering_option
    @functools.wraps(command)
    def with_rules(*args: Any, game: str, **others: Any) -> Any:
        chosen = {name: others.pop(name) for name in ("cells", "columns", "series", "ranks")}
        rules = Rules(game, **chosen)
        if rules.relaxed and chosen["series"] == "single":
            notice(f"--series has no effect: in {game}, a series moves whole.")
        return command(*args, rules=rules, **others)

    return with_rules


def budget_options(command: Command) -> Command:
    """Add the limits on a search. The command receives `budget`."""

    @max_states_option
    @max_seconds_option
    @max_memory_option
    @functools.wraps(command)
    def with_budget(
        *args: Any, max_states: int | None, max_seconds: float | None, max_memory: int, **rest: Any
    ) -> Any:
        from pioche.solvers.freecell.result import Budget

        return command(*args, budget=Budget(max_states, max_seconds, max_memory), **rest)

    return with_budget


def stacked(*options: Command) -> Command:
    """Several options as one decorator. --help lists them in this order."""
    return lambda command: functools.reduce(lambda inner, add: add(inner), options[::-1], command)


def typed(options: dict[str, Any]) -> dict[str, Any]:
    """These options, less those that only have click's default."""
    source = click.get_current_context().get_parameter_source
    return {name: each for name, each in options.items() if source(name) != ParameterSource.DEFAULT}


def examples(*lines: str) -> str:
    """An `epilog` for a command, which click will not rewrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def use_colour() -> bool:
    """Whether standard output is a terminal that wants colour."""
    unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return not unwanted and sys.stdout is not None and sys.stdout.isatty()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, allow_nan=False))


def as_flag(part: object) -> str:
    """A value of a message, as the command line spells it."""
    if not isinstance(part, Setting):
        return str(part)
    return "--" + part.name.replace("_", "-") + f" {part.value}" * (part.value is not None)


def notice(message: str) -> None:
    """Tell the user something on standard error."""
    click.echo("\n".join(map(printable, worded(message, as_flag).split("\n"))), err=True)


def runner_options(command: Command) -> Command:
    """Add where many games run. The command receives `jobs`, `store`, `scheduler`, `progress`."""

    @click.option(
        "--jobs", type=click.IntRange(min=1), metavar="N", help="Threads.  [default: one a core]"
    )
    @click.option(
        "--store", type=click.Path(), metavar="FILE",
        help="Keep results in this SQLite file, and resume from it.",
    )  # fmt: skip
    @click.option(
        "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://host:8786."
    )
    @functools.wraps(command)
    def with_runner(**others: Any) -> Any:
        return command(progress=sys.stderr is not None and sys.stderr.isatty(), **others)

    return with_runner
