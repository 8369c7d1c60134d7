"""From a picture's pixels to a position, with every doubt about it."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pioche.engine.errors import Message, PiocheError
from pioche.engine.freecell.board import Board
from pioche.engine.freecell.rules import (
    ALL_CARDS,
    FOUNDATION,
    RANK_LETTERS,
    SUIT_LETTERS,
    SUITS,
    Card,
    Place,
    Rules,
    deck_size,
    names,
    place_name,
    rules_text,
)
from pioche.engine.text import first_few
from pioche.solvers.freecell.picture.layout import Layout, layout_of, splits
from pioche.solvers.freecell.picture.matching import MOST_REGRET, NO_CARD, Matching, best_matching
from pioche.solvers.freecell.picture.sightings import Sighting, sightings

# A card is sure if any other reading of it is e^5 times less likely. Each time that the network is
# overruled, it is trusted less with that picture, and this grows by one.
_MARGIN = 5.0
_SURE = 3.0  # The log-odds from which the network is taken to be sure.
_MOST_SURPRISE = 7.0  # Elimination alone does not settle a card that looks so unlike itself.
_MOST_UNSEEN = 4


class Doubt(NamedTuple):
    code: str  # That of its message.
    card: Card
    place: Place = FOUNDATION
    sighting: Sighting | None = None
    others: tuple[Card | None, ...] = ()  # What else it may be; None is no card at all.

    @property
    def question(self) -> Message:
        others: list[object] = [card or Message("picture_no_card") for card in self.others]
        either = reduce(lambda a, b: Message("picture_or", first=a, second=b), others or [""])
        return Message(self.code, card=self.card, place=place_name(self.place), others=either)


class Reading(NamedTuple):
    """The likeliest position. If there are doubts, it may lack cards."""

    columns: tuple[tuple[Card, ...], ...]
    cells: tuple[Card | None, ...]
    foundations: tuple[int, ...]
    rules: Rules
    doubts: list[Doubt]

    def board(self) -> Board:
        return Board(self.columns, self.cells, self.foundations, self.rules)

    def __str__(self) -> str:
        """A board's file. It states the foundations, so that no missing card passes as home."""
        tops = (("0" + RANK_LETTERS)[height] for height in self.foundations)
        lines = [
            "Foundations: " + " ".join(map("{}-{}".format, SUIT_LETTERS, tops)),
            "Freecells: " + " ".join(str(card or "-") for card in self.cells),
            *(f": {names(column)}".strip() for column in self.columns),
        ]
        return "\n".join(lines + [f"Rules: {rules_text(self.rules)}"] * (self.rules != Rules()))


def read_pixels(pixels: np.ndarray, rules: Rules) -> Reading:
    """The position in an array of (height, width, RGB) bytes."""
    return read_sightings(sightings(pixels), rules, pixels.shape[1])


def read_sightings(seen: list[Sighting], rules: Rules, picture_width: int) -> Reading:
    if sum(each.odds > _SURE for each in seen) <= SUITS:
        raise PiocheError(Message("picture_of_no_game"))
    if (count := sum(each.odds > 0 for each in seen)) > deck_size(rules) + SUITS:
        raise PiocheError(Message("picture_of_more_cards", found=count, deck=deck_size(rules)))
    seen = sorted(seen[: count + 16], key=lambda each: each.y)
    layout = layout_of(seen, rules, picture_width)
    is_aside = np.array([column is None for column in layout.columns])
    matching = best_matching(seen, is_aside, rules.ranks)
    named = {at: Card(card) for at, card in enumerate(matching.cards) if card != NO_CARD}
    in_play = (c for c in ALL_CARDS[: deck_size(rules)] if c.rank >= matching.lowest[c.suit])
    unseen = [card for card in in_play if card not in named.values()]
    # Cards that are only there by elimination: the network was sure of something else.
    forced = [card for at, card in named.items() if _surprise(seen[at], card) > _SURE]
    if len(unseen) > _MOST_UNSEEN or len(unseen + forced) > 2 * _MOST_UNSEEN:
        raise PiocheError(Message("picture_cut_off", cards=first_few(sorted(unseen + forced))))

    aside = sorted((at for at in named if is_aside[at]), key=lambda at: seen[at].x)
    cells, foundations, doubts = _cells_and_foundations(
        [seen[at] for at in aside], [named[at] for at in aside], matching.lowest, layout, rules
    )
    places = [None if index is None else Place("column", index) for index in layout.columns]
    for at in aside:
        places[at] = Place("cell", cells.index(named[at])) if named[at] in cells else FOUNDATION
    doubts += _doubts(seen, places, matching, min(_MARGIN + len(forced), MOST_REGRET))
    doubts += [Doubt("picture_unseen", card) for card in unseen]
    columns = tuple(
        tuple(card for at, card in named.items() if layout.columns[at] == index)
        for index in range(rules.columns)
    )
    if any(columns) and not layout.is_sure:
        index = next(index for index, column in enumerate(columns) if column)
        doubts.append(Doubt("picture_empty_end", columns[index][0], Place("column", index)))
    return Reading(columns, cells, foundations, rules, doubts)


def _cells_and_foundations(
    aside: Sequence[Sighting],
    cards: Sequence[Card],
    lowest: Sequence[int],
    layout: Layout,
    rules: Rules,
) -> tuple[tuple[Card | None, ...], tuple[int, ...], list[Doubt]]:
    """The cards aside, from left to right. Only its place tells whether an ace is home."""
    is_ace = np.array([card.rank == 0 for card in cards], bool)
    is_home = np.array([card.rank == lowest[card.suit] for card in cards], bool)
    if (held := int((~is_home).sum())) > rules.cells:
        raise PiocheError(Message("picture_cells", count=held, cells=rules.cells))
    ways = splits(aside, layout, rules)
    fitting = [
        way
        for way in ways
        if (way.is_home == is_home)[~is_ace].all() and (~way.is_home).sum() <= rules.cells
    ]
    way = max(fitting, key=lambda way: way.is_home.sum(), default=ways[0])
    if not fitting:
        is_unsure = is_home
    elif way is ways[0] and way.is_home[is_ace].all():
        is_home, is_unsure = way.is_home, np.zeros_like(is_home)
    else:
        is_home, is_unsure = way.is_home, np.any([w.is_home != way.is_home for w in fitting], 0)

    cells: list[Card | None] = [None] * rules.cells
    cell, waiting = -1, np.flatnonzero(~is_home).tolist()
    for done, at in enumerate(waiting):
        cell = min(max(cell + 1, round(way.cells[at])), rules.cells - len(waiting) + done)
        cells[cell] = cards[at]
    home = {card.suit: card.rank + 1 for card, at in zip(cards, is_home, strict=True) if at}
    foundations = tuple(home.get(suit, lowest[suit]) for suit in range(SUITS))
    unsure = np.flatnonzero(is_unsure).tolist()
    doubts = [Doubt("picture_home_or_cell", cards[at], sighting=aside[at]) for at in unsure]
    return tuple(cells), foundations, doubts


def _surprise(seen: Sighting, card: int) -> float:
    return seen.costs[card] - seen.costs.min()


def _doubts(
    seen: Sequence[Sighting], places: Sequence[Place | None], matching: Matching, margin: float
) -> list[Doubt]:
    doubts = []
    for each, place, card, regrets in zip(
        seen, places, matching.cards, matching.regrets, strict=True
    ):
        if place is None:
            continue
        if card != NO_CARD:
            rivals = [at for at in regrets.argsort().tolist() if regrets[at] < margin]
            if not rivals[1:] and _surprise(each, card) > _MOST_SURPRISE:
                rivals.append(int(each.costs.argmin()))
            others = tuple(None if at == NO_CARD else Card(at) for at in rivals if at != card)
            if others:
                doubts.append(Doubt("picture_may_be", Card(card), place, each, others[:3]))
        elif each.odds > _SURE:
            doubts.append(Doubt("picture_extra", Card(int(each.costs.argmin())), place, each))
    return doubts
