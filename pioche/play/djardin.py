"""Djardin between people and bots: one game, or a match to a number of points."""

import functools
import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from threading import Event
from typing import Any, NamedTuple

from pioche.engine.djardin.game import MAX_SEED, deal, derive_seed, without
from pioche.engine.djardin.record import (
    Forfeit,
    Record,
    json_field,
    parse_numbers,
    parse_placement,
    parse_record,
    record_document,
    record_of,
    typed,
)
from pioche.engine.djardin.rules import (
    STANDARD,
    Action,
    Exchange,
    Place,
    Placement,
    Play,
    Replace,
    Rules,
    whole_number,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import IllegalMoveError, Message, PiocheError
from pioche.engine.text import quoted
from pioche.play import LEVELS, MAX_TARGET
from pioche.solvers.djardin.advice import Advice, RatedMove, advise, compare
from pioche.solvers.djardin.bots.names import BOTS, current_name
from pioche.solvers.djardin.hosting.naming import Entrant, entrant
from pioche.solvers.djardin.hosting.processes import player_for
from pioche.solvers.djardin.hosting.seats import BotFault
from pioche.solvers.djardin.playouts import longest_chain

FORMAT = 1


class Person(NamedTuple):
    name: str = "Player"


class Sitting:
    """`players` are people, levels or bots, in the seats of the first game; each later game is
    started by the next of them. With a `target`, games follow until one has that many points.

    Lists are by seat in the present game. A mistake raises IllegalMoveError and changes nothing.
    """

    def __init__(
        self,
        players: Sequence[object],
        *,
        seed: int = 0,
        rules: Rules = STANDARD,
        target: int | None = None,
    ) -> None:
        self.target = target
        if target is not None:
            self.target = whole_number(Message("the_points"), target, 1, MAX_TARGET)
        self.seed, self.number = seed, 0  # The games before this one.
        self.game = deal(seed, players=len(players), rules=rules)
        self.laid: list[Placement] = []  # So far in this turn.
        self.forfeit: Forfeit | None = None
        self.bots = [_bot(player) for player in players if not isinstance(player, Person)]
        self.people = [isinstance(player, Person) for player in players]
        self._earlier_scores = [0] * len(players)
        self.names, self._seated, bots = [], [], iter(self.bots)
        with ExitStack() as opened:
            for player in players:
                if isinstance(player, Person):
                    name, seated = player.name, None
                else:
                    bot = next(bots)
                    name = player if isinstance(player, str) and player in LEVELS else str(bot)
                    seated = opened.enter_context(closing(player_for(bot, None, Event())))
                self.names.append(name)
                self._seated.append(seated)
            self.close = opened.pop_all().close
        self._seed_bots()

    @property
    def table(self) -> Table:
        return functools.reduce(Table.lay, self.laid, self.game.table)

    @property
    def hand(self) -> tuple[int, ...]:
        """Of the seat to move."""
        return without(self.game.hands[self.game.seat], (card for card, _ in self.laid))

    @property
    def over(self) -> bool:
        """Whether the present game has ended."""
        return self.game.over or self.forfeit is not None

    @property
    def bot_to_move(self) -> bool:
        return not self.over and not self.people[self.game.seat]

    @property
    def scores(self) -> list[int]:
        won = [self.game.points * (seat == self.game.winner) for seat in range(len(self.names))]
        return [earlier + now for earlier, now in zip(self._earlier_scores, won, strict=True)]

    @property
    def match_winner(self) -> int | None:
        """The seat that has reached the target."""
        scores = self.scores
        return scores.index(max(scores)) if self.target and max(scores) >= self.target else None

    @property
    def finished(self) -> bool:
        """Whether no game is under way and none will follow. A forfeit ends a match."""
        return self.over and (
            not self.target or bool(self.forfeit) or self.match_winner is not None
        )

    def lay(self, placement: Placement) -> None:
        """The last card of the hand ends the turn, and the game."""
        self._check_person()
        self.game.step(Play([*self.laid, placement]))
        self.laid.append(placement)
        if not self.hand:
            self.finish()

    def undo(self) -> None:
        if not self.laid:
            raise IllegalMoveError(Message("nothing_to_take_back"))
        self.laid.pop()

    def finish(self, rest: Iterable[Placement] = ()) -> None:
        """End the turn, after laying any `rest` of its chain."""
        self._check_person()
        self.game, self.laid = self.game.apply(Play([*self.laid, *rest])), []

    def exchange(self, cards: Iterable[int]) -> None:
        self._draw(Exchange(list(cards)))

    def replace(self) -> None:
        self._draw(Replace())

    def cover(self, at: Place) -> None:
        self._check_person()
        self.game = self.game.cover(at)

    def let_bot_move(self, stop: Event | None = None) -> None:
        """One turn. If `stop` is set meanwhile, it raises Stopped and changes nothing."""
        if self.over or not (bot := self._seated[self.game.seat]):
            raise IllegalMoveError(Message("not_bots_turn"))
        try:
            self.game = bot.take_turn(self.game, stop or Event())
        except BotFault as fault:
            self.forfeit = Forfeit(self.game.seat, str(fault))

    def next_game(self) -> None:
        if self.finished or not self.over:
            raise IllegalMoveError(Message("match_is_over" if self.over else "game_not_over"))
        self._earlier_scores, self.number = self.scores, self.number + 1
        for by_seat in (self.names, self.people, self._earlier_scores, self._seated):
            by_seat[:] = by_seat[1:] + by_seat[:1]  # type: ignore[assignment,operator]
        self.game = deal(
            self.seed, shuffle=self.number, players=len(self.names), rules=self.game.rules
        )
        self._seed_bots()

    def advice(self, stop: Event | None = None) -> Advice:
        """Whole turns for the person to move, best first; ending the turn now is among them."""
        self._check_person()
        if not self.laid:
            return advise(self.game.view(), drawn=self.game.drawn, stop=stop)
        if len(rest := longest_chain(self.table, self.hand)) == len(self.hand):
            return Advice([RatedMove(Play([*self.laid, *rest]), 1.0)])
        return compare(self.game.view(), Play(self.laid), stop=stop)[1]

    def record(self) -> Record:
        return record_of(self.game, self.names, self.forfeit)

    def saved(self) -> dict[str, Any]:
        """The present game's record, with all else that `resumed` needs. It shows every card."""
        state = {
            "format": FORMAT,
            "seed": str(self.seed),  # As text, since many readers of JSON round large numbers.
            "game": self.number,
            "target": self.target,
            "people": list(self.people),
            "scores": list(self._earlier_scores),
            "laid": [placement._asdict() for placement in self.laid],
            "replacing": self.game.drawn is not None,
        }
        return json.loads(json.dumps(record_document(self.record()) | {"sitting": state}))

    @classmethod
    def resumed(cls, saved: Any, bots: Sequence[object] = ()) -> "Sitting":
        """The sitting that was saved, or that of any record with a seat called Player.

        A file never decides what code runs: users' bots must be given again, as `bots`.
        """
        record = parse_record(saved)
        game, seats = record.positions()[-1], len(record.bots)
        people = [name == Person().name for name in record.bots]
        state: dict[str, Any] = {"format": FORMAT, "seed": "0", "game": 0}
        state |= {"people": people, "scores": [0] * seats}
        state |= typed(saved.get("sitting", {}), dict, '"sitting"')
        if state["format"] != FORMAT:
            raise PiocheError("the game was saved by a newer Pioche: upgrade Pioche")
        people, scores = (
            json_field(state, key, list, "the sitting") for key in ("people", "scores")
        )
        if not (len(people) == len(scores) == seats and any(people)):
            raise PiocheError("no seat of this game is a person's")
        seed, number = (
            json_field(state, "seed", str, "the sitting"),
            typed(state["game"], int, '"game"'),
        )
        scores = parse_numbers(scores, "the scores")
        target = None if state.get("target") is None else typed(state["target"], int, '"target"')
        sitting = cls(
            _players(record.bots, people, bots),
            seed=int(seed) if seed.isdecimal() and len(seed) < 20 else -1,
            rules=record.rules,
            target=target,
        )
        try:
            sitting.number = whole_number("the game's number", number, 0, MAX_SEED - 1)
            sitting._earlier_scores = [whole_number("a score", n, 0, MAX_SEED) for n in scores]
            sitting.game, sitting.forfeit = game.skip_passes(), record.forfeit
            sitting._seed_bots()
            if state.get("replacing"):
                sitting.replace()
            for placement in typed(state.get("laid", []), list, '"laid"'):
                sitting.lay(parse_placement(placement, "the sitting"))
        except PiocheError:
            sitting.close()
            raise
        return sitting

    def _draw(self, action: Action) -> None:
        self._check_person()
        if self.laid:
            raise IllegalMoveError(Message("take_back_first"))
        self.game = self.game.apply(action)

    def _check_person(self) -> None:
        if self.over or self.bot_to_move:
            raise IllegalMoveError(Message("dj_game_over" if self.over else "bots_turn"))

    def _seed_bots(self) -> None:
        """By the turn too, or a bot that is resumed at every turn would repeat its choices."""
        moment = (self.number, len(self.game.turns)) if self.number or self.game.turns else ()
        for seat, bot in enumerate(self._seated):
            if bot:
                bot.sit(derive_seed("bot", self.seed, seat, *moment))


def _bot(player: object) -> Entrant:
    return entrant(LEVELS.get(player, player) if isinstance(player, str) else player)


def _players(names: Sequence[str], people: Sequence[bool], bots: Sequence[object]) -> list[object]:
    own = [name for name, is_person in zip(names, people, strict=True) if not is_person]
    if bots and len(bots) != len(own):
        raise PiocheError(f"the game has {len(own)} bot{'s' * (len(own) != 1)}, not {len(bots)}")
    for name in () if bots else own:
        if name not in LEVELS and name.partition(":")[0] not in BOTS:
            raise PiocheError(f"{quoted(name)} is not built in; to run it, name the bots again")
    # A later game has other seats than the first, so the same names go back to their own.
    is_same = not bots or sorted(map(str, bots)) == sorted(own)
    given = iter(map(current_name, own) if is_same else bots)
    return [Person(name) if people[seat] else next(given) for seat, name in enumerate(names)]
