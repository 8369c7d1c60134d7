"""The routes of FreeCell: a game in progress, the solver's help, and positions that are entered."""

import functools
import secrets
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from pioche import documents
from pioche.documents import Document
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.board import deal as dealt
from pioche.engine.freecell.notation.move_writer import move_json
from pioche.engine.freecell.rules import (
    GAMES,
    MAX_CELLS,
    MAX_COLUMNS,
    MIN_COLUMNS,
    RANKS,
    Card,
    Rules,
)
from pioche.play.freecell import FreeCellGame, game_from, move_from, saved_game
from pioche.solvers.freecell import solver
from pioche.solvers.freecell.analysis import analyse
from pioche.solvers.freecell.difficulty import pick_deal
from pioche.solvers.freecell.hint import hint
from pioche.solvers.freecell.result import Budget, Result
from pioche.web.context import Context, Id, Save

if TYPE_CHECKING:
    from threading import Event

BUDGET = Budget(max_seconds=60, max_memory=512 * 2**20)  # Of each search.
_MOVE_BUDGET = replace(BUDGET, max_seconds=5)  # Of each of a position's many moves.
_SHORTENING_STATES = 100_000
_RANDOM_DEALS = 1_000_000

CardName = Annotated[str, "[A2-9TJQK][CDHS]"]
PlaceName = Annotated[str, "foundation|(column|cell) [0-9]{1,2}"]
Word = Annotated[str, 40]
NamedMove = TypedDict(
    "NamedMove", {"cards": Annotated[list[CardName], 52], "from": PlaceName, "to": PlaceName}
)


class NamedRules(TypedDict, total=False):
    game: Word
    cells: int | None
    columns: int | None
    series: Word
    ranks: int | None


def options(context: Context) -> Document:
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
    deal: Annotated[str, "[0-9]{1,30}"] | None = None,  # JavaScript's numbers are too short.
    numbering: Word = "microsoft",
    key: Id | None = None,
) -> Document:
    """A board's text, a deal's number, or neither for a deal at random."""
    if board is not None:
        game = FreeCellGame(Board.parse(board, _rules(rules)))
    else:
        number = int(deal or secrets.randbelow(_RANDOM_DEALS) + 1)
        game = FreeCellGame(dealt(number, _rules(rules), numbering=numbering), number, numbering)
    return show(context, context.add(saved_game(game), _summary(game), key).id)


def pick(context: Context, level: Word, rules: NamedRules | None = None) -> Document:
    return {"deal": pick_deal(level, _rules(rules), stop=context.stop)}


def show(context: Context, id: Id) -> Document:
    save = context.latest(id)
    return _shown(save.id, game_from(save.state))


def move(context: Context, id: Id, move: NamedMove, automatic: bool = True) -> Document:
    save = context.load(id)
    return _keep(context, save, game_from(save.state).play(move_from(move), automatic=automatic))


def go(context: Context, id: Id, played: int) -> Document:
    save = context.load(id)
    return _keep(context, save, game_from(save.state).go_to(played))


def status(context: Context, id: Id) -> Document:
    return {"verdict": _decide(context.stop, _game(context, id).board).verdict}


def give_hint(context: Context, id: Id) -> Document:
    game, decide = _game(context, id), functools.partial(_decide, context.stop)
    found = hint(game.start, game.turns, functools.partial(_solve, context.stop), decide)
    return documents.hint(found, game.deal)


def judge_moves(context: Context, id: Id) -> Document:
    game = _game(context, id)
    return documents.analysis(analyse(game.board, _MOVE_BUDGET, context.stop), game.deal)


def solve(context: Context, id: Id) -> Document:
    game = _game(context, id)
    return documents.solve(_solve(context.stop, game.board), game.deal)


def read(
    context: Context,
    text: str,
    rules: NamedRules | None = None,
    layout: Literal["columns", "rows"] | None = None,
) -> Document:
    with context.notices() as inferred:
        board = Board.parse(text, _rules(rules), layout=layout)
    return {**_position(board), "notices": inferred}


def write(
    context: Context,
    columns: list[list[CardName]],
    cells: list[CardName | None],
    foundations: list[int],
    rules: NamedRules | None = None,
) -> Document:
    in_columns = tuple(tuple(map(Card, column)) for column in columns)
    in_cells = tuple(None if card is None else Card(card) for card in cells)
    return _position(Board(in_columns, in_cells, tuple(foundations), _rules(rules)))


def warm_up(stop: "Event") -> None:
    """Load the kernels that find a win and those that prove a loss, before a move needs them."""
    for rules in Rules(), Rules(cells=0):
        _solve(stop, dealt(1, rules))


def _decide(stop: "Event", board: Board) -> Result:
    return solver.solve(board, "fast", BUDGET, stop)


def _solve(stop: "Event", board: Board) -> Result:
    """A short solution. Shortening is limited by states, since it uses any time that it gets."""
    found = _decide(stop, board)
    if not found.moves:
        return found
    budget = Budget(found.states + _SHORTENING_STATES, None, BUDGET.max_memory)
    shorter = solver.solve(board, "short", budget, stop)
    return shorter if shorter.moves else found


def _rules(named: NamedRules | None) -> Rules:
    given: dict[str, Any] = {key: each for key, each in (named or {}).items() if each is not None}
    return Rules(**given)


def _game(context: Context, id: str) -> FreeCellGame:
    return game_from(context.load(id).state)


def _keep(context: Context, save: Save, game: FreeCellGame) -> Document:
    return _shown(context.change(save, saved_game(game), _summary(game)).id, game)


def _summary(game: FreeCellGame) -> Document:
    return {
        "rules": asdict(game.start.rules),
        "number": game.deal and str(game.deal),
        "played": game.played,
        "won": game.board.is_won,
    }


def _shown(save: str, game: FreeCellGame) -> Document:
    return {
        "id": save,
        **_summary(game),
        **_position(game.board),
        "numbering": game.numbering,
        "line": [[move_json(move) for move in turn] for turn in game.line],
        "legal": [move_json(move) for move in game.board.legal_moves()],
    }


def _position(board: Board) -> Document:
    return {
        "board": str(board),
        "rules": asdict(board.rules),
        "columns": [list(map(str, column)) for column in board.columns],
        "cells": [card and str(card) for card in board.cells],
        "foundations": board.foundations,
    }
