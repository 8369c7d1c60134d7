"""Playing a position out many times with built-in bots, for searches written in Python."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import Event

import numpy as np

from pioche.engine.djardin.game import MAX_SEED, Game, View
from pioche.engine.djardin.packed.packing import Batch, packer_for
from pioche.engine.djardin.packed.state import NOBODY, Array
from pioche.engine.djardin.positions import check_action, checked_game, sample_game
from pioche.engine.djardin.rules import (
    MATHABLE,
    Action,
    Place,
    Placement,
    Play,
    Rules,
    checked_cards,
    whole_number,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import PiocheError
from pioche.solvers.djardin.bots.base import BuiltIn
from pioche.solvers.djardin.bots.names import built_in
from pioche.solvers.djardin.bots.simple import Greedy

MAX_PLAYOUTS = 10**9
_BATCH = 512


@dataclass(frozen=True, kw_only=True)
class Playouts:
    """`scores` are by seat: the share of the playouts won, with a draw shared equally."""

    count: int
    scores: tuple[float, ...]
    actions: int  # Over all playouts. A whole chain is one, and so is a replacement.


def playouts(
    start: Game | View,
    policy: str | BuiltIn | Sequence[str | BuiltIn] = "random",
    *,
    count: int = 100,
    after: Action | Place | None = None,
    drawn: int | None = None,
    seed: int = 0,
) -> Playouts:
    """Play to the end `count` times, with one built-in bot in every seat, or a list by seat.

    A `Game` is played as it lies. From a `View`, each playout deals the unseen cards anew, and
    the same `seed` gives the same deals. The first move is `after`, if given: an action, or the
    pile for the card `drawn`.
    """
    count = whole_number("the number of playouts", count, 1, MAX_PLAYOUTS)
    rng = np.random.default_rng(whole_number("the seed", seed, 0, MAX_SEED))
    if isinstance(start, Game) and start.over and after is None:
        shares = _shares(
            np.array([NOBODY if start.winner is None else start.winner]), len(start.hands)
        )
        return Playouts(count=count, scores=tuple(shares.tolist()), actions=0)
    game = checked_game(start) if isinstance(start, Game) else sample_game(start, rng, drawn)
    bots, players = _bots(policy, len(game.hands)), len(game.hands)
    if after is not None:
        after = check_action(game.view(), after, game.drawn)
    batch = Batch(packer_for(game.rules), players, min(count, _BATCH))
    totals, actions = np.zeros(players), 0
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        _set_up(batch, size, game, start, rng)
        if after is not None:
            batch.seen.packer.set_move(batch.seen.moves[0], after, game.drawn)
            batch.seen.moves[1:size] = batch.seen.moves[0]
            batch.make_moves(np.arange(size))
        _play_out(batch, size, bots)
        totals += _shares(batch.tables["winner"][:size], players)
        actions += int(batch.turns_taken[:size].sum())
    return Playouts(count=count, scores=tuple((totals / count).tolist()), actions=actions)


def _bots(policy: str | BuiltIn | Sequence[str | BuiltIn], players: int) -> list[BuiltIn]:
    named = list(policy) if isinstance(policy, list | tuple) else [policy] * players
    if len(named) != players:
        raise PiocheError(f"there are {len(named)} bots for {players} seats")
    made = {name: name if isinstance(name, BuiltIn) else built_in(str(name)) for name in set(named)}
    return [made[name] for name in named]


def _set_up(
    batch: Batch, size: int, game: Game, start: Game | View, rng: np.random.Generator
) -> None:
    seeds = rng.integers(2**63, size=(size, 1 + len(game.hands)))
    batch.copy_in(slice(size), game, seeds[:, 1:])
    if isinstance(start, View) and any(turn.kind == "pass" for turn in start.history):
        for row in range(size):  # A pass rules cards out, which only `sample_game` allows for.
            batch.copy_in(slice(row, row + 1), sample_game(start, rng, game.drawn), seeds[row, 1:])
    elif isinstance(start, View):
        batch.deal_hidden_cards(seeds[:, 0].copy())


def _play_out(batch: Batch, size: int, bots: list[BuiltIn]) -> None:
    seating, never = np.tile([bots.index(bot) for bot in bots], (size, 1)), Event()
    playing = True
    while playing:
        playing = False
        for index in sorted(set(seating[0].tolist())):
            if len(waiting := batch.call(index, seating)):
                bots[index].choose(batch.observations(bots[index].cheats), waiting, never)
                batch.make_moves(waiting)
                playing = True


def _shares(winners: Array, players: int) -> Array:
    return (winners[:, None] == np.arange(players)).sum(axis=0) + (
        winners == NOBODY
    ).sum() / players


# A longest chain for any table and hand, whatever deck they came from.


def longest_chain(table: Table, hand: Iterable[int]) -> tuple[Placement, ...]:
    """The chain that `greedy` lays: the first of the longest, by (card, row, column).

    It is exact for up to 12 cards. A larger hand gets the longest within a million placements.
    """
    if not isinstance(table, Table):
        raise TypeError(f'Expected a Table, not {table!r:.40}: use parse_table("4 10 / 17 2").')
    cards = checked_cards("the hand", tuple(hand))
    values = set(checked_cards("the table with the hand", (*table.values(), *cards)))
    if not cards or not table:
        return ()
    # Only the values matter to the search, and the standard deck's tables are already made.
    deck = MATHABLE if values <= set(MATHABLE) else tuple(values)
    rules, sizes = Rules(deck=deck, table_size=table.size), (len(cards), 1)
    view = View(
        rules=rules, seat=0, hand=cards, table=table, opening=table, history=(), hand_sizes=sizes,
        stock_size=1, discard_size=0, discards=(),
    )  # fmt: skip
    action = Greedy().answer(view, np.random.default_rng(0))
    return tuple(action.placements) if isinstance(action, Play) else ()
