"""A game of FreeCell in progress: the moves so far, and those that were taken back."""

import functools
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any

from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.base_board import automatic_moves
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.notation.move_writer import move_json
from pioche.engine.freecell.rules import Card, Move, Place, Rules

MAX_TURNS = 2000

Turn = Sequence[Move]  # The player's move, then the automatic ones that followed it.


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

    def play(self, move: Move, *, automatic: bool = True) -> "FreeCellGame":
        """The game after a move and, if `automatic`, the safe moves home that follow it."""
        if self.played >= MAX_TURNS:
            raise IllegalMoveError(f"A game has at most {MAX_TURNS} moves; take some back.")
        after = self.board.play(move)
        turn = (move, *(automatic_moves(after) if automatic else ()))
        return replace(self, line=(*self.turns, turn), played=self.played + 1)

    def go_to(self, played: int) -> "FreeCellGame":
        """Undo or redo, until this many turns are on the board."""
        if not 0 <= played <= len(self.line):
            raise PiocheError(f"The game has moves 0 to {len(self.line)}, not {played}.")
        return replace(self, played=played)


def saved_game(game: FreeCellGame) -> dict[str, Any]:
    """The game as JSON, which `game_from` reads."""
    return {
        "rules": asdict(game.start.rules),
        "board": str(game.start),
        "deal": game.deal,
        "numbering": game.numbering,
        "line": [[move_json(move) for move in turn] for turn in game.line],
        "played": game.played,
    }


def game_from(saved: dict[str, Any]) -> FreeCellGame:
    start = _board_from(saved["board"], Rules(**saved["rules"]))
    line = tuple(tuple(map(move_from, turn)) for turn in saved["line"])
    return FreeCellGame(start, saved["deal"], saved["numbering"], line, saved["played"])


def move_from(document: dict[str, Any]) -> Move:
    """The inverse of `move_json`."""
    source, target = _place(document["from"]), _place(document["to"])
    return Move(tuple(map(Card, document["cards"])), source, target)


@functools.lru_cache(32)  # A game is read again at each move.
def _board_from(text: str, rules: Rules) -> Board:
    return Board.parse(text, rules, layout="columns")


def _place(name: Any) -> Place:
    kind, _, number = name.partition(" ")
    return Place(kind, int(number or 1) - 1)
