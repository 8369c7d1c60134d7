"""The commands `analyse` and `rate`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from pioche import documents
from pioche.cli.common import (
    ANY_PATH,
    budget_options,
    examples,
    json_option,
    notice,
    print_json,
)
from pioche.cli.freecell.solve import EXIT_CODES
from pioche.cli.freecell.source import (
    Source,
    echo_lines,
    play_moves,
    reading_option,
    show_board,
    source_argument,
)
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation.move_writer import move_json, steps
from pioche.engine.text import source_name
from pioche.files import check_outputs, output_file

if TYPE_CHECKING:
    from pioche.solvers.freecell.analysis import Analysis
    from pioche.solvers.freecell.result import Budget

_MARKS = {"solved": "wins", "undecided": "undecided", "impossible": "loses"}
_VERDICTS = {
    "solved": "This position can be won.",
    "undecided": "Undecided: the searches reached their limit. Raise it to get an answer.",
    "impossible": "This position cannot be won.",
}


@click.command(
    epilog=examples(
        "pioche freecell analyse 617",
        "pioche freecell analyse 617 played.txt --json",
        "pioche freecell analyse 617 --jsonl labels.jsonl",
    )
)
@source_argument
@click.argument("moves_file", type=ANY_PATH, required=False)
@reading_option
@budget_options
@click.option(
    "--jsonl", type=ANY_PATH, metavar="FILE",
    help="Also judge each position along a solution, and write a line of JSON for it.",
)  # fmt: skip
@json_option
def analyse(
    source: Source,
    reading: str | None,
    budget: Budget,
    jsonl: str | None,
    as_json: bool,
) -> None:
    """Mark every legal move as winning, losing or undecided.

    SOURCE is a deal number, a board's file, or - for standard input. MOVES_FILE holds the moves
    played from there so far. Moves that differ only in which free cell or empty column they use
    are listed once. The limits hold for each move's search.

    Exit code: 0 if it can be won, 1 if it is lost, 2 for bad input, 3 if undecided.
    """
    from pioche.solvers.freecell import analysis

    check_outputs(jsonl)
    played = play_moves(source, reading)
    if not as_json:
        show_board(source, played)
    found = analysis.analyse(played.board, budget)
    if as_json:
        print_json(documents.analysis(found, source.deal))
    else:
        echo_lines(_lines(found))
    if jsonl is not None:
        _write_labels(jsonl, played.board, source.deal, budget)
    raise SystemExit(EXIT_CODES[found.verdict])


def _lines(found: Analysis) -> Iterator[str]:
    yield "The game is won." if found.board.is_won else _VERDICTS[found.verdict]
    if found.moves:
        yield ""
    for verdict, mark in _MARKS.items():
        for move in (move for move in found.moves if found.moves[move] == verdict):
            played = next(steps(found.board, [move]))
            yield f"{mark:<10} {played.code:<6} {played}"


def _write_labels(path: str, board: Board, deal: int | None, budget: Budget) -> None:
    """A line for the position before each move of `solve`'s solution, or one if it has none."""
    from pioche.benchmarks.surveys.positions import LINES_FORMAT
    from pioche.solvers.freecell import analysis, solver

    solution = solver.solve(board, "short", budget).moves
    with output_file(path) as file:
        for move in solution or [None]:
            line = documents.analysis(analysis.analyse(board, budget), deal)
            line = {"format": LINES_FORMAT, **line, "played": move and move_json(move)}
            file.write(json.dumps(line) + "\n")
            board = board.play(move) if move else board
    notice(f"Wrote {source_name(path)}.")


_UNRATED = {
    "solved": "It can be won.",
    "impossible": "It cannot be won at all.",
    "undecided": "Whether it can be won is undecided: the search reached its limit.",
}


@click.command(epilog=examples("pioche freecell rate 617", "pioche freecell rate board.txt --json"))
@source_argument
@budget_options
@json_option
def rate(source: Source, budget: Budget, as_json: bool) -> None:
    """Say how hard a deal is for a person, from 0 to 100.

    This is a model's rating: the percentage of its games that a simulated, fallible player loses.
    SOURCE is a deal number, a board's file, or - for standard input.

    Exit code: 0 if it can be won, 1 if it is lost, 2 for bad input, 3 if undecided.
    """
    from pioche.solvers.freecell import difficulty

    found = difficulty.rate(source.board, budget)
    if as_json:
        print_json(documents.rating(found, source.deal))
    else:
        click.echo(
            f"{source.title}\n\n"
            f"Difficulty {found.difficulty} of 100: {found.level}. {_UNRATED[found.verdict]}\n"
            f"This is a model's rating: a simulated, fallible player loses {found.difficulty}% "
            "of its games."
        )
    raise SystemExit(EXIT_CODES[found.verdict])
