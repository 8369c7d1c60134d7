import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from djardin_referee import (
    BOOK_HAND,
    BOOK_TABLE,
    SMALL,
    random_positions,
    with_hidden_cards_shuffled,
)

from pioche import djardin
from pioche.djardin import Exchange, PiocheError, Play, Replace, Rules
from pioche.solvers.djardin import playouts

BOOK = djardin.parse_table(BOOK_TABLE)
SEARCHER = Path(__file__).parents[2] / "examples" / "searcher.py"


def plain_scores(game, names):
    """The plain engine's end of the game, between bots that use no luck."""
    bots, rng = list(map(djardin.built_in, names)), np.random.default_rng(0)
    while not game.over:
        game = game.apply(bots[game.seat].act(game.view(), rng))
    seats = range(len(names))
    return tuple(1 / len(names) if game.winner is None else float(game.winner == s) for s in seats)


@pytest.mark.kernels
@pytest.mark.parametrize(("players", "rules"), [(2, Rules(max_turns=9)), (3, SMALL)])
def test_a_game_is_played_as_it_lies(players, rules):
    names = ["patient", "greedy", "greedy"][:players]
    for game in random_positions(players, 6, rules):
        pile = None if game.drawn is None else max(game.table)
        expected = plain_scores(game if pile is None else game.cover(pile), names)
        found = djardin.playouts(game, names, count=2, after=pile, max_nodes=None)
        assert found.scores == pytest.approx(expected)


@pytest.mark.kernels
def test_a_view_is_dealt_as_sample_game_deals_it():
    game = djardin.deal(4, rules=SMALL)
    for _ in range(2):
        game = game.apply(Exchange(game.view().hand[:2]))
    view, rng = game.view(), np.random.default_rng(0)
    plain = [plain_scores(djardin.sample_game(view, rng), ["greedy"] * 2)[0] for _ in range(600)]
    found = djardin.playouts(view, "greedy", count=5000)
    assert 0.15 < np.mean(plain) < 0.85
    assert found.scores[0] == pytest.approx(np.mean(plain), abs=0.06)


def test_playouts_on_a_dead_table_are_limited_and_say_so(monkeypatch):
    batches, play_out = [], playouts._play_out
    monkeypatch.setattr(
        playouts, "_play_out", lambda *all: (batches.append(all[0]), play_out(*all))
    )
    view = djardin.describe_view(djardin.parse_table("49 90 / 81 64"), range(1, 9))
    found = djardin.playouts(view, "patient")
    assert 0 < found.cut_short < found.count
    assert batches[0].seen.packed.nodes_left.min() > -view.rules.max_turns * 200
    assert djardin.playouts(djardin.describe_view(BOOK, [40, 90]), "greedy").cut_short == 0


def test_the_limit_does_not_cost_a_win_at_the_first_move():
    view = djardin.describe_view(BOOK, BOOK_HAND)
    assert djardin.playouts(view, "patient", max_nodes=1).scores == (1, 0)


def test_hidden_cards_do_not_change_a_views_playouts():
    for game in random_positions(3, 3, SMALL):
        other = with_hidden_cards_shuffled(game)
        one, two = (djardin.playouts(g.view(), count=8, drawn=g.drawn) for g in (game, other))
        assert one == two and sum(one.scores) == pytest.approx(1)


def test_the_first_move_and_the_count_of_actions():
    view, win = djardin.describe_view(BOOK, [40]), Play([(40, (0, 2))])
    found = djardin.playouts(view, count=600, after=win)
    assert (found.count, found.scores, found.actions) == (600, (1, 0), 600)
    assert djardin.playouts(view, "greedy", after=Replace()).scores[0] < 1
    over = djardin.describe_game(BOOK, [[40], [1]]).apply(win)
    assert djardin.playouts(over, count=7).scores == (1, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "mybot.py:Bot"}, "built-in"),
        ({"policy": ["greedy"] * 3}, "3 bots for 2 seats"),
        ({"count": 0}, "number of playouts"),
        ({"after": Exchange([90])}, "90"),
        ({"after": Play([(40, (5, 5))])}, "cannot go"),
        ({"after": (0, 0)}, "an action is"),
        ({"drawn": 17}, "cannot have been drawn"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(PiocheError, match=message):
        djardin.playouts(djardin.describe_view(BOOK, [40]), **options)


def test_a_game_with_a_card_twice_is_refused():
    game = djardin.deal()
    with pytest.raises(PiocheError, match="90 appears"):
        djardin.playouts(replace(game, stock=(90,) * 80))


def test_the_example_search_bot_is_short_and_public_and_beats_greedy():
    source = SEARCHER.read_text()
    assert len(source.splitlines()) < 40
    assert re.findall(r"^(?:from|import) (pioche\S*)", source, re.MULTILINE) == ["pioche.djardin"]
    exec(source, names := {})
    mine, _ = djardin.match(lambda: names["Searcher"](count=10), "greedy", games=40).bots
    assert mine.forfeits == 0 and mine.interval[0] > 0.5
