"""The page that plays a game of Djardin, card by card."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pioche.engine.djardin.game import Game
from pioche.engine.djardin.record import Record
from pioche.engine.djardin.rules import Place, Placement, Turn
from pioche.engine.djardin.table import Table, grid_svg, piles_svg, tile_faces
from pioche.engine.errors import Message
from pioche.pages import PIECES, Frame, player_page, said


class _Moment(NamedTuple):
    caption: str
    table: Table
    hands: Sequence[Sequence[int]]
    stock: int
    seat: int | None = None
    laid: Sequence[Place] = ()
    used: Sequence[Place] = ()
    drawn: Sequence[int] = ()
    left: Sequence[int] = ()  # The cards that left the hand.
    turn: int = 0


def game_page(record: Record) -> str:
    """One HTML page that plays the game with every hand in view, and needs no network."""
    games = record.positions()
    first, last = games[0], games[-1]
    moments = [_Moment(Message("page_deal"), first.table, first.hands, len(first.stock))]
    for turn, before, after in zip(record.turns, games, games[1:], strict=False):
        moments += _moments(turn, record.bots[turn.seat], before, after)
    end = _Moment(record.ending(), last.table, last.hands, len(last.stock), record.winner)
    moments.append(end._replace(turn=len(record.turns)))
    frames = [
        Frame(
            moment.caption,
            piles_svg(moment.table, last.table, moment.laid, moment.used),
            _hands(moment, following, record.bots),
            moment.turn,
        )
        for moment, following in zip(moments, [*moments[1:], moments[-1]], strict=True)
    ]
    players = functools.reduce(lambda a, b: Message("page_against", first=a, second=b), record.bots)
    title = Message("page_djardin", players=players)
    house = tuple(record.rules.in_words())
    summary = Message("page_turns", count=len(record.turns))
    summary = Message("page_and_rules", turns=summary, rules=house) if house else summary
    table = grid_svg(last.table, tile_faces(record.rules.deck) + PIECES)
    return player_page(title, summary, table, frames)


def _moments(turn: Turn, bot: str, before: Game, after: Game) -> Iterator[_Moment]:
    who = (bot, Message("page_seat", seat=turn.seat))
    passing = Message("page_passes", who=who)
    ended = _Moment(passing, after.table, after.hands, len(after.stock), turn.seat)
    ended = ended._replace(turn=len(after.turns))
    if turn.kind == "play":
        table, hands = before.table, [list(hand) for hand in before.hands]
        for placement in turn.placements:
            card, at = placement
            caption = _laying("page_lays", table, placement, who=who, sum=table.sum_for(placement))
            used = table.operands(placement)
            table = table.lay(placement)
            hands[turn.seat].remove(card)
            held = [tuple(hand) for hand in hands]
            yield ended._replace(
                caption=caption, table=table, hands=held, laid=[at], used=used, left=[card]
            )
    elif turn.kind == "exchange":
        discarded, drew = (", ".join(map(str, cards)) for cards in (turn.discarded, turn.drew))
        yield ended._replace(
            caption=Message("page_exchanges", who=who, discarded=discarded, drew=drew),
            drawn=turn.drew,
            left=turn.discarded,
        )
    elif turn.kind == "replace":
        caption = _laying("page_replaces", before.table, turn.placements[0], who=who)
        yield ended._replace(caption=caption, laid=[turn.placements[0].at])
    else:
        yield ended


def _laying(code: str, table: Table, placement: Placement, **values: object) -> Message:
    card, at = placement
    words = Message(code, card=card, place=f"({at[0]},\N{NO-BREAK SPACE}{at[1]})", **values)
    return Message("page_on_pile", move=words, card=table[at]) if at in table else words


def _hands(moment: _Moment, following: _Moment, bots: Sequence[str]) -> str:
    """The cards that leave in the following moment are those that a step back returns."""
    seats = []
    for seat, (bot, hand) in enumerate(zip(bots, moment.hands, strict=True)):
        moving = seat == moment.seat
        drawn = Counter(moment.drawn if moving else ())
        leaving = Counter(following.left if seat == following.seat else ())
        tiles = []
        for card in sorted(hand):
            marks = " drawn" * (drawn[card] > 0) + " leaving" * (leaving[card] > 0)
            drawn[card] -= 1
            leaving[card] -= 1
            tiles.append(
                f'<svg class="tile{marks}" viewBox="0 0 54 54" role="img" aria-label="{card}">'
                f'<use href="#pioche-tile{card}"/></svg>'
            )
        name = said(bot) + said(Message("page_seat", seat=seat))
        seats.append(
            f'<div class="seat{" moving" * moving}">'
            f'<span class="name">{name}</span>{"".join(tiles)}</div>'
        )
    turn = said(Message("page_turn", number=moment.turn)) * (moment.turn > 0)
    stock = said(Message("page_stock", count=moment.stock))
    return f'{"".join(seats)}<div class="stock">{turn} {stock}</div>'
