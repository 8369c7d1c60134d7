from collections import Counter
from dataclasses import replace
from pathlib import Path
from threading import Event

import djardin_referee as referee
import numpy as np
import pytest

from pioche import djardin
from pioche.djardin import Exchange, PiocheError, Play
from pioche.engine.djardin.packed.packing import Batch, packer_for
from pioche.solvers.djardin.bots.names import BOTS, current_name

FIRST_CHAMPION = Path(__file__).parents[1] / "samples" / "djardin-games-1-champion.jsonl"
HONEST = [name for name in BOTS if not BOTS[name].cheats]


def answer(bot, game):
    view, rng = game.view(), np.random.default_rng(0)
    return bot.act(view, rng) if game.drawn is None else bot.cover(view, game.drawn, rng)


def test_only_the_cheater_cheats():
    assert set(BOTS) - set(HONEST) == {"cheater"}
    with pytest.raises(PiocheError, match="needs to see every hand"):
        answer(djardin.built_in("cheater"), djardin.deal())


@pytest.mark.parametrize("name", HONEST)
@pytest.mark.parametrize("players", [2, 4])
def test_hidden_cards_do_not_change_an_action(name, players):
    bot = djardin.built_in(name)
    for game in referee.random_positions(players, 3, djardin.Rules(max_turns=5)):
        assert answer(bot, game) == answer(bot, referee.with_hidden_cards_shuffled(game))


@pytest.mark.parametrize("name", BOTS)
def test_nor_in_a_match_except_for_the_cheater(name):
    bot, games = djardin.built_in(name), 30
    seating = np.zeros((games, 2), np.int64)

    def first_moves(shuffled):
        batch = Batch(packer_for(djardin.Rules()), 2, games)
        batch.deal(np.arange(games), seating)
        for game in range(games * shuffled):
            stock, values = batch.stocks["cards"][game], batch.seen.packer.values
            held = np.repeat(np.arange(64), batch.hands["counts"][game, 1])
            batch.hands[game, 1] = batch.seen.packer.hand(tuple(values[k] for k in stock[:8]))
            stock[:8] = held
            np.random.default_rng(game).shuffle(stock[: batch.tables["stock_size"][game]])
        bot.choose(batch.observations(bot.cheats), batch.call(0, seating), Event())
        return list(map(batch.seen.packer.action, batch.seen.moves))

    assert (first_moves(True) == first_moves(False)) != bot.cheats


def test_greedy_lays_the_first_longest_chain_or_exchanges_everything():
    bot, kinds = djardin.built_in("greedy"), set()
    for shuffle in range(60):
        view = djardin.deal(shuffle=shuffle, rules=djardin.Rules(hand_size=4)).view()
        chain = referee.first_longest_chain(dict(view.table), view.hand, 32)
        action = bot.act(view, np.random.default_rng(shuffle))
        assert action == (Play(chain) if chain else Exchange(view.hand))
        kinds.add(type(action))
    assert kinds == {Play, Exchange}


@pytest.mark.kernels
def test_patient_and_casual_play_as_their_descriptions_say():
    patient, casual, cases = djardin.built_in("patient"), djardin.built_in("casual"), set()
    for game in referee.random_positions(2, 25, referee.SMALL):
        if game.drawn is not None or len(hand := game.view().hand) > 5:
            continue
        chain = referee.first_longest_chain(dict(game.table), hand, 4)
        rest = list((Counter(hand) - Counter(card for card, _ in chain)).elements())
        exchanges = bool(rest) and game.view().can_draw
        assert answer(patient, game) == (Exchange(rest) if exchanges else Play(chain))
        cases.add((bool(rest), exchanges))

        action, tops, left = answer(casual, game), dict(game.table), list(hand)
        for card, at in action.placements if chain else ():
            ways = referee.placements(tops, left, 4)
            assert (card, at) in ways and card == max(ways)[0]
            tops[at] = left.pop(left.index(card))
        assert not referee.placements(tops, left, 4)
        assert chain or action == Exchange(hand[len(hand) // 2 :])
    assert len(cases) == 3


def test_champion1_plays_as_the_first_champion_did(tmp_path):
    djardin.match("champion1", "greedy", games=10, seed=1, record=tmp_path / "games")
    now, then = (djardin.read_records(path) for path in (tmp_path / "games", FIRST_CHAMPION))
    assert [game.turns for game in now] == [game.turns for game in then]


def test_names_and_identities_that_were_stored():
    assert current_name("exploiter:depth=2,target=greedy") == "champion1:depth=2"
    assert current_name("champion:samples=9") == "champion:samples=9"
    options = "(weights='', depth=0, samples=1200, width=32, beam=32) "
    assert djardin.built_in("champion1").identity().startswith(f"Champion1{options}")


def test_champion_and_the_exploiter_beat_patient():
    for bot in "champion:samples=100", "exploiter:target=patient,samples=100":
        assert djardin.match(bot, "patient", games=120).bots[0].score > 0.52


def test_random_picks_evenly_and_goes_on_while_it_can():
    table = djardin.parse_table(referee.BOOK_TABLE)
    view = replace(djardin.deal().view(), table=table, opening=table, hand=(14, 19, 90))
    bot, rng = djardin.built_in("random"), np.random.default_rng(0)
    actions = [bot.act(view, rng) for _ in range(3000)]
    plays = [action for action in actions if isinstance(action, Play)]
    for choices, count in (
        (map(type, actions), 3),
        ((play.placements[0] for play in plays), len(view.placements())),
        ((action for action in actions if isinstance(action, Exchange)), 7),
        ((bot.cover(view, 1, rng) for _ in range(1000)), 4),
    ):
        shares = Counter(choices)
        assert len(shares) == count and max(shares.values()) < 1.4 * min(shares.values())
    assert {len(play.placements) for play in plays} == {2}


@pytest.mark.parametrize("name", ["expectimax", "champion", "ismcts"])
def test_a_searching_bot_takes_every_win_and_uses_every_kind_of_action(name, tmp_path):
    djardin.match(f"{name}:width=2", "greedy", games=300, record=tmp_path / "games")
    kinds = set()
    for record in djardin.read_records(tmp_path / "games"):
        for turn, game in zip(record.turns, record.positions(), strict=False):
            hand = game.hands[turn.seat]
            if record.bots[turn.seat] != "greedy" and len(hand) <= 10:
                longest, laid = len(djardin.longest_chain(game.table, hand)), len(turn.placements)
                assert (turn.kind == "play" and laid == len(hand)) == (longest == len(hand))
                kinds.add("short chain" if turn.kind == "play" and laid < longest else turn.kind)
    assert kinds == {"play", "exchange", "replace", "short chain"}


@pytest.mark.parametrize("name", ["expectimax", "champion"])
def test_the_shipped_weights_beat_greedy(name):
    assert djardin.match(f"{name}:samples=0", "greedy", games=600).bots[0].score > 0.75


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gredy", "unknown bot 'gredy'. Did you mean greedy?"),
        ("greedy:depth=2", "no option 'depth': it has none"),
        ("expectimax:deep=2", "its options are weights, depth"),
        ("champion:depth=2", "champion has no option 'depth'"),
        ("expectimax:depth=0", "from 1 to 12, not 0"),
        ("expectimax:depth=two", "whole number"),
        ("expectimax:depth", "name=value"),
        ("expectimax:depth=1,depth=2", "given twice"),
        ("exploiter:target=me", "target is one of greedy, patient, champion"),
        ("champion:weights=nowhere.npz", "cannot read nowhere.npz"),
    ],
)
def test_a_bad_name_or_option(name, message):
    with pytest.raises(PiocheError, match=message):
        djardin.built_in(name)
