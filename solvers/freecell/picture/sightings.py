"""From pixels to the cards in sight: where each lies, and how likely it is to be each card."""

import math
from typing import NamedTuple

import numpy as np

from pioche.engine.freecell.rules import RANKS
from pioche.solvers.freecell.picture.network import (
    FINDER_CARD,
    INDEX_DEPTH,
    READER_CARD,
    READER_STRIP,
    STRIDE,
    run,
)

_SIDES = 200, 400, 800  # The finder tries copies with the area of each of these squares.
_ENOUGH = 14  # Piles this long in all, in cards' widths, spare it the larger copies.
_SMALLEST = 100  # No game fits in fewer pixels, down or across.
_MOST_PILES = 40
# The reader's opinions of a pile are averaged over these widths, and shifts down in its pixels.
_VIEWS = (0.95, -0.5), (0.98, 1.5), (1.02, -1.5), (1.05, 0.5)
_LEAST_ODDS = -3.5  # Whatever is less like a pile, or a card, is not looked at again.


class Sighting(NamedTuple):
    """What may be a card. `x` is its middle and `y` its top, in the picture's pixels."""

    x: float
    y: float
    width: float
    odds: float  # The log-odds that it is one.
    costs: np.ndarray  # For each card, minus the log of the chance that it is that one.


class _Pile(NamedTuple):
    x: float
    top: float
    bottom: float
    width: float


def sightings(pixels: np.ndarray) -> list[Sighting]:
    """Those in an array of (height, width, RGB) bytes, the likeliest first."""
    found = [each for pile in _piles(pixels) for each in _read_pile(pixels, pile)]
    kept: list[Sighting] = []
    for each in sorted(found, key=lambda each: -each.odds):
        near = (other for other in kept if abs(other.x - each.x) < 0.6 * each.width)
        if all(abs(other.y - each.y) > 0.125 * each.width for other in near):
            kept.append(each)
    return kept


def _piles(pixels: np.ndarray) -> list[_Pile]:
    """Find the size of the cards, and then look again at the scale that suits it."""
    side, best = math.sqrt(pixels.shape[0] * pixels.shape[1]), list[_Pile]()
    if min(pixels.shape[:2]) < _SMALLEST:
        return []
    for small in _SIDES:
        if _length(best) < _ENOUGH:
            best = max(best, _piles_at(pixels, side / small, 0), key=_length)
    if not best:
        return []
    width = float(np.median([pile.width for pile in best[:8]]))
    piles = _piles_at(pixels, max(width / FINDER_CARD, side / _SIDES[-1]), _LEAST_ODDS)
    # Cards of one size are measured best together. A program may draw its cells smaller.
    width = float(np.median([pile.width for pile in piles[:8]] or [width]))
    return [
        pile._replace(width=width) if abs(pile.width / width - 1) < 0.15 else pile
        for pile in piles
        if 0.6 < pile.width / width < 1.5
    ]


def _length(piles: list[_Pile]) -> float:
    return sum((pile.bottom - pile.top) / pile.width for pile in piles)


def _piles_at(pixels: np.ndarray, scale: float, least: float) -> list[_Pile]:
    """The piles, longest first, in a copy with one pixel for `scale` of the picture's."""
    height, width = (math.ceil(length / scale) for length in pixels.shape[:2])
    small = _resampled(_resampled(pixels, 0, 0, scale, height), 1, 0, scale, width)
    odds, across, log_width = run("finder", small).transpose(2, 0, 1)
    widths = FINDER_CARD * np.exp(np.clip(log_width, -1, 1)) * scale
    middles = (np.arange(odds.shape[1]) * STRIDE + 0.5) * scale + across * widths
    # Each place near a pile's middle votes for it. Votes that agree, row after row, are one pile.
    votes: list[list[tuple[int, float, float]]] = []
    growing = votes[:]
    for row, place in np.argwhere((odds > least) & (abs(across) < 0.17)).tolist():
        x, wide = float(middles[row, place]), float(widths[row, place])
        growing = [pile for pile in growing if pile[-1][0] >= row - 1]
        pile = next((pile for pile in growing if abs(pile[-1][1] - x) < 0.15 * wide), [])
        if not pile:
            votes.append(pile)
            growing.append(pile)
        pile.append((row, x, wide))
    piles = []
    for pile in sorted(votes, key=len, reverse=True)[:_MOST_PILES]:
        _, x, wide = np.median(pile, axis=0).tolist()
        top, bottom = pile[0][0] * STRIDE * scale, (pile[-1][0] + 1) * STRIDE * scale
        if bottom - top > 0.4 * wide:
            piles.append(_Pile(x, top, bottom, wide))
    return piles


def _read_pile(pixels: np.ndarray, pile: _Pile) -> list[Sighting]:
    scale, start = pile.width / READER_CARD, pile.top - 0.6 * pile.width
    rows = math.ceil((pile.bottom + 0.3 * pile.width - start) / scale)
    left = max(0, int(pile.x - pile.width))
    views, part = [], pixels[:, left : int(pile.x + pile.width) + 2]
    for stretch, drop in _VIEWS:
        tall, step = _resampled(part, 0, start + drop * scale, scale, rows), scale * stretch
        first = pile.x - left - step * READER_STRIP / 2
        views.append(_resampled(tall, 1, first, step, READER_STRIP))
    scores = np.mean([run("reader", view)[:, 0] for view in views], axis=0, dtype=float)
    odds, found = scores[:, 0], []
    for row in range(1, len(odds) - 1):
        if odds[row] >= max(odds[row - 1], odds[row + 1], _LEAST_ODDS):
            y = start + (row * STRIDE + 0.5) * scale - INDEX_DEPTH * pile.width
            ranks, suits = _costs(scores[row, 1 : 1 + RANKS]), _costs(scores[row, 1 + RANKS :])
            costs = np.add.outer(ranks, suits).ravel()
            found.append(Sighting(pile.x, y, pile.width, float(odds[row]), costs))
    return found


def _costs(scores: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(scores) - scores


def _resampled(pixels: np.ndarray, axis: int, start: float, step: float, count: int) -> np.ndarray:
    """`count` rows or columns, `step` apart, by a triangle filter. The edges go on for ever."""
    centres, reach = start + (np.arange(count) + 0.5) * step, max(step, 1)
    taps = np.floor(centres - reach + 0.5).astype(int) + np.arange(math.ceil(2 * reach))[:, None]
    weights = np.maximum(1 - abs(taps + 0.5 - centres) / reach, 0).astype(np.float32)
    weights = (weights / weights.sum(axis=0)).reshape(len(taps), count, *[1] * (2 - axis))
    taps = np.clip(taps, 0, pixels.shape[axis] - 1)
    source = pixels.swapaxes(0, axis)  # Indexing, unlike `take`, does not copy a whole slice first.
    parts = (source[tap].swapaxes(0, axis) * w for tap, w in zip(taps, weights, strict=True))
    return sum(parts, start=next(parts))
