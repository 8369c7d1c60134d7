"""The routes of Djardin. Whole games stay on the server: `_shown` alone says what a page sees."""

import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.responses import Response

from pioche import documents
from pioche.documents import Document
from pioche.engine.djardin.game import MAX_SEED
from pioche.engine.djardin.positions import describe_view
from pioche.engine.djardin.rules import MATHABLE, MAX_PLAYERS, Place, Placement, PublicTurn
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, PiocheError, Stopped
from pioche.engine.text import quoted
from pioche.pages.djardin import operands
from pioche.play import LEVELS
from pioche.play.djardin import Person, Sitting
from pioche.solvers.djardin.advice import advise, analyse
from pioche.web.requests import Body, Saved, Visit, Visiting

_KIND = "djardin"
_LONGEST_NAME = 20
_MOVES_ADVISED = 6

router = APIRouter()


class Seat(Body):
    """A bot has a level, and a person has none."""

    name: str | None = Field(default=None, max_length=_LONGEST_NAME)
    level: str | None = None


class New(Body):
    seats: list[Seat] = Field(default=[Seat(), Seat(level="medium")], max_length=MAX_PLAYERS)
    target: int | None = None


class Show(Saved):
    reveal: bool = False  # Where people share the screen: the one to move asks for their cards.


class Act(Saved):
    action: Literal["lay", "undo", "finish", "exchange", "replace", "cover", "next"]
    cards: list[int] = Field(default=[], max_length=len(MATHABLE))
    card: int = 0
    at: Place = (0, 0)


class Pile(Body):
    card: int
    at: Place


class RealTable(Body):
    piles: list[Pile] = Field(max_length=len(MATHABLE))
    hand: list[int] = Field(max_length=len(MATHABLE))
    opponents: list[int] = Field(max_length=MAX_PLAYERS)
    drawn: int | None = None  # After a replacement: the advice is then where to put it.


def new_seed() -> int:
    """Too large to be found from the cards that a page sees."""
    return secrets.randbelow(MAX_SEED)


@router.get("/options")
def options() -> Document:
    limits = {"seats": MAX_PLAYERS, "longest_name": _LONGEST_NAME}
    return {"levels": list(LEVELS), "deck": sorted(MATHABLE), **limits}


@router.get("/games")
def games(visit: Visiting) -> list[Document]:
    return visit.saves.games(_KIND)


@router.post("/new")
def new(body: New, visit: Visiting) -> Document:
    for seat in body.seats:
        if seat.level is not None and seat.level not in LEVELS:  # It could name a program.
            raise PiocheError(f"Unknown level {quoted(seat.level)}; choose {', '.join(LEVELS)}.")
    if all(seat.level for seat in body.seats):
        raise PiocheError("At least one seat must be a person's.")
    players = [seat.level or Person(seat.name or "") for seat in body.seats]
    with closing(Sitting(players, seed=new_seed(), target=body.target)) as sitting:
        return _keep(visit, sitting)


@router.post("/show")
def show(body: Show, visit: Visiting) -> Document:
    visit.saves.note_opened(body.id)
    with _sitting(visit, body) as sitting:
        return _shown(body.id, sitting, body.reveal)


@router.post("/act")
def act(body: Act, visit: Visiting) -> Document:
    with _sitting(visit, body) as sitting:
        before = sitting.number, len(sitting.game.turns)
        actions = {
            "lay": lambda: sitting.lay(Placement(body.card, body.at)),
            "undo": sitting.undo,
            "finish": sitting.finish,
            "exchange": lambda: sitting.exchange(body.cards),
            "replace": sitting.replace,
            "cover": lambda: sitting.cover(body.at),
            "next": sitting.next_game,
        }
        actions[body.action]()
        is_same_turn = before == (sitting.number, len(sitting.game.turns))
        return _keep(visit, sitting, body.id, reveal=is_same_turn)


@router.post("/bot")
def let_bot_move(body: Saved, visit: Visiting) -> Response:
    def work(stop: threading.Event) -> Document:
        with _sitting(visit, body) as sitting:
            sitting.let_bot_move(stop)
            if stop.is_set():  # A save that no page knows of would be listed as a second game.
                raise Stopped
            return _keep(visit, sitting, body.id)

    return visit.search(work)


@router.post("/advise")
def give_advice(body: Saved, visit: Visiting) -> Response:
    def work(stop: threading.Event) -> Document:
        with _sitting(visit, body) as sitting:
            game, moves = sitting.game, sitting.advice(stop)[:_MOVES_ADVISED]
            return documents.advice(moves, game.drawn) | _position(game.table, game.view().hand)

    return visit.search(work)


@router.post("/advise-table")
def advise_on_table(body: RealTable, visit: Visiting) -> Response:
    if not body.opponents:
        raise PiocheError("Say how many cards the other hands hold.")
    table = Table({pile.at: pile.card for pile in body.piles})
    view = describe_view(table, body.hand, body.opponents)

    def work(stop: threading.Event) -> Document:
        moves = advise(view, drawn=body.drawn, stop=stop)
        return documents.advice(moves[:_MOVES_ADVISED], body.drawn)

    return visit.search(work)


@router.post("/review")
def review(body: Saved, visit: Visiting) -> Response:
    """Only the people's turns: a bot's best move would tell its cards."""
    with _sitting(visit, body) as sitting:
        if not sitting.over:
            raise IllegalMoveError("the game is not over")
        record, people = sitting.record(), _people(sitting)

    def work(stop: threading.Event) -> Document:
        document = documents.game_analysis(analyse(record, people, stop=stop))
        games = record.positions()
        for turn in document["turns"]:
            before = games[turn["turn"] - 1]
            turn |= _position(before.table, before.view().hand)
        return document

    return visit.search(work)


@contextmanager
def _sitting(visit: Visit, body: Saved) -> Iterator[Sitting]:
    with closing(Sitting.resumed(visit.saves.state(_KIND, body.id))) as sitting:
        yield sitting


def _people(sitting: Sitting) -> list[int]:
    return [seat for seat, is_person in enumerate(sitting.people) if is_person]


def _keep(
    visit: Visit, sitting: Sitting, after: str | None = None, reveal: bool = False
) -> Document:
    save = visit.saves.add(_KIND, sitting.saved(), _summary(sitting), after)
    return _shown(save, sitting, reveal)


def _summary(sitting: Sitting) -> Document:
    game, seats = sitting.game, len(sitting.names)
    return {
        "seats": [
            {
                "name": name if sitting.people[seat] else None,
                "level": None if sitting.people[seat] else name,
                "order": (seat + sitting.number) % seats,  # Its seat in the first game.
                "cards": len(sitting.hand if seat == game.seat else game.hands[seat]),
                "score": sitting.scores[seat],
            }
            for seat, name in enumerate(sitting.names)
        ],
        "target": sitting.target,
        "number": sitting.number + 1,
        "turn": len(game.turns) + (not sitting.over),
        "finished": sitting.finished,
    }


def _shown(save: str, sitting: Sitting, reveal: bool) -> Document:
    """What is public, and the hand of the only person, or of the one to move if they ask."""
    game, people, view = sitting.game, _people(sitting), sitting.game.view()
    is_moving = not sitting.over and game.seat in people and (reveal or len(people) == 1)
    hand = sitting.hand if is_moving else game.hands[people[0]] if len(people) == 1 else None
    table = sitting.table
    ways = table.placements(sitting.hand) if is_moving and game.drawn is None else []
    return {
        "id": save,
        **_summary(sitting),
        **_position(table, hand),
        "seat": game.seat,
        "laid": [placement._asdict() for placement in sitting.laid],
        "ways": [
            {**way._asdict(), "sum": table.sum_for(way), "operands": operands(table, way)}
            for way in ways
        ],
        "drawn": game.drawn if is_moving else None,
        "can_draw": view.can_draw,
        "stock": view.stock_size,
        "turns": list(_turns(view.opening, view.history)),
        "over": sitting.over,
        "winner": game.winner,
        "points": game.points,
    }


def _position(table: Table, hand: Iterable[int] | None) -> Document:
    return {"piles": [{"card": card, "at": at} for at, card in table.items()], "hand": hand}


def _turns(table: Table, history: Iterable[PublicTurn]) -> Iterator[Document]:
    for turn in history:
        placements = [placement._asdict() for placement in turn.placements]
        if turn.kind == "play":
            placements = documents.turn(table, turn.placements, ())["placements"]
        yield turn._asdict() | {"placements": placements}
        table = Table({**table, **{at: card for card, at in turn.placements}}, size=table.size)
