"""The commands `deal`, `solve` and `hint`. Each imports the searches only when it runs."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from pioche import documents
from pioche.cli.common import (
    ANY_PATH,
    EXIT_LOST,
    EXIT_UNDECIDED,
    budget_options,
    examples,
    json_option,
    notice,
    print_json,
    rule_options,
)
from pioche.cli.freecell.source import (
    Source,
    count_moves,
    echo_lines,
    heuristic_options,
    layout_option,
    load_source,
    play_moves,
    reading_option,
    show_board,
    source_argument,
)
from pioche.engine.freecell.notation import move_writer
from pioche.engine.freecell.notation.move_writer import steps
from pioche.engine.freecell.rules import Rules, names
from pioche.engine.text import source_name
from pioche.files import check_outputs, output_file
from pioche.solvers.freecell.registry import LEVELS, METHODS, Heuristic

if TYPE_CHECKING:
    from pioche.freecell import Hint, Replay, Result
    from pioche.solvers.freecell.result import Budget

EXIT_CODES = {"solved": 0, "impossible": EXIT_LOST, "undecided": EXIT_UNDECIDED}

method_option = click.option(
    "--method", type=click.Choice(list(METHODS)), default="short", show_default=True,
    help="short: few moves. fast: the quickest verdict. dfs: depth first. "
    "optimal: the fewest moves, with a proof.",
)  # fmt: skip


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
@rule_options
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

    SOURCE is a deal number, a board's file, or - for standard input. Rules other than
    FreeCell's follow on a last line.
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
    echo_lines([str(board) if board.rules == Rules() else board.text_with_rules()])


@click.command(
    epilog=examples(
        "pioche freecell solve 617",
        "pioche freecell solve board.txt --html solution.html",
        "pioche freecell solve 617 played.txt",
        "pioche freecell solve 617 --notation > moves.txt",
        "pioche freecell solve 2 --method optimal --max-seconds 60",
    )
)
@source_argument
@click.argument("moves_file", type=ANY_PATH, required=False)
@reading_option
@method_option
@heuristic_options
@budget_options
@click.option("--notation", is_flag=True, help="Print only the moves, in standard notation.")
@click.option("--html", type=ANY_PATH, metavar="FILE", help="Also write a page that plays them.")
@click.option(
    "--proof", type=ANY_PATH, metavar="FILE", help="If it is impossible, write the proof."
)
@json_option
def solve(
    source: Source,
    reading: str | None,
    method: str,
    heuristic: Heuristic | None,
    beam: int | None,
    budget: Budget,
    notation: bool,
    html: str | None,
    proof: str | None,
    as_json: bool,
) -> None:
    """Find moves that win, or prove that none do.

    SOURCE is a deal number, a board's file, or - for standard input. With MOVES_FILE, the
    search starts where those moves lead. With --notation, --reading automatic writes the style of
    published solutions.

    Exit code: 0 solved, 1 proved impossible, 2 bad input, 3 undecided within the limits.
    """
    from pioche import solving

    if notation and as_json:
        raise click.UsageError("Choose one of --notation and --json.")
    check_outputs(html, proof)
    played = play_moves(source, reading)
    if not (notation or as_json):
        show_board(source, played)
    search: dict[str, Any] = {"method": method, "heuristic": heuristic, "beam": beam}
    result = solving.solve(played.board, proof=proof, **search, **vars(budget))
    if html is not None:
        from pioche.pages.freecell import solution_page

        with output_file(html) as file:
            file.write(solution_page(result, title=source.page_title(played)))
    if as_json:
        print_json(documents.solve(result, source.deal))
    elif notation:
        codes = move_writer.notation(played.board, result.moves, reading or "listed")
        click.echo(codes, nl=bool(result.moves))
        notice(_summary(result))
    else:
        echo_lines([*_move_lines(result), _summary(result)])
    for written in html, proof if result.verdict == "impossible" else None:
        if written is not None:
            notice(f"Wrote {source_name(written)}.")
    raise SystemExit(EXIT_CODES[result.verdict])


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
    effort = f"{result.states:,} position{'s' * (result.states != 1)} in {result.seconds:.3g} s"
    if result.verdict == "impossible":
        return f"Impossible: no sequence of moves wins. The proof searched {effort}."
    bound = f" No solution has fewer than {result.lower_bound} moves." * bool(result.lower_bound)
    if result.verdict == "undecided" and result.limit is None:
        return f"Undecided: your search ran out after {effort}, which proves nothing."
    if result.verdict == "undecided":
        return f"Undecided: --max-{result.limit} was reached after {effort}.{bound}"
    automatic = sum(step.automatic for step in steps(result.board, result.moves))
    solved = f"Solved in {count_moves(len(result.moves))}, {automatic} of them automatic"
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
@source_argument
@click.argument("moves_file", type=ANY_PATH, required=False)
@reading_option
@method_option
@budget_options
@json_option
def hint(source: Source, reading: str | None, method: str, budget: Budget, as_json: bool) -> None:
    """Say whether a game can still be won, and give the next move.

    SOURCE is a deal number, a board's file, or - for standard input. With MOVES_FILE, the moves
    played from there so far, a lost game's losing move is named. In such moves as 3a, cells 1, 2
    and 3 are a, b and c. The limits hold for each of several searches.

    Exit code: 0 if it can be won, 1 if it is lost, 2 for bad input, 3 if undecided.
    """
    from pioche import solving
    from pioche.solvers.freecell import hint as hints

    played = play_moves(source, reading)
    if not as_json:
        show_board(source, played)
    search = functools.partial(solving.solve, method=method, **vars(budget))
    found = hints.hint(source.board, played.turns, search, functools.partial(search, method="fast"))
    if as_json:
        print_json(documents.hint(found, source.deal))
    else:
        echo_lines(_sentences(found, played))
    raise SystemExit(EXIT_CODES[found.verdict])


def _sentences(found: Hint, played: Replay) -> Iterator[str]:
    if found.verdict == "undecided":
        yield "Undecided: the search reached its limit. Raise it to get an answer."
    elif found.verdict == "solved":
        yield "This position can be won." if found.move else "The game is won."
        if found.move:
            step = next(steps(found.board, [found.move]))
            yield f"Next move: {step}. In standard notation: {step.code_in(None)}"
    else:
        yield "This position cannot be won."
        if played.turns:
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
