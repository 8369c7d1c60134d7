"""The JSON documents that every front gives: the commands with `--json`, and the web app.

`deal` is the deal's number, or None for a board that was read. Keys may be added, never removed.
Djardin's modules are imported late, so that FreeCell's commands start without them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pioche.engine.freecell.notation.move_writer import move_json, steps

if TYPE_CHECKING:
    from pioche.djardin import (
        JudgedTurn,
        MatchResult,
        Placement,
        RatedMove,
        Record,
        Table,
        TournamentResult,
    )
    from pioche.freecell import Analysis, Board, FewestCells, Hint, Rating, Replay, Result, Survey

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


def rating(found: Rating, deal: int | None) -> Document:
    return {"deal": deal, **asdict(found)}


def verify(replay: Replay, deal: int | None) -> Document:
    counts = {"deal": deal, "wins": replay.wins, "moves": len(replay.moves)}
    outcome = _fields(replay, "reading", "illegal_move", "error")
    return {**counts, **outcome, **_board(replay.board)}


def check_proof(fault: str | None, deal: int | None) -> Document:
    return {"deal": deal, "proved": fault is None, "error": fault}


def fewest_cells(found: FewestCells, deal: int | None) -> Document:
    searches = [{"cells": n, **_fields(r, "verdict", "states")} for n, r in found.results.items()]
    return {"deal": deal, **_fields(found, "cells", "lower_bound", "proved"), "searches": searches}


def fewest_cells_of_range(columns: dict[str, list[Any]]) -> Document:
    rows = zip(*columns.values(), strict=True)
    return {"deals": [dict(zip(columns, row, strict=True)) for row in rows]}


def survey(found: Survey) -> Document:
    document = asdict(found) | {"hardest": [deal._asdict() for deal in found.hardest]}
    del document["rows"]
    return document | {"baseline": found.baseline and survey(found.baseline)}


def sweep(surveys: Iterable[Survey]) -> Document:
    return {"surveys": list(map(survey, surveys))}


def turn(table: Table, chain: Iterable[Placement], left: Sequence[int]) -> Document:
    placements = []
    for placement in chain:
        placements.append({**placement._asdict(), "sum": table.sum_for(placement)})
        table = table.lay(placement)
    return {"wins": not left, "placements": placements, "left": left}


def advice(moves: Iterable[RatedMove], drawn: int | None = None) -> Document:
    return {"moves": [_rated(move, drawn) for move in moves]}


def game_analysis(turns: Iterable[JudgedTurn]) -> Document:
    from pioche.engine.djardin.notation import action_document

    return {
        "turns": [
            {
                "turn": judged.number,
                "seat": judged.turn.seat,
                **_fields(judged, "chance", "loss", "drawn", "better_pile", "cut_short"),
                "played": action_document(judged.action),
                "best": _rated(judged.best),
            }
            for judged in turns
        ]
    }


def _rated(move: RatedMove, drawn: int | None = None) -> Document:
    from pioche.engine.djardin.notation import action_document

    return {"chance": move.chance, **action_document(move.action, drawn)}


def match(result: MatchResult | TournamentResult) -> Document:
    return asdict(result)


def replay(record: Record, number: int, games: int) -> Document:
    from pioche.engine.djardin.record import record_document

    return {"games": games, "game": number, "record": record_document(record)}


def _board(board: Board) -> Document:
    return {"rules": asdict(board.rules), "board": str(board)}


def _fields(source: object, *names: str) -> Document:
    return {name: getattr(source, name) for name in names}
