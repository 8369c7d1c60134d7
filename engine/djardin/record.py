"""The record of a game, its replay by the referee, and its form in a file: a line of JSON."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pioche.engine.djardin.game import (
    Game,
    derive_seed,
    lay_out,
    shuffle_and_deal,
    shuffled,
    without,
)
from pioche.engine.djardin.rules import SQUARE, STANDARD, Placement, Rules, Turn
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
from pioche.engine.text import quoted

FORMAT = 2  # A game with no house rule is still written as format 1.
_SHUFFLE_PREFIX = "splitmix64:"
_KINDS = ("play", "exchange", "replace", "pass")
_TYPE_NAMES = {int: "a whole number", str: "text", list: "a list", dict: "an object"}
_IF_EDITED = '; take "shuffle" out of a record that you have edited'


class Forfeit(NamedTuple):
    """The seat that lost by a fault, and the fault."""

    seat: int
    reason: str


@dataclass(frozen=True, kw_only=True)
class Record:
    """A game from its deal to its end. `bots` and `hands` are by seat."""

    rules: Rules
    bots: tuple[str, ...]
    hands: tuple[tuple[int, ...], ...]
    table: Table
    turns: tuple[Turn, ...]
    winner: int | None
    points: int
    forfeit: Forfeit | None = None
    unfinished: bool = False
    # The generator's state, from which the whole stock follows. Older records lack it.
    shuffle: int | None = field(default=None, compare=False)

    def positions(self) -> list[Game]:
        """The game as dealt and after each turn. PiocheError if the record breaks a rule.

        Each draws from the real stock. In a record with no `shuffle`, the cards that were drawn
        come first, and the rest are in a random order that is the same at every reading.
        """
        games = [self._dealt()]
        for number, turn in enumerate(self.turns, 1):
            try:
                games.append(_after(games[-1], turn, stock_is_real=self.shuffle is not None))
            except IllegalMoveError as error:
                raise IllegalMoveError(f"turn {number}: {error}") from None
        self._check_ending(games[-1])
        return games

    def ending(self) -> str:
        """How the game ended, in a sentence."""
        if self.forfeit:
            seat, reason = self.forfeit
            return Message("dj_forfeits", name=self.bots[seat], seat=seat, reason=reason)
        if (winner := self.winner) is not None:
            return Message(
                "dj_winner_scores", name=self.bots[winner], seat=winner, count=self.points
            )
        return Message("dj_unfinished" if self.unfinished else "dj_draw")

    def _dealt(self) -> Game:
        self.rules.check_players(len(self.hands))
        if len(self.bots) != len(self.hands):
            raise PiocheError(f"there are {len(self.bots)} bots for {len(self.hands)} hands")
        for seat, hand in enumerate(self.hands):
            if len(hand) != self.rules.hand_size:
                raise PiocheError(
                    f"seat {seat} is dealt {len(hand)} cards, not {self.rules.hand_size}"
                )
        dealt = (*sum(self.hands, ()), *(self.table[at] for at in SQUARE))
        stock = without(self.rules.deck, dealt, "the deck")
        if self.shuffle is None:
            drawn = [card for turn in self.turns for card in turn.cards_drawn()][: len(stock)]
            real = Counter(drawn) <= Counter(stock)  # If not, the replay names the turn at fault.
            rest, state = shuffled(without(stock, drawn * real), derive_seed("stock", *dealt))
            return lay_out([*dealt, *drawn * real, *rest], len(self.hands), self.rules, state)
        game = shuffle_and_deal(self.shuffle, len(self.hands), self.rules)
        if (game.hands, game.table) != (self.hands, self.table):
            raise PiocheError(f"the hands and the table are not the ones dealt{_IF_EDITED}")
        return game

    def _check_ending(self, game: Game) -> None:
        if game.over == bool(self.forfeit or self.unfinished):
            raise PiocheError(
                "the game is played to its end, yet marked as forfeited or unfinished"
                if game.over
                else f"the turns stop after turn {len(self.turns)}, before the game is over"
            )
        if self.forfeit and self.forfeit.seat != game.seat:
            raise PiocheError(f"seat {self.forfeit.seat} forfeits on seat {game.seat}'s turn")
        replayed = record_of(game, self.bots, self.forfeit)
        if self.winner != replayed.winner:
            raise PiocheError(
                f"the winner is given as {_name(self.winner)}, but is {_name(replayed.winner)}"
            )
        if self.points != replayed.points:
            raise PiocheError(f"the points are given as {self.points}, but are {replayed.points}")


def _name(seat: int | None) -> str:
    return "nobody" if seat is None else f"seat {seat}"


def _after(game: Game, turn: Turn, stock_is_real: bool) -> Game:
    after, draws = game.replay(turn), turn.cards_drawn()
    if stock_is_real and draws and game.step(turn.action(), draws) != game.step(turn.action()):
        raise IllegalMoveError(f"the cards drawn are not the next in the stock{_IF_EDITED}")
    return after


def record_of(game: Game, bots: Sequence[str], forfeit: Forfeit | None = None) -> Record:
    """The record of a game so far."""
    sole_survivor = forfeit and len(bots) == 2
    return Record(
        rules=game.rules,
        bots=tuple(bots),
        hands=game.dealt,
        table=game.opening,
        turns=game.turns,
        winner=1 - game.seat if sole_survivor else game.winner,
        points=game.points,
        forfeit=forfeit,
        unfinished=not game.over and not forfeit,
        shuffle=game.shuffle,
    )


def record_line(record: Record) -> str:
    """A record as one line of JSON, with its line end."""
    return json.dumps(record_document(record)) + "\n"


def record_document(record: Record) -> dict[str, Any]:
    document: dict[str, Any] = {
        "format": FORMAT if record.rules.house_rules() else 1,
        "bots": record.bots,
        "rules": record.rules.stated(),
        "hands": record.hands,
        "table": [[record.table[row, column] for column in (0, 1)] for row in (0, 1)],
        "turns": [_turn_document(turn) for turn in record.turns],
        "winner": record.winner,
        "points": record.points,
    }
    if record.shuffle is not None:  # As text, since many readers of JSON round large numbers.
        document["shuffle"] = f"{_SHUFFLE_PREFIX}{record.shuffle:016x}"
    if record.forfeit:
        document["forfeit"] = record.forfeit._asdict()
    if record.unfinished:
        document["unfinished"] = True
    return document


def _turn_document(turn: Turn) -> dict[str, Any]:
    placements = [placement._asdict() for placement in turn.placements]
    if turn.kind == "exchange":
        return {"seat": turn.seat, "exchange": turn.discarded, "drew": turn.drew}
    if turn.kind == "replace":
        return {"seat": turn.seat, "replace": placements[0]}
    return {"seat": turn.seat, turn.kind: placements or True}


def typed(value: Any, kind: type, what: str) -> Any:
    if kind is int and type(value) is float and value.is_integer():
        return int(value)  # As data frames write a column that has nulls.
    if type(value) is not kind:
        shown = _TYPE_NAMES[type(value)] if type(value) in (list, dict) else json.dumps(value)
        raise PiocheError(f"{what} must be {_TYPE_NAMES[kind]}, not {quoted(shown)}")
    return value


def json_field(document: Any, key: str, kind: type, owner: str = "the game") -> Any:
    if key not in typed(document, dict, owner):
        raise PiocheError(f'{owner} has no "{key}"')
    return typed(document[key], kind, f'"{key}" of {owner}')


def parse_numbers(values: Any, what: str) -> tuple[int, ...]:
    return tuple(typed(value, int, f"each of {what}") for value in typed(values, list, what))


def parse_record(document: Any) -> Record:
    version = json_field(document, "format", int)
    if not 1 <= version <= FORMAT:
        code = "dj_newer_record" if version > FORMAT else "dj_unknown_record"
        raise PiocheError(Message(code, version=version, known=FORMAT))
    hands = tuple(
        tuple(sorted(parse_numbers(hand, "a hand"))) for hand in json_field(document, "hands", list)
    )
    rules = _rules(document.get("rules") or {}, hands)
    rows = [parse_numbers(row, "a row of the table") for row in json_field(document, "table", list)]
    if list(map(len, rows)) != [2, 2]:
        raise PiocheError('"table" must be two rows of two cards')
    forfeit = None
    if fault := document.get("forfeit"):
        owner = "the forfeit"
        forfeit = Forfeit(
            json_field(fault, "seat", int, owner), json_field(fault, "reason", str, owner)
        )
    turns = enumerate(json_field(document, "turns", list), 1)
    return Record(
        rules=rules,
        bots=tuple(typed(bot, str, "a bot's name") for bot in json_field(document, "bots", list)),
        hands=hands,
        table=Table({at: rows[at[0]][at[1]] for at in SQUARE}, rules=rules),
        turns=tuple(_turn(turn, f"turn {number}") for number, turn in turns),
        winner=None if document.get("winner", 0) is None else json_field(document, "winner", int),
        points=json_field(document, "points", int),
        forfeit=forfeit,
        unfinished=bool(document.get("unfinished")),
        shuffle=_shuffle(document.get("shuffle")),
    )


def _shuffle(text: Any) -> int | None:
    """Any other value is a note that a user added under the same key."""
    found = re.fullmatch(_SHUFFLE_PREFIX + "([0-9a-f]{16})", str(text))
    return int(found[1], 16) if found else None


def _rules(document: Any, hands: tuple[tuple[int, ...], ...]) -> Rules:
    given = typed(document, dict, '"rules"')
    if unknown := given.keys() - vars(STANDARD).keys():
        raise PiocheError(f"the rule {quoted(min(unknown))} is unknown to this Pioche")
    settings: dict[str, Any] = {"hand_size": len(hands[0])} if hands else {}
    for name, value in given.items():
        if name == "deck":
            settings[name] = parse_numbers(value, "the deck")
        elif value is not None:  # Data frames write a null for a rule that other games have.
            kind = int if name == "max_exchange" else type(getattr(STANDARD, name))
            settings[name] = value if kind is bool else json_field(given, name, kind, "the rules")
    return Rules(**settings)


def _turn(document: Any, owner: str) -> Turn:
    seat = json_field(document, "seat", int, owner)
    kinds = [kind for kind in _KINDS if document.get(kind) not in (None, False)]
    if kinds == ["play"]:
        laid = json_field(document, "play", list, owner)
        return Turn(seat, "play", tuple(parse_placement(placement, owner) for placement in laid))
    if kinds == ["exchange"]:
        discarded = parse_numbers(document["exchange"], f"the cards exchanged in {owner}")
        drew = parse_numbers(
            json_field(document, "drew", list, owner), f"the cards drawn in {owner}"
        )
        return Turn(seat, "exchange", discarded=tuple(sorted(discarded)), drew=drew)
    if kinds == ["replace"]:
        return Turn(seat, "replace", (parse_placement(document["replace"], owner),))
    if kinds == ["pass"]:
        return Turn(seat, "pass")
    raise PiocheError(f'{owner} must have exactly one of "play", "exchange", "replace" and "pass"')


def parse_placement(document: Any, turn: str) -> Placement:
    owner = f"a placement of {turn}"
    at = parse_numbers(json_field(document, "at", list, owner), f'"at" of {owner}')
    if len(at) != 2:
        raise PiocheError(f'"at" of {owner} must be [row, column]')
    return Placement(json_field(document, "card", int, owner), (at[0], at[1]))
