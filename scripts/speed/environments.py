"""The `environments` case of Djardin's speed benchmark, which runs this as a program."""

import sys
from functools import partial
from statistics import median
from timeit import repeat
from typing import Any

import numpy as np

from pioche.rl import MultiAgentEnv, SingleAgentEnv


def _any_legal(seen: Any, draw: float) -> int:
    (legal,) = seen["action_mask"].view(np.bool_).nonzero()
    return legal[int(draw * len(legal))]


def _walk_with_all_agents(env: Any, draws: list[float]) -> None:
    env.reset(seed=0)
    for draw in draws:
        seen, _, is_over, _, _ = env.last()
        while is_over:
            env.reset()
            seen, _, is_over, _, _ = env.last()
        env.step(_any_legal(seen, draw))


def _walk_alone(env: Any, draws: list[float]) -> None:
    seen, _ = env.reset(seed=0)
    for draw in draws:
        seen, _, is_over, _, _ = env.step(_any_legal(seen, draw))
        if is_over:
            seen, _ = env.reset()


if __name__ == "__main__":
    draws = np.random.default_rng(0).random(int(sys.argv[1])).tolist()
    for name, walk in (
        ("PettingZoo", partial(_walk_with_all_agents, MultiAgentEnv())),
        ("Gymnasium, against greedy", partial(_walk_alone, SingleAgentEnv("greedy"))),
    ):
        walk(draws[:100])
        seconds = median(repeat(partial(walk, draws), number=1, repeat=3))
        print(f"  {name}: {len(draws) / seconds:,.0f} steps a second")
