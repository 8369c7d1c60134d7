"""`ismcts`: single-observer information-set Monte Carlo tree search.

Each iteration deals the unseen cards anew and walks one tree of moves. At a node the choice is
among the mover's shortlist in that deal, by UCB on the times that each move was available
(Cowling, Powley and Whitehouse, 2012). From a new node the game is played on for some turns.
"""

import math
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

from pioche.engine.djardin.packed.packing import Observations, Positions
from pioche.engine.djardin.packed.state import CELLS, NO_CARD, Move, copy_move, scramble
from pioche.engine.djardin.packed.turns import make_move
from pioche.engine.jit.kernel import inlined, kernel
from pioche.engine.jit.types import Array, Record, new, zeros
from pioche.solvers.djardin.bots.base import Trained, option, thread_space
from pioche.solvers.djardin.features import Model, resample
from pioche.solvers.djardin.search.lookahead import LookSpace, look_space, state_value
from pioche.solvers.djardin.search.shortlist import (
    EVALUATIONS_A_TURN,
    MAX_WIDTH,
    ROOT_WIN_NODES,
    WON,
    Effort,
    shortlist,
)

_ROOT = _NONE = 0  # The root is nobody's child or sibling.
_EXPLORATION = 0.25
_PRIOR_WEIGHT = 8.0  # The visits that the evaluation of a move counts for.
_REPLIES = Effort(width=3, beam=2, win_nodes=200)
_ROLLOUT = Effort(width=1, beam=1, win_nodes=200)
_ITERATIONS_A_CALL = 200


class _Node(Record):
    key: int  # Of the move that leads here.
    mover: int
    parent: int
    first_child: int
    sibling: int
    visits: int
    available: int
    score: float  # The mover's, summed over the visits.


class _Counts(Record):
    nodes: int
    listed: int  # The moves at the root; 0 until the tree is begun.


class _Tree(NamedTuple):
    nodes: Array[_Node]
    counts: _Counts
    root: Effort
    rollout: int


@dataclass(frozen=True, kw_only=True)
class Ismcts(Trained):
    """Runs `iterations` over its best `width` moves, with rollouts of up to `rollout` turns."""

    name = "ismcts"

    iterations: int = option(200, 1, 100_000)
    width: int = option(8, 1, MAX_WIDTH)
    rollout: int = option(4, 0, 200)

    def choose(self, seen: Observations, games: Array[int], stop: Event) -> None:
        space, model = thread_space(look_space), self.model(seen.packer)
        nodes = zeros(_Node, 1 + 2 * self.width + 4 * self.iterations * _REPLIES.width)
        tree = _Tree(nodes, new(_Counts), Effort(self.width, 32, ROOT_WIN_NODES), self.rollout)
        for game in games.tolist():
            tree.counts.listed = 0
            for done in range(0, self.iterations, _ITERATIONS_A_CALL):
                if stop.is_set():
                    return
                iterations = min(_ITERATIONS_A_CALL, self.iterations - done)
                _grow(seen.packed, game, model, iterations, space, tree)


@kernel
def _grow(
    seen: Positions, game: int, model: Model, iterations: int, space: LookSpace, tree: _Tree
) -> None:
    """Run more iterations, and answer with the most visited move so far."""
    table, hand, moves, scratch = seen.tables[game], seen.hands[game], space.moves, space.scratch
    if tree.counts.listed == 0:
        tree.counts.listed = shortlist(model, table, hand, tree.root, scratch, moves)
        tree.counts.nodes, tree.nodes[_ROOT].first_child = 1, _NONE
    last_evaluation = scratch.evaluations + iterations * (2 + tree.rollout) * EVALUATIONS_A_TURN
    for _ in range(iterations if tree.counts.listed > 1 and moves[0].value < WON else 0):
        if scratch.evaluations > last_evaluation:
            break
        space.sampled.table, space.sampled.hands[table.seat] = table, hand
        resample(model, space.sampled, seen.rngs[game], False)
        _iterate(model, space, tree)
    best = most = 0
    for index in range(tree.counts.listed):
        visits = tree.nodes[_child(tree, _ROOT, moves[index], table.seat)].visits
        if visits > most:
            best, most = index, visits
    copy_move(moves[best], seen.moves[game])


@inlined
def _iterate(model: Model, space: LookSpace, tree: _Tree) -> None:
    table, stock, nodes = space.sampled.table, space.sampled.stock, tree.nodes
    hands = space.sampled.hands[: table.players]
    node, moves, count, horizon = _ROOT, space.moves, tree.counts.listed, model.deck.max_turns
    while not table.over and (table.turns < horizon or table.drawn != NO_CARD):
        in_tree = node == _ROOT or nodes[node].visits > 0
        if node != _ROOT:
            moves, effort = space.replies, _REPLIES if in_tree else _ROLLOUT
            count = shortlist(model, table, hands[table.seat], effort, space.scratch, moves)
        chosen = 0
        if in_tree and tree.counts.nodes + count <= len(nodes):
            chosen, node = _select(tree, node, moves, count, table.seat)
            if nodes[node].visits == 0:
                horizon = table.turns + 1 + tree.rollout
        make_move(model.deck, table, hands, stock, moves[chosen])
    for seat in range(table.players):
        score = state_value(model, table, hands, seat, space.scratch)
        visited = node
        while visited != _ROOT:
            if nodes[visited].mover == seat:
                nodes[visited].visits += 1
                nodes[visited].score += score
            visited = nodes[visited].parent


@inlined
def _select(tree: _Tree, node: int, moves: Array[Move], count: int, seat: int) -> tuple[int, int]:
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
        child = tree.counts.nodes
        tree.counts.nodes += 1
        made = tree.nodes[child]
        made.key, made.mover, made.parent = key, seat, parent
        made.first_child, made.sibling = _NONE, tree.nodes[parent].first_child
        made.visits = made.available = 0
        made.score = 0.0
        tree.nodes[parent].first_child = child
    return child
