"""`pioche freecell survey`, `sweep` and `fewest-cells`."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from pioche import documents, files
from pioche.cli import common
from pioche.cli.common import Count, examples, json_option, print_json, runner_options, stacked
from pioche.cli.freecell.source import (
    Source,
    heuristic_options,
    layout_option,
    load_source,
    typed_rules,
)
from pioche.engine.errors import worded
from pioche.engine.freecell.rules import GAMES, Rules, describe
from pioche.solvers.freecell.registry import METHODS

if TYPE_CHECKING:
    from pioche.solvers.freecell.result import Budget

_NUMBERS = re.compile(r"\d+(?:(?:[-–,]|\.\.)\d+)*")
_ONE_NUMBER = re.compile(r"\d+(?:,\d{3})*")


def _confidence(text: str) -> float:
    if match := re.fullmatch(r"(\d*\.?\d+) ?(%?)", text):
        as_percent = match[2] or float(match[1]) > 1
        if 0.5 <= (level := float(match[1] + ("e-2" if as_percent else ""))) < 1:
            return level
    raise click.BadParameter(f"{text!r} is not from 50% to below 100%, like 99.9% or 0.999.")


def _counts(text: str) -> list[int]:
    """Small numbers, written as 0-4 or 2,4. The rules refuse those out of range."""
    counts: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"(\d\d?)(?:-(\d\d?))?", part.strip())
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise click.BadParameter(f"{part!r} is not a small number or a rising range.")
        counts += span
    return counts


def _games(text: str) -> list[str]:
    return list(GAMES) if text == "all" else [name.strip() for name in text.split(",")]


# What `survey` and `sweep` share. Each arrives under its name in the Python API.
_survey_options = stacked(
    click.argument("deals", nargs=-1, callback=lambda ctx, param, deals: deals or None),
    click.option(
        "--sample", type=Count(), help="Draw this many at random from DEALS, or from all deals."
    ),
    click.option("--seed", type=int, default=0, show_default=True, help="Seed of the sample."),
    click.option(
        "--method", type=click.Choice(list(METHODS)), default="fast",
        show_default=True, help="The search, as in `solve`.",
    ),
    common.max_states_option,
    common.max_seconds_option,
    common.max_memory_option,
    click.option(
        "--confidence", type=_confidence, metavar="LEVEL", default="95%", show_default=True,
        help="Confidence level of the interval.",
    ),
    runner_options,
    json_option,
)  # fmt: skip


@click.command(
    epilog=examples(
        "pioche freecell survey 1-32000",
        "pioche freecell survey 1-1000,5000 --cells 2 --csv deals.csv",
        "pioche freecell survey --sample 20000 --game bakers --confidence 99.9%",
        "pioche freecell survey 1-10000000 --store ten-million.sqlite",
        "pioche freecell survey 1-1000 --jsonl solutions.jsonl",
        "pioche freecell survey --boards solutions.jsonl --cells 3 --csv -",
        "pioche freecell survey 1-1000 --heuristic mine.py:estimate",
    )
)
@common.rule_options
@click.option(
    "--boards", type=common.ANY_PATH, metavar="FILE",
    help='In place of DEALS, your own positions: JSON Lines with "board", or a folder of boards.',
)  # fmt: skip
@layout_option
@heuristic_options
@click.option("--check", is_flag=True, help="Replay every solution and check every proof.")
@click.option("--csv", type=common.ANY_PATH, metavar="FILE", help="Write a row for each deal.")
@click.option(
    "--jsonl", type=common.ANY_PATH, metavar="FILE",
    help="Write a line of JSON for each deal, with its board and its solution.",
)  # fmt: skip
@_survey_options
def survey(as_json: bool, **options: Any) -> None:
    """Count the deals that can be won.

    DEALS are numbers and ranges (1-32000,40000), a file of them, or - for standard input.
    The rules that a file holds apply, unless an option names others.
    The limits on states and seconds are for each deal; the threads share --max-memory.
    With - as the FILE of --csv or --jsonl, the rows go to standard output and the summary to
    standard error.
    """
    from pioche import surveys
    from pioche.cli.freecell.survey_text import survey_text

    is_piped = _takes_stdout(as_json, options["csv"], options["jsonl"])
    found = surveys.survey(**common.typed(options | {"rules": typed_rules()}))
    if as_json:
        print_json(documents.survey(found))
    else:
        click.echo(survey_text(found), err=is_piped)


@click.command(
    short_help="Survey the same deals under several rules.",
    epilog=examples(
        "pioche freecell sweep 1-1000 --cells 0-4 --max-states 1M --plot cells.png",
        "pioche freecell sweep --sample 2000 --game all",
        "pioche freecell sweep 1-500 --cells 2,4 --columns 6-8 --max-states 1M --csv table.csv",
    ),
)
@click.option(
    "--game", "games", type=_games, metavar="LIST", default="freecell", show_default=True,
    help=f"Games, with commas between, or all: {', '.join(GAMES)}.",
)  # fmt: skip
@click.option("--cells", type=_counts, metavar="LIST", help="Such as 0-4 or 2,4.")
@click.option("--columns", type=_counts, metavar="LIST", help="Such as 6-8.")
@common.series_option
@common.ranks_option
@common.numbering_option
@click.option("--csv", type=common.ANY_PATH, metavar="FILE", help="Write the table.")
@click.option(
    "--plot", type=click.Path(), metavar="FILE", help="Draw the rates in a .png, .svg or .pdf."
)
@_survey_options
def sweep(as_json: bool, plot: str | None, **options: Any) -> None:
    """Survey the same deals under each combination of games, cells and columns.

    DEALS and the limits are as for `survey`.
    """
    from pioche import freecell
    from pioche.cli.freecell.survey_text import sweep_text

    is_piped = _takes_stdout(as_json, options["csv"])
    files.check_picture(plot, None if is_piped else options["csv"], options["store"])
    found = freecell.sweep(**common.typed(options))
    if as_json:
        print_json({"surveys": list(map(documents.survey, found))})
    else:
        click.echo(sweep_text(found), err=is_piped)
    if plot is not None:
        files.save_picture(freecell.plot_sweep(found), plot)


def _takes_stdout(as_json: bool, *tables: str | None) -> bool:
    """Whether a table goes to standard output, which then carries nothing else."""
    if as_json and "-" in tables:
        raise click.UsageError("--json and a table cannot both go to standard output.")
    return "-" in tables


@click.command(
    "fewest-cells",
    epilog=examples(
        "pioche freecell fewest-cells 11982",
        "pioche freecell fewest-cells board.txt --json",
        "pioche freecell fewest-cells 1-1000 --max-states 1M --csv cells.csv",
    ),
)
@click.argument("source", type=common.ANY_PATH)
@common.rule_options
@layout_option
@common.budget_options
@click.option("--csv", type=common.ANY_PATH, metavar="FILE", help="Write a row for each deal.")
@runner_options
@json_option
def fewest_cells(
    source: str,
    rules: Rules,
    numbering: str,
    layout: str | None,
    budget: Budget,
    csv: str | None,
    as_json: bool,
    **where: Any,
) -> None:
    """Find the fewest free cells that win.

    SOURCE is a deal number, a range of them (1-1000,2000-3000), a board's file, or - for standard
    input. The limits are for each number of cells.

    Exit code: 0 found, 1 not even 8 cells win, 2 bad input, 3 undecided within the limits. A range
    exits 0 whatever it finds, as a survey does.
    """
    wants_rows = any(option is not None for option in (csv, where["store"], where["scheduler"]))
    if _NUMBERS.fullmatch(source) and not _ONE_NUMBER.fullmatch(source):
        from pioche.cli.freecell.survey_text import fewest_range_text
        from pioche.surveys import fewest_cells_of_range

        is_piped = _takes_stdout(as_json, csv)
        columns = fewest_cells_of_range(source, rules, numbering, budget, csv, **where)
        if as_json:
            rows = zip(*columns.values(), strict=True)
            deals = [dict(zip(columns, row, strict=True)) for row in rows]
            print_json({"rules": asdict(rules), "deals": deals})
        else:
            title = f"Deals {source} ({worded(describe(rules), common.as_flag)})"
            table = fewest_range_text(columns["cells"], columns["proved"])
            click.echo(f"{title}\n\n{table}", err=is_piped)
    elif wants_rows:
        raise click.UsageError("--csv, --store and --scheduler are for a range, such as 1-1000.")
    else:
        _of_board(load_source(source, rules, numbering, layout), budget, as_json)


def _of_board(source: Source, budget: Budget, as_json: bool) -> None:
    from pioche.cli.freecell.survey_text import fewest_text
    from pioche.solvers.freecell import analysis

    found = analysis.fewest_cells(source.board, **vars(budget))
    if as_json:
        print_json(documents.fewest_cells(found, source.deal))
    else:
        click.echo(f"{source.title}\n\n{fewest_text(found)}")
    if not found.proved:
        raise SystemExit(common.EXIT_UNDECIDED)
    if found.cells is None:
        raise SystemExit(common.EXIT_LOST)
