"""Which cards are in the columns, the cells and the foundations, from where they lie."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from pioche.engine.errors import Message, PiocheError, Setting
from pioche.engine.freecell.rules import SUITS, Rules
from pioche.solvers.freecell.picture.sightings import Sighting

# In cards' widths.
_ASKEW = 0.25  # How far out of line two cards of a row, or of a column, may be.
_LONGEST_STEP = 1.15  # No card is this short, so the one below it is in another pile.

Pile = list[Sighting]


class Layout(NamedTuple):
    columns: list[int | None]  # That of each sighting; None for a cell or a foundation.
    middle: float
    pitch: float  # From one column to the next.
    is_sure: bool  # Whether the empty columns are known to be at the right ends.


def layout_of(seen: Sequence[Sighting], rules: Rules, picture_width: int) -> Layout:
    """The columns are the row of piles with the most buried cards."""
    piles = _piles([each for each in seen if each.odds > 0])
    width = piles[0][0].width

    def row_of(first: Pile) -> list[Pile]:
        return [pile for pile in piles if abs(pile[0].y - first[0].y) < _ASKEW * width]

    chosen = max(piles, key=lambda at: (sum(len(pile) - 1 for pile in row_of(at)), at[0].y))
    top = min(pile[0].y for pile in row_of(chosen)) - _ASKEW * width
    # A column whose first card was missed starts lower.
    row = [pile for pile in piles if top < pile[0].y < top + (_LONGEST_STEP - 0.1) * width]
    row.sort(key=lambda pile: pile[0].x)
    others = sorted(pile[0].x for pile in piles if not any(pile is each for each in row))
    pitch = _pitch([pile[0].x for pile in row], others, width)
    # Cells and foundations may stand beside the columns, out of step with them.
    for end, inner in (0, 1), (-1, -2):
        while len(row) > 2 and len(row[end]) == 1:
            steps = abs(row[end][0].x - row[inner][0].x) / pitch
            if abs(steps - round(steps)) < 0.1 * round(steps):
                break
            others.append(row.pop(end)[0].x)

    xs = [pile[0].x for pile in row]
    places = list(accumulate((max(1, round(gap / pitch)) for gap in np.diff(xs)), initial=0))
    is_whole = sum(map(len, row)) == SUITS * rules.ranks
    if (count := places[-1] + 1) > rules.columns or (is_whole and count < rules.columns):
        option = Setting("columns", count)
        advice = Message("give_or_other_game", option=option, game=Setting("game"))
        raise PiocheError(
            Message("picture_columns", found=count, columns=rules.columns, advice=advice)
        )

    def middle(first: int) -> float:
        return (xs[0] + xs[-1] + (rules.columns - count - 2 * first) * pitch) / 2

    def misfits(first: int) -> int:
        """Other cards overhang the columns by half of one at most, and leave the middle free."""
        distances = [abs(x - middle(first)) / pitch for x in others]
        return sum(not 0.25 < distance < rules.columns / 2 + 0.25 for distance in distances)

    # Empty columns at the ends cannot be seen. The other cards place them, or else the frame does.
    firsts = range(rules.columns - count + 1)
    fitting = [first for first in firsts if misfits(first) == min(map(misfits, firsts))]
    first = min(fitting, key=lambda first: abs(middle(first) - picture_width / 2))
    is_sure = len(fitting) == 1 or abs(middle(first) - picture_width / 2) < 0.2 * pitch

    def column_of(each: Sighting) -> int | None:
        for place, pile in zip(places, row, strict=True):
            is_in_line = abs(each.x - pile[0].x) < _ASKEW * width
            if is_in_line and top < each.y < pile[-1].y + _LONGEST_STEP * width:
                return first + place
        return None

    return Layout([column_of(each) for each in seen], middle(first), pitch, is_sure)


def _piles(seen: Sequence[Sighting]) -> list[Pile]:
    """The longest first."""
    piles: list[Pile] = []
    for each in sorted(seen, key=lambda each: each.y):
        for pile in piles:
            is_in_line = abs(each.x - pile[-1].x) < _ASKEW * each.width
            if is_in_line and each.y - pile[-1].y < _LONGEST_STEP * each.width:
                pile.append(each)
                break
        else:
            piles.append([each])
    return sorted(piles, key=len, reverse=True)


def _pitch(columns: Sequence[float], others: Sequence[float], width: float) -> float:
    """Late in a game no two columns may be neighbours; the cards in the cells and at home are."""
    gaps, beside = (steps[steps > 0.9 * width] for steps in (np.diff(columns), np.diff(others)))
    if not len(gaps):
        return float(min(beside, default=1.2 * width))
    pitch = float(np.median(gaps[gaps < 1.5 * gaps.min()]))
    if len(columns) > 4 or not len(beside):
        return pitch
    return pitch / max(1, int(pitch / beside.min() + 0.2))


class Split(NamedTuple):
    """One way in which programs set the foundations apart from the cells."""

    is_home: np.ndarray
    cells: np.ndarray  # The cell that each card would be in, counted from 0, roughly.


def splits(aside: Sequence[Sighting], layout: Layout, rules: Rules) -> list[Split]:
    """For the cards that are in no column. The usual way comes first."""
    across = np.array([(each.x - layout.middle) / layout.pitch for each in aside])
    down = np.array([each.y / each.width for each in aside])
    half, shift = rules.columns / 2, (rules.cells - SUITS) / 2
    reach = max(half, (rules.cells + SUITS) / 2) - 0.3  # From the middle to the outermost cell.
    centred = across + (rules.cells - 1) / 2
    found = [
        Split(across > shift, across + reach),
        Split(across < -shift, across - reach + rules.cells - 1),
    ]
    if rules.columns > 2 * SUITS:
        found.append(Split(abs(across) > rules.cells / 2, centred))
    is_first_row = down < down.min(initial=np.inf) + 2 * _ASKEW
    if rules.cells + SUITS > rules.columns + 2 or not is_first_row.all():
        homes = is_first_row, ~is_first_row, across > half, across < -half
        found[:0] = [Split(is_home, centred) for is_home in homes]
    return found
