"""The page that plays a FreeCell solution."""

from pioche.engine.arguments import expect
from pioche.engine.errors import Message
from pioche.engine.freecell.notation.drawing import card_faces, cards_svg, places_svg, table_size
from pioche.engine.freecell.notation.move_writer import PlayedMove, steps
from pioche.engine.freecell.rules import describe, place_name
from pioche.engine.svg import picture
from pioche.pages import PIECES, Frame, player_page, rank_names
from pioche.solvers.freecell.result import Result


def solution_page(result: Result, *, title: str | None = None) -> str:
    """One HTML page that plays the solution, and needs no network."""
    expect(result, Result, "the Result of solve")
    board = result.board
    played = list(steps(board, result.moves))
    frames = [Frame(Message("page_start"), cards_svg(board))]
    frames += [Frame(_caption(step), cards_svg(step.after, step.move.cards)) for step in played]
    width, height = table_size([board, *(step.after for step in played)])
    table = picture(width, height, _faces() + places_svg(board) + PIECES)
    return player_page(title or describe(board.rules), _summary(result), table, frames)


def _faces() -> str:
    faces = card_faces()
    for english, french in zip(rank_names("en"), rank_names("fr"), strict=True):
        faces = faces.replace(f">{english}</text>", f' data-fr="{french}">{english}</text>')
    return faces


def _summary(result: Result) -> Message:
    if result.verdict != "solved":
        return Message("page_impossible" if result.verdict == "impossible" else "page_undecided")
    code = "page_solved_in_fewest" if result.optimal else "page_solved"
    return Message(code, count=len(result.moves))


def _caption(step: PlayedMove) -> Message:
    move = step.move
    source, target = place_name(move.source), place_name(move.target)
    words = Message("page_move", cards=tuple(move.cards), source=source, target=target)
    if move.target.kind == "column" and (there := step.before.cards_at(move.target)):
        words = Message("page_on_card", move=words, card=there[-1])
    elif move.target.kind == "column":
        words = Message("page_on_nothing", move=words)
    if step.automatic:
        words = Message("page_automatic", move=words)
    return Message("page_won", move=words) if step.after.is_won else words
