"""Djardin in OpenSpiel, and OpenSpiel's players in our matches."""

import itertools
import pickle
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from djardin_referee import SMALL

from pioche import PiocheError, djardin

pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python import policy  # noqa: E402
from open_spiel.python.algorithms import expected_game_score, ismcts, mcts  # noqa: E402

from pioche import openspiel  # noqa: E402
from scripts import exploitability  # noqa: E402

TINY = "djardin(deck=1 2 3 4 5 7 9,square=1 2 3 4,hand_size=1,table_size=3,max_turns=4)"
HOUSE = [{}, {"extra_draw": 3, "max_exchange": 2}, {"extra_draw": 0, "operations": "+-"}]
HOUSE += [{"no_replace": True, "no_cover": True, "operations": "+"}]


def load(rules, players=2):
    given = {"deck": " ".join(map(str, rules.deck)), "max_exchange": rules.max_exchange or 0}
    return pyspiel.load_game("djardin", vars(rules) | given | {"players": players})


def chances_after(state):
    """Each state at which the chance nodes that begin here end, with its probability."""
    if not state.is_chance_node():
        return [(state, 1.0)]
    outcomes = state.chance_outcomes()
    return [(end, p * q) for a, p in outcomes for end, q in chances_after(state.child(a))]


def test_openspiels_own_test_on_the_standard_game():
    assert pyspiel.load_game("djardin").rules == djardin.Rules()
    pyspiel.random_sim_test(pyspiel.load_game("djardin(max_turns=30)"), 2, True, False)


@pytest.mark.parametrize(("players", "house"), list(zip((2, 3, 4, 2), HOUSE, strict=True)))
def test_openspiels_own_test_under_house_rules(players, house):
    game = load(rules := replace(SMALL, **house), players)
    assert game.rules == pyspiel.load_game(str(game)).rules == rules
    pyspiel.random_sim_test(game, 4, True, False)


def test_a_game_and_a_state_can_be_pickled():
    game = pyspiel.load_game(TINY)
    state, _ = chances_after(game.new_initial_state())[-1]
    twin_game, twin = pickle.loads(pickle.dumps((game, state)))
    assert twin_game.rules == game.rules and twin.history() == state.history()
    action = twin.legal_actions()[0]
    assert str(twin.child(action)) == str(state.child(action))


def test_the_deal_has_the_chances_of_a_shuffle():
    deck = 1, 1, 1, 2, 2, 2, 3, 5
    orders = list(set(itertools.permutations(deck)))
    expected = Counter((tuple(sorted(o[:2])), tuple(sorted(o[2:4])), o[4:]) for o in orders)
    dealt = chances_after(load(djardin.Rules(deck=deck, hand_size=2)).new_initial_state())
    found = {(*s._node.game.hands, tuple(s._node.game.table.values())): p for s, p in dealt}
    assert len(found) == len(dealt)
    assert found == pytest.approx({deal: n / len(orders) for deal, n in expected.items()})


def test_an_exchange_empties_the_stock_and_then_draws_among_the_discards():
    game = pyspiel.load_game("djardin(deck=1 2 3 4 9 9 11 12 13 14 15,square=1 2 3 4,hand_size=2)")
    state, discard = game.new_initial_state(), game.actions["discard"].start
    for start, cards in (0, [9, 9, 11, 12]), (discard, [9, 9]):
        for card in cards:
            state.apply_action(start + game.cards.index(card))
    ((state, _),) = chances_after(state)  # Seat 0 has drawn the whole stock.
    for card in 11, 12:
        state.apply_action(discard + game.cards.index(card))
    hands = {end._node.game.hands[1]: p for end, p in chances_after(state)}
    sets = {(9, 9, 11): 1 / 4, (9, 9, 12): 1 / 4, (9, 11, 12): 1 / 2}
    assert hands == pytest.approx(sets)


def test_an_information_state_is_all_that_its_seat_has_seen_and_no_more():
    """The referee keeps each seat's views and actions. Equal strings must mean equal lists."""
    game = pyspiel.load_game("djardin(deck=1 2 3 4 5 5 7 9 9 11,square=1 2 3 4,hand_size=2)")
    rng, pairs, hidden = random.Random(0), set(), set()
    for _ in range(250):
        state, seen = game.new_initial_state(), [(), ()]
        while not state.is_terminal() and max(map(len, seen)) < 12:
            action = rng.choice(state.legal_actions())
            if (seat := state.current_player()) >= 0:
                seen[seat] += (state.turn_so_far(),)
                pairs.add((information := state.information_state_string(), seen[seat]))
                hidden.add((information, state._node.game.hands))
                seen[seat] += (action,)
            state.apply_action(action)
    strings, lists = map(set, zip(*pairs, strict=True))
    assert len(strings) == len(lists) == len(pairs) < len(hidden)


def test_other_hidden_cards_change_nothing_that_the_mover_is_shown():
    rng, state, changed = random.Random(1), load(SMALL, 3).new_initial_state(), 0
    while not state.is_terminal():
        if (seat := state.current_player()) >= 0:
            twin = state.resample_from_infostate(seat, rng.random)
            changed += str(twin) != str(state)
            for shown in "information_state_string", "observation_string", "observation_tensor":
                assert getattr(twin, shown)(seat) == getattr(state, shown)(seat)
            assert twin.legal_actions() == state.legal_actions()
        state.apply_action(rng.choice(state.legal_actions()))
    assert changed > 5


@pytest.mark.parametrize("house", HOUSE)
def test_a_policy_in_a_match_is_shown_the_states_of_the_real_game(house, tmp_path):
    class Noting(policy.UniformRandomPolicy):
        def action_probabilities(self, state):
            shown.append(state.information_state_string())
            return super().action_probabilities(state)

    game, shown = load(rules := replace(SMALL, max_turns=8, **house)), []
    bot = openspiel.as_bot(Noting(game), "noting")
    result = djardin.match(bot, bot, games=2, rules=rules, record=tmp_path / "games")
    assert [(side.name, side.forfeits) for side in result.bots] == [("noting", 0)] * 2
    record, state = next(djardin.read_records(tmp_path / "games")), game.new_initial_state()
    actions = exploitability.BotPolicy(game, "random", 1)._actions
    for card in *sum(record.hands, ()), *record.table.values():
        state.apply_action(game.cards.index(card))
    for turn, before in zip(record.turns, record.positions(), strict=False):
        moves = [turn.action()] * (turn.kind != "pass")
        if len(turn.drew) > len(before.stock):
            break
        for move in moves + [at for _, at in turn.placements if turn.kind == "replace"]:
            for action in actions(move):
                is_forced = action == game.actions["end"].start and not state._node.choices
                if not (is_forced or state.is_chance_node()):
                    assert state.information_state_string() == shown.pop(0)
                    state.apply_action(action)
            for card in sorted(turn.cards_drawn()) if state.is_chance_node() else ():
                state.apply_action(game.cards.index(card))


def test_openspiels_bots_play_a_tournament():
    def searcher(game, seat):
        rollouts = mcts.RandomRolloutEvaluator(1, np.random.RandomState(0))
        return ismcts.ISMCTSBot(game, rollouts, 1.4, 3, random_state=np.random.RandomState(0))

    uniform = openspiel.as_bot(lambda game, seat: pyspiel.make_uniform_random_bot(seat, 1), "any")
    rules = replace(SMALL, max_turns=4)
    result = djardin.tournament(openspiel.as_bot(searcher), uniform, games=4, rules=rules)
    assert [side.forfeits for side in result.matches[0].bots] == [0, 0]


def test_a_bot_as_a_policy_scores_as_it_does_in_a_match():
    rules = djardin.Rules(deck=[1, 1, 1, 2, 2, 3, 3], hand_size=1, operations="+", max_turns=4)
    bots = [exploitability.BotPolicy(load(rules), "greedy", 1)] * 2
    value = expected_game_score.policy_value(load(rules).new_initial_state(), bots)[0]
    score = djardin.match("greedy", "greedy", games=40_000, rules=rules).seat_scores[0]
    assert score == pytest.approx((1 + value) / 2, abs=0.012)  # Four standard errors.


def test_cfr_solves_a_game_in_which_greedy_can_be_exploited():
    lines = CliRunner().invoke(exploitability.main, ["greedy", "--game", TINY]).stdout.splitlines()
    solved, greedy = (float(line.split()[0]) for line in lines[1:])
    assert solved < 0.01 and greedy > 0.03


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"players": 5}, "number of players"),
        ({"deck": "1 2 x"}, "is not a card"),
        ({"deck": "1 2 3"}, "3 cards"),
        ({"square": "1 2"}, "4 cards, not 2"),
        ({"square": "90 90 1 2"}, "90"),
        ({"extra_draw": 4}, "from 0 to 3"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause):
    with pytest.raises(PiocheError, match=cause):
        pyspiel.load_game("djardin", parameters)


def test_an_illegal_action_and_a_bot_for_one_seat_are_refused():
    with pytest.raises(djardin.IllegalMoveError):
        pyspiel.load_game(TINY).new_initial_state().apply_action(0)
    for wrong in pyspiel.make_uniform_random_bot(0, 1), "greedy":
        with pytest.raises(PiocheError):
            openspiel.as_bot(wrong)
