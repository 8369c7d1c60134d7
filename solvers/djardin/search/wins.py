"""The search for a win in a large hand, which may be too large to search to the end.

Large cards have few places, so a win is found far sooner by trying them first. How soon varies
widely with the order, so short searches in random orders come before a long one.
"""

import random
from collections.abc import Iterator
from threading import Event

from pioche.engine.djardin.packed.packing import NO_LIMIT, Observations, Positions
from pioche.engine.djardin.packed.state import KindSet
from pioche.engine.djardin.rules import MAX_HAND_SIZE, MAX_VALUES
from pioche.engine.jit.kernel import kernel
from pioche.solvers.djardin.search.chains import (
    LARGEST_FIRST,
    NODES_A_CALL,
    ChainSearch,
    abandon_search,
    continue_search,
    start_search,
)

THOROUGH_NODES = 30_000_000  # For a person who asks: about two seconds.
_RESTART_NODES = 20_000


def search_for_win(
    seen: Observations, game: int, search: ChainSearch, nodes: int, stop: Event | None = None
) -> bool | None:
    """Whether the whole hand can be laid, as the game's move then does. None if `nodes` run out.

    A hand that could have been dealt is always searched to the end.
    """
    is_huge = seen.hands[game].size > MAX_HAND_SIZE
    for order, limit in _attempts(nodes) if is_huge else [(LARGEST_FIRST, NO_LIMIT)]:
        for spent in range(0, limit, NODES_A_CALL):
            if stop and stop.is_set():
                return None
            if _search(seen.packed, game, search, order, limit - spent, spent == 0):
                return seen.moves[game].size > 0
    return None


def _attempts(nodes: int) -> Iterator[tuple[KindSet, int]]:
    """Each attempt's order and its nodes."""
    yield LARGEST_FIRST, NODES_A_CALL
    rng = random.Random(0)
    for _ in range(nodes // 4 // _RESTART_NODES):
        yield rng.getrandbits(MAX_VALUES) | rng.getrandbits(MAX_VALUES), _RESTART_NODES
    yield LARGEST_FIRST, nodes * 3 // 4


@kernel
def _search(
    seen: Positions, game: int, search: ChainSearch, order: KindSet, nodes: int, is_new: bool
) -> bool:
    """One call's share of the `nodes` left. True once the search has an answer."""
    table, hand, chain = seen.tables[game], seen.hands[game], seen.moves[game]
    if is_new:
        start_search(seen.deck, table, hand, search, hand.size - 1, chain)
        search.order = order
    is_done = continue_search(seen.deck, table, hand, search, min(nodes, NODES_A_CALL), chain)
    if nodes <= NODES_A_CALL:
        abandon_search(table, hand, search)
    return is_done
