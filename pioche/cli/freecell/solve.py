"""The commands that take one board. Each imports the searches only when it runs."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from pioche import documents
from pioche.cli import common
from pioche.cli.common import ANY_PATH, counted, examples, json_option, notice, print_json
from pioche.cli.freecell.source import (
    Source,
    heuristic_options,
    is_lenient,
    layout_option,
    load_source,
    play_moves,
    reading_option,
    source_argument,
)
from pioche.engine.errors import worded
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation import move_writer
from pioche.engine.freecell.notation.drawing import board_text, painted
from pioche.engine.freecell.notation.move_writer import move_json, steps
from pioche.engine.freecell.replay import Replay, verify_written
from pioche.engine.freecell.rules import Rules, deck_size, names
from pioche.engine.text import source_name
from pioche.files import check_outputs, output_file
from pioche.solvers.freecell.registry import LEVELS, METHODS

if TYPE_CHECKING:
    from pioche.freecell import Analysis, Hint, Result
    from pioche.solvers.freecell.result import Budget

_VERDICTS = {
    "solved": "This position can be won.",
    "undecided": "Undecided: the search reached its limit. Raise it to get an answer.",
    "impossible": "This position cannot be won.",
}
_MARKS = {"solved": "wins", "undecided": "undecided", "impossible": "loses"}

_game_so_far = common.stacked(
    source_argument, click.argument("moves_file", type=ANY_PATH, required=False), reading_option
)
_method_option = click.option(
    "--method", type=click.Choice(list(METHODS)), default="short", show_default=True,
    help="short: few moves. fast: the quickest verdict. dfs: depth first. "
    "optimal: the fewest moves, with a proof.",
)  # fmt: skip


def _show_board(source: Source, played: Replay) -> None:
    after = f", after {counted(len(played.turns), 'move')}" if played.turns else ""
    _echo_lines([f"{source.title}{after}\n\n{board_text(played.board)}\n"])


def _echo_lines(lines: Iterable[str]) -> None:
    click.echo(painted("\n".join(lines), common.use_colour()))


@click.command(
    short_help="Print a board.",
    epilog=examples(
        "pioche freecell deal 617",
        "pioche freecell deal 40000 --numbering pysol --game seahaven",
        "pioche freecell deal typed.txt > clean.txt",
        "pioche freecell deal --difficulty hard",
    ),
)
@click.argument("source", type=ANY_PATH, required=False)
@common.rule_options
@layout_option
@click.option(
    "--difficulty", type=click.Choice(list(LEVELS), case_sensitive=False),
    help="In place of SOURCE, pick a deal that can be won and that `rate` gives this level.",
)  # fmt: skip
@click.option("--seed", type=int, help="With --difficulty, pick the same deal each time.")
@json_option
def deal(
    source: str | None,
    rules: Rules,
    numbering: str,
    layout: str | None,
    difficulty: str | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Print a board as fc-solve reads it: a column a line, buried card first.

    SOURCE is a deal number, a board's file or screenshot, or - for standard input. Rules other
    than FreeCell's follow on a last line.
    """
    if difficulty is not None and source is None:
        from pioche.solvers.freecell.difficulty import pick_deal

        source = str(pick_deal(difficulty, rules, seed=seed, numbering=numbering))
    elif source is None:
        raise click.UsageError("Missing argument 'SOURCE'; or give --difficulty.")
    elif difficulty is not None or seed is not None:
        raise click.UsageError("--difficulty and --seed pick a deal, so they take no SOURCE.")
    found = load_source(source, rules, numbering, layout)
    if as_json:
        print_json(documents.deal(found.board, found.deal))
        return
    if difficulty is not None:
        notice(f"{found.title} is {difficulty}, by a model's rating.")
    board = found.board
    _echo_lines([str(board) if board.rules == Rules() else board.text_with_rules()])


@click.command(
    epilog=examples(
        "pioche freecell solve 617",
        "pioche freecell solve board.txt --html solution.html",
        "pioche freecell solve 617 played.txt",
        "pioche freecell solve 617 --notation > moves.txt",
        "pioche freecell solve 2 --method optimal --max-seconds 60",
    )
)
@_game_so_far
@_method_option
@heuristic_options
@common.budget_options
@click.option("--notation", is_flag=True, help="Print only the moves, in standard notation.")
@click.option("--html", type=ANY_PATH, metavar="FILE", help="Also write a page that plays them.")
@click.option(
    "--proof", type=ANY_PATH, metavar="FILE", help="If it is impossible, write the proof."
)
@json_option
def solve(
    source: Source,
    reading: str | None,
    budget: Budget,
    notation: bool,
    html: str | None,
    as_json: bool,
    **search: Any,
) -> None:
    """Find moves that win, or prove that none do.

    SOURCE is a deal number, a board's file or screenshot, or - for standard input. With
    MOVES_FILE, the search starts where those moves lead. With --notation, --reading automatic
    writes the style of published solutions.

    Exit code: 0 solved, 1 proved impossible, 2 bad input, 3 undecided within the limits.
    """
    from pioche import solving

    if notation and as_json:
        raise click.UsageError("Choose one of --notation and --json.")
    check_outputs(html, proof := search["proof"])
    played = play_moves(source, reading)
    if not (notation or as_json):
        _show_board(source, played)
    result = solving.solve(played.board, **search, **vars(budget))
    if html is not None:
        from pioche.pages.freecell import solution_page

        with output_file(html) as file:
            file.write(solution_page(result, title=source.page_title(played)))
    if as_json:
        numbering = {"numbering": "pysol"} if source.numbering == "pysol" else {}
        print_json(documents.solve(result, source.deal) | numbering)
    elif notation:
        codes = move_writer.notation(played.board, result.moves, reading or "listed")
        click.echo(codes, nl=bool(result.moves))
        notice(_summary(result))
    else:
        _echo_lines([*_move_lines(result), _summary(result)])
    for written in html, proof if result.verdict == "impossible" else None:
        if written is not None:
            notice(f"Wrote {source_name(written)}.")
    raise SystemExit(common.EXIT_CODES[result.verdict])


def _move_lines(result: Result) -> Iterator[str]:
    played = list(steps(result.board, result.moves))
    width = max((len(names(step.move.cards)) for step in played), default=0)
    for number, step in enumerate(played, start=1):
        move, landing = step.move, f"({step.landing})" if step.landing else ""
        places = f"from {move.source!s:<9} to {move.target!s:<10}"
        yield f"{number:>3}. {names(move.cards):<{width}} {places} {landing}".rstrip()
    if any(step.automatic for step in played):
        yield "\nSkip the moves marked automatic if your game sends those cards home by itself."


def _summary(result: Result) -> str:
    effort = f"{counted(result.states, 'position')} in {result.seconds:.3g} s"
    if result.verdict == "impossible":
        return f"Impossible: no sequence of moves wins. The proof searched {effort}."
    bound = f" No solution has fewer than {result.lower_bound} moves." * bool(result.lower_bound)
    if result.verdict == "undecided" and result.limit is None:
        return f"Undecided: your search ran out after {effort}, which proves nothing."
    if result.verdict == "undecided":
        return f"Undecided: --max-{result.limit} was reached after {effort}.{bound}"
    automatic = sum(step.automatic for step in steps(result.board, result.moves))
    solved = f"Solved in {counted(len(result.moves), 'move')}, {automatic} of them automatic"
    if result.optimal:
        return f"{solved}, and proved to be the fewest. Searched {effort}."
    cut_short = result.limit == "memory" or (result.limit and bound)
    stopped = f", up to --max-{result.limit}" if cut_short else ""
    return f"{solved}.{bound} Searched {effort}{stopped}."


@click.command(
    epilog=examples(
        "pioche freecell hint board.txt",
        "pioche freecell hint 617 played.txt",
        "echo 1a 2b 3c 4d | pioche freecell hint 617 -",
    )
)
@_game_so_far
@_method_option
@common.budget_options
@json_option
def hint(source: Source, reading: str | None, method: str, budget: Budget, as_json: bool) -> None:
    """Say whether a game can still be won, and give the next move.

    SOURCE is a deal number, a board's file or screenshot, or - for standard input. With
    MOVES_FILE, the moves played from there so far, a lost game's losing move is named. In such
    moves as 3a, cells 1, 2 and 3 are a, b and c. The limits hold for each of several searches.

    Exit code: 0 if it can be won, 1 if it is lost, 2 for bad input, 3 if undecided.
    """
    from pioche import solving
    from pioche.solvers.freecell import hint as hints

    played = play_moves(source, reading)
    if not as_json:
        _show_board(source, played)
    search = functools.partial(solving.solve, method=method, **vars(budget))
    found = hints.hint(source.board, played.turns, search, functools.partial(search, method="fast"))
    if as_json:
        print_json(documents.hint(found, source.deal))
    else:
        _echo_lines(_sentences(found, played))
    raise SystemExit(common.EXIT_CODES[found.verdict])


def _sentences(found: Hint, played: Replay) -> Iterator[str]:
    yield "The game is won." if found.board.is_won else _VERDICTS[found.verdict]
    if found.move:
        step = next(steps(found.board, [found.move]))
        yield f"Next move: {step}. In standard notation: {step.code_in(None)}"
    elif found.verdict == "impossible" and played.turns:
        yield from _blame(found, played)


def _blame(found: Hint, played: Replay) -> Iterator[str]:
    if found.lost_after == 0:
        yield "It was lost before the first move."
    elif found.losing_move:
        yield f"Move {found.losing_move} lost the game: {played.turns[found.losing_move - 1][0]}."
        yield f"Instead, this would have won: {found.better_move}."
    else:
        yield "Which move lost the game is undecided: a search reached its limit."
        yield f"It was lost after move {found.lost_after} at the latest."
        if found.winnable_after is not None:
            yield f"At move {found.winnable_after + 1}, this would have won: {found.better_move}."


@click.command(
    epilog=examples(
        "pioche freecell analyse 617",
        "pioche freecell analyse 617 played.txt --json",
        "pioche freecell analyse 617 --jsonl labels.jsonl",
    )
)
@_game_so_far
@common.budget_options
@click.option(
    "--jsonl", type=ANY_PATH, metavar="FILE",
    help="Also judge each position along a solution, and write a line of JSON for it.",
)  # fmt: skip
@json_option
def analyse(
    source: Source, reading: str | None, budget: Budget, jsonl: str | None, as_json: bool
) -> None:
    """Mark every legal move as winning, losing or undecided.

    SOURCE is a deal number, a board's file or screenshot, or - for standard input. MOVES_FILE
    holds the moves played from there so far. Moves that differ only in which free cell or empty
    column they use are listed once. The limits hold for each move's search.

    Exit code: 0 if it can be won, 1 if it is lost, 2 for bad input, 3 if undecided.
    """
    from pioche.solvers.freecell import analysis

    check_outputs(jsonl)
    played = play_moves(source, reading)
    if not as_json:
        _show_board(source, played)
    found = analysis.analyse(played.board, budget)
    if as_json:
        print_json(documents.analysis(found, source.deal))
    else:
        _echo_lines(_marked_moves(found))
    if jsonl is not None:
        _write_labels(jsonl, played.board, source.deal, budget)
    raise SystemExit(common.EXIT_CODES[found.verdict])


def _marked_moves(found: Analysis) -> Iterator[str]:
    yield "The game is won." if found.board.is_won else _VERDICTS[found.verdict]
    if found.moves:
        yield ""
    for verdict, mark in _MARKS.items():
        for move in (move for move in found.moves if found.moves[move] == verdict):
            played = next(steps(found.board, [move]))
            yield f"{mark:<10} {played.code:<6} {played}"


def _write_labels(path: str, board: Board, deal: int | None, budget: Budget) -> None:
    """Write a line for each position along a solution. With no solution, write the one position."""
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
@common.budget_options
@json_option
def rate(source: Source, budget: Budget, as_json: bool) -> None:
    """Say how hard a deal is for a person, from 0 to 100.

    This is a model's rating: the percentage of its games that a simulated, fallible player loses.
    SOURCE is a deal number, a board's file or screenshot, or - for standard input.

    Exit code: 0 if it can be won, 1 if it is lost, 2 for bad input, 3 if undecided.
    """
    from pioche.solvers.freecell import difficulty

    found = difficulty.rate(source.board, budget)
    if as_json:
        print_json({"deal": source.deal, **asdict(found)})
    else:
        click.echo(
            f"{source.title}\n\n"
            f"Difficulty {found.difficulty} of 100: {found.level}. {_UNRATED[found.verdict]}\n"
            f"This is a model's rating: a simulated, fallible player loses {found.difficulty}% "
            "of its games."
        )
    raise SystemExit(common.EXIT_CODES[found.verdict])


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

    SOURCE is a deal number, a board's file or screenshot, or - for standard input. MOVES_FILE
    holds standard notation (3a 72 1h: the cells are a, b, c..., and h is home), or what solve or
    fc-solve printed.

    Exit code: 0 if the moves win, 1 if they do not, 2 for bad input.
    """
    assert source.moves is not None
    replay = verify_written(source.board, source.moves, reading, lenient=is_lenient())
    replay = replace(replay, error=replay.error and worded(replay.error, common.as_flag))
    if as_json:
        print_json(documents.verify(replay, source.deal))
    else:
        if not replay.wins:
            _show_board(source, replay)
        click.echo(f"{_outcome(replay)}\n{_reading(replay)}")
    raise SystemExit(0 if replay.wins else common.EXIT_LOST)


def _outcome(replay: Replay) -> str:
    if replay.wins:
        return f"The moves win, in {counted(len(replay.moves), 'move')}."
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

    SOURCE is a deal number, a board's file or screenshot, or - for standard input.

    Exit code: 0 if FILE proves that position lost under these rules, 1 if it does not, 2 if it
    cannot be read.
    """
    from pioche.solving import fault_in

    fault = fault_in(source.board, file)
    if as_json:
        print_json({"deal": source.deal, "proved": fault is None, "error": fault})
    elif fault:
        click.echo(f"{source_name(file)} does not prove {source.title} lost: {fault}.")
    else:
        click.echo(f"Proved: {source.title} cannot be won.")
    raise SystemExit(common.EXIT_LOST if fault else 0)
