"""The page that plays a FreeCell solution."""

from pioche.engine.arguments import expect
from pioche.engine.freecell.notation.drawing import (
    ENGLISH_RANKS,
    card_faces,
    cards_svg,
    places_svg,
    table_size,
)
from pioche.engine.freecell.notation.move_writer import PlayedMove, steps
from pioche.engine.freecell.rules import Card, describe
from pioche.engine.svg import picture
from pioche.pages.player import PIECES, Frame, player_page
from pioche.solvers.freecell.result import Result

_SUIT_SIGNS = "♣♦♥♠"
_AS_TEXT = "\ufe0e"  # Without it, phones draw the suit before it as an emoji.


def solution_page(result: Result, *, title: str | None = None) -> str:
    """One HTML page that plays the solution, and needs no network."""
    expect(result, Result, "the Result of solve")
    board = result.board
    played = list(steps(board, result.moves))
    frames = [Frame("The starting position.", cards_svg(board))]
    frames += [Frame(_caption(step), cards_svg(step.after, step.move.cards)) for step in played]
    width, height = table_size([board, *(step.after for step in played)])
    table = picture(width, height, card_faces() + places_svg(board) + PIECES)
    return player_page(title or describe(board.rules), _summary(result), table, frames)


def _summary(result: Result) -> str:
    if result.verdict == "impossible":
        return "Impossible: no sequence of moves wins."
    if result.verdict == "undecided":
        return "Undecided: the search reached its limit."
    fewest = ", the fewest possible" if result.optimal else ""
    return f"Solved in {len(result.moves)} move{'s' * (len(result.moves) != 1)}{fewest}."


def _caption(step: PlayedMove) -> str:
    move = step.move
    words = f"{' '.join(map(_name, move.cards))} from {move.source} to {move.target}"
    if move.target.kind == "column":
        there = step.before.cards_at(move.target)
        words += f", on {_name(there[-1])}" if there else ", which is empty"
    words += " (automatic)" if step.automatic else ""
    return f"{words}. The game is won." if step.after.is_won else words


def _name(card: Card) -> str:
    return ENGLISH_RANKS[card.rank] + _SUIT_SIGNS[card.suit] + _AS_TEXT
