"""`pioche-fc-solve`: Pioche behind fc-solve's command line, for the programs that call it."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

import click

from pioche import __version__
from pioche.cli.common import notice
from pioche.cli.process import as_a_program, tune_process
from pioche.engine.errors import PiocheError
from pioche.engine.freecell.base_board import BaseBoard, foundations_text
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation import BOARD_LIMIT
from pioche.engine.freecell.notation.move_writer import MOVES_A_LINE, PlayedMove, steps
from pioche.engine.freecell.rules import (
    GAMES,
    MAX_CELLS,
    MAX_COLUMNS,
    MIN_COLUMNS,
    Card,
    Move,
    Place,
    Rules,
    Variant,
    names,
    rules_like,
)
from pioche.engine.text import quoted, source_name
from pioche.files import check_outputs, output_file
from pioche.solvers.inputs import read_text

if TYPE_CHECKING:
    from pioche.solvers.freecell.result import Result

_OPENING = "-=-=-=-=-=-=-=-=-=-=-=-\n\n"
_DIVIDER = "====================\n\n"
_CELLS_A_ROW = 4


class Style(NamedTuple):
    boards: bool = True
    moves: bool = False
    parseable: bool = False
    ten_as_t: bool = False
    notation: str | None = None  # "standard" or "extended"; None is in words.
    exceeded_limits: bool = False
    iterations: bool = False


def report(result: "Result", style: Style) -> str:
    """In fc-solve's forms, to the byte."""
    parts = []
    if style.iterations:
        parts.append(
            f"Iteration: {result.states}\nDepth: {len(result.moves)}\n"
            f"Stored-States: {result.states}\nScan: \n\n"
        )
    if result.verdict == "solved":
        parts += [_OPENING, *_solution(result.board, result.moves, style)]
        parts.append("This game is solveable.\n")
    elif result.verdict == "undecided" and (style.exceeded_limits or result.limit != "states"):
        parts.append("Iterations count exceeded.\n")
    else:
        parts.append("I could not solve this game.\n")
    parts.append(f"Total number of states checked is {result.states}.\n")
    parts.append(f"This scan generated {result.states} states.\n")
    return "".join(parts)


def _solution(board: BaseBoard, moves: Iterable[Move], style: Style) -> Iterator[str]:
    if style.notation and not style.boards:
        for number, step in enumerate(steps(board, moves), start=1):
            yield f"{_code(step, style)} " + "\n" * (number % MOVES_A_LINE == 0)
        yield "\n\n"
        return
    if style.boards:
        yield _board(board, style) + _DIVIDER
    for step in steps(board, moves):
        if style.moves:
            yield f"Move: {_code(step, style)} \n\n" if style.notation else _in_words(step.move)
        yield (_board(step.after, style) if style.boards else "") + _DIVIDER


def _code(step: PlayedMove, style: Style) -> str:
    return step.code if style.notation == "extended" else step.code.partition("v")[0]


def _in_words(move: Move) -> str:
    between_columns = move.source.kind == move.target.kind == "column"
    cards = f"{len(move.cards)} cards" if between_columns else "a card"
    return f"Move {cards} from {_place(move.source)} to {_place(move.target)}\n\n"


def _place(place: Place) -> str:
    if place.kind == "foundation":
        return "the foundations"
    return f"{'stack' if place.kind == 'column' else 'freecell'} {place.index}"


def _board(board: BaseBoard, style: Style) -> str:
    def spelled(text: str) -> str:
        return text if style.ten_as_t else text.replace("T", "10")

    def slots(cards: Iterable[Card | None]) -> list[str]:
        return [f"{spelled(str(card or '')):>3}" for card in cards]

    foundations = spelled(foundations_text(board))
    if style.parseable:
        lines = [f"Foundations: {foundations} ", " ".join(["Freecells:", *slots(board.cells)])]
        lines += [f": {spelled(names(column))}" for column in board.columns]
    else:
        lines = []
        for start in range(0, len(board.cells), _CELLS_A_ROW):
            row = slots(board.cells[start : start + _CELLS_A_ROW])
            lines += [" ".join([*row, ""]), "--- " * len(row)]
        lines[:1] = [f"{''.join(lines[:1]):<24}{foundations}"]
        lines += ["", "", " -- " * len(board.columns)]
        lines += [" ".join([*slots(row), ""]) for row in zip_longest(*board.columns)]
    return "\n".join(lines) + "\n\n\n"


# fc-solve's command line. As there, a later flag overrides an earlier one.

# fc-solve names our games with an underscore, except for these.
_PRESETS = {name.replace("-", "_"): game for name, game in GAMES.items()} | {
    "bakers_game": GAMES["bakers"],
    "ko_bakers_game": GAMES["bakers"]._replace(kings_only=True),
    "kings_only_bakers_game": GAMES["bakers"]._replace(kings_only=True),
    "seahaven_towers": GAMES["seahaven"],
    "relaxed_freecell": GAMES["relaxed"],
    "relaxed_seahaven_towers": GAMES["relaxed-seahaven"],
}
# Each value that we have, and the traits of a game that it sets.
_RULE_FLAGS: dict[str, dict[str, dict]] = {
    "--freecells-num": {str(n): {"cells": n} for n in range(MAX_CELLS + 1)},
    "--stacks-num": {str(n): {"columns": n} for n in range(MIN_COLUMNS, MAX_COLUMNS + 1)},
    "--decks-num": {"1": {}},
    "--sequences-are-built-by": {"alternate_color": {"by_suit": False}, "suit": {"by_suit": True}},
    "--empty-stacks-filled-by": {"all": {"kings_only": False}, "kings": {"kings_only": True}},
    "--sequence-move": {"limited": {"relaxed": False}, "unlimited": {"relaxed": True}},
    **{
        flag: {name: game._asdict() for name, game in _PRESETS.items()}
        for flag in ("-g", "--game", "--preset")
    },
}
_STYLE_FLAGS: dict[tuple[str, str], dict] = {
    ("-p", "--parseable-output"): {"parseable": True},
    ("-t", "--display-10-as-t"): {"ten_as_t": True},
    ("-m", "--display-moves"): {"moves": True, "boards": False},
    ("-sam", "--display-states-and-moves"): {"moves": True, "boards": True},
    ("-sn", "--standard-notation"): {"notation": "standard"},
    ("-snx", "--standard-notation-extended"): {"notation": "extended"},
    ("-sel", "--show-exceeded-limits"): {"exceeded_limits": True},
    ("-i", "--iter-output"): {"iterations": True},
}
_LIMIT_FLAGS = ("-mi", "--max-iters", "-mss", "--max-stored-states")
# These steer or trace fc-solve's own search, and change neither the rules nor a solution's form.
_IGNORED = """
    -c --canonized-order-output -pi --display-parent-iter -s
    --state-output -opt --optimize-solution --reparent-states --calc-real-depth -nst
    --next-soft-thread -nht --next-hard-thread -ni --next-instance -nf --next-flare
"""
_IGNORED_WITH_VALUE = """
    -l --load-config --iter-output-step -md --max-depth -tmss --trim-max-stored-states -to
    --tests-order -dto --depth-tests-order -dto2 --depth-tests-order2 -me --method -asw
    --a-star-weight --a-star-weights -seed -sp --set-pruning -opt-to --optimization-tests-order
    --patsolve-x-param --patsolve-y-param -step --soft-thread-step --st-name --prelude
    --scans-synergy --flare-name --flares-plan --flares-choice -fif --flares-iters-factor
    --cache-limit
"""


@dataclass
class Request:
    """What a command line asks for."""

    game: Variant | None = None  # Unless a flag sets a rule, the board's own apply.
    style: Style = field(default_factory=Style)
    max_iters: int | None = None
    max_stored: int | None = None  # Pioche stores each position that it searches.
    wants_hint: bool = False  # Whether a search that gives up should still show some moves.
    board_file: str = "-"
    output: str | None = None
    asks: str | None = None  # "help" or "version", in place of a solution.


def parse_flags(arguments: Sequence[str]) -> Request:
    request, files, words = Request(), [], iter(arguments)
    for word in words:
        if word in ("-h", "--version") or word.startswith("--help"):
            return Request(asks="version" if word == "--version" else "help")
        if word == "-" or not word.startswith("-"):
            files.append(word)
        elif word == "--reset":
            request = Request()
        else:
            _apply(word, words, request)
    if len(files) > 1:
        raise PiocheError(f"One board at a time: found {quoted(files[0])} and {quoted(files[1])}.")
    request.board_file = files[0] if files else "-"
    return request


def rules_of(game: Variant) -> Rules:
    """The rules of one of our games that is played in this way, whatever it deals."""
    traits = {name: value for name, value in game._asdict().items() if name != "dealt_cells"}
    if rules := rules_like(**traits):
        return rules
    if game.relaxed and game.by_suit != game.kings_only:
        raise PiocheError(
            "--sequence-move unlimited is supported only with the other rules of relaxed_freecell "
            "or of relaxed_seahaven_towers."
        )
    raise PiocheError(
        f"--freecells-num {game.cells} is not supported with --empty-stacks-filled-by kings, "
        "or with a --game that implies it."
    )


def _apply(flag: str, words: Iterator[str], request: Request) -> None:
    if style := next((fields for names, fields in _STYLE_FLAGS.items() if flag in names), None):
        request.style = request.style._replace(**style)
    elif flag in _RULE_FLAGS:
        value, known = _value(flag, words), _RULE_FLAGS[flag]
        if value not in known:
            choices = f"the choices are {', '.join(known)}"
            raise PiocheError(f"{flag} {quoted(value)} is not supported; {choices}.")
        request.game = (request.game or GAMES["freecell"])._replace(**known[value])
    elif flag in _LIMIT_FLAGS:
        if not re.fullmatch(r"\s*[+-]?\d{1,30}\s*", value := _value(flag, words)):
            raise PiocheError(f"{flag} needs a whole number, not {quoted(value)}.")
        limit = int(value)
        if flag in ("-mi", "--max-iters"):
            request.max_iters = limit if 0 < limit < 2**62 else None
        else:
            request.max_stored = max(limit, 1) if 0 <= limit < 2**62 else None
    elif flag in ("-hoi", "--hint-on-intractable"):
        request.wants_hint = True
    elif flag in ("-o", "--output"):
        request.output = _value(flag, words)
    elif flag in _IGNORED_WITH_VALUE.split():
        _value(flag, words)
    elif flag not in _IGNORED.split():
        raise PiocheError(f"The option {quoted(flag)} is not supported; see --help.")


def _value(flag: str, words: Iterator[str]) -> str:
    if (value := next(words, None)) is None:
        raise PiocheError(f"{flag} needs a value.")
    return value


# Passing on to the real fc-solve what Pioche cannot play.

# The programs already called for this board. Any of them may turn out to be Pioche again.
_CALLED = "PIOCHE_FC_SOLVE_CALLED"


def hand_over(arguments: Sequence[str], board: str | None) -> bool:
    """Let the next fc-solve on the PATH answer, and say whether it did.

    `board` is standard input, if that has been read.
    """
    called = [os.path.realpath(sys.argv[0]), *os.environ.get(_CALLED, "").split(os.pathsep)]
    found = (shutil.which("fc-solve", path=folder) for folder in os.get_exec_path() if folder)
    real = next((path for path in found if path and os.path.realpath(path) not in called), None)
    if real is None:
        return False
    environment = os.environ | {_CALLED: os.pathsep.join([*called, os.path.realpath(real)])}
    done = subprocess.run(
        [real, *arguments],
        input=None if board is None else board.encode(),
        stderr=subprocess.DEVNULL,
        env=environment,
    )
    if done.returncode == 0:
        notice(f"Answered by {real}, as Pioche could not.")
    return done.returncode == 0


# PySolFC needs the first word of the help, and chooses its flags by the version.
_ANSWERS = {
    "version": f"fc-solve\nPioche {__version__}, standing in for libfreecell-solver version 5.0.0",
    "help": """\
fc-solve [flags] [board_file|-]

This is Pioche, taking fc-solve's flags and printing its formats. The board
comes from standard input unless a file is named.

  -m, -sam            Show the moves; or the moves and the boards.
  -sn, -snx           Moves in standard notation; or with counts (37v3).
  -p, -t              Boards with a column a line; ten as T.
  -o FILE             Write to a file.
  -mi N               Give up after N positions; 0 is no limit.
  -sel                Then say "Iterations count exceeded."
  --freecells-num N   0 to 8.
  --stacks-num N      4 to 10.
  --game NAME         freecell, bakers_game, ko_bakers_game, eight_off,
                      seahaven, forecell, relaxed_freecell or relaxed_seahaven.

Flags that only steer fc-solve's search (-l, -opt, -to, --method ...) are
ignored. What Pioche cannot play goes to the next fc-solve on the PATH.

Example:
  pioche freecell deal 617 | pioche-fc-solve -m -snx""",
}


def main() -> None:
    tune_process()
    run(sys.argv[1:])


def run(arguments: Sequence[str]) -> None:
    with as_a_program():
        text = None
        try:
            request = parse_flags(arguments)
            if request.asks:
                return click.echo(_ANSWERS[request.asks])
            rules, name = request.game and rules_of(request.game), source_name(request.board_file)
            text = read_text(request.board_file, limit=BOARD_LIMIT)
            board = Board.parse(text, rules, layout="columns", name=name)
        except PiocheError:
            if hand_over(arguments, text):
                return None
            raise
        check_outputs(request.output, inputs=[request.board_file])
        limits = [limit for limit in (request.max_iters, request.max_stored) if limit]
        result = _solve(board, min(limits, default=None))
        if result.verdict != "undecided" or not (request.wants_hint and hand_over(arguments, text)):
            _print(result, request)


def _print(result: "Result", request: Request) -> None:
    if (
        result.verdict == "undecided"
        and result.limit == "states"
        and not request.style.exceeded_limits
    ):
        notice("The search reached its limit, so this is no proof; -sel says so in the output.")
    if request.output is None:
        click.echo(report(result, request.style), nl=False)
    else:
        with output_file(request.output) as file:
            file.write(report(result, request.style))


def _solve(board: Board, max_states: int | None) -> "Result":
    """The limit is on reaching a verdict; a solution is then shortened, as by `-opt`."""
    from pioche import solving

    first = solving.solve(board, method="fast", max_states=max_states)
    if first.verdict != "solved":
        return first
    shorter = solving.solve(board, method="short").moves or first.moves
    return replace(first, moves=min(first.moves, shorter, key=len))
