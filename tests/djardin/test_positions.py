"""Legal actions, and games that are sampled, described, edited or read from a record."""

import functools
import itertools
import json
from collections import Counter
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

import djardin_referee as referee
import numpy as np
import pytest
from djardin_referee import SMALL, random_positions
from hypothesis import given, settings
from hypothesis import strategies as st

from pioche import djardin
from pioche.djardin import Exchange, PiocheError, Play, Replace, Rules
from pioche.engine.djardin.record import record_line

SAMPLES = Path(__file__).parents[1] / "samples"
BOOK = djardin.parse_table(referee.BOOK_TABLE)
RNG = np.random.default_rng(0)


def outcomes(tops, hand, size):
    """Each table and hand that some chain leaves."""
    for card, at in referee.placements(tops, hand, size):
        rest, after = list(hand), {**tops, at: card}
        rest.remove(card)
        yield frozenset(after.items()), tuple(rest)
        yield from outcomes(after, rest, size)


def every_card(game):
    drawn = [game.drawn] * (game.drawn is not None)
    return sorted(
        itertools.chain(*game.hands, *game.discards, game.stock, game.view().played(), drawn)
    )


def test_the_actions_reach_every_outcome_once():
    for game in random_positions(2, 12, SMALL):
        if game.drawn is not None or len(hand := game.view().hand) > 4:
            continue
        view, by_type = game.view(), {Play: [], Exchange: [], Replace: []}
        for action in view.actions():
            by_type[type(action)].append(action)
        after = [game.apply(play) for play in by_type[Play]]
        reached = [(frozenset(each.table.items()), each.hands[game.seat]) for each in after]
        assert Counter(reached) == Counter(set(outcomes(dict(game.table), hand, 4)))
        subsets = {cards for n in range(1, 5) for cards in itertools.combinations(hand, n)}
        assert sorted(a.cards for a in by_type[Exchange]) == sorted(subsets) * view.can_draw
        assert len(by_type[Replace]) == view.can_draw


@pytest.mark.parametrize(("players", "rules"), [(2, Rules(max_turns=12)), (3, SMALL), (4, SMALL)])
def test_a_sampled_game_looks_the_same_from_the_seat(players, rules):
    passes = 0
    for game in random_positions(players, 15, rules):
        view = game.view()
        sample = djardin.sample_game(view, RNG, game.drawn)
        assert (sample.view(), sample.drawn) == (view, game.drawn)
        assert every_card(sample) == list(rules.deck)
        for turn in itertools.takewhile(lambda turn: turn.kind == "pass", view.history[::-1]):
            assert not sample.table.placements(sample.hands[turn.seat])
            passes += 1
    assert passes or players < 4


def test_each_unseen_card_is_as_likely_in_the_other_hand():
    view = djardin.deal(rules=SMALL).view()
    held = Counter(card for _ in range(1500) for card in djardin.sample_game(view, RNG).hands[1])
    for card, copies in Counter(view.unseen()).items():
        assert held[card] / 1500 == pytest.approx(3 * copies / len(view.unseen()), abs=0.05)


def test_a_described_game_plays_on():
    game = djardin.describe_game(BOOK, [[40, 90], [14, 81, 1]], stock=[7, 8], covered=[64])
    assert every_card(game) == list(Rules().deck) and 64 not in game.view().unseen()
    assert game.view() == djardin.describe_view(BOOK, [90, 40], [3], covered=[64])
    game = game.apply(Exchange([90])).apply(Play([(14, (0, 2))]))
    assert (game.hands, game.seat) == (((7, 8, 40), (1, 81)), 0)


@pytest.mark.parametrize(
    ("hands", "options", "message"),
    [
        ([[40], [40]], {}, "40 appears 2 times"),
        ([[17], [1]], {}, "17 appears 2 times"),
        ([[40], [1]], {"stock": [40]}, "40 appears 2 times"),
        ([[40], [22]], {}, "the deck has no 22"),
        ([[40]], {}, "number of hands"),
        ([[40], []], {}, "the game is over"),
        ([[40], ["1"]], {}, "whole number"),
    ],
)
def test_an_impossible_position_is_refused(hands, options, message):
    with pytest.raises(PiocheError, match=message):
        djardin.describe_game(BOOK, hands, **options)


@pytest.mark.parametrize("name", ["greedy", "patient", "expectimax", "ismcts", "champion"])
def test_a_bot_uses_a_replaced_table_and_hand(name):
    game = djardin.deal(1).apply(Replace()).cover((0, 0))
    view = replace(game.view(), table=djardin.parse_table("8 9 / 1 1"), hand=(72,), discards=())
    (placement,) = djardin.built_in(name).act(view, RNG).placements
    assert placement in view.placements()


@pytest.mark.parametrize(
    "change",
    [
        {"stock_size": 600},
        {"discard_size": -1},
        {"seat": 2},
        {"hand_sizes": (8, 600)},
        {"hand_sizes": (8,) * 5},
        {"hand": (1,) * 600},
        {"hand": (22,)},
        {"hand": ()},
        {"table": {(99, 99): 1}},
        {"table": None},
        {"history": (1, 2)},
        {"rules": None},
    ],
    ids=lambda change: str(change)[:30],
)
def test_no_call_takes_a_broken_view(change):
    view = replace(djardin.deal().view(), **change)
    for call in (
        lambda: djardin.built_in("random").act(view, RNG),
        lambda: djardin.built_in("champion").act(view, RNG),
        lambda: djardin.built_in("ismcts").cover(view, 1, RNG),
        lambda: djardin.sample_game(view, RNG),
        lambda: djardin.playouts(view),
        lambda: djardin.advise(view),
    ):
        with pytest.raises(PiocheError):
            call()


@functools.cache
def some_games():
    found = (game for players in (2, 3) for game in random_positions(players, 6, SMALL))
    return [game for game in found if game.drawn is None]


games = st.integers(0, 999).map(lambda index: some_games()[index % len(some_games())])


def spliced(data, one, other):
    """One with some fields of the other."""
    names = data.draw(st.sets(st.sampled_from([field.name for field in fields(one)]), max_size=3))
    return replace(one, **{name: getattr(other, name) for name in sorted(names)})


@settings(max_examples=150)
@given(st.data(), games, games)
def test_an_edited_view_or_game_is_used_or_refused(data, one, other):
    view = spliced(data, one.view(), other.view())
    for name in "casual", "expectimax:samples=2", "champion:samples=8":
        with suppress(PiocheError):
            action = djardin.built_in(name).act(view, RNG)
            if isinstance(action, Play):
                assert action.placements[0] in view.placements()
            assert not Counter(getattr(action, "cards", ())) - Counter(view.hand)
    for start in view, spliced(data, one, other):
        with suppress(PiocheError):
            assert sum(djardin.playouts(start, count=4).scores) == pytest.approx(1)


@pytest.mark.parametrize("rules", [Rules(), SMALL])
def test_a_records_positions_draw_the_real_cards(rules, tmp_path):
    djardin.match("random", "random", games=20, seed=5, rules=rules, record=tmp_path / "games")
    for number, record in enumerate(djardin.read_records(tmp_path / "games")):
        real = djardin.deal(5, shuffle=number // 2, rules=rules)
        for turn, game in zip(record.turns, record.positions(), strict=False):
            if turn.kind == "pass":
                break
            if game.view().can_draw:
                other = Exchange(game.view().hand)
                assert game.apply(other).hands == real.apply(other).hands
            if turn.kind == "replace":
                real = real.apply(Replace()).cover(turn.placements[0].at)
            else:
                real = real.apply(
                    Play(turn.placements) if turn.placements else Exchange(turn.discarded)
                )


def test_an_old_record_draws_its_known_cards_and_then_a_fixed_random_order():
    for record in djardin.read_records(SAMPLES / "djardin-games-1.jsonl"):
        for turn, game in zip(record.turns, record.positions(), strict=False):
            if turn.kind == "exchange":
                assert game.apply(Exchange(turn.discarded)).turns[-1].drew == turn.drew
        stock = record.positions()[-1].stock
        assert stock == record.positions()[-1].stock
        assert list(stock) not in (sorted(stock), sorted(stock)[::-1])


def test_the_sample_with_shuffles_is_written_back_and_an_edit_is_noticed(tmp_path):
    sample = SAMPLES / "djardin-games-1-shuffled.jsonl"
    records = list(djardin.read_records(sample))
    assert "".join(map(record_line, records)) == sample.read_text()
    assert records[0].positions()[0].stock == djardin.deal(1).stock
    edited = json.loads(record_line(records[0])) | {"shuffle": "splitmix64:" + "0" * 16}
    (tmp_path / "edited").write_text(json.dumps(edited))
    with pytest.raises(PiocheError, match='take "shuffle" out'):
        list(djardin.read_records(tmp_path / "edited"))
