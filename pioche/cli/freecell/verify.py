"""The commands that check: `verify` and `check-proof`."""

from dataclasses import replace

import click

from pioche import documents
from pioche.cli.common import ANY_PATH, EXIT_LOST, as_flag, examples, json_option, print_json
from pioche.cli.freecell.source import (
    Source,
    count_moves,
    is_lenient,
    reading_option,
    show_board,
    source_argument,
)
from pioche.engine.errors import worded
from pioche.engine.freecell.replay import Replay, verify_written
from pioche.engine.freecell.rules import deck_size
from pioche.engine.text import source_name


@click.command(
    short_help="Check that a list of moves wins.",
    epilog=examples(
        "pioche freecell verify 617 moves.txt",
        "pioche freecell solve 617 --json | pioche freecell verify 617 -",
        "fc-solve -m -snx board.txt | pioche freecell verify board.txt -",
    ),
)
@source_argument
@click.argument("moves_file", type=ANY_PATH)
@reading_option
@json_option
def verify(source: Source, reading: str | None, as_json: bool) -> None:
    """Check that a list of moves wins, or name its first illegal move.

    SOURCE is a deal number, a board's file, or - for standard input. MOVES_FILE holds standard
    notation (3a 72 1h: the cells are a, b, c..., and h is home), or what solve or fc-solve printed.

    Exit code: 0 if the moves win, 1 if they do not, 2 for bad input.
    """
    assert source.moves is not None
    replay = verify_written(source.board, source.moves, reading, lenient=is_lenient())
    replay = replace(replay, error=replay.error and worded(replay.error, as_flag))
    if as_json:
        print_json(documents.verify(replay, source.deal))
    else:
        if not replay.wins:
            show_board(source, replay)
        click.echo(f"{_outcome(replay)}\n{_reading(replay)}")
    if not replay.wins:
        raise SystemExit(EXIT_LOST)


def _outcome(replay: Replay) -> str:
    if replay.wins:
        return f"The moves win, in {count_moves(len(replay.moves))}."
    left = deck_size(replay.board.rules) - sum(replay.board.foundations)
    return replay.error or f"The moves are legal but do not win: {left} of the cards are not home."


def _reading(replay: Replay) -> str:
    if replay.reading == "listed":
        return "Reading: every move is listed."
    added = len(replay.moves) - len(replay.turns)
    return f"Reading: automatic moves to the foundations are left out ({added} were added)."


@click.command(
    "check-proof",
    short_help="Check a proof of loss.",
    epilog=examples(
        "pioche freecell solve 11982 --proof 11982.proof",
        "pioche freecell check-proof 11982 11982.proof",
    ),
)
@source_argument
@click.argument("file", type=ANY_PATH)
@json_option
def check_proof(source: Source, file: str, as_json: bool) -> None:
    """Check a proof from `solve --proof`, with code that shares nothing with the search.

    SOURCE is a deal number, a board's file, or - for standard input.

    Exit code: 0 if FILE proves that position lost under these rules, 1 if it does not, 2 if it
    cannot be read.
    """
    from pioche.solving import fault_in

    fault = fault_in(source.board, file)
    if as_json:
        print_json(documents.check_proof(fault, source.deal))
    elif fault:
        click.echo(f"{source_name(file)} does not prove {source.title} lost: {fault}.")
    else:
        click.echo(f"Proved: {source.title} cannot be won.")
    raise SystemExit(EXIT_LOST if fault else 0)
