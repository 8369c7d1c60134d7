"""The parts of a search written in Python: playouts with built-in bots, and a longest chain."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import cast

import numpy as np
from numpy.typing import NDArray

from pioche.engine.djardin.game import MAX_SEED, Game, View
from pioche.engine.djardin.packed.packing import NO_LIMIT, Batch, packer_for
from pioche.engine.djardin.packed.state import NOBODY, PackedTable
from pioche.engine.djardin.positions import check_action, checked_game, sample_game
from pioche.engine.djardin.rules import (
    MATHABLE,
    MAX_HAND_SIZE,
    Action,
    Place,
    Placement,
    Play,
    checked_cards,
    whole_number,
)
from pioche.engine.djardin.table import Table
from pioche.engine.errors import PiocheError
from pioche.engine.jit.types import array_of, column, new, zeros
from pioche.solvers.djardin.bots.base import BuiltIn, thread_space
from pioche.solvers.djardin.bots.names import built_in
from pioche.solvers.djardin.bots.simple import HUGE_HAND_NODES, Greedy, Patient
from pioche.solvers.djardin.search.chains import ChainSearch
from pioche.solvers.djardin.search.wins import THOROUGH_NODES, search_for_win

MAX_PLAYOUTS = 10**9
PLAYOUT_NODES = 30_000
_USUAL_COUNT = 100  # Fewer playouts share the nodes of this many.
_BATCH = 512


@dataclass(frozen=True, kw_only=True)
class Playouts:
    """`scores` are by seat: the share of the playouts won, with a draw shared equally."""

    count: int
    scores: tuple[float, ...]
    actions: int  # Over all playouts. A whole chain is one, and so is a replacement.
    cut_short: int = 0  # The playouts that spent their `max_nodes`.


def playouts(
    start: Game | View,
    policy: str | BuiltIn | Sequence[str | BuiltIn] = "random",
    *,
    count: int = _USUAL_COUNT,
    after: Action | Place | None = None,
    drawn: int | None = None,
    seed: int = 0,
    max_nodes: int | None = PLAYOUT_NODES,
) -> Playouts:
    """Play to the end `count` times, with one built-in bot in every seat, or a list by seat.

    A `Game` is played as it lies. From a `View`, each playout deals the unseen cards anew, and
    the same `seed` gives the same deals. The first move is `after`, if given: an action, or the
    pile for the card `drawn`. Once `greedy` and `patient` have searched `max_nodes` placements in
    one playout, they finish it with short searches.
    """
    count = whole_number("the number of playouts", count, 1, MAX_PLAYOUTS)
    nodes = NO_LIMIT if max_nodes is None else whole_number("max_nodes", max_nodes, 1, NO_LIMIT)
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
    elif isinstance(mover := bots[game.seat], Greedy | Patient):  # The same in every playout.
        after = mover.answer(game.view(), np.random.default_rng(0), game.drawn)
    batch = Batch(packer_for(game.rules), players, min(count, _BATCH))
    totals, actions, cut_short = np.zeros(players), 0, 0
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        _set_up(batch, size, game, start, rng)
        batch.seen.packed.nodes_left[:] = min(nodes * max(_USUAL_COUNT // count, 1), NO_LIMIT)
        if after is not None:
            batch.seen.packer.set_move(batch.seen.moves[0], after, game.drawn)
            batch.seen.moves[1:size] = batch.seen.moves[0]
            batch.make_moves(np.arange(size, dtype=np.int64))
        _play_out(batch, size, bots)
        totals += _shares(column(batch.tables, PackedTable.winner)[:size], players)
        actions += int(batch.turns_taken[:size].sum())
        cut_short += int((batch.seen.packed.nodes_left[:size] <= 0).sum())
    scores = tuple((totals / count).tolist())
    return Playouts(count=count, scores=scores, actions=actions, cut_short=cut_short)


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
        batch.deal_hidden_cards(seeds[:, 0])


def _play_out(batch: Batch, size: int, bots: list[BuiltIn]) -> None:
    seats, never = array_of(int, [bots.index(bot) for bot in bots]), Event()
    seating = np.tile(seats, (size, 1))
    playing = True
    while playing:
        playing = False
        for index in sorted(set(seats.tolist())):
            if len(waiting := batch.call(index, seating)):
                bots[index].choose(batch.observations(bots[index].cheats), waiting, never)
                batch.make_moves(waiting)
                playing = True


def _shares(winners: NDArray[np.int64], players: int) -> NDArray[np.float64]:
    draws, *wins = np.bincount(winners - NOBODY, minlength=1 + players)
    return np.array(wins) + draws / players


class Chain(tuple[Placement, ...]):
    """Placements in order. With `cut_short` the search gave up, so there may be a longer chain."""

    cut_short = False


def longest_chain(table: Table, hand: Iterable[int]) -> Chain:
    """The first of the longest chains, by (card, row, column), whatever deck the cards are from.

    Past 12 cards that search may give up. A win is then searched for apart, at greater length.
    """
    if not isinstance(table, Table):
        raise TypeError(f'Expected a Table, not {table!r:.40}: use parse_table("4 10 / 17 2").')
    cards = checked_cards("dj_the_hand", tuple(hand))
    values = set(checked_cards("the table with the hand", (*table.values(), *cards)))
    if not cards or not table:
        return Chain()
    # Only the values matter to the search, and the standard deck's tables are already made.
    deck = MATHABLE if values <= set(MATHABLE) else tuple(values)
    rules, sizes = replace(table.rules, deck=deck), (len(cards), 1)
    view = View(
        rules=rules, seat=0, hand=cards, table=table, opening=table, history=(), hand_sizes=sizes,
        stock_size=1, discard_size=0, discards=(),
    )  # fmt: skip
    seen = packer_for(rules).observe(view)
    Greedy().choose(seen, zeros(int, 1), Event())
    action, nodes = seen.packer.action(seen.moves[0]), NO_LIMIT - seen.packed.nodes_left[0]
    chain = Chain(action.placements if isinstance(action, Play) else ())
    if len(cards) > max(MAX_HAND_SIZE, len(chain)) and nodes >= HUGE_HAND_NODES:
        if search_for_win(seen, 0, thread_space(new, ChainSearch), THOROUGH_NODES):
            return Chain(cast(Play, seen.packer.action(seen.moves[0])).placements)
        chain.cut_short = True
    return chain
