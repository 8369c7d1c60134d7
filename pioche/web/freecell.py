"""The routes of FreeCell: a game in progress, the solver's help, and positions that are entered."""

import functools
import secrets
import threading
from dataclasses import asdict, replace
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from pioche import documents
from pioche.documents import Document
from pioche.engine.freecell.board import Board, deal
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
from pioche.web.errors import notices
from pioche.web.requests import Body, Saved, Visit, Visiting

BUDGET = Budget(max_seconds=60, max_memory=512 * 2**20)  # Of each search.
_MOVE_BUDGET = replace(BUDGET, max_seconds=5)  # Of each of a position's many moves.
_SHORTENING_STATES = 100_000
_RANDOM_DEALS = 1_000_000
_KIND = "freecell"

router = APIRouter()

CardName = Annotated[str, Field(pattern="^[A2-9TJQK][CDHS]$")]
PlaceName = Annotated[str, Field(pattern="^(foundation|(column|cell) [0-9]{1,2})$")]


class RulesBody(Body):
    game: str = Field(default="freecell", max_length=40)
    cells: int | None = None
    columns: int | None = None
    series: str = Field(default="cells", max_length=40)
    ranks: int | None = None

    def made(self) -> Rules:
        return Rules(**self.model_dump(exclude_none=True))


class New(Body):
    """A board's text, a deal's number, or neither for a deal at random."""

    rules: RulesBody = RulesBody()
    board: str | None = None
    deal: str | None = Field(
        default=None, pattern="^[0-9]{1,30}$"
    )  # JavaScript's numbers are too short.
    numbering: str = Field(default="microsoft", max_length=40)


class Pick(Body):
    rules: RulesBody = RulesBody()
    level: str = Field(max_length=40)


class MoveBody(Body):
    cards: list[CardName] = Field(min_length=1, max_length=52)
    source: PlaceName = Field(alias="from")
    to: PlaceName


class Play(Saved):
    move: MoveBody
    automatic: bool = True


class GoTo(Saved):
    played: int


class Pasted(Body):
    rules: RulesBody = RulesBody()
    text: str
    layout: Literal["columns", "rows"] | None = None


class Picked(Body):
    rules: RulesBody = RulesBody()
    columns: list[list[CardName]]
    cells: list[CardName | None]
    foundations: list[int]


@router.get("/options")
def options() -> Document:
    return {
        "games": {name: asdict(Rules(name)) for name in GAMES},
        "cells": [0, MAX_CELLS],
        "columns": [MIN_COLUMNS, MAX_COLUMNS],
        "ranks": [1, RANKS],
    }


@router.get("/games")
def games(visit: Visiting) -> list[Document]:
    return visit.saves.games(_KIND)


@router.post("/new")
def new(body: New, visit: Visiting) -> Document:
    rules = body.rules.made()
    if body.board is not None:
        return _keep(visit, FreeCellGame(Board.parse(body.board, rules)))
    number = int(body.deal or secrets.randbelow(_RANDOM_DEALS) + 1)
    start = deal(number, rules, numbering=body.numbering)
    return _keep(visit, FreeCellGame(start, number, body.numbering))


@router.post("/pick")
def pick(body: Pick, visit: Visiting) -> Response:
    rules = body.rules.made()
    return visit.search(lambda stop: {"deal": pick_deal(body.level, rules, stop=stop)})


@router.post("/show")
def show(body: Saved, visit: Visiting) -> Document:
    visit.saves.note_opened(body.id)
    return _shown(body.id, _game(visit, body))


@router.post("/move")
def move(body: Play, visit: Visiting) -> Document:
    made = move_from(body.move.model_dump(by_alias=True))
    return _keep(visit, _game(visit, body).play(made, automatic=body.automatic), body.id)


@router.post("/go")
def go(body: GoTo, visit: Visiting) -> Document:
    return _keep(visit, _game(visit, body).go_to(body.played), body.id)


@router.post("/status")
def status(body: Saved, visit: Visiting) -> Response:
    board = _game(visit, body).board
    return visit.search(lambda stop: {"verdict": _decide(stop, board).verdict})


@router.post("/hint")
def give_hint(body: Saved, visit: Visiting) -> Response:
    game = _game(visit, body)

    def work(stop: threading.Event) -> Document:
        decide = functools.partial(_decide, stop)
        found = hint(game.start, game.turns, functools.partial(_solve, stop), decide)
        return documents.hint(found, game.deal)

    return visit.search(work)


@router.post("/analyse")
def judge_moves(body: Saved, visit: Visiting) -> Response:
    game = _game(visit, body)
    return visit.search(
        lambda stop: documents.analysis(analyse(game.board, _MOVE_BUDGET, stop), game.deal)
    )


@router.post("/solve")
def solve(body: Saved, visit: Visiting) -> Response:
    game = _game(visit, body)
    return visit.search(lambda stop: documents.solve(_solve(stop, game.board), game.deal))


@router.post("/read")
def read(body: Pasted, visit: Visiting) -> Document:
    with notices(visit.language) as inferred:
        board = Board.parse(body.text, body.rules.made(), layout=body.layout)
    return {**_position(board), "notices": inferred}


@router.post("/write")
def write(body: Picked) -> Document:
    columns = tuple(tuple(map(Card, column)) for column in body.columns)
    cells = tuple(None if card is None else Card(card) for card in body.cells)
    return _position(Board(columns, cells, tuple(body.foundations), body.rules.made()))


def warm_up() -> None:
    """Load the kernels that find a win and those that prove a loss, before a move needs them."""
    for rules in Rules(), Rules(cells=0):
        _solve(threading.Event(), deal(1, rules))


def _decide(stop: threading.Event, board: Board) -> Result:
    return solver.solve(board, "fast", BUDGET, stop)


def _solve(stop: threading.Event, board: Board) -> Result:
    """A short solution. Shortening is limited by states, since it uses any time that it gets."""
    found = _decide(stop, board)
    if not found.moves:
        return found
    budget = Budget(found.states + _SHORTENING_STATES, None, BUDGET.max_memory)
    shorter = solver.solve(board, "short", budget, stop)
    return shorter if shorter.moves else found


def _game(visit: Visit, body: Saved) -> FreeCellGame:
    return game_from(visit.saves.state(_KIND, body.id))


def _keep(visit: Visit, game: FreeCellGame, after: str | None = None) -> Document:
    return _shown(visit.saves.add(_KIND, saved_game(game), _summary(game), after), game)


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
