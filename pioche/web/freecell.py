"""The routes of FreeCell: a game in progress, the solver's help, and positions that are entered."""

import functools
import operator
import re
import secrets
from base64 import b64decode
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict
from urllib.parse import parse_qsl

from pioche import documents
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
from pioche.engine.freecell.base_board import automatic_moves, with_automatic_moves
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.board import deal as dealt
from pioche.engine.freecell.notation.move_reader import move_from_json
from pioche.engine.freecell.notation.move_writer import CELL_LETTERS, move_json, notation, steps
from pioche.engine.freecell.rules import (
    FOUNDATION,
    GAMES,
    MAX_CELLS,
    MAX_COLUMNS,
    MIN_COLUMNS,
    RANKS,
    Card,
    Move,
    Rules,
    chosen_rules,
    deck_size,
    stated_rules,
)
from pioche.solvers.freecell.hint import hint
from pioche.solvers.freecell.result import Budget, Result
from pioche.web.context import Context, Id, Json, reading_a_game

if TYPE_CHECKING:
    from threading import Event

    from pioche.solvers.freecell.picture.reading import Reading

BUDGET = Budget(max_seconds=60, max_memory=512 * 2**20)  # Of each search.
_MOVE_BUDGET = replace(BUDGET, max_seconds=5)  # Of each of a position's many moves.
MAX_TURNS = 2000
_SHORTENING_STATES = 100_000
_RANDOM_DEALS = 1_000_000
# Digits alone, or in threes with one separator between them.
_DEAL_NUMBER = r"#? ?([0-9]{1,30}|[0-9]{1,3}(?P<gap>[\s,.'])[0-9]{3}((?P=gap)[0-9]{3}){0,8})"
_COUNTS = "cells", "columns", "ranks"

Turn = tuple[Move, ...]  # The player's move, then the automatic ones that followed it.
CardName = Annotated[str, "[A2-9TJQK][CDHS]"]
PlaceName = Annotated[str, f"foundation|column [0-9]{{1,2}}|cell [1-{MAX_CELLS}]"]
Word = Annotated[str, 40]
NamedMove = TypedDict(
    "NamedMove", {"cards": Annotated[list[CardName], 52], "from": PlaceName, "to": PlaceName}
)


class NamedRules(TypedDict, total=False):
    game: Word
    cells: int
    columns: int
    series: Word
    ranks: int


class Cards(TypedDict):
    rules: Json
    columns: list[list[str]]
    cells: list[str | None]
    foundations: list[int]


class Position(Cards):
    board: str  # As fc-solve reads it.
    text: str  # With its rules.


class Summary(TypedDict):
    rules: Json
    number: str | None  # JavaScript's numbers are too short.
    numbering: str
    played: int
    won: bool


class Game(Position, Summary):
    id: str
    line: list[list[Json]]
    legal: list[Json]


@dataclass(frozen=True)
class FreeCellGame:
    """Immutable. The first `played` turns are on the board, and the rest can be redone."""

    start: Board
    deal: int | None = None
    numbering: str = "microsoft"
    line: tuple[Turn, ...] = ()
    played: int = 0

    @property
    def turns(self) -> tuple[Turn, ...]:
        return self.line[: self.played]

    @functools.cached_property
    def board(self) -> Board:
        return self.start.play(*chain.from_iterable(self.turns))

    @property
    def ends_in_win(self) -> bool:
        """Whether the game was won, though its last moves may have been taken back."""
        home = sum(move.target == FOUNDATION for move in chain.from_iterable(self.line))
        return sum(self.start.foundations) + home == deck_size(self.start.rules)

    def play(self, move: Move, *, automatic: bool = True) -> "FreeCellGame":
        """The game after a move and, if `automatic`, the safe moves home that follow it."""
        if self.played >= MAX_TURNS:
            raise IllegalMoveError(Message("app_too_many_moves", most=MAX_TURNS))
        after = self.board.play(move)
        turn = (move, *(automatic_moves(after) if automatic else ()))
        is_redo = self.line[self.played : self.played + 1] == (turn,)
        line = self.line if is_redo else (*self.turns, turn)
        return replace(self, line=line, played=self.played + 1)

    def go_to(self, played: int) -> "FreeCellGame":
        """Undo or redo, until this many turns are on the board."""
        if not 0 <= played <= len(self.line):
            raise PiocheError(Message("app_no_such_move", last=len(self.line), number=played))
        return replace(self, played=played)


def saved_game(game: FreeCellGame) -> Json:
    """The game as JSON, which `game_from` reads."""
    return {
        "rules": asdict(game.start.rules),
        "board": str(game.start),
        "deal": game.deal,
        "numbering": game.numbering,
        "line": [[move_json(move) for move in turn] for turn in game.line],
        "played": game.played,
    }


@reading_a_game()
def game_from(saved: Json) -> FreeCellGame:
    start = _board_from(saved["board"], Rules(**saved["rules"]))
    line = tuple(tuple(map(move_from_json, turn)) for turn in saved["line"])
    return FreeCellGame(start, saved["deal"], saved["numbering"], line, saved["played"])


def restored(saved: Json) -> tuple[Json, Summary]:
    """A game from outside, once its every move is checked, and its summary."""
    game = game_from(saved)
    game.start.play(*chain.from_iterable(game.line))
    rules, numbering = game.start.rules, game.numbering
    start = game.start if game.deal is None else dealt(game.deal, rules, numbering=numbering)
    if start != game.start or not all(game.line) or len(game.line) > MAX_TURNS:
        raise ValueError(saved)
    game = game.go_to(operator.index(game.played))
    return saved_game(game), _listed(game)


@functools.lru_cache(32)  # A game is read again at each move.
def _board_from(text: str, rules: Rules) -> Board:
    return Board.parse(text, rules, layout="columns")


def options(context: Context) -> Json:
    return {
        "games": {name: asdict(Rules(name)) for name in GAMES},
        "cells": [0, MAX_CELLS],
        "columns": [MIN_COLUMNS, MAX_COLUMNS],
        "ranks": [1, RANKS],
    }


def new(
    context: Context,
    rules: NamedRules | None = None,
    board: str | None = None,
    deal: str | None = None,
    numbering: Word = "microsoft",
    link: str = "",
    key: Id | None = None,
) -> Game:
    """From a link's query, a board's text or a deal's number; else a deal at random."""
    game = _linked(link) if link else _started(rules, board, deal, numbering)
    return show(context, context.add(saved_game(game), _listed(game), key).id)


def pick(context: Context, level: Word, rules: NamedRules | None = None) -> Json:
    from pioche.solvers.freecell.difficulty import pick_deal

    return {"deal": pick_deal(level, chosen_rules(rules), stop=context.stop)}


def show(context: Context, id: Id) -> Game:
    save = context.latest(id)
    return _shown(save.id, game_from(save.state))


def move(context: Context, id: Id, move: NamedMove, automatic: bool = True) -> Game:
    """A game that was won stays as it is: another move, after an undo, is made in a copy."""
    save = context.load(id)
    before = game_from(save.state)
    try:
        game = before.play(move_from_json(move), automatic=automatic)
    except IllegalMoveError as error:
        raise IllegalMoveError(_with_cell_letters(error.message)) from None
    if before.ends_in_win and game.line != before.line:
        return show(context, context.add(saved_game(game), _listed(game), f"{id} {move}").id)
    return _shown(context.change(save, saved_game(game), _listed(game)).id, game)


def go(context: Context, id: Id, played: int) -> Game:
    save = context.load(id)
    game = game_from(save.state).go_to(played)
    return _shown(context.change(save, saved_game(game), _listed(game)).id, game)


def status(context: Context, id: Id) -> Json:
    return {"verdict": _decide(context.stop, _game(context, id).board).verdict}


def give_hint(context: Context, id: Id) -> Json:
    game, decide = _game(context, id), functools.partial(_decide, context.stop)
    found = hint(game.start, game.turns, functools.partial(_solve, context.stop), decide)
    return documents.hint(found, game.deal)


def judge_moves(context: Context, id: Id) -> Json:
    from pioche.solvers.freecell.analysis import analyse

    game = _game(context, id)
    return documents.analysis(analyse(game.board, _MOVE_BUDGET, context.stop), game.deal)


def solve(context: Context, id: Id, automatic: bool = True) -> Json:
    """A solution in turns: each of the player's moves, with the automatic ones that follow it."""
    board = _game(context, id).board
    found = _solve(context.stop, board)
    moves = with_automatic_moves(board, found.moves) if automatic else found.moves
    line: list[list[Json]] = []
    for step in steps(board, moves):
        if not (automatic and step.automatic):
            line.append([])
        line[-1].append(move_json(step.move))
    written = notation(board, moves, "listed")
    return {**_position(board), "verdict": found.verdict, "line": line, "notation": written}


def read(
    context: Context,
    text: str,
    rules: NamedRules | None = None,
    layout: Literal["columns", "rows"] | None = None,
) -> Json:
    """A pasted link or board. `rules` are for a text that states none."""
    with context.notices() as inferred:
        if link := re.search(r"#freecell\?(\S+)", text):
            board = _linked(link[1]).start
        else:
            board = Board.parse(text, stated_rules(text) or rules, layout=layout)
    return {**_position(board), "notices": inferred}


def picture(context: Context, width: int, pixels: str, rules: NamedRules | None = None) -> Json:
    """A screenshot, which the browser has decoded: `pixels` are its RGBA bytes, in base 64."""
    import numpy as np

    from pioche.solvers.freecell.picture.reading import read_pixels

    try:
        rgba = np.frombuffer(b64decode(pixels), np.uint8).reshape(-1, max(width, 0), 4)
    except ValueError:
        raise PiocheError(Message("bad_request", field="'pixels'")) from None
    reading = read_pixels(rgba[..., :3], chosen_rules(rules))
    doubts = [
        {
            "code": doubt.code,
            "card": str(doubt.card),
            "place": str(doubt.place),
            "others": [card and str(card) for card in doubt.others],
            "box": doubt.sighting and doubt.sighting[:3],
        }
        for doubt in reading.doubts
    ]
    return {**_cards(reading), "doubts": doubts}


def write(
    context: Context,
    columns: list[list[CardName]],
    cells: list[CardName | None],
    foundations: list[int],
    rules: NamedRules | None = None,
) -> Position:
    in_columns = tuple(tuple(map(Card, column)) for column in columns)
    in_cells = tuple(None if card is None else Card(card) for card in cells)
    return _position(Board(in_columns, in_cells, tuple(foundations), chosen_rules(rules)))


def warm_up(stop: "Event") -> None:
    """Load the kernels that find a win and those that prove a loss, before a move needs them."""
    for rules in Rules(), Rules(cells=0):
        _solve(stop, dealt(1, rules))


def _started(
    rules: Json | None, board: str | None, deal: str | None, numbering: str
) -> FreeCellGame:
    if board is not None:
        return FreeCellGame(Board.parse(board, rules))
    if deal is None:
        number = secrets.randbelow(_RANDOM_DEALS) + 1
    elif re.fullmatch(_DEAL_NUMBER, deal):
        number = int(re.sub(r"\D", "", deal))
    else:
        raise PiocheError(Message("app_not_a_deal_number", text=deal[:40]))
    return FreeCellGame(dealt(number, chosen_rules(rules), numbering=numbering), number, numbering)


def _linked(query: str) -> FreeCellGame:
    """A link that is cut short or mistyped must not start some other game."""
    fields: dict[str, Any] = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        is_known = name in (*NamedRules.__annotations__, "board", "deal", "numbering")
        if (
            not is_known
            or name in fields
            or (name in _COUNTS and not re.fullmatch(r"\d\d?", value))
        ):
            raise PiocheError(Message("app_link_field", field=f"{name}={value}"[:40]))
        fields[name] = int(value) if name in _COUNTS else value
    board, deal = fields.pop("board", None), fields.pop("deal", None)
    if (board is None) == (deal is None):
        raise PiocheError(Message("app_link_start"))
    numbering = fields.pop("numbering", "microsoft")
    return _started(fields, board, deal, numbering)


def _with_cell_letters(message: Any) -> Any:
    """The page labels the cells by the letters that play them."""
    if not isinstance(message, Message):
        return message
    if message.code == "place_cell":
        return Message(message.code, number=CELL_LETTERS[message.values["number"] - 1])
    values = {name: _with_cell_letters(value) for name, value in message.values.items()}
    return Message(message.code, **values)


def _decide(stop: "Event", board: Board, method: str = "fast", budget: Budget = BUDGET) -> Result:
    from pioche.solvers.freecell import solver  # The site shows a board before it loads numpy.

    return solver.solve(board, method, budget, stop)


def _solve(stop: "Event", board: Board) -> Result:
    """A short solution. Shortening is limited by states, since it uses any time that it gets."""
    found = _decide(stop, board)
    if not found.moves:
        return found
    budget = Budget(found.states + _SHORTENING_STATES, None, BUDGET.max_memory)
    shorter = _decide(stop, board, "short", budget)
    return shorter if shorter.moves else found


def _game(context: Context, id: str) -> FreeCellGame:
    return game_from(context.load(id).state)


def _listed(game: FreeCellGame) -> Summary:
    """Among the saved games, one that was won stays won, however far it is undone."""
    return _summary(game.go_to(len(game.line)) if game.ends_in_win else game)


def _summary(game: FreeCellGame) -> Summary:
    return {
        "rules": asdict(game.start.rules),
        "number": None if game.deal is None else str(game.deal),
        "numbering": game.numbering,
        "played": game.played,
        "won": game.board.is_won,
    }


def _shown(id: str, game: FreeCellGame) -> Game:
    return {
        "id": id,
        **_summary(game),
        **_position(game.board),
        "line": [[move_json(move) for move in turn] for turn in game.line],
        "legal": [move_json(move) for move in game.board.legal_moves()],
    }


def _position(board: Board) -> Position:
    return {**_cards(board), "board": str(board), "text": board.text_with_rules()}


def _cards(board: "Board | Reading") -> Cards:
    return {
        "rules": asdict(board.rules),
        "columns": [list(map(str, column)) for column in board.columns],
        "cells": [None if card is None else str(card) for card in board.cells],
        "foundations": list(board.foundations),
    }
