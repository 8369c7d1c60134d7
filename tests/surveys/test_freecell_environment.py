"""FreeCell's environments take what Gymnasium's own take."""

import gymnasium
import numpy as np
import pytest

from pioche.freecell import PiocheError, Rules
from pioche.rl import FreeCellEnv

NAME = "pioche/FreeCell-v0"


def first_actions(seen):
    return seen["action_mask"].argmax(axis=-1)


@pytest.mark.parametrize("rules", [Rules(), Rules("eight-off", columns=10)], ids=str)
def test_pictures_keep_one_size_and_follow_the_game(rules):
    env = gymnasium.make(NAME, render_mode="rgb_array", rules=rules)
    seen, _ = env.reset(seed=1)
    before = env.render()
    env.step(first_actions(seen))
    after = env.render()
    assert before.shape == after.shape and before.shape[2] == 3 and before.dtype == np.uint8
    assert (before != after).any()


def test_max_episode_steps_truncates():
    envs = gymnasium.make_vec(NAME, 2, max_episode_steps=2)
    seen, _ = envs.reset(seed=0)
    for is_last in False, True:
        seen, _, _, truncated, _ = envs.step(first_actions(seen))
        assert truncated.tolist() == [is_last] * 2


def test_a_list_of_seeds_and_a_mask_work_as_in_gymnasiums_own_vector():
    histories = []
    for mode in "vector_entry_point", "sync":
        envs, history = gymnasium.make_vec(NAME, 3, mode, max_episode_steps=3), []
        seen, _ = envs.reset(seed=[5, 1, 9])
        for step in range(12):
            seen, *outcome, _ = envs.step(first_actions(seen))
            if step in (1, 2):
                seen, info = envs.reset(options={"reset_mask": np.array([False, True, False])})
                outcome.append(info)
            history.append((seen, outcome))
        histories.append(history)
    np.testing.assert_equal(*histories)


@pytest.mark.parametrize("make", [FreeCellEnv, lambda: gymnasium.make_vec(NAME, 2)])
def test_the_seed_that_was_drawn_repeats_the_deal(make):
    env = make()
    _, info = env.reset()
    np.testing.assert_equal(env.reset(seed=env.np_random_seed)[1], info)


@pytest.mark.parametrize(
    "arguments", [{"seed": [1]}, {"options": {"reset_mask": [1, 0]}}, {"options": {"deals": 1}}]
)
def test_a_bad_reset_is_refused(arguments):
    with pytest.raises(PiocheError):
        gymnasium.make_vec(NAME, 2).reset(**arguments)
