"""The likeliest way to name the sightings so that each card is seen once, or is home."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pioche.engine.freecell.rules import CARDS, SUITS
from pioche.solvers.freecell.picture.sightings import Sighting

NO_CARD = CARDS
# Costs are minus the log of a chance.
_UNSEEN = 11.0  # That of a card which should be in sight and is not.
_UNLIKELY = 6.5  # No foundation is tried with a top card that costs more.
MOST_REGRET = 12.0  # Foundations that cost this much more than the best are not worked out.
_NEVER = 1000.0
_MOST_TRIED = 60  # Sets of foundations.


class Matching(NamedTuple):
    cards: list[int]  # That of each sighting, or NO_CARD.
    lowest: tuple[int, ...]  # For each suit, the lowest rank in sight. Those below it are home.
    # For each sighting and card: how much more the best matching costs that pairs them.
    regrets: np.ndarray


def best_matching(seen: Sequence[Sighting], is_aside: np.ndarray, ranks: int) -> Matching:
    """A suit's lowest card in sight is its ace, or else lies aside, on its foundation."""
    costs = np.array(
        [[*each.costs + np.logaddexp(0, -each.odds), np.logaddexp(0, each.odds)] for each in seen]
    )
    tops = costs[is_aside, :CARDS].min(axis=0, initial=_NEVER).reshape(-1, SUITS)
    choices = [[0, *(1 + np.flatnonzero(top[1:ranks] < _UNLIKELY)).tolist()] for top in tops.T]
    buried = SUITS * ranks - sum(each.odds > 0 for each in seen)
    tried = sorted(product(*choices), key=lambda lowest: abs(sum(lowest) - buried))
    least, best, totals = np.inf, Matching([], (), costs), np.full(costs.shape, np.inf)
    for lowest in tried[:_MOST_TRIED]:
        names, square = _square(costs, is_aside, lowest, ranks)
        cheapest = square.min(axis=1, keepdims=True)
        if cheapest.sum() + (square - cheapest).min(axis=0).sum() > least + MOST_REGRET:
            continue
        chosen = cheapest_assignment(square)
        total = square[np.arange(len(square)), chosen].sum()
        with_pair = total + extra_costs(square, chosen)[: len(seen)]
        totals[:, names] = np.minimum(totals[:, names], with_pair)
        if total < least:
            least, best = total, Matching(names[chosen[: len(seen)]].tolist(), lowest, totals)
    return best._replace(regrets=totals - least)


def _square(
    costs: np.ndarray, is_aside: np.ndarray, lowest: tuple[int, ...], ranks: int
) -> tuple[np.ndarray, np.ndarray]:
    """The cards in sight with these foundations, and what each costs each sighting."""
    cards = [card for card in range(SUITS * ranks) if card // SUITS >= lowest[card % SUITS]]
    # Spare rows take the cards that were not seen, and spare columns what is no card.
    size = max(len(costs), len(cards)) + 4
    names = np.array(cards + [NO_CARD] * (size - len(cards)))
    square = np.tile(np.where(names == NO_CARD, 0, _UNSEEN), (size, 1))
    square[: len(costs)] = costs[:, names]
    is_top = np.isin(names, [SUITS * rank + suit for suit, rank in enumerate(lowest) if rank])
    square[np.ix_(np.flatnonzero(~is_aside), is_top)] = _NEVER
    return names, square


def cheapest_assignment(costs: np.ndarray) -> np.ndarray:
    """Each row's own column, at the least cost in all: the Hungarian method, by shortest paths."""
    size = len(costs)
    prices, owners, chosen = np.zeros(size), np.full(size, -1), np.full(size, -1)
    for new in range(size):
        distances, sources = costs[new] - prices, np.full(size, new)
        is_open = np.ones(size, bool)
        while (row := owners[column := np.where(is_open, distances, np.inf).argmin()]) >= 0:
            is_open[column] = False
            onward = costs[row] - prices
            onward += distances[column] - onward[column]
            is_nearer = is_open & (onward < distances)
            distances[is_nearer], sources[is_nearer] = onward[is_nearer], row
        prices[~is_open] += distances[~is_open] - distances[column]
        while column >= 0:
            row = owners[column] = sources[column]
            chosen[row], column = column, chosen[row]
    return chosen


def extra_costs(costs: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """How much the cheapest assignment, `chosen`, grows if a row must have a certain column.

    The row that loses that column takes another, and so on, until one takes the column set free.
    """
    taking = costs[:, chosen] - costs[np.arange(len(costs)), chosen][:, None]
    chains = taking.copy()
    for row in range(len(costs)):  # Floyd and Warshall's shortest paths.
        np.minimum(chains, chains[:, row, None] + chains[row], out=chains)
    return (taking + chains.T)[:, np.argsort(chosen)]
