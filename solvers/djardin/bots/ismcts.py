"""`ismcts`: single-observer information-set Monte Carlo tree search.

Each iteration deals the unseen cards anew and walks one tree of moves. At a node the choice is
among the mover's shortlist in that deal, by UCB on the times that each move was available
(Cowling, Powley and Whitehouse, 2012). From a new node the game is played on for some turns.
"""

import math
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

import numpy as np

from pioche.engine.djardin.packed.packing import Observations
from pioche.engine.djardin.packed.state import (
    CELLS,
    MOVE,
    NO_CARD,
    Array,
    Deck,
    Move,
    copy_move,
    record,
    scramble,
)
from pioche.engine.djardin.packed.turns import make_move
from pioche.engine.jit.kernel import inlined, kernel
from pioche.solvers.djardin.bots.base import Trained, option, thread_space
from pioche.solvers.djardin.features import Model, resample
from pioche.solvers.djardin.search.lookahead import SAMPLED, LookSpace, look_space, state_value
from pioche.solvers.djardin.search.shortlist import (
    EVALUATIONS_A_TURN,
    MAX_WIDTH,
    ROOT_WIN_NODES,
    WON,
    Effort,
    shortlist,
)

_NODE = record(
    ("key", "i8"),  # Of the move that leads here.
    ("mover", "i8"),
    ("parent", "i8"),
    ("first_child", "i8"),
    ("sibling", "i8"),
    ("visits", "i8"),
    ("available", "i8"),
    ("score", "f8"),  # The mover's, summed over the visits.
)
_ROOT = _NONE = 0  # The root is nobody's child or sibling.
_EXPLORATION = 0.25
_PRIOR_WEIGHT = 8.0  # The visits that the evaluation of a move counts for.
_REPLIES = Effort(width=3, beam=2, win_nodes=200)
_ROLLOUT = Effort(width=1, beam=1, win_nodes=200)
_ITERATIONS_A_CALL = 200


class _Tree(NamedTuple):
    nodes: Array
    size: Array
    replies: Array


@dataclass(frozen=True, kw_only=True)
class Ismcts(Trained):
    """Runs `iterations` over its best `width` moves, with rollouts of up to `rollout` turns."""

    name = "ismcts"

    iterations: int = option(200, 1, 100_000)
    width: int = option(8, 1, MAX_WIDTH)
    rollout: int = option(4, 0, 200)

    def choose(self, seen: Observations, games: Array, stop: Event) -> None:
        space, model = thread_space(look_space), self.model(seen.packer)
        nodes = np.zeros(1 + 2 * self.width + 4 * self.iterations * _REPLIES.width, _NODE)
        tree = _Tree(nodes, np.zeros(1, np.int64), np.zeros(_REPLIES.width, MOVE))
        root = Effort(self.width, beam=32, win_nodes=ROOT_WIN_NODES)
        position = seen.packer.deck, model, seen.tables, seen.hands, seen.rngs
        for game in games.tolist():
            listed = 0
            for done in range(0, self.iterations, _ITERATIONS_A_CALL):
                if stop.is_set():
                    return
                budget = min(_ITERATIONS_A_CALL, self.iterations - done), self.rollout
                listed = _search(*position, game, root, listed, *budget, space, tree, seen.moves)


@kernel
def _search(
    decks: Array,
    models: Array,
    tables: Array,
    hands: Array,
    rngs: Array,
    game: int,
    root: Effort,
    listed: int,
    iterations: int,
    rollout: int,
    space: LookSpace,
    tree: _Tree,
    answers: Array,
) -> int:
    """Grow the tree, a new one if no move is `listed` yet. Returns the moves listed."""
    deck, model, world, moves = decks[0], models[0], space.world, space.moves
    if listed == 0:
        listed = shortlist(deck, model, tables[game], hands[game], root, space.lists, moves)
        tree.size[0] = 1
        tree.nodes[_ROOT].first_child = _NONE
    table, stock = world.tables[SAMPLED], world.stocks[SAMPLED]
    scratch = space.lists.scratch[0]
    last_evaluation = scratch.evaluations + iterations * (2 + rollout) * EVALUATIONS_A_TURN
    for _ in range(iterations if listed > 1 and moves[0].value < WON else 0):
        if scratch.evaluations > last_evaluation:
            break
        world.tables[SAMPLED] = tables[game]
        world.hands[SAMPLED, table.seat] = hands[game]
        resample(deck, model, table, world.hands[SAMPLED], stock, world.pool[0], rngs[game], False)
        _iterate(deck, model, listed, rollout, space, tree)
    best = most = 0
    for index in range(listed):
        visits = tree.nodes[_child(tree, _ROOT, moves[index], tables[game].seat)].visits
        if visits > most:
            best, most = index, visits
    copy_move(moves[best], answers[game])
    return listed


@inlined
def _iterate(
    deck: Deck, model: Model, listed: int, rollout: int, space: LookSpace, tree: _Tree
) -> None:
    world, nodes = space.world, tree.nodes
    table, stock = world.tables[SAMPLED], world.stocks[SAMPLED]
    hands = world.hands[SAMPLED, : table.players]
    node, moves, count = _ROOT, space.moves, listed
    horizon = deck.max_turns
    while not table.over and (table.turns < horizon or table.drawn != NO_CARD):
        in_tree = node == _ROOT or nodes[node].visits > 0
        if node != _ROOT:
            moves, effort = tree.replies, _REPLIES if in_tree else _ROLLOUT
            count = shortlist(deck, model, table, hands[table.seat], effort, space.lists, moves)
        chosen = 0
        if in_tree and tree.size[0] + count <= len(nodes):
            chosen, node = _select(tree, node, moves, count, table.seat)
            if nodes[node].visits == 0:
                horizon = table.turns + 1 + rollout
        make_move(deck, table, hands, stock, moves[chosen])
    for seat in range(table.players):
        score = state_value(deck, model, table, hands, seat, space.lists.scratch[0])
        visited = node
        while visited != _ROOT:
            if nodes[visited].mover == seat:
                nodes[visited].visits += 1
                nodes[visited].score += score
            visited = nodes[visited].parent


@inlined
def _select(tree: _Tree, node: int, moves: Array, count: int, seat: int) -> tuple[int, int]:
    """The available move with the highest upper bound, and its node."""
    best, best_child, best_bound = 0, _NONE, -1.0
    for index in range(count):
        child = _child(tree, node, moves[index], seat)
        found = tree.nodes[child]
        found.available += 1
        weight = found.visits + _PRIOR_WEIGHT
        bound = (found.score + _PRIOR_WEIGHT * moves[index].value) / weight
        bound += _EXPLORATION * math.sqrt(math.log(found.available) / weight)
        if bound > best_bound:
            best, best_child, best_bound = index, child, bound
    return best, best_child


@inlined
def _child(tree: _Tree, parent: int, move: Move, seat: int) -> int:
    """The node that a move leads to, made if need be."""
    key = scramble(move.type + 8 * seat)
    for index in range(move.size):
        key = scramble(key + move.cards[index] * CELLS + move.cells[index])
    child = tree.nodes[parent].first_child
    while child != _NONE and tree.nodes[child].key != key:
        child = tree.nodes[child].sibling
    if child == _NONE:
        child = tree.size[0]
        tree.size[0] += 1
        made = tree.nodes[child]
        made.key, made.mover, made.parent = key, seat, parent
        made.first_child, made.sibling = _NONE, tree.nodes[parent].first_child
        made.visits = made.available = 0
        made.score = 0.0
        tree.nodes[parent].first_child = child
    return child
