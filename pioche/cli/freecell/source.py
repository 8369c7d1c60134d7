"""SOURCE, the argument that names a board, and the options that go with boards and moves."""

import functools
import importlib
import os
import re
import runpy
import sys
import traceback
from collections.abc import Sequence
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from pioche.cli.common import (
    ANY_PATH,
    Command,
    Count,
    as_flag,
    notice,
    rule_options,
    stacked,
    use_colour,
)
from pioche.engine.errors import PiocheError, worded
from pioche.engine.freecell.board import Board, deal, last_deal, read_board
from pioche.engine.freecell.notation.board_reader import LAYOUTS
from pioche.engine.freecell.notation.drawing import board_text
from pioche.engine.freecell.notation.move_reader import MOVES_LIMIT, Written, parse_written
from pioche.engine.freecell.notation.move_writer import READINGS
from pioche.engine.freecell.replay import Replay, played_so_far
from pioche.engine.freecell.rules import Rules, describe
from pioche.engine.text import quoted, read_text, source_name


class Source(NamedTuple):
    """A board, and where it came from: a deal's number or else a path."""

    board: Board
    title: str
    deal: int | None = None
    path: str | None = None


def load_source(text: str, rules: Rules, numbering: str, layout: str | None = None) -> Source:
    """The board that a deal number, a file's path or "-" stands for."""
    game = worded(describe(rules), as_flag)
    if number := re.fullmatch(r"#?([+-]?[0-9]+(?:[,_ ][0-9]{3})*)", text.strip()):
        digits = re.sub("[,_ ]", "", number[1])
        if len(digits) > 30:
            raise PiocheError(
                f"Deal numbers run from 1 to {last_deal(numbering)}, not {quoted(text)}."
            )
        whose = "PySolFC deal" if numbering == "pysol" else "Deal"
        board = deal(int(digits), rules, numbering=numbering)
        return Source(board, f"{whose} {int(digits)} ({game})", deal=int(digits))
    if text != "-" and not os.path.lexists(text):
        many = " To go through many deals, use survey." * bool(
            re.fullmatch(r"\d+[-,][\d,-]+", text)
        )
        raise PiocheError(f"'{source_name(text)}' is neither a deal number nor a file.{many}")
    _prompt(text, "board")
    board = read_board(text, rules, layout=layout)
    return Source(board, f"{source_name(text)} ({game})", path=text)


layout_option = click.option(
    "--layout", type=click.Choice(LAYOUTS),
    help="What a line of the board's file is, where it could be either.",
)  # fmt: skip
reading_option = click.option(
    "--reading", type=click.Choice(READINGS),
    help="Whether the file lists every move, or leaves out the automatic ones. "
    "By default both are tried.",
)  # fmt: skip


def source_argument(command: Command) -> Command:
    """Add SOURCE and the options of the rules. The command receives a `Source`."""

    @click.argument("source", type=ANY_PATH)
    @rule_options
    @layout_option
    @functools.wraps(command)
    def with_source(
        source: str, rules: Rules, numbering: str, layout: str | None, **others: Any
    ) -> Any:
        if source == others.get("moves_file") == "-":
            raise PiocheError("The board and the moves cannot both come from standard input.")
        return command(source=load_source(source, rules, numbering, layout), **others)

    return with_source


def read_moves(path: str) -> Sequence[Written]:
    _prompt(path, "moves")
    return parse_written(read_text(path, limit=MOVES_LIMIT), source_name(path))


def typed_rules() -> dict[str, Any]:
    """The options of the rules that were really given, which override a file's own."""
    context = click.get_current_context()
    return {
        name: context.params[name]
        for name in Rules.__annotations__
        if context.get_parameter_source(name) not in (None, ParameterSource.DEFAULT)
    }


def is_lenient() -> bool:
    """Whether written moves may take longer series than the default: no --series was given."""
    return click.get_current_context().get_parameter_source("series") == ParameterSource.DEFAULT


def play_moves(source: Source, moves_file: str | None, reading: str | None) -> Replay:
    """The game so far: the moves in a file, if there is one, played from the source's board."""
    written = () if moves_file is None else read_moves(moves_file)
    return played_so_far(source.board, written, reading, lenient=is_lenient())


def title_after(source: Source, played: Replay) -> str:
    return source.title + f", after {count_moves(len(played.turns))}" * bool(played.turns)


def _prompt(path: str, what: str) -> None:
    if path == "-" and sys.stdin is not None and sys.stdin.isatty():
        notice(f"Type or paste the {what}, then press Ctrl-D on a new line.")


def show_board(title: str, board: Board) -> None:
    click.echo(f"{title}\n\n{board_text(board, colour=use_colour())}\n")


def count_moves(count: int) -> str:
    return f"{count} move{'s' * (count != 1)}"


# The options that name a heuristic of the user's own.

_SOURCE_LIMIT = 4 * 2**20


def _load(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    if text is None or ctx.resilient_parsing:
        return None
    origin, _, name = text.rpartition(":")
    if not (origin and name.isidentifier()):
        raise PiocheError(f"A heuristic is named as mine.py:function, not {quoted(text)}.")
    is_file = origin.endswith(".py") or not all(map(str.isidentifier, origin.split(".")))
    if is_file:
        read_text(origin, limit=_SOURCE_LIMIT)  # For its refusals: Python decodes source itself.
    sys.path.insert(0, os.path.dirname(os.path.abspath(origin)))
    try:
        names = runpy.run_path(origin) if is_file else vars(importlib.import_module(origin))
    except (Exception, SystemExit):
        report = traceback.format_exc().rstrip()
        raise PiocheError(f"{quoted(origin)} cannot be loaded.\n{report}") from None
    if not callable(names.get(name)):
        raise PiocheError(f"There is no function {name} in {quoted(origin)}.")
    return names[name]


heuristic_options = stacked(
    click.option(
        "--heuristic", metavar="FILE.py:NAME", callback=_load,
        help="Search best first by your own function of (columns, cells, foundations), lowest "
        "first. With no limit given, it stops at 100,000 positions.",
    ),
    click.option(
        "--beam", type=Count(), metavar="WIDTH", help="Use --heuristic in a beam search instead."
    ),
)  # fmt: skip
