"""What FreeCell's commands are given: a board, the moves played from it, and a heuristic."""

import functools
import importlib
import os
import re
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from pioche.cli.common import ANY_PATH, Command, Count, notice, rule_options, stacked, typed
from pioche.engine.errors import Message, PiocheError
from pioche.engine.freecell.board import Board, deal, last_deal
from pioche.engine.freecell.notation import LAYOUTS, MOVES_LIMIT
from pioche.engine.freecell.notation.move_writer import READINGS
from pioche.engine.freecell.replay import Replay, played_so_far
from pioche.engine.freecell.rules import Rules, chosen_rules, describe, rules_text, stated_rules
from pioche.engine.text import quoted, source_name
from pioche.solvers.freecell.board_file import (
    DoubtfulPictureError,
    board_in_picture,
    read_board_file,
)
from pioche.solvers.inputs import read_text

if TYPE_CHECKING:
    from pioche.engine.freecell.notation.move_reader import MoveList

_HEURISTIC_LIMIT = 4 * 2**20
_PYSOL_DEAL = re.compile(r'^PySolFC deal \d|"numbering"\s*:\s*"pysol"', re.M)  # As `solve` writes.


class Source(NamedTuple):
    """A board, what to call it, its number if it is a deal, and any moves that came with it."""

    board: Board
    name: str
    deal: int | None = None
    moves: "MoveList | None" = None
    numbering: str = "microsoft"

    @property
    def title(self) -> str:
        return f"{self.name} ({rules_text(self.board.rules)})"

    def page_title(self, played: Replay) -> Message:
        """The title of a replay page. `title` is plain text, as the catalogue is slow to load."""
        code = "numbered_pysol_deal" if self.numbering == "pysol" else "numbered_deal"
        name = Message(code, number=self.deal) if self.deal else self.name
        code = "board_title_after" if played.turns else "board_title"
        return Message(code, name=name, rules=describe(self.board.rules), count=len(played.turns))


def load_source(text: str, rules: Rules, numbering: str, layout: str | None = None) -> Source:
    """The board that a deal number, a file's path or "-" stands for.

    A file's own rules replace `rules`, apart from the options that were typed.
    """
    if number := re.fullmatch(r"#?([+-]?[0-9]+(?:[,_ ][0-9]{3})*)", text.strip()):
        if len(digits := re.sub("[,_ ]", "", number[1])) > 30:
            raise PiocheError(
                Message("no_such_deal", last=last_deal(numbering), number=quoted(text))
            )
        board = deal(int(digits), rules, numbering=numbering)
        name = f"{'PySolFC deal' if numbering == 'pysol' else 'Deal'} {int(digits)}"
        return Source(board, name, int(digits), numbering=numbering)
    name = source_name(text)
    if text != "-" and not os.path.lexists(text):
        is_many = re.fullmatch(r"\d+[-,][\d,-]+", text)
        advice = " To go through many deals, use survey." if is_many else ""
        raise PiocheError(f"'{name}' is neither a deal number nor a file.{advice}")
    _prompt(text, "board")
    if isinstance(content := read_board_file(text), bytes):
        try:
            return Source(board_in_picture(content, rules, name), name)
        except DoubtfulPictureError as doubt:
            click.echo(doubt.text)
            advice = "Save the best reading, from standard output; mend it, and give that file."
            raise PiocheError(f"{doubt}\n{advice}") from None
    rules = chosen_rules(typed_rules(), stated_rules(content) or rules)
    return Source(Board.parse(content, rules, layout=layout, name=name), name)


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
    """Add SOURCE and the options of the rules. The command receives a `Source`.

    If the command has a MOVES_FILE, the `Source` holds its moves.
    """

    @click.argument("source", type=ANY_PATH)
    @rule_options
    @layout_option
    @functools.wraps(command)
    def with_source(
        source: str, rules: Rules, numbering: str, layout: str | None, **others: Any
    ) -> Any:
        if (path := others.pop("moves_file", None)) is None:
            return command(source=load_source(source, rules, numbering, layout), **others)
        from pioche.engine.freecell.notation.move_reader import move_list

        if source == path == "-":
            raise PiocheError("The board and the moves cannot both come from standard input.")
        _prompt(path, "moves")
        text, name = read_text(path, limit=MOVES_LIMIT), source_name(path)
        theirs = chosen_rules(typed_rules(), stated_rules(text))
        is_theirs = _PYSOL_DEAL.search(text) and not typed({"numbering": numbering})
        found = load_source(source, theirs, "pysol" if is_theirs else numbering, layout)
        if is_theirs and found.deal:
            notice(f"The numbering is the one that {name} states: pysol.")
        if found.board.rules == theirs != rules:
            notice(f"The rules are those that {name} states: {rules_text(theirs)}.")
        moves = move_list(text, found.board.rules, name)
        return command(source=found._replace(moves=moves), **others)

    return with_source


def _prompt(path: str, what: str) -> None:
    if path == "-" and sys.stdin is not None and sys.stdin.isatty():
        notice(f"Type or paste the {what}, then press Ctrl-D on a new line.")


def typed_rules() -> dict[str, Any]:
    """The options of the rules that the user typed, which override a file's own."""
    options = typed(click.get_current_context().params)
    return {name: options[name] for name in Rules.__annotations__ if name in options}


def is_lenient() -> bool:
    """Whether written moves may take longer series than the default: no --series was given."""
    return "series" not in typed_rules()


def play_moves(source: Source, reading: str | None) -> Replay:
    """The game after the moves of MOVES_FILE, if there is one."""
    if source.moves is None:
        return Replay(board=source.board, turns=(), reading=reading or "listed")
    return played_so_far(source.board, source.moves, reading, lenient=is_lenient())


def _load_heuristic(ctx: click.Context, param: click.Parameter, text: str | None) -> Any:
    if text is None or ctx.resilient_parsing:
        return None
    import runpy
    import traceback

    origin, _, name = text.rpartition(":")
    if not (origin and name.isidentifier()):
        raise PiocheError(f"A heuristic is named as mine.py:function, not {quoted(text)}.")
    is_file = origin.endswith(".py") or not all(map(str.isidentifier, origin.split(".")))
    if is_file:
        read_text(origin, limit=_HEURISTIC_LIMIT)  # For its refusals: Python decodes source itself.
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
        "--heuristic", metavar="FILE.py:NAME", callback=_load_heuristic,
        help="Search best first by your own function of (columns, cells, foundations), lowest "
        "first. With no limit given, it stops at 100,000 positions.",
    ),
    click.option(
        "--beam", type=Count(), metavar="WIDTH", help="Use --heuristic in a beam search instead."
    ),
)  # fmt: skip
