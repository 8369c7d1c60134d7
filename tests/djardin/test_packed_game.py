"""The packed engine, move by move against the plain one."""

from collections import Counter
from threading import Event

import numpy as np
import pytest
from djardin_referee import house_rules
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche import djardin
from pioche.engine.djardin.game import shuffle_seed
from pioche.engine.djardin.packed.packing import Batch, packer_for, place_of
from pioche.engine.djardin.packed.state import NOBODY

pytestmark = pytest.mark.kernels
STANDARD = djardin.Rules()


@st.composite
def settings_of_a_game(draw):
    players, hand_size = draw(st.integers(2, 4)), draw(st.integers(1, 8))
    least = players * hand_size + 4
    small_deck = st.lists(st.integers(0, 30), min_size=least, max_size=least + 8)
    rules = djardin.Rules(
        deck=draw(st.just(STANDARD.deck) | small_deck),
        hand_size=hand_size,
        table_size=draw(st.sampled_from([3, 4, 5, 32, 64])),
        max_turns=draw(st.sampled_from([5, 40])),
        **draw(house_rules),
    )
    return players, rules


def assert_same(batch, game):
    values, table = batch.seen.packer.values, batch.tables[0]

    def cards(counts):
        return tuple(np.repeat(values, counts[: len(values)]).tolist())

    piles = table["piles"][: table["pile_count"]].tolist()
    stock = tuple(values[kind] for kind in batch.stocks["cards"][0, : table["stock_size"]])
    hands, discards = (tuple(map(cards, batch.hands[name][0])) for name in ("counts", "discarded"))
    assert {place_of(cell): values[table["grid"][cell]] for cell in piles} == dict(game.table)
    assert (hands, discards, stock) == (game.hands, game.discards, game.stock)
    assert (table["over"], table["seat"], table["turns"]) == (game.over, game.seat, len(game.turns))
    assert table["winner"] == (NOBODY if game.winner is None else game.winner)
    drawn = () if game.drawn is None else (values[table["drawn"]],)
    everything = sum((*hands, *discards), stock + drawn + cards(table["played"]))
    assert Counter(everything) == Counter(game.rules.deck)


def play_in_both_engines(bot, players, rules, seed):
    packer, seating = packer_for(rules), np.zeros((1, players), np.int64)
    batch, game = Batch(packer, players, 1), djardin.deal(seed, players=players, rules=rules)
    batch.deal(np.array([shuffle_seed(seed, 0)]), seating + seed)
    assert_same(batch, game)
    while len(waiting := batch.call(0, seating)):
        # A bot knows the same, whichever engine seats it.
        rebuilt = packer.observe(game.view(), drawn=game.drawn)
        assert rebuilt.hands[0] == batch.seen.hands[0]
        for name in set(batch.tables.dtype.names) - {"piles", "stock_size"}:
            assert np.array_equal(rebuilt.tables[name], batch.tables[name]), name
        bot.choose(batch.observations(bot.cheats), waiting, Event())
        answer = packer.action(batch.seen.moves[0])
        game = game.apply(answer) if game.drawn is None else game.cover(answer)
        batch.make_moves(waiting)
        assert_same(batch, game)
    return game


@settings(max_examples=150)
@given(settings_of_a_game(), st.integers(0, 2**62))
def test_random_games_are_the_same_and_lose_no_card(setting, seed):
    assert play_in_both_engines(djardin.built_in("random"), *setting, seed).over


@pytest.mark.parametrize(
    "name",
    [
        "casual",
        "greedy",
        "patient",
        "champion1:samples=4",
        "expectimax:samples=4",
        "champion:samples=4",
        "cheater:samples=2",
        "ismcts:iterations=8",
    ],
)
@settings(max_examples=25)
@given(settings_of_a_game(), st.integers(0, 2**62))
def test_every_bot_plays_legally_under_any_rules(name, setting, seed):
    assert play_in_both_engines(djardin.built_in(name), *setting, seed).over
