"""Djardin's placements from the rule book's words, sharing no code with either engine."""

import itertools
import random
from dataclasses import replace

import numpy as np
from click.testing import CliRunner
from hypothesis import strategies as st

from pioche import djardin
from pioche.cli.main import main

BOOK_TABLE = "4 10 / 17 2"
BOOK_HAND = (5, 14, 19, 24, 36, 40, 50)
# A million placements in the order of (card, row, column) do not reach this hand's win.
LONG_TABLE = ". 40 . / . 10 . / . 4 . / . 2 . / . 6 . / 8 12 4 / . 2 63"
LONG_HAND = (1, 2, 6, 7, 8, 8, 10, 10, 14, 16, 45, 50, 54, 90)
# Its stock runs out, and its games reach passes and the turn limit.
SMALL = djardin.Rules(deck=[*range(10), *range(1, 12)], hand_size=3, table_size=4, max_turns=30)
house_rules = st.fixed_dictionaries(
    {},
    optional={
        "extra_draw": st.integers(0, 3),
        "max_exchange": st.integers(1, 4),
        "no_replace": st.just(True),
        "no_cover": st.just(True),
        "operations": st.text("+-*/", min_size=1, max_size=4),
    },
)


def run(*arguments, stdin=None):
    """`pioche djardin ...`, in this process."""
    return CliRunner().invoke(main, ["djardin", *map(str, arguments)], input=stdin)


def random_positions(players, games, rules):
    """Positions of random games, those that wait for a cover too."""
    bot, rng = djardin.built_in("random"), np.random.default_rng(players)
    for shuffle in range(games):
        game = djardin.deal(1, shuffle=shuffle, players=players, rules=rules)
        while not game.over:
            yield game
            if game.drawn is None:
                game = game.apply(bot.act(game.view(), rng))
            else:
                game = game.cover(bot.cover(game.view(), game.drawn, rng))


def with_hidden_cards_shuffled(game):
    others = [seat for seat in range(len(game.hands)) if seat != game.seat]
    hidden = [*game.stock, *(c for seat in others for c in game.hands[seat] + game.discards[seat])]
    random.Random(0).shuffle(hidden)

    def redealt(by_seat):
        return tuple(
            tuple(sorted(hidden.pop() for _ in cards)) if seat in others else cards
            for seat, cards in enumerate(by_seat)
        )

    hands, discards = redealt(game.hands), redealt(game.discards)
    return replace(game, hands=hands, discards=discards, stock=tuple(hidden))


def gives(a, b, card, operations="+-*/"):
    by_sign = {
        "+": card == a + b,
        "-": card in (a - b, b - a),
        "*": card == a * b,
        "/": (b != 0 and card * b == a) or (a != 0 and card * a == b),
    }
    return any(by_sign[sign] for sign in operations)


def placements(tops, hand, size, operations="+-*/", no_cover=False):
    span = range(1 - size // 2, 1 - size // 2 + size)
    found = set()
    for near, far in itertools.permutations(tops, 2):
        if abs(near[0] - far[0]) + abs(near[1] - far[1]) == 1:
            at = (2 * near[0] - far[0], 2 * near[1] - far[1])
            if at[0] in span and at[1] in span and not (no_cover and at in tops):
                pair = tops[near], tops[far]
                found |= {(card, at) for card in hand if gives(*pair, card, operations)}
    return sorted(found)


def first_longest_chain(tops, hand, size, **house):
    """Every chain in the order of (card, row, column); the first of the longest stays."""
    best = []
    for card, at in placements(tops, hand, size, **house):
        rest = list(hand)
        rest.remove(card)
        chain = [(card, at), *first_longest_chain({**tops, at: card}, rest, size, **house)]
        if len(chain) > len(best):
            best = chain
        if len(best) == len(hand):
            break
    return best
