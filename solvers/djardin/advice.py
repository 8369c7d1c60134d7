"""Chances for a seat's moves, and the cost of each turn of a game, from what the seat could see."""

import math
from collections.abc import Iterable, Sequence
from threading import Event
from typing import NamedTuple

from pioche.engine.djardin.game import MAX_SEED, Game, View
from pioche.engine.djardin.packed.packing import packer_for
from pioche.engine.djardin.positions import check_action, checked_view
from pioche.engine.djardin.record import Record
from pioche.engine.djardin.rules import Action, Exchange, Place, Play, Replace, Turn, whole_number
from pioche.engine.errors import PiocheError, Stopped
from pioche.engine.jit.members import members
from pioche.solvers.djardin.bots.base import BuiltIn, Trained, thread_space
from pioche.solvers.djardin.bots.names import built_in
from pioche.solvers.djardin.bots.searching import Champion
from pioche.solvers.djardin.evaluation import LATER
from pioche.solvers.djardin.search.duel import Duel, duel_space, rate_moves
from pioche.solvers.djardin.search.shortlist import MAX_WIDTH, ROOT_WIN_NODES, Effort

_GIVEN_AT_ONCE = 16
# Slower than `champion` in a match, as a figure must be right and not just a choice; and it
# expects opponents to play as `champion` does. `_calibrated` is fitted to this search.
_THOROUGH = Duel(
    Effort(32, 8, ROOT_WIN_NODES, True), samples=3_000, least_samples=1_000, errors=2.5,
    win_nodes=4_000, habits=(0.1, 0.9, 0.35),
)  # fmt: skip
_TRUST = 0.76  # The share of the log-odds that comes true.
# In log-odds: at the deal, for each exchange since, and more if those were not seen.
_FLATTERY, _AN_EXCHANGE, _UNSEEN = 0.25, 0.105, 0.14
_TELLING_EXCHANGES = 4


class RatedMove(NamedTuple):
    """An action, or the pile for a drawn card, and the mover's chance to win after it."""

    action: Action | Place
    chance: float


class JudgedTurn(NamedTuple):
    """A turn, the mover's chance after it, and how far that is below the `best` move's."""

    number: int
    turn: Turn
    action: Action
    chance: float
    loss: float
    best: RatedMove
    better_pile: Place | None = None  # Where a replacement's card should have gone.


def advise(
    view: View,
    actions: Iterable[Action | Place] | None = None,
    *,
    drawn: int | None = None,
    bot: str | BuiltIn | None = None,
    seed: int = 0,
    stop: Event | None = None,
) -> list[RatedMove]:
    """The moves worth a look, or else these `actions`, best first. Setting `stop` gives up.

    After `Replace()`, give the card as `drawn`: the actions are then piles. `bot` names a
    built-in one, for its own values; by default the search is `champion`'s, at greater length.
    """
    view, seed = checked_view(view, drawn), whole_number("the seed", seed, 0, MAX_SEED)
    bot = built_in(bot) if isinstance(bot, str) else bot
    if bot is not None and not isinstance(bot, Trained):
        raise PiocheError(f"{bot!s:.40} has no values for moves, as expectimax and champion have")
    if actions is None:
        rated = _rate(view, drawn, (), bot, seed, stop, listing=True)
    else:
        given, rated = [check_action(view, action, drawn) for action in actions], []
        for first in range(0, len(given), _GIVEN_AT_ONCE):
            some = given[first : first + _GIVEN_AT_ONCE]
            rated += _rate(view, drawn, some, bot, seed, stop, listing=False)
    return sorted(rated, key=lambda move: -move.chance)


def compare(
    view: View, action: Action | Place, drawn: int | None = None, stop: Event | None = None
) -> tuple[RatedMove, list[RatedMove]]:
    """A legal action rated, and `advise`'s moves with it among them, all on the same samples."""
    own, *others = _rate(checked_view(view, drawn), drawn, [action], None, 0, stop, listing=True)
    moves = [own, *(move for move in others if move.action != action)]
    return own, sorted(moves, key=lambda move: -move.chance)


def _rate(
    view: View,
    drawn: int | None,
    given: Sequence[Action | Place],
    bot: Trained | None,
    seed: int,
    stop: Event | None,
    listing: bool,
) -> list[RatedMove]:
    """The given moves in their order; then the search's choice, and the rest of its list."""
    if stop and stop.is_set():
        raise Stopped
    config, calibrating = _THOROUGH, bot is None
    if isinstance(bot, Champion):
        config = bot._duel()._replace(least_samples=bot.samples // 4)
    elif bot:
        config = config._replace(samples=0)
    width = min(config.listing.width, MAX_WIDTH - len(given)) * listing
    config = config._replace(listing=config.listing._replace(width=width), given=len(given))
    bot, packer, space = bot or Champion(), packer_for(view.rules), thread_space(duel_space)
    seen = packer.observe(view, seed, drawn)
    for move, action in zip(space.moves, given, strict=False):
        packer.set_move(move, action, drawn)
    position = packer.deck, bot.model(packer), bot.model(packer, LATER), seen.tables, seen.hands
    rated, best = rate_moves(*position, seen.rngs, 0, config, space, seen.moves)
    order = sorted(members(rated), key=lambda index: (min(index, len(given)), index != best))
    found = [RatedMove(packer.action(move), float(move["value"])) for move in space.moves[order]]
    if calibrating:
        return [RatedMove(action, _calibrated(chance, view)) for action, chance in found]
    return found


def _calibrated(chance: float, view: View) -> float:
    """The search flatters the mover in a race, where no card is laid, and more as it goes on.

    The correction is a logistic regression on games of `champion` against itself. It keeps the
    moves in their order.
    """
    gained = [size - view.rules.hand_size for size in view.hand_sizes]
    is_last_turn = len(view.history) + len(gained) >= view.rules.max_turns
    if not 0 < chance < 1 or min(gained) < 0 or is_last_turn:
        return chance
    exchanges, fair = min(sum(gained), _TELLING_EXCHANGES), 1 / (len(gained) - 1)
    flattery = _FLATTERY + _AN_EXCHANGE * exchanges + _UNSEEN * (exchanges > 0 and not view.history)
    odds = fair * (chance / (1 - chance) / fair) ** _TRUST * math.exp(-flattery)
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
    actions: dict[str, Action] = {
        "play": Play(turn.placements),
        "exchange": Exchange(turn.discarded),
    }
    action = actions.get(turn.kind, Replace())
    own, (best, *_) = compare(game.view(), action, stop=stop)
    chance, better_pile = own.chance, None
    if turn.kind == "replace":
        card, at = turn.placements[0]
        cover, (best_cover, *_) = compare(game.step(Replace(), [card]).view(), at, card, stop)
        if isinstance(best_cover.action, tuple) and best_cover.action != at:
            chance = max(chance - (best_cover.chance - cover.chance), 0.0)
            better_pile = best_cover.action
    return JudgedTurn(number, turn, action, chance, best.chance - chance, best, better_pile)
