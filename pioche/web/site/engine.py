"""What static/worker.js calls: the app's routes on the browser's games, and two commands."""

import functools
import json
import time
from typing import Any

from pioche import documents
from pioche.engine.errors import Message, PiocheError, Stopped
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.board import deal as dealt
from pioche.engine.freecell.notation.move_reader import move_list
from pioche.engine.freecell.replay import Replay, played_so_far
from pioche.engine.freecell.rules import chosen_rules, stated_rules
from pioche.solvers.freecell import hint as hints
from pioche.solvers.freecell.result import Budget
from pioche.web import routes
from pioche.web.context import Context, Json, Save
from pioche.web.freecell import NamedRules, Word

if not hasattr(time, "thread_time"):  # Pyodide has one thread.
    time.thread_time = time.process_time


class BrowserStore:
    """The `Store` over static/games.js, whose rows have the columns of the server's file."""

    def __init__(self, games: Any) -> None:
        self._games = games

    def read(self, kind: str, game: str) -> Save | None:
        row = self._games.read(kind, game)
        return _save(row, row.state) if row else None

    def games(self, kind: str) -> list[Save]:
        saves = (_save(row, "{}") for row in self._games.list(kind))
        return sorted(saves, key=lambda save: -save.time)

    def write(self, save: Save) -> bool:
        return self._games.write(*save[:-2], json.dumps(save.summary), json.dumps(save.state))

    def delete(self, kind: str, game: str) -> None:
        self._games.remove(kind, game)


def _save(row: Any, state: str) -> Save:
    return Save.of_row(row.kind, row.game, row.step, row.time, row.summary, state)


def answer(route: str, body: str, language: str, games: Any, stop: Any) -> str:
    """As JSON: a `result` or a refusal; or `stopped`; or the name of a file that is `missing`."""
    command = routes.Route(_command) if route in ("solve", "hint") else None
    try:
        status, reply = routes.answer(route, body, BrowserStore(games), language, stop, command)
    except Stopped:
        return json.dumps({"stopped": True})
    except FileNotFoundError as error:
        return json.dumps({"missing": str(error.filename)})
    return json.dumps({"result": reply} if status == 200 else reply)


def _command(
    context: Context,
    deal: int | None = None,
    board: str | None = None,
    moves: str | None = None,
    rules: NamedRules | None = None,
    numbering: Word = "microsoft",
    method: Word = "short",
    max_states: int | None = None,
    max_seconds: float | None = None,
) -> Json:
    """`pioche freecell solve --json` or `hint --json`, as the route's name says."""
    from pioche.solvers.freecell import solver

    if board is not None and deal is None:
        start = Board.parse(board, chosen_rules(rules, stated_rules(board)))
    elif deal is not None and board is None:
        start = dealt(deal, chosen_rules(rules, stated_rules(moves or "")), numbering=numbering)
    else:
        raise PiocheError(Message("site_deal_or_board"))
    played = Replay(board=start, turns=(), reading="listed")
    if moves is not None:
        written = move_list(moves, start.rules, "moves")
        played = played_so_far(start, written, None, lenient="series" not in (rules or {}))
    budget = Budget(max_states, max_seconds)
    search = functools.partial(solver.solve, method=method, budget=budget, stop=context.stop)
    if context.kind == "solve":
        return documents.solve(search(played.board), deal)
    decide = functools.partial(search, method="fast")
    return documents.hint(hints.hint(start, played.turns, search, decide), deal)
