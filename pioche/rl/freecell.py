"""FreeCell for Gymnasium: one game, or many that step together."""

from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from pioche.engine.errors import IllegalMoveError, PiocheError
from pioche.engine.freecell.board import LAST_DEAL, Board
from pioche.engine.freecell.packed.position import TO_EMPTY
from pioche.engine.freecell.rules import CARDS, SUITS, Rules
from pioche.solvers.freecell.batch import ACTIONS, FACTS, WAIT, Batch

Observation = dict[str, NDArray[np.int8]]
Info = dict[str, Any]
Flags = NDArray[np.bool_]

# Random deals lie above those that people play and publish results on.
_FIRST_RANDOM_DEAL = 2_000_000_001


class FreeCellVectorEnv(VectorEnv):
    """Many games on one `Batch`. The step after a game's last deals the next, and gives 0."""

    metadata = {  # noqa: RUF012
        "render_modes": ["ansi"],
        "render_fps": 1,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        rules: Rules | None = None,
        automatic: bool = False,
        max_steps: int = 300,
        render_mode: str | None = None,
    ) -> None:
        for name, count in ("num_envs", num_envs), ("max_steps", max_steps):
            if not isinstance(count, Integral) or count < 1:
                raise PiocheError(f"{name} must be a whole number above 0, not {count!r:.40}.")
        if render_mode not in (None, "ansi"):
            raise PiocheError(f'The render mode is "ansi" or None, not {render_mode!r:.40}.')
        self.num_envs, self.render_mode = num_envs, render_mode
        self._rules, self._automatic, self._max_steps = rules or Rules(), automatic, max_steps
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.single_observation_space = spaces.Dict(
            observation=spaces.Box(0, TO_EMPTY, (CARDS, FACTS), np.int8),
            action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8),
        )
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self._batch: Batch | None = None
        self._steps, self._ended = np.zeros(num_envs, np.int64), np.zeros(num_envs, np.bool_)

    @property
    def batch(self) -> Batch:
        """The positions now."""
        if self._batch is None:
            raise IllegalMoveError("No game is under way: call reset().")
        return self._batch

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Deal at random, or as `options={"deal": numbers}` says."""
        super().reset(seed=seed)
        if unknown := set(options or ()) - {"deal"}:
            raise PiocheError(f'The only option is "deal", not {unknown.pop()!r:.40}.')
        deals = np.atleast_1d(options["deal"]) if options else self._draw(self.num_envs)
        if len(deals) != self.num_envs:
            raise PiocheError(f"{len(deals)} deals were given for {self.num_envs} games.")
        self._batch = Batch.deal(deals, self._rules)
        self._steps[:], self._ended[:] = 0, False
        return self._observe(), {"deal": deals, "_deal": ~self._ended}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], Flags, Flags, Info]:
        before, dealing, chosen = self.batch, self._ended, np.asarray(actions)
        if chosen.shape != (self.num_envs,) or chosen.dtype.kind not in "iu":
            raise PiocheError(f"Give {self.num_envs} whole numbers as actions, one for each game.")
        chosen = chosen.astype(np.int64)
        is_legal = before.legal_mask()[np.arange(self.num_envs), chosen % ACTIONS]
        is_legal &= (chosen >= 0) & (chosen < ACTIONS) & ~dealing
        self._batch = before.step(np.where(is_legal, chosen, WAIT), automatic=self._automatic)
        rewards = (self._batch.cards_home - before.cards_home) / (SUITS * self._rules.ranks)
        self._steps += 1
        info = self._deal_again(dealing) if dealing.any() else {}
        seen, forfeited = self._observe(), ~(is_legal | dealing)
        # A deal with no move at all still takes a step, so that every episode has one.
        terminated = forfeited | ~(seen["action_mask"].any(axis=1) | dealing)
        truncated = (self._steps >= self._max_steps) & ~terminated
        self._ended = terminated | truncated
        for name, flags in ("won", self._batch.is_won), ("forfeited", forfeited):
            info[name], info[f"_{name}"] = flags, self._ended.copy()
        return seen, rewards, terminated, truncated, info

    def action_masks(self) -> Flags:
        return self.batch.legal_mask()

    def render(self) -> Any:
        return tuple(map(str, self.batch)) if self.render_mode else None

    def _draw(self, count: int) -> NDArray[np.int64]:
        return self.np_random.integers(_FIRST_RANDOM_DEAL, LAST_DEAL, count, endpoint=True)

    def _deal_again(self, games: Flags) -> Info:
        deals, rows = np.zeros(self.num_envs, np.int64), np.arange(self.num_envs)
        deals[games] = self._draw(int(games.sum()))
        rows[games] = self.num_envs + np.arange(games.sum())
        self._batch = Batch([self.batch, Batch.deal(deals[games], self._rules)])[rows]
        self._steps[games] = 0
        return {"deal": deals, "_deal": games}

    def _observe(self) -> Observation:
        mask = self.batch.legal_mask().view(np.int8)
        return {"observation": self.batch.encode(), "action_mask": mask}


class FreeCellEnv(Env[Observation, np.int64]):
    """One game. Each card that goes home earns its share of 1; an illegal action forfeits."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        *,
        rules: Rules | None = None,
        automatic: bool = False,
        max_steps: int = 300,
        render_mode: str | None = None,
    ) -> None:
        self._games = FreeCellVectorEnv(
            rules=rules, automatic=automatic, max_steps=max_steps, render_mode=render_mode
        )
        self.action_space = self._games.single_action_space
        self.observation_space = self._games.single_observation_space
        self.render_mode, self._is_running = render_mode, False

    @property
    def board(self) -> Board:
        """The position now."""
        return self._games.batch[0]

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Deal at random, or as `options={"deal": 617}` says."""
        super().reset(seed=seed)
        self._games.np_random = self.np_random
        seen, info = self._games.reset(options=options)
        self._is_running = True
        return _only(seen), {"deal": int(info["deal"][0])}

    def step(self, action: int | np.int64) -> tuple[Observation, float, bool, bool, Info]:
        if not self._is_running:
            raise IllegalMoveError("No game is under way: call reset().")
        seen, rewards, terminated, truncated, info = self._games.step(np.array([action]))
        self._is_running = not (terminated[0] or truncated[0])
        end = {name: bool(info[name][0]) for name in ("won", "forfeited") if not self._is_running}
        return _only(seen), float(rewards[0]), bool(terminated[0]), bool(truncated[0]), end

    def action_masks(self) -> Flags:
        """The legal actions, under the name that sb3-contrib asks for."""
        return self._games.action_masks()[0]

    def render(self) -> Any:
        return str(self.board) if self.render_mode else None


def _only(seen: Observation) -> Observation:
    return {name: rows[0] for name, rows in seen.items()}
