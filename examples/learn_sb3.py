"""Train with sb3-contrib, and match the model against greedy: `python examples/learn_sb3.py`.

It needs `pip install sb3-contrib`, and takes a few minutes.
"""

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from pioche import djardin
from pioche.rl import as_bot

torch.set_num_threads(1)  # The network is too small to share out.
rng = np.random.default_rng(0)


def new_environment():
    # Exploration never finds a whole winning chain, so the environment finds it. The agent learns
    # what to do until then: which cards to discard, and when to replace or to lay some.
    return gymnasium.make("pioche/Djardin-v1", opponents="greedy", automatic=True)


def at_random(seen):
    return rng.choice(np.flatnonzero(seen["action_mask"]))


model = MaskablePPO(
    "MultiInputPolicy",
    make_vec_env(new_environment, n_envs=32),
    learning_rate=lambda left: 1e-3 * left,
    n_steps=64,
    batch_size=512,
    n_epochs=3,
    gamma=1,
    seed=3_000_000_000,
)
model.learn(200_000)
for name, policy in ("untrained", at_random), ("ppo", model):
    print(djardin.match(as_bot(policy, name, automatic=True), "greedy", games=1000), end="\n\n")
