"""Chances for a seat's moves, and the cost of each turn of a game, from what the seat could see."""

import functools
import math
from collections.abc import Iterable, Sequence
from threading import Event
from typing import NamedTuple

from pioche.engine.djardin.game import MAX_SEED, Game, View
from pioche.engine.djardin.packed.packing import packer_for
from pioche.engine.djardin.positions import check_action, checked_view, guess_turns
from pioche.engine.djardin.record import Record
from pioche.engine.djardin.rules import Action, Kind, Place, Replace, Turn, whole_number
from pioche.engine.errors import PiocheError, Stopped
from pioche.engine.jit.members import members
from pioche.solvers.djardin.bots.base import BuiltIn, Trained
from pioche.solvers.djardin.bots.names import built_in
from pioche.solvers.djardin.bots.searching import Champion, champion_search, without_win_search
from pioche.solvers.djardin.search.champion import Settings, rate_moves
from pioche.solvers.djardin.search.opponents import Habits
from pioche.solvers.djardin.search.shortlist import MAX_WIDTH, ROOT_WIN_NODES, Effort
from pioche.solvers.djardin.search.wins import THOROUGH_NODES, search_for_win

NOISE = 0.015  # A smaller loss is within the error of the estimates.
_GIVEN_AT_ONCE = 16
_CHAMPION = Champion()
# Slower than `champion` in a match, as a figure must be right and not just a choice; and it
# expects opponents to play as `champion` does. `_calibrated` is fitted to this search.
_THOROUGH = Settings(
    Effort(32, 8, ROOT_WIN_NODES, True), samples=3_000, least_samples=1_000, errors=2.5,
    win_nodes=4_000, habits=Habits(0.1, 0.9, 0.35),
)  # fmt: skip
_TRUST = 0.76  # The share of the log-odds that comes true.
# In log-odds: at the deal, for each exchange since, and more if the last turns were guessed.
_BIAS, _AN_EXCHANGE, _UNSEEN = 0.25, 0.105, 0.14
_TELLING_EXCHANGES = 4


class RatedMove(NamedTuple):
    """An action, or the pile for a drawn card, and the mover's chance to win after it."""

    action: Action | Place
    chance: float

    @property
    def wins(self) -> bool:
        """Whether the move lays the whole hand."""
        return self.chance == 1


class Advice(list[RatedMove]):
    """Moves, best first. `cut_short` says that the search for a win gave up."""

    def __init__(self, moves: Iterable[RatedMove], cut_short: bool = False) -> None:
        super().__init__(sorted(moves, key=lambda move: -move.chance))
        self.cut_short = cut_short


class JudgedTurn(NamedTuple):
    """A turn, the mover's chance after it, and how far that is below the `best` move's."""

    number: int
    turn: Turn
    action: Action
    chance: float
    loss: float
    best: RatedMove
    better_pile: Place | None = None  # Where a replacement's card should have gone.
    cut_short: bool = False  # As in `Advice`.

    @property
    def drawn(self) -> int | None:
        """The card that a replacement drew."""
        return self.turn.placements[0].card if self.turn.kind == "replace" else None


def advise(
    view: View,
    actions: Iterable[Action | Place] | None = None,
    *,
    drawn: int | None = None,
    last_turns: Iterable[tuple[Kind, int] | None] | None = None,
    bot: str | BuiltIn | None = None,
    seed: int = 0,
    stop: Event | None = None,
) -> Advice:
    """The moves worth a look, or else these `actions`, best first. Setting `stop` gives up.

    After `Replace()`, give the card as `drawn`: the actions are then piles. `bot` names a
    built-in one, for its own values; by default the search is `champion`'s, at greater length.
    A described view may be given its opponents' `last_turns`, such as `[("exchange", 3)]`.
    """
    view, seed = checked_view(view, drawn), whole_number("the seed", seed, 0, MAX_SEED)
    bot = built_in(bot) if isinstance(bot, str) else bot
    if bot is not None and not isinstance(bot, Trained):
        raise PiocheError(f"{bot!s:.40} has no values for moves, as expectimax and champion have")
    if last_turns is not None and view.history:
        raise PiocheError("last_turns is for a described view, and this one has its own history")
    told = None if last_turns is None else list(last_turns)
    rate = functools.partial(_rate, view, drawn, told, bot, seed, stop)
    if actions is None:
        return Advice(*rate((), listing=True))
    given = [check_action(view, action, drawn) for action in actions]
    parts = (given[at : at + _GIVEN_AT_ONCE] for at in range(0, len(given), _GIVEN_AT_ONCE))
    return Advice(move for part in parts for move in rate(part, listing=False)[0])


def compare(
    view: View, action: Action | Place, drawn: int | None = None, stop: Event | None = None
) -> tuple[RatedMove, Advice]:
    """A legal action rated, and `advise`'s moves with it among them, all on the same samples."""
    view = checked_view(view, drawn)
    (own, *others), cut_short = _rate(view, drawn, None, None, 0, stop, [action], listing=True)
    return own, Advice([own, *(move for move in others if move.action != action)], cut_short)


def _rate(
    view: View,
    drawn: int | None,
    told: list[tuple[Kind, int] | None] | None,
    bot: Trained | None,
    seed: int,
    stop: Event | None,
    given: Sequence[Action | Place],
    listing: bool,
) -> tuple[list[RatedMove], bool]:
    """The given moves in their order, then the search's own; and whether it was cut short."""
    packer, settings = packer_for(view.rules), _THOROUGH
    if isinstance(bot, Champion):
        settings = bot.settings()._replace(least_samples=bot.samples // 4)
    elif bot:
        settings = settings._replace(samples=0)
    width = min(settings.listing.width, MAX_WIDTH - len(given)) * listing
    settings = settings._replace(listing=settings.listing._replace(width=width), given=len(given))
    search = champion_search(bot or _CHAMPION, packer, settings)
    seen = packer.observe(view, seed, drawn, () if view.history else guess_turns(view, told))
    can_win: bool | None = False
    if listing and drawn is None:
        nodes = ROOT_WIN_NODES if bot else THOROUGH_NODES
        can_win = search_for_win(seen, 0, search.state.scratch.chains, nodes, stop)
    if stop and stop.is_set():
        raise Stopped
    if can_win:
        win = RatedMove(packer.action(seen.moves[0]), 1.0)
        own = _rate(view, drawn, told, bot, seed, stop, given, False)[0] if given else []
        return [*own, win], False
    for move, action in zip(search.moves, given, strict=False):
        packer.set_move(move, action, drawn)
    rated, best = rate_moves(seen.packed, 0, without_win_search(search))
    order = sorted(members(rated), key=lambda index: (min(index, len(given)), index != best))
    found = [RatedMove(packer.action(move), move.value) for move in search.moves[order]]
    if not bot:
        is_known = bool(view.history or (told and all(told)))
        found = [RatedMove(move, _calibrated(chance, view, is_known)) for move, chance in found]
    return found, can_win is None and not any(move.wins for move in found)


def _calibrated(chance: float, view: View, is_known: bool) -> float:
    """The search overrates the mover in a race, where no card is laid, and more as it goes on.

    The correction is a logistic regression on games of `champion` against itself. It keeps the
    moves in their order.
    """
    gained = [size - view.rules.hand_size for size in view.hand_sizes]
    is_last_turn = len(view.history) + len(gained) >= view.rules.max_turns
    if not 0 < chance < 1 or min(gained) < 0 or is_last_turn:
        return chance
    exchanges = min(sum(gained) // max(view.rules.extra_draw, 1), _TELLING_EXCHANGES)
    fair = 1 / (len(gained) - 1)
    bias = _BIAS + _AN_EXCHANGE * exchanges + _UNSEEN * (exchanges > 0 and not is_known)
    odds = fair * (chance / (1 - chance) / fair) ** _TRUST * math.exp(-bias)
    return odds / (1 + odds)


def analyse(
    record: Record, seats: Iterable[int] | None = None, *, stop: Event | None = None
) -> list[JudgedTurn]:
    """Judge each turn of these seats, by default all. Forced passes are left out."""
    if not isinstance(record, Record):
        raise PiocheError(f"a djardin.Record is needed, not {record!r:.40}")
    last = len(record.hands) - 1
    wanted = (
        range(last + 1) if seats is None else [whole_number("a seat", s, 0, last) for s in seats]
    )
    turns = enumerate(zip(record.turns, record.positions(), strict=False), 1)
    return [
        _judge(number, turn, game, stop)
        for number, (turn, game) in turns
        if turn.seat in wanted and turn.kind != "pass"
    ]


def _judge(number: int, turn: Turn, game: Game, stop: Event | None) -> JudgedTurn:
    """The card that a replacement draws is luck, but its pile is a choice, and may cost too."""
    action = turn.action()
    own, moves = compare(game.view(), action, stop=stop)
    chance, better_pile = own.chance, None
    if turn.kind == "replace":
        card, at = turn.placements[0]
        cover, (best_cover, *_) = compare(game.step(Replace(), [card]).view(), at, card, stop)
        if isinstance(best_cover.action, tuple) and best_cover.action != at:
            chance = max(chance - (best_cover.chance - cover.chance), 0.0)
            better_pile = best_cover.action
    best, loss = moves[0], moves[0].chance - chance
    return JudgedTurn(number, turn, action, chance, loss, best, better_pile, moves.cut_short)
