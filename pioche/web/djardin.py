"""The routes of Djardin. Whole games stay in the store: `_shown` alone says what a page sees.

Where people share the screen, a hand is given only to a request that says `reveal`.
"""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Annotated, Any, Literal, TypedDict

from pioche.engine.djardin.game import MAX_SEED
from pioche.engine.djardin.notation import action_document, deck_text, parse_deck
from pioche.engine.djardin.positions import describe_view
from pioche.engine.djardin.rules import (
    MATHABLE,
    MAX_CARDS,
    MAX_EXTRA_DRAW,
    MAX_HAND_SIZE,
    MAX_PLAYERS,
    STANDARD,
    Action,
    Place,
    Placement,
    Play,
    PublicTurn,
    Rules,
)
from pioche.engine.djardin.table import Table, tile_faces
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
from pioche.engine.text import quoted
from pioche.play import LEVELS, MAX_TARGET
from pioche.play.djardin import Person, Sitting
from pioche.solvers.djardin.advice import Advice, advise, analyse
from pioche.web.context import Context, Id, Json, Save, reading_a_game

_LONGEST_NAME = 20
_MOVES_ADVISED = 6

Cards = Annotated[list[int], MAX_CARDS]


class Player(TypedDict, total=False):
    """A bot has a level, and a person has none."""

    name: Annotated[str, _LONGEST_NAME] | None
    level: str | None


class Seat(Player):
    order: int  # Its seat in the match's first game.
    cards: int
    score: int


class Pile(TypedDict):
    card: int
    at: Place


class Laid(Pile):
    sum: str
    operands: Sequence[Place]


class Turn(TypedDict):
    seat: int
    kind: str
    size: int
    placements: Sequence[Pile]


class Chosen(TypedDict, total=False):
    """The fields of `Rules` that a page may choose."""

    deck: Annotated[str, 10 * MAX_CARDS]  # As typed. If blank, the standard one.
    hand_size: int
    extra_draw: int
    max_exchange: int | None
    no_replace: bool
    no_cover: bool
    operations: str


class ShownRules(TypedDict):
    chosen: Json
    cards: Sequence[int]
    faces: str  # SVG, for the values that the standard deck lacks.
    sentences: list[str]  # How the game differs from the standard one.


class Options(TypedDict):
    levels: list[str]
    rules: ShownRules
    hand_sizes: list[int]
    extra_draws: list[int]
    seats: int
    longest_name: int
    highest_target: int


class Summary(TypedDict):
    seats: list[Seat]
    target: int | None
    number: int  # Of this game in the match.
    turn: int
    over: bool
    winner: int | None
    finished: bool  # The whole match is over.


class Game(Summary):
    id: str
    seat: int
    piles: list[Pile]
    hand: Sequence[int] | None
    holder: int | None  # Whose hand that is.
    laid: list[Laid]
    ways: list[Laid]
    drawn: int | None
    rules: ShownRules
    exchange_limit: int
    can_replace: bool
    stock: int
    turns: list[Turn]
    points: int


class Opponent(TypedDict):
    cards: int
    last_turn: tuple[Literal["play", "exchange", "replace"], int] | None  # And how many cards.


class Rated(TypedDict):
    move: Json  # As in a record; the cards of a play are `Laid`.
    chance: float


class Advised(TypedDict):
    moves: list[Rated]
    cut_short: bool  # A win may have been missed.
    piles: list[Pile]  # Before the turn.
    hand: Sequence[int]


class Judged(TypedDict):
    turn: int
    seat: int
    chance: float
    loss: float
    played: Json
    best: Json
    better_pile: Pile | None  # For the card that a replacement drew.
    cut_short: bool
    piles: list[Pile]  # These four are as they were before the turn.
    hand: Sequence[int]
    cards: list[int]
    stock: int


def new_seed() -> int:
    """Too large to be found from the cards that a page sees."""
    return secrets.randbelow(MAX_SEED)


def key_after(game: str) -> str:
    """A game of a match has one next game, however often that is asked for."""
    return f"after {game}"


def options(context: Context, rules: Chosen | None = None) -> Options:
    return Options(
        levels=list(LEVELS),
        rules=_shown_rules(context, _rules(rules)),
        hand_sizes=list(range(1, MAX_HAND_SIZE + 1)),
        extra_draws=list(range(MAX_EXTRA_DRAW + 1)),
        seats=MAX_PLAYERS,
        longest_name=_LONGEST_NAME,
        highest_target=MAX_TARGET,
    )


def new(
    context: Context,
    seats: Annotated[list[Player], MAX_PLAYERS] | None = None,
    target: int | None = None,
    key: Id | None = None,
    rules: Chosen | None = None,
) -> Game:
    seats = [{}, {"level": "medium"}] if seats is None else seats
    levels = [level for seat in seats if (level := seat.get("level")) is not None]
    for level in levels:
        if level not in LEVELS:  # It could name a program.
            raise PiocheError(Message("unknown_level", level=quoted(level), levels=list(LEVELS)))
    if len(levels) == len(seats):
        raise PiocheError(Message("no_person_seated"))
    players = [seat.get("level") or Person(seat.get("name") or "") for seat in seats]
    with closing(Sitting(players, seed=new_seed(), rules=_rules(rules), target=target)) as sitting:
        return show(context, context.add(sitting.saved(), _summary(sitting), key).id)


def show(context: Context, id: Id, reveal: bool = False) -> Game:
    save = context.latest(id)
    with _sitting(save) as sitting:
        return _shown(
            context, save, sitting, sitting.game.seat if reveal and save.id == id else None
        )


def act(
    context: Context,
    id: Id,
    action: Literal["lay", "undo", "finish", "exchange", "replace", "cover"],
    cards: Cards | None = None,
    card: int = 0,
    at: Place = (0, 0),
    chain: Annotated[list[Pile], MAX_CARDS] | None = None,  # To lay before finishing.
    afresh: bool = False,  # Take back this turn's cards first.
    reveal: bool = False,
) -> Game:
    """The hand that is revealed is the actor's, while their turn lasts or if they drew to it."""
    with _sitting(save := context.load(id)) as sitting:
        actor, turns = sitting.game.seat, len(sitting.game.turns)
        if afresh:
            sitting.laid.clear()
        actions = {
            "lay": lambda: sitting.lay(Placement(card, at)),
            "undo": sitting.undo,
            "finish": lambda: sitting.finish(Placement(**each) for each in chain or ()),
            "exchange": lambda: sitting.exchange(cards or []),
            "replace": sitting.replace,
            "cover": lambda: sitting.cover(at),
        }
        actions[action]()
        save = context.change(save, sitting.saved(), _summary(sitting))
        may_look = action == "exchange" or len(sitting.game.turns) == turns
        return _shown(context, save, sitting, actor if reveal and may_look else None)


def next_game(context: Context, id: Id) -> Game:
    with _sitting(save := context.latest(id)) as sitting:
        sitting.seed = new_seed()  # Or deleting the next game would deal its cards again.
        sitting.next_game()
        following = context.add(sitting.saved(), _summary(sitting), key_after(save.game))
    return show(context, following.id)


def let_bot_move(context: Context, id: Id) -> Game:
    with _sitting(save := context.load(id)) as sitting:
        sitting.let_bot_move(context.stop)
        save = context.change(save, sitting.saved(), _summary(sitting))
        return _shown(context, save, sitting)


def give_advice(context: Context, id: Id, reveal: bool = False) -> Advised:
    with _sitting(context.load(id)) as sitting:
        if sum(sitting.people) > 1 and not reveal:
            raise IllegalMoveError(Message("show_cards_first"))
        game, moves = sitting.game, sitting.advice(context.stop)
        return _advice(moves, game.table, game.view().hand, game.drawn)


def advise_on_table(
    context: Context,
    piles: Annotated[list[Pile], MAX_CARDS],
    hand: Cards,
    opponents: Annotated[list[Opponent], MAX_PLAYERS],
    drawn: int | None = None,  # After a replacement: the advice is then where to put it.
    rules: Chosen | None = None,
) -> Advised:
    if not opponents:
        raise PiocheError(Message("no_other_hands"))
    table = Table({pile["at"]: pile["card"] for pile in piles}, rules=_rules(rules))
    view = describe_view(table, hand, [each["cards"] for each in opponents], rules=table.rules)
    last_turns = [each["last_turn"] for each in opponents]
    moves = advise(view, drawn=drawn, last_turns=last_turns, stop=context.stop)
    return _advice(moves, table, hand, drawn)


def review(context: Context, id: Id) -> list[Judged]:
    """Only the people's turns: a bot's best move would tell its cards."""
    with _sitting(context.load(id)) as sitting:
        if not sitting.over:
            raise IllegalMoveError(Message("game_not_over"))
        record, people = sitting.record(), _people(sitting)
    games, turns = record.positions(), []
    for judged in analyse(record, people, stop=context.stop):
        before, played, better_pile = games[judged.number - 1], judged.action, judged.better_pile
        drawn, at = judged.turn.placements[0] if judged.turn.kind == "replace" else (0, None)
        turns.append(
            Judged(
                turn=judged.number,
                seat=judged.turn.seat,
                chance=judged.chance,
                loss=judged.loss,
                played=_move(at or played, before.table, drawn),
                best=_move(judged.best.action, before.table),
                better_pile=Pile(card=drawn, at=better_pile) if better_pile else None,
                cut_short=judged.cut_short,
                piles=_piles(before.table),
                hand=before.view().hand,
                cards=[len(hand) for hand in before.hands],
                stock=before.view().stock_size,
            )
        )
    return turns


def _rules(chosen: Chosen | None) -> Rules:
    fields: dict[str, Any] = dict(chosen or {})
    rules = Rules(deck=parse_deck(fields.pop("deck", "")) or MATHABLE, **fields)
    rules.check_players(2)
    return rules


def _shown_rules(context: Context, rules: Rules) -> ShownRules:
    deck, sentences = deck_text(rules.deck), rules.in_words()
    if rules.hand_size != STANDARD.hand_size:
        sentences.append(Message("dj_rule_hand_size", count=rules.hand_size))
    if rules.deck != MATHABLE:
        sentences.append(Message("dj_rule_deck", cards=deck))
    faces = tile_faces(set(rules.deck) - set(MATHABLE))
    return ShownRules(
        chosen={name: getattr(rules, name) for name in Chosen.__annotations__} | {"deck": deck},
        cards=rules.deck,
        faces=f'<svg xmlns="http://www.w3.org/2000/svg">{faces}</svg>',
        sentences=list(map(context.words, sentences)),
    )


def restored(saved: Json) -> tuple[Json, Summary]:
    """A game from outside, once it is checked, and its summary. It may name only our levels."""
    seats = zip(saved["bots"], saved["sitting"]["people"], strict=True)
    if not all(is_person is True or name in LEVELS for name, is_person in seats):
        raise ValueError(saved)
    with closing(Sitting.resumed(saved)) as sitting:
        return sitting.saved(), _summary(sitting)


@reading_a_game()
def _sitting(save: Save) -> closing[Sitting]:
    return closing(Sitting.resumed(save.state))


def _people(sitting: Sitting) -> list[int]:
    return [seat for seat, is_person in enumerate(sitting.people) if is_person]


def _summary(sitting: Sitting) -> Summary:
    game = sitting.game
    seats = [
        Seat(
            name=name if sitting.people[seat] else None,
            level=None if sitting.people[seat] else name,
            order=(seat + sitting.number) % len(sitting.names),
            cards=len(_hand(sitting, seat)),
            score=sitting.scores[seat],
        )
        for seat, name in enumerate(sitting.names)
    ]
    return Summary(
        seats=seats,
        target=sitting.target,
        number=sitting.number + 1,
        turn=len(game.turns) + (not sitting.over),
        over=sitting.over,
        winner=game.winner,
        finished=sitting.finished,
    )


def _shown(context: Context, save: Save, sitting: Sitting, asking: int | None = None) -> Game:
    """What is public, and the hand of the only person, or else of the one who is asking."""
    game, people, view, table = sitting.game, _people(sitting), sitting.game.view(), sitting.table
    holder = people[0] if len(people) == 1 else asking if asking in people else None
    is_moving = holder == game.seat and not sitting.over
    ways = table.placements(sitting.hand) if is_moving and game.drawn is None else []
    return {
        **_summary(sitting),
        "id": save.id,
        "seat": game.seat,
        "piles": _piles(table),
        "hand": None if holder is None else _hand(sitting, holder),
        "holder": holder,
        "laid": list(_chain(game.table, sitting.laid)),
        "ways": [_laid(table, way) for way in ways],
        "drawn": game.drawn if is_moving else None,
        "rules": _shown_rules(context, game.rules),
        "exchange_limit": view.exchange_limit,
        "can_replace": view.can_replace,
        "stock": view.stock_size,
        "turns": list(_turns(view.opening, view.history)),
        "points": game.points,
    }


def _hand(sitting: Sitting, seat: int) -> Sequence[int]:
    return sitting.hand if seat == sitting.game.seat else sitting.game.hands[seat]


def _piles(table: Table) -> list[Pile]:
    return [Pile(card=card, at=at) for at, card in table.items()]


def _laid(table: Table, way: Placement) -> Laid:
    return Laid(card=way.card, at=way.at, sum=table.sum_for(way), operands=table.operands(way))


def _chain(table: Table, placements: Iterable[Placement]) -> Iterator[Laid]:
    for placement in placements:
        yield _laid(table, placement)
        table = table.lay(placement)


def _turns(table: Table, history: Iterable[PublicTurn]) -> Iterator[Turn]:
    for turn in history:
        covered = [Pile(card=card, at=at) for card, at in turn.placements]
        placements = list(_chain(table, turn.placements)) if turn.kind == "play" else covered
        yield Turn(seat=turn.seat, kind=turn.kind, size=turn.size, placements=placements)
        table = table.showing(turn.placements)


def _advice(moves: Advice, table: Table, hand: Sequence[int], drawn: int | None) -> Advised:
    rated = [
        Rated(move=_move(move.action, table, drawn), chance=move.chance)
        for move in moves[:_MOVES_ADVISED]
    ]
    return Advised(moves=rated, cut_short=moves.cut_short, piles=_piles(table), hand=hand)


def _move(action: Action | Place, table: Table, drawn: int | None = None) -> Json:
    if isinstance(action, Play):
        return {"play": list(_chain(table, action.placements))}
    return action_document(action, drawn)
