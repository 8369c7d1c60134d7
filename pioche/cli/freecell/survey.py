"""`pioche freecell survey`, `sweep` and `fewest-cells`."""

from __future__ import annotations

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from pioche import documents, files
from pioche.cli import common
from pioche.cli.common import (
    Count,
    counted,
    examples,
    json_option,
    print_json,
    runner_options,
    stacked,
)
from pioche.cli.freecell.source import (
    Source,
    heuristic_options,
    layout_option,
    load_source,
    typed_rules,
)
from pioche.engine.errors import worded
from pioche.engine.freecell.rules import GAMES, MAX_CELLS, RANKS, Rules, describe
from pioche.engine.text import printable
from pioche.solvers.freecell.registry import METHODS

if TYPE_CHECKING:
    from pioche.freecell import FewestCells, Survey
    from pioche.solvers.freecell.result import Budget

_NUMBERS = re.compile(r"\d+(?:(?:[-–,]|\.\.)\d+)*")
_ONE_NUMBER = re.compile(r"\d+(?:,\d{3})*")
_LISTED_WHOLE, _LISTED_OF_MANY = 200, 20
_LABEL_WIDTH, _WIDTH, _BAR_WIDTH = 12, 80, 30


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

    is_piped = _takes_stdout(as_json, options["csv"], options["jsonl"])
    found = surveys.survey(**common.typed(options | {"rules": typed_rules()}))
    if as_json:
        print_json(documents.survey(found))
    else:
        click.echo(_survey_text(found), err=is_piped)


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

    is_piped = _takes_stdout(as_json, options["csv"])
    files.check_picture(plot, None if is_piped else options["csv"], options["store"])
    found = freecell.sweep(**common.typed(options))
    if as_json:
        print_json({"surveys": list(map(documents.survey, found))})
    else:
        click.echo(_sweep_text(found), err=is_piped)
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

    SOURCE is a deal number, a range of them (1-1000,2000-3000), a board's file or screenshot, or
    - for standard input. The limits are for each number of cells.

    Exit code: 0 found, 1 not even 8 cells win, 2 bad input, 3 undecided within the limits. A range
    exits 0 whatever it finds, as a survey does.
    """
    wants_rows = any(option is not None for option in (csv, where["store"], where["scheduler"]))
    if _NUMBERS.fullmatch(source) and not _ONE_NUMBER.fullmatch(source):
        from pioche.surveys import fewest_cells_of_range

        is_piped = _takes_stdout(as_json, csv)
        columns = fewest_cells_of_range(source, rules, numbering, budget, csv, **where)
        if as_json:
            rows = zip(*columns.values(), strict=True)
            deals = [dict(zip(columns, row, strict=True)) for row in rows]
            print_json({"rules": asdict(rules), "deals": deals})
        else:
            title = f"Deals {source} ({worded(describe(rules), common.as_flag)})"
            table = _fewest_range_text(columns["cells"], columns["proved"])
            click.echo(f"{title}\n\n{table}", err=is_piped)
    elif wants_rows:
        raise click.UsageError("--csv, --store and --scheduler are for a range, such as 1-1000.")
    else:
        _of_board(load_source(source, rules, numbering, layout), budget, as_json)


def _of_board(source: Source, budget: Budget, as_json: bool) -> None:
    from pioche.solvers.freecell import analysis

    found = analysis.fewest_cells(source.board, **vars(budget))
    if as_json:
        print_json(documents.fewest_cells(found, source.deal))
    else:
        click.echo(f"{source.title}\n\n{_fewest_text(found)}")
    if not found.proved:
        raise SystemExit(common.EXIT_UNDECIDED)
    if found.cells is None:
        raise SystemExit(common.EXIT_LOST)


# What the commands print.


def _survey_text(survey: Survey) -> str:
    rules = survey.rules
    ranks = f", {counted(rules.ranks, 'rank')}" * (rules.ranks < RANKS)
    title = f"{counted(survey.deals, _noun(survey))} of {rules.game}, "
    title += f"{counted(rules.cells, 'cell')}, {rules.columns} columns{ranks}"
    title += f", --series {rules.series}" * (rules.series in ("columns", "single"))
    if survey.baseline:
        return f"{title}\n\n{_side_by_side(survey, survey.baseline)}"
    lines = [
        title,
        "",
        _labelled("Solved", f"{survey.solved:,}"),
        _labelled("Impossible", _listing(survey, survey.impossible, survey.impossible_deals)),
        _labelled("Undecided", _listing(survey, survey.undecided, survey.undecided_deals)),
        *(
            _labelled("", f"A larger --max-{limit} may decide {count:,}.")
            for limit, count in survey.limits.items()
            if count
        ),
        _labelled("Rate", f"{_rate(survey)} ({_level(survey)} interval {_interval(survey)})"),
        *_checks(survey),
        *_lengths(survey),
        "",
        *_effort(survey),
    ]
    return "\n".join(lines)


def _sweep_text(surveys: Sequence[Survey]) -> str:
    header = ["game", "cells", "columns", "solved", "impossible", "undecided", "rate"]
    proofs = ["proved", "unproved"] * (surveys[0].method == "optimal")
    rows = [[*header, f"{_level(surveys[0])} interval", "moves", *proofs]]
    for survey in surveys:
        rules = survey.rules
        counts = rules.cells, rules.columns, survey.solved, survey.impossible, survey.undecided
        row = [rules.game, *(f"{count:,}" for count in counts), _percent(survey.rate, survey)]
        row += [_interval(survey), "-" if survey.mean_moves is None else f"{survey.mean_moves:.2f}"]
        rows.append(row + [f"{getattr(survey, name):,}" for name in proofs])
    return _table(rows)


def _side_by_side(yours: Survey, ours: Survey) -> str:
    rows = [["", "your heuristic", f"--method {ours.method}"]]
    for verdict in "solved", "impossible", "undecided":
        rows.append([verdict.title(), *(f"{getattr(each, verdict):,}" for each in (yours, ours))])
    for label, name in ("Mean states", "mean"), ("Median states", "median"):
        rows.append([label, *(f"{getattr(each.states, name):,.0f}" for each in (yours, ours))])
    if yours.both_moves:
        label = f"Mean moves, of {yours.both_solved:,} that both solve"
        rows.append([label, *(f"{mean:.1f}" for mean in yours.both_moves)])
    return _table(rows)


def _fewest_range_text(cells: Sequence[int | None], proved: Sequence[bool]) -> str:
    counts = Counter(count if sure else -1 for count, sure in zip(cells, proved, strict=True))
    labels = {count: counted(count, "cell") for count in range(MAX_CELLS + 1)}
    kinds: dict = {**labels, None: f"not even {MAX_CELLS}", -1: "undecided"}
    rows = [
        [label, f"{counts[kind]:,}", f"{counts[kind] / len(cells):.2%}"]
        for kind, label in kinds.items()
        if counts[kind]
    ]
    return _table([["fewest", "deals", "share"], *rows])


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, others, widths[1:])])
        for label, *others in rows
    )


def _fewest_text(fewest: FewestCells) -> str:
    lines = [
        f"{counted(cells, 'cell'):<8} {result.verdict:<11} {counted(result.states, 'state')}"
        + (f" (reached --max-{result.limit})" if result.verdict == "undecided" else "")
        for cells, result in fewest.results.items()
    ]
    if fewest.cells is not None and fewest.proved:
        answer = f"Fewest cells that win: {fewest.cells}."
    elif fewest.cells is not None:
        answer = f"Fewest cells that win: from {fewest.lower_bound} to {fewest.cells}."
    elif fewest.proved:
        answer = f"It cannot be won even with {MAX_CELLS} cells."
    else:
        answer = f"Undecided: no win was found with up to {MAX_CELLS} cells."
    return "\n".join([*lines, answer])


def _checks(survey: Survey) -> Iterator[str]:
    decided = survey.solved + survey.impossible
    if survey.checked == decided:
        yield _labelled("Checked", "Every solution was replayed, and every proof checked.")
    elif survey.checked is not None:
        advice = "the other stored ones need larger limits"
        yield _labelled("Checked", f"{survey.checked:,} of {decided:,} verdicts; {advice}.")


def _lengths(survey: Survey) -> Iterator[str]:
    if survey.method in ("short", "optimal") and survey.solved:
        mean = f"mean {survey.mean_moves:.2f}"
        if survey.proved is not None:
            mean += f"; {survey.proved:,} proved shortest, {survey.unproved:,} unproved"
        yield _labelled("Moves", mean)
    if survey.unproved:
        yield _labelled("", "Larger limits may shorten the unproved, and so lower the mean.")


def _effort(survey: Survey) -> Iterator[str]:
    states = survey.states
    yield _labelled(
        "States",
        f"mean {states.mean:,.0f}, median {states.median:,}, 90% within {states.p90:,}, "
        f"99% within {states.p99:,}",
    )
    width, most = len(f"{10 ** len(states.histogram):,}"), max(states.histogram)
    for decade, count in enumerate(states.histogram):
        if any(states.histogram[: decade + 1]):
            bar = "#" * round(_BAR_WIDTH * count / most)
            line = f"under {10 ** (decade + 1):<{width},} {count:>{len(f'{most:,}') + 1},} {bar}"
            yield _labelled("", line)
    for rank, hard in enumerate(survey.hardest[:5]):
        line = f"{_name(survey, hard.deal)}: {counted(hard.states, 'state')}, {hard.verdict}"
        yield _labelled("" if rank else "Hardest", f"{_noun(survey)} {line}")


def _noun(survey: Survey) -> str:
    return "board" if survey.numbering == "boards" else "deal"


def _name(survey: Survey, number: int) -> str:
    return printable(survey.files[number]) if survey.files else str(number)


def _listing(survey: Survey, count: int, deals: Sequence[int]) -> str:
    shown = deals if count <= _LISTED_WHOLE else deals[:_LISTED_OF_MANY]
    rest = ", ...; --csv has them all" if len(shown) < count else ""
    names = ", ".join(_name(survey, number) for number in shown)
    return f"{count:,} ({_noun(survey)}{'s' * (count != 1)} {names}{rest})" if count else "0"


def _labelled(label: str, text: str) -> str:
    first, others = label.ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=others, break_on_hyphens=False
    )


def _rate(survey: Survey) -> str:
    return ("at least " if survey.undecided else "") + _percent(survey.rate, survey)


def _level(survey: Survey) -> str:
    return f"{100 * survey.confidence:.10g}%"


def _interval(survey: Survey) -> str:
    """Rounded outwards, so that the printed interval holds the true one."""
    scale = 100 * 10 ** _decimals(survey)
    low, high = survey.interval
    ends = math.floor(low * scale) / scale, math.ceil(high * scale) / scale
    return " to ".join(_percent(end, survey) for end in ends)


def _percent(share: float, survey: Survey) -> str:
    return f"{share:.{_decimals(survey)}%}"


def _decimals(survey: Survey) -> int:
    """Enough decimals of a percentage for one deal to change it."""
    return max(1, len(str(survey.deals)) - 1)
