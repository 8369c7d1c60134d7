"""FreeCell's JSON documents, for every front: the commands with `--json`, and the web app.

`deal` is the deal's number, or None for a board that was read. Keys may be added, never removed.
"""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pioche.engine.freecell.notation.move_writer import move_json, steps

if TYPE_CHECKING:
    from pioche.freecell import Analysis, Board, FewestCells, Hint, Replay, Result, Survey

Document = dict[str, Any]


def deal(board: Board, deal: int | None) -> Document:
    return {"deal": deal, **_board(board)}


def solve(result: Result, deal: int | None) -> Document:
    return {
        "deal": deal,
        **_fields(result, "verdict", "optimal", "lower_bound", "limit", "states"),
        "seconds": round(result.seconds, 6),
        **_board(result.board),
        "moves": [
            move_json(step.move) | {"automatic": step.automatic}
            for step in steps(result.board, result.moves)
        ],
    }


def hint(found: Hint, deal: int | None) -> Document:
    return {
        "deal": deal,
        "verdict": found.verdict,
        **_board(found.board),
        "move": found.move and move_json(found.move),
        **_fields(found, "losing_move", "winnable_after", "lost_after"),
        "better_move": found.better_move and move_json(found.better_move),
    }


def analysis(found: Analysis, deal: int | None) -> Document:
    moves = [move_json(move) | {"verdict": verdict} for move, verdict in found.moves.items()]
    return {"deal": deal, "verdict": found.verdict, **_board(found.board), "moves": moves}


def verify(replay: Replay, deal: int | None) -> Document:
    counts = {"deal": deal, "wins": replay.wins, "moves": len(replay.moves)}
    outcome = _fields(replay, "reading", "illegal_move", "error")
    return {**counts, **outcome, **_board(replay.board)}


def fewest_cells(found: FewestCells, deal: int | None) -> Document:
    searches = [{"cells": n, **_fields(r, "verdict", "states")} for n, r in found.results.items()]
    return {"deal": deal, **_fields(found, "cells", "lower_bound", "proved"), "searches": searches}


def survey(found: Survey) -> Document:
    document = asdict(found) | {"hardest": [deal._asdict() for deal in found.hardest]}
    del document["rows"]
    return document | {"baseline": found.baseline and survey(found.baseline)}


def _board(board: Board) -> Document:
    return {"rules": asdict(board.rules), "board": str(board)}


def _fields(source: object, *names: str) -> Document:
    return {name: getattr(source, name) for name in names}
