import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from djardin_referee import SMALL
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, seed_test

from pioche import djardin
from pioche.djardin import Exchange, Placement, Play, Replace, Rules
from pioche.rl import MultiAgentEnv, SingleAgentEnv, as_bot

# PettingZoo gives advice on masked observations to all but its own games.
pytestmark = pytest.mark.filterwarnings("ignore:Observation:UserWarning")


@pytest.mark.parametrize(("players", "rules"), [(2, Rules()), (4, SMALL)])
def test_pettingzoos_own_tests(players, rules):
    api_test(MultiAgentEnv(players, rules=rules), 1000)
    seed_test(lambda: MultiAgentEnv(players, rules=rules))


@pytest.mark.parametrize("opponents", [(), ("random", "expectimax:samples=2")])
def test_gymnasiums_own_test(opponents):
    check_env(SingleAgentEnv(*opponents, render_mode="ansi"), skip_render_check=True)


class PlainTurn:
    """The choices and observations that the docs describe, worked out on the plain engine."""

    def __init__(self, env, game):
        self.env, self.game = env, game
        self.table, self.hand = game.table, list(game.view().hand)
        self.laid, self.discarded, self.lifted = [], [], None

    def index(self, at):
        size = self.table.size
        return (at[0] + (size - 2) // 2) * size + at[1] + (size - 2) // 2

    def choices(self):
        """By action: its name and its card or place."""
        if self.game.drawn is not None:
            named = [("place", at) for at in self.table]
        elif self.lifted is not None:
            named = [("place", at) for _, at in self.table.placements([self.lifted])]
        else:
            view = self.game.view()
            may_discard = len(self.discarded) < view.exchange_limit and not self.laid
            named = [("lay", c) for c, _ in self.table.placements(self.hand) if not self.discarded]
            named += [("discard", card) for card in self.hand if may_discard]
            named += [("end", None)] * bool(self.laid or self.discarded)
            named += [("replace", None)] * (view.can_replace and not self.laid + self.discarded)
        index = {"place": self.index, "lay": self.env.cards.index, "discard": self.env.cards.index}
        return {
            self.env.actions[name].start + (index[name](what) if name in index else 0): (name, what)
            for name, what in named
        }

    def seen(self, seat):
        view, is_mover, cards = self.game.view(seat), seat == self.game.seat, self.env.cards
        sizes, table = list(view.hand_sizes), [0] * self.table.size**2
        sizes[self.game.seat] = len(self.hand)
        for at, card in self.table.items():
            table[self.index(at)] = cards.index(card) + 1
        by_card = (
            self.hand if is_mover else view.hand,
            [*view.discards, *self.discarded * is_mover],
            [*view.played(), *(card for card, _ in self.laid)],
            [self.lifted] * is_mover,
        )
        replacing = self.game.drawn is not None
        playing = not replacing and (self.lifted is not None or bool(self.laid))
        return [
            *(list(some).count(card) for some in by_card for card in cards),
            *(playing, bool(self.discarded), replacing, *sizes[seat:], *sizes[:seat]),
            *(view.stock_size, view.discard_size, len(view.history), *table),
        ]

    def choose(self, name, what):
        """The game after this choice, if it ends the turn."""
        if name == "replace":
            self.game = self.game.apply(Replace())
            self.lifted = self.game.drawn
        elif name == "lay":
            self.lifted = what
        elif name == "discard":
            self.hand.remove(what)
            self.discarded.append(what)
        elif self.game.drawn is not None:
            return self.game.cover(what)
        elif name == "place":
            self.laid.append(Placement(self.lifted, what))
            self.hand.remove(self.lifted)
            self.table, self.lifted = self.table.lay(self.laid[-1]), None
        if name == "end" or [name for name, _ in self.choices().values()] == ["end"]:
            return self.game.apply(Play(self.laid) if self.laid else Exchange(self.discarded))
        return None


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("players", "rules"),
    [
        (2, Rules(max_turns=20)),
        (3, SMALL),
        (4, replace(SMALL, extra_draw=3, max_exchange=2, no_cover=True)),
        (2, replace(SMALL, extra_draw=0, no_replace=True, operations="+/", max_turns=10)),
    ],
)
def test_masks_observations_and_rewards_follow_the_plain_game(players, rules):
    env, rng = MultiAgentEnv(players, rules=rules), np.random.default_rng(0)
    for shuffle in range(25):
        env.reset(seed=None if shuffle else 9)
        game = djardin.deal(9, shuffle=shuffle, players=players, rules=rules)
        turn = PlainTurn(env, game)
        while not game.over:
            choices = turn.choices()
            assert env.agent_selection == f"player_{game.seat}"
            for seat, seen in enumerate(map(env.observe, env.agents)):
                legal = sorted(choices) if seat == game.seat else []
                assert np.flatnonzero(seen["action_mask"]).tolist() == legal
                assert seen["observation"].tolist() == turn.seen(seat)
            assert env.observation_space(env.agent_selection).contains(seen)
            env.step(action := rng.choice(sorted(choices)))
            if after := turn.choose(*choices[action]):
                game, turn = after, PlainTurn(env, after)
        shares = [1 / players if game.winner is None else s == game.winner for s in range(players)]
        assert list(env.rewards.values()) == shares and all(env.terminations.values())


@pytest.mark.parametrize("action", [-1, 10**6, 92])
def test_an_action_outside_the_mask_forfeits(action):
    env = MultiAgentEnv(3, render_mode="ansi")
    env.reset(seed=0)
    assert "Seat 0 holds" in env.render()
    env.step(action)
    assert list(env.rewards.values()) == [0, 0.5, 0.5] and env.infos["player_0"]["forfeited"]


def test_a_game_lost_before_the_agents_first_turn_still_counts():
    env = SingleAgentEnv("greedy")
    first_seat = env.reset(seed=0)[1]["seat"]
    lost_at_once = 0
    for shuffle in range(1, 100):
        seen, info = env.reset()
        game = djardin.deal(0, shuffle=shuffle)
        assert info["seat"] == (first_seat + shuffle) % 2
        if info["seat"] == 1 and len(djardin.longest_chain(game.table, game.hands[0])) == 8:
            (only,) = np.flatnonzero(seen["action_mask"])
            assert env.step(only)[1:] == (0, True, False, {"forfeited": False})
            lost_at_once += 1
    assert lost_at_once


@pytest.mark.parametrize("rules", [Rules(max_turns=6), replace(SMALL, no_cover=True, max_turns=6)])
def test_automatic_goes_out_when_the_hand_can_and_changes_nothing_else(rules):
    plain, automatic = (MultiAgentEnv(rules=rules, automatic=flag) for flag in (False, True))
    rng, end, wins = np.random.default_rng(0), plain.actions["end"].start, 0
    for seed in range(25):
        plain.reset(seed=seed), automatic.reset(seed=seed)
        turn = PlainTurn(plain, djardin.deal(seed, rules=rules))
        while not turn.game.over:
            agent, seen = automatic.agent_selection, automatic.last()[0]
            if len(djardin.longest_chain(turn.game.table, hand := turn.game.view().hand)) == len(
                hand
            ):
                assert np.flatnonzero(seen["action_mask"]).tolist() == [end]
                automatic.step(end)
                assert automatic.rewards[agent] == 1
                wins += 1
                break
            assert data_equivalence(seen, plain.last()[0])
            plain.step(action := rng.choice(sorted(choices := turn.choices())))
            automatic.step(action)
            if after := turn.choose(*choices[action]):
                turn = PlainTurn(plain, after)
    assert 3 < wins < 25


def test_an_automatic_policy_plays_a_match_as_it_plays_the_environment():
    def last_discard(seen):
        return np.flatnonzero(seen["action_mask"][: env.actions["replace"].start])[-1]

    env, total = SingleAgentEnv("greedy", automatic=True, rules=Rules(max_turns=8)), 0
    for seat in 0, 1:
        for shuffle in range(10):
            (seen, _), over = env.reset(seed=None if shuffle else 0, options={"seat": seat}), False
            while not over:
                seen, reward, over, _, _ = env.step(last_discard(seen))
            total += reward
    bot = as_bot(last_discard, automatic=True)
    own = djardin.match(bot, "greedy", games=20, rules=Rules(max_turns=8)).bots[0]
    assert own.score == total / 20 and own.wins > 5 and not own.forfeits


def test_the_example_learns(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "learn.py")
    scores = [int(line.split("%")[0].split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert scores[0] < 40 and scores[-1] > 65
