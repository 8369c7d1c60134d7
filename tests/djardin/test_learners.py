"""Copied environments, any bot as an opponent, and policies as bots."""

import copy
import pickle
import zlib

import gymnasium
import numpy as np
import pytest
from djardin_referee import SMALL
from gymnasium.utils.env_checker import data_equivalence

from pioche import djardin
from pioche.djardin import PiocheError, Rules
from pioche.rl import MultiAgentEnv, SingleAgentEnv, as_bot

COPIES = [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def policy(seen):
    """Any difference in what it sees changes its choices."""
    legal = np.flatnonzero(seen["action_mask"])
    return legal[zlib.crc32(seen["observation"].tobytes()) % len(legal)]


class Dicey:
    def act(self, view, rng):
        actions = [*view.exchanges(), *(djardin.Play([way]) for way in view.placements())]
        return actions[rng.integers(len(actions))]


def advance(env, steps):
    """What the next steps show, from game to game."""
    shown = []
    for _ in range(steps):
        if isinstance(env, SingleAgentEnv):
            seen, reward, over, _, _ = env.step(policy(env._observe()))
        else:
            env.step(policy(env.last()[0]))
            seen, reward, over, _, _ = env.last()
        shown.append((seen["observation"].tobytes(), reward, over))
        if over:
            env.reset()
    return shown


@pytest.mark.parametrize("duplicate", COPIES, ids=["copy", "deepcopy", "pickle"])
@pytest.mark.parametrize("opponents", [None, ["random", "expectimax:samples=2"], [Dicey]], ids=str)
def test_a_copy_plays_on_as_the_original(duplicate, opponents):
    env = SingleAgentEnv(*opponents, rules=SMALL) if opponents else MultiAgentEnv(rules=SMALL)
    env.reset(seed=1)
    for steps in 1, 2, 200:  # So that some copies are made in the middle of a turn.
        twin = duplicate(env)
        assert (shown := advance(twin, steps)) == advance(env, steps)
    assert sum(over for _, _, over in shown) > 1


def test_a_copy_of_a_view_a_game_or_a_bot_is_as_good():
    game, bot = djardin.deal(1), djardin.built_in("champion:samples=8")
    action = bot.act(game.view(), np.random.default_rng(0))
    for duplicate in COPIES:
        assert duplicate(bot).act(duplicate(game).view(), np.random.default_rng(0)) == action


@pytest.mark.kernels
@pytest.mark.parametrize("rules", [Rules(max_turns=12), SMALL])
def test_a_policy_plays_a_match_as_it_plays_the_environment(rules, tmp_path):
    bot = as_bot(policy)
    djardin.match(bot, bot, games=16, seed=3, rules=rules, record=tmp_path / "games")
    both, one = MultiAgentEnv(rules=rules), SingleAgentEnv(bot, rules=rules, seat=1)
    for shuffle, record in enumerate(list(djardin.read_records(tmp_path / "games"))[::2]):
        seed = None if shuffle else 3
        both.reset(seed=seed)
        while not both.last()[2]:
            both.step(policy(both.last()[0]))
        (seen, _), over = one.reset(seed=seed), False
        while not over:
            seen, reward, over, _, _ = one.step(policy(seen))
        assert not record.forfeit and record.bots == ("learner", "learner")
        assert reward == both.rewards["player_1"] == {None: 0.5, 0: 0, 1: 1}[record.winner]
        played = np.repeat(one.cards, seen["observation"][one.fields["played"]])
        assert played.tolist() == sorted(record.positions()[-1].view().played())


def test_a_model_with_predict_plays_a_tournament():
    class Model:
        def predict(self, seen, action_masks, deterministic):
            return np.array(np.flatnonzero(action_masks)[0]), None

    result = djardin.tournament(as_bot(Model(), "first"), as_bot(lambda _: 10**6), games=4)
    first, wild = result.matches[0].bots
    assert (first.name, first.forfeits, wild.forfeits) == ("first", 0, 4)
    assert "outside the action mask" in next(iter(wild.forfeit_causes))


def test_an_opponents_fault_wins_the_game_and_is_named(caplog):
    env = SingleAgentEnv("exec=echo rubbish", seat=1)
    seen, _ = env.reset(seed=0)
    _, reward, over, _, info = env.step(policy(seen))
    env.close()
    assert (reward, over) == (1, True) and "rubbish" in info["opponent_forfeited"]
    assert "forfeits: it printed" in caplog.text


def test_seats_are_even_when_every_episode_has_its_own_seed():
    env = SingleAgentEnv()
    for step in 1, 10:
        assert 80 <= sum(env.reset(seed=step * n)[1]["seat"] for n in range(200)) <= 120


@pytest.mark.parametrize("make", [SingleAgentEnv, lambda: gymnasium.make("pioche/Djardin-v1")])
def test_gymnasiums_own_seed_repeats_an_unseeded_episode(make):
    first = (env := make()).reset()
    assert data_equivalence(first, env.reset(seed=env.np_random_seed))
    assert data_equivalence(env.reset(seed=np.int64(5)), env.reset(seed=5))


def test_a_vector_of_environments_takes_gymnasiums_usual_arguments():
    envs = gymnasium.make_vec("pioche/Djardin-v1", 2, max_episode_steps=1, rules=SMALL)
    before, _ = envs.reset(seed=[4, 5])
    after, _ = envs.reset(seed=[None, 4], options={"reset_mask": np.array([False, True])})
    assert (after["observation"] == before["observation"][0]).all()
    assert envs.step(after["action_mask"].argmax(axis=1))[3].all()


def test_frames_have_one_size_and_show_the_game():
    env = gymnasium.make("pioche/Djardin-v1", render_mode="rgb_array")
    first, second = ((env.reset(seed=seed), env.render())[1] for seed in (1, 2))
    assert first.shape == second.shape == (384, 640, 3) and first.dtype == np.uint8
    assert (first != second).any()


def test_the_registered_environment_draws_its_seat_unless_told():
    env = gymnasium.make("pioche/Djardin-v1", opponents=["random", "greedy"], rules=SMALL)
    seats = [env.reset(seed=seed)[1]["seat"] for seed in range(60)]
    assert min(map(seats.count, range(3))) > 10 and env.reset(seed=7)[1]["seat"] == seats[7]
    assert [env.reset(seed=0, options={"seat": n})[1]["seat"] for n in range(3)] == [0, 1, 2]
    with pytest.raises(PiocheError, match="the seat"):
        SingleAgentEnv(seat=2)
